import copy
from functools import partial

import numpy as np
import pytest
import torch

from paperlib import ReconstructionModel
from paperlib.core import checkpoints
from paperlib.selfsupervised import bags, replay
from paperlib.selfsupervised.examples import on_device
from paperlib.selfsupervised.networks import Attention, FullyConnected, Softmax
from paperlib.selfsupervised.reconstruction import _loss
from paperlib.synthetic import paper_model

MODEL = paper_model("lda", n_topics=4, n_words=50, mean_length=40, random_state=0)
ENCODERS = [FullyConnected, Attention]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def batches(n, device, rng):
    counts = MODEL.sample(128 * n, rng)[0]
    split = bags.split_batches(counts, np.full(128 * n, 6), 128, rng, pool=4)
    return list(on_device(split, 1, torch.device(device)))


def network_of(encoder):
    torch.manual_seed(0)
    return Softmax(encoder(50, 16, 2), 16, 50, 1)


def round_examples(batch):
    padded, n_places = replay.rounded(batch)
    return padded.examples(n_places)


def test_rounding_leaves_few_shapes_and_takes_in_every_word_with_little_padding(rng):
    shapes = set()
    for batch in batches(400, "cpu", rng):
        rounded = round_examples(batch).bags
        counted = rounded.counts.flatten()[rounded.filled()]
        assert counted.sum() == batch.bags.counts.sum() > len(counted) * 64 / 65
        assert len(rounded.filled().unique()) == len(counted)
        shapes.add((rounded.words.shape, len(counted)))
    assert len(shapes) < 60


@pytest.mark.parametrize("encoder", ENCODERS)
def test_rounding_changes_a_loss_only_through_batch_normalisation(encoder, rng):
    network = network_of(encoder)
    for batch in batches(4, "cpu", rng):
        for training in (False, True):
            slack = 2e-3 if training and encoder is Attention else 1e-5
            network.train(training)
            assert _loss(network, round_examples(batch)).item() == pytest.approx(
                _loss(network, batch).item(), abs=slack
            )


@needs_cuda
@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("most", [400, 3])
def test_replayed_steps_on_cuda_are_ordinary_steps(encoder, most, rng, monkeypatch):
    monkeypatch.setattr(replay, "MOST_GRAPHS", most)
    ordinary = network_of(encoder).cuda()
    replayed = copy.deepcopy(ordinary)
    first, second = (
        torch.optim.AdamW(network.parameters(), 0.003, amsgrad=True, fused=True)
        for network in (ordinary, replayed)
    )
    step = replay.Replay(partial(_loss, replayed), second)
    expected, found = [], []
    for number, batch in enumerate(batches(120, "cuda", rng)):
        if number == 60:
            first.param_groups[0]["lr"] = second.param_groups[0]["lr"] = 0.0003
        loss = _loss(ordinary, round_examples(batch))
        first.zero_grad()
        loss.backward()
        first.step()
        expected.append(loss.item())
        found.append(step(batch).item())
    assert step._graphs
    assert expected[-1] < expected[0] - 0.3
    np.testing.assert_allclose(found, expected, atol=0.005)


@needs_cuda
@pytest.mark.parametrize("architecture", ["residual", "attention"])
def test_a_replayed_fit_on_cuda_resumes_and_agrees_with_the_cpu(architecture, rng, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SHORTEST_GAP", 0)
    monkeypatch.setattr(checkpoints, "TIME_SHARE", 1)
    counts = MODEL.sample(6000, rng)[0]
    settings = {"width": 16, "depth": 2, "epochs": 4, "learning_rate": 0.001, "random_state": 0}
    model = partial(ReconstructionModel, architecture=architecture, recipe="paper", **settings)
    epochs = []

    def stop_once(epoch, _):
        epochs.append(epoch)
        if len(epochs) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        model(device="cuda", checkpoint_dir=tmp_path).fit(counts, on_epoch=stop_once)
    resumed = model(device="cuda", checkpoint_dir=tmp_path).fit(counts, on_epoch=stop_once)
    assert epochs == [1, 2, 3, 3, 4]
    np.testing.assert_allclose(resumed.losses_, model(device="cpu").fit(counts).losses_, atol=0.02)
