"""The first paper's Tables 1, 2 and C.1 to C.4, and its claims about synthetic documents."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
from scipy.stats import t as student

from paperlib.publish.comparison import PRIOR_NAMES
from paperlib.publish.results import ablations
from paperlib.publish.results.cells import cells, count, gain, mean_ratio, paper_cells, span, stacked, versus
from paperlib.publish.results.records import NotRecorded, Results, where
from paperlib.publish.results.verdicts import Finding, by_cases, by_table, correction, two_answers

GRID = ["prior", "alpha"]
PRIORS = ["lda", "ctm", "pam"]  # that inference may assume
CORRELATED = ["ctm", "pam"]
COMPARED = 200  # test documents on which each method's score is recorded
FEW_DOCUMENTS = 120_000
# Table C.4's epochs, and our error after the same share of our own training.
CHECKPOINTS = {25: "error at 1/8", 50: "error at 1/4", 100: "error at 1/2", 200: "network error"}
TOP_OVERLAPS = {4: 0.66, 6: 0.62}  # the least that the paper reports for Figure C.2
NARROW = "No cell ran at full size: these networks are far narrower than printed, and trained briefly."


def network_runs(results: Results, documents: int = 0) -> pd.DataFrame:
    """Return the runs of our network or, `as_printed`, of the paper's: on fresh `documents`, or so many."""
    runs = results.runs("ssl/synthetic")
    settings = runs.filter(["profile", "architecture", "documents"])  # far quicker to sift than every column
    chosen: dict[str, object] = {"profile": "cpu", "architecture": "mixture"}
    if results.as_printed:
        chosen = {"profile": results.profile, "architecture": ["residual", "attention"]}
    return runs.loc[where(settings, documents=documents, **chosen).index]


def network(results: Results, metric: str = "network error") -> pd.DataFrame:
    """Return a metric of the `network_runs`, for each prior and α."""
    return cells(network_runs(results), metric, GRID)


def table_1(results: Results, metric: str = "network error") -> pd.DataFrame:
    """Compare the network's error, or its "network major", with Table 1."""
    measure = "major" if metric.endswith("major") else "error"
    return versus(network(results, metric), paper_cells("1", GRID, measure=measure))


def assumed(results: Results, measure: str, priors: Sequence[str] = PRIORS) -> pd.DataFrame:
    """Return the "error", "major" or "vi major" of inference under each assumed prior, its `method`."""
    return stacked(network_runs(results), "method", {name: f"{name} {measure}" for name in priors}, GRID)


def wrong_priors(results: Results) -> pd.DataFrame:
    """Return the error of inference under each of the paper's priors that did not make the documents."""
    return assumed(results, "error").query("prior != method")


def paper_assumed(table: str, **conditions: object) -> pd.DataFrame:
    """Return the rows of Table C.1, C.2 or C.3 that involve no network."""
    return paper_cells(table, [*GRID, "method"], method=PRIORS, **conditions)


def table_c1(results: Results, **conditions: object) -> pd.DataFrame:
    """Compare the wrong priors' errors with Table C.1."""
    return versus(wrong_priors(results), paper_assumed("C.1", **conditions))


def generator_gaps(results: Results) -> pd.DataFrame:
    """Return each candidate generator's cells of Tables C.1 and C.2, as `gap`s from the paper's."""
    tried = results.benchmark("generator")
    parts = [
        versus(tried.assign(value=tried[measure], half_width=0.0), paper_assumed(table)).assign(
            measure=measure
        )
        for measure, table in {"error": "C.1", "major": "C.2"}.items()
    ]
    return pd.concat(parts)


def against_wrong(results: Results) -> pd.DataFrame:
    """Compare the network's error with each wrong prior's."""
    return versus(network(results), wrong_priors(results))


def against_aligned(results: Results) -> pd.DataFrame:
    """Compare the network's error with that of the wrong family when it is given the true pairs."""
    return versus(network(results), network(results, "aligned error"))


def aligned_against_paper(results: Results) -> pd.DataFrame:
    """Compare that wrong family's error with the paper's networks' in Table 1."""
    return table_1(results, "aligned error")


def major_gain(results: Results, better: str, other: str) -> pd.DataFrame:
    """Return the paired gain in major topics of "network" or a prior over an `other`, with its `p`."""
    gains = gain(network_runs(results), f"{better} major by document", f"{other} major by document", GRID)
    standard_errors = gains["half_width"] / student.ppf(0.975, COMPARED - 1)
    return gains.assign(p=2 * student.sf(gains["value"].abs() / standard_errors, COMPARED - 1))


def top_overlaps(results: Results, k: int) -> pd.DataFrame:
    """Return the overlap of the network's top `k` topics with the true ones, on CTM and PAM documents."""
    return where(network(results, f"top {k}"), prior=CORRELATED)


def by_epochs(results: Results) -> pd.DataFrame:
    """Return the cells of Table C.4. At full size, the ablations' runs of the same networks count too."""
    found = []
    with suppress(NotRecorded):
        found.append(stacked(network_runs(results), "epochs", CHECKPOINTS, GRID))
    if results.as_printed and results.profile == "paper":
        with suppress(NotRecorded):
            found.append(ablations.table_1_networks(results))
    if not found:
        raise NotRecorded
    return pd.concat(found).drop_duplicates([*GRID, "epochs"])


def printed_twice() -> pd.DataFrame:
    """Compare the last rows of the paper's Table C.4 with its Table 1, which they should repeat."""
    return versus(paper_cells("C.4", GRID, epochs=200), paper_cells("1", GRID, measure="error"))


def table_c4_erratum() -> str:
    gaps = printed_twice()["gap"]
    return (
        f"Its rows for 200 epochs should repeat Table 1, but {count(gaps != 0)} cells differ, "
        f"by up to {gaps.abs().max():.4f}."
    )


@two_answers(NARROW)
def matches_right_prior(results: Results) -> Finding:
    right = assumed(results, "major").query("prior == method")
    gaps = versus(network(results, "network major"), right)["gap"]
    their_right = paper_assumed("C.2").query("prior == method")
    allowed = -versus(paper_cells("1", GRID, measure="major"), their_right)["gap"].min()
    return by_cases(gaps >= -allowed, cases=15), (
        f"The network trails the true prior by at most {-100 * gaps.min():.2f} points in {len(gaps)} cells. "
        f"We allow what the paper's own network trails by, {100 * allowed:.2f} points."
    )


@two_answers(NARROW)
def beats_wrong_prior(results: Results) -> Finding:
    wrong = against_wrong(results)
    aligned = against_aligned(results)
    verdict = by_cases(wrong["lower"], aligned["lower"], cases=55, weaker=[wrong["lower"]])
    return verdict, (
        f"Against the paper's wrong priors, the error is lower in {count(wrong['lower'])} cells. "
        "Against a wrong family that is given the true pairs of topics, which the paper does not try, it is "
        f"lower in {count(aligned['lower'])} and higher in {count(aligned['higher'])}."
        + correction(verdict, "covers only the former")
    )


@two_answers(NARROW)
def significantly_better(results: Results) -> Finding:
    over_lda = where(major_gain(results, "network", "lda"), prior=CORRELATED)
    at_one = where(over_lda, alpha=1)["higher"]
    larger = over_lda.query("alpha > 1")["higher"]
    elsewhere = f", and in {count(larger)} at larger α" if len(larger) else ""
    on_ctm = where(major_gain(results, "network", "pam"), prior="ctm", alpha=1)
    on_pam = where(major_gain(results, "network", "ctm"), prior="pam", alpha=1)
    return by_cases(at_one, on_ctm["higher"], on_pam["higher"], cases=4), (
        f"By paired intervals, the gain over the LDA prior is significant in {count(at_one)} "
        f"cells{elsewhere}. The gain over the prior with crossed pairs is "
        f"{100 * on_ctm['value'].item():.0f} points on CTM documents and {100 * on_pam['value'].item():.0f} "
        "on PAM's. How these documents' topics share words is our guess."
    )


@two_answers(NARROW)
def overlap_is_harder(results: Results) -> Finding:
    errors = network(results)
    higher = versus(where(errors, alpha=9).drop(columns="alpha"), where(errors, alpha=1))["higher"]
    return by_cases(higher, cases=4), (
        f"The error is higher at α = 9 than at α = 1 for {count(higher)} priors."
    )


@two_answers(NARROW)
def table_1_error(results: Results) -> Finding:
    errors = table_1(results)
    unclipped = table_1(results, "unclipped error")
    return by_table(errors, "lower"), (
        f"The error is {span(errors['value'], '.3f')}, on average {mean_ratio(errors):.2f} times the "
        f"paper's. It is higher in {count(errors['higher'])} cells and lower in {count(errors['lower'])} "
        f"({count(unclipped['lower'])} without clipping)."
    )


@two_answers(NARROW)
def table_1_major(results: Results) -> Finding:
    major = table_1(results, "network major")
    return by_table(major, "higher"), (
        f"The network recovers {span(major['value'], '.0%')}. It is level in {count(major['level'])} cells "
        f"and lower in {count(major['lower'])}."
    )


def table_2_error(results: Results) -> Finding:
    errors = table_c1(results, alpha=1)
    return by_table(errors), (
        f"Ours is level in {count(errors['level'])} cells, and differs by at most "
        f"{errors['gap'].abs().max():.3f}. The paper does not say how CTM's and PAM's topics share words, so "
        "a gap in their columns may come from our guess."
    )


def table_2_major(results: Results) -> Finding:
    major = versus(assumed(results, "major"), paper_assumed("C.2", alpha=1))
    return by_table(major), f"Ours is level in {count(major['level'])} cells."


@two_answers(NARROW)
def figure_c2(results: Results) -> Finding:
    four, six = (versus(top_overlaps(results, k), least) for k, least in TOP_OVERLAPS.items())
    return by_cases(~four["lower"], ~six["lower"], cases=20), (
        f"The lowest overlaps are {four['value'].min():.1%} and {six['value'].min():.1%}. Allowing "
        f"for their intervals, the top four reach the paper's figure in {count(~four['lower'])} cells, and "
        f"the top six in {count(~six['lower'])}."
    )


def table_c1_uncorrelated(results: Results) -> Finding:
    errors = table_c1(results, prior=["pure", "lda"])
    return by_table(errors), (
        f"Ours is level in {count(errors['level'])} cells, and differs by at most "
        f"{errors['gap'].abs().max():.3f}."
    )


def table_c1_correlated(results: Results) -> Finding:
    errors = table_c1(results, prior=CORRELATED)
    return by_table(errors), (
        f"Ours is level in {count(errors['level'])} cells and lower in {count(errors['lower'])}, and differs "
        f"by at most {errors['gap'].abs().max():.3f}. As in Table 2, a gap may come from our guess at these "
        "topics."
    )


@two_answers(NARROW)
def table_c1_few_documents(results: Results) -> Finding:
    ours = cells(network_runs(results, FEW_DOCUMENTS), "network error", GRID)
    errors = versus(ours, paper_cells("C.1", GRID, method="network 120K"))
    return by_table(errors, "lower"), (
        f"The error is lower in {count(errors['lower'])} cells and higher in {count(errors['higher'])}."
    )


def table_c2(results: Results) -> Finding:
    major = versus(assumed(results, "major"), paper_assumed("C.2"))
    return by_table(major), (
        f"Ours is level in {count(major['level'])} cells, and differs by at most "
        f"{100 * major['gap'].abs().max():.0f} points."
    )


def table_c3(results: Results) -> Finding:
    major = versus(assumed(results, "vi major"), paper_assumed("C.3"))
    left_out = major["missing"].max()
    return by_table(major), (
        f"On up to {network_runs(results)['vi_documents'].max()} documents, ours is level in "
        f"{count(major['level'])} cells, higher in {major['higher'].sum()} and lower in "
        f"{major['lower'].sum()}." + (f" We left out {left_out}." if left_out else "")
    )


@two_answers(NARROW)
def table_c4(results: Results) -> Finding:
    errors = versus(by_epochs(results), paper_cells("C.4", [*GRID, "epochs"]))
    found = f"error is lower in {count(errors['lower'])} cells and higher in {count(errors['higher'])}."
    if not results.as_printed or results.profile != "paper":
        return by_table(errors, "lower"), f"At the same shares of a shorter training, the {found}"
    cell = next(errors.sort_values("epochs").itertuples())
    return by_table(errors, "lower"), (
        f"After {cell.epochs} epochs on {PRIOR_NAMES[cell.prior]} documents at α = {cell.alpha:g}, the error "
        f"is {cell.value:.3f}, against the paper's {cell.value_theirs:.3f}. In all, the {found}"
    )


@two_answers(NARROW)
def figure_c5(results: Results) -> Finding:
    lower = where(against_wrong(results), prior="pam", method="lda")["lower"]
    return by_cases(lower, cases=5), f"The error is lower at {count(lower)} values of α."
