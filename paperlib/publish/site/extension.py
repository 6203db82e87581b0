"""The book's Sphinx extension: the chapters' outputs, the directives, scripts and downloads."""

import re
from base64 import b64encode
from html import escape, unescape
from importlib import import_module
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from joblib import cpu_count
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

from paperlib.core.files import atomic_write
from paperlib.publish.explore.figure import assets
from paperlib.publish.site.citations import register_style
from paperlib.publish.site.directives import DIRECTIVES, is_wanted
from paperlib.publish.site.downloads import as_download
from paperlib.publish.site.execution import fill_outputs
from paperlib.publish.site.search import Terms
from paperlib.publish.site.upgrade import relinked
from paperlib.runner.limits import MOST_WORKERS
from paperlib.runner.notebooks import read_notebook

_LOG = logging.getLogger(__name__)
# For its summaries Sphinx fetches each page that it finds, which a browser refuses on disk.
_NO_SUMMARIES_FROM_DISK = (
    'if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;'
)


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
        import_module("matplotlib.font_manager")  # its notice on first use would land on a page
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
            if is_wanted(app.config, page) and not excluded and settings.get("execution_mode") != "off":
                stored = Path(app.outdir).parent / "outputs" / f"{page}.json"
                self._errors[page] = pool.apply_async(fill_outputs, (notebook, path.parent, stored), options)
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


def _write_scripts(app: Sphinx) -> None:
    for name, text in assets().items():
        with atomic_write(Path(app.outdir, "_static", name)) as file:
            file.write(text.encode())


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


def _link_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if "<paperlib-figure" in context.get("body", ""):
        app.add_css_file("explore.css")
        for name in ("plotly.min.js", "explore.js"):
            app.add_js_file(name, loading_method="defer")


def _keep_console_clean(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if page == "search":
        app.add_js_file(None, body=_NO_SUMMARIES_FROM_DISK)
    # Sphinx writes sphinx-thebe's inline script twice, and the second declares its constants again.
    scripts = context["script_files"]
    scripts[:] = {script.filename or script.attributes["body"]: script for script in scripts}.values()


def _relink_front_page(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc:
        source[0] = relinked(source[0], Path(app.srcdir))


def _offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if context.get("page_source_suffix") == ".py":
        # From disk, a link to a file would show its JSON. A data address is saved.
        content = b64encode(as_download(Path(app.env.doc2path(page))).encode()).decode()
        name = escape(Path(page).name)
        link = f'<a download="{name}.ipynb" href="data:application/x-ipynb+json;base64,{content}">'
        offer = f'<p class="download">{link}Download as a notebook (.ipynb)</a></p>'
        context["body"] = context["body"].replace("</h1>", f"</h1>{offer}", 1)


def _name_solutions(app: Sphinx, doctree: nodes.document) -> None:
    for cell in doctree.findall(nodes.container):
        if "tag_solution" in cell["classes"]:
            cell["prompt_show"], cell["prompt_hide"] = "Show solution", "Hide solution"


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("paperlib_only", [], "env")
    app.add_config_value("paperlib_strict", False, "env")
    for name, directive in DIRECTIVES.items():
        app.add_directive(name, directive)
    register_style()
    terms = Terms()
    app.connect("doctree-read", terms.collect)
    app.connect("env-updated", terms.place)
    app.connect("doctree-resolved", terms.add_entries)
    chapters = _Chapters()
    app.connect("config-inited", chapters.take_over)
    app.connect("env-before-read-docs", chapters.start)
    app.connect("source-read", chapters.read)
    app.connect("source-read", _relink_front_page)
    app.connect("doctree-resolved", _report_cautions)
    app.connect("builder-inited", _write_scripts)
    app.connect("builder-inited", _keep_search_whole)
    app.connect("doctree-read", _name_solutions)
    app.connect("html-page-context", _link_scripts)
    app.connect("html-page-context", _offer_notebook)
    app.connect("html-page-context", _keep_console_clean)
    return {"parallel_read_safe": False}
