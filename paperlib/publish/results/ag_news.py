"""The first paper's Figure 2, Table D.1 and Figure D.1, on AG News."""

import pandas as pd

from paperlib.experiments.probes import binomial_half_width, paired_gain
from paperlib.publish.results.cells import NUMBERS, cells, count, gain, paper_cells, points, stacked, versus
from paperlib.publish.results.records import Results, where
from paperlib.publish.results.verdicts import (
    Finding,
    by_cases,
    by_table,
    correction,
    needs_full_size,
    two_answers,
)

FEWER_LABELS = [40, 120, 400, 1200]  # each is drawn ten times
ALL_LABELS = 4000
LONGER = "longer word2vec"  # with fifteen epochs in place of five
# Appendix D.2's ways to take the representation, and our names for them. The last is our addition.
WAYS = {
    "softmax+last layer": "paper recipe, last layer",
    "word2vec+last layer": "paper recipe, word2vec",
    "softmax+second2last layer": "paper recipe",
    "second2last layer": "paper recipe, no softmax",
}
NARROW = "No cell ran at full size: the network has 1/32 of the width, and a few of its 150 epochs."


def figure_2_runs(results: Results, profile: str = "cpu") -> pd.DataFrame:
    """Return the runs of every method. The paper's recipe has the width and depth of its Figure 2."""
    runs = results.runs("ssl/ag_news", corpus="ag_news", profile=profile, seed=0, width=4096, depth=3)
    longer = runs.query("method == 'word2vec' and epochs == 15")
    renamed = longer.assign(metric=longer["metric"].str.replace("word2vec", LONGER))
    return pd.concat([where(runs, epochs=0), renamed], ignore_index=True)


def fact(runs: pd.DataFrame, metric: str) -> float:
    """Return a metric that has one value, such as "test rows"."""
    return float(where(runs, metric=metric)["value"].iloc[0])


def accuracy(runs: pd.DataFrame, name: str, labels: int = ALL_LABELS) -> pd.DataFrame:
    """Return one cell. Its interval is over the draws or, with all the labels, over the test rows."""
    cell = cells(runs, f"{name} at {labels}")
    return _binomial(cell, runs) if labels == ALL_LABELS else cell


def lead(runs: pd.DataFrame, name: str, other: str, labels: int = ALL_LABELS) -> pd.DataFrame:
    """Return one cell of gain, paired over the draws or, with all the labels and McNemar's `p`, test rows."""
    if labels != ALL_LABELS:
        return gain(runs, f"{name} at {labels}", f"{other} at {labels}")
    wrong = [where(runs, metric=f"{each}: wrong rows")["value"].unique() for each in (name, other)]
    *cell, p = paired_gain(wrong[0], wrong[1], int(fact(runs, "test rows")))
    return versus(pd.DataFrame([cell], columns=NUMBERS)).assign(p=p)


def against_paper(runs: pd.DataFrame, name: str) -> pd.DataFrame:
    """Compare an accuracy with the paper's, for the method that `name` starts with."""
    return versus(accuracy(runs, name), paper_cells("6", method=name.split()[0]))


def recipe_grid(results: Results) -> pd.DataFrame:
    """Return the accuracy of the paper's recipe by width, depth and `method`, which is one of the `WAYS`."""
    runs = results.runs("ssl/ag_news", corpus="ag_news", profile=results.profile, seed=0, epochs=0)
    metrics = {way: f"{name} at {ALL_LABELS}" for way, name in WAYS.items()}
    found = {way: metric for way, metric in metrics.items() if metric in set(runs["metric"])}
    return _binomial(stacked(runs, "method", found or metrics, ["width", "depth"]), runs)


def _recipe_runs(results: Results) -> tuple[pd.DataFrame, str]:
    """Return Figure 2's runs, and the name in them of the paper's recipe or of ours."""
    return figure_2_runs(results, results.profile), "paper recipe" if results.as_printed else "reconstruction"


@two_answers(NARROW)
def beats_bags_of_words(results: Results) -> Finding:
    runs, recipe = _recipe_runs(results)
    full = lead(runs, recipe, "bag of words")
    fewer = pd.concat(lead(runs, recipe, "bag of words", labels) for labels in FEWER_LABELS)
    return by_cases(fewer["higher"], full["higher"], cases=5), (
        f"The paired gain is {points(full)} points at 4,000 labels. It is higher at "
        f"{count(fewer['higher'])} smaller sizes, by up to {100 * fewer['value'].max():.0f} points."
    )


@two_answers(NARROW)
def beats_word2vec(results: Results) -> Finding:
    runs, recipe = _recipe_runs(results)
    fewest, *others = (lead(runs, recipe, "word2vec", labels) for labels in FEWER_LABELS)
    between = pd.concat(others)
    full = lead(runs, recipe, "word2vec")
    weaker = [between["higher"], full["higher"]]
    text = (
        f"The paired gain is {points(full)} points at 4,000 labels, and {100 * fewest['value'].item():+.1f} "
        f"at 40. It is higher at {count(between['higher'])} sizes between."
    )
    if not results.as_printed:  # our recipe takes longer than gensim's default, so word2vec gets as long
        longer = lead(runs, recipe, LONGER)
        weaker.append(longer["higher"])
        text += f" Word2vec has gensim's five epochs; with fifteen, the gain at 4,000 is {points(longer)}."
    verdict = by_cases(fewest["higher"], *weaker, cases=5, weaker=weaker)
    return verdict, text + correction(verdict, "starts at 120 labels")


@two_answers(NARROW)
def reconstruction(results: Results) -> Finding:
    runs, recipe = _recipe_runs(results)
    cell = versus(accuracy(runs, recipe), paper_cells("6", method="reconstruction"))
    return by_table(cell, "higher"), (
        f"It reaches {cell['value'].item():.1%} ± {100 * cell['half_width'].item():.1f}."
    )


@needs_full_size("No cell ran at full size: our network is a quarter as wide as theirs.")
def contrastive(results: Results) -> Finding:
    runs = figure_2_runs(results, results.profile)
    both = pd.concat(against_paper(runs, f"contrastive {kind}") for kind in ("direct", "landmark"))
    return by_table(both, "higher"), (
        f"Our version's two representations reach {both['value'].min():.1%} and "
        f"{both['value'].max():.1%}, each ± {100 * both['half_width'].max():.1f}."
    )


@needs_full_size(NARROW)
def figure_2(results: Results) -> Finding:
    runs = figure_2_runs(results, results.profile)
    counts = lead(runs, "paper recipe", "bag of words")
    vectors = lead(runs, "paper recipe", "word2vec")
    return by_cases(counts["higher"], vectors["higher"]), (
        f"At 4,000 labels, the paper's recipe has a paired gain of {100 * counts['value'].item():+.1f} "
        f"points over bags of words and {100 * vectors['value'].item():+.1f} over word2vec."
    )


@needs_full_size(NARROW)
def table_d1(results: Results) -> Finding:
    ways = ["softmax+second2last layer", "word2vec+last layer"]
    ours = where(recipe_grid(results), width=4096, method=ways)
    softmax, vectors = (where(ours, method=way)["value"].max() for way in ways)
    compared = versus(ours, paper_cells("D.1", ["depth", "method"]))
    return by_table(compared, "higher"), (
        f"At their best depths they score {softmax:.1%} and {vectors:.1%}. Ours is lower in "
        f"{count(compared['lower'])} cells."
    )


@needs_full_size(NARROW)
def figure_d1(results: Results) -> Finding:
    grid = where(recipe_grid(results), method="softmax+second2last layer")
    gaps = versus(where(grid, width=4096).drop(columns="width"), where(grid, width=2048))["gap"]
    return by_cases(gaps > 0, cases=3), (
        f"The widest scores above the narrowest at {count(gaps > 0)} depths, by {100 * gaps.mean():+.1f} "
        "points on average."
    )


def _binomial(accuracies: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    return accuracies.assign(
        half_width=binomial_half_width(accuracies["value"], int(fact(runs, "test rows")))
    )
