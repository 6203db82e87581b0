"""Learning to predict each word of a document from the words before it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from paperlib.core.arrays import Array, check_distributions, check_integer, check_positive, resolve_seed
from paperlib.core.devices import training_device
from paperlib.core.tokens import Tokens, check_tokens
from paperlib.core.training import one_cycle, seeded_torch, train
from paperlib.selfsupervised.bags import BATCH_ENTRIES
from paperlib.selfsupervised.base import SelfSupervised
from paperlib.selfsupervised.neighbours import neighbour_topics
from paperlib.selfsupervised.sequences import Reader


class NextWordModel(SelfSupervised):
    """A network f of yours that is given a document's words in order, and predicts the next one.

    The best f is A times the distribution of the next word's topic, however topics follow one another.

    :param architecture: `architecture(n_words)` returns a torch module from word numbers (documents, places)
        to features (documents, places, width). The features at a place must not depend on later words, and
        a module that is seen to look ahead is refused. Short documents end in zeros, which are not scored.
    :param n_words: V. Words are numbered from 0.
    :param n_topics: paperlib adds the last layer. With a number, that mixes so many learned distributions
        over words, which is far cheaper than the softmax over words that None gives.
        A network with exactly so many features starts with them as the mixture's logits.
    :param learning_rate: the peak of Adam's one cycle.
    :param checkpoint_dir: as for `ReconstructionModel`.

    The methods take `tokens`: lists of word numbers of any lengths, or an array (documents, places) in which
    short documents end in -1. A fitted model has each epoch's training loss in `losses_`.
    """

    def __init__(
        self,
        architecture: Callable[[int], nn.Module],
        n_words: int,
        *,
        n_topics: int | None = None,
        epochs: int = 1,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        device: str = "auto",
        random_state: int | None = None,
        checkpoint_dir: str | Path | None = None,
        verbose: bool = True,
    ) -> None:
        self.architecture = architecture
        self.n_words = n_words
        self.n_topics = n_topics
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state
        self.checkpoint_dir = checkpoint_dir
        self.verbose = verbose

    def fit(self, tokens: Any, y: None = None, *, start: Any = None) -> Self:
        """Train on all but the first word of every document, `epochs` times over.

        The last layer's topics begin at `start`, a matrix (V, `n_topics`), or else at `neighbour_topics`.
        """
        n_words = check_integer("n_words", self.n_words, minimum=2)
        n_topics = None if self.n_topics is None else check_integer("n_topics", self.n_topics, minimum=2)
        shape = {"n_words": n_words, "n_topics": n_topics}
        epochs = check_integer("epochs", self.epochs)
        device, seed = training_device(self.device), resolve_seed(self.random_state)
        documents = _documents(tokens, n_words)
        if not (usable := np.flatnonzero(documents.lengths > 1)).size:
            raise ValueError("Training needs a document of two or more words.")
        steps = -(-len(usable) // check_integer("batch_size", self.batch_size))

        with seeded_torch(np.random.default_rng(seed), torch.device("cpu")):
            network = self._build(shape)
        network.start_at(_first_topics(documents, n_words, n_topics, start, seed))
        checkpoint = self._checkpoint(documents.words, documents.starts, seed, network.encoder, start)
        network.to(device)

        def losses(epoch: int, rng: np.random.Generator) -> Iterator[Tensor]:
            for rows in np.array_split(rng.permutation(usable), steps):
                loss = torch.zeros((), device=device)
                for group in documents.groups(rows):
                    share = (documents.lengths[group] - 1).sum() / (documents.lengths[rows] - 1).sum()
                    loss = loss + share * network.loss(
                        torch.as_tensor(documents.padded(group), device=device)
                    )
                yield loss

        rate = check_positive("learning_rate", self.learning_rate)
        history = train(
            network,
            losses,
            one_cycle(network, rate, epochs * steps),
            epochs=epochs,
            steps=steps,
            seed=seed,
            description="Next word",
            verbose=self.verbose,
            checkpoint=checkpoint,
            precision="float32",
        )
        self._name_columns(None)
        return self._keep(network, shape, history, {})

    def predict_words(self, tokens: Any) -> Array:
        """Return f(x), the distribution of the word after each document: (documents, V)."""
        return self._at_last_word(tokens, lambda features: self._network.words(features))

    def transform(self, tokens: Any) -> Array:
        """Return your network's features at each document's last word: (documents, width)."""
        return self._at_last_word(tokens, lambda features: features)

    @torch.no_grad()
    def _at_last_word(self, tokens: Any, function: Callable[[Tensor], Tensor]) -> Array:
        check_is_fitted(self)
        documents = _documents(tokens, self.n_features_in_)
        if not (lengths := documents.lengths).all():
            raise ValueError(f"Document {lengths.argmin()} is empty. The network needs a word to start from.")
        device, parts = self._network.last.bias.device, []
        for group in (groups := list(documents.groups())):
            size = max(BATCH_ENTRIES // lengths[group].max(), 1)
            for rows in np.split(group, range(size, len(group), size)):
                features = self._network.encoder(
                    torch.as_tensor(documents.padded(rows).clip(0), device=device)
                )
                parts.append(function(features[np.arange(len(rows)), lengths[rows] - 1]).cpu().numpy())
        return np.concatenate(parts)[np.concatenate(groups).argsort()]

    def _build(self, shape: dict[str, Any]) -> Reader:
        if not callable(self.architecture):
            raise ValueError(
                "architecture must be a function from the number of words to a torch module. "
                "For a saved model, use load(path, architecture=FUNCTION)."
            )
        return Reader(self.architecture(shape["n_words"]), shape["n_words"], shape["n_topics"])


def _documents(tokens: Any, n_words: int) -> Tokens:
    documents = check_tokens(tokens, n_words)
    unshown = np.flatnonzero(documents.words < 0)
    owners = np.searchsorted(documents.starts, unshown, side="right") - 1
    if (gaps := owners[unshown < (documents.starts + documents.lengths)[owners]]).size:
        raise ValueError(f"-1 may only pad a document's end, but document {gaps[0]} has a word after one.")
    return documents


def _first_topics(documents: Tokens, n_words: int, n_topics: int | None, start: Any, seed: int) -> Array:
    """Return the last layer's start: its topics, or for a softmax one column of the words' frequencies."""
    if start is not None:
        topics = check_distributions("start", start, "column")
        if topics.shape != (n_words, n_topics):
            raise ValueError(
                f"start must have shape (n_words, n_topics), {(n_words, n_topics)}, not {topics.shape}."
            )
        return topics
    if n_topics:
        return neighbour_topics(documents, n_words, n_topics, seed)
    counts = np.bincount(documents.words[documents.words >= 0], minlength=n_words) + 0.5
    return counts[:, None] / counts.sum()
