"""Putting a scratch repository into past states, and asking `postil check` about them."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import Repo


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: list[str]
    message: str

    def __str__(self) -> str:
        return f"{self.sha[:8]} {self.message.splitlines()[0] if self.message else ''}"


def history(repo: Repo) -> list[Commit]:
    """Oldest first, and no commit before any of its ancestors."""
    log = repo.git("log", "-z", "--date-order", "--reverse", "--format=%H %P%n%B")
    entries = (entry.partition("\n") for entry in log.split("\0")[:-1])
    return [Commit(shas.split()[0], shas.split()[1:], message) for shas, _, message in entries]


def has_all_files(repo: Repo, *commits: str) -> bool:
    """A mirror may lack large blobs, and a commit with one of those cannot be checked out."""
    return not repo.git("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", *commits)


def changed_lines(repo: Repo, old: str, new: str, *paths: str) -> tuple[set[str], set[str]]:
    """The lines that went and those that came, without their indentation or the blank ones."""
    marks = ("--output-indicator-old=<", "--output-indicator-new=>")
    rows = repo.git("--literal-pathspecs", "diff-tree", "-p", "-M", "-U0", *marks, old, new, "--", *paths)
    went, came = ({row[1:].strip() for row in rows.split("\n") if row[:1] == mark} - {""} for mark in "<>")
    return went, came


@dataclass(frozen=True)
class Stage:
    """It has no branches, so Postil's index learns only of what HEAD has been at."""

    repo: Repo
    binary: Path

    def set(self, head: str, files: str) -> None:
        """HEAD at one commit, with the files of another commit or tree uncommitted."""
        self.repo.git("read-tree", "-u", "--reset", files)
        self.repo.git("update-ref", "--no-deref", "HEAD", head)

    def tree_after(self, head: str, *command: str) -> str | None:
        """What a cherry-pick or revert makes of `head`, unless it conflicts or changes nothing."""
        self.set(head, head)
        argv = ["git", "-C", str(self.repo.root), *command, "--no-commit", "--mainline=1"]
        is_clean = subprocess.run(argv, capture_output=True, check=False).returncode == 0
        self.repo.git(command[0], "--quit")
        tree = self.repo.git("write-tree").strip() if is_clean else None
        return None if tree == self.repo.git("rev-parse", "HEAD^{tree}").strip() else tree

    def findings(self) -> list[dict[str, Any]]:
        return list(self.repo.postil(self.binary, "check", "--json")["findings"])


@contextmanager
def empty_stage(source: Repo, binary: Path) -> Iterator[Stage]:
    objects = source.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
        Repo(Path(folder)).git("init", "--quiet", "repo")
        root = Path(folder, "repo")
        (root / ".git/objects/info/alternates").write_text(objects)
        yield Stage(Repo(root), binary)
