"""What the self-supervised estimators share: seeding, checkpoints, saving, and running a network."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from paperlib.core.arrays import Array, Counts
from paperlib.core.checkpoints import checkpoint_path, weights_of
from paperlib.core.devices import resolve_device
from paperlib.core.estimators import CountsEstimator
from paperlib.core.saving import without_functions, write_archive
from paperlib.selfsupervised.bags import Bags, whole_documents


class SelfSupervised(TransformerMixin, CountsEstimator):
    """A subclass builds its network from `shape_`, and keeps its other fitted arrays in `_arrays`."""

    device: str
    random_state: int | None
    checkpoint_dir: str | Path | None

    def _build(self, shape: dict[str, Any]) -> Any:
        raise NotImplementedError

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `paperlib.load` opens on any device."""
        check_is_fitted(self)
        parameters = without_functions(self.get_params()) | {"checkpoint_dir": None}
        details = {
            "parameters": parameters,
            "shape": self.shape_,
            "losses": self.losses_,
            "columns": self._saved_columns,
        }
        weights = {f"network/{name}": value for name, value in weights_of(self._network).items()}
        write_archive(path, type(self).__name__, details, weights | self._arrays)

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        model = cls(**details["parameters"] | {"device": device, "checkpoint_dir": None})
        with torch.random.fork_rng([]):
            network = model._build(details["shape"])
        others = {name: value for name, value in arrays.items() if not name.startswith("network/")}
        weights = {name.removeprefix("network/"): arrays[name] for name in arrays.keys() - others.keys()}
        try:
            network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
        except RuntimeError as error:
            raise ValueError(f"The saved weights do not fit this architecture. {error}") from error
        model._name_columns(details.get("columns"))
        return model._keep(network.to(resolve_device(device)), details["shape"], details["losses"], others)

    def _keep(
        self, network: nn.Module, shape: dict[str, Any], losses: list[float], arrays: dict[str, Array]
    ) -> Self:
        """Replace the fitted state all at once, so that a failed fit leaves the old model whole."""
        self._network: Any = network.eval()
        self.shape_, self.losses_, self.n_features_in_, self._arrays = shape, losses, shape["n_words"], arrays
        return self

    def _checkpoint(self, *cause: Any) -> Path | None:
        """Return the checkpoint of a fit that these settings, this code and the data in `cause` give."""
        settings = self.get_params(deep=False) | dict.fromkeys(["checkpoint_dir", "verbose", "device"])
        return checkpoint_path(self.checkpoint_dir, type(self), settings, *cause)


@torch.no_grad()
def apply(function: Callable[[Bags], Tensor], counts: Counts, network: nn.Module) -> Array:
    """Return `function`'s row for each document, computed in batches on the network's device."""
    device = next(network.parameters()).device
    width = function(Bags.from_tokens(np.zeros((1, 1), dtype=np.int64), device)).shape[1]
    result = np.empty((counts.shape[0], width), dtype=np.float32)
    for rows, bags in whole_documents(counts, device):
        result[rows] = function(bags).cpu().numpy()
    return result
