"""The real Copilot CLI, held to `agent_cases.py`, through its own hooks and through Claude Code's."""

import json

from agent import UnaskingCase, call
from agent_cases import MissingBinary, Session, Work
from sandbox import TOOLS


class Copilot(UnaskingCase):
    client = command = "copilot"
    prefix, unfinished = "postil-", "started in background"

    def options(self, allow):
        # Or it would unpack 200 MB of itself into each new home.
        return [f"--env=COPILOT_PKG_CACHE_HOME={TOOLS / 'copilot/unpacked'}"]

    def read(self):
        return call("view", path=str(self.box.billing))

    def edit(self, old, new):
        return call("edit", path=str(self.box.billing), old_str=old, new_str=new)

    def shell(self, command):
        return call("bash", command=command, description="Run")

    def leave_running(self, command):
        start = call("bash", command=command, description="Run", mode="async", shellId="left")
        return [start, call("stop_bash", shellId="left")]


class CopilotTest(Work, Session, MissingBinary, Copilot):
    pass


class ClaudeCodesHooksTest(Work, Copilot):
    """It runs those of a repository that it trusts."""

    def connect(self, postil):
        self.box.env["PATH"] = f"{postil.parent}:{self.box.env['PATH']}"
        self.box.postil("install", "claude-code", "--hooks", "--project")
        settings = self.box.home / ".copilot/config.json"
        settings.parent.mkdir()
        settings.write_text(json.dumps({"trustedFolders": [str(self.box.repo)]}))

    def options(self, allow):
        return [*super().options(allow), f"--env=POSTIL_HOME={self.box.env['POSTIL_HOME']}"]
