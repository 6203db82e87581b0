"""Citations by author and year, in the book and in the Markdown of a notebook."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pybtex.database import Entry, parse_string
from pybtex.exceptions import PybtexError
from pybtex.richtext import Text
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle, PersonStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from paperlib.publish.sources import book_around

CITATION = re.compile(r"\{cite:([pt])\}`([\w, -]+)`")  # p is in parentheses; t is part of the sentence


def _parentheses() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ")


@dataclass
class _InParentheses(AuthorYearReferenceStyle):
    bracket_parenthetical: BracketStyle = field(default_factory=_parentheses)
    bracket_textual: BracketStyle = field(default_factory=_parentheses)
    person: PersonStyle = field(default_factory=lambda: PersonStyle(other=" et al."))


def register_style() -> None:
    """Offer sphinxcontrib-bibtex the reference style `paperlib`, which writes what `spelled_out` does."""
    register_plugin("sphinxcontrib.bibtex.style.referencing", "paperlib", _InParentheses)


def read_bibliography(chapter: Path) -> dict[str, Entry]:
    """Return the entries of the book around `chapter`, or else those of the book that came with paperlib."""
    entries: dict[str, Entry] = {}
    for file in sorted(book_around(chapter.parent).glob("book/*.bib")):
        with suppress(PybtexError):  # the build reports it, and JupyterLab must still open the chapter
            entries.update(_parse(file.read_text("utf-8")))
    return entries


@cache
def _parse(bibtex: str) -> Mapping[str, Entry]:
    return parse_string(bibtex, "bibtex").entries


def spelled_out(citation: re.Match[str], bibliography: Mapping[str, Entry]) -> str:
    """Return a `CITATION` as "(Blei et al., 2003)" or "Blei et al. (2003)". An unknown key stays a key."""
    form = "{}, {}" if citation[1] == "p" else "{} ({})"
    works = []
    for key in map(str.strip, citation[2].split(",")):
        entry = bibliography.get(key)
        works.append(form.format(_authors(entry), entry.fields.get("year", "n.d.")) if entry else key)
    return f"({'; '.join(works)})" if citation[1] == "p" else "; ".join(works)


def _authors(entry: Entry) -> str:
    people = entry.persons.get("author") or entry.persons.get("editor", [])
    names = [str(Text(" ").join(person.rich_prelast_names + person.rich_last_names)) for person in people]
    return f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
