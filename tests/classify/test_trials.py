"""The experiments must score what a user's own fit gives."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from paperlib import TopicClassifier
from paperlib.classify import suggest_rows
from paperlib.experiments import draw_labels
from paperlib.experiments.measures import assess, assess_confidence
from paperlib.experiments.protocols import draw_at_random, draw_up_to
from paperlib.experiments.trials import ABLATIONS, BASELINES, OURS, RIVALS, Trial

pytestmark = pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")


@pytest.mark.parametrize("method", [OURS, *RIVALS])
def test_a_trial_gives_the_estimators_chances(made_up, method):
    texts, _, labels = made_up(own=1)
    texts, labels = ["", *texts[::-1], texts[9]], np.array([None, *labels[::-1], None])
    model = clone(RIVALS.get(method, TopicClassifier(random_state=3))).fit(texts, labels)
    trial = Trial(texts, 3)
    trial.chances(method, labels[::-1])  # earlier labels must leave no trace
    found = trial.chances(method, labels)
    np.testing.assert_allclose(found[1:], model.predict_proba(texts[1:]), atol=1e-4)
    assert found.iloc[0].isna().all()


@pytest.mark.parametrize("method", [OURS, *BASELINES])
def test_a_class_whose_labels_have_no_known_word_is_lost(made_up, method):
    texts, _, labels = made_up()
    found = Trial(["", *texts], 0).chances(method, np.array(["void", *labels]))
    assert list(found.columns) == ["class 0", "class 1", "class 2"]


def test_each_ablation_changes_the_result(made_up):
    texts, _, labels = made_up((200, 30, 30), own=2)
    trial = Trial(texts, 0)
    assert len({trial.chances(name, labels).to_numpy().tobytes() for name in ABLATIONS}) == len(ABLATIONS)


def test_a_trial_suggests_the_same_rows(made_up):
    texts, _, labels = made_up()
    assert set(Trial(texts, 0).suggest(labels, 5, 0)) == set(suggest_rows(texts, labels, 5, random_state=0))


def test_assess_counts_by_hand():
    chances = pd.DataFrame(
        [[1, 0], [0.95, 0.05], [0.25, 0.75], [0.25, 0.75], [np.nan] * 2], columns=["a", "b"]
    )
    accuracy, error = assess(chances, np.array([*"aabaa"]), np.array(["a", None, None, None, None]))
    assert (accuracy, error) == pytest.approx((2 / 4, (0.05 + 2 * 0.25) / 3))


def test_draws_follow_the_protocol_and_leave_half_of_a_small_class():
    truth = np.array([*"a" * 400, *"b" * 400, *"c" * 12], dtype=object)
    assert draw_up_to(truth, 4, 5).tolist() == draw_labels(truth, 4).tolist()
    assert pd.Series(draw_up_to(truth, 4, 100)).value_counts().to_dict() == {"a": 100, "b": 100, "c": 6}


def test_confidence_is_assessed_by_hand():
    probabilities = pd.DataFrame(
        [[0.96, 0.04]] * 60 + [[0.02, 0.98]] * 10 + [[0.6, 0.4]] * 30, columns=["a", "b"]
    )
    truth = np.array([*"a" * 45, *"b" * 15, *"a" * 10, *"a" * 20, *"c" * 10])
    log_loss = -(45 * np.log(0.96) + 15 * np.log(0.04) + 10 * np.log(0.02) + 20 * np.log(0.6)) / 90
    assert assess_confidence(probabilities, truth, np.full(100, None)) == pytest.approx(
        {"log loss": log_loss, "sure": 0.7, "sure and right": 0.45, "weakest class": 0.75}
    )


def test_random_labels_are_at_most_half():
    truth = np.array([*"ab" * 20], dtype=object)
    assert [pd.notna(draw_at_random(truth, 0, n)).sum() for n in (7, 100)] == [7, 20]
