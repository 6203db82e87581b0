"""Random tables, written by pandas and the csv module in every format and layout, come back whole."""

import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from paperlib.text.tables import read_labelled
from paperlib.text.tables.reading import writer_for
from paperlib.text.tables.table import as_text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15, phases=[Phase.generate])

WORDS = ["parcel", "refund", "Feedback", "text", "label", "NA", "Total", "café", "包裹", "😀", "007", "1,5"]
MARKS = [" ", " ", ", ", ";", "\t", "|", '"', ' "', "\n", "\n\n", "\\", "'"]
pieces = st.lists(st.tuples(st.sampled_from(MARKS), st.sampled_from(WORDS)).map("".join), max_size=5)
texts = st.tuples(st.sampled_from(['"Late"', "Late", "Feedback", "Où"]), pieces.map("".join)).map("".join)
labels = st.sampled_from(["", "", "Billing", "Feedback", "None", "a, b"])
names = st.sampled_from([("text", "label"), ("Comment", "Category"), ("What went wrong?", "Theme")])


@st.composite
def tables(draw):
    """Return a DataFrame of text cells, with the names of its text and label columns."""
    text, label = draw(names)
    rows = draw(
        st.lists(st.tuples(texts, labels, st.sampled_from(["", "text", "x 1"])), min_size=2, max_size=8)
    )
    frame = pd.DataFrame(rows, columns=[text, label, "Note"])
    frame["Ticket"] = [f"T{n}" for n in range(len(frame))]
    others = draw(st.sampled_from([[], ["Note"], ["Ticket"], ["Ticket", "Note"]]))
    return frame[draw(st.permutations([text, label, *others]))], text, label


def assert_read_whole(path, table, *, by_number=False, **options):
    frame, text, label = table
    numbers = [str(list(frame).index(name) + 1) for name in (text, label)]
    found = read_labelled(path, *(numbers if by_number else (text, label)), **options)
    assert found.texts == frame[text].tolist()
    assert found.labels == [cell or None for cell in frame[label]]
    last = range(len(found.table.names))[-frame.shape[1] :]  # an index comes before them
    assert [
        [as_text(cell) for cell in found.table.column(column)] for column in last
    ] == frame.T.values.tolist()
    return found


WRITERS = {
    "index.csv": lambda frame, path: frame.to_csv(path),
    "packed.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "index.xlsx": lambda frame, path: frame.to_excel(path),
    "lower.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "plain.parquet": lambda frame, path: frame.to_parquet(path),
    "categories.parquet": lambda frame, path: frame.astype("category").to_parquet(path, row_group_size=3),
    "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, force_ascii=False),
    "lines.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "key.json": lambda frame, path: path.write_text(json.dumps({"n": 1, "rows": frame.to_dict("records")})),
    **{
        f"{orient}.json": lambda frame, path, orient=orient: frame.to_json(path, orient=orient)
        for orient in ("columns", "index", "records", "split", "table", "values")
    },
}


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(table=tables())
def test_what_pandas_writes(name, table):
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](table[0], path := Path(folder, name))
        assert_read_whole(path, table, by_number=name == "values.json")


@settings(seeded, max_examples=200)
@given(
    table=tables(),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r\r\n", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    top=st.sampled_from(["header", "title", "none"]),
    by_number=st.booleans(),
    packed=st.booleans(),
)
def test_every_layout_of_a_delimited_file(
    table, delimiter, quoting, line_end, encoding, top, by_number, packed
):
    frame = table[0]
    above = {"header": [list(frame)], "title": [["Answers of March"], [], list(frame)], "none": []}[top]
    file = io.StringIO(newline="")
    writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows(above + frame.values.tolist())
    content = file.getvalue().encode(encoding)
    name = ("in.tsv" if delimiter == "\t" else "in.csv") + ".gz" * packed
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(gzip.compress(content) if packed else content)
        options = {"by_number": by_number or top == "none", "header": top != "none"}
        try:
            assert_read_whole(path, table, **options)
        except ValueError as error:  # every line of a text happens to look like a row
            assert "add --quotes" in str(error)
            assert_read_whole(path, table, quotes=True, **options)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx", "out.jsonl"])
@seeded
@given(table=tables())
def test_what_paperlib_writes_is_read_whole_by_pandas(name, table):
    frame = table[0]
    options = {"dtype": str, "keep_default_na": False}
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(source := Path(folder, "in.parquet"))
        numbers = [str(n) for n in range(len(frame))]
        with (path := Path(folder, name)).open("wb") as file:
            writer_for(path)(assert_read_whole(source, table).table.with_columns({"added": numbers}), file)
        if name == "out.jsonl":
            written = pd.read_json(path, lines=True, dtype=False)
        elif name == "out.xlsx":
            written = pd.read_excel(path, **options)
        else:
            written = pd.read_csv(path, sep="\t" if name == "out.tsv" else ",", **options)
    assert written.to_dict("list") == frame.assign(added=numbers).to_dict("list")


@seeded
@given(contents=st.lists(texts, min_size=1, max_size=5), encoding=st.sampled_from(["utf-8", "utf-16"]))
def test_a_folder(contents, encoding):
    with tempfile.TemporaryDirectory() as folder:
        for n, text in enumerate(contents):
            Path(folder, f"{n}.txt").write_text(text, encoding, newline="")
        assert read_labelled(folder).texts == contents
