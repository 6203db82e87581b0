"""The synthetic chapter's comparisons with inference under wrong priors."""

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from paperlib.publish.chapter import Chapter, if_recorded
from paperlib.publish.comparison import OURS, PRIOR_NAMES, THEIRS, printed, side_by_side
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.pages.synthetic import against_alpha, by_alpha
from paperlib.publish.results import Results, synthetic
from paperlib.publish.results.cells import NUMBERS, count, versus
from paperlib.publish.results.records import where

CROSSED = {"ctm": "pam", "pam": "ctm"}  # for each kind of documents, the prior that ties the wrong pairs


@if_recorded()
def table_c1(chapter: Chapter, results: Results) -> None:
    """Show the errors of wrong priors, and compare them with the paper's and with the mixture's."""
    _beside_paper("C.1", synthetic.wrong_priors(results), "the error of sampling under an assumed prior.")
    gaps = synthetic.table_c1(results).set_index("prior")["gap"]
    largest = gaps.abs().groupby("prior").max()
    listed = [f"{largest[prior]:.3f} for {name}" for prior, name in PRIOR_NAMES.items() if prior in largest]
    say(f"The largest gap between our number and the paper's is {', '.join(listed)}.")
    under_lda = where(synthetic.table_c1(results, prior=synthetic.CORRELATED), method="lda")["gap"]
    crossed = where(synthetic.table_c1(results, prior="ctm"), method="pam").set_index("alpha")["gap"]
    chapter.claim(
        f"On CTM and PAM documents, the LDA prior's error is within {under_lda.abs().max():.3f} of the "
        "paper's in every cell, so ours are about as hard. What does not fit is the PAM prior on CTM "
        f"documents. Its error rises with α less than the paper's, and is {-crossed.min():.3f} too low at "
        f"α = {crossed.idxmin():g}.",
        [under_lda.abs().max() <= 0.035, crossed.abs().max() == -crossed.min() > 0.035],
    )
    factors = 1 / synthetic.against_wrong(results)["ratio"]
    chapter.claim(
        f"The mixture beats the wrong prior in all {len(factors)} cells, by a factor of at least "
        f"{factors.min():.1f}.",
        factors > 1,
    )


@if_recorded()
def generators(chapter: Chapter, results: Results) -> None:
    """Show how far each candidate generator is from the paper's tables."""
    gaps = synthetic.generator_gaps(results)
    parts = {
        "error, LDA assumed": where(gaps, measure="error", method="lda"),
        "error, crossed pairs": where(gaps, measure="error").query("method != 'lda'"),
        "major topics": where(gaps, measure="major"),
    }
    settings = ["prior", "length", "sharing"]
    worst = pd.DataFrame(
        {name: part.set_index(settings)["gap"].abs().groupby(settings).max() for name, part in parts.items()}
    )
    table(
        worst.rename(index=PRIOR_NAMES).rename_axis(["documents", "mean length", "sharing"]),
        "The largest gap from the paper's Tables C.1 and C.2, over the five values of α.",
        ".3f",
    )
    halves = worst.xs(0.5, level="sharing")
    under_lda = halves["error, LDA assumed"]
    major = halves.loc["ctm", "major topics"]
    chapter.claim(
        "We keep a sharing of one half, since the paper uses one topic matrix for both priors. The LDA "
        "prior's error then fits a length of 30 for CTM and 60 for PAM. No candidate fits everything: on CTM "
        f"documents of 30 words, the major topics are up to {100 * major[30]:.0f} points from the paper's, "
        f"against {100 * major[60]:.0f} with 60 words. So the paper's topics share words in some way that we "
        "have not found.",
        [
            under_lda["ctm", 30] < under_lda["ctm", 60],
            under_lda["pam", 60] < under_lda["pam", 30],
            major[30] > major[60],
        ],
    )


@if_recorded()
def pairs_picture(results: Results) -> None:
    """Draw the errors of the crossed and aligned priors beside the networks'."""
    aligned = synthetic.network(results, "aligned error")
    mixture = where(synthetic.network(results), prior=synthetic.CORRELATED)
    _, axes = plt.subplots(1, 2, figsize=(7.4, 3.3), sharey=True)
    for axis, (prior, other) in zip(axes, CROSSED.items(), strict=True):
        against_alpha(axis, synthetic.assumed(results, "error", [other]), prior, "crossed", PALETTE[0], "o-")
        against_alpha(axis, printed("C.1", method=other), prior, "crossed, paper", PALETTE[0], "s--")
        against_alpha(axis, aligned, prior, "aligned", PALETTE[2], "^-")
        against_alpha(axis, mixture, prior, "mixture", OURS, "o-")
        against_alpha(axis, printed("1", measure="error"), prior, "paper's network", THEIRS, "s--")
        axis.set_title(f"{PRIOR_NAMES[prior]} documents, {PRIOR_NAMES[other]} assumed")
    axes[0].set(ylabel="total variation", ylim=(0, None))
    plt.figlegend(*axis.get_legend_handles_labels(), loc="outside lower center", ncols=5, columnspacing=1)
    figure(
        "The error of the wrong family with the wrong pairs (crossed) and the true ones (aligned), beside "
        "the networks'. Dashed lines are the paper's.",
        alt="Two panels in which the crossed curves lie far above the aligned ones and the networks'.",
    )
    by_alpha({"aligned": aligned, "mixture": mixture}, "The lower curves in numbers.")


@if_recorded()
def pairs_finding(chapter: Chapter, results: Results) -> None:
    """Say how much of a wrong family's error comes from its pairs."""
    crossed = synthetic.table_c1(results, prior=synthetic.CORRELATED).query("method != 'lda'")
    from_paper = (crossed["ratio"] - 1).abs().max()
    aligned = synthetic.network(results, "aligned error")
    factor = versus(crossed[[*synthetic.GRID, *NUMBERS]], aligned)["ratio"].min()
    theirs = synthetic.aligned_against_paper(results)
    ours = synthetic.against_aligned(results)
    chapter.claim(
        f"Our crossed errors are within {from_paper:.0%} of the paper's numbers, and at least {factor:.1f} "
        "times the aligned ones. With the true pairs, the wrong family has a lower error than Table 1 gives "
        f"for the paper's network in {count(theirs['lower'])} cells, and a higher one in none. The mixture's "
        f"is lower still in {count(ours['lower'])}.",
        [from_paper < 0.25, factor > 4, not theirs["higher"].any(), ours["lower"].mean() > 0.5],
    )


@if_recorded()
def paired_tests(chapter: Chapter, results: Results) -> None:
    """Show the gains in major topics over each wrong prior at α = 1, and say which are significant."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    as_stated = []
    for prior, crossed in CROSSED.items():
        for other in ("lda", crossed, "aligned"):
            row = rows.setdefault((PRIOR_NAMES[prior], PRIOR_NAMES.get(other, other)), {})
            for label, better in {"mixture": "network", "right prior": prior}.items():
                test = where(synthetic.major_gain(results, better, other), prior=prior, alpha=1).iloc[0]
                row[label] = f"{test['value']:+.3f} ± {test['half_width']:.3f}, p = {test['p']:.1g}"
                as_stated.append(test["higher"] == (other == crossed or (prior, other) == ("ctm", "lda")))
    table(
        pd.DataFrame(rows).T.rename_axis(["documents", "assumed"]),
        "Gain in major topics over each wrong prior at α = 1: paired t intervals and p-values, not corrected "
        "for the number of tests.",
    )
    chapter.claim(
        "At α = 1 our documents bear the paper out against the crossed prior, and on CTM documents against "
        "LDA too. There is no significant gain over LDA on PAM documents, or over the aligned prior.",
        as_stated,
    )


@if_recorded()
def tables_c2_and_c3(results: Results) -> None:
    """Show the major topics that sampling and variational inference find under each assumed prior."""
    sampled = synthetic.assumed(results, "major").query("prior != 'pure'")
    _beside_paper("C.2", sampled, "major topics, by sampling under an assumed prior.")
    most = synthetic.network_runs(results)["vi_documents"].max()
    caption = f"major topics under variational inference. Ours is on up to {most} documents."
    _beside_paper("C.3", synthetic.assumed(results, "vi major"), caption)


@if_recorded()
def figure_c2(results: Results) -> None:
    """Draw the overlap of the mixture's largest two, four and six topics with the true ones."""
    _, axes = plt.subplots(1, 2, figsize=(7.4, 2.7), sharey=True)
    for axis, prior in zip(axes, synthetic.CORRELATED, strict=True):
        for k, style, colour in zip((2, 4, 6), ("o-", "s-", "^-"), sns.dark_palette(OURS, 3), strict=True):
            against_alpha(axis, synthetic.top_overlaps(results, k), prior, f"top {k}", colour, style)
        axis.set(title=f"{PRIOR_NAMES[prior]} documents", ylim=(0.5, 1))
    axes[0].set_ylabel("overlap with the true topics")
    plt.figlegend(*axis.get_legend_handles_labels(), loc="outside right center")
    figure(
        "Figure C.2 for the mixture. The paper reports overlaps above 66% for the top 4 and above 62% for "
        "the top 6.",
        alt="Two panels of the overlap of the top two, four and six topics against alpha.",
    )


def _beside_paper(number: str, ours: pd.DataFrame, caption: str) -> None:
    both = {"paper": synthetic.paper_assumed(number), "ours": ours}
    both = {name: rows.rename(columns={"method": "assumed"}) for name, rows in both.items()}
    table(side_by_side(both, ["alpha", "assumed"], "prior"), f"Table {number}: {caption}")
