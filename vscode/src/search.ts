// Search as a quick pick that answers while you type.

import * as vscode from "vscode";
import type { Diffs } from "./history/diffs";
import { label } from "./markdown";
import { attempt, describe } from "./messages";
import { inRepository, startOf } from "./places";
import type { Hit } from "./protocol";
import { Refresher } from "./refresher";
import type { Server } from "./server";
import { facts, short } from "./words";

interface Item extends vscode.QuickPickItem {
  open?: () => Thenable<unknown>;
}

export function search(server: Server, diffs: Diffs, place: vscode.Uri): void {
  // Without `sortByLabel`, which is not in the typings, the editor would reorder the server's ranking.
  const pick = Object.assign(vscode.window.createQuickPick<Item>(), { sortByLabel: false });
  pick.placeholder = "Search code, commits, notes and rules";
  const refresher = new Refresher(async () => {
    const query = pick.value;
    const items = query.trim() ? await find(server, diffs, place, query) : [];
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
      void attempt(open);
    }
  });
  pick.onDidHide(() => {
    refresher.dispose();
    pick.dispose();
  });
  pick.show();
}

async function find(server: Server, diffs: Diffs, place: vscode.Uri, query: string): Promise<Item[]> {
  try {
    const { hits, partial } = await server.ask("search", place, query);
    const items = hits.flatMap((hit) => present(server, diffs, hit) ?? []);
    if (partial) {
      return [...items, { label: "Still indexing, so there may be more" }];
    }
    return items.length > 0 ? items : [{ label: "Nothing found" }];
  } catch (error) {
    return [{ label: `$(warning) ${label(describe(error))}` }];
  }
}

function present(server: Server, diffs: Diffs, hit: Hit): Item | undefined {
  const root = hit.repo_path ?? "";
  const item = (icon: string, title: string, about: (string | null)[], open: Item["open"]): Item => ({
    label: `$(${icon}) ${label(title)}`,
    description: label(facts(!hit.current && hit.repo, ...about)),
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
      return item("git-commit", hit.subject, [short(hit.sha), hit.date.slice(0, 10), hit.author.name], () =>
        diffs.openCommit(vscode.Uri.file(root), hit.sha),
      );
    case "pull_request": {
      const [place, name] = [vscode.Uri.file(root), `#${hit.number}`];
      // One that never landed here has no diff, only a report.
      const report = () => server.ask("showCommit", place, name);
      return item(
        hit.merged ? "git-merge" : "git-pull-request-closed",
        hit.title,
        [name, hit.date.slice(0, 10), hit.author],
        () => (hit.merged ? diffs.openCommit(place, name).catch(report) : report()),
      );
    }
    case "note": {
      const { note } = hit;
      const anchor = note.anchors.find(({ state }) => state !== "lost") ?? note.anchors[0];
      const placed = { note, anchor, file: inRepository(root, anchor?.path ?? "") };
      return item(
        "note",
        note.title,
        [note.kind, anchor?.path ?? null, anchor?.state === "lost" ? "lost" : null],
        () => vscode.commands.executeCommand("postil.ui.reveal", placed),
      );
    }
    case "correction": {
      const place = hit.places[0];
      return place && item("discard", hit.text, [place.symbol, place.path], show(place.path, null));
    }
    default:
      // A newer server may know more kinds.
      return undefined;
  }
}
