// A quiet annotation at the end of the current line.

import * as vscode from "vscode";
import { describe } from "../messages";
import { hasHistory } from "../places";
import { Refresher } from "../refresher";
import type { Server } from "../server";

const SETTING = "lineBlame";

function isOn(): boolean {
  return vscode.workspace.getConfiguration("postil").get(SETTING, false);
}

export async function toggleLineBlame(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("postil");
  // A workspace's value would hide a change to the user's.
  const isGlobal = settings.inspect(SETTING)?.workspaceValue === undefined;
  await settings.update(SETTING, !isOn(), isGlobal);
}

export function showLineBlame(server: Server): vscode.Disposable {
  const style = vscode.window.createTextEditorDecorationType({
    after: {
      color: new vscode.ThemeColor("postil.lineBlameForeground"),
      margin: "0 0 0 3em",
      // Out of the flow, it does not widen the line and bring a scroll bar. The API has no field for that.
      textDecoration: "none; position: absolute; white-space: pre",
    },
  });
  let drawn: { editor: vscode.TextEditor; state: string } | undefined;
  const stateOf = (editor: vscode.TextEditor): string =>
    `${editor.selection.active.line} ${editor.document.version}`;

  const refresher = new Refresher(async () => {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !isOn() || !hasHistory(editor.document.uri) || server.state !== "running") {
      return;
    }
    const [state, line] = [stateOf(editor), editor.document.lineAt(editor.selection.active)];
    const contentText = line.isEmptyOrWhitespace
      ? undefined
      : await annotation(server, editor.document, line);
    if (editor === vscode.window.activeTextEditor && state === stateOf(editor) && isOn()) {
      const range = new vscode.Range(line.range.end, line.range.end);
      editor.setDecorations(style, contentText ? [{ range, renderOptions: { after: { contentText } } }] : []);
      drawn = { editor, state };
    }
  });
  // The old text goes at once, so that it is never seen beside a line that it is not about.
  const update = (): void => {
    if (
      drawn &&
      (!isOn() || drawn.editor !== vscode.window.activeTextEditor || drawn.state !== stateOf(drawn.editor))
    ) {
      drawn.editor.setDecorations(style, []);
      drawn = undefined;
    }
    if (!drawn) {
      refresher.request();
    }
  };
  return vscode.Disposable.from(
    style,
    refresher,
    server.onDidChange(refresher.request),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeTextEditorSelection(update),
    vscode.workspace.onDidChangeConfiguration(update),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document === vscode.window.activeTextEditor?.document) {
        update();
      }
    }),
  );
}

async function annotation(
  server: Server,
  { uri }: vscode.TextDocument,
  { lineNumber }: vscode.TextLine,
): Promise<string | undefined> {
  try {
    const { lines, commits } = await server.ask("blame", uri, lineNumber + 1);
    return commits.find(({ sha }) => sha === lines[0]?.sha)?.annotation ?? "Not committed yet";
  } catch (error) {
    // Files outside a repository are common, and nobody asked about this one.
    server.log.debug(describe(error));
    return undefined;
  }
}
