"""Files laid out as survey tools, help desks, R and pandas export them."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pytest

from paperlib.text.tables import read_labelled, read_texts

TEXTS = [
    "I was charged twice for the same order",
    "The reset link for my password has expired",
    "My parcel went to the wrong address again",
    "The refund has not reached my card yet",
    "The app locks me out after each update",
    "Nobody came on the day of the delivery",
    "Why is there a fee on this invoice?",
    "The code by text message never arrives",
]
LABELS = ["Billing", "Login", "Delivery", "Billing", None, None, None, None]
BODY = [[text, label] for text, label in zip(TEXTS, LABELS, strict=True)]
ROWS = [["text", "label"], *BODY]
DATED = [[f"2025-03-0{n + 1} 09:1{n}:00", *row] for n, row in enumerate(BODY)]
QUESTION = "What could we have done better?"
FRAME = pd.DataFrame(BODY, columns=["text", "label"])
OBJECTS = [{"text": text, "label": label} for text, label in BODY]


def as_csv(rows, **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def from_r(rows, separator):
    return "".join(
        separator.join("NA" if cell is None else f'"{cell}"' for cell in row) + "\n" for row in rows
    )


NUMBERED = [[n, *row] for n, row in enumerate(BODY, start=1)]
QUALTRICS = [
    ["StartDate", "Q1", "Theme"],
    ["Start Date", QUESTION, "Theme"],
    ['{"ImportId":"startDate","timeZone":"Z"}', '{"ImportId":"QID1_TEXT"}', '{"ImportId":"Theme"}'],
    *DATED,
]
SURVEYMONKEY = [
    ["Respondent ID", "Where do you shop?", None, None, QUESTION, "Theme"],
    [None, "Web", "App", "I do not know which", "Open-Ended Response", None],
    *(
        [1000 + n, "Web", "App", "I do not know which" if n == 2 else None, *row]
        for n, row in enumerate(BODY)
    ),
]
EXPORTS = {
    "qualtrics.csv": as_csv(QUALTRICS),
    "qualtrics.tsv": as_csv(QUALTRICS, delimiter="\t").encode("utf-16"),
    "qualtrics.xlsx": {"Sheet0": QUALTRICS[:2] + DATED},
    "qualtrics_trimmed.csv": as_csv(row[1:] for row in QUALTRICS),
    "qualtrics_legacy.csv": as_csv([["V1", "Q1", "Theme"], ["ResponseID", QUESTION, "Theme"], *NUMBERED]),
    "qualtrics_german.xlsx": {
        "A": [["RecordedDate", "Q1", "Theme"], ["Erfasst am", "Was war?", "Theme"], *DATED]
    },
    "qualtrics_twice.csv": as_csv(QUALTRICS[:6] + QUALTRICS[:3] + QUALTRICS[6:]),
    "qualtrics_by_pandas.json": pd.DataFrame(QUALTRICS[1:], columns=QUALTRICS[0]).to_json(),
    "surveymonkey.csv": as_csv(SURVEYMONKEY),
    "surveymonkey.xlsx": {"Sheet": SURVEYMONKEY},
    "surveymonkey_spaced.csv": as_csv(SURVEYMONKEY, lineterminator="\r\r\n"),
    "forms.csv": as_csv([["Timestamp", QUESTION, "Theme"], *DATED]),
    "forms_statement.csv": as_csv([["Timestamp", "Tell us about your latest order", "Theme"], *DATED]),
    "forms_titled.xlsx": {"A": [["Answers of March 2025"], [], ["Timestamp", QUESTION, "Theme"], *DATED]},
    "details_above.csv": as_csv(
        [["Report", "Tickets"], ["Made", "2025-03-09"], ["When", "Story", "Theme"], *DATED]
    ),
    "blank_between.csv": as_csv([["What happened", "Theme"], *BODY], lineterminator="\n\n"),
    "unnamed_note.csv": as_csv([["What happened", "Theme", ""], *BODY[:2], [*BODY[2], "ask Jo"], *BODY[3:]]),
    "usual_words.csv": as_csv(
        [
            ["Kind", "Story", "Theme"],
            *([w, *r] for w, r in zip(["Bug", "Feedback", "text", "Review"] * 2, BODY, strict=True)),
        ]
    ),
    "salutations.csv": as_csv(
        [["Title", "Story", "Theme"], *([w, *r] for w, r in zip(["Mr", "Ms"] * 4, BODY, strict=True))]
    ),
    "years.csv": as_csv([["Report"], ["2024", "Story", "Theme"], *NUMBERED]),
    "long_dates.csv": as_csv(
        [
            ["When", "Story", "Theme"],
            *([f"Monday, March 3, 2025 9:1{n} AM", *row] for n, row in enumerate(BODY)),
        ]
    ),
    "write_csv.csv": from_r([["", "text", "label"], *NUMBERED], ","),
    "write_csv2.csv": from_r([["", "Story", "Theme"], *NUMBERED], ";"),
    "write_table.txt": from_r([ROWS[0], *NUMBERED], " "),
    "write_table.tsv": from_r([ROWS[0], *NUMBERED], "\t"),
    "write_table_unquoted.tsv": as_csv([ROWS[0], *NUMBERED], delimiter="\t"),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "by_ticket.json": FRAME.set_axis([f"T-{n}" for n in range(8)]).to_json(orient="index"),
    "arrays.json": json.dumps(ROWS),
    "zendesk.json": json.dumps({"tickets": OBJECTS, "next_page": None, "count": 8}),
    "wrapped.json": json.dumps({"description": "An export", "tags": ["a"], "data": OBJECTS}, indent=1),
    "wrapped_twice.json": json.dumps({"meta": {"status": "ok"}, "result": {"items": OBJECTS}}),
    "wrapped_by_key.json": json.dumps({"tickets": {f"T-{n}": item for n, item in enumerate(OBJECTS)}}),
    "wrapped_beside_ids.json": json.dumps({"tickets": OBJECTS, "ids": [*range(8)]}),
    "wrapped_alone.json": json.dumps({"comments": OBJECTS}),
    "codebook.xlsx": {"Codes": [["Label", "Description"], ["Billing", "All about money"]], "Data": ROWS},
    "codebook_last.xlsx": {
        "Data": [["Comment", "Label"], *BODY],
        "Codes": [["Code", "Use"], ["A", "For any bill"]],
    },
    "total.xlsx": {"Data": [*ROWS, [], ["Total", 8]]},
    "total_formula.xlsx": {
        "Data": [["id", "text", "label"], *NUMBERED, ["Grand Total:", None, "=COUNTA(C2:C9)"]]
    },
    "total.csv": as_csv([*ROWS, ["8", "TOTAL"]]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_option(save, name):
    found = read_labelled(save(EXPORTS[name], name))
    assert (found.texts, found.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize("name", ["blank_between.csv", "unnamed_note.csv", "total.csv"])
def test_columns_by_number_do_not_move_the_header(save, name):
    found = read_labelled(save(EXPORTS[name], name), "1", "2")
    assert (found.texts, found.labels) == (TEXTS, LABELS)


def test_a_short_answer_that_is_a_usual_name_is_a_text(save):
    rows = [["What happened", "Theme"], *BODY[:5], ["Feedback", "Praise"], ["Comment", None], *BODY[5:]]
    assert read_texts(save(as_csv(rows)), "1").texts == [row[0] for row in rows[1:]]
    rows = [rows[0], *BODY[:2], [], ["Feedback", "Praise"], *BODY[2:]]
    assert read_texts(save(as_csv(rows)), "1").texts == [*TEXTS[:2], "Feedback", *TEXTS[2:]]
    rows = [rows[0], [], [TEXTS[6], "Feedback"], *BODY]
    assert read_texts(save(as_csv(rows)), "1").texts == [TEXTS[6], *TEXTS]
    assert read_texts(save("Feedback\nToo slow\nFeedback\n")).texts == ["Too slow", "Feedback"]


def test_a_note_beside_the_only_named_column_is_no_header(save):
    rows = [["What happened", ""], *([text, "ask again" * ("?" in text)] for text in TEXTS)]
    assert read_texts(save(as_csv(rows))).texts == TEXTS


def test_rows_that_are_not_sorted_are_named(save):
    assert read_texts(save(as_csv([["March"], *ROWS, ["Total", 8]]))).notices == [
        "Row 11 is a total, so it is not sorted.",
        "Row 2 is taken as the header, so what is above it is not sorted.",
    ]
    found = read_texts(save(as_csv(QUALTRICS)), QUESTION)
    assert found.notices == [f"Row {n} is part of the header, so it is not sorted." for n in (2, 3)]


@pytest.mark.parametrize("name", ["in.txt", "in.csv", "in.tsv"])
def test_a_file_with_no_header(save, name):
    lines = ["Sadly, it came late and broken", "Well, the app is slow; very slow", "No, no, no", *TEXTS]
    path = save("\n".join(lines) if name != "in.csv" else as_csv([line] for line in lines), name)
    assert read_texts(path, header=False).texts == lines
    with pytest.raises(ValueError, match="--no-header"):
        read_texts(path)
    assert read_texts(path, "1").notices == [
        "Row 1 is taken as the header. If the file has none, add --no-header."
    ]


@pytest.mark.parametrize("first", [QUESTION, "Too slow"])
def test_a_first_text_that_could_be_a_name_is_not_dropped_in_silence(save, first):
    assert "--no-header" in read_texts(save("\n".join([first, *TEXTS]), "in.txt")).notices[0]


STRAY = [list(row) for row in BODY]
STRAY[4][0] = f'"{TEXTS[4]}'
STRAY[6][0] = 'The screen is 15"'


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("full.tsv", lambda text, label: f"{text}\t{label or ''}"),
        ("short.tsv", lambda text, label: f"{text}\t{label or ''}".strip()),
        ("alone.txt", lambda text, label: text),
        ("typed.csv", lambda text, label: f"{text},{label or ''}"),
    ],
)
def test_stray_quotation_marks_swallow_no_row(save, name, line):
    path = save("\n".join(line(*row) for row in [ROWS[0], *STRAY]), name)
    with pytest.raises(ValueError, match=r"row 6: quotation marks join lines.*--no-quotes"):
        read_texts(path)
    assert read_texts(path, quotes=False).texts == [text for text, _ in STRAY]
    assert len(read_texts(path, quotes=True).texts) == 6


def test_stray_quotation_marks_are_seen_under_a_title(save):
    lines = ["March", *(f"{text}\t{label or ''}" for text, label in [ROWS[0], *STRAY])]
    with pytest.raises(ValueError, match="row 7: quotation marks join lines"):
        read_texts(save("\n".join(lines), "in.tsv"))


def test_r_writes_a_backslash_before_a_quotation_mark_and_quotes_a_real_na(save):
    found = read_labelled(
        save('"text" "label"\n"1" "a \\"b\\" NA" "NA"\n"2" NA NA\n"3" "c" "EU"\n', "in.txt")
    )
    assert (found.texts, found.labels) == (['a "b" NA', "", "c"], ["NA", None, "EU"])


@pytest.mark.parametrize(
    ("cells", "unlabelled", "labels"),
    [
        ("a b NA NA NA NA NA NA", None, "a b . . . . . ."),
        ("0 1 -1 -1 -1 -1 -1 -1", None, "0 1 . . . . . ."),
        ("0.0 1.0 -1.0 -1.0 -1.0 -1.0 -1.0 -1.0", None, "0.0 1.0 . . . . . ."),
        ("a b c NA NA NA NA NA", None, "a b c NA NA NA NA NA"),
        ("1 . -1 -1 -1 -1 -1 -1", None, "1 . -1 -1 -1 -1 -1 -1"),
        ("a b NA NA NA NA NA NA", "", "a b NA NA NA NA NA NA"),
        ("a todo NA NA NA NA NA NA", "TODO", "a . NA NA NA NA NA NA"),
        ("a b c d -1 ? . a", ["-1", "?"], "a b c d . . . a"),
    ],
)
def test_values_that_mean_no_label(save, cells, unlabelled, labels):
    def split(words):
        return [None if word == "." else word for word in words.split()]

    found = read_labelled(
        save(as_csv([ROWS[0], *zip(TEXTS, split(cells), strict=True)])), unlabelled=unlabelled
    )
    assert found.labels == split(labels)
    assert any("--unlabelled" in notice for notice in found.notices) == (
        unlabelled is None and cells != labels
    )


def test_invisible_characters_change_nothing(save):
    cells = [
        "\u200eBilling",
        "Log\u00adin",
        "Delivery\u200b",
        "Billing\u00a0",
        "Login",
        "\u200b",
        "\ufeff ",
        "",
    ]
    found = read_labelled(save(as_csv([["text\u200b", "\u2060label"], *zip(TEXTS, cells, strict=True)])))
    assert found.labels == [*LABELS[:4], "Login", None, None, None]


def test_slips_in_labels_are_named_and_look_alikes_are_not(save):
    classes = ["Billing", "Login", "Level 1", "Level 2", "C#", "C++", "Sci/Tech", "top_up", "top_ups"]
    slips = ["Logn", "Billing/Fraud", "Login", "12", "Level 3"]
    found = read_labelled(save(as_csv([ROWS[0], *(["words", label] for label in slips + classes * 2)])))
    assert sorted(notice.replace("counts as a class of its own, but ", "") for notice in found.notices) == [
        "The label '12' (row 5) is the only number among them.",
        "The label 'Billing/Fraud' (row 3) seems to hold several labels.",
        "The label 'Logn' (row 2) may be a typo of 'Login'.",
    ]


def test_a_subject_and_a_description_are_joined_only_when_asked(save):
    rows = [["Summary", "Issue key", "Labels", "Labels", "Description"]]
    rows += [[text, f"HELP-{n}", "", "", text.upper() * (n % 2)] for n, text in enumerate(TEXTS)]
    with pytest.raises(ValueError, match=r"Repeat it to join.*'Summary', 'Description'"):
        read_texts(path := save(as_csv(rows)))
    joined = [TEXTS[0], f"{TEXTS[1]}\n{TEXTS[1].upper()}"]
    assert read_texts(path, ["summary", "5"]).texts[:2] == joined
    assert read_texts(path, trained=["Summary", "Description"]).texts[:2] == joined
    assert read_texts(path, "Summary", trained=["Description"]).texts == TEXTS


def test_a_nested_field_is_named_with_dots(save):
    issues = [
        {"key": n, "fields": {"summary": a, "type": b and {"name": b}}} for n, (a, b) in enumerate(BODY)
    ]
    found = read_labelled(
        save(json.dumps({"issues": issues}), "in.json"), "fields.summary", "fields.type.name"
    )
    assert (found.texts, found.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize("orient", ["index", "split", "records"])
def test_a_pandas_series(save, orient):
    assert read_texts(save(FRAME["text"].to_json(orient=orient), "in.json")).texts == TEXTS


def test_a_pandas_index_is_kept_unless_it_merely_counts(save):
    table = read_texts(save(FRAME[2:].to_json(), "in.json")).table
    assert (table.names, table.column(0)) == (["index", "text", "label"], list("234567"))
    assert read_texts(save(FRAME.to_json(), "in.json")).table.names == ["text", "label"]


def test_sheets_and_keys_are_chosen_by_name(save):
    codes = [["Label", "Description"], ["Billing", "All about money"], ["Login", "All about passwords"]]
    path = save({"Codes": codes, "Answers": [["Story", "Theme"], *BODY]}, "in.xlsx")
    with pytest.raises(ValueError, match=r"--sheet.*'Codes', 'Answers'"):
        read_texts(path)
    with pytest.raises(ValueError, match="Did you mean 'Answers'"):
        read_texts(path, sheet="Answer")
    with pytest.raises(ValueError, match="has no sheets"):
        read_texts(save(as_csv(ROWS)), sheet="Answers")
    assert read_texts(path, sheet="answers").texts == read_texts(path, sheet="2").texts == TEXTS
    assert read_texts(save(json.dumps({"a": OBJECTS[:1], "b": OBJECTS}), "in.json"), sheet="b").texts == TEXTS


def test_a_merged_label_covers_its_rows(save):
    path = save({"Data": [["March"], ROWS[0], *BODY]}, "in.xlsx")
    book = openpyxl.load_workbook(path)
    for area in ("A1:B1", "B3:B4", "B6:C8"):
        book.active.merge_cells(area)
    book.save(path)
    found = read_labelled(path)
    assert (found.texts, found.labels) == (
        TEXTS,
        ["Billing"] * 2 + ["Delivery"] + ["Billing"] * 3 + [None] * 2,
    )


def test_a_folder_of_texts_with_a_subfolder_for_each_class(tmp_path):
    for n, (text, label) in enumerate(BODY):
        (tmp_path / (label or "")).mkdir(exist_ok=True)
        (tmp_path / (label or "") / f"{n}.txt").write_text(f'{text}\n"More", too', ["utf-8", "utf-16"][n % 2])
    (tmp_path / "._0.txt").write_bytes(b"\x00\x05\x16\x07")
    (tmp_path / "notes.docx").touch()
    found = read_labelled(tmp_path)
    assert dict(zip(found.texts, found.labels, strict=True)) == {f'{a}\n"More", too': b for a, b in BODY}
    assert found.table.column(0)[3:5] == ["7.txt", "Billing/0.txt"]
    assert found.notices == ["Only .txt files are read, not notes.docx."]


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("Food; Staff", ("Food", "Staff")),
        ("staff,food", ("Staff", "Food")),
        ("Food;Staff;", ("Food", "Staff")),
        ("Food;", ("Food",)),
        ("Food and Staff", ("Food", "Staff")),
        ("['Food', 'Noise']", ("Food", "Noise")),
        ("Food | Noise", ("Food", "Noise")),
        ("Time, and delays, Food", ("Time, and delays", "Food")),
        ("Food/Drink", ("Food/Drink",)),
        ("C#", ("C#",)),
    ],
)
def test_a_cell_whose_parts_are_labels_has_each(save, cell, labels):
    cells = [cell, *["Food", "Staff", "Time, and delays", "C"] * 2]
    assert read_labelled(save(as_csv([ROWS[0], *(["words", cell] for cell in cells)]))).mentions[0] == labels


def test_further_label_columns_are_used_or_named(save):
    cells = [["a", "b"], ["b", ""], ["a", "a"], ["", "b"], *[["", ""]] * 4]
    path = save(as_csv([["text", "Code 1", "Code 2"], *(["words", *pair] for pair in cells)]))
    for given in (None, ["code 1", "3"]):
        assert read_labelled(path, label=given).mentions[:5] == [("a", "b"), ("b",), ("a",), ("b",), ()]
    assert "more labels in 'Code 2'" in read_labelled(path, label="Code 1").notices[0]
    lines = '{"text": "x", "label": ["a", 2]}\n{"text": "y", "label": []}\n'
    assert read_labelled(save(lines, "in.jsonl")).mentions == [("a", 2), ()]


def test_a_usual_name_does_not_make_single_words_the_texts(save):
    answers = ["cold soup", "rude porter", "cold soup", "long wait"] * 3
    rows = list(zip(["Mr", "Ms", "Dr"] * 4, answers, strict=True))
    assert read_texts(save(as_csv([["Title", "Q4"], *rows]))).texts == answers
    with pytest.raises(ValueError, match="candidates are 'Comment', 'Q4'"):
        read_texts(save(as_csv([["Comment", "Q4"], *rows])))
