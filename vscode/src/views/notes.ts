// The notes of the active file.

import * as vscode from "vscode";
import type { Focus } from "../focus";
import { fullText, menuContext, type Placed, remarks } from "../notes/note";
import { REVISION } from "../places";
import { createList, icon, type Row } from "./list";

const STATE_ICONS: Record<string, string> = { stale: "history", lost: "debug-disconnect" };

export function notesView(focus: Focus): vscode.Disposable {
  return createList("notes", [focus.onDidChange], () => {
    if (!focus.now.file) {
      if (focus.now.problem) {
        throw new Error(focus.now.problem);
      }
      const isOld = vscode.window.visibleTextEditors.some(({ document }) => document.uri.scheme === REVISION);
      return isOld ? "Notes are on the working file." : "Open a file of a git repository.";
    }
    const notes = focus.notes.toSorted((a, b) => (a.anchor?.line ?? 0) - (b.anchor?.line ?? 0));
    return notes.length > 0 ? notes.map(row) : "No notes yet.";
  });
}

function row(placed: Placed): Row & Placed {
  const { note, anchor } = placed;
  return {
    ...placed,
    label: note.title,
    description: remarks(placed).join(", "),
    tooltip: fullText(note),
    iconPath: icon(STATE_ICONS[anchor?.state ?? ""] ?? "note"),
    contextValue: menuContext(placed),
    command: { command: "postil.ui.reveal", title: "Show Note", arguments: [placed] },
  };
}
