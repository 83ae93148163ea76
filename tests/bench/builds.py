"""Running one of several builds on the same clone, and taking chance and the clock out of its answer."""

import hashlib
import json
import os
import re
import resource
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from common import Repo

STARTED = datetime.now(UTC).replace(microsecond=0)
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
NOTE_ID = re.compile(r"^id: ['\"]?(\w{8})['\"]?$", re.MULTILINE)
PATIENCE = 120

# None stands for a file that does not exist.
Files = dict[Path, str | None]


@dataclass(frozen=True)
class Answer:
    status: int
    stdout: Any
    stderr: list[str]
    written: Files
    seconds: float
    cpu_seconds: float


def put(files: Files) -> None:
    for path, text in files.items():
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(text.encode())


def restamp(text: str, stamp: str) -> str:
    """Only times within this run are replaced, so those of commits are still compared."""
    now = datetime.now(UTC)
    return TIMESTAMP.sub(lambda at: stamp if STARTED <= datetime.fromisoformat(at[0]) <= now else at[0], text)


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def parsed(output: str) -> Any:
    """JSON, or else a list of lines, of which an MCP server's are JSON too."""
    try:
        return json.loads(output)
    except ValueError:
        return [parsed(line) for line in output.split("\n")] if "\n" in output else output


def converse(server: subprocess.Popen[bytes], messages: str) -> tuple[bytes, bytes]:
    """The server drops its work when stdin ends, so each request waits for its reply."""
    assert server.stdin and server.stdout
    replies = b""
    with suppress(BrokenPipeError):  # The exit status tells of a crash.
        for message in messages.split("\n"):
            server.stdin.write(f"{message}\n".encode())
            server.stdin.flush()
            if "id" in json.loads(message):
                replies += server.stdout.readline()
    out, err = server.communicate()
    return replies + out, err


@dataclass(frozen=True)
class Build:
    binary: Path
    repo: Repo
    home: Path

    def answer(self, number: int, words: list[str], given: str) -> Answer:
        """What it wrote is taken back, so that the next build finds the same clone; `put` applies it."""
        before = self._files()
        done, seconds, cpu_seconds = self._run(words, given)
        after = self._files()
        changed = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
        put({path: before.get(path) for path in changed})

        # Ids and times decide the order of notes, so masks would not do: the files get the same ones.
        known, found = (NOTE_ID.findall("\n".join(filter(None, it.values()))) for it in (before, changed))
        ids = {
            fresh: "n" + hashlib.sha256(f"{number} {index}".encode()).hexdigest()[:7]
            for index, fresh in enumerate(it for it in found if it not in known)
        }
        # Early notes are old enough to fade. The half day keeps their age in days the same for a whole run.
        stamp = STARTED - timedelta(days=1500 // (number + 1), hours=12, seconds=-number)

        def pin(text: str, stamp: str) -> str:
            text = NOTE_ID.sub(r"id: \1", text)  # An id that looks like a number is quoted.
            for fresh, pinned in ids.items():
                text = text.replace(fresh, pinned)
            return restamp(text, stamp)

        written = {
            Path(pin(str(path), "")): text and pin(text, f"{stamp:%Y-%m-%dT%H:%M:%SZ}")
            for path, text in changed.items()
        }
        out, err = (
            self.masked(pin(raw.decode(errors="backslashreplace"), "<now>"))
            for raw in (done.stdout, done.stderr)
        )
        return Answer(done.returncode, parsed(out), err.split("\n"), written, seconds, cpu_seconds)

    def masked(self, text: str) -> str:
        return text.replace(str(self.home), "<home>").replace(str(self.repo.root), "<clone>")

    def _files(self) -> Files:
        """The notes, the brief's file, and the log, which is the only place where a hook tells of a fault."""
        folders = [self.repo.root / ".postil", *(self.home / name for name in ("notes", "notebook", "trash"))]
        paths = [path for folder in folders for path in folder.rglob("*")]
        paths += [self.repo.root / "AGENTS.md", self.home / "errors.log"]
        return {path: path.read_bytes().decode(errors="replace") for path in sorted(paths) if path.is_file()}

    def _run(self, words: list[str], given: str) -> tuple[subprocess.CompletedProcess[bytes], float, float]:
        # A hook's background job inherits this pipe, whose end tells that it can no longer race an answer.
        reader, writer = os.pipe()
        started, cpu = time.perf_counter(), cpu_of_children()
        with (
            open(reader, "rb") as jobs,
            subprocess.Popen(
                ["postil", *words],  # Usage messages repeat the program's name.
                executable=self.binary,
                cwd=self.repo.root,
                env=os.environ | {"POSTIL_HOME": str(self.home)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[writer],
            ) as process,
        ):
            os.close(writer)
            watchdog = threading.Timer(PATIENCE, process.kill)
            watchdog.start()
            try:
                out, err = (
                    converse(process, given) if words == ["mcp"] else process.communicate(given.encode())
                )
            finally:
                watchdog.cancel()
            seconds, cpu_seconds = time.perf_counter() - started, cpu_of_children() - cpu
            jobs.read()
        return subprocess.CompletedProcess(words, process.returncode, out, err), seconds, cpu_seconds
