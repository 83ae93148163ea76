#!/usr/bin/env python3
"""Fit the model of `impact`, and print it as `server/engine/src/answers/impact/weights.txt`.

The score is a linear mix of the signals plus one layer of 16 rectified units, under a softmax over the
candidates. It is fitted in three rounds, and none can harm an earlier one, where its signals are all zero:
source files with and without an intent; then what a diff adds; then documents and other files.

The present weights choose the candidates, so build from them, and do not print straight onto their file.

    fit_impact.py --postil target/release/postil CLONE... > new-weights.txt
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from fitting import Floats, evaluations, parser, shares
from numpy.typing import NDArray

PRESENT = Path(__file__).parents[2] / "server/engine/src/answers/impact/weights.txt"
# As `MAX_SAMPLED` in `evaluate.rs`.
SAMPLED = 50
HIDDEN = 16
EPOCHS = 8
BATCH = 64
PENALTY = 0.01
DROPOUT = 0.2
# The loss asks for a changed file among this many draws from the softmax.
DRAWS = 5
# The share of the loss that asks for all the changed files, and not just any one.
EACH = 0.25
ASIDE = ("IsDocument", "IsOther", "Aside")


class Question(NamedTuple):
    signals: NDArray[np.float32]
    changed: Floats
    weight: float


def named(names: list[str], starts: tuple[str, ...]) -> NDArray[np.bool_]:
    return np.array([name.startswith(starts) for name in names])


def scores(weights: Floats, signals: NDArray[np.float32]) -> Floats:
    sums = signals @ weights[:-2] + weights[-2]
    return np.asarray(sums[:, 0] + np.maximum(sums[:, 1:], 0) @ weights[-1, 1:])


def samples(answer: dict[str, Any]) -> Iterable[Question]:
    """The samples of one change are much alike, so each of them counts for less."""
    counts = Counter(sample["commit"] for sample in answer["samples"])
    for sample in answer["samples"]:
        _, marks, _, signals = zip(*sample["candidates"], strict=True)
        weight = counts[sample["commit"]] ** -0.5
        yield Question(np.array(signals, dtype=np.float32), np.array(marks, dtype=float), weight)


def questions(names: list[str], known: list[Question], withheld: tuple[str, ...]) -> list[Question]:
    """Each sample without these signals, and without documents and other files if theirs are among them.

    A sample also holds the changed files that ranked far down, but not their unchanged neighbours. Left
    in, they would teach that a file with nothing to say for it is sure to change.
    """
    present = np.array([line.split()[1:] for line in PRESENT.read_text().splitlines()], dtype=float)
    hidden = named(names, withheld)
    barred = hidden & named(names, ASIDE)
    asked = []
    for signals, changed, weight in known:
        signals = signals * ~(hidden & ~barred)
        best = np.argsort(-scores(present, signals), kind="stable")[:SAMPLED]
        best = best[~signals[best][:, barred].any(1)]
        if changed[best].any():
            asked.append(Question(signals[best], changed[best], weight))
    return asked


def errors(scored: Floats, batch: list[Question], each: float) -> Floats:
    """How the loss grows with each candidate's score."""
    sizes = [len(question.changed) for question in batch]
    changed = np.concatenate([question.changed for question in batch])
    given = shares(np.exp(np.clip(scored, -30, 30)), sizes)
    right = np.add.reduceat(given * changed, np.cumsum([0, *sizes[:-1]])).clip(1e-4, 1 - 1e-4)
    # A question that the draws are sure to answer has nothing more to teach.
    need = 1.7 * DRAWS * right * (1 - right) ** (DRAWS - 1) / (1 - (1 - right) ** DRAWS)
    for_any = np.repeat(need, sizes) * (given - shares(given * changed, sizes))
    for_each = given - shares(changed, sizes)
    counts = np.array([question.weight for question in batch])
    return np.asarray(((1 - each) * for_any + each * for_each) * np.repeat(counts / counts.sum(), sizes))


def train(weights: Floats, free: NDArray[np.bool_], asked: list[Question], each: float) -> None:
    """Adam with dropout, on the free rows. The first column is the linear mix."""
    rng = np.random.default_rng(0)
    some = np.concatenate([question.signals for question in asked[::7]])
    # Only the round that fits the biases can make up for centring.
    centre, spread = some.mean(0) * 0.7 * free[-2], np.where(free[:-2], np.maximum(some.std(0), 0.15), 1)
    if free[-2]:
        weights[free, 1:] = rng.normal(0, 0.07, (free.sum(), HIDDEN))
    mean, variance = np.zeros_like(weights), np.zeros_like(weights)
    order = np.concatenate([rng.permutation(len(asked)) for _ in range(EPOCHS)])
    for step, start in enumerate(range(0, len(order), BATCH), 1):
        batch = [asked[at] for at in order[start : start + BATCH]]
        signals = np.concatenate([question.signals for question in batch])
        inputs = np.column_stack([(signals - centre) / spread, np.ones(len(signals))])
        kept = (rng.random((len(batch), HIDDEN + 1)) >= DROPOUT) / (1 - DROPOUT)
        sums = inputs @ weights[:-1]
        gates = (sums > 0) * np.repeat(kept, [len(question.changed) for question in batch], axis=0)
        gates[:, 0] = 1
        error = errors((sums * gates) @ weights[-1], batch, each)
        gradient = np.vstack([inputs.T @ (np.outer(error, weights[-1]) * gates), error @ (sums * gates)])
        gradient = (gradient + PENALTY * weights) * free[:, None]
        gradient[-1, 0] = 0
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
        weights -= 0.01 * (1 - start / len(order)) * mean / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
    # For signals as they come, not centred and scaled.
    weights[:-2] /= spread[:, None]
    weights[-2] -= centre @ weights[:-2]


def fit(names: list[str], known: list[Question]) -> Floats:
    """The rows are the signals, the biases and the output."""
    rows = [*names, "Bias", "Output"]
    weights = np.zeros((len(rows), HIDDEN + 1))
    weights[-1, 0] = 1

    def without(*withheld: str) -> list[Question]:
        return questions(names, known, withheld) + questions(names, known, (*withheld, "Intent"))

    train(weights, ~named(rows, (*ASIDE, "Edit")), without(*ASIDE, "Edit"), EACH)
    train(weights, named(rows, ("Edit",)), without(*ASIDE), EACH)
    # A changelog that is in every commit must not be all there is to find.
    train(weights, named(rows, ASIDE), without("Edit"), 1.0)
    return weights


def table(names: list[str], weights: Floats) -> str:
    rows = zip([*names, "Bias", "Output"], weights, strict=True)
    return "\n".join(" ".join([name, *(f"{round(weight, 3) + 0:g}" for weight in row)]) for name, row in rows)


def main() -> None:
    names: list[str] = []
    known: list[Question] = []
    for answer in evaluations(parser(__doc__, stretches=3).parse_args(), "impact"):
        names = answer["signals"]
        known += samples(answer)
    print(table(names, fit(names, known)))


if __name__ == "__main__":
    main()
