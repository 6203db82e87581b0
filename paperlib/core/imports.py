"""Importing late: public names that load on first use, and optional dependencies."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def loader(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a `__getattr__` for `package` that takes each name from the module that `homes` gives."""

    def load_name(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return load_name


def require(extra: str, *modules: str) -> None:
    """Raise an error that names `extra` unless all of `modules` are installed."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise ModuleNotFoundError(
            f"This needs paperlib's {extra!r} extra ({', '.join(missing)} not installed). "
            f'In a clone of paperlib, run: pip install ".[{extra}]"'
        )
