// Finds the binary, which is in the optional dependency for this platform.

const name = `@postil/cli-${process.platform}-${process.arch}`;

function find() {
  try {
    return require.resolve(`${name}/${process.platform === "win32" ? "postil.exe" : "postil"}`);
  } catch {
    return undefined;
  }
}

module.exports = { name, path: find() };
