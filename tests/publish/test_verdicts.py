import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from paperlib.publish.comparison import cells, gain, versus
from paperlib.publish.numbers import span
from paperlib.publish.quoted import network_runs
from paperlib.publish.results import Results
from paperlib.publish.site.rows import read_rows
from paperlib.publish.verdicts import Verdict, by_cases, by_table, with_count
from paperlib.runner.records import read_records, write_record

ITEM = re.compile(r"\b(?:Definition|Lemma|Theorem|Corollary|Equation|Table|Figure) (?:[A-Z]\.)?\d+")
NUMBERED = {
    paper: {f"{kind} {number}" for kind, numbers in kinds.items() for number in numbers}
    for paper, kinds in yaml.safe_load(Path(__file__).with_name("numbered_items.yml").read_bytes()).items()
}
RUNS = {  # the records that each chapter judges
    "ssl/reconstruction": ["ssl/reconstruction"],
    "ssl/robustness": ["ssl/robustness"],
    "ssl/contrastive": ["ssl/contrastive", "ssl/counterexamples"],
    "ssl/table_1": ["ssl/synthetic"],
    "ssl/wrong_priors": ["ssl/synthetic"],
    "ssl/ag_news_results": ["ssl/ag_news"],
    "kdstm/comparison": ["kdstm/experiments"],
    "kdstm/parts": ["kdstm/experiments"],
}


def rows_of(sections):
    return [row for rows in sections.values() for row in rows]


@pytest.fixture(scope="module")
def book(root):
    return read_rows(root)


@pytest.fixture
def verdict_after(book, root, tmp_path):
    """Judge one row on copies of the records behind it. `change` returns each one's replacement, or None."""

    def verdict(item, change, ours=False):
        (row,) = (row for sections in book.values() for row in rows_of(sections) if row.item == item)
        records = read_records(root / "book/results", None).items()
        for path, record in (pair for pair in records if pair[1].notebook in RUNS[row.chapter]):
            metrics = {name: value for name, value in record.metrics.items() if "by document" not in name}
            if changed := change(replace(record, metrics=metrics)):
                write_record(changed, tmp_path / record.notebook / path.name)
        return (row.our_finding if ours else row.finding)(Results(tmp_path))[0]

    return verdict


@pytest.mark.parametrize("paper", NUMBERED)
def test_every_numbered_item_has_a_row(book, paper):
    titles = " ".join(row.item for row in rows_of(book[paper.replace("-", "_")]))
    assert set(ITEM.findall(titles)) == NUMBERED[paper]


@pytest.mark.parametrize("paper", NUMBERED)
def test_the_list_of_numbered_items_is_the_papers(root, paper):
    if not (path := root.parent / "shared/papers" / f"{paper}.txt").exists():
        pytest.skip("The papers' texts are not part of the repository.")
    text = path.read_text(encoding="utf-8")
    equations = {f"Equation {number}" for number in re.findall(r"\\quad \((\d+)\)\$\$", text)}
    assert set(ITEM.findall(text)) | equations == NUMBERED[paper]


def test_the_page_shows_every_section(book, root):
    shown = re.findall(r"\{verdicts\} (\w+) (\w+)", (root / "book/verdicts.md").read_text(encoding="utf-8"))
    assert sorted(shown) == sorted((paper, name) for paper, sections in book.items() for name in sections)


def test_the_books_records_serve_every_row(book, root):
    results = Results(root / "book/results")
    rows = [row for sections in book.values() for row in rows_of(sections)]
    assert [row.item for row in rows if row.finding(results)[0] == Verdict.NOT_RECORDED] == []
    ours = {row.item: row.our_finding(results) for row in rows}
    assert [item for item, found in ours.items() if found and found[0] == Verdict.NOT_RECORDED] == []


def test_without_records_nothing_is_judged(book, tmp_path):
    for row in (row for sections in book.values() for row in rows_of(sections)):
        assert row.finding(Results(tmp_path))[0] == (
            Verdict.NOT_RECORDED if row.chapter else Verdict.NO_NUMBER
        )


def test_any_part_of_the_records_can_be_judged(book, root, tmp_path, rng):
    for path, record in read_records(root / "book/results").items():
        if rng.random() < 0.4:
            write_record(record, tmp_path / record.notebook / path.name)
    results = Results(tmp_path)
    rows = [row for sections in book.values() for row in rows_of(sections)]
    found = [each for row in rows for each in (row.finding(results), row.our_finding(results)) if each]
    assert {Verdict.REDUCED, Verdict.NOT_RECORDED} <= {each.verdict for each in found}
    assert [each.text for each in found if re.search(r"\bnan\b", each.text)] == []


def setting(name, value, **where):
    """Change one metric, in the records with the parameters `where`."""

    def change(record):
        chosen = name in record.metrics and where.items() <= record.parameters.items()
        return replace(record, metrics=record.metrics | {name: value}) if chosen else record

    return change


def as_printed(root):
    table = pd.read_csv(root / "book/results/papers/one_objective.csv", dtype={"table": str})
    return table.query("table == '1' and measure == 'error'").set_index(["prior", "alpha"])["value"]


@pytest.mark.parametrize(
    ("item", "change", "expected"),
    [
        ("Theorem 3", lambda record: record, Verdict.REPRODUCED),
        ("Theorem 3", setting("Theorem 3", 1e-3), Verdict.NOT_REPRODUCED),
        ("Theorem 3", setting("Control: degree 3 from t = 2, under LDA", 0), Verdict.NOT_REPRODUCED),
        ("Theorem 5", lambda record: record, Verdict.CORRECTED),
        ("Theorem 5", setting("Theorem 5, corrected", 0.1), Verdict.NOT_REPRODUCED),
        ("Definition 3", setting("Definition 3 as printed, with min", 0), Verdict.REPRODUCED),
        ("Table C.1, Pure and LDA documents", setting("ctm error", 0.01), Verdict.NOT_REPRODUCED),
        ("It beats Labeled LDA", setting("AUC/KDSTM", [0.5] * 10, corpus="dblp"), Verdict.NOT_REPRODUCED),
        ("It varies on DBLP", lambda run: run.parameters["corpus"] != "dblp" and run, Verdict.NOT_RECORDED),
    ],
)
def test_changed_records_change_the_verdict(verdict_after, item, change, expected):
    assert verdict_after(item, change) == expected


@pytest.mark.parametrize(
    ("item", "change", "expected"),
    [
        ("Table 1, error", lambda record: record, Verdict.BETTERED),
        ("Table 1, error", setting("network error", 0.5, prior="lda", alpha=3), Verdict.REPRODUCED),
        ("Table 1, error", setting("network error", 0.5, alpha=3), Verdict.NOT_REPRODUCED),
        ("Table 1, error", lambda run: run.parameters["alpha"] == 1 and run, Verdict.REDUCED),
        ("It beats a wrong prior", lambda record: record, Verdict.CORRECTED),
        ("It beats a wrong prior", setting("aligned error", 0.5), Verdict.REPRODUCED),
        ("It beats a wrong prior", setting("lda error", 0, prior="pure", alpha=1), Verdict.NOT_REPRODUCED),
        ("It beats a wrong prior", lambda run: run.parameters["alpha"] == 1 and run, Verdict.REDUCED),
        ("Section 6, reconstruction", setting("reconstruction at 4000", [0.873]), Verdict.REPRODUCED),
        ("Section 6, reconstruction", setting("reconstruction at 4000", [0.85]), Verdict.NOT_REPRODUCED),
    ],
)
def test_our_own_method_is_judged_apart_and_never_gives_the_verdict(verdict_after, item, change, expected):
    assert verdict_after(item, change, ours=True) == expected
    assert verdict_after(item, change) == Verdict.REDUCED


def test_kdstm_as_printed_is_judged_on_the_paper_runs_alone(verdict_after):
    def change(record):
        helped = {name: [1] * 10 for name in record.metrics if name.endswith("/KDSTM")}
        return (
            replace(record, metrics=record.metrics | helped)
            if record.parameters["profile"] == "cpu"
            else record
        )

    assert verdict_after("Distillation helps", change, ours=True) == Verdict.REPRODUCED
    assert verdict_after("Distillation helps", change) == Verdict.NOT_REPRODUCED


@pytest.mark.parametrize(
    ("item", "method"),
    [
        ("It beats Labeled LDA", "Labeled LDA"),
        ("It beats TAM", "TAM"),
        ("It matches WeSTClass", "WeSTClass"),
        ("It matches WeSTClass", "KDSTM"),
        ("Distillation helps", "KDSTM"),
        ("It varies on DBLP", "KDSTM"),
    ],
)
def test_fewer_draws_than_the_papers_ten_settle_nothing(verdict_after, item, method):
    def change(record):
        given = record.parameters | {"profile": "paper"}  # so that TAM counts as uncapped on all corpora
        if record.parameters["profile"] != "cpu" or given["study"] != "comparison":
            return None
        if method not in given["methods"]:
            return replace(record, parameters=given)
        first = {name: value[:3] for name, value in record.metrics.items() if isinstance(value, list)}
        return replace(record, parameters=given | {"draws": 3}, metrics=record.metrics | first)

    assert verdict_after(item, change) == Verdict.REDUCED


@pytest.mark.parametrize(
    ("item", "name", "printed", "other"),
    [
        ("It beats Labeled LDA", "corpus", "dblp", "recipes"),
        ("Distillation helps", "corpus", "dblp", "recipes"),
        ("It matches the right prior", "alpha", 9.0, 2.0),
        ("Figure C.2", "alpha", 9.0, 2.0),
    ],
)
def test_a_run_that_the_paper_lacks_does_not_stand_in_for_one_that_it_has(
    verdict_after, item, name, printed, other
):
    def change(record):
        moved = record.parameters[name] == printed
        return replace(record, parameters=record.parameters | {name: other}) if moved else record

    assert verdict_after(item, change, ours=True) == Verdict.REDUCED


@pytest.mark.parametrize("documents", [5, 200])
def test_variational_inference_is_judged_only_on_the_papers_200_documents(verdict_after, documents):
    def change(record):
        fewer = min(documents, record.parameters["vi_documents"])
        return replace(record, parameters=record.parameters | {"vi_documents": fewer})

    assert (verdict_after("Table C.3", change) == Verdict.REDUCED) == (documents == 5)


@pytest.mark.parametrize("item", ["Tuning τ helps", "Figure 3"])
@pytest.mark.parametrize("seeds", [1, 5])
def test_an_ablation_is_settled_only_by_all_its_seeds(verdict_after, item, seeds):
    def change(record):
        return record.parameters["study"] == "parts" and record.parameters["seed"] < seeds and record

    assert (verdict_after(item, change) == Verdict.REDUCED) == (seeds == 1)


@pytest.mark.parametrize(
    ("profile", "factor", "expected"),
    [("cpu", 1, Verdict.REDUCED), ("paper", 1, Verdict.REPRODUCED), ("paper", 2, Verdict.NOT_REPRODUCED)],
)
def test_only_full_size_records_settle_the_papers_networks(verdict_after, root, profile, factor, expected):
    errors = as_printed(root)

    def change(record):
        given = record.parameters
        if (given["architecture"], given["profile"]) == ("mixture", "cpu"):
            metrics = record.metrics | {"network error": factor * errors[given["prior"], given["alpha"]]}
            return replace(
                record, parameters=given | {"architecture": "residual", "profile": profile}, metrics=metrics
            )

    assert verdict_after("Table 1, error", change) == expected


@pytest.mark.parametrize(
    ("profile", "ratio", "expected"),
    [("cpu", 4, Verdict.NOT_RUN), ("paper", 4, Verdict.REPRODUCED), ("paper", 3, Verdict.NOT_REPRODUCED)],
)
@pytest.mark.parametrize("item", ["Four times as fast", "Table 2"])
def test_times_are_judged_by_their_ratios(verdict_after, item, profile, ratio, expected):
    seconds = {"KDSTM": 10, "KDSTM, stages 2 and 3": 4, "WeSTClass": 10 * ratio, "TAM": 3 * ratio}
    metrics = {f"{name} seconds": value for name, value in seconds.items()} | {"random start": 1}

    def change(record):
        given = record.parameters | {"profile": profile}
        return given["study"] == "times" and replace(
            record, parameters=given, metrics=metrics, tolerances=dict.fromkeys(metrics, 0)
        )

    assert verdict_after(item, change) == expected


def test_intervals_are_scipys(rng):
    first = rng.normal(size=10)
    second = first + rng.normal(0.1, 0.01, size=10)
    runs = pd.DataFrame({"a": first, "b": second}).melt(var_name="metric", ignore_index=False)
    runs = runs.reset_index(names="position").assign(run="one").sample(frac=1, random_state=0)
    for ours, test in [
        (cells(runs, "a"), stats.ttest_1samp(first, 0)),
        (gain(runs, "b", "a"), stats.ttest_rel(second, first)),
    ]:
        value, half = ours.loc[0, ["value", "half_width"]]
        np.testing.assert_allclose([value - half, value + half], test.confidence_interval())
    assert versus(cells(runs, "b"), cells(runs, "a"))["level"].item()
    assert gain(runs, "b", "a")["higher"].item()


def test_the_p_value_of_a_gain_is_scipys(root, defined):
    results = Results(root / "book/results")
    runs = network_runs(results).query("prior == 'pam' and alpha == 1")
    scores = runs.pivot_table("value", "position", "metric")
    test = stats.ttest_rel(scores["network major by document"], scores["lda major by document"])
    ours = (
        defined("ssl/wrong_priors")
        .major_gain(results, "network", "lda")
        .query("prior == 'pam' and alpha == 1")
    )
    assert ours["p"].item() == pytest.approx(test.pvalue)


@pytest.mark.parametrize(("values", "text"), [([3, 1, 2], "1.0 to 3.0"), ([2], "2.0"), ([2, 2.01], "2.0")])
def test_a_range_whose_ends_read_alike_is_one_number(values, text):
    assert span(pd.Series(values), ".1f") == text


def test_a_badge_counts_the_cases_that_hold():
    assert with_count(by_cases([True] * 8, False)) == "not reproduced, 8 of 9 cases hold"
    assert with_count(by_cases(True)) == "reproduced"
    cells = pd.DataFrame({"level": [True, False, False], "lower": [False, True, False], "missing": False})
    assert with_count(by_table(cells, better="lower")) == "not reproduced, 2 of 3 cells hold"
    assert with_count(by_table(cells.assign(missing=True))) == "run only at reduced size"


@pytest.fixture
def news_finding(book, root, tmp_path):
    """Judge one row with these `accuracies`, by width and epochs, in place of the paper recipe's own runs."""

    def finding(item, accuracies):
        for path, run in read_records(root / "book/results", "ssl/ag_news").items():
            if run.parameters["method"] != "paper recipe" or run.parameters["profile"] != "paper":
                write_record(run, tmp_path / run.notebook / path.name)
            elif (run.parameters["width"], run.parameters["epochs"]) == (4096, 25):
                for (width, epochs), accuracy in accuracies.items():
                    metrics = {"paper recipe at 4000": [accuracy], "paper recipe epochs": epochs}
                    metrics = run.metrics | metrics | {"trained width": width}
                    parameters = run.parameters | {"width": width, "epochs": 0 if epochs == 150 else epochs}
                    other = replace(run, parameters=parameters, metrics=metrics)
                    write_record(other, tmp_path / run.notebook / f"{other.key}.json")
        (row,) = (row for row in rows_of(book["one_objective"]) if row.item == item)
        return row.finding(Results(tmp_path))

    return finding


@pytest.mark.parametrize(
    ("accuracies", "verdict", "phrases"),
    [
        ({}, Verdict.REDUCED, ["1/32 of its width, for 3 of"]),
        ({25: 0.95}, Verdict.REDUCED, ["95.0%", "its full width, for 25 of"]),
        ({25: 0.95, 100: 0.6, 50: 0.97}, Verdict.REDUCED, ["60.0%", "its full width, for 100 of"]),
        ({25: 0.6, 150: 0.95}, Verdict.BETTERED, ["95.0%", "That is at full size."]),
    ],
)
def test_the_news_are_judged_on_the_run_nearest_to_the_papers(news_finding, accuracies, verdict, phrases):
    widest = {(4096, epochs): accuracy for epochs, accuracy in accuracies.items()}
    found = news_finding("Section 6, reconstruction", widest)
    assert found.verdict == verdict
    assert [phrase for phrase in phrases if phrase not in found.text] == []


@pytest.mark.parametrize(
    ("accuracies", "phrases"),
    [
        ({(4096, 25): 0.9}, ["1/32 of its width"]),
        ({(4096, 50): 0.9, (2048, 25): 0.8}, ["1/32 of its width"]),
        ({(4096, 25): 0.9, (4096, 50): 0.7, (2048, 25): 0.8}, ["1 of 1 depths", "+10.00", "for 25 of"]),
        ({(4096, 50): 0.7, (2048, 50): 0.8}, ["0 of 1 depths", "-10.00", "for 50 of"]),
    ],
)
def test_two_widths_are_compared_only_after_as_many_epochs(news_finding, accuracies, phrases):
    found = news_finding("Figure D.1", accuracies)
    assert found.verdict == Verdict.REDUCED
    assert [phrase for phrase in phrases if phrase not in found.text] == []
