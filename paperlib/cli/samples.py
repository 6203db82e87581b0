"""A file's random sample: what it was drawn from, whether it still stands for the file, and how it grows.

The column random_sample marks the drawn rows. The column random_draw has the same note, such as "200 of
1500", on every row that could have been drawn, so no sorting hides which rows came later, or how many went.
"""

import math
import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from paperlib.classify.suggestions import random_rows
from paperlib.core.arrays import Array
from paperlib.text.tables.columns import HINTS, called, given_column
from paperlib.text.tables.reading import TextFile
from paperlib.text.tables.table import Table, as_text, value_key

SAMPLE_COLUMN, DRAW_COLUMN = "random_sample", "random_draw"
HOW_TO_SAMPLE = (
    "run `paperlib suggest FILE -o OUT --random 200`, label the rows that it marks, and classify OUT"
)
UNLIKELY_GAP = 0.001  # the chance of a stretch with no drawn row, below which that stretch was added later
UNLIKELY_AGREEMENT = 0.05  # the chance that all predictions were right, below which they were copied
UNKNOWN_CONFIDENCE = 0.9
SORTED_RUN = 4  # drawn rows that stand this many in a row, on average, were sorted so
_UNMARKED = {"", "0", "0.0", "no", "false", "na", "nan"}
_DRAW = re.compile(r"(\d+) of ([1-9]\d*)")


@dataclass(frozen=True)
class Sample:
    """The rows that have a text, in `parts`. Those that are `drawn` are a fair sample of each part.

    `problems` say why no figure can be given from it, each with the remedy.
    """

    parts: list[Array]
    drawn: Array
    problems: list[str]
    notices: list[str]

    @property
    def rows(self) -> list[int]:
        return np.flatnonzero(self.drawn).tolist()

    @property
    def shortfall(self) -> int:
        """How many more rows it takes for every part to be sampled alike."""
        rate = max(self.drawn[part].mean() for part in self.parts)
        return sum(math.ceil(round(rate * len(part) - self.drawn[part].sum(), 6)) for part in self.parts)

    def extended(self, texts: list[str], n: int, seed: int) -> list[int]:
        """Return a fair sample of all the rows, in which `n` are new.

        Each part is queued in a random order, its drawn rows first, and all queues move at the same rate.
        """
        ranks = np.zeros(len(texts), dtype=int)
        order = random_rows(texts, len(texts), seed)
        ranks[order] = np.arange(len(order))
        rng = np.random.default_rng([seed, len(order)])
        turns = np.zeros(len(texts))
        for part in self.parts:
            queue = part[np.lexsort((ranks[part], ~self.drawn[part]))]
            turns[queue] = (np.arange(len(part)) + rng.random()) / len(part)
        order = order[np.argsort(turns[order])]
        return order[np.cumsum(~self.drawn[order]) <= n].tolist()


def marked_rows(source: TextFile) -> Array:
    """Return which rows the file marks as drawn at random."""
    return np.array([mark not in _UNMARKED for mark in _cells(source.table, SAMPLE_COLUMN)])


def read_sample(source: TextFile) -> Sample:
    """Return the file's sample, less the marks that no longer make a fair one."""
    table, marked = source.table, marked_rows(source)
    has_text = np.array([bool(text.strip()) for text in source.texts])
    notes = np.array([note if _DRAW.fullmatch(note) else "" for note in _cells(table, DRAW_COLUMN)])
    if not marked.any() and not called(table, SAMPLE_COLUMN):
        return Sample([np.flatnonzero(has_text)], marked, [], [])
    is_noted = notes != ""
    later = has_text & (~is_noted if is_noted.any() else _never_drawn(source, marked, has_text))
    drawn = marked & has_text & ~later
    problems, notices = [], []
    for note in np.unique(notes[is_noted]):
        members = notes == note
        size, total = map(int, note.split(" of "))
        gone, all_gone = size - marked[members].sum(), total - members.sum()
        if _by_chance(gone, all_gone, size, total):
            notices += [f"{gone:,} of the random sample's rows are gone, too few to matter."] * int(gone > 0)
            continue
        drawn[members] = False
        problems.append(
            f"The random sample was {size:,} of {total:,} rows, and is now {size - gone:,} of "
            f"{total - all_gone:,}, so it is no longer fair. Put the rows back, or draw afresh with "
            f"`paperlib suggest --random {size}`."
        )
    kinds = np.where(later, "later", notes)
    parts = [np.flatnonzero(has_text & (kinds == kind)) for kind in np.unique(kinds[has_text])]
    sample = Sample(parts, drawn, problems, notices)
    if not problems and sample.shortfall:
        cause = "The file joins parts that were sampled at different rates."
        if later.any():
            cause = (
                f"{later.sum():,} rows were added after the random sample was drawn, or set aside then by "
                f"--no-answer: {table.where(np.flatnonzero(later), 3)}."
            )
        problems.append(f"{cause} To extend the sample, run `paperlib suggest --random {sample.shortfall}`.")
    return sample


def about_labels(source: TextFile, rows: list[int]) -> list[str]:
    """Say why the labels on the sample's `rows` cannot be used, if they cannot."""
    if missing := [row for row in rows if source.labels[row] is None]:
        return [
            f"{len(missing):,} of the {len(rows):,} rows in the random sample have no label: "
            f"{source.table.where(missing)}. Label them, the hard ones too. They get no prediction."
        ]
    if copied := copied_rows(source, rows):
        return [
            f"All {len(copied):,} rows of the random sample that had a prediction have it as their label. "
            "Run `paperlib suggest --random 1`, which asks for them afresh. If you did decide each from its "
            "text, delete the columns of predictions."
        ]
    return []


def copied_rows(source: TextFile, rows: list[int], always: bool = False) -> list[int]:
    """Return the `rows` whose label is an earlier prediction: `always`, or if too many match, and all."""
    table = source.table
    copied: set[int] = set()
    for key in table.keys:
        if (match := HINTS.fullmatch(key)) and match[1] == "predicted":
            predicted, guesses, confidence = (
                _cells(table, name + (match[2] or "")) for name in ("predicted", "best_guess", "confidence")
            )
            guessed = {
                row: guess
                for row in rows
                if (guess := predicted[row] or guesses[row])
                and confidence[row] != "1"
                and source.mentions[row]
            }
            same = [row for row in guessed if [*map(value_key, source.mentions[row])] == [guessed[row]]]
            chances = pd.to_numeric(
                pd.Series([confidence[row].replace(",", ".") for row in same]), errors="coerce"
            )
            if always or (
                len(same) == len(guessed) and chances.fillna(UNKNOWN_CONFIDENCE).prod() < UNLIKELY_AGREEMENT
            ):
                copied.update(same)
    return sorted(copied)


def _cells(table: Table, name: str) -> list[str]:
    if not called(table, name):
        return [""] * len(table.records)
    cells = table.column(given_column(table, name, "The random sample"))
    return [*map(cache(value_key), map(as_text, cells))]


def _by_chance(gone: int, all_gone: int, size: int, total: int) -> bool:
    """Whether a sample may lose `gone` rows when `all_gone` are deleted without regard to it."""
    rate = min(size / total, 1)
    spread = math.sqrt(abs(all_gone * rate * (1 - rate) * (1 - all_gone / total)))
    return abs(gone - rate * all_gone) <= 2 * spread + 1


def _never_drawn(source: TextFile, marked: Array, has_text: Array) -> Array:
    """Return which rows are in a stretch too long to have escaped the draw, in a file with no note of it."""
    never = np.zeros(len(marked), dtype=bool)
    rows = np.flatnonzero(has_text & (marked | np.array([not labels for labels in source.mentions])))
    edges = np.concatenate([[-1], np.flatnonzero(marked[rows]), [len(rows)]])
    gaps = np.diff(edges) - 1
    size, longest = len(gaps) - 1, gaps.argmax()
    is_sorted = SORTED_RUN * (np.count_nonzero(gaps[1:-1]) + 1) <= size
    if size and not is_sorted and (size + 1) * (1 - gaps[longest] / len(rows)) ** size < UNLIKELY_GAP:
        never[rows[edges[longest] + 1] : rows[edges[longest + 1] - 1] + 1] = True
    return never
