"""How large each class is, judged from a few labelled texts that need not be a fair sample."""

import numpy as np
from scipy.optimize import nnls

from paperlib.core.arrays import Array

# Shares that are right have a misfit near 1. Between these two values, the fitted shares take over.
PLAUSIBLE, REFUTED = 1.1, 1.6
STRETCH = 1.5


def estimate_shares(offsets: Array, given: Array) -> Array:
    """Return each class's share of the corpus.

    `offsets` are the labelled texts' vectors less the corpus's mean, and `given` their one-hot labels.
    Weighted by the true shares, the classes' mean offsets cancel. If the labels' own shares make them cancel
    to within the noise, those are kept. Otherwise the shares move towards the ones that cancel best.
    """
    counts = given.sum(axis=0, dtype=float)
    even, labelled = np.full(len(counts), 1 / len(counts)), _label_shares(counts)
    means = given.T @ offsets / counts[:, None]
    scatter = np.square(offsets).sum(dtype=float) - counts @ np.square(means).sum(axis=1)
    spare = len(given) - len(counts)
    if spare < 2 or scatter < 1e-4 * spare:  # nothing to measure the noise with
        return labelled
    noise, gram = scatter / spare / counts, means @ means.T

    def misfit(shares: Array) -> float:
        return shares @ gram @ shares / (shares**2 @ noise)

    guess = labelled if misfit(labelled) < (PLAUSIBLE + REFUTED) / 2 else min(even, labelled, key=misfit)
    trust = np.clip((misfit(guess) - PLAUSIBLE) / (REFUTED - PLAUSIBLE), 0, 1)
    # Noise in the means flattens the fitted shares, as it flattens the slope of a regression.
    stretch = 1 + STRETCH * noise.sum() / max(noise.sum(), np.trace(gram))
    shares = guess * (_cancelling_shares(gram, noise) / guess) ** (trust * stretch)
    return shares / shares.sum()


def _label_shares(counts: Array) -> Array:
    """Return the shares of `counts`, made even to the extent that chance explains their differences."""
    expected, observed = (len(counts) - 1) * counts.mean(), np.square(counts - counts.mean()).sum()
    by_chance = expected / max(expected, observed)
    return by_chance / len(counts) + (1 - by_chance) * counts / counts.sum()


def _cancelling_shares(gram: Array, noise: Array) -> Array:
    """Minimise πᵀGπ over shares π, with G the `gram` matrix of the means less most of its `noise`."""
    values, axes = np.linalg.eigh(gram - np.diag(noise))
    root = np.linalg.cholesky((axes * np.maximum(values, 0)) @ axes.T + 0.2 * np.diag(noise))
    fitted = nnls(root.T, np.linalg.solve(root, np.ones(len(noise))))[0]
    return 0.95 * fitted / fitted.sum() + 0.05 / len(noise)


def balance(chances: Array, shares: Array, estimate: Array, per_class: float) -> tuple[Array, Array]:
    """Return a factor for each class that makes `chances` (texts, classes) add up to new shares, and those.

    The new shares lie between what the texts suggest under the current `shares` and the labels' `estimate`:
    the nearer to the estimate, the more labels there are `per_class`.
    """

    def totals(factors: Array) -> Array:
        return factors * (1 / (chances @ factors) @ chances) / len(chances)

    freedom = 12 / (12 + per_class)
    target = totals(shares) ** freedom * estimate ** (1 - freedom)
    factors = target = target / target.sum()
    # A few Sinkhorn steps settle the undecided texts. Many would also drag clear ones into a wrong class.
    for _ in range(6):
        factors = factors * (target / totals(factors))
    return factors, target
