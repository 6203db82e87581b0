"""KDSTM against itself: the tables, figure and sentences on its parts, its start, its seeds and its scale."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from paperlib.experiments.kdstm_studies import EXTRA_TOPICS, LABELS
from paperlib.experiments.measures import MEASURES
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import interval
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.results import kdstm_experiments as kdstm
from paperlib.publish.results.cells import span
from paperlib.publish.results.kdstm_tables import accuracies, gains, parts, spreads, starts, versions
from paperlib.publish.results.records import NotRecorded, Results, where

# Each recorded change, and what the tables call it.
CHANGES = {
    "Gaussian latent": "Gaussian latent",
    "word2vec": "word2vec",
    "random start": "random start",
    "clusters start": "k-means start",
    "no transport": "no transport loss",
    "no distillation": "no distillation loss",
    "longer stages 2 and 3": "longer stages 2 and 3",
    **{f"topics +{extra}": f"{extra} spare topic{'s' * (extra > 1)}" for extra in EXTRA_TOPICS},
}
LABEL_COUNTS = {f"labels {count}": f"{count} labelled per class" for count in LABELS}
VERSIONS = {"paper": "KDSTM as printed", "cpu": "our 10-epoch version"}
USUAL = {"τ": 1, "scale": 10}


def _mean_gains(results: Results) -> pd.DataFrame:
    return gains(results).loc["accuracy"].groupby("corpus").mean()


def _need_every_corpus(corpora: pd.Index) -> None:
    if not set(kdstm.CORPORA) <= set(corpora):
        raise NotRecorded


@if_recorded()
def our_version(chapter: Chapter, results: Results) -> None:
    """Set our start and short stages beside KDSTM as printed."""
    scores = versions(results)
    by_cell = scores.groupby(["measure", "corpus"], sort=False)
    gaps = (scores["our start"] - scores["as printed"]).groupby(["measure", "corpus"], sort=False)
    table(
        by_cell.agg(interval).assign(difference=gaps.agg(interval, "+.1f")).loc[list(MEASURES)],
        "KDSTM as printed, and for 10 epochs from our start, in percent. The difference is paired.",
    )
    gap = gaps.mean()["accuracy"]
    _need_every_corpus(gap.dropna().index)
    chapter.claim(
        "Our start gets about as far in a fifth of the epochs. On no corpus do the two accuracies differ by "
        f"more than {gap.abs().max():.1f} points.",
        gap.abs() < 3,
    )


@if_recorded()
def parts_tables(results: Results) -> None:
    """Show what each change does to accuracy, and to the topics."""
    if recorded(kdstm.NOTEBOOK, {"labels_per_class": 5}, profile=results.profile, study="parts").empty:
        return
    scores = parts(results)
    changes = [change for change in CHANGES if change in scores]  # a run changes to the start that it lacks
    names = CHANGES | LABEL_COUNTS
    usual = scores.loc["accuracy", "usual"].groupby("corpus").agg(interval).to_frame("usual accuracy")
    added = gains(results).loc["accuracy", [*changes, *LABEL_COUNTS]].groupby("corpus").agg(interval, "+.1f")
    table(
        pd.concat([usual.T, added.T]).rename(index=names),
        f"What each change adds to the accuracy of {VERSIONS[results.profile]}, in points, with a 95% "
        "interval over the seeds.",
    )
    quality = scores.loc[["NPMI", "diversity"], ["usual", *changes]]
    table(
        quality.groupby(["measure", "corpus"]).mean().T.rename(names).rename_axis(None),
        "Coherence (NPMI) and diversity of the classes' top ten words.",
        ".2f",
    )


@if_recorded()
def parts_claims(chapter: Chapter, results: Results) -> None:
    """Say which parts matter."""
    mean = _mean_gains(results)
    chapter.claim(
        "In these short runs, the costliest change is to give up our start at k-means clusters, which is "
        f"not in the paper. A random start loses {-mean['random start'].max():.0f} points or more.",
        mean.filter(CHANGES).idxmin(axis=1) == "random start",
    )
    small = mean[["no transport", "no distillation"]].abs().max(axis=None)
    chapter.claim(
        f"Leaving out the transport loss or the distillation loss moves accuracy by at most {small:.1f} "
        "points. The labels do their work by naming the topics, so the first few count most. One label to a "
        f"class loses {span(-mean['labels 1'], '.0f')} points against five, and twenty gain at most "
        f"{mean['labels 20'].max():.1f}.",
        [small < 1.5, *(mean["labels 20"].abs() < -mean["labels 1"])],
    )
    chapter.claim(
        "The vMF distribution is not clearly better than a Gaussian on any corpus, and on average it is "
        f"{mean['Gaussian latent'].mean():.1f} points behind. The spherical word vectors do help: word2vec "
        f"loses {-mean['word2vec'].mean():.1f} points on average, though not on every corpus.",
        [
            *~kdstm.change(kdstm.parts(results), "Gaussian latent")["lower"],
            kdstm.change(kdstm.parts(results), "word2vec")["lower"].any(),
            mean["word2vec"].mean() < 0 < mean["Gaussian latent"].mean(),
        ],
    )


@if_recorded()
def printed_parts_claim(chapter: Chapter, as_printed: Results) -> None:
    """Say which parts matter on 20News, at the paper's length."""
    scores = where(kdstm.parts(as_printed), corpus="20news4")
    own = ("no transport", "no distillation", "Gaussian latent")
    vectors, start = (kdstm.change(scores, name).iloc[0] for name in ("word2vec", "clusters start"))
    chapter.claim(
        "On 20News, full training shows no significant gain from the transport loss, the distillation loss "
        f"or the vMF distribution. Word2vec loses {-100 * vectors['value']:.1f} points. So far that agrees "
        f"with the short runs, but our k-means start now loses {-100 * start['value']:.1f}.",
        [*(not kdstm.change(scores, name)["lower"].any() for name in own), vectors["lower"], start["lower"]],
    )


@if_recorded()
def starts_table(results: Results) -> None:
    """Show every run's accuracy, by start and length."""
    whole = {"most_texts": 0, "labels_per_class": 5}
    if recorded(kdstm.NOTEBOOK, whole, profile=results.profile, study="start").empty:
        return
    texts = starts(results).filter(regex="epochs$").map("{:.1f}".format)
    by_seed = texts.groupby("corpus").agg(" / ".join)
    table(by_seed.T.rename_axis(None), "Accuracy in percent for each seed, by start and length.")


@if_recorded()
def starts_claims(chapter: Chapter, results: Results) -> None:
    """Say what training adds to the clusters, and what the start and the length change."""
    runs = starts(results)
    typical = runs.groupby("corpus").mean()
    worst = runs.groupby("corpus").min()
    _need_every_corpus(typical.index)
    rivals = np.maximum(accuracies(results, "EM naive Bayes"), accuracies(results, "Labeled LDA"))

    added = typical["clusters, 10 epochs"] - typical["clusters, 0 epochs"]
    chapter.claim(
        "Most of the accuracy is in the word vectors and their clusters. Ten epochs of KDSTM change it by "
        f"{added['20news4']:+.1f} points on 20News, {added['ag_news']:+.1f} on AG News and "
        f"{added['dblp']:+.1f} on DBLP.",
        added.abs() < 10,
    )
    risk = worst["clusters, 10 epochs"] - worst["random, 10 epochs"]
    late = typical["random, 50 epochs"] - typical["clusters, 50 epochs"]
    chapter.claim(
        "Our start mainly saves time. After 10 epochs, the worst random start is at least "
        f"{risk.min():.0f} points behind the worst of ours. After 50, a random start is level on AG News. It "
        f"is {late['20news4']:.0f} points ahead on 20News, where ours gets worse with training, and "
        f"{-late['dblp']:.0f} behind on DBLP, where the seeds differ by more than that.",
        [
            *(risk > 10),
            abs(late["ag_news"]) < 0.5,
            late["20news4"] > 0 > late["dblp"],
            typical.loc["20news4", "clusters, 50 epochs"] < typical.loc["20news4", "clusters, 10 epochs"],
            np.ptp(runs.loc["dblp", "random, 50 epochs"]) > -late["dblp"],
        ],
    )
    full = ["clusters, 50 epochs", "random, 50 epochs"]
    steps = runs[full].to_numpy() - runs[[f"{name}, no distillation" for name in full]].to_numpy()
    short = rivals - typical[full].max(axis=1)
    chapter.claim(
        "Training for the paper's length does not change this chapter's answer. At 50 epochs, distillation "
        f"adds {steps.mean():.1f} points on average and {steps.max():.1f} at most. On every corpus, each "
        f"start's mean stays at least {short.min():.1f} points behind the better of EM naive Bayes and "
        "Labeled LDA above.",
        [steps.mean() < 1, *(short.dropna() > 0)],
    )


@if_recorded()
def seeds_tables(results: Results) -> None:
    """Show how KDSTM's accuracy spreads, and the topics of one run on each corpus."""
    table(
        spreads(results),
        "KDSTM's mean accuracy in percent for each seed. Then the standard deviation (sd) of those means, of "
        "the draws' means, and of single runs.",
        ".1f",
    )
    runs = results.runs(
        kdstm.NOTEBOOK, profile=results.profile, study="comparison", most_texts=0, labels_per_class=5
    )
    first = where(runs, seed=where(runs, metric="accuracy/KDSTM")["seed"].min())
    words = first[first["metric"].str.startswith("word/")].sort_values("value")
    named = words["metric"].str.removeprefix("word/").str.rpartition("/")
    listed = named[2].groupby(words["corpus"] + ": " + named[0]).agg(", ".join)
    table(listed.to_frame("likeliest words"), "The topics of the first seed and last draw.")
    measured = first.pivot_table("value", "corpus", "metric")[["NPMI", "diversity"]]
    table(measured.rename_axis(columns=None), "Their coherence and diversity.", ".2f")


@if_recorded()
def seeds_claim(chapter: Chapter, results: Results) -> None:
    """Say where the seed and the labels matter."""
    deviations = spreads(results).filter(like="sd of")
    _need_every_corpus(deviations.index)
    single = deviations["sd of runs"]
    chapter.claim(
        "Neither the seed nor the labels matter on AG News, and elsewhere both do. As the paper "
        "says, DBLP's short titles vary most: a single run has a standard deviation of "
        f"{single['dblp']:.1f} points there.",
        [deviations.drop("ag_news").min(axis=None) > 0.3, single["ag_news"] < 0.5, single.idxmax() == "dblp"],
    )


@if_recorded()
def scale_figure(results: Results) -> None:
    """Draw each measure against the teacher's temperature, and against the scale before the softmax."""
    added = gains(results)
    _, axes = plt.subplots(2, 3, figsize=(7.5, 4.6), sharey="col")
    for row, (setting, usual) in zip(axes, USUAL.items(), strict=True):
        curve = added.filter(regex=f"^{setting} ").rename(columns=lambda name: float(name.split()[1]))
        curve[usual] = 0.0
        for axis, measure in zip(row, MEASURES, strict=True):
            long = curve.loc[measure].melt(var_name=setting, ignore_index=False).reset_index()
            sns.lineplot(
                long.astype({setting: float}),
                x=setting,
                y="value",
                hue="corpus",
                style="corpus",
                markers=True,
                errorbar="se",
                palette=PALETTE[2 : 2 + long["corpus"].nunique()],
                legend=axis is axes[0, 0],
                ax=axis,
            ).set(xscale="log", ylabel=f"{measure} (points)")
            axis.set_xticks(curve.columns.astype(float), [f"{value:g}" for value in curve.columns])
            axis.minorticks_off()
    figure(
        f"Change from the usual τ = 1 (top) and scale 10 (bottom) in {VERSIONS[results.profile]}, with one "
        "standard error.",
        alt="Accuracy, macro F1 and AUC against the temperature and against the scale.",
    )


@if_recorded()
def scale_claim(chapter: Chapter, results: Results) -> None:
    """Say which reading of the paper's "scale" behaves as it describes."""
    mean = _mean_gains(results)
    most = mean.filter(like="τ").max(axis=None)
    auc = gains(results).loc["AUC"].mean()
    chapter.claim(
        f"No τ gains more than {most:.1f} points of accuracy over the usual one. The scale before the "
        "softmax matters more, and partly as the paper says. Averaged over the corpora, AUC is "
        f"{auc['scale 1'] - auc['scale 30']:.1f} points lower at a scale of 30 than at 1. Accuracy is higher "
        "at 10 than at 1, but falls again at 30.",
        [
            most < 1.5,
            auc["scale 30"] < auc["scale 1"],
            mean["scale 1"].mean() < -most,
            mean["scale 30"].mean() < 0,
        ],
    )
