// The notes and proposals that await a person's approval.

import * as vscode from "vscode";
import type { Focus } from "../focus";
import { describeGuards, fullText, type Placed, writer } from "../notes/note";
import type { Note } from "../protocol";
import type { Server } from "../server";
import { facts } from "../words";
import { byRepository, createList, group, icon, type Row } from "./list";

export function reviewView(server: Server, focus: Focus): vscode.Disposable {
  const list = createList("review", [server.onDidChange, focus.onDidChangeRepositories], () =>
    byRepository(focus.now.repositories, async (root) => {
      const { notes } = await server.ask("review", root);
      const active = notes.some((note) => note.proposal) ? (await server.ask("notes", root)).notes : [];
      return notes.length > 0
        ? notes.map((note) => pending(root, note, [...notes, ...active]))
        : "Nothing to review.";
    }),
  );
  const badge = focus.onDidChange(() => {
    const value = focus.pending;
    list.view.badge = { value, tooltip: `${value} to review` };
    list.view.title = value > 0 ? `To Review (${value})` : "To Review";
  });
  return vscode.Disposable.from(list, badge);
}

function pending(root: vscode.Uri, note: Note, known: Note[]): Row & Placed {
  const { proposal } = note;
  const guards = describeGuards(note).flatMap(({ rule, pattern, action, scope }): Row[] =>
    [
      { label: pattern, iconPath: icon("shield") },
      { label: action, description: scope, iconPath: icon("blank") },
    ].map((row) => ({ ...row, tooltip: `${rule}: ${pattern}` })),
  );
  const proposed = proposal && [
    { label: proposal.rationale || "No reason given", iconPath: icon("quote") },
    ...proposal.notes.map((id) => {
      const affected = known.find((other) => other.id === id);
      return affected ? readable(affected) : { label: `Note ${id}` };
    }),
  ];
  const children = [...guards, ...(proposed ?? [])];
  const row = {
    ...readable(note),
    id: `${root.fsPath} ${note.id}`,
    description: facts(proposal?.action ?? note.kind, writer(note)),
    iconPath: icon(proposal?.action === "merge" ? "git-merge" : proposal ? "diff" : "note"),
    contextValue: "pending",
  };
  return { ...(children.length > 0 ? group(row, children) : row), note, file: root };
}

function readable(note: Note): Row {
  return {
    label: note.title,
    tooltip: fullText(note),
    iconPath: icon("note"),
    command: { command: "vscode.open", title: "Open Note File", arguments: [vscode.Uri.file(note.file)] },
  };
}
