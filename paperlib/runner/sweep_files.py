"""Sweep files: a notebook, fixed parameters and a grid, checked whole before anything runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ruamel.yaml import YAMLError

from paperlib.core.files import digest
from paperlib.core.messages import unknown
from paperlib.runner.notebooks import Notebook, read_notebook
from paperlib.runner.yaml_files import load_yaml

FORMAT_VERSION = 1
MAX_RUNS = 100_000  # of one grid
MAX_TOTAL_RUNS = 500_000  # of all a file's grids, repeats included
_KEYS = ("notebook", "parameters", "grid", "format_version")


@dataclass(frozen=True)
class Sweep:
    """A notebook and, for each run, the parameters that the file sets."""

    notebook: Notebook
    points: list[dict[str, Any]]

    def only(self, conditions: Sequence[str]) -> "Sweep":
        """Keep the points that meet every condition, each written NAME=VALUE or NAME=VALUE,VALUE."""
        points = self.points
        for condition in conditions:
            name, equals, text = condition.partition("=")
            if not equals:
                raise ValueError(f"A filter is written NAME=VALUE or NAME=VALUE,VALUE, not {condition!r}.")
            choices = [text] if text.startswith(("[", "{")) else text.split(",")
            wanted = [self.notebook.parsed(name.strip(), choice.strip()) for choice in choices]
            values = [self.notebook.resolved(point)[name.strip()] for point in points]
            if absent := [value for value in wanted if value not in values]:
                present = ", ".join(dict.fromkeys(map(str, values)))
                raise ValueError(f"No run has {name}={absent[0]}. Its values are {present}.")
            points = [point for point, value in zip(points, values, strict=True) if value in wanted]
        return Sweep(self.notebook, points)


class _Refusal(Exception):
    """A line, counted from 0, and the problem there."""


@contextmanager
def _at(line: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise _Refusal(line, str(error)) from error


def read_sweep(path: str | Path) -> Sweep:
    """Read a sweep file. An error names the file and the line."""
    try:
        content = load_yaml(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise ValueError(f"{place}: this is not YAML: {getattr(error, 'problem', error)}") from error
    if content is None:
        raise ValueError(f"{path} is empty. A sweep file needs at least `notebook:`.")
    try:
        return _sweep(_mapping(content, "A sweep file", 0))
    except _Refusal as refusal:
        line, problem = refusal.args
        raise ValueError(f"{path}, line {line + 1}: {problem}") from None


def _sweep(content: Any) -> Sweep:
    if content.get("format_version", 1) not in range(1, FORMAT_VERSION + 1):
        problem = f"This paperlib reads sweep formats up to {FORMAT_VERSION}. Upgrade paperlib."
        raise _Refusal(_line(content, "format_version"), problem)
    for name in content:
        if name not in _KEYS:
            raise _Refusal(_line(content, name), f"Unknown key {unknown(name, _KEYS)}")
    with _at(_line(content, "notebook")):
        if "notebook" not in content:
            raise ValueError("The key `notebook` is missing.")
        if not isinstance(content["notebook"], str):
            raise ValueError("notebook must be a path, relative to the working directory.")
        notebook = read_notebook(content["notebook"])

    parameters = _mapping(content.get("parameters"), "parameters", _line(content, "parameters"))
    fixed = {name: _value(notebook, name, parameters, name) for name in parameters}
    grids = content.get("grid")
    line = _line(content, "grid")
    grids = grids if isinstance(grids, list) and grids else [grids]
    all_axes = [_axes(notebook, fixed, _mapping(grid, "A grid", line)) for grid in grids]
    if (size := sum(map(_runs, all_axes))) > MAX_TOTAL_RUNS:
        raise _Refusal(line, f"These grids have {size:,} runs; the limit is {MAX_TOTAL_RUNS:,}.")
    distinct: dict[str, dict[str, Any]] = {}
    for axes in all_axes:
        # The first axis varies fastest, so that workers start on different shared work and do not wait.
        for row in product(*reversed(axes.values())):
            point = fixed | dict(zip(axes, row[::-1], strict=True))
            distinct.setdefault(digest(notebook.resolved(point)), point)
    return Sweep(notebook, list(distinct.values()))


def _axes(notebook: Notebook, fixed: dict[str, Any], grid: Any) -> dict[str, list[Any]]:
    axes = {}
    for name, values in grid.items():
        with _at(_line(grid, name)):
            if name in fixed:
                raise ValueError(f"{name} is in both parameters and grid.")
            if not isinstance(values, list) or not values:
                raise ValueError(f"In a grid, {name} needs a list of one or more values, such as [0, 1].")
        axes[name] = [_value(notebook, name, values, place) for place in range(len(values))]
    if (size := _runs(axes)) > MAX_RUNS:
        raise _Refusal(grid.lc.line, f"This grid has {size:,} runs; the limit is {MAX_RUNS:,}.")
    return axes


def _runs(axes: dict[str, list[Any]]) -> int:
    return prod(map(len, axes.values()))


def _value(notebook: Notebook, name: str, container: Any, key: str | int) -> Any:
    with _at(_line(container, key)):
        return notebook.checked(name, container[key])


def _mapping(value: Any, what: str, line: int) -> Any:
    if value is not None and not isinstance(value, dict):
        raise _Refusal(line, f"{what} must be made of `name: value` pairs.")
    return {} if value is None else value


def _line(container: Any, key: Any) -> int:
    """Return the line of an item in a mapping or list, or else the line where that starts."""
    return (container.lc.data or {}).get(key, [container.lc.line])[0]
