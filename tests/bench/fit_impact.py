#!/usr/bin/env python3
"""Fit the weights of `impact`, and print them for `server/engine/src/impact/weights.rs`.

Each of the four columns is fitted with only the signals that such a question has. Source files come first;
then, with their weights fixed, the signals that place documents and other files among them.

    fit_impact.py --postil target/release/postil CLONE...
"""

import numpy as np
from fitting import Case, Floats, arguments, evaluations, fit

PENALTY = 0.001
ASIDE = {"IsDocument", "IsOther", "AsideTogether", "AsideActive"}
# Any other signal is evidence for a file. Left free, one that overlaps another can be fitted to count against.
EITHER_WAY = {"IsTest", "BothTests", "FolderCrowd", "Size", "TestUses", "UsedByTest", *ASIDE}
# For each column, the starts of the names of the signals that it lacks.
LACKING = [("Intent", "Edit"), ("Edit",), ("Intent",), ()]


def column(names: list[str], cases: list[Case], lacking: tuple[str, ...]) -> Floats:
    aside = np.array([name in ASIDE for name in names])
    highest = np.array([0.0 if name.startswith(lacking) else np.inf for name in names])
    lowest = np.array([-np.inf if name in EITHER_WAY else 0.0 for name in names])
    of_source = [(signals[kept], marks[kept]) for signals, marks in cases for kept in [~signals[:, aside].any(1)]]
    weights = fit([case for case in of_source if case[1].any()], PENALTY, 0.3, (lowest, highest))
    bounds = np.where(aside, lowest, weights), np.where(aside, highest, weights)
    return fit(cases, PENALTY, 1.0, bounds)


def main() -> None:
    names: list[str] = []
    cases: list[Case] = []
    for answer in evaluations(arguments(__doc__, stretches=3), "impact"):
        names = answer["signals"]
        for candidates in answer["samples"]:
            marks, signals = zip(*candidates, strict=True)
            cases += [(np.array(signals), np.array(marks, dtype=float))] * any(marks)
    for name, *weights in zip(names, *(column(names, cases, lacking) for lacking in LACKING), strict=True):
        print(f"    {name}: [{', '.join(f'{weight:.2f}' for weight in weights)}],")


if __name__ == "__main__":
    main()
