"""The experiments on encoders, names and explanations."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from paperlib.classify import TopicClassifier
from paperlib.classify.keywords import spelt
from paperlib.classify.views import unit
from paperlib.core.arrays import Array
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text import Corpus
from paperlib.text.encoders import Encoder, encode
from paperlib.text.tokens import LINE_BREAK, tokenize_fully

SMALLEST_CLASS = 10
DELETED = 3  # words of each text


def fixed_sample(corpus: Corpus, most_texts: int) -> Corpus:
    """Return `most_texts` random texts, or with 0 all, less the classes that are left with under ten."""
    table = pd.DataFrame({"text": corpus.texts, "label": corpus.labels})
    table = table.sample(frac=1, random_state=0).head(most_texts or len(table))
    table = table[table.groupby("label")["text"].transform("size") >= SMALLEST_CLASS]
    return Corpus(corpus.name, table["text"].tolist(), table["label"].to_numpy(dtype=object), None)


def encoder_regression(encoder: Encoder, corpus: Corpus, shown: Array) -> float:
    """Return the accuracy of a logistic regression on the encoder's vectors of the labelled texts."""
    vectors = unit(encode(encoder, corpus.texts))
    labelled = pd.notna(shown)
    regression = LogisticRegression(C=10, max_iter=1000).fit(vectors[labelled], shown[labelled])
    return hidden_accuracy(corpus.labels, shown, regression.predict(vectors))


def nearest_name(encoder: Encoder, corpus: Corpus) -> float:
    """Return the accuracy of giving each text the class whose name has the largest cosine to it."""
    names = np.unique(corpus.labels)
    cosines = encode(encoder, corpus.texts) @ unit(encode(encoder, [spelt(name) for name in names])).T
    return float(np.mean(names[cosines.argmax(axis=1)] == corpus.labels))


def deletion_costs(model: TopicClassifier, texts: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """Return how far each text's top probability falls when its "deciding" words go, or as many "others".

    The texts are rebuilt from their words, so their script must part words with spaces.
    """
    tokens = [[word for word in tokenize_fully(text) if word != LINE_BREAK] for text in texts]
    whole = [" ".join(words) for words in tokens]
    deciding = model.explain(whole, DELETED)["words"]
    others = [
        rng.permutation(sorted(set(words) - set(chosen)))[: len(chosen)]
        for words, chosen in zip(tokens, deciding, strict=True)
    ]
    before = model.predict_proba(whole)
    best = np.arange(len(texts)), before.argmax(axis=1)
    costs = {}
    for kind, deleted in {"deciding": deciding, "others": others}.items():
        pairs = zip(tokens, map(set, deleted), strict=True)
        shorter = [" ".join(word for word in words if word not in gone) for words, gone in pairs]
        costs[kind] = before[best] - model.predict_proba(shorter)[best]
    return pd.DataFrame(costs)
