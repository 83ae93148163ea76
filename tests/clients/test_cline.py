"""The real Cline CLI, held to `agent_cases.py`."""

from agent import UnaskingCase, call
from agent_cases import MissingBinary, Session, Work
from driver import text_of


class Cline(UnaskingCase):
    client = command = "cline"
    prefix, unfinished = "postil__", "Command timed out"

    def read(self):
        return call("read_files", files=[{"path": str(self.box.billing)}])

    def edit(self, old, new):
        return call("editor", path=str(self.box.billing), old_text=old, new_text=new)

    def shell(self, command):
        return call("run_commands", commands=[command])

    def leave_running(self, command):
        return [self.shell(command)]

    def said_of(self, report, index):
        """A hook's words come in a message of their own, after the tool's result."""
        messages = report["requests"][index + 1]["body"]["messages"]
        return text_of(messages[-1])


class UnattendedTest(Work, MissingBinary, Cline):
    pass


class ActModeTest(Session, Cline):
    """As in an interactive session, which has skills, and a hub that another project may have started."""

    def options(self, allow):
        other = self.box.root / "other"
        self.box.git("init", other)
        return [f"--hub-in={other}", "--", "--act"]
