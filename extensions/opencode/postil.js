// Passes OpenCode's events to `postil hook opencode`. `postil install opencode --hooks` writes this file.
import { execFile } from "node:child_process";
import process from "node:process";

const LAUNCH = { "program": "postil", "env": {} };
const TIMEOUT_MS = 5000;
const SESSION_EVENTS = ["session.created", "session.compacted", "session.idle"];

export const Postil = async ({ client, directory }) => {
  const parents = new Map();
  // The system prompt is built anew for each request, so what a session was told there is repeated.
  const told = new Map();

  // Any failure, a missing program included, is an empty answer.
  const ask = (input, output, words = []) =>
    new Promise((resolve) => {
      const options = { timeout: TIMEOUT_MS, env: { ...process.env, ...LAUNCH.env } };
      const child = execFile(LAUNCH.program, ["hook", "opencode", ...words], options, (_, stdout) => resolve(stdout));
      const parent = parents.get(input.sessionID ?? input.properties?.sessionID);
      child.stdin?.on("error", () => resolve(""));
      child.stdin?.end(JSON.stringify({ input, output, cwd: directory, parent }));
    })
      .then((stdout) => ({ ...JSON.parse(stdout) }))
      .catch(() => ({}))
      .then(async (answer) => {
        // There is no screen to show it on when OpenCode runs as a server.
        if (answer.notice) await client?.tui?.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {});
        return answer;
      });

  return {
    event: async ({ event }) => {
      if (!SESSION_EVENTS.includes(event.type)) return;
      const info = event.properties?.info;
      if (info?.parentID) parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      if (event.type === "session.compacted") told.delete(event.properties?.sessionID);
      await ask(event);
    },
    "chat.message": async (input, output) => {
      await ask(input, output);
    },
    "tool.execute.before": async (input, output) => {
      const { deny } = await ask(input, output);
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (input, output) => {
      const { context } = await ask(input, output);
      if (!context) return;
      // An MCP tool's result is a list of blocks.
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context });
      else output.output = `${output.output ?? ""}\n\n${context}`;
    },
    "experimental.chat.system.transform": async (input, output) => {
      const { context } = await ask(input, {}, ["system"]);
      if (context) told.set(input.sessionID, [...(told.get(input.sessionID) ?? []), context]);
      if (told.has(input.sessionID)) output.system.push(told.get(input.sessionID).join("\n\n"));
    },
  };
};
