"""Choosing which texts to label."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from paperlib.classify.em import Labels, anchored_em
from paperlib.classify.learning import class_shares, combine
from paperlib.classify.rows import check_size, distinct_texts
from paperlib.classify.space import Features, learn_space
from paperlib.classify.terms import holds_any, learn_terms
from paperlib.core.arrays import Array, check_integer, generator
from paperlib.text.inputs import Texts, check_labels

MOST_SUGGESTIONS = 10_000
SAMPLE, PER_SAMPLE = 6_000, 600  # texts compared at a time, and how many are chosen from them


def suggest_rows(texts: Texts, labels: Iterable[Any], n: int, random_state: int | None = None) -> Array:
    """Return the 0-based numbers of the `n` rows to label next, the most useful first.

    Each is typical of many texts that are unlike any labelled or suggested so far. Once two classes have
    labels, texts whose class is uncertain count for more. `labels` may be all None.

    It skips labelled rows, empty ones, and copies of a labelled or suggested text in any case or spacing.
    If fewer than `n` such rows are left, all are returned.
    """
    n, rng = check_integer("n", n), generator(random_state)
    distinct, copies = distinct_texts(texts)
    classes, groups = check_labels(labels, len(copies), min_classes=0)
    check_size(len(copies), len(classes))
    distinct, plain = distinct_texts([" ".join(text.lower().split()) for text in distinct])
    copies = plain[copies]
    first_rows, group_of = np.unique(copies, return_index=True)[1], np.full(len(distinct), -1)
    group_of[copies[groups >= 0]] = groups[groups >= 0]
    if min(n, int(np.count_nonzero(group_of < 0))) > MOST_SUGGESTIONS:
        raise ValueError(
            f"n is {n:,}, and the limit is {MOST_SUGGESTIONS:,}. Label these first, then ask again."
        )

    terms, counts = learn_terms(distinct)
    known = np.flatnonzero(holds_any(counts, terms.topical))
    features, group_of = learn_space(counts, terms.whole, rng).features(counts[known]), group_of[known]
    return first_rows[known[choose(features, group_of, n, rng)]]


def choose(texts: Features, groups: Array, n: int, rng: np.random.Generator) -> Array:
    """Return up to `n` of the texts whose class number in `groups` is -1, in the order to label them."""
    need, taken, chosen = _need(texts, groups), groups >= 0, np.zeros(0, dtype=int)
    while len(chosen) < n and not taken.all():
        sample, done = (rng.permutation(np.flatnonzero(mask))[:SAMPLE] for mask in (~taken, taken))
        vectors = texts.vectors[sample]
        covered = _likeness(vectors, texts.vectors[done]).max(axis=1, initial=0)
        count = min(n - len(chosen), len(sample), PER_SAMPLE)
        picks = sample[cover(_likeness(vectors, vectors), covered, need[sample], count)]
        chosen, taken[picks] = np.append(chosen, picks), True
    return chosen


def cover(likeness: Array, covered: Array, need: Array, n: int) -> list[int]:
    """Pick `n` texts, each time the one that adds most to Σ need × likeness to the nearest pick.

    `covered` is each text's likeness to the nearest text that is labelled already. A text gains nothing by
    covering itself, or oddities would be picked. Gains only fall, so only the best is ever recomputed.
    """

    def gain(text: int) -> float:
        added = np.maximum(likeness[text] - covered, 0)
        added[text] = 0
        return added @ need

    gains = np.array([gain(text) for text in range(len(need))])
    picks: list[int] = []
    while len(picks) < n:
        best = int(gains.argmax())
        gains[best] = gain(best)
        if gains[best] == gains.max():
            picks.append(best)
            covered, gains[best] = np.maximum(covered, likeness[best]), -1
    return picks


def _likeness(vectors: Array, others: Array) -> Array:
    cosines = vectors @ others.T
    return np.square(np.maximum(cosines, 0, out=cosines), out=cosines)


def _need(texts: Features, groups: Array) -> Array:
    """Return how much each text stands to gain: a little, plus the chance that its class is wrong."""
    present = np.unique(groups[groups >= 0])
    if len(present) < 2:
        return np.ones(len(texts), dtype=np.float32)
    labels = Labels.from_groups(np.where(groups >= 0, np.searchsorted(present, groups), -1))
    estimate = class_shares(texts, labels)
    sorter = combine(anchored_em(texts, labels, estimate), texts, labels, estimate)
    return (1.05 - sorter.chances(texts).max(axis=1)).astype(np.float32)
