"""The file format of models, checkpoints and cached work: NumPy's .npz with a JSON header, no pickles."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import paperlib
from paperlib.core.arrays import Array
from paperlib.core.files import atomic_write, check_ratio

FORMAT_VERSION = 3
OWN_FUNCTION = "<your function>"  # stands in a saved model for a parameter that was a function
_COUNT_OFFSET = -12  # where a zip file with no comment has its number of entries


def write_archive(path: str | Path | BinaryIO, kind: str, details: Any, arrays: Mapping[str, Array]) -> None:
    """Atomically store numeric `arrays` and JSON-able `details` as an archive of the given `kind`.

    An open file is simply written to.
    """
    header = {
        "format": "paperlib-archive",
        "format_version": FORMAT_VERSION,
        "paperlib": paperlib.__version__,
        "kind": kind,
        "details": details,
    }
    encoded = np.frombuffer(json.dumps(header, default=_plain).encode(), dtype=np.uint8)
    with atomic_write(path) if isinstance(path, str | os.PathLike) else nullcontext(path) as file:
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
        with _blamed_on(path):
            archive = zipfile.ZipFile(file)
        check_ratio(Path(path), sum(part.file_size for part in archive.infolist()))
        with _blamed_on(path):
            _verify(archive, file)
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                arrays = dict(stored)
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != "paperlib-archive":
                raise KeyError("format")
            if header["format_version"] <= FORMAT_VERSION:
                return header["kind"], header["details"], arrays
    raise ValueError(
        f"{path} has format version {header['format_version']}, and this paperlib reads up to "
        f"{FORMAT_VERSION}. Upgrade paperlib."
    )


@contextmanager
def _blamed_on(path: str | Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # for a damaged file, zipfile and its codecs raise a dozen kinds
        raise ValueError(f"{path} is damaged or was not saved by paperlib.") from error


def _verify(archive: zipfile.ZipFile, file: BinaryIO) -> None:
    """Check what reading the arrays would not.

    NumPy believes an array's shape before the checksum is reached, and may stop short of it. zipfile drops
    the entries that follow a damaged length in its directory, and ignores their count at the file's end.
    """
    file.seek(_COUNT_OFFSET, os.SEEK_END)
    count = int.from_bytes(file.read(2), "little")
    if count != len(archive.infolist()) or archive.testzip():
        raise zipfile.BadZipFile


def without_functions(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return a model's parameters as they are saved. A file holds no code."""
    return {name: OWN_FUNCTION if callable(value) else value for name, value in parameters.items()}


def load(path: str | Path, device: str = "auto", **functions: Any) -> Any:
    """Return the model that its `save` method wrote to `path`, on `device`, wherever it was trained.

    A file holds no code. If the model was given a function of yours, pass it again under the same name, as
    in `load(path, architecture=make)`. KDSTM needs its losses only to be trained again. `encoder` may
    also be another name or folder of a classifier's encoder.
    """
    kind, details, arrays = read_archive(path)
    model = getattr(paperlib, kind, None) if kind in paperlib.__all__ else None
    if model is None or not hasattr(model, "_restore"):
        raise ValueError(f"{path} holds a {kind}, which is not a model that this paperlib knows.")
    try:
        for name, function in functions.items():
            if name == "encoder":
                if function is not None and details["parameters"].get(name) is None:
                    raise ValueError(f"The {kind} in {path} was fitted with no encoder.")
                if function is None and details["parameters"].get(name) is not None:
                    raise ValueError(f"The {kind} in {path} cannot do without its encoder.")
                continue  # the model checks it by its vectors
            if details["parameters"].get(name) != OWN_FUNCTION:
                raise ValueError(f"The {kind} in {path} was not given a function as its {name}.")
            if not callable(function):
                raise ValueError(f"{name} must be a function, not {function!r}.")
        details["parameters"] |= functions
        return model._restore(details, arrays, device)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is an incomplete {kind} ({error}).") from error
