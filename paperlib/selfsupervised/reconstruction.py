"""Learning to predict a document's hidden words (One Objective for All Models, equation 1)."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from paperlib.core.arrays import Array, Counts, check_choice, check_integer, resolve_seed
from paperlib.core.devices import PRECISIONS, training_device
from paperlib.core.saving import OWN_FUNCTION
from paperlib.core.training import precision_of, seeded_torch, train
from paperlib.selfsupervised.bags import MAX_TOKENS, Bags, lengths_of, split_batches
from paperlib.selfsupervised.base import SelfSupervised, apply
from paperlib.selfsupervised.examples import Examples, on_device
from paperlib.selfsupervised.feed import Feed
from paperlib.selfsupervised.long_documents import mixture_features, shortened
from paperlib.selfsupervised.mixture import TOPIC_WIDTH, Mixture
from paperlib.selfsupervised.networks import Attention, FullyConnected, Softmax
from paperlib.selfsupervised.recipes import EXACT_OUTPUTS, SAMPLED_SHARE, SIZES, Recipe, recipe_of
from paperlib.selfsupervised.replay import Replay
from paperlib.selfsupervised.shrinkage import hold_out, shrink
from paperlib.selfsupervised.start import starting_topics

REPRESENTATIONS = ("hidden", "softmax", "words")
REPLAYED = ("residual", "attention")  # as CUDA graphs, under the paper's recipe
MAX_OUTPUTS = 1_000_000  # of a network's last layer
MAX_NUMBERS = 2_000_000_000  # that predict_words returns at once: 8 GB
# Topics that nearly always occur together can be told apart only in the word pairs of millions of documents.
# Counting pairs costs a fifth of what training does, so the start reads more documents than training will.
START_SHARE = 1.5
MAX_START = 4_500_000
MOST_PASSES = 100  # over a matrix that is smaller than an epoch


class ReconstructionModel(SelfSupervised):
    """A network f that predicts `t` hidden words from the rest of a document. It sees word counts only.

    Whatever prior made the documents, the best f is A E[w | x] (Theorem 3). A parameter left at None
    takes the value that `recipe` gives it.

    :param n_topics: K, for the mixture. The other networks ignore it.
    :param architecture: our "mixture", the paper's "residual" or "attention", or a function of yours.
        `architecture(n_words)` returns a torch module from `Bags` to features (documents, width), and
        paperlib adds the last layer, a softmax over words.
    :param representation: what `transform` returns: the second-to-last layer ("hidden"; for the mixture,
        topic proportions), a "softmax" of it as in the paper's section 6, or f(x) itself ("words").
    :param recipe: "fast" is Adam under one cycle, with networks sized for a CPU. It trains on about 3.6
        million documents for "mixture", 1.1 for "residual" and otherwise 1.8, and for at most 30 epochs
        of a matrix. It trains a softmax of over 8,000 outputs on a sample of them.
        "paper" has the paper's sizes and 200 epochs of AMSGrad, each sample of documents serving two,
        with the rate halved after ten epochs in which the validation loss does not fall.
    :param residual: whether the "residual" network keeps its residual connections.
    :param hidden_words: a number to hide in each training document (6 for "paper"), or a mean share (0.4
        for "mixture", 0.5 for "residual" and otherwise 0.3).
    :param weight_decay: decoupled, as in AdamW. It is 0, but 0.1 for "residual" under the "fast" recipe.
    :param epoch_size: how many documents to ask a function for at once. For a matrix, an epoch is one pass.
    :param device: "auto", "cpu", "cuda" or "mps".
    :param precision: "auto" trains with bfloat16 products on a GPU that has them, "mixed" on such a CPU too,
        which pays for wide networks, and "float32" never. Weights and predictions are always float32.
    :param checkpoint_dir: a folder from which an interrupted fit with the same `random_state` resumes. A fit
        of over ten minutes leaves its network there, so that the same fit again needs no training. It is the
        same only if the settings, the data and all the code are, your own network and function included.

    With under two words for each entry of its topics, the mixture holds out up to a tenth of the documents.
    It then blends the topics with the words' frequencies and with equal chances, as far as helps on those.

    A document that is longer than those of training is scaled down to their length. The mixture then lets the
    rest of its words move that answer towards the one that makes them likeliest.

    A fitted model has each epoch's training loss in `losses_`, and the network's sizes in `shape_`.
    `bfloat16_` says whether training used bfloat16, and `checkpoint_` names its file. Neither is saved.
    """

    def __init__(
        self,
        n_topics: int = 20,
        *,
        architecture: str | Callable[[int], nn.Module] = "mixture",
        t: int = 1,
        representation: str = "hidden",
        recipe: str = "fast",
        width: int | None = None,
        depth: int | None = None,
        residual: bool = True,
        hidden_words: float | None = None,
        epochs: int | None = None,
        epoch_size: int = 60_000,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        device: str = "auto",
        precision: str = "auto",
        random_state: int | None = None,
        checkpoint_dir: str | Path | None = None,
        verbose: bool = True,
    ) -> None:
        self.n_topics = n_topics
        self.architecture = architecture
        self.t = t
        self.representation = representation
        self.recipe = recipe
        self.width = width
        self.depth = depth
        self.residual = residual
        self.hidden_words = hidden_words
        self.epochs = epochs
        self.epoch_size = epoch_size
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.device = device
        self.precision = precision
        self.random_state = random_state
        self.checkpoint_dir = checkpoint_dir
        self.verbose = verbose

    def fit(
        self, counts: Any, y: None = None, *, on_epoch: Callable[[int, Self], None] | None = None
    ) -> Self:
        """Train on a matrix (documents, V), or on a function that returns `n` fresh documents as one.

        `on_epoch(epoch, model)` gets a copy of the model as it stands after each epoch.
        """
        recipe, shape = self._recipe(), self._shape()
        device, seed = training_device(self.device), resolve_seed(self.random_state)
        check_choice("precision", self.precision, PRECISIONS)
        rng, by_paper = np.random.default_rng(seed), recipe.name == "paper"
        feed = Feed(counts, check_integer("epoch_size", self.epoch_size, 2), 2 if by_paper else 1, self.t + 1)
        shape |= {"n_words": feed.n_words, "longest": feed.longest()}
        validation = feed.hold_out(rng) if by_paper else None
        is_fixed_mixture, unseen = self.architecture == "mixture" and not callable(counts), None
        if is_fixed_mixture:
            rest, unseen = hold_out(feed.counts, self.n_topics, rng)
            feed.counts, feed.size = rest, rest.shape[0]
        steps = feed.steps(recipe.batch_size)
        epochs = recipe.n_epochs(steps, fresh=callable(counts))
        if is_fixed_mixture and not recipe.epochs:
            epochs = min(epochs, MOST_PASSES * -(-feed.size // recipe.batch_size) // steps)
        with seeded_torch(rng, torch.device("cpu")):
            network = self._build(shape)
        if callable(self.architecture):
            shape["width"] = network.last.in_features
        # A network of the user's may have read its first weights from anywhere.
        checkpoint = self._checkpoint(feed.cause(), seed, network if callable(self.architecture) else None)
        self.checkpoint_ = checkpoint
        _start(network, feed, epochs, rng)
        if isinstance(network, Softmax) and not by_paper and network.last.out_features > EXACT_OUTPUTS:
            network.sampled_share = SAMPLED_SHARE
        network.to(device)
        typical = feed.counts[rng.permutation(feed.size)[:5000]]
        schedule = recipe.schedule(network, epochs * steps)
        batch_loss: Callable[[Examples], Tensor] = partial(_loss, network)
        if by_paper and self.architecture in REPLAYED and device.type == "cuda" and torch.version.cuda:
            batch_loss = Replay(batch_loss, schedule.optimizer)

        def losses(epoch: int, rng: np.random.Generator) -> Iterator[Tensor]:
            batches = feed.batches(epoch, recipe.how_many, recipe.batch_size, rng)
            return map(batch_loss, on_device(islice(batches, steps), self.t, device))

        def after_epoch(epoch: int) -> float | None:
            if on_epoch:
                on_epoch(epoch, copy.copy(self)._keep(copy.deepcopy(network), shape, [], {}))
            return None if validation is None else _validation_loss(network, validation, recipe, seed)

        history = train(
            network,
            losses,
            schedule,
            epochs=epochs,
            steps=steps,
            seed=seed,
            description="Reconstruction",
            verbose=self.verbose,
            checkpoint=checkpoint,
            inputs=feed.inputs,
            after_epoch=after_epoch,
            precision=self.precision,
        )
        if unseen is not None:
            shrink(network, feed.counts, partial(_validation_loss, network, unseen, recipe, seed))
        self.bfloat16_ = precision_of(network, self.precision) == "bfloat16"
        self._name_columns(getattr(counts, "columns", None), counts)
        return self._keep(network, shape, history, _averages(network, typical))

    def predict_words(self, counts: Any) -> Array:
        """Return f(x), of shape (documents, V**t), with rows that sum to 1.

        An empty document gets the mean prediction for the training documents, which is the prior's.
        """
        counts, network = self._checked(counts), self._network
        if counts.shape[0] * (outputs := self.n_features_in_ ** self.shape_["t"]) > MAX_NUMBERS:
            raise ValueError(
                f"{counts.shape[0]:,} documents by {outputs:,} outputs is too large. Pass fewer."
            )
        chances = apply(lambda bags: network.words(self._features(bags)), counts, network)
        if (empty := counts.getnnz(axis=1) == 0).any() and self._arrays:
            hidden = torch.as_tensor(self._arrays["hidden"][None], device=next(network.parameters()).device)
            chances[empty] = self._arrays.get("words", network.words(hidden).detach().cpu().numpy())
        return chances

    def transform(self, counts: Any) -> Array:
        """Return each document's `representation`."""
        if check_choice("representation", self.representation, REPRESENTATIONS) == "words":
            return self.predict_words(counts)
        counts = self._checked(counts)
        hidden = apply(self._features, counts, self._network)
        if self._arrays:
            hidden[counts.getnnz(axis=1) == 0] = self._arrays["hidden"]
        already = self.representation == "hidden" or isinstance(self._network, Mixture)
        return hidden if already else softmax(hidden, axis=1)

    def _features(self, bags: Bags) -> Tensor:
        longest = self.shape_.get("longest")  # which formats 1 and 2 lack
        if isinstance(self._network, Mixture):
            return mixture_features(self._network, bags, longest)
        return self._network(shortened(bags, longest) if longest else bags)

    def _recipe(self) -> Recipe:
        return recipe_of(self, self.recipe, self.t, self.architecture)

    def _shape(self) -> dict[str, Any]:
        check_choice("representation", self.representation, REPRESENTATIONS)
        if callable(self.architecture):
            return {"architecture": OWN_FUNCTION, "t": int(self.t), "width": None, "depth": None}
        sizes = SIZES[self.recipe]
        width, depth = sizes[check_choice("architecture", self.architecture, tuple(sizes))]
        return {
            "architecture": self.architecture,
            "n_topics": check_integer("n_topics", self.n_topics, minimum=2),
            "t": int(self.t),
            "width": check_integer("width", width if self.width is None else self.width),
            "depth": check_integer("depth", depth if self.depth is None else self.depth),
            "residual": bool(self.residual),
            "topic_width": TOPIC_WIDTH,
        }

    def _build(self, shape: dict[str, Any]) -> Any:
        kind, n_words, t, width, depth = (
            shape[name] for name in ("architecture", "n_words", "t", "width", "depth")
        )
        if (outputs := (shape["n_topics"] if kind == "mixture" else n_words) ** t) > MAX_OUTPUTS:
            raise ValueError(f"With t={t} the {kind} network would have {outputs:,} outputs: over a million.")
        if kind == "mixture":
            return Mixture(n_words, shape["n_topics"], t, width, depth, shape.get("topic_width", 0))
        if kind == "attention":
            return Softmax(Attention(n_words, width, depth), width, n_words, t)
        if kind == "residual":
            return Softmax(FullyConnected(n_words, width, depth, shape["residual"]), width, n_words, t)
        if not callable(self.architecture):
            raise ValueError("This model has a network of your own. Use load(path, architecture=FUNCTION).")
        encoder = self.architecture(n_words)
        if not isinstance(encoder, nn.Module):
            raise ValueError(f"architecture(n_words) must return a torch module, not {encoder!r}.")
        return Softmax(encoder, _features(encoder, n_words).shape[1], n_words, t)


@torch.no_grad()
def _features(encoder: nn.Module, n_words: int) -> Tensor:
    """Return what a user's module makes of two short documents, if that has the right shape."""
    device = torch.device("cpu")
    tokens = np.array([[0, n_words // 2, n_words - 1], [n_words - 1, -1, -1]])
    features = encoder.to(device).eval()(Bags.from_tokens(tokens, device))
    if not isinstance(features, Tensor) or features.ndim != 2 or len(features) != len(tokens):
        found = f"shape {tuple(features.shape)}" if isinstance(features, Tensor) else type(features).__name__
        raise ValueError(f"Your network must return a tensor (documents, width). For 2 documents: {found}.")
    return features


@torch.no_grad()
def _start(network: Mixture | Softmax, feed: Feed, epochs: int, rng: np.random.Generator) -> None:
    """Start the mixture at topics found in word pairs, and a softmax at the words' frequencies."""
    frequencies = np.asarray(feed.counts.sum(axis=0)).ravel()
    if isinstance(network, Mixture):
        documents = feed.sample(min(round(START_SHARE * epochs * feed.size), MAX_START), rng)
        topics = starting_topics(documents, frequencies, len(network.logits), rng)
        network.logits.copy_(torch.from_numpy(np.log(topics.T)))
    elif len(network.place_values) == 1:
        network.last.bias.copy_(torch.from_numpy(np.log((frequencies + 0.5) / frequencies.mean())))


def _loss(network: Mixture | Softmax, batch: Examples) -> Tensor:
    """Return equation 1 averaged over the batch's hidden words, taken `t` at a time."""
    return -network.log_chances(batch.bags, batch.documents, batch.targets).mean()


@torch.no_grad()
def _validation_loss(network: Mixture | Softmax, counts: Counts, recipe: Recipe, seed: int) -> float:
    rng = np.random.default_rng(seed)  # the same hidden words after every epoch
    hidden = recipe.how_many(lengths_of(counts).clip(max=MAX_TOKENS), rng)
    batches = split_batches(counts, hidden, recipe.batch_size, rng)
    device = next(network.parameters()).device
    losses = [_loss(network, batch) for batch in on_device(batches, recipe.t, device)]
    return float(np.mean(torch.stack(losses).tolist()))


@torch.no_grad()
def _averages(network: Mixture | Softmax, counts: Counts) -> dict[str, Array]:
    """Return the mean hidden layer and, unless it follows from that, the mean prediction."""
    hidden = apply(network, counts, network)
    if isinstance(network, Mixture):
        return {"hidden": hidden.mean(axis=0)}
    parts = torch.as_tensor(hidden, device=network.last.bias.device).split(128)
    total = torch.stack([network.words(part).sum(dim=0) for part in parts]).sum(dim=0)
    return {"hidden": hidden.mean(axis=0), "words": total.cpu().numpy() / len(hidden)}
