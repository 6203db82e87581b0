"""What the front, verdict and status pages say of the records, as Markdown."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

from paperlib.publish.display import DOUBTED, caution_html, unbroken
from paperlib.publish.results import NotRecorded, Results
from paperlib.publish.shared import shared_cells
from paperlib.publish.site import status
from paperlib.publish.site.rows import Row, read_rows
from paperlib.publish.sources import shown_results
from paperlib.publish.verdicts import Verdict, headline, with_count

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
**{item}**\\
{{bdg-{badge}}}`{verdict}`
:::
:::{{div}} col-md-9 px-0
{text}
:::
::::
"""


class Summaries:
    """Has a method for each directive of one page, in the book at `root`. `plain` suits JupyterLab."""

    def __init__(self, root: Path, plain: bool = False) -> None:
        self._root, self._plain = root, plain
        self._results = Results(shown_results(root))
        self._finding = cache(lambda row: row.finding(self._results))  # the rows are shown and also counted

    def finding(self, chapters: str) -> str:
        """Return the headlines of some `chapters`."""
        try:
            found = [headline(chapter, self._results, self._root) for chapter in chapters.split()]
        except (NotRecorded, FileNotFoundError):
            return caution_html(
                "Not recorded.", f"This book lacks the runs behind the finding of {chapters}."
            )
        sentences, true = zip(*found, strict=True)
        return ("" if all(true) else f"{caution_html(DOUBTED, '')}\n\n") + " ".join(sentences)

    def explore(self, argument: str) -> str:
        """Return the figure of "CHAPTER FUNCTION", which the chapter defines in a shared cell."""
        chapter, function = argument.split()
        if self._plain or not (self._root / "notebooks" / f"{chapter}.py").exists():
            return f"*The figure is in the chapter `{chapter}`.*"
        return f"```{{raw}} html\n{shared_cells(chapter, self._root).names[function]().html()}\n```"

    def verdicts(self, argument: str) -> str:
        """Return the rows of "PAPER SECTION", or for "count" the number of each verdict."""
        papers = read_rows(self._root)
        if argument != "count":
            paper, section = argument.split()
            return "\n".join(map(self._row, papers[paper][section]))
        counts = [
            Counter(self._finding(row).verdict for rows in papers[paper].values() for row in rows)
            for paper in ("one_objective", "kdstm")
        ]
        found = [verdict for verdict in Verdict if any(verdict in count for count in counts)]
        rows = [[verdict.capitalize(), *(count[verdict] for count in counts)] for verdict in found]
        cautions = [
            caution_html("Superseded runs.", f"In some runs of {notebook}, {reason}.")
            for notebook in SUPERSEDABLE
            for reason in self._results.superseded(notebook)
        ]
        return "\n\n".join([*cautions, _table([["Verdict", "One Objective", "KDSTM"], *rows])])

    def status(self, name: str) -> str:
        """Return one of the status page's tables, named by its function."""
        extra = [self._root] if name in ("unfinished_sweeps", "remaining_runs", "outdated") else []
        rows = getattr(status, name)(self._results.records(), *extra)
        return _table([[re.sub(r"([^\w\s]|_)", r"\\\1", str(cell)) for cell in row] for row in rows])

    def _row(self, row: Row) -> str:
        verdict, got, _ = self._finding(row)
        lines = [f"*The paper:* {row.says}", f"*Here:* {got}"]
        if ours := row.our_finding(self._results):
            lines[1:] = [
                f"*As printed:* {got}",
                f"*Our own method ({with_count(ours.verdict)}):* {ours.text}",
            ]
        chapter = (target := row.evidence()).partition(".html")[0]
        if self._plain and chapter:
            lines[-1] += f" [Evidence](../notebooks/{chapter}.py)"
        elif (self._root / "notebooks" / f"{chapter}.py").exists():
            # A plain link, so that a reader who renames a section still gets a book.
            lines[-1] += f' <a href="../notebooks/{target}">Evidence</a>'
        lines += [f"***Erratum:*** {erratum}"] if (erratum := row.erratum_text()) else []
        text = "\\\n".join(lines)
        if self._plain:
            return f"**{row.item}: {with_count(verdict)}.**\\\n{text}\n"
        badge = _BADGES.get(Verdict(verdict), "muted")
        return unbroken(_ROW.format(item=row.item, badge=badge, verdict=with_count(verdict), text=text))


def _table(rows: status.Table) -> str:
    if len(rows) == 1:
        return "None."
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
