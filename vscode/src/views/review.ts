// The notes and proposals that await a person's approval.

import * as vscode from "vscode";
import type { Focus } from "../focus";
import { render } from "../markdown";
import { type Placed, writer } from "../note";
import type { Note } from "../protocol";
import type { Server } from "../server";
import { createList, type Row } from "./list";

export function reviewView(server: Server, focus: Focus): vscode.Disposable {
  return createList("review", [server.onDidChange, focus.onDidChangeRepository], async () => {
    const { root } = focus.now;
    if (!root) {
      return [];
    }
    const { notes } = await server.ask("review", root);
    const active = notes.some((note) => note.proposal) ? (await server.ask("notes", root)).notes : [];
    return notes.length > 0
      ? notes.map((note) => pending(root, note, [...notes, ...active]))
      : "Nothing to review.";
  });
}

function pending(root: vscode.Uri, note: Note, known: Note[]): Row & Placed {
  const { proposal } = note;
  const children = proposal && [
    { label: proposal.rationale || "No reason given", iconPath: new vscode.ThemeIcon("quote") },
    ...proposal.notes.map((id) => {
      const affected = known.find((other) => other.id === id);
      return affected ? readable(affected) : { label: `Note ${id}` };
    }),
  ];
  return {
    ...readable(note),
    id: note.id,
    note,
    file: root,
    description: `${proposal?.action ?? note.kind} · ${writer(note)}`,
    iconPath: new vscode.ThemeIcon(proposal?.action === "merge" ? "git-merge" : proposal ? "diff" : "note"),
    contextValue: "pending",
    children: children ?? undefined,
    collapsibleState: children ? vscode.TreeItemCollapsibleState.Expanded : undefined,
  };
}

function readable(note: Note): Row {
  return {
    label: note.title,
    tooltip: render(note.text),
    iconPath: new vscode.ThemeIcon("note"),
    command: { command: "vscode.open", title: "Open Note File", arguments: [vscode.Uri.file(note.file)] },
  };
}
