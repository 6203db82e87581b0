"""The training loop, seeded epoch by epoch so that it can resume."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler, OneCycleLR, ReduceLROnPlateau

from paperlib.core.changes.inputs import States
from paperlib.core.checkpoints import Checkpoint
from paperlib.core.devices import mixed_precision, name_of, uses_bfloat16
from paperlib.core.progress import progress
from paperlib.core.reports import REPORT_VARIABLE, tell

# Adam's averages decay to subnormal numbers where a gradient stays zero, as behind a dead ReLU. Intel's
# processors then take several times as long over a step. An average this small no longer moves its weight,
# and a larger one takes more than this many steps to become subnormal.
NEGLIGIBLE_AVERAGE = 1e-32
STEPS_BETWEEN_FLUSHES = 100
SECONDS_BETWEEN_NEWS = 10


@contextmanager
def seeded_torch(rng: np.random.Generator, device: torch.device) -> Iterator[None]:
    """Seed torch's global generators from `rng` inside the context, and put them back after it."""
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [0], device_type="cuda" if on_cpu else device.type):
        seed = int(rng.integers(2**63))
        (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(seed)
        yield


def one_cycle(network: nn.Module, peak_rate: float, steps: int) -> LRScheduler:
    """Return Adam on all of the network's weights, under PyTorch's one-cycle schedule."""
    return OneCycleLR(
        torch.optim.Adam(network.parameters(), fused=True), peak_rate, total_steps=max(steps, 1)
    )


def precision_of(network: nn.Module, asked: str = "auto") -> str:
    """Return "bfloat16" or "float32": what `train` multiplies in, on the network's device.

    cuDNN would run a recurrent layer in unscaled float16, whatever was asked for. A network of ours that
    needs all of float32's digits says so itself.
    """
    device = next(network.parameters()).device
    is_recurrent = device.type == "cuda" and any(isinstance(part, nn.RNNBase) for part in network.modules())
    allowed = (
        uses_bfloat16(device, asked) and not is_recurrent and not getattr(network, "needs_float32", False)
    )
    return "bfloat16" if allowed else "float32"


def announce(device: torch.device, precision: str = "float32") -> dict[str, str]:
    """Say what is about to do a training, and return that as the run's record will have it."""
    machine = {"device": device.type, "name": name_of(device), "precision": precision}
    sentence = f"Training on {machine['name']} in {precision}."
    tell(machines=[machine], machine=sentence)
    if device.type != "cpu" and not os.environ.get(REPORT_VARIABLE):  # a runner prints it
        _print_once(sentence)
    return machine


@cache
def _print_once(sentence: str) -> None:
    print(sentence, file=sys.stderr)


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
    inputs: States | None = None,
    after_epoch: Callable[[int], Any] = lambda epoch: None,
    precision: str = "auto",
) -> list[float]:
    """Train `network` in place and return each epoch's mean loss.

    `losses(epoch, rng)` must yield the losses of at least `steps` batches. `after_epoch` is told how many
    epochs are done, and returns the validation loss if `schedule` needs one. Training resumes from
    `checkpoint` if that file exists, and keeps it fresh. A long run leaves its trained weights there.
    `inputs` holds the files that `losses` has read, so that no checkpoint outlives a change to one.
    """
    device = next(network.parameters()).device
    optimiser, by_epoch = schedule.optimizer, isinstance(schedule, ReduceLROnPlateau)
    used = precision_of(network, precision)
    machines: list[dict[str, str]] = []
    inputs = {} if inputs is None else inputs
    stored = Checkpoint(checkpoint, network, schedule, inputs, machines) if checkpoint else None
    history = stored.resume() if stored else []
    if history:
        resumed = f"{description}: {len(history)} of {epochs} epochs come from a checkpoint."
        tell(progress=resumed, inputs=inputs, machines=machines)
    if len(history) < epochs and (machine := announce(device, used)) not in machines:
        machines.append(machine)
    told = time.monotonic()
    for epoch in progress(range(len(history), epochs), f"{description} on {name_of(device)}", shown=verbose):
        started = time.monotonic()
        network.train()
        rng = np.random.default_rng([seed, epoch])
        total = torch.zeros((), device=device)
        with seeded_torch(rng, device):
            batches = losses(epoch, rng)
            for step in range(steps):
                with mixed_precision(device, "mixed" if used == "bfloat16" else "float32"):
                    loss = next(batches)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                if step % STEPS_BETWEEN_FLUSHES == 0:
                    _flush_averages(optimiser)
                if not by_epoch:
                    schedule.step()
                total += loss.detach()
        history.append(float(total) / steps)
        if not np.isfinite(history[-1]):
            raise FloatingPointError(f"{description} diverged in epoch {epoch + 1}. Lower the learning rate.")
        if time.monotonic() - told >= SECONDS_BETWEEN_NEWS:
            tell(progress=f"{description}: epoch {epoch + 1} of {epochs}, loss {history[-1]:.5g}")
            told = time.monotonic()
        network.eval()
        validation = after_epoch(epoch + 1)
        if isinstance(schedule, ReduceLROnPlateau):
            schedule.step(validation)
        if stored and len(history) == epochs:
            stored.finish(history)
        elif stored:
            stored.between_epochs(history, time.monotonic() - started)
    network.eval()
    return history


def _flush_averages(optimiser: torch.optim.Optimizer) -> None:
    for state in optimiser.state.values():
        for name in state.keys() & {"exp_avg", "exp_avg_sq"}:
            state[name].masked_fill_(state[name].abs() < NEGLIGIBLE_AVERAGE, 0)
