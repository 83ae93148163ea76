"""The real OpenCode with the installed plugin, held to `agent_cases.py`."""

from agent import UnaskingCase, call
from agent_cases import MissingBinary, Session, Work
from driver import text_of


class OpenCodeTest(Work, Session, MissingBinary, UnaskingCase):
    client = command = "opencode"
    prefix, unfinished = "postil_", "exceeding timeout"

    def read(self):
        return call("read", filePath=str(self.box.billing))

    def edit(self, old, new):
        return call("edit", filePath=str(self.box.billing), oldString=old, newString=new)

    def shell(self, command):
        return call("bash", command=command)

    def leave_running(self, command):
        return [call("bash", command=command, timeout=100)]

    def test_opening_lines_stay_in_the_system_prompt(self):
        report = self.drive(self.read())
        turns = [request["body"]["messages"] for request in report["requests"] if "tools" in request["body"]]
        first, second = (text_of([m for m in turn if m["role"] == "system"]) for turn in turns)
        self.assertIn("Postil remembers", first)
        self.assertEqual(second, first)
