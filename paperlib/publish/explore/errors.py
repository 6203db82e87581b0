"""The first paper's errors: Table 1 by prior and training budget, and Theorem 5's landmarks."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from paperlib.publish.comparison import OURS, PRIOR_NAMES, THEIRS, measured, printed
from paperlib.publish.display import PALETTE
from paperlib.publish.explore.figure import INK, Control, Figure, View, axis, points

# Our metric, our fixed number of documents, and where the paper prints its counterpart.
BUDGETS: dict[str, tuple[str, int, dict[str, Any]]] = {
    "an eighth": ("error at 1/8", 0, {"table": "C.4", "epochs": 25}),
    "a quarter": ("error at 1/4", 0, {"table": "C.4", "epochs": 50}),
    "half": ("error at 1/2", 0, {"table": "C.4", "epochs": 100}),
    "all": ("network error", 0, {"table": "1"}),
    "120,000 fixed documents": ("network error", 120_000, {"table": "C.1", "method": "network 120K"}),
}


def table_one(runs: pd.DataFrame) -> Figure:
    """Return the mixture's errors in `runs` of the synthetic chapter, which may be none, and the paper's."""
    mixture = runs if runs.empty else runs[runs["architecture"] == "mixture"]
    keys, frames = {name: key for key, name in PRIOR_NAMES.items()}, {}
    for budget, (metric, documents, where) in BUDGETS.items():
        ours = mixture if mixture.empty else mixture[mixture["documents"] == documents]
        frames[budget] = measured(ours, metric, ["prior", "alpha"]), printed(measure="error", **where)
    values = pd.concat(frame["value"] for pair in frames.values() for frame in pair if len(frame))
    span = np.log10([values.min() / 1.5, values.max() * 1.3])  # one scale for all views
    layout = {
        "xaxis": axis("α", tickvals=[1, 3, 5, 7, 9]),
        "yaxis": axis(
            "total variation", type="log", range=span, tickvals=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
        ),
        "showlegend": True,
    }

    def view(prior: str, budget: str) -> View:
        ours, theirs = (frame[frame["prior"] == keys[prior]].sort_values("alpha") for frame in frames[budget])
        data = [
            _with_intervals(theirs, THEIRS, f"paper, Table {BUDGETS[budget][2]['table']}", "square", "dash"),
            _with_intervals(ours, OURS, "mixture", "circle", "solid"),
        ]
        both = ours.merge(theirs, on="alpha")
        lower = (both["value_x"] < both["value_y"]).sum()
        reading = f"Ours is lower at {lower} of {len(both)} values of α."
        return View(data, layout, reading if len(both) else "No recorded run to compare with the paper’s.")

    return Figure(
        [Control("Documents", list(keys), 1), Control("Training", list(BUDGETS), 3)],
        view,
        "From records: the error of the recovered posterior mean, with 95% intervals over test documents. "
        "Lower is better, and the scale is logarithmic. The first four budgets are shares of each network’s "
        "own training on fresh documents, which for the paper is 200 epochs.",
        "The paper’s error and ours against alpha, for the chosen prior and amount of training.",
    )


def _with_intervals(frame: pd.DataFrame, colour: Any, name: str, symbol: str, dash: str) -> dict[str, Any]:
    return points((frame["alpha"], frame["value"]), colour, name, symbol=symbol, size=8) | {
        "mode": "lines+markers",
        "line": {"dash": dash},
        "error_y": {"array": frame["half_width"], "color": to_hex(colour)},
    }


def landmark_errors(trials: pd.DataFrame) -> Figure:
    """Plot `trials`, a row for each set of landmarks: t, landmarks, condition number and error."""
    groups = {f"{m} for t = {t}": part for (t, m), part in trials.groupby(["t", "landmarks"])}
    logarithmic = {"type": "log", "exponentformat": "power", "dtick": 1}
    layout = {
        "xaxis": axis("condition number", **logarithmic),
        "yaxis": axis("total variation", **logarithmic),
    }

    def view(name: str) -> View:
        chosen, marker = groups[name], {"size": 8, "line": {"color": INK, "width": 0.5}}
        data = [
            points((trials["condition number"], trials["error"]), THEIRS, "all sets", size=4, opacity=0.5),
            points((chosen["condition number"], chosen["error"]), PALETTE[0], "sets of this size", **marker),
        ]
        condition, error = chosen[["condition number", "error"]].median()
        return View(data, layout, f"Medians: condition number {condition:,.0f}, error {error:.2g}.")

    return Figure(
        [Control("Landmarks", list(groups), slider=True)],
        view,
        "One point for each random set of landmarks: the error of the recovered moments against the "
        "condition number. For each t, the slider starts at the fewest landmarks that can span.",
        "A cloud of errors against condition numbers on logarithmic axes, with the chosen sets marked.",
    )
