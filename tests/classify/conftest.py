import numpy as np
import pytest


@pytest.fixture(scope="session")
def made_up():
    """Return texts in which class c has the words own{c}x0 to own{c}x24, their classes, and some labels."""

    def make(sizes=(60, 60, 60), labelled=5, own=6, common=4, seed=0):
        rng, numbers = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
        texts = [
            " ".join(
                [
                    *(f"own{c}x{i}" for i in rng.integers(25, size=own)),
                    *(f"c{i}" for i in rng.integers(50, size=common)),
                ]
            )
            for c in numbers
        ]
        truth, labels = np.array([f"class {c}" for c in numbers], dtype=object), np.full(len(texts), None)
        for c, count in enumerate(np.broadcast_to(labelled, len(sizes))):
            labels[np.flatnonzero(numbers == c)[:count]] = f"class {c}"
        return texts, truth, labels

    return make
