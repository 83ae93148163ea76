// Stored text, made safe to display.

import * as vscode from "vscode";
import { isSame } from "./places";

/** Keeps lists, emphasis and code, but forms no image, no HTML and no link other than a bare address. */
export function render(text: string): vscode.MarkdownString {
  const fence = fenceFor(text);
  let opener: string | undefined;
  const lines = text.split(/\r\n?|\n/).map((line) => {
    const [, marks, language = ""] = /^\s*(`{3,}|~{3,})\s*([\w+#-]*)\s*$/.exec(line) ?? [];
    if (opener === undefined) {
      opener = marks;
      return marks ? `\n${fence}${language}` : prose(line);
    }
    if (marks?.startsWith(opener) && !language) {
      opener = undefined;
      return fence;
    }
    return line;
  });
  return new vscode.MarkdownString([...lines, opener ? fence : ""].join("\n"));
}

/** The text exactly as it is. */
export function codeBlock(text: string): vscode.MarkdownString {
  const fence = fenceFor(text);
  return new vscode.MarkdownString(`${fence}text\n${text}\n${fence}`);
}

/** No run of backticks in the text can close this. */
function fenceFor(text: string): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2) + 1);
}

function prose(line: string): string {
  // A code span is kept only if it would be harmless outside its backticks too.
  const inert = line.replace(/`[^`]+`|[\\`[\]<~]/g, (found) =>
    found.length > 1 && !/!\[|\]\(|<\w+:/.test(found) ? found : found.replace(/[\\`[\]<~]/g, "\\$&"),
  );
  // Headings are too large for a margin.
  return inert.replace(/^#+\s+(.*\S)\s*$/, "\n**$1**\n");
}

/**
 * The server escapes what it quotes in a hover, but this holds even where its idea of Markdown is not
 * the editor's: there is no image, and a command link can only show the history of the hovered file.
 */
export function disarm(hover: vscode.Hover, hovered: vscode.Uri): vscode.Hover {
  for (const part of hover.contents) {
    if (part instanceof vscode.MarkdownString) {
      part.value = part.value.replace(
        /!(?=\[)|\](?=\((?!https?:\/\/))|<(?=command:)/gi,
        (mark, at: number, all: string) => (isOwnLink(all.slice(at), hovered) ? mark : `${mark}\u200b`),
      );
    }
  }
  return hover;
}

function isOwnLink(text: string, hovered: vscode.Uri): boolean {
  const [, query] =
    /^\]\(command:postil\.show(?:History|Commit)\?([\w%.~-]+)(?: "[^"\n]*")?\)/.exec(text) ?? [];
  try {
    const [place] = JSON.parse(decodeURIComponent(query ?? "")) as [string];
    return isSame(vscode.Uri.parse(place), hovered);
  } catch {
    return false;
  }
}

/** For labels, where `$(name)` would draw an icon. */
export function label(text: string): string {
  return text.replace(/\s+/g, " ").replaceAll("$(", "\\$(");
}
