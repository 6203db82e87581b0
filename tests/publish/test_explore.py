"""What the figures store, against closed forms; and how a browser shows it."""

import json
import re
from itertools import product

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy.special import softmax

from paperlib.experiments import load_records
from paperlib.publish.explore import INK, Control, Figure, View, literal, points
from paperlib.publish.sources import BUILDING_VARIABLE
from paperlib.theory.examples import TOPICS

HOSTILE = '</script><b>"$x$" &amp; %{y}'


def stored(figure, *chosen):
    """Return the view of the `chosen` options from the figure's HTML, once Plotly has accepted it."""
    content = json.loads(re.search(r"<script[^>]*>(.*?)</script>", figure.html())[1])

    def expand(part):
        return (
            json.loads(json.dumps(content["shared"][part["@"]]), object_hook=expand) if "@" in part else part
        )

    place = list(product(*(control["options"] for control in content["controls"]))).index(
        tuple(map(str, chosen))
    )
    view = json.loads(json.dumps(content["views"][place]), object_hook=expand)
    go.Figure(view["data"], view["layout"])
    return view


def trace(view, name):
    return next(trace for trace in view["data"] if trace.get("name") == name)


def test_simplex_discs_balance_at_the_exact_mean(defined):
    chapter = defined("ssl/topic_models")
    figure = chapter.simplex()
    for prior, document in product(["Pure", "LDA", "CTM", "PAM"], [(0, 0, 0), (8, 0, 1), (1, 4, 8)]):
        view = figure.view(prior, *document)._asdict()
        discs, mean = view["data"][1], trace(view, prior)
        centre = np.average([discs["x"], discs["y"]], axis=1, weights=discs["marker"]["size"] ** 2)
        assert centre == pytest.approx(np.ravel([mean["x"], mean["y"]]), abs=0.02)
    bayes = TOPICS[0] ** 2 * TOPICS[3]
    mean = trace(stored(figure, "LDA", 2, 0, 1), "Pure")
    assert mean["x"] + mean["y"] == pytest.approx(bayes / bayes.sum() @ chapter.CORNERS, abs=1e-3)


@pytest.mark.slow
def test_each_network_is_nearer_the_truth_than_the_wrong_priors(defined):
    figure = defined("ssl/synthetic").word_by_word(100, "cpu")
    stored(figure, "PAM", 5)
    for prior in figure.controls[0].options:
        data = figure.view(prior, 5).data
        curves = {trace["name"]: trace["y"] for trace in data if trace.get("yaxis") == "y2"}
        assert min(curves, key=lambda name: curves[name].mean()) == "network"
        for bars in (trace for trace in data if trace["type"] == "bar"):
            assert np.abs(bars["y"] - data[-1]["y"][::3]).sum() / 2 == pytest.approx(curves[bars["name"]][4])


def test_table_one_shows_the_records_beside_the_paper(root, tmp_path, defined):
    table_one = defined("ssl/table_1").table_one
    runs = load_records(root / "book/results", "ssl/synthetic").query("profile == 'cpu'")
    cell = runs.query("prior == 'lda' and alpha == 1 and architecture == 'mixture' and seed == 0")
    figure = table_one(runs)
    for budget, metric, size in [
        ("half", "error at 1/2", 0),
        ("120,000 fixed documents", "network error", 120_000),
    ]:
        value = cell.loc[(cell["metric"] == metric) & (cell["documents"] == size), "value"].item()
        assert trace(stored(figure, "LDA", budget), "mixture")["y"][0] == pytest.approx(value, rel=1e-3)
    empty = stored(table_one(load_records(tmp_path, "ssl/synthetic")), "LDA", "all")
    assert (trace(empty, "paper, Table 1")["y"][0], trace(empty, "mixture")["y"]) == (0.0757, [])
    assert "No recorded run" in empty["reading"]


def test_landmarks_mark_the_chosen_sets(defined):
    rows = [(1, 20, 900.0, 0.5), (1, 40, 9.0, 1e-15), (2, 40, 7.0, 0.1)]
    trials = pd.DataFrame(rows, columns=["t", "landmarks", "condition number", "error"])
    chosen = stored(defined("ssl/contrastive").landmark_errors(trials), "40 for t = 1")["data"][1]
    assert (chosen["x"], chosen["y"]) == ([9], [1e-15])


def test_sphere_and_plan_follow_their_closed_forms(defined):
    view = stored(defined("kdstm/building_blocks").sphere(), 5)
    cosine = 1 / np.tanh(5) - 1 / 5
    assert f"{cosine:.3f}" in view["reading"]
    across = trace(view, "near side")["x"] + trace(view, "far side")["x"]
    assert np.mean(across) == pytest.approx(cosine * trace(view, "μ")["x"][0], abs=0.05)
    cost = 1 - np.eye(3)
    plan = stored(defined("kdstm/transport").transport({"other": cost[:2], "even": cost}), "even", 2)["data"][
        0
    ]["z"]
    assert np.array(plan) == pytest.approx(softmax(-2 * cost, axis=1), abs=1e-3)


class Staged:
    """Gives text i the class (i + stage) % 3."""

    classes_, scale = np.array(["north", HOSTILE, "west"], dtype=object), 10

    def predict_proba(self, texts, stage):
        return np.eye(3)[(np.arange(len(texts)) + stage) % 3]

    def predict(self, texts, stage):
        return self.classes_[self.predict_proba(texts, stage).argmax(axis=1)]

    def top_words(self, n):
        return {name: [f"{name}ern"] for name in self.classes_}


def test_stages_move_the_texts_and_publish_none(defined):
    truth = np.tile(Staged.classes_, 20)
    figure = defined("kdstm/method").stages(
        Staged(), ["private"] * 60, truth, np.where(np.arange(60) < 3, truth, None)
    )
    first, last = (stored(figure, stage, "true class") for stage in ("1: topics", "3: distillation"))
    assert [view["reading"].split()[-1] for view in (first, last)] == ["0.0%.", "100.0%."]
    assert max(trace(first, "north")["y"]) < 0 < min(trace(last, "north")["y"])
    assert "northern" in trace(last, "north")["hovertext"]
    assert "private" not in figure.html() and "</script><b>" not in json.dumps(last)


@pytest.fixture
def toy():
    def view(letter, number):
        dot = points(([0], [number]), INK, HOSTILE, size=40) | {
            "hoverinfo": "text",
            "hovertext": literal(HOSTILE),
        }
        return View([dot], {"showlegend": True}, f"{letter}{number}")

    return Figure(
        [Control(HOSTILE, ["a", HOSTILE]), Control("n", [1, 2, 3], 1, True)], view, HOSTILE, HOSTILE
    )


def test_only_a_notebook_gets_the_library_with_the_figure(toy, monkeypatch):
    assert "plotly.js v" in toy._repr_mimebundle_()["text/html"]
    monkeypatch.setenv(BUILDING_VARIABLE, "1")
    assert toy._repr_mimebundle_()["text/html"] == toy.html()


@pytest.mark.slow
def test_controls_compose_and_text_stays_text(toy, browser, tmp_path):
    from playwright.sync_api import expect

    path, page = tmp_path / "page.html", browser.new_context(offline=True).new_page()
    html = toy.html() + toy._repr_mimebundle_()["text/html"]
    path.write_text(
        f'<!doctype html><meta charset="utf-8"><body style="color: rgb(0, 200, 0)">{html}', "utf-8"
    )
    page.set_default_timeout(120_000)
    page.goto(path.as_uri())
    first, second = page.locator("figure").nth(0), page.locator("figure").nth(1)
    first.get_by_role("slider").press("ArrowRight")
    first.get_by_role("radio").last.check()
    first.locator(".scatterlayer .point").hover(force=True)
    texts = {
        "[role=status]": f"{HOSTILE}3",
        ".legendtext": HOSTILE,
        ".hovertext": HOSTILE,
        "figcaption": HOSTILE,
    }
    for part, text in texts.items():
        expect(first.locator(part)).to_have_text(text, timeout=60_000)
    expect(second.get_by_role("status")).to_have_text("a2", timeout=60_000)
    expect(first.locator(".legendtext")).to_have_css("fill", "rgb(0, 200, 0)")
