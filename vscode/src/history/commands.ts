// The commands on commits and old revisions.

import * as vscode from "vscode";
import type { Commands } from "../commands";
import type { FindingRow } from "../views/branch";
import type { StepRow } from "../views/lineHistory";
import type { Cursor } from "./cursor";
import type { Diffs, Spot } from "./diffs";
import type { FileBlame } from "./fileBlame";
import { toggleLineBlame } from "./lineBlame";
import { openWorkingFile, stepBack, stepForward } from "./stepping";

export interface HistoryParts {
  cursor: Cursor;
  diffs: Diffs;
  fileBlame: FileBlame;
}

export function historyCommands({ cursor, diffs, fileBlame }: HistoryParts): Commands {
  const here = (): Spot => {
    const spot = cursor.spot();
    if (!spot) {
      throw new Error("Open a file of a git repository first.");
    }
    return spot;
  };
  return {
    showHistory: showWhy,
    showCommit: () => diffs.openAt(here()),
    openStep: ({ from, commit }: StepRow) => diffs.openAt(from, commit, true),
    openFindingCommit: ({ place, sha }: FindingRow) => sha && diffs.openCommit(place, sha),
    copySha: ({ commit }: StepRow) =>
      vscode.env.clipboard.writeText(typeof commit === "string" ? commit : commit.sha),
    openOnWeb: ({ commit }: StepRow) =>
      typeof commit !== "string" &&
      commit.url?.startsWith("http") &&
      vscode.env.openExternal(vscode.Uri.parse(commit.url)),
    stepBack: () => stepBack(cursor, diffs),
    stepForward: () => stepForward(cursor, diffs),
    showFiles: async () => diffs.pickFile(await diffs.active()),
    openRevision: () => diffs.goTo({ ...here(), visit: undefined }, here()),
    openWorkingFile: () => openWorkingFile(cursor, diffs),
    toggleLineBlame,
    toggleFileBlame: async () => fileBlame.toggle(await vscode.workspace.openTextDocument(here().uri)),
  };
}

/** The keyboard stays in the code, which the view follows. */
export async function showWhy(): Promise<void> {
  await vscode.commands.executeCommand("postil.views.why.focus", { preserveFocus: true });
}
