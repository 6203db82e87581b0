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
# # Depth, width and residual connections
#
# *One Objective for All Models {cite:p}`oneobjective`, appendix C.5.*
#
# The theory describes the best predictor of hidden words, and says nothing of which network
# can learn it. **How much does the network's design matter?** The paper makes three findings:
# deep fully connected networks fail without residual connections; even with them, they do
# poorly on correlated topics; and an attention network gains little from width.
#
# We do not find the first: at the paper's size, our six plain layers start slowly, and
# then learn. At a quarter of its widths we do not find the second either: the fully connected
# network beats attention on correlated topics. The third needs wider attention networks than ours.
#
# This chapter builds both of the paper's networks, trains a small one, and then sets our
# recorded runs beside the paper's tables.

# %% tags=["parameters"]
seed = 0  # seeds the topics, the documents, the chains and the training
profile = "quick"  # "paper" trains at the width below; "quick" and "cpu" at 1/32 of it
device = "auto"  # "auto", "cpu", "cuda" or "mps"
prior = "lda"  # makes the documents: "pure", "lda", "ctm" or "pam"
alpha = 1.0  # α: a larger one makes the topics overlap more
layers = "residual"  # or "plain", with no residual connections, or "attention"
width = 1024  # in the paper's units
depth = 3
epochs = 200  # under the "paper" profile; the others train for 6

# %% tags=["hide-input"]
import numpy as np
import torch
from torch import nn

from paperlib import ReconstructionModel
from paperlib.core.files import cache_folder
from paperlib.experiments import record
from paperlib.experiments.recovery import Cell, clipped, record_scores, total_variation
from paperlib.publish.chapter import Chapter, holds, verdicts
from paperlib.publish.comparison import printed
from paperlib.publish.display import note, say
from paperlib.publish.pages import ablations as page
from paperlib.publish.results import Results, ablations
from paperlib.selfsupervised import networks
from paperlib.selfsupervised.bags import Bags
from paperlib.theory import pocket

chapter = Chapter(profile, device)
if layers not in ("residual", "plain", "attention"):
    raise ValueError(f"layers must be residual, plain or attention, not {layers!r}.")

# %% [markdown]
# ## The paper's networks and recipe
#
# Both networks turn a document into one vector $h$ of $d$ numbers, where $d$ is the *width*.
# A last layer turns $h$ into a distribution over the vocabulary,
# $f(x) = \mathrm{softmax}(W h + b)$, which is trained to predict hidden words as in
# [the reconstruction chapter](reconstruction.py). They differ in how they compute $h$.
#
# ### The fully connected network
#
# Each word $v$ has a learned vector $e_v$. A document of $n$ words, with the counts $x_v$,
# starts as their scaled sum, $h = \sum_v x_v e_v / \sqrt n$. It then passes through a number
# of layers, the *depth*, each with its own $W$ and $b$. A *plain* layer replaces $h$, while a
# *residual* layer {cite:p}`he2016` adds to it:
#
# $$
# \begin{aligned}
# \text{plain:} \quad h &\leftarrow \mathrm{ReLU}(W h + b), \\
# \text{residual:} \quad h &\leftarrow h + \mathrm{ReLU}(W h + b).
# \end{aligned}
# $$ (ablations-layers)


# %%
class FullyConnected(nn.Module):
    def __init__(self, n_words, width, depth, residual):
        super().__init__()
        self.residual = residual
        self.embedding = nn.Embedding(n_words, width)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))

    def forward(self, counts):
        h = counts @ self.embedding.weight / counts.sum(dim=1, keepdim=True).sqrt()
        for layer in self.layers:
            change = layer(h).relu()
            h = h + change if self.residual else change
        return h


# %% [markdown]
# The package's version takes each document as a list of words with their counts, called
# `Bags`, which is faster for a large vocabulary. With the same weights, the two should agree
# on the sentences of the running example.

# %%
torch.manual_seed(seed)
counts = torch.tensor(pocket.count_words(pocket.MIXED)).double()
bags = Bags(words=torch.arange(6).expand_as(counts), counts=counts)

differences = []
for residual in (False, True):
    on_page = FullyConnected(6, width=8, depth=3, residual=residual).double()
    packaged = networks.FullyConnected(6, width=8, depth=3, residual=residual).double()
    packaged.load_state_dict(on_page.state_dict())
    differences.append((on_page(counts) - packaged(bags)).detach())
holds("The fully connected network on the page is the package's", torch.cat(differences))

# %% [markdown]
# Why should one plus sign matter? A network can only predict from what reaches its last
# layer. So measure the *spread*: the standard deviation of $h$ from one document to another,
# averaged over its $d$ entries. These networks have PyTorch's random starting weights.


# %%
@torch.no_grad()
def spread(depth, residual):
    untrained = FullyConnected(6, width=64, depth=depth, residual=residual).double()
    return untrained(counts).std(dim=0).mean().item()


torch.manual_seed(seed)
spreads = {
    "plain": [spread(n_layers, residual=False) for n_layers in range(9)],
    "residual": [spread(n_layers, residual=True) for n_layers in range(9)],
}
page.spreads(spreads)

# %% [markdown]
# A deep plain network starts out giving nearly the same answer for every document, and has
# little to learn from. That is a likely reason for the slow starts below. Larger starting
# weights might avoid them (exercise 3), but we trained no such network. The paper does not say
# how its networks start.
#
# ### The attention network
#
# A sum treats each word alike in any company. Yet *cup* suggests sport beside *goal*, and
# cooking beside *soup*. An attention network {cite:p}`vaswani2017` keeps a vector $h_i$ for
# each of the document's $n$ places, and lets each place look at the others.
#
# A linear layer turns $h_i$ into a *query* $q_i$, a *key* $k_i$ and a *value* $v_i$. Place
# $i$ then takes an average of all the values, weighted by how well its query matches their
# keys:
#
# $$
# a_i = \frac{\sum_j \exp(q_i \cdot k_j / \sqrt d)\, v_j}{\sum_j \exp(q_i \cdot k_j / \sqrt d)} .
# $$ (ablations-attention)
#
# One such average for each place is called one *head*, and the paper uses only one. A *block*
# adds $a_i$ to $h_i$, and then adds the output of a two-layer network, $\mathrm{FF}$:
#
# $$
# h_i \leftarrow \mathrm{BN}(h_i + a_i), \qquad
# h_i \leftarrow \mathrm{BN}\bigl(h_i + \mathrm{FF}(h_i)\bigr).
# $$ (ablations-block)
#
# $\mathrm{BN}$ is batch normalisation {cite:p}`ioffe2015`, which the paper uses in place of
# the usual layer normalisation. It standardises each entry over a batch of training
# documents, and after training is a fixed scale and shift. The document's vector $h$ is the
# mean of the last block's $h_i$.

# %% tags=["remove-input"]
page.attention_diagram()


# %%
class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.first_norm = nn.BatchNorm1d(width)
        self.second_norm = nn.BatchNorm1d(width)

    def forward(self, h):
        """`h` has a row for each place in one document."""
        queries, keys, values = self.project(h).chunk(3, dim=1)
        weights = (queries @ keys.T / h.shape[1] ** 0.5).softmax(dim=1)
        h = self.first_norm(h + weights @ values)
        return self.second_norm(h + self.feed_forward(h))


class Attention(nn.Module):
    def __init__(self, n_words, width, depth):
        super().__init__()
        self.embedding = nn.Embedding(n_words, width)
        self.blocks = nn.Sequential(*[Block(width) for _ in range(depth)])

    def forward(self, words):
        return self.blocks(self.embedding(words)).mean(dim=0)


# %% [markdown]
# A topic model draws words in no particular order, so we do not tell the network their
# positions. The package goes further, and keeps one vector for each *different* word.
#
# :::{admonition} Lemma (attention needs only the counts)
# :class: theorem
# After training, the attention network's output depends only on the counts $x$. It is
# unchanged if each word $u$ stands once, with $\log x_u$ added to every score
# $q \cdot k_u / \sqrt d$ of its key, and with the weight $x_u / n$ in the final mean.
# :::
#
# :::{admonition} Proof
# :class: proof
# Copies of a word stay identical, so each sum over places is a weighted sum over words.
#
# 1. At the start, every copy of word $u$ has the same vector, $e_u$.
# 2. If the copies are equal before a block, they have the same query $q_u$, key $k_u$ and
#    value $v_u$, because one linear layer serves all places.
# 3. So word $u$ enters each sum in {eq}`ablations-attention` $x_u$ times, with equal terms.
# 4. That is the same as entering once with a higher score, because
#    $x_u \exp(z) = \exp(z + \log x_u)$.
# 5. Copies get the same $a_i$, because their queries are equal.
# 6. They are still equal after {eq}`ablations-block`, because $\mathrm{BN}$ and $\mathrm{FF}$
#    are fixed functions of one place's vector. By induction, steps 2 to 5 hold in every block.
# 7. The final mean therefore has $x_u$ equal terms for word $u$, out of $n$.
# :::
#
# We can test the lemma and our code at once. The network on the page reads five words in
# order, and the package's reads their counts.

# %%
torch.manual_seed(seed)
document = ["goal", "cup", "goal", "rain", "goal"]
words = torch.tensor([pocket.WORDS.index(word) for word in document])
on_page = Attention(6, width=8, depth=2).double()
on_page(words)  # a pass in training mode gives the batch norms some statistics
packaged = networks.Attention(6, width=8, depth=2).double()
packaged.load_state_dict(on_page.state_dict())

different, repeats = words.unique(return_counts=True)
by_counts = packaged.eval()(Bags(words=different[None], counts=repeats[None].double()))
by_places = on_page.eval()(words)
holds("Attention over places is attention over counts", (by_places - by_counts).detach())

# %% [markdown]
# ### The recipe
#
# The paper trains with AMSGrad, a variant of Adam {cite:p}`reddi2019`. Its networks need a
# GPU, so most of our records use the `cpu` profile, which is 32 times narrower and trains
# for minutes.
#
# | | The paper, and the `paper` profile | The `cpu` profile |
# |---|---|---|
# | Target | 6 hidden words a document, each predicted alone | The same |
# | Learning rate | 0.0002, halved after 10 epochs without a better validation loss | 0.001; 0.005 for attention |
# | Documents | 60,000 fresh ones every 2 epochs | 50,000; 10,000 for attention |
# | Epochs | 200 | 6 |
#
# The paper does not give the rest, so it is our choice: the sum of word vectors that starts
# the fully connected network, a last bias that starts at the words' log frequencies, batches
# of 128, 2,000 validation documents, an $\mathrm{FF}$ as wide as the attention, and no
# positions. The `paper` profile multiplies in bfloat16, a 16-bit number format, where the
# hardware can, and its records say so.

# %%
attention = layers == "attention"
narrow = {"width": max(width // 32, 1), "learning_rate": 0.005 if attention else 0.001}
epoch_size = 10_000 if attention else 50_000
network = ReconstructionModel(
    architecture="attention" if attention else "residual",
    residual=layers != "plain",
    recipe="paper",
    depth=depth,
    device=device,
    random_state=seed,
    checkpoint_dir=cache_folder() / "work",
    **chapter.size(
        quick=narrow | {"epochs": 6, "epoch_size": epoch_size // 3},
        cpu=narrow | {"epochs": 6, "epoch_size": epoch_size},
        paper={"width": width, "epochs": epochs, "precision": "mixed"},
    ),
)

# %% [markdown]
# ## One network, trained and scored
#
# The experiment is [the last chapter's](synthetic.py#the-experiment). Documents come from a
# topic model with a known topic matrix $A$, and the network sees only their words. For a test
# document $x$, we estimate its topic proportions by $\hat w = A^\dagger f(x)$, with negative
# entries clipped to zero. The *error* is the total variation from the posterior mean,
#
# $$
# \text{error} = \tfrac12 \sum_k \bigl|\hat w_k - \mathbb{E}[w_k \mid x]\bigr| ,
# $$
#
# which is 0 for a perfect network and at most 1. A sampler that knows the true model supplies
# the posterior mean, which we call the *reference*.

# %%
cell = Cell(prior, alpha, seed, chapter.size(quick=50, cpu=200))
reference = cell.posterior(tolerance=0.008)
milestones = (1, 2, 3, 4, 5, 6, 12, 25, 50, 100, 150, 200)
watched = [epoch for epoch in milestones if epoch <= network.epochs]


def keep(epoch, snapshot):
    if epoch in watched:
        cell.snapshot(network, epoch, snapshot)


network.fit(cell.training_documents(), on_epoch=keep)
estimates = cell.estimates(network)  # A† f(x)
errors = total_variation(clipped(estimates), reference)
note("Error of the live run:", record_scores("error", errors, 0.04))

curve = {
    epoch: total_variation(clipped(cell.snapshot(network, epoch)), reference).mean()
    for epoch in watched
}

# %% tags=["hide-input"]
record({f"error at epoch {n}": error for n, error in curve.items()}, tolerance=0.1)
record_scores("unclipped error", total_variation(estimates, reference), 0.1)
record({"trained width": network.shape_["width"]})
record({"bfloat16": network.bfloat16_}, tolerance=1)  # it depends on the machine
page.training_curve(curve, f"{depth} {layers} layers, {network.shape_['width']} wide")

# %% [markdown]
# ## Tables C.5 to C.8
#
# The rest comes from recorded runs of this page. Each entry is the mean error over 200 test
# documents. Widths are the paper's, and a blank is a cell that we did not run. Most of our
# networks are 32 times narrower than that, so compare their patterns with the paper's, and
# not their levels. `notebooks/sweeps/ablations_paper.yml` runs every cell at full size.
#
# We train each network once, and the 95% intervals cover the test documents only. So a small
# difference between two of our cells may be the luck of training.

# %% tags=["recorded", "remove-input"]
recorded_errors = page.recorded_errors()
results = Results(profile="cpu")

# %% [markdown]
# ### Does depth need residual connections?
#
# In the paper's Table C.5, going from three plain layers to six ruins the network. With
# residual connections it does no harm.

# %% tags=["recorded", "remove-input"]
page.beside_paper("C.5", recorded_errors)
page.depth_on_lda(chapter, results)

# %% [markdown]
# ### Do the printed numbers reproduce?
#
# Only a network of the printed width, trained with the printed recipe, can say. Each takes hours on
# a processor, so we have few of them.

# %% tags=["recorded", "remove-input"]
page.full_size_table(results)
page.residual_at_full_size(chapter, results)
page.plain_at_full_size(chapter, results)
page.six_plain_at_full_size(chapter, results)
page.full_size_curves(results)

# %% [markdown]
# ### Does an open setting explain the plain networks?
#
# Our choices might be kind to plain layers. So `benchmarks/open_settings.py` trains both plain
# networks with others that fit the paper's text. Each adds a change to the last.
#
# 1. *Frequencies and random bias.* The first layer is an `nn.Linear` on each word's share of the
#    document, which gives a far smaller $h$. It and the last bias start as PyTorch starts them.
# 2. *Batches of 512*, so an epoch has a quarter of the steps.
# 3. *A rate of 0.0001*, the lower of the paper's two.
#
# We did not try weight decay, which the paper mentions only for real text.

# %% tags=["recorded", "remove-input"]
page.open_settings(results)
page.open_settings_claims(chapter, results)

# %% [markdown]
# ### Do correlated topics need attention?
#
# Under the CTM prior, topics come in pairs, so one word changes what another says about the
# topics. The paper finds that fully connected networks do poorly there, and turns to
# attention.

# %% tags=["recorded", "remove-input"]
page.beside_paper("C.6", recorded_errors)
page.depth_on_ctm(chapter, results)

# %% [markdown]
# Those networks are too small to test the claim, and a full-size pair
# [needs a GPU](../../book/status.md#not-yet-run). As a middle way, we took the shallowest residual
# network of Table C.6 and the shallowest attention network of Table C.7, at a quarter of the width.
# Each trained with the paper's recipe for about two hours, on one core and from one seed.
# `notebooks/sweeps/ablations_attention.yml` repeats both runs.

# %% tags=["recorded", "remove-input"]
page.quarter_width(results)
page.quarter_width_claims(chapter, results)

# %% [markdown]
# ### How large should the attention network be?
#
# In the paper's tables, more blocks help a little, and a width of 2,048 is worse than 768.

# %% tags=["recorded", "remove-input"]
page.beside_paper("C.7", recorded_errors)
page.beside_paper("C.8", recorded_errors)
page.narrow_attention(chapter, results)

# %% [markdown]
# ### Two cautions, and the verdicts

# %% tags=["recorded", "remove-input"]
page.cautions(chapter)
verdicts(
    {
        "Table C.5": ablations.table_c5,
        "Table C.6": ablations.table_c6,
        "Table C.7": ablations.table_c7,
        "Table C.8": ablations.table_c8,
        "Correlated topics need attention": ablations.needs_attention,
    },
    results,
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** The paper's six plain layers score almost the same at all three widths in
# Table C.5. To see why, measure the error of a predictor that ignores the document, and gives
# each of the 20 topics an equal share. With the default parameters, `reference` holds the
# posterior means of LDA documents.

# %% tags=["solution", "hide-cell"]
posterior = Cell("lda", 1, seed, 50).posterior(tolerance=0.008)
blind = total_variation(np.full(20, 1 / 20), posterior).mean()
failed = printed("C.5", method="plain", depth=6)["value"]
chapter.claim(
    f"Ignoring the document scores {blind:.2f}, and the paper's six plain layers {failed.mean():.2f}. "
    "Those networks do hardly better than one that ignores its input, so their width scarcely matters.",
    (failed - blind).abs() < 0.05,
)

# %% [markdown]
# **Exercise 2.** What kind of mistake does the live network make? For each row of
# `reference`, find the largest topic. How often does `clipped(estimates)` rank that topic
# first, and how large a share does it give it?

# %% tags=["solution", "hide-cell"]
estimate = clipped(estimates)
top = reference.argmax(axis=1)
given = estimate[np.arange(len(top)), top].mean()
say(
    f"It ranks that topic first in {np.mean(estimate.argmax(axis=1) == top):.0%} of the documents, and gives it {given:.2f} on average, where the posterior gives {reference.max(axis=1).mean():.2f}. "
    "Total variation charges for hedging as well as for a wrong ranking, so a network can find the major topics long before its error is small."
)

# %% [markdown]
# **Exercise 3.** Can larger starting weights keep documents apart in a plain network? Build a
# `FullyConnected` network of eight plain layers, apply `nn.init.kaiming_normal_` to each
# layer's `weight`, and measure its spread on `counts`.

# %% tags=["solution", "hide-cell"]
torch.manual_seed(seed)
rescaled = FullyConnected(6, width=64, depth=8, residual=False).double()
for layer in rescaled.layers:
    nn.init.kaiming_normal_(layer.weight)
rescued = rescaled(counts).std(dim=0).mean().item()
chapter.claim(
    f"Yes. The spread is {rescued:.1g}, where PyTorch's default weights leave {spreads['plain'][8]:.1g}. "
    "This says how the network starts, and not yet how well it trains.",
    rescued > 30 * spreads["plain"][8],
)

# %% [markdown]
# **Going further.** Set `layers` to `plain` and `depth` to 12, and see how long the curve
# stays flat. Set `prior` to `pam`, and compare `residual` with `attention` at equal running
# time.
#
# ## What we learned
#
# - The fully connected network starts from a sum of word vectors. The attention network lets
#   each word's vector depend on the others. Both use only the counts.
# - Without residual connections, six layers start slowly. But at full size they end close to
#   three. They do not stay stuck as in the paper's LDA table, under any setting that we tried.
# - The four networks that we trained at the paper's size did no worse than it reports. The
#   widest ran for 25 of its 200 epochs. Three layers did as well without residual connections
#   as with them.
# - On correlated topics, a residual network of a quarter of the paper's width does far better
#   than the paper reports, and beats attention in about the same time. Which is better at full
#   size stays open.
