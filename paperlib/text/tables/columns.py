"""Finding the columns of texts and of labels."""

import re
from collections.abc import Container, Sequence

from paperlib.core.messages import listed
from paperlib.text.tables.headers import header_advice
from paperlib.text.tables.labels import MARKERS
from paperlib.text.tables.table import LABEL_NAMES, TEXT_NAMES, Table, Wanted, as_text, folded, is_blank
from paperlib.text.tokens import tokenize

_SAMPLED_ROWS = 200
_SENTENCE_WORDS = 3
# This many long sentences make a column prose, however many short or repeated answers it also has.
_MANY_SENTENCES = 30
_LONG_WORDS = 6
_NUMBER = re.compile(r"\d+")
HINTS = re.compile(r"(predicted|confidence|doubtful|best_guess|novelty|runner_up|deciding_words)(_\d+)?")
WRITTEN_BY_US = re.compile(rf"{HINTS.pattern}|(to_label|random_sample|random_draw)(_\d+)?")
_NUMBERED = re.compile(r"[\W_]*\d+$")  # the end of a name such as Theme 2
_CLASS_NAMES = re.compile(r"(label|theme)(_\d+)?")  # a class's name can be as long as a sentence


def text_columns(table: Table, wanted: Wanted) -> list[int]:
    """Return the columns that were given, or those that the model was trained on, or the only candidate."""
    if wanted.text:
        return list(dict.fromkeys(given_column(table, name, "--text") for name in wanted.text))
    trained = [called(table, name) for name in wanted.trained]
    if trained and all(len(found) == 1 for found in trained):
        return [found[0] for found in trained]
    found = text_candidates(table, wanted)
    if wanted.label is not None:
        found = [column for column in found if column not in called(table, wanted.label)] or found
    if len(found) != 1:
        raise unclear(table, "text", found)
    return found


def text_candidates(table: Table, wanted: Wanted) -> list[int]:
    """Return the columns called text; or else those of prose; or else those with a usual name.

    A name counts for nothing if its column has single words, and another has phrases.
    """
    columns = [column for column, key in enumerate(table.keys) if not WRITTEN_BY_US.fullmatch(key)]
    samples = {column: _sample(table, column, wanted) for column in columns}
    prose = [column for column in columns if _is_prose(table, column, samples[column])]
    answers = [column for column in columns if not _CLASS_NAMES.fullmatch(table.keys[column])]
    prose_answers = [column for column in prose if column in answers]
    phrases = [
        column
        for column in answers
        if table.keys[column] not in LABEL_NAMES and _has_phrases(samples[column])
    ]
    if named := [column for column in _named(table, {"text"}) if column in phrases or not prose_answers]:
        return named
    if prose:
        return prose_answers or prose
    usual = [column for column in _named(table, TEXT_NAMES) if samples[column]]
    if len(table.names) == 1:
        return [column for column in columns if samples[column]]
    if not usual or any(column in phrases for column in usual):
        return [column for column in usual if column in phrases]
    return sorted(phrases + [column for column in usual if table.keys[column] != "title"])  # as Mr and Ms are


def label_columns(table: Table, given: Sequence[str], texts: list[int]) -> list[int]:
    """Return the columns `given`; or else the only candidate, and any that continue it, as Theme 2 does."""
    found = list(dict.fromkeys(given_column(table, name, "--label") for name in given))
    if not given:
        candidates = label_candidates(table, texts)
        found = [*candidates[:1], *(further_labels(table, candidates[0]) if candidates else [])]
        if not found or not set(candidates) <= set(found):
            raise unclear(table, "label", candidates)
    for column in set(found) & set(texts):
        raise ValueError(f"The column {describe(table, column)} cannot hold both the texts and the labels.")
    return found


def further_labels(table: Table, first: int) -> list[int]:
    """Return the columns that have the name of `first` but for a number, and mostly its labels."""
    stems = [_NUMBERED.sub("", key) for key in table.keys]
    if table.keys[first] == "label" and "label_1" in table.keys:  # which `discover` set aside
        return []
    others = [
        column for column, stem in enumerate(stems) if stem and stem == stems[first] and column != first
    ]
    known = set(_answers(table, first)) if others else set()
    filled = {column: _answers(table, column) for column in others}
    return [
        column
        for column, cells in filled.items()
        if cells and 2 * sum(map(known.__contains__, cells)) >= len(cells)
    ]


def columns_to_fill(table: Table, given: Sequence[str], texts: list[int]) -> list[int]:
    """Return the columns of labels, in the first of which to ask for more, or none if a new one is needed.

    Gaps alone do not make a column one of labels.
    """
    if given:
        exists = called(table, given[0]) or given[0].isdecimal() or len(given) > 1
        return label_columns(table, given, texts) if exists else []
    if _named(table, {"label"}):
        return label_columns(table, (), texts)
    is_survey = table.subheaders or any("?" in name for name in table.names)
    usual = [column for column in _named(table, LABEL_NAMES) if column not in texts]
    if len(usual) == 1 and not is_survey and len(_answers(table, usual[0])) < len(table.records):
        return [usual[0], *further_labels(table, usual[0])]
    return []


def label_candidates(table: Table, texts: list[int]) -> list[int]:
    """Return the columns called label, or else those that are named or filled in like labels."""
    return _named(table, {"label"}) or [
        column
        for column, key in enumerate(table.keys)
        if column not in texts and (key in LABEL_NAMES or _is_sparse(table, column))
    ]


def called(table: Table, name: str) -> list[int]:
    """Return the columns of this name: exactly; or else in any case; or else in a further header row."""
    key = folded(name)
    lower_rows = [table.rows[index] for index in table.subheaders]
    return (
        [column for column, other in enumerate(table.names) if other == name]
        or _named(table, {key})
        or [column for row in lower_rows for column, other in enumerate(row) if folded(other) == key]
    )


def describe(table: Table, column: int) -> str:
    name = table.names[column].strip()
    clear = name and len(name) <= 40 and len(_named(table, {folded(name)})) == 1
    return repr(name) if clear else f"{column + 1} ({name[:40]!r})"


def unclear(table: Table, role: str, candidates: list[int]) -> ValueError:
    """Return the error that asks the user to name a column."""
    several = " Repeat it to join several." if len(candidates) > 1 else ""
    return ValueError(
        f"It is not clear which column of {table.path} holds the {role}s. Choose with --{role}, by name or "
        f"number.{several} {_choices(table, candidates)}"
    )


def _choices(table: Table, candidates: list[int]) -> str:
    names = listed([describe(table, column) for column in candidates or range(len(table.names))], 30)
    advice = f" {header_advice(table)}" if table.has_header_row else ""
    return f"The {'candidates' if candidates else 'columns'} are {names}.{advice}"


def given_column(table: Table, given: str, option: str) -> int:
    """Return the one column that has the name or number `given` to a command's `option`."""
    found = called(table, given)
    if not found and given.isdecimal() and 1 <= int(given) <= len(table.names):
        return int(given) - 1
    if len(found) != 1:
        problem = "several columns" if found else "no column"
        raise ValueError(f"{option}: {table.path} has {problem} called {given!r}. {_choices(table, found)}")
    return found[0]


def _named(table: Table, names: Container[str]) -> list[int]:
    return [column for column, key in enumerate(table.keys) if key in names]


def _sample(table: Table, column: int, wanted: Wanted) -> list[str]:
    """Return the filled cells of evenly spaced records. JSON's lists and objects are no texts."""
    rows = (table.rows[index] for index in table.records[:: len(table.records) // _SAMPLED_ROWS + 1])
    cells = (row[column] for row in rows if column < len(row))
    texts = [as_text(cell) for cell in cells if not is_blank(cell) and not isinstance(cell, list | dict)]
    codes = wanted.no_answers(texts)
    return [text for text in texts if text not in codes]


def _is_prose(table: Table, column: int, cells: list[str]) -> bool:
    """Different sentences, unlike names, dates and ticked answers. Under a usual name, two words will do."""
    fewest = _SENTENCE_WORDS - (table.keys[column] in TEXT_NAMES)
    lengths = [_count_words(cell[:200]) for cell in set(cells)]
    sentences = sum(length >= fewest for length in lengths)
    if sentences == 1 < len(table.records):
        return False
    return 2 * sentences > len(cells) or sum(length >= _LONG_WORDS for length in lengths) >= _MANY_SENTENCES


def _has_phrases(cells: list[str]) -> bool:
    """Whether a third of the different cells have several words."""
    return 3 * sum(_count_words(cell[:200]) > 1 for cell in set(cells)) >= len(set(cells)) > 0


def _count_words(cell: str) -> int:
    """Return 0 for an identifier or an e-mail address, and for a date, which has more numbers than words."""
    words = len(tokenize(cell)) if " " in cell or not cell.isascii() else 0
    return words if words >= len(_NUMBER.findall(cell)) else 0


def _is_sparse(table: Table, column: int) -> bool:
    """Mostly empty, with values that recur."""
    if WRITTEN_BY_US.fullmatch(table.keys[column]):
        return False
    cells = _answers(table, column)
    return 1 < len(set(cells)) < len(cells) <= len(table.records) / 2


def _answers(table: Table, column: int) -> list[str]:
    return [cell for cell in map(folded, table.column(column)) if cell and cell not in MARKERS]
