"""Refusing, before any work, an output that cannot be written or would replace a person's work."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from paperlib.classify.settings import TUNED
from paperlib.text.tables.columns import WRITTEN_BY_US, called, label_candidates, text_candidates
from paperlib.text.tables.labels import MARKERS
from paperlib.text.tables.reading import WRITERS, TextFile, read_table, writer_for
from paperlib.text.tables.table import Table, Wanted, as_text, is_blank, value_key

_WRITTEN_BY_TOPICS = re.compile(r"(main_topic|topic_\d+)(_\d+)?")


def check_destinations(inputs: Mapping[str, Path | None], outputs: Mapping[str, Path | None]) -> None:
    """Refuse an output that cannot be written, or is an input or another output under any name.

    The keys are what the command line calls the paths.
    """
    seen = {name: path for name, path in inputs.items() if path}
    for option, path in outputs.items():
        if path is None:
            continue
        for name, other in seen.items():
            if _same(path, other):
                raise ValueError(f"{option} {path} would overwrite {name} ({other}). Choose another name.")
        target = behind_links(path)
        nearest = next(place for place in (target, *target.parents) if place.exists())
        if nearest == target and not target.is_file():
            raise ValueError(f"{option} needs the name of a file, and {path} is a folder or a device.")
        if nearest != target and not nearest.is_dir():
            raise ValueError(f"{option} {path} cannot be written: {nearest} is not a folder.")
        for place in (target, target.parent) if nearest == target else (nearest,):
            if not os.access(place, os.W_OK):
                raise PermissionError(f"{option} {path} cannot be written: {place} is read-only.")
        if option in ("-o", "--shares"):
            writer_for(path)
        if option == "--report" and path.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"--report needs a name that ends in .html, not {path}.")
        seen[option] = path


def behind_links(path: Path) -> Path:
    """Return the file that `path` leads to, so that replacing it keeps a symbolic link working."""
    return Path(os.path.realpath(path))


def _same(first: Path, second: Path) -> bool:
    if second.is_dir() and first.suffix.lower() == ".txt":  # one of a folder's texts
        return behind_links(first).is_relative_to(behind_links(second))
    if first.exists() and second.exists():
        return first.samefile(second)
    # Some file systems ignore case.
    return str(behind_links(first)).casefold() == str(behind_links(second)).casefold()


def check_labels_kept(source: TextFile, outputs: Mapping[str, Path | None], only_typed: bool) -> None:
    """Refuse an output that has a label which `source` lacks."""
    for option, path in outputs.items():
        if path and (problem := _loss(source, path, option == "-o", only_typed)):
            raise FileExistsError(f"{problem} Choose another name for {option}, or add --overwrite.")


def _loss(source: TextFile, path: Path, is_copy: bool, only_typed: bool) -> str | None:
    """Say what would be lost if `path` were replaced, by a copy of `source` or by something else."""
    if not path.is_file() or path.suffix.lower() not in WRITERS:
        return None
    names = [source.table.names[column] for column in source.text_columns]
    try:
        older = read_table(path, Wanted(quotes=True, trained=names))
    except ValueError as error:
        has_rows = path.read_bytes().strip().count(b"\n") > 0
        return f"{path} may have labels, and cannot be read. {error}" if has_rows else None
    if lost := _lost_labels(older, source, is_copy, only_typed):
        rows = older.where(lost)
        return f"{path} has labels that {source.table.path} lacks ({rows}). To keep them, give it as FILE."
    return None


def _lost_labels(older: Table, source: TextFile, is_copy: bool, only_typed: bool) -> list[int]:
    """Return the records of `older` with a label that no row of `source` with the same text has."""
    if {"predicted_count", "mean_share"}.intersection(older.keys):  # a table of shares
        return []
    table = source.table
    same_columns = [called(older, table.names[column])[:1] for column in source.text_columns]
    is_related = all(same_columns)
    texts = [*chain(*same_columns)] if is_related else text_candidates(older, Wanted())[:1]
    typed = _typed_cells(older, source, texts, is_related)
    older_texts = _joined(older, texts)
    wanted = {older_texts[record] for record, _, _ in typed}
    kept: Counter[tuple[str, str]] = Counter()
    labelled = set()
    keys = {key for _, key, _ in typed} - {"predicted"}
    own = [column for column, key in enumerate(table.keys) if key in keys or column in source.label_columns]
    for record, text in enumerate(_joined(table, source.text_columns) if is_copy and typed else []):
        if text in wanted:
            row = table.rows[table.records[record]]
            kept.update((text, value_key(row[column])) for column in own if column < len(row))
            labelled |= {text} if source.mentions[record] else set()
    # A label that an earlier run copied from its input may have been corrected there since.
    echoes = zip(_keys(older, "predicted"), _keys(older, "confidence"), strict=True)
    copied = [predicted if confidence == "1" else None for predicted, confidence in echoes]
    lost = []
    for record, _, label in typed:
        text = older_texts[record]
        kept[text, label] -= 1
        if kept[text, label] < 0 and not (copied[record] == label and (only_typed or text in labelled)):
            lost.append(record)
    return sorted(set(lost))


def _typed_cells(
    older: Table, source: TextFile, texts: list[int], is_related: bool
) -> list[tuple[int, str, str]]:
    """Return the record, column and value of each cell of `older` that may be a label of a person's."""
    table = source.table
    label_keys = {table.keys[column] for column in source.label_columns}
    filled = {key for column, key in enumerate(table.keys) if not all(map(is_blank, table.column(column)))}
    candidates, themes = label_candidates(older, texts), _keys(older, "theme")
    typed = []
    for column, key in enumerate(older.keys):
        if "main_topic" in older.keys and _WRITTEN_BY_TOPICS.fullmatch(key) and key not in label_keys:
            continue
        is_label = column in candidates or key in label_keys
        is_added = is_related and key not in filled and not WRITTEN_BY_US.fullmatch(key)
        values = [*map(value_key, older.column(column))] if is_label or is_added else []
        counts = Counter(values)
        if not is_label and counts[""] <= (len(values) / 2 if key == "theme" else 0):  # a program filled it
            continue
        for record, value in enumerate(values):
            is_typical = key == "label" and value == themes[record] and counts[value] <= TUNED.usual_labels
            if value and value not in MARKERS and not is_typical:  # `discover` labels its typical texts
                typed.append((record, key, value))
    topics = enumerate(zip(_keys(older, "main_topic"), _keys(older, "topic_1"), strict=True))
    typed += [(record, "main_topic", given) for record, (given, share) in topics if given and not share]
    answers = enumerate(zip(_keys(older, "predicted"), _keys(older, "best_guess"), strict=True))
    return typed + [(record, "predicted", given) for record, (given, guess) in answers if given and guess]


def _keys(table: Table, name: str) -> list[str]:
    """Return the cells of the column `name` as they are compared, or blanks if there is no such column."""
    if name not in table.keys:
        return [""] * len(table.records)
    return [*map(value_key, table.column(table.keys.index(name)))]


def _joined(table: Table, columns: list[int]) -> list[str]:
    cells = zip(*map(table.column, columns), strict=True)
    return [" ".join(" ".join(map(as_text, row)).split()) for row in cells] or [""] * len(table.records)
