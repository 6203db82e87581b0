"""Records: one JSON file for each finished run."""

import glob
import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

import pandas as pd

from paperlib.core.files import atomic_write, digest
from paperlib.runner.superseded import replaced, superseded

FORMAT_VERSION = 2
_RUN_COLUMNS = (
    "run",
    "notebook",
    "corpus_fingerprint",
    "seconds",
    "cpu",
    "threads",
    "gpu",
    "commit",
    "superseded",
)
_VALUE_COLUMNS = ("metric", "position", "value")


@dataclass(frozen=True)
class Record:
    """What one run was given, what it measured and where it ran."""

    notebook: str
    parameters: dict[str, Any]
    corpus_fingerprint: str | None
    metrics: dict[str, Any]
    tolerances: dict[str, float]
    seconds: float
    finished: str
    hardware: dict[str, Any]
    versions: dict[str, str]
    commit: str | None
    limits: dict[str, float] = field(default_factory=dict)  # of the metrics that are checks
    code: dict[str, str] = field(default_factory=dict)  # a digest of each file that the run executed

    def key(self, defaults: Mapping[str, Any] | None = None) -> str:
        """Identify the run. A parameter that the notebook gained later counts as having had its default.

        A superseded record has a key that no run has today.
        """
        key = digest(self.notebook, {**(defaults or {}), **self.parameters}, self.corpus_fingerprint)
        return digest(key, reason) if (reason := superseded(self)) else key


def write_record(record: Record, path: Path) -> None:
    """Store `record` atomically."""
    content = {"format": "paperlib-record", "format_version": FORMAT_VERSION, **asdict(record)}
    with atomic_write(path) as file:
        file.write(json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n")


def read_record(path: Path) -> Record:
    """Return the record at `path`, or raise an error that names the file."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != "paperlib-record":
            raise ValueError("its format is not paperlib-record")
        if content["format_version"] == 1:  # a check's tolerance was its limit too
            return _validated(content | {"limits": {}, "code": {}})
        if content["format_version"] <= FORMAT_VERSION:
            return _validated(content)
    except KeyError as error:
        raise ValueError(f"{path} is damaged or not a record: it has no {error}.") from error
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged or not a record: {error}.") from error
    raise ValueError(
        f"{path} has record format {content['format_version']}, and this paperlib reads up to "
        f"{FORMAT_VERSION}. Upgrade paperlib."
    )


def _validated(content: dict[str, Any]) -> Record:
    for part in fields(Record):
        kind: Any = dict if get_origin(part.type) is dict else part.type
        if not isinstance(content[part.name], int | float if kind is float else kind):
            raise ValueError(f"its {part.name} has the wrong type")
    if not all(isinstance(limit, int | float) for limit in content["limits"].values()):
        raise ValueError("one of its limits is not a number")
    for name, value in content["metrics"].items():
        if not all(isinstance(item, int | float | None) for item in as_list(value)):
            raise ValueError(f"its metric {name!r} is not numeric")
        if not isinstance(content["tolerances"].get(name), int | float):
            raise ValueError(f"its metric {name!r} has no tolerance")
    return Record(**{part.name: content[part.name] for part in fields(Record)})


def as_list(value: Any) -> list[Any]:
    """Return a metric's values, whether it has one or several."""
    return value if isinstance(value, list) else [value]


def read_records(results: str | Path, notebook: str | None = None) -> dict[Path, Record]:
    """Return the records in `results` by path, all or one notebook's. An error lists every unreadable one.

    A run counts once. Of several files for it, the latest stands, and of copies the shortest name.
    """
    folder = Path(results, notebook or "")
    names = glob.glob("*.json" if notebook else "**/*.json", root_dir=folder, recursive=True)  # noqa: PTH207
    records = {}
    problems = []
    for name in sorted(names):  # unlike pathlib's, this glob skips hidden files and folders
        try:
            records[folder / name] = read_record(folder / name)
        except ValueError as error:
            problems.append(str(error))
    if problems:
        raise ValueError("\n".join([*problems, "Move such a file away, and its sweep will run it again."]))
    in_order = sorted(records, key=lambda path: (records[path].finished, -len(str(path))))
    latest = {records[path].key(): path for path in in_order}
    return {path: records[path] for path in sorted(latest.values())}


def load_records(results: str | Path = "runs", notebook: str | None = None) -> pd.DataFrame:
    """Return the records in the folder `results`, all or those of a `notebook` such as "kdstm/method".

    There is one row for each measured number: its `metric`, `position` (in a list of values) and `value`,
    a column for each parameter, and `run`, `notebook`, `corpus_fingerprint`, `seconds`, `cpu`, `threads`,
    `gpu`, `commit` and `superseded`. A parameter with one of those names gets the suffix "_parameter".

    `superseded` is empty unless the run predates a correction to its experiment, and then says how it
    differs. If the folder has such runs and corrected ones too, a warning says not to pool them.
    """
    records = _in_folder(results, notebook)
    if left_out := len(records) - len(_comparable(records)):
        warnings.warn(
            f"{left_out} of these runs predate a correction that others have. Do not pool them: "
            "the column `superseded` marks them.",
            stacklevel=2,
        )
    return _table(records)


def load_comparable(results: str | Path, notebook: str) -> pd.DataFrame:
    """Return what `load_records` does, without superseded runs once the folder has a corrected one."""
    return _table(_comparable(_in_folder(results, notebook)))


def _in_folder(results: str | Path, notebook: str | None) -> dict[Path, Record]:
    if not Path(results).is_dir():
        raise FileNotFoundError(f"There is no folder of records at {results}.")
    return read_records(results, notebook)


def _comparable(records: dict[Path, Record]) -> dict[Path, Record]:
    reasons = replaced(list(records.values()))
    return {path: record for path, record in records.items() if superseded(record) not in reasons}


def _table(records: dict[Path, Record]) -> pd.DataFrame:
    runs = pd.DataFrame([_description(path, record) for path, record in records.items()])
    values = [
        (run, metric, position, float("nan") if value is None else value)
        for run, record in enumerate(records.values())
        for metric, values in record.metrics.items()
        for position, value in enumerate(as_list(values))
    ]
    if not values:
        return pd.DataFrame(columns=[*_RUN_COLUMNS, *_VALUE_COLUMNS])
    numbers = pd.DataFrame(values, columns=["run", *_VALUE_COLUMNS])
    return runs.iloc[numbers.pop("run")].reset_index(drop=True).join(numbers)


def _description(path: Path, record: Record) -> dict[str, Any]:
    facts = {"run": path.stem, "superseded": superseded(record), **record.hardware, **vars(record)}
    columns = {column: facts.get(column) for column in _RUN_COLUMNS}
    for name, value in record.parameters.items():
        taken = name in _RUN_COLUMNS + _VALUE_COLUMNS
        columns[f"{name}_parameter" if taken else name] = tuple(value) if isinstance(value, list) else value
    return columns
