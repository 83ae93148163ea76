"""What a real agent must do once connected, judged by what its model is sent.

Each class is mixed into an `AgentCase` that words the calls `read`, `edit` and `shell` for its client.
"""

import json
import shutil

from agent import call
from sandbox import CHECKOUT, LESSON_TITLE, POSTIL, REASON, RESOLUTION, WRONG_FIX

PLUGIN = CHECKOUT / "extensions/claude-code"
SKILLS = sorted(skill.name for skill in (PLUGIN / "skills").iterdir())
NOTE = "Weights are in kilograms"
PROMPT = "Couriers now bill a fuel surcharge on heavy parcels"
SHIPPING, TOTAL = "    return 5 + weight * 2", "    return math.ceil(subtotal * rate * 100) / 100"
HARMLESS = SHIPPING, f"{SHIPPING} + max(weight - 20, 0) * 3"
GUARDED = TOTAL, TOTAL.replace("ceil", "floor")

CHECKS = """\
import time
import unittest


class Test(unittest.TestCase):
    def test_right(self):
        self.assertEqual(2, 2)

    def test_wrong(self):
        self.assertEqual(2, 3)

    def test_endless(self):
        time.sleep(90)
"""


def check(name):
    return f"python3 -m unittest test_billing.Test.test_{name}"


def stored_checks(box):
    (session,) = json.loads(box.postil("session", "list", "--json"))["sessions"]
    return [(stored["command"], stored["passed"]) for stored in session["checks"]]


def skills_not_offered(report):
    requests = json.dumps(report["requests"])
    return [skill for skill in SKILLS if f"postil-{skill}" not in requests]


class Work:
    def test_card_arrives_guarded_edit_is_denied_and_prompt_is_bound_to_the_commit(self):
        self.box.add_note(NOTE, "shipping")
        self.box.add_guard()
        before = self.box.billing.read_text()
        commit = self.shell("git commit --quiet --all --message 'Update shipping'")
        calls = self.read(), self.edit(*GUARDED), self.edit(*HARMLESS), commit
        report = self.drive(*calls, allow=self.work_tools, prompt=PROMPT)

        for part in (LESSON_TITLE, WRONG_FIX, RESOLUTION):
            self.assertIn(part, self.said_of(report, 1))
        self.assertIn(NOTE, report["model_saw"])
        self.assertEqual(self.box.git("show", "HEAD:billing.py"), before.replace(*HARMLESS).strip())
        self.assertIn(f"Asked: {PROMPT}\n", self.box.postil("show", "HEAD"))


class Approvals:
    def test_skills_are_offered_and_only_read_only_tools_are_approved(self):
        why = call(f"{self.prefix}why", target=f"billing.py:{self.box.taxed_line}")
        report = self.drive(why, call(f"{self.prefix}remember", text=NOTE, at="billing.py"))

        answer, refusal = (result["text"] for result in report["tool_results"])
        self.assertIn(REASON, answer)
        self.assertRegex(refusal, self.refusal)
        self.assertEqual(self.box.notes(), [])
        self.assertNotRegex(report["stderr"], "Policy file|deprecated")
        self.assertEqual(skills_not_offered(report), [])


class Session:
    """Several things in one run, as a client is slow to start.

    `leave_running` gives the calls that start a command and do not see it end.
    """

    def test_skills_and_tools_work_and_only_checks_that_ended_are_stored(self):
        (self.box.repo / "test_billing.py").write_text(CHECKS)
        why = call(f"{self.prefix}why", target=f"billing.py:{self.box.taxed_line}")
        checks = self.shell(check("wrong")), self.shell(check("right")), *self.leave_running(check("endless"))
        report = self.drive(why, *checks)

        self.assertEqual(skills_not_offered(report), [])
        self.assertIn(REASON, report["tool_results"][0]["text"])
        self.assertIn(self.unfinished, report["tool_results"][3]["text"])
        self.assertEqual(stored_checks(self.box), [(check("wrong"), False), (check("right"), True)])


class MissingBinary:
    def test_missing_binary_blocks_nothing(self):
        moved = self.box.root / "postil"
        shutil.copy(POSTIL, moved)
        self.connect(moved)
        moved.unlink()
        self.box.add_guard()

        self.drive(self.read(), self.edit(*GUARDED), self.shell("touch ran"), allow=self.work_tools)
        self.assertIn("math.floor", self.box.billing.read_text())
        self.assertTrue((self.box.repo / "ran").exists())
