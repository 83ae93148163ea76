#!/usr/bin/env python3
"""Time Postil on a clone, each row beside its baseline in the same run.

Times are of the whole process, and medians where a row is repeated. Use a release build on a quiet machine.

    speed.py --postil target/release/postil --file diff.c CLONE
"""

import argparse
import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from common import print_table, scratch_clone
from language_server import LanguageServer
from timing import Bench, Run

COMMON_WORDS = ["fix test", "add option", "update file name"]
SAMPLED_LINES = 9


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    baseline: str
    baseline_seconds: float
    goal: float

    def cells(self) -> list[str]:
        ratio = self.seconds / self.baseline_seconds
        times = [f"{self.seconds * 1000:.1f}", self.baseline, f"{self.baseline_seconds * 1000:.1f}"]
        return [self.work, *times, f"{ratio:.3g}", f"{self.goal:g}", "" if ratio <= self.goal else "MISSED"]


def first_sync(bench: Bench, sizes: list[str]) -> Iterator[Row]:
    log = bench.git_log()
    # Until something refreshes a new clone's index, as any prompt or editor does, git rereads every file.
    bench.git("status")
    whole = bench.postil("sync")
    sizes.append(f"First sync: {whole.resident_mb:.0f} MB resident (goal 500)")
    yield Row("first sync", whole.seconds, "git log", log, 1.5)
    shutil.rmtree(bench.home)
    with bench.syncing():
        started = time.perf_counter()
        while not json.loads(bench.postil("search", "fix", "--kind=commit", "--no-wait", "--json").output)[
            "hits"
        ]:
            time.sleep(0.05)
        seconds = time.perf_counter() - started
    yield Row("first answer during it", seconds, "git log", log, 0.25)


def beside_rev_parse(bench: Bench, work: str, runs: Iterator[Run], goal: float) -> Row:
    """The two take turns, so that a machine whose speed wanders slows both."""
    ours, theirs = zip(*((run.seconds, bench.rev_parse(5)) for run in runs), strict=True)
    return Row(work, median(ours), "git rev-parse", median(theirs), goal)


def later_sync(bench: Bench, file: str) -> Iterator[Row]:
    def syncs(commits: list[list[str]]) -> Iterator[Run]:
        for files in commits:
            for path in files:
                with (bench.repo.root / path).open("a") as source:
                    source.write("\n")
            bench.git("commit", "-qam", "Change")
            yield bench.postil("sync")
        bench.git("reset", "-q", "--hard", f"HEAD~{len(commits)}")
        bench.postil("sync")

    present = {file.path for file in bench.repo.files("HEAD")}
    log = bench.repo.git("log", "-21", "--no-merges", "--name-only", "--format=%x00").split("\0")
    real = [files for commit in log if (files := sorted(present.intersection(commit.split("\n"))))]
    yield beside_rev_parse(bench, "sync after one commit, like the latest 21", syncs(real), 40)
    yield beside_rev_parse(bench, "sync after one commit to the file", syncs([[file]] * 7), 40)


def hooks(bench: Bench, file: str) -> Iterator[Row]:
    lines = [line for _, line in bench.sampled_lines(file, 21)]

    def edits(session: str, added: str = "") -> Iterator[Run]:
        return (bench.hook(file, line, session.format(at), added) for at, line in enumerate(lines))

    # An agent's read of the file starts this job.
    bench.postil("prepare", file)
    yield beside_rev_parse(bench, "hook, a session's first edit of the file", edits("first {}"), 4)
    yield beside_rev_parse(bench, "hook, later edits", edits("later"), 4)
    bench.postil("note", "add", "Never call this", "--at", file, "--guard", "forbidden_call($X)")
    yield beside_rev_parse(bench, "hook with a guard in force", edits("later"), 15)
    denials = (run for run in edits("later", "forbidden_call(1);\n") if b'"deny"' in run.output)
    yield beside_rev_parse(bench, "hook with a guard that matches", denials, 15)
    bench.postil("note", "add", "Mind this line", "--at", f"{file}:{bench.sampled_lines(file, 22)[-1][0]}")
    yield beside_rev_parse(bench, "hook with a note elsewhere in the file", edits("later"), 6)


def questions(bench: Bench, file: str) -> Iterator[Row]:
    searches, greps = [], []
    for words in COMMON_WORDS * 3:
        searches += [bench.postil("search", words).seconds for _ in range(3)]
        greps.append(
            bench.git("log", "-i", "--all-match", *(f"--grep={word}" for word in words.split())).seconds
        )
    yield Row("search", median(searches), "git log --grep", median(greps), 0.04)
    ours = median(bench.postil("impact", file).seconds for _ in range(7))
    yield Row("impact", ours, "git log --grep", median(greps), 0.1)
    # The longest recent message stands in for a bug report: prose, names from code and pasted output.
    report = max(bench.run("git", "log", "-z", "-n500", "--format=%B").output.decode().split("\0"), key=len)
    ours = median(bench.postil("search", "--", report).seconds for _ in range(7))
    yield Row(f"search, {len(report)} characters", ours, "git log --grep", median(greps), 0.3)
    numbers = [number for number, _ in bench.sampled_lines(file, SAMPLED_LINES)]
    ours = sum(bench.postil("why", f"{file}:{number}").seconds for number in numbers)
    theirs = sum(bench.git_line_log(file, number) for number in numbers)
    yield Row("why (mean)", ours / len(numbers), "git log -L", theirs / len(numbers), 0.3)
    ours = median(bench.postil("blame", file).seconds for _ in range(3))
    theirs = median(bench.git_blame(file) for _ in range(3))
    yield Row("blame", ours, "git blame -w -M -C", theirs, 1)


def editor(bench: Bench, file: str, sizes: list[str]) -> Iterator[Row]:
    numbers = [number for number, _ in bench.sampled_lines(file, 200)]

    def p95(server: LanguageServer, when: str) -> Iterator[Row]:
        hovers, lenses = zip(*((server.hover(number), server.lenses()) for number in numbers), strict=True)
        baseline = bench.rev_parse()
        yield Row(f"hover p95{when}", quantiles(hovers, n=20)[-1], "git rev-parse", baseline, 5)
        yield Row(f"lens p95{when}", quantiles(lenses, n=20)[-1], "git rev-parse", baseline, 5)

    with LanguageServer(bench, file) as server:
        sizes.append(f"Opening the file: hovers are quick after {server.seconds_until_quick(numbers):.1f} s")
        yield from p95(server, "")
        with Bench(bench.binary, bench.repo, bench.home.with_name("other")).syncing():
            yield from p95(server, " during a sync")
        heap, cpu = server.when_left_alone()
        sizes.append(f"Server reading old commits' symbols: {heap:.0f} MB of heap, {cpu:.0%} of a core")
    log = median(bench.git_line_log(file, number) for number in numbers[:3])
    started = time.perf_counter()
    with LanguageServer(bench, file) as server:
        server.seconds_until_quick(numbers)
        yield Row("reopening, until hovers are quick", time.perf_counter() - started, "git log -L", log, 0.3)
    # Reading old symbols takes long on a large repository, and a server leaves it to any process that is at it.
    with bench.start(bench.binary, "sync", "--deep", stdout=subprocess.DEVNULL) as deep:
        with LanguageServer(bench, file) as server:
            server.seconds_until_quick(numbers)
            heap, cpu = server.when_left_alone()
            sizes.append(f"Idle server: {heap:.0f} MB of heap (goal 80), {cpu:.2%} of a core")
        deep.kill()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--file", help="the file to ask about; by default the busiest")
    parser.add_argument("clone", type=Path)
    arguments = parser.parse_args()
    with scratch_clone(arguments.clone) as repo:
        bench = Bench(arguments.postil.resolve(), repo, repo.root.with_name("home"))
        file = arguments.file or bench.busiest_files(1)[0]
        sizes: list[str] = []
        rows = [
            *first_sync(bench, sizes),
            *later_sync(bench, file),
            *questions(bench, file),
            *hooks(bench, file),
            *editor(bench, file, sizes),
        ]
    print_table([["work", "ms", "baseline", "ms", "ratio", "goal", ""], *(row.cells() for row in rows)])
    print(*sizes, sep="\n")


if __name__ == "__main__":
    main()
