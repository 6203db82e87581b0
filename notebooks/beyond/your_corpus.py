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
# # Your own corpus
#
# **How well can a laptop sort thousands of texts from a few labels, with nothing pretrained?** Our
# answer, `TopicClassifier`, is from neither paper. It grows one topic for each class, starting from
# the labelled texts. On average it beats three standard baselines, though very uneven classes can
# favour plain regression. Five labels per class are enough for news, and far too few for a survey
# whose themes overlap.
#
# We first run the classifier. Then we derive the algorithm at its heart, expectation-maximisation
# (EM), on fifteen sentences, and build our version of it on real texts. The next chapter has [recorded runs on
# twelve corpora](twelve_corpora.py). [Another chapter](trust.py) tests what the classifier says of
# its own accuracy.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and the samples
profile = "quick"  # "quick" runs the checks and 2 draws; "cpu" and "paper" run `draws`
device = "auto"  # this chapter always runs on the CPU
corpus = "builtin"  # or "ag_news", "dblp", ...; see the guide's data page
file = ""  # your own CSV, xlsx, JSON or Parquet file, in place of `corpus`
text_column = ""  # needed only if the file's columns are not obvious
label_column = ""
labels_per_class = 5
draws = 10  # random choices of the labelled texts, counted from 0
most_texts = 0  # above 0, a larger corpus is sampled down to this
studies = True  # False leaves out the ablation and the uneven classes
budgets = [100, 300]  # numbers of random labels; 300 is also tried with suggested rows

# %% tags=["hide-input"]
import copy
import warnings
from collections import Counter
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.special import logsumexp, rel_entr, softmax

from paperlib import TopicClassifier
from paperlib.baselines.tfidf import EMNaiveBayes
from paperlib.classify import LabelWarning, suggest_rows
from paperlib.experiments import record
from paperlib.experiments.excerpt import Excerpt
from paperlib.experiments.protocols import draw_at_random, draw_up_to
from paperlib.experiments.trials import (
    ABLATIONS,
    OURS,
    RIVALS,
    Trial,
    compare_methods,
    label_in_rounds,
)
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import PALETTE, Diagram, figure, note, say, table
from paperlib.text import load_corpus
from paperlib.text.corpora import sample_rows
from paperlib.text.tables import read_labelled
from paperlib.theory import pocket

chapter = Chapter(profile, device)

# %% [markdown]
# ## Sorting a corpus
#
# The corpus `builtin` holds the docstrings of SciPy's functions {cite:p}`virtanen2020`, and a
# text's class is its subpackage. Where every text has a label, as there, we hide all but a few and
# score on the rest. If you set `file` to a table in which some labels are empty, it is sorted as it
# stands, and whatever needs the true classes is skipped.

# %%
if file:
    data = read_labelled(file, text_column or None, label_column or None)
else:
    data = load_corpus(corpus)
rows = sample_rows(len(data.texts), most_texts, seed)
texts = [data.texts[row] for row in rows]
truth = np.array(data.labels, dtype=object)[rows]
scored = pd.notna(truth).all()
labels = draw_up_to(truth, 0, labels_per_class) if scored else truth  # None where unknown

with warnings.catch_warnings(record=True, action="always", category=LabelWarning) as caught:
    model = TopicClassifier(random_state=seed).fit(texts, labels)


# %% tags=["hide-input"]
def show_warnings(caught):
    """Show the warnings that a fit gave."""
    for warning in caught:
        note("Warning:", str(warning.message))


judged = pd.isna(labels) & pd.notna(model.transduction_) if scored else slice(None)
confidence = model.label_distributions_.max(axis=1)[judged]
wrong = (model.transduction_ != truth)[judged] if scored else None
source = file or corpus

columns = {"labelled": labels, "predicted": model.transduction_}
if pd.notna(truth).all():
    columns["true"] = truth
sizes = pd.DataFrame(columns).apply(pd.Series.value_counts)
sizes = sizes.reindex(model.classes_).fillna(0).astype(int)
words = pd.Series(model.top_words(7)).str.join(", ")
table(
    sizes.assign(words=words),
    f"The classes of “{source}”: how many texts each has, and its words.",
)
show_warnings(caught)
if wrong is not None and wrong.any():
    pairs = zip(truth[judged][wrong], model.transduction_[judged][wrong], strict=True)
    mistakes = Counter(pairs)
    (true, taken), times = mistakes.most_common(1)[0]
    say(
        f"It sorts {np.mean(~wrong):.0%} of the unlabelled texts rightly. Its commonest mistake is to "
        f"take “{true}” for “{taken}”, {times} times. With no true labels to compare, a surprising size or a "
        "stray word in this table is the sign of such a mistake."
    )

split = {}
if wrong is not None:
    hue = np.where(wrong, "wrong", "right")
    split = {"hue": hue, "hue_order": ["right", "wrong"], "multiple": "dodge"}
axis = sns.histplot(x=confidence, bins=np.linspace(0, 1, 21), **split)
axis.set(xlabel="confidence", ylabel="texts", yscale="log")
figure(
    "The model's confidence in each text's class, which is the probability that it gives that class. "
    "The texts on the left are the ones to check.",
    alt="A histogram of confidence, split into right and wrong where the truth is known.",
)

# %% [markdown]
# ## EM for a mixture of topics
#
# How can texts with no label help? Take the running example's fifteen sentences that have one topic
# each, count only its six words, and label the first sentence of each topic. The labelled sentences
# say that "goal" means sport and "rain" means weather, and they have "cup" only under sport. So
# "Stir a cup of cream into the soup" is a toss-up between sport and cooking. The unlabelled
# sentences can settle it, because they show which words keep company.

# %%
sentences = [sentence for topic in pocket.SENTENCES.values() for sentence in topic]
counts = pocket.count_words(sentences)  # (texts, words)

allowed = np.ones((15, 3), dtype=bool)  # the classes that each text may have
allowed[[0, 5, 10]] = np.eye(3)  # a labelled text may have only its own

# %% [markdown]
# ### The model
#
# Suppose that each text is written in two steps. First its class $c$ is drawn, with probability
# $\pi_c$, the class's *share*. Then each word is drawn from that class's *topic*, which gives word
# $v$ the probability $A_{vc}$. This is a *mixture*: the [topic model](../ssl/topic_models.py) in
# which a text has only one topic. Used as a classifier, it is called naive Bayes.
#
# Let text $i$ hold word $v$ a total of $x_{iv}$ times. Given the text's length, the joint
# probability of class $c$ and of the words in their order is
#
# $$
# J_{ic} = \pi_c \prod_v A_{vc}^{\,x_{iv}} .
# $$ (mixture-joint)
#
# If the text is labelled, we set $J_{ic} = 0$ for all classes but its own. Then $\sum_c J_{ic}$ is
# the probability of what we saw of text $i$, with a label or without. We look for the $\pi$ and $A$
# that maximise the *objective*
#
# $$
# F(\pi, A) = \sum_i \log \sum_c J_{ic} + s \sum_{v, c} \log A_{vc} .
# $$ (mixture-objective)
#
# The first term is the log-likelihood. The second, with a small *smoothing* $s > 0$, keeps every
# $A_{vc}$ above zero, so that no single word can rule a class out.

# %%
SMOOTHING = 0.01  # s, as in the baseline EMNaiveBayes


def log_joint(counts, allowed, shares, topics):
    """Return log J (texts, classes). `topics` is A (words, classes)."""
    return np.where(allowed, np.log(shares) + counts @ np.log(topics), -np.inf)


def objective(counts, allowed, shares, topics):
    log_likelihood = logsumexp(log_joint(counts, allowed, shares, topics), axis=1).sum()
    return log_likelihood + SMOOTHING * np.log(topics).sum()


# %% [markdown]
# If we knew every class, the best $\pi$ and $A$ would come from counting. The sum over classes
# inside the logarithm spoils that. EM {cite:p}`dempster1977` gets round it by taking turns: guess
# the classes, count as if the guesses were true, and guess again. {cite:t}`nigam2000` applied it to
# partly labelled texts. Both of its steps follow from one small lemma.
#
# :::{admonition} Lemma (counting is best)
# :class: theorem
# Let $n_j \ge 0$ be weights with the sum $n > 0$. Among all probability distributions $p$, the
# value of $\sum_j n_j \log p_j$ is largest at $p_j = n_j / n$. (Take $0 \log 0$ to be 0.)
# :::
#
# :::{admonition} Proof
# :class: proof
# We subtract the value at $n_j / n$ from the value at any $p$, and bound each logarithm by its
# tangent at 1. The sums run over the $j$ with $n_j > 0$. If one of those has $p_j = 0$, the value
# is $-\infty$, so suppose that none has.
#
# 1. The difference is $\sum_j n_j \log (n p_j / n_j)$, since a difference of logarithms is the
#    logarithm of a ratio.
# 2. That is at most $\sum_j n_j (n p_j / n_j - 1)$, since $\log u \le u - 1$.
# 3. That equals $n \sum_j p_j - n$, by multiplying out.
# 4. That is at most 0, since the $p_j$ sum to at most 1.
# :::
#
# ### The E step
#
# A guess for text $i$ is a distribution $r_{ic}$ over its allowed classes. These numbers are called
# *responsibilities*. Any guess gives a lower bound on $F$, in which the logarithm has moved inside
# the sum over classes:
#
# $$
# B(r, \pi, A) = \sum_{i, c} r_{ic} \log \frac{J_{ic}}{r_{ic}} + s \sum_{v, c} \log A_{vc} .
# $$ (mixture-bound)
#
# To see that it is a bound, write $L_i = \sum_c J_{ic}$, and let $q_{ic} = J_{ic} / L_i$ be the
# posterior probability of class $c$, by Bayes' rule.
#
# 1. $F - B = \sum_i \log L_i - \sum_{i,c} r_{ic} \log (J_{ic} / r_{ic})$, since the smoothing terms
#    cancel.
# 2. That equals $\sum_{i,c} r_{ic} \log (L_i\, r_{ic} / J_{ic})$, since $\sum_c r_{ic} = 1$ lets us
#    write $\log L_i$ as $\sum_c r_{ic} \log L_i$.
# 3. That equals $\sum_i \left( \sum_c r_{ic} \log r_{ic} - \sum_c r_{ic} \log q_{ic} \right)$, by
#    the definition of $q$.
# 4. Each bracket is at least 0, by the lemma with the weights $r_{ic}$, and it is 0 if
#    $r_{ic} = q_{ic}$.
#
# So $B \le F$ for every guess, and the posterior makes the two equal. The *E step* (for
# expectation) chooses that guess:
#
# $$
# r_{ic} = \frac{J_{ic}}{\sum_k J_{ik}} .
# $$ (mixture-e-step)


# %%
def e_step(counts, allowed, shares, topics):
    return softmax(log_joint(counts, allowed, shares, topics), axis=1)


def bound(responsibilities, counts, allowed, shares, topics):
    joint = np.exp(log_joint(counts, allowed, shares, topics))
    terms = -rel_entr(responsibilities, joint)  # r log(J / r), and 0 where r is 0
    return terms.sum() + SMOOTHING * np.log(topics).sum()


# %% [markdown]
# ### The M step
#
# The *M step* (for maximisation) holds $r$ fixed, and makes $B$ as large as it can. Write
# $N_c = \sum_i r_{ic}$ for the number of texts that the guess gives to class $c$, and
# $N_{vc} = \sum_i r_{ic} x_{iv}$ for the number of times that they hold word $v$.
#
# 1. $\log J_{ic} = \log \pi_c + \sum_v x_{iv} \log A_{vc}$ wherever $r_{ic} > 0$, by
#    {eq}`mixture-joint`.
# 2. So
#    $B = \sum_c N_c \log \pi_c + \sum_c \sum_v (N_{vc} + s) \log A_{vc} - \sum_{i,c} r_{ic} \log r_{ic}$,
#    by putting that into {eq}`mixture-bound` and summing over $i$.
# 3. The last sum is fixed. The first holds only $\pi$, and the second has a separate part for each
#    column of $A$. So each of these distributions can be chosen alone.
# 4. Each part has the lemma's form, with the weights $N_c$ or $N_{vc} + s$. So the best choices are
#
# $$
# \pi_c = \frac{N_c}{\sum_k N_k}, \qquad A_{vc} = \frac{N_{vc} + s}{\sum_u (N_{uc} + s)} .
# $$ (mixture-m-step)


# %%
def m_step(counts, responsibilities):
    """Return the shares and the topics."""
    text_counts = responsibilities.sum(axis=0)
    word_counts = counts.T @ responsibilities + SMOOTHING
    return text_counts / text_counts.sum(), word_counts / word_counts.sum(axis=0)


def plain_em(counts, allowed, rounds):
    """Return the shares and topics from the labelled texts alone, and after each round."""
    is_labelled = allowed.sum(axis=1) == 1
    history = [m_step(counts, allowed * is_labelled[:, None])]
    for _ in range(rounds):
        responsibilities = e_step(counts, allowed, *history[-1])
        history.append(m_step(counts, responsibilities))
    return history


history = plain_em(counts, allowed, rounds=30)
guesses = [e_step(counts, allowed, *parameters) for parameters in history]

# %% tags=["hide-input"]
# Show the running example's responsibilities after the first and the last E step.
pairs = zip(sentences, allowed, strict=True)
names = [f"{text} (labelled)" if classes.sum() == 1 else text for text, classes in pairs]
stages = {"first E step": guesses[0], "last E step": guesses[-1]}
frames = {k: pd.DataFrame(guess, names, pocket.TOPIC_NAMES) for k, guess in stages.items()}
caption = "Each sentence's responsibilities. The first five are on sport, then five each on the others."
table(pd.concat(frames, axis=1), caption, ".2f")
chapter.claim(
    f"The labelled sentences alone leave {np.sum(guesses[0].max(axis=1) < 0.51)} sentences tied between two classes. After EM, every sentence leans to its true class.",
    guesses[-1].argmax(axis=1) == np.repeat(range(3), 5),
)

# %% [markdown]
# ## Why EM cannot go downhill
#
# :::{admonition} Theorem (EM never lowers its objective)
# :class: theorem
# Let the E step turn $(\pi, A)$ into $r$, and let the M step turn $r$ into $(\pi', A')$. Then
# $F(\pi', A') \ge F(\pi, A)$.
# :::
#
# :::{admonition} Proof
# :class: proof
# The E step makes the bound touch $F$, and the M step raises the bound, which pushes $F$ up.
#
# 1. $F(\pi, A) = B(r, \pi, A)$, since $r$ is the posterior under $(\pi, A)$.
# 2. $B(r, \pi, A) \le B(r, \pi', A')$, since the M step maximises $B$ with $r$ fixed.
# 3. $B(r, \pi', A') \le F(\pi', A')$, since $B$ is a lower bound for every guess.
# :::
#
# We check each line in every round. (This chapter's checks run under the default profile, `quick`.)
# The control breaks line 1: its E step counts every word twice, and so its guess is not the
# posterior. Our own classifier will do just that.

# %%
values = np.array([objective(counts, allowed, *parameters) for parameters in history])
touching, raised = [], []
for guess, old, new in zip(guesses, history, history[1:], strict=False):
    touching.append(bound(guess, counts, allowed, *old))
    raised.append(bound(guess, counts, allowed, *new))

too_sure = e_step(2 * counts, allowed, *history[-1])
fall = values[-1] - objective(counts, allowed, *m_step(counts, too_sure))

if profile == "quick":
    holds("Line 1: the E step makes the bound touch F", values[:-1] - touching)
    holds("Line 2: the M step raises it", np.subtract(touching, raised).clip(0))
    holds("Line 3: it stays below F", (raised - values[1:]).clip(0))
    fails("F cannot fall when each word counts twice", max(fall, 0), measure="fall")

# %% tags=["hide-input"]
# Show the objective's values at the start and after the first rounds, and their bounds.
rounds = 6
numbers = np.arange(rounds + 1)
_, axis = plt.subplots(figsize=(6, 2.8))
axis.plot(numbers, values[: rounds + 1], "o-", color=PALETTE[0], label="objective F")
axis.plot(numbers[1:], raised[:rounds], "^", label="bound B, after the M step")
axis.set(xlabel="rounds of EM", ylabel="log-probability")
axis.legend(loc="lower right")
figure(
    "Each triangle lies above the last round's dot, because the M step raises the bound. It lies below "
    "its own round's dot, because it is a bound.",
    alt="The objective rises each round and levels off. The bound is always between two of its values.",
)

# %% [markdown]
# The theorem promises less than it may seem to. EM can stop at a local maximum. And a higher $F$
# need not mean better classes, because real texts are not written by a mixture.
#
# The package's baseline `EMNaiveBayes` is this algorithm with the shares held equal. With that
# change, our two steps must give its topics.

# %%
baseline_topics = history[0][1]
for _ in range(5):
    guess = e_step(counts, allowed, np.ones(3) / 3, baseline_topics)
    _, baseline_topics = m_step(counts, guess)

if profile == "quick":
    groups = np.where(allowed.all(axis=1), -1, allowed.argmax(axis=1))  # -1 is no label
    log_topics, _ = EMNaiveBayes(smoothing=SMOOTHING, rounds=5).solve(counts, groups)
    holds("These are EMNaiveBayes's topics", baseline_topics - np.exp(log_topics.T))

# %% [markdown]
# ## How it works
#
# On real texts, plain EM can let a topic drift away from its few labelled texts, or let one class
# swallow its neighbours. `TopicClassifier` keeps EM's loop and adds the parts in the diagram.
# **They are heuristics.** We chose them and their constants by their accuracy on the corpora of
# [the next chapter](twelve_corpora.py). The loop that results has no objective that we know of, so the theorem does
# not cover it, and it simply stops after ten rounds.

# %% tags=["hide-input"]
# Show how the classifier's six steps fit together.
diagram = Diagram(7.2, 4.1)
plain, ours, loop = "0.6", PALETTE[1], PALETTE[0]
texts_box = diagram.box(0.95, 3.85, "all the texts", plain)
labels_box = diagram.box(3.4, 3.85, "a few labels", plain)
views = diagram.box(
    0.95, 2.85, "1. Three views\nterms $x$, spelling $g$,\nvectors $d$", ours
)
anchor = diagram.box(
    3.4, 2.85, "2. The anchor\na regression on the\nlabelled texts alone", ours
)
sizes = diagram.box(6.0, 2.85, "3. Class sizes\nan estimate of\neach class's share", ours)
refit_box = diagram.box(
    0.95, 1.45, "4. M step\nrefit topics $A$\nand centroids $\\mu$", loop
)
share_box = diagram.box(4.3, 1.45, "4. E step\nshare each text\namong the classes", loop)
check = diagram.box(2.6, 0.3, "5. Hidden labels set\neach part's weight", ours)
doubt = diagram.box(4.65, 0.3, "6. Leave room\nfor doubt", ours)
result = diagram.box(6.45, 0.3, "probabilities", plain)
diagram.arrow(texts_box, views, anchor, sizes, share_box)
diagram.arrow(labels_box, anchor, share_box)
diagram.arrow(views, refit_box, check, doubt, result)
diagram.arrow(share_box, refit_box, bend=0.2)
diagram.arrow(refit_box, share_box, bend=0.2)
diagram.axis.text(2.6, 1.45, "ten rounds", ha="center", va="center", size="small")
figure(
    "The classifier. The loop of step 4 is EM, and the other steps are what we put around it.",
    alt="The texts become three views. These and the labels give the anchor, and the anchor the class "
    "sizes. Both feed a loop of E and M steps, whose result is weighted and softened into probabilities.",
)

# %% [markdown]
# ### Step 1: three views of a text
#
# This step uses no label, and describes each text in three ways, each as a vector of about unit
# length.
#
# - **Terms, $x$.** A *term* is a word, or the first five letters of one. Its entry is its *tf-idf*
#   {cite:p}`salton1988`, a weight that grows with the logarithm of its count in this text, and
#   shrinks with the number of texts that hold it. These weights take the place of the counts above.
#   Nothing in the derivation needed whole numbers.
# - **Spelling, $g$.** This is the tf-idf of the *character n-grams*, the runs of two to four
#   characters in the text's words. It links the forms of one word.
# - **Vectors, $d$.** Each word gets a short vector from the leading singular vectors of two
#   matrices. One holds the texts' tf-idf {cite:p}`deerwester1990`. The other holds, for each pair
#   of words, the logarithm of how much more often they share a text than chance would have it, or 0
#   if they do so less often {cite:p}`levy2014`. The text's vector $d$ is the weighted sum of its
#   words' vectors, less the corpus's mean. Texts that share no word can now be close.
#
# We take these views from the model that we fitted at the top. To keep the code short and quick, we
# use at most five labels of each class and 2,000 unlabelled texts. With more labels than that, the
# package also gives each labelled text more weight.

# %%
excerpt = Excerpt(model, texts, labels, seed)
terms = excerpt.terms  # x, sparse (texts, terms)
spelling = excerpt.spelling  # g, sparse (texts, n-grams)
vectors = excerpt.vectors  # d (texts, dimensions)

labelled = excerpt.labelled
given = excerpt.given  # their classes, one-hot (labelled texts, classes)
per_class = len(labelled) / given.shape[1]

# %% [markdown]
# ### Step 2: the anchor
#
# The *anchor* is a logistic regression that learns from the labelled texts alone. EM never changes
# it, so it ties each topic to the class that its labels meant. (It has nothing to do with the
# anchor words of topic models.)
#
# Join a text's three views into one vector $\phi_i$, each scaled by a constant. The anchor's score
# for class $c$ is $a_{ic} = \phi_i^\top w_c$, and its probabilities $p_{ic}$ are the softmax of
# those scores. Let $y_{jc}$ be 1 if the labelled text $j$ has class $c$, and 0 if not. The weights
# $w_c$ minimise
#
# $$
# -\sum_{j \text{ labelled}} m_j \sum_c y_{jc} \log p_{jc} + \frac{\gamma}{2} \sum_c \lVert w_c \rVert^2 ,
# $$
#
# where $\gamma$ is a penalty, and the importance $m_j$ makes every class count alike, however many
# labels it has. There are far more features than labels, and that offers a short cut.
#
# 1. The gradient for $w_c$ is $\sum_j m_j (p_{jc} - y_{jc})\, \phi_j + \gamma w_c$, as in any
#    softmax regression.
# 2. So gradient descent from zero keeps $w_c$ of the form $\sum_j \alpha_{jc} \phi_j$, since each
#    step adds only multiples of the labelled $\phi_j$.
# 3. A step on $w_c$ is then a step on each coefficient $\alpha_{jc}$ against
#    $m_j (p_{jc} - y_{jc}) + \gamma \alpha_{jc}$, by matching the multiples of $\phi_j$.
# 4. The scores are $a_{ic} = \sum_j (\phi_i^\top \phi_j)\, \alpha_{jc}$. They need only the
#    *similarities* $\phi_i^\top \phi_j$ of each text to the labelled ones.
#
# We run gradient descent with momentum. Its step size is 1 over `curvature`, a bound on the loss's
# second derivative, so there is none to tune.

# %%
PENALTY = 0.1  # γ
MOMENTUM = 0.9

by_terms = (terms @ terms[labelled].T).toarray()
by_spelling = (spelling @ spelling[labelled].T).toarray()
detail = (per_class / 5) ** 0.25  # exact words count for more as labels are added
similarities = detail * (0.4 * by_terms + 0.8 * by_spelling) + vectors @ vectors[labelled].T

among_labelled = similarities[labelled]
importance = given @ (per_class / given.sum(axis=0))[:, None]
curvature = PENALTY + importance.max() * np.linalg.norm(among_labelled, 2) / 2  # at most

coefficients = np.zeros_like(given)
velocity = np.zeros_like(given)
for _ in range(300):
    errors = softmax(among_labelled @ coefficients, axis=1) - given
    velocity = MOMENTUM * velocity + importance * errors + PENALTY * coefficients
    coefficients -= velocity / curvature

anchor_scores = similarities @ coefficients  # a (texts, classes)

# %% [markdown]
# The loss is convex, so any method that converges finds the same scores. The package uses a faster
# one and stops early, so we expect its probabilities to be near ours, but not equal. We measure the
# gap by the *total variation*, which is half the sum of the absolute differences.

# %%
if profile == "quick":
    their_coefficients, their_scores = excerpt.anchor()
    same_weights = similarities @ their_coefficients
    holds("The package has these similarities", same_weights - their_scores, 1e-4)
    gaps = softmax(anchor_scores, axis=1) - softmax(their_scores, axis=1)
    moved = np.abs(gaps).sum(axis=1).mean() / 2
    holds("Its anchor nearly agrees", moved, 0.05, "mean total variation")

# %% [markdown]
# ### Step 3: the classes' sizes
#
# Five labels of each class say nothing of how common each is. Yet the sizes matter: told that they
# are equal, EM splits a large class among the small ones. Let $p_{ic}$ be probabilities that were
# worked out as if all classes were equally common. If the true shares are $\pi$, Bayes' rule
# multiplies each by $\pi_c$ and normalises again. The mean of the results is a new estimate of the
# shares:
#
# $$
# T_c(\pi) = \operatorname*{mean}_i \frac{\pi_c\, p_{ic}}{\sum_k \pi_k\, p_{ik}} .
# $$
#
# Repeating $\pi \leftarrow T(\pi)$ is EM for the shares alone {cite:p}`saerens2002`, with the E
# step inside the mean and the M step outside. But it believes $p$ entirely, and ours comes from a
# few labels. So we hold it back in two ways, both heuristic.
#
# **Before the loop**, we make an estimate $\hat\pi$ from the anchor's probabilities on the
# unlabelled texts. It starts from the labels' own shares $\pi^0$, and moves only part of the way:
#
# $$
# \hat\pi \leftarrow (1 - t)\, \pi^0 + t\, T(\hat\pi) .
# $$
#
# We let the package choose the settings. It hides some labels from the anchor, and scales the
# scores so that they predict those labels best. Then it compares the mean probabilities on the
# hidden texts with those on the corpus. If they differ only by chance, the *trust* $t$ is 0, and it
# grows towards 1 with the difference.
#
# Labels chosen by class, such as five of each, need the step many times. Labels chosen by their
# texts, as `suggest_rows` below chooses them, need it once: such texts are not typical of their
# classes, and treating them as if they were inflates the largest class. The package tells the two
# apart by how even the numbers of labels are.

# %%
settings = excerpt.size_settings(anchor_scores)


def reweighted(probabilities, factors):
    weighted = probabilities * factors
    return weighted / weighted.sum(axis=1, keepdims=True)


def estimate_shares(trust):
    unlabelled_scores = np.delete(anchor_scores, labelled, axis=0)
    probabilities = softmax(settings.scale * unlabelled_scores, axis=1)
    shares = settings.start
    for _ in range(settings.steps):
        from_texts = reweighted(probabilities, shares).mean(axis=0)  # T
        shares = (1 - trust) * settings.start + trust * from_texts
    return shares


estimate = estimate_shares(settings.trust)

# %% tags=["hide-input"]
# Show the first classes' shares before and after the estimate, and the true ones if they are known.
MOST_SHOWN = 20  # classes in a table

by_class = pd.DataFrame({"start": settings.start, "estimate": estimate}, model.classes_)
if pd.notna(truth).all():
    by_class["true"] = pd.Series(truth).value_counts(normalize=True)
caption = f"The classes' shares in percent. Here t is {settings.trust:.2f}."
table(100 * by_class.head(MOST_SHOWN).T, caption, ".1f")

# %% [markdown]
# **In each round**, the new shares are a compromise between the texts and that estimate. They are
# in proportion to $T_c(\pi)^{\eta}\, \hat\pi_c^{\,1 - \eta}$, where $\eta$ falls from 1 towards 0
# as labels are added. Each class's probabilities are then multiplied by a factor, which is
# corrected a few times, so that their mean comes near the class's new share. This is [Sinkhorn's
# iteration](../kdstm/transport.py), stopped early so that it moves undecided texts and leaves
# clear ones alone.

# %%
FREEDOM = 12  # with this many labels per class, the texts and the estimate count alike


def balance(probabilities, shares, estimate):
    """Return the responsibilities, and the new shares that their mean is near."""
    eta = FREEDOM / (FREEDOM + per_class)
    from_texts = reweighted(probabilities, shares).mean(axis=0)
    target = from_texts**eta * estimate ** (1 - eta)
    target /= target.sum()
    factors = target
    for _ in range(6):
        factors = factors * target / reweighted(probabilities, factors).mean(axis=0)
    return reweighted(probabilities, factors), target


# %% [markdown]
# ### Step 4: the loop
#
# The M step refits each topic much as {eq}`mixture-m-step` does. The difference is that a class's
# smoothing is in proportion to its size, since equal smoothing would hand every rare term to the
# smallest class. It also gives each class a *centroid* $\mu_c$, the direction in which its texts'
# vectors point:
#
# $$
# \mu_c = \frac{\sum_i r_{ic}\, d_i}{\lVert \sum_i r_{ic}\, d_i \rVert} .
# $$
#
# A topic recognises a text by its terms. A centroid can recognise one whose terms the class has
# never used.

# %%
MEAN_SMOOTHING = 0.35  # for a class of average size


def fit_topics(responsibilities):
    term_counts = terms.T @ responsibilities
    totals = term_counts.sum(axis=0)
    term_counts += MEAN_SMOOTHING * totals / totals.mean()
    return term_counts / term_counts.sum(axis=0)


def fit_centroids(responsibilities):
    sums = vectors.T @ responsibilities
    return sums / np.linalg.norm(sums, axis=0).clip(1e-6)


# %% [markdown]
# Plain EM's E step is the softmax of $\log \pi_c + \sum_v x_{iv} \log A_{vc}$. In ours, `balance`
# does the work of $\log \pi_c$, and it is given the softmax of three scores added together:
#
# $$
# \underbrace{\sqrt{\ell / 5}\; \frac{a_{ic}}{\sigma_a}}_{\text{anchor}}
# + \underbrace{2 \sum_v x_{iv} \log A_{vc}}_{\text{topic}}
# + \underbrace{\frac{d_i^\top \mu_c}{\sigma_\mu}}_{\text{centroid}} .
# $$
#
# Here $\ell$ is the number of labels per class. Each $\sigma$ is the *spread* of the score above
# it: how far a text's score for one class typically lies from its mean over the classes. Dividing
# by it puts the scores of any corpus on one scale. The first round has no topics yet, and uses the
# anchor alone. This is no posterior, for it counts the same words three times over, and doubles the
# topic's term.


# %%
def standardised(scores):
    spread = (scores - scores.mean(axis=1, keepdims=True)).std()
    return scores / max(spread, 1e-3)


def anchored_em(estimate, anchor_weight=1, topic_weight=2, centroid_weight=1, rounds=10):
    """Return each text's responsibilities, and the last round's shares and topics."""
    from_anchor = standardised(anchor_scores)
    scores = 2 * from_anchor
    shares = estimate
    for _ in range(rounds):
        responsibilities, shares = balance(softmax(scores, axis=1), shares, estimate)
        responsibilities[labelled] = given

        topics = fit_topics(responsibilities)
        centroids = fit_centroids(responsibilities)
        scores = anchor_weight * np.sqrt(per_class / 5) * from_anchor
        scores += topic_weight * (terms @ np.log(topics))
        scores += centroid_weight * standardised(vectors @ centroids)
    responsibilities, _ = balance(softmax(scores, axis=1), shares, estimate)
    return responsibilities, shares, topics


responsibilities, shares, topics = anchored_em(estimate)

# %% [markdown]
# Given the same inputs, each step should give what the package's step gives, and so should all ten
# rounds.

# %%
if profile == "quick":
    start = softmax(anchor_scores, axis=1)
    balanced, new_shares = balance(start, estimate, estimate)
    factors, their_shares, their_topics, their_centroids = excerpt.round(start, estimate)
    differences = {
        "estimate": estimate - settings.shares,
        "new shares": new_shares - their_shares,
        "responsibilities": balanced - reweighted(start, factors),
        "topics": fit_topics(start) - their_topics,
        "centroids": fit_centroids(start) - their_centroids,
    }
    for name, difference in differences.items():
        holds(f"We get the package's {name}", difference, 1e-8)

    grown_topics, grown_shares = excerpt.grow(estimate, anchor_scores)
    ratios = np.vstack([topics / grown_topics, shares / grown_shares])
    holds(
        "Ten rounds give its topics and shares", ratios - 1, 1e-6, "largest relative error"
    )

# %% [markdown]
# And does it sort well? We compare the anchor alone, plain EM on the same tf-idf, our *anchored
# EM*, and the whole `TopicClassifier` from the top of the page. This is one choice of labels on one
# corpus, so it shows that the code works. Ranking the methods takes [many
# corpora](twelve_corpora.py).

# %%
permitted = np.ones(anchor_scores.shape, dtype=bool)
permitted[labelled] = given
plain = plain_em(terms, permitted, rounds=10)[-1]
built = {
    "the anchor alone": anchor_scores,
    "plain EM": e_step(terms, permitted, *plain),
    "anchored EM": responsibilities,
}


# %% tags=["hide-input"]
def compare_built(built, part, model, truth):
    """Show how the `built` scores (texts, classes) sort `part`'s unlabelled texts, beside `model`.

    Returns each method's accuracy in percent, which is NaN if the corpus's `truth` has gaps.
    """
    best = {name: scores.argmax(axis=1) for name, scores in built.items()}
    predicted = pd.DataFrame(best).map(model.classes_.item)
    predicted[OURS] = model.transduction_[part.rows]
    predicted = predicted.drop(part.labelled)
    shares = pd.DataFrame(np.nan, predicted.columns, ["accuracy"])
    if pd.notna(truth).all():
        right = predicted.eq(truth[part.rows[predicted.index]], axis=0)
        shares["accuracy"] = 100 * right.mean()
    shares[f"agrees with {OURS}"] = 100 * predicted.eq(predicted[OURS], axis=0).mean()
    caption = f"In percent of {len(predicted):,} unlabelled texts. All but the last were built on this page."
    if len(part.rows) < len(truth):
        caption += f" They saw only {len(part.rows):,} of the texts, and at most five labels per class."
    table(shares.dropna(axis=1), caption, ".1f")
    return shares["accuracy"]


accuracies = compare_built(built, excerpt, model, truth)
if scored and len(excerpt.rows) == len(texts):
    gap = abs(accuracies["anchored EM"] - accuracies[OURS])
    chapter.claim(
        f"From the same texts and labels, the loop on this page comes close to the whole classifier: their accuracies are {gap:.1f} points apart.",
        gap < 3,
    )

# %% [markdown]
# ### Steps 5 and 6: how sure to be
#
# The last two steps are mostly about the confidence, and we do not rebuild them here.
#
# **Step 5 checks against hidden labels.** Five short runs of the loop each hide a fifth of the
# labels. The weights of the topics, the centroids and each of the anchor's three views are then
# refitted to predict the hidden ones. Where the classes are not the corpus's topics, this moves
# weight to the anchor. If these runs put a labelled text firmly in another class, or can hardly
# recover its class at all, a warning names it.
#
# **Step 6 leaves room for doubt.** EM can give a whole subject to the wrong class, and be sure of
# it. So the more hidden labels were missed, the more slowly a large score approaches certainty. And
# each class has a ceiling on its confidence, which rises with its labels and falls with its
# mistakes. No class with under nine labels reaches 0.95.
#
# ## The comparison, live
#
# One choice of labelled texts can be lucky, so we average over several, which we call *draws*.
# There are three baselines, all on tf-idf. Two are logistic regressions, which see only the
# labelled texts: one on words, and one on words and character n-grams. The third is EM naive Bayes
# {cite:p}`nigam2000`, which we built above. Every method has one setting for all corpora, chosen on
# draws 100 and up, which we never report. The two regressions share their penalty.
#
# Beside the accuracy we give the *calibration error* {cite:p}`guo2017`. It sorts the texts into ten
# bins of confidence, and averages the gap between a bin's confidence and its accuracy. Lower is
# better.

# %% tags=["hide-input"]
MEASURES = ["accuracy", "calibration"]


def record_study(study, draws):
    """Record each draw's "MEASURE/METHOD", and return the means in percent (methods, measures)."""
    results = pd.DataFrame(draws)
    for name, values in results.items():
        record({f"{study}/{name}": values})
    means = 100 * results.mean()
    return means.set_axis(means.index.str.split("/", expand=True)).unstack(0, sort=False)


def methods_table(means, methods, caption):
    """Show the accuracy and the calibration error of `methods`, from the result of `record_study`."""
    table(means.loc[list(methods), MEASURES], caption, ".1f")


# %%
METHODS = [OURS, *RIVALS]
n_draws = chapter.size(quick=2, cpu=draws)


def compare(study, trial, truth, draw_labels, n, methods=METHODS, most_draws=n_draws):
    """Score each method on each draw of labels, record that, and return the means."""
    results = []
    for draw in range(min(n_draws, most_draws)):
        shown = draw_labels(truth, draw, n)
        results.append(compare_methods(trial, truth, shown, methods))
    return record_study(study, results)


if scored:
    record({"largest class": pd.Series(truth).value_counts(normalize=True).max()})
    trial = Trial(texts, seed)  # fits any of the methods to any labels
    trial.classifier = copy.copy(model).set_params(verbose=False)  # reuses step 1
    methods = [*METHODS, *ABLATIONS] if studies else METHODS
    compared = compare("all", trial, truth, draw_up_to, labels_per_class, methods)
    caption = f"Accuracy and calibration error in percent, over {n_draws} draws."
    methods_table(compared, METHODS, caption)

# %% [markdown]
# ## What each part buys
#
# An *ablation* switches one part off, to see what it was worth. "Fixed weights" leaves out steps
# 5 and 6. Each row below it also leaves out the one part that it names. "Even sizes" makes the estimate
# $\hat\pi$ equal for all classes. "No anchor" still starts EM from the anchor, "no vectors"
# drops the view $d$, and "no EM" is the anchor alone. A few draws on one corpus cannot rank the
# parts; [the recorded studies](twelve_corpora.py#the-studies-on-eight-corpora) have eight corpora.

# %% tags=["hide-input"]
if scored and studies:
    methods_table(compared, [OURS, *ABLATIONS], "The ablation, in percent.")

# %% [markdown]
# To test step 3, we make the classes uneven. We throw texts away, so that one class keeps all of
# its texts and another as few as one in twenty, and we still label as many texts of each.


# %% tags=["hide-input"]
def skewed_rows(truth, seed, ratio=20, fewest=20):
    """Return the rows left when the classes, in a random order, are thinned by factors from 1 to `ratio`.

    No class is thinned to under `fewest` texts.
    """
    rng, names, kept = np.random.default_rng(seed), sorted(set(truth)), []
    for name, factor in zip(
        names, rng.permutation(np.geomspace(1, ratio, len(names))), strict=True
    ):
        members = rng.permutation(np.flatnonzero(truth == name))
        kept.append(members[: max(fewest, round(len(members) / factor))])
    return np.sort(np.concatenate(kept))


# %%
if scored and studies:
    kept = skewed_rows(truth, seed)
    uneven = Trial([texts[row] for row in kept], seed)
    tested = [*METHODS, "even sizes"]
    means = compare("skewed", uneven, truth[kept], draw_up_to, labels_per_class, tested)
    methods_table(means, tested, "With very uneven classes, in percent.")

# %% [markdown]
# ## More labels, and better ones
#
# Labels drawn at random need no list of the classes beforehand, but can miss a rare one. The
# function `suggest_rows` chooses the texts to label instead. It looks for texts that resemble many
# others and are unlike the labelled ones, and prefers those that lie between two classes. We let it
# choose 300 rows in three rounds, from no labels at all. No run labels more than half of a corpus.

# %%
curve = {}
for n in budgets if scored else []:
    study = f"{n} random"
    curve[study] = compare(study, trial, truth, draw_at_random, n, most_draws=5)
if scored and 300 in budgets:
    study = "300 suggested"
    in_rounds = partial(label_in_rounds, trial)
    curve[study] = compare(study, trial, truth, in_rounds, 300, [OURS], most_draws=5)
if curve:
    accuracies = pd.DataFrame({name: means["accuracy"] for name, means in curve.items()})
    caption = "Accuracy in percent on the rows that are left, by the number of labels."
    table(accuracies.loc[METHODS], caption, ".1f")

if not scored:
    next_rows = rows[suggest_rows(texts, labels, 10, random_state=seed, model=model)]
    note("To label next, counted from 0:", ", ".join(map(str, next_rows)))

# %% [markdown]
# ## On twelve corpora
#
# One corpus cannot rank the methods. [The next chapter](twelve_corpora.py) has recorded runs of this page on
# twelve, with their learning curves.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Take all labels away from the fifteen sentences, and start EM from the guess that
# gives every class a third of every sentence. Use {eq}`mixture-m-step` and {eq}`mixture-e-step` to
# say what happens, and then run it. Is the theorem broken?

# %% tags=["solution", "hide-cell"]
anything = np.ones_like(allowed)
thirds = np.full(allowed.shape, 1 / 3)
stuck = m_step(counts, thirds)
chapter.claim(
    "Equal responsibilities give three equal topics, and equal topics give equal responsibilities, so EM never moves. "
    f"F stays at {objective(counts, anything, *stuck):.1f}, though the topics that we found with labels give {objective(counts, anything, *history[-1]):.1f}. "
    "The theorem says only that F does not fall. Labels break the symmetry, as well as naming the topics.",
    np.isclose(e_step(counts, anything, *stuck), thirds),
)

# %% [markdown]
# **Exercise 2.** Suppose that you can check a fifth of the texts yourself. Take the fifth in which
# `model` is least confident; `confidence` and `wrong` have what you need. What
# share of the mistakes is in it?

# %% tags=["solution", "hide-cell"]
cut = np.quantile(confidence, 0.2)
doubtful = confidence <= cut
say(f"That fifth has a confidence of {confidence[doubtful].max():.2f} or less.")
if scored and wrong.any():
    chapter.claim(
        f"It holds {doubtful[wrong].mean():.0%} of the {wrong.sum()} mistakes, more than the 20% that a random fifth would. "
        f"The other texts are {1 - wrong[~doubtful].mean():.1%} right.",
        doubtful[wrong].mean() > 0.2,
    )

# %% [markdown]
# **Exercise 3.** What does one wrong label do? Give a labelled text another class, and call
# `relabel(texts, new_labels)` on a copy of the model, which repeats every step but the first. How
# many texts change class?

# %% tags=["solution", "hide-cell"]
row = np.flatnonzero(pd.notna(labels))[0]
slipped = labels.copy()
slipped[row] = next(name for name in model.classes_ if name != labels[row])
if (labels == labels[row]).sum() == 1:  # swap two labels, so that every class keeps one
    slipped[np.flatnonzero(labels == slipped[row])[0]] = labels[row]
with warnings.catch_warnings(record=True, action="always", category=LabelWarning) as warned:
    misled = copy.deepcopy(model).relabel(texts, slipped)
say(
    f"With text {row} labelled “{slipped[row]}” in place of “{labels[row]}”, {np.mean(misled.transduction_ != model.transduction_):.1%} of the texts change class. "
    "The topics grow from all the texts, so a class's other labels can outvote a wrong one."
)
show_warnings(warned)

# %% [markdown]
# **Exercise 4.** What is step 3's trust worth here? Run `anchored_em` from the estimates for
# $t = 0$, $0.5$ and $1$. What is the risk at each end?

# %% tags=["solution", "hide-cell"]
by_trust = {}
for t in (0, 0.5, 1):
    by_trust[f"t = {t}"], _, _ = anchored_em(estimate_shares(t))
compare_built(by_trust, excerpt, model, truth)
say(
    "At t = 0 the estimate stays at the labels' own shares, which is wrong if the classes are uneven. "
    f"At t = 1 nothing holds back the anchor's errors, and the smallest estimated share is {estimate_shares(1).min():.1%}. "
    "That need not cost accuracy on any one draw of labels."
)

# %% [markdown]
# **Going further.** Call `anchored_em` with one of its three weights at 0, and see which you miss
# most. Set `labels_per_class` to 1: no label can then be hidden, and no size estimated. Set
# `corpus` to `ag_news` and `most_texts` to 500, then 5000, to see what unlabelled texts are worth.
# To sort your own texts, set `file`, or use [`paperlib classify`](../../book/guide/your_texts.md)
# to get the classes as a table.
#
# ## What we learned
#
# - EM learns from unlabelled texts by taking turns: it shares each text among the classes, and then
#   counts words as if those shares were true.
# - No round can lower its objective, because the E step makes a lower bound touch the objective and
#   the M step raises that bound. This promises neither the best maximum nor the right classes.
# - `TopicClassifier` adds a regression that stays tied to the labels, word vectors with a centroid
#   for each class, and a cautious estimate of the classes' sizes. These are heuristics, and give up
#   the guarantee. The only evidence for them is how they do on corpora.
