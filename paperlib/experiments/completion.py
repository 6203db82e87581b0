"""Scoring topic models on real text: show half of a new document, and predict the other half."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score

from paperlib.core.arrays import Array, Counts
from paperlib.core.compiling import compiled
from paperlib.selfsupervised.halves import halves, log_chance
from paperlib.text.corpora import Corpus
from paperlib.text.vocabulary import Vocabulary

MOST_TEXTS, MOST_TESTS, MOST_WORDS = 30_000, 3000, 10_000
TRAINING_SHARE = 0.8
SHORTEST_WORD = 3  # letters, for a word in ASCII. Many a Chinese or Korean word has one or two.
TOP_WORDS = 10
BURN_IN, SWEEPS = 50, 200


class Completion(NamedTuple):
    """Training documents, and the `shown` and `hidden` halves of test documents with their `labels`."""

    words: list[str]
    train: Counts
    shown: Counts
    hidden: Counts
    labels: Array


def completion(corpus: Corpus, most_texts: int = MOST_TEXTS, tuning: bool = False) -> Completion:
    """Split `corpus`, and count it in one vocabulary from the training texts.

    With `tuning`, the training texts are split again, so that no reported test text is seen.
    """
    rows = np.random.RandomState(0).permutation(len(corpus.texts))[:most_texts]  # as pandas' `sample` does
    for _ in range(1 + tuning):
        rows, tests = np.split(rows, [int(TRAINING_SHARE * len(rows))])
    tests = tests[:MOST_TESTS]
    texts = [corpus.texts[row] for row in rows]
    found = Vocabulary.from_texts(texts, min_documents=5, max_share=0.5).words
    words = [word for word in found if len(word) >= SHORTEST_WORD or not word.isascii()][:MOST_WORDS]
    train = Vocabulary(words).counts(texts)
    test = Vocabulary(words).counts([corpus.texts[row] for row in tests])
    usable = test.sum(axis=1).A1 >= 2
    shown, hidden = halves(test[usable], np.random.default_rng(0))
    return Completion(words, train[train.sum(axis=1).A1 >= 2], shown, hidden, corpus.labels[tests][usable])


def topic_scores(task: Completion, topics: Array, proportions: Array) -> dict[str, float]:
    """Score `topics` (K, V), and the `proportions` that a model gave the shown halves.

    NPMI and diversity are of each topic's ten likeliest words. NMI compares a document's largest topic with
    its class.
    """
    top = np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]
    return {
        "perplexity": float(np.exp(-log_chance(task.hidden, topics, proportions))),
        "npmi": float(np.mean(npmi(task.train, top))),
        "diversity": len(np.unique(top)) / top.size,
        "nmi": float(normalized_mutual_info_score(task.labels.astype(str), proportions.argmax(axis=1))),
    }


def npmi(counts: Counts, top: Array) -> Array:
    """Return the mean normalised pointwise mutual information of the pairs in each row of `top`.

    It is 1 for words that are always in the same documents, 0 for independent ones, and -1 for words that
    never meet.
    """
    present, scores = sparse.csc_matrix(counts > 0, dtype=float), []
    first, second = np.triu_indices(top.shape[1], 1)
    for words in top:
        chances = (present[:, words].T @ present[:, words]).toarray() / counts.shape[0]
        joint, alone = chances[first, second], chances.diagonal()
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.log(alone[first] * alone[second]) / np.log(joint) - 1
        scores.append(np.select([joint == 0, joint == 1], [-1, 1], values).mean())
    return np.array(scores)


def topic_distance(first: Array, second: Array) -> float:
    """Return the mean total variation between two sets of topics (K, V), each matched with one."""
    distances = np.array([np.abs(second - topic).sum(axis=1) / 2 for topic in first])
    return float(distances[linear_sum_assignment(distances)].mean())


def sampled_mean(counts: Counts, topics: Array, alpha: Array, super_alpha: Array | None = None) -> Array:
    """Return each document's posterior mean, over 200 Gibbs sweeps, under `topics` (K, V) and a prior.

    The prior is Dirichlet(`alpha`), or pachinko if `alpha` has a row for each of `super_alpha`.
    """
    rows = np.atleast_2d(alpha).astype(float)
    above = np.ones(1) if super_alpha is None else super_alpha.astype(float)
    tokens, offsets = np.repeat(counts.indices, counts.data), np.append(0, counts.sum(axis=1).A1.cumsum())
    return _gibbs(tokens, offsets, topics.T.astype(float, order="C"), above, rows, np.random.default_rng(0))


@compiled(fastmath=True)
def _gibbs(
    tokens: Array, offsets: Array, table: Array, above: Array, alpha: Array, rng: np.random.Generator
) -> Array:
    means, weights = np.zeros((len(offsets) - 1, alpha.shape[1])), np.empty(len(above))
    for document, mean in enumerate(means):
        words = tokens[offsets[document] : offsets[document + 1]]
        groups, sizes, counts = above.copy(), alpha.sum(axis=1), alpha.copy()
        chosen = np.zeros((len(words), 2), dtype=np.int64)
        for sweep in range(BURN_IN + SWEEPS):
            for place, word in enumerate(words):
                group, topic = chosen[place]
                if sweep:
                    groups[group] -= 1
                    sizes[group] -= 1
                    counts[group, topic] -= 1
                for group in range(len(above)):
                    weights[group] = groups[group] / sizes[group] * (counts[group] @ table[word])
                group, left = 0, rng.random() * weights.sum()
                while group < len(above) - 1 and left >= weights[group]:
                    left -= weights[group]
                    group += 1
                topic, left = 0, left * sizes[group] / groups[group]
                while topic < len(mean) - 1 and left >= counts[group, topic] * table[word, topic]:
                    left -= counts[group, topic] * table[word, topic]
                    topic += 1
                groups[group] += 1
                sizes[group] += 1
                counts[group, topic] += 1
                chosen[place] = group, topic
            if sweep >= BURN_IN:
                mean += (groups / sizes / groups.sum() / SWEEPS) @ counts
    return means
