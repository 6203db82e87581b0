"""Running a sampler on one document until its posterior mean is accurate enough."""

from typing import NamedTuple, Protocol

import numpy as np

from paperlib.core.arrays import Array

SHORTEST, LONGEST = 200, 10_000  # sweeps of each chain in one round
MAX_SWEEPS = 100_000  # in all rounds


class Estimate(NamedTuple):
    """One document's posterior moments, and what is known of their accuracy."""

    mean: Array
    second_moment: Array
    error: float = np.nan
    r_hat: float = np.nan
    ess: float = np.nan
    divergences: float = np.nan


class Sampler(Protocol):
    def run(self, likelihoods: Array, sweeps: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return an estimate of E[w | x] from each of some new chains (chains, K), and one of E[w wᵀ | x].

        `likelihoods` has the topic matrix's row for each word of the document.
        """


def expected_error(standard_errors: Array) -> float:
    """Return the expected total variation of a mean whose entries have normal errors of these sizes."""
    return float(np.sqrt(2 / np.pi) * standard_errors.sum() / 2)


def warm_up(sweeps: int) -> int:
    """Return how many sweeps a chain discards before it makes `sweeps` that count."""
    return 60 + sweeps // 10


def sample_until(
    sampler: Sampler, likelihoods: Array, tolerance: float, rng: np.random.Generator
) -> Estimate:
    """Pool rounds of independent chains until the spread of their means is within `tolerance`."""
    means, second = sampler.run(likelihoods, SHORTEST, rng)
    done = SHORTEST
    while True:
        between = means.var(axis=0, ddof=1)
        error = expected_error(np.sqrt(between / len(means)))
        if error <= tolerance or done >= MAX_SWEEPS:
            break
        missing = done * max((error / tolerance) ** 2 - 1, 0.5)
        sweeps = int(np.clip(missing, SHORTEST, LONGEST))
        new_means, new_second = sampler.run(likelihoods, sweeps, rng)
        done += sweeps
        means += (new_means - means) * sweeps / done
        second += (new_second - second) * sweeps / done
    # R-hat and the effective sample size compare that spread with the posterior's.
    ratio = between.sum() / max(second.trace() - (means**2).sum(axis=1).mean(), 1e-12)
    ess = len(means) / max(ratio, 1e-12)
    return Estimate(means.mean(axis=0), second, error, np.sqrt(1 + ratio), ess)
