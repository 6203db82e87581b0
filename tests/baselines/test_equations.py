"""The baselines' parts, against slower and plainer ways to compute them."""

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.optimize import minimize_scalar
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from torch import nn

from paperlib.baselines import tam, westclass
from paperlib.baselines.base import padded
from paperlib.baselines.gru import gru_states
from paperlib.baselines.labeled_lda import LabeledLDA, proportions
from paperlib.text.vocabulary import Documents, Vocabulary
from paperlib.text.word2vec import word_vectors

ROWS = np.array([[3, 1, 4, 1, 5, 2, 6], [2, 7, 9, 9, 9, 9, 9], [8, 0, 8, 5, 9, 9, 9]])  # 9 is padding


@pytest.fixture
def vectors(rng):
    torch.manual_seed(0)
    return rng.normal(size=(9, 6)).astype(np.float32)


def test_rows_are_known_words_in_order_cut_and_padded():
    documents = Vocabulary(["a", "b", "c"]).encode(["c x a", "", "b b a c"])
    assert padded(documents, 3).tolist() == [[2, 0, 3], [3, 3, 3], [1, 1, 0]]


def test_word_vectors_keep_the_words_order_and_are_cached(rng, tmp_path):
    tokens = 2 * rng.integers(100, size=(1500, 10)) + np.arange(1500)[:, None] % 2  # even texts, even words
    documents = Documents(tokens.ravel(), np.arange(1501) * 10, 201)
    found = word_vectors(documents, 8, seed=0, cache_dir=tmp_path)
    unit = normalize(found[:200])
    assert found.shape == (201, 8)
    assert np.array_equal(unit @ unit[0] > unit @ unit[1], np.arange(200) % 2 == 0)
    np.testing.assert_array_equal(word_vectors(documents, 8, seed=0), found)
    assert not np.array_equal(word_vectors(documents, 8, seed=1, cache_dir=tmp_path), found)
    assert len(list(tmp_path.glob("*.npz"))) == 2


def test_labeled_lda_on_labelled_texts_alone_has_the_topics_of_naive_bayes():
    texts, labels = ["oak elm elm", "cat dog oak", "red", "dog dog", "ash cat"], ["z", "a", "m", "a", None]
    model = LabeledLDA(eta=0.3, use_unlabelled=False, min_count=1).fit(texts, labels)
    bayes = MultinomialNB(alpha=0.3).fit(model.vocabulary_.counts(texts[:4]), labels[:4])
    np.testing.assert_allclose(model.topics_.T, np.exp(bayes.feature_log_prob_), rtol=1e-5)


def test_proportions_maximise_the_smoothed_likelihood(rng):
    topics, counts = rng.dirichlet(np.ones(6), 2).T, np.array([3, 0, 1, 2, 0, 5])

    def loss(share):
        return -counts @ np.log(topics @ [share, 1 - share]) - 0.5 * np.log(share * (1 - share))

    found = proportions(sparse.csr_matrix(counts), topics, 0.5, rounds=200)
    assert found[0, 0] == pytest.approx(minimize_scalar(loss, bounds=(0, 1)).x, abs=1e-4)


def test_tabulated_convolutions_equal_plain_ones_and_so_do_their_gradients(vectors):
    network = westclass.Convolutions(vectors, 3)
    nn.init.normal_(network.weight)
    nn.init.normal_(network.bias)
    inputs = network.vectors[np.pad(ROWS, [(0, 0), (0, 9)], constant_values=9)].transpose(1, 2)
    groups = zip((2, 3, 4, 5), network.weight.permute(2, 0, 1).split(20), network.bias.split(20), strict=True)
    pooled = [torch.conv1d(inputs, w[:, :, :width], b).relu().amax(dim=2) for width, w, b in groups]
    expected, found = network.head(torch.cat(pooled, dim=1)), network(ROWS)
    np.testing.assert_allclose(network.scores(ROWS), expected.detach(), atol=1e-4)
    gradients = [torch.autograd.grad(out.square().sum(), network.parameters()) for out in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_keywords_are_those_of_scikit_learns_vectoriser(rng):
    texts, groups = (
        [" ".join(f"w{i}" for i in rng.integers(80, size=15)) for _ in range(20)],
        np.arange(20) % 2,
    )
    counter, weigher = CountVectorizer(), TfidfVectorizer(sublinear_tf=True, max_df=0.2)
    counts, weights = counter.fit_transform(texts), weigher.fit_transform(texts).toarray()
    for group, found in enumerate(westclass.top_keywords(counts, groups, np.ones(counts.shape[1], bool))):
        expected = weigher.get_feature_names_out()[np.argsort(-weights[groups == group].mean(axis=0))[:10]]
        assert set(counter.get_feature_names_out()[found]) == set(expected)


def test_expansion_stops_before_two_classes_share_a_word():
    angles = np.radians([0, 10, 25, 44, 70, 80, 90, 180])
    unit = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    assert np.array_equal(westclass.expand([np.array([0]), np.array([6])], unit), [[0, 1, 2], [6, 5, 4]])
    assert np.array_equal(westclass.expand([np.array([0]), np.array([1])], unit), [[0], [1]])


def test_pseudo_documents_mix_the_nearest_words_with_the_background(rng):
    unit = normalize(rng.normal(size=(200, 10))).astype(np.float32)
    cosines, unigram = unit @ unit[0], rng.dirichlet(np.ones(200))
    topical = np.exp(cosines) * (cosines >= np.sort(cosines)[-50])
    words = westclass.generate(unit[:1], unit, unigram, (100, 1000), rng)
    expected = 0.2 * unigram + 0.8 * topical / topical.sum()
    np.testing.assert_allclose(np.bincount(words.ravel(), minlength=200) / words.size, expected, atol=0.003)


def test_targets_square_the_chances_and_discount_large_classes():
    found = westclass.sharpen(np.array([[0.5, 0.5], [1.0, 0.0]]))
    np.testing.assert_allclose(found, [[0.25, 0.75], [1, 0]])


@pytest.mark.parametrize("lengths", [[1], [1, 1, 1], [7, 1, 3], [2, 0, 60, 60, 9]])
@pytest.mark.parametrize("size", [1, 5])
def test_the_compiled_gru_has_pytorchs_states_and_gradients(lengths, size):
    torch.manual_seed(0)
    gru = nn.GRU(3, size, batch_first=True)
    inputs = (3 * torch.randn(len(lengths), max(lengths), 3)).requires_grad_()
    inside = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    direction = torch.randn(sum(lengths), size)
    found, expected = (
        (states, *torch.autograd.grad(states, [inputs, *gru.parameters()], direction))
        for states in (gru_states(gru, inputs, inside)[inside], gru(inputs)[0][inside])
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)


def test_tam_equals_its_equations_on_a_bidirectional_gru(vectors):
    network, gru = tam.TopicAttention(vectors, ROWS[:2], 5, 4, 3).eval(), nn.GRU(6, 4, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in network.backward.state_dict().items()}
    gru.load_state_dict(network.onward.state_dict() | reverse)
    shares = torch.rand(3, 50).softmax(dim=1)
    for row, theta, found in zip(ROWS, shares, network(ROWS, shares), strict=True):
        states = gru(torch.from_numpy(vectors[row[row < 9]]))[0]
        keys = network.to_keys(states).tanh()
        summary = sum(
            (theta[k] - 0.1) * (keys @ network.topics[k]).softmax(dim=0) @ states for k in range(50)
        )
        torch.testing.assert_close(found, network.head(summary))


def test_tams_topic_loss_is_the_negative_evidence_bound(vectors):
    network, counts = tam.TopicAttention(vectors, ROWS, 5, 4, 3).eval(), torch.tensor([[2.0, 0, 1, 0, 4]])
    shares, found = network.topic_model(sparse.csr_matrix(counts.numpy()))
    mean, log_variance = network.encoder(counts).chunk(2, dim=1)
    normal = torch.distributions.Normal
    divergence = torch.distributions.kl_divergence(
        normal(mean, log_variance.exp().sqrt()), normal(0, 1)
    ).sum()
    words = sum(shares[0, k] * (network.words @ network.topics[k]).softmax(dim=0) for k in range(50))
    torch.testing.assert_close(found[0], divergence - counts[0] @ words.log())
