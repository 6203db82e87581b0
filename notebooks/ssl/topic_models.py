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
# # Topic models and their posteriors
#
# *One Objective for All Models {cite:p}`oneobjective`, sections 2.1 and 5.1 and appendix C.1.*
#
# **What can a few words tell us about a document's topics?** A topic model answers with a
# probability distribution, the posterior. The posterior depends on what we assumed beforehand
# about which topics go together, so a wrong assumption gives a wrong answer. This chapter
# builds the paper's four topic models, and the exact posteriors against which the next four
# chapters check its theorems. Every cell runs live.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper": how many documents are simulated
device = "auto"  # this chapter computes on the CPU
alpha = 1.0  # how much topics overlap; the paper uses 1, 3, 5, 7 and 9

# %% tags=["hide-input"]
from fractions import Fraction
from itertools import product
from math import prod

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import softmax

from paperlib.posterior.exact import moment_tensor, multisets, point_posterior
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import COLOURS, Diagram, figure, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Prior, Pure, TopicModel, paper_model
from paperlib.theory.examples import CORRELATED, TOPICS, tiny_models
from paperlib.theory.pocket import MIXED, SENTENCES, TOPIC_NAMES, WORDS, count_words

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)
example_rng = np.random.default_rng([seed, 1])  # for the running example


def topics_table(rows, labels, caption, numbers=".3f"):
    """Show `rows` with one column for each of the running example's topics."""
    table(pd.DataFrame(rows, index=list(labels), columns=TOPIC_NAMES), caption, numbers)


def documents_table(counts, proportions, caption):
    """Show documents beside the proportions that made them."""
    topics_table(proportions, [as_text(row) for row in counts], caption, ".2f")


# %% [markdown]
# ## From sentences to topics
#
# Here are eighteen sentences, written for this book. Five are about sport, five about cooking
# and five about the weather, and three mix those subjects. To keep every sum small, we count
# only six words and ignore the rest.


# %% tags=["hide-input"]
# Show the running example's sentences, each with the words that count.
def as_text(counts):
    """Spell out one document of the running example."""
    return " ".join(np.repeat(WORDS, counts))


groups = SENTENCES | {"mixed": MIXED}
rows = {
    (name, sentence): as_text(counts)
    for name, sentences in groups.items()
    for sentence, counts in zip(sentences, count_words(sentences), strict=True)
}
table(pd.Series(rows).to_frame("words that count"), "The running example.")

# %% [markdown]
# A topic model also ignores the order of words. A **document** is then a row of counts, one
# for each of the $V$ words of the vocabulary, and is often called a *bag of words*.
#
# A **topic** is a probability distribution over the vocabulary. With $K$ topics, we keep them
# as the columns of the $V \times K$ **topic matrix** $A$, so that $A_{vk}$ is the probability
# of word $v$ under topic $k$. Here $V = 6$ and $K = 3$, and we get $A$ by counting the words in
# each subject's five sentences.

# %%
tallies = np.column_stack([count_words(group).sum(axis=0) for group in SENTENCES.values()])
A = tallies / tallies.sum(axis=0)
topics_table(A, WORDS, "The topic matrix A. Each column sums to 1.", ".1f")

# %% [markdown]
# Each topic has a word of its own: "goal", "soup" or "rain". The other three words are
# ambiguous, since a cup may be won or filled. Real sentences do not come sorted by subject, so
# in practice $A$ has to be learned. In this chapter we take it as known.

# %% [markdown]
# ## One recipe for every topic model
#
# "After the rain we wanted a cup of hot soup" is partly about the weather and partly about
# cooking. A document's **topic proportions** $w = (w_0, \dots, w_{K-1})$ say how much of each
# topic it has. They are nonnegative and sum to 1, and the set of all such vectors is called
# the **simplex**. A **prior** is a distribution on the simplex: it says which mixtures are
# common, before any word has been read.
#
# :::{admonition} Definition 1 (general topic model)
# :class: theorem
# To make a document, draw its proportions $w$ from the prior. Then, independently for each
# word, draw a topic $z$ with probability $w_z$, and draw the word from column $z$ of $A$.
# :::
#
# Summing over the topic, which we never see, a word is $v$ with probability
#
# $$
# \mathbb{P}(v \mid w) = \sum_{k} A_{vk}\, w_k = (Aw)_v .
# $$ (word-mixture)
#
# So the words are independent draws from the mixture $Aw$. We always take a document's length
# to be independent of $w$. (The paper writes the simplex both as $\Delta^K$ and as
# $\Delta^{K-1}$, and the prior as $\Delta(K)$.)

# %% tags=["hide-input"]
# Draw four ways to choose the proportions, and the one way to choose words.
PRIOR_STEPS = {
    "Pure": ("pick one topic", "give it\nall the weight"),
    "LDA": ("draw independent\nGamma variables", "divide by\ntheir sum"),
    "CTM": ("draw correlated\nGaussians", "take their\nsoftmax"),
    "PAM": ("share the weight\namong groups", "share it within\neach group"),
}

diagram = Diagram(7.6, 3.1)
proportions = diagram.box(4.55, 1.4, "w", shape="circle")
for y, (name, steps) in zip((2.45, 1.75, 1.05, 0.35), PRIOR_STEPS.items(), strict=True):
    diagram.axis.text(0.05, y, name, va="center", weight="bold")
    first = diagram.box(1.35, y, steps[0], COLOURS[name])
    second = diagram.box(3.05, y, steps[1], COLOURS[name])
    diagram.arrow(first, second, proportions)
topic = diagram.box(5.7, 1.4, "z", shape="circle")
word = diagram.box(6.9, 1.4, "word", COLOURS["ink"])
matrix = diagram.box(6.9, 2.45, "topic matrix A")
diagram.arrow(proportions, topic, word)
diagram.arrow(matrix, word)
frame = [5.2, 7.45, 7.45, 5.2], [0.55, 0.55, 1.85, 1.85]
diagram.axis.fill(*frame, fill=False, color=COLOURS["ink"], linewidth=0.8)
for x, y, text in [
    (2.2, 2.92, "once for each document, by one of four priors"),
    (4.62, 0.95, "proportions"),
    (5.7, 0.95, "topic"),
    (6.33, 0.63, "once for each word"),
]:
    diagram.axis.text(x, y, text, ha="center", color=COLOURS["ink"], style="italic")
figure(
    "How a document is made. The four models differ only to the left of w. "
    "Of everything here, a reader of the document sees only the words.",
    alt="Four rows, for Pure, LDA, CTM and PAM, lead to the proportions w. Inside a frame that repeats "
    "for each word, w leads to a topic z, and z and the topic matrix lead to the word.",
)

# %% [markdown]
# ### Four priors
#
# The paper tries four models, which differ only in the prior. Each function below returns `n`
# draws of $w$ over sport, cooking and weather, one draw a row.
#
# **Pure.** A document has a single topic, and all topics are equally likely. So $w$ is a row
# of the identity matrix.
#
# **Latent Dirichlet allocation, LDA** {cite:p}`blei2003`. The proportions have a Dirichlet
# distribution, whose density is proportional to $\prod_k w_k^{c - 1}$. A *concentration* $c$
# below 1 favours documents that one topic dominates, and a large one favours even mixtures. To
# draw from it, normalise independent Gamma variables:
#
# $$
# \gamma_k \sim \mathrm{Gamma}(c), \qquad w_k = \frac{\gamma_k}{\sum_j \gamma_j}.
# $$


# %%
def draw_pure(n):
    return np.eye(3)[example_rng.integers(3, size=n)]


def draw_dirichlet(n, size=3, concentration=0.5):
    gammas = example_rng.gamma(concentration, size=(n, size))
    return gammas / gammas.sum(axis=1, keepdims=True)


# %% [markdown]
# LDA cannot say that two topics tend to occur together. The other two priors can.
#
# **The correlated topic model, CTM** {cite:p}`blei2007`. The proportions are the softmax of a
# Gaussian vector $\eta$, whose covariance $\Sigma$ ties topics together. Ours ties sport to
# the weather.
#
# $$
# \eta \sim \mathcal{N}(0, \Sigma), \qquad w_k = \frac{e^{\eta_k}}{\sum_j e^{\eta_j}}.
# $$
#
# **The Pachinko allocation model, PAM** {cite:p}`li2006`. Topics come in groups. One Dirichlet
# draw shares the document among the groups, and another divides each group's share among its
# topics. We put sport and cooking in one group, which is divided fairly evenly, and leave the
# weather alone in a second.

# %%
COVARIANCE = np.array([[2, 0, 1.8], [0, 2, 0], [1.8, 0, 2]])


def draw_ctm(n):
    logits = example_rng.multivariate_normal(np.zeros(3), COVARIANCE, n, method="cholesky")
    return softmax(logits, axis=1)


def draw_pam(n):
    groups = draw_dirichlet(n, size=2, concentration=0.5)
    within_first = draw_dirichlet(n, size=2, concentration=5)
    return np.hstack([groups[:, :1] * within_first, groups[:, 1:]])


# %% [markdown]
# The package has the same four priors as classes. With three topics the simplex is a triangle,
# so we can look at them.

# %%
priors = {
    "Pure": Pure(3),
    "LDA": LDA([0.5, 0.5, 0.5]),
    "CTM": CTM(np.zeros(3), COVARIANCE),
    "PAM": PAM([[0, 1], [2]], outer=0.5, inner=5),
}

# %% tags=["hide-input"]
# Scatter draws from each prior on the triangle of three topics.
DRAWS = 800  # from each prior: enough to show its shape

corners = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
_, axes = plt.subplots(1, len(priors), figsize=(8, 2.3))
for axis, (name, prior) in zip(axes, priors.items(), strict=True):
    points = prior.sample(DRAWS, rng) @ corners
    size = 60 if name == "Pure" else 4
    axis.fill(*corners.T, fill=False, color="0.6")
    axis.scatter(*points.T, s=size, alpha=0.5, linewidth=0, color=COLOURS[name])
    places = [(0.08, -0.14), (0.92, -0.14), (0.5, 0.92)]
    for (x, y), label in zip(places, TOPIC_NAMES, strict=True):
        axis.text(x, y, label, ha="center", size=9)
    axis.set(title=name, aspect="equal", ylim=(-0.18, 1.05))
    axis.axis("off")
figure(
    "Each dot is one draw of w, and lies nearer to a topic's corner the more it has of that topic. "
    "CTM ties sport to weather, and PAM ties sport to cooking.",
    alt="Four triangles. Pure's points are at the corners, LDA's near the edges, and CTM's and PAM's "
    "in bands.",
)

# %% [markdown]
# ### From proportions to words
#
# The rest of Definition 1 is the same for every prior. Since we keep only counts, it takes two
# multinomial draws: how many of the words each topic gets, and then which words each topic
# supplies.


# %%
def draw_documents(proportions, length):
    topic_counts = example_rng.multinomial(length, proportions)  # (documents, topics)
    word_counts = example_rng.multinomial(topic_counts, A.T)  # (documents, topics, words)
    return word_counts.sum(axis=1)


drawn = draw_dirichlet(5)
documents_table(
    draw_documents(drawn, length=6),
    drawn,
    "Five LDA documents, and the proportions that made them.",
)

# %% [markdown]
# That is a whole topic model. Does it agree with the package's `TopicModel`? We draw equally
# many three-word documents from both, and count how often each bag of words turns up. If two
# such counts $m$ and $n$ have the same distribution, their difference has a standard error of
# at most about $\sqrt{m + n}$.

# %%
samplers = {"Pure": draw_pure, "LDA": draw_dirichlet, "CTM": draw_ctm, "PAM": draw_pam}
GAP = "largest gap in standard errors"


def sampler_gaps(draw_proportions, prior, n=10_000):
    ours = draw_documents(draw_proportions(n), length=3)
    theirs, _ = TopicModel(A, prior).sample(n, example_rng, length=3)
    tallied = [pd.DataFrame(counts).value_counts() for counts in (ours, theirs.toarray())]
    first, second = tallied[0].align(tallied[1], fill_value=0)
    return (first - second) / np.sqrt(first + second)


gaps = pd.concat(sampler_gaps(samplers[name], priors[name]) for name in priors)
holds("Our sampler agrees with the package's, under all four priors", gaps, 5, GAP)
gaps = sampler_gaps(draw_ctm, priors["PAM"])
fails("Control: our CTM against the package's PAM", gaps, 5, GAP)

# %% [markdown]
# Lines like these two appear throughout the book. A ✓ is a claim that must hold. A ✗ is a
# *control* or a counterexample: a claim that we know to be wrong, and whose failure shows that
# the test can fail. If either comes out the other way, the cell raises an error, or in the
# built book shows a warning. Sentences that compare results are checked too.

# %% [markdown]
# ## The posterior, exactly
#
# Now run the recipe backwards. We see the words, and want the proportions.
#
# :::{admonition} Definition 2 (topic inference)
# :class: theorem
# Given $A$, the prior and a document $x$, find the distribution of $w$ given $x$. It is called
# the **posterior**.
# :::
#
# ### One word, by eye
#
# Take the pure prior and the document "cup". Each topic has prior probability $1/3$, and the
# row of $A$ for "cup" is $(0.3, 0.2, 0)$. Bayes' rule multiplies the two and rescales the
# result to sum to 1, which gives $(3/5, 2/5, 0)$. The document is probably about sport, and
# certainly not about the weather.
#
# ### Any document, any prior
#
# Let $x$ have the words $v_1, \dots, v_n$. By {eq}`word-mixture`, its **likelihood** is
# $L_x(w) = \prod_i (Aw)_{v_i}$. The posterior is the prior reweighted by $L_x$. So the
# posterior mean of any function $P$ of the proportions is a ratio of two means under the prior:
#
# $$
# \mathbb{E}[P(w) \mid x] = \frac{\mathbb{E}[P(w)\, L_x(w)]}{\mathbb{E}[L_x(w)]} .
# $$ (posterior)
#
# Multiplying out the product gives one term for each way $z = (z_1, \dots, z_n)$ of assigning
# topics to the words:
#
# $$
# \mathbb{E}[L_x(w)] = \sum_{z} A_{v_1 z_1} \cdots A_{v_n z_n}\, \mathbb{E}[w_{z_1} \cdots w_{z_n}] .
# $$ (assignments)
#
# For $P(w) = w_k$ the numerator is the same sum, with one more factor $w_k$ in each mean. All
# that we need from the prior, then, are its **moments**, the means of products of proportions.
# Under the pure prior a moment is $1/K$ if all of the $z_i$ are one topic, and 0 otherwise.
#
# :::{admonition} The moments of LDA's prior
# :class: theorem
# If topic $k$ occurs $n_k$ times among $z_1, \dots, z_n$, then
#
# $$
# \mathbb{E}[w_{z_1} \cdots w_{z_n}]
# = \frac{\prod_k c\,(c + 1) \cdots (c + n_k - 1)}{Kc\,(Kc + 1) \cdots (Kc + n - 1)} .
# $$
#
# A topic that does not occur contributes a factor of 1.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
# A Dirichlet density times a product of proportions is another Dirichlet density, up to a
# constant.
#
# 1. For positive $c_k$, the integral of $\prod_k w_k^{c_k - 1}$ over the simplex is
#    $Z(c_0, \dots, c_{K-1}) = \prod_k \Gamma(c_k) / \Gamma(\sum_k c_k)$. This is the Dirichlet
#    distribution's normalising constant, and $\Gamma$ is the gamma function.
# 2. Multiplying by $w_{z_1} \cdots w_{z_n}$ raises the power of $w_k$ by $n_k$. So the moment
#    is $Z(c + n_0, \dots, c + n_{K-1}) / Z(c, \dots, c)$.
# 3. By step 1, that is $\prod_k [\Gamma(c + n_k) / \Gamma(c)]$ divided by
#    $\Gamma(Kc + n) / \Gamma(Kc)$.
# 4. Each ratio $\Gamma(a + m) / \Gamma(a)$ is $a\,(a + 1) \cdots (a + m - 1)$, because
#    $\Gamma(a + 1) = a\,\Gamma(a)$. ∎
# :::
#
# With $c = 1/2$ and $K = 3$, this gives $\mathbb{E}[w_0] = 1/3$, $\mathbb{E}[w_0^2] = 1/5$ and
# $\mathbb{E}[w_0 w_1] = 1/15$. The likelihood of "cup" is $0.3\,w_0 + 0.2\,w_1$, so under LDA
# its expected share of sport is
#
# $$
# \mathbb{E}[w_0 \mid \text{cup}] = \frac{0.3 / 5 + 0.2 / 15}{0.3 / 3 + 0.2 / 3} = \frac{11}{25} .
# $$
#
# The code does the same sums in fractions, so nothing is rounded.

# %%
tenths = {
    word: [Fraction(int(n), 10) for n in row]
    for word, row in zip(WORDS, tallies, strict=True)
}


def pure_moment(z):
    return Fraction(1, 3) if len(set(z)) == 1 else 0


def lda_moment(z, c=Fraction(1, 2)):
    # The formula above, with one factor of the numerator and the denominator for each z_i.
    return prod((c + z[:i].count(topic)) / (3 * c + i) for i, topic in enumerate(z))


def mean_likelihood(words, moment, extra=()):
    """Return E[L_x(w)], with one more factor w_k for each topic k in `extra`."""
    total = 0
    for z in product(range(3), repeat=len(words)):
        entries = [tenths[word][topic] for word, topic in zip(words, z, strict=True)]
        total += prod(entries) * moment(z + extra)
    return total


def posterior_mean(text, moment):
    words = text.split()
    evidence = mean_likelihood(words, moment)
    return [mean_likelihood(words, moment, (k,)) / evidence for k in range(3)]


# %%
texts = ["cup", "cup cup", "goal cup", "cup hot"]
pure_means = [posterior_mean(text, pure_moment) for text in texts]
lda_means = [posterior_mean(text, lda_moment) for text in texts]
topics_table(pure_means, texts, "The posterior mean of w under the pure prior.")
topics_table(lda_means, texts, "The same under LDA.")

errors = [pure_means[0][0] - Fraction(3, 5), lda_means[0][0] - Fraction(11, 25)]
holds("The fractions for “cup” are those worked out in the text", errors, within=0)

# %% [markdown]
# Under the pure prior "cup hot" must be about cooking, the only topic with both words. LDA
# allows that the cup came from sport and the heat from the weather. The words are the same and
# the answers are not.
#
# The package's `moment_tensor` evaluates {eq}`posterior` in floating point, and collects equal
# terms so that it can handle longer documents. PAM's moments are products of Dirichlet moments.
# CTM's have no closed form, so we replace its Gaussian by a weighted grid of 24 × 24 points, a
# Gauss-Hermite rule. The grid is a prior in its own right, and its posteriors are exact.

# %%
exact_priors = priors | {"CTM": priors["CTM"].quadrature(nodes=24)}
models = {name: TopicModel(A, prior) for name, prior in exact_priors.items()}

errors = [
    moment_tensor(count_words(texts), models["Pure"]) - np.array(pure_means, dtype=float),
    moment_tensor(count_words(texts), models["LDA"]) - np.array(lda_means, dtype=float),
]
holds("The package's posteriors agree with the fractions", errors)

sentence = "They scored goal after goal."
scored = {name: moment_tensor(count_words([sentence]), models[name])[0] for name in models}
topics_table(list(scored.values()), list(scored), f"The posterior mean for “{sentence}”")

# %% tags=["hide-input"]
chapter.claim(
    "No word here suggests cooking or the weather, and LDA treats those two alike. "
    f"CTM gives the weather {scored['CTM'][2]:.2f} and PAM gives cooking {scored['PAM'][1]:.2f}, "
    "because each expects that topic to accompany sport.",
    [
        np.isclose(scored["LDA"][1], scored["LDA"][2]),
        scored["CTM"][2] > 1.5 * scored["CTM"][1],
        scored["PAM"][1] > 1.5 * scored["PAM"][2],
    ],
)

# %% [markdown]
# ## Four tiny models for testing theorems
#
# The zeros in the running example make it easy to read, but they could hide a mistake. When
# later chapters test a theorem on *every* short document, they use a second topic matrix,
# which has no zeros and only four words, called a, b, c and d. With the four priors above, it
# makes what we call the **tiny models**.

# %%
tiny = tiny_models()
table(pd.DataFrame(TOPICS, index=list("abcd")).add_prefix("topic "), "The tiny models' A.")

# %% [markdown]
# Those tests trust the exact posteriors, so we check {eq}`posterior` by a route that shares no
# code with it. We simulate many three-word documents, keep those that read "a a d" in any
# order, and average the $w$ that made them. The CTM documents come from the true Gaussian, not
# from the grid.

# %%
document = np.array([[2, 0, 0, 1]])  # the counts of a, b, c and d


def simulated_mean(prior):
    n = chapter.size(quick=50_000, cpu=2_000_000)
    counts, proportions = TopicModel(TOPICS, prior).sample(n, rng, length=3)
    matching = proportions[(counts.toarray() == document).all(axis=1)]
    return matching.mean(axis=0), matching.std(axis=0) / np.sqrt(len(matching))


means = {name: moment_tensor(document, model)[0] for name, model in tiny.items()}
simulated = {name: simulated_mean(prior) for name, prior in priors.items()}
gaps = [(means[name] - mean) / error for name, (mean, error) in simulated.items()]
holds("Exact posteriors agree with simulation", gaps, 5, GAP)

mean, error = simulated["CTM"]
fails("Control: LDA's posterior for CTM's documents", (means["LDA"] - mean) / error, 5, GAP)

# %% [markdown]
# The mean is only a summary, and the figure below shows the whole posterior. **How many words
# does it take to overrule a prior?** Start with none, then add copies of "a". Under CTM, topic
# 2 comes along although no word asks for it. Under PAM, topic 1 does.

# %% tags=["recorded", "shared", "hide-input"]
COUNTS = (0, 1, 2, 4, 8)
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
SYMBOLS = {"Pure": "square", "LDA": "diamond", "CTM": "triangle-up", "PAM": "triangle-down"}


def simplex(seed=0):
    """Return the tiny models' posteriors for documents of the words a, b and d."""
    models, rng, grid = tiny_models(), np.random.default_rng(seed), multisets(3, 20) / 20
    documents = list(product(COUNTS, repeat=3))
    counts = np.insert(documents, 2, 0, axis=1)  # the word c does not occur
    means = {name: moment_tensor(counts, model) for name, model in models.items()}
    places, chances = {}, {}
    for name, model in models.items():
        draws = (CORRELATED if name == "CTM" else model.prior).sample(100_000, rng)
        cells, weights = np.unique(KDTree(grid).query(draws)[1], return_counts=True)
        places[name] = (grid[cells] @ CORNERS).T
        chances[name] = point_posterior(counts, TOPICS, Discrete(grid[cells], weights))
    labels = [
        {"x": x, "y": y, "text": f"topic {topic}: mostly “{word}”", "showarrow": False}
        for topic, (x, y, word) in enumerate(
            [(0.12, -0.1, "a"), (0.88, -0.1, "b"), (0.5, 0.96, "d")]
        )
    ]
    layout = explore.plane([-0.14, 1.14], [-0.15, 1]) | {"annotations": labels}

    def view(prior, *document):
        row = documents.index(document)
        largest = 30 if prior == "Pure" else 15
        chance = chances[prior][row]
        sizes = np.rint(largest * np.sqrt(chance / chance.max())).astype(int)
        data = [explore.outline(*CORNERS[[0, 1, 2, 0]].T)]
        discs = explore.points(places[prior], COLOURS[prior], size=sizes, opacity=0.7)
        data.append(discs | {"hoverinfo": "skip"})
        for name, mean in means.items():
            marker = {"symbol": SYMBOLS[name], "size": 15 if name == prior else 9}
            marker["line"] = {"color": explore.INK, "width": 1.5}
            mark = explore.points((mean[[row]] @ CORNERS).T, COLOURS[name], name, **marker)
            data.append(mark | {"hoverinfo": "name"})
        shares = ", ".join(f"{share:.2f}" for share in means[prior][row])
        kind = "posterior" if any(document) else "prior"
        return View(data, layout, f"{prior}’s {kind} mean is ({shares}).")

    starts = {"a": 2, "b": 0, "d": 1}
    words = [Control(f"Copies of “{w}”", COUNTS, starts[w], slider=True) for w in starts]
    return Figure(
        [Control("Prior", list(models), 2), *words],
        view,
        "Each point of the triangle is a mixture of three topics. A disc’s area is its posterior chance, "
        "given the words. Outlined marks are the four priors’ posterior means.",
        "A triangle of topic proportions, with discs that gather towards the topics of the chosen words.",
    )


# %% tags=["explore", "hide-input"]
simplex(seed)

# %% [markdown]
# ## The paper's models at full size
#
# The paper's experiments use $K = 20$ topics and $V = 5000$ words. The topics themselves are
# random, and a parameter $\alpha$ sets how much they overlap. The paper fixes only part of its
# generator, so every comparison in this book is on the following reconstruction. We write
# $\mathrm{Dir}(c)$ for the Dirichlet distribution of concentration $c$.
#
# | | From the paper | Our choice where it is silent |
# |---|---|---|
# | Topics | Drawn from $\mathrm{Dir}(\alpha/K)$ | Each column is one draw, with all $V$ parameters $\alpha/K$ |
# | Length | Poisson, with mean 30 or 60 | 30 for Pure and CTM, 60 for LDA and PAM ([why](wrong_priors.py#which-documents-did-the-paper-use)) |
# | LDA | $\mathrm{Dir}(1/K)$ | |
# | CTM | Variance 15; in each group of four topics, correlation 0.99 for the pairs (0, 2) and (1, 3); topics 0 and 1 share many words | Zero mean; topics 0 and 1 are each mixed half and half with one common extra draw |
# | PAM | $\mathrm{Dir}(1/10)$ over ten groups ("super-topics"), then $\mathrm{Dir}(30)$; CTM's matrix, reordered | Each group owns one pair, (0, 1) or (2, 3); topics 1 and 2 of CTM's matrix are swapped |
#
# CTM is designed so that the prior matters: the topics that *look* alike are not the ones that
# *occur* together. We measure how alike two topics look by the cosine of the angle between
# their columns of $A$, which is 1 for equal topics and 0 if they have no word in common.


# %%
def cosines(topics):
    unit = topics / np.linalg.norm(topics, axis=0)
    return unit.T @ unit


ctm = paper_model("ctm", alpha, random_state=seed)
_, ctm_proportions = ctm.sample(1000, rng)
together = np.corrcoef(ctm_proportions.T)

heaviest_group = 4 * (ctm_proportions[0].argmax() // 4) + np.arange(4)
similarity = cosines(ctm.topics[:, heaviest_group])

# %% tags=["hide-input"]
# Draw one document's proportions in a group of four topics, and the cosines of those topics.
proportions = ctm_proportions[0, heaviest_group]
_, (left, right) = plt.subplots(1, 2, figsize=(7, 2.9))
topics = range(len(proportions))
label = "topic in the group"
left.bar(topics, proportions, color=COLOURS["CTM"])
left.set(xlabel=label, ylabel="proportion", xticks=topics)
right.imshow(similarity, vmin=0, vmax=1, cmap="Blues")
for (row, column), cosine in np.ndenumerate(similarity):
    colour = "white" if cosine > 0.6 else "black"
    right.text(column, row, f"{cosine:.2f}", ha="center", va="center", color=colour)
right.set(xlabel=label, ylabel=label, xticks=topics, yticks=topics)
right.set_title("cosine similarity")
figure(
    "Our version of the paper's Figure 1. Left: the heaviest group of the first CTM document; correlated "
    "topics, 0 with 2 and 1 with 3, rise together. Right: topics 0 and 1 share words, so their partners "
    "help to tell them apart.",
    alt="A bar chart of four topic weights, and a four by four similarity matrix that is high only for "
    "topics 0 and 1.",
)

# %% tags=["hide-input"]
shared, *others = similarity[np.triu_indices(4, 1)]
chapter.claim(
    f"Topics 0 and 1 are the most alike, with a cosine of {shared:.2f} against at most {max(others):.2f}. "
    f"Yet over {len(ctm_proportions):,} documents topic 0's share follows topic 2's (correlation {together[0, 2]:.2f}) and not topic 1's ({together[0, 1]:.2f}).",
    [shared > max(others), together[0, 2] > 0.7, together[0, 1] < 0.2],
)

# %% [markdown]
# PAM's small outer concentration picks a few pairs of topics, and its large inner one divides
# each pair almost evenly.

# %%
_, pam_proportions = paper_model("pam", alpha, random_state=seed).sample(4, rng)
larger = pam_proportions.reshape(4, 10, 2).max(axis=2).sum(axis=1).mean()

# %% tags=["hide-input"]
# Draw the proportions of a few documents, one document a row.
n_documents, n_topics = pam_proportions.shape
_, axis = plt.subplots(figsize=(7, 2))
image = axis.imshow(pam_proportions, vmin=0, cmap="Purples", aspect="auto")
borders = np.arange(1.5, n_topics - 1, 2)
axis.vlines(borders, -0.5, n_documents - 0.5, color="0.6", linewidth=0.8)
axis.set(xlabel="topic", xticks=range(0, n_topics, 2))
axis.set(ylabel="document", yticks=range(n_documents))
plt.colorbar(image, label="proportion")
figure(
    "Our version of the paper's Figure C.1: the proportions of the first four PAM documents. "
    "The lines separate the pairs of topics.",
    alt="A grid of four documents by twenty topics, in which dark cells come in neighbouring pairs.",
)

# %% tags=["hide-input"]
chapter.claim(
    f"Topics arrive in pairs of about equal weight: the larger of each pair holds {larger:.0%} on average.",
    larger < 0.65,
)

# %% [markdown]
# ## Your own prior
#
# To the package, a prior is a class with `n_topics` and `sample`. This one blends exactly two
# of the running example's topics.


# %%
class TwoTopics(Prior):
    n_topics = 3

    def sample(self, n, rng):
        share = rng.random(n)
        return rng.permuted(np.column_stack([share, 1 - share, np.zeros(n)]), axis=1)


counts, blends = TopicModel(A, TwoTopics()).sample(3, rng, length=6)
documents_table(counts.toarray(), blends, "Three documents, and their proportions.")

# %% [markdown]
# Exact posteriors also need a `moments` method. If you have no formula for the moments, let a
# large sample stand in for the prior:

# %%
stand_in = TopicModel(A, Discrete(TwoTopics().sample(5000, rng)))
new_means = moment_tensor(count_words(texts), stand_in)
topics_table(new_means, texts, "The posterior mean under the new prior.")

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** "The captain carried the cup around the field." Find its posterior mean by
# hand, first under the pure prior and then, for sport only, under LDA. You will need
# $\mathbb{E}[w_0^3] = 1/7$, $\mathbb{E}[w_0^2 w_1] = 1/35$ and
# $\mathbb{E}[w_0 w_1 w_2] = 1/105$.

# %% tags=["solution", "hide-cell"]
numerator = 3 * Fraction(1, 7) + (3 + 2) * Fraction(1, 35) + 2 * Fraction(1, 105)
denominator = 3 * Fraction(1, 5) + (3 + 2 + 2) * Fraction(1, 15)
chapter.claim(
    "Only sport has both words, so the pure prior gives (1, 0, 0). The likelihood is "
    "(0.3 w₀ + 0.2 w₁)(0.2 w₀ + 0.2 w₂), which is proportional to 3 w₀² + 3 w₀w₂ + 2 w₀w₁ + 2 w₁w₂. "
    f"Under LDA that has mean {denominator}, and w₀ times it has mean {numerator}. Their ratio is {numerator / denominator}.",
    [
        posterior_mean("cup field", pure_moment) == [1, 0, 0],
        posterior_mean("cup field", lda_moment)[0] == numerator / denominator,
    ],
)

# %% [markdown]
# **Exercise 2.** Does the prior still matter in a long document? In the tiny models, repeat
# “a a d” up to 16 times, and compare each posterior mean with LDA's. Measure the gap by the
# *total variation*, which is half the sum of the absolute differences.

# %% tags=["solution", "hide-cell"]
repeats = np.array([1, 2, 4, 8, 16])
longer = {name: moment_tensor(repeats[:, None] * document, tiny[name]) for name in tiny}
apart = pd.DataFrame(
    {
        name: np.abs(longer[name] - longer["LDA"]).sum(axis=1) / 2
        for name in ("Pure", "CTM", "PAM")
    },
    index=[f"{3 * n} words" for n in repeats],
)
table(apart, "Total variation from LDA's posterior mean.", ".3f")
mixed = apart[["CTM", "PAM"]]
chapter.claim(
    f"It does. CTM and PAM approach LDA only after first moving away, and at 48 words are still {mixed.iloc[-1].min():.2f} or more from it. "
    "Pure can never agree: it rules out a blend of topics, whatever the words say.",
    [mixed.iloc[1] > mixed.iloc[0], mixed.iloc[-1] < mixed.iloc[2], mixed.iloc[-1] > 0.05],
)

# %% [markdown]
# **Exercise 3.** What does $\alpha$ do? Measure the mean cosine between two of the paper's
# LDA topics at $\alpha$ = 1, 5 and 9, and find a formula for it. A $\mathrm{Gamma}(c)$ variable
# has mean $c$ and variance $c$.

# %% tags=["solution", "hide-cell"]
columns = {}
for level in (1, 5, 9):
    topics = paper_model("lda", level, random_state=seed).topics
    measured = cosines(topics)[np.triu_indices(20, 1)].mean()
    columns[f"α = {level}"] = {"measured": measured, "α / (α + K)": level / (level + 20)}
overlap = pd.DataFrame(columns)
table(overlap, "The mean cosine between two topics.", ".3f")
chapter.claim(
    "Up to scale, a topic's entries are independent Gamma variables with c = α/K. With many words "
    "the cosine is their squared mean over their mean square, c² / (c² + c), which is α / (α + K).",
    np.isclose(*overlap.to_numpy(), atol=0.02),
)

# %% [markdown]
# **Going further.** Set `alpha` to 9 and compare the similarities in our version of Figure 1.
#
# ## What we learned
#
# - A topic model draws proportions $w$ from a prior, and then independent words from $Aw$.
#   Pure, LDA, CTM and PAM differ only in the prior.
# - The posterior mean of $w$ is a ratio of sums of the prior's moments, so on a small model we
#   can compute it exactly.
# - The same words have different posteriors under different priors, even in fairly long
#   documents. To use Bayes' rule, one has to know the prior.
#
# [The next chapter](reconstruction.py) finds the posterior mean without being told the prior.
