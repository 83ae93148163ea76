// The file and repository that the user is working in, kept current for everything that shows them.

import { basename } from "node:path";
import * as vscode from "vscode";
import { describe } from "./messages";
import { type Placed, placeIn } from "./notes/note";
import { isFile } from "./places";
import type { Status } from "./protocol";
import { Refresher } from "./refresher";
import type { Server } from "./server";

export interface Repository {
  root: vscode.Uri;
  /** Its workspace folder's. */
  name: string;
  pending: number;
}

export interface Snapshot {
  /** Those of the workspace's folders, and the one at `root`. */
  repositories: Repository[];
  /** Of the active file's repository, or else of the last one visited. */
  status?: Status;
  root?: vscode.Uri;
  /** The active file, if it is in that repository. */
  file?: vscode.Uri;
  /** The notes of each visible file, by URI. */
  notes: Map<string, Placed[]>;
  problem?: string;
}

export class Focus implements vscode.Disposable {
  now: Snapshot = { repositories: [], notes: new Map() };
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly moved = new vscode.EventEmitter<void>();
  readonly onDidChangeRepositories = this.moved.event;
  private readonly refresher = new Refresher(() => this.refresh());
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.refresher,
      server.onDidChange(this.refresher.request),
      vscode.window.onDidChangeActiveTextEditor(this.refresher.request),
      vscode.window.onDidChangeVisibleTextEditors(this.refresher.request),
      vscode.workspace.onDidChangeWorkspaceFolders(this.refresher.request),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.now.notes.get(document.uri.toString())?.length) {
          this.refresher.request();
        }
      }),
    );
  }

  get notes(): Placed[] {
    return this.now.notes.get(this.now.file?.toString() ?? "") ?? [];
  }

  get pending(): number {
    return this.now.repositories.reduce((sum, { pending }) => sum + pending, 0);
  }

  /** Does not wait for a pause. */
  update(): Promise<void> {
    return this.refresher.run();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async refresh(): Promise<void> {
    const next: Snapshot = { repositories: [], notes: new Map() };
    if (this.server.state === "running") {
      const visible = vscode.window.visibleTextEditors.map(({ document }) => document.uri).filter(isFile);
      // The active editor may be a thread's input box, which leaves the file as it was.
      const active = [vscode.window.activeTextEditor?.document.uri, this.now.file, ...visible]
        .map((uri) => visible.find((file) => file.toString() === uri?.toString()))
        .find(Boolean);
      const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri).filter(isFile) ?? [];
      const found = new Map<vscode.Uri, Status>();
      for (const place of new Set([active, ...visible, this.now.root, ...folders])) {
        if (place && (visible.includes(place) || folders.includes(place) || !next.root)) {
          try {
            found.set(place, await this.look(place, visible.includes(place), next));
          } catch (error) {
            this.server.log.warn(describe(error));
            next.problem ??= describe(error);
          }
        }
      }
      next.repositories = repositoriesOf([...folders.map((folder) => found.get(folder)), next.status]);
      next.file = active && next.notes.has(active.toString()) ? active : undefined;
    }
    const roots = ({ repositories }: Snapshot): string =>
      repositories.map(({ root }) => root.fsPath).join("\n");
    const hasMoved = roots(next) !== roots(this.now);
    this.now = next;
    if (hasMoved) {
      this.moved.fire();
    }
    this.changed.fire();
  }

  private async look(place: vscode.Uri, isOpen: boolean, into: Snapshot): Promise<Status> {
    const status = await this.server.ask("status", place);
    if (!into.root) {
      into.status = status;
      into.root = status.root === null ? undefined : vscode.Uri.file(status.root);
    }
    if (isOpen && status.root !== null) {
      const { root, notes } = await this.server.ask("notes", place);
      into.notes.set(place.toString(), await placeIn(place, root, notes));
    }
    return status;
  }
}

function repositoriesOf(statuses: (Status | undefined)[]): Repository[] {
  const byRoot = new Map<string, Repository>();
  for (const status of statuses) {
    if (status?.root) {
      const root = vscode.Uri.file(status.root);
      const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.fsPath === root.fsPath);
      byRoot.set(status.root, { root, name: folder?.name ?? basename(status.root), pending: status.pending });
    }
  }
  return [...byRoot.values()];
}
