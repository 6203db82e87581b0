"""KDSTM's checked hyperparameters, and the cache names that follow from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import torch

from paperlib.core.arrays import check_choice, check_integer, check_positive
from paperlib.core.changes.objects import identity
from paperlib.core.saving import OWN_FUNCTION


@dataclass(frozen=True)
class Settings:
    """The parameters of `KDSTM` that training needs, with the device and seed resolved."""

    epochs: Sequence[int]
    latent: str
    embeddings: str
    start: str
    class_sizes: str
    embedding_size: int
    hidden: Sequence[int]
    dropout: float
    batch_size: int
    peak_rate: float
    learning_rate: float
    sharpness: float
    transport_weight: float
    distillation_weight: float
    temperature: float
    threshold: float
    transport_loss: Callable[..., Any] | None
    distillation_loss: Callable[..., Any] | None
    scale: float
    device: torch.device
    seed: int
    cache_dir: str | Path | None
    verbose: bool

    def __post_init__(self) -> None:
        if not isinstance(self.epochs, list | tuple) or len(self.epochs) != 3:
            raise ValueError(f"epochs must give the lengths of three stages, not {self.epochs!r}.")
        if not isinstance(self.hidden, list | tuple) or not self.hidden:
            raise ValueError(f"hidden must list one or more widths, not {self.hidden!r}.")
        for length in self.epochs:
            check_integer("Each of epochs", length, minimum=0)
        for width in self.hidden:
            check_integer("Each of hidden", width)
        check_choice("latent", self.latent, ("vmf", "gaussian"))
        check_choice("embeddings", self.embeddings, ("spherical", "word2vec"))
        check_choice("start", self.start, ("clusters", "random"))
        check_choice("class_sizes", self.class_sizes, ("auto", "equal"))
        check_integer("embedding_size", self.embedding_size, minimum=2)
        check_integer("batch_size", self.batch_size)
        for name in ("peak_rate", "learning_rate", "sharpness", "temperature", "scale"):
            check_positive(name, getattr(self, name))
        for name in ("transport_weight", "distillation_weight", "dropout"):
            check_positive(name, getattr(self, name), or_zero=True)
        if self.dropout >= 1:
            raise ValueError(f"dropout must be below 1, not {self.dropout!r}.")
        if not isinstance(self.threshold, Real) or not -1 <= self.threshold <= 1:
            raise ValueError(f"threshold is a cosine, from -1 to 1, not {self.threshold!r}.")
        for name, loss in self.own_losses().items():
            if loss == OWN_FUNCTION:
                raise ValueError(f"This model had your own {name}. Use load(path, {name}=FUNCTION).")
            if not callable(loss):
                raise ValueError(f"{name} must be a function or None, not {loss!r}.")

    def own_losses(self) -> dict[str, Any]:
        """Return the losses that the user gave, by name."""
        names = ("transport_loss", "distillation_loss")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def arithmetic(self) -> list[Any]:
        """Return what decides how torch rounds, and so the exact result of training."""
        return [torch.__version__, self.device.type, torch.get_num_threads()]

    def describe(self) -> list[Any]:
        """Return every setting that can change a result."""
        skipped = ("device", "cache_dir", "verbose")
        return [{name: value for name, value in vars(self).items() if name not in skipped}, self.arithmetic()]

    def path(self, kind: str, *cause: Any) -> Path | None:
        """Return the cache file for work of this `kind`, given this seed and the code and data in `cause`."""
        if self.cache_dir is None:
            return None
        return Path(self.cache_dir, f"kdstm-{kind}-{identity(self.seed, *cause)}.npz")
