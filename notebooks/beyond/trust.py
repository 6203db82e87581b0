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
# # How right is it?
#
# **Can you put a classifier's counts in a report?** Not as they stand: they include its mistakes,
# and nothing in a few chosen labels says how many those are. Labels on a small *random* sample mend
# both. They give the accuracy, and they correct each class's share of the texts, with intervals
# narrower than the sample alone would give.
#
# This chapter derives and builds both. Then it tests three things that
# [`TopicClassifier`](your_corpus.py) says of itself: its intervals, the labels that it doubts, and
# the repeated wording that it sets aside.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors, the boilerplate and the corpus's sample
profile = "quick"  # "quick" runs every check and one draw; "cpu" and "paper" run all draws
device = "auto"  # this chapter always runs on the CPU
corpus = "builtin"  # or "ag_news", "dblp", ...; see the guide's data page
most_texts = 2000  # above 0, a larger corpus is sampled down to this
sample_size = 200
audits = 100  # random samples on which the intervals are tested; 0 leaves that out

# %% tags=["hide-input"]
import copy
import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from paperlib import TopicClassifier
from paperlib.classify import LabelWarning, audit, random_rows
from paperlib.experiments import record
from paperlib.experiments.measures import assess
from paperlib.experiments.protocols import draw_at_random, draw_up_to
from paperlib.experiments.trials import OURS, Trial, check_intervals
from paperlib.publish.chapter import Chapter, fails, holds, if_recorded, recorded
from paperlib.publish.display import figure, say, table
from paperlib.publish.results import Results, split_metrics
from paperlib.text import load_corpus, tokenize
from paperlib.theory import pocket

chapter = Chapter(profile, device)
warnings.simplefilter("ignore", LabelWarning)

# %% [markdown]
# ## One audit
#
# The corpus `builtin` holds SciPy's docstrings {cite:p}`virtanen2020`, and a text's class is its
# subpackage. We label five texts of each class, and a random sample.
#
# A model cannot be tested on a text whose label it has seen, but labels are too dear to keep for
# testing alone. So `audit` uses *cross-validation*. It deals all the texts into ten piles, called
# folds, and sorts each fold with a model that learned from the labels in the other nine. Every text
# then has a prediction that owes nothing to its own label, and the sample's labels serve twice:
# they teach, and they test.

# %%
data = load_corpus(corpus).sample(most_texts, seed)
texts = data.texts
truth = data.labels
sample = random_rows(texts, min(sample_size, len(texts) // 2), random_state=seed)
labels = draw_up_to(truth, seed, 5)  # None where unknown
labels[sample] = truth[sample]

model = TopicClassifier(random_state=seed, verbose=False).fit(texts, labels)
found = audit(model, texts, labels, sample)

# %% [markdown]
# From `found` we take only those predictions, and work out the rest ourselves.
#
# ## The accuracy and its interval
#
# Let $p$ be the share of all texts that are sorted rightly, and $\hat p$ the share among the $n$ in
# the sample. The number that are right is about binomial, so $\hat p$ is nearly normal, with mean
# $p$ and variance $p(1 - p)/n$. In 95% of samples it lies within $z \approx 1.96$ standard
# deviations of $p$.
#
# The usual interval puts $\hat p$ for $p$ in that variance, and gives
# $\hat p \pm z \sqrt{\hat p (1 - \hat p)/n}$. If the whole sample is right, it has no width at all.
# {cite:t}`wilson1927` keeps $p$ in the variance, and takes every $p$ from which $\hat p$ would be
# no surprise. With $k = z^2 / n$:
#
# 1. We keep $p$ if $(\hat p - p)^2 \le k\, p (1 - p)$, which is "within $z$ standard deviations",
#    squared.
# 2. That is $(1 + k)\, p^2 - (2 \hat p + k)\, p + \hat p^2 \le 0$, by collecting the powers of $p$.
# 3. That holds between the two roots, since the parabola opens upwards. By the quadratic formula
#    they are
#
# $$
# \frac{\hat p + k/2 \pm \sqrt{k\, \hat p (1 - \hat p) + k^2/4}}{1 + k} .
# $$ (wilson-interval)
#
# The ten models share most of their labels, so their mistakes are not independent, and $\hat p$ varies
# more than a binomial share. `audit` therefore counts each row as half a draw.

# %%
Z = stats.norm.ppf(0.975)


def wilson(share, n):
    """Return the ends of the 95% interval for a share that was seen in n draws."""
    k = Z**2 / n
    half_width = np.sqrt(k * share * (1 - share) + k**2 / 4)
    return (share + k / 2 - half_width) / (1 + k), (share + k / 2 + half_width) / (1 + k)


true_numbers = pd.Index(found.classes).get_indexer(truth[sample])
right = found.predicted[sample] == true_numbers  # a text with no class has -1: wrong
accuracy = right.mean()
low, high = wilson(accuracy, len(sample) / 2)

if profile == "quick":
    ours = np.array([accuracy, low, high])
    holds("These are audit's accuracy and interval", ours - found.accuracy)
    from_scipy = stats.binomtest(right.sum(), len(right)).proportion_ci(method="wilson")
    holds(
        "SciPy gives the same interval",
        np.subtract(wilson(accuracy, len(sample)), from_scipy),
    )

# %% tags=["hide-input"]
say(
    f"The audit puts the accuracy at {accuracy:.1%}, with a 95% interval from {low:.1%} to {high:.1%}. "
    f"On the texts whose labels we kept back, it is {np.mean((model.transduction_ == truth)[pd.isna(labels)]):.1%}."
)

# %% [markdown]
# An interval's *coverage* is the probability that it holds the truth. Here we need no simulation to
# find it: we add up the binomial probabilities of the counts whose interval holds $p$.

# %%
SMALL_SAMPLE = 50


def usual(share, n):
    half_width = Z * np.sqrt(share * (1 - share) / n)
    return share - half_width, share + half_width


def coverage(interval, p, n):
    seen = np.arange(n + 1)[:, None]
    lowest, highest = interval(seen / n, n)
    return np.sum(stats.binom.pmf(seen, n, p) * ((lowest <= p) & (p <= highest)), axis=0)


grid = np.linspace(0.01, 0.99, 99)
coverages = {
    "Wilson's interval": coverage(wilson, grid, SMALL_SAMPLE),
    "the usual interval": coverage(usual, grid, SMALL_SAMPLE),
}

# %% tags=["hide-input"]
# Show how often each kind of interval, from n draws, holds each of the true shares.
_, axis = plt.subplots(figsize=(6.4, 2.8))
for (name, coverage), style in zip(coverages.items(), ["-", "--"], strict=True):
    axis.plot(100 * grid, 100 * coverage, style, label=name)
axis.axhline(95, color="0.4", linestyle=":", label="95%")
axis.set(xlabel="true share (%)", ylabel="coverage (%)")
axis.legend(loc="lower center", ncol=3)
figure(
    f"How often each interval holds the truth, in samples of {SMALL_SAMPLE}. The usual one fails near 0 and 100%.",
    alt="Wilson's coverage stays near 95% for every true share. The usual interval's drops at both ends.",
)

# %% [markdown]
# ## Correcting the shares
#
# Take the running example's fifteen sentences that have one topic each, and ask what share is about
# sport. A crude classifier says "sport" whenever it sees "goal" or "cup". It also catches the
# recipes that call for a cup of something, so its count is too high. We could ignore it and label
# five sentences at random, which is right on average but noisy. Better, we can use those five
# labels to *measure the classifier's error*, and take that off its count.
#
# Fix a class. Let $y_i$ be 1 if text $i$ is of that class and 0 if not, and let $f_i$ be the
# probability that the classifier gives it. We want the share $\theta$, the mean of $y$ over all $N$
# texts. We know $f$ for all of them, and $y$ only for the $n$ in the sample $S$. For any weight
# $\lambda$, the *corrected share* is
#
# $$
# \hat\theta = \frac{\lambda}{N} \sum_{i=1}^N f_i + \frac1n \sum_{i \in S} u_i ,
# \qquad u_i = y_i - \lambda f_i .
# $$ (corrected-share)
#
# With $\lambda = 0$ it is the sample's own share. With $\lambda = 1$ it is the classifier's share,
# less the classifier's mean excess on the sample. We call $u_i$ the *residual*. This is
# prediction-powered inference {cite:p}`angelopoulos2023`, to which a second paper added the weight
# {cite:p}`angelopoulos2023b`. Surveys know it as the regression estimator.
#
# Below, a bar marks a mean over all $N$ texts, and $\operatorname{var}$ and $\operatorname{cov}$
# are over all $N$ texts too. $\mathbb{E}$ and $\operatorname{Var}$ are over the choice of the
# sample.
#
# :::{admonition} Theorem (the corrected share)
# :class: theorem
# Let $f$ and $\lambda$ be fixed, and let $S$ be $n$ of the $N > 1$ texts, drawn at random without
# replacement. Then $\mathbb{E}\, \hat\theta = \theta$, however bad the classifier is, and
#
# $$
# \operatorname{Var} \hat\theta = \frac{\operatorname{var} u}{n} \cdot \frac{N - n}{N - 1} .
# $$ (corrected-variance)
# :::
#
# :::{admonition} Proof
# :class: proof
# Only the sample's mean residual is random, and it is an ordinary sample mean. Let
# $U_1, \dots, U_n$ be the residuals in the order drawn.
#
# 1. $\hat\theta = \lambda \bar f + \frac1n \sum_j U_j$, by {eq}`corrected-share`.
# 2. Each $U_j$ has mean $\bar u$ and variance $\operatorname{var} u$, since each draw is equally
#    likely to be any text.
# 3. $\bar u = \theta - \lambda \bar f$, by the definition of $u$.
# 4. So $\mathbb{E}\, \hat\theta = \lambda \bar f + \theta - \lambda \bar f = \theta$, by lines 1 to
#    3.
# 5. Any two draws have the same covariance $C$, since they are equally likely to be any two texts.
# 6. So a sum of $m$ draws has the variance $m \operatorname{var} u + m (m - 1)\, C$, by expanding
#    the square.
# 7. For $m = N$ that variance is 0, since every text is then drawn. So
#    $C = -\operatorname{var} u / (N - 1)$.
# 8. Put that into line 6 with $m = n$, and divide by $n^2$ to get {eq}`corrected-variance`.
# :::
#
# So a poor classifier can only add variance, and a good one makes the residuals small. Which
# $\lambda$ makes them smallest?
#
# 1.
#    $\operatorname{var} u = \operatorname{var} y - 2 \lambda \operatorname{cov}(y, f) + \lambda^2 \operatorname{var} f$,
#    by expanding the square.
# 2. If $f$ is not constant, this parabola is lowest where its slope is 0, at
#    $\lambda^* = \operatorname{cov}(y, f) / \operatorname{var} f$.
# 3. There $\operatorname{var} u = (1 - \rho^2) \operatorname{var} y$, where $\rho$ is the
#    correlation of $y$ and $f$, by putting $\lambda^*$ into line 1.
#
# With the best weight, then, the correction is never worse than the sample alone. Fifteen sentences
# are few enough to try every possible sample of five.

# %%
sentences = [sentence for topic in pocket.SENTENCES.values() for sentence in topic]
is_sport = np.repeat([1.0, 0.0, 0.0], 5)  # y
says_sport = pocket.count_words(sentences)[:, :2].any(axis=1) * 1.0  # f: "goal" or "cup"
every_sample = np.array(list(combinations(range(15), 5)))


def corrected(weight):
    """Return the corrected share of sport from each possible sample."""
    residuals = is_sport - weight * says_sport
    return weight * says_sport.mean() + residuals[every_sample].mean(axis=1)


best_weight = np.cov(is_sport, says_sport, ddof=0)[0, 1] / says_sport.var()
estimates = {weight: corrected(weight) for weight in (0, best_weight, 1, 3)}

if profile == "quick":
    biases, gaps = [], []
    for tried, values in estimates.items():
        biases.append(values.mean() - is_sport.mean())
        variance = np.var(is_sport - tried * says_sport) / 5 * (15 - 5) / (15 - 1)
        gaps.append(values.var() - variance)
    holds("The corrected share is unbiased", biases)
    holds("It has the theorem's variance", gaps)
    fails("The classifier's own count is unbiased", says_sport.mean() - is_sport.mean())

# %% tags=["hide-input"]
# Show the mean and the standard deviation over samples of each weight's estimates.
rows = {f"λ = {tried:.2g}": (each.mean(), each.std()) for tried, each in estimates.items()}
frame = pd.DataFrame(rows, ["mean", "standard deviation"]).T
table(frame, "The corrected share of sport, over all possible samples.", ".3f")

# %% [markdown]
# ### On the real corpus
#
# Now $f$ and $y$ have a column for each class. We cannot know $\lambda^*$, so we estimate it on the
# sample. We take one weight for all classes, which makes the sum of their variances least, and keep
# it between 0 and 1. For a rare class that weight can add variance, and such a class gets the
# weight 0, and so the sample's own share. Last, we raise any negative share to 0, and scale the
# shares to add up to 1.

# %%
f = found.probabilities  # (texts, classes)
y = (truth[sample, None] == found.classes).astype(float)  # (sample, classes)
mean_f = f[found.has_text].mean(axis=0)

centred = f[sample] - f[sample].mean(axis=0)
weight = np.clip(np.sum(centred * y) / np.sum(centred**2), 0, 1)
residuals = y - weight * f[sample]
rough = weight * mean_f + residuals.mean(axis=0)

helps = residuals.var(axis=0) < np.maximum(rough * (1 - rough), y.var(axis=0))
shares = np.where(helps, rough.clip(0), y.mean(axis=0))
shares /= shares.sum()
holds("These are audit's shares", shares - found.shares["share"])

# %% [markdown]
# We have left the theorem behind in three ways. The weight depends on the sample, and so does $f$,
# since the other folds' labels taught it. And the last step bends the estimates. So these shares
# are only nearly unbiased (Exercise 2), and [we test their
# intervals](#the-intervals-on-100-samples) by experiment.
#
# The usual interval would fail for a class that the sample hardly meets, as we saw for shares near
# 0. So we ask how many independent draws a plain share would need to be as precise as ours. Its
# variance would be $\theta (1 - \theta) / n'$. Setting that equal to {eq}`corrected-variance`
# gives the *effective sample size*
#
# $$
# n' = n \cdot \frac{\theta (1 - \theta)}{\operatorname{var} u} \cdot \frac{N - 1}{N - n} ,
# $$
#
# and we give Wilson's interval for $n'$ draws. There are two precautions, both heuristic. A small
# sample may by luck show no mistake at all, so we add $2/n$ to both variances, as if it had held
# two more surprises. And we never let their ratio fall below 1.

# %%
n = len(sample)
N = found.has_text.sum()
plain_variance = shares * (1 - shares) + 2 / n
residual_variance = np.where(helps, residuals.var(axis=0), y.var(axis=0)) + 2 / n
effective = n * np.maximum(plain_variance / residual_variance, 1) * (N - 1) / (N - n)
ends = np.column_stack(wilson(shares, effective))

if profile == "quick":
    holds("These are audit's intervals", ends - found.shares[["low", "high"]])

# %% tags=["hide-input"]
MOST_SHOWN = 20  # classes in a figure

say(
    f"With the classifier's help, {n} labels are worth {effective.min():,.0f} to {effective.max():,.0f} independent draws, depending on the class."
)
first = 100 * found.shares[:MOST_SHOWN]


def percent(classes):
    counted = pd.Series(classes).value_counts(normalize=True)
    return 100 * counted.reindex(first.index, fill_value=0)


places = np.arange(len(first))
arms = [first["share"] - first["low"], first["high"] - first["share"]]
_, axis = plt.subplots(figsize=(6.4, 1.2 + 0.3 * len(first)))
axis.errorbar(first["share"], places, xerr=arms, fmt="o", label="corrected")
axis.plot(percent(truth[found.sample]), places + 0.2, "^", label="sample alone")
axis.plot(percent(truth), places, "|", color="0.1", markersize=16, label="true")
axis.set(yticks=places, yticklabels=first.index, xlabel="share of the texts (%)")
axis.invert_yaxis()
axis.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3)
figure(
    "Each class's share, with its 95% interval. The corrected shares tend to lie nearer the truth than "
    "the sample's own.",
    alt="For each class, the corrected share with an interval, the sample's share and the true share.",
)

# %% [markdown]
# ## Three tests, live
#
# **Intervals.** We repeat the audit on fresh samples, and count how often an interval covers the
# truth. One sample cannot show that, so the results are in the next section.
#
# **Doubts.** The classifier names the labels that it doubts. We make a tenth of 300 random labels
# wrong, and see who finds them. *Precision* is the share of the named labels that we made wrong,
# and *recall* is the share of those that we made wrong that are named. Both rivals use
# cross-validated tf-idf regression. One names every label that it misses. The other follows the
# rule of confident learning {cite:p}`northcutt2021`, on which the library cleanlab is built: it
# names a label only if another class gets at least the probability that is usual for that class's
# own texts.
#
# **Boilerplate.** Wording that is pasted into many texts looks like a topic to EM, so the
# classifier looks for two kinds. A run of eight words, or a whole line, that many texts share is a
# *passage*. All of a text's passages together count for a quarter of a word, unless the labels
# show that they tell the classes apart. Texts that differ only
# in numbers, or very many that differ only in names, are a *template*, and are learned from once.
# Every text still gets its own class. To test this, we add a mail footer to half of the texts. In
# another copy, we add one automatic alert, from a single template, for every five texts. There are
# five labels per class, and the rival is EM naive Bayes {cite:p}`nigam2000`.


# %% tags=["hide-input"]
def confident_mistakes(probabilities, groups):
    """Return which labels are off the diagonal of the confident joint (Northcutt, Jiang and Chuang, 2021).

    A class claims a text whose held-out probability reaches the mean for the texts labelled with that class.
    """
    own = probabilities[np.arange(len(groups)), groups]
    claims = np.where(
        probabilities >= np.bincount(groups, own) / np.bincount(groups), probabilities, 0
    )
    return (
        claims.any(axis=1)
        & (claims.argmax(axis=1) != groups)
        & (probabilities.argmax(axis=1) != groups)
    )


# %% tags=["hide-input"]
FOOTERS = (
    "This message is meant only for the person to whom it is addressed. If it reached you by mistake, tell "
    "the sender and destroy it. We scan our mail for viruses, but cannot promise that it has none.",
    "Kind regards\nThe Accounts Office\nExample Trading Company, 12 Market Street\nPhone {number}",
    "Sent from my phone",
)
TEMPLATE = (
    "Automatic alert: backup job {} failed on server {} after {} minutes. Reference INC{}"
)


def soil(texts, seed):
    """Return `texts` as they are, with a footer on half of them, and followed by a fifth as many alerts."""
    rng = np.random.default_rng(seed)
    footers = [rng.choice(FOOTERS).format(number=rng.integers(10**6)) for _ in texts]
    numbers = (rng.integers([10**5, 40, 90, 10**6]) for _ in range(len(texts) // 5))
    alerts = [TEMPLATE.format(*each) for each in numbers]
    pairs = zip(texts, footers, strict=True)
    with_footers = [
        f"{text}\n\n{footer}" if rng.random() < 0.5 else text for text, footer in pairs
    ]
    return {"clean": texts, "footers": with_footers, "templates": texts + alerts}


def plant_mistakes(trial, truth, draw, n):
    """Make a tenth of `n` random labels wrong, and return each finder's "precision" and "recall" of them."""
    rng = np.random.default_rng([draw, 1])
    shown = draw_at_random(truth, draw, n)
    rows = np.flatnonzero(pd.notna(shown))
    planted = rng.choice(rows, max(len(rows) // 10, 1), replace=False)
    for row in planted:
        shown[row] = rng.choice(np.array(sorted(set(truth) - {truth[row]}), dtype=object))
    trial.chances(OURS, shown)

    weights = TfidfVectorizer(analyzer=tokenize, sublinear_tf=True).fit(trial.texts)
    features = weights.transform([trial.texts[row] for row in rows])
    groups, _ = pd.factorize(shown[rows])
    probabilities = cross_val_predict(
        LogisticRegression(C=10, max_iter=1000),
        features[:, features.getnnz(axis=0) > 0],
        groups,
        cv=KFold(5, shuffle=True, random_state=draw),
        method="predict_proba",
    )
    named = {
        OURS: trial.classifier.doubtful_rows_,
        "confident learning": rows[confident_mistakes(probabilities, groups)],
        "cross-validation": rows[probabilities.argmax(axis=1) != groups],
    }
    results = {}
    for finder, found in named.items():
        hits = np.isin(found, planted).sum()
        results[f"precision/{finder}"] = hits / max(len(found), 1)
        results[f"recall/{finder}"] = hits / len(planted)
    return results


def accuracy_when_soiled(trials, truth, draw):
    """Return "FILE/METHOD", the accuracy on the original texts of each of `soil`'s files."""
    shown = draw_up_to(truth, draw, 5)
    results = {}
    for name, trial in trials.items():
        labels = np.append(shown, [None] * (len(trial.texts) - len(truth)))
        for method in (OURS, "EM naive Bayes"):
            chances = trial.chances(method, labels)[: len(truth)]
            results[f"{name}/{method}"], _ = assess(chances, truth, shown)
    return results


def study_table(draws, caption):
    """Show the mean over `draws` of each "COLUMN/ROW", in percent."""
    means = 100 * draws.mean()
    means.index = means.index.str.split("/", expand=True)
    table(means.unstack(0, sort=False), caption, ".1f")


# %%
trial = Trial(texts, seed)  # fits any of the methods to any labels
trial.classifier = copy.copy(model)  # reuses the word vectors, which no label affects
soiled = {name: Trial(dirty, seed) for name, dirty in soil(texts, seed).items()}
soiled["clean"] = trial


def repeat(study, n_draws, measure):
    """Measure on each draw of labels, and record the results."""
    draws = range(chapter.size(quick=min(n_draws, 1), cpu=n_draws))
    measured = pd.DataFrame([measure(draw) for draw in draws]).astype(float)
    record({f"{study}/{name}": column for name, column in measured.items()})
    return measured


repeat("intervals", audits, lambda d: check_intervals(trial, truth, d, sample_size))
doubts = repeat("doubts", 5, lambda d: plant_mistakes(trial, truth, d, 300))
dirty = repeat("boilerplate", 3, lambda d: accuracy_when_soiled(soiled, truth, d))

study_table(doubts, f"Finding wrong labels on “{corpus}”, in percent.")
study_table(dirty, f"Accuracy with boilerplate on “{corpus}”, in percent.")

# %% [markdown]
# ## The intervals, on 100 samples
#
# These are three of [the twelve corpora](twelve_corpora.py#the-corpora), each cut to at most
# 2,000 texts. Each sample has 200. The *error* is the share of texts that would have to change
# class to make the estimated shares true, and "predicted counts" are the classifier's own, with no
# correction.


# %% tags=["recorded", "hide-input"]
def trust_study(results, study):
    """Return the means of the trust chapter's "intervals", "doubts" or "boilerplate", with a row a corpus."""
    setting = {"seed": 0, "most_texts": 2000, "sample_size": 200}
    runs = results.runs("beyond/trust", profile="cpu", **setting)
    scores = split_metrics(runs, f"{study}/(?P<measure>[^/]+)/(?P<metric>.+)")
    by_corpus = scores.pivot_table("value", "corpus", ["measure", "metric"], sort=False)
    return by_corpus.sort_index().rename_axis(columns=[None, None])


recorded("beyond/trust", profile="cpu")
results = Results()
with if_recorded():
    checked = 100 * trust_study(results, "intervals")
    table(
        checked[["coverage", "width", "error"]].T,
        "The shares, in percent. Coverage and width are those of the 95% intervals, pooled over the classes.",
        ".1f",
    )
    coverage = checked["coverage"]["corrected"]
    narrower = 1 - checked["width"]["corrected"] / checked["width"]["sample alone"]
    chapter.claim(
        f"The intervals cover the true share at least {coverage.min():.0f}% of the time. They are "
        f"{narrower.min():.0%} to {narrower.max():.0%} narrower than the sample's own, and gain most where "
        "the classifier is most accurate.",
        [
            *(coverage >= 90),
            *(narrower > 0),
            narrower.idxmax() == checked["accuracy"]["true"].idxmax(),
        ],
    )

# %% [markdown]
# Where the classifier is accurate and the classes even, its raw counts can be nearer the truth than
# the corrected shares, which carry the sample's noise. But only the sample can tell you that you
# are in that case.
#
# The next table tests the accuracy, and one more use of an audit. `found.threshold(0.9)` is the
# lowest confidence above which the sample supports an accuracy of 90%, judged by the lower end of
# Wilson's interval, for the unlabelled texts too. "Kept" is the share of texts above that threshold. "Missed" is the share of
# samples after which under 90% of those texts were in fact right.

# %% tags=["recorded", "hide-input"]
# Show the recorded estimates of the accuracy, and how the threshold for 90% did.
with if_recorded():
    checked = trust_study(results, "intervals")
    table(
        100 * checked[["accuracy", "threshold"]].T,
        "The accuracy and the threshold, in percent.",
        ".1f",
    )
    covered = checked["accuracy"]["covered"]
    chapter.claim(
        f"The accuracy's interval covers the truth {covered.min():.0%} to {covered.max():.0%} of the time, "
        "for a promised 95%.",
        covered >= 0.93,
    )

# %% [markdown]
# ## Doubts and boilerplate, on twelve corpora
#
# F1 is the harmonic mean of precision and recall, so it is high only if both are.

# %% tags=["recorded", "hide-input"]
# Show how well each method finds planted wrong labels, over the recorded corpora.
with if_recorded():
    finds = 100 * trust_study(results, "doubts")
    f1 = 2 / (1 / finds["precision"] + 1 / finds["recall"])
    summary = finds.mean().unstack(0, sort=False).assign(F1=f1.mean())
    table(
        summary,
        "Finding planted wrong labels: the means over the corpora, in percent.",
        ".1f",
    )
    wins = f1[OURS] >= f1.drop(columns=OURS).max(axis=1)
    chapter.claim(
        f"{OURS} has the best F1 on {wins.sum()} of the {len(wins)} corpora. Plain cross-validation finds "
        "more of the wrong labels, but only by naming many right ones too. Precision counts only the planted "
        "mistakes, and real corpora have their own.",
        [wins.mean() > 0.5, summary["recall"].idxmax() == "cross-validation"],
    )

    scores = 100 * trust_study(results, "boilerplate")
    change = scores[["footers", "templates"]].sub(scores["clean"], level=1)
    table(change, "The change in accuracy that boilerplate brings, in points.", "+.1f")
    ours = change.xs(OURS, axis=1, level=1)
    chapter.claim(
        f"{OURS} loses at most {-ours.min(axis=None):.1f} points. EM naive Bayes, which takes the texts as "
        f"they come, loses up to {-change.min(axis=None):.0f}.",
        ours > -3,
    )

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Why must the sample be random? Audit the rows that the model is surest of, as a
# hurried person might. `model.label_distributions_` has each text's probabilities.

# %% tags=["solution", "hide-cell"]
easy = np.argsort(-model.label_distributions_.max(axis=1), kind="stable")[: len(sample)]
with_easy = labels.copy()
with_easy[easy] = truth[easy]
flattering = audit(model, texts, with_easy, easy).accuracy
chapter.claim(
    f"Those rows give {flattering.value:.1%}, against the random sample's {found.accuracy.value:.1%}. An audit cannot tell how its rows were chosen.",
    flattering.value > found.accuracy.value,
)

# %% [markdown]
# **Exercise 2.** On the fifteen sentences, let each sample estimate its own $\lambda^*$, with 0
# where $f$ is constant on it. Is the corrected share still unbiased? Which line of the proof fails?

# %% tags=["solution", "hide-cell"]
seen_y = is_sport[every_sample]
seen_f = says_sport[every_sample]
covariances = (seen_y * seen_f).mean(axis=1) - seen_y.mean(axis=1) * seen_f.mean(axis=1)
own_weights = covariances / seen_f.var(axis=1).clip(1e-12)
tuned = seen_y.mean(axis=1) + own_weights * (says_sport.mean() - seen_f.mean(axis=1))
chapter.claim(
    f"No: its mean is {tuned.mean():.3f}, and the true share is {is_sport.mean():.3f}. "
    "Line 2 fails, since the weight, and so a text's residual, now depends on which texts were drawn. The bias fades as the sample grows and its weight settles.",
    abs(tuned.mean() - is_sport.mean()) > 1e-6,
)

# %% [markdown]
# **Exercise 3.** Every text in your sample is sorted rightly. How large must the sample be before
# {eq}`wilson-interval` puts the accuracy at 95% or more?

# %% tags=["solution", "hide-cell"]
needed = int(np.ceil(19 * Z**2))
chapter.claim(
    f"With every text right, the lower end is 1 / (1 + k). That reaches 0.95 when k is at most 1/19, so n must be at least 19 z², which takes {needed} texts.",
    wilson(1, needed - 1)[0] < 0.95 <= wilson(1, needed)[0],
)

# %% [markdown]
# **Going further.** Set `sample_size` to 50 and to 800, and compare the intervals' widths. Set
# `corpus` to `dblp`, which is downloaded. The classifier is weaker on its short titles.
#
# ## What we learned
#
# - Only labels on a random sample can say how right a classifier is. With cross-validation, the
#   same labels also teach it.
# - Wilson's interval keeps close to its coverage for shares near 0 or 1, where the usual interval
#   fails.
# - A classifier's count, plus its mean residual on the sample, is an unbiased share for any fixed
#   classifier. The better the classifier, the narrower the interval.
# - `audit` tunes its weight and its models on the sample, so its intervals rest on experiment too.
#   In ours, they held up.
# - The classifier's doubts are a useful list of labels to check, and footers and templates cost it
#   little.
