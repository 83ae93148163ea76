"""Real agents work without Postil; `session import` then gives their commits their prompts."""

import json

import test_agents as agents
from agent_cases import HARMLESS, PROMPT

CHECK = "python3 -m unittest missing"


class Import:
    def connect(self, postil):
        """Postil is not installed yet."""

    def test_a_commit_made_before_postil_gets_its_prompt(self):
        refused = self.edit("    return nothing_of_the_kind", "    return 0")
        calls = self.read(), refused, self.edit(*HARMLESS), self.shell(CHECK)
        self.drive(*calls, allow=self.work_tools, prompt=PROMPT)
        self.box.git("commit", "--all", "--message", "Update shipping")
        self.assertNotIn(PROMPT, self.box.postil("show", "HEAD"))

        self.assertIn(PROMPT, self.box.postil("session", "import", "--dry-run"))
        self.assertNotIn(PROMPT, self.box.postil("show", "HEAD"))
        self.assertIn("1 commit", self.box.postil("session", "import"))
        self.assertIn("Nothing new", self.box.postil("session", "import"))

        why = json.loads(self.box.postil("why", "--json", f"billing.py:{self.box.line_of('weight - 20')}"))
        commit = why["commits"][0]
        self.assertEqual(commit["prompts"], [{"text": PROMPT}])
        self.assertEqual([(run["command"], run["passed"]) for run in commit["checks"]], [(CHECK, False)])
        self.assertEqual((commit["agent"], commit["dropped"]), (self.client, []))


class ClaudeCodeTest(Import, agents.ClaudeCode):
    pass


class CodexTest(Import, agents.Codex):
    pass


class GeminiTest(Import, agents.Gemini):
    pass
