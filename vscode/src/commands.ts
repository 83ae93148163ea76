// The commands in package.json. They are named `postil.ui.*`, since the server's own are `postil.*`.

import * as vscode from "vscode";
import { type Drafts, linesOf } from "./drafts";
import type { Focus } from "./focus";
import { describe, warn } from "./messages";
import type { Placed } from "./note";
import type { Action } from "./protocol";
import { search } from "./search";
import type { Server } from "./server";
import type { NoteComment, Threads } from "./threads";

interface Parts {
  extensionId: string;
  server: Server;
  focus: Focus;
  threads: Threads;
  drafts: Drafts;
}

export function registerCommands({
  extensionId,
  server,
  focus,
  threads,
  drafts,
}: Parts): vscode.Disposable[] {
  const act = (action: Action) => (placed: Placed) => server.change(action, placed.file, placed.note.id);
  const openFile = ({ note }: Placed) => vscode.window.showTextDocument(vscode.Uri.file(note.file));
  const expand = (mode: vscode.CommentMode) => async (placed: Placed) => {
    const isSame = ({ note, file, anchor }: Placed) =>
      note.id === placed.note.id &&
      file.fsPath === placed.file.fsPath &&
      anchor?.symbol === placed.anchor?.symbol;
    return (await threads.expand(isSame, mode)) || openFile(placed);
  };

  const commands: Record<string, (argument: never) => unknown> = {
    addNote: () => drafts.open(...selection()),
    search: () => {
      search(server, focus.now.root ?? selection()[0]);
    },
    showHistory: () => {
      const [file, lines] = selection();
      return server.ask("showHistory", file, ...lines);
    },
    showImpact: () => server.ask("showImpact", selection()[0]),
    review: () => vscode.commands.executeCommand("postil.views.review.focus"),
    restart: () => server.restart(),
    showLog: () => {
      server.log.show();
    },
    setUp: () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${extensionId}#start`),
    saveDraft: (reply: vscode.CommentReply) => drafts.save(reply),
    saveSharedDraft: (reply: vscode.CommentReply) => drafts.save(reply, { shared: true }),
    saveDraftAs: (reply: vscode.CommentReply) => drafts.saveAs(reply),
    discardDraft: ({ thread }: vscode.CommentReply) => {
      thread.dispose();
    },
    reveal: expand(vscode.CommentMode.Preview),
    edit: expand(vscode.CommentMode.Editing),
    saveEdit: (comment: NoteComment) => threads.saveEdit(comment),
    cancelEdit: (comment: NoteComment) => {
      threads.cancelEdit(comment);
    },
    openFile,
    confirm: act("confirmNote"),
    share: act("shareNote"),
    remove: act("removeNote"),
    approve: act("approveNote"),
    reject: act("rejectNote"),
  };
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`postil.ui.${name}`, async (argument: never) => {
      try {
        await run(argument);
      } catch (error) {
        warn(describe(error));
      }
    }),
  );
}

function selection(): [vscode.Uri, number[]] {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Open a file of a git repository first.");
  }
  return [editor.document.uri, linesOf(editor.selection)];
}
