"""What an audit says, in the sentences and the table of shares that `classify` gives."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from paperlib.classify.auditing import Audit
from paperlib.cli.groups import ALL
from paperlib.cli.samples import HOW_TO_SAMPLE
from paperlib.cli.sorting import Sorting, with_interval

FEW_SAMPLED = 20  # a group with fewer rows in the sample gets intervals too wide to use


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


def about_sampled(groups: Sequence[str], has_text: Sequence[bool], sample: Sequence[int]) -> list[str]:
    """Return a notice if some of the rows' `groups` have few rows in the `sample`."""
    if not groups:
        return []
    sampled = Counter(groups[row] for row in sample)
    shown = set(compress(groups, has_text))
    if few := sum(sampled[group] < FEW_SAMPLED for group in shown):
        return [
            f"{few:,} of the {len(shown):,} groups have under {FEW_SAMPLED} rows in the random sample, so "
            "their shares are very uncertain, or empty where they have none. Draw more with --random."
        ]
    return []
