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
# # A prior of your own
#
# The paper {cite:p}`oneobjective` promises one objective for *all* models, and tries four
# priors. **Does the same network cope with a prior that the paper never tried?** Yes: it gets closer to the
# true posterior than inference under the paper's LDA, CTM or PAM. Most of LDA's error, though,
# comes from its fixed parameters (exercise 2).
#
# This experiment is ours. We write a new prior, compute its posterior, and train
# [our mixture network](synthetic.py#the-network) on its documents. On the way we see how that
# network can find the topics without knowing the prior. To try a prior of yours, replace the
# class below.

# %% tags=["parameters"]
seed = 0  # seeds the topics, the documents, the chains and the training
profile = "quick"  # "cpu" and "paper" train on a million documents and test on 40
device = "auto"  # "auto", "cpu", "cuda" or "mps"
alpha = 1.0  # α: a larger one makes the topics overlap more

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import linprog

from paperlib import ReconstructionModel, infer, posterior_mean
from paperlib.experiments.recovery import clipped, record_scores, total_variation
from paperlib.publish.chapter import Chapter, fails, holds, if_recorded
from paperlib.publish.comparison import measured, side_by_side
from paperlib.publish.display import COLOURS, PALETTE, figure, table
from paperlib.publish.results import Results
from paperlib.selfsupervised.start import starting_topics
from paperlib.synthetic import LDA, Discrete, Prior, TopicModel, paper_model
from paperlib.theory import pocket

chapter = Chapter(profile, device)

# %% [markdown]
# ## Topics in order of precedence
#
# A prior is a way to draw a document's topic proportions $w$. The paper's four make all
# topics equally common, so we choose one that does not. Think of the document as a stick.
# Topic 0 breaks off a random share $s_0$ of it, topic 1 takes a share $s_1$ of what is left,
# and so on {cite:p}`connor1969`:
#
# $$
# w_k = s_k \prod_{j < k} (1 - s_j), \qquad s_k \sim \mathrm{Beta}(0.5, 4) .
# $$ (own-stick)
#
# The shares are independent, with mean $1/9$. The last of the 20 topics takes all the rest.
#
# The class states this prior twice. `sample` draws from it, to make documents.
# `pymc_proportions` describes it to PyMC {cite:p}`salvatier2016`, a library that can then
# sample from its posterior.


# %%
class StickBreaking(Prior):
    n_topics = 20

    def sample(self, n, rng):
        shares = rng.beta(0.5, 4, size=(n, self.n_topics - 1))
        left = np.cumprod(1 - shares, axis=1)  # of the stick, after each break
        return -np.diff(left, prepend=1, append=0)

    def pymc_proportions(self, n):
        import pymc as pm

        shares = pm.Beta("shares", 0.5, 4, shape=(n, self.n_topics - 1))
        left = pm.math.exp(pm.math.cumsum(pm.math.log(1 - shares), axis=1))
        before = pm.math.concatenate([np.ones((n, 1)), left[:, :-1]], axis=1)
        return pm.math.concatenate([before * shares, left[:, -1:]], axis=1)


# %% [markdown]
# ## The true posterior
#
# We take a topic matrix $A$ of the paper's kind, with 5,000 words, and draw a few test
# documents of about 60 words each. The right answer for a document $x$ is its posterior mean
# $\mathbb{E}[w \mid x]$. We get it from PyMC's general-purpose sampler,
# [NUTS](posteriors.py) {cite:p}`hoffman2014`.
#
# A sampler can go wrong, so read its diagnostics first. `r_hat` compares independent runs,
# and is near 1 if they agree. `ess` is the number of independent draws that a run is worth.
# `divergences` counts steps that failed numerically, and should be small. `error` is
# the sampler's own estimate of how far it is from the exact answer, in total variation.

# %%
rng = np.random.default_rng(seed)
topics = paper_model("lda", alpha, random_state=rng).topics
model = TopicModel(topics, StickBreaking(), mean_length=60)
counts, _ = model.sample(chapter.size(quick=8, cpu=40), rng)

truth = infer(counts, topics, model.prior, random_state=rng)
table(
    truth.diagnostics.agg(["min", "max"]),
    f"NUTS's diagnostics over the {counts.shape[0]} test documents.",
    ".4g",
)

# %% [markdown]
# ## How the network finds its topics
#
# The mixture predicts a hidden word from a matrix $B$, whose $K$ columns are learned topics.
# It needs a first guess at $B$, and must make it without knowing the prior. It does so in two
# steps: pairs of words show which flat space the topics lie in, and the topics are corners in
# that space.
#
# ### Pairs of words give the span
#
# Let $Q_{uv}$ be the probability that two different places in a document hold the words $u$
# and $v$. We can estimate $Q$ by counting. The *span* of a matrix is the set of all linear
# combinations of its columns.
#
# :::{admonition} Lemma (word pairs span the topics)
# :class: theorem
# Under any prior, $Q = A R A^\top$, where $R = \mathbb{E}[w w^\top]$. If $A$ has $K$
# independent columns and $R$ is invertible, then $Q$ and $A$ have the same span.
# :::
#
# :::{admonition} Proof
# :class: proof
# The prior enters only through the small matrix $R$ in the middle, which can be undone.
#
# 1. Given $w$, the two words are independent draws from $Aw$. So the pair $(u, v)$ has the
#    probability $(Aw)_u (Aw)_v$, which is entry $(u, v)$ of $A w w^\top A^\top$.
# 2. Averaging over $w$ gives $Q = A R A^\top$, because $A$ is constant.
# 3. So each column of $Q$ is $A$ times a vector, and lies in the span of $A$.
# 4. The pseudo-inverse satisfies $A^\dagger A = I$, because $A$ has independent columns.
# 5. So $Q (A^\dagger)^\top R^{-1} = A R R^{-1} = A$, and each column of $A$ lies in the span
#    of $Q$.
# :::
#
# A symmetric matrix's span has a basis of eigenvectors, those whose eigenvalues are not zero.
# Counting adds noise, so we keep the $K$ with the largest eigenvalues, as the columns of a
# matrix $U$. Try it on documents drawn from the running example's three topics.


# %%
def span_from_pairs(counts, n_topics):
    """Return U (V, K), from documents of equal length."""
    pairs = counts.T @ counts - np.diag(counts.sum(axis=0))  # no place pairs with itself
    _, eigenvectors = np.linalg.eigh(pairs / pairs.sum())
    return eigenvectors[:, -n_topics:]


pocket_topics = pocket.topic_matrix()
pocket_model = TopicModel(pocket_topics, LDA([4, 3, 2]))
pocket_counts, pocket_proportions = pocket_model.sample(20_000, seed, length=50)
basis = span_from_pairs(pocket_counts.toarray(), n_topics=3)

outside = pocket_topics - basis @ basis.T @ pocket_topics
holds("The topics lie in the span that word pairs give", outside, 0.02)

# %% [markdown]
# ### The topics are its corners
#
# Many sets of $K$ vectors have that same span. Which are the topics? They are distributions,
# so their entries sum to 1 and none is negative. And every document's $Aw$ lies between them,
# so they should be far apart.
#
# Any $K$ vectors in the span are the columns of $UM$, for a $K \times K$ matrix $M$. They are
# the corners of a *simplex*: a triangle for $K = 3$, a tetrahedron for $K = 4$. We measure its
# size by $|\det M|$, the volume of the slanted box that has these vectors as edges. Following
# {cite:t}`huang2016`, we ask for the largest simplex whose corners are distributions:
#
# $$
# \begin{aligned}
# &\text{maximise } |\det M| \\
# &\text{such that } UM \ge 0 \text{, and each column of } UM \text{ sums to } 1 .
# \end{aligned}
# $$ (own-simplex)
#
# An *anchor word* {cite:p}`arora2012` is one that only a single topic uses. In the running
# example, *goal*, *soup* and *rain* are anchor words.
#
# :::{admonition} Lemma (the largest simplex is the topics)
# :class: theorem
# Let $U$ and $A$ both have $K$ independent columns and the same span, and let every topic have
# an anchor word. Then $M$ solves {eq}`own-simplex` exactly when the columns of $UM$ are the
# topics, in some order.
# :::
#
# :::{admonition} Proof
# :class: proof
# The anchor words force every distribution in the span to be a mixture of the topics, and
# mixing can only shrink a simplex.
#
# 1. The spans agree, so $U = AT$ for an invertible $K \times K$ matrix $T$. Put $C = TM$, so
#    that $UM = AC$.
# 2. Since $|\det C| = |\det T|\, |\det M|$ and $T$ is fixed, we may maximise $|\det C|$.
# 3. Let $c$ be a column of $C$. The entries of $Ac$ sum to $\sum_k c_k$, because each topic
#    sums to 1. So the constraint on sums says that $\sum_k c_k = 1$.
# 4. If $v$ is topic $k$'s anchor word, then $(Ac)_v = A_{vk}\, c_k$ with $A_{vk} > 0$. So
#    $Ac \ge 0$ forces every $c_k \ge 0$.
# 5. By steps 3 and 4, $c_k^2 \le c_k$, so $\lVert c \rVert^2 \le 1$. Equality needs one entry
#    to be 1 and the others 0.
# 6. A determinant is at most the product of its columns' lengths (Hadamard's inequality), so
#    $|\det C| \le 1$.
# 7. The true topics, $C = I$, meet the constraints and reach 1, as does any reordering.
# 8. Conversely, if $|\det C| = 1$, then by steps 5 and 6 each column picks out one topic. No
#    two pick the same one, or the determinant would be 0.
# :::
#
# To solve {eq}`own-simplex`, move one corner at a time. By Cramer's rule, putting a vector $m$
# in place of column $k$ multiplies $\det M$ by $(M^{-1} m)_k$. That is linear in $m$, as the
# constraints are. So the best move is a linear programme, solved once for each sign.


# %%
def largest_simplex(basis, sweeps=3):
    """Return UM, whose columns are the corners."""
    n_words, n_topics = basis.shape
    constraints = {
        "A_ub": -basis,  # no negative probability
        "b_ub": np.zeros(n_words),
        "A_eq": basis.sum(axis=0, keepdims=True),  # a sum of 1
        "b_eq": [1],
        "bounds": (None, None),
    }
    mixing = np.eye(n_topics)  # M
    for k in list(range(n_topics)) * sweeps:
        growth = np.linalg.inv(mixing)[k]
        moves = [linprog(sign * growth, **constraints) for sign in (1, -1)]
        mixing[:, k] = min(moves, key=lambda move: move.fun).x
    return basis @ mixing


def distance_to_nearest(true, found):
    """Return each true topic's total variation from the nearest found one."""
    return total_variation(true.T[:, None], found.T[None]).min(axis=1)


corners = largest_simplex(basis)
holds("The corners are the topics", distance_to_nearest(pocket_topics, corners), 0.05)

# %% tags=["hide-input"]
# Draw the running example's span: documents, a line for each word, and the corners that were found.
# Where the three true topics are drawn.
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def zero_line(row):
    """Return two points in the plane at which a word, with this `row` of the topic matrix, has no chance."""
    equations = np.vstack([row, np.ones(3)])
    point = np.linalg.lstsq(equations, np.array([0.0, 1.0]))[0]
    return np.array([point, point + np.cross(*equations)]) @ CORNERS


def on_paper(distributions, topics):
    """Return a point in the plane for each column of `distributions`. The `topics` go to `CORNERS`."""
    return (np.linalg.pinv(topics) @ distributions).T @ CORNERS


_, axis = plt.subplots(figsize=(6.4, 4.4))
for word, row in zip(pocket.WORDS, pocket_topics, strict=True):
    start, end = zero_line(row)
    is_anchor = np.count_nonzero(row) == 1
    colour, style = ("0.2", "-") if is_anchor else ("0.7", ":")
    axis.axline(start, end, color=colour, linestyle=style)
    if is_anchor:
        middle = CORNERS[row == 0].mean(axis=0)
        x, y = middle + 0.17 * (middle - CORNERS.mean(axis=0))
        angle = (np.degrees(np.arctan2(*(end - start)[::-1])) + 90) % 180 - 90
        axis.text(x, y, f"P({word}) = 0", rotation=angle, ha="center", va="center")
axis.fill(*CORNERS.T, color=PALETTE[0], alpha=0.1, label="distributions")
sample = pocket_proportions[:300] @ CORNERS
axis.plot(*sample.T, ".", color=PALETTE[0], markersize=3, label="documents, $Aw$")
found = on_paper(corners, pocket_topics)
axis.plot(*found.T, "o", color=COLOURS["ours"], markersize=9, label="corners found")
white = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
for name, corner in zip(pocket.TOPIC_NAMES, CORNERS, strict=True):
    x, y = corner + 0.2 * (corner - CORNERS.mean(axis=0))
    axis.text(x, y, name, weight="bold", ha="center", va="center", bbox=white)
axis.set(xlim=(-0.25, 1.25), ylim=(-0.17, 1.05), aspect="equal")
axis.set_axis_off()
plt.figlegend(loc="outside lower center", ncols=3)
figure(
    "The vectors in the topics' span that sum to 1 form a plane. On each line one word's probability is "
    "zero, and beyond it negative. The three anchor words' solid lines cut out the triangle of true "
    "topics; the shared words' dotted lines only touch it. The dots are a sample of the documents.",
    alt="A triangle bounded by three lines, with documents inside and a found topic at each corner.",
)

# %% [markdown]
# The lemma needs its anchor words. Let every topic use every word a little, and distributions
# exist beyond the true corners. The largest simplex then overshoots them, even when it is
# given the exact span.

# %%
blurred = 0.7 * pocket_topics + 0.3 / 6
overshot = largest_simplex(np.linalg.qr(blurred).Q)
fails(
    "Without anchor words, the corners are the topics",
    distance_to_nearest(blurred, overshot),
    0.05,
)

# %% [markdown]
# The network can live with such an error. It predicts by mixing the columns of $B$, so any
# simplex that encloses the true one lets it make the right predictions. And training goes on
# to adjust $B$.
#
# The package's version is made for thousands of words, many of them rare and noisily counted.
# It rescales the words by their frequency before taking eigenvectors. It also softens the
# constraint $UM \ge 0$ into a penalty, maximising a smoothed form of
# $\log |\det M| - 3 \sum_{v,k} \max(0, -(UM)_{vk})$. It should find nearly the same corners.

# %%
frequencies = pocket_counts.toarray().sum(axis=0)
packaged = starting_topics([pocket_counts], frequencies, 3, np.random.default_rng(seed))
holds("The package finds those corners too", distance_to_nearest(corners, packaged), 0.05)

# %% [markdown]
# ## The network, and the paper's priors
#
# Back to twenty topics and the stick-breaking prior. The network gets a fixed matrix of word
# counts and the number of topics, and learns to predict hidden words. As in
# [the paper's experiment](synthetic.py#the-experiment), its estimate of a document's
# proportions is $\hat w = A^\dagger f(x)$, where $f(x)$ is its prediction, with negative
# entries clipped to zero. Its rivals are samplers that know $A$, but assume one of the paper's
# priors. Each estimate's *error* is its total variation from the posterior mean,
#
# $$
# \text{error} = \tfrac12 \sum_k \bigl|\hat w_k - \mathbb{E}[w_k \mid x]\bigr| .
# $$

# %%
training, _ = model.sample(chapter.size(quick=100_000, cpu=1_000_000), rng)
network = ReconstructionModel(
    n_topics=20, epochs=chapter.size(quick=3, cpu=None), device=device, random_state=seed
).fit(training)

means = {"network": clipped(network.predict_words(counts) @ np.linalg.pinv(topics).T)}
for name in ("lda", "ctm", "pam"):
    wrong = paper_model(name).prior
    means[name.upper()] = posterior_mean(
        counts, topics, wrong, tolerance=0.015, random_state=rng
    )
errors = {name: total_variation(mean, truth.mean) for name, mean in means.items()}
scores = {name: record_scores(name, values) for name, values in errors.items()}

# %% tags=["hide-input"]
table(
    pd.DataFrame(scores, index=["error"]),
    f"The live run, trained on {training.shape[0]:,} documents: total variation from the true posterior mean, with 95% intervals over {counts.shape[0]} test documents.",
)

_, axis = plt.subplots(figsize=(7, 2.2))
for place, (name, values) in enumerate(errors.items()):
    colour = COLOURS.get(name, COLOURS["ours"])
    axis.plot(values, np.full(len(values), place), "o", color=colour, alpha=0.6)
axis.set_yticks(range(len(errors)), list(errors))
axis.set(xlabel="total variation from the true posterior mean", xlim=(0, None))
axis.set_ylim(len(errors) - 0.5, -0.5)
figure(
    "One point for each test document. The network is compared with sampling under each of the paper's "
    "priors, all wrong here. Further left is better.",
    alt="Four rows of points, for the network and three wrong priors.",
)
typical = pd.DataFrame(errors).mean()
nearest = typical.drop("network").idxmin()
chapter.claim(
    f"The network's error of {typical['network']:.3f} beats the {typical[nearest]:.3f} of the best wrong prior, {nearest}.",
    typical["network"] < typical[nearest],
)

# %% [markdown]
# ## On a million documents
#
# With `profile = "cpu"`, this page trains on ten times as many documents, and tests on more.

# %% tags=["recorded", "hide-input"]
# Show the errors of the recorded run on a million documents.
METHODS = ("network", "LDA", "CTM", "PAM")

with if_recorded():
    runs = Results().cite("ssl/own_prior", profile="cpu")
    found = pd.concat(measured(runs, m, ["alpha"]).assign(method=m) for m in METHODS)
    table(
        side_by_side({"error": found}, ["alpha"], "method"),
        "The mixture's defaults, 64 wide, against the paper's priors on 40 test documents.",
    )
    wide = found.pivot_table("value", "alpha", "method")
    factor = wide.drop(columns="network").min(axis=1) / wide["network"]
    chapter.claim(
        f"Here every wrong prior has at least {factor.min():.1f} times the network's error.",
        factor > 2,
    )

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Which topics does this prior favour? Guess from {eq}`own-stick`, then average
# 20,000 draws of `model.prior.sample`.

# %% tags=["solution", "hide-cell"]
drawn = model.prior.sample(20_000, rng)
shares = drawn.mean(axis=0)
_, axis = plt.subplots()
axis.bar(range(len(shares)), shares, color=COLOURS["ours"])
axis.set(xlabel="topic", ylabel="mean share", xticks=range(len(shares)))
figure("The prior's mean share of each topic.", alt="A bar chart over twenty topics.")
first, *_, last_but_one, last = drawn.mean(axis=0)
chapter.claim(
    f"The shares fall from {first:.1%} to {last_but_one:.1%}. But the last topic takes all that is left, which is {last:.1%}.",
    min(first, last) > 3 * last_but_one,
)

# %% [markdown]
# **Exercise 2.** The paper's LDA is wrong here in its parameters as well as its family. A
# Dirichlet prior with the parameters $a\,m_k$, where the $m_k$ sum to 1, has the means $m_k$
# and the variances $m_k (1 - m_k) / (a + 1)$. Choose $m$ and $a$ to match the means of the
# stick-breaking draws and the sum of their variances. Then give `LDA(a * m)` to
# `posterior_mean`, and measure its error.

# %% tags=["solution", "hide-cell"]
drawn = model.prior.sample(20_000, rng)
mean = drawn.mean(axis=0)
total = (mean * (1 - mean)).sum() / drawn.var(axis=0).sum() - 1
fitted = posterior_mean(counts, topics, LDA(total * mean), random_state=rng)
error = total_variation(fitted, truth.mean).mean()
chapter.claim(
    f"The error falls from {typical['LDA']:.3f} to {error:.3f}; the live network's is {typical['network']:.3f}. Most of the harm came from the parameters. "
    "But this fit used the true proportions, which the network never saw.",
    error < typical["LDA"] / 2,
)

# %% [markdown]
# **Exercise 3.** For three topics, [a finite sample stood in for a
# prior](topic_models.py#your-own-prior), with no need of PyMC. `Discrete(draws)` is the prior
# that picks one row of `draws` at random. Does that work for twenty topics, with 300 draws or
# with 3,000?

# %% tags=["solution", "hide-cell"]
few, many = (
    total_variation(
        posterior_mean(counts, topics, Discrete(model.prior.sample(n, rng))), truth.mean
    ).mean()
    for n in (300, 3000)
)
noise = truth.diagnostics["error"].mean()
chapter.claim(
    f"No. The error is {few:.2f} with 300 points and {many:.2f} with 3,000, where NUTS's is {noise:.3f}. "
    "In twenty dimensions hardly any draw from the prior lands where a document's posterior is.",
    many > 10 * noise,
)

# %% [markdown]
# **Going further.** Change both `0.5`s in the class to 0.1 for sparser documents, and watch
# NUTS's diagnostics.
#
# ## What we learned
#
# - A new prior needs new inference code, or a general sampler. The network needs only the
#   prior's documents.
# - Counts of word pairs give the span of the topics, whatever the prior, as long as
#   $\mathbb{E}[w w^\top]$ is invertible. With anchor words, the topics are the corners of the
#   largest simplex of distributions in that span.
# - On stick-breaking documents, the network is closer to the true posterior than inference
#   under the paper's three priors. An LDA with well-chosen parameters is a much stronger rival
#   than the paper's.
