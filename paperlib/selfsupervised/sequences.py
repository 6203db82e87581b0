"""A network that reads words in order, under a last layer that predicts the next one."""

import numpy as np
import torch
from torch import Tensor, nn

from paperlib.core.arrays import Array

PROBE_LENGTH = 6
SCORES_AT_ONCE, FEWEST_ROWS = 2**17, 64  # so that they stay in the processor's cache


class Reader(nn.Module):
    """A user's `encoder`, then a softmax over words or, with `n_topics`, over that many learned topics."""

    def __init__(self, encoder: nn.Module, n_words: int, n_topics: int | None) -> None:
        super().__init__()
        self.encoder = encoder
        self.last = nn.Linear(probe(encoder, n_words).shape[2], n_topics or n_words)
        self.logits = nn.Parameter(torch.zeros(n_topics, n_words)) if n_topics else None
        if self.last.in_features == n_topics:  # one feature for each topic, so begin by pairing them off
            nn.init.eye_(self.last.weight)

    @torch.no_grad()
    def start_at(self, topics: Array) -> None:
        """Start the last layer at `topics` (V, K). A softmax over words takes a single column."""
        logs = torch.from_numpy(np.log(len(topics) * topics.T + 1e-6))
        if self.logits is None:
            self.last.bias.copy_(logs[0])
        else:
            self.logits.copy_(logs)

    def loss(self, words: Tensor) -> Tensor:
        """Return the mean of -log f(the words before)[word], over all words but each document's first."""
        targets = words[:, 1:].flatten()
        features = self.encoder(words[:, :-1].clamp(min=0)).flatten(0, 1)
        if self.logits is None:
            rows = (
                max(SCORES_AT_ONCE // self.last.out_features, FEWEST_ROWS) if words.is_cpu else len(targets)
            )
            losses = [
                nn.functional.cross_entropy(self.last(part).float(), wanted, ignore_index=-1, reduction="sum")
                for part, wanted in zip(features.split(rows), targets.split(rows), strict=True)
            ]
            return torch.stack(losses).sum() / (targets >= 0).sum()
        scores = self.last(features).float()
        likelihoods = self.logits.softmax(dim=1).T.contiguous().index_select(0, targets.clamp(min=0))
        logs = (scores.softmax(dim=1) * likelihoods).sum(dim=1).add(1e-30).log()
        return -(logs * (targets >= 0)).sum() / (targets >= 0).sum()

    def words(self, features: Tensor) -> Tensor:
        """Return f(x), of shape (documents, V), from the features at the last word of x."""
        shares = self.last(features).softmax(dim=1)
        return shares if self.logits is None else shares @ self.logits.softmax(dim=1)


@torch.no_grad()
def probe(encoder: nn.Module, n_words: int) -> Tensor:
    """Return a user's features for a few documents, if they have the right shape and never look ahead."""
    if not isinstance(encoder, nn.Module):
        raise ValueError(f"architecture(n_words) must return a torch module, not {encoder!r}.")
    # Row i agrees with the last row up to place i, and differs from it at every later place.
    changed = torch.ones(PROBE_LENGTH, PROBE_LENGTH, dtype=torch.long).triu(1)
    words = (torch.arange(PROBE_LENGTH) + changed) % n_words
    features = encoder.cpu().eval()(words)
    if not isinstance(features, Tensor) or features.ndim != 3 or features.shape[:2] != words.shape:
        found = f"shape {tuple(features.shape)}" if isinstance(features, Tensor) else type(features).__name__
        raise ValueError(
            f"Your network must return a tensor (documents, places, width). For {PROBE_LENGTH} documents of "
            f"{PROBE_LENGTH} words: {found}."
        )
    if (features - features[-1])[changed == 0].abs().max() > 1e-5 * features.abs().max():
        raise ValueError(
            "Your network's features at a place depend on later words, so it could see the word that it "
            "must predict. Read in one direction only, or give attention a causal mask."
        )
    return features
