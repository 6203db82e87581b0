"""The code that a notebook's results can depend on: the statements that compute, and all they can use."""

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from paperlib.core.changes import BOOKKEEPING, changed, is_within
from paperlib.core.changes.inputs import is_library
from paperlib.core.changes.modules import Module, Modules, Place
from paperlib.core.changes.showing import Judge
from paperlib.core.changes.statements import is_import, parse
from paperlib.core.files import digest

_RECORDING = "paperlib.runner.reporting"
_NEVER_SHOWN = ("paperlib.__version__", "paperlib.core.changes")  # the bookkeeping that no page displays


@dataclass(frozen=True)
class Code:
    """What a notebook can reach. The `digest` stays the same if a function moves to another file."""

    digest: str
    files: dict[str, str]  # a digest of each file's part in it, to say where it changed
    cells: frozenset[int]  # those that compute or import
    libraries: dict[str, set[str]]  # by file, the dotted names that it uses from outside
    texts: frozenset[str]  # the string literals outside paperlib, which may name files
    writes: bool  # whether the code outside paperlib may have a C library or a program write a file
    parsed: frozenset[Path]

    def changed_since(self, digest: str | None, files: dict[str, str]) -> list[str]:
        """Name the files that make this code differ from an earlier one: none if it is the same."""
        if digest == self.digest:
            return []
        edited = [name for name in changed(files, self.files) if name in files and name in self.files]
        return edited or changed(files, self.files) or ["the order or the use of its code"]


def code_of(cells: Sequence[str], folder: Path, *, shown: bool = False) -> Code:
    """Return the code behind what the `cells` record or, with `shown`, behind all that they show.

    They can import the modules in `folder`. Raises SyntaxError if one is not Python.
    """
    modules = Modules(folder, _NEVER_SHOWN if shown else BOOKKEEPING)
    notebook = Module("__main__", "notebook", parse(tuple(cells)))
    own = list(_own_modules(notebook, modules, []))
    classes = (node for module in own for each in module.source.statements for node in ast.walk(each.node))
    bodies = (part for node in classes if isinstance(node, ast.ClassDef) for part in node.body)
    judge = Judge(modules, {part.name for part in bodies if isinstance(part, ast.FunctionDef)})

    def effects(module: Module) -> list[Place]:
        places = _places(module)
        if module.is_paperlib:  # whose definitions and constants are known to do nothing else
            return [place for place in places if not _binds(place)]
        return [place for place in places if not _is_main_block(place) and not judge.is_inert(place)]

    roots = _computing(notebook, modules, judge, shown) + [
        place for each in own[1:] for place in effects(each)
    ]
    reached = _closure(roots, modules)
    used = dict.fromkeys(module for module, _ in reached if module.is_paperlib)
    reached = _closure(roots + [place for module in used for place in effects(module)], modules)
    ordered = [notebook, *(module for module in [*own[1:], *used] if effects(module) or _rebinds(module))]
    importing = {statement.cell for statement in notebook.source.statements if statement.imports}
    outside = [place for place in reached if not place.module.is_paperlib]
    whole, files, libraries = _digests(reached, ordered, modules)
    return Code(
        whole,
        files,
        frozenset(importing | {statement.cell for module, statement in reached if module is notebook}),
        libraries,
        frozenset(text for _, statement in outside for text in statement.texts),
        any(judge.may_write(place, unseen=True) for place in outside),
        frozenset(modules.files),
    )


def _computing(notebook: Module, modules: Modules, judge: Judge, shown: bool) -> list[Place]:
    """Return the notebook's statements that count whether or not another uses them."""
    places = _places(notebook)
    steps = [place for place in places if not place.statement.is_definition or not judge.is_inert(place)]
    last = next((place for place in reversed(steps) if _may_record(place, modules)), None)
    if shown or last is None:  # what it shows is then its result
        return steps

    def writes(place: Place) -> bool:
        called = _closure([place], modules, functions_only=True)
        return any(judge.may_write(each) for each in called if not each.module.is_paperlib)

    writing = {place.statement.cell for place in steps if writes(place)}
    # Whatever a cell calls to show a result, it cannot change what has already been recorded.
    late = {place.statement.cell for place in steps if judge.shows(place)} - {*range(last.statement.cell + 1)}
    return [
        place
        for place in steps
        if place.statement.cell in writing or not (place.statement.cell in late or judge.is_inert(place))
    ]


def _may_record(place: Place, modules: Modules) -> bool:
    meanings = (meaning for each in _closure([place], modules) for _, meaning in modules.meanings(each))
    names = {meaning.library for meaning in meanings if meaning.library}
    return any(is_within(name, _RECORDING) or _is_unread(name.partition(".")[0]) for name in names)


@cache
def _is_unread(module: str) -> bool:
    """Say whether a module is the user's but not beside the notebook, so that it may do anything."""
    if module == "paperlib" or module in sys.stdlib_module_names:
        return False
    installed = [folder for folder in sys.path if is_library(f"{folder}{os.sep}")]
    return not PathFinder.find_spec(module, installed)


def _closure(roots: Iterable[Place], modules: Modules, functions_only: bool = False) -> dict[Place, int]:
    """Number the `roots` and all that they use, in an order that does not depend on the files."""
    found = list(dict.fromkeys(roots))
    numbers = {place: number for number, place in enumerate(found)}
    for place in found:  # which grows
        for _, meaning in modules.meanings(place):
            for used in meaning.places:
                if used not in numbers and (used.statement.is_definition or not functions_only):
                    numbers[used] = len(found)
                    found.append(used)
    return numbers


def _digests(
    reached: dict[Place, int], ordered: list[Module], modules: Modules
) -> tuple[str, dict[str, str], dict[str, set[str]]]:
    graph, parts = [], defaultdict(list)
    libraries: dict[str, set[str]] = defaultdict(set)
    for place in reached:
        meanings = [meaning for _, meaning in modules.meanings(place)]
        names = [(meaning.library, meaning.attributes) for meaning in meanings]
        graph.append([place.statement.shape, names, [[reached[used] for used in m.places] for m in meanings]])
        parts[place.module.label].append(digest(place.statement.shape, names))
        libraries[place.module.label] |= {meaning.library for meaning in meanings if meaning.library}
    orders = [
        [reached[place] for place in _places(module) if place in reached and not _can_move(place)]
        for module in ordered
    ]
    files = {label: digest(sorted(digests)) for label, digests in sorted(parts.items())}
    return digest(graph, [order for order in orders if len(order) > 1]), files, dict(libraries)


def _own_modules(module: Module, modules: Modules, found: list[Module]) -> Iterator[Module]:
    """Yield `module`, and the user's modules that it imports, since importing one runs it."""
    found.append(module)
    yield module
    for name in (name for statement in module.source.statements for name in statement.imports):
        parts = name.split(".")
        for length in range(len(parts) if parts[0] != "paperlib" else 0):
            if not (imported := modules.find(".".join(parts[: length + 1]))):
                break
            if imported not in found:
                yield from _own_modules(imported, modules, found)


def _places(module: Module) -> list[Place]:
    return [Place(module, each) for each in module.source.statements if not is_import(each.node)]


def _binds(place: Place) -> bool:
    match place.statement.node:
        case ast.Assign(targets):
            return all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
    return place.statement.is_definition or isinstance(place.statement.node, ast.AnnAssign)


def _is_main_block(place: Place) -> bool:
    node = place.statement.node
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse


def _rebinds(module: Module) -> bool:
    return any(len(statements) > 1 for statements in module.source.bindings.values())


def _can_move(place: Place) -> bool:
    """Say whether a statement means the same wherever it stands, as a function defined once usually does."""
    node, bindings = place.statement.node, place.module.source.bindings
    if not place.statement.is_definition:
        bound = [statements for statements in bindings.values() if place.statement in statements]
        return _binds(place) and not place.statement.uses and all(len(each) == 1 for each in bound)
    defaults = ast.walk(node.args) if isinstance(node, ast.FunctionDef) else []
    names = [getattr(node, "name", ""), *(part.id for part in defaults if isinstance(part, ast.Name))]
    return all(len(bindings.get(name, [])) <= 1 for name in names)


def definition_digest(dotted: str, folder: Path) -> str:
    """Identify what a dotted name stands for, from the source in paperlib or in `folder`."""
    module, _, name = dotted.rpartition(".")
    line = f"from {module} import {name}" if module else f"import {name}"
    return code_of([f"{line}\n{name}"], folder).digest
