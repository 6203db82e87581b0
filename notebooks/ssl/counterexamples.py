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
# # The limits of the contrastive theorem
#
# *One Objective for All Models {cite:p}`oneobjective`, sections 2.2 and 4 and appendix B.*
#
# **Could a weaker condition than spanning repair Theorem 5?** No. Three natural ones fail, and for a
# prior with a density, spanning is necessary. We also correct three smaller statements of the paper:
# how false pairs are drawn, its informal Theorem 2, and its Corollary 6.
#
# We keep the notation of [the last chapter](contrastive.py). $L_x(w)$ is a document's likelihood, $H_t$
# the space of homogeneous polynomials of degree $t$, and landmarks *span* if their likelihoods span
# $H_t$. Under the *pure* prior one topic takes the whole document, and under the *uniform* one all
# proportions are equally likely. Most proofs use [the odds lemma](contrastive.py#the-optimal-odds):
#
# $$
# g(x, x') = \frac{\mathbb{P}(x, x')}{\mathbb{P}(x)\,\mathbb{P}(x')}
# = \frac{\mathbb{E}[L_{x'}(w) \mid x]}{\mathbb{P}(x')} .
# $$ (odds-again)

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper", which are all alike here
device = "auto"  # this chapter computes on the CPU

# %% tags=["hide-input"]
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from math import prod

import numpy as np
import pandas as pd
import sympy as sp

from paperlib.posterior.exact import moment_tensor, multisets, sequences
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import matrix_table, table
from paperlib.publish.verdicts import verdict_from_checks
from paperlib.synthetic import LDA, TopicModel
from paperlib.theory import objectives, pocket, polynomials
from paperlib.theory.examples import TOPICS, tiny_models
from paperlib.theory.fractions import ExactModel, bags, exact_residual, tabulate
from paperlib.theory.landmarks import spanning_landmarks
from paperlib.theory.objectives import kernel, minimise_contrastive, training_pairs
from paperlib.theory.polynomials import least_squares, linear_residual

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Under the paper's four priors
#
# First, a check of the last chapter's lemmas that does not use their proofs.
# We take a model of three topics and four words
# under each of [the paper's four priors](topic_models.py), and list every document of up to
# five words. `training_pairs` gives the probability of each true and each false pair.
# `minimise_contrastive` then descends the loss over a table with a free entry for each
# pair. The result should be `kernel`, which is {eq}`odds-again` in floating point.

# %%
models = tiny_models()
lda = models["LDA"]
documents = objectives.all_documents(lda, 5)
cases = list(product(models, (1, 2, 3)))  # a prior and a value of t


def to_odds(f):
    return f / (1 - f)


# No entry affects another, so one run of the optimiser serves all twelve cases.
pairs = [training_pairs(documents, models[name], t) for name, t in cases]
side_by_side = to_odds(minimise_contrastive(*np.concatenate(pairs, axis=2)))
ends = np.cumsum([4**t for _, t in cases])
trained = dict(zip(cases, np.hsplit(side_by_side, ends[:-1]), strict=True))
exact = {(name, t): kernel(documents, sequences(4, t), models[name]) for name, t in cases}
holds("Lemma B.1", side_by_side - np.hstack(list(exact.values())), within=1e-6)

logistic = minimise_contrastive(*training_pairs(documents, lda, 2), "logistic")
holds("Lemma B.1 with the logistic loss", to_odds(logistic) - exact["LDA", 2], within=1e-6)
absolute = minimise_contrastive(*training_pairs(documents, lda, 2), "absolute")
fails("Control: absolute loss", absolute - exact["LDA", 2] / (1 + exact["LDA", 2]))

# %% tags=["recorded", "shared", "hide-input"]
# The runs of these chapters hold the checks that decide the verdicts.
RUNS = ["ssl/contrastive", "ssl/counterexamples"]
verdict_from_checks(
    "Equation 3 and Lemma B.1",
    RUNS,
    "Numerical minimisation finds them to within {holds[0]:.0e}.",
    holds=["Lemma B.1", "Lemma B.1 with the logistic loss"],
    controls=["Control: absolute loss"],
)

# %% [markdown]
# Now [the corrected Theorem 5](contrastive.py#the-corrected-theorem), on the same models.
# For each prior and
# each $t$ we draw a random polynomial, and take the fewest landmarks that span. We fit $\theta$
# on documents of up to four words and test it on those of five. We do this with the exact
# odds, and with those that the optimiser found.

# %%
short = documents.sum(axis=1) < 5


def columns_of(landmarks):
    """Find each landmark among the ordered documents of its length."""
    ordered = sequences(4, landmarks[0].sum())
    return [(ordered == landmark).all(axis=1).argmax() for landmark in landmarks]


def held_out_error(g, target):
    return np.abs(g[~short] @ least_squares(g[short], target[short]) - target[~short]).max()


errors, trained_errors = {}, []
for name, t in cases:
    columns = columns_of(spanning_landmarks(TOPICS, t))
    polynomial = polynomials.random_polynomial(3, t, rng)
    target = polynomials.expected_value(polynomial, documents, models[name])
    errors[name, t] = held_out_error(exact[name, t][:, columns], target)
    trained_errors.append(held_out_error(trained[name, t][:, columns], target))
table(
    pd.Series(errors).unstack().add_prefix("t = "),
    "The largest error on held-out documents.",
    ".1e",
)
holds("Theorem 5, corrected", list(errors.values()))
holds("Theorem 5, corrected, with the numerically minimised f", trained_errors, within=1e-6)

# %% [markdown]
# Two controls show that the hypotheses are needed: we drop a landmark, and we ask for too
# high a degree.
#
# The pure prior has no density, and there fewer landmarks can do. Its $w$ is always a corner
# of the simplex, where any polynomial agrees with the linear function that has the same $K$
# values at the corners. So $K$ landmarks serve every degree, provided that the $K \times K$
# matrix of their likelihoods at the corners is invertible.


# %%
def residual_of(model, landmarks, degree):
    g = kernel(documents, landmarks, model)
    return linear_residual(g, moment_tensor(documents, model, degree))


fewest = spanning_landmarks(TOPICS, 2)
fails("Control: one landmark too few", residual_of(lda, fewest[1:], degree=2))
fails("Control: degree above t", residual_of(lda, fewest, degree=3))

doubled = 2 * spanning_landmarks(TOPICS, 1)  # three landmarks, each one word said twice
holds(
    "Under the pure prior, K landmarks serve t = 2", residual_of(models["Pure"], doubled, 2)
)

# %% [markdown]
# ## Three hopes for Theorem 5
#
# One might hope to mend Theorem 5 with a small extra assumption. Here are three such
# hopes, and a small model that dashes each.
#
# **Would an intercept help?** That is a constant added to the read-out. In the last chapter's
# counterexample it would, since the three shares sum to 1.
# It also rescues the first model below, which is the
# smallest counterexample of all. It does not rescue the second.
#
# :::{admonition} Two counterexamples with two topics
# :class: theorem
# Take the pure prior and $t = 1$. Cooking's share has no linear read-out in either case.
#
# - **Smallest.** Sport says "goal" or "cup" equally often, and cooking always says "soup".
#   The landmarks are "goal" and "cup".
# - **With an intercept.** Both topics say "cup" and "hot" a quarter of the time each.
#   Otherwise sport says "goal" and cooking "soup". The landmarks are "cup" and "hot".
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: the landmarks are blind, first to one topic and then to both.
#
# 1. In the first model no topic says both "soup" and a landmark, so
#    $g(\text{soup}) = (0, 0)$ by {eq}`odds-again`.
# 2. So every read-out gives 0 for "soup", whose share of cooking is surely 1.
# 3. In the second, both landmarks have the likelihood $(w_0 + w_1)/4 = 1/4$, so
#    $g(x) = (1, 1)$ for every $x$ by {eq}`odds-again`.
# 4. So every read-out is constant, while the share is 0 for "goal" and 1 for "soup". ∎
# :::


# %%
def one_word_residual(model, landmarks, intercept):
    g = model.odds(model.words, landmarks)
    features = g.row_join(sp.ones(g.rows, 1)) if intercept else g
    return exact_residual(features, model.moments(model.words))


smallest = ExactModel({"goal": (1, 0), "cup": (1, 0), "soup": (0, 1)})
fails("Theorem 5 as printed, t = 1", one_word_residual(smallest, ["goal", "cup"], False), 0)
goal, cup = map(smallest.probability, ["goal", "cup"])
chapter.claim(
    f"Two different random words are these with probability {goal * cup / (1 - goal) + cup * goal / (1 - cup)}. "
    "An intercept rescues them.",
    one_word_residual(smallest, ["goal", "cup"], True) == 0,
)

shared = {"cup": (1, 1), "hot": (1, 1), "goal": (2, 0), "soup": (0, 2)}
blind = one_word_residual(ExactModel(shared), ["cup", "hot"], True)
fails("Theorem 5 as printed, with an intercept", blind, beyond=0)

# %% [markdown]
# **Would it help if every topic used every word, and no two words behaved alike?** Take two
# such topics over three words, the uniform prior and $t = 2$. There are nine documents of
# two words, since the paper counts "goal cup" and "cup goal" as different. So we can try
# every set of $K^t = 4$ landmarks, on every document of up to five words. The arithmetic is
# exact, so a residual above zero is a proof.

# %%
dense = ExactModel({"goal": (6, 1), "cup": (3, 4), "soup": (1, 5)}, concentration=1)
candidates = [" ".join(pair) for pair in product(dense.words, repeat=2)]
up_to_five = bags(dense.words, 1, 2, 3, 4, 5)
all_odds = dense.odds(up_to_five, candidates)
second_moments = dense.moments(up_to_five, 2)
squared = sp.kronecker_product(dense.A, dense.A)

# A reordered landmark has the same odds, so many sets share one computation.
in_order = [candidates.index(" ".join(sorted(z.split()))) for z in candidates]
solve = cache(lambda columns: exact_residual(all_odds[:, list(columns)], second_moments))
sets = [list(chosen) for chosen in combinations(range(9), 4)]
residuals = np.array([solve(frozenset(in_order[i] for i in s)) for s in sets])
works = residuals == 0
invertible = np.array([squared[s, :].to_DM().det() != 0 for s in sets])
fails("Theorem 5 as printed, t = 2", residuals, beyond=0)

# %% tags=["hide-input"]
# Count sets of landmarks by whether the proof's matrix is invertible and whether the theorem holds.
kinds = np.where(invertible, "invertible", "singular")
matrix = pd.Series(kinds, name="the proof's matrix")
outcomes = pd.crosstab(matrix, np.where(works, "theorem holds", "theorem fails"))
table(outcomes.rename_axis(columns=None), f"All {len(works)} sets of four landmarks.")

# %% tags=["hide-input"]
chapter.claim(
    f"So line 5 is not guaranteed: {(~invertible).sum()} sets break it. It is not necessary either, since {works[~invertible].sum()} of those work all the same.",
    works[~invertible].any(),
)

# %% [markdown]
# **Would it help to forbid reorderings?** "Goal cup" and "cup goal" have the same
# likelihood, so one of them is wasted. But "goal goal", "goal cup", "goal soup" and "goal
# hot" fail too, for *any* two topics. Each likelihood is $(Aw)_{\text{goal}}$ times a linear
# function of $w_0$ and $w_1$. So together they span at most two dimensions, and the
# corrected theorem needs three. We check the two dimensions with a symbol for every entry
# of $A$, and then measure the residual for two random topics.

# %%
unknown = dict(
    zip(pocket.WORDS[:4], sp.Matrix(4, 2, sp.symbols("A:8")).tolist(), strict=True)
)


def determinant(landmarks):
    """Return 0 if three landmarks' likelihoods are dependent, whatever A is."""
    rows = []
    for landmark in landmarks:
        (a, b), (c, d) = (unknown[word] for word in landmark.split())
        rows.append(
            [a * c, a * d + b * c, b * d]
        )  # (a w₀ + b w₁)(c w₀ + d w₁), multiplied out
    return sp.Matrix(rows).det().expand()


triples = combinations([f"goal {word}" for word in unknown], 3)
count = {"measure": "number of determinants other than 0"}
holds("Any three are dependent", sum(determinant(s) != 0 for s in triples), 0, **count)
others = determinant(["goal goal", "goal cup", "cup cup"])
fails("Control: three with no word in common", others != 0, 0, **count)

generic = TopicModel(rng.dirichlet(np.ones(4), size=2).T, LDA([1, 1]))
common_word = kernel(documents, sequences(4, 2)[:4], generic)  # the pairs that start "goal"
residual = linear_residual(common_word, moment_tensor(documents, generic, 2))
fails("Theorem 5 with no reordered landmarks", residual)

# %% [markdown]
# ## Spanning is also necessary
#
# :::{admonition} Proposition (the converse)
# :class: theorem
# Let $A$ have rank $K$, and let the prior have a density on the simplex, as LDA, CTM and PAM
# do. If every $P$ in $H_t$ has a linear read-out on the documents of $t$ words, then the
# landmarks span.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: a polynomial whose posterior mean is always zero must be zero. Take $P$ in $H_t$
# with the read-out $\theta$. Leave out any landmark of probability 0: the prior has a density, so its
# likelihood is the zero polynomial, and its odds are 0. Put
# $R = P - \sum_i \theta_i L_{l_i} / \mathbb{P}(l_i)$, which is in $H_t$ too.
#
# 1. $\mathbb{E}[R \mid x] = 0$ for every document $x$ of $t$ words, by {eq}`odds-again`.
# 2. So $\mathbb{E}[R\, L_x] = 0$ under the prior, on multiplying by $\mathbb{P}(x)$.
# 3. $R$ is a linear combination of these $L_x$, by
#    [the proposition on which landmarks span](contrastive.py#the-corrected-theorem).
# 4. So $\mathbb{E}[R^2] = 0$, by steps 2 and 3, and $R(w) = 0$ with probability 1.
# 5. So $R$ is 0 on the whole simplex, because the prior has a density, and a polynomial that
#    is 0 on a set of positive area is 0 everywhere.
# 6. Being homogeneous, $R$ is then 0 at every vector of positive numbers, so it is the zero
#    polynomial. That puts $P$ in the span of the $L_{l_i}$. ∎
# :::
#
# The same proof shows that [$t$ hidden words cannot give degree
# $t + 1$](reconstruction.py#the-degree-cannot-be-raised) linearly, if $K \ge 2$. The best prediction of
# $t$ words holds the posterior means of polynomials in $H_t$, so any read-out of it is
# $\mathbb{E}[Q \mid x]$ for some $Q$ in $H_t$. If it were $\mathbb{E}[w_0^{t+1} \mid x]$ on the
# documents of $t + 1$ words, steps 2 to 6 would make $R = w_0^{t+1} - Q \sum_k w_k$ the zero polynomial.
# But $R$ is 1 at $w = (1, -1, 0, \dots)$.
#
# Spanning should also predict exactly which of the sets of four landmarks worked above.


# %%
def spans(model, landmarks):
    t = len(landmarks[0].split())
    basis = [prod(factors) for factors in combinations_with_replacement(model.w, t)]
    rows = tabulate(lambda z, term: model.likelihood(z).coeff(term), landmarks, basis)
    return rows.to_DM().rank() == len(basis)


predicted = np.array([spans(dense, [candidates[i] for i in s]) for s in sets])
holds(
    "Spanning predicts which sets of four landmarks work",
    (predicted != works).sum(),
    within=0,
    measure="number of exceptions",
)

# %% [markdown]
# ## False pairs must be independent
#
# The paper draws $w'$ from the prior "so that $w \neq w'$". Those words should go. Under
# the pure prior an independent $w'$ often equals $w$, and forbidding that breaks step 3 of
# the odds lemma.
#
# The damage is that the posterior mean no longer has a linear read-out.
#
# :::{admonition} Counterexample (enforcing $w' \neq w$)
# :class: theorem
# Take the pure prior, and two topics. Sport says "goal" three times in four and otherwise
# "soup", and cooking does the reverse. If $w'$ is always the other topic, the posterior mean
# of sport's share has no linear read-out from the odds with both words.
# :::
#
# We let SymPy minimise one pair's loss, given how likely it is to be drawn as a true pair
# and as a false one.

# %%
guess, if_true, if_false = sp.symbols("guess if_true if_false")
pair_loss = if_true * (guess - 1) ** 2 + if_false * guess**2
(best_guess,) = sp.solve(pair_loss.diff(guess), guess)
best_odds = sp.lambdify([if_true, if_false], to_odds(best_guess), "sympy")

mirror = ExactModel({"goal": (3, 1), "soup": (1, 3)})
two_words = bags(mirror.words, 2)


def odds_with_other_topic(x, z):
    own, partner = mirror.likelihood(x), mirror.likelihood(z)
    false = (own(1, 0) * partner(0, 1) + own(0, 1) * partner(1, 0)) / 2
    return best_odds(mirror.probability(f"{x} {z}"), false)


enforced = tabulate(odds_with_other_topic, two_words, mirror.words)
sport = mirror.moments(two_words)[:, 0]
headings = ["g(x, goal)", "g(x, soup)", "E[w₀ | x]"]
matrix_table(enforced.row_join(sport), two_words, headings, "With w′ ≠ w enforced.")
fails("Equation 2 with w′ ≠ w", exact_residual(enforced, sport), beyond=0)
independent = mirror.odds(two_words, mirror.words)
holds("Equation 2 with an independent w′", exact_residual(independent, sport), within=0)

# %% [markdown]
# :::{admonition} Proof
# :class: proof
# The idea: the table's three rows ask two different things of $\theta_1 + \theta_2$.
#
# 1. The middle row asks for $\theta_1 + \theta_2 = 1/2$.
# 2. The sum of the other two asks for $(7/3 + 3/7)(\theta_1 + \theta_2) = 1$, which makes
#    $\theta_1 + \theta_2 = 21/58$.
# 3. No $\theta$ does both. ∎
# :::

# %% tags=["recorded", "shared", "hide-input"]
verdict_from_checks(
    "Equation 2",
    RUNS,
    "Enforcing that leaves a residual of {as_printed[0]:.2f}. An independent w′ leaves {holds[0]:g}.",
    holds=["Equation 2 with an independent w′"],
    as_printed=["Equation 2 with w′ ≠ w"],
)

# %% [markdown]
# ## Theorem 2
#
# Theorem 2 is the paper's informal summary of Theorem 5. It says that "enough documents" as
# landmarks give a linear read-out in any topic model. If $A$ has rank $K$ that is true: all
# the documents of $t$ words together span, and [the corrected
# theorem](contrastive.py#the-corrected-theorem) applies. But Theorem 2 does not mention the rank, and is false without it.
#
# :::{admonition} Counterexample (rank below $K$)
# :class: theorem
# Take the pure prior and three topics. One always says "goal", one always says "soup", and
# the third says each half of the time. Even with both words as landmarks, the third topic's
# share has no linear read-out.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: being sure of the third topic predicts words just as being torn between the other
# two does. The table below applies Bayes' rule and {eq}`odds-again` to three documents.
#
# 1. The odds of "goal soup" are the mean of the odds of "goal goal" and "soup soup".
# 2. So any linear read-out of it is the mean of their read-outs, which should be $1/5$ each.
# 3. But only the third topic can write "goal soup", so its share there is 1. ∎
# :::

# %%
blend = ExactModel({"goal": (1, 0, 1), "soup": (0, 1, 1)})
blend_odds = blend.odds(two_words, blend.words)
blend_means = blend.moments(two_words)
matrix_table(
    blend_odds.row_join(blend_means[:, 2]),
    two_words,
    ["g(x, goal)", "g(x, soup)", "E[w₂ | x]"],
    "The third topic is the mean of the other two.",
)
fails(
    "Control: rank below K, with every landmark", exact_residual(blend_odds, blend_means), 0
)

# %% tags=["recorded", "shared", "hide-input"]
verdict_from_checks(
    "Theorem 2",
    RUNS,
    "With linearly dependent topics, even every possible landmark leaves a residual of "
    "{as_printed[0]:.2f}. With independent ones, see Theorem 5.",
    holds=["Theorem 5, corrected"],
    as_printed=["Control: rank below K, with every landmark"],
)

# %% [markdown]
# ## Self-reference
#
# A representation is meant for a later task with a few labelled documents. Those documents
# can serve as the landmarks too, which the paper calls *self-reference*. Fitting the
# read-out is then **kernel regression**: predicting a label as a weighted sum of
# similarities to the labelled documents. A similarity is a **kernel** if its matrix $G$ is
# always symmetric and positive semidefinite, which means that $c^\top G c \ge 0$ for every
# vector $c$.
#
# :::{admonition} Corollary 6 (self-reference)
# :class: theorem
# Let the documents $x_1, \dots, x_m$ have the targets
# $\tilde y_i = \mathbb{E}[P(w) \mid x_i]$, and be their own landmarks. Let $f$ be optimal on
# pairs of whole documents, and put $G_{ij} = g(x_i, x_j)$. Then fitting $\theta$ by least
# squares is $\min_\theta \|\tilde y - G\theta\|^2$, and $g$ is a kernel.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: the odds are an inner product. Put $\phi_i(w) = L_{x_i}(w) / \mathbb{P}(x_i)$.
#
# 1. The representation of $x_i$ is row $i$ of $G$, so its read-out is $(G\theta)_i$.
# 2. So the sum of the squared errors is $\|\tilde y - G\theta\|^2$.
# 3. $G_{ij} = \mathbb{E}[\phi_i\, \phi_j]$ under the prior, by the first equality of {eq}`odds-again`.
#    So $G$ is symmetric.
# 4. $c^\top G c = \mathbb{E}\big[(\sum_i c_i \phi_i)^2\big] \ge 0$, by step 3 and the
#    linearity of the mean. ∎
# :::
#
# The paper prints $g(x, \cdot)$ inside its sum where it means $g(x_i, \cdot)$, and it does
# not say "whole documents". That matters. If the landmarks are cut to $t$ words, as Theorem 5
# has them, step 3 fails. A learned $G$ has no such guarantee either.

# %%
four_words = multisets(4, 4)
every_order = minimise_contrastive(*training_pairs(four_words, lda, 4))
G = to_odds(every_order[:, columns_of(four_words)])
holds("The minimised G is symmetric", G - G.T, within=1e-6)
holds("The minimised G has no negative eigenvalue", np.linalg.eigvalsh(G).clip(max=0), 1e-6)

whole = ["goal goal", "goal soup"]
cut = mirror.odds(whole, [x.split()[0] for x in whole])
matrix_table(cut, whole, whole, "G when each landmark is cut to its first word.")
fails("Control: symmetry with landmarks cut to one word", list(cut - cut.T), beyond=0)

# %% [markdown]
# The corollary only rewrites least squares, and says nothing of new documents. Even a
# training error of zero proves nothing, since an invertible $G$ fits any targets. The
# corrected Theorem 5 supplies the missing guarantee.
#
# :::{admonition} Proposition (self-reference on new documents)
# :class: theorem
# In Corollary 6, let the labelled documents have $t$ words each and span, and let $P$ have
# degree at most $t$. Then every least-squares $\theta$ has
# $\theta^\top g(x) = \mathbb{E}[P(w) \mid x]$ for all $x$.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: two read-outs that agree on the landmarks agree everywhere.
#
# 1. Some $\theta^*$ is exact for all $x$, by the corrected Theorem 5.
# 2. So the least training error is zero, and $c = \theta - \theta^*$ has $Gc = 0$.
# 3. So $\mathbb{E}\big[(\sum_i c_i \phi_i)^2\big] = c^\top G c = 0$, by step 4 above, and
#    $\sum_i c_i \phi_i = 0$ with probability 1.
# 4. So $c^\top g(x) = \mathbb{E}[\sum_i c_i \phi_i \mid x] = 0$ for all $x$, by {eq}`odds-again`. ∎
# :::
#
# We train on documents of $t = 4$ words, and test on every other document of up to five.


# %%
def self_referenced(known, degree):
    polynomial = polynomials.random_polynomial(3, degree, rng)
    others = documents[~(documents[:, None] == known).all(axis=2).any(axis=1)]
    G = kernel(known, known, lda)
    y = polynomials.expected_value(polynomial, known, lda)
    theta = least_squares(G, y)
    truth = polynomials.expected_value(polynomial, others, lda)
    held_out = kernel(others, known, lda) @ theta - truth
    return {"training": np.abs(G @ theta - y).max(), "held out": np.abs(held_out).max()}


spanning = spanning_landmarks(TOPICS, 4)
fits = pd.DataFrame(
    {
        "degree 4, documents that span": self_referenced(spanning, 4),
        "degree 4, too few documents": self_referenced(spanning[:8], 4),
        "degree 5, documents that span": self_referenced(spanning, 5),
    }
).T
table(fits, "The largest error of kernel regression.", ".1e")
chapter.claim("Training error cannot tell the three apart.", fits["training"] < 1e-8)
holds("Corollary 6 on held-out documents", fits["held out"].iloc[0])
fails("Control: Corollary 6 with too few documents", fits["held out"].iloc[1])
fails("Control: Corollary 6 with degree above t", fits["held out"].iloc[2])

# %% tags=["recorded", "shared", "hide-input"]
verdict_from_checks(
    "Corollary 6",
    RUNS,
    "If those documents span, it predicts held-out ones to within {holds[0]:.0e}. With landmarks cut to t"
    " words, as Theorem 5 has them, G is asymmetric by {as_printed[0]:.1f}.",
    holds=[
        "Corollary 6 on held-out documents",
        "The minimised G is symmetric",
        "The minimised G has no negative eigenvalue",
    ],
    controls=["Control: Corollary 6 with too few documents"],
    as_printed=["Control: symmetry with landmarks cut to one word"],
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Some sets of four landmarks failed in the model called `dense`. List them
# from `sets`, `candidates` and `works`. What do they have in common, and why does that stop
# them from spanning?

# %% tags=["solution", "hide-cell"]
in_all_four = np.array(
    [
        any(all(word in candidates[i].split() for i in s) for word in dense.words)
        for s in sets
    ]
)
chapter.claim(
    f"They are exactly the {in_all_four.sum()} sets in which one word is in all four landmarks. "
    "Its probability is then a factor of every likelihood, which leaves two dimensions where three are needed.",
    in_all_four != works,
)

# %% [markdown]
# **Exercise 2.** An intercept rescued "goal", "cup" and "soup" in the running example at
# $t = 1$. Does it rescue their nine pairs at $t = 2$? Use `running.odds`, `running.moments` and
# `exact_residual`.

# %% tags=["solution", "hide-cell"]
pocket_counts = dict(zip(pocket.WORDS, pocket.topic_counts().tolist(), strict=True))
running = ExactModel(pocket_counts, concentration=1)
pair_odds = running.odds(bags(running.words, 2), bags(["goal", "cup", "soup"], 2))
with_intercept = pair_odds.row_join(sp.ones(pair_odds.rows, 1))
left = exact_residual(with_intercept, running.moments(bags(running.words, 2), 2))
chapter.claim(
    f"No: a residual of {float(left):.3f} is left. These likelihoods span only w₀², w₀w₁ and w₁². "
    "An intercept adds the constant 1, which is (w₀ + w₁ + w₂)², and that makes four dimensions of six.",
    left > 0,
)

# %% [markdown]
# ## What we learned
#
# - An intercept, topics with no zeros, and a ban on reordered landmarks each fail to mend Theorem 5.
# - If the prior has a density, landmarks give every moment of degree $t$ only if they span.
# - False pairs must be independent, and the topics must be linearly independent.
# - Labelled documents can be their own landmarks. That is kernel regression if the network was trained
#   on pairs of whole documents, and it is exact on new ones if they span.
