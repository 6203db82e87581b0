"""Learning to tell true pairs of documents from false ones (One Objective for All Models, equation 2)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from paperlib.core.arrays import Array, Counts, check_choice, check_integer, resolve_seed
from paperlib.core.devices import training_device
from paperlib.core.training import seeded_torch, train
from paperlib.selfsupervised.bags import Bags
from paperlib.selfsupervised.base import SelfSupervised, apply
from paperlib.selfsupervised.feed import Feed
from paperlib.selfsupervised.landmarks import draw_landmarks
from paperlib.selfsupervised.networks import FullyConnected
from paperlib.selfsupervised.recipes import Recipe

REPRESENTATIONS = ("landmark", "direct")
SHORT_PARTS = 8  # second parts of t words that are cut from each document
MAX_LOG_ODDS = 80.0  # float32 overflows at 88
_PARTS = ("data", "indices", "indptr")  # of the landmarks' sparse matrix


class Towers(nn.Module):
    """The log-odds that (x, x') is a true pair, as f₁(x)·f₂(x'). Two halves share one tower."""

    def __init__(self, n_words: int, t: int | None, width: int, depth: int, dimension: int) -> None:
        super().__init__()
        self.t = t
        self.first = nn.Sequential(FullyConnected(n_words, width, depth), nn.Linear(width, dimension))
        self.short = (
            nn.Sequential(FullyConnected(n_words, width, 1), nn.Linear(width, dimension)) if t else None
        )
        self.offset = nn.Parameter(torch.zeros(()))

    def second(self, bags: Bags) -> Tensor:
        return (self.short or self.first)(bags)

    def loss(self, shown: Array, hidden: Array) -> Tensor:
        """Return the logistic loss, half on true pairs and half on all the batch's false ones."""
        parts = hidden.reshape(len(hidden), -1, self.t or hidden.shape[1])
        documents, places = np.nonzero(parts[:, :, 0] >= 0)
        device = self.offset.device
        first, second = Bags.from_tokens(shown, device), Bags.from_tokens(parts[documents, places], device)
        log_odds = (self.second(second) @ self.first(first).T).float() + self.offset
        true = log_odds.gather(1, torch.as_tensor(documents[:, None], device=device))
        false = functional.softplus(log_odds).sum() - functional.softplus(true).sum()
        return (functional.softplus(-true).mean() + false / max(log_odds.numel() - len(true), 1)) / 2


class ContrastiveModel(SelfSupervised):
    """A network that tells two parts of one document from parts of two. It sees word counts only.

    At its best, the odds g(x, x') of a true pair are P(x, x') / (P(x) P(x')) (Lemma B.1).

    :param n_landmarks: how many second parts to keep, as `landmarks_`. Each is drawn from ten similar
        documents together, so that a saved model holds no part of any one. `kernel` takes your own.
    :param t: the number of words in a second part, as in Theorem 5. None cuts documents roughly in
        half, as Tosh et al. do, and makes g a symmetric, positive semi-definite kernel.
    :param representation: what `transform` returns: g against each "landmark", or the first tower's
        `dimension` outputs ("direct").
    :param epochs: by default, enough for about 1.8 million documents, and at most 30.
    :param epoch_size: how many documents to ask a function for at once. For a matrix, an epoch is one pass.
    :param device: "auto", "cpu", "cuda" or "mps".
    :param checkpoint_dir: a folder from which an interrupted fit with the same `random_state` resumes.

    A fitted model has each epoch's training loss in `losses_`, and the network's sizes in `shape_`.
    """

    def __init__(
        self,
        n_landmarks: int = 100,
        *,
        t: int | None = None,
        representation: str = "landmark",
        dimension: int = 64,
        width: int = 128,
        depth: int = 2,
        epochs: int | None = None,
        epoch_size: int = 60_000,
        batch_size: int = 256,
        learning_rate: float = 0.005,
        weight_decay: float = 0,
        device: str = "auto",
        random_state: int | None = None,
        checkpoint_dir: str | Path | None = None,
        verbose: bool = True,
    ) -> None:
        self.n_landmarks = n_landmarks
        self.t = t
        self.representation = representation
        self.dimension = dimension
        self.width = width
        self.depth = depth
        self.epochs = epochs
        self.epoch_size = epoch_size
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.device = device
        self.random_state = random_state
        self.checkpoint_dir = checkpoint_dir
        self.verbose = verbose

    def fit(self, counts: Any, y: None = None) -> Self:
        """Train on a matrix (documents, V), or on a function that returns `n` fresh documents as one."""
        check_choice("representation", self.representation, REPRESENTATIONS)
        t = None if self.t is None else check_integer("t", self.t)
        hidden_words = SHORT_PARTS * t if t else 0.5
        recipe = Recipe(
            "fast", t or 1, hidden_words, self.batch_size, self.learning_rate, self.epochs, self.weight_decay
        )
        shape: dict[str, Any] = {
            name: check_integer(name, getattr(self, name)) for name in ("width", "depth", "dimension")
        }
        n_landmarks = check_integer("n_landmarks", self.n_landmarks)
        device, seed = training_device(self.device), resolve_seed(self.random_state)
        feed = Feed(counts, check_integer("epoch_size", self.epoch_size, 2), 1, recipe.t + 1)
        rng = np.random.default_rng(seed)
        shape |= {"n_words": feed.n_words, "t": t}
        checkpoint, steps = self._checkpoint(feed.cause(), seed), feed.steps(self.batch_size)
        with seeded_torch(rng, torch.device("cpu")):
            network = self._build(shape).to(device)

        def losses(epoch: int, rng: np.random.Generator) -> Iterator[Tensor]:
            # False pairs come from within a batch, so it must be a fair sample: not sorted by length.
            batches = feed.batches(epoch, recipe.how_many, self.batch_size, rng, pool=1)
            return (network.loss(shown, hidden) for shown, hidden in batches)

        history = train(
            network,
            losses,
            recipe.schedule(network, recipe.n_epochs(steps) * steps),
            epochs=recipe.n_epochs(steps),
            steps=steps,
            seed=seed,
            description="Contrastive",
            verbose=self.verbose,
            checkpoint=checkpoint,
            inputs=feed.inputs,
        )
        landmarks = draw_landmarks(
            feed.counts, lambda x: apply(network.first, x, network), n_landmarks, t, rng
        )
        self._name_columns(getattr(counts, "columns", None), counts)
        return self._keep(network, shape, history, {name: getattr(landmarks, name) for name in _PARTS})

    @property
    def landmarks_(self) -> Counts:
        """The landmarks of `transform`, as counts (n_landmarks, V)."""
        data, indices, indptr = (self._arrays[name] for name in _PARTS)
        return sparse.csr_matrix((data, indices, indptr), shape=(len(indptr) - 1, self.n_features_in_))

    def kernel(self, counts: Any, landmarks: Any) -> Array:
        """Return g(x, l) for each document and each landmark, of shape (documents, landmarks).

        Landmarks should be as long as the second parts were. An empty document or landmark gives 1.
        """
        return self._odds(self._checked(counts), self._checked(landmarks))

    def transform(self, counts: Any) -> Array:
        """Return each document's `representation`."""
        counts = self._checked(counts)
        if check_choice("representation", self.representation, REPRESENTATIONS) == "landmark":
            return self._odds(counts, self.landmarks_)
        return apply(self._network.first, counts, self._network)

    def _odds(self, counts: Counts, landmarks: Counts) -> Array:
        network = self._network
        first, second = apply(network.first, counts, network), apply(network.second, landmarks, network)
        log_odds = first @ second.T + network.offset.item()
        log_odds[counts.getnnz(axis=1) == 0] = log_odds[:, landmarks.getnnz(axis=1) == 0] = 0
        return np.exp(log_odds.clip(max=MAX_LOG_ODDS), dtype=float)

    def _build(self, shape: dict[str, Any]) -> Towers:
        return Towers(**shape)
