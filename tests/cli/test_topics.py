"""`paperlib topics`, its saved model in `predict`, and its page."""

import io
import json
import re
import shlex
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import paperlib
from paperlib.cli import main
from paperlib.cli.proportions import Proportions
from paperlib.cli.topic_page import pairs_together, render_topics
from paperlib.text.tables import read_texts

WORDS = {
    "Food": "meal cold soup bread menu tray dinner salty",
    "Staff": "nurse kind doctor polite porter caring rude smile",
    "Waits": "queue hours late delay waiting slow clock appointment",
}
N = 2_400
HOSTILE = '</script><script>document.title="ran"</script><!--<img src=x onerror=alert(1)>'
LONG = "soup bread " * 400 + "\nIt wasn’t Zoë's Straße."
SPECIAL = [
    "soup bread menu, then nurse doctor porter",
    f"soup {HOSTILE.replace('<', '&lt;')}",
    "=SUM(A1) soup, write to ann@example.org or 020 7946 0958",
    "the and of zebra",
    "",
    "-99",
    LONG,
]
_, ATTACK, FORMULA, UNKNOWN, EMPTY, NO_ANSWER, LAST = range(N, N + len(SPECIAL))
COLUMNS = ["topic_1", "topic_2", "topic_3"]
COMMAND = "topics in.csv -k 3 -o out.csv --no-answer -99 --stop-words stop.txt --by site --shares shares.csv"


def run(command, code=0):
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        assert main(shlex.split(command)) == code
    return printed.getvalue()


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A folder in which the command has run, with what it printed in printed.txt."""
    rng = np.random.default_rng(0)
    truth = [*WORDS] * (N // 3)
    texts = [" ".join([*rng.choice(WORDS[name].split(), 8), *["Acme"] * (name == "Food")]) for name in truth]
    sites = [{"Food": "week 10", "Staff": "Week 9", "Waits": ""}[name] for name in truth]
    sites[:7] = ["<b>tiny</b>"] * 3 + ["few"] * 4
    table = pd.DataFrame(
        {"answer": texts + SPECIAL, "site": sites + ["WEEK 9"] * 3 + ["few"] * 2 + ["x", ""]}
    )
    with chdir(folder := tmp_path_factory.mktemp("topics")):
        table.assign(id=range(len(table)), secret="ward-7").to_csv("in.csv", index=False)
        Path("stop.txt").write_text("# not soup\r\nACME\r\n", "utf-16")
        Path("printed.txt").write_text(run(f"{COMMAND} --report page.html --save model"), "utf-8")
    return folder


@pytest.fixture(autouse=True)
def copy(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def page_data(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html, re.DOTALL)[1])


def test_the_planted_topics_are_found_printed_and_written():
    table, printed = pd.read_csv("out.csv"), Path("printed.txt").read_text("utf-8")
    assert table.columns.tolist() == ["answer", "site", "id", "secret", "main_topic", *COLUMNS]
    assert table[COLUMNS][:N].sum(axis=1).tolist() == pytest.approx([1] * N, abs=1e-5)
    for row, words in enumerate(WORDS.values()):
        (name,) = set(table["main_topic"][row:N:3])
        number, *top = name.split()
        assert set(top) < set(words.split()) and table[f"topic_{number[0]}"][row:N:3].min() > 0.8
        size = (table["main_topic"] == name).sum()
        assert re.search(
            rf"{number[0]} +{table[f'topic_{number[0]}'].mean():.1%} +{size} +{top[0]}, ", printed
        )
    assert table["answer"][FORMULA].startswith("'=SUM")


def test_a_row_with_no_known_word_gets_nothing():
    blank = pd.read_csv("out.csv")[["main_topic", *COLUMNS]].isna()
    assert blank.index[blank.any(axis=1)].tolist() == [UNKNOWN, EMPTY, NO_ANSWER]
    assert blank.loc[UNKNOWN:NO_ANSWER].all(axis=None)
    assert f"known word: rows {UNKNOWN + 2}, {EMPTY + 2}." in Path("printed.txt").read_text("utf-8")


def test_stop_words_join_the_english_ones():
    model = paperlib.load("model")
    assert set(model.words_) == set(" ".join(WORDS.values()).split()) and "the" in model.stop_words


def test_groups_are_merged_pooled_and_ordered_and_count_only_texts_with_topics():
    shares, table = pd.read_csv("shares.csv"), pd.read_csv("out.csv")
    sizes = shares.groupby("site", sort=False)["texts"].first()
    assert [*sizes.items()] == [
        ("(all)", N + 4),
        ("(empty)", 799),
        ("(pooled)", 7),
        ("Week 9", 801),
        ("week 10", 797),
    ]
    means = table[table["site"].str.lower() == "week 9"][COLUMNS].mean()
    assert shares[shares["site"] == "Week 9"]["mean_share"].tolist() == pytest.approx(
        means.tolist(), abs=1e-4
    )
    assert shares["mean_share"].between(shares["low"], shares["high"]).all()


def test_a_repeated_command_replaces_its_files_with_the_same():
    before = [Path(name).read_bytes() for name in ("out.csv", "shares.csv")]
    run(COMMAND)
    assert [Path(name).read_bytes() for name in ("out.csv", "shares.csv")] == before


@pytest.mark.parametrize(("column", "row"), [("main_topic", UNKNOWN), ("My code", 5)])
def test_what_was_typed_into_the_output_is_not_lost(column, row):
    table = pd.read_csv("out.csv")
    table.loc[row, column] = "parking"
    table.to_csv("out.csv", index=False)
    assert f"lacks (row {row + 2})" in run(COMMAND, 2)


def test_predict_gives_what_topics_gave():
    before = Path("out.csv").read_bytes()
    run("predict model in.csv -o out.csv --no-answer -99")
    assert Path("out.csv").read_bytes() == before


def test_predict_reads_the_columns_that_the_topics_came_from():
    food, staff, waits = WORDS.values()
    columns = {"title": [food, staff, waits], "body": [staff, food, food], "text": [waits, waits, staff]}
    pd.concat([pd.DataFrame(columns)] * 5).to_csv("three.csv", index=False)
    run("topics three.csv --text title --text body -k 2 -o fitted.csv --save two_columns")
    assert "'title' and 'body'" in run("predict two_columns three.csv -o read.csv")
    assert Path("read.csv").read_bytes() == Path("fitted.csv").read_bytes()


def test_predict_warns_of_a_file_with_other_words():
    Path("new.csv").write_text("answer\nun chat noir\nzwei kleine Hunde\n")
    assert "100% have no known word" in run("predict model new.csv -o new.xlsx")
    assert pd.read_excel("new.xlsx")["main_topic"].isna().all()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("topics in.csv -k 1", "-k must be from 2"),
        ("topics in.csv -k 500", "in.csv: "),
        ("topics in.csv -k 3 --by absent", "no column called 'absent'"),
        ("topics in.csv -k 3 --by id", "the limit is 1,000"),
        ("topics in.csv -k 3 --stop-words absent.txt", "no file at absent.txt"),
        ("topics in.csv -k 3 --stop-words blank.txt", "blank.txt has no word"),
        ("topics in.csv -k 3 --stop-words stop.txt --save stop.txt", "would overwrite --stop-words"),
        ("predict model in.csv --explain", "need a TopicClassifier"),
        ("predict model in.csv --encoder any", "fitted with no encoder"),
    ],
)
def test_a_refusal_names_its_cause(command, message):
    Path("blank.txt").write_text("# nothing\n")
    assert message in run(f"{command} -o new.csv", 2)
    assert not Path("new.csv").exists()


def test_the_page_holds_the_texts_and_nothing_private():
    html = Path("page.html").read_text("utf-8")
    texts = {row - 2: "".join(parts) for row, _, parts, _ in page_data(html)["texts"]}
    assert len(texts) == N + 5 and texts[LAST] == LONG.replace(" \n", "\n")
    assert texts[FORMULA] == "=SUM(A1) soup, write to [e-mail] or [number]"
    assert not any(private in html for private in ("ann@", "7946", "ward-7", "tiny", HOSTILE))


def test_hidden_rows_stay_off_the_page_and_a_sample_is_called_one(monkeypatch, capsys):
    workbook = openpyxl.Workbook()
    for text in ["answer", "soup bread menu tray secret", *(f"soup and nurse {n}" for n in range(100))]:
        workbook.active.append([text])
    workbook.active.row_dimensions[2].hidden = True
    workbook.save("in.xlsx")
    monkeypatch.setattr("paperlib.cli.topic_page.MOST_CHARACTERS", 1_000)
    model = paperlib.load("model")
    html = render_topics(Proportions.from_model(read_texts("in.xlsx"), model), model, None, "", [])
    rows = [row for row, *_ in page_data(html)["texts"]]
    said = f"a sample of {len(rows)} of the 100 texts"
    assert "secret" not in html and said in html and said in capsys.readouterr().err
    assert set(map(int, re.findall(r'data-row="(\d+)"', html))) < set(rows)


def test_only_topics_that_go_together_are_paired(rng):
    has = rng.random((2_000, 6)) < 0.2
    has[:, 4] |= has[:, 1]
    ((first, second, count, multiple),) = pairs_together(has / 6)
    assert (first, second, count) == (1, 4, has[:, 1].sum())
    assert multiple == pytest.approx(1 / has[:, 4].mean())


@pytest.fixture
def page(browser):
    """The page on a phone, which must ask for no other file and raise no error."""
    page = browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True)
    events = []
    page.on("request", events.append)
    page.on("pageerror", events.append)
    page.goto(Path("page.html").resolve().as_uri())
    yield page
    assert len(events) == 1 and page.title() == "in.csv: 3 topics"
    page.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "row", "marked"),
    [
        ("wasn't", LAST, "wasn’t"),
        ("ZOE’S", LAST, "Zoë's"),
        ("strasse bread", LAST, "Straße"),
        ('"bread it"', LAST, "bread it"),
        ("zebra", UNKNOWN, "zebra"),
        ("<img", ATTACK, "<img"),
    ],
)
def test_any_word_of_any_text_is_found(page, query, row, marked):
    page.fill("#search", query)
    assert page.inner_text("#count") == f"1 found in all {N + 5:,} texts."
    assert f"Row {row + 2}" in page.inner_text("#hits")
    assert page.inner_text("#hits mark").lower() == marked.lower()


@pytest.mark.slow
def test_a_keyboard_reaches_every_hit_and_comes_back_to_it(page):
    page.focus("#search")
    page.keyboard.type("soup")
    for key in ["Tab"] * 22 + ["Enter"]:  # past the list of topics and twenty hits, to "Show more"
        page.keyboard.press(key)
    row = page.locator("#hits button").nth(20).get_attribute("data-row")
    page.keyboard.press("Enter")
    assert page.inner_text("#reading h3") == f"Row {row}"
    page.keyboard.press("Escape")
    assert page.is_hidden("#reader") and page.get_attribute(":focus", "data-row") == row


@pytest.mark.slow
def test_a_tapped_text_opens_whole_and_in_view_and_stays(page):
    page.fill("#search", "zoe")
    assert page.locator("#hits button").bounding_box()["height"] >= 44
    page.tap("#hits button")
    page.mouse.move(5, 5)
    box = page.locator("#reader").bounding_box()
    assert 0 <= box["y"] < box["y"] + box["height"] <= 640
    assert page.text_content("#reading .whole") == LONG.replace(" \n", "\n")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_each_word_has_its_topics_number(page):
    names = pd.read_csv("out.csv")["main_topic"]
    page.fill("#search", "then")
    page.click("#hits button")
    marks = page.eval_on_selector_all(
        "#reading mark",
        "all => all.map(mark => [mark.textContent, getComputedStyle(mark, '::after').content])",
    )
    assert marks == [["soup bread menu", f'"{names[0][0]}"'], ["nurse doctor porter", f'"{names[1][0]}"']]
