"""How the cost of each method and command grows: python benchmarks/scaling.py [NAME ...]

Each job runs at a usual size, and then with ten times the documents, length, words or topics. Each cell has
the processor's seconds on one thread, and the megabytes that the job added, in a process of its own.
Imports and compiling are left out. A peer runs on the same documents. This needs Linux.
The commands that run notebooks are in sweeps.py.
"""

import contextlib
import io
import multiprocessing
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from threadpoolctl import threadpool_limits

import paperlib
from paperlib import classify, cli, synthetic
from paperlib.experiments import draw_labels
from paperlib.posterior.empirical_bayes import chain_means, guess_topics
from paperlib.selfsupervised import neighbour_topics
from paperlib.text import Vocabulary, load_corpus, tokenize
from paperlib.theory.landmarks import spanning_landmarks
from paperlib.theory.leverage import LandmarkDistribution

USUAL = {"documents": 1000, "length": 30, "words": 500, "topics": 5}
QUIET: dict[str, Any] = {"random_state": 0, "verbose": False}
SHORT: dict[str, Any] = QUIET | {"epochs": 2}
POSTERIORS = 20  # times fewer documents get a sampled posterior
TIME_LIMIT = 120  # seconds for one job


class Data:
    """Documents from an LDA model, in each form that a method takes."""

    def __init__(self, documents: int, length: int, words: int, topics: int) -> None:
        rng = np.random.default_rng(0)
        self.n, self.v, self.k = documents, words, topics
        self.topics = rng.dirichlet(np.full(words, 0.05), topics).T
        self.lda = synthetic.LDA(np.full(topics, 1 / topics))
        self.model = synthetic.TopicModel(self.topics, self.lda, length)
        self.chain = synthetic.MarkovTopicModel(self.topics, 0.8 * np.eye(topics) + 0.2 / topics)
        self.counts, proportions = self.model.sample(documents, 0)
        self.tokens = self.chain.sample_tokens(documents, 0, length=length)[0]
        names = np.array(["".join(rng.choice(list("bdfgklmnprstaeiou"), 7)) for _ in range(words)])
        self.texts = [" ".join(names[row.indices].repeat(row.data)) for row in self.counts]
        self.truth = np.array([f"c{k}" for k in proportions.argmax(axis=1)], dtype=object)
        self.labels = draw_labels(self.truth, 0, 5)

    def audit(self) -> None:
        sample, labels = classify.random_rows(self.texts, 100, 0), self.labels.copy()
        labels[sample] = self.truth[sample]
        classify.audit(paperlib.TopicClassifier(**QUIET), self.texts, labels, sample)

    def save_and_load(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            paperlib.EmpiricalBayes(self.topics, "pure", reads=1).fit(self.counts).save(f"{folder}/model")
            paperlib.load(f"{folder}/model")

    def load_corpus(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame({"text": self.texts, "label": self.truth}).to_csv(f"{folder}/in.csv", index=False)
            load_corpus(f"{folder}/in.csv")

    def infer(self, prior: synthetic.Prior) -> None:
        paperlib.infer(self.counts[: self.n // POSTERIORS], self.topics, prior, random_state=0)

    def command(self, *lines: str) -> None:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            pd.DataFrame({"text": self.texts, "label": self.labels}).to_csv("in.csv", index=False)
            for line in lines:
                if cli.main(line.split()):
                    raise RuntimeError(line)


JOBS: dict[str, Callable[[Any], Any]] = {
    "HiddenWordTopics": lambda d: paperlib.HiddenWordTopics(d.k, **QUIET).fit_transform(d.counts),
    "peer: scikit-learn LDA": lambda d: LatentDirichletAllocation(d.k).fit_transform(d.counts),
    "TopicClassifier": lambda d: paperlib.TopicClassifier(**QUIET).fit(d.texts, d.labels).predict(d.texts),
    "discover": lambda d: classify.discover(d.texts, d.k, **QUIET),
    "peer: k-means on tf-idf": lambda d: KMeans(d.k, n_init=10).fit(TfidfVectorizer().fit_transform(d.texts)),
    "suggest_rows": lambda d: classify.suggest_rows(d.texts, d.labels, 20, 0),
    "random_rows, audit": Data.audit,
    "KDSTM": lambda d: paperlib.KDSTM(**QUIET).fit(d.texts, d.labels).predict(d.texts),
    "save, load": Data.save_and_load,
    "load_corpus": Data.load_corpus,
    "tokenize": lambda d: [tokenize(text) for text in d.texts],
    "Vocabulary": lambda d: Vocabulary.from_texts(d.texts),
    "peer: CountVectorizer": lambda d: CountVectorizer().fit(d.texts),
    "infer, Pure": lambda d: paperlib.infer(d.counts, d.topics, synthetic.Pure(d.k)),
    "posterior_mean, Pure": lambda d: paperlib.posterior_mean(d.counts, d.topics, synthetic.Pure(d.k)),
    "infer, LDA": lambda d: d.infer(d.lda),
    "infer, CTM": lambda d: d.infer(synthetic.CTM(np.zeros(d.k), np.eye(d.k))),
    "infer, PAM": lambda d: d.infer(synthetic.PAM([range(2), range(2, d.k)])),
    "EmpiricalBayes": lambda d: paperlib.EmpiricalBayes(d.topics, random_state=0).fit(d.counts),
    "chain_means": lambda d: chain_means(d.counts, d.topics, d.lda, 100, 0),
    "guess_topics": lambda d: guess_topics(d.counts, d.k, 0),
    "KnownTopicsModel": lambda d: paperlib.KnownTopicsModel(d.topics, **SHORT).fit(d.counts),
    "ReconstructionModel": lambda d: paperlib.ReconstructionModel(d.k, **SHORT).fit(d.counts),
    "ContrastiveModel": lambda d: paperlib.ContrastiveModel(2 * d.k, **SHORT).fit(d.counts),
    "NextWordModel": lambda d: paperlib.NextWordModel(
        partial(torch.nn.Embedding, embedding_dim=32), d.v, **SHORT
    ).fit(d.tokens),
    "neighbour_topics": lambda d: neighbour_topics(d.tokens, d.v, d.k, 0),
    "paper_model": lambda d: synthetic.paper_model("ctm", n_topics=4 * d.k, n_words=d.v),
    "LandmarkDistribution": lambda d: LandmarkDistribution(d.model, 1),
    "spanning_landmarks": lambda d: spanning_landmarks(d.topics, 1),
    "TopicModel.sample": lambda d: d.model.sample(d.n, 0),
    "MarkovTopicModel.posterior": lambda d: d.chain.posterior(d.tokens),
    "paperlib topics, predict": lambda d: d.command(
        f"topics in.csv -k {d.k} -o a.csv --report a.html --save model", "predict model in.csv -o b.csv"
    ),
    "paperlib classify": lambda d: d.command("classify in.csv -o a.csv --report a.html"),
    "paperlib discover": lambda d: d.command(f"discover in.csv -k {d.k} -o a.csv --report a.html"),
    "paperlib suggest": lambda d: d.command("suggest in.csv -n 20 -o a.csv"),
}


def run(name: str, data: Data) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        JOBS[name](data)


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def measure(name: str, size: str) -> str:
    before, started = megabytes("VmRSS"), time.process_time()
    run(name, DATA[size])
    return f"{time.process_time() - started:.2f} s {megabytes('VmHWM') - before:4.0f} MB"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    threadpool_limits(1)
    DATA = {"usual": Data(**USUAL)} | {f"10 × {k}": Data(**USUAL | {k: 10 * n}) for k, n in USUAL.items()}
    small = Data(200, 10, 50, 3)
    print(" " * 28, *(f"{size:>17}" for size in DATA))
    for name in sys.argv[1:] or JOBS:
        run(name, small)
        cells = []
        for size in DATA:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                try:
                    cells.append(pool.apply_async(measure, (name, size)).get(TIME_LIMIT))
                except multiprocessing.TimeoutError:
                    cells.append(f"over {TIME_LIMIT} s")
        print(f"{name:28}", *(f"{cell:>17}" for cell in cells), flush=True)
