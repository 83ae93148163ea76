// Notifications. The editor makes a link of any `[text](command:…)` in one, and errors may quote stored text.

import * as vscode from "vscode";

function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function inform(text: string): void {
  void vscode.window.showInformationMessage(withoutLinks(text));
}

/** Each remedy is a button. */
export function warn(text: string, remedies: Record<string, () => unknown> = {}): void {
  void vscode.window
    .showWarningMessage(withoutLinks(text), ...Object.keys(remedies))
    .then((choice) => choice && remedies[choice]?.());
}

/** The editor empties its input box on submit, so this is the only copy of the text. */
export function warnUnsaved(error: unknown, text: string): void {
  warn(`The note was not saved: ${describe(error)}`, {
    "Copy Its Text": () => vscode.env.clipboard.writeText(text),
  });
}
