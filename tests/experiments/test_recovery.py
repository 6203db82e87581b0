import dataclasses

import nbformat
import numpy as np
import pytest

from paperlib.experiments.recovery import Cell, clipped, recovered, top_overlap, total_variation
from paperlib.experiments.runs import Run, execute
from paperlib.experiments.sweep_files import read_sweep
from paperlib.publish.comparison import printed

# Keeps a paper run's widths and depths, but trains for one step.
ONE_STEP = """
import paperlib
from paperlib.selfsupervised import feed, reconstruction

feed.MIN_STEPS, feed.VALIDATION_SIZE = 1, 4
brief = {"epochs": 1, "epoch_size": 4, "batch_size": 4, "checkpoint_dir": None}
paperlib.ReconstructionModel = lambda **options: reconstruction.ReconstructionModel(**options | brief)
"""


def test_scores_on_a_case_worked_by_hand():
    estimates, truth = np.array([[0.6, -0.2, 0.2, 0.4]]), np.array([[0.1, 0.2, 0.3, 0.4]])
    np.testing.assert_allclose(clipped(estimates), [[1 / 2, 0, 1 / 6, 1 / 3]], atol=1e-9)
    assert total_variation(estimates, truth) == pytest.approx(0.5)
    assert [top_overlap(estimates, truth, k)[0] for k in (1, 2, 3)] == pytest.approx([0, 1 / 2, 2 / 3])


def test_the_read_out_inverts_the_topics():
    cell = Cell("ctm", 9, 0, 5)
    words = cell.proportions @ cell.model.topics.T
    np.testing.assert_allclose(recovered(words, cell.model.topics), cell.proportions, atol=1e-10)


@pytest.mark.parametrize(("name", "other"), [("ctm", "pam"), ("pam", "ctm")])
def test_aligned_priors_tie_the_true_pairs_and_crossed_ones_none(name, other, rng):
    def partners(prior):
        return np.argsort(np.corrcoef(prior.sample(3000, rng).T))[:, -2]

    priors = Cell(name, 1, 0, 1).assumed_priors()
    assert type(priors["aligned"]) is type(priors[other])
    assert (partners(priors["aligned"]) == partners(priors[name])).all()
    assert (partners(priors[other]) != partners(priors[name])).all()


def test_training_documents_are_not_the_test_documents():
    cell = Cell("lda", 1, 0, 20)
    for training in (cell.training_documents(20), cell.training_documents()(20)):
        assert (training != cell.counts).getnnz(axis=1).all()


def test_cached_posteriors_are_kept_apart():
    cell = Cell("lda", 1, 0, 3)
    means = [cell.posterior(), cell.posterior(run=1), cell.posterior("pam"), Cell("lda", 3, 0, 3).posterior()]
    assert len({mean.tobytes() for mean in means}) == 4
    np.testing.assert_array_equal(Cell("lda", 1, 0, 3).posterior(), means[0])


def test_the_paper_sweep_has_every_printed_ablation(root, monkeypatch):
    monkeypatch.chdir(root)
    sweep = read_sweep(root / "notebooks/sweeps/ablations_paper.yml")
    points = [sweep.notebook.resolved(point) for point in sweep.points]
    planned = {
        tuple(point[name] for name in ("prior", "alpha", "layers", "width", "depth")) for point in points
    }
    tables = [
        printed(f"C.{number}")[["prior", "alpha", "method", "width", "depth"]] for number in (5, 6, 7, 8)
    ]
    assert planned == {row for table in tables for row in table.itertuples(index=False, name=None)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "wanted", "width"),
    [
        ("synthetic", {"prior": "lda"}, 4096),
        ("synthetic", {"prior": "ctm"}, 768),
        ("ablations", {"layers": "plain"}, 1024),
        ("ablations", {"layers": "attention"}, 768),
    ],
)
def test_a_paper_sweep_runs_at_full_width(name, wanted, width, root, monkeypatch):
    monkeypatch.chdir(root)
    sweep = read_sweep(root / f"notebooks/sweeps/{name}_paper.yml")
    point = next(point for point in sweep.points if wanted.items() <= point.items())
    content = nbformat.reads(sweep.notebook.content, as_version=4)
    content.cells.insert(0, nbformat.v4.new_code_cell(ONE_STEP))
    notebook = dataclasses.replace(sweep.notebook, content=nbformat.writes(content))
    point = point | ({"vi_documents": 0} if "vi_documents" in point else {})
    outcome = execute(Run(notebook, notebook.resolved(point), None), batch=True)
    assert outcome.error is None
    assert width in (outcome.record.metrics.get("width"), outcome.record.metrics.get("trained width"))
