"""Comparing the two arms, task by task."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import comb

from common import print_table
from task_agent import WITH, WITHOUT, Run
from task_mining import Task

Pair = tuple[Run, Run]  # With Postil, and without.
OUTCOMES = {
    "both pass": (True, True),
    "only with": (True, False),
    "only without": (False, True),
    "neither": (False, False),
}
UNKNOWN = "unknown"


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided: how often a fair coin would split them at least this unevenly."""
    tail = sum(comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))


def title(task: Task) -> str:
    """A subject may hold a terminal's escapes, or bytes that are not text."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(task.fix))[:56]


def cells(run: Run | None) -> list[str]:
    if run is None:
        return ["not run", "-", "-"]
    outcome = "fault" if run.fault else "pass" if run.passed else "fail"
    return [
        outcome + (" (timeout)" if run.timed_out else ""),
        UNKNOWN if run.turns is None else str(run.turns),
        UNKNOWN if run.cost is None else f"${run.cost:.3f}",
    ]


def means(values: Sequence[tuple[float | None, float | None]], form: str) -> str:
    """Over the tasks for which both arms are known, so that the two means are of the same work."""
    known = [(a, b) for a, b in values if a is not None and b is not None]
    if not known:
        return UNKNOWN if values else "-"
    first, second = (form.format(sum(arm) / len(known)) for arm in zip(*known, strict=True))
    p = sign_test(sum(a < b for a, b in known), sum(a > b for a, b in known))
    part = f", {len(known)} known" if len(known) < len(values) else ""
    return f"{first} / {second} (p {p:.3f}{part})"


def totals(pairs: list[Pair]) -> dict[str, str]:
    counts = Counter((a.passed, b.passed) for a, b in pairs)
    return {
        "tasks": str(len(pairs)),
        **{name: str(counts[outcome]) for name, outcome in OUTCOMES.items()},
        "sign test": f"p {sign_test(counts[True, False], counts[False, True]):.3f}",
        "mean turns, with / without": means([(a.turns, b.turns) for a, b in pairs], "{:.1f}"),
        "mean cost, with / without": means([(a.cost, b.cost) for a, b in pairs], "${:.3f}"),
    }


def report(tasks: list[Task], runs: Mapping[tuple[str, str], Run]) -> bool:
    """Whether every task has a pair of runs that count."""
    rows = [["task", WITH, "turns", "cost", WITHOUT, "turns", "cost", "Postil spoke"]]
    pairs, faults = [], []
    for task in tasks:
        a, b = (runs.get((task.fix.sha, arm)) for arm in (WITH, WITHOUT))
        spoke = "-" if a is None else f"hooks {a.hooks}, calls {a.calls}" if a.spoke else "no"
        rows.append([title(task), *cells(a), *cells(b), spoke])
        faults += [f"Not counted: {r.fix[:8]}, {r.arm} Postil: {r.fault}." for r in (a, b) if r and r.fault]
        if a and b and not a.fault and not b.fault:
            pairs.append((a, b))
    print_table(rows)
    print()
    every, spoken = totals(pairs), totals([pair for pair in pairs if pair[0].spoke])
    print_table([["", "all", "where Postil spoke"], *([name, every[name], spoken[name]] for name in every)])
    if faults:
        print("", *faults, sep="\n")
    return len(pairs) == len(tasks)
