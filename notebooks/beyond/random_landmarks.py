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
# # How many random landmarks are enough?
#
# **The first paper's Theorem 5 is false, and [our repair](../ssl/contrastive.py) chooses its
# landmarks. What should you do if you draw them at random, as is usual?**
#
# - Count the posterior moments that you want: $K$ for landmarks of one word, and $K (K + 1) / 2$ for two.
# - Draw about four times that many landmarks, and fit the read-out to labelled documents. In
#   [our runs](landmark_results.py#chosen-landmarks-against-random-ones), choosing landmarks did no better.
# - For a guarantee that they are well conditioned, you need many more. If you know the model,
#   `LandmarkDistribution(model, t).enough(0.05, fine=True)` says how many.
# - Past that, improve the network. More landmarks do not cure its consistent errors.
#
# This chapter proves the guarantee, and then bounds the read-out's error by the network's excess loss.
# That second bound is true, but too loose to certify any network that we trained. None of this is in
# the paper {cite:p}`oneobjective`. The experiments run live on a small model, and
# [the next chapter](landmark_results.py) has them at the paper's size.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick": 5 topics and 200 words; "cpu" and "paper": 20 and 5,000
device = "auto"
t = 2  # the words in a landmark in the experiments: 1 or 2
alpha = 1.0  # how much the topics overlap
delta = 0.05  # the probability of failure that we accept
c = 0.5  # the floor that the landmarks must pass, between 0 and 1

# %% tags=["hide-input"]
from itertools import combinations, combinations_with_replacement, product
from math import comb

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sympy as sp
from scipy.linalg import eigh, expm, qr, sqrtm
from scipy.special import xlogy
from scipy.stats import binom, multinomial, sem
from sklearn.linear_model import RidgeCV

from paperlib import ContrastiveModel, infer
from paperlib.experiments import record
from paperlib.publish.chapter import Chapter, bounded, fails, holds
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.numbers import plus_minus, two_digits
from paperlib.synthetic import Discrete, Pure, TopicModel, paper_model
from paperlib.theory.landmarks import spanning_landmarks
from paperlib.theory.leverage import LandmarkDistribution
from paperlib.theory.pocket import TOPIC_NAMES, WORDS, topic_matrix

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)
if t not in (1, 2) or not 0 < c < 1:
    raise ValueError(f"t must be 1 or 2 and c between 0 and 1, not {t} and {c}.")

# %% [markdown]
# ## Each landmark is one equation
#
# Recall the setting. A document $x$ has proportions $w$ over $K$ topics, drawn from a prior.
# Each of its words picks a topic from $w$, and then a word from that column of the topic matrix
# $A$. A **landmark** $l$ is a document of $t$ words. A contrastive network gives the **odds**
# $g(x, l)$ that the two share their $w$, and the best possible odds are
# $g^*(x, l) = \mathbb{P}(l \mid x) / \mathbb{P}(l)$. Here $\mathbb{P}(l \mid x)$ is the
# probability that $t$ more words of $x$ would be $l$.
#
# The topics of $t$ words, with their order forgotten, form a **bag** $e$. There are
# $d = \binom{K + t - 1}{t}$ bags. We define two vectors, each with an entry for every bag.
#
# | Symbol | Entry $e$ | Meaning |
# |---|---|---|
# | $W(x)$ | $\mathbb{P}(e \mid x)$ | How often $t$ more words of $x$ would have those topics |
# | $a(l)$ | $\mathbb{P}(l \mid e) / \mathbb{P}(l)$ | The landmark's **row**: how strongly it points to each bag |
#
# $W(x)$ is what we want to read out. For $t = 1$ it is the posterior mean of $w$. For $t = 2$
# it holds the posterior means of $w_j^2$ and $2 w_j w_k$. So, as in Theorem 3, the posterior
# mean of any polynomial $P(w)$ of degree at most $t$ is $\beta^\top W(x)$ for some vector
# $\beta$. Throughout, $A$ has rank $K$ and every bag has a positive probability $\mathbb{P}(e)$. (That excludes the pure
# prior at $t = 2$, which never mixes topics.)
#
# :::{admonition} Lemma (the odds are a row times the moments)
# :class: theorem
# $g^*(x, l) = a(l)^\top W(x)$. Also $g^* \le G$, where $G = 1 / \min_e \mathbb{P}(e)$.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: a document influences a landmark only through the landmark's topics.
#
# 1. Given the bag $e$, all orders of its topics are equally likely whatever $w$ is, since the
#    topics are drawn independently from $w$.
# 2. So $\mathbb{P}(l \mid e, x) = \mathbb{P}(l \mid e)$, since a word depends only on its topic.
# 3. So $\mathbb{P}(l \mid x) = \sum_e \mathbb{P}(l \mid e)\, W_e(x)$. Dividing by
#    $\mathbb{P}(l)$ gives the first claim.
# 4. $\mathbb{P}(e)\, a_e(l) = \mathbb{P}(e \mid l) \le 1$ by Bayes' rule, so no entry of a row passes
#    $G$.
# 5. $g^*$ is an average of those entries, since $W$ sums to 1. ∎
# :::
#
# We check this on the running example, with its three topics and six words. To make every
# probability a short sum, the prior here picks one of the 15 proportions whose shares are whole
# quarters. The package's `LandmarkDistribution` supplies the rows, and we get the odds from
# Bayes' rule alone, for all documents of four words.

# %%
A = topic_matrix()
points = np.array([w for w in product(range(5), repeat=3) if sum(w) == 4]) / 4
running = TopicModel(A, Discrete(points))


def every_document(length):
    """Return the counts of all documents of this length, and P(document | w)."""
    words = np.array(list(product(range(6), repeat=length)))
    return np.eye(6, dtype=int)[words].sum(axis=1), (A @ points.T)[words].prod(axis=1)


def list_everything(t):
    """Return P(x), P(l), the optimal odds, W and the rows, for all x and all l."""
    _, of_x = every_document(4)
    landmarks, of_l = every_document(t)
    posterior = of_x / of_x.sum(axis=1, keepdims=True)
    odds = posterior @ of_l.T / of_l.mean(axis=1)
    distribution = LandmarkDistribution(running, t)
    bags = np.eye(3)[distribution.bags].sum(axis=1)
    W = posterior @ multinomial.pmf(bags, t, points[:, None])
    return of_x.mean(axis=1), of_l.mean(axis=1), odds, W, distribution.rows(landmarks)


listed = {length: list_everything(length) for length in (1, 2, 3)}
gaps = [abs(odds - W @ a.T).max() for _, _, odds, W, a in listed.values()]
holds("The odds are a row times the moments, for t = 1, 2 and 3", gaps)
p_x, p_l, best_odds, moments, rows = listed[1]

# %% [markdown]
# So $m$ landmarks give $m$ linear equations in the $d$ unknowns $W(x)$, and we can solve them
# by least squares. How well that goes depends on the landmarks' *second moment*
# $\hat\Sigma$, which we compare with that of all landmarks, $\Sigma$:
#
# $$
# \begin{aligned}
# \hat\Sigma &= \frac1m \sum_{i=1}^m a(l_i)\, a(l_i)^\top , \\
# \Sigma &= \mathbb{E}_l\left[a(l)\, a(l)^\top\right] .
# \end{aligned}
# $$
#
# If $W$ moves by a vector $v$, the odds move by $a^\top v$, whose mean square is
# $v^\top \Sigma v$. The least eigenvalue $\sigma$ of $\Sigma$ says how visible the least visible
# move is. It is never 0. In fact it is bounded by the number that governs
# [Theorem 4](../ssl/robustness.py#theorem-4): $\kappa$, the largest $\ell_1$
# norm of a column of the pseudo-inverse $A^\dagger$.
#
# :::{admonition} Lemma (all the landmarks together see everything)
# :class: theorem
# $\sigma \ge \kappa^{-2t}$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
# The idea: Theorem 3's read-out recovers any direction with weights of at most $\kappa^t$. Let
# $v$ be a unit eigenvector for $\sigma$. For a sequence $z$ of $t$ topics, write $v_z$ for the
# entry of its bag. Put $u(l) = \sum_z v_z \prod_j A^\dagger_{z_j l_j}$, where $l_j$ is the
# landmark's $j$-th word.
#
# 1. $|u(l)| \le \prod_j \sum_k |A^\dagger_{k l_j}| \le \kappa^t$, since $|v_z| \le 1$.
# 2. $\sum_l u(l)\, \mathbb{P}(l \mid z) = v_z$, since
#    $\mathbb{P}(l \mid z) = \prod_j A_{l_j z_j}$ and $A^\dagger A = I$.
# 3. So $\mathbb{E}_l[u(l)\, a(l)] = v$, by averaging step 2 over the orders of each bag.
# 4. So $1 = v^\top v = \mathbb{E}_l[u(l)\; a(l)^\top v]$.
# 5. So $1 \le \mathbb{E}_l[u^2]\; v^\top \Sigma v \le \kappa^{2t} \sigma$, by Cauchy–Schwarz and
#    step 1. ∎
# :::

# %%
ratios, misses = [], []
for length, (_, chances, _, _, a) in listed.items():
    values, vectors = eigh(a.T * chances @ a)
    bags = list(combinations_with_replacement(range(3), length))
    orders = list(product(range(3), repeat=length))
    v = vectors[[bags.index(tuple(sorted(z))) for z in orders], 0]
    words = np.array(list(product(range(6), repeat=length)))
    u = np.linalg.pinv(A).T[words[:, None], orders].prod(axis=2) @ v
    power = np.linalg.norm(np.linalg.pinv(A), 1) ** length
    misses.append(abs(chances * u @ a - vectors[:, 0]).max())
    ratios += [abs(u).max() / power, 1 / (values[0] * power**2)]
holds("Step 3: the weights recover the direction", misses)
bounded("Steps 1 and 5: σ is at least κ to the power -2t", ratios)

# %% [markdown]
# ### Floor and leverage
#
# A set of landmarks is good if it sees every direction nearly as well as all landmarks do. Its
# **floor** is the largest number that can stand here:
#
# $$
# v^\top \hat\Sigma\, v \ge \text{floor} \cdot v^\top \Sigma\, v \quad \text{for all } v .
# $$ (landmark-floor)
#
# The landmarks span, in the sense of the corrected Theorem 5, exactly when the floor is
# positive. We call them **well conditioned** if it is above some fixed $c$, such as one half.
#
# It helps to change coordinates so that $\Sigma$ becomes the identity. Put
# $b(l) = \Sigma^{-1/2} a(l)$. Then $\mathbb{E}[b\, b^\top] = I$, and the floor is the least
# eigenvalue of $\frac1m \sum_i b(l_i)\, b(l_i)^\top$. The squared length
# $\ell(l) = \|b(l)\|^2$ is the landmark's **leverage**. It is large if the landmark sees a
# direction that few others see. Its mean is the trace of $I$, which is $d$. Its largest value
# is the **coherence** $\mu$.

# %%
small_sigma = rows.T * p_l @ rows
b = rows @ np.linalg.inv(sqrtm(small_sigma))
leverage = (b**2).sum(axis=1)
small = LandmarkDistribution(running, 1)
holds("The mean leverage is d", p_l @ leverage - 3)
holds("The package finds the same coherence", small.coherence - leverage.max())

# %% tags=["hide-input"]
# Show the running example's landmarks of one word.
frame = pd.DataFrame(rows, WORDS, [f"a, {name}" for name in TOPIC_NAMES])
table(
    frame.assign(**{"P(l)": p_l, "leverage": leverage}),
    "The six landmarks of one word. A word that belongs to one topic has the highest leverage.",
    ".2f",
)

# %% [markdown]
# ## The bound
#
# We draw the landmarks independently from the model, and keep any repeats. Cutting $t$ words
# from each of $m$ documents does just that. The finer form of the bound needs one more
# quantity. For $s > 0$, let $\gamma(s)$ be the least eigenvalue of
#
# $$
# \mathbb{E}_l\left[\frac{1 - e^{-s\,\ell}}{\ell}\; b\, b^\top\right] .
# $$
#
# That is nearly $s I$, except that landmarks with a leverage above $1/s$ are discounted.
#
# :::{admonition} Theorem (enough random landmarks)
# :class: theorem
# Let $0 \le c < 1$, and take $0 \ln 0 = 0$. The floor of $m$ random
# landmarks is above $c$, with probability at least $1 - \delta$, if
#
# $$
# m \ge \frac{\mu}{1 - c + c \ln c} \ln \frac{d}{\delta} .
# $$ (simple-bound)
#
# It is also enough that some $s > 0$ has
#
# $$
# m\, \big(\gamma(s) - s\,c\big) \ge \ln \frac{d}{\delta} .
# $$ (fine-bound)
# :::
#
# We call these the **simple** and the **fine** bound. For $c = \frac12$, the simple one is about
# six and a half times $\mu \ln(d / \delta)$.
#
# The proof borrows one fact. The exponential $e^B$ of a symmetric matrix has the same
# eigenvectors as $B$, and the exponentials of its eigenvalues. Matrices do not obey
# $e^{B + D} = e^B e^D$. But the **Golden–Thompson inequality**
# {cite:p}`golden1965,thompson1965` says that
# $\operatorname{tr} e^{B + D} \le \operatorname{tr}(e^B e^D)$, where the trace,
# $\operatorname{tr}$, is the sum of the eigenvalues.
#
# :::{admonition} Proof
# :class: proof
# The idea: a sum of exponentials of the eigenvalues is large if any eigenvalue is small, and
# each new landmark shrinks its mean by a fixed factor. Put $Y_i = b(l_i)\, b(l_i)^\top$ and
# $S_m = Y_1 + \dots + Y_m$, whose least eigenvalue is $m$ times the floor.
#
# 1. $\mathbb{P}(\text{floor} \le c) \le e^{scm}\, \mathbb{E}[e^{-sm \cdot \text{floor}}]$, by Markov's
#    inequality: a positive variable reaches $y$ with probability at most its mean over $y$.
# 2. $e^{-sm \cdot \text{floor}} \le \operatorname{tr} e^{-sS_m}$, since the left side is one of $d$
#    positive eigenvalues.
# 3. $\operatorname{tr} e^{-sS_m} \le \operatorname{tr}(e^{-sS_{m-1}} e^{-sY_m})$, by
#    Golden–Thompson.
# 4. $e^{-sY} = I - \frac{1 - e^{-s\ell}}{\ell}\, Y$, since $Y$ has the eigenvalue $\ell$ along
#    $b$ and 0 across it. So the largest eigenvalue of $\mathbb{E}[e^{-sY}]$ is $1 - \gamma(s)$.
# 5. So $\mathbb{E} \operatorname{tr} e^{-sS_m} \le (1 - \gamma(s))\, \mathbb{E} \operatorname{tr} e^{-sS_{m-1}}$.
#    This is because $Y_m$ is independent of $S_{m-1}$, and $\operatorname{tr}(BD)$ is at most
#    $\operatorname{tr} B$ times the largest eigenvalue of $D$ if $B$ has no negative eigenvalue.
# 6. So $\mathbb{E} \operatorname{tr} e^{-sS_m} \le d\, e^{-m \gamma(s)}$, by repeating step 5
#    down to $S_0 = 0$, and since $1 - \gamma \le e^{-\gamma}$. With steps 1 and 2, this proves
#    {eq}`fine-bound`.
# 7. $\gamma(s) \ge (1 - e^{-s\mu}) / \mu$, since $(1 - e^{-s\ell}) / \ell$ falls as $\ell$
#    grows, $\ell \le \mu$, and $\mathbb{E}[Y] = I$.
# 8. At $s = \ln(1/c) / \mu$ that gives $\gamma(s) - sc \ge (1 - c + c \ln c) / \mu$, which proves
#    {eq}`simple-bound`. For $c = 0$, let $s$ grow without limit. ∎
# :::
#
# ### Every step, with no simulation
#
# Twenty landmarks of one word are described by how often each of the six words was drawn. There
# are few enough such counts to list them all. So we can compute the probability of failure
# exactly, and the bound on it after each step. We take $c = 1/5$.

# %%
Y = b[:, :, None] * b[:, None]


def every_draw(m, s):
    """Return each draw's probability, the eigenvalues of its S, and exp(-sS)."""
    dividers = np.array(list(combinations(range(m + 5), 5)))
    counts = np.diff(dividers, prepend=-1, append=m + 5) - 1
    values, vectors = np.linalg.eigh(np.tensordot(counts, Y, 1))
    exponential = vectors * np.exp(-s * values[:, None]) @ vectors.mT
    return multinomial.pmf(counts, m, p_l), values, exponential


def chain_of_probabilities(m, c):
    s = np.log(1 / c) / small.coherence
    p, values, exponential = every_draw(m, s)
    p_before, _, before = every_draw(m - 1, s)
    mean_before = np.tensordot(p_before, before, 1)
    discounted = np.tensordot(p_l * (1 - np.exp(-s * leverage)) / leverage, Y, 1)
    holds("Step 4", np.tensordot(p_l, expm(-s * Y), 1) - (np.eye(3) - discounted))
    gamma = eigh(discounted)[0][0]
    sides = {
        "step 1": p @ np.exp(-s * values[:, 0]),
        "step 2": p @ np.trace(exponential, axis1=1, axis2=2),
        "step 3": np.trace(mean_before @ (np.eye(3) - discounted)),
        "step 5": (1 - gamma) * np.trace(mean_before),
        "step 6": 3 * np.exp(-m * gamma),
    }
    bounds = {step: np.exp(s * c * m) * side for step, side in sides.items()}
    simple = 3 * np.exp(-m * (1 - c + c * np.log(c)) / small.coherence)
    return pd.Series({"the truth": p @ (values[:, 0] <= c * m), **bounds, "step 8": simple})


# %%
chain = chain_of_probabilities(20, 1 / 5)
table(chain.to_frame("probability").T, "The probability of failure, and its bounds.")
bounded("Each step's left side against its right", (chain.shift() / chain).dropna())

# %% [markdown]
# ### Neither the logarithm nor the coherence can go
#
# Let each topic have a single word, and let $t = 1$. Then a landmark names its topic $k$, its
# leverage is $1 / \mathbb{P}(k)$, and the landmarks span once every topic has turned up. This is the
# *coupon collector's problem*, and it has exact answers.
#
# With 20 equally likely topics, the bound for $c = 0$ is $20 \ln(20 / \delta)$. We compare it
# with the probability of missing a topic, which comes from inclusion and exclusion. As a
# control, we make one of two topics rare, and put the mean leverage $d$ in place of $\mu$.


# %%
def misses_a_topic(m):
    return sum((-1) ** (j + 1) * comb(20, j) * (1 - j / 20) ** m for j in range(1, 21))


promised = LandmarkDistribution(TopicModel(np.eye(20), Pure(20)), 1).enough(delta, floor=0)
least = next(m for m in range(20, 10**4) if misses_a_topic(m) <= delta)
say(f"The bound asks for {promised} landmarks, and {least} are needed.")
bounded("The bound, for equally likely topics", misses_a_topic(promised) / delta)

rare = LandmarkDistribution(TopicModel(np.eye(2), Discrete(np.eye(2), [999, 1])), 1)
with_mu = rare.enough(delta, floor=0)
with_d = np.ceil(2 * np.log(2 / delta))
bounded("The bound, with a rare topic", binom.pmf(0, with_mu, 0.001) / delta)
fails("Control: d in place of μ", binom.pmf(0, with_d, 0.001), delta, "failure probability")

# %% [markdown]
# ## How tight is it?
#
# Now take the paper's LDA model. `LandmarkDistribution` sums over all $V^t$ landmarks, so $\mu$
# and both bounds are exact. For the truth we simulate: draw a long list of landmarks, and note
# at each of 30 lengths whether the floor so far is at most $c$. As a control, we try the paper's
# $K^t$ landmarks, which may span but should not pass that floor.

# %%
K = chapter.size(quick=5, cpu=20)
V = chapter.size(quick=200, cpu=5000)
model = paper_model("lda", alpha, n_topics=K, n_words=V, random_state=rng)
everyone = LandmarkDistribution(model, t)
d = len(everyone.bags)
Sigma = everyone.second_moment
fine = everyone.enough(delta, c, fine=True)
sizes = np.unique(np.geomspace(fine / 12, fine, 30).round().astype(int).clip(1))


def draw(m):
    return model.sample(m, rng, length=t)[0]


def falls_short():
    """Say, at each of the sizes, whether one growing set of landmarks fails."""
    parts = np.split(everyone.rows(draw(fine)), sizes[:-1])
    sums = np.cumsum([part.T @ part for part in parts], axis=0)
    return np.array([eigh(S, Sigma, eigvals_only=True)[0] for S in sums]) <= c * sizes


sets = chapter.size(quick=80, cpu=2000 if t == 1 else 200)
failures = sum(falls_short() for _ in range(sets))
growth = {"d": d, "coherence": everyone.coherence, "simple": everyone.enough(delta, c)}
growth |= {"fine": fine, "sets": sets, "sizes": sizes, "failures": failures}
record(growth)
bounded("The fine bound is enough", failures[-1] / sets / delta)
as_printed = np.mean([everyone.floor(draw(K**t)) <= c for _ in range(20)])
fails("Control: the paper's Kᵗ landmarks", as_printed, delta, "share of sets that fail")

# %% tags=["hide-input"]
# Plot the share of sets that fail against their size, with the two bounds.
plt.semilogx(sizes, failures / sets, color=PALETTE[0], label=f"of {sets} simulated sets")
plt.axhline(delta, color="0.5", linestyle=":", label="δ")
plt.axvline(growth["fine"], color=PALETTE[2], linestyle="--", label="fine bound")
plt.axvline(growth["simple"], color=PALETTE[3], linestyle="-.", label="simple bound")
plt.gca().set(xlabel="landmarks", ylabel="share of sets that fail")
plt.legend()
figure(
    "How often random landmarks fail to pass the floor. A bound would be exact if it stood where the "
    "curve crosses δ.",
    alt="A curve falls from one to zero as landmarks are added, to the left of two vertical lines.",
)

# %% [markdown]
# ## An imperfect network
#
# A trained network has odds $g \ne g^*$. Write $\epsilon$ for its **excess loss**, the amount
# by which its contrastive loss is above the least possible. Theorem 4 turns an excess
# reconstruction loss into a bound on the read-out's error, and we want the same here. The first
# step is from the loss to the mean squared error of the odds,
#
# $$
# \eta = \mathbb{E}\left[\big(g(x, l) - g^*(x, l)\big)^2\right] ,
# $$
#
# where $x$ and $l$ are drawn independently. We **cap** the network's odds at $G$. That can only
# bring them closer to $g^*$.
#
# :::{admonition} Lemma (from the loss to the odds)
# :class: theorem
# If $g \le G$, then $\eta \le C \epsilon$. For the paper's square loss $C = 2\,(1 + G)^3$, and
# for the logistic loss $C = 4\,G\,(1 + G)$.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: each pair's loss is a bowl around $g^*$, and below the cap the bowl is never too
# flat. The network's guess that a pair is true is $f = g / (1 + g)$.
#
# 1. A pair is drawn as a false one with probability $\frac12 \mathbb{P}(x)\,\mathbb{P}(l)$, and
#    as a true one $g^*$ times as often, by the definition of $g^*$.
# 2. So the loss is $\frac12 \mathbb{E}[\psi(g)]$ over independent $x$ and $l$. For the square
#    loss $\psi = g^* (1 - f)^2 + f^2$, and for the logistic loss
#    $\psi = -g^* \ln f - \ln(1 - f)$.
# 3. Differentiating gives $\psi'(g) = (g - g^*) / q(g)$. For the square loss
#    $q(g) = (1 + g)^3 / 2$, and for the logistic loss $q(g) = g\,(1 + g)$.
# 4. So $\psi(g) - \psi(g^*) \ge (g - g^*)^2 / (2\, q(G))$, by integrating from $g^*$ to $g$,
#    since $q$ rises and both ends are at most $G$.
# 5. So $\epsilon \ge \eta / (4\, q(G))$, by steps 2 and 4, and $4\, q(G)$ is $C$. ∎
# :::
#
# SymPy checks step 3. We check step 4 on a grid of odds, with the cap and without it.

# %%
slope = {"square": lambda g: (1 + g) ** 3 / 2, "logistic": lambda g: g * (1 + g)}  # q


def psi(loss, g, best, xlogy=xlogy):
    f = g / (1 + g)
    if loss == "square":
        return best * (1 - f) ** 2 + f**2
    return -xlogy(best, f) - xlogy(1, 1 - f)


def excess(loss, g, best):
    """Return each pair's share of ε, which is the mean of these."""
    return (psi(loss, g, best) - psi(loss, best, best)) / 2


def step_4(loss, largest, G=3):
    g, best = np.meshgrid(np.linspace(0.005, largest - 0.005, 300), np.linspace(0, G, 31))
    return (g - best) ** 2 / (4 * slope[loss](G) * excess(loss, g, best))


odds, optimal = sp.symbols("g best", positive=True)
for loss, q in slope.items():
    derivative = psi(loss, odds, optimal, lambda y, z: y * sp.log(z)).diff(odds)
    gap = sp.cancel(derivative * q(odds) - (odds - optimal))
    holds(f"Step 3, {loss} loss", gap != 0, within=0, measure="number of exceptions")
    bounded(f"Step 4, {loss} loss", step_4(loss, largest=3))
    fails(f"Control: no cap, {loss} loss", step_4(loss, largest=100), 1, "largest ratio")

# %% [markdown]
# The ratios come close to 1, so step 4 cannot be improved. And some cap is needed. Under the
# square loss, a network may give one pair odds as large as it likes, and lose at most that
# pair's probability. Reconstruction has no such trouble, because its read-out uses
# probabilities and not odds.
#
# Now the read-out. Let $M$ be the $m \times d$ matrix of the landmarks' rows, and $g(x)$ the
# network's $m$ capped odds. Least squares estimates $W(x)$ by
# $\hat W(x) = M^\dagger g(x)$. So $\beta^\top \hat W(x) = \theta^\top g(x)$ with
# $\theta = (M^\dagger)^\top \beta$, which is a linear read-out.
#
# :::{admonition} Theorem (Theorem 4 for random landmarks)
# :class: theorem
# Fix a network with odds of at most $G$ and the excess loss $\epsilon$. Then draw $m$ landmarks,
# where $m$ meets either bound for some $c > 0$. With probability at least $1 - 2\delta$,
#
# $$
# \mathbb{E}_x \|\hat W - W\|^2 \le \frac{C\, \epsilon}{\sigma\, c\, \delta} .
# $$ (landmark-error)
#
# In that case every polynomial $P$ of degree at most $t$ has
#
# $$
# \begin{aligned}
# &\mathbb{E}_x\left[\left(\mathbb{E}[P(w) \mid x] - \theta^\top g(x)\right)^2\right] \\
# &\quad \le \frac{C}{c\, \delta}\, \|\beta\|^2\, \kappa^{2t}\, \epsilon .
# \end{aligned}
# $$
# :::
#
# This is Theorem 4's bound, with $C / (c\,\delta)$ in place of its factor 2.
#
# :::{admonition} Proof
# :class: proof
# The idea: well-conditioned landmarks do not amplify errors in the odds, and random landmarks
# are seldom much worse than the average one. Put $v = \hat W(x) - W(x)$, and let
# $\Delta = g(x) - g^*(x)$ be the errors in the $m$ odds.
#
# 1. $\|v\|^2 \le v^\top \Sigma\, v / \sigma$, since $\sigma$ is the least eigenvalue.
# 2. With probability at least $1 - \delta$, all $v$ have
#    $v^\top \Sigma\, v \le v^\top \hat\Sigma\, v / c$, by the last theorem and
#    {eq}`landmark-floor`.
# 3. $v^\top \hat\Sigma\, v = \|Mv\|^2 / m \le \|\Delta\|^2 / m$. This is because $g^*(x) = MW(x)$,
#    so that $Mv = M M^\dagger \Delta$ is a projection of $\Delta$, which is no longer than
#    $\Delta$.
# 4. With probability at least $1 - \delta$, $\mathbb{E}_x \|\Delta\|^2 / m \le \eta / \delta$.
#    This is Markov's inequality, since the mean of the left side over the landmarks is $\eta$.
# 5. $\eta \le C \epsilon$, by the lemma. Steps 2 and 4 both hold with probability at least
#    $1 - 2\delta$, so averaging over $x$ gives {eq}`landmark-error`.
# 6. The read-out's error is $\beta^\top v$, and $(\beta^\top v)^2 \le \|\beta\|^2 \|v\|^2$ by
#    Cauchy–Schwarz. Also $1 / \sigma \le \kappa^{2t}$, by the second lemma. ∎
# :::
#
# Steps 1 to 3 are why a floor above $c$ deserves the name "well conditioned". The next function
# computes the error, and then its bound after each of steps 1 to 5. We try it on the running
# example, where all means are exact. The "network" is the optimal odds times random factors.


# %%
def chain_of_errors(W, M, g, Sigma, eta, C_epsilon, p_x=None):
    v = np.linalg.lstsq(M, g.T)[0].T - W
    sigma = eigh(Sigma)[0][0]
    sides = {
        "the truth": (v**2).sum(axis=1),
        "step 1": (v @ Sigma * v).sum(axis=1) / sigma,
        "step 2": ((v @ M.T) ** 2).mean(axis=1) / (sigma * c),
        "step 3": ((g - W @ M.T) ** 2).mean(axis=1) / (sigma * c),
    }
    means = {step: np.average(side, weights=p_x) for step, side in sides.items()}
    scale = sigma * c * delta
    return pd.Series(means | {"step 4": eta / scale, "step 5": C_epsilon / scale})


def one_noisy_network():
    g = (best_odds * rng.lognormal(0, rng.uniform(0.01, 1), best_odds.shape)).clip(max=3)
    eta = p_x @ (g - best_odds) ** 2 @ p_l
    C_epsilon = 4 * slope["square"](3) * p_x @ excess("square", g, best_odds) @ p_l
    chosen = rng.choice(6, small.enough(delta, c), p=p_l)
    return chain_of_errors(
        moments, rows[chosen], g[:, chosen], small_sigma, eta, C_epsilon, p_x
    )


chains = pd.DataFrame([one_noisy_network() for _ in range(40)])
over_next = chains.shift(axis=1) / chains  # each step's left side over its right
bounded("Steps 1, 3 and 5, in every draw", over_next[["step 1", "step 3", "step 5"]])
broken = (over_next[["step 2", "step 4"]] > 1).mean()
holds("Steps 2 and 4, in nearly every draw", broken, delta, "share that break one")

# %% [markdown]
# ### A trained network
#
# We train the package's `ContrastiveModel`, which minimises the logistic loss, on word counts
# alone. It cuts eight landmarks from each document, so we give it documents that leave 60
# words, the length of the test documents. [A sampler](../ssl/posteriors.py) that knows the model
# supplies the test documents' $W$, and with it $g^*$.

# %%
network = ContrastiveModel(t=t, device=device, random_state=seed, verbose=False)
network.set_params(epochs=chapter.size(quick=4, cpu=15))
network.set_params(epoch_size=chapter.size(quick=6000, cpu=60_000))
network.set_params(width=chapter.size(quick=32, cpu=128))
network.set_params(dimension=chapter.size(quick=16, cpu=64))
network.fit(lambda n: model.sample(n, rng, length=60 + 8 * t)[0])
G = 1 / everyone.bag_probabilities.min()


def capped_odds(documents, landmarks):
    return network.kernel(documents, landmarks).clip(max=G)


def of_bags(mean, second_moment):
    """Return the probability of each bag, from the first two moments of w."""
    if t == 1:
        return mean
    j, k = everyone.bags.T
    return second_moment[:, j, k] * np.where(j == k, 1, 2)


test, _ = model.sample(chapter.size(quick=100, cpu=500), rng, length=60)
posterior = infer(test, model.topics, model.prior, random_state=rng)
truth = of_bags(posterior.mean, posterior.second_moment)
guessing = ((everyone.bag_probabilities - truth) ** 2).sum(axis=1).mean()

# %% [markdown]
# We estimate $\epsilon$ and $\eta$ on fresh landmarks, and then read out from as many others as
# the fine bound asks for. From here on, every error is divided by `guessing`, the error of
# answering with the prior's $\mathbb{P}(e)$ for every document. So an error of 1 is no better than ignoring the text.

# %%
fresh = draw(chapter.size(quick=2000, cpu=20_000))
learned = capped_odds(test, fresh)
ideal = truth @ everyone.rows(fresh).T
eta = ((learned - ideal) ** 2).mean()
epsilon = {loss: excess(loss, learned, ideal).mean(axis=1) for loss in slope}
C_epsilon = {loss: 4 * slope[loss](G) * epsilon[loss].mean() for loss in slope}

landmarks = draw(fine)
M = everyone.rows(landmarks)
their_odds = capped_odds(test, landmarks)
errors = chain_of_errors(truth, M, their_odds, Sigma, eta, C_epsilon["logistic"]) / guessing
trained = {
    "excess": epsilon["logistic"].mean(),
    "excess ±": 1.96 * sem(epsilon["logistic"]),
    "excess of g = 1": excess("logistic", 1, ideal).mean(),
    "chain": errors.to_numpy(),
    "square": errors["step 5"] * C_epsilon["square"] / C_epsilon["logistic"],
}
record(trained)
steps = (errors.shift() / errors).dropna()
holds("Every step, with a trained network", steps, 1, "largest ratio")

# %% tags=["hide-input"]
# Show the error, and its bound after each step of the proof.
steps = pd.concat([errors, pd.Series({"step 5, square loss": trained["square"]})])
table(
    steps.map(two_digits).to_frame("error").T,
    f"The read-out's error, and its bound after each step. The excess logistic loss is "
    f"{plus_minus(trained['excess'], trained['excess ±'], '.4f')}, and that of g = 1 is {trained['excess of g = 1']:.4f}.",
)

# %% [markdown]
# The bound does not fall to zero as $m$ grows, and for this read-out none can. A network
# that misjudges a document's topics makes the same mistake at every landmark (Exercise 2).
# Past the number that the first theorem asks for, the gains must come from a better network, or
# from a read-out that is fitted to its mistakes.

# %% [markdown]
# ## Would choosing be better?
#
# **Pivoted QR** {cite:p}`businger1965` picks vectors greedily. It takes the longest, removes its
# direction from all the others, and repeats. We apply it to three things.
#
# - **The topic matrix.** It picks $K$ rows of $A$, and the landmarks are all bags of $t$ of
#   those words. This is the corrected Theorem 5's recipe.
# - **The rows** $a(l)$ of $20\,d$ random candidates. This too needs the true model.
# - **The learned odds** of the same candidates, with 1,000 unlabelled documents. Anyone who has
#   the network can do this.
#
# QR picks $d$ landmarks, and from the learned odds also $2d$. We repeat everything with new
# candidates, 40 times at $t = 1$ and 12 at $t = 2$ in the recorded runs.
#
# We score each set by its floor and by the errors of two read-outs. The theorem's read-out,
# $M^\dagger$, needs the true model. In practice one *fits* a read-out to labelled documents, so
# we also run ridge regression {cite:p}`hoerl1970`, with its penalty chosen by cross-validation.
# A document's labels are the bags' probabilities under its true $w$. All sets share the
# network, its cap and the labelled documents.

# %%
labelled, shares = model.sample(chapter.size(quick=1000, cpu=5000), rng, length=60)
labels = of_bags(shares, shares[:, :, None] * shares[:, None])


def pivots(columns):
    return qr(columns, mode="r", pivoting=True)[1]


def candidates():
    pool = draw(20 * d)
    by_odds = pivots(capped_odds(labelled[:1000], pool))
    return {
        "random, d": pool[:d],
        "QR on the topic matrix, d": spanning_landmarks(model.topics, t),
        "QR on the rows, d": pool[pivots(everyone.rows(pool).T)[:d]],
        "QR on the learned odds, d": pool[by_odds[:d]],
        "random, 2d": pool[: 2 * d],
        "QR on the learned odds, 2d": pool[by_odds[: 2 * d]],
        "random, 4d": pool[: 4 * d],
    }


def scores(chosen):
    """Return the floor, and the logarithm of each read-out's error."""
    g = capped_odds(test, chosen)
    ridge = RidgeCV(np.logspace(-1, 6, 8)).fit(capped_odds(labelled, chosen), labels)
    solved = np.linalg.lstsq(everyone.rows(chosen), g.T)[0].T
    errors = [((W - truth) ** 2).sum(axis=1).mean() for W in (solved, ridge.predict(g))]
    theorem, fitted = np.log10(errors) - np.log10(guessing)
    return {"floor": everyone.floor(chosen), "theorem": theorem, "fitted": fitted}


# %%
choices = {}
for _ in range(chapter.size(quick=6, cpu=40 if t == 1 else 12)):
    for method, chosen in candidates().items():
        for measure, value in scores(chosen).items():
            choices.setdefault(f"{measure}/{method}", []).append(value)
record(choices)

# %% tags=["hide-input"]
# Show the medians of this run's ways to pick landmarks.
draws = pd.DataFrame({tuple(k.split("/")): v for k, v in choices.items()})
medians = pd.DataFrame({"floor": draws["floor"].median()})
for read_out, name in {"theorem": "theorem's", "fitted": "fitted"}.items():
    medians[f"error, {name} read-out"] = (10 ** draws[read_out]).median()
table(medians.map(two_digits), "Medians over draws, by method and number of landmarks.")

# %% [markdown]
# ## Who said it first
#
# The first theorem is an application of known mathematics. Its method, the matrix Chernoff
# bound, is due to {cite:t}`ahlswede2002`, and the constants of the simple bound to
# {cite:t}`tropp2012`. {cite:t}`cohen2013` used it as we do, to say how many random points make
# least squares stable. {cite:t}`tosh2020` brought landmarks to topic models.
# {cite:t}`tosh2021` bound the error of random landmarks with an imperfect network, also under a
# cap on the odds. Their setting is more general, and their bound keeps a term that falls as
# $1/m$ even for a perfect network. Ours has none, because a topic model's odds lie in $d$
# dimensions. We found no earlier count of landmarks in terms of a topic model's leverages. But we
# know these works from their abstracts and from others' summaries, and may have missed one.
#
# ## Exercises
#
# **Exercise 1.** At the paper's size and $t = 1$, what happens to the coherence as the topics
# overlap less? Try `alpha` of 10, 1 and 0.01, and explain the limit.

# %% tags=["solution", "hide-cell"]
much, some, hardly = (
    LandmarkDistribution(paper_model("lda", overlap, random_state=seed), 1).coherence
    for overlap in (10, 1, 0.01)
)
chapter.claim(
    f"It falls from {much:.0f} to {some:.0f} and {hardly:.0f}. With no overlap each word names its topic, "
    "so every leverage is 20. That is the coupon collector, and no model has less, since the mean leverage is d.",
    [much > some > hardly, hardly < 30],
)

# %% [markdown]
# **Exercise 2.** In the running example, let a network be too timid: its odds are
# $0.9\, g^* + 0.1$. How does the error of the theorem's read-out depend on the landmarks? Would
# a fitted read-out do better? Use `best_odds`, `rows`, `moments` and `p_x`.


# %% tags=["solution", "hide-cell"]
def timid_error(chosen):
    estimate = np.linalg.lstsq(rows[chosen], 0.9 * best_odds[:, chosen].T + 0.1)[0].T
    return p_x @ ((estimate - moments) ** 2).sum(axis=1)


few, many = timid_error([0, 2, 4]), timid_error(rng.choice(6, 1000, p=p_l))
chapter.claim(
    f"Not at all, if they span: it is {few:.2g} with three and {many:.2g} with a thousand. Odds of 1 belong to the prior's moments, so these are the optimal "
    "odds of 0.9 W plus a tenth of those, which is what every set returns. That is a linear function of W, so a fitted read-out can undo it.",
    np.isclose(few, many),
)

# %% [markdown]
# **Exercise 3.** Suppose that you could draw landmarks with probability
# $\mathbb{P}(l)\, \ell(l) / d$, and multiplied each row by $\sqrt{d / \ell(l)}$. Show that
# $\Sigma$ is unchanged. What is the coherence now? (This is the idea of {cite:t}`cohen2017`.)

# %% tags=["solution", "hide-cell"]
scaled = b * np.sqrt(3 / leverage)[:, None]
chapter.claim(
    "The two factors cancel in the mean. Every leverage becomes d, so the simple bound holds with d in place of μ, "
    f"which here is 3 in place of {small.coherence:.1f}. But one needs the true model to know the leverages.",
    [
        np.allclose(scaled.T * (p_l * leverage / 3) @ scaled, np.eye(3)),
        np.allclose((scaled**2).sum(axis=1), 3),
    ],
)

# %% [markdown]
# **Going further.** Set `c` to 0.1, and see how many landmarks a lower floor saves. Then raise
# `alpha`, and watch the two bounds move apart.
#
# ## What we learned
#
# - Each landmark is one linear equation in the $d$ posterior moments. Random landmarks are well
#   conditioned once there are a small multiple of $\mu \ln(d / \delta)$ of them.
# - The coupon collector shows that the logarithm and the coherence $\mu$ are both needed. But one
#   rare landmark can inflate $\mu$, and the fine bound then does far better.
# - With capped odds, the read-out's squared error is at most a constant times the excess loss,
#   as in Theorem 4. The constant is too large to certify the networks that we trained.
# - More landmarks cure bad conditioning. They do not cure a network's consistent errors, though a
#   fitted read-out can undo some.
