"""The topic models that people use today, each on one thread behind one call. They are not dependencies."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

from paperlib.core.arrays import Array, Counts, check_choice
from paperlib.core.cache import cached
from paperlib.core.changes.objects import identity
from paperlib.core.files import cache_folder

SWEEPS = 1000  # of a sampler
SWEEPS_IN_A_PASS = 50  # a variational method gets one pass for so many sweeps
TIME_LIMIT = 60  # seconds of training for each peer but the two LDA samplers, which always finish
INFERENCE_LIMIT = 10  # seconds, after which a peer's own inference is given up
LEAST_CONCENTRATION = 0.05
SUPER_TOPICS = 5  # of PAM
DOCUMENTS_AT_ONCE = 100


class Peer(NamedTuple):
    """A fitted peer. Its prior is a pachinko prior, of which a Dirichlet is the case of one super-topic."""

    topics: Array  # (K, V)
    super_alpha: Array  # (super-topics,)
    alpha: Array  # (super-topics, K)
    proportions: Array  # by its own inference, for as many new documents as it reached in time
    fit_seconds: Array
    seconds_a_document: Array
    sweeps: Array  # that it finished


def fit_peer(
    name: str, counts: Counts, new: Counts, n_topics: int, seed: int = 0, sweeps: int = SWEEPS
) -> Peer:
    """Fit one of `PEERS` to `counts`, and infer the `new` documents' proportions with it.

    Times are the processor's. The fit is kept in the cache, with the times that it took.
    """
    fit = PEERS[check_choice("name", name, PEERS)]

    def compute() -> dict[str, Array]:
        with threadpool_limits(1):
            return {key: np.asarray(value) for key, value in fit(counts, new, n_topics, seed, sweeps).items()}

    return Peer(**cached(cache_folder() / "work" / f"peer-{identity(compute)}.npz", compute))


def smoothing(n_topics: int) -> float:
    """Return η for the peers that do not fit it. tomotopy did best near it on the tuning splits."""
    return 0.5 / n_topics**0.5


def topic_distance(first: Array, second: Array) -> float:
    """Return the mean total variation between two sets of topics (K, V), each matched with one."""
    distances = np.array([np.abs(second - topic).sum(axis=1) / 2 for topic in first])
    return float(distances[linear_sum_assignment(distances)].mean())


def _mallet(counts: Counts, new: Counts, n_topics: int, seed: int, sweeps: int) -> dict[str, Any]:
    if not (program := shutil.which("mallet")):
        raise FileNotFoundError("The program mallet is not on PATH. conda-forge has it.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(arguments: str) -> tuple[str, float]:
            """Return the log, and the less of two clocks' times, since Java compiles on a second thread."""
            settings = os.environ | {"JAVA_TOOL_OPTIONS": "-XX:+UseSerialGC"}
            wall, processor = time.perf_counter(), os.times().children_user
            log = subprocess.run(
                [program, *arguments.split()], cwd=folder, env=settings, capture_output=True, check=True
            ).stderr.decode()
            return log, min(time.perf_counter() - wall, os.times().children_user - processor)

        (folder / "texts").write_text("".join(f"d x {' '.join(words)}\n" for words in _tokens(counts)))
        run(r"import-file --input texts --output corpus --keep-sequence --token-regex \S+")
        log, seconds = run(
            f"train-topics --input corpus --num-topics {n_topics} --num-iterations {sweeps} --num-threads 1 "
            f"--optimize-interval 10 --optimize-burn-in {sweeps // 5} --random-seed {seed + 1} "
            "--show-topics-interval 0 --word-topic-counts-file counts --output-topic-keys keys"
        )
        topics = np.full((n_topics, counts.shape[1]), float(re.findall(r"\[beta: ([\d.]+)\]", log)[-1]))
        for line in (folder / "counts").read_text().splitlines():
            _, word, *entries = line.split()
            for topic, count in (entry.split(":") for entry in entries):
                topics[int(topic), int(word)] += int(count)
        alpha = [float(line.split("\t")[1]) for line in (folder / "keys").read_text().splitlines()]
    unused = {"proportions": np.empty((0, n_topics)), "seconds_a_document": np.nan}
    return _described(topics, alpha, seconds, sweeps) | unused


def _tomotopy(
    kind: str, counts: Counts, new: Counts, n_topics: int, seed: int, sweeps: int
) -> dict[str, Any]:
    import tomotopy

    sizes = {"k1": SUPER_TOPICS, "k2": n_topics} if kind == "PAModel" else {"k": n_topics}
    model = getattr(tomotopy, kind)(**sizes, eta=smoothing(n_topics), seed=seed)
    for words in _tokens(counts):
        model.add_doc(words)
    step = {"LDAModel": sweeps, "PAModel": 10, "CTModel": 1}[kind]
    rounds, seconds = _repeat(lambda: model.train(step, workers=1), sweeps // step)
    topics = np.full((n_topics, counts.shape[1]), smoothing(n_topics))
    topics[:, [int(word) for word in model.used_vocabs]] = [
        model.get_topic_word_dist(topic, normalize=False) for topic in range(n_topics)
    ]

    def infer(part: Counts) -> Array:
        found = model.infer([model.make_doc(words) for words in _tokens(part)], workers=1)[0]
        return np.array([both[1] for both in found] if kind == "PAModel" else found)

    if kind == "CTModel":  # the Dirichlet that has its documents' mean and total variance
        shares = np.array([document.get_topic_dist() for document in model.docs])
        mean = shares.mean(axis=0)
        alpha = mean * max((1 - mean @ mean) / shares.var(axis=0).sum() - 1, LEAST_CONCENTRATION)
    else:
        alpha = model.subalpha if kind == "PAModel" else model.alpha
    fitted = _described(topics, alpha, seconds, rounds * step) | _inferred(infer, new)
    return fitted | ({"super_alpha": model.alpha} if kind == "PAModel" else {})


def _gensim(counts: Counts, new: Counts, n_topics: int, seed: int, sweeps: int) -> dict[str, Any]:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    corpus = list(Sparse2Corpus(counts, documents_columns=False))
    words = {number: str(number) for number in range(counts.shape[1])}
    fit = partial(LdaModel, corpus, n_topics, words, alpha="auto", eta=smoothing(n_topics), eval_every=None)
    passes = max(min(sweeps // SWEEPS_IN_A_PASS, int(TIME_LIMIT / _repeat(fit, 1)[1])), 1)
    started = time.process_time()
    model = fit(passes=passes, random_state=seed)
    seconds = time.process_time() - started
    own = _inferred(lambda part: model.inference(list(Sparse2Corpus(part, documents_columns=False)))[0], new)
    return _described(model.get_topics(), model.alpha, seconds, passes * SWEEPS_IN_A_PASS) | own


def _scikit_learn(counts: Counts, new: Counts, n_topics: int, seed: int, sweeps: int) -> dict[str, Any]:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(
        n_topics,
        topic_word_prior=smoothing(n_topics),
        total_samples=counts.shape[0],
        batch_size=512,
        random_state=seed,
    )
    passes, seconds = _repeat(lambda: model.partial_fit(counts), sweeps // SWEEPS_IN_A_PASS)
    alpha = np.full(n_topics, model.doc_topic_prior_)
    own = _inferred(model.transform, new)
    return _described(model.components_, alpha, seconds, passes * SWEEPS_IN_A_PASS) | own


def _tokens(counts: Counts) -> list[list[str]]:
    words = np.repeat(counts.indices, counts.data).astype(str)
    return [part.tolist() for part in np.split(words, np.cumsum(counts.sum(axis=1).A1)[:-1])]


def _repeat(step: Callable[[], Any], times: int) -> tuple[int, float]:
    """Call `step` so many `times`, or until the time limit. Return how often, and the seconds."""
    started, done = time.process_time(), 0
    while done < max(times, 1) and time.process_time() - started < TIME_LIMIT:
        step()
        done += 1
    return done, time.process_time() - started


def _described(topics: Array, alpha: Any, seconds: float, sweeps: int) -> dict[str, Any]:
    return {
        "topics": (topics / topics.sum(axis=1, keepdims=True)).astype(np.float32),
        "super_alpha": [1.0],
        "alpha": np.atleast_2d(alpha).astype(float).clip(1e-6),
        "fit_seconds": seconds,
        "sweeps": sweeps,
    }


def _inferred(infer: Callable[[Counts], Array], new: Counts) -> dict[str, Any]:
    started, parts = time.process_time(), []
    for start in range(0, new.shape[0], DOCUMENTS_AT_ONCE):
        parts.append(infer(new[start : start + DOCUMENTS_AT_ONCE]))
        if (seconds := time.process_time() - started) > INFERENCE_LIMIT:
            break
    found = np.concatenate(parts)
    return {
        "proportions": found / found.sum(axis=1, keepdims=True),
        "seconds_a_document": seconds / len(found),
    }


PEERS: dict[str, Callable[..., dict[str, Any]]] = {
    "MALLET": _mallet,
    "tomotopy LDA": partial(_tomotopy, "LDAModel"),
    "tomotopy PAM": partial(_tomotopy, "PAModel"),
    "tomotopy CTM": partial(_tomotopy, "CTModel"),
    "gensim LDA": _gensim,
    "scikit-learn LDA": _scikit_learn,
}
