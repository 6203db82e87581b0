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
# # An imperfect predictor
#
# *One Objective for All Models {cite:p}`oneobjective`, section 3 and appendices A and C.6.*
#
# **No trained network is the best predictor. How wrong can its read-out be?** The paper's Theorem 4
# bounds that error by the network's excess loss. The bound is true, after one definition and one
# step of its proof are repaired. But at the paper's own size it is over a thousand times the error
# of the noisy predictors that we try.
#
# We keep the notation of [the last chapter](reconstruction.py): $f^*$ is the best predictor,
# $\epsilon_x$ a predictor's excess loss at the document $x$, and $\theta$ the read-out of Theorem 3.
# Every check runs live, and the verdicts quote recorded runs of them. Our copy of the paper is
# extracted text, so a slip in a formula may be the extraction's.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper": how many random cases are tried
device = "auto"  # this chapter computes on the CPU

# %% tags=["hide-input"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import sympy as sp
from scipy.linalg import null_space

from paperlib.experiments import record
from paperlib.posterior.exact import moment_tensor, posterior_moments
from paperlib.publish.chapter import Chapter, bounded, exceeds, fails, holds
from paperlib.publish.display import COLOURS, PALETTE, figure, matrix_table, say, table
from paperlib.publish.numbers import span
from paperlib.publish.verdicts import Verdict, verdict, verdict_from_checks
from paperlib.synthetic import LDA, TopicModel, paper_model
from paperlib.theory import objectives, pocket
from paperlib.theory.bounds import excess_loss, l1_condition_number, robustness_bounds
from paperlib.theory.examples import TOPICS, tiny_models
from paperlib.theory.fractions import ExactModel, bags
from paperlib.theory.objectives import all_documents, document_chances, word_posterior
from paperlib.theory.polynomials import (
    expected_value,
    linear_residual,
    random_polynomial,
    read_out,
    tensor_coefficients,
)

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)
exact_A = sp.Matrix(pocket.topic_counts()) / 10
tiny = tiny_models()["LDA"]
documents = all_documents(tiny, 5)
best_tiny = word_posterior(documents, tiny)


def proof_table(lines, violation, caption):
    """Show both sides of each line of a proof. A line is true if its `violation` is exactly zero."""
    rows = {}
    for label, (left, relation, right) in lines.items():
        true = "yes" if violation(left, relation, right) == 0 else "NO"
        rows[label] = [float(left), relation, float(right), true]
    table(pd.DataFrame(rows, index=["left", " ", "right", "true?"]).T, caption, ".3f")


# %% [markdown]
# ## The condition number
#
# A real network is not optimal, and undoing $A$ magnifies its mistakes. In the last chapter's first example
# we divided the probability of "goal" by 0.5, which doubles any error in it. The paper
# measures the worst such magnification in the $\ell_1$ norm, $\|v\|_1 = \sum_j |v_j|$. It
# takes the measure from earlier work on inference in topic models {cite:p}`arora2016b`.
#
# :::{admonition} Definition 3, corrected
# :class: theorem
# The $\ell_1$ **condition number** of a matrix $B$ is the most that it stretches a vector:
# $\kappa(B) = \max_{v \neq 0} \|Bv\|_1 / \|v\|_1$. It equals the largest $\ell_1$ norm of a
# column of $B$, and $\kappa(B^{\otimes t}) = \kappa(B)^t$.
# :::
#
# :::{admonition} Proof
# :class: proof
# $Bv$ is a weighted sum of the columns $B_j$, so it is longest when all of the weight is on the
# longest column.
#
# 1. $\|Bv\|_1 = \|\sum_j v_j B_j\|_1 \le \sum_j |v_j|\, \|B_j\|_1$, by the triangle inequality.
# 2. That is at most $\|v\|_1 \max_j \|B_j\|_1$, by bounding each column by the longest.
# 3. The bound is attained by the $v$ that is 1 at the longest column and 0 elsewhere. This
#    proves the first claim.
# 4. Column $z$ of $B^{\otimes t}$ has the norm $\sum_y \prod_i |B_{y_i z_i}|$, which factors
#    into $\prod_i \|B_{z_i}\|_1$.
# 5. This is largest when every $z_i$ is the longest column, and it is then $\kappa(B)^t$. ∎
# :::
#
# The paper prints $\min$ for $\max$, and its two expressions then disagree. For
# $B = \mathrm{diag}(1, 2)$, the least stretch is 1 and the longest column has norm 2. Worse,
# whenever $V > K$, the matrix $A^\dagger$ has more columns than rows and so sends some nonzero
# vector to zero. The printed $\kappa(A^\dagger)$ is then zero, and Theorem 4 below would promise
# no error from any network.

# %%
diagonal = sp.diag(1, 2)
stretch = (diagonal * sp.Matrix([1, 0])).norm(1)
# For a matrix, SymPy's norm(1) is the largest l1 norm of a column.
fails(
    "diag(1, 2) stretches (1, 0) by its column norm", stretch - diagonal.norm(1), beyond=0
)

lost = exact_A.T.nullspace()[0]
rows = {"v": lost}
for name, row in zip(pocket.TOPIC_NAMES, exact_A.pinv().tolist(), strict=True):
    rows[f"A†, {name}"] = row
matrix_table(rows.values(), rows, pocket.WORDS, "A vector v, and the running example's A†.")
holds("A† sends v to zero, in fractions", exact_A.pinv() * lost, within=0)

squared = sp.kronecker_product(exact_A.pinv(), exact_A.pinv())
holds("κ(B ⊗ B) = κ(B)²", squared.norm(1) - exact_A.pinv().norm(1) ** 2, within=0)

# %% [markdown]
# We also test both readings of the definition by stretching many vectors: random ones, the unit
# vectors, and any that the matrix sends to zero.


# %%
def stretches(matrix):
    size = matrix.shape[1]
    vectors = np.hstack([rng.normal(size=(size, 10_000)), np.eye(size), null_space(matrix)])
    return np.abs(matrix @ vectors).sum(axis=0) / np.abs(vectors).sum(axis=0)


inverse = np.linalg.pinv(TOPICS)
matrices = {"diag(1, 2)": np.diag([1.0, 2.0]), "A† of the tiny models": inverse}
rows = {
    name: [stretches(matrix).min(), stretches(matrix).max(), l1_condition_number(matrix)]
    for name, matrix in matrices.items()
}
norms = pd.DataFrame(rows, index=["min stretch", "max stretch", "largest column"]).T
table(norms, "How much each matrix stretches a vector's l1 norm.", ".3f")
fails("Definition 3 as printed, with min", norms["min stretch"] - norms["largest column"])
holds("Definition 3 with max", norms["max stretch"] - norms["largest column"])

# %% [markdown]
# ### From a loss to a distance
#
# Training makes a divergence small, but $\kappa$ speaks of distances. A classical inequality
# {cite:p}`cover2006` connects the two.
#
# :::{admonition} Pinsker's inequality
# :class: theorem
# $\|p - p^*\|_1^2 \le 2\,\mathrm{KL}(p^* \,\|\, p)$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
# Merging the outcomes into two groups keeps the distance and can only lower the divergence, and
# two outcomes are a matter of calculus. Assume that $p \ne p^*$ and that the divergence is
# finite, or there is nothing to prove. Let $S$ be the set of $y$ with $p^*_y > p_y$. Let $a$ and
# $b$ be its probabilities under $p^*$ and $p$, so that $0 < b < a \le 1$.
#
# 1. $\|p - p^*\|_1 = 2(a - b)$. The differences add up to $a - b$ on $S$, and to as much again
#    outside it, because both distributions sum to 1.
# 2. $\sum_{y \in S} p^*_y \log (p^*_y / p_y) \ge a \log (a / b)$. The left side minus the right
#    is $a$ times the divergence between the distributions $p^* / a$ and $p / b$ on $S$, which is
#    nonnegative by Gibbs' inequality.
# 3. Likewise the sum outside $S$ is at least $(1 - a) \log \frac{1 - a}{1 - b}$. If $a = 1$,
#    both are zero.
# 4. Adding the two, $\mathrm{KL}(p^* \| p) \ge a \log \frac{a}{b} + (1 - a) \log \frac{1 - a}{1 - b}$.
# 5. The right side is $\int_b^a \frac{a - u}{u (1 - u)}\, du$, because the integrand is
#    $\frac{a}{u} - \frac{1 - a}{1 - u}$.
# 6. The integral is at least $4 \int_b^a (a - u)\, du = 2 (a - b)^2$, because
#    $u (1 - u) \le 1/4$.
# 7. By step 1, $2 (a - b)^2 = \frac12 \|p - p^*\|_1^2$. ∎
# :::
#
# The cross-entropy of a guess $p$ against the truth $p^*$ is $-\sum_y p^*_y \log p_y$.
#
# :::{admonition} Lemma A.4
# :class: theorem
# If the cross-entropy of $p$ against $p^*$ is within $\epsilon$ of its minimum over $p$, then
# $\|Bp - Bp^*\|_1 \le \kappa(B) \sqrt{2\epsilon}$ for any matrix $B$.
# :::
#
# :::{admonition} Proof
# :class: proof
# Pinsker's inequality turns the loss into a distance, and $\kappa$ carries that through $B$.
#
# 1. The cross-entropy of $p$ minus that of $p^*$ is $\mathrm{KL}(p^* \| p)$, by definition.
# 2. So the minimum is at $p^*$, by Gibbs' inequality, and the hypothesis says that
#    $\mathrm{KL}(p^* \| p) \le \epsilon$.
# 3. $\|p - p^*\|_1 \le \sqrt{2\epsilon}$, by Pinsker's inequality.
# 4. $\|B(p - p^*)\|_1 \le \kappa(B)\, \|p - p^*\|_1 \le \kappa(B) \sqrt{2\epsilon}$, by
#    Definition 3. ∎
# :::
#
# In step 1 the printed proof writes $\mathrm{KL}(p \| p^*)$, which is a different number. For
# $p^* = (1/2, 1/2)$ and $p = (1/5, 4/5)$, the excess loss is $\log (5/4)$, and only one order
# gives that. The printed proof's next line has the right order, so no harm is done.


# %%
def kl(first, second):
    terms = (a * sp.log(a / b) for a, b in zip(first, second, strict=True))
    return sp.expand_log(sum(terms), factor=True)  # in logarithms of primes


even = sp.Matrix([1, 1]) / 2
uneven = sp.Matrix([1, 4]) / 5
expected = sp.log(5) - 2 * sp.log(2)
holds("KL(p* ‖ p) is log(5/4)", kl(even, uneven) - expected, within=0)
fails("KL(p ‖ p*) is log(5/4)", kl(uneven, even) - expected, beyond=0)

# %% [markdown]
# We check the lemma's steps on a thousand random pairs, and again find the minimum by descent.

# %%
truth, guess = rng.dirichlet(np.full(4, 2), size=(2, 1000))
excess = (truth * np.log(objectives.minimise_reconstruction(truth) / guess)).sum(axis=1)
holds("The excess loss is KL(p* ‖ p)", excess - excess_loss(truth, guess), within=1e-6)
fails("The excess loss as KL(p ‖ p*), as printed", excess - excess_loss(guess, truth))
bounded("Pinsker's inequality", np.abs(guess - truth).sum(axis=1) / np.sqrt(2 * excess))

distance = np.abs((guess - truth) @ inverse.T).sum(axis=1) / np.sqrt(2 * excess)
bounded("Lemma A.4", distance / l1_condition_number(inverse))
exceeds("Control: Lemma A.4 without its factor κ", distance)

# %% tags=["recorded", "shared", "hide-input"]
RUNS = ["ssl/reconstruction", "ssl/robustness"]  # whose recorded checks decide the verdicts
verdict_from_checks(
    "Definition 3",
    RUNS,
    "On our examples, the column norm differs from the least stretch by up to {as_printed[0]:.1f}. Its "
    "difference from the greatest stretch is {holds[0]:.0g}.",
    holds=["Definition 3 with max", "κ(B ⊗ B) = κ(B)²"],
    as_printed=["Definition 3 as printed, with min"],
)
verdict_from_checks(
    "Lemma A.4",
    RUNS,
    "With Definition 3 corrected, random cases reach {holds[0]:.2f} of the bound.",
    holds=["Lemma A.4", "The excess loss is KL(p* ‖ p)"],
    controls=["Control: Lemma A.4 without its factor κ"],
    as_printed=[
        "The excess loss as KL(p ‖ p*), as printed",
        "Definition 3 as printed, with min",
    ],
)

# %% [markdown]
# ## Theorem 4
#
# We can now say how wrong the read-out of a nearly best predictor can be. From here on,
# $\kappa$ is $\kappa(A^\dagger)$. Besides $\|v\|_1$, we use the Euclidean norm $\|v\|_2$, and
# $\|v\|_\infty = \max_j |v_j|$.
#
# :::{admonition} Theorem 4
# :class: theorem
# Let $A$ have rank $K$ and let $L(f)$ be within $\epsilon$ of the minimum. Let $P$ have degree
# at most $t$, and take $\beta$ and $\theta$ from Theorem 3. Then
#
# $$
# \begin{aligned}
# &\mathbb{E}_x\left[\left(\mathbb{E}[P(w) \mid x] - \theta^\top f(x)\right)^2\right] \\
# &\quad \le 2\,\|\beta\|_2^2\,\kappa^{2t}\,\epsilon .
# \end{aligned}
# $$
# :::
#
# We call the left side the read-out's *mean squared error*, MSE. It is a *squared* error, so the
# "$O(\epsilon)$ error" of the paper's text is $O(\sqrt{\epsilon})$ in the polynomial's own units.
#
# ### The printed proof, and where it breaks
#
# Let $B = (A^\dagger)^{\otimes t}$, so that $\kappa(B) = \kappa^t$ by Definition 3. Let
# $d_x = B\,(f^*(x) - f(x))$, which is the error in the moments that we read off for document
# $x$. Here is the paper's argument, with our numbering. See if you can find the false line.
#
# :::{admonition} The printed proof
# :class: proof
# 1. $\mathrm{MSE} = \mathbb{E}_x[(\beta^\top d_x)^2]$, because Theorem 3 gives
#    $\mathbb{E}[P(w) \mid x] = \beta^\top B f^*(x)$.
# 2. That is at most $\|\beta\|_2^2\, \mathbb{E}_x \|d_x\|_2^2$, by the Cauchy-Schwarz inequality.
# 3. That is at most $\|\beta\|_2^2\, \mathbb{E}_x \|d_x\|_1^2$, because squaring a sum of
#    absolute values gives their squares and further nonnegative terms.
# 4. At each $x$, the loss of $f$ minus that of $f^*$ is
#    $\epsilon_x = \mathrm{KL}(f^*(x) \,\|\, f(x))$, as in Lemma A.3.
# 5. So $\epsilon_x \le \epsilon$ at each $x$.
# 6. So $\|d_x\|_1 \le \kappa^t \sqrt{2\epsilon}$ at each $x$, by Lemma A.4.
# 7. $\mathrm{MSE} \le 2\, \|\beta\|_2^2\, \kappa^{2t} \epsilon$, by lines 3 and 6.
# :::
#
# We can let the computer find it, by evaluating both sides of each line on one example. Keep two
# words and two pure topics: sport says "goal" nine times in ten, and the weather says "rain" nine
# times in ten. Every document shows one word, and $P(w)$ is the share of sport. Our predictor is
# perfect after "rain", but after "goal" it tosses a coin. Logarithms stay symbolic, and only the
# table rounds them.

# %%
coin = ExactModel({"goal": (9, 1), "rain": (1, 9)})
f_star = {x: coin.predict(x) for x in ("goal", "rain")}
lopsided = {"goal": even, "rain": f_star["rain"]}

B = coin.A.inv()
kappa = B.norm(1)
sport = sp.Matrix([1, 0])  # β
coin_theta = B.T * sport
d = {x: B * (f_star[x] - lopsided[x]) for x in f_star}


def average(quantity):
    return sum(coin.probability(x) * quantity(x) for x in f_star)


def loss_at(f, x):
    return -f_star[x].dot(f[x].applyfunc(sp.log))


def divergence(x):
    return kl(f_star[x], lopsided[x])


epsilon = average(lambda x: loss_at(lopsided, x) - loss_at(f_star, x))
mse = average(
    lambda x: (coin.posterior_mean(coin.w[0], x) - coin_theta.dot(lopsided[x])) ** 2
)

# %% [markdown]
# A line is a left side, a relation and a right side. Its *violation* is the amount by which it
# is false. SymPy splits each logarithm into logarithms of primes, so equal sides cancel exactly.


# %%
def violation(left, relation, right):
    gap = sp.expand_log(left - right, factor=True).expand()
    return abs(gap) if relation == "=" else max(gap, 0)


beta_squared = sport.norm(2) ** 2
projected = average(lambda x: sport.dot(d[x]) ** 2)
euclidean = beta_squared * average(lambda x: d[x].norm(2) ** 2)
summed = beta_squared * average(lambda x: d[x].norm(1) ** 2)
conclusion = (mse, "≤", 2 * beta_squared * kappa**2 * epsilon)

shared = {
    "1": (mse, "=", projected),
    "2": (projected, "≤", euclidean),
    "3": (euclidean, "≤", summed),
}
for x in d:
    shared[f"4, at {x}"] = (loss_at(lopsided, x) - loss_at(f_star, x), "=", divergence(x))

printed = shared | {f"5, at {x}": (divergence(x), "≤", epsilon) for x in d}
printed |= {f"6, at {x}": (d[x].norm(1), "≤", kappa * sp.sqrt(2 * epsilon)) for x in d}
printed["7"] = conclusion
proof_table(printed, violation, "Both sides of each line of the printed proof.")

errors = [violation(*line) for line in shared.values()]
holds("Lines 1 to 4 of the printed proof", errors, within=0)
fails("Line 5 of the printed proof", violation(*printed["5, at goal"]), beyond=0)
left, _, right = printed["6, at goal"]
exceeds("Theorem 4's per-document step", left / right)

# %% [markdown]
# The proof breaks at line 5, and takes line 6 with it. The hypothesis bounds only the *average*
# of $\epsilon_x$, and one document can have more than its share. Here "goal" is half of the
# documents and has all of the excess, so its $\epsilon_x$ is $2\epsilon$.
#
# ### The repaired proof
#
# Line 7 came out true in the table, and it is true in general.
#
# :::{admonition} Proof of Theorem 4
# :class: proof
# Use each document's own excess loss, square, and only then average. Lines 1 to 4 stand.
#
# 5. $\|d_x\|_1^2 \le 2\, \kappa^{2t} \epsilon_x$ at each $x$, by Lemma A.4 with $\epsilon_x$ in
#    place of $\epsilon$, squared.
# 6. $\mathbb{E}_x[\epsilon_x] = L(f) - L(f^*) \le \epsilon$, by averaging line 4, and by the
#    hypothesis.
# 7. $\|\beta\|_2^2\, \mathbb{E}_x \|d_x\|_1^2 \le 2\, \|\beta\|_2^2\, \kappa^{2t} \epsilon$, by
#    averaging line 5 and using line 6.
# 8. $\mathrm{MSE} \le 2\, \|\beta\|_2^2\, \kappa^{2t} \epsilon$, by lines 1 to 3 and 7. ∎
# :::

# %%
repaired = dict(shared)
for x in d:
    repaired[f"5, at {x}"] = (d[x].norm(1) ** 2, "≤", 2 * kappa**2 * divergence(x))
repaired["6"] = (average(divergence), "≤", epsilon)
repaired["7"] = (summed, "≤", 2 * beta_squared * kappa**2 * epsilon)
repaired["8"] = conclusion
proof_table(repaired, violation, "The repaired proof, on the same example.")
errors = [violation(*line) for line in repaired.values()]
holds("Every line of the repaired proof", errors, within=0)

# %% [markdown]
# ### A sharper bound
#
# Lines 2 and 3 each weaken the bound. We can avoid both by working with $\theta$ directly.
# This result is ours, not the paper's.
#
# :::{admonition} Theorem 4, sharpened
# :class: theorem
# Under the hypotheses of Theorem 4, let $R = \max_y \theta_y - \min_y \theta_y$. Then
#
# $$
# \mathrm{MSE} \le \tfrac12 R^2 \epsilon \le 2\,\|\beta\|_\infty^2\,\kappa^{2t}\,\epsilon .
# $$
#
# Since $\|\beta\|_\infty \le \|\beta\|_2$, this implies Theorem 4.
# :::
#
# :::{admonition} Proof
# :class: proof
# Two distributions have the same total, so only the spread of $\theta$ can tell them apart. Let
# $\delta = f^*(x) - f(x)$, and let $m$ be the midpoint of $\theta$'s range.
#
# 1. The read-out's error at $x$ is $\theta^\top \delta$, by Theorem 3.
# 2. $\theta^\top \delta = \sum_y (\theta_y - m)\, \delta_y$, because the $\delta_y$ sum to zero.
# 3. So $|\theta^\top \delta| \le \frac12 R\, \|\delta\|_1$, because $|\theta_y - m| \le R / 2$.
# 4. So $(\theta^\top \delta)^2 \le \frac12 R^2 \epsilon_x$, by Pinsker's inequality.
# 5. Averaging over $x$ gives the first bound, because $\mathbb{E}_x[\epsilon_x] \le \epsilon$.
# 6. $|\theta_y| \le \|\beta\|_\infty\, \kappa^t$, because $\theta_y$ is $\beta$ times column $y$
#    of $B$, and that column's $\ell_1$ norm is at most $\kappa^t$.
# 7. So $R \le 2\, \|\beta\|_\infty\, \kappa^t$, which gives the second bound. ∎
# :::
#
# One example can refute a line, but cannot confirm it. So we try both bounds on many small
# random models, polynomials and predictors.


# %%
def random_case():
    n_topics = rng.integers(2, 4)
    t = int(rng.integers(1, 3))
    topics = rng.dirichlet(np.ones(n_topics + rng.integers(2)), size=n_topics).T
    model = TopicModel(topics, LDA(rng.uniform(0.2, 2, n_topics)))
    seen = all_documents(model, 2)
    weights = document_chances(seen, model)

    best = word_posterior(seen, model, t)
    f = best * np.exp(10 ** rng.uniform(-2, 0) * rng.normal(size=best.shape))
    f /= f.sum(axis=1, keepdims=True)

    polynomial = random_polynomial(n_topics, t, rng)
    beta = tensor_coefficients(polynomial, t)
    misses = expected_value(polynomial, seen, model) - f @ read_out(topics, beta, t)
    bounds = robustness_bounds(topics, beta, best, f, weights, t)
    return {"error": weights @ misses**2, "sharp": bounds.sharp, "printed": bounds.printed}


trials = pd.DataFrame([random_case() for _ in range(chapter.size(quick=500, cpu=20_000))])
bounded("Theorem 4", trials["error"] / trials["printed"])
bounded("Theorem 4, sharpened", trials["error"] / trials["sharp"])
exceeds("Control: the sharp bound less a tenth", trials["error"] / (0.9 * trials["sharp"]))

# %% [markdown]
# So some small models nearly attain the sharp bound. Like Theorem 3, Theorem 4 needs rank $K$
# and a degree of at most $t$. In the last chapter's counterexamples $f$ is optimal, so $\epsilon = 0$
# and both bounds are zero, yet an error remains:

# %%
flat = ExactModel({"goal": (1, 0, 1), "rain": (0, 1, 1)})
pairs = bags(flat.words, 2)
read = sp.Matrix([(flat.A.pinv() * flat.predict(x))[2] for x in pairs])
misses = read - flat.moments(pairs)[:, 2]
fails(
    "Control: Theorem 4 with rank below K",
    misses.dot(misses) / len(misses),
    beyond=0,
    measure="mean squared error of the three documents",
)
squares = posterior_moments(documents, tiny, np.array([(2, 0, 0)]))
fails("Control: Theorem 4 with degree above t", linear_residual(best_tiny, squares))

# %% [markdown]
# ### A false remark
#
# After the theorem, the paper remarks that $\|\beta\|_2^2\, \kappa^{2t}$ is $\|\theta\|_2^2$. It
# is not. Give two topics $n$ words each, all equally likely and none shared, and read out $w_0$
# with $t = 1$.
#
# 1. $A^\top A = I / n$, so $A^\dagger = n A^\top$: it adds up the probabilities of each topic's
#    words.
# 2. Each column of $A^\dagger$ has a single 1, so $\kappa = 1$. With $\beta = (1, 0)$, the
#    remark gives 1.
# 3. But $\theta$ is the first row of $A^\dagger$, which has $n$ ones. So $\|\theta\|_2^2 = n$.
#
# What does hold is $\|\theta\|_\infty \le \|\beta\|_\infty\, \kappa^t$, which is step 6 of the
# last proof.

# %%
n = 50
undo = sp.kronecker_product(sp.eye(2), sp.ones(n, 1) / n).pinv()
difference = (undo.T * sport).norm(2) ** 2 - sport.norm(2) ** 2 * undo.norm(1) ** 2
fails("The remark that ‖θ‖² = ‖β‖² κ²", difference, beyond=0, measure="difference")

ratios = []
for t in (1, 2, 3):
    beta = tensor_coefficients(random_polynomial(3, t, rng), t)
    limit = np.abs(beta).max() * l1_condition_number(inverse) ** t
    ratios.append(np.abs(read_out(TOPICS, beta, t)).max() / limit)
bounded("‖θ‖∞ ≤ ‖β‖∞ κᵗ", ratios)

# %% tags=["recorded", "shared", "hide-input"]
verdict_from_checks(
    "Theorem 4",
    RUNS,
    "Random cases reach {holds[0]:.2f} of the bound, and {holds[1]:.3f} of a sharper one. At the paper's "
    "size the printed bound is at least {quoted[0]:,.0f} times the error of our noisy predictors.",
    holds=["Theorem 4", "Theorem 4, sharpened"],
    controls=[
        "Control: Theorem 4 with rank below K",
        "Control: Theorem 4 with degree above t",
    ],
    as_printed=["Theorem 4's per-document step", "Definition 3 as printed, with min"],
    quoted=["The printed bound within a factor of 1,000"],
)

# %% [markdown]
# ## How loose is the bound at the paper's size?
#
# The paper calls $\kappa$ small and plots it in Figure C.4. That figure's values are not in our
# copy, so we show only ours, on [our
# reconstruction](topic_models.py#the-papers-models-at-full-size) of its matrices. They have
# $K = 20$ and $V = 5000$, and their topics overlap more as $\alpha$ grows.

# %%
alphas = [1, 3, 5, 7, 9]
families = {"Pure and LDA": "lda", "CTM and PAM": "ctm"}

rows = []
for alpha, name, _ in product(alphas, families, range(20)):
    topics = paper_model(families[name], alpha, random_state=rng).topics
    rows.append((alpha, name, l1_condition_number(np.linalg.pinv(topics))))
kappas = pd.DataFrame(rows, columns=["α", "topic matrix", "κ(A†)"])
typical = kappas.pivot_table("κ(A†)", "α", "topic matrix")
record({f"kappa, {name}": typical[name] for name in typical})

# %% tags=["hide-input"]
# Draw the condition numbers, from the columns "α", "topic matrix" and "κ(A†)".
kinds = {"hue": "topic matrix", "style": "topic matrix", "markers": True}
colours = [COLOURS["LDA"], COLOURS["CTM"]]
axis = sns.lineplot(kappas, x="α", y="κ(A†)", errorbar="sd", palette=colours, **kinds)
axis.set(xticks=kappas["α"].unique(), ylim=0)
matrices = kappas.groupby(["α", "topic matrix"]).size().min()
figure(
    f"Our version of the paper's Figure C.4: mean and standard deviation over {matrices} matrices.",
    alt="Two rising lines of the condition number against alpha, with CTM and PAM above Pure and LDA.",
)

# %% tags=["hide-input"]
plain = typical["Pure and LDA"]
sharing = typical["CTM and PAM"]
chapter.claim(
    f"Overlap raises κ: from {plain[1]:.0f} at α = 1 to {plain[9]:.0f} at α = 9, and to {sharing[9]:.0f} when topics also share words.",
    [plain[9] > 1.5 * plain[1], (sharing > plain).all()],
)


# %% tags=["recorded", "shared", "hide-input"]
@verdict("Figure C.4")
def figure_c4(results):
    metrics = ["kappa, Pure and LDA", "kappa, CTM and PAM"]
    runs = results.runs("ssl/robustness", metric=metrics)
    text = f"Its mean over our matrices runs from {span(runs['value'], '.0f')}, by prior and α."
    ends = runs.groupby("metric")["value"].agg(["min", "max"])
    return Verdict.NO_NUMBER, text, {"The least and the greatest mean.": ends}


# %% [markdown]
# The pure prior's posterior is easy to compute at any size. We read out each topic's proportion,
# so $t = 1$, $\|\beta\|_2 = 1$ and $\theta$ is a row of $A^\dagger$. We do so from two imperfect
# predictors. One moves a twentieth of its weight to random topics. The other has noise on every
# word's probability. Neither is a trained network.


# %%
def looseness(alpha):
    model = paper_model("pure", alpha, random_state=rng)
    thetas = np.linalg.pinv(model.topics)
    posterior = moment_tensor(model.sample(100, rng)[0], model)
    best = posterior @ model.topics.T

    stray = rng.dirichlet(np.full(20, 0.2), len(best))
    on_topics = (0.95 * posterior + 0.05 * stray) @ model.topics.T
    on_words = best * np.exp(0.3 * rng.normal(size=best.shape))
    on_words /= on_words.sum(axis=1, keepdims=True)

    for noise, f in {"noise on topics": on_topics, "noise on words": on_words}.items():
        epsilon = excess_loss(best, f).mean()
        yield {
            "predictor": noise,
            "α": alpha,
            "error": np.mean((posterior - f @ thetas.T) ** 2),
            "sharp": np.mean(np.ptp(thetas, axis=1) ** 2) * epsilon / 2,
            "printed": 2 * l1_condition_number(thetas) ** 2 * epsilon,
        }


loose = pd.DataFrame(row for alpha in alphas for row in looseness(alpha))
least = (loose["printed"] / loose["error"]).min()
fails(
    "The printed bound within a factor of 1,000", least, 1000, "smallest ratio to the error"
)

# %% tags=["hide-input"]
# Draw the columns "printed", "sharp" and "error" against "α", one panel for each "predictor".
BOUND_STYLES = {
    "printed": ("printed bound", PALETTE[3], "o-"),
    "sharp": ("sharp bound", PALETTE[9], "X--"),
    "error": ("true error", "0.2", "s:"),
}

_, axes = plt.subplots(1, 2, figsize=(7.5, 3.3), sharey=True)
for axis, (predictor, part) in zip(axes, loose.groupby("predictor"), strict=True):
    for column, (label, colour, style) in BOUND_STYLES.items():
        axis.plot(part["α"], part[column], style, color=colour, label=label)
    axis.axhline(1, color="0.6", linewidth=0.8)
    axis.set(yscale="log", title=predictor, xlabel="α", xticks=part["α"])
    axis.minorticks_off()
axes[0].set(ylabel="mean squared error")
axes[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
figure(
    "The two bounds and the true error, averaged over the topics. A proportion lies in [0, 1], so a "
    "bound above the grey line says nothing.",
    alt="Two log-scale panels. The printed bound lies highest, the sharp bound below it, and the true "
    "error far below both.",
)

# %% tags=["hide-input"]
# Show each of the bounds of bounds_figure as a multiple of the error.
indexed = loose.set_index(["predictor", "α"])
ratios = indexed[["printed", "sharp"]].div(indexed["error"], axis=0)
ratios = ratios.rename_axis(columns="bound")
shown = ratios.stack().unstack("α").add_prefix("α = ").rename_axis(columns=None)
table(shown, "Each bound divided by the true error.", ",.0f")

# %% tags=["hide-input"]
useful = 1 / (2 * plain**2)
say(
    f"The printed bound is below the trivial value 1 only when ε < 1 / (2κ²): {useful[1]:.4f} nats at α = 1 and {useful[9]:.4f} at α = 9. "
    "The theorem shows that the read-out degrades gradually. It does not say how accurate a given network will be."
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** In the model with only "goal" and "rain", let each of the two topics say its
# own word with probability $p > 1/2$. Find $\kappa(A^\dagger)$ as a function of $p$. What happens
# as $p$ nears $1/2$?

# %% tags=["solution", "hide-cell"]
own = np.array([0.9, 0.6, 0.51])
found = [l1_condition_number(np.linalg.inv([[p, 1 - p], [1 - p, p]])) for p in own]
chapter.claim(
    f"Inverting the matrix gives κ = 1 / (2p - 1): {found[0]:.3g}, {found[1]:.3g} and {found[2]:.3g} at p = 0.9, 0.6 and 0.51. "
    "Topics that are nearly alike predict nearly the same words, so a small slip in f is a large one in the posterior.",
    np.isclose(found, 1 / (2 * own - 1)),
)

# %% [markdown]
# **Exercise 2.** Does the bound become tight as a predictor improves? Mix the tiny LDA model's
# best predictor, `best_tiny`, with a shrinking share of uniform guesses. Read out $w_0$,
# and compare the error with the bounds that `robustness_bounds` returns.

# %% tags=["solution", "hide-cell"]
weights = document_chances(documents, tiny)
shares = [0.1, 0.01, 0.001]
blends = [(1 - s) * best_tiny + s / 4 for s in shares]
rows = [robustness_bounds(TOPICS, np.eye(3)[0], best_tiny, f, weights) for f in blends]
mixed = pd.DataFrame(rows, index=[f"share {s}" for s in shares])
table(mixed, "The excess loss, the squared error and its two bounds.", ".2e")
slack = mixed["printed"] / mixed["error"]
chapter.claim(
    f"No. Both ε and the squared error are quadratic in the share, so the printed bound stays at {slack.min():.1f} to {slack.max():.1f} times the error.",
    slack.max() < 1.2 * slack.min(),
)

# %% [markdown]
# ## What we learned
#
# - A predictor within $\epsilon$ of the best has a mean squared error of order $\epsilon$. The
#   paper's bound holds once its $\min$ is a $\max$ and each document keeps its own excess loss,
#   but at full size it is too loose to say how accurate a network will be.
#
# [The next chapter](contrastive.py) reaches the same moments by another task: telling whether
# two pieces of text come from one document.
