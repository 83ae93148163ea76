// Every change to the lines at the cursor, newest first, with the upkeep folded.

import * as vscode from "vscode";
import type { Cursor } from "../history/cursor";
import type { Spot } from "../history/diffs";
import { codeBlock, render } from "../markdown";
import type { Step, Timeline } from "../protocol";
import { count, facts, short } from "../words";
import { difference } from "./difference";
import { createList, group, icon, type Row } from "./list";

const LEAD_COLUMNS = 8;

/** What the commands on a row are given. */
export interface StepRow extends Row {
  from: Spot;
  commit: Step | string;
}

export function lineHistoryView(cursor: Cursor): vscode.Disposable {
  const list = createList(
    "history",
    [cursor.onDidChange],
    () => {
      const { subject, timeline, visit, isHeld } = cursor.story;
      if (!subject || !timeline) {
        return "No line to trace.";
      }
      const all = rows(subject, timeline, isHeld ? visit?.change.commit.sha : undefined);
      return all.length > 0 ? all : "Not committed yet.";
    },
    0,
  );
  const watch = (): void => {
    cursor.watch("history", list.view.visible);
  };
  watch();
  return vscode.Disposable.from(list, list.view.onDidChangeVisibility(watch));
}

function rows(from: Spot, { steps, skipped, explained_by }: Timeline, open: string | undefined): Row[] {
  const commitRow = (commit: Step | string, row: Row): StepRow => {
    const sha = typeof commit === "string" ? commit : commit.sha;
    return {
      ...row,
      id: sha,
      from,
      commit,
      isSelected: sha === open,
      contextValue: typeof commit !== "string" && commit.url ? "commit web" : "commit",
      command: { command: "postil.ui.openStep", title: "Open Diff", arguments: [{ from, commit }] },
    };
  };
  const stepRow = (step: Step): Row => {
    const row = commitRow(step, {
      label: step.subject,
      description: facts(step.day, step.author, step.did),
      tooltip: render(
        [`# ${step.subject}`, facts(step.author, step.day, step.short, step.did), step.reason ?? ""].join(
          "\n\n",
        ),
      ),
      iconPath: step.sha === explained_by ? icon("target", "textLink.foreground") : icon("git-commit"),
    });
    const children = changeRows(step).map((child) => ({ ...child, command: row.command }));
    return children.length > 0 ? group(row, children, !step.upkeep) : row;
  };

  const found: Row[] = [];
  for (let at = 0; at < steps.length;) {
    const rest = steps.slice(at);
    const end = rest.findIndex(({ upkeep }) => !upkeep);
    const run = rest.slice(0, end === -1 ? undefined : Math.max(end, 1));
    const upkeep = {
      id: `upkeep ${run[0]?.sha ?? ""}`,
      label: count(run.length, "upkeep commit"),
      description: [...new Set(run.map(({ did }) => did))].filter(Boolean).join(", "),
      iconPath: icon("tools"),
    };
    found.push(...(end === 0 ? run.map(stepRow) : [group(upkeep, run.map(stepRow), false)]));
    at += run.length;
  }
  const passed = skipped
    .filter(({ sha }) => steps.every((step) => step.sha !== sha))
    .map(({ sha, subject, reason }) =>
      commitRow(sha, {
        label: subject,
        description: facts(reason, short(sha)),
        iconPath: icon("git-commit"),
      }),
    );
  const heading = {
    id: "skipped",
    label: `${passed.length} skipped`,
    description: [...new Set(skipped.map(({ reason }) => reason))].join(", "),
    iconPath: icon("whitespace"),
  };
  return passed.length > 0 ? [...found, group(heading, passed, false)] : found;
}

/** The line before and after. The view is narrow, so both start near the part that differs, which is marked. */
function changeRows(step: Step): Row[] {
  const [before = "", after = ""] = [step.before, step.after].map((text) => text?.trim());
  const { head, start, tail } = difference(before, after);
  let cut = 0;
  for (const word of head) {
    if (start - cut - word.length < LEAD_COLUMNS) {
      break;
    }
    cut += word.length;
  }
  const row = (text: string, iconPath: vscode.ThemeIcon): Row => {
    const label = cut ? `…${text.slice(cut)}` : text;
    const from = start - (text.length - label.length);
    const isPartial = before && after && start + tail > 0;
    return {
      label: { label, highlights: isPartial ? [[from, label.length - tail]] : [] },
      tooltip: codeBlock(text),
      iconPath,
    };
  };
  return [
    ...(before && before !== after ? [row(before, icon("remove", "charts.red"))] : []),
    ...(after ? [row(after, icon("add", "charts.green"))] : []),
  ];
}
