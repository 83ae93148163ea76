"""The Windows build under Wine. `tests/wine/run` builds it and starts these."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from protocols import Server

PROGRAMS = Path(os.environ["POSTIL_WINDOWS_PROGRAMS"])
REASON = "The tax office rejects invoices that round down"
CODE = "import math\n\n\ndef total(amount):\n    return math.ceil(amount * 1.19)\n"


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class WineTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.wine = {
            "PATH": os.environ["PATH"],
            "WINEPREFIX": cls.prefix,
            "WINEDEBUG": "-all",
            "LANG": "C.UTF-8",
        }
        subprocess.run(["wine", "wineboot", "--init"], env=cls.wine, check=True, capture_output=True)
        cls.addClassCleanup(subprocess.run, ["wineserver", "--kill"], env=cls.wine, check=False)

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.repo = self.root / "my shop"
        (self.repo / "src").mkdir(parents=True)
        self.env = self.wine | {
            "HOME": str(self.root),
            "WINEPATH": on_windows(PROGRAMS),
            "POSTIL_HOME": on_windows(self.root / "data"),
            "CLAUDE_CONFIG_DIR": on_windows(self.root / "claude"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_RELAY": str(Path(__file__).with_name("relay.py")),
            "GIT_RELAY_FOLDER": str(self.root),
        }
        self.file = self.repo / "src/billing.py"
        self.file.write_text(CODE)
        self.git("init", "-q")
        self.git("config", "user.name", "Tester")
        self.git("config", "user.email", "tester@example.com")
        self.git("add", ".")
        self.git("commit", "-qm", "Round totals up", "-m", REASON)

    def git(self, *words):
        subprocess.run(["git", *words], cwd=self.repo, env=self.env, check=True)

    def start(self, *words):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            ["wine", PROGRAMS / "postil.exe", *words], cwd=self.repo, env=self.env, **pipes
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def postil(self, *words, given="", status=0):
        process = self.start(*words)
        output, errors = process.communicate(given.encode(), timeout=120)
        self.assertEqual(process.returncode, status, errors.decode())
        return output.decode()

    def guard(self):
        self.postil(
            "note", "add", "Never round down", "--at", "src\\billing.py#total", "--guard", "math.floor($X)"
        )

    def test_questions_are_answered_from_a_file_with_windows_line_ends(self):
        self.git("config", "core.autocrlf", "true")
        self.file.write_bytes(CODE.replace("\n", "\r\n").encode())
        self.assertEqual(json.loads(self.postil("sync", "--json"))["commits"], 1)
        self.assertIn(REASON, self.postil("why", "src\\billing.py:5"))
        self.assertIn(REASON, self.postil("why", f"{on_windows(self.file)}:5"))
        self.assertIn("math.ceil", self.postil("blame", "src/billing.py"))
        self.assertIn("src/billing.py", self.postil("search", "total amount"))
        self.assertIn("Round totals up", self.postil("context", "src/billing.py"))

    def test_a_note_is_written_shared_and_enforced(self):
        self.guard()
        [note] = json.loads(self.postil("note", "list", "--json"))["notes"]
        self.postil("note", "share", note["id"])
        self.assertEqual(len(list(self.repo.glob(".postil/notes/*.md"))), 1)
        self.file.write_text(CODE.replace("ceil", "floor"))
        self.assertIn("Never round down", self.postil("check", status=1))

    def test_a_hook_is_installed_and_denies_a_guarded_edit(self):
        self.guard()
        self.postil("install", "claude-code", "--hooks")
        self.assertIn("postil.exe", (self.root / "claude/settings.json").read_text())
        edit = {"file_path": on_windows(self.file), "old_string": "ceil", "new_string": "floor"}
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": on_windows(self.repo)}
        reply = self.postil(
            "hook", "claude-code", given=json.dumps(event | {"tool_name": "Edit", "tool_input": edit})
        )
        self.assertEqual(json.loads(reply)["hookSpecificOutput"]["permissionDecision"], "deny")

    def test_the_language_server_hovers_on_a_uri_as_vs_code_spells_it(self):
        self.postil("sync")
        server = Server(self.start("lsp"), has_headers=True)
        root, uri = (path.as_uri().replace("file://", "file:///z%3A") for path in (self.repo, self.file))
        server.request("initialize", {"capabilities": {}, "rootUri": root})
        server.notify("initialized", {})
        document = {"uri": uri, "languageId": "python", "version": 1, "text": CODE}
        server.notify("textDocument/didOpen", {"textDocument": document})
        place = {"textDocument": {"uri": uri}, "position": {"line": 4, "character": 8}}
        self.assertIn(REASON, server.request("textDocument/hover", place)["contents"]["value"])

    def test_the_mcp_server_says_why(self):
        server = Server(self.start("mcp"), has_headers=False)
        client = {"name": "example-agent", "version": "1"}
        server.request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        )
        server.notify("notifications/initialized", {})
        result = server.request("tools/call", {"name": "why", "arguments": {"target": "src/billing.py:5"}})
        self.assertIn(REASON, result["content"][0]["text"])
