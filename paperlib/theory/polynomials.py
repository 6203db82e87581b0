"""Polynomials of the topic proportions, and linear read-outs of their posterior means."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from paperlib.core.arrays import Array
from paperlib.posterior.exact import multisets, posterior_moments, sequences
from paperlib.synthetic import TopicModel

Polynomial: TypeAlias = Mapping[tuple[int, ...], float]  # {(2, 0, 1): 5.0} is 5 w₁² w₃


def random_polynomial(n_topics: int, degree: int, rng: np.random.Generator) -> Polynomial:
    """Return a polynomial with a standard normal coefficient on every monomial up to `degree`."""
    exponents = np.vstack([multisets(n_topics, size) for size in range(degree + 1)])
    return {tuple(row.tolist()): rng.normal() for row in exponents}


def expected_value(polynomial: Polynomial, counts: Any, model: TopicModel) -> Array:
    """Return E[P(w) | x] for each document."""
    return posterior_moments(counts, model, np.array(list(polynomial))) @ np.array(list(polynomial.values()))


def tensor_coefficients(polynomial: Polynomial, t: int) -> Array:
    """Return the symmetric β with P(w) = β·vec(w⊗…⊗w) on the simplex, using Σw = 1 to raise low degrees."""
    n_topics = len(next(iter(polynomial)))
    entries = sequences(n_topics, t)
    beta = np.zeros(len(entries))
    for exponent, coefficient in polynomial.items():
        if sum(exponent) > t:
            raise ValueError(f"The monomial {exponent} has a degree above t={t}.")
        leading = (sequences(n_topics, sum(exponent)) == exponent).all(axis=1)
        beta += coefficient * np.repeat(leading / leading.sum(), n_topics ** (t - sum(exponent)))
    _, bag = np.unique(entries, axis=0, return_inverse=True)
    return (np.bincount(bag.ravel(), beta) / np.bincount(bag.ravel()))[bag.ravel()]


def kronecker_power(matrix: Array, t: int) -> Array:
    """Return matrix ⊗ … ⊗ matrix, with t factors."""
    return reduce(np.kron, [matrix] * t)


def read_out(topics: Array, beta: Array, t: int) -> Array:
    """Return Theorem 3's θ = (A† ⊗ … ⊗ A†)ᵀ β."""
    return kronecker_power(np.linalg.pinv(topics), t).T @ beta


def least_squares(features: Array, targets: Array) -> Array:
    """Return the best θ, treating directions that are only rounding noise as absent."""
    return np.linalg.lstsq(features, targets, rcond=1e-12)[0]


def linear_residual(features: Array, targets: Array) -> float:
    """Return the largest error of the least-squares fit: zero if and only if some θ fits every row."""
    return float(np.abs(features @ least_squares(features, targets) - targets).max())
