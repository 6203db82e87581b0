"""Three topics on the simplex: how the prior and the words shape the posterior."""

from itertools import product
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from paperlib.posterior.exact import moment_tensor, multisets, point_posterior
from paperlib.publish.display import PRIOR_COLOURS
from paperlib.publish.explore.figure import INK, Control, Figure, View, outline, plane, points
from paperlib.synthetic import Discrete
from paperlib.theory.examples import CORRELATED, TOPICS, tiny_models

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
COUNTS = (0, 1, 2, 4, 8)
SYMBOLS = {"Pure": "square", "LDA": "diamond", "CTM": "triangle-up", "PAM": "triangle-down"}


def simplex(seed: int = 0) -> Figure:
    """Return the tiny models' posteriors for documents of the words a, b and d."""
    models, rng, grid = tiny_models(), np.random.default_rng(seed), multisets(3, 20) / 20
    documents = list(product(COUNTS, repeat=3))
    counts = np.insert(documents, 2, 0, axis=1)  # the word c does not occur
    means = {name: moment_tensor(counts, model) for name, model in models.items()}
    places, chances = {}, {}
    for name, model in models.items():
        draws = (CORRELATED if name == "CTM" else model.prior).sample(100_000, rng)
        cells, weights = np.unique(KDTree(grid).query(draws)[1], return_counts=True)
        places[name] = (grid[cells] @ CORNERS).T
        chances[name] = point_posterior(counts, TOPICS, Discrete(grid[cells], weights))
    labels = [
        {"x": x, "y": y, "text": f"topic {topic}: mostly “{word}”", "showarrow": False}
        for topic, (x, y, word) in enumerate([(0.12, -0.1, "a"), (0.88, -0.1, "b"), (0.5, 0.96, "d")])
    ]
    layout = plane([-0.14, 1.14], [-0.15, 1]) | {"annotations": labels}

    def view(prior: str, *document: int) -> View:
        row = documents.index(document)
        largest = 30 if prior == "Pure" else 15
        sizes = np.rint(largest * np.sqrt(chances[prior][row] / chances[prior][row].max())).astype(int)
        data = [outline(*CORNERS[[0, 1, 2, 0]].T)]
        data.append(
            points(places[prior], PRIOR_COLOURS[prior], size=sizes, opacity=0.7) | {"hoverinfo": "skip"}
        )
        for name, mean in means.items():
            marker: dict[str, Any] = {
                "symbol": SYMBOLS[name],
                "size": 15 if name == prior else 9,
                "line": {"color": INK, "width": 1.5},
            }
            data.append(
                points((mean[[row]] @ CORNERS).T, PRIOR_COLOURS[name], name, **marker) | {"hoverinfo": "name"}
            )
        shares = ", ".join(f"{share:.2f}" for share in means[prior][row])
        return View(
            data, layout, f"{prior}’s {'posterior' if any(document) else 'prior'} mean is ({shares})."
        )

    words = [
        Control(f"Copies of “{word}”", COUNTS, start, slider=True)
        for word, start in zip("abd", (2, 0, 1), strict=True)
    ]
    return Figure(
        [Control("Prior", list(models), 2), *words],
        view,
        "Each point of the triangle is a mixture of three topics. A disc’s area is its posterior chance, "
        "given the words. Outlined marks are the four priors’ posterior means.",
        "A triangle of topic proportions, with discs that gather towards the topics of the chosen words.",
    )
