// The notes of the active file.

import * as vscode from "vscode";
import type { Focus } from "../focus";
import { render } from "../markdown";
import { menuContext, type Placed, remarks } from "../note";
import type { Server } from "../server";
import { createList, type Row } from "./list";

export function notesView(server: Server, focus: Focus): vscode.Disposable {
  return createList("notes", [focus.onDidChange], () => {
    if (server.state !== "running") {
      // An empty list shows the welcome text for that state.
      return [];
    }
    if (!focus.now.file) {
      if (focus.now.problem) {
        throw new Error(focus.now.problem);
      }
      return "Open a file of a git repository.";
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
    tooltip: render(note.text),
    iconPath: new vscode.ThemeIcon(anchor && anchor.state !== "fresh" ? "history" : "note"),
    contextValue: menuContext(placed),
    command: { command: "postil.ui.reveal", title: "Show Note", arguments: [placed] },
  };
}
