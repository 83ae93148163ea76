// The commit behind every line, in a gutter beside the file.

import * as vscode from "vscode";
import { describe } from "../messages";
import { isVisible } from "../places";
import type { Blame } from "../protocol";
import { Refresher } from "../refresher";
import type { Server } from "../server";

/** The gutter's text for a line. Lines of one commit share the object. */
interface Margin {
  text: string;
  /** Of the stripe at its edge, which is stronger for newer commits. */
  color?: string;
}

const UNCOMMITTED: Margin = { text: "Not committed yet" };
const COLUMNS = 48;
const SHADES = 5;

export class FileBlame implements vscode.Disposable {
  private readonly margins = new Map<vscode.TextDocument, Margin[]>();
  private readonly style = vscode.window.createTextEditorDecorationType({
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    before: {
      color: new vscode.ThemeColor("postil.fileBlameForeground"),
      backgroundColor: new vscode.ThemeColor("postil.fileBlameBackground"),
      width: `${COLUMNS + 2}ch`,
      height: "100%",
      margin: "0 2ch 0 0",
      // The API has no fields for these.
      textDecoration: "none; font-size: 0.85em; border-style: solid; border-width: 0 3px 0 0",
    },
  });
  private readonly refresher = new Refresher(() => this.refresh());
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.style,
      this.refresher,
      server.onDidChange(this.refresher.request),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        for (const document of this.margins.keys()) {
          this.draw(document);
        }
        this.refresher.request();
      }),
      vscode.workspace.onDidChangeTextDocument((event) => {
        this.follow(event);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => this.margins.delete(document)),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async toggle(document: vscode.TextDocument): Promise<void> {
    if (this.margins.delete(document)) {
      this.draw(document);
      return;
    }
    this.margins.set(document, []);
    const progress = { location: vscode.ProgressLocation.Window, title: "Tracing the file's history" };
    await vscode.window
      .withProgress(progress, () => this.load(document))
      .then(undefined, (error: unknown) => {
        this.margins.delete(document);
        throw error;
      });
  }

  private async refresh(): Promise<void> {
    for (const document of [...this.margins.keys()].filter(({ uri }) => isVisible(uri))) {
      await this.load(document).catch((error: unknown) => {
        this.server.log.warn(describe(error));
      });
    }
  }

  private async load(document: vscode.TextDocument): Promise<void> {
    const { version } = document;
    const blame = await this.server.ask("blame", document.uri);
    if (this.margins.has(document) && version === document.version) {
      this.margins.set(document, marginsOf(blame));
      this.draw(document);
    }
  }

  /** Until the server answers, a new line needs a margin too, or its code would jump to the left. */
  private follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    let margins = this.margins.get(document);
    if (!margins || contentChanges.length === 0) {
      return;
    }
    for (const { range, text } of contentChanges) {
      const added = text
        .split("\n")
        .slice(1)
        .map(() => UNCOMMITTED);
      margins = [...margins.slice(0, range.start.line + 1), ...added, ...margins.slice(range.end.line + 1)];
    }
    this.margins.set(document, margins);
    if (contentChanges.some(({ range, text }) => !range.isSingleLine || text.includes("\n"))) {
      this.draw(document);
    }
    this.refresher.request();
  }

  private draw(document: vscode.TextDocument): void {
    const margins = this.margins.get(document) ?? [];
    const decorations = Array.from({ length: margins.length > 0 ? document.lineCount : 0 }, (_, line) => {
      // A run of lines from one commit is named once.
      const text = margins[line] === margins[line - 1] ? "" : (margins[line]?.text ?? "");
      const contentText = ` ${text}`.replaceAll(" ", "\u00a0");
      return {
        range: new vscode.Range(line, 0, line, 0),
        renderOptions: { before: { contentText, borderColor: margins[line]?.color ?? "transparent" } },
      };
    });
    for (const editor of vscode.window.visibleTextEditors.filter((editor) => editor.document === document)) {
      editor.setDecorations(this.style, decorations);
    }
  }
}

function marginsOf({ lines, commits }: Blame): Margin[] {
  const byAge = commits.toSorted((one, other) => Date.parse(one.date) - Date.parse(other.date));
  const bySha = new Map(
    byAge.map(({ sha, margin }, rank) => {
      const strength = Math.ceil((SHADES * (rank + 1)) / byAge.length) / SHADES;
      return [sha, { text: margin, color: `rgba(230, 130, 40, ${(strength ** 2).toFixed(2)})` }];
    }),
  );
  let above: Margin | undefined;
  // A blank line goes with the code above it, or the gutter would be full of names that say nothing.
  return lines.map(
    ({ sha, text }) => (above = (text.trim() ? undefined : above) ?? bySha.get(sha ?? "") ?? UNCOMMITTED),
  );
}
