from paperlib.runner.records import read_records
from paperlib.runner.sweep_files import read_sweep


def test_the_records_are_exactly_the_sweeps_points(root, monkeypatch):
    monkeypatch.chdir(root)
    sweeps = [read_sweep(path) for path in (root / "notebooks/sweeps").glob("*.yml")]
    notebooks = {sweep.notebook.name: sweep.notebook for sweep in sweeps}
    wanted = [
        (sweep.notebook.name, sweep.notebook.resolved(point)) for sweep in sweeps for point in sweep.points
    ]
    records = read_records("book/results").values()
    found = [(record.notebook, notebooks[record.notebook].resolved(record.parameters)) for record in records]
    # A `paper` point needs a GPU, so it may be left unrun.
    wanted = [point for point in wanted if point in found or point[1]["profile"] != "paper"]
    assert sorted(found, key=str) == sorted(wanted, key=str)
