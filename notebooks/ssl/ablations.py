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
# then learn. Nor do we find the second: on correlated topics, a small fully connected network beats
# our full-size copy of the paper's attention network. The third needs wider attention networks than ours.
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
from contextlib import suppress
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from torch import nn

from paperlib import ReconstructionModel
from paperlib.core.files import cache_folder
from paperlib.experiments import record
from paperlib.experiments.recovery import Cell, clipped, record_scores, total_variation
from paperlib.publish.chapter import Chapter, holds, if_recorded
from paperlib.publish.comparison import cells, mean_ratio, printed, side_by_side, versus
from paperlib.publish.display import COLOURS, PALETTE, Diagram, figure, note, say, table
from paperlib.publish.numbers import how_many, plus_minus, span
from paperlib.publish.quoted import full_size_runs, training_curves
from paperlib.publish.results import NotRecorded, Results, complete, where
from paperlib.publish.verdicts import Verdict, by_cases, by_table, verdict
from paperlib.selfsupervised import Bags, networks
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

# %% tags=["hide-input"]
# Draw how far apart untrained "plain" and "residual" networks keep documents, from depth 0 up.
_, axis = plt.subplots(figsize=(6, 2.8))
axis.semilogy(spreads["residual"], "o-", color=PALETTE[0], label="residual")
axis.semilogy(spreads["plain"], "s--", color=PALETTE[1], label="plain")
axis.set(xlabel="depth", ylabel="spread between documents")
axis.legend()
figure(
    "Before any training, plain layers bring different documents closer together. Residual layers "
    "keep them apart. The scale is logarithmic.",
    alt="The spread falls steeply with depth for plain layers, and stays level for residual ones.",
)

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

# %% tags=["hide-input"]
# Draw Figure C.3.
block = ["one-head\nattention", "add, then\nbatch norm", "feed\nforward"]
labels = ["word\nvectors", *block, block[1], "mean over\nwords", "linear,\nsoftmax"]
diagram = Diagram(8.2, 1.9)
diagram.axis.fill_between([1.08, 5.88], 0.35, 1.85, color="0.95", zorder=0)
diagram.axis.text(3.5, 0.12, "one block, repeated as many times as the depth", ha="center")
steps = [diagram.box(0.5 + 1.19 * place, 0.8, label) for place, label in enumerate(labels)]
diagram.arrow(*steps)
diagram.arrow(steps[0], steps[2], bend=-0.6)
diagram.arrow(steps[2], steps[4], bend=-0.6)
figure(
    "Our version of the paper's Figure C.3, drawn from its description. Curved arrows are residual "
    "connections.",
    alt="A flow chart from word vectors through repeated attention blocks to a softmax over words.",
)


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
# The experiment is [that of Table 1](synthetic.py#the-experiment). Documents come from a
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
note("Error of the live run:", record_scores("error", errors))

curve = {
    epoch: total_variation(clipped(cell.snapshot(network, epoch)), reference).mean()
    for epoch in watched
}
record({f"error at epoch {n}": error for n, error in curve.items()})
record_scores("unclipped error", total_variation(estimates, reference))
record({"trained width": network.shape_["width"], "bfloat16": network.bfloat16_})

# %% tags=["hide-input"]
described = f"{depth} {layers} layers, {network.shape_['width']} wide"
_, axis = plt.subplots()
axis.plot(list(curve), list(curve.values()), "o-", color=COLOURS["ours"])
axis.set(xlabel="epoch", ylabel="total variation from the posterior", ylim=(0, None))
figure(
    f"The live run: {described}. If the curve still falls at the end, longer training would help.",
    alt="The network's error after each epoch.",
)

# %% [markdown]
# ## Tables C.5 to C.8
#
# The rest comes from recorded runs of this page. Each entry is the mean error over 200 test
# documents. Widths are the paper's, and a blank is a cell that we did not run. Most of our
# networks are 32 times narrower than that, so compare their patterns with the paper's, and
# not their levels. `notebooks/sweeps/ablations_paper.yml` runs the cells at full size, but for those
# networks that Table 1 has too, which come from [its records](table_1.py#the-papers-networks).
#
# A narrow cell is the mean of three seeds, each with its own topics, and its 95% interval is over those.
# A full-size cell is one run, whose interval covers the test documents only, and not the luck of training.

# %% tags=["recorded", "shared", "hide-input"]
EPOCHS = 200
DESIGN = ["prior", "alpha", "method", "depth", "width"]  # the method is the kind of layers


def each_seed(results):
    """Return the error of each narrow network, for each seed."""
    runs = results.runs("ssl/ablations", profile=results.profile)
    return cells(runs.rename(columns={"layers": "method"}), "error", [*DESIGN, "seed"])


def network_errors(results):
    """Return the error of each network that was trained. A narrow one's interval is over the seeds."""
    if results.profile == "paper":
        return cells(where(full_size_runs(results), epochs=EPOCHS), "error", DESIGN)
    seeds = each_seed(results).rename(columns={"seed": "position"})
    return cells(seeds.assign(metric="error"), "error", DESIGN)


# %% tags=["recorded", "hide-input"]
results = Results(profile="cpu")
errors_by_size = {}
for name, size in {"ours, 1/32 as wide": "cpu", "ours, full size": "paper"}.items():
    with if_recorded():
        results.cite("ssl/ablations", profile=size)
        errors_by_size[name] = network_errors(results.at(size))

# %% [markdown]
# ### Does depth need residual connections?
#
# In the paper's Table C.5, going from three plain layers to six ruins the network. With
# residual connections it does no harm.


# %% tags=["recorded", "hide-input"]
def beside_paper(number, index, columns, subject):
    """Show one of the paper's four tables, with our errors in the cells that we ran."""
    paper = printed(number, DESIGN)
    ours = {name: rows.merge(paper[DESIGN]) for name, rows in errors_by_size.items()}
    sources = {"paper": paper} | ours
    sources = {k: rows.rename(columns={"method": "layers"}) for k, rows in sources.items()}
    table(side_by_side(sources, index, columns), f"Table {number}: {subject}")


def deeper(networks, prior, method):
    """Return the error of each of the `networks` divided by that of its twin of half the depth."""
    chosen = where(networks, prior=prior, method=method)
    return versus(chosen, chosen.assign(depth=2 * chosen["depth"]))["ratio"]


subject = "fully connected networks on LDA documents, α = 1."
beside_paper("C.5", ["layers", "depth"], "width", subject)
with if_recorded():
    plain = deeper(each_seed(results), "lda", "plain").min()
    change = (deeper(each_seed(results), "lda", "residual") - 1).abs().max()
    chapter.claim(
        "Our narrow networks, after a few epochs, show that for each seed. Six plain layers have at least "
        f"{plain:.1f} times the error of three. With residual connections the two depths are within "
        f"{change:.0%} of each other.",
        [plain > 1.5, change < 0.1],
    )

# %% [markdown]
# ### Do the printed numbers reproduce?
#
# Only a network of the printed width, trained with the printed recipe, can say. Each takes hours on
# a processor or minutes on a GPU, and we have few of them.

# %% tags=["recorded", "shared", "hide-input"]
NETWORK = ["method", "width", "depth"]
LATER = ["unclipped error", "unclipped error ±", "bfloat16"]  # older runs lack these


def long_runs(results, prior):
    """Return a row for each named `network` and length of the `paper` runs at α = 1, from its first seed."""
    runs = where(full_size_runs(results), prior=prior, alpha=1)
    runs = runs.assign(machine=np.where(runs["gpu"].isna(), "CPU", "GPU"))
    index = [*NETWORK, "epochs", "seed", "machine"]
    scores = runs.pivot_table("value", index, "metric").reset_index()
    scores = scores.assign(**{name: None for name in LATER if name not in scores})
    scores = scores.drop_duplicates([*NETWORK, "epochs"])  # sorted, so the first seed stays
    names = [f"{run.method} {run.width:g}×{run.depth:g}" for run in scores.itertuples()]
    return scores.assign(network=names)


# %% tags=["recorded", "hide-input"]
# Show each full-size network on LDA documents beside the paper's, and compare them.
def printed_on_lda():
    """Return the paper's errors on LDA documents at α = 1, by network and number of `epochs`."""
    widest = printed("C.4", prior="lda", alpha=1)
    widest = widest.assign(method="residual", width=4096, depth=6)
    both = pd.concat([widest, printed("C.5").assign(epochs=EPOCHS)])
    return both[[*NETWORK, "epochs", "value"]].drop_duplicates()


def full_size_on_lda(results):
    """Return the scores of each of those networks' longest run, and the `paper`'s error after as long."""
    theirs = printed_on_lda().rename(columns={"value": "paper"})
    both = where(long_runs(results, "lda").merge(theirs))
    longest = both.drop_duplicates(NETWORK, keep="last")
    return longest.set_index("network")


def runs_table(networks, caption):
    """Show a row for each long run."""
    columns = {
        "epochs": networks["epochs"].map("{:g}".format),
        "trained on": networks["machine"],
        "paper": networks["paper"],
    }
    for name, metric in {"ours": "error", "ours, unclipped": "unclipped error"}.items():
        columns[name] = networks[metric].combine(networks[f"{metric} ±"], plus_minus)
    table(pd.DataFrame(columns).rename_axis(None), caption, ".3f")


with if_recorded():
    full = full_size_on_lda(results)
    caption = "The error at full size. The paper does not say whether it clips negative estimates."
    runs_table(full, caption)
    names = ["residual 1024×3", "residual 4096×6", "plain 1024×3", "plain 1024×6"]
    small, wide, three, six = (where(full.reset_index(), network=n).iloc[0] for n in names)
    chapter.claim(
        "The residual networks reproduce: the smaller does better than the paper reports, and Table 1's "
        "own is level with this table once it is clipped. The plain ones do not. Three plain layers "
        "are level with three residual ones, and six do not fail. Each row is one run, and of those two "
        "one multiplied in bfloat16 and one in float32, so we cannot rule out a small gain from "
        "residual connections.",
        [
            *(run["unclipped error"] < run["paper"] for run in (small, three)),
            wide["epochs"] == EPOCHS,
            abs(wide["error"] - wide["paper"]) < wide["error ±"],
            abs(three["error"] - small["error"]) < small["error ±"],
            three["bfloat16"] != small["bfloat16"],
            six["unclipped error"] < six["paper"] / 2,
            six["error"] < 1.5 * three["error"],
        ],
    )

# %% tags=["recorded", "hide-input"]
# Compare the two machines that trained Table 1's network from the same seed.
with if_recorded():
    twice = where(full_size_runs(results), prior="lda", alpha=1, width=4096, depth=6)
    twice = where(twice, method="residual", seed=0, metric="error at epoch 25")
    on_gpu = twice["gpu"].notna()
    gpu, cpu = (where(twice[rows])["value"].mean() for rows in (on_gpu, ~on_gpu))
    chapter.claim(
        f"A processor also trained that widest network from the same seed, for 25 epochs. Its error was then {cpu:.4f}, "
        f"and the GPU's {gpu:.4f}, so the machine matters little.",
        abs(cpu - gpu) < 0.003,
    )

# %% tags=["recorded", "hide-input"]
# Draw the error of each full-size network on LDA documents by epoch, with the paper's for the same.
EPOCH_TICKS, ERROR_TICKS = (1, 2, 5, 10, 25, 50, 100, 200), (0.05, 0.1, 0.2, 0.4, 0.8)


def label_curves(axis):
    axis.set(xlabel="epoch", ylabel="total variation from the posterior")
    axis.set_xticks(EPOCH_TICKS, map(str, EPOCH_TICKS))
    axis.set_yticks(ERROR_TICKS, map(str, ERROR_TICKS))
    axis.minorticks_off()


with if_recorded():
    theirs = printed_on_lda()
    ours = where(training_curves(results), prior="lda", alpha=1).sort_values("epochs")
    _, axis = plt.subplots(figsize=(7, 3.6))
    for colour, (design, run) in zip(cycle(PALETTE), ours.groupby(NETWORK)):
        label = "{} {}×{}".format(*design)
        axis.loglog(run["epochs"], run["value"], ".-", color=colour, label=label)
        same = theirs[(theirs[NETWORK] == list(design)).all(axis=1)]
        axis.loglog(same["epochs"], same["value"], "x", color=colour)
    label_curves(axis)
    plt.figlegend(loc="outside right center")
    figure(
        "The networks that we trained at full size, on LDA documents at α = 1. A cross is the paper's error "
        "for the network of the same colour. Both scales are logarithmic.",
        alt="The error of each full-size network by epoch, beside the errors that the paper reports.",
    )

# %% [markdown]
# ### Does an open setting explain the plain networks?
#
# Our choices might be kind to plain layers. So `benchmarks/open_settings.py` trains both plain
# networks with others that fit the paper's text, once each. In this list, each keeps the changes before it.
#
# 1. *Frequencies and random bias.* The first layer is an `nn.Linear` on each word's share of the
#    document, which gives a far smaller $h$. It and the last bias start as PyTorch starts them.
# 2. *Batches of 512*, so an epoch has a quarter of the steps.
# 3. *A rate of 0.0001*, the lower of the paper's two.
# 4. *PyTorch's plateau rule.* Our recipe takes any fall in the validation loss for progress. PyTorch's default
#    wants one part in 10,000, so a stalled network loses half of its rate every 11 epochs.
#
# Three more stand alone. In two of them, the word vectors start as *N(0, 1) vectors*, as in a new
# `nn.Embedding`, and are *averaged* or *summed*, under a random last bias. The last has our own settings, but
# *documents of 30 words*, the paper's other length. The fourth change and these three ran on a GPU.
#
# We did not try weight decay, which the paper mentions only for real text.

# %% tags=["recorded", "shared", "hide-input"]
# By depth, an error well below that of Table C.5's plain network.
WELL_BELOW = {3: 0.12, 6: 0.6}

# %% tags=["recorded", "hide-input"]
# Draw the errors of both plain networks under our guesses at the paper's settings.
CUMULATIVE = [
    "frequencies and random bias",
    "also batches of 512",
    "also a rate of 0.0001",
    "also PyTorch's plateau rule",
]
ALONE = ["averaged N(0, 1) vectors", "summed N(0, 1) vectors", "documents of 30 words"]
CHANGES = CUMULATIVE + ALONE


def errors_by_setting(results, depth):
    """Return a plain network's error on LDA by epoch, under our settings and each of the others."""
    plain = {"method": "plain", "width": 1024, "depth": depth}
    ours = where(training_curves(results), prior="lda", alpha=1, **plain)
    tried = where(results.benchmark(f"open_settings_{depth}"), layers="plain")
    others = [where(tried, setting=name).set_index("epoch")["error"] for name in CHANGES]
    ours = ours.set_index("epochs")["value"]
    return pd.concat([ours, *others], axis=1, keys=["our settings", *CHANGES]).sort_index()


with if_recorded():
    curves = {n: errors_by_setting(results, n) for n in WELL_BELOW}
    _, axes = plt.subplots(1, len(curves), figsize=(7.5, 4), sharex=True, sharey=True)
    for axis, (n, errors) in zip(axes, curves.items(), strict=True):
        for colour, setting in zip(PALETTE, ["our settings", *CUMULATIVE], strict=False):
            axis.loglog(errors[setting].dropna(), color=colour, label=setting)
        theirs = printed("C.5", method="plain", width=1024, depth=n)["value"]
        axis.loglog(EPOCHS, theirs, "x", color=COLOURS["paper"], label="the paper")
        axis.set_title(f"plain 1024×{n}")
        label_curves(axis)
        axis.label_outer()
    plt.figlegend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure(
        f"The four listed changes. We stopped each changed run well below the paper's error: at {WELL_BELOW[3]} with three "
        f"layers, and at {WELL_BELOW[6]} with six. Both scales are logarithmic.",
        alt="The error stays level for some epochs and then falls, later with each further change.",
    )

# %% tags=["recorded", "hide-input"]
# Show when each of those runs passed the paper's error.
with if_recorded():
    passed = {}
    for n, low in WELL_BELOW.items():
        tried = errors_by_setting(results, n).drop(columns="our settings")
        first_epochs = (tried < low).idxmax().where(tried.min() < low)
        passed[f"{n} layers, below {low}"] = first_epochs
    table(
        pd.DataFrame(passed),
        "The epochs that each run took to get well below the paper's error.",
        "g",
    )
    three, six = passed.values()
    chapter.claim(
        "Both networks pass the paper's error under every setting, though each of the first four makes "
        "them slower. Six layers then stall at about that error, so the paper's may have been stuck at "
        "their start, but nothing here keeps them there for 200 epochs. For three layers, a somewhat "
        "slower setting than these might end at the paper's number.",
        [
            three.notna().all(),
            six.notna().all(),
            three[CUMULATIVE].is_monotonic_increasing,
            six[CUMULATIVE].is_monotonic_increasing,
            three.max() > EPOCHS / 2,
        ],
    )

# %% [markdown]
# ### Do correlated topics need attention?
#
# Under the CTM prior, topics come in pairs, so one word changes what another says about the
# topics. The paper finds that fully connected networks do poorly there, and turns to
# attention.


# %% tags=["recorded", "shared", "hide-input"]
def against_paper(results, table):
    """Compare the errors with one of the four tables."""
    return versus(network_errors(results), printed(table, DESIGN))


# %% tags=["recorded", "hide-input"]
# The error of the paper's attention network in its Table 1.
ATTENTION = printed("1", measure="error", prior="ctm", alpha=1)["value"].item()

subject = "fully connected networks of width 4,096 on CTM documents, α = 1."
beside_paper("C.6", ["depth"], "layers", subject)
with if_recorded():
    plain = deeper(each_seed(results), "ctm", "plain").min()
    their_plain = deeper(printed("C.6", DESIGN), "ctm", "plain")
    residual = where(against_paper(results, "C.6"), method="residual")
    from_paper = (residual["ratio"] - 1).abs().max()
    factor = residual["value"].min() / ATTENTION
    chapter.claim(
        f"On CTM documents our narrow residual networks, after a few epochs, are within {from_paper:.0%} of "
        f"the paper's wide ones, and have at least {factor:.1f} times the error of its attention network in "
        f"Table 1. Unlike the paper's, our six plain layers fail there too, with {plain:.1f} times the error "
        "of three.",
        [from_paper < 0.15, factor > 2, plain > 1.5, their_plain.max() < 1],
    )

# %% [markdown]
# Those networks are too small to test the claim. But Table 1's attention network
# [has run at full size](table_1.py#the-papers-networks). Against it we set the shallowest residual network of
# Table C.6, for 150 epochs at a quarter of its width and for 25 at all of it (`notebooks/sweeps/ablations_attention.yml`).
# All three have the paper's recipe, one seed, and the same topics and test documents.

# %% tags=["recorded", "shared", "hide-input"]
RIVALS = {"attention 768×8": EPOCHS, "residual 1024×3": 150, "residual 4096×3": 25}


def rivals_on_ctm(results):
    """Return the scores of the `RIVALS` after their epochs, and the `paper`'s for each kind at full size."""
    runs = long_runs(results, "ctm")
    runs = pd.concat(where(runs, network=name, epochs=n) for name, n in RIVALS.items())
    theirs = {
        "attention": printed("1", measure="error", prior="ctm", alpha=1)["value"].item(),
        "residual": printed("C.6", method="residual", depth=3)["value"].item(),
    }
    return runs.assign(paper=runs["method"].map(theirs)).set_index("network")


# %% tags=["recorded", "hide-input"]
# Show attention against the residual network on CTM documents.
def curve_on_ctm(results, run):
    curve = where(training_curves(results), prior="ctm", alpha=1, **run[NETWORK])
    return curve.set_index("epochs")["value"].sort_index().loc[: run["epochs"]]


with if_recorded():
    rivals = rivals_on_ctm(results)
    caption = f"The error on CTM documents at α = 1. The paper's are at full width, after {EPOCHS} epochs."
    runs_table(rivals, caption)
    _, axis = plt.subplots(figsize=(7, 3.6))
    for colour, (name, run) in zip(PALETTE, rivals.iterrows(), strict=False):
        axis.loglog(curve_on_ctm(results, run), ".-", color=colour, label=name)
        axis.loglog(EPOCHS, run["paper"], "x", color=colour)
    label_curves(axis)
    plt.figlegend(loc="outside right center")
    figure(
        "The same runs by epoch. A cross is the paper's error for that kind of network at full size. "
        "Both scales are logarithmic.",
        alt="The errors of the attention network and two residual networks on CTM documents, by epoch.",
    )

# %% tags=["recorded", "hide-input"]
# Say which kind of network is the better, and what that leaves of the paper's claim.
with if_recorded():
    attention, residual, wide = (run for _, run in rivals_on_ctm(results).iterrows())
    attention_curve = curve_on_ctm(results, attention)
    residual_curve = curve_on_ctm(results, residual)
    best_printed = printed("C.6")["value"].min()
    passed = residual_curve.index[residual_curve < best_printed].min()
    chapter.claim(
        "Our fully connected networks do not do poorly here. The narrower passes the best error in "
        f"Table C.6, {best_printed:.3f}, by epoch {passed}, and ends at {residual['error']:.3f}. Attention "
        f"ends at {attention['error']:.3f}, and is behind after equal numbers of epochs too. At the printed "
        f"width, the residual network has {wide['error']:.3f} after {wide['epochs']:g} epochs, where attention "
        f"has {attention_curve[wide['epochs']]:.3f}. Clipped or not, that already beats Table C.6.",
        [
            residual["unclipped error"] + residual["unclipped error ±"] < best_printed,
            wide["unclipped error"] + wide["unclipped error ±"] < best_printed,
            wide["error"] + wide["error ±"] < attention_curve[wide["epochs"]],
            residual["error"] + residual["error ±"]
            < attention["error"] - attention["error ±"],
            *((attention_curve - residual_curve).dropna() > 0),
        ],
    )
    chapter.claim(
        "That does not show that attention must be the worse, since ours falls short of the "
        f"{ATTENTION:.3f} in the paper's Table 1, which none of ours reaches. We do not know why the "
        "paper's attention does better than ours, and its fully connected networks worse. They may "
        "differ in a setting that it leaves open, and our CTM documents are a reconstruction.",
        [run["error"] - run["error ±"] > ATTENTION for run in (attention, residual, wide)],
    )

# %% [markdown]
# ### How large should the attention network be?
#
# In the paper's tables, more blocks help a little, and a width of 2,048 is worse than 768.

# %% tags=["recorded", "hide-input"]
beside_paper("C.7", ["alpha", "width"], "depth", "attention on CTM documents.")
beside_paper("C.8", ["alpha"], "width", "four layers of attention on CTM documents.")
with if_recorded():
    factor = min(against_paper(results, number)["ratio"].min() for number in ("C.7", "C.8"))
    eight = deeper(each_seed(results), "ctm", "attention")
    chapter.claim(
        f"Our narrow attention networks have at least {factor:.1f} times the paper's errors, and "
        "eight layers do worse than four for each seed. That cannot settle Tables C.7 and C.8.",
        [factor > 1.5, eight.min() > 1],
    )

# %% [markdown]
# ### Two cautions, and the verdicts

# %% tags=["recorded", "hide-input"]
# Say what the paper's own tables reveal about its reference and its choice of network.
coarse = printed("C.7", alpha=1, depth=8, width=768)["value"].item()
say(
    "The paper scored Table C.7 against a coarser reference than its other tables. One network appears "
    "in both C.7 and Table 1 (attention, 768 wide, 8 deep, α = 1), with the paper's errors of "
    f"{coarse:.3f} and {ATTENTION:.3f}, so the reference's own error may be a large part "
    "of the entries in C.7, and in C.8, which repeats some of them."
)
best = printed("C.5")["value"].min()
chapter.claim(
    f"Table C.5's best cell, {best:.4f}, is also Table C.4's result for LDA. So the reported network may "
    "have been picked from this grid by its test error; the paper does not say.",
    best == printed("C.4", prior="lda", alpha=1, epochs=200)["value"].item(),
)

# %% tags=["recorded", "shared", "hide-input"]
NARROW = "What follows is from networks of 1/32 the width, trained for a few epochs."


def describe_excess(compared, evidence):
    higher, ratio = how_many(compared["higher"]), mean_ratio(compared)
    return f"Our error is higher in {higher} cells, and {ratio:.1f} times the paper's on average."


def judge_table(results, number, describe):
    """Judge a table if all of it ran at full size. Or list the cells that did, and describe narrow ones.

    `describe` words a comparison, and may add tables to the evidence.
    """
    text, evidence = "No cell ran at full size.", {}
    with suppress(NotRecorded):
        evidence["At full size."] = full = against_paper(results, number)
        if not full["missing"].any():
            text = describe(full, evidence)
            return by_table(full, "lower"), f"Every cell ran at full size. {text}", evidence
        listed = "; ".join(
            f"{cell.method} {cell.width}×{cell.depth} has {cell.value:.3f} ± {cell.half_width:.3f}, against the "
            f"paper's {cell.value_theirs:.3f}"
            for cell in full.sort_values(DESIGN).itertuples()
        )
        text = f"At full size, {listed}."
    with suppress(NotRecorded):
        narrow = against_paper(results.at("cpu"), number)
        text += f" {NARROW} {describe(narrow, evidence)}"
        evidence["At 1/32 of the width."] = narrow
    if not evidence:
        raise NotRecorded
    return Verdict.REDUCED, text, evidence


@verdict("Table C.5")
def table_c5(results):
    def describe(compared, evidence):
        ours = compared[[*DESIGN, "value", "half_width"]]
        residual = where(ours, depth=6, method="residual").drop(columns="method")
        helped = versus(residual, where(ours, method="plain"))
        text = f"Six residual layers beat plain ones significantly at {how_many(helped['lower'])} widths."
        evidence["Six residual layers against plain ones."] = helped
        return f"{text} {describe_excess(compared, evidence)}"

    return judge_table(results, "C.5", describe)


@verdict("Table C.6")
def table_c6(results):
    def describe(compared, evidence):
        ours, theirs = (span(compared[name], ".2f") for name in ("value", "value_theirs"))
        return f"Our errors run from {ours}, and the paper's there from {theirs}."

    return judge_table(results, "C.6", describe)


@verdict("Table C.7")
def table_c7(results):
    return judge_table(results, "C.7", describe_excess)


@verdict("Table C.8")
def table_c8(results):
    def describe(compared, evidence):
        means = compared.groupby("width")["value"].agg(["mean"])
        evidence["The mean by width."] = means = complete(means.reindex([2048, 768]))
        widest, narrowest = means["mean"]
        return (
            f"Our errors are {mean_ratio(compared):.1f} times the paper's on average. At the widest they are "
            f"{widest:.2f}, and at 768 they are {narrowest:.2f}."
        )

    return judge_table(results, "C.8", describe)


@verdict("Correlated topics need attention")
def needs_attention(results):
    def best(attention, connected):
        return f"On CTM documents at α = 1, the best error is {attention:.3f} with attention and {connected:.3f} without."

    with suppress(NotRecorded):
        both = {n: where(against_paper(results, n), alpha=1) for n in ("C.7", "C.6")}
        attention, connected = (part["value"].min() for part in both.values())
        text = f"{best(attention, connected)} That is at full size."
        return by_cases(attention < connected), text, both
    with suppress(NotRecorded):
        rivals = rivals_on_ctm(results)
        scores = "; ".join(
            f"{name} has {run['error']:.3f} ± {run['error ±']:.3f} after {run['epochs']:g} epochs"
            for name, run in rivals.iterrows()
        )
        attention, _, connected = rivals["paper"]
        text = (
            f"With the paper's recipe on CTM documents at α = 1, {scores}. The paper trains the first and the "
            f"last for {EPOCHS} epochs, and has {attention:.3f} and {connected:.3f}. So a fully connected "
            "network can do well here. Each ran once, and none on PAM documents."
        )
        evidence = {"The three networks.": rivals[["epochs", "error", "error ±", "paper"]]}
        return Verdict.REDUCED, text, evidence
    narrow = where(network_errors(results.at("cpu")), prior="ctm", alpha=1)
    kinds = ["attention", ["plain", "residual"]]
    text = best(*(where(narrow, method=kind)["value"].min() for kind in kinds))
    evidence = {"Errors.": narrow}
    return Verdict.REDUCED, f"No pair ran at full size. {NARROW} {text}", evidence


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    deep = where(against_paper(results, "C.5"), method="plain", depth=6).iloc[0]
    text = (
        f"Six plain layers have [a clipped error of {deep['value']:.2f}]"
        f"(../notebooks/ssl/ablations.py#do-the-printed-numbers-reproduce), not {deep['value_theirs']:.2f}."
    )
    return text, deep["lower"]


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
# - On LDA documents, the four networks that we trained at the paper's size did no worse than it reports,
#   once clipped. Three layers did as well without residual connections as with them.
# - On correlated topics, a residual network does far better than the paper reports, at its width
#   or a quarter of it. It beats our full-size attention network, which falls short of the paper's.
