"""Sweep files: a notebook, fixed parameters and a grid, checked whole before anything runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml

from paperlib.core.files import digest
from paperlib.core.messages import unknown
from paperlib.experiments.notebooks import Notebook, read_notebook
from paperlib.experiments.yaml_files import compose, value_of

FORMAT_VERSION = 1
MAX_RUNS = 100_000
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
    """A problem and the node where it is."""


@contextmanager
def _at(node: yaml.Node) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise _Refusal(node, str(error)) from error


def read_sweep(path: str | Path) -> Sweep:
    """Read a sweep file. An error names the file and the line."""
    try:
        root = compose(Path(path).read_bytes())
        if root is None:
            raise ValueError(f"{path} is empty. A sweep file needs at least `notebook:`.")
        return _sweep(root)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise ValueError(f"{place}: this is not YAML: {getattr(error, 'problem', error)}") from error
    except _Refusal as refusal:
        node, problem = refusal.args
        raise ValueError(f"{path}, line {node.start_mark.line + 1}: {problem}") from None


def _sweep(root: yaml.Node) -> Sweep:
    entries = _entries(root, "A sweep file")
    if "format_version" in entries:
        with _at(node := entries["format_version"][1]):
            if value_of(node) not in range(1, FORMAT_VERSION + 1):
                raise ValueError(
                    f"This paperlib reads sweep formats up to {FORMAT_VERSION}. Upgrade paperlib."
                )
    for name, (key, _) in entries.items():
        if name not in _KEYS:
            raise _Refusal(key, f"Unknown key {unknown(name, _KEYS)}")
    if "notebook" not in entries:
        raise _Refusal(root, "The key `notebook` is missing.")
    parts = {name: node for name, (_, node) in entries.items()}
    with _at(parts["notebook"]):
        if not isinstance(location := value_of(parts["notebook"]), str):
            raise ValueError("notebook must be a path, relative to the working directory.")
        notebook = read_notebook(location)

    fixed = {
        name: _value(notebook, name, node)
        for name, (_, node) in _entries(parts.get("parameters"), "parameters").items()
    }
    grid = parts.get("grid")
    grids = grid.value if isinstance(grid, yaml.SequenceNode) and grid.value else [grid]
    distinct: dict[str, dict[str, Any]] = {}
    for point in (point for node in grids for point in _points(notebook, fixed, node)):
        distinct.setdefault(digest(notebook.resolved(point)), point)
    return Sweep(notebook, list(distinct.values()))


def _points(notebook: Notebook, fixed: dict[str, Any], grid: yaml.Node | None) -> list[dict[str, Any]]:
    axes = {}
    for name, (key, node) in _entries(grid, "A grid").items():
        if name in fixed:
            raise _Refusal(key, f"{name} is in both parameters and grid.")
        if not isinstance(node, yaml.SequenceNode) or not node.value:
            raise _Refusal(key, f"In a grid, {name} needs a list of one or more values, such as [0, 1].")
        axes[name] = [_value(notebook, name, item) for item in node.value]
    if (size := prod(map(len, axes.values()))) > MAX_RUNS:
        raise _Refusal(grid, f"This grid has {size:,} runs; the limit is {MAX_RUNS:,}.")
    # The first axis varies fastest, so that workers start on different shared work and do not wait.
    return [fixed | dict(zip(axes, row[::-1], strict=True)) for row in product(*reversed(axes.values()))]


def _value(notebook: Notebook, name: str, node: yaml.Node) -> Any:
    with _at(node):
        return notebook.checked(name, value_of(node))


def _entries(node: yaml.Node | None, what: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if node is None or node.tag.endswith(":null"):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise _Refusal(node, f"{what} must be made of `name: value` pairs.")
    entries = {}
    for key, value in node.value:
        if str(key.value) in entries:
            raise _Refusal(key, f"{key.value} is given twice.")
        entries[str(key.value)] = key, value
    return entries
