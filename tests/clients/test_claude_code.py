"""Postil in real Claude Code, set up by `postil install` alone and judged by what the model is sent.

The model is a script and the network is loopback only: see `drive_claude_code.py`.
"""

import json
import os
import shutil
import subprocess
import sys
import unittest
from typing import Any

from sandbox import HERE, REASON, TOOLS, Sandbox, installed, require

Json = dict[str, Any]

TOTAL_NOTE = "Amounts are in euros"
SHIPPING_NOTE = "Weights are in kilograms"


def can_isolate() -> bool:
    if not shutil.which("unshare"):
        return False
    flags = "-n" if os.geteuid() == 0 else "-rn"
    return subprocess.run(["unshare", flags, "true"], capture_output=True, check=False).returncode == 0


def call(tool: str, **arguments: object) -> Json:
    return {"name": tool, "input": arguments}


def conversations(report: Json) -> list[str]:
    """All that the model had been told at each of its turns: before any call, then after each."""
    bodies = [request["body"] for request in report["requests"] if "count_tokens" not in request["path"]]
    return [json.dumps(body["messages"]) for body in bodies if body.get("tools")]


class ClaudeCodeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.claude = installed(self, "Claude Code", "claude-code/node_modules/.bin/claude")
        require(self, can_isolate(), "Claude Code runs only in a network namespace, and `unshare` gives none")
        self.box = Sandbox(self)
        self.box.env["PATH"] = os.pathsep.join([str(TOOLS / "node/bin"), self.box.env["PATH"]])
        self.box.postil("install", "claude-code", "--hooks")

    def drive(self, *calls: Json, allow: tuple[str, ...] = ("Read",)) -> Json:
        """Has the model make `calls`. POSTIL_HOME is not passed on: `install` must have recorded it."""
        argv = [sys.executable, HERE / "drive_claude_code.py", "--bin", self.claude]
        argv += ["--repo", self.box.repo, "--home", self.box.home, "--env", "GIT_CONFIG_NOSYSTEM=1"]
        argv += ["--prompt", "Work on billing.", "--calls", json.dumps(calls), "--timeout", "100"]
        report = json.loads(self.box.run(*argv, *(f"--allow={rule}" for rule in allow)))
        self.assertEqual([result["name"] for result in report["tool_results"]], [c["name"] for c in calls])
        return report

    def answers(self, report: Json) -> list[str]:
        self.assertEqual([result for result in report["tool_results"] if result["is_error"]], [])
        return [result["text"] for result in report["tool_results"]]

    def test_first_edit_of_a_function_brings_its_card_and_the_second_does_not(self) -> None:
        self.box.add_note(TOTAL_NOTE, "total")
        self.box.add_note(SHIPPING_NOTE, "shipping")
        path = str(self.box.billing)
        report = self.drive(
            call("Read", file_path=path),
            call("Edit", file_path=path, old_string="math.ceil", new_string="math.floor"),
            call("Edit", file_path=path, old_string='"price"', new_string='"cost"'),
            allow=("Read", "Edit"),
        )
        self.answers(report)
        turns = conversations(report)
        for part in (TOTAL_NOTE, self.box.real_commit, REASON, "rates.toml"):
            # Claude Code may list recent commits by itself, so count from the turn before the edit.
            _, read, first, second = (turn.count(part) for turn in turns)
            self.assertEqual((first - read, second - first), (1, 0), f"{part!r} in {report['model_saw']}")
        self.assertNotIn(SHIPPING_NOTE, turns[-1])
        self.assertIn("math.floor", self.box.billing.read_text())
        self.assertIn('"cost"', self.box.billing.read_text())

    def test_card_does_not_approve_the_edit_for_the_user(self) -> None:
        self.box.add_note(TOTAL_NOTE, "total")
        path, before = str(self.box.billing), self.box.billing.read_text()
        report = self.drive(
            call("Read", file_path=path),
            call("Edit", file_path=path, old_string="math.ceil", new_string="math.floor"),
        )
        hooks = [event for event in report["events"] if event.get("subtype") == "hook_response"]
        self.assertIn(TOTAL_NOTE, json.dumps(hooks))
        self.assertTrue(report["tool_results"][1]["is_error"])
        self.assertEqual(self.box.billing.read_text(), before)

    def test_read_only_tools_answer_without_asking_for_permission(self) -> None:
        self.box.add_note(TOTAL_NOTE, "total")
        report = self.drive(
            call("mcp__postil__why", target=f"billing.py:{self.box.taxed_line}"),
            call("mcp__postil__show", ids=[self.box.real_commit]),
            call("mcp__postil__context", target="billing.py"),
        )
        why, show, context = self.answers(report)
        self.assertIn(self.box.real_commit, why)
        self.assertIn(REASON, why)
        self.assertIn(REASON, show)
        self.assertIn("math.ceil", show)
        self.assertIn(TOTAL_NOTE, context)
        self.assertIn("rates.toml", context)

    def test_remember_saves_a_note_marked_as_an_agents(self) -> None:
        remember = call("mcp__postil__remember", text=TOTAL_NOTE, at="billing.py#total")
        self.answers(self.drive(remember, allow=("mcp__postil__remember",)))
        (note,) = self.box.notes()
        self.assertEqual((note["text"].strip(), note["by"]), (TOTAL_NOTE, "agent"))
        self.assertEqual([(at["path"], at["symbol"]) for at in note["anchors"]], [("billing.py", "total")])
