// What the tree views have in common: they load only while visible, and show a failure as one.

import * as vscode from "vscode";
import type { Repository } from "../focus";
import { describe } from "../messages";
import { Refresher } from "../refresher";

export interface Row extends Partial<vscode.TreeItem> {
  children?: Row[];
  isSelected?: boolean;
}

/** Rows, or a sentence in their place. The editor makes links in that sentence, so it is never stored text. */
export type Content = Row[] | string;

export interface List extends vscode.Disposable {
  view: vscode.TreeView<Row>;
}

export function createList(
  name: string,
  triggers: vscode.Event<unknown>[],
  load: () => Content | Promise<Content>,
  pauseMs?: number,
): List {
  let content: Content = [];
  const top = (): Row[] => (typeof content === "string" ? [] : content);
  const changed = new vscode.EventEmitter<undefined>();
  const view = vscode.window.createTreeView<Row>(`postil.views.${name}`, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => Object.assign(new vscode.TreeItem(""), row),
      getChildren: (row) => (row ? row.children : top()),
      getParent: (row) => flatten(top()).find(({ children }) => children?.includes(row)),
    },
  });
  const refresher = new Refresher(async () => {
    if (!view.visible) {
      return;
    }
    const loaded = await orFailure(load);
    // Redrawing invalidates the rows that an open menu or a click in flight refers to.
    if (JSON.stringify(loaded) !== JSON.stringify(content)) {
      content = loaded;
      view.message = typeof content === "string" ? content : undefined;
      changed.fire(undefined);
      const selected = flatten(top()).find(({ isSelected }) => isSelected);
      // It fails if the rows have changed again.
      await (selected && view.reveal(selected).then(undefined, () => undefined));
    }
  }, pauseMs);
  const updates = [view.onDidChangeVisibility, ...triggers].map((trigger) => trigger(refresher.request));
  return Object.assign(vscode.Disposable.from(view, changed, refresher, ...updates), { view });
}

/** The rows of every repository, each under its folder's name if there are several. */
export async function byRepository(
  repositories: Repository[],
  load: (root: vscode.Uri) => Promise<Content>,
): Promise<Content> {
  const contents = await Promise.all(repositories.map(({ root }) => orFailure(() => load(root))));
  if (contents.length <= 1) {
    return contents[0] ?? "Open a git repository.";
  }
  if (contents.every((content) => typeof content === "string" && content === contents[0])) {
    return contents[0] ?? [];
  }
  return repositories.map(({ name, root }, index) => {
    const content = contents[index] ?? [];
    const row = { label: name, tooltip: root.fsPath, iconPath: icon("repo") };
    return typeof content === "string" ? { ...row, description: content } : group(row, content);
  });
}

export function group(row: Row, children: Row[], isOpen = true): Row {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  return { ...row, children, collapsibleState: isOpen ? Expanded : Collapsed };
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color ? new vscode.ThemeColor(color) : undefined);
}

function flatten(rows: Row[]): Row[] {
  return rows.flatMap((row) => [row, ...flatten(row.children ?? [])]);
}

async function orFailure(load: () => Content | Promise<Content>): Promise<Content> {
  try {
    return await load();
  } catch (error) {
    return [{ label: describe(error), iconPath: icon("warning") }];
  }
}
