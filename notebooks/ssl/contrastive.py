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
# # Telling true pairs from false
#
# *One Objective for All Models {cite:p}`oneobjective`, sections 2.2 and 4 and appendix B.*
#
# **Does a network that spots matching documents know the topic posterior?** Yes, if it is
# asked how well a document matches each of some fixed *landmark* documents, and those are
# well chosen. The paper's Theorem 5 says that any $K^t$ random ones will do, and that is
# false. We build the network, find the line at which the printed proof breaks, and prove a
# corrected theorem. At the paper's size the real obstacle turns out to be noise, which too
# few landmarks amplify.
#
# [The next chapter](counterexamples.py) shows that the repair's conditions are all needed.
# Every cell runs live, but for one table and the verdicts, which are from records. Our copy
# of the paper is extracted text, so a slip in a formula may be the extraction's.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper": how many sets of landmarks are drawn
device = "auto"  # this chapter computes on the CPU
alpha = 1.0  # how much the full-size topics overlap
noise = 0.01  # the relative error put on g at full size

# %% tags=["hide-input"]
from functools import cache
from itertools import combinations, combinations_with_replacement, permutations, product
from math import comb, prod

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy as sp
import torch
from scipy.special import factorial
from torch import nn

from paperlib import ContrastiveModel
from paperlib.experiments import record
from paperlib.posterior.exact import likelihood_polynomials, moment_tensor, multisets
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, fails, holds, if_recorded
from paperlib.publish.display import COLOURS, PALETTE, Diagram, figure, matrix_table, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.publish.results import Results
from paperlib.publish.verdicts import Verdict, verdict_from_checks
from paperlib.synthetic import LDA, TopicModel, paper_model
from paperlib.theory import pocket
from paperlib.theory.fractions import ExactModel, bags, exact_residual, tabulate
from paperlib.theory.landmarks import random_landmarks, spanning_landmarks
from paperlib.theory.objectives import kernel
from paperlib.theory.pocket import MIXED, TOPIC_NAMES, WORDS
from paperlib.theory.polynomials import least_squares

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The task
#
# Recall [how a topic model writes](topic_models.py). It draws a document's topic
# proportions $w$ from a prior, and then draws each word from the distribution $Aw$. The
# topic matrix $A$ has a row for each of $V$ words and a column for each of $K$ topics.
#
# [An earlier chapter](reconstruction.py) hid some words and asked a network what they
# were. *Contrastive* learning asks a yes-or-no question instead: do these words belong with
# this document? For topic models the idea is due to {cite:t}`tosh2020`. One example is made
# in three steps.
#
# 1. Draw proportions $w$, and a document $x$ from them.
# 2. Toss a fair coin $y$.
# 3. If $y = 1$, draw $t$ more words $x'$ from the same $w$, which makes a **true pair**. If
#    $y = 0$, draw them from fresh proportions $w'$, which makes a **false pair**.

# %% tags=["hide-input"]
# Draw how true and false pairs are made, and what the network is asked.
diagram = Diagram(7.6, 3.1)
same = diagram.box(0.85, 2.2, "proportions $w$\nmostly sport", PALETTE[0])
fresh = diagram.box(0.85, 0.45, "fresh $w'$\nmostly cooking", PALETTE[1])
document = diagram.box(3.0, 2.7, "document $x$\ngoal cup goal field", PALETTE[0])
true = diagram.box(3.0, 1.55, "true partner\ncup", PALETTE[0])
false = diagram.box(3.0, 0.45, "false partner\nsoup", PALETTE[1])
coin = diagram.box(4.95, 1.0, "coin $y$\npicks $x'$")
guesser = diagram.box(6.55, 2.15, "network $f(x, x')$\nguesses $y$", PALETTE[2])
diagram.arrow(same, document, guesser)
diagram.arrow(same, true)
diagram.arrow(fresh, false)
diagram.arrow(coin, guesser)
diagram.arrow(true, coin, label="$y = 1$")
diagram.arrow(false, coin, label="$y = 0$")
figure(
    "The contrastive task, with partners of t = 1 word. The network sees only the words: never the "
    "proportions, and not the coin until it has guessed.",
    alt="One set of proportions makes a document and its true partner, and another makes a false "
    "partner. A coin picks one partner, which goes with the document into a network.",
)

# %% [markdown]
# The network's guess $f(x, x')$ is a number between 0 and 1, and it is trained with the
# square loss. We shall mostly work with its **odds** $g$. These are the paper's equations 2
# and 3:
#
# $$
# \begin{gathered}
# \min_f\; \mathbb{E}\left[(f(x, x') - y)^2\right], \\
# g(x, x') = \frac{f(x, x')}{1 - f(x, x')} .
# \end{gathered}
# $$ (contrastive)
#
# ### A topic model in fractions
#
# We are going to contradict a theorem, and rounding should have no part in that. So we
# work in exact arithmetic. It needs two definitions. The
# **likelihood** of a document with the words $x_1, \dots, x_n$ is a polynomial in $w$, and
# the document's probability is the mean of that polynomial under the prior:
#
# $$
# L_x(w) = \prod_{i=1}^n (Aw)_{x_i}, \qquad \mathbb{P}(x) = \mathbb{E}[L_x(w)] .
# $$
#
# This is the probability of those words in that order, given their number. A document's
# length does not depend on $w$, so the probability of the length cancels from every ratio
# below. To average a polynomial we need only the prior's **moments**, the means of the
# monomials $\prod_k w_k^{e_k}$.
#
# The package's `ExactModel` does these sums in fractions, as in [the reconstruction
# chapter](reconstruction.py#the-proofs-steps-in-exact-arithmetic). Our running example has three
# topics and six words. In this chapter it has the **uniform** prior, which is LDA
# {cite:p}`blei2003` with every parameter 1, so that all proportions are equally likely.

# %%
pocket_counts = dict(zip(pocket.WORDS, pocket.topic_counts().tolist(), strict=True))
running = ExactModel(pocket_counts, concentration=1)
matrix_table(running.A.T, pocket.TOPIC_NAMES, pocket.WORDS, "A, transposed.")

# %% [markdown]
# ## The optimal odds
#
# What does a perfect network say? Here and below, we consider only documents and pairs that
# have a probability above zero. A landmark of probability zero is never drawn, so the loss says nothing
# of its odds. We take them to be 0.
#
# :::{admonition} Lemma B.1 (the optimal odds)
# :class: theorem
# If $f$ minimises {eq}`contrastive` over all functions, then $g$ is the odds of a true pair:
#
# $$
# g(x, x') = \frac{\mathbb{P}(y = 1 \mid x, x')}{\mathbb{P}(y = 0 \mid x, x')} .
# $$
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: $f$ can choose its value for each pair separately, and the guess with the least
# squared error is the mean. Fix a pair. Write $c = f(x, x')$ and
# $p = \mathbb{P}(y = 1 \mid x, x')$.
#
# 1. The pair's expected loss is $p\,(c - 1)^2 + (1 - p)\,c^2$, since $y$ is 1 with
#    probability $p$ and otherwise 0.
# 2. That equals $(c - p)^2 + p\,(1 - p)$, as expanding both shows.
# 3. It is least at $c = p$ and nowhere else, since the second term does not depend on $c$.
# 4. The whole loss is an average of these with positive weights, so it is least only if
#    $f = p$ for every pair.
# 5. So $g = p / (1 - p)$, by the definition of $g$. ∎
# :::
#
# The logistic loss has the same minimiser. For one pair it is
# $-p \log c - (1 - p) \log(1 - c)$, whose derivative $(c - p) / (c\,(1 - c))$ changes from
# negative to positive at $c = p$. The absolute loss $|c - y|$ does not: its mean
# $p\,(1 - c) + (1 - p)\,c$ is linear in $c$, so it drives $c$ to 0 or 1.
#
# The next lemma, which the paper derives inside its proof of Theorem 5, says what those
# odds have to do with topics. Write $\mathbb{P}(x, x') = \mathbb{E}[L_x L_{x'}]$ for the
# probability of the two documents joined into one.
#
# :::{admonition} The odds lemma (the odds are a posterior mean)
# :class: theorem
# If $w'$ is drawn from the prior independently of $w$, the optimal odds are
#
# $$
# \begin{aligned}
# g(x, x') &= \frac{\mathbb{P}(x, x')}{\mathbb{P}(x)\,\mathbb{P}(x')} \\
# &= \frac{\mathbb{E}[L_{x'}(w) \mid x]}{\mathbb{P}(x')} .
# \end{aligned}
# $$ (odds)
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: a true pair is one long document, and a false pair is two unrelated ones.
#
# 1. $g = \mathbb{P}(x, x' \mid y = 1) \,/\, \mathbb{P}(x, x' \mid y = 0)$, by Lemma B.1 and
#    Bayes' rule. The coin's two halves cancel.
# 2. The numerator is $\mathbb{E}[L_x(w)\, L_{x'}(w)] = \mathbb{P}(x, x')$, since words are
#    independent once $w$ is given.
# 3. The denominator is $\mathbb{E}[L_x(w)\, L_{x'}(w')] = \mathbb{P}(x)\,\mathbb{P}(x')$,
#    since $w$ and $w'$ are independent. This gives the first equality.
# 4. The posterior of $w$ is the prior reweighted by $L_x(w) / \mathbb{P}(x)$, by Bayes' rule.
# 5. So $\mathbb{E}[L_{x'} \mid x] = \mathbb{E}[L_{x'} L_x] / \mathbb{P}(x)$, which is
#    $\mathbb{P}(x, x') / \mathbb{P}(x)$. This gives the second. ∎
# :::
#
# So each $x'$ reveals the posterior mean of one polynomial of degree $t$: its own
# likelihood. Here are the odds in the running example.

# %%
examples = ["goal", "goal cup goal field", "hot soup", "rain field"]
caption = "g(x, x′) for four documents x and every partner x′ of one word."
matrix_table(running.odds(examples, WORDS), examples, WORDS, caption)

# %% [markdown]
# Odds above 1 mean that the word is likelier in this document than in a random one. Only
# sport says "goal", so $L_{\text{goal}} = w_0 / 2$ and $\mathbb{P}(\text{goal}) = 1/6$. By
# {eq}`odds`, the first column is then exactly three times the posterior mean of sport's
# share $w_0$. The network is never told of topics, and yet its best answer contains them.
#
# [The next chapter](counterexamples.py#under-the-papers-four-priors) checks the lemmas by minimising the loss.

# %% [markdown]
# ## A contrastive network
#
# A table with an entry for each pair is possible only in a tiny world. Let us now build the
# real thing, for $t = 1$, and train it on the running example. It sees nothing but word
# counts.
#
# ### Pairs
#
# We cannot draw "more words from the same $w$", because a learner does not know $w$. But a
# word cut out of a document is just such a word. A word cut out of another document makes
# the false pair. Giving every document one partner of each kind stands in for the coin.


# %%
def make_pairs(counts, rng):
    """Return x, x′ and y from documents of at least two words, as rows of counts."""
    cut = rng.multinomial(1, counts / counts.sum(axis=1, keepdims=True))
    rest = counts - cut
    x = np.vstack([rest, rest])
    partner = np.vstack([cut, np.roll(cut, 1, axis=0)])  # its own word, then a neighbour's
    y = np.repeat([1, 0], len(counts))
    return [torch.tensor(part, dtype=torch.float32) for part in (x, partner, y)]


# %% [markdown]
# ### The network and its loss
#
# One small network, a *tower*, turns $x$ into a vector $u(x)$. A second turns $x'$ into a
# vector $v(x')$. Their dot product is a score $s$, and the sigmoid $\sigma$ makes that a
# probability. The odds then take a simple form:
#
# $$
# \begin{gathered}
# s = u(x)^\top v(x'), \\
# f = \sigma(s) = \frac{e^s}{1 + e^s}, \qquad g = \frac{f}{1 - f} = e^s .
# \end{gathered}
# $$


# %%
class PairNetwork(nn.Module):
    def __init__(self, n_words, width=32, dimension=8):
        super().__init__()
        self.u = nn.Sequential(
            nn.Linear(n_words, width), nn.Tanh(), nn.Linear(width, dimension)
        )
        self.v = nn.Linear(n_words, dimension)

    def forward(self, x, partner):
        """Return the score s of each pair."""
        return (self.u(x.log1p()) * self.v(partner)).sum(dim=-1)  # log1p tames big counts


def contrastive_loss(network, x, partner, y):
    return ((network(x, partner).sigmoid() - y) ** 2).mean()


# %% [markdown]
# ### Training
#
# Each step takes a batch of documents, cuts new pairs from it, and moves the weights down
# the gradient of {eq}`contrastive`. The learning rate falls to zero, which averages out the
# noise of the last batches.


# %%
def train(corpus, rng, steps=400, batch_size=512):
    network = PairNetwork(corpus.shape[1])
    optimiser = torch.optim.Adam(network.parameters(), lr=0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    losses = []
    for _ in range(steps):
        batch = corpus[rng.choice(len(corpus), batch_size, replace=False)]
        loss = contrastive_loss(network, *make_pairs(batch, rng))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    return network, losses


network_rng = np.random.default_rng([seed, 1])
writer = TopicModel(pocket.topic_matrix(), LDA([1, 1, 1]), mean_length=7)
corpus = writer.sample(50_000, network_rng)[0].toarray()
torch.manual_seed(seed)
network, losses = train(corpus[corpus.sum(axis=1) >= 2], network_rng)

# %% [markdown]
# ### Did it find the optimum?
#
# We compare its odds with {eq}`odds` on new documents, for each of the six words. We
# also train the package's `ContrastiveModel`, which later chapters use. It has the same two
# towers. It takes the logistic loss, cuts eight partners from each document (so we give it
# longer ones), and uses all the other partners in a batch as false ones.


# %%
@torch.no_grad()
def learned_odds(counts, partners):
    """Return g for every document and every partner (documents, partners)."""
    x = torch.tensor(counts, dtype=torch.float32)
    return network(x[:, None], torch.tensor(partners, dtype=torch.float32)).exp().numpy()


longer = TopicModel(writer.topics, writer.prior, mean_length=14)
tuned = ContrastiveModel(t=1, width=32, dimension=8, epochs=12, epoch_size=3000)
tuned.set_params(device="cpu", random_state=seed, verbose=False)
tuned.fit(lambda n: longer.sample(n, network_rng)[0])

test = writer.sample(200, network_rng, length=6)[0].toarray()
each_word = np.eye(6, dtype=int)
optimum = kernel(test, each_word, writer)
found = {
    "this page": learned_odds(test, each_word),
    "package": tuned.kernel(test, each_word),
}

# %%
close = {"measure": "mean error in g"}
ours, theirs = found.values()
holds("The network on this page finds the odds", abs(ours - optimum).mean(), 0.12, **close)
holds("ContrastiveModel finds the odds", abs(theirs - optimum).mean(), 0.12, **close)
holds("The two networks agree", abs(ours - theirs).mean(), 0.12, **close)
fails("Control: odds that ignore the document", abs(1 - optimum).mean(), 0.12, **close)

# %% tags=["hide-input"]
# Plot the training loss, and each network's odds against the exact ones.
_, (left, right) = plt.subplots(1, 2, figsize=(7.4, 3.1))
window = 25
smooth = pd.Series(losses).rolling(window, min_periods=1).mean()
left.plot(smooth, color=PALETTE[2], label="training")
left.axhline(0.25, color="0.4", linestyle="--", label="always guessing one half")
left.set(xlabel="step", ylabel="square loss")
left.legend()
right.axline((1, 1), slope=1, color="0.7", linewidth=1, zorder=0)
for (name, odds), colour, marker in zip(found.items(), (2, 4), ".x", strict=True):
    pair = optimum.ravel(), odds.ravel()
    right.plot(*pair, marker, color=PALETTE[colour], markersize=3, label=name)
right.set(xlabel="exact odds", ylabel="learned odds")
right.legend(markerscale=2)
figure(
    f"Left: the loss, averaged over {window} steps. It cannot fall far, because one word is weak "
    "evidence. Right: one mark for each test document and each of the six words.",
    alt="A loss that falls a little below a dashed line, and a scatter plot that follows the diagonal.",
)

# %% [markdown]
# ### Landmarks
#
# The network scores pairs, and we want to describe single documents. So fix $m$ documents
# $l_1, \dots, l_m$ of $t$ words each, the **landmarks**, and describe $x$ by its odds
# with them, as one gives a position by its bearings to a few known places:
#
# $$
# g(x) = \big(g(x, l_1), \dots, g(x, l_m)\big)^\top .
# $$
#
# This vector is the **representation** of $x$. We try the landmarks "goal", "soup" and
# "rain". Labels now enter for the first time: we fit a linear read-out to the true
# proportions of some other documents, and apply it to three sentences that mix topics.

# %%
own_words = pocket.count_words(["goal", "soup", "rain"])
labelled, proportions = writer.sample(2000, network_rng, length=4)
read_out = least_squares(learned_odds(labelled.toarray(), own_words), proportions)

mixed = pocket.count_words(pocket.MIXED)
estimate = learned_odds(mixed, own_words) @ read_out
holds(
    "The trained representation gives the posterior mean",
    estimate - moment_tensor(mixed, writer),
    within=0.06,
)

# %% tags=["hide-input"]
# Show two estimates of the posterior means of the running example's mixed sentences.
parts = {"from the network": estimate, "exact": moment_tensor(mixed, writer)}
frames = {name: pd.DataFrame(means, MIXED, TOPIC_NAMES) for name, means in parts.items()}
table(
    pd.concat(frames, axis=1), "Posterior means of three sentences that mix topics.", ".2f"
)

# %% [markdown]
# That worked, but we chose the landmarks knowing the topics: each is an *anchor word*, one
# that only a single topic uses. {cite:t}`tosh2020` assume that such words exist. The paper
# sets out to do without them.
#
# ## Theorem 5 is false as printed
#
# :::{admonition} Theorem 5, as printed
# :class: warning
# Let $A$ have rank $K$, let $f$ minimise {eq}`contrastive`, and sample $m = K^t$ different
# landmarks at random. Then for every polynomial $P$ of degree at most $t$ there is a
# $\theta$ with $\mathbb{E}[P(w) \mid x] = \theta^\top g(x)$ for all $x$.
# :::
#
# ### The printed proof, line by line
#
# The proof uses four arrays.
#
# | Symbol | What it holds |
# |---|---|
# | $W$ | The $K^t$ posterior means $\mathbb{E}[w_{k_1} \cdots w_{k_t} \mid x]$, one for each sequence of $t$ topics, as a vector |
# | $\mathcal{A}$ | The Kronecker power $A \otimes \dots \otimes A$. Its entry for the words $v_1, \dots, v_t$ and the topics $k_1, \dots, k_t$ is $A_{v_1 k_1} \cdots A_{v_t k_t}$ |
# | $\tilde{\mathcal{A}}$ | The $m$ rows of $\mathcal{A}$ whose words are the landmarks. It is square |
# | $D$ | The diagonal matrix of the landmarks' probabilities $\mathbb{P}(l_i)$, which are positive since the landmarks were drawn |
#
# For $t = 1$, $W$ is the posterior mean, $\mathcal{A}$ is $A$, and $\tilde{\mathcal{A}}$
# is $K$ of its rows. Try to spot the wrong line before the computer does.
#
# :::{admonition} The printed proof, in our words
# :class: warning
# The idea: the representation is a linear function of $W$, so invert that function.
#
# 1. $g(x, l_i) = \mathbb{P}(x, l_i) \,/\, (\mathbb{P}(x)\,\mathbb{P}(l_i))$, by Lemma B.1 and
#    Bayes' rule.
# 2. $g(x, l_i) = \mathbb{E}[L_{l_i}(w) \mid x] \,/\, \mathbb{P}(l_i)$, as in the odds lemma.
# 3. $g(x) = D^{-1} \tilde{\mathcal{A}}\, W$, by multiplying out each product $L_{l_i}$.
# 4. $\mathcal{A}$ has rank $K^t$, because ranks multiply in a Kronecker product.
# 5. $\tilde{\mathcal{A}}$ has rank $K^t$, because it is $K^t$ rows of $\mathcal{A}$.
# 6. $W = \tilde{\mathcal{A}}^\dagger D\, g(x)$, by inverting line 3. The dagger is the
#    pseudo-inverse, which is the inverse when there is one.
# 7. $\mathbb{E}[P(w) \mid x] = \beta^\top W$ for some vector $\beta$, because $P$ has degree
#    at most $t$.
# 8. $\mathbb{E}[P(w) \mid x] = \theta^\top g(x)$ with
#    $\theta = D\, (\tilde{\mathcal{A}}^\dagger)^\top \beta$, by lines 6 and 7.
# :::
#
# We evaluate both sides of every line in the running example, for all documents of two
# words. The polynomial is weather's share, $P(w) = w_2$. For $t = 2$ it is written as
# $w_2\,(w_0 + w_1 + w_2)$, which gives $\beta$.


# %%
def gaps_in_printed_proof(words, t):
    """Return the largest gap in each line. The landmarks are all sequences of `words`."""
    xs = bags(running.words, 2)
    every = [" ".join(sequence) for sequence in product(running.words, repeat=t)]
    chosen = [" ".join(sequence) for sequence in product(words, repeat=t)]
    P, L, mean = cache(running.probability), running.likelihood, running.posterior_mean
    f = tabulate(lambda z, x: P(f"{x} {z}") / (P(f"{x} {z}") + P(x) * P(z)), chosen, xs)
    g = f.applyfunc(lambda guess: guess / (1 - guess))
    W = running.moments(xs, t).T  # as in g, a column for each document
    power = sp.kronecker_product(*[running.A] * t)
    rows = power[[every.index(z) for z in chosen], :]
    D = sp.diag(*map(P, chosen))
    inverse = rows.pinv()
    beta = sp.kronecker_product(sp.Matrix([0, 0, 1]), *[sp.ones(3, 1)] * (t - 1))
    target = tabulate(mean, [running.w[2]], xs)
    lines = [
        g - running.odds(xs, chosen).T,
        g - tabulate(lambda z, x: mean(L(z), x) / P(z), chosen, xs),
        g - D.inv() @ rows @ W,
        [power.rank() - 3**t],
        [rows.rank() - 3**t],
        W - inverse @ D @ g,
        target - beta.T @ W,
        target - (D @ inverse.T @ beta).T @ g,
    ]
    return [max(map(abs, line)) for line in lines]


lucky, unlucky = "goal cup rain", "goal cup soup"
choices = product((1, 2), (lucky, unlucky))
gaps = {(t, words): gaps_in_printed_proof(words.split(), t) for t, words in choices}

# %% tags=["hide-input"]
# Show the gap between the two sides of each line of the printed proof, for each t and set of words.
cells = {
    (f"t = {t}", words): ["holds" if gap == 0 else f"off by {gap}" for gap in column]
    for (t, words), column in gaps.items()
}
table(
    pd.DataFrame(cells).rename(index=lambda place: f"line {place + 1}"),
    "The printed proof, line by line, in exact arithmetic. The landmarks are all the documents of t "
    "words that can be written with the three words above the column.",
)

# %%
holds(
    "Every printed line, with lucky landmarks", [gaps[t, lucky] for t in (1, 2)], within=0
)
broken = np.array([gaps[t, unlucky] for t in (1, 2)])
holds("Printed lines 1 to 4 and 7, with unlucky ones", broken[:, [0, 1, 2, 3, 6]], within=0)
fails("Printed line 5", broken[:, 4].min(), beyond=0, measure="missing rank")

# %% [markdown]
# The proof breaks at **line 5**, and lines 6 and 8 fall with it. A matrix of rank $K^t$ has
# *some* $K^t$ independent rows, but not any $K^t$ of its rows will do. Weather never says
# "goal", "cup" or "soup", so their rows of $A$ have a column of zeros.
#
# ### No other proof can work
#
# A broken proof might still have a true conclusion, with some other $\theta$. This one does
# not. We call such a $\theta$, the same for all documents, a **linear read-out**. To test for one, we
# find the best $\theta$ by least squares. The **residual**, its largest error, is zero if and only if
# a read-out exists.
#
# :::{admonition} Counterexample (the running example)
# :class: theorem
# With $t = 1$ and the landmarks "goal", "cup" and "soup", the posterior mean of weather's
# share has no linear read-out.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: these landmarks report only on sport and cooking. Write $\mu_k$ for
# $\mathbb{E}[w_k \mid x]$.
#
# 1. The three likelihoods contain only $w_0$ and $w_1$, since weather never says these words.
# 2. So any $\theta^\top g(x)$ is $a \mu_0 + b \mu_1$ for two constants $a$ and $b$, by
#    {eq}`odds`.
# 3. The one-word document "goal" has $\mu = (\frac12, \frac14, \frac14)$, because the
#    uniform prior has $\mathbb{E}[w_0] = \frac13$, $\mathbb{E}[w_0^2] = \frac16$ and
#    $\mathbb{E}[w_0 w_1] = \frac1{12}$.
# 4. By symmetry "soup" has $(\frac14, \frac12, \frac14)$, and "rain" has
#    $(\frac14, \frac14, \frac12)$.
# 5. Asking for $a \mu_0 + b \mu_1 = \mu_2$ on "goal" and "soup" forces $a = b = \frac13$.
# 6. On "rain" that gives $\frac16$, where $\mu_2$ is $\frac12$. ∎
# :::
#
# The theorem draws its landmarks at random, so it matters how often a draw is this bad.


# %%
def failure_probability(model):
    """Return how often K different words, drawn from the model, have no read-out."""
    g = model.odds(model.words, model.words)
    means = model.moments(model.words)
    p = [model.probability(word) for word in model.words]
    total = 0
    for chosen in combinations(range(len(p)), len(model.w)):
        if exact_residual(g[:, list(chosen)], means) > 0:
            for order in permutations(p[word] for word in chosen):
                total += prod(q / (1 - sum(order[:i])) for i, q in enumerate(order))
    return total


three_odds = running.odds(running.words, unlucky.split())
weather = running.moments(running.words)[:, 2]
fails("Theorem 5 in the running example", exact_residual(three_odds, weather), beyond=0)
often = failure_probability(running)
chapter.claim(f"Three random words fail {float(often):.0%} of the time.", often > 0)

# %% [markdown]
# ## The corrected theorem
#
# Counting landmarks was the wrong thing to do. By {eq}`odds`, the representation holds the
# posterior means of the polynomials $L_{l_i}$. A linear read-out can reach the posterior
# mean of any linear combination of them, which is to say of their **span**.
#
# Call a polynomial **homogeneous** of degree $t$ if every term has degree exactly $t$, and
# write $H_t$ for the space of these in $w$. For $K = 2$, the space $H_2$ has the basis
# $w_0^2$, $w_0 w_1$ and $w_1^2$. In general it has one monomial for each bag of $t$ topics,
# so its dimension is $\binom{K + t - 1}{t}$. A landmark's likelihood is a product of $t$
# linear functions, so it lies in $H_t$. We say that landmarks **span** if their likelihoods
# span all of $H_t$.
#
# :::{admonition} Theorem 5, corrected
# :class: theorem
# Let $f$ minimise {eq}`contrastive`, with $w'$ independent of $w$. If the landmarks span,
# then for every polynomial $P$ of degree at most $t$ there is a $\theta$ with
# $\mathbb{E}[P(w) \mid x] = \theta^\top g(x)$ for all $x$. This holds under any prior.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: write $P$ in terms of the likelihoods, and take the posterior mean of each.
#
# 1. Multiply each term of $P$ that has degree $d$ by $(w_0 + \dots + w_{K-1})^{t - d}$. The
#    result $Q$ is in $H_t$.
# 2. $Q(w) = P(w)$ for all proportions $w$, because they sum to 1.
# 3. $Q = \sum_i c_i L_{l_i}$ for some numbers $c_i$, because the landmarks span.
# 4. $\mathbb{E}[P(w) \mid x] = \sum_i c_i\, \mathbb{E}[L_{l_i} \mid x]$, by steps 2 and 3 and
#    the linearity of the mean.
# 5. $\mathbb{E}[L_{l_i} \mid x] = \mathbb{P}(l_i)\, g(x, l_i)$, by {eq}`odds`. If
#    $\mathbb{P}(l_i) = 0$, then $L_{l_i} = 0$ with probability 1, so both sides are 0
#    whatever finite odds the network gives.
# 6. So $\theta_i = c_i\, \mathbb{P}(l_i)$ serves, and it does not depend on $x$. ∎
# :::
#
# The rank of $A$ has gone from the statement. It decides whether spanning is possible.
#
# :::{admonition} Proposition (which landmarks span)
# :class: theorem
# Landmarks that span number at least $\binom{K + t - 1}{t}$, and exist only if $A$ has rank
# $K$. If it has, that many are enough: pick $K$ words whose rows of $A$ are independent, and
# take every bag of $t$ of them.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: the probabilities of those $K$ words can replace the proportions as variables.
#
# 1. Fewer than $\binom{K + t - 1}{t}$ polynomials cannot span a space of that dimension.
# 2. If the rank is below $K$, then $Ad = 0$ for some vector $d$ with an entry $d_k \neq 0$.
# 3. Every likelihood is then 0 at $w = d$, and $w_k^t$ is not. So $w_k^t$ is outside their
#    span.
# 4. If the rank is $K$, some $K$ rows of $A$ form an invertible matrix $B$. Put $p = Bw$, so
#    that $p_j$ is the probability of the $j$-th of those words.
# 5. The bag with $e_j$ copies of word $j$ has the likelihood $p_1^{e_1} \cdots p_K^{e_K}$.
#    So the bags' likelihoods are all the monomials of degree $t$ in $p$.
# 6. Any $Q$ in $H_t$ has $Q(w) = Q(B^{-1} p)$, which is homogeneous of degree $t$ in $p$,
#    because each $w_k$ is linear in $p$.
# 7. So $Q$ is a linear combination of those monomials. ∎
# :::
#
# This needs fewer landmarks than the paper asks for: $\binom{21}{2} = 210$ in place of 400
# at $K = 20$ and $t = 2$. The paper counts $w_0 w_1$ and $w_1 w_0$ separately. The words
# need not be anchor words, so the paper's aim is met after all.
#
# The proofs are a recipe for $\theta$. We follow it with "cup", "hot" and "field", none of
# which belongs to a single topic, for $P(w) = w_0^2 + w_2$.

# %%
w0, w1, w2 = running.w
six = bags(["cup", "hot", "field"], 2)
Q = w0**2 + w2 * (w0 + w1 + w2)  # step 1
monomials = [a * b for a, b in combinations_with_replacement(running.w, 2)]
likelihoods = [running.likelihood(z) for z in six]
coefficients = tabulate(lambda term, each: each.coeff(term), monomials, [*likelihoods, Q])
c = coefficients[:, :-1].solve(coefficients[:, -1])  # step 3
theta = sp.diag(*map(running.probability, six)) @ c  # step 6
matrix_table(theta.T, ["θ"], six, "The read-out, found without seeing a document.")

up_to_three = bags(running.words, 1, 2, 3)
wanted = sp.Matrix([running.posterior_mean(w0**2 + w2, x) for x in up_to_three])
gap = running.odds(up_to_three, six) @ theta - wanted
holds("Theorem 5, corrected, in exact arithmetic", list(gap), within=0)

# %% [markdown]
# **Pick the landmarks yourself.** The figure starts at the counterexample, where weather is
# off the diagonal. Swap "soup" for "rain" and the theorem recovers. Can you find the other
# two sets of three words that fail? Is there a set of four that does? Then set $t = 2$.

# %% tags=["explore", "hide-input"]
DOCUMENT_LENGTH = 3
SYMBOLS = ("circle-open", "square-open", "diamond-open")
ROUNDING = 1e-9  # a smaller error counts as none
FIRST_CHOICE = ("goal", "cup", "soup")  # the chapter's counterexample


def reading(t, n_landmarks, rank, error):
    n_topics = len(TOPIC_NAMES)
    outcome = (
        f"The read-out is {'exact' if error < ROUNDING else f'off by up to {error:.2f}'}."
    )
    return (
        f"Landmarks: {n_landmarks}, where the paper asks for {n_topics**t}. "
        f"They span {rank} of {comb(n_topics + t - 1, t)} dimensions. {outcome}"
    )


def pick_landmarks(model):
    """Return the best read-out of the posterior mean under `model`, which has the running example's words."""
    documents = multisets(len(WORDS), DOCUMENT_LENGTH)
    texts = [" ".join(np.repeat(WORDS, counts)) for counts in documents]
    means = moment_tensor(documents, model)
    # Reordering a landmark leaves its odds as they are.
    bags = {t: multisets(len(WORDS), t) for t in (1, 2)}
    odds = {t: kernel(documents, bags[t], model) for t in bags}
    likelihoods = {t: likelihood_polynomials(bags[t], model.topics)[0] for t in bags}
    layout = {
        "xaxis": explore.axis("true posterior mean", range=[0, 0.8]),
        "yaxis": explore.axis("best linear read-out", range=[-0.05, 0.95]),
    }

    def view(t, *switches):
        chosen = np.array(switches) == "in"
        usable = ~bags[t][:, ~chosen].any(axis=1)
        g = odds[t][:, usable]
        read_out = g @ least_squares(g, means)
        data = [explore.outline([0, 0.8], [0, 0.8])]
        for topic, (name, symbol) in enumerate(zip(TOPIC_NAMES, SYMBOLS, strict=True)):
            xy = means[:, topic], read_out[:, topic].round(3)
            looks = {"symbol": symbol, "size": 9, "line": {"width": 1.5}}
            marks = explore.points(xy, PALETTE[topic], name, **looks)
            data.append(marks | {"text": texts, "hoverinfo": "text+name"})
        rank = np.linalg.matrix_rank(likelihoods[t][usable]) if usable.any() else 0
        error = np.abs(read_out - means).max()
        return View(data, layout, reading(t, chosen.sum() ** t, rank, error))

    switches = [Control(f"“{w}”", ["out", "in"], int(w in FIRST_CHOICE)) for w in WORDS]
    return Figure(
        [Control("Words in a landmark, t", list(bags)), *switches],
        view,
        "The landmarks are all the documents of t words that can be written with the words that are in. "
        f"There is one mark for each topic of each document of {DOCUMENT_LENGTH} words. The theorem's "
        "conclusion holds when every mark is on the diagonal.",
        "A scatter plot of read-outs against true posterior means, which lie on the diagonal only when the "
        "landmarks span.",
    )


pick_landmarks(writer)

# %% tags=["recorded", "shared", "hide-input"]
# The runs of these chapters hold the checks that decide the verdicts.
RUNS = ["ssl/reconstruction", "ssl/contrastive", "ssl/counterexamples"]
theorem_5 = verdict_from_checks(
    "Theorem 5",
    RUNS,
    "Counterexamples leave residuals of {as_printed[0]:.2f} (t = 1) and {as_printed[1]:.2f} (t = 2). With"
    " landmarks that span, the largest error is {holds[0]:.0e}. At t = 1, topics drawn at random, as in the"
    " paper's experiments, meet that assumption almost surely.",
    holds=["Theorem 5, corrected", "Spanning predicts which sets of four landmarks work"],
    controls=["Control: one landmark too few", "Control: degree above t"],
    as_printed=["Theorem 5 as printed, t = 1", "Theorem 5 as printed, t = 2"],
)
verdict_from_checks(
    "Both objectives recover the posterior",
    RUNS,
    "On tiny models with exact posteriors, the largest error is {holds[0]:.0e} for reconstruction and "
    "{holds[1]:.0e} for contrastive learning, given landmarks that span. Theorems 3 and 5 have the "
    "conditions.",
    holds=["Theorem 3", "Theorem 5, corrected"],
    as_printed=["Theorem 5 as printed, t = 1"],
)


def headline(results):
    """The front page quotes this."""
    text = "The [contrastive theorem](../notebooks/ssl/contrastive.py) needs one more assumption."
    return text, theorem_5.decided(results) == Verdict.CORRECTED


# %% [markdown]
# ## At the paper's size, the obstacle is conditioning
#
# The paper's experiments have $K = 20$ topics and $V = 5000$ words, and draw each topic from
# a Dirichlet distribution. The determinant of $K$ rows of such a matrix is zero with
# probability zero, so $K$ random words span. But they may only barely span, and a trained
# $g$ is never exact.
#
# Line 3 of the printed proof, which is sound, says that $g(x) = MW$ for a matrix $M$. Its
# largest and smallest singular values, $\sigma_{\max}$ and $\sigma_{\min}$, are the most and
# the least by which it stretches the length $\|W\|$ of a vector of moments. (For $t = 2$ we
# count only vectors with equal entries for $w_j w_k$ and $w_k w_j$.) Their ratio is the
# **condition number** of the landmarks. It is not [Theorem 4's](robustness.py#the-condition-number) $\kappa$, which
# uses another norm.
#
# :::{admonition} Proposition (how noise is amplified)
# :class: theorem
# Let the landmarks span, and let $\hat W$ solve $M \hat W = g + \delta$ by least squares,
# where $\delta$ is the error in the odds. Then
#
# $$
# \frac{\|\hat W - W\|}{\|W\|} \le \frac{\sigma_{\max}}{\sigma_{\min}} \, \frac{\|\delta\|}{\|g\|} .
# $$
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: the noise may lie in the direction that $M$ shrinks most, and undoing $M$ blows
# it up.
#
# 1. $M(\hat W - W)$ is the projection of $\delta$ on the range of $M$, by the definition of
#    least squares and $g = MW$.
# 2. So $\sigma_{\min} \|\hat W - W\| \le \|\delta\|$, since a projection never lengthens.
# 3. Also $\|g\| \le \sigma_{\max} \|W\|$, since $g = MW$.
# 4. Multiply the two inequalities, and divide by $\sigma_{\min} \|W\| \|g\|$. Spanning makes
#    $\sigma_{\min}$ positive. ∎
# :::
#
# How large is the condition number in practice? We draw landmarks from the paper's LDA
# model, with no two the same bag of words. `noisy_recovery` multiplies each exact $g$ by
# independent noise and solves for $\hat W$. It takes the documents to be so long that each
# posterior is a single point. The error is the total variation, half the sum of the absolute
# errors in $\hat W$. We do not clip $\hat W$, so the error can pass 1.


# %% tags=["hide-input"]
def noisy_recovery(model, landmarks, proportions, noise, rng):
    """Return the condition number of the map from W_post to g, and the error of inverting a noisy g.

    Each row of `proportions` stands for a document so long that its posterior is that point. Each g is
    multiplied by 1 + `noise` times a standard normal; the error is W_post's mean total variation.
    """
    coefficients, exponents = likelihood_polynomials(landmarks, model.topics)
    # A monomial stands for this many equal entries of W_post; scaling by the root keeps lengths true.
    root = np.sqrt(factorial(exponents.sum(axis=1)) / factorial(exponents).prod(axis=1))
    mapping = coefficients / (coefficients @ model.prior.moments(exponents))[:, None] / root
    moments = np.prod(proportions[:, None] ** exponents, axis=2) * root
    g = (
        moments
        @ mapping.T
        * (1 + noise * rng.standard_normal((len(moments), len(mapping))))
    )
    recovered, _, _, singular = np.linalg.lstsq(mapping, g.T)
    error = np.abs(recovered.T - moments) @ root / 2
    return float(singular[0] / max(singular[-1], 1e-16 * singular[0])), float(error.mean())


# %%
model = paper_model("lda", alpha, random_state=seed)
sizes = {1: [20, 25, 30, 40, 60, 100], 2: [210, 250, 300, 400, 800]}
n_trials = {1: chapter.size(quick=40, cpu=300), 2: chapter.size(quick=5, cpu=50)}


def trial(t, m):
    landmarks = random_landmarks(model, m, t, rng)
    return t, m, *noisy_recovery(model, landmarks, model.prior.sample(50, rng), noise, rng)


trials = [trial(t, m) for t in sizes for m in sizes[t] for _ in range(n_trials[t])]
conditioning = pd.DataFrame(trials, columns=["t", "landmarks", "condition number", "error"])
condition = conditioning.groupby(["t", "landmarks"])["condition number"].median()
medians = conditioning.groupby(["t", "landmarks"]).median().stack()
record({f"{name}, t={t}, m={m}": v for (t, m, name), v in medians.items()})

# %% tags=["hide-input"]
# Plot the condition number and the error against the number of landmarks.
MEASURES = ["condition number", "error"]
# For each t, the fewest landmarks that can span 20 topics, and about twice as many.
FEWEST_AND_DOUBLE = {1: (20, 40), 2: (210, 400)}

_, axes = plt.subplots(2, 2, figsize=(7.5, 5), sharex="col", sharey="row")
for column, (t, part) in zip(axes.T, conditioning.groupby("t"), strict=True):
    for axis, measure in zip(column, MEASURES, strict=True):
        values = part.groupby("landmarks")[measure]
        median = values.median()
        axis.semilogy(median, marker="o")
        axis.fill_between(median.index, *map(values.quantile, (0.1, 0.9)), alpha=0.2)
        axis.axvline(model.prior.n_topics**t, color="0.4", linestyle="--")
        axis.set(xlabel="landmarks", ylabel=measure)
        axis.label_outer()
    column[0].set(title=f"t = {t}")
left, right = conditioning.groupby(["t", "landmarks"]).size().groupby("t").first()
figure(
    f"Median and middle 80% over {left} (left) and {right} (right) sets of random landmarks, at "
    f"α = {alpha:g} with {100 * noise:g}% noise. The dashed line is the paper's m = Kᵗ.",
    alt="Four log-scale panels. Condition number and error fall steeply just after the smallest number "
    "of landmarks.",
)

ends = {t: condition[t][list(both)] for t, both in FEWEST_AND_DOUBLE.items()}
falls = [f"from {few:,.0f} to {more:,.0f} at t = {t}" for t, (few, more) in ends.items()]
chapter.claim(
    "The fewest landmarks that can span are badly conditioned, and about twice as many are far better. "
    f"The median condition number falls {', and '.join(falls)}.",
    [before > 4 * after for before, after in ends.values()],
)

# %% [markdown]
# **Does the condition number tell a good set of landmarks from a bad one?** The medians
# above hide the single sets. Add landmarks, and watch the sets move.


# %% tags=["explore", "hide-input"]
def landmark_errors(trials):
    """Plot `trials`, a row for each set of landmarks: t, landmarks, condition number and error."""
    by_size = trials.groupby(["t", "landmarks"])
    groups = {f"{m} for t = {t}": part for (t, m), part in by_size}
    logarithmic = {"type": "log", "exponentformat": "power", "dtick": 1}
    layout = {
        "xaxis": explore.axis("condition number", **logarithmic),
        "yaxis": explore.axis("total variation", **logarithmic),
    }

    def view(name):
        chosen = groups[name][MEASURES]
        marker = {"size": 8, "line": {"color": explore.INK, "width": 0.5}}
        every = trials[MEASURES].T.to_numpy()
        data = [
            explore.points(every, COLOURS["paper"], "all sets", size=4, opacity=0.5),
            explore.points(chosen.T.to_numpy(), PALETTE[0], "sets of this size", **marker),
        ]
        condition, error = chosen.median()
        reading = f"Medians: condition number {condition:,.0f}, error {error:.2g}."
        return View(data, layout, reading)

    return Figure(
        [Control("Landmarks", list(groups), slider=True)],
        view,
        "One point for each random set of landmarks: the error of the recovered moments against the "
        "condition number. For each t, the slider starts at the fewest landmarks that can span.",
        "A cloud of errors against condition numbers on logarithmic axes, with the chosen sets marked.",
    )


landmark_errors(conditioning)

# %% [markdown]
# Longer runs repeat this for three values of $\alpha$. The larger it is, the more the topics
# overlap.

# %% tags=["recorded", "hide-input"]
# Show the recorded medians at three values of α.
with if_recorded():
    runs = Results().cite("ssl/contrastive", profile="cpu", noise=0.01)
    pattern = r"^(?P<measure>condition number|error), t=(?P<t>\d), m=(?P<m>\d+)$"
    parts = runs["metric"].str.extract(pattern).dropna().astype({"t": int, "m": int})
    cells = runs.join(parts, how="inner").query("m in [20, 40, 100, 210, 400, 800]")
    cells["alpha"] = cells["alpha"].map("α = {:g}".format)
    wide = cells.pivot_table("value", ["t", "m"], ["measure", "alpha"], "median")
    forms = {"condition number": "{:,.0f}", "error": "{:.3f}"}
    shown = wide.apply(lambda column: column.map(forms[column.name[0]].format))
    table(
        shown.rename_axis(columns=[None, None]),
        "Medians over 300 sets of m landmarks for t = 1 and 50 for t = 2, with 1% noise.",
    )
    error = wide["error"].T
    gains = pd.concat(error[t, m] / error[t, n] for t, (m, n) in FEWEST_AND_DOUBLE.items())
    chapter.claim(
        f"At every α, about doubling the fewest landmarks divides the error by {gains.min():.1f} or more.",
        gains > 4,
    )

# %% [markdown]
# So use about twice $\binom{K + t - 1}{t}$ landmarks, or more. For $t = 1$ the paper's $K^t$
# is the bare minimum. For $t = 2$ it happens to be nearly twice that.
# [A later chapter](../beyond/random_landmarks.py) proves how many random landmarks are enough.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Is the trouble at full size the number of landmarks, or their choice? Take
# the 20 words that `spanning_landmarks(model.topics, 1)` picks, and compare their condition
# number with that of 20 random ones.

# %% tags=["solution", "hide-cell"]
picked = spanning_landmarks(model.topics, 1)
points = model.prior.sample(50, rng)
chosen_condition, _ = noisy_recovery(model, picked, points, noise, rng)
chapter.claim(
    f"Their choice. These 20 have a condition number of {chosen_condition:.1f}, against a median of {condition[1, 20]:,.0f} for random ones. "
    "But choosing them took the topic matrix, which a learner does not have.",
    chosen_condition < condition[1, 20] / 4,
)

# %% [markdown]
# **Exercise 2.** With those 20 words, how does the error depend on the noise in $g$? What
# is left with none?

# %% tags=["solution", "hide-cell"]
picked = spanning_landmarks(model.topics, 1)
points = model.prior.sample(50, rng)
none, some, more = (
    noisy_recovery(model, picked, points, level, np.random.default_rng(seed))[1]
    for level in (0, 0.01, 0.1)
)
chapter.claim(
    f"The read-out is linear, so the error is proportional to the noise: {some:.4f} at 1% and {more:.3f} at 10%. "
    f"With none it is {none:.0e}, which is rounding: that is the corrected theorem at full size.",
    [none < 1e-10, np.isclose(more, 10 * some)],
)

# %% [markdown]
# **Going further.** Set `noise` to 0 to see whether random landmarks span too. Then set
# `alpha` to 0.1, where topics have almost no words in common, as in the
# counterexample. Or change `own_words` to "goal", "cup" and "soup", and see what the trained
# network's read-out of weather does. The check below its table may then fail.
#
# ## What we learned
#
# - A network that tells true pairs from false learns the odds
#   $g(x, x') = \mathbb{E}[L_{x'}(w) \mid x] / \mathbb{P}(x')$, provided that false pairs are
#   independent. A small network, trained on word counts alone, came close to them.
# - So the odds with fixed landmarks give the posterior mean of every polynomial in the
#   span of the landmarks' likelihoods.
# - Theorem 5 is false as printed. Its proof assumes that any $K^t$ rows of a matrix of rank
#   $K^t$ are independent.
# - The theorem is true when the landmarks span. That takes $\binom{K + t - 1}{t}$ of them and
#   a topic matrix of rank $K$, and no anchor words.
# - The fewest random landmarks that span amplify noise greatly. Twice as many do far better.
#
# [A later chapter](representations.py) puts trained landmarks to work on a larger model.
