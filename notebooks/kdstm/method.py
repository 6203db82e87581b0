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
# # Five labels per class
#
# *KDSTM, section 3.*
#
# **Can a topic model classify a corpus from five labels per class?** Yes, when the topics
# that it finds without labels happen to be the classes. The labels then do little more than
# name them.
#
# This chapter writes KDSTM {cite:p}`xu2023` in PyTorch, trains it live, and checks it against
# the package's version, `paperlib.KDSTM`. Its losses are derived in
# the previous [two](building_blocks.py) [chapters](transport.py), and [a later one](comparison.py)
# has the recorded runs on the paper's corpora. Training has three stages.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and all training
profile = "quick"  # "paper" has 50 epochs and a random start; the others, KDSTM's defaults
device = "auto"  # "auto", "cpu", "cuda" or "mps"; the page's own model is on the CPU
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
import copy
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import torch
from scipy import optimize, special
from sklearn.cluster import KMeans
from torch import nn
from torch.nn.functional import cross_entropy, normalize, softplus
from torch.optim.lr_scheduler import OneCycleLR

from paperlib import KDSTM
from paperlib.core.files import cache_folder
from paperlib.experiments import draw_labels, record
from paperlib.experiments.kdstm import (
    AS_PRINTED,
    frozen_vectors,
    run_packaged,
    teacher_chances,
)
from paperlib.experiments.measures import classification_scores
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.kdstm import losses, vmf
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import PALETTE, Diagram, figure, say, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.text import load_corpus

chapter = Chapter(profile, device)


def words_table(topics, caption):
    """Show each topic's likeliest words."""
    table(pd.Series(topics).str.join(", ").to_frame("likeliest words"), caption)


def plan_table(plan, matched, classes, caption):
    """Show a transport plan, and the topic that each class keeps."""
    table(
        pd.DataFrame(plan, index=classes).add_prefix("topic ").assign(matched=matched),
        caption,
        ".2f",
    )


# %% tags=["hide-input"]
# Draw what each stage computes, and the loss that it adds.
TRAINED, LOSS = PALETTE[0], PALETTE[1]


def draw_row(diagram, y, *texts):
    colours = [TRAINED if text in ("encoder", "decoder") else "0.6" for text in texts]
    boxes = [
        diagram.box(0.55 + 1.25 * i, y, text, colours[i]) for i, text in enumerate(texts)
    ]
    diagram.arrow(*boxes)
    return boxes


def draw_loss(diagram, y, name, *sources):
    end = diagram.box(6.85, y, rf"$L_\mathrm{{{name}}}$", LOSS)
    for source in sources:
        diagram.arrow(source, end)


diagram = Diagram(7.4, 5.1)

diagram.axis.text(0.1, 4.9, "Stage 1: find topics, without labels", weight="bold")
top_row = draw_row(
    diagram, 4.4, "any text", "encoder", r"$\mu,\ \kappa$", "sample $z$", "decoder"
)
draw_loss(diagram, 4.4, "Recon", top_row[-1])
guess = diagram.box(3.05, 3.75, "against the prior")
diagram.arrow(top_row[2], guess)
draw_loss(diagram, 3.75, "KL", guess)

diagram.axis.text(0.1, 3.15, "Stage 2: also match each class to a topic", weight="bold")
middle_row = draw_row(
    diagram, 2.6, "labelled\ntexts", "encoder", r"topics $\phi$", "costs $M$", "plan $P$"
)
draw_loss(diagram, 2.6, "OT", middle_row[-1])

diagram.axis.text(0.1, 1.85, "Stage 3: also copy the teacher", weight="bold")
student = draw_row(
    diagram, 1.3, "any text", "encoder", r"topics $\phi$", "matched\ntopics", "student"
)
steps = ["the same\ntext", "stage 1's\nencoder", r"$\mu$", "cosines with\nlabelled texts"]
bottom_row = draw_row(diagram, 0.45, *steps)
teacher_box = diagram.box(5.55, 0.45, r"teacher $\hat y$")
diagram.arrow(bottom_row[-1], teacher_box)
draw_loss(diagram, 0.88, "KD", student[-1], teacher_box)
figure(
    "One encoder and one decoder, in blue, are trained throughout. Each stage keeps the losses of the "
    "stages before it and adds its own, in orange. The teacher uses a frozen copy of stage 1's encoder.",
    alt="Three rows of boxes. Stage 1 encodes and decodes a text, stage 2 turns labelled texts into a "
    "transport plan, and stage 3 compares a student with a teacher.",
)

# %% [markdown]
# ## The texts and the labels
#
# The model sees every text but only a few labels, and is scored on all the other texts. The
# corpus `builtin` needs no download: it is SciPy's docstrings, labelled by subpackage.

# %%
data = load_corpus(corpus)
truth = data.labels
labels = draw_labels(truth, draw, labels_per_class)  # None where hidden
classes = np.array(sorted(set(truth)), dtype=object)
n_topics = len(classes) + extra_topics

# %% tags=["hide-input"]
# Show how many texts each class has, and how many of them are labelled.
sizes = pd.DataFrame({"texts": truth, "labelled": labels}).apply(pd.Series.value_counts)
table(sizes.sort_index(), f"The corpus “{corpus}”.")

# %% [markdown]
# We first let the package run as far as stage 1. That shows what we are aiming for. It also
# gives us a vocabulary and its [word vectors](building_blocks.py#word-vectors-on-a-sphere),
# which are all that our own model will borrow from this run.

# %%
model = KDSTM(
    class_sizes="equal",  # the paper's teacher, whatever the classes' sizes
    n_topics=n_topics,
    sharpness=sharpness,
    transport_weight=transport_weight,
    distillation_weight=distillation_weight,
    temperature=temperature,
    scale=scale,
    device=device,
    random_state=seed,
    cache_dir=cache_folder() / "work",  # another draw of labels reuses stage 1
)
if profile == "paper":
    model.set_params(**AS_PRINTED)
model.fit_topics(data.texts)
words_table(model.top_words(10), "The package's topics, before any label.")

# %% [markdown]
# KDSTM ignores the order of words, so a text is a row $x$ of word counts. To train in seconds
# on any corpus, our model keeps only the commonest words and a sample of the texts, with all
# the labelled ones among them. Like the paper, we leave out texts of under two words.

# %%
MOST_TEXTS = 2000
MOST_WORDS = 2000

counts = model.vocabulary_.counts(data.texts)  # sparse; the commonest words come first
common = counts[:, :MOST_WORDS]
long_enough = np.flatnonzero(common.sum(axis=1) >= 2)
sampled = np.random.default_rng(seed).permutation(long_enough)[:MOST_TEXTS]
kept = np.union1d(sampled, np.flatnonzero(pd.notna(labels)))

X = torch.tensor(common[kept].toarray(), dtype=torch.float32)  # (texts, words)
word_vectors = frozen_vectors(model)[:MOST_WORDS]  # (words, 50)
members = [np.flatnonzero(labels[kept] == name) for name in classes]  # labelled rows of X

# %% [markdown]
# ## Stage 1: topics without labels
#
# ### The encoder
#
# The encoder reads $x$ and guesses where the text lies on a sphere with one dimension for each
# topic. Its guess is a [vMF distribution](building_blocks.py#a-distribution-on-the-sphere),
# with a direction $\mu$ and a concentration $\kappa$. So the network returns a vector $a$ with
# an entry for each topic, and one more number $b$, and we set
#
# $$
# \mu = \frac{a}{\|a\|} , \qquad \kappa = 1 + \log (1 + e^b) .
# $$
#
# The function $\log(1 + e^b)$, the *softplus*, is always positive. The layers are the paper's.
# It does not say how they give $\kappa$, so we take this formula from the code of its first author's
# related models, `vONTSS` among them.


# %%
class Encoder(nn.Module):
    def __init__(self, n_words, n_topics):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(n_words, 256),
            nn.ReLU(),
            nn.Linear(256, 64),
            nn.ReLU(),
            nn.Dropout(0.5),
            nn.Linear(64, n_topics + 1),
        )

    def forward(self, x):
        output = self.layers(x)
        mu = normalize(output[:, :-1], dim=1)  # (texts, topics)
        kappa = 1 + softplus(output[:, -1])  # (texts,)
        return mu, kappa


# %% [markdown]
# ### The decoder
#
# The decoder turns a point $z$ of the sphere into a probability for each word. It is that of
# the embedded topic model {cite:p}`dieng2020`. The word vectors are the rows of a fixed matrix
# $e_W$, and each topic has a learned vector, a row of $e_T$. A topic is likely to use the words
# whose vectors point its way, and a text mixes the topics:
#
# $$
# \begin{aligned}
# B &= \mathrm{softmax}(e_T\, e_W^\top) , \\
# w &= \mathrm{softmax}(10 z) , \\
# p(\text{word } i \mid z) &= \textstyle\sum_t w_t B_{ti} .
# \end{aligned}
# $$ (kdstm-decoder)
#
# The first softmax is over each row, so that a row of $B$ is a distribution over words. The
# second is our repair: the paper uses $z$ itself as the proportions $w$, though it has negative
# entries. The 10 is the parameter `scale`.


# %%
class Decoder(nn.Module):
    def __init__(self, word_vectors, topic_vectors):
        super().__init__()
        self.register_buffer("word_vectors", word_vectors)  # a buffer is not trained
        self.topic_vectors = nn.Parameter(topic_vectors)

    def topics(self):
        return torch.softmax(self.topic_vectors @ self.word_vectors.T, dim=1)

    def forward(self, z):
        proportions = torch.softmax(scale * z, dim=1)  # (texts, topics)
        return proportions @ self.topics()  # (texts, words)


# %% [markdown]
# ### The loss and the training loop
#
# Stage 1 minimises minus the [evidence lower bound](building_blocks.py#the-evidence-lower-bound),
# averaged over a batch of texts. With one sample $z$ from the encoder's guess $q$, a text's loss is
#
# $$
# \begin{aligned}
# L_{\mathrm{Recon}} + L_{\mathrm{KL}} = {} & -\textstyle\sum_i x_i \log p(\text{word } i \mid z) \\
# & + \mathrm{KL}(q \,\|\, \text{uniform}) .
# \end{aligned}
# $$ (kdstm-stage-1)
#
# An earlier chapter wrote the sampler and the divergence, and checked the package's versions
# against them, so we call those. In all three stages, the paper prints $L_{\mathrm{KD}}$ where
# it means $L_{\mathrm{KL}}$.


# %%
def stage_1_loss(net, rows, rng):
    x = X[rows]
    mu, kappa = net.encoder(x)
    z = vmf.sample(mu, kappa, rng)
    reconstruction = -(x * torch.log(net.decoder(z) + 1e-12)).sum(dim=1)
    divergence = vmf.kl_from_uniform(kappa, n_topics)
    return (reconstruction + divergence).mean()


# %% [markdown]
# One loop serves every stage. As in the paper, it uses Adam on batches of 256 texts, under a
# *one-cycle* schedule {cite:p}`smith2018`: the learning rate climbs to a peak and then falls
# almost to zero. It trains a copy, so that we can compare the stages afterwards.


# %%
def train(net, loss, steps, peak_rate):
    net = copy.deepcopy(net).train()
    optimiser = torch.optim.Adam(net.parameters(), fused=True)
    schedule = OneCycleLR(optimiser, peak_rate, total_steps=steps)
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)  # for dropout
    for _ in range(steps):
        rows = rng.permutation(len(X))[:256]
        optimiser.zero_grad()
        loss(net, rows, rng).backward()
        optimiser.step()
        schedule.step()
    return net.eval()


# %% [markdown]
# ### Where to start
#
# The paper does not say how the weights start. From random ones, topics often merge or go
# unused, and [it takes long training to recover](parts.py#where-stage-1-starts). So we
# add a step of our own, which needs no labels. We describe each text by the direction of its
# summed word vectors, and let k-means split the texts into one cluster for each topic. Each
# topic's vector starts out pointing at a cluster's centre, and the encoder briefly learns which
# cluster a text is in. The cell's last lines run that lesson, and then stage 1.

# %%
directions = normalize(X @ word_vectors, dim=1)
centred = normalize(directions - directions.mean(dim=0), dim=1)
k_means = KMeans(n_topics, n_init=10, random_state=seed).fit(centred.numpy())
centres = normalize(torch.tensor(k_means.cluster_centers_), dim=1)
clusters = torch.tensor(k_means.labels_).long()


def cluster_loss(net, rows, rng):
    mu, _ = net.encoder(X[rows])
    return cross_entropy(mu, clusters[rows])


START_LENGTH = 3  # of a topic's vector, as in the package

torch.manual_seed(seed)
encoder = Encoder(X.shape[1], n_topics)
decoder = Decoder(word_vectors, START_LENGTH * centres)
untrained = nn.ModuleDict({"encoder": encoder, "decoder": decoder})

start = train(untrained, cluster_loss, steps=30, peak_rate=0.01)
first = train(start, stage_1_loss, steps=120, peak_rate=0.01)
first_topics = first.decoder.topics()

# %% tags=["hide-input"]
# Show the likeliest words of each row of topics.
TOP_WORDS = 10

ranked = first_topics.topk(min(TOP_WORDS, first_topics.shape[1])).indices.tolist()
likeliest = np.take(model.vocabulary_.words, ranked).tolist()
words_table(dict(enumerate(likeliest)), "Our topics after stage 1.")

# %% [markdown]
# ## Stage 2: naming the topics
#
# The topics have numbers but no names, so now the labels come in. Let $\phi(x)$ be the encoder's
# distribution over topics. The paper does not say how to get one from $\mu$ and
# $\kappa$, and we take $\mathrm{softmax}(\mu)$.
# Giving topic $t$ to class $g$ costs little if the class's labelled texts use that topic.
# [Optimal transport](transport.py#optimal-transport) finds the plan $P$ that shares the
# topics out at the least cost, with a reward for its entropy $h(P)$ that shrinks as the
# *sharpness* $\lambda$ grows:
#
# $$
# \begin{aligned}
# M_{gt} &= 1 - \mathrm{mean}_{x \in g}\, \phi_t(x) , \\
# L_{\mathrm{OT}} &= \textstyle\sum_{g,t} P_{gt} M_{gt} - h(P) / \lambda .
# \end{aligned}
# $$ (kdstm-stage-2)
#
# The gradient of $L_{\mathrm{OT}}$ in $M$ is $P$, so we find the plan by Sinkhorn's iteration,
# outside PyTorch, and treat it as a constant. Stage 2 adds $L_{\mathrm{OT}}$, times a weight
# $\alpha$, to the loss of stage 1.


# %%
def costs(net, members):
    mu, _ = net.encoder(X[np.concatenate(members)])
    by_class = torch.softmax(mu, dim=1).split([len(rows) for rows in members])
    return 1 - torch.stack([phi.mean(dim=0) for phi in by_class])  # (classes, topics)


def transport_loss(net):
    cost = costs(net, members)
    plan = losses.transport_plan(cost.detach().numpy(), sharpness)
    return (torch.tensor(plan) * cost).sum() - special.entr(plan).sum() / sharpness


def stage_2_loss(net, rows, rng):
    return stage_1_loss(net, rows, rng) + transport_weight * transport_loss(net)


second = train(first, stage_2_loss, steps=25, peak_rate=0.002)

# %% [markdown]
# A plan may split a class between topics, but a classifier must decide. So we round the plan to
# the one-to-one matching that keeps the most of its mass, and write $\pi(g)$ for the topic
# of class $g$.
# This matching stays fixed from here on. The paper is silent on both points.


# %%
def match(net, members):
    """Return the plan, and the topic that it gives each class."""
    plan = losses.transport_plan(costs(net, members).detach().numpy(), sharpness)
    _, topics = optimize.linear_sum_assignment(plan, maximize=True)
    return plan, topics


plan, matched = match(second, members)
plan_table(plan, matched, classes, "Our plan after stage 2, and the matching.")

# %% [markdown]
# ## Stage 3: learning from the teacher
#
# So far the labels have touched only the labelled texts. Stage 3 passes them on to the others by
# [distillation](transport.py#distillation). The *teacher* is computed once, from stage 1's
# directions. It scores class $g$ by $s_g(x)$, the largest cosine between $x$ and a labelled text
# of that class. The encoder is the *student*, and learns to put the teacher's probabilities
# $\hat y$ on the matched topics:
#
# $$
# \begin{aligned}
# \hat y &= \mathrm{softmax}(s / \tau) , \\
# L_{\mathrm{KD}} &= -\tau^2 \textstyle\sum_{g :\, s_g \ge 0} \hat y_g \log \phi_{\pi(g)} .
# \end{aligned}
# $$ (kdstm-stage-3)
#
# A higher *temperature* $\tau$ makes the teacher less sure, and 0 is the paper's threshold for a class to count. Stage 3
# adds the batch's mean $L_{\mathrm{KD}}$, times a weight $\beta$, to the loss of stage 2.


# %%
def similarities(mu, members):
    return torch.stack([(mu @ mu[rows].T).amax(dim=1) for rows in members], dim=1)


first_mu = first.encoder(X)[0].detach()
similarity = similarities(first_mu, members)  # (texts, classes)
target = torch.softmax(similarity / temperature, dim=1) * (similarity >= 0)


def distillation_loss(net, rows):
    mu, _ = net.encoder(X[rows])
    log_student = torch.log_softmax(mu, dim=1)[:, matched]
    return -(temperature**2) * (target[rows] * log_student).sum(dim=1).mean()


def stage_3_loss(net, rows, rng):
    return stage_2_loss(net, rows, rng) + distillation_weight * distillation_loss(net, rows)


third = train(second, stage_3_loss, steps=25, peak_rate=0.002)

# %% [markdown]
# That is all of KDSTM. To classify a text we draw no sample: it goes to the class whose topic
# has the largest entry in its direction $\mu$.


# %%
def predict(net, matched):
    mu, _ = net.encoder(X)
    return classes[mu[:, matched].argmax(dim=1).numpy()]


_, first_matched = match(first, members)  # names stage 1's topics, with no training
our_classes = {
    "stage 1": predict(first, first_matched),
    "stage 2": predict(second, matched),
    "stage 3": predict(third, matched),
    "teacher": classes[similarity.argmax(dim=1).numpy()],
}

# %% [markdown]
# ## Is it the package's model?
#
# The package keeps its counts sparse, can use a GPU, and trains for longer. But on the same
# weights, texts and noise, it must compute the same losses. We copy our trained weights into its
# network and compare all three. As a control, we hand it the wrong matching.

# %%
every_row = np.arange(len(X))
their_mu, their_loss = run_packaged(third.encoder, third.decoder, scale, X.numpy(), seed)


def mismatch(ours, theirs):
    return (ours / theirs - 1).item()


measure = "relative difference"
ours = stage_1_loss(third, every_row, np.random.default_rng(seed))
holds("Stage 1's loss is the package's", mismatch(ours, their_loss), 1e-4, measure)

their_cost = losses.transport_cost([their_mu[rows].softmax(dim=1) for rows in members])
ours = transport_loss(third)
theirs = losses.transport_loss(their_cost, sharpness)
holds("The transport loss is the package's", mismatch(ours, theirs), 1e-4, measure)

log_student = their_mu.log_softmax(dim=1)[:, matched]
their_similarity = losses.group_similarity(first_mu, members)
ours = distillation_loss(third, every_row)
theirs = losses.distillation_loss(log_student, their_similarity, temperature, 0)
holds("The distillation loss is the package's", mismatch(ours, theirs), 1e-4, measure)

misnamed = log_student.roll(1, dims=1)
theirs = losses.distillation_loss(misnamed, their_similarity, temperature, 0)
fails("Control: the wrong matching", mismatch(ours, theirs), 1e-4, measure)

# %% [markdown]
# Now the package finishes its own run. Its method `relabel` does stages 2 and 3, starting from
# the stored stage 1, so changing the labels never repeats the slow part. Its `fit` is
# `fit_topics` followed by `relabel`.

# %%
started = time.perf_counter()
model.relabel(counts, labels)
record({"relabel seconds": time.perf_counter() - started})
plan_table(
    model.plans_[1], model.class_topics_, classes, "The package's plan after stage 2."
)
words_table(model.top_words(10), "Each class's topic in the package, after stage 3.")

# %% [markdown]
# ## What each stage buys
#
# We score both models after each stage, and also their teachers, as classifiers in their own
# right. A teacher's answer is the class of the nearest labelled text.

# %%
predicted = {f"stage {stage}": model.predict(counts, stage=stage) for stage in (1, 2, 3)}
accuracy = {
    name: hidden_accuracy(truth, labels, found) for name, found in predicted.items()
}
teacher = teacher_chances(model, counts, labels)  # ŷ, (texts, classes)
accuracy["teacher"] = classification_scores(truth, labels, teacher)["accuracy"]
record(accuracy)

our_accuracy = {
    name: hidden_accuracy(truth[kept], labels[kept], found)
    for name, found in our_classes.items()
}
table(
    pd.DataFrame([our_accuracy, accuracy], index=["this page", "the package"]),
    f"Accuracy on hidden labels. Our model has {len(kept):,} of the {len(truth):,} texts.",
    ".1%",
)

# %% tags=["hide-input"]
apart = 100 * abs(our_accuracy["stage 3"] - accuracy["stage 3"])
chapter.claim(
    f"After stage 3 the two models are comparable: they are {apart:.1f} points apart. They start from different clusters and train for different lengths, so they need not agree.",
    apart < 15,
)
lead = 100 * (accuracy["teacher"] - accuracy["stage 3"])
say(
    f"The package's teacher is {abs(lead):.0f} points {'ahead of' if lead > 0 else 'behind'} its "
    "student. The student is bound to one topic per class and the teacher is not, so the "
    "teacher can win where the topics are not the classes."
)

# %% [markdown]
# **How far do the labels move the texts?** Step through the package's stages. A text far from
# the corner of its true class is one that the model gets wrong.

# %% tags=["explore", "hide-input"]
STAGES = {"1: topics": 1, "2: transport": 2, "3: distillation": 3}
SHOWN = 1500  # texts at most, besides the labelled ones
# The palette's three oranges, kept apart.
CLASS_COLOURS = [PALETTE[i] for i in (0, 1, 2, 4, 7, 9, 3, 8, 5, 6)]
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down")


def hover(name, words):
    lines = [", ".join(words[start : start + 4]) for start in range(0, len(words), 4)]
    lines = map(explore.literal, lines)
    return "<br>".join([f"<b>{explore.literal(name)}</b>", *lines])


def stages(model, texts, truth, labels):
    """Place the texts among a fitted KDSTM's classes. The page gets their coordinates, and no text."""
    classes, words, labelled = model.classes_, model.top_words(8), pd.notna(labels)
    angles = 2 * np.pi * np.arange(len(classes)) / len(classes)
    corners = np.column_stack([np.sin(angles), np.cos(angles)])
    predicted = {stage: model.predict(texts, stage=stage) for stage in STAGES.values()}
    rng = np.random.default_rng(0)
    shown = ((rng.permutation(len(truth)) < SHOWN) | labelled) & pd.notna(predicted[3])
    places, jitter = {}, rng.normal(scale=0.06, size=(len(truth), 2))
    for stage in STAGES.values():
        # This is softmax(3μ). The model's own scale would heap the texts in the corners.
        shares = model.predict_proba(texts, stage=stage) ** (3 / model.scale)
        shares /= shares.sum(axis=1, keepdims=True)
        places[stage] = 0.9 * shares @ corners + jitter
    names = [
        {
            "x": x,
            "y": y,
            "text": explore.literal(name),
            "showarrow": False,
            "hovertext": hover(name, words[name]),
        }
        for name, (x, y) in zip(classes, 1.1 * corners, strict=True)
    ]
    layout = explore.plane([-1.25, 1.25], [min(corners[:, 1]) - 0.2, 1.2])
    layout["annotations"] = names
    layout["legend"] = {"itemsizing": "constant"}
    # A longer one would leave no room to draw.
    layout["showlegend"] = len(classes) <= len(CLASS_COLOURS)

    def view(label, colouring):
        stage = STAGES[label]
        data = [explore.outline(*np.vstack([corners, corners[:1]]).T)]
        stars = []
        groups = truth if colouring == "true class" else predicted[stage]
        for number, name in enumerate(classes):
            members = shown & (groups == name)
            colour = CLASS_COLOURS[number % len(CLASS_COLOURS)]
            tip = {"hoverinfo": "text", "hovertext": hover(name, words[name])}
            tip["legendgroup"] = str(number)
            dots = places[stage][members & ~labelled].T
            given = places[stage][members & labelled].T
            symbol = SYMBOLS[number % len(SYMBOLS)]
            edge = {"color": explore.INK, "width": 1}
            marks = explore.points(
                dots, colour, str(name), symbol=symbol, size=5, opacity=0.8
            )
            data.append(marks | tip)
            marks = explore.points(given, colour, symbol="star", size=11, line=edge)
            stars.append(marks | tip)
        accuracy = hidden_accuracy(truth, labels, predicted[stage])
        return View(data + stars, layout, f"Accuracy after stage {stage}: {accuracy:.1%}.")

    return Figure(
        [
            Control("Stage", list(STAGES)),
            Control("Colour by", ["true class", "predicted class"]),
        ],
        view,
        f"{shown.sum():,} texts, each drawn towards the corners of the classes whose topics it holds, plus a "
        "small random offset that is the same at every stage. Stars are the labelled texts, which the "
        "accuracy leaves out. Point at a text or a corner for its class’s likeliest words after stage 3.",
        "A polygon with a class at each corner, and texts as points that move from stage to stage.",
        height=460,
    )


stages(model, counts, truth, labels)

# %% tags=["hide-input"]
FEW_CLASSES = 10  # a confusion matrix with more has no room for its numbers

last_stage = predicted["stage 3"]
few = len(classes) <= FEW_CLASSES
shares = pd.crosstab(truth, last_stage, normalize="index")
shares = shares.reindex(columns=classes, fill_value=0)
plt.figure(figsize=(6, 3.8) if few else (9, 8))
bar = {"label": "share of the true class"}
axis = sns.heatmap(shares, vmin=0, vmax=1, annot=few, fmt=".2f", cmap="Blues", cbar_kws=bar)
axis.set(xlabel="predicted class", ylabel="true class")
axis.tick_params(axis="y", rotation=0)
worst = shares.index[np.diag(shares).argmin()]
figure(
    f"Where each class's texts go after stage 3. The class recovered least well is “{worst}”.",
    alt="A confusion matrix of true class against predicted class.",
)

# %% [markdown]
# Read this matrix beside the package's topics. Topics follow the words, not the classes: stage 1
# may split a large class in two and merge two small ones. The matching must still give every
# class a topic of its own, so one of them gets the wrong one.

# %% [markdown]
# ## What the paper specifies, and what we chose
#
# We found no code for KDSTM, so wherever the paper is silent, the choice is ours. This table
# describes the package. An *epoch* is one pass over the texts.
#
# | | From the paper | Our choice where it is silent |
# |---|---|---|
# | Words | Stop words and digits removed; a minimum count of 20 to 100; no text under two words in training | Minimum count 20; scikit-learn's English stop list |
# | Word vectors | JoSE, trained on the corpus, frozen | 50 dimensions, 10 passes |
# | Encoder | Layers of 256 and 64, ReLU, dropout 0.5 | Raw counts in; $\kappa = 1 + \mathrm{softplus}$ |
# | Decoder | Topics are $\mathrm{softmax}(e_T\, e_W^\top)$ | Proportions are $\mathrm{softmax}(10 z)$ |
# | Topics | | One per class. They and the encoder start at k-means clusters of the texts' mean word vectors, which [saves epochs](parts.py#where-stage-1-starts) |
# | Optimiser | Adam at 0.002; one-cycle to 0.01; batches of 256 | One cycle per stage, peaking at 0.01 in stage 1 and 0.002 later |
# | Length | At most 50 iterations; stage 1 to convergence, the others "few epochs" | 8, 1 and 1 epochs, each of at least 50 batches |
# | Label losses | $\lambda = 50$, $\alpha = \beta = 10$, $\tau = 1$, $\mathit{thresh} = 0$ | $\phi(x) = \mathrm{softmax}(\mu)$; the plan is rounded to a matching, which is frozen after stage 2 |
# | Prediction | | The class whose topic is largest in $\mu$ |
#
# The form of $\kappa$, the factor 10 and the 50 dimensions follow the first author's related models, such as
# [vONTSS](https://github.com/xuweijieshuai/vONTSS). Since an epoch has at least 50 batches, the paper's 50 epochs
# pass over a small corpus more often: about 195 times on 20News. That lengthens its time there.
#
# We settled these on `ag_news`, `dblp`, `20news4` and `builtin` with seeds and draws from
# 100 up. The book reports seeds and draws below 10. The model on this page makes the same
# choices, but reads fewer texts and words and takes fewer steps.
#
# ## Exercises
#
# **Exercise 1.** How much does luck in the labels matter? Keep our stage 1, and draw one label
# per class, twenty times over. Score the teacher and the matched topics each time. Explain the
# difference from the way that each uses the labels.


# %% tags=["solution", "hide-cell"]
def one_label_accuracy(draw):
    shown = draw_labels(truth[kept], draw, per_class=1)
    one = [np.flatnonzero(shown == name) for name in classes]
    nearest = classes[similarities(first_mu, one).argmax(dim=1).numpy()]
    by_topic = classes[first_mu[:, match(first, one)[1]].argmax(dim=1).numpy()]
    return [hidden_accuracy(truth[kept], shown, found) for found in (nearest, by_topic)]


lucky = pd.DataFrame(
    map(one_label_accuracy, range(20)), columns=["teacher", "matched topics"]
)
table(
    lucky.agg(["min", "median", "max"]), "Accuracy over twenty draws of one label.", ".1%"
)
say(
    "The teacher draws its borders around the labelled texts, so every new label moves them. The topics "
    "keep their borders, and the labels only choose their names. So their accuracy moves in jumps: it stays "
    "the same until an untypical text gives two topics each other's names, and then whole classes are lost."
)

# %% [markdown]
# **Exercise 2.** How sure of a class can the teacher in {eq}`kdstm-stage-3` ever be? Compare
# that bound with what the package's `teacher` reaches.

# %% tags=["solution", "hide-cell"]
bound = 1 / (1 + (len(classes) - 1) * np.exp(-2 / temperature))
chapter.claim(
    "Cosines lie between -1 and 1, so with G classes the top probability is at most "
    f"1 / (1 + (G - 1) exp(-2/τ)) = {bound:.2f}. Here it reaches {teacher.max():.2f}. The student "
    "learns from these soft targets, so a large τ mostly teaches it to be unsure.",
    teacher.max() <= bound,
)

# %% [markdown]
# **Exercise 3.** Suppose that each of the package's topics could take its commonest true class
# as its name. How much accuracy does the one-to-one matching from a few labels give up?
# `model.directions(counts, stage=1)` returns each text's $\mu$.

# %% tags=["solution", "hide-cell"]
hidden = pd.isna(labels)
largest_topic = model.directions(counts, stage=1).argmax(axis=1)
shared = pd.crosstab(largest_topic[hidden], truth[hidden])
say(
    f"Perfect names would give {shared.max(axis=1).sum() / hidden.sum():.1%}, against "
    f"{accuracy['stage 1']:.1%} for the matching. The remaining errors lie in the topics "
    "themselves."
)

# %% [markdown]
# **Going further.** Set `extra_topics` to 2, and see whether finer topics raise that ceiling.
# Train `first` from `untrained` in place of `start`, and see what the encoder's first lesson was
# worth. To train on real news:
# `paperlib run notebooks/kdstm/method.py -p corpus ag_news -p profile cpu`.
#
# ## What we learned
#
# - KDSTM is a variational autoencoder. A small network encodes word counts as a direction on a
#   sphere, and the decoder mixes topics that are built from fixed word vectors.
# - Stage 1 finds topics without labels. Stage 2 matches each class to one of them by optimal
#   transport. Stage 3 pulls each text towards the class of its nearest labelled text.
# - The labels mostly name the topics that stage 1 found. Where those topics are not the classes,
#   the teacher, which is not bound to one topic per class, can beat its student.
