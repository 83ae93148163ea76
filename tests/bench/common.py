"""Running git and postil on a scratch clone, and printing results."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
IGNORE_FILE = ".git-blame-ignore-revs"
REGULAR_FILE = "100"  # Start of the mode; leaves out links and submodules.


class PostilError(Exception):
    """Postil gave no answer, which the benchmarks count as a miss."""


@dataclass(frozen=True)
class File:
    path: str
    blob: str


@dataclass(frozen=True)
class Change:
    old: File | None
    new: File | None


@dataclass(frozen=True)
class Repo:
    root: Path

    def git(self, *args: str) -> str:
        done = subprocess.run(["git", "-C", self.root, *args], check=True, stdout=subprocess.PIPE)
        return done.stdout.decode(errors="surrogateescape")

    def files(self, rev: str, *paths: str) -> list[File]:
        rows = (row.split("\t", 1) for row in self.git("ls-tree", "-rz", rev, "--", *paths).split("\0")[:-1])
        return [File(path, meta.split()[2]) for meta, path in rows if meta.startswith(REGULAR_FILE)]

    def file(self, rev: str, path: str) -> File | None:
        return next(iter(self.files(rev, path)), None)

    def blame(self, rev: str, path: str, line: int, *options: str) -> tuple[str, str, int]:
        """The commit, and the line's path and number in it."""
        options = ("--porcelain", "--no-ignore-revs-file", f"-L{line},{line}", *options)
        rows = self.git("-c", "core.quotePath=false", "blame", *options, rev, "--", path).split("\n")
        sha, number, *_ = rows[0].split()
        return sha, next(row for row in rows if row.startswith("filename ")).partition(" ")[2], int(number)

    def best_blame(self, path: str, line: int) -> str:
        """The commit that blame names at HEAD, with all the help that git offers."""
        ignored = [f"--ignore-revs-file={IGNORE_FILE}"] if self.file("HEAD", IGNORE_FILE) else []
        return self.blame("HEAD", path, line, "-w", "-M", "-C", *ignored)[0]

    def changes(self, old: str, new: str) -> list[Change]:
        """The files that differ between two revisions, paired by git's rename detection."""
        try:
            listing = self.git("diff-tree", "-r", "-z", "-M", "-l0", old, new)
        except subprocess.CalledProcessError:
            # A mirror may lack large blobs, which exact renames do not need.
            listing = self.git("diff-tree", "-r", "-z", "-M100%", old, new)
        fields = iter(listing.split("\0")[:-1])
        changes = []
        for meta in fields:
            old_mode, new_mode, old_blob, new_blob, status = meta[1:].split()
            old_path = next(fields)
            new_path = next(fields) if status.startswith("R") else old_path
            before = File(old_path, old_blob) if old_mode.startswith(REGULAR_FILE) else None
            after = File(new_path, new_blob) if new_mode.startswith(REGULAR_FILE) else None
            changes.append(Change(before, after))
        return changes

    def postil(self, binary: Path, *args: str) -> Any:
        """Postil's JSON answer, with its data folder beside the clone."""
        env = os.environ | {"POSTIL_HOME": str(self.root.with_name("home")), "POSTIL_AUTO_ADD": "1"}
        try:
            done = subprocess.run(
                [binary.resolve(), *args],
                cwd=self.root,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=600,
            )
            return json.loads(done.stdout)
        except subprocess.CalledProcessError as error:
            message = error.stderr.decode(errors="replace").strip()
            raise PostilError(f"exit {error.returncode}: {message}") from error
        except (subprocess.TimeoutExpired, ValueError) as error:
            raise PostilError(str(error)) from error


@lru_cache(maxsize=4096)
def read(repo: Repo, file: File) -> str:
    return repo.git("cat-file", "blob", file.blob).removeprefix("\ufeff").replace("\r\n", "\n")


@contextmanager
def scratch_clone(source: Path) -> Iterator[Repo]:
    """Even a query writes a repository id under .git, so the caller's clone is never used directly."""
    with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
        Repo(Path(folder)).git("clone", "--quiet", "--shared", str(source.resolve()), "repo")
        yield Repo(Path(folder, "repo"))


def share(count: int, total: int) -> str:
    return f"{count}/{total} {count / total:.1%}" if total else "-"


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
