"""The book's Sphinx extension: an execution cache that cannot go stale, directives, scripts and downloads."""

import os
import shutil
from base64 import b64encode
from html import escape
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective

from paperlib.core.files import atomic_write, digest, source_digest
from paperlib.publish.downloads import as_download, source_code
from paperlib.publish.explore.figure import SHARED_SCRIPTS_VARIABLE, assets
from paperlib.publish.explore.simplex import simplex
from paperlib.publish.sources import OWN_RESULTS_VARIABLE, shown_results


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


def execution_key(results: Path) -> str:
    """Identify what a chapter's output depends on besides its own cells: code, records and libraries."""
    files = sorted(path for path in results.rglob("*") if path.suffix in (".json", ".csv"))
    records = {path.relative_to(results).as_posix(): path.read_bytes() for path in files}
    libraries = sorted({f"{library.name} {library.version}" for library in metadata.distributions()})
    settings = [os.environ.get(name) for name in ("PAPERLIB_DATA", OWN_RESULTS_VARIABLE)]
    return digest(source_digest(), records, libraries, settings)


def _prepare_execution(app: Sphinx, config: Config) -> None:
    caches, key = Path(app.outdir).parent / "executions", execution_key(shown_results(Path(app.srcdir)))
    for stale in caches.glob("*"):
        if stale.name != key:
            shutil.rmtree(stale)
    config.nb_execution_cache_path = str(caches / key)
    # Anything on a cell's standard error fails the build, so keep progress bars and first-use notices off it.
    os.environ["TQDM_DISABLE"] = "1"
    import_module("matplotlib.font_manager")
    os.environ[SHARED_SCRIPTS_VARIABLE] = "1"


def _write_scripts(app: Sphinx) -> None:
    for name, text in assets().items():
        with atomic_write(Path(app.outdir, "_static", name)) as file:
            file.write(text.encode())


def _link_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if "<paperlib-figure" in context.get("body", ""):
        app.add_css_file("explore.css")
        for name in ("plotly.min.js", "explore.js"):
            app.add_js_file(name, loading_method="defer")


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
    app.add_directive("source", Source)
    app.add_directive("explore", Explore)
    app.connect("config-inited", _prepare_execution)
    app.connect("builder-inited", _write_scripts)
    app.connect("doctree-read", _name_solutions)
    app.connect("html-page-context", _link_scripts)
    app.connect("html-page-context", _offer_notebook)
    return {"parallel_read_safe": True}
