// Lenses and code actions open Markdown files in editors that have nothing better. Here they open threads.

import * as vscode from "vscode";
import type { Drafts } from "./drafts";
import type { Threads } from "./threads";

export async function runInPlace(
  threads: Threads,
  drafts: Drafts,
  command: string,
  args: unknown[],
): Promise<boolean> {
  const [place, ...rest] = args;
  if (typeof place !== "string" || !place.startsWith("file:")) {
    return false;
  }
  const file = vscode.Uri.parse(place);
  if (command === "postil.addNote" && rest.every((line) => typeof line === "number")) {
    await drafts.open(file, rest);
    return true;
  }
  if (command === "postil.editNote" && rest.length === 1) {
    return threads.expand(
      (placed) => placed.note.id === rest[0] && placed.file.fsPath === file.fsPath,
      vscode.CommentMode.Editing,
    );
  }
  return (
    command === "postil.open" &&
    threads.expand(({ note }) => vscode.Uri.file(note.file).fsPath === file.fsPath)
  );
}
