// Calls one tool with the official MCP SDK, and prints the result as JSON.
// Usage: node mcp_client.cjs URL TOKEN_FILE TOOL ARGUMENTS_AS_JSON

const { readFileSync } = require("node:fs");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(url, tokenFile, name, input) {
  const headers = { Authorization: `Bearer ${readFileSync(tokenFile, "utf8").trim()}` };
  const client = new Client({ name: "postil-tests", version: "0" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const { tools } = await client.listTools();
  const result = await client.callTool({ name, arguments: JSON.parse(input) });
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), ...result }));
  await client.close();
}

main(...process.argv.slice(2));
