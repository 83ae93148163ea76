// Notes as comment threads in the gutter, where they can be edited.

import * as vscode from "vscode";
import type { Focus } from "./focus";
import { render } from "./markdown";
import { warnUnsaved } from "./messages";
import { menuContext, type Placed, remarks, startOf, writer } from "./note";
import type { Server } from "./server";

export interface NoteComment extends vscode.Comment, Placed {
  key: string;
}

interface Shown {
  thread: vscode.CommentThread;
  placed: Placed;
}

export function threadsAreOn(): boolean {
  return vscode.workspace.getConfiguration("postil").get("threads", true);
}

export class Threads implements vscode.Disposable {
  private readonly shown = new Map<string, Shown>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly controller: vscode.CommentController,
    private readonly server: Server,
    private readonly focus: Focus,
  ) {
    this.subscriptions = vscode.Disposable.from(
      focus.onDidChange(() => {
        this.update();
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("postil.threads")) {
          this.update();
        }
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Opens the thread of the first note that `wanted` accepts, and says whether there was one. */
  async expand(wanted: (placed: Placed) => boolean, mode = vscode.CommentMode.Preview): Promise<boolean> {
    const [key, shown] = [...this.shown].find(([, { placed }]) => wanted(placed)) ?? [];
    if (!key || !shown) {
      return false;
    }
    await vscode.window.showTextDocument(shown.thread.uri, { selection: shown.thread.range });
    shown.thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    if (mode === vscode.CommentMode.Editing && !isBeingEdited(shown)) {
      this.draw(key, mode);
    }
    return true;
  }

  async saveEdit({ key, file, note, body }: NoteComment): Promise<void> {
    const text = typeof body === "string" ? body : body.value;
    // `note` is as it was when the editing began, so the server can tell if it has changed since.
    await this.server.change("editNote", file, note.id, text, { seen: note.text }).catch((error: unknown) => {
      warnUnsaved(error, text);
    });
    this.draw(key, vscode.CommentMode.Preview);
  }

  cancelEdit({ key }: NoteComment): void {
    this.draw(key, vscode.CommentMode.Preview);
  }

  private update(): void {
    const wanted = new Map<string, Placed>();
    for (const placed of threadsAreOn() ? [...this.focus.now.notes.values()].flat() : []) {
      if (placed.anchor && placed.anchor.state !== "lost") {
        const { file, note, anchor } = placed;
        wanted.set([file.toString(), note.id, note.anchors.indexOf(anchor)].join(" "), placed);
      }
    }
    for (const [key, shown] of this.shown) {
      if (!wanted.has(key) && !isBeingEdited(shown)) {
        shown.thread.dispose();
        this.shown.delete(key);
      }
    }
    for (const [key, placed] of wanted) {
      const before = this.shown.get(key);
      const shown = { thread: before?.thread ?? this.createThread(placed), placed };
      this.shown.set(key, shown);
      // The editor puts a thread at the end of its range, so the range is only the first line.
      shown.thread.range = startOf(placed.anchor?.line);
      if (!isBeingEdited(shown) && (!before || appearance(before.placed) !== appearance(placed))) {
        this.draw(key, vscode.CommentMode.Preview);
      }
    }
  }

  private createThread({ file, anchor }: Placed): vscode.CommentThread {
    const thread = this.controller.createCommentThread(file, startOf(anchor?.line), []);
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Collapsed;
    return thread;
  }

  private draw(key: string, mode: vscode.CommentMode): void {
    const shown = this.shown.get(key);
    if (!shown) {
      return;
    }
    const { thread, placed } = shown;
    const { note, anchor } = placed;
    const comment: NoteComment = {
      ...placed,
      key,
      mode,
      body: mode === vscode.CommentMode.Editing ? note.text : render(note.text),
      author: { name: writer(note) },
      label: remarks(placed).join(", "),
      timestamp: note.created ? new Date(note.created) : undefined,
      contextValue: menuContext(placed),
    };
    thread.label = anchor?.symbol ?? "Note";
    thread.comments = [comment];
  }
}

function isBeingEdited({ thread }: Shown): boolean {
  return thread.comments[0]?.mode === vscode.CommentMode.Editing;
}

function appearance(placed: Placed): string {
  return JSON.stringify([placed.note.text, placed.note.file, placed.anchor?.symbol, remarks(placed)]);
}
