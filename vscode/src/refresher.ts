import type * as vscode from "vscode";

/** Requests that never pause, as from a build that writes files, put the task off by this many pauses at most. */
const MAX_PAUSES = 10;

/** Runs a task once requests for it have paused, and never twice at once. The task must not throw. */
export class Refresher implements vscode.Disposable {
  private timer?: NodeJS.Timeout;
  private deadline?: number;
  private latest = Promise.resolve();
  private isQueued = false;

  constructor(
    private readonly task: () => Promise<void> | void,
    private readonly pauseMs = 200,
  ) {}

  readonly request = (): void => {
    clearTimeout(this.timer);
    this.deadline ??= Date.now() + MAX_PAUSES * this.pauseMs;
    this.timer = setTimeout(() => void this.run(), Math.min(this.pauseMs, this.deadline - Date.now()));
  };

  /** Resolves after a run that began after this call. */
  run(): Promise<void> {
    clearTimeout(this.timer);
    this.deadline = undefined;
    if (!this.isQueued) {
      this.isQueued = true;
      const start = (): Promise<void> | void => {
        this.isQueued = false;
        return this.task();
      };
      this.latest = this.latest.then(start, start);
    }
    return this.latest;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
