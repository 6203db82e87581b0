"""paperlib sweep: run a notebook at each point of a grid."""

from pathlib import Path
from typing import Any

from paperlib.core.imports import require


def main(file: Path, only: list[str], results: Path, **options: Any) -> int:
    require("book", "ruamel")
    from paperlib.runner.sweep_files import read_sweep
    from paperlib.runner.sweeps import run_sweep

    tally = run_sweep(read_sweep(file).only(only), results, **options)
    return 1 if tally.failures else 0
