#!/usr/bin/env python3
"""Measure what the edit hook tells an agent, by making real commits again, one hunk at a time.

Each commit is one session of Claude Code on the commit's parent. The session reads a file, and then proposes
and makes each hunk of it as an edit. Whatever the hook adds to an edit counts as a card, findings too.

card         Edits that got one.
right        Of the other files that cards name, those that the commit changed.
commits hit  Of the commits that changed several files, those for which a card named one of the others.
"""

import argparse
import difflib
import json
import os
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from check_replay import Tally, print_tallies
from common import Repo, read
from past import Commit, Stage, empty_stage, has_all_files, history
from replay import SOURCE_SUFFIXES

COLUMNS = ("card", "right", "commits hit")
RECENT = 600
MAX_FILES = 10
MAX_HUNKS = 6


def edits(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The file's text after each hunk, with its text before."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    groups = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(3))
    text = before
    for group in groups[:MAX_HUNKS]:
        _, _, old_end, _, new_end = group[-1]
        edited = "".join(new[:new_end] + old[old_end:])
        yield text, edited
        text = edited


def hook(stage: Stage, session: str, event: str, tool: str, **arguments: str) -> str:
    payload = {"session_id": session, "cwd": str(stage.repo.root), "hook_event_name": event}
    done = subprocess.run(
        [stage.binary.resolve(), "hook", "claude-code"],
        input=json.dumps(payload | {"tool_name": tool, "tool_input": arguments}).encode(),
        env=os.environ | {"POSTIL_HOME": str(stage.repo.root.with_name("home"))},
        capture_output=True,
        check=True,
    )
    answer = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
    return str(answer.get("additionalContext", ""))


def named_files(card: str, known: set[str]) -> set[str]:
    """What a commit message happens to mention is a quotation, and no advice."""
    return known.intersection(re.split(r"[\s,:#]+", re.sub(r'"[^"]*"', "", card.partition("\n")[2])))


def replay(source: Repo, stage: Stage, commit: Commit, tally: Tally) -> None:
    parent = commit.parents[0]
    changes = source.changes(parent, commit.sha)
    changed = {file.path for change in changes for file in (change.old, change.new) if file}
    known = {file.path for file in source.files(parent)}
    stage.set(parent, parent)
    stage.repo.postil(stage.binary, "sync", "--json")
    versions = [(c.old, c.new) for c in changes if c.old and c.new and c.old.path.endswith(SOURCE_SUFFIXES)]
    random.Random(commit.sha).shuffle(versions)
    is_hit = False
    for old, new in versions:
        path = stage.repo.root / old.path
        # A real session leaves time for the job that a read starts.
        subprocess.run(
            [stage.binary.resolve(), "prepare", path],
            cwd=stage.repo.root,
            env=os.environ | {"POSTIL_HOME": str(stage.repo.root.with_name("home"))},
            check=True,
        )
        for before, after in edits(read(source, old), read(source, new)):
            arguments = {"file_path": str(path), "old_string": before, "new_string": after}
            card = hook(stage, commit.sha, "PreToolUse", "Edit", **arguments)
            path.write_text(after, errors="surrogateescape")
            tally.count("card", bool(card))
            for other in named_files(card, known) - {old.path}:
                tally.count("right", other in changed)
                is_hit |= other in changed
            if card:
                tally.tell("card", commit, *card.splitlines(), f"changed: {sorted(changed)}")
    if len(changed) > 1:
        tally.count("commits hit", is_hit)


def is_ordinary(source: Repo, commit: Commit) -> bool:
    changes = source.changes(commit.parents[0], commit.sha)
    has_code = any(c.old and c.new and c.old.path.endswith(SOURCE_SUFFIXES) for c in changes)
    return has_code and len(changes) <= MAX_FILES and has_all_files(source, commit.sha, *commit.parents)


def measure(source: Repo, args: argparse.Namespace) -> Tally:
    tally = Tally(source.root.name, args.verbose)
    recent = [c for c in history(source)[-RECENT:] if len(c.parents) == 1 and is_ordinary(source, c)]
    chosen = random.Random(args.seed).sample(recent, min(args.commits, len(recent)))
    with empty_stage(source, args.postil) as stage:
        for commit in (commit for commit in recent if commit in chosen):
            replay(source, stage, commit, tally)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, metavar="BIN", required=True)
    parser.add_argument("--commits", type=int, default=100, help="per clone (default: 100)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print each card")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    tallies = [measure(Repo(clone.resolve()), args) for clone in args.clones]
    print_tallies(tallies, COLUMNS)


if __name__ == "__main__":
    main()
