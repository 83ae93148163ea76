// Runs `postil lsp` and carries requests to it.

import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { findBinary } from "./binary";
import { disarm } from "./markdown";
import { describe, inform, warn } from "./messages";
import type { Answers, Note, NoteAction } from "./protocol";

export type State = "untrusted" | "missing" | "starting" | "slow" | "running" | "failed";

/** Returns true if it has dealt with a command from a lens or a code action, in place of the server. */
type Interceptor = (command: string, args: unknown[]) => Promise<boolean>;

const MAX_REVIVALS = 3;
const EXIT_MS = 2000;
const SLOW_START_MS = 10_000;

/** The stock client raises four notifications for one failed start. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server {
  state: State = "starting";
  intercept?: Interceptor;
  readonly log = vscode.window.createOutputChannel("Postil", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when `state` has changed, or any answer may have. */
  readonly onDidChange = this.changed.event;
  private client?: lsp.LanguageClient;
  private launch?: { process: ChildProcess; settled: Promise<void> };
  private restarts = Promise.resolve();
  private revivals = 0;

  constructor(private readonly extensionFolder: string) {}

  restart(): Promise<void> {
    this.restarts = this.restarts.then(async () => {
      await this.stop();
      this.start();
    });
    return this.restarts;
  }

  async stop(): Promise<void> {
    const { client, launch } = this;
    this.client = this.launch = undefined;
    if (client && !client.isRunning()) {
      // The client cannot stop while it starts. Left to finish, it would take the next one's commands.
      launch?.process.kill("SIGKILL");
      launch?.process.stdout?.destroy();
      await launch?.settled;
    }
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(describe(error));
    });
    setTimeout(() => launch?.process.kill("SIGKILL"), EXIT_MS).unref();
  }

  /** `place` is any file or folder of the repository. */
  ask<Name extends keyof Answers>(name: Name, place: vscode.Uri, ...args: unknown[]): Promise<Answers[Name]> {
    return this.execute(`postil.${name}`, [place.toString(), ...args]) as Promise<Answers[Name]>;
  }

  /** As `ask`, for an answer that may no longer be wanted when it comes. */
  askUntil<Name extends keyof Answers>(
    token: vscode.CancellationToken,
    name: Name,
    place: vscode.Uri,
    ...args: unknown[]
  ): Promise<Answers[Name]> {
    return this.execute(`postil.${name}`, [place.toString(), ...args], token) as Promise<Answers[Name]>;
  }

  /** As `ask`, for a command that changes notes. */
  async change(name: NoteAction, place: vscode.Uri, ...args: unknown[]): Promise<Note> {
    const note = await this.ask(name, place, ...args);
    this.changed.fire();
    return note;
  }

  /** Resolves once the server is running, or is not about to. */
  async started(): Promise<void> {
    while (this.state === "starting") {
      await new Promise<void>((resolve) => {
        const subscription = this.onDidChange(() => {
          subscription.dispose();
          resolve();
        });
      });
    }
  }

  private async execute(
    command: string,
    args: unknown[],
    token?: vscode.CancellationToken,
  ): Promise<unknown> {
    if (!this.client?.isRunning()) {
      throw new Error("Postil's server is not running. The Postil view says why.");
    }
    return this.client.sendRequest(lsp.ExecuteCommandRequest.type, { command, arguments: args }, token);
  }

  private start(): void {
    if (!vscode.workspace.isTrusted) {
      this.enter("untrusted");
      return;
    }
    const settings = vscode.workspace.getConfiguration("postil");
    const configured = settings.get("path", "").trim();
    const command = findBinary(configured, this.extensionFolder);
    if (!command) {
      this.enter("missing");
      explainMissing(configured);
      return;
    }
    this.enter("starting");
    const args = settings.get("mcp") ? ["lsp", "--mcp"] : ["lsp"];
    this.log.info(`Starting ${command} ${args.join(" ")}`);
    const cwd = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath).find(existsSync);
    const process = spawn(command, args, { cwd, windowsHide: true });
    const spawned = new Promise<ChildProcess>((resolve, reject) => {
      process.on("error", reject).on("spawn", () => {
        resolve(process);
      });
    });
    const client = new QuietClient("postil", "Postil", () => spawned, this.options());
    this.client = client;
    client.onNotification("postil/changed", () => {
      this.changed.fire();
    });
    client.onNotification(lsp.ShowMessageNotification.type, ({ type, message }) => {
      (type <= lsp.MessageType.Warning ? warn : inform)(message);
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === lsp.State.Stopped) {
        this.lose(client);
      }
    });
    setTimeout(() => {
      if (this.client === client && this.state === "starting") {
        this.log.warn(`${command} has not answered in ${SLOW_START_MS / 1000} seconds.`);
        this.enter("slow");
      }
    }, SLOW_START_MS);
    // Not awaited, so that a program that hangs does not hold up a restart.
    const settled = client.start().then(
      () => {
        if (this.client === client && client.isRunning()) {
          this.enter("running");
        }
      },
      () => {
        this.lose(client);
      },
    );
    this.launch = { process, settled };
  }

  private lose(client: lsp.LanguageClient): void {
    if (this.client !== client || this.state === "failed") {
      return;
    }
    const mayRevive = this.state === "running" && this.revivals++ < MAX_REVIVALS;
    this.enter("failed");
    if (mayRevive) {
      void this.restart();
    } else {
      warn("Postil's server has stopped. If it did not start at all, the postil program may be too old.", {
        "Show Log": () => vscode.commands.executeCommand("postil.ui.showLog"),
      });
    }
  }

  private options(): lsp.LanguageClientOptions {
    return {
      // A wildcard ranks below a language's own server, so its hover stays on top. Naming the
      // scheme would rank as high, so the server is left to ignore buffers that are neither files nor revisions.
      documentSelector: [{ language: "*" }],
      initializationOptions: () => ({
        ...vscode.workspace.getConfiguration().get<object>("postil"),
        commandLinks: true,
        notifications: true,
      }),
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- the server takes pushed settings
      synchronize: { configurationSection: "postil" },
      markdown: { isTrusted: { enabledCommands: ["postil.showHistory", "postil.showCommit"] } },
      outputChannel: this.log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      initializationFailedHandler: (error) => {
        this.log.error(describe(error));
        return false;
      },
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        closed: () => ({ action: lsp.CloseAction.DoNotRestart, handled: true }),
      },
      middleware: {
        provideHover: async (document, position, token, next) => {
          const hover = await next(document, position, token);
          return hover && disarm(hover, document.uri);
        },
        executeCommand: async (command, args) => {
          try {
            return (await this.intercept?.(command, args)) ? null : await this.execute(command, args);
          } catch (error) {
            warn(describe(error));
            return null;
          }
        },
      },
    };
  }

  private enter(state: State): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "postil.state", state);
    this.changed.fire();
  }
}

function explainMissing(configured: string): void {
  const problem = configured
    ? `The postil.path setting is not the absolute path of a program: ${configured}`
    : "Postil needs the postil program, which is not on PATH or in ~/.cargo/bin.";
  warn(problem, {
    "How to Install": () => vscode.commands.executeCommand("postil.views.status.focus"),
    "Set Its Path": () => vscode.commands.executeCommand("workbench.action.openSettings", "postil.path"),
  });
}
