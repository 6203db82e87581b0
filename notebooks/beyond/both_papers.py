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
# # Do the two papers help each other?
#
# **KDSTM learns topics, ties them to classes, and then distils a teacher that is
# [no better than its student](../kdstm/parts.py). What if the topics come from the first paper's
# objective?** We put [`HiddenWordTopics`](real_text.py) in the place of stage 1, and of the teacher. As
# stage 1 it classifies better than KDSTM as printed, with no further training. Distilling it adds little.
#
# Neither paper tries this.

# %% tags=["parameters"]
seed = 0  # seeds all training
profile = "quick"  # "quick" runs one draw of labels; "cpu" and "paper" run ten
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", "20news4", ...; see the guide's data page
labels_per_class = 5
studies = ["stage 1", "teacher"]  # also "times", which trains KDSTM as printed

# %% tags=["hide-input"]
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.preprocessing import normalize

from paperlib import KDSTM, HiddenWordTopics
from paperlib.core.arrays import check_choice
from paperlib.experiments import draw_labels, record
from paperlib.experiments.kdstm import AS_PRINTED, teacher_chances
from paperlib.experiments.measures import classification_scores
from paperlib.kdstm.losses import match_topics, transport_plan
from paperlib.publish.chapter import Chapter, holds, if_recorded, recorded
from paperlib.publish.display import COLOURS, figure, say, table
from paperlib.publish.numbers import how_many, interval, span
from paperlib.publish.results import Results, complete, split_metrics, where
from paperlib.text import load_corpus

chapter = Chapter(profile, device)
for study in studies:
    check_choice("studies", study, ["stage 1", "teacher", "times"])

# %% [markdown]
# ## A new stage 1
#
# KDSTM's stage 1 gives each text a direction on a sphere, with as many coordinates as there are classes.
# Proportions $w$ give one too: they sum to 1, so $\sqrt{w}$ has length 1. We fit as many topics as there
# are classes, with the model's defaults and no labels.

# %%
data = load_corpus(corpus)
classes = np.array(sorted(set(data.labels)), dtype=object)
settings = {"device": device, "random_state": seed, "verbose": False}

model = HiddenWordTopics(len(classes), **settings)
proportions = model.fit_transform(data.texts)
directions = np.sqrt(proportions)
holds("Each direction has length 1", np.linalg.norm(directions, axis=1) - 1)

# %% [markdown]
# Five labels per class can now be used in three ways. Each gives every text a score for every class.
#
# 1. **Transport**, as in KDSTM's stage 2: [a plan](../kdstm/transport.py) gives each class one topic.
# 2. **The nearest labelled text**, as KDSTM's teacher finds it: the largest cosine with any of a class's.
# 3. **The nearest class mean**, which is ours: the cosine with the mean of a class's directions. All
#    directions are first centred on the corpus's mean, so that what all texts share counts for nothing.
#
# We chose the third, and the settings below, on draws of labels that the book does not report.


# %%
def by_transport(shown):
    cost = 1 - np.array([proportions[shown == name].mean(axis=0) for name in classes])
    return proportions[:, match_topics(transport_plan(cost, sharpness=50))]


def by_nearest_text(shown):
    cosines = [directions @ directions[shown == name].T for name in classes]
    return np.column_stack([part.max(axis=1) for part in cosines])


def by_class_mean(shown, directions=directions):
    centred = normalize(directions - directions.mean(axis=0))
    means = np.array([centred[shown == name].mean(axis=0) for name in classes])
    return centred @ normalize(means).T


# %% [markdown]
# ## Two students
#
# To distil a teacher is to train another model, the *student*, on the teacher's scores. A student that
# reads the words can correct a teacher that sees only a few topics. We try two.
#
# The first is naive Bayes. Each text's words count towards each class by the teacher's softmax, at the
# temperature 0.1. The second is KDSTM's own network, whose stage 3 gets our teacher in place of its own.

# %%
counts = model.counts(data.texts)


def naive_bayes(teacher, counts=counts):
    by_class = counts.T @ softmax(teacher / 0.1, axis=1) + 0.3
    return counts @ np.log(by_class / by_class.sum(axis=0))


def new_first_stage(shown):
    return {
        "transport": by_transport(shown),
        "nearest text": by_nearest_text(shown),
        "class mean": by_class_mean(shown),
        "naive Bayes student": naive_bayes(by_class_mean(shown)),
    }


def new_teacher(shown):
    """Return the scores of KDSTM, with our short training, under its own teacher and under ours."""
    own = kdstm.relabel(its_counts, shown)
    found = {
        "KDSTM, no teacher": own.predict_proba(its_counts, stage=2),
        "KDSTM's teacher alone": teacher_chances(own, its_counts, shown),
        "KDSTM, own teacher": own.predict_proba(its_counts),
    }
    taught = kdstm.relabel(its_counts, shown, teacher=by_class_mean(shown))
    return found | {"KDSTM, our teacher": taught.predict_proba(its_counts)}


# %% tags=["hide-input"]
def accuracy(shown, scores):
    return classification_scores(data.labels, shown, softmax(scores, axis=1))["accuracy"]


def ours_from_the_texts(shown):
    fresh = HiddenWordTopics(len(classes), **settings)
    return by_class_mean(shown, np.sqrt(fresh.fit_transform(data.texts)))


def printed_from_the_texts(shown):
    return KDSTM(**AS_PRINTED, **settings).fit(data.texts, shown).predict(data.texts)


draws = [
    draw_labels(data.labels, draw, labels_per_class)
    for draw in range(chapter.size(quick=1, cpu=10))
]
experiments = [new_first_stage] if "stage 1" in studies else []
if "teacher" in studies:
    kdstm = KDSTM(len(classes), class_sizes="equal", **settings).fit_topics(data.texts)
    its_counts = kdstm.vocabulary_.counts(data.texts)
    experiments.append(new_teacher)
found = pd.DataFrame(
    {
        name: accuracy(shown, scores)
        for run in experiments
        for name, scores in run(shown).items()
    }
    for shown in draws
)
record(found.add_prefix("accuracy/").to_dict("list"))
table(found.mean().to_frame("accuracy"), f"On {corpus}, live.", ".1%")
if "times" in studies:
    KDSTM(epochs=(1, 1, 1), **settings).fit(
        data.texts, draws[0]
    )  # so that neither pays for imports
    for name, run in {
        "ours": ours_from_the_texts,
        "printed": printed_from_the_texts,
    }.items():
        started = time.process_time()
        run(draws[0])
        record({f"{name} seconds": time.process_time() - started})

# %% [markdown]
# ## On the paper's three corpora
#
# Every method gets the same ten draws of five labels per class. KDSTM as printed comes from
# [its own chapter's records](../kdstm/comparison.py). Each model keeps its own rule for choosing words.


# %% tags=["recorded", "hide-input"]
PRINTED = "KDSTM as printed"


def accuracies(results):
    """Return the accuracy in percent by corpus, seed and draw, with a column for each method."""
    found = split_metrics(
        results.runs("beyond/both_papers", profile="cpu", labels_per_class=5),
        "accuracy/(?P<method>.+)",
    )
    printed = results.runs(
        "kdstm/experiments", profile="paper", study="comparison", labels_per_class=5
    )
    printed = where(printed, metric="accuracy/KDSTM", corpus=list(set(found["corpus"])))
    both = pd.concat([found, printed.assign(method=PRINTED)])
    return 100 * both.pivot_table("value", ["corpus", "seed", "position"], "method")


def by_draw(scores, methods):
    """Return the means over seeds of the runs that have all these `methods`."""
    shared = complete(scores.reindex(columns=methods).dropna())
    return shared.groupby(["corpus", "position"]).mean().rename_axis(columns=None)


def with_intervals(draws, form=".1f"):
    return draws.groupby("corpus").agg(interval, form).T.rename_axis(columns=None)


recorded("beyond/both_papers", profile="cpu")
stored = Results()
with if_recorded():
    scores = accuracies(stored)
    first = by_draw(scores, [PRINTED, "transport", "nearest text", "class mean"])
    table(
        with_intervals(first),
        "Accuracy in percent, over three seeds, with 95% intervals over the draws. The last three rows "
        "have the new stage 1.",
    )
    gains = first["class mean"] - first[PRINTED]
    _, axis = plt.subplots(figsize=(6.4, 2))
    axis.plot(
        gains, gains.index.get_level_values("corpus"), "o", color=COLOURS["ours"], alpha=0.6
    )
    axis.axvline(0, color=COLOURS["ink"], linewidth=1)
    axis.set(xlabel="points of accuracy over KDSTM as printed")
    axis.margins(y=0.25)
    figure(
        "The class mean's gain in each draw of labels.",
        alt="For each corpus, ten dots show the gain in accuracy over KDSTM as printed.",
    )
    by_corpus = gains.groupby("corpus")
    chapter.claim(
        "The class mean is ahead on each corpus, in points by "
        + ", ".join(f"{interval(part)} on {name}" for name, part in by_corpus)
        + f". It wins {how_many(gains > 0)} draws.",
        by_corpus.mean() > 0,
    )
    means = first.groupby("corpus").mean()
    chapter.claim(
        "The rule matters as much as the topics. With the nearest labelled text, which is KDSTM's rule for "
        "its teacher, the new stage 1 falls behind on "
        f"{how_many(means['nearest text'] < means[PRINTED])} corpora.",
        (means["nearest text"] - means[PRINTED]).mean() < 0,
    )

# %% tags=["recorded", "hide-input"]
# Show the times.
with if_recorded():
    runs = split_metrics(
        stored.runs("beyond/both_papers", profile="cpu"), "(?P<method>.+) seconds"
    )
    seconds = runs.pivot_table("value", "corpus", "method").rename_axis(
        index=None, columns=None
    )
    seconds["times as fast"] = seconds["printed"] / seconds["ours"]
    table(
        seconds.rename(columns={"ours": "class mean", "printed": PRINTED}),
        "Seconds of one thread, from the texts to their classes, side by side.",
        ".1f",
    )

# %% [markdown]
# ## Does distillation help now?

# %% tags=["recorded", "hide-input"]
with if_recorded():
    methods = [
        "KDSTM's teacher alone",
        "KDSTM, no teacher",
        "KDSTM, own teacher",
        "KDSTM, our teacher",
        "class mean",
        "naive Bayes student",
    ]
    taught = by_draw(accuracies(stored), methods)
    table(
        with_intervals(taught),
        "Accuracy in percent. The class mean is our teacher. KDSTM has the package's default length of "
        "training here, not the paper's.",
    )
    steps = {
        "KDSTM, from its own teacher": ("KDSTM, own teacher", "KDSTM, no teacher"),
        "KDSTM, from our teacher": ("KDSTM, our teacher", "KDSTM, no teacher"),
        "that student over our teacher": ("KDSTM, our teacher", "class mean"),
        "naive Bayes over our teacher": ("naive Bayes student", "class mean"),
    }
    gains = pd.DataFrame(
        {name: taught[one] - taught[other] for name, (one, other) in steps.items()}
    )
    table(
        with_intervals(gains, "+.1f"), "Gains in points, draw by draw, with 95% intervals."
    )
    means = gains.groupby("corpus").mean()
    chapter.claim(
        f"A better teacher does help KDSTM: it gains {span(means['KDSTM, from our teacher'], '.1f')} points "
        f"from ours, and {span(means['KDSTM, from its own teacher'], '.1f')} from its own.",
        means["KDSTM, from our teacher"] > means["KDSTM, from its own teacher"],
    )
    say(
        f"Against that teacher itself, KDSTM's network is at {span(means['that student over our teacher'], '+.1f')} "
        f"points, and naive Bayes at {span(means['naive Bayes over our teacher'], '+.1f')}."
    )

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Transport needs a topic for each class, but the class mean does not. Fit a second model
# with twice as many topics, and join the two directions end to end.

# %% tags=["solution", "hide-cell"]
finer = HiddenWordTopics(2 * len(classes), **settings).fit_transform(data.texts)
joined = np.hstack([directions, np.sqrt(finer)])
before, after = (
    accuracy(draws[0], by_class_mean(draws[0], part)) for part in (directions, joined)
)
say(f"On the first draw, the accuracy goes from {before:.1%} to {after:.1%}.")

# %% [markdown]
# **Going further.** Set `labels_per_class` to 1, where the class mean is the nearest text, and to 20. For
# your own texts, use [the classifier](your_corpus.py), which is built and calibrated for that job.
#
# ## What we learned
#
# - The square roots of topic proportions can stand in for KDSTM's directions, at a fraction of the cost.
# - Five labels say more through their mean than through their nearest member.
# - Distillation passes on what a teacher knows. It seldom adds to it.
