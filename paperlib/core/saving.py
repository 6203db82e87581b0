"""The file format of models, checkpoints and cached work: NumPy's .npz with a JSON header, no pickles."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import paperlib
from paperlib.core.arrays import Array
from paperlib.core.files import atomic_write

FORMAT_VERSION = 1


def write_archive(path: str | Path, kind: str, details: Any, arrays: Mapping[str, Array]) -> None:
    """Atomically store numeric `arrays` and JSON-able `details` as an archive of the given `kind`."""
    header = {
        "format": "paperlib-archive",
        "format_version": FORMAT_VERSION,
        "paperlib": paperlib.__version__,
        "kind": kind,
        "details": details,
    }
    encoded = np.frombuffer(json.dumps(header, default=_plain).encode(), dtype=np.uint8)
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, header=encoded, **arrays)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise ValueError(f"{value!r} cannot be saved: only text, numbers and lists of them can.")


def read_archive(path: str | Path) -> tuple[str, Any, dict[str, Array]]:
    """Return the kind, details and arrays that `write_archive` stored."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != "paperlib-archive":
                raise KeyError("format")
            if header["format_version"] <= FORMAT_VERSION:
                return header["kind"], header["details"], arrays
        except (zipfile.BadZipFile, AttributeError, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged or was not saved by paperlib.") from error
    raise ValueError(
        f"{path} has format version {header['format_version']}, and this paperlib reads up to "
        f"{FORMAT_VERSION}. Upgrade paperlib."
    )


def load(path: str | Path, device: str = "auto") -> Any:
    """Return the model that its `save` method wrote to `path`, on `device`, wherever it was trained."""
    kind, details, arrays = read_archive(path)
    model = getattr(paperlib, kind, None) if kind in paperlib.__all__ else None
    if model is None or not hasattr(model, "_restore"):
        raise ValueError(f"{path} holds a {kind}, which is not a model that this paperlib knows.")
    try:
        return model._restore(details, arrays, device)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is an incomplete {kind} ({error}).") from error
