// The Why view. It is a webview in the editor's theme, since a tree cannot wrap a paragraph.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Cursor, Story } from "../history/cursor";
import type { Diffs } from "../history/diffs";
import { attempt } from "../messages";
import { inRepository } from "../places";
import { type Click, placeOf, whyPage } from "./whyPage";

const ID = "postil.views.why";

export function whyView(extensionFolder: string, cursor: Cursor, diffs: Diffs): vscode.Disposable {
  let shown: vscode.WebviewView | undefined;
  const draw = (): void => {
    if (shown?.visible) {
      shown.description = cursor.story.timeline && placeOf(cursor.story.timeline);
      void shown.webview.postMessage({ page: whyPage(cursor.story).source });
    }
  };
  const resolveWebviewView = (view: vscode.WebviewView): void => {
    shown = view;
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [] };
    view.webview.html = frame(extensionFolder);
    view.webview.onDidReceiveMessage((message: Click | "ready") => {
      if (message === "ready") {
        draw();
      } else {
        void attempt(() => follow(message, cursor.story, diffs));
      }
    });
    view.onDidChangeVisibility(() => {
      cursor.watch(ID, view.visible);
    });
    view.onDidDispose(() => {
      shown = undefined;
      cursor.watch(ID, false);
    });
    cursor.watch(ID, view.visible);
  };
  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider(ID, { resolveWebviewView }),
    cursor.onDidChange(draw),
    cursor.onSlow((answer) => {
      void shown?.webview.postMessage({ isOutdated: true });
      void vscode.window.withProgress({ location: { viewId: ID } }, () => answer);
    }),
  );
}

function follow(click: Click, { subject, timeline, visit }: Story, diffs: Diffs): unknown {
  if (click.open === "files") {
    return visit && diffs.pickFile(visit.change);
  }
  if (!subject || !timeline) {
    return undefined;
  }
  switch (click.open) {
    case "step":
      return diffs.openAt(subject, timeline.steps.find(({ sha }) => sha === click.sha) ?? click.sha);
    case "commit":
      return diffs.openCommit(subject.uri, click.sha);
    case "document":
      return vscode.window.showTextDocument(inRepository(timeline.root, click.path));
    case "note": {
      const note = timeline.notes.find(({ id }) => id === click.id);
      const anchor = note?.anchors.find(({ path }) => path === timeline.path);
      const file = inRepository(timeline.root, timeline.path);
      return note && vscode.commands.executeCommand("postil.ui.reveal", { note, file, anchor });
    }
  }
}

/** The policy lets the page load nothing, and run only this script. */
function frame(extensionFolder: string): string {
  const read = (name: string): string => readFileSync(join(extensionFolder, "media", name), "utf8");
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<style nonce="${nonce}">${read("why.css")}</style>
</head>
<body><main></main><script nonce="${nonce}">${read("why.js")}</script></body>
</html>`;
}
