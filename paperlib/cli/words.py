"""Where a text's words stand, so that they can be coloured or taken out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import regex

from paperlib.cli.files import notify
from paperlib.text.tables.delimited import open_text
from paperlib.text.tokens import UNSPACED, tokenize, tokenize_fully, without_html
from paperlib.text.vocabulary import Vocabulary

LONGEST_GRAM = 3  # characters of a token, in a script without spaces
# Web addresses, and what a report puts in place of an address or a number, hold no words.
_RUN = regex.compile(
    r"(?:(?i:https?://|www\.)[!-~]+|\[e-mail\]|\[number\])(*SKIP)(*FAIL)|[\p{L}\p{N}][\p{L}\p{N}\p{M}\p{Cf}]*"
)
_CHARACTER = regex.compile(r"\p{L}\p{M}*")


def read_stop_words(path: Path | None) -> list[str]:
    """Return the words of a text file, if there is one. A line that starts with # is a comment."""
    if path is None:
        return []
    if not path.is_file():
        raise FileNotFoundError(f"--stop-words: there is no file at {path}.")
    file, notices = open_text(path)
    notify(notices)
    lines = [line for line in file if not line.lstrip().startswith("#")]
    if not (words := [word for line in lines for _, word in _words(line)]):
        raise ValueError(f"--stop-words: {path} has no word. Give it one on each line.")
    return words


def without_words(texts: list[str], words: Sequence[str]) -> list[str]:
    """Return `texts` with spaces for `words`. In a script without spaces, they go wherever they occur."""
    if not words:
        return texts
    unspaced = regex.compile(r"\L<words>", words=[word for word in words if UNSPACED.match(word)] or [" "])
    spaced = {token for word in words if not UNSPACED.match(word) for token in tokenize_fully(word)}

    @cache
    def kept(run: str) -> str:
        return "".join(
            " " if spaced.intersection(tokenize_fully(word)) else unspaced.sub(" ", word)
            for _, word in _words(run)
        )

    return [_RUN.sub(lambda run: kept(run[0]), without_html(text)) for text in texts]


def word_finder(vocabulary: Vocabulary) -> Callable[[str], list[tuple[int, int, int]]]:
    """Return a function that gives the start, end and number of each word of `vocabulary` in a text.

    In a script without spaces it takes the longest known token, and goes on behind it.
    """

    @cache
    def number(word: str) -> int:
        token = max(tokenize(word), key=len, default="")
        is_part = UNSPACED.match(word) and len(token) < len(word)
        return -1 if is_part else int(vocabulary.numbers([token])[0])

    @cache
    def within(run: str) -> list[tuple[int, int, int]]:
        found: list[tuple[int, int, int]] = []
        for start, end in _candidates(run):
            if (not found or start >= found[-1][1]) and (known := number(run[start:end])) >= 0:
                found.append((start, end, known))
        return found

    return lambda text: [
        (run.start() + start, run.start() + end, known)
        for run in _RUN.finditer(text)
        for start, end, known in within(run[0])
    ]


def _words(text: str) -> Iterator[tuple[int, str]]:
    """Yield each word and its start. A stretch of a script without spaces counts as one."""
    for run in _RUN.finditer(text):
        start = run.start()
        for word in filter(None, UNSPACED.split(run[0])):
            yield start, word
            start += len(word)


def _candidates(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of whatever may be a token: in reading order, and the longest first."""
    for start, word in _words(text):
        if not UNSPACED.match(word):
            yield start, start + len(word)
            continue
        edges = [0, *(character.end() for character in _CHARACTER.finditer(word))]
        for place, first in enumerate(edges):
            for last in reversed(edges[place + 1 : place + 1 + LONGEST_GRAM]):
                yield start + first, start + last
