"""A file's texts with each one's proportions of the topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from paperlib.core.arrays import Array
from paperlib.text.tables.reading import TextFile
from paperlib.text.tables.table import Table
from paperlib.text.tokens import UNSPACED

if TYPE_CHECKING:  # torch is slow to import, and most commands do without it
    from paperlib.topics.estimator import HiddenWordTopics

NAME_WORDS, SHOWN_WORDS, WORDS = 3, 8, 10  # of a topic: in its name, in the terminal, and on the page
CANDIDATES = 5 * WORDS
DECIMALS = 6  # so that even a thousand proportions add up to 1.000


@dataclass(frozen=True)
class Proportions:
    """`values` is (texts, topics). It says nothing of a text that has no `known` word."""

    source: TextFile
    words: list[list[str]]
    values: Array
    known: Array

    @classmethod
    def from_model(cls, source: TextFile, model: "HiddenWordTopics") -> Self:
        counts = model.counts(source.texts)
        words = [_without_parts(top)[:WORDS] for top in model.top_words(CANDIDATES)]
        return cls(source, words, model.transform(counts), counts @ model.word_counts_ > 0)

    @cached_property
    def main(self) -> Array:
        """Each text's largest topic, or -1 if it has no known word."""
        return np.where(self.known, self.values.argmax(axis=1), -1)

    @cached_property
    def sizes(self) -> Array:
        """How many texts have each topic as their main one."""
        return np.bincount(self.main[self.known], minlength=len(self.words))

    @cached_property
    def shares(self) -> Array:
        """Each topic's mean proportion in the texts that have a known word."""
        return self.known @ self.values / max(self.known.sum(), 1)

    def table(self) -> Table:
        """Return the file's table with the columns main_topic, topic_1, topic_2 and so on."""
        names = [*topic_names(self.words), None]
        columns = {"main_topic": [names[topic] for topic in self.main]}
        for number, values in enumerate(self.values.T, start=1):
            columns[f"topic_{number}"] = np.where(self.known, values.round(DECIMALS), np.array(None)).tolist()
        return self.source.table.with_columns(columns)

    def summary(self) -> str:
        """Return each topic's size and top words, and the rows that have no topic."""
        lines = ["Topic   Share  Main topic of  Top words"]
        for topic, words in enumerate(self.words):
            size = f"{self.shares[topic]:6.1%}  {self.sizes[topic]:13,}"
            lines.append(f"{topic + 1:5}  {size}  {', '.join(words[:SHOWN_WORDS])}")
        return "\n\n".join(["\n".join(lines), *about_unknown(self.source, self.main, "topic")])


def topic_names(words: Sequence[Sequence[str]]) -> list[str]:
    """Name each topic or theme by its number, from 1, and its first words."""
    return [" ".join([f"{number}:", *top[:NAME_WORDS]]) for number, top in enumerate(words, start=1)]


def about_unknown(source: TextFile, main: Array, kind: str) -> list[str]:
    """Name the rows whose `main` topic or theme is -1, if there are any."""
    unknown = np.setdiff1d(np.flatnonzero(main < 0), source.no_answers)
    return [f"No {kind}, for want of a known word: {source.table.where(unknown)}."] if unknown.size else []


def _without_parts(words: list[str]) -> list[str]:
    """In a script without spaces, let a token give its place to the first longer one that holds it."""
    longer = (
        next((other for other in words if word in other and word != other), word)
        if UNSPACED.match(word)
        else word
        for word in words
    )
    return list(dict.fromkeys(longer))
