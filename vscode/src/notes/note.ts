// A note as it stands in one file, and the words that describe it.

import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import { codeBlock, render } from "../markdown";
import { inRepository } from "../places";
import type { Anchor, Note } from "../protocol";

/** What every command on a note is given, whether it comes from a thread or a view. */
export interface Placed {
  note: Note;
  /** Picks the repository. With `anchor`, it is the anchor's file. */
  file: vscode.Uri;
  anchor?: Anchor;
}

/** One entry for each anchor in `file`. A note that is only on a folder above it has no anchor. */
export async function placeIn(file: vscode.Uri, root: string, notes: Note[]): Promise<Placed[]> {
  // The folder may have been opened through a link, which the server resolves.
  const names = [file.fsPath, vscode.Uri.file(await realpath(file.fsPath).catch(() => file.fsPath)).fsPath];
  return notes.flatMap((note): Placed[] => {
    const anchors = note.anchors.filter((anchor) => names.includes(inRepository(root, anchor.path).fsPath));
    return anchors.length > 0 ? anchors.map((anchor) => ({ note, file, anchor })) : [{ note, file }];
  });
}

/** Each guard in words: `rule` is its `action` and `scope` together. */
export function describeGuards({
  guards,
  anchors,
}: Note): Record<"pattern" | "action" | "scope" | "rule", string>[] {
  const places = anchors.map(({ path, symbol }) =>
    symbol ? `${path}#${symbol}` : path || "the whole repository",
  );
  return guards.map(({ pattern, is_regex, action: effect, language }) => {
    const action = `${effect === "block" ? "Blocks" : "Warns of"} ${is_regex ? "this regex" : "this code"}`;
    const scope = `in ${[...new Set(places)].join(", ") || "the whole repository"}${language ? ` (${language})` : ""}`;
    return { pattern, action, scope, rule: `${action} ${scope}` };
  });
}

/** The note's text, and what its guards forbid. */
export function fullText(note: Note): vscode.MarkdownString {
  const text = render(note.text);
  for (const { rule, pattern } of describeGuards(note)) {
    text.appendMarkdown(`\n\n${render(`${rule}:`).value}\n\n${codeBlock(pattern).value}`);
  }
  return text;
}

export function bodyOf({ body }: vscode.Comment): string {
  return typeof body === "string" ? body : body.value;
}

export function writer(note: Note): string {
  if (note.by === "person") {
    return note.author ?? (note.place === "shared" ? "Unsigned" : "You");
  }
  return note.author ? `${note.author} (${note.by})` : note.by;
}

/** Only what is out of the ordinary. */
export function remarks({ note, anchor }: Placed): string[] {
  return [note.kind, note.place, anchor?.state ?? "fresh"].filter(
    (word) => !["note", "private", "fresh"].includes(word),
  );
}

/** The words that the menus in package.json test for. */
export function menuContext({ note, anchor }: Placed): string {
  return ["active", note.place, anchor?.state].join(" ");
}
