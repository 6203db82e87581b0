"""Labeled LDA (Ramage, Hall, Nallapati and Manning, 2009), sampled by tomotopy."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from paperlib.baselines.base import Baseline
from paperlib.core.arrays import Array, Counts, check_integer, check_positive, resolve_seed
from paperlib.core.imports import require
from paperlib.text.inputs import Texts, check_labels, check_texts, usable_labels
from paperlib.text.vocabulary import prune, read_all


class LabeledLDA(Baseline):
    """LDA with one topic per class, in which a labelled text may use only its class's topic.

    A text's chances are its topic proportions, inferred with the topics held fixed.

    :param alpha: the Dirichlet prior of each text's proportions; `eta` is that of each topic's words.
    :param iterations: sweeps of the Gibbs sampler.
    :param use_unlabelled: sample the unlabelled texts too, each free to use every topic. The original
        learns from labelled texts alone.
    :param anchoring: with `use_unlabelled`, labelled texts are repeated until they number this share of the
        unlabelled ones. At 0 each counts once, which does little to decide which topic gets which name.
    :param min_count: rarer words are dropped, as are `stop_words`.

    A fitted model has `topics_` (words, classes).
    """

    def __init__(
        self,
        *,
        alpha: float = 0.1,
        eta: float = 0.1,
        iterations: int = 60,
        use_unlabelled: bool = True,
        anchoring: float = 0.1,
        min_count: int = 5,
        stop_words: str | None = "english",
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.eta = eta
        self.iterations = iterations
        self.use_unlabelled = use_unlabelled
        self.anchoring = anchoring
        self.min_count = min_count
        self.stop_words = stop_words
        self.random_state = random_state

    def fit(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Learn the topics. `labels[i]` is None where text i is unlabelled."""
        require("book", "tomotopy")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about its own C types
            import tomotopy

        alpha, eta = check_positive("alpha", self.alpha), check_positive("eta", self.eta)
        iterations = check_integer("iterations", self.iterations)
        anchoring = check_positive("anchoring", self.anchoring, or_zero=True)
        texts = check_texts(texts)
        classes, groups = check_labels(labels, len(texts))
        vocabulary, documents = prune(*read_all(texts), min_count=self.min_count, stop_words=self.stop_words)
        groups = usable_labels(documents.counts(), classes, groups)

        # tomotopy deprecates its LLDAModel for this one, which with no latent topic is the same model.
        seed = resolve_seed(self.random_state)
        model = tomotopy.PLDAModel(latent_topics=0, topics_per_label=1, alpha=alpha, eta=eta, seed=seed)
        model.optim_interval = 0  # or it would replace alpha
        names = np.arange(len(vocabulary)).astype(str).astype(object)
        every = [str(group) for group in range(len(classes))]
        ratio = np.sum(groups < 0) / np.sum(groups >= 0) if self.use_unlabelled else 0
        copies = max(round(anchoring * ratio), 1)
        for group, words in zip(
            groups, np.split(names[documents.tokens], documents.offsets[1:-1]), strict=True
        ):
            if group >= 0:
                for _ in range(copies):
                    model.add_doc(words.tolist(), labels=[every[group]])
            elif self.use_unlabelled and len(words):
                model.add_doc(words.tolist(), labels=every)
        model.train(iterations, workers=1)

        # tomotopy numbers labels and words its own way, and knows no word outside the texts it was given.
        topics, seen = np.full((len(vocabulary), len(classes)), eta), list(map(int, model.used_vocabs))
        for topic, label in enumerate(model.topic_label_dict):
            topics[seen, int(label)] = model.get_topic_word_dist(topic, normalize=False)
        self.vocabulary_, self.classes_, self.topics_ = vocabulary, classes, topics / topics.sum(axis=0)
        return self

    def _chances(self, texts: Texts) -> tuple[Array, Array]:
        check_is_fitted(self)
        counts = self.vocabulary_.counts(texts)
        return proportions(counts, self.topics_, self.alpha), counts.getnnz(axis=1) > 0


def proportions(counts: Counts, topics: Array, alpha: float, rounds: int = 15) -> Array:
    """Return each text's θ, by iterating θ ∝ α + the expected number of its words from each topic."""
    shares = np.full((counts.shape[0], topics.shape[1]), 1 / topics.shape[1])
    entries, lengths = topics[counts.indices], counts.getnnz(axis=1)
    for _ in range(rounds):
        ratios = counts.data / np.einsum("ek,ek->e", entries, shares.repeat(lengths, axis=0))
        ratios = sparse.csr_matrix((ratios, counts.indices, counts.indptr), shape=counts.shape)
        shares = alpha + shares * (ratios @ topics)
        shares /= shares.sum(axis=1, keepdims=True)
    return shares
