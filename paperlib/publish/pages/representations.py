"""The diagram, tables and plots of the chapter on trained representations."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from paperlib.core.arrays import Array
from paperlib.experiments import record
from paperlib.experiments.recovery import record_scores
from paperlib.publish.chapter import Chapter, recorded
from paperlib.publish.comparison import PRIOR_NAMES, measured, side_by_side
from paperlib.publish.diagrams import arrow, box, canvas
from paperlib.publish.display import PALETTE, figure, table

NETWORK, CONTROL = "t = 2", "exact mean, squared"  # the recorded names of two errors in the second moments
LABELS = ("linear", "quadratic")
PRIORS = ["lda", "ctm", "pam"]


def probe_diagram() -> None:
    """Draw the two stages: training without labels, then a linear probe with a few."""
    axis = canvas(7.4, 2.2)
    many = box(axis, 0.95, 1.75, "many documents,\nno labels")
    network = box(axis, 3.3, 1.75, "network", PALETTE[2])
    task = box(axis, 5.9, 1.75, "hidden words, or\ntrue and false pairs")
    few = box(axis, 0.95, 0.45, "a few documents,\nwith labels")
    frozen = box(axis, 3.3, 0.45, "the same network,\nfrozen", PALETTE[2])
    probe = box(axis, 6.2, 0.45, "linear probe\npredicts the label", PALETTE[1])
    arrow(axis, many, network)
    arrow(axis, network, task, "trained on")
    arrow(axis, network, frozen, dashed=True)
    arrow(axis, few, frozen)
    arrow(axis, frozen, probe, "representation")
    figure(
        "Top: the network learns from text alone. Bottom: only the probe learns from the labels.",
        alt="Two rows of boxes. Unlabelled documents train a network. Its frozen copy turns labelled "
        "documents into representations for a linear probe.",
    )


def moments_table(network: Array, control: Array) -> None:
    """Show and record each test document's error in the second moments."""
    scores = {
        NETWORK: record_scores(NETWORK, network, 0.02),
        "control": record_scores(CONTROL, control, 0.02),
    }
    table(
        pd.DataFrame(scores, index=["error"]),
        "The live run: total variation from E[w wᵀ | x], with 95% intervals. A briefly trained network can "
        "lose to the control, which has the exact mean. The longer runs are below.",
    )


def deviations_figure(chapter: Chapter, exact: Array, learned: Array) -> None:
    """Plot the network's posterior standard deviations against the true ones."""
    plt.figure(figsize=(4.2, 3.6))
    plt.axline((0, 0), slope=1, color="0.7", linewidth=1, zorder=0)
    plt.plot(exact, learned, ".", color=PALETTE[0], markersize=3)
    plt.gca().set(xlabel="posterior standard deviation", ylabel="from the t = 2 network")
    figure(
        "How unsure the network is of each topic's share, against how unsure it should be. One point for "
        "each topic of each test document.",
        alt="A scatter plot of the network's standard deviations against the posterior's.",
    )
    correlation = np.corrcoef(exact, learned)[0, 1]
    below = np.mean(learned < exact)
    chapter.claim(
        f"The network knows where it is unsure: the correlation is {correlation:.2f}. But it is too sure of "
        f"itself, with {below:.0%} of the points below the diagonal.",
        [correlation > 0.6, below > 0.6],
    )


def landmarks_figure(errors: Mapping[int, Sequence[float]], reconstruction: float, n_topics: int) -> None:
    """Plot and record the `errors` of some choices of each number of landmarks."""
    frame = pd.DataFrame(errors)
    record(frame.add_suffix(" landmarks").to_dict("list"), tolerance=0.03)
    record({"reconstruction": reconstruction}, tolerance=0.02)
    plt.semilogx(frame.T, ".", color=PALETTE[2], alpha=0.4)
    plt.plot(frame.mean(), color=PALETTE[2], label=f"contrastive, mean of {len(frame)} choices")
    plt.axhline(reconstruction, color=PALETTE[3], linestyle="--", label="reconstruction")
    plt.xticks(frame.columns, frame.columns)
    plt.minorticks_off()
    plt.gca().set(xlabel="landmarks", ylabel="total variation from the posterior", ylim=(0, None))
    plt.legend()
    figure(
        f"Error against the number of random landmarks. The theorem asks for {n_topics}, and the dashed line "
        "needs none.",
        alt="The error falls as landmarks are added, and levels off above that of reconstruction.",
    )


def probes_figure(curves: Mapping[str, Array], sizes: Sequence[int], repeats: int) -> None:
    """Plot and record each representation's errors (sizes, kinds of label)."""
    _, axes = plt.subplots(1, 2, figsize=(7.4, 3.8), sharey=True)
    for column, (axis, kind) in enumerate(zip(axes, LABELS, strict=True)):
        for (name, curve), colour, marker in zip(curves.items(), (7, 3, 4, 2, 0), "xos^v", strict=True):
            axis.loglog(sizes, curve[:, column], marker=marker, color=PALETTE[colour], label=name)
            record({f"{kind}: {name}": curve[:, column]}, tolerance=0.15)
        axis.set(xlabel="labelled documents", title=f"{kind} label")
    axes[0].set_ylabel("relative squared error")
    plt.figlegend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure(
        f"Each point is the median over {repeats} random choices of the labelled documents. Watch which "
        "curves keep falling on the right.",
        alt="Two panels of falling curves, one for each kind of label.",
    )


def longer_runs(chapter: Chapter, n_landmarks: Sequence[int], sizes: Sequence[int]) -> None:
    """Show the three experiments from records."""
    runs = recorded("ssl/representations", profile="cpu")
    if not runs.empty:
        _recorded_moments(chapter, runs)
        _recorded_landmarks(chapter, runs, n_landmarks)
        _recorded_probes(chapter, runs, sizes)


def _recorded_moments(chapter: Chapter, runs: pd.DataFrame) -> None:
    sources = {NETWORK: measured(runs, NETWORK, ["prior"]), "control": measured(runs, CONTROL, ["prior"])}
    table(side_by_side(sources, [], "prior"), "Total variation from the second moments.")
    network, control = (source.set_index("prior")["value"] for source in sources.values())
    ratio = (network / control).reindex(PRIORS)
    if ratio.notna().all():
        chapter.claim(
            f"The network's error is {ratio['ctm']:.0%} of the control's on CTM and {ratio['pam']:.0%} on "
            f"PAM. On LDA it gains least, at {ratio['lda']:.0%}. The control has the exact mean, while the "
            "network also pays for its error in the mean.",
            [ratio["ctm"] < 0.85, ratio["pam"] < 0.85, ratio.idxmax() == "lda"],
        )


def _recorded_landmarks(chapter: Chapter, runs: pd.DataFrame, n_landmarks: Sequence[int]) -> None:
    rows = [*(f"{m} landmarks" for m in n_landmarks), "reconstruction"]
    errors = runs.pivot_table("value", "metric", "prior").reindex(index=rows, columns=PRIORS)
    errors = errors.rename(columns=PRIOR_NAMES).rename_axis(index=None, columns=None)
    table(errors, "Total variation from the posterior mean.", ".3f")
    if errors.notna().all(axis=None):
        saved = 1 - errors.loc["64 landmarks"] / errors.loc["8 landmarks"]
        chapter.claim(
            f"Going from the theorem's 8 landmarks to 64 removes {saved['LDA']:.0%} of the error on LDA and "
            f"{saved['CTM']:.0%} on CTM, but only {saved['PAM']:.0%} on PAM. Under every prior, "
            "reconstruction is better still.",
            [saved["LDA"] > saved["CTM"] > saved["PAM"] > 0, (errors.idxmin() == "reconstruction").all()],
        )


def _recorded_probes(chapter: Chapter, runs: pd.DataFrame, sizes: Sequence[int]) -> None:
    probes = runs[runs["metric"].str.split(": ").str[0].isin(LABELS)]
    probes = probes.assign(
        **probes["metric"].str.extract("(?P<label>.+): (?P<features>.+)"),
        labels=probes["position"].map(dict(enumerate(sizes))),
    )
    errors = probes.pivot_table("value", ["label", "features"], "labels", sort=False)
    table(errors, "The probes' relative squared error, as a mean over the priors.", ".3f")
    chapter.claim(
        "Every learned representation beats word counts, at every number of labels.",
        [(errors.loc[kind].idxmax() == "word counts").all() for kind in LABELS],
    )
    one, two = (errors.loc["quadratic"].loc[f"reconstruction, t = {t}"] for t in (1, 2))
    chapter.claim(
        f"The quadratic label is not linear in the posterior mean, so t = 1 levels off, at {one[1000]:.3f}, "
        f"while t = 2 goes on to {two[1000]:.3f}.",
        [one[1000] > 0.8 * one[300], two[1000] < one[1000] / 2],
    )
    odds = errors.loc["quadratic"].loc["32 landmarks"]
    chapter.claim(
        f"Landmarks of one word also go below that level, to {odds[1000]:.3f}, which the theory does not "
        "predict. Perfect odds would be linear in the posterior mean, but trained ones need not be.",
        odds[1000] < one[1000],
    )
