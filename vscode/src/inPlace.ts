// Lenses, code actions and hover links open files in editors that have nothing better. Here they open
// threads, diffs and the Why view.

import * as vscode from "vscode";
import type { Parts } from "./commands";
import { showWhy } from "./history/commands";
import { announceTrashed } from "./notes/undo";
import { hasHistory, isSame, linesOf } from "./places";

/** Says whether it has dealt with the command. */
export async function runInPlace(
  parts: Parts,
  command: string,
  [place, ...rest]: unknown[],
): Promise<boolean> {
  const { server, threads, drafts, diffs } = parts;
  const uri = typeof place === "string" ? vscode.Uri.parse(place) : undefined;
  if (!uri || !(uri.scheme === "file" || hasHistory(uri))) {
    return false;
  }
  const lines = rest.filter((argument) => typeof argument === "number");
  const [text, ...more] = rest.filter((argument) => typeof argument === "string");
  switch (command) {
    case "postil.showCommit":
      if (text?.startsWith("#")) {
        return false;
      }
      await (text && lines.length === 0
        ? diffs.openCommit(uri, text)
        : diffs.openAt({ uri, lines, visit: diffs.visitOf(uri) }, text));
      return true;
    case "postil.showHistory":
      await moveCursor(uri, lines);
      await showWhy();
      return true;
    case "postil.addNote":
      if (lines.length === rest.length) {
        await drafts.open(uri, lines);
      }
      return lines.length === rest.length;
    case "postil.rejectNote":
    case "postil.removeNote":
      announceTrashed(
        server,
        uri,
        await server.change(command === "postil.rejectNote" ? "rejectNote" : "removeNote", uri, text),
      );
      return true;
    case "postil.editNote":
      return (
        more.length === 0 &&
        threads.expand(
          ({ note, file }) => note.id === text && file.fsPath === uri.fsPath,
          vscode.CommentMode.Editing,
        )
      );
    case "postil.open":
      return threads.expand(({ note }) => vscode.Uri.file(note.file).fsPath === uri.fsPath);
    default:
      return false;
  }
}

/** A hover may be on another line than the cursor, or on the other side of a diff. */
async function moveCursor(uri: vscode.Uri, [first = 1, last = first]: number[]): Promise<void> {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const editor =
    editors.find((editor) => isSame(editor?.document.uri, uri)) ??
    (await vscode.window.showTextDocument(uri));
  const now = linesOf(editor.selection);
  if (now[0] !== first || now.at(-1) !== last) {
    editor.selection = new vscode.Selection(first - 1, 0, last > first ? last : first - 1, 0);
  }
}
