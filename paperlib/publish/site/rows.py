"""The rows of the verdict page. Their words are in book/verdicts.yml, and chapters judge them."""

from dataclasses import dataclass
from pathlib import Path

from paperlib.publish.results import Results
from paperlib.publish.shared import shared_cells
from paperlib.publish.verdicts import MISSING, Claim, Finding, Verdict
from paperlib.runner.yaml_files import load_yaml


@dataclass(frozen=True)
class Row:
    """One statement of a paper, in the folder `book`. book/verdicts.yml describes the other fields."""

    book: Path
    item: str
    says: str
    chapter: str = ""
    got: str = ""
    see: str = ""
    erratum: str = ""

    @property
    def claim(self) -> Claim | None:
        """How its chapter judges it. A reader may have removed the chapter, or that part of it."""
        if not (self.chapter and (self.book / "notebooks" / f"{self.chapter}.py").exists()):
            return None
        return shared_cells(self.chapter, self.book).claims.get(self.item)

    def finding(self, results: Results) -> Finding:
        if not self.chapter:
            return Finding(Verdict.NO_NUMBER, self.got, {})
        return claim.finding(results) if (claim := self.claim) else MISSING

    def our_finding(self, results: Results) -> Finding | None:
        return claim.our_finding(results) if (claim := self.claim) else None

    def erratum_text(self) -> str:
        return self.erratum or (claim.erratum if (claim := self.claim) else "")

    def evidence(self) -> str:
        """Return the address of its evidence, from the folder of chapters."""
        return f"{self.chapter}.html#{claim.anchor}" if (claim := self.claim) else self.see


def read_rows(book: Path) -> dict[str, dict[str, list[Row]]]:
    """Return the rows of the folder `book`, by paper and section."""
    papers = load_yaml((book / "book/verdicts.yml").read_bytes())
    return {
        paper: {section: [Row(book, **row) for row in rows] for section, rows in sections.items()}
        for paper, sections in papers.items()
    }
