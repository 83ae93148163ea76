#!/usr/bin/env python3
"""Ask two builds of Postil the same questions, to check that a refactoring changed no answer.

Compares the output, stderr, exit status and the note files written. Prints each difference, then the counts
and times for each kind of question. Exits 1 if any answer differs; times do not affect that. Needs Linux,
to keep both builds on one core.

    same_answers.py OLD NEW CLONE
"""

import argparse
import json
import os
import random
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from os.path import commonprefix
from pathlib import Path
from statistics import median
from typing import Any

from builds import Answer, Build, put
from common import Repo, print_table, scratch_clone
from quiz import Quiz
from timing import IDENTITY

SHOWN_PLACES = 6
SHOWN_CHARACTERS = 110
CARD_SECONDS = 0.4  # A hook that takes longer answers with what it has found so far.
ABSENT = object()


def differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index, (ours, theirs) in enumerate(zip_longest(old, new, fillvalue=ABSENT)):
            yield from differences(ours, theirs, f"{place}[{index}]")
    else:
        # As text, so that 1, 1.0 and true are not equal.
        texts = ["(absent)" if it is ABSENT else json.dumps(it, ensure_ascii=False) for it in (old, new)]
        if texts[0] != texts[1]:
            start = max(0, len(commonprefix(texts)) - SHOWN_CHARACTERS // 2)
            before, after = ("…" * (start > 0) + text[start:][:SHOWN_CHARACTERS] for text in texts)
            yield f"{place.removeprefix('.')}: {before} -> {after}"


def compared(build: Build, answer: Answer) -> dict[str, Any]:
    files = {
        build.masked(str(path)): text and build.masked(text).split("\n")
        for path, text in answer.written.items()
    }
    return {"status": answer.status, "stderr": answer.stderr, "stdout": answer.stdout, "wrote": files}


@dataclass(frozen=True)
class Result:
    kind: str
    old: Answer
    new: Answer
    differs: bool


@dataclass(frozen=True)
class Comparison:
    old: Build
    new: Build
    results: list[Result] = field(default_factory=list)

    def ask(self, kind: str, words: list[str], given: str) -> Answer:
        number = len(self.results)
        # The second finds the system's caches warm, so they take turns within each kind.
        is_new_first = sum(result.kind == kind for result in self.results) % 2
        order = (self.new, self.old) if is_new_first else (self.old, self.new)
        answers = {build: build.answer(number, words, given) for build in order}
        old, new = answers[self.old], answers[self.new]
        # The clone gets only the old build's files, so that a fault in the new one changes no question.
        put(old.written | {path: text for path, text in new.written.items() if self.new.home in path.parents})

        found = list(differences(compared(self.old, old), compared(self.new, new), ""))
        if found:
            request = given.split("\n")[-1]  # Any lines before it are MCP's handshake.
            command = f"postil {shlex.join(words)}" + (f" <<< {shlex.quote(request)}" if given else "")
            lines = found[:SHOWN_PLACES]
            if len(found) > SHOWN_PLACES:
                lines.append(f"and {len(found) - SHOWN_PLACES} more")
            if words[0] == "hook" and max(old.seconds, new.seconds) > CARD_SECONDS:
                lines.append(f"a hook may have run out of time: {old.seconds:.2f} s -> {new.seconds:.2f} s")
            title = f"{number} [{kind}] {self.old.masked(command)}".replace("\n", r"\n")
            print(title, *lines, sep="\n    ", flush=True)
        self.results.append(Result(kind, old, new, bool(found)))
        return old


def row(kind: str, results: list[Result]) -> list[str]:
    seconds = sum(it.old.seconds for it in results)
    counts = [len(results), sum(it.differs for it in results), sum(it.old.status > 1 for it in results)]
    ratios = [
        sum(it.new.seconds for it in results) / seconds,
        median(it.new.seconds / it.old.seconds for it in results),
        sum(it.new.cpu_seconds for it in results) / sum(it.old.cpu_seconds for it in results),
    ]
    return [kind, *map(str, counts), *(f"{figure:.2f}" for figure in (seconds, *ratios))]


def report(results: list[Result]) -> None:
    kinds = defaultdict(list)
    for result in results:
        kinds[result.kind].append(result)
    head = ["kind", "asked", "differ", "old errors", "old seconds", "new/old", "median", "CPU"]
    print_table([head, *(row(kind, kinds[kind]) for kind in sorted(kinds)), row("all", results)])


def isolate(repo: Repo) -> None:
    """Keeps the user's settings out of the answers, and dates the commits made here just after HEAD."""
    user = repo.root.with_name("user")
    user.mkdir()
    path, date = os.environ["PATH"], f"{int(repo.git('log', '-1', '--format=%ct')) + 60} +0000"
    os.environ.clear()
    os.environ.update(IDENTITY, PATH=path, HOME=str(user), TZ="UTC", GIT_CONFIG_NOSYSTEM="1")
    os.environ.update(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date, GIT_ALLOW_PROTOCOL="file")
    # Links to commits need a known host, which GIT_ALLOW_PROTOCOL keeps git from reaching.
    repo.git("remote", "set-url", "origin", "https://github.com/example/example")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--questions", type=int, default=300, help="roughly how many; at least 160 are asked")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--deep", action="store_true", help="also `sync --deep` and `--evaluate`, which are slow"
    )
    parser.add_argument("--all-cores", action="store_true", help="time parallel work too; scores may differ")
    arguments = parser.parse_args()
    for binary in (arguments.old, arguments.new):
        if not (binary.is_file() and os.access(binary, os.X_OK)):
            parser.error(f"{binary} is not a program")
    if not arguments.clone.is_dir():
        parser.error(f"{arguments.clone} is not a folder")

    if not arguments.all_cores:
        # An index's rows are numbered as its workers finish, and those numbers break ties in search.
        os.sched_setaffinity(0, [random.choice(list(os.sched_getaffinity(0)))])

    with scratch_clone(arguments.clone) as clone:
        repo = Repo(clone.root.resolve())  # Postil prints real paths, which the masks must match.
        isolate(repo)
        comparison = Comparison(
            Build(arguments.old.resolve(), repo, repo.root.with_name("old")),
            Build(arguments.new.resolve(), repo, repo.root.with_name("new")),
        )
        Quiz(repo, arguments.seed, comparison.ask).run(arguments.questions, arguments.deep)
    report(comparison.results)
    raise SystemExit(int(any(result.differs for result in comparison.results)))


if __name__ == "__main__":
    main()
