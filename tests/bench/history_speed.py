#!/usr/bin/env python3
"""Time `postil why` beside `git log -L`, and `postil blame` beside `git blame -w -M -C`.

The files are the busiest source files of each clone. Postil and git take turns, and nothing of one run is
kept for the next. Use a release build on a quiet machine.

    history_speed.py --postil target/release/postil CLONE...
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from common import print_table, scratch_clone
from timing import Bench

LINES = 9
ROUNDS = 5


class Timing(NamedTuple):
    command: str
    file: str
    ours: float
    theirs: float


def timings(binary: Path, clone: Path, count: int) -> Iterator[Timing]:
    with scratch_clone(clone) as repo:
        bench = Bench(binary, repo, repo.root.with_name("home"))
        bench.postil("sync")
        for file in bench.busiest_files(count):
            lines = [
                (bench.postil("why", f"{file}:{line}").seconds, bench.git_line_log(file, line))
                for line, _ in bench.sampled_lines(file, LINES)
            ]
            if lines:
                yield Timing("why", f"{clone.name} {file}", *map(mean, zip(*lines, strict=True)))
            turns = [(bench.postil("blame", file).seconds, bench.git_blame(file)) for _ in range(ROUNDS)]
            yield Timing("blame", f"{clone.name} {file}", *map(median, zip(*turns, strict=True)))


def report(rows: list[Timing], goal: float) -> None:
    ratios = [row.ours / row.theirs for row in rows]
    total = Timing("", "all", sum(row.ours for row in rows), sum(row.theirs for row in rows))
    cells = [
        [file, f"{ours * 1000:.0f}", f"{theirs * 1000:.0f}", f"{ours / theirs:.2f}"]
        for _, file, ours, theirs in [*rows, total]
    ]
    print_table([[rows[0].command, "ms", "git", "ratio"], *cells])
    print(
        f"Median {median(ratios):.2f}; {sum(own > goal for own in ratios)} of {len(rows)} are above {goal}\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--files", type=int, default=3, help="per clone (default: 3)")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    rows = [row for clone in args.clones for row in timings(args.postil.resolve(), clone, args.files)]
    for command, goal in ("why", 0.5), ("blame", 1.0):
        report([row for row in rows if row.command == command], goal)


if __name__ == "__main__":
    main()
