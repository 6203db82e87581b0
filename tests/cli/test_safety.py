"""Nothing typed is lost, and nothing private gets out."""

import errno
import os
import shlex
import signal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from paperlib.classify import TopicClassifier
from paperlib.cli import main
from paperlib.cli.report import masked
from paperlib.core.files import cache_folder

WORDS = {"food": "meal cold soup bread menu tray", "staff": "nurse kind doctor polite porter rude"}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    texts = [" ".join(rng.choice(WORDS[name].split(), 6)) for name in [*WORDS] * 20]
    table = pd.DataFrame({"answer": texts, "label": [*WORDS] * 3 + [None] * 34})
    table.to_csv("in.csv", index=False)
    table[["answer"]].assign(key="parking", Coder=None).to_csv("plain.csv", index=False)
    Path("words.csv").write_text("class,words\nfood,soup\nstaff,nurse\n")
    return table


@pytest.fixture
def run(capsys):
    def run(command, code=0):
        assert main(shlex.split(command)) == code
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("command", "column"),
    [
        ("discover plain.csv -k 2", "label"),
        ("suggest plain.csv -n 3", "label"),
        ("suggest plain.csv -n 3", "Coder"),
        ("suggest in.csv --label Theme", "Theme"),
        ("classify in.csv", "label"),
        ("classify plain.csv --keywords words.csv", "My code"),
        ("classify in.csv --novelty 0.01", "predicted"),
    ],
)
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_repeated_command_replaces_its_output_until_a_label_is_typed_there(run, command, column, name):
    run(f"{command} -o {name}")
    run(f"{command} -o {name} --seed 1")
    table = (pd.read_csv if name == "out.csv" else pd.read_excel)(name).astype(object)
    table.loc[30, column] = "parking"
    getattr(table[::-1], "to_csv" if name == "out.csv" else "to_excel")(name, index=False)
    typed = Path(name).read_bytes()
    assert "lacks (row 11)" in run(f"{command} -o {name}", 2)
    assert Path(name).read_bytes() == typed
    run(f"{command} -o {name} --overwrite")
    assert Path(name).read_bytes() != typed


def test_a_label_may_be_corrected_in_the_input_but_no_other_labelled_file_is_replaced(run, table):
    run("classify in.csv -o out.csv")
    table.loc[0, "label"] = "staff"
    table.to_csv("in.csv", index=False)
    run("classify in.csv -o out.csv")
    assert "has labels that plain.csv lacks" in run("discover plain.csv -k 2 -o in.csv", 2)
    assert "another name for --save" in run("classify in.csv -o other.csv --save out.csv", 2)
    Path("out.csv").write_text('answer,label\n"soup,food\nnurse,staff\n')
    assert "may have labels, and cannot be read" in run("classify in.csv -o out.csv", 2)


def test_a_full_disk_is_blamed_on_the_file_that_filled_it(run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TopicClassifier, "save", full)
    assert run("classify in.csv -o out.csv --save model", 2).endswith("model'\n")


def test_sigterm_leaves_no_draft(monkeypatch):
    before, handler = set(Path().iterdir()), signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(TopicClassifier, "save", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        main(["classify", "in.csv", "-o", "out.csv", "--save", "model"])
    assert (set(Path().iterdir()), signal.getsignal(signal.SIGTERM)) == (before, handler)


@pytest.mark.skipif(os.name != "posix", reason="the permissions are POSIX's")
@pytest.mark.parametrize(("mode", "shut"), [(0o600, 0o077), (0o640, 0o007)])
def test_outputs_are_no_more_readable_than_the_input(run, mode, shut):
    Path("in.csv").chmod(mode)
    Path("out.html").touch()
    Path("out.html").chmod(0o666)
    run("classify in.csv -o out.csv --report out.html --save model")
    assert [Path(name).stat().st_mode & shut for name in ("out.csv", "out.html", "model")] == [0, 0, 0]


@pytest.mark.skipif(os.name != "posix", reason="the permissions are POSIX's")
def test_the_cache_is_private_and_need_not_be_writable(tmp_path, monkeypatch):
    monkeypatch.setenv("PAPERLIB_CACHE", "new/cache")
    assert cache_folder().stat().st_mode & 0o777 == 0o700
    monkeypatch.setenv("PAPERLIB_CACHE", "in.csv/cache")
    assert not cache_folder().exists()
    monkeypatch.delenv("PAPERLIB_CACHE")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    tmp_path.chmod(0o755)
    assert cache_folder().stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("header", ["", "--no-header --text 1 --label 2"])
def test_what_a_workbook_hides_stays_hidden(run, table, header):
    with pd.ExcelWriter("in.xlsx") as writer:
        table.assign(name="Ada", town="Hull", age=3).to_excel(writer, index=False, header=not header)
        sheet = writer.book.active
        sheet.column_dimensions.group("C", "D", hidden=True)
        for row in range(20, 41):
            sheet.row_dimensions[row].hidden = True
            sheet.cell(row, 1).value += " secret" + "abcdefghijklmnopqrstu"[row - 20]
    printed = run(f"classify in.xlsx -o out.xlsx --report out.html {header}")
    assert "rows 20, 21" in printed and "still hidden" in printed
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [name for name, column in sheet.column_dimensions.items() if column.hidden] == ["C", "D"]
    assert [sheet.row_dimensions[cell.row].hidden for cell in sheet["A"]] == [
        "secret" in cell.value for cell in sheet["A"]
    ]
    assert " secret" not in Path("out.html").read_text("utf-8")
    assert "anyone can see them" in run(f"classify in.xlsx -o out.csv {header}")


def test_reports_mask_addresses_and_long_numbers(run, table):
    assert masked("Ring +44 (0)20 7946-0000 or a.b+c@ex-ample.co.uk, bed 12 in 2024.") == (
        "Ring [number] or [e-mail], bed 12 in 2024."
    )
    table["answer"] += [f" {row}@mail.example 0161 496 {row:04}" for row in range(40)]
    table.to_csv("in.csv", index=False)
    for command in ("classify in.csv -o a.csv", "discover in.csv -k 2 -o b.csv"):
        run(f"{command} --report out.html")
        page = Path("out.html").read_text("utf-8")
        assert "[e-mail] [number]" in page and "@mail" not in page and "0161 496" not in page
