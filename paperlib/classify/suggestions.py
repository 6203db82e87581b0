"""Choosing which texts to label."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from paperlib.classify.space import learn_space
from paperlib.core.arrays import Array, check_integer
from paperlib.text.inputs import check_labels, check_texts
from paperlib.text.vocabulary import prune, read_all


def suggest_rows(
    texts: Iterable[str | None], labels: Iterable[Any], n: int, random_state: int | None = None
) -> Array:
    """Return the 0-based numbers of the `n` rows to label next, or of all that are left if they are fewer."""
    texts = check_texts(texts)
    groups = check_labels(labels, len(texts), min_classes=0)[1]
    counts = prune(*read_all(texts), min_count=1)[1].counts()
    vectors = learn_space(counts, random_state).place(counts)[1]
    done = {texts[row] for row in np.flatnonzero(groups >= 0)}
    usable = np.flatnonzero(counts.getnnz(axis=1))[::-1]
    rows = np.array(sorted({texts[row]: row for row in usable if texts[row] not in done}.values()), int)
    if len(rows) <= check_integer("n", n):
        return rows
    distances = KMeans(n, n_init=1, random_state=random_state).fit_transform(vectors[rows])
    return rows[np.unique(distances.argmin(axis=0))]
