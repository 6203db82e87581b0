"""A record stored in format version 2 must open for good. Never replace the file."""

from pathlib import Path

from paperlib.runner.records import read_record


def test_record():
    record = read_record(Path(__file__).with_name("record_v2.json"))
    assert (record.metrics, record.limits, record.tolerances) == (
        {"A bound": 0.4},
        {"A bound": 1},
        {"A bound": 1e-3},
    )
    assert {"notebook", "paperlib/core/arrays.py"} <= record.code.keys()
