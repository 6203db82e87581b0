"""An executable reproduction of two papers on topic models. Public names load on first use."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "TopicClassifier": "paperlib.classify.estimator",
    "KDSTM": "paperlib.kdstm.estimator",
    "infer": "paperlib.posterior.inference",
    "posterior_mean": "paperlib.posterior.inference",
    "ReconstructionModel": "paperlib.selfsupervised.reconstruction",
    "ContrastiveModel": "paperlib.selfsupervised.contrastive",
    "load": "paperlib.core.saving",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'paperlib' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
