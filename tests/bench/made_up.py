"""Made-up repositories, in which one size can change at a time."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from common import Repo
from timing import Bench

WORDS = ["cache", "retry", "parse", "token", "stream", "buffer", "index", "lock", "queue", "route", "header"]
WORDS += ["config", "flush", "merge", "limit"]


def path_of(number: int) -> str:
    return f"src/{number // 50}/file_{number}.py"


@cache
def names_in(number: int) -> list[str]:
    rng = random.Random(number)
    return [f"{'_'.join(rng.sample(WORDS, 2))}_{at}" for at in range(12)]


def source(number: int, version: int) -> str:
    """Each version has another first line and changes one function. The file imports one with a lower number."""
    bodies = (f"value + {at}" + (f" * {version}" if at == version % 12 else "") for at in range(12))
    functions = (
        f"def {name}(value):\n    return {body}\n\n"
        for name, body in zip(names_in(number), bodies, strict=True)
    )
    return f"VERSION = {version}\nimport file_{number // 3}\n" + "".join(functions)


@contextmanager
def repository(binary: Path, commits: int, files: int) -> Iterator[Bench]:
    """A few files get most of the commits, as in real projects."""
    rng, stream = random.Random(0), []
    for at in range(commits):
        changed = range(files) if at == 0 else {int(files * rng.random() ** 3) for _ in range(3)}
        message = "Fix " + " ".join(rng.sample(WORDS, 4))
        stream.append(f"commit refs/heads/main\ncommitter B <b@example.com> {10**9 + at * 600} +0000\n")
        stream.append(f"data {len(message)}\n{message}\n")
        for number in changed:
            text = source(number, at)
            stream.append(f"M 644 inline {path_of(number)}\ndata {len(text)}\n{text}\n")
    with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
        bench = Bench(binary, Repo(Path(folder, "repo")), Path(folder, "home"))
        bench.repo.root.mkdir()
        bench.git("init", "-q", "-b", "main")
        bench.git("fast-import", "--quiet", given="".join(stream).encode())
        bench.git("reset", "-q", "--hard")
        yield bench


def add_notes(bench: Bench, anchors: list[str]) -> None:
    """Committed, with each anchor given as the YAML of a list's item."""
    rng, folder = random.Random(1), bench.repo.root / ".postil/notes"
    folder.mkdir(parents=True)
    for at, anchor in enumerate(anchors):
        note = folder / f"note-{at}.md"
        note.write_text(f"---\nanchors:\n  - {anchor}\n---\nMind the {' '.join(rng.sample(WORDS, 5))}.\n")
        os.utime(note, (0, note.stat().st_mtime - 60))
    bench.git("add", ".postil")
    bench.git("commit", "-qm", "Add notes")
