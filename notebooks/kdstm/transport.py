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
# # Transport and distillation
#
# *KDSTM {cite:p}`xu2023`, section 2 and equations 4 to 6.*
#
# **How do a few labels turn topics into classes?** By two losses. Optimal transport gives each class a
# topic of its own, and distillation passes the labels on to similar texts. Both can be built from the
# paper's formulas, after small repairs: for one, it describes the effect of $\lambda$ the wrong way round.
#
# We go on from [the last chapter](building_blocks.py), and number the statements after its own. Its
# [Lemma 1](building_blocks.py#one-inequality), Gibbs' inequality, says that
# $\mathrm{KL}(q \,\|\, p) = \sum_i q_i \log (q_i / p_i)$ is positive for two different lists with the same
# total. The statements are ours, and most are standard results. Our copy of the paper is extracted text,
# so a slip in a formula may be the extraction's.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper", which are all alike here
device = "auto"  # this chapter computes on the CPU

# %% tags=["hide-input"]
from fractions import Fraction

import numpy as np
import ot
import pandas as pd
import sympy
import torch
from scipy import optimize, special, stats
from sklearn.preprocessing import normalize

from paperlib.kdstm import losses
from paperlib.kdstm.losses import transport_plan
from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import say, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.publish.verdicts import verdict_from_checks
from paperlib.theory import pocket
from paperlib.theory.objectives import minimise
from paperlib.theory.pocket import TOPIC_NAMES

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)


def plan_table(matrix, caption, classes=TOPIC_NAMES):
    """Show costs or a plan, with a row for each class and a column for each topic."""
    table(pd.DataFrame(matrix, index=list(classes)).add_prefix("topic "), caption, ".2f")


# %% [markdown]
# ## Optimal transport
#
# Topics that are learned without labels come in no particular order, so each class must find
# its own. Say that there are $G$ classes and $T$ topics, and let $\phi(x)$ be the encoder's
# distribution over topics for the text $x$. Giving topic $t$ to class $g$ has the *cost*
#
# $$
# M_{gt} = 1 - \mathrm{mean}_{x \in g}\, \phi_t(x) ,
# $$
#
# where the mean is over the class's labelled texts. The cost is low if those texts use the
# topic. (The paper has the letter $M$ both for this matrix and for the number of topics. In
# this chapter it is the matrix.)
#
# For a small case, we shuffle the running example's topics and label one sentence of each
# class. In place of an encoder, we score each topic by adding up its probabilities of the
# sentence's words.

# %%
labelled = [
    "The captain carried the cup around the field.",  # sport
    "Soak the rice in a cup of hot water.",  # cooking
    "A hot wind has dried out every field.",  # weather
]
# Topic 0 is weather, 1 is sport and 2 is cooking.
shuffled = pocket.topic_matrix().T[[2, 0, 1]]
phi = normalize(pocket.count_words(labelled) @ shuffled.T, norm="l1")
pocket_cost = 1 - phi
plan_table(pocket_cost, "The cost of giving each topic to each class.")

# %% [markdown]
# If every class simply took its cheapest topic, two could take the same one. *Optimal
# transport* forbids that. Think of class $g$ as holding a mass $r_g > 0$, and of topic $t$ as
# having room for $c_t > 0$, with equal totals. A *plan* $P$ ships the mass $P_{gt} \ge 0$ from
# $g$ to $t$, so that its rows sum to $r$ and its columns to $c$. Its cost is
# $\langle P, M \rangle = \sum_{g,t} P_{gt} M_{gt}$.
#
# The cheapest plan jumps when the costs change a little, which is bad for gradients.
# {cite:t}`cuturi2013` smooths it by rewarding the plan's *entropy*,
# $h(P) = -\sum_{g,t} P_{gt} \log P_{gt}$, which is larger the more the mass is spread out. For
# a number $\lambda > 0$, which we call the *sharpness*, the paper's equations 1 and 4 are
#
# $$
# \begin{aligned}
# J(P) &= \langle P, M \rangle - \tfrac{1}{\lambda} h(P) , \\
# L_{\mathrm{OT}} &= \min_{\text{plans } P} J(P) .
# \end{aligned}
# $$ (transport)
#
# ### From the Lagrangian to Sinkhorn's iteration
#
# The plan has $GT$ unknowns. The next result leaves only $G + T$.
#
# :::{admonition} Proposition 7 (the form of the best plan)
# :class: theorem
#
# Let $K_{gt} = e^{-\lambda M_{gt}}$. Exactly one plan minimises $J$, and it is the only plan of
# the form
#
# $$
# P_{gt} = u_g\, K_{gt}\, v_t
# $$
#
# with positive vectors $u$ and $v$.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# Lagrange multipliers show that a best plan has this form (lines 1 to 5). Gibbs' inequality
# shows that a plan of this form beats every other (lines 6 to 8).
#
# 1. A best plan $P$ exists, since $J$ is continuous and the set of plans is closed and
#    bounded. The set is not empty: it holds the positive plan $r_g c_t / \sum_{t'} c_{t'}$.
# 2. $P$ has no zero. The slope of $y \log y$ is $-\infty$ at zero and finite elsewhere, so a
#    small step from a plan with a zero towards that positive plan would lower $J$.
# 3. So only the row and column sums constrain $P$, and they are linear. There are therefore
#    multipliers $a_g$ and $b_t$ at which all derivatives in $P$ vanish for the Lagrangian
#    $J(P) - \sum_g a_g (\sum_t P_{gt} - r_g)$ ${} - \sum_t b_t (\sum_g P_{gt} - c_t)$.
# 4. $M_{gt} + (\log P_{gt} + 1) / \lambda$ ${} - a_g - b_t = 0$. This is the derivative in $P_{gt}$.
# 5. $P_{gt} = e^{\lambda a_g - 1}\, e^{-\lambda M_{gt}}\, e^{\lambda b_t}$, by solving for
#    $P_{gt}$. Call the outer factors $u_g$ and $v_t$.
# 6. Now let $P$ be any plan of that form. Then
#    $\lambda M_{gt} = \log u_g + \log v_t$ ${} - \log P_{gt}$, by taking logarithms.
# 7. For every plan $Q$,
#    $\lambda J(Q) = \sum_g r_g \log u_g$ ${} + \sum_t c_t \log v_t$
#    ${} + \mathrm{KL}(Q \,\|\, P)$. We put line 6 into $J$, and used the row and column sums of $Q$.
# 8. So $\lambda (J(Q) - J(P)) = \mathrm{KL}(Q \,\|\, P)$, since the first two sums are the same
#    for all plans. By Lemma 1 this is positive unless $Q = P$.
# :::
#
# It remains to find $u$ and $v$. Row $g$ of $P$ sums to $u_g (K v)_g$, so for a given $v$ we
# can make every row right by our choice of $u$. That spoils the columns, which a new $v$
# mends, and so on. This is *Sinkhorn's iteration* {cite:p}`sinkhorn1967`:
#
# $$
# u_g \leftarrow \frac{r_g}{(K v)_g} , \qquad v_t \leftarrow \frac{c_t}{(K^\top u)_t} .
# $$ (sinkhorn)
#
# :::{admonition} Proposition 8 (Sinkhorn's iteration converges)
# :class: theorem
#
# From any positive $v$, the matrices $u_g K_{gt} v_t$ converge to the best plan $P$.
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Each update brings the matrix nearer to $P$, by exactly the error that it mends. Let $Q$ be
# the matrix after any update, so that it has the same total as $P$. Let $\tilde r$ be its row
# sums.
#
# 1. An update of $u$ gives $Q'_{gt} = Q_{gt}\, r_g / \tilde r_g$, since
#    $\tilde r_g = u_g (K v)_g$.
# 2. $\mathrm{KL}(P \,\|\, Q) - \mathrm{KL}(P \,\|\, Q')$
#    ${} = \sum_{g,t} P_{gt} \log (r_g / \tilde r_g)$ ${} = \mathrm{KL}(r \,\|\, \tilde r)$,
#    since the rows of $P$ sum to $r$. The same holds for $v$ and the columns.
# 3. By Lemma 1, no such fall is negative, and $\mathrm{KL}(P \,\|\, Q)$ cannot fall below zero.
#    So the falls tend to zero.
# 4. The entries of $Q$ are bounded above by its total. They stay away from zero, or else
#    $\mathrm{KL}(P \,\|\, Q)$ would grow without bound. So the matrices have limit points, and
#    these are positive.
# 5. A limit point is a plan, because by lines 2 and 3 its row and column sums are right.
# 6. It has the form $u_g K_{gt} v_t$. That form says that $\log (Q_{gt} / K_{gt})$ is a row term
#    plus a column term, which is a linear condition and so survives a limit.
# 7. By Proposition 7, every limit point is $P$. A bounded sequence with one limit point
#    converges to it.
# :::
#
# We let each class hold a mass of 1, and let the topics share the total equally. The package
# leaves the iteration to the library POT, Python Optimal Transport {cite:p}`flamary2021`,
# which gives us an independent answer.


# %%
def sinkhorn(cost, sharpness, rounds=200):
    G, T = cost.shape
    K = np.exp(-sharpness * cost)
    v = np.ones(T)
    for _ in range(rounds):
        u = 1 / (K @ v)  # each row now sums to 1
        v = (G / T) / (K.T @ u)  # each column now sums to G / T
    return u[:, None] * K * v


def objective(plan, cost, sharpness):
    return (plan * cost).sum() - special.entr(plan).sum() / sharpness


best_plan = sinkhorn(pocket_cost, 10)
plan_table(best_plan, "The best plan at λ = 10. Each class finds its topic.")
by_pot = losses.transport_plan(pocket_cost, 10, tolerance=1e-13)
holds("Sinkhorn's iteration gives POT's plan", best_plan - by_pot)

# %% [markdown]
# The two identities at the heart of those proofs can be checked as they stand. The control
# puts an even plan, which is not of the form $u_g K_{gt} v_t$, in place of the best one.


# %%
def divergence(q, p):
    return special.rel_entr(q, p).sum()


def line_8_error(Q, P):
    rise = objective(Q, pocket_cost, 10) - objective(P, pocket_cost, 10)
    return 10 * rise - divergence(Q, P)


other_plan = np.array([[0.5, 0.5, 0], [0.2, 0.1, 0.7], [0.3, 0.4, 0.3]])
holds("Line 8 of Proposition 7", line_8_error(other_plan, best_plan))
even_plan = np.full((3, 3), 1 / 3)
fails("Control: line 8 about an even plan", line_8_error(other_plan, even_plan))

early = sinkhorn(pocket_cost, 10, rounds=1)
row_sums = early.sum(axis=1)
fall = divergence(best_plan, early) - divergence(best_plan, early / row_sums[:, None])
holds("Line 2 of Proposition 8", fall - divergence(np.ones(3), row_sums))

# %% [markdown]
# ### The gradient is the plan
#
# Training lowers $L_{\mathrm{OT}}$ by changing the encoder, and with it the costs. It need not
# differentiate through Sinkhorn's iteration.
#
# :::{admonition} Proposition 9 (the transport loss's gradient)
# :class: theorem
#
# The derivative of $L_{\mathrm{OT}}$ in $M_{gt}$ is $P_{gt}$, where $P$ is the best plan.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# Squeeze the change between two bounds. Let the costs move from $M$ to $M + D$, the best plan
# from $P$ to $P'$, and the loss from $L$ to $L'$.
#
# 1. $L' \le L + \langle P, D \rangle$. The right side is the value of the old plan under the
#    new costs, and $L'$ is the least value of any plan.
# 2. $L \le L' - \langle P', D \rangle$, for the same reason with old and new swapped.
# 3. So $L' - L$ lies between $\langle P', D \rangle$ and $\langle P, D \rangle$.
# 4. $P' \to P$ as $D \to 0$. By continuity any limit point of $P'$ is a best plan for $M$, and
#    by Proposition 7 there is only one.
# 5. So $L' - L$ is $\langle P, D \rangle$ plus an error that vanishes faster than $D$, which is
#    the definition of the derivative.
# :::
#
# So each class's labelled texts are pushed towards the topics that the plan gives it. The
# package's loss holds the plan fixed in this way, and its gradient agrees with the change in
# the loss over a small step.


# %%
def transport_loss(cost):
    return losses.transport_loss(cost, 5, tolerance=1e-14)


matrix = torch.tensor(rng.random((3, 4)), requires_grad=True)
step = torch.tensor(rng.normal(size=(3, 4)))
transport_loss(matrix).backward()
slope = (matrix.grad * step).sum()
change = transport_loss(matrix + 1e-5 * step) - transport_loss(matrix - 1e-5 * step)
holds("The transport loss's gradient", (slope - change / 2e-5).item(), within=1e-6)

# %% [markdown]
# ### A large $\lambda$ means low entropy
#
# The paper chooses a "high entropy $\lambda$" to keep the classes apart. But $\lambda$
# *divides* the entropy. Its $\lambda = 50$ gives a plan of *low* entropy, and that is what
# keeps them apart.
#
# :::{admonition} Correction 10 (the effect of λ)
# :class: theorem
#
# The best plan's entropy never rises with $\lambda$. If each class holds a mass of 1, the best
# plan costs at most $(G \log T) / \lambda$ more than the cheapest plan.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# Each plan is the best at its own $\lambda$, so play two of them against each other. Let the
# best plans at $\lambda_1 < \lambda_2$ have the costs $m_1$, $m_2$ and the entropies $h_1$, $h_2$.
#
# 1. $m_1 - h_1 / \lambda_1 \le m_2 - h_2 / \lambda_1$, as the first is best at $\lambda_1$.
# 2. $m_2 - h_2 / \lambda_2 \le m_1 - h_1 / \lambda_2$, as the second is best at $\lambda_2$.
# 3. $(h_1 - h_2)(1/\lambda_1 - 1/\lambda_2) \ge 0$, by adding these. The second factor is
#    positive, so $h_2 \le h_1$.
# 4. Every plan has $0 \le h \le G \log T$. Each row is a distribution, whose entropy is not
#    negative and equals $\log T$ minus its divergence from the uniform one.
# 5. If the cheapest plan has the cost $m_0$ and the entropy $h_0$, then
#    $m_1 - m_0 \le (h_1 - h_0) / \lambda_1$, as in line 1. By line 4, this is at most
#    $(G \log T) / \lambda_1$.
# :::
#
# The slip matters in practice. POT takes $1/\lambda$ as its argument `reg`, and passing it 50
# would spread every class over every topic. Below, four classes cost 0.3 on a topic of their
# own and 0.9 on the others. A *matching* is a plan that gives each class one whole topic.

# %%
cost = np.where(np.eye(4), 0.3, 0.9)
plans = {
    sharpness: losses.transport_plan(cost, sharpness, tolerance=1e-12)
    for sharpness in (1 / 50, 1, 5, 50)
}

lost = stats.entropy(plans[1].ravel()) - stats.entropy(plans[50].ravel())
meaning = "fall in entropy from λ = 1 to 50"
fails("A large λ gives high entropy", max(lost, 0), measure=meaning)
best_matching = np.eye(4)[optimize.linear_sum_assignment(cost)[1]]
holds("At λ = 50 the plan is the best matching", plans[50] - best_matching)

# %% tags=["hide-input"]
# Show how the plans for four classes with a topic each change with λ.
rows = {
    f"λ = {k:g}": [plan[0, 0], stats.entropy(plan.ravel())] for k, plan in plans.items()
}
table(
    pd.DataFrame(rows, index=["right topic's share", "entropy"]).T,
    "Plans for four classes that cost 0.3 on their own topic and 0.9 on the others. The entropy is that "
    "of the plan scaled to a total of 1. The first row is what reg=50 gives in POT.",
    ".2f",
)

# %% [markdown]
# **What if two classes want the same topic?** Choose those costs, then raise $\lambda$ and
# see which class gives way.


# %% tags=["explore", "hide-input"]
def transport(costs):
    """Return the plans for some named matrices of `costs` (classes, topics)."""
    layout = {
        "xaxis": explore.axis("topic", dtick=1, showgrid=False, constrain="domain"),
        "yaxis": explore.axis(
            "class",
            dtick=1,
            showgrid=False,
            constrain="domain",
            autorange="reversed",
            scaleanchor="x",
        ),
    }

    def view(name, sharpness):
        plan = transport_plan(costs[name], sharpness, tolerance=1e-3)
        cells = {"type": "heatmap", "z": plan, "text": costs[name], "zmin": 0, "zmax": 1}
        looks = {"xgap": 2, "ygap": 2, "showscale": False, "hoverinfo": "skip"}
        looks["texttemplate"] = "<b>%{z:.2f}</b><br>cost %{text}"
        looks["colorscale"] = [[0, "#eef4fa"], [1, "#08306b"]]
        cost = (plan * costs[name]).sum() / len(plan)
        reading = (
            f"Entropy {stats.entropy(plan.ravel()):.2f} nats; cost per class {cost:.2f}."
        )
        return View([cells | looks], layout, reading)

    return Figure(
        [
            Control("Costs", list(costs)),
            Control("λ", [0.02, 0.5, 1, 2, 3, 5, 10, 20, 50], 4, slider=True),
        ],
        view,
        "How much of each class goes to each topic, above the cost of sending it there. The plan’s entropy "
        "and cost fall as λ grows. The paper’s λ is 50, and 0.02 is what reg=50 gives in POT.",
        "A heat map of classes by topics, which is even at a small lambda and sharp at a large one.",
    )


rivals = cost.copy()
rivals[1, :2] = 0.4, 0.6  # class 1 now prefers class 0's topic to its own
transport({"a topic each": cost, "two want topic 0": rivals, "spare topics": cost[:2]})

# %% [markdown]
# ### What else the equations leave open
#
# Equation 4 writes the set of plans as $U(|T|, |G|)$, which passes two counts where the row
# and column sums belong, and it indexes $M$ both ways round. The paper also asks for plans
# with $P > 0$, says that each class falls into a separate topic, and calls the loss a distance.
#
# :::{admonition} Correction 11 (equations 1 and 4)
# :class: theorem
#
# - **The sums** can all be one only if $G = T$. This is why we give each topic room for $G/T$.
# - **One topic per class** then fails if there are spare topics, $T > G$.
# - **Plans must be allowed zeros.** Without the entropy term, there may be no cheapest plan
#   among those with $P > 0$.
# - **The loss can be negative**, so it is not a distance.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# The first two claims come from counting mass. For the others, use the four classes above.
#
# 1. If all sums are one, the total of $P$ is $G$ by rows and $T$ by columns. So $G = T$.
# 2. No entry exceeds its column's sum, $G/T$. If that is below one, no topic can take a whole
#    class.
# 3. A plan that ships the mass $m$ to wrong topics costs
#    $\frac{3}{10}(4 - m) + \frac{9}{10} m = \frac{6}{5} + \frac{3}{5} m$.
# 4. A positive plan has $m > 0$. Averaging it with the best matching gives a positive plan
#    with half that $m$, which is cheaper. So none is the cheapest.
# 5. The even plan, with all entries $\frac14$, has $m = 3$. It costs 3, and its entropy is
#    $4 \log 4$.
# 6. So at $\lambda = 1$, $L_{\mathrm{OT}} \le 3 - 4 \log 4$. This is negative, since $4 > e$.
# :::
#
# Here are two counterexamples in exact arithmetic. With two classes and four topics, the six
# sums are linear in the eight entries of $P$, and SymPy finds the entries that come nearest to
# making them all one. Then we start from the even plan and repeat the averaging of line 4.

# %%
row_sum = np.kron(np.eye(2, dtype=int), np.ones(4, dtype=int))
column_sum = np.kron(np.ones(2, dtype=int), np.eye(4, dtype=int))
sums = sympy.Matrix(np.vstack([row_sum, column_sum]))
ones = sympy.ones(6, 1)
miss = (sums @ sums.pinv() @ ones - ones).norm()
fails("Sums of all ones, with spare topics", miss, measure="distance to the nearest plan")

exact_cost = np.where(np.eye(4), Fraction(3, 10), Fraction(9, 10))
positive_plans = [np.full((4, 4), Fraction(1, 4))]
for _ in range(4):
    positive_plans.append((positive_plans[-1] + np.eye(4, dtype=int)) / 2)
prices = np.array([(plan * exact_cost).sum() for plan in positive_plans])
excesses = prices - Fraction(6, 5)
holds(
    "Each positive plan has half the last one's excess", 2 * excesses[1:] - excesses[:-1], 0
)
say(f"These positive plans cost {', '.join(map(str, prices))}, and never reach 6/5.")

# %% [markdown]
# POT's plans show the rest. With spare topics the plan spreads a class over several, so `KDSTM` rounds the
# plan to a matching: the one that keeps the most of the plan's mass.

# %%
zeros = (ot.emd(np.ones(4), np.ones(4), cost) == 0).sum()  # emd finds the cheapest plan
fails("An optimal plan with P > 0", zeros, 0, "number of zeros")
below_zero = min(objective(plans[1], cost, 1), 0)
fails("The regularised value as a distance", below_zero, measure="amount below zero")

spare_cost = np.array([[0.1, 0.9, 0.5, 0.5], [0.9, 0.1, 0.5, 0.5]])
spread = losses.transport_plan(spare_cost, 50, tolerance=1e-12)
plan_table(spread, "Two classes and four topics, at λ = 50.", ["class 0", "class 1"])
elsewhere = 1 - spread.max(axis=1)
fails("One topic per class, with spare topics", elsewhere, measure="mass sent elsewhere")

# %% tags=["recorded", "shared", "hide-input"]
# The runs of these chapters hold the checks that decide the verdicts.
RUNS = ["kdstm/building_blocks", "kdstm/transport"]
verdict_from_checks(
    "Equation 1",
    RUNS,
    "Its gradient matches finite differences to {holds[0]:.0e}. At λ = 1 its value on our example is "
    "-{as_printed[0]:.2f}.",
    holds=["The transport loss's gradient"],
    as_printed=["The regularised value as a distance", "An optimal plan with P > 0"],
)
verdict_from_checks(
    "Equation 4",
    RUNS,
    "At λ = 50 the plan is the best matching to within {holds[0]:.0e}. From λ = 1 to 50 its entropy falls"
    " by {as_printed[0]:.2f}.",
    holds=["At λ = 50 the plan is the best matching"],
    as_printed=["A large λ gives high entropy", "One topic per class, with spare topics"],
)

# %% [markdown]
# ## Distillation
#
# The transport loss touches only the few labelled texts. *Knowledge distillation*
# {cite:p}`hinton2015` reaches the others. It trains one model, the *student*, to copy the
# probabilities of another, the *teacher*. Copying needs no label.
#
# ### The usual recipe
#
# For one text, let the teacher give class $g$ the score $s_g$, and the student the score
# $\ell_g$. Both are divided by a *temperature* $\tau > 0$ and turned into probabilities:
# $\hat y = \mathrm{softmax}(s / \tau)$ and $y = \mathrm{softmax}(\ell / \tau)$. A higher
# temperature makes them more even. The student minimises the *cross-entropy*
#
# $$
# E = -\sum_g \hat y_g \log y_g .
# $$
#
# These are the paper's equations 2 and 3. It is usual to multiply $E$ by $\tau^2$, and the
# gradient shows why.
#
# 1. $\log y_g = \ell_g / \tau - \log \sum_{g'} e^{\ell_{g'} / \tau}$, by the definition of $y$.
# 2. $E = -\sum_g \hat y_g \ell_g / \tau$ ${} + \log \sum_g e^{\ell_g / \tau}$, since $\hat y$ sums to
#    one.
# 3. $\partial E / \partial \ell_g = (y_g - \hat y_g) / \tau$, by differentiating.
# 4. For a large $\tau$, $y_g \approx \frac{1}{G} + \frac{\ell_g - \bar\ell}{G \tau}$, where
#    $\bar\ell$ is the mean score. We used $e^a \approx 1 + a$, and $\hat y_g$ is alike.
# 5. So $\tau^2\, \partial E / \partial \ell_g \approx \frac{(\ell_g - \bar\ell) - (s_g - \bar s)}{G}$,
#    by lines 3 and 4. With the factor $\tau^2$, the gradient does not fade as $\tau$ grows.


# %%
def scaled_gradient(student, teacher, tau):
    student = student.clone().requires_grad_()
    entropy = -(teacher / tau).softmax(dim=0) @ (student / tau).log_softmax(dim=0)
    return torch.autograd.grad(tau**2 * entropy, student)[0]


ell, s = torch.tensor(np.random.default_rng(seed).uniform(-1, 1, size=(2, 3)))
line_3_value = 2 * ((ell / 2).softmax(dim=0) - (s / 2).softmax(dim=0))
line_5_value = ((ell - ell.mean()) - (s - s.mean())) / 3
holds("Line 3, at τ = 2", scaled_gradient(ell, s, 2) - line_3_value)
holds("Line 5, at τ = 10,000", scaled_gradient(ell, s, 10_000) - line_5_value, 1e-4)

# %% [markdown]
# ### KDSTM's teacher and student
#
# KDSTM has no larger model to copy, so it makes three changes to the recipe.
#
# 1. **The teacher is the model's own earlier self.** After training without labels, the score
#    $s_g(x)$ is the largest cosine between the direction $\mu$ of the text $x$ and that of a
#    labelled text of class $g$.
# 2. **The student is the encoder.** Its probability for class $g$ is $\phi_{\pi(g)}(x)$, where
#    $\pi(g)$ is the topic that the transport plan matched to $g$.
# 3. **Distant classes are left out.** A class counts only if $s_g(x)$ reaches a threshold,
#    $\mathit{thresh}$, since a text may resemble none of the labelled ones.
#
# With them, the paper's equations 5 and 6 become
#
# $$
# \hat y_g(x) = \frac{e^{s_g(x)/\tau}}{\sum_{g'} e^{s_{g'}(x)/\tau}},
# $$ (teacher)
#
# $$
# \begin{aligned}
# L_{\mathrm{KD}} = {} & -\tau^2\; \mathrm{mean}_x \sum_{g :\, s_g(x) \ge \mathit{thresh}} \\
# & \hat y_g(x) \log \phi_{\pi(g)}(x) .
# \end{aligned}
# $$ (distillation)
#
# This student has no temperature, so line 5 above does not apply, and $\tau^2$ is a mere
# weight. We depart from the printed equation 6 in two ways. It sums over the corpus, where we
# average, so that the weight $\beta$ means the same on any corpus. And it has
# $\log \phi(x)$, the logarithm of the whole vector, where we have one entry.
#
# :::{admonition} Correction 12 (what equation 6 teaches)
# :class: theorem
#
# Fix a text. Let $k_g$ be $\hat y_g$ for the classes that reach the threshold, and zero for
# the rest. Suppose that their total $m = \sum_g k_g$ is positive; if not, the text has no loss.
#
# - Over all distributions $\phi$, its loss in {eq}`distillation` is least at
#   $\phi_{\pi(g)} = k_g / m$. This student's likeliest class is that of the nearest labelled
#   text.
# - As printed, the loss is a vector, and it says nothing about which class the text is near.
# :::
#
# :::{admonition} Proof
# :class: proof
#
# A cross-entropy is a constant plus a divergence. Let $\phi^*$ be the distribution that puts
# $k_g / m$ on topic $\pi(g)$, and zero on any spare topic.
#
# 1. The text's loss is $-\tau^2 m \sum_t \phi^*_t \log \phi_t$, by the definition of $\phi^*$.
# 2. This is $\tau^2 m\, (h(\phi^*) + \mathrm{KL}(\phi^* \,\|\, \phi))$, by adding and subtracting
#    $\log \phi^*_t$. As before, $h$ is the entropy.
# 3. Only the divergence depends on $\phi$. By Lemma 1, it is least at $\phi = \phi^*$.
# 4. A larger $s_g$ has a larger $\hat y_g$, and the largest reaches the threshold if any does.
#    So $\phi^*$ favours the class with the largest $s_g$, that of the nearest labelled text.
# 5. The printed loss is $-\tau^2 \sum_g k_g \log \phi = -\tau^2 m \log \phi$, since the vector
#    does not depend on $g$. The teacher enters only through $m$, which stays the same when
#    the classes swap scores.
# :::
#
# For a case in fractions, let a text have the cosines $\log 2$, $0$ and $-\log 2$ with sport,
# cooking and weather, at the paper's $\tau = 1$ and $\mathit{thresh} = 0$.

# %%
exponentials = np.array([Fraction(2), Fraction(1), Fraction(1, 2)])  # of the cosines
y_hat = exponentials / exponentials.sum()
k = y_hat * (exponentials >= 1)
columns = {"teacher": y_hat, "after the threshold": k, "best student": k / k.sum()}
table(
    pd.DataFrame(columns, index=pocket.TOPIC_NAMES),
    f"The target that is left sums to {k.sum()}, so it is not a distribution.",
)

# %% [markdown]
# The cell below writes out {eq}`distillation`. It then finds the best student by gradient
# descent, for fifty texts with random cosines, and compares it with the formula.


# %%
def distillation_loss(log_student, similarity, tau=1, threshold=0):
    """Both tensors are (texts, classes). Column g of the student is class g's topic."""
    teacher = torch.softmax(similarity / tau, dim=1)
    target = teacher * (similarity >= threshold)
    return -(tau**2) * (target * log_student).sum(dim=1).mean()


similarity = torch.tensor(rng.uniform(-1, 1, size=(50, 4)))
similarity[:, 0] = similarity[:, 0].abs()  # so that every text keeps a class
logits = minimise(lambda y: distillation_loss(y.log_softmax(dim=1), similarity), (50, 4))
student = logits.softmax(dim=1)

kept = (similarity >= 0) * similarity.softmax(dim=1)
mass = kept.sum(dim=1, keepdim=True)
holds("Equation 6 is minimised by the renormalised teacher", student - kept / mass, 1e-6)
fails("Equation 6's target as a distribution", 1 - mass, measure="largest missing mass")
others = (student.argmax(dim=1) != similarity.argmax(dim=1)).sum()
holds(
    "The best student is the nearest labelled neighbour", others, 0, "number of exceptions"
)

# %% tags=["hide-input"]
most = special.softmax([1, -1, -1, -1])[0]
most_if_positive = special.softmax([1, 0, 0, 0])[0]
say(
    "So distillation teaches a text to take the class of its nearest labelled neighbour, and teaches it softly. "
    f"Cosines lie in [-1, 1], so at the paper's τ = 1 with four classes the teacher never gives a class more than {most:.3f}, "
    f"or {most_if_positive:.3f} if no cosine is negative. The next two chapters score that teacher as a classifier of its own."
)

# %% tags=["recorded", "shared", "hide-input"]
verdict_from_checks(
    "Equation 6",
    RUNS,
    "Its minimiser is the teacher, renormalised, to within {holds[0]:.0e}. The target as printed lacks up"
    " to {as_printed[0]:.2f} of its mass.",
    holds=[
        "Equation 6 is minimised by the renormalised teacher",
        "The best student is the nearest labelled neighbour",
    ],
    as_printed=["Equation 6's target as a distribution"],
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Let each of four classes cost $\delta$ less on its own topic than on the
# others. How large must $\delta$ be for the plan at $\lambda = 50$ to put 99% on the right
# topics? Proposition 7 gives the answer with no iteration.

# %% tags=["solution", "hide-cell"]
delta = np.log(3 * 99) / 50
share = sinkhorn(0.9 - delta * np.eye(4), 50)[0, 0]
chapter.claim(
    "Every row and column of K has the same sum, so K over that sum is a plan, and by Proposition 7 the best. It gives the right topic 1 / (1 + 3 exp(-λδ)). "
    f"That is {share:.0%} at δ = {delta:.3f}. Only the product λδ matters: half the gap needs twice the λ.",
    np.isclose(share, 0.99),
)

# %% [markdown]
# **Exercise 2.** Lower the teacher's temperature $\tau$ from 1 to 0.1, on the cosines in
# `similarity`. What changes, and what does not?

# %% tags=["solution", "hide-cell"]
soft, sharp = ((similarity / tau).softmax(dim=1).max(dim=1) for tau in (1, 0.1))
chapter.claim(
    f"The favourite class's mean share rises from {soft.values.mean():.2f} to {sharp.values.mean():.2f}, but no favourite changes. "
    "The factor τ² also shrinks the loss a hundredfold, so raise β to keep its weight.",
    [sharp.values.mean() > soft.values.mean(), torch.equal(soft.indices, sharp.indices)],
)

# %% [markdown]
# ## What we learned
#
# - $L_{\mathrm{OT}}$ matches classes to topics. Sinkhorn's iteration finds its plan by scaling
#   rows and columns in turn, the plan is its gradient, and a large $\lambda$ makes the plan sharp.
# - $L_{\mathrm{KD}}$ teaches each text the class of its nearest labelled neighbour, softly.
