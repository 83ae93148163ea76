// Writes postil.vsix. With `--binary FILE [--target PLATFORM]`, writes postil-PLATFORM.vsix, which
// carries that program and installs only on that platform (this one by default).

import { chmodSync, copyFileSync, mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";

const { binary, target = binary && `${process.platform}-${process.arch}` } = parseArgs({
  options: { binary: { type: "string" }, target: { type: "string" } },
}).values;

rmSync("bin", { recursive: true, force: true });
try {
  if (binary) {
    const carried = target.startsWith("win32") ? "bin/postil.exe" : "bin/postil";
    mkdirSync("bin");
    // npm runs scripts in the package's folder, wherever it was called from.
    copyFileSync(resolve(process.env.INIT_CWD ?? ".", binary), carried);
    chmodSync(carried, 0o755);
  }
  await createVSIX({
    packagePath: target ? `postil-${target}.vsix` : "postil.vsix",
    target,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
} finally {
  rmSync("bin", { recursive: true, force: true });
}
