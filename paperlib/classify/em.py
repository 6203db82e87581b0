"""Expectation-maximisation that stays tied to the labelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paperlib.classify.rules import Rule, centroids, logistic_rule, softmax, topics
from paperlib.classify.sizes import balance
from paperlib.classify.space import Features
from paperlib.core.arrays import Array
from paperlib.core.progress import progress

ROUNDS = 10
MIX = (1.0, 2.0, 1.0)  # the weights of the anchor, the topics and the centroids


@dataclass(frozen=True)
class Labels:
    """The `rows` that have a label, and those labels as a one-hot matrix `given` (rows, classes)."""

    rows: Array
    given: Array

    @classmethod
    def from_groups(cls, groups: Array) -> Self:
        """Take each text's class number, which is -1 where it has none."""
        rows = np.flatnonzero(groups >= 0)
        return cls(rows, np.eye(groups.max() + 1, dtype=np.float32)[groups[rows]])

    @property
    def per_class(self) -> float:
        """The mean number of labels of a class."""
        return len(self.rows) / self.given.shape[1]


@dataclass(frozen=True)
class Parts:
    """The three `rules` whose scores are added, and the classes' `topics` and `shares` behind them."""

    rules: tuple[Rule, Rule, Rule]
    topics: Array
    shares: Array


def anchored_em(
    texts: Features,
    labels: Labels,
    estimate: Array,
    rounds: int = ROUNDS,
    mix: Sequence[float] = MIX,
    verbose: bool = False,
) -> Parts:
    """Share the texts among the classes, refit topics and centroids to that, and repeat.

    The anchor is fitted to the labelled texts alone, and is part of the score in every round. `estimate` is
    each class's share of the corpus.
    """
    plenty = labels.per_class / 5
    anchor = logistic_rule(texts[labels.rows], labels.given)
    anchor *= 1 / _spread(anchor.scores(texts))
    start, pull = anchor.scores(texts), mix[0] * plenty**0.5
    scores, shares = 2 * max(1, plenty**0.5) * start, estimate

    for _ in progress(range(rounds), "Sorting", shown=verbose):
        members = softmax(scores)
        factors, shares = balance(members, shares, estimate, labels.per_class)
        members *= factors / (members @ factors)[:, None]
        members[labels.rows] = max(1, plenty) * labels.given

        chances_of_terms, axes = topics(texts, members), centroids(texts, members)
        evidence, cosines = mix[1] * np.log(chances_of_terms), texts.vectors @ axes
        scale = mix[2] / _spread(cosines)
        scores = pull * start + texts.weights @ evidence + scale * cosines

    bayes, nearness = Rule(evidence, np.zeros_like(axes)), Rule(np.zeros_like(evidence), scale * axes)
    return Parts((anchor * pull, bayes, nearness), chances_of_terms, shares)


def _spread(scores: Array) -> float:
    """Return the root mean square difference between a score and its text's mean score."""
    return max(float((scores - scores.mean(axis=1, keepdims=True)).std()), 1e-3)
