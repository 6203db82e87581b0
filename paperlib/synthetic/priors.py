"""Distributions of a document's topic proportions w."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, softmax

from paperlib.core.arrays import Array, check_distributions, check_integer, check_positive


class Prior(ABC):
    """A distribution of topic proportions. Subclass it, set `n_topics` and write `sample`."""

    n_topics: int

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Return `n` draws as an (n, K) array whose rows sum to 1."""

    def moments(self, exponents: Array) -> Array:
        """Return E[∏ w_k ** e_k] for each row e of `exponents`. Optional: exact posteriors need it."""
        raise NotImplementedError(
            f"{type(self).__name__} has no `moments` method, which exact posteriors need. "
            "Write one, or stand in a finite sample for it: Discrete(prior.sample(1000, rng))."
        )

    def pymc_proportions(self, n: int) -> Any:
        """Declare `n` draws in the open PyMC model and return them, (n, K). Optional: `infer` needs it."""
        raise NotImplementedError(
            f"{type(self).__name__} has no `pymc_proportions` method, which NUTS and VI need. "
            "Write one, or stand in a finite sample for it: Discrete(prior.sample(100_000, rng))."
        )

    def _is_built_in(self) -> bool:
        """Say whether this is one of paperlib's own distributions, not a subclass that samples otherwise."""
        return type(self).sample.__module__ == __name__


class Discrete(Prior):
    """w is one of the rows of `points`, with chances in proportion to `weights` (equal by default)."""

    def __init__(self, points: ArrayLike, weights: ArrayLike | None = None) -> None:
        self.points = check_distributions("points", points)
        self.n_topics = self.points.shape[1]
        chances = np.ones(len(self.points)) if weights is None else _positive_vector("weights", weights)
        if len(chances) != len(self.points):
            raise ValueError(f"There are {len(self.points)} points but {len(chances)} weights.")
        self.weights = chances / chances.sum()

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.points[rng.choice(len(self.points), size=n, p=self.weights)]

    def moments(self, exponents: Array) -> Array:
        return np.array([self.weights @ np.prod(self.points**row, axis=1) for row in exponents])


class Pure(Discrete):
    """Each document has one topic, chosen uniformly."""

    def __init__(self, n_topics: int) -> None:
        super().__init__(np.eye(check_integer("n_topics", n_topics)))


class LDA(Prior):
    """w is Dirichlet, with one `concentration` for each topic."""

    def __init__(self, concentration: ArrayLike) -> None:
        self.concentration = _positive_vector("concentration", concentration)
        self.n_topics = len(self.concentration)

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return rng.dirichlet(self.concentration, size=n)

    def moments(self, exponents: Array) -> Array:
        return _dirichlet_moments(self.concentration, exponents)


class CTM(Prior):
    """w is the softmax of a Gaussian with the given `mean` (K,) and `covariance` (K, K)."""

    def __init__(self, mean: ArrayLike, covariance: ArrayLike) -> None:
        self.mean, self.covariance = np.array(mean, dtype=float), np.array(covariance, dtype=float)
        self.n_topics = self.mean.size
        if self.mean.ndim != 1 or self.covariance.shape != (self.n_topics, self.n_topics):
            raise ValueError(
                f"mean must have shape (K,) and covariance (K, K), not {self.mean.shape} and "
                f"{self.covariance.shape}."
            )
        if not (np.isfinite(self.mean).all() and np.isfinite(self.covariance).all()):
            raise ValueError("mean and covariance must be finite.")
        if not np.allclose(self.covariance, self.covariance.T):
            raise ValueError("covariance must be symmetric.")
        try:
            self.factor = np.linalg.cholesky(self.covariance)
        except np.linalg.LinAlgError:
            raise ValueError("covariance must be positive definite.") from None

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return softmax(self.mean + rng.standard_normal((n, self.n_topics)) @ self.factor.T, axis=1)

    def quadrature(self, nodes: int = 40) -> Discrete:
        """Return the Gauss-Hermite rule for this prior, which has no closed-form moments. For tiny K only."""
        free = self.n_topics - 1  # the softmax depends only on differences from the last coordinate
        if check_integer("nodes", nodes) ** free > 10**6:
            raise ValueError(f"{nodes} nodes on each of {free} axes is over a million points.")
        difference = np.hstack([np.eye(free), -np.ones((free, 1))])
        factor = np.linalg.cholesky(difference @ self.covariance @ difference.T)
        positions, weights = np.polynomial.hermite_e.hermegauss(nodes)
        grid = np.array(list(product(range(nodes), repeat=free)), dtype=int)
        logits = np.pad(difference @ self.mean + positions[grid] @ factor.T, ((0, 0), (0, 1)))
        return Discrete(softmax(logits, axis=1), weights[grid].prod(axis=1))


class PAM(Prior):
    """Pachinko allocation: Dirichlet(`outer`) over `groups` of topics, then Dirichlet(`inner`) in each."""

    def __init__(self, groups: Sequence[Sequence[int]], outer: float = 0.1, inner: float = 30) -> None:
        self.groups = [[check_integer("A topic", topic, minimum=0) for topic in group] for group in groups]
        self.outer, self.inner = check_positive("outer", outer), check_positive("inner", inner)
        topics = sorted(topic for group in self.groups for topic in group)
        self.n_topics = len(topics)
        if not topics or not all(self.groups) or topics != list(range(len(topics))):
            raise ValueError(f"groups must hold each of the topics 0 to K-1 once, with none empty: {groups}.")

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        shares = rng.dirichlet(np.full(len(self.groups), self.outer), size=n)
        proportions = np.empty((n, self.n_topics))
        for share, group in zip(shares.T, self.groups, strict=True):
            proportions[:, group] = share[:, None] * rng.dirichlet(np.full(len(group), self.inner), size=n)
        return proportions

    def moments(self, exponents: Array) -> Array:
        totals = np.column_stack([exponents[:, group].sum(axis=1) for group in self.groups])
        result = _dirichlet_moments(np.full(len(self.groups), self.outer), totals)
        for group in self.groups:
            result *= _dirichlet_moments(np.full(len(group), self.inner), exponents[:, group])
        return result


def _dirichlet_moments(concentration: Array, exponents: Array) -> Array:
    def log_beta(values: Array) -> Array:
        return gammaln(values).sum(axis=-1) - gammaln(values.sum(axis=-1))

    return np.exp(log_beta(concentration + exponents) - log_beta(concentration))


def _positive_vector(name: str, values: ArrayLike) -> Array:
    vector = np.array(values, dtype=float)
    if vector.ndim != 1 or not vector.size or not ((vector > 0) & (vector < np.inf)).all():
        raise ValueError(f"{name} must be a list of positive numbers, not {values!r}.")
    return vector
