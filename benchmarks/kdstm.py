"""Time and peak memory of KDSTM's default fit and relabel: python benchmarks/kdstm.py [CORPUS]"""

import resource
import sys
import time

from paperlib import KDSTM
from paperlib.experiments import draw_labels
from paperlib.experiments.protocols import hidden_accuracy
from paperlib.text import load_corpus


def main(name: str = "ag_news") -> None:
    corpus, model = load_corpus(name), KDSTM(random_state=0, verbose=False)
    for draw, step in enumerate([model.fit, model.relabel]):
        labels, started = draw_labels(corpus.labels, draw), time.perf_counter()
        step(corpus.texts, labels)
        seconds = time.perf_counter() - started
        accuracy = hidden_accuracy(corpus.labels, labels, model.predict(corpus.texts))
        print(f"{step.__name__}: {seconds:.0f} s, accuracy {accuracy:.1%} on draw {draw}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
