# ---
# jupyter:
#   jupytext:
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which parts of KDSTM matter?
#
# *KDSTM {cite:p}`xu2023`, section 4 and appendix F.*
#
# **Where does KDSTM's accuracy come from?** Most of it needs no topic model: [k-means on its word
# vectors](#where-stage-1-starts) comes close. The labels name the topics, and training on the two losses
# that use them adds little.
#
# These are recorded runs of [the studies `parts`, `start` and `uneven`](experiments.py#one-run-live). A *point* is
# one percentage point, and ± gives half the width of a 95% interval.

# %% tags=["parameters"]
profile = "quick"  # "paper" shows that profile's runs of `start`, if there are any

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from paperlib.publish.chapter import Chapter, if_recorded
from paperlib.publish.comparison import gain
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.numbers import how_many, interval, span
from paperlib.publish.quoted import in_percent, kdstm_scores
from paperlib.publish.results import Results, complete, where
from paperlib.publish.verdicts import Verdict, by_cases, verdict

chapter = Chapter(profile)

# %% [markdown]
# ## What each part buys
#
# To see which parts of KDSTM matter, we change one at a time. Each run is paired with the usual KDSTM
# on the same texts, seed and labels. There are five seeds, each with its own word vectors, stage 1 and
# draw of labels. To afford that, we use our 10-epoch version, and sample AG News and DBLP down to
# 12,800 texts.
#
# | Change | What it means |
# |---|---|
# | Gaussian latent | The encoder's guess is a Gaussian in place of a vMF distribution. The scale before the softmax is 3, which we tuned for it |
# | Word2vec | The word vectors are word2vec's in place of the spherical ones, with the same size and number of passes |
# | Random start | Stage 1 starts from random weights, and not from [our k-means clusters](method.py#stage-1-topics-without-labels) |
# | No transport loss | $\alpha = 0$. The plan still names the topics, but nothing is trained on it |
# | No distillation loss | $\beta = 0$. Stage 3 still runs, on the other losses |
# | Longer stages 2 and 3 | Both are four times as long |
# | Spare topics | There are more topics than classes |
# | Labelled per class | This many labels in place of five |


# %% tags=["recorded", "shared", "hide-input"]
def gain_from(scores, name, measure="accuracy", base="usual"):
    """Return what one of the changes in `parts` adds on each corpus, paired over the seeds."""
    return gain(where(scores, measure=measure), name, base, ["corpus"], over="seed")


# %% tags=["recorded", "hide-input"]
NOTEBOOK = "kdstm/experiments"
# Each recorded change, and what the tables call it.
CHANGES = {
    "Gaussian latent": "Gaussian latent",
    "word2vec": "word2vec",
    "random start": "random start",
    "clusters start": "k-means start",
    "no transport": "no transport loss",
    "no distillation": "no distillation loss",
    "longer stages 2 and 3": "longer stages 2 and 3",
    "topics +1": "1 spare topic",
    "topics +4": "4 spare topics",
}
LABEL_COUNTS = {f"labels {n}": f"{n} labelled per class" for n in (1, 2, 10, 20)}
VERSIONS = {"paper": "KDSTM as printed", "cpu": "our 10-epoch version"}


def part_scores(results):
    """Return KDSTM's scores for each seed, with one part changed at a time."""
    return in_percent(kdstm_scores(results, "parts"), "seed")


def part_gains(results):
    """Return what each change in `parts` adds to the usual KDSTM of the same seed."""
    scores = part_scores(results)
    return scores.sub(scores["usual"], axis=0)


@if_recorded()
def parts_tables(results):
    """Show what each change does to accuracy, and to the topics."""
    results.cite(NOTEBOOK, {"labels_per_class": 5}, profile=results.profile, study="parts")
    scores = part_scores(results)
    # A run changes to the start that it lacks.
    changes = [change for change in CHANGES if change in scores]
    names = CHANGES | LABEL_COUNTS
    usual = scores.loc["accuracy", "usual"].groupby("corpus").agg(interval)
    usual = usual.to_frame("usual accuracy")
    added = part_gains(results).loc["accuracy", [*changes, *LABEL_COUNTS]]
    added = added.groupby("corpus").agg(interval, "+.1f")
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


def mean_gains(results):
    return part_gains(results).loc["accuracy"].groupby("corpus").mean()


as_printed, ours = Results(profile="paper"), Results(profile="cpu")
parts_tables(ours)
with if_recorded():
    mean = mean_gains(ours)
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
            *~gain_from(kdstm_scores(ours, "parts"), "Gaussian latent")["lower"],
            gain_from(kdstm_scores(ours, "parts"), "word2vec")["lower"].any(),
            mean["word2vec"].mean() < 0 < mean["Gaussian latent"].mean(),
        ],
    )

# %% [markdown]
# ### The same changes to KDSTM as printed
#
# Short training might hide what a part is worth. These runs have 50 epochs from a random start, on the
# whole corpus, so the change of start is to our k-means clusters.

# %% tags=["recorded", "hide-input"]
parts_tables(as_printed)
with if_recorded():
    scores = kdstm_scores(as_printed, "parts")
    changes = (
        "no transport",
        "Gaussian latent",
        "word2vec",
        "no distillation",
        "clusters start",
    )
    *unclear, distillation, start = (gain_from(scores, name) for name in changes)
    lost = complete(-mean_gains(as_printed).reindex(["20news4", "ag_news", "dblp"]))
    groups, news, titles = (row for _, row in lost.iterrows())
    chapter.claim(
        "Full training shows no significant gain from the transport loss, the vMF distribution or the "
        "spherical word vectors. But most intervals are wide, so five seeds cannot rule out several points. "
        f"Distillation does help, if narrowly: it adds {groups['no distillation']:.1f} points on 20News and "
        f"{titles['no distillation']:.1f} on DBLP. Its {news['no distillation']:.1f} on AG News is not "
        f"significant. Unlike in the short runs, our k-means start loses {groups['clusters start']:.1f} on 20News.",
        [
            *(not part["lower"].any() for part in unclear),
            *(distillation["lower"] == (distillation["corpus"] != "ag_news")),
            where(start, corpus="20news4")["lower"].item(),
        ],
    )
    by_seed = part_scores(as_printed).loc[("accuracy", "ag_news")]
    worst = by_seed.loc[by_seed["usual"].idxmin()]
    others = complete(by_seed["usual"].drop(worst.name))
    chapter.claim(
        f"A random start can fail even at this length. On AG News one seed ends at {worst['usual']:.0f}%, and the "
        f"others at {span(others, '.0f')}%. That seed widens the intervals there. From our k-means start it "
        f"reaches {worst['clusters start']:.0f}%.",
        min(others.min(), worst["clusters start"]) > worst["usual"] + 10,
    )

# %% [markdown]
# ## Where stage 1 starts
#
# Is a random start worse than our start at k-means clusters, or only slower? We train from both for
# our usual 10 epochs and for the paper's 50, on the whole corpora. The row with 0 epochs is the start
# alone: the encoder has only learned the clusters of the texts' mean word vectors, and the labels name
# them. Each of three seeds has its own word vectors and draw of labels. Three is few, so we show every
# run.

# %% tags=["recorded", "shared", "hide-input"]
CORPORA = ["20news4", "ag_news", "dblp"]

# %% tags=["recorded", "hide-input"]
profiled = Results(profile=chapter.shown_profile("kdstm/experiments"))
with if_recorded():
    whole = {"most_texts": 0, "labels_per_class": 5}
    profiled.cite(NOTEBOOK, whole, profile=profiled.profile, study="start")
    runs = in_percent(kdstm_scores(profiled, "start"), "seed").loc["accuracy"]
    texts = runs.filter(regex="epochs$").map("{:.1f}".format)
    by_seed = texts.groupby("corpus").agg(" / ".join)
    table(
        by_seed.T.rename_axis(None),
        "Accuracy in percent for each seed, by start and length.",
    )

    runs = in_percent(kdstm_scores(profiled, "start"), "seed").loc["accuracy"]
    typical = complete(runs.groupby("corpus").mean().reindex(CORPORA))
    worst = runs.groupby("corpus").min()
    others = in_percent(kdstm_scores(profiled), "position").loc["accuracy"]
    others = others.groupby("corpus").mean()
    rivals = complete(others.reindex(columns=["EM naive Bayes", "Labeled LDA"])).max(axis=1)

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
        f"{risk.min():.0f} points behind the worst of ours. After 50, these seeds' random start is level on AG News. It "
        f"is {late['20news4']:.0f} points ahead on 20News, where ours gets worse with training, and "
        f"{-late['dblp']:.0f} behind on DBLP, where the seeds differ by more than that.",
        [
            *(risk > 10),
            abs(late["ag_news"]) < 0.5,
            late["20news4"] > 0 > late["dblp"],
            typical.loc["20news4", "clusters, 50 epochs"]
            < typical.loc["20news4", "clusters, 10 epochs"],
            np.ptp(runs.loc["dblp", "random, 50 epochs"]) > -late["dblp"],
        ],
    )
    full = ["clusters, 50 epochs", "random, 50 epochs"]
    undistilled = runs[[f"{name}, no distillation" for name in full]]
    steps = runs[full].to_numpy() - undistilled.to_numpy()
    short = rivals - typical[full].max(axis=1)
    chapter.claim(
        "Training for the paper's length does not change the last chapter's answer. At 50 epochs, distillation "
        f"adds {steps.mean():.1f} points on average and {steps.max():.1f} at most. On every corpus, each "
        f"start's mean stays at least {short.min():.1f} points behind the better of EM naive Bayes and "
        "Labeled LDA.",
        [steps.mean() < 1, *(short.dropna() > 0)],
    )

# %% [markdown]
# ## When one class is much the largest
#
# The paper's corpora have classes of much the same size, and its method leans on that. Stage 1 has a
# topic for each class but sees no label, so it splits a large class and merges small ones. Transport
# then gives each class a topic all the same.
#
# We throw texts away until one class has 85% of them, and do so for each class in turn, with three
# draws of labels. The package has a remedy, which is not in the paper, and which the other studies turn
# off. If few labelled texts are in their class's topic, stage 3 starts again from another teacher: the
# nearest class mean in words and word vectors, with the classes' shares fitted by EM.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    ours.cite(NOTEBOOK, {"labels_per_class": 5}, profile="cpu", study="uneven")
    methods = ["as printed", "tf-idf centroid", "our teacher"]
    runs = in_percent(kdstm_scores(ours, "uneven"), "position")[methods]
    means = runs.loc[["accuracy", "macro F1"]].groupby(["measure", "corpus"]).mean()
    large, n_classes = 0.85, 4
    table(
        means.rename_axis(index=[None, None], columns=None),
        "Mean scores in percent, from one seed. To name the large class every time has an accuracy of "
        f"{large:.0%}, and a macro F1 of {2 * large / (1 + large) / n_classes:.0%}.",
        ".1f",
    )
    right = means.loc["accuracy"]
    wins = runs.loc["accuracy", "our teacher"] > runs.loc["accuracy", "tf-idf centroid"]
    chapter.claim(
        f"As printed, KDSTM gets {span(right['as printed'], '.0f')}% right, and the nearest tf-idf centroid "
        f"{span(right['tf-idf centroid'], '.0f')}%. With our teacher it gets {span(right['our teacher'], '.0f')}%, "
        f"and beats the centroid in {how_many(wins)} draws.",
        [*(right.idxmin(axis=1) == "as printed"), *(right.idxmax(axis=1) == "our teacher")],
    )

# %% [markdown]
# ## Figure 3: the scale
#
# The paper says that as the "scale" grows, accuracy and F1 rise and AUC falls. It never defines the
# scale, and there are two candidates. Its section 4 suggests the teacher's temperature $\tau$. The
# authors' related models multiply the sample $z$ by a scale before the softmax, as our decoder does
# with 10. We vary both, in the same runs as [the other changes](#what-each-part-buys).

# %% tags=["recorded", "hide-input"]
USUAL = {"τ": 1, "scale": 10}
MEASURES = ["accuracy", "macro F1", "AUC"]


@if_recorded()
def scale_figure(results):
    """Draw each measure against the teacher's temperature, and against the scale before the softmax."""
    added = part_gains(results)
    _, axes = plt.subplots(2, 3, figsize=(7.5, 4.6), sharey="col")
    for row, (setting, usual) in zip(axes, USUAL.items(), strict=True):
        curve = added.filter(regex=f"^{setting} ")
        curve.columns = [float(name.split()[1]) for name in curve]
        curve[usual] = 0.0
        for axis, measure in zip(row, MEASURES, strict=True):
            long = curve.loc[measure].melt(var_name=setting, ignore_index=False)
            long = long.reset_index()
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
            axis.set_xticks(list(curve), [f"{value:g}" for value in curve])
            axis.minorticks_off()
    figure(
        f"Change from the usual τ = 1 (top) and scale 10 (bottom) in {VERSIONS[results.profile]}, with one "
        "standard error.",
        alt="Accuracy, macro F1 and AUC against the temperature and against the scale.",
    )


scale_figure(ours)
with if_recorded():
    mean = mean_gains(ours)
    most = mean.filter(like="τ").max(axis=None)
    auc = part_gains(ours).loc["AUC"].mean()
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
scale_figure(as_printed)

# %% tags=["recorded", "shared", "hide-input"]
NAMES = {"20news4": "20News", "ag_news": "AG News", "dblp": "DBLP"}
SEEDS = 5  # with fewer, hardly any gain would be significant


def named(corpora):
    """List the `corpora` as the paper calls them."""
    *others, last = (NAMES.get(corpus, corpus) for corpus in sorted(set(corpora)))
    return f"{', '.join(others)} and {last}" if others else last


def describe_sizes(scores):
    most = scores["most_texts"].max()
    corpora = named(scores["corpus"])
    return f"That is on {f'at most {most:,} texts' if most else 'all'} of {corpora}."


def if_whole(scores, verdict):
    seeds = scores.groupby("corpus")["seed"].nunique().reindex(CORPORA)
    whole = (seeds >= SEEDS).all() and not scores["most_texts"].any()
    return verdict if whole else Verdict.REDUCED


@verdict("Tuning τ helps", two_answers=True, covers={"corpus": CORPORA})
def tuning_helps(results):
    scores = kdstm_scores(results, "parts")
    gains = {f"Gain at τ = {tau}.": gain_from(scores, f"τ {tau}") for tau in (0.1, 0.3, 3)}
    coolest, cooler, warmer = (part["higher"] for part in gains.values())
    text = (
        f"Against τ = 1, accuracy is higher on {how_many(coolest)} corpora (τ = 0.1), {how_many(cooler)} (τ = 0.3) "
        f"and {how_many(warmer)} (τ = 3). {describe_sizes(scores)}"
    )
    found = by_cases(coolest.any() or cooler.any() or warmer.any())
    return if_whole(scores, found), text, gains


@verdict("Figure 3", two_answers=True, covers={"corpus": CORPORA})
def figure_3(results):
    scores = kdstm_scores(results, "parts")
    gains = {
        f"Gain in {name}.": gain_from(scores, "scale 30", name, "scale 1")
        for name in ("accuracy", "AUC")
    }
    rises, falls = gains["Gain in accuracy."]["higher"], gains["Gain in AUC."]["lower"]
    text = (
        f"We read it as the factor before the softmax. From 1 to 30, accuracy rises on {how_many(rises)} "
        f"corpora and AUC falls on {how_many(falls)}. {describe_sizes(scores)}"
    )
    return if_whole(scores, by_cases(rises, falls, cases=6)), text, gains


# %% [markdown]
# ## What we learned
#
# - Its accuracy comes mostly from its word vectors and their clusters. The labels name the topics,
#   and training on the transport and distillation losses adds little.
# - A random start needs long training, and can fail even so. Our start at k-means clusters, which is not in
#   the paper, mainly saves that time.
# - As printed it fails where one class is much the largest, since its topics ignore the labels.
# - These findings are for KDSTM as we rebuilt it from the paper's text, on our copies of the corpora.
