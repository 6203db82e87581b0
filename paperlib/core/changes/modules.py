"""Following a name to the statements that define it, in paperlib and in the modules beside a notebook."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from paperlib.core.changes import is_within
from paperlib.core.changes.statements import Source, Statement, Use, parse

PACKAGE = Path(__file__).parents[2]
# With these a statement can use any name of its file without mentioning it.
_REFLECTION = {f"builtins.{name}" for name in ("eval", "exec", "globals", "locals", "vars", "get_ipython")}


@dataclass(eq=False)
class Module:
    """A parsed file. Its `label` is "notebook", "./helper.py" or "paperlib/core/arrays.py"."""

    name: str
    label: str
    source: Source

    @property
    def is_paperlib(self) -> bool:
        return is_within(self.name, "paperlib")


class Place(NamedTuple):
    module: Module
    statement: Statement


class Meaning(NamedTuple):
    """What a use can stand for: our statements with the `attributes` asked of them, or a library's name."""

    places: tuple[Place, ...] = ()
    attributes: tuple[str, ...] = ()
    library: str = ""


class Modules:
    """The modules that can be imported from `folder`, and paperlib's except the `skipped` parts."""

    def __init__(self, folder: Path, skipped: tuple[str, ...]) -> None:
        self._folder, self._skipped = folder, skipped
        self._found: dict[str, Module | None] = {}
        self._meanings: dict[Place, list[tuple[Use, Meaning]]] = {}
        self.files: set[Path] = set()  # all that have been read

    def find(self, name: str) -> Module | None:
        """Return the module with this dotted name, unless it is a library's or there is none."""
        if name not in self._found:
            self._found[name] = self._read(name)
        return self._found[name]

    def meanings(self, place: Place) -> list[tuple[Use, Meaning]]:
        """Return each use in a statement with each thing that it can stand for."""
        module, statement = place
        if place not in self._meanings:
            found = [
                (use, meaning)
                for use in statement.uses
                for meaning in (self.absolute(use.path) if use.absolute else self._global(module, use.path))
            ]
            reflecting = [use for use, meaning in found if meaning.library in _REFLECTION]
            if reflecting and not module.is_paperlib:
                found += [(reflecting[0], meaning) for meaning in self._whole(module, frozenset())]
            self._meanings[place] = found
        return self._meanings[place]

    def absolute(self, path: tuple[str, ...], seen: frozenset[object] = frozenset()) -> Iterator[Meaning]:
        """Yield what a dotted name can stand for."""
        if is_within(".".join(path), *self._skipped) or not (module := self.find(path[0])):
            yield Meaning(library=".".join(path))
        elif path not in seen:
            yield from self._inside(module, path[1:], seen | {path})

    def _inside(self, module: Module, path: tuple[str, ...], seen: frozenset[object]) -> Iterator[Meaning]:
        if not path:  # the module itself is passed around
            yield from self._whole(module, seen)
            return
        if path[0] in ("__file__", "__name__", "__path__"):
            yield Meaning(library=".".join(["builtins", *path]))
            return
        if inner := self.find(f"{module.name}.{path[0]}"):
            yield from self._inside(inner, path[1:], seen)
        elif home := _lazy_homes(module).get(path[0]):
            yield from self.absolute((*home.split("."), *path), seen)
            return
        known = module.source.bindings.keys() | module.source.imported.keys()
        if not inner and path[0] not in known and {"__getattr__", "__dict__"} & {*known, path[0]}:
            yield from self._whole(module, seen)
        elif not inner or path[0] in known:
            yield from self._global(module, path, seen)

    def _global(
        self, module: Module, path: tuple[str, ...], seen: frozenset[object] = frozenset()
    ) -> Iterator[Meaning]:
        bindings, imported = module.source.bindings, module.source.imported
        if path[0] in bindings:
            yield Meaning(tuple(Place(module, statement) for statement in bindings[path[0]]), path[1:])
        for origin in dict.fromkeys(imported.get(path[0], [])):
            yield from self.absolute((*origin.split("."), *path[1:]), seen)
        for origin in imported.get("*", []):
            yield from self.absolute((*origin.split("."), *path), seen)
        if path[0] not in bindings and path[0] not in imported:
            yield Meaning(library=".".join(["builtins", *path]))

    def _whole(self, module: Module, seen: frozenset[object]) -> Iterator[Meaning]:
        if module not in seen:
            source, seen = module.source, seen | {module}
            for name in sorted({*source.bindings, *source.imported, *_lazy_homes(module)} - {"*"}):
                yield from self._inside(module, (name,), seen)
            for origin in source.imported.get("*", []):
                yield from self.absolute(tuple(origin.split(".")), seen)

    def _read(self, name: str) -> Module | None:
        parts = name.split(".")
        if parts[0] in sys.stdlib_module_names or not all(map(str.isidentifier, parts)):
            return None
        root, prefix = (PACKAGE.parent, "") if parts[0] == "paperlib" else (self._folder, "./")
        place = root.joinpath(*parts)
        for file, package in ((place / "__init__.py", parts), (place.with_suffix(".py"), parts[:-1])):
            if file.is_file():
                label = prefix + file.relative_to(root).as_posix()
                try:
                    source = parse((file.read_bytes(),), ".".join(package))
                except (SyntaxError, ValueError):  # the run will say so, if it imports this
                    return None
                self.files.add(file)
                return Module(name, label, source)
        # A plain folder is a package too, unless a library has its name. Then it is watched as an input.
        return Module(name, name, Source()) if len(parts) > 1 and place.is_dir() else None


def _lazy_homes(module: Module) -> dict[str, str]:
    """Return the modules from which `core.imports` loads a package's public names."""
    match [statement.node for statement in module.source.bindings.get("_HOMES", [])]:
        case [ast.Assign(_, ast.Dict() as homes)] if module.is_paperlib:
            return ast.literal_eval(homes)
    return {}
