"""The guide's "Build on it", its survey and its start with no labels, followed step by step."""

import re
import shlex

import pandas as pd
import pytest

from paperlib.cli import main
from paperlib.experiments import load_records


@pytest.fixture(scope="module")
def page(root):
    return (root / "book/guide/build_on_it.md").read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.mark.slow
def test_its_reader_learns_the_exact_predictions(page):
    exec(blocks(page, "python")[2], names := {})
    chain, orders = names["chain"], names["orders"]
    exact = chain.next_topic(orders) @ chain.topics.T
    assert names["reader"].predict_words(orders) == pytest.approx(exact, abs=0.04)


@pytest.mark.slow
def test_its_code_runs_and_ends_in_a_page(
    page, configure_book, paperlib_command, tmp_path, monkeypatch, capsys
):
    models, scoring, _, loss, chapter = blocks(page, "python")
    files = zip(
        re.findall(r"Save \w+ as `(.+?)`", page), [models, chapter, *blocks(page, "yaml")], strict=True
    )
    for name, text in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path / "notebooks/mine")
    monkeypatch.syspath_prepend(tmp_path / "notebooks/mine")
    exec(scoring + loss, {})
    printed = capsys.readouterr().out
    errors = dict(re.findall(r"^(mine|lda) +(\S+)", printed, re.MULTILINE))
    assert float(errors["mine"]) < float(errors["lda"])
    assert len(set(re.findall(r": (0\.\d+)", printed))) == 2

    configure_book(tmp_path)
    (tmp_path / "index.md").write_text("# Mine")
    entry = re.search(r"Add `(.+?)`", page)[1]
    (tmp_path / "_toc.yml").write_text(f"format: jb-book\nroot: index\nchapters:\n{entry}\n")
    for line in blocks(page, "sh")[0].splitlines():
        done = paperlib_command(*shlex.split(line)[1:], cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert set(load_records(tmp_path / "runs")["seed"]) == {1, 2}
    html = (tmp_path / re.search(r"The page is `(.+?)`", page)[1]).read_text("utf-8")
    assert "2 runs with profile=quick" in html and "paperlib caution" not in html


def follow(page):
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, {})
        else:
            for words in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
                assert main(words[1:]) == 0


def test_the_keywords_sort_the_survey(root, tmp_path, monkeypatch):
    page = (root / "book/guide/no_labels.md").read_text("utf-8").replace(" --report themes.html", "")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.csv").write_text(blocks(page, "text")[0])
    follow(page)
    table = pd.read_csv("sorted.csv")
    assert (table["predicted"] == table["Answer key"]).mean() > 0.6


@pytest.mark.slow
def test_the_topics_page_runs(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = blocks((root / "book/guide/topics.md").read_text("utf-8"), "python")
    exec("".join(block for block in code if "pyLDAvis" not in block), names := {})
    assert names["scores"][0] > names["scores"][-1]
    assert names["errors"].shape == names["proportions"].shape == (len(names["new"]), 10)


def test_the_survey_gives_what_the_page_shows(root, tmp_path, monkeypatch, capsys):
    page = (root / "book/guide/survey.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    follow(page)
    found = capsys.readouterr().out + (tmp_path / "shares.csv").read_text()
    for line in filter(None, "".join(blocks(page, "text")).splitlines()):
        # Another processor rounds differently, which moves a few texts.
        words = re.split(r"\d[\d.]*", line.removesuffix(" …"))
        pattern = r"(\d[\d.]*)".join(re.escape(part) for part in words)
        shown = [float(value.rstrip(".")) for value in re.findall(r"\d[\d.]*", line)]
        match = re.search(pattern, found)
        assert match, line
        assert [float(value.rstrip(".")) for value in match.groups()] == pytest.approx(
            shown, rel=0.1, abs=0.02
        )
