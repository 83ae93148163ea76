#!/usr/bin/env python3
"""Score `postil why` on lines that are labelled with the commits that decided them, beside `git blame -w -M -C`.

Each row of LINES has `repo` (OWNER+NAME), `at`, `path`, `line`, and those commits in `explains`.
A clone's folder must be called NAME.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from common import print_table, scratch_clone, share

COLUMNS = ("leads", "listed", "blame leads")


def measure(clone: Path, binary: Path, cases: list[dict[str, Any]]) -> Counter[str]:
    tally = Counter(lines=len(cases))
    with scratch_clone(clone) as repo:
        for case in cases:
            path, line, wanted = case["path"], case["line"], set(case["explains"])
            repo.git("reset", "--quiet", "--hard", case["at"])
            why = repo.postil(binary, "why", "--json", f"{path}:{line}")
            tally["leads"] += why["explained_by"] in wanted
            tally["listed"] += any(commit["sha"] in wanted for commit in why["commits"])
            tally["blame leads"] += repo.best_blame(path, line) in wanted
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, metavar="BIN", required=True)
    parser.add_argument("--lines", type=Path, required=True)
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    cases = [json.loads(row) for row in args.lines.read_text().splitlines()]
    tallies = {}
    for clone in args.clones:
        name = clone.resolve().name
        own = [case for case in cases if case["repo"].partition("+")[2] == name]
        if not own:
            parser.error(f"{args.lines} has no lines of {name}")
        tallies[name] = measure(clone, args.postil, own)
    tallies["overall"] = sum(tallies.values(), Counter())
    rows = [
        [name, *(share(own[column], own["lines"]) for column in COLUMNS)] for name, own in tallies.items()
    ]
    print_table([["repository", *COLUMNS], *rows])


if __name__ == "__main__":
    main()
