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
# # Table 1: how near do networks get?
#
# *One Objective for All Models {cite:p}`oneobjective`, section 5 and appendix C.*
#
# **Do trained networks reach the errors that the paper reports?** We ran three of its twenty cells as
# printed. Its residual network does, on Pure and LDA documents, if negative estimates are clipped. Its
# attention network does not, on CTM documents. A small network of our own design, *the mixture*, has a
# lower error than the paper's in every cell, for each of three seeds.
#
# Table 1 has four priors and five values of $\alpha$, which is too much to run while you read. We ran
# [the last chapter's experiment](synthetic.py#the-experiment) for each cell with
# `profile = "cpu"`, and for those three with `"paper"` too. This page shows the records.
#
# As in the paper, a cell has one topic matrix and one training run, here those of seed 0. Its 95% interval covers
# the test documents only: 200 of them, or 5,000 for the network on Pure. The paper's matrices are other random
# draws than ours, so [we repeat our table with two more seeds](#three-seeds). We call two numbers *level* if their
# intervals overlap.

# %% tags=["hide-input"]
from contextlib import suppress
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from paperlib.publish import explore
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import (
    PRIOR_NAMES,
    cells,
    mean_ratio,
    measured,
    printed,
    side_by_side,
    stacked,
    versus,
)
from paperlib.publish.display import COLOURS, PALETTE, figure, say, table
from paperlib.publish.explore import Control, Figure, View
from paperlib.publish.numbers import how_many, plus_minus, span
from paperlib.publish.quoted import network_cells, network_runs, training_curves
from paperlib.publish.results import NotRecorded, Results, where
from paperlib.publish.verdicts import by_cases, by_seed, by_table, verdict
from paperlib.selfsupervised.reconstruction import MAX_START

chapter = Chapter()

# %% tags=["recorded", "shared", "hide-input"]
GRID = ["prior", "alpha"]  # the settings that tell a table's cells apart

# %% [markdown]
# ## Table 1


# %% tags=["recorded", "hide-input"]
def theirs_first(runs, metric):
    """Return a metric's cells for each network in `runs`, named with its width×depth, and the mixture last."""
    facts = runs.pivot_table("value", "run", "metric")
    sizes = facts["width"].map(" {:g}".format) + facts["depth"].map("×{:g}".format)
    names = runs["architecture"] + runs["run"].map(sizes)
    order = sorted(set(names), key=lambda name: (name.startswith("mixture"), name))
    return {name: measured(runs[names == name], metric, GRID) for name in order}


def by_alpha(sources, caption):
    """Show a table with a column for each prior, and for each α a row from each source."""
    table(side_by_side(sources, ["alpha"], "prior"), caption)


results = Results()
runs = pd.concat([recorded("ssl/synthetic", profile=name) for name in ("cpu", "paper")])
with if_recorded():
    fresh = where(runs, documents=0)
    sources = {"paper": printed("1", measure="error")}
    sources |= theirs_first(fresh, "network error")
    mixture = fresh[fresh["architecture"] == "mixture"]
    sources["unclipped"] = measured(mixture, "unclipped error", GRID)
    by_alpha(
        sources,
        "Table 1, left: the error, or total variation from the true posterior mean. Lower is better. "
        "“Paper” is the printed number. “Attention” and “residual” are our runs of the paper's networks, and "
        "“mixture” is our own network, each with its width × depth. “Unclipped” is the mixture with its "
        "negative estimates left in.",
    )

# %% [markdown]
# ### The paper's networks
#
# The rows “residual 4096×6” and “attention 768×8” have the printed sizes, recipe and 200 epochs, and
# trained on a GPU in bfloat16. `notebooks/sweeps/synthetic_paper.yml` runs them, and the cells that remain.
# The far narrower copies trained for 16 shorter epochs on a CPU, so they do not show what the recipe can reach.


# %% tags=["recorded", "shared", "hide-input"]
def table_1(results, metric="network error"):
    """Compare the network's error, or its "network major", with Table 1."""
    measure = "major" if metric.endswith("major") else "error"
    return versus(network_cells(results, metric), printed("1", GRID, measure=measure))


def as_printed(results, metric="network error"):
    """Do so for the paper's networks at full size and α = 1, with a row for each prior."""
    compared = table_1(replace(results, profile="paper", as_printed=True), metric)
    compared = where(compared, alpha=1).set_index("prior")
    if not {"pure", "lda", "ctm"} <= set(compared.index):
        raise NotRecorded
    return compared.loc[[prior for prior in PRIOR_NAMES if prior in compared.index]]


# %% tags=["recorded", "hide-input"]
# Set the full-size networks beside the paper's, with and without clipping.
with if_recorded():
    full = as_printed(results)
    raw = as_printed(results, "unclipped error")
    columns = {
        "paper": map(plus_minus, full["value_theirs"], full["half_width_theirs"]),
        "ours": map(plus_minus, full["value"], full["half_width"]),
        "ours, unclipped": map(plus_minus, raw["value"], raw["half_width"]),
    }
    table(
        pd.DataFrame(columns, [PRIOR_NAMES[prior] for prior in full.index]),
        "The error of the paper's networks as printed, at α = 1, from one seed each.",
    )
    chapter.claim(
        "On LDA documents we are level with the paper, clipped or not. On Pure documents we are level if we "
        f"clip, and otherwise have {raw['ratio']['pure']:.1f} times its error. On CTM documents we have "
        f"{full['ratio']['ctm']:.1f} times its error. That gap may lie in the network or in the documents, "
        "since the paper leaves parts of both open.",
        [
            *full["level"][["pure", "lda"]],
            raw["level"]["lda"],
            raw["higher"]["pure"],
            full["higher"]["ctm"],
        ],
    )

# %% [markdown]
# ### The mixture
#
# The mixture keeps the paper's loss, and changes the network and how it trains. It is the one
# that the verdicts call “our network”.

# %% tags=["recorded", "hide-input"]
# Compare the mixture's errors with the paper's, in a sentence and a figure.
with if_recorded():
    errors = table_1(results)
    unclipped = table_1(results, "unclipped error")
    chapter.claim(
        f"The mixture's error is lower than the paper's in all {len(errors)} cells, clipped or not. "
        f"Its ratio to the paper's is at most {errors['ratio'].max():.2f}.",
        [errors["ratio"] < 1, unclipped["ratio"] < 1],
    )
    paper = printed("1", measure="error")
    lines = {
        "paper": (paper, COLOURS["paper"], "s--"),
        "mixture": (errors, COLOURS["ours"], "o-"),
    }
    _, axes = plt.subplots(1, 4, figsize=(7.4, 2.7), sharey=True)
    for axis, (prior, name) in zip(axes, PRIOR_NAMES.items(), strict=True):
        for label, (rows, colour, style) in lines.items():
            part = rows[rows["prior"] == prior].sort_values("alpha")
            curve = part["alpha"], part["value"], part["half_width"]
            axis.errorbar(*curve, fmt=style, color=colour, label=label, markersize=4)
        axis.set(title=name, xlabel="α", xticks=[1, 3, 5, 7, 9])
    axes[0].set(ylabel="total variation", ylim=(0, None))
    axes[0].legend()
    figure(
        "Table 1 as a picture: the error of the recovered posterior mean. Lower is better.",
        alt="Four panels, one for each prior, of the paper's error and ours against alpha.",
    )

# %% tags=["recorded", "hide-input"]
# Say how long the mixture trained, and how exact its references were.
with if_recorded():
    facts = network_runs(results).pivot_table("value", "run", "metric")
    documents = facts["epochs"] * facts["epoch size"]
    say(
        f"A cell's mixture trained for at most {facts['training CPU seconds'].max():.0f} CPU seconds, on "
        f"{documents.max():,.0f} fresh documents, and used up to {MAX_START:,} more to choose its starting "
        "topics. The paper's networks saw six million. The reference's own error is at most "
        f"{facts['reference error'].max():.4f} in any cell."
    )

    sources = {"paper": printed("1", measure="major")}
    sources |= theirs_first(where(runs, documents=0), "network major")
    caption = "Table 1, right: the share of major topics that are found. Higher is better."
    by_alpha(sources, caption)
    gaps = table_1(results, "network major")["gap"]
    chapter.claim(
        "The lower error does not carry over to major topics. There the mixture's score minus the paper's "
        f"ranges from {100 * gaps.min():+.1f} to {100 * gaps.max():+.1f} percentage points.",
        [gaps.min() < 0 < gaps.max(), abs(gaps.mean()) < 0.02],
    )

# %% tags=["recorded", "shared", "hide-input"]
NARROW = "That is from networks far narrower than printed, which trained briefly."


@verdict("Table 1, error", NARROW, two_answers=True)
def table_1_error(results):
    errors = table_1(results)
    unclipped = table_1(results, "unclipped error")
    text = (
        f"The error is {span(errors['value'], '.3f')}, on average {mean_ratio(errors):.2f} times the "
        f"paper's. It is higher in {how_many(errors['higher'])} cells and lower in {how_many(errors['lower'])} "
        f"({how_many(unclipped['lower'])} without clipping)."
    )
    evidence = {"The error, against the paper's.": errors, "Unclipped.": unclipped}
    return by_table(errors, "lower"), text, evidence


@verdict("Table 1, major topics", NARROW, two_answers=True)
def table_1_major(results):
    major = table_1(results, "network major")
    text = (
        f"The network recovers {span(major['value'], '.0%')}. It is level in {how_many(major['level'])} cells "
        f"and lower in {how_many(major['lower'])}."
    )
    return by_table(major, "higher"), text, {"Major topics, against the paper's.": major}


@verdict("Overlap makes it harder", NARROW, two_answers=True)
def overlap_is_harder(results):
    errors = network_cells(results)
    ends = versus(where(errors, alpha=9).drop(columns="alpha"), where(errors, alpha=1))
    higher = ends["higher"]
    text = f"The error is higher at α = 9 than at α = 1 for {how_many(higher)} priors."
    evidence = {"The error at α = 9, against α = 1.": ends.drop(columns="alpha")}
    return by_cases(higher, cases=4), text, evidence


# %% [markdown]
# ### Three seeds
#
# Was the mixture lucky? A new seed draws a new topic matrix, new documents and new starting weights.

# %% tags=["recorded", "hide-input"]
# Set each seed's error beside the paper's, and judge the three claims above on each.
with if_recorded():
    mixture = where(runs, documents=0, architecture="mixture", profile="cpu")
    each = measured(mixture, "network error", [*GRID, "seed"])
    seeds = {f"seed {seed}": rows for seed, rows in each.groupby("seed")}
    paper = printed("1", GRID, measure="error")
    by_alpha({"paper": paper} | seeds, "The mixture's error for each seed.")
    errors = versus(each, paper)
    unclipped = versus(measured(mixture, "unclipped error", [*GRID, "seed"]), paper)
    largest = max(errors["ratio"].max(), unclipped["ratio"].max())
    by_cell = each.groupby(GRID)["value"]
    spread = by_cell.max() / by_cell.min() - 1
    chapter.claim(
        f"Its error is lower than the paper's in {how_many(errors['lower'])} runs, and at most "
        f"{largest:.2f} times as large, clipped or not. In the median "
        f"cell the worst seed's error is {spread.median():.0%} above the best one's, and at most {spread.max():.0%}.",
        [len(errors) == 3 * len(paper), *errors["lower"], largest < 1],
    )
    claims = [table_1_error, table_1_major, overlap_is_harder]
    badges = by_seed(claims, results, each["seed"].unique())
    table(badges, "The verdicts on our own network, for each seed.")

# %% [markdown]
# ## Less training, and fewer documents
#
# Table C.4 scores the paper's network after 25, 50, 100 and 200 epochs. We score ours after
# the same shares of one run. Our learning rate falls only towards the end, so a run that was
# planned to be that short may do better than one that is cut off there.

# %% tags=["recorded", "shared", "hide-input"]
# Table C.4's epochs, and our error after the same share of our own training.
CHECKPOINTS = {25: "error at 1/8", 50: "error at 1/4", 100: "error at 1/2"}
CHECKPOINTS[200] = "network error"

# %% tags=["recorded", "hide-input", "hide-output"]
# Show each network's error after each share of its training.
SHARES = {25: "1/8", 50: "1/4", 100: "1/2", 200: "all"}  # of the paper's 200 epochs

with if_recorded():
    fresh = where(runs, documents=0)
    stages = {SHARES[n]: theirs_first(fresh, metric) for n, metric in CHECKPOINTS.items()}
    paper = printed("C.4")
    sources = {"paper": paper.assign(training=paper["epochs"].map(SHARES))}
    for name in stages["all"]:
        sources[name] = pd.concat(stages[s][name].assign(training=s) for s in stages)
    table(
        side_by_side(sources, ["prior", "alpha"], "training"),
        "Table C.4: the error after a share of the training.",
    )


# %% tags=["recorded", "shared", "hide-input"]
def printed_twice():
    """Compare the last rows of the paper's Table C.4 with its Table 1, which they should repeat."""
    return versus(printed("C.4", GRID, epochs=200), printed("1", GRID, measure="error"))


def table_c4_erratum():
    gaps = printed_twice()["gap"]
    return (
        f"Its rows for 200 epochs should repeat Table 1, but {how_many(gaps != 0)} cells differ, "
        f"by up to {gaps.abs().max():.4f}."
    )


# %% tags=["recorded", "hide-input"]
# Say where the paper's Table C.4 disagrees with its own Table 1.
differing = printed_twice().query("gap != 0")
chapter.claim(
    "The folded output above is Table C.4. The paper's own version has a slip, in its LDA and PAM "
    f"columns. {table_c4_erratum()}",
    set(differing["prior"]) == {"lda", "pam"},
)

with if_recorded():
    below = table_1(results, "error at 1/8")["gap"] < 0
    say(
        "After an eighth of its training, the mixture's error is below the paper's final error in "
        f"{how_many(below)} cells."
    )

# %% [markdown]
# So far every network has had an endless supply of fresh documents. A real corpus is finite,
# so the paper also trains on a fixed set of 120,000, going over it many times.

# %% tags=["recorded", "shared", "hide-input"]
FEW_DOCUMENTS = 120_000


# %% tags=["recorded", "hide-input"]
def beside_paper(runs, measure, number, method, caption):
    paper = printed(number, method=method, measure=measure)
    sources = {f"paper, Table {number}": paper[paper["alpha"].isin(runs["alpha"])]}
    by_alpha(sources | theirs_first(runs, f"network {measure}"), caption)


with if_recorded():
    for size, chosen in where(where(runs).query("documents > 0")).groupby("documents"):
        is_printed = size == FEW_DOCUMENTS
        number, method = ("C.1", "network 120K") if is_printed else ("1", "network")
        caption = f"The error after training on a fixed set of {size:,.0f} documents."
        beside_paper(chosen, "error", number, method, caption)
        if is_printed:
            beside_paper(
                chosen, "major", "C.2", method, "Major topics, from the same runs."
            )

# %% [markdown]
# **How much training does it take to reach the paper's numbers?** Choose the documents,
# then cut the training short.

# %% tags=["recorded", "explore", "hide-input"]
# Our metric, our fixed number of documents, and where the paper prints its counterpart.
BUDGETS = {
    "an eighth": ("error at 1/8", 0, {"table": "C.4", "epochs": 25}),
    "a quarter": ("error at 1/4", 0, {"table": "C.4", "epochs": 50}),
    "half": ("error at 1/2", 0, {"table": "C.4", "epochs": 100}),
    "all": ("network error", 0, {"table": "1"}),
    "120,000 fixed documents": (
        "network error",
        120_000,
        {"table": "C.1", "method": "network 120K"},
    ),
}


def with_intervals(frame, colour, name, symbol, dash):
    return explore.points(
        (frame["alpha"], frame["value"]), colour, name, symbol=symbol, size=8
    ) | {
        "mode": "lines+markers",
        "line": {"dash": dash},
        "error_y": {"array": frame["half_width"], "color": to_hex(colour)},
    }


def table_one(runs):
    """Return the mixture's errors in `runs` of the synthetic chapter, which may be none, and the paper's."""
    mixture = runs if runs.empty else runs[runs["architecture"] == "mixture"]
    keys, frames = {name: key for key, name in PRIOR_NAMES.items()}, {}
    for budget, (metric, documents, place) in BUDGETS.items():
        ours = mixture if mixture.empty else mixture[mixture["documents"] == documents]
        theirs = printed(measure="error", **place)
        frames[budget] = measured(ours, metric, GRID), theirs
    values = pd.concat(f["value"] for pair in frames.values() for f in pair if len(f))
    limits = np.log10([values.min() / 1.5, values.max() * 1.3])  # one scale for all views
    layout = {
        "xaxis": explore.axis("α", tickvals=[1, 3, 5, 7, 9]),
        "yaxis": explore.axis(
            "total variation",
            type="log",
            range=limits,
            tickvals=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3],
        ),
        "showlegend": True,
    }

    def view(prior, budget):
        ours, theirs = (
            f[f["prior"] == keys[prior]].sort_values("alpha") for f in frames[budget]
        )
        data = [
            with_intervals(
                theirs,
                COLOURS["paper"],
                f"paper, Table {BUDGETS[budget][2]['table']}",
                "square",
                "dash",
            ),
            with_intervals(ours, COLOURS["ours"], "mixture", "circle", "solid"),
        ]
        both = ours.merge(theirs, on="alpha")
        lower = (both["value_x"] < both["value_y"]).sum()
        reading = f"Ours is lower at {lower} of {len(both)} values of α."
        if both.empty:
            reading = "No recorded run to compare with the paper’s."
        return View(data, layout, reading)

    return Figure(
        [Control("Documents", list(keys), 1), Control("Training", list(BUDGETS), 3)],
        view,
        "From records: the error of the recovered posterior mean, with 95% intervals over test documents. "
        "Lower is better, and the scale is logarithmic. The first four budgets are shares of each network’s "
        "own training on fresh documents, which for the paper is 200 epochs.",
        "The paper’s error and ours against alpha, for the chosen prior and amount of training.",
    )


table_one(runs)

# %% tags=["recorded", "shared", "hide-input"]
TABLE_1_NETWORKS = pd.DataFrame(
    [(prior, "residual", 4096, 6) for prior in ("pure", "lda")]
    + [(prior, "attention", 768, 8) for prior in ("ctm", "pam")],
    columns=["prior", "method", "width", "depth"],
)


def by_epochs(results):
    """Return the cells of Table C.4. At full size, the ablations' runs of the same networks count too."""
    found = []
    with suppress(NotRecorded):
        found.append(stacked(network_runs(results), "epochs", CHECKPOINTS, GRID))
    if results.as_printed and results.profile == "paper":
        with suppress(NotRecorded):
            curves = where(training_curves(results).merge(TABLE_1_NETWORKS))
            found.append(curves[[*GRID, "epochs", "value", "half_width"]])
    if not found:
        raise NotRecorded
    return pd.concat(found).drop_duplicates([*GRID, "epochs"])


@verdict("Table C.4", NARROW, two_answers=True, erratum=table_c4_erratum())
def table_c4(results):
    errors = versus(by_epochs(results), printed("C.4", [*GRID, "epochs"]))
    found = f"error is lower in {how_many(errors['lower'])} cells and higher in {how_many(errors['higher'])}."
    if not results.as_printed or results.profile != "paper":
        text = f"At the same shares of a shorter training, the {found}"
        return by_table(errors, "lower"), text, {"The error, against the paper's.": errors}
    by_prior = errors.groupby("prior", sort=False)["ratio"]
    ratios = "; ".join(
        f"{span(part, '.1f')} on {PRIOR_NAMES[prior]}" for prior, part in by_prior
    )
    text = (
        f"The {found} Its ratio to the paper's is {ratios}. Ours is of one seed, with negative "
        "estimates clipped, which the paper may not do."
    )
    return by_table(errors, "lower"), text, {"The error, against the paper's.": errors}


@verdict("Table C.1, few documents", NARROW, two_answers=True)
def table_c1_few_documents(results):
    ours = cells(network_runs(results, FEW_DOCUMENTS), "network error", GRID)
    errors = versus(ours, printed("C.1", GRID, method="network 120K"))
    text = f"The error is lower in {how_many(errors['lower'])} cells and higher in {how_many(errors['higher'])}."
    return by_table(errors, "lower"), text, {"The error, against the paper's.": errors}


# %% [markdown]
# ### The paper's networks after 25 epochs
#
# At full size, the first 25 epochs of the residual network take a processor just over an hour. So we also
# ran them at $\alpha = 9$, where topics overlap most, with [the ablations' notebook](ablations.py). Those
# two runs have 200 test documents each.

# %% tags=["recorded", "hide-input"]
# Set the full-size networks beside Table C.4's first row.
with if_recorded():
    printed_size = replace(results, profile="paper", as_printed=True)
    theirs = printed("C.4", GRID, epochs=25)
    ours = where(by_epochs(printed_size), epochs=25).sort_values("alpha")
    by_alpha(
        {"paper": theirs.merge(ours[GRID]), "ours": ours},
        "The error of the paper's networks at full size after 25 epochs. Ours are clipped, and of one seed each.",
    )
    early = versus(ours, theirs)
    pure = where(early, prior="pure", alpha=9).iloc[0]
    chapter.claim(
        "Our residual network is ahead of the paper's at that point in each of these cells, and our attention "
        f"network is behind. The gap is widest on Pure documents at α = 9, where the paper's has {pure['value_theirs']:.2f} "
        f"and ours {pure['value']:.2f}. So the paper's slow start there need not come from the task.",
        [
            *where(early, prior=["pure", "lda"])["lower"],
            *where(early, prior="ctm")["higher"],
            pure["gap"] == early["gap"].min(),
        ],
    )

# %% [markdown]
# ## How loose is Theorem 4?
#
# [The last chapter](synthetic.py#trained-networks-against-theorem-4) measured a network's excess loss, its
# squared error, and the printed and sharp bounds on that error. Here they are for every recorded network.

# %% tags=["recorded", "hide-input"]
# Draw every network's squared error under its two bounds, and say how loose they are.
with if_recorded():
    facts = where(runs).pivot_table("value", ["run", "architecture"], "metric")
    facts = facts.reset_index()
    _, axis = plt.subplots(figsize=(6, 3.8))
    for side, colour in {"printed": COLOURS["paper"], "sharp": PALETTE[0]}.items():
        points = facts["bound excess"], facts[f"bound {side}"]
        axis.loglog(*points, "_", color=colour, ms=9, mew=2, label=f"{side} bound")
    for (name, part), marker in zip(facts.groupby("architecture"), "^os", strict=False):
        points = part["bound excess"], part["bound error"]
        shade = COLOURS["ours"] if name == "mixture" else "0.2"
        axis.loglog(*points, marker, color=shade, markersize=4, label=f"error, {name}")
    axis.set(xlabel="excess loss ε (nats)", ylabel="squared error of a topic's share")
    plt.figlegend(loc="outside right center")
    figure(
        "Every recorded network's squared error and its two bounds. A bound above 1 says nothing about a "
        "share.",
        alt="Errors and bounds against excess loss on logarithmic axes, with the bounds far above.",
    )
    printed_slack = (facts["bound printed"] / facts["bound error"]).min()
    sharp_slack = (facts["bound sharp"] / facts["bound error"]).min()
    chapter.claim(
        f"Both bounds hold, but loosely. The printed one is at least {printed_slack:,.0f} times the squared "
        f"error, and the sharp one {sharp_slack:,.0f} times.",
        printed_slack > sharp_slack > 100,
    )


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    full = as_printed(results)
    text = (
        f"Clipped, two cells match. A third has [{full['ratio']['ctm']:.1f} times the error]"
        "(../notebooks/ssl/table_1.py#the-papers-networks). Our own small network beats the table."
    )
    outcomes = [len(full) == 3, *full["level"][["pure", "lda"]], full["higher"]["ctm"]]
    return text, all(outcomes) and table_1(results)["lower"].all()


# %% [markdown]
# ## What we learned
#
# - At full size, the paper's residual network reproduces its two cells at α = 1, if we clip. Our copy of
#   its attention network falls short on CTM documents. The other 17 cells have not run as printed.
# - Building the form $f(x) = B\,u(x)$ into the network gives lower errors than Table 1 on a CPU, but needs
#   the number of topics, and finds the major topics no better.
# - Theorem 4's bound holds for trained networks, but lies far above their real error.
