"""One run of an agent on one task, with Postil or without."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import Repo
from task_mining import Project, Task, TaskError, shell

Json = dict[str, Any]

WITH, WITHOUT = "with", "without"
# The user's settings and servers are left out of both arms, since Postil may be among them.
CLAUDE_CODE = (
    "claude -p --output-format stream-json --verbose --no-session-persistence"
    " --setting-sources project --strict-mcp-config --mcp-config {mcp}"
    " --permission-mode acceptEdits --allowedTools Bash,mcp__postil"
)
PROMPT = """\
Make the change that this commit message describes, in the repository in the current folder.

{message}

Work only from this repository, and do not ask questions. Its tests are run with: {test}
"""
SHIM = Path(__file__).resolve().with_name("task_shim.py")


@dataclass(frozen=True)
class Run:
    fix: str
    arm: str
    passed: bool = False
    timed_out: bool = False
    turns: int | None = None
    cost: float | None = None
    hooks: int = 0  # Replies that gave the model more than the greeting.
    calls: int = 0  # Of Postil's tools, or of `postil` in a shell.
    fault: str | None = None  # Why the run does not count.

    @property
    def spoke(self) -> bool:
        return self.hooks + self.calls > 0


def objects_in(path: Path) -> Iterator[Json]:
    """The lines that are JSON objects, or lists of them. Others are a client's messages, or were cut short."""
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):
            value = json.loads(line)
            yield from (
                item for item in (value if isinstance(value, list) else [value]) if type(item) is dict
            )


def last_number(events: list[Json], key: str) -> Any:
    return next((event[key] for event in reversed(events) if type(event.get(key)) in (int, float)), None)


def other_postil(arm: str, events: list[Json], log: Path) -> str | None:
    """A user-level install names its binary by path and so passes the shim by, but it obeys POSTIL_LOG."""
    steps = log.read_text(errors="replace").splitlines() if log.exists() else []
    if any(not re.search(r"DEBUG hook: close", step) for step in steps):  # All that a disabled hook logs.
        return "another install of Postil spoke or was at work"
    starts = [event for event in events if event.get("subtype") == "init"]  # Claude Code's.
    offered = [str(name) for start in starts for key in ("tools", "skills") for name in start.get(key, [])]
    if arm == WITHOUT and any(re.match(r"mcp__(plugin_postil_)?postil__|postil[-:]", n) for n in offered):
        return "the agent was offered Postil's tools or skills"
    return None


def hide_changes(repo: Repo) -> None:
    """So that both arms start from a clean `git status`, and `git stash -u` does not take the hooks away."""
    new = repo.git("ls-files", "-z", "--others", "--exclude-standard", "--directory").split("\0")[:-1]
    (repo.root / ".git/info").mkdir(exist_ok=True)
    patterns = "".join("/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) + "\n" for path in new)
    (repo.root / ".git/info/exclude").write_bytes(os.fsencode(patterns))
    repo.git("update-index", "--skip-worktree", "--", *repo.git("ls-files", "-zm").split("\0")[:-1])


@dataclass(frozen=True)
class Agent:
    command: str
    client: str
    postil: Path
    timeout: float

    def run(self, project: Project, task: Task, arm: str, logs: Path) -> Run:
        files = (logs / f"{arm}-{name}" for name in ("agent.log", "tests.log", "postil.jsonl"))
        output, test_log, record = files
        for file in (output, test_log, record):
            file.write_bytes(b"")
        try:
            with project.checkout(task.fix.parents[0], test_log) as repo:
                code = self.work(project, task, arm, repo, output)
                record.write_bytes(repo.root.with_name("record").read_bytes())
                events, kinds = list(objects_in(output)), [entry["kind"] for entry in objects_in(record)]
                fault = other_postil(arm, events, repo.root.with_name("log"))
                # A limit on turns or money is an outcome. A lost login or a crash is not.
                if code and not any(str(event.get("subtype")).startswith("error_max") for event in events):
                    fault = fault or f"the agent exited with {code}"
                if arm == WITH and not kinds:
                    fault = fault or "the agent never started Postil's hooks or server"
                return Run(
                    task.fix.sha,
                    arm,
                    passed=not fault and project.passes(task, repo, test_log),
                    timed_out=code is None,
                    turns=last_number(events, "num_turns"),
                    cost=last_number(events, "total_cost_usd"),
                    hooks=kinds.count("hook"),
                    calls=kinds.count("tool") + kinds.count("command"),
                    fault=fault,
                )
        except TaskError as error:
            return Run(task.fix.sha, arm, fault=str(error))

    def work(self, project: Project, task: Task, arm: str, repo: Repo, output: Path) -> int | None:
        data, record, servers, shim, log = (
            repo.root.parent / name for name in ("data", "record", "mcp.json", "bin/postil", "log")
        )
        env = {name: value for name, value in os.environ.items() if not name.startswith("POSTIL_")}
        env["POSTIL_HOME"] = str(data)
        self.connect(arm, repo, env)

        record.touch()
        shim.parent.mkdir()
        words = [sys.executable, "-IS", SHIM, record, data, self.postil if arm == WITH else ""]
        shim.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        shim.chmod(0o755)
        server = {"postil": {"command": str(shim), "args": ["mcp"], "alwaysLoad": True}}
        servers.write_text(json.dumps({"mcpServers": server if arm == WITH else {}}))
        # In both arms the user's own hooks are off and watched. The shim undoes this for the run's own.
        env |= {"POSTIL_HOOKS_ENABLED": "false", "POSTIL_LOG": "debug", "POSTIL_LOG_FILE": str(log)}
        env["PATH"] = f"{shim.parent}{os.pathsep}{env['PATH']}"

        test = project.test.replace("{tests}", "TEST_FILES")
        prompt = PROMPT.format(message=task.fix.message.strip(), test=test)
        values, stdin = (
            {"prompt": [prompt], "mcp": [str(servers)]},
            "" if "{prompt}" in self.command else prompt,
        )
        return shell(self.command, values, repo.root, output, self.timeout, env, stdin)

    def connect(self, arm: str, repo: Repo, env: dict[str, str]) -> None:
        """The project may have committed Postil's entries, so the arm without it uninstalls them."""
        install = [["install", self.client, "--hooks", "--project"], ["sync"]]
        for step in install if arm == WITH else [["uninstall", self.client, "--project"]]:
            done = subprocess.run(
                [self.postil, *step], cwd=repo.root, env=env, input=b"", capture_output=True, check=False
            )
            if done.returncode != 0:
                raise TaskError(f"postil {step[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        hide_changes(repo)
