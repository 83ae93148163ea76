"""The installed OpenCode plugin, run by Node on payloads recorded from OpenCode."""

import json
import shutil
import unittest

from sandbox import CHECKOUT, FIX, HERE, LESSON_TITLE, POSTIL, Sandbox, installed

NOTE = "Amounts are in euros"
PROMPT = "Round the cart total and commit."
HARMLESS, GUARDED = ("* 100) / 100", "* 1000) / 1000"), ("math.ceil", "math.floor")


class OpenCodeTest(unittest.TestCase):
    def setUp(self):
        self.node = installed(self, "Node", "node/bin/node")
        self.box = Sandbox(self)
        self.box.postil("install", "opencode", "--hooks")

    def recorded(self, handler, name):
        text = (CHECKOUT / f"fixtures/opencode/{name}.json").read_text()
        text = text.replace("src/cart.py", "billing.py").replace("/home/dev/shop", str(self.box.repo))
        return handler, json.loads(text)

    def tool(self, when, name):
        return self.recorded(f"tool.execute.{when}", f"tool_execute_{when}-{name}")

    def edit(self, when, old, new):
        handler, payload = self.tool(when, "edit")
        payload["output" if when == "before" else "input"]["args"].update(oldString=old, newString=new)
        return handler, payload

    def opening(self):
        return self.recorded("event", "session_created"), self.recorded("chat.message", "chat_message")

    def request(self):
        _, message = self.recorded("chat.message", "chat_message")
        return "experimental.chat.system.transform", {"input": message["input"], "output": {"system": []}}

    def play(self, *calls):
        """POSTIL_HOME is not passed on: `install` must have recorded it."""
        plugin = self.box.home / ".config/opencode/plugins/postil.js"
        argv = self.node, HERE / "opencode.mjs", plugin, json.dumps(calls)
        return json.loads(self.box.run("env", "-u", "POSTIL_HOME", *argv))

    def test_card_follows_the_edits_result(self):
        self.box.commit_fix()
        self.box.add_note(NOTE, "total")
        before, after = self.play(self.edit("before", *HARMLESS), self.edit("after", *HARMLESS))
        self.assertNotIn("thrown", before)
        self.assertTrue(after["output"].startswith("Edit applied successfully.\n\n"), after)
        self.assertIn(NOTE, after["output"])
        self.assertIn(FIX, after["output"])

    def test_card_is_not_lost_when_an_mcp_tool_ends_first(self):
        self.box.add_note(NOTE, "total")
        _, result = self.play(self.edit("before", *HARMLESS), self.tool("after", "mcp-structured"))
        self.assertIn(NOTE, result["content"][-1]["text"])

    def test_guarded_edit_is_denied(self):
        self.box.add_guard()
        (result,) = self.play(self.edit("before", *GUARDED))
        self.assertIn(LESSON_TITLE, result["thrown"])

    def test_opening_lines_stay_in_the_system_prompt(self):
        *_, first, second = self.play(*self.opening(), self.request(), self.request())
        self.assertIn("Postil", "".join(first["system"]))
        self.assertEqual(second, first)

    def test_prompt_is_bound_to_the_commit(self):
        self.play(*self.opening(), self.edit("before", *HARMLESS))
        self.box.billing.write_text(self.box.billing.read_text().replace(*HARMLESS))
        self.play(self.edit("after", *HARMLESS), self.tool("before", "bash-git_commit"))
        self.box.git("commit", "--all", "--message", "Round totals")
        self.play(self.tool("after", "bash-git_commit"), self.recorded("event", "session_idle"))
        self.assertIn(f"Asked: {PROMPT}\n", self.box.postil("show", "HEAD"))

    def test_missing_or_broken_binary_blocks_and_changes_nothing(self):
        moved = self.box.root / "postil"
        shutil.copy(POSTIL, moved)
        self.box.run(moved, "install", "opencode", "--hooks")
        self.box.add_guard()
        calls = *self.opening(), self.request(), self.edit("before", *GUARDED), self.edit("after", *GUARDED)
        untouched = [payload.get("output", {}) for _, payload in calls]

        moved.unlink()
        self.assertEqual(self.play(*calls), untouched)

        moved.write_text("""#!/bin/sh\necho '{"deny": "cut sh'\nexit 1\n""")
        moved.chmod(0o755)
        self.assertEqual(self.play(*calls), untouched)
