"""Fitting topics and their reader to a count matrix."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paperlib.core.arrays import Array, Counts
from paperlib.core.progress import progress
from paperlib.core.training import one_cycle, seeded_torch, train
from paperlib.selfsupervised.bags import MAX_TOKENS, lengths_of
from paperlib.selfsupervised.start import starting_topics
from paperlib.topics.batches import Part, cost, one_pass, split
from paperlib.topics.counting import Tally, left_out_rows, recount, sweep
from paperlib.topics.reader import Evidence, Reader, pair_loss, word_loss
from paperlib.topics.settings import Settings

EVEN_SWEEPS = 5  # before the floor follows how widely each topic is used
EPOCHS = 10  # into which the steps are divided, for the progress bar
PAIRED_WORDS = 32  # of a document's hidden ones


class Example(NamedTuple):
    """What the network is shown, and the words that it should predict with their rows."""

    shown: Evidence
    hidden: Part
    rows: Array

    def targets(self) -> tuple[Tensor, Tensor]:
        """Return the hidden words' rows and counts, on the network's device."""
        device = self.shown.rows.device
        return torch.as_tensor(self.rows, device=device), torch.as_tensor(self.hidden.counts, device=device)


def fit_topics(
    counts: Counts, n_topics: int, settings: Settings, seed: int, device: torch.device, verbose: bool
) -> tuple[Array, Reader]:
    """Return the topics (K, V) of `counts`, and the network that reads proportions under them."""
    rng = np.random.default_rng(seed)
    lengths = lengths_of(counts)
    parts = np.array_split(rng.permutation(np.flatnonzero(lengths >= 2)), -(-counts.nnz * n_topics // settings.most_shares))
    longest = float(np.clip(0.7 * np.quantile(lengths[parts[0]], 0.99), 2, MAX_TOKENS))
    with seeded_torch(rng, torch.device("cpu")):
        reader = Reader(n_topics, settings.width, settings.depth, settings.reading_sweeps, longest)
    tally = _start(counts[np.sort(parts[0])], n_topics, settings)
    with _workers() as pool:
        floor = np.full(n_topics, settings.floor / n_topics, dtype=np.float32)
        for number in progress(range(settings.sweeps), "Counting", shown=verbose):
            used = sweep(tally, floor, pool.map) + 1
            if number >= EVEN_SWEEPS:
                floor = (settings.floor * used / used.sum()).astype(np.float32)
        reader.floor.copy_(torch.from_numpy(floor))
        reader.to(device)
        _train_means(reader, tally, settings, pool, seed, verbose)
    return tally.topics(), reader


def _start(counts: Counts, n_topics: int, settings: Settings) -> Tally:
    """Share out each word by topics found in word pairs. No seed enters, so that seeds agree."""
    frequencies = np.asarray(counts.sum(axis=0)).ravel()
    topics = starting_topics(
        [counts], frequencies, n_topics, np.random.default_rng(0), settings.start_words, settings.start_steps
    )
    rows = (topics / topics.sum(axis=1, keepdims=True)).astype(np.float32)
    roots = np.sqrt(frequencies + 0.1)
    smoothing = settings.smoothing / np.sqrt(n_topics) * roots / roots[frequencies > 0].mean()
    table = rows * frequencies[:, None].astype(np.float32)
    return Tally.of(counts, rows[counts.indices], table, smoothing.astype(np.float32))


@contextmanager
def _workers() -> Iterator[Executor]:
    with ThreadPoolExecutor(1) as pool:
        yield pool


def _example(reader: Reader, tally: Tally, shown: Part, hidden: Part) -> Example:
    evidence = reader.evidence(left_out_rows(tally, shown.entries), shown.counts)
    return Example(evidence, hidden, left_out_rows(tally, hidden.entries))


def _train_means(reader: Reader, tally: Tally, settings: Settings, pool: Executor, seed: int, verbose: bool) -> None:
    rng = np.random.default_rng([seed, 1])
    size = cost(tally)
    passes = np.clip(settings.steps * settings.batch_places / size, settings.least_passes, settings.most_passes)
    places = min(settings.batch_places, size * passes / settings.steps * XS)
    steps = int(np.ceil(passes * size / places / EPOCHS))
    batches = chain.from_iterable(one_pass(tally, places, rng) for _ in count())
    scale = float(tally.counts.sum()) * places / size * settings.hidden_share

    def losses(epoch: int, _: np.random.Generator) -> Iterator[Tensor]:
        for documents in batches:
            example = _example(reader, tally, *split(tally, documents, settings.hidden_share, rng))
            w = reader(example.shown)
            if epoch >= settings.warm_up * EPOCHS:
                recount(tally, example.hidden.entries, example.rows, w.detach().cpu().numpy())
            yield word_loss(w, *example.targets()) / scale

    schedule = one_cycle(reader.steps, settings.learning_rate, EPOCHS * steps)
    train(reader, losses, schedule, epochs=EPOCHS, steps=steps, seed=seed, description="Topics", verbose=verbose)
XS=2
