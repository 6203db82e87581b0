import numpy as np
import pytest

from paperlib import ReconstructionModel
from paperlib.experiments import recovery_table
from paperlib.experiments.recovery import Cell, clipped, recovered, top_overlap, total_variation
from paperlib.posterior.exact import moment_tensor
from paperlib.publish.comparison import printed
from paperlib.runner.sweep_files import read_sweep
from paperlib.selfsupervised.recipes import SIZES
from paperlib.synthetic import LDA, Pure, TopicModel
from paperlib.theory.examples import TOPICS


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


class Exact:
    """The best predictor of a hidden word under some prior."""

    def __init__(self, prior):
        self.model = TopicModel(TOPICS, prior)

    def predict_words(self, counts):
        return moment_tensor(counts, self.model) @ TOPICS.T


def test_a_recovery_table_agrees_with_enumeration():
    truth, wrong = LDA([0.3, 0.3, 0.3]), LDA([6, 1, 1])
    untrained = ReconstructionModel(3, epochs=3, epoch_size=20_000, device="cpu")
    networks = {"best": Exact(truth), "misled": Exact(wrong), "trained": untrained}
    table = recovery_table(TopicModel(TOPICS, truth, 6), networks, {"wrong": wrong}, random_state=0)
    assert table.loc["best", "error"] < 0.008
    assert table.loc["wrong", "error"] == pytest.approx(table.loc["misled", "error"], abs=0.003)
    assert table.loc["trained", "error"] < table.loc["wrong", "error"] / 3
    assert table.loc["best", "major"] > table.loc["wrong", "major"] + table.loc["wrong", "major ±"]
    assert not hasattr(untrained, "losses_")


@pytest.mark.parametrize(
    ("topics", "network", "assumed", "message"),
    [
        (TOPICS, Exact(Pure(3)), {"mine": Pure(3)}, "names both"),
        (TOPICS[:, [0, 1, 1]], Exact(Pure(3)), {}, "linearly dependent"),
        (TOPICS, ReconstructionModel(3, t=2, epochs=1, epoch_size=99), {}, "must predict one word"),
    ],
)
def test_a_recovery_table_refuses_what_it_cannot_score(topics, network, assumed, message):
    with pytest.raises(ValueError, match=message):
        recovery_table(TopicModel(topics, Pure(3), 6), {"mine": network}, assumed)


def test_the_paper_sweeps_have_every_printed_ablation_once(root, monkeypatch):
    monkeypatch.chdir(root)
    sweep = read_sweep(root / "notebooks/sweeps/ablations_paper.yml")
    points = [sweep.notebook.resolved(point) for point in sweep.points]
    design = ("prior", "alpha", "layers", "width", "depth")
    planned = {tuple(point[name] for name in design) for point in points if point["epochs"] == 200}
    sweep = read_sweep(root / "notebooks/sweeps/synthetic_paper.yml")
    table_1 = {
        (point["prior"], point["alpha"], point["architecture"], *SIZES["paper"][point["architecture"]])
        for point in map(sweep.notebook.resolved, sweep.points)
    }
    tables = [
        printed(f"C.{number}")[["prior", "alpha", "method", "width", "depth"]] for number in (5, 6, 7, 8)
    ]
    wanted = {row for table in tables for row in table.itertuples(index=False, name=None)}
    assert planned == wanted - table_1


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
def test_a_paper_sweep_runs_at_full_width(name, wanted, width, root, monkeypatch, run_cells, train_briefly):
    monkeypatch.chdir(root)
    # The widths and depths stay, but training takes one step and four documents are scored.
    train_briefly(epochs=1, epoch_size=4, batch_size=4, checkpoint_dir=None)
    monkeypatch.setattr("paperlib.selfsupervised.feed.MIN_STEPS", 1)
    monkeypatch.setattr("paperlib.selfsupervised.feed.VALIDATION_SIZE", 4)
    monkeypatch.setattr("paperlib.experiments.recovery.Cell", lambda *settings: Cell(*settings[:3], 4))
    sweep = read_sweep(root / f"notebooks/sweeps/{name}_paper.yml")
    point = next(point for point in sweep.points if wanted.items() <= point.items())
    metrics = run_cells(sweep.notebook, point, only_live=True)
    assert width in (metrics.get("width"), metrics.get("trained width"))
