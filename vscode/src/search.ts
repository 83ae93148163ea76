// Search as a quick pick that answers while you type.

import * as vscode from "vscode";
import { label } from "./markdown";
import { describe, warn } from "./messages";
import { inRepository, startOf } from "./note";
import type { Hit } from "./protocol";
import { Refresher } from "./refresher";
import type { Server } from "./server";

interface Item extends vscode.QuickPickItem {
  open?: () => Thenable<unknown>;
}

export function search(server: Server, place: vscode.Uri): void {
  // Without `sortByLabel`, which is not in the typings, the editor would reorder the server's ranking.
  const pick = Object.assign(vscode.window.createQuickPick<Item>(), { sortByLabel: false });
  pick.placeholder = "Search code, commits, notes and rules";
  const refresher = new Refresher(async () => {
    const query = pick.value;
    const items = query.trim() ? await find(server, place, query) : [];
    if (query === pick.value) {
      pick.items = items.map((item) => ({ ...item, alwaysShow: true }));
      pick.busy = false;
    }
  });
  pick.onDidChangeValue(() => {
    pick.busy = true;
    refresher.request();
  });
  pick.onDidAccept(() => {
    const open = pick.selectedItems[0]?.open;
    if (open) {
      pick.hide();
      open().then(undefined, (error: unknown) => {
        warn(describe(error));
      });
    }
  });
  pick.onDidHide(() => {
    refresher.dispose();
    pick.dispose();
  });
  pick.show();
}

async function find(server: Server, place: vscode.Uri, query: string): Promise<Item[]> {
  try {
    const { hits, partial } = await server.ask("search", place, query);
    const items = hits.flatMap((hit) => present(server, hit) ?? []);
    if (partial) {
      return [...items, { label: "Still indexing, so there may be more" }];
    }
    return items.length > 0 ? items : [{ label: "Nothing found" }];
  } catch (error) {
    return [{ label: `$(warning) ${label(describe(error))}` }];
  }
}

function present(server: Server, hit: Hit): Item | undefined {
  const root = hit.repo_path ?? "";
  const item = (icon: string, title: string, facts: (string | null)[], open: Item["open"]): Item => ({
    label: `$(${icon}) ${label(title)}`,
    description: label([hit.current ? null : hit.repo, ...facts].filter(Boolean).join(" · ")),
    open,
  });
  const show = (path: string, line: number | null) => () =>
    vscode.window.showTextDocument(inRepository(root, path), { selection: startOf(line) });
  switch (hit.kind) {
    case "file":
      return {
        ...item("code", hit.symbol ?? hit.path, [hit.symbol && hit.path], show(hit.path, hit.line)),
        detail: hit.excerpt ? label(hit.excerpt) : undefined,
      };
    case "rule":
      return item("law", hit.text, [hit.path], show(hit.path, hit.line));
    case "commit":
      return item(
        "git-commit",
        hit.subject,
        [hit.sha.slice(0, 8), hit.date.slice(0, 10), hit.author.name],
        () => server.ask("showCommit", vscode.Uri.file(root), hit.sha),
      );
    case "pull_request":
      return item(
        hit.merged ? "git-merge" : "git-pull-request-closed",
        hit.title,
        [`#${String(hit.number)}`, hit.date.slice(0, 10), hit.author],
        () => server.ask("showCommit", vscode.Uri.file(root), `#${String(hit.number)}`),
      );
    case "note":
      return item("note", hit.note.title, [hit.note.kind, hit.note.anchors[0]?.path ?? null], () =>
        vscode.window.showTextDocument(vscode.Uri.file(hit.note.file)),
      );
    case "correction": {
      const place = hit.places[0];
      return place && item("discard", hit.text, [place.symbol, place.path], show(place.path, null));
    }
    default:
      // A newer server may know more kinds.
      return undefined;
  }
}
