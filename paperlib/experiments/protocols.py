"""How labels are hidden from a classifier, and how it is scored."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from scipy.stats import binomtest

from paperlib.core.arrays import Array, check_integer
from paperlib.text.inputs import labelled_accuracy

#: The linear probe's values of scikit-learn's C, from the strongest penalty to the weakest.
C_GRID = 0.001 * 4.0 ** np.arange(8)


def draw_labels(labels: ArrayLike, draw: int, per_class: int = 5) -> Array:
    """Return `labels` with all but `per_class` random ones of each class replaced by None.

    `draw` seeds the choice. The book reports draws 0 to 9 and tunes only on 100 and up.
    """
    check_integer("per_class", per_class)
    return _draw(np.asarray(labels, dtype=object), draw, lambda size: per_class)


def draw_up_to(truth: Array, draw: int, per_class: int) -> Array:
    """Return `draw_labels`' labels, except that no class shows more than half of its texts."""
    check_integer("per_class", per_class)
    return _draw(truth, draw, lambda size: min(per_class, size // 2))


def draw_at_random(truth: Array, draw: int, n: int) -> Array:
    """Return `truth` with all but `n` random labels replaced by None. At most half are shown."""
    order = np.random.default_rng(check_integer("draw", draw, 0)).permutation(len(truth))
    rows = order[: min(check_integer("n", n), len(truth) // 2)]
    shown = np.full(len(truth), None, dtype=object)
    shown[rows] = truth[rows]
    return shown


def _draw(truth: Array, draw: int, how_many: Callable[[int], int]) -> Array:
    rng = np.random.default_rng(check_integer("draw", draw, 0))
    shown = np.full(len(truth), None, dtype=object)
    for name in sorted(set(truth)):
        members = np.flatnonzero(truth == name)
        if len(members) < (wanted := how_many(len(members))):
            raise ValueError(f"The class {name!r} has {len(members)} texts, fewer than {wanted}.")
        shown[rng.choice(members, wanted, replace=False)] = name
    return shown


def hidden_accuracy(truth: Array, shown: Array, predicted: Array) -> float:
    """Return the accuracy on the rows whose label was not shown. No prediction counts as a wrong one."""
    hidden = np.array([label is None for label in shown])
    return labelled_accuracy(predicted[hidden], truth[hidden])


def mean_interval(values: ArrayLike) -> tuple[float, float]:
    """Return the mean of independent `values` and the half-width of its 95% t interval (NaN for one)."""
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return float(sample.mean()), float("nan")
    half_width = stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / len(sample) ** 0.5
    return float(sample.mean()), float(half_width)


def paired_gain(wrong: Array, other_wrong: Array, rows: int) -> tuple[float, float, float]:
    """Compare two classifiers by the numbers of the test rows that each got wrong.

    Return the first one's gain in accuracy, its 95% half-width, and McNemar's exact p-value.
    """
    wins, losses = len(np.setdiff1d(other_wrong, wrong)), len(np.setdiff1d(wrong, other_wrong))
    gain = (wins - losses) / rows
    half_width = 1.96 * (((wins + losses) / rows - gain**2) / rows) ** 0.5
    return gain, half_width, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
