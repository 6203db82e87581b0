"""paperlib discover: find the themes of a file that has no labels."""

from pathlib import Path
from typing import Any

from paperlib.classify.discovery import Themes, discover
from paperlib.cli.destinations import check_destinations
from paperlib.cli.files import in_rows_of, introduce, write_files
from paperlib.cli.proportions import SHOWN_WORDS, about_unknown, topic_names
from paperlib.cli.topic_page import render_themes
from paperlib.cli.words import read_stop_words, without_words
from paperlib.text.tables import read_texts


def main(
    file: Path,
    output: Path,
    k: int,
    stop_words: Path | None,
    encoder: str | None,
    report: Path | None,
    seed: int,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Give every row of `file` a theme, and each theme's typical texts its name as a label."""
    outputs = {"-o": output, "--report": report}
    check_destinations({"FILE": file, "--stop-words": stop_words}, outputs)
    ignored = read_stop_words(stop_words)
    source = read_texts(file, **reading)
    introduce(source, outputs, overwrite)
    with in_rows_of(source.table):
        themes = discover(without_words(source.texts, ignored), k, encoder, random_state=seed)
    names = topic_names(themes.words)
    labels: list[str | None] = [None] * len(source.texts)
    for name, rows in zip(names, themes.example_rows, strict=True):
        for row in rows:
            labels[row] = name
    columns = {
        "theme": [names[theme] if theme >= 0 else None for theme in themes.assignments],
        "label": labels,
    }
    page = report and render_themes(source, themes)
    write_files({output: source.table.with_columns(columns), report: page}, file)

    print(f"\n{_summary(themes)}", *about_unknown(source, themes.assignments, "theme"), sep="\n\n")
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
