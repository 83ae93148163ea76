#!/usr/bin/env python3
"""Time Postil on a clone, each row beside its baseline in the same run.

Times are of the whole process, and medians where a row is repeated. Use a release build on a quiet machine.

    speed.py --postil target/release/postil --file diff.c CLONE
"""

import argparse
import json
import random
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from common import print_table, scratch_clone
from language_server import LanguageServer
from timing import Bench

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


def busiest_file(bench: Bench) -> str:
    present = {file.path for file in bench.repo.files("HEAD")}
    changed = bench.repo.git("log", "-3000", "--no-merges", "--name-only", "--format=").split("\n")
    code = (".c", ".cc", ".cs", ".go", ".java", ".js", ".py", ".rs", ".ts")
    return Counter(path for path in changed if path in present and path.endswith(code)).most_common(1)[0][0]


def sampled_lines(bench: Bench, file: str, count: int) -> list[tuple[int, str]]:
    """Lines that say something and stand once in the file, with their numbers."""
    lines = (bench.repo.root / file).read_text(errors="replace").split("\n")
    seen = Counter(line.strip() for line in lines)
    telling = [
        (at + 1, line) for at, line in enumerate(lines) if len(line.strip()) > 20 and seen[line.strip()] == 1
    ]
    return random.Random(0).sample(telling, min(count, len(telling)))


def first_sync(bench: Bench, file: str, sizes: list[str]) -> Iterator[Row]:
    log = bench.git_log()
    whole = bench.postil("sync")
    sizes.append(f"First sync: {whole.resident_mb:.0f} MB resident (goal 500)")
    yield Row("first sync", whole.seconds, "git log", log, 2)
    shutil.rmtree(bench.home)
    with bench.syncing():
        started = time.perf_counter()
        while not json.loads(bench.postil("search", "fix", "--kind=commit", "--no-wait", "--json").output)[
            "hits"
        ]:
            time.sleep(0.05)
        seconds = time.perf_counter() - started
    yield Row("first answer during it", seconds, "git log", log, 0.25)
    yield Row("impact", median(bench.postil("impact", file).seconds for _ in range(7)), "git log", log, 0.1)


def later_sync(bench: Bench, file: str) -> Iterator[Row]:
    times = []
    for number in range(7):
        with (bench.repo.root / file).open("a") as source:
            source.write("\n")
        bench.git("commit", "-qam", f"Change {number}")
        times.append(bench.postil("sync").seconds)
    bench.git("reset", "-q", "--hard", "HEAD~7")
    bench.postil("sync")
    yield Row("sync after one commit", median(times), "git rev-parse", bench.rev_parse(), 50)


def hooks(bench: Bench, file: str) -> Iterator[Row]:
    lines = [line for _, line in sampled_lines(bench, file, 21)]

    def timed(session: str) -> float:
        return median(bench.hook(file, line, session.format(at)).seconds for at, line in enumerate(lines))

    yield Row(
        "hook, a session's first edit of the file", timed("first {}"), "git rev-parse", bench.rev_parse(), 5
    )
    yield Row("hook, later edits", timed("later"), "git rev-parse", bench.rev_parse(), 5)
    bench.postil("note", "add", "Never call this", "--at", file, "--guard", "forbidden_call($X)")
    yield Row("hook with a guard in force", timed("later"), "git rev-parse", bench.rev_parse(), 15)
    denials = [bench.hook(file, line, "later", "forbidden_call(1);\n") for line in lines]
    seconds = median(run.seconds for run in denials if b'"deny"' in run.output)
    yield Row("hook with a guard that matches", seconds, "git rev-parse", bench.rev_parse(), 15)


def questions(bench: Bench, file: str) -> Iterator[Row]:
    ours = median(bench.postil("search", words).seconds for words in COMMON_WORDS * 5)
    greps = [["--all-match", *(f"--grep={word}" for word in words.split())] for words in COMMON_WORDS]
    yield Row(
        "search",
        ours,
        "git log --grep",
        median(bench.git("log", "-i", *grep).seconds for grep in greps),
        0.05,
    )
    numbers = [number for number, _ in sampled_lines(bench, file, SAMPLED_LINES)]
    ours = sum(bench.postil("why", f"{file}:{number}").seconds for number in numbers)
    theirs = sum(bench.git("log", f"-L{number},{number}:{file}").seconds for number in numbers)
    yield Row("why (mean)", ours / len(numbers), "git log -L", theirs / len(numbers), 0.5)


def editor(bench: Bench, file: str, sizes: list[str]) -> Iterator[Row]:
    numbers = [number for number, _ in sampled_lines(bench, file, 200)]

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
    bench.postil("sync", "--deep")
    with LanguageServer(bench, file) as server:
        server.seconds_until_quick(numbers)
        heap, cpu = server.when_idle()
        sizes.append(f"Idle server: {heap:.0f} MB of heap (goal 80), {cpu:.2%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--file", help="the file to ask about; by default the busiest")
    parser.add_argument("--skip-editor", action="store_true", help="its idle row waits for `sync --deep`")
    parser.add_argument("clone", type=Path)
    arguments = parser.parse_args()
    with scratch_clone(arguments.clone) as repo:
        bench = Bench(arguments.postil.resolve(), repo, repo.root.with_name("home"))
        file = arguments.file or busiest_file(bench)
        sizes: list[str] = []
        rows = [
            *first_sync(bench, file, sizes),
            *later_sync(bench, file),
            *questions(bench, file),
            *hooks(bench, file),
        ]
        rows += [] if arguments.skip_editor else editor(bench, file, sizes)
    print_table([["work", "ms", "baseline", "ms", "ratio", "goal", ""], *(row.cells() for row in rows)])
    print(*sizes, sep="\n")


if __name__ == "__main__":
    main()
