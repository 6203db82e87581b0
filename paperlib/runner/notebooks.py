"""Reading a notebook, and checking parameters against its `parameters` cell."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from paperlib.core.extras import require
from paperlib.core.files import digest
from paperlib.core.messages import unknown

_NOT_LIVE = {"recorded", "solution", "explore"}  # tags of other runs, of answers and of figures with controls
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
    folder: Path = field(default_factory=Path.cwd)  # the files there can be imported

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The defaults as a record holds them: in JSON, which has no tuples and only text for keys."""
        return {name: _as_json(name, value) for name, value in self.literals.items()}

    @cached_property
    def code_digest(self) -> str:
        """Identify the cells that a run's results come from. Its parameters are recorded as values."""
        cells = [cell for cell in live_cells(json.loads(self.content)) if cell["cell_type"] == "code"]
        return digest([cell["source"] for cell in cells if not has_tag(cell, "parameters")])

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


def live_outputs(notebook: Any) -> list[Any]:
    """Return what the live cells displayed."""
    return [output for cell in live_cells(notebook) for output in cell.get("outputs", [])]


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
    return Notebook(_name(path), content, defaults, path.resolve().parent)


@lru_cache
def _as_ipynb(text: str, suffix: str) -> str:
    import jupytext
    import nbformat

    notebook = jupytext.reads(text, fmt=suffix)
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata.pop("jupytext", None)
    return nbformat.writes(nbformat.v4.upgrade(notebook))


def _name(path: Path) -> str:
    """Name a notebook by its path below a `notebooks` folder, or else below the working directory."""
    path = path.resolve().with_suffix("")
    inside = path.is_relative_to(Path.cwd())
    parts = path.relative_to(Path.cwd()).parts if inside else path.parts
    for start in range(len(parts) - 1, 0, -1):
        if parts[start - 1] == "notebooks":
            return "/".join(parts[start:])
    folder = next((folder for folder in path.parents if folder.name == "notebooks"), None)
    if folder and (folder.parent / "_toc.yml").exists():
        return path.relative_to(folder).as_posix()
    return "/".join(parts) if inside else path.name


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
