// Walking along a line's history, one diff at a time. Upkeep is passed over.

import * as vscode from "vscode";
import { inform } from "../messages";
import { isSame } from "../places";
import type { Step } from "../protocol";
import type { Cursor } from "./cursor";
import { type Diffs, newerSide, type Spot } from "./diffs";

export async function stepBack(cursor: Cursor, diffs: Diffs): Promise<void> {
  const { subject, steps, at } = await position(cursor);
  const older = steps.slice(at + 1).find(({ upkeep }) => !upkeep);
  if (older) {
    await diffs.openAt(subject, older);
    return;
  }
  // The line begins here, but what it replaced has a history of its own.
  const spot = cursor.spot();
  const visit = spot?.visit;
  if (visit?.file.before && spot?.lines[0] === visit.line) {
    await diffs.goTo({ uri: vscode.Uri.parse(visit.file.before), lines: [visit.change.before_line] }, spot);
    vscode.window.setStatusBarMessage("The line begins in that commit. This is the file before it.", 8000);
  } else {
    inform(steps.length > 0 ? "This line has no older change." : "This line is not committed yet.");
  }
}

export async function stepForward(cursor: Cursor, diffs: Diffs): Promise<void> {
  const spot = cursor.spot();
  const origin = spot && (spot.visit?.from ?? diffs.originOf(spot.uri));
  const { subject, steps, at, isHeld } = await position(cursor);
  const newer = isHeld && steps.slice(0, Math.max(at, 0)).findLast(({ upkeep }) => !upkeep);
  // The digging may have begun in that very diff.
  if (newer && newer.sha !== origin?.visit?.change.commit.sha) {
    await diffs.openAt(subject, newer);
  } else if (origin) {
    await diffs.goTo(origin);
  } else {
    await openWorkingFile(cursor, diffs);
  }
}

/** At the line where the digging began, or else at the same line number. */
export async function openWorkingFile(cursor: Cursor, diffs: Diffs): Promise<void> {
  const spot = cursor.spot();
  if (!spot) {
    throw new Error("Open an old revision first.");
  }
  const passed = new Set<Spot>();
  let origin: Spot | undefined = spot;
  while (origin && origin.uri.scheme !== "file" && !passed.has(origin)) {
    passed.add(origin);
    origin = origin.visit?.from ?? diffs.originOf(origin.uri);
  }
  const target =
    origin?.uri.scheme === "file"
      ? origin
      : { uri: spot.uri.with({ scheme: "file", authority: "" }), lines: spot.lines };
  await vscode.workspace.fs.stat(target.uri).then(undefined, () => {
    throw new Error(`${vscode.workspace.asRelativePath(target.uri)} is no longer in the work tree.`);
  });
  await diffs.goTo(target);
}

/** `at` is the step that is open, or -1 when the cursor is in no diff of one. */
async function position(
  cursor: Cursor,
): Promise<{ subject: Spot; steps: Step[]; at: number; isHeld?: boolean }> {
  const spot = cursor.spot();
  const { subject, timeline, problem, isHeld } = await cursor.trace();
  if (!subject || !timeline) {
    throw new Error(problem ?? "Put the cursor on a line of a file in a git repository first.");
  }
  const open = spot && isSame(spot.uri, newerSide()) ? spot.uri.authority : undefined;
  return { subject, isHeld, steps: timeline.steps, at: timeline.steps.findIndex(({ sha }) => sha === open) };
}
