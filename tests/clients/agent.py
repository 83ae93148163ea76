"""A sandbox in which a real agent has been set up by `postil install` alone.

The model is a script and the network is loopback only: see `driver.py`.
"""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from sandbox import HERE, POSTIL, TOOLS, Sandbox, installed, require

Json = dict[str, Any]


def can_isolate() -> bool:
    if not shutil.which("unshare"):
        return False
    flags = "-n" if os.geteuid() == 0 else "-rn"
    return subprocess.run(["unshare", flags, "true"], capture_output=True, check=False).returncode == 0


def call(tool: str, **arguments: object) -> Json:
    return {"name": tool, "input": arguments}


class AgentCase(unittest.TestCase):
    """Claude Code, unless a subclass names another client."""

    client, command = "claude-code", "claude"

    def setUp(self) -> None:
        self.program = installed(self, self.client, f"{self.client}/node_modules/.bin/{self.command}")
        require(self, can_isolate(), "agents run only in a network namespace, and `unshare` gives none")
        self.box = Sandbox(self)
        self.box.env["PATH"] = os.pathsep.join([str(TOOLS / "node/bin"), self.box.env["PATH"]])
        self.connect(POSTIL)

    def connect(self, postil: Path) -> None:
        self.box.run(postil, "install", self.client, "--hooks", "--skills")

    def options(self, allow: tuple[str, ...]) -> list[str]:
        """The driver's own options. `allow` has the tools that the user approves."""
        return [f"--allow={rule}" for rule in allow]

    def run_driver(self, *options: str) -> Json:
        argv = [sys.executable, HERE / f"drive_{self.client.replace('-', '_')}.py", "--bin", self.program]
        argv += ["--repo", self.box.repo, "--home", self.box.home, "--env", "GIT_CONFIG_NOSYSTEM=1"]
        return json.loads(self.box.run(*argv, "--timeout", "100", *options))

    def drive(
        self, *calls: Json, allow: tuple[str, ...] = ("Read",), prompt: str = "Work on billing."
    ) -> Json:
        """Has the model make `calls`. POSTIL_HOME is not passed on: `install` must have recorded it."""
        report = self.run_driver("--prompt", prompt, "--calls", json.dumps(calls), *self.options(allow))
        self.assertEqual([result["name"] for result in report["tool_results"]], [c["name"] for c in calls])
        return report

    def said_of(self, report: Json, index: int) -> str:
        """What the model was told of one of its calls."""
        return str(report["tool_results"][index]["text"])

    def answers(self, report: Json) -> list[str]:
        self.assertEqual([result for result in report["tool_results"] if result["is_error"]], [])
        return [result["text"] for result in report["tool_results"]]


class UnaskingCase(AgentCase):
    """A client whose driver approves every tool."""

    work_tools = ()

    def options(self, allow: tuple[str, ...]) -> list[str]:
        return []
