#!/usr/bin/env python3
"""Fit the weights of file search, and print them for `server/engine/src/search/ranking.rs`.

Each clone is replayed by `postil search --evaluate` over stretches of history that end before the
changes which `replay.py` scores, so that those stay unseen. The model is a softmax over a linear mix
of the signals, trained to put its mass on any file that the commit changed.

    fit_search.py --postil target/release/postil CLONE...
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from replay import git, split

Floats = NDArray[np.float64]
# One change: each candidate's signals, and whether the commit touched it.
Case = tuple[Floats, Floats]

PENALTY = 0.002
STEPS = 400


def samples(postil: Path, repo: Path, stretches: int) -> tuple[list[str], list[Case]]:
    names: list[str] = []
    cases: list[Case] = []
    with tempfile.TemporaryDirectory() as scratch:
        clone, (cut, _) = Path(scratch, "clone"), split(repo)
        git(repo, "clone", "-q", "--shared", "--no-checkout", ".", str(clone))
        for _ in range(stretches):
            git(clone, "update-ref", "HEAD", cut)
            command = [str(postil), "search", "--evaluate", "--samples", "--json"]
            env = {**os.environ, "POSTIL_HOME": f"{scratch}/home"}
            done = subprocess.run(command, cwd=clone, env=env, stdout=subprocess.PIPE, check=False)
            if done.returncode != 0:
                break
            answer = json.loads(done.stdout)
            cut = answer["cut"]
            for candidates in answer["samples"]:
                if any(changed for changed, _ in candidates):
                    names = list(candidates[0][1])
                    signals = np.array([list(signals.values()) for _, signals in candidates])
                    cases.append((signals, np.array([float(changed) for changed, _ in candidates])))
    print(f"{repo.name}: {len(cases)} changes", file=sys.stderr)
    return names, cases


def fit(cases: list[Case]) -> Floats:
    """Adam, on the mean negative log of the probability given to the changed files."""
    signals, changed = (np.concatenate(column) for column in zip(*cases, strict=True))
    sizes = [len(marks) for _, marks in cases]
    starts = np.cumsum([0, *sizes[:-1]])
    weights, mean, variance = (np.zeros(signals.shape[1]) for _ in range(3))

    def shares(mass: Floats) -> Floats:
        return mass / np.repeat(np.add.reduceat(mass, starts), sizes)

    for step in range(1, STEPS + 1):
        mass = np.exp(signals @ weights)
        gradient = (shares(mass) - shares(mass * changed)) @ signals / len(cases) + PENALTY * weights
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.999 * variance + 0.001 * gradient**2
        weights = weights - 0.05 * (mean / (1 - 0.9**step)) / (np.sqrt(variance / (1 - 0.999**step)) + 1e-8)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--stretches", type=int, default=2, help="of up to 150 changes, for each clone")
    parser.add_argument("clones", nargs="+", type=Path)
    args = parser.parse_args()

    found = [samples(args.postil.resolve(), repo.resolve(), args.stretches) for repo in args.clones]
    names = max(names for names, _ in found)
    for name, weight in zip(names, fit([case for _, cases in found for case in cases]), strict=True):
        print(f"    {name} = {weight:.2f},")


if __name__ == "__main__":
    main()
