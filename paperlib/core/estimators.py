"""What the estimators that take counts share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from paperlib.core.arrays import Counts, check_counts
from paperlib.core.privacy import rare_words, stand_in, without_rare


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
