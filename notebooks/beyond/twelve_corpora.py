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
# # The classifier on twelve corpora
#
# **How well does `TopicClassifier` sort real texts, and can its confidence be believed?** On average it
# beats three standard baselines, and by most when labels are few. But five labels per class are far too
# few for a survey whose themes overlap.
#
# These are recorded runs of [the last chapter](your_corpus.py), which describes the baselines and numbers
# the classifier's steps.

# %% tags=["hide-input"]
from contextlib import suppress

import matplotlib.pyplot as plt
import pandas as pd

from paperlib.experiments.protocols import mean_interval
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import cells
from paperlib.publish.display import PALETTE, figure, note, say, table
from paperlib.publish.numbers import interval
from paperlib.publish.quoted import kdstm_scores
from paperlib.publish.results import NotRecorded, Results, complete, split_metrics, where

chapter = Chapter()

# %% [markdown]
# ## The corpora
#
# The first eight are news, titles and queries:
#
# - posts to newsgroups, in 20 classes (`20news`) and in four (`20news4`) {cite:p}`lang1995`;
# - news in English (`ag_news`) {cite:p}`zhang2015` and in Yoruba (`yoruba_news`)
#   {cite:p}`adelani2023`, and Chinese headlines (`chinese_titles`) {cite:p}`thucnews`;
# - titles of computer science papers (`dblp`) {cite:p}`tang2008,pan2016,terragni2021` and of
#   programmers' questions (`stackoverflow`) {cite:p}`xu2015`;
# - questions to a bank (`banking77`) {cite:p}`casanueva2020`.
#
# The other four are a patient survey (`patient_feedback`) {cite:p}`pxtextmining`, a newswire with
# very uneven classes (`reuters_r8`) {cite:p}`lewis1997,yao2019`, a thousand Korean sentences
# (`korean_sentences`) {cite:p}`adelani2024`, and requests of 150 kinds (`clinc150`)
# {cite:p}`larson2019`.
#
# The method was designed on all twelve, with other draws, so expect somewhat less on a new corpus.
# Our copy of AG News has only 63% of the training set.
#
# ## Five labels per class
#
# These runs use draws 0 to 9. KDSTM {cite:p}`xu2023` has our defaults, and ran only on its paper's
# corpora. The column "largest class" is the accuracy of giving every text the commonest class.

# %% tags=["recorded", "shared", "hide-input"]
SETTING = {"seed": 0, "file": "", "labels_per_class": 5}
USUAL = SETTING | {"profile": "cpu", "most_texts": 0, "studies": False}
FIVE, RANDOM, SUGGESTED = "5 per class", "300 random", "300 suggested"
LABELS = [FIVE, "100 random", RANDOM, "1000 random", SUGGESTED]
NEWER = ["patient_feedback", "reuters_r8", "korean_sentences", "clinc150"]
OURS = "TopicClassifier"


def by_draw(results, measure):
    """Return a `measure` of each method (columns), by corpus, kind of labels and draw."""
    runs = results.runs("beyond/your_corpus", **USUAL)
    scores = split_metrics(runs, f"(?P<labels>[^/]+)/{measure}/(?P<metric>.+)")
    scores = where(scores.replace({"labels": {"all": FIVE}}), labels=LABELS)
    order = {"newer": scores["corpus"].isin(NEWER)}
    order["place"] = scores["labels"].map(LABELS.index)
    scores = scores.assign(**order).sort_values(["newer", "corpus", "place"], kind="stable")
    index = ["corpus", "labels", "position"]
    wide = scores.pivot_table("value", index, "metric", sort=False)
    return wide.rename_axis(columns=None)


def mean_scores(results, measure):
    """Return the mean over draws of `by_draw`."""
    return by_draw(results, measure).groupby(["corpus", "labels"], sort=False).mean()


def five_label_accuracies(results, needed=()):
    """Return each method's mean accuracy (columns) by corpus, from five labels per class.

    KDSTM, and naming the largest class, are there if they were recorded. The `needed` columns must be.
    """
    scores = mean_scores(results, "accuracy").xs(FIVE, level="labels")
    with suppress(NotRecorded):
        kdstm = where(kdstm_scores(results.at("cpu")), measure="accuracy")
        scores["KDSTM"] = cells(kdstm, "KDSTM", ["corpus"]).set_index("corpus")["value"]
    with suppress(NotRecorded):
        largest = results.runs("beyond/your_corpus", **USUAL, metric="largest class")
        scores["largest class"] = largest.groupby("corpus")["value"].mean()
    if not set(needed) <= set(scores.dropna(axis=1, how="all")):
        raise NotRecorded
    return scores


# %% tags=["recorded", "hide-input"]
LARGEST, FIXED = "largest class", "fixed weights"


def with_means(by_corpus):
    """Add the means over the first eight corpora, over the four newer ones, and over all."""
    newer = by_corpus.index.isin(NEWER)
    parts = {"mean, first eight": by_corpus[~newer], "mean, last four": by_corpus[newer]}
    parts = (parts if len(by_corpus) == 8 + len(NEWER) else {}) | {"mean": by_corpus}
    means = {name: part.mean(skipna=False) for name, part in parts.items()}
    return pd.concat([by_corpus, pd.DataFrame(means).T])


recorded("beyond/your_corpus", SETTING | {"most_texts": 0}, profile="cpu", studies=False)
results = Results()
with if_recorded():
    scores = 100 * five_label_accuracies(results)
    table(
        with_means(scores), "Mean accuracy in percent, from five labels per class.", ".1f"
    )
    wins = scores.drop(columns=LARGEST, errors="ignore").gt(scores[OURS], axis=0)
    lost = {rival: scores.index[won] for rival, won in wins.items() if won.any()}
    losses = [f"to {rival} on {' and '.join(names)}" for rival, names in lost.items()]
    note(f"Where {OURS} loses:", f"{'; '.join(losses) or 'nowhere'}.")

    scores = 100 * five_label_accuracies(results, needed=[LARGEST])
    useless = scores[scores[OURS] < scores[LARGEST] + 10]
    chapter.claim(
        f"On {' and '.join(useless.index)}, five labels per class are not enough: the best method is within "
        "10 points of always naming the largest class. Nothing in the labels themselves shows that, which is "
        "why a user needs a random sample.",
        useless.max(axis=1) < useless[LARGEST] + 10,
    )

    scores = 100 * five_label_accuracies(results, needed=["KDSTM"])
    lead = (scores[OURS] - scores["KDSTM"]).dropna()
    chapter.claim(
        f"{OURS} beats KDSTM on each of KDSTM's own corpora, by {lead.min():.1f} to {lead.max():.1f} points.",
        lead > 0,
    )

# %% [markdown]
# ## Learning curves
#
# The random and suggested labels use draws 0 to 4.

# %% tags=["recorded", "hide-input"]
# Show each method's accuracy against the number of labels.
COLUMNS = 4
RIVALS = ["tf-idf regression", "EM naive Bayes", "n-gram regression"]
METHODS = [OURS, *RIVALS]


def accuracy_curves(results):
    """Return each method's mean accuracy (columns) by corpus and kind of labels, without suggested ones."""
    scores = mean_scores(results, "accuracy")
    scores = scores.drop(SUGGESTED, level="labels", errors="ignore")
    if RANDOM not in scores.index.unique("labels"):
        raise NotRecorded
    return scores


with if_recorded():
    accuracies = accuracy_curves(results)
    corpora = accuracies.index.unique("corpus")
    n_rows = -(-len(corpora) // COLUMNS)
    size = 7.6, 0.6 + 2 * n_rows
    whole, axes = plt.subplots(n_rows, COLUMNS, figsize=size, squeeze=False, sharex=True)
    for axis in axes.flat[len(corpora) :]:
        axis.axis("off")
    for axis, corpus in zip(axes.flat, corpora, strict=False):
        panel = 100 * accuracies.loc[corpus]
        places = panel.index.str.replace(" per class", "/class").str.removesuffix(" random")
        for method, colour, marker in zip(METHODS, PALETTE, "os^Dv", strict=False):
            style = {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.2}
            # A different kind of labels, so apart.
            axis.plot(places[:1], panel[method].iloc[:1], **style)
            axis.plot(places[1:], panel[method].iloc[1:], label=method, **style)
        axis.set_title(corpus, size=9)
        axis.tick_params(labelsize=7.5)
    whole.supxlabel("labels: five of each class, then a number drawn at random", size=10)
    whole.supylabel("accuracy (%)", size=10)
    entries = axes[0, 0].get_legend_handles_labels()
    whole.legend(*entries, loc="outside upper center", ncol=4, fontsize=8.5)
    figure(
        "Accuracy as labels are added. Each panel has its own scale.",
        alt="A panel for each corpus, with a line of accuracy against the number of labels for each method.",
    )

# %% tags=["recorded", "hide-input"]
# Show our lead over the best baseline, by corpus and number of labels.
with if_recorded():
    scores = 100 * accuracy_curves(results)
    lead = scores[OURS] - scores.drop(columns=OURS).max(axis=1)
    lead = lead.unstack(sort=False).rename_axis(columns=None)
    caption = f"Points by which {OURS} is ahead of the best baseline, whichever that is."
    table(with_means(lead), caption, "+.1f")
    means = lead.mean()
    chapter.claim(
        f"At its worst it is {-lead.min(axis=None):.1f} points behind the best baseline. Its mean lead is "
        f"{means.iloc[0]:.1f} points with five labels per class, and {means.iloc[-1]:.1f} with 1,000 labels.",
        lead > -2,
    )

    scores = 100 * mean_scores(results, "accuracy")[OURS].unstack(sort=False)
    ways = complete(scores.reindex(columns=[RANDOM, SUGGESTED]))
    ways.columns = ["random", "suggested"]
    ways["gain"] = ways["suggested"] - ways["random"]
    caption = "Accuracy in percent after 300 labels, on the rows that are left."
    table(with_means(ways), caption, ".1f")
    gain = ways["gain"]
    chapter.claim(
        f"Suggested rows gain {gain.mean():.1f} points on average, from {gain.min():+.1f} on {gain.idxmin()} "
        f"to {gain.max():+.1f} on {gain.idxmax()}. Where there are many classes, they include more of them "
        "than random rows do. On a small corpus, part of the gain is that the hard texts are no longer among "
        "those left.",
        [gain.mean() > 0, gain.min() > -1.5],
    )

# %% [markdown]
# ## Can the confidence be believed?
#
# Call a text *sure* if its confidence is 0.95 or more. A method could get all of those right by
# having none, so the table also gives how many there are. With five labels per class there are
# none, because of the ceiling of step 6. With suggested labels there are fewer than with random
# ones: suggested texts are hard ones, so step 5 misses more of them and the model grows modest.
# Below 0.95 the confidence still ranks the texts.
#
# The ceiling of step 6 was added after these draws had shown that it was needed. Its constants were
# chosen on draws 100 and up.

# %% tags=["recorded", "hide-input"]
# Show how many texts are sure, and how many of those are right.
FEW = 0.005  # a share of sure texts too small to judge them by

with if_recorded():
    sure = mean_scores(results, "sure")[OURS].to_frame("sure")
    sure["right"] = mean_scores(results, "sure and right")[OURS] / sure["sure"]
    enough = sure["sure"] >= FEW
    shown = sure.map(lambda share: "" if pd.isna(share) else f"{100 * share:.0f}")
    both = (shown["right"] + " of " + shown["sure"]).where(enough, "few")
    both = both.mask(sure["sure"] == 0, "none")
    table(
        both.unstack(sort=False).rename_axis(index=None, columns=None),
        f"“a of b” means that b% of the texts are sure, and a% of those are right. “Few” is under {FEW:.1%}.",
    )
    right = sure["right"][enough]
    chapter.claim(
        f"Wherever at least {FEW:.1%} of the texts are sure, at least {right.min():.1%} of those are right.",
        right >= 0.9,
    )
    if (few := sure["right"][~enough].dropna()).size:
        say(
            f"Where only a few are sure, the lowest share that is right is {few.min():.1%}, on "
            f"{' with '.join(few.idxmin())} labels."
        )

    weakest = by_draw(results, "weakest class")[OURS]
    failing = weakest[weakest < 0.8]
    by_labels = failing.groupby("labels", sort=False).size()
    say(
        f"Single classes can still go wrong. In {len(failing)} of these {len(weakest)} fits, some class has "
        "50 or more sure texts of which under 80% are right. "
        + "".join(
            f"With {name} labels, that is {count}. " for name, count in by_labels.items()
        )
    )

    loss = mean_scores(results, "log loss").groupby("labels", sort=False).mean()
    table(
        loss[METHODS].dropna().rename_axis(index=None),
        "Log loss, which is minus the logarithm of the probability given to the true class, averaged over "
        "texts and corpora. Lower is better, and both false confidence and needless doubt raise it.",
        ".2f",
    )

# %% [markdown]
# Nothing in `TopicClassifier` reads word order, so expect classes that turn on tone or negation to
# be hard too.

# %% [markdown]
# ## The studies on eight corpora
#
# Here are [the ablation and the uneven classes](your_corpus.py#what-each-part-buys),
# on the first eight corpora. To keep them
# affordable, the larger corpora are sampled down and there are few draws. Trust the means more than
# any one corpus. The intervals are over corpora.


# %% tags=["recorded", "hide-input"]
def study_means(runs, measure):
    """Return the means of the metrics "`measure`/METHOD", in percent (corpora, methods)."""
    scores = split_metrics(runs, f"{measure}/(?P<metric>.+)")
    means = 100 * scores.pivot_table("value", "corpus", "metric", sort=False)
    return means.sort_index().rename_axis(columns=None)


setting = {"profile": "cpu", "studies": True, "most_texts": 5000, "draws": 2}
with if_recorded():
    studied = results.cite("beyond/your_corpus", SETTING, **setting)
    accuracy = study_means(studied, "all/accuracy")
    changes = accuracy.drop(columns=FIXED).sub(accuracy[FIXED], axis=0)
    columns = {
        "accuracy": accuracy.mean(),
        "against fixed weights": {
            name: interval(change, "+.1f") for name, change in changes.items()
        },
        "calibration error": study_means(studied, "all/calibration").mean(),
    }
    table(
        pd.DataFrame(columns).drop(RIVALS),
        "The ablation in percent, with 95% intervals.",
        ".1f",
    )

    accuracy = study_means(studied, "all/accuracy")
    cost, margin = {}, {}
    for part, values in accuracy.items():
        cost[part], margin[part] = mean_interval(accuracy[FIXED] - values)
    chapter.claim(
        f"The vectors are worth {cost['no vectors']:.1f} points and EM's topics {cost['no topics']:.1f}. The "
        "sizes, the centroids and keeping the anchor after the first round make no clear difference to the "
        "accuracy here.",
        [cost[part] > margin[part] for part in ("no vectors", "no topics")]
        + [
            abs(cost[part]) < margin[part]
            for part in ("even sizes", "no centroids", "no anchor")
        ],
    )
    calibration = study_means(studied, "all/calibration").mean()
    chapter.claim(
        "Hiding labels mends the confidence, not the accuracy: the mean calibration error falls from "
        f"{calibration[FIXED]:.1f}% to {calibration[OURS]:.1f}%.",
        [calibration[OURS] < calibration[FIXED] - 1, abs(cost[OURS]) < 0.5],
    )

    skewed = study_means(studied, "skewed/accuracy")[[OURS, "even sizes", *RIVALS]]
    table(
        pd.concat([skewed, skewed.mean().to_frame("mean").T]),
        "Accuracy in percent after thinning the classes by factors from 1 to 20.",
        ".1f",
    )
    gains = skewed[OURS] - skewed["even sizes"]
    chapter.claim(
        "Estimating the sizes pays once the classes are uneven: on every corpus, and by "
        f"{gains.mean():.1f} points on average.",
        gains > 0,
    )


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    scores = mean_scores(results, "accuracy").xs(FIVE, level="labels")
    ours = scores.pop(OURS)
    text = (
        "From five labels per class, [our classifier](../notebooks/beyond/twelve_corpora.py) averages "
        f"{ours.mean():.0%} on the corpora that it was designed on, against "
        f"{scores.max(axis=1).mean():.0%} for tf-idf."
    )
    return text, ours.mean() > scores.max(axis=1).mean()


# %% [markdown]
# ## What we learned
#
# - In the ablation, the word vectors and the topics raise the accuracy, the sizes pay when the
#   classes are uneven, and hidden labels mend the confidence. Keeping the anchor and the centroids
#   made no clear difference.
# - Five labels per class can be far too few, and they cannot tell you so. [A random sample
#   can](trust.py).
