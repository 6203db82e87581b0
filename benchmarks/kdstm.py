"""KDSTM's default fit and relabel: python benchmarks/kdstm.py [CORPUS]

It gives their time and peak memory, and then what the default for uneven classes costs beside the paper's
method, on the same topics and ten draws of labels.
"""

import sys
import time

from memory import peak_bytes

from paperlib import KDSTM
from paperlib.experiments import draw_labels
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text import load_corpus

DRAWS = 10


def main(name: str = "ag_news") -> None:
    corpus, model = load_corpus(name), KDSTM(random_state=0, verbose=False)
    for draw, step in enumerate([model.fit, model.relabel]):
        labels, started = draw_labels(corpus.labels, draw), time.perf_counter()
        step(corpus.texts, labels)
        seconds = time.perf_counter() - started
        accuracy = hidden_accuracy(corpus.labels, labels, model.predict(corpus.texts))
        print(f"{step.__name__}: {seconds:.0f} s, accuracy {accuracy:.1%} on draw {draw}")
    print(f"peak memory: {peak_bytes() / 1e9:.2f} GB")

    for draw in range(DRAWS):
        labels, scores = draw_labels(corpus.labels, draw), []
        for sizes in "auto", "equal":
            predicted = (
                model.set_params(class_sizes=sizes).relabel(corpus.texts, labels).predict(corpus.texts)
            )
            scores.append(f"{sizes} {hidden_accuracy(corpus.labels, labels, predicted):.1%}")
        print(f"draw {draw}:", *scores, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
