"""From the cells of the label columns to each row's labels, with one spelling for each class."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, TypeAlias

import regex

from paperlib.core.messages import listed
from paperlib.text.tables.table import Formatted, Missing, Table, as_text, is_blank, value_key, visible

Label: TypeAlias = str | int | float

MAX_CLASSES = 1_000
MARKERS = {"na", "-1"}  # R's and scikit-learn's for no label
_MARKER_SHARE = 0.75
_DOUBTED = 50  # how many of the rarest classes are examined
_TYPED_CHARACTERS = 100  # a longer label was not typed, and is slow to compare
_LIKENESS = 0.8  # difflib's ratio for one wrong letter in five
_RARER = 3  # a typo occurs once, or is this many times rarer than its label
_DIGITS = re.compile(r"\d+")
_LISTED_CHARACTERS = 500  # a longer cell is no list of labels
_FORMS_OF_A_CLASS = 20  # spellings and lists; with more, the classes are too many however the cells are read
_LIST_MARK = re.compile(r""";#?|[|\n]|['"], ?['"]""")
_SEPARATOR = re.compile(r"[#;,|/+&，、；]| and ")
_PADDING = regex.compile(r"^[\s\p{Cf}]+|(?<![\s\p{Cf}])[\s\p{Cf}]++$")
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}


def read_labels(
    table: Table, columns: Sequence[int], unlabelled: Sequence[str] = (), split: bool = True
) -> tuple[list[tuple[Label, ...]], list[str]]:
    """Return each record's labels, in their classes' commonest spellings, and notices.

    A record has those of all `columns`. If `split`, a cell whose parts are labels themselves has each.
    """
    notices: list[str] = []
    by_column = []
    for column in columns:
        cells = [_label(table, record, cell) for record, cell in enumerate(table.column(column))]
        cells, about_markers = _without_markers(cells, unlabelled)
        notices += [notice for notice in about_markers if notice not in notices]
        if errors := [record for record, cell in enumerate(cells) if cell in _SPREADSHEET_ERRORS]:
            notices.append(
                f"Spreadsheet errors such as {cells[errors[0]]} count as no label: {table.where(errors)}."
            )
        by_column.append(cells)
    counts = Counter(
        cell for cell in chain(*by_column) if cell is not None and cell not in _SPREADSHEET_ERRORS
    )
    _check_count(table, columns[0], len(counts) // _FORMS_OF_A_CLASS)
    parts: dict[Any, tuple[Label, ...]] = {
        cell: cell if isinstance(cell, tuple) else (cell,) for cell in counts
    }
    known = {_trimmed(value_key(label)) for labels in parts.values() for label in labels}
    found = {cell: _parts(cell, known) for cell in counts if split and isinstance(cell, str)}
    parts |= {cell: labels for cell, labels in found.items() if labels}
    rows = list(zip(*by_column, strict=True))
    if several := [cell for cell in found if len(parts[cell]) > 1]:
        where = table.where([next(record for record, row in enumerate(rows) if several[0] in row)])
        notices.append(f"Cells such as {several[0]!r} ({where}) hold several labels, and count for each.")

    names, about_spellings = _names(parts, counts)
    _check_count(table, columns[0], len(set(names.values())))
    labels_of = {
        row: tuple(dict.fromkeys(names[label] for cell in row for label in parts.get(cell, ())))
        for row in set(rows)
    }
    mentions = [labels_of[row] for row in rows]
    notices += about_spellings
    for name, doubt in _doubts(Counter(chain(*mentions))):
        where = table.where(record for record, labels in enumerate(mentions) if name in labels)
        notices.append(f"The label {name!r} ({where}) counts as a class of its own, but {doubt}.")
    return mentions, notices


def _check_count(table: Table, column: int, n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"The column {table.names[column]!r} of {table.path} has over {MAX_CLASSES:,} different "
            "labels, which is the limit. If it is the wrong column, choose another with --label."
        )


def _parts(cell: str, known: set[str]) -> tuple[str, ...]:
    """Return the labels that `cell` lists, or none if it is no list.

    Its parts must all be `known` labels. But names seldom hold a semicolon or a bar, so there one will do.
    """

    @cache
    def split(text: str) -> tuple[str, ...]:
        for mark in _SEPARATOR.finditer(text):
            first, rest = _trimmed(text[: mark.start()]), _trimmed(text[mark.end() :])
            if first and rest and value_key(first) in known and (others := split(rest)):
                return first, *others
        return (text,) if value_key(text) in known else ()

    if len(cell) > _LISTED_CHARACTERS:
        return ()
    pieces = [piece for piece in map(_trimmed, _LIST_MARK.split(cell)) if piece]
    if not any(map(split, pieces)):
        return ()
    labels = tuple(label for piece in pieces for label in split(piece) or (piece,))
    return labels if len(labels) > 1 or _LIST_MARK.search(cell) or cell.startswith(("['", '["')) else ()


def _trimmed(text: str) -> str:
    """Return a part of a list without the list's own marks."""
    return text.strip(" \t\r\n;|,[]'\"")


def _names(parts: dict[Any, tuple[Label, ...]], counts: Counter[Any]) -> tuple[dict[Label, Label], list[str]]:
    """Return the commonest spelling of each label among the cells' `parts`, and notices of those merged."""
    totals: Counter[Label] = Counter()
    for cell, labels in parts.items():
        totals.update(dict.fromkeys(labels, counts[cell]))
    spellings: dict[str, list[Label]] = defaultdict(list)
    for label, _ in totals.most_common():
        spellings[value_key(label)].append(label)
    names: dict[Label, Label] = {}
    notices = []
    for group in spellings.values():
        name = min(group, key=lambda label: visible(str(label)) != str(label))
        name = _PADDING.sub("", name) if isinstance(name, str) else name
        names |= dict.fromkeys(group, name)
        if len(group) > 1:
            notices.append(f"The labels {listed(map(repr, group))} are merged as {name!r}.")
    return names, notices


def _label(table: Table, record: int, cell: Any) -> Any:
    """Return the cell as a label, as a tuple of several, or as None."""
    if isinstance(cell, list) and not any(
        isinstance(item, list) for item in cell
    ):  # as labelling tools export
        labels = tuple(_label(table, record, item) for item in cell if not is_blank(item))
        return labels if len(labels) > 1 else next(iter(labels), None)
    if isinstance(cell, list | dict):
        raise ValueError(
            f"{table.path}, {table.where([record])}: a label is a name or a number, not {cell!r:.80}."
        )
    if is_blank(cell):
        return None
    text = as_text(cell)
    if isinstance(cell, Formatted) and text == str(cell.value):
        cell = cell.value
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, int | float) else text


def _without_markers(
    cells: list[Label | None], unlabelled: Sequence[str]
) -> tuple[list[Label | None], list[str]]:
    """Empty the cells that say "no label": those `unlabelled`, or else R's and scikit-learn's own."""
    counts = Counter(cells)
    if unlabelled:
        keys = set(map(value_key, unlabelled))
        markers = {label for label in counts if value_key(label) in keys}
        return [None if cell in markers else cell for cell in cells], []
    notice = "{} counts as no label. To keep it as a class, add --unlabelled ''."
    if any(isinstance(cell, Missing) for cell in cells):
        return [None if isinstance(cell, Missing) else cell for cell in cells], [notice.format("R's NA")]
    commonest, count = counts.most_common(1)[0]
    if None not in counts and value_key(commonest) in MARKERS and count >= _MARKER_SHARE * len(cells):
        return _without_markers(cells, [str(commonest)])[0], [notice.format(commonest)]
    return cells, []


def _doubts(counts: Counter[Label]) -> Iterator[tuple[Label, str]]:
    """Yield the classes that look like slips, each with the reason."""
    names = {value_key(name): name for name, _ in counts.most_common()}
    known = set(names)
    digits = {key: _DIGITS.findall(key) for key in names}
    numbers = [key for key in names if _DIGITS.fullmatch(key)]
    for key in [*islice(reversed(names), _DOUBTED)]:
        name = names.pop(key)  # so that of two alike only the rarer is named
        parts = [*filter(None, map(_trimmed, _SEPARATOR.split(key)))]
        commoner = [
            other
            for other in names
            if (counts[name] == 1 or _RARER * counts[name] <= counts[names[other]])
            and digits[other] == digits[key]
        ]
        if len(parts) > 1 and not known.isdisjoint(parts):
            yield name, "seems to hold several labels"
        elif len(key) <= _TYPED_CHARACTERS and (
            alike := difflib.get_close_matches(key, commoner, 1, _LIKENESS)
        ):
            yield name, f"may be a typo of {names[alike[0]]!r}"
        elif numbers == [key] and counts[name] == 1 and len(counts) > 2:
            yield name, "is the only number among them"
