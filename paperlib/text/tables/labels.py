"""From the cells of a label column to one spelling for each class."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import regex

from paperlib.core.messages import listed
from paperlib.text.tables.table import Formatted, Missing, Table, as_text, folded, is_blank, visible

Label: TypeAlias = str | int | float

MAX_CLASSES = 1_000
MARKERS = {"na", "-1"}  # R's and scikit-learn's for no label
_MARKER_SHARE = 0.75
_DOUBTED = 50  # how many of the rarest classes are examined
_TYPED_CHARACTERS = 100  # a longer label was not typed, and is slow to compare
_LIKENESS = 0.8  # difflib's ratio for one wrong letter in five
_RARER = 3  # a typo occurs once, or is this many times rarer than its label
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))[.,]0")
_DIGITS = re.compile(r"\d+")
_SEPARATOR = re.compile(r"""[#;,|/+&\[\]'"]| and """)
_PADDING = regex.compile(r"^[\s\p{Cf}]+|(?<![\s\p{Cf}])[\s\p{Cf}]++$")
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}


def read_labels(
    table: Table, column: int, unlabelled: Sequence[str] = ()
) -> tuple[list[Label | None], list[str]]:
    """Return each record's label in its class's commonest spelling, None where it has none, and notices."""
    cells = [_label(table, record, cell) for record, cell in enumerate(table.column(column))]
    cells, notices = _without_markers(cells, unlabelled)
    if errors := [record for record, cell in enumerate(cells) if cell in _SPREADSHEET_ERRORS]:
        notices.append(
            f"Spreadsheet errors such as {cells[errors[0]]} count as no label: {table.where(errors)}."
        )
    spellings: dict[str, list[Label]] = defaultdict(list)
    for label, _ in Counter(cells).most_common():
        if label is not None and label not in _SPREADSHEET_ERRORS:
            spellings[label_key(label)].append(label)
        if len(spellings) > MAX_CLASSES:
            raise ValueError(
                f"The column {table.names[column]!r} of {table.path} has over {MAX_CLASSES:,} different "
                "labels, which is the limit. If it is the wrong column, choose another with --label."
            )
    names: dict[Label | None, Label] = {}
    for group in spellings.values():
        name = min(group, key=lambda label: visible(str(label)) != str(label))
        name = _PADDING.sub("", name) if isinstance(name, str) else name
        names |= dict.fromkeys(group, name)
        if len(group) > 1:
            notices.append(f"The labels {listed(map(repr, group))} are merged as {name!r}.")
    labels = [names.get(cell) for cell in cells]
    for name, doubt in _doubts(Counter(label for label in labels if label is not None)):
        rows = table.where(record for record, label in enumerate(labels) if label == name)
        notices.append(f"The label {name!r} ({rows}) counts as a class of its own, but {doubt}.")
    return labels, notices


def _label(table: Table, record: int, cell: Any) -> Label | None:
    if isinstance(cell, list) and len(cell) <= 1:  # as labelling tools export them
        cell = cell[0] if cell else None
    if isinstance(cell, list | dict):
        raise ValueError(f"{table.path}, {table.where([record])}: a text has one label, not {cell!r:.80}.")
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
        keys = set(map(label_key, unlabelled))
        markers = {label for label in counts if label_key(label) in keys}
        return [None if cell in markers else cell for cell in cells], []
    notice = "{} counts as no label. To keep it as a class, add --unlabelled ''."
    if any(isinstance(cell, Missing) for cell in cells):
        return [None if isinstance(cell, Missing) else cell for cell in cells], [notice.format("R's NA")]
    commonest, count = counts.most_common(1)[0]
    if None not in counts and label_key(commonest) in MARKERS and count >= _MARKER_SHARE * len(cells):
        return _without_markers(cells, [str(commonest)])[0], [notice.format(commonest)]
    return cells, []


def _doubts(counts: Counter[Label]) -> Iterator[tuple[Label, str]]:
    """Yield the classes that look like slips, each with the reason."""
    names = {label_key(name): name for name, _ in counts.most_common()}
    known = set(names)
    digits = {key: _DIGITS.findall(key) for key in names}
    numbers = [key for key in names if _DIGITS.fullmatch(key)]
    for key in [*islice(reversed(names), _DOUBTED)]:
        name = names.pop(key)  # so that of two alike only the rarer is named
        parts = [part.strip() for part in _SEPARATOR.split(key) if part.strip()]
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


def label_key(label: Label | None) -> str:
    """Return what all the spellings of a label share."""
    text = folded(label)
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text
