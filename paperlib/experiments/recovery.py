"""The first paper's synthetic protocol (section 5.2): test documents, reference posteriors and scores."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import paperlib
from paperlib.core.arrays import Array, Counts, check_integer
from paperlib.core.cache import cached
from paperlib.core.files import cache_folder, digest, source_digest
from paperlib.experiments.protocols import mean_interval
from paperlib.experiments.reporting import record
from paperlib.synthetic import CTM, PAM, Prior, paper_model

COMPARED = 200  # test documents on which priors are compared
_CODE = source_digest("core", "posterior", "synthetic")
_LEARNERS = source_digest("selfsupervised")


def total_variation(first: Array, second: Array) -> Array:
    """Return half the l1 distance between corresponding rows."""
    return np.abs(first - second).sum(axis=-1) / 2


def recovered(predictions: Array, topics: Array) -> Array:
    """Return A† f(x) for each row of `predictions`. Only this scoring step uses the true topics."""
    return predictions @ np.linalg.pinv(topics).T


def clipped(estimates: Array) -> Array:
    """Return the rows with their negative entries set to zero, scaled to sum to 1."""
    positive = estimates.clip(1e-12)
    return positive / positive.sum(axis=1, keepdims=True)


def top_overlap(estimates: Array, proportions: Array, k: int) -> Array:
    """Return the share of each document's `k` largest true topics that are in its `k` largest estimates."""
    first, second = (np.argsort(-rows, axis=1, kind="stable")[:, :k] for rows in (estimates, proportions))
    return (first[:, :, None] == second[:, None]).sum(axis=(1, 2)) / k


def record_scores(name: str, values: Array, tolerance: float, *, paired: bool = False) -> str:
    """Record the mean of per-document `values` and its 95% interval, and return the two as text.

    With `paired`, the values of the first 200 documents are recorded too, for paired tests.
    """
    mean, half = mean_interval(values)
    each = {f"{name} by document": values[:COMPARED].round(5)} if paired else {}
    record({name: mean, f"{name} ±": half, **each}, tolerance=tolerance)
    return f"{mean:.4f} ± {half:.4f}"


class Cell:
    """One cell of Table 1: a topic model and its test documents. Posteriors are cached on this machine."""

    def __init__(self, prior: str, alpha: float, seed: int, n_documents: int) -> None:
        self.name, self.seed = prior, check_integer("seed", seed, minimum=0)
        self.model = paper_model(prior, alpha, random_state=seed)
        self.counts, self.proportions = self.model.sample(n_documents, np.random.default_rng([seed, 1]))
        self.major = 2 if prior in ("ctm", "pam") else 1  # how many topics "major topic recovery" is about
        self._key = [prior, float(alpha), seed, n_documents, _CODE]

    def training_documents(self, n: int = 0) -> Counts | Callable[[int], Counts]:
        """Return `n` documents, or for 0 a function that draws fresh ones."""
        rng = np.random.default_rng([self.seed, 2])
        if check_integer("documents", n, minimum=0):
            return self.model.sample(n, rng)[0]
        return lambda size: self.model.sample(size, rng)[0]

    def assumed_priors(self) -> dict[str, Prior]:
        """Return Table 2's priors. For CTM and PAM, "aligned" is the other of the two with the true pairs."""
        priors = {name: paper_model(name, n_words=2).prior for name in ("lda", "ctm", "pam")}
        ctm, pam = priors["ctm"], priors["pam"]
        assert isinstance(ctm, CTM) and isinstance(pam, PAM)
        swap = np.arange(ctm.n_topics).reshape(-1, 4)[:, [0, 2, 1, 3]].ravel()
        if self.name == "ctm":
            priors["aligned"] = PAM(swap[np.array(pam.groups)].tolist(), pam.outer, pam.inner)
        if self.name == "pam":
            priors["aligned"] = CTM(ctm.mean[swap], ctm.covariance[np.ix_(swap, swap)])
        return priors

    def posterior(
        self, assumed: str | None = None, n: int | None = None, *, run: int = 0, **options: Any
    ) -> Array:
        """Return the first `n` documents' posterior means under an `assumed` prior, by default the true one.

        Another `run` has independent chains. `options` go to `posterior_mean`.
        """
        prior = self.assumed_priors()[assumed] if assumed else self.model.prior

        def compute() -> dict[str, Array]:
            rng = np.random.default_rng([self.seed, 3, run])
            return {
                "mean": paperlib.posterior_mean(
                    self.counts[:n], self.model.topics, prior, random_state=rng, **options
                )
            }

        return cached(self._path("posterior", assumed, n, run, options), compute)["mean"]

    def estimates(self, network: Any) -> Array:
        """Return the network's unclipped A† f(x) for the test documents."""
        return recovered(network.predict_words(self.counts), self.model.topics)

    def snapshot(self, network: Any, epoch: int, snapshot: Any = None) -> Array:
        """Store and return the `estimates` of `network`'s `snapshot` at `epoch`; with none, fetch them.

        They are kept on disk so that a run which resumes from a checkpoint still has its earlier epochs.
        """
        settings = network.get_params() | {"checkpoint_dir": None}

        def compute() -> dict[str, Array]:
            if snapshot is None:
                raise ValueError(f"Nothing was stored at epoch {epoch}. Run the training again.")
            return {"estimates": self.estimates(snapshot)}

        return cached(self._path("snapshot", settings, epoch, _LEARNERS), compute)["estimates"]

    def _path(self, kind: str, *parts: Any) -> Path:
        return cache_folder() / "work" / f"{kind}-{digest(self._key, parts)}.npz"
