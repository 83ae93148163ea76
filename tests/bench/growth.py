#!/usr/bin/env python3
"""Show how Postil's times grow with ten times the commits, files, notes or repositories.

The repositories are made up, so that one size changes at a time. The first row is milliseconds at the
usual size, and the others are factors.

    growth.py --postil target/release/postil
"""

import argparse
import os
import random
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from common import Repo, print_table
from timing import Bench

WORDS = [
    "cache",
    "retry",
    "parse",
    "token",
    "stream",
    "buffer",
    "index",
    "lock",
    "queue",
    "route",
    "header",
    "config",
    "flush",
    "merge",
    "limit",
]
ASKED = "src/0/file_0.py"


@dataclass(frozen=True)
class Size:
    commits: int = 5000
    files: int = 1000
    notes: int = 1000
    repositories: int = 10


def path_of(number: int) -> str:
    return f"src/{number // 50}/file_{number}.py"


def source(number: int, version: int) -> str:
    rng = random.Random(number)
    names = ["_".join(rng.sample(WORDS, 2)) for _ in range(12)]
    functions = (f"def {name}_{at}(value):\n    return value + {at}\n\n" for at, name in enumerate(names))
    return f"VERSION = {version}\n\n" + "".join(functions)


def make_repository(bench: Bench, commits: int, files: int) -> None:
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
    bench.repo.root.mkdir()
    bench.git("init", "-q", "-b", "main")
    bench.git("fast-import", "--quiet", given="".join(stream).encode())
    bench.git("reset", "-q", "--hard")


def make_notes(bench: Bench, size: Size) -> None:
    rng, folder = random.Random(1), bench.repo.root / ".postil/notes"
    folder.mkdir(parents=True)
    for at in range(size.notes):
        note = folder / f"note-{at}.md"
        note.write_text(
            f"---\nanchors: {path_of(at % size.files)}\n---\nMind the {' '.join(rng.sample(WORDS, 5))}.\n"
        )
        os.utime(note, (0, note.stat().st_mtime - 60))
    bench.git("add", ".postil")
    bench.git("commit", "-qm", "Add notes")


def measure(binary: Path, size: Size) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
        bench = Bench(binary, Repo(Path(folder, "repo")), Path(folder, "home"))
        make_repository(bench, size.commits, size.files)
        make_notes(bench, size)
        for at in range(1, size.repositories):
            other = replace(bench, repo=Repo(Path(folder, f"other-{at}")))
            make_repository(other, 200, 50)
            other.postil("add")
        times = {"first sync": bench.postil("sync").seconds}
        bench.postil("note", "list")
        bench.postil("prepare", ASKED)
        times["hook"] = median(bench.hook(ASKED, "    return value + 3", str(at)).seconds for at in range(9))
        for words in (["search", "retry lock"], ["impact", ASKED], ["why", f"{ASKED}:4"]):
            times[words[0]] = median(bench.postil(*words).seconds for _ in range(7))
        return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--postil", type=Path, required=True)
    binary = parser.parse_args().postil.resolve()
    usual = measure(binary, Size())
    rows = [["", *usual], ["usual, ms", *(f"{seconds * 1000:.0f}" for seconds in usual.values())]]
    for name, count in vars(Size()).items():
        grown = measure(binary, replace(Size(), **{name: count * 10}))
        rows.append([f"{count * 10:,} {name}", *(f"x{grown[work] / usual[work]:.1f}" for work in usual)])
    print_table(rows)


if __name__ == "__main__":
    main()
