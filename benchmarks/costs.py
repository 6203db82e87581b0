"""Estimate the core-hours of every run in the `paper` sweeps: OMP_NUM_THREADS=1 python benchmarks/costs.py

A wide network costs its multiplications and its optimiser's updates, at this machine's speed for each. TAM
costs its steps, of which some are timed. The other methods cost their `cpu` record's time, scaled by how
much longer they train. Run it in a clone. It writes book/results/benchmarks/costs.csv for the status page.
"""

import time
from collections.abc import Callable
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from paperlib.baselines.tam import BATCH, TAM
from paperlib.core.files import atomic_write, cache_folder
from paperlib.experiments import draw_labels
from paperlib.publish.results import Results
from paperlib.runner.runs import describe
from paperlib.runner.sweep_files import read_sweep
from paperlib.selfsupervised.recipes import DEFAULTS, SIZES
from paperlib.synthetic import paper_model
from paperlib.text import load_corpus

RESULTS = Results(Path("book/results"))
RECIPE = DEFAULTS["paper"]
EPOCH_SIZE, WORDS = 60_000, 5000
AG_NEWS_EPOCHS = 150
TAM_STEPS = 1000  # enough to outweigh the noise in the time of reading a corpus
KDSTM_LONGER = 5  # 50 epochs in place of 10
CONTRASTIVE_LONGER = 5 * 4**2  # five times the epochs in all, at four times the width


def seconds_of(work: Callable[[], object]) -> float:
    """Return the least processor time of three calls."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


@cache
def unit_seconds() -> tuple[float, float]:
    """Return the time of one multiplication in a matrix product, and of one weight's update."""
    batch, weights = torch.randn(RECIPE["batch_size"], 4096), torch.randn(4096, 4096)
    weights.grad = torch.randn_like(weights)
    optimiser = torch.optim.AdamW([weights], amsgrad=True, fused=True)
    product = seconds_of(lambda: batch @ weights.T)
    return product / (len(batch) * weights.numel()), seconds_of(optimiser.step) / weights.numel()


def network_seconds(width: int, depth: int, words: int, documents: int, tokens: float | None = None) -> float:
    """Return a network's time on so many `documents`. An attention network reads `tokens` of each."""
    multiplication, update = unit_seconds()
    layers = depth * width**2 * (5 if tokens else 1)
    forward = layers * (tokens or 1) + words * width
    weights = layers + 2 * words * width
    return documents * (3 * forward * multiplication + weights * update / RECIPE["batch_size"])


def synthetic_seconds(given: dict[str, Any]) -> float:
    kind = given.get("architecture") or given["layers"]
    width, depth = (given["width"], given["depth"]) if "width" in given else SIZES["paper"][kind]
    documents = (given.get("documents") or EPOCH_SIZE) * given.get("epochs", RECIPE["epochs"])
    shown = paper_model(given["prior"], n_words=2).mean_length - RECIPE["hidden_words"]
    return network_seconds(width, depth, WORDS, documents, shown if kind == "attention" else None)


def ag_news_seconds(given: dict[str, Any]) -> float:
    runs = RESULTS.runs("ssl/ag_news", profile="cpu", method=given["method"], epochs=0)
    facts = runs.groupby("metric")["value"].max()
    if given["method"] == "paper recipe":
        documents = (given["epochs"] or AG_NEWS_EPOCHS) * facts["unlabelled rows"]
        return network_seconds(given["width"], given["depth"], facts["words"], documents)
    return runs["seconds"].max() + CONTRASTIVE_LONGER * facts.get("contrastive CPU seconds", 0)


@cache
def tam_seconds(name: str) -> float:
    corpus = load_corpus(name)
    labels = draw_labels(corpus.labels, 0)
    model = TAM(
        max_length=500, device="cpu", random_state=0, cache_dir=cache_folder() / "work", verbose=False
    )
    few, more = (
        seconds_of(lambda steps=steps: model.set_params(max_steps=steps).fit(corpus.texts, labels))
        for steps in (1, 1 + TAM_STEPS)
    )
    return (more - few) / TAM_STEPS * model.epochs * ceil(len(labels) / BATCH)


def kdstm_seconds(given: dict[str, Any]) -> float:
    corpus, study = given["corpus"], given["study"]
    same = {name: given[name] for name in ("corpus", "study", "seed", "labels_per_class")}
    runs = RESULTS.runs("kdstm/experiments", profile="cpu", **same)
    if study in ("parts", "start"):
        texts, most = len(load_corpus(corpus).texts), runs["most_texts"].max()
        return runs["seconds"].max() * (KDSTM_LONGER * max(texts / most, 1) if study == "parts" else 1)
    total = given["draws"] * tam_seconds(corpus) if "TAM" in given["methods"] else 0
    if study == "times":
        fits = runs.set_index("metric")["value"]
        return total + KDSTM_LONGER * fits["KDSTM seconds"] + fits["WeSTClass seconds"]
    short = runs[runs["methods"] == tuple(given["methods"])]
    scale = given["draws"] / short["draws"].max() * (KDSTM_LONGER if "KDSTM" in given["methods"] else 1)
    return total + scale * short["seconds"].max()


ESTIMATES = {
    "ssl/ablations": synthetic_seconds,
    "ssl/synthetic": synthetic_seconds,
    "ssl/ag_news": ag_news_seconds,
    "kdstm/experiments": kdstm_seconds,
}

if __name__ == "__main__":
    rows = []
    for path in sorted(Path("notebooks/sweeps").glob("*_paper.yml")):
        sweep = read_sweep(path)
        for point in sweep.points:
            hours = ESTIMATES[sweep.notebook.name](sweep.notebook.resolved(point)) / 3600
            rows.append((describe(sweep.notebook.name, point), float(f"{hours:.2g}")))
            print(*rows[-1], flush=True)
    with atomic_write(RESULTS.folder / "benchmarks" / "costs.csv") as file:
        pd.DataFrame(rows, columns=["run", "core-hours"]).to_csv(file, index=False)
