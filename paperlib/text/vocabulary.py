"""Choosing the words of a corpus and turning texts into their numbers."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paperlib.core.arrays import Array, Counts, check_integer, count_tokens
from paperlib.text.inputs import Texts, check_texts
from paperlib.text.tokens import tokenize

_CONTRACTION_PARTS = {"s", "t", "d", "m", "ll", "ve", "don", "didn", "doesn", "isn", "wasn", "aren"}


@dataclass(frozen=True)
class Documents:
    """Word numbers in reading order: document i is `tokens[offsets[i]:offsets[i + 1]]`."""

    tokens: Array
    offsets: Array
    n_words: int

    def counts(self) -> Counts:
        """Return the sparse documents-by-words counts."""
        return count_tokens(self.tokens, self.offsets, self.n_words)

    def renumbered(self, numbers: Array, n_words: int) -> "Documents":
        """Replace word i by `numbers[i]`, dropping it where that is negative."""
        tokens = numbers[self.tokens]
        kept = tokens >= 0
        return Documents(tokens[kept], np.concatenate([[0], np.cumsum(kept)])[self.offsets], n_words)


class Vocabulary:
    """A fixed list of words. Column i of a count matrix belongs to `words[i]`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._numbers = {word: number for number, word in enumerate(self.words)}
        if len(self._numbers) < len(self.words):
            raise ValueError("A vocabulary cannot hold a word twice.")

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def from_texts(
        cls,
        texts: Texts,
        *,
        min_count: int = 1,
        min_documents: int = 1,
        max_share: float = 1.0,
        stop_words: Iterable[str] | None = "english",
    ) -> Self:
        """Return the vocabulary of `texts`, commonest word first.

        A word is kept if it occurs `min_count` times, in at least `min_documents` texts and at most
        `max_share` of them. `stop_words` is "english" (scikit-learn's list), your own words, or None.
        """
        kept, _ = prune(
            *read_all(texts),
            min_count=min_count,
            min_documents=min_documents,
            max_share=max_share,
            stop_words=stop_words,
        )
        return cls(kept.words)

    def counts(self, texts: Texts) -> Counts:
        """Return the sparse (texts, words) counts. Unknown words are skipped; a missing text is empty."""
        return self.encode(texts).counts()

    def encode(self, texts: Texts) -> Documents:
        """Return the known words of `texts` in reading order."""
        found, documents = read_all(texts)
        return documents.renumbered(self.numbers(found.words), len(self))

    def numbers(self, words: Iterable[str]) -> Array:
        """Return the number of each of `words`, or -1 for an unknown one."""
        return np.array([self._numbers.get(word, -1) for word in words], dtype=np.int32)


def read_all(texts: Texts, split: Callable[[str], list[str]] | None = None) -> tuple[Vocabulary, Documents]:
    """Tokenise `texts` once, keeping every word. `split` takes the place of `tokenize`."""
    return number_tokens(map(split or tokenize, check_texts(texts)))


def number_tokens(lists: Iterable[Iterable[str]]) -> tuple[Vocabulary, Documents]:
    """Number the tokens of each document, in the order in which they first occur."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    tokens, offsets = array("i"), [0]
    for words in lists:
        tokens.fromlist(list(map(numbers.__getitem__, words)))
        offsets.append(len(tokens))
    documents = Documents(np.asarray(tokens, dtype=np.int32), np.array(offsets), len(numbers))
    return Vocabulary(list(numbers)), documents


def prune(
    vocabulary: Vocabulary,
    documents: Documents,
    *,
    min_count: int,
    min_documents: int = 1,
    max_share: float = 1.0,
    stop_words: Iterable[str] | None = "english",
) -> tuple[Vocabulary, Documents]:
    """Keep the words that pass the limits of `Vocabulary.from_texts`, and renumber the documents."""
    if not 0 < max_share <= 1:
        raise ValueError(f"max_share must be above 0 and at most 1, not {max_share!r}.")
    words, counts, stops = vocabulary.words, documents.counts(), stop_list(stop_words)
    totals, spread = np.bincount(documents.tokens, minlength=len(words)), counts.getnnz(axis=0)
    passes = (
        (totals >= check_integer("min_count", min_count))
        & (spread >= check_integer("min_documents", min_documents))
        & (spread <= max_share * counts.shape[0])
    )
    kept = [number for number in np.flatnonzero(passes) if words[number] not in stops]
    kept.sort(key=lambda number: (-totals[number], words[number]))
    if not kept:
        raise ValueError(
            f"No word is left: of the {len(words)} different words in these {counts.shape[0]} texts, each is "
            f"a stop word, occurs under {min_count} times or in under {min_documents} texts, or is in over "
            f"{max_share:.0%} of them."
        )
    numbers = np.full(len(words), -1, dtype=np.int32)
    numbers[kept] = np.arange(len(kept))
    return Vocabulary([words[number] for number in kept]), documents.renumbered(numbers, len(kept))


def stop_list(stop_words: Iterable[str] | None) -> set[str]:
    """Return the tokens that `stop_words` stands for: "english", a list of words, or None."""
    if stop_words is None:
        return set()
    if not isinstance(stop_words, str):
        return {token for word in stop_words for token in tokenize(word)}
    if stop_words != "english":
        raise ValueError(f"stop_words must be 'english', a list of words or None, not {stop_words!r}.")
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return {*ENGLISH_STOP_WORDS, *_CONTRACTION_PARTS}
