#!/usr/bin/env python3
"""Fit the weights of file search, and print them for `server/engine/src/search/ranking.rs`.

fit_search.py --postil target/release/postil CLONE...
"""

import numpy as np
from fitting import Case, Floats, arguments, evaluations, shares

PENALTY = 0.002
STEPS = 400


def fit(cases: list[Case]) -> Floats:
    """Adam, on the mean negative log of the probability given to the changed files."""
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


def main() -> None:
    names: list[str] = []
    cases: list[Case] = []
    for answer in evaluations(arguments(__doc__, stretches=2), "search"):
        for candidates in answer["samples"]:
            if any(changed for changed, _ in candidates):
                names = list(candidates[0][1])
                signals = np.array([list(signals.values()) for _, signals in candidates])
                cases.append((signals, np.array([float(changed) for changed, _ in candidates])))
    for name, weight in zip(names, fit(cases), strict=True):
        print(f"    {name} = {weight:.2f},")


if __name__ == "__main__":
    main()
