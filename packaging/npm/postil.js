#!/usr/bin/env node
// Starts the binary, wherever link.js has not put it in this file's place.

const { spawn } = require("node:child_process");
const binary = require("./binary.js");

function fail(problem) {
  console.error(`error: ${problem}`);
  process.exit(2);
}

if (!binary.path) {
  fail(`the package ${binary.name}, which has the program, is not installed\nhint: install it beside this one`);
}

const child = spawn(binary.path, process.argv.slice(2), { stdio: "inherit" });
// A client that stops its server signals only this process.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`cannot start ${binary.path}: ${error.message}`));
child.on("exit", (status, signal) => {
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exitCode = status ?? 2;
});
