"""What the fitting scripts share: replayed stretches of history, and a softmax for each change."""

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


def parser(description: str | None, stretches: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postil", type=Path, required=True)
    parser.add_argument("--stretches", type=int, default=stretches, help="of up to 150 changes, per clone")
    parser.add_argument("--scored", action="store_true", help="also fit on what replay.py scores")
    parser.add_argument("clones", nargs="+", metavar="CLONE[=STRETCHES]")
    return parser


def evaluations(args: argparse.Namespace, command: str) -> Iterator[dict[str, Any]]:
    """`postil COMMAND --evaluate` over stretches that end before the changes which `replay.py` scores.

    With `--scored`, the latest stretch comes as well, and that overlaps those changes.
    """
    for path, _, count in (word.partition("=") for word in args.clones):
        repo = Path(path)
        with tempfile.TemporaryDirectory() as scratch:
            clone, (cut, _) = Path(scratch, "clone"), split(repo)
            git(repo, "clone", "-q", "--shared", "--no-checkout", ".", str(clone))
            for is_scored in [True] * args.scored + [False] * int(count or args.stretches):
                git(clone, "update-ref", "HEAD", "HEAD" if is_scored else cut)
                words = [str(args.postil.resolve()), command, "--evaluate", "--samples", "--json"]
                env = {**os.environ, "POSTIL_HOME": f"{scratch}/home"}
                done = subprocess.run(words, cwd=clone, env=env, stdout=subprocess.PIPE, check=False)
                if done.returncode != 0:
                    break
                answer = json.loads(done.stdout)
                print(f"{repo.name}: {answer['changes']} changes", file=sys.stderr)
                cut = cut if is_scored else answer["cut"]
                yield answer | {"repo": repo.name}


def shares(mass: Floats, sizes: list[int]) -> Floats:
    """Each candidate's share within its own case, for cases of these sizes laid end to end."""
    return np.asarray(mass / np.repeat(np.add.reduceat(mass, np.cumsum([0, *sizes[:-1]])), sizes))
