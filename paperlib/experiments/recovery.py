"""The first paper's synthetic protocol (section 5.2): test documents, reference posteriors and scores."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from paperlib.core.arrays import Array, Counts, check_integer, resolve_seed
from paperlib.core.cache import cached
from paperlib.core.changes.objects import identity
from paperlib.core.files import cache_folder
from paperlib.core.saving import read_archive, write_archive
from paperlib.experiments.protocols import mean_interval
from paperlib.posterior.inference import posterior_mean
from paperlib.runner.reporting import record
from paperlib.synthetic import CTM, PAM, Prior, TopicModel, paper_model

COMPARED = 200  # test documents on which priors are compared
TRAINING_DOCUMENTS = 100_000  # for an unfitted model that needs them all at once
TOLERANCE = 0.008  # of the reference posteriors, which is well below any network's error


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


def record_scores(name: str, values: Array, *, paired: bool = False) -> str:
    """Record the mean of per-document `values` and its 95% interval, and return the two as text.

    With `paired`, the values of the first 200 documents are recorded too, for paired tests.
    """
    mean, half = mean_interval(values)
    each = {f"{name} by document": values[:COMPARED].round(5)} if paired else {}
    record({name: mean, f"{name} ±": half, **each})
    return f"{mean:.4f} ± {half:.4f}"


def recovery_table(
    model: TopicModel,
    networks: Mapping[str, Any],
    assumed: Mapping[str, Prior] | None = None,
    *,
    n_documents: int = COMPARED,
    major: int | None = None,
    random_state: int | None = None,
) -> pd.DataFrame:
    """Score `networks`, and inference under `assumed` priors, as the first paper's Tables 1 and 2 do.

    There is a row for each name. "error" is the total variation from the posterior mean under the model's own
    prior, and "major" the share of each document's largest true topics that are found. Both are means over
    fresh test documents, with the half-widths of their 95% intervals in "error ±" and "major ±".

    :param networks: anything with `predict_words(counts)`. An estimator that is not fitted yet is
        copied, and the copy is trained on fresh documents. It is shown neither the topics nor the prior.
    :param major: how many topics count as major. As in the paper, it is 2 for CTM and PAM, and otherwise 1.
    """
    assumed = assumed or {}
    if shared := networks.keys() & assumed.keys():
        raise ValueError(f"{min(shared)!r} names both a network and an assumed prior.")
    n_words, n_topics = model.topics.shape
    if np.linalg.matrix_rank(model.topics) < n_topics:
        raise ValueError("The topics are linearly dependent, so predicted words do not reveal the posterior.")
    major = major_topics(model.prior) if major is None else check_integer("major", major)
    if major > n_topics:
        raise ValueError(f"major is {major}, but the model has {n_topics} topics.")
    seed = resolve_seed(random_state)
    counts, proportions = model.sample(check_integer("n_documents", n_documents), _stream(seed, "test"))

    def posterior(prior: Prior) -> Array:
        rng = _stream(seed, "chains")
        return posterior_mean(counts, model.topics, prior, tolerance=TOLERANCE, random_state=rng)

    reference = posterior(model.prior)
    estimates = {}
    for name, network in networks.items():
        predictions = np.asarray(_trained(network, model, seed).predict_words(counts))
        if predictions.shape != (n_documents, n_words):
            raise ValueError(
                f"{name!r} must predict one word (t=1), in an array of shape {(n_documents, n_words)}, "
                f"not {predictions.shape}."
            )
        estimates[name] = clipped(recovered(predictions, model.topics))
    estimates |= {name: posterior(prior) for name, prior in assumed.items()}
    rows = [
        (
            *mean_interval(total_variation(mean, reference)),
            *mean_interval(top_overlap(mean, proportions, major)),
        )
        for mean in estimates.values()
    ]
    return pd.DataFrame(rows, list(estimates), ["error", "error ±", "major", "major ±"])


def major_topics(prior: Prior) -> int:
    """Return how many topics the paper's "major topic recovery" is about."""
    return 2 if isinstance(prior, CTM | PAM) else 1


def _stream(seed: int, purpose: str, *more: int) -> np.random.Generator:
    """Return a generator of its own for each purpose, so that no test document is trained on."""
    return np.random.default_rng([seed, {"test": 1, "training": 2, "chains": 3}[purpose], *more])


def _trained(network: Any, model: TopicModel, seed: int) -> Any:
    if not isinstance(network, BaseEstimator) or hasattr(network, "n_features_in_"):
        return network
    network = clone(network)
    if network.random_state is None:
        network.set_params(random_state=seed)
    rng = _stream(seed, "training")
    if "epoch_size" not in network.get_params():  # it takes no function
        return network.fit(model.sample(TRAINING_DOCUMENTS, rng)[0])
    return network.fit(lambda size: model.sample(size, rng)[0])


class Cell:
    """One cell of Table 1: a topic model and its test documents. Posteriors are cached on this machine."""

    def __init__(self, prior: str, alpha: float, seed: int, n_documents: int) -> None:
        self.name, self.seed = prior, check_integer("seed", seed, minimum=0)
        self.model = paper_model(prior, alpha, random_state=seed)
        self.counts, self.proportions = self.model.sample(n_documents, _stream(seed, "test"))
        self.major = major_topics(self.model.prior)
        self._snapshots: dict[int, Array] = {}

    def training_documents(self, n: int = 0) -> Counts | Callable[[int], Counts]:
        """Return `n` documents, or for 0 a function that draws fresh ones."""
        model, rng = self.model, _stream(self.seed, "training")
        if check_integer("documents", n, minimum=0):
            return model.sample(n, rng)[0]
        return lambda size: model.sample(size, rng)[0]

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
        counts, topics, seed = self.counts[:n], self.model.topics, self.seed

        def compute() -> dict[str, Array]:
            rng = _stream(seed, "chains", run)
            return {"mean": posterior_mean(counts, topics, prior, random_state=rng, **options)}

        return cached(cache_folder() / "work" / f"posterior-{identity(compute)}.npz", compute)["mean"]

    def estimates(self, network: Any) -> Array:
        """Return the network's unclipped A† f(x) for the test documents."""
        return recovered(network.predict_words(self.counts), self.model.topics)

    def snapshot(self, network: Any, epoch: int, snapshot: Any = None) -> Array:
        """Store and return the `estimates` of `network`'s `snapshot` at `epoch`; with none, fetch them.

        Its predictions are kept beside the network's checkpoint, so that a run which resumes from that, on
        any device, still has its earlier epochs.
        """
        if snapshot is not None:
            self._snapshots[epoch] = snapshot.predict_words(self.counts)
        if checkpoint := network.checkpoint_:
            path = checkpoint.with_stem(f"snapshot-{identity(checkpoint.stem, self.counts, epoch)}")
            if snapshot is not None:
                write_archive(path, "cache", None, {"predictions": self._snapshots[epoch]})
            try:
                self._snapshots[epoch] = read_archive(path)[2]["predictions"]
            except (FileNotFoundError, ValueError):
                checkpoint.unlink(missing_ok=True)
                raise ValueError(f"Epoch {epoch} is lost. Run this again, and it will train anew.") from None
        return recovered(self._snapshots[epoch], self.model.topics)
