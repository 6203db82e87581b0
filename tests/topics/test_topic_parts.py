"""The counting, the batches and the losses, each against a plain statement of what it should give."""

from copy import deepcopy
from itertools import permutations

import numpy as np
import pytest
import torch
from scipy import sparse

from paperlib.topics.batches import one_pass, split
from paperlib.topics.counting import Tally, _sweep, left_out_rows, recount, settle, sweep
from paperlib.topics.reader import deviations, pair_loss, word_loss

K = 3


@pytest.fixture
def tally(rng):
    counts = rng.poisson(0.8, (30, 12))
    counts = sparse.csr_matrix(counts[counts.sum(axis=1) >= 2])
    shares = rng.dirichlet(np.ones(K), counts.nnz).astype(np.float32)
    table = np.zeros((12, K), dtype=np.float32)
    np.add.at(table, counts.indices, counts.data[:, None] * shares)
    return Tally.of(counts, shares, table, rng.uniform(0.1, 1, 12).astype(np.float32))


def added_up(tally, skipped=()):
    table = np.zeros(tally.table.shape)
    for entry in set(range(len(tally.words))) - set(skipped):
        table[tally.words[entry]] += tally.counts[entry] * tally.shares[entry]
    return table


def test_a_row_is_that_of_topics_counted_without_its_document(tally):
    entries = np.arange(tally.starts[4], tally.starts[5])
    expected = (added_up(tally, entries) + tally.smoothing[:, None])[tally.words[entries]] / tally.totals
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(left_out_rows(tally, entries[None])[0], expected, atol=1e-5)


@pytest.mark.parametrize("kernel", [_sweep, left_out_rows, recount, settle], ids=lambda f: f.__name__)
def test_a_kernel_rounds_as_python_does_so_that_no_address_can_change_its_result(kernel, rng):
    counts = sparse.csr_matrix(rng.integers(1, 8, (20, 10)))
    shares = rng.dirichlet(np.ones(2), counts.nnz).astype(np.float32)  # two numbers add up in one way only
    table = (np.eye(10)[counts.indices].T @ (counts.data[:, None] * shares)).astype(np.float32)
    tally = Tally.of(counts, shares, table, np.full(10, 0.1, dtype=np.float32))
    entries, floor = np.arange(200).reshape(20, 10), np.float32(0.3)
    arguments = {
        _sweep: (tally, floor, 0, 20),
        left_out_rows: (tally, entries),
        recount: (tally, entries, shares[entries], shares[:20].copy()),
        settle: (shares[entries], tally.counts[entries], floor, np.full(20, 3)),
    }[kernel]
    same = deepcopy(arguments)
    np.testing.assert_equal((kernel(*arguments), arguments), (kernel.py_func(*same), same))


def test_a_word_is_smoothed_by_the_number_of_its_topics_and_by_its_count():
    table = np.array([[6, 0, 0], [3, 3, 0], [2, 2, 2], [48, 0, 0], [0, 0, 0]], dtype=np.float32)
    tally = Tally.of(sparse.csr_matrix((1, 5)), np.empty((0, 3)), table, np.ones(5, dtype=np.float32))
    tally.smooth(0.2)
    expected = np.array([1, 2, 3, 8**0.3, 1])  # a word that was never met gets the least
    np.testing.assert_allclose(tally.smoothing, 0.2 * expected / expected[:4].mean(), rtol=1e-5)
    np.testing.assert_allclose(tally.totals, table.sum(axis=0) + tally.smoothing.sum(), rtol=1e-6)


def test_the_table_stays_the_sum_of_the_shares(tally, rng):
    before = tally.shares.copy()
    for _ in range(5):
        sweep(tally, 0.3)
        _, hidden = split(tally, np.arange(10), 0.5, rng)
        w = rng.dirichlet(np.ones(K), 10).astype(np.float32)
        recount(tally, hidden.entries, left_out_rows(tally, hidden.entries), w)
    assert np.abs(tally.shares - before).max(axis=1).min() > 0
    np.testing.assert_allclose(tally.shares.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(tally.table, added_up(tally), atol=1e-3)
    np.testing.assert_allclose(tally.totals, tally.table.sum(axis=0) + tally.smoothing.sum(), atol=1e-2)


def test_a_split_loses_no_word_and_hides_each_equally_often(tally, rng):
    documents, times_hidden = np.arange(len(tally.starts) - 1), np.zeros(len(tally.words))
    for _ in range(400):
        shown, hidden = split(tally, documents, 0.5, rng)
        assert shown.counts.sum(axis=1).min() >= 1 and hidden.counts.sum(axis=1).min() >= 1
        one, other = (
            np.bincount(part.entries.ravel().clip(0), part.counts.ravel(), len(tally.words))
            for part in (shown, hidden)
        )
        np.testing.assert_array_equal(one + other, tally.counts)
        times_hidden += other / tally.counts
    np.testing.assert_allclose(times_hidden / 400, 0.5, atol=0.1)


def test_a_pass_has_each_document_once(tally, rng):
    batches = list(one_pass(tally, 100, rng))
    assert len(batches) > 2
    assert sorted(np.concatenate(batches)) == list(range(len(tally.starts) - 1))


def test_settled_counts_are_a_fixed_point(rng):
    rows = rng.dirichlet(np.ones(K), (1, 6)).astype(np.float32)
    _, expected = settle(rows, np.ones((1, 6), np.float32), np.float32(0.5), np.array([200]))
    shares = rows[0].astype(float)
    for _ in range(500):
        shares = rows[0] * (shares.sum(axis=0) - shares + 0.5)
        shares /= shares.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(expected[0], shares.sum(axis=0), atol=1e-4)


def test_the_losses_and_deviations_are_a_dirichlets(rng):
    alpha, rows, counts = np.array([0.5, 1.0, 2.5]), rng.dirichlet(np.ones(K), 3), np.array([2.0, 1, 1])
    total = alpha.sum()
    second_moment = (np.outer(alpha, alpha) + np.diag(alpha)) / (total * (total + 1))
    pairs = permutations(np.repeat(rows, counts.astype(int), axis=0), 2)
    exact = -sum(np.log(a @ second_moment @ b) for a, b in pairs) / (counts.sum() - 1)
    w = torch.tensor(alpha / total)[None]
    v, hidden = w / (total + 1), (torch.tensor(rows)[None], torch.tensor(counts)[None])
    assert float(2 * word_loss(w, *hidden) + pair_loss(w, v, *hidden)) == pytest.approx(exact)
    np.testing.assert_allclose(deviations(v)[0] ** 2, second_moment.diagonal() - (alpha / total) ** 2)
