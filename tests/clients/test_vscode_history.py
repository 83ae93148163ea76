"""Digging through history in real VS Code: the Why view, diffs, old revisions and blame."""

import json
import subprocess
import time

from code_server import PICKS
from forge_server import PROJECT, Comment, GitHub, Issue, Pull
from forge_user import AFTER, ANSWER, BEFORE, DESCRIPTION, ISSUE, QUESTION, TIMEOUT_LINE, TITLE
from sandbox import PATIENCE, POSTIL
from test_vscode_window import CODE, HOVER, TAB, TOAST, WindowCase, pane, row, show_postil

WHY = "webview main"
OLD = ".editor-instance .editor.original .view-line"
NEW = ".editor-instance .editor.modified .view-line"
DECORATION = '.editor-instance .view-line span[class*="TextEditorDecorationType"]'

# The line is far down, so that a diff which opened at the top would not show it.
PADDING = "".join(f"LIMIT_{number} = {number}\n" for number in range(60))
QUEUE = "\n\ndef drain(jobs, worker):\n    batch = jobs.take(10, timeout=5)\n    return worker.run(batch)\n"
LINE = 64
# The extension goes on centring a new diff for this long.
ALIGNING_SECONDS = 3
LONG_REASON = (
    "The broker closes a channel that has been silent for a minute, and a full batch\n"
    "can take nearly that long on the small workers. Waiting for half of it leaves\n"
    "time to acknowledge what was taken, even when the clocks of two hosts disagree.\n"
    "We tried heartbeats from a second thread, but the client library is not safe to\n"
    "share between threads, and a process for each worker doubles the memory that we\n"
    "pay for. This can go once the broker is upgraded in every region."
)


class HistoryTest(WindowCase):
    views = ("Why", "Line History")

    @classmethod
    def setUpClass(cls) -> None:
        """The line is introduced, changed twice, renamed and reformatted, and moves down on the way."""
        super().setUpClass()
        commit, code = cls.commit, QUEUE
        cls.added = commit("Add the queue", {"queue.py": PADDING.partition("\n")[2] + code})[:8]
        code = code.replace("take(10", "take(50")
        cls.enlarged = commit(
            "Take larger batches\n\nSmall ones starve the pool.", {"queue.py": PADDING + code}
        )[:8]
        code = code.replace("timeout=5", "timeout=30")
        files = {"queue.py": PADDING + code, "deploy/broker.toml": "idle_seconds = 60\n"}
        cls.waited = commit(f"Wait longer for jobs\n\n{LONG_REASON}", files)[:8]
        commit("Call it a backlog", {"queue.py": PADDING + (code := code.replace("jobs", "backlog"))})
        commit("Space the arguments", {"queue.py": PADDING + code.replace("timeout=30", "timeout = 30")})

    def setUp(self) -> None:
        super().setUp()
        self.code.command("View: Close All Editors")

    def go(self, line: int = LINE, name: str = "queue.py") -> None:
        self.code.show(self.box.repo / name, line)
        self.wait_for_line(line)

    def wait_for_diff(self, sha: str, text: str, line: int = LINE, may_move: bool = False) -> None:
        self.code.wait_for(TAB, f"queue.py ({sha}")
        self.code.repeat(lambda: self.move_if_astray(may_move), NEW, text)
        if sha != self.added:
            self.code.repeat(self.scroll_if_astray, OLD, "def drain")
        self.wait_for_line(line)

    def move_if_astray(self, may_move: bool) -> None:
        """A diff that is opened again may get its last scroll position back, after any delay."""
        if may_move and "LIMIT_0 " in self.code.text(NEW):
            time.sleep(ALIGNING_SECONDS)
            for key in ["ArrowRight", "ArrowLeft"]:
                self.code.do("press", key)

    def scroll_if_astray(self) -> None:
        """Now and then the editor leaves a diff's older side at the top until it is scrolled."""
        if "LIMIT_0 " in self.code.text(OLD):
            self.code.do("press", "Control+ArrowUp")

    def title_button(self, title: str) -> None:
        self.code.click(f'.editor-actions a[aria-label^="{title}"]')

    def hook(self, event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": "one", "cwd": str(self.box.repo), **fields}
        options = {"cwd": self.box.repo, "env": self.box.env, "timeout": PATIENCE, "capture_output": True}
        subprocess.run(
            [POSTIL, "hook", "claude-code"], input=json.dumps(payload).encode(), check=True, **options
        )

    def test_why_follows_the_cursor_with_the_whole_reason_and_folds_upkeep(self) -> None:
        self.go()
        self.assertIn(" ".join(LONG_REASON.split()), self.code.wait_for(WHY, "Wait longer for jobs"))
        # The page is drawn anew when the index catches up.
        self.code.eventually(lambda: self.code.do("texts", "webview mark") == ["5", "30"])
        self.code.eventually(lambda: not self.code.do("overflows", "webview html"))
        history = self.code.wait_for(pane("Line History"), "Add the queue")
        self.assertRegex(
            history, r"(?s)1 upkeep commit.*Wait longer.*timeout=5.*timeout=30.*Take larger.*Add the queue"
        )
        self.assertNotIn("Call it a backlog", history)
        self.code.click(row("Line History", "1 upkeep commit"))
        self.code.wait_for(row("Line History"), "Call it a backlog")

        self.go(LINE + 1)
        self.code.wait_for(WHY, "Add the queue")
        self.append("flush(everything)")
        self.code.wait_for(WHY, "Not committed yet")

    def test_selection_has_the_history_of_all_its_lines(self) -> None:
        self.go(LINE - 1)
        self.code.wait_for(f"{pane('Why')} .pane-header", f"queue.py:{LINE - 1}")
        for _ in range(3):
            self.code.do("press", "Shift+ArrowDown")
        self.code.wait_for(f"{pane('Why')} .pane-header", f"queue.py:{LINE - 1}-{LINE + 1}")
        for subject in ["Wait longer", "Take larger"]:
            self.code.wait_for(row("Line History"), subject)

    def test_why_has_the_prompt_the_review_and_the_decision_record(self) -> None:
        name, prompt = "client.py", "Stop the checkout from timing out"
        record = (
            f"# Wait for the gateway\n\nStatus: accepted\n\n## Decision\n\n`{name}` waits for slow answers.\n"
        )
        self.commit("Add the client", {name: BEFORE, "docs/adr/0001-wait.md": record})
        self.hook("UserPromptSubmit", prompt=prompt)
        edit = {"file_path": str(self.box.repo / name), "old_string": BEFORE, "new_string": AFTER}
        (self.box.repo / name).write_text(AFTER)
        self.hook("PostToolUse", tool_name="Edit", tool_input=edit, tool_response={})
        sha = self.commit(TITLE, {name: AFTER})
        forge = GitHub(self)
        pull = Pull(2, TITLE, f"{DESCRIPTION}\n\nCloses #1", "merged", landed_as=sha, files={name: AFTER})
        pull.closes.append(Issue(1, ISSUE))
        question = pull.add(Comment(name, TIMEOUT_LINE, QUESTION))
        pull.add(Comment(name, TIMEOUT_LINE, ANSWER, "ada", question))
        forge.pulls.append(pull)
        self.box.git("remote", "add", "origin", f"{forge.url}/{PROJECT}.git")
        self.addCleanup(self.box.git, "remote", "remove", "origin")
        self.box.postil("forge", "fetch", "--kind=github", f"--url={forge.url}")
        self.addCleanup(self.box.postil, "forge", "forget")

        self.go(TIMEOUT_LINE, name)
        for text in [TITLE, prompt, DESCRIPTION, ISSUE, QUESTION, ANSWER]:
            self.code.wait_for(WHY, text)
        self.code.click('webview button:has-text("Wait for the gateway")')
        self.code.wait_for(TAB, "0001-wait.md")

    def test_commit_opens_at_the_line_from_everywhere(self) -> None:
        token = f'{CODE} span span:has-text("take")'

        def from_hover() -> None:
            self.hover("take", self.waited)
            self.code.click(f'{HOVER} a[data-href^="command:postil.showCommit"]')

        def from_menu() -> None:
            self.code.repeat(lambda: self.code.do("rightClick", token), ".monaco-menu", "Open the Commit")
            self.code.choose('.monaco-menu .action-item:has-text("Open the Commit")')

        def from_action() -> None:
            action = '.action-widget .monaco-list-row:has-text("Show the commit behind")'
            self.code.repeat(lambda: self.code.command("Source Action..."), action)
            self.code.choose(action)

        ways = {
            "hover": from_hover,
            "Why": lambda: self.code.click('webview article:has-text("Wait longer") button'),
            "history": lambda: self.code.click(row("Line History", "Wait longer")),
            "palette": lambda: self.code.command("Postil: Open the Commit Behind This Line"),
            "menu": from_menu,
            "action": from_action,
        }
        self.go()
        for name, way in ways.items():
            with self.subTest(name):
                self.code.wait_for(f"{pane('Why')} .pane-header", f"queue.py:{LINE}")
                way()
                self.wait_for_diff(self.waited, "jobs.take(50, timeout=30)")
                self.title_button("Open the Working File")
                self.code.wait_for(CODE, "backlog.take")
                self.code.wait_for("webview button", "Open diff")

    def test_hover_link_shows_the_history_of_the_hovered_line(self) -> None:
        self.go(LINE + 1)
        self.code.wait_for(WHY, "Add the queue")
        self.hover("take", self.waited)
        self.code.click(f'{HOVER} a[data-href^="command:postil.showHistory"]')
        self.code.wait_for(WHY, "Wait longer for jobs")
        self.assertEqual(self.code.text(".tab"), "queue.py")

    def test_stepping_back_and_forth_along_a_line(self) -> None:
        self.go()
        self.code.do("press", "Alt+,")
        self.wait_for_diff(self.waited, "timeout=30")
        self.title_button("Open Older Change")
        self.wait_for_diff(self.enlarged, "take(50, timeout=5)")
        self.code.wait_for(WHY, "Small ones starve the pool")
        self.code.wait_for(f"{row('Line History', 'Take larger')}.selected")
        self.code.wait_for(row("Line History"), "Wait longer")
        self.title_button("Open Older Change")
        self.wait_for_diff(self.added, "take(10, timeout=5)", LINE - 1)
        for sha in [self.enlarged, self.waited]:
            self.title_button("Open Newer Change")
            self.wait_for_diff(sha, "take(50", may_move=True)
        self.code.do("press", "Alt+.")
        self.code.wait_for(CODE, "backlog.take")
        self.wait_for_line(LINE)

    def test_old_revision_is_read_only_and_has_hovers_why_and_blame(self) -> None:
        self.go()
        self.code.command("Postil: Open the Commit Behind This Line")
        self.wait_for_diff(self.waited, "timeout=30")
        self.assertNotIn("Wait longer", self.hover("take", "Take larger batches", OLD))
        self.code.click(f'{OLD} span span:has-text("take")')
        self.code.wait_for(WHY, "Small ones starve the pool")
        self.code.do("press", "x")
        self.code.wait_for(".monaco-editor-overlaymessage", "read-only")

        self.code.command("Postil: Open This Revision on Its Own")
        self.code.wait_for(TAB, f"queue.py ({self.enlarged})")
        self.code.command("Postil: Toggle File Blame")
        self.wait_for_decoration("::before", "Take larger batches")
        self.code.command("Postil: Open the Commit Behind This Line")
        self.wait_for_diff(self.enlarged, "take(50, timeout=5)")

    def test_diff_outlasts_a_reload(self) -> None:
        self.code.open(None)
        show_postil(self.code)
        self.code.wait_for(pane("Why"))
        self.go()
        self.code.command("Postil: Open the Commit Behind This Line")
        self.wait_for_diff(self.waited, "timeout=30")
        self.code.reload()
        self.code.click(f'.tab:has-text("{self.waited}")')
        self.code.wait_for(NEW, "LIMIT_")
        self.title_button("Show the Files of This Commit")
        self.code.wait_for(PICKS, "broker.toml")

    def test_other_files_of_a_commit_are_within_reach(self) -> None:
        self.go()
        self.code.command("Postil: Open the Commit Behind This Line")
        self.code.click('webview button:has-text("2 files")')
        self.code.click(f'{PICKS}:has-text("broker.toml")')
        self.code.wait_for(TAB, f"broker.toml ({self.waited}")
        self.code.wait_for(NEW, "idle_seconds")
        self.title_button("Show the Files of This Commit")
        self.code.click(f'{PICKS}:has-text("All 2 files")')
        for text in ["idle_seconds", "timeout=30"]:
            self.code.wait_for(".multiDiffEditor", text)

    def test_deleted_file_has_a_diff_and_a_binary_one_a_message(self) -> None:
        self.commit("Add a banner", {"banner.txt": "Welcome aboard\n"})
        self.box.git("rm", "banner.txt")
        sha = self.commit("Draw the banner", {"banner.png": "\0picture"})[:8]
        self.search(sha, f"{PICKS}:has(.codicon-git-commit)")
        self.code.click(f'{TOAST}:has-text("binary") .monaco-button:has-text("Show Its Files")')
        self.code.click(f'{PICKS}:has-text("banner.txt")')
        self.code.wait_for(OLD, "Welcome aboard")
        self.code.wait_for(WHY, "Draw the banner")

    def decorations(self, side: str) -> list[str]:
        return self.code.do("decorations", DECORATION, side)

    def wait_for_decoration(self, side: str, text: str) -> list[str]:
        return self.code.eventually(
            lambda: self.decorations(side), lambda all: any(text in one for one in all)
        )

    def test_line_blame_follows_the_cursor_and_unsaved_edits(self) -> None:
        self.go()
        self.code.command("Postil: Toggle Line Blame")
        (annotation,) = self.wait_for_decoration("::after", "Wait longer for jobs")
        self.assertIn("Ada Example", annotation)
        self.addCleanup(self.code.command, "File: Revert File")
        self.code.do("press", "Control+Shift+Enter")
        self.code.do("type", "log(started)")
        self.wait_for_decoration("::after", "Not committed yet")
        self.code.do("press", "ArrowDown")
        self.wait_for_decoration("::after", "Wait longer for jobs")
        self.code.command("Postil: Toggle Line Blame")
        self.code.eventually(lambda: not self.decorations("::after"))

    def test_file_blame_follows_unsaved_edits(self) -> None:
        def wait_for_margins(*wanted: str) -> None:
            # Each starts with a date.
            self.code.eventually(
                lambda: [text.lstrip("0123456789- ") for text in self.decorations("::before")],
                list(wanted).__eq__,
            )

        self.commit("Add the ports", {"ports.py": "HTTP = 80\nMAIL = 25\nSHELL = 22\n"})
        self.commit("Encrypt the mail", {"ports.py": "HTTP = 80\nMAIL = 465\nSHELL = 22\n"})
        self.go(1, "ports.py")
        self.code.command("Postil: Toggle File Blame")
        wait_for_margins("Add the ports", "Encrypt the mail", "Add the ports", "")
        self.addCleanup(self.code.command, "File: Revert File")
        self.code.do("type", "import os\n")
        self.code.eventually(lambda: self.decorations("::before")[0] == "Not committed yet")
        self.code.command("Postil: Toggle File Blame")
        wait_for_margins()
