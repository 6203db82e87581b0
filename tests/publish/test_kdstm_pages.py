"""The arithmetic behind the KDSTM chapters' figures and tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from torch import nn

from paperlib.experiments.kdstm import run_packaged
from paperlib.publish.quoted import in_percent, kdstm_scores
from paperlib.publish.results import Results
from paperlib.runner.records import read_records, write_record


@pytest.fixture
def comparison(defined):
    return defined("kdstm/comparison")


def test_the_map_of_the_sphere_keeps_the_area_of_each_cap(rng, defined):
    flatten = defined("kdstm/building_blocks").flatten
    points = stats.uniform_direction(3).rvs(100, random_state=rng)
    cap_areas = 2 * np.pi * (1 - points.sum(axis=1) / np.sqrt(3))
    np.testing.assert_allclose(np.pi * (flatten(points) ** 2).sum(axis=1), cap_areas)


def test_copied_weights_give_the_same_directions(rng):
    encoder = nn.Sequential(nn.Linear(7, 5), nn.ReLU(), nn.Linear(5, 6), nn.ReLU(), nn.Linear(6, 4))
    decoder = nn.ParameterDict({"word_vectors": torch.randn(7, 2), "topic_vectors": torch.randn(3, 2)})
    counts = rng.integers(4, size=(10, 7))
    mu, _ = run_packaged(encoder, decoder, 10, counts, seed=0)
    heads = encoder(torch.tensor(counts, dtype=torch.float32))[:, :3]
    torch.testing.assert_close(mu, heads / heads.norm(dim=1, keepdim=True), atol=1e-4, rtol=0)


def test_only_classification_scores_become_percentages():
    scores = pd.DataFrame({"measure": ["accuracy", "NPMI"], "value": [0.5, 0.25]})
    laid_out = in_percent(scores.assign(corpus="dblp", seed=0, metric="usual"), "seed")
    assert laid_out["usual"].droplevel(["corpus", "seed"]).to_dict() == {"accuracy": 50, "NPMI": 0.25}


def test_a_lead_is_scipys_paired_interval_on_the_raw_records(root, comparison):
    results = Results(root / "book/results", "cpu")
    wanted = {"profile": "cpu", "corpus": "dblp", "study": "comparison", "labels_per_class": 5}
    records = read_records(results.folder, "kdstm/experiments").values()
    runs = [run.metrics for run in records if wanted.items() <= run.parameters.items()]
    ours, theirs = (
        100 * np.mean([metrics[name] for metrics in runs if name in metrics], axis=0)
        for name in ("accuracy/KDSTM", "accuracy/TAM")
    )
    lead = comparison.leads(results, "TAM").loc["dblp"]
    ends = lead["value"] - lead["half_width"], lead["value"] + lead["half_width"]
    assert ends == pytest.approx(tuple(stats.ttest_rel(ours, theirs).confidence_interval()))


@pytest.fixture
def store(root, tmp_path):
    """Write a run of kdstm/experiments into `tmp_path`: by default, a comparison on the whole of DBLP."""
    records = read_records(root / "book/results", "kdstm/experiments").values()
    setting = {"study": "comparison", "profile": "paper", "corpus": "dblp", "methods": ["TAM"]}
    run = next(run for run in records if setting.items() <= run.parameters.items())

    def write(metrics, **parameters):
        made = replace(run, parameters=run.parameters | parameters, metrics=metrics, tolerances={})
        write_record(made, tmp_path / f"kdstm/experiments/{made.key}.json")

    return write


def test_a_shorter_run_does_not_count_its_draws_again(store, tmp_path):
    for seed, accuracies in [(0, [0.1, 0.2, 0.3]), (0, [0.9]), (1, [0.4])]:
        store({"accuracy/TAM": accuracies}, seed=seed, draws=len(accuracies))
    assert sorted(kdstm_scores(Results(tmp_path))["value"]) == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(("full_length", "shown"), [([0.9], [0.1, 0.2]), ([0.8, 0.9], [0.8, 0.9])])
def test_a_baseline_at_full_length_replaces_the_capped_one_only_with_as_many_draws(
    store, tmp_path, full_length, shown
):
    store({"accuracy/TAM": [0.1, 0.2]}, profile="cpu", draws=2)
    store({"accuracy/TAM": full_length}, draws=len(full_length))
    assert sorted(kdstm_scores(Results(tmp_path))["value"]) == shown


def test_tams_two_lengths_are_compared_on_the_same_draws(store, tmp_path, comparison):
    store({"accuracy/KDSTM": [0.7, 0.9, 0.1]}, methods=["KDSTM"], draws=3)
    store({"accuracy/TAM": [0.3, 0.5, 0.9]}, profile="cpu", draws=3)
    store({"accuracy/TAM": [0.1, 0.2]}, draws=2)
    store({"accuracy/TAM": [0.9]}, draws=1)
    assert comparison.tam_lengths(Results(tmp_path)).loc["dblp"].tolist() == pytest.approx([80, 15, 40, 2])


def test_an_ablation_on_a_sample_is_not_averaged_with_one_on_the_whole_corpus(store, tmp_path):
    accuracies = {("dblp", 0): 0.1, ("dblp", 500): 0.2, ("ag_news", 500): 0.3, ("ag_news", 50): 0.4}
    for (corpus, most), accuracy in accuracies.items():
        store({"accuracy/usual": accuracy}, study="parts", corpus=corpus, most_texts=most)
    assert sorted(kdstm_scores(Results(tmp_path), "parts")["value"]) == [0.1, 0.3]


def test_a_ratio_of_times_does_not_mix_runs_on_two_machines(store, tmp_path, comparison):
    timings = [
        ("dblp", {"KDSTM": 1, "WeSTClass": 3}),
        ("dblp", {"KDSTM": 10, "WeSTClass": 20, "TAM": 50}),
        ("ag_news", {"KDSTM": 1, "WeSTClass": 4}),
    ]
    for corpus, seconds in timings:
        metrics = {f"{name} seconds": value for name, value in seconds.items()}
        store(metrics, study="times", corpus=corpus, methods=list(seconds))
    results = Results(tmp_path)
    assert comparison.time_ratios(results, "TAM / KDSTM").to_dict() == {"dblp": 5}
    assert comparison.time_ratios(results, "WeSTClass / KDSTM").to_dict() == {"ag_news": 4, "dblp": 2}
