import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import binomtest

from paperlib import TopicClassifier
from paperlib.classify import Audit, audit, random_rows
from paperlib.classify.auditing import wilson

SHARES = [0.55, 0.25, 0.15, 0.04, 0.01]


def simulated(rng, groups, sample, skill):
    """Return the audit of a classifier that favours the last class."""
    probabilities = softmax(
        skill * np.eye(5)[groups] + rng.normal(size=(len(groups), 5)) + [0, 0, 0, 0, 1], axis=1
    )
    classes = np.array([*"abcde"], dtype=object)
    given = np.zeros((len(groups), 5), dtype=bool)
    given[sample, groups[sample]] = True
    return Audit(classes, sample, given, probabilities, probabilities.argmax(axis=1), groups >= 0)


@pytest.mark.parametrize("right", [0, 1, 17, 40])
def test_wilsons_interval_is_scipys(right):
    assert wilson(right / 40, 40) == pytest.approx(binomtest(right, 40).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("skill", "most_width"), [(0, 1.0), (2, 0.95), (6, 0.6)])
def test_intervals_cover_the_shares_and_are_no_wider_than_the_samples_own(rng, skill, most_width):
    groups = rng.choice(5, 2000, p=SHARES)
    true = np.bincount(groups) / 2000
    covered, widths, plain, estimates = [], [], [], []
    for _ in range(150):
        sample = rng.permutation(2000)[:200]
        shares = simulated(rng, groups, sample, skill).shares
        covered.append((shares["low"] <= true) & (true <= shares["high"]))
        widths.append(shares["high"] - shares["low"])
        plain.append(np.ptp(wilson(np.bincount(groups[sample], minlength=5) / 200, 200), axis=0))
        estimates.append(shares["share"])
    assert np.mean(covered, axis=0).min() > 0.89
    assert np.mean(widths) < most_width * np.mean(plain)
    np.testing.assert_allclose(np.mean(estimates, axis=0), true, atol=0.008)
    np.testing.assert_allclose(np.sum(estimates, axis=1), 1)


def test_a_group_is_corrected_by_its_own_rows(rng):
    groups = np.concatenate(
        [rng.choice(5, 1000, p=SHARES), rng.choice(5, 1000, p=SHARES[::-1]), [0, 1, 1, 1], [2] * 9]
    )
    wards = ["north"] * 1000 + ["south"] * 1000 + ["all sampled"] * 4 + [None] * 9
    found = simulated(rng, groups, np.r_[0:2000:4, 2000:2004], 4).shares_by(wards)
    np.testing.assert_allclose(found.loc["north", "share"], np.bincount(groups[:1000]) / 1000, atol=0.04)
    np.testing.assert_allclose(found.loc["south", "share"], np.bincount(groups[1000:2000]) / 1000, atol=0.04)
    assert found.loc[("all sampled", "b")].tolist() == [0.75, 0.75, 0.75, 4]
    np.testing.assert_array_equal(found.iloc[-1], [np.nan, 0, 1, 0])


def test_the_threshold_is_the_lowest_that_the_samples_lower_bound_supports(rng):
    groups = rng.choice(5, 600, p=SHARES)
    found = simulated(rng, groups, np.arange(600), 3)
    confidence, right = found.probabilities.max(axis=1), found.predicted == groups

    def low(threshold):
        kept = right[confidence >= threshold]
        return binomtest(int(kept.sum()), len(kept)).proportion_ci(method="wilson").low

    assert found.threshold(0.95) == min(value for value in confidence if low(value) >= 0.95)
    assert found.threshold(0.9999) is None
    with pytest.raises(ValueError, match=r"such as 0\.95, not 95"):
        found.threshold(95)


def test_no_row_is_scored_by_a_model_that_saw_its_label(made_up, rng):
    """Labels that mean nothing can be learned by heart, from the row itself or from its copy."""
    texts = made_up()[0][:120] * 2
    labels = np.tile(rng.choice(["heads", "tails"], 120).astype(object), 2)
    found = audit(TopicClassifier(random_state=0, verbose=False), texts, labels, np.arange(240) < 120)
    assert found.accuracy.low < 0.5 < found.accuracy.high
    assert found.confusions["rows"].sum() == round(120 * (1 - found.accuracy.value))


@pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")
def test_an_audit_finds_the_truth_and_leaves_the_model_alone(made_up):
    texts, truth, labels = made_up((300, 60, 40), own=2)
    texts, labels = [*texts, "", None], np.append(labels, [None, None])
    sample = random_rows(texts, 100, 0)
    labels[sample] = truth[sample]
    model = TopicClassifier(random_state=0, verbose=False).fit(pd.Series(texts), labels)
    before = model.predict_proba(texts)
    found = audit(model, pd.Series(texts), pd.Series(labels), sample)
    assert found.accuracy.low > 0.9
    np.testing.assert_allclose(found.shares["share"], [0.75, 0.15, 0.1], atol=0.025)
    np.testing.assert_array_equal(model.predict_proba(texts), before)


def test_a_class_whose_only_label_is_hidden_counts_as_missed():
    found = audit(TopicClassifier(verbose=False), ["cat dog", "oak elm", "dog elm"], ["a", "b", None], [0, 1])
    assert found.accuracy.value == 0


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ([], "no row"),
        ([0, 0], "twice"),
        ([0, 3], "not among the 3"),
        ([-1], "not among"),
        ([0, 2], "needs a label"),
        ([0.5], "row numbers"),
        ([True], "each of 3"),
    ],
)
def test_a_bad_sample_is_refused(sample, message):
    with pytest.raises(ValueError, match=message):
        audit(TopicClassifier(), ["cat", "oak", "elm"], ["a", "b", None], sample)


@pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")
def test_a_stock_answer_is_judged_as_its_unlabelled_copies_are_sorted(made_up):
    texts, truth, _ = made_up((50, 50))
    texts, truth = texts + ["Nothing to add"] * 100, np.append(truth, ["none"] * 100)
    sample = random_rows(texts, 60, 0)
    labels = np.full(200, None)
    labels[sample] = truth[sample]
    labels[sample[sample >= 100][0]] = "class 0"  # one slip is outvoted
    model = TopicClassifier(random_state=0, verbose=False).fit(texts, labels)
    assert model.score(texts, truth) > 0.98
    assert audit(model, texts, labels, sample).accuracy.value > 0.95


def test_the_threshold_holds_for_the_rows_that_are_left_when_right_ones_are_labelled(rng):
    routed = []
    for _ in range(40):
        groups = rng.choice(5, 2000, p=SHARES)
        found = simulated(rng, groups, rng.permutation(2000)[:300], 2)
        confirmed = np.flatnonzero((found.predicted == groups) & (rng.random(2000) < 0.6))
        found.given[confirmed, groups[confirmed]] = True
        left = ~found.given.any(axis=1) & (found.probabilities.max(axis=1) >= (found.threshold(0.7) or 2))
        routed += [np.mean((found.predicted == groups)[left])] if left.any() else []
    assert len(routed) > 10 and np.mean(np.array(routed) < 0.7) <= 0.1


@pytest.mark.filterwarnings("ignore::paperlib.classify.LabelWarning")
def test_labels_copied_from_predictions_do_not_raise_the_accuracy(made_up):
    texts, truth, _ = made_up((150,) * 3, own=3, common=5)
    sample = random_rows(texts, 90, 0)
    labels = np.full(450, None)
    labels[sample] = np.where(np.arange(90) % 3, truth[sample], np.roll(truth, 150)[sample])
    model = TopicClassifier(random_state=0, verbose=False).fit(texts, labels)
    copied = np.where(pd.isna(labels), model.transduction_, labels)
    before, after = (audit(model, texts, given, sample) for given in (labels, copied))
    assert before.flattered is None and after.flattered is not None
    assert after.accuracy.value <= before.accuracy.value + 0.03


def test_a_row_with_several_labels_teaches_and_counts_for_each(made_up):
    texts, truth, _ = made_up((150, 100, 50))
    labels = [[name] for name in truth]
    for row in range(0, 150, 3):
        texts[row] += " " + texts[250 + row // 3]
        labels[row].append("class 2")
    sample = random_rows(texts, 150, 0)
    shown = [names if row in sample else None for row, names in enumerate(labels)]
    model = TopicClassifier(random_state=0, verbose=False).fit(texts, shown)
    assert model.classes_.tolist() == ["class 0", "class 1", "class 2"] and not model.doubtful_rows_.size
    assert model.score(texts, labels) > 0.98
    found = audit(model, texts, shown, sample)
    assert found.accuracy.value > 0.95
    assert (
        pd.Series([1 / 2, 1 / 3, 1 / 3], found.classes)
        .between(found.shares["low"], found.shares["high"])
        .all()
    )
