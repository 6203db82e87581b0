"""The table of corrected shares that `classify --shares` writes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from paperlib.classify.auditing import Audit
from paperlib.cli.sorting import Sorting
from paperlib.core.arrays import Array
from paperlib.text.tables import TextFile
from paperlib.text.tables.columns import given_column
from paperlib.text.tables.table import as_text, folded

MOST_GROUPS = 1_000
FEW_SAMPLED = 20  # a group with fewer rows in the sample gets intervals too wide to use


def shares_table(found: Audit, sorting: Sorting, groups: Sequence[str], by: str) -> list[list[object]]:
    """Return a header and a row for each class: in all, and then in each of `groups`, if there are any."""

    def rows_of(shares: pd.DataFrame, members: Array) -> list[list[object]]:
        counts = np.bincount(sorting.groups[members & (sorting.groups >= 0)], minlength=len(sorting.classes))
        rows = []
        for k in sorting.largest_first:
            estimate = shares.loc[sorting.classes[k], ["share", "low", "high"]].round(4)
            numbers = [None if np.isnan(number) else number for number in estimate.tolist()]
            sizes = [counts[k], members.sum(), members[found.sample].sum()]
            rows.append([sorting.classes[k], *numbers, *map(int, sizes)])
        return rows

    header: list[object] = ["class", "share", "low", "high", "predicted_count", "texts", "sampled"]
    overall = rows_of(found.shares, found.has_text)
    if not groups:
        return [header, *overall]
    table = [["group" if by in header else by, *header], *(["(all)", *row] for row in overall)]
    values = np.array(groups, dtype=object)
    for group, shares in found.shares_by(groups).groupby("group", sort=False):
        table += [
            [group, *row] for row in rows_of(shares.droplevel("group"), found.has_text & (values == group))
        ]
    return table


def read_groups(source: TextFile, names: Sequence[str]) -> tuple[list[str], str]:
    """Return each row's values in the columns `names`, spelt as they first are, and the columns' names."""
    table = source.table
    columns = [given_column(table, name, "--by") for name in names]
    spellings: dict[str, str] = {}
    groups = []
    for cells in zip(*map(table.column, columns), strict=True):
        value = " / ".join(as_text(cell).strip() or "(empty)" for cell in cells)
        groups.append(spellings.setdefault(folded(value), value))
    if len(spellings) > MOST_GROUPS:
        raise ValueError(
            f"--by gives {len(spellings):,} groups, and the limit is {MOST_GROUPS:,}. Add a coarser column, "
            "such as the month of a date."
        )
    return groups, " / ".join(table.names[column] for column in columns)


def about_groups(groups: Sequence[str], sample: Sequence[int]) -> list[str]:
    """Return a notice if the sample hardly meets some groups."""
    sampled = pd.Series([groups[row] for row in sample if groups], dtype=object).value_counts()
    few = len(set(groups)) - np.count_nonzero(sampled >= FEW_SAMPLED)
    notice = (
        f"{few:,} of the {len(set(groups)):,} groups have under {FEW_SAMPLED} rows in the random sample, so "
        "their shares are very uncertain, or empty where they have none. Draw more with --random."
    )
    return [notice] if few else []
