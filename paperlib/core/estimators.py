"""What the estimators that take counts share: their columns' names, less those that only one document has."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from paperlib.core.arrays import Array, Counts, check_counts

ROWS_AT_ONCE = 20_000
COMMON_COPIES = 5  # so many documents that are the same are no one person's


class CountsEstimator(BaseEstimator):
    """Holds new counts to the columns that it was fitted on, by scikit-learn's rules for feature names."""

    n_features_in_: int

    def _name_columns(self, columns: Any, counts: Any = None) -> None:
        """Keep the names of the `columns` of the fitted `counts`, if there are any and all are text."""
        self.__dict__.pop("feature_names_in_", None)
        self._saved_columns: list[str] | None = None
        if columns is not None and len(columns) and all(isinstance(name, str) for name in columns):
            self.feature_names_in_ = np.array(columns, dtype=object)
            rare: Iterable[int] = [] if counts is None else rare_words(check_counts(counts))
            self._saved_columns = without_rare(columns, rare)

    def _checked(self, counts: Any) -> Counts:
        check_is_fitted(self)
        matrix = check_counts(counts, self.n_features_in_)
        self._check_names(counts if hasattr(counts, "columns") else matrix)
        return matrix

    def _check_names(self, counts: Any) -> None:
        """A column whose name was not saved may have any name."""
        names = getattr(self, "feature_names_in_", [])
        unnamed = [number for number, name in enumerate(names) if name == stand_in(number)]
        if unnamed and hasattr(counts, "columns") and all(isinstance(name, str) for name in counts.columns):
            counts = pd.DataFrame(columns=without_rare(counts.columns, unnamed))
        validate_data(self, counts, reset=False, skip_check_array=True)


def row_marks(counts: Counts) -> Array:
    """Return a number for each document, which only its copies share."""
    return counts @ np.random.default_rng(0).integers(2**40, size=counts.shape[1])


def rare_words(counts: Counts) -> Array:
    """Return the columns that at most one document has. A few copies of a document count as one."""
    lowest, highest = np.full(counts.shape[1], np.iinfo(int).max), np.full(counts.shape[1], np.iinfo(int).min)
    holders = np.zeros(counts.shape[1], dtype=int)
    for start in range(0, counts.shape[0], ROWS_AT_ONCE):
        part = counts[start : start + ROWS_AT_ONCE]
        marks = np.repeat(row_marks(part), np.diff(part.indptr))
        np.minimum.at(lowest, part.indices, marks)
        np.maximum.at(highest, part.indices, marks)
        holders += part.getnnz(axis=0)
    return np.flatnonzero((lowest >= highest) & (holders < COMMON_COPIES))


def stand_in(number: int) -> str:
    return f"<rare word {number}>"


def without_rare(names: Iterable[Any], rare: Iterable[int]) -> list[Any]:
    """Return the columns' `names`, with stand-ins for the `rare` ones."""
    withheld = set(rare)
    return [stand_in(number) if number in withheld else name for number, name in enumerate(names)]
