"""The classifier's time and memory: python benchmarks/classifier.py [time|growth|classes]

The growth test makes its texts from AG News: each is twelve words drawn from a story. For the most classes
that are allowed, each of 1,000 stories is a class, and gives 20 such texts.
"""

import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from memory import peak_bytes
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from paperlib import TopicClassifier
from paperlib.classify import LabelWarning
from paperlib.core.arrays import Array
from paperlib.experiments import draw_labels
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text import load_corpus

warnings.simplefilter("ignore", LabelWarning)


def ours(texts: list[str], labels: Array) -> Array:
    return TopicClassifier(random_state=0, verbose=False).fit(texts, labels).transduction_


def scikit_learn(texts: list[str], labels: Array) -> Array:
    weights, shown = TfidfVectorizer().fit_transform(texts), pd.notna(labels)
    return LogisticRegression().fit(weights[shown], labels[shown]).predict(weights)


def measure(sort: Callable[[list[str], Array], Array], texts: list[str], truth: Array) -> pd.Series:
    """Time one run from the raw texts to a class for each."""
    labels, started = draw_labels(truth, 0), np.array([time.perf_counter(), time.process_time()])
    predicted = sort(texts, labels)
    seconds, cpu_seconds = [time.perf_counter(), time.process_time()] - started
    accuracy = 100 * hidden_accuracy(truth, labels, predicted)
    return pd.Series({"seconds": seconds, "CPU seconds": cpu_seconds, "accuracy": accuracy})


def compare_time() -> None:
    corpus, methods = load_corpus("ag_news"), {"TopicClassifier": ours, "scikit-learn": scikit_learn}
    runs = [measure(sort, corpus.texts, corpus.labels).rename(name) for name, sort in [*methods.items()] * 3]
    medians = pd.DataFrame(runs).groupby(level=0).median()
    medians.loc["ratio"] = medians.loc["TopicClassifier"] / medians.loc["scikit-learn"]
    print(f"ag_news, median of three runs:\n{medians.round(2)}\n")


def short_texts(n: int, n_classes: int = 0) -> pd.Series:
    corpus, rng = load_corpus("ag_news"), np.random.default_rng(0)
    stories = np.arange(n) % n_classes if n_classes else rng.integers(len(corpus.texts), size=n)
    texts = []
    for story in stories:
        words = corpus.texts[story].split()
        texts.append(" ".join(words[place] for place in rng.permutation(len(words))[:12].tolist()))
    result = measure(ours, texts, stories.astype(object) if n_classes else corpus.labels[stories])
    result["peak GB"], result["µs per text"] = peak_bytes() / 1e9, 1e6 * result["seconds"] / n
    return result.rename(f"{n:,} texts")


def growth() -> None:
    # A new process for each size, since a peak of memory never falls.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print(pd.DataFrame(pool.map(short_texts, [250_000, 500_000, 1_000_000])).round(2))


def many_classes() -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        print(pool.submit(short_texts, 20_000, 1_000).result().round(2))


if __name__ == "__main__":
    steps = {"time": compare_time, "growth": growth, "classes": many_classes}
    for step in sys.argv[1:] or steps:
        steps[step]()
