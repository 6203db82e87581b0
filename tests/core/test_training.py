from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse

from paperlib.core import checkpoints, training
from paperlib.core.batches import DeviceCounts, shuffled_batches
from paperlib.core.deadline import DEADLINE_VARIABLE, OutOfTime
from paperlib.core.devices import mixed_precision, resolve_device, training_device
from paperlib.selfsupervised.mixture import Mixture


def fit(checkpoint=None, crash_in=None, dropout=0.2):
    torch.manual_seed(0)
    network, epochs = torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(3, 1, bias=False)), []

    def losses(epoch, rng):
        epochs.append(epoch)
        if len(epochs) == crash_in:
            raise KeyboardInterrupt
        while True:
            x = torch.tensor(rng.normal(size=(32, 3)), dtype=torch.float32)
            yield ((network(x)[:, 0] - x @ torch.tensor([1.0, -2, 3])) ** 2).mean()

    options = {"epochs": 6, "steps": 40, "seed": 1, "description": "toy"}
    history = training.train(
        network, losses, training.one_cycle(network, 0.2, 240), checkpoint=checkpoint, **options
    )
    return network[1].weight.detach().numpy()[0], history, len(epochs)


def test_training_finds_the_least_squares_solution():
    np.testing.assert_allclose(fit(dropout=0)[0], [1, -2, 3], atol=1e-2)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, save_every_epoch):
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "checkpoint", crash_in=5)
    weights, history, epochs_run = fit(tmp_path / "checkpoint")
    expected_weights, expected_history, _ = fit()
    np.testing.assert_array_equal(weights, expected_weights)
    assert (history, epochs_run) == (expected_history, 2)
    assert not list(tmp_path.iterdir())


def test_a_deadline_costs_no_epoch_and_the_trained_network_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv(DEADLINE_VARIABLE, "0")
    for epoch in range(1, 6):
        with pytest.raises(OutOfTime, match=f"after epoch {epoch}"):
            fit(tmp_path / "checkpoint")
    assert fit(tmp_path / "checkpoint")[2] == 1
    monkeypatch.delenv(DEADLINE_VARIABLE)
    weights, history, epochs_run = fit(tmp_path / "checkpoint")
    np.testing.assert_array_equal(weights, fit()[0])
    assert (history, epochs_run) == (fit()[1], 0)


@pytest.mark.parametrize(("epoch_seconds", "write_seconds"), [(2, 12), (35, 0.5), (5, 3)])
def test_checkpoints_take_a_twentieth_of_a_long_run(tmp_path, monkeypatch, epoch_seconds, write_seconds):
    clock, writes = [0.0], []

    def slow_disk(_):
        clock[0] += write_seconds
        writes.append(clock[0])

    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(checkpoints, "SECONDS_PER_WEIGHT", write_seconds / 2)
    monkeypatch.setattr("os.fsync", slow_disk)
    network = torch.nn.Linear(1, 1)
    stored = checkpoints.Checkpoint(
        tmp_path / "checkpoint", network, training.one_cycle(network, 0.1, 1), {}, []
    )
    for _ in range(400):
        clock[0] += epoch_seconds
        stored.between_epochs([], epoch_seconds)
    assert 0 < len(writes) * write_seconds <= 0.05 * clock[0]
    stored.finish([1.0])
    assert stored.resume() == [1.0]


def test_a_checkpoint_that_cannot_be_written_does_not_stop_training(tmp_path, monkeypatch, save_every_epoch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.warns(UserWarning, match="without a checkpoint.*No space"):
        assert fit(tmp_path / "checkpoint")[1] == fit()[1]


def test_batches_hold_the_chosen_rows(rng):
    dense = rng.poisson(0.4, size=(30, 6))
    dense[[0, 29]] = 0
    chosen = np.array([29, 3, 3, 0, 17, 29])
    batch = DeviceCounts(sparse.csr_matrix(dense), torch.device("cpu"))[chosen]
    rebuilt = np.zeros((6, 6))
    rebuilt[batch.rows, batch.words] = batch.counts
    np.testing.assert_array_equal(rebuilt, dense[chosen])
    np.testing.assert_array_equal(np.diff(batch.offsets), (dense[chosen] > 0).sum(axis=1)[:-1])


def test_a_pass_covers_every_row_and_leaves_no_batch_of_one(rng):
    batches = shuffled_batches(np.arange(257), 256, rng)
    first, second = next(batches), next(batches)
    assert sorted([*first, *second]) == list(range(257))
    assert min(len(first), len(second)) == 128


@pytest.mark.parametrize(("cuda", "mps", "auto"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_device_choice(monkeypatch, cuda, mps, auto):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch, "ones", lambda *shape, **_: torch.zeros(shape))
    assert resolve_device("auto").type == auto
    if not cuda:
        with pytest.raises(ValueError, match=r"'cuda' was asked for.*finds none"):
            resolve_device("cuda")
    with pytest.raises(ValueError, match="auto, cpu, cuda, mps"):
        resolve_device("gpu")


@pytest.mark.parametrize(
    ("built_for", "starts", "cause"),
    [
        (None, False, "built without CUDA"),
        ("13.0", False, "a driver for CUDA 13.0"),
        ("13.0", True, "no kernel image"),
    ],
)
def test_a_gpu_that_cannot_be_used_stops_training_unless_the_cpu_is_chosen(
    monkeypatch, built_for, starts, cause
):
    def ones(*shape, device, **_):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nMore words")
        return torch.zeros(shape)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.version, "cuda", built_for)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: starts)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", ones)
    with pytest.raises(ValueError, match=f"has an NVIDIA GPU, but .*{cause}.*set device to 'cpu'"):
        training_device("auto")
    assert (
        training_device("cpu").type == resolve_device("auto").type == "cpu"
    )  # the latter opens saved models


def test_a_recurrent_layer_on_cuda_and_the_mixture_train_in_float32(monkeypatch):
    def precision(network):
        weight = SimpleNamespace(device=torch.device("cuda"))
        monkeypatch.setattr(network, "parameters", lambda: iter([weight]))
        return training.precision_of(network)

    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    networks = [torch.nn.Linear(1, 1), torch.nn.Sequential(torch.nn.GRU(1, 1)), Mixture(4, 2, 1, 4, 1, 0)]
    assert list(map(precision, networks)) == ["bfloat16", "float32", "float32"]


@pytest.mark.parametrize(("device", "dtype"), [("cpu", torch.float32), ("cuda", torch.bfloat16)])
def test_only_cuda_uses_bfloat16(device, dtype):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs CUDA")
    with mixed_precision(torch.device(device)):
        assert (torch.eye(2, device=device) @ torch.eye(2, device=device)).dtype == dtype
