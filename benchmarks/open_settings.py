"""Look for the errors of Table C.5's plain networks: python benchmarks/open_settings.py DEPTH [SETTING]...

The paper leaves some settings open. With each of our other guesses, the plain network of width 1024 and depth
3 or 6 trains by the paper's recipe on LDA documents until its error is well below the paper's. If it never
is, a residual twin shows whether the setting spoils any network. The errors go to
book/results/benchmarks/open_settings_DEPTH.csv, from which it resumes.
"""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd
import torch
from torch import Tensor
from torch.optim.lr_scheduler import ReduceLROnPlateau

from paperlib import ReconstructionModel
from paperlib.core.files import atomic_write
from paperlib.experiments.recovery import TOLERANCE, Cell, clipped, total_variation
from paperlib.publish.shared import shared_cells
from paperlib.selfsupervised import recipes, reconstruction
from paperlib.selfsupervised.bags import Bags
from paperlib.selfsupervised.networks import FullyConnected
from paperlib.synthetic.models import MEAN_LENGTHS

FOLDER = Path(__file__).parents[1] / "book/results/benchmarks"
COLUMNS = ["setting", "layers", "epoch", "error"]
WIDTH, SEED = 1024, 0
EPOCHS, WELL_BELOW = map(shared_cells("ssl/ablations").names.get, ["EPOCHS", "WELL_BELOW"])


class OnFrequencies(FullyConnected):
    """Its first layer is a new `nn.Linear`, with no bias, on the words' shares of the document."""

    def __init__(self, n_words: int, width: int, depth: int, residual: bool) -> None:
        super().__init__(n_words, width, depth, residual)
        torch.nn.init.uniform_(self.embedding.weight, -(n_words**-0.5), n_words**-0.5)

    def forward(self, bags: Bags) -> Tensor:
        # The parent divides counts by the root of their sum, which is 1 for shares.
        return super().forward(Bags(bags.words, bags.counts / bags.counts.sum(dim=1, keepdim=True)))


class Averaging(OnFrequencies):
    """It averages word vectors that start as those of a new `nn.Embedding` do."""

    def __init__(self, n_words: int, width: int, depth: int, residual: bool) -> None:
        super().__init__(n_words, width, depth, residual)
        torch.nn.init.normal_(self.embedding.weight)


class Summing(Averaging):
    """It sums those vectors."""

    def forward(self, bags: Bags) -> Tensor:
        lengths = bags.counts.sum(dim=1, keepdim=True)  # which dividing by the root of the sum cancels
        return FullyConnected.forward(self, Bags(bags.words, bags.counts * lengths))


class Setting(NamedTuple):
    """With another network than ours, the last bias starts at random too."""

    network: type[FullyConnected] = FullyConnected
    batch_size: int | None = None
    learning_rate: float | None = None
    default_plateau: bool = False
    mean_length: int = MEAN_LENGTHS["lda"]


OPEN_SETTINGS = {
    "frequencies and random bias": Setting(OnFrequencies),
    "also batches of 512": Setting(OnFrequencies, 512),
    "also a rate of 0.0001": Setting(OnFrequencies, 512, 0.0001),
    "also PyTorch's plateau rule": Setting(OnFrequencies, 512, 0.0001, default_plateau=True),
    "averaged N(0, 1) vectors": Setting(Averaging),
    "summed N(0, 1) vectors": Setting(Summing),
    "documents of 30 words": Setting(mean_length=30),
}


def halving_by_default(optimiser: torch.optim.Optimizer, **_: Any) -> ReduceLROnPlateau:
    """PyTorch's default counts a fall in the validation loss only if it is over one part in 10,000."""
    return ReduceLROnPlateau(optimiser, factor=0.5)


class Passed(Exception):
    """The network does clearly better than the paper's."""


def errors(name: str, layers: str, depth: int) -> list[float]:
    """Return the error after each epoch."""
    setting = OPEN_SETTINGS[name]
    with patch.dict(MEAN_LENGTHS, lda=setting.mean_length):
        cell = Cell("lda", 1, SEED, 200)
    reference = cell.posterior(tolerance=TOLERANCE)
    found: list[float] = []

    def score(epoch: int, network: ReconstructionModel) -> None:
        found.append(total_variation(clipped(cell.estimates(network)), reference).mean().round(4))
        print(name, layers, epoch, found[-1], flush=True)
        if found[-1] < WELL_BELOW[depth]:
            raise Passed

    network = ReconstructionModel(
        architecture="residual",
        residual=layers == "residual",
        recipe="paper",
        width=WIDTH,
        depth=depth,
        epochs=EPOCHS,
        precision="mixed",
        random_state=SEED,
        verbose=False,
        batch_size=setting.batch_size,
        learning_rate=setting.learning_rate,
    )
    with ExitStack() as changes, suppress(Passed):
        if setting.network is not FullyConnected:
            changes.enter_context(patch.object(reconstruction, "FullyConnected", setting.network))
            changes.enter_context(patch.object(reconstruction, "_start"))  # which would set the last bias
        if setting.default_plateau:
            changes.enter_context(patch.object(recipes, "ReduceLROnPlateau", halving_by_default))
        network.fit(cell.training_documents(), on_epoch=score)
    return found


if __name__ == "__main__":
    depth = int(sys.argv[1])
    output = FOLDER / f"open_settings_{depth}.csv"
    for setting in sys.argv[2:] or OPEN_SETTINGS:
        table = pd.read_csv(output) if output.exists() else pd.DataFrame(columns=COLUMNS)
        if setting in set(table["setting"]):
            continue
        curves = {"plain": errors(setting, "plain", depth)}
        if curves["plain"][-1] >= WELL_BELOW[depth]:
            curves["residual"] = errors(setting, "residual", depth)
        rows = [(setting, layers, *row) for layers, curve in curves.items() for row in enumerate(curve, 1)]
        with atomic_write(output) as file:
            pd.DataFrame([*table.to_numpy(), *rows], columns=COLUMNS).to_csv(file, index=False)
