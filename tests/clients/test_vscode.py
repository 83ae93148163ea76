"""The packaged extension in real VS Code, judged by what the editor displays.

The tests share one window, since it is slow to start. Each works in a file of its own.
"""

import json
import re
import subprocess
import unittest
from typing import Any

from code_server import PICKS, CodeServer
from sandbox import BILLING, GUARD, LESSON, LESSON_TITLE, POSTIL, REASON, Sandbox

CODE = ".editor-instance .view-line"
LENS = ".codelens-decoration a"
HOVER = ".monaco-hover"
THREAD = ".review-widget"
SIDE = ".sidebar"
PROBLEMS = ".markers-panel"
HIDE_PANEL = '.part.panel a[aria-label^="Hide Panel"]'


def row(view: str, text: str = "") -> str:
    return f'{SIDE} .pane:has(.pane-header[aria-label^="{view}"]) .monaco-list-row:has-text("{text}")'


class VSCodeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        """Goes the way of a new user: an untrusted folder, no program, and then both put right."""
        owner = unittest.TestCase()
        owner.addCleanup = cls.addClassCleanup
        box = cls.box = Sandbox(owner)
        program, cls.hijacked = box.root / "postil", box.root / "hijacked"
        trap = box.repo / ".vscode/trap"
        trap.parent.mkdir()
        trap.write_text(f"#!/bin/sh\ntouch '{cls.hijacked}'\n")
        trap.chmod(0o755)
        trap.with_name("settings.json").write_text(json.dumps({"postil.path": str(trap)}))
        box.git("add", "--all")
        box.git("commit", "--message", "Add editor settings")

        code = cls.code = CodeServer(owner, box, {"postil.path": str(program)})
        code.open(box.billing)
        code.wait_for(CODE, "math.ceil")
        code.click('.activitybar a[aria-label^="Postil"]')
        cls.untrusted = code.wait_for(SIDE, "Manage Workspace Trust")
        code.click(f'{SIDE} .monaco-button:has-text("Manage Workspace Trust")')
        code.click('.workspace-trust-editor .monaco-button:has-text("Trust")')
        code.wait_for(".workspace-trust-editor", "You trust this folder")
        code.click(".monaco-modal-editor-block .codicon-close")
        cls.missing = code.wait_for(SIDE, "Try Again")
        program.symlink_to(POSTIL)
        code.click(f'{SIDE} .monaco-button:has-text("Try Again")')
        code.wait_for(LENS, "rates.toml")

    def setUp(self) -> None:
        self.code.command("Notifications: Clear All Notifications")

    def begin(self, name: str, note: str | None = None, message: str = "Add a module") -> None:
        """Commits and opens a new file, which may have a note on `total`."""
        self.file = self.box.repo / name
        self.file.write_text(BILLING)
        self.box.git("add", name)
        self.box.git("commit", "--message", message)
        if note:
            self.box.postil("note", "add", note, f"--at={name}#total")
        self.code.show(self.file)

    def notes(self) -> list[dict[str, Any]]:
        return [note for note in self.box.notes() if note["anchors"][0]["path"] == self.file.name]

    def hover(self, word: str, text: str) -> str:
        token = f'{CODE} span span:has-text("{word}")'
        return self.code.repeat(lambda: self.code.do("point", token), HOVER, text)

    def open_thread(self, opener: str, text: str) -> str:
        """The editor drops a click on a lens or a row that it is just replacing."""
        return self.code.repeat(lambda: self.code.do("click", opener), f"{THREAD} .comment-body", text)

    def write(self, text: str, button: str) -> None:
        """Replaces what is in the open thread's input box."""
        self.code.click(f"{THREAD} .monaco-editor .view-line")
        self.code.do("press", "Control+a")
        self.code.do("type", text)
        self.code.wait_for(f"{THREAD} .view-lines", text)
        self.code.click(f'{THREAD} .monaco-button:not(.disabled):has-text("{button}")')

    def remember(self, **arguments: object) -> None:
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
        with subprocess.Popen([POSTIL, "mcp"], cwd=self.box.repo, env=self.box.env, **pipes) as server:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                if "id" in message:
                    self.assertFalse(json.loads(server.stdout.readline())["result"].get("isError"))

    def test_it_waits_for_trust_and_never_runs_a_program_that_the_workspace_names(self) -> None:
        self.assertIn("waits until you trust it", self.untrusted)
        self.assertFalse(self.hijacked.exists())

    def test_missing_program_is_explained(self) -> None:
        self.assertIn("cargo install", self.missing)

    def test_hover_gives_the_commit_behind_a_reformatted_line(self) -> None:
        self.code.show(self.box.billing)
        hover = self.hover("ceil", self.box.real_commit)
        self.assertIn(REASON, hover)
        self.assertNotIn(self.box.reformat_commit, hover)

    def test_note_from_the_terminal_is_shown_and_can_be_edited_in_place(self) -> None:
        self.begin("shown.py")
        self.code.wait_for(SIDE, "No notes yet")
        self.box.postil(
            "note", "add", "Amounts are in euros\n\nThe ledger converts them", "--at=shown.py#total"
        )
        self.code.wait_for(row("Notes in This File"), "Amounts are in euros")
        self.code.wait_for('.statusbar-item:has([aria-label^="Postil: 1 note in this file"])')
        self.open_thread(f'{LENS}:has-text("Amounts are in euros")', "The ledger converts them")

        self.code.repeat(lambda: self.code.do("point", f"{THREAD} .comment-body"), f"{THREAD} .comment-title")
        self.code.click(f'{THREAD} a[aria-label="Edit Note"]')
        self.write("Amounts are in cents", "Save Note")
        self.code.wait_for(row("Notes in This File"), "Amounts are in cents")
        self.code.wait_for(f"{THREAD} .comment-body", "Amounts are in cents")
        self.assertEqual([note["text"] for note in self.notes()], ["Amounts are in cents"])

    def test_note_written_by_hand_binds_to_the_function_around_the_cursor(self) -> None:
        self.begin("written.py")
        self.code.click(f'{CODE} span span:has-text("4")')
        self.code.wait_for(".comment-range-glyph")
        self.code.command("Postil: Add Note")
        self.code.wait_for(f"{THREAD} .monaco-editor:focus-within")
        self.write("Weights are in kilograms", "Save Note")
        self.code.wait_for(LENS, "Weights are in kilograms")
        (note,) = self.notes()
        self.assertEqual(
            (note["anchors"][0]["symbol"], note["by"], note["place"]), ("shipping", "person", "private")
        )

    def test_diagnostic_comes_with_an_unsaved_change_and_goes_when_that_is_reverted(self) -> None:
        self.begin("guarded.py")
        self.box.postil("note", "add", LESSON, "--kind=lesson", "--at=guarded.py", f"--guard={GUARD}")
        self.code.command("View: Focus Problems")
        self.addCleanup(self.code.click, HIDE_PANEL)
        self.code.wait_for(PROBLEMS)
        problem = f'{PROBLEMS} .monaco-list-row:has(.codicon-error):has-text("{LESSON_TITLE}")'
        self.assertEqual(self.code.text(problem), "")
        self.code.click(f'{CODE}:has-text("import")')
        self.code.do("press", "Control+End")
        self.code.do("type", "FEE = math.floor(4.5)")
        self.code.wait_for(problem)
        self.assertEqual(self.file.read_text(), BILLING, "the buffer was saved")
        self.code.command("File: Revert File")
        self.code.wait_until_gone(problem)

    def test_mcp_server_is_listed_and_accepts_the_editor(self) -> None:
        server = f'{PICKS}:has(.label-name:has-text("postil"))'
        self.code.repeat(lambda: self.code.command("MCP: List Servers"), server)
        self.code.click(server)
        self.code.click(f'{PICKS}:has-text("Start Server")')
        self.addCleanup(self.code.click, HIDE_PANEL)
        self.code.wait_for(".output-view .view-lines", "Discovered 9 tools")

    def test_proposed_merge_is_approved_from_the_queue(self) -> None:
        self.begin("merged.py", "Prices exclude tax")
        self.box.postil("note", "add", "Tax is added last", "--at=merged.py#total")
        ids = [note["id"] for note in self.notes()]
        self.remember(text="Add tax once", action="merge", ids=ids, rationale="They say the same")
        for text in ["Add tax once", "They say the same", "Prices exclude tax", "Tax is added last"]:
            self.code.wait_for(row("To Review"), text)
        proposal = row("To Review", "Add tax once")

        def approve() -> None:
            if self.code.text(proposal):
                self.code.do("point", proposal)
                self.code.do("click", f'{proposal} a[aria-label="Approve"]')

        self.code.repeat(approve, SIDE, "Nothing to review")
        self.code.wait_for(row("Notes in This File"), "Add tax once")
        self.assertEqual([sorted(note["sources"]) for note in self.notes()], [sorted(ids)])

    def test_saved_change_lists_the_file_that_usually_goes_with_it(self) -> None:
        self.code.show(self.box.billing)
        self.code.click(f'{CODE}:has-text("import")')
        self.code.do("press", "Control+End")
        self.code.do("type", "FEE = 3")
        self.code.command("File: Save without Formatting")
        self.addCleanup(self.box.git, "restore", "billing.py")
        self.code.wait_for(row("May Also Need to Change"), "rates.toml")

    def test_search_opens_a_commit(self) -> None:
        self.code.command("Postil: Search Code, Commits and Notes")
        self.code.wait_for('.quick-input-box:has(input[placeholder^="Search code"])')
        hit = f'{PICKS}:has(.codicon-git-commit):has-text("Round totals up")'
        self.code.repeat(lambda: self.code.ask("tax office invoices"), hit)
        self.code.click(hit)
        self.code.wait_for(CODE, "The tax office")

    def test_hostile_note_and_commit_are_shown_as_text(self) -> None:
        # The images are on the editor's own origin, which its content security policy allows.
        image = f"{self.code.origin}/beacon.png"
        link, picture, tag = (
            "[run](command:workbench.action.closeFolder)",
            f"![x]({image})",
            f'<img src="{image}">',
        )
        tricks = f"`` ` {picture} ` ``\n\n- ```\n{picture}\n```\n\n![y][z]\n\n[z]: {image}\n\n\\{picture}"
        hostile = f"Hostile {link}\n\n{picture} {tag}\n\n{tricks}"
        self.begin("hostile.py", hostile, message=hostile.replace("Hostile", "Crafted"))

        # The bare address swallows the backtick that would have opened a code span.
        spill = "www.localhost/` ![x](http:/beacon.png) [why](command:postil.showHistory) `"
        self.box.postil("note", "add", spill, f"--at=hostile.py:{self.box.line_of('subtotal = ')}")

        def check(selector: str, text: str) -> None:
            self.assertIn(link, text.replace("\u200b", ""))
            markup = "".join(self.code.do("markup", selector))
            self.assertEqual(
                re.findall(r"<img[^>]*beacon|href=\"command:(?!postil\.showHistory\?)", markup), []
            )

        self.hover("subtotal", "Crafted")
        check(HOVER, self.hover("subtotal", "www.localhost"))
        body = self.open_thread(row("Notes in This File", "Hostile"), "Hostile")
        check(THREAD, body)
        self.assertIn(tag, body)
        self.assertEqual([url for url in self.code.do("requests") if "beacon" in url], [])
