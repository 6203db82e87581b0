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
# # Starting with no labels
#
# **What can you do with a pile of texts before anyone has labelled one?** You can ask what is in it,
# name the themes that you care about, and sort it from those names. Labels then improve the result.
# All three steps use [the last chapters' EM](your_corpus.py), and differ only in what starts it.
# A pretrained encoder helps at each step, most of all on small corpora.
#
# None of this is in the two papers. [The guide](../../book/guide/no_labels.md) has the commands.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and the clusters
profile = "quick"  # "quick" runs one draw of labels; "cpu" and "paper" run all draws
device = "auto"  # not used: an encoder takes a GPU if there is one
corpus = "builtin"  # or "ag_news", "dblp", ...; see the guide's data page
most_texts = 4000  # above 0, a larger corpus is sampled down to this
encoder = ""  # or a model such as "all-MiniLM-L6-v2", which is downloaded
keywords = {}  # such as {"Sports": ["game", "team"]}; any other class has only its name
outside = ""  # a corpus whose texts fit no class, such as "dblp"
studies = ["five"]  # also "more" labels, "audits" and "deletion"

# %% tags=["hide-input"]
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score

from paperlib import TopicClassifier
from paperlib.classify import LabelWarning, discover
from paperlib.core.arrays import check_choice
from paperlib.experiments import record
from paperlib.experiments.no_labels import (
    deletion_costs,
    encoder_regression,
    fixed_sample,
    nearest_name,
)
from paperlib.experiments.protocols import draw_at_random, draw_up_to
from paperlib.experiments.trials import (
    OURS,
    Trial,
    check_intervals,
    compare_methods,
    label_in_rounds,
)
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.results import NotRecorded, Results, complete, split_metrics, where
from paperlib.text import load_corpus

chapter = Chapter(profile, device)
warnings.simplefilter("ignore", LabelWarning)
for study in studies:
    check_choice("studies", study, ["five", "more", "audits", "deletion"])


def novelty_areas(model, inside, outside):
    """Return the AUROC with which "novelty" and low "confidence" tell the texts `outside` every class."""
    texts = inside + outside
    is_outside = np.arange(len(texts)) >= len(inside)
    doubt = -model.predict_proba(texts).max(axis=1)
    scores = {"novelty": model.novelty(texts), "confidence": doubt}
    return {name: float(roc_auc_score(is_outside, score)) for name, score in scores.items()}


RANDOM_LABELS, SUGGESTED_LABELS = (100, 300, 1000), 300


def more_labels(trial, truth, draw):
    """Return "LABELS/MEASURE/TopicClassifier" for random labels and for suggested ones."""
    kinds = {f"{n} random": draw_at_random(truth, draw, n) for n in RANDOM_LABELS}
    suggested = label_in_rounds(trial, truth, draw, SUGGESTED_LABELS)
    kinds[f"{SUGGESTED_LABELS} suggested"] = suggested
    return {
        f"{kind}/{name}": value
        for kind, shown in kinds.items()
        for name, value in compare_methods(trial, truth, shown, [OURS]).items()
    }


# %% [markdown]
# ## What is in the pile?
#
# The corpus `builtin` holds SciPy's docstrings {cite:p}`virtanen2020`. Its true classes are their
# subpackages, which we use only to score the results.
#
# The classifier's EM needs an *anchor*: a first score for each text and class, which stays part of the
# score in every round. With labels, the anchor is a regression on them. `discover` has none, so it
# clusters the texts' vectors by k-means, and takes the cosines to the clusters' centres as the anchor.
#
# Themes have no names to compare with the true classes. So we score them by *normalised mutual
# information*. With $T$ a random text's theme, $C$ its class and $H$ the entropy,
#
# $$
# \mathrm{NMI} = \frac{2\,\bigl(H(C) - H(C \mid T)\bigr)}{H(C) + H(T)}.
# $$
#
# It is 0 if the theme says nothing of the class, and 1 if the themes are the classes.

# %%
data = fixed_sample(load_corpus(corpus), most_texts)
texts = data.texts
truth = data.labels
names = sorted(set(truth))
pretrained = encoder or None

themes = discover(texts, len(names), pretrained, random_state=seed, verbose=False)
information = normalized_mutual_info_score(truth, themes.assignments)
record({"NMI": information})

# %% tags=["hide-input"]
# Show the largest themes, each with its commonest true class.
MOST_THEMES, SHOWN_WORDS = 12, 6  # in a table

rows = []
for theme in range(min(len(themes.sizes), MOST_THEMES)):
    shares = pd.Series(truth[themes.assignments == theme]).value_counts(normalize=True)
    words = ", ".join(themes.words[theme][:SHOWN_WORDS])
    rows.append((themes.sizes[theme], words, f"{shares.index[0]} ({shares.iloc[0]:.0%})"))
frame = pd.DataFrame(rows, columns=["texts", "top words", "commonest true class"])
table(
    frame,
    f"The themes, the largest first. Their NMI with the true classes is {information:.2f}.",
)

# %% [markdown]
# ## Sorting from names and keywords
#
# A class's keywords, or its name if it has none, make one short text. That text gets the class's label
# and counts as two labelled texts. Nothing else changes: the word vectors carry the anchor from the
# keywords to texts that lack them, and EM does the rest. Real labels soon outweigh those two.

# %%
described = {name: [] for name in names} | keywords
model = TopicClassifier(encoder=pretrained, random_state=seed, verbose=False)
model.fit(texts, keywords=described)
from_words = np.mean(model.transduction_ == truth)
record({"names/ours": from_words})
say(f"With no label at all, {from_words:.1%} of the texts get their true class.")

# %% [markdown]
# ## Why this class, and does any fit?
#
# `explain` scores each of a text's words as a text of its own. The *deciding words* are those that most
# favour the text's class over the runner-up, weighted by their tf-idf.
#
# With an encoder, `novelty` is $1 - pc$, where $p$ is the probability of the likeliest class and $c$ the
# cosine to the nearest class's mean direction. A probability alone cannot say that *no* class fits, since the
# classes' probabilities add up to 1. With our own vectors the cosine only did harm, so there it is $1 - p$.
# The last question below belongs to none of SciPy's subpackages.

# %%
questions = [
    "Find the eigenvalues of a symmetric matrix",
    "Design a lowpass filter for a noisy signal",
    "Book a table for two people on Friday",
]
model.relabel(texts, draw_up_to(truth, seed, 5))
answers = model.explain(questions, 3).assign(novelty=model.novelty(questions))
answers["words"] = answers["words"].str.join(", ")
table(answers.set_axis(questions), "Three new texts, after five labels per class.", ".2f")

# %% [markdown]
# ## How an encoder joins in
#
# An *encoder* is a pretrained network that gives each text a vector. We use MiniLM {cite:p}`wang2020minilm` as
# trained by sentence-transformers {cite:p}`reimers2019`, and its multilingual form for Chinese, Korean and
# Yoruba. It is never fine-tuned. Four things happen to its vectors.
#
# 1. Each is centred on the corpus's mean, and the mean of its three nearest *references* is added. A
#    reference is the mean of five similar texts. The records below added the ten nearest texts themselves.
# 2. They are appended to our own vectors, with at most 80% of the squared length. The labels lower that
#    share if, each left out in turn, they are better predicted by our own vectors.
# 3. EM's centroids become Fisher's discriminants, which discount the directions in which texts of one
#    class differ.
# 4. The classes' names are encoded as well, and kept if they help to tell the labelled texts apart.
#
# With no label, nothing can check EM. So its result is blended with the *nearest name*, the class whose
# name has the largest cosine to the text. If the two agree on under half of the texts, the nearest name
# decides alone, with a warning.
#
# The next cells are the experiments. The page runs them small and with no encoder, so that it needs no
# download. `no_labels_encoders.yml` runs them in full.

# %%
draws = chapter.size(quick=1, cpu=10)
trial = Trial(texts, seed, pretrained)
plain = Trial(texts, seed)
strangers = load_corpus(outside).texts if outside else []


def from_five_labels(draw):
    shown = draw_up_to(truth, draw, 5)
    found = compare_methods(trial, truth, shown, [OURS])
    if pretrained:
        alone = compare_methods(plain, truth, shown, [OURS])
        found["accuracy/no encoder"] = alone[f"accuracy/{OURS}"]
        found["accuracy/regression"] = encoder_regression(encoder, data, shown)
    if strangers:
        hidden = [texts[row] for row in np.flatnonzero(pd.isna(shown))]
        areas = novelty_areas(trial.classifier, hidden, strangers)
        found |= {f"AUROC/{name}": area for name, area in areas.items()}
    return {f"5 per class/{name}": value for name, value in found.items()}


# %%
experiments = {
    "five": (from_five_labels, draws),
    "more": (lambda draw: more_labels(trial, truth, draw), min(draws, 5)),
    "audits": (lambda draw: check_intervals(trial, truth, draw, 200), 2 * draws),
}
for name, (experiment, repeats) in experiments.items():
    if name in studies:
        measured = pd.DataFrame(map(experiment, range(repeats))).astype(float)
        record(measured.to_dict("list"))
if "deletion" in studies:
    costs = deletion_costs(model, texts[:300], np.random.default_rng(seed))
    record(costs.mean().add_prefix("deletion/").to_dict())
if pretrained:
    record({"names/nearest": nearest_name(encoder, data)})

# %% [markdown]
# ## Five labels and an encoder
#
# Each corpus is cut to 4,000 random texts, and every method gets the same five labels per class. The
# regression is a logistic one on the encoder's vectors, which reads no unlabelled text. It is SetFit
# {cite:p}`tunstall2022` without the fine-tuning, and we have not run SetFit itself. With the encoder,
# our classifier also reads the classes' names, which the other two do not.
#
# We chose the settings on these corpora: on other draws of labels, or for names and themes on other rows.
# Expect less on a corpus of another kind.

# %% tags=["recorded", "shared", "hide-input"]
FIVE, RANDOM, SUGGESTED = "5 per class", "300 random", "300 suggested"
UNKNOWN_LANGUAGE, CODED_NAMES = "yoruba_news", "reuters_r8"  # reported apart from the means


def encoder_runs(results, encoded=True):
    """Return the recorded runs that had an encoder, or those that had none."""
    found = results.runs("beyond/no_labels", profile="cpu", seed=0)
    return where(found.assign(encoded=found["encoder"] != ""), encoded=encoded)


def by_corpus(results, prefix, needed, encoded=True):
    """Return the means of the `needed` metrics under `prefix` (columns) by corpus."""
    scores = split_metrics(encoder_runs(results, encoded), f"{prefix}/(?P<metric>.+)")
    means = scores.pivot_table("value", "corpus", "metric")
    means = means.rename_axis(index=None, columns=None)
    if not set(needed) <= set(means):
        raise NotRecorded
    return means[needed]


def five_label_accuracies(results):
    """Return the accuracy by corpus with "no encoder", of the "regression", and with the "encoder"."""
    methods = ["no encoder", "regression", "TopicClassifier"]
    scores = by_corpus(results, f"{FIVE}/accuracy", methods)
    return scores.rename(columns={"TopicClassifier": "encoder"})


def without(scores, *corpora):
    """Leave out these corpora, if they are there."""
    return scores.drop(list(corpora), errors="ignore")


# %% tags=["recorded", "hide-input"]
def with_mean(scores, averaged, caption, numbers=".1f"):
    table(pd.concat([scores, averaged.mean().to_frame("mean").T]), caption, numbers)


recorded("beyond/no_labels", profile="cpu")
stored = Results()
with if_recorded():
    scores = 100 * five_label_accuracies(stored)
    usual = without(scores, UNKNOWN_LANGUAGE)
    shown = scores.sort_values("encoder")
    _, axis = plt.subplots(figsize=(6.4, 1.2 + 0.27 * len(shown)))
    colours = ["0.45", PALETTE[1], PALETTE[0]]
    for (name, values), marker, colour in zip(shown.items(), "s^o", colours, strict=True):
        axis.plot(values, shown.index, marker, color=colour, label=name)
    axis.set(xlabel="accuracy (%)")
    axis.grid(axis="y", alpha=0.4)
    axis.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3)
    figure(
        "Our classifier with the encoder and without it, and the regression on the encoder's vectors.",
        alt="The accuracy of three classifiers on each corpus. The table below has the numbers.",
    )
    caption = (
        f"Mean accuracy in percent over ten draws. The mean leaves out {UNKNOWN_LANGUAGE}."
    )
    with_mean(scores, usual, caption)
    means = usual.mean()
    chapter.claim(
        f"The encoder takes our mean from {means['no encoder']:.1f}% to {means['encoder']:.1f}%. The "
        f"regression on the same vectors gets {means['regression']:.1f}%.",
        means["encoder"] > means.drop("encoder"),
    )
    if UNKNOWN_LANGUAGE in scores.index:
        unknown = scores.loc[UNKNOWN_LANGUAGE]
        chapter.claim(
            f"The encoder was not tuned on Yoruba, and its regression gets {unknown['regression']:.1f}% "
            f"there. It does our classifier no harm: {unknown['encoder']:.1f}% with it, and "
            f"{unknown['no encoder']:.1f}% without.",
            unknown["encoder"] > unknown["no encoder"] - 2,
        )

# %% [markdown]
# ## Can it still be trusted?
#
# We repeat [the last chapter's checks](trust.py) with the encoder.

# %% tags=["recorded", "hide-input"]
# Show how right the sure texts are, what suggestions gain, and how the audits' intervals cover.
FEW_SURE = 0.005  # a smaller share of the texts says little of their precision


def encoder_fits(results):
    """Return each measure (columns) of each fit with an encoder, by corpus, kind of labels and draw."""
    pattern = "(?P<labels>[^/]+)/(?P<metric>[^/]+)/TopicClassifier"
    scores = split_metrics(encoder_runs(results), pattern)
    return scores.pivot_table("value", ["corpus", "labels", "position"], "metric")


with if_recorded():
    fits = encoder_fits(stored)
    means = fits.groupby(["corpus", "labels"]).mean()
    precision = (means["sure and right"] / means["sure"]).where(means["sure"] >= FEW_SURE)
    accuracy = 100 * means["accuracy"].unstack()
    accuracy = complete(accuracy.reindex(columns=[RANDOM, SUGGESTED]))
    gains = accuracy[SUGGESTED] - accuracy[RANDOM]
    frame = accuracy.assign(sure=100 * precision.groupby("corpus").min())
    table(
        frame.rename(columns={"sure": "right when sure"}).rename_axis(
            index=None, columns=None
        ),
        "With the encoder, in percent: the accuracy after 300 labels, and the share that is right among the "
        "texts with a confidence of 0.95 or more. That is the lowest over 100, 300 and 1,000 random labels "
        f"and 300 suggested ones, wherever {FEW_SURE:.1%} of the texts are so sure. Five draws.",
        ".1f",
    )
    weak = fits["weakest class"] < 0.8
    say(
        f"Suggested labels gain {gains.mean():.1f} points over random ones in the mean, and "
        f"{gains.min():+.1f} at worst. In {weak.sum()} of {len(weak)} fits, a class with 50 or more sure "
        "texts had under 80% of them right."
    )
    coverage = by_corpus(stored, "coverage", ["corrected"])["corrected"]
    width = by_corpus(stored, "width", ["corrected", "sample alone"])
    narrower = 1 - width["corrected"] / width["sample alone"]
    chapter.claim(
        f"Over 20 random samples of 200 texts from each of {' and '.join(coverage.index)}, the 95% "
        f"intervals of the shares hold the truth at least {coverage.min():.0%} of the time, and are at "
        f"least {narrower.min():.0%} narrower than the sample's own.",
        [coverage.min() >= 0.9, narrower.min() > 0],
    )

# %% [markdown]
# To test novelty, we sort `clinc150`'s requests to an assistant together with 1,200 that fit none of its
# classes {cite:p}`larson2019`. The *AUROC* is the chance that one of those scores higher than an
# ordinary request. To test `explain`, we delete a text's three deciding words, or three of its others.

# %% tags=["recorded", "hide-input"]
# Show how well novelty finds texts of no class, and what deleting the deciding words costs.
with if_recorded():
    kinds = {"no encoder": False, "encoder": True}
    areas = {
        kind: by_corpus(stored, f"{FIVE}/AUROC", ["confidence", "novelty"], encoded).mean()
        for kind, encoded in kinds.items()
    }
    table(
        pd.DataFrame(areas).T, "AUROC, from five labels per class, over ten draws.", ".3f"
    )
    chapter.claim(
        "With the encoder, novelty finds those requests better than low confidence does. Without it, the "
        "two are the same.",
        [
            areas["encoder"]["novelty"] > areas["encoder"]["confidence"],
            np.isclose(*areas["no encoder"], atol=0.005),
        ],
    )
    deleted = ["deciding", "others"]
    costs = pd.concat({k: by_corpus(stored, "deletion", deleted, kinds[k]) for k in kinds})
    table(
        costs,
        "The mean fall in the class's probability when words are deleted, over 300 texts.",
        ".2f",
    )
    chapter.claim(
        "Deleting the deciding words costs more in every row.",
        costs["deciding"] > costs["others"],
    )

# %% [markdown]
# ## Names and keywords alone
#
# The names are the corpora's own, in English, such as `card_arrival` or Reuters's code `acq`.
# X-Class's authors {cite:p}`wang2021` give the published figures that we compare with.


# %% tags=["recorded", "hide-input"]
# Show the accuracy from the classes' names and the encoder.
def keyword_runs(results):
    """Return the runs' accuracies, in "value", from keywords with nothing pretrained."""
    found = where(encoder_runs(results, encoded=False), metric="names/ours")
    return where(found.assign(given=found["keywords"].astype(str) != "{}"), given=True)


with if_recorded():
    scores = 100 * by_corpus(stored, "names", ["nearest", "ours"])
    scores = without(scores, UNKNOWN_LANGUAGE)
    usual = without(scores, CODED_NAMES)
    named = {"nearest": "nearest name"}
    caption = f"Accuracy in percent with the encoder and no label. The mean leaves out {CODED_NAMES}."
    with_mean(scores.rename(columns=named), usual.rename(columns=named), caption)
    gains = scores["ours"] - scores["nearest"]
    chapter.claim(
        f"EM adds {usual['ours'].mean() - usual['nearest'].mean():.1f} points to the nearest name in that "
        f"mean. Its smallest gain is {gains.min():+.1f}, on {gains.idxmin()}.",
        usual["ours"].mean() > usual["nearest"].mean(),
    )

    found = keyword_runs(stored).sort_values("most_texts")
    first = found.iloc[0]
    table(
        pd.Series(dict(first["keywords"])).str.join(", ").to_frame("keywords"),
        f"Keywords for {first['corpus']}, written before any score was seen.",
    )
    scores = [
        f"{run.value:.1%} on {f'a sample of {run.most_texts:,}' if run.most_texts else 'all our texts'}"
        for run in found.itertuples()
    ]
    say(
        f"With nothing pretrained they give {', and '.join(scores)}. Our AG News has 63% of the training "
        "texts. X-Class's authors report 82.3% for WeSTClass on the whole corpus, and 86.9% for LOTClass, "
        "which uses BERT."
    )

# %% [markdown]
# ## Themes against other topic models
#
# `benchmarks/discovery.py` runs `discover` beside scikit-learn's non-negative matrix factorisation (NMF)
# and tomotopy's LDA {cite:p}`blei2003`, and with the encoder beside BERTopic {cite:p}`grootendorst2022`.
# All get the same texts, our tokens and the number of classes. The peers are not tuned, and BERTopic's
# outliers go to their nearest topics.
#
# *NPMI* is 0 if a theme's ten top words meet in texts only by chance, and 1 if always. *Diversity* is the
# share of top words that are distinct. *Agreement* is the NMI between two seeds' themes.

# %% tags=["recorded", "hide-input"]
# Show discover beside its peers.
with if_recorded():
    scores = stored.benchmark("discovery")
    by_method = scores.pivot_table("NMI", "corpus", "method", sort=False)
    by_method = by_method.rename_axis(index=None, columns=None)
    with_mean(by_method, by_method, "NMI with the true classes, over two seeds.", ".2f")
    measures = ["NPMI", "diversity", "agreement", "seconds"]
    means = scores.groupby("method", sort=False)[measures].mean().rename_axis(None)
    table(
        means,
        "Means over the corpora. Seconds are of one thread's work, without the encoding.",
        ".2f",
    )
    mean = by_method.mean()
    wins = (by_method["discover, encoder"] > by_method["BERTopic"]).sum()
    chapter.claim(
        "With nothing pretrained, our themes are nearer the true classes than NMF's or LDA's in the mean. "
        f"With the encoder they are nearer than BERTopic's, in the mean and on {wins} of {len(by_method)} "
        f"corpora. The most coherent top words are those of {means['NPMI'].idxmax()}, and the seed matters "
        f"least to {means['agreement'].idxmax()}.",
        [
            *(mean["discover"] > mean[["NMF", "LDA"]]),
            mean["discover, encoder"] > mean["BERTopic"],
        ],
    )


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    means = without(five_label_accuracies(results), UNKNOWN_LANGUAGE).mean()
    gain = 100 * (means["encoder"] - means["no encoder"])
    text = f"[A pretrained encoder](../notebooks/beyond/no_labels.py) adds {gain:.0f} points on small samples."
    return text, gain > 0


# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Give two classes each other's name as their only keyword. What happens to their texts,
# with no labels and then with five per class?

# %% tags=["solution", "hide-cell"]
one, other = names[:2]
swapped = described | {one: [other], other: [one]}
theirs = np.isin(truth, [one, other])
learner = trial.classifier
refit = learner.relabel if hasattr(learner, "classes_") else learner.fit
misled, corrected = (
    np.mean((refit(texts, labels, swapped).transduction_ == truth)[theirs])
    for labels in (None, draw_up_to(truth, seed, 5))
)
chapter.claim(
    f"From the keywords alone {misled:.0%} of their texts are right. The labels overrule "
    f"the keywords, and raise that to {corrected:.0%}.",
    corrected > misled,
)

# %% [markdown]
# **Going further.** Install the extra `encoder`, and set `encoder` to `"all-MiniLM-L6-v2"`. Or write
# three `keywords` for each class before you look at a score, and see what they add to the names.
#
# ## What we learned
#
# - Clusters, keywords and labels are three ways to start one EM.
# - An encoder helps most where the corpus is too small to learn words from. The labels decide how far
#   it is trusted.
# - Names alone work when they say what their texts are about, and fail when they are codes. Without
#   labels you cannot tell which, so label a random sample before you quote a figure.
