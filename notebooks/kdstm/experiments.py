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
# # How KDSTM is tested
#
# *KDSTM {cite:p}`xu2023`, section 4 and appendices B, D and F.*
#
# **How do we compare classifiers that get only a few labels?** We hide the other labels, score each
# method on those, and repeat that for many choices of the labelled texts.
#
# This chapter defines the measures and the studies, and runs one small study live. The full ones take
# hours, so the next two chapters show their records: [KDSTM against its baselines](comparison.py), and
# [against itself](parts.py) with one part changed.

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and all training
profile = "quick"  # "cpu" has our start and short training; "paper" is as printed
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", "20news4", ...; see the guide's data page
most_texts = 0  # above 0, a larger corpus is sampled down to this
study = "comparison"  # or "times"; or, of KDSTM alone, "parts", "start" or "uneven"
# Also "WeSTClass", "TAM", "word2vec centroid" and "Labeled LDA, labels only".
methods = ["KDSTM", "Labeled LDA", "EM naive Bayes", "tf-idf regression"]
draws = 1  # of labels; "parts" and "start" use the draw `seed`
labels_per_class = 5

# %% tags=["hide-input"]
import copy
import time
from collections import defaultdict

import numpy as np
import pandas as pd
import torch
from scipy import special
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from paperlib.core.arrays import check_choice
from paperlib.core.files import cache_folder
from paperlib.experiments import draw_labels, record
from paperlib.experiments.kdstm import AS_PRINTED, make_model, teacher_chances
from paperlib.experiments.measures import classification_scores, coherence, diversity
from paperlib.publish.chapter import Chapter
from paperlib.publish.display import table
from paperlib.text import Corpus, load_corpus
from paperlib.theory import pocket

check_choice("study", study, ("comparison", "times", "parts", "start", "uneven"))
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
by_package = classification_scores(truth, shown, scores)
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
# The folded cell defines the studies, and the next runs one `study` on one `corpus`. The records come
# from these same cells, with other
# parameters. A `comparison` scores each of the `methods` by the protocol above, and `times` times
# them. The studies `parts` and `start` change KDSTM itself, and `uneven` the classes' sizes. The default corpus is SciPy's docstrings,
# labelled by subpackage.

# %% tags=["hide-input"]
EXTRA_TOPICS, LABELS = (1, 4), (1, 2, 10, 20)
LATER_CHANGES = {
    "no transport": {"transport_weight": 0},
    "no distillation": {"distillation_weight": 0},
    **{f"τ {temperature}": {"temperature": temperature} for temperature in (0.1, 0.3, 3)},
}
LARGE_SHARE, MOST_IN_A_CLASS = 0.85, 6800
FULL_LENGTH = AS_PRINTED["epochs"]
STARTS = {
    "clusters": [(0, 0, 0), (8, 1, 1), FULL_LENGTH],
    "random": [(8, 1, 1), FULL_LENGTH],
}
# The Gaussian's scale was tuned for it: a sample from it is not confined to the sphere.
FIRST_STAGE_CHANGES = {
    "Gaussian latent": {"latent": "gaussian", "scale": 3},
    "word2vec": {"embeddings": "word2vec"},
    **{f"scale {scale}": {"scale": scale} for scale in (1, 3, 30)},
}


def first_stage(model, corpus):
    model.set_params(n_topics=len(set(corpus.labels))).fit_topics(corpus.texts)
    return model.vocabulary_.counts(corpus.texts)


def kdstm_classifiers(model, counts, shown):
    return {
        "KDSTM": model.predict_proba(counts),
        "KDSTM, no distillation": model.predict_proba(counts, stage=2),
        "stage-1 teacher": teacher_chances(model, counts, shown),
    }


def compare_draws(method, model, corpus, draws, per_class):
    """Fit `model` to each draw of labels. Return lists named "MEASURE/CLASSIFIER", one value for a draw."""
    results = defaultdict(list)
    counts = first_stage(model, corpus) if method == "KDSTM" else None
    for draw in draws:
        shown = draw_labels(corpus.labels, draw, per_class)
        if counts is not None:
            chances = kdstm_classifiers(model.relabel(counts, shown), counts, shown)
        else:
            chances = {method: model.fit(corpus.texts, shown).predict_proba(corpus.texts)}
        if method == "WeSTClass":
            early = model.predict_proba(corpus.texts, stage=1)
            chances["WeSTClass, no self-training"] = early
            results["steps/WeSTClass"].append(model.steps_)
        for name, values in chances.items():
            found = classification_scores(corpus.labels, shown, values)
            for measure, score in found.items():
                results[f"{measure}/{name}"].append(score)
    return dict(results)


def time_fit(method, model, corpus, per_class):
    """Time a fit from the texts with nothing cached and, for KDSTM, a `relabel` with other labels."""
    if "cache_dir" in model.get_params():
        model = clone(model).set_params(cache_dir=None)
    steps = {method: model.fit}
    if method == "KDSTM":
        steps["KDSTM, stages 2 and 3"] = model.relabel
    # The first optimiser takes seconds to import its parts.
    torch.optim.Adam([torch.zeros(1)])
    seconds = {}
    for draw, (name, step) in enumerate(steps.items()):
        shown, started = draw_labels(corpus.labels, draw, per_class), time.perf_counter()
        step(corpus.texts, shown)
        seconds[f"{name} seconds"] = time.perf_counter() - started
    return seconds | ({"WeSTClass steps": model.steps_} if method == "WeSTClass" else {})


def changed_models(usual, corpus, per_class):
    """Yield each change's name, its model after stage 1, and its number of labels per class."""
    yield "usual", usual, per_class
    for labels in LABELS:
        yield f"labels {labels}", copy.copy(usual), labels
    first, second, third = usual.epochs
    longer = {"longer stages 2 and 3": {"epochs": (first, 4 * second, 4 * third)}}
    for name, change in (LATER_CHANGES | longer).items():
        yield name, copy.copy(usual).set_params(**change), per_class
    n_classes = len(set(corpus.labels))
    more = {f"topics +{n}": {"n_topics": n_classes + n} for n in EXTRA_TOPICS}
    starts = {f"{name} start": {"start": name} for name in STARTS if name != usual.start}
    for name, change in (FIRST_STAGE_CHANGES | starts | more).items():
        yield name, clone(usual).set_params(**change).fit_topics(corpus.texts), per_class


def vary_parts(usual, corpus, draw, per_class):
    """Return "MEASURE/CHANGE" for each change to KDSTM, and "MEASURE/usual" for none."""
    counts = first_stage(usual, corpus)
    results = {}
    for name, model, labels in changed_models(usual, corpus, per_class):
        shown = draw_labels(corpus.labels, draw, labels)
        chances = model.relabel(counts, shown).predict_proba(counts)
        scores = classification_scores(corpus.labels, shown, chances)
        topics = list(model.top_words(10).values())
        scores["NPMI"] = coherence(topics, counts, model.vocabulary_.words)
        scores["diversity"] = diversity(topics)
        results |= {f"{measure}/{name}": score for measure, score in scores.items()}
    return results


def vary_start(usual, corpus, draw, per_class):
    """Return "MEASURE/START, N epochs" for each of the `STARTS`, and the same with ", no distillation"."""
    shown = draw_labels(corpus.labels, draw, per_class)
    results = {}
    for start, lengths in STARTS.items():
        for epochs in lengths:
            model = clone(usual).set_params(start=start, epochs=epochs)
            model.fit(corpus.texts, shown)
            counts = model.vocabulary_.counts(corpus.texts)
            name = f"{start}, {sum(epochs)} epochs"
            for label, stage in {name: 3, f"{name}, no distillation": 2}.items():
                chances = model.predict_proba(counts, stage=stage)
                scores = classification_scores(corpus.labels, shown, chances)
                results |= {f"{name}/{label}": score for name, score in scores.items()}
    return results


def with_a_large_class(corpus, large):
    """Throw texts away until the class `large` has `LARGE_SHARE` of them, and the others equal parts."""
    rows = {name: np.flatnonzero(corpus.labels == name) for name in set(corpus.labels)}
    kept = rows.pop(large)[:MOST_IN_A_CLASS]
    each = round(len(kept) * (1 / LARGE_SHARE - 1) / len(rows))
    kept = np.sort(np.concatenate([kept, *(part[:each] for part in rows.values())]))
    return Corpus(
        corpus.name, [corpus.texts[row] for row in kept], corpus.labels[kept], None
    )


def nearest_centroid(counts, shown):
    weighted = TfidfTransformer().fit_transform(counts)
    means = [
        weighted[shown == name].mean(axis=0).A1 for name in sorted(set(shown) - {None})
    ]
    return special.softmax(weighted @ normalize(means).T, axis=1)


def vary_sizes(usual, corpus, draws, per_class):
    """Return lists named "MEASURE/CLASSIFIER", with a value for each draw, as each class is the large one."""
    results, texts = defaultdict(list), np.array(corpus.texts, dtype=object)
    order = np.random.default_rng(seed).permutation(len(texts))
    shuffled = Corpus(corpus.name, list(texts[order]), corpus.labels[order], None)
    for large in sorted(set(corpus.labels)):
        part = with_a_large_class(shuffled, large)
        models = {
            "as printed": clone(usual).set_params(**AS_PRINTED),
            "our teacher": clone(usual).set_params(class_sizes="auto"),
        }
        for model in models.values():
            counts = first_stage(model, part)
        for draw in draws:
            shown = draw_labels(part.labels, draw, per_class)
            chances = {"tf-idf centroid": nearest_centroid(counts, shown)}
            for name, model in models.items():
                chances[name] = model.relabel(counts, shown).predict_proba(counts)
            for name, values in chances.items():
                for measure, score in classification_scores(
                    part.labels, shown, values
                ).items():
                    results[f"{measure}/{name}"].append(score)
    return dict(results)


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
        "KDSTM": AS_PRINTED,  # 50 epochs, from a random start
        "TAM": {"max_steps": None, "max_length": 500},
    },
)
shared = {"random_state": seed, "device": device, "cache_dir": cache_folder() / "work"}
shared["class_sizes"] = "equal"  # as in the paper
models = {
    name: make_model(name, **shared).set_params(**settings.get(name, {}))
    for name in (methods if study in ("comparison", "times") else ["KDSTM"])
}

results = {}
for name, model in models.items():
    if study == "comparison":
        results |= compare_draws(name, model, data, range(draws), labels_per_class)
    elif study == "times":
        results |= time_fit(name, model, data, labels_per_class)
    elif study == "parts":
        results |= vary_parts(model, data, seed, labels_per_class)
    elif study == "uneven":
        results |= vary_sizes(model, data, range(draws), labels_per_class)
    else:
        results |= vary_start(model, data, seed, labels_per_class)
record(results)
if "KDSTM" in models:
    record({"random start": models["KDSTM"].start == "random"})

# %% tags=["hide-input"]
# Show the mean of each of a live study's results.
means = pd.Series(results).map(np.mean)
if study == "times":
    table(means.to_frame("time"), "Time to train.", ".1f")
else:
    means.index = means.index.str.split("/", expand=True)
    table(
        means.unstack(0, sort=False), f"Scores on the hidden labels of “{corpus}”.", ".3f"
    )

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
        "NPMI": coherence(lists, counts, fitted.vocabulary_.words),
        "diversity": diversity(lists),
    }
    record(quality | {"mean kept length": counts.sum() / counts.shape[0]})
    for name, words in topics.items():
        record({f"word/{name}/{word}": rank for rank, word in enumerate(words)})

# %% tags=["hide-input"]
if "KDSTM" in models and study == "comparison":
    table(
        pd.Series(topics).str.join(", ").to_frame("likeliest words"),
        f"KDSTM's topics. Their NPMI is {quality['NPMI']:.3f} and their diversity is "
        f"{quality['diversity']:.2f}.",
    )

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
    classification_scores(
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
# - A method sees every text and a few labels, and is scored on the texts whose labels were hidden.
# - Accuracy, macro F1 and AUC can disagree. Micro F1 is only accuracy again.
# - Coherence and diversity judge the topics themselves, with no labels.
