"""What the estimators that take counts share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from paperlib.core.arrays import Counts, check_counts


class CountsEstimator(BaseEstimator):
    """Holds new counts to the columns that it was fitted on, by scikit-learn's rules for feature names."""

    n_features_in_: int

    def _name_columns(self, columns: Any) -> None:
        """Keep the names of the `columns` of what was fitted, if there are any and all are text."""
        self.__dict__.pop("feature_names_in_", None)
        if columns is not None and len(columns) and all(isinstance(name, str) for name in columns):
            self.feature_names_in_ = np.array(columns, dtype=object)

    def _column_names(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _checked(self, counts: Any) -> Counts:
        check_is_fitted(self)
        matrix = check_counts(counts, self.n_features_in_)
        validate_data(
            self, counts if hasattr(counts, "columns") else matrix, reset=False, skip_check_array=True
        )
        return matrix
