"""Finding the commits whose tests fail before and pass after, and a repository that ends before one."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from common import Repo
from past import Commit, has_all_files, history
from replay import SOURCE_SUFFIXES

CODE = (*SOURCE_SUFFIXES, ".cjs", ".ex", ".exs", ".lua", ".mjs", ".scala", ".svelte", ".vue", ".zig")
TEST_NAME = r"(^|/)(test[_-][^/]*|[^/]*([_.-](test|spec)|Tests?|Spec))\.\w+$"
TEST_FILES = rf"(^|/)([Tt]ests?|specs?|__tests__|__snapshots__|testdata|conftest\.py)(/|$)|{TEST_NAME}"
GRACE = 5  # Seconds for a command to end its own children.


class TaskError(Exception):
    """A step failed that says nothing about the agent's work."""


@dataclass(frozen=True)
class Task:
    fix: Commit
    tests: list[str]  # What `{tests}` stands for.


@dataclass(frozen=True)
class Verdict:
    fix: str
    rejected: str | None


def shell(
    line: str,
    values: Mapping[str, Sequence[str]],
    root: Path,
    log: Path,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> int | None:
    """The exit code, or None if time ran out. Each `{name}` becomes parameters, which a shell never parses."""
    words: list[str] = []
    for name, texts in values.items():
        references = " ".join(f'"${{{len(words) + n}}}"' for n in range(1, len(texts) + 1))
        line, uses = re.subn(rf"""(["']?)\{{{name}\}}\1""", references, line)
        words += texts if uses else []
    with log.open("ab") as output, tempfile.TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        argv = ["sh", "-c", line, "sh", *words]
        process = subprocess.Popen(
            argv, cwd=root, env=env, stdin=given, stdout=output, stderr=output, start_new_session=True
        )
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        end_group(process)


def end_group(process: subprocess.Popen[bytes]) -> None:
    """An agent that outlived its shell would go on spending, and editing what is being judged."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        deadline = time.monotonic() + GRACE
        while time.monotonic() < deadline:
            process.poll()
            os.killpg(process.pid, 0)  # Raises once the group is empty.
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@dataclass(frozen=True)
class Project:
    """The user's clone, which is only read, and how to test it."""

    source: Repo
    test: str
    setup: str | None
    test_files: re.Pattern[str]
    timeout: float

    def candidates(self, newest: int) -> Iterator[Task]:
        """Of the newest commits that are not merges, those that change both code and tests."""
        for fix in [commit for commit in reversed(history(self.source)) if len(commit.parents) == 1][:newest]:
            if not fix.message.strip() or not has_all_files(self.source, fix.sha, *fix.parents):
                continue
            changes = self.source.changes(fix.parents[0], fix.sha)
            paths = [file.path for change in changes for file in (change.old, change.new) if file]
            written = [c.new.path for c in changes if c.new and c.new.path.endswith(CODE)]
            tests = [path for path in written if self.test_files.search(path)]
            if tests and any(path.endswith(CODE) and not self.test_files.search(path) for path in paths):
                # Helpers and fixtures are not for the runner, but some projects give tests no special name.
                yield Task(fix, [path for path in tests if re.search(TEST_NAME, path)] or tests)

    def verdict(self, task: Task, logs: Path) -> Verdict:
        """Each side has its own checkout, so that nothing built from one is run for the other."""
        fix, log = task.fix.sha, logs / "mining.log"
        log.write_bytes(b"")
        try:
            with self.checkout(task.fix.parents[0], log) as repo:
                if self.passes(task, repo, log):
                    return Verdict(fix, "its tests pass without it")
            # Set up at the parent, as for an agent: a fix that needs a new dependency is no fair task.
            with self.checkout(task.fix.parents[0], log) as repo:
                self.put_in_place(task.fix, repo.root, re.compile(""))
                return Verdict(fix, None if self.passes(task, repo, log) else "its tests fail with it")
        except TaskError as error:
            return Verdict(fix, str(error))

    @contextmanager
    def checkout(self, head: str, log: Path) -> Iterator[Repo]:
        """A new repository with only what `head` reaches, inside a folder that is the caller's to use."""
        # A hook's background job may still be writing there at the end.
        with tempfile.TemporaryDirectory(prefix="task-", ignore_cleanup_errors=True) as folder:
            repo = Repo(Path(folder, "repo").resolve())
            alternates = self.borrow(repo)
            if (shallow := self.git_path("shallow")).exists():
                ends = set(shallow.read_text().split()) & set(self.source.git("rev-list", head).split())
                if ends:
                    (repo.root / ".git/shallow").write_text("".join(f"{sha}\n" for sha in ends))
            pack = ["git", "pack-objects", "-q", "--revs", "--missing=allow-any", ".git/objects/pack/pack"]
            subprocess.run(
                pack, cwd=repo.root, input=f"{head}\n".encode(), stdout=subprocess.PIPE, check=True
            )
            alternates.unlink()
            repo.git("reset", "--quiet", "--hard", head)
            repo.git("config", "user.name", "Developer")
            repo.git("config", "user.email", "developer@example.com")
            if self.setup and shell(self.setup, {}, repo.root, log, self.timeout) != 0:
                raise TaskError("the setup command failed")
            yield repo

    def passes(self, task: Task, repo: Repo, log: Path) -> bool:
        self.put_in_place(task.fix, repo.root, self.test_files)
        tests = [f"./{path}" for path in task.tests]  # So that none is taken for an option.
        return shell(self.test, {"tests": tests}, repo.root, log, self.timeout) == 0

    def put_in_place(self, fix: Commit, root: Path, wanted: re.Pattern[str]) -> None:
        """Makes the wanted files as the fix has them, whatever became of them or of `root`'s own .git."""
        before, after = (
            {file.path for file in self.source.files(sha) if wanted.search(file.path)}
            for sha in (fix.parents[0], fix.sha)
        )
        for gone in (root / path for path in before - after):
            if gone.is_file() and gone.parent.resolve().is_relative_to(root):
                gone.unlink()
        with tempfile.TemporaryDirectory(prefix="task-") as folder:
            store = Repo(Path(folder))
            self.borrow(store)
            store.git("read-tree", fix.sha)
            write = ["git", f"--git-dir={folder}/.git", "--work-tree=.", "checkout-index", "-fz", "--stdin"]
            subprocess.run(write, cwd=root, input=b"\0".join(map(os.fsencode, after)), check=True)

    def borrow(self, repo: Repo) -> Path:
        """Starts an empty repository that reads the clone's objects through the file returned."""
        repo.root.mkdir(exist_ok=True)
        hashes = self.source.git("rev-parse", "--show-object-format").strip()
        repo.git("init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={hashes}")
        alternates = repo.root / ".git/objects/info/alternates"
        alternates.write_bytes(os.fsencode(self.git_path("objects")))
        return alternates

    def git_path(self, name: str) -> Path:
        return Path(self.source.git("rev-parse", "--path-format=absolute", "--git-path", name).rstrip("\n"))
