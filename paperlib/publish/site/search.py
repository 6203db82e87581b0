"""Index entries that send a search for a term to the section of a chapter which explains it."""

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_TERM = re.compile(r"[\w'’-]+( [\w'’-]+){0,3}(\.\d+)?")  # other bold text is a sentence, or opens one
_BETWEEN_PHRASES = re.compile(r"[:,()]| and ")
_NUMBERED = re.compile(r"(?:Definition|Lemma|Theorem|Corollary|Table|Figure) (?:[A-Z]\.)?\d+")
_ARTICLE = re.compile(r"^(the|an?) ")


class Terms:
    """A term belongs to the first section that has it in its title, or else to the first with it in bold."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[str, str]] = {}

    def collect(self, app: Sphinx, doctree: nodes.document) -> None:
        page = app.env.docname
        if not page.startswith(("notebooks/", "book/guide/")):
            return
        titled: list[tuple[str, str]] = []
        bold: list[tuple[str, str]] = []
        for section in list(doctree.findall(nodes.section))[1:]:  # a page's opening only names its subject
            title, anchor = section[0].astext(), section["ids"][0]
            phrases = [*_BETWEEN_PHRASES.split(title), *_NUMBERED.findall(title)]
            titled += [(_plain(phrase), anchor) for phrase in phrases]
            bold += [(_plain(text), anchor) for text in _defined(section) if page.startswith("notebooks/")]
        # Sphinx keeps a page's metadata between builds, which may then read only some of the pages.
        app.env.metadata[page] |= {"titled terms": titled, "bold terms": bold}

    def place(self, app: Sphinx, env: Any) -> None:
        reading_order = list(env.collect_relations())
        titled, bold = (
            [
                (term, (page, anchor))
                for page in reading_order
                for term, anchor in env.metadata[page].get(kind, [])
            ]
            for kind in ("titled terms", "bold terms")
        )
        terms = [(term, place) for term, place in titled + bold if _TERM.fullmatch(term)]
        # Sphinx matches an entry only if the query is half of it, so each word is an entry too.
        words = [(word, place) for term, place in terms for word in term.split()]
        for term, place in terms + words:
            self._places.setdefault(term, place)

    def add_entries(self, app: Sphinx, doctree: nodes.document, page: str) -> None:
        anchors = {term: anchor for term, (home, anchor) in self._places.items() if home == page}
        doctree += addnodes.index(entries=[("single", *entry, "main", None) for entry in anchors.items()])


def _defined(section: nodes.section) -> Iterator[str]:
    """Yield what is bold in the section itself, and the numbered statements that it has boxes for."""
    for part in section.children:
        if isinstance(part, nodes.admonition) and "theorem" in part["classes"]:
            yield from _NUMBERED.findall(part[0].astext())
        if not isinstance(part, nodes.section):
            yield from (node.astext() for node in part.findall(nodes.strong))


def _plain(text: str) -> str:
    return _ARTICLE.sub("", " ".join(text.lower().split()))
