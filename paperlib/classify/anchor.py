"""Step 2: the anchor, a logistic regression on the labelled texts alone.

There are far fewer labels than features, so it is fitted in the dual: its weights are a sum of the labelled
texts' features, with one coefficient for each text and class.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from paperlib.classify.settings import TUNED
from paperlib.classify.views import Features
from paperlib.core.arrays import Array

MOST_STEPS = 25
TOLERANCE = 0.01  # of the gradient's length, relative to the first
LARGEST_STEP = 3  # in any score; Newton's step can overshoot where the loss is flat


@dataclass(frozen=True)
class Labels:
    """The `rows` that have a label, and those labels as a one-hot matrix `given` (rows, classes).

    The `fixed` ones are no fair test: classes' names or keywords, and the labels of a text that has several.
    """

    rows: Array
    given: Array
    fixed: Array | None = None

    @classmethod
    def from_groups(cls, groups: Array, fixed: Array | None = None) -> Self:
        """Take each text's class number, which is -1 where it has none, and whether it is `fixed`."""
        rows = np.flatnonzero(groups >= 0)
        return cls(
            rows,
            np.eye(groups.max() + 1, dtype=np.float32)[groups[rows]],
            None if fixed is None else fixed[rows],
        )

    @cached_property
    def counts(self) -> Array:
        """The number of labels of each class."""
        return self.given.sum(axis=0)

    @property
    def per_class(self) -> float:
        """The mean number of labels of a class."""
        return len(self.rows) / len(self.counts)

    @cached_property
    def can_be_hidden(self) -> Array:
        """Which labels are neither fixed nor the only one of their class."""
        has_others = self.given @ self.counts > 1
        return has_others if self.fixed is None else has_others & ~self.fixed

    def folds(self) -> Iterator[tuple[Array, Array]]:
        """Yield masks of the labels to score and to learn from. One that cannot be hidden is in both."""
        by_class = np.argsort(self.given.argmax(axis=1), kind="stable")
        numbers = by_class.argsort() % TUNED.folds
        for number in np.unique(numbers):
            scored = numbers == number
            yield scored, ~(scored & self.can_be_hidden)


@dataclass(frozen=True)
class Rule:
    """Each class's weights, as a column: for the `terms`, the vectors' `axes` and perhaps the n-`grams`."""

    terms: Array
    axes: Array
    grams: Array | None = None

    def views(self, texts: Features) -> list[Array]:
        """Return the scores (texts, classes) that come from each view of the texts."""
        spelling = [] if self.grams is None else [texts.words @ (texts.grams @ self.grams)]
        return [texts.weights @ self.terms, texts.vectors @ self.axes, *spelling]

    def scores(self, texts: Features) -> Array:
        """Return the scores (texts, classes)."""
        total, *others = self.views(texts)
        for scores in others:
            total += scores
        return total

    def __add__(self, other: Self) -> Self:
        """Add a rule that has no n-grams."""
        return type(self)(self.terms + other.terms, self.axes + other.axes, self.grams)

    def weighted(self, weights: Array) -> Self:
        """Return the rule with each of its `views` multiplied by a weight."""
        grams = None if self.grams is None else self.grams * weights[2]
        return type(self)(self.terms * weights[0], self.axes * weights[1], grams)


def softmax(scores: Array) -> Array:
    """Return each row of `scores` as chances. None is zero, or so small as to slow arithmetic down."""
    chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    return chances / chances.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Anchor:
    """The `labelled` texts and their `coefficients` (texts, classes)."""

    labelled: Features
    coefficients: Array

    def rule(self) -> Rule:
        """Return the regression's weights. Terms and n-grams count for more as labels are added."""
        n_texts, n_classes = self.coefficients.shape
        detail = (n_texts / n_classes / TUNED.usual_labels) ** 0.25
        texts = self.labelled
        return Rule(
            texts.weights.T @ (detail * TUNED.term_weight * self.coefficients),
            texts.vectors.T @ self.coefficients,
            texts.grams.T @ (texts.words.T @ (detail * TUNED.gram_weight * self.coefficients)),
        )


def fit_anchor(labelled: Features, given: Array) -> Anchor:
    """Fit the one-hot labels `given`. Every class counts alike, so the scores say nothing of class sizes."""
    counts = given.sum(axis=0)
    narrow = replace(
        labelled,
        weights=labelled.weights[:, labelled.weights.getnnz(axis=0) > 0],
        grams=labelled.grams[:, labelled.grams.getnnz(axis=0) > 0],
    )

    def kernel(coefficients: Array) -> Array:
        return Anchor(narrow, coefficients).rule().scores(narrow)

    return Anchor(labelled, kernel_regression(kernel, given, given @ (counts.mean() / counts)))


def kernel_regression(kernel: Callable[[Array], Array], given: Array, importance: Array) -> Array:
    """Return the α that minimises the weighted cross-entropy of the scores Kα, plus penalty αᵀKα / 2.

    `kernel(α)` is Kα. The method is conjugate gradients under the kernel's inner product, with one Newton
    step along each direction. It needs one call of `kernel` a step.
    """
    coefficients, scores, direction, direction_scores, last_gradient = np.zeros((5, *given.shape), np.float32)
    lengths: list[float] = []  # squared, of the gradients
    for _ in range(MOST_STEPS):
        probabilities = softmax(scores)
        gradient = importance[:, None] * (probabilities - given) + TUNED.penalty * coefficients
        gradient_scores = kernel(gradient)
        lengths.append(float(np.vdot(gradient, gradient_scores)))
        if lengths[-1] <= max(TOLERANCE**2 * lengths[0], 1e-9):
            break
        overlap = float(np.vdot(last_gradient, gradient_scores))
        momentum = max(0, (lengths[-1] - overlap) / lengths[-2]) if len(lengths) > 1 else 0
        direction = momentum * direction - gradient
        direction_scores = momentum * direction_scores - gradient_scores
        moved = probabilities * direction_scores
        variances = np.einsum("ij,ij->i", moved, direction_scores) - moved.sum(axis=1) ** 2
        curvature = importance @ variances + TUNED.penalty * np.vdot(direction, direction_scores)
        longest = LARGEST_STEP / np.abs(direction_scores).max()
        step = np.clip(-np.vdot(gradient, direction_scores) / curvature, -longest, longest)
        coefficients += step * direction
        scores += step * direction_scores
        last_gradient = gradient
    return coefficients
