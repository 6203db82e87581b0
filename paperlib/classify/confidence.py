"""Steps 5 and 6: hidden labels set each rule's weight, and the doubt that is left.

`learn` runs steps 2 to 6 in order.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import minimize

from paperlib.classify.anchor import Anchor, Labels, Rule, fit_anchor, softmax
from paperlib.classify.em import anchored_em, balance, centroids, estimate_shares, firmness, topics
from paperlib.classify.settings import TUNED, Steps
from paperlib.classify.views import Features, unit
from paperlib.core.arrays import Array
from paperlib.core.progress import progress

ANCHOR_VIEWS = 3


@dataclass(frozen=True)
class Sorter:
    """The final `rule`, and each class's `bias`, topic, share and the least doubt that a text of it keeps.

    `centres` (dimensions, classes) are the classes' mean directions.
    """

    rule: Rule
    bias: Array
    topics: Array  # (terms, classes)
    shares: Array
    least_doubt: Array
    tail: float = np.inf
    centres: Array | None = None

    def probabilities(self, texts: Features) -> Array:
        """Return the probability of each class (texts, classes)."""
        scores = self.rule.scores(texts) + self.bias.astype(float)
        return with_doubt(probabilities_from(scores, self.tail), self.least_doubt)

    def novelty(self, texts: Features) -> Array:
        """Return 1 less each text's confidence, times its cosine to the nearest centre under an encoder."""
        confidence = self.probabilities(texts).max(axis=1)
        if not texts.n_encoded:  # our own vectors put a stranger as near a centre as any other text
            return 1 - confidence
        centres = unit(self.rule.axes.T).T if self.centres is None else self.centres
        nearness = np.clip((unit(texts.vectors) @ centres).max(axis=1), 0, 1)
        return 1 - nearness * confidence

    def arrays(self) -> dict[str, Array]:
        """Return the sorter as it is saved. The last axis of each array but the tail is the classes'."""
        parts = vars(self.rule) | vars(self)
        return {name: np.asarray(part) for name, part in parts.items() if name != "rule" and part is not None}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> Self:
        """Undo `arrays`. A model of format version 1 has no n-grams, shares, doubt, tail or centres."""
        bias = arrays["bias"]
        return cls(
            Rule(arrays["terms"], arrays["axes"], arrays.get("grams")),
            bias,
            arrays["topics"],
            arrays.get("shares", np.exp(bias) / np.exp(bias).sum()),
            arrays.get("least_doubt", np.zeros_like(bias)),
            float(arrays.get("tail", np.inf)),
            arrays.get("centres"),
        )

    def reordered(self, order: Array) -> Self:
        """Return the same sorter with its classes in another `order`."""
        arrays = self.arrays()
        return self.from_arrays(
            {name: part.take(order, -1) if part.ndim else part for name, part in arrays.items()}
        )


@dataclass(frozen=True)
class Fold:
    """Masks of the labels that are `scored` and `shown`, and the `anchor` fitted to the shown ones."""

    scored: Array
    shown: Array
    anchor: Anchor


def learn(
    texts: Features, labels: Labels, rng: np.random.Generator, steps: Steps, verbose: bool = False
) -> tuple[Sorter, Array]:
    """Return the sorter, and the rows whose label it doubts."""
    if not steps.vectors:
        texts = replace(texts, vectors=np.zeros_like(texts.vectors))
    texts, factors = trusted(texts, labels)
    sorter, doubted = _learn(texts, labels, rng, steps, verbose)
    return replace(sorter, rule=replace(sorter.rule, axes=factors[:, None] * sorter.rule.axes)), doubted


def _learn(
    texts: Features, labels: Labels, rng: np.random.Generator, steps: Steps, verbose: bool
) -> tuple[Sorter, Array]:
    labelled = texts[labels.rows]
    anchor = fit_anchor(labelled, labels.given).rule()
    no_rows = labels.rows[:0]
    even = np.full(len(labels.counts), 1 / len(labels.counts), dtype=np.float32)
    if not steps.em:
        zeros = np.zeros_like(even)
        return Sorter(anchor, zeros, topics(labelled, labels.given), even, zeros), no_rows

    folds, held_out = _hide_from_anchor(labelled, labels, verbose)
    anchor_scores = anchor.scores(texts)
    estimate = _shares(anchor_scores, held_out.sum(axis=0), labels) if steps.sizes else even
    grown = anchored_em(texts, labels, estimate, mix=steps.mix, verbose=verbose, anchor_scores=anchor_scores)

    weights = np.array(TUNED.usual_weights, dtype=np.float32)
    least_doubt = np.zeros_like(even)
    tail = np.inf
    doubted = no_rows
    if steps.held_out:
        from_em = _hide_from_em(texts, labels, folds, estimate, rng, verbose)
        held_out = centred(np.concatenate([held_out, from_em]), labels)
        weights, least_doubt, tail = _calibrate(held_out, labels)
        probabilities = probabilities_from(np.tensordot(weights, held_out, 1), tail)
        doubted = labels.rows[doubtful(probabilities, labels)]

    rule = anchor.weighted(weights[:ANCHOR_VIEWS]) + grown.rule.weighted(weights[ANCHOR_VIEWS:])
    probabilities = softmax(rule.scores(texts))
    factors, shares = balance(probabilities, grown.shares, estimate, firmness(texts, labels))
    centres = centroids(texts, probabilities**TUNED.core)
    if steps.held_out and (markers := _markers(texts, labels)) is not None:
        rule.terms[markers, np.arange(len(markers))] += TUNED.marker_weight
        doubted = no_rows
    return Sorter(rule, np.log(factors), grown.topics, shares, least_doubt, tail, centres), doubted


def _markers(texts: Features, labels: Labels) -> Array | None:
    """Return a term for each class, if these alone sort the labels, and nearly every text has just one.

    In a few short texts, EM would as soon follow the other words that the labelled ones happen to have.
    """
    present = texts.weights[labels.rows].sign()
    by_class = (sparse.csr_matrix(labels.given.T) @ present).tocoo()
    alone = (by_class.data == labels.counts[by_class.row]) & (by_class.getnnz(axis=0)[by_class.col] == 1)
    classes, terms = by_class.row[alone], by_class.col[alone]
    if len(np.unique(classes)) < len(labels.counts):
        return None
    holders = texts.weights[:, terms].sign()
    gains = holders.getnnz(axis=0)
    for _ in range(2):  # the commonest candidates, and then those that the other classes' overlap least
        chosen = pd.Series(gains).groupby(classes).idxmax().to_numpy()
        overlaps = (holders.T @ holders[:, chosen]).toarray()
        gains = holders.getnnz(axis=0) - overlaps.sum(axis=1) + overlaps[np.arange(len(terms)), classes]
    return terms[chosen] if np.mean(holders[:, chosen].getnnz(axis=1) == 1) >= TUNED.marked_share else None


def _hide_from_anchor(labelled: Features, labels: Labels, verbose: bool) -> tuple[list[Fold], Array]:
    """Return the folds, and each view's scores (views, labels, classes) by an anchor without that label."""
    folds = []
    held_out = np.empty((ANCHOR_VIEWS, *labels.given.shape), dtype=np.float32)
    for scored, shown in progress(list(labels.folds()), "Reading labels", shown=verbose):
        anchor = fit_anchor(labelled[shown], labels.given[shown])
        held_out[:, scored] = anchor.rule().views(labelled[scored])
        folds.append(Fold(scored, shown, anchor))
    return folds, held_out


def _shares(anchor_scores: Array, held_out: Array, labels: Labels) -> Array:
    (scale,) = fit_weights(held_out[None], labels, usual=[1])
    unlabelled = np.delete(anchor_scores, labels.rows, axis=0)
    return estimate_shares(scale * unlabelled, scale * held_out, labels)


def _hide_from_em(
    texts: Features,
    labels: Labels,
    folds: list[Fold],
    estimate: Array,
    rng: np.random.Generator,
    verbose: bool,
) -> Array:
    """Return the topics' and centroids' scores (2, labels, classes) from short runs without that label."""
    held_out = np.zeros((2, *labels.given.shape), dtype=np.float32)
    if not labels.can_be_hidden.any():
        return held_out
    kept = np.union1d(labels.rows, rng.permutation(len(texts))[: TUNED.check_texts])
    sample = texts if len(kept) == len(texts) else texts[kept]
    rows = np.searchsorted(kept, labels.rows)
    for fold in progress(folds, "Checking", shown=verbose):
        shown = Labels(rows[fold.shown], labels.given[fold.shown])
        anchor_scores = fold.anchor.rule().scores(sample)
        grown = anchored_em(sample, shown, estimate, TUNED.check_rounds, anchor_scores=anchor_scores)
        held_out[:, fold.scored] = grown.rule.views(sample[rows[fold.scored]])
    return held_out


def _calibrate(held_out: Array, labels: Labels) -> tuple[Array, Array, float]:
    """Return the rules' weights, each class's least doubt, and the exponent of the probabilities' tail."""
    weights = fit_weights(held_out, labels, TUNED.usual_weights)
    overall, by_class = mistake_rates(np.tensordot(weights, held_out, 1), labels)
    tail = TUNED.tail / overall
    least_doubt = least_doubts(np.maximum(by_class, overall), labels)
    return fit_weights(held_out, labels, TUNED.usual_weights, tail), least_doubt, tail


def trusted(texts: Features, labels: Labels) -> tuple[Features, Array]:
    """Return the texts with the encoder's share of their vectors set by the labels, and each axis's factor.

    Each view sorts each labelled text by the centroids of the others. The weights under which the labels are
    likeliest, held near the usual ones, give the shares.
    """
    factors = np.ones(texts.vectors.shape[1], dtype=np.float32)
    if not texts.n_encoded:
        return texts, factors
    usual = np.array([1 - TUNED.encoder_share, TUNED.encoder_share])
    views = np.split(texts.vectors[labels.rows], [-texts.n_encoded], axis=1)
    cosines = np.array([_left_out_cosines(unit(view), labels.given) for view in views])
    weights = fit_weights(centred(cosines, labels), labels, TUNED.cosine_weight * usual)
    share = min(weights[1] / weights.sum(), TUNED.encoder_share)
    factors[: -texts.n_encoded] = np.sqrt((1 - share) / usual[0])
    factors[-texts.n_encoded :] = np.sqrt(share / usual[1])
    return replace(texts, vectors=texts.vectors * factors), factors


def _left_out_cosines(vectors: Array, given: Array) -> Array:
    """Return each text's cosine to the centroid of each class's other texts (texts, classes)."""
    sums = given.T @ vectors
    cosines = vectors @ unit(sums).T
    own = given.argmax(axis=1)
    cosines[np.arange(len(own)), own] = np.einsum("ij,ij->i", vectors, unit(sums[own] - vectors))
    return cosines


def probabilities_from(scores: Array, tail: float) -> Array:
    """Return a softmax in which a class that is g behind the best gets (1 + g / tail)^-tail, not exp(-g).

    Texts that are far from every label can have huge scores. The heavy tail keeps them from certainty.
    """
    if np.isinf(tail):
        return softmax(scores)
    return softmax(-tail * np.log1p((scores.max(axis=1, keepdims=True) - scores) / tail))


def centred(held_out: Array, labels: Labels) -> Array:
    """Take out of scores (rules, labels, classes) what a rule adds to all of a text's, or to one class's."""
    scores = held_out - held_out.mean(axis=2, keepdims=True)
    scores -= (labels.given @ (1 / labels.counts) @ scores)[:, None] / len(labels.counts)
    return scores


def fit_weights(held_out: Array, labels: Labels, usual: ArrayLike, tail: float = np.inf) -> Array:
    """Return the rules' weights under which the hidden labels are likeliest, held near the `usual` ones."""
    scores, given = held_out[:, labels.can_be_hidden], labels.given[labels.can_be_hidden]
    base_rates = np.log(labels.counts)
    usual = np.asarray(usual, dtype=np.float32)

    def loss(log_ratios: Array) -> tuple[float, Array]:
        weights = usual * np.exp(log_ratios, dtype=np.float32)
        total = np.tensordot(weights, scores, 1) + base_rates
        probabilities = probabilities_from(total, tail)
        slopes = (probabilities - given) / (1 + (total.max(axis=1, keepdims=True) - total) / tail)
        slopes[np.arange(len(total)), total.argmax(axis=1)] -= slopes.sum(axis=1)
        common = log_ratios.mean()
        pull = TUNED.apart * (log_ratios - common) + TUNED.together * common / len(usual)
        log_likelihood = np.log(np.einsum("ij,ij->i", probabilities, given)).sum(dtype=float)
        return pull @ log_ratios - log_likelihood, 2 * pull + weights * np.tensordot(scores, slopes, 2)

    bounds = [(-8, 4)] * len(usual)
    found = minimize(loss, np.zeros(len(usual)), jac=True, bounds=bounds, options={"ftol": 1e-7})
    return usual * np.exp(found.x, dtype=np.float32)


def with_doubt(probabilities: Array, least_doubt: Array) -> Array:
    """Lower each row's largest probability to at most 1 less its class's `least_doubt`. Their order stays.

    EM can give a class a whole subject that none of its few labels is about, and be sure of it.
    """
    if not least_doubt.any():
        return probabilities
    best = np.arange(len(probabilities)), probabilities.argmax(axis=1)
    result = probabilities.copy()
    result[best] = 0
    own = result.sum(axis=1)
    doubt = own + least_doubt[best[1]] * np.maximum(1 - own / TUNED.doubted_range, 0) ** 3
    result *= (doubt / own)[:, None]
    result[best] = 1 - doubt
    return result


def mistake_rates(held_out_scores: Array, labels: Labels) -> tuple[float, Array]:
    """Return how often the scores (labels, classes) miss a hidden label: in all, and by the class given."""
    tested = labels.can_be_hidden
    predicted = (held_out_scores[tested] + np.log(labels.counts)).argmax(axis=1)
    missed = predicted != labels.given[tested].argmax(axis=1)
    overall = float((missed.sum() + 1) / (len(missed) + 2))
    mistakes, sizes = (
        np.bincount(rows, minlength=len(labels.counts)) for rows in (predicted[missed], predicted)
    )
    return overall, (mistakes + TUNED.prior_labels * overall) / (sizes + TUNED.prior_labels)


def least_doubts(mistakes: Array, labels: Labels) -> Array:
    """Return the doubt that each class's surest text keeps, given the classes' rates of `mistakes`."""
    singles = np.mean(~labels.can_be_hidden)
    doubts = (
        TUNED.few_labels_doubt / labels.counts
        + TUNED.mistake_doubt * mistakes**2
        + TUNED.single_doubt * singles
    )
    return np.minimum(doubts, TUNED.most_doubt)


def doubtful(probabilities: Array, labels: Labels) -> Array:
    """Return which labels their held-out `probabilities` speak against.

    The label is missed, and either gets clearly less than an even chance, or is in a class of three or more
    labels that is recovered little better than by guessing.
    """
    given, counts = labels.given, labels.counts
    even = 1 / len(counts)
    own = np.einsum("ij,ij->i", probabilities, given)
    missed = own < probabilities.max(axis=1)
    lost = (counts >= 3) & (1 - missed @ given / counts < even + TUNED.lost)
    return labels.can_be_hidden & (missed & ((own < TUNED.unlikely * even) | (given @ lost > 0)))
