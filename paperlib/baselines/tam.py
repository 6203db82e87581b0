"""TAM, the topic attention model (Wang and Yang, 2020)."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, embedding

from paperlib.baselines.base import Baseline, padded
from paperlib.baselines.gru import gru_states
from paperlib.baselines.word2vec import MIN_COUNT, corpus_vectors
from paperlib.core.arrays import Array, Counts, check_integer, check_positive, resolve_seed
from paperlib.core.batches import shuffled_batches
from paperlib.core.checkpoints import checkpoint_path
from paperlib.core.devices import training_device
from paperlib.core.files import digest
from paperlib.core.training import seeded_torch, train
from paperlib.text.inputs import Texts, check_labels, check_texts, usable_labels
from paperlib.text.vocabulary import prune, read_all

TOPICS, THRESHOLD, DROPOUT, BATCH, COUNTED_WORDS = 50, 0.1, 0.2, 64, 2000


class TAM(Baseline):
    """A GRU classifier whose attention is steered by a neural topic model, the two trained together.

    The original has no use for unlabelled texts. Here each step takes the topic loss of a batch of all
    texts and the cross-entropy of a batch of labelled ones. The last step's weights are kept, where the
    original keeps the epoch that scores best on the test labels. Stop words are dropped, short texts are
    not. Attention skips padding and prediction uses the Gaussian's mean, so a text always gets one answer.

    :param gru_size: the state of each of the GRU's two directions.
    :param epochs: passes over all texts, unless `max_steps` batches come first. None is no cap.
    :param max_length: the GRU reads this many words of a text. The topic model counts all of them.
    :param cache_dir: a folder for the word vectors, which fits with the same texts and `random_state` share,
        and for checkpoints, from which the same fit resumes.

    The published settings are the defaults with `max_steps=None, max_length=500`.
    """

    def __init__(
        self,
        *,
        gru_size: int = 64,
        learning_rate: float = 0.001,
        epochs: int = 200,
        max_steps: int | None = 200,
        max_length: int = 60,
        device: str = "auto",
        random_state: int | None = None,
        cache_dir: str | Path | None = None,
        verbose: bool = True,
    ) -> None:
        self.gru_size = gru_size
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.max_steps = max_steps
        self.max_length = max_length
        self.device = device
        self.random_state = random_state
        self.cache_dir = cache_dir
        self.verbose = verbose

    def fit(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Train on all texts. `labels[i]` is None where text i is unlabelled."""
        for name in ("gru_size", "epochs", "max_length"):
            check_integer(name, getattr(self, name))
        texts, seed, device = (
            check_texts(texts),
            resolve_seed(self.random_state),
            training_device(self.device),
        )
        rate = check_positive("learning_rate", self.learning_rate)
        steps = self.epochs * -(-len(texts) // BATCH)
        steps = steps if self.max_steps is None else min(steps, check_integer("max_steps", self.max_steps))
        classes, groups = check_labels(labels, len(texts))
        words, documents = read_all(texts)
        vocabulary, kept = prune(words, documents, min_count=MIN_COUNT)
        counts, rng = kept.counts(), np.random.default_rng(seed)
        groups = usable_labels(counts, classes, groups)
        weights = np.asarray(TfidfTransformer().fit_transform(counts).sum(axis=0)).ravel()
        counted = np.argsort(-weights, kind="stable")[:COUNTED_WORDS]
        counts, labelled = counts[:, counted], np.flatnonzero(groups >= 0)
        rows = padded(kept, self.max_length)
        common, vectors = corpus_vectors(words, documents, seed, self.cache_dir)
        vectors = vectors[common.numbers(vocabulary.words)]
        with seeded_torch(rng, device):
            network = TopicAttention(vectors, rows[labelled], len(counted), self.gru_size, len(classes))
        everything = shuffled_batches(np.arange(len(texts)), BATCH, rng)
        shown = shuffled_batches(labelled, BATCH, rng)
        batches = enumerate(zip(everything, shown, strict=True))
        parts = int(np.gcd(steps, 100))

        def losses(part: int, _: np.random.Generator) -> Iterator[Tensor]:
            for step, (free, chosen) in batches:
                if step < part * steps // parts:  # taken before the checkpoint that this fit resumed from
                    continue
                shares, surprise = network.topic_model(counts[np.concatenate([free, chosen])])
                logits, truth = network(rows[chosen], shares[len(free) :]), torch.as_tensor(groups[chosen])
                yield surprise[: len(free)].mean() + cross_entropy(logits, truth.to(device))

        optimiser = torch.optim.Adam(network.to(device).parameters(), rate, fused=True)
        constant = torch.optim.lr_scheduler.ConstantLR(optimiser, 1)
        settings = self.get_params() | dict.fromkeys(["cache_dir", "device", "verbose"])
        checkpoint = checkpoint_path(self.cache_dir, type(self), settings, digest(texts), groups, seed)
        train(
            network, losses, constant, epochs=parts, steps=steps // parts, seed=seed,
            description="TAM", verbose=self.verbose, checkpoint=checkpoint,
        )  # fmt: skip
        self.vocabulary_, self.classes_, self._counted, self._network = vocabulary, classes, counted, network
        return self

    @torch.no_grad()
    def _chances(self, texts: Texts) -> tuple[Array, Array]:
        check_is_fitted(self)
        documents = self.vocabulary_.encode(texts)
        rows, counts = padded(documents, self.max_length), documents.counts()[:, self._counted]
        lengths, logits = np.diff(documents.offsets), np.zeros((len(rows), len(self.classes_)))
        order = np.argsort(lengths)[np.sum(lengths == 0) :]  # texts of one length need no padding
        for batch in (order[start : start + 256] for start in range(0, len(order), 256)):
            shares = self._network.topic_model(counts[batch])[0]
            logits[batch] = self._network(rows[batch], shares).cpu().numpy()
        return softmax(logits, axis=1), lengths > 0


class TopicAttention(nn.Module):
    """TAM's network. Only words in the `labelled` rows can get a gradient, so only theirs are parameters."""

    vectors: Tensor
    slots: Tensor

    def __init__(self, vectors: Array, labelled: Array, n_counted: int, size: int, n_classes: int) -> None:
        super().__init__()
        dimension, trained = vectors.shape[1], np.union1d(labelled, [len(vectors)])
        slots = np.full(len(vectors) + 1, len(trained) - 1)  # the last slot is the padding's, and stays zero
        slots[trained] = np.arange(len(trained))
        self.register_buffer("vectors", torch.from_numpy(np.pad(vectors, [(0, 1), (0, 0)])))
        self.register_buffer("slots", torch.from_numpy(slots))
        self.changes = nn.Embedding(len(trained), dimension, padding_idx=-1)
        nn.init.zeros_(self.changes.weight)
        self.encoder = nn.Sequential(
            nn.Linear(n_counted, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(),
            nn.BatchNorm1d(64), nn.Dropout(DROPOUT), nn.Linear(64, 2 * 64),
        )  # fmt: skip
        self.to_topics = nn.Linear(64, TOPICS)
        self.topics = nn.Parameter(nn.init.xavier_uniform_(torch.empty(TOPICS, dimension)))
        self.words = nn.Parameter(nn.init.xavier_uniform_(torch.empty(n_counted, dimension)))
        self.onward, self.backward = (nn.GRU(dimension, size, batch_first=True) for _ in range(2))
        self.to_keys = nn.Linear(2 * size, dimension)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(2 * size, n_classes))

    def topic_model(self, counts: Counts) -> tuple[Tensor, Tensor]:
        """Return θ (texts, topics), and each text's reconstruction loss plus KL divergence."""
        dense = torch.as_tensor(counts.astype(np.float32).toarray(), device=self.vectors.device)
        mean, log_variance = self.encoder(dense).chunk(2, dim=1)
        point = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        shares = self.to_topics(point).softmax(dim=1)
        topics = (self.topics @ dropout(self.words, DROPOUT, self.training).T).softmax(dim=1)
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum(dim=1) / 2
        return shares, divergence - (dense * (shares @ topics + 1e-10).log()).sum(dim=1)

    def states(self, rows: Array) -> tuple[Tensor, Tensor]:
        """Return both directions' states (texts, places, 2 × size), and which places hold a word."""
        device, lengths = self.vectors.device, (rows < len(self.vectors) - 1).sum(axis=1, keepdims=True)
        places = np.arange(lengths.max())
        words = torch.as_tensor(rows[:, places], device=device)
        mirror = (lengths - 1 - places) % len(places) + len(places) * np.arange(len(rows))[:, None]
        inputs, flip = embedding(words, self.vectors), torch.as_tensor(mirror, device=device)
        inputs = inputs + self.changes(self.slots[words])
        inside = torch.as_tensor(places < lengths, device=device)
        onward = gru_states(self.onward, inputs, inside)
        backward = gru_states(self.backward, embedding(flip, inputs.flatten(0, 1)), inside)
        return torch.cat([onward, embedding(flip, backward.flatten(0, 1))], dim=2), inside

    def forward(self, rows: Array, shares: Tensor) -> Tensor:
        """Return the logits (texts, classes) of Σ_i Σ_k (θ_k - δ) a_ki h_i."""
        states, inside = self.states(rows)
        of_words = self.to_keys(states[inside]).tanh() @ self.topics.T
        scores = of_words.new_full((*inside.shape, TOPICS), -torch.inf).index_put_((inside,), of_words)
        attention = scores.softmax(dim=1)
        return self.head((attention @ (shares - THRESHOLD)[:, :, None] * states).sum(dim=1))
