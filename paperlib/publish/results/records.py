"""A folder of records, as the functions of this package read it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from paperlib.publish.sources import shown_results
from paperlib.runner.tables import load_comparable


class NotRecorded(Exception):
    """The results lack the runs that a table or a claim needs."""


@dataclass(frozen=True)
class Results:
    """The records in `folder`. `profile` is the size at which the papers' own experiments are read.

    `as_printed` chooses the paper's method, and not ours, where a claim can be put to both.
    """

    folder: Path = field(default_factory=shown_results)
    profile: str = "paper"
    as_printed: bool = False
    _loaded: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    def runs(self, notebook: str, **conditions: Any) -> pd.DataFrame:
        """Return the rows of `load_records` for `notebook` that meet the `conditions`."""
        return where(self._all_runs(notebook), **conditions)

    def superseded(self, notebook: str) -> list[str]:
        """Say how any of those rows differ from today's runs. They stand in until a corrected run exists."""
        return list(self._all_runs(notebook)["superseded"].dropna().unique())

    def _all_runs(self, notebook: str) -> pd.DataFrame:
        if notebook not in self._loaded:
            self._loaded[notebook] = load_comparable(self.folder, notebook)
        return self._loaded[notebook]

    def benchmark(self, name: str) -> pd.DataFrame:
        """Return the output of a script in benchmarks/."""
        if not (path := self.folder / "benchmarks" / f"{name}.csv").exists():
            raise NotRecorded
        return pd.read_csv(path)


def where(rows: pd.DataFrame, **conditions: Any) -> pd.DataFrame:
    """Return the rows whose columns have the given value, or one in the given list. There must be some."""
    for name, wanted in conditions.items():
        choices = wanted if isinstance(wanted, list) else [wanted]
        rows = rows[rows[name].isin(choices)] if name in rows else rows[:0]
    if rows.empty:
        raise NotRecorded
    return rows
