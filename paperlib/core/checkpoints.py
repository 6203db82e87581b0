"""The state of a training run on disk, kept fresh at a small share of the run's time."""

import math
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler

from paperlib.core.arrays import Array
from paperlib.core.cache import kept_at
from paperlib.core.changes import changed
from paperlib.core.changes.inputs import States, states
from paperlib.core.changes.objects import Unidentifiable, identity
from paperlib.core.deadline import OutOfTime, seconds_left
from paperlib.core.reports import tell
from paperlib.core.saving import read_archive, write_archive

SHORTEST_GAP = 10.0  # seconds between two checkpoints
TIME_SHARE = 0.05  # the most of a run's time that goes on writing them
SECONDS_PER_WEIGHT = 1e-7  # until a write has been timed: 16 bytes a weight, on a disk that takes 160 MB/s
LONG_RUN = 600.0  # seconds; a longer run's network is kept


def weights_of(network: nn.Module) -> dict[str, Array]:
    """Return a copy of the network's state as NumPy arrays."""
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Mapping[str, Array]) -> None:
    """Put back what `weights_of` returned. Entries that the network lacks are ignored."""
    network.load_state_dict({name: torch.from_numpy(weights[name]) for name in network.state_dict()})


def checkpoint_path(folder: str | Path | None, *cause: Any) -> Path | None:
    """Return the checkpoint in `folder` of the training that the code, data and settings in `cause` give."""
    if folder is None:
        return None
    try:
        return kept_at(Path(folder, f"checkpoint-{identity(*cause)}.npz"))
    except Unidentifiable as error:
        warnings.warn(f"Training has no checkpoints, since {error} and may have changed.", stacklevel=3)
        return None


class Checkpoint:
    """The file at `path`, whose name must identify the run of `network` under `schedule`.

    `inputs` gathers the files that the run reads, and `machines` the devices and precisions that train it.
    """

    def __init__(
        self, path: Path, network: nn.Module, schedule: LRScheduler, inputs: States, machines: list[Any]
    ) -> None:
        self._path = path
        self._inputs = inputs
        self._machines = machines
        self._network = network
        self._schedule = schedule
        self._saved_at = time.monotonic()
        self._started_at = self._saved_at
        self._write_seconds = SECONDS_PER_WEIGHT * sum(weight.numel() for weight in network.parameters())

    def resume(self) -> list[float]:
        """Put back the stored state, if there is one, and return the losses of the epochs behind it."""
        try:
            _, details, arrays = read_archive(self._path)
        except FileNotFoundError:
            return []
        except ValueError as error:
            warnings.warn(f"{error} Training starts again.", stacklevel=2)
            return []
        inputs = details["inputs"]
        if changed(inputs, states(inputs)):
            return []
        self._inputs |= inputs
        self._machines += details["machines"]
        set_weights(self._network, arrays)
        self._started_at -= details["seconds"]
        if "schedule" in details:  # a finished run has only its weights
            moments: dict[int, dict[str, Tensor]] = {}
            for key, value in arrays.items():
                if key.startswith("adam/"):
                    _, index, name = key.split("/")
                    moments.setdefault(int(index), {})[name] = torch.from_numpy(value)
            self._schedule.optimizer.load_state_dict({"state": moments, "param_groups": details["groups"]})
            self._schedule.load_state_dict(details["schedule"])
        return details["history"]

    def between_epochs(self, history: list[float], epoch_seconds: float) -> None:
        """Save if it is time to. Save and raise `OutOfTime` if another epoch would pass the deadline."""
        must_stop = seconds_left() < epoch_seconds + self._write_seconds
        gap = max(SHORTEST_GAP, self._write_seconds * (1 - TIME_SHARE) / TIME_SHARE)
        if must_stop or time.monotonic() - self._saved_at >= gap:
            self._save(history)
        if must_stop:
            raise OutOfTime(f"Stopped after epoch {len(history)}.")

    def finish(self, history: list[float]) -> None:
        """Keep the weights of a long run, or of one whose scoring a deadline may cut off. Remove others."""
        if time.monotonic() - self._started_at >= LONG_RUN or seconds_left() < math.inf:
            self._write({"history": history}, {})
        else:
            self._path.unlink(missing_ok=True)

    def _save(self, history: list[float]) -> None:
        started = time.monotonic()
        state = self._schedule.optimizer.state_dict()
        moments = {
            f"adam/{index}/{name}": value.cpu().numpy()
            for index, values in state["state"].items()
            for name, value in values.items()
        }
        details = {
            "history": history,
            "groups": state["param_groups"],
            "schedule": self._schedule.state_dict(),
        }
        self._write(details, moments)
        self._saved_at = time.monotonic()
        self._write_seconds = self._saved_at - started

    def _write(self, details: dict[str, Any], moments: dict[str, Array]) -> None:
        seconds = time.monotonic() - self._started_at
        details = details | {"seconds": seconds, "inputs": self._inputs, "machines": self._machines}
        try:
            write_archive(self._path, "checkpoint", details, weights_of(self._network) | moments)
            tell(saved=[self._path.name, len(details["history"])])
        except OSError as error:
            warnings.warn(f"Training goes on without a checkpoint: {error}", stacklevel=2)
