import type * as vscode from "vscode";

const QUIET_MS = 200;

/** Runs a task once requests for it have paused, and never twice at once. The task must not throw. */
export class Refresher implements vscode.Disposable {
  private timer?: NodeJS.Timeout;
  private running = false;
  private again = false;

  constructor(private readonly task: () => Promise<void>) {}

  readonly request = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.run(), QUIET_MS);
  };

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    this.again = this.running;
    if (this.running) {
      return;
    }
    this.running = true;
    try {
      await this.task();
    } finally {
      this.running = false;
      if (this.again) {
        this.request();
      }
    }
  }
}
