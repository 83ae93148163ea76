// The files that the uncommitted changes are likely to need.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Focus } from "../focus";
import { inRepository } from "../note";
import type { Candidate } from "../protocol";
import type { Server } from "../server";
import { createList, type Row } from "./list";

const MAX_FILES = 5;

export function impactView(server: Server, focus: Focus): vscode.Disposable {
  // A checkout or a stash in a terminal changes the work tree without a save.
  const triggers = [server.onDidChange, focus.onDidChangeRepository, vscode.window.onDidChangeWindowState];
  return createList("impact", triggers, async () => {
    if (!focus.now.root) {
      return [];
    }
    const { root, given, candidates } = await server.ask("impact", focus.now.root);
    if (candidates.length === 0) {
      return given.length === 0 ? "No uncommitted changes." : "Nothing else is likely to change.";
    }
    const floor = (candidates[0]?.score ?? 0) / 4;
    const likely = candidates.filter(({ score }) => score >= floor).slice(0, MAX_FILES);
    return likely.map((candidate) => row(root, candidate));
  });
}

function row(root: string, { path, reasons }: Candidate): Row {
  const file = inRepository(root, path);
  return {
    label: posix.basename(path),
    resourceUri: file,
    description: reasons[0]?.text,
    tooltip: [path, ...reasons.map(({ text }) => text)].join("\n"),
    command: { command: "vscode.open", title: "Open File", arguments: [file] },
  };
}
