"""Fitting topics and their reader to a count matrix."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from threadpoolctl import threadpool_limits
from torch import Tensor

from paperlib.core.arrays import Array, Counts
from paperlib.core.progress import progress
from paperlib.core.training import one_cycle, seeded_torch, train
from paperlib.selfsupervised.bags import MAX_TOKENS, lengths_of
from paperlib.selfsupervised.start import starting_topics
from paperlib.topics.batches import Part, cost, one_pass, split
from paperlib.topics.counting import SHARDS, Tally, left_out_rows, recount, sweep
from paperlib.topics.reader import Evidence, Reader, pair_loss, word_loss
from paperlib.topics.settings import Settings

EPOCHS = 10  # into which the steps are divided, for the progress bar
PAIRED_WORDS = 32  # of a document's hidden ones
HELD_OUT_SHARE, HELD_OUT_WORDS, HELD_OUT_PASSES = 0.1, 2000, 8
LEAST_TRUST = 0.25
TRUST_ERROR = 0.06  # of an estimate from so few words. It is added, so that noise blurs no sound answer.
LATE_SHARES = 20_000_000  # kept at once for the documents that are counted only once


class Example(NamedTuple):
    """What the network is shown, and the words that it should predict with their rows."""

    shown: Evidence
    hidden: Part
    rows: Array


def fit_topics(
    counts: Counts, n_topics: int, settings: Settings, seed: int, device: torch.device, verbose: bool
) -> tuple[Array, Reader]:
    """Return the topics (K, V) of `counts`, and the network that reads proportions under them."""
    rng, lengths = np.random.default_rng(seed), lengths_of(counts)
    held_out, kept, late = _divide(counts, lengths, settings.most_shares // n_topics)
    with _second_thread() as pool:
        tally = _start(counts[kept], n_topics, settings)
        floor, smoothing = settings.floor / n_topics, settings.smoothing / np.sqrt(n_topics)
        tally.smooth(smoothing)
        floors = np.geomspace(settings.first_floor / n_topics, floor, settings.sweeps)
        for falling in progress(floors, "Counting", shown=verbose):
            sweep(tally, falling, pool.map)
        tally.smooth(smoothing)
        longest = float(np.clip(0.7 * np.quantile(lengths[kept], 0.99), 2, MAX_TOKENS))
        with seeded_torch(rng, torch.device("cpu")):
            reader = Reader(n_topics, floor, settings.width, settings.depth, settings.reading_sweeps, longest)
        fit = _Fit(reader.to(device), tally, settings, pool, rng, verbose)
        del tally  # its shares are let go when the fit turns to other documents
        fit.train_means()
        fit.train_spread()
        if len(held_out):
            fit.turn_to(counts[held_out])
            fit.find_trust()
            fit.count_once()
            fit.note_shares()
        rounds = -(-counts.getnnz(axis=1)[late].sum() * n_topics // LATE_SHARES)
        for rows in progress(
            np.array_split(late, rounds) if rounds else [], "Counting the rest", shown=verbose
        ):
            fit.count_in_shards(counts, rows)
    fit.tally.smooth(smoothing)
    return fit.tally.topics(), reader


def _divide(counts: Counts, lengths: Array, most_entries: int) -> list[Array]:
    """Return the documents that are held out, those that train, and those for which there is no room.

    A document of one word has none to hide. No seed enters here or in the start, so that seeds agree.
    """
    order = np.random.default_rng(0).permutation(np.flatnonzero(lengths >= 2))
    held_out = min(int(HELD_OUT_SHARE * len(order)), int(HELD_OUT_WORDS / lengths[order].mean()) + 1)
    kept = np.searchsorted(counts.getnnz(axis=1)[order[held_out:]].cumsum(), most_entries) + 1
    return np.split(order, [held_out, held_out + kept])


def _start(counts: Counts, n_topics: int, settings: Settings) -> Tally:
    """Share out each word by topics found in word pairs."""
    here = np.asarray(counts.sum(axis=0)).ravel()
    words = max(settings.start_words, 2 * n_topics)
    topics = starting_topics([counts], here, n_topics, np.random.default_rng(0), words, settings.start_steps)
    rows = (topics / topics.sum(axis=1, keepdims=True)).astype(np.float32)
    table = rows * here[:, None].astype(np.float32)
    return Tally.of(counts, rows[counts.indices], table, np.zeros(len(table), dtype=np.float32))


@dataclass
class _Fit:
    reader: Reader
    tally: Tally
    settings: Settings
    pool: Executor
    rng: np.random.Generator
    verbose: bool

    def train_means(self) -> None:
        """Train the network on one hidden word, and count each hidden word by the network's answer."""
        settings, size = self.settings, cost(self.tally)
        wanted = settings.steps * settings.batch_places / size
        passes = np.clip(wanted, settings.least_passes, settings.most_passes)
        places = min(settings.batch_places, passes * size / settings.least_steps)
        steps = EPOCHS * int(np.ceil(passes * size / places / EPOCHS))
        answers = self._answers(islice(self._splits(places), steps), settings.warm_up * steps)
        words = self.tally.counts.sum() * places / size
        losses = (word_loss(w, *self.reader.tensors(x.rows, x.hidden.counts)) / words for x, w in answers)
        means = torch.nn.ModuleList([self.reader.steps, self.reader.last_step])
        self._train(means, losses, steps, settings.learning_rate, "Predicting words")
        means.requires_grad_(False)
        self.note_shares()

    def train_spread(self) -> None:
        """Train the variances on two hidden words, with the means and the topics as they are."""
        settings = self.settings

        def losses() -> Iterator[Tensor]:
            places = min(settings.spread_places / len(self.tally.totals), cost(self.tally))
            for example, w in self._answers(
                islice(self._splits(places, share=settings.spread_share), settings.spread_steps)
            ):
                some = rng.permutation(example.rows.shape[1])[:PAIRED_WORDS]
                hidden = self.reader.tensors(example.rows[:, some], example.hidden.counts[:, some])
                v, penalty = self.reader.variances(example.shown, w)
                yield (pair_loss(w, v, *hidden) + penalty) / places

        rng = self.rng.spawn(1)[0]  # the pool draws from the other
        self._train(
            self.reader.spread, losses(), settings.spread_steps, settings.spread_rate, "Predicting pairs"
        )

    def turn_to(self, counts: Counts) -> None:
        """Keep the topics, and take up documents that they do not count yet."""
        shares = np.zeros((counts.nnz, len(self.tally.totals)), dtype=np.float32)
        self.tally = Tally.of(counts, shares, self.tally.table, self.tally.smoothing)

    def find_trust(self) -> None:
        """Temper the answers as suits new documents.

        Leaving a document out does not undo its pull on the others. That flatters a small corpus.
        """
        answers = list(self._answers(self._splits(self.settings.batch_places, HELD_OUT_PASSES)))
        cases = [((w + 1e-12).log(), self.reader.tensors(x.rows, x.hidden.counts)) for x, w in answers]

        def loss(trust: float) -> float:
            return sum(
                float(word_loss(self.reader.tempered(logits, trust).softmax(dim=1), *hidden))
                for logits, hidden in cases
            )

        best = minimize_scalar(loss, bounds=(LEAST_TRUST, 1), options={"xatol": 0.01}).x
        self.reader.trust.fill_(min(best + TRUST_ERROR, 1))

    def count_once(self) -> None:
        """Count each half of each document by the network's answer to the other."""
        halves = self._splits(self.settings.batch_places, 1)
        for _ in self._answers((pair for both in halves for pair in (both, both[::-1])), warm_up=0):
            pass

    def count_in_shards(self, counts: Counts, rows: Array) -> None:
        """Count these `rows` once, side by side in shards that each have a copy of the topics."""

        def change(part: Array, rng: np.random.Generator) -> Array:
            shard = replace(
                self, tally=self.tally._replace(table=self.tally.table.copy()), pool=_Inline(), rng=rng
            )
            shard.turn_to(counts[part])
            shard.count_once()
            return np.subtract(shard.tally.table, self.tally.table, out=shard.tally.table)

        self.tally.add(list(self.pool.map(change, np.array_split(rows, SHARDS), self.rng.spawn(SHARDS))))
        self.note_shares()

    def note_shares(self) -> None:
        self.reader.usual.copy_(torch.from_numpy(self.tally.totals / self.tally.totals.sum()))

    def _splits(
        self, places: float, passes: int | None = None, share: float = 0.5
    ) -> Iterator[tuple[Part, Part]]:
        batches = chain.from_iterable(one_pass(self.tally, places, self.rng) for _ in islice(count(), passes))
        return (split(self.tally, documents, share, self.rng) for documents in batches)

    def _answers(
        self, splits: Iterator[tuple[Part, Part]], warm_up: float = np.inf
    ) -> Iterator[tuple[Example, Tensor]]:
        """Yield each split's example and the network's answer. After `warm_up` of them, count the answers.

        While the caller has one, the pool counts the one before and prepares the one after.
        """

        def count_and_prepare(answered: tuple[Example, Array] | None) -> Example | None:
            if answered:
                recount(self.tally, answered[0].hidden.entries, answered[0].rows, answered[1])
            for shown, hidden in islice(splits, 1):
                evidence = self.reader.evidence(left_out_rows(self.tally, shown.entries), shown.counts)
                return Example(evidence, hidden, left_out_rows(self.tally, hidden.entries))
            return None

        example, answered, done = count_and_prepare(None), None, 0
        while example:
            coming = self.pool.submit(count_and_prepare, answered)
            w = self.reader(example.shown)
            yield example, w
            answered = (example, w.detach().cpu().numpy()) if done >= warm_up else None
            example, done = coming.result(), done + 1
        count_and_prepare(answered)

    def _train(
        self, part: torch.nn.Module, losses: Iterator[Tensor], steps: int, rate: float, name: str
    ) -> None:
        train(
            self.reader,
            lambda *_: losses,
            one_cycle(part, rate, steps),
            epochs=EPOCHS,
            steps=steps // EPOCHS,
            seed=0,  # the losses draw from this fit's generator
            description=name,
            verbose=self.verbose,
        )
        for _ in losses:  # which waits for the pool
            pass


class _Inline(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


@contextmanager
def _second_thread() -> Iterator[Executor]:
    """Yield two threads, if torch may have them. Its own gain little on steps this small, so it keeps one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(2) if threads > 1 else _Inline() as pool, threadpool_limits(1):
            yield pool
    finally:
        torch.set_num_threads(threads)
