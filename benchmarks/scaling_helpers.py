"""The jobs of scaling.py for the chapters' helpers that take documents, words or topics.

The others draw, word or look up a chapter's results, or enumerate a model of a few words. They are in the
time of `paperlib book`.
"""

import numpy as np
import torch
from scaling_methods import QUIET, Data, Timed
from sklearn.feature_extraction.text import HashingVectorizer

import paperlib
from paperlib.baselines.proportions import sampled_mean
from paperlib.baselines.tfidf import EMNaiveBayes
from paperlib.baselines.topic_models import fit_peer, topic_distance
from paperlib.experiments import (
    draw_labels,
    measures,
    no_labels,
    protocols,
    recovery,
    trials,
)
from paperlib.experiments.excerpt import Excerpt
from paperlib.kdstm import embeddings, losses, vmf
from paperlib.selfsupervised import Bags
from paperlib.selfsupervised.halves import halves, log_chance
from paperlib.selfsupervised.networks import Attention, FullyConnected
from paperlib.text.vocabulary import prune, read_all
from paperlib.text.word2vec import word_vectors
from paperlib.theory import bounds, landmarks, polynomials
from paperlib.theory.leverage import LandmarkDistribution

MOST_TESTS = 3000  # as in the chapter on real text


def hashed(texts: list[str]) -> np.ndarray:
    """Stand in for a pretrained encoder."""
    return HashingVectorizer(n_features=64).transform(texts).toarray()


def topic_protocol(data: Data, timed: Timed) -> None:
    shown, hidden = timed(halves, data.counts, np.random.default_rng(0))
    shown, hidden, found = shown[:MOST_TESTS], hidden[:MOST_TESTS], data.topics.T
    timed(fit_peer, "scikit-learn LDA", data.counts, shown, data.k, sweeps=20)
    timed(log_chance, hidden, found, timed(sampled_mean, shown, found, data.lda.concentration))
    timed(topic_distance, found, found[::-1])
    top = data.words[np.argsort(-data.topics, axis=0)[:10].T].tolist()
    timed(measures.coherence, top, data.counts, data.words)
    timed(measures.diversity, top)


def label_protocols(data: Data, timed: Timed) -> None:
    timed(draw_labels, data.truth, 0, 5)
    timed(protocols.draw_up_to, data.truth, 0, 5)
    timed(protocols.draw_at_random, data.truth, 0, 50)
    timed(no_labels.fixed_sample, data.corpus, data.n // 2)
    timed(EMNaiveBayes().fit, data.texts, data.labels)
    trial = trials.Trial(data.texts, 0)
    chances = timed(trial.chances, trials.OURS, data.labels)
    timed(Excerpt, trial.classifier, data.texts, data.labels, 0)
    timed(no_labels.deletion_costs, trial.classifier, data.texts, np.random.default_rng(0))
    timed(measures.assess, chances, data.truth, data.labels)
    timed(measures.classification_scores, data.truth, data.labels, chances.fillna(0).to_numpy())
    timed(protocols.hidden_accuracy, data.truth, data.labels, data.truth)
    timed(trials.compare_methods, trial, data.truth, data.labels, [trials.OURS])
    timed(trials.label_in_rounds, trial, data.truth, 0, 30)
    timed(trials.check_intervals, trial, data.truth, 0, 100)
    timed(no_labels.encoder_regression, hashed, data.corpus, data.labels)
    timed(no_labels.nearest_name, hashed, data.corpus)


def posterior_protocol(data: Data, timed: Timed) -> None:
    network = paperlib.KnownTopicsModel(data.topics, epochs=1, **QUIET).fit(data.counts)
    timed(recovery.recovery_table, data.model, {"network": network}, n_documents=data.few.shape[0])
    timed(recovery.top_overlap, timed(recovery.clipped, data.proportions), data.proportions, 1)
    timed(recovery.total_variation, data.proportions, data.proportions[::-1])
    words = data.proportions @ data.topics.T
    timed(bounds.excess_loss, words, words[::-1])
    timed(bounds.robustness_bounds, data.topics, np.ones(data.k), words, words[::-1])
    timed(polynomials.read_out, data.topics, np.ones(data.k), 1)
    timed(polynomials.linear_residual, data.proportions, data.proportions[:, 0])
    timed(LandmarkDistribution, data.model, 1)
    timed(landmarks.spanning_landmarks, data.topics, 1)
    timed(landmarks.random_landmarks, data.model, 2 * data.k, 2, np.random.default_rng(0))


def parts(data: Data, timed: Timed) -> None:
    _, documents = timed(prune, *timed(read_all, data.texts), min_count=2)
    timed(embeddings.train_embeddings, documents, epochs=2, **QUIET)
    timed(word_vectors, documents, 50, epochs=2, seed=0)
    directions = torch.nn.functional.normalize(torch.as_tensor(data.proportions).float())
    kappa, members = torch.full((data.n,), 10.0), [np.flatnonzero(data.labels == c) for c in set(data.truth)]
    timed(vmf.sample, directions, kappa, np.random.default_rng(0))
    timed(vmf.kl_from_uniform, kappa, data.k)
    similarity = timed(losses.group_similarity, directions, members)
    timed(losses.distillation_loss, directions.log_softmax(dim=1), similarity, 1, 0)
    cost = timed(losses.transport_cost, [directions[rows].softmax(dim=1) for rows in members])
    timed(losses.match_topics, timed(losses.transport_plan, cost.numpy(), 50))
    timed(losses.transport_loss, cost, 50)
    bags = Bags.from_tokens(data.tokens[: data.few.shape[0]], torch.device("cpu"))
    for network in FullyConnected(data.v, 64, 2), Attention(data.v, 64, 2):
        timed(network.forward, bags)


JOBS = [topic_protocol, label_protocols, posterior_protocol, parts]
