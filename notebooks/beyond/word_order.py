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
# # Does one objective survive word order?
#
# **The first paper's theorems are about bags of words. Do they hold when the topic moves as the
# text goes on?** The main one does, if the network reads in order and predicts the *next* word.
# The same read-out as before then gives the distribution of that word's topic. If the topics
# are linearly dependent, predicting more words can make up for it, though not always, and at a
# price. A network that is given a bag of words fails, even if the topic seldom moves.
#
# None of this is in the two papers. The chapter builds on
# [Predicting hidden words](../ssl/reconstruction.py).

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick" has 5 topics and 200 words; "cpu" and "paper" have 20 and 5,000
device = "auto"
stay = 0.8  # the probability that the topic stays without a jump, from 0 to 1
documents = 4000  # to train on
learners = ["bag", "LSTM", "filter", "Baum-Welch"]

# %% tags=["hide-input"]
import time
from itertools import count, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy as sp
import torch
from torch import nn

from paperlib import NextWordModel
from paperlib.experiments import record
from paperlib.publish.chapter import Chapter, bounded, fails, holds, if_recorded, recorded
from paperlib.publish.display import COLOURS, PALETTE, Diagram, figure, say, table
from paperlib.publish.numbers import how_many, interval
from paperlib.publish.results import NotRecorded, Results, complete, split_metrics, where
from paperlib.selfsupervised import neighbour_topics
from paperlib.synthetic import MarkovTopicModel, paper_model

chapter = Chapter(profile, device)
if not 0 <= stay <= 1:
    raise ValueError(f"stay must be a probability, from 0 to 1, not {stay}.")
rng, toy_rng = np.random.default_rng(seed).spawn(2)

# %% [markdown]
# ## A topic that moves
#
# A report of a match may drift from the sport to the weather. To model that, give each word
# $x_i$ its own topic $z_i$, one of $K$, and let the topics form a **Markov chain**: each depends
# on the past only through the one before.
#
# 1. Draw the first topic $z_1$ from a distribution $\pi$.
# 2. Draw the word $x_i$ from column $z_i$ of the $V \times K$ topic matrix $A$.
# 3. Draw the next topic $z_{i+1}$ from row $z_i$ of a $K \times K$ **transition matrix** $T$, and
#    go back to step 2.
#
# This is a *hidden Markov model*. If $T$ is the identity $I$, the topic never changes, and we are
# back at the paper's pure model.

# %% tags=["hide-input"]
# Draw a chain of topics, each with its word.
diagram = Diagram(6.4, 1.9)
names = ["sport", "sport", "weather", "next topic?"]
chain = [diagram.box(0.7 + 1.6 * i, 1.5, name, PALETTE[2]) for i, name in enumerate(names)]
diagram.arrow(*chain, label="T")
for place, word in enumerate(["goal", "field", "rain", "next word?"]):
    colour = PALETTE[0] if place < 3 else COLOURS["ours"]
    said = diagram.box(0.7 + 1.6 * place, 0.35, word, colour)
    diagram.arrow(chain[place], said, label="     A")
figure(
    "The topics, above, are hidden. Each draws a word by A, and the next topic by T.",
    alt="Four topics joined by arrows from left to right, each with an arrow down to its word.",
)

# %% [markdown]
# A document no longer has fixed proportions $w$. What takes their place is the **belief** $b(x)$:
# the distribution of the *next* word's topic, given the words $x = (x_1, \dots, x_n)$ so far.
#
# $$
# b(x)_k = \mathbb{P}(z_{n+1} = k \mid x) .
# $$
#
# ### The exact posterior
#
# The **forward pass** computes the belief word by word, from $b = \pi$. Write $A_v$ for the row
# of $A$ that belongs to the word $v$, and $\odot$ for the product entry by entry.
#
# 1. On reading $v$, that word's own topic has the distribution $b \odot A_v$, scaled to sum to 1,
#    by Bayes' rule.
# 2. The next belief is $T^\top$ times that, by summing over the topic that the chain leaves.
#
# To use the later words as well, a **backward pass** computes $\beta_i$, whose entry $k$ is the
# probability of the words after place $i$ given $z_i = k$.
#
# 3. $\beta_n$ is all ones, because no word follows.
# 4. $\beta_{i-1} = T (A_{x_i} \odot \beta_i)$, by summing over $z_i$.
# 5. The posterior of $z_i$ is in proportion to step 1's distribution times $\beta_i$, because
#    given $z_i$ the later words are independent of the others.


# %%
def forward(words, A, T, belief):
    """Return each word's topic given the words up to it, and the final belief."""
    so_far = []
    for word in words:
        joint = belief * A[word]
        so_far.append(joint / joint.sum())
        belief = T.T @ so_far[-1]
    return np.array(so_far), belief


def posterior(words, A, T, initial):
    later = [np.ones_like(initial)]
    for word in words[:0:-1]:
        later.insert(0, T @ (A[word] * later[0]))
    joint = forward(words, A, T, initial)[0] * later
    return joint / joint.sum(axis=1, keepdims=True)


# %% [markdown]
# We try this on [the running example's topics](../ssl/topic_models.py), in fractions. Our
# independent truth is *enumeration*: list every path that the topics could take, with the
# probability that it happens and says these words.


# %%
def fractions(rows, denominator):
    return np.array(sp.Matrix(rows) / denominator)


WORDS = ["goal", "cup", "soup", "hot", "rain", "field"]
TOPICS = ["sport", "cooking", "weather"]
A = fractions([[5, 0, 0], [3, 2, 0], [0, 5, 0], [0, 3, 2], [0, 0, 5], [2, 0, 3]], 10)
T = fractions([[7, 1, 2], [1, 8, 1], [3, 1, 6]], 10)
uniform = fractions([1, 1, 1], 3)[:, 0]


def paths(words, A, T):
    """Return P(z, words) as an array with one axis for each word's topic."""
    joint = uniform * A[words[0]]
    for word in words[1:]:
        joint = joint[..., None] * T * A[word]
    return joint


texts = ["cup field hot", "hot field cup"]
examples = [[WORDS.index(word) for word in text.split()] for text in texts]
beliefs = [forward(x, A, T, uniform)[1] for x in examples]
table(pd.DataFrame(beliefs, texts, TOPICS), "The belief after two orders of three words.")

# %%
packaged = MarkovTopicModel(A, T)
misses, gaps = [], []
for x in examples:
    joint = paths(x, A, T) / paths(x, A, T).sum()
    enumerated = [joint.sum(axis=others) for others in [(1, 2), (0, 2), (0, 1)]]
    misses.append(posterior(x, A, T, uniform) - enumerated)
    gaps.append(packaged.posterior([x])[0] - enumerated)
holds("The two passes agree with enumeration, in fractions", misses, within=0)
holds("So does the package's MarkovTopicModel", gaps)
fails("The same bag of words gives the same belief", beliefs[0] - beliefs[1], beyond=0)

# %% [markdown]
# ## What the next words reveal
#
# The paper hides words at random. We hide the *next* $t$ words $y = (y_1, \dots, y_t)$, and keep
# the rest of its task: a predictor $f$ gives a probability $f(x)_y$ to each of the $V^t$
# sequences, and its loss is $L(f) = \mathbb{E}[-\log f(x)_y]$.
#
# Two more objects are needed.
#
# - The **future matrix** $O_t$ has a row for each $y$ and a column for each topic $k$. Its entry
#   is the probability that $t$ words are $y$, given that the first of them has the topic $k$.
#   So $O_1 = A$.
# - $W(x)$ lists, for each sequence of $t$ topics, the probability given $x$ that the next $t$
#   words have those topics. For $t = 1$ it is $b(x)$.
#
# As before, $B^\dagger$ is the pseudo-inverse of a matrix $B$, and $B^{\otimes t}$ its
# [Kronecker power](../ssl/reconstruction.py#posterior-moments-are-linear-in-the-prediction).
#
# :::{admonition} The next-words theorem
# :class: theorem
# Let $f$ minimise $L$. For every document $x$ that can occur:
#
# **(a)** If $A$ has rank $K$, then $W(x) = (A^\dagger)^{\otimes t} f(x)$. In particular, for
# $t = 1$, $b(x) = A^\dagger f(x)$.
#
# **(b)** If $O_t$ has rank $K$, then $b(x) = O_t^\dagger f(x)$.
#
# **(c)** If $O_t$ has a lower rank, there are two different beliefs that give the same
# prediction.
# :::
#
# :::{admonition} Proof
# :class: proof
# The past affects the next words only through their topics. So the prediction is a fixed matrix
# times a distribution of topics, and we ask whether that matrix can be undone.
#
# 1. $f(x)_y = \mathbb{P}(y \mid x)$, by
#    [Lemma A.3](../ssl/reconstruction.py#the-minimiser-is-the-word-posterior), which holds for
#    any data.
# 2. Given their topics $k_1, \dots, k_t$, the next words have the probability
#    $\prod_i A_{y_i k_i}$ whatever $x$ is, because a word depends only on its own topic.
# 3. So $f(x) = A^{\otimes t}\, W(x)$, by summing over those topics.
# 4. If $A$ has rank $K$, then $(A^\dagger)^{\otimes t} A^{\otimes t} = I$, as in Theorem 3. With
#    step 3 this gives (a).
# 5. Given $z_{n+1} = k$, the next words have the probability $(O_t)_{yk}$ whatever $x$ is,
#    because later topics depend on the past only through $z_{n+1}$.
# 6. So $f(x) = O_t\, b(x)$, by summing over $k$.
# 7. If $O_t$ has rank $K$, then $O_t^\dagger O_t = I$. With step 6 this gives (b).
# 8. Otherwise $O_t u = 0$ for some vector $u \ne 0$. Its entries sum to 0, because each column of
#    $O_t$ sums to 1.
# 9. So adding a small multiple of $u$ to the uniform belief gives another belief, and by step 6
#    the same prediction. This is (c). ∎
# :::
#
# Part (a) never uses the Markov property. It holds however the topics follow one another, provided
# that for $t \ge 2$ they do not react to the words that were said: step 2 needs a word to say nothing
# more about later topics than its own topic does. Its read-out needs only $A$.
# That is the sense in which *one objective* survives. Part (b) asks for
# less rank, but its read-out needs $T$ as well.
#
# To compute $O_t$, split off the first word $v$ of a sequence $(v, y)$. Topic $k$ says $v$, and
# moves to some topic $j$, from which $y$ follows:
#
# $$
# (O_{t+1})_{(v, y), k} = A_{vk} \sum_j T_{kj}\, (O_t)_{yj} .
# $$ (future-matrix)
#
# We check the proof's steps for $t = 2$. The prediction comes from enumeration alone, as
# $\mathbb{P}(x, y) / \mathbb{P}(x)$.


# %%
def future_matrix(A, T, t):
    matrix = A
    for _ in range(t - 1):
        moved = matrix @ T.T
        matrix = np.vstack([moved * row for row in A])
    return matrix


def best_prediction(x, A, T, t):
    futures = product(range(len(A)), repeat=t)
    joints = [paths([*x, *y], A, T).sum() for y in futures]
    return np.array(joints) / paths(x, A, T).sum()


def undo(matrix):
    """Return the pseudo-inverse, in fractions."""
    return np.array(sp.Matrix(matrix).pinv())


# %%
O2 = future_matrix(A, T, 2)
steps = {3: [], 4: [], 6: [], 7: []}
for x in ([1], [1, 5], [3, 1]):
    f = best_prediction(x, A, T, 2)
    b = forward(x, A, T, uniform)[1]
    W = (b[:, None] * T).ravel()
    steps[3].extend(f - np.kron(A, A) @ W)
    steps[4].extend(W - np.kron(undo(A), undo(A)) @ f)
    steps[6].extend(f - O2 @ b)
    steps[7].extend(b - undo(O2) @ f)
for step, misses in steps.items():
    holds(f"The next-words theorem, step {step}, in fractions", misses, within=0)
wrong = undo(future_matrix(A, T.T, 2))
fails("Control: part (b) with T transposed", b - wrong @ f, beyond=0)

# %% [markdown]
# ### A counterexample without the rank
#
# Part (c) does not say that real documents lead to its two beliefs. Here they do. Keep two words.
# Sport says only "goal", the weather only "rain", and a third topic, the news, either with
# probability 1/2. So $A$ has rank 2. Let $\pi$ be uniform, and let the chain move like this:
#
# | From | to sport | to weather | to news |
# |---|---|---|---|
# | sport | 1/2 | 1/2 | 0 |
# | weather | 1/6 | 1/6 | 2/3 |
# | news | 1/3 | 1/3 | 1/3 |
#
# 1. Every belief gives sport and the weather the same share, because $\pi$ and every row do.
# 2. So the next word is "goal" with probability 1/2 after any document. The text is a run of
#    fair coin tosses, and $f(x)$ is the same for every $x$, whatever $t$ is.
# 3. The first word "goal" is sport with probability 2/3 and news with 1/3, by Bayes' rule. So
#    news comes next with probability $\frac23 \cdot 0 + \frac13 \cdot \frac13 = \frac19$.
# 4. After "rain" the same sum is $\frac23 \cdot \frac23 + \frac13 \cdot \frac13 = \frac59$.
#
# The beliefs differ and the predictions do not. No function of $f(x)$, linear or not, gives both.

# %%
flat_A = fractions([[2, 0, 1], [0, 2, 1]], 2)
coin_T = fractions([[3, 3, 0], [1, 1, 4], [2, 2, 2]], 6)

differences = [
    best_prediction([0], flat_A, coin_T, t) - best_prediction([1], flat_A, coin_T, t)
    for t in (1, 2, 3)
]
news = np.array([forward([word], flat_A, coin_T, uniform)[1][2] for word in (0, 1)])
holds("“goal” and “rain” give one prediction", np.concatenate(differences), within=0)
holds("News follows them with 1/9 and 5/9", 9 * news - [1, 5], within=0)

# %% [markdown]
# ## Can more words make up for a low rank?
#
# Often they can. Keep those three topics, but let each one tend to stay. One word cannot tell the
# news from an even bet on sport or weather. Two words can: the bet favours "goal goal" and "rain
# rain", and the news does not. So $O_2$ can have rank 3 although $A$ has rank 2. The next theorem
# says how many words it may take.
#
# :::{admonition} The rank theorem
# :class: theorem
# Let $A$ have rank $r$.
#
# **(a)** The rank of $O_t$ is at most $r^t$. So if $r \ge 2$, rank $K$ needs
# $t \ge \log K / \log r$. If $r = 1$, the rank is 1 for every $t$.
#
# **(b)** The rank of $O_t$ rises with $t$ until it first stands still, and then never rises
# again. So if any $t$ gives rank $K$, then $t = K - r + 1$ does.
# :::
#
# :::{admonition} Proof
# :class: proof
# We follow the differences between beliefs that $t$ words cannot see. Each set of them is
# determined by the one before, always by the same rule. Let $N_t$ be the space of vectors $u$
# with $O_t u = 0$. Its dimension is $K$ minus the rank of $O_t$.
#
# 1. $O_t = A^{\otimes t} M$, where column $k$ of $M$ holds the probabilities of the sequences of
#    $t$ topics given that the first is $k$. This is a sum over those sequences.
# 2. $A^{\otimes t}$ has rank $r^t$, because ranks multiply under the Kronecker product. A product
#    has at most the rank of either factor, which gives (a).
# 3. $N_{t+1}$ lies within $N_t$, because summing the rows of $O_{t+1}$ over the last word gives
#    $O_t$. So the rank never falls.
# 4. $u$ is in $N_{t+1}$ exactly when $T^\top (A_v \odot u)$ is in $N_t$ for every word $v$. The
#    reason is {eq}`future-matrix`: the rows of $O_{t+1} u$ that start with $v$ are
#    $O_t T^\top (A_v \odot u)$.
# 5. So if $N_{t+1} = N_t$, then $N_{t+2} = N_{t+1}$, because step 4 makes them from equal spaces.
#    By induction the rank never rises again.
# 6. The rank starts at $r$ and is at most $K$, so it can rise at most $K - r$ times. By step 5
#    those rises come first, which gives (b). ∎
# :::
#
# We check step 4 and the ranks in fractions. The third chain below shows that $K - r + 1$ words
# can really be needed. Five topics take turns in a cycle, and only the first says "goal". Until
# we hear it, we cannot tell where in the cycle we are.

# %%
sticky_T = fractions([[8, 1, 1], [1, 8, 1], [1, 1, 8]], 10)
cycle_A = fractions([[1, 0, 0, 0, 0], [0, 1, 1, 1, 1]], 1)
cycle_T = np.roll(fractions(sp.eye(5), 1), 1, axis=1)
chains = {
    "coin tosses, K = 3": (flat_A, coin_T),
    "topics that stay, K = 3": (flat_A, sticky_T),
    "cycle, K = 5": (cycle_A, cycle_T),
}

exact_ranks, misses = {}, []
for name, (rows, moves) in chains.items():
    matrices = [sp.Matrix(future_matrix(rows, moves, t)) for t in range(1, 6)]
    exact_ranks[name] = [matrix.rank() for matrix in matrices]
    for t in range(1, 5):
        for u in matrices[t].nullspace():
            for row in rows:
                misses.extend(matrices[t - 1] @ sp.Matrix(moves.T @ (row * list(u))))

ranks = pd.DataFrame(exact_ranks, index=range(1, 6)).T
table(ranks.add_prefix("t = "), "The rank of the future matrix. A has rank 2 in each row.")
holds("The rank theorem, step 4, in fractions", misses, within=0)
holds("The cycle needs K − r + 1 = 4 words", ranks.iloc[2] - [2, 3, 4, 5, 5], within=0)

# %% [markdown]
# ### The price
#
# Rank is a matter of yes or no, but a trained predictor is never exact. We measure an estimate's
# *error* as its total variation from $b(x)$, which is half the sum of the absolute differences.
# The [condition number](../ssl/robustness.py#the-condition-number) $\kappa(B)$ is the largest
# sum of absolute values in a column of $B$.
#
# :::{admonition} Corollary
# :class: theorem
# If $O_t$ has rank $K$ and $L(f)$ is within $\epsilon$ of its minimum, the mean error of
# $O_t^\dagger f(x)$ is at most $\kappa(O_t^\dagger) \sqrt{\epsilon / 2}$.
# :::
#
# :::{admonition} Proof
# :class: proof
# Bound each document's error by its own excess loss $\epsilon_x$, and then average.
#
# 1. The error at $x$ is at most $\kappa(O_t^\dagger) \sqrt{\epsilon_x / 2}$, by part (b) of the
#    next-words theorem and [Lemma A.4](../ssl/robustness.py#the-condition-number).
# 2. The mean of $\sqrt{\epsilon_x}$ is at most the root of the mean of $\epsilon_x$, because the
#    root is concave.
# 3. That mean is at most $\epsilon$, by step 3 of the proof of Lemma A.3. ∎
# :::
#
# How large are $t$ and $\kappa$ with 20 topics? We draw topics over only $r$ words, so that $A$ has
# rank $r$. The chain is the one that we use from here on. Its topic stays with some probability,
# and otherwise jumps by a row drawn from a Dirichlet distribution with every parameter 0.1. Such
# a row favours a few destinations, which may include the topic itself.


# %%
def draw_transitions(n_topics, stay, rng):
    jumps = rng.dirichlet(np.full(n_topics, 0.1), size=n_topics)
    return stay * np.eye(n_topics) + (1 - stay) * jumps


def condition_number(matrix):
    return np.abs(np.linalg.pinv(matrix)).sum(axis=0).max()


def words_needed(r, K=20):
    """Return the least t that gives rank K, and κ for that t and for two words more."""
    pair = toy_rng.dirichlet(np.ones(r), size=K).T, draw_transitions(K, 0.8, toy_rng)
    t = next(t for t in count(1) if np.linalg.matrix_rank(future_matrix(*pair, t)) == K)
    return t, *(condition_number(future_matrix(*pair, t + more)) for more in (0, 2))


needed = {r: np.array([words_needed(r) for _ in range(20)]) for r in (2, 3, 5, 10)}
main_topics = paper_model("lda", alpha=5, random_state=seed).topics
full_rank = condition_number(main_topics)

# %% tags=["hide-input"]
# Show the words that 20 topics of each rank need. needed has t and two condition numbers a draw.
rows = {
    f"r = {r}": [
        int(np.ceil(np.log(20) / np.log(r))),
        ", ".join(f"{t:.0f}" for t in np.unique(draws[:, 0])),
        *np.median(draws[:, 1:], axis=0),
    ]
    for r, draws in needed.items()
}
frame = pd.DataFrame(rows, ["least possible t", "t found", "κ there", "κ at t + 2"]).T
table(
    frame,
    "Twenty topics of rank r: the t that gives rank 20, and the median κ over 20 draws.",
    ",.0f",
)
lowest = frame["κ there"].iloc[0]
chapter.claim(
    "These random chains need no more words than part (a) demands. But a low rank magnifies a "
    f"predictor's mistakes: κ is {lowest:,.0f} in the first row, against {full_rank:.0f} for the paper's "
    "topics at α = 5, which have full rank. Two more words do not close that gap.",
    [
        *(frame["t found"] == frame["least possible t"].astype(str)),
        *(frame["κ at t + 2"] > full_rank),
        lowest > 10 * full_rank,
    ],
)

# %% [markdown]
# ## A network that reads in order
#
# A last layer with $V^t$ outputs is not needed. By the chain rule, a predictor of one word gives
# all the rest: $\mathbb{P}(y_1, y_2 \mid x) = f(x)_{y_1}\, f(x, y_1)_{y_2}$. So we train with
# $t = 1$, at every place of every document, as a language model is trained.
#
# `NextWordModel` does that for any network of yours. The network gets word numbers in order, and
# returns features at each place. paperlib adds the last layer, and refuses a network that it sees
# looking ahead. Ours is an LSTM {cite:p}`hochreiter1997`, a general-purpose network that updates
# a state after each word. We train it on the three topics that tend to stay, which have rank 2.


# %%
class SmallReader(nn.Module):
    def __init__(self, n_words):
        super().__init__()
        self.vectors = nn.Embedding(n_words, 4)
        self.lstm = nn.LSTM(4, 16, batch_first=True)

    def forward(self, words):
        return self.lstm(self.vectors(words))[0]


toy = MarkovTopicModel(flat_A, sticky_T)
common = {"learning_rate": 0.02, "device": device, "random_state": seed, "verbose": False}
reader = NextWordModel(SmallReader, n_words=2, **common)
reader.fit(toy.sample_tokens(25_000, toy_rng, length=12)[0])

toy_test, _ = toy.sample_tokens(1000, toy_rng, length=8)
first = reader.predict_words(toy_test)
second = [reader.predict_words(np.insert(toy_test, 8, word, axis=1)) for word in (0, 1)]
two_words = np.hstack([first[:, [word]] * second[word] for word in (0, 1)])

# %% [markdown]
# We read the belief off its prediction of two words. The control gets one word, and every
# advantage: the exact prediction, and the linear read-out that least squares fits to the true
# beliefs.


# %%
def total_variation(first, second):
    return np.abs(first - second).sum(axis=1) / 2


toy_beliefs = toy.next_topic(toy_test)
toy_O2 = future_matrix(toy.topics, toy.transitions, 2)
from_two = total_variation(two_words @ np.linalg.pinv(toy_O2).T, toy_beliefs).mean()
one_word = toy_beliefs @ toy.topics.T
fitted = one_word @ np.linalg.lstsq(one_word, toy_beliefs)[0]

limit = {"measure": "mean error"}
holds("Two words from the network give the belief", from_two, 0.07, **limit)
from_one = total_variation(fitted, toy_beliefs).mean()
fails("Control: one word, predicted exactly", from_one, 0.07, **limit)

best = toy_beliefs @ toy_O2.T
excess = (best * np.log(best / two_words)).sum(axis=1).mean()
bounded("The corollary", from_two / (condition_number(toy_O2) * np.sqrt(excess / 2)))

# %% [markdown]
# ## What a bag of words must lose
#
# If a network for bags does badly, perhaps it was only badly trained. We can rule that out with a
# floor under the error of *every* function of the bag. Write $\mathrm{TV}$ for total variation.
#
# :::{admonition} The floor for bags
# :class: theorem
# Let $x'$ be a random reordering of $x$ that has the same distribution as $x$. Any estimate $g$
# that sees only the bag of words has a mean error of at least
# $\frac12\, \mathbb{E}[\mathrm{TV}(b(x), b(x'))]$.
# :::
#
# :::{admonition} Proof
# :class: proof
# One answer has to serve both orders, and it cannot be near two beliefs that are far apart.
#
# 1. $g(x) = g(x')$, because the two have the same bag.
# 2. So $\mathrm{TV}(b(x), b(x')) \le \mathrm{TV}(b(x), g(x)) + \mathrm{TV}(g(x'), b(x'))$, by the
#    triangle inequality.
# 3. Both terms on the right have the same mean, which is the mean error, because $x'$ is
#    distributed as $x$. ∎
# :::
#
# A plain shuffle will not do for $x'$, since it makes documents that the chain would seldom write.
# We use [Metropolis's rule](../ssl/posteriors.py) {cite:p}`metropolis1953`. Propose to rotate a
# random stretch of the document, which is as likely a proposal as rotating it back. Accept with
# probability $\min(1, \mathbb{P}(\text{new}) / \mathbb{P}(\text{old}))$. The flow between two
# orders is then the same both ways, so every step keeps the distribution. Too few steps make the
# floor lower than it could be, but never wrong.


# %%
def reorder(tokens, model, steps, rng):
    n, length = tokens.shape
    places = np.arange(length)
    current = model.log_likelihood(tokens)
    for _ in range(steps):
        # Half of the stretches reach the last word, which matters most to the belief.
        end = rng.integers(1, 2 * length, (n, 1)).clip(max=length)
        begin = rng.integers(0, end)
        rotated = begin + (places - begin + rng.integers(0, end - begin)) % (end - begin)
        order = np.where((begin <= places) & (places < end), rotated, places)
        proposal = np.take_along_axis(tokens, order, axis=1)
        proposed = model.log_likelihood(proposal)
        accept = np.log(rng.random(n)) < proposed - current
        tokens = np.where(accept[:, None], proposal, tokens)
        current = np.where(accept, proposed, current)
    return tokens


def distribution_gap(tokens):
    """Compare the shares of all documents of four words with their probabilities."""
    orders, times = np.unique(tokens, axis=0, return_counts=True)
    return times / len(tokens) - np.exp(toy.log_likelihood(orders))


short, _ = toy.sample_tokens(20_000, toy_rng, length=4)
gaps = distribution_gap(reorder(short, toy, 10, toy_rng))
holds("Reordering keeps the distribution", gaps, within=0.012)
fails("Control: a plain shuffle", distribution_gap(toy_rng.permuted(short, axis=1)), 0.012)

# %% [markdown]
# ## The experiment
#
# The topics are those of the paper's LDA model at $\alpha = 5$, so they overlap a good deal. The
# first topic is uniform. A test document has 60 words, and we ask for the topic of the 61st.
#
# Every learner gets the same training documents and the number of topics, and passes over the
# documents twice. None is told $A$ or $T$. All start from one rough guess at the topics,
# `neighbour_topics`, which is found in the table of neighbouring words much as
# [our mixture network's start](../ssl/own_prior.py) is.

# %%
LENGTH = 60
PASSES = 2
K, V = chapter.size(quick=(5, 200), cpu=(20, 5000))

topics = paper_model("lda", alpha=5, n_topics=K, n_words=V, random_state=rng).topics
model = MarkovTopicModel(topics, draw_transitions(K, stay, rng))
test, _ = model.sample_tokens(chapter.size(quick=200, cpu=1000), rng, length=LENGTH)
training, _ = model.sample_tokens(documents, rng, length=LENGTH + 1)
truth = model.next_topic(test)

guess_began = time.process_time()
guess = neighbour_topics(training, V, K, random_state=seed)
guess_seconds = time.process_time() - guess_began

# %% [markdown]
# ### Three networks
#
# Each network learns a vector of $K$ numbers for each word. It starts as the logarithms of the
# guessed topics' shares in that word. The **bag** network adds up the words so far and passes the
# sum through residual layers, as [the paper's does](../ssl/reconstruction.py#a-network-that-learns-to-predict). The
# **LSTM** reads them in order.


# %%
class WordVectors(nn.Module):
    def __init__(self, n_words):
        super().__init__()
        shares = torch.tensor(guess / guess.sum(axis=1, keepdims=True)).float()
        self.logs = nn.Embedding(n_words, K, _weight=shares.log())

    def forward(self, words):
        return 3 * (self.logs(words) / 2).exp() - 0.5  # roughly centred, and of size 1


class Bag(nn.Module):
    def __init__(self, n_words, width=64):
        super().__init__()
        self.vectors = WordVectors(n_words)
        self.first = nn.Linear(K, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(2))

    def forward(self, words):
        lengths = torch.ones_like(words).cumsum(dim=1)[:, :, None]
        state = self.first(self.vectors(words).cumsum(dim=1) / lengths.sqrt())
        for layer in self.layers:
            state = state + layer(state).relu()
        return state


class LSTM(nn.Module):
    def __init__(self, n_words, width=64):
        super().__init__()
        self.vectors = WordVectors(n_words)
        self.lstm = nn.LSTM(K, width, batch_first=True)

    def forward(self, words):
        return self.lstm(self.vectors(words))[0]


# %% [markdown]
# The **filter** network has the shape of the forward pass, with weights to learn in place of $A$
# and $T$. So unlike the LSTM it is built on the knowledge that the topics form a Markov chain.
#
# For all three, `n_topics` makes the last layer a mixture of $K$ learned topics, which costs far
# less than a softmax over all words.


# %%
class Filter(nn.Module):
    def __init__(self, n_words):
        super().__init__()
        self.logs = WordVectors(n_words).logs
        self.moves = nn.Parameter(torch.zeros(K, K))

    def forward(self, words):
        transitions = (5 * self.moves).softmax(dim=1)  # the factor speeds up learning
        states = [1]
        for likelihood in self.logs(words.T).exp():
            joint = states[-1] * likelihood
            states.append(joint / joint.sum(dim=1, keepdim=True) @ transitions)
        return torch.stack(states[1:], dim=1).log()


def network_predictions(architecture):
    size = int(np.clip(documents // 800, 64, 256))
    network = NextWordModel(
        architecture, V, n_topics=K, epochs=PASSES, batch_size=size, **common
    )
    return network.fit(training, start=guess).predict_words(test)


# %% [markdown]
# ### Baum-Welch
#
# A statistician who knew the kind of model would fit $A$, $T$ and $\pi$ by EM, which here is called
# the **Baum-Welch** algorithm {cite:p}`baum1970`. Its E step uses the two passes to count how
# often each topic is expected to have said each word, followed each topic and come first. Its M
# step scales those counts into probabilities.
#
# One update for each pass over the data would be unfairly slow beside the networks. So we update
# after every batch, from a running mean of the counts {cite:p}`liang2009`. The newest batch's
# weight falls as training goes on, like a learning rate.


# %%
def m_step(said, moved, began):
    moves = moved / moved.sum(axis=1, keepdims=True)
    return MarkovTopicModel(said / said.sum(axis=0), moves, began / began.sum())


def baum_welch_predictions():
    batches = PASSES * np.array_split(training, max(documents // 250, 150))
    counts = [guess * batches[0].size / K, np.ones((K, K)), np.ones(K)]
    weights = np.geomspace(0.15, 1 / len(batches), len(batches))
    for batch, weight in zip(batches, weights, strict=True):
        expected = m_step(*counts).expected_counts(batch)
        # The chain has far fewer numbers than the topics, so it can learn faster.
        rates = [weight, 5 * weight, weight]
        for old, new, rate in zip(counts, expected, rates, strict=True):
            old += rate * (new + 1e-4 - old)  # a count of zero could never recover
    fitted = m_step(*counts)
    return fitted.next_topic(test) @ fitted.topics.T


# %% [markdown]
# ### Scoring
#
# Each learner hands in its prediction of the next word. As in the paper, the read-out uses the
# true $A$. We set negative entries of $A^\dagger f(x)$ to zero, and scale the rest to sum to 1.
# The control ignores the document, and always answers with the mean belief. On the page the
# training is very short, so do not rank the learners by this first table.

# %%
predictors = {
    "bag": lambda: network_predictions(Bag),
    "LSTM": lambda: network_predictions(LSTM),
    "filter": lambda: network_predictions(Filter),
    "Baum-Welch": baum_welch_predictions,
}
errors = {"mean belief": total_variation(truth.mean(axis=0), truth)}
for name in learners:
    began = time.process_time()
    estimate = (predictors[name]() @ np.linalg.pinv(topics).T).clip(0)
    record({f"{name}/seconds": guess_seconds + time.process_time() - began})
    errors[name] = total_variation(estimate / estimate.sum(axis=1, keepdims=True), truth)
if "bag" in learners:
    reordered = reorder(test, model, chapter.size(quick=100, cpu=400), rng)
    errors["floor for bags"] = total_variation(model.next_topic(reordered), truth) / 2

record({f"{name}/error": each.mean() for name, each in errors.items()})
setting = f"{K} topics, {V:,} words and {documents:,} training documents"

# %% tags=["hide-input"]
# Show each learner's mean error over the test documents.
means = pd.DataFrame(errors).agg(interval, form=".3f")
table(
    means.to_frame("error"),
    f"This run, with {setting}. Intervals are over the test documents.",
)

# %% [markdown]
# ### As the chain's memory varies
#
# Now at full size, with 20 topics and 5,000 words. Each seed draws its own topics, chain and
# documents. We chose the learners' settings on another seed, and mostly at `stay = 0.8`.

# %% tags=["recorded", "shared", "hide-input"]
MAIN_DOCUMENTS, LSTM_DOCUMENTS, MEMORY_DOCUMENTS = 1_000_000, 250_000, 100_000
FLOOR, CONTROL = "floor for bags", "mean belief"
# The main setting, and the error to reach in so much CPU time.
STAY, TARGET, MINUTES = (0.8, 0.03, 10)


def recorded_scores(results, **conditions):
    runs = results.runs("beyond/word_order", profile="cpu", **conditions)
    parts = split_metrics(runs, "(?P<learner>[^/]+)/(?P<metric>error|seconds)")
    return parts.pivot_table("value", ["learner", "stay", "seed"], "metric").reset_index()


def memory_errors(results):
    """Return the error of each learner and the floor (columns), by the probability of staying and seed."""
    scores = recorded_scores(results, documents=MEMORY_DOCUMENTS)
    if FLOOR not in set(scores["learner"]):
        raise NotRecorded
    return scores.pivot_table("error", ["stay", "seed"], "learner")


# %% tags=["recorded", "hide-input"]
STYLES = {
    CONTROL: ("0.6", ":"),
    "bag": (PALETTE[0], "s-"),
    FLOOR: (PALETTE[0], "--"),
    "filter": (COLOURS["ours"], "o-"),
    "Baum-Welch": (PALETTE[2], "^-"),
}

recorded("beyond/word_order", profile="cpu")
with if_recorded():
    by_seed = memory_errors(Results())
    by_seed = by_seed[[name for name in STYLES if name in by_seed]]
    means = by_seed.groupby("stay").mean()
    _, axis = plt.subplots(figsize=(6.4, 3.4))
    for name, values in means.items():
        colour, form = STYLES[str(name)]
        axis.plot(values, form, color=colour, label=name)
    axis.set(xlabel="probability that the topic stays", ylabel="error", ylim=(0, 1))
    axis.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3)
    figure(
        "No function of the bag of words can get below the dashed line. Reading in order does.",
        alt="Five lines of error against the probability of staying. The table below has the numbers.",
    )
    summary = by_seed.groupby("stay").agg(interval, ".3f").rename(index="{:g}".format)
    table(
        summary.T.rename_axis(None),
        f"The error after {MEMORY_DOCUMENTS:,} documents. Intervals are over "
        f"{len(by_seed.index.unique('seed'))} seeds.",
    )
    by_stay = complete(means.reindex([STAY, 1, 0]))
    usual, still, restless = (row for _, row in by_stay.iterrows())
    chapter.claim(
        f"At stay = {STAY} the bag network's error is {usual['bag']:.2f}, and ignoring the document gives "
        f"{usual[CONTROL]:.2f}. No training could take it below {usual[FLOOR]:.2f}, in the mean over "
        "our runs, while the filter network "
        f"has {usual['filter']:.3f}. When the topic never moves, the floor vanishes and the same bag network "
        f"has {still['bag']:.3f}. So what it lacks is the order.",
        [
            usual["bag"] > usual[FLOOR] > usual["filter"],
            still[FLOOR] < 1e-6,
            still["bag"] < 0.1,
        ],
    )
    chapter.claim(
        f"A short memory is harder. At stay = 0 the filter network has {restless['filter']:.2f} "
        f"and Baum-Welch {restless['Baum-Welch']:.2f}. We suspect their first guess at the topics, which "
        "needs a transition matrix that is far from singular.",
        restless[["filter", "Baum-Welch"]] > usual[["filter", "Baum-Welch"]],
    )

# %% [markdown]
# ### How near can a network get?
#
# Before trying, we set a target for `stay = 0.8`: an error of 0.03 within ten minutes of one
# core's time. The times below include the first guess at the topics, and not the drawing of the
# documents.


# %% tags=["recorded", "shared", "hide-input"]
def main_scores(results, documents=MAIN_DOCUMENTS):
    """Return the "error", the CPU "minutes" and whether the target was "met", by learner and seed."""
    scores = recorded_scores(results, documents=documents, stay=STAY)
    scores = scores.set_index(["learner", "seed"]).dropna()
    minutes = scores["seconds"] / 60
    met = (scores["error"] <= TARGET) & (minutes <= MINUTES)
    return scores[["error"]].assign(minutes=minutes, met=met)


# %% tags=["recorded", "hide-input"]
# Show the recorded errors and times beside the target.
with if_recorded():
    scores = main_scores(Results())
    groups = scores.groupby("learner")
    frame = groups["error"].agg(interval, ".3f").to_frame()
    frame["CPU minutes"] = groups["minutes"].mean()
    frame["seeds on target"] = groups["met"].agg(how_many)
    caption = f"Two passes over {MAIN_DOCUMENTS:,} documents. Intervals are over the seeds."
    table(frame.rename_axis(None), caption, ".1f")
    rows = scores.reset_index()
    network = where(rows, learner="filter").set_index("seed")
    fitted = where(rows, learner="Baum-Welch").set_index("seed")
    ratios = (fitted[["error", "minutes"]] / network[["error", "minutes"]]).dropna()
    chapter.claim(
        "The filter network meets the target on every seed. Baum-Welch does better on each, with "
        f"{ratios['error'].mean():.0%} of the network's error in {ratios['minutes'].mean():.0%} of its time.",
        [*network["met"], *(ratios < 1).all(axis=1)],
    )

    runs = where(main_scores(Results(), LSTM_DOCUMENTS).reset_index(), learner="LSTM")
    floor = where(memory_errors(Results()).reset_index(), stay=STAY)[FLOOR]
    run = runs.iloc[0]
    chapter.claim(
        "The LSTM knows nothing of chains, and is slower, so we ran it on one seed and "
        f"{LSTM_DOCUMENTS:,} documents. Its error is {run['error']:.3f} after "
        f"{run['minutes']:.1f} minutes. That is far below the floor for bags, and "
        f"{'meets' if run['met'] else 'misses'} the target. We have not given it the whole ten minutes.",
        [*(run["error"] < floor / 2), run["minutes"] < 0.8 * MINUTES],
    )


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    usual = where(memory_errors(results).reset_index(), stay=STAY).mean()
    text = (
        "The objective provably [survives word order](../notebooks/beyond/word_order.py)."
    )
    return text, usual["filter"] < usual[FLOOR]


# %% [markdown]
# We have not tried a transformer, real text, or topics that follow anything but a Markov chain.
# That last case is where part (a) should give a network the advantage, since Baum-Welch would
# then be fitting the wrong model.
#
# ## Who said it first
#
# The ideas are old, and we claim only to have set them beside the first paper's theorem.
#
# - {cite:t}`wei2021` show that a simple read-out of a masked word's prediction solves tasks on a
#   hidden Markov model's posterior, if the model is not degenerate. That is the nearest result to
#   part (a) of the next-words theorem.
# - Using predictions of the future as the state is the *predictive state representation* of
#   {cite:t}`littman2001`. In control theory, rank $K$ for a matrix like $O_t$ is called
#   observability.
# - Bounds like the rank theorem's, on how long a stretch of words must be, go back to
#   {cite:t}`gilbert1959`. {cite:t}`sharan2017` study when a chain with more states than words can
#   be learned from short stretches.
# - {cite:t}`liu2022` ask when the best predictor reveals the *parameters*, and not the posterior.
#   {cite:t}`shai2024` find the belief, linearly, inside trained transformers.
# - {cite:t}`gruber2007` put a Markov chain into a topic model.
#
# ## Exercises
#
# **Exercise 1.** The rank theorem also covers the paper's pure model, where $T = I$. Take the
# three topics of rank 2 that [broke Theorem 1](../ssl/reconstruction.py#posterior-moments-are-linear-in-the-prediction).
# Does a second hidden word rescue it?

# %% tags=["solution", "hide-cell"]
never_moves = fractions(sp.eye(3), 1)
weights = undo(future_matrix(flat_A, never_moves, 2))
misses = [
    weights @ best_prediction(x, flat_A, never_moves, 2)
    - forward(x, flat_A, never_moves, uniform)[1]
    for x in product((0, 1), repeat=2)
]
holds("Two words rescue the pure model, in fractions", misses, within=0)
say(
    "Yes. Only the news can say both words, so its posterior is "
    f"{weights[2, 1] + weights[2, 2]} times the predicted probability of “goal rain”."
)

# %% [markdown]
# **Exercise 2.** Let all rows of $T$ be equal, so that the chain has no memory at all. What is the
# rank of $O_t$? Does it matter that it is low?

# %% tags=["solution", "hide-cell"]
forgetful = np.array([T[0]] * 3)
found = [sp.Matrix(future_matrix(flat_A, forgetful, t)).rank() for t in (1, 2, 3)]
holds("With no memory the rank stays that of A", np.subtract(found, 2), within=0)
say(
    "Later words say nothing of the first one's topic, so they add no rank. It does not "
    "matter: after any word the belief is that row of T. Rank K is enough for a read-out, "
    "but is not needed if documents lead to few beliefs."
)

# %% [markdown]
# **Going further.** Set `stay` to 1 and to 0, and watch the floor. Then add a transformer with a
# causal mask to `predictors`. What does `NextWordModel` say if you forget the mask?
#
# ## What we learned
#
# - With topics of full rank, predicting the next word gives the distribution of its topic, by the
#   same read-out as for bags and however the topics move.
# - With a lower rank, more words make up for it if they bring the future matrix to rank $K$. If
#   any number does, $K - r + 1$ do. But the read-out must know the chain, and can magnify errors
#   enormously.
# - In our chains that move, no function of the bag of words comes near the belief. The objective
#   survives, and networks for bags do not.
# - The theorem is about the best predictor. How soon training gets there depends on the network,
#   and fitting the right model is still the quickest way.
