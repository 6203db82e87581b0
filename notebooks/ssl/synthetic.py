# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One objective against wrong priors
#
# *One Objective for All Models, section 5 and appendix C.*
#
# **Does a network that is told nothing of the prior get closer to the true posterior than
# Bayesian inference under a wrong one?** This chapter runs one cell of the paper's Table 1
# live, at the paper's size of 20 topics and 5,000 words. [The recorded runs](#the-answer)
# then fill in every cell. All comparisons are on [our reconstruction](topic_models.py) of
# the paper's generator, which it leaves partly open.

# %% tags=["parameters"]
seed = 0  # seeds the topics, the documents, the chains and the training
profile = "quick"  # "quick", "cpu" or "paper": how long and how wide the network is
device = "auto"  # "auto", "cpu", "cuda" or "mps"
prior = "pam"  # makes the documents: "pure", "lda", "ctm" or "pam"
alpha = 1.0  # α: a larger one makes the topics overlap more
architecture = "mixture"  # ours, or the paper's "residual" or "attention"
documents = 0  # the size of a fixed training set; 0 draws fresh documents throughout
vi_documents = 0  # how many test documents also get variational inference

# %% tags=["hide-input"]
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from paperlib import ReconstructionModel
from paperlib.core.files import cache_folder
from paperlib.experiments import record
from paperlib.experiments.recovery import (
    Cell,
    clipped,
    record_scores,
    top_overlap,
    total_variation,
)
from paperlib.publish.chapter import Chapter
from paperlib.publish.comparison import OURS, PRIOR_NAMES
from paperlib.publish.display import PRIOR_COLOURS, figure, note, table
from paperlib.theory.bounds import robustness_bounds

chapter = Chapter(profile, device)

# %% [markdown]
# ## The truth
#
# The target is the posterior mean $\mathbb{E}[w \mid x]$ under the prior that made the
# documents. Pure has it in closed form. The others need [a sampler](posteriors.py), whose
# own error we measure with a second, independent run: two estimates differ by $\sqrt 2$
# times the error of one.

# %%
compared = chapter.size(quick=50, cpu=200)
cell = Cell(prior, alpha, seed, 25 * compared if prior == "pure" else compared)
reference = cell.posterior(tolerance=0.008)

again = cell.posterior(n=50, run=1, tolerance=0.008)
noise = total_variation(reference[:50], again) / np.sqrt(2)
note("The reference's own error:", record_scores("reference error", noise, 0.002))

# %% [markdown]
# ## The network
#
# The paper trains a fully connected network for Pure and LDA, and a transformer for CTM and
# PAM. Both need a GPU. Our default, the *mixture*, builds in the form that Theorem 3 proves
# for the best predictor, $f(x) = B\,w(x)$, and learns both factors. It is told the number
# of topics, which the paper's networks are not. It never sees the topics or the prior.
#
# 1. $B$ starts from how often words share a document. That table's leading eigenvectors
# span the topics, and we take the corners of the largest simplex of distributions in their
# span. 2. $w(x)$ is three steps of EM under $B$. After each, a 64-wide network corrects the
# result, and so learns what the prior would have said. 3. The loss is the paper's, but
# hides 30% of a document on average, not six words.
#
# ```{source} paperlib.selfsupervised.mixture.Mixture.forward
# ```

# %%
if architecture == "mixture":
    settings = chapter.size(quick={"epochs": 8, "epoch_size": 30_000}, cpu={}, paper={})
else:  # the paper's recipe: at its own size, or narrow, short and with a higher rate
    width, rate, size = (
        (32, 0.005, 10_000) if architecture == "attention" else (128, 0.001, 50_000)
    )
    narrow = {"width": width, "learning_rate": rate}
    settings = {"recipe": "paper"} | chapter.size(
        quick=narrow | {"epochs": 4, "epoch_size": size // 3},
        cpu=narrow | {"epochs": 16, "epoch_size": size},
        paper={"epochs": 200},
    )
network = ReconstructionModel(
    n_topics=20,
    architecture=architecture,
    device=device,
    random_state=seed,
    checkpoint_dir=cache_folder() / "work",
    **settings,
)

# %% tags=["hide-input"]
# Table C.4 looks at the network after an eighth, a quarter and a half of its training.
marks = [] if documents else [-(-(network.epochs or 30) // part) for part in (8, 4, 2)]


def keep(epoch, snapshot):
    if epoch in marks:
        cell.snapshot(network, epoch, snapshot)


# %%
started = time.process_time()
network.fit(cell.training_documents(documents), on_epoch=keep)
record({"training CPU seconds": time.process_time() - started})

estimates = cell.estimates(network)  # A† f(x)
estimate = clipped(estimates)

# %% [markdown]
# Only now do the true topics $A$ come in, to read the estimate $A^\dagger f(x)$ off the
# network's output. It can have small negative entries. The paper does not say whether it
# clips them, so we score it both ways.
#
# ## Against inference under other priors
#
# The *error* is the total variation from the reference. *Major topics* is the share of the
# document's largest true topic (two for CTM and PAM) that the estimate also ranks first.

# %%
means = {"network": estimate}
for name in cell.assumed_priors():
    means[name] = (
        reference if name == prior else cell.posterior(name, compared, tolerance=0.015)
    )
    if vi_documents and name != "aligned":
        means[f"{name} vi"] = cell.posterior(name, vi_documents, method="vi")

# %% tags=["hide-input"]
scores = {}
for name, mean in means.items():
    errors = total_variation(mean, reference[: len(mean)])
    overlaps = top_overlap(mean, cell.proportions[: len(mean)], cell.major)
    scores[name] = {
        "error": record_scores(f"{name} error", errors, 0.015, paired=True),
        "major topics": record_scores(f"{name} major", overlaps, 0.06, paired=True),
    }
unclipped = record_scores("unclipped error", total_variation(estimates, reference), 0.015)
scores["network, unclipped"] = {"error": unclipped, "major topics": ""}
table(
    pd.DataFrame(scores).T,
    f"The live run: {PRIOR_NAMES[prior]} documents at α = {alpha:g}, with 95% intervals. The network is the {architecture}, {network.shape_['width']} wide, after {len(network.losses_)} epochs. Other rows name the assumed prior.",
)
record({"width": network.shape_["width"], "depth": network.shape_["depth"]})
record({"epochs": len(network.losses_), "epoch size": documents or network.epoch_size})
for k in (2, 4, 6):
    record_scores(f"top {k}", top_overlap(estimate, cell.proportions, k), 0.06)
for part, epoch in zip((8, 4, 2), marks, strict=False):
    early = total_variation(clipped(cell.snapshot(network, epoch)), reference)
    record_scores(f"error at 1/{part}", early, 0.05)

# %% tags=["hide-input"]
shown = {
    "true proportions": (cell.proportions, "0.75"),
    f"{PRIOR_NAMES[prior]} posterior": (reference, "0.2"),
    "network": (estimate, OURS),
}
wrong = "ctm" if prior == "lda" else "lda"
name = PRIOR_NAMES[wrong]
shown[f"{name} posterior"] = (means[wrong], PRIOR_COLOURS[name])
_, axes = plt.subplots(4, figsize=(7, 5.6), sharex=True)
for row, axis in enumerate(axes):
    for place, (label, (values, colour)) in enumerate(shown.items()):
        at = np.arange(20) + 0.21 * (place - 1.5)
        axis.bar(at, values[row], 0.21, color=colour, label=label, linewidth=0)
    axis.set(ylabel=f"document {row + 1}", xticks=range(20))
axes[0].legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
axes[-1].set_xlabel("topic")
figure(
    "The paper's Figure C.5, live: topic proportions of the first four test documents. A good estimate follows the dark bars, not the pale ones, since a short document cannot reveal its true proportions.",
    alt="Four bar charts of true and estimated proportions over twenty topics.",
)

# %% [markdown]
# Theorem 4 bounds the squared error of each topic's estimate by the network's excess loss
# $\epsilon$. With the reference in hand, both sides can be measured.

# %%
optimal = reference[:compared] @ cell.model.topics.T
predictions = network.predict_words(cell.counts[:compared]).astype(float)
bounds = pd.DataFrame(
    robustness_bounds(cell.model.topics, beta, optimal, predictions) for beta in np.eye(20)
).mean()
record(bounds.add_prefix("bound ").to_dict(), tolerance=0.5)
table(
    bounds.to_frame("mean over topics").T,
    "Excess loss, squared error, and the sharp and printed bounds on it.",
)
