"""What the fitting scripts share: replayed stretches of history, and a softmax over a linear mix of signals."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from replay import git, split

Floats = NDArray[np.float64]
# One change: each candidate's signals, and whether the commit touched it.
Case = tuple[Floats, Floats]

STEPS = 400


def arguments(description: str | None, stretches: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--stretches", type=int, default=stretches, help="of up to 150 changes, per clone")
    parser.add_argument("clones", nargs="+", type=Path)
    return parser.parse_args()


def evaluations(args: argparse.Namespace, command: str) -> Iterator[dict[str, Any]]:
    """`postil COMMAND --evaluate` over stretches that end before the changes which `replay.py` scores."""
    for repo in args.clones:
        with tempfile.TemporaryDirectory() as scratch:
            clone, (cut, _) = Path(scratch, "clone"), split(repo)
            git(repo, "clone", "-q", "--shared", "--no-checkout", ".", str(clone))
            for _ in range(args.stretches):
                git(clone, "update-ref", "HEAD", cut)
                words = [str(args.postil.resolve()), command, "--evaluate", "--samples", "--json"]
                env = {**os.environ, "POSTIL_HOME": f"{scratch}/home"}
                done = subprocess.run(words, cwd=clone, env=env, stdout=subprocess.PIPE, check=False)
                if done.returncode != 0:
                    break
                answer = json.loads(done.stdout)
                print(f"{repo.name}: {answer['changes']} changes", file=sys.stderr)
                cut = answer["cut"]
                yield answer


def fit(
    cases: list[Case],
    penalty: float,
    each: float = 0.0,
    bounds: tuple[Floats, Floats] | None = None,
) -> Floats:
    """Adam, on the negative log of the probability given to the changed files.

    That is their sum, which rewards finding any one; `each` is the share of the loss that asks for all.
    """
    signals, changed = (np.concatenate(column) for column in zip(*cases, strict=True))
    sizes = [len(marks) for _, marks in cases]
    starts = np.cumsum([0, *sizes[:-1]])
    weights, mean, variance = (np.zeros(signals.shape[1]) for _ in range(3))

    def shares(mass: Floats) -> Floats:
        return mass / np.repeat(np.add.reduceat(mass, starts), sizes)

    evenly = shares(changed)
    for step in range(1, STEPS + 1):
        mass = np.exp(signals @ weights)
        wanted = (1 - each) * shares(mass * changed) + each * evenly
        gradient = (shares(mass) - wanted) @ signals / len(cases) + penalty * weights
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.999 * variance + 0.001 * gradient**2
        weights = weights - 0.05 * (mean / (1 - 0.9**step)) / (np.sqrt(variance / (1 - 0.999**step)) + 1e-8)
        if bounds:
            weights = np.clip(weights, *bounds)
    return weights
