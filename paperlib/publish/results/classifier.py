"""TopicClassifier beside its rivals on the named corpora."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from paperlib.publish.results import kdstm_experiments
from paperlib.publish.results.cells import cells, split_metrics
from paperlib.publish.results.records import NotRecorded, Results, where

OURS = "TopicClassifier"
USUAL = {"profile": "cpu", "seed": 0, "file": "", "labels_per_class": 5, "most_texts": 0, "studies": False}
NEWER = ["patient_feedback", "reuters_r8", "korean_sentences", "clinc150"]
FIVE, RANDOM, SUGGESTED = "5 per class", "300 random", "300 suggested"
LABELS = [FIVE, "100 random", RANDOM, "1000 random", SUGGESTED]


def by_draw(results: Results, measure: str) -> pd.DataFrame:
    """Return a `measure` of each method (columns), by corpus, kind of labels and draw."""
    runs = results.runs("beyond/your_corpus", **USUAL)
    scores = split_metrics(runs, f"(?P<labels>[^/]+)/{measure}/(?P<metric>.+)")
    scores = where(scores.replace({"labels": {"all": FIVE}}), labels=LABELS)
    order = {"newer": scores["corpus"].isin(NEWER), "place": scores["labels"].map(LABELS.index)}
    scores = scores.assign(**order).sort_values(["newer", "corpus", "place"], kind="stable")
    index = ["corpus", "labels", "position"]
    return scores.pivot_table("value", index, "metric", sort=False).rename_axis(columns=None)


def means(results: Results, measure: str) -> pd.DataFrame:
    """Return the mean over draws of `by_draw`."""
    return by_draw(results, measure).groupby(["corpus", "labels"], sort=False).mean()


def accuracies(results: Results, needed: Sequence[str] = ()) -> pd.DataFrame:
    """Return each method's mean accuracy (columns) by corpus, from five labels per class.

    KDSTM, and naming the largest class, are there if they were recorded. The `needed` columns must be.
    """
    scores = means(results, "accuracy").xs(FIVE, level="labels")
    with suppress(NotRecorded):
        kdstm = where(kdstm_experiments.comparison(replace(results, profile="cpu")), measure="accuracy")
        scores["KDSTM"] = cells(kdstm, "KDSTM", ["corpus"]).set_index("corpus")["value"]
    with suppress(NotRecorded):
        largest = results.runs("beyond/your_corpus", **USUAL, metric="largest class")
        scores["largest class"] = largest.groupby("corpus")["value"].mean()
    if not set(needed) <= set(scores.dropna(axis=1, how="all")):
        raise NotRecorded
    return scores


def with_means(by_corpus: pd.DataFrame) -> pd.DataFrame:
    """Add the means over the first eight corpora, over the four newer ones, and over all."""
    newer = by_corpus.index.isin(NEWER)
    parts = {"mean, first eight": by_corpus[~newer], "mean, last four": by_corpus[newer]}
    parts = (parts if len(by_corpus) == 8 + len(NEWER) else {}) | {"mean": by_corpus}
    return pd.concat(
        [by_corpus, pd.DataFrame({name: part.mean(skipna=False) for name, part in parts.items()}).T]
    )


def curves(results: Results) -> pd.DataFrame:
    """Return each method's mean accuracy (columns) by corpus and kind of labels, without suggested ones."""
    scores = means(results, "accuracy").drop(SUGGESTED, level="labels", errors="ignore")
    where(scores.reset_index(), labels=RANDOM)
    return scores


def lead_over_rivals(results: Results) -> pd.DataFrame:
    """Return our mean accuracy less the best baseline's, by corpus (rows) and kind of labels."""
    scores = curves(results)
    return (
        (scores[OURS] - scores.drop(columns=OURS).max(axis=1)).unstack(sort=False).rename_axis(columns=None)
    )


def suggested_against_random(results: Results) -> pd.DataFrame:
    """Return our mean accuracy after 300 "random" and 300 "suggested" labels, and the "gain", by corpus."""
    scores = means(results, "accuracy")[OURS].unstack(sort=False)
    if not {RANDOM, SUGGESTED} <= set(scores):
        raise NotRecorded
    return pd.DataFrame(
        {"random": scores[RANDOM], "suggested": scores[SUGGESTED], "gain": scores[SUGGESTED] - scores[RANDOM]}
    )


def sure_rows(results: Results) -> pd.DataFrame:
    """Return the share of texts that are "sure", and of those that are "right", pooled over the draws."""
    sure = means(results, "sure")[OURS]
    return pd.DataFrame({"sure": sure, "right": means(results, "sure and right")[OURS] / sure})


def weakest_classes(results: Results) -> pd.Series:
    """Return, for each fit, the lowest precision among the classes that have many sure texts."""
    return by_draw(results, "weakest class")[OURS]


def trust_study(results: Results, study: str) -> pd.DataFrame:
    """Return the means of the trust chapter's "intervals", "doubts" or "boilerplate", with a row a corpus."""
    runs = results.runs("beyond/trust", profile="cpu", seed=0, most_texts=2000, sample_size=200)
    scores = split_metrics(runs, f"{study}/(?P<measure>[^/]+)/(?P<metric>.+)")
    by_corpus = scores.pivot_table("value", "corpus", ["measure", "metric"], sort=False)
    return by_corpus.sort_index().rename_axis(columns=[None, None])
