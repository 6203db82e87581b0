"""From a pile with no labels to classes, through the commands."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from paperlib.cli import main
from paperlib.text.tables import read_keywords

WORDS = {
    "Food": "meal cold soup bread menu tray dinner salty",
    "Staff": "nurse kind doctor polite porter caring rude smile",
    "Waits": "queue hours late delay waiting slow clock appointment",
}
HOSTILE = '"><script>document.title="ran"</script><b onclick=x>'


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    truth = [*WORDS] * 40
    texts = [" ".join(rng.choice(WORDS[name].split(), 6)) for name in truth]
    texts[0] += f" {HOSTILE.replace('<', '&lt;')}"
    pd.DataFrame({"id": range(120), "answer": texts}).to_csv("in.csv", index=False)
    Path("words.csv").write_text("class,words\nFood,soup\nStaff,nurse\nWaits,queue,zebra\n")
    return truth


@pytest.fixture
def run(capsys):
    def run(command, code=0):
        assert main(shlex.split(command)) == code
        return "".join(capsys.readouterr())

    return run


def test_discover_then_rename_merge_and_classify(run, truth):
    run("discover in.csv -k 3 -o themes.csv")
    table = pd.read_csv("themes.csv")
    assert table.groupby("theme")["label"].count().tolist() == [5, 5, 5]
    assert table.groupby(truth)["theme"].nunique().tolist() == [1, 1, 1] and table["theme"].nunique() == 3
    names = dict(zip(table["theme"][:3], ["Food", "Other", "Other"], strict=True))
    table.assign(label=table["label"].map(names)).to_csv("named.csv", index=False)
    run("classify named.csv -o out.csv")
    assert pd.read_csv("out.csv")["predicted"].tolist() == ["Food", "Other", "Other"] * 40


def test_long_names_of_themes_and_labels_are_not_taken_for_texts(run):
    pd.concat([pd.read_csv("in.csv"), pd.DataFrame({"answer": ["soup"] * 380})]).to_csv("in.csv", index=False)
    run("discover in.csv -k 20 -o themes.csv")
    pd.read_csv("themes.csv").rename(columns={"label": "My code"}).to_csv("coded.csv", index=False)
    for given in ("themes.csv", "coded.csv --label 'my code'"):
        assert "500 texts in the column 'answer'" in run(f"classify {given} -o out.csv")


def test_discover_keeps_earlier_labels(run, truth):
    pd.read_csv("in.csv").assign(Label=truth).to_csv("labelled.csv", index=False)
    assert "'Label' is kept as 'Label_1'" in run("discover labelled.csv -k 2 -o themes.csv")
    assert pd.read_csv("themes.csv")["Label_1"].tolist() == truth


@pytest.mark.slow
def test_the_themes_can_be_searched_and_text_stays_text(run, browser):
    run("discover in.csv -k 3 -o themes.csv --report themes.html")
    page = browser.new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("themes.html").resolve().as_uri())
    page.select_option("#topic", "1")
    assert page.inner_text("#count") == "40 found in all 120 texts."
    page.select_option("#topic", "")
    page.fill("#search", "ONCLICK")
    page.click("#hits button")
    assert HOSTILE in page.inner_text("#reading") and "Row 2" in page.inner_text("#reading")
    theme = pd.read_csv("themes.csv")["theme"][0]
    assert page.get_attribute("#reading mark", "title") == theme
    assert page.title() == "in.csv: 3 themes" and len(requests) == 1


def test_stop_words_leave_the_themes_but_not_the_texts(run):
    assert "nurse" in run("discover in.csv -k 3 -o themes.csv")
    Path("stop.txt").write_text("Nurse\n")
    printed = run("discover in.csv -k 3 -o other.csv --stop-words stop.txt")
    assert "nurse" not in printed and "doctor" in printed
    assert pd.read_csv("other.csv")["answer"].equals(pd.read_csv("in.csv")["answer"])


def test_keywords_explanations_and_novelty(run, truth):
    printed = run("classify in.csv --keywords words.csv -o out.csv --explain --save model --report page.html")
    assert "occur in no text: 'zebra' (Waits)." in printed
    table = pd.read_csv("out.csv")
    assert table["predicted"].tolist() == truth and (table["runner_up"] != table["predicted"]).all()
    assert table["confidence"].isna().all() and "No confidence is given" in printed
    assert not re.search(r"confidence \S+%", Path("page.html").read_text("utf-8"))
    assert set(table["deciding_words"][1].split(", ")) <= set(WORDS["Staff"].split())
    run("classify out.csv --keywords words.csv -o twice.csv")  # the deciding words are not taken for texts

    Path("new.csv").write_text("answer\nsoup bread menu tray meal\nsoup nurse queue\n")
    assert "novelty above 0.4: 1 in all, row 3." in run("predict model new.csv -o out.csv --novelty 0.4")
    table = pd.read_csv("out.csv")
    assert table["predicted"].fillna("").tolist() == ["Food", ""]
    assert table["best_guess"].notna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("classify in.csv --keywords words.csv -o words.csv", "would overwrite --keywords"),
        ("classify in.csv --keywords in.csv -o out.csv", "needs the header class,words"),
        ("discover in.csv -k 500 -o out.csv", "too few for 500 themes"),
        ("discover in.csv -k 3 -o out.csv --report map.png", "ends in .html"),
        ("discover in.csv -k 3 -o out.csv --encoder ./absent", "no folder with an encoder"),
    ],
)
def test_a_refusal_names_its_cause(run, command, message):
    assert message in run(command, 2)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    "content",
    [
        'class,words\nBilling,"invoice, credit card"\nLogin,\n',
        "class,words\nBilling,invoice,credit card\nLogin\n",
        "\ufeffKeywords;Label\r\ninvoice, credit card;billing\r\n\r\n;Login\r\n",
        "Our classes\n\nClass\tKeyword\tNotes\nBilling\tinvoice\tmoney\nBILLING \tcredit card\t\nLogin\t\t\n",
        "category,word 1,word 2\nBilling,invoice,credit card\nLogin,,\n",
        "class, words\nBilling, invoice; credit card; invoice\nLogin,\n",
    ],
)
def test_keywords_as_people_type_them(content):
    Path("typed.csv").write_text(content, "utf-8")
    assert read_keywords("typed.csv", ["Billing", None])[0] == {
        "Billing": ["invoice", "credit card"],
        "Login": [],
    }


def test_keywords_with_no_class_are_refused():
    Path("typed.csv").write_text("class,words\nBilling,invoice\n,refund\n")
    with pytest.raises(ValueError, match="row 3: these words have no class"):
        read_keywords("typed.csv")
