// What the branch's work calls for: findings, callers, files that may also need to change, and tests.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Focus } from "../focus";
import { folderOf, inRepository, isFile, startOf } from "../places";
import type { Branch } from "../protocol";
import type { Server } from "../server";
import { facts } from "../words";
import { byRepository, type Content, createList, group, icon, type Row } from "./list";

const MAX_CANDIDATES = 5;
const PAUSE_MS = 500;

export interface TestRow extends Row {
  root: string;
  test: Branch["tests"][number];
}

export interface FindingRow extends Row {
  place: vscode.Uri;
  sha: string | null;
}

export function branchView(server: Server, focus: Focus): vscode.Disposable {
  const edited = new vscode.EventEmitter<void>();
  const onEdit = (uri: vscode.Uri): void => {
    if (isFile(uri)) {
      edited.fire();
    }
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**");
  // The watcher misses the parts of a repository that are outside the workspace, hence the window's state.
  const triggers = [
    edited.event,
    server.onDidChange,
    focus.onDidChangeRepositories,
    vscode.window.onDidChangeWindowState,
  ];
  const load = async (): Promise<Content> => {
    const bases = new Set<string | null>();
    const content = await byRepository(focus.now.repositories, async (root) => {
      const branch = await server.ask("branch", root);
      bases.add(branch.base);
      return rows(branch);
    });
    const [base] = bases;
    list.view.description = bases.size === 1 ? (base ? `since ${base}` : "uncommitted") : undefined;
    return content;
  };
  // The view keeps its first name, under which the editor remembers where the user has put it.
  const list = createList("impact", triggers, load, PAUSE_MS);
  return vscode.Disposable.from(
    list,
    edited,
    watcher,
    ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((event) => event(onEdit)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      onEdit(document.uri);
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      onEdit(uri);
    }),
  );
}

export async function runTest({ root, test }: TestRow): Promise<void> {
  const scope = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(root)) ?? vscode.TaskScope.Workspace;
  const execution = new vscode.ShellExecution(test.command ?? "", { cwd: root });
  await vscode.tasks.executeTask(new vscode.Task({ type: "shell" }, scope, test.path, "Postil", execution));
}

function rows({ root, base, given, findings, callers, twins, candidates, tests }: Branch): Content {
  const fileRow = (path: string, line: number | null, why: string[]): Row => {
    const file = inRepository(root, path);
    const options = line === null ? {} : { selection: startOf(line) };
    return {
      label: posix.basename(path) + (line === null ? "" : `:${line}`),
      resourceUri: file,
      iconPath: vscode.ThemeIcon.File,
      description: facts(folderOf(path), why[0]),
      tooltip: [path, ...why].join("\n"),
      command: { command: "vscode.open", title: "Open File", arguments: [file, options] },
    };
  };
  const floor = (candidates[0]?.score ?? 0) / 4;
  const likely = candidates
    .filter(({ path, score }) => score >= floor && tests.every((test) => test.path !== path))
    .slice(0, MAX_CANDIDATES);
  const sections: Record<string, Row[]> = {
    Findings: findings.map(({ path, line, message, blocking, sha }): FindingRow => ({
      ...fileRow(path, line, [message]),
      label: message,
      description: `${path}:${line}`,
      iconPath: blocking ? icon("error", "list.errorForeground") : icon("warning", "list.warningForeground"),
      resourceUri: undefined,
      contextValue: sha ? "finding commit" : "finding",
      place: inRepository(root, path),
      sha,
    })),
    Callers: callers.map(({ path, line, symbol, text }) =>
      fileRow(path, line, [text.trim(), `Uses ${symbol}`]),
    ),
    "May Also Need to Change": [
      ...twins.map(({ path, line, twin_of }) => fileRow(path, line, [`twin of ${twin_of}`])),
      ...likely.map(({ path, reasons }) =>
        fileRow(
          path,
          null,
          reasons.map(({ text }) => text),
        ),
      ),
    ],
    Tests: tests.map((test): TestRow => ({
      ...fileRow(test.path, null, test.command ? [test.command] : []),
      contextValue: test.command ? "runnable" : undefined,
      root,
      test,
    })),
  };
  const filled = Object.entries(sections).filter(([, children]) => children.length > 0);
  if (filled.length > 0) {
    return filled.map(([label, children]) =>
      group({ id: `${root} ${label}`, label, description: String(children.length) }, children),
    );
  }
  if (given.length > 0) {
    return "No findings, and nothing else is likely to change.";
  }
  return base ? "No changes on this branch." : "No uncommitted changes.";
}
