"""The contrastive chapter's read-out from noisy odds."""

import numpy as np
import pytest

from paperlib.synthetic import LDA, TopicModel
from paperlib.theory import landmarks


def test_random_landmarks_differ_and_noise_alone_causes_the_error(rng, defined):
    model = TopicModel(rng.dirichlet(np.ones(30), size=3).T, LDA([1, 1, 1]))
    chosen, w = landmarks.random_landmarks(model, 20, 2, rng), model.prior.sample(5, rng)
    assert len(np.unique(chosen.toarray(), axis=0)) == 20
    assert defined("ssl/contrastive").noisy_recovery(model, chosen, w, 0, rng)[1] < 1e-12
    with pytest.raises(ValueError, match="different landmarks"):
        landmarks.random_landmarks(model, 31, 1, rng)


def test_noisy_recovery_with_one_word_per_topic(rng, defined):
    # g = w / E[w] word by word, so each entry's error is noise * w * |normal|.
    model, w = TopicModel(np.eye(2), LDA([1, 3])), np.full((20_000, 2), 0.5)
    condition, error = defined("ssl/contrastive").noisy_recovery(model, np.eye(2), w, 0.1, rng)
    assert (condition, error) == pytest.approx((3, 0.1 * np.sqrt(2 / np.pi) / 2), rel=0.02)
