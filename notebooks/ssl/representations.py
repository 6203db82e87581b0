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
# # What trained representations carry
#
# *One Objective for All Models {cite:p}`oneobjective`, sections 2.1, 3 and 4.*
#
# **Do the theorems survive training?** They are about perfect predictors, and they promise
# three things. Guessing two hidden words reveals how unsure to be of a document's topics.
# Telling true pairs from false reveals the posterior mean. And after either task, a linear
# model can predict a label that depends on the topics. The paper tests none of the three on
# synthetic data. We do, and all three show in trained networks. But the second works better
# with more landmarks than the theorem asks for, and even then less well than guessing hidden
# words.

# %% tags=["parameters"]
seed = 0  # seeds the topics, the documents, the chains and the training
profile = "quick"  # "cpu" and "paper" train six times longer, and test on more documents
device = "auto"  # "auto", "cpu", "cuda" or "mps"
prior = "lda"  # makes the documents: "lda", "ctm" or "pam"

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, RidgeCV

from paperlib import ContrastiveModel, ReconstructionModel, infer
from paperlib.experiments import record
from paperlib.experiments.recovery import clipped, record_scores, total_variation
from paperlib.posterior.exact import moment_tensor
from paperlib.publish.chapter import Chapter, fails, holds, if_recorded
from paperlib.publish.comparison import PRIOR_NAMES, measured, side_by_side
from paperlib.publish.display import PALETTE, Diagram, figure, say, table
from paperlib.publish.results import Results
from paperlib.synthetic import LDA, TopicModel, paper_model
from paperlib.theory import pocket
from paperlib.theory.landmarks import random_landmarks
from paperlib.theory.objectives import word_posterior

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## What a representation is for
#
# Text is plentiful and labels are scarce. So we train a network on a task that needs no
# labels, and then freeze it. The vector that it computes from a document is the document's
# **representation**. A **probe** is a linear model that is fitted to a few labelled
# documents' representations. If so simple a model predicts well, the network must have done
# the hard part.

# %% tags=["hide-input"]
# Draw the two stages: training without labels, then a linear probe with a few.
diagram = Diagram(7.4, 2.2)
many = diagram.box(0.95, 1.75, "many documents,\nno labels")
network = diagram.box(3.3, 1.75, "network", PALETTE[2])
task = diagram.box(5.9, 1.75, "hidden words, or\ntrue and false pairs")
few = diagram.box(0.95, 0.45, "a few documents,\nwith labels")
frozen = diagram.box(3.3, 0.45, "the same network,\nfrozen", PALETTE[2])
probe = diagram.box(6.2, 0.45, "linear probe\npredicts the label", PALETTE[1])
diagram.arrow(many, network)
diagram.arrow(network, task, label="trained on")
diagram.arrow(network, frozen, dashed=True)
diagram.arrow(few, frozen)
diagram.arrow(frozen, probe, label="representation")
figure(
    "Top: the network learns from text alone. Bottom: only the probe learns from the labels.",
    alt="Two rows of boxes. Unlabelled documents train a network. Its frozen copy turns labelled "
    "documents into representations for a linear probe.",
)

# %% [markdown]
# As in [every topic model](topic_models.py), a document $x$ has hidden proportions $w$ over
# $K$ topics. Its words are drawn from $Aw$, where the columns of the $V \times K$ matrix $A$
# are the topics. The paper supposes that the label is a polynomial of the proportions,
# $y = P(w)$. "How much is this about sport?" is a label of degree 1. "Is it about sport and
# weather at once?" could be the product of their two shares, which has degree 2.
#
# A short document does not reveal its $w$, so nobody can predict $y$ exactly. What is the
# best that one can do?
#
# :::{admonition} Proposition (the best prediction of a label)
# :class: theorem
# Put $y^* = \mathbb{E}[y \mid x]$. Any prediction $h$ that is computed from $x$ has
#
# $$
# \mathbb{E}[(h - y)^2] = \mathbb{E}[(h - y^*)^2] + \mathbb{E}[(y^* - y)^2] .
# $$ (excess-error)
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: the part of $y$ that the document cannot tell is unrelated to anything computed
# from the document.
#
# 1. $(h - y)^2 = (h - y^*)^2 + (y^* - y)^2 + 2\,(h - y^*)(y^* - y)$, by expanding the square.
# 2. Given $x$, the last term has the mean $2\,(h - y^*)(y^* - \mathbb{E}[y \mid x])$, since
#    $h$ and $y^*$ are then constants.
# 3. That is 0, by the definition of $y^*$.
# 4. Averaging step 1 over documents and labels therefore gives {eq}`excess-error`. ∎
# :::
#
# The last term of {eq}`excess-error` is the same for every method. So we shall score a method
# by its distance from $y^*$. And a probe that is fitted to true labels by least squares is in
# effect aiming at $y^*$, although it never sees it.
#
# For labels of degree up to 2, $y^*$ depends on two things: the **posterior mean**
# $\mu = \mathbb{E}[w \mid x]$, and the $K \times K$ matrix of **second moments**
# $W = \mathbb{E}[w w^\top \mid x]$. By the linearity of the mean,
#
# $$
# \begin{aligned}
# y &= \textstyle\sum_k b_k w_k & \text{has} \quad y^* &= \textstyle\sum_k b_k \mu_k , \\
# y &= \textstyle\sum_{j,k} C_{jk} w_j w_k & \text{has} \quad y^* &= \textstyle\sum_{j,k} C_{jk} W_{jk} .
# \end{aligned}
# $$ (best-labels)
#
# So a representation is good if $\mu$ and $W$ are linear functions of it.
#
# ## Second moments from two hidden words
#
# In [the reconstruction task](reconstruction.py) a network predicts $t$ words that were hidden
# from a document. Its best prediction is their true distribution given $x$. For $t = 1$ that
# is a vector $f$, and for $t = 2$ a $V \times V$ matrix $F$. The next statement is the paper's
# Theorem 3 for these two cases.
#
# :::{admonition} Proposition (what one and two hidden words reveal)
# :class: theorem
# The best predictions are $f = A\mu$ and $F = A W A^\top$. If $A$ has rank $K$, and
# $A^\dagger = (A^\top A)^{-1} A^\top$ is its pseudo-inverse, then
#
# $$
# \mu = A^\dagger f, \qquad W = A^\dagger F (A^\dagger)^\top .
# $$ (two-read-outs)
#
# Also, the rows of $W$ sum to $\mu$. So two words reveal all that one does.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: predict as if $w$ were known, and then average over its posterior.
#
# 1. Given $w$, a hidden word is $u$ with probability $(Aw)_u$, whatever the other words are,
#    since words are drawn independently.
# 2. For the same reason, two hidden words are $u$ and $v$ with probability $(Aw)_u (Aw)_v$,
#    which is entry $(u, v)$ of $A w w^\top A^\top$.
# 3. Averaging both over the posterior gives $f = A\mu$ and $F = A W A^\top$, since $A$ is a
#    constant.
# 4. $A^\dagger A$ is the identity, by its definition. So multiplying step 3 by $A^\dagger$
#    gives {eq}`two-read-outs`.
# 5. $\sum_k W_{jk} = \mathbb{E}[w_j \sum_k w_k \mid x] = \mu_j$, since proportions sum to 1. ∎
# :::
#
# One word really does reveal less. Take the running example, with the prior under which all
# proportions are equally likely. The document "goal soup rain" has one word from each topic,
# so its posterior mean is a third for each. Said twice, it has the same mean and so the same
# $f$. But we are now surer of the shares, and only $F$ shows it.

# %%
running = TopicModel(pocket.topic_matrix(), LDA([1, 1, 1]))
texts = ["goal soup rain", "goal soup rain goal soup rain"]
both = pocket.count_words(texts)
f = word_posterior(both, running, t=1)  # P(x and the hidden words) / P(x)
F = word_posterior(both, running, t=2).reshape(2, 6, 6)

dagger = np.linalg.pinv(running.topics)
mu = f @ dagger.T
W = dagger @ F @ dagger.T
shares = {"mean": mu[:, 0], "standard deviation": np.sqrt(W[:, 0, 0] - mu[:, 0] ** 2)}
table(pd.DataFrame(shares, texts), "Sport's share, read from the best predictions.")
holds("Two hidden words give W", W.reshape(2, 9) - moment_tensor(both, running, 2))
holds("One hidden word cannot tell these documents apart", f[0] - f[1])
fails("Control: the same claim for two hidden words", F[0] - F[1])

# %% [markdown]
# ### With a trained network
#
# Predicting two words out of $V$ takes $V^2$ outputs, so we use a smaller version of the
# paper's model, with $K = 8$ topics and $V = 300$ words. The truth about the test documents
# comes from [a sampler](posteriors.py) that knows the topics and the prior. The networks know
# neither: they get only a `source` of fresh documents.
#
# Test documents have 20 words on average. Training documents are longer, so that about 20 are
# left once some are hidden.

# %%
K = 8
V = 300
base = paper_model(prior, alpha=3, n_topics=K, n_words=V, random_state=rng)
model = TopicModel(base.topics, base.prior, mean_length=20)
counts, _ = model.sample(chapter.size(quick=200, cpu=1000), rng)
truth = infer(counts, model.topics, model.prior, random_state=rng)


def source(mean_length):
    """Return a function that writes n new documents."""
    longer = TopicModel(model.topics, model.prior, mean_length)
    return lambda n: longer.sample(n, rng)[0]


budget = {"epochs": chapter.size(quick=3, cpu=18), "epoch_size": 30_000}
budget |= {"device": device, "random_state": seed}
one = ReconstructionModel(K, t=1, **budget).fit(source(28))
two = ReconstructionModel(K, t=2, **budget).fit(source(28))

# %% [markdown]
# `ReconstructionModel` is our own [mixture network](synthetic.py), which has the form of the
# answer built in. It learns a topic matrix of its own, estimates $\mu$ or $W$ for those
# topics, and multiplies the two as in the proposition.
#
# To score it we apply {eq}`two-read-outs` with the true $A$. The error is the **total
# variation**, half the sum of the absolute errors in all entries. The control is
# $\mu \mu^\top$, with the true $\mu$. That is what $W$ would be if the document left no doubt
# about $w$, so to beat it the network must know something of that doubt.

# %%
inverse = np.linalg.pinv(model.topics)
second = inverse @ two.predict_words(counts[:200]).reshape(-1, V, V) @ inverse.T
second = (second + second.mT) / 2  # the order of the hidden words does not matter

exact = truth.second_moment[:200]
mean = truth.mean[:200]
control = mean[:, :, None] * mean[:, None]
missed, plain = (total_variation(each, exact).sum(axis=1) for each in (second, control))
scores = {"t = 2": record_scores("t = 2", missed)}
scores["control"] = record_scores("exact mean, squared", plain)
table(
    pd.DataFrame(scores, index=["error"]),
    "The live run: total variation from E[w wᵀ | x], with 95% intervals. A briefly trained network can "
    "lose to the control, which has the exact mean. The longer runs are below.",
)

# %% [markdown]
# We can also look at the doubt directly. The posterior variance of topic $k$'s share is
# $W_{kk} - \mu_k^2$, and $\mu$ is the row sums of $W$.


# %%
def standard_deviations(moments):
    variances = moments.diagonal(axis1=1, axis2=2) - moments.sum(axis=2) ** 2
    return np.sqrt(variances.clip(0)).ravel()


true_sd, learned_sd = standard_deviations(exact), standard_deviations(second)

# %% tags=["hide-input"]
# Plot the network's posterior standard deviations against the true ones.
plt.figure(figsize=(4.2, 3.6))
plt.axline((0, 0), slope=1, color="0.7", linewidth=1, zorder=0)
plt.plot(true_sd, learned_sd, ".", color=PALETTE[0], markersize=3)
plt.gca().set(xlabel="posterior standard deviation", ylabel="from the t = 2 network")
figure(
    "How unsure the network is of each topic's share, against how unsure it should be. One point for "
    "each topic of each test document.",
    alt="A scatter plot of the network's standard deviations against the posterior's.",
)
correlation = np.corrcoef(true_sd, learned_sd)[0, 1]
below = np.mean(learned_sd < true_sd)
chapter.claim(
    f"The network knows where it is unsure: the correlation is {correlation:.2f}. But it is too sure of "
    f"itself, with {below:.0%} of the points below the diagonal.",
    [correlation > 0.6, below > 0.6],
)

# %% [markdown]
# ## The posterior from landmarks
#
# In [the contrastive task](contrastive.py) a network sees a document $x$ and a short text
# $l$, and guesses whether $l$ was cut from $x$ or from another document. Its odds for "from
# $x$" are written $g(x, l)$. The representation lists those odds for some fixed texts, the
# **landmarks** {cite:p}`tosh2020`. Here each landmark is one word.
#
# :::{admonition} Proposition (landmarks of one word)
# :class: theorem
# If the landmarks' rows of $A$ have rank $K$, then $\mu$ is a linear function of the best
# odds with them.
# :::
#
# :::{admonition} Proof
# :class: proof
# The idea: the odds with a word are its predicted probability, rescaled. Write
# $\mathbb{P}(l)$ for the probability of the word $l$ in a random document, and $B$ for the
# landmarks' rows of $A$.
#
# 1. $g(x, l) = (A\mu)_l \,/\, \mathbb{P}(l)$, by
#    [the odds lemma](contrastive.py#the-optimal-odds).
# 2. So multiplying each of the odds by its $\mathbb{P}(l)$ gives the vector $B\mu$.
# 3. Multiplying that by $B^\dagger$ gives $\mu$, since $B$ has rank $K$.
# 4. Both multiplications are linear, and neither depends on $x$. ∎
# :::
#
# So $K = 8$ landmarks are enough for a perfect network, and four are too few in general. Are
# eight enough for a trained one? We train `ContrastiveModel`, the package's version of
# [the network that we built](contrastive.py#a-contrastive-network). It uses the logistic
# loss, which has the same minimiser as the paper's square loss. Its method `kernel` returns
# the odds.
#
# We fit the linear map to the true proportions of 20,000 other documents. By
# {eq}`excess-error`, that aims at $\mu$. `clipped` then sets negative shares to zero and
# rescales the rest.

# %%
pairs = ContrastiveModel(t=1, width=64, dimension=32, **budget).fit(source(28))
labelled, proportions = model.sample(20_000, rng)


def error_of(estimates):
    return total_variation(clipped(estimates), truth.mean).mean()


def landmark_error(m):
    landmarks = random_landmarks(model, m, 1, rng)
    linear = LinearRegression().fit(pairs.kernel(labelled, landmarks), proportions)
    return error_of(linear.predict(pairs.kernel(counts, landmarks)))


n_landmarks = [4, 8, 12, 16, 32, 64]
by_landmarks = {m: [landmark_error(m) for _ in range(10)] for m in n_landmarks}
reconstruction = error_of(one.predict_words(counts) @ inverse.T)
record({f"{m} landmarks": each for m, each in by_landmarks.items()})
record({"reconstruction": reconstruction})

# %% tags=["hide-input"]
# Plot the errors of some choices of each number of landmarks.
frame = pd.DataFrame(by_landmarks)
plt.semilogx(frame.T, ".", color=PALETTE[2], alpha=0.4)
plt.plot(frame.mean(), color=PALETTE[2], label=f"contrastive, mean of {len(frame)} choices")
plt.axhline(reconstruction, color=PALETTE[3], linestyle="--", label="reconstruction")
plt.xticks(frame.columns, frame.columns)
plt.minorticks_off()
plt.ylabel("total variation from the posterior")
plt.gca().set(xlabel="landmarks", ylim=(0, None))
plt.legend()
figure(
    f"Error against the number of random landmarks. The theorem asks for {K}, and the dashed line "
    "needs none.",
    alt="The error falls as landmarks are added, and levels off above that of reconstruction.",
)

# %% [markdown]
# Eight random words may have rank 8 and yet say very little about some topic. The linear map
# must then magnify small differences in the odds, and it magnifies the network's errors with
# them. This is [the problem of conditioning](contrastive.py), and more landmarks ease it. The
# comparison with the dashed line is between two networks as well as two tasks, since only the
# reconstruction network has the answer's form built in.
#
# ## Few labels
#
# Now the use that the paper has in mind. We invent one label of each kind in
# {eq}`best-labels`, with random coefficients, and compare five representations.
#
# | Representation | What the probe gets | Linear in it, at the optimum |
# |---|---|---|
# | Word counts | The 300 counts, with no network | No guarantee |
# | Reconstruction, $t = 1$ | The network's 8 estimated proportions | $\mu$ |
# | Reconstruction, $t = 2$ | The network's 64 estimated second moments | $\mu$ and $W$ |
# | 32 landmarks | The odds with 32 random words | $\mu$ |
# | Self-reference | The odds with each labelled document | No guarantee: long landmarks would have to be far more numerous |
#
# In [self-reference](counterexamples.py#self-reference), the paper's Corollary 6, the labelled
# documents are their own landmarks. Its network must therefore be trained on pairs of full
# length, which we get by cutting documents of 40 words in two.

# %%
halves = ContrastiveModel(width=64, dimension=32, **budget).fit(source(40))
landmarks = random_landmarks(model, 4 * K, 1, rng)
features = {  # each takes some documents, and the labelled ones
    "word counts": lambda x, known: x.toarray(),
    "reconstruction, t = 1": lambda x, known: one.transform(x),
    "reconstruction, t = 2": lambda x, known: two.transform(x),
    "32 landmarks": lambda x, known: pairs.kernel(x, landmarks),
    "self-reference": halves.kernel,
}

b = rng.normal(size=K)
C = rng.normal(size=(K, K))
labels = np.column_stack([proportions @ b, (proportions @ C * proportions).sum(axis=1)])
best = np.column_stack([truth.mean @ b, (truth.second_moment * C).sum(axis=(1, 2))])

# %% [markdown]
# A probe may have more weights than labels to fit them with. So we use **ridge regression**
# {cite:p}`hoerl1970`, which is least squares with a penalty on large weights. The penalty's
# size is chosen by leaving out one labelled document at a time.
#
# The score is the squared distance from the best prediction $y^*$ on the test documents,
# divided by the variance of $y^*$. So 0 is perfect, and 1 is no better than a constant.


# %%
def probe_errors(represent, n):
    """Return the score on each of the two labels, given n labelled documents."""
    rows = rng.choice(len(labels), n, replace=False)
    known = labelled[rows]
    probe = RidgeCV(np.logspace(-4, 5, 19), alpha_per_target=True)
    probe.fit(represent(known, known).astype(float), labels[rows])
    predicted = probe.predict(represent(counts, known))
    return ((predicted - best) ** 2).mean(axis=0) / best.var(axis=0)


sizes = [10, 30, 100, 300, 1000]
repeats = chapter.size(quick=3, cpu=10)
curves = {}
for name, represent in features.items():
    errors = [[probe_errors(represent, n) for _ in range(repeats)] for n in sizes]
    curves[name] = np.median(errors, axis=1)
    linear, quadratic = curves[name].T
    record({f"linear: {name}": linear, f"quadratic: {name}": quadratic})

# %% tags=["hide-input"]
# Plot each representation's errors (sizes, kinds of label).
LABELS = ("linear", "quadratic")

_, axes = plt.subplots(1, 2, figsize=(7.4, 3.8), sharey=True)
for column, (axis, kind) in enumerate(zip(axes, LABELS, strict=True)):
    for name, colour, marker in zip(curves, (7, 3, 4, 2, 0), "xos^v", strict=True):
        curve = curves[name][:, column]
        axis.loglog(sizes, curve, marker=marker, color=PALETTE[colour], label=name)
    axis.set(xlabel="labelled documents", title=f"{kind} label")
axes[0].set_ylabel("relative squared error")
plt.figlegend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
figure(
    f"Each point is the median over {repeats} random choices of the labelled documents. Watch which "
    "curves keep falling on the right.",
    alt="Two panels of falling curves, one for each kind of label.",
)

# %% [markdown]
# ## Longer runs, under three priors
#
# The networks above trained for a few seconds. These records repeat all three experiments
# with 540,000 documents for each network, under [three of the paper's priors](topic_models.py).
# Under LDA {cite:p}`blei2003` no topics tend to occur together. Under CTM {cite:p}`blei2007`
# and PAM {cite:p}`li2006` they come in pairs. The reconstruction networks are 64 wide and 3
# deep, and the contrastive ones 64 wide and 2 deep.

# %% tags=["recorded", "hide-input"]
PRIORS = ["lda", "ctm", "pam"]

with if_recorded():
    runs = Results().cite("ssl/representations", profile="cpu")
    sources = {"t = 2": measured(runs, "t = 2", ["prior"])}
    sources["control"] = measured(runs, "exact mean, squared", ["prior"])
    table(side_by_side(sources, [], "prior"), "Total variation from the second moments.")
    network, control = (each.set_index("prior")["value"] for each in sources.values())
    ratio = (network / control).reindex(PRIORS)
    if ratio.notna().all():
        chapter.claim(
            f"The network's error is {ratio['ctm']:.0%} of the control's on CTM and {ratio['pam']:.0%} on "
            f"PAM. On LDA it gains least, at {ratio['lda']:.0%}. The control has the exact mean, while the "
            "network also pays for its error in the mean.",
            [ratio["ctm"] < 0.85, ratio["pam"] < 0.85, ratio.idxmax() == "lda"],
        )
    rows = [*(f"{m} landmarks" for m in n_landmarks), "reconstruction"]
    errors = runs.pivot_table("value", "metric", "prior").reindex(rows, columns=PRIORS)
    errors = errors.rename(columns=PRIOR_NAMES).rename_axis(index=None, columns=None)
    table(errors, "Total variation from the posterior mean.", ".3f")
    if errors.notna().all(axis=None):
        saved = 1 - errors.loc["64 landmarks"] / errors.loc["8 landmarks"]
        chapter.claim(
            f"Going from the theorem's 8 landmarks to 64 removes {saved['LDA']:.0%} of the error on LDA and "
            f"{saved['CTM']:.0%} on CTM, but only {saved['PAM']:.0%} on PAM. Under every prior, "
            "reconstruction is better still.",
            [
                saved["LDA"] > saved["CTM"] > saved["PAM"] > 0,
                (errors.idxmin() == "reconstruction").all(),
            ],
        )
    probes = runs[runs["metric"].str.split(": ").str[0].isin(LABELS)]
    probes = probes.assign(
        **probes["metric"].str.extract("(?P<label>.+): (?P<features>.+)"),
        labels=probes["position"].map(dict(enumerate(sizes))),
    )
    errors = probes.pivot_table("value", ["label", "features"], "labels", sort=False)
    table(errors, "The probes' relative squared error, as a mean over the priors.", ".3f")
    chapter.claim(
        "Every learned representation beats word counts, at every number of labels.",
        [(errors.loc[kind].idxmax() == "word counts").all() for kind in LABELS],
    )
    single, double = (errors.loc["quadratic", f"reconstruction, t = {t}"] for t in (1, 2))
    chapter.claim(
        f"The quadratic label is not linear in the posterior mean, so t = 1 levels off, at {single[1000]:.3f}, "
        f"while t = 2 goes on to {double[1000]:.3f}.",
        [single[1000] > 0.8 * single[300], double[1000] < single[1000] / 2],
    )
    odds = errors.loc["quadratic"].loc["32 landmarks"]
    chapter.claim(
        f"Landmarks of one word also go below that level, to {odds[1000]:.3f}, which the theory does not "
        "predict. Perfect odds would be linear in the posterior mean, but trained ones need not be.",
        odds[1000] < single[1000],
    )

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** How well could $t = 1$ ever do on the quadratic label? Fit a linear model
# from the true posterior means, `truth.mean`, to the best predictions, `best[:, 1]`.

# %% tags=["solution", "hide-cell"]
floor = 1 - LinearRegression().fit(truth.mean, best[:, 1]).score(truth.mean, best[:, 1])
t1, t2 = (curves[f"reconstruction, t = {t}"][-1, 1] for t in (1, 2))
say(
    f"A relative squared error of {floor:.3f} remains. The best t = 1 predictor is linear in the posterior mean, so no linear probe on it can go lower, "
    f"however many labels it has. With {sizes[-1]:,} labels, the live networks reach {t1:.3f} at t = 1 and {t2:.3f} at t = 2."
)

# %% [markdown]
# **Exercise 2.** Why do extra landmarks matter so little under PAM? Draw proportions from the
# priors of `paper_model("lda", n_topics=K)` and `paper_model("pam", n_topics=K)`. How much of
# their variance is in the three largest eigenvalues of their covariance?

# %% tags=["solution", "hide-cell"]
held = {}
for name in ("lda", "pam"):
    drawn = paper_model(name, n_topics=K, n_words=V).prior.sample(5000, rng)
    variances = np.linalg.eigvalsh(np.cov(drawn.T))
    held[name] = variances[-3:].sum() / variances.sum()
chapter.claim(
    f"Three directions hold {held['pam']:.0%} under PAM and {held['lda']:.0%} under LDA. PAM's {K} topics move in {K // 2} pairs whose shares sum to one, "
    f"so {K} landmarks are already about twice the number that matter.",
    [held["pam"] > 0.9, held["lda"] < 0.6],
)

# %% [markdown]
# **Going further.** Set `prior` to `pam` to see that live. Or train `halves` on `source(20)`,
# so that its parts are half as long as the test documents, and see what becomes of
# self-reference.
#
# ## What we learned
#
# - The best prediction of a label is its posterior mean. For labels of degree 1 and 2, that is
#   linear in the posterior's first and second moments.
# - A network that predicts two hidden words learns how unsure to be of each topic's share,
#   though after brief training it is too sure.
# - A contrastive network gives the posterior mean through landmarks. In practice it wants more
#   than one for each topic, and our reconstruction network is more accurate.
# - With few labels, a probe on any of these representations beats a probe on word counts. On a
#   quadratic label, one hidden word reaches a floor that two hidden words go below.
