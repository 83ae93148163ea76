#!/usr/bin/env python3
"""Fit the weights of file search, and print them for `server/engine/src/search/ranking.rs`.

    fit_search.py --postil target/release/postil CLONE...
"""

import numpy as np
from fitting import Case, arguments, evaluations, fit

PENALTY = 0.002


def main() -> None:
    names: list[str] = []
    cases: list[Case] = []
    for answer in evaluations(arguments(__doc__, stretches=2), "search"):
        for candidates in answer["samples"]:
            if any(changed for changed, _ in candidates):
                names = list(candidates[0][1])
                signals = np.array([list(signals.values()) for _, signals in candidates])
                cases.append((signals, np.array([float(changed) for changed, _ in candidates])))
    for name, weight in zip(names, fit(cases, PENALTY), strict=True):
        print(f"    {name} = {weight:.2f},")


if __name__ == "__main__":
    main()
