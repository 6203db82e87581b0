"""Running chapters, and recording and loading their results."""

from paperlib.experiments.protocols import draw_labels
from paperlib.experiments.records import load_records
from paperlib.experiments.reporting import record

__all__ = ["draw_labels", "load_records", "record"]
