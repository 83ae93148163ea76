#!/usr/bin/env python3
"""Measure the `reverted` and `missing-change` findings of `postil check` by replaying history.

caught        Each change that a `This reverts commit` message takes back is made again, with HEAD at
              the revert. Reverts of reverts are left out.
caught later  The same, 100 commits on, if it still applies there and has not landed again.
reformatted, renamed, in part
              As `caught`, but only the source files that it adds or modifies are changed, and not
              exactly (see inexact.py). A change counts only where the variant alters it.
false alarms  A sample of ordinary commits, each left uncommitted on its parent. A commit is ordinary
              unless it is a merge or its message speaks of reverting or landing again.
on complete   How often `missing-change` fires on those same commits.
on withheld   How often it fires when one modified file of such a commit is left out,
names it      and how often it then names that file.

Two baselines compare lines without their indentation. `any line` fires on an added line that a revert
removed, and `half the lines` when a change undoes half of the lines that one revert changed.

Each repository is walked forward in time, so the index never holds a descendant of the commit judged.
"""

import argparse
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from common import Repo, print_table, read, share
from inexact import VARIANTS, applied, edits_between
from past import Commit, Stage, changed_lines, empty_stage, has_all_files, history
from replay import SOURCE_SUFFIXES

LATER = 100
REVERTED = ("caught", "caught later", *VARIANTS, "false alarms")
MISSING = ("on complete", "on withheld", "names it")
BASELINES = ("any line", "half the lines")
AT_LEAST = {"caught": 0.9, "names it": 0.7}
AT_MOST = {"false alarms": 0.01, "on complete": 0.025}

REVERTS = re.compile(r"This reverts commit\s+([0-9a-f]{7,40})")
NOT_ORDINARY = re.compile(r"\brevert|\bre-?(land|appl)", re.IGNORECASE)

Lines = tuple[set[str], set[str]]  # Those that went and those that came.


@dataclass(frozen=True)
class Revert:
    commit: Commit
    tried: Commit


@dataclass
class Tally:
    name: str
    verbose: bool
    outcomes: defaultdict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))

    def count(self, column: str, outcome: bool) -> None:
        self.outcomes[column].append(outcome)

    def tell(self, fault: str, commit: Commit, *details: str) -> None:
        if self.verbose:
            print(f"{fault}: {self.name} {commit}", *details, sep="\n    ", flush=True)


def print_tallies(tallies: list[Tally], columns: tuple[str, ...]) -> None:
    def row(name: str, some: list[Tally]) -> list[str]:
        outcomes = ([outcome for tally in some for outcome in tally.outcomes[column]] for column in columns)
        return [name, *(share(sum(own), len(own)) for own in outcomes)]

    print_table([["repository", *columns], *(row(t.name, [t]) for t in tallies), row("overall", tallies)])


def of_kind(kind: str, findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [finding for finding in findings if finding["kind"] == kind]


def described(findings: list[dict[str, Any]]) -> list[str]:
    return [f"{finding['path']}:{finding['line']} {finding['message']}" for finding in findings]


def reverts(commits: list[Commit]) -> list[Revert]:
    found = []
    for position, commit in enumerate(commits):
        named = tuple(REVERTS.findall(commit.message)) if len(commit.parents) == 1 else ()
        tried = [earlier for earlier in commits[:position] if earlier.sha.startswith(named)] if named else []
        if tried and not any(REVERTS.search(c.message) or c.message.startswith("Revert") for c in tried):
            found.append(Revert(commit, tried[-1]))
    return found


def later_head(source: Repo, revert: Commit, position: dict[str, int]) -> str | None:
    """A descendant of the revert, unless a commit on the way there makes half of the change again."""
    descendants = sorted(
        source.git("rev-list", "--ancestry-path", f"{revert.sha}..HEAD").split(), key=position.__getitem__
    )
    if len(descendants) < LATER:
        return None
    head = descendants[LATER - 1]
    paths = [f.path for c in source.changes(revert.parents[0], revert.sha) for f in (c.old, c.new) if f]
    went, came = changed_lines(source, revert.sha, revert.parents[0])
    between = ("rev-list", "--no-merges", "--min-parents=1", "--full-history", f"{revert.sha}..{head}")
    for sha in source.git("--literal-pathspecs", *between, "--", *paths).split():
        went_again, came_again = changed_lines(source, f"{sha}^", sha, *paths)
        if len(came & came_again if came else went & went_again) * 2 >= len(came or went):
            return None
    return head


def count_baselines(tally: Tally, column: str, change: Lines, reverts: list[Lines]) -> None:
    went, came = change
    tally.count(f"{column}, any line", any(came & removed for removed, _ in reverts))
    undone = ((len(came & gone) + len(went & back), len(gone) + len(back)) for gone, back in reverts)
    tally.count(f"{column}, half the lines", any(0 < total <= 2 * count for count, total in undone))


def inexact_trees(stage: Stage, head: str, tree: str) -> Iterator[tuple[str, str]]:
    """Each variant's name, and the tree that it makes of `head`."""
    olds, edits = {}, []
    for change in stage.repo.changes(head, tree):
        old, new = change.old, change.new
        if new and new.path.endswith(SOURCE_SUFFIXES) and (not old or old.path == new.path):
            olds[new.path] = read(stage.repo, old) if old else ""
            edits += edits_between(new.path, olds[new.path], read(stage.repo, new))
    for name, vary in VARIANTS.items():
        if (varied := vary(edits, olds)) == edits:
            continue
        stage.set(head, head)
        for path in {edit.path for edit in varied}:
            file = stage.repo.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            text = applied(olds[path], [edit for edit in varied if edit.path == path])
            file.write_text(text, errors="surrogateescape")
        stage.repo.git("add", "--all", "--force")
        yield name, stage.repo.git("write-tree").strip()


def replay_again(stage: Stage, head: str, tree: str, column: str, revert: Revert, tally: Tally) -> None:
    stage.set(head, tree)
    is_caught = bool(of_kind("reverted", stage.findings()))
    tally.count(column, is_caught)
    taken_back = changed_lines(stage.repo, revert.commit.parents[0], revert.commit.sha)
    count_baselines(tally, column, changed_lines(stage.repo, head, tree), [taken_back])
    if not is_caught:
        files = stage.repo.git("diff-tree", "-r", "--numstat", head, tree).splitlines()
        tally.tell(f"missed, {column}", revert.commit, f"tried: {revert.tried}", f"HEAD: {head}", *files)


def replay_reverts(source: Repo, stage: Stage, commits: list[Commit], tally: Tally) -> None:
    position = {commit.sha: at for at, commit in enumerate(commits)}
    cases = []
    for revert in reverts(commits):
        cases.append((revert.commit.sha, "caught", revert))
        if head := later_head(source, revert.commit, position):
            cases.append((head, "caught later", revert))
    for head, column, revert in sorted(cases, key=lambda case: position[case[0]]):
        if not has_all_files(source, head, revert.tried.sha):
            continue
        tree = stage.tree_after(head, "cherry-pick", revert.tried.sha)
        if tree := tree or stage.tree_after(head, "revert", revert.commit.sha):
            replay_again(stage, head, tree, column, revert, tally)
            for variant, varied in inexact_trees(stage, head, tree) if column == "caught" else ():
                replay_again(stage, head, varied, variant, revert, tally)


def ordinary_sample(source: Repo, commits: list[Commit], size: int, seed: int) -> set[str]:
    ordinary = [c for c in commits if len(c.parents) == 1 and not NOT_ORDINARY.search(c.message)]
    random.Random(seed).shuffle(ordinary)
    return set(islice((c.sha for c in ordinary if has_all_files(source, c.sha, *c.parents)), size))


def withheld_file(source: Repo, commit: Commit, seed: int) -> str | None:
    changes = source.changes(commit.parents[0], commit.sha)
    modified = [c.new.path for c in changes if c.old and c.new and c.old.path == c.new.path]
    return random.Random(f"{seed} {commit.sha}").choice(modified) if modified and len(changes) > 1 else None


def replay_complete(stage: Stage, commit: Commit, tally: Tally) -> None:
    stage.set(commit.parents[0], commit.sha)
    findings = stage.findings()
    for column, kind in (("false alarms", "reverted"), ("on complete", "missing-change")):
        found = of_kind(kind, findings)
        tally.count(column, bool(found))
        if found:
            tally.tell(f"{kind} on a complete commit", commit, *described(found))


def replay_withheld(stage: Stage, commit: Commit, path: str, tally: Tally) -> None:
    stage.repo.git("--literal-pathspecs", "checkout", "--quiet", "HEAD", "--", path)
    found = of_kind("missing-change", stage.findings())
    tally.count("on withheld", bool(found))
    if found:
        is_named = any(finding["path"] == path for finding in found)
        tally.count("names it", is_named)
        if not is_named:
            tally.tell("another file named", commit, f"withheld: {path}", *described(found))


def measure(source: Repo, args: argparse.Namespace) -> Tally:
    tally, commits = Tally(source.root.name, args.verbose), history(source)
    with empty_stage(source, args.postil) as stage:
        replay_reverts(source, stage, commits, tally)
    sample, taken_back = ordinary_sample(source, commits, args.commits, args.seed), list[Lines]()
    with empty_stage(source, args.postil) as stage:
        for commit in commits:
            if len(commit.parents) == 1 and REVERTS.search(commit.message):
                taken_back.append(changed_lines(source, commit.parents[0], commit.sha))
            elif commit.sha in sample:
                change = changed_lines(source, commit.parents[0], commit.sha)
                count_baselines(tally, "false alarms", change, taken_back)
                replay_complete(stage, commit, tally)
                if path := withheld_file(source, commit, args.seed):
                    replay_withheld(stage, commit, path, tally)
    return tally


def missed_goals(tally: Tally) -> list[str]:
    rates = {column: sum(found) / len(found) for column, found in tally.outcomes.items() if found}
    low = [f"{c} at least {goal:.1%}" for c, goal in AT_LEAST.items() if rates.get(c, goal) < goal]
    return low + [f"{c} at most {goal:.1%}" for c, goal in AT_MOST.items() if rates.get(c, goal) > goal]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, metavar="BIN", required=True)
    parser.add_argument("--commits", type=int, default=300, help="ordinary ones per clone (default: 300)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each miss and false alarm")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    if not args.postil.is_file():
        parser.error(f"no such file: {args.postil}")

    tallies = [measure(Repo(clone.resolve()), args) for clone in args.clones]
    overall = Tally("overall", verbose=False)
    for column in REVERTED + MISSING:
        overall.outcomes[column] = [outcome for tally in tallies for outcome in tally.outcomes[column]]
    print_tallies(tallies, REVERTED + MISSING)
    for baseline in BASELINES:
        print()
        print_tallies(tallies, tuple(f"{column}, {baseline}" for column in REVERTED))
    for goal in (missed := missed_goals(overall)):
        print(f"Goal missed: {goal}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
