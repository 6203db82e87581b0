# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # KDSTM against its baselines
#
# *KDSTM, section 4 and appendices B, D and F.*
#
# **Is KDSTM the best way to use five labels per class, and which of its parts matter?**

# %% tags=["parameters"]
seed = 0  # seeds the word vectors and all training
profile = "quick"  # "cpu" caps the neural baselines' steps; "paper" has the full lengths
device = "auto"  # "auto", "cpu", "cuda" or "mps"
corpus = "builtin"  # or "ag_news", "dblp", "20news4", ...; see the guide's data page
most_texts = 0  # above 0, a larger corpus is sampled down to this
study = "comparison"  # or "times", or "parts" for KDSTM with one part changed at a time
# Any of these, "WeSTClass", "TAM" and "word2vec centroid". The study "parts" ignores them.
methods = ["KDSTM", "Labeled LDA", "EM naive Bayes", "tf-idf regression"]
draws = 1  # of labels, in the comparison; "parts" uses the one draw numbered `seed`
labels_per_class = 5

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from paperlib.core.arrays import check_choice
from paperlib.core.files import cache_folder
from paperlib.experiments import kdstm_studies, record
from paperlib.experiments.measures import MEASURES, coherence, diversity
from paperlib.experiments.protocols import mean_interval
from paperlib.publish.chapter import Chapter, recorded
from paperlib.publish.display import PALETTE, figure, note, say, table
from paperlib.text import load_corpus

chapter = Chapter(profile, device)
study = check_choice("study", study, ("comparison", "times", "parts"))

# %% [markdown]
# ## One run, live

# %%
data = load_corpus(corpus).sample(most_texts, seed)
lengths = chapter.size(
    quick={
        "WeSTClass": {"max_steps": 100, "pretraining_epochs": 5},
        "TAM": {"max_steps": 50},
    },
    cpu={},
    paper={
        "KDSTM": {"epochs": (40, 5, 5)},
        "WeSTClass": {"max_steps": 5000},
        "TAM": {"max_steps": None, "max_length": 500},
    },
)
shared = {"random_state": seed, "device": device, "cache_dir": cache_folder() / "work"}
models = {
    name: kdstm_studies.make_model(name, **shared, **lengths.get(name, {}))
    for name in (["KDSTM"] if study == "parts" else methods)
}

results = {}
for name, model in models.items():
    if study == "comparison":
        results |= kdstm_studies.compare(name, model, data, range(draws), labels_per_class)
    elif study == "times":
        results |= kdstm_studies.time_fit(name, model, data, labels_per_class)
    else:
        results |= kdstm_studies.vary_parts(model, data, seed, labels_per_class)
record(results, tolerance=chapter.size(quick=0.2, cpu=0.05))

# %% tags=["hide-input"]
means = pd.Series(results).map(np.mean)
if study == "times":
    table(means.to_frame("time"), "Time to train.", ".1f")
else:
    means.index = means.index.str.split("/", expand=True)
    table(
        means.unstack(0, sort=False), f"Scores on the hidden labels of “{corpus}”.", ".3f"
    )

sizes = pd.Series(data.labels).value_counts().add_prefix("texts/").to_dict()
record(sizes | {"mean length": np.mean([len(text.split()) for text in data.texts])})
if "KDSTM" in models and study == "comparison":
    kdstm = models["KDSTM"]
    topics, counts = kdstm.top_words(10), kdstm.vocabulary_.counts(data.texts)
    lists = list(topics.values())
    quality = {
        "NPMI": coherence(lists, counts, kdstm.vocabulary_.words),
        "diversity": diversity(lists),
    }
    table(
        pd.Series(topics).str.join(", ").to_frame("likeliest words"),
        "KDSTM's topics. Their NPMI is {NPMI:.3f} and their diversity {diversity:.2f}.".format(
            **quality
        ),
    )
    record(quality | {"mean kept length": counts.sum() / counts.shape[0]}, tolerance=0.15)
    for name, words in topics.items():
        record({f"word/{name}/{word}": rank for rank, word in enumerate(words)})
