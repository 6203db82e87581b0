"""Protocols and measures for comparing methods, and the records of runs. Public names load on first use."""

from paperlib.core.imports import loader

_HOMES = {
    "draw_labels": "paperlib.experiments.protocols",
    "load_records": "paperlib.runner.tables",
    "record": "paperlib.runner.reporting",
    "recovery_table": "paperlib.experiments.recovery",
}
__all__ = list(_HOMES)
__getattr__ = loader(__name__, _HOMES)
