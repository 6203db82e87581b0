"""All that is learned from labels, in order: class sizes, EM, and the weight of each rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paperlib.classify.confidence import USUAL_WEIGHT, doubtful, fit_weights, held_out_scores
from paperlib.classify.em import Labels, Parts, anchored_em
from paperlib.classify.rules import Rule, softmax
from paperlib.classify.sizes import balance, estimate_shares
from paperlib.classify.space import Features
from paperlib.core.arrays import Array


@dataclass(frozen=True)
class Sorter:
    """The final `rule`, each class's `bias`, and the `topics` (terms, classes)."""

    rule: Rule
    bias: Array
    topics: Array

    def chances(self, texts: Features) -> Array:
        """Return the chance of each class (texts, classes)."""
        return softmax(self.rule.scores(texts) + self.bias.astype(float))

    def reordered(self, order: Array) -> "Sorter":
        """Return the same sorter with its classes in another `order`."""
        rule = Rule(self.rule.terms[:, order], self.rule.axes[:, order])
        return Sorter(rule, self.bias[order], self.topics[:, order])


def learn(
    texts: Features, labels: Labels, rng: np.random.Generator, verbose: bool = False
) -> tuple[Sorter, Array]:
    """Return the sorter, and the rows whose label it doubts."""
    estimate = class_shares(texts, labels)
    parts = anchored_em(texts, labels, estimate, verbose=verbose)
    scores = held_out_scores(texts, labels, estimate, rng, verbose)
    weights = fit_weights(scores, labels.given)
    doubted = doubtful(softmax(np.tensordot(weights, scores, 1)), labels.given)
    return combine(parts, texts, labels, estimate, weights), labels.rows[doubted]


def class_shares(texts: Features, labels: Labels) -> Array:
    """Return the labels' estimate of each class's share of `texts`."""
    offsets = texts.vectors[labels.rows]
    offsets -= texts.vectors.mean(axis=0, dtype=float)
    return estimate_shares(offsets, labels.given).astype(np.float32)


def combine(
    parts: Parts, texts: Features, labels: Labels, estimate: Array, weights: ArrayLike = USUAL_WEIGHT
) -> Sorter:
    """Add up the weighted rules, and set the biases so that the classes get their shares of `texts`."""
    anchor, bayes, nearness = (
        rule * weight for rule, weight in zip(parts.rules, np.broadcast_to(weights, 3), strict=True)
    )
    rule = anchor + bayes + nearness
    factors, _ = balance(softmax(rule.scores(texts)), parts.shares, estimate, labels.per_class)
    return Sorter(rule, np.log(factors), parts.topics)
