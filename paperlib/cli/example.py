"""paperlib example: write a partly labelled file to try classify on."""

from pathlib import Path
from typing import Any

import numpy as np

from paperlib.cli.destinations import check_destinations
from paperlib.cli.files import write_files
from paperlib.experiments.protocols import draw_labels
from paperlib.text.corpora import load_corpus
from paperlib.text.survey import made_up_survey
from paperlib.text.tables.reading import read_labelled
from paperlib.text.tables.table import Table

SURVEY_ANSWERS = 1_500


def main(output: Path, seed: int, survey: bool) -> None:
    """Write the builtin corpus with five labels of each class, or a made-up `survey` with none."""
    check_destinations({}, {"-o": output})
    (_write_survey if survey else _write_docstrings)(output, seed)


def _write_survey(output: Path, seed: int) -> None:
    if output.exists():
        raise FileExistsError(f"{output} exists, and may hold work of yours. Choose another name.")
    write_files(
        {output: Table(output, made_up_survey(SURVEY_ANSWERS, np.random.default_rng(seed)), header=0)}
    )
    print(f"Wrote {output}: {SURVEY_ANSWERS:,} made-up answers to a patient survey.")


def _holds(path: Path, texts: list[str], labels: list[Any]) -> bool:
    try:
        older = read_labelled(path, quotes=True)
    except (OSError, ValueError):
        return False
    return (older.texts, older.labels) == (texts, labels)


def _write_docstrings(output: Path, seed: int) -> None:
    corpus = load_corpus("builtin")
    labels = draw_labels(corpus.labels, seed)
    if output.exists() and not _holds(output, corpus.texts, labels.tolist()):
        raise FileExistsError(f"{output} exists, and may hold work of yours. Choose another name.")
    rows = [["text", "label"], *map(list, zip(corpus.texts, labels, strict=True))]
    write_files({output: Table(output, rows, header=0)})
    shown = sum(label is not None for label in labels)
    print(f"Wrote {output}: {len(labels):,} of SciPy's docstrings, {shown} labelled with their subpackage.")
