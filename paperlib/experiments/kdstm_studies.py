"""KDSTM's section 4: the comparison with baselines, the times, and one part changed at a time."""

import copy
import pkgutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from sklearn.base import clone

from paperlib.core.arrays import Array, Counts, check_choice
from paperlib.experiments.measures import classification_scores, coherence, diversity
from paperlib.experiments.protocols import draw_labels
from paperlib.kdstm.estimator import KDSTM
from paperlib.kdstm.losses import group_similarity
from paperlib.text.corpora import Corpus

METHODS = {
    "KDSTM": "paperlib.kdstm.estimator.KDSTM",
    "WeSTClass": "paperlib.baselines.westclass.WeSTClass",
    "Labeled LDA": "paperlib.baselines.labeled_lda.LabeledLDA",
    "Labeled LDA, labels only": "paperlib.baselines.labeled_lda.LabeledLDA",
    "TAM": "paperlib.baselines.tam.TAM",
    "EM naive Bayes": "paperlib.baselines.tfidf.EMNaiveBayes",
    "tf-idf regression": "paperlib.baselines.tfidf.TfidfRegression",
    "word2vec centroid": "paperlib.baselines.word2vec.Word2VecCentroid",
}
# The Gaussian's scale was tuned for it: a sample from it is not confined to the sphere.
FIRST_STAGE_CHANGES: dict[str, dict[str, Any]] = {
    "Gaussian latent": {"latent": "gaussian", "scale": 3},
    "word2vec": {"embeddings": "word2vec"},
    **{f"scale {scale}": {"scale": scale} for scale in (1, 3, 30)},
}
LATER_CHANGES: dict[str, dict[str, Any]] = {
    "no transport": {"transport_weight": 0},
    "no distillation": {"distillation_weight": 0},
    **{f"τ {temperature}": {"temperature": temperature} for temperature in (0.1, 0.3, 3)},
}
EXTRA_TOPICS, LABELS = (1, 4), (1, 2, 10, 20)
FULL_LENGTH = (40, 5, 5)  # the 50 epochs that the paper allows
AS_PRINTED: dict[str, Any] = {"epochs": FULL_LENGTH, "start": "random"}  # the paper has no k-means start
STARTS = {"clusters": [(0, 0, 0), (8, 1, 1), FULL_LENGTH], "random": [(8, 1, 1), FULL_LENGTH]}


def make_model(method: str, **settings: Any) -> Any:
    """Return one of the `METHODS`, given those of the `settings` that it takes."""
    model = pkgutil.resolve_name(METHODS[check_choice("A method", method, METHODS)])()
    if method == "Labeled LDA, labels only":  # no text has a choice of topic, so one sweep is enough
        model.set_params(use_unlabelled=False, alpha=1, iterations=1)
    return model.set_params(**{name: settings[name] for name in settings.keys() & model.get_params()})


def compare(method: str, model: Any, corpus: Corpus, draws: Iterable[int], per_class: int) -> dict[str, Any]:
    """Fit `model` to each draw of labels. Return lists named "MEASURE/CLASSIFIER", one value for a draw."""
    results, counts = defaultdict(list), _first_stage(model, corpus) if method == "KDSTM" else None
    for draw in draws:
        shown = draw_labels(corpus.labels, draw, per_class)
        if counts is not None:
            chances = _classifiers(model.relabel(counts, shown), counts, shown)
        else:
            chances = {method: model.fit(corpus.texts, shown).predict_proba(corpus.texts)}
        if method == "WeSTClass":
            chances["WeSTClass, no self-training"] = model.predict_proba(corpus.texts, stage=1)
            results["steps/WeSTClass"].append(model.steps_)
        for name, values in chances.items():
            for measure, score in classification_scores(corpus.labels, shown, values).items():
                results[f"{measure}/{name}"].append(score)
    return dict(results)


def time_fit(method: str, model: Any, corpus: Corpus, per_class: int) -> dict[str, float]:
    """Time a fit from the texts with nothing cached and, for KDSTM, a `relabel` with other labels."""
    if "cache_dir" in model.get_params():
        model = clone(model).set_params(cache_dir=None)
    steps = {method: model.fit} | ({"KDSTM, stages 2 and 3": model.relabel} if method == "KDSTM" else {})
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser takes seconds to import its parts
    seconds = {}
    for draw, (name, step) in enumerate(steps.items()):
        shown, started = draw_labels(corpus.labels, draw, per_class), time.perf_counter()
        step(corpus.texts, shown)
        seconds[f"{name} seconds"] = time.perf_counter() - started
    return seconds | ({"WeSTClass steps": model.steps_} if method == "WeSTClass" else {})


def vary_parts(usual: KDSTM, corpus: Corpus, draw: int, per_class: int) -> dict[str, float]:
    """Return "MEASURE/CHANGE" for each change to KDSTM, and "MEASURE/usual" for none."""
    counts = _first_stage(usual, corpus)
    results: dict[str, float] = {}
    for name, model, labels in _changed(usual, corpus, per_class):
        shown = draw_labels(corpus.labels, draw, labels)
        chances = model.relabel(counts, shown).predict_proba(counts)
        scores = classification_scores(corpus.labels, shown, chances)
        topics = list(model.top_words(10).values())
        scores["NPMI"] = coherence(topics, counts, model.vocabulary_.words)
        scores["diversity"] = diversity(topics)
        results |= {f"{measure}/{name}": score for measure, score in scores.items()}
    return results


def vary_start(usual: KDSTM, corpus: Corpus, draw: int, per_class: int) -> dict[str, float]:
    """Return "MEASURE/START, N epochs" for each of the `STARTS`, and the same with ", no distillation"."""
    shown = draw_labels(corpus.labels, draw, per_class)
    results: dict[str, float] = {}
    for start, lengths in STARTS.items():
        for epochs in lengths:
            model = clone(usual).set_params(start=start, epochs=epochs).fit(corpus.texts, shown)
            counts, name = model.vocabulary_.counts(corpus.texts), f"{start}, {sum(epochs)} epochs"
            for label, stage in {name: 3, f"{name}, no distillation": 2}.items():
                scores = classification_scores(corpus.labels, shown, model.predict_proba(counts, stage=stage))
                results |= {f"{measure}/{label}": score for measure, score in scores.items()}
    return results


def _changed(usual: KDSTM, corpus: Corpus, per_class: int) -> Iterator[tuple[str, KDSTM, int]]:
    """Yield each change's name, its model after stage 1, and its number of labels per class."""
    yield "usual", usual, per_class
    for labels in LABELS:
        yield f"labels {labels}", copy.copy(usual), labels
    first, second, third = usual.epochs
    longer = {"longer stages 2 and 3": {"epochs": (first, 4 * second, 4 * third)}}
    for name, change in (LATER_CHANGES | longer).items():
        yield name, copy.copy(usual).set_params(**change), per_class
    more = {f"topics +{extra}": {"n_topics": len(set(corpus.labels)) + extra} for extra in EXTRA_TOPICS}
    starts = {f"{start} start": {"start": start} for start in STARTS if start != usual.start}
    for name, change in (FIRST_STAGE_CHANGES | starts | more).items():
        yield name, clone(usual).set_params(**change).fit_topics(corpus.texts), per_class


def _first_stage(model: KDSTM, corpus: Corpus) -> Counts:
    model.set_params(n_topics=len(set(corpus.labels))).fit_topics(corpus.texts)
    return model.vocabulary_.counts(corpus.texts)


def _classifiers(model: KDSTM, counts: Counts, shown: Array) -> dict[str, Array]:
    return {
        "KDSTM": model.predict_proba(counts),
        "KDSTM, no distillation": model.predict_proba(counts, stage=2),
        "stage-1 teacher": teacher_chances(model, counts, shown),
    }


def teacher_chances(model: KDSTM, counts: Counts, shown: Array) -> Array:
    """Return equation 5 (texts, classes): equal chances for a text with no known word."""
    known = counts.getnnz(axis=1) > 0
    members = [np.flatnonzero((shown == name) & known) for name in model.classes_]
    similarity = group_similarity(torch.from_numpy(model.directions(counts, stage=1)), members).numpy()
    return softmax(similarity.astype(float) * known[:, None] / model.temperature, axis=1)
