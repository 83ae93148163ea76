#!/usr/bin/env python3
"""Fit the weights of file search, and print them for `server/engine/src/search/weights.txt`.

Short queries are fitted on the replayed history of each CLONE, and reports on TASKS: a JSON array with
`repo`, `base_commit`, `problem_statement` and `patch`, as SWE-bench has them. REPOS holds a clone of
each task's repository, named OWNER+NAME. What each repository scores by weights that were fitted
without it goes to stderr.

The files that are read depend on the weights that the binary has, so fit again after a large change.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fitting import Case, Floats, evaluations, parser, shares
from replay import git

PENALTY = 0.002
STEPS = 400
# As in `ranking.rs`: how many files are read for a short query, and for a report.
READ_SHORT, READ_REPORT = 12, 30
FIRST_SIGNAL_OF_READING = "best_name"
# Replay scores source files alone, so for short queries these are chosen: a changelog has every word.
CHOSEN = {"is_document": -1.5, "is_other": -0.5, "settings_asked": 2}

Cases = dict[str, list[Case]]  # By repository.


def fit(cases: list[Case]) -> Floats:
    """Adam, on the mean negative log of the probability given to the changed files."""
    cases = [case for case in cases if case[1].any()]
    signals, changed = (np.concatenate(column) for column in zip(*cases, strict=True))
    sizes = [len(marks) for _, marks in cases]
    weights, mean, variance = (np.zeros(signals.shape[1]) for _ in range(3))
    for step in range(1, STEPS + 1):
        mass = np.exp(signals @ weights)
        error = shares(mass, sizes) - shares(mass * changed, sizes)
        gradient = error @ signals / len(cases) + PENALTY * weights
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.999 * variance + 0.001 * gradient**2
        weights = weights - 0.05 * (mean / (1 - 0.9**step)) / (np.sqrt(variance / (1 - 0.999**step)) + 1e-8)
    return weights


def fit_stages(cases: list[Case], unread: Floats, read: int) -> tuple[Floats, Floats]:
    """`unread` is 1 for each signal that is known without reading a file."""
    first = fit([(signals * unread, changed) for signals, changed in cases])
    second = fit([(signals[:read], changed[:read]) for signals, changed in cases])
    # The first has seen many more candidates, which steadies the second.
    return first, 0.75 * second + 0.25 * first


def rank(case: Case, first: Floats, second: Floats, read: int) -> float:
    signals, changed = case
    if not changed.any():
        return float("inf")
    best = np.argsort(-(signals @ first), kind="stable")[:read]
    marks = changed[best[np.argsort(-(signals[best] @ second), kind="stable")]]
    return float(marks.argmax() + 1) if marks.any() else float("inf")


def fit_and_score(by_repo: Cases, unread: Floats, read: int) -> tuple[Floats, Floats]:
    def cases_without(left_out: str) -> list[Case]:
        return [case for name, cases in by_repo.items() if name != left_out for case in cases]

    ranks = {}
    for name, cases in by_repo.items():
        first, second = fit_stages(cases_without(name), unread, read)
        ranks[name] = np.array([rank(case, first, second, read) for case in cases])
    for name, own in [*ranks.items(), ("all", np.concatenate(list(ranks.values())))]:
        scores = "".join(f"  @{k} {(own <= k).mean():.3f}" for k in (1, 5, 10))
        print(f"{name:28} n={len(own):<5}{scores}", file=sys.stderr)
    return fit_stages(cases_without(""), unread, read)


def case_of(candidates: list[tuple[bool, dict[str, float]]]) -> Case:
    signals = np.array([list(signals.values()) for _, signals in candidates])
    return signals, np.array([float(changed) for changed, _ in candidates])


def report_samples(
    postil: Path, tasks: Path, repos: Path
) -> Iterator[tuple[str, list[tuple[bool, dict[str, float]]]]]:
    by_repo = defaultdict(list)
    for task in json.loads(tasks.read_text()):
        by_repo[task["repo"]].append(task)
    for name, own in sorted(by_repo.items()):
        source = repos / name.replace("/", "+")
        with tempfile.TemporaryDirectory() as scratch:
            # Its only ref is its own branch, so nothing later than a task's commit is indexed.
            clone = Path(scratch, "clone.git")
            git(Path(scratch), "init", "-q", "--bare", str(clone))
            objects = git(source, "rev-parse", "--path-format=absolute", "--git-path", "objects")
            (clone / "objects/info/alternates").write_text(objects)
            own.sort(key=lambda task: int(git(clone, "show", "-s", "--format=%ct", task["base_commit"])))
            for task in own:
                git(clone, "update-ref", "HEAD", task["base_commit"])
                answer = subprocess.check_output(
                    [postil.resolve(), "search", "--samples", "--json", "-"],
                    input=task["problem_statement"].encode(),
                    cwd=clone,
                    env=os.environ | {"POSTIL_HOME": f"{scratch}/home"},
                    stderr=subprocess.DEVNULL,
                )
                fixed = re.findall(r"^--- a/(\S+)", task["patch"], re.MULTILINE)
                yield name, [(path in fixed, signals) for path, signals in json.loads(answer)]


def main() -> None:
    arguments = parser(__doc__, stretches=2)
    arguments.add_argument("--tasks", type=Path, required=True)
    arguments.add_argument("--repos", type=Path, required=True)
    args = arguments.parse_args()
    names: list[str] = []
    short: Cases = defaultdict(list)
    reports: Cases = defaultdict(list)
    for answer in evaluations(args, "search"):
        short[answer["repo"]] += [case_of(candidates) for candidates in answer["samples"] if candidates]
    for name, candidates in report_samples(args.postil, args.tasks, args.repos):
        names = list(candidates[0][1])
        reports[name].append(case_of(candidates))
    unread = (np.arange(len(names)) < names.index(FIRST_SIGNAL_OF_READING)).astype(float)
    columns = [*fit_and_score(short, unread, READ_SHORT), *fit_and_score(reports, unread, READ_REPORT)]
    for name, *weights in zip(names, *columns, strict=True):
        if name in CHOSEN:
            weights[:2] = [CHOSEN[name]] * 2
        print(name, *(f"{round(weight, 2) + 0:g}" for weight in weights))


if __name__ == "__main__":
    main()
