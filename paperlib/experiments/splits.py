"""A corpus cut into unlabelled, labelled and test rows (One Objective for All Models, appendix D.1)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paperlib.core.arrays import Array, Counts
from paperlib.experiments.probes import SCALINGS, probe
from paperlib.experiments.protocols import draw_labels
from paperlib.runner.reporting import record
from paperlib.text import Corpus
from paperlib.text.vocabulary import Documents, prune, read_all


class Split:
    """Labels 1,000 random training rows of each class, or half as many as the smallest class has.

    The test rows are the corpus's own, or else a random quarter. The vocabulary is the words of at least
    ten training rows, stop words included. `documents` holds the unlabelled rows' words in order.
    """

    def __init__(self, corpus: Corpus, seed: int) -> None:
        held = np.random.default_rng(seed).random(len(corpus.texts)) < 0.25
        if corpus.split is not None and "test" in corpus.split:
            held = corpus.split == "test"
        training, test = np.flatnonzero(~held), np.flatnonzero(held)
        self.per_class = min(1000, int(pd.Series(corpus.labels[training]).value_counts().min()) // 2)
        shown = pd.notna(draw_labels(corpus.labels[training], seed, self.per_class))
        unlabelled, labelled = training[~shown], training[shown]
        self.vocabulary, documents = prune(
            *read_all([corpus.texts[row] for row in (*unlabelled, *labelled)]),
            min_count=1,
            min_documents=10,
            stop_words=None,
        )
        offsets = documents.offsets[: len(unlabelled) + 1]
        self.documents = Documents(documents.tokens[: offsets[-1]], offsets, documents.n_words)
        self.unlabelled, self.labelled = self.documents.counts(), documents.counts()[len(unlabelled) :]
        self.test = self.vocabulary.counts([corpus.texts[row] for row in test])
        self.labels, self.test_labels = corpus.labels[labelled], corpus.labels[test]

    def score(
        self,
        name: str,
        represent: Callable[[Counts], Any],
        fewer: Sequence[int] = (),
        draws: int = 10,
        scalings: Sequence[str] = SCALINGS,
    ) -> dict[int, list[float]]:
        """Record and return the test accuracies of a probe on `represent(counts)`, by the number of labels.

        All the labels give one accuracy. Each of the `fewer` labels per class gives one for each draw.
        """
        known, test = represent(self.labelled), represent(self.test)

        def accuracy(rows: Array) -> float:
            predicted = probe(known[rows], self.labels[rows], test, scalings).predicted
            return float(np.mean(predicted == self.test_labels))

        curve = {}
        for size in (size for size in fewer if size < self.per_class):
            chosen = [pd.notna(draw_labels(self.labels, draw, size)) for draw in range(draws)]
            curve[int(chosen[0].sum())] = [accuracy(rows) for rows in chosen]
        full = probe(known, self.labels, test, scalings)
        wrong = np.flatnonzero(full.predicted != self.test_labels)
        curve[len(self.labels)] = [1 - len(wrong) / len(self.test_labels)]
        record({f"{name} at {labels}": values for labels, values in curve.items()})
        record({f"{name}: wrong rows": wrong})
        record({f"{name}: log C": np.log10(full.c), f"{name}: scaling": SCALINGS.index(full.scaling)})
        return curve
