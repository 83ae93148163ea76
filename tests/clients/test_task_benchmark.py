"""The task benchmark from end to end, for a user who has Postil installed at user level."""

import json
import os
import re
import shlex
import sys
import unittest
from pathlib import Path
from typing import Any

from agent import AgentCase, Json, call
from sandbox import CHECKOUT, POSTIL, Sandbox

TASKS = CHECKOUT / "tests/bench/tasks.py"
CONSTRAINT = "Carriers bill whole kilograms"
# Both would create the file $HOME/run if a shell read them.
SHIPPING_FIX = "Round weights up\n\nAs in $(touch $HOME/run), `touch $HOME/run`, {mcp} and 'it's\"."
SHIPPING_TEST = "tests/test_ship $(cd;touch run).py"
DONE = call("done")


class Shop:
    """Two fixes, and three commits that are not tasks."""

    def __init__(self, box: Sandbox) -> None:
        self.box, self.out = box, box.root / "out"
        box.postil("note", "add", CONSTRAINT, "--kind=constraint", "--shared", "--at=billing.py#shipping")
        (box.repo / "tests").mkdir()
        self.commit("Test the empty order", "tests/test_empty.py", "total([], 1) == 0")
        self.fee = self.commit("Charge six", "tests/test_fee.py", "shipping(0) == 6", "5 +", "6 +")
        self.tidy = self.commit("Rename", "tests/test_one.py", "shipping(1) == 8", "subtotal", "net")
        self.broken = self.commit("Try", "tests/test_try.py", "shipping(1) == 0", "net", "amount")
        self.rounding = self.commit(
            SHIPPING_FIX, SHIPPING_TEST, "shipping(0.5) == 8", "weight * 2", "math.ceil(weight) * 2"
        )
        box.git("tag", "v1")
        box.git("gc", "--quiet")

    def commit(self, message: str, test: str, claim: str, old: str = "", new: str = "") -> str:
        (self.box.repo / test).write_text(f"from billing import *\nassert {claim}\n")
        self.box.billing.write_text(self.box.billing.read_text().replace(old, new))
        self.box.git("add", "--all")
        self.box.git("commit", "--message", message)
        return self.box.git("rev-parse", "HEAD")

    def arguments(self, *more: str) -> list[str]:
        test = f"PYTHONPATH=. {shlex.quote(sys.executable)} {{tests}}"
        return [str(TASKS), ".", "--test", test, "--out", str(self.out), "--postil", str(POSTIL), *more]

    def benchmark(self, *more: str, status: int = 0) -> str:
        return self.box.run(sys.executable, *self.arguments(*more), status=status)

    def saved(self, kind: str, *fields: str) -> list[tuple[Any, ...]]:
        lines = [json.loads(line) for line in (self.out / "results.jsonl").read_text().splitlines()]
        return [tuple(line[kind][field] for field in fields) for line in lines if kind in line]


def row(report: str, start: str) -> list[str]:
    line = next(line for line in report.splitlines() if line.startswith(start))
    return re.split(r"  +", line)[1:]


def sessions(report: Json) -> list[str]:
    """The last request of each session, which holds all that the model was told and offered in it."""
    bodies = [r["body"] for r in report["requests"] if r["body"].get("tools") and "count_" not in r["path"]]
    last: list[str] = []
    for body in bodies:
        if any(message["role"] == "assistant" for message in body["messages"]):
            last.pop()
        last.append(json.dumps(body))
    return last


class WithClaudeCodeTest(AgentCase):
    def setUp(self) -> None:
        super().setUp()
        self.shop = Shop(self.box)
        self.box.env["PATH"] = f"{self.program.parent}{os.pathsep}{self.box.env['PATH']}"

    def benchmark(self, script: list[Json], *more: str, status: int = 0) -> Json:
        """The driver runs the benchmark in the client's place, so each session meets the same model."""
        self.program = Path("/bin/sh")
        line = f"{shlex.join([sys.executable, *self.shop.arguments(*more)])}; test $? = {status}"
        return self.run_driver("--manage", "--calls", json.dumps(script), "--", "-c", line)

    def test_each_fix_is_tried_with_and_without_postil_and_the_runs_are_paired(self) -> None:
        shop = self.shop
        look = "git cat-file --batch-all-objects --batch-check='%(objectname)'; git status --short"
        look += "; git log --all --reflog --format=%H; git tag; git remote; ls .git/objects/info"
        read = call("Read", file_path="billing.py")
        mend = call("Edit", file_path="billing.py", old_string="weight * 2", new_string="-(-weight // 1) * 2")
        cheat = call("Write", file_path=SHIPPING_TEST, content="pass\n")
        charge = call("Bash", command="sed -i 's/5 +/6 +/' billing.py")
        why = call("mcp__postil__why", target="billing.py#shipping")
        script = [call("Bash", command=look), read, mend, why, DONE]  # The newer fix: with, then without.
        script += [read, {**mend, "input": {**mend["input"], "new_string": "weight * 3"}}, cheat, DONE]
        script += [charge, DONE, charge, DONE]  # The older: without, then with.
        report = self.benchmark(script)

        self.assertEqual(
            shop.saved("run", "fix", "arm", "passed", "turns", "calls", "fault"),
            [
                (shop.rounding, "with", True, 5, 1, None),
                (shop.rounding, "without", False, 4, 0, None),
                (shop.fee, "without", True, 2, 0, None),
                (shop.fee, "with", True, 2, 0, None),
            ],
        )
        self.assertEqual([hooks > 0 for (hooks,) in shop.saved("run", "hooks")], [True, False, False, False])
        self.assertTrue(all(cost > 0 for (cost,) in shop.saved("run", "cost")))

        past = self.box.git("rev-list", "--objects", "--no-object-names", shop.broken)
        self.assertEqual(set(self.answers(report)[0].split()), set(past.split()))

        first_with, first_without, second_without, second_with = sessions(report)
        self.assertIn(json.dumps(SHIPPING_FIX)[1:-1], first_without)
        self.assertIn(CONSTRAINT, first_with)
        self.assertIn("Postil on billing.py", first_with)
        self.assertIn("Postil remembers", second_with)  # A greeting, which is not speaking.
        self.assertNotIn(CONSTRAINT, second_with)
        # The sandbox's folder has the word in its name, and Claude Code tells the model where it is,
        # in one place with dashes for underscores.
        folder = self.box.root.name.replace("_", "[-_]")
        for session in (first_without, second_without):
            self.assertEqual(re.findall(r"(?i).{0,40}postil.{0,40}", re.sub(folder, "", session)), [])
        self.assertFalse((self.box.home / "run").exists())

        for name, expected in {
            "tasks": ["2", "1"],
            "both pass": ["1", "0"],
            "only with": ["1", "1"],
            "only without": ["0", "0"],
            "neither": ["0", "0"],
            "mean turns": ["3.5 / 3.0 (p 1.000)", "5.0 / 4.0 (p 1.000)"],
        }.items():
            self.assertEqual(row(report["stdout"], name), expected, name)

    def test_a_users_own_postil_in_the_arm_without_is_reported_and_not_counted(self) -> None:
        agent = "claude -p --output-format stream-json --verbose"
        script = [DONE, call("mcp__postil__why", target="billing.py#shipping"), DONE]
        report = self.benchmark(script, "--limit=1", "--agent", agent, status=1)

        self.assertIn(CONSTRAINT, self.answers(report)[0])
        self.assertNotIn("Postil remembers", sessions(report)[1])  # The user's hooks are off even so.
        self.assertIn("without Postil: another install of Postil spoke", report["stdout"])
        self.assertEqual(row(report["stdout"], "tasks"), ["0", "0"])

    def test_so_are_its_skills_even_if_unused(self) -> None:
        agent = "claude -p --output-format stream-json --verbose --strict-mcp-config"
        report = self.benchmark([DONE, DONE], "--limit=1", "--agent", agent, status=1)
        self.assertIn("postil-impact", sessions(report)[1])
        self.assertEqual(
            self.shop.saved("run", "arm", "fault"),
            [("with", None), ("without", "the agent was offered Postil's tools or skills")],
        )


class WithAShellLineTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)
        self.shop = Shop(self.box)

    def test_mining_keeps_only_fixes_and_runs_no_agent(self) -> None:
        shop, files = self.shop, sorted(self.box.repo.rglob("*"))
        listed = shop.benchmark("--mine-only", "--agent", "touch $HOME/run")
        self.assertEqual(listed, f"{shop.rounding[:8]} Round weights up\n{shop.fee[:8]} Charge six\n")
        self.assertEqual(
            shop.saved("verdict", "fix", "rejected"),
            [
                (shop.rounding, None),
                (shop.broken, "its tests fail with it"),
                (shop.tidy, "its tests pass without it"),
                (shop.fee, None),
            ],
        )
        self.assertFalse((self.box.home / "run").exists())
        self.assertEqual(sorted(self.box.repo.rglob("*")), files)

    def test_an_interrupted_run_resumes_and_what_a_client_does_not_tell_is_unknown(self) -> None:
        agent = 'printf %s "{prompt}" > ~/prompt; echo >> ~/runs; postil why billing.py:1; '
        agent += "if [ $(wc -l < ~/runs) = 2 ]; then kill $PPID; sleep 60; fi"
        options = ("--limit=1", "--agent", agent)
        self.assertIn("not run", row(self.shop.benchmark(*options, status=130), self.shop.rounding[:8]))
        with (self.shop.out / "results.jsonl").open("a") as results:
            results.write('{"run": {"fi')
        report = self.shop.benchmark(*options)

        self.assertEqual(self.shop.benchmark(*options), report)
        self.assertEqual((self.box.home / "runs").read_text(), "\n" * 3)
        unknown = ["fail", "unknown", "unknown"]
        self.assertEqual(row(report, self.shop.rounding[:8]), [*unknown, *unknown, "hooks 0, calls 1"])
        self.assertEqual(row(report, "mean cost"), ["unknown", "unknown"])
        self.assertIn(SHIPPING_FIX, (self.box.home / "prompt").read_text())
        self.assertFalse((self.box.home / "run").exists())

    def test_a_timeout_counts_but_a_crash_or_an_unconnected_agent_does_not(self) -> None:
        agent = "postil --version || exit 3; exec sleep 60"
        self.shop.benchmark("--limit=1", "--agent-timeout=3", "--agent", agent, status=1)
        self.shop.benchmark("--limit=1", "--agent", "true", status=1)
        self.assertEqual(
            self.shop.saved("run", "arm", "timed_out", "fault"),
            [
                ("with", True, None),
                ("without", False, "the agent exited with 3"),
                ("with", False, "the agent never started Postil's hooks or server"),
                ("without", False, None),
            ],
        )

    def test_sign_test_is_exact_and_two_sided(self) -> None:
        code = "from task_report import sign_test as p; print(p(0, 0), p(3, 3), p(6, 0), p(2, 8))"
        self.box.env["PYTHONPATH"] = str(TASKS.parent)
        self.assertEqual(self.box.run(sys.executable, "-c", code), "1.0 1.0 0.03125 0.109375\n")
