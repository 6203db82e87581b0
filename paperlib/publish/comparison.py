"""Cells of a table, each a `value` with the `half_width` of its 95% interval: ours, the papers', compared."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from paperlib.experiments.protocols import mean_interval
from paperlib.publish.numbers import plus_minus
from paperlib.publish.results import where
from paperlib.publish.sources import installed_sources

#: How tables spell each prior.
PRIOR_NAMES = {"pure": "Pure", "lda": "LDA", "ctm": "CTM", "pam": "PAM"}
NUMBERS = ["value", "half_width"]


def printed(table: str, by: Sequence[str] | None = None, **conditions: Any) -> pd.DataFrame:
    """Return the rows of a table of the first paper, such as "1" or "C.4", that meet the `conditions`.

    With `by`, only those columns are kept beside the cells.
    """
    numbers = pd.read_csv(installed_sources() / "book/results/papers/one_objective.csv", dtype={"table": str})
    rows = where(numbers, table=table, **conditions)
    return rows if by is None else rows[[*by, *NUMBERS]]


def printed_kdstm(table: str) -> pd.DataFrame:
    """Return KDSTM's table "2" or "3" (items, corpora), its "section 4", or "WeSTClass" from Meng et al."""
    numbers = pd.read_csv(installed_sources() / "book/results/papers/kdstm.csv")
    return numbers[numbers["table"] == table].pivot_table("value", "item", "corpus")


def measured(runs: pd.DataFrame, metric: str, by: list[str]) -> pd.DataFrame:
    """Return a metric's `value` and `half_width` for each setting of `by`, from the lowest seed that has it.

    Intervals are over one run's test documents, as in the paper, so runs are not pooled.
    """
    if runs.empty:
        return pd.DataFrame(columns=[*by, "value", "half_width"])
    values = runs[runs["metric"] == metric].sort_values("seed").drop_duplicates(by)
    halves = runs[runs["metric"] == f"{metric} ±"].set_index("run")["value"]
    return values[[*by, "value"]].assign(half_width=values["run"].map(halves))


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


def side_by_side(sources: dict[str, pd.DataFrame], index: list[str], columns: str) -> pd.DataFrame:
    """Lay out frames of `value` and `half_width` as one table of text, with a row for each source."""
    if not any(map(len, sources.values())):
        return pd.DataFrame()
    long = pd.concat([frame.assign(source=name) for name, frame in sources.items() if len(frame)])
    long["text"] = list(map(plus_minus, long["value"], long["half_width"]))
    for name in [*index, columns, "source"]:
        if pd.api.types.is_numeric_dtype(long[name]):
            labels = {value: f"{value:g}" for value in sorted(set(long[name]))}
        else:
            priors = {key: label for key, label in PRIOR_NAMES.items() if key in set(long[name])}
            labels = priors | {value: value for value in long[name] if value not in priors}
        long[name] = pd.Categorical(long[name], list(labels)).rename_categories(labels)
    wide = long.pivot_table(
        "text", [*index, "source"], columns, aggfunc="first", observed=True, fill_value=""
    )
    names = {"alpha": "α", "source": None, "prior": "documents"}
    return wide.rename_axis(index=names, columns=names)


def _values(runs: pd.DataFrame, metric: str, keys: list[str]) -> pd.Series:
    return where(runs, metric=metric).groupby(keys)["value"].mean()


def _means(values: pd.Series, by: Sequence[str]) -> pd.DataFrame:
    frame = where(values.reset_index())
    groups = frame.groupby(list(by)) if by else [((), frame)]
    rows = [(*key, *mean_interval(part["value"])) for key, part in groups]
    return pd.DataFrame(rows, columns=[*by, *NUMBERS])
