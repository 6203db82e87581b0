"""A record stored in format version 3 must open for good. Never replace the file."""

import shutil
from pathlib import Path

from paperlib.experiments import load_records
from paperlib.runner.records import read_record

FILE = Path(__file__).with_name("record_v3.json")


def test_record(tmp_path):
    record = read_record(FILE)
    assert (
        record.code_digest
        and record.inputs.keys() == {"texts.txt"}
        and record.source == "../notebooks/toy.py"
    )
    assert record.tolerances == {"lines": 0.5}
    shutil.copy(FILE, tmp_path)
    rows = load_records(tmp_path).set_index("metric")
    assert rows.loc["top", "word"].tolist() == ["space", "nasa"]
    assert rows.loc["theta", "value"].tolist() == [0.1, 0.9, 0.5, 0.5]
    assert rows.loc["sizes", ["row", "column", "value"]].tolist() == ["a", "n", 2]
