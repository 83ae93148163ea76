// Notes as comment threads in the gutter, where they can be edited.

import * as vscode from "vscode";
import type { Focus } from "../focus";
import { startOf } from "../places";
import type { Server } from "../server";
import { bodyOf, fullText, menuContext, type Placed, remarks, writer } from "./note";
import type { Rescued } from "./rescued";
import { announceEdited } from "./undo";
import type { Draft, Unsaved } from "./unsaved";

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
    private readonly unsaved: Unsaved,
    private readonly rescued: Rescued,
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

  async saveEdit(comment: NoteComment): Promise<void> {
    const { key, file, note } = comment;
    const shown = this.shown.get(key);
    if (!shown || !isBeingEdited(shown)) {
      // The second click of two.
      return;
    }
    const draft = draftOf(comment, bodyOf(comment));
    this.draw(key, vscode.CommentMode.Preview);
    try {
      // `note` is as it was when the editing began, so the server can tell if it has changed since.
      const saved = await this.server.change("editNote", file, note.id, draft.text, { seen: note.text });
      announceEdited(this.server, file, saved, note.text);
    } catch (error) {
      await this.rescued.refuse(draft, error);
    }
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
      body: mode === vscode.CommentMode.Editing ? note.text : fullText(note),
      author: { name: writer(note) },
      label: remarks(placed).join(", "),
      timestamp: note.created ? new Date(note.created) : undefined,
      contextValue: menuContext(placed),
    };
    if (mode === vscode.CommentMode.Editing) {
      this.unsaved.track(key, draftOf(placed, note.text));
    } else {
      this.unsaved.forget(key);
    }
    thread.label = anchor?.symbol ?? "Note";
    thread.comments = [comment];
  }
}

function draftOf({ file, anchor, note }: Placed, text: string): Draft {
  return { file: file.toString(), lines: [anchor?.line ?? 1], text, note: { id: note.id, text: note.text } };
}

function isBeingEdited({ thread }: Shown): boolean {
  return thread.comments[0]?.mode === vscode.CommentMode.Editing;
}

function appearance(placed: Placed): string {
  return JSON.stringify([
    fullText(placed.note).value,
    placed.note.file,
    placed.anchor?.symbol,
    remarks(placed),
  ]);
}
