"""One offline HTML page about a sorted corpus, and how any page quotes a text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from paperlib import __version__
from paperlib.classify.auditing import Audit
from paperlib.cli.sorting import Sorting
from paperlib.core.arrays import Array
from paperlib.text.tables.reading import TextFile
from paperlib.text.tables.table import as_text
from paperlib.text.tokens import without_html

TYPICAL = 3  # texts shown for each class
UNCERTAIN = 20  # of the least certain texts
DOUBTFUL = 50  # of the labels to check
CONFUSED = 8  # pairs of classes
GROUPS, GROUP_CLASSES = 60, 12  # that are shown; the table of shares has all
CLOSE = 0.5  # a second class with this share of the first's probability is a close call
EXCERPT = 280  # characters of a text
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}[@＠][\w-]+(?:\.[\w-]+)*")
_LONG_NUMBER = re.compile(
    r"\+?\(?\d(?:[ \n()./‑–-]{0,3}\d){5,}"
)  # six digits or more, however they are grouped
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def render_report(
    sorting: Sorting,
    found: Audit | None,
    figures: pd.DataFrame | None,
    by: str,
    findings: Sequence[str],
    doubtful: Sequence[int],
    notices: Sequence[str],
    has_keywords: bool = False,
) -> str:
    """Return the page: what the audit `found`, its `figures` by group, the classes, and rows to look at."""
    shares = found.shares if found else None
    guessed = np.flatnonzero((sorting.groups >= 0) & ~sorting.labelled & ~sorting.novel)
    surest_first = guessed[np.argsort(-sorting.confidence[guessed], kind="stable")]
    least_likely = sorted(doubtful, key=lambda row: sorting.probabilities[row, sorting.groups[row]])
    table = sorting.source.table
    return render_page(
        "report.html",
        name=table.path.name,
        unit=table.unit,
        total=len(sorting.groups) - len(sorting.source.no_answers),
        labelled=sorting.labelled.sum(),
        keywords=has_keywords,
        unknown=len(sorting.unknown),
        unsure=sorting.unsure.sum(),
        calibrated=sorting.calibrated,
        novel=sorting.novel.sum(),
        unknown_rows=table.where(sorting.unknown),
        notices=notices,
        findings=findings,
        sampled=len(found.sample) if found else 0,
        longest=max(sorting.sizes().max(), 1) if shares is None else shares["high"].max(),
        confused=_confusions(found) if found else _close_calls(sorting, guessed),
        classes=[_class(sorting, group, surest_first, shares) for group in sorting.largest_first(shares)],
        by=by,
        groups=_groups(figures) if by else [],
        most_groups=GROUPS,
        n_doubtful=len(doubtful),
        doubtful=[_text(sorting, row) for row in least_likely[:DOUBTFUL]],
        uncertain=_distinct(sorting, surest_first[::-1], UNCERTAIN),
    )


def render_page(template: str, /, **values: Any) -> str:
    """Fill in one of this folder's templates. All values are escaped."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"thousands": "{:,}".format, "percent": _percent}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template).render(version=__version__, **values)


def _groups(figures: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the groups, the largest first, each with its largest classes."""
    groups = [
        {
            "name": group_name(name),
            "texts": part["texts"].iloc[0],
            "sampled": part["sampled"].iloc[0],
            "classes": [
                row | {"name": as_text(row["class"])} for row in part.head(GROUP_CLASSES).to_dict("records")
            ],
            "others": max(len(part) - GROUP_CLASSES, 0),
        }
        for name, part in figures.reset_index().groupby("group", sort=False)
    ]
    return sorted(groups[1:], key=lambda group: -group["texts"])


def _confusions(found: Audit) -> list[tuple[str, str, int]]:
    commonest = found.confusions.head(CONFUSED).itertuples(index=False)
    return [(as_text(label), as_text(predicted), rows) for label, predicted, rows in commonest]


def _close_calls(sorting: Sorting, guessed: Array) -> list[tuple[str, str, int]]:
    """Return the pairs of classes that the model most often cannot choose between, with their counts."""
    probabilities = sorting.probabilities[guessed]
    best = np.argpartition(probabilities, -2, axis=1)[:, -2:]
    second, first = np.take_along_axis(probabilities, best, axis=1).T
    pairs = Counter(map(tuple, np.sort(best[second > CLOSE * first], axis=1).tolist()))
    names = [as_text(name) for name in sorting.classes]
    return [(names[one], names[other], rows) for (one, other), rows in pairs.most_common(CONFUSED)]


def _class(sorting: Sorting, group: int, surest_first: Array, shares: pd.DataFrame | None) -> dict[str, Any]:
    members = (sorting.groups == group) & sorting.given
    given = np.flatnonzero(members & sorting.labelled)
    guessed = surest_first[members[surest_first]]
    return {
        "name": as_text(sorting.classes[group]),
        "size": members.sum(),
        "labelled": len(given),
        "shares": None if shares is None else shares.loc[sorting.classes[group]].to_dict(),
        "words": [*map(masked, sorting.words[group])],
        "typical": _distinct(sorting, np.concatenate([guessed, given]), TYPICAL),
    }


def _distinct(sorting: Sorting, rows: Array, n: int) -> list[dict[str, Any]]:
    """Describe the first `n` of `rows` whose texts differ."""
    first: dict[str, int] = {}
    for row in rows:
        first.setdefault(sorting.source.texts[row][:EXCERPT], row)
        if len(first) == n:
            break
    return [_text(sorting, row) for row in first.values()]


def _text(sorting: Sorting, row: int) -> dict[str, Any]:
    group = sorting.groups[row]
    probabilities = sorting.probabilities[row]
    rival = sorting.rival(row)
    return quoted(sorting.source, row) | {
        "labelled": sorting.labelled[row],
        "name": as_text(sorting.classes[group]),
        "chance": probabilities[group],
        "rival": as_text(sorting.classes[rival]),
        "rival_chance": probabilities[rival],
    }


def quoted(source: TextFile, row: int) -> dict[str, Any]:
    """Return a row's number and the start of its text, unless its workbook hides it."""
    return {
        "number": source.table.number(row),
        "excerpt": "[hidden row]" if is_hidden(source, row) else excerpt(source.texts[row]),
    }


def is_hidden(source: TextFile, row: int) -> bool:
    return source.table.records[row] in source.table.hidden_rows


def group_name(name: str) -> str:
    """Return `name` without e-mail addresses. A number here is more likely a month or a site."""
    return _without_addresses(name)


def masked(text: str) -> str:
    """Return `text` without its e-mail addresses and long numbers."""
    return _LONG_NUMBER.sub("[number]", _without_addresses(text))


def _without_addresses(text: str) -> str:
    return _ADDRESS.sub("[e-mail]", text) if "@" in text or "＠" in text else text


def whole(text: str) -> str:
    """Return all of `text` as it reads, with its lines, `masked` and without HTML."""
    lines = (without_html(text).strip() or text).splitlines()
    return masked("\n".join(map(_one_line, lines)))


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def excerpt(text: str, length: int = EXCERPT) -> str:
    """Return the start of `text` as it reads, on one line, `masked` and without HTML."""
    text = without_html(text).strip() or text
    text = masked(_one_line(text)[: 4 * length])
    end = length
    while end < min(len(text), 2 * length) and unicodedata.category(text[end]).startswith("M"):
        end += 1  # a letter keeps its accents and vowel signs
    return text if len(text) <= end else f"{text[:end].rstrip()}…"


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if share >= 0.995 else f"{share:.0%}"
