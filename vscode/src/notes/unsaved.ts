// Text that is being typed into a thread, stored so that a reload does not lose it.
//
// The editor offers no event for that text, but each input box is a document with the scheme `comment`.
// It does not say which thread a box belongs to, so that is worked out here.

import * as vscode from "vscode";
import { isVisible, linesOf } from "../places";
import { Refresher } from "../refresher";

export interface Draft {
  file: string;
  lines: number[];
  /** The editor does not tell which line's + was clicked. Then `lines` is only where the cursor was. */
  isGuess?: boolean;
  text: string;
  /** For an edit: the note, as it was when the editing began. */
  note?: { id: string; text: string };
}

const KEY = "drafts";
const SWEEP_MS = 1000;

export class Unsaved implements vscode.Disposable {
  /** Where the next new thread will be, if a command opens it. */
  next?: Pick<Draft, "file" | "lines">;
  /** By the key given to `track`, or for a new thread by its id. */
  private readonly drafts = new Map<string, Draft>();
  private readonly boxes = new Map<vscode.TextDocument, string>();
  private editor = vscode.window.activeTextEditor;
  private readonly sweeper = new Refresher(() => {
    this.sweep();
  }, SWEEP_MS);
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly storage: vscode.Memento,
    private readonly controllerId: string,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        this.editor = editor?.document.uri.scheme === "file" ? editor : this.editor;
      }),
      vscode.workspace.onDidOpenTextDocument((document) => {
        this.read(document);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        this.read(document);
      }),
      vscode.window.onDidChangeVisibleTextEditors(this.sweeper.request),
      this.sweeper,
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** What the last window left. */
  stored(): Draft[] {
    return this.storage.get(KEY, []);
  }

  /** Follows a comment that is about to be edited. Its box is known by starting with `draft.text`. */
  track(key: string, draft: Draft): void {
    this.drafts.set(key, draft);
    this.store();
  }

  forget(key: string): void {
    for (const [box, owner] of this.boxes) {
      if (owner === key) {
        this.boxes.delete(box);
      }
    }
    if (this.drafts.delete(key)) {
      this.store();
    }
  }

  /** A new thread was saved or cancelled. The sweep would notice that too late for a reload that follows at once. */
  close({ thread, text }: vscode.CommentReply): void {
    // The editor does not say which box the text is from. Of several that are alike, the others are still kept.
    const open = [...this.boxes.values()];
    const [closed] =
      [...this.drafts].findLast(([key, draft]) => draft.text === text && !draft.note && open.includes(key)) ?? [];
    if (closed) {
      this.forget(closed);
    }
    thread.dispose();
  }

  private read(box: vscode.TextDocument): void {
    const key = box.uri.scheme === "comment" && (this.boxes.get(box) ?? this.identify(box));
    const draft = key && this.drafts.get(key);
    if (key && draft) {
      this.boxes.set(box, key);
      draft.text = box.getText();
      this.store();
    }
  }

  private identify(box: vscode.TextDocument): string | undefined {
    if (box.uri.authority !== this.controllerId) {
      const text = box.getText();
      const [key] = [...this.drafts].findLast(([, draft]) => text && draft.text === text) ?? [];
      return box.uri.authority ? undefined : key;
    }
    // The thread's id follows the `?`, and stays when the editor makes the box anew.
    const key = box.uri.path.replace(/^[^?]*/, "");
    if (!this.drafts.has(key) && this.editor) {
      const guess = {
        file: this.editor.document.uri.toString(),
        lines: linesOf(this.editor.selection),
        isGuess: true,
      };
      this.drafts.set(key, { ...(this.next ?? guess), text: "" });
      this.next = undefined;
    }
    return key;
  }

  /** A new thread's box goes when the thread is closed, but also when its file goes out of sight. */
  private sweep(): void {
    const shown = [...this.boxes].filter(([{ uri }]) => isVisible(uri)).map(([, key]) => key);
    for (const [{ uri }, key] of this.boxes) {
      const file = this.drafts.get(key)?.file;
      if (uri.authority && file && !shown.includes(key) && isVisible(vscode.Uri.parse(file))) {
        this.forget(key);
      }
    }
  }

  private store(): void {
    const written = [...this.drafts.values()].filter(({ text, note }) => text.trim() && text !== note?.text);
    void this.storage.update(KEY, written);
  }
}
