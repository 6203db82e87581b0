"""The numbers in the book's own pages: Jinja expressions over a folder of records and the papers' tables."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined, UndefinedError, meta
from scipy.stats import gmean

from paperlib.experiments.probes import binomial_half_width, paired_gain
from paperlib.experiments.protocols import mean_interval
from paperlib.experiments.records import Record, load_records, read_records
from paperlib.publish.comparison import measured

_FIELD = re.compile(r"\{([^{}]+?)(?::([+,.\d]*[defg%]))?\}")
_JINJA = Environment(undefined=StrictUndefined)
_NUMBERS = ["value", "half_width"]


class NotRecorded(Exception):
    """The results lack something that an expression needs."""


class Evidence:
    """Evaluates expressions. They may use each other's `names`, `size` and the functions of this module."""

    def __init__(self, results: Path, papers: Path, names: Mapping[str, str]) -> None:
        self.results, self._papers, self._names = results, papers, names
        self._load = cache(lambda notebook: load_records(results, notebook))
        self._known = self._start("paper")

    def _start(self, size: str) -> dict[str, Any]:
        readers = (self.runs, self.printed, self.benchmark, self.check)
        functions = (*readers, split, cells, gain, binomial, gain_by_row, versus)
        return {function.__name__: function for function in functions} | {"size": size}

    @cached_property
    def smaller(self) -> "Evidence":
        """The same evidence with `size` set to the profile "cpu" in place of "paper"."""
        other = copy(self)
        other._known = self._start("cpu")
        return other

    def value(self, expression: str) -> Any:
        """Return the value of `expression`, or raise NotRecorded."""
        for name in meta.find_undeclared_variables(_JINJA.parse(f"{{{{ {expression} }}}}")):
            if name not in self._known:
                if name not in self._names:
                    raise ValueError(f"{expression!r} uses the unknown name {name!r}.")
                self._known[name] = self.value(self._names[name])
        try:
            value = _JINJA.compile_expression(expression)(self._known)
        except UndefinedError as error:  # such as a corpus with no runs
            raise NotRecorded(expression) from error
        if value is None:
            raise NotRecorded(expression)
        return value

    def cases(self, expression: str) -> np.ndarray:
        """Return the truth values of a condition, or of several with commas between them, in one array."""
        parts = [np.ravel(part) for part in self.value(f"[{expression}]")]
        if not all(map(len, parts)):
            raise NotRecorded(expression)
        return np.concatenate(parts).astype(bool, casting="no")

    def fill(self, sentence: str) -> str:
        """Replace each {expression} or {expression:format}. Truth values are counted, as in "3 of 4"."""

        def text(field: re.Match[str]) -> str:
            value = self.value(field[1])
            if isinstance(value, pd.Series):
                cases = self.cases(field[1])
                return f"{cases.sum()} of {len(cases)}"
            if pd.isna(value):
                raise NotRecorded(field[1])
            return format(value, field[2] or "")

        return _FIELD.sub(text, sentence)

    @cached_property
    def records(self) -> list[Record]:
        return list(read_records(self.results).values())

    def check(self, name: str) -> pd.DataFrame:
        """Return the `error` of the check `name`, and whether it `passed`, in each record that has it."""
        found = [(run.metrics[name], run.tolerances[name]) for run in self.records if name in run.metrics]
        checks = _some(pd.DataFrame(found, columns=["error", "limit"], dtype=float))
        return checks.assign(passed=checks["error"] <= checks["limit"])

    def runs(self, notebook: str, **conditions: Any) -> pd.DataFrame:
        """Return the records of `notebook` that meet the `conditions`, as `load_records` does."""
        return _where(self._load(notebook), conditions)

    def printed(self, paper: str, by: Sequence[str] = (), **conditions: Any) -> pd.DataFrame:
        """Return the cells of a paper's tables that meet the `conditions`."""
        numbers = _where(pd.read_csv(self._papers / f"{paper}.csv", dtype={"table": str}), conditions)
        return numbers.reindex(columns=[*by, *_NUMBERS])

    def benchmark(self, name: str) -> pd.DataFrame:
        """Return the output of a script in benchmarks/."""
        if not (path := self.results / "benchmarks" / f"{name}.csv").exists():
            raise NotRecorded(name)
        return pd.read_csv(path)


def split(runs: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """Keep the metrics that match `pattern`, with a column for each of its groups. One is named "metric"."""
    parts = runs["metric"].str.extract(f"^{pattern}$").dropna()
    return _some(runs.loc[parts.index].assign(**parts))


def cells(runs: pd.DataFrame, metric: str, by: Sequence[str] = (), **axis: Any) -> pd.DataFrame:
    """Return a metric's `value` and 95% `half_width` for each setting of `by`.

    The interval is the recorded one, or else is over the metric's positions. An `axis` such as
    method=["lda", "ctm"] fills the "%s" in `metric` with each of its values, and adds a column of them.
    """
    for name, labels in axis.items():
        labels = labels if isinstance(labels, dict) else {label: label for label in labels}
        parts = [cells(runs, metric % part, by).assign(**{name: label}) for label, part in labels.items()]
        return pd.concat(parts, ignore_index=True)
    if (runs["metric"] == f"{metric} ±").any():
        return measured(runs, metric, list(by))
    return _means(_values(runs, metric, [*by, "position"]), by)


def gain(
    runs: pd.DataFrame, first: str, second: str, by: Sequence[str] = (), over: str = "position"
) -> pd.DataFrame:
    """Return `versus` for the metric `first` minus `second`, paired `over` documents, draws or seeds."""
    ahead, behind = (_values(runs, name, [*by, over]) for name in (first, second))
    gains = _means((ahead - behind).dropna(), by)
    return versus(gains.fillna({"half_width": np.inf}))  # one pair shows nothing


def binomial(accuracies: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Give cells of accuracy the interval of a test set with this many `rows`."""
    return accuracies.assign(half_width=binomial_half_width(accuracies["value"], rows))


def gain_by_row(runs: pd.DataFrame, first: str, second: str, rows: int) -> pd.DataFrame:
    """Return `gain` for two classifiers that recorded which of the test `rows` they got wrong."""
    wrong = [_values(runs, f"{name}: wrong rows", ["position"]).to_numpy() for name in (first, second)]
    return versus(pd.DataFrame([paired_gain(wrong[0], wrong[1], rows)[:2]], columns=_NUMBERS))


def versus(ours: pd.DataFrame, theirs: pd.DataFrame | float = 0) -> pd.DataFrame:
    """Line up two sets of cells, or one and a number. One is `lower` or `higher` if the intervals are apart.

    The others are `level`. `missing` counts those of their cells that we lack.
    """
    if not isinstance(theirs, pd.DataFrame):
        theirs = ours.assign(value=theirs, half_width=0.0)
    keys = [name for name in ours if name in theirs and name not in _NUMBERS]
    both = _some(ours.merge(theirs, "inner" if keys else "cross", keys or None, suffixes=("", "_theirs")))
    gap = both["value"] - both["value_theirs"]
    room = both["half_width"].fillna(0) + both["half_width_theirs"].fillna(0)
    ratio = (both["value"] / both["value_theirs"]).where(both["value_theirs"] > 0)
    return both.assign(
        gap=gap,
        lower=gap < -room,
        higher=gap > room,
        level=gap.abs() <= room,
        mean_ratio=gmean(ratio) if (ratio > 0).all() else np.nan,
        missing=max(len(theirs) - len(both), 0),
    )


def _values(runs: pd.DataFrame, metric: str, keys: list[str]) -> pd.Series:
    return _where(runs, {"metric": metric}).groupby(keys)["value"].mean()


def _means(values: pd.Series, by: Sequence[str]) -> pd.DataFrame:
    frame = _some(values.reset_index())
    groups = frame.groupby(list(by)) if by else [((), frame)]
    rows = [(*key, *mean_interval(part["value"])) for key, part in groups]
    return pd.DataFrame(rows, columns=[*by, *_NUMBERS])


def _where(rows: pd.DataFrame, conditions: Mapping[str, Any]) -> pd.DataFrame:
    for name, wanted in conditions.items():
        choices = wanted if isinstance(wanted, list) else [wanted]
        rows = rows[rows[name].isin(choices)] if name in rows else rows[:0]
    return _some(rows)


def _some(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.empty:
        raise NotRecorded
    return rows
