"""How right a classifier is, and how large its classes are, judged from labels on a random sample."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import clone

from paperlib.classify.estimator import TopicClassifier
from paperlib.classify.examples import Keywords, all_classes, distinct_texts
from paperlib.core.arrays import Array, generator
from paperlib.core.progress import progress
from paperlib.text.doubts import LabelWarning, RowError
from paperlib.text.inputs import Texts, check_texts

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

    `probabilities` (rows, classes) come from models that did not see the row's label, and `given` are the
    one-hot labels of the rows in `sample`. The share is the mean of `weights * probabilities` over all rows,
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
    shares /= shares.sum()
    # Both variances get two imagined surprises, since a few rows may show none by luck.
    plain = (n * shares * (1 - shares) + 2) / n
    residual = (n * residuals.var(axis=0) + 2) / n
    effective = n * np.maximum(plain / residual, 1) * (n_rows - 1) / (n_rows - n)
    return shares, *wilson(shares, effective)


@dataclass(frozen=True)
class Audit:
    """What a random sample says of all the rows that have a text.

    Every row's `probabilities` (rows, classes) and `predicted` class number, which is -1 for none, come from
    a model that saw the label of neither that row nor a copy of it.
    """

    classes: Array
    sample: Array = field(repr=False)
    truth: Array = field(repr=False)  # the sample's class numbers
    probabilities: Array = field(repr=False)
    predicted: Array = field(repr=False)
    has_text: Array = field(repr=False)

    @property
    def accuracy(self) -> Estimate:
        """The share of rows that get their own class. A row that gets none counts as wrong."""
        share = float(np.mean(self.predicted[self.sample] == self.truth))
        return Estimate(share, *map(float, wilson(share, len(self.sample))))

    @property
    def shares(self) -> pd.DataFrame:
        """Each class's `share` of the rows, corrected for the mistakes, from `low` to `high`."""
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
        predicted = self.predicted[self.sample]
        wrong = (predicted != self.truth) & (predicted >= 0)
        pairs = {"label": self.classes[self.truth[wrong]], "predicted": self.classes[predicted[wrong]]}
        counts = pd.DataFrame(pairs).value_counts(sort=False)
        return counts.sort_values(ascending=False, kind="stable").rename("rows").reset_index()

    def threshold(self, precision: float) -> float | None:
        """Return the lowest confidence from which on the share `precision` of the rows are right, or None.

        It is judged by the lower end of the sample's interval, so 0.95 takes at least 73 rows, all right.
        """
        if isinstance(precision, bool) or not isinstance(precision, Real) or not 0 < precision < 1:
            raise ValueError(f"precision must be a share between 0 and 1, such as 0.95, not {precision!r}.")
        predicted = self.predicted[self.sample]
        right = pd.Series(predicted == self.truth, self.probabilities[self.sample].max(axis=1))[
            predicted >= 0
        ]
        above = right.groupby(level=0).agg(["sum", "size"])[::-1].cumsum()
        lows, _ = wilson(above["sum"] / above["size"], above["size"])
        supported = above.index[lows >= precision]
        return float(supported.min()) if len(supported) else None

    def _shares(self, members: Array) -> pd.DataFrame:
        given = np.eye(len(self.classes))[self.truth]
        places = np.searchsorted(np.flatnonzero(self.has_text), self.sample)
        weights = prediction_weights(self.probabilities[self.has_text], places, given)
        inside = members[self.sample]
        sample = np.searchsorted(np.flatnonzero(members), self.sample[inside])
        share, low, high = corrected_shares(self.probabilities[members], sample, given[inside], weights)
        index = pd.Index(self.classes.tolist(), name="class")
        return pd.DataFrame({"share": share, "low": low, "high": high}, index)


def audit(classifier: TopicClassifier, texts: Texts, labels: Iterable[Any], sample: Iterable[Any]) -> Audit:
    """Measure `classifier` on the labelled rows in `sample`, which must have been drawn at random.

    `sample` has 0-based row numbers, as from `random_rows`, or True or False for each row. The classifier
    itself is left as it is. Ten copies learn from the `labels`, each without those of a tenth of the texts,
    so the result slightly understates a model that has them all. They use the keywords of its last fit.
    """
    texts = check_texts(texts)
    keywords = getattr(classifier, "keywords_", {})
    classes, groups = all_classes(labels, len(texts), keywords)
    has_text = np.array([bool(text.strip()) for text in texts])
    sample = _checked_sample(sample, groups, has_text)
    names = np.append(classes, np.array([None]))  # so that the group -1 is no label
    folds = _folds(distinct_texts(texts)[1], groups, generator(classifier.random_state))

    model = copy.copy(classifier) if hasattr(classifier, "classes_") else clone(classifier)
    model.set_params(verbose=False)
    probabilities = np.zeros((len(texts), len(classes)))
    predicted = np.full(len(texts), -1)
    for fold in progress(range(FOLDS), "Auditing", shown=classifier.verbose):
        hidden = folds == fold
        if not _refit(model, texts, names[np.where(hidden, -1, groups)], keywords):
            continue  # too few labels are left, so these rows get no class
        known = pd.Index(classes).get_indexer(model.classes_)
        found = model.label_distributions_[hidden]
        probabilities[np.ix_(hidden, known)] = found
        predicted[hidden] = np.where(pd.isna(model.transduction_[hidden]), -1, known[found.argmax(axis=1)])
    return Audit(classes, sample, groups[sample], probabilities, predicted, has_text)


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


def _folds(copies: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Deal the texts into folds, class by class. Unlabelled ones are dealt too, to be scored alike."""
    group_of = np.full(copies.max() + 1, -1)
    group_of[copies[groups >= 0]] = groups[groups >= 0]
    order = np.lexsort((rng.random(len(group_of)), group_of))
    return (order.argsort() % FOLDS)[copies]


def _refit(model: TopicClassifier, texts: list[str], labels: Array, keywords: Keywords) -> bool:
    """Fit `model` to `labels`, and say whether they were enough."""
    if len({*labels, *keywords} - {None}) < 2:
        return False
    with warnings.catch_warnings(action="ignore", category=LabelWarning):
        try:
            (model.relabel if hasattr(model, "classes_") else model.fit)(texts, labels, keywords)
        except RowError:
            return False
    return True
