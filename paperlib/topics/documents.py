"""The forms in which documents come: texts, lists of tokens, counts, or a gensim corpus."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paperlib.core.arrays import Counts, check_counts
from paperlib.text.vocabulary import Documents, Vocabulary, number_tokens, read_all

FORMS = "texts, lists of tokens, a count matrix or a gensim corpus"


def read_documents(documents: Any, letters: bool = True) -> Counts | tuple[Vocabulary, Documents]:
    """Return all words of texts or of lists of tokens, or else the counts. A stream is read once.

    A gensim corpus does not say how many words there are, so its counts come as a `Corpus`.
    Without `letters`, texts lose their words of one Latin letter.
    """
    if isinstance(documents, pd.DataFrame) and len(
        other := documents.select_dtypes(exclude=["number", "bool"]).columns
    ):
        raise ValueError(
            f"A table must hold counts, but the column {other[0]!r} does not. Pass texts as one column."
        )
    if sparse.issparse(documents) or getattr(documents, "ndim", 1) > 1:
        return check_counts(documents)
    if isinstance(documents, str | bytes | Mapping | set) or not isinstance(documents, Iterable):
        raise TypeError(f"documents must be {FORMS}, not one {type(documents).__name__}.")
    rest, seen = iter(documents), []
    for document in rest:  # until one shows the form
        seen.append(document)
        if isinstance(document, str):
            break
        if _is_list(document) and len(document):
            everything, first = chain(seen, rest), next(iter(document))
            if isinstance(first, str):
                return _tokens(everything)
            if _is_list(first):
                return _gensim_counts(everything)
            return _rows_of_counts(list(everything))
    if any(map(_is_list, seen)):
        return _tokens(chain(seen, rest))
    vocabulary, numbered = read_all(chain(seen, rest))
    if letters:
        return vocabulary, numbered
    return vocabulary, without(vocabulary, numbered, lambda word: len(word) == 1 and word.isascii())


def without(vocabulary: Vocabulary, documents: Documents, unwanted: Callable[[str], bool]) -> Documents:
    """Return `documents` without the `unwanted` words. The others keep their numbers."""
    numbers = [-1 if unwanted(word) else number for number, word in enumerate(vocabulary.words)]
    return documents.renumbered(np.array(numbers, dtype=np.int32), len(vocabulary))


class Corpus(sparse.csr_matrix):
    """Counts whose last column is merely the last word that occurs."""


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _lists(documents: Iterable[Any], content: str) -> Iterator[Any]:
    for row, document in enumerate(documents):
        if _is_list(document):
            yield document
        elif pd.isna(document):
            yield ()
        else:
            raise TypeError(
                f"Other documents are lists of {content}, but row {row} is a {type(document).__name__}."
            )


def _tokens(documents: Iterable[Any]) -> tuple[Vocabulary, Documents]:
    vocabulary, numbered = number_tokens(_lists(documents, "tokens"))
    if others := [word for word in vocabulary.words if not isinstance(word, str)]:
        raise TypeError(f"Tokens must be strings, but one is {others[0]!r}.")
    return vocabulary, numbered


def _gensim_counts(documents: Iterable[Any]) -> Corpus:
    words, counts, offsets = array("i"), array("f"), [0]
    for row, pairs in enumerate(_lists(documents, "pairs")):
        try:
            words.extend([word for word, _ in pairs])
            counts.extend([count for _, count in pairs])
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"Row {row} must hold pairs of a word's number and its count.") from None
        offsets.append(len(words))
    numbers = np.asarray(words)
    if numbers.min() < 0:
        raise ValueError(f"A word's number cannot be {numbers.min()}.")
    shape = len(offsets) - 1, int(numbers.max()) + 1
    return Corpus(check_counts(sparse.csr_matrix((np.asarray(counts), numbers, offsets), shape=shape)))


def _rows_of_counts(rows: list[Any]) -> Counts:
    if len({np.size(row) for row in rows}) > 1:
        raise ValueError(
            "Lists of numbers are read as counts, so they must be equally long. Give tokens as strings."
        )
    return check_counts(rows)
