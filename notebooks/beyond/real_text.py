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
# # Does one objective beat LDA on real text?
#
# **The first paper says that nobody need choose a prior: predict hidden words, and the posterior
# follows. Does that make a better topic model?** We build one, `HiddenWordTopics`, and set it against
# MALLET, tomotopy, gensim and scikit-learn. It predicts new words better, in less time. Then we ask how
# much of that comes from dropping the prior.
#
# The model is ours, and not in the paper. [The guide](../../book/guide/topics.md) shows how to use it.

# %% tags=["parameters"]
seed = 0  # seeds every model's training
profile = "quick"  # "quick" gives the peers a tenth of their training; "cpu" and "paper" all of it
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", ...; see the guide's data page
n_topics = 20
# Also "MALLET", "tomotopy LDA", "tomotopy PAM", "tomotopy CTM" and "gensim LDA".
peers = ["scikit-learn LDA"]
studies = ["comparison"]  # also "time", "stability", "generated" and "priors"

# %% tags=["hide-input"]
import time
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.stats import gmean, spearmanr
from sklearn.metrics import normalized_mutual_info_score

from paperlib import HiddenWordTopics, infer, posterior_mean
from paperlib.baselines.proportions import sampled_mean
from paperlib.baselines.topic_models import fit_peer, topic_distance
from paperlib.core.arrays import Array, Counts, check_choice
from paperlib.experiments import record
from paperlib.publish.chapter import Chapter, holds, if_recorded, recorded
from paperlib.publish.display import COLOURS, PALETTE, figure, say, table
from paperlib.publish.numbers import how_many, span
from paperlib.publish.results import Results, complete, split_metrics, where
from paperlib.selfsupervised.halves import halves, log_chance
from paperlib.synthetic import CTM, LDA, PAM, Discrete, Pure, TopicModel, paper_model
from paperlib.text import Vocabulary, load_corpus

chapter = Chapter(profile, device)
for study in studies:
    check_choice(
        "studies", study, ["comparison", "time", "stability", "generated", "priors"]
    )

# %% [markdown]
# ## How a topic model is scored
#
# Four fifths of the texts train. Of each other text we show a random half of the words. A model
# answers with proportions $w$, and its topics $A$ then give each hidden word $y$ the chance $(Aw)_y$.
# The **perplexity** is one over the geometric mean of these chances. A model with a perplexity of 500
# is as unsure as if it chose among 500 words.
#
# All models get one vocabulary: up to 10,000 words that are in at least five training texts and at most
# half, without English stop words. A corpus is cut to 30,000 texts, of which at most 3,000 test. The
# default is SciPy's docstrings {cite:p}`virtanen2020`.

# %% tags=["hide-input"]
MOST_TEXTS, MOST_TESTS, MOST_WORDS = 30_000, 3000, 10_000
TRAINING_SHARE = 0.8
SHORTEST_WORD = (
    3  # letters, for a word in ASCII. Many a Chinese or Korean word has one or two.
)
TOP_WORDS = 10


class Completion(NamedTuple):
    """Training documents, and the `shown` and `hidden` halves of test documents with their `labels`."""

    words: list[str]
    train: Counts
    shown: Counts
    hidden: Counts
    labels: Array


def completion(corpus, most_texts=MOST_TEXTS, tuning=False):
    """Split `corpus`, and count it in one vocabulary from the training texts.

    With `tuning`, the training texts are split again, so that no reported test text is seen.
    """
    # As pandas' `sample` does.
    rows = np.random.RandomState(0).permutation(len(corpus.texts))[:most_texts]
    for _ in range(1 + tuning):
        rows, tests = np.split(rows, [int(TRAINING_SHARE * len(rows))])
    tests = tests[:MOST_TESTS]
    texts = [corpus.texts[row] for row in rows]
    found = Vocabulary.from_texts(texts, min_documents=5, max_share=0.5).words
    words = [word for word in found if len(word) >= SHORTEST_WORD or not word.isascii()][
        :MOST_WORDS
    ]
    train = Vocabulary(words).counts(texts)
    test = Vocabulary(words).counts([corpus.texts[row] for row in tests])
    usable = test.sum(axis=1).A1 >= 2
    shown, hidden = halves(test[usable], np.random.default_rng(0))
    return Completion(
        words, train[train.sum(axis=1).A1 >= 2], shown, hidden, corpus.labels[tests][usable]
    )


def topic_scores(task, topics, proportions):
    """Score `topics` (K, V), and the `proportions` that a model gave the shown halves.

    NPMI and diversity are of each topic's ten likeliest words. NMI compares a document's largest topic with
    its class.
    """
    top = np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]
    return {
        "perplexity": float(np.exp(-log_chance(task.hidden, topics, proportions))),
        "npmi": float(np.mean(npmi(task.train, top))),
        "diversity": len(np.unique(top)) / top.size,
        "nmi": float(
            normalized_mutual_info_score(
                task.labels.astype(str), proportions.argmax(axis=1)
            )
        ),
    }


def npmi(counts, top):
    """Return the mean normalised pointwise mutual information of the pairs in each row of `top`.

    It is 1 for words that are always in the same documents, 0 for independent ones, and -1 for words that
    never meet.
    """
    present, scores = sparse.csc_matrix(counts > 0, dtype=float), []
    first, second = np.triu_indices(top.shape[1], 1)
    for words in top:
        chances = (present[:, words].T @ present[:, words]).toarray() / counts.shape[0]
        joint, alone = chances[first, second], chances.diagonal()
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.log(alone[first] * alone[second]) / np.log(joint) - 1
        scores.append(np.select([joint == 0, joint == 1], [-1, 1], values).mean())
    return np.array(scores)


# %%
task = completion(load_corpus(corpus))


def perplexity(topics, proportions):
    return topic_scores(task, topics, proportions)["perplexity"]


# %% [markdown]
# ## The method
#
# ### Topics by counting
#
# An *entry* is a word $v$ that occurs $c$ times in a document $d$. We give it shares $\gamma_k$ in the
# topics, which sum to 1. Adding up $c\gamma_k$ gives the word's count $N_{vk}$ in topic $k$, the topic's
# total $N_k$, and the document's count $n_{dk}$. The entry's *row* says how likely each topic makes its
# word, with the entry's own count left out:
#
# $$
# r_k = \frac{N_{vk} - c\gamma_k + \eta_v}{N_k + \sum_u \eta_u}.
# $$ (left-out-row)
#
# So a training document meets the topics as a new one will. The smoothing $\eta_v$ grows with the
# square root of the word's frequency.

# %%
entries = task.train.tocoo()
places = np.arange(entries.nnz)
roots = np.sqrt(task.train.sum(axis=0).A1)[:, None]
smoothing = 0.1 * roots / roots.mean()


def add_up(groups, counts, values):
    """Return, for each group, the sum of its entries' `values` times their `counts`."""
    return sparse.csr_matrix((counts, (groups, places))) @ values


def normalised(values):
    return values / values.sum(axis=1, keepdims=True)


def topics_and_rows(shares):
    counted = add_up(entries.col, entries.data, shares) + smoothing
    left_out = counted[entries.col] - entries.data[:, None] * shares
    return normalised(counted.T), normalised(left_out / counted.sum(axis=0))


# %% [markdown]
# To start, we predict each word's topic from the rest of its document, $\gamma_k \propto r_k\,(n_{dk} -
# \gamma_k + \alpha)$, and repeat. That is CVB0 {cite:p}`asuncion2009`, a way to fit LDA with the prior
# Dirichlet($\alpha$).

# %%
rng = np.random.default_rng(seed)
alpha = 1 / n_topics
shares = rng.dirichlet(np.ones(n_topics), entries.nnz)
for _ in range(60):
    topics, rows = topics_and_rows(shares)
    own = add_up(entries.row, entries.data, shares)[entries.row]
    shares = normalised(rows * (own - shares + alpha))

steps = {
    "counting": perplexity(
        topics, sampled_mean(task.shown, topics, np.full(n_topics, alpha))
    )
}

# %% [markdown]
# ### A network in place of the prior
#
# The prior has one job here: to turn a document's counts of each topic's words into proportions. A
# network can do that job. It takes the counts from a few steps of EM, and corrects their logarithms.
# It starts at no correction, which is the Dirichlet's answer.

# %%
torch.manual_seed(seed)
network = torch.nn.Sequential(
    torch.nn.Linear(n_topics, 32), torch.nn.SiLU(), torch.nn.Linear(32, n_topics)
)
for weights in network[-1].parameters():
    torch.nn.init.zeros_(weights)


def read(documents, counts, rows, n_documents):
    """Return the proportions of documents, given each entry's document, count and row."""
    shape = n_documents, len(counts)
    summed = sparse.csr_matrix((counts, (documents, np.arange(len(counts)))), shape)
    expected = summed @ rows
    for _ in range(3):
        expected = summed @ normalised(rows * (expected[documents] + alpha))
    logits = torch.tensor(np.log(expected + alpha), dtype=torch.float32)
    return (logits + network(logits / 2)).softmax(dim=1)


# %% [markdown]
# We train it on the paper's objective: hide some of a document's words, and make them likely,
#
# $$
# \min\; -\sum_{\text{hidden } y} \log \sum_k w_k(\text{shown words})\, r_k(y).
# $$ (hidden-word-loss)
#
# The same step improves the topics. Each hidden word gets the new shares $\gamma_k \propto w_k r_k$,
# which is EM's step for {eq}`hidden-word-loss` with the answers $w$ held fixed. From here on, the
# Dirichlet is only where the network starts.

# %%
optimiser = torch.optim.Adam(network.parameters(), 0.01)
for _ in range(60):
    topics, rows = topics_and_rows(shares)
    hidden = rng.binomial(entries.data, 0.5)
    w = read(entries.row, entries.data - hidden, rows, entries.shape[0])
    joint = w[entries.row] * torch.tensor(rows)
    loss = -(torch.tensor(hidden) * joint.sum(dim=1).log()).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    shares[hidden > 0] = normalised(joint.detach().numpy())[hidden > 0]

shown = task.shown.tocoo()
w = read(shown.row, shown.data, normalised(topics.T)[shown.col], shown.shape[0])
steps["then hidden words"] = perplexity(topics, w.detach().numpy())

# %% [markdown]
# ### What the package adds
#
# - It starts from topics found in [the table of word pairs](../ssl/own_prior.py), so no seed picks them.
# - While it counts, $\alpha$ falls, so that a long document does not settle on its topics too early.
# - A word is smoothed the more, the more topics already have it {cite:p}`witten1991`.
# - Its network is two steps of [the mixture](../ssl/synthetic.py), and a last one that all topics share. It
#   also sees how likely each topic alone makes the document, since many short texts have one topic.
# - Corrections fade for a document that is longer than those of training, as words outweigh any prior.
# - A few documents are held out at first. If they find the answers too bold, as on a small corpus,
#   all answers are drawn towards the corpus's own proportions.
# - A second network learns the variances, [below](#how-sure-are-the-proportions).

# %%
model = HiddenWordTopics(n_topics, device=device, random_state=seed, verbose=False)
model.fit(task.train, words=task.words)
proportions = model.transform(task.shown)
steps["the package"] = perplexity(model.components_, proportions)

# %% tags=["hide-input"]
record({f"perplexity/{name}": value for name, value in steps.items()})
table(pd.Series(steps).to_frame("perplexity"), f"The three steps on {corpus}.", ",.0f")
largest = np.argsort(-model.topic_shares_)[:8]
words = [", ".join(model.top_words(7)[topic]) for topic in largest]
table(
    pd.DataFrame({"share": model.topic_shares_[largest], "top words": words}, largest),
    "The package's largest topics.",
    ".0%",
)
by_hand = task.hidden.multiply(np.log(proportions @ model.components_)).sum()
holds(
    "The perplexity is what its definition gives",
    np.exp(-by_hand / task.hidden.sum()) / steps["the package"] - 1,
    1e-6,
)

# %% [markdown]
# ## The peers
#
# | Peer | Prior | Training |
# |---|---|---|
# | MALLET {cite:p}`mccallum2002` | LDA | 1,000 Gibbs sweeps. It fits $\alpha$ and $\eta$ |
# | tomotopy | LDA, PAM with five super-topics, or CTM | Up to 1,000 Gibbs sweeps. It fits the prior |
# | gensim, scikit-learn | LDA | Up to 20 variational passes. gensim fits $\alpha$ |
#
# The two LDA samplers always finish, and the others stop after a minute. Those that do not fit $\eta$
# get $0.5/\sqrt{K}$. We chose that, and all our own settings, on a split of the training texts. So the
# test texts are new, but these corpora are not.
#
# A sampler's own inference returns one draw, which is unfair to it on short texts. So we also average
# 200 sweeps under each peer's topics and prior, and score it by whichever does better. For CTM those
# sweeps use the nearest Dirichlet. Three more measures say whether topics are of use to a reader:
#
# - *NPMI* is 0 if a topic's ten top words meet in documents only by chance, and 1 if always.
# - *Diversity* is the share of the top words that are distinct.
# - *NMI* is 0 if a text's largest topic says nothing of its class, and 1 if they are the same.
#
# The folded cell defines this chapter's studies, and the next runs those that `studies` names.

# %% tags=["hide-input"]
OURS = "HiddenWordTopics"
SWEEPS = chapter.size(quick=100, cpu=1000)
EFFORTS = (0.03, 0.1, 0.3, 1)
CONCENTRATIONS = (0.3, 0.6, 1, 2, 4, 8)
POINTS, CHECKED = (
    5000,
    200,
)  # proportions in a prior made of real ones; documents with a known posterior


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def ours(counts, size=n_topics, run=seed, effort=1):
    settings = {"effort": effort, "device": device, "random_state": run, "verbose": False}
    return HiddenWordTopics(size, **settings).fit(counts)


def score_ours(effort=1):
    fitted, seconds = timed(ours, task.train, n_topics, seed, effort)
    found, reading = timed(fitted.transform, task.shown)
    times = {"fit seconds": seconds, "document seconds": reading / len(found)}
    return topic_scores(task, fitted.components_, found) | times


def peer_mean(peer, counts):
    return sampled_mean(counts, peer.topics, peer.alpha, peer.super_alpha)


def score_peer(name, effort=1):
    peer = fit_peer(name, task.train, task.shown, n_topics, seed, round(effort * SWEEPS))
    answers = [peer_mean(peer, task.shown)]
    if len(peer.proportions) == len(answers[0]):
        answers.append(peer.proportions)
    scores = [topic_scores(task, peer.topics, answer) for answer in answers]
    return min(scores, key=lambda score: score["perplexity"]) | {
        "fit seconds": float(peer.fit_seconds),
        "document seconds": float(peer.seconds_a_document),
    }


def comparison():
    """Score every model, then our topics under their best Dirichlet, then our uncertainty."""
    found = {OURS: score_ours()} | {name: score_peer(name) for name in peers}
    some = task._replace(
        shown=task.shown[:500], hidden=task.hidden[:500], labels=task.labels[:500]
    )

    def with_dirichlet(part, total):
        means = sampled_mean(part.shown, model.components_, total * model.topic_shares_)
        return topic_scores(part, model.components_, means)["perplexity"]

    best = min(CONCENTRATIONS, key=lambda total: with_dirichlet(some, total))
    found["Dirichlet"] = {"perplexity": with_dirichlet(task, best)}
    whole = task.shown + task.hidden
    moved = ((model.transform(whole) - proportions) ** 2).sum(axis=1)
    before, after = (
        (model.uncertainty(part) ** 2).sum(axis=1) for part in (task.shown, whole)
    )
    found["halves"] = {
        "ratio": np.sqrt(moved.sum() / (before - after).sum()),
        "rank correlation": spearmanr(moved, before).statistic,
    }
    return found


def shorter_runs():
    found = {f"{OURS}, {effort}": score_ours(effort) for effort in EFFORTS}
    return found | {f"{name}, {e}": score_peer(name, e) for name in peers for e in EFFORTS}


def stability():
    def topics_of(name, counts, run):
        if name == OURS:
            return ours(counts, run=run).components_
        return fit_peer(name, counts, task.shown, n_topics, run, SWEEPS).topics

    pairs = {
        "seeds": [task.train, task.train],
        "halves": [task.train[::2], task.train[1::2]],
    }
    return {
        name: {
            kind: topic_distance(
                topics_of(name, one, seed), topics_of(name, other, seed + 1)
            )
            for kind, (one, other) in pairs.items()
        }
        for name in [OURS, *peers]
    }


def generated():
    """Make documents from each model's fit to the corpus, and see who recovers their posteriors."""
    some, name = task.train[:POINTS], peers[0]
    peer = fit_peer(name, task.train, task.shown, n_topics, seed, SWEEPS)
    fits = {
        OURS: (model.components_, model.transform(some)),
        name: (peer.topics, peer_mean(peer, some)),
    }
    found = {}
    for source, (topics, points) in fits.items():
        length = task.train.sum() / task.train.shape[0]
        world = TopicModel(
            normalised(topics.astype(float)).T, Discrete(normalised(points)), length
        )
        train, new = (world.sample(n, [seed, n])[0] for n in (task.train.shape[0], CHECKED))
        train, new = (part[part.sum(axis=1).A1 >= 2] for part in (train, new))
        exact = posterior_mean(new, world.topics, world.prior) @ world.topics.T
        again, rival = ours(train), fit_peer(name, train, new, n_topics, seed, SWEEPS)
        predictions = {
            OURS: again.transform(new) @ again.components_,
            name: peer_mean(rival, new) @ rival.topics,
        }
        found[source] = {
            learner: np.abs(chances - exact).sum(axis=1).mean() / 2
            for learner, chances in predictions.items()
        }
    return found


def known_worlds():
    """Return the paper's four models, and five with eight topics whose posteriors are broad."""
    worlds = {
        f"{name}, the paper's": paper_model(name.lower(), random_state=seed)
        for name in ("Pure", "LDA", "CTM", "PAM")
    }
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(400, 0.2), 8).T
    first, weight = np.eye(8)[rng.integers(8, size=30_000)], rng.random((30_000, 1))
    priors = {
        "Pure": (Pure(8), 4),
        "LDA": (LDA(np.full(8, 0.3)), 30),
        "CTM": (CTM(np.zeros(8), 4 * np.kron(np.eye(4), [[1, 0.7], [0.7, 1]])), 30),
        "PAM": (PAM(np.arange(8).reshape(4, 2).tolist(), outer=0.2, inner=1), 30),
        "Ring": (Discrete(weight * first + (1 - weight) * np.roll(first, 1, axis=1)), 20),
    }
    return worlds | {
        f"{name}, 8 topics": TopicModel(topics, prior, length)
        for name, (prior, length) in priors.items()
    }


def against_exact():
    found = {}
    for name, world in known_worlds().items():
        new = world.sample(CHECKED, [seed, CHECKED])[0]
        truth = infer(new, world.topics, world.prior, tolerance=0.01, random_state=seed)
        variances = np.einsum("dkk->dk", truth.second_moment) - truth.mean**2
        exact = np.sqrt(variances.clip(0))
        for size in (20_000, 120_000):
            fitted = ours(world.sample(size, [seed, size])[0], world.prior.n_topics)
            apart = np.abs(world.topics.T[:, None] - fitted.components_).sum(axis=2) / 2
            matched = linear_sum_assignment(apart)
            learned = fitted.uncertainty(new)[:, matched[1]]
            found[f"{name}; {size}"] = {
                "topics' error": apart[matched].mean(),
                "exact": exact.mean(),
                "ours": learned.mean(),
                "gap": np.abs(learned - exact).mean(),
            }
    return found


# %%
experiments = {
    "comparison": comparison,
    "time": shorter_runs,
    "stability": stability,
    "generated": generated,
    "priors": against_exact,
}
for study in studies:
    found = pd.DataFrame(experiments[study]()).T
    record(
        {
            f"{study}/{row}/{name}": value
            for (row, name), value in found.stack().dropna().items()
        }
    )
    shown = found.drop(["Dirichlet", "halves"], errors="ignore").dropna(axis=1, how="all")
    table(
        shown,
        f"The {study} on {corpus}, live, with {SWEEPS:,} sweeps or their like for a peer.",
        ".4g",
    )

# %% [markdown]
# ## The comparison
#
# Each model ran once, on one thread. Times are the processor's, without imports and compiling. A peer's
# fit is kept in the cache with its time. In the book's records, every model ran on the same machine, whose
# other core was busy.


# %% tags=["recorded", "shared", "hide-input"]
def study_results(results, study):
    """Return a study's measures (columns) by number of topics, corpus and row."""
    runs = results.runs("beyond/real_text", profile="cpu", seed=0)
    found = split_metrics(runs, f"{study}/(?P<row>[^/]+)/(?P<measure>[^/]+)")
    found = found.pivot_table("value", ["n_topics", "corpus", "row"], "measure", sort=False)
    return found.rename(index=int, level="n_topics").rename_axis(columns=None)


def by_model(results, measure):
    """Return one measure of the comparison, by number of topics and corpus, with a column a model."""
    found = study_results(results, "comparison")[measure].unstack("row").sort_index()
    found = found.drop(columns=["Dirichlet", "halves"], errors="ignore")
    return found.dropna(axis=1, how="all").rename_axis(columns=None)


def against_the_best(results):
    """Return our perplexity over the best peer's, by number of topics and corpus."""
    found = by_model(results, "perplexity")
    return complete(found.pop("HiddenWordTopics") / found.min(axis=1))


def headline(results):
    """The front page quotes this."""
    ratios, seconds = against_the_best(results), by_model(results, "fit seconds").sum()
    seconds = complete(seconds.reindex(["HiddenWordTopics", "MALLET"]))
    text = (
        "[A topic model with no prior](../notebooks/beyond/real_text.py) has a perplexity "
        f"{1 - gmean(ratios):.0%} below its best peer's on real text, and fits "
        f"{seconds['MALLET'] / seconds['HiddenWordTopics']:.0f} times as fast as MALLET."
    )
    return text, gmean(ratios) < 1


# %% tags=["recorded", "hide-input"]
recorded("beyond/real_text", profile="cpu")
stored = Results()
with if_recorded():
    ratios, scores = against_the_best(stored), by_model(stored, "perplexity")
    change = (100 * (ratios - 1)).unstack("n_topics")
    change = change.loc[change.mean(axis=1).sort_values().index[::-1]]
    _, axis = plt.subplots(figsize=(6.4, 1.2 + 0.25 * len(change)))
    for (size, values), marker, colour in zip(
        change.items(), "os^v", PALETTE, strict=False
    ):
        axis.plot(values, change.index, marker, color=colour, label=f"{size} topics")
    axis.axvline(0, color=COLOURS["ink"], linewidth=1)
    axis.set(xlabel="our perplexity against the best peer's (%)")
    axis.grid(axis="y", alpha=0.4)
    axis.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2)
    figure(
        "Left of the line, we predict hidden words better than every peer.",
        alt="Our perplexity relative to the best peer's, by corpus. The next table has the numbers.",
    )
    size, name = ratios.idxmax()
    chapter.claim(
        f"Our perplexity is {1 - gmean(ratios):.1%} below the best peer's in the geometric mean, and is the "
        f"lowest in {how_many(ratios < 1)} cases. We do worst on {name} with {size} topics, at "
        f"{ratios.max() - 1:+.1%}.",
        gmean(ratios) < 1,
    )
    order = scores.dropna().apply(gmean).sort_values().index
    table(
        scores[order].rename_axis(["topics", None]),
        "Perplexity. Lower is better. A blank is a fit that failed: on a tiny corpus, MALLET can put "
        "every word into one topic, and leave the others undefined.",
        ",.0f",
    )

# %% tags=["recorded", "hide-input"]
# Show the other measures, and the times.
with if_recorded():
    names = {"npmi": "NPMI", "diversity": "diversity", "nmi": "NMI"}
    cases = by_model(stored, "perplexity").dropna().index
    means = pd.DataFrame(
        {name: by_model(stored, key).loc[cases].mean() for key, name in names.items()}
    )
    means = means.sort_values("NPMI", ascending=False)
    table(
        means,
        f"Means over the {len(cases)} cases in which no fit failed. Higher is better.",
        ".3f",
    )
    say(
        " ".join(f"The best {name} is that of {means[name].idxmax()}." for name in means)
        + " Read diversity beside NPMI, since lists of random words would be diverse too."
    )
    times = pd.DataFrame(
        {
            "seconds for all fits": by_model(stored, "fit seconds").sum(),
            "µs a new document": 1e6 * by_model(stored, "document seconds").mean(),
        }
    ).sort_values("seconds for all fits")
    table(times, "Each model's own inference is timed. MALLET's was not run.", ",.0f")
    fitting, reading = complete(times.reindex(["tomotopy LDA"])).iloc[0] / times.loc[OURS]
    chapter.claim(
        f"We fit {fitting:.1f} times as fast as tomotopy's LDA, and read a new document {reading:.0f} "
        "times as fast.",
        [fitting > 1, reading > 1],
    )

# %% [markdown]
# A sampler need not run for 1,000 sweeps. So we also stop each model early, ours by its `effort`.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    runs = study_results(stored, "time").reset_index()
    runs["model"] = runs["row"].str.rsplit(", ", n=1).str[0]
    count = runs["corpus"].nunique()
    _, axes = plt.subplots(1, count, figsize=(2.6 * count, 3), squeeze=False)
    styles = {OURS: ("o", COLOURS["ours"]), "MALLET": ("s", PALETTE[0])}
    for axis, (name, part) in zip(axes[0], runs.groupby("corpus"), strict=True):
        for label, curve in part.sort_values("fit seconds").groupby("model"):
            marker, colour = styles.get(label, ("^", PALETTE[2]))
            axis.plot(
                "fit seconds",
                "perplexity",
                data=curve,
                marker=marker,
                color=colour,
                label=label,
            )
        axis.set(xscale="log", xlabel="seconds to fit", title=name)
    axes[0, 0].set(ylabel="perplexity")
    plt.gcf().legend(
        *axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncol=3
    )
    figure(
        "Each model at 3%, 10%, 30% and all of its training, with 20 topics. Lower left is better.",
        alt="Perplexity against fitting time for three models, on each of three corpora.",
    )

# %% [markdown]
# ## Is it the topics, or dropping the prior?
#
# We give our topics back to a sampler, with a Dirichlet prior. Its mean is the topics' shares, and its
# concentration is the best of six on the test texts, which favours it. From the best LDA to that
# sampler, only the topics improve. From there to our network, only the prior is dropped.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    scores = study_results(stored, "comparison")["perplexity"].unstack("row")
    best_lda = scores.filter(regex="MALLET|LDA").min(axis=1)
    gains = pd.DataFrame(
        {
            "the topics": scores["Dirichlet"] / best_lda,
            "dropping the prior": scores[OURS] / scores["Dirichlet"],
        }
    )
    overall = complete(gains).apply(gmean) - 1
    table(
        pd.concat([gains.groupby("corpus").agg(gmean) - 1, overall.to_frame("all").T]),
        "The change in perplexity from each step, over both numbers of topics.",
        "+.1%",
    )
    say(
        f"Our topics change the perplexity by {overall['the topics']:+.1%}, and dropping the prior by "
        f"{overall['dropping the prior']:+.1%}. The two are not independent: these topics were counted with "
        "the network's answers, and suit it."
    )

# %% [markdown]
# ### Where the truth is known
#
# Real text has no true posterior. So we take a model's topics, and its proportions for 5,000 real
# documents as the prior, and generate a corpus of the same size. Both models are fitted to that. Each
# then predicts a new document's next word, and we measure the total variation from the exact
# prediction. Each model makes the corpus in turn, since its maker may have an advantage.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    errors = study_results(stored, "generated").droplevel("n_topics")
    table(
        errors.rename_axis([None, "made from the fit of"]),
        "Total variation from the exact prediction, with 20 topics. Lower is better.",
        ".3f",
    )
    say(f"We are nearer the truth in {how_many(errors.idxmin(axis=1) == OURS)} cases.")

# %% [markdown]
# ## Do the same topics come back?
#
# We match the topics of two fits one to one, and take their mean total variation: 0 for the same
# topics, and 1 for topics with no word in common. Our start has no seed, so two seeds agree cheaply.
# Two halves of a corpus are the harder test.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    apart = study_results(stored, "stability").droplevel("n_topics").unstack("row")
    means = apart.mean()
    table(
        pd.concat([apart, means.to_frame("mean").T]),
        "Distance between two fits of 20 topics.",
        ".2f",
    )
    ratio = (
        means.xs(OURS, level="row")
        / complete(means.unstack().reindex(columns=["MALLET"]))["MALLET"]
    )
    chapter.claim(
        f"Between seeds our topics differ {ratio['seeds']:.2f} times as much as MALLET's, and between "
        f"halves {ratio['halves']:.2f} times. Much of a topic belongs to the sample, whichever model finds it.",
        [ratio["seeds"] < 1, means["halves"].min() > 0.25],
    )

# %% [markdown]
# ## How sure are the proportions?
#
# By [Theorem 3](../ssl/reconstruction.py), two hidden words reveal the posterior's second moment. Words
# with the rows $a$ and $b$ have the chance
#
# $$
# a^\top \mathbb{E}[w w^\top \mid x]\, b = (a^\top \bar w)(b^\top \bar w) + a^\top C\, b,
# $$
#
# where $\bar w$ is the posterior mean and $C$ the covariance. A second network gives $C =
# \operatorname{diag}(v) - v v^\top / \sum_k v_k$, and is trained to make hidden pairs likely.
# `uncertainty` is the root of its diagonal. In this form two topics never rise together, which
# is a limit where they are correlated. In a long document the variance is too small for pairs to measure.
# There $v$ gives way to the inverse of the words' Fisher information about each proportion.
#
# We check it on generated documents, from which the model must also find the topics. It gets the paper's
# 120,000, or a sixth of them. In the *ring*, a prior of no family, a document mixes two neighbouring topics in
# any ratio. We tuned the variances on these nine kinds of model, with another seed.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    found = study_results(stored, "priors").droplevel(["n_topics", "corpus"])
    found.index = found.index.str.split("; ", expand=True).set_names([None, "documents"])
    found = found.rename(index=lambda size: f"{int(size):,}", level="documents")
    broad = found["exact"] > 0.001
    found["gap / exact"] = (found["gap"] / found["exact"])[broad]
    table(
        found,
        "The mean standard deviation of a proportion, and the mean gap between ours and the exact one. The "
        "topics' error is their total variation from the true ones. The paper's Pure documents leave no doubt, "
        "so they have no ratio.",
        ".3f",
    )
    lost = found["topics' error"] > 0.1
    has_zeros = found.index.get_level_values(0).str.match("Pure|Ring")
    mixed, sparse_ones = (found[broad & ~lost & kind] for kind in (~has_zeros, has_zeros))
    chapter.claim(
        f"Where the topics are found and documents mix many, the gap is {span(100 * mixed['gap / exact'], '.0f')}% "
        "of the exact value. In Pure and the ring most proportions are exactly 0. We leave some doubt about "
        f"those, so our value is too large, and the gap is {span(100 * sparse_ones['gap / exact'], '.0f')}%.",
        [*(mixed["gap / exact"] < 0.25), *(sparse_ones["ours"] > sparse_ones["exact"])],
    )
    chapter.claim(
        "In the paper's CTM and PAM, two topics nearly always come together, and we find blends of them. "
        "Blends predict words about as well, so the objective hardly tells them apart. Our uncertainty is then "
        f"that of other proportions, and the gap is {span(100 * found['gap / exact'][lost], '.0f')}%.",
        lost == found.index.get_level_values(0).str.match("(CTM|PAM), the paper"),
    )

# %% [markdown]
# Real text has no exact value, but it has a consequence that we can test. When the second half of a
# document arrives, the mean moves and the variance falls. By the law of total variance, the two match:
#
# $$
# \mathbb{E}\bigl[(\bar w_{\text{whole}} - \bar w_{\text{half}})^2\bigr]
# = \mathbb{E}\bigl[\sigma^2_{\text{half}} - \sigma^2_{\text{whole}}\bigr].
# $$
#
# The *ratio* is the root of the left side over the right. Above 1, the model is too sure.

# %% tags=["recorded", "hide-input"]
with if_recorded():
    found = where(study_results(stored, "comparison").reset_index("row"), row="halves")
    found = found[["ratio", "rank correlation"]]
    table(
        found.unstack("n_topics").rename_axis(index=None, columns=[None, None]),
        "With 20 and 100 topics. The rank correlation is between a half's variance and how far the mean moves.",
        ".2f",
    )
    say(
        f"The ratio runs from {span(found['ratio'], '.1f')}, with a median of {found['ratio'].median():.1f}. "
        "Read the uncertainty as a guide to the size of an error, and not as an exact interval. It also takes the "
        "topics as given, though another sample would give other topics."
    )

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Why does {eq}`left-out-row` leave the entry's own count out? Score the training
# entries under rows that include it, and under rows that do not.

# %% tags=["solution", "hide-cell"]
topics, rows = topics_and_rows(shares)
included = normalised(topics.T)[entries.col]
own_topic = shares.argmax(axis=1)
with_own, without_own = (part[places, own_topic].mean() for part in (included, rows))
chapter.claim(
    f"With its own count in, an entry's row gives its main topic {with_own:.0%} on average, and without it "
    f"{without_own:.0%}. A network trained on the first would trust new words too much.",
    with_own > without_own,
)

# %% [markdown]
# **Exercise 2.** Diversity can be bought. Multiply each word's chance in a topic by its ratio to the word's
# largest chance, and score these topics with the same proportions.

# %% tags=["solution", "hide-cell"]
sharper = normalised(model.components_**2 / model.components_.max(axis=0))
usual, bought = (topic_scores(task, A, proportions) for A in (model.components_, sharper))
chapter.claim(
    f"Diversity rises from {usual['diversity']:.2f} to {bought['diversity']:.2f}, and the perplexity from "
    f"{usual['perplexity']:,.0f} to {bought['perplexity']:,.0f}. A word that many topics use belongs in each.",
    [bought[name] > usual[name] for name in ("diversity", "perplexity")],
)

# %% [markdown]
# **Going further.** Set `corpus` to a file of your own, and `peers` to `["MALLET"]` if you have it. Or
# raise `n_topics` until the perplexity stops falling.
#
# ## What we learned
#
# - One objective can train both the topics and what stands in for their prior.
# - A document must meet topics that do not count it, or the network learns to trust them too much.
# - A lower perplexity does not make topics the true ones. Fit two halves of a corpus before you
#   build an argument on a single topic.
