// The commands on notes.

import * as vscode from "vscode";
import type { Commands } from "../commands";
import type { Focus } from "../focus";
import { inform, warn } from "../messages";
import { selection, startOf } from "../places";
import type { NoteAction } from "../protocol";
import type { Server } from "../server";
import type { Drafts } from "./drafts";
import type { Placed } from "./note";
import type { Rescued, RescuedComment } from "./rescued";
import type { NoteComment, Threads } from "./threads";
import { announceTrashed } from "./undo";

export interface NoteParts {
  server: Server;
  focus: Focus;
  threads: Threads;
  drafts: Drafts;
  rescued: Rescued;
}

/** A little longer than the usual limit for a double click. */
const DOUBLE_CLICK_MS = 600;

export function noteCommands({ server, focus, threads, drafts, rescued }: NoteParts): Commands {
  const act = (action: NoteAction) => (placed: Placed) => server.change(action, placed.file, placed.note.id);
  const trash = (action: NoteAction) => async (placed: Placed) => {
    await act(action)(placed);
    announceTrashed(server, placed.file, placed.note);
  };
  const openFile = ({ note }: Placed) => vscode.window.showTextDocument(vscode.Uri.file(note.file));
  const attach = async ({ note }: Placed) => {
    const [file, lines] = selection();
    const [anchor] = (await server.change("attachNote", file, note.id, ...lines)).anchors;
    inform(`Attached “${note.title}” to ${anchor?.symbol ?? vscode.workspace.asRelativePath(file)}.`);
  };
  const expand = (mode: vscode.CommentMode) => async (placed: Placed) => {
    const { note, file, anchor } = placed;
    if (anchor?.state === "lost" && mode === vscode.CommentMode.Preview) {
      warn(`The code of “${note.title}” is gone. Put the cursor on the code that it is about now.`, {
        "Attach at the Cursor": () => attach(placed),
        "Open Note File": () => openFile(placed),
      });
      return;
    }
    if (!anchor || anchor.folder || anchor.state === "lost") {
      await openFile(placed);
      return;
    }
    const isSame = (other: Placed) =>
      other.note.id === note.id &&
      other.file.fsPath === file.fsPath &&
      other.anchor?.symbol === anchor.symbol;
    // A file has threads only while it is in sight.
    await vscode.window.showTextDocument(file, { selection: startOf(anchor.line) });
    await focus.update();
    if (!(await threads.expand(isSame, mode)) && mode === vscode.CommentMode.Editing) {
      await openFile(placed);
    }
  };

  // The first click of two removes its row, and the second would land on the next one.
  let busyUntil = 0;
  const once = (run: (placed: Placed) => Promise<unknown>) => async (placed: Placed) => {
    if (Date.now() >= busyUntil) {
      busyUntil = Infinity;
      await run(placed).finally(() => (busyUntil = Date.now() + DOUBLE_CLICK_MS));
    }
  };

  return {
    addNote: () => drafts.open(...selection()),
    saveDraft: (reply: vscode.CommentReply) => drafts.save(reply),
    saveSharedDraft: (reply: vscode.CommentReply) => drafts.save(reply, { shared: true }),
    saveDraftAs: (reply: vscode.CommentReply) => drafts.saveAs(reply),
    discardDraft: (reply: vscode.CommentReply) => {
      drafts.discard(reply);
    },
    saveRescued: (comment: RescuedComment) => rescued.save(comment),
    moveRescued: (comment: RescuedComment) => rescued.moveToCursor(comment),
    discardRescued: (comment: RescuedComment) => rescued.take(comment),
    reveal: expand(vscode.CommentMode.Preview),
    edit: expand(vscode.CommentMode.Editing),
    saveEdit: (comment: NoteComment) => threads.saveEdit(comment),
    cancelEdit: (comment: NoteComment) => {
      threads.cancelEdit(comment);
    },
    openFile,
    attach,
    confirm: act("confirmNote"),
    share: act("shareNote"),
    remove: once(trash("removeNote")),
    approve: once(act("approveNote")),
    reject: once(trash("rejectNote")),
  };
}
