"""paperlib predict: apply a saved model to a file."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paperlib.classify.estimator import TopicClassifier
from paperlib.classify.explanations import FEWEST_TEXTS, UNLIKE
from paperlib.cli.destinations import check_destinations
from paperlib.cli.files import introduce, notify, write_files
from paperlib.cli.proportions import Proportions
from paperlib.cli.sorting import Sorting
from paperlib.core.arrays import Array
from paperlib.core.progress import progress
from paperlib.core.saving import load
from paperlib.text.tables import TextFile, read_texts
from paperlib.text.tables.table import Table

BATCH = 20_000
SAVERS = "`paperlib classify --save` or `paperlib topics --save`"


def main(
    model_file: Path,
    file: Path,
    output: Path,
    encoder: str | None,
    explain: bool,
    novelty: float | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Write a saved model's class, or topics, for every row of `file`, read with `read_texts`' keywords."""
    check_destinations({"MODEL": model_file, "FILE": file}, {"-o": output})
    model = _model(model_file, encoder)
    if (explain or novelty) and not isinstance(model, TopicClassifier):
        raise ValueError(
            f"--explain and --novelty need a TopicClassifier, and {model_file} holds another model."
        )
    source = read_texts(file, trained=getattr(model, "text_columns_", []), **reading)
    introduce(source, {"-o": output}, overwrite, only_typed=True)
    if hasattr(model, "classes_"):
        table, summary = _classes(source, model, explain, novelty)
    else:
        table, summary = _topics(source, model)
    write_files({output: table}, file)
    print(f"\n{summary}\n\nWrote {output}")


def _topics(source: TextFile, model: Any) -> tuple[Table, str]:
    found = Proportions.from_model(source, model)
    notify(_mostly_unknown(source.texts, ~found.known, "Run topics on it to find its own."))
    return found.table(), found.summary()


def _classes(source: TextFile, model: Any, explain: bool, novelty: float | None) -> tuple[Table, str]:
    texts = source.texts
    starts = range(0, len(texts), BATCH)
    probabilities = np.vstack(
        [model.predict_proba(texts[at : at + BATCH]) for at in progress(starts, "Predicting")]
    )
    predicted = model.classes_[probabilities.argmax(axis=1)]
    # Equal probabilities are the sign of a text with no known word. Only those texts are read again.
    if (tied := np.flatnonzero(np.ptp(probabilities, axis=1) == 0)).size:
        predicted[tied] = model.predict([texts[row] for row in tied])
    notify(_unlike(model, texts, pd.isna(predicted)))
    sorting = Sorting.from_model(source, model, predicted, probabilities, explain, novelty)
    return sorting.table(), "\n\n".join([sorting.summary(), *sorting.about_confidence()])


def _mostly_unknown(texts: list[str], is_unknown: Array, advice: str) -> list[str]:
    filled = np.array([bool(text.strip()) for text in texts])
    if (unknown := is_unknown[filled].mean()) > 0.5:
        return [f"This file is unlike the model's own texts: {unknown:.0%} have no known word. {advice}"]
    return []


def _unlike(model: Any, texts: list[str], has_no_class: Array) -> list[str]:
    """Return a warning if `texts` are unlike those that the model learned from."""
    advice = "Do not trust the classes or the confidence. Label some of these texts, and run classify."
    if warning := _mostly_unknown(texts, has_no_class, advice):
        return warning
    if isinstance(model, TopicClassifier) and len(set(texts)) >= FEWEST_TEXTS:
        resemblance = model.resemblance(texts)
        if resemblance < UNLIKE:
            found = f"its words' resemblance to them is {resemblance:.2f}, where over 0.5 is usual"
            return [f"This file is unlike the model's own texts: {found}. {advice}"]
    return []


def _model(path: Path, encoder: str | None) -> Any:
    if not path.is_file():
        raise FileNotFoundError(f"There is no model at {path}. {SAVERS} writes one.")
    model = load(path, encoder=encoder) if encoder else load(path)
    kind = type(model).__name__
    if kind == "HiddenWordTopics":
        if not isinstance(model.words_[0], str):
            raise ValueError(f"{path} knows its words by number only. Fit it on texts, or with `words`.")
    elif not hasattr(model, "classes_"):
        problem = "was saved before it had labels" if kind == "KDSTM" else "does not classify texts"
        raise ValueError(f"{path} holds a {kind}, which {problem}. Use one from {SAVERS}.")
    return model
