"""Reading a notebook, and checking parameters against its `parameters` cell."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paperlib.core.extras import require
from paperlib.core.messages import unknown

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
    defaults: dict[str, Any]

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` as the type of the parameter's default. A default of None accepts any type."""
        if name not in self.defaults:
            raise ValueError(f"{self.name} has no parameter {unknown(name, self.defaults)}")
        kind = type(self.defaults[name])
        if (kind, type(value)) == (float, int) or (
            (kind, type(value)) == (int, float) and value.is_integer()
        ):
            value = kind(value)
        if self.defaults[name] is not None and type(value) is not kind:
            raise ValueError(f"{name} must be {_KINDS[kind]}, like {self.defaults[name]!r}, not {value!r}.")
        return _as_json(name, value)

    def parsed(self, name: str, text: str) -> Any:
        """Return the value that `text`, typed on a command line, gives the parameter."""
        from paperlib.experiments.yaml_files import parse_value

        return self.checked(name, text if isinstance(self.defaults.get(name), str) else parse_value(text))

    def resolved(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Return every parameter's value, with defaults for those not given."""
        return self.defaults | {name: self.checked(name, value) for name, value in parameters.items()}


def read_notebook(path: str | Path) -> Notebook:
    """Read a jupytext .py file or an .ipynb."""
    require("book", "jupytext", "papermill", "ipykernel")
    import jupytext
    import nbformat

    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no notebook at {path}.")
    try:
        notebook = jupytext.reads(path.read_text(encoding="utf-8-sig"), fmt=path.suffix)
        cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
        if len(cells) > 1:
            raise ValueError("it has more than one cell tagged `parameters`")
        defaults = _defaults(cells[0].source) if cells else {}
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{path} cannot be run as a notebook: {error}") from error
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata.pop("jupytext", None)
    return Notebook(_name(path), nbformat.writes(notebook), defaults)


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
                    defaults[name] = _as_json(name, ast.literal_eval(value))
                except ValueError:
                    raise ValueError(f"the parameter {name} needs a plain value as its default") from None
            case _:
                raise ValueError(f"its parameters cell may only assign names, not `{ast.unparse(statement)}`")
    return defaults


def _as_json(name: str, value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be text, a finite number or a list of those, not {value!r}.") from None
