"""From a random sample to accuracy, shares and a threshold, through the commands."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paperlib.cli import main
from paperlib.cli.samples import Sample, read_sample
from paperlib.text.tables import read_labelled

WORDS = {
    "food": "meal cold soup bread menu tray dinner salty",
    "staff": "nurse kind doctor polite porter caring rude smile",
    "=waits": "queue hours late delay waiting slow clock appointment",
}


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch, rng):
    """Write in.csv, with 400 answers from two wards and 12 labels. Half of the last 40 texts mislead."""
    monkeypatch.chdir(tmp_path)
    truth = np.array([*WORDS] * 4 + [*rng.choice([*WORDS], 388, p=[0.6, 0.3, 0.1])], dtype=object)
    texts = [" ".join(rng.choice(WORDS[name].split(), 6)) for name in truth]
    texts[-40:] = [" ".join(rng.choice(" ".join(WORDS.values()).split(), 2)) for _ in range(40)]
    table = {
        "ward": ["North", "South", "north ", "South"] * 100,
        "text": texts,
        "label": [*truth[:12]] + [""] * 388,
    }
    pd.DataFrame(table).to_csv("in.csv", index=False)
    return truth


@pytest.fixture
def run(capsys):
    def run(command, code=0):
        assert main(shlex.split(command)) == code
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def labelled(run, truth):
    run("suggest in.csv -o ask.csv --random 200")
    table = pd.read_csv("ask.csv")
    table["label"] = np.where(table["to_label"].notna(), truth, table["label"])
    table.to_csv("done.csv", index=False)
    return table


def test_the_sample_is_marked_labelled_or_not_and_can_grow(run, labelled):
    drawn = labelled["random_sample"].notna()
    assert drawn.sum() == 200 and drawn[:12].any()
    assert labelled["to_label"].notna().tolist() == (drawn & (labelled.index >= 12)).tolist()
    run("suggest done.csv -o more.csv --random 30 -n 5")
    more = pd.read_csv("more.csv")
    assert more["random_sample"].count() == 230 and more["random_sample"][drawn].notna().all()
    assert 1 <= more["to_label"][more["random_sample"].isna()].count() <= 5


def test_without_a_sample_the_accuracy_is_unknown(run):
    printed = run("classify in.csv -o out.csv --report out.html")
    for text in (printed, Path("out.html").read_text("utf-8")):
        assert "Accuracy is unknown" in text and "--random" in text and "Predicted count" in text
    for option in ("--shares shares.csv", "--precision 0.9"):
        assert "needs labels on a random sample" in run(f"classify in.csv -o other.csv {option}", 2)
    assert "--by needs --shares" in run("classify in.csv -o other.csv --by ward", 2)
    assert not Path("other.csv").exists()


def test_accuracy_and_shares(run, labelled, truth):
    printed = run("classify done.csv -o out.csv --shares shares.csv --by WARD --report out.html")
    page = Path("out.html").read_text("utf-8")
    (line,) = (line for line in printed.splitlines() if line.startswith("Accuracy: "))
    assert 88 < float(line.split()[1][:-1]) < 98 and "200 rows" in line
    assert (
        page.index(line)
        < page.index("95% interval</th>")
        < page.index("taken for")
        < page.index('id="classes"')
    )

    shares = pd.read_csv("shares.csv").set_index(["ward", "class"])
    assert shares.index.unique("ward").tolist() == ["(all)", "North", "South"]
    for ward, rows in {"(all)": slice(None), "North": slice(0, None, 2), "South": slice(1, None, 2)}.items():
        for name in WORDS:
            row = shares.loc[ward, name.replace("=", "'=")]
            assert row["low"] <= np.mean(truth[rows] == name) <= row["high"] < row["low"] + 0.12
            assert (row["texts"], row["sampled"]) == (
                len(truth[rows]),
                labelled["random_sample"][rows].count(),
            )
        assert shares.loc[ward, "predicted_count"].sum() == len(truth[rows])


def test_bad_options_cost_no_file(run, labelled):
    assert "no column called 'month'" in run("classify done.csv -o out.csv --shares s.csv --by month", 2)
    assert "would overwrite FILE" in run("classify done.csv -o out.csv --shares done.csv", 2)
    with pytest.raises(SystemExit):
        run("classify done.csv -o out.csv --precision 95")
    assert not Path("out.csv").exists()


def test_an_unlabelled_row_of_the_sample_withholds_the_figures_and_gets_no_guess(run, labelled):
    row = labelled["to_label"].idxmin()
    labelled.loc[row, "label"] = None
    labelled.to_csv("done.csv", index=False)
    printed = run("classify done.csv -o out.csv --explain")
    assert f"1 of the 200 rows in the random sample have no label: row {row + 2}." in printed
    assert "withheld" in printed and "Accuracy:" not in printed and "known word" not in printed
    assert pd.read_csv("out.csv").loc[row, ["predicted", "confidence", "runner_up"]].isna().all()
    assert f"row {row + 2}. Label them" in run("classify done.csv -o out.csv --shares shares.csv", 2)


def appended(table, n):
    """Return `table` with `n` more rows, all of a class that it has few of."""
    texts = [" ".join(np.random.default_rng(row).choice(WORDS["=waits"].split(), 6)) for row in range(n)]
    return pd.concat([table, pd.DataFrame({"text": texts, "key": "=waits"})], ignore_index=True)


@pytest.mark.parametrize("noted", [True, False], ids=["sorted workbook", "marks alone"])
@pytest.mark.parametrize("more", [40, 110])
def test_appended_rows_withhold_the_figures_until_the_sample_is_extended(run, labelled, truth, noted, more):
    table = appended(labelled.assign(key=truth), 200).replace("=waits", "waits")
    if noted:
        table.sort_values(["to_label", "text"]).to_excel(name := "longer.xlsx", index=False)
    else:
        table.drop(columns="random_draw").to_csv(name := "longer.csv", index=False)
    printed = run(f"classify {name} -o out.csv")
    assert "rows were added after" in printed and "Accuracy:" not in printed
    assert ("200 rows drawn before stay" in run(f"suggest {name} -o more.csv --random {more}")) == (
        more > 100
    )
    table = pd.read_csv("more.csv")
    is_new = table["ward"].isna()
    assert table["random_sample"][is_new].notna().mean() == pytest.approx(
        table["random_sample"].notna().mean(), abs=0.02
    )
    table["label"] = table["label"].where(table["to_label"].isna(), table["key"])
    table.to_csv("more.csv", index=False)
    run("classify more.csv -o out.csv --shares shares.csv")
    share = pd.read_csv("shares.csv").set_index("class").loc["waits"]
    assert share["low"] <= np.mean(table["key"] == "waits") <= share["high"]


@pytest.mark.parametrize("order", ["to_label", "label", "random_sample", "text", "ward"])
@pytest.mark.parametrize("dropped", [[], ["random_draw"]], ids=["noted", "marks alone"])
def test_sorting_leaves_the_sample_standing(labelled, order, dropped):
    labelled.drop(columns=dropped).sort_values(order).to_csv("sorted.csv", index=False)
    sample = read_sample(read_labelled("sorted.csv"))
    assert (len(sample.rows), sample.problems) == (200, [])


def test_rows_may_be_deleted_unless_the_samples_were_picked_out(run, labelled):
    labelled[labelled["ward"] == "South"].to_csv("south.csv", index=False)
    assert "Accuracy: " in run("classify south.csv -o a.csv")
    labelled.drop(labelled["to_label"].nsmallest(12).index).to_csv("fewer.csv", index=False)
    assert "was 200 of 400 rows, and is now 188 of 388" in run("classify fewer.csv -o b.csv")
    assert "drawn afresh" in run("suggest fewer.csv -o c.csv --random 50")
    assert pd.read_csv("c.csv")["random_sample"].count() == 50


def test_an_extended_sample_gives_every_row_the_same_chance():
    parts, chances = [np.arange(30), np.arange(30, 50)], np.zeros(50)
    for seed in range(1500):
        drawn = np.isin(np.arange(50), np.random.default_rng([seed, 1]).choice(30, 12, replace=False))
        chances[Sample(parts, drawn, [], []).extended(["text"] * 50, 10, seed)] += 1 / 1500
    np.testing.assert_allclose(chances, chances.mean(), atol=0.045)


def test_no_hint_is_given_on_the_samples_rows(run, labelled, truth):
    food = labelled.index[(truth == "food") & (labelled.index < 360)]
    sampled = labelled["random_sample"].notna()
    labelled.loc[[*food[sampled[food]][:6], *food[~sampled[food]][:3]], "label"] = "staff"
    labelled.to_csv("done.csv", index=False)
    run("classify done.csv -o out.csv")
    hinted = pd.read_csv("out.csv")["doubtful"].notna()
    assert hinted.any() and not (hinted & sampled).any()


def test_predictions_are_no_labels_for_a_sample(run, truth):
    run("classify in.csv -o out.csv")
    run("suggest out.csv -o ask.csv --random 100")
    table = pd.read_csv("ask.csv")
    assert table["predicted"][table["random_sample"].notna()].isna().all()

    table = pd.read_csv("out.csv")
    table.assign(label=table["predicted"]).to_csv("accepted.csv", index=False)
    assert "Label them afresh" in run("suggest accepted.csv -o again.csv --random 100")
    assert pd.read_csv("again.csv")["to_label"].count() > 85
    table.assign(label=table["predicted"], random_sample=[None, "yes"] * 200).to_csv(
        "marked.csv", index=False
    )
    assert "have it as their label" in run("classify marked.csv -o last.csv --precision 0.9", 2)


def test_a_code_for_no_answer_counts_in_no_figure(run, truth):
    table = pd.read_csv("in.csv").rename(columns={"text": "Q7"}).assign(key=truth)
    table.loc[100:, "Q7"] = ["-99", "-99.0", " Skipped"] * 100
    table.loc[100, "label"] = "none"
    table.to_csv("in.csv", index=False)
    codes = "--no-answer -99 --no-answer skipped"
    assert "--no-answer=-99" in run(f"suggest in.csv -o ask.csv --random 50 {codes}")
    table = pd.read_csv("ask.csv")
    assert table["random_sample"][:100].count() == 50 and table["label"][100] == "none"
    table.assign(label=table["key"].where(table["random_sample"].notna())).to_csv("ask.csv", index=False)
    assert "known word" not in run(f"classify ask.csv -o out.csv --shares shares.csv {codes}")
    assert set(pd.read_csv("shares.csv")["texts"]) == {100}
    assert "set aside then by --no-answer" in run("classify ask.csv -o out.csv")


def test_small_groups_are_pooled_with_enough_others(run, labelled):
    labelled["ward"] = ["Alone", "Pair", "Pair", *["Small"] * 7, *["Large"] * 390]
    labelled.to_csv("done.csv", index=False)
    run("classify done.csv -o out.csv --shares shares.csv --by ward --report out.html")
    shares = pd.read_csv("shares.csv")
    assert shares.groupby("ward")["texts"].first().to_dict() == {"(all)": 400, "(pooled)": 10, "Large": 390}
    assert shares.groupby("ward")["share"].is_monotonic_decreasing.all()
    page = Path("out.html").read_text("utf-8")
    assert "<bdi>Large</bdi>" in page and "Alone" not in page


def test_precision_leaves_the_unsure_rows_for_a_person(run, labelled, truth):
    printed = run("classify done.csv -o out.csv --precision 0.95 --report out.html --save model")
    out = pd.read_csv("out.csv").replace("'=waits", "=waits")[labelled["label"].isna()]
    left = out["predicted"].isna()
    assert 0 < left.sum() < 150 and f"{left.sum()} of the {len(out)} unlabelled rows" in printed
    assert out["best_guess"].notna().tolist() == left.tolist()
    assert out["confidence"][left].max() <= out["confidence"][~left].min()
    assert np.mean(out["predicted"][~left] == truth[out.index[~left]]) >= 0.95
    page = Path("out.html").read_text("utf-8")
    for count in pd.read_csv("out.csv")["predicted"].value_counts():
        assert f">{count} predicted<" in page
    run("predict model in.csv -o again.csv")
    assert pd.read_csv("again.csv")["predicted"].isna()[out.index].tolist() == left.tolist()

    assert "supports no confidence" in run("classify done.csv -o out.csv --precision 0.999")
    assert pd.read_csv("out.csv")["predicted"].count() == labelled["label"].count()


def test_every_doubtful_label_is_counted_and_marked(run, truth):
    table = pd.read_csv("in.csv")[:360].assign(label=truth[:360])
    wrong = np.flatnonzero(table["label"] == "food")[::4]
    table.loc[wrong, "label"] = "staff"
    table.to_csv("done.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("paperlib.cli.report.DOUBTFUL", 5)
        printed = run("classify done.csv -o out.csv --report out.html")
    marked = pd.read_csv("out.csv")["doubtful"].dropna()
    assert (
        len(marked) > 0.8 * len(wrong)
        and set(marked.index) <= set(wrong)
        and set(marked) == {"reads like food"}
    )
    page = Path("out.html").read_text("utf-8")
    assert f"Labels to check: {len(marked)}," in printed and f"{len(marked)} of your labels" in page
    assert page.count("<span>reads like") == 5


def test_a_lost_class_keeps_its_label_and_html_is_readable(run):
    table = pd.read_csv("in.csv")
    table.loc[20, ["text", "label"]] = "???", "other"
    table["text"] = "<div><p>" + table["text"] + " &lt;&gt;</p></div>"
    table.to_csv("in.csv", index=False)
    printed = run("classify in.csv -o out.csv --report out.html")
    assert "class 'other'" in printed and "See row 22." in printed
    assert pd.read_csv("out.csv")["predicted"].eq("other").tolist() == [row == 20 for row in range(400)]
    page = Path("out.html").read_text("utf-8")
    assert "&lt;div" not in page and " &lt;&gt;</p>" in page


def test_predict_warns_of_a_file_unlike_the_models(run, rng):
    run("classify in.csv -o out.csv --save model")
    assert "unlike" not in run("predict model in.csv -o out.csv")
    words = ["invoice", "router", "password", "printer", "laptop", "cable"]
    for known in ("", "slow"):
        pd.DataFrame({"text": [" ".join([known, *rng.choice(words, 5)]) for _ in range(30)]}).to_csv(
            "new.csv"
        )
        assert "This file is unlike" in run("predict model new.csv -o other.csv")
