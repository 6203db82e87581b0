"""Skip-gram word vectors (Mikolov et al. 2013), trained by gensim on the corpus itself."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from paperlib.core.arrays import Array, check_integer
from paperlib.core.cache import cached
from paperlib.core.changes.objects import identity
from paperlib.core.imports import require
from paperlib.text.vocabulary import Documents

LONGEST = 10_000  # gensim ignores the rest of a longer sentence


def word_vectors(
    documents: Documents,
    dimension: int,
    *,
    window: int = 5,
    epochs: int = 5,
    seed: int,
    cache_dir: str | Path | None = None,
) -> Array:
    """Return a vector for each word (V, dimension), not normalised. One thread, so a seed gives one result.

    A word that never occurs keeps its small random start. Calls with the same arguments share `cache_dir`.
    """
    require("book", "gensim")
    import gensim

    sizes = {"dimension": dimension, "window": window, "epochs": epochs}
    dimension, window, epochs = (check_integer(name, value) for name, value in sizes.items())
    seed, tokens, offsets = check_integer("seed", seed, 0), documents.tokens, documents.offsets

    def compute() -> dict[str, Array]:
        names = np.arange(documents.n_words).astype(str).astype(object)
        sentences = [
            names[tokens[start:end][cut : cut + LONGEST]].tolist()
            for start, end in pairwise(offsets)
            for cut in range(0, end - start, LONGEST)
        ]
        model = gensim.models.Word2Vec(
            vector_size=dimension, window=window, sg=1, min_count=1, workers=1, seed=seed % 2**32
        )
        totals = np.maximum(np.bincount(tokens, minlength=len(names)), 1)
        model.build_vocab_from_freq(dict(zip(names, totals.tolist(), strict=True)))
        model.train(sentences, total_words=len(tokens), epochs=epochs)
        return {"vectors": model.wv[names.tolist()]}

    path = None if cache_dir is None else Path(cache_dir, f"word2vec-{identity(compute)}.npz")
    return cached(path, compute)["vectors"]
