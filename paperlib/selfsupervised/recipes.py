"""How a reconstruction network is trained: our way, or the first paper's (section 5.2, appendix C.5)."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.lr_scheduler import LRScheduler, OneCycleLR, ReduceLROnPlateau

from paperlib.core.arrays import Array, check_choice, check_integer, check_positive

DOCUMENTS = 1_800_000  # that training goes through when `epochs` is not given...
MAX_EPOCHS = 30  # ...unless that would pass over a matrix more often than this
MAX_FRESH_EPOCHS = 60  # ...or ask a function for more epochs than this
TOPIC_RATE = 3  # the mixture's topics learn this many times faster than its other weights
EXACT_OUTPUTS = 8000  # the fast recipe trains a softmax that has more outputs than this...
SAMPLED_SHARE = 0.1  # ...on each batch's hidden words and this share of the others

DEFAULTS: dict[str, dict[str, Any]] = {
    "fast": {"hidden_words": 0.3, "batch_size": 512, "learning_rate": 0.007, "epochs": None},
    "paper": {"hidden_words": 6, "batch_size": 128, "learning_rate": 0.0002, "epochs": 200},
}
# What the fast recipe changes for one network. The residual network's was tuned on real text.
TUNED: dict[str, dict[str, Any]] = {
    "mixture": {"hidden_words": 0.4, "documents": 3_600_000},
    "residual": {"hidden_words": 0.5, "learning_rate": 0.005, "weight_decay": 0.1, "documents": 1_100_000},
}
SIZES = {  # width and depth
    "fast": {"mixture": (64, 3), "residual": (256, 3), "attention": (64, 2)},
    "paper": {"mixture": (64, 3), "residual": (4096, 6), "attention": (768, 8)},
}


@dataclass(frozen=True)
class Recipe:
    """The training parameters of `ReconstructionModel`, with defaults filled in and checked."""

    name: str
    t: int
    hidden_words: float
    batch_size: int
    learning_rate: float
    epochs: int | None
    weight_decay: float
    documents: int = DOCUMENTS

    def __post_init__(self) -> None:
        if isinstance(self.hidden_words, Integral):
            check_integer("hidden_words", self.hidden_words, minimum=self.t)
        elif check_positive("hidden_words", self.hidden_words) >= 1:
            raise ValueError(f"hidden_words must be an integer or a share below 1, not {self.hidden_words}.")
        check_integer("batch_size", self.batch_size, minimum=4)
        check_positive("learning_rate", self.learning_rate)
        check_positive("weight_decay", self.weight_decay, or_zero=True)
        if self.epochs is not None:
            check_integer("epochs", self.epochs)

    def n_epochs(self, steps: int, fresh: bool = False) -> int:
        """Return the number of epochs, given the batches in one and whether each has `fresh` documents."""
        wanted = max(round(self.documents / (steps * self.batch_size)), 1)
        return self.epochs or min(wanted, MAX_FRESH_EPOCHS if fresh else MAX_EPOCHS)

    def how_many(self, lengths: Array, rng: np.random.Generator) -> Array:
        """Return how many words to hide in each document: a multiple of t that leaves one shown."""
        if isinstance(self.hidden_words, Integral):
            wanted = np.full(len(lengths), self.hidden_words)
        else:  # a share that varies, so that the network also meets nearly whole documents
            spread = min(self.hidden_words, 1 - self.hidden_words) * 2 / 3
            wanted = np.ceil(lengths * (self.hidden_words + rng.uniform(-spread, spread, len(lengths))))
        return wanted.clip(self.t, lengths - 1).astype(np.int64) // self.t * self.t

    def schedule(self, network: nn.Module, steps: int) -> LRScheduler:
        """Return the schedule, which holds the optimiser, for `steps` batches in all."""
        weights = dict(network.named_parameters())
        topics = [weights.pop("logits")] if "logits" in weights else []
        rates = [self.learning_rate, self.learning_rate * TOPIC_RATE]
        groups = [
            {"params": list(weights.values()), "lr": rates[0]},
            {"params": topics, "lr": rates[1], "weight_decay": 0, "eps": 1e-10},
        ]
        optimiser = torch.optim.AdamW(
            groups, weight_decay=self.weight_decay, amsgrad=self.name == "paper", fused=True
        )
        if self.name == "paper":
            return ReduceLROnPlateau(optimiser, factor=0.5, patience=9, threshold=0)
        return OneCycleLR(
            optimiser, rates, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
        )


def recipe_of(estimator: Any, name: str, t: int, architecture: object) -> Recipe:
    """Return the recipe `name`, with those of the estimator's training parameters that are not None."""
    defaults = DEFAULTS[check_choice("recipe", name, tuple(DEFAULTS))] | {"weight_decay": 0}
    if name == "fast" and isinstance(architecture, str):
        defaults |= TUNED.get(architecture, {})
    chosen = {key: value for key in defaults if (value := getattr(estimator, key, None)) is not None}
    return Recipe(name, check_integer("t", t), **(defaults | chosen))
