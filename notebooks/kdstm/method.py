# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Five labels per class
#
# *KDSTM, section 3.*
#
# **Can a topic model classify a corpus from five labels per class?** Yes, when the topics
# that it finds without labels happen to be the classes. The labels then do little more than
# name them. This chapter trains KDSTM once, live, and follows it through its three stages.
# [The last section](#on-ag-news) shows recorded runs on AG News.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and all training
profile = "quick"  # "quick" shortens the stages; "cpu" and "paper" use KDSTM's defaults
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", "20news4", ...; see the guide's data page
draw = 0  # seeds the choice of labelled texts
labels_per_class = 5
extra_topics = 0  # topics beyond one per class
sharpness = 50.0  # λ
transport_weight = 10.0  # α
distillation_weight = 10.0  # β
temperature = 1.0  # τ
scale = 10.0  # the decoder's topic proportions are softmax(scale * z)

# %% tags=["hide-input"]
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import torch

from paperlib import KDSTM
from paperlib.core.files import cache_folder
from paperlib.experiments import draw_labels, record
from paperlib.experiments.protocols import hidden_accuracy, mean_interval
from paperlib.kdstm.losses import group_similarity
from paperlib.publish.chapter import Chapter, recorded
from paperlib.publish.display import PALETTE, figure, note, table
from paperlib.text import load_corpus

chapter = Chapter(profile, device)

# %% [markdown]
# ## The texts and the labels
#
# The model sees every text but only a few labels, and is scored on all the other rows. The
# corpus `builtin` needs no download: it is SciPy's docstrings, labelled by subpackage.

# %%
data = load_corpus(corpus)
texts, truth = data.texts, data.labels
labels = draw_labels(truth, draw, labels_per_class)  # None where hidden

sizes = pd.DataFrame(
    {"texts": pd.Series(truth).value_counts(), "labelled": pd.Series(labels).value_counts()}
)
table(sizes.sort_index(), f"The corpus “{corpus}”.")

# %% [markdown]
# ## Stage 1: topics without labels
#
# An encoder maps a document's counts to a vMF distribution. A sample $z$ becomes topic
# proportions, and each topic is a softmax over the frozen word vectors $e_W$ ([the previous
# chapter](building_blocks.py) has these parts):
#
# $$
# p(\text{word} \mid z) = \mathrm{softmax}(10 z)^\top\, \mathrm{softmax}(e_T\, e_W^\top) .
# $$
#
# ```{source} paperlib.kdstm.network.TopicNetwork.topic_loss
# ```
#
# | Stage | Loss | Needs labels |
# |---|---|---|
# | 1 | $L_{\mathrm{KL}} + L_{\mathrm{Recon}}$ | No |
# | 2 | the same $+\ \alpha L_{\mathrm{OT}}$ | Yes |
# | 3 | the same $+\ \beta L_{\mathrm{KD}}$ | Yes |
#
# The paper prints $L_{\mathrm{KD}}$ for $L_{\mathrm{KL}}$ in all three. Its notation table
# also swaps $\alpha$ and $\beta$, which is harmless since both are 10.

# %%
model = KDSTM(
    n_topics=len(sizes) + extra_topics,
    sharpness=sharpness,
    transport_weight=transport_weight,
    distillation_weight=distillation_weight,
    temperature=temperature,
    scale=scale,
    device=device,
    random_state=seed,
    cache_dir=cache_folder() / "work",  # another draw of labels reuses stage 1
)
if profile == "quick":
    model.set_params(epochs=(8, 2, 2))
model.fit_topics(texts)
table(
    pd.Series(model.top_words(10)).str.join(", ").to_frame("likeliest words"),
    "The topics, before any label.",
)

# %% [markdown]
# ## Stages 2 and 3: naming the topics
#
# `relabel` starts from the stored stage 1, so changing the labels never repeats it. `fit`
# is `fit_topics` followed by `relabel`.

# %%
started = time.perf_counter()
model.relabel(texts, labels)
record({"relabel seconds": time.perf_counter() - started})

plan = pd.DataFrame(model.plans_[1], index=model.classes_).add_prefix("topic ")
table(
    plan.assign(matched=model.class_topics_),
    "The transport plan after stage 2, and the topic that each class keeps.",
    ".2f",
)
table(
    pd.Series(model.top_words(10)).str.join(", ").to_frame("likeliest words"),
    "Each class's topic after stage 3.",
)

# %% [markdown]
# ## What each stage buys
#
# A text goes to the class whose topic is largest in its direction $\mu$. To score stage 1,
# we match its topics to the classes with the same transport plan, without training on it.
# The teacher is the class of the nearest labelled text in stage 1's directions.

# %%
predicted = {f"stage {stage}": model.predict(texts, stage=stage) for stage in (1, 2, 3)}
members = [np.flatnonzero(labels == name) for name in model.classes_]
directions = torch.from_numpy(model.directions(texts, stage=1))
nearest = model.classes_[group_similarity(directions, members).argmax(dim=1).numpy()]
predicted["teacher"] = np.where(pd.isna(predicted["stage 1"]), None, nearest)

accuracy = {
    name: hidden_accuracy(truth, labels, classes) for name, classes in predicted.items()
}
table(
    pd.DataFrame(accuracy, index=["accuracy"]),
    "Accuracy on the texts whose label was hidden.",
    ".1%",
)
record(accuracy, tolerance=0.03)
if profile == "quick":  # one labelled text near a border can swing a short run's teacher
    record({"teacher": accuracy["teacher"]}, tolerance=0.2)

# %% tags=["hide-input"]
few = len(model.classes_) <= 10
shares = pd.crosstab(truth, predicted["stage 3"], normalize="index").reindex(
    columns=model.classes_, fill_value=0
)
plt.figure(figsize=(6, 3.8) if few else (9, 8))
axis = sns.heatmap(
    shares,
    vmin=0,
    vmax=1,
    annot=few,
    fmt=".2f",
    cmap="Blues",
    cbar_kws={"label": "share of the true class"},
)
axis.set(xlabel="predicted class", ylabel="true class")
axis.tick_params(axis="y", rotation=0)
figure(
    f"Where each class's texts go after stage 3. The class recovered least well is “{shares.index[np.diag(shares).argmin()]}”.",
    alt="A confusion matrix of true class against predicted class.",
)

# %% [markdown]
# Read this matrix beside the topics. Topics follow the words, not the classes: stage 1 may
# split a large class in two and merge two small ones. The matching must still give every
# class a topic of its own, so one of them gets the wrong one. The teacher is not bound to
# one topic per class, and can then do better than its student.
#
# ## What the paper fixes, and what we chose
#
# | | From the paper | Our choice where it is silent |
# |---|---|---|
# | Words | Stop words and digits removed; a minimum count of 20 to 100; no text under two words in training | Minimum count 20; scikit-learn's English stop list |
# | Word vectors | JoSE, trained on the corpus, frozen | 50 dimensions, 10 passes |
# | Encoder | Layers of 256 and 64, ReLU, dropout 0.5 | Raw counts in; $\kappa = 1 + \mathrm{softplus}$ |
# | Topics | | One per class. They and the encoder start at k-means clusters of the texts' mean word vectors |
# | Optimiser | Adam at 0.002; one-cycle to 0.01; batches of 256 | One cycle per stage, peaking at 0.01 in stage 1 and 0.002 later |
# | Length | At most 50 iterations; stage 1 to convergence, the others "few epochs" | 15, 3 and 3 epochs, each of at least 50 batches |
# | Label losses | $\lambda = 50$, $\alpha = \beta = 10$, $\tau = 1$, $\mathit{thresh} = 0$ | $\phi(x) = \mathrm{softmax}(\mu)$; the matching is frozen after stage 2 |
#
# We settled these on `ag_news`, `dblp`, `20news4` and `builtin` with seeds and draws from
# 100 up. The book reports seeds and draws below 10.
#
# ## On AG News
#
# These runs use the default settings and five labels per class. Our copy of AG News has the
# whole test set but only 63% of the training set, and some rows lack their title. The
# paper's own accuracies are in a figure that our copy of it lacks, so we quote none.

# %% tags=["recorded", "hide-input"]
defaults = {
    "labels_per_class": 5,
    "extra_topics": 0,
    "sharpness": 50,
    "transport_weight": 10,
    "distillation_weight": 10,
    "temperature": 1,
    "scale": 10,
}
runs = recorded("kdstm/method", corpus="ag_news", profile="cpu", given=defaults)
if not runs.empty:
    scores = (
        100
        * runs.pivot_table("value", ["seed", "draw"], "metric")[
            ["teacher", "stage 1", "stage 2", "stage 3"]
        ]
    )
    long = scores.melt(
        var_name="classifier", value_name="accuracy (%)", ignore_index=False
    ).reset_index()
    sns.swarmplot(
        long, x="classifier", y="accuracy (%)", color=PALETTE[0], size=2.5, warn_thresh=1
    )
    figure(
        "Accuracy on AG News, one point for each seed and draw of labels. A column's height shows how much the choice of labels matters.",
        alt="A swarm of points for the teacher and for each of the three stages.",
    )
    by_seed = scores.groupby("seed").mean().rename(index="seed {}".format)
    table(
        pd.concat([by_seed, scores.mean().to_frame("all").T]).rename_axis(columns=None),
        "Mean accuracy in percent over the draws.",
        ".1f",
    )
    by_draw = scores.groupby("draw").mean()
    for part, later, earlier in [
        ("Transport", "stage 2", "stage 1"),
        ("Distillation", "stage 3", "stage 2"),
    ]:
        mean, half = mean_interval(by_draw[later] - by_draw[earlier])
        note(
            f"{part}:",
            f"{later} minus {earlier} is {mean:+.2f} ± {half:.2f} points (95% interval, paired over {len(by_draw)} draws).",
        )

# %% [markdown]
# Stage 1's score includes our k-means start, which the paper does not describe. The paper
# credits distillation with a gain, and the last line above measures it. A difference
# between two stages also includes a few more epochs of ordinary training.
#
# ## What to try
#
# - Train on real news:
#   `paperlib run notebooks/kdstm/method.py -p corpus ag_news -p profile cpu`.
# - Set `labels_per_class` to 1, and compare how much the teacher and stage 3 each lose.
# - Set `extra_topics` to 2, and see what becomes of a class that stage 1 splits.
