"""Where stage 1 starts, which the paper leaves open: at k-means clusters of the documents.

From a random start, topics often merge or the encoder stops using one, and short training does not recover.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits
from torch import Tensor

from paperlib.core.arrays import Array, Counts
from paperlib.core.batches import DeviceCounts, shuffled_batches
from paperlib.core.training import one_cycle, train
from paperlib.kdstm.network import TopicNetwork

MAX_DOCUMENTS = 20_000


def start_at_clusters(network: TopicNetwork, counts: Counts, rng: np.random.Generator) -> None:
    """Start each topic at a cluster of the documents."""
    sample = counts[rng.permutation(counts.shape[0])[:MAX_DOCUMENTS]]
    clusters = KMeans(network.n_topics, n_init=10, random_state=int(rng.integers(2**32)))
    with threadpool_limits(1), warnings.catch_warnings():  # threads would sum in a varying order
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer different texts than topics
        clusters.fit(_directions(network, sample))
    _start(network, sample, clusters.labels_, clusters.cluster_centers_, rng)


def start_at_groups(network: TopicNetwork, counts: Counts, topics: Array, rng: np.random.Generator) -> None:
    """Start again, given each document's topic. A topic with no document starts at zero."""
    centres = np.zeros(network.topic_vectors.shape)
    np.add.at(centres, topics, _directions(network, counts))
    _start(network, counts, topics, centres, rng)


def _directions(network: TopicNetwork, counts: Counts) -> Array:
    """Return the centred directions of the documents' mean word vectors."""
    directions = normalize(counts @ network.word_vectors.cpu().numpy())
    return normalize(directions - directions.mean(axis=0))


def _start(
    network: TopicNetwork, counts: Counts, topics: Array, centres: Array, rng: np.random.Generator
) -> None:
    """Point each topic at its centre, and briefly teach the encoder each document's topic."""
    device = network.word_vectors.device
    network.topic_vectors.data[:] = torch.as_tensor(3 * normalize(centres), dtype=torch.float32)
    data, targets = DeviceCounts(counts, device), torch.as_tensor(topics, dtype=torch.int64, device=device)

    def losses(epoch: int, rng: np.random.Generator) -> Iterator[Tensor]:
        for rows in shuffled_batches(np.arange(len(data)), 256, rng):
            yield torch.nn.functional.cross_entropy(network.encode(data[rows])[0], targets[rows])

    train(
        network,
        losses,
        one_cycle(network, 0.01, 50),
        epochs=1,
        steps=50,
        seed=int(rng.integers(2**32)),
        verbose=False,
        description="The start",
    )
