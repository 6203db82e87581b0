"""Steps 3 and 4: the classes' sizes, and expectation-maximisation that stays tied to the labelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paperlib.classify.anchor import Labels, Rule, fit_anchor, softmax
from paperlib.classify.settings import TUNED
from paperlib.classify.views import Features, unit
from paperlib.core.arrays import Array
from paperlib.core.progress import progress


def estimate_shares(unlabelled: Array, held_out: Array, labels: Labels) -> Array:
    """Return each class's share of the corpus, from log-likelihoods of `unlabelled` and `held_out` texts.

    The labels' own shares stand unless the unlabelled texts refute them. Then the shares move towards the
    mean of those texts' probabilities. Where the labels were chosen by their texts, as `suggest_rows` does,
    one such step is right, and more would overshoot. Where they were chosen by class, such as five of each,
    the step must be repeated (Saerens, Latinne and Decaestecker, 2002).
    """
    counts = labels.counts
    own = _label_shares(counts)
    tested = labels.given[labels.can_be_hidden]
    if not len(tested) or not len(unlabelled):
        return own
    likelihoods = softmax(unlabelled)
    probabilities = softmax(held_out[labels.can_be_hidden] + np.log(own))
    trust = 1 - TUNED.refuted / max(
        TUNED.refuted, _misfit(_totals(likelihoods, own), probabilities, tested, own)
    )
    evenness = max(0, 1 - (counts.std() / counts.mean() / TUNED.uneven) ** 2)
    shares = own
    for _ in range(1 + round(evenness * (TUNED.size_steps - 1))):
        shares = trust * _totals(likelihoods, shares) + (1 - trust) * own
    return shares


def _misfit(corpus_mean: Array, probabilities: Array, given: Array, shares: Array) -> float:
    """Return χ² per class between the corpus's mean probabilities and those that `shares` would imply."""
    counts = np.maximum(given.sum(axis=0), 1)
    weights = given @ (shares / counts)
    weights /= weights.sum()
    residuals = probabilities - given @ (given.T @ probabilities / counts[:, None])
    degrees_of_freedom = max(len(given) - np.count_nonzero(given.any(axis=0)), 1)
    variances = weights**2 @ residuals**2 * len(given) / degrees_of_freedom
    gaps = corpus_mean - weights @ probabilities
    return float(np.sum(gaps**2 / shares) / max(np.sum(variances / shares), 1e-4))


def _label_shares(counts: Array) -> Array:
    """Return the shares of `counts`, made even to the extent that chance explains their differences."""
    expected, observed = (len(counts) - 1) * counts.mean(), np.square(counts - counts.mean()).sum()
    by_chance = expected / max(expected, observed)
    return by_chance / len(counts) + (1 - by_chance) * counts / counts.sum()


def balance(probabilities: Array, shares: Array, estimate: Array, per_class: float) -> tuple[Array, Array]:
    """Return a factor for each class that makes `probabilities` add up to new shares, and those shares.

    The new shares lie between what the texts suggest under the current `shares` and the labels' `estimate`:
    the nearer to the estimate, the more labels there are `per_class`.
    """
    freedom = TUNED.freedom / (TUNED.freedom + per_class)
    target = _totals(probabilities, shares) ** freedom * estimate ** (1 - freedom)
    target /= target.sum()
    factors = target
    # A few Sinkhorn steps settle the undecided texts. Many would also drag clear ones into a wrong class.
    for _ in range(6):
        factors = factors * (target / _totals(probabilities, factors))
    return factors, target


def _totals(probabilities: Array, factors: Array) -> Array:
    """Return the mean of the rows (texts, classes), each multiplied by `factors` and normalised."""
    return factors * (1 / (probabilities @ factors) @ probabilities) / len(probabilities)


def topics(texts: Features, members: Array) -> Array:
    """Return each class's distribution over terms (terms, classes), given each text's share in each class.

    Smoothing is in proportion to a class's size, so that it does not hand rare terms to small classes.
    """
    mass = texts.weights.T @ members
    mass += TUNED.smoothing * mass.sum(axis=0) / mass.sum(axis=0).mean()
    return mass / mass.sum(axis=0)


def centroids(texts: Features, members: Array) -> Array:
    """Return each class's mean direction (dimensions, classes), given each text's share in each class."""
    return unit(members.T @ texts.vectors).T


def discriminants(texts: Features, members: Array, second_moments: Array) -> Array:
    """Return the `centroids`, turned away from the directions in which texts of one class differ.

    This is Fisher's discriminant with a shrunken covariance. `second_moments` is Σ v vᵀ over the texts'
    vectors, each weighted by its total share.
    """
    sums = members.T @ texts.vectors
    within = second_moments - (sums.T / (members.sum(axis=0) + 1e-6)) @ sums
    shrunken = within / max(within.diagonal().mean(), 1e-6) + TUNED.shrinkage * np.eye(
        len(within), dtype=np.float32
    )
    directions = unit(sums).T
    axes = np.linalg.solve(shrunken, directions)
    return axes / np.sqrt(np.maximum((axes * directions).sum(axis=0), 1e-9))


@dataclass(frozen=True)
class Grown:
    """EM's `rule`, whose views are the classes' `topics` and their centroids, and the classes' `shares`."""

    rule: Rule
    topics: Array
    shares: Array


def anchored_em(
    texts: Features,
    labels: Labels,
    estimate: Array,
    rounds: int = TUNED.rounds,
    mix: Sequence[float] = TUNED.mix,
    verbose: bool = False,
    *,
    anchor_scores: Array | None = None,
) -> Grown:
    """Share the texts among the classes, refit topics and centroids to that, and repeat.

    The anchor is fitted to the labelled texts alone, and is part of the score in every round. `estimate` is
    each class's share of the corpus.
    """
    if anchor_scores is None:
        anchor_scores = fit_anchor(texts[labels.rows], labels.given).rule().scores(texts)
    abundance = labels.per_class / TUNED.usual_labels
    anchor_scores = anchor_scores / spread(anchor_scores)
    anchor_weight = mix[0] * abundance**0.5
    scores = 2 * max(1, abundance**0.5) * anchor_scores
    shares = estimate

    total_shares = np.ones(len(texts), dtype=np.float32)
    total_shares[labels.rows] = max(1, abundance)
    # An encoder's vectors are precise enough for their covariance to help. Our own are not.
    second_moments = (texts.vectors.T * total_shares) @ texts.vectors if texts.n_encoded else None

    for _ in progress(range(rounds), "Sorting", shown=verbose):
        responsibilities = softmax(TUNED.encoded_sharpness * scores if texts.n_encoded else scores)
        factors, shares = balance(responsibilities, shares, estimate, firmness(texts, labels))
        responsibilities *= factors / (responsibilities @ factors)[:, None]
        responsibilities[labels.rows] = max(1, abundance) * labels.given

        term_probabilities = topics(texts, responsibilities)
        evidence = mix[1] * np.log(term_probabilities)
        if second_moments is None:
            axes = centroids(texts, responsibilities)
        else:
            axes = discriminants(texts, responsibilities, second_moments)
        cosines = texts.vectors @ axes
        scale = mix[2] / spread(cosines)
        scores = anchor_weight * anchor_scores + texts.weights @ evidence + scale * cosines

    return Grown(Rule(evidence, scale * axes), term_probabilities, shares)


def firmness(texts: Features, labels: Labels) -> float:
    """Return how many labels per class hold the classes' sizes to their estimate."""
    return labels.per_class * (
        TUNED.encoded_firmness if texts.n_encoded and labels.can_be_hidden.any() else 1
    )


def spread(scores: Array) -> float:
    """Return the root mean square difference between a score and its text's mean score."""
    return max(float((scores - scores.mean(axis=1, keepdims=True)).std()), 1e-3)
