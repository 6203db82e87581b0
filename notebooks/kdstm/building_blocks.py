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
# # KDSTM's autoencoder
#
# *KDSTM, section 2 and appendix C.*
#
# KDSTM {cite:p}`xu2023` is a neural network that finds topics in a corpus, and becomes a
# classifier once a few of the texts are labelled. It is trained on a sum of four losses,
#
# $$
# L_{\mathrm{Recon}} + L_{\mathrm{KL}} + \alpha L_{\mathrm{OT}} + \beta L_{\mathrm{KD}} ,
# $$
#
# where $\alpha$ and $\beta$ are fixed weights. This chapter derives the first two, and
# [the next](transport.py) the others. [A third](method.py) puts them to work.
#
# | Loss | What it asks for | Derived in |
# |---|---|---|
# | $L_{\mathrm{Recon}}$ | A text's topics should explain its words | [The evidence lower bound](#the-evidence-lower-bound) |
# | $L_{\mathrm{KL}}$ | The network should be no surer of those topics than it needs to be | [A distribution on the sphere](#a-distribution-on-the-sphere) |
# | $L_{\mathrm{OT}}$ | Each class should have a topic of its own | [Optimal transport](transport.py#optimal-transport) |
# | $L_{\mathrm{KD}}$ | A text should get the topic of the labelled texts that it resembles | [Distillation](transport.py#distillation) |
#
# **Can KDSTM be built from the paper's formulas?** Yes, after small repairs. As printed, its
# density does not integrate to one, and its KL divergence can be negative.
# We prove each repair and check it
# live. The mere misprints are among [the errata](../../book/verdicts.md#kdstm-method).
#
# Our copy of the paper is extracted text, so a slip in a formula may be the extraction's. The
# paper has no proofs: the numbered statements below are ours, and most are standard results.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper": how many samples are drawn
device = "auto"  # this chapter computes on the CPU
corpus = "builtin"  # for the word vectors; or "ag_news", "dblp", ...

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy
import torch
from scipy import optimize, special, stats
from scipy.integrate import fixed_quad
from scipy.linalg import null_space
from scipy.special import gamma, gammaln, iv, rel_entr
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import normalize

from paperlib.experiments import record
from paperlib.kdstm import vmf
from paperlib.kdstm.embeddings import train_embeddings
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, bounded, fails, holds
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.publish.verdicts import verdict_from_checks
from paperlib.text import load_corpus
from paperlib.text.vocabulary import prune, read_all
from paperlib.theory import pocket
from paperlib.theory.pocket import TOPIC_NAMES

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)
n_samples = chapter.size(quick=20_000, cpu=200_000)

# %% [markdown]
# ## One inequality
#
# Most proofs in this chapter rest on one fact about the *Kullback-Leibler (KL) divergence*.
# For two lists $q$ and $p$ of numbers that are not negative, it is
#
# $$
# \mathrm{KL}(q \,\|\, p) = \sum_i q_i \log \frac{q_i}{p_i} .
# $$
#
# A term with $q_i = 0$ counts as zero, and one with $p_i = 0 < q_i$ as infinite. For
# densities, an integral replaces the sum. Logarithms are natural, so the unit is the *nat*.
#
# :::{admonition} Lemma 1 (Gibbs' inequality)
# :class: theorem
#
# If $q$ and $p$ have the same total, then $\mathrm{KL}(q \,\|\, p) \ge 0$. It is zero if they are
# equal, and positive otherwise.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# Bound each term below by $q_i - p_i$. These bounds add up to zero.
#
# 1. For $y > 0$ we have $\log y \le y - 1$, with equality only at $y = 1$. The logarithm is
#    strictly concave, and $y - 1$ is its tangent there.
# 2. So $q_i \log (q_i / p_i) \ge q_i - p_i$, with equality only if $q_i = p_i$. Put
#    $y = p_i / q_i$ and multiply by $-q_i$. If $q_i$ or $p_i$ is zero, the conventions give
#    the same.
# 3. So $\mathrm{KL}(q \,\|\, p) \ge \sum_i q_i - \sum_i p_i = 0$, by summing over $i$. Equality
#    needs equality in every term.
# :::

# %% [markdown]
# ## The evidence lower bound
#
# Like every topic model, KDSTM starts from a story of how a text is written. There are $M$
# topics. Topic $t$ is a distribution over the vocabulary, which gives word $i$ the
# probability $B_{ti}$.
#
# 1. Draw a point $z$ uniformly from the unit sphere in $\mathbb{R}^M$. This distribution is
#    the *prior*, $p(z)$.
# 2. Turn it into topic proportions, $w = \mathrm{softmax}(10 z)$. The softmax of a vector $y$
#    has the entries $e^{y_t} / \sum_{t'} e^{y_{t'}}$, which are positive and sum to one. We
#    explain the factor 10 [below](#a-distribution-on-the-sphere).
# 3. Draw each word independently: word $i$ with probability $\sum_t w_t B_{ti}$.
#
# Write $x_i$ for the number of times that word $i$ occurs in the text $x$. Then
#
# $$
# \log p(x \mid z) = \sum_i x_i \log \sum_t w_t B_{ti} .
# $$ (kdstm-likelihood)
#
# We would like the topics that make the corpus likeliest. But we never see $z$, so a text's
# probability, its *evidence*, is an integral: $p(x) = \int p(x \mid z)\, p(z)\, dz$. With
# three topics we can afford it, by spreading a few thousand points evenly over the sphere.
# Here it is for one sentence of the book's running example, whose topics are sport, cooking
# and weather. Only six words count: goal, cup, soup, hot, rain and field.

# %%
N_POINTS = 4000
SCALE = 10

# Equal steps in height cover equal areas, and the golden angle keeps neighbours apart.
height = np.linspace(-1, 1, 2 * N_POINTS + 1)[1::2]
angle = np.pi * (3 - np.sqrt(5)) * np.arange(N_POINTS)
radius = np.sqrt(1 - height**2)
points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
prior = np.full(N_POINTS, 1 / N_POINTS)

sentence = "After the rain we wanted a cup of hot soup."
x = pocket.count_words([sentence])[0]
B = pocket.topic_matrix().T  # (topics, words)

w = special.softmax(SCALE * points, axis=1)
log_likelihood = np.log(w @ B) @ x  # log p(x | z) at each point
evidence = prior @ np.exp(log_likelihood)
posterior = prior * np.exp(log_likelihood) / evidence  # p(z | x), by Bayes' rule

# %% [markdown]
# The number of points needed grows exponentially with the number of topics, so this is no way
# to train. A *variational autoencoder* {cite:p}`kingma2013` avoids the integral. A network,
# the *encoder*, reads $x$ and returns a density $q(z)$, which is its guess at the *posterior*
# $p(z \mid x)$. Any guess gives a lower bound on $\log p(x)$, the *evidence lower bound*:
#
# $$
# \begin{aligned}
# \mathrm{ELBO}(q) = {} & \mathbb{E}_q [\log p(x \mid z)] \\
# & - \mathrm{KL}(q \,\|\, p(z)) ,
# \end{aligned}
# $$ (kdstm-elbo)
#
# where $\mathbb{E}_q$ is the mean over $z$ drawn from $q$.
#
# :::{admonition} Proposition 2 (the evidence lower bound)
# :class: theorem
#
# For every positive density $q$,
#
# $$
# \log p(x) = \mathrm{ELBO}(q) + \mathrm{KL}(q \,\|\, p(z \mid x)) .
# $$
#
# So $\mathrm{ELBO}(q) \le \log p(x)$, with equality only if $q$ is the posterior.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# Bayes' rule gives $p(x)$ at every $z$, so we may average it over any $z$ that we like.
#
# 1. $\log p(x) = \log p(x \mid z)$ ${} + \log p(z)$ ${} - \log p(z \mid x)$ for every $z$. This is
#    the logarithm of Bayes' rule.
# 2. $\log p(x) = \log p(x \mid z)$ ${} - \log \frac{q(z)}{p(z)}$
#    ${} + \log \frac{q(z)}{p(z \mid x)}$.
#    We subtracted $\log q(z)$ and added it back.
# 3. $\log p(x) = \mathbb{E}_q[\log p(x \mid z)]$ ${} - \mathrm{KL}(q \,\|\, p(z))$
#    ${} + \mathrm{KL}(q \,\|\, p(z \mid x))$.
#    We took $\mathbb{E}_q$ of both sides, and the left does not depend on $z$.
# 4. The first two terms are $\mathrm{ELBO}(q)$. The last is positive unless $q$ is the
#    posterior, by Lemma 1.
# :::
#
# The cell checks this for a guess drawn at random. As a control it drops the KL term. A guess
# can then bet everything on the best $z$, and the result is no longer a lower bound.


# %%
def elbo(q, log_likelihood):
    return q @ log_likelihood - special.rel_entr(q, prior).sum()


guess = np.random.default_rng(seed).dirichlet(np.ones(N_POINTS))
line_2 = log_likelihood - np.log(guess / prior) + np.log(guess / posterior)
line_3 = elbo(guess, log_likelihood) + special.rel_entr(guess, posterior).sum()
holds("Line 2 gives log p(x) at every point", line_2 - np.log(evidence))
holds("The ELBO and its gap add up to log p(x)", line_3 - np.log(evidence))
holds("The posterior has no gap", elbo(posterior, log_likelihood) - np.log(evidence))

excess = max(log_likelihood.max() - np.log(evidence), 0)
fails("Control: the bound without its KL term", excess, measure="excess over log p(x)")

# %% [markdown]
# Training raises the ELBO, by changing the topics and the encoder together. Minus the ELBO
# is the sum of KDSTM's first two losses:
#
# $$
# \begin{aligned}
# L_{\mathrm{Recon}} &= -\mathbb{E}_q [\log p(x \mid z)] , \\
# L_{\mathrm{KL}} &= \mathrm{KL}(q \,\|\, p(z)) .
# \end{aligned}
# $$
#
# Neither needs the evidence or the posterior. The first, the *reconstruction loss*, is
# estimated from one sample of $z$. For the second we need a formula, and so a family of
# densities for $q$.

# %% [markdown]
# ## A distribution on the sphere
#
# Following {cite:t}`davidson2018`, KDSTM's encoder returns a unit vector $\mu$, the
# *direction*, and a number $\kappa > 0$, the *concentration*. Its guess is the von
# Mises-Fisher (vMF) distribution, which is the sphere's bell curve:
#
# $$
# q(z) = C_M(\kappa)\, e^{\kappa \mu^\top z} .
# $$ (vmf)
#
# The density depends on $z$ only through $c = \mu^\top z$, the cosine of its angle from $\mu$.
# The *normaliser* $C_M(\kappa)$ is whatever makes it integrate to one.
#
# **What does it cost to be sure of a direction?** Raise $\kappa$, and read the divergence
# from the uniform distribution under the figure.


# %% tags=["explore", "hide-input"]
def sphere(seed=0):
    """Return samples of the vMF distribution in three dimensions."""
    mu, angles = np.array([0.36, 0.48, 0.8]), np.linspace(0, 2 * np.pi, 73)
    cos, sin = np.cos(angles), np.sin(angles)
    globe = [explore.outline(a * cos, b * sin) for a, b in [(1, 1), (1, 0.3), (0.3, 1)]]
    layout = explore.plane([-1.05, 1.05], [-1.05, 1.05]) | {"hovermode": False}

    def view(kappa):
        kappas = torch.full((600,), kappa, dtype=torch.float64)
        directions = torch.tensor(mu).expand(600, -1)
        z = vmf.sample(directions, kappas, np.random.default_rng(seed)).numpy()
        near = z[:, 2] > 0
        data = [
            explore.points(z[~near, :2].T, PALETTE[7], "far side", size=4, opacity=0.6),
            explore.points(z[near, :2].T, PALETTE[0], "near side", size=5),
            explore.points((mu[:1], mu[1:2]), explore.INK, "μ", symbol="x", size=11),
        ]
        cosine = vmf.mean_cosine(kappa, 3)
        divergence = vmf.kl_from_uniform(kappas[:1], 3).item()
        reading = f"Mean cosine {cosine:.3f}; KL from uniform {divergence:.2f} nats."
        return View(globe + data, layout, reading)

    return Figure(
        [Control("κ", [0, 0.5, 1, 2, 5, 10, 20, 50, 100, 300, 1000], 4, slider=True)],
        view,
        "Samples on the sphere in three dimensions. At κ = 0 they are uniform. A larger κ gathers them "
        "around μ, and pays for it in the KL divergence.",
        "A sphere with points that draw together around one direction as kappa grows.",
    )


sphere(seed)

# %% [markdown]
# ### The normaliser and the divergence
#
# Both come from one function. Let $F(\kappa)$ be the mean of $e^{\kappa c}$ when $z$ is
# *uniform*. We will write it with the gamma function $\Gamma$, which extends the factorial
# ($\Gamma(j + 1) = j!$), and the modified Bessel function, which is the name of this series:
#
# $$
# I_\nu(\kappa) = \sum_{j \ge 0} \frac{(\kappa / 2)^{2j + \nu}}{j!\; \Gamma(j + \nu + 1)} .
# $$
#
# From here on, $\nu = M/2 - 1$.
#
# :::{admonition} Lemma 3 (the mean of an exponential on the sphere)
# :class: theorem
#
# $$
# \begin{aligned}
# F(\kappa) &= \Gamma(M/2)\, (2/\kappa)^\nu\, I_\nu(\kappa) , \\
# F'(\kappa) &= \Gamma(M/2)\, (2/\kappa)^\nu\, I_{\nu + 1}(\kappa) .
# \end{aligned}
# $$
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Expand the exponential, and borrow the moments of $c$ from a Gaussian.
#
# 1. $F(\kappa) = \sum_j \kappa^{2j}\, \mathbb{E}[c^{2j}] / (2j)!$, by the exponential's series.
#    Odd powers have mean zero, since $-z$ is as likely as $z$.
# 2. A standard Gaussian vector in $\mathbb{R}^M$ is $R z$, where its length $R$ is independent
#    of its direction $z$, and $z$ is uniform. This is because its density depends on the
#    length alone.
# 3. So $R c = \mu^\top (R z)$ is a standard Gaussian number, and
#    $\mathbb{E}[R^{2j}]\, \mathbb{E}[c^{2j}] = (2j)! / (2^j j!)$, that number's known moment.
# 4. $\mathbb{E}[R^{2j}] = 2^j\, \Gamma(j + M/2) / \Gamma(M/2)$, since $R^2$ is chi-squared with
#    $M$ degrees of freedom.
# 5. $\mathbb{E}[c^{2j}] = \frac{(2j)!\; \Gamma(M/2)}{4^j\, j!\; \Gamma(j + M/2)}$, by dividing
#    line 3 by line 4.
# 6. $F(\kappa) = \Gamma(M/2) \sum_j \frac{(\kappa/2)^{2j}}{j!\; \Gamma(j + \nu + 1)}$, by
#    putting this into line 1. The sum is $(2/\kappa)^\nu I_\nu(\kappa)$.
# 7. $F'(\kappa) = \Gamma(M/2) \sum_j \frac{(\kappa/2)^{2j + 1}}{j!\; \Gamma(j + \nu + 2)}$, by
#    differentiating each term and renaming $j$ as $j + 1$. The sum is
#    $(2/\kappa)^\nu I_{\nu+1}(\kappa)$.
# :::
#
# :::{admonition} Proposition 4 (the vMF's divergence from the uniform distribution)
# :class: theorem
#
# The normaliser is $C_M(\kappa) = \kappa^\nu / \big((2\pi)^{M/2} I_\nu(\kappa)\big)$. Under $q$,
# the mean of $c$ is $A_M(\kappa) = I_{\nu+1}(\kappa) / I_\nu(\kappa)$, and
#
# $$
# \begin{aligned}
# L_{\mathrm{KL}} = {} & \kappa A_M(\kappa) + \nu \log \tfrac{\kappa}{2} \\
# & - \log I_\nu(\kappa) - \log \Gamma\left(\tfrac{M}{2}\right) .
# \end{aligned}
# $$
#
# The derivative of $A_M$ is the variance of $c$ under $q$, and that of $L_{\mathrm{KL}}$ is
# $\kappa$ times this variance.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# The ratio of $q$ to the prior is an exponential, so its logarithm is linear in $c$.
#
# 1. The prior is $p(z) = 1/S$, where $S = 2 \pi^{M/2} / \Gamma(M/2)$ is the sphere's area.
# 2. $1 = \int q(z)\, dz = C_M(\kappa)\, S\, F(\kappa)$, by the definition of $F$. Solving for
#    $C_M(\kappa)$ with Lemma 3 gives the normaliser.
# 3. $q(z) / p(z) = e^{\kappa c} / F(\kappa)$, by lines 1 and 2.
# 4. $\mathbb{E}_q[c] = \mathbb{E}_p[c\, e^{\kappa c}] / F = F' / F$, by line 3 and by
#    differentiating $F$ under the integral. By Lemma 3, this is $A_M(\kappa)$.
# 5. $L_{\mathrm{KL}} = \mathbb{E}_q[\kappa c - \log F]$ ${} = \kappa A_M - \log F$, by lines 3 and 4.
#    Writing out $\log F$ with Lemma 3 gives the formula.
# 6. $A_M' = F''/F - (F'/F)^2$ ${} = \mathbb{E}_q[c^2] - \mathbb{E}_q[c]^2$, by the quotient rule and
#    the argument of line 4.
# 7. $L_{\mathrm{KL}}' = A_M + \kappa A_M' - F'/F = \kappa A_M'$, by lines 5 and 4.
# :::
#
# So the divergence does not depend on $\mu$, and it rises with $\kappa$. The encoder may point
# wherever it likes, and pays only for being sure.


# %%
def log_bessel(order, kappa):
    return np.log(special.ive(order, kappa)) + kappa  # ive is I times exp(-κ)


def log_normaliser(M, kappa):
    nu = M / 2 - 1
    return nu * np.log(kappa) - M / 2 * np.log(2 * np.pi) - log_bessel(nu, kappa)


def mean_cosine(M, kappa):
    return special.ive(M / 2, kappa) / special.ive(M / 2 - 1, kappa)


def kl(M, kappa):
    nu = M / 2 - 1
    log_f = special.gammaln(M / 2) + nu * np.log(2 / kappa) + log_bessel(nu, kappa)
    return kappa * mean_cosine(M, kappa) - log_f


# %% [markdown]
# To check these we need values that owe nothing to Bessel functions. The points at an angle
# $\theta$ from $\mu$ form a ring, whose size is proportional to $\sin^{M-2} \theta$. So the
# integral of any function of $c = \cos \theta$ over the sphere is an ordinary integral over
# $\theta$. The package's `over_sphere` computes it by *quadrature*, a weighted sum of values.
#
# We start with the main step of Lemma 3, its formula for the moments of $c$.


# %% tags=["hide-input"]
def over_sphere(function, dimension, kappa=0):
    """Integrate a function of the cosine μ·z over the sphere. `kappa` says how narrow its peak is."""
    ring = 2 * np.pi ** ((dimension - 1) / 2) / gamma((dimension - 1) / 2)
    end = min(np.pi, 20 / np.sqrt(kappa)) if kappa else np.pi
    integral, _ = fixed_quad(
        lambda a: function(np.cos(a)) * np.sin(a) ** (dimension - 2), 0, end, n=200
    )
    return float(ring * integral)


def kl_by_quadrature(dimension, kappa):
    """Return KL(vMF ‖ uniform) from its definition."""
    mass = over_sphere(lambda cosine: np.exp(kappa * (cosine - 1)), dimension, kappa)
    gap = over_sphere(
        lambda cosine: np.exp(kappa * (cosine - 1)) * (cosine - 1), dimension, kappa
    )
    return float(kappa * gap / mass - np.log(mass / over_sphere(np.ones_like, dimension)))


# %%
def moment_error(M, j):
    total = over_sphere(lambda c: c ** (2 * j), M)
    area = over_sphere(np.ones_like, M)
    above = special.factorial(2 * j) * special.gamma(M / 2)
    below = 4**j * special.factorial(j) * special.gamma(j + M / 2)
    return total / area - above / below


holds("Line 5 of Lemma 3", [moment_error(M, j) for M in (3, 5, 20) for j in range(6)])

# %% [markdown]
# Then come the formulas of Proposition 4, in 3, 5 and 20 dimensions and at every power of ten
# from $\kappa = 10^{-3}$ to $10^4$. The last check is of the package's version, which training
# uses.


# %%
def formula_errors(M, kappa):
    def mean(function):  # of a function of the cosine, under q
        log_c = log_normaliser(M, kappa)
        return over_sphere(lambda c: function(c) * np.exp(log_c + kappa * c), M, kappa)

    A = mean_cosine(M, kappa)
    packaged_kappa = torch.tensor([kappa], requires_grad=True)
    packaged = vmf.kl_from_uniform(packaged_kappa, M)
    packaged.backward()
    variance = mean(lambda c: (c - A) ** 2)
    return {
        "mass": mean(np.ones_like) - 1,
        "cosine": mean(lambda c: c) - A,
        "KL": kl(M, kappa) - kl_by_quadrature(M, kappa),
        "package's KL": kl(M, kappa) - packaged.item(),
        "package's slope": kappa * variance - packaged_kappa.grad.item(),
    }


cases = [(M, kappa) for M in (3, 5, 20) for kappa in np.logspace(-3, 4, 8)]
errors = pd.DataFrame([formula_errors(M, kappa) for M, kappa in cases])
holds("The density integrates to one", errors["mass"])
holds("The mean cosine is the ratio of Bessel functions", errors["cosine"])
holds("The KL divergence equals its integral", errors["KL"])
holds("The package has the same KL and slope", errors.filter(like="package"), 1e-9)

# %% [markdown]
# We can now do an encoder's job by hand, and find the vMF distribution with the highest ELBO
# for our sentence. We search over the vector $\kappa \mu$, which is free of constraints.


# %%
def best_vmf(log_likelihood):
    """Return the best guess's κ, and its probability at each point."""

    def loss(vector):
        return -elbo(special.softmax(points @ vector), log_likelihood)

    vector = optimize.minimize(loss, np.zeros(3)).x
    return np.linalg.norm(vector), special.softmax(points @ vector)


best_kappa, best_q = best_vmf(log_likelihood)
summed_kl = special.rel_entr(best_q, prior).sum()
holds("The formula gives this guess's KL term", kl(3, best_kappa) - summed_kl, 1e-6)

# %% tags=["hide-input"]
# Draw distributions over evenly spread points side by side, with each topic's axis named.
MAP_RADIUS = 2


def flatten(points):
    """Map unit vectors (n, 3) to a disc about (1, 1, 1), keeping areas: Lambert's azimuthal projection."""
    centre = np.ones(3) / np.sqrt(3)
    stretch = np.sqrt(2 / (1 + points @ centre))
    return stretch[:, None] * (points @ null_space(centre[None]))


distributions = {"the posterior": posterior, "the best vMF": best_q}
_, axes = plt.subplots(1, len(distributions), figsize=(7, 3))
for axis, (name, probabilities) in zip(axes, distributions.items(), strict=True):
    density = len(points) * probabilities
    shades = axis.tricontourf(*flatten(points).T, density, 10, cmap="Blues")
    plt.colorbar(shades, ax=axis, label="density / prior density", shrink=0.7)
    axis.add_patch(plt.Circle((0, 0), MAP_RADIUS, fill=False, color="0.5"))
    for topic, place in zip(TOPIC_NAMES, flatten(np.eye(3)), strict=True):
        axis.plot(*place, "k+")
        axis.annotate(topic, place, (0, -12), textcoords="offset points", ha="center")
    axis.set(title=name, aspect="equal", xlim=(-2.05, 2.05), ylim=(-2.05, 2.05))
    axis.set_axis_off()
figure(
    f"Where z may lie for “{sentence}” Each disc is a map of the whole sphere, and a cross marks the "
    "point where a topic's coordinate is 1. The posterior runs along the border between cooking and "
    "weather. A vMF distribution is always round (the map stretches it a little), so it covers only a "
    "part of that ridge.",
    alt="Two maps of a sphere. One has a long, thin dark region and the other a small spot.",
)

# %% tags=["hide-input"]
say(
    f"The best guess has κ = {best_kappa:.1f}. Its ELBO is {elbo(best_q, log_likelihood):.2f} nats, and log p(x) is {np.log(evidence):.2f}. "
    "The gap between them is the price of a round guess."
)

# %% [markdown]
# ### The appendix's two wrong formulas
#
# The paper's appendix C adds $\log 2$ to the normaliser, and gives the divergence as
#
# $$
# \begin{aligned}
# & \kappa A_M(\kappa) + \nu \log \kappa - \tfrac{M}{2} \log 2\pi \\
# & - \log I_\nu(\kappa) + \tfrac{M}{2} \log \pi \\
# & + \log 2 + \log \Gamma\left(\tfrac{M}{2}\right) .
# \end{aligned}
# $$
#
# :::{admonition} Correction 5 (appendix C)
# :class: theorem
#
# The printed density has a total mass above one, for every $M$ and $\kappa$. The printed
# divergence is $L_{\mathrm{KL}} + 2 \log \Gamma(M/2)$, which can be negative. Its last sign
# should be a minus.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# Compare each with Proposition 4.
#
# 1. $\int (C_M(\kappa) + \log 2)\, e^{\kappa c}\, dz$ ${} = 1 + S F(\kappa) \log 2$, by line 2 of the
#    last proof. Both $S$ and $F$ are positive.
# 2. $-\frac{M}{2} \log 2\pi + \frac{M}{2} \log \pi + \log 2$ ${} = -\nu \log 2$, as $\pi$ cancels.
# 3. This joins $\nu \log \kappa$ to make $\nu \log \frac{\kappa}{2}$. So the two divergences
#    differ only in the sign of $\log \Gamma(M/2)$.
# 4. As $\kappa \to 0$, $F \to 1$ and so $L_{\mathrm{KL}} = \kappa A_M - \log F \to 0$.
# 5. At $M = 3$ the printed divergence then tends to $2 \log \Gamma(3/2) = \log(\pi/4)$, which
#    is negative. By Lemma 1, no divergence is.
# :::
#
# SymPy confirms lines 2, 3 and 5 exactly. The table gives the size of both errors.


# %%
def printed_kl_error(M):
    """The printed divergence minus ours, without the two Bessel terms that they share."""
    kappa = sympy.Symbol("kappa", positive=True)
    log = sympy.log
    half = M / 2
    printed = (half - 1) * log(kappa) - half * log(2 * sympy.pi)
    printed += half * log(sympy.pi) + log(2) + log(sympy.gamma(half))
    ours = (half - 1) * log(kappa / 2) - log(sympy.gamma(half))
    return sympy.expand(printed - ours)


any_M = sympy.Symbol("M", positive=True)
identities = [
    printed_kl_error(any_M) - 2 * sympy.log(sympy.gamma(any_M / 2)),
    printed_kl_error(sympy.Integer(3)) - sympy.log(sympy.pi / 4),
]
leftovers = sum(sympy.expand(identity) != 0 for identity in identities)
holds("In exact arithmetic, the error is as stated", leftovers, 0, "number of mismatches")


# %% tags=["hide-input"]
def printed_mass(dimension, kappa):
    """Return the integral of the density with the printed normaliser."""
    half = dimension / 2
    normaliser = kappa ** (half - 1) / ((2 * np.pi) ** half * iv(half - 1, kappa)) + np.log(
        2
    )
    return over_sphere(lambda cosine: normaliser * np.exp(kappa * cosine), dimension, kappa)


def printed_kl(dimension, kappa):
    """Return the divergence as printed, one line of the appendix at a time."""
    half = dimension / 2
    first = kappa * iv(half, kappa) / iv(half - 1, kappa)
    second = (
        (half - 1) * np.log(kappa) - half * np.log(2 * np.pi) - np.log(iv(half - 1, kappa))
    )
    third = half * np.log(np.pi) + np.log(2) + gammaln(half)
    return float(first + second + third)


# %%
dimensions = np.array([2, 3, 4, 5, 20])
formulas = {
    "printed density's mass": printed_mass,
    "printed KL": printed_kl,
    "KL by quadrature": kl_by_quadrature,
    "corrected KL": kl,
}
values = pd.DataFrame(
    {name: [formula(M, 1.0) for M in dimensions] for name, formula in formulas.items()},
    index=[f"M = {M}" for M in dimensions],
)
table(values, "At κ = 1. The mass should be 1, and no divergence is negative.", ".4f")
gap = values["printed KL"] - values["KL by quadrature"]
fails("The normaliser as printed", values["printed density's mass"] - 1)
fails("The KL divergence as printed", gap)
holds("The printed KL is off by 2 log Γ(M/2)", gap - 2 * special.gammaln(dimensions / 2))

# %% tags=["hide-input"]
negative = values.loc["M = 3", "printed KL"]
chapter.claim(
    f"At M = 3 the printed divergence is negative, {negative:.2f}. But its error is a constant, so it leaves gradients alone. "
    "It also vanishes at M = 4, the number of classes in all three of the paper's corpora.",
    [negative < 0, abs(gap["M = 4"]) < 1e-10],
)

# %% tags=["recorded", "shared", "hide-input"]
RUNS = ["kdstm/building_blocks"]  # whose recorded checks decide the verdicts
verdict_from_checks(
    "Appendix C, density",
    RUNS,
    "At κ = 1 its mass is off by up to {as_printed[0]:.1f} as printed, and by {holds[0]:.0e} once "
    "corrected.",
    holds=["The density integrates to one", "The log density equals SciPy's"],
    as_printed=["The normaliser as printed"],
)
verdict_from_checks(
    "Appendix C, divergence",
    RUNS,
    "It misses the integral by up to {as_printed[0]:.1f} as printed, and by {holds[0]:.0e} once "
    "corrected.",
    holds=["The KL divergence equals its integral"],
    as_printed=["The KL divergence as printed"],
)

# %% [markdown]
# ### Sampling with gradients
#
# $L_{\mathrm{Recon}}$ needs a sample $z$, and training needs its gradient in $\mu$ and
# $\kappa$. So we write $z$ as a smooth function of these two and of some noise. Split it as
#
# $$
# z = c\, \mu + \sqrt{1 - c^2}\; v ,
# $$
#
# where $v$ is a unit vector perpendicular to $\mu$. The density does not depend on $v$, so $v$
# is uniform: take Gaussian noise, remove its part along $\mu$, and scale it to length one.
#
# The cosine $c$ comes from the *rejection sampler* of {cite:t}`wood1994`, which we quote. With
# $n = M - 1$, set
#
# $$
# b = \frac{n}{2\kappa + \sqrt{4\kappa^2 + n^2}} , \quad c_0 = \frac{1 - b}{1 + b} .
# $$
#
# Draw noise $\varepsilon$ from the distribution $\mathrm{Beta}(n/2, n/2)$, and propose
#
# $$
# c = \frac{1 - (1 + b) \varepsilon}{1 - (1 - b) \varepsilon} .
# $$
#
# Accept it with probability $e^{\kappa (c - c_0)} \big(\frac{1 - c_0 c}{1 - c_0^2}\big)^n$, or
# else draw again. That is the ratio of the density that we want to the proposal's, scaled so
# that its largest value, at $c_0$, is one.


# %%
def sample_vmf(mu, kappa, rng):
    """Draw one point for each row of mu (texts, M) and each entry of kappa (texts,)."""
    n = mu.shape[1] - 1
    b = n / (2 * kappa + torch.sqrt(4 * kappa**2 + n**2))
    c0 = (1 - b) / (1 + b)

    noise = torch.zeros_like(kappa)
    waiting = torch.arange(len(kappa))  # the rows with no accepted noise yet
    while len(waiting):
        noise[waiting] = torch.tensor(rng.beta(n / 2, n / 2, len(waiting))).to(noise)
        c = (1 - (1 + b) * noise) / (1 - (1 - b) * noise)
        log_accept = kappa * (c - c0) + n * torch.log((1 - c0 * c) / (1 - c0**2))
        log_uniform = torch.tensor(-rng.exponential(size=len(waiting)))
        waiting = waiting[log_accept[waiting] < log_uniform]

    v = torch.tensor(rng.standard_normal(mu.shape)).to(mu)
    v = v - (v * mu).sum(dim=1, keepdim=True) * mu
    v = v / v.norm(dim=1, keepdim=True)
    return c[:, None] * mu + torch.sqrt(1 - c**2)[:, None] * v


def draw(mu, kappa, n, rng, sampler=vmf.sample):
    """Sample n points around one direction, by default with the package's sampler."""
    kappa = torch.as_tensor(kappa, dtype=torch.float64).expand(n)
    return sampler(torch.tensor(mu).expand(n, -1), kappa, rng)


# %% [markdown]
# The package's `vmf.sample` is this sampler, rearranged to lose less to rounding. Given the
# same noise, the two must return the same points. We then compare the package's samples with
# SciPy's, along $\mu$ and along a random axis, in all the cases above. The measure is the
# Kolmogorov-Smirnov distance, the largest gap between two cumulative distributions. Two
# samples of one distribution exceed our limit about once in ten million.


# %%
def sample_errors(M, kappa):
    mu = normalize(rng.normal(size=(1, M)))[0]
    reference = stats.vonmises_fisher(mu, kappa)
    z = draw(mu, kappa, n_samples, rng).numpy()
    theirs = reference.rvs(n_samples, random_state=rng)
    axes = np.column_stack([mu, rng.normal(size=M)])
    log_density = vmf.log_normaliser(kappa, M) + kappa * z @ mu
    page_z = draw(mu, kappa, 100, np.random.default_rng(seed), sample_vmf)
    package_z = draw(mu, kappa, 100, np.random.default_rng(seed))
    return {
        "same noise": (page_z - package_z).abs().max().item(),
        "log density": np.abs(log_density - reference.logpdf(z)).max(),
        "distance": stats.ks_2samp(z @ axes, theirs @ axes, method="asymp").statistic.max(),
    }


sampled = pd.DataFrame([sample_errors(M, kappa) for M, kappa in cases])
limit = round(4.1 / np.sqrt(n_samples), 4)
measure = "largest Kolmogorov-Smirnov distance"
holds("The sampler above equals the package's", sampled["same noise"], 1e-9)
holds("The log density equals SciPy's", sampled["log density"])
holds("The samples match SciPy's", sampled["distance"], limit, measure)

pole = np.eye(5)[0]
too_tight = stats.vonmises_fisher(pole, 12).rvs(n_samples, random_state=rng)
distance = stats.ks_2samp(draw(pole, 10, n_samples, rng)[:, 0], too_tight[:, 0]).statistic
fails("Control: samples at κ = 10 against SciPy's at 12", distance, limit, measure)

# %% [markdown]
# PyTorch differentiates $z$ with the accepted noise held fixed. The gradient in $\mu$ is then
# right on average, or *unbiased*. The one in $\kappa$ is not, because $\kappa$ also decides
# which noise is accepted. Like the usual implementations, we leave that term out. We can
# measure the bias on the mean cosine, whose true derivative is the variance of the cosine, by
# Proposition 4. In closed form, that is $1 - A_M^2 - (M - 1) A_M / \kappa$.


# %%
def slope_ratio(M, value):
    kappa = torch.tensor(float(value), dtype=torch.float64, requires_grad=True)
    cosines = draw(np.eye(M)[0], kappa, n_samples, rng)[:, 0]
    cosines.mean().backward()
    A = mean_cosine(M, value)
    return float(kappa.grad.item() / (1 - A**2 - (M - 1) * A / value))


slopes = pd.DataFrame(
    {
        f"κ = {kappa}": {f"M = {M}": slope_ratio(M, kappa) for M in (3, 4, 5, 20)}
        for kappa in (1, 2, 10, 100)
    }
)
table(slopes, "The sampler's gradient in κ, divided by the true one.", ".2f")
holds("The gradient in κ points the right way", slopes - 1, 0.5, "largest relative bias")

# %% tags=["hide-input"]
least = slopes.min(axis=None)
sharpest = slopes["κ = 100"].min()
chapter.claim(
    f"The gradient is too small, by up to {1 - least:.0%}. Once the distribution is sharp the bias is small: at most {1 - sharpest:.0%} at κ = 100.",
    [least < 0.9, slopes.max(axis=None) < 1.1, sharpest > 0.95],
)

# %% [markdown]
# ### From the sphere to proportions
#
# The paper uses the sample $z$ itself as the topic proportions. That cannot work, and the
# obvious repair, a plain softmax, caps the share that any one topic can have.
#
# :::{admonition} Correction 6 (a unit vector is not a distribution)
# :class: theorem
#
# Only $M$ points of the sphere are distributions over topics: those with one entry equal
# to 1. For a scale $\sigma > 0$, the largest that an entry of $\mathrm{softmax}(\sigma z)$ can
# be is
#
# $$
# \frac{1}{1 + (M - 1)\, e^{-\sigma \sqrt{M / (M - 1)}}} .
# $$
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Squaring shrinks a proportion, and on the sphere one entry can lead the rest only so far.
#
# 1. If $z$ is a distribution, then $z_t^2 \le z_t$, with equality only if $z_t$ is 0 or 1.
# 2. If it is also a unit vector, both sides sum to one. So equality holds for every $t$,
#    which proves the first claim.
# 3. The first entry of the softmax is $1 / (1 + \sum_{t > 1} e^{-\sigma (z_1 - z_t)})$, by
#    dividing through by $e^{\sigma z_1}$.
# 4. That sum is at least $(M - 1)\, e^{-\sigma d}$, where $d$ is the mean of $z_1 - z_t$ over
#    $t > 1$. This is Jensen's inequality for the exponential.
# 5. $d = a^\top z$, where $a$ has the first entry 1 and all others $-1/(M - 1)$. So
#    $d \le \|a\| = \sqrt{M / (M - 1)}$, by the Cauchy-Schwarz inequality.
# 6. At $z = a / \|a\|$, lines 4 and 5 are both equalities, so the bound is reached.
# :::
#
# We take $\sigma = 10$, as the authors' related models do. It is the setting `scale` of `KDSTM`.

# %%
z = draw(np.eye(4)[0], 10, n_samples, rng).numpy()
fails(
    "A sample as a distribution over topics",
    z.clip(max=0),
    measure="largest negative entry",
)

caps = {scale: 1 / (1 + 3 * np.exp(-scale * np.sqrt(4 / 3))) for scale in (1, SCALE)}
reached = [special.softmax(scale * z, axis=1).max() / cap for scale, cap in caps.items()]
bounded("No sample's softmax passes the cap", reached)
say(
    f"With four topics, the cap is {caps[1]:.3f} at scale 1 and {caps[SCALE]:.5f} at scale 10."
)

# %% [markdown]
# ## Word vectors on a sphere
#
# KDSTM does not learn the entries of $B$ one by one. It gives each word a fixed unit vector,
# and a topic is likely to use the words whose vectors point its way. A
# [later chapter](method.py#stage-1-topics-without-labels) has the formula. The word vectors are
# trained beforehand, on the corpus itself, by a method called JoSE {cite:p}`meng2019`.
#
# JoSE also learns a unit vector $d$ for each text, and for each word a second one, its
# *context vector*. Take a word of a text, with vector $u$. Let $v$ be the context vector of a
# word that stands near it, and $u'$ the vector of a random word. Then $u$ should be closer
# than $u'$ to both $v$ and $d$, by a margin of 0.15. The loss is the shortfall:
#
# $$
# \begin{aligned}
# & \max(0,\; 0.15 - v^\top u + v^\top u') \\
# {} + {} & \max(0,\; 0.15 - d^\top u + d^\top u') .
# \end{aligned}
# $$
#
# JoSE's paper has a single maximum around both parts; we follow its authors' program, which
# has two. Each gradient step moves along the sphere. The package's loop is compiled and
# threaded, and gives the same vectors on any number of threads. The corpus `builtin` is
# SciPy's docstrings, labelled by subpackage.

# %%
data = load_corpus(corpus)
vocabulary, documents = prune(*read_all(data.texts), min_count=20)
counts = documents.counts()  # (texts, words)
vectors = train_embeddings(documents, random_state=seed)  # (words, 50)
holds("Every word vector has length one", np.linalg.norm(vectors, axis=1) - 1, within=1e-5)

# %% tags=["hide-input"]
# Show the nearest words to the word that most sets each class apart from the others.
NEIGHBOURS = 6

totals = [counts[data.labels == name].sum(axis=0).A1 for name in np.unique(data.labels)]
shares = normalize(np.vstack(totals), norm="l1")
nearest = {}
for word in rel_entr(shares, shares.mean(axis=0)).argmax(axis=1):
    ranked = np.argsort(-vectors @ vectors[word])
    neighbours = np.take(vocabulary.words, ranked[1 : NEIGHBOURS + 1])
    nearest[vocabulary.words[word]] = ", ".join(neighbours)
table(
    pd.Series(nearest).to_frame("nearest words"),
    f"The most distinctive word of each class in the corpus “{data.name}”, and its neighbours.",
)

# %% [markdown]
# The vectors never saw a label. Do they carry a text's subject? We describe each text by the
# mean direction of its words, and give it the class whose *centroid*, the mean of its texts,
# is nearest. As a control, we do the same with random unit vectors.


# %%
def centroid_accuracy(vectors):
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    directions = normalize(counts @ vectors)
    classes = data.labels.astype(str)
    return cross_val_score(NearestCentroid(), directions, classes, cv=folds).mean()


trained = centroid_accuracy(vectors)
control = centroid_accuracy(normalize(rng.normal(size=vectors.shape)))
record({"centroid accuracy, trained vectors": trained})
record({"centroid accuracy, random vectors": control})

# %% tags=["hide-input"]
chapter.claim(
    f"In five-fold cross-validation with all the labels, trained vectors score {trained:.1%} and random ones {control:.1%}.",
    trained - control > 0.03,
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** What does certainty cost the encoder? Use `kl` to find how much the
# divergence rises from $\kappa = 100$ to 1,000, with 4 topics and with 20.

# %% tags=["solution", "hide-cell"]
rises = {M: kl(M, 1000.0) - kl(M, 100.0) for M in (4, 20)}
chapter.claim(
    f"By {rises[4]:.1f} and {rises[20]:.1f} nats, close to (M - 1)/2 times log 10 for M topics. For a large κ the distribution is a Gaussian "
    "of variance 1/κ in each of the sphere's M - 1 directions, so the same certainty costs more with more topics.",
    [np.isclose(rise, (M - 1) / 2 * np.log(10), rtol=0.1) for M, rise in rises.items()],
)

# %% [markdown]
# **Exercise 2.** Suppose that a text repeats our sentence five times. Which of the ELBO's two
# terms changes, for a given $q$? Predict what happens to the best $\kappa$, and check with
# `best_vmf`.

# %% tags=["solution", "hide-cell"]
longer_kappa, _ = best_vmf(5 * log_likelihood)
chapter.claim(
    "The log likelihood is a sum over words, so it is multiplied by five, while the KL term stays as it is. "
    f"Being sure is now worth its price, and the best κ rises from {best_kappa:.1f} to {longer_kappa:.1f}.",
    longer_kappa > best_kappa,
)

# %% [markdown]
# **Going further.** Set `corpus` to `ag_news` for the neighbours of everyday words.
#
# ## What we learned
#
# - $L_{\mathrm{Recon}} + L_{\mathrm{KL}}$ is minus the ELBO. The ELBO falls short of
#   $\log p(x)$ by the divergence of the encoder's guess from the posterior.
# - For a vMF guess, $L_{\mathrm{KL}}$ has a formula that rises with $\kappa$ and ignores $\mu$.
#   The paper's version is off by a constant, which does not affect training.
#
# [The next chapter](transport.py) derives the two losses that use labels.
