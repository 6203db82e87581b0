"""Atomic writes, limits on unpacking, the cache folder and content digests."""

import gzip
import hashlib
import json
import os
import stat
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

PRIVATE = 0o700
MAX_BYTES = 2 * 10**9  # of a table, which is held in memory whole
MAX_RATIO = 100  # text packs to about a third of its size, and a workbook's XML to a tenth
ANY_RATIO_BYTES = 200 * 10**6  # up to this size, a file may be as repetitive as it likes
_CHUNK_BYTES = 2**20


@contextmanager
def atomic_write(path: str | Path, sources: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only once all of it is on disk.

    It keeps an older file's permissions, but is shut to anyone who cannot read all of its `sources`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    stats = [source.stat() for source in sources]
    allowed = _allowed(stats, None)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 & allowed)) as file:
            with suppress(OSError):  # not every file system has permissions
                mode = (path if path.exists() else draft).stat().st_mode
                draft.chmod(mode & _allowed(stats, draft.stat().st_gid))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft, str(draft)):
            raise  # about another file
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _allowed(sources: list[os.stat_result], group: int | None) -> int:
    """Return the permissions that a file of this `group` may have, given those of its `sources`."""
    allowed = 0o777
    for source in sources:
        if not source.st_mode & stat.S_IROTH:
            shares_group = source.st_mode & stat.S_IRGRP and group in (None, source.st_gid)
            allowed &= 0o770 if shares_group else 0o700
    return allowed


def cache_folder() -> Path:
    """Return this machine's folder for downloads and shared work: PAPERLIB_CACHE, or the user's cache.

    It holds what was learned from a user's texts, so it is made private. A chosen one that exists is left so.
    """
    from platformdirs import user_cache_path

    chosen = os.environ.get("PAPERLIB_CACHE")
    folder = Path(chosen).expanduser() if chosen else user_cache_path("paperlib")
    with suppress(OSError):  # whatever needs to write there will say so
        folder.mkdir(PRIVATE, parents=True, exist_ok=True)
        if not chosen:
            folder.chmod(PRIVATE)
    return folder


def digest(*parts: Any) -> str:
    """Return 16 hex digits that identify `parts`: bytes, JSON values and numeric arrays, nested freely."""

    def plain(value: Any) -> Any:
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if getattr(value, "ndim", None) == 0:
            return value.item()
        if hasattr(value, "tobytes") and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, value.tobytes()]
        raise TypeError(f"A {type(value).__name__} cannot be part of a key.")

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=plain).encode()).hexdigest()[:16]


def check_bytes(path: Path, size: int) -> None:
    """Refuse the table in `path` if its `size`, once unpacked, is over a limit."""
    if size > MAX_BYTES:
        raise ValueError(f"{path} holds more than the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
    check_ratio(path, size)


def check_ratio(path: Path, size: int) -> None:
    """Refuse a file that unpacks to a `size` out of all proportion to its own."""
    if size > ANY_RATIO_BYTES and size > MAX_RATIO * path.stat().st_size:
        raise ValueError(
            f"{path} unpacks to over {ANY_RATIO_BYTES / 1e6:g} MB and over {MAX_RATIO} times its own size, "
            "which is the limit."
        )


def gunzip(path: Path) -> bytes:
    """Return what a gzip file holds. It is measured first, so that a refusal takes no memory."""
    try:
        with gzip.open(path) as file:
            while file.read(_CHUNK_BYTES):
                check_bytes(path, file.tell())
            file.rewind()
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a gzipped file, or is damaged: {error}") from error
