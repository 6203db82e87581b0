"""An executable reproduction of two papers on topic models. Public names load on first use."""

from paperlib.core.imports import loader

__version__ = "0.2.0"

_HOMES = {
    "TopicClassifier": "paperlib.classify.estimator",
    "HiddenWordTopics": "paperlib.topics.estimator",
    "KDSTM": "paperlib.kdstm.estimator",
    "infer": "paperlib.posterior.inference",
    "posterior_mean": "paperlib.posterior.inference",
    "ReconstructionModel": "paperlib.selfsupervised.reconstruction",
    "ContrastiveModel": "paperlib.selfsupervised.contrastive",
    "NextWordModel": "paperlib.selfsupervised.next_word",
    "KnownTopicsModel": "paperlib.selfsupervised.known_topics",
    "EmpiricalBayes": "paperlib.posterior.empirical_bayes",
    "load": "paperlib.core.saving",
}
__all__ = list(_HOMES)
__getattr__ = loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
