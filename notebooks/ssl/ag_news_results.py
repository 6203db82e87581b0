# ---
# jupyter:
#   jupytext:
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Results on AG News
#
# *One Objective for All Models {cite:p}`oneobjective`, section 6 and appendix D.*
#
# **Which representation of a news item needs the fewest labels?** With 40 labels, word2vec's. From there
# on, reconstruction our way beats both of the paper's baselines, and contrastive learning ties with it.
# The paper's own recipe reaches its printed accuracy in a sixth of its epochs, but has not then passed word2vec.
# These are recorded runs of [the last chapter](ag_news.py), which explains each method and the probe.

# %% tags=["parameters"]
profile = "quick"  # "paper" shows the runs at full size, if there are any

# %% tags=["hide-input"]
from contextlib import suppress

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from paperlib.experiments.protocols import C_GRID, paired_gain
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import cells, gain, printed, stacked, versus
from paperlib.publish.display import COLOURS, PALETTE, figure, say, table
from paperlib.publish.numbers import how_many, plus_minus
from paperlib.publish.results import NotRecorded, Results, split_metrics, where
from paperlib.publish.verdicts import by_cases, by_table, correction, verdict

chapter = Chapter(profile)

# %% [markdown]
# ## Figure 2
#
# Our copy has the
# whole test set but only 63% of the training set, and some training texts lack their title.
# Each representation was trained once. We chose our own networks' settings from a few trials with
# seed 100, scored on 8,000 training texts set aside for that, never on the test texts. The
# baselines were not tuned beyond the probe, but word2vec also had a longer run.
#
# In the figure and tables, *reconstruction* is our way, and *paper recipe* is the paper's. That has its
# full width, 4,096, but only the first 25 of its 150 epochs. More could raise its accuracy or lower it.
# Its learning rate does not depend on the length, so our run is the start of the whole one.

# %% tags=["recorded", "shared", "hide-input"]
LONGER = "longer word2vec"  # with fifteen epochs in place of five
ALL_LABELS = 4000
NEWS = {"corpus": "ag_news", "seed": 0}
ALL_EPOCHS = 150  # of the paper's recipe, which a run has when its `epochs` is 0


def profile_runs(results, profile):
    """Return one profile's run of every method. The paper's recipe has the shape of its Figure 2."""
    runs = results.runs("ssl/ag_news", **NEWS, profile=profile, width=4096, depth=3)
    longer = runs.query("method == 'word2vec' and epochs == 15")
    renamed = longer.assign(metric=longer["metric"].str.replace("word2vec", LONGER))
    return pd.concat([where(runs, epochs=0), renamed], ignore_index=True)


def most_epochs(results, widths=(4096,)):
    """Return the longest `epochs` that three blocks have run for at each of these full `widths`."""
    runs = results.runs("ssl/ag_news", **NEWS, profile="paper", method="paper recipe")
    lengths = [set(where(runs, width=width, depth=3)["epochs"]) for width in widths]
    if not (common := set.intersection(*lengths)):
        raise NotRecorded
    return int(max(common, key=lambda epochs: epochs or ALL_EPOCHS))


def widest_recipe(results, profile, widths=(4096,)):
    """Return the paper recipe's runs. Under `cpu` they have the `most_epochs` at full `widths`, if any."""
    if profile == "cpu":
        with suppress(NotRecorded):
            longest = most_epochs(results, widths)
            return results.runs("ssl/ag_news", **NEWS, profile="paper", epochs=longest)
    return results.runs("ssl/ag_news", **NEWS, profile=profile, epochs=0)


def figure_2_runs(results, profile="cpu"):
    """Return the `profile_runs`, with the `widest_recipe` in place of their own."""
    others = profile_runs(results, profile).query("method != 'paper recipe'")
    recipe = widest_recipe(results, profile).query("method == 'paper recipe'")
    shaped = recipe.query("width == 4096 and depth == 3")
    return pd.concat([others, shaped], ignore_index=True)


def fact(runs, metric):
    """Return a metric that has one value, such as "test rows"."""
    return float(where(runs, metric=metric)["value"].iloc[0])


def recipe_size(runs):
    """Say how much of the paper's network and training its recipe had."""
    width, epochs = fact(runs, "trained width"), fact(runs, "paper recipe epochs")
    wide = "its full width" if width == 4096 else f"1/{4096 / width:.0f} of its width"
    return f"The recipe ran at {wide}, for {epochs:.0f} of its {ALL_EPOCHS} epochs."


def binomial_half_width(accuracy, rows):
    """Return the half-width of the normal 95% interval for an accuracy over `rows` test rows."""
    return 1.96 * (accuracy * (1 - accuracy) / rows) ** 0.5


def binomial(accuracies, runs):
    value, rows = accuracies["value"], fact(runs, "test rows")
    return accuracies.assign(half_width=binomial_half_width(value, rows))


def accuracy_of(runs, name, labels=ALL_LABELS):
    """Return one cell. Its interval is over the draws or, with all the labels, over the test rows."""
    cell = cells(runs, f"{name} at {labels}")
    return binomial(cell, runs) if labels == ALL_LABELS else cell


def paired_lead(runs, name, other, labels=ALL_LABELS):
    """Return one cell of gain, paired over the draws or, with all the labels and McNemar's `p`, test rows."""
    if labels != ALL_LABELS:
        return gain(runs, f"{name} at {labels}", f"{other} at {labels}")
    wrong = [
        where(runs, metric=f"{n}: wrong rows")["value"].unique() for n in (name, other)
    ]
    *cell, p = paired_gain(wrong[0], wrong[1], int(fact(runs, "test rows")))
    return versus(pd.DataFrame([cell], columns=["value", "half_width"])).assign(p=p)


# %% tags=["recorded", "hide-input"]
def shown_runs(results, profile):
    """Return the runs behind Figure 2, which may be none, and say what the records are."""
    found = recorded("ssl/ag_news", corpus="ag_news", profile=profile, seed=0)
    with suppress(NotRecorded):
        return figure_2_runs(results, profile)
    return found[:0]


def printed_percent():
    return 100 * printed("6").set_index("method")["value"]


def percent(runs, name, labels=ALL_LABELS):
    """Return a representation's accuracy in percent."""
    return 100 * accuracy_of(runs, name, labels)["value"].item()


def our_lead(runs, other, labels=ALL_LABELS):
    """Return the paired gain of our reconstruction over an `other` representation."""
    return paired_lead(runs, "reconstruction", other, labels).iloc[0]


shown_profile = chapter.shown_profile("ssl/ag_news")
results = Results()
runs = shown_runs(results, shown_profile)
with if_recorded():
    if shown_profile == "cpu":
        with suppress(NotRecorded):
            longest = {"method": "paper recipe", "epochs": most_epochs(results)}
            shape = {"width": 4096, "depth": 3}
            results.cite("ssl/ag_news", NEWS | shape, profile="paper", **longest)
    say(
        f"With 4,000 labels the paper reports {printed_percent()['reconstruction']:.1f}% for its own "
        f"recipe, and we get {percent(runs, 'paper recipe'):.1f}%. {recipe_size(runs)}"
    )
    chapter.claim(
        f"Our reconstruction scores {percent(runs, 'reconstruction'):.1f}%, above word2vec "
        f"({percent(runs, 'word2vec'):.1f}) and the bag of words ({percent(runs, 'bag of words'):.1f}). "
        f"Contrastive learning ({percent(runs, 'contrastive landmark'):.1f}) is within the test set's noise "
        f"of it. But with only 40 labels word2vec wins, by {percent(runs, 'word2vec', 40):.1f} to "
        f"{percent(runs, 'reconstruction', 40):.1f}.",
        [
            our_lead(runs, "word2vec")["higher"],
            our_lead(runs, "bag of words")["higher"],
            our_lead(runs, "contrastive landmark")["p"] > 0.05,
            our_lead(runs, "word2vec", 40)["value"] < 0,
        ],
    )

# %% tags=["recorded", "shared", "hide-input"]
FEWER_LABELS = [40, 120, 400, 1200]  # each is drawn ten times

# %% tags=["recorded", "hide-input"]
# Show accuracy against the number of labels, as a figure and as a table.
STYLES = {
    "reconstruction": (COLOURS["ours"], "o-"),
    "paper recipe": (PALETTE[1], "P--"),
    "contrastive direct": (PALETTE[4], "s-"),
    "contrastive landmark": (PALETTE[4], "X--"),
    "word2vec": (PALETTE[0], "^-"),
    "LSA": (PALETTE[2], "D-"),
    "bag of words": (PALETTE[7], "v-"),
}
AMOUNTS = [*FEWER_LABELS, ALL_LABELS]


def present(runs, names=tuple(STYLES)):
    metrics = set(runs["metric"].unique())
    if not (found := [name for name in names if f"{name} at {ALL_LABELS}" in metrics]):
        raise NotRecorded
    return found


with if_recorded():
    whole, (left, right) = plt.subplots(1, 2, figsize=(8, 4.2))
    rows = {}
    for name in present(runs):
        found = pd.concat(accuracy_of(runs, name, n) for n in AMOUNTS)
        in_percent = 100 * found[["value", "half_width"]].to_numpy()
        means, halves = in_percent.T
        colour, line = STYLES[name]
        left.errorbar(AMOUNTS, means, halves, fmt=line, color=colour, ms=4, label=name)
        right.plot(AMOUNTS[2:], means[2:], line, color=colour, markersize=4)
        rows[name] = [f"{mean:.1f} ± {half:.1f}" for mean, half in in_percent]
    for axis, ticks in ((left, AMOUNTS), (right, AMOUNTS[2:])):
        axis.set(xscale="log", xlabel="labelled texts", ylabel="test accuracy (%)")
        axis.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axis.minorticks_off()
    right.set_ylim(bottom=80)
    whole.legend(loc="outside lower center", ncols=4)
    figure(
        "The paper's Figure 2, from our runs; the right panel enlarges the top corner. The fewer the labels, "
        "the more it matters what was learned without them.",
        alt="Test accuracy against the number of labels, one line for each representation.",
    )
    table(
        pd.DataFrame(rows, [f"{n:,} labels" for n in AMOUNTS]).T,
        "Accuracy in percent, with 95% intervals over ten draws of labels. At 4,000 every draw is the whole "
        "labelled set, so the interval is binomial, over the test texts.",
    )

# %% [markdown]
# All methods meet the same test texts and the same draws. So the intervals of their
# differences, taken text by text or draw by draw, can be narrower than those above suggest.


# %% tags=["recorded", "shared", "hide-input"]
def points(cell):
    """Return one cell of gain in percentage points."""
    return plus_minus(100 * cell["value"].item(), 100 * cell["half_width"].item(), "+.1f")


# %% tags=["recorded", "hide-input"]
# Show the gain of our reconstruction over each other representation.
with if_recorded():
    rows = {}
    for name in present(runs):
        if name != "reconstruction":
            leads = {
                n: paired_lead(runs, "reconstruction", name, n) for n in (40, 400, 4000)
            }
            gains = {f"{n:,} labels": points(lead) for n, lead in leads.items()}
            rows[name] = gains | {"p at 4,000": leads[4000]["p"].item()}
    table(
        pd.DataFrame.from_dict(rows, orient="index"),
        "Our reconstruction minus each other representation, in percentage points, with 95% intervals: "
        "paired over draws, and at 4,000 over test texts (McNemar's exact test).",
        ".1g",
    )

    at_40 = {name: percent(runs, name, 40) for name in present(runs)}
    chapter.claim(
        "As the paper says, the bag of words suffers most from few labels: it trails our reconstruction by "
        f"{100 * our_lead(runs, 'bag of words')['value']:.1f} points at 4,000 and by "
        f"{100 * our_lead(runs, 'bag of words', 40)['value']:.0f} at 40. LSA makes up only part of that.",
        [
            at_40["bag of words"] == min(at_40.values()),
            percent(runs, "LSA", 40) < at_40["reconstruction"],
        ],
    )

    lead = our_lead(runs, LONGER)
    seconds = fact(runs, f"{LONGER} CPU seconds")
    share = seconds / fact(runs, "reconstruction CPU seconds")
    chapter.claim(
        f"With fifteen epochs in place of five, word2vec takes {share:.0%} of our network's CPU time and "
        f"reaches {percent(runs, LONGER):.1f}% at 4,000 labels. Our lead then shrinks, but remains.",
        [lead["higher"], lead["value"] < our_lead(runs, "word2vec")["value"]],
    )

    between = np.log10(C_GRID[:2]).mean()
    if names := [name for name in present(runs) if fact(runs, f"{name}: log C") < between]:
        say(
            f"At 4,000 labels the probe chose the strongest penalty on its grid for {' and '.join(names)}, "
            "so a stronger one might score higher."
        )

# %% [markdown]
# ### Beside the paper
#
# Our copy of the paper lacks its figures, so we compare only the numbers in its text.

# %% tags=["recorded", "hide-input"]
# Show the accuracies with all the labels beside the paper's, and the times to train.
SMALLER = "Our training set is 63% of the paper's, and some of its rows lack their title."

with if_recorded():
    paper = printed_percent()
    metrics = set(runs["metric"].unique())
    rows = {}
    for name in present(runs, [*STYLES, "tf-idf", "reconstruction, softmax"]):
        trained = name.removesuffix(" direct").removesuffix(" landmark")
        counterpart = "reconstruction" if name == "paper recipe" else trained
        rows[name] = {"ours": percent(runs, name), "the paper's": paper.get(counterpart)}
        for clock in ("CPU seconds", "wall seconds"):
            # The paper's recipe resumes from checkpoints, so its record may lack most of its time.
            if f"{trained} {clock}" in metrics and name != "paper recipe":
                rows[name][clock] = f"{fact(runs, f'{trained} {clock}'):.0f}"
    table(
        pd.DataFrame.from_dict(rows, orient="index"),
        f"Accuracy in percent at 4,000 labels, and the time to train on {runs['threads'].max()} thread of a "
        f"busy machine. The paper's recipe is not timed. The paper also quotes {paper['Tosh et al.']:.1f} for Tosh et al. {SMALLER}",
        ".1f",
    )

# %% tags=["recorded", "shared", "hide-input"]
SHORTER = "Its whole training could give another answer."


def recipe_runs(results):
    """Return Figure 2's runs, and the name in them of the paper's recipe or of ours."""
    recipe = "paper recipe" if results.as_printed else "reconstruction"
    return figure_2_runs(results, results.profile), recipe


def size_note(results, runs):
    """Say how far the paper's recipe ran, if that is what is judged."""
    return f" {recipe_size(runs)}" if results.as_printed else ""


def against_paper(runs, name, method="reconstruction"):
    """Compare an accuracy with the one that the paper prints for a `method`."""
    return versus(accuracy_of(runs, name), printed("6", [], method=method))


@verdict("Figure 2", SHORTER)
def figure_2(results):
    runs = figure_2_runs(results, results.profile)
    counts = paired_lead(runs, "paper recipe", "bag of words")
    vectors = paired_lead(runs, "paper recipe", "word2vec")
    text = (
        f"At 4,000 labels, the paper's recipe has a paired gain of {100 * counts['value'].item():+.1f} "
        f"points over bags of words and {100 * vectors['value'].item():+.1f} over word2vec. "
        + recipe_size(runs)
    )
    evidence = {"Gain over bags of words.": counts, "Gain over word2vec.": vectors}
    return by_cases(counts["higher"], vectors["higher"]), text, evidence


@verdict("It beats bags of words", SHORTER, two_answers=True)
def beats_bags_of_words(results):
    runs, recipe = recipe_runs(results)
    full = paired_lead(runs, recipe, "bag of words")
    fewer = pd.concat(paired_lead(runs, recipe, "bag of words", n) for n in FEWER_LABELS)
    text = (
        f"The paired gain is {points(full)} points at 4,000 labels. It is higher at "
        f"{how_many(fewer['higher'])} smaller sizes, by up to {100 * fewer['value'].max():.0f} points."
    )
    evidence = {"Gain at 4,000.": full, "With fewer.": fewer.assign(labels=FEWER_LABELS)}
    return (
        by_cases(fewer["higher"], full["higher"], cases=5),
        text + size_note(results, runs),
        evidence,
    )


@verdict("It beats word2vec", SHORTER, two_answers=True)
def beats_word2vec(results):
    runs, recipe = recipe_runs(results)
    fewest, *others = (paired_lead(runs, recipe, "word2vec", n) for n in FEWER_LABELS)
    between = pd.concat(others)
    full = paired_lead(runs, recipe, "word2vec")
    weaker = [between["higher"], full["higher"]]
    evidence = {"Gain at 4,000 labels.": full, "Gain at 40.": fewest}
    evidence["Gain between."] = between.assign(labels=FEWER_LABELS[1:])
    text = (
        f"The paired gain is {points(full)} points at 4,000 labels, and {100 * fewest['value'].item():+.1f} "
        f"at 40. It is higher at {how_many(between['higher'])} sizes between."
    )
    # Our recipe takes longer than gensim's default, so word2vec gets as long.
    if not results.as_printed:
        evidence["Gain over longer word2vec."] = longer = paired_lead(runs, recipe, LONGER)
        weaker.append(longer["higher"])
        text += f" Word2vec has gensim's five epochs; with fifteen, the gain at 4,000 is {points(longer)}."
    verdict = by_cases(fewest["higher"], *weaker, cases=5, weaker=weaker)
    text = text + correction(verdict, "starts at 120 labels") + size_note(results, runs)
    return verdict, text, evidence


@verdict("Section 6, reconstruction", SHORTER, two_answers=True)
def reconstruction(results):
    runs, recipe = recipe_runs(results)
    cell = against_paper(runs, recipe)
    text = f"It reaches {cell['value'].item():.1%} ± {100 * cell['half_width'].item():.1f}."
    text += size_note(results, runs)
    return by_table(cell, "higher"), text, {"Accuracy, against the paper's.": cell}


# %% [markdown]
# ### Contrastive learning at full size
#
# The contrastive network above is a quarter as wide as that of {cite:t}`tosh2020`, trains for 20 epochs,
# and has weight decay. Did we hold the rival back? We also trained it at their size, with their learning
# rate. As they do, we [stop by the loss on held-out texts](ag_news.py#contrastive-learning), which needs no labels.

# %% tags=["recorded", "hide-input"]
# Set both representations of the narrow network beside those of the wide one.
with if_recorded():
    results.cite("ssl/ag_news", NEWS, profile="paper", method="contrastive")
    wide = profile_runs(results, "paper")
    losses = split_metrics(wide, r"(?P<metric>held-out loss) at (?P<length>\d+)")
    losses = losses.astype({"length": int}).pivot_table("value", "metric", "length")
    table(
        losses.rename_axis(index=None, columns="epochs"),
        "The wide network's loss on held-out pairs, by the length of its training. The lowest is kept.",
        ".3f",
    )

with if_recorded():
    networks = {
        "narrow": profile_runs(results, "cpu"),
        "wide": profile_runs(results, "paper"),
    }
    rows = {
        (size, kind): [percent(found, f"contrastive {kind}", n) for n in AMOUNTS]
        for size, found in networks.items()
        for kind in ("direct", "landmark")
    }
    both = pd.DataFrame(rows, [f"{n:,} labels" for n in AMOUNTS]).T
    table(
        both,
        "Contrastive learning's accuracy in percent, by network and representation.",
        ".1f",
    )
    narrow, wide = both.loc["narrow"], both.loc["wide"]
    chapter.claim(
        "The narrow network's landmarks are the best of these four, at every number of labels. Tosh et al. found "
        "the direct representation the better one. Here it is so only in the wide network, from 1,200 labels on.",
        [
            *(narrow.loc["landmark"] == both.max()),
            *(
                (wide.loc["direct"] > wide.loc["landmark"]).to_numpy()
                == (np.array(AMOUNTS) >= 1200)
            ),
        ],
    )


# %% tags=["recorded", "shared", "hide-input"]
@verdict("Section 6, contrastive", "Our network is a quarter as wide as theirs.")
def contrastive(results):
    runs = profile_runs(results, results.profile)
    kinds = ["direct", "landmark"]
    both = pd.concat(
        against_paper(runs, f"contrastive {kind}", "contrastive") for kind in kinds
    )
    direct, landmark = both["value"]
    text = (
        f"Our version's direct representation reaches {direct:.1%} and its landmarks {landmark:.1%}, each within "
        f"± {100 * both['half_width'].max():.1f}. We ask it of both, though the paper gives only its best result."
    )
    return by_table(both, "higher"), text, {"Against the paper.": both.assign(kind=kinds)}


# %% [markdown]
# ### A misprint in appendix D.1
#
# The paper gives the test set 19,000 texts in each class.

# %% tags=["recorded", "hide-input"]
# Compare the size of the test set with appendix D.1's.
with if_recorded():
    rows = fact(runs, "test rows")
    classes = fact(runs, "classes")
    chapter.claim(
        f"AG News has {rows:,.0f} test texts in {classes:.0f} classes: {rows / classes:,.0f} to a class, a "
        "tenth of the printed number.",
        10 * rows / classes == 19_000,
    )

# %% [markdown]
# ## Table D.1 and Figure D.1
#
# Which of the paper's representations is best, and do the network's width and depth matter?
# Two runs have the paper's narrowest and widest networks of three blocks, for 25 epochs. The others follow its
# recipe at 1/32 of its widths, for 3 epochs. The whole grid, with 150 epochs, is
# `notebooks/sweeps/ag_news_paper.yml`. It needs a GPU, and we have not run it.

# %% tags=["recorded", "shared", "hide-input"]
# Appendix D.2's ways to take the representation, and our names for them. The last is our addition.
WAYS = {
    "softmax+last layer": "paper recipe, last layer",
    "word2vec+last layer": "paper recipe, word2vec",
    "softmax+second2last layer": "paper recipe",
    "second2last layer": "paper recipe, no softmax",
}
OUTER_WIDTHS = (2048, 4096)  # the paper's narrowest and widest


def recipe_grid(results, epochs=0):
    """Return one profile's accuracies `by_shape`."""
    return by_shape(
        results.runs("ssl/ag_news", **NEWS, profile=results.profile, epochs=epochs)
    )


def by_shape(runs):
    """Return the accuracy of the paper's recipe by width, depth and `method`, which is one of the `WAYS`."""
    metrics = {way: f"{name} at {ALL_LABELS}" for way, name in WAYS.items()}
    found = {way: name for way, name in metrics.items() if name in set(runs["metric"])}
    return binomial(stacked(runs, "method", found or metrics, ["width", "depth"]), runs)


# %% tags=["recorded", "hide-input"]
def recorded_grids():
    """Return the `recipe_grid` at each size that has records, and say what the records are."""
    sizes = {"ours, 1/32 as wide": ("cpu", 0)}  # the profile and the epochs
    with suppress(NotRecorded):
        if epochs := most_epochs(results):
            sizes[f"ours, {epochs} epochs"] = ("paper", epochs)
    sizes["ours, full size"] = ("paper", 0)
    grids = {}
    for source, (profile, epochs) in sizes.items():
        with suppress(NotRecorded):
            grids[source] = recipe_grid(results.at(profile), epochs)
            given = NEWS | {"epochs": epochs, "method": ["all", "paper recipe"]}
            results.cite("ssl/ag_news", given, profile=profile)
    return grids


grids = recorded_grids()
widest = {name: grid[grid["width"] == 4096] for name, grid in grids.items()}
parts = {"paper": printed("D.1")} | widest
wide = {k: parts[k].pivot_table("value", "depth", "method").rename(int) for k in parts}
accuracies = 100 * pd.concat(wide, names=["", "depth"]).reindex(columns=list(WAYS))
table(
    accuracies.set_axis(["f(x)", "f(x) · word2vec", "softmax of h", "h"], axis=1),
    "Table D.1: accuracy in percent at 4,000 labels, for the widest networks. The second-to-last layer "
    f"is h, and the last column is our addition. {SMALLER}",
    ".1f",
)

# %% tags=["recorded", "hide-input"]
# Draw accuracy against depth, with a line for each width and a panel for each grid of several depths.
SOFTMAX = "softmax+second2last layer"

with if_recorded():
    if not (
        panels := {
            source: grid for source, grid in grids.items() if grid["depth"].nunique() > 1
        }
    ):
        raise NotRecorded
    _, axes = plt.subplots(1, len(panels), figsize=(5.5 * len(panels), 3), squeeze=False)
    for axis, (source, grid) in zip(axes[0], panels.items(), strict=True):
        in_percent = where(grid, method=SOFTMAX).sort_values("depth")
        for place, (width, part) in enumerate(in_percent.groupby("width")):
            places = part["depth"] + 0.03 * place
            curve = places, 100 * part["value"], 100 * part["half_width"]
            axis.errorbar(*curve, fmt=("o--", "s-", "^:")[place % 3], label=width)
        axis.set(xlabel="residual blocks", ylabel="test accuracy (%)", title=source)
        axis.set_xticks(in_percent["depth"].unique())
        axis.legend(title="the paper's width", loc="center left", bbox_to_anchor=(1, 0.5))
    figure(
        "The paper's Figure D.1, from our runs, with binomial 95% intervals. The paper found its widest and "
        "shallowest network best.",
        alt="Test accuracy against depth, one line for each width.",
    )

# %% tags=["recorded", "hide-input"]
# Set the paper's own widths side by side, at the longest length that they share.
with if_recorded():
    given = NEWS | {"method": "paper recipe", "epochs": most_epochs(results, OUTER_WIDTHS)}
    shallow = results.cite("ssl/ag_news", given, profile="paper", depth=3)
    named = pd.concat(
        run.assign(metric=run["metric"].str.replace("paper recipe", str(width)))
        for width, run in shallow.groupby("width")
    )
    trained = fact(shallow, "paper recipe epochs")
    rows, gains = {}, {}
    for way, ending in {"softmax of h": "", "h": ", no softmax"}.items():
        for width in sorted(shallow["width"].unique()):
            row = rows[way, width] = {"accuracy": percent(named, f"{width}{ending}")}
            if width != 4096:
                gains[way, width] = paired_lead(named, f"4096{ending}", f"{width}{ending}")
                row["gain of the widest"] = points(gains[way, width])
    table(
        pd.DataFrame.from_dict(rows, orient="index").rename_axis(["", "width"]),
        f"Three blocks at the paper's own widths, after {trained:.0f} epochs from "
        "one seed. Accuracy is in percent at 4,000 labels. The 95% intervals are paired over test texts, and "
        "leave out the luck of the seed.",
        ".1f",
    )
    chapter.claim(
        f"The paper finds wider networks better after 150 epochs. After {trained:.0f}, we do not. With "
        f"the softmax, twice the width gains {points(gains['softmax of h', 2048])} points, and without it "
        f"{points(gains['h', 2048])}.",
        [not lead["higher"].item() for lead in gains.values()],
    )

# %% tags=["recorded", "hide-input"]
# Say what the networks show about the softmax, the width and the depth.
with if_recorded():
    wide = figure_2_runs(results)
    short = profile_runs(results, "cpu")
    narrow = recipe_grid(results.at("cpu"))
    grid = 100 * narrow.pivot_table("value", ["width", "depth"], "method")
    softmax = grid[SOFTMAX]
    leads = {
        way: paired_lead(wide, "paper recipe", name)
        for way, name in WAYS.items()
        if way != SOFTMAX
    }
    chapter.claim(
        "Of its three representations, the paper finds the softmax of h best. So do we at full width, where it "
        f"gains {points(leads['softmax+last layer'])} points over f(x), paired over test texts. In the narrow, "
        "briefly trained networks it is the worst, so they are no guide to the paper's.",
        [
            leads["softmax+last layer"]["higher"].item(),
            leads["word2vec+last layer"]["higher"].item(),
            *(grid.dropna().idxmin(axis=1) == SOFTMAX),
        ],
    )
    without_softmax = our_lead(short, "reconstruction, softmax")["value"]
    at_full_width = -leads["second2last layer"]["value"].item()
    chapter.claim(
        f"Leaving the softmax out helps each of these networks. It adds {100 * at_full_width:.1f} points at full "
        f"width, and {100 * without_softmax:.1f} under our own recipe.",
        [*(grid["second2last layer"] > softmax), at_full_width > 0, without_softmax > 0],
    )
    counts = percent(short, "bag of words")
    chapter.claim(
        f"Among the narrow networks, width and depth move the softmax's accuracy only between "
        f"{softmax.min():.1f} and {softmax.max():.1f}, all below the bag of words ({counts:.1f}).",
        softmax < counts,
    )


# %% tags=["recorded", "shared", "hide-input"]
@verdict("Table D.1", SHORTER)
def table_d1(results):
    ways = ["softmax+second2last layer", "word2vec+last layer"]
    runs = where(widest_recipe(results, results.profile), width=4096)
    ours = where(by_shape(runs), method=ways)
    softmax, vectors = (where(ours, method=way)["value"].max() for way in ways)
    compared = versus(ours, printed("D.1", ["depth", "method"]))
    text = (
        f"At the best depth that we ran, they score {softmax:.1%} and {vectors:.1%}. Ours is lower in "
        f"{how_many(compared['lower'])} cells. {recipe_size(runs)}"
    )
    return by_table(compared, "higher"), text, {"Accuracy, against the paper's.": compared}


@verdict("Figure D.1", SHORTER, covers={"depth": [3, 4, 5]})
def figure_d1(results):
    runs = widest_recipe(results, results.profile, OUTER_WIDTHS)
    grid = where(by_shape(runs), method="softmax+second2last layer")
    widest = versus(where(grid, width=4096).drop(columns="width"), where(grid, width=2048))
    gaps = widest["gap"]
    text = (
        f"The widest scores above the narrowest at {how_many(gaps > 0)} depths. Its mean gain is "
        f"{100 * gaps.mean():+.2f} points. {recipe_size(where(runs, width=4096))}"
    )
    return by_cases(gaps > 0, cases=3), text, {"Width 4,096 against 2,048.": widest}


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    runs = figure_2_runs(results)
    cell = against_paper(runs, "paper recipe").iloc[0]
    text = (
        f"The paper's recipe reaches [{cell['value']:.1%}](../notebooks/ssl/ag_news_results.py) (printed: "
        f"{cell['value_theirs']:.1%}). Ours does better than both."
    )
    leads = [
        paired_lead(runs, "reconstruction", "paper recipe"),
        against_paper(runs, "reconstruction"),
    ]
    return text, not cell["lower"] and pd.concat(leads)["higher"].all()


# %% [markdown]
# ## What we learned
#
# - At its full width, the paper's recipe reaches the printed accuracy after 25 epochs, and beats the
#   word counts. It has not then passed word2vec, as the paper's does after 150.
# - Half the width does as well at that length, in one run each.
# - At 1/32 of the width it does worse than the word counts, and ranks the representations otherwise.
# - Our recipe has 1/16 of the width, hides half of each text, and puts no softmax on the
#   representation. It beats the word counts at every number of labels, and most when labels are few.
# - It has close rivals. Contrastive learning ties with it at 4,000 labels, and word2vec beats
#   it at 40.
