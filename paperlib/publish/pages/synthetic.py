"""The synthetic chapter's diagram, its live run, and Table 1."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from paperlib.core.arrays import Array
from paperlib.experiments.recovery import Cell
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import OURS, PRIOR_NAMES, THEIRS, by_network, measured, printed, side_by_side
from paperlib.publish.diagrams import arrow, box, canvas
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.results import Results, synthetic
from paperlib.publish.results.records import where
from paperlib.selfsupervised.reconstruction import MAX_START, ReconstructionModel
from paperlib.theory import pocket


def protocol() -> None:
    """Draw the two routes from a test document to its topic proportions."""
    axis = canvas(7.4, 2.3)
    document = box(axis, 0.6, 1.15, "a test\ndocument $x$")
    network = box(axis, 2.5, 1.85, "network, trained\non word counts alone", OURS)
    estimate = box(axis, 5.2, 1.85, r"estimate, $A^\dagger f(x)$", OURS)
    sampler = box(axis, 2.5, 0.45, "sampler, given the\ntrue topics and prior")
    reference = box(axis, 5.2, 0.45, r"reference, $\mathbb{E}[w \mid x]$")
    error = box(axis, 6.8, 1.15, "error")
    arrow(axis, document, network)
    arrow(axis, network, estimate, "     $f(x)$")
    arrow(axis, estimate, error)
    arrow(axis, document, sampler)
    arrow(axis, sampler, reference)
    arrow(axis, reference, error)
    figure(
        "Two routes from a document to its topic proportions. The sections below explain the error, then the "
        "lower route, then the upper one.",
        alt="A document goes through a network to an estimate, and through a sampler to a reference.",
    )


def em_steps(steps: Array, log_likelihoods: Array) -> None:
    """Show the running example's proportions after each step of EM."""
    frame = pd.DataFrame(steps, columns=pocket.TOPIC_NAMES).rename_axis("step")
    frame["log-likelihood"] = log_likelihoods
    table(frame, f"EM on “{pocket.MIXED[0]}”", ".3f")


def live_scores(
    scores: Mapping[str, Mapping[str, str]], cell: Cell, alpha: float, network: ReconstructionModel
) -> None:
    """Show each method's scores in the live run."""
    table(
        pd.DataFrame(scores).T.rename(index=PRIOR_NAMES),
        f"The live run: {PRIOR_NAMES[cell.name]} documents at α = {alpha:g}, with 95% intervals. The network "
        f"is the {network.architecture}, {network.shape_['width']} wide, after {len(network.losses_)} "
        "epochs. Other rows name the assumed prior; the true one's is the reference itself.",
    )


def four_documents(cell: Cell, reference: Array, means: Mapping[str, Array]) -> None:
    """Draw Figure C.5, from the `means` of the "network" and of each assumed prior."""
    wrong = "ctm" if cell.name == "lda" else "lda"
    bars: dict[str, tuple[Array, ColorType]] = {
        "true proportions": (cell.proportions, "0.75"),
        f"{PRIOR_NAMES[cell.name]} posterior": (reference, "0.2"),
        "network": (means["network"], OURS),
        f"{PRIOR_NAMES[wrong]} posterior": (means[wrong], PALETTE[9]),
    }
    topics = np.arange(reference.shape[1])
    _, axes = plt.subplots(4, figsize=(7, 5.6), sharex=True)
    for row, axis in enumerate(axes):
        for place, (label, (values, colour)) in enumerate(bars.items()):
            axis.bar(topics + 0.21 * (place - 1.5), values[row], 0.21, color=colour, label=label, linewidth=0)
        axis.set(ylabel=f"document {row + 1}", xticks=topics)
    axes[0].legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
    axes[-1].set_xlabel("topic")
    figure(
        "Our version of the paper's Figure C.5: topic proportions of the first four test documents. A good "
        "estimate follows the dark bars, not the pale ones, since a short document cannot reveal its true "
        "proportions.",
        alt="Four bar charts of true and estimated proportions over twenty topics.",
    )


def larger_runs() -> pd.DataFrame:
    """Return the chapter's records at both larger profiles, and say what they are."""
    return pd.concat([recorded("ssl/synthetic", profile=name) for name in ("cpu", "paper")])


def against_alpha(
    axis: Axes, cells: pd.DataFrame, prior: str, label: str, colour: ColorType, style: str
) -> None:
    """Draw the `cells` of one prior, with their intervals."""
    part = cells[cells["prior"] == prior].sort_values("alpha")
    points = part["alpha"], part["value"], part["half_width"]
    axis.errorbar(*points, fmt=style, color=colour, label=label, markersize=4)
    axis.set(xlabel="α", xticks=[1, 3, 5, 7, 9])


def by_alpha(sources: dict[str, pd.DataFrame], caption: str) -> None:
    """Show a table with a column for each prior, and for each α a row from each source."""
    table(side_by_side(sources, ["alpha"], "prior"), caption)


def theirs_first(runs: pd.DataFrame, metric: str) -> dict[str, pd.DataFrame]:
    """Return a metric's cells for each network in `runs`, with the paper's networks before the mixture."""
    networks = by_network(runs, metric, synthetic.GRID)
    return dict(sorted(networks.items(), key=lambda item: item[0].startswith("mixture")))


@if_recorded()
def table_1_error(runs: pd.DataFrame) -> None:
    """Show the left half of Table 1."""
    fresh = where(runs, documents=0)
    sources = {"paper": printed("1", measure="error")} | theirs_first(fresh, "network error")
    mixture = fresh[fresh["architecture"] == "mixture"]
    sources["unclipped"] = measured(mixture, "unclipped error", synthetic.GRID)
    by_alpha(
        sources,
        "Table 1, left: the error, or total variation from the true posterior mean. Lower is better. "
        "“Paper” is the printed number. “Attention” and “residual” are our runs of the paper's networks, and "
        "“mixture” is our own network, each with its width × depth. “Unclipped” is the mixture with its "
        "negative estimates left in.",
    )


@if_recorded()
def table_1_picture(chapter: Chapter, results: Results) -> None:
    """Compare the mixture's errors with the paper's, in a sentence and a figure."""
    errors = synthetic.table_1(results)
    unclipped = synthetic.table_1(results, "unclipped error")
    chapter.claim(
        f"The mixture's error is lower than the paper's in all {len(errors)} cells, clipped or not. "
        f"Its ratio to the paper's is at most {errors['ratio'].max():.2f}.",
        [errors["ratio"] < 1, unclipped["ratio"] < 1],
    )
    paper = printed("1", measure="error")
    _, axes = plt.subplots(1, 4, figsize=(7.4, 2.7), sharey=True)
    for axis, (prior, name) in zip(axes, PRIOR_NAMES.items(), strict=True):
        against_alpha(axis, paper, prior, "paper", THEIRS, "s--")
        against_alpha(axis, errors, prior, "mixture", OURS, "o-")
        axis.set_title(name)
    axes[0].set(ylabel="total variation", ylim=(0, None))
    axes[0].legend()
    figure(
        "Table 1 as a picture: the error of the recovered posterior mean. Lower is better.",
        alt="Four panels, one for each prior, of the paper's error and ours against alpha.",
    )


@if_recorded()
def table_1_cost(results: Results) -> None:
    """Say how long the mixture trained, and how exact its references were."""
    facts = synthetic.network_runs(results).pivot_table("value", "run", "metric")
    documents = facts["epochs"] * facts["epoch size"]
    say(
        f"A cell's mixture trained for at most {facts['training CPU seconds'].max():.0f} CPU seconds, on "
        f"{documents.max():,.0f} fresh documents, and used up to {MAX_START:,} more to choose its starting "
        "topics. The paper's networks saw six million. The reference's own error is at most "
        f"{facts['reference error'].max():.4f} in any cell."
    )


@if_recorded()
def table_1_major(chapter: Chapter, results: Results, runs: pd.DataFrame) -> None:
    """Show the right half of Table 1, and say how the mixture compares."""
    sources = {"paper": printed("1", measure="major")}
    sources |= theirs_first(where(runs, documents=0), "network major")
    by_alpha(sources, "Table 1, right: the share of major topics that are found. Higher is better.")
    gaps = synthetic.table_1(results, "network major")["gap"]
    chapter.claim(
        "The lower error does not carry over to major topics. There the mixture's score minus the paper's "
        f"ranges from {100 * gaps.min():+.1f} to {100 * gaps.max():+.1f} percentage points.",
        [gaps.min() < 0 < gaps.max(), abs(gaps.mean()) < 0.02],
    )
