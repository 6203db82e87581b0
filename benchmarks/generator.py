"""Which CTM and PAM documents did the first paper use? python benchmarks/generator.py

Each candidate length and sharing of words is scored on the rows of Tables C.1 and C.2 that involve no
network, with a seed that the book does not otherwise report. It writes book/results/benchmarks/generator.csv.
"""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from paperlib.core.files import atomic_write
from paperlib.experiments.recovery import COMPARED, top_overlap, total_variation
from paperlib.posterior.inference import ConvergenceWarning, posterior_mean
from paperlib.synthetic import paper_model

OUTPUT = Path(__file__).parents[1] / "book/results/benchmarks/generator.csv"
SEED = 100
TOLERANCE = 0.02  # of the posteriors: far below the errors of a wrong prior, which are 0.1 to 0.5
ASSUMED = {name: paper_model(name, n_words=2).prior for name in ("lda", "ctm", "pam")}


def scores(prior: str, length: int, sharing: float, alpha: int) -> list[tuple[str, float, float]]:
    """Return each assumed prior with its error and its recovery of the major topics."""
    rng = np.random.default_rng([SEED, alpha])
    model = paper_model(prior, alpha, mean_length=length, sharing=sharing, random_state=rng)
    counts, proportions = model.sample(COMPARED, rng)
    means = {
        name: posterior_mean(counts, model.topics, assumed, tolerance=TOLERANCE, random_state=rng)
        for name, assumed in ASSUMED.items()
    }
    return [
        (name, total_variation(mean, means[prior]).mean(), top_overlap(mean, proportions, 2).mean())
        for name, mean in means.items()
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    settings = product(("ctm", "pam"), (30, 60), (0.25, 0.5, 0.75), (1, 3, 5, 7, 9))
    rows = [(*setting, *row) for setting in settings for row in scores(*setting)]
    table = pd.DataFrame(rows, columns=["prior", "length", "sharing", "alpha", "method", "error", "major"])
    with atomic_write(OUTPUT) as file:
        table.round(4).to_csv(file, index=False)
