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
# # Against wrong priors
#
# *One Objective for All Models {cite:p}`oneobjective`, section 5 and appendix C.*
#
# **Is a network that was told no prior better than Bayes' rule under a wrong one?** Yes, for every wrong
# prior that the paper tries. But its largest gaps come from priors that tie the wrong *pairs* of topics.
# Given the true pairs, the wrong family is at least as good as the paper's network.
#
# This page shows the same records of [the experiment](synthetic.py#the-experiment) as
# [the last chapter](table_1.py), and *the mixture* is [our own network](synthetic.py#the-network).

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from scipy.stats import t as student

from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import (
    PRIOR_NAMES,
    gain,
    printed,
    side_by_side,
    stacked,
    versus,
)
from paperlib.publish.display import COLOURS, PALETTE, figure, say, table
from paperlib.publish.numbers import how_many, plus_minus, span
from paperlib.publish.quoted import network_cells, network_runs
from paperlib.publish.results import Results, where
from paperlib.publish.verdicts import (
    Verdict,
    by_cases,
    by_seed,
    by_table,
    correction,
    verdict,
)

chapter = Chapter()

# %% [markdown]
# ## Wrong priors: Tables 2 and C.1
#
# How large is the error of a sampler that assumes the wrong prior? In Table C.1, a column is
# the prior that made the documents, and a row is the prior that was assumed. The paper's
# Table 2 is the $\alpha = 1$ part of Tables C.1 and C.2.
#
# These cells involve no network, so they also test our reading of the generator. Pure and
# LDA are fully determined by the paper's text and the document lengths. For CTM and PAM we
# had to [choose more](#which-documents-did-the-paper-use).

# %% tags=["recorded", "shared", "hide-input"]
GRID = ["prior", "alpha"]
PRIORS = ["lda", "ctm", "pam"]  # that inference may assume
CORRELATED = ["ctm", "pam"]
IN_PAPER = {"alpha": [1, 3, 5, 7, 9]}


def paper_assumed(table, **conditions):
    """Return the rows of Table C.1, C.2 or C.3 that involve no network."""
    return printed(table, [*GRID, "method"], method=PRIORS, **conditions)


def assumed(results, measure, priors=PRIORS):
    """Return the "error", "major" or "vi major" of inference under each assumed prior, its `method`."""
    metrics = {name: f"{name} {measure}" for name in priors}
    return stacked(network_runs(results), "method", metrics, GRID)


def wrong_priors(results):
    """Return the error of inference under each of the paper's priors that did not make the documents."""
    return assumed(results, "error").query("prior != method")


def against_c1(results, **conditions):
    """Compare the wrong priors' errors with Table C.1."""
    return versus(wrong_priors(results), paper_assumed("C.1", **conditions))


def against_wrong(results):
    """Compare the network's error with each wrong prior's."""
    return versus(network_cells(results), wrong_priors(results))


# %% tags=["recorded", "hide-input"]
def beside_paper(number, ours, caption):
    both = {"paper": paper_assumed(number), "ours": ours}
    both = {name: rows.rename(columns={"method": "assumed"}) for name, rows in both.items()}
    table(side_by_side(both, ["alpha", "assumed"], "prior"), f"Table {number}: {caption}")


results = Results()
recorded("ssl/synthetic", profile="cpu")
with if_recorded():
    caption = "the error of sampling under an assumed prior."
    beside_paper("C.1", wrong_priors(results), caption)
    gaps = against_c1(results).set_index("prior")["gap"]
    largest = gaps.abs().groupby("prior").max()
    listed = [f"{largest[k]:.3f} for {PRIOR_NAMES[k]}" for k in PRIOR_NAMES if k in largest]
    say(f"The largest gap between our number and the paper's is {', '.join(listed)}.")
    under_lda = where(against_c1(results, prior=CORRELATED), method="lda")["gap"]
    crossed = where(against_c1(results, prior="ctm"), method="pam")
    crossed = crossed.set_index("alpha")["gap"]
    chapter.claim(
        f"On CTM and PAM documents, the LDA prior's error is within {under_lda.abs().max():.3f} of the "
        "paper's in every cell, so ours are about as hard. What does not fit is the PAM prior on CTM "
        f"documents. Its error rises with α less than the paper's, and is {-crossed.min():.3f} too low at "
        f"α = {crossed.idxmin():g}.",
        [under_lda.abs().max() <= 0.035, crossed.abs().max() == -crossed.min() > 0.035],
    )
    factors = 1 / against_wrong(results)["ratio"]
    chapter.claim(
        f"The mixture beats the wrong prior in all {len(factors)} cells, by a factor of at least "
        f"{factors.min():.1f}.",
        factors > 1,
    )

# %% tags=["recorded", "shared", "hide-input"]
NARROW = "That is from networks far narrower than printed, which trained briefly."


@verdict("Table 2, error")
def table_2_error(results):
    errors = against_c1(results, alpha=1)
    text = (
        f"Ours is level in {how_many(errors['level'])} cells, and differs by at most "
        f"{errors['gap'].abs().max():.3f}. The paper does not say how CTM's and PAM's topics share words, so "
        "a gap in their columns may come from our guess."
    )
    return by_table(errors), text, {"The error, against the paper's.": errors}


@verdict("Table C.1, Pure and LDA documents")
def table_c1_uncorrelated(results):
    errors = against_c1(results, prior=["pure", "lda"])
    text = (
        f"Ours is level in {how_many(errors['level'])} cells, and differs by at most "
        f"{errors['gap'].abs().max():.3f}. We chose the documents' lengths, which the paper leaves open, "
        "to match this table."
    )
    return by_table(errors), text, {"The error, against the paper's.": errors}


@verdict("Table C.1, CTM and PAM documents")
def table_c1_correlated(results):
    errors = against_c1(results, prior=CORRELATED)
    text = (
        f"Ours is level in {how_many(errors['level'])} cells and lower in {how_many(errors['lower'])}, and differs "
        f"by at most {errors['gap'].abs().max():.3f}. As in Table 2, a gap may come from our guess at these "
        "topics."
    )
    return by_table(errors), text, {"The error, against the paper's.": errors}


@verdict("Figure C.5", NARROW, two_answers=True, covers=IN_PAPER)
def figure_c5(results):
    errors = where(against_wrong(results), prior="pam", method="lda")
    lower = errors["lower"]
    text = f"The error is lower at {how_many(lower)} values of α."
    return by_cases(lower, cases=5), text, {"The error, against the LDA prior's.": errors}


# %% [markdown]
# ## Which documents did the paper use?
#
# The paper's mean length is "30 or 60", and two CTM topics "share many words". A network's
# error means little on documents that are easier than the paper's, so we settled both
# settings on the cells that involve no network. `benchmarks/generator.py` tries each length with
# three amounts of *sharing*: the part of each of the two topics that is a common draw. It uses
# other topic matrices than the rest of this chapter.


# %% tags=["recorded", "hide-input"]
# Show how far each candidate generator is from the paper's tables.
def generator_gaps(results):
    """Return each candidate generator's cells of Tables C.1 and C.2, as `gap`s from the paper's."""
    tried = results.benchmark("generator")
    parts = [
        versus(
            tried.assign(value=tried[measure], half_width=0.0), paper_assumed(table)
        ).assign(measure=measure)
        for measure, table in {"error": "C.1", "major": "C.2"}.items()
    ]
    return pd.concat(parts)


with if_recorded():
    gaps = generator_gaps(results)
    parts = {
        "error, LDA assumed": where(gaps, measure="error", method="lda"),
        "error, crossed pairs": where(gaps, measure="error").query("method != 'lda'"),
        "major topics": where(gaps, measure="major"),
    }
    settings = ["prior", "length", "sharing"]
    sizes = {name: part.set_index(settings)["gap"].abs() for name, part in parts.items()}
    worst = pd.DataFrame({name: sizes[name].groupby(settings).max() for name in sizes})
    table(
        worst.rename(index=PRIOR_NAMES).rename_axis(
            ["documents", "mean length", "sharing"]
        ),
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

# %% [markdown]
# ## Wrong family, or wrong pairs?
#
# It is odd that PAM does worse than LDA on CTM documents, since PAM at least expects pairs.
# The reason is the order of the topics. The paper says that its CTM and PAM topic matrices
# differ by a reordering. In each group of four topics, our CTM ties 0 with 2 and 1 with 3,
# while our PAM ties 0 with 1 and 2 with 3.
#
# So one of these priors, applied to the other's documents, is wrong in two ways: in its
# family of distributions, and in its pairs. We call that *crossed*. The *aligned* prior keeps
# the wrong family but has the true pairs, which separates the two causes. Its other parameters
# are the paper's. [A later chapter](../beyond/fitted_priors.py) fits priors to the documents.

# %% tags=["recorded", "hide-input"]
# Draw the errors of the crossed and aligned priors beside the networks'.
# For each kind of documents, the prior that ties the wrong pairs.
CROSSED = {"ctm": "pam", "pam": "ctm"}


def against_alpha(axis, cells, prior, label, colour, style):
    """Draw the `cells` of one prior, with their intervals."""
    part = cells[cells["prior"] == prior].sort_values("alpha")
    points = part["alpha"], part["value"], part["half_width"]
    axis.errorbar(*points, fmt=style, color=colour, label=label, markersize=4)
    axis.set(xlabel="α", xticks=IN_PAPER["alpha"])


with if_recorded():
    aligned = network_cells(results, "aligned error")
    mixture = where(network_cells(results), prior=CORRELATED)
    _, axes = plt.subplots(1, 2, figsize=(7.4, 3.3), sharey=True)
    for axis, (prior, other) in zip(axes, CROSSED.items(), strict=True):
        crossed = assumed(results, "error", [other])
        against_alpha(axis, crossed, prior, "crossed", PALETTE[0], "o-")
        theirs = printed("C.1", method=other)
        against_alpha(axis, theirs, prior, "crossed, paper", PALETTE[0], "s--")
        against_alpha(axis, aligned, prior, "aligned", PALETTE[2], "^-")
        against_alpha(axis, mixture, prior, "mixture", COLOURS["ours"], "o-")
        table_1 = printed("1", measure="error")
        against_alpha(axis, table_1, prior, "paper's network", COLOURS["paper"], "s--")
        axis.set_title(f"{PRIOR_NAMES[prior]} documents, {PRIOR_NAMES[other]} assumed")
    axes[0].set(ylabel="total variation", ylim=(0, None))
    entries = axis.get_legend_handles_labels()
    plt.figlegend(*entries, loc="outside lower center", ncols=5, columnspacing=1)
    figure(
        "The error of the wrong family with the wrong pairs (crossed) and the true ones (aligned), beside "
        "the networks'. Dashed lines are the paper's.",
        alt="Two panels in which the crossed curves lie far above the aligned ones and the networks'.",
    )
    lower = side_by_side({"aligned": aligned, "mixture": mixture}, ["alpha"], "prior")
    table(lower, "The lower curves in numbers.")


# %% tags=["recorded", "shared", "hide-input"]
def aligned_against_paper(results):
    """Compare that wrong family's error with the paper's networks' in Table 1."""
    theirs = printed("1", GRID, measure="error")
    return versus(network_cells(results, "aligned error"), theirs)


def against_aligned(results):
    """Compare the network's error with that of the wrong family when it is given the true pairs."""
    return versus(network_cells(results), network_cells(results, "aligned error"))


# %% tags=["recorded", "hide-input"]
# Say how much of a wrong family's error comes from its pairs.
with if_recorded():
    crossed = against_c1(results, prior=CORRELATED).query("method != 'lda'")
    from_paper = (crossed["ratio"] - 1).abs().max()
    aligned = network_cells(results, "aligned error")
    factor = versus(crossed[[*GRID, *["value", "half_width"]]], aligned)["ratio"].min()
    theirs = aligned_against_paper(results)
    ours = against_aligned(results)
    chapter.claim(
        f"Our crossed errors are within {from_paper:.0%} of the paper's numbers, and at least {factor:.1f} "
        "times the aligned ones. With the true pairs, the wrong family has a lower error than Table 1 gives "
        f"for the paper's network in {how_many(theirs['lower'])} cells, and a higher one in none. The mixture's "
        f"is lower still in {how_many(ours['lower'])}.",
        [
            from_paper < 0.25,
            factor > 4,
            not theirs["higher"].any(),
            ours["lower"].mean() > 0.5,
        ],
    )


# %% tags=["recorded", "shared", "hide-input"]
@verdict("It beats a wrong prior", NARROW, two_answers=True, covers=IN_PAPER)
def beats_wrong_prior(results):
    wrong = against_wrong(results)
    aligned = against_aligned(results)
    verdict = by_cases(wrong["lower"], aligned["lower"], cases=55, weaker=[wrong["lower"]])
    text = (
        f"Against the paper's wrong priors, the error is lower in {how_many(wrong['lower'])} cells. "
        "Against a wrong family that is given the true pairs of topics, which the paper does not try, it is "
        f"lower in {how_many(aligned['lower'])} and higher in {how_many(aligned['higher'])}."
        + correction(verdict, "covers only the former")
    )
    evidence = {"Against wrong priors.": wrong, "Against the aligned one.": aligned}
    return verdict, text, evidence


# %% [markdown]
# ## Major topics: Tables C.2 and C.3
#
# The paper says that on CTM and PAM documents both its network and the right prior find the
# major topics “significantly better” than the wrong priors. It gives no test. All methods
# see the same documents, so we use a *paired* one. For each of the $N$ documents, subtract
# one method's score from the other's. If the differences have the mean $\delta$ and the
# standard deviation $\mathrm{sd}$, the 95% interval for the gain is
#
# $$
# \delta \pm q\, \mathrm{sd} / \sqrt N ,
# $$ (synthetic-paired)
#
# where $q$, close to 2, is the 97.5% quantile of Student's $t$ with $N - 1$ degrees of
# freedom. The gain is significant if the interval leaves out zero.

# %% tags=["recorded", "shared", "hide-input"]
COMPARED = 200  # test documents on which each method's score is recorded


def major_gain(results, better, other):
    """Return the paired gain in major topics of "network" or a prior over an `other`, with its `p`."""
    metrics = f"{better} major by document", f"{other} major by document"
    gains = gain(network_runs(results), *metrics, GRID)
    standard_errors = gains["half_width"] / student.ppf(0.975, COMPARED - 1)
    t = gains["value"].abs() / standard_errors
    return gains.assign(p=2 * student.sf(t, COMPARED - 1))


# %% tags=["recorded", "hide-input"]
# Show the gains in major topics over each wrong prior at α = 1, and say which are significant.
with if_recorded():
    rows = {}
    as_stated = []
    for prior, crossed in CROSSED.items():
        for other in ("lda", crossed, "aligned"):
            row = rows.setdefault((PRIOR_NAMES[prior], PRIOR_NAMES.get(other, other)), {})
            for label, better in {"mixture": "network", "right prior": prior}.items():
                tests = major_gain(results, better, other)
                test = where(tests, prior=prior, alpha=1).iloc[0]
                gained = plus_minus(test["value"], test["half_width"], "+.3f")
                row[label] = f"{gained}, p = {test['p']:.1g}"
                expected = other == crossed or (prior, other) == ("ctm", "lda")
                as_stated.append(test["higher"] == expected)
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

# %% tags=["recorded", "hide-input", "hide-output"]
# Show the major topics that sampling and variational inference find under each assumed prior.
with if_recorded():
    sampled = assumed(results, "major").query("prior != 'pure'")
    beside_paper("C.2", sampled, "major topics, by sampling under an assumed prior.")
    most = network_runs(results)["vi_documents"].max()
    caption = (
        f"major topics under variational inference. Ours is on up to {most} documents."
    )
    beside_paper("C.3", assumed(results, "vi major"), caption)

# %% [markdown]
# The folded output above has the scores themselves: by sampling in Table C.2, and by
# variational inference in Table C.3. Figure C.2 looks beyond the largest pair, with
# $m = 4$ and $m = 6$ in [the measure of major topics](synthetic.py#two-measures).


# %% tags=["recorded", "shared", "hide-input"]
def top_overlaps(results, k):
    """Return the overlap of the network's top `k` topics with the true ones, on CTM and PAM documents."""
    return where(network_cells(results, f"top {k}"), prior=CORRELATED)


# %% tags=["recorded", "hide-input"]
# Draw the overlap of the mixture's largest two, four and six topics with the true ones.
with if_recorded():
    _, axes = plt.subplots(1, 2, figsize=(7.4, 2.7), sharey=True)
    for axis, prior in zip(axes, CORRELATED, strict=True):
        shades = sns.dark_palette(COLOURS["ours"], 3)
        for k, style, colour in zip((2, 4, 6), ("o-", "s-", "^-"), shades, strict=True):
            against_alpha(axis, top_overlaps(results, k), prior, f"top {k}", colour, style)
        axis.set(title=f"{PRIOR_NAMES[prior]} documents", ylim=(0.5, 1))
    axes[0].set_ylabel("overlap with the true topics")
    plt.figlegend(*axis.get_legend_handles_labels(), loc="outside right center")
    figure(
        "Figure C.2 for the mixture. The paper reports overlaps above 66% for the top 4 and above 62% for "
        "the top 6.",
        alt="Two panels of the overlap of the top two, four and six topics against alpha.",
    )

# %% tags=["recorded", "shared", "hide-input"]
TOP_OVERLAPS = {4: 0.66, 6: 0.62}  # the least that the paper reports for Figure C.2
PRINTED_DOCUMENTS = 200  # on which it tests each assumed prior


@verdict("“Significantly better” major topics", NARROW, two_answers=True, covers=IN_PAPER)
def significantly_better(results):
    over_lda = where(major_gain(results, "network", "lda"), prior=CORRELATED)
    at_one = where(over_lda, alpha=1)["higher"]
    larger = over_lda.query("alpha > 1")["higher"]
    elsewhere = f", and in {how_many(larger)} at larger α" if len(larger) else ""
    on_ctm = where(major_gain(results, "network", "pam"), prior="ctm", alpha=1)
    on_pam = where(major_gain(results, "network", "ctm"), prior="pam", alpha=1)
    evidence = {"Gain over LDA, at α = 1.": where(over_lda, alpha=1)}
    if len(larger):
        evidence["Over LDA, at larger α."] = over_lda.query("alpha > 1")
    evidence["Over crossed pairs."] = pd.concat([on_ctm, on_pam])
    text = (
        f"By paired intervals, the gain over the LDA prior is significant in {how_many(at_one)} "
        f"cells{elsewhere}. The gain over the prior with crossed pairs is "
        f"{100 * on_ctm['value'].item():.0f} points on CTM documents and {100 * on_pam['value'].item():.0f} "
        "on PAM's. How these documents' topics share words is our guess."
    )
    return by_cases(at_one, on_ctm["higher"], on_pam["higher"], cases=4), text, evidence


@verdict("It matches the right prior", NARROW, two_answers=True, covers=IN_PAPER)
def matches_right_prior(results):
    right = assumed(results, "major").query("prior == method")
    ours = versus(network_cells(results, "network major"), right)
    their_right = paper_assumed("C.2").query("prior == method")
    theirs = versus(printed("1", GRID, measure="major"), their_right)
    gaps, allowed = ours["gap"], -theirs["gap"].min()
    text = (
        f"The network trails the true prior by at most {-100 * gaps.min():.2f} points in {len(gaps)} cells. "
        f"We allow what the paper's own network trails by, {100 * allowed:.2f} points."
    )
    evidence = {
        "Major topics, against the true prior's.": ours,
        "The same in the paper.": theirs,
    }
    return by_cases(gaps >= -allowed, cases=15), text, evidence


@verdict("Table 2, major topics")
def table_2_major(results):
    major = versus(assumed(results, "major"), paper_assumed("C.2", alpha=1))
    text = f"Ours is level in {how_many(major['level'])} cells."
    return by_table(major), text, {"Major topics, against the paper's.": major}


@verdict("Table C.2")
def table_c2(results):
    major = versus(assumed(results, "major"), paper_assumed("C.2"))
    text = (
        f"Ours is level in {how_many(major['level'])} cells, and differs by at most "
        f"{100 * major['gap'].abs().max():.0f} points."
    )
    return by_table(major), text, {"Major topics, against the paper's.": major}


@verdict("Table C.3", covers=IN_PAPER)
def table_c3(results):
    major = versus(assumed(results, "vi major"), paper_assumed("C.3"))
    left_out = major["missing"].max()
    documents = network_runs(results).query("vi_documents > 0")["vi_documents"]
    text = (
        f"On {span(documents, '.0f')} documents, ours is level in "
        f"{how_many(major['level'])} cells, higher in {major['higher'].sum()} and lower in "
        f"{major['lower'].sum()}." + (f" We left out {left_out}." if left_out else "")
    )
    # On a few documents the intervals are so wide that any cell is level.
    found = by_table(major) if documents.min() >= PRINTED_DOCUMENTS else Verdict.REDUCED
    return found, text, {"Major topics, against the paper's.": major}


@verdict("Figure C.2", NARROW, two_answers=True, covers=IN_PAPER)
def figure_c2(results):
    four, six = (versus(top_overlaps(results, k), TOP_OVERLAPS[k]) for k in (4, 6))
    text = (
        f"The lowest overlaps are {four['value'].min():.1%} and {six['value'].min():.1%}. Allowing "
        f"for their intervals, the top four reach the paper's figure in {how_many(~four['lower'])} cells, and "
        f"the top six in {how_many(~six['lower'])}."
    )
    evidence = {"The top four.": four, "The top six.": six}
    return by_cases(~four["lower"], ~six["lower"], cases=20), text, evidence


# %% [markdown]
# ## Do the verdicts depend on the seed?
#
# Everything above is from seed 0, with one topic matrix to a cell, as in the paper. Two more seeds draw other
# matrices and documents, and train the mixture anew.

# %% tags=["recorded", "hide-input"]
# Judge this chapter's claims on each seed's runs alone.
with if_recorded():
    claims = [table_2_error, table_c1_uncorrelated, table_c1_correlated]
    claims += [table_2_major, table_c2, table_c3]
    claims += [beats_wrong_prior, figure_c5, significantly_better]
    claims += [matches_right_prior, figure_c2]
    runs = results.runs("ssl/synthetic", profile="cpu", architecture="mixture")
    badges = by_seed(claims, results, sorted(set(runs["seed"])))
    table(badges, "The verdicts for each seed. The last five are on the mixture.")
    words = badges.map(lambda badge: badge.partition(",")[0])
    changed = words.index[words.nunique(axis=1) > 1]
    chapter.claim(
        "The counts move a little, but only one verdict changes: “significantly better” holds for one seed of "
        "three. The tables that we miss, we miss with each seed.",
        [
            list(changed) == [significantly_better.item],
            list(words.loc[significantly_better.item]).count("reproduced") == 1,
            words.shape[1] == 3,
        ],
    )


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    aligned = aligned_against_paper(results)["lower"]
    text = (
        "[A wrong prior](../notebooks/ssl/wrong_priors.py) that knows the topics' pairs beats Table 1 in "
        f"{how_many(aligned)} cells."
    )
    return text, against_wrong(results)["lower"].all() and aligned.mean() > 0.5


# %% [markdown]
# ## What we learned
#
# - By only predicting hidden words, our network gets closer to the true posterior mean than a
#   sampler under any of the paper's wrong priors.
# - Between CTM and PAM, most of the harm comes from tying the wrong pairs of topics, and
#   little from the family of distributions.
