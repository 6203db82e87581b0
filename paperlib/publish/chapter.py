"""What every chapter starts with: its profile, its checks and its recorded runs."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib.core.arrays import check_choice
from paperlib.publish.display import DOUBTED, caution, note, say, set_style
from paperlib.publish.results import NotRecorded, Results
from paperlib.publish.results.verdicts import Claim, TwoAnswers, judge
from paperlib.publish.sources import BUILDING_VARIABLE, shown_results
from paperlib.runner.records import read_records
from paperlib.runner.reporting import record_check
from paperlib.runner.tables import load_comparable

PROFILES = ("quick", "cpu", "paper")
DRIFT = 1e-3  # how far a seeded check may move in a rerun: far more than rounding, far less than a change
Size = TypeVar("Size")


class Chapter:
    """Checks a chapter's `profile` and `device`, and sets the style of its figures."""

    def __init__(self, profile: str, device: str) -> None:
        if device not in ("auto", "cpu"):  # these always exist, and importing torch takes seconds
            from paperlib.core.devices import resolve_device

            resolve_device(device)
        self.profile = check_choice("profile", profile, PROFILES)
        set_style()
        if os.environ.get(BUILDING_VARIABLE):  # on standard error, a warning would fail the build
            warnings.showwarning = _show_warning

    def size(self, *, quick: Size, cpu: Size, paper: Size | None = None) -> Size:
        """Return the value for this profile. `paper` defaults to `cpu`."""
        return quick if self.profile == "quick" else cpu if self.profile == "cpu" or paper is None else paper

    def shown_profile(self, notebook: str) -> str:
        """Return whose records to show: "paper" if this run has that profile or no "cpu" run is recorded."""
        found = {run.parameters.get("profile") for run in read_records(shown_results(), notebook).values()}
        return "paper" if "paper" in found and (self.profile == "paper" or "cpu" not in found) else "cpu"

    def claim(self, sentence: str, true: ArrayLike) -> None:
        """Show a `sentence` that compares results. Unless all of `true` is, it gets a warning."""
        if np.size(true) and np.all(true):
            say(sentence)
        else:
            caution(DOUBTED, sentence)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    caution(f"{category.__name__}:", str(message))


def holds(
    claim: str, errors: ArrayLike, within: float = 1e-10, measure: str = "largest error", drift: float = DRIFT
) -> None:
    """Show and record the largest absolute value of `errors`. The check fails unless it is at most `within`.

    A failure raises, or in the book's build is a warning on the page. In `paperlib recheck`, the value may
    move by `drift`.
    """
    error = _largest(errors)
    record_check(claim, error, within, min(drift, within))
    if error <= within:
        note(f"✓ {claim}.", f"The {measure} is {error:.3g} (limit {within:g}).")
    else:
        _failed(claim, error, f"the {measure} is {error:.3g}, above {within:g}")


def fails(
    claim: str, errors: ArrayLike, beyond: float = 1e-6, measure: str = "largest error", drift: float = DRIFT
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


def verdicts(claims: Mapping[str, Claim], results: Results | None = None) -> None:
    """Show the verdict on each of the papers' `claims`, from records, as the verdict page has it."""
    results = results or Results()
    say("From the records, the verdict page concludes:")
    for item, claim in claims.items():
        verdict, text = judge(claim, results)
        if isinstance(claim, TwoAnswers):
            our_verdict, our_text = judge(claim.ours, results)
            text = f"{text} Our own method ({our_verdict}): {our_text}"
        note(f"{item}: {verdict}.", text, "ruling")


@contextmanager
def if_recorded() -> Iterator[None]:
    """Leave the block with a note if it needs runs that the shown records lack."""
    try:
        yield
    except NotRecorded:
        plt.close()
        note("Not recorded.", "These results lack some of the runs that this part needs.")


def recorded(notebook: str, given: Mapping[str, object] | None = None, **parameters: object) -> pd.DataFrame:
    """Return the shown records of `notebook` that have these `parameters`, and say what they are.

    `given` holds further conditions, which are not worth printing.
    """
    runs = load_comparable(shown_results(), notebook)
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
        for reason in runs["superseded"].dropna().unique():
            note("Superseded.", f"In some of these runs, {reason}.")
    return runs
