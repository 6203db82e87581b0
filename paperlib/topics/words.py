"""The words that a user gives: stop words, and the names of the columns of counts."""

from collections.abc import Collection, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paperlib.core.arrays import Counts
from paperlib.text.vocabulary import Vocabulary, stop_list
from paperlib.topics.documents import Corpus


def unwanted_words(stop_words: Any) -> set[str]:
    """Return the tokens that `stop_words` stands for. A user's own token need not be one of ours."""
    if isinstance(stop_words, str | None):
        return stop_list(stop_words)
    # A generator or a file would be empty for the next fit, and a table would give its headings.
    if not isinstance(stop_words, Collection) or getattr(stop_words, "ndim", 1) != 1:
        raise TypeError(
            f"stop_words must be 'english', a list of words or None, not a {type(stop_words).__name__}."
        )
    if others := [word for word in stop_words if not isinstance(word, str)]:
        raise TypeError(f"Stop words must be strings, but one is {others[0]!r}.")
    return stop_list(stop_words) | set(stop_words)


def headings(documents: Any) -> list[str] | None:
    """Return the names of a DataFrame's columns, unless they are merely their places."""
    if not isinstance(documents, pd.DataFrame) or documents.columns.tolist() == [*range(documents.shape[1])]:
        return None
    return list(map(str, documents.columns))


def column_names(counts: Counts, words: Any) -> list[Any]:
    """Return a name for each column. A gensim corpus is widened to its dictionary."""
    if words is None:
        return list(range(counts.shape[1]))
    if isinstance(words, str | AbstractSet):
        raise TypeError(
            f"`words` must list the words in the columns' order, not be a {type(words).__name__}."
        )
    if isinstance(words, Mapping):
        if set(words) != set(range(len(words))):
            raise ValueError("A mapping of `words` must give the word for each number from 0 on.")
        words = [words[number] for number in range(len(words))]
    names = list(map(str, words))
    if isinstance(counts, Corpus) and len(names) > counts.shape[1]:
        counts.resize(counts.shape[0], len(names))
    if len(names) != counts.shape[1]:
        raise ValueError(f"The counts have {counts.shape[1]} columns, but there are {len(names)} words.")
    Vocabulary(names)  # which refuses a word that stands twice
    return names


def in_order_of(vocabulary: Vocabulary, counts: Counts, names: list[str]) -> Counts:
    """Return the counts of the `vocabulary`'s words, from `counts` whose columns have these `names`."""
    numbers = vocabulary.numbers(names)
    if not len(known := np.flatnonzero(numbers >= 0)):
        raise ValueError(
            "No column of this table is named after one of the model's words. "
            "To take the columns in their order, pass its `to_numpy()`."
        )
    moves = np.ones(len(known), counts.dtype), (known, numbers[known])
    return (counts @ sparse.csr_matrix(moves, shape=(len(names), len(vocabulary)))).sorted_indices()
