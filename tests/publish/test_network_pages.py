"""The geometry and the tables behind the first paper's experiment chapters."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from paperlib.publish.quoted import network_runs, training_curves
from paperlib.publish.results import Results, where
from paperlib.publish.shared import shared_cells
from paperlib.publish.verdicts import Verdict, by_seed
from paperlib.runner.records import read_records, write_record
from paperlib.theory import pocket


@pytest.fixture
def own_prior(defined):
    return defined("ssl/own_prior")


def test_a_mixture_of_topics_is_drawn_at_the_same_mixture_of_corners(rng, own_prior):
    topics = pocket.topic_matrix()
    proportions = rng.dirichlet(np.ones(3), size=10)
    assert own_prior.on_paper(topics @ proportions.T, topics) == pytest.approx(
        proportions @ own_prior.CORNERS
    )


@pytest.mark.parametrize("row", pocket.topic_matrix(), ids=pocket.WORDS)
def test_a_word_has_no_probability_on_its_line(row, own_prior):
    points = own_prior.zero_line(row)
    proportions = np.linalg.solve(np.c_[own_prior.CORNERS, np.ones(3)].T, np.c_[points, np.ones(2)].T)
    assert row @ proportions == pytest.approx([0, 0])
    assert np.linalg.norm(points[0] - points[1]) > 0.1


def test_table_1_puts_the_papers_networks_before_ours_with_their_recorded_errors(root, recorded_tables):
    shown = recorded_tables("ssl/table_1")("Table 1, left")
    setting = {"prior": "lda", "alpha": 1, "documents": 0, "seed": 0}
    errors = {
        (run.parameters["architecture"], run.parameters["profile"]): run.metrics["network error"]
        for run in read_records(root / "book/results", "ssl/synthetic").values()
        if setting.items() <= run.parameters.items()
    }
    column = [float(text.split()[0]) for text in shown.loc["1", "LDA"] if text]
    ours = [errors["residual", "cpu"], errors["residual", "paper"], errors["mixture", "cpu"]]
    assert column[:4] == pytest.approx([0.0757, *ours], abs=5e-4)


def test_table_1s_full_size_runs_serve_the_ablations_tables_too(root):
    records = read_records(root / "book/results", "ssl/synthetic").values()
    setting = {"profile": "paper", "prior": "ctm", "alpha": 1, "documents": 0}
    (metrics,) = (run.metrics for run in records if setting.items() <= run.parameters.items())
    curves = training_curves(Results(root / "book/results"))
    curve = where(curves, prior="ctm", alpha=1, method="attention", width=768, depth=8)
    assert dict(zip(curve["epochs"], curve["value"], strict=True)) == {
        25: metrics["error at 1/8"],
        50: metrics["error at 1/4"],
        100: metrics["error at 1/2"],
        200: metrics["network error"],
    }


def test_the_table_of_probes_has_no_row_for_a_check(root, recorded_tables):
    runs = Results(root / "book/results").runs("ssl/representations", profile="cpu")
    assert runs["metric"].str.startswith("Control: ").any()
    sizes = {"n_landmarks": [4, 8, 12, 16, 32, 64], "sizes": [10, 30, 100, 300, 1000]}
    shown = recorded_tables("ssl/representations", LABELS=("linear", "quadratic"), **sizes)("The probes'")
    assert shown.index.unique("label").tolist() == ["linear", "quadratic"]


@pytest.fixture
def short_run(root, tmp_path, monkeypatch):
    """The 25 epochs of Table 1's network, alone in the shown results."""
    records = read_records(root / "book/results", "ssl/ablations").values()
    setting = {"prior": "lda", "alpha": 1, "epochs": 25}
    (run,) = (run for run in records if setting.items() <= run.parameters.items())
    write_record(run, tmp_path / "ssl/ablations/short.json")
    monkeypatch.setenv("PAPERLIB_RESULTS", str(tmp_path))
    return run


def test_a_run_that_stopped_early_is_no_cell_of_the_ablation_tables(short_run, recorded_tables):
    assert set(recorded_tables("ssl/ablations")("Table C.5").index.get_level_values(-1)) == {"paper"}


@pytest.mark.parametrize(("longest", "papers"), [(25, "0.124"), (200, "0.071")])
def test_a_networks_longest_run_stands_beside_the_papers_error_after_as_long(
    short_run, tmp_path, recorded_tables, longest, papers
):
    error = short_run.metrics["error"]
    if longest == 200:  # an older record, with no length and no precision
        error = 0.5
        parameters = {name: value for name, value in short_run.parameters.items() if name != "epochs"}
        whole = replace(short_run, parameters=parameters, metrics={"error": error, "error ±": 0.1})
        write_record(whole, tmp_path / "ssl/ablations/whole.json")
    shown = recorded_tables("ssl/ablations")("The error at full size")
    assert list(shown.index) == ["residual 4096×6"]
    row = shown.iloc[0]
    assert (row["epochs"], f"{row['paper']:.3f}", row["ours"][:5]) == (str(longest), papers, f"{error:.3f}")


ATTENTION, RESIDUAL = ("attention", 768, 8, 200), ("residual", 4096, 6, 200)
RIVALS = {ATTENTION: 0.111, ("residual", 1024, 3, 150): 0.222, ("residual", 4096, 3, 25): 0.333}


@pytest.mark.parametrize(
    ("errors", "verdict", "text"),
    [
        (RIVALS, Verdict.REDUCED, "attention 768×8 has 0.111 ± 0.010 after 200 epochs"),
        (RIVALS | {("residual", 4096, 6, 100): 0.3}, Verdict.REDUCED, "1024×3 has 0.222 ± 0.010 after 150"),
        (RIVALS | {("residual", 1024, 6, 200): 0.3}, Verdict.REDUCED, "has 0.111"),
        (RIVALS | {RESIDUAL: 0.3, ATTENTION: 0.2}, Verdict.REPRODUCED, "0.200 with"),
        (RIVALS | {RESIDUAL: 0.3, ATTENTION: 0.4}, Verdict.NOT_REPRODUCED, "0.300 without"),
        ({RESIDUAL: 0.3, ("attention", 768, 8, 100): 0.1}, Verdict.NOT_RECORDED, "lack"),
        ({RESIDUAL: 0.3, ("attention", 192, 4, 200): 0.1}, Verdict.NOT_RECORDED, "lack"),
    ],
)
def test_only_printed_sizes_settle_the_claim_about_attention(short_run, tmp_path, errors, verdict, text):
    for number, (network, error) in enumerate(errors.items()):
        design = dict(zip(("layers", "width", "depth", "epochs"), network, strict=True), prior="ctm")
        metrics = {"error": error, "error ±": 0.01}
        run = replace(short_run, parameters=short_run.parameters | design, metrics=metrics)
        write_record(run, tmp_path / f"ssl/ablations/{number}.json")
    found = (
        shared_cells("ssl/ablations").claims["Correlated topics need attention"].finding(Results(tmp_path))
    )
    assert found[0] == verdict
    assert text in found[1]


def test_a_verdict_by_seed_rests_on_that_seeds_runs_alone(root, tmp_path):
    """Seed 7 is given errors far above the paper's. The usual verdict reads only the lowest seed."""
    for number, run in enumerate(read_records(root / "book/results", "ssl/synthetic").values()):
        if run.parameters["seed"] == 0 and run.parameters["architecture"] == "mixture":
            metrics = run.metrics | {"network error": 0.9}
            worse = replace(run, parameters=run.parameters | {"seed": 7}, metrics=metrics)
            write_record(run, tmp_path / f"ssl/synthetic/{number}.json")
            write_record(worse, tmp_path / f"ssl/synthetic/worse{number}.json")
    claim, results = shared_cells("ssl/table_1").claims["Table 1, error"], Results(tmp_path)
    assert set(network_runs(results)["seed"]) == {0}
    assert by_seed([claim], results, [0, 7, 8]).loc[claim.item].to_dict() == {
        "seed 0": "bettered, 20 of 20 cells hold",
        "seed 7": "not reproduced, 0 of 20 cells hold",
        "seed 8": "not recorded",
    }


def test_a_narrow_networks_cell_is_its_mean_over_the_seeds_with_students_interval(root, recorded_tables):
    setting = {"profile": "cpu", "prior": "lda", "layers": "plain", "width": 1024, "depth": 3}
    records = read_records(root / "book/results", "ssl/ablations").values()
    errors = [run.metrics["error"] for run in records if setting.items() <= run.parameters.items()]
    low, high = stats.ttest_1samp(errors, 0).confidence_interval()
    shown = recorded_tables("ssl/ablations")("Table C.5").loc[("plain", "3", "ours, 1/32 as wide"), "1024"]
    assert (len(errors), shown) == (3, f"{(low + high) / 2:.3f} ± {(high - low) / 2:.3f}")
