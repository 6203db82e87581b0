"""The status page's tables: what has been run, for how long, on what, and what has not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from statistics import median

from paperlib.experiments.records import Record
from paperlib.experiments.sweep_files import read_sweep

Table = list[Sequence[object]]  # the first row is the header


def run_times(records: Sequence[Record]) -> Table:
    """Return the number of runs and their wall times, for each notebook and profile."""
    groups = defaultdict(list)
    for run in records:
        profile = run.parameters.get("profile", "no profile")
        groups[f"{Path(run.notebook).name} ({profile})"].append(run.seconds)
    everything = [("All", [run.seconds for run in records])] if records else []
    rows = [
        (name, len(times), f"{median(times):,.0f}", f"{sum(times) / 60:,.1f}")
        for name, times in sorted(groups.items()) + everything
    ]
    return [("Chapter (profile)", "Runs", "Median (s)", "Total (min)"), *rows]


def machines(records: Sequence[Record]) -> Table:
    """Return how many runs each kind of machine made."""
    kinds = Counter(
        (f"{kind.get('cpu')}, {kind.get('system')}, {kind.get('gpu') or 'no GPU'}", str(kind.get("threads")))
        for kind in (run.hardware for run in records)
    )
    return [("Machine", "Threads", "Runs"), *((*kind, kinds[kind]) for kind in sorted(kinds))]


def versions(records: Sequence[Record]) -> Table:
    """Return each version of each library, and how many runs loaded it."""
    used = Counter(pair for run in records for pair in run.versions.items())
    pairs = sorted(used, key=lambda pair: str(pair).lower())
    return [("Library", "Version", "Runs"), *((*pair, used[pair]) for pair in pairs)]


def unfinished_sweeps(records: Sequence[Record], root: Path) -> Table:
    """Return the sweeps of the book at `root` that have points with no record."""
    rows: Table = [("Sweep", "Points not run")]
    with chdir(root):  # a sweep names its notebook from there
        for path in sorted(Path("notebooks/sweeps").glob("*.yml")):
            sweep = read_sweep(path)
            notebook = sweep.notebook
            done = [notebook.defaults | run.parameters for run in records if run.notebook == notebook.name]
            if left := sum(notebook.resolved(point) not in done for point in sweep.points):
                rows.append((path.name, f"{left} of {len(sweep.points)}"))
    return rows
