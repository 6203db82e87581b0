import numpy as np
import pytest

from paperlib.publish.results import NotRecorded, Results


@pytest.fixture
def chapter(defined):
    return defined("beyond/landmark_results")


def test_the_number_needed_comes_after_the_last_failure(chapter):
    # Of 1,000 sets, 5% is plausible from 37 failures to 63.
    run = {"sets": 1000, "sizes": [10, 20, 30, 40, 50, 60], "failures": [900, 45, 55, 40, 20, 0]}
    assert chapter.needed(run, 0.05).to_dict() == {"needed": 40, "low": 10, "high": 50}
    assert np.isnan(chapter.needed(run | {"failures": [900] * 6}, 0.05)["needed"])


def test_six_draws_give_their_range_as_the_medians_interval(chapter):
    scores = chapter.choices_of({"fitted/mine": np.log10([1, 2, 3, 5, 8, 13])}, "fitted")
    assert scores.loc["mine"].to_list() == pytest.approx([4, 1, 13])


def test_the_headline_needs_records(root, tmp_path, chapter):
    results = Results(root / "book/results")
    counts, factor = chapter.tightness(results), int(chapter.headline(results)[0].split()[-1].rstrip("."))
    assert factor - 1 < (counts["fine"] / counts["needed"]).max() <= factor
    with pytest.raises(NotRecorded):
        chapter.headline(Results(tmp_path))
