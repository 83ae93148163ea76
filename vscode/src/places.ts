// Files, lines and URIs, between the server's terms and the editor's.

import { posix } from "node:path";
import * as vscode from "vscode";

/** The server names a file as a commit left it `postil://SHA/PATH`. */
export const REVISION = "postil";

/** The server writes its reports under `.git`, where no note can be. */
export function isFile(uri: vscode.Uri): boolean {
  return uri.scheme === "file" && !uri.path.includes("/.git/");
}

export function hasHistory(uri: vscode.Uri): boolean {
  return isFile(uri) || uri.scheme === REVISION;
}

export function isSame(one: vscode.Uri | undefined, other: vscode.Uri | undefined): boolean {
  return one?.toString() === other?.toString();
}

export function isVisible(uri: vscode.Uri): boolean {
  return vscode.window.visibleTextEditors.some(({ document }) => isSame(document.uri, uri));
}

export function inRepository(root: string, path: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.file(root), path);
}

/** Empty for a file at the top. */
export function folderOf(path: string): string {
  return posix.dirname(path).replace(/^\.$/, "");
}

export function startOf(line: number | null | undefined): vscode.Range {
  const start = new vscode.Position(Math.max(0, (line ?? 1) - 1), 0);
  return new vscode.Range(start, start);
}

/** One line, or the first and last of several, counting from 1. */
export function linesOf({ start, end }: vscode.Range): number[] {
  const last = end.character === 0 ? end.line : end.line + 1;
  return last > start.line + 1 ? [start.line + 1, last] : [start.line + 1];
}

/** The file and lines that are selected in the work tree. */
export function selection(): [vscode.Uri, number[]] {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Open a file of a git repository first.");
  }
  return [editor.document.uri, linesOf(editor.selection)];
}
