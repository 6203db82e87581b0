"""The chapters' verdicts on the papers, and the rules that reach them. The verdict page states the rules."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib.publish import display
from paperlib.publish.chapter import if_recorded
from paperlib.publish.comparison import NUMBERS, PRIOR_NAMES
from paperlib.publish.results import NotRecorded, Results, where
from paperlib.publish.shared import BORROWING, shared_cells

AGREEING = 0.9  # of a table's cells, since a few intervals miss by chance
OUTCOMES = ["lower", "level", "higher"]
_COMPUTED = [*NUMBERS, "value_theirs", "half_width_theirs", "gap", "ratio", *OUTCOMES, "missing", "p"]
_HEADINGS = {"alpha": "α", "half_width": "±", "value_theirs": "against", "half_width_theirs": "its ±"}


class Verdict(StrEnum):
    """The words of the verdict page."""

    REPRODUCED = "reproduced"
    BETTERED = "bettered"
    CORRECTED = "holds after a correction"
    NOT_REPRODUCED = "not reproduced"
    REDUCED = "run only at reduced size"
    NOT_RUN = "not run as printed"
    NO_NUMBER = "no number to compare"
    NOT_RECORDED = "not recorded"


class Counted(str):
    """Equals a `Verdict`, and also knows in how many cells or cases the paper's claim held."""

    held: str


def _counted(verdict: Verdict, held: ArrayLike, words: str) -> Counted:
    found, held = Counted(verdict), np.asarray(held, dtype=bool)
    found.held = f"{held.sum()} of {held.size} {words}" if held.size > 1 else ""
    return found


def with_count(verdict: str) -> str:
    """Return a verdict as its badge gives it."""
    return f"{verdict}, {verdict.held}" if isinstance(verdict, Counted) and verdict.held else verdict


class Finding(NamedTuple):
    verdict: Verdict | Counted
    text: str  # gives our numbers, and leaves the judging to the rule
    evidence: Mapping[str, pd.DataFrame]  # the tables that hold those numbers, by caption


Judge: TypeAlias = Callable[[Results], tuple[Verdict | Counted, str, Mapping[str, pd.DataFrame]]]
MISSING = Finding(Verdict.NOT_RECORDED, "These results lack the runs that this row needs.", {})


@dataclass(frozen=True)
class _Covered(Results):
    """The results of the runs that meet some `conditions`."""

    conditions: Mapping[str, Any] = field(default_factory=dict)

    def runs(self, notebook: str, **conditions: Any) -> pd.DataFrame:
        return where(super().runs(notebook, **conditions), **self.conditions)


@dataclass(frozen=True)
class Claim:
    """One statement of a paper, and how a chapter judges it. `verdict` describes the fields."""

    item: str
    judge: Judge
    shortfall: str = ""
    two_answers: bool = False
    erratum: str = ""
    covers: Mapping[str, Any] = field(default_factory=dict)

    @property
    def anchor(self) -> str:
        """The id of its evidence on the chapter's page."""
        return "-".join(["evidence", *re.findall(r"[a-z\d]+", self.item.lower())])

    def finding(self, results: Results) -> Finding:
        """Judge the paper's own method."""
        printed = replace(results, profile="paper", as_printed=self.two_answers)
        if found := self._try(printed):
            partly = found.verdict == Verdict.REDUCED
            size = "Only these cells have run at full size." if partly else "That is at full size."
            return found._replace(text=f"{found.text} {size}") if self.shortfall else found
        if self.shortfall and (found := self._try(printed.at("cpu"))):
            return found._replace(verdict=Verdict.REDUCED, text=f"{found.text} {self.shortfall}")
        if (ours := self.our_finding(results)) and ours is not MISSING:
            return Finding(Verdict.NOT_RUN, "There is no run of the paper's own method for this.", {})
        return MISSING

    def our_finding(self, results: Results) -> Finding | None:
        """Judge our own method, if the claim is put to that too."""
        if not self.two_answers:
            return None
        return self._try(replace(results, profile="cpu", as_printed=False)) or MISSING

    def decided(self, results: Results) -> Verdict | Counted:
        """Return the verdict alone. Raises `NotRecorded` if the `results` cannot decide it."""
        if (found := self.finding(results)) is MISSING:
            raise NotRecorded
        return found.verdict

    def show(self, results: Results) -> None:
        """Show both findings, with the evidence folded below them."""
        verdict, text, evidence = self.finding(results)
        if ours := self.our_finding(results):
            text += f" Our own method ({with_count(ours.verdict)}): {ours.text}"
            parts = {"As printed": evidence, "Our own method": ours.evidence}
            evidence = {f"{who}. {name}": rows for who, part in parts.items() for name, rows in part.items()}
        tables = [display.table_html(_readable(rows), caption, ".4g") for caption, rows in evidence.items()]
        display.ruling(f"{self.item}: {with_count(verdict)}.", text, self.anchor, tables)

    def _ipython_display_(self) -> None:
        """Add nothing as a cell's last expression: a claim is shown as it is defined."""

    def _try(self, results: Results) -> Finding | None:
        try:
            covered = _Covered(results.folder, results.profile, results.as_printed, self.covers)
            return Finding(*self.judge(covered))
        except NotRecorded:
            return None


def _readable(rows: pd.DataFrame) -> pd.DataFrame:
    """Name the rows of a comparison by their settings, and give each its outcome in a word."""
    if "value" not in rows:
        return rows
    keys = [name for name in rows if name not in _COMPUTED]
    rows = rows.replace({"prior": PRIOR_NAMES, "method": PRIOR_NAMES}).reset_index(drop=True)
    shown = rows.filter([*keys, "value", "half_width", "p"])
    if "level" in rows:
        if rows["value_theirs"].any():  # a gain is compared with zero
            shown = shown.assign(**rows[["value_theirs", "half_width_theirs", "gap", "ratio"]])
        shown = shown.assign(outcome=rows[OUTCOMES].idxmax(axis=1).to_numpy())
    shown = shown.rename(columns=_HEADINGS)
    if not keys:
        return shown.set_axis([""] * len(shown))
    return shown.set_index([_HEADINGS.get(key, key) for key in keys]).sort_index()


def verdict(
    item: str,
    shortfall: str = "",
    *,
    two_answers: bool = False,
    erratum: str = "",
    covers: Mapping[str, Any] | None = None,
) -> Callable[[Judge], Claim]:
    """Make a function the judge of a row of book/verdicts.yml, and show its verdict.

    The function takes `Results`. It returns a `Verdict`, a sentence with our numbers, and a mapping from
    captions to the tables that hold them.

    :param shortfall: if only `paper` runs can settle the claim, what the `cpu` runs lack.
    :param two_answers: whether it reads `results.as_printed`, to judge the paper's method and then ours.
    :param erratum: a slip in the paper that takes computing to put into words.
    :param covers: the parameters' values that the claim is about, such as `{"alpha": [1, 3]}`. Runs with
        other values cannot sway its verdict, or stand in for a missing case.
    """

    def define(judge: Judge) -> Claim:
        claim = Claim(item, judge, shortfall, two_answers, erratum, covers or {})
        if (claims := BORROWING.get()) is None:
            claim.show(Results())
        else:
            claims[item] = claim
        return claim

    return define


def verdict_from_checks(
    item: str,
    notebooks: Sequence[str],
    sentence: str,
    holds: Sequence[str],
    controls: Sequence[str] = (),
    as_printed: Sequence[str] = (),
    quoted: Sequence[str] = (),
) -> Claim:
    """Judge a formal statement by the checks that the runs of some `notebooks` recorded, and show that.

    Those named in `holds` must be within their limits, and the `controls` past them. If one of those of the
    statement `as_printed` is past its limit, it needs a correction. The `quoted` ones decide nothing.
    The `sentence` can quote a check's largest error, as in "{holds[0]:.0e}".
    """
    roles = {"holds": holds, "controls": controls, "as_printed": as_printed, "quoted": quoted}

    def judge(results: Results) -> Finding:
        checks = _checks(results, notebooks, [name for names in roles.values() for name in names])
        within = checks["error"] <= checks["limit"]
        found = Verdict.REPRODUCED if within[list(as_printed)].all() else Verdict.CORRECTED
        if not within[list(holds)].all() or within[list(controls)].any():
            found = Verdict.NOT_REPRODUCED
        largest = checks.groupby(level=0, sort=False).max()
        errors = {role: largest["error"][list(names)].tolist() for role, names in roles.items()}
        return Finding(found, sentence.format(**errors), {"Each check's largest recorded error.": largest})

    return verdict(item)(judge)


def _checks(results: Results, notebooks: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
    """Return the "error" and "limit" of each named check in each run. One with no number is infinite."""
    records = [run for notebook in notebooks for run in results.records(notebook)]
    rows = [
        (name, run.metrics[name], (run.tolerances | run.limits)[name])  # format 1 has no limits
        for name in names
        for run in records
        if name in run.metrics
    ]
    checks = pd.DataFrame(rows, columns=["check", "error", "limit"]).set_index("check").astype(float)
    if set(checks.index) != set(names):
        raise NotRecorded
    return checks.fillna(np.inf)


def by_table(compared: pd.DataFrame, better: str | None = None) -> Verdict | Counted:
    """Judge our cells `versus` the paper's. Unless "lower" or "higher" is `better`, any gap disagrees."""
    agreeing = compared["level"] | (compared[better] if better else False)
    if compared["missing"].any():
        return Verdict.REDUCED
    found = Verdict.BETTERED if agreeing.all() and compared["level"].mean() < 0.5 else Verdict.REPRODUCED
    return _counted(Verdict.NOT_REPRODUCED if agreeing.mean() < AGREEING else found, agreeing, "cells hold")


def by_cases(*conditions: ArrayLike, cases: int = 1, weaker: Sequence[ArrayLike] = ()) -> Verdict | Counted:
    """Judge a claim in words, which covers this many `cases`. `weaker` are those of its corrected form."""
    found = np.concatenate([np.ravel(condition) for condition in conditions])
    if len(found) < cases:
        return Verdict.REDUCED
    otherwise = Verdict.CORRECTED if weaker and all(map(np.all, weaker)) else Verdict.NOT_REPRODUCED
    return _counted(Verdict.REPRODUCED if found.all() else otherwise, found, "cases hold")


def correction(verdict: Verdict | Counted, scope: str) -> str:
    """Return a sentence on the corrected claim's `scope` if the `verdict` rests on it, or else nothing."""
    return f" The corrected claim {scope}." if verdict == Verdict.CORRECTED else ""


def by_seed(claims: Sequence[Claim], results: Results, seeds: Iterable[int]) -> pd.DataFrame:
    """Judge the `claims` on each seed's `runs` alone. Of two answers, that is for our own method."""

    def badge(claim: Claim, seed: int) -> str:
        alone = replace(claim, covers={**claim.covers, "seed": seed})
        return with_count((alone.our_finding(results) or alone.finding(results)).verdict)

    return pd.DataFrame({f"seed {seed}": {each.item: badge(each, seed) for each in claims} for seed in seeds})


def headline(chapter: str, results: Results, book: Path | None = None) -> tuple[str, bool]:
    """Return a chapter's sentence for the front page, in Markdown, and whether the `results` bear it out."""
    return shared_cells(chapter, book).names["headline"](results)


def unlinked(markdown: str) -> str:
    return re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", markdown)


def show_headlines(*chapters: str) -> None:
    """Show as one paragraph what the front page says of some `chapters`, such as "ssl/ag_news"."""
    with if_recorded():
        sentences, true = zip(*(headline(chapter, Results()) for chapter in chapters), strict=True)
        text = unlinked(" ".join(sentences))
        if all(true):
            display.say(text)
        else:
            display.caution(display.DOUBTED, text)
