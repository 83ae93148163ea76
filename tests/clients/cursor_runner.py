"""Starts hooks in the ways that the runner in `@cursor/sdk` 1.5.3 does.

Cursor itself needs its maker's servers, so it cannot be run against a scripted model.
"""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sandbox import PATIENCE, TOOLS, Sandbox

Json = dict[str, Any]
# From a hook's command, its payload and a scratch folder, to the program's words and its input.
Form = Callable[[str, str, Path], tuple[list[str], str]]

POWERSHELL = "powershell/bin/pwsh"
CLAUDE_EVENTS = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "stop": "Stop",
}


def here_document(command: str, payload: str, _: Path) -> tuple[list[str], str]:
    return ["sh", "-c", f"{command} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF"], ""


def standard_input(command: str, payload: str, _: Path) -> tuple[list[str], str]:
    return ["sh", "-c", command], payload


def powershell_here_string(command: str, payload: str, _: Path) -> tuple[list[str], str]:
    # The runner doubles these, though a here-string keeps both.
    doubled = payload.replace("'", "''")
    return powershell(f"@'\n{doubled}\n'@ | & {command}")


def powershell_file(command: str, payload: str, folder: Path) -> tuple[list[str], str]:
    file = folder / "payload.json"
    file.write_text(payload, encoding="utf-8")
    call = f"& {command}" if command.startswith(("'", '"')) else command
    return powershell(f"Get-Content -LiteralPath '{file}' -Raw -Encoding UTF8 | & {{ $input | {call} }}")


def powershell(script: str) -> tuple[list[str], str]:
    return [str(TOOLS / POWERSHELL), "-NoProfile", "-NonInteractive", "-Command", script], ""


def own_hooks(file: Path, event: str) -> list[Json]:
    hooks: list[Json] = json.loads(file.read_text())["hooks"].get(event, [])
    return hooks


def claude_codes_hooks(file: Path, event: str) -> list[Json]:
    """Of the tools in a matcher, it renames two and keeps the others."""
    return [
        {**hook, "matcher": group.get("matcher", "").replace("Bash", "Shell").replace("Edit", "Write")}
        for group in own_hooks(file, CLAUDE_EVENTS.get(event, ""))
        for hook in group["hooks"]
    ]


class Conversation:
    def __init__(self, box: Sandbox, file: Path, form: Form) -> None:
        self.box, self.file, self.form = box, file, form
        self.hooks_for = claude_codes_hooks if file.parent.name == ".claude" else own_hooks

    def send(self, event: str, **fields: Any) -> Json:
        """The answer as Cursor takes it, which is `{}` if no hook has one."""
        payload = {
            "conversation_id": self.form.__name__,
            "session_id": self.form.__name__,
            "hook_event_name": event,
            "cursor_version": "1.0.0",
            "workspace_roots": [str(self.box.repo)],
            "transcript_path": None,
            **fields,
        }
        answer: Json = {}
        for hook in self.hooks_for(self.file, event):
            if "tool_name" not in fields or re.search(hook.get("matcher", ""), fields["tool_name"]):
                answer |= self.run(hook["command"], json.dumps(payload, ensure_ascii=False))
        return answer

    def run(self, command: str, payload: str) -> Json:
        argv, stdin = self.form(command, payload, self.box.root)
        # A user's hooks start in the folder of their file, and a project's in the project.
        folder = self.box.repo if self.file.is_relative_to(self.box.repo) else self.file.parent
        env = {**self.box.env, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        if folder != self.box.repo:
            del env["POSTIL_HOME"]  # `install` must have recorded it.
        done = subprocess.run(
            argv,
            cwd=folder,
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
        if done.returncode == 2:
            return {"permission": "deny", "user_message": done.stdout or done.stderr}
        # Any other failure is passed over. Output that is not JSON would block the tool, and raises here.
        answer: Json = json.loads(done.stdout) if done.returncode == 0 and done.stdout.strip() else {}
        return answer
