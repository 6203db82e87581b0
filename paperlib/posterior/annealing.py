"""Sequential Monte Carlo, for the posteriors on which Markov chains are slow or get stuck.

The likelihood is log-concave in w, so separate modes come only from a prior that pulls w to the faces of the
simplex. Particles therefore take in the words gradually under a milder prior, which is then sharpened. Their
weights settle each mode's mass, and no particle need jump between modes.

A particle is log w. Densities are with respect to ∏ dw / w, under which a shift of log-ratios is symmetric.
"""

import numpy as np
from scipy.optimize import brentq

from paperlib.core.arrays import Array
from paperlib.posterior.chains import Estimate, expected_error
from paperlib.synthetic import CTM, LDA, PAM

ISLANDS = 32  # independent populations, whose spread gives the error
FEWEST, MOST = 48, 2048  # particles on each
MOST_WORK = 1e8  # particles × words × topics, beyond which no more particles are taken
MILD = 0.4  # the concentration under which the particles take in the words
SHARPENING = 0.6  # of a concentration in one step, while the topics that are present still feel it
KEPT_SHARE = 0.7  # of the effective sample size, in one step of taking in the words
FINEST_STEP = 0.003  # of a log-ratio
_BLOCK = 2**17  # numbers at a time, which stay in the processor's cache


def anneal(
    prior: LDA | PAM | CTM, likelihoods: Array, repeats: Array, tolerance: float, rng: np.random.Generator
) -> Estimate:
    """Return the moments of a document with these rows of the topic matrix, each `repeats` times."""
    most = int(np.clip(MOST_WORK / (ISLANDS * max(likelihoods.size, 1)), 4 * FEWEST, MOST))
    size = FEWEST
    while True:
        estimate = _Particles(prior, likelihoods, repeats, size, rng).run()
        if estimate.error <= tolerance or size >= most:
            return estimate
        size = int(min(size * max(1.5 * (estimate.error / tolerance) ** 2, 2), most))


class _Dirichlets:
    """LDA or PAM, as a Dirichlet over groups and one inside each, with no concentration below `least`."""

    def __init__(self, prior: LDA | PAM, least: float) -> None:
        self.groups = prior.groups if isinstance(prior, PAM) else [[topic] for topic in range(prior.n_topics)]
        self.members = np.array(
            [np.isin(np.arange(prior.n_topics), group) for group in self.groups], dtype=float
        )
        outer = np.full(len(self.groups), prior.outer) if isinstance(prior, PAM) else prior.concentration
        inner = prior.inner if isinstance(prior, PAM) else 1.0
        smallest = min(outer.min(), inner, MILD)
        self.is_sharpest = smallest >= least
        # All arrive together, so that no mode grows rare on the way and then common again.
        way = 1 if self.is_sharpest else np.log(least / MILD) / np.log(smallest / MILD)
        self.outer, self.inner = (a**way * np.maximum(a, MILD) ** (1 - way) for a in (outer, inner))
        self.lines = np.vstack([np.eye(prior.n_topics), self.members])
        self.reach = 3 / min(self.outer.min(), self.inner, 1)  # the longest useful step

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        shares = np.log(rng.dirichlet(self.outer, n) + 1e-300)
        return self._joined(shares, np.log(rng.gamma(self.inner, size=(n, self.members.shape[1])) + 1e-300))

    def log_density(self, logs: Array) -> Array:
        shares, within = self._levels(logs)
        return shares @ self.outer + self.inner * within.sum(axis=1)

    def carry(self, logs: Array, to: "_Dirichlets", floor: float) -> tuple[Array, Array]:
        """Stretch the logarithms below `floor` to suit a sharper prior. Returns them, and the log Jacobian.

        The words cannot tell such a proportion from zero, so this adds no noise to the weights.
        """
        levels, jacobian = [], np.zeros(len(logs))
        factors: list[Array] = [self.outer / to.outer, self.inner / to.inner]
        for level, factor in zip(self._levels(logs), factors, strict=True):
            below = (depth := level - floor) < 0
            levels.append(level + below * depth * (factor - 1))
            jacobian += (below * np.log(factor)).sum(axis=1)
        return self._joined(*levels), jacobian

    def _levels(self, logs: Array) -> tuple[Array, Array]:
        """Return the logarithms of the groups' shares, and of the topics' shares of their groups."""
        if len(self.groups) == logs.shape[1]:
            return logs @ self.members.T, np.zeros_like(logs)
        shares = np.column_stack([_log_total(logs[:, group]) for group in self.groups])
        return shares, logs - shares @ self.members

    def _joined(self, shares: Array, within: Array) -> Array:
        return _normalised(shares @ self.members + self._levels(within)[1])


class _Gaussian:
    """CTM. It needs no sharpening: no face of the simplex is far less likely under it than its corners."""

    is_sharpest = True

    def __init__(self, prior: CTM) -> None:
        self._prior, deviations = prior, np.sqrt(np.diag(prior.covariance))
        precision = np.linalg.inv(prior.covariance)
        totals = precision.sum(axis=0)
        self._precision = precision - np.outer(totals, totals) / totals.sum()  # of the log-ratios alone
        self.lines = np.vstack([np.eye(prior.n_topics), prior.covariance / deviations[:, None] ** 2])
        self.reach = 3 * deviations.max()

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return _normalised(
            self._prior.mean + rng.standard_normal((n, self._prior.n_topics)) @ self._prior.factor.T
        )

    def log_density(self, logs: Array) -> Array:
        centred = logs - self._prior.mean
        return -(centred @ self._precision * centred).sum(axis=1) / 2


class _Particles:
    def __init__(
        self, prior: LDA | PAM | CTM, likelihoods: Array, repeats: Array, size: int, rng: np.random.Generator
    ) -> None:
        self._prior, self._size, self._rng = prior, size, rng
        self._by_topic, self._repeats = np.ascontiguousarray(likelihoods.T), repeats.astype(float)
        self._floor = -np.log(self._repeats.sum() + 1) - 3
        self._density = _Gaussian(prior) if isinstance(prior, CTM) else _Dirichlets(prior, MILD)
        self._logs = self._density.sample(ISLANDS * size, rng)
        self._fits = self._log_likelihood(self._logs)
        self._power = 0.0  # of the likelihood
        self._evidence = np.zeros(ISLANDS)  # each island's logarithm of it

    def run(self) -> Estimate:
        while self._power < 1:
            step = self._next_step()
            self._power = min(self._power + step, 1)
            self._resample(step * self._fits)
        least = MILD
        while not self._density.is_sharpest:
            assert isinstance(self._density, _Dirichlets) and not isinstance(self._prior, CTM)
            least *= SHARPENING if least * -self._floor > 0.1 else SHARPENING**3
            sharper = _Dirichlets(self._prior, least)
            logs, jacobian = self._density.carry(self._logs, sharper, self._floor)
            fits = self._log_likelihood(logs)
            gain = sharper.log_density(logs) - self._density.log_density(self._logs) + fits - self._fits
            self._density, self._logs, self._fits = sharper, logs, fits
            self._resample(gain + jacobian)
        return self._estimate()

    def _estimate(self) -> Estimate:
        """Average the islands by their evidence, and each over some more moves."""
        n_topics, rounds = self._logs.shape[1], 4
        means, second = np.zeros((ISLANDS, n_topics)), np.zeros((n_topics, n_topics))
        weights = np.exp(self._evidence - self._evidence.max())
        weights /= weights.sum()
        for _ in range(rounds):
            self._move()
            draws = np.exp(self._logs)
            means += draws.reshape(ISLANDS, self._size, n_topics).mean(axis=1) / rounds
            second += draws.T * weights.repeat(self._size) @ draws / (rounds * self._size)
        mean = weights @ means
        # The jackknife, which is wide if one island has nearly all of the weight.
        shifts = (mean - means) * (weights / (1 - weights + 1e-12))[:, None]
        variances = (shifts**2).sum(axis=0)
        ess = max(second.trace() - mean @ mean, 1e-12) / max(variances.sum(), 1e-12)
        error = expected_error(np.sqrt(variances), draws=ISLANDS * self._size)
        return Estimate(mean, second, error, np.nan, ess)

    def _next_step(self) -> float:
        fits = self._fits - self._fits.max()

        def excess(step: float) -> float:
            weights = np.exp(step * fits)
            return weights.sum() ** 2 / (weights @ weights) / len(fits) - KEPT_SHARE

        rest = 1 - self._power
        return (
            rest
            if excess(rest) >= 0
            else float(np.exp(brentq(lambda x: excess(np.exp(x)), -60, np.log(rest))))
        )

    def _resample(self, log_weights: Array) -> None:
        """Resample each island systematically, and move the particles apart again."""
        log_weights = log_weights.reshape(ISLANDS, self._size)
        totals = _log_total(log_weights)
        self._evidence += totals
        islands = np.arange(ISLANDS)[:, None]
        edges = np.exp(log_weights - totals[:, None]).cumsum(axis=1).clip(max=1) + islands
        marks = (np.arange(self._size) + self._rng.random((ISLANDS, 1))) / self._size + islands
        chosen = np.searchsorted(edges.ravel(), marks.ravel()).clip(max=edges.size - 1)
        self._logs, self._fits = self._logs[chosen], self._fits[chosen]
        self._move()

    def _move(self) -> None:
        """Make Metropolis moves of each kind, more of them with more topics."""
        densities = self._density.log_density(self._logs)
        for _ in range(2 + self._logs.shape[1]):
            for propose in (self._shifted, self._transferred, self._along_others):
                logs, correction = propose()
                new = self._density.log_density(logs)
                margin = new - densities + correction + self._rng.standard_exponential(len(new))
                tried = np.flatnonzero(np.isfinite(margin))
                fits = self._log_likelihood(logs[tried])
                good = margin[tried] + self._power * (fits - self._fits[tried]) > 0
                moved = tried[good]
                self._logs[moved], self._fits[moved], densities[moved] = logs[moved], fits[good], new[moved]

    def _steps(self) -> Array:
        """Return steps of every order of magnitude that could be useful."""
        n, finest = len(self._logs), max(FINEST_STEP, (1 + self._power * self._repeats.sum()) ** -0.5)
        sizes = self._rng.uniform(
            np.log(min(finest, self._density.reach / 30)), np.log(self._density.reach), n
        )
        return np.exp(sizes) * self._rng.standard_normal(n)

    def _shifted(self) -> tuple[Array, float]:
        """Scale one topic, or those that the prior ties together, against the rest."""
        lines = self._density.lines[self._rng.integers(len(self._density.lines), size=len(self._logs))]
        return _normalised(self._logs + self._steps()[:, None] * lines), 0.0

    def _transferred(self) -> tuple[Array, float]:
        """Move mass between two topics."""
        logs, (n, n_topics) = self._logs.copy(), self._logs.shape
        rows, first = np.arange(n), self._rng.integers(n_topics, size=n)
        second = (first + self._rng.integers(1, n_topics, size=n)) % n_topics
        one, other = logs[rows, first], logs[rows, second]
        total, ratio = np.logaddexp(one, other), one - other + self._steps()
        logs[rows, first] = total - np.logaddexp(0, -ratio)
        logs[rows, second] = logs[rows, first] - ratio
        return logs, 0.0

    def _along_others(self) -> tuple[Array, Array]:
        """Add a multiple of the difference of two other particles, to follow a ridge of the likelihood."""
        w, present = np.exp(self._logs), self._logs > self._floor
        n = len(w)
        first, second = np.arange(n) // self._size * self._size + self._rng.integers(self._size, size=(2, n))
        change = (w[first] - w[second]) * present
        change -= present * (change.sum(axis=1) / present.sum(axis=1).clip(1))[:, None]
        new = w + change * self._rng.random((n, 1)) ** 2
        allowed = ((new > np.exp(self._floor)) == present).all(axis=1)
        allowed &= (first != np.arange(n)) & (second != np.arange(n))
        logs = np.where(present & allowed[:, None], np.log(new.clip(1e-300)), self._logs)
        return logs, np.where(allowed, (self._logs - logs).sum(axis=1), -np.inf)

    def _log_likelihood(self, logs: Array) -> Array:
        w, rows = np.exp(logs), max(_BLOCK // max(len(self._repeats), 1), 1)
        fits = np.empty(len(w))
        for start in range(0, len(w), rows):
            chances = w[start : start + rows] @ self._by_topic
            chances += 1e-300
            fits[start : start + rows] = np.log(chances, out=chances) @ self._repeats
        return fits


def _log_total(logs: Array) -> Array:
    top = logs.max(axis=1)
    return top + np.log(np.exp(logs - top[:, None]).sum(axis=1))


def _normalised(logs: Array) -> Array:
    return logs - _log_total(logs)[:, None]
