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
# # Is self-supervision better than fitting the prior?
#
# **The first paper {cite:p}`oneobjective` compares its network with Bayesian inference under a
# fixed, wrong prior. A statistician would fit the prior to the documents. Which is better?**
#
# - If you know the topics and the form of the prior, fit the prior. It is more accurate, from far
#   fewer documents.
# - If some topics go together in a way that you cannot write down, and documents are plentiful,
#   use the network. How many it needs to draw ahead [depends on the model](contest.py#how-far-does-this-carry).
# - The network needs no sampler, but that mostly [repays its training](contest.py#when-has-training-paid-for-itself)
#   only after very many documents, if at all.
#
# We first prove that the two methods minimise the same kind of loss, and then hold a contest.
# None of this is in the paper. It runs live on a small model here, and [the next chapter](contest.py)
# has the results at the paper's size.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick": 8 topics and 400 words; "cpu" and "paper": 20 and 5,000
device = "auto"  # not used: every learner is timed on the CPU
prior = "pam"  # "pure", "lda", "ctm", "pam" or "ring"
alpha = 3.0  # how much the topics overlap
documents = [1000]  # the sizes of the training sets

# %% tags=["hide-input"]
from functools import cache, reduce
from itertools import permutations, product
from time import process_time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import rel_entr, softmax
from scipy.stats import sem

from paperlib import ReconstructionModel, posterior_mean
from paperlib.experiments import record
from paperlib.experiments.protocols import mean_interval
from paperlib.posterior.empirical_bayes import EmpiricalBayes, chain_means, guess_topics
from paperlib.publish.chapter import Chapter, bounded, fails, holds
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.numbers import plus_minus, span
from paperlib.selfsupervised.known_topics import KnownTopicsModel
from paperlib.synthetic import LDA, Discrete, TopicModel, paper_model
from paperlib.theory.pocket import topic_matrix

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Two ways to the same answer
#
# A document $x$ has proportions $w$ over $K$ topics, drawn from a prior $\pi^*$ that we do not
# know. Each of its words picks a topic from $w$, and then a word from that column of the topic
# matrix $A$, which has rank $K$. We want the posterior mean $\mathbb{E}[w \mid x]$, and we have
# many other documents to learn from.
#
# - **Self-supervision** trains a network $f$ to predict a hidden word. The best $f$ is
#   $A\, \mathbb{E}[w \mid x]$, so the pseudo-inverse $A^\dagger$ reads off the answer.
# - **Empirical Bayes** picks a **family** of priors, such as all Dirichlet distributions. It finds
#   the member $\pi$ that makes the documents most probable, and applies Bayes' rule under it.
#
# They look unrelated, but they minimise the same kind of loss. To say so we need four symbols.
#
# | Symbol | Meaning |
# |---|---|
# | $x_{:j}$ | The first $j$ words of a document of $m$ words |
# | $P_\pi(x)$ | The probability of $x$ under the prior $\pi$ |
# | $\hat w_\pi(x)$ | The posterior mean under $\pi$ |
# | $f_\pi(x)$ | The distribution of the next word under $\pi$ |
#
# A star marks the true prior's. The **divergence** $\mathrm{KL}(p \,\|\, q) = \sum p \ln (p / q)$
# is how much the loss $-\ln q$ exceeds the least possible, on data from $p$. So with unlimited
# documents, empirical Bayes minimises $\mathrm{KL}(P^* \| P_\pi)$. And the excess loss of
# $f_\pi$ at predicting a hidden word from $j$ others is
#
# $$
# \epsilon_j = \mathbb{E}_x\, \mathrm{KL}\big(f^*(x_{:j}) \,\|\, f_\pi(x_{:j})\big) .
# $$
#
# The **error** of an estimate is its total variation from $\hat w^*$: half their $\ell_1$
# distance. As in [Theorem 4](../ssl/robustness.py#theorem-4), $\kappa$ is the
# largest $\ell_1$ norm of a column of $A^\dagger$.
#
# :::{admonition} Theorem (fitting a prior is self-supervision)
# :class: theorem
# Let $\pi$ give a positive probability to every document that $\pi^*$ does. Then
#
# $$
# \mathrm{KL}(P^* \| P_\pi) = \epsilon_0 + \dots + \epsilon_{m-1} .
# $$ (fitted-sum)
#
# If $e_j$ is the error of $\hat w_\pi(x_{:j})$, then also
#
# $$
# \sum_{j=0}^{m-1} \mathbb{E}_x\, e_j^2 \le \frac{\kappa^2}{2}\, \mathrm{KL}(P^* \| P_\pi) .
# $$ (fitted-bound)
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: to give a document a probability is to predict its words one at a time.
#
# 1. $P_\pi(x)$ is the product over $j$ of the probability that $f_\pi(x_{:j})$ gives to word
#    $j + 1$, by the definition of conditional probability. The same holds for $P^*$.
# 2. So $\ln (P^* / P_\pi)$ is a sum of $m$ logarithms, each of a ratio of $f^*$ to $f_\pi$.
# 3. The mean of the term for $x_{:j}$ is $\epsilon_j$, since given $x_{:j}$ the next word is drawn
#    from $f^*(x_{:j})$. This proves {eq}`fitted-sum`.
# 4. $f_\pi = A \hat w_\pi$, since given $w$ the next word is drawn from $Aw$, whatever came before.
# 5. So $\hat w_\pi - \hat w^* = A^\dagger (f_\pi - f^*)$, since $A^\dagger A = I$.
# 6. So $e_j \le \frac{\kappa}{2} \|f_\pi - f^*\|_1$, since $A^\dagger$ stretches an $\ell_1$ norm
#    by at most $\kappa$.
# 7. So $e_j^2 \le \frac{\kappa^2}{2} \mathrm{KL}(f^* \| f_\pi)$, by
#    [Pinsker's inequality](../ssl/robustness.py#the-condition-number),
#    $\|p - q\|_1^2 \le 2\, \mathrm{KL}(p \| q)$.
# 8. Averaging over $x$, adding over $j$ and using {eq}`fitted-sum` gives {eq}`fitted-bound`. ∎
# :::
#
# So empirical Bayes also learns by predicting hidden words. What differs is the set of
# predictors that it may choose from: only Bayes' rule, under the priors of one family. A small
# set needs few documents, but it may not hold the truth.
#
# We check each step on the running example, with its three topics and six words, by listing all
# documents of up to four words. Its true prior picks one of the 15 proportions whose shares are
# whole quarters. It favours two of them: all cooking, and half sport with half weather.

# %%
A = topic_matrix()
inverse = np.linalg.pinv(A)
points = np.array([w for w in product(range(5), repeat=3) if sum(w) == 4]) / 4
favoured = (points[:, 1] == 1) | (points[:, [0, 2]] == 0.5).all(axis=1)
true = Discrete(points, np.where(favoured, 30, 1))


@cache
def topic_sequences(j):
    """Return the topic counts of every sequence z of j topics, and P(x | z)."""
    z = np.array(list(product(range(3), repeat=j)), dtype=int)
    return np.eye(3, dtype=int)[z].sum(axis=1), reduce(np.kron, [A] * j, np.eye(1))


def P(pi, j):
    counts, given_topics = topic_sequences(j)
    return given_topics @ pi.moments(counts)


def w_hat(pi, j):
    counts, given_topics = topic_sequences(j)
    times_w = np.array([pi.moments(counts + one) for one in np.eye(3, dtype=int)])
    return given_topics @ times_w.T / P(pi, j)[:, None]


def f(pi, j):
    return P(pi, j + 1).reshape(-1, 6) / P(pi, j)[:, None]


def variation(first, second):
    return abs(first - second).sum(axis=1) / 2


# %%
kappa = np.linalg.norm(inverse, 1)
sums, last_only, step_5, step_6, step_7, step_8 = [], [], [], [], [], []
for pi in [LDA(rng.uniform(0.1, 3, 3)) for _ in range(20)]:
    epsilons, squares = [], []
    for j in range(4):
        e = variation(w_hat(pi, j), w_hat(true, j))
        divergence = rel_entr(f(true, j), f(pi, j)).sum(axis=1)
        epsilons.append(P(true, j) @ divergence)
        squares.append(P(true, j) @ e**2)
        step_5.append(abs(f(pi, j) @ inverse.T - w_hat(pi, j)).max())
        step_6.append(max(e / (kappa * variation(f(pi, j), f(true, j)))))
        step_7.append(max(e**2 / (kappa**2 / 2 * divergence)))
    whole = rel_entr(P(true, 4), P(pi, 4)).sum()
    sums.append(whole - sum(epsilons))
    last_only.append(whole - 4 * epsilons[-1])
    step_8.append(sum(squares) / (kappa**2 / 2 * whole))
holds("Steps 1 to 3: the divergence is the sum of the excess losses", sums)
fails("Control: it is four times the excess loss on the last word", last_only)
holds("Steps 4 and 5: the prediction reveals the posterior mean", step_5)
bounded("Step 6", step_6)
bounded("Step 7", step_7)
bounded("Step 8", step_8)

# %% [markdown]
# ## Fitting a prior
#
# Take the simplest flexible family: any weights $\pi_1, \dots, \pi_M$ on $M$ fixed points
# $w_1, \dots, w_M$. **Expectation–maximisation**, or EM {cite:p}`dempster1977`, fits them by
# repeating two steps. The E-step finds each document's posterior over the points,
# $r_i(x) = \pi_i\, P(x \mid w_i) / P_\pi(x)$. The M-step averages it over the documents:
# $\pi'_i = \overline{r_i(x)}$, where a bar is that average.
#
# :::{admonition} Lemma (EM never loses)
# :class: theorem
# $\overline{\ln P_{\pi'}(x)} - \overline{\ln P_\pi(x)} \ge \mathrm{KL}(\pi' \| \pi) \ge 0$.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: a document's gain is a posterior average of the points' gains.
#
# 1. $P_{\pi'}(x) / P_\pi(x) = \sum_i r_i(x)\, \pi'_i / \pi_i$, by the definition of $r_i$.
# 2. Its logarithm is at least $\sum_i r_i(x) \ln (\pi'_i / \pi_i)$, by Jensen's inequality: the
#    logarithm of an average is at least the average of the logarithms.
# 3. The average of that over the documents is $\sum_i \pi'_i \ln (\pi'_i / \pi_i)$, by the M-step.
# 4. This is a divergence, which is never negative, again by Jensen's inequality. ∎
# :::

# %%
given_point = np.array([P(Discrete([w]), 4) for w in points]).T  # P(x | w)


def em_step(weights, shares):
    """`shares` says how often each document of four words was seen."""
    return weights * (shares / (given_point @ weights) @ given_point)


def fit_points(shares):
    weights = np.full(15, 1 / 15)
    for _ in range(2000):
        weights = em_step(weights, shares)
    return Discrete(points, weights + 1e-12)


def draw_shares(n):
    return rng.multinomial(n, P(true, 4)) / n


ratios = []
for old in rng.dirichlet(np.ones(15), 50):
    seen = draw_shares(100)
    new = em_step(old, seen)
    gain = seen @ np.log(given_point @ new / (given_point @ old))
    ratios.append(rel_entr(new, old).sum() / gain if gain > 0 else np.inf)
bounded("A step of EM gains at least the divergence that it moves", ratios)

# %% [markdown]
# Here are two rivals. One fits a Dirichlet, which is the wrong family. The other is
# self-supervision at its plainest: a table that counts which word was hidden, for each bag of
# three shown words. We train all three on the same documents, and compute their exact mean
# errors over all documents of three words.


# %%
def fit_dirichlet(shares):
    def loss(logs):
        return -shares @ np.log(P(LDA(np.exp(logs)), 4))

    return LDA(np.exp(minimize(loss, np.zeros(3), bounds=[(-6, 6)] * 3).x))


def table_of_hidden_words(shares):
    orders = sum(shares.reshape(6, 6, 6, 6).transpose(o) for o in permutations(range(4)))
    hidden = orders.reshape(-1, 6) + 1e-12
    return hidden / hidden.sum(axis=1, keepdims=True)


def small_errors(shares):
    estimates = {
        "table of hidden words": table_of_hidden_words(shares) @ inverse.T,
        "Dirichlet": w_hat(fit_dirichlet(shares), 3),
        "weights on points": w_hat(fit_points(shares), 3),
    }
    return {k: P(true, 3) @ variation(w, w_hat(true, 3)) for k, w in estimates.items()}


small = {10**k: [small_errors(draw_shares(10**k)) for _ in range(6)] for k in range(2, 6)}
limit = small_errors(P(true, 4))["Dirichlet"]

# %% tags=["hide-input"]
# Plot the running example's errors against the number of documents. limit is the best Dirichlet's.
means = {}
looks = zip([*PALETTE[:2], "0.15"], ["o-", "s-", "x--"], strict=True)
for name, (colour, style) in zip(small[100][0], looks, strict=True):
    by_size = [mean_interval([draw[name] for draw in some]) for some in small.values()]
    means[name], half = np.transpose(by_size)
    plt.errorbar(list(small), means[name], half, fmt=style, color=colour, label=name)
plt.axhline(limit, color="0.5", linestyle=":", label="Dirichlet, with unlimited documents")
plt.gca().set(xscale="log", yscale="log", xlabel="training documents", ylabel="error")
plt.legend()
figure(
    "The running example: mean errors, with 95% intervals over training sets. A wrong family stops "
    "improving.",
    alt="Two lines fall steadily as documents are added, the fitted weights below the table. "
    "The Dirichlet's line levels off far above them.",
)
hidden, wrong, right = means.values()
chapter.claim(
    "The table and the fitted weights both keep improving, and the table has "
    f"{span(pd.Series(hidden / right), '.1f')} times the error. "
    f"The Dirichlet never gets much below {limit:.2f}. "
    "So self-supervision comes second: behind a family that holds the truth, "
    "and with enough documents ahead of one that does not.",
    [
        (hidden > right).all(),
        hidden[-1] < hidden[0] / 10,
        hidden[-1] < wrong[-1],
        wrong.min() > 0.9 * limit,
    ],
)

# %% [markdown]
# ## The contest
#
# At the paper's size no table could hold every bag, and no grid could cover every $w$. We need a
# network on one side, and families with parameters on the other.
#
# The documents have about 30 words. They come from one of
# [the paper's four priors](../ssl/topic_models.py#one-recipe-for-every-topic-model), or from a
# fifth that none of our families holds. In this **ring** prior the topics stand in a circle. A
# document picks one of 200 places on the circle and one of five widths, and uses the topics near
# that place. The right answers for the test documents come from
# [a sampler](../ssl/posteriors.py) that knows the model and checks its own accuracy.

# %%
K, V = chapter.size(quick=(8, 400), cpu=(20, 5000))
name = "lda" if prior == "ring" else prior
paper = paper_model(name, alpha, n_topics=K, n_words=V, random_state=seed)
nearness = np.cos(2 * np.pi * (np.arange(200)[:, None] / 200 - np.arange(K) / K))
ring = Discrete(np.vstack([softmax(s * nearness, axis=1) for s in (4, 8, 16, 32, 64)]))
model = TopicModel(paper.topics, ring if prior == "ring" else paper.prior, mean_length=30)

test, _ = model.sample(chapter.size(quick=50, cpu=200), np.random.default_rng([seed, 1]))
answers = posterior_mean(test, model.topics, model.prior, random_state=seed)
read_out = np.linalg.pinv(model.topics)


def errors_of(predictions):
    """Score predicted words. Only this step uses the true topics when they are learned."""
    w = (predictions @ read_out.T).clip(1e-12)
    return variation(w / w.sum(axis=1, keepdims=True), answers)


# %% [markdown]
# These are the learners. All get the same documents and are told $K$.
#
# | Learner | What it fits |
# |---|---|
# | Network | [Our mixture network](../ssl/synthetic.py#the-network), by predicting hidden words |
# | Dirichlet | $K$ concentrations. It is the wrong family, except for LDA. It can also come close to Pure |
# | Mixture | A flexible family: up to 256 Dirichlets, and their weights |
# | Gaussian | Another flexible family: the softmax of a Gaussian, with any mean and covariance |
# | Right family | For Pure, the topics' frequencies. For LDA, the Dirichlet. For CTM and PAM, which topics are paired, and two numbers. The ring has none |
#
# With the topics **known**, every learner is given $A$, and the network's topics are held at it.
# With the topics **learned**, none is. All then start from
# [the same kind of guess](../ssl/own_prior.py#how-the-network-finds-its-topics), made from pairs
# of words, and improve the topics as they train.
#
# The package fits a prior by *online* EM {cite:p}`cappe2009`, which takes an M-step after each
# batch of documents. Its E-step runs a Markov chain for each document, just long enough to mix. We give both sides
# more steps on a larger corpus, and report the time that each takes. A Gaussian's chain is
# slower, so it reads fewer documents: 40,000 of 100,000, and 200,000 of a million. That includes
# CTM's right family. The other families pass over a million once, and the network twice. We chose
# these settings in a few trials on other topic matrices.


# %%
def learners(n, start, learn, effort):
    """Return every learner, unfitted, for n documents. `start` is a topic matrix."""
    epochs = max(int(5 * n**0.5 / max(n / 512, 20)), 1)  # about 5√n steps of 512
    options = {"epochs": epochs, "random_state": seed, "verbose": False}
    found = {"network": KnownTopicsModel(start, **options)}
    if learn:
        found = {"network": ReconstructionModel(K, device="cpu", **options)}
    families = {"Dirichlet": "dirichlet", "mixture": "mixture", "Gaussian": "normal"}
    if prior in ("pure", "ctm", "pam"):
        families["right family"] = prior
    reads = min(np.clip(2 * n, 100_000, max(n, 1_000_000)), 40 * n)
    for label, family in families.items():
        own = max(reads / 5, 25_000) if family in ("normal", "ctm") else reads
        found[label] = EmpiricalBayes(start, family, learn_topics=learn, random_state=seed)
        found[label].set_params(reads=int(effort * own), n_components=min(n // 16, 256))
    return found


def timed(function, *arguments):
    start = process_time()
    return function(*arguments), process_time() - start


few, _ = model.sample(100, rng)  # a rehearsal, so that no timing includes loading code
guess_topics(few, K, seed)
for rehearsed in learners(100, model.topics, False, 0.02).values():
    rehearsed.fit(few)

# %% [markdown]
# A trained network answers in one pass. A fitted prior still needs a chain for each new document,
# and a longer chain is more accurate. A **sweep** updates each of the chain's variables once. We
# time five lengths, and report the error of the longest.

# %%
SWEEPS = [4, 16, 64, 256, 1024]


def predict(learner, sweeps):
    if isinstance(learner, EmpiricalBayes):
        means = chain_means(test, learner.topics_, learner.prior_, sweeps, seed)
        return means @ learner.topics_.T
    return learner.predict_words(test)


def answer(learner):
    """Return the test errors and the seconds for a document, at each length of chain."""
    errors, seconds = [], []
    for sweeps in SWEEPS:
        predictions, spent = timed(predict, learner, sweeps)
        errors.append(errors_of(predictions))
        seconds.append(spent / len(answers))
    return np.array(errors), seconds


# %% [markdown]
# The contest fits each learner to the same documents, and scores its answers.


# %%
def contest(counts, learn):
    start, guessing = timed(guess_topics, counts, K, seed) if learn else (model.topics, 0)
    effort, scores = chapter.size(quick=0.25, cpu=1), {}
    for label, learner in learners(counts.shape[0], start, learn, effort).items():
        _, fitting = timed(learner.fit, counts)
        errors, seconds = answer(learner)
        if label == "network":  # it comes first, and makes its own guess at the topics
            networks = errors[-1]
        scores[label] = {
            "errors": errors.mean(axis=1),
            "error ±": 1.96 * sem(errors[-1]),
            "gap ±": 1.96 * sem(errors[-1] - networks),
            "fit seconds": fitting + (0 if label == "network" else guessing),
            "document seconds": seconds,
        }
    return scores


# %% [markdown]
# Two more rivals need no training, and use the true topics. The **true prior** is the floor: its error
# is only the noise of the longest chain and of the answers. The **fixed Dirichlet** has every
# concentration $1/K$, as the paper's LDA baseline does.

# %%
measured = {}
for n in documents:
    training, _ = model.sample(n, np.random.default_rng([seed, 2, n]))
    for topics in ("known", "learned"):
        for label, scores in contest(training, learn=topics == "learned").items():
            measured |= {f"{topics}/{n}/{label}/{k}": v for k, v in scores.items()}
assumed = {"true prior": model.prior, "fixed Dirichlet": LDA(np.full(K, 1 / K))}
for label, given in assumed.items():
    means = chain_means(test, model.topics, given, SWEEPS[-1], seed)
    measured[label] = variation(means, answers).mean()
record(measured)

# %% tags=["hide-input"]
# Show one run's errors and times.
scores = pd.Series({tuple(k.split("/")): v for k, v in measured.items() if "/" in k})
rows = scores.unstack(sort=False).rename_axis(["topics", "documents", "learner"])
shown = {
    "error": rows["errors"].str[-1].combine(rows["error ±"], plus_minus),
    "training, s": rows["fit seconds"].map("{:.1f}".format),
    "a document, ms": rows["document seconds"].map(
        lambda seconds: f"{1000 * seconds[-1]:.2f}"
    ),
}
table(
    pd.DataFrame(shown),
    "This run, with 95% intervals over test documents, and CPU times. "
    f"The true prior's error is {measured['true prior']:.3f}, "
    f"and the fixed Dirichlet's {measured['fixed Dirichlet']:.3f}.",
)

# %% [markdown]
# **A control.** The network's design already imitates inference, so perhaps it needs no prior
# from the data. We train it and the mixture on documents with nothing to teach: their words are
# as frequent as before, but every document has the same $w$.

# %%
alike = Discrete([model.prior.sample(10_000, rng).mean(axis=0)])
control = {}
for source, given in {"real": model.prior, "alike": alike}.items():
    counts, _ = TopicModel(model.topics, given, mean_length=30).sample(250, rng)
    for label in ("network", "mixture"):
        learner = learners(250, model.topics, False, 0.5)[label].fit(counts)
        missed = errors_of(predict(learner, SWEEPS[-1]))
        control[f"control/{label}/{source}"] = missed.mean()
record(control)

# %% tags=["hide-input"]
# Show what training on documents that are all alike does.
frame = pd.Series({tuple(k.split("/")[1:]): v for k, v in control.items()}).unstack()
names = {"real": "real documents", "alike": "documents all alike"}
table(
    frame[list(names)].rename(columns=names),
    "Errors after training on a few documents, with the topics known.",
    ".3f",
)
chapter.claim(
    "Both do far worse, so both take their prior from the documents.",
    frame["alike"] > 1.5 * frame["real"],
)

# %% [markdown]
# [The next chapter](contest.py) has the results of these cells at the paper's size.
#
# ## Who said it first
#
# Empirical Bayes is due to {cite:t}`robbins1956`. {cite:t}`efron2014` sets out its two strategies:
# to model the prior, or to model the observations and never name a prior. Self-supervision belongs
# to the second. {cite:t}`ignatiadis2021` estimate posterior means by predicting a held-out
# observation from the others, which is the paper's idea with numbers in place of words. Our
# theorem is the chain rule for divergences {cite:p}`cover2006` joined to Theorem 4, and
# {cite:t}`fong2020` show that the likelihood is a sum of held-out scores. {cite:t}`wallach2009`
# fit LDA's prior. Paying once for fast answers is called *amortised* inference
# {cite:p}`gershman2014`, and {cite:t}`teh2025` report a network that beats a nonparametric prior in
# both error and time, on counts of another kind. We found no such comparison for topic models.
# But we know these works from their abstracts and from others' summaries, and may have missed one.
#
# ## Exercises
#
# **Exercise 1.** Suppose that a document's first word is known to come from topic $j$. Show that
# under any Dirichlet prior this makes every other topic less likely. Does it under the running
# example's true prior, for sport and weather?

# %% tags=["solution", "hide-cell"]
pair, sport, weather = true.moments(np.array([[1, 0, 1], [1, 0, 0], [0, 0, 1]]))
chapter.claim(
    "With concentrations a that sum to s, the mean of topic k falls from a_k / s to a_k / (s + 1). But under the true prior, "
    f"a word from sport raises the mean of weather from {weather:.2f} to {pair / sport:.2f}. No number of documents can teach a Dirichlet that.",
    pair / sport > weather,
)

# %% [markdown]
# **Exercise 2.** The theorem covers documents *shorter* than those of training. Find two priors
# that give the same probabilities to all documents of two words, but different posterior means
# after two words. Use `P` and `w_hat`, and start from `LDA([1, 1, 1])`.

# %% tags=["solution", "hide-cell"]
flat, corners = LDA([1, 1, 1]), Discrete(np.eye(3) / 2 + 1 / 6)
apart = variation(w_hat(flat, 2), w_hat(corners, 2)).max()
chapter.claim(
    "Documents of two words reveal only the first two moments of w. The three points halfway from the centre to the corners have the "
    f"same ones as the flat Dirichlet, yet the posterior means differ by up to {apart:.3f}. Neither method can tell these priors apart.",
    [np.allclose(P(flat, 2), P(corners, 2)), apart > 0.001],
)

# %% [markdown]
# **Going further.** Set `prior` to `"ring"` and `documents` to `[500, 8000]`. Then lower `alpha`,
# so that the words say more about their topics, and see whether the choice of family still matters.
#
# ## What we learned
#
# - Fitting a prior by maximum likelihood is also self-supervision. It predicts each word from those
#   before, with predictors that are restricted to Bayes' rule in one family.
# - EM fits a prior by averaging posteriors, and never loses likelihood.
# - On the running example, self-supervision comes second: behind a family that holds the truth, and
#   ahead of one that does not. [At the paper's size](contest.py), much the same is true.
