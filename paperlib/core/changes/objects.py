"""Identifying live objects by their values and their code, for the names of cached work and checkpoints."""

import copyreg
import dis
import io
import sys
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CellType, CodeType, FunctionType, GeneratorType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from paperlib.core.changes import BOOKKEEPING, is_within
from paperlib.core.changes.inputs import is_library, state
from paperlib.core.changes.reach import definition_digest
from paperlib.core.files import digest

# The libraries that can move a number, under the names that they are imported by.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "numba": "numba",
    "torch": "torch",
    "sklearn": "scikit-learn",
    "ot": "POT",
    "pymc": "pymc",
    "nutpie": "nutpie",
    "gensim": "gensim",
    "tomotopy": "tomotopy",
}
_EMPTY_CELL = CellType()
_PICKLE_PROTOCOL = 4  # only to ask an object for its state; nothing is pickled


class Unidentifiable(TypeError):
    """An object hides its state, so nothing can tell whether it has changed."""


def identity(*objects: Any) -> str:
    """Return a digest of `objects`, of the code and the global values that they use, and of their libraries.

    It is the same in every process, whatever the comments, docstrings and layout.
    """
    numbers: dict[int, int] = {}
    found: list[Any] = []  # which also keeps each id in use

    def refer(value: Any) -> Any:
        if value is None or type(value) in (str, bytes, int, float, bool, complex):
            return repr(value)
        if type(value) is tuple:
            return list(map(refer, value))
        if id(value) not in numbers:
            numbers[id(value)] = len(found)
            found.append(value)
        return numbers[id(value)]

    roots = refer(objects)
    return digest(roots, [refer(tuple(_parts(value))) for value in found])  # `found` grows on the way


def _parts(value: Any) -> Any:
    """Return what `value` is made of."""
    if type(value) is list:
        return value
    if type(value) in (dict, MappingProxyType):
        return value.items()
    if isinstance(value, set | frozenset):
        return sorted(map(identity, value))
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [digest(value)]
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor) and not value.is_sparse:
        return [str(value.dtype), value.requires_grad, digest(value.detach().cpu().double().numpy())]
    if sparse.issparse(value):
        rows = value.tocsr()
        return [rows.shape, rows.indptr, rows.indices, rows.data]
    if type(value).__name__ == "Pattern":  # whose compiled form differs between processes
        return [value.pattern, int(value.flags)]
    match value:
        case ModuleType():
            return [_outside(value.__name__) or _members(value)]
        case type():
            name = _outside(f"{value.__module__}.{value.__qualname__}")
            return [name] if name else [value.__name__, value.__bases__, _members(value)]
        case FunctionType():
            return _function(value)
        case CodeType():
            return _instructions(value)
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget, value.fset]
        case cached_property():
            return [value.func]
        case GeneratorType() if frame := value.gi_frame:
            return [value.gi_code, frame.f_lasti, frame.f_locals, *_globals(value.gi_code, frame.f_globals)]
        case io.IOBase() if isinstance(name := getattr(value, "name", None), str):
            return [name, state(Path(name)) if value.readable() else None]
    if callable(value) or isinstance(value, classmethod):
        for attribute in ("py_func", "__wrapped__"):  # compiled by numba, or decorated
            if inner := getattr(value, attribute, None):
                return [type(value), inner, getattr(value, "targetoptions", None)]
    return _state(value)


def _state(value: Any) -> Any:
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        parts: Any = reduce(value) if reduce else value.__reduce_ex__(_PICKLE_PROTOCOL)
    except Exception as error:  # an object's own method can raise anything
        if type(value).__name__ in ("lock", "RLock"):
            return []
        raise Unidentifiable(f"a {type(value).__name__} does not show its state") from error
    if isinstance(parts, str):
        return [getattr(value, "__module__", None), parts]
    parts = [list(part) if isinstance(part, Iterator) else part for part in parts]
    if len(parts) > 2 and isinstance(parts[2], dict):  # a cached property is there only once it was asked for
        kind = type(value)
        parts[2] = {
            k: v for k, v in parts[2].items() if not isinstance(getattr(kind, str(k), None), cached_property)
        }
    return parts


def _function(function: FunctionType) -> list[Any]:
    code = function.__code__
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != _EMPTY_CELL]
    if name := _outside(f"{function.__globals__.get('__name__')}.{code.co_qualname}"):
        return [name, [cell for cell in cells if isinstance(cell, FunctionType)]]  # it may wrap one of ours
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [code, *defaults, cells, *_globals(code, function.__globals__)]


def _instructions(code: CodeType) -> list[Any]:
    """Return the bytecode without what its layout and its docstring put there."""
    steps = _steps(code)
    offsets = [step.offset for step in steps]

    def argument(step: dis.Instruction) -> Any:
        if step.opcode in dis.hasjrel:
            return bisect_left(offsets, step.argval)
        if step.opcode in dis.hasconst:
            return code.co_consts[step.arg or 0]
        return step.argval if isinstance(step.argval, str) else step.arg

    return [code.co_varnames, *((step.opname, argument(step)) for step in steps)]


@lru_cache(maxsize=4096)
def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in ("NOP", "EXTENDED_ARG")]


def _globals(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """Yield the global values that `code` mentions, and a digest of what it imports."""
    steps, package = _steps(code), ""
    for place, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in namespace:
            value = namespace[step.argval]
            for later in steps[place + 1 :] if isinstance(value, ModuleType) else []:
                if later.opname not in ("LOAD_ATTR", "LOAD_METHOD") or not isinstance(value, ModuleType):
                    break
                name = f"{value.__name__}.{later.argval}"
                value = _outside(name) or getattr(value, later.argval, None)
            yield value
        elif step.opname == "IMPORT_NAME":
            package = step.argval
            if steps[place + 1].opname != "IMPORT_FROM":
                yield _imported(package)
        elif step.opname == "IMPORT_FROM":
            yield _imported(f"{package}.{step.argval}")
        elif isinstance(step.argval, CodeType):
            yield from _globals(step.argval, namespace)


def _imported(name: str) -> str:
    """Identify what a function imports when it is called, without importing it now."""
    first = name.partition(".")[0]
    if not first or not (file := _file(first)) or is_library(file):
        return f"{name} {_version(first)}"
    folder = Path(file).parent
    return definition_digest(name, folder.parent if Path(file).stem == "__init__" else folder)


def _members(owner: type | ModuleType) -> tuple[Any, ...]:
    return tuple(
        (name, value)
        for name, value in sorted(vars(owner).items())
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    )


def _outside(name: str) -> str | None:
    """Return the dotted `name` with its library's version, unless its code must be looked into."""
    first = name.partition(".")[0]
    if is_within(name, *BOOKKEEPING):
        return name
    if first in sys.stdlib_module_names or (first != "paperlib" and is_library(_file(first) or "")):
        return f"{name} {_version(first)}"
    return None


def _file(module: str) -> str | None:
    if module in sys.modules:
        return getattr(sys.modules[module], "__file__", None)
    return spec.origin if (spec := find_spec(module)) else None


@cache
def _version(module: str) -> str:
    try:
        return metadata.version(LIBRARIES.get(module, module)).partition("+")[0]  # any build, on any device
    except (metadata.PackageNotFoundError, ValueError):
        return ""
