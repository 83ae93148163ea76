// New notes, written in an empty comment thread.

import * as vscode from "vscode";
import type { Focus } from "../focus";
import type { Server } from "../server";
import type { Rescued } from "./rescued";
import { threadsAreOn } from "./threads";
import { announceSaved } from "./undo";
import type { Unsaved } from "./unsaved";

const PROMPT = "What should the next reader know?";
const KINDS = ["note", "decision", "constraint", "invariant", "lesson", "dead-end", "goal"];

interface Options {
  kind?: string;
  shared?: boolean;
}

export class Drafts implements vscode.Disposable {
  private offeredIn = "";
  /** So that a double click saves once. */
  private readonly submitted = new WeakSet<vscode.CommentThread>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly controller: vscode.CommentController,
    private readonly server: Server,
    private readonly focus: Focus,
    private readonly unsaved: Unsaved,
    private readonly rescued: Rescued,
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
      this.unsaved.next = { file: file.toString(), lines };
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
      await this.add(file, lines, text);
    }
  }

  async save(
    { thread, text }: vscode.CommentReply,
    options: Options | (() => Promise<Options>) = {},
  ): Promise<void> {
    if (this.submitted.has(thread)) {
      return;
    }
    this.submitted.add(thread);
    // A comment on the whole file has no range, although these typings promise one.
    const { range } = thread as { range?: vscode.Range };
    const lines = range ? [...new Set([range.start.line + 1, range.end.line + 1])] : [];
    await this.add(thread.uri, lines, text, typeof options === "function" ? await options() : options);
    this.discard({ thread, text });
  }

  discard(reply: vscode.CommentReply): void {
    this.unsaved.close(reply);
  }

  async saveAs(reply: vscode.CommentReply): Promise<void> {
    const placeHolder = "The note's kind (Escape saves a plain note)";
    await this.save(reply, async () => ({ kind: await vscode.window.showQuickPick(KINDS, { placeHolder }) }));
  }

  private async add(file: vscode.Uri, lines: number[], text: string, options: Options = {}): Promise<void> {
    try {
      announceSaved(this.server, file, await this.server.change("addNote", file, ...lines, text, options));
    } catch (error) {
      await this.rescued.refuse({ file: file.toString(), lines, text }, error);
    }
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
