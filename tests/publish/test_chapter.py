from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from paperlib.publish import display
from paperlib.publish.chapter import Chapter, bounded, fails, holds, recorded
from paperlib.publish.numbers import formatted
from paperlib.runner.records import read_record, write_record


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr(display, "display", lambda bundle, raw: bundles.append(bundle))
    return bundles


def test_checks_show_their_error(shown):
    holds("Claim", [1e-12, -3e-11])
    fails("Control", [0, -0.5])
    assert ["3e-11" in shown[0]["text/plain"], "0.5" in shown[1]["text/plain"]] == [True, True]


@pytest.mark.parametrize(
    ("check", "errors"),
    [(holds, [0, -1e-9]), (holds, np.nan), (holds, []), (fails, 1e-9), (fails, [1, np.nan]), (fails, [])],
)
def test_a_check_that_comes_out_wrong_raises(check, errors):
    with pytest.raises(AssertionError, match="Claim"):
        check("Claim", errors)


def test_text_stays_text(shown):
    tag = "<script>x</script>"
    display.table(pd.DataFrame({tag: [tag]}, index=[tag]), tag)
    display.note(tag, tag)
    display.figure(tag, f'">{tag}')
    assert ["<script" in bundle["text/html"] for bundle in shown] == [False] * 3


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [(-0.01, ".1f", "0.0"), (-0.01, "+.1f", "+0.0"), (-1234.0, ",.0f", "-1,234"), (7, ".1f", "7")],
)
def test_a_rounded_zero_has_no_minus_sign(value, form, text):
    assert formatted(value, form) == text


def test_profiles():
    assert [Chapter(name, "cpu").size(quick=1, cpu=2) for name in ("quick", "cpu", "paper")] == [1, 2, 2]
    with pytest.raises(ValueError, match="quick, cpu, paper"):
        Chapter("fast", "cpu")
    with pytest.raises(ValueError, match="device must be"):
        Chapter("quick", "gpu")


def test_results_without_a_run_say_so(shown, tmp_path, monkeypatch):
    monkeypatch.setenv("PAPERLIB_RESULTS", str(tmp_path))
    assert recorded("kdstm/experiments", profile="cpu", most_texts=0).empty
    assert shown[0]["text/plain"].startswith("Not recorded.")


@pytest.mark.parametrize(
    ("live", "stored", "expected"),
    [
        ("quick", ["cpu", "paper"], "cpu"),
        ("quick", ["quick", "paper"], "paper"),
        ("paper", ["cpu", "paper"], "paper"),
        ("paper", ["cpu"], "cpu"),
    ],
)
def test_full_size_records_are_shown_where_they_are_all_there_is(
    root, tmp_path, monkeypatch, live, stored, expected
):
    run = read_record(root / "tests/formats/record_v1.json")
    for profile in stored:
        write_record(replace(run, parameters={"profile": profile}), tmp_path / "toy" / f"{profile}.json")
    monkeypatch.setenv("PAPERLIB_RESULTS", str(tmp_path))
    assert Chapter(live, "cpu").shown_profile("toy") == expected


def test_different_corpora_are_not_called_copies_of_one(shown):
    runs = recorded("kdstm/experiments", profile="cpu", most_texts=0)
    assert runs["corpus_fingerprint"].nunique() > 1
    assert "copies" not in shown[0]["text/plain"]


@pytest.mark.parametrize("true", [False, [True, False], []])
def test_a_wrong_sentence_gets_a_warning(shown, true):
    chapter = Chapter("quick", "cpu")
    chapter.claim("A beats B.", [True, True])
    chapter.claim("B beats A.", true)
    assert shown[0]["text/plain"] == "A beats B."
    assert shown[1]["text/plain"].startswith("⚠")


def test_a_check_records_its_limit_apart_from_its_drift(monkeypatch):
    sent = []
    monkeypatch.setattr("paperlib.runner.reporting.tell", lambda **news: sent.append(news))
    bounded("Bound", 0.4)
    holds("Identity", 1e-12, drift=0.1)
    found = {part: [report[part] for report in sent if part in report] for part in ("limits", "tolerances")}
    assert found["limits"] == [{"Bound": 1}, {"Identity": 1e-10}]
    assert found["tolerances"] == [{"Bound": None}, {"Identity": 1e-10}]
