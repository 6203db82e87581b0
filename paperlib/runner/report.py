"""All that a kernel has told its runner, and the input files that follow from it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import normpath
from pathlib import Path
from typing import Any

from paperlib.core.changes import is_within
from paperlib.core.changes.inputs import States, is_newer, name_of, path_of, state, states
from paperlib.core.changes.reach import Code

_FILE_NAME = re.compile(r"[^\n\0]{1,250}\.[A-Za-z]\w{0,7}")
# With these a notebook can run code that reading it does not show.
_HIDING = (
    "importlib",
    "pkgutil",
    "runpy",
    *(f"builtins.{name}" for name in ("__import__", "eval", "exec", "get_ipython")),
)


@dataclass
class Report:
    """Metrics count if a cell in `live` recorded them, and files if a cell in `computing` read them."""

    live: Collection[str]
    computing: Collection[str]
    cell: str | None = None  # the id of the one that is running
    metrics: dict[str, Any] = field(default_factory=dict)
    tolerances: dict[str, float | None] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)
    machines: list[dict[str, str]] = field(default_factory=list)  # that did the training
    finished: dict[str, Any] | None = None
    terminated: bool = False
    closing: bool = False  # from then on SIGTERM comes from Jupyter, to a kernel that is slow to exit
    damaged: bool = False
    read: States = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    new: set[str] = field(default_factory=set)  # were written during the run, before it read them
    imported: set[str] = field(default_factory=set)  # paperlib's files

    def take(self, line: bytes) -> Iterator[tuple[str, Any]]:
        """Take in one line of `core.reports.tell`, and yield the news that cannot wait for the run's end."""
        try:
            news = json.loads(line)
        except ValueError:
            self.damaged = True
            return
        for kind, content in news.items():
            if kind in ("cell", "finished", "closing") or (kind == "terminated" and not self.closing):
                setattr(self, kind, content)
            elif kind in ("metrics", "tolerances", "limits") and self.cell in self.live:
                getattr(self, kind).update(content)
            elif kind in ("written", "new") or (kind == "imported" and self.cell in self.computing):
                getattr(self, kind).add(content)
            elif kind == "inputs" and self.cell in self.computing:
                for name in content.keys() - self.written:
                    self.read.setdefault(name, content[name])
            elif kind == "machines" and self.cell in self.live:
                self.machines += [machine for machine in content if machine not in self.machines]
            elif kind in ("machine", "progress", "saved"):
                yield kind, content

    def inputs(self, code: Code, named: States, started: float, start: Path) -> States:
        """Return the files that the run's results depend on, apart from its `code`, as it found them.

        It `started` at that time, in the folder `start`, and the files that it `named` had those states.
        """
        parsed = {name_of(path, start) for path in code.parsed}
        found = {name: first for name, first in named.items() if name not in self.written} | self.read
        found = {name: first for name, first in found.items() if name not in parsed}
        own = (
            name
            for label, names in code.libraries.items()
            if not label.startswith("paperlib")
            for name in names
        )
        ran_more = any(name.endswith(".py") and self.read.get(name) for name in found)
        if ran_more or any(is_within(name, *_HIDING) for name in own):
            found |= states(self.imported)

        def is_input(name: str) -> bool:
            path, was_absent = start / path_of(name), found[name] is None
            was_read = name in self.read and not was_absent
            is_new = name in self.new if was_read else is_newer(path, started)
            if is_new and code.writes and not name.endswith(".py"):  # the run made it, unseen
                return False
            return name not in self.written if was_absent else _holds(Path.exists, path)  # not temporary

        return {name: found[name] for name in sorted(found) if is_input(name)}


def named_files(texts: Iterable[str], start: Path) -> States:
    """Return the state of each file that `texts` name from the folder `start`, alone or as folder and file.

    This finds the files that only a C library or another program opens, or that a notebook only looks for.
    """
    texts = [text for text in texts if 0 < len(text) < 256 and "\0" not in text]
    names = [text for text in texts if _FILE_NAME.fullmatch(text)]
    folders = [text for text in texts if _holds(Path.is_dir, start / text)]
    paths = [start / name for name in names if " " not in name]
    paths += [
        path
        for folder in [".", *folders]
        for name in names
        if _holds(Path.is_file, path := start / folder / name)
    ]
    paths = [Path(normpath(path)) for path in paths]
    return {name_of(path, start): state(path) for path in paths if not _holds(Path.is_dir, path)}


def _holds(test: Any, path: Path) -> bool:
    with suppress(OSError, ValueError):
        return test(path)
    return False
