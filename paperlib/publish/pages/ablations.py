"""The ablations chapter's diagram, its live figures, and Tables C.5 to C.8."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import OURS, THEIRS, printed, side_by_side
from paperlib.publish.diagrams import arrow, box, canvas
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.results import Results, ablations
from paperlib.publish.results.cells import paper_cells
from paperlib.publish.results.records import NotRecorded, where

SIZES = {"ours, 1/32 as wide": "cpu", "ours, full size": "paper"}
EPOCH_TICKS, ERROR_TICKS = (1, 2, 5, 10, 25, 50, 100, 200), (0.05, 0.1, 0.2, 0.4, 0.8)
# Each table's rows, columns and subject.
LAYOUTS = {
    "C.5": (["layers", "depth"], "width", "fully connected networks on LDA documents, α = 1."),
    "C.6": (["depth"], "layers", "fully connected networks of width 4,096 on CTM documents, α = 1."),
    "C.7": (["alpha", "width"], "depth", "attention on CTM documents."),
    "C.8": (["alpha"], "width", "four layers of attention on CTM documents."),
}


def attention_diagram() -> None:
    """Draw Figure C.3."""
    labels = [
        "word\nvectors",
        "one-head\nattention",
        "add, then\nbatch norm",
        "feed\nforward",
        "add, then\nbatch norm",
        "mean over\nwords",
        "linear,\nsoftmax",
    ]
    axis = canvas(8.2, 1.9)
    axis.fill_between([1.08, 5.88], 0.35, 1.85, color="0.95", zorder=0)
    axis.text(3.5, 0.12, "one block, repeated as many times as the depth", ha="center")
    steps = [box(axis, 0.5 + 1.19 * place, 0.8, label) for place, label in enumerate(labels)]
    for start, end in pairwise(steps):
        arrow(axis, start, end)
    arrow(axis, steps[0], steps[2], bend=-0.6)
    arrow(axis, steps[2], steps[4], bend=-0.6)
    figure(
        "Our version of the paper's Figure C.3, drawn from its description. Curved arrows are residual "
        "connections.",
        alt="A flow chart from word vectors through repeated attention blocks to a softmax over words.",
    )


def spreads(by_depth: Mapping[str, Sequence[float]]) -> None:
    """Draw how far apart untrained "plain" and "residual" networks keep documents, from depth 0 up."""
    _, axis = plt.subplots(figsize=(6, 2.8))
    axis.semilogy(by_depth["residual"], "o-", color=PALETTE[0], label="residual")
    axis.semilogy(by_depth["plain"], "s--", color=PALETTE[1], label="plain")
    axis.set(xlabel="depth", ylabel="spread between documents")
    axis.legend()
    figure(
        "Before any training, plain layers bring different documents closer together. Residual layers "
        "keep them apart. The scale is logarithmic.",
        alt="The spread falls steeply with depth for plain layers, and stays level for residual ones.",
    )


def training_curve(errors: Mapping[int, float], network: str) -> None:
    """Draw the live run's error by epoch. `network` describes the one that was trained."""
    _, axis = plt.subplots()
    axis.plot(list(errors), list(errors.values()), "o-", color=OURS)
    axis.set(xlabel="epoch", ylabel="total variation from the posterior", ylim=(0, None))
    figure(
        f"The live run: {network}. If the curve still falls at the end, longer training would help.",
        alt="The network's error after each epoch.",
    )


def recorded_errors() -> dict[str, pd.DataFrame]:
    """Return the errors at each size that has records, and say what the records are."""
    errors = {}
    for name, profile in SIZES.items():
        if not recorded("ssl/ablations", profile=profile).empty:
            with suppress(NotRecorded):  # the only runs at full size may have stopped early
                errors[name] = ablations.errors(Results(profile=profile))
    return errors


def beside_paper(number: str, errors: Mapping[str, pd.DataFrame]) -> None:
    """Show one of the paper's four tables, with our `errors` in the cells that we ran."""
    index, columns, subject = LAYOUTS[number]
    paper = paper_cells(number, ablations.DESIGN)
    sources = {"paper": paper} | {name: ours.merge(paper[ablations.DESIGN]) for name, ours in errors.items()}
    sources = {name: rows.rename(columns={"method": "layers"}) for name, rows in sources.items()}
    table(side_by_side(sources, index, columns), f"Table {number}: {subject}")


@if_recorded()
def full_size_curves(results: Results) -> None:
    """Draw the error of each full-size network on LDA documents by epoch, with the paper's for the same."""
    theirs = ablations.printed_on_lda()
    ours = where(ablations.curves(results), prior="lda", alpha=1).sort_values("epochs")
    _, axis = plt.subplots(figsize=(7, 3.6))
    for number, ((method, width, depth), curve) in enumerate(ours.groupby(["method", "width", "depth"])):
        colour = PALETTE[number % len(PALETTE)]
        axis.loglog(curve["epochs"], curve["value"], ".-", color=colour, label=f"{method} {width}×{depth}")
        same = theirs.query("method == @method and width == @width and depth == @depth")
        axis.loglog(same["epochs"], same["value"], "x", color=colour)
    _label_curves(axis)
    plt.figlegend(loc="outside right center")
    figure(
        "The networks that we trained at full size, on LDA documents at α = 1. A cross is the paper's error "
        "for the network of the same colour. Both scales are logarithmic.",
        alt="The error of each full-size network by epoch, beside the errors that the paper reports.",
    )


@if_recorded()
def full_size_table(results: Results) -> None:
    """Show the last error of each full-size network on LDA documents, beside the paper's."""
    networks = ablations.full_size_on_lda(results)
    columns = {
        "epochs": networks["epochs"].map("{:g}".format),
        "paper": networks["paper"].map("{:.3f}".format),
        "ours": networks.apply(_with_interval, axis=1, metric="error"),
        "ours, unclipped": networks.apply(_with_interval, axis=1, metric="unclipped error"),
        "products": networks["bfloat16"].map({0: "float32", 1: "bfloat16"}).fillna(""),
    }
    table(
        pd.DataFrame(columns),
        "The error at full size. The paper does not say whether it clips negative estimates.",
    )


@if_recorded()
def residual_at_full_size(chapter: Chapter, results: Results) -> None:
    """Compare the two residual networks with Tables C.4 and C.5."""
    small, wide = _networks(results, "residual 1024×3", "residual 4096×6")
    chapter.claim(
        "The residual networks reproduce. The smaller does better than the paper reports, with or without "
        "clipping. The larger is Table 1's own network, and after the first 25 of its 200 epochs its "
        "unclipped error is level with Table C.4.",
        [
            small["unclipped error"] < small["paper"],
            wide["epochs"] == 25,
            abs(wide["unclipped error"] - wide["paper"]) < wide["unclipped error ±"],
        ],
    )


@if_recorded()
def plain_at_full_size(chapter: Chapter, results: Results) -> None:
    """Compare three plain layers with Table C.5, and with three residual ones."""
    plain, residual = _networks(results, "plain 1024×3", "residual 1024×3")
    chapter.claim(
        "The paper's gain from residual connections does not reproduce at three layers. Its plain network "
        f"has {plain['paper'] / residual['paper']:.1f} times the error of its residual one. Ours are level, "
        f"at {plain['error']:.3f} and {residual['error']:.3f}. That is one run of each, and they multiplied "
        "in different precisions, so we cannot rule out a small gain.",
        [
            plain["unclipped error"] < plain["paper"],
            abs(plain["error"] - residual["error"]) < residual["error ±"],
            plain["bfloat16"] != residual["bfloat16"],
        ],
    )


@if_recorded()
def six_plain_at_full_size(chapter: Chapter, results: Results) -> None:
    """Compare six plain layers with Table C.5, and with three."""
    six, three = _networks(results, "plain 1024×6", "plain 1024×3")
    chapter.claim(
        f"The failure of six plain layers does not reproduce. They end at {six['error']:.3f}, where the "
        f"paper has {six['paper']:.3f}. That is {six['error'] / three['error']:.1f} times the error of three "
        f"layers, again from one run of each. The paper's factor is {six['paper'] / three['paper']:.1f}.",
        [six["unclipped error"] < six["paper"] / 2, six["error"] < 1.5 * three["error"]],
    )


@if_recorded()
def open_settings(results: Results) -> None:
    """Draw the errors of both plain networks under our guesses at the paper's settings."""
    curves = {depth: ablations.open_settings(results, depth) for depth in ablations.WELL_BELOW}
    _, axes = plt.subplots(1, len(curves), figsize=(7.5, 4), sharex=True, sharey=True)
    for axis, (depth, errors) in zip(axes, curves.items(), strict=True):
        for colour, setting in zip(PALETTE, errors, strict=False):
            axis.loglog(errors[setting].dropna(), color=colour, label=setting)
        axis.loglog(ablations.EPOCHS, _plain_in_table_c5(depth), "x", color=THEIRS, label="the paper")
        axis.set_title(f"plain 1024×{depth}")
        _label_curves(axis)
        axis.label_outer()
    plt.figlegend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure(
        f"We stopped each changed run well below the paper's error: at {ablations.WELL_BELOW[3]} with three "
        f"layers, and at {ablations.WELL_BELOW[6]} with six. Both scales are logarithmic.",
        alt="The error stays level for some epochs and then falls, later with each further change.",
    )


@if_recorded()
def open_settings_claims(chapter: Chapter, results: Results) -> None:
    """Say when each of those runs passed the paper's error."""
    six, three = (ablations.epochs_to_pass(results, depth) for depth in (6, 3))
    chapter.claim(
        "Each change makes six layers stall for longer, at about the paper's error. But they get away every "
        f"time: below {ablations.WELL_BELOW[6]} after {six.iloc[0]:g} epochs with the first change, and "
        f"after {six.iloc[-1]:g} with all three. So the paper's network may have been stuck at its start. "
        "None of these settings keeps it there for 200 epochs.",
        [*six.notna(), six.is_monotonic_increasing],
    )
    chapter.claim(
        f"Three layers pass the paper's {_plain_in_table_c5(3):.3f} under every setting too. But the "
        f"settings matter: an error of {ablations.WELL_BELOW[3]} takes {three.iloc[0]:g} epochs with the "
        f"first change, and {three.iloc[-1]:g} with all three. So a somewhat slower setting than these might "
        "end at the paper's number.",
        [*three.notna(), three.is_monotonic_increasing, three.iloc[-1] > ablations.EPOCHS / 2],
    )


@if_recorded()
def depth_on_lda(chapter: Chapter, narrow: Results) -> None:
    """Say what doubling the depth does on LDA documents, with and without residual connections."""
    errors = ablations.errors(narrow)
    plain = ablations.deeper(errors, "lda", "plain").min()
    change = (ablations.deeper(errors, "lda", "residual") - 1).abs().max()
    chapter.claim(
        "Our narrow networks, after a few epochs, show the same pattern. Six plain layers have at least "
        f"{plain:.1f} times the error of three. With residual connections the two depths are within "
        f"{change:.0%} of each other.",
        [plain > 1.5, change < 0.1],
    )


@if_recorded()
def depth_on_ctm(chapter: Chapter, narrow: Results) -> None:
    """Compare the narrow fully connected networks with Table C.6, and with the paper's attention network."""
    plain = ablations.deeper(ablations.errors(narrow), "ctm", "plain").min()
    their_plain = ablations.deeper(paper_cells("C.6", ablations.DESIGN), "ctm", "plain")
    residual = where(ablations.against_paper(narrow, "C.6"), method="residual")
    from_paper = (residual["ratio"] - 1).abs().max()
    factor = residual["value"].min() / _attention_in_table_1()
    chapter.claim(
        f"On CTM documents our narrow residual networks, after a few epochs, are within {from_paper:.0%} of "
        f"the paper's wide ones, and have at least {factor:.1f} times the error of its attention network in "
        f"Table 1. Unlike the paper's, our six plain layers fail there too, with {plain:.1f} times the error "
        "of three.",
        [from_paper < 0.15, factor > 2, plain > 1.5, their_plain.max() < 1],
    )


@if_recorded()
def quarter_width(results: Results) -> None:
    """Show attention against the residual network on CTM documents, at a quarter of the paper's widths."""
    pair = ablations.quarter_width_on_ctm(results)
    columns = {
        "epochs": pair["epochs"].map("{:g}".format),
        "hours": pair["hours"].map("{:.1f}".format),
        "ours": pair.apply(_with_interval, axis=1, metric="error"),
        "ours, unclipped": pair.apply(_with_interval, axis=1, metric="unclipped error"),
        "paper": pair["paper"].map("{:.3f}".format),
    }
    table(
        pd.DataFrame(columns).set_index(pair["network"].rename(None)),
        "The error on CTM documents at α = 1. The paper's networks are four times as wide, and train for "
        f"{ablations.EPOCHS} epochs.",
    )
    _, axis = plt.subplots(figsize=(7, 3.6))
    for colour, (_, run) in zip(PALETTE, pair.iterrows(), strict=False):
        axis.loglog(_curve_on_ctm(results, run), ".-", color=colour, label=run["network"])
        axis.loglog(ablations.EPOCHS, run["paper"], "x", color=colour)
    _label_curves(axis)
    plt.figlegend(loc="outside right center")
    figure(
        "The same two runs by epoch. A cross is the paper's error for that kind of network at full size. "
        "Both scales are logarithmic.",
        alt="The errors of the attention network and the residual network on CTM documents, by epoch.",
    )


@if_recorded()
def quarter_width_claims(chapter: Chapter, results: Results) -> None:
    """Say which of those two networks is the better, and what that leaves of the paper's claim."""
    pair = ablations.quarter_width_on_ctm(results)
    attention, residual = pair.loc["attention"], pair.loc["residual"]
    attention_curve, residual_curve = (_curve_on_ctm(results, run) for run in (attention, residual))
    best_printed = printed("C.6")["value"].min()
    passed = residual_curve.index[residual_curve < best_printed].min()
    chapter.claim(
        "Our fully connected network does not do poorly on correlated topics. It passes the best error in "
        f"Table C.6, {best_printed:.3f}, by epoch {passed}, and ends at {residual['error']:.3f}. Attention "
        f"ends at {attention['error']:.3f}, and is behind after equal numbers of epochs too.",
        [
            residual["unclipped error"] + residual["unclipped error ±"] < best_printed,
            residual["error"] + residual["error ±"] < attention["error"] - attention["error ±"],
            *(residual_curve[attention_curve.index] < attention_curve),
        ],
    )
    chapter.claim(
        "That does not show that attention is the worse at full size. Both errors were still falling, and "
        f"neither has reached the {_attention_in_table_1():.3f} of the attention network in the paper's "
        "Table 1. We do not know why the paper's fully connected networks do worse than ours. They may "
        "differ in a setting that it leaves open, and our CTM documents are a reconstruction.",
        [
            curve.iloc[-2] > curve.iloc[-1] > _attention_in_table_1()
            for curve in (attention_curve, residual_curve)
        ],
    )


@if_recorded()
def narrow_attention(chapter: Chapter, narrow: Results) -> None:
    """Compare the narrow attention networks with Tables C.7 and C.8."""
    factor = min(ablations.against_paper(narrow, number)["ratio"].min() for number in ("C.7", "C.8"))
    eight = ablations.deeper(ablations.errors(narrow), "ctm", "attention")
    chapter.claim(
        f"Our narrow attention networks have at least {factor:.1f} times the paper's errors, and "
        "eight layers do worse than four. These cells neither confirm nor contradict Tables C.7 and C.8.",
        [factor > 1.5, eight.min() > 1],
    )


def cautions(chapter: Chapter) -> None:
    """Say what the paper's own tables reveal about its reference and its choice of network."""
    coarse = printed("C.7", alpha=1, depth=8, width=768)["value"].item()
    say(
        "The paper scored Table C.7 against a coarser reference than its other tables. One network appears "
        "in both C.7 and Table 1 (attention, 768 wide, 8 deep, α = 1), with the paper's errors of "
        f"{coarse:.3f} and {_attention_in_table_1():.3f}, so the reference's own error may be a large part "
        "of the entries in C.7, and in C.8, which repeats some of them."
    )
    best = printed("C.5")["value"].min()
    chapter.claim(
        f"Table C.5's best cell, {best:.4f}, is also Table C.4's result for LDA. So the reported network may "
        "have been picked from this grid by its test error; the paper does not say.",
        best == printed("C.4", prior="lda", alpha=1, epochs=200)["value"].item(),
    )


def _attention_in_table_1() -> float:
    return printed("1", measure="error", prior="ctm", alpha=1)["value"].item()


def _plain_in_table_c5(depth: int) -> float:
    return printed("C.5", method="plain", width=1024, depth=depth)["value"].item()


def _curve_on_ctm(results: Results, run: pd.Series) -> pd.Series:
    network = {"method": run.name, "width": run["width"], "depth": run["depth"]}
    curve = where(ablations.curves(results), prior="ctm", alpha=1, **network)
    return curve.set_index("epochs")["value"].sort_index().loc[: run["epochs"]]


def _label_curves(axis: Axes) -> None:
    axis.set(xlabel="epoch", ylabel="total variation from the posterior")
    axis.set_xticks(EPOCH_TICKS, map(str, EPOCH_TICKS))
    axis.set_yticks(ERROR_TICKS, map(str, ERROR_TICKS))
    axis.minorticks_off()


def _networks(results: Results, *names: str) -> list[pd.Series]:
    networks = ablations.full_size_on_lda(results).reset_index()
    return [where(networks, network=name).iloc[0] for name in names]


def _with_interval(network: pd.Series, metric: str) -> str:
    if pd.isna(network[metric]):
        return ""
    return f"{network[metric]:.3f} ± {network[f'{metric} ±']:.3f}"
