#!/usr/bin/env python3
"""Measure how well notes follow their functions through real history, beside a lookup by name."""

import argparse
import random
import sys
from bisect import bisect_left
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from anchor_judge import Judge, functions_of
from common import File, PostilError, Repo, print_table, read, scratch_clone, share
from functions import Function

MIN_FOUND = 0.98
MIN_JUDGED = 0.97
FATES = ("survived", "untouched", "changed", "moved", "renamed")  # The last three overlap.

Tally = Counter[str]


class Anchor(NamedTuple):
    state: str  # Postil's word, or why it gave no anchor.
    path: str = ""
    symbol: str = ""
    line: int = 0
    end_line: int = 0

    def __str__(self) -> str:
        return self.state + (f" {self.path}#{self.symbol} {self.line}-{self.end_line}" if self.path else "")


def anchor_at(function: Function, fresh: bool) -> Anchor:
    state = "fresh" if fresh else "stale"
    return Anchor(state, function.path, function.name, function.line, function.end_line)


def ancestor(repo: Repo, commits: int) -> str | None:
    """The newest first-parent ancestor with that many commits after it, merges not counted."""
    line = repo.git("rev-list", "--first-parent", "HEAD").split()
    index = bisect_left(
        line, commits, key=lambda sha: int(repo.git("rev-list", "--count", "--no-merges", f"{sha}..HEAD"))
    )
    return line[index] if index < len(line) else None


def sample(repo: Repo, rev: str, count: int, seed: int) -> list[Function]:
    pool = []
    for file in repo.files(rev):
        functions = functions_of(repo, file)
        names = Counter(function.name for function in functions)
        pool += [function for function in functions if function.body and names[function.name] == 1]
    return random.Random(seed).sample(pool, min(count, len(pool)))


def ask_postil(repo: Repo, binary: Path, functions: list[Function], old: str, new: str) -> list[Anchor]:
    # A reset takes the branch back too, so that the later commits are not known when the notes are written.
    repo.git("reset", "--quiet", "--hard", old)
    added: list[str | Anchor] = []
    for number, function in enumerate(functions):
        target = f"{function.path}#{function.name}"
        try:
            added.append(repo.postil(binary, "note", "add", "--json", "--at", target, f"Note {number}")["id"])
        except PostilError as error:
            added.append(Anchor(f"note add failed: {error}"))
    repo.git("reset", "--quiet", "--hard", new)
    try:
        notes = repo.postil(binary, "note", "list", "--json")["notes"]
    except PostilError as error:
        return [Anchor(f"note list failed: {error}")] * len(functions)
    anchors = {
        note["id"]: Anchor(*(anchor.get(field) for field in Anchor._fields))
        for note in notes
        for anchor in note["anchors"][:1]
    }
    return [item if isinstance(item, Anchor) else anchors.get(item, Anchor("not listed")) for item in added]


def ask_baseline(repo: Repo, functions: list[Function], old: str, new: str) -> list[Anchor]:
    """Looks for the name in the file, through git's renames, or else for its only bearer in the changed files.

    Any change to the text but its white space is called stale.
    """
    before, after = ({file.path: file for file in repo.files(rev)} for rev in (old, new))
    changes = repo.changes(old, new)
    successors = before | {change.old.path: change.new for change in changes if change.old}
    elsewhere = [f for change in changes for f in functions_of(repo, change.new) if f.body]

    def text(files: dict[str, File], function: Function) -> str:
        lines = read(repo, files[function.path]).split("\n")[function.line - 1 : function.end_line]
        return "".join("".join(lines).split())

    anchors = []
    for was in functions:
        in_file = [f for f in functions_of(repo, successors[was.path]) if f.name == was.name and f.body]
        found = in_file[:1] or [f for f in elsewhere if f.name == was.name]
        now = found[0] if len(found) == 1 else None
        anchors.append(anchor_at(now, text(before, was) == text(after, now)) if now else Anchor("lost"))
    return anchors


def grade(got: Anchor, want: Anchor) -> set[str]:
    attached = got.state in ("fresh", "stale")
    if want.state == "lost":
        return {"attached"} if attached else {"lost"} if got.state == "lost" else set()
    marks = {"found"} if attached and got[1:] == want[1:] else set()
    # The right state on the wrong function is luck.
    return (
        marks | {"judged"} if (got.state, got.path, got.line) == (want.state, want.path, want.line) else marks
    )


def fates(was: Function, now: Function | None) -> list[str]:
    if now is None:
        return ["gone"]
    events = {
        "changed": now.meaning != was.meaning,
        "moved": now.path != was.path,
        "renamed": now.name != was.name,
    }
    return ["survived", *([fate for fate, happened in events.items() if happened] or ["untouched"])]


def measure(repo: Repo, name: str, old: str, args: argparse.Namespace) -> Tally:
    new = repo.git("rev-parse", "HEAD").strip()
    functions = sample(repo, old, args.functions, args.seed)
    print(f"{name}: {len(functions)} functions, {old[:10]}..{new[:10]}", flush=True)
    answers = {"baseline": ask_baseline(repo, functions, old, new)}
    if args.postil:
        answers["postil"] = ask_postil(repo, args.postil, functions, old, new)
    judge = Judge(repo, old, new)
    tally = Tally()
    for index, was in enumerate(functions):
        now = judge.follow(was)
        want = anchor_at(now, now.meaning == was.meaning) if now else Anchor("lost")
        tally.update(fates(was, now))
        for tool, anchors in answers.items():
            marks = grade(anchors[index], want)
            tally.update(f"{fate} {tool} {mark}" for fate in fates(was, now) for mark in marks)
            is_listed = tool == "postil" or not args.postil
            if args.verbose and is_listed and marks not in ({"found", "judged"}, {"lost"}):
                print(f"  {was.path}#{was.name}\n      judge: {want}\n      {tool}: {anchors[index]}")
    return tally


def report(tallies: list[tuple[str, Tally]], tools: list[str]) -> None:
    def table(fates: tuple[str, ...], marks: tuple[str, ...]) -> None:
        columns = [f"{tool} {mark}" for tool in tools for mark in marks]
        rows = [
            [name, fate, *(share(tally[f"{fate} {column}"], tally[fate]) for column in columns)]
            for name, tally in tallies
            for fate in fates
        ]
        print_table([["repository", "functions", *columns], *rows])

    table(FATES, ("found", "judged"))
    print()
    table(("gone",), ("lost", "attached"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--postil", type=Path, metavar="BIN", help="without it, only the baseline is measured"
    )
    parser.add_argument("--functions", type=int, default=200, help="per clone (default: 200)")
    parser.add_argument("--commits", type=int, default=400, help="how far to move ahead (default: 400)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each disagreement with the judge")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    if args.postil and not args.postil.is_file():
        parser.error(f"no such file: {args.postil}")

    tallies = []
    for clone in args.clones:
        name = clone.resolve().name
        with scratch_clone(clone) as repo:
            old = ancestor(repo, args.commits) or parser.error(f"{clone} has too few commits")
            tally = measure(repo, name, old, args)
        if not tally["survived"]:
            parser.error(f"no surviving Python, Go, Rust, TypeScript, Java or C functions in {clone}")
        tallies.append((name, tally))
    overall = sum((tally for _, tally in tallies), Tally())
    report([*tallies, ("overall", overall)], ["postil", "baseline"] if args.postil else ["baseline"])

    found, judged = (overall[f"survived postil {mark}"] / overall["survived"] for mark in ("found", "judged"))
    if args.postil and (found < MIN_FOUND or judged < MIN_JUDGED):
        print(f"Goal missed: at least {MIN_FOUND:.0%} found and {MIN_JUDGED:.0%} judged rightly.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
