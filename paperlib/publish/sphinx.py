"""The book's Sphinx extension: an execution cache that cannot go stale, and the `source` directive."""

import inspect
import os
import pkgutil
import shutil
import textwrap
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective

from paperlib.core.files import digest, source_digest
from paperlib.publish.sources import OWN_RESULTS_VARIABLE, shown_results


class Source(SphinxDirective):
    """Show the code of a function, named by its dotted path, wherever paperlib is installed."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        code = textwrap.dedent(inspect.getsource(pkgutil.resolve_name(self.arguments[0])))
        return [nodes.literal_block(code, code, language="python")]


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


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("source", Source)
    app.connect("config-inited", _prepare_execution)
    return {"parallel_read_safe": True}
