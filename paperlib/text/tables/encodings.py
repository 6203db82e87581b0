"""Opening a text file in the encoding that it was saved in."""

import io
import json
import re
from pathlib import Path
from typing import TextIO

_SAVE_AGAIN = "Save it as UTF-8 (in Excel: CSV UTF-8) or as xlsx."
_BINARY = {b"PK\x03\x04": "an xlsx or zip", b"\xd0\xcf\x11\xe0": "an old Excel", b"\x1f\x8b": "a gzip"}


def open_text(path: Path) -> tuple[TextIO, list[str]]:
    """Return a UTF-8, UTF-16, UTF-32 or cp1252 file as text with its line ends unchanged, and any notices."""
    data, notices = path.read_bytes(), []
    for signature, kind in _BINARY.items():
        if data.startswith(signature):
            raise ValueError(f"{path} is {kind} file, whatever its name says. {_SAVE_AGAIN}")
    encoding: str = json.detect_encoding(data)
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8" or not _is_cp1252(data):
            line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise ValueError(
                f"{path} is not UTF-8, UTF-16 or cp1252 text, or is damaged at line {line}. {_SAVE_AGAIN}"
            ) from error
        encoding = "cp1252"
        notices.append(f"{path} is read as cp1252 (Western European). If letters look wrong: {_SAVE_AGAIN}")
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline=""), notices


def _is_cp1252(data: bytes) -> bool:
    """Western text has its accents one or two at a time. Other scripts, and broken UTF-8, have not."""
    runs = re.findall(rb"[\x80-\xff]+", data)
    foreign = sum(len(run) for run in runs if len(run) > 3 or "\ufffd" not in run.decode("utf-8", "replace"))
    return 2 * foreign < sum(map(len, runs)) and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", data)
