"""KDSTM's building blocks: the vMF distribution as κ changes, and the transport plan as λ does."""

from collections.abc import Mapping

import numpy as np
import torch
from scipy.stats import entropy

from paperlib.core.arrays import Array
from paperlib.kdstm import vmf
from paperlib.kdstm.losses import transport_plan
from paperlib.publish.display import PALETTE
from paperlib.publish.explore.figure import INK, Control, Figure, View, axis, outline, plane, points


def sphere(seed: int = 0) -> Figure:
    """Return samples of the vMF distribution in three dimensions."""
    mu, angles = np.array([0.36, 0.48, 0.8]), np.linspace(0, 2 * np.pi, 73)
    cos, sin = np.cos(angles), np.sin(angles)
    globe = [outline(cos, sin), outline(cos, 0.3 * sin), outline(0.3 * cos, sin)]
    layout = plane([-1.05, 1.05], [-1.05, 1.05]) | {"hovermode": False}

    def view(kappa: float) -> View:
        kappas = torch.full((600,), kappa, dtype=torch.float64)
        z = vmf.sample(torch.tensor(mu).expand(600, -1), kappas, np.random.default_rng(seed)).numpy()
        near = z[:, 2] > 0
        data = [
            points(z[~near, :2].T, PALETTE[7], "far side", size=4, opacity=0.6),
            points(z[near, :2].T, PALETTE[0], "near side", size=5),
            points((mu[:1], mu[1:2]), INK, "μ", symbol="x", size=11),
        ]
        cosine, divergence = vmf.mean_cosine(kappa, 3), vmf.kl_from_uniform(kappas[:1], 3).item()
        return View(globe + data, layout, f"Mean cosine {cosine:.3f}; KL from uniform {divergence:.2f} nats.")

    return Figure(
        [Control("κ", [0, 0.5, 1, 2, 5, 10, 20, 50, 100, 300, 1000], 4, slider=True)],
        view,
        "Samples on the sphere in three dimensions. At κ = 0 they are uniform. A larger κ gathers them "
        "around μ, and pays for it in the KL divergence.",
        "A sphere with points that draw together around one direction as kappa grows.",
    )


def transport(costs: Mapping[str, Array]) -> Figure:
    """Return the plans for some named matrices of `costs` (classes, topics)."""
    layout = {
        "xaxis": axis("topic", dtick=1, showgrid=False, constrain="domain"),
        "yaxis": axis(
            "class", dtick=1, showgrid=False, constrain="domain", autorange="reversed", scaleanchor="x"
        ),
    }

    def view(name: str, sharpness: float) -> View:
        plan = transport_plan(costs[name], sharpness, tolerance=1e-3)
        cells = {
            "type": "heatmap",
            "z": plan,
            "text": costs[name],
            "zmin": 0,
            "zmax": 1,
            "xgap": 2,
            "ygap": 2,
        }
        looks = {
            "texttemplate": "<b>%{z:.2f}</b><br>cost %{text}",
            "colorscale": [[0, "#eef4fa"], [1, "#08306b"]],
            "showscale": False,
            "hoverinfo": "skip",
        }
        cost = (plan * costs[name]).sum() / len(plan)
        reading = f"Entropy {entropy(plan.ravel()):.2f} nats; cost per class {cost:.2f}."
        return View([cells | looks], layout, reading)

    return Figure(
        [Control("Costs", list(costs)), Control("λ", [0.02, 0.5, 1, 2, 3, 5, 10, 20, 50], 4, slider=True)],
        view,
        "How much of each class goes to each topic, above the cost of sending it there. The plan’s entropy "
        "and cost fall as λ grows. The paper’s λ is 50, and 0.02 is what reg=50 gives in POT.",
        "A heat map of classes by topics, which is even at a small lambda and sharp at a large one.",
    )
