"""Each topic's mean share in a file's texts and in groups of them, with an interval."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from paperlib.cli.groups import ALL
from paperlib.cli.proportions import Proportions, topic_names
from paperlib.cli.sorting import with_interval
from paperlib.core.arrays import Array

TAIL = 0.025  # on each side of an interval
PRINTED_GROUPS = 12
COVERS = (
    "Each 95% interval covers the mean that the model would give to all such texts, if the group's are a "
    "random sample of them. It takes the topics and each text's proportions as given."
)


def mean_interval(values: Array) -> tuple[Array, Array]:
    """Return the ends of a 95% interval for the mean of each column of `values`, which lie in [0, 1].

    A small group may miss the few texts that a topic fills, so Student's interval is too short. Gaffke's adds
    a 0 to the values for the lower end, or a 1 for the upper, and takes a quantile of their mean under
    uniformly random weights. Here that mean has the beta distribution with its first two moments, which for
    values of 0 and 1 gives Clopper and Pearson's interval.
    """
    n = len(values) + 1

    def end(added: int, quantile: float) -> Array:
        mean = (values.sum(axis=0) + added) / n
        variance = ((np.square(values).sum(axis=0) + added) / n - mean**2) / (n + 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            size = mean * (1 - mean) / variance - 1
            return np.where(variance > 0, betaincinv(mean * size, (1 - mean) * size, quantile), mean)

    return end(0, TAIL), end(1, 1 - TAIL)


def mean_shares(found: Proportions, groups: Sequence[str]) -> pd.DataFrame:
    """Return each topic's figures over the texts with a known word: in all, then in each of any `groups`."""
    values = found.values[found.known]
    parts = [(ALL, values)]
    if groups:
        members = pd.DataFrame({"group": groups})[found.known].groupby("group").indices
        parts += [(group, values[members[group]]) for group in sorted(members, key=_natural)]
    names = pd.Index(topic_names(found.words))
    tables = []
    for _, part in parts:
        low, high = mean_interval(part)
        figures = {"mean_share": part.mean(axis=0), "low": low, "high": high, "texts": len(part)}
        tables.append(pd.DataFrame(figures, names))
    return pd.concat(tables, keys=[group for group, _ in parts], names=["group", "topic"])


def by_topic(shares: pd.DataFrame, most: int) -> tuple[list[pd.DataFrame], list[str]]:
    """Return each topic's rows of `mean_shares` for the `most` largest groups, and a note if others exist."""
    topics = [part.iloc[1:].reset_index() for _, part in shares.groupby("topic", sort=False)]
    largest = topics[0]["texts"].nlargest(most).index.sort_values()
    note = f"These are the {most} largest of {len(topics[0]):,} groups; --shares writes all."
    return [part.loc[largest] for part in topics], [note] if len(topics[0]) > most else []


def groups_summary(shares: pd.DataFrame, by: str) -> str:
    """Return each topic's mean share in the largest groups, for the terminal."""
    topics, notes = by_topic(shares, PRINTED_GROUPS)
    lines = [f"Mean shares by {by!r}. {COVERS}", *notes]
    for part in topics:
        lines.append(f"\n{part['topic'].iloc[0]}")
        for row in part.itertuples():
            name = row.group if row.group.isprintable() else repr(row.group)
            share = with_interval(row.mean_share, row.low, row.high)
            lines.append(f"  {share:24}{row.texts:7,} texts  {name}")
    return "\n".join(lines)


def _natural(name: str) -> list[tuple[int, str]]:
    """Order "week 9" before "week 10"."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(part) if place % 2 else 0, part) for place, part in enumerate(parts)]
