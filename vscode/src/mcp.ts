// Tells the editor about the MCP endpoint of the running server. The APIs for that are newer than
// the oldest supported editor, or Cursor's own, so they are declared here and looked for at run time.

import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Focus } from "./focus";
import { describe } from "./messages";
import type { Server } from "./server";

interface Endpoint {
  url: string;
  headers: Record<string, string>;
}

interface OptionalApi {
  lm?: {
    registerMcpServerDefinitionProvider?: (
      id: string,
      provider: { provideMcpServerDefinitions: () => unknown[] },
    ) => vscode.Disposable;
  };
  McpHttpServerDefinition?: new (label: string, uri: vscode.Uri, headers: Endpoint["headers"]) => unknown;
  cursor?: {
    mcp?: {
      registerServer: (config: { name: string; server: Endpoint }) => void;
      unregisterServer: (name: string) => void;
    };
  };
}

export function offerMcp(server: Server, focus: Focus): vscode.Disposable {
  let offered: string | undefined;
  let registration: vscode.Disposable | undefined;
  const updates = focus.onDidChange(async () => {
    const mcp = focus.now.status?.mcp;
    // A request that failed says nothing about the endpoint.
    if (mcp?.url === offered || (server.state === "running" && !focus.now.status)) {
      return;
    }
    offered = mcp?.url;
    registration?.dispose();
    registration = undefined;
    try {
      const token = mcp && (await readFile(mcp.token_file, "utf8")).trim();
      if (token && mcp.url === offered) {
        registration = register({ url: mcp.url, headers: { Authorization: `Bearer ${token}` } });
      }
    } catch (error) {
      server.log.warn(`The MCP server was not registered: ${describe(error)}`);
    }
  });
  return new vscode.Disposable(() => {
    updates.dispose();
    registration?.dispose();
  });
}

function register(endpoint: Endpoint): vscode.Disposable | undefined {
  const { cursor, lm, McpHttpServerDefinition } = vscode as OptionalApi;
  if (cursor?.mcp) {
    cursor.mcp.registerServer({ name: "postil", server: endpoint });
    return new vscode.Disposable(() => cursor.mcp?.unregisterServer("postil"));
  }
  return (
    McpHttpServerDefinition &&
    lm?.registerMcpServerDefinitionProvider?.("postil", {
      provideMcpServerDefinitions: () => [
        new McpHttpServerDefinition("postil", vscode.Uri.parse(endpoint.url), endpoint.headers),
      ],
    })
  );
}
