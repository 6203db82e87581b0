"""Scoring a representation by a linear classifier (One Objective for All Models, section 6.1)."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import binomtest
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler, normalize

from paperlib.core.arrays import Array, check_choice

SCALINGS = ("none", "rows", "columns")
VARIANCE = 100  # summed over the features, so that one grid of penalties suits any units
#: scikit-learn's C, from the strongest penalty to the weakest.
C_GRID = 0.001 * 4.0 ** np.arange(8)


class Probed(NamedTuple):
    """The classes predicted for the new rows, and what cross-validation chose."""

    predicted: Array
    scaling: str
    c: float


def probe(known: Any, labels: Array, new: Any, scalings: Sequence[str] = SCALINGS) -> Probed:
    """Classify the rows of `new` by L2 logistic regression, tuned by 3-fold cross-validation on `known`."""
    names, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if sizes.min() < 3:
        raise ValueError(f"Three folds need 3 labels a class; {names[sizes.argmin()]} has {sizes.min()}.")
    if sparse.issparse(known):  # a column that no labelled row uses would get no weight
        used = known.getnnz(axis=0) > 0
        known, new = known[:, used], new[:, used]
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)  # a fit that stops early is scored as it is
        tried = {name: _tuned(rescaled(known, known[:1], name)[0], classes) for name in scalings}
        scaling = max(tried, key=lambda name: tried[name][0])
        (known, new), c = rescaled(known, new, scaling), tried[scaling][1]
        return Probed(names[LogisticRegression(C=c).fit(known, classes).predict(new)], scaling, c)


def rescaled(known: Any, new: Any, scaling: str) -> tuple[Any, Any]:
    """Give "rows" unit length, "columns" unit variance, or do "none"; then set the total variance."""
    if check_choice("scaling", scaling, SCALINGS) == "rows":
        known, new = normalize(known), normalize(new)
    scaler = StandardScaler(with_mean=not sparse.issparse(known)).fit(known)
    if scaling != "columns":
        scaler.scale_[:] = 1
    scaler.scale_ *= np.sqrt((scaler.var_ / scaler.scale_**2).sum() / VARIANCE) or 1
    return scaler.transform(known).astype(np.float32), scaler.transform(new).astype(np.float32)


def _tuned(features: Any, classes: Array) -> tuple[int, float]:
    """Return the most held-out rows that a C gets right, and that C. A clearly worse one ends the search."""
    folds = [
        (
            LogisticRegression(tol=1e-3, warm_start=True),
            features[fit],
            classes[fit],
            features[held],
            classes[held],
        )
        for fit, held in StratifiedKFold(3, shuffle=True, random_state=0).split(classes, classes)
    ]
    right: list[int] = []
    for c in C_GRID:
        right.append(0)
        for model, rows, answers, held_rows, held_answers in folds:
            model.C = c
            right[-1] += (model.fit(rows, answers).predict(held_rows) == held_answers).sum()
        if right[-1] < max(right) - len(classes) ** 0.5 / 3:  # about a standard error
            break
    return max(right), float(C_GRID[np.argmax(right)])


def binomial_half_width(accuracy: float, rows: int) -> float:
    """Return the half-width of the normal 95% interval for an accuracy over `rows` test rows."""
    return 1.96 * (accuracy * (1 - accuracy) / rows) ** 0.5


def paired_gain(wrong: Array, other_wrong: Array, rows: int) -> tuple[float, float, float]:
    """Compare two classifiers by the numbers of the test rows that each got wrong.

    Return the first one's gain in accuracy, its 95% half-width, and McNemar's exact p-value.
    """
    wins, losses = len(np.setdiff1d(other_wrong, wrong)), len(np.setdiff1d(wrong, other_wrong))
    gain = (wins - losses) / rows
    half_width = 1.96 * (((wins + losses) / rows - gain**2) / rows) ** 0.5
    return gain, half_width, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
