"""Records as a table, with no run that a later one has replaced."""

import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from paperlib.core.files import digest
from paperlib.core.messages import listed
from paperlib.runner.records import Record, correction, corrections, elements, read_records

_RUN_COLUMNS = (
    *("run", "notebook", "corpus_fingerprint", "seconds", "cpu", "threads", "gpu", "commit"),
    *("code_digest", "superseded"),
)
_VALUE_COLUMNS = ("metric", "position", "value")
_OPTIONAL_COLUMNS = ("row", "column", "word")
_OTHER_PARAMETERS = "the notebook had other parameters than in a later run"
_OLDER_FORMAT = "the code is not known, and the experiment has been run again since"


def load_records(
    results: str | Path = "runs", notebook: str | None = None, *, earlier: bool = False
) -> pd.DataFrame:
    """Return the records in the folder `results`, all or those of a `notebook` such as "kdstm/method".

    A run has its latest record, and with `earlier` those that older code made too. There is one row for each
    measured value: its `metric`, `position` (in a list or a table) and `value`, a column for each parameter,
    and `run`, `notebook`, `corpus_fingerprint`, `seconds`, `cpu`, `threads`, `gpu`, `commit`, `code_digest`
    and `superseded`. Words are in a column `word`, and a table's labels in `row` and `column`, if there are
    any. A parameter with the name of one of these columns gets the suffix "_parameter".

    A warning says so if different code or input files made the runs of one notebook. `superseded` is empty
    unless a run must not be pooled with later ones, and then says why.
    """
    records = _in_folder(results, notebook, earlier)
    reasons = _replaced(records)
    if reasons:
        warnings.warn(
            f"{len(reasons)} of these runs predate a correction that others have. Do not pool them: "
            "the column `superseded` marks them.",
            stacklevel=2,
        )
    elif not earlier and (mixed := _mixed(list(records.values()))):
        warnings.warn(f"{mixed} Run the sweep again to bring them up to date.", stacklevel=2)
    return _table(records, reasons)


def load_comparable(results: str | Path, notebook: str) -> pd.DataFrame:
    """Return what `load_records` does, without the superseded runs that a later one stands in for."""
    records = _in_folder(results, notebook, earlier=False)
    reasons = _replaced(records)
    return _table({path: record for path, record in records.items() if path not in reasons}, {})


def _in_folder(results: str | Path, notebook: str | None, earlier: bool) -> dict[Path, Record]:
    if not Path(results).is_dir():
        raise FileNotFoundError(f"There is no folder of records at {results}.")
    return read_records(results, notebook, earlier=earlier)


def _code(record: Record) -> str:
    """Identify a record's code. Formats 1 and 2 have a commit, and at most the digests of whole files."""
    own = {name: value for name, value in record.code.items() if not name.startswith("paperlib/")}
    return record.code_digest or digest(own, record.commit, record.versions.get("paperlib"))


def _mixed(records: list[Record]) -> str | None:
    """Say which notebooks' runs differ in their code or in a file that they read."""
    found: dict[tuple[str, str], set[str | None]] = defaultdict(set)
    for record in records:
        found[record.notebook, ""].add(_code(record))
        for name, state in record.inputs.items():
            found[record.notebook, name].add(state)
    mixed = sorted(pair for pair, states in found.items() if len(states) > 1)
    if notebooks := [notebook for notebook, name in mixed if not name]:
        return f"Different code made the runs of {listed(notebooks, most=3)}: see the column `code_digest`."
    return f"The runs of {mixed[0][0]} read different versions of {mixed[0][1]}." if mixed else None


def _replaced(records: dict[Path, Record]) -> dict[Path, str]:
    """Return the runs for which `records` hold a corrected one, each with the reason."""
    mended = {(r.notebook, fault) for r in records.values() for fault, has_it in corrections(r) if not has_it}
    reasons = {
        path: fault for path, r in records.items() if (r.notebook, fault := correction(r) or "") in mended
    }
    kinds: dict[tuple[str, frozenset[str], bool], list[Path]] = defaultdict(list)
    for path, record in sorted(records.items(), key=lambda item: item[1].finished):
        kinds[record.notebook, frozenset(record.parameters), bool(record.code_digest)].append(path)

    def setting(path: Path, names: frozenset[str]) -> str:
        return digest({name: records[path].parameters[name] for name in names})

    for (notebook, names, is_known), paths in kinds.items():
        for (other, other_names, other_is_known), others in kinds.items():
            is_older = other_is_known and not is_known
            if other == notebook and (is_older or names != other_names):
                shared = (names & other_names) - ({"seed"} if is_older else set())
                last = {setting(path, shared): records[path].finished for path in others}
                for path in paths:
                    if last.get(setting(path, shared), "") > records[path].finished:
                        reasons.setdefault(path, _OLDER_FORMAT if is_older else _OTHER_PARAMETERS)
    return reasons


def _table(records: dict[Path, Record], reasons: dict[Path, str]) -> pd.DataFrame:
    values = [
        (run, metric, position, *((None, value) if isinstance(value, str) else (value, None)), row, column)
        for run, record in enumerate(records.values())
        for metric, stored in record.metrics.items()
        for position, (row, column, value) in enumerate(elements(stored))
    ]
    if not values:
        return pd.DataFrame(columns=[*_RUN_COLUMNS, *_VALUE_COLUMNS])
    numbers = pd.DataFrame(values, columns=["run", *_VALUE_COLUMNS, "word", "row", "column"])
    unused = [name for name in _OPTIONAL_COLUMNS if numbers[name].isna().all()]
    numbers = numbers.drop(columns=unused).astype({"value": float})
    taken = {*_RUN_COLUMNS, *numbers.columns}
    runs = pd.DataFrame(
        [_description(path, record, reasons.get(path), taken) for path, record in records.items()]
    )
    return runs.iloc[numbers.pop("run")].reset_index(drop=True).join(numbers)


def _description(path: Path, record: Record, reason: str | None, taken: set[str]) -> dict[str, Any]:
    facts = {**record.hardware, **vars(record), "run": path.stem, "code_digest": _code(record)}
    columns = {column: facts.get(column) for column in _RUN_COLUMNS} | {
        "superseded": reason or correction(record)
    }
    for name, value in record.parameters.items():
        columns[f"{name}_parameter" if name in taken else name] = (
            tuple(value) if isinstance(value, list) else value
        )
    return columns
