#!/usr/bin/env python3
"""Measure how often `postil why` leads with a cosmetic commit, beside `git blame -w -M -C`.

Blame also gets the repository's `.git-blame-ignore-revs`, if it has one.
"""

import argparse
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from canonical import is_identifier
from common import PostilError, Repo, print_table, read, scratch_clone, share
from lexing import language_of
from runs import Run, line_run
from why_judge import Verdict, judge

MAX_COSMETIC = 0.01

Tally = Counter[tuple[str, str]]  # By tool and kind of verdict.


def code_lines(repo: Repo, seed: int) -> Iterator[Run]:
    """Every line that holds an identifier, in a random order."""
    files = [file for file in repo.files("HEAD") if language_of(file.path)]
    lines = [(file, line + 1) for file in files for line in range(read(repo, file).count("\n") + 1)]
    random.Random(seed).shuffle(lines)
    for file, line in lines:
        run = line_run(repo, file, line)
        if run and any(map(is_identifier, run.texts)):
            yield run


def ask_postil(repo: Repo, binary: Path, path: str, line: int) -> str:
    why = repo.postil(binary, "why", "--json", f"{path}:{line}")
    if not why["explained_by"]:
        raise PostilError("no explaining commit in the answer")
    return str(why["explained_by"])


def measure(repo: Repo, name: str, args: argparse.Namespace) -> Tally:
    tally = Tally()
    for run in islice(code_lines(repo, args.seed), args.lines):
        path, line = run.code.file.path, run.line
        try:
            blamed = repo.best_blame(path, line)
        except subprocess.CalledProcessError:
            # A mirror may lack large blobs, and blame stops at one.
            print(f"Left out, since blame fails: {name} {path}:{line}")
            continue
        answers = {"blame": (blamed, judge(repo, run, blamed))}
        if args.postil:
            try:
                sha = ask_postil(repo, args.postil, path, line)
                answers["postil"] = answers["blame"] if sha == blamed else (sha, judge(repo, run, sha))
            except PostilError as error:
                answers["postil"] = ("", Verdict("wrong", str(error)))
        for tool, (sha, verdict) in answers.items():
            tally[tool, verdict.kind] += 1
            if args.verbose and verdict.kind != "wrote":
                text = read(repo, run.code.file).split("\n")[line - 1].strip()
                commit = repo.git("log", "-1", "--format=%h %s", sha).strip() if sha else "no commit"
                print(f"{tool} {verdict.kind}: {name} {path}:{line}")
                print(f"    {text}\n    {commit}\n    {verdict.reason}", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postil", type=Path, metavar="BIN", help="without it, only blame is measured")
    parser.add_argument("--lines", type=int, default=200, help="per clone (default: 200)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    if args.postil and not args.postil.is_file():
        parser.error(f"no such file: {args.postil}")

    tallies = []
    for clone in args.clones:
        name = clone.resolve().name
        with scratch_clone(clone) as repo:
            tally = measure(repo, name, args)
        if not tally:
            parser.error(f"no code lines to sample in {clone}")
        tallies.append((name, tally))
    overall = sum((tally for _, tally in tallies), Tally())

    tools = ["postil", "blame"] if args.postil else ["blame"]
    columns = [(tool, kind) for tool in tools for kind in ("cosmetic", "wrote")]
    rows = [["repository", *map(" ".join, columns)]]
    for name, tally in [*tallies, ("overall", overall)]:
        rows.append([name, *(share(tally[column], tally.total() // len(tools)) for column in columns)])
    print_table(rows)

    lines = overall.total() // len(tools)
    if args.postil and overall["postil", "cosmetic"] / lines > MAX_COSMETIC:
        print(f"Goal missed: at most {MAX_COSMETIC:.0%} cosmetic.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
