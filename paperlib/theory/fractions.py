"""Topic models in exact arithmetic, for proofs and counterexamples. A document is a string of words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any

import sympy as sp


class ExactModel:
    """A topic model in fractions, which applies Bayes' rule and nothing else.

    `word_counts` gives each word's count in each topic. The prior is a Dirichlet with this `concentration`
    for every topic, and at 0 the pure prior. `A` is the topic matrix, and `w` the variables of polynomials.
    """

    def __init__(self, word_counts: Mapping[str, Sequence[int]], concentration: Any = 0) -> None:
        counts = sp.Matrix([list(row) for row in word_counts.values()])
        self.A = counts @ sp.diag(*(sp.ones(1, counts.rows) @ counts)).inv()
        self.words = list(word_counts)
        self.w = sp.ring(f"w:{counts.cols}", sp.QQ)[1:]
        self._concentration = sp.Rational(concentration)
        self._mixture = {
            word: sum(w * chance for w, chance in zip(self.w, row, strict=True))
            for word, row in zip(self.words, self.A.tolist(), strict=True)
        }

    def likelihood(self, x: str) -> Any:
        """Return the probability of the words of `x` in their order, as a polynomial in w."""
        return prod(self._mixture[word] for word in x.split())

    def probability(self, x: str) -> Any:
        """Return the likelihood's mean under the prior."""
        return self._mean(self.likelihood(x))

    def posterior_mean(self, polynomial: Any, x: str) -> Any:
        """Return E[P(w) | x]."""
        return self._mean(polynomial * self.likelihood(x)) / self.probability(x)

    def moments(self, documents: Sequence[str], t: int = 1) -> Any:
        """Return the posterior mean of each product of t proportions (documents, K**t)."""
        monomials = [prod(factors) for factors in product(self.w, repeat=t)]
        return tabulate(self.posterior_mean, monomials, documents).T

    def predict(self, x: str, t: int = 1) -> Any:
        """Return P(y | x) = P(x, y) / P(x) for every t hidden words y."""
        joints = [self.probability(" ".join([x, *y])) for y in product(self.words, repeat=t)]
        return sp.Matrix(joints) / self.probability(x)

    def odds(self, documents: Sequence[str], partners: Sequence[str]) -> Any:
        """Return P(x, x′) / (P(x) P(x′)), of shape (documents, partners)."""
        chance = cache(self.probability)
        return tabulate(lambda x, z: chance(f"{x} {z}") / (chance(x) * chance(z)), documents, partners)

    def _mean(self, polynomial: Any) -> Any:
        return sum(_moment(powers, self._concentration) * factor for powers, factor in polynomial.items())


@cache
def _moment(powers: tuple[int, ...], concentration: Any) -> Any:
    """Return the prior's mean of the monomial with these `powers`. `rf` is the rising factorial."""
    if concentration == 0:  # the share of the K topics at which the monomial is 1 and not 0
        return sp.Rational(powers.count(sum(powers)), len(powers))
    return prod(sp.rf(concentration, n) for n in powers) / sp.rf(len(powers) * concentration, sum(powers))


def tabulate(function: Callable[[Any, Any], Any], rows: Iterable[Any], columns: Sequence[Any]) -> Any:
    """Return the SymPy matrix of `function(row, column)`."""
    return sp.Matrix([[function(row, column) for column in columns] for row in rows])


def bags(words: Sequence[str], *lengths: int) -> list[str]:
    """List the documents of these lengths, leaving out reorderings."""
    return [" ".join(x) for n in lengths for x in combinations_with_replacement(words, n)]


def exact_residual(features: Any, targets: Any) -> Any:
    """Return the largest error of the least-squares fit: zero if and only if a linear read-out exists."""
    _, independent_columns = (features.T @ features).rref()
    basis = features[:, list(independent_columns)]
    theta = (basis.T @ basis).inv() @ (basis.T @ targets)
    return max(map(abs, basis @ theta - targets))
