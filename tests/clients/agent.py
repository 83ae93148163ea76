"""A sandbox in which real Claude Code has been set up by `postil install` alone.

The model is a script and the network is loopback only: see `drive_claude_code.py`.
"""

import json
import os
import shutil
import subprocess
import sys
import unittest
from typing import Any

from sandbox import HERE, TOOLS, Sandbox, installed, require

Json = dict[str, Any]


def can_isolate() -> bool:
    if not shutil.which("unshare"):
        return False
    flags = "-n" if os.geteuid() == 0 else "-rn"
    return subprocess.run(["unshare", flags, "true"], capture_output=True, check=False).returncode == 0


def call(tool: str, **arguments: object) -> Json:
    return {"name": tool, "input": arguments}


class AgentCase(unittest.TestCase):
    def setUp(self) -> None:
        self.claude = installed(self, "Claude Code", "claude-code/node_modules/.bin/claude")
        require(self, can_isolate(), "Claude Code runs only in a network namespace, and `unshare` gives none")
        self.box = Sandbox(self)
        self.box.env["PATH"] = os.pathsep.join([str(TOOLS / "node/bin"), self.box.env["PATH"]])
        self.box.postil("install", "claude-code", "--hooks")

    def drive(
        self, *calls: Json, allow: tuple[str, ...] = ("Read",), prompt: str = "Work on billing."
    ) -> Json:
        """Has the model make `calls`. POSTIL_HOME is not passed on: `install` must have recorded it."""
        argv = [sys.executable, HERE / "drive_claude_code.py", "--bin", self.claude]
        argv += ["--repo", self.box.repo, "--home", self.box.home, "--env", "GIT_CONFIG_NOSYSTEM=1"]
        argv += ["--prompt", prompt, "--calls", json.dumps(calls), "--timeout", "100"]
        report = json.loads(self.box.run(*argv, *(f"--allow={rule}" for rule in allow)))
        self.assertEqual([result["name"] for result in report["tool_results"]], [c["name"] for c in calls])
        return report

    def answers(self, report: Json) -> list[str]:
        self.assertEqual([result for result in report["tool_results"] if result["is_error"]], [])
        return [result["text"] for result in report["tool_results"]]
