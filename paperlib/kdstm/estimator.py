"""The KDSTM classifier."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from paperlib.core.arrays import Array, Counts, check_counts, check_integer, resolve_seed
from paperlib.core.batches import DeviceCounts
from paperlib.core.checkpoints import weights_of
from paperlib.core.devices import resolve_device, training_device
from paperlib.core.saving import without_functions, write_archive
from paperlib.kdstm.losses import match_topics
from paperlib.kdstm.network import TopicNetwork
from paperlib.kdstm.settings import Settings
from paperlib.kdstm.stages import learn_classes, learn_topics
from paperlib.text.inputs import (
    Texts,
    check_labels,
    check_texts,
    labelled_accuracy,
    likeliest_classes,
    usable_labels,
)
from paperlib.text.vocabulary import Documents, Vocabulary, prune, read_all

_STOCK_COPIES = 5  # a text in this many rows is nobody's own
_WORD_WEIGHTS = ("word_vectors", "first.weight")  # those with a row for each word


class KDSTM(ClassifierMixin, BaseEstimator):
    """A topic model that classifies texts from a few labels per class, with nothing pretrained.

    Stage 1 learns word vectors and topics without labels. Stage 2 ties topics to classes by optimal
    transport. Stage 3 distils stage 1's similarities to the labelled texts. The defaults are the paper's
    wherever it gives one, but the stages are shorter.

    :param n_topics: at least the number of classes, which is the default.
    :param epochs: the length of each stage. An epoch has at least 50 batches.
    :param latent: "vmf", or "gaussian" for comparison.
    :param embeddings: "spherical", or "word2vec" for comparison, which needs gensim.
    :param start: stage 1 starts at k-means "clusters" of the texts, or at "random".
    :param class_sizes: "equal" is the paper's method, which pushes the classes towards equal shares. With
        "auto", if the topics fit the labels badly, as they do for uneven classes, stage 3 firmly follows a
        teacher of ours: the nearest class mean in words and word vectors, with fitted shares.
    :param hidden: the widths of the encoder's layers, which end in `dropout`.
    :param peak_rate: the top of stage 1's one-cycle schedule; `learning_rate` is that of stages 2 and 3.
    :param sharpness: λ. A larger one gives a transport plan of lower entropy.
    :param transport_weight: α, the weight of the transport loss.
    :param distillation_weight: β, the weight of the distillation loss.
    :param temperature: τ, which softens the teacher. Similarities below `threshold` are not taught.
    :param transport_loss: your own L_OT, as `loss(cost, sharpness)`. `cost` is M (classes, topics). The
        classes are still matched to topics by the paper's plan.
    :param distillation_loss: your own L_KD, as `loss(log_student, similarity, temperature, threshold)`.
        Both tensors are (texts, classes). Each loss returns one number, as a tensor.
    :param scale: topic proportions are the softmax of this times a point on the sphere.
    :param min_count: rarer words are dropped. "auto" is 20, or less if that leaves under 1,000 words.
    :param stop_words: "english", a list of words, or None.
    :param device: "auto", "cpu", "cuda" or "mps".
    :param cache_dir: a folder for word vectors, stage 1 and checkpoints. Runs with the same texts, settings
        and `random_state` share what is there, and an interrupted one resumes.

    A fitted model has `vocabulary_`, the sorted `classes_`, each one's topic in `class_topics_`, and in
    `plans_` the transport plan (classes, topics) after each stage. Its methods, but for the two that fit,
    also take `vocabulary_.counts(texts)` in place of `texts`, which saves reading them again.
    """

    _rare: Sequence[int] = ()  # the words that only one text has

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        epochs: Sequence[int] = (8, 1, 1),
        latent: str = "vmf",
        embeddings: str = "spherical",
        start: str = "clusters",
        class_sizes: str = "auto",
        embedding_size: int = 50,
        hidden: Sequence[int] = (256, 64),
        dropout: float = 0.5,
        batch_size: int = 256,
        peak_rate: float = 0.01,
        learning_rate: float = 0.002,
        sharpness: float = 50,
        transport_weight: float = 10,
        distillation_weight: float = 10,
        temperature: float = 1,
        threshold: float = 0,
        transport_loss: Callable[..., Any] | None = None,
        distillation_loss: Callable[..., Any] | None = None,
        scale: float = 10,
        min_count: int | str = "auto",
        stop_words: Sequence[str] | None = "english",
        device: str = "auto",
        random_state: int | None = None,
        cache_dir: str | Path | None = None,
        verbose: bool = True,
    ) -> None:
        self.n_topics = n_topics
        self.epochs = epochs
        self.latent = latent
        self.embeddings = embeddings
        self.start = start
        self.class_sizes = class_sizes
        self.embedding_size = embedding_size
        self.hidden = hidden
        self.dropout = dropout
        self.batch_size = batch_size
        self.peak_rate = peak_rate
        self.learning_rate = learning_rate
        self.sharpness = sharpness
        self.transport_weight = transport_weight
        self.distillation_weight = distillation_weight
        self.temperature = temperature
        self.threshold = threshold
        self.transport_loss = transport_loss
        self.distillation_loss = distillation_loss
        self.scale = scale
        self.min_count = min_count
        self.stop_words = stop_words
        self.device = device
        self.random_state = random_state
        self.cache_dir = cache_dir
        self.verbose = verbose

    def fit(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Run all three stages. `labels[i]` is None where text i is unlabelled."""
        texts = check_texts(texts)
        classes, groups = check_labels(labels, len(texts))
        settings = self._settings()
        n_topics = len(classes) if self.n_topics is None else self.n_topics
        _check_enough_topics(n_topics, classes)
        vocabulary, documents = self._read(texts)
        counts = documents.counts()
        groups = usable_labels(counts, classes, groups)
        first = learn_topics(documents, n_topics, settings)
        later, plans = learn_classes(first, counts, groups, settings)
        self._rare = _rare_words(counts)
        return self._keep(vocabulary, [first, *later], classes, plans)

    def fit_topics(self, texts: Texts) -> Self:
        """Run stage 1 alone, which needs `n_topics` and no labels. Follow it with `relabel`."""
        settings = self._settings()
        if self.n_topics is None:
            raise ValueError("With no labels to count the classes, n_topics must be set.")
        vocabulary, documents = self._read(texts)
        first = learn_topics(documents, self.n_topics, settings)
        self._rare = _rare_words(documents.counts())
        return self._keep(vocabulary, [first])

    def relabel(self, texts: Texts, labels: Iterable[Any], *, teacher: ArrayLike | None = None) -> Self:
        """Run stages 2 and 3 from the stored stage 1. Earlier labels leave no trace.

        A `teacher` of your own holds each text's similarity to each of the sorted classes, (texts, classes).
        """
        first, counts = self._network(1), self._counts(texts)
        classes, groups = check_labels(labels, counts.shape[0])
        _check_enough_topics(first.n_topics, classes)
        if teacher is not None:
            teacher, shape = np.array(teacher, dtype=np.float32), (len(groups), len(classes))
            if teacher.shape != shape or not np.isfinite(teacher).all():
                raise ValueError(f"teacher must hold finite numbers of shape {shape}: texts by classes.")
        groups = usable_labels(counts, classes, groups)
        later, plans = learn_classes(first, counts, groups, self._settings(), teacher)
        return self._keep(self.vocabulary_, [first, *later], classes, plans)

    def predict(self, texts: Texts, *, stage: int = 3) -> Array:
        """Return each text's class as the model stood after `stage`: None if it knows none of its words."""
        chances, known = self._class_chances(texts, stage)
        return likeliest_classes(self.classes_, chances, known)

    def predict_proba(self, texts: Texts, *, stage: int = 3) -> Array:
        """Return each class's share of a text (texts, classes): a score, not a calibrated probability."""
        return self._class_chances(texts, stage)[0]

    def score(self, texts: Texts, labels: Iterable[Any]) -> float:
        """Return the accuracy on the texts that have a label. A text that gets no class counts as wrong."""
        return labelled_accuracy(self.predict(texts), labels)

    def directions(self, texts: Texts, *, stage: int | None = None) -> Array:
        """Return each text's unit vector μ (texts, topics) after `stage`, by default the last one run."""
        return self._directions(self._network(stage), self._counts(texts))

    def top_words(self, n: int = 10) -> dict[Any, list[str]]:
        """Return the `n` likeliest words of each class's topic or, before any labels, of each topic."""
        ranked = np.argsort(-self._network(None).topics().detach().cpu().numpy(), axis=1, kind="stable")
        words = [[self.vocabulary_.words[word] for word in row[: check_integer("n", n)]] for row in ranked]
        if not hasattr(self, "classes_"):
            return dict(enumerate(words))
        return {name: words[topic] for name, topic in zip(self.classes_, self.class_topics_, strict=True)}

    def save(self, path: str | Path, keep_rare_words: bool = False) -> None:
        """Write the model to one file, which `paperlib.load` opens on any device.

        The words that only one text has, such as names, are left out unless `keep_rare_words`.
        """
        first, labelled = self._network(1), hasattr(self, "classes_")
        kept = np.setdiff1d(np.arange(len(self.vocabulary_)), [] if keep_rare_words else self._rare)
        if not len(kept):
            raise ValueError("No word is in more than one text. To save them, pass keep_rare_words=True.")
        details = {
            "parameters": without_functions(self.get_params()) | {"cache_dir": None},
            "network": first.shape,
            "words": [self.vocabulary_.words[word] for word in kept],
            "classes": self.classes_.tolist() if labelled else None,
        }
        arrays = {
            f"stage{stage}/{name}": value[kept] if name in _WORD_WEIGHTS else value
            for stage, network in enumerate(self._networks, start=1)
            for name, value in weights_of(network).items()
        }
        write_archive(path, "KDSTM", details, arrays | ({"plans": self.plans_} if labelled else {}))

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        labelled = details["classes"] is not None
        networks = []
        for stage in (1, 2, 3) if labelled else (1,):
            weights = {name.removeprefix(f"stage{stage}/"): value for name, value in arrays.items()}
            networks.append(TopicNetwork.from_weights(weights, details["network"], resolve_device(device)))
        model = cls(**details["parameters"] | {"device": device, "cache_dir": None})
        model.epochs, model.hidden = tuple(model.epochs), tuple(model.hidden)
        classes = np.array(details["classes"], dtype=object) if labelled else None
        return model._keep(
            Vocabulary(details["words"]), networks, classes, arrays["plans"] if labelled else None
        )

    def _settings(self) -> Settings:
        if self.n_topics is not None:
            check_integer("n_topics", self.n_topics, minimum=2)
        names = {field.name for field in fields(Settings)} - {"device", "seed"}
        seed = resolve_seed(self.random_state)
        return Settings(
            device=training_device(self.device), seed=seed, **{name: getattr(self, name) for name in names}
        )

    def _read(self, texts: Texts) -> tuple[Vocabulary, Documents]:
        vocabulary, documents = prune(*read_all(texts), min_count=1, stop_words=self.stop_words)
        totals = np.bincount(documents.tokens)  # in falling order
        automatic = min(20, int(totals[:1000][-1]))
        min_count: Any = automatic if self.min_count == "auto" else self.min_count
        return prune(vocabulary, documents, min_count=min_count, stop_words=None)

    def _counts(self, texts: Texts) -> Counts:
        if sparse.issparse(texts):
            return check_counts(texts, len(self.vocabulary_))
        return self.vocabulary_.counts(texts)

    def _keep(
        self,
        vocabulary: Vocabulary,
        networks: list[TopicNetwork],
        classes: Array | None = None,
        plans: Array | None = None,
    ) -> Self:
        """Replace the fitted state all at once, so that a failed fit leaves the old model whole."""
        self.vocabulary_, self._networks = vocabulary, networks
        for name in ("classes_", "plans_", "class_topics_"):
            self.__dict__.pop(name, None)
        if classes is not None and plans is not None:
            self.classes_, self.plans_, self.class_topics_ = classes, plans, match_topics(plans[1])
        return self

    def _network(self, stage: int | None) -> TopicNetwork:
        check_is_fitted(self)
        if stage not in (None, 1, 2, 3):
            raise ValueError(f"stage must be 1, 2 or 3, not {stage!r}.")
        if stage and stage > len(self._networks):
            raise NotFittedError("Only stage 1 has been run. Call relabel(texts, labels) first.")
        return self._networks[stage - 1 if stage else -1]

    @staticmethod
    def _directions(network: TopicNetwork, counts: Counts) -> Array:
        return network.directions(DeviceCounts(counts, network.word_vectors.device)).cpu().numpy()

    def _class_chances(self, texts: Texts, stage: int) -> tuple[Array, Array]:
        self._network(3)
        network, counts = self._network(stage), self._counts(texts)
        matched = match_topics(self.plans_[0]) if stage == 1 else self.class_topics_
        known = counts.getnnz(axis=1) > 0
        scores = network.scale * self._directions(network, counts)[:, matched].astype(float)
        return softmax(scores * known[:, None], axis=1), known


def _rare_words(counts: Counts) -> list[int]:
    """Return the words that only one document has. Its copies count as one, unless they are many."""
    by_word = counts.tocsc()
    fingerprints = (counts @ np.random.default_rng(0).random(counts.shape[1]))[by_word.indices]
    lowest, highest = (
        extreme.reduceat(fingerprints, by_word.indptr[:-1]) for extreme in (np.minimum, np.maximum)
    )
    return np.flatnonzero((lowest == highest) & (by_word.getnnz(axis=0) < _STOCK_COPIES)).tolist()


def _check_enough_topics(n_topics: int, classes: Array) -> None:
    if n_topics < len(classes):
        raise ValueError(
            f"Each class needs a topic, but there are {len(classes)} classes and {n_topics} topics. "
            "Fit again with a larger n_topics."
        )
