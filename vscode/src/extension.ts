import * as vscode from "vscode";
import { type Parts, registerCommands } from "./commands";
import { Focus } from "./focus";
import { Cursor } from "./history/cursor";
import { Diffs } from "./history/diffs";
import { FileBlame } from "./history/fileBlame";
import { showLineBlame } from "./history/lineBlame";
import { serveRevisions } from "./history/revisions";
import { runInPlace } from "./inPlace";
import { offerMcp } from "./mcp";
import { Drafts } from "./notes/drafts";
import { Rescued } from "./notes/rescued";
import { Threads } from "./notes/threads";
import { Unsaved } from "./notes/unsaved";
import { Server } from "./server";
import { showStatus } from "./status";
import { branchView } from "./views/branch";
import { lineHistoryView } from "./views/lineHistory";
import { notesView } from "./views/notes";
import { reviewView } from "./views/review";
import { whyView } from "./views/why";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context.extensionPath));
  const focus = new Focus(server);
  const controller = vscode.comments.createCommentController("postil", "Postil");
  const unsaved = new Unsaved(context.workspaceState, controller.id);
  const rescued = new Rescued(controller, server, unsaved);
  const threads = new Threads(controller, server, focus, unsaved, rescued);
  const drafts = new Drafts(controller, server, focus, unsaved, rescued);
  const diffs = new Diffs(server);
  const cursor = new Cursor(server, diffs);
  const fileBlame = new FileBlame(server);
  const parts: Parts = { server, focus, threads, drafts, rescued, diffs, cursor, fileBlame };
  let launchedWith = launchSettings();
  server.intercept = (command, args) => runInPlace(parts, command, args);
  context.subscriptions.push(
    focus,
    controller,
    unsaved,
    threads,
    drafts,
    cursor,
    fileBlame,
    showLineBlame(server),
    serveRevisions(server),
    whyView(context.extensionPath, cursor, diffs),
    lineHistoryView(cursor),
    notesView(focus),
    reviewView(server, focus),
    branchView(server, focus),
    showStatus(server, focus),
    offerMcp(server, focus),
    ...registerCommands(context.extension.id, parts),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(() => {
      // Compared by value, so that an event which changes neither cannot end a server that is starting.
      if (launchedWith !== launchSettings()) {
        launchedWith = launchSettings();
        void server.restart();
      }
    }),
  );
  rescued.restore();
  void server.restart();
}

function launchSettings(): string {
  const settings = vscode.workspace.getConfiguration("postil");
  return JSON.stringify([settings.get("path"), settings.get("mcp")]);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
