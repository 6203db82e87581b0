"""The book's running example: eighteen sentences, six words that count, and three topics."""

import re
from collections.abc import Iterable

import numpy as np

from paperlib.core.arrays import Array

#: Each topic has a word of its own, and shares one with each of the others.
WORDS = ("goal", "cup", "soup", "hot", "rain", "field")
#: Five for each topic.
SENTENCES = {
    "sport": (
        "A late goal won us the cup.",
        "She ran the length of the field for that goal.",
        "One more goal and the cup is ours.",
        "They scored goal after goal.",
        "The captain carried the cup around the field.",
    ),
    "cooking": (
        "Serve the soup while it is hot.",
        "Stir a cup of cream into the soup.",
        "Bean soup keeps longer than fish soup.",
        "Soak the rice in a cup of hot water.",
        "This soup needs a hot pan.",
    ),
    "weather": (
        "Rain has flooded the lower field.",
        "It will be hot until the rain comes.",
        "Light rain will turn to heavy rain by noon.",
        "A hot wind has dried out every field.",
        "There was rain on Monday and more rain today.",
    ),
}
#: Sport, cooking and weather.
TOPIC_NAMES = tuple(SENTENCES)
#: These mix topics, and are not counted in the topic matrix.
MIXED = (
    "Rain soaked the field, but one goal settled the cup.",
    "After the rain we wanted a cup of hot soup.",
    "The goal was a hot topic over soup.",
)


def count_words(sentences: Iterable[str]) -> Array:
    """Return how often each of `WORDS` occurs in each sentence (sentences, words)."""
    tokens = [re.findall(r"\w+", sentence.lower()) for sentence in sentences]
    return np.array([[sentence.count(word) for word in WORDS] for sentence in tokens])


def topic_counts() -> Array:
    """Return how often each word occurs in each topic's sentences (words, topics). A column sums to ten."""
    return np.column_stack([count_words(sentences).sum(axis=0) for sentences in SENTENCES.values()])


def topic_matrix() -> Array:
    """Return A (words, topics), whose columns are the topics' distributions over `WORDS`."""
    counts = topic_counts()
    return counts / counts.sum(axis=0)
