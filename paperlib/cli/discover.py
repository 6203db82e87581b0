"""paperlib discover: find the themes of a file that has no labels."""

from pathlib import Path
from typing import Any

import numpy as np

from paperlib.classify.discovery import Themes, discover
from paperlib.cli.files import check_destinations, in_rows_of, introduce, write_files
from paperlib.cli.theme_map import render_map
from paperlib.text.tables import read_texts

NAME_WORDS = 3
SHOWN_WORDS = 8


def main(
    file: Path,
    output: Path,
    k: int,
    encoder: str | None,
    report: Path | None,
    seed: int,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Give every row of `file` a theme, and each theme's typical texts its name as a label."""
    outputs = {"-o": output, "--report": report}
    check_destinations({"FILE": file}, outputs)
    source = read_texts(file, **reading)
    introduce(source, outputs, overwrite)
    with in_rows_of(source.table):
        themes = discover(source.texts, k, encoder, random_state=seed)
    names = [" ".join([f"{number + 1}:", *words[:NAME_WORDS]]) for number, words in enumerate(themes.words)]
    labels: list[str | None] = [None] * len(source.texts)
    for name, rows in zip(names, themes.example_rows, strict=True):
        for row in rows:
            labels[row] = name
    columns = {
        "theme": [names[theme] if theme >= 0 else None for theme in themes.assignments],
        "label": labels,
    }
    page = report and render_map(source, themes, names, seed)
    write_files({output: source.table.with_columns(columns), report: page}, file)

    print(f"\n{_summary(themes)}")
    if (unknown := np.setdiff1d(np.flatnonzero(themes.assignments < 0), source.no_answers)).size:
        print(f"\nNo theme, for want of a known word: {source.table.where(unknown)}.")
    print(f"\nWrote {output}{f', {report}' if report else ''}")
    print(
        "Each theme's typical texts have a label there. Rename, merge or clear those labels, then run "
        "classify on it."
    )


def _summary(themes: Themes) -> str:
    lines = ["Theme      Texts  Top words"]
    for number, (size, words) in enumerate(zip(themes.sizes, themes.words, strict=True), start=1):
        lines.append(f"{number:5}  {size:9,}  {', '.join(words[:SHOWN_WORDS])}")
    return "\n".join(lines)
