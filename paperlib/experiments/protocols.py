"""How labels are hidden from a classifier, and how it is scored."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from paperlib.core.arrays import Array, check_integer


def draw_labels(labels: ArrayLike, draw: int, per_class: int = 5) -> Array:
    """Return `labels` with all but `per_class` random ones of each class replaced by None.

    `draw` seeds the choice. The book reports draws 0 to 9 and tunes only on 100 and up.
    """
    truth, rng = np.asarray(labels, dtype=object), np.random.default_rng(check_integer("draw", draw, 0))
    shown = np.full(len(truth), None, dtype=object)
    for name in sorted(set(truth)):
        members = np.flatnonzero(truth == name)
        if len(members) < check_integer("per_class", per_class):
            raise ValueError(f"The class {name!r} has {len(members)} texts, fewer than {per_class}.")
        shown[rng.choice(members, per_class, replace=False)] = name
    return shown


def hidden_accuracy(truth: Array, shown: Array, predicted: Array) -> float:
    """Return the accuracy on the rows whose label was not shown. No prediction counts as a wrong one."""
    hidden = np.array([label is None for label in shown])
    return float(np.mean(predicted[hidden] == truth[hidden]))


def mean_interval(values: ArrayLike) -> tuple[float, float]:
    """Return the mean of independent `values` and the half-width of its 95% t interval (NaN for one)."""
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return float(sample.mean()), float("nan")
    return float(sample.mean()), float(
        stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / len(sample) ** 0.5
    )
