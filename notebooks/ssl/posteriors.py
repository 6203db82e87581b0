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
# # Computing the true posterior
#
# *One Objective for All Models {cite:p}`oneobjective`, section 5.2.*
#
# **What do we score a network against, and how good is that yardstick?** We score it against
# the posterior mean, which at the paper's size can only be estimated. The paper takes one
# sampler's estimate as the truth and does not state its error. In this chapter we derive and
# build a Gibbs sampler, and learn to measure a sampler's error. The package's samplers agree
# with exact posteriors and with the paper's sampler, are faster, and have an error
# [well below the network's](#speed). Variational inference, the paper's other baseline, is
# biased.

# %% tags=["parameters"]
seed = 0  # seeds the topics, the documents and the chains
profile = "quick"  # "cpu" and "paper" add NUTS and VI, which take minutes to compile
device = "auto"  # unused: the samplers run on the CPU
prior = "lda"  # "lda", "ctm" or "pam"

# %% tags=["hide-input"]
from fractions import Fraction
from itertools import product
from math import prod

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from paperlib import infer
from paperlib.experiments import record
from paperlib.experiments.recovery import total_variation
from paperlib.posterior.exact import moment_tensor, multisets
from paperlib.publish.chapter import Chapter, fails, holds, if_recorded, recorded
from paperlib.publish.comparison import PRIOR_NAMES, measured
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.results import Results
from paperlib.synthetic import LDA, TopicModel, paper_model
from paperlib.theory import pocket
from paperlib.theory.examples import CORRELATED, tiny_models
from paperlib.theory.pocket import MIXED, TOPIC_NAMES

chapter = Chapter(profile, device)
if prior not in ("lda", "ctm", "pam"):
    raise ValueError(f"prior must be lda, ctm or pam, not {prior!r}.")
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Give every word a topic
#
# Recall [the model](topic_models.py). A document has proportions $w$ over $K$ topics, and
# its words $x_1, \dots, x_N$ are drawn from $Aw$, where the columns of $A$ are the topics. We
# know $A$ and the prior, and want the posterior mean $\mathbb{E}[w \mid x]$.
#
# Drawing a word from $Aw$ can be done in two steps: draw a topic $z_i$ from $w$, and then
# the word from column $z_i$ of $A$. We call $z = (z_1, \dots, z_N)$ the **assignment**, and
# write $n_k$ for the number of words that it gives to topic $k$. If we knew the assignment,
# the problem would be easy.
#
# Take the LDA prior {cite:p}`blei2003`, a Dirichlet distribution with positive parameters
# $a = (a_0, \dots, a_{K-1})$, whose sum we write $|a|$. Its density is
#
# $$
# \frac{1}{Z(a)} \prod_k w_k^{a_k - 1}, \qquad Z(a) = \frac{\prod_k \Gamma(a_k)}{\Gamma(|a|)} .
# $$
#
# The constant $Z(a)$ is the integral of that product over all proportions. We need just one
# fact about it, which follows from $\Gamma(s + 1) = s\,\Gamma(s)$. If $e_k$ is the vector
# with a single 1 in place $k$, then for any positive vector $b$,
#
# $$
# \frac{Z(b + e_k)}{Z(b)} = \frac{b_k}{|b|} .
# $$ (one-more-word)
#
# :::{admonition} Lemma (integrating the proportions out)
# :class: theorem
# Under LDA, the words and their assignment have the probability
#
# $$
# \mathbb{P}(x, z) = \frac{Z(a + n)}{Z(a)} \prod_{i} A_{x_i z_i} .
# $$ (assignment-probability)
#
# Given both, the mean of the proportions is
#
# $$
# \mathbb{E}[w \mid x, z] = \frac{a + n}{|a| + N} .
# $$ (assignment-mean)
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: each assigned word multiplies the density by one $w_k$, so a Dirichlet stays a
# Dirichlet.
#
# 1. $\mathbb{P}(x, z \mid w) = \prod_i w_{z_i} A_{x_i z_i}$, since the words are drawn
#    independently, each in two steps.
# 2. $\prod_i w_{z_i} = \prod_k w_k^{n_k}$, by the definition of $n_k$.
# 3. So the joint density of $w$, $x$ and $z$ is
#    $\prod_k w_k^{a_k + n_k - 1} \prod_i A_{x_i z_i} / Z(a)$, on multiplying by the prior.
# 4. Integrating over $w$ gives {eq}`assignment-probability`, by the definition of $Z$.
# 5. Dividing step 3 by that leaves $\prod_k w_k^{a_k + n_k - 1} / Z(a + n)$. So given $x$ and
#    $z$, the proportions are Dirichlet with the parameters $a + n$.
# 6. The mean of $w_k$ is then $Z(a + n + e_k) / Z(a + n)$, by the definition of $Z$ again.
#    That is {eq}`assignment-mean`, by {eq}`one-more-word`. ∎
# :::
#
# So the posterior mean is the average of {eq}`assignment-mean` over all assignments, each
# weighted by {eq}`assignment-probability`. For a short sentence we can list them, in exact
# fractions. We use the running example with every $a_k = 1$, and its sentence "Rain soaked
# the field, but one goal settled the cup", in which four words count.

# %%
K = 3
a = np.ones(K, dtype=int)
A = pocket.topic_matrix()
tenths = pocket.topic_counts()  # 10 A, in whole numbers
mixed = pocket.count_words(pocket.MIXED)
sentences = [np.repeat(range(len(A)), counts) for counts in mixed]  # words by number


def joint(x, z):
    """Return P(x, z), building Z(a + n) / Z(a) one word at a time."""
    b = a.tolist()
    factors = []
    for word, topic in zip(x, z, strict=True):
        factors += [Fraction(b[topic], sum(b)), Fraction(int(tenths[word, topic]), 10)]
        b[topic] += 1
    return prod(factors)


def assignments(x):
    """Return P(z | x) for each assignment z that is possible."""
    joints = {z: joint(x, z) for z in product(range(K), repeat=len(x))}
    evidence = sum(joints.values())
    return {z: p / evidence for z, p in joints.items() if p > 0}


def mean_by_listing(x):
    means = (p * (a + np.bincount(z, minlength=K)) for z, p in assignments(x).items())
    return sum(means) / int(a.sum() + len(x))


# %%
sentence = sentences[0]
posterior = assignments(sentence)
listing = pd.DataFrame(
    np.take(pocket.TOPIC_NAMES, list(posterior)), columns=np.take(pocket.WORDS, sentence)
)
table(listing.assign(**{"P(z | x)": posterior.values()}), "Every possible assignment.")

listed = np.array([mean_by_listing(x) for x in sentences], dtype=float)
by_moments = moment_tensor(mixed, TopicModel(A, LDA(a)))
holds("Listing assignments agrees with the exact posterior", listed - by_moments)

# %% [markdown]
# Only "cup" and "field" are in doubt, because the other two words belong to one topic each.
# The check compares all three of our mixed sentences with the exact method of
# [the chapter on topic models](topic_models.py), which never mentions assignments.
#
# At the paper's size a document has 30 to 60 words, and each could have any of 20 topics.
# Nobody can list $20^{60}$ assignments. So we draw some at random instead.
#
# ## A Gibbs sampler
#
# It is hard to draw a whole assignment, but easy to redraw one word's topic while the others
# stay as they are. Doing that over and over is **Gibbs sampling** {cite:p}`geman1984`. This
# form is called *collapsed*, because $w$ has been integrated out {cite:p}`griffiths2004`.
# Write $z_{-i}$ for the topics of all the words but the $i$-th, and $n^{-i}$ for their counts.
#
# :::{admonition} Proposition (one word's topic, given the others)
# :class: theorem
#
# $$
# \mathbb{P}(z_i = k \mid z_{-i}, x) \;\propto\; A_{x_i k}\, \big(a_k + n^{-i}_k\big) .
# $$ (gibbs-step)
#
# The sign $\propto$ means "up to a factor that is the same for every $k$".
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: in {eq}`assignment-probability`, throw away whatever does not depend on $k$.
#
# 1. The left side is proportional to $\mathbb{P}(x, z)$ with $z_i = k$, by the definition of
#    a conditional probability.
# 2. That is proportional to $A_{x_i k}\, Z(a + n^{-i} + e_k)$, since $n = n^{-i} + e_k$ and
#    the other factors of {eq}`assignment-probability` do not contain $k$.
# 3. $Z(a + n^{-i} + e_k) = Z(a + n^{-i})\, (a_k + n^{-i}_k) / (|a| + N - 1)$, by
#    {eq}`one-more-word`.
# 4. Of those three factors, only $a_k + n^{-i}_k$ depends on $k$. ∎
# :::
#
# In words, a topic is likely if it often says this word, and if the rest of the document
# already uses it. In code we run many independent copies of the sampler, called **chains**,
# side by side. Each word's topic is a row with a single 1, so that counting is a sum.


# %%
def conditional(z, i, word):
    """Return P(z_i = k | the rest) for each chain and k. `z` is (chains, words, K)."""
    others = z.sum(axis=1) - z[:, i]
    weights = A[word] * (a + others)
    return weights / weights.sum(axis=1, keepdims=True)


def gibbs(x, rng, sweeps=100, chains=64, warm_up=10, conditional=conditional):
    """Return E[w | x, z] after each sweep of each chain (sweeps, chains, K)."""
    z = np.zeros((chains, len(x), K))  # no topics yet: the first sweep gives them
    means = []
    for _ in range(warm_up + sweeps):
        for i, word in enumerate(x):
            z[:, i] = rng.multinomial(1, conditional(z, i, word))
        means.append((a + z.sum(axis=1)) / (a.sum() + len(x)))
    return np.array(means[warm_up:])


# %% [markdown]
# That is the whole sampler. A **sweep** redraws every word once. We discard the first few
# sweeps, the **warm-up**, because they still remember the start. And we never draw $w$: we
# average its mean {eq}`assignment-mean`, which has the same expectation and less noise.
#
# ### Why it works
#
# :::{admonition} Proposition (the sampler converges to the posterior)
# :class: theorem
# As the sweeps go on, a chain's average of {eq}`assignment-mean` tends to
# $\mathbb{E}[w \mid x]$ with probability 1.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: a step does not disturb the posterior, and the chain can go anywhere, so the
# posterior is where it settles. Write $\pi(z) = \mathbb{P}(z \mid x)$, and suppose that $z$
# has this distribution.
#
# 1. After word $i$ is redrawn, $z_{-i}$ still has the distribution $\pi(z_{-i})$, since it
#    was not touched.
# 2. So the new assignment has the probability $\pi(z_{-i})\, \pi(z_i \mid z_{-i}) = \pi(z)$,
#    by {eq}`gibbs-step`. One step keeps $\pi$, and therefore a sweep does.
# 3. One sweep can lead from any assignment to any other with $\pi(z) > 0$, since such a $z$
#    has every $A_{x_i z_i} > 0$, and every $a_k$ in {eq}`gibbs-step` is positive.
# 4. A Markov chain on finitely many states with properties 2 and 3 spends a share $\pi(z)$ of
#    its time in each state $z$, wherever it starts. This is the ergodic theorem, which we
#    quote.
# 5. So the average tends to $\sum_z \pi(z)\, \mathbb{E}[w \mid x, z] = \mathbb{E}[w \mid x]$,
#    by the law of total expectation. ∎
# :::
#
# We check step 2 without sampling: start from the listed posterior, redraw one word with
# `conditional`, and add up the probability that arrives at each assignment. The control is a
# tempting shortcut, which draws each word's topic without looking at the other words.
#
# Then we run both, and measure their errors by the **total variation**: half the sum of the
# absolute errors in the $K$ shares.


# %%
def shortcut(z, i, word):
    weights = np.tile(A[word] * a, (len(z), 1))
    return weights / weights.sum(axis=1, keepdims=True)


def change_after_one_step(conditional, i):
    change = {z: -float(p) for z, p in posterior.items()}
    for z, p in posterior.items():
        (probabilities,) = conditional(np.eye(K)[None, list(z)], i, sentence[i])
        for k in np.flatnonzero(probabilities):
            change[*z[:i], k, *z[i + 1 :]] += p * probabilities[k]
    return list(change.values())


places = range(len(sentence))
holds("A step keeps the posterior", [change_after_one_step(conditional, i) for i in places])
fails("Control: the shortcut", [change_after_one_step(shortcut, i) for i in places])

chain_rng = np.random.default_rng([seed, 2])
draws = {
    "Gibbs": gibbs(sentence, chain_rng, 1000),
    "the shortcut": gibbs(sentence, chain_rng, 1000, conditional=shortcut),
}

# %% tags=["hide-input"]
# Plot the error of the running mean of each sampler's draws (sweeps, chains, K).
true_mean = listed[0]
for (name, values), colour, style in zip(draws.items(), (0, 3), ("-", "--"), strict=True):
    sweeps = np.arange(1, len(values) + 1)
    distances = total_variation(values.cumsum(axis=0) / sweeps[:, None, None], true_mean)
    plt.loglog(sweeps, distances.mean(axis=1), style, color=PALETTE[colour], label=name)
plt.gca().set(xlabel="sweeps", ylabel="error of one chain")
plt.legend()
figure(
    "Total variation from the exact posterior mean of the first sentence, averaged over the chains. A "
    "correct sampler's error falls tenfold for a hundred times the sweeps. A biased one's levels off.",
    alt="Two falling curves on logarithmic axes. One is straight, and the other flattens.",
)

# %% [markdown]
# ### When to stop
#
# On a real problem there is no exact answer to measure an error from. But the chains are
# independent, so their disagreement shows how noisy they are.
#
# Suppose that $C$ chains give estimates of topic $k$'s share with the standard deviation
# $s_k$. Their average has the standard error $s_k / \sqrt{C}$, and is nearly normal. The mean
# absolute value of a centred normal variable is $\sqrt{2 / \pi}$ times its standard
# deviation. So we expect a total variation of
#
# $$
# \frac{1}{2} \sum_k \sqrt{\frac{2}{\pi}}\, \frac{s_k}{\sqrt{C}} ,
# $$
#
# which we call the **reported error**. We add rounds of sampling until it is below a
# tolerance. The package's `infer` does the same with a compiled sampler, so we compare the
# two.


# %%
def reported_error(chain_means):
    standard_errors = chain_means.std(axis=0, ddof=1) / np.sqrt(len(chain_means))
    return np.sqrt(2 / np.pi) * standard_errors.sum() / 2


def sample_until(tolerance, x, rng):
    rounds = [gibbs(x, rng).mean(axis=0)]
    while reported_error(np.mean(rounds, axis=0)) > tolerance:
        rounds.append(gibbs(x, rng).mean(axis=0))
    return np.mean(rounds, axis=(0, 1))


TOLERANCE = 0.0005
ours = np.array([sample_until(TOLERANCE, x, chain_rng) for x in sentences])
theirs = infer(mixed, A, LDA(a), tolerance=TOLERANCE, random_state=chain_rng).mean

near = {"measure": "total variation"}
holds("Our sampler is right", total_variation(ours, listed).mean(), 3 * TOLERANCE, **near)
holds("The package agrees", total_variation(ours, theirs).mean(), 4 * TOLERANCE, **near)
biased = draws["the shortcut"].mean(axis=(0, 1))
fails(
    "Control: the biased sampler", total_variation(biased, listed[0]), 4 * TOLERANCE, **near
)

# %% tags=["hide-input"]
# Show some named estimates of the posterior means of the running example's mixed sentences.
found = {"exact": listed, "this page": ours, "package": theirs}
rows = {(x, by): found[by][row] for row, x in enumerate(MIXED) for by in found}
table(pd.DataFrame(rows, TOPIC_NAMES).T, "Posterior means of each topic's share.", ".4f")

# %% [markdown]
# The reported error measures noise and cannot see bias: the shortcut's chains agree with one
# another, on the wrong answer. That is why the rest of this chapter also checks each sampler
# by routes that do not depend on it.
#
# ## Three methods
#
# The paper has [four priors](topic_models.py), and our sampler covers one.
# `infer(counts, topics, prior, method=...)` covers them all. It returns each document's
# posterior mean, its second moments $\mathbb{E}[w w^\top \mid x]$ and its reported error.
#
# | Method | Prior | How |
# |---|---|---|
# | any | Pure | Bayes' rule over the $K$ topics, which is exact |
# | `"auto"` | LDA, PAM | Collapsed Gibbs sampling, with 64 chains |
# | `"auto"` | CTM | Metropolis sampling, with 32 chains |
# | `"auto"` | [your own](own_prior.py) | NUTS |
# | `"nuts"` | any | The No-U-Turn Sampler, with 4 chains |
# | `"vi"` | any | Variational inference |
#
# **Gibbs sampling for PAM.** The Pachinko allocation model {cite:p}`li2006` draws shares for
# groups of topics from one Dirichlet, and splits each group's share by another. Both can be
# integrated out as above. The factor $a_k + n_k^{-i}$ of {eq}`gibbs-step` becomes a product
# of two: how much the other words use $k$'s group, and how much of that goes to $k$.
#
# **Metropolis sampling for CTM.** In the correlated topic model {cite:p}`blei2007`, $w$ is
# the softmax of a Gaussian vector, which cannot be integrated out. So the chain moves that
# vector itself {cite:p}`metropolis1953`. It proposes a random move. If that raises the posterior
# density, it is accepted. If it halves the density, it is accepted half of the time, and so on.
# Some moves change one topic, and others take its correlated partners along. Both samplers run
# their chains side by side, in the processor's vector registers.
#
# **NUTS.** The No-U-Turn Sampler {cite:p}`hoffman2014` is what the paper uses, through PyMC
# {cite:p}`salvatier2016`. Picture the negative logarithm of the posterior density as a
# landscape. NUTS gives a ball a random push, follows it until it starts to turn back, and
# takes a point of its path as the next draw. It needs only a gradient, so it serves any
# smooth prior, but one draw takes many gradients. A **divergence** is a path that broke off
# where the landscape curves too sharply, which can bias the result. We compile PyMC's model
# with nutpie and judge its chains with ArviZ.
#
# **Variational inference (VI).** This does not sample the posterior. It searches a simple
# family of distributions for the member that is closest to it. We use PyMC's mean-field ADVI
# {cite:p}`kucukelbir2017`, whose family is independent Gaussians in unconstrained
# coordinates. The posterior is seldom in that family, so some error stays however long the
# search runs.
#
# ## Against enumeration
#
# With three topics and four words the posterior is known exactly, under each prior. We try
# every document of three words. A correct sampler's actual error should be about the one that
# it reports.

# %%
methods = chapter.size(quick=["auto"], cpu=["auto", "nuts", "vi"])
samplers = [method for method in methods if method != "vi"]
tiny = tiny_models()[prior.upper()]
assumed = CORRELATED if prior == "ctm" else tiny.prior  # tiny has CTM on a fine grid
short = multisets(4, 3)
exact = moment_tensor(short, tiny)

errors = {}
for method in methods:
    result = infer(short, tiny.topics, assumed, method=method, random_state=rng)
    errors[method] = {
        "actual error": total_variation(result.mean, exact).mean(),
        "reported error": result.diagnostics["error"].mean(),
    }
    record({f"{method}: {name}": e for name, e in errors[method].items()})

for method in samplers:
    ratio = errors[method]["actual error"] / errors[method]["reported error"]
    measure = "ratio of actual to reported error"
    holds(f"{method} is exact to Monte Carlo error", ratio, 2, measure)

# %% tags=["hide-input"]
# Show each method's actual and reported error.
caption = (
    f"Mean total variation from the exact posterior mean, over {len(short)} documents."
)
table(pd.DataFrame(errors).T, caption)

# %% [markdown]
# ## At the paper's size
#
# With 20 topics and 5,000 words nothing is exact. But the variances of independent estimates
# add. So two unbiased ones with the errors $r_1$ and $r_2$ differ by about
# $\sqrt{r_1^2 + r_2^2}$, and a bias in one of them would show as more. We compare each method
# with an independent run of `"auto"`, for topics that overlap little ($\alpha = 1$) and much
# ($\alpha = 9$).
#
# The table also has two standard diagnostics. **R-hat** {cite:p}`gelman1992` compares the
# spread of all the draws with the spread inside one chain, and is near 1 when the chains
# agree. The **effective sample size** (ESS) is the number of independent draws that would be
# as accurate as our correlated ones.

# %%
full_size, means = {}, {}
for alpha in (1, 9):
    model = paper_model(prior, alpha, random_state=seed)
    counts, _ = model.sample(10, rng)
    first = infer(counts, model.topics, model.prior, random_state=rng)
    for method in methods:
        other = infer(counts, model.topics, model.prior, method=method, random_state=rng)
        checks = other.diagnostics
        means[method] = other.mean
        full_size[f"{method} at α = {alpha}"] = {
            "difference": total_variation(first.mean, other.mean).mean(),
            "expected": np.hypot(first.diagnostics["error"], checks["error"]).mean(),
            "worst R-hat": checks["r_hat"].max(),
            "least ESS": checks["ess"].min(),
            "divergences": checks["divergences"].sum(min_count=1),
        }
for name, row in full_size.items():
    record({f"{name}: {column}": value for column, value in row.items()})
table(pd.DataFrame(full_size).dropna(how="all").T, "Ten documents at full size.", ".4g")

for name, row in full_size.items():
    if not name.startswith("vi"):
        ratio = row["difference"] / row["expected"]
        measure = "ratio of the difference to the expected one"
        holds(f"{name} agrees", ratio, 2, measure)

# %% tags=["hide-input"]
# Plot the posterior means from a run of "auto" against those from an independent run of method.
second = means[samplers[-1]]
method = samplers[-1]
plt.figure(figsize=(4.2, 3.6))
plt.axline((0.1, 0.1), (1, 1), color="0.7", linewidth=1, zorder=0)
plt.loglog(first.mean.ravel(), second.ravel(), ".", color=PALETTE[0])
plt.gca().set(xlabel="posterior mean from auto", ylabel=f"from another run, of {method}")
figure(
    "Posterior means of each topic in ten documents at α = 9, from two independent runs.",
    alt="A scatter plot on logarithmic axes whose points follow the diagonal.",
)
small = first.mean < np.median(first.mean)
spread = np.median(np.abs(second[small] / first.mean[small] - 1))
chapter.claim(
    f"Small means agree too: in the smaller half, the two runs typically differ by {spread:.0%}.",
    spread < 0.3,
)

# %% [markdown]
# Two runs of one sampler would share a bias, so their agreement cannot show one. But we made
# these documents, so we know the proportions $w$ behind them, and those can.
#
# :::{admonition} Proposition (the posterior mean is calibrated)
# :class: theorem
# Draw $w$ from the prior and $x$ from $w$, and put $m = \mathbb{E}[w \mid x]$. Then
# $\mathbb{E}[m^\top (m - w)] = 0$.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: once the document is known, $m$ is a constant and $w$ averages to it.
#
# 1. $\mathbb{E}[m^\top (m - w) \mid x] = m^\top (m - \mathbb{E}[w \mid x])$, since $m$ depends
#    only on $x$.
# 2. That is 0, by the definition of $m$.
# 3. So its mean over all documents is 0, by the law of total expectation. ∎
# :::
#
# With an estimate in place of $m$, this mean is positive if the topics that it favours get
# less than it says: the estimate is too sure. It is negative if the estimate is too timid.
# Passing does not prove a sampler right, but the test needs no other sampler. The control
# assumes the wrong prior.


# %%
def overconfidence(assumed_prior):
    """Return the mean of m·(m - w), in standard errors, over short documents."""
    counts, w = model.sample(200, np.random.default_rng([seed, 1]), length=10)
    m = infer(counts, model.topics, assumed_prior, tolerance=0.05, random_state=seed).mean
    products = (m * (m - w)).sum(axis=1)
    return products.mean() / products.std() * np.sqrt(len(products))


measure = "gap in standard errors"
calibrated = overconfidence(model.prior)
holds("The posterior mean is calibrated", calibrated, 4, measure)
flat = overconfidence(LDA(np.ones(20)))
fails("Control: the mean under a flat prior", flat, 4, measure)

# %% [markdown]
# ## NUTS and VI, recorded
#
# NUTS and VI take minutes to compile, so the page does not run them. These records repeat
# the two comparisons above with all three methods, under three priors. VI reports no error of
# its own, which leaves some cells blank.

# %% tags=["recorded", "hide-input"]
# Show the recorded errors of all three methods under each prior.
with if_recorded():
    runs = Results().cite("ssl/posteriors", profile="cpu")
    parts = runs["metric"].str.extract("(?P<method>.+): (?P<measure>.+)")
    long = runs.assign(**parts, prior=runs["prior"].map(PRIOR_NAMES))
    wide = long.pivot_table("value", ["prior", "method"], "measure", sort=False)
    wide = wide.rename_axis(columns=None)
    text = wide.map(lambda n: f"{n:,.0f}" if n >= 100 else f"{n:.3g}", na_action="ignore")
    table(
        text[["actual error", "reported error"]].dropna(how="all"),
        "Against the exact posterior.",
    )
    table(
        text[["difference", "expected", "worst R-hat", "least ESS", "divergences"]].dropna(
            how="all"
        ),
        "At the paper's size, on ten documents. NUTS makes 4,000 draws for each.",
    )
    misses = wide["actual error"].fillna(wide["difference"]).unstack().sort_index(axis=1)
    bias = misses.filter(like="vi").to_numpy() / misses.filter(like="nuts").to_numpy()
    excess = (wide["difference"] / wide["expected"]).max()
    chapter.claim(
        f"The samplers agree, although NUTS diverged {wide['divergences'].sum():,.0f} times in all: no "
        f"difference is over {excess:.1f} times the expected one. VI is biased: in both tables it is off by "
        f"{bias.min():.1f} to {bias.max():.1f} times as much as NUTS.",
        [excess < 2, bias.min() > 2],
    )

# %% [markdown]
# ## Speed
#
# A sampler's error falls as the square root of its running time, so time × error² is a
# constant that measures its cost. The speed-up below is NUTS's constant divided by that of
# `"auto"`, which is asked for the error that NUTS reached.
#
# `python benchmarks/posteriors.py` times one core on 24 documents, leaving out compilation.
# NUTS runs one chain of 4,000 draws. To be fair to it, we write each prior in the form that
# it moves in best. The Gaussian is a linear map of independent ones. Each Dirichlet is a set
# of Gamma variables divided by their sum, with their sharp peak at zero factored out. The
# last columns are for the networks that [the next chapter](synthetic.py) trains.

# %% tags=["recorded", "hide-input"]
# Show the benchmark's times and errors, beside the errors of the recorded networks.
with if_recorded():
    keys = ["prior", "alpha"]
    speeds = Results().benchmark("posteriors").set_index(keys)
    setting = {"profile": "cpu", "architecture": "mixture"}
    trained = recorded("ssl/synthetic", {"documents": 0}, **setting)
    misses = measured(trained, "network error", keys).set_index(keys)["value"]
    speeds["network error"] = misses.reindex(speeds.index)
    gain = speeds["speed-up"]
    columns = {("auto", "speed-up"): gain}
    for name in ("auto", "nuts", "network"):
        columns[name, "ms"] = 1000 * speeds[f"{name} seconds"]
        columns[name, "error"] = speeds[f"{name} error"]
    shown = pd.DataFrame(columns).rename(index=PRIOR_NAMES).rename_axis(["prior", "α"])
    table(
        shown.map(lambda value: float(f"{value:.3g}")),
        "Milliseconds per document and total variation from a long run, on one Intel Xeon core with "
        "AVX-512. Narrower vector registers will slow our samplers.",
        "g",
    )
    chapter.claim(
        f"At equal error, our samplers are {gain.min():.0f} to {gain.max():.0f} times as fast as NUTS.",
        gain > 2,
    )
    if len(trained):
        own = measured(trained, "reference error", keys).set_index(keys)["value"]
        share = (own / misses).max()
        chapter.claim(
            f"In that chapter's runs, the sampler's own error is at most {share:.0%} of the network's.",
            share < 0.5,
        )

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** In our sentence, "goal" has the topic sport and "rain" has weather. If
# "field" has sport, how likely is "cup" to have it too? Work it out from {eq}`gibbs-step`,
# given that sport says "cup" 3 times in 10 and cooking 2 times in 10. Then check it against
# the table of assignments.

# %% tags=["solution", "hide-cell"]
by_hand = Fraction(3 * (1 + 2), 3 * (1 + 2) + 2 * (1 + 0))
with_sport = posterior[0, 0, 2, 0]  # the topics of goal, cup, rain and field
with_cooking = posterior[0, 1, 2, 0]
chapter.claim(
    "Sport has two of the other words and cooking none, so their weights are 3/10 × (1 + 2) and 2/10 × (1 + 0). "
    f"Weather never says “cup”. That gives {by_hand}, and so does {with_sport} ÷ ({with_sport} + {with_cooking}) from the table.",
    by_hand == with_sport / (with_sport + with_cooking),
)

# %% [markdown]
# **Exercise 2.** What does a smaller error cost? Run `infer` on the first five documents of
# `short` with `tolerance` at 0.004 and at 0.001, and compare the effective sample sizes.

# %% tags=["solution", "hide-cell"]
costs = {}
for tolerance in (0.004, 0.001):
    result = infer(short[:5], tiny.topics, assumed, tolerance=tolerance, random_state=rng)
    costs[f"tolerance {tolerance}"] = {
        "actual error": total_variation(result.mean, exact[:5]).mean(),
        "reported error": result.diagnostics["error"].mean(),
        "ESS": round(result.diagnostics["ess"].mean()),
    }
loose, tight = (pd.Series(row) for row in costs.values())
table(pd.DataFrame.from_dict(costs, orient="index"), "Means over the five documents.")
gain = loose["reported error"] / tight["reported error"]
cost = tight["ESS"] / loose["ESS"]
chapter.claim(
    f"Dividing the error by {gain:.1f} took {cost:.0f} times the samples. The error falls only as the square root of the work.",
    0.4 < cost / gain**2 < 2.5,
)

# %% [markdown]
# **Exercise 3.** We know the proportions $w$ that made each document. Why not score a
# network against those, and skip the sampling? Draw ten documents from `model`, and measure
# how far their posterior means are from their proportions.

# %% tags=["solution", "hide-cell"]
fresh, proportions = model.sample(10, rng)  # the model at α = 9
result = infer(fresh, model.topics, model.prior, random_state=rng)
floor = total_variation(result.mean, proportions).mean()
error = result.diagnostics["error"].mean()
chapter.claim(
    f"The posterior mean is {floor:.2f} from them, while the sampler's own error is {error:.3f}. "
    "A short document does not reveal its proportions, so even a perfect network would score badly against them.",
    floor > 10 * error,
)

# %% [markdown]
# **Going further.** Set `prior` to `ctm`, whose sampler takes any covariance. Set `profile`
# to `cpu` to run NUTS and VI yourself.
#
# ## What we learned
#
# - Under LDA, the posterior mean is an average over the ways of giving each word a topic.
# - A Gibbs sampler visits those in the right proportions, by redrawing one word's topic at a
#   time with the weights $A_{x_i k}\,(a_k + n_k^{-i})$.
# - Independent chains reveal a sampler's noise, but not its bias. For that we need an exact
#   answer, a different sampler, or the proportions that made the documents.
# - The package's samplers pass all three tests, and their error is small beside a network's.
#   So they can be the yardstick in [the next chapter](synthetic.py). VI cannot.
