from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from paperlib import ReconstructionModel, load
from paperlib.posterior.exact import moment_tensor
from paperlib.selfsupervised import bags, reconstruction, start
from paperlib.selfsupervised.examples import on_device
from paperlib.selfsupervised.networks import Attention, FullyConnected, Softmax
from paperlib.selfsupervised.recipes import Recipe
from paperlib.synthetic import LDA, TopicModel, paper_model
from paperlib.theory.examples import TOPICS
from paperlib.theory.polynomials import kronecker_power

TINY = TopicModel(TOPICS, LDA([0.6, 0.2, 0.3]), mean_length=8)
ARCHITECTURES = ["mixture", "residual", "attention"]


def source(model=TINY):
    rng = np.random.default_rng(0)
    return lambda n: model.sample(n, rng)[0]


def small(**options):
    settings = {"width": 16, "depth": 2, "epochs": 1, "epoch_size": 300, "batch_size": 64, "random_state": 0}
    return ReconstructionModel(3, **settings | options)


@pytest.mark.parametrize(
    ("architecture", "t"), [*((name, 1) for name in ARCHITECTURES), ("mixture", 2), ("residual", 2)]
)
def test_training_approaches_theorem_3s_minimiser(architecture, t):
    network = small(
        architecture=architecture, t=t, epochs=3, epoch_size=30_000, batch_size=512, learning_rate=0.02
    )
    counts = np.vstack([TINY.sample(50, 1, length=6)[0].toarray(), np.zeros(4)])
    best = moment_tensor(counts, TINY, t) @ kronecker_power(TOPICS, t).T
    errors = np.abs(network.fit(source()).predict_words(counts) - best).sum(axis=1) / 2
    assert errors.mean() < 0.2 * np.abs(best - best[-1]).sum(axis=1).mean() / 2
    assert errors[-1] < 0.025  # the empty document gets the prior's prediction


@pytest.mark.parametrize("most", [6000, 150])
def test_the_start_finds_the_topics_from_word_pairs(most, rng, monkeypatch):
    monkeypatch.setattr(start, "MAX_WORDS", most)
    model = paper_model("lda", 2, n_topics=5, n_words=200, random_state=0)
    counts = model.sample(20_000, 1)[0]
    found = start.starting_topics([counts], np.asarray(counts.sum(axis=0)).ravel(), 5, rng)
    distances = np.abs(found[:, :, None] - model.topics[:, None]).sum(axis=0) / 2
    assert distances[linear_sum_assignment(distances)].max() < 0.12


def test_hiding_keeps_every_word_and_is_uniform(rng):
    counts, hidden = sparse.csr_matrix(np.tile([3, 0, 1, 2], (6000, 1))), Counter()
    for shown, targets in bags.split_batches(counts, np.full(6000, 2), 500, rng, pool=4):
        assert (np.sort(np.hstack([shown, targets])) == [0, 0, 0, 2, 3, 3]).all()
        hidden.update(targets.ravel().tolist())
    np.testing.assert_allclose(
        np.array([hidden[0], hidden[2], hidden[3]]) / 12_000, [3 / 6, 1 / 6, 2 / 6], atol=0.015
    )


def test_a_long_document_is_cropped_for_training(rng):
    ((shown, hidden),) = bags.split_batches(
        sparse.csr_matrix([[9000, 1000], [1, 1]]), np.array([6, 1]), 4, rng
    )
    assert sorted((shown >= 0).sum(axis=1) + (hidden >= 0).sum(axis=1)) == [2, bags.MAX_TOKENS]


def test_attention_on_counts_equals_attention_on_repeated_words():
    network, cpu = Attention(5, 8, 2).eval(), torch.device("cpu")
    repeated = network(bags.Bags.from_tokens(np.array([[3, 1, 3, 3, -1]]), cpu))
    torch.testing.assert_close(
        repeated, network(bags.Bags(torch.tensor([[1, 3]]), torch.tensor([[1.0, 3.0]])))
    )


def test_attention_in_training_is_pytorchs_fused_attention():
    network = Attention(5, 8, 2).double().eval()
    batch = bags.Bags(torch.tensor([[1, 3, 0], [2, 4, 1]]), torch.tensor([[1, 3, 0], [2, 1, 1]]).double())
    fused = network(batch)
    for block in network.blocks:
        block.training = True  # but not its batch norms
    torch.testing.assert_close(network(batch), fused)


def test_the_sampled_softmax_estimates_the_denominator_without_bias():
    torch.manual_seed(0)
    network = Softmax(FullyConnected(400, 4, 1), 4, 400, 1).requires_grad_(False)
    network.last.bias.normal_()
    shown = bags.Bags.from_tokens(np.array([[3, 1], [7, -1]]), torch.device("cpu"))
    documents, targets = torch.tensor([0, 0, 1]), torch.tensor([[399], [5], [5]])
    exact = network.words(network(shown))[documents, targets[:, 0]]
    network.sampled_share = 0.1
    ratios = exact / torch.stack([network.log_chances(shown, documents, targets) for _ in range(1000)]).exp()
    assert ratios.std() > 0.1
    np.testing.assert_allclose(ratios.mean(dim=0), 1, atol=0.03)


@pytest.mark.parametrize(("recipe", "sampled"), [("fast", True), ("paper", False)])
def test_only_the_fast_recipe_samples_a_large_softmax(recipe, sampled, monkeypatch):
    counts = sparse.hstack([TINY.sample(100, 0)[0], sparse.csr_matrix((100, 50))])
    exact = small(architecture="residual", recipe=recipe).fit(counts).losses_
    monkeypatch.setattr(reconstruction, "EXACT_OUTPUTS", 10)
    assert (small(architecture="residual", recipe=recipe).fit(counts).losses_ != exact) == sampled


def test_the_papers_recipe_halves_the_rate_after_ten_epochs_without_gain():
    schedule = Recipe("paper", 1, 6, 128, 2e-4, 200, 0).schedule(torch.nn.Linear(1, 1), 1000)
    rates = []
    for _ in range(11):
        schedule.step(1.0)
        rates.append(schedule.optimizer.param_groups[0]["lr"])
    assert rates == [2e-4] * 10 + [1e-4]
    assert schedule.optimizer.param_groups[0]["amsgrad"]


def test_the_papers_recipe_draws_new_documents_every_second_epoch():
    asked, draw = [], source()
    small(architecture="residual", recipe="paper", epochs=6).fit(lambda n: asked.append(n) or draw(n))
    assert asked.count(300) == 3


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_predictions_survive_saving_and_ignore_the_other_documents(architecture, tmp_path):
    network = small(architecture=architecture).fit(TINY.sample(65, 0)[0])
    counts = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [3, 1, 2, 1], [0, 900, 0, 5]])
    network.save(tmp_path / "model")
    chances = load(tmp_path / "model", "cpu").predict_words(counts)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(
        chances, np.vstack([network.predict_words(row[None]) for row in counts]), atol=1e-5
    )


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_an_interrupted_fit_resumes_to_the_same_model(recipe, tmp_path, monkeypatch, save_every_epoch):
    network, seen = small(epochs=5, recipe=recipe, checkpoint_dir=tmp_path, device="cpu"), []

    def stop(epoch, _):
        if epoch == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        network.fit(source(), on_epoch=stop)
    network.fit(source(), on_epoch=lambda epoch, _: seen.append(epoch))
    assert seen == [4, 5]
    np.testing.assert_allclose(
        network.transform(np.eye(4)), clone(network).fit(source()).transform(np.eye(4)), atol=1e-5
    )


@pytest.mark.parametrize(("recipe", "is_start"), [("paper", True), ("fast", False)])
def test_only_under_the_papers_recipe_is_a_shorter_run_the_start_of_a_longer_one(recipe, is_start):
    counts, snapshots = source()(300), {}
    network = small(architecture="residual", recipe=recipe, weight_decay=0.01, device="cpu")
    network.set_params(epochs=4).fit(counts, on_epoch=snapshots.__setitem__)
    shorter = network.set_params(epochs=2).fit(counts)
    assert np.array_equal(shorter.transform(counts), snapshots[2].transform(counts)) == is_start


def test_the_three_representations():
    network, counts = small(architecture="residual").fit(source()), np.eye(4)
    hidden = network.transform(counts)
    softened = network.set_params(representation="softmax").transform(counts)
    np.testing.assert_allclose(softened, torch.tensor(hidden).softmax(dim=1), atol=1e-6)
    np.testing.assert_array_equal(
        network.set_params(representation="words").transform(counts), network.predict_words(counts)
    )


@pytest.mark.parametrize("counts", [[[2, 1, 0, 1, 0], [0, 1, 1, 0, 0]], [[1, 1, 1, 1, 0]] * 3, 5 * np.eye(5)])
def test_degenerate_corpora_give_distributions(counts):
    chances = small().fit(counts).predict_words(np.eye(5))
    assert (chances > 0).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "counts", "message"),
    [
        ({}, [1, 2, 3], r"shape \(documents, words\)"),
        ({}, [[1, 2, 3, 0.5]] * 2, "whole"),
        ({}, np.eye(4), "two documents of 2 or more words; 0 of these 4"),
        ({}, [[1, 1, 0, 0]] * 2, "2 different words: too few for 3 topics"),
        ({"architecture": "lstm"}, None, "one of mixture, residual, attention"),
        ({"recipe": "slow"}, None, "one of fast, paper"),
        ({"representation": "last"}, None, "one of hidden, softmax, words"),
        ({"hidden_words": 1.5}, None, "a share below 1"),
        ({"hidden_words": 1, "t": 2}, None, "at least 2"),
        ({"architecture": "residual", "t": 2}, np.ones((2, 5000)), "25,000,000 outputs"),
    ],
)
def test_bad_input_names_its_cause(options, counts, message):
    with pytest.raises(ValueError, match=message):
        small(**options).fit(counts)


def test_prediction_needs_a_fit_and_the_same_words():
    with pytest.raises(NotFittedError):
        small().predict_words(np.eye(4))
    with pytest.raises(ValueError, match=r"shape \(documents, 4\)"):
        small().fit(source()).transform(np.eye(5))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_model_trained_on_cuda_loads_on_the_cpu(architecture, tmp_path):
    network = small(architecture=architecture, device="cuda").fit(source())
    network.save(tmp_path / "model")
    np.testing.assert_allclose(
        load(tmp_path / "model", "cpu").predict_words(np.eye(4)), network.predict_words(np.eye(4)), atol=1e-3
    )


class Shares(torch.nn.Module):
    """A user's network: each word's share of the document, through one layer."""

    def __init__(self, n_words, width=8, activation=torch.tanh):
        super().__init__()
        self.vectors, self.activation = torch.nn.Embedding(n_words, width), activation

    def forward(self, bags):
        shares = bags.counts / (bags.counts.sum(dim=1, keepdim=True) + 1)
        return self.activation((shares[:, :, None] * self.vectors(bags.words)).sum(dim=1))


def test_a_users_network_learns_the_minimiser_and_loads_with_its_function(tmp_path):
    network = small(architecture=Shares, epochs=3, epoch_size=30_000, batch_size=512, learning_rate=0.02)
    counts = TINY.sample(50, 1, length=6)[0]
    best = moment_tensor(counts, TINY) @ TOPICS.T
    network = clone(network).fit(source())
    predicted = network.predict_words(counts)
    assert np.abs(predicted - best).mean() < 0.3 * np.abs(best - best.mean(axis=0)).mean()

    network.save(path := tmp_path / "mine")
    np.testing.assert_array_equal(load(path, architecture=Shares).predict_words(counts), predicted)
    assert load(path, architecture=Shares).transform(counts).shape == (50, 8)
    for functions, message in [
        ({}, r"load\(path, architecture="),
        ({"architecture": lambda n: Shares(n, 9)}, "do not fit this architecture"),
        ({"architecture": "residual"}, "must be a function"),
        ({"encoder": Shares}, "fitted with no encoder"),
    ]:
        with pytest.raises(ValueError, match=message):
            load(path, **functions)


@pytest.mark.parametrize(
    ("make", "message"),
    [(lambda n: n, "must return a torch module"), (lambda n: Shares(n, 1, torch.sum), r"shape \(\)")],
)
def test_a_users_network_of_the_wrong_kind_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        small(architecture=make).fit(source())


def test_an_edited_network_does_not_resume_from_the_old_ones_checkpoint(
    tmp_path, monkeypatch, save_every_epoch
):
    def interrupt(epoch, model):
        if epoch == 2:
            raise KeyboardInterrupt

    def edited(n_words):
        return Shares(n_words, activation=torch.relu)

    with pytest.raises(KeyboardInterrupt):
        small(architecture=Shares, epochs=3, checkpoint_dir=tmp_path).fit(source(), on_epoch=interrupt)
    resumed = small(architecture=edited, epochs=3, checkpoint_dir=tmp_path).fit(source())
    assert resumed.losses_ == small(architecture=edited, epochs=3).fit(source()).losses_
    assert len(list(tmp_path.glob("checkpoint-*"))) == 1


class Transfers(torch.overrides.TorchFunctionMode):
    """Counts the calls that put a host's numbers on a device."""

    count = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        from_host = any(
            isinstance(given, np.ndarray) or getattr(given, "is_cpu", False) for given in arguments
        )
        self.count += getattr(result, "is_meta", False) and (from_host or function is torch.tensor)
        return result


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_epoch_takes_one_transfer_and_no_step_waits_for_the_host(architecture, rng):
    """The meta device has shapes but no numbers, so it refuses whatever would make a GPU synchronise."""
    model = small(architecture=architecture, recipe="paper")
    network = model._build(model._shape() | {"n_words": 4}).to("meta")
    counts = TINY.sample(640, rng, length=9)[0]
    batches = bags.split_batches(counts, np.full(640, 6), 64, rng)
    with Transfers() as transfers, pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # which the meta device lacks
        for batch in on_device(batches, 1, torch.device("meta")):
            reconstruction._loss(network, batch).backward()
    assert transfers.count == 1
    with pytest.raises(NotImplementedError):
        bags.Bags(*batch.bags).filled()


def test_bfloat16_products_train_nearly_the_same_network():
    if not torch.cpu.get_capabilities().get("avx512_bf16"):
        pytest.skip("needs a processor with bfloat16")
    exact, mixed = (
        small(architecture="residual", device="cpu", precision=name).fit(source())
        for name in ("auto", "mixed")
    )
    assert (exact.bfloat16_, mixed.bfloat16_) == (False, True)
    assert 0 < abs(exact.losses_[0] - mixed.losses_[0]) < 0.01
