"""KDSTM against its baselines: the tables, figure and sentences on accuracy, time and the corpora."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from paperlib.experiments.measures import MEASURES
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import interval, printed_kdstm
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.results import kdstm_experiments as kdstm
from paperlib.publish.results.kdstm_tables import accuracies, draws, leads
from paperlib.publish.results.records import Results, where

PAPERS = ["KDSTM", "KDSTM, no distillation", "WeSTClass", "TAM", "Labeled LDA, labels only"]
ADDED = ["Labeled LDA", "EM naive Bayes", "word2vec centroid", "tf-idf regression", "stage-1 teacher"]
WHOLE = {"most_texts": 0, "study": "comparison"}
LENGTHS = {"paper": "50 epochs", "cpu": "10 epochs"}


def live_table(results: Mapping[str, Any], study: str, corpus: str) -> None:
    """Show the mean of each of a live study's `results`."""
    means = pd.Series(results).map(np.mean)
    if study == "times":
        table(means.to_frame("time"), "Time to train.", ".1f")
    else:
        means.index = means.index.str.split("/", expand=True)
        table(means.unstack(0, sort=False), f"Scores on the hidden labels of “{corpus}”.", ".3f")


def live_topics_table(topics: Mapping[Any, list[str]], quality: Mapping[str, float]) -> None:
    """Show each class's likeliest words, with their coherence and diversity."""
    table(
        pd.Series(topics).str.join(", ").to_frame("likeliest words"),
        f"KDSTM's topics. Their NPMI is {quality['NPMI']:.3f} and their diversity is "
        f"{quality['diversity']:.2f}.",
    )


@if_recorded()
def headline(chapter: Chapter, results: Results) -> None:
    """Say how accurate KDSTM is, what beats it, and what distillation adds."""
    recorded(kdstm.NOTEBOOK, WHOLE, profile=results.profile, labels_per_class=5)
    own = accuracies(results, "KDSTM")
    bayes = accuracies(results, "EM naive Bayes")
    lda = accuracies(results, "Labeled LDA")
    against_lda = leads(results, "Labeled LDA")
    chapter.claim(
        f"KDSTM's accuracy is {own['ag_news']:.1f}% on AG News, {own['20news4']:.1f}% on 20News and "
        f"{own['dblp']:.1f}% on DBLP. Naive Bayes with EM, which the paper does not try, beats it on the "
        f"first two, with {bayes['ag_news']:.1f}% and {bayes['20news4']:.1f}%. Labeled LDA, once it may read "
        f"the unlabelled texts, gets {lda['ag_news']:.1f}%, {lda['20news4']:.1f}% and {lda['dblp']:.1f}%, "
        "which is within chance of KDSTM on all three.",
        [
            *leads(results, "EM naive Bayes").loc[["ag_news", "20news4"], "lower"],
            *(against_lda["value"].abs() < against_lda["half_width"]),
        ],
    )
    distilled = leads(results, "KDSTM, no distillation")["value"]
    chapter.claim(
        "Nearly all of KDSTM's accuracy is there before distillation, the step that it is named for, which "
        f"adds at most {distilled.max():.1f} points.",
        distilled < 1,
    )


def _ordered_draws(results: Results) -> pd.DataFrame:
    scores = draws(results)
    return scores[[name for name in PAPERS + ADDED if name in scores]]


@if_recorded()
def comparison_figure(results: Results) -> None:
    """Draw every classifier's scores, a point for each draw of labels."""
    scores = _ordered_draws(results)
    corpora = scores.index.unique("corpus")
    palette = {name: PALETTE[0 if name in PAPERS else 1] for name in scores}
    _, axes = plt.subplots(3, len(corpora), figsize=(8, 7.5), sharey=True, sharex="row", squeeze=False)
    for measure, row in zip(MEASURES, axes, strict=True):
        for corpus, axis in zip(corpora, row, strict=True):
            values = scores.loc[(measure, corpus)]
            sns.stripplot(values, orient="h", palette=palette, jitter=False, alpha=0.6, ax=axis)
            axis.set(xlabel=f"{measure} (%)", ylabel="", title=corpus if measure == "accuracy" else "")
            axis.grid(axis="y", alpha=0.4)
            axis.locator_params(axis="x", nbins=4)
    figure(
        "One point for each draw of labels. The paper's methods come first, in blue.",
        alt="Accuracy, macro F1 and AUC of each classifier on three corpora.",
    )


@if_recorded()
def mean_table(results: Results, measure: str) -> None:
    """Show every classifier's mean of one measure."""
    by_corpus = _ordered_draws(results).loc[measure].groupby("corpus")
    counts = " or ".join(map(str, sorted(set(by_corpus.count().stack()) - {0})))
    table(
        by_corpus.agg(interval).T.rename_axis(None),
        f"Mean {measure} in percent, with a 95% interval over {counts} draws.",
    )


@if_recorded()
def gaps_table(results: Results) -> None:
    """Show the first classifier's lead in accuracy over each of the others."""
    scores = _ordered_draws(results).loc["accuracy"]
    first, *others = scores.columns
    gaps = scores[others].rsub(scores[first], axis=0)
    table(
        gaps.groupby("corpus").agg(interval, "+.1f").T.rename_axis(None),
        f"The accuracy of {first} minus each other's, paired over the draws.",
    )


@if_recorded()
def comparison_claims(chapter: Chapter, results: Results) -> None:
    """Set the paper's three claims about its Figure 2 beside our results."""
    chapter.claim(
        "The paper says that KDSTM is significantly better than supervised topic models on every measure. "
        "That holds against Labeled LDA on the labelled texts alone, which has twenty texts to learn from. "
        "It does not hold against our Labeled LDA. Against TAM, KDSTM's lead in accuracy is significant on "
        "20News and AG News, and its lead in AUC is significant nowhere.",
        [
            *(leads(results, kdstm.ORIGINAL_LDA, measure)["higher"].all() for measure in MEASURES),
            not leads(results, "Labeled LDA")["higher"].all(),
            leads(results, "TAM").query("higher").index.tolist() == ["20news4", "ag_news"],
            *~leads(results, "TAM", "AUC")["higher"],
        ],
    )
    own, full = (accuracies(results, name)["20news4"] for name in ("KDSTM", "TAM"))
    capped = accuracies(replace(results, profile="cpu"), "TAM")["20news4"]
    chapter.claim(
        f"Most of that lead on 20News goes if TAM is capped. It gets {full:.1f}% at its full length, and "
        f"{capped:.1f}% with 200 steps and 60 words of a text, against KDSTM's {own:.1f}%.",
        own - capped < capped - full,
    )
    lead = leads(results, "WeSTClass")
    f1_lead = leads(results, "WeSTClass", "macro F1").loc["20news4", "value"]
    chapter.claim(
        "The paper puts KDSTM ahead of WeSTClass on AG News, and close overall. Here KDSTM's mean accuracy "
        f"is ahead on all three corpora, by {lead['value'].min():.1f} to {lead['value'].max():.1f} points. "
        f"On AG News the lead is significant. But on 20News its macro F1 is {-f1_lead:.1f} points behind.",
        [*(lead["value"] > 0), lead.loc["ag_news", "higher"], f1_lead < 0],
    )
    step = {measure: leads(results, "KDSTM, no distillation", measure) for measure in MEASURES}
    gains = pd.concat([step["accuracy"], step["macro F1"]])["value"]
    auc = step["AUC"]["value"]
    chapter.claim(
        "It says that distillation raises all three measures. Here accuracy and F1 do rise, but by at most "
        f"{gains.max():.1f} points. AUC rises by {auc['20news4']:.1f} on 20News and falls by "
        f"{-auc['ag_news']:.1f} on AG News. On these corpora the student has little to learn, since on "
        "average it is already more accurate than its teacher.",
        [
            *(gains > 0),
            step["AUC"].loc["20news4", "higher"],
            step["AUC"].loc["ag_news", "lower"],
            *(leads(results, "stage-1 teacher", name="KDSTM, no distillation")["value"] > 0),
        ],
    )


@if_recorded()
def tuning_table(results: Results) -> None:
    """Show every setting that was tried for the baselines."""
    search = results.benchmark("tuning").pivot_table("accuracy", ["method", "setting"], "corpus")
    table(100 * search.assign(mean=search.mean(axis=1)), "The search: accuracy in percent.", ".1f")


def westclass_check(chapter: Chapter, results: Results) -> None:
    """Compare our WeSTClass with its authors' published accuracy."""
    runs = recorded(kdstm.NOTEBOOK, WHOLE, profile=results.profile, corpus="ag_news", labels_per_class=10)
    if "accuracy/WeSTClass" not in set(runs["metric"]):
        return
    ours = 100 * runs.pivot_table("value", ["seed", "position"], "metric")
    ours = ours.filter(like="accuracy/").rename(columns=lambda name: name.removeprefix("accuracy/"))
    published = printed_kdstm("WeSTClass")["ag_news"]
    table(
        pd.DataFrame({"Meng et al.": published, "ours": ours.apply(interval)}),
        "WeSTClass on AG News with ten labels per class: accuracy in percent.",
    )
    gap = abs(ours["WeSTClass"].mean() - published["WeSTClass"])
    chapter.claim(f"Ours is {gap:.1f} points from the published accuracy, on our smaller AG News.", gap < 3)


def times_table(chapter: Chapter, results: Results) -> None:
    """Show the paper's Table 2 beside our times at each length of training, and what its own ratios say."""
    times = {"paper": kdstm.paper_times()}
    for profile, name in LENGTHS.items():
        if not recorded(kdstm.NOTEBOOK, {"most_texts": 0}, profile=profile, study="times").empty:
            times[name] = kdstm.times(replace(results, profile=profile))
    both = pd.concat(times, axis=1).swaplevel(axis=1).sort_index(axis=1, level=0, sort_remaining=False)
    table(both.rename_axis(None), "Seconds to train, and their ratios.")
    ratios = times["paper"].loc["WeSTClass / KDSTM"]
    chapter.claim(
        f"The paper calls KDSTM four times faster than WeSTClass on average. {kdstm.speed_erratum()}",
        ratios.mean() < kdstm.FOUR_TIMES and ratios["dblp"] < 1,
    )


@if_recorded()
def time_ratios(results: Results) -> None:
    """Say how much longer WeSTClass takes, and how many steps it ran."""
    ours = kdstm.time_ratios(results, "WeSTClass / KDSTM")
    theirs = kdstm.paper_times().loc["WeSTClass / KDSTM"]
    steps = where(kdstm.timed_runs(results), metric="WeSTClass steps").groupby("corpus")["value"].mean()
    listed = "; ".join(
        f"{ours[corpus]:.1f} on {corpus} (the paper: {theirs.get(corpus, np.nan):.1f}), with "
        f"{steps[corpus]:,.0f} steps of self-training"
        for corpus in ours.index
    )
    say(f"With KDSTM at {LENGTHS[results.profile]}, WeSTClass's time divided by KDSTM's is {listed}.")


@if_recorded()
def speed_claim(chapter: Chapter, as_printed: Results) -> None:
    """Say whether KDSTM, at the paper's length, is the faster."""
    ratios = kdstm.time_ratios(as_printed, "WeSTClass / KDSTM").reindex(kdstm.CORPORA)
    chapter.claim(
        "So KDSTM as printed is about as fast as WeSTClass on 20News, and slower on the two larger corpora. "
        "This compares our two implementations on a processor. On a GPU, WeSTClass's convolutions and "
        "KDSTM's small layers may gain by different factors.",
        [abs(ratios["20news4"] - 1) < 0.2, *(ratios[["ag_news", "dblp"]] < 0.8)],
    )


def corpora_table(chapter: Chapter, results: Results) -> None:
    """Show the paper's Table 3 beside our copies of the corpora."""
    facts = {"paper": printed_kdstm("3").unstack().dropna()}
    with if_recorded():
        runs = results.runs(kdstm.NOTEBOOK, profile=results.profile, labels_per_class=5, **WHOLE)
        counted = runs[runs["metric"].str.startswith(("texts/", "mean "))]
        items = counted["metric"].str.removeprefix("texts/").rename("item")
        facts["ours"] = counted.groupby(["corpus", items])["value"].mean().round(1)
    both = pd.concat(facts, axis=1)
    rows = sorted(both.index, key=lambda row: (row[0], row[1].startswith("mean "), row[1]))
    table(both.loc[rows], "Texts in each class, and words in a text.", ",g")
    stated, total = kdstm.dblp_sizes()
    chapter.claim(kdstm.dblp_erratum(), total < stated)
