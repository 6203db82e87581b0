"""What an audit says, in the sentences and the table of shares that `classify` gives."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paperlib.classify.auditing import Audit
from paperlib.cli.samples import HOW_TO_SAMPLE
from paperlib.cli.sorting import Sorting, with_interval
from paperlib.text.tables.columns import given_column
from paperlib.text.tables.reading import TextFile
from paperlib.text.tables.table import as_text, folded

MOST_GROUPS = 1_000
SMALLEST_GROUP = 5  # the shares of fewer rows would say what each person wrote
FEW_SAMPLED = 20  # a group with fewer rows in the sample gets intervals too wide to use
ALL, POOLED = "(all)", "(pooled)"


def about_accuracy(found: Audit | None, problems: Sequence[str]) -> list[str]:
    """Return the accuracy in a sentence, or why it is unknown."""
    if problems:
        return ["Accuracy and shares are withheld, and predicted counts can be far off.", *problems]
    if found is None:
        return [
            f"Accuracy is unknown, and predicted counts can be far off. To measure both, {HOW_TO_SAMPLE}."
        ]
    lines = [
        f"Accuracy: {with_interval(*found.accuracy)}, with its 95% interval, on a random sample of "
        f"{len(found.sample):,} rows. Each was sorted by a model that did not see its label."
    ]
    if found.flattered:
        lines.append(
            "The other labels are far easier than the sample's, as if copied from predictions, so only the "
            "interval's upper end counts on them. The rows still unlabelled may be right much less often."
        )
    if found.accuracy.value <= (largest := found.given[found.sample].mean(axis=0).max()):
        lines.append(f"That is no better than always naming the largest class, which gets {largest:.1%}.")
    if found.given[found.sample].sum() > len(found.sample):
        lines.append(
            "A row with several labels is right if it gets one of them. It counts in the share of each, so "
            "the shares add up to more than 100%."
        )
    return lines


def shares_table(found: Audit, sorting: Sorting, groups: Sequence[str]) -> pd.DataFrame:
    """Return each class's figures, the largest share first: in all, and then in each of `groups`, if any."""
    values = np.array(groups, dtype=object)
    parts = {ALL: (found.shares, found.has_text)}
    for group, shares in found.shares_by(groups).groupby("group", sort=False) if groups else ():
        parts[group] = shares.droplevel("group"), found.has_text & (values == group)
    tables = {
        group: shares.loc[sorting.classes, ["share", "low", "high"]]
        .assign(
            predicted_count=sorting.sizes(members), texts=members.sum(), sampled=members[found.sample].sum()
        )
        .sort_values("share", ascending=False, kind="stable")
        for group, (shares, members) in parts.items()
    }
    return pd.concat(tables, names=["group", "class"])


def shares_rows(shares: pd.DataFrame, by: str) -> list[list[Any]]:
    """Return a header and the rows of `shares`, with a first column for the groups if there is a `by`."""
    table = shares.round(4).reset_index().astype(object)
    header = ["group" if by in table.columns else by, *table.columns[1:]]
    return [row if by else row[1:] for row in (header, *table.where(table.notna(), None).to_numpy().tolist())]


def read_groups(
    source: TextFile, names: Sequence[str], sample: Sequence[int]
) -> tuple[list[str], str, list[str]]:
    """Return each row's values in the columns `names`, spelt as they first are, those names, and notices.

    Small groups are pooled. If they are still too few, the next smallest joins them, or the shares of all the
    others would give theirs away.
    """
    if not names:
        return [], "", []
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
    sizes = Counter(group for group, text in zip(groups, source.texts, strict=True) if text.strip())
    pooled: set[str] = set()
    for group, size in reversed(sizes.most_common()):
        if size < SMALLEST_GROUP or 0 < sum(map(sizes.__getitem__, pooled)) < SMALLEST_GROUP:
            pooled.add(group)
    groups = [POOLED if group in pooled else group for group in groups]
    notices = []
    if pooled:
        notices.append(
            f"{len(pooled):,} groups are joined as {POOLED}, so that none has under {SMALLEST_GROUP} rows."
        )
    sampled = Counter(groups[row] for row in sample)
    shown = {POOLED if group in pooled else group for group in sizes}
    if few := sum(sampled[group] < FEW_SAMPLED for group in shown):
        notices.append(
            f"{few:,} of the {len(shown):,} groups have under {FEW_SAMPLED} rows in the random sample, so "
            "their shares are very uncertain, or empty where they have none. Draw more with --random."
        )
    return groups, " / ".join(table.names[column] for column in columns), notices
