"""The mixture network for someone who knows the topic matrix."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from paperlib.core.arrays import Array, check_counts, check_distributions, resolve_seed
from paperlib.core.checkpoints import set_weights, weights_of
from paperlib.core.estimators import CountsEstimator
from paperlib.core.saving import write_archive
from paperlib.core.training import seeded_torch, train
from paperlib.selfsupervised.base import apply
from paperlib.selfsupervised.examples import on_device
from paperlib.selfsupervised.feed import Feed
from paperlib.selfsupervised.long_documents import mixture_features
from paperlib.selfsupervised.mixture import TOPIC_WIDTH, Mixture
from paperlib.selfsupervised.recipes import SIZES, recipe_of

CPU = torch.device("cpu")


class KnownTopicsModel(CountsEstimator):
    """`ReconstructionModel`'s default network with its topics held at `topics` (V, K). It runs on the CPU.

    All that is left to learn from hidden words is how the prior shapes the posterior mean. The other
    parameters are `ReconstructionModel`'s, and have its defaults.
    """

    def __init__(
        self,
        topics: ArrayLike,
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        random_state: int | None = None,
        verbose: bool = True,
    ) -> None:
        self.topics = topics
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, counts: Any, y: None = None) -> Self:
        """Train on a matrix (documents, V)."""
        topics, seed = check_distributions("topics", self.topics, "column"), resolve_seed(self.random_state)
        recipe = recipe_of(self, "fast", t=1, architecture="mixture")
        feed = Feed(check_counts(counts, len(topics)), epoch_size=0, resample_every=1, min_length=2)
        steps = feed.steps(recipe.batch_size)
        epochs = recipe.n_epochs(steps)
        shape = [1, *SIZES["fast"]["mixture"], TOPIC_WIDTH]
        with seeded_torch(np.random.default_rng(seed), CPU):
            network = Mixture(*topics.shape, *shape)
        network.logits.requires_grad_(False).copy_(torch.from_numpy(topics.T).clamp(min=1e-20).log())

        def losses(epoch: int, rng: np.random.Generator) -> Iterator[Tensor]:
            batches = islice(feed.batches(epoch, recipe.how_many, recipe.batch_size, rng), steps)
            for batch in on_device(batches, 1, CPU):
                yield -network.log_chances(batch.bags, batch.documents, batch.targets).mean()

        self.losses_ = train(
            network,
            losses,
            recipe.schedule(network, epochs * steps),
            epochs=epochs,
            steps=steps,
            seed=seed,
            description="Reconstruction",
            verbose=self.verbose,
        )
        self._name_columns(getattr(counts, "columns", None), counts)
        return self._keep(network, topics, shape, feed.longest())

    def _keep(self, network: Mixture, topics: Array, shape: list[int], longest: int) -> Self:
        self._network, self._shape, self._longest = network.eval(), shape, longest
        self.topics_, self.n_features_in_ = topics, len(topics)
        return self

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `paperlib.load` opens."""
        check_is_fitted(self)
        details = {
            "parameters": self.get_params() | {"topics": None},
            "shape": self._shape,
            "longest": self._longest,
            "losses": self.losses_,
            "columns": self._saved_columns,
        }
        write_archive(
            path, type(self).__name__, details, weights_of(self._network) | {"topics": self.topics_}
        )

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        topics = arrays["topics"]
        model = cls(**details["parameters"] | {"topics": topics})
        with torch.random.fork_rng([]):
            network = Mixture(*topics.shape, *details["shape"])
        set_weights(network, arrays)
        model.losses_ = details["losses"]
        model._name_columns(details["columns"])
        return model._keep(network, topics, details["shape"], details["longest"])

    def transform(self, counts: Any) -> Array:
        """Return the estimate of E[w | x], of shape (documents, K)."""
        counts = self._checked(counts)
        return apply(lambda bags: mixture_features(self._network, bags, self._longest), counts, self._network)

    def predict_words(self, counts: Any) -> Array:
        """Return f(x), of shape (documents, V)."""
        return self.transform(counts) @ self.topics_.T
