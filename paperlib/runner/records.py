"""Records: one JSON file for each finished run."""

import glob
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, get_origin

from paperlib.core.files import atomic_write, digest

FORMAT_VERSION = 3
# What each version lacks. In version 1, a check's tolerance was its limit too.
_LACKING: dict[int, dict[str, Any]] = {
    1: {"limits": {}, "code": {}, "code_digest": None, "inputs": {}, "source": None},
    2: {"code_digest": None, "inputs": {}, "source": None},
    3: {},
}
_LONG_CTM = "CTM documents had 60 words on average, where they now have 30 and are as hard as the paper's"
_SMALL_MIXTURE = "the mixture network lacked today's correction for each topic"
_OUR_START = "KDSTM had our k-means start, where the paper profile now has a random one"


@dataclass(frozen=True)
class Record:
    """What one run was given, what it measured, what code made it and where it ran."""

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
    code: dict[str, str] = field(default_factory=dict)  # a digest for each file
    code_digest: str | None = None  # of all the code that the run could reach
    inputs: dict[str, str | None] = field(default_factory=dict)  # the state of each file that it read
    source: str | None = None  # the notebook, from the results folder, unless it is a chapter

    @cached_property
    def key(self) -> str:
        return run_key(self.notebook, self.parameters)


def run_key(notebook: str, parameters: Mapping[str, Any]) -> str:
    """Identify a run. One that lacks a parameter is not the same as one that has it, with any value."""
    return digest(notebook, parameters)


def write_record(record: Record, path: Path) -> None:
    """Store `record` atomically."""
    content = {"format": "paperlib-record", "format_version": FORMAT_VERSION, **asdict(record)}
    with atomic_write(path) as file:
        file.write(
            json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False).encode(
                "utf-8", "backslashreplace"
            )
            + b"\n"
        )


def read_record(path: Path) -> Record:
    """Return the record at `path`, or raise an error that names the file."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != "paperlib-record":
            raise ValueError("its format is not paperlib-record")
        if content["format_version"] <= FORMAT_VERSION:
            return _validated(content | _LACKING[content["format_version"]])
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
    if not all(
        isinstance(n, int | float) for n in [*content["limits"].values(), *content["tolerances"].values()]
    ):
        raise ValueError("one of its limits or tolerances is not a number")
    for name, value in content["metrics"].items():
        if not all(isinstance(item, int | float | str | None) for _, _, item in elements(value)):
            raise ValueError(f"its metric {name!r} is not made of numbers or words")
        if not content["code_digest"] and name not in content["tolerances"]:
            raise ValueError(f"its metric {name!r} has no tolerance")
    return Record(**{part.name: content[part.name] for part in fields(Record)})


def elements(metric: Any) -> list[tuple[Any, Any, Any]]:
    """Return each value of a metric, after its row and column if the metric is a table."""
    if isinstance(metric, dict):
        rows = zip(metric["rows"], metric["cells"], strict=True)
        return [(row, *cell) for row, cells in rows for cell in zip(metric["columns"], cells, strict=True)]
    if isinstance(metric, list) and metric and isinstance(metric[0], list):
        return [(row, *cell) for row, cells in enumerate(metric) for cell in enumerate(cells)]
    return [(None, None, value) for value in (metric if isinstance(metric, list) else [metric])]


def read_records(
    results: str | Path, notebook: str | None = None, *, earlier: bool = False
) -> dict[Path, Record]:
    """Return the records in `results` by path, all or one notebook's. An error lists every unreadable one.

    Of a run's records the latest stands, unless the `earlier` ones are wanted too. Copies count once.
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
    latest = {(records[path].key, earlier and records[path].finished): path for path in in_order}
    return {path: records[path] for path in sorted(latest.values())}


def corrections(record: Record) -> Iterator[tuple[str, bool]]:
    """Yield each fault that the record's experiment once had, and whether this run of it has the fault.

    Formats 1 and 2 do not identify their code well enough to show that an experiment was corrected. Three
    were, before format 3. No more will be added here: a later record's digest shows any change.
    """
    name, given = record.notebook, record.parameters
    is_first = record.versions.get("paperlib", "").startswith("0.1.")
    if name in ("ssl/synthetic", "ssl/ablations", "ssl/posteriors") and given.get("prior") == "ctm":
        yield _LONG_CTM, is_first
    has_mixture = name in ("ssl/synthetic", "ssl/own_prior", "ssl/representations", "beyond/fitted_priors")
    if has_mixture and given.get("architecture", "mixture") == "mixture" and given.get("profile") != "quick":
        yield _SMALL_MIXTURE, is_first
    study = given.get("study")
    has_kdstm = study == "parts" or (study != "start" and "KDSTM" in given.get("methods", []))
    if name == "kdstm/experiments" and given.get("profile") == "paper" and has_kdstm:
        yield _OUR_START, not record.code_digest and "random start" not in record.metrics


def correction(record: Record) -> str | None:
    """Return the fault of the record's experiment that has since been corrected, if it has one."""
    return next((fault for fault, has_it in corrections(record) if has_it), None)
