import json

import numpy as np
import pytest

from paperlib.publish.results import Results


@pytest.fixture
def word_order(defined):
    return defined("beyond/word_order")


def test_the_main_scores_are_the_records(root, word_order):
    folder = root / "book/results"
    runs = [json.loads(path.read_text("utf-8")) for path in (folder / "beyond/word_order").glob("*.json")]
    main = [run["metrics"] for run in runs if run["parameters"]["documents"] == 1_000_000]
    errors = word_order.main_scores(Results(folder)).groupby("learner")["error"].mean()
    for learner in ("filter", "Baum-Welch"):
        assert errors[learner] == pytest.approx(np.mean([metrics[f"{learner}/error"] for metrics in main]))
