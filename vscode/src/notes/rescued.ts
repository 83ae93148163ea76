// Threads for text that is not saved yet: a draft from before a reload, or one that the server refused.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { describe, inform, warn } from "../messages";
import { selection, startOf } from "../places";
import type { Server } from "../server";
import { bodyOf } from "./note";
import { announceEdited, announceSaved } from "./undo";
import type { Draft, Unsaved } from "./unsaved";

export interface RescuedComment extends vscode.Comment {
  key: string;
}

export class Rescued {
  private readonly shown = new Map<string, { thread: vscode.CommentThread; draft: Draft }>();

  constructor(
    private readonly controller: vscode.CommentController,
    private readonly server: Server,
    private readonly unsaved: Unsaved,
  ) {}

  restore(): void {
    for (const draft of this.unsaved.stored()) {
      this.show(draft);
      const file = vscode.Uri.parse(draft.file);
      inform(`An unsaved note on ${vscode.workspace.asRelativePath(file)} was kept.`, {
        "Show It": () => vscode.window.showTextDocument(file, { selection: startOf(draft.lines.at(-1)) }),
      });
    }
  }

  /** Tells why the draft was not saved, and gives it back. The editor has emptied its box by then. */
  async refuse(draft: Draft, error: unknown): Promise<void> {
    const answer =
      draft.note && (await this.server.ask("notes", vscode.Uri.parse(draft.file)).catch(() => undefined));
    const now = answer?.notes.find(({ id }) => id === draft.note?.id);
    if (now && now.text !== draft.note?.text) {
      warn(
        "This note was changed elsewhere while you edited it. Both texts are shown; saving yours again replaces the other.",
      );
    } else {
      warn(`The note was not saved: ${describe(error)}`);
    }
    // If the note is gone, saving again makes a new one.
    this.show({ ...draft, note: answer ? now && { id: now.id, text: now.text } : draft.note });
  }

  async save(comment: RescuedComment): Promise<void> {
    const draft = this.take(comment);
    if (!draft) {
      return;
    }
    const { note, lines, text } = draft;
    const file = vscode.Uri.parse(draft.file);
    try {
      if (note) {
        const saved = await this.server.change("editNote", file, note.id, text, { seen: note.text });
        announceEdited(this.server, file, saved, note.text);
      } else {
        announceSaved(this.server, file, await this.server.change("addNote", file, ...lines, text));
      }
    } catch (error) {
      await this.refuse(draft, error);
    }
  }

  async moveToCursor(comment: RescuedComment): Promise<void> {
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
    const [file, lines] = selection();
    const draft = this.take(comment);
    if (draft) {
      this.show({ file: file.toString(), lines, text: draft.text });
    }
  }

  /** Closes the thread. A second click finds nothing to take. */
  take(comment: RescuedComment): Draft | undefined {
    const shown = this.shown.get(comment.key);
    this.shown.delete(comment.key);
    this.unsaved.forget(comment.key);
    shown?.thread.dispose();
    return shown && { ...shown.draft, text: bodyOf(comment) };
  }

  private show(draft: Draft): void {
    const key = randomUUID();
    const comment: RescuedComment = {
      key,
      body: draft.text,
      mode: vscode.CommentMode.Editing,
      author: { name: "You" },
      contextValue: draft.note ? "rescued" : "rescued movable",
    };
    this.unsaved.track(key, draft);
    const thread = this.controller.createCommentThread(
      vscode.Uri.parse(draft.file),
      startOf(draft.lines.at(-1)),
      [comment],
    );
    thread.label = draft.note
      ? "Your edit, not saved"
      : `Unsaved note${draft.isGuess ? ": check that this is its line" : ""}`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.shown.set(key, { thread, draft });
  }
}
