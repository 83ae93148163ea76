#!/usr/bin/env python3
"""Fit the model of `impact`, and print it as `server/engine/src/impact/weights.txt`.

The score is a linear mix of the signals plus one layer of 16 rectified units, under a softmax over the
candidates. Each change is asked in a way drawn at random: with or without its subject, and its diff.

    fit_impact.py --postil target/release/postil CLONE...
"""

from collections.abc import Iterator

import numpy as np
from fitting import Case, Floats, arguments, evaluations, shares

HIDDEN = 16
EPOCHS = 60
BATCH = 32
PENALTY = 0.01
# The share of the loss that asks for all the changed files, and not just any one.
EACH = 0.25
# The share of questions in which documents and other files compete with the source files.
WITH_ASIDE = 0.25


def questions(names: list[str], cases: list[Case], rng: np.random.Generator) -> Iterator[tuple[Case, float]]:
    """Each case once, with its share of `EACH`. A changelog that is in every commit must not be all there is to find."""
    intent, edit = (np.array([name.startswith(start) for name in names]) for start in ("Intent", "Edit"))
    aside = [names.index("IsDocument"), names.index("IsOther")]
    for at in rng.permutation(len(cases)):
        signals, changed = cases[at]
        signals = signals * ~((intent & (rng.random() < 0.5)) | (edit & (rng.random() < 0.7)))
        source = ~signals[:, aside].any(1)
        if rng.random() < WITH_ASIDE:
            yield (signals, changed), 1.0
        elif changed[source].any():
            yield (signals[source], changed[source]), EACH


def fit(names: list[str], cases: list[Case]) -> Floats:
    """Adam. The rows are the signals, the biases and the output; the first column is the linear mix."""
    rng = np.random.default_rng(0)
    sample = np.concatenate([signals for signals, _ in cases[::5]])
    centre, spread = sample.mean(0) * 0.7, np.maximum(sample.std(0), 0.15)
    weights = rng.normal(0, 0.07, (len(names) + 2, HIDDEN + 1))
    mean, variance, step = np.zeros_like(weights), np.zeros_like(weights), 0
    for epoch in range(EPOCHS):
        asked = list(questions(names, cases, rng))
        for batch in (asked[start : start + BATCH] for start in range(0, len(asked), BATCH)):
            sizes = [len(changed) for (_, changed), _ in batch]
            signals, changed = (np.concatenate([case[part] for case, _ in batch]) for part in (0, 1))
            inputs = np.column_stack([(signals - centre) / spread, np.ones(len(signals))])
            weights[-1, 0] = 1
            sums = inputs @ weights[:-1]
            is_on = (sums > 0) | (np.arange(HIDDEN + 1) == 0)
            mass = np.exp(np.clip((sums * is_on) @ weights[-1], -30, 30))
            each = np.repeat([share for _, share in batch], sizes)
            wanted = (1 - each) * shares(mass * changed, sizes) + each * shares(changed, sizes)
            error = (shares(mass, sizes) - wanted) / BATCH
            gradient = np.vstack([inputs.T @ (np.outer(error, weights[-1]) * is_on), error @ (sums * is_on)])
            gradient += PENALTY * weights
            mean, variance, step = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2, step + 1
            weights -= 0.01 * (1 - epoch / EPOCHS) * mean / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
    # For signals as they come, not centred and scaled.
    weights[:-2] /= spread[:, None]
    weights[-2] -= centre @ weights[:-2]
    return weights


def table(names: list[str], weights: Floats) -> str:
    rows = zip([*names, "Bias", "Output"], weights, strict=True)
    return "\n".join(" ".join([name, *(f"{round(weight, 3) + 0:g}" for weight in row)]) for name, row in rows)


def main() -> None:
    names: list[str] = []
    cases: list[Case] = []
    for answer in evaluations(arguments(__doc__, stretches=3), "impact"):
        names = answer["signals"]
        for sample in answer["samples"]:
            _, marks, _, signals = zip(*sample["candidates"], strict=True)
            cases += [(np.array(signals), np.array(marks, dtype=float))] * any(marks)
    print(table(names, fit(names, cases)))


if __name__ == "__main__":
    main()
