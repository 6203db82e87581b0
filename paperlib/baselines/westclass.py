"""WeSTClass from labelled documents, with its CNN (Meng, Shen, Zhang and Han, 2018)."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from scipy.stats import vonmises_fisher
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding_bag

from paperlib.baselines.base import Baseline, padded
from paperlib.baselines.word2vec import corpus_vectors
from paperlib.core.arrays import Array, Counts, check_integer, resolve_seed
from paperlib.core.batches import shuffled_batches
from paperlib.core.devices import training_device
from paperlib.core.progress import progress
from paperlib.core.training import announce, seeded_torch
from paperlib.text.inputs import Texts, check_labels, check_texts, usable_labels
from paperlib.text.vocabulary import read_all, stop_list

LENGTH, BATCH, REFRESH = 100, 256, 50  # words read of a text; texts a step; steps between new targets
WIDTHS, FILTERS = (2, 3, 4, 5), 20
BACKGROUND, NEAREST = 0.2, 50  # α and γ


class WeSTClass(Baseline):
    """A CNN that learns from pseudo-documents (stage 1), then from its own sharpened predictions (stage 2).

    It departs from the authors' code in three ways. Our tokeniser drops punctuation and numbers, though
    stop words stay. Padding is a zero vector, not a trained one. In a corpus of over 12,800 texts, a refresh
    predicts only the texts of the next 50 batches, which give the class frequencies, and those of the last
    50, which give the share of changed classes for the stopping rule.

    :param max_steps: the cap on batches of self-training.
    :param pseudo_documents: per class. Pre-training passes over them `pretraining_epochs` times.
    :param cache_dir: a folder for the word vectors, which fits with the same texts and `random_state` share.

    A fitted model has each class's `keywords_`, and in `steps_` the batches of self-training that it took.
    """

    def __init__(
        self,
        *,
        max_steps: int = 5000,
        pseudo_documents: int = 500,
        pretraining_epochs: int = 20,
        device: str = "auto",
        random_state: int | None = None,
        cache_dir: str | Path | None = None,
        verbose: bool = True,
    ) -> None:
        self.max_steps = max_steps
        self.pseudo_documents = pseudo_documents
        self.pretraining_epochs = pretraining_epochs
        self.device = device
        self.random_state = random_state
        self.cache_dir = cache_dir
        self.verbose = verbose

    def fit(self, texts: Texts, labels: Iterable[Any]) -> Self:
        """Run both stages. `labels[i]` is None where text i is unlabelled."""
        for name, least in {"max_steps": 0, "pseudo_documents": 1, "pretraining_epochs": 1}.items():
            check_integer(name, getattr(self, name), least)
        texts, seed, device = (
            check_texts(texts),
            resolve_seed(self.random_state),
            training_device(self.device),
        )
        classes, groups = check_labels(labels, len(texts))
        vocabulary, documents = read_all(texts)
        counts, rows, rng = documents.counts(), padded(documents, LENGTH), np.random.default_rng(seed)
        groups = usable_labels(counts, classes, groups)

        common, trained = corpus_vectors(vocabulary, documents, seed, self.cache_dir)
        vectors = rng.uniform(-0.25, 0.25, (len(vocabulary), trained.shape[1])).astype(np.float32)
        vectors[vocabulary.numbers(common.words)] = normalize(trained)
        unit, labelled = normalize(vectors), np.flatnonzero(groups >= 0)
        allowed = ~np.isin(vocabulary.words, list(stop_list("english")))
        keywords = expand(top_keywords(counts[labelled], groups[labelled], allowed), unit)

        read, identity, n = rows[rows < len(vocabulary)], np.eye(len(classes)), self.pseudo_documents
        unigram, length = np.bincount(read, minlength=len(unit)) / len(read), max(len(read) // len(rows), 1)
        made = np.full((len(classes) * n, LENGTH), len(vocabulary), dtype=np.int32)
        made[:, :length] = np.vstack([generate(unit[k], unit, unigram, (n, length), rng) for k in keywords])
        soft, copies = (1 - BACKGROUND) * identity + BACKGROUND / len(classes), labelled.repeat(10)
        examples = np.vstack([made, rows[copies]])
        targets = np.vstack([soft.repeat(n, axis=0), identity[groups[copies]]])

        with seeded_torch(rng, device):
            first = Convolutions(vectors, len(classes)).to(device)
        announce(device)
        optimiser = torch.optim.SGD(first.parameters(), lr=0.1, momentum=0.9)
        batches = shuffled_batches(np.arange(len(examples)), BATCH, rng)
        steps = self.pretraining_epochs * -(-len(examples) // BATCH)
        for _ in progress(range(steps), "WeSTClass pre-training", shown=self.verbose):
            batch = next(batches)
            _step(first, optimiser, examples[batch], targets[batch])
        second = deepcopy(first)
        self.steps_ = self._self_train(second, rows, groups, rng)
        self.keywords_ = {c: [vocabulary.words[w] for w in k] for c, k in zip(classes, keywords, strict=True)}
        self.vocabulary_, self.classes_, self._networks = vocabulary, classes, (first, second)
        return self

    def predict(self, texts: Texts, *, stage: int = 2) -> Array:
        """Return each text's class after `stage` (1 is before self-training): None if no word is known."""
        return self._likeliest(*self._chances(texts, stage))

    def predict_proba(self, texts: Texts, *, stage: int = 2) -> Array:
        """Return the chance of each class (texts, classes) after `stage`."""
        return self._chances(texts, stage)[0]

    def _chances(self, texts: Texts, stage: int = 2) -> tuple[Array, Array]:
        check_is_fitted(self)
        if stage not in (1, 2):
            raise ValueError(f"stage must be 1 or 2, not {stage!r}.")
        rows = padded(self.vocabulary_.encode(texts), LENGTH)
        known = rows[:, 0] < len(self.vocabulary_)
        return softmax(self._networks[stage - 1].scores(rows) * known[:, None], axis=1), known

    def _self_train(
        self, network: "Convolutions", rows: Array, groups: Array, rng: np.random.Generator
    ) -> int:
        optimiser = torch.optim.SGD(network.parameters(), lr=1e-3, momentum=0.9)
        decay = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 / (1 + 1e-6 * step))
        cycle = np.array_split(rng.permutation(len(rows)), -(-len(rows) // BATCH))
        chances = np.zeros((len(rows), groups.max() + 1))
        targets, last = chances.copy(), np.array([], dtype=int)
        for step in progress(range(self.max_steps), "WeSTClass self-training", shown=self.verbose):
            if step % REFRESH == 0:
                coming = np.unique(np.concatenate([cycle[(step + i) % len(cycle)] for i in range(REFRESH)]))
                before, both = chances[last].argmax(axis=1), np.union1d(last, coming)
                chances[both] = softmax(network.scores(rows[both]), axis=1)
                if step and np.mean(chances[last].argmax(axis=1) != before) < 0.001:
                    return step
                targets[coming], last = sharpen(chances[coming]), coming
                targets[groups >= 0] = np.eye(targets.shape[1])[groups[groups >= 0]]
            batch = cycle[step % len(cycle)]
            _step(network, optimiser, rows[batch], targets[batch])
            decay.step()
        return self.max_steps


class Convolutions(nn.Module):
    """Frozen word vectors, convolutions of several widths, a maximum over positions and two dense layers.

    A filter's answer to a window is a sum of one term per word. Those terms are tabulated once for each
    different word of a batch, and gradients are taken through the winning windows alone.
    """

    vectors: Tensor
    used: Tensor

    def __init__(self, vectors: Array, n_classes: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.from_numpy(np.pad(vectors, [(0, 1), (0, 0)])))
        widths = torch.tensor(WIDTHS).repeat_interleave(FILTERS)
        self.register_buffer("used", torch.arange(max(WIDTHS))[:, None] < widths)  # (places, filters)
        self.weight = nn.Parameter(torch.empty(vectors.shape[1], *self.used.shape).uniform_(-0.01, 0.01))
        self.bias = nn.Parameter(torch.zeros(len(widths)))
        hidden, last = nn.Linear(len(widths), 20), nn.Linear(20, n_classes)
        self.head, self.n_classes = nn.Sequential(nn.ReLU(), hidden, nn.ReLU(), last), n_classes
        for layer in (hidden, last):  # as Keras starts them
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, rows: Array) -> Tensor:
        """Return the logits (texts, classes) of padded rows of word numbers."""
        padding, (places, filters), device = len(self.vectors) - 1, self.used.shape, self.vectors.device
        rows = np.pad(rows, [(0, 0), (0, places)], constant_values=padding)
        sizes = (rows < padding).sum(axis=1) + 1  # a window starts at each word, and one at the padding
        starts = np.flatnonzero(np.arange(rows.shape[1]) < sizes[:, None])
        present = np.bincount(rows.ravel()[starts]) > 0
        numbers = (present.cumsum() - 1)[rows.ravel()[starts[:, None] + np.arange(places)]]
        windows = torch.as_tensor(numbers * places + np.arange(places), device=device)
        vectors = self.vectors[torch.as_tensor(np.flatnonzero(present), device=device)]
        weight = self.weight * self.used
        table = (vectors @ weight.detach().flatten(1)).view(-1, filters)
        answers = embedding_bag(windows, table, mode="sum")
        every, offsets = torch.arange(len(answers), device=device), torch.as_tensor(sizes.cumsum() - sizes)
        best, _, _, winners = torch.embedding_bag(answers, every, offsets.to(device), False, 2)  # 2 is "max"
        if weight.requires_grad:
            best = _Winners.apply(weight, best, vectors, (windows // places)[winners])
        return self.head(best + self.bias)

    @torch.no_grad()
    def scores(self, rows: Array) -> Array:
        """Return the logits of any number of rows."""
        parts = [self(rows[start : start + 1024]).cpu().numpy() for start in range(0, len(rows), 1024)]
        return np.vstack([np.empty((0, self.n_classes)), *parts])


class _Winners(torch.autograd.Function):
    """Gives the maxima (texts, filters) their gradient, from the winning words (texts, filters, places)."""

    @staticmethod
    def forward(context: Any, weight: Tensor, best: Tensor, vectors: Tensor, words: Tensor) -> Tensor:
        context.save_for_backward(vectors, words)
        return best.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        vectors, words = context.saved_tensors
        (_, filters, places), bags = words.shape, words.permute(2, 1, 0).flatten(0, 1).contiguous()
        sums = embedding_bag(bags, vectors, mode="sum", per_sample_weights=gradient.T.repeat(places, 1))
        return sums.T.reshape(-1, places, filters), None, None, None


def _step(network: Convolutions, optimiser: torch.optim.Optimizer, rows: Array, targets: Array) -> None:
    """Descend KL(target ‖ prediction), which differs from the cross-entropy by a constant."""
    logits = network(rows)
    optimiser.zero_grad()
    cross_entropy(logits, torch.from_numpy(targets.astype(np.float32)).to(logits.device)).backward()
    optimiser.step()


def top_keywords(counts: Counts, groups: Array, allowed: Array, n: int = 10) -> list[Array]:
    """Return each class's `n` allowed words of highest mean tf-idf, among those in at most 20% of the texts.

    With so few texts that one is over 20%, a word may still be in one.
    """
    spread = counts.getnnz(axis=0)
    words = np.flatnonzero(allowed & (spread > 0) & (spread <= max(0.2 * len(groups), 1)))
    weights = counts[:, words].astype(float)
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(weights) if len(words) else weights
    keywords = []
    for group in range(groups.max() + 1):
        total = np.asarray(weights[groups == group].sum(axis=0)).ravel()
        if not total.any():
            raise ValueError(
                f"Class number {group + 1} has no keyword: each word of its labelled texts is a stop word or "
                "is in over 20% of all labelled texts. Label more texts."
            )
        keywords.append(words[np.argsort(-total, kind="stable")[: min(n, np.count_nonzero(total))]])
    return keywords


def expand(keywords: list[Array], unit: Array) -> list[Array]:
    """Return the longest lists of words nearest each class's keywords that no two classes share a word of."""
    ranked = np.argsort(-np.array([unit[words].mean(axis=0) for words in keywords]) @ unit.T, axis=1)
    size = np.sort(ranked.argsort(axis=1), axis=0)[1].min()  # the first rank at which a word comes again
    joined = np.concatenate(keywords)
    overlap = len(np.unique(joined)) < len(joined) or size <= max(map(len, keywords))
    return keywords if overlap else list(ranked[:, :size])


def generate(
    keywords: Array, unit: Array, unigram: Array, shape: tuple[int, int], rng: np.random.Generator
) -> Array:
    """Return pseudo-documents, each about a direction from the vMF fitted to the `keywords`' unit vectors."""
    mean = keywords.mean(axis=0, dtype=float)
    norm = np.linalg.norm(mean)
    kappa = norm * (len(mean) - norm**2) / max(1 - norm**2, 1e-6)
    directions = vonmises_fisher(mean / norm, kappa).rvs(shape[0], random_state=rng).astype(np.float32)
    cosines, nearest = torch.from_numpy(directions @ unit.T).topk(min(NEAREST, len(unit)))
    chances = softmax(cosines.double().numpy(), axis=1)
    topical = [rng.choice(words, shape[1], p=p) for words, p in zip(nearest.numpy(), chances, strict=True)]
    return np.where(rng.random(shape) < BACKGROUND, rng.choice(len(unit), shape, p=unigram), topical)


def sharpen(chances: Array) -> Array:
    """Return self-training's targets: p_ij ∝ q_ij² / Σ_i q_ij."""
    return normalize(chances**2 / chances.sum(axis=0), norm="l1")
