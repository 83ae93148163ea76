"""Postil in real Claude Code, judged by what the model is sent."""

import json

from agent import AgentCase, Json, call
from sandbox import FIX, GUARD, LESSON, LESSON_TITLE, REASON, RESOLUTION, WRONG_FIX

TOTAL_NOTE = "Amounts are in euros"
SHIPPING_NOTE = "Weights are in kilograms"


def conversations(report: Json) -> list[str]:
    """All that the model had been told at each of its turns: before any call, then after each."""
    bodies = [request["body"] for request in report["requests"] if "count_tokens" not in request["path"]]
    return [json.dumps(body["messages"]) for body in bodies if body.get("tools")]


class ClaudeCodeTest(AgentCase):
    def test_first_edit_of_a_function_brings_its_card_and_the_second_does_not(self) -> None:
        self.box.commit_fix()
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
        for part in (TOTAL_NOTE, FIX, "rates.toml"):
            # Claude Code may list recent commits by itself, so count from the turn before the edit.
            _, read, first, second = (turn.count(part) for turn in turns)
            self.assertEqual((first - read, second - first), (1, 0), f"{part!r} in {report['model_saw']}")
        self.assertNotIn(SHIPPING_NOTE, turns[-1])
        self.assertIn("math.floor", self.box.billing.read_text())
        self.assertIn('"cost"', self.box.billing.read_text())

    def test_a_correction_reaches_the_next_session_before_it_repeats_the_edit(self) -> None:
        path, before = str(self.box.billing), self.box.billing.read_text()
        correction = "No. The auditors reject totals that were rounded down."
        read = call("Read", file_path=path)
        edit = call("Edit", file_path=path, old_string="math.ceil", new_string="math.floor")
        undo = call("Bash", command="git checkout billing.py")
        self.drive(read, edit, allow=("Read", "Edit"), prompt="Invoices are a cent too high.")
        report = self.run_driver("--prompt", correction, "--calls", json.dumps([undo]), "--", "--continue")
        self.assertEqual(self.box.billing.read_text(), before, report["tool_results"])
        self.assertIn("`remember`", conversations(report)[-1])

        at_start, after_read, _ = conversations(self.drive(read, edit, allow=("Read", "Edit")))
        self.assertNotIn(correction, at_start)
        self.assertIn(correction, after_read)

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

    def test_guarded_edit_is_denied_with_the_lesson_and_another_edit_is_not(self) -> None:
        self.box.add_guard()
        path, before = str(self.box.billing), self.box.billing.read_text()
        report = self.drive(
            call("Read", file_path=path),
            call("Edit", file_path=path, old_string="math.ceil", new_string="math.floor"),
            call("Write", file_path=path, content=f"{before}FEE = math.floor(\n    4.5\n)\n"),
            call("Edit", file_path=path, old_string="5 + weight", new_string="6 + weight"),
            allow=("Read", "Edit", "Write"),
        )
        _, edit, write, harmless = report["tool_results"]
        self.assertEqual([result["is_error"] for result in (edit, write, harmless)], [True, True, False])
        for part in (LESSON_TITLE, WRONG_FIX, RESOLUTION):
            self.assertIn(part, edit["text"])
            self.assertIn(part, write["text"])
        self.assertEqual(self.box.billing.read_text(), before.replace("5 + weight", "6 + weight"))

    def test_an_agents_guard_denies_nothing_until_it_is_approved(self) -> None:
        path, before = str(self.box.billing), self.box.billing.read_text()
        remember = call("mcp__postil__remember", text=LESSON, kind="lesson", at="billing.py", guard=GUARD)
        read = call("Read", file_path=path)
        edit = call("Edit", file_path=path, old_string="math.ceil", new_string="math.floor")
        self.answers(self.drive(remember, read, edit, allow=("mcp__postil__remember", "Read", "Edit")))
        self.assertIn("math.floor", self.box.billing.read_text())

        self.box.billing.write_text(before)
        (note,) = json.loads(self.box.postil("review", "--json"))["notes"]
        self.box.postil("review", "--approve", note["id"])
        report = self.drive(read, edit, allow=("Read", "Edit"))
        self.assertIn(LESSON_TITLE, report["tool_results"][1]["text"])
        self.assertEqual(self.box.billing.read_text(), before)
