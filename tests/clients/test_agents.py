"""Real Claude Code, Codex and Gemini CLI, held to `agent_cases.py`, and Claude Code's plugin.

Claude Code's cards, guards and capture have their own tests in `test_claude_code.py` and `test_capture.py`.
"""

import json
import re

from agent import AgentCase, call
from agent_cases import PLUGIN, SKILLS, Approvals, MissingBinary, Work
from sandbox import CHECKOUT, REASON


class ClaudeCode(AgentCase):
    prefix, refusal, work_tools = "mcp__postil__", "haven't granted", ("Read", "Edit", "Bash")

    def read(self):
        return call("Read", file_path=str(self.box.billing))

    def edit(self, old, new):
        return call("Edit", file_path=str(self.box.billing), old_string=old, new_string=new)

    def shell(self, command):
        return call("Bash", command=command)


class ClaudeCodeTest(Approvals, MissingBinary, ClaudeCode):
    pass


class PluginTest(Work, ClaudeCode):
    def connect(self, postil):
        self.box.env["PATH"] = f"{postil.parent}:{self.box.env['PATH']}"
        self.manage("marketplace", "add", str(CHECKOUT))
        self.manage("install", "postil@postil")

    def manage(self, *words):
        return self.run_driver("--manage", "--", "plugin", *words)["stdout"]

    def options(self, allow):
        return [*super().options(allow), f"--env=POSTIL_HOME={self.box.env['POSTIL_HOME']}"]

    def test_plugin_and_marketplace_are_valid(self):
        for folder in (PLUGIN, CHECKOUT):
            self.assertIn("Validation passed\n", self.manage("validate", str(folder)))

    def test_hooks_are_those_that_install_writes(self):
        self.box.postil("install", "claude-code", "--hooks", "--project")
        files = self.box.repo / ".claude/settings.json", PLUGIN / "hooks/hooks.json"
        self.assertEqual(*(json.loads(file.read_text())["hooks"] for file in files))

    def test_tools_and_skills_are_loaded_and_skills_name_only_real_tools_and_inputs(self):
        why = call("mcp__plugin_postil_postil__why", target=f"billing.py:{self.box.taxed_line}")
        report = self.drive(why, call("Skill", skill="postil:lesson"), allow=(why["name"], "Skill"))
        self.assertIn(REASON, self.answers(report)[0])
        self.assertIn("## Wrong fixes", report["model_saw"])
        self.assertEqual([skill for skill in SKILLS if f"postil:{skill}" not in report["model_saw"]], [])

        tools = {tool["name"]: tool for r in report["requests"] for tool in r["body"].get("tools", [])}
        for skill in SKILLS:
            text = (PLUGIN / "skills" / skill / "SKILL.md").read_text()
            called = re.findall(r"`(\w+)`\s+tool", text)
            schemas = [tools[f"mcp__plugin_postil_postil__{name}"]["input_schema"] for name in called]
            inputs = [item for schema in schemas for item in schema["properties"].items()]
            known = {word for name, schema in inputs for word in (name, *schema.get("enum", []))}
            self.assertEqual(set(re.findall(r"`(\w+)`", text)) - known - set(called), set(), skill)


class Codex(AgentCase):
    client = command = "codex"
    prefix, refusal, work_tools = "mcp__postil__", "approval is unavailable", ("apply_patch", "exec_command")

    def options(self, allow):
        # Without its sandbox, which keeps commands from committing, Codex approves every tool.
        return [
            "--trust-hooks",
            f"--sandbox={'danger-full-access' if allow == self.work_tools else 'read-only'}",
        ]

    def read(self):
        return self.shell("cat billing.py")

    def edit(self, old, new):
        patch = f"*** Begin Patch\n*** Update File: billing.py\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return {"name": "apply_patch", "input": patch}

    def shell(self, command):
        return call("exec_command", cmd=command)


class CodexTest(Work, Approvals, MissingBinary, Codex):
    pass


class Gemini(AgentCase):
    client = command = "gemini"
    prefix, refusal, work_tools = "mcp_postil_", "not found", ("replace", "run_shell_command")

    def options(self, allow):
        return [f"--approval-mode={'yolo' if allow == self.work_tools else 'default'}"]

    def read(self):
        return call("read_file", file_path="billing.py")

    def edit(self, old, new):
        return call("replace", file_path="billing.py", instruction="Edit", old_string=old, new_string=new)

    def shell(self, command):
        return call("run_shell_command", command=command)


class GeminiTest(Work, Approvals, MissingBinary, Gemini):
    def test_skills_conflict_neither_with_commands_nor_with_those_for_codex(self):
        self.box.postil("install", "codex", "--skills")
        self.assertNotIn("conflict", self.drive()["stderr"])
        # An interactive session makes a command of each skill, and renames both if the name is taken.
        self.assertEqual(list(self.box.home.glob(".gemini/commands/postil-*")), [])
