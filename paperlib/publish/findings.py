"""The Sphinx directives through which the front page, the verdicts and the status page read the records."""

import os
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paperlib.publish import status
from paperlib.publish.display import unbroken
from paperlib.publish.evidence import Evidence, NotRecorded
from paperlib.publish.sources import OWN_RESULTS_VARIABLE, shown_results
from paperlib.publish.verdicts import Row, Verdict, judge, read_rows

# The colour only repeats the badge's words.
_BADGES = {
    Verdict.REPRODUCED: "success",
    Verdict.BETTERED: "primary",
    Verdict.CORRECTED: "warning",
    Verdict.NOT_REPRODUCED: "danger",
    Verdict.REDUCED: "secondary",
}
_ROW = """::::{{div}} row border-top pt-2 mx-0 verdict
:::{{div}} col-md-3 ps-0
**{row.item}**\\
{badge}
:::
:::{{div}} col-md-9 px-0
*The paper:* {says}\\
*Here:* {got} [Evidence](../notebooks/{row.see}){erratum}
:::
::::
"""
_read_rows = cache(read_rows)


def finding(sentence: str, condition: str, evidence: Evidence) -> str:
    """Return `sentence` filled in. A false `condition` stops the book's build, and only warns a reader."""
    try:
        sentence = evidence.fill(sentence)
        if evidence.cases(condition).all():
            return sentence
        shown = f"**⚠ These runs do not bear out the book's sentence:** {sentence}"
    except NotRecorded:
        shown = "**Not recorded.** These results lack the runs behind one of the book's findings."
    if os.environ.get(OWN_RESULTS_VARIABLE):
        raise AssertionError(f"The results no longer bear out this sentence: {sentence}")
    return shown


class _Computed(SphinxDirective):
    """A directive that stands for the Markdown that it computes."""

    required_arguments = 1
    final_argument_whitespace = True

    def markdown(self, papers: dict[str, dict[str, list[Row]]], evidence: Evidence) -> str:
        raise NotImplementedError

    def run(self) -> list[nodes.Node]:
        root, parent = Path(self.env.srcdir), nodes.Element()
        text = self.markdown(*_read_rows(root / "book", shown_results(root)))
        self.state.nested_parse(StringList(text.splitlines()), self.content_offset, parent)
        return parent.children


class Finding(_Computed):
    """A sentence with {fields}. The argument is the condition under which it is true."""

    has_content = True

    def markdown(self, papers: dict[str, dict[str, list[Row]]], evidence: Evidence) -> str:
        return finding("\n".join(self.content), self.arguments[0], evidence)


class Verdicts(_Computed):
    """The rows of "PAPER SECTION", or with "count" the number of each verdict."""

    def markdown(self, papers: dict[str, dict[str, list[Row]]], evidence: Evidence) -> str:
        if self.arguments[0] != "count":
            paper, section = self.arguments[0].split()
            return "\n".join(_row(row, evidence) for row in papers[paper][section])
        counts = [
            Counter(judge(row, evidence)[0] for rows in papers[paper].values() for row in rows)
            for paper in ("one_objective", "kdstm")
        ]
        found = [verdict for verdict in Verdict if any(verdict in count for count in counts)]
        rows: status.Table = [
            [verdict.capitalize(), *(count[verdict] for count in counts)] for verdict in found
        ]
        return _table([["Verdict", "One Objective", "KDSTM"], *rows])


class Status(_Computed):
    """One of the status page's tables, named by its function."""

    def markdown(self, papers: dict[str, dict[str, list[Row]]], evidence: Evidence) -> str:
        name = self.arguments[0]
        extra = [Path(self.env.srcdir)] if name == "unfinished_sweeps" else []
        rows = getattr(status, name)(evidence.records, *extra)
        return _table([[re.sub(r"([^\w\s])", r"\\\1", str(cell)) for cell in row] for row in rows])


def _row(row: Row, evidence: Evidence) -> str:
    verdict, got = judge(row, evidence)
    erratum = f"\\\n***Erratum:*** {evidence.fill(row.erratum)}" if row.erratum else ""
    says = evidence.fill(row.says)
    return unbroken(_ROW.format(row=row, badge=_badge(verdict), says=says, got=got, erratum=erratum))


def _badge(verdict: Verdict) -> str:
    return f"{{bdg-{_BADGES.get(verdict, 'muted')}}}`{verdict}`"


def _table(rows: status.Table) -> str:
    if len(rows) == 1:
        return "None."
    return "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    )


def setup(app: Sphinx) -> dict[str, Any]:
    for directive in (Finding, Verdicts, Status):
        app.add_directive(directive.__name__.lower(), directive)
    return {"parallel_read_safe": True}
