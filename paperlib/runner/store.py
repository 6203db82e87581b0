"""A results folder: which runs it holds, and where their records and executed notebooks go."""

import tempfile
from pathlib import Path

from paperlib.core.files import atomic_write
from paperlib.runner.notebooks import Notebook
from paperlib.runner.records import Record, read_records, write_record
from paperlib.runner.runs import Run


class Store:
    """One notebook's part of the folder `results`."""

    def __init__(self, results: str | Path, notebook: Notebook) -> None:
        self.results = Path(results)
        if self.results.exists() and not self.results.is_dir():
            raise NotADirectoryError(f"Records need a folder, but {results} is a file.")
        records = read_records(results, notebook.name)
        self._found = {record.key(notebook.defaults): path for path, record in records.items()}

    def __contains__(self, run: Run) -> bool:
        return run.key in self._found

    def prepare(self) -> None:
        """Create the folder, and fail now, not after the first run, if it cannot be written to."""
        self.results.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.results).close()

    def keep_record(self, run: Run, record: Record) -> Path:
        """Write the run's record, replacing an earlier one unless that is superseded."""
        key = record.key(run.notebook.defaults)
        path = self._found.get(key, self.results / run.notebook.name / f"{key}.json")
        while key not in self._found and path in self._found.values():  # a superseded record has the name
            path = path.with_stem(f"{path.stem}-new")
        write_record(record, path)
        self._found[key] = path
        return path

    def keep_notebook(self, run: Run, executed: str) -> Path:
        """Write the executed notebook to a folder that git ignores."""
        path = self.results / "executed" / run.notebook.name / f"{run.key}.ipynb"
        for target, text in ((self.results / "executed" / ".gitignore", "*\n"), (path, executed)):
            with atomic_write(target) as file:
                file.write(text.encode())
        return path
