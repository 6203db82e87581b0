"""The directives through which the book's Markdown pages show code, figures and what the records say."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.util.docutils import SphinxDirective

from paperlib.publish.display import DOUBTED, caution_html, unbroken
from paperlib.publish.explore.simplex import simplex
from paperlib.publish.results import NotRecorded, Results
from paperlib.publish.results.headlines import HEADLINES
from paperlib.publish.results.rows import Row, read_rows
from paperlib.publish.results.verdicts import Finding, Verdict
from paperlib.publish.site import status
from paperlib.publish.site.downloads import source_code
from paperlib.publish.site.upgrade import released_headline
from paperlib.publish.sources import shown_results
from paperlib.runner.records import read_records

SUPERSEDABLE = ("ssl/synthetic", "ssl/ablations", "kdstm/experiments")  # of those that verdicts rest on
# The colour only repeats the badge's words.
_BADGES = {
    Verdict.REPRODUCED: "success",
    Verdict.BETTERED: "primary",
    Verdict.CORRECTED: "warning",
    Verdict.NOT_REPRODUCED: "danger",
    Verdict.REDUCED: "secondary",
    Verdict.NOT_RUN: "secondary",
}
_ROW = """::::{{div}} row border-top pt-2 mx-0 verdict
:::{{div}} col-md-3 ps-0
**{row.item}**\\
{badge}
:::
:::{{div}} col-md-9 px-0
*The paper:* {row.says}\\
{answers} {links}{erratum}
:::
::::
"""


def is_wanted(config: Any, page: str) -> bool:
    """Say whether this build is to compute what the page shows."""
    return not config.paperlib_only or page in config.paperlib_only


class Source(SphinxDirective):
    """Show the code of a function, named by its dotted path, wherever paperlib is installed."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        code = source_code(self.arguments[0])
        return [nodes.literal_block(code, code, language="python")]


class Explore(SphinxDirective):
    """Show, on a Markdown page, a figure to explore that needs no chapter's results."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        if self.arguments != ["simplex"]:
            raise self.error(f"The only figure that stands alone is simplex, not {self.arguments[0]}.")
        return [nodes.raw("", simplex().html(), format="html")]


class _Computed(SphinxDirective):
    """A directive that stands for the Markdown that it computes."""

    required_arguments = 1
    final_argument_whitespace = True

    def markdown(self, results: Results, root: Path) -> str:
        raise NotImplementedError

    def run(self) -> list[nodes.Node]:
        page = self.env.docname
        if not is_wanted(self.config, page) and page != self.config.root_doc:  # Sphinx always writes the root
            return []
        root = Path(self.env.srcdir)
        results = self.env.temp_data.setdefault("paperlib_results", Results(shown_results(root)))
        parent = nodes.Element()
        lines = StringList(self.markdown(results, root).splitlines())
        self.state.nested_parse(lines, self.content_offset, parent)
        return parent.children


class Headline(_Computed):
    """One of the `HEADLINES`, by name."""

    has_content = True

    def markdown(self, results: Results, root: Path) -> str:
        name = released_headline(self.arguments[0], self.content) or self.arguments[0]
        if name not in HEADLINES:
            advice = f"A finding takes one of the names {', '.join(HEADLINES)}. This one needs a hand:"
            return caution_html(advice, " ".join(self.content) or name)
        try:
            sentence, true = HEADLINES[name](results)
        except NotRecorded:
            return caution_html(
                "Not recorded.", "These results lack the runs behind one of the book's findings."
            )
        return sentence if true else f"{caution_html(DOUBTED, '')}\n\n{sentence}"


class Verdicts(_Computed):
    """The rows of "PAPER SECTION", or with "count" the number of each verdict."""

    def markdown(self, results: Results, root: Path) -> str:
        papers = read_rows(root / "book")
        if self.arguments[0] != "count":
            paper, section = self.arguments[0].split()
            return "\n".join(self._row(row, results) for row in papers[paper][section])
        counts = [
            Counter(self._finding(row, results)[0] for rows in papers[paper].values() for row in rows)
            for paper in ("one_objective", "kdstm")
        ]
        found = [verdict for verdict in Verdict if any(verdict in count for count in counts)]
        rows = [[verdict.capitalize(), *(count[verdict] for count in counts)] for verdict in found]
        cautions = [
            caution_html("Superseded runs.", f"In some runs of {notebook}, {reason}.")
            for notebook in SUPERSEDABLE
            for reason in results.superseded(notebook)
        ]
        return "\n\n".join([*cautions, _table([["Verdict", "One Objective", "KDSTM"], *rows])])

    def _finding(self, row: Row, results: Results) -> Finding:
        """Judge each row once for the page, which shows both the rows and their counts."""
        findings = self.env.temp_data.setdefault("paperlib_findings", {})
        if repr(row) not in findings:
            findings[repr(row)] = row.finding(results)
        return findings[repr(row)]

    def _row(self, row: Row, results: Results) -> str:
        verdict, got = self._finding(row, results)
        # Plain links, so that a reader who renames a section or drops a chapter still gets a book.
        targets = [see for see in row.see if f"notebooks/{see.partition('.html')[0]}" in self.env.found_docs]
        links = " · ".join(
            f'<a href="../notebooks/{target}">{"More evidence" if place else "Evidence"}</a>'
            for place, target in enumerate(targets)
        )
        badge = f"{{bdg-{_BADGES.get(verdict, 'muted')}}}`{verdict}`"
        erratum = f"\\\n***Erratum:*** {text}" if (text := row.erratum_text()) else ""
        answers = f"*Here:* {got}"
        if ours := row.our_finding(results):
            answers = f"*As printed:* {got}\\\n*Our own method ({ours[0]}):* {ours[1]}"
        return unbroken(_ROW.format(row=row, badge=badge, answers=answers, links=links, erratum=erratum))


class Status(_Computed):
    """One of the status page's tables, named by its function."""

    def markdown(self, results: Results, root: Path) -> str:
        name = self.arguments[0]
        records = list(read_records(results.folder).values())
        extra = [root] if name in ("unfinished_sweeps", "remaining_runs", "outdated") else []
        rows = getattr(status, name)(records, *extra)
        return _table([[re.sub(r"([^\w\s]|_)", r"\\\1", str(cell)) for cell in row] for row in rows])


def _table(rows: status.Table) -> str:
    if len(rows) == 1:
        return "None."
    return "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    )


DIRECTIVES = {
    "source": Source,
    "explore": Explore,
    "finding": Headline,
    "verdicts": Verdicts,
    "status": Status,
}
