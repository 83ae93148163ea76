// Stored text as Markdown that keeps its lists, emphasis and code, but forms no link, image or HTML.

import * as vscode from "vscode";

export function render(text: string): vscode.MarkdownString {
  // No run of backticks in the text can close this.
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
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
  return new vscode.MarkdownString(lines.join("\n"));
}

function prose(line: string): string {
  // A code span is kept only if it would be harmless outside its backticks too.
  const inert = line.replace(/`[^`]+`|[\\`[\]<~]/g, (found) =>
    found.length > 1 && !/!\[|\]\(|<\w+:/.test(found) ? found : found.replace(/[\\`[\]<~]/g, "\\$&"),
  );
  // Headings are too large for a margin.
  return inert.replace(/^#+\s+(.*\S)\s*$/, "\n**$1**\n");
}

/** For labels, where `$(name)` would draw an icon. */
export function label(text: string): string {
  return text.replace(/\s+/g, " ").replaceAll("$(", "\\$(");
}
