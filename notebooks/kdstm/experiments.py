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
# # KDSTM against its baselines
#
# *KDSTM, section 4 and appendices B, D and F.*
#
# **Is KDSTM the best way to use five labels per class, and which of its parts matter?** It is
# not the best. Naive Bayes with EM, a much older method that the paper {cite:p}`xu2023` does not
# try, beats it on two of the paper's three corpora. Labeled LDA is within chance of it on all three, if it
# may read the unlabelled texts. Distillation, the step that KDSTM is named for, adds almost nothing.
# And most of its accuracy needs no topic model: [k-means on its word vectors](#where-stage-1-starts)
# comes close.
#
# This chapter first shows how a classifier is scored, and runs one small experiment live. The
# full experiments take hours, so the rest of it reads their results from the book's records.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and all training
profile = "quick"  # "cpu" has our start and short training; "paper" is as printed
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", "20news4", ...; see the guide's data page
most_texts = 0  # above 0, a larger corpus is sampled down to this
study = "comparison"  # or "times"; or, of KDSTM alone, "parts" or "start"
# Also "WeSTClass", "TAM", "word2vec centroid" and "Labeled LDA, labels only".
methods = ["KDSTM", "Labeled LDA", "EM naive Bayes", "tf-idf regression"]
draws = 1  # of labels, in the comparison; "parts" and "start" use the draw `seed`
labels_per_class = 5

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.metrics import f1_score

from paperlib.core.arrays import check_choice
from paperlib.core.files import cache_folder
from paperlib.experiments import draw_labels, kdstm_studies, measures, record
from paperlib.publish.chapter import Chapter, if_recorded, verdicts
from paperlib.publish.display import table
from paperlib.publish.pages import experiments as page
from paperlib.publish.pages import experiments_changes as changes
from paperlib.publish.results import Results, kdstm_tables
from paperlib.publish.results import kdstm_experiments as kdstm
from paperlib.text import load_corpus
from paperlib.theory import pocket

check_choice("study", study, ("comparison", "times", "parts", "start"))
chapter = Chapter(profile, device)

# %% [markdown]
# ## How a classifier is scored
#
# Every experiment takes a fully labelled corpus and hides all but a few labels of each class. We
# call one random choice of those few a *draw*. A method may read all the texts and the labels that
# are left. It gives each text a score for each class, and is judged on the texts whose label was
# hidden.
#
# Here is that protocol on fifteen sentences of the running example, with one label per class. Our
# toy classifier scores a class by the number of words that a sentence shares with the class's
# labelled sentence, among the six words that count. It predicts the class with the top score. If
# all classes tie, it has no prediction, and that counts as an error.

# %%
classes = np.array(sorted(pocket.SENTENCES), dtype=object)
sentences = [sentence for name in classes for sentence in pocket.SENTENCES[name]]
truth = np.repeat(classes, 5)
shown = draw_labels(truth, draw=seed, per_class=1)  # None where hidden

has_word = (pocket.count_words(sentences) > 0).astype(int)
scores = has_word @ has_word[pd.notna(shown)].T  # (sentences, classes)
predicted = np.where(np.ptp(scores, axis=1) > 0, classes[scores.argmax(axis=1)], None)


# %% [markdown]
# We report three measures, each between 0 and 1.
#
# - *Accuracy* is the share of texts that get the right class.
# - A class's *F1* is twice the number of its texts that were found, divided by the number that are
#   in it plus the number predicted to be. *Macro F1* is the mean over classes, so a small class
#   counts as much as a large one.
# - A class's *AUC* is the probability that one of its texts gets a higher score for it than a text
#   of another class does, with a tie counting half. Guessing gives one half. We report the mean over
#   classes.
#
# The paper reports accuracy, AUC and *micro* F1, which pools the counts of all classes. When each
# text gets one class, micro F1 is the same number as accuracy (exercise 1), so we use macro F1.


# %%
def measure_class(column):
    hidden = pd.isna(shown)
    inside = truth[hidden] == classes[column]
    chosen = predicted[hidden] == classes[column]
    found = (inside & chosen).sum()
    own_scores = scores[hidden, column]
    gaps = own_scores[inside, None] - own_scores[~inside]  # one for each pair of texts
    return {
        "texts": inside.sum(),
        "predicted": chosen.sum(),
        "found": found,
        "F1": 2 * found / (inside.sum() + chosen.sum()),
        "AUC": np.mean(gaps > 0) + np.mean(gaps == 0) / 2,
    }


by_class = pd.DataFrame([measure_class(column) for column in range(3)], index=classes)
table(by_class, "The toy classifier on the hidden labels.", ".2f")
accuracy = by_class["found"].sum() / by_class["texts"].sum()
f1 = by_class["F1"].mean()
auc = by_class["AUC"].mean()
by_package = measures.classification_scores(truth, shown, scores)
chapter.claim(
    f"The package agrees: accuracy {accuracy:.2f}, macro F1 {f1:.2f}, AUC {auc:.2f}.",
    np.isclose([accuracy, f1, auc], list(by_package.values())),
)

# %% [markdown]
# ## One run, live
#
# A *baseline* is another method for the same task, to compare with. The paper has three, and we add
# simpler ones. The last column says which are the paper's.
#
# | Method | What it does | In the paper |
# |---|---|---|
# | KDSTM | [All three stages](method.py). With "no distillation" it stops after stage 2 | Yes |
# | WeSTClass {cite:p}`meng2018` | Makes up texts from words near each class's keywords, and trains a convolutional network on them. The network then learns from its own predictions, which is *self-training* | Yes |
# | TAM {cite:p}`wang2020` | A recurrent network (a GRU) reads the text, and a topic model tells it which words to attend to. Unlabelled texts train the topic model only | Yes |
# | Labeled LDA, labels only {cite:p}`ramage2009` | The topic model LDA {cite:p}`blei2003` with one topic per class, learned from the labelled texts alone | Yes |
# | Labeled LDA | The same, but it also learns from the unlabelled texts. The labelled ones are repeated, so that each topic stays with its class | Not in this form |
# | Stage-1 teacher | The class of the nearest labelled text, in the directions of KDSTM's stage 1 | No |
# | EM naive Bayes {cite:p}`nigam2000` | Gives each class a distribution over words. Expectation-maximisation (EM) then guesses the missing labels and learns from its guesses, in turn | No |
# | Word2vec centroid | The class whose labelled texts have the nearest mean word vector, by word2vec {cite:p}`mikolov2013` | No |
# | Tf-idf regression | Logistic regression on the labelled texts alone. Its inputs are word counts, weighted to favour rare words (tf-idf) | No |
#
# The cell below runs one `study` on one `corpus`. The records come from this same cell, with other
# parameters. A `comparison` scores each of the `methods` by the protocol above, and `times` times
# them. The studies `parts` and `start` change KDSTM itself. The default corpus is SciPy's docstrings,
# labelled by subpackage.

# %%
data = load_corpus(corpus).sample(most_texts, seed)
settings = chapter.size(
    quick={
        "KDSTM": {"scale": 10.0},  # as the last chapter writes it, to reuse its stage 1
        "WeSTClass": {"max_steps": 100, "pretraining_epochs": 5},
        "TAM": {"max_steps": 50},
    },
    cpu={},
    paper={
        "KDSTM": kdstm_studies.AS_PRINTED,  # 50 epochs, from a random start
        "TAM": {"max_steps": None, "max_length": 500},
    },
)
shared = {"random_state": seed, "device": device, "cache_dir": cache_folder() / "work"}
models = {
    name: kdstm_studies.make_model(name, **shared).set_params(**settings.get(name, {}))
    for name in (["KDSTM"] if study in ("parts", "start") else methods)
}

results = {}
for name, model in models.items():
    if study == "comparison":
        results |= kdstm_studies.compare(name, model, data, range(draws), labels_per_class)
    elif study == "times":
        results |= kdstm_studies.time_fit(name, model, data, labels_per_class)
    elif study == "parts":
        results |= kdstm_studies.vary_parts(model, data, seed, labels_per_class)
    else:
        results |= kdstm_studies.vary_start(model, data, seed, labels_per_class)
record(results, tolerance=chapter.size(quick=0.2, cpu=0.05))
if "KDSTM" in models:
    record({"random start": models["KDSTM"].start == "random"})
page.live_table(results, study, corpus)

# %% [markdown]
# A topic model can also be judged by its topics. We list each topic's ten likeliest words and
# measure two things. *Diversity* is the share of the listed words that are distinct. *Coherence*
# asks whether a topic's words occur in the same texts. If a share $p_i$ of the texts has word $i$,
# and $p_{ij}$ has both $i$ and $j$, their normalised pointwise mutual information is
#
# $$
# \mathrm{NPMI} = \frac{\log (p_{ij} / (p_i\, p_j))}{-\log p_{ij}} .
# $$
#
# It is 0 if the two words meet only by chance, and 1 if neither occurs without the other. Coherence
# is its mean over the pairs of words in each topic.

# %%
sizes = pd.Series(data.labels).value_counts().add_prefix("texts/").to_dict()
record(sizes | {"mean length": np.mean([len(text.split()) for text in data.texts])})

if "KDSTM" in models and study == "comparison":
    fitted = models["KDSTM"]
    counts = fitted.vocabulary_.counts(data.texts)
    topics = fitted.top_words(10)
    lists = list(topics.values())
    quality = {
        "NPMI": measures.coherence(lists, counts, fitted.vocabulary_.words),
        "diversity": measures.diversity(lists),
    }
    page.live_topics_table(topics, quality)
    record(quality | {"mean kept length": counts.sum() / counts.shape[0]}, tolerance=0.15)
    for name, words in topics.items():
        record({f"word/{name}/{word}": rank for rank, word in enumerate(words)})

# %% [markdown]
# ## Figure 2: the comparison
#
# The paper uses three corpora, each with four classes.
#
# | Corpus | In our tables | Texts | Classes |
# |---|---|---|---|
# | AG News {cite:p}`zhang2015` | `ag_news` | Short news reports | World, sports, business, and science and technology |
# | 20News {cite:p}`lang1995` | `20news4` | Posts to four of the 20 Newsgroups | Atheism, religion, graphics and space |
# | DBLP {cite:p}`tang2008` | `dblp` | Titles of computer science papers | Databases, data mining, artificial intelligence and computer vision |
#
# Each method gets five labels per class, on the same draws. KDSTM runs as printed: on the whole
# corpus, from random weights, for the 50 epochs (passes over the corpus) that the paper allows. Our
# copy of the paper lacks its figures, so we quote none of their values and judge its claims in words.
#
# Keep three limits of our runs in mind.
#
# - Our AG News has the whole test set but only 63% of the training set, and two fifths of its rows
#   lack their title.
# - KDSTM is averaged over three seeds, each with its own stage 1. The others have one seed.
# - TAM runs at its full length on 20News. On the two larger corpora that takes
#   [hours on a processor](../../book/status.md#not-yet-run), so there it stops after 200 steps and reads
#   60 words of a text. The other baselines run at their full length, which is the same under the `cpu`
#   and `paper` profiles.
#
# A *point* is one percentage point, and ± gives half the width of a 95% interval.

# %% tags=["recorded", "remove-input"]
stored = kdstm.compared(Results())
page.headline(chapter, stored)
page.comparison_figure(stored)
page.mean_table(stored, "accuracy")

# %% [markdown]
# Some draws are lucky for every method, so we compare two methods draw by draw. Such a comparison is
# *paired*. Take the difference in accuracy on each of the $n$ draws, with mean $\bar d$ and standard
# deviation $s$. Its 95% interval is $\bar d \pm t\, s / \sqrt{n}$, where $t$ is the 97.5% point of
# Student's distribution with $n - 1$ degrees of freedom. We call a difference *significant* if its
# interval leaves out zero. The interval covers the luck of the draw, and not that of the seed.
#
# The cell works out one entry of the table that follows it, from the records.

# %% tags=["recorded"]
with if_recorded():
    entry = kdstm_tables.leads(stored, "EM naive Bayes").loc["ag_news"]
    by_draw = kdstm_tables.draws(stored).loc[("accuracy", "ag_news")]  # (draws, methods)
    differences = (by_draw["KDSTM"] - by_draw["EM naive Bayes"]).dropna()
    n = len(differences)
    mean = differences.mean()
    half_width = stats.t.ppf(0.975, n - 1) * differences.std() / np.sqrt(n)
    chapter.claim(
        f"On AG News, KDSTM minus EM naive Bayes is {mean:+.1f} ± {half_width:.1f} points.",
        np.isclose([mean, half_width], [entry["value"], entry["half_width"]]),
    )

# %% tags=["recorded", "remove-input"]
page.gaps_table(stored)

# %% [markdown]
# The folded cell has the tables of macro F1 and AUC.

# %% tags=["recorded", "hide-cell"]
page.mean_table(stored, "macro F1")
page.mean_table(stored, "AUC")

# %% [markdown]
# The paper draws three conclusions from its figure. In the verdicts on them, a *cell* is one measure
# on one corpus, and "higher" and "lower" mean significantly so.

# %% tags=["recorded", "remove-input"]
page.comparison_claims(chapter, stored)
claims = {
    "It beats Labeled LDA": kdstm.beats_labeled_lda,
    "It beats TAM": kdstm.beats_tam,
    "It matches WeSTClass": kdstm.matches_westclass,
    "Distillation helps": kdstm.distillation_helps,
    "Figure 2": kdstm.figure_2,
}
verdicts(claims, stored)

# %% [markdown]
# ### Were the baselines given a fair chance?
#
# A badly tuned baseline makes any method look good. The paper tunes Labeled LDA's two priors,
# $\alpha$ and $\eta$, and its number of iterations. For TAM it tunes the network's size, the learning
# rate and the length of training. Our script `benchmarks/tuning.py` does the same on a draw that we
# do not report, number 100. Each method then keeps one setting for all corpora, as KDSTM does, apart
# from TAM's full length on 20News. The folded cell shows the search.

# %% tags=["recorded", "hide-cell"]
page.tuning_table(stored)

# %% [markdown]
# WeSTClass has its published settings, and {cite:t}`meng2018` give an accuracy that we can check
# ours against. The docstrings in `paperlib/baselines/` list where each baseline departs from its
# authors' code.

# %% tags=["recorded", "remove-input"]
profiled = replace(stored, profile=chapter.shown_profile("kdstm/experiments"))
page.westclass_check(chapter, profiled)

# %% [markdown]
# ### What our own version adds
#
# The package's `KDSTM` differs from the paper's by default, as does the `cpu` profile. It starts
# stage 1 at [k-means clusters](method.py#stage-1-topics-without-labels), and trains for 10 epochs in all.
# Here it is on the same seeds and draws.

# %% tags=["recorded", "remove-input"]
changes.our_version(chapter, stored)

# %% [markdown]
# ## Table 2: training time
#
# Each method is timed once from the raw texts, word vectors included, on one thread of an otherwise
# idle machine. The paper used a K80 GPU, so compare the ratios and not the seconds. The columns for 50
# epochs have KDSTM as printed, and TAM at its full length on 20News alone. Those for 10 have our version,
# and TAM with its steps capped. The row "stages 2 and 3" is what it costs to give a trained KDSTM new
# labels.

# %% tags=["recorded", "remove-input"]
as_printed = replace(stored, profile="paper")
ours = replace(stored, profile="cpu")
page.times_table(chapter, stored)
page.time_ratios(as_printed)
page.speed_claim(chapter, as_printed)
page.time_ratios(ours)
verdicts({"Four times as fast": kdstm.four_times_as_fast, "Table 2": kdstm.table_2}, stored)

# %% [markdown]
# ## Table 3: the corpora
#
# Are our corpora the paper's? Its Table 3 gives the size of each class and the mean length of a text.
# It does not say which words the lengths count, so we give the mean number of all words, and of those
# *kept* in KDSTM's vocabulary. Its 20News is a filtered copy of the same four groups, and it calls AG
# News's class World "Politics".

# %% tags=["recorded", "remove-input"]
page.corpora_table(chapter, stored)
verdicts(
    {"Table 3, DBLP": kdstm.table_3_dblp, "Table 3, the others": kdstm.table_3_others},
    stored,
)

# %% [markdown]
# ## What each part buys
#
# To see which parts of KDSTM matter, we change one at a time. Each run is paired with the usual KDSTM
# on the same texts, seed and labels. There are five seeds, each with its own word vectors, stage 1 and
# draw of labels. To afford that, we use our 10-epoch version, and sample AG News and DBLP down to
# 12,800 texts.
#
# | Change | What it means |
# |---|---|
# | Gaussian latent | The encoder's guess is a Gaussian in place of a vMF distribution. The scale before the softmax is 3, which we tuned for it |
# | Word2vec | The word vectors are word2vec's in place of the spherical ones, with the same size and number of passes |
# | Random start | Stage 1 starts from random weights, and not from [our k-means clusters](method.py#stage-1-topics-without-labels) |
# | No transport loss | $\alpha = 0$. The plan still names the topics, but nothing is trained on it |
# | No distillation loss | $\beta = 0$. Stage 3 still runs, on the other losses |
# | Longer stages 2 and 3 | Both are four times as long |
# | Spare topics | There are more topics than classes |
# | Labelled per class | This many labels in place of five |

# %% tags=["recorded", "remove-input"]
changes.parts_tables(ours)
changes.parts_claims(chapter, ours)

# %% [markdown]
# ### The same changes to KDSTM as printed
#
# Short training might hide what a part is worth. These runs have 50 epochs from a random start, on the
# whole corpus, so the change of start is to our k-means clusters. We ran them on 20News alone.

# %% tags=["recorded", "remove-input"]
changes.parts_tables(as_printed)
changes.printed_parts_claim(chapter, as_printed)

# %% [markdown]
# ## Where stage 1 starts
#
# Is a random start worse than our start at k-means clusters, or only slower? We train from both for
# our usual 10 epochs and for the paper's 50, on the whole corpora. The row with 0 epochs is the start
# alone: the encoder has only learned the clusters of the texts' mean word vectors, and the labels name
# them. Each of three seeds has its own word vectors and draw of labels. Three is few, so we show every
# run.

# %% tags=["recorded", "remove-input"]
changes.starts_table(profiled)
changes.starts_claims(chapter, profiled)

# %% [markdown]
# ## Seeds and topics
#
# Two things are random in a run of KDSTM. The seed decides the word vectors and stage 1's topics, and
# the draw decides which texts are labelled. Which matters more? Figure 2's runs of KDSTM as printed pair
# every seed with every draw, so we can average over one and see how much the other moves the accuracy.

# %% tags=["recorded", "remove-input"]
changes.seeds_tables(stored)
changes.seeds_claim(chapter, stored)
verdicts(
    {"It is more robust": kdstm.more_robust, "It varies on DBLP": kdstm.varies_on_dblp},
    stored,
)

# %% [markdown]
# ## Figure 3: the scale
#
# The paper says that as the "scale" grows, accuracy and F1 rise and AUC falls. It never defines the
# scale, and there are two candidates. Its section 4 suggests the teacher's temperature $\tau$. The
# authors' related models multiply the sample $z$ by a scale before the softmax, as our decoder does
# with 10. We vary both, in the same runs as [the other changes](#what-each-part-buys).

# %% tags=["recorded", "remove-input"]
changes.scale_figure(ours)
changes.scale_claim(chapter, ours)
changes.scale_figure(as_printed)
verdicts({"Tuning τ helps": kdstm.tuning_helps, "Figure 3": kdstm.figure_3}, stored)

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Micro F1 is the formula for F1 above, with each of its three counts summed over the
# classes. Show that it equals accuracy if every text gets exactly one class.

# %% tags=["solution", "hide-cell"]
guesses = np.random.default_rng(seed).permutation(data.labels)
micro = f1_score(data.labels, guesses, average="micro")
chapter.claim(
    "Each of the n texts is in one class and is predicted to be in one, so the denominator is 2n. The numerator is "
    f"twice the number of right answers. For shuffled labels, both measures are {micro:.4f}.",
    np.isclose(micro, np.mean(guesses == data.labels)),
)

# %% [markdown]
# **Exercise 2.** Can accuracy change while AUC stays put? Build such a case with two classes, and say
# what it means for a topic model whose topics are larger or smaller than their classes.

# %% tags=["solution", "hide-cell"]
two_classes = np.arange(1000) % 2
nothing = np.full(1000, None)
evidence = 2 * two_classes - 1 + np.random.default_rng(seed).normal(size=1000)
fair, biased = (
    measures.classification_scores(
        two_classes, nothing, special.expit(np.outer(evidence + bias, [-1, 1]))
    )
    for bias in (0, 2)
)
chapter.claim(
    f"A bias towards one class takes accuracy from {fair['accuracy']:.2f} to "
    f"{biased['accuracy']:.2f} and leaves AUC at {fair['AUC']:.2f}, since the texts keep "
    "their order. A topic that is too large for its class does the same.",
    np.isclose(fair["AUC"], biased["AUC"]) and biased["accuracy"] < fair["accuracy"],
)

# %% [markdown]
# **Going further.** Set `labels_per_class` to 1, and see which method needs its labels most. Set
# `corpus` to `dblp`, `most_texts` to 5000 and `methods` to `["KDSTM", "WeSTClass"]` to compare those
# two on short texts.
#
# ## What we learned
#
# - With five labels per class, KDSTM is far better than the baselines that learn from the labelled
#   texts alone. But simpler methods that also read the unlabelled texts match it or beat it.
# - Its accuracy comes mostly from its word vectors and their clusters. The labels name the topics,
#   and training on the transport and distillation losses adds little.
# - A random start needs long training, and on our processor KDSTM is then no faster than WeSTClass.
#   Our start at k-means clusters, which is not in the paper, mainly saves that time.
# - These findings are for KDSTM as we rebuilt it from the paper's text, on our copies of the corpora.
#   The changes of one part at a time have the paper's length of training on 20News alone.
