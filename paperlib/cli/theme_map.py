"""One offline HTML page about a file's themes, with a map of its texts."""

import numpy as np
from sklearn.manifold import TSNE

from paperlib.classify.discovery import Themes
from paperlib.cli.report import masked, quoted, render_page
from paperlib.core.arrays import Array
from paperlib.text.tables import TextFile

SIDE = 1_000  # of the map
MARGIN = 40
PERPLEXITY = 30
GOLDEN_ANGLE = 137.5  # between the hues of consecutive themes
MOST_NUMBERED = 60  # themes whose numbers are written on the map


def render_map(source: TextFile, themes: Themes, names: list[str], seed: int) -> str:
    """Return the page: the sampled texts as dots, and each theme's size, words and typical texts."""
    places = _layout(themes.sample_vectors, seed)
    shown = themes.assignments[themes.sample]
    dots = [
        quoted(source, row) | {"x": x, "y": y, "theme": theme}
        for row, (x, y), theme in zip(themes.sample, places, shown, strict=True)
    ]
    described = [
        {
            "name": masked(name),
            "size": themes.sizes[theme],
            "words": [*map(masked, themes.words[theme])],
            "colour": f"oklch({(0.55, 0.7, 0.62)[theme % 3]} 0.15 {(250 + theme * GOLDEN_ANGLE) % 360:.0f})",
            "typical": [quoted(source, row) for row in themes.example_rows[theme]],
            "middle": np.median(places[shown == theme], axis=0).tolist()
            if theme in shown and theme < MOST_NUMBERED
            else None,
        }
        for theme, name in enumerate(names)
    ]
    table = source.table
    return render_page(
        "theme_map.html",
        name=table.path.name,
        unit=table.unit,
        total=len(source.texts),
        side=SIDE,
        dots=dots,
        themes=described,
    )


def _layout(vectors: Array, seed: int) -> Array:
    """Return t-SNE's places for the texts, in whole units of the map."""
    perplexity = min(PERPLEXITY, len(vectors) / 3)
    places = TSNE(perplexity=perplexity, max_iter=500, init="random", random_state=seed).fit_transform(
        vectors
    )
    scaled = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    return (MARGIN + (SIDE - 2 * MARGIN) * scaled).round().astype(int)
