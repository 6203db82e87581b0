"""From texts to counts: of words, of the first letters of the longer ones, and of character n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from paperlib.classify.repeats import Lines, find_templates, token_weights, word_codes
from paperlib.classify.settings import TUNED
from paperlib.core.arrays import Array, Counts
from paperlib.text.tokens import LINE_BREAK, tokenize, tokenize_fully
from paperlib.text.vocabulary import Vocabulary, read_all, stop_list

KEEP_RARE = "To keep such words, add --keep-rare-words, or in Python keep_rare_words=True."
STEM_MARK = "-"  # no token holds it
# English words that only hold a sentence together. Stock lists go on to "bill", "fire" and "nothing".
FUNCTION_WORDS = frozenset(
    """a an the this that these those there here and or but if so as than then because while of to in on at
    by for with from into about i me my we our you your he him his she her its they them their which whom
    is are was were be been being has have had do does did will would shall should can could
    s t d m ll ve re""".split()  # noqa: SIM905
)
# For each kind of tokens that a saved model can name: how texts are split, and the stop words.
TOKENS = {"letters": (tokenize, stop_list("english")), "full": (tokenize_fully, FUNCTION_WORDS)}

MOST_BUCKETS = 2**16  # n-grams are hashed into buckets, so a new word needs no table
BUCKETS_PER_WORD = 16  # a small vocabulary gets fewer
LONGEST = 30  # characters of a word that count
LONGEST_CODE = 4  # digits; a longer number is an identifier or an amount, and has no n-grams
SYLLABLE_BYTES = 3  # in UTF-8, of a Korean, Chinese or Japanese character
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Knuth's, for multiplicative hashing


@dataclass(frozen=True)
class Counted:
    """Texts as counts of known `terms` and of all their `words`, and those words' `grams` (words, buckets).

    A word of a passage that many texts repeat counts for a fraction.
    """

    terms: Counts
    words: Counts
    grams: Counts

    def __len__(self) -> int:
        return self.terms.shape[0]

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, terms=self.terms[rows], words=self.words[rows])


class Terms(Vocabulary):
    """Terms, the most widespread first. The first `n_shared` were in more than one text.

    Stop words and numbers are terms, since "on" and "404" can tell two requests apart. But they are not
    `topical`, and get no vectors. Stems are topical, but not `whole` words. `tokens` is one of `TOKENS`.
    `private` terms have no word that only one text has, and nothing is to be learned of such a word.
    """

    def __init__(
        self,
        words: Sequence[str],
        n_shared: int,
        tokens: str = "letters",
        passages: Array | None = None,
        n_buckets: int = 0,
        private: bool = False,
    ) -> None:
        super().__init__(words)
        self.n_shared = n_shared
        self.tokens = tokens
        self.passages = np.zeros(0, dtype=np.uint64) if passages is None else passages
        self.n_buckets = n_buckets
        self.private = private
        stop_words = TOKENS[tokens][1]
        self.numeric = np.array([term.isdecimal() for term in words], dtype=bool)
        self.topical = np.array([term not in stop_words for term in words], dtype=bool) & ~self.numeric
        self.whole = self.topical & np.array([not term.endswith(STEM_MARK) for term in words], dtype=bool)

    def counts(self, texts: Sequence[str]) -> Counts:  # type: ignore[override]
        """Return the sparse (texts, terms) counts. A new word still counts for its stem."""
        return self.count(Reading(texts, self.tokens)).terms

    def count(self, reading: "Reading") -> Counted:
        """Return all that the classifier knows of the texts in `reading`."""
        words = reading.counts(self.passages)
        terms = words @ _term_matrix(reading.words, self._numbers, self.tokens)
        return Counted(terms.sorted_indices(), words, character_grams(reading.words, self.n_buckets))


class Reading:
    """Texts split into tokens, once."""

    def __init__(self, texts: Sequence[str], tokens: str = "full") -> None:
        found, documents = read_all(texts, TOKENS[tokens][0])
        self.words = found.words
        self.lines = Lines.from_documents(self.words, documents)
        self.codes = word_codes(self.words)

    def originals(self) -> Array:
        """Return each text's own number or, if it follows a template, that of the template's first."""
        return find_templates(self.words, self.codes, self.lines)

    def counts(self, passages: Array) -> Counts:
        """Return the counts (texts, words), in which `passages` count for little."""
        lines = self.lines
        weights = token_weights(self.codes, lines, passages)
        shape = len(lines), len(self.words)
        counts = sparse.csr_matrix((weights, lines.tokens, lines.offsets), shape, copy=True)
        counts.sum_duplicates()
        return counts


def learn_terms(reading: Reading, passages: Array, stock: Array, private: bool) -> tuple[Terms, Counted]:
    """Return the terms of the texts, and their counts. The `stock` texts are those that many rows have.

    A term that only one text has links it to no other. It is kept only if terms are few, and not `private`.
    """
    words = reading.counts(passages)
    found = sorted({term for word in reading.words for term in _terms_of(word, "full")} - {LINE_BREAK})
    counts = words @ _term_matrix(reading.words, {term: number for number, term in enumerate(found)}, "full")
    spread = np.maximum(counts.getnnz(axis=0), 2 * (counts[stock].getnnz(axis=0) > 0))
    n_shared = min(int(np.count_nonzero(spread > 1)), TUNED.most_terms)
    kept = np.argsort(-spread, kind="stable")[
        : n_shared if private or n_shared >= TUNED.few_terms else TUNED.most_terms
    ]
    n_buckets = min(BUCKETS_PER_WORD * len(found), MOST_BUCKETS)
    terms = Terms([found[number] for number in kept], n_shared, "full", passages, n_buckets, private)
    if not terms.whole.any():
        rare = f", and words that no other text has. {KEEP_RARE}" if private else "."
        raise ValueError(
            f"No word is left: every text is empty, or holds only numbers, signs, stop words{rare}"
        )
    grams = character_grams(reading.words, terms.n_buckets)
    return terms, Counted(counts[:, kept].sorted_indices(), words, grams)


def shared_grams(counted: Counted, words: list[str], terms: Terms) -> Counts:
    """Return `counted.grams` with each word that is no term cut to its longest start that another text has.

    That is at most the word's stem. It can be shorter where a character says more than a Latin letter.
    """
    starts = _if_shared([word[: TUNED.stem_length] for word in words], counted.words)
    others = np.flatnonzero([not word.isascii() for word in words])
    for length in reversed(range(1, TUNED.stem_length)):
        fewest_bytes = min(SYLLABLE_BYTES * length, TUNED.stem_length)
        cut = (words[number][:length] for number in others)
        shorter = [start * (len(start.encode()) >= fewest_bytes) for start in cut]
        found = _if_shared(shorter, counted.words[:, others])
        starts[others] = np.where(starts[others] == "", found, starts[others])
    numbers, distinct = pd.factorize(starts)
    rare = terms.numbers(words) < 0
    grams = character_grams(distinct.tolist(), terms.n_buckets)[numbers]
    return either(rare & (starts != ""), grams, ~rare, counted.grams)


def _if_shared(starts: list[str], words: Counts) -> Array:
    """Return each word's start if it is in more than one text and is no number, and otherwise ""."""
    numbers, distinct = pd.factorize(np.array(starts, dtype=object))
    has_start = sparse.identity(len(distinct), dtype=np.float32, format="csr")[numbers]
    is_number = np.array([start.isdecimal() for start in distinct], dtype=bool)
    return np.where(((words @ has_start).getnnz(axis=0) > 1) & ~is_number, distinct, "")[numbers]


def either(rows: Array, matrix: Counts, other_rows: Array, other: Counts) -> Counts:
    """Return a matrix with the `rows` of `matrix` and the `other_rows` of `other`, which are both masks."""
    return (
        sparse.diags(rows.astype(np.float32)) @ matrix + sparse.diags(other_rows.astype(np.float32)) @ other
    ).tocsr()


def holds_any(counts: Counts, chosen: Array) -> Array:
    """Return which texts hold at least one of the terms where the mask `chosen` is true."""
    return counts @ chosen.astype(np.float32) > 0


def _terms_of(word: str, tokens: str) -> list[str]:
    if len(word) < TUNED.stem_length or word in TOKENS[tokens][1] or word.isdecimal():
        return [word]
    return [word, word[: TUNED.stem_length] + STEM_MARK]


def _term_matrix(words: Sequence[str], numbers: dict[str, int], tokens: str) -> Counts:
    """Return the matrix (words, terms) that holds 1 where a word counts for a term."""
    links = [
        (row, numbers[term])
        for row, word in enumerate(words)
        for term in _terms_of(word, tokens)
        if term in numbers
    ]
    rows, columns = np.array(links, dtype=int).reshape(-1, 2).T
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_matrix((ones, (rows, columns)), shape=(len(words), len(numbers)))


def character_grams(words: Sequence[str], n_buckets: int) -> Counts:
    """Return the counts (words, buckets) of each word's n-grams. A space marks each end of the word."""
    if not n_buckets:
        return sparse.csr_matrix((len(words), 0), dtype=np.float32)
    padded = [f" {word[:LONGEST]} " * (len(word) <= LONGEST_CODE or not word.isdecimal()) for word in words]
    characters = np.frombuffer("".join(padded).encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(words)), [len(word) for word in padded])
    rows, columns = [], []
    hashes = characters * _MULTIPLIER
    for length in range(2, max(TUNED.gram_lengths) + 1):
        hashes = (hashes[:-1] + characters[length - 1 :]) * _MULTIPLIER
        if length in TUNED.gram_lengths:
            inside = owners[: len(hashes)] == owners[length - 1 :]
            rows.append(owners[: len(hashes)][inside])
            columns.append((hashes[inside] >> np.uint64(32)) % np.uint64(n_buckets))
    places = np.concatenate(rows), np.concatenate(columns).astype(np.int64)
    return sparse.csr_matrix((np.ones(len(places[0]), dtype=np.float32), places), (len(words), n_buckets))
