"""How right a classifier is, and how large its classes are, judged from labels on a random sample."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from paperlib.classify.collection import Collection
from paperlib.classify.estimator import TopicClassifier
from paperlib.classify.given import Given
from paperlib.classify.settings import TUNED
from paperlib.core.arrays import Array, generator
from paperlib.core.progress import progress
from paperlib.text.doubts import LabelWarning, RowError
from paperlib.text.inputs import Texts

Z = float(ndtri(0.975))

FOLDS = 10


class Estimate(NamedTuple):
    """A `value`, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


def wilson(share: ArrayLike, n: ArrayLike) -> tuple[Array, Array]:
    """Return the ends of Wilson's interval for a `share` that was seen in `n` draws."""
    share = np.asarray(share, dtype=float)
    pull = Z**2 / np.asarray(n, dtype=float)
    middle = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)


def prediction_weights(probabilities: Array, sample: Array, given: Array) -> Array:
    """Return each class's λ: the one for all that makes `given - λ probabilities` vary least over the sample.

    A class whose probabilities would only add noise, as they can for a rare one, gets 0.
    """
    centred = probabilities[sample] - probabilities[sample].mean(axis=0)
    weight = np.clip(np.vdot(centred, given) / max(np.vdot(centred, centred), 1e-12), 0, 1)
    residuals = given - weight * probabilities[sample]
    shares = weight * probabilities.mean(axis=0) + residuals.mean(axis=0)
    return weight * (residuals.var(axis=0) < np.maximum(shares * (1 - shares), given.var(axis=0)))


def corrected_shares(
    probabilities: Array, sample: Array, given: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Return each class's share of the rows, and the ends of its interval, by prediction-powered inference.

    `probabilities` (rows, classes) come from models that did not see the row's label, and `given` marks the
    labels of the rows in `sample`. The share is the mean of `weights * probabilities` over all rows,
    plus the sample's mean residual (Angelopoulos, Duchi and Zrnic, 2023). The interval is Wilson's, for as
    many rows as a plain sample would need to be so precise. So it also holds for a class that the sample
    hardly meets.
    """
    n_rows, n_classes = probabilities.shape
    n = len(sample)
    if not n:
        return np.full(n_classes, np.nan), np.zeros(n_classes), np.ones(n_classes)
    if n == n_rows:
        return (given.mean(axis=0),) * 3
    residuals = given - weights * probabilities[sample]
    shares = np.maximum(weights * probabilities.mean(axis=0) + residuals.mean(axis=0), 0)
    shares = shares / shares.sum() if given.sum() == n else np.minimum(shares, 1)
    # Both variances get two imagined surprises, since a few rows may show none by luck.
    plain = (n * shares * (1 - shares) + 2) / n
    residual = (n * residuals.var(axis=0) + 2) / n
    effective = n * np.maximum(plain / residual, 1) * (n_rows - 1) / (n_rows - n)
    return shares, *wilson(shares, effective)


@dataclass(frozen=True)
class Audit:
    """What a random sample says of all the rows that have a text.

    Every row's `probabilities` (rows, classes) and `predicted` class number, which is -1 for none, come from
    a model that did not see that row's label. If labels outside the sample look copied from predictions,
    those models saw only the sample's, and `flattered` is the audit of models that saw all.
    """

    classes: Array
    sample: Array = field(repr=False)
    given: Array = field(repr=False)  # whether each row has each class as a label (rows, classes)
    probabilities: Array = field(repr=False)
    predicted: Array = field(repr=False)
    has_text: Array = field(repr=False)
    flattered: "Audit | None" = field(default=None, repr=False)

    @cached_property
    def right(self) -> Array:
        """Which rows get a class that is one of their labels."""
        return self.given[np.arange(len(self.given)), self.predicted] & (self.predicted >= 0)

    @property
    def accuracy(self) -> Estimate:
        """The share of rows that get their own class, or one of theirs. A row that gets none is wrong."""
        shares = sorted(float(found.right[self.sample].mean()) for found in (self, self.flattered or self))
        lows, highs = wilson(shares, len(self.sample) / TUNED.design_effect)
        return Estimate(shares[0], float(lows[0]), float(highs[1]))

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Each class's `share` of the rows, corrected for the mistakes, from `low` to `high`.

        A row with several labels counts for each, so the shares may add up to more than 1.
        """
        return self._shares(self.has_text)

    def shares_by(self, groups: Iterable[Any]) -> pd.DataFrame:
        """Return `shares` within each group, given each row's. `sampled` counts its rows in the sample.

        A group is corrected by its own sampled rows alone. With none, its shares are NaN, from 0 to 1.
        """
        numbers, names = pd.factorize(pd.Series(list(groups), dtype=object), use_na_sentinel=False)
        if len(numbers) != len(self.has_text):
            raise ValueError(f"There are {len(self.has_text)} texts but {len(numbers)} groups.")
        parts = []
        for number in (present := np.unique(numbers[self.has_text])):
            members = self.has_text & (numbers == number)
            parts.append(self._shares(members).assign(sampled=members[self.sample].sum()))
        return pd.concat(parts, keys=names[present], names=["group"])

    @property
    def confusions(self) -> pd.DataFrame:
        """The sample's mistakes, the commonest first: `label`, `predicted` class and number of `rows`."""
        wrong = self.sample[~self.right[self.sample] & (self.predicted[self.sample] >= 0)]
        rows, labels = np.nonzero(self.given[wrong])
        pairs = {"label": self.classes[labels], "predicted": self.classes[self.predicted[wrong[rows]]]}
        counts = pd.DataFrame(pairs).value_counts(sort=False)
        return counts.sort_values(ascending=False, kind="stable").rename("rows").reset_index()

    def threshold(self, precision: float) -> float | None:
        """Return the lowest confidence from which on the share `precision` of the rows are right, or None.

        It is judged by the lower end of the sample's interval, so 0.95 takes at least 73 rows, all right. It
        also holds for the unlabelled rows alone, which have the mistakes that the labelled ones lack.
        """
        if isinstance(precision, bool) or not isinstance(precision, Real) or not 0 < precision < 1:
            raise ValueError(f"precision must be a share between 0 and 1, such as 0.95, not {precision!r}.")
        full = self.flattered or self
        confidence = full.probabilities.max(axis=1)
        sorted_rows = self.has_text & (full.predicted >= 0)
        sampled = np.isin(np.arange(len(confidence)), self.sample)
        levels = np.unique(confidence[sorted_rows & sampled])

        def above(chosen: Array) -> Array:
            ordered = np.sort(confidence[sorted_rows & chosen])
            return len(ordered) - np.searchsorted(ordered, levels)

        lows, _ = wilson(above(sampled & self.right & full.right) / above(sampled), above(sampled))
        right_and_unlabelled = lows * above(~sampled) - above(~sampled & full.right)
        unlabelled = above(~self.given.any(axis=1))
        holds = (lows >= precision) & ((right_and_unlabelled >= precision * unlabelled) | (unlabelled == 0))
        return float(levels[holds].min()) if holds.any() else None

    @cached_property
    def _weights(self) -> Array:
        places = np.searchsorted(np.flatnonzero(self.has_text), self.sample)
        return prediction_weights(self.probabilities[self.has_text], places, self.given[self.sample] * 1.0)

    def _shares(self, members: Array) -> pd.DataFrame:
        inside = self.sample[members[self.sample]]
        sample = np.searchsorted(np.flatnonzero(members), inside)
        found = corrected_shares(self.probabilities[members], sample, self.given[inside] * 1.0, self._weights)
        index = pd.Index(self.classes.tolist(), name="class")
        return pd.DataFrame(dict(zip(("share", "low", "high"), found, strict=True)), index)


def audit(classifier: TopicClassifier, texts: Texts, labels: Iterable[Any], sample: Iterable[Any]) -> Audit:
    """Measure `classifier` on the labelled rows in `sample`, which must have been drawn at random.

    `sample` has 0-based row numbers, as from `random_rows`, or True or False for each row. The classifier
    itself is left as it is. Ten copies learn from the `labels`, each without those of a tenth of the rows,
    so the result slightly understates a model that has them all. They use the keywords of its last fit.
    """
    given = Given.check(texts, labels, getattr(classifier, "keywords_", None))
    has_text = np.array([bool(text.strip()) for text in given.distinct])[given.copies]
    sample = _checked_sample(sample, given.groups[: len(has_text)], has_text)
    is_fitted = hasattr(classifier, "classes_")
    collection = classifier._collect(given.distinct) if is_fitted else classifier._read(given)
    marks = np.zeros((len(has_text), len(given.classes)), dtype=bool)
    marks[given.rows[given.groups >= 0], given.groups[given.groups >= 0]] = True
    sampled = np.isin(np.arange(len(has_text)), sample)

    found = Audit(
        given.classes, sample, marks, *_cross_validate(classifier, collection, given, sampled), has_text
    )
    # A label that was copied from a prediction passes on what its model had seen of the sample's labels.
    others = np.flatnonzero(marks.any(axis=1) & has_text & ~np.isin(given.copies, given.copies[sample]))
    others = others[np.unique(given.copies[others], return_index=True)[1]]
    if found.right[others].sum() - found.accuracy.high * len(others) < TUNED.copied_share * len(sample):
        return found
    probabilities, predicted = _cross_validate(classifier, collection, given.hiding(~sampled), sampled)
    return replace(found, probabilities=probabilities, predicted=predicted, flattered=found)


def _cross_validate(
    classifier: TopicClassifier, collection: Collection, given: Given, sampled: Array
) -> tuple[Array, Array]:
    """Return each row's probabilities and class number from a model that did not see its label.

    That model may see a copy's label if the copy is `sampled`, as it would for an unlabelled row. Any other
    copy's label may have been filled in from the row's own.
    """
    model = copy.copy(classifier).set_params(verbose=False)
    units = np.where(sampled, len(given.distinct) + np.arange(len(sampled)), given.copies)
    folds = _folds(pd.factorize(units)[0], given.groups[: len(sampled)], generator(classifier.random_state))
    probabilities = np.zeros((len(sampled), len(given.classes)))
    predicted = np.full(len(sampled), -1)
    for fold in progress(range(FOLDS), "Auditing", shown=classifier.verbose):
        scored = folds == fold
        hidden = scored | (~sampled & np.isin(given.copies, given.copies[scored & sampled]))
        try:
            with warnings.catch_warnings(action="ignore", category=LabelWarning):
                model._learn(collection, given.hiding(hidden))
        except RowError:
            continue  # too few labels are left, so these rows get no class
        known = pd.Index(given.classes).get_indexer(model.classes_)
        found = model.label_distributions_[scored]
        probabilities[np.ix_(scored, known)] = found
        predicted[scored] = np.where(pd.isna(model.transduction_[scored]), -1, known[found.argmax(axis=1)])
    return probabilities, predicted


def _checked_sample(sample: Iterable[Any], groups: Array, has_text: Array) -> Array:
    rows = np.array(list(sample))
    if rows.dtype == bool and rows.shape == groups.shape:
        rows = np.flatnonzero(rows)
    if rows.size and (rows.ndim != 1 or rows.dtype.kind not in "iu"):
        raise ValueError(
            f"sample must list row numbers, or say True or False for each of {len(groups)} rows."
        )
    rows = rows.astype(int)
    if (outside := rows[(rows < 0) | (rows >= len(groups))]).size:
        raise RowError(f"The sample has rows that are not among the {len(groups)} texts.", outside)
    if (twice := rows[pd.Index(rows).duplicated()]).size:
        raise RowError("The sample has some rows twice.", np.unique(twice))
    rows = rows[has_text[rows]]
    if (unlabelled := rows[groups[rows] < 0]).size:
        raise RowError("Every row of the sample needs a label, the hard ones too.", unlabelled)
    if not rows.size:
        raise ValueError("The sample has no row with a text. `random_rows` draws one.")
    return rows


def _folds(units: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Deal the rows' `units` into folds, class by class. Unlabelled ones too, to be scored alike."""
    group_of = np.full(units.max() + 1, -1)
    group_of[units[groups >= 0]] = groups[groups >= 0]
    order = np.lexsort((rng.random(len(group_of)), group_of))
    return (order.argsort() % FOLDS)[units]
