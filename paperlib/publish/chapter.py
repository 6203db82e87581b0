"""What every chapter starts with: its profile, its checks and its recorded runs."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display
from IPython.utils.capture import capture_output
from numpy.typing import ArrayLike

from paperlib.core.arrays import check_choice
from paperlib.publish.display import DOUBTED, caution, note, say, set_style
from paperlib.publish.results import NotRecorded, Results
from paperlib.publish.sources import BUILDING_VARIABLE
from paperlib.runner.reporting import record_check

PROFILES = ("quick", "cpu", "paper")
Size = TypeVar("Size")


class Chapter:
    """Checks a chapter's `profile` and `device`, and sets the style of its figures."""

    def __init__(self, profile: str = "quick", device: str = "auto") -> None:
        if device not in ("auto", "cpu"):  # these always exist, and importing torch takes seconds
            from paperlib.core.devices import resolve_device

            resolve_device(device)
        self.profile = check_choice("profile", profile, PROFILES)
        set_style()
        if shell := get_ipython():
            shell.register_magic_function(_solution, "cell", "solution")
        if os.environ.get(BUILDING_VARIABLE):  # on standard error, a warning would fail the build
            warnings.showwarning = _show_warning

    def size(self, *, quick: Size, cpu: Size, paper: Size | None = None) -> Size:
        """Return the value for this profile. `paper` defaults to `cpu`."""
        return quick if self.profile == "quick" else cpu if self.profile == "cpu" or paper is None else paper

    def shown_profile(self, notebook: str) -> str:
        """Return whose records to show: "paper" if this run has that profile or no "cpu" run is recorded."""
        found = {run.parameters.get("profile") for run in Results().records(notebook)}
        return "paper" if "paper" in found and (self.profile == "paper" or "cpu" not in found) else "cpu"

    def claim(self, sentence: str, true: ArrayLike) -> None:
        """Show a `sentence` that compares results. Unless all of `true` is, it gets a warning."""
        if np.size(true) and np.all(true):
            say(sentence)
        else:
            caution(DOUBTED, sentence)


def _solution(line: str, cell: str) -> None:
    """Run an exercise's solution and fold what it shows, so that JupyterLab's Run All gives nothing away."""
    with capture_output() as shown:
        exec(cell, get_ipython().user_ns)
    html = "".join(output.data.get("text/html", "") for output in shown.outputs)
    html += f"<pre>{escape(shown.stdout)}</pre>" if shown.stdout else ""
    display(HTML(f"<details><summary>Show solution</summary>{html}</details>"))


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    caution(f"{category.__name__}:", str(message))


def holds(
    claim: str,
    errors: ArrayLike,
    within: float = 1e-10,
    measure: str = "largest error",
    drift: float | None = None,
) -> None:
    """Show and record the largest absolute value of `errors`. The check fails unless it is at most `within`.

    A failure raises, or in the book's build is a warning on the page. A `drift` is how far
    `paperlib recheck` lets the value move, in place of the spread that it measures.
    """
    error = _largest(errors)
    record_check(claim, error, within, drift and min(drift, within))
    if error <= within:
        note(f"✓ {claim}.", f"The {measure} is {error:.3g} (limit {within:g}).")
    else:
        _failed(claim, error, f"the {measure} is {error:.3g}, above {within:g}")


def fails(
    claim: str,
    errors: ArrayLike,
    beyond: float = 1e-6,
    measure: str = "largest error",
    drift: float | None = None,
) -> None:
    """Show and record a control or counterexample, as `holds` does. Its `errors` must go past `beyond`."""
    error = _largest(errors)
    record_check(claim, error, beyond, drift)
    if error > beyond:
        note(f"✗ {claim}.", f"Fails, as it should: the {measure} is {error:.3g} (over {beyond:g}).")
    else:
        _failed(claim, error, f"this should fail, but the {measure} is only {error:.3g}")


def bounded(claim: str, ratios: ArrayLike) -> None:
    """Check an inequality, given the ratios of its left side to its right."""
    holds(claim, ratios, 1, "largest ratio to the bound")


def exceeds(claim: str, ratios: ArrayLike) -> None:
    """Check that an inequality is broken at least once."""
    fails(claim, ratios, 1, "largest ratio to the bound")


def _largest(errors: ArrayLike) -> float:
    values = np.abs(np.asarray(errors, dtype=float))
    return float(values.max()) if values.size else np.nan


def _failed(claim: str, error: float, reason: str) -> None:
    message = f"{claim}: {'there is no number to judge it by' if np.isnan(error) else reason}."
    if not os.environ.get(BUILDING_VARIABLE):
        raise AssertionError(message)
    caution("This check came out wrong.", message)


@contextmanager
def if_recorded() -> Iterator[None]:
    """Leave the block with a note if it needs runs that the shown records lack."""
    try:
        yield
    except NotRecorded as missing:
        plt.close()
        note("Not recorded.", str(missing) or "These results lack some of the runs that this part needs.")


def recorded(notebook: str, given: Mapping[str, object] | None = None, **parameters: object) -> pd.DataFrame:
    """Return the shown records of `notebook` that have these `parameters`, and say what they are.

    `given` holds further conditions, which are not worth printing. If there is no such run, the page says so
    and the result is empty.
    """
    with if_recorded():
        return Results().cite(notebook, given, **parameters)
    return pd.DataFrame(columns=["run", "notebook", "metric", "position", "value"])
