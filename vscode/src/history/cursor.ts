// The lines at the cursor and their history, for the Why and Line History views.

import * as vscode from "vscode";
import { describe } from "../messages";
import { hasHistory, isSame, linesOf } from "../places";
import type { Timeline } from "../protocol";
import { Refresher } from "../refresher";
import type { Server } from "../server";
import { type Diffs, newerSide, type Spot, type Visit } from "./diffs";

export interface Story {
  /** Whose history this is. */
  subject?: Spot;
  timeline?: Timeline;
  /** The commit whose diff the cursor is in. */
  visit?: Visit;
  /** The cursor has not left the line where that diff opened, so `subject` is still the line that led there, if one did. */
  isHeld?: boolean;
  problem?: string;
}

const PAUSE_MS = 120;
const SLOW_MS = 400;

export class Cursor implements vscode.Disposable {
  story: Story = {};
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly slow = new vscode.EventEmitter<Promise<unknown>>();
  /** Fires with an answer that is keeping the user waiting. */
  readonly onSlow = this.slow.event;
  private last?: vscode.TextEditor;
  /** The first answer about a file may take seconds, and must not hold up those about the next file. */
  private tracing?: { uri?: vscode.Uri; source: vscode.CancellationTokenSource };
  private readonly watchers = new Set<string>();
  private readonly refresher = new Refresher(() => this.refresh(), PAUSE_MS);
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly diffs: Diffs,
  ) {
    let seen = "";
    const ifMoved = (): void => {
      const spot = this.spot();
      const now = JSON.stringify([spot?.uri.toString(), spot?.lines, spot?.visit?.change.commit.sha]);
      if (now !== seen) {
        seen = now;
        if (!isSame(spot?.uri, this.tracing?.uri)) {
          this.tracing?.source.cancel();
        }
        this.refresher.request();
      }
    };
    this.subscriptions = vscode.Disposable.from(
      this.refresher,
      server.onDidChange(this.refresher.request),
      vscode.window.onDidChangeTextEditorSelection(ifMoved),
      vscode.window.onDidChangeActiveTextEditor(ifMoved),
      vscode.window.onDidChangeVisibleTextEditors(ifMoved),
      vscode.window.tabGroups.onDidChangeTabs(ifMoved),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (isSame(document.uri, this.story.subject?.uri)) {
          this.refresher.request();
        }
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** History is traced only while some view shows it. */
  watch(view: string, isShown: boolean): void {
    if (isShown) {
      this.watchers.add(view);
      this.refresher.request();
    } else {
      this.watchers.delete(view);
    }
  }

  /** A thread's input box and the output panel are editors too, and leave the spot as it was. */
  spot(): Spot | undefined {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    this.last = [activeTextEditor, this.last, ...visibleTextEditors].find(
      (editor) =>
        editor &&
        visibleTextEditors.includes(editor) &&
        (hasHistory(editor.document.uri) || this.diffs.visitOf(editor.document.uri)),
    );
    if (!this.last) {
      return undefined;
    }
    const { document, selection } = this.last;
    // The editor shows a line after the last line break, which git does not count.
    const end = Math.max(1, document.lineCount - (document.lineAt(document.lineCount - 1).text ? 0 : 1));
    const lines = linesOf(selection).map((line) => Math.min(line, end));
    return { uri: document.uri, lines, visit: this.diffs.visitOf(document.uri) };
  }

  /** The story of the spot as it is now. */
  async trace(token = new vscode.CancellationTokenSource().token): Promise<Story> {
    const spot = this.spot();
    const visit = spot?.visit;
    const isHeld = visit !== undefined && spot?.lines.join() === String(visit.line);
    const subject = (isHeld ? visit.from : undefined) ?? spot;
    if (!subject || !hasHistory(subject.uri)) {
      return { visit };
    }
    try {
      return {
        subject,
        visit,
        isHeld,
        timeline: await this.server.askUntil(token, "timeline", subject.uri, ...subject.lines),
      };
    } catch (error) {
      return { subject, visit, problem: describe(error) };
    }
  }

  private async refresh(): Promise<void> {
    const uri = this.spot()?.uri;
    if (this.watchers.size === 0 || this.server.state !== "running" || (!uri && isLoading())) {
      return;
    }
    const source = new vscode.CancellationTokenSource();
    this.tracing = { uri, source };
    const answer = this.trace(source.token);
    const timer = setTimeout(() => {
      this.slow.fire(answer);
    }, SLOW_MS);
    const story = await answer;
    clearTimeout(timer);
    if (!source.token.isCancellationRequested) {
      this.story = story;
      this.changed.fire();
    }
  }
}

/** A tab is there before its editor. The views would blink if they were emptied in between. */
function isLoading(): boolean {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const uri = input instanceof vscode.TabInputText ? input.uri : newerSide();
  return uri !== undefined && hasHistory(uri) && vscode.window.visibleTextEditors.length === 0;
}
