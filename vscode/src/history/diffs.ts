// Commits in the editor's own diff, and the way back from each.

import { posix } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { label } from "../markdown";
import { describe, inform } from "../messages";
import { folderOf, inRepository, isSame, REVISION, startOf } from "../places";
import type { Change, ChangedFile, Step } from "../protocol";
import type { Server } from "../server";
import { count, facts, short } from "../words";
import { emptySide } from "./revisions";

/** Lines of a file or of an old revision. */
export interface Spot {
  uri: vscode.Uri;
  lines: number[];
  /** The diff whose newer side this is. */
  visit?: Visit;
}

/** One file of a commit, as it was opened. */
export interface Visit {
  change: Change;
  file: ChangedFile;
  line: number;
  /** The lines whose history led here. */
  from?: Spot;
}

const ALIGN_LOOKS = 20;
const ALIGN_PAUSE_MS = 150;
const STATUS_ICONS: Record<string, string> = {
  added: "diff-added",
  deleted: "diff-removed",
  renamed: "diff-renamed",
};

export class Diffs {
  /** By the URI of the newer side. */
  private readonly visits = new Map<string, Visit>();
  /** For revisions opened on their own: the spot that each was opened from. */
  private readonly origins = new Map<string, Spot>();
  private turn = 0;

  constructor(private readonly server: Server) {}

  visitOf(uri: vscode.Uri): Visit | undefined {
    return isSame(uri, newerSide()) ? this.visits.get(uri.toString()) : undefined;
  }

  originOf(uri: vscode.Uri): Spot | undefined {
    return this.origins.get(uri.toString());
  }

  /** Opens a commit at what it did to the spot's line. Without `commit`, the one that explains that line. */
  async openAt(from: Spot, commit?: Step | string, preserveFocus = false): Promise<void> {
    const line = from.lines.slice(0, 1);
    const args =
      typeof commit !== "object"
        ? [...(commit ? [commit] : []), ...line]
        : [commit.sha, ...(commit.path && commit.line ? [{ path: commit.path, line: commit.line }] : line)];
    await this.open(from.uri, args, from, preserveFocus);
  }

  /** Opens a commit at the file `place` if it changed that, else at its first. */
  async openCommit(place: vscode.Uri, revision: string): Promise<void> {
    await this.open(place, [revision]);
  }

  private async show(visit: Visit, line: number, preserveFocus = false): Promise<void> {
    const [before, after] = sides(visit.file);
    const { short, subject } = visit.change.commit;
    const title = `${posix.basename(visit.file.path)} (${short}: ${clip(subject)})`;
    this.visits.set(after.toString(), visit);
    const options = { selection: startOf(line), preview: true, preserveFocus };
    await vscode.commands.executeCommand("vscode.diff", before, after, title, options);
    void align([before, line + visit.change.before_line - visit.line], [after, line]);
  }

  /** Goes to a spot, in its diff if it was in one. */
  async goTo({ uri, lines: [line = 1], visit }: Spot, from?: Spot): Promise<void> {
    if (visit) {
      await this.show(visit, line);
      return;
    }
    if (from) {
      this.origins.set(uri.toString(), from);
    }
    const title =
      uri.scheme === REVISION ? `${posix.basename(uri.path)} (${short(uri.authority)})` : undefined;
    await vscode.commands.executeCommand("vscode.open", uri, { selection: startOf(line) }, title);
  }

  /** The commit in the active diff or revision. It is asked for anew if the window was reloaded. */
  async active(): Promise<Change> {
    const uri = newerSide() ?? vscode.window.activeTextEditor?.document.uri;
    const known = uri && this.visits.get(uri.toString());
    if (known) {
      return known.change;
    }
    if (uri?.scheme !== REVISION) {
      throw new Error("Open a commit first.");
    }
    return this.server.ask("change", uri, uri.authority);
  }

  async pickFile(change: Change): Promise<void> {
    const { commit, files } = change;
    const all = { label: `$(diff-multiple) All ${count(files.length, "file")}`, file: undefined };
    const each = files.map((file) => ({
      label: `$(${STATUS_ICONS[file.status] ?? "diff-modified"}) ${label(posix.basename(file.path))}`,
      description: label(
        facts(
          folderOf(file.path),
          file.renamed_from && `was ${file.renamed_from}`,
          file.added + file.removed > 0 && `+${file.added} −${file.removed}`,
        ),
      ),
      file,
    }));
    const picked = await vscode.window.showQuickPick([...each, ...(files.length > 1 ? [all] : [])], {
      title: `${commit.short}: ${commit.subject}`,
      placeHolder: "Open a file of this commit",
      matchOnDescription: true,
    });
    if (picked?.file) {
      await this.openCommit(inRepository(change.root, picked.file.path), commit.sha);
    } else if (picked) {
      const entries = files.map(({ before, after }) =>
        [after ?? before, before, after].map((uri) => (uri ? vscode.Uri.parse(uri) : undefined)),
      );
      await vscode.commands.executeCommand(
        "vscode.changes",
        `${commit.short}: ${clip(commit.subject)}`,
        entries,
      );
    }
  }

  private async open(place: vscode.Uri, args: unknown[], from?: Spot, preserveFocus = false): Promise<void> {
    const turn = ++this.turn;
    const change = await vscode.window.withProgress({ location: vscode.ProgressLocation.Window }, () =>
      this.server.ask("change", place, ...args),
    );
    const file = change.files[change.file ?? -1];
    const obstacle = file ? await this.obstacle(file) : "it changes no file";
    if (turn !== this.turn) {
      // The user has asked for another since.
      return;
    }
    if (file && !obstacle) {
      await this.show({ change, file, line: change.line, from }, change.line, preserveFocus);
    } else {
      const others = change.files.length > 1 ? { "Show Its Files": () => this.pickFile(change) } : undefined;
      inform(`No diff for ${change.commit.short} “${change.commit.subject}”: ${obstacle ?? ""}`, others);
    }
  }

  /** Why a file has no diff. One without changed lines may be binary or too large. */
  private async obstacle({ added, removed, before, after }: ChangedFile): Promise<string | undefined> {
    const side = after ?? before;
    return added || removed || !side
      ? undefined
      : this.server.ask("read", vscode.Uri.parse(side)).then(() => undefined, describe);
  }
}

/** Of the active tab, if that is a diff. */
export function newerSide(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
}

type Side = [uri: vscode.Uri, line: number];

/**
 * Centres both sides on their lines. A diff that is still being laid out may leave either side at the top,
 * and no event tells when it is ready, so this looks again for a while.
 */
async function align(older: Side, newer: Side): Promise<void> {
  const editorOf = ([uri]: Side): vscode.TextEditor | undefined =>
    vscode.window.visibleTextEditors.find(({ document }) => isSame(document.uri, uri));
  const shows = (side: Side, line = side[1]): boolean | undefined =>
    editorOf(side)?.visibleRanges.some(({ start, end }) => start.line < line && line <= end.line + 1);
  const isAstray = (side: Side): boolean | undefined => shows(side, 1) && !shows(side);
  const hasCursor = (side: Side): boolean => editorOf(side)?.selection.active.line === side[1] - 1;
  for (let look = 0; look < ALIGN_LOOKS; look++) {
    const isOlderAstray = isAstray(older) && shows(newer) && !shows(newer, 1);
    if (look === 0 || isOlderAstray || (isAstray(newer) && hasCursor(newer))) {
      for (const side of [older, newer]) {
        editorOf(side)?.revealRange(startOf(side[1]), vscode.TextEditorRevealType.InCenter);
      }
    }
    await setTimeout(ALIGN_PAUSE_MS);
  }
}

function sides({ path, before, after }: ChangedFile): [vscode.Uri, vscode.Uri] {
  const [older, newer] = [before, after].map((uri) => (uri ? vscode.Uri.parse(uri) : undefined));
  const either = newer ?? older;
  if (!either) {
    throw new Error(`${path} has no text to show.`);
  }
  return [older ?? emptySide(either), newer ?? emptySide(either)];
}

function clip(subject: string): string {
  return subject.length > 28 ? `${subject.slice(0, 27).trimEnd()}…` : subject;
}
