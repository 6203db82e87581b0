"""The rows of the verdict page. Their words are in book/verdicts.yml, and functions give their numbers."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paperlib.publish.results.records import Results
from paperlib.publish.results.verdicts import Finding, TwoAnswers, Verdict, judge
from paperlib.runner.yaml_files import load_yaml


@dataclass(frozen=True)
class Row:
    """One statement of a paper. The file describes the fields."""

    item: str
    says: str
    see: list[str]
    result: str = ""
    got: str = ""
    erratum: str = ""
    erratum_from: str = ""

    def finding(self, results: Results) -> Finding:
        """Return the verdict, and what we got."""
        return judge(_function(self.result), results) if self.result else (Verdict.NO_NUMBER, self.got)

    def our_finding(self, results: Results) -> Finding | None:
        """Return the same for a method of our own, if the row has one."""
        claim = _function(self.result) if self.result else None
        return judge(claim.ours, results) if isinstance(claim, TwoAnswers) else None

    def erratum_text(self) -> str:
        """Return the erratum, which is empty if there is none."""
        return _function(self.erratum_from)() if self.erratum_from else self.erratum


def read_rows(book: Path) -> dict[str, dict[str, list[Row]]]:
    """Return the rows of the folder `book`, by paper and section."""
    papers = load_yaml((book / "verdicts.yml").read_bytes())
    return {
        paper: {section: [Row(**row) for row in rows] for section, rows in sections.items()}
        for paper, sections in papers.items()
    }


def _function(name: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{name}")
