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
# # One objective against wrong priors
#
# *One Objective for All Models {cite:p}`oneobjective`, section 5 and appendix C.*
#
# Bayesian inference of a document's topics needs a prior, and a wrong prior gives a wrong
# answer. A network that learns to predict hidden words is given no prior at all. **Does it
# get closer to the true posterior than inference under a wrong prior?**
#
# Yes, for every wrong prior that the paper tries. The paper's own networks need a GPU, where
# they matched its numbers in two of the three cases that we ran. A small network of our own
# design, told the number of topics and trained for minutes on a CPU, has a lower error than
# the paper's in every cell of [its Table 1](table_1.py#table-1). There is one catch. Two of the priors
# tie topics together in pairs, and the paper's largest gaps come from assuming the wrong
# *pairs*. Given the true pairs, the wrong one of those two is at least as good as the paper's
# network.
#
# This page runs one cell of Table 1, at the paper's size. Recorded runs of it then fill in
# [the whole table](table_1.py) and [the comparison with wrong priors](wrong_priors.py).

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
import math
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from matplotlib.colors import to_hex
from scipy import sparse
from scipy.special import rel_entr
from torch import nn
from torch.nn.functional import silu

from paperlib import ReconstructionModel, posterior_mean
from paperlib.core.files import cache_folder
from paperlib.experiments import record, recovery
from paperlib.experiments.recovery import Cell, record_scores
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, bounded, holds
from paperlib.publish.comparison import PRIOR_NAMES
from paperlib.publish.display import COLOURS, PALETTE, Diagram, figure, note, say, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.selfsupervised import Bags, mixture
from paperlib.synthetic import paper_model
from paperlib.theory import pocket
from paperlib.theory.bounds import robustness_bounds

chapter = Chapter(profile, device)

# %% [markdown]
# ## The experiment
#
# The documents are synthetic, so that the right answer is known. There are $K = 20$ topics
# over $V = 5{,}000$ words. They are the columns of a random matrix $A$, and a number $\alpha$
# sets how much they overlap. To make a document, we draw its topic proportions $w$ from a
# prior, and then draw about 60 words (30 for Pure and CTM) from the distribution $Aw$. We write $x$
# for its word counts. The paper tries
# [four priors](topic_models.py#one-recipe-for-every-topic-model):
#
# | Prior | What a document's proportions look like |
# |---|---|
# | Pure | One topic has everything |
# | LDA {cite:p}`blei2003` | A few topics share it, with no preference for which go together |
# | CTM {cite:p}`blei2007` | Topics come in pairs, through a correlated Gaussian |
# | PAM {cite:p}`li2006` | Topics come in pairs, by first choosing a pair and then a topic in it |
#
# A *cell* of Table 1 is one prior with one value of $\alpha$. In each cell, a network trains
# on word counts alone. We then compare its answer for new test documents with the posterior
# mean $\mathbb{E}[w \mid x]$, the average of $w$ given the document's words. The paper leaves
# parts of its generator open, so all comparisons are on
# [our reading of it](topic_models.py#the-papers-models-at-full-size).

# %% tags=["hide-input"]
# Draw the two routes from a test document to its topic proportions.
diagram = Diagram(7.4, 2.3)
document = diagram.box(0.6, 1.15, "a test\ndocument $x$")
upper = diagram.box(2.5, 1.85, "network, trained\non word counts alone", COLOURS["ours"])
guess = diagram.box(5.2, 1.85, r"estimate, $A^\dagger f(x)$", COLOURS["ours"])
sampler = diagram.box(2.5, 0.45, "sampler, given the\ntrue topics and prior")
answer = diagram.box(5.2, 0.45, r"reference, $\mathbb{E}[w \mid x]$")
error = diagram.box(6.8, 1.15, "error")
diagram.arrow(document, upper)
diagram.arrow(upper, guess, label="     $f(x)$")
diagram.arrow(guess, error)
diagram.arrow(document, sampler, answer, error)
figure(
    "Two routes from a document to its topic proportions. The sections below explain the error, then the "
    "lower route, then the upper one.",
    alt="A document goes through a network to an estimate, and through a sampler to a reference.",
)

# %%
compared = chapter.size(quick=50, cpu=200)  # test documents that every method sees
n_test = 25 * compared if prior == "pure" else compared  # Pure's posterior is cheap
cell = Cell(prior, alpha, seed, n_test)  # the topic model and its test documents

# %% [markdown]
# ## Two measures
#
# Let $\hat w$ be an estimate of a document's proportions. Its *error* is its total variation
# from the posterior mean:
#
# $$
# \text{error} = \tfrac12 \sum_{k} \bigl|\hat w_k - \mathbb{E}[w_k \mid x]\bigr| .
# $$ (synthetic-error)
#
# For example, $(0.6, 0.4, 0)$ and $(0.5, 0.3, 0.2)$ are $0.2$ apart: moving a fifth of the
# document from topic to topic turns one into the other.
#
# The second measure asks only for a ranking. Let $T_m(w)$ be the set of the $m$ topics with
# the largest shares in $w$. The score for *major topics* is
#
# $$
# \text{major topics} = \frac{|T_m(\hat w) \cap T_m(w)|}{m} ,
# $$ (synthetic-major)
#
# with $m = 2$ for CTM and PAM, whose topics come in pairs, and $m = 1$ otherwise. Here $w$
# is the vector that really made the document. A short document does not reveal it, so even
# the posterior mean can score below 1.


# %%
def total_variation(first, second):
    return np.abs(first - second).sum(axis=-1) / 2


def major_topics(estimates, proportions, m):
    found = np.argsort(-estimates, axis=1, kind="stable")[:, :m]
    true = np.argsort(-proportions, axis=1, kind="stable")[:, :m]
    return np.array([len(set(a) & set(b)) / m for a, b in zip(found, true, strict=True)])


first, second = np.random.default_rng(seed).dirichlet(np.ones(5), size=(2, 100))
holds(
    "Both measures agree with the package's",
    [
        total_variation(first, second) - recovery.total_variation(first, second),
        major_topics(first, second, 2) - recovery.top_overlap(first, second, 2),
    ],
)

# %% [markdown]
# We report each measure's mean over the $N$ test documents. After the ± comes half the width
# of its 95% interval, about $2\,\mathrm{sd}/\sqrt N$, where $\mathrm{sd}$ is the standard
# deviation of the documents' scores.
#
# ## The truth
#
# Under Pure, the posterior mean has a closed form. The other priors need
# [a sampler](posteriors.py), which we run until its estimated error is below 0.008. We call
# its answer the *reference*, and use it for $\mathbb{E}[w \mid x]$ in {eq}`synthetic-error`.
#
# The reference has an error of its own, which we can measure without knowing the truth, by
# running the sampler twice. An average of many draws is close to normal, so this applies:
#
# :::{admonition} Lemma (two runs measure the error of one)
# :class: theorem
# Let two independent runs miss topic $k$'s posterior mean by $e_k$ and $e'_k$, both normal
# with mean 0 and variance $\sigma_k^2$. On average, the total variation between the runs is
# $\sqrt 2$ times the error of one.
# :::
#
# :::{admonition} Proof
# :class: proof
# The difference between the runs is one run's miss, stretched by $\sqrt 2$.
#
# 1. The runs differ by $e_k - e'_k$, because the posterior mean cancels.
# 2. That difference is normal with mean 0 and variance $2\sigma_k^2$, because the variances
#    of independent normals add.
# 3. So it is distributed as $\sqrt 2\, e_k$, and
#    $\mathbb{E}|e_k - e'_k| = \sqrt 2\, \mathbb{E}|e_k|$.
# 4. Sum over $k$ and halve, as in {eq}`synthetic-error`.
# :::

# %%
reference = cell.posterior(tolerance=0.008)

again = cell.posterior(n=50, run=1, tolerance=0.008)
noise = total_variation(reference[:50], again) / np.sqrt(2)
note("The reference's own error:", record_scores("reference error", noise))

# %% [markdown]
# ## The network
#
# The network $f$ is shown a document with some words hidden. It returns a distribution
# $f(x)$ over the vocabulary, and its loss is the mean of $-\log f(x)_y$ over the hidden words
# $y$. [The reconstruction chapter](reconstruction.py) builds such a network, and proves that
# the best possible one is $f(x) = A\,\mathbb{E}[w \mid x]$, whatever the prior (Theorem 3).
# The pseudo-inverse $A^\dagger$ satisfies $A^\dagger A = I$, so our estimate is
#
# $$
# \hat w = A^\dagger f(x) .
# $$ (synthetic-read-out)
#
# ### The paper's networks
#
# The paper uses general-purpose networks, and hides six words of each document. For Pure and
# LDA it has a fully connected network with residual connections, 4,096 wide and 6 deep.
# For CTM and PAM it has an attention network, 768 wide and 8 deep. Each trains for 200
# rounds, or *epochs*, of 60,000 documents.
# [A later chapter](ablations.py) builds both; set `architecture` to train one here.
#
# ### Ours: the mixture
#
# Those networks have to discover that every good prediction is a mixture of $K$ topics. Ours,
# the *mixture*, has that form built in:
#
# $$
# f(x) = B\, u(x) .
# $$ (synthetic-mixture)
#
# Here $B$ is a $V \times K$ matrix of learned topics, and $u(x)$ is a learned guess at their
# proportions in the document. The mixture is told $K$, which the paper's networks are not. It
# never sees $A$ or the prior. Its $B$ starts from
# [how often words share a document](own_prior.py#how-the-network-finds-its-topics).
#
# To design $u(x)$, first ignore the prior, and look for the proportions that make the words
# most likely. The log-likelihood is $\ell(u) = \sum_v x_v \log (Bu)_v$. A step of
# expectation–maximisation, or EM {cite:p}`dempster1977`, shares each word $v$ among the
# topics $k$ that could have made it. It then adds up each topic's shares:
#
# $$
# r_{vk} = \frac{B_{vk}\, u_k}{(Bu)_v}, \qquad
# c_k = \sum_v x_v\, r_{vk}, \qquad
# u'_k = \frac{c_k}{n} .
# $$ (synthetic-em)
#
# The $r_{vk}$ are called *responsibilities*, $c_k$ is topic $k$'s *expected count* of words,
# and $n = \sum_v x_v$ is the document's length.
#
# :::{admonition} Lemma (EM never lowers the likelihood)
# :class: theorem
# If every $u_k$ and $c_k$ is positive, then $\ell(u') - \ell(u) \ge n\,\mathrm{KL}(u' \| u) \ge 0$,
# where $\mathrm{KL}(u' \| u) = \sum_k u'_k \log (u'_k / u_k)$.
# :::
#
# :::{admonition} Proof
# :class: proof
# Each word's probability changes by an average of the ratios $u'_k / u_k$, and the logarithm
# of an average is at least the average of the logarithms (Jensen's inequality).
#
# 1. By the definition of $\ell$, the gain is $\sum_v x_v \log \frac{(Bu')_v}{(Bu)_v}$.
# 2. By the definition of $r$, $\frac{(Bu')_v}{(Bu)_v} = \sum_k r_{vk} \frac{u'_k}{u_k}$.
# 3. A word's responsibilities sum to 1, so by Jensen's inequality the gain is at least
#    $\sum_v x_v \sum_k r_{vk} \log \frac{u'_k}{u_k}$.
# 4. Summing over $v$ first makes that $\sum_k c_k \log \frac{u'_k}{u_k}$, by the definition
#    of $c$.
# 5. Since $c_k = n u'_k$, this is $n\,\mathrm{KL}(u' \| u)$.
# 6. Since $\log z \ge 1 - 1/z$ for all $z > 0$,
#    $\mathrm{KL}(u' \| u) \ge \sum_k (u'_k - u_k) = 0$.
# :::
#
# Try it on a sentence of the running example, whose topics are sport, cooking and weather.
# The words that count are *rain*, *field*, *goal* and *cup*.


# %%
def expected_counts(counts, topics, u):
    """Return c, from `counts` (documents, V), `topics` (V, K) and `u` (documents, K)."""
    return u * ((counts / (u @ topics.T)) @ topics)


pocket_topics = pocket.topic_matrix()
sentence = pocket.count_words(pocket.MIXED[:1])
steps = [np.full((1, 3), 1 / 3)]
for _ in range(4):
    steps.append(expected_counts(sentence, pocket_topics, steps[-1]) / sentence.sum())
steps = np.vstack(steps)
log_likelihoods = np.log(steps @ pocket_topics.T) @ sentence[0]

promised = sentence.sum() * rel_entr(steps[1:], steps[:-1]).sum(axis=1)
bounded("Each step of EM gains at least n KL", promised / np.diff(log_likelihoods))

# %% tags=["hide-input"]
# Show the running example's proportions after each step of EM.
frame = pd.DataFrame(steps, columns=pocket.TOPIC_NAMES).rename_axis("step")
frame["log-likelihood"] = log_likelihoods
table(frame, f"EM on “{pocket.MIXED[0]}”", ".3f")

# %% [markdown]
# EM drives cooking towards zero, because sport explains *cup* better. Four words cannot
# justify such certainty. A prior would keep some weight on cooking, and more of it if cooking
# often went with sport. So the mixture takes three steps of EM, and lets a small network
# correct each one. The corrections are where it learns the prior.
#
# A correction has two parts. The first reads the whole document, as three numbers for each
# topic. Two are the expected count on different scales, $a = \tfrac12 \log(c + 0.1)$ and
# $b = \sqrt{c + 1} - 1.5$. The third, $g$, says how well that topic alone would explain the
# document. This part keeps a state $h$ of 64 numbers, which starts at zero and passes from
# step to step. It proposes a change $\delta$ to the logarithms of the proportions:
#
# $$
# \begin{aligned}
# h &\leftarrow h + \mathrm{SiLU}\bigl(W_1 [a, b, g]\bigr), \\
# h &\leftarrow h + \mathrm{SiLU}(W_2 h), \\
# \delta &= W_3 h + 3(d_1 a + d_2 b + d_3 g).
# \end{aligned}
# $$ (synthetic-correction)
#
# Each $W$ is a learned linear layer with a bias, each $d$ is a learned number, and
# $\mathrm{SiLU}(z) = z / (1 + e^{-z})$ is a smooth ReLU.


# %%
class Correction(nn.Module):
    def __init__(self, n_topics, width):
        super().__init__()
        self.read = nn.Linear(3 * n_topics, width)  # W₁
        self.mix = nn.Linear(width, width)  # W₂
        self.write = nn.Linear(width, n_topics)  # W₃
        self.direct = nn.Parameter(torch.zeros(3, 1))  # d
        nn.init.zeros_(self.write.weight)
        nn.init.zeros_(self.write.bias)

    def forward(self, h, a, b, g):
        inputs = torch.stack([a, b, g], dim=1)
        h = h + silu(self.read(inputs.flatten(1)))
        h = h + silu(self.mix(h))
        return h, self.write(h) + 3 * (self.direct * inputs).sum(dim=1)


# %% [markdown]
# That part has to learn each topic separately, although most of the job is the same for all:
# how far to trust a count. So the second part is one small network that every topic $k$ uses,
# with a state $m_k$ of 16 numbers. It learns from $K$ examples in each document.
#
# It reads $a_k$, $b_k$, $g_k$ and two more numbers. One is how certain the topic's words are,
# $e_k = 4 \sum_v x_v r_{vk}^2 / c_k - 1$. The other is the factor by which EM would change the
# topic's share, $j_k = \log(u'_k / u_k + 0.05)$. Topics hear of each other through a learned
# $K \times K$ matrix $C$, which can pick out a topic's partner:
#
# $$
# \begin{aligned}
# m_k &\leftarrow m_k + \mathrm{SiLU}\bigl(W_4 [a_k, b_k, g_k, e_k, j_k]\bigr), \\
# m_k &\leftarrow m_k + \mathrm{SiLU}\bigl(W_5 m_k + W_6 \textstyle\sum_l C_{kl}\, m_l\bigr), \\
# u &\leftarrow \mathrm{softmax}\bigl(\log(c + 0.1) + \delta + W_7 m\bigr).
# \end{aligned}
# $$ (synthetic-topic-correction)
#
# Training starts with $W_3$, $W_7$ and $d$ at zero. Then $u$ is proportional to $c + 0.1$,
# which is EM with a little smoothing.


# %%
class TopicCorrection(nn.Module):
    def __init__(self, n_topics, width):
        super().__init__()
        self.read = nn.Linear(5, width)  # W₄
        self.across = nn.Parameter(torch.full((n_topics, n_topics), 1 / n_topics))  # C
        self.mix = nn.Linear(width, width)  # W₅
        self.mix_others = nn.Linear(width, width, bias=False)  # W₆
        self.write = nn.Linear(width, 1)  # W₇
        nn.init.zeros_(self.write.weight)
        nn.init.zeros_(self.write.bias)

    def forward(self, m, *inputs):
        """`m` is (documents, K, width), and each input (documents, K)."""
        m = m + silu(self.read(torch.stack(inputs, dim=2)))
        m = m + silu(self.mix(m) + self.mix_others(self.across @ m))
        return m, self.write(m)[:, :, 0]


# %% [markdown]
# It remains to choose $g$ and the first $u$. Both come from $s_{vk} = B_{vk} / \sum_j B_{vj}$,
# the responsibilities when all topics are equally likely. The first $u_k$ is proportional to
# $(\sum_v x_v s_{vk})^2 + 0.05$, where the square favours the leading topics. And
#
# $$
# g_k = 1 - \tfrac12 \log\bigl(1 + \max_j L_j - L_k\bigr), \qquad
# L_k = \sum_v x_v \log(s_{vk} + 10^{-4}) ,
# $$
#
# so $g_k$ is 1 for the best single topic, and lower for the others. These constants are
# design choices, and follow from no theorem. No gradient flows into $B$ through $u(x)$: it
# learns only through the product in {eq}`synthetic-mixture`, which is far cheaper.


# %%
class Mixture(nn.Module):
    def __init__(self, n_words, n_topics, width=64, depth=3, topic_width=16):
        super().__init__()
        self.logits = nn.Parameter(torch.randn(n_topics, n_words))
        self.steps = nn.ModuleList(Correction(n_topics, width) for _ in range(depth))
        self.topic_steps = nn.ModuleList(
            TopicCorrection(n_topics, topic_width) for _ in range(depth)
        )

    def forward(self, counts):
        """Return f(x) for each row of `counts`."""
        topics = self.logits.softmax(dim=1).T  # B
        s = (topics / topics.sum(dim=1, keepdim=True)).detach()
        alone = counts @ (s + 1e-4).log()  # L
        g = 1 - (alone.amax(dim=1, keepdim=True) - alone).log1p() / 2
        u = (counts @ s) ** 2 + 0.05
        u = u / u.sum(dim=1, keepdim=True)
        h = 0
        m = 0
        for correct, correct_topics in zip(self.steps, self.topic_steps, strict=True):
            c = expected_counts(counts, s, u)  # s has the same responsibilities as B
            a = (c + 0.1).log() / 2
            b = (c + 1).sqrt() - 1.5
            squares = u**2 * ((counts / (u @ s.T) ** 2) @ s**2)  # Σ x r²
            e = (4 * squares / (c + 1e-6) - 1).detach()
            j = (c / counts.sum(dim=1, keepdim=True) / u + 0.05).log()
            h, delta = correct(h, a, b, g)
            m, own_change = correct_topics(m, a, b, g, e, j)
            u = ((c + 0.1).log() + delta + own_change).softmax(dim=1)
        return u @ topics.T


# %% [markdown]
# The package has the same network, but visits only the words that a document contains, which
# it takes as a list called `Bags`. Give both the same random weights, and compare them on the
# running example.

# %%
torch.manual_seed(seed)
on_page = Mixture(n_words=6, n_topics=3).double()
for weights in on_page.parameters():
    nn.init.normal_(weights, std=0.1)
packaged = mixture.Mixture(n_words=6, n_topics=3, t=1, width=64, depth=3, topic_width=16)
packaged = packaged.double()
packaged.load_state_dict(on_page.state_dict())

counts = torch.tensor(pocket.count_words(pocket.MIXED)).double()
bags = Bags(words=torch.arange(6).expand_as(counts), counts=counts)
difference = on_page(counts) - packaged.words(packaged(bags))
holds("The mixture on the page is the package's", difference.detach(), 1e-7)

# %% [markdown]
# ## Training
#
# `ReconstructionModel` holds the training loop for all three networks. For the mixture it
# hides 40% of a document on average, in place of six words, so that each pass predicts more.
# The `profile` parameter sets the effort: `quick` for this page, `cpu` for our records, and
# `paper` for the paper's networks at their printed size.

# %%
if architecture == "mixture":
    settings = chapter.size(quick={"epochs": 8, "epoch_size": 30_000}, cpu={})
else:  # the paper's recipe: at its own size, or narrow, short and with a higher rate
    if architecture == "attention":
        narrow = {"width": 32, "learning_rate": 0.005}
        epoch_size = 10_000
    else:
        narrow = {"width": 128, "learning_rate": 0.001}
        epoch_size = 50_000
    settings = {"recipe": "paper"} | chapter.size(
        quick=narrow | {"epochs": 4, "epoch_size": epoch_size // 3},
        cpu=narrow | {"epochs": 16, "epoch_size": epoch_size},
        paper={"epochs": 200, "precision": "mixed"},
    )
network = ReconstructionModel(
    n_topics=20,
    architecture=architecture,
    device=device,
    random_state=seed,
    checkpoint_dir=cache_folder() / "work",
    **settings,
)

# %% [markdown]
# While it trains, we keep its predictions after an eighth, a quarter and a half of the
# epochs, to see [how fast it learns](table_1.py#less-training-and-fewer-documents).

# %%
planned = network.epochs or 60  # the mixture's default
parts = [] if documents else [8, 4, 2]
early_epochs = {part: math.ceil(planned / part) for part in parts}


def keep(epoch, snapshot):
    if epoch in early_epochs.values():
        cell.snapshot(network, epoch, snapshot)


started = time.process_time()
network.fit(cell.training_documents(documents), on_epoch=keep)
record({"training CPU seconds": time.process_time() - started})
record({"width": network.shape_["width"], "depth": network.shape_["depth"]})
record({"epochs": len(network.losses_), "epoch size": documents or network.epoch_size})

# %% [markdown]
# Only now do the true topics $A$ come in, for {eq}`synthetic-read-out`. An imperfect $f$ can
# give an estimate with small negative entries. *Clipping* sets those to zero and rescales the
# rest. The paper does not say whether it clips, so we score both ways.


# %%
def clipped(estimates):
    positive = estimates.clip(1e-12)
    return positive / positive.sum(axis=1, keepdims=True)


unclipped = network.predict_words(cell.counts) @ np.linalg.pinv(cell.model.topics).T
estimate = clipped(unclipped)

# %% [markdown]
# ## Against inference under other priors
#
# The network's rivals are samplers that know the true topics $A$, but *assume* a prior: LDA,
# CTM or PAM. At most one of these made the documents. For CTM and PAM documents we add a
# rival that the paper lacks. *Aligned* is the other of those two priors, told which topics
# are really paired. With `vi_documents`, each of the paper's priors is also tried with
# [variational inference](posteriors.py), a faster and rougher substitute for sampling.

# %%
means = {"network": estimate}
for name in cell.assumed_priors():
    if name == prior:
        means[name] = reference
    else:
        means[name] = cell.posterior(name, compared, tolerance=0.015)
    if vi_documents and name != "aligned":
        means[f"{name} vi"] = cell.posterior(name, vi_documents, method="vi")

# %% [markdown]
# Now apply the two measures. `record_scores` returns a mean with its interval. It also stores
# them in the run's record.

# %%
scores = {}
for name, mean in means.items():
    errors = total_variation(mean, reference[: len(mean)])
    found = major_topics(mean, cell.proportions[: len(mean)], cell.major)
    scores[name] = {
        "error": record_scores(f"{name} error", errors, paired=True),
        "major topics": record_scores(f"{name} major", found, paired=True),
    }
errors = total_variation(unclipped, reference)
scores["network, unclipped"] = {"error": record_scores("unclipped error", errors)}

for m in (2, 4, 6):  # for Figure C.2
    record_scores(f"top {m}", major_topics(estimate, cell.proportions, m))
for part, epoch in early_epochs.items():  # for Table C.4
    errors = total_variation(clipped(cell.snapshot(network, epoch)), reference)
    record_scores(f"error at 1/{part}", errors)

# %% tags=["hide-input"]
table(
    pd.DataFrame(scores).T.rename(index=PRIOR_NAMES),
    f"The live run: {PRIOR_NAMES[cell.name]} documents at α = {alpha:g}, with 95% intervals. The network "
    f"is the {network.architecture}, {network.shape_['width']} wide, after {len(network.losses_)} "
    "epochs. Other rows name the assumed prior; the true one's is the reference itself.",
)

wrong = "ctm" if cell.name == "lda" else "lda"
bars = {
    "true proportions": (cell.proportions, "0.75"),
    f"{PRIOR_NAMES[cell.name]} posterior": (reference, "0.2"),
    "network": (means["network"], COLOURS["ours"]),
    f"{PRIOR_NAMES[wrong]} posterior": (means[wrong], PALETTE[9]),
}
topics = np.arange(reference.shape[1])
_, axes = plt.subplots(4, figsize=(7, 5.6), sharex=True)
for row, axis in enumerate(axes):
    for place, (label, (values, colour)) in enumerate(bars.items()):
        places = topics + 0.21 * (place - 1.5)
        axis.bar(places, values[row], 0.21, color=colour, label=label, linewidth=0)
    axis.set(ylabel=f"document {row + 1}", xticks=topics)
axes[0].legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
axes[-1].set_xlabel("topic")
figure(
    "Our version of the paper's Figure C.5: topic proportions of the first four test documents. A good "
    "estimate follows the dark bars, not the pale ones, since a short document cannot reveal its true "
    "proportions.",
    alt="Four bar charts of true and estimated proportions over twenty topics.",
)

# %% [markdown]
# **When does the prior matter most?** With no words, the posterior is the prior. Follow one
# document from its first word, and see how far the wrong priors catch up. For this figure
# we train four more networks, on smaller models. As in the paper, CTM and PAM tie different
# pairs of topics.

# %% tags=["explore", "hide-input"]
SMALL_TOPICS, SMALL_WORDS, SMALL_ALPHA, LENGTH = 8, 200, 3, 24


def network_means(model, counts, device, rng):
    def documents(n):  # of many lengths, since the network will be asked about short ones
        lengths = np.geomspace(2, 2 * LENGTH, n).round().astype(int)
        groups = zip(*np.unique(lengths, return_counts=True), strict=True)
        parts = [model.sample(k, rng, length=length)[0] for length, k in groups]
        return sparse.vstack(parts, format="csr")[rng.permutation(n)]

    seed = int(rng.integers(2**31))
    network = ReconstructionModel(SMALL_TOPICS, epochs=1, epoch_size=100_000, verbose=False)
    network.set_params(device=device, random_state=seed)
    predictions = network.fit(documents).predict_words(counts)
    return clipped(predictions @ np.linalg.pinv(model.topics).T)


def growth_figure(means):
    """`means[true prior][method]` has a row for each length of the document."""
    lengths, colours = np.arange(1, LENGTH + 1), COLOURS | {"network": COLOURS["ours"]}
    layout = {
        "xaxis": explore.axis("topic", dtick=1),
        "yaxis": explore.axis("posterior mean", domain=[0.56, 1], rangemode="tozero"),
        "xaxis2": explore.axis(
            "words read", anchor="y2", range=[0.5, LENGTH + 0.5], showgrid=False
        ),
        "yaxis2": explore.axis(
            "total variation", anchor="x2", domain=[0, 0.4], rangemode="tozero"
        ),
    }

    def view(prior, length):
        truth, data = means[prior][prior], []
        errors = {k: total_variation(mean, truth) for k, mean in means[prior].items()}
        del errors[prior]
        for name in sorted(errors, key="network".__ne__):
            colour = to_hex(colours[name])
            shares = means[prior][name][length - 1]
            bars = {"type": "bar", "name": name, "legendgroup": name, "y": shares}
            stripes = {"shape": "/" * (name == "network"), "size": 5, "solidity": 0.7}
            data.append(bars | {"marker": {"color": colour, "pattern": stripes}})
            curve = {"mode": "lines", "xaxis": "x2", "yaxis": "y2"}
            curve |= {"showlegend": False, "legendgroup": name}
            curve["line"] = {"color": colour, "width": 4 if name == "network" else 1.5}
            data.append(explore.points((lengths, errors[name]), colour, name) | curve)
        ends = (np.arange(SMALL_TOPICS)[:, None] + [-0.43, 0.43, np.nan]).ravel()
        xy = ends, truth[length - 1].repeat(3)
        data.append(explore.points(xy, explore.INK, f"truth ({prior})") | {"mode": "lines"})
        now = {"type": "line", "xref": "x2", "yref": "y2 domain"}
        now["line"] = {"color": explore.INK, "dash": "dot"}
        shapes = {"shapes": [now | {"x0": length, "x1": length, "y0": 0, "y1": 1}]}
        listed = ", ".join(f"{name} {errors[name][length - 1]:.2f}" for name in errors)
        return View(data, layout | shapes, f"Total variation from the truth: {listed}.")

    return Figure(
        [
            Control("True prior", list(means), 2),
            Control("Words read", lengths.tolist(), 3, slider=True),
        ],
        view,
        "Above, a good estimate’s bars reach the dashes, which are the posterior mean under the true prior. "
        f"Below, each estimate’s distance from them. The models are small ({SMALL_TOPICS} topics, {SMALL_WORDS} words, "
        f"α = {SMALL_ALPHA}), posteriors are sampled to within 0.01, and each network has just had a few "
        f"seconds of training on documents of 2 to {2 * LENGTH} words. "
        "One document is an example, not a score.",
        "Bars of four estimates of each topic’s share, over curves of their errors as the document grows.",
        height=460,
    )


def word_by_word(seed=0, device="auto"):
    """Train a network for each of four small models, and follow one new document of each."""
    rng = np.random.default_rng(seed)
    small = {"n_topics": SMALL_TOPICS, "n_words": SMALL_WORDS, "random_state": seed}
    models = {PRIOR_NAMES[k]: paper_model(k, SMALL_ALPHA, **small) for k in PRIOR_NAMES}
    means = {}
    for name, model in models.items():
        proportions = model.prior.sample(1, rng)[0]
        words = rng.multinomial(1, model.topics @ proportions, size=LENGTH)
        prefixes = words.cumsum(axis=0)
        means[name] = {
            assumed: posterior_mean(
                prefixes, model.topics, other.prior, tolerance=0.01, random_state=rng
            )
            for assumed, other in models.items()
        }
        means[name]["network"] = network_means(model, prefixes, device, rng)
    return growth_figure(means)


word_by_word(seed, device)

# %% [markdown]
# ## Trained networks against Theorem 4
#
# No trained network is the best one, $f^*$. Its *excess loss* $\epsilon$ is how far its loss
# lies above that of $f^*$. Theorem 4 promises that a small excess gives a small error in each
# topic's share. [The reconstruction chapter](robustness.py#theorem-4) proves
# it, and sharpens it. For the unclipped estimate of topic $k$,
#
# $$
# \mathbb{E}_x \bigl(\hat w_k - \mathbb{E}[w_k \mid x]\bigr)^2
# \;\le\; \underbrace{\tfrac12 (\max_v \theta_v - \min_v \theta_v)^2\, \epsilon}_{\text{sharp}}
# \;\le\; \underbrace{2 \kappa^2 \epsilon}_{\text{printed}} ,
# $$
#
# where $\theta$ is row $k$ of $A^\dagger$, and $\kappa$ is the largest sum of absolute values
# in a column of $A^\dagger$. The reference gives us $f^*(x) = A\,\mathbb{E}[w \mid x]$, so we
# can measure all three terms: here for the live network, and [in the next
# chapter](table_1.py#how-loose-is-theorem-4) for every recorded one.

# %%
optimal = reference[:compared] @ cell.model.topics.T
predictions = network.predict_words(cell.counts[:compared]).astype(float)
by_topic = [
    robustness_bounds(cell.model.topics, beta, optimal, predictions)
    for beta in np.eye(20)  # each row picks out one topic's share
]
bounds = pd.DataFrame(by_topic).mean()
record(bounds.add_prefix("bound ").to_dict())
table(
    bounds.to_frame("mean over topics").T,
    "The live run's excess loss, squared error, and the sharp and printed bounds on it.",
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Is a network needed at all? A document's own word frequencies, $x / n$, also
# estimate $Aw$. Put them in place of $f(x)$ in {eq}`synthetic-read-out`, and measure the
# error. The live run's test documents are the rows of `cell.counts.toarray()`.

# %% tags=["solution", "hide-cell"]
frequencies = cell.counts[:compared].toarray().astype(float)
frequencies /= frequencies.sum(axis=1, keepdims=True)
direct = clipped(frequencies @ np.linalg.pinv(cell.model.topics).T)
direct_error = total_variation(direct, reference[:compared]).mean()
network_error = total_variation(estimate[:compared], reference[:compared]).mean()
chapter.claim(
    f"Their error is {direct_error:.3f}, and the network's is {network_error:.3f}. The frequencies are right on average, "
    "but A† magnifies the noise of so few words, and no prior damps it. Predicting hidden words learns that damping.",
    network_error < direct_error,
)

# %% [markdown]
# **Exercise 2.** Measure the total variation of the network's `estimate`, and of the
# `reference` itself, from the proportions that really made each document,
# `cell.proportions`. Why is the reference's not zero?

# %% tags=["solution", "hide-cell"]
network_gap = total_variation(estimate, cell.proportions).mean()
reference_gap = total_variation(reference, cell.proportions).mean()
say(
    f"The network is {network_gap:.3f} from them, and the reference {reference_gap:.3f}. The reference knows the topics and the prior, "
    "so its distance is only what the words leave unsaid. Scoring against the posterior keeps that part out of the network's error."
)

# %% [markdown]
# **Exercise 3.** How far does EM get with no corrections? Give it the true topics,
# `cell.model.topics`, start from equal proportions, and take 20 steps with `expected_counts`.
# Compare its error with the network's.

# %% tags=["solution", "hide-cell"]
test_counts = cell.counts[:compared].toarray()
likeliest = np.full((compared, 20), 1 / 20)
for _ in range(20):
    likeliest = expected_counts(test_counts, cell.model.topics + 1e-12, likeliest)
    likeliest /= likeliest.sum(axis=1, keepdims=True)
em_error = total_variation(likeliest, reference[:compared]).mean()
learned_error = total_variation(estimate[:compared], reference[:compared]).mean()
say(
    f"EM's error is {em_error:.3f}, and the network's is {learned_error:.3f}. EM has the true topics but no prior. "
    "The network had to learn its topics, but could learn the prior too."
)

# %% [markdown]
# **Going further.** Set `documents` to 20000, and see what a small fixed training set
# costs. On a GPU, set `profile` to `paper` and `architecture` to `attention`. To run a
# whole cell of Table 1:
# `paperlib run notebooks/ssl/synthetic.py -p profile cpu -p prior ctm -p alpha 9`.
#
# ## What we learned
#
# - A network's estimate is scored by its total variation from the posterior mean, which a sampler
#   supplies. Two runs of the sampler measure its own error.
# - Our network has the form of the best prediction, $f(x) = B\,u(x)$, built in. It takes a few steps
#   of EM, and learns the prior as a correction to each.
# - [The next chapter](table_1.py) repeats this experiment for every prior and overlap.
