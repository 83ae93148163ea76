// Old revisions, as a read-only file system. The editor reopens these after a reload, unlike virtual documents.

import * as vscode from "vscode";
import { describe } from "../messages";
import { REVISION } from "../places";
import type { Server } from "../server";

/** The empty side of a diff that adds or deletes a file. */
const NOTHING = "postil-empty";

export function emptySide(other: vscode.Uri): vscode.Uri {
  return other.with({ scheme: NOTHING });
}

export function serveRevisions(server: Server): vscode.Disposable {
  const read = async (uri: vscode.Uri): Promise<Uint8Array> => {
    try {
      await server.started();
      const { text } = await server.ask("read", uri);
      // The mark overrides the user's setting, which is for the files on disk.
      const encoding = vscode.workspace.getConfiguration("files", uri).get("encoding");
      return Buffer.from(encoding === "utf8" ? text : `\ufeff${text}`);
    } catch (error) {
      throw vscode.FileSystemError.Unavailable(describe(error));
    }
  };
  return vscode.Disposable.from(
    serve(REVISION, read),
    serve(NOTHING, () => new Uint8Array()),
  );
}

function serve(scheme: string, readFile: vscode.FileSystemProvider["readFile"]): vscode.Disposable {
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    readFile,
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    readDirectory: () => [],
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(scheme, provider, {
    isCaseSensitive: true,
    isReadonly: true,
  });
}
