"""The recorded results that several chapters quote."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from paperlib.publish.comparison import cells
from paperlib.publish.results import NotRecorded, Results, split_metrics, where

_DESIGN = ["prior", "alpha", "method", "depth", "width"]
_PRINTED_EPOCHS = 200
# What ssl/ablations calls the scores of a full-size run of ssl/synthetic.
_AS_ABLATIONS = {
    "network error": "error",
    "network error ±": "error ±",
    "error at 1/8": "error at epoch 25",
    "error at 1/4": "error at epoch 50",
    "error at 1/2": "error at epoch 100",
}
_OWN_CLASSIFIERS = ["KDSTM", "KDSTM, no distillation", "stage-1 teacher"]


def network_runs(results: Results, documents: int = 0) -> pd.DataFrame:
    """Return the runs of ssl/synthetic with our network or, `as_printed`, with the paper's.

    They trained on so many `documents`, or with 0 on fresh ones. As in the paper, a cell has one topic matrix
    and one set of test documents: those of its lowest seed.
    """
    runs = results.runs("ssl/synthetic")
    # These are far quicker to sift than every column.
    settings = runs.filter(["profile", "architecture", "documents", "prior", "alpha", "seed"])
    chosen: dict[str, object] = {"profile": "cpu", "architecture": "mixture"}
    if results.as_printed:
        chosen = {"profile": results.profile, "architecture": ["residual", "attention"]}
    found = where(settings, documents=documents, **chosen)
    lowest = found.groupby(["architecture", "prior", "alpha"])["seed"].transform("min")
    return runs.loc[found.index[found["seed"] == lowest]]


def network_cells(results: Results, metric: str = "network error") -> pd.DataFrame:
    """Return a metric of the `network_runs`, for each prior and α."""
    return cells(network_runs(results), metric, ["prior", "alpha"])


def full_size_runs(results: Results) -> pd.DataFrame:
    """Return the `paper` runs of ssl/ablations and, in the same terms, those of Table 1's networks.

    So a network that is in two of the paper's tables trains once. The kind of layers is the `method`.
    """
    found = []
    with suppress(NotRecorded):
        runs = results.runs("ssl/ablations", profile="paper").rename(columns={"layers": "method"})
        epochs = runs.reindex(columns=["epochs"])["epochs"].fillna(_PRINTED_EPOCHS)  # older records lack it
        found.append(runs.assign(epochs=epochs))
    with suppress(NotRecorded):
        runs = network_runs(replace(results, profile="paper", as_printed=True))
        sizes = where(runs, metric=["width", "depth", "epochs"]).pivot_table("value", "run", "metric")
        runs = runs[~runs["metric"].isin(sizes.columns)].join(sizes.astype(int), on="run")
        runs = runs.rename(columns={"architecture": "method"})
        last = where(runs, metric="network error")
        last = last.assign(metric=last["epochs"].map("error at epoch {}".format))
        found += [runs.replace({"metric": _AS_ABLATIONS}), last]
    if not found:
        raise NotRecorded
    return pd.concat(found, ignore_index=True)


def training_curves(results: Results) -> pd.DataFrame:
    """Return the error of each of the `full_size_runs`, by the `epochs` at which it was scored."""
    longest_first = full_size_runs(results).sort_values("epochs", ascending=False, kind="stable")
    runs = longest_first.drop(columns="epochs")
    scores = split_metrics(runs, r"error at epoch (?P<epochs>\d+)").astype({"epochs": int})
    first_seed = scores.sort_values("seed", kind="stable").drop_duplicates([*_DESIGN, "epochs"])
    half_widths = where(runs, metric="error ±").set_index("run")["value"]  # as at the run's last epoch
    return first_seed[[*_DESIGN, "epochs", "value"]].assign(half_width=first_seed["run"].map(half_widths))


def kdstm_scores(results: Results, study: str = "comparison") -> pd.DataFrame:
    """Return the scores of a `study` of kdstm/experiments, from five labels per class.

    The `metric` names the classifier or the change, apart from the `measure`, and the `position` is the draw.
    Under `paper`, a baseline is taken from `cpu` on a corpus where that has more draws. Only TAM differs.
    """
    runs = results.runs("kdstm/experiments", study=study, labels_per_class=5)
    runs = runs if study == "parts" else where(runs, most_texts=0)
    sizes = runs["most_texts"].replace(0, np.inf)  # a sample is not averaged with the whole corpus
    runs = runs[sizes == sizes.groupby([runs["profile"], runs["corpus"]]).transform("max")]
    scores = split_metrics(runs, "(?P<measure>accuracy|macro F1|AUC|NPMI|diversity)/(?P<metric>.+)")
    # A run with fewer draws repeats the first ones of a longer run, which must not count twice.
    most = scores.groupby(["profile", "corpus", "seed", "metric"])["draws"].transform("max")
    scores = scores[scores["draws"] == most]
    chosen = where(scores, profile=results.profile)
    if (study, results.profile) != ("comparison", "paper"):
        return chosen
    short = scores[(scores["profile"] == "cpu") & ~scores["metric"].isin(_OWN_CLASSIFIERS)]
    both = pd.concat([chosen, short])
    longest_first = both.sort_values("draws", ascending=False, kind="stable")
    taken = longest_first.groupby(["corpus", "metric"])["profile"].transform("first")
    return both[both["profile"] == taken.reindex(both.index)]


def in_percent(scores: pd.DataFrame, over: str) -> pd.DataFrame:
    """Give each classifier or change in `kdstm_scores` a column, indexed by measure, corpus and `over`.

    NPMI and diversity keep their own units.
    """
    percent = np.where(scores["measure"].isin(["NPMI", "diversity"]), 1, 100)
    scaled = scores.assign(value=percent * scores["value"])
    return scaled.pivot_table("value", ["measure", "corpus", over], "metric")
