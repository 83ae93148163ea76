import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { Drafts } from "./drafts";
import { Focus } from "./focus";
import { runInPlace } from "./inPlace";
import { offerMcp } from "./mcp";
import { Server } from "./server";
import { showStatus } from "./status";
import { Threads } from "./threads";
import { impactView } from "./views/impact";
import { notesView } from "./views/notes";
import { reviewView } from "./views/review";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context.extensionPath));
  const focus = new Focus(server);
  const controller = vscode.comments.createCommentController("postil", "Postil");
  const threads = new Threads(controller, server, focus);
  const drafts = new Drafts(controller, server, focus);
  server.intercept = (command, args) => runInPlace(threads, drafts, command, args);
  context.subscriptions.push(
    focus,
    controller,
    threads,
    drafts,
    notesView(server, focus),
    reviewView(server, focus),
    impactView(server, focus),
    showStatus(server, focus),
    offerMcp(server, focus),
    ...registerCommands({ extensionId: context.extension.id, server, focus, threads, drafts }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("postil.path") || change.affectsConfiguration("postil.mcp")) {
        void server.restart();
      }
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
