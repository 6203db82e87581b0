"""Cells of a table, each a `value` with the `half_width` of its 95% interval, and comparisons of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from paperlib.experiments.protocols import mean_interval
from paperlib.publish.comparison import measured, printed
from paperlib.publish.results.records import where

NUMBERS = ["value", "half_width"]


def split_metrics(runs: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """Keep the metrics that match `pattern`, with a column for each of its groups. One is named "metric"."""
    parts = runs["metric"].str.extract(f"^{pattern}$").dropna()
    return where(runs.loc[parts.index].assign(**parts))


def cells(runs: pd.DataFrame, metric: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return a metric for each setting of `by`. The interval is recorded, or is over its positions."""
    if (runs["metric"] == f"{metric} ±").any():
        return measured(runs, metric, list(by))
    return _means(_values(runs, metric, [*by, "position"]), by)


def stacked(
    runs: pd.DataFrame, column: str, metrics: Mapping[Any, str], by: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the `cells` of several `metrics`, whose keys go into a new `column`."""
    parts = [cells(runs, metric, by).assign(**{column: key}) for key, metric in metrics.items()]
    return pd.concat(parts, ignore_index=True)


def paper_cells(table: str, by: Sequence[str] = (), **conditions: Any) -> pd.DataFrame:
    """Return the cells of one of the first paper's tables that meet the `conditions`."""
    return where(printed(table), **conditions)[[*by, *NUMBERS]]


def gain(
    runs: pd.DataFrame, first: str, second: str, by: Sequence[str] = (), over: str = "position"
) -> pd.DataFrame:
    """Compare the metric `first` minus `second` with zero, paired `over` documents, draws or seeds."""
    differences = _values(runs, first, [*by, over]) - _values(runs, second, [*by, over])
    gains = _means(differences.dropna(), by)
    return versus(gains.fillna({"half_width": np.inf}))  # one pair shows nothing


def versus(ours: pd.DataFrame, theirs: pd.DataFrame | float = 0) -> pd.DataFrame:
    """Line up two sets of cells, or one and a number. Ours is `lower` or `higher` if the intervals are apart.

    The others are `level`. `missing` counts those of their cells that we lack.
    """
    if not isinstance(theirs, pd.DataFrame):
        theirs = ours.assign(value=theirs, half_width=0.0)
    keys = [name for name in ours if name in theirs and name not in NUMBERS]
    both = where(ours.merge(theirs, "inner" if keys else "cross", keys or None, suffixes=("", "_theirs")))
    gap = both["value"] - both["value_theirs"]
    room = both["half_width"].fillna(0) + both["half_width_theirs"].fillna(0)
    return both.assign(
        gap=gap,
        ratio=both["value"] / both["value_theirs"],
        lower=gap < -room,
        higher=gap > room,
        level=gap.abs() <= room,
        missing=max(len(theirs) - len(both), 0),
    )


def mean_ratio(compared: pd.DataFrame) -> float:
    """Return the geometric mean of our cells over theirs."""
    return float(gmean(compared["ratio"]))


def count(cases: pd.Series) -> str:
    """Say how many of the `cases` are true, as in "3 of 4"."""
    return f"{cases.sum()} of {len(cases)}"


def span(values: pd.Series, form: str) -> str:
    """Return the range of `values` as text, such as "0.1 to 0.3", or one number if both ends read alike."""
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def points(cell: pd.DataFrame) -> str:
    """Return one cell of gain in percentage points, with its interval."""
    return f"{100 * cell['value'].item():+.1f} ± {100 * cell['half_width'].item():.1f}"


def _values(runs: pd.DataFrame, metric: str, keys: list[str]) -> pd.Series:
    return where(runs, metric=metric).groupby(keys)["value"].mean()


def _means(values: pd.Series, by: Sequence[str]) -> pd.DataFrame:
    frame = where(values.reset_index())
    groups = frame.groupby(list(by)) if by else [((), frame)]
    rows = [(*key, *mean_interval(part["value"])) for key, part in groups]
    return pd.DataFrame(rows, columns=[*by, *NUMBERS])
