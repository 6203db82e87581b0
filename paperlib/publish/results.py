"""The records that the book shows. Every page reads them here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from paperlib.publish.display import note
from paperlib.publish.sources import shown_results
from paperlib.runner.records import Record, read_records
from paperlib.runner.tables import load_comparable


class NotRecorded(Exception):
    """The results lack the runs that a table or a claim needs."""


@dataclass(frozen=True)
class Results:
    """The records in `folder`, by default those that the book shows.

    `profile` is the size at which a chapter reads the papers' own experiments. `as_printed` chooses the
    paper's method, and not ours, where a claim can be put to both.
    """

    folder: Path = field(default_factory=shown_results)
    profile: str = "paper"
    as_printed: bool = False

    def at(self, profile: str) -> "Results":
        """Return the same records, to be read at another `profile`."""
        return replace(self, profile=profile)

    def runs(self, notebook: str, **conditions: Any) -> pd.DataFrame:
        """Return the rows of `load_records` for `notebook` that meet the `conditions`, as `where` does."""
        return where(self._table(notebook), **conditions)

    def cite(self, notebook: str, given: Mapping[str, Any] | None = None, **parameters: Any) -> pd.DataFrame:
        """Return the `runs` that have these `parameters`, and say on the page what they are.

        `given` holds further conditions, which are not worth printing.
        """
        setting = ", ".join(f"{name}={value}" for name, value in parameters.items())
        try:
            runs = self.runs(notebook, **{**(given or {}), **parameters})
        except NotRecorded:
            raise NotRecorded(f"These results hold no run of {notebook} with {setting}.") from None
        machines = ", ".join(sorted(set(runs["gpu"].fillna(runs["cpu"]))))
        named = runs["corpus"] if "corpus" in runs else runs["notebook"]
        if (copies := runs["corpus_fingerprint"].groupby(named).nunique().max()) > 1:
            machines += f", pooled over {copies} different copies of the corpus"
        count = "1 run" if (n := runs["run"].nunique()) == 1 else f"{n} runs"
        if (versions := runs["code_digest"].nunique()) > 1:
            machines += f", made by {versions} versions of the code"
        note("From records, not run live:", f"{count} with {setting}, on {machines}.")
        for reason in runs["superseded"].dropna().unique():
            note("Superseded.", f"In some of these runs, {reason}.")
        return runs

    def benchmark(self, name: str) -> pd.DataFrame:
        """Return the output of a script in benchmarks/."""
        if not (path := self.folder / "benchmarks" / f"{name}.csv").exists():
            raise NotRecorded(f"These results lack benchmarks/{name}.csv.")
        return pd.read_csv(path)

    def records(self, notebook: str | None = None) -> list[Record]:
        """Return the whole records, all or one notebook's."""
        return list(read_records(self.folder, notebook).values())

    def superseded(self, notebook: str) -> list[str]:
        """Say how any of the `runs` differ from today's. They stand in until a corrected run exists."""
        return list(self._table(notebook)["superseded"].dropna().unique())

    def _table(self, notebook: str) -> pd.DataFrame:
        files = {path.name: path.stat() for path in (self.folder / notebook).glob("*.json")}
        state = frozenset((name, file.st_ino, file.st_mtime_ns) for name, file in files.items())
        return _load(self.folder.resolve(), notebook, state).copy(deep=False)


@lru_cache(maxsize=32)
def _load(folder: Path, notebook: str, state: frozenset[Any]) -> pd.DataFrame:
    """Read a notebook's records once for each `state` of their files."""
    return load_comparable(folder, notebook)


def where(rows: pd.DataFrame, **conditions: Any) -> pd.DataFrame:
    """Return the rows whose columns have the given value, or one in the given list.

    Raises `NotRecorded` if there are none.
    """
    for name, wanted in conditions.items():
        choices = wanted if isinstance(wanted, list) else [wanted]
        rows = rows[rows[name].isin(choices)] if name in rows else rows[:0]
    if rows.empty:
        raise NotRecorded
    return rows


def complete(values: Any) -> Any:
    """Return a Series or DataFrame as it is. Raises `NotRecorded` if it is empty or has a gap."""
    if values.empty or values.isna().to_numpy().any():
        raise NotRecorded
    return values


def split_metrics(runs: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """Keep the metrics that match `pattern`, with a column for each of its named groups."""
    parts = runs["metric"].str.extract(f"^{pattern}$").dropna()
    return where(runs.loc[parts.index].assign(**parts))
