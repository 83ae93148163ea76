"""Timing whole processes on a scratch repository."""

import json
import os
import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from common import Repo

CODE = (".c", ".cc", ".cs", ".go", ".java", ".js", ".py", ".rb", ".rs", ".ts")
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Bench"), ("EMAIL", "bench@example.com"))
}


@dataclass(frozen=True)
class Run:
    seconds: float
    resident_mb: float
    output: bytes


@dataclass(frozen=True)
class Bench:
    binary: Path
    repo: Repo
    home: Path

    def start(self, *words: str | Path, stdout: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        env = os.environ | IDENTITY | {"POSTIL_HOME": str(self.home)}
        return subprocess.Popen(words, cwd=self.repo.root, env=env, stdin=subprocess.PIPE, stdout=stdout)

    def run(self, *words: str | Path, given: bytes = b"", stdout: int = subprocess.PIPE) -> Run:
        started = time.perf_counter()
        with self.start(*words, stdout=stdout) as process:
            assert process.stdin
            process.stdin.write(given)
            process.stdin.close()
            output = process.stdout.read() if process.stdout else b""
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        if status:
            raise SystemExit(f"failed: {words}")
        return Run(seconds, usage.ru_maxrss / 1024, output)

    def postil(self, *words: str) -> Run:
        return self.run(self.binary, *words)

    def git(self, *words: str, given: bytes = b"") -> Run:
        return self.run("git", *words, given=given, stdout=subprocess.DEVNULL)

    def rev_parse(self, times: int = 31) -> float:
        return median(self.run("git", "rev-parse", "HEAD").seconds for _ in range(times))

    def git_log(self) -> float:
        return median(self.git("log", "-M", "--name-status").seconds for _ in range(3))

    def git_blame(self, file: str) -> float:
        return self.git("blame", "-w", "-M", "-C", "--", file).seconds

    def git_line_log(self, file: str, line: int) -> float:
        return self.git("log", f"-L{line},{line}:{file}").seconds

    def sampled_lines(self, file: str, count: int) -> list[tuple[int, str]]:
        """Lines that say something and stand once in the file, with their numbers."""
        lines = (self.repo.root / file).read_text(errors="replace").split("\n")
        seen = Counter(line.strip() for line in lines)
        telling = [
            (at, line)
            for at, line in enumerate(lines, 1)
            if len(line.strip()) > 20 and seen[line.strip()] == 1
        ]
        return random.Random(0).sample(telling, min(count, len(telling)))

    def busiest_files(self, count: int) -> list[str]:
        present = {file.path for file in self.repo.files("HEAD")}
        changed = self.repo.git("log", "-3000", "--no-merges", "--no-renames", "--name-only", "--format=")
        counts = Counter(path for path in changed.split("\n") if path in present and path.endswith(CODE))
        return [path for path, _ in counts.most_common(count)]

    def hook(self, file: str, line: str, session: str, added: str = "") -> Run:
        """Before an edit of one line."""
        new = added + line if added else f"{line} + 1"
        edit = {"file_path": str(self.repo.root / file), "old_string": line, "new_string": new}
        return self.event("PreToolUse", session, tool_name="Edit", tool_input=edit)

    def event(self, name: str, session: str, **fields: object) -> Run:
        payload = {"hook_event_name": name, "session_id": session, "cwd": str(self.repo.root), **fields}
        return self.run(self.binary, "hook", "claude-code", given=json.dumps(payload).encode())

    @contextmanager
    def syncing(self) -> Iterator[None]:
        """As a server or a hook starts it."""
        with self.start(self.binary, "sync", "--background", stdout=subprocess.DEVNULL):
            yield
