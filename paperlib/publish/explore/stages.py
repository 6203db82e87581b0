"""KDSTM's documents through its three stages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from paperlib.core.arrays import Array
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.publish.display import PALETTE
from paperlib.publish.explore.figure import INK, Control, Figure, View, literal, outline, plane, points

SHOWN = 1500  # texts at most, besides the labelled ones
STAGES = {"1: topics": 1, "2: transport": 2, "3: distillation": 3}
COLOURS = [PALETTE[i] for i in (0, 1, 2, 4, 7, 9, 3, 8, 5, 6)]  # the palette's three oranges, kept apart
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down")


def stages(model: Any, texts: Sequence[str], truth: Array, labels: Array) -> Figure:
    """Place the texts among a fitted KDSTM's classes. The page gets their coordinates, and no text."""
    classes, words, labelled = model.classes_, model.top_words(8), pd.notna(labels)
    angles = 2 * np.pi * np.arange(len(classes)) / len(classes)
    corners = np.column_stack([np.sin(angles), np.cos(angles)])
    predicted = {stage: model.predict(texts, stage=stage) for stage in STAGES.values()}
    rng = np.random.default_rng(0)
    shown = ((rng.permutation(len(truth)) < SHOWN) | labelled) & pd.notna(predicted[3])
    places, jitter = {}, rng.normal(scale=0.06, size=(len(truth), 2))
    for stage in STAGES.values():
        # This is softmax(3μ). The model's own scale would heap the texts in the corners.
        shares = normalize(model.predict_proba(texts, stage=stage) ** (3 / model.scale), "l1")
        places[stage] = 0.9 * shares @ corners + jitter
    names = [
        {"x": x, "y": y, "text": literal(name), "showarrow": False, "hovertext": _hover(name, words[name])}
        for name, (x, y) in zip(classes, 1.1 * corners, strict=True)
    ]
    layout = plane([-1.25, 1.25], [min(corners[:, 1]) - 0.2, 1.2]) | {"annotations": names}
    layout["legend"] = {"itemsizing": "constant"}
    layout["showlegend"] = len(classes) <= len(COLOURS)  # a longer one would leave no room to draw

    def view(label: str, colouring: str) -> View:
        stage, data, stars = STAGES[label], [outline(*np.vstack([corners, corners[:1]]).T)], []
        groups = truth if colouring == "true class" else predicted[stage]
        for number, name in enumerate(classes):
            members, colour = shown & (groups == name), COLOURS[number % len(COLOURS)]
            hover = {"hoverinfo": "text", "hovertext": _hover(name, words[name]), "legendgroup": str(number)}
            dots, given = places[stage][members & ~labelled].T, places[stage][members & labelled].T
            symbol, edge = SYMBOLS[number % len(SYMBOLS)], {"color": INK, "width": 1}
            data.append(points(dots, colour, str(name), symbol=symbol, size=5, opacity=0.8) | hover)
            stars.append(points(given, colour, symbol="star", size=11, line=edge) | hover)
        accuracy = hidden_accuracy(truth, labels, predicted[stage])
        return View(data + stars, layout, f"Accuracy after stage {stage}: {accuracy:.1%}.")

    return Figure(
        [Control("Stage", list(STAGES)), Control("Colour by", ["true class", "predicted class"])],
        view,
        f"{shown.sum():,} texts, each drawn towards the corners of the classes whose topics it holds, plus a "
        "small random offset that is the same at every stage. Stars are the labelled texts, which the "
        "accuracy leaves out. Point at a text or a corner for its class’s likeliest words after stage 3.",
        "A polygon with a class at each corner, and texts as points that move from stage to stage.",
        height=460,
    )


def _hover(name: object, words: list[str]) -> str:
    lines = [literal(", ".join(words[start : start + 4])) for start in range(0, len(words), 4)]
    return "<br>".join([f"<b>{literal(name)}</b>", *lines])
