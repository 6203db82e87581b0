"""Work that several runs share, done once per machine."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from paperlib.core.arrays import Array
from paperlib.core.reports import AFRESH_VARIABLE
from paperlib.core.saving import read_archive, write_archive


def kept_at(path: Path) -> Path:
    """Return where the work that belongs at `path` is kept in this run. A new folder for it is private."""
    folder = Path(os.environ.get(AFRESH_VARIABLE) or path.parent.expanduser())
    with suppress(OSError):  # whoever writes there will say so
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / path.name


def cached(path: Path | None, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Return the arrays stored at `path`, computing and storing them first if they are absent.

    The file's name must hold the `identity` of all that the result depends on. Concurrent callers wait for
    the first one, whose lock the operating system frees if it dies. With no path, nothing is stored.
    """
    if path is None:
        return compute()
    path = kept_at(path)
    with FileLock(path.with_suffix(".lock")):
        try:
            return read_archive(path)[2]
        except FileNotFoundError:
            pass
        except ValueError as error:
            warnings.warn(f"{error} It is computed again.", stacklevel=2)
        arrays = compute()
        try:
            write_archive(path, "cache", None, arrays)
        except OSError as error:
            warnings.warn(f"Finished work could not be cached: {error}", stacklevel=2)
        return arrays
