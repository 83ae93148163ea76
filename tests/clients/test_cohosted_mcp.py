"""MCP over HTTP, from the `postil lsp --mcp` that real Neovim started."""

import http.client
import json
import stat
import unittest
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from installed_neovim import InstalledNeovim
from sandbox import HERE, PATIENCE, REASON, Sandbox, installed
from waiting import eventually

TITLE = "Weights are in kilograms"
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "0"},
    },
}


class CohostedMcpTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)
        self.editor = InstalledNeovim(
            self, self.box, "billing.py", init="require('postil').setup({ mcp = true })"
        )
        self.editor.wait_for_lens("rates.toml", 1)
        (self.announcement,) = eventually(lambda: list(Path(self.box.env["POSTIL_HOME"]).glob("mcp/*.json")))
        server = json.loads(self.announcement.read_text())
        self.url, self.token_file = server["url"], Path(server["token_file"])

    def call(self, tool: str, **arguments: object) -> str:
        node = installed(self, "Node", "node/bin/node")
        self.box.env["NODE_PATH"] = str(installed(self, "The MCP SDK", "mcp-sdk/node_modules"))
        client = HERE / "mcp_client.cjs"
        result = json.loads(
            self.box.run(node, client, self.url, self.token_file, tool, json.dumps(arguments))
        )
        self.assertEqual(len(result["tools"]), 9)
        self.assertFalse(result.get("isError"), result)
        return "\n".join(part["text"] for part in result["content"])

    def status(self, **headers: str) -> int:
        """How the server answers a client's first request."""
        url = urlsplit(self.url)
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        with closing(http.client.HTTPConnection(url.netloc, timeout=PATIENCE)) as connection:
            connection.request("POST", url.path, json.dumps(INITIALIZE), headers)
            return connection.getresponse().status

    def test_note_recorded_by_an_agent_appears_without_a_restart(self) -> None:
        server = self.editor.servers()
        self.call("remember", text=TITLE, at=["billing.py#shipping"])
        self.editor.wait_for_lens(TITLE, self.box.line_of("def shipping"))
        self.assertEqual(self.editor.servers(), server)

    def test_answer_is_about_the_unsaved_buffer(self) -> None:
        self.editor.keys("ggoimport os<CR>import re<CR>import sys<Esc>")
        line = self.box.taxed_line + 3
        self.editor.wait_for_hover(line, REASON)
        answer = self.call("why", target=f"billing.py:{line}")
        self.assertIn("math.ceil", answer)
        self.assertIn(REASON, answer)
        self.assertEqual(self.box.line_of("math.ceil"), self.box.taxed_line, "the buffer was saved")

    def test_only_a_local_client_with_the_token_is_served(self) -> None:
        self.assertEqual(urlsplit(self.url).hostname, "127.0.0.1")
        self.assertEqual(stat.S_IMODE(self.token_file.stat().st_mode), 0o600)
        bearer = f"Bearer {self.token_file.read_text().strip()}"
        self.assertEqual(self.status(Authorization=bearer), 200)
        self.assertEqual(self.status(), 401)
        self.assertEqual(self.status(Authorization="Bearer wrong"), 401)
        self.assertEqual(self.status(Authorization=bearer, Origin="https://example.com"), 403)
        self.assertEqual(self.status(Authorization=bearer, Host="example.com"), 403)

    def test_address_is_withdrawn_when_the_editor_ends(self) -> None:
        self.editor.close()
        eventually(lambda: not self.announcement.exists())
