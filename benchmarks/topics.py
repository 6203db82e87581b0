"""Time and peak memory of HiddenWordTopics: python benchmarks/topics.py [DOCUMENTS [TOPICS]]

The documents have 100 words from an LDA model with 20,000 words, and count towards the memory. Run it with
OMP_NUM_THREADS at 1 and at 2 to see what a second core gives.
"""

import sys
import time

import numpy as np
from memory import peak_bytes
from scipy import sparse

from paperlib import HiddenWordTopics
from paperlib.baselines.topic_models import topic_distance
from paperlib.synthetic import LDA, TopicModel

WORDS, LENGTH, AT_ONCE = 20_000, 100, 50_000


def main(documents: int = 1_000_000, n_topics: int = 100) -> None:
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(WORDS, 0.02), n_topics)
    world = TopicModel(topics.T, LDA(np.full(n_topics, 3 / n_topics)), LENGTH)
    sizes = np.diff([*range(0, documents, AT_ONCE), documents])
    counts = sparse.vstack([world.sample(size, rng)[0] for size in sizes], format="csr")
    model = HiddenWordTopics(n_topics, device="cpu", random_state=0, verbose=False)
    HiddenWordTopics(2, effort=0.01, device="cpu", verbose=False).fit(counts[:50])  # imports and compiles
    for name, step in {
        "fit": model.fit,
        "transform of a tenth": lambda _: model.transform(counts[::10]),
    }.items():
        started = time.perf_counter()
        step(counts)
        print(f"{name}: {time.perf_counter() - started:.1f} s")
    error = topic_distance(model.components_, topics)
    print(f"peak memory: {peak_bytes() / 1e9:.2f} GB; total variation from the true topics: {error:.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
