"""The groups of --by, and the table of shares that --shares writes for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

import pandas as pd

from paperlib.text.tables.columns import given_column
from paperlib.text.tables.table import Table, as_text, folded

MOST_GROUPS = 1_000
SMALLEST_GROUP = 5  # the shares of fewer rows would say what each person wrote
ALL, POOLED = "(all)", "(pooled)"


def read_groups(table: Table, names: Sequence[str]) -> tuple[list[str], str]:
    """Return each row's values in the columns `names`, spelt as they first are, and those names."""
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


def pool_small(groups: Sequence[str], counted: Iterable[bool]) -> tuple[list[str], list[str]]:
    """Join the groups that have few `counted` rows. Returns each row's group, and notices.

    If they are still too few, the next smallest joins them, or the shares of all the others would give theirs
    away.
    """
    sizes = Counter(compress(groups, counted))
    pooled: set[str] = set()
    for group, size in reversed(sizes.most_common()):
        if size < SMALLEST_GROUP or 0 < sum(map(sizes.__getitem__, pooled)) < SMALLEST_GROUP:
            pooled.add(group)
    notice = f"{len(pooled):,} groups are joined as {POOLED}, so that none has under {SMALLEST_GROUP} rows."
    return [POOLED if group in pooled else group for group in groups], [notice] if pooled else []


def shares_file(path: Path, shares: pd.DataFrame, by: str, like: Table) -> Table:
    """Return `shares` to be saved as `like` was, with a first column for the groups if there is a `by`."""
    table = shares.round(4).reset_index().astype(object)
    header = ["group" if by in table.columns else by, *table.columns[1:]]
    rows = [row if by else row[1:] for row in (header, *table.where(table.notna(), None).to_numpy().tolist())]
    return Table(path, rows, 0, delimiter=like.delimiter, for_excel=like.for_excel)
