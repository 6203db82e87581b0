"""Frozen MiniLM under the five-label protocol: python benchmarks/minilm.py [CORPUS]...

It needs sentence-transformers, which paperlib does not depend on. Install both in an environment of its own.
Only the labelled texts and a sample of the others are encoded. The results replace those of the same corpora
in book/results/benchmarks/minilm.csv.
"""

import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from paperlib.core.files import atomic_write
from paperlib.experiments import draw_labels
from paperlib.text import load_corpus

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
MODELS = dict.fromkeys(["ag_news", "20news4", "dblp", "20news", "stackoverflow", "banking77"], ENGLISH)
MODELS |= dict.fromkeys(["chinese_titles", "yoruba_news"], MULTILINGUAL)
DRAWS, SAMPLE, TOKENS = 5, 500, 128
RESULTS = Path(__file__).parents[1] / "book/results/benchmarks/minilm.csv"


@cache
def encoder(model: str) -> SentenceTransformer:
    loaded = SentenceTransformer(f"sentence-transformers/{model}", device="cpu")
    loaded.max_seq_length = TOKENS
    return loaded


def measure(name: str) -> pd.DataFrame:
    corpus, model = load_corpus(name), MODELS.get(name, MULTILINGUAL)
    draws = [np.flatnonzero(pd.notna(draw_labels(corpus.labels, draw))) for draw in range(DRAWS)]
    sample = np.random.default_rng(0).permutation(len(corpus.texts))[:SAMPLE]
    rows, network = np.unique(np.concatenate([sample, *draws])), encoder(model)
    started = time.process_time()
    vectors = network.encode([corpus.texts[row] for row in rows], normalize_embeddings=True)
    seconds = (time.process_time() - started) / len(rows) * len(corpus.texts)

    results = []
    for draw, labelled in enumerate(draws):
        scored = np.setdiff1d(sample, labelled)
        probe = LogisticRegression(C=10, max_iter=1000)
        probe.fit(vectors[np.searchsorted(rows, labelled)], corpus.labels[labelled])
        accuracy = probe.score(vectors[np.searchsorted(rows, scored)], corpus.labels[scored])
        results.append({"draw": draw, "accuracy": round(accuracy, 4), "scored_rows": len(scored)})
    return pd.DataFrame(results).assign(
        corpus=name, corpus_fingerprint=corpus.fingerprint, model=model, cpu_seconds_for_all=round(seconds)
    )


def main(names: list[str]) -> None:
    for name in names or MODELS:
        results = measure(name)
        print(f"{name}: {results['accuracy'].mean():.1%}", flush=True)
        if RESULTS.exists():
            older = pd.read_csv(RESULTS, dtype={"corpus_fingerprint": str})
            results = pd.concat([older[older["corpus"] != name], results])
        with atomic_write(RESULTS) as file:
            results.to_csv(file, index=False)


if __name__ == "__main__":
    main(sys.argv[1:])
