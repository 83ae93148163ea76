// The commands in package.json. They are named `postil.ui.*`, since the server's own are `postil.*`.

import * as vscode from "vscode";
import { historyCommands, type HistoryParts } from "./history/commands";
import { attempt } from "./messages";
import { noteCommands, type NoteParts } from "./notes/commands";
import { selection } from "./places";
import { search } from "./search";
import { runTest } from "./views/branch";

export type Commands = Record<string, (argument: never) => unknown>;
export type Parts = NoteParts & HistoryParts;

export function registerCommands(extensionId: string, parts: Parts): vscode.Disposable[] {
  const { server, focus, diffs } = parts;
  const commands: Commands = {
    ...noteCommands(parts),
    ...historyCommands(parts),
    search: () => {
      search(server, diffs, focus.now.root ?? selection()[0]);
    },
    showImpact: () => server.ask("showImpact", selection()[0]),
    runTest,
    review: () => vscode.commands.executeCommand("postil.views.review.focus"),
    restart: () => server.restart(),
    showLog: () => {
      server.log.show();
    },
    setUp: () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${extensionId}#start`),
  };
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`postil.ui.${name}`, (argument: never) => attempt(() => run(argument))),
  );
}
