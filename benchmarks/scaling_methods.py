"""The jobs of scaling.py for the methods and commands. Each passes the calls to measure through `timed`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import paperlib
from paperlib import classify, cli, synthetic
from paperlib.experiments import draw_labels
from paperlib.posterior.empirical_bayes import chain_means, guess_topics
from paperlib.selfsupervised import neighbour_topics
from paperlib.text import Corpus, Vocabulary, load_corpus, tokenize

Timed = Callable[..., Any]
QUIET: dict[str, Any] = {"random_state": 0, "verbose": False}
SHORT: dict[str, Any] = QUIET | {"epochs": 2}
POSTERIORS = 20  # times fewer documents get a sampled posterior


class Data:
    """Documents from an LDA model, in each form that a method takes."""

    def __init__(self, documents: int, length: int, words: int, topics: int) -> None:
        rng = np.random.default_rng(0)
        self.n, self.length, self.v, self.k = documents, length, words, topics
        self.topics = rng.dirichlet(np.full(words, 0.05), topics).T
        self.lda = synthetic.LDA(np.full(topics, 1 / topics))
        self.model = synthetic.TopicModel(self.topics, self.lda, length)
        self.chain = synthetic.MarkovTopicModel(self.topics, 0.8 * np.eye(topics) + 0.2 / topics)
        self.counts, self.proportions = self.model.sample(documents, 0)
        self.few = self.counts[: documents // POSTERIORS]
        self.tokens = self.chain.sample_tokens(documents, 0, length=length)[0]
        self.words = np.array(["".join(rng.choice(list("bdfgklmnprstaeiou"), 7)) for _ in range(words)])
        self.texts = [" ".join(self.words[row.indices].repeat(row.data)) for row in self.counts]
        self.truth = np.array([f"c{k}" for k in self.proportions.argmax(axis=1)], dtype=object)
        self.labels = draw_labels(self.truth, 0, 5)
        self.corpus = Corpus("synthetic", self.texts, self.truth)


def use(timed: Timed, model: Any, documents: Any, *methods: str) -> None:
    """Time a fitted model's `methods` on `documents`, and then saving and loading it."""
    for method in methods:
        timed(getattr(model, method), documents)
    timed(model.save, "model.npz")
    functions = {"architecture": model.architecture} if isinstance(model, paperlib.NextWordModel) else {}
    timed(paperlib.load, "model.npz", row=f"load, {type(model).__name__}", **functions)


def topics(data: Data, timed: Timed) -> None:
    model = timed(paperlib.HiddenWordTopics(data.k, **QUIET).fit, data.texts)
    timed(model.top_words)
    use(timed, model, data.texts, "counts", "transform", "uncertainty", "perplexity", "score")
    peer = timed(LatentDirichletAllocation(data.k).fit, data.counts, row="peer: scikit-learn's LDA, fit")
    timed(peer.transform, data.counts, row="peer: scikit-learn's LDA, transform")


def classifier(data: Data, timed: Timed) -> None:
    model = timed(paperlib.TopicClassifier(**QUIET).fit, data.texts, data.labels)
    timed(model.relabel, data.texts, data.labels)
    timed(model.score, data.texts, data.truth)
    timed(model.top_words)
    use(timed, model, data.texts, "predict", "predict_proba", "novelty", "explain", "resemblance", "repeats")
    timed(classify.suggest_rows, data.texts, data.labels, 20, 0)
    sample, labels = timed(classify.random_rows, data.texts, 100, 0), data.labels.copy()
    labels[sample] = data.truth[sample]
    found = timed(classify.audit, model, data.texts, labels, sample)
    timed(found.shares_by, np.arange(data.n) % 4)
    timed(found.threshold, 0.9)


def themes(data: Data, timed: Timed) -> None:
    timed(classify.discover, data.texts, data.k, **QUIET)
    peer = make_pipeline(TfidfVectorizer(), KMeans(data.k, n_init=10))
    timed(peer.fit, data.texts, row="peer: k-means on tf-idf")


def kdstm(data: Data, timed: Timed) -> None:
    model = timed(paperlib.KDSTM(data.k, **QUIET).fit_topics, data.texts)
    timed(model.relabel, data.texts, data.labels)  # the two together are `fit`
    timed(model.score, data.texts, data.truth)
    timed(model.top_words)
    use(timed, model, data.texts, "predict", "predict_proba", "directions")


def texts(data: Data, timed: Timed) -> None:
    pd.DataFrame({"text": data.texts, "label": data.truth}).to_csv("in.csv", index=False)
    timed(timed(load_corpus, "in.csv").sample, data.n // 2, 0)
    timed(tokenize, " ".join(data.texts))
    timed(timed(Vocabulary.from_texts, data.texts).counts, data.texts)
    peer = timed(CountVectorizer().fit, data.texts, row="peer: CountVectorizer.fit")
    timed(peer.transform, data.texts, row="peer: CountVectorizer.transform")


def posteriors(data: Data, timed: Timed) -> None:
    timed(paperlib.posterior_mean, data.counts, data.topics, synthetic.Pure(data.k))
    for prior in (
        synthetic.Pure(data.k),
        synthetic.Discrete(data.proportions[:200]),
        data.lda,
        synthetic.CTM(np.zeros(data.k), np.eye(data.k)),
        synthetic.PAM([range(2), range(2, data.k)]),
    ):
        timed(prior.sample, data.n, np.random.default_rng(0))
        timed(
            paperlib.infer, data.few, data.topics, prior, random_state=0, row=f"infer, {type(prior).__name__}"
        )


def fitted_priors(data: Data, timed: Timed) -> None:
    model = timed(paperlib.EmpiricalBayes(data.topics, random_state=0).fit, data.counts)
    use(timed, model, data.few, "transform", "predict_words")
    timed(chain_means, data.counts, data.topics, data.lda, 100, 0)
    timed(guess_topics, data.counts, data.k, 0)


def networks(data: Data, timed: Timed) -> None:
    for model in (
        paperlib.KnownTopicsModel(data.topics, **SHORT),
        paperlib.ReconstructionModel(data.k, **SHORT),
    ):
        use(timed, timed(model.fit, data.counts), data.counts, "transform", "predict_words")
    model = timed(paperlib.ContrastiveModel(2 * data.k, **SHORT).fit, data.counts)
    timed(model.kernel, data.counts, model.landmarks_)
    use(timed, model, data.counts, "transform")
    model = paperlib.NextWordModel(partial(torch.nn.Embedding, embedding_dim=32), data.v, **SHORT)
    use(timed, timed(model.fit, data.tokens), data.tokens, "transform", "predict_words")
    timed(neighbour_topics, data.tokens, data.v, data.k, 0)


def generators(data: Data, timed: Timed) -> None:
    timed(synthetic.paper_model, "ctm", n_topics=4 * data.k, n_words=data.v)
    timed(data.model.sample, data.n, 0)
    timed(data.chain.sample_tokens, data.n, 0, length=data.length)
    for method in "posterior", "next_topic", "log_likelihood", "expected_counts":
        timed(getattr(data.chain, method), data.tokens)


def commands(data: Data, timed: Timed) -> None:
    pd.DataFrame({"text": data.texts, "label": data.labels}).to_csv("in.csv", index=False)
    for line in (
        f"topics in.csv -k {data.k} -o a.csv --report a.html --save model",
        "predict model in.csv -o b.csv",
        "classify in.csv -o c.csv --report c.html",
        f"discover in.csv -k {data.k} -o d.csv --report d.html",
        "suggest in.csv -n 20 -o e.csv",
        "example -o f.csv --survey",
    ):
        if timed(cli.main, line.split(), row=f"paperlib {line.split()[0]}"):
            raise RuntimeError(line)


JOBS = [topics, classifier, themes, kdstm, texts, posteriors, fitted_priors, networks, generators, commands]
