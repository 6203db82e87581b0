"""How KDSTM's experiments score classes and topics."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from paperlib.core.arrays import Array, Counts
from paperlib.core.extras import require

MEASURES = ("accuracy", "macro F1", "AUC")


def classification_scores(truth: Array, shown: Array, chances: Array) -> dict[str, float]:
    """Return the `MEASURES` on the rows not `shown`, given each sorted class's `chances` (texts, classes).

    A text whose classes all tie has no prediction, which is wrong. AUC is the mean of each class's against
    the rest.
    """
    hidden, classes = pd.isna(shown), sorted(set(truth))
    right, chances = pd.Index(classes).get_indexer(truth[hidden]), chances[hidden]
    predicted = np.where(np.ptp(chances, axis=1) > 0, chances.argmax(axis=1), -1)
    present = np.unique(right)
    return {
        "accuracy": float(np.mean(predicted == right)),
        "macro F1": float(f1_score(right, predicted, labels=present, average="macro")),
        "AUC": float(np.mean([roc_auc_score(right == number, chances[:, number]) for number in present])),
    }


def coherence(topics: Sequence[Sequence[str]], counts: Counts, words: Sequence[str]) -> float:
    """Return gensim's NPMI: the mean over topics and their pairs of words, counted in whole texts."""
    require("book", "gensim")
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    names = np.array(sorted({word for topic in topics for word in topic}), dtype=object)
    present = counts[:, pd.Index(words).get_indexer(names)].tolil().rows
    texts = [[*names[row], ""] for row in present]  # the filler makes gensim count a text with none of them
    model = CoherenceModel(
        topics=topics,
        texts=texts,
        dictionary=Dictionary([names]),
        coherence="c_npmi",
        window_size=len(names) + 1,
        processes=1,
    )
    return float(model.get_coherence())


def diversity(topics: Sequence[Sequence[str]]) -> float:
    """Return the number of different words in the `topics`, as a share of all their words."""
    return len({word for topic in topics for word in topic}) / sum(map(len, topics))
