// Turns the launcher into a link to the binary, so that hooks that run `postil` from PATH start no Node.

const { renameSync, symlinkSync } = require("node:fs");
const { join, relative } = require("node:path");
const binary = require("./binary.js");

// Other package managers, and npm on Windows, write a script that hands the launcher to Node.
const linksCommands = process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/");

if (binary.path && linksCommands) {
  const link = join(__dirname, "postil.link");
  try {
    symlinkSync(relative(__dirname, binary.path), link);
    renameSync(link, join(__dirname, "postil.js"));
  } catch {
    // The launcher still works.
  }
}
