"""Running a sampler on one document until its posterior mean is accurate enough."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from paperlib.core.arrays import Array

WARM_UP = 80  # sweeps that each chain discards first
SHORTEST, LONGEST = 200, 10_000  # sweeps of each chain in one round
MAX_SWEEPS = 100_000  # in all rounds
MOST_APART = 8  # sweeps between two draws that are kept
MAX_R_HAT = 1.025  # each chain is then worth some 20 independent draws
PATIENCE = 400_000  # sweeps × words, after which chains that still disagree are given up

# Continues the chains for some sweeps. Returns each one's estimate of E[w | x], and one of E[w wᵀ | x].
Chains = Callable[[int], tuple[Array, Array]]


class Estimate(NamedTuple):
    """One document's posterior moments, and what is known of their accuracy."""

    mean: Array
    second_moment: Array
    error: float = np.nan
    r_hat: float = np.nan
    ess: float = np.nan
    divergences: float = np.nan


class Sampler(Protocol):
    def start(self, likelihoods: Array, repeats: Array, rng: np.random.Generator) -> Chains:
        """Start chains far apart and warm them up. The words have these rows of the topic matrix."""


def thinned(sweeps: int, enough: int) -> tuple[int, int]:
    """Return how many draws to keep of about `sweeps`, and how many sweeps apart they are."""
    apart = min(-(-sweeps // enough), MOST_APART)
    return sweeps // apart, apart


def expected_error(standard_errors: Array, draws: float = np.inf) -> float:
    """Return the expected total variation of a mean whose entries have normal errors of these sizes.

    It allows for something so rare that none of the `draws` has met it.
    """
    return float(np.sqrt(2 / np.pi) * standard_errors.sum() / 2 + 1 / draws)


def sample_until(
    sampler: Sampler, likelihoods: Array, repeats: Array, tolerance: float, rng: np.random.Generator
) -> Estimate | None:
    """Run chains until they agree, and their error is within `tolerance`. None if they do not agree."""
    advance = sampler.start(likelihoods, repeats, rng)
    rounds = [(SHORTEST, *advance(SHORTEST))]
    while True:
        lengths, *moments = zip(*rounds, strict=True)
        done, (means, second) = sum(lengths), (np.average(each, axis=0, weights=lengths) for each in moments)
        between = means.var(axis=0, ddof=1)
        error = expected_error(np.sqrt(between / len(means)), draws=len(means) * done)
        # R-hat and the effective sample size compare that spread with the posterior's.
        ratio = between.sum() / max(second.trace() - (means**2).sum(axis=1).mean(), 1e-12)
        if (r_hat := np.sqrt(1 + ratio)) > MAX_R_HAT:
            # Chains that began far apart and are all this close cannot be far off, but they count as one.
            if (spread := error * len(means) ** 0.5) <= tolerance:
                return Estimate(means.mean(axis=0), second, spread, r_hat, len(means) / ratio)
            sweeps = 2 * lengths[-1]
            if sweeps > LONGEST or sweeps * repeats.sum() > PATIENCE:
                return None
            del rounds[:-1]  # which were still their warm-up
        elif error <= tolerance or done >= MAX_SWEEPS:
            return Estimate(means.mean(axis=0), second, error, r_hat, len(means) / max(ratio, 1e-12))
        else:
            sweeps = int(np.clip(done * max((error / tolerance) ** 2 - 1, 0.5), SHORTEST, LONGEST))
        rounds.append((sweeps, *advance(sweeps)))
