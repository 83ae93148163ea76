// Notifications. The editor makes a link of any `[text](command:…)` in one, and errors may quote stored text.

import * as vscode from "vscode";

function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Each is a button. */
type Choices = Record<string, () => unknown>;

export function inform(text: string, choices: Choices = {}): void {
  follow(vscode.window.showInformationMessage(withoutLinks(text), ...Object.keys(choices)), choices);
}

export function warn(text: string, choices: Choices = {}): void {
  follow(vscode.window.showWarningMessage(withoutLinks(text), ...Object.keys(choices)), choices);
}

/** Does what the user asked for, and shows a failure as a warning. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    warn(describe(error));
  }
}

function follow(answer: Thenable<string | undefined>, choices: Choices): void {
  void answer.then((choice) => attempt(() => choice && choices[choice]?.()));
}
