"""The search behind the defaults of Labeled LDA and TAM: python benchmarks/tuning.py [DRAWS]

Each setting is fitted to each whole corpus with five labels per class, on draws 100 and up, and scored on a
fixed sample of the texts. A method's defaults are its setting of highest mean accuracy. The scores are
written to book/results/benchmarks/tuning.csv after each draw.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from paperlib.baselines.labeled_lda import LabeledLDA
from paperlib.baselines.tam import TAM
from paperlib.core.files import atomic_write, cache_folder
from paperlib.experiments import draw_labels
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text import load_corpus

OUTPUT = Path(__file__).parents[1] / "book/results/benchmarks/tuning.csv"
CORPORA, SEED, SCORED = ("ag_news", "dblp", "20news4"), 100, 2000
SEARCH = {
    "Labeled LDA": (
        ("alpha", "eta", "iterations", "use_unlabelled", "anchoring"),
        [
            (1, 0.1, 1, False, 0),  # one sweep is enough where no text has a choice of topic
            (0.1, 0.1, 30, True, 0),
            (0.1, 0.1, 30, True, 0.1),
            (0.1, 0.1, 30, True, 0.02),
            (0.02, 0.1, 30, True, 0.1),
            (0.5, 0.1, 30, True, 0.1),
            (0.1, 1, 30, True, 0.1),
            (0.1, 0.1, 60, True, 0.1),
        ],
    ),
    "TAM": (
        ("gru_size", "learning_rate", "max_steps"),
        [
            (64, 0.001, 15),
            (64, 0.001, 50),
            (64, 0.001, 200),
            (64, 0.0003, 50),
            (64, 0.003, 15),
            (64, 0.003, 50),
            (32, 0.001, 50),
            (128, 0.001, 50),
        ],
    ),
}


def main(draws: int = 1, cache_dir: Path | None = None) -> None:
    models = {
        "Labeled LDA": LabeledLDA(random_state=SEED),
        "TAM": TAM(random_state=SEED, device="cpu", cache_dir=cache_dir or cache_folder(), verbose=False),
    }
    rows = []
    for draw in range(100, 100 + draws):
        for name in CORPORA:
            corpus = load_corpus(name)
            labels = draw_labels(corpus.labels, draw)
            scored = np.random.default_rng(SEED).permutation(len(labels))[:SCORED]
            for method, (keys, settings) in SEARCH.items():
                for values in settings:
                    setting = dict(zip(keys, values, strict=True))
                    model = models[method].set_params(**setting).fit(corpus.texts, labels)
                    predicted = model.predict([corpus.texts[row] for row in scored])
                    accuracy = hidden_accuracy(corpus.labels[scored], labels[scored], predicted)
                    words = ", ".join(f"{key}={value}" for key, value in setting.items())
                    rows.append((method, words, name, draw, round(accuracy, 4)))
                    print(*rows[-1], flush=True)
        table = pd.DataFrame(rows, columns=["method", "setting", "corpus", "draw", "accuracy"])
        with atomic_write(OUTPUT) as file:
            table.to_csv(file, index=False)
    print(table.groupby(["method", "setting"]).accuracy.mean().to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
