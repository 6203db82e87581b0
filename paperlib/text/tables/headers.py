"""Finding the row that names the columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from paperlib.text.tables.cells import folded, is_blank
from paperlib.text.tables.table import Row

SEARCHED_ROWS = 100
TEXT_NAMES = {
    *("text", "texts", "abstract", "body", "comment", "comments", "content", "description", "document"),
    *("feedback", "headline", "message", "query", "review", "sentence", "texte", "texto", "title", "tweet"),
}
LABEL_NAMES = {"label", "labels", "category", "class", "intent", "sentiment", "tag", "target", "topic"}


@dataclass(frozen=True)
class Wanted:
    """The text and label columns that the user named, if any."""

    text: str | None = None
    label: str | None = None

    def score(self, row: Row) -> int:
        """Count the wanted columns that `row` names: one for a usual name, two for a given one."""
        names = set(map(folded, row))
        return sum(
            2 * (folded(given) in names) if given and not given.isdecimal() else bool(names & usual)
            for given, usual in ((self.text, TEXT_NAMES), (self.label, LABEL_NAMES))
        )


def find_header(rows: Sequence[Row], wanted: Wanted) -> int:
    """Return the index of the header among `rows`, which must not be empty.

    A title is narrower than its table, so the header comes no later than the first of the fullest rows,
    unless a row that names the wanted columns, or a full one after a blank row, has better names.
    """
    rows = rows[:SEARCHED_ROWS]
    # A column of row numbers often has no name, so the first cell counts in any row that is not blank.
    filled = [any(cells) + sum(cells[1:]) for cells in ([not is_blank(cell) for cell in row] for row in rows)]
    scores = [wanted.score(row) for row in rows]
    fullest = filled.index(max(filled))
    candidates = [
        index
        for index in range(len(rows))
        if index <= fullest or scores[index] >= 2 or (not filled[index - 1] and not any(scores[:index]))
    ]
    return max(candidates, key=lambda index: (scores[index], filled[index]))
