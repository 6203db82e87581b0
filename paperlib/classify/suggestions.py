"""Choosing which texts to label."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from paperlib.classify.anchor import Labels
from paperlib.classify.collection import Collection
from paperlib.classify.confidence import learn
from paperlib.classify.estimator import TopicClassifier
from paperlib.classify.given import check_size, distinct_texts, labelled_texts
from paperlib.classify.settings import TUNED, Steps
from paperlib.classify.views import Features
from paperlib.core.arrays import Array, check_integer, generator
from paperlib.text.encoders import Encoder
from paperlib.text.inputs import Texts, check_mentions, check_texts

MOST_SUGGESTIONS = 10_000
SAMPLE, PER_SAMPLE = 4_000, 400  # texts compared at a time, and how many are chosen from them
MOST_CANDIDATES = 30_000  # past this, the choice is made from a random sample


def random_rows(texts: Texts, n: int, random_state: int | None = None) -> Array:
    """Return the 0-based numbers of `n` rows drawn at random, in the order drawn, for `audit`.

    Every row that has a text has the same chance, whether it is labelled, a copy or neither. If there are
    fewer than `n`, all are returned.
    """
    filled = np.flatnonzero([bool(text.strip()) for text in check_texts(texts)])
    return generator(random_state).permutation(filled)[: check_integer("n", n)]


def suggest_rows(
    texts: Texts,
    labels: Iterable[Any],
    n: int,
    random_state: int | None = None,
    *,
    model: TopicClassifier | None = None,
    encoder: Encoder | None = None,
) -> Array:
    """Return the 0-based numbers of the `n` rows to label next, the most useful first.

    Each is typical of many texts that are unlike any labelled or suggested so far. Once two classes have
    labels, texts that lie between two classes count for more. `labels` may be all None. The rows are no fair
    sample, so they cannot measure accuracy or shares: `random_rows` can.

    It skips labelled rows, empty ones, and copies of a labelled or suggested text in any case or spacing, or
    from the same template. If fewer than `n` such rows are left, all are returned.

    :param model: a fitted classifier whose terms and vectors are used, which saves learning them again.
    :param encoder: as for `TopicClassifier`, where there is no `model`.
    """
    n = check_integer("n", n)
    distinct, copies = distinct_texts(texts)
    classes, _, groups = check_mentions(labels, len(copies), min_classes=0)
    groups = groups[: len(copies)]  # a row's first label serves
    check_size(len(copies), len(classes))
    if min(n, len(distinct) - len(set(copies[groups >= 0]))) > MOST_SUGGESTIONS:
        raise ValueError(
            f"n is {n:,}, and the limit is {MOST_SUGGESTIONS:,}. Label these first, then ask again."
        )
    if model and encoder is not None:
        raise ValueError("Give a model or an encoder, not both: a model brings its own.")
    labelled = labelled_texts(distinct, copies, groups)
    collection = (
        model._collect(distinct)
        if model
        else Collection.learn(distinct, copies, generator(random_state), encoder, True, labelled=labelled)
    )
    _, plain = distinct_texts([" ".join(distinct[text].lower().split()) for text in collection.originals])
    kinds = plain[copies]  # rows of one kind need one label between them
    group_of = np.full(len(distinct), -1)
    group_of[kinds[groups >= 0]] = groups[groups >= 0]
    rows = np.unique(kinds, return_index=True)[1]
    rows = rows[collection.readable(collection.terms.topical)[copies[rows]]]

    rng = generator(random_state)
    is_labelled = group_of[kinds[rows]] >= 0
    rows = np.union1d(rows[is_labelled], rng.permutation(rows[~is_labelled])[:MOST_CANDIDATES])
    return rows[choose(collection.features(copies[rows]), group_of[kinds[rows]], n, rng)]


def choose(texts: Features, groups: Array, n: int, rng: np.random.Generator) -> Array:
    """Return up to `n` of the texts whose class number in `groups` is -1, in the order to label them."""
    need = _need(texts, groups, rng)
    taken = groups >= 0
    chosen = np.zeros(0, dtype=int)
    while len(chosen) < n and not taken.all():
        free = np.flatnonzero(~taken)
        sample = rng.choice(free, min(SAMPLE, len(free)), replace=False, p=need[free] / need[free].sum())
        done = rng.permutation(np.flatnonzero(taken))[:SAMPLE]
        vectors = texts.vectors[sample]
        covered = likeness_between(vectors, texts.vectors[done]).max(axis=1, initial=0)
        likeness = likeness_between(vectors, vectors)
        if np.ptp(need) == 0:  # with nothing known of any text's class, oddities would be picked
            np.fill_diagonal(likeness, 0)
        count = min(n - len(chosen), len(sample), PER_SAMPLE)
        picks = sample[cover(likeness, covered, need[sample].astype(np.float32), count)]
        chosen = np.append(chosen, picks)
        taken[picks] = True
    return chosen


def cover(likeness: Array, covered: Array, need: Array, n: int) -> list[int]:
    """Pick `n` texts, each time the one that adds most to Σ need × likeness to the nearest pick.

    `covered` is each text's likeness to the nearest text that is labelled already. Gains only fall, so only
    the best is ever recomputed.
    """

    def gain(text: int) -> float:
        return np.maximum(likeness[text] - covered, 0) @ need

    gains = np.array([gain(text) for text in range(len(need))])
    picks: list[int] = []
    while len(picks) < n:
        best = int(gains.argmax())
        gains[best] = gain(best)
        if gains[best] == gains.max():
            picks.append(best)
            covered = np.maximum(covered, likeness[best])
            gains[best] = -1
    return picks


def likeness_between(vectors: Array, others: Array) -> Array:
    """Return the squares of the positive cosines (vectors, others)."""
    cosines = vectors @ others.T
    return np.square(np.maximum(cosines, 0, out=cosines), out=cosines)


def _need(texts: Features, groups: Array, rng: np.random.Generator) -> Array:
    """Return how much each text stands to gain: most where its two likeliest classes are level."""
    present = np.unique(groups[groups >= 0])
    if len(present) < 2:
        return np.ones(len(texts))
    labels = Labels.from_groups(np.where(groups >= 0, np.searchsorted(present, groups), -1))
    sorter, _ = learn(texts, labels, rng, Steps())
    second, first = np.partition(sorter.probabilities(texts), -2, axis=1)[:, -2:].T
    return TUNED.smallest_need + (1 - first + second) ** 2
