"""Python's garbage collector, in a process that is paperlib's alone."""

import gc

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_seldom() -> None:
    """Keep Python from searching the half a million objects that imports make for garbage, over and over."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
