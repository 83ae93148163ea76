// Finds the postil program.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

const NAME = process.platform === "win32" ? "postil.exe" : "postil";

/** A configured path is the only one tried, so that a mistake in it is noticed. */
export function findBinary(configured: string, extensionFolder: string): string | undefined {
  const folders = [
    join(extensionFolder, "bin"),
    ...(process.env.PATH ?? "").split(delimiter),
    join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "bin"),
  ];
  const candidates = configured
    ? [configured.replace(/^~(?=[/\\])/, homedir)]
    : folders.map((folder) => join(folder, NAME));
  // A relative path could lead into the workspace.
  return candidates.find((path) => isAbsolute(path) && isProgram(path));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
