"""What the chapters on KDSTM need from inside it, and the methods that they compare."""

import pkgutil
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from torch import Tensor, nn

from paperlib.core.arrays import Array, Counts, check_choice
from paperlib.core.batches import DeviceCounts
from paperlib.kdstm.estimator import KDSTM
from paperlib.kdstm.losses import group_similarity
from paperlib.kdstm.network import TopicNetwork

METHODS = {
    "KDSTM": "paperlib.kdstm.estimator.KDSTM",
    "WeSTClass": "paperlib.baselines.westclass.WeSTClass",
    "Labeled LDA": "paperlib.baselines.labeled_lda.LabeledLDA",
    "Labeled LDA, labels only": "paperlib.baselines.labeled_lda.LabeledLDA",
    "TAM": "paperlib.baselines.tam.TAM",
    "EM naive Bayes": "paperlib.baselines.tfidf.EMNaiveBayes",
    "tf-idf regression": "paperlib.baselines.tfidf.TfidfRegression",
    "word2vec centroid": "paperlib.baselines.word2vec.Word2VecCentroid",
}
#: KDSTM's settings in the paper, which allows 50 epochs and has neither our start nor our teacher.
AS_PRINTED: dict[str, Any] = {"epochs": (40, 5, 5), "start": "random", "class_sizes": "equal"}


def make_model(method: str, **settings: Any) -> Any:
    """Return KDSTM or a baseline by its name in the book, given those of the `settings` that it takes."""
    model = pkgutil.resolve_name(METHODS[check_choice("A method", method, METHODS)])()
    if method == "Labeled LDA, labels only":  # no text has a choice of topic, so one sweep is enough
        model.set_params(use_unlabelled=False, alpha=1, iterations=1)
    return model.set_params(**{name: settings[name] for name in settings.keys() & model.get_params()})


def teacher_chances(model: KDSTM, counts: Counts, shown: Array) -> Array:
    """Return equation 5 (texts, classes): equal chances for a text with no known word."""
    known = counts.getnnz(axis=1) > 0
    members = [np.flatnonzero((shown == name) & known) for name in model.classes_]
    similarity = group_similarity(torch.from_numpy(model.directions(counts, stage=1)), members).numpy()
    return softmax(similarity.astype(float) * known[:, None] / model.temperature, axis=1)


def frozen_vectors(model: KDSTM) -> Tensor:
    """Return the frozen word vectors (words, dimension) of a model that has run stage 1, on the CPU."""
    return model._network(1).word_vectors.cpu()


def run_packaged(
    encoder: nn.Module, decoder: Any, scale: float, counts: Array, seed: int
) -> tuple[Tensor, Tensor]:
    """Return μ and stage 1's loss from the package's network, given the weights of a chapter's own.

    The `encoder` has three linear layers, and the `decoder` has `word_vectors` and `topic_vectors`.
    """
    first, second, last = (layer for layer in encoder.modules() if isinstance(layer, nn.Linear))
    weights = {
        "word_vectors": decoder.word_vectors,
        "topic_vectors": decoder.topic_vectors,
        "first.weight": first.weight.T,
        "first_bias": first.bias,
        **second.state_dict(prefix="rest.1."),
        **last.state_dict(prefix="heads."),
    }
    shape = {
        "n_topics": len(decoder.topic_vectors),
        "hidden": [first.out_features, second.out_features],
        "dropout": 0,
        "scale": scale,
    }
    arrays = {name: weight.detach().numpy() for name, weight in weights.items()}
    cpu = torch.device("cpu")
    network = TopicNetwork.from_weights(arrays, shape, cpu)
    batch = DeviceCounts(sparse.csr_array(counts), cpu)[np.arange(len(counts))]
    mu, kappa = network.encode(batch)
    return mu, network.topic_loss(batch, mu, kappa, np.random.default_rng(seed))
