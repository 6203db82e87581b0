"""From texts to counts of terms: words, and the first letters of the longer ones."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from paperlib.core.arrays import Array, Counts
from paperlib.text.vocabulary import Vocabulary, read_all, stop_list

STEM_LENGTH = 5
STEM_MARK = "-"  # no token holds it
FEW_TERMS, MOST_TERMS = 1_000, 100_000
_STOP_WORDS = stop_list("english")


class Terms(Vocabulary):
    """Terms, the most widespread first. The first `n_shared` were in more than one text.

    English stop words are terms, since "why" and "not" can tell two requests apart. But they are not
    `topical`: a text needs some other term to get a class. Stems are topical, but not `whole` words.
    """

    def __init__(self, words: Sequence[str], n_shared: int) -> None:
        super().__init__(words)
        self.n_shared = n_shared
        self.topical = np.array([term not in _STOP_WORDS for term in words], dtype=bool)
        self.whole = self.topical & np.array([not term.endswith(STEM_MARK) for term in words], dtype=bool)

    def counts(self, texts: Sequence[str]) -> Counts:  # type: ignore[override]
        """Return the sparse (texts, terms) counts. A new word still counts for its stem."""
        words, documents = read_all(texts)
        return (documents.counts() @ _spelling(words.words, self._numbers)).sorted_indices()


def learn_terms(texts: Sequence[str]) -> tuple[Terms, Counts]:
    """Return the terms of `texts` and their counts.

    A term that only one text has links it to no other, so it is dropped unless terms are few.
    """
    words, documents = read_all(texts)
    found = sorted({term for word in words.words for term in _terms_of(word)})
    counts = documents.counts() @ _spelling(words.words, {term: number for number, term in enumerate(found)})
    spread = counts.getnnz(axis=0)
    n_shared = min(int(np.count_nonzero(spread > 1)), MOST_TERMS)
    kept = np.argsort(-spread, kind="stable")[: n_shared if n_shared >= FEW_TERMS else MOST_TERMS]
    terms = Terms([found[number] for number in kept], n_shared)
    if not terms.whole.any():
        raise ValueError("No word is left: every text is empty, or holds only numbers, signs and stop words.")
    return terms, counts[:, kept].sorted_indices()


def holds_any(counts: Counts, chosen: Array) -> Array:
    """Return which texts hold at least one of the terms where the mask `chosen` is true."""
    return counts @ chosen.astype(np.float32) > 0


def _terms_of(word: str) -> list[str]:
    if len(word) < STEM_LENGTH or word in _STOP_WORDS:
        return [word]
    return [word, word[:STEM_LENGTH] + STEM_MARK]


def _spelling(words: Sequence[str], numbers: dict[str, int]) -> Counts:
    """Return the matrix (words, terms) that holds 1 where a word counts for a term."""
    links = [
        (row, numbers[term]) for row, word in enumerate(words) for term in _terms_of(word) if term in numbers
    ]
    rows, columns = np.array(links, dtype=int).reshape(-1, 2).T
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_matrix((ones, (rows, columns)), shape=(len(words), len(numbers)))
