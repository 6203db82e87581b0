"""The training loop, seeded epoch by epoch so that it can resume."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler, OneCycleLR, ReduceLROnPlateau

from paperlib.core.arrays import Array
from paperlib.core.devices import mixed_precision
from paperlib.core.progress import progress
from paperlib.core.saving import read_archive, write_archive

CHECKPOINT_SECONDS = 10.0


@contextmanager
def seeded_torch(rng: np.random.Generator, device: torch.device) -> Iterator[None]:
    """Seed torch's global generators from `rng` inside the context, and put them back after it."""
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [0], device_type="cuda" if on_cpu else device.type):
        seed = int(rng.integers(2**63))
        (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(seed)
        yield


def weights_of(network: nn.Module) -> dict[str, Array]:
    """Return a copy of the network's state as NumPy arrays."""
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Mapping[str, Array]) -> None:
    """Put back what `weights_of` returned. Entries that the network lacks are ignored."""
    network.load_state_dict({name: torch.from_numpy(weights[name]) for name in network.state_dict()})


def one_cycle(network: nn.Module, peak_rate: float, steps: int) -> LRScheduler:
    """Return Adam on all of the network's weights, under PyTorch's one-cycle schedule."""
    return OneCycleLR(
        torch.optim.Adam(network.parameters(), fused=True), peak_rate, total_steps=max(steps, 1)
    )


def train(
    network: nn.Module,
    losses: Callable[[int, np.random.Generator], Iterator[Tensor]],
    schedule: LRScheduler,
    *,
    epochs: int,
    steps: int,
    seed: int,
    description: str,
    verbose: bool = True,
    checkpoint: Path | None = None,
    after_epoch: Callable[[int], Any] = lambda epoch: None,
) -> list[float]:
    """Train `network` in place and return each epoch's mean loss.

    `losses(epoch, rng)` must yield the losses of at least `steps` batches. `after_epoch` is told how many
    epochs are done, and returns the validation loss if `schedule` needs one. Training resumes from
    `checkpoint` if that file exists, keeps it fresh and removes it at the end. Its name must identify the
    run.
    """
    device = next(network.parameters()).device
    optimiser, by_epoch = schedule.optimizer, isinstance(schedule, ReduceLROnPlateau)
    history = _resume(checkpoint, network, optimiser, schedule) if checkpoint else []
    saved_at = time.monotonic()
    for epoch in progress(range(len(history), epochs), description, shown=verbose):
        network.train()
        rng = np.random.default_rng([seed, epoch])
        total = torch.zeros((), device=device)
        with seeded_torch(rng, device):
            batches = losses(epoch, rng)
            for _ in range(steps):
                with mixed_precision(device):
                    loss = next(batches)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                if not by_epoch:
                    schedule.step()
                total += loss.detach()
        history.append(float(total) / steps)
        if not np.isfinite(history[-1]):
            raise FloatingPointError(f"{description} diverged in epoch {epoch + 1}. Lower the learning rate.")
        network.eval()
        validation = after_epoch(epoch + 1)
        if isinstance(schedule, ReduceLROnPlateau):
            schedule.step(validation)
        if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            _save(checkpoint, network, optimiser, schedule, history)
            saved_at = time.monotonic()
    network.eval()
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return history


def _save(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    schedule: LRScheduler,
    history: list[float],
) -> None:
    state = optimiser.state_dict()
    moments = {
        f"adam/{index}/{name}": value.cpu().numpy()
        for index, values in state["state"].items()
        for name, value in values.items()
    }
    details = {"history": history, "groups": state["param_groups"], "schedule": schedule.state_dict()}
    try:
        write_archive(path, "checkpoint", details, weights_of(network) | moments)
    except OSError as error:
        warnings.warn(f"Training goes on without a checkpoint: {error}", stacklevel=2)


def _resume(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    schedule: LRScheduler,
) -> list[float]:
    try:
        _, details, arrays = read_archive(path)
    except FileNotFoundError:
        return []
    except ValueError as error:
        warnings.warn(f"{error} Training starts again.", stacklevel=2)
        return []
    set_weights(network, arrays)
    state: dict[int, dict[str, Tensor]] = {}
    for key, value in arrays.items():
        if key.startswith("adam/"):
            _, index, name = key.split("/")
            state.setdefault(int(index), {})[name] = torch.from_numpy(value)
    optimiser.load_state_dict({"state": state, "param_groups": details["groups"]})
    schedule.load_state_dict(details["schedule"])
    return details["history"]
