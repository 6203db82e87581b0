"""The rules that turn results into a verdict. The verdict page states them in words."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import wraps
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib.publish.results.records import NotRecorded, Results
from paperlib.runner.records import read_records

AGREEING = 0.9  # of a table's cells, since a few intervals miss by chance


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    BETTERED = "bettered"
    CORRECTED = "holds after a correction"
    NOT_REPRODUCED = "not reproduced"
    REDUCED = "run only at reduced size"
    NOT_RUN = "not run as printed"
    NO_NUMBER = "no number to compare"
    NOT_RECORDED = "not recorded"


Finding: TypeAlias = tuple[Verdict, str]  # the text gives our numbers, and leaves the judging to the rule
Claim: TypeAlias = Callable[[Results], Finding]


def judge(claim: Claim, results: Results) -> Finding:
    """Return the claim's finding, or one which says that the results lack it."""
    with suppress(NotRecorded):
        verdict, text = claim(results)
        if not re.search(r"\bnan\b", text):  # such as the spread of a single run
            return verdict, text
    return Verdict.NOT_RECORDED, "These results lack the runs that this row needs."


def needs_full_size(shortfall: str) -> Callable[[Claim], Claim]:
    """Mark a claim that only `paper` runs can settle. `shortfall` says what the `cpu` runs lack."""

    def mark(claim: Claim) -> Claim:
        @wraps(claim)
        def at_either_size(results: Results) -> Finding:
            try:
                verdict, text = claim(replace(results, profile="paper"))
                return verdict, f"{text} That is at full size."
            except NotRecorded:
                _, text = claim(replace(results, profile="cpu"))
                return Verdict.REDUCED, f"{text} {shortfall}"

        return at_either_size

    return mark


@dataclass(frozen=True)
class TwoAnswers:
    """A claim that we put to the paper's method and to our own. Only the former gives the verdict."""

    as_printed: Claim
    ours: Claim

    def __call__(self, results: Results) -> Finding:
        try:
            return self.as_printed(results)
        except NotRecorded:
            self.ours(results)  # without that either, nothing is recorded
            return Verdict.NOT_RUN, "There is no run of the paper's own method for this."


def two_answers(shortfall: str | None = None) -> Callable[[Claim], TwoAnswers]:
    """Mark a claim that reads `results.as_printed` to choose between the paper's method and ours.

    If the `cpu` profile has a smaller copy of the paper's method, `shortfall` says what that lacks.
    """

    def mark(claim: Claim) -> TwoAnswers:
        def as_printed(results: Results) -> Finding:
            sized = needs_full_size(shortfall)(claim) if shortfall else claim
            return sized(replace(results, profile="paper", as_printed=True))

        def ours(results: Results) -> Finding:
            return claim(replace(results, profile="cpu", as_printed=False))

        return TwoAnswers(as_printed, ours)

    return mark


def by_table(compared: pd.DataFrame, better: str | None = None) -> Verdict:
    """Judge our cells `versus` the paper's. Unless "lower" or "higher" is `better`, any gap disagrees."""
    agreeing = compared["level"] | (compared[better] if better else False)
    if compared["missing"].any():
        return Verdict.REDUCED
    if agreeing.mean() < AGREEING:
        return Verdict.NOT_REPRODUCED
    return Verdict.BETTERED if agreeing.all() and compared["level"].mean() < 0.5 else Verdict.REPRODUCED


def by_cases(*conditions: ArrayLike, cases: int = 1, weaker: Sequence[ArrayLike] = ()) -> Verdict:
    """Judge a claim in words, which covers this many `cases`. `weaker` are those of its corrected form."""
    found = np.concatenate([np.ravel(condition) for condition in conditions])
    if len(found) < cases:
        return Verdict.REDUCED
    if found.all():
        return Verdict.REPRODUCED
    return Verdict.CORRECTED if weaker and all(map(np.all, weaker)) else Verdict.NOT_REPRODUCED


def correction(verdict: Verdict, scope: str) -> str:
    """Return a sentence on the corrected claim's `scope` if the `verdict` rests on it, or else nothing."""
    return f" The corrected claim {scope}." if verdict == Verdict.CORRECTED else ""


class Checks:
    """What `holds`, `fails` and their like found in every recorded run of some chapters."""

    def __init__(self, results: Results, *notebooks: str) -> None:
        self._records = [run for name in notebooks for run in read_records(results.folder, name).values()]

    def errors(self, name: str) -> list[float]:
        """Return the check's error in each run."""
        if not (found := [run.metrics[name] for run in self._records if name in run.metrics]):
            raise NotRecorded
        return [np.nan if error is None else error for error in found]

    def error(self, name: str) -> float:
        """Return the check's largest error."""
        return max(self.errors(name))

    def passed(self, *names: str) -> list[bool]:
        """Say whether each check was within its limit, in each run."""
        outcomes = []
        for name in names:
            runs = [run for run in self._records if name in run.metrics]
            limits = [run.limits.get(name, run.tolerances[name]) for run in runs]  # format 1 has no limits
            outcomes += [error <= limit for error, limit in zip(self.errors(name), limits, strict=True)]
        return outcomes

    def verdict(self, *holds: str, controls: Sequence[str] = (), as_printed: Sequence[str] = ()) -> Verdict:
        """Judge a formal statement by checks that must pass, `controls`, and checks of its printed form."""
        if not all(self.passed(*holds)) or any(self.passed(*controls)):
            return Verdict.NOT_REPRODUCED
        return Verdict.REPRODUCED if all(self.passed(*as_printed)) else Verdict.CORRECTED
