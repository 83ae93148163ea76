// Calls a plugin's handlers as OpenCode does, and prints each call's output, or what it threw.
// Usage: node opencode.mjs PLUGIN '[[HANDLER, {"input": …, "output": …}], …]'

import process from "node:process";
import { pathToFileURL } from "node:url";

const [plugin, calls] = process.argv.slice(2);
// OpenCode takes every export for a plugin.
const [start, ...others] = Object.values(await import(pathToFileURL(plugin)));
if (others.length) throw new Error("the plugin has more than one export");
const handlers = await start({ directory: process.cwd() });

const results = [];
for (const [name, { input, output }] of JSON.parse(calls)) {
  try {
    await handlers[name](name === "event" ? { event: input } : input, output);
    results.push(output ?? {});
  } catch (error) {
    results.push({ thrown: error.message });
  }
}
process.stdout.write(JSON.stringify(results));
