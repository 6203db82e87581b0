"""Hiding some labels from EM, to learn how far its three rules can be trusted."""

import numpy as np
from scipy.optimize import minimize

from paperlib.classify.em import Labels, anchored_em
from paperlib.classify.rules import softmax
from paperlib.classify.space import Features
from paperlib.core.arrays import Array
from paperlib.core.progress import progress

FOLDS, ROUNDS, SAMPLE = 5, 5, 5_000
USUAL_WEIGHT = 0.25  # of each rule, where labels are too few to say otherwise


def held_out_scores(
    texts: Features, labels: Labels, estimate: Array, rng: np.random.Generator, verbose: bool = False
) -> Array:
    """Return each rule's scores (rules, labelled texts, classes) from short runs without that text's label.

    A class's only label cannot be hidden, so its scores come from a run that saw it.
    """
    kept = np.union1d(labels.rows, rng.permutation(len(texts))[:SAMPLE])
    sample = texts if len(kept) == len(texts) else texts[kept]
    rows, given = np.searchsorted(kept, labels.rows), labels.given
    folds = (given.cumsum(axis=0) * given).sum(axis=1).astype(int) % FOLDS
    scores = np.empty((3, *given.shape), dtype=np.float32)
    for fold in progress(np.unique(folds), "Checking", shown=verbose):
        scored = folds == fold
        shown = ~(scored & can_be_hidden(given))
        parts = anchored_em(sample, Labels(rows[shown], given[shown]), estimate, ROUNDS)
        hidden = sample[rows[scored]]
        scores[:, scored] = [rule.scores(hidden) for rule in parts.rules]
    # Take out what a rule adds to all classes of a text, and to one class in all texts.
    scores -= scores.mean(axis=2, keepdims=True)
    return scores - (given @ (1 / given.sum(axis=0)) @ scores)[:, None] / given.shape[1]


def can_be_hidden(given: Array) -> Array:
    """Return which labels are not the only one of their class."""
    return given @ given.sum(axis=0) > 1


def fit_weights(scores: Array, given: Array) -> Array:
    """Return the rules' weights under which the hidden labels are likeliest, held near the usual weight."""
    base_rates, tested = np.log(given.sum(axis=0)), can_be_hidden(given)
    scores, given = scores[:, tested], given[tested]

    def loss(steps: Array) -> tuple[float, Array]:
        weights = (USUAL_WEIGHT * np.exp(steps)).astype(np.float32)
        chances = softmax(np.tensordot(weights, scores, 1) + base_rates)
        pull = 2 * (steps - steps.mean()) + 2 * steps.mean() / len(steps)  # weaker on the common factor
        value = pull @ steps - np.log((chances * given).sum(axis=1)).sum(dtype=float)
        return value, 2 * pull + weights * np.tensordot(scores, chances - given, 2)

    return USUAL_WEIGHT * np.exp(minimize(loss, np.zeros(3), jac=True, bounds=[(-8, 4)] * 3).x)


def doubtful(chances: Array, given: Array) -> Array:
    """Return which labels their held-out `chances` speak against.

    Either the label gets under a third of an even chance, or it is missed in a class of three or more
    labels that is recovered little better than by guessing.
    """
    even, counts = 1 / given.shape[1], given.sum(axis=0)
    own = (chances * given).sum(axis=1)
    missed = own < chances.max(axis=1)
    lost = (counts >= 3) & (1 - missed @ given / counts < even + 0.14)
    return can_be_hidden(given) & ((own < even / 3) | (missed & (given @ lost > 0)))
