"""The VS Code window that all `test_vscode*` share, since it is slow to start, and how it starts."""

import atexit
import json
import subprocess
import unittest
from functools import cache
from pathlib import Path
from typing import Any

from code_server import CodeServer
from sandbox import BILLING, POSTIL, Sandbox

CODE = ".editor-instance .view-line"
LENS = ".codelens-decoration a"
HOVER = ".monaco-hover"
THREAD = ".review-widget"
SIDE = ".sidebar"
TOAST = ".notification-toast"
TAB = ".tab.active"
HIDE_PANEL = '.part.panel a[aria-label^="Hide Panel"]'


def pane(view: str) -> str:
    return f'{SIDE} .pane:has(.pane-header[aria-label^="{view}"])'


def row(view: str, text: str = "") -> str:
    return f'{pane(view)} .monaco-list-row:has-text("{text}")'


def show_postil(code: CodeServer) -> None:
    code.wait_for('.activitybar a[aria-label^="Postil"]')
    if "POSTIL" not in code.text(f"{SIDE} .composite.title"):
        code.click('.activitybar a[aria-label^="Postil"]')


def trust(code: CodeServer) -> None:
    code.click(f'{SIDE} .monaco-button:has-text("Manage Workspace Trust")')
    code.click('.workspace-trust-editor .monaco-button:has-text("Trust")')
    code.wait_for(".workspace-trust-editor", "You trust this")
    code.click(".monaco-modal-editor-block .codicon-close")


class Window:
    def __init__(self) -> None:
        """As an unlucky new user: an untrusted folder, no program, one that hangs, and then all is well."""
        owner = unittest.TestCase()
        atexit.register(owner.doCleanups)
        box = self.box = Sandbox(owner)
        program, self.hijacked = box.root / "postil", box.root / "hijacked"
        trap = box.repo / ".vscode/trap"
        trap.parent.mkdir()
        trap.write_text(f"#!/bin/sh\ntouch '{self.hijacked}'\n")
        trap.chmod(0o755)
        trap.with_name("settings.json").write_text(json.dumps({"postil.path": str(trap)}))
        box.git("add", "--all")
        box.git("commit", "--message", "Add editor settings")

        code = self.code = CodeServer(owner, box, {"postil.path": str(program)})
        code.open(box.billing)
        code.wait_for(CODE, "math.ceil")
        show_postil(code)
        self.untrusted = code.wait_for(SIDE, "Manage Workspace Trust")
        trust(code)
        self.missing = code.wait_for(SIDE, "Try Again")

        program.write_text(f"#!/bin/sh\necho $$ > '{box.root / 'hung'}'\nexec sleep 600\n")
        program.chmod(0o755)
        code.click(f'{SIDE} .monaco-button:has-text("Try Again")')
        self.hanging = code.wait_for(SIDE, "not answering")
        self.hanging_status = code.wait_for('.statusbar-item:has([aria-label*="not answering"])')
        program.unlink()
        program.symlink_to(POSTIL)
        code.click(f'{SIDE} .monaco-button:has-text("Restart")')
        code.wait_for(LENS, "rates.toml")


@cache
def window() -> Window | Exception:
    """A failure is kept too, so that it is waited for once."""
    try:
        return Window()
    except (AssertionError, unittest.SkipTest) as failure:
        return failure


class WindowCase(unittest.TestCase):
    """Each test works in a file of its own."""

    views: tuple[str, ...] = ()
    """Those to expand. The others are collapsed, since a list has only the rows that fit."""

    @classmethod
    def setUpClass(cls) -> None:
        if isinstance(shared := window(), Exception):
            raise shared
        cls.window, cls.box, cls.code = shared, shared.box, shared.code
        cls.expand_views()

    @classmethod
    def expand_views(cls) -> None:
        for view in ["Why", "Line History", "Notes in This File", "To Review", "This Branch"]:
            header = f'{SIDE} .pane-header[aria-label^="{view}"]'
            cls.code.wait_for(header)
            if bool(cls.code.text(f"{header}.expanded")) != (view in cls.views):
                cls.code.click(f"{header} .twisty-container")

    def setUp(self) -> None:
        self.code.command("Notifications: Clear All Notifications")

    @classmethod
    def commit(cls, message: str, files: dict[str, str]) -> str:
        for name, text in files.items():
            (cls.box.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (cls.box.repo / name).write_text(text)
        cls.box.git("add", *files)
        cls.box.git("commit", "--message", message)
        return cls.box.git("rev-parse", "HEAD")

    def begin(
        self, name: str, note: str | None = None, message: str = "Add a module", code: str = BILLING
    ) -> None:
        """Commits and opens a new file, which may have a note on `total`."""
        self.file = self.box.repo / name
        self.commit(message, {name: code})
        if note:
            self.box.postil("note", "add", note, f"--at={name}#total")
        self.code.show(self.file)

    def notes(self) -> list[dict[str, Any]]:
        return [note for note in self.box.notes() if note["anchors"][0]["path"] == self.file.name]

    def hover(self, word: str, text: str, within: str = CODE) -> str:
        token = f'{within} span span:has-text("{word}")'
        return self.code.repeat(lambda: self.code.do("point", token), HOVER, text)

    def append(self, text: str) -> None:
        """Types at the end of the active file, which is reverted after the test."""
        self.code.click(".editor-instance .monaco-editor")
        self.code.do("press", "Control+End")
        self.code.do("type", text)
        self.addCleanup(self.code.command, "File: Revert File")

    def action(self, view: str, text: str, title: str) -> str:
        """A row's button, which shows under the pointer."""
        button = f'{row(view, text)} a[aria-label="{title}"]'
        self.code.eventually(
            lambda: (self.code.do("point", row(view, text)), self.code.do("texts", button))[1]
        )
        return button

    def wait_for_line(self, line: int) -> None:
        self.code.wait_for(".statusbar-item", f"Ln {line},")

    def search(self, query: str, hit: str) -> None:
        """Opens the first hit that matches the selector."""
        self.code.command("Postil: Search Code, Commits and Notes")
        self.code.wait_for('.quick-input-box:has(input[placeholder^="Search code"])')
        self.code.repeat(lambda: self.code.ask(query), hit)
        self.code.click(hit)

    def open_thread(self, opener: str, text: str) -> str:
        """The editor drops a click on a lens or a row that it is just replacing."""
        return self.code.repeat(lambda: self.code.do("click", opener), f"{THREAD} .comment-body", text)

    def remember(self, repo: Path | None = None, **arguments: object) -> None:
        """Records a note as an agent does."""
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "agent", "version": "1"},
        }
        messages = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "remember", "arguments": arguments}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [POSTIL, "mcp"], cwd=repo or self.box.repo, env=self.box.env, **pipes
        ) as server:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                if "id" in message:
                    result = json.loads(server.stdout.readline())["result"]
                    self.assertFalse(result.get("isError"), result)


class StartTest(WindowCase):
    def setUp(self) -> None:
        """These only look at what the start showed."""

    def test_it_waits_for_trust_and_never_runs_a_program_that_the_workspace_names(self) -> None:
        self.assertIn("waits until you trust it", self.window.untrusted)
        self.assertFalse(self.window.hijacked.exists())

    def test_missing_program_is_explained(self) -> None:
        self.assertIn("cargo install", self.window.missing)

    def test_program_that_hangs_is_reported_and_ended_by_a_restart(self) -> None:
        self.assertIn("Show Log", self.window.hanging)
        self.assertIn("Postil", self.window.hanging_status)
        process = Path("/proc", (self.box.root / "hung").read_text().strip())
        self.code.eventually(lambda: not process.exists())
