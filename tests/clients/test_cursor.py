"""The entries that Cursor runs, its own and Claude Code's, in each form of `cursor_runner.py`."""

import json
import shutil
import unittest
from pathlib import Path

import cursor_runner as runner
from agent_cases import GUARDED, HARMLESS, NOTE, PROMPT, check, stored_checks
from cursor_runner import Conversation
from sandbox import CHECKOUT, LESSON_TITLE, POSTIL, Sandbox, installed

POSIX = runner.here_document, runner.standard_input
WINDOWS = runner.powershell_here_string, runner.powershell_file


class CursorTest(unittest.TestCase):
    def setUp(self):
        installed(self, "PowerShell", runner.POWERSHELL)
        self.box = Sandbox(self)
        self.box.add_guard()
        # Every shell must take this path as one word.
        self.postil = self.box.root / "it's a $folder/postil"
        self.postil.parent.mkdir()
        shutil.copy(POSTIL, self.postil)
        self.box.env["PATH"] = f"{self.postil.parent}:{self.box.env['PATH']}"

    def install(self, client, *flags):
        self.box.run(self.postil, "install", client, "--hooks", *flags)
        folder = self.box.repo if "--project" in flags else self.box.home
        return folder / {"cursor": ".cursor/hooks.json", "claude-code": ".claude/settings.json"}[client]

    def install_for_windows(self):
        """An upgrade writes the entries anew, for the system that their record names."""
        file, record = self.install("cursor"), Path(self.box.env["POSTIL_HOME"], "installs.json")
        before, ledger = file.read_text(), json.loads(record.read_text())
        for install in ledger["installs"]:
            install["version"], install["site"]["os"] = "0.0.1", "windows"
        record.write_text(json.dumps(ledger))
        self.box.run(self.postil, "refresh")
        self.assertNotEqual(file.read_text(), before)
        return file

    def write(self, old, new):
        """An edit comes as the file's whole new text."""
        content = self.box.billing.read_text().replace(old, new)
        return {"tool_name": "Write", "tool_input": {"file_path": str(self.box.billing), "content": content}}

    def shell(self, command, **more):
        return {"tool_name": "Shell", "tool_input": {"command": command, "cwd": "", **more}, "cwd": ""}

    def assert_guards_hold(self, file, forms):
        for form in forms:
            with self.subTest(form.__name__):
                cursor = Conversation(self.box, file, form)
                answer = cursor.send("preToolUse", **self.write(*GUARDED))
                self.assertEqual(answer.get("permission"), "deny", answer)
                self.assertIn(LESSON_TITLE, answer["user_message"])
                self.assertEqual(cursor.send("preToolUse", **self.write(*HARMLESS)), {})

    def assert_nothing_is_blocked(self, file, forms):
        for form in forms:
            with self.subTest(form.__name__):
                answer = Conversation(self.box, file, form).send("preToolUse", **self.write(*GUARDED))
                self.assertNotIn("permission", answer)

    def assert_guards_hold_until_the_binary_is_gone(self, file, forms):
        self.assert_guards_hold(file, forms)
        self.postil.unlink()
        self.box.env["PATH"] = "/usr/bin:/bin"
        self.assert_nothing_is_blocked(file, forms)

    def test_users_entries(self):
        self.assert_guards_hold_until_the_binary_is_gone(self.install("cursor"), POSIX)

    def test_users_entries_for_windows(self):
        self.assert_guards_hold_until_the_binary_is_gone(self.install_for_windows(), WINDOWS)

    def test_one_projects_entries_serve_every_system(self):
        self.assert_guards_hold_until_the_binary_is_gone(self.install("cursor", "--project"), POSIX + WINDOWS)

    def test_claude_codes_entries_guard_and_in_powershell_block_nothing(self):
        file = self.install("claude-code")
        self.assert_nothing_is_blocked(file, WINDOWS)
        self.assert_guards_hold_until_the_binary_is_gone(file, POSIX)

    def test_entries_of_claude_codes_plugin(self):
        file = self.box.repo / ".claude/settings.json"
        file.parent.mkdir()
        shutil.copy(CHECKOUT / "extensions/claude-code/hooks/hooks.json", file)
        self.assert_guards_hold(file, POSIX)

    def test_locked_file_cannot_be_deleted(self):
        self.box.postil("config", "set", "locks.paths", '["rates.toml"]')
        for client in ("cursor", "claude-code"):
            cursor = Conversation(self.box, self.install(client), runner.here_document)
            for name, permission in (("rates.toml", "deny"), ("billing.py", None)):
                with self.subTest(client=client, file=name):
                    target = {"file_path": str(self.box.repo / name)}
                    answer = cursor.send("preToolUse", tool_name="Delete", tool_input=target)
                    self.assertEqual(answer.get("permission"), permission, answer)

    def test_card_arrives_and_the_commit_has_its_prompt_and_only_the_checks_that_ended(self):
        self.box.add_note(NOTE, "shipping")
        cursor = Conversation(self.box, self.install("cursor"), runner.here_document)
        cursor.send("sessionStart")
        cursor.send("beforeSubmitPrompt", prompt=PROMPT)
        edit = self.write(*HARMLESS)
        cursor.send("preToolUse", **edit)
        self.box.billing.write_text(edit["tool_input"]["content"])
        hunk = dict(zip(("old_string", "new_string"), HARMLESS, strict=True))
        cursor.send("afterFileEdit", file_path=str(self.box.billing), edits=[hunk])
        answer = cursor.send("postToolUse", **edit, tool_output='{"success":true}')
        self.assertIn(NOTE, answer["additional_context"])

        def ended(call, duration=40, **output):
            cursor.send("postToolUse", **call, tool_output=json.dumps(output), duration=duration)

        def failed(call, message, kind):
            cursor.send("postToolUseFailure", **call, error_message=message, failure_type=kind, duration=40)

        failed(self.shell(check("wrong")), "AssertionError: 2 != 3", "error")
        failed(self.shell(check("denied")), "Not allowed", "permission_denied")
        ended(self.shell(check("right"), timeout=30000), output="OK", exitCode=0)
        ended(self.shell(check("in_background")), shell_id=1, pid=2)
        # One that is moved to the background at its timeout is reported with exit code 0.
        ended(self.shell(check("endless"), timeout=30000), duration=30004.2, output="", exitCode=0)
        self.box.git("commit", "--all", "--message", "Update shipping")
        cursor.send("stop", status="completed")

        self.assertIn(f"Asked: {PROMPT}\n", self.box.postil("show", "HEAD"))
        self.assertEqual(stored_checks(self.box), [(check("wrong"), False), (check("right"), True)])
