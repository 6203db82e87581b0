"""Records: one JSON file for each finished run."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, get_origin

import pandas as pd

from paperlib.core.files import atomic_write

FORMAT_VERSION = 1
_RUN_COLUMNS = ("run", "notebook", "corpus_fingerprint", "seconds", "cpu", "threads", "gpu", "commit")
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
    for field in fields(Record):
        kind: Any = dict if get_origin(field.type) is dict else field.type
        if not isinstance(content[field.name], int | float if kind is float else kind):
            raise ValueError(f"its {field.name} has the wrong type")
    for name, value in content["metrics"].items():
        if not all(isinstance(item, int | float | None) for item in as_list(value)):
            raise ValueError(f"its metric {name!r} is not numeric")
        if not isinstance(content["tolerances"].get(name), int | float):
            raise ValueError(f"its metric {name!r} has no tolerance")
    return Record(**{field.name: content[field.name] for field in fields(Record)})


def as_list(value: Any) -> list[Any]:
    """Return a metric's values, whether it has one or several."""
    return value if isinstance(value, list) else [value]


def read_records(results: str | Path, notebook: str | None = None) -> dict[Path, Record]:
    """Return the records in `results` by path, all or one notebook's. An error lists every unreadable one."""
    paths = Path(results).rglob("*.json") if notebook is None else Path(results, notebook).glob("*.json")
    records, problems = {}, []
    for path in sorted(path for path in paths if not path.name.startswith(".")):
        try:
            records[path] = read_record(path)
        except ValueError as error:
            problems.append(str(error))
    if problems:
        raise ValueError("\n".join([*problems, "Move such a file away, and its sweep will run it again."]))
    return records


def load_records(results: str | Path = "runs", notebook: str | None = None) -> pd.DataFrame:
    """Return the records in the folder `results`, all or those of a `notebook` such as "kdstm/method".

    There is one row for each measured number: its `metric`, `position` (in a list of values) and `value`,
    a column for each parameter, and `run`, `notebook`, `corpus_fingerprint`, `seconds`, `cpu`, `threads`,
    `gpu` and `commit`. A parameter with one of those names gets the suffix "_parameter".
    """
    if not Path(results).is_dir():
        raise FileNotFoundError(f"There is no folder of records at {results}.")
    rows = [row for path, record in read_records(results, notebook).items() for row in _rows(path, record)]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*_RUN_COLUMNS, *_VALUE_COLUMNS])


def _rows(path: Path, record: Record) -> Iterable[dict[str, Any]]:
    facts = {"run": path.stem, **record.hardware, **vars(record)}
    shared = {column: facts.get(column) for column in _RUN_COLUMNS}
    for name, value in record.parameters.items():
        taken = name in _RUN_COLUMNS + _VALUE_COLUMNS
        shared[f"{name}_parameter" if taken else name] = tuple(value) if isinstance(value, list) else value
    for metric, values in record.metrics.items():
        for position, value in enumerate(as_list(values)):
            number = float("nan") if value is None else value
            yield shared | {"metric": metric, "position": position, "value": number}
