#!/usr/bin/env python3
"""Measure whether Postil helps your agent, on a repository's own fixes.

A task is a commit whose tests fail on its parent and pass on it. The agent gets the commit's message
and the history up to the parent, once with Postil and once without, and those tests judge its work.

This runs the repository's code and an agent on this machine, as you, with no sandbox. The agent may run
any command, and each task costs two of its sessions. --mine-only runs the tests and no agent.

    tasks.py CLONE --test 'pytest -q {tests}' --out DIR --mine-only
    tasks.py CLONE --test 'pytest -q {tests}' --out DIR --postil BIN

The same command again resumes. See docs/task-benchmark.md.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from common import Repo
from task_agent import CLAUDE_CODE, WITH, WITHOUT, Agent, Json, Run, objects_in
from task_mining import TEST_FILES, Project, Task, Verdict
from task_report import cells, report, title

INTERRUPTED = 130
MAX_FAULTS = 3  # Tasks in a row. A wrong setup should not be paid for on every task.


@dataclass(frozen=True)
class Results:
    """One kind of line in results.jsonl. Those made with other settings are kept, and never mixed in."""

    folder: Path
    kind: str
    settings: Json

    def read(self) -> list[Json]:
        lines = [line for line in objects_in(self.folder / "results.jsonl") if self.kind in line]
        own = [line[self.kind] for line in lines if line["settings"] == self.settings]
        if len(own) < len(lines):
            tell(f"Saved {self.kind}s that had other settings and are not used: {len(lines) - len(own)}.")
        return own

    def add(self, result: Verdict | Run) -> None:
        path = self.folder / "results.jsonl"
        is_cut_short = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
        with path.open("a") as file:
            line = json.dumps({self.kind: asdict(result), "settings": self.settings})
            file.write(f"\n{line}\n" if is_cut_short else f"{line}\n")

    def logs(self, task: Task) -> Path:
        folder = self.folder / task.fix.sha[:8]
        folder.mkdir(exist_ok=True)
        return folder


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def mine(project: Project, results: Results, commits: int, limit: int) -> list[Task]:
    known = {saved["fix"]: Verdict(**saved) for saved in results.read()}
    tasks = []
    for task in project.candidates(commits):
        if not (verdict := known.get(task.fix.sha)):
            results.add(verdict := project.verdict(task, results.logs(task)))
        tell(f"{title(task)}: {f'no task, {verdict.rejected}' if verdict.rejected else 'a task'}")
        if not verdict.rejected:
            tasks.append(task)
        if len(tasks) == limit:
            break
    return tasks


def measure(project: Project, agent: Agent, tasks: list[Task], results: Results) -> int:
    runs = {(saved["fix"], saved["arm"]): Run(**saved) for saved in results.read()}
    faults_in_a_row = 0
    try:
        for number, task in enumerate(tasks):
            # The second run may find the provider's cache warm, so the arms take turns at going first.
            for arm in (WITHOUT, WITH) if number % 2 else (WITH, WITHOUT):
                if (saved := runs.get((task.fix.sha, arm))) and not saved.fault:
                    continue
                run = runs[task.fix.sha, arm] = agent.run(project, task, arm, results.logs(task))
                results.add(run)
                tell(f"{title(task)}: {arm} Postil, {run.fault or cells(run)[0]}")
            is_faulty = any(runs[task.fix.sha, arm].fault for arm in (WITH, WITHOUT))
            faults_in_a_row = faults_in_a_row + 1 if is_faulty else 0
            if faults_in_a_row == MAX_FAULTS:
                tell(
                    f"Stopped after faults on {MAX_FAULTS} tasks in a row. See the logs in {results.folder}."
                )
                break
    finally:
        is_complete = report(tasks, runs)
    return 0 if is_complete else 1


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("clone", type=Path, metavar="CLONE")
    add("--test", required=True, metavar="LINE", help="runs tests; {tests} stands for the fix's test files")
    add("--out", required=True, type=Path, metavar="DIR", help="for results.jsonl and the logs")
    add("--mine-only", action="store_true", help="list the tasks, and run no agent")
    add("--postil", metavar="BIN", help="the binary to measure")
    add("--agent", default=CLAUDE_CODE, metavar="LINE", help="the agent's command (default: %(default)s)")
    add("--agent-args", default="", metavar="WORDS", help="added to it, as in --agent-args='--model opus'")
    add("--client", default="claude-code", help="the agent's name in `postil install` (default: %(default)s)")
    add("--setup", metavar="LINE", help="prepares each new checkout")
    add(
        "--test-files",
        type=pattern,
        default=TEST_FILES,
        metavar="REGEX",
        help="paths of tests and their data",
    )
    for flag, default, unit, meaning in (
        ("--limit", 10, "N", "tasks at most"),
        ("--commits", 300, "N", "of the newest commits to look at"),
        ("--test-timeout", 300, "SECONDS", "for each test or setup command"),
        ("--agent-timeout", 900, "SECONDS", "for each run of the agent"),
    ):
        add(flag, type=positive, default=default, metavar=unit, help=f"{meaning} (default: {default})")
    args = parser.parse_args()

    head = ["git", "-C", args.clone, "rev-parse", "--verify", "HEAD"]
    if subprocess.run(head, capture_output=True, check=False).returncode != 0:
        parser.error(f"not a git repository with commits: {args.clone}")
    if not args.mine_only:
        if not args.postil:
            parser.error("give --postil BIN, or --mine-only")
        if not (binary := shutil.which(args.postil)):
            parser.error(f"no such program: {args.postil}")
        args.postil = Path(binary).resolve()
        if args.agent == CLAUDE_CODE and args.client != "claude-code":
            parser.error(f"--client {args.client} needs --agent")
        if args.agent == CLAUDE_CODE and not shutil.which("claude"):
            parser.error("`claude` is not on PATH; name another agent with --agent and --client")
    return args


def main() -> int:
    # These would lead git, or the agent, back to the clone that holds the fixes.
    for name in [*Repo(Path()).git("rev-parse", "--local-env-vars").split(), "OLDPWD"]:
        os.environ.pop(name, None)
    # The agent has a session of its own, and must be ended with the benchmark.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    args = arguments()
    args.out.mkdir(parents=True, exist_ok=True)
    source = Repo(Path(Repo(args.clone).git("rev-parse", "--absolute-git-dir").rstrip("\n")))
    project = Project(source, args.test, args.setup, args.test_files, args.test_timeout)
    settings = {name: getattr(args, name) for name in ("test", "setup", "test_timeout")}
    settings["test_files"] = args.test_files.pattern

    what = "tests" if args.mine_only else "tests, and an agent that may run any command,"
    tell(f"Running the repository's {what} on this machine, with no sandbox.")
    tasks = mine(project, Results(args.out, "verdict", settings), args.commits, args.limit)
    if not tasks:
        tell(f"No tasks. Each commit that was tried has its tests' output in {args.out}.")
        return 1
    if args.mine_only:
        print(*map(title, tasks), sep="\n")
        return 0
    agent = Agent(f"{args.agent} {args.agent_args}".strip(), args.client, args.postil, args.agent_timeout)
    version = subprocess.run([agent.postil, "--version"], capture_output=True, text=True, check=True).stdout
    settings = settings | {"agent": agent.command, "client": agent.client, "agent_timeout": agent.timeout}
    return measure(project, agent, tasks, Results(args.out, "run", settings | {"postil": version.strip()}))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        tell("Interrupted. The same command resumes.")
        sys.exit(INTERRUPTED)
