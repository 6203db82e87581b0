import csv
import gzip
import io
import json
import re
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from paperlib.core import files
from paperlib.text.tables import read_labelled, read_texts, workbooks
from paperlib.text.tables import table as limits
from paperlib.text.tables.reading import check_fits, writer_for

TEXTS = [
    "The café’s team won, twice",
    'Shares fell\nafter a "warning"',
    "A late goal; a win",
    "Rates rise in Zürich",
]
LABELS = ["sport", "money", None, None]
BODY = [[text, label] for text, label in zip(TEXTS, LABELS, strict=True)]
ROWS = [["text", "label"], *BODY]


def delimited(rows, **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def json_lines(items):
    return "".join(f"{json.dumps(item)}\n" for item in items)


def copy(path, name):
    output, table = path.with_name(name), read_texts(path).table
    check_fits(table, output)
    with output.open("wb") as file:
        writer_for(output)(table, file)
    return output


OBJECTS = [{"Text": text} | ({"LABEL": label} if label else {}) for text, label in BODY]
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"]
SAME_TABLE = {
    **{f"{code}.csv": delimited(ROWS).encode(code) for code in ENCODINGS},
    "semicolons.CSV": delimited(ROWS, delimiter=";"),
    "unicode.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "tabs.tsv": delimited(ROWS, delimiter="\t"),
    "hint.csv": "sep=|\r\n" + delimited(ROWS, delimiter="|"),
    "old_mac.csv": delimited(ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "spaced.csv": delimited(ROWS, delimiter="\1", quoting=csv.QUOTE_ALL).replace("\1", ", "),
    "title.csv": "Survey, March\n\n" + delimited(ROWS, delimiter=";"),
    "details.csv": delimited([["Title", "Survey"], ["Rows", 4], [], [" TEXT ", "Label"], *BODY]),
    "gaps.csv": delimited([*ROWS[:2], [], ["", ""], ["  "], *ROWS[2:], ["", ""]]),
    "joined.csv": delimited(ROWS[:3] + ROWS[:1] + ROWS[3:]),
    "short_rows.csv": delimited([row if row[1] else row[:1] for row in ROWS]),
    "trailing.csv": delimited([ROWS[0], *([*row, ""] for row in BODY)]),
    "names.csv": delimited([["Category", "Message"], *(row[::-1] for row in BODY)]),
    "indexed.csv": delimited([["", "Satz", "Class"], *([n, *row] for n, row in enumerate(BODY))]),
    "lines.jsonl": json_lines(OBJECTS) + "\n",
    "array.json": json.dumps(OBJECTS, indent=2),
    "lists.jsonl": json_lines({"text": text, "label": [label] if label else []} for text, label in BODY),
    "nan.jsonl": json_lines({"text": text, "label": label or float("nan")} for text, label in BODY),
    "offset.xlsx": {"Data": [["Survey"], [], *([None, *row] for row in ROWS)]},
    "later_sheet.xlsx": {"Notes": [["Made", "today"]], "Empty": [], "Data": ROWS},
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_way_of_saving_a_table_reads_alike(save, name):
    found = read_labelled(save(SAME_TABLE[name], name))
    assert (found.texts, found.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("content", "name", "texts"),
    [
        ("text\nOne, two\nThree\n", "in.csv", ["One, two", "Three"]),
        ('text\tlabel\n"No" he said\ta\n"Open\tb\n', "in.tsv", ['"No" he said', '"Open']),
        (f"text,label\n{'long ' * 100_000},a\n", "in.csv", ["long " * 100_000]),
        ("text,label\nNA,a\n,b\n  kept ,\n", "in.csv", ["NA", "", "  kept "]),
        ('{"text": null, "id": 1}\n{"text": 12}\n{"text": "a\u2028b"}', "in.jsonl", ["", "12", "a\u2028b"]),
    ],
    ids=["one column", "no quoting", "long cell", "missing", "json"],
)
def test_texts_are_taken_as_they_stand(save, content, name, texts):
    assert read_texts(save(content, name)).texts == texts


def test_spellings_of_a_label_are_merged_with_a_notice(save):
    given = [
        "SPORT ",
        "Sport",
        "Sport",
        "NA",
        "None",
        "007",
        "7",
        "3",
        "3.0",
        "3.10",
        "3.1",
        "#N/A",
        " ",
        "NA.",
    ]
    found = read_labelled(save(delimited([ROWS[0], *(["words", label] for label in given)])))
    assert found.labels == [
        *["Sport"] * 3,
        "NA",
        "None",
        "007",
        "7",
        "3",
        "3",
        "3.10",
        "3.1",
        None,
        None,
        "NA.",
    ]
    assert found.notices == [
        "Spreadsheet errors such as #N/A count as no label: row 13.",
        "The labels 'Sport', 'SPORT ' are merged as 'Sport'.",
        "The labels '3', '3.0' are merged as '3'.",
        "The label 'NA.' (row 15) counts as a class of its own, but may be a typo of 'NA'.",
    ]


def test_numbers_stay_numbers_where_the_format_has_them(save):
    lines = json_lines({"text": "words", "label": label} for label in [3.0, 3, "3", 0, 2.5])
    assert json.dumps(read_labelled(save(lines, "in.jsonl")).labels) == "[3, 3, 3, 0, 2.5]"


def test_columns_are_recognised_by_content_or_chosen(save):
    rows = [
        [f"https://example.org/a/{n}", f"第{n}场比赛在周末举行", "甲乙"[n % 2] * (n < 4)] for n in range(9)
    ]
    found = read_labelled(save(delimited([["网址", "新闻内容", "类别"], *rows])))
    assert (found.text_columns, found.label_columns) == ([1], [2])
    assert "'类别' is taken for labels" in found.notices[0]

    path = save(delimited([["Title", "Body", "Class", "Topic"], *([a, a.upper(), b, b] for a, b in BODY)]))
    with pytest.raises(ValueError, match=r"--text.*candidates are 'Title', 'Body'\."):
        read_labelled(path)
    with pytest.raises(ValueError, match=r"--label.*candidates are 'Class', 'Topic'\."):
        read_labelled(path, text="body")
    found = read_labelled(path, text="2", label="topic")
    assert (found.text_columns, found.label_columns) == ([1], [3])
    with pytest.raises(ValueError, match=r"no column called 'Bdy'\. The columns are 'Title', 'Body'"):
        read_labelled(path, text="Bdy")
    with pytest.raises(ValueError, match="cannot hold both"):
        read_labelled(path, text="Body", label="Body")


REFUSED = {
    "comma.csv": ('Title\ntext,label\n"a\nb",x\n\nOne, two,\nc,\n', "row 5: there are 3 cells"),
    "quote.csv": ('text,label\na,x\n"Never closed,y\nb,\n', "row 3: a cell opens with a quotation mark"),
    "headless.csv": (delimited(BODY), "add --no-header"),
    "twice.csv": ("text,text,label\na,b,c\n", "candidates are 1 ('text'), 2 ('text')"),
    "unlabelled.csv": ("id,text\n1,a\n", "holds the labels"),
    "no_text.csv": ("text,label\n,a\n", "holds no text"),
    "empty.csv": ("", "no rows of data"),
    "header.csv": ("text,label\n", "no rows of data"),
    "russian.csv": (
        "text,label\nНовости спорта,a\n".encode("cp1251"),
        "is not UTF-8, UTF-16, UTF-32 or cp1252",
    ),
    "renamed.csv": ({"Data": ROWS}, "is an xlsx or zip file"),
    "renamed.xlsx": ("text,label\n", "not an xlsx workbook"),
    "empty.xlsx": ({"Data": []}, "no rows of data"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0\xa1\xb1", "is an old Excel file, or has a password"),
    "packed.csv": (gzip.compress(b"text\na"), "is a gzip file. Add .gz"),
    "plain.csv.gz": ("text\na", "is not a gzipped file"),
    "cut.csv.gz": (gzip.compress(b"text\na")[:-9], "or is damaged"),
    "cut.parquet": (b"PAR1\x15\x04", "is not a Parquet file, or is damaged"),
    "two_keys.json": (json.dumps({"old": OBJECTS, "new": OBJECTS}), "'old', 'new'. Choose one with --sheet"),
    "ragged.json": ('{"columns": ["text", "label"], "data": [["a"]]}', "lengths of its columns"),
    "marks.csv": ("text,label\na,x\nb" + "\u0301" * 501 + ",y\n", "row 3: The text that starts"),
    "old.xls": ("", "the formats are .csv"),
    "cut.jsonl": ('{"text": "a"}\n\n{"text": "b', "line 3, character 10: not valid JSON"),
    "bare.jsonl": ('{"text": "a"}\n"b"\n', "line 2: expected an object"),
    "two.jsonl": ('{"text": "b"}\n{"text": "a", "label": {"x": 1}}\n', "line 2: a label is a name or a"),
    "ids.csv": ("text,label\n" + "".join(f"a,{n}\n" for n in range(1001)), "over 1,000 different labels"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_errors_name_the_file_and_the_row_or_cause(save, name):
    content, message = REFUSED[name]
    with pytest.raises(ValueError, match=re.escape(message)) as error:
        read_labelled(save(content, name))
    assert name in str(error.value)


@pytest.mark.parametrize(
    ("limit", "unit"), [("MAX_BYTES", "GB"), ("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")]
)
@pytest.mark.parametrize("name", ["tabs.tsv", "lines.jsonl", "offset.xlsx"])
def test_size_limits(save, monkeypatch, name, limit, unit):
    monkeypatch.setattr(files if limit == "MAX_BYTES" else limits, limit, 3)
    with pytest.raises(ValueError, match=f"limit.* {unit}"):
        read_labelled(save(SAME_TABLE[name], name))


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "categories.parquet", "in.csv.gz"])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "ANY_RATIO_BYTES", 10**6)
    frame = pd.DataFrame({"text": ["word " * 6000] * 200}, dtype="category" if "cat" in name else str)
    write = {"in.xlsx": frame.to_excel, "in.csv.gz": frame.to_csv}.get(name, frame.to_parquet)
    write(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name} unpacks to"):
        read_texts(tmp_path / name)


FORMULAS = ["=SUM(A1)", "+A1", "- item", "@name", "\t=1", "'=1", "-1+2"]
HARMLESS = ["-5", "+1.5e3", "-1,5 €", "-", "'tis", "#N/A", "a\x00b\x1b", "_x001B_", "007", " a\nb ", "😀"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx", "out.jsonl"])
def test_awkward_texts_survive_two_round_trips(save, name):
    path = save(json_lines({"text": text} for text in FORMULAS + HARMLESS), "in.jsonl")
    assert read_texts(copy(copy(path, name), f"again_{name}")).texts == FORMULAS + HARMLESS


def test_spreadsheets_are_given_no_formula(save):
    path = save(json_lines({"text": text, "=name": 1} for text in FORMULAS + HARMLESS), "in.jsonl")
    with copy(path, "out.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["text", "'=name"]
    assert [row[0] for row in rows] == [f"'{text}" for text in FORMULAS] + HARMLESS
    sheet = openpyxl.load_workbook(copy(path, "out.xlsx")).active
    assert {cell.data_type for cell in (*sheet["A"], *sheet[1])} == {"s"}


def test_json_values_and_absent_keys_are_copied(save):
    items = [
        {"text": "half \ud83d", "id": 2**60, "more": {"a": [1, None]}},
        {},
        {"text": "b", "ok": True, "id": None},
    ]
    path = save(json_lines(items), "in.jsonl")
    assert list(map(json.loads, copy(path, "out.jsonl").read_bytes().splitlines())) == items
    rows = list(openpyxl.load_workbook(copy(path, "out.xlsx")).active.values)
    assert (rows[1][1:3], rows[3][3]) == ((str(2**60), '{"a": [1, null]}'), True)


def test_unnamed_and_repeated_columns_get_their_own_keys(save):
    item = json.loads(copy(save(",text,n,n\n0,words,1,2\n"), "out.jsonl").read_text())
    assert item == {"(column 1)": "0", "text": "words", "n": "1", "n (column 4)": "2"}


def test_a_workbook_keeps_types_number_formats_and_formula_results(save):
    day = datetime(2024, 3, 1)
    rows = [["text", "label", "day", "share", "sum", "blank"], ["=SUM(A1)", 7, day, 0.25, "=1+2", '=""']]
    path = save({"Data": rows}, "in.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["B2"].number_format, book.active["D2"].number_format = "000", "0%"
    book.save(draft := io.BytesIO())
    with (
        zipfile.ZipFile(draft) as source,
        zipfile.ZipFile(path, "w") as target,
    ):  # store results, as Excel does
        for part in source.namelist():
            content = re.sub(rb"(<f>1\+2</f>)<v.*?</c>", rb"\1<v>3</v></c>", source.read(part))
            target.writestr(part, content.replace(b'<c r="F2"', b'<c r="F2" t="str"'))
    found = read_labelled(path)
    assert (found.texts, found.labels) == (["=SUM(A1)"], ["007"])
    assert "kept as text: A2." in found.notices[0]
    cells = openpyxl.load_workbook(copy(path, "out.xlsx")).active[2]
    assert [cell.value for cell in cells] == ["=SUM(A1)", 7, day, 0.25, 3, None]
    assert cells[3].number_format == "0%"
    assert copy(path, "out.csv").read_text("utf-8").splitlines()[1] == "'=SUM(A1),007,2024-03-01,0.25,3,"


def test_what_excel_would_cut_short_is_refused(save, monkeypatch):
    assert read_texts(copy(save(f"text\n{'a' * 32_767}\n"), "out.xlsx")).texts == ["a" * 32_767]
    with pytest.raises(ValueError, match="row 3: a text is longer than the 32,767"):
        copy(save(f"text\nshort\n{'😀' * 16_384}\n"), "out.xlsx")
    monkeypatch.setattr(workbooks, "EXCEL_ROWS", 4)
    with pytest.raises(ValueError, match="at most 4 rows"):
        copy(save(delimited(ROWS)), "out.xlsx")


def test_a_workbook_keeps_carriage_returns(save):
    texts = ["one\r\ntwo", "three\rfour"]
    path = copy(save(json_lines({"text": text} for text in texts), "in.jsonl"), "out.xlsx")
    assert pd.read_excel(path)["text"].tolist() == read_texts(path).texts == texts


def test_parquets_dates_and_decimals_stay_so_where_excel_can_hold_them(tmp_path):
    kept = {"day": date(2024, 3, 1), "time": datetime(2024, 3, 1, 9, 30), "price": Decimal("12.50")}
    others = {"zoned": datetime(2024, 3, 1, 9, tzinfo=UTC), "long": Decimal("1234567890.12345678")}
    pd.DataFrame([{"text": "words"} | kept | others]).to_parquet(tmp_path / "in.parquet")
    _, found = openpyxl.load_workbook(copy(tmp_path / "in.parquet", "out.xlsx")).active.values
    assert found[1:] == (datetime(2024, 3, 1), kept["time"], 12.5, *map(str, others.values()))


def test_a_style_that_the_workbook_lacks_is_ignored(save):
    draft = io.BytesIO((path := save({"Data": [["text", "n"], ["words", 7]]}, "in.xlsx")).read_bytes())
    with zipfile.ZipFile(draft) as source, zipfile.ZipFile(path, "w") as target:
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(b'<c r="B2"', b'<c r="B2" s="40"'))
    assert read_texts(path).table.rows[1] == ["words", 7]
