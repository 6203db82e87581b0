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
# # Real text: AG News
#
# *One Objective for All Models {cite:p}`oneobjective`, section 6 and appendix D.*
#
# No topic model wrote the news. **Does predicting hidden words still teach a network
# something useful about a text?** The test is whether a simple classifier does better with
# the network's output than with the word counts.
#
# It does, with our way of training: from 40 labelled texts to 4,000. At 4,000 it also passes
# the paper's accuracy, from a smaller copy of the training set. But contrastive learning ties
# with it, and with 40 labels word2vec wins. The paper's own recipe, which we ran at its full
# width for 25 of its 150 epochs, reaches the paper's accuracy too, but does not pass word2vec.
#
# This chapter runs each method on a small corpus, and [the next](ag_news_results.py) shows the
# recorded runs on the news.

# %% tags=["parameters"]
seed = 0  # seeds the split and all training
profile = "quick"  # "quick", "cpu" or "paper": the networks' widths and training
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", "20news", ...; see the guide's data page
method = "all"  # or "counts", "word2vec", "reconstruction", "paper recipe" or "contrastive"
width = 4096  # of the paper's network, in the paper's units
depth = 3  # of the paper's network
epochs = 0  # 0 leaves each method at its profile's number

# %% tags=["hide-input"]
import time
import warnings
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.stats import binom
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import gen_batches

from paperlib import ContrastiveModel, ReconstructionModel
from paperlib.core.arrays import Array, check_choice
from paperlib.core.files import cache_folder
from paperlib.experiments import draw_labels, record
from paperlib.experiments.protocols import C_GRID, paired_gain
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import COLOURS, Diagram, figure, say, table
from paperlib.selfsupervised.halves import halves
from paperlib.selfsupervised.networks import Softmax
from paperlib.text import load_corpus
from paperlib.text.vocabulary import Documents, prune, read_all
from paperlib.text.word2vec import word_vectors
from paperlib.theory import pocket

chapter = Chapter(profile, device)
methods = ("all", "counts", "word2vec", "reconstruction", "paper recipe", "contrastive")
check_choice("method", method, methods)
shared = {"device": device, "random_state": seed}


@contextmanager
def timed(name):
    """Record the wall and CPU seconds that the block takes."""
    wall = time.perf_counter()
    cpu = time.process_time()
    yield
    record({f"{name} wall seconds": time.perf_counter() - wall})
    record({f"{name} CPU seconds": time.process_time() - cpu})


# %% [markdown]
# ## The protocol
#
# AG News {cite:p}`zhang2015` has short news items in four classes: world, sports, business,
# and science and technology. Real text has no true posterior to compare with. Instead, each
# method turns a text's word counts $x$ into a vector $r(x)$, its *representation*, and is
# judged by how well a linear classifier can tell the class from that vector.

# %% tags=["hide-input"]
# Draw what each of the three sets of texts is used for.
diagram = Diagram(7, 1.9)
texts = ["many texts,\nno labels", "a few texts,\nwith labels", "test texts,\nwith labels"]
steps = [
    "1. learn a\nrepresentation $r(x)$",
    "2. fit a linear\nclassifier to $r(x)$",
    "3. measure\nits accuracy",
]
stages = [diagram.box(1 + 2.5 * i, 0.4, s, COLOURS["ours"]) for i, s in enumerate(steps)]
for place, text in enumerate(texts):
    diagram.arrow(diagram.box(1 + 2.5 * place, 1.5, text), stages[place])
diagram.arrow(*stages)
figure(
    "The protocol. The methods differ only in step 1, which sees no label.",
    alt="Unlabelled texts train a representation, labelled ones a classifier, and test texts score it.",
)

# %% [markdown]
# The paper removes punctuation, and words that occur in fewer than ten texts. It labels 1,000
# training texts of each class, and learns the representation from the others. It does not
# mention stop words such as *the*, so every method here keeps them. We also turn capitals
# into lower case, and drop numbers and HTML.
#
# The live run uses the corpus `builtin`, which needs no download: SciPy's docstrings,
# labelled by subpackage. It shows the steps, and is too small to rank the methods.


# %% tags=["hide-input"]
SCALINGS = ("none", "rows", "columns")


class Split:
    """Labels 1,000 random training rows of each class, or half as many as the smallest class has.

    The test rows are the corpus's own, or else a random quarter. The vocabulary is the words of at least
    ten training rows, stop words included. `documents` holds the unlabelled rows' words in order.
    """

    def __init__(self, corpus, seed):
        held = np.random.default_rng(seed).random(len(corpus.texts)) < 0.25
        if corpus.split is not None and "test" in corpus.split:
            held = corpus.split == "test"
        training, test = np.flatnonzero(~held), np.flatnonzero(held)
        self.per_class = min(
            1000, int(pd.Series(corpus.labels[training]).value_counts().min()) // 2
        )
        shown = pd.notna(draw_labels(corpus.labels[training], seed, self.per_class))
        unlabelled, labelled = training[~shown], training[shown]
        self.vocabulary, documents = prune(
            *read_all([corpus.texts[row] for row in (*unlabelled, *labelled)]),
            min_count=1,
            min_documents=10,
            stop_words=None,
        )
        offsets = documents.offsets[: len(unlabelled) + 1]
        self.documents = Documents(
            documents.tokens[: offsets[-1]], offsets, documents.n_words
        )
        self.unlabelled, self.labelled = (
            self.documents.counts(),
            documents.counts()[len(unlabelled) :],
        )
        self.test = self.vocabulary.counts([corpus.texts[row] for row in test])
        self.labels, self.test_labels = corpus.labels[labelled], corpus.labels[test]

    def score(self, name, represent, fewer=(), draws=10, scalings=SCALINGS):
        """Record and return the test accuracies of a probe on `represent(counts)`, by the number of labels.

        All the labels give one accuracy. Each of the `fewer` labels per class gives one for each draw.
        """
        known, test = represent(self.labelled), represent(self.test)

        def accuracy(rows):
            predicted = probe(known[rows], self.labels[rows], test, scalings).predicted
            return float(np.mean(predicted == self.test_labels))

        curve = {}
        for size in (size for size in fewer if size < self.per_class):
            chosen = [
                pd.notna(draw_labels(self.labels, draw, size)) for draw in range(draws)
            ]
            curve[int(chosen[0].sum())] = [accuracy(rows) for rows in chosen]
        full = probe(known, self.labels, test, scalings)
        wrong = np.flatnonzero(full.predicted != self.test_labels)
        curve[len(self.labels)] = [1 - len(wrong) / len(self.test_labels)]
        record({f"{name} at {labels}": values for labels, values in curve.items()})
        record({f"{name}: wrong rows": wrong})
        record(
            {
                f"{name}: log C": np.log10(full.c),
                f"{name}: scaling": SCALINGS.index(full.scaling),
            }
        )
        return curve


# %%
split = Split(load_corpus(corpus), seed)
sizes = {
    "unlabelled rows": split.unlabelled.shape[0],
    "labelled rows": split.labelled.shape[0],
    "test rows": split.test.shape[0],
    "classes": len(set(split.labels)),
    "words": len(split.vocabulary),
}
record(sizes)
table(pd.DataFrame(sizes, index=[corpus]), "The live run's split. Each row is one text.")

# %% [markdown]
# ### The probe
#
# The classifier is called a *probe*, since its job is to find out what the representation
# holds. It is logistic regression {cite:p}`pedregosa2011`. For labelled texts $x_i$ of the
# classes $y_i$, it chooses a matrix $W$ and a vector $b$ to minimise
#
# $$
# -\sum_i \log \mathrm{softmax}\bigl(W r(x_i) + b\bigr)_{y_i} + \frac{\lVert W \rVert^2}{2C} .
# $$ (news-probe)
#
# The second term is a penalty on the sum of the squared weights, and a smaller $C$ makes it
# stronger. We choose $C$ by 3-fold cross-validation: fit on two thirds of the labelled texts,
# score on the other third, and take turns. Representations differ greatly in scale, so
# cross-validation also chooses whether to leave $r(x)$ alone, give it unit length, or
# standardise each entry. The paper tunes the optimiser too, which does not change the
# minimum; we keep L-BFGS.
#
# The folded cell defines the probe. Here it is on the running example, with the counts as the
# representation. It learns from the fifteen sentences that have one topic, and labels three new ones.

# %% tags=["hide-input"]
VARIANCE = 100  # summed over the features, so that one grid of penalties suits any units


class Probed(NamedTuple):
    """The classes predicted for the new rows, and what cross-validation chose."""

    predicted: Array
    scaling: str
    c: float


def probe(known, labels, new, scalings=SCALINGS):
    """Classify the rows of `new` by L2 logistic regression, tuned by 3-fold cross-validation on `known`."""
    names, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if sizes.min() < 3:
        raise ValueError(
            f"Three folds need 3 labels a class; {names[sizes.argmin()]} has {sizes.min()}."
        )
    if sparse.issparse(known):  # a column that no labelled row uses would get no weight
        used = known.getnnz(axis=0) > 0
        known, new = known[:, used], new[:, used]
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        # A fit that stops early is scored as it is.
        warnings.simplefilter("ignore", ConvergenceWarning)
        tried = {
            name: _tuned(rescaled(known, known[:1], name)[0], classes) for name in scalings
        }
        scaling = max(tried, key=lambda name: tried[name][0])
        (known, new), c = rescaled(known, new, scaling), tried[scaling][1]
        return Probed(
            names[LogisticRegression(C=c).fit(known, classes).predict(new)], scaling, c
        )


def rescaled(known, new, scaling):
    """Give "rows" unit length, "columns" unit variance, or do "none"; then set the total variance."""
    if check_choice("scaling", scaling, SCALINGS) == "rows":
        known, new = normalize(known), normalize(new)
    scaler = StandardScaler(with_mean=not sparse.issparse(known)).fit(known)
    if scaling != "columns":
        scaler.scale_[:] = 1
    scaler.scale_ *= np.sqrt((scaler.var_ / scaler.scale_**2).sum() / VARIANCE) or 1
    return scaler.transform(known).astype(np.float32), scaler.transform(new).astype(
        np.float32
    )


def _tuned(features, classes):
    """Return the most held-out rows that a C gets right, and that C. A clearly worse one ends the search."""
    folds = [
        (
            LogisticRegression(tol=1e-3, warm_start=True),
            features[fit],
            classes[fit],
            features[held],
            classes[held],
        )
        for fit, held in StratifiedKFold(3, shuffle=True, random_state=0).split(
            classes, classes
        )
    ]
    right: list[int] = []
    for c in C_GRID:
        right.append(0)
        for model, rows, answers, held_rows, held_answers in folds:
            model.C = c
            right[-1] += (model.fit(rows, answers).predict(held_rows) == held_answers).sum()
        if right[-1] < max(right) - len(classes) ** 0.5 / 3:  # about a standard error
            break
    return max(right), float(C_GRID[np.argmax(right)])


# %%
texts = [text for group in pocket.SENTENCES.values() for text in group]
labels = np.repeat(pocket.TOPIC_NAMES, 5)
new_texts = ["What a goal!", "A cup of hot soup, please.", "The rain fell on the field."]
probed = probe(pocket.count_words(texts), labels, pocket.count_words(new_texts))
table(pd.DataFrame({"class": probed.predicted}, new_texts), "The probe's answers.")

# %% [markdown]
# ### The measures
#
# A representation's score is its probe's *accuracy*, the share $a$ of the $N$ test texts that
# get the right class. Its 95% interval is $a \pm 1.96 \sqrt{a (1 - a) / N}$. To see what
# happens with fewer labels, we also fit the probe to random subsets of the labelled texts.
# Each subset is a *draw*, and there the interval is over the draws.

# %%
fewer = chapter.size(quick=[3], cpu=[10, 30, 100, 300])  # labels per class
draws = chapter.size(quick=1, cpu=10)
curves = {}


def score(name, represent, curve=True, **options):
    """Probe `represent(counts)` with all the labels and, for a `curve`, with fewer."""
    curves[name] = split.score(name, represent, fewer if curve else [], draws, **options)


# %% [markdown]
# Two probes meet the same test texts, so only the texts that one gets right and the other
# wrong can tell them apart. Say that the first wins $m$ of those and loses $l$. If neither
# probe is better, each such text is a toss of a fair coin. McNemar's test
# {cite:p}`mcnemar1947` gives the probability of a split at least this uneven:
#
# $$
# p = \min\Bigl(1,\; 2 \sum_{j \le \min(m, l)} \binom{m + l}{j}\, 2^{-(m + l)}\Bigr) .
# $$ (news-mcnemar)
#
# We call a difference significant if $p < 0.05$.


# %%
def mcnemar(wins, losses):
    return min(1, 2 * binom.cdf(min(wins, losses), wins + losses, 0.5))


# One probe gets texts 0 to 9 wrong, and another 7 to 19: 10 wins and 7 losses.
*_, p = paired_gain(np.arange(0, 10), np.arange(7, 20), rows=100)
holds("McNemar's test on the page is the package's", mcnemar(10, 7) - p)

# %% [markdown]
# ## Three baselines
#
# The paper has two baselines, and we add a third.
#
# - The **bag of words** is the counts themselves: $r(x) = x$.
# - **Word2vec** {cite:p}`mikolov2013` learns a vector $e_v$ for each word $v$, by predicting
#   the words up to five places from it. A text is the mean of its words' vectors,
#   $r(x) = \sum_v x_v e_v / \sum_v x_v$. The paper uses gensim's skip-gram model with 300
#   dimensions. It gives no number of epochs, so we take gensim's five.
# - **Latent semantic analysis**, or LSA {cite:p}`deerwester1990`, starts from *tf-idf*, which
#   gives rare words more weight. A word that is in the text gets
#   $(1 + \log x_v)\bigl(1 + \log \frac{1 + D}{1 + D_v}\bigr)$, where $D_v$ of the $D$
#   unlabelled texts contain it, and the vector is scaled to unit length. LSA projects that
#   vector on the leading singular vectors of the unlabelled texts' tf-idf matrix.

# %%
dimension = chapter.size(quick=50, cpu=300)
if method in ("all", "counts"):
    score("bag of words", lambda counts: counts)
    with timed("LSA"):
        tfidf = TfidfTransformer(sublinear_tf=True).fit(split.unlabelled)
        svd = TruncatedSVD(dimension, random_state=seed)
        svd.fit(tfidf.transform(split.unlabelled).astype(np.float32))
    score("LSA", lambda counts: svd.transform(tfidf.transform(counts)))
    score("tf-idf", tfidf.transform, curve=False)

if method in ("all", "word2vec"):
    with timed("word2vec"):
        vectors = word_vectors(split.documents, dimension, epochs=epochs or 5, seed=seed)
    score("word2vec", lambda counts: normalize(counts, "l1") @ vectors)

# %% [markdown]
# ## Reconstruction, the paper's way
#
# The paper trains [its residual network](ablations.py#the-papers-networks-and-recipe) to
# predict words that were hidden from a text. The network's second-to-last layer is a vector
# $h$. Its last layer makes a distribution over the vocabulary, $f(x) = \mathrm{softmax}(z)$,
# from logits $z$ that are linear in $h$. The loss is $-\log f(x)_y$ for a hidden word $y$.
#
# | | The paper | Our `cpu` profile |
# |---|---|---|
# | Target | 4 hidden words a text | The same |
# | Width | 2,048, 3,000 or 4,096 | 1/32 of it |
# | Optimiser | AMSGrad {cite:p}`reddi2019` at 0.0002, weight decay 0.01 | At 0.005 |
# | Epochs | 150 | 3 |
#
# The `paper` profile has the paper's sizes, with three differences. Word vectors are as
# wide as the layers, where the paper's have 5,000 dimensions. New words are hidden in each
# epoch, not every second one. And where the paper is silent, we keep its synthetic recipe,
# with one layer to a block, and apply the weight decay as AdamW does
# {cite:p}`loshchilov2019`. It multiplies in bfloat16 on a GPU or a processor that has it.

# %%
if method in ("all", "paper recipe"):
    narrow = {"width": max(width // 32, 1), "learning_rate": 0.005, "epochs": epochs or 3}
    full_size = {"width": width, "epochs": epochs or 150, "precision": "mixed"}
    theirs = ReconstructionModel(
        architecture="residual",
        recipe="paper",
        depth=depth,
        hidden_words=4,
        weight_decay=0.01,
        checkpoint_dir=cache_folder() / "work",
        **shared,
        **chapter.size(quick=narrow, cpu=narrow, paper=full_size),
    )
    with timed("paper recipe"):
        theirs.fit(split.unlabelled)
    record({"trained width": theirs.shape_["width"]})
    record({"paper recipe epochs": len(theirs.losses_)})

# %% [markdown]
# The theory says to use $f(x)$ as the representation, but that has an entry for every word.
# Appendix D.2 tries it and two shorter vectors, and we add a fourth:
#
# | $r(x)$ | Its name in our tables |
# |---|---|
# | $f(x)$ | paper recipe, last layer |
# | $\sum_v f(x)_v\, e_v$, the predicted word's mean word2vec vector | paper recipe, word2vec |
# | $\mathrm{softmax}(h)$, which the paper chooses for its Figure 2 | paper recipe |
# | $h$, our addition | paper recipe, no softmax |
#
# To save time, the probe of $f(x)$ always standardises its entries.

# %%
if method in ("all", "paper recipe"):
    theirs.set_params(representation="hidden")
    score("paper recipe, no softmax", theirs.transform, curve=False)
    theirs.set_params(representation="softmax")
    score("paper recipe", theirs.transform, curve=(width, depth) == (4096, 3))

    if width >= 4096:  # Table D.1 has only the widest networks
        if method == "all" and not epochs:
            matrix = vectors  # the word2vec baseline has just trained them
        else:
            cache = cache_folder() / "work"
            matrix = word_vectors(split.documents, dimension, seed=seed, cache_dir=cache)
        f = theirs.predict_words
        score("paper recipe, word2vec", lambda counts: f(counts) @ matrix, curve=False)
        score("paper recipe, last layer", f, curve=False, scalings=["columns"])

# %% [markdown]
# ## Reconstruction, our way
#
# We keep the paper's network, 256 wide and 3 deep, and its loss. Four changes make it learn
# more in minutes on a CPU. All are `ReconstructionModel`'s defaults for this network.
#
# 1. It hides half of a text on average, so that one pass predicts many words.
# 2. It trains with AdamW on about 1.1 million texts, counting repeats. The learning rate
#    rises at first and then falls to nearly zero.
# 3. The representation is $h$ as it stands, with no softmax.
# 4. With more than 8,000 words, it estimates the softmax's denominator from a sample.
#
# The last needs explaining. The loss for a hidden word $y$ is $\log Z - z_y$, where
# $Z = \sum_v e^{z_v}$. Most of a step's time goes to computing every word's logit $z_v$ for
# that sum. So let $H$ be the words hidden anywhere in the batch. Put each other word into a
# sample $S$ with probability $\rho = 0.1$, and use
#
# $$
# \hat Z = \sum_{v \in H} e^{z_v} + \frac{1}{\rho} \sum_{v \in S} e^{z_v} .
# $$ (news-sampled)
#
# :::{admonition} Lemma (the sampled denominator)
# :class: theorem
# $\mathbb{E}[\hat Z] = Z$, but $\mathbb{E}[\log \hat Z] \le \log Z$.
# :::
#
# :::{admonition} Proof
# :class: proof
# A sampled word counts $1/\rho$ times, which makes up for how often it is left out.
#
# 1. A word in $H$ always adds $e^{z_v}$ to $\hat Z$.
# 2. Any other word adds $e^{z_v} / \rho$ with probability $\rho$, and otherwise nothing. On
#    average it also adds $e^{z_v}$.
# 3. Expectations add, so $\mathbb{E}[\hat Z] = \sum_v e^{z_v} = Z$.
# 4. The logarithm is concave, so by Jensen's inequality
#    $\mathbb{E}[\log \hat Z] \le \log \mathbb{E}[\hat Z] = \log Z$.
# :::
#
# So the sampled loss is too low on average, and only approximates the paper's. With the six
# words of the running example, we can average over every possible sample.


# %%
def sampled_denominator(logits, hidden, sampled, rate):
    """Return Ẑ. `hidden` and `sampled` mark words of the vocabulary."""
    return logits[hidden].exp().sum() + logits[sampled & ~hidden].exp().sum() / rate


rate = 0.5  # makes all samples equally likely
logits = torch.tensor([2.0, 1.0, -1.0, 0.0, 0.5, 1.5]).double()
hidden = torch.tensor([word == "goal" for word in pocket.WORDS])
samples = torch.tensor(list(product([False, True], repeat=6)))
estimates = [sampled_denominator(logits, hidden, sample, rate) for sample in samples]
denominators = torch.stack(estimates)

exact = logits.exp().sum()
holds("The sampled denominator is right on average", denominators.mean() - exact)
fails("The sampled loss is right on average", denominators.log().mean() - exact.log())

# %% [markdown]
# The package's last layer should give the same loss, when it draws the same samples.

# %%
last_layer = Softmax(torch.nn.Identity(), width=1, n_words=6, t=1).double()
last_layer.sampled_share = rate
last_layer.last.bias.data = logits  # with h = 0, these are its logits
h = torch.zeros(1, 1).double()

differences = []
for trial in range(5):
    torch.manual_seed(trial)
    packaged = -last_layer.log_chances(h, torch.tensor([0]), hidden.nonzero())
    torch.manual_seed(trial)
    sampled = torch.rand_like(logits) < rate
    on_page = sampled_denominator(logits, hidden, sampled, rate).log() - logits[hidden]
    differences.append((on_page - packaged).item())
holds("The sampled loss on the page is the package's", differences, 1e-6)

# %% [markdown]
# Now train it. For comparison, we also score the softmax of $h$, as the paper would.

# %%
if method in ("all", "reconstruction"):
    ours = ReconstructionModel(architecture="residual", **shared)
    ours.set_params(epochs=epochs or chapter.size(quick=3, cpu=None))
    with timed("reconstruction"):
        ours.fit(split.unlabelled)
    record({"reconstruction epochs": len(ours.losses_)})
    score("reconstruction", ours.transform)
    ours.set_params(representation="softmax")
    score("reconstruction, softmax", ours.transform, curve=False)

# %% [markdown]
# ## Contrastive learning
#
# The paper's rival is the method of {cite:t}`tosh2020`, which
# [the contrastive chapter](contrastive.py) builds. It cuts each text in two, and learns to
# tell whether two halves come from the same text. Our network turns each half into a vector
# $\phi(x)$, and takes the odds that two halves belong together to be
#
# $$
# g(x, x') = \exp\bigl(\phi(x) \cdot \phi(x') + c\bigr),
# $$
#
# with a learned number $c$. This gives two representations. The *direct* one is $\phi(x)$.
# The *landmark* one lists $g(x, x')$ for 1,000 fixed halves $x'$, the landmarks.
#
# Our network is narrower than theirs (128 against 512), except under the `paper` profile. It takes its
# false pairs from within a batch, and serves for both representations. So it tests their idea, not their code.
#
# A network that trains for too long learns its texts by heart. So the journal version of their
# paper holds out a tenth of the unlabelled texts, and stops by the loss on those.
# That loss is the mean of $\log(1 + 1/g)$ over true pairs and
# of $\log(1 + g)$ over false ones, with equal weight. Our learning rate is planned for a given number of
# epochs, so we train anew for each length. The `cpu` profile has one length, and holds nothing out.


# %%
def pair_loss(odds):
    """Return the loss, given g for each first half and each second. The true pairs are on the diagonal."""
    true = np.eye(len(odds), dtype=bool)
    return (np.log1p(1 / odds[true]).mean() + np.log1p(odds[~true]).mean()) / 2


def stopped_early(model, counts, lengths):
    """Train for each of the `lengths` until the held-out loss rises. Return the best model and the losses."""
    if len(lengths) == 1:
        return model.set_params(epochs=lengths[0]).fit(counts), {}
    rest, held = train_test_split(counts, test_size=0.1, random_state=seed)
    first, second = halves(held, np.random.default_rng(seed))
    batches = list(gen_batches(held.shape[0], model.batch_size, min_batch_size=2))
    losses = {}
    for length in lengths:
        tried = clone(model).set_params(epochs=length).fit(rest)
        odds = (tried.kernel(first[rows], second[rows]) for rows in batches)
        losses[length] = np.mean([pair_loss(part) for part in odds])
        if losses[length] > min(losses.values()):
            break
        model = tried
    return model, losses


g, is_true = np.random.default_rng(seed).exponential(size=(3, 3)), np.eye(3).ravel()
by_library = log_loss(is_true, (g / (1 + g)).ravel(), sample_weight=1 + is_true)
holds("The loss of pairs is scikit-learn's cross-entropy", pair_loss(g) - by_library)

# %%
if method in ("all", "contrastive"):
    settings = chapter.size(
        quick={},
        cpu={"depth": 3, "dimension": 128, "weight_decay": 0.3},
        paper={"depth": 3, "dimension": 1000, "width": 512, "learning_rate": 0.001},
    )
    lengths = chapter.size(quick=[1, 3], cpu=[20], paper=[3, 6, 12, 25, 50, 100, 200, 500])
    with timed("contrastive"):
        pairs, held_out = stopped_early(
            ContrastiveModel(**shared, **settings),
            split.unlabelled,
            [epochs] if epochs else lengths,
        )
    record({f"held-out loss at {length}": loss for length, loss in held_out.items()})
    record({"contrastive epochs": len(pairs.losses_)})
    rng, n_landmarks = np.random.default_rng(seed), chapter.size(quick=100, cpu=1000)
    landmarks = split.unlabelled[rng.choice(split.unlabelled.shape[0], n_landmarks)]
    landmarks.data = rng.binomial(landmarks.data, 0.5)
    score("contrastive landmark", lambda counts: pairs.kernel(counts, landmarks))
    score("contrastive direct", pairs.set_params(representation="direct").transform)

# %% [markdown]
# That completes the live run. A blank in its table is a probe that we did not fit.

# %% tags=["hide-input"]
# Show each representation's mean accuracy for each number of labels.
test_rows = sizes["test rows"]
means = 100 * pd.DataFrame(curves).map(np.mean)
table(
    means.sort_index().T.add_suffix(" labels"),
    f"The live run: accuracy in percent on {test_rows:,} test texts of “{corpus}”.",
    ".1f",
)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** LSA changes two things at once: its vectors are shorter than tf-idf's, and
# it learns them from the unlabelled texts. Which one helps when labels are few? Project the
# live corpus's tf-idf vectors on 20 singular vectors, and then on 20 random directions. Give
# each to `probe`, with `split.labelled`, `split.labels` and `split.test`, and compare its
# answers with `split.test_labels`.

# %% tags=["solution", "hide-cell"]
weights = TfidfTransformer(sublinear_tf=True).fit(split.unlabelled)
learned = TruncatedSVD(20, random_state=seed).fit(weights.transform(split.unlabelled))
matrices = {
    "learned": learned.components_.T,
    "random": np.random.default_rng(seed).normal(size=learned.components_.T.shape),
}
known = weights.transform(split.labelled)
new = weights.transform(split.test)
right = {
    name: np.mean(probe(known @ m, split.labels, new @ m).predicted == split.test_labels)
    for name, m in matrices.items()
}
chapter.claim(
    f"With 20 columns, the learned projection scores {right['learned']:.0%} and the random one {right['random']:.0%}. Fewer columns alone do not help: the gain is in knowing which words go together.",
    right["learned"] > right["random"] + 0.1,
)

# %% [markdown]
# **Exercise 2.** The paper has 87.1%, against 87.5% for {cite:t}`tosh2020`, on 7,600 test
# texts. That fixes $m - l$ in {eq}`news-mcnemar`, but not $m + l$. Use `mcnemar` to find the
# largest $m + l$ for which the gap is significant.

# %% tags=["solution", "hide-cell"]
gap = round((0.875 - 0.871) * 7600)
losses = 0
while mcnemar(gap + losses + 1, losses + 1) < 0.05:
    losses += 1
say(
    f"The gap is {gap} texts. McNemar's test finds it only if just one of the two is right on at most {gap + 2 * losses} texts, or {(gap + 2 * losses) / 7600:.1%} of them. The paper does not say how often they disagree, so its gap cannot be judged."
)

# %% [markdown]
# **Going further.** Set `method` to `paper recipe` and `epochs` to 30, and see how much of its
# gap is the short training. Set `corpus` to `dblp`, whose titles are so short that hiding half
# leaves little. To train on the news:
# `paperlib run notebooks/ssl/ag_news.py -p corpus ag_news -p profile cpu -p method reconstruction`.
#
# ## What we learned
#
# - With no true posterior to compare with, a representation is judged by the accuracy of a
#   linear classifier on it.
# - Hiding half of each text, and sampling the softmax's denominator, make reconstruction affordable on
#   a CPU. The sampled loss is a little too low on average.
# - [The next chapter](ag_news_results.py) has each method's results on the news.
