"""Python's garbage collector, in a process that is paperlib's alone."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_seldom() -> None:
    """Spare the process two seconds of searching for garbage in the half a million objects that imports make.

    It would search them many times as they are made, and again at its exit. Without that last search, a file
    that a module leaves open may not be flushed, so the kernels of runs and sweeps do not call this.
    """
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
