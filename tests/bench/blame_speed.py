#!/usr/bin/env python3
"""Time `postil blame` beside `git blame -w -M -C`, on the busiest source files of each clone.

The two take turns, and nothing of one run is kept for the next. Use a release build on a quiet machine.

    blame_speed.py --postil target/release/postil CLONE...
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import print_table, scratch_clone
from timing import Bench

ROUNDS = 5


def timed_files(binary: Path, clone: Path, count: int) -> Iterator[tuple[str, float, float]]:
    """Each file with our seconds and git's."""
    with scratch_clone(clone) as repo:
        bench = Bench(binary, repo, repo.root.with_name("home"))
        bench.postil("sync")
        for file in bench.busiest_files(count):
            turns = [(bench.postil("blame", file).seconds, bench.git_blame(file)) for _ in range(ROUNDS)]
            ours, theirs = map(median, zip(*turns, strict=True))
            yield f"{clone.name} {file}", ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--files", type=int, default=3, help="per clone (default: 3)")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    rows = [row for clone in args.clones for row in timed_files(args.postil.resolve(), clone, args.files)]
    ratios = [ours / theirs for _, ours, theirs in rows]
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    cells = [
        [file, f"{ours * 1000:.0f}", f"{theirs * 1000:.0f}", f"{ours / theirs:.2f}"]
        for file, ours, theirs in rows
    ]
    print_table([["file", "ms", "git", "ratio"], *cells])
    print(f"Median {median(ratios):.2f}; {sum(ratio > 1 for ratio in ratios)} of {len(ratios)} are above 1")


if __name__ == "__main__":
    main()
