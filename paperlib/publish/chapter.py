"""What every chapter starts with: its profile, its checks and its recorded runs."""

import os
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
from IPython import get_ipython
from numpy.typing import ArrayLike

from paperlib.core.arrays import check_choice
from paperlib.experiments import load_records, record
from paperlib.experiments.records import read_records
from paperlib.publish.display import caution, note, say, set_style
from paperlib.publish.sources import OWN_RESULTS_VARIABLE, shown_results

PROFILES = ("quick", "cpu", "paper")
Size = TypeVar("Size")


class Chapter:
    """Checks a chapter's `profile` and `device`, and sets the style of its figures."""

    def __init__(self, profile: str, device: str) -> None:
        if device not in ("auto", "cpu"):  # these always exist, and importing torch takes seconds
            from paperlib.core.devices import resolve_device

            resolve_device(device)
        self.profile = check_choice("profile", profile, PROFILES)
        self._as_published = bool(os.environ.get(OWN_RESULTS_VARIABLE)) and _has_recorded_parameters()
        set_style()

    def size(self, *, quick: Size, cpu: Size, paper: Size | None = None) -> Size:
        """Return the value for this profile. `paper` defaults to `cpu`."""
        return quick if self.profile == "quick" else cpu if self.profile == "cpu" or paper is None else paper

    def shown_profile(self, notebook: str) -> str:
        """Return whose records to show: "paper" if this run has that profile or no "cpu" run is recorded."""
        found = {run.parameters.get("profile") for run in read_records(shown_results(), notebook).values()}
        return "paper" if "paper" in found and (self.profile == "paper" or "cpu" not in found) else "cpu"

    def claim(self, sentence: str, true: ArrayLike) -> None:
        """Show a `sentence` that compares results, and is right only if all of `true` is.

        A wrong one stops the book's build. With a reader's own parameters or records, it gets a warning.
        """
        if np.size(true) and np.all(true):
            say(sentence)
        elif self._as_published:
            raise AssertionError(f"The results no longer bear out this sentence: {sentence}")
        else:
            caution("These runs do not bear out the book's sentence:", sentence)


def _has_recorded_parameters() -> bool:
    """Say whether the running notebook's parameters are those of a recorded run."""
    variables = shell.user_ns if (shell := get_ipython()) else {}
    records = read_records(shown_results()).values()
    return any(run.parameters.items() <= variables.items() for run in records)


def holds(claim: str, errors: ArrayLike, within: float = 1e-10, measure: str = "largest error") -> None:
    """Show and record the largest absolute value of `errors`. Raise unless it is at most `within`."""
    error = _largest(claim, errors)
    if not error <= within:
        raise AssertionError(f"{claim}: the {measure} is {error:.3g}, above {within:g}.")
    note(f"✓ {claim}.", f"The {measure} is {error:.3g} (limit {within:g}).")
    record({claim: error}, tolerance=within)


def fails(claim: str, errors: ArrayLike, beyond: float = 1e-6, measure: str = "largest error") -> None:
    """Show and record a control or counterexample. Raise unless `errors` really go past `beyond`."""
    error = _largest(claim, errors)
    if not error > beyond:
        raise AssertionError(f"{claim}: this should fail, but the {measure} is only {error:.3g}.")
    note(f"✗ {claim}.", f"Fails, as it should: the {measure} is {error:.3g} (over {beyond:g}).")
    record({claim: error}, tolerance=max(beyond, 1e-3))


def bounded(claim: str, ratios: ArrayLike) -> None:
    """Check an inequality, given the ratios of its left side to its right."""
    holds(claim, ratios, 1, "largest ratio to the bound")


def exceeds(claim: str, ratios: ArrayLike) -> None:
    """Check that an inequality is broken at least once."""
    fails(claim, ratios, 1, "largest ratio to the bound")


def _largest(claim: str, errors: ArrayLike) -> float:
    values = np.abs(np.asarray(errors, dtype=float))
    if not values.size or np.isnan(values).any():
        raise AssertionError(f"{claim}: there is no number to judge it by.")
    return float(values.max())


def recorded(notebook: str, given: Mapping[str, object] | None = None, **parameters: object) -> pd.DataFrame:
    """Return the shown records of `notebook` that have these `parameters`, and say what they are.

    `given` holds further conditions, which are not worth printing.
    """
    runs = load_records(shown_results(), notebook)
    for name, value in {**(given or {}), **parameters}.items():
        runs = runs[runs[name] == value] if name in runs else runs[:0]
    setting = ", ".join(f"{name}={value}" for name, value in parameters.items())
    if runs.empty:
        note("Not recorded.", f"These results hold no run of {notebook} with {setting}.")
    else:
        machines = ", ".join(sorted(set(runs["gpu"].fillna(runs["cpu"]))))
        named = runs["corpus"] if "corpus" in runs else runs["notebook"]
        if (copies := runs["corpus_fingerprint"].groupby(named).nunique().max()) > 1:
            machines += f", pooled over {copies} different copies of the corpus"
        count = "1 run" if (n := runs["run"].nunique()) == 1 else f"{n} runs"
        note("From records, not run live:", f"{count} with {setting}, on {machines}.")
    return runs
