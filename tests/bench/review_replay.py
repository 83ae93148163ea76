#!/usr/bin/env python3
"""Measure what `check` and `impact` tell a reviewer, by leaving real commits uncommitted on their parents.

broken-reference  How often each finding fires on a sample of ordinary commits.
removed-fix
caller named      Of commits that rename a definition and its uses in another file: how often
                  `broken-reference` names that file when its change is withheld.
test in three     Of commits that change code and an existing test: how often that test is among the
                  first three of `impact` when the changes to all tests are withheld.

Renames are found in the diff with regular expressions, which share no code with Postil.
"""

import argparse
import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from check_replay import Tally, described, of_kind, ordinary_sample, print_tallies
from common import Repo
from past import Commit, Stage, changed_lines, empty_stage, has_all_files, history
from replay import SOURCE_SUFFIXES

COLUMNS = ("broken-reference", "removed-fix", "caller named", "test in three")
# Only the latest commits are searched for renames and tests.
RECENT = 2500
# Ordinary commits are drawn from the latest, since a young project commits much that is broken.
MERGED = 1000
MAX_FILES = 12

DEFINITION = re.compile(
    r"\b(?:def|fn|func|function|class|struct|trait|interface|enum)\s+(?:\([^)]*\)\s*|self\.)?(\w+)"
    r"|^(?:export const|pub const) (\w+)"
    r"|^(?:public|protected|static)[\w<>\[\], ]* (\w+)\("
    r"|^(?!return\b)[\w<>\[\]]+ (\w+)\(.*\);$"
)
TEST = re.compile(r"(^|/)test_[^/]*$|(_test|_spec|\.test|\.spec|Tests?)\.\w+$|(^|/)tests?/[^/]*\.(rs|js|ts)$")
AMONG_TESTS = re.compile(r"(^|/)(tests?|spec|__tests__)/")
STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
COMMENT = re.compile(r"#|//|\*|/\*")


def modified_code(source: Repo, commit: Commit) -> list[str]:
    changes = source.changes(commit.parents[0], commit.sha)
    paths = [c.new.path for c in changes if c.old and c.new and c.old.path == c.new.path]
    return [path for path in paths if path.endswith(SOURCE_SUFFIXES)] if len(changes) <= MAX_FILES else []


def defined(lines: set[str]) -> dict[str, str]:
    """Each name, with its line."""
    found = ((DEFINITION.search(line), line) for line in lines if not COMMENT.match(line))
    return {next(filter(None, match.groups())): line for match, line in found if match}


def renames(went: set[str], came: set[str]) -> Iterator[tuple[str, str]]:
    before, after = defined(went), defined(came)
    for old in sorted(before.keys() - after.keys()):
        for new in sorted(after.keys() - before.keys()):
            # With an alias left behind, nothing breaks.
            has_alias = any(re.search(rf"\b{old}\b", line) and not COMMENT.match(line) for line in came)
            if re.sub(rf"\b{old}\b", new, before[old]) == after[new] and not has_alias:
                yield old, new


def is_use(name: str, line: str) -> bool:
    """A word in a comment, a string, a Ruby symbol or a key is seldom the definition's name."""
    found = re.search(rf"(?<![^:]:)\b{name}\b(?!: )", STRING.sub("", line))
    return bool(found) and not COMMENT.match(line)


def renaming_caller(source: Repo, commit: Commit, paths: list[str]) -> tuple[str, str] | None:
    """A renamed definition, and a file in which the commit makes the same substitution in a use."""
    lines = {path: changed_lines(source, commit.parents[0], commit.sha, path) for path in paths}
    for home, (went, came) in lines.items():
        for old, new in renames(went, came):
            for path, (was, now) in lines.items():
                uses = (line for line in was if is_use(old, line))
                is_user = path != home and old not in defined(was)
                if is_user and any(re.sub(rf"\b{old}\b", new, line) in now for line in uses):
                    return old, path
    return None


def withhold(stage: Stage, commit: Commit, paths: list[str]) -> None:
    stage.set(commit.parents[0], commit.sha)
    stage.repo.git("--literal-pathspecs", "restore", "--source=HEAD", "--staged", "--worktree", "--", *paths)


def replay_ordinary(stage: Stage, commit: Commit, tally: Tally) -> None:
    stage.set(commit.parents[0], commit.sha)
    findings = stage.findings()
    for kind in COLUMNS[:2]:
        tally.count(kind, bool(found := of_kind(kind, findings)))
        if found:
            tally.tell(kind, commit, *described(found)[:3])


def replay_rename(stage: Stage, commit: Commit, name: str, caller: str, tally: Tally) -> None:
    withhold(stage, commit, [caller])
    is_named = any(finding["path"] == caller for finding in of_kind("broken-reference", stage.findings()))
    tally.count("caller named", is_named)
    if not is_named:
        tally.tell("caller missed", commit, f"{name} in {caller}")


def replay_tests(source: Repo, stage: Stage, commit: Commit, tests: list[str], tally: Tally) -> None:
    paths = [f.path for c in source.changes(commit.parents[0], commit.sha) for f in (c.old, c.new) if f]
    withhold(stage, commit, [path for path in paths if TEST.search(path) or AMONG_TESTS.search(path)])
    named = [test["path"] for test in stage.repo.postil(stage.binary, "impact", "--json")["tests"][:3]]
    tally.count("test in three", is_named := not set(tests).isdisjoint(named))
    if not is_named:
        tally.tell("test missed", commit, f"changed: {modified_code(source, commit)}", f"named: {named}")


def measure(source: Repo, args: argparse.Namespace) -> Tally:
    tally, commits = Tally(source.root.name, args.verbose), history(source)
    ordinary = ordinary_sample(source, commits[-MERGED:], args.commits, args.seed)
    recent = [c for c in commits[-RECENT:] if len(c.parents) == 1]
    random.Random(args.seed).shuffle(recent)

    def with_code() -> Iterator[tuple[Commit, list[str]]]:
        each = ((commit, modified_code(source, commit)) for commit in recent)
        return (
            (c, paths) for c, paths in each if len(paths) > 1 and has_all_files(source, c.sha, *c.parents)
        )

    def tests_among(paths: list[str]) -> list[str]:
        has_code = any(not TEST.search(path) and not AMONG_TESTS.search(path) for path in paths)
        return [path for path in paths if has_code and TEST.search(path)]

    callers = ((c.sha, found) for c, paths in with_code() if (found := renaming_caller(source, c, paths)))
    tested = ((c.sha, tests) for c, paths in with_code() if (tests := tests_among(paths)))
    renamed, tests_of = dict(islice(callers, args.renames)), dict(islice(tested, args.tests))
    with empty_stage(source, args.postil) as stage:
        for commit in commits:
            if commit.sha in ordinary:
                replay_ordinary(stage, commit, tally)
            if commit.sha in renamed:
                replay_rename(stage, commit, *renamed[commit.sha], tally)
            if commit.sha in tests_of:
                replay_tests(source, stage, commit, tests_of[commit.sha], tally)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, metavar="BIN", required=True)
    parser.add_argument("--commits", type=int, default=100, help="ordinary ones per clone (default: 100)")
    parser.add_argument("--renames", type=int, default=25, help="at most, per clone (default: 25)")
    parser.add_argument("--tests", type=int, default=50, help="commits with tests per clone (default: 50)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each finding and miss")
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    args = parser.parse_args()
    tallies = [measure(Repo(clone.resolve()), args) for clone in args.clones]
    print_tallies(tallies, COLUMNS)


if __name__ == "__main__":
    main()
