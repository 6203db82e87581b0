"""The experiments on classifying from a few labels. Each returns named measurements for one draw."""

from collections.abc import Iterable

import numpy as np

from paperlib.core.arrays import Array
from paperlib.experiments.measures import assess, assess_confidence
from paperlib.experiments.trials import Trial


def compare_methods(trial: Trial, truth: Array, shown: Array, methods: Iterable[str]) -> dict[str, float]:
    """Return "MEASURE/METHOD" for the accuracy, the calibration and each measure of `assess_confidence`."""
    results: dict[str, float] = {}
    for method in methods:
        probabilities = trial.chances(method, shown)
        accuracy, calibration = assess(probabilities, truth, shown)
        measures = {"accuracy": accuracy, "calibration": calibration}
        measures |= assess_confidence(probabilities, truth, shown)
        results |= {f"{name}/{method}": value for name, value in measures.items()}
    return results


def label_in_rounds(trial: Trial, truth: Array, draw: int, n: int, rounds: int = 3) -> Array:
    """Return the labels after `n` rows, or half of all, were suggested and labelled in equal `rounds`."""
    shown = np.full(len(truth), None, dtype=object)
    for _ in range(rounds):
        rows = trial.suggest(shown, max(min(n, len(truth) // 2) // rounds, 1), draw)
        shown[rows] = truth[rows]
    return shown


def skewed_rows(truth: Array, seed: int, ratio: float = 20, fewest: int = 20) -> Array:
    """Return the rows left when the classes, in a random order, are thinned by factors from 1 to `ratio`.

    No class is thinned to under `fewest` texts.
    """
    rng, names, kept = np.random.default_rng(seed), sorted(set(truth)), []
    for name, factor in zip(names, rng.permutation(np.geomspace(1, ratio, len(names))), strict=True):
        members = rng.permutation(np.flatnonzero(truth == name))
        kept.append(members[: max(fewest, round(len(members) / factor))])
    return np.sort(np.concatenate(kept))
