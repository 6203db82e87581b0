"""The posterior of a document's topic proportions, given the topics and the prior (Definition 2)."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from paperlib.core.arrays import (
    Array,
    Counts,
    Seed,
    check_choice,
    check_counts,
    check_integer,
    check_positive,
)
from paperlib.core.messages import listed
from paperlib.core.progress import progress
from paperlib.posterior.annealing import anneal
from paperlib.posterior.chains import Estimate, Sampler, sample_until
from paperlib.posterior.exact import point_posteriors, refuse_impossible
from paperlib.posterior.gibbs import Gibbs
from paperlib.posterior.metropolis import Metropolis
from paperlib.posterior.with_pymc import advi, compiled_nuts
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Prior, Pure, TopicModel

METHODS = ("auto", "nuts", "vi")
VI_BATCH = 200  # documents in one PyMC model
SMALLEST_CONCENTRATION = 1e-10  # log w is about -1 / concentration, and must keep some digits after the point


class ConvergenceWarning(UserWarning):
    """The chains of some documents are not to be trusted."""


@dataclass(frozen=True)
class Posterior:
    """What `infer` returns.

    :param mean: E[w | x], of shape (documents, K).
    :param second_moment: E[w wᵀ | x], of shape (documents, K, K).
    :param diagnostics: a row for each document. `error` is the expected total variation between `mean` and
        its exact value; `r_hat`, `ess` and `divergences` are the chains'. NaN means "does not apply".
    """

    mean: Array
    second_moment: Array
    diagnostics: pd.DataFrame


def infer(
    counts: Any,
    topics: ArrayLike,
    prior: Prior,
    *,
    method: str = "auto",
    tolerance: float = 0.005,
    draws: int = 1000,
    random_state: Seed = None,
) -> Posterior:
    """Return the posterior moments of each document in `counts` (documents, V), given `topics` (V, K).

    :param method: "auto" uses compiled samplers for LDA, PAM and CTM, on all cores, and NUTS for any other
        prior. "nuts" is PyMC's model under nutpie's sampler, and "vi" is PyMC's mean-field ADVI, which is
        biased. Both need the `book` extra. Pure and Discrete have a closed form, which every method uses.
    :param tolerance: the compiled samplers run until their chains agree, and each document's `error` is at
        most this. Where the chains do not mix, sequential Monte Carlo takes over, and `r_hat` is NaN.
    :param draws: the length of each of NUTS's four chains.

    It warns, naming the documents, when chains disagree or diverge.
    """
    estimates = list(_estimates(counts, topics, prior, method, tolerance, draws, random_state))
    size, columns = prior.n_topics, list(Estimate._fields[2:])
    return Posterior(
        np.reshape([estimate.mean for estimate in estimates], (-1, size)),
        np.reshape([estimate.second_moment for estimate in estimates], (-1, size, size)),
        pd.DataFrame([estimate[2:] for estimate in estimates], columns=columns, dtype=float),
    )


def posterior_mean(
    counts: Any,
    topics: ArrayLike,
    prior: Prior,
    *,
    method: str = "auto",
    tolerance: float = 0.005,
    draws: int = 1000,
    random_state: Seed = None,
) -> Array:
    """Return `infer(...).mean`, of shape (documents, K), without storing the second moments."""
    estimates = _estimates(counts, topics, prior, method, tolerance, draws, random_state, second=False)
    return np.reshape([estimate.mean for estimate in estimates], (-1, prior.n_topics))


def _estimates(
    counts: Any,
    topics: ArrayLike,
    prior: Prior,
    method: str,
    tolerance: float,
    draws: int,
    seed: Seed,
    second: bool = True,
) -> Iterator[Estimate]:
    check_choice("method", method, METHODS)
    check_positive("tolerance", tolerance)
    check_integer("draws", draws, minimum=10)
    matrix = TopicModel(topics, prior).topics
    counts, rng = check_counts(counts, len(matrix)), np.random.default_rng(seed)
    refuse_impossible(counts @ ~matrix.any(axis=1) > 0, counts, matrix)
    if isinstance(prior, Discrete) and prior._is_built_in():
        yield from _closed_form(counts, matrix, prior, second)
        return

    scaled = matrix / matrix.max(axis=1, keepdims=True).clip(1e-300)  # a word's scale cancels out
    ends = zip(counts.indptr[:-1], counts.indptr[1:], strict=True)
    entries = [slice(start, stop) for start, stop in ends]

    def document(row: int) -> tuple[Array, Array]:
        return scaled[counts.indices[entries[row]]], counts.data[entries[row]]

    rows, cores, sampler = range(len(entries)), numba.config.NUMBA_NUM_THREADS, _compiled_sampler(prior)
    if method == "vi":
        for start in progress(rows[::VI_BATCH], "ADVI"):
            yield from advi(prior, [document(row) for row in rows[start : start + VI_BATCH]], rng)
        return

    seed, doubtful = int(rng.integers(2**63)), []
    nuts = None if (method == "auto" and sampler) or not rows else compiled_nuts(prior)

    def estimate(row: int) -> Estimate:
        (likelihoods, repeats), own = document(row), np.random.default_rng([seed, row])
        if nuts:
            result = nuts.estimate(likelihoods, repeats, draws, own, cores)
            good = result.r_hat <= 1.05 and result.ess >= 100 and result.divergences <= 0.04 * draws
        else:
            assert sampler
            assert isinstance(prior, LDA | PAM | CTM)
            job = likelihoods, repeats, tolerance, own
            result = sample_until(sampler, *job) or anneal(prior, *job)
            good = result.error <= tolerance
        if not good:
            doubtful.append(row)
        return result

    with ThreadPoolExecutor(1 if nuts else cores) as pool:
        results = pool.map(estimate, rows)
        try:
            yield from (next(results) for _ in progress(rows, "Posteriors"))
        finally:
            pool.shutdown(cancel_futures=True)
    if doubtful:
        reason = (
            "R-hat is over 1.05, ESS is under 100 or over 1% of the draws diverged"
            if nuts
            else f"the longest sampling left an error over {tolerance:g}"
        )
        which = f"{len(doubtful)} of {len(rows)} documents ({listed(sorted(doubtful))})"
        warnings.warn(f"For {which} {reason}. See infer's diagnostics.", ConvergenceWarning, stacklevel=3)


def _closed_form(counts: Counts, topics: Array, prior: Discrete, second: bool) -> Iterator[Estimate]:
    points = sparse.csr_matrix(prior.points) if isinstance(prior, Pure) else prior.points
    for block in point_posteriors(counts, topics, prior):
        for chances, mean in zip(block, block @ points, strict=True):
            if not second:
                yield Estimate(mean, np.empty(0), error=0.0)
            elif isinstance(prior, Pure):
                yield Estimate(mean, np.diag(mean), error=0.0)
            else:
                yield Estimate(mean, prior.points.T * chances @ prior.points, error=0.0)


def _compiled_sampler(prior: Prior) -> Sampler | None:
    if not prior._is_built_in():
        return None
    if isinstance(prior, LDA | PAM):
        least = prior.concentration.min() if isinstance(prior, LDA) else min(prior.outer, prior.inner)
        if least < SMALLEST_CONCENTRATION:
            raise ValueError(
                f"A concentration of {least:g} is too small for the arithmetic, which allows "
                f"{SMALLEST_CONCENTRATION:g}. For documents of one topic each, use Pure."
            )
        return Gibbs(prior)
    return Metropolis(prior) if isinstance(prior, CTM) else None
