"""`postil check --format sarif`, judged by the SARIF 2.1.0 schema."""

import json
import unittest
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sandbox import HERE, POSTIL, Sandbox, installed

ODD_NAME = "a: 100% [café] #1?.py"
REVERTED = "def discount(items):\n    return cheapest_of(items) if len(items) > 3 else 0\n"


class SarifTest(unittest.TestCase):
    def setUp(self) -> None:
        self.node = installed(self, "Node.js", "node/bin/node")
        packages = installed(self, "The SARIF schema", "sarif/node_modules")
        self.box = Sandbox(self)
        self.box.env["NODE_PATH"] = str(packages)

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.box.repo / name).write_text(text)
        self.box.git("add", "--all")
        self.box.git("commit", "--message", "Change [some] {files}")

    def check(self, status: int) -> Any:
        return json.loads(self.box.run(POSTIL, "check", "--base", "main", "--format", "sarif", status=status))

    def violations(self, log: Any) -> list[str]:
        file = self.box.root / "check.sarif"
        file.write_text(json.dumps(log))
        return json.loads(self.box.run(self.node, HERE / "validate_sarif.cjs", file))

    def test_log_without_findings_is_valid(self) -> None:
        log = self.check(status=0)
        self.assertEqual((self.violations(log), log["runs"][0]["results"]), ([], []))

    def test_log_with_findings_is_valid(self) -> None:
        for version in range(10):
            self.commit({"schema.sql": f"-- {version}\nSELECT {version};\n", "model.py": f"V = {version}\n"})
        billing = self.box.billing.read_text()
        self.commit({"billing.py": billing + REVERTED})
        self.box.git("revert", "--no-edit", "HEAD")
        self.box.add_guard()
        self.box.git("switch", "--create", "work")
        self.commit(
            {
                "billing.py": billing.replace("math.ceil", "math.floor") + REVERTED,
                "schema.sql": "SELECT 10;\n",
                ODD_NAME: f'KEY = "AKIA{"Q7ZP" * 4}"\n',
            }
        )

        log = self.check(status=1)
        self.assertEqual(self.violations(log), [])
        (run,) = log["runs"]
        places = {}
        for result in run["results"]:
            self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["ruleId"])
            places[result["ruleId"]] = result["locations"][0]["physicalLocation"]["artifactLocation"]
        self.assertEqual(
            {rule: unquote(place["uri"]) for rule, place in places.items()},
            {
                "guard": "billing.py",
                "reverted": "billing.py",
                "missing-change": "model.py",
                "secret": ODD_NAME,
            },
        )

        places["secret"]["uri"] = ODD_NAME
        self.assertEqual(len(self.violations(log)), 1, "the validator lets an unescaped name pass")

    def test_the_action_writes_a_summary_and_a_valid_log_and_fails_on_request(self) -> None:
        self.commit({"urls.py": "def same_origin(a, b):\n    return a.host == b.host\n"})
        self.commit({"client.py": "from urls import same_origin\n"})
        self.box.git("switch", "--create", "work")
        self.commit({"urls.py": "def is_same_origin(a, b):\n    return a.host == b.host\n"})
        summary, output = self.box.root / "summary.md", self.box.root / "output"
        self.box.env |= {
            "PATH": f"{POSTIL.parent}:{self.box.env['PATH']}",
            "RUNNER_TEMP": str(self.box.root),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_OUTPUT": str(output),
            "BASE": "main",
        }
        step = HERE.parents[1] / "scripts/review-action"
        self.box.run(step)
        self.assertIn("**broken-reference** `client.py:1`", summary.read_text())

        self.box.env["FAIL_ON"] = "note, broken-reference"
        self.box.run(step, status=1)
        log = json.loads(Path(output.read_text().splitlines()[-1].removeprefix("sarif=")).read_text())
        self.assertEqual((self.violations(log), log["runs"][0]["results"][0]["level"]), ([], "error"))
