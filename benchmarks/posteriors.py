"""Seconds per document at equal error: the compiled samplers, nutpie's NUTS and a trained network.

python benchmarks/posteriors.py writes book/results/benchmarks/posteriors.csv, which the book shows.
Every time is CPU time, without compilation, and NUTS's is without ArviZ's diagnostics too.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import nutpie
import pandas as pd

from paperlib import ReconstructionModel, posterior_mean
from paperlib.core.arrays import Array, Counts
from paperlib.core.files import atomic_write
from paperlib.experiments.recovery import clipped, recovered, total_variation
from paperlib.posterior.with_pymc import compiled_nuts
from paperlib.synthetic import TopicModel, paper_model

DOCUMENTS = 24
REFERENCE_ERROR = 0.0005  # it adds to both samplers' errors, so it must be far below them
OUTPUT = Path(__file__).parents[1] / "book/results/benchmarks/posteriors.csv"


def nuts(model: TopicModel, counts: Counts) -> Array:
    """Run one long chain at nutpie's defaults, which wastes least on warming up."""
    means = []
    for seed, row in enumerate(counts):
        compiled = compiled_nuts(model.prior).compiled
        swapped = compiled.with_data(likelihoods=model.topics[row.indices], counts=row.data.astype(float))
        trace = nutpie.sample(swapped, draws=4000, chains=1, seed=seed, progress_bar=False, save_warmup=False)
        means.append(trace.posterior["paperlib_w"].to_numpy().mean(axis=(0, 1)))
    return np.array(means)


def timed(method: Callable[[Counts], Array], counts: Counts) -> tuple[float, Array]:
    """Return the seconds per document and the result, after a first call that compiles."""
    method(counts[:1])
    started = time.process_time()
    result = method(counts)
    return (time.process_time() - started) / counts.shape[0], result


def compare(prior: str, alpha: int) -> dict[str, object]:
    """Give NUTS a fixed effort, and ask the compiled sampler for the error that NUTS reaches."""
    model = paper_model(prior, alpha, random_state=0)
    many = model.sample(5000, 1)[0]
    counts, auto = many[:DOCUMENTS], partial(posterior_mean, topics=model.topics, prior=model.prior)
    truth = auto(counts, tolerance=REFERENCE_ERROR, random_state=2)
    # A network's speed does not depend on how long it was trained. The book takes its error from Table 1.
    network = ReconstructionModel(epochs=1, device="cpu", random_state=0, verbose=False).fit(many)

    results = {"nuts": timed(partial(nuts, model), counts)}
    tolerance = total_variation(results["nuts"][1], truth).mean()
    results["auto"] = timed(partial(auto, tolerance=tolerance, random_state=4), counts)
    seconds, _ = timed(lambda x: clipped(recovered(network.predict_words(x), model.topics)), many)
    row: dict = {"prior": prior, "alpha": alpha, "network seconds": seconds}
    for name, (seconds, means) in results.items():
        row |= {f"{name} seconds": seconds, f"{name} error": total_variation(means, truth).mean()}
    # Monte Carlo error falls with the root of time, which settles what difference in error is left.
    work = {name: row[f"{name} seconds"] * row[f"{name} error"] ** 2 for name in ("nuts", "auto")}
    return row | {"speed-up": work["nuts"] / work["auto"]}


if __name__ == "__main__":
    results = pd.DataFrame(compare(prior, alpha) for prior in ("lda", "ctm", "pam") for alpha in (1, 9))
    print(results.to_string(index=False))
    with atomic_write(OUTPUT) as file:
        file.write(results.to_csv(index=False, float_format="%.4g").encode())
