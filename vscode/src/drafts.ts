// New notes, written in an empty comment thread.

import * as vscode from "vscode";
import type { Focus } from "./focus";
import { warnUnsaved } from "./messages";
import type { Server } from "./server";
import { threadsAreOn } from "./threads";

const PROMPT = "What should the next reader know?";
const KINDS = ["note", "decision", "constraint", "invariant", "lesson", "dead-end", "goal"];

/** One line, or the first and last of several, counting from 1. */
export function linesOf({ start, end }: vscode.Range): number[] {
  const last = end.character === 0 ? end.line : end.line + 1;
  return last > start.line + 1 ? [start.line + 1, last] : [start.line + 1];
}

export class Drafts implements vscode.Disposable {
  private offeredIn = "";
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly controller: vscode.CommentController,
    private readonly server: Server,
    private readonly focus: Focus,
  ) {
    controller.options = { prompt: "Add a note", placeHolder: PROMPT };
    const offer = (): void => {
      this.offerInGutter();
    };
    this.subscriptions = vscode.Disposable.from(
      focus.onDidChange(offer),
      vscode.workspace.onDidChangeConfiguration(offer),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async open(file: vscode.Uri, lines: number[]): Promise<void> {
    const [first, last = first] = lines;
    if (first === undefined || last === undefined || !threadsAreOn()) {
      await this.server.ask("addNote", file, ...lines);
      return;
    }
    const notes = this.focus.now.notes.get(file.toString());
    if (notes?.every(({ anchor }) => (anchor?.line ?? 1) !== last)) {
      // A thread made through the API would leave the cursor in the code.
      await vscode.window.showTextDocument(file);
      await vscode.commands.executeCommand("workbench.action.addComment", {
        range: { startLineNumber: first, startColumn: 1, endLineNumber: last, endColumn: 1 },
      });
      return;
    }
    // On a line that has a thread, that command only toggles it.
    const text = await vscode.window.showInputBox({
      title: "New note",
      placeHolder: PROMPT,
      ignoreFocusOut: true,
    });
    if (text) {
      await this.server.change("addNote", file, ...lines, text).catch((error: unknown) => {
        warnUnsaved(error, text);
      });
    }
  }

  async save(
    { thread, text }: vscode.CommentReply,
    options: { kind?: string; shared?: boolean } = {},
  ): Promise<void> {
    // A comment on the whole file has no range, although these typings promise one.
    const { range } = thread as { range?: vscode.Range };
    const lines = range ? [...new Set([range.start.line + 1, range.end.line + 1])] : [];
    try {
      await this.server.change("addNote", thread.uri, ...lines, text, options);
      thread.dispose();
    } catch (error) {
      warnUnsaved(error, text);
    }
  }

  async saveAs(reply: vscode.CommentReply): Promise<void> {
    const placeHolder = "The note's kind (Escape saves a plain note)";
    await this.save(reply, { kind: await vscode.window.showQuickPick(KINDS, { placeHolder }) });
  }

  /** Setting the provider is what makes the editor ask again. */
  private offerInGutter(): void {
    const files = threadsAreOn() ? [...this.focus.now.notes.keys()].sort() : [];
    if (files.join(" ") !== this.offeredIn) {
      this.offeredIn = files.join(" ");
      this.controller.commentingRangeProvider = {
        provideCommentingRanges: ({ uri, lineCount }) =>
          files.includes(uri.toString()) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
      };
    }
  }
}
