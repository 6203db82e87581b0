"""KDSTM's recorded scores in percent, laid out for the tables and sentences of its chapter."""

from dataclasses import replace

import numpy as np
import pandas as pd

from paperlib.experiments.measures import MEASURES
from paperlib.publish.results import kdstm_experiments as kdstm
from paperlib.publish.results.records import Results, where


def in_percent(scores: pd.DataFrame, over: str) -> pd.DataFrame:
    """Give each classifier or change a column, indexed by measure, corpus and `over`.

    NPMI and diversity keep their own units.
    """
    percent = np.where(scores["measure"].isin(MEASURES), 100, 1)
    scaled = scores.assign(value=percent * scores["value"])
    return scaled.pivot_table("value", ["measure", "corpus", over], "metric")


def draws(results: Results) -> pd.DataFrame:
    """Return each classifier's scores on each draw of labels, averaged over the seeds."""
    return in_percent(kdstm.comparison(results), "position")


def accuracies(results: Results, name: str) -> pd.Series:
    """Return a classifier's mean accuracy on each of the paper's corpora."""
    scores = kdstm.comparison(results)
    return 100 * pd.Series({corpus: kdstm.accuracy(scores, name, corpus) for corpus in kdstm.CORPORA})


def leads(results: Results, rival: str, measure: str = "accuracy", name: str = "KDSTM") -> pd.DataFrame:
    """Return the paired gain over a `rival` on each of the paper's corpora, and if it is significant."""
    gains = kdstm.lead(kdstm.comparison(results), rival, name)
    rows = pd.concat([where(gains, measure=measure, corpus=corpus) for corpus in kdstm.CORPORA])
    rows[["value", "half_width"]] *= 100
    return rows.set_index("corpus")[["value", "half_width", "lower", "higher"]]


def versions(results: Results) -> pd.DataFrame:
    """Return KDSTM's scores on each draw "as printed", and from "our start" with short stages."""
    profiles = {"as printed": "paper", "our start": "cpu"}
    scores = {}
    for name, profile in profiles.items():
        own = where(kdstm.comparison(replace(results, profile=profile)), metric="KDSTM")
        scores[name] = in_percent(own, "position")["KDSTM"]
    return pd.DataFrame(scores)


def spreads(results: Results) -> pd.DataFrame:
    """Return KDSTM's mean accuracy for each seed, and its standard deviation over seeds, draws and runs."""
    scores = kdstm.comparison(results)
    own = where(scores, measure="accuracy", metric="KDSTM")
    by_seed = 100 * own.pivot_table("value", "corpus", "seed")
    by_draw = 100 * own.pivot_table("value", "corpus", "position")
    deviations = {
        "sd of seeds": by_seed.std(axis=1),
        "sd of draws": by_draw.std(axis=1),
        "sd of runs": kdstm.spread(scores, "KDSTM"),
    }
    return by_seed.add_prefix("seed ").assign(**deviations).rename_axis(columns=None)


def parts(results: Results) -> pd.DataFrame:
    """Return KDSTM's scores for each seed, with one part changed at a time."""
    return in_percent(kdstm.parts(results), "seed")


def gains(results: Results) -> pd.DataFrame:
    """Return what each change in `parts` adds to the usual KDSTM of the same seed."""
    scores = parts(results)
    return scores.sub(scores["usual"], axis=0)


def starts(results: Results) -> pd.DataFrame:
    """Return KDSTM's accuracy for each corpus and seed, with a column for each start and length."""
    runs = results.runs(
        kdstm.NOTEBOOK, profile=results.profile, study="start", most_texts=0, labels_per_class=5
    )
    return in_percent(kdstm.scores_of(runs), "seed").loc["accuracy"]
