"""Optional dependencies."""

from importlib.util import find_spec


def require(extra: str, *modules: str) -> None:
    """Raise an error that names `extra` unless all of `modules` are installed."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise ModuleNotFoundError(
            f"This needs paperlib's {extra!r} extra ({', '.join(missing)} not installed). "
            f'In a clone of paperlib, run: pip install ".[{extra}]"'
        )
