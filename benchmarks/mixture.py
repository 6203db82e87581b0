"""CPU time and peak memory of the mixture's default fit: python benchmarks/mixture.py [DOCUMENTS]

DOCUMENTS is the size of a fixed matrix of CTM documents, which counts towards the memory; 0 draws fresh ones.
"""

import sys
import time

from memory import peak_bytes

from paperlib import ReconstructionModel
from paperlib.experiments.recovery import Cell


def main(documents: str = "1000000") -> None:
    training, started = Cell("ctm", 9, 0, 1).training_documents(int(documents)), time.process_time()
    ReconstructionModel(n_topics=20, device="cpu", random_state=0, verbose=False).fit(training)
    print(f"fit: {time.process_time() - started:.0f} CPU seconds; peak memory: {peak_bytes() / 1e9:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
