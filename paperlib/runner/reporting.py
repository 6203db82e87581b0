"""Adding values to the record of the running notebook."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from paperlib.core.arrays import check_positive
from paperlib.core.reports import tell

MAX_CELLS = 100_000  # of a table


def record(metrics: Mapping[str, Any], *, tolerance: float | None = None) -> None:
    """Add `metrics` to the record of the running notebook. A name recorded again keeps its last value.

    Each is a number, a word, a list of those, or a table of up to 100,000: a matrix or a DataFrame.

    `paperlib recheck` measures how far reruns differ. With a `tolerance`, it accepts any number that moves
    by no more than that: absolute below 1, relative above. It leaves out metrics whose name ends in
    "seconds" or starts with "word/".
    """
    values = {name: _stored(name, value) for name, value in metrics.items()}
    allowed = None if tolerance is None else check_positive("tolerance", tolerance, or_zero=True)
    tell(metrics=values, tolerances=dict.fromkeys(values, allowed))


def record_check(name: str, error: float, limit: float, tolerance: float | None = None) -> None:
    """Record a check's `error`, the `limit` that it is judged by, and how far a rerun may move it."""
    record({name: error}, tolerance=tolerance)
    tell(limits={name: float(limit)})


def _stored(name: str, value: Any) -> Any:
    """Return a metric as JSON holds it."""
    try:
        if not isinstance(name, str):
            raise TypeError
        stored = _plain(value.to_numpy() if hasattr(value, "columns") else value, depth=2)
        is_table = isinstance(stored, list) and any(isinstance(row, list) for row in stored)
        if is_table and not all(isinstance(row, list) for row in stored):
            raise TypeError
    except TypeError:
        raise ValueError(
            f"The metric {name!r} needs a text name, and a number, a word, or a list or table of those."
        ) from None
    if is_table and (cells := sum(map(len, stored))) > MAX_CELLS:
        raise ValueError(f"The metric {name!r} has {cells:,} cells. A table may have {MAX_CELLS:,}.")
    if hasattr(value, "columns"):
        return {
            "rows": list(map(str, value.index)),
            "columns": list(map(str, value.columns)),
            "cells": stored,
        }
    return stored


def _plain(value: Any, depth: int) -> Any:
    if hasattr(value, "tolist"):  # of NumPy, pandas or torch
        value = value.tolist()
    if isinstance(value, list | tuple | range) and depth:
        return [_plain(item, depth - 1) for item in value]
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return value
    if depth < 2 and (value is None or type(value).__name__ == "NAType"):
        return None
    if hasattr(value, "__array__") and depth and (array := np.asarray(value)).dtype.kind in "biuf":
        return _plain(array, depth)
    raise TypeError
