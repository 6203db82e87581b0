from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score

from paperlib.experiments.measures import classification_scores, coherence, diversity


def test_scores_of_a_case_worked_by_hand():
    truth = np.array(list("aaabbb"), dtype=object)
    shown = np.array(["a", None, None, None, None, None], dtype=object)
    first = np.array([0, 0.9, 0.4, 0.5, 0.2, 0.1])  # the labelled row is wrong, and the fourth is a tie
    scores = classification_scores(truth, shown, np.column_stack([first, 1 - first]))
    assert scores == pytest.approx({"accuracy": 3 / 5, "macro F1": 2 / 3, "AUC": 5 / 6})


def test_accuracy_is_micro_f1_and_auc_counts_ordered_pairs(rng):
    truth, chances = rng.integers(3, size=60), rng.dirichlet(np.ones(3), 60)
    scores = classification_scores(truth, np.full(60, None), chances)
    assert scores["accuracy"] == pytest.approx(f1_score(truth, chances.argmax(axis=1), average="micro"))
    ordered = [np.mean(chances[truth == c, c][:, None] > chances[truth != c, c]) for c in range(3)]
    assert scores["AUC"] == pytest.approx(np.mean(ordered))


def test_coherence_is_the_mean_npmi_over_whole_texts(rng):
    counts, words = rng.poisson(rng.gamma(1, 0.4, (300, 1)), (300, 7)), list("gfedcba")
    topics, occurs = [list("abc"), list("cde")], dict(zip(words, counts.T > 0, strict=True))
    values = []
    for first, second in (pair for topic in topics for pair in combinations(topic, 2)):
        both = np.mean(occurs[first] & occurs[second])
        values.append(np.log(both / occurs[first].mean() / occurs[second].mean()) / -np.log(both))
    assert coherence(topics, sparse.csr_matrix(counts), words) == pytest.approx(np.mean(values))
    assert diversity(topics) == 5 / 6
