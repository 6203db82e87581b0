"""A results folder: which runs it holds, and where their records, logs and executed notebooks go."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from paperlib.core.changes import changed
from paperlib.core.changes.inputs import States, states
from paperlib.core.files import atomic_write, digest
from paperlib.core.messages import listed
from paperlib.runner.notebooks import Notebook
from paperlib.runner.records import Record, read_records, write_record
from paperlib.runner.runs import Outcome, Run

UNKNOWN_CODE = "its record is of format 1 or 2, which cannot tell whether the code has changed"


def changes(record: Record, run: Run, states_of: Callable[[Iterable[str]], States] = states) -> str | None:
    """Say what has changed since `record` was made that could move the result of `run`, if anything has."""
    if not record.code_digest:
        return UNKNOWN_CODE
    names = run.notebook.code.changed_since(record.code_digest, record.code)
    if record.corpus_fingerprint != run.corpus_fingerprint:
        names.append("the corpus")
    names += changed(record.inputs, states_of(tuple(record.inputs)) if record.inputs else {})
    return f"changed: {listed(names, most=5)}" if names else None


class Store:
    """One notebook's part of the folder `results`. Its `notebook` has the name under which it is filed."""

    def __init__(self, results: str | Path, notebook: Notebook) -> None:
        self.results = Path(results)
        if self.results.exists() and not self.results.is_dir():
            raise NotADirectoryError(f"Records need a folder, but {results} is a file.")
        self._source = None  # a chapter is the same in every copy of its book
        if notebook.path and not notebook.is_chapter:
            self._source = Path(os.path.relpath(notebook.path, self.results.resolve())).as_posix()
        self.notebook = replace(notebook, name=self._free_name(notebook))
        self._latest = {record.key: record for record in read_records(results, self.notebook.name).values()}

    def _free_name(self, notebook: Notebook) -> str:
        """Return the notebook's name, with as many of its folders as tell it from another filed here."""
        if not (path := notebook.path) or not self._source:
            return notebook.name
        free = []
        for name in _names(notebook.name, path):
            sources = {record.source for record in read_records(self.results, name).values()}
            files = {(self.results.resolve() / source).resolve() for source in sources if source}
            if path in files:
                return name
            if not any(file.exists() and file.with_suffix("") != path.with_suffix("") for file in files):
                free.append(name)
        return free[0]

    def latest(self, run: Run) -> Record | None:
        """Return the run's last record, whatever code made it."""
        return self._latest.get(run.key)

    def failure(self, run: Run) -> str | None:
        """Return the run's error, if its last attempt failed."""
        with suppress(OSError):
            return self.file(run, ".failed").read_text("utf-8")
        return None

    def file(self, run: Run, suffix: str) -> Path:
        """Return the run's log, notebook or error, in a folder that git ignores."""
        return self.results / "executed" / run.notebook.name / f"{run.key}{suffix}"

    def prepare(self) -> None:
        """Create the folders, and fail now, not after the first run, if they cannot be written to."""
        (self.results / "executed" / self.notebook.name).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.results).close()
        (self.results / "executed" / ".gitignore").write_text("*\n")

    def keep_record(self, record: Record) -> Path:
        """Write the record. It replaces an earlier one only if the same code and inputs made that."""
        finished = datetime.now(UTC)  # by one clock, and never before the record that it follows
        with suppress(KeyError, TypeError, ValueError):
            finished = max(
                finished, datetime.fromisoformat(self._latest[record.key].finished) + timedelta(0, 0, 1)
            )
        record = replace(record, source=self._source, finished=finished.astimezone(UTC).isoformat())
        cause = digest(record.code_digest, record.inputs, record.corpus_fingerprint)
        path = self.results / record.notebook / f"{record.key}-{cause[:8]}.json"
        write_record(record, path)
        self._latest[record.key] = record
        return path

    def keep_rest(self, run: Run, outcome: Outcome, notebook: Path | None = None) -> None:
        """Write the executed notebook, there or to `notebook`, and the error."""
        if outcome.record:
            self.file(run, ".failed").unlink(missing_ok=True)
        places = [
            (notebook or self.file(run, ".ipynb"), outcome.executed),
            (self.file(run, ".failed"), outcome.error),
        ]
        for path, text in places:
            if text:
                with atomic_write(path) as file:
                    file.write(text.encode("utf-8", "replace"))


class Logs:
    """What each run prints, in a file of its own as it arrives. A log that cannot be written stops no run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._begun: set[str] = set()

    def add(self, run: Run, kind: str, content: Any) -> None:
        if kind == "saved":
            content = f"Saved a checkpoint after epoch {content[1]}."
        elif kind == "started":
            content = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {run}"
        mode = "a" if run.key in self._begun else "w"
        self._begun.add(run.key)
        with (
            suppress(OSError),
            self._store.file(run, ".log").open(mode, encoding="utf-8", errors="replace") as log,
        ):
            log.write(content if kind in ("stdout", "stderr") else f"{content}\n")

    def end(self, run: Run, outcome: Outcome) -> None:
        self.add(run, "ended", outcome.error or ("Stopped." if outcome.stopped else "Finished."))


def _names(name: str, path: Path) -> Iterator[str]:
    yield name
    parts = path.with_suffix("").parts[1:]
    for start in reversed(range(len(parts) - name.count("/") - 1)):
        if parts[start] != "notebooks":
            yield "/".join(parts[start:])
    yield f"{name}-{digest(str(path))[:8]}"
