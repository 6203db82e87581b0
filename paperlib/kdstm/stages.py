"""Training KDSTM: stage 1 without labels, then stages 2 and 3 with them."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sklearn.preprocessing import normalize

from paperlib.core.arrays import Array, Counts
from paperlib.core.batches import DeviceCounts
from paperlib.core.cache import cached
from paperlib.core.checkpoints import checkpoint_path, weights_of
from paperlib.core.training import one_cycle, seeded_torch, train
from paperlib.kdstm.embeddings import train_embeddings
from paperlib.kdstm.losses import distillation_loss, group_similarity, match_topics, transport_loss
from paperlib.kdstm.network import TopicNetwork
from paperlib.kdstm.objective import Distillation, Transport, stage_losses
from paperlib.kdstm.settings import Settings
from paperlib.kdstm.start import start_at_clusters, start_at_groups
from paperlib.kdstm.uneven import uneven_teacher
from paperlib.text.vocabulary import Documents
from paperlib.text.word2vec import word_vectors

MIN_STEPS = 50  # so an epoch on a small corpus passes over it several times
# How stage 3 follows the teacher for uneven classes.
FIRM_SIMILARITY = 10
FIRM: dict[str, Any] = {"distillation_weight": 10_000, "temperature": 1, "threshold": 0}


def learn_topics(documents: Documents, n_topics: int, settings: Settings) -> TopicNetwork:
    """Train the word vectors and stage 1, or fetch them from the cache."""
    counts, seed = documents.counts(), settings.seed
    rows = _training_rows(counts, at_least=n_topics)
    shape: dict[str, Any] = {
        "n_topics": n_topics,
        "hidden": settings.hidden,
        "dropout": settings.dropout,
        "scale": settings.scale,
        "latent": settings.latent,
    }
    text = [documents.tokens, documents.offsets, settings.embedding_size, settings.embeddings]
    schedule = [settings.start, settings.epochs[0], settings.batch_size, settings.peak_rate]
    inputs = [learn_topics, text, shape, schedule, settings.arithmetic()]

    def stage_1() -> dict[str, Array]:
        vectors = cached(settings.path("embeddings", _embed, text), lambda: _embed(documents, settings))[
            "vectors"
        ]
        rng = np.random.default_rng(seed)
        with seeded_torch(rng, torch.device("cpu")):
            network = TopicNetwork(vectors, **shape)
        network.to(settings.device)
        if settings.start == "clusters":
            start_at_clusters(network, counts[rows], rng)
        _train_stage(1, network, DeviceCounts(counts, settings.device), rows, settings, inputs)
        return weights_of(network)

    return TopicNetwork.from_weights(cached(settings.path("stage1", inputs), stage_1), shape, settings.device)


def learn_classes(
    first: TopicNetwork, counts: Counts, groups: Array, settings: Settings, teacher: Array | None = None
) -> tuple[list[TopicNetwork], Array]:
    """Return the networks after stages 2 and 3, and all three stages' plans. Unlabelled groups are -1.

    A `teacher` (documents, groups) takes the place of stage 1's similarities.
    """
    data, rows = DeviceCounts(counts, settings.device), _training_rows(counts, at_least=1)
    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    transport = Transport(
        members, settings.sharpness, settings.transport_weight, settings.transport_loss or transport_loss
    )
    inputs = [
        learn_classes,
        weights_of(first),
        first.shape,
        counts.indptr,
        counts.indices,
        counts.data,
        groups,
        teacher,
        settings.describe(),
    ]

    second = copy.deepcopy(first).to(settings.device)
    directions = second.directions(data)
    _train_stage(2, second, data, rows, settings, inputs, transport)
    plans = [transport.plan(directions), transport.plan(second.directions(data))]

    third, matched = copy.deepcopy(second), match_topics(plans[1])
    usual = teacher is None and settings.distillation_weight and not settings.distillation_loss
    if usual and settings.class_sizes == "auto":
        largest = directions.cpu().numpy()[:, match_topics(plans[0])].argmax(axis=1)
        chances = uneven_teacher(counts, first.word_vectors.cpu().numpy(), members, largest)
        if chances is not None:  # the student must give up its topics for this teacher's classes
            topics = matched[chances[rows].argmax(axis=1)]
            start_at_groups(third, counts[rows], topics, np.random.default_rng(settings.seed))
            teacher, settings = (FIRM_SIMILARITY * chances).astype(np.float32), replace(settings, **FIRM)
    distillation = Distillation(
        similarity=group_similarity(directions, members)
        if teacher is None
        else torch.as_tensor(teacher, device=settings.device),
        matched=torch.as_tensor(matched, device=settings.device),
        temperature=settings.temperature,
        threshold=settings.threshold,
        weight=settings.distillation_weight,
        function=settings.distillation_loss or distillation_loss,
    )
    _train_stage(3, third, data, rows, settings, inputs, transport, distillation)
    return [second, third], np.array([*plans, transport.plan(third.directions(data))])


def _embed(documents: Documents, settings: Settings) -> dict[str, Array]:
    size, seed = settings.embedding_size, settings.seed
    if settings.embeddings == "word2vec":  # as many passes, and unit length too
        return {"vectors": normalize(word_vectors(documents, size, epochs=10, seed=seed))}
    return {"vectors": train_embeddings(documents, size, random_state=seed, verbose=settings.verbose)}


def _train_stage(
    stage: int,
    network: TopicNetwork,
    data: DeviceCounts,
    rows: Array,
    settings: Settings,
    inputs: object,
    transport: Transport | None = None,
    distillation: Distillation | None = None,
) -> None:
    epochs, steps = settings.epochs[stage - 1], max(-(-len(rows) // settings.batch_size), MIN_STEPS)
    train(
        network,
        lambda _, rng: stage_losses(network, data, rows, settings.batch_size, transport, distillation, rng),
        one_cycle(network, settings.peak_rate if stage == 1 else settings.learning_rate, epochs * steps),
        epochs=epochs,
        steps=steps,
        seed=4 * settings.seed + stage,
        description=f"Stage {stage}",
        verbose=settings.verbose,
        checkpoint=checkpoint_path(settings.cache_dir, stage, settings.seed, inputs),
    )


def _training_rows(counts: Counts, at_least: int) -> Array:
    """Return the documents of two words or more; the paper trains on no others."""
    rows = np.flatnonzero(np.asarray(counts.sum(axis=1)).ravel() >= 2)
    if len(rows) < at_least:
        raise ValueError(f"Only {len(rows)} texts have two or more known words; {at_least} are needed.")
    return rows
