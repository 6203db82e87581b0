"""The book's Sphinx extension: the chapters' outputs, the directives, scripts and downloads."""

import re
from base64 import b64encode
from functools import cache
from html import escape, unescape
from importlib import import_module
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from docutils.statemachine import StringList
from joblib import cpu_count
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from paperlib.core.files import atomic_write
from paperlib.publish.site.citations import register_style
from paperlib.publish.site.downloads import as_download, colab_address, colab_setup
from paperlib.publish.site.execution import fill_outputs, shown_code
from paperlib.publish.site.search import Terms
from paperlib.runner.limits import MOST_WORKERS
from paperlib.runner.notebooks import read_notebook

_LOG = logging.getLogger(__name__)
_NOTEBOOK_BUTTON = {
    "type": "javascript",
    "javascript": "document.querySelector('p.download a').click()",
    "text": ".ipynb",
    "tooltip": "Download as a notebook",
    "icon": "fas fa-code",
    "label": "download-notebook-button",
}


def _is_wanted(config: Config, page: str) -> bool:
    """Say whether this build is to compute what the page shows."""
    return not config.paperlib_only or page in config.paperlib_only


class _Summary(SphinxDirective):
    """Stands for the Markdown that the method of `Summaries` with its name computes."""

    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        if not _is_wanted(self.config, self.env.docname):
            return []
        from paperlib.publish.site.summaries import Summaries  # a plain page need not wait for its imports

        summaries = self.env.temp_data.setdefault("paperlib_summaries", Summaries(Path(self.env.srcdir)))
        lines = getattr(summaries, self.name)(self.arguments[0]).splitlines()
        parent = nodes.Element()
        self.state.nested_parse(StringList(lines), self.content_offset, parent)
        return parent.children


def _read_chosen_pages(app: Sphinx, env: Any, pages: list[str]) -> None:
    """Read the chosen pages, those whose titles no build has seen, and an outdated bibliography's."""
    if chosen := app.config.paperlib_only:
        listing = {key.docname for key in env.domaindata.get("cite", {}).get("bibliographies", [])}
        pages[:] = sorted({*chosen, *(page for page in pages if page not in env.all_docs or page in listing)})


def _write_chosen_pages(app: Sphinx) -> None:
    """Sphinx would write the front page too, whatever was asked for."""
    builder, chosen = app.builder, app.config.paperlib_only

    def write(*_: Any) -> None:
        builder.prepare_writing(set(chosen))
        builder.copy_assets()
        builder._write_serial(chosen)

    if chosen:
        builder.write = write  # type: ignore[method-assign, assignment]


class _Chapters:
    """Runs the chapters side by side, and hands each to MyST-NB with its outputs when Sphinx comes to it."""

    def __init__(self) -> None:
        self._active = False
        self._notebooks: dict[str, Any] = {}
        self._errors: dict[str, Any] = {}

    def take_over(self, app: Sphinx, config: Config) -> None:
        self._active = config.nb_execution_mode == "cache"
        if self._active:
            config.nb_custom_formats[".py"] = ("nbformat.reads", {"as_version": 4})
            config.nb_execution_mode = "force"  # for Markdown notebooks: its own cache knows only their cells

    def start(self, app: Sphinx, env: Any, pages: list[str]) -> None:
        options = {
            "timeout": app.config.nb_execution_timeout,
            "allow_errors": app.config.nb_execution_allow_errors,
        }
        pool = ThreadPool(min(cpu_count(), MOST_WORKERS))
        for page in pages if self._active else []:
            if (path := Path(env.doc2path(page))).suffix not in (".py", ".ipynb"):
                continue
            notebook = nbformat.reads(read_notebook(path, with_parameters=False).content, 4)
            self._notebooks[page] = notebook
            settings = notebook.metadata.setdefault("mystnb", {})
            excluded = any(map(path.match, app.config.nb_execution_excludepatterns))
            if _is_wanted(app.config, page) and not excluded and settings.get("execution_mode") != "off":
                import_module("matplotlib.font_manager")  # its notice on first use would land on a page
                stored = Path(app.outdir).parent / "outputs" / f"{page}.json"
                given = notebook, shown_code(notebook, path.parent), path.parent, stored
                self._errors[page] = pool.apply_async(fill_outputs, given, options)
            notebook.metadata["mystnb"]["execution_mode"] = "off"
        pool.close()

    def read(self, app: Sphinx, page: str, source: list[str]) -> None:
        if page in self._errors and (error := self._errors[page].get()):
            _LOG.warning("The chapter stopped. %s", error, location=page)
        if page in self._notebooks:
            source[0] = nbformat.writes(self._notebooks[page])


def _report_cautions(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Repeat a page's warnings in the terminal. In a strict build they are failures."""
    for node in doctree.findall(nodes.raw):
        for text in re.findall(r'<p class="paperlib caution".*?>(.*?)</p>', node.astext(), re.DOTALL):
            log = _LOG.warning if app.config.paperlib_strict else _LOG.info
            log("%s", f"{page}: {unescape(re.sub('<.*?>', '', text))}")


def _keep_search_whole(app: Sphinx) -> None:
    index = Path(app.outdir, "searchindex.js")
    if app.config.paperlib_only and not (index.exists() and index.stat().st_size):
        app.builder.search = False  # type: ignore[attr-defined]  # Sphinx refuses to index part of a book
        app.connect("build-finished", _blank_search_scripts)


def _blank_search_scripts(app: Sphinx, error: Exception | None) -> None:
    """The theme loads these on every page, even with no search."""
    for name in ("searchindex.js", "_static/language_data.js"):
        with atomic_write(Path(app.outdir, name)) as file:
            file.write(b"")


@cache
def _write_scripts(site: Path) -> None:
    from paperlib.publish.explore import assets

    for name, text in assets().items():
        with atomic_write(site / "_static" / name) as file:
            file.write(text.encode())


def _link_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if "<paperlib-figure" in context.get("body", ""):
        _write_scripts(Path(app.outdir))
        app.add_css_file("explore.css")
        for name in ("plotly.min.js", "explore.js"):
            app.add_js_file(name, loading_method="defer")


def _keep_console_clean(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if page == "search":
        app.add_js_file("search.js", loading_method="defer")
    # Sphinx writes sphinx-thebe's inline script twice, and the second declares its constants again.
    scripts = context["script_files"]
    scripts[:] = {script.filename or script.attributes["body"]: script for script in scripts}.values()


def _offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Link a chapter's notebook under its title and in the toolbar, and write its copy for Colab."""
    if context.get("page_source_suffix") != ".py":
        return
    path = Path(app.env.doc2path(page))
    # From disk, a link to a file would show its JSON. A data address is saved.
    address = f"data:application/x-ipynb+json;base64,{b64encode(as_download(path).encode()).decode()}"
    links = f'<a download="{escape(path.stem)}.ipynb" href="{address}">Download as a notebook (.ipynb)</a>'
    if setup := colab_setup():
        with atomic_write(Path(app.outdir, "colab", f"{page}.ipynb")) as file:
            file.write(as_download(path, setup).encode())
    if colab := colab_address(page):
        links += f' · <a href="{escape(colab)}">Open in Colab</a>'
    context["body"] = context["body"].replace("</h1>", f'</h1><p class="download">{links}</p>', 1)
    for group in context.get("header_buttons", []):
        if group.get("label") == "download-buttons":
            group["buttons"].insert(0, _NOTEBOOK_BUTTON)


def _name_solutions(app: Sphinx, doctree: nodes.document) -> None:
    for cell in doctree.findall(nodes.container):
        if "tag_solution" in cell["classes"]:
            cell["prompt_show"], cell["prompt_hide"] = "Show solution", "Hide solution"


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("paperlib_only", [], "")
    app.add_config_value("paperlib_strict", False, "")
    for name in ("finding", "explore", "verdicts", "status"):
        app.add_directive(name, _Summary)
    register_style()
    terms = Terms()
    app.connect("doctree-read", terms.collect)
    app.connect("env-updated", terms.place)
    app.connect("doctree-resolved", terms.add_entries)
    chapters = _Chapters()
    app.connect("config-inited", chapters.take_over)
    app.connect("env-before-read-docs", _read_chosen_pages)
    app.connect("env-before-read-docs", chapters.start)
    app.connect("source-read", chapters.read)
    app.connect("doctree-resolved", _report_cautions)
    app.connect("builder-inited", _write_chosen_pages)
    app.connect("builder-inited", _keep_search_whole)
    app.connect("doctree-read", _name_solutions)
    app.connect("html-page-context", _link_scripts)
    app.connect("html-page-context", _offer_notebook, priority=600)  # after the theme has made its toolbar
    app.connect("html-page-context", _keep_console_clean)
    return {"parallel_read_safe": False}
