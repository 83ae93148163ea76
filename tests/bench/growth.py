#!/usr/bin/env python3
"""Show how Postil's times grow with the size of a project and of its input, on made-up repositories.

growth.py --postil target/release/postil [CASE...]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from common import print_table
from language_server import LanguageServer
from made_up import add_notes, names_in, path_of, repository
from timing import Bench, Run

ASKED = path_of(40)
Figures = dict[str, float]


def milliseconds(run: Callable[[], Run], times: int = 7) -> float:
    return median(run().seconds for _ in range(times)) * 1000


def commands(bench: Bench, *lines: str) -> Figures:
    return {line: milliseconds(partial(bench.postil, *line.split())) for line in lines}


def edit_hook(bench: Bench) -> Figures:
    line = f"def {names_in(40)[3]}(value):"
    runs = (bench.hook(ASKED, line, str(at), "# A remark\n").seconds for at in range(21))
    return {"pre-edit hook": median(runs) * 1000}


def notes(binary: Path, count: int) -> Figures:
    """The file that is asked about has one of them."""
    with repository(binary, 5000, 1000) as bench:
        add_notes(bench, [ASKED, *(path_of(41 + at % 900) for at in range(count - 1))])
        bench.postil("sync", "--deep")
        time.sleep(3)
        figures = edit_hook(bench) | commands(bench, f"why {ASKED}:4", "search retry")
        prompt = milliseconds(lambda: bench.event("UserPromptSubmit", "s", prompt="Mend the retry queue"))
        with LanguageServer(bench, ASKED) as server:
            server.until_idle()
            hover = median(server.hover(4) for _ in range(101)) * 1000
            idle = server.when_left_alone()[1] * 100
        return figures | {"prompt hook": prompt, "hover": hover, "idle server, % of a core": idle}


def old_anchors(binary: Path, count: int) -> Figures:
    with repository(binary, 5000, 1000) as bench:
        old = bench.repo.git("rev-parse", "HEAD~4000").strip()
        add_notes(
            bench, [f"{{at: '{path_of(at)}#{names_in(at)[0]}', commit: '{old}'}}" for at in range(count)]
        )
        bench.postil("sync")
        return {"note list, the first time": bench.postil("note", "list").seconds * 1000} | commands(
            bench, "note list"
        )


def files(binary: Path, count: int) -> Figures:
    """With three times as many commits."""
    with repository(binary, 3 * count, count) as bench:
        first = {"first sync": bench.postil("sync").seconds * 1000}
        bench.git("status")
        status = {"git status": milliseconds(lambda: bench.git("status"))}
        asked = commands(bench, f"context {ASKED}", f"impact {ASKED}", f"why {ASKED}:4", "search retry")
        return first | status | edit_hook(bench) | asked


def untracked(binary: Path, count: int) -> Figures:
    with repository(binary, 5000, 1000) as bench:
        bench.postil("sync")
        for at in range(count):
            file = bench.repo.root / f"build/{at // 100}/made_{at}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"VALUE = {at}\n")
        with (bench.repo.root / ASKED).open("a") as source:
            source.write("LIMIT = 3\n")
        commit = {"tool_name": "Bash", "tool_input": {"command": "git commit -am Change"}}
        return commands(bench, "impact") | {
            "commit hook": milliseconds(lambda: bench.event("PreToolUse", "s", **commit))
        }


def open_files(binary: Path, count: int) -> Figures:
    with repository(binary, 5000, 1000) as bench:
        bench.postil("sync", "--deep")
        with LanguageServer(bench, path_of(0)) as server:
            for at in range(1, count):
                server.open(path_of(at))
                server.lenses()
            server.until_idle()
            bench.git("switch", "-qc", "older", "HEAD~300")
            seconds, threads = server.until_idle()
            resident = server.status("VmHWM") / 1024
        return {
            "branch switch, ms of CPU": seconds * 1000,
            "most threads": threads,
            "most MB resident": resident,
        }


def odd_input(binary: Path, percent: int) -> Figures:
    """A share of: functions nested 8,000 deep, a prompt of 1 MB, and a line of 5 MB."""
    texts = {
        "nested.js": "function f() {\n" * (80 * percent) + "}\n" * (80 * percent),
        "line.js": "".join(f"v{at:06}=g(1);" for at in range(3850 * percent)) + "\n",
    }
    with repository(binary, 10, 10) as bench:
        for version in ("1", "2"):
            for name, text in texts.items():
                (bench.repo.root / name).write_text(
                    text.replace("()", f"(a{version})", 1).replace("1", version, 1)
                )
            bench.git("add", ".")
            bench.git("commit", "-qm", "Change")
        figures = {"sync": bench.postil("sync").seconds * 1000}
        for name, text in texts.items():
            figures |= commands(bench, f"why {name}:1", f"context {name}")
            edit = {"file_path": str(bench.repo.root / name), "content": text}
            write = {"tool_name": "Write", "tool_input": edit}
            figures[f"pre-edit hook, {name}"] = bench.event("PreToolUse", "s", **write).seconds * 1000
        prompt = "".join(f"Mend the retry queue {at:06}, key=a. " for at in range(290 * percent))
        return figures | {
            "prompt hook": milliseconds(lambda: bench.event("UserPromptSubmit", "s", prompt=prompt))
        }


CASES: dict[str, tuple[Callable[[Path, int], Figures], int, int]] = {
    "notes": (notes, 100, 10_000),
    "old-anchors": (old_anchors, 50, 500),
    "files": (files, 10_000, 100_000),
    "untracked": (untracked, 200, 20_000),
    "open-files": (open_files, 20, 200),
    "odd-input": (odd_input, 10, 100),
}


def rows(binary: Path, name: str) -> Iterator[list[str]]:
    measure, few, many = CASES[name]
    yield [name, f"{few:,}", f"{many:,}", "factor"]
    small, large = measure(binary, few), measure(binary, many)
    for work, value in small.items():
        yield [work, f"{value:.1f}", f"{large[work]:.1f}", f"{large[work] / value:.1f}" if value else ""]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    print("Times are in milliseconds.")
    for name in arguments.cases or CASES:
        print_table(list(rows(arguments.postil.resolve(), name)))


if __name__ == "__main__":
    main()
