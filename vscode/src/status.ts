// The status bar item: the count of this file's notes and of those to review, or what is wrong.
// Also the view that stands in for the others until the server runs.

import * as vscode from "vscode";
import type { Focus } from "./focus";
import type { Server, State } from "./server";
import { count } from "./words";

const TROUBLES: Partial<Record<State, string>> = {
  missing: "The postil program was not found",
  slow: "Postil's server is not answering",
  failed: "Postil's server has stopped",
};

export function showStatus(server: Server, focus: Focus): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "Postil";
  item.command = "workbench.view.extension.postil";
  const updates = focus.onDidChange(() => {
    const trouble = TROUBLES[server.state] ?? focus.now.problem;
    const notes = new Set(focus.notes.map(({ note }) => note.id)).size;
    const { pending } = focus;
    item.text = trouble
      ? "$(warning) Postil"
      : ["$(note)", notes || "", pending ? `$(inbox) ${pending}` : ""].filter(Boolean).join(" ");
    item.tooltip = trouble ?? `Postil: ${count(notes, "note")} in this file, ${pending} to review`;
    item.accessibilityInformation = { label: item.tooltip };
    if (trouble ?? focus.now.root) {
      item.show();
    } else {
      item.hide();
    }
  });
  // A view without rows shows the text that package.json has for the server's state.
  const view = vscode.window.registerTreeDataProvider<vscode.TreeItem>("postil.views.status", {
    getChildren: () => [],
    getTreeItem: (row) => row,
  });
  return vscode.Disposable.from(item, updates, view);
}
