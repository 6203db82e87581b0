"""TopicClassifier's steps one at a time, on a part of a corpus, for the chapter that rebuilds them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from paperlib.classify import TopicClassifier, em
from paperlib.classify.anchor import Labels, fit_anchor, softmax
from paperlib.classify.confidence import fit_weights
from paperlib.classify.given import distinct_texts
from paperlib.classify.settings import TUNED
from paperlib.classify.views import Features
from paperlib.core.arrays import Array

# With these limits, the chapter's plain code takes seconds on any corpus.
MOST_UNLABELLED, MOST_LABELLED = 2_000, 750


class SizeSettings(NamedTuple):
    """How the package estimates an excerpt's shares from the anchor's scores, and the `shares` that it gets.

    It multiplies the scores by `scale`. From `start`, it takes `steps` steps in which they count for `trust`.
    """

    scale: float
    start: Array
    trust: float
    steps: int
    shares: Array


class Excerpt:
    """One to five labelled texts of each of `model`'s classes, and a sample of the unlabelled ones.

    `model` was fitted to these `texts` and `labels`. Texts in which it knows no word are left out. `rows` are
    the chosen texts, and `terms`, `spelling` and `vectors` their three views. `labelled` are places among
    them, whose classes are one-hot in `given`. Each method returns what the classifier's own step does.
    """

    def __init__(self, model: TopicClassifier, texts: list[str], labels: Array, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        usable = rng.permutation(np.flatnonzero(pd.notna(model.transduction_)))
        groups = pd.Series(pd.Index(model.classes_).get_indexer(labels[usable]), usable)
        per_class = int(np.clip(MOST_LABELLED // len(model.classes_), 1, TUNED.usual_labels))
        labelled = groups[groups >= 0].groupby(groups).head(per_class)
        unlabelled = groups[groups < 0].head(MOST_UNLABELLED)
        chosen = pd.concat([labelled, unlabelled]).sort_index()
        self.rows = chosen.index.to_numpy()

        distinct, copies = distinct_texts(texts)
        found = model._collect(distinct).features(copies[self.rows])
        weights = found.weights[:, found.weights.getnnz(axis=0) > 0]
        self._features = features = Features(
            weights.astype(float),
            found.vectors.astype(float),
            found.words.astype(float),
            found.grams.astype(float),
        )
        shown = Labels.from_groups(chosen.to_numpy())
        self._labels = Labels(shown.rows, shown.given.astype(float))
        self.terms, self.vectors = features.weights, features.vectors
        self.spelling = features.words @ features.grams
        self.labelled, self.given = self._labels.rows, self._labels.given

    def anchor(self) -> tuple[Array, Array]:
        """Return the anchor's coefficients (labelled texts, classes) and its scores (texts, classes)."""
        anchor = fit_anchor(self._features[self.labelled], self.given)
        return anchor.coefficients, anchor.rule().scores(self._features)

    def size_settings(self, anchor_scores: Array) -> SizeSettings:
        """Return the `scale`, `start`, `trust` and `steps` of the estimate of the sizes, and its `shares`."""
        labels = self._labels
        labelled = self._features[labels.rows]
        held_out = np.empty_like(labels.given)
        for scored, shown in labels.folds():
            held_out[scored] = (
                fit_anchor(labelled[shown], labels.given[shown]).rule().scores(labelled[scored])
            )
        (scale,) = fit_weights(held_out[None], labels, usual=[1])
        unlabelled = scale * np.delete(anchor_scores, labels.rows, axis=0)

        shares = em.estimate_shares(unlabelled, scale * held_out, labels)
        start = em._label_shares(labels.counts)
        tested = labels.can_be_hidden
        if not tested.any() or not len(unlabelled):
            return SizeSettings(float(scale), start, 0, 0, shares)

        corpus_mean = em._totals(softmax(unlabelled), start)
        probabilities = softmax(scale * held_out[tested] + np.log(start))
        misfit = em._misfit(corpus_mean, probabilities, labels.given[tested], start)
        trust = 1 - TUNED.refuted / max(TUNED.refuted, misfit)
        evenness = max(0, 1 - (labels.counts.std() / labels.counts.mean() / TUNED.uneven) ** 2)
        steps = 1 + round(evenness * (TUNED.size_steps - 1))
        return SizeSettings(float(scale), start, trust, steps, shares)

    def round(self, probabilities: Array, shares: Array) -> tuple[Array, Array, Array, Array]:
        """Return the balancing factors, new shares, topics and centroids that `probabilities` lead to."""
        per_class = len(self.labelled) / self.given.shape[1]
        factors, new_shares = em.balance(probabilities, shares, shares, per_class)
        topics = em.topics(self._features, probabilities)
        return factors, new_shares, topics, em.centroids(self._features, probabilities)

    def grow(self, estimate: Array, anchor_scores: Array) -> tuple[Array, Array]:
        """Return the topics and the shares after all rounds of the loop."""
        grown = em.anchored_em(self._features, self._labels, estimate, anchor_scores=anchor_scores)
        return grown.topics, grown.shares
