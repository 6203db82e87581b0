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
# # Predicting hidden words
#
# *One Objective for All Models {cite:p}`oneobjective`, sections 2.2 and 3 and appendix A.*
#
# **Does a network that predicts hidden words know the topic posterior?** Yes, whatever the
# prior. If it predicts $t$ words as well as possible and the topics are linearly independent,
# every posterior moment up to degree $t$ is a linear function of its output. We first see this
# happen, in a network that we build and train here, and then prove it.
#
# [The next chapter](robustness.py) asks what is left of this if the network is imperfect.
#
# Every check runs live, and the verdicts quote recorded runs of them. Our copy of the paper is
# extracted text, so a slip in a formula may be the extraction's.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper", which are alike here
device = "auto"  # this chapter computes on the CPU
max_length = 5  # check every document up to this length; use 4 to 8

# %% tags=["hide-input"]
import re
from itertools import compress, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy as sp
import torch
from matplotlib.colors import to_hex
from torch import nn

from paperlib import ReconstructionModel
from paperlib.posterior.exact import moment_tensor, posterior_moments
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import COLOURS, PALETTE, Diagram, figure, matrix_table, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.publish.verdicts import Verdict, verdict_from_checks
from paperlib.synthetic import Discrete, TopicModel
from paperlib.theory import objectives, pocket
from paperlib.theory.bounds import robustness_bounds
from paperlib.theory.examples import TOPICS, tiny_models
from paperlib.theory.fractions import ExactModel
from paperlib.theory.objectives import all_documents, document_chances, word_posterior
from paperlib.theory.pocket import MIXED, TOPIC_NAMES, WORDS, count_words, topic_matrix
from paperlib.theory.polynomials import (
    expected_value,
    linear_residual,
    random_polynomial,
    read_out,
    tensor_coefficients,
)

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)
network_rng = np.random.default_rng([seed, 1])

# %% [markdown]
# ## The task, and the idea
#
# Recall [the topic model](topic_models.py#one-recipe-for-every-topic-model): a document has
# proportions $w$ over $K$ topics, drawn from a prior, and its words are independent draws from
# $Aw$, where the $V \times K$ matrix $A$ has a topic in each column.
#
# Take a document and hide $t$ of its words, chosen at random. Call the hidden words
# $y = (y_1, \dots, y_t)$ and the rest $x$. A **predictor** $f$ sees $x$, and gives a
# probability $f(x)_y$ to each of the $V^t$ sequences that $y$ could be. Its **reconstruction
# loss** is the cross-entropy (the paper's equation 1):
#
# $$
# L(f) = \mathbb{E}_{x,y}\left[-\log f(x)_y\right].
# $$ (reconstruction)
#
# The task is called *self-supervised*, because the text supplies its own answers. Nobody tells
# the predictor about topics or priors.

# %% tags=["hide-input"]
# Draw how a predictor is trained, and how the posterior is read off it afterwards.
diagram = Diagram(7.6, 2.9)
sentence = diagram.box(
    0.9, 1.85, "“Rain soaked the\nfield, but one goal\nsettled the cup.”"
)
shown = diagram.box(2.75, 1.3, "shown words x\nrain, field, goal", PALETTE[0])
hidden = diagram.box(2.75, 2.4, "hidden word y\ncup", PALETTE[3])
predictor = diagram.box(4.45, 1.3, "network f", PALETTE[0])
prediction = diagram.box(
    6.3, 1.3, "prediction f(x)\na probability for each word", PALETTE[0]
)
loss = diagram.box(6.3, 2.4, "loss\n−log f(x) at “cup”", PALETTE[3])
mean = diagram.box(6.3, 0.25, "posterior mean of w", PALETTE[2])
diagram.arrow(sentence, shown, predictor, prediction, loss)
diagram.arrow(sentence, hidden, loss)
diagram.arrow(prediction, mean, dashed=True)
remark = "after training, undo the topic matrix"
diagram.axis.text(6.2, 0.72, remark, ha="right", va="center", color=COLOURS["ink"])
figure(
    "The reconstruction task with one hidden word. Training (solid arrows) needs only text. "
    "The dashed arrow is this chapter's theorem.",
    alt="A sentence splits into shown words and a hidden word. A network turns the shown words into a "
    "prediction, which the loss compares with the hidden word. A dashed arrow leads from the prediction "
    "to the posterior mean.",
)

# %% [markdown]
# Why should topics appear? In the running example, suppose that each document has one topic
# (the pure prior), that $t = 1$, and that the only word shown is "cup". The posterior is then
# [3/5 sport and 2/5 cooking](topic_models.py#the-posterior-exactly). The best guess for the
# hidden word mixes those two topics in the same shares:
#
# | | goal | cup | soup | hot | rain | field |
# |---|---|---|---|---|---|---|
# | sport | 0.5 | 0.3 | 0 | 0 | 0 | 0.2 |
# | cooking | 0 | 0.2 | 0.5 | 0.3 | 0 | 0 |
# | 3/5 sport + 2/5 cooking | 0.30 | 0.26 | 0.20 | 0.12 | 0 | 0.12 |
#
# Now suppose that we are handed only the last row. Only sport says "goal", and does so half of
# the time, so sport's share must be $0.30 / 0.5 = 3/5$. The posterior is back, and we did not
# need the prior to get it.
#
# In symbols, the best prediction is $f(x) = A\,\mathbb{E}[w \mid x]$, and we undid $A$. That
# does not need a word like "goal". If the columns of $A$ are linearly independent, its
# **pseudo-inverse** $A^\dagger = (A^\top A)^{-1} A^\top$ satisfies $A^\dagger A = I$, and so
#
# $$
# \mathbb{E}[w \mid x] = A^\dagger f(x) .
# $$ (undo)
#
# We call a linear function of $f(x)$, such as this one, a **read-out**. Try it on "Rain soaked
# the field, but one goal settled the cup". Hide "rain" and "field", and watch the weather fade.
# Then change the prior: the prediction moves, yet the same $A^\dagger$ still lands on the
# posterior mean.

# %% tags=["explore", "hide-input"]
STATES = ("shown", "hidden")
SENTENCE = MIXED[0]
COUNTED = [word for word in re.findall(r"\w+", SENTENCE.lower()) if word in WORDS]
PRIORS = ("LDA", "CTM", "PAM")  # the pure prior cannot produce this sentence
HIDDEN_LAYOUT = {
    "barmode": "stack",
    "xaxis": explore.axis("prediction f(x)", domain=[0, 0.6]),
    "xaxis2": explore.axis("read-out A†f(x)", domain=[0.66, 1]),
    "yaxis": explore.axis("probability or proportion", range=[0, 0.8]),
    "legend": {"traceorder": "normal"},
}


def with_blanks(states):
    hidden = list(compress(COUNTED, (state == "hidden" for state in states)))
    return re.sub(r"\w+", lambda m: "____" if m[0].lower() in hidden else m[0], SENTENCE)


def hidden_words():
    """Return the best prediction and its read-out, for each choice of words to hide in `SENTENCE`."""
    topics = topic_matrix()
    priors = {name: model.prior for name, model in tiny_models().items()}
    choices = list(product(STATES, repeat=len(COUNTED)))
    counts = count_words(with_blanks(states) for states in choices)
    models = {name: TopicModel(topics, priors[name]) for name in PRIORS}
    predictions = {name: word_posterior(counts, model) for name, model in models.items()}
    means = {name: moment_tensor(counts, model) for name, model in models.items()}

    def view(prior, *states):
        row = choices.index(states)
        read_out = np.linalg.pinv(topics) @ predictions[prior][row]
        data = []
        parts = zip(TOPIC_NAMES, topics.T, read_out, PALETTE, strict=False)
        for name, column, share, colour in parts:
            bar = {"type": "bar", "name": name, "marker": {"color": to_hex(colour)}}
            data.append(bar | {"x": WORDS, "y": column * share})
            data.append(
                bar | {"x": [name], "y": [share], "xaxis": "x2", "showlegend": False}
            )
        xy = TOPIC_NAMES, means[prior][row]
        exact = explore.points(xy, explore.INK, "Bayes’ rule", symbol="diamond", size=10)
        data.append(exact | {"xaxis": "x2"})
        shares = ", ".join(map("{} {:.2f}".format, TOPIC_NAMES, read_out))
        return View(
            data, HIDDEN_LAYOUT, f"“{with_blanks(states)}” The read-out is {shares}."
        )

    words = [Control(f"“{word}”", STATES, int(word == COUNTED[-1])) for word in COUNTED]
    return Figure(
        [Control("Prior", PRIORS), *words],
        view,
        "Left: the best prediction of a hidden word (of one more word, if none is hidden), coloured by the "
        "topic that would supply it. Right: the same probability, gathered by topic. The diamonds are the "
        "posterior mean, found separately by Bayes’ rule.",
        "Stacked bars over six words, and three bars over topics whose tops meet the exact posterior mean.",
    )


hidden_words()

# %% [markdown]
# ## A network that learns to predict
#
# The figure computed the best prediction from the prior. A network has to learn it from
# examples. Eighteen sentences are too few for that, so we draw new documents from their topics,
# under the CTM prior, which ties sport to the weather.
#
# ### The data
#
# Each document shows between one and six words. As in the paper's experiments, it has six more
# that are hidden, and we predict each of those by itself, so $t = 1$. Given $w$ the words are
# independent, so drawing the two parts separately is the same as drawing a whole document and
# hiding part of it.

# %%
N_SHOWN = 6  # at most
N_HIDDEN = 6

A = pocket.topic_matrix()
models = tiny_models()
source = TopicModel(A, models["CTM"].prior)


def draw_batch(size):
    """Return the counts of the shown words and of the hidden ones, each (size, V)."""
    mixtures = source.prior.sample(size, network_rng) @ A.T
    lengths = network_rng.integers(1, N_SHOWN + 1, size)
    shown = network_rng.multinomial(lengths, mixtures)
    hidden = network_rng.multinomial(N_HIDDEN, mixtures)
    return shown, hidden


# %% [markdown]
# ### The network
#
# This is a small version of the paper's fully connected network. It adds up a learned vector
# $e_v$ for each of the $n$ shown words, passes the sum through layers with residual connections
# {cite:p}`he2016`, and ends in a softmax over the vocabulary. With $x_v$ the count of word $v$,
#
# $$
# \begin{aligned}
# h &= \textstyle\sum_v x_v\, e_v / \sqrt{n}, \\
# h &\leftarrow h + \mathrm{relu}(\mathrm{Linear}(h)) \quad \text{for each layer}, \\
# f(x) &= \mathrm{softmax}(\mathrm{Linear}(h)).
# \end{aligned}
# $$
#
# Dividing by $\sqrt{n}$ is our choice. Dividing by $n$ would erase the length, and "goal goal"
# is stronger evidence than "goal".


# %%
class Predictor(nn.Module):
    def __init__(self, n_words, width, depth):
        super().__init__()
        self.word_vectors = nn.Parameter(0.1 * torch.randn(n_words, width))
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.last = nn.Linear(width, n_words)

    def forward(self, counts):
        """Return log f(x) for each row of counts."""
        lengths = counts.sum(dim=1, keepdim=True)
        state = counts @ self.word_vectors / lengths.sqrt()
        for layer in self.layers:
            state = state + layer(state).relu()
        return self.last(state).log_softmax(dim=1)


# %% [markdown]
# ### The loss and the training loop
#
# We estimate {eq}`reconstruction` by the mean of $-\log f(x)_y$ over all of a batch's hidden
# words. Every step draws a fresh batch, and the learning rate falls steadily to zero.

# %%
STEPS = 400
BATCH_SIZE = 256
SHAPE = {"width": 32, "depth": 2}


def reconstruction_loss(log_predictions, hidden):
    return -(hidden * log_predictions).sum() / hidden.sum()


torch.manual_seed(seed)
network = Predictor(len(pocket.WORDS), **SHAPE)
optimiser = torch.optim.Adam(network.parameters(), lr=0.01, fused=True)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=STEPS)
losses = []
for _ in range(STEPS):
    shown, hidden = (torch.tensor(part).float() for part in draw_batch(BATCH_SIZE))
    loss = reconstruction_loss(network(shown), hidden)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    schedule.step()
    losses.append(loss.item())

# %% [markdown]
# ### Reading off the posterior
#
# The network has seen nothing but counts. Now we use the true $A$, as the paper does, and apply
# {eq}`undo` to its prediction for every possible document of up to six words. An estimate's
# *error* is its total variation from the exact posterior mean, which is half the sum of the
# absolute differences. We average it over documents, weighting each by how often it occurs.

# %%
inputs = all_documents(source, N_SHOWN)
frequencies = document_chances(inputs, source)
exact_means = moment_tensor(inputs, source)

with torch.no_grad():
    predictions = network(torch.tensor(inputs).float()).double().softmax(dim=1).numpy()
network_means = predictions @ np.linalg.pinv(A).T


def mean_error(means, reference=exact_means):
    return frequencies @ np.abs(means - reference).sum(axis=1) / 2


best_predictions = word_posterior(inputs, source)
least_loss = -frequencies @ (best_predictions * np.log(best_predictions)).sum(axis=1)

limit = {"measure": "mean error"}
error = mean_error(network_means)
holds("Our network gives the posterior mean", error, 0.03, **limit)
error = mean_error(moment_tensor(inputs, TopicModel(A, models["LDA"].prior)))
fails("Control: exact inference under LDA, the wrong prior", error, 0.03, **limit)

# %% tags=["hide-input"]
# Draw the training losses above the least possible, and the proportions read against the truth.
SMOOTHING = 20  # steps of training, over which the plotted loss is averaged

_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.9))
left.plot(pd.Series(losses).rolling(SMOOTHING, min_periods=1).mean(), label="network")
left.axhline(least_loss, color=COLOURS["ink"], linestyle="--", label="best possible")
left.set(xlabel="step", ylabel="loss")
left.legend()
right.plot([0, 1], [0, 1], color="0.6", linewidth=0.8)
right.scatter(np.ravel(exact_means), np.ravel(network_means), s=4, alpha=0.5, linewidth=0)
right.set(xlabel="exact posterior mean", ylabel="read off the network")
figure(
    f"Left: the loss, averaged over {SMOOTHING} steps, falls to the least that any predictor can expect. "
    "Batches are random, so it then wanders on both sides of that line. Right: each dot is one topic's "
    "proportion in one document. A perfect network would put every dot on the diagonal.",
    alt="A loss curve that levels off at a dashed line, and a scatter plot that follows the diagonal.",
)

# %% [markdown]
# So the network, which was told of no prior, is much nearer the truth than flawless inference
# under the wrong one. The package's `ReconstructionModel` has the same network, written for
# large vocabularies, and hides the words itself. Trained briefly on whole documents of the same
# kind, it should reach the same answer.

# %%
packaged = ReconstructionModel(
    architecture="residual",
    **SHAPE,
    hidden_words=N_HIDDEN,
    epochs=1,
    learning_rate=0.02,
    device="cpu",
    random_state=seed,
    verbose=False,
)
packaged.fit(np.add(*draw_batch(STEPS * BATCH_SIZE)))
packaged_means = packaged.predict_words(inputs) @ np.linalg.pinv(A).T
error = mean_error(network_means, reference=packaged_means)
holds("Our network agrees with the package's", error, 0.03, **limit)

# %% [markdown]
# The rest of the chapter proves that this was no accident. There are two steps: the best
# predictor is the conditional distribution of the hidden words, and the posterior's moments can be
# read off that distribution.

# %% [markdown]
# ## The minimiser is the word posterior
#
# The first step holds for any data, whether or not a topic model made them. It rests on the
# **Kullback-Leibler divergence** between two distributions $p^*$ and $p$ on a finite set,
#
# $$
# \mathrm{KL}(p^* \,\|\, p) = \sum_y p^*_y \log \frac{p^*_y}{p_y} .
# $$
#
# A term with $p^*_y = 0$ counts as zero, and any other term with $p_y = 0$ as infinite.
# Logarithms are natural, so losses are in *nats*.
#
# :::{admonition} Gibbs' inequality
# :class: theorem
# $\mathrm{KL}(p^* \,\|\, p) \ge 0$, with equality only if $p = p^*$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
# The logarithm lies below its tangent: $\log u \le u - 1$, with equality only at $u = 1$. Let
# $S$ be the set of $y$ with $p^*_y > 0$.
#
# 1. If $p_y = 0$ for some $y$ in $S$, the divergence is infinite and we are done.
# 2. Otherwise $-\mathrm{KL}(p^* \| p) = \sum_{y \in S} p^*_y \log (p_y / p^*_y)$, by definition.
# 3. That is at most $\sum_{y \in S} (p_y - p^*_y)$, by the tangent with $u = p_y / p^*_y$.
# 4. This sum is at most 0, because $p^*$ sums to 1 on $S$ and $p$ to at most 1.
# 5. Equality in step 3 needs $p_y = p^*_y$ throughout $S$. Then $p$ also sums to 1 on $S$, so
#    both are zero elsewhere. ∎
# :::
#
# Write $f^*(x)_y = \mathbb{P}(y \mid x)$ for the true distribution of the hidden words, which
# the paper calls the **word posterior**.
#
# :::{admonition} Lemmas A.2 ($t = 1$) and A.3 (any $t$)
# :class: theorem
# A predictor $f$ minimises {eq}`reconstruction` if and only if $f(x) = f^*(x)$ for every $x$
# that can occur.
# :::
#
# :::{admonition} Proof
# :class: proof
# Any predictor's loss is that of $f^*$ plus an average of divergences.
#
# 1. $L(f) = \mathbb{E}_x \left[ -\sum_y f^*(x)_y \log f(x)_y \right]$, by averaging over $y$
#    given $x$ first.
# 2. $L(f^*)$ is the same with $f^*$ for $f$. It is finite, because $-u \log u$ is bounded on
#    $[0, 1]$.
# 3. Subtracting, $L(f) - L(f^*) = \mathbb{E}_x[\epsilon_x]$, where
#    $\epsilon_x = \mathrm{KL}(f^*(x) \,\|\, f(x))$.
# 4. Every $\epsilon_x \ge 0$, by Gibbs' inequality. So $L(f^*)$ is the least loss.
# 5. $L(f)$ equals it exactly when $\epsilon_x = 0$ for each $x$ of positive probability, since
#    a sum of nonnegative terms is zero only if each term is.
# 6. $\epsilon_x = 0$ exactly when $f(x) = f^*(x)$, by Gibbs' inequality again. ∎
# :::
#
# We call $\epsilon_x$ the **excess loss** at $x$. The paper states the lemmas "for all $x$", but
# step 5 shows that the loss cannot constrain a document of probability zero.
#
# To test the lemmas we find the minimiser without assuming them. On [the tiny
# models](topic_models.py#four-tiny-models-for-testing-theorems), let $f$ be a free table with a
# row for every document of up to `max_length` words. It starts uniform and descends the exact
# loss, in which `joint[x, y]` is $\mathbb{P}(x, y)$. The optimiser, Rprop, uses only the signs
# of the gradient, so that rare documents converge as fast as common ones.


# %%
def minimise_table(joint, steps=600):
    weights = torch.from_numpy(joint)
    logits = torch.zeros_like(weights, requires_grad=True)
    optimiser = torch.optim.Rprop([logits], lr=0.05, step_sizes=(1e-15, 0.2))
    for _ in range(steps):
        optimiser.zero_grad()
        loss = -(weights * logits.log_softmax(dim=1)).sum()
        loss.backward()
        optimiser.step()
    return logits.detach().softmax(dim=1).numpy()


documents = all_documents(models["LDA"], max_length)
joints, trained, optimal = {}, {}, {}
for t in (1, 2, 3):
    for name, model in models.items():
        joints[name, t], _ = objectives.training_pairs(documents, model, t)
        optimal[name, t] = word_posterior(documents, model, t)
    # Rows do not interact, so one descent serves all four priors.
    tables = minimise_table(np.vstack([joints[name, t] for name in models]))
    for name, part in zip(models, np.split(tables, len(models)), strict=True):
        trained[name, t] = part

gaps = pd.Series({case: np.abs(trained[case] - optimal[case]).max() for case in optimal})
holds("Lemma A.2", gaps[:, 1], within=1e-6)
holds("Lemma A.3", gaps.drop(1, level=1), within=1e-6)

# %% [markdown]
# The choice of loss matters. The absolute loss, $1 - f(x)_y$, rewards putting everything on the
# likeliest word. The package's version of `minimise_table` can descend either loss.

# %%
logistic = objectives.minimise_reconstruction(joints["LDA", 1])
absolute = objectives.minimise_reconstruction(joints["LDA", 1], "absolute")
holds("Our table agrees with the package's", trained["LDA", 1] - logistic, within=1e-6)
fails("Control: absolute loss in place of cross-entropy", absolute - optimal["LDA", 1])

# %% [markdown]
# Our network, like the paper's, hid $m$ words and averaged their single-word losses. That is
# the $t = 1$ objective with less noise:
#
# 1. The averaged loss is $\frac1m \sum_i \mathbb{E}[-\log f(x)_{y_i}]$, by linearity.
# 2. Every pair $(x, y_i)$ has the same distribution, because given $w$ all words are
#    independent draws from $Aw$.
# 3. So each of the $m$ terms is {eq}`reconstruction` with $t = 1$, and so is their mean.

# %%
triples = joints["LDA", 3].reshape(-1, 4, 4, 4)
singles = [triples.sum(axis=others) for others in [(2, 3), (1, 3), (1, 2)]]
averaged = minimise_table(np.mean(singles, axis=0))
holds(
    "Averaging three single-word losses keeps the minimiser",
    averaged - optimal["LDA", 1],
    within=1e-6,
)

# %% tags=["recorded", "shared", "hide-input"]
RUNS = ["ssl/reconstruction"]  # whose recorded checks decide the verdicts
verdict_from_checks(
    "Lemma A.2",
    RUNS,
    "Numerical minimisation finds it to within {holds[0]:.0e}.",
    holds=["Lemma A.2"],
    controls=["Control: absolute loss in place of cross-entropy"],
)
verdict_from_checks(
    "Lemma A.3",
    RUNS,
    "For t = 2 and 3, numerical minimisation finds it to within {holds[0]:.0e}.",
    holds=["Lemma A.3"],
)
verdict_from_checks(
    "Equation 1",
    RUNS,
    "Averaging moves the minimiser by {holds[0]:.0e}.",
    holds=["Averaging three single-word losses keeps the minimiser"],
)

# %% [markdown]
# ## Posterior moments are linear in the prediction
#
# One hidden word gave the posterior mean. Two should give more: whether "goal" and "rain" tend
# to be hidden *together* depends on $w_0 w_2$, the product of the shares of sport and weather.
# To handle $t$ words at once we need two pieces of notation.
#
# - The **posterior moments** of degree $t$ form a vector $W(x)$, with one entry for each
#   sequence of topics $z = (z_1, \dots, z_t)$:
#   $W(x)_z = \mathbb{E}[w_{z_1} \cdots w_{z_t} \mid x]$. The paper calls it
#   $\mathrm{vec}(W_{\mathrm{post}})$.
# - The **Kronecker power** $B^{\otimes t}$ of a matrix $B$ has a row for each sequence $y$ of
#   $t$ rows of $B$, and a column for each sequence $z$ of $t$ columns. Its entries are
#   $(B^{\otimes t})_{yz} = \prod_i B_{y_i z_i}$.
#
# For $t = 1$ these are just $\mathbb{E}[w \mid x]$ and $B$. It helps to read the proof with
# $t = 1$ first.
#
# :::{admonition} Theorem 3, and Theorem A.1 for $t = 1$
# :class: theorem
# Let $A$ have rank $K$ and let $f$ minimise {eq}`reconstruction`. For every polynomial $P$
# of degree at most $t$ there is one vector $\theta$ such that
# $\mathbb{E}[P(w) \mid x] = \theta^\top f(x)$ for every document $x$ that can occur.
# :::
#
# :::{admonition} Proof
# :class: proof
# The prediction is a fixed matrix times the moments, and that matrix can be undone.
#
# *The prediction is linear in the moments.*
#
# 1. $f(x)_y = \mathbb{P}(y \mid x)$, by Lemma A.3.
# 2. This is $\mathbb{E}[\,\mathbb{P}(y \mid w, x) \mid x]$, by the law of total probability.
# 3. $\mathbb{P}(y \mid w, x) = \prod_i (Aw)_{y_i}$, because given $w$ all words, hidden or
#    shown, are independent draws from $Aw$.
# 4. $\prod_i (Aw)_{y_i} = \sum_z (A^{\otimes t})_{yz}\, w_{z_1} \cdots w_{z_t}$, by multiplying
#    out the product.
# 5. So $f(x) = A^{\otimes t}\, W(x)$, by putting step 4 into step 2 and using linearity.
#
# *The matrix can be undone.*
#
# 6. $A^\dagger$ exists and $A^\dagger A = I$, because rank $K$ makes $A^\top A$ invertible.
# 7. $(A^\dagger)^{\otimes t} A^{\otimes t} = I$. Its entry $(z, z')$ is
#    $\sum_y \prod_i A^\dagger_{z_i y_i} A_{y_i z'_i}$, which factors into
#    $\prod_i (A^\dagger A)_{z_i z'_i}$, and by step 6 that is 1 if $z = z'$ and 0 if not.
# 8. So $W(x) = (A^\dagger)^{\otimes t} f(x)$, by steps 5 and 7.
#
# *The polynomial is linear in the moments.*
#
# 9. Multiply each term of $P$ that has degree $d < t$ by $(\sum_k w_k)^{t - d}$. This changes
#    no value, because the proportions sum to 1.
# 10. Every term now has degree $t$, so $P(w) = \sum_z \beta_z\, w_{z_1} \cdots w_{z_t}$ for some
#     vector of coefficients $\beta$.
# 11. $\mathbb{E}[P(w) \mid x] = \beta^\top W(x)$, by linearity.
# 12. That is $\beta^\top (A^\dagger)^{\otimes t} f(x)$, by step 8, which has the form
#     $\theta^\top f(x)$. ∎
# :::
#
# The proof tells us what $\theta$ is:
#
# $$
# \theta = \left((A^\dagger)^{\otimes t}\right)^\top \beta .
# $$ (read-out)
#
# It is not fitted, and does not depend on the prior. Many $\beta$ serve in step 10, since
# $w_0 w_1 = w_1 w_0$; the package takes the one that treats all orders alike. (At our step 5,
# the printed proof has $A_{x_{m+i}, z_i}$ where it means $A_{y_i, z_i}$.)

# %% [markdown]
# ### The proof's steps, in exact arithmetic
#
# We check steps 5, 8 and 12 on the running example with SymPy's fractions, so that an error of
# zero means exactly zero. A prior enters only through its moments
# $\mathbb{E}[\prod_k w_k^{n_k}]$, which [the previous
# chapter](topic_models.py#the-posterior-exactly) gave for Pure and LDA. The package's `ExactModel`
# does that chapter's sums. It applies Bayes' rule and nothing else. In particular, it predicts by
# $\mathbb{P}(y \mid x) = \mathbb{P}(x, y) / \mathbb{P}(x)$, and not by the theorem.

# %%
word_counts = dict(zip(pocket.WORDS, pocket.topic_counts().tolist(), strict=True))
pure = ExactModel(word_counts)
lda = ExactModel(word_counts, concentration="1/2")
exact_A = lda.A

# %% [markdown]
# For $t = 1$ we read out $P = w_0 - w_1$. For $t = 2$ we read out $P = w_0 w_2 + w_1$, whose
# second term step 9 turns into $w_1 w_0 + w_1 w_1 + w_1 w_2$. The entries of $\beta$ run through
# $z = (0, 0), (0, 1), \dots, (2, 2)$.

# %%
w0, w1, w2 = lda.w
targets = {1: (w0 - w1, [1, -1, 0]), 2: (w0 * w2 + w1, [0, 0, 1, 1, 1, 1, 0, 0, 0])}
texts = ["cup", "hot", "goal field", "cup cup hot"]

step_5, step_8, step_12 = [], [], []
for t, (polynomial, beta) in targets.items():
    forward = sp.kronecker_product(*[exact_A] * t)
    backward = sp.kronecker_product(*[exact_A.pinv()] * t)
    weights = backward.T * sp.Matrix(beta)  # θ
    for model, x in product([pure, lda], texts):
        f = model.predict(x, t)
        W = model.moments([x], t).T
        step_5.extend(f - forward * W)
        step_8.extend(W - backward * f)
        step_12.append(model.posterior_mean(polynomial, x) - weights.dot(f))

rows = {x: [*lda.predict(x), *exact_A.pinv() * lda.predict(x)] for x in texts[:3]}
caption = "Under LDA: the prediction f(x) for each word, then A†f(x) for each topic."
matrix_table(rows.values(), rows, WORDS + TOPIC_NAMES, caption)
holds("Theorem 3, step 5, in fractions", step_5, within=0)
holds("Theorem 3, step 8, in fractions", step_8, within=0)
holds("Theorem 3, step 12, in fractions", step_12, within=0)

# %% [markdown]
# The share of sport in "cup" is the 11/25 that the previous chapter found by hand.
#
# ### Every short document, and four priors
#
# Floating point lets us go further. On the tiny models we draw one random polynomial for each
# $t$ up to 3, with terms of every degree up to $t$, and use the same $\theta$ for all four
# priors. We read it off the word posterior, and then off the tables that we found by descent.

# %%
polynomials = {t: random_polynomial(3, t, rng) for t in (1, 2, 3)}
betas = {t: tensor_coefficients(polynomials[t], t) for t in polynomials}
theta = {t: read_out(TOPICS, betas[t], t) for t in polynomials}
truths = {
    (name, t): expected_value(polynomials[t], documents, models[name])
    for name, t in optimal
}


def read_out_errors(predictors):
    misses = {
        (name, t): f @ theta[t] - truths[name, t] for (name, t), f in predictors.items()
    }
    return pd.DataFrame(misses).abs().max().unstack()


errors = read_out_errors(optimal)
holds("Theorem A.1", errors[1])
holds("Theorem 3", errors)
holds("Theorem 3 with the numerically minimised f", read_out_errors(trained), within=1e-6)

# %% [markdown]
# ### The degree cannot be raised
#
# One hidden word does not give the second moments. Under LDA, compare "goal soup rain" with
# the same three words said twice. Their likelihoods are proportional to $w_0 w_1 w_2$ and to
# its square, which treat the topics alike. So both have the posterior mean $(1/3, 1/3, 1/3)$,
# and therefore the same prediction. But the longer document leaves less doubt about $w$, so
# its $\mathbb{E}[w_0^2 \mid x]$ is smaller. No function of $f(x)$, linear or not, can give
# both.

# %%
once = "goal soup rain"
twice = f"{once} {once}"
rows = {x: [lda.posterior_mean(w0, x), lda.posterior_mean(w0**2, x)] for x in (once, twice)}
matrix_table(rows.values(), rows, ["E[w₀ | x]", "E[w₀² | x]"], "Two documents under LDA.")
holds(
    "The two documents have the same prediction",
    lda.predict(once) - lda.predict(twice),
    within=0,
)
fails(
    "The two documents have the same second moment",
    rows[once][1] - rows[twice][1],
    beyond=0,
)

# %% [markdown]
# For every $t$, and any prior with a density, no linear read-out gives all the moments of degree
# $t + 1$. [A later chapter](counterexamples.py#spanning-is-also-necessary) proves that. Here least
# squares picks the best $\theta$ for them, and if an error remains, no $\theta$ works. The pure prior
# is an exception: there $w_k^2 = w_k$ and $w_j w_k = 0$ for $j \ne k$, so every polynomial is
# linear. It cannot test what a second hidden word adds.

# %%
residuals = {
    (name, t): linear_residual(f, moment_tensor(documents, models[name], t + 1))
    for (name, t), f in optimal.items()
}
table(
    pd.Series(residuals).unstack().add_prefix("t = "),
    "The best linear fit's largest error for moments of degree t + 1.",
    ".1e",
)
for t in (1, 2, 3):
    fails(f"Control: degree {t + 1} from t = {t}, under LDA", residuals["LDA", t])

# %% [markdown]
# ### The rank condition cannot be dropped
#
# Theorem 1, the paper's informal summary of Theorem 3, leaves out the rank of $A$, and is false
# without it. Keep only two words. Let sport say only "goal", the weather only "rain", and a
# third topic, the news, either with probability 1/2. The news is then the mean of the other two
# columns. Take the pure prior and $t = 1$.

# %%
flat = ExactModel({"goal": (1, 0, 1), "rain": (0, 1, 1)})
pairs = ["goal goal", "goal rain", "rain rain"]

flat_f = sp.Matrix([flat.predict(x).T for x in pairs])
news = flat.moments(pairs)[:, 2]
columns = ["f(x) for goal", "f(x) for rain", "posterior of news"]
matrix_table(flat_f.row_join(news), pairs, columns, "Three topics of rank two.")

best_fit = flat_f * flat_f.pinv() * news  # least squares
holds(
    "The middle prediction is the mean of the others",
    flat_f[1, :] - (flat_f[0, :] + flat_f[2, :]) / 2,
    within=0,
)
fails("Theorem 1 as printed, with rank below K", best_fit - news, beyond=0)

# %% [markdown]
# That rules out every read-out, even one with a constant added:
#
# 1. The middle prediction is the mean of the other two, as the table shows.
# 2. So a read-out's middle value is the mean of its other two, by linearity.
# 3. But the middle target is 1, and the other two are 1/5.
#
# ### The variance needs two read-outs
#
# The paper says that two hidden words suffice for the posterior variance. They do, but not
# linearly. Theorem 3 gives $\mathbb{E}[w_0^2 \mid x]$ and $\mathbb{E}[w_0 \mid x]$, and the
# variance is the first minus the *square* of the second. No single read-out can replace them:
#
# 1. Under the pure prior, "goal" is surely sport and "soup" surely cooking. Both have variance 0.
# 2. The posterior of "cup" is 3/5 of the first posterior plus 2/5 of the second. By step 2 of
#    the theorem's proof, its prediction is the same mixture of theirs.
# 3. So a read-out that is right for "goal" and "soup" gives 0 for "cup".
# 4. But there $w_0$ is 1 with probability 3/5 and otherwise 0, so its variance is 6/25.

# %%
blend = (3 * pure.predict("goal", 2) + 2 * pure.predict("soup", 2)) / 5
variances = {
    x: pure.posterior_mean(w0**2, x) - pure.posterior_mean(w0, x) ** 2
    for x in ("goal", "soup", "cup")
}
errors = [*(pure.predict("cup", 2) - blend), variances["goal"], variances["soup"]]
errors.append(variances["cup"] - sp.Rational(6, 25))
holds("The counterexample for the variance, in fractions", errors, within=0)

# The same conclusion on the tiny LDA model.
powers = [(1, 0, 0), (2, 0, 0)]  # w₀ and w₀²
first, second = posterior_moments(documents, models["LDA"], np.array(powers)).T
f = optimal["LDA", 2]
mean, square = (f @ read_out(TOPICS, tensor_coefficients({p: 1}, 2), 2) for p in powers)
fails("The variance as one linear read-out", linear_residual(f, second - first**2))
holds("The variance from two read-outs", (square - mean**2) - (second - first**2))

# %% tags=["recorded", "shared", "hide-input"]
verdict_from_checks(
    "Theorem A.1",
    RUNS,
    "The read-out's largest error is {holds[0]:.0e}.",
    holds=["Theorem A.1"],
    controls=["Control: degree 2 from t = 1, under LDA"],
)
theorem_3 = verdict_from_checks(
    "Theorem 3",
    RUNS,
    "One read-out serves four priors, with a largest error of {holds[0]:.0e} for t = 1 to 3.",
    holds=["Theorem 3", "Theorem 3 with the numerically minimised f"],
    controls=["Control: degree 3 from t = 2, under LDA"],
)
verdict_from_checks(
    "Theorem 1",
    RUNS,
    "With linearly dependent topics the best linear fit is off by {as_printed[0]:.2f}. With independent "
    "ones this is Theorem 3.",
    holds=["Theorem 3"],
    as_printed=["Theorem 1 as printed, with rank below K"],
)
verdict_from_checks(
    "Two words give the variance",
    RUNS,
    "Two linear read-outs give it to within {holds[0]:.0e}, once one of them is squared. It is not itself"
    " linear in the prediction.",
    holds=["The variance from two read-outs"],
)


def headline(results):
    """The front page quotes this."""
    text = "The [main theorem](../notebooks/ssl/reconstruction.py) holds."
    return text, theorem_3.decided(results) == Verdict.REPRODUCED


# %% [markdown]
# ## Exercises
#
# **Exercise 1.** The read-out does not depend on the prior. Invent one for the tiny topic matrix
# `TOPICS`, say a `Discrete` prior on ten random points of the simplex, and try `theta[2]` on it
# unchanged.

# %% tags=["solution", "hide-cell"]
invented = TopicModel(TOPICS, Discrete(rng.dirichlet(np.ones(3), size=10)))
read = word_posterior(documents, invented, 2) @ theta[2]
worst = np.abs(read - expected_value(polynomials[2], documents, invented)).max()
chapter.claim(
    f"The largest error is {worst:.0e}, which is rounding. The prior changes f, and θ needs only A.",
    worst < 1e-10,
)

# %% [markdown]
# **Exercise 2.** After the next chapter: how loose is its Theorem 4 for our network? Its output is in
# `predictions`, and the word posterior in `best_predictions`. Read out the share of sport.

# %% tags=["solution", "hide-cell"]
ours = robustness_bounds(A, np.eye(3)[0], best_predictions, predictions, frequencies)
chapter.claim(
    f"Its excess loss is {ours.excess:.1e} nats and its mean squared error {ours.error:.1e}. "
    f"The sharp bound is {ours.sharp / ours.error:.1f} times that error, and the printed one {ours.printed / ours.error:.0f} times. "
    "With six words and little overlap, the bound is far tighter than for the noisy predictors at the paper's size.",
    [ours.error <= ours.sharp <= ours.printed, ours.printed < 1000 * ours.error],
)

# %% [markdown]
# **Going further.** Raise `max_length` to check the identities on longer documents. Or give
# `source` the PAM prior, and train the same network again.
#
# ## What we learned
#
# - The best predictor of $t$ hidden words is their conditional distribution, and in a topic
#   model that is $A^{\otimes t}$ times the posterior moments of degree $t$.
# - If the topics are linearly independent, one linear map recovers those moments under every
#   prior. A small network, trained on counts alone, gave us the posterior mean that way.
# - Dependent topics defeat the read-out, and so in general does a degree above $t$.
#
# [The next chapter](robustness.py) bounds the error of a predictor that is only nearly the best.
