// What the side views have in common: they load only while visible, and show a failure as one.

import * as vscode from "vscode";
import { describe } from "../messages";
import { Refresher } from "../refresher";

export interface Row extends Partial<vscode.TreeItem> {
  children?: Row[];
}

/** Rows, or a sentence in their place. The editor makes links in that sentence, so it is never stored text. */
export type Content = Row[] | string;

export function createList(
  name: string,
  triggers: vscode.Event<unknown>[],
  load: () => Content | Promise<Content>,
): vscode.Disposable {
  let content: Content = [];
  const changed = new vscode.EventEmitter<undefined>();
  const view = vscode.window.createTreeView<Row>(`postil.views.${name}`, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => Object.assign(new vscode.TreeItem(""), row),
      getChildren: (row) => (row ? row.children : typeof content === "string" ? [] : content),
    },
  });
  const refresher = new Refresher(async () => {
    if (!view.visible) {
      return;
    }
    const before = JSON.stringify(content);
    try {
      content = await load();
    } catch (error) {
      content = [{ label: describe(error), iconPath: new vscode.ThemeIcon("warning") }];
    }
    // Redrawing invalidates the rows that an open menu or a click in flight refers to.
    if (JSON.stringify(content) !== before) {
      view.message = typeof content === "string" ? content : undefined;
      changed.fire(undefined);
    }
  });
  const updates = [view.onDidChangeVisibility, ...triggers].map((trigger) => trigger(refresher.request));
  return vscode.Disposable.from(view, changed, refresher, ...updates);
}
