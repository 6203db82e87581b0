"""Reading a notebook, and checking parameters against its `parameters` cell."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from paperlib.core.changes import is_within
from paperlib.core.changes.reach import Code, code_of
from paperlib.core.changes.statements import parse
from paperlib.core.imports import require
from paperlib.core.messages import unknown
from paperlib.runner.records import Record

_NOT_LIVE = {"recorded", "solution", "explore"}  # tags of other runs, of answers and of figures with controls
_GPU_LIBRARIES = (
    "torch",
    "jax",
    "tensorflow",
    "keras",
    "cupy",
    "cuml",
    "numba.cuda",
    "transformers",
    "sentence_transformers",
)
# Magics that change no result, or that only time or silence the code after them.
_IDLE_MAGICS = re.compile(
    r"^(%%(time|capture)\s*$|%(matplotlib|config|(re)?load_ext|autoreload)\b.*|%time\s+)", re.MULTILINE
)
_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a mapping",
}


@dataclass(frozen=True)
class Notebook:
    """A notebook that can be sent to a worker."""

    name: str  # such as "kdstm/method"; its records are kept under this name
    content: str  # as .ipynb JSON
    literals: dict[str, Any]  # the parameters' defaults, as the notebook writes them
    path: Path | None = None  # absolute; the files beside it can be imported

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path.cwd()

    @property
    def is_chapter(self) -> bool:
        return bool(self.path and _book_folder(self.path))

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The defaults as a record holds them: in JSON, which has no tuples and only text for keys."""
        return {name: _as_json(name, value) for name, value in self.literals.items()}

    @cached_property
    def code(self) -> Code:
        """The code that a run's results come from, as it was when first asked for."""
        return self.read_code()

    @cached_property
    def computing_cells(self) -> set[str]:
        """The ids of the cells that belong to `code`."""
        return {cell["id"] for number, cell in enumerate(self._cells) if number in self.code.cells}

    @cached_property
    def _cells(self) -> list[Any]:
        """The live cells of code, without the parameters, which are recorded as values."""
        cells = [cell for cell in live_cells(json.loads(self.content)) if cell["cell_type"] == "code"]
        return [cell for cell in cells if not has_tag(cell, "parameters", "injected-parameters")]

    @cached_property
    def _loads_corpus(self) -> bool:
        return any(
            re.search(r"\bload_corpus\(\s*corpus\s*[,)]", "".join(cell["source"])) for cell in self._cells
        )

    def read_code(self) -> Code:
        """Return that code as it is now."""
        return code_of([as_python("".join(cell["source"])) for cell in self._cells], self.folder)

    def corpus(self, parameters: Mapping[str, Any]) -> str | None:
        """Return the parameter `corpus` if it is passed to `load_corpus`. Otherwise it is any name."""
        name = parameters.get("corpus")
        return name if isinstance(name, str) and self._loads_corpus else None

    def may_use_gpu(self, parameters: Mapping[str, Any]) -> bool:
        """Say whether a run may compute on a GPU. Checking a `device` parameter is not computing."""
        if parameters.get("device", "auto") != "auto":
            return parameters["device"] != "cpu"
        return self._reaches_gpu_library

    @cached_property
    def _reaches_gpu_library(self) -> bool:
        files = (names for label, names in self.code.libraries.items() if label != "paperlib/core/devices.py")
        return any(is_within(name, *_GPU_LIBRARIES) for names in files for name in names)

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` in JSON, as the type of its default. A default of None accepts any type."""
        if name not in self.literals:
            raise ValueError(f"{self.name} has no parameter {unknown(name, self.literals)}")
        default = self.defaults[name]
        kind = type(default)
        value = _as_json(name, value)
        if (kind, type(value)) == (float, int) or (
            (kind, type(value)) == (int, float) and value.is_integer()
        ):
            value = kind(value)
        if default is not None and type(value) is not kind:
            raise ValueError(f"{name} must be {_KINDS[kind]}, like {default!r}, not {value!r}.")
        return value

    def parsed(self, name: str, text: str) -> Any:
        """Return the value that `text`, typed on a command line, gives the parameter."""
        from paperlib.runner.yaml_files import parse_value

        default = self.literals.get(name)
        if isinstance(default, str):
            return text
        if isinstance(default, dict) and not text.lstrip().startswith("{"):
            text = f"{{{text}}}"
        return self.checked(name, parse_value(text))

    def resolved(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Return every parameter's value, with defaults for those not given."""
        return self.defaults | {name: self.checked(name, value) for name, value in parameters.items()}

    def assignments(self, parameters: Mapping[str, Any]) -> str:
        """Return code that sets each parameter which differs from its default, in the default's type."""
        return "\n".join(
            f"{name} = {_like(self.literals[name], value)!r}"
            for name, value in parameters.items()
            if json.dumps(value) != json.dumps(self.literals[name])
        )


def has_tag(cell: Any, *tags: str) -> bool:
    """Say whether the cell has any of the `tags`."""
    return not set(tags).isdisjoint(cell["metadata"].get("tags", []))


def live_cells(notebook: Any) -> list[Any]:
    """Return the cells that make the run's own results."""
    return [cell for cell in notebook["cells"] if not has_tag(cell, *_NOT_LIVE)]


def as_python(cell: str) -> str:
    """Return a cell with its magics as Python. One with a syntax error becomes a call that fails alike."""
    if _is_python(cell) or _is_python(cell := _IDLE_MAGICS.sub("", cell)):
        return cell
    from IPython.core.inputtransformer2 import TransformerManager

    return python if _is_python(python := TransformerManager().transform_cell(cell)) else f"exec({cell!r})"


def _is_python(text: str) -> bool:
    with suppress(SyntaxError, ValueError):
        return bool(parse((text,)))
    return False


def find_notebook(record: Record, root: Path, results: Path | None = None) -> Notebook:
    """Return the notebook that made a `record` of `results`, or else the one of its name in `root`."""
    places = [
        root / folder / f"{record.notebook}{end}" for folder in ("notebooks", "") for end in (".py", ".ipynb")
    ]
    sources = [results.resolve() / record.source] if results and record.source else []
    return read_notebook(next((place for place in [*sources, *places] if place.exists()), places[0]))


def find_notebooks(records: Iterable[Record], root: Path) -> dict[str, Notebook]:
    """Return the records' notebooks by name, without those that `root` lacks or that cannot be read."""
    notebooks = {}
    for name, record in {record.notebook: record for record in records}.items():
        with suppress(OSError, ValueError):
            notebooks[name] = find_notebook(record, root)
    return notebooks


def read_notebook(path: str | Path, *, with_parameters: bool = True) -> Notebook:
    """Read a jupytext .py file or an .ipynb. One that is only run as it stands needs no plain parameters."""
    require("book", "jupytext", "papermill", "ipykernel")
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no notebook at {path}.")
    try:
        content = _as_ipynb(path.read_text(encoding="utf-8-sig"), path.suffix)
        cells = [
            cell for cell in json.loads(content)["cells"] if with_parameters and has_tag(cell, "parameters")
        ]
        if len(cells) > 1:
            raise ValueError("it has more than one cell tagged `parameters`")
        defaults = _defaults("".join(cells[0]["source"])) if cells else {}
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{path} cannot be run as a notebook: {error}") from error
    return Notebook(_name(path), content, defaults, path.resolve())


@lru_cache
def _as_ipynb(text: str, suffix: str) -> str:
    import jupytext
    import nbformat

    notebook = jupytext.reads(text, fmt=suffix)
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata.pop("jupytext", None)
    notebook = nbformat.v4.upgrade(notebook)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return nbformat.writes(notebook)


def _name(path: Path) -> str:
    """Name a notebook by its path below a `notebooks` folder, or else below the working directory."""
    path = path.resolve().with_suffix("")
    inside = path.is_relative_to(Path.cwd())
    parts = path.relative_to(Path.cwd()).parts if inside else path.parts
    for start in range(len(parts) - 1, 0, -1):
        if parts[start - 1] == "notebooks":
            return "/".join(parts[start:])
    if folder := _book_folder(path):
        return path.relative_to(folder).as_posix()
    return "/".join(parts) if inside else path.name


def _book_folder(path: Path) -> Path | None:
    """Return the `notebooks` folder of the book that `path` is a chapter of."""
    folder = next((folder for folder in path.parents if folder.name == "notebooks"), None)
    return folder if folder and (folder.parent / "_toc.yml").exists() else None


def _defaults(source: str) -> dict[str, Any]:
    defaults = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                try:
                    defaults[name] = ast.literal_eval(value)
                    _as_json(name, defaults[name])
                except ValueError:
                    raise ValueError(f"the parameter {name} needs a plain value as its default") from None
            case _:
                raise ValueError(f"its parameters cell may only assign names, not `{ast.unparse(statement)}`")
    return defaults


def _like(default: Any, value: Any) -> Any:
    """Give a JSON `value` back the tuples, and the keys that are not text, that `default` has."""
    if isinstance(default, list | tuple) and isinstance(value, list):
        examples = default if len(default) == len(value) else [next(iter(default), None)] * len(value)
        return type(default)(map(_like, examples, value))
    if isinstance(default, dict) and default and isinstance(value, dict):
        typed = {}
        for key, item in value.items():
            if not any(isinstance(known, str) for known in default):
                with suppress(ValueError):
                    key = json.loads(key)
            typed[key] = _like(default.get(key, next(iter(default.values()))), item)
        return typed
    return value


def _as_json(name: str, value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be text, a finite number or a list of those, not {value!r}.") from None
