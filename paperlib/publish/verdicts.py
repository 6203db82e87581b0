"""The rules that turn a row of book/verdicts/*.yml and the records into a verdict. The page states them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import yaml

from paperlib.publish.evidence import Evidence, NotRecorded

AGREEING = 0.9  # of a table's cells, since a few intervals miss by chance


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    BETTERED = "bettered"
    CORRECTED = "holds after a correction"
    NOT_REPRODUCED = "not reproduced"
    REDUCED = "run only at reduced size"
    NO_NUMBER = "no number to compare"
    NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Row:
    """One statement of a paper. `holds`, `table` or `claim` chooses its rule, and sentences have {fields}."""

    item: str
    says: str
    got: str
    see: str  # the chapter and section with the evidence
    erratum: str = ""
    holds: Sequence[str] = ()  # checks that must pass
    controls: Sequence[str] = ()  # checks that must fail
    as_printed: Sequence[str] = ()  # checks of the printed statement, where it differs from ours
    table: str = ""  # `versus` of our cells and the paper's
    better: str = ""  # "lower" or "higher"; with neither, any difference is a disagreement
    claim: str = ""  # conditions
    cases: int = 1  # how many truth values the whole claim has
    weaker: str = ""  # conditions of the corrected claim
    reduced: str = ""  # how the `cpu` runs fall short, in a row that only `paper` runs can settle


def read_rows(book: Path, results: Path) -> tuple[dict[str, dict[str, list[Row]]], Evidence]:
    """Return the rows in the folder `book`, by paper and section, and the evidence to judge them on."""
    files = {path.stem: yaml.safe_load(path.read_bytes()) for path in sorted(book.glob("verdicts/*.yml"))}
    names = {name: value for file in files.values() for name, value in file.pop("names").items()}
    papers = {
        paper: {section: [Row(**row) for row in rows] for section, rows in file.items()}
        for paper, file in files.items()
    }
    return papers, Evidence(results, book / "results" / "papers", names)


def judge(row: Row, evidence: Evidence) -> tuple[Verdict, str]:
    """Return the row's verdict, and what we got."""
    rule = _by_checks if row.holds else _by_table if row.table else _by_claim if row.claim else None
    with suppress(NotRecorded):
        return rule(row, evidence) if rule else Verdict.NO_NUMBER, evidence.fill(row.got)
    with suppress(NotRecorded):
        if row.reduced:
            return Verdict.REDUCED, evidence.smaller.fill(f"{row.got} {row.reduced}")
    return Verdict.NOT_RECORDED, "These results lack the runs that this row needs."


def _by_checks(row: Row, evidence: Evidence) -> Verdict:
    ours, controls, printed = (
        [passed for name in names for passed in evidence.check(name)["passed"]]
        for names in (row.holds, row.controls, row.as_printed)
    )
    if not all(ours) or any(controls):
        return Verdict.NOT_REPRODUCED
    return Verdict.REPRODUCED if all(printed) else Verdict.CORRECTED


def _by_table(row: Row, evidence: Evidence) -> Verdict:
    cells = evidence.value(row.table)
    better = cells[row.better] if row.better else False
    agreeing = cells["level"] | better
    if cells["missing"].any():
        return Verdict.REDUCED
    if agreeing.mean() < AGREEING:
        return Verdict.NOT_REPRODUCED
    return Verdict.BETTERED if agreeing.all() and cells["level"].mean() < 0.5 else Verdict.REPRODUCED


def _by_claim(row: Row, evidence: Evidence) -> Verdict:
    cases = evidence.cases(row.claim)
    if len(cases) < row.cases:
        return Verdict.REDUCED
    if cases.all():
        return Verdict.REPRODUCED
    return Verdict.CORRECTED if row.weaker and evidence.cases(row.weaker).all() else Verdict.NOT_REPRODUCED
