"""Running a sampler on one document until its posterior mean is accurate enough."""

from typing import NamedTuple, Protocol

import numpy as np

from paperlib.core.arrays import Array

CHAINS = 8
MIN_SWEEPS, MAX_SWEEPS = 200, 100_000  # of each chain, after a quarter as many to warm up


class Estimate(NamedTuple):
    """One document's posterior moments, and what is known of their accuracy."""

    mean: Array
    second_moment: Array
    error: float = np.nan
    r_hat: float = np.nan
    ess: float = np.nan
    divergences: float = np.nan


class Sampler(Protocol):
    def chain(self, likelihoods: Array, sweeps: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return an estimate of E[w | x] from each sweep (sweeps, K), and one of E[w wᵀ | x] from all.

        `likelihoods` has the topic matrix's row for each word of the document.
        """


def expected_error(standard_errors: Array) -> float:
    """Return the expected total variation of a mean whose entries have normal errors of these sizes."""
    return float(np.sqrt(2 / np.pi) * standard_errors.sum() / 2)


def sample_until(
    sampler: Sampler, likelihoods: Array, tolerance: float, rng: np.random.Generator
) -> Estimate:
    """Run independent chains, then longer ones, until the spread of their means is within `tolerance`."""
    sweeps = MIN_SWEEPS
    while True:
        chains = (sampler.chain(likelihoods, sweeps, rng) for _ in range(CHAINS))
        means, seconds = map(
            np.array, zip(*((draws.mean(axis=0), second) for draws, second in chains), strict=True)
        )
        between = means.var(axis=0, ddof=1)
        error = expected_error(np.sqrt(between / CHAINS))
        if error <= tolerance or sweeps == MAX_SWEEPS:
            break
        sweeps = min(MAX_SWEEPS, int(sweeps * np.clip(1.4 * (error / tolerance) ** 2, 2, 64)))
    # R-hat and the effective sample size compare that spread with the posterior's, summed over topics.
    ratio = between.sum() / max(np.mean(seconds.trace(axis1=1, axis2=2) - (means**2).sum(axis=1)), 1e-12)
    return Estimate(
        means.mean(axis=0), seconds.mean(axis=0), error, np.sqrt(1 + ratio), CHAINS / max(ratio, 1e-12)
    )
