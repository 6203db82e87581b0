"""The status page's tables: what has been run, for how long, on what, and what has not."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from statistics import NormalDist, median

import numpy as np

from paperlib.core.messages import listed
from paperlib.publish.results import NotRecorded, Results
from paperlib.runner.notebooks import find_notebooks
from paperlib.runner.records import Record, correction, run_key
from paperlib.runner.runs import describe
from paperlib.runner.sweep_files import Sweep, read_sweep

Table = list[Sequence[object]]  # the first row is the header


def run_times(records: Sequence[Record]) -> Table:
    """Return the number of runs and their wall times, for each notebook and profile."""
    groups = defaultdict(list)
    for run in records:
        groups[_group(run)].append(run.seconds)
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


def outdated(records: Sequence[Record], root: Path) -> Table:
    """Return which runs predate a change to their code, for each notebook under `root` and each profile."""
    notebooks = find_notebooks(records, root)
    reasons: Counter[tuple[str, str]] = Counter()
    for run in records:
        if reason := correction(run):
            reasons[_group(run), f"Superseded: {reason}"] += 1
        elif not run.code_digest:
            reasons[_group(run), "Not known: the record is of format 1 or 2"] += 1
        elif run.notebook not in notebooks:
            reasons[_group(run), "The notebook is gone"] += 1
        elif changed := notebooks[run.notebook].code.changed_since(run.code_digest, run.code):
            reasons[_group(run), listed((name.removeprefix("paperlib/") for name in changed), most=4)] += 1
    sizes = Counter(map(_group, records))
    rows = [(group, f"{runs} of {sizes[group]}", reason) for (group, reason), runs in sorted(reasons.items())]
    return [("Chapter (profile)", "Runs", "Changed since"), *rows]


def replays(records: Sequence[Record]) -> Table:
    """Return each run that was later replayed for one epoch or one draw, and whether the two agree there."""
    by_key = {run.key: run for run in records}
    rows = []
    for run in records:
        for length, compare in {"epochs": _first_epoch, "draws": _first_draw}.items():
            replay = by_key.get(run_key(run.notebook, run.parameters | {length: 1}))
            if not replay or replay.finished <= run.finished:
                continue
            name = describe(run.notebook, {key: at for key, at in run.parameters.items() if key != "device"})
            for metric, then, now, half_width in compare(run, replay):
                agrees = "Yes" if abs(then - now) <= half_width else "No"
                rows.append((name, f"{run.seconds / 60:,.0f}", metric, f"{then:.4f}", f"{now:.4f}", agrees))
    return [("Run", "Minutes", "Measure", "Then", "In the replay", "Agrees"), *sorted(rows)]


def _first_epoch(run: Record, replay: Record) -> Iterator[tuple[str, float, float, float]]:
    """Yield a network's error after one epoch in both runs, and the half-width of the replay's interval."""
    if (metric := "error at epoch 1") in run.metrics:
        yield "error", run.metrics[metric], replay.metrics[metric], replay.metrics["error ±"]


def _first_draw(run: Record, replay: Record) -> Iterator[tuple[str, float, float, float]]:
    """Yield the same for each classifier's accuracy on the first draw. The interval is over the texts."""
    n_texts = sum(size for name, size in replay.metrics.items() if name.startswith("texts/"))
    for metric, values in replay.metrics.items():
        if n_texts and metric.startswith("accuracy/") and metric in run.metrics:
            then, now = np.ravel(run.metrics[metric])[0], np.ravel(values)[0]
            yield metric, then, now, NormalDist().inv_cdf(0.975) * math.sqrt(now * (1 - now) / n_texts)


def _group(run: Record) -> str:
    return f"{Path(run.notebook).name} ({run.parameters.get('profile', 'no profile')})"


def unfinished_sweeps(records: Sequence[Record], root: Path) -> Table:
    """Return the sweeps of the book at `root` that have points with no record, and what those cost."""
    rows: Table = [("Sweep", "Points not run", "Core-hours")]
    costs = _costs(root)
    for name, sweep in _sweeps(root).items():
        if isinstance(sweep, ValueError):
            rows.append((name, str(sweep), ""))
        elif left := _not_run(sweep, records, costs):
            rows.append((name, f"{len(left)} of {len(sweep.points)}", _hours(sum(left.values()))))
    return rows


def remaining_runs(records: Sequence[Record], root: Path) -> Table:
    """Return each of those points, and what it costs."""
    costs = _costs(root)
    sweeps = (sweep for sweep in _sweeps(root).values() if isinstance(sweep, Sweep))
    left = (cost for sweep in sweeps for cost in _not_run(sweep, records, costs).items())
    return [("Run", "Core-hours"), *((run, _hours(hours)) for run, hours in left)]


def _sweeps(root: Path) -> dict[str, Sweep | ValueError]:
    sweeps: dict[str, Sweep | ValueError] = {}
    with chdir(root):  # a sweep names its notebook from there
        for path in sorted(Path("notebooks/sweeps").glob("*.yml")):
            try:
                sweeps[path.name] = read_sweep(path)
            except ValueError as error:  # such as one that sets a parameter which its chapter has lost
                sweeps[path.name] = error
    return sweeps


def _not_run(sweep: Sweep, records: Sequence[Record], costs: dict[str, float]) -> dict[str, float]:
    """Return the core-hours of each point with no current record: its estimate, or a superseded run's."""
    notebook = sweep.notebook
    runs = {run.key: run for run in records if run.notebook == notebook.name}
    left = {}
    for point in sweep.points:
        run = runs.get(run_key(notebook.name, notebook.resolved(point)))
        if not run or correction(run):
            name = describe(notebook.name, point)
            before = run.seconds / 3600 if run else math.nan
            left[name] = costs.get(name, before)
    return left


def _costs(root: Path) -> dict[str, float]:
    try:
        estimates = Results(root / "book/results").benchmark("costs")
    except NotRecorded:
        return {}
    return dict(zip(estimates["run"], estimates["core-hours"], strict=True))


def _hours(hours: float) -> str:
    return "not known" if math.isnan(hours) else f"{float(f'{hours:.2g}'):,g}"
