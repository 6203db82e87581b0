"""KDSTM's Figures 2 and 3 and Tables 2 and 3, and its claims about them."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from paperlib.publish.comparison import printed_kdstm
from paperlib.publish.results.cells import cells, count, gain, points, span, split_metrics, versus
from paperlib.publish.results.records import NotRecorded, Results, where
from paperlib.publish.results.verdicts import Finding, Verdict, by_cases, by_table, correction, two_answers

NOTEBOOK = "kdstm/experiments"
CORPORA = ["20news4", "ag_news", "dblp"]
ORIGINAL_LDA = "Labeled LDA, labels only"
OWN_CLASSIFIERS = ["KDSTM", "KDSTM, no distillation", "stage-1 teacher"]
RATIOS = {
    "WeSTClass / KDSTM": "WeSTClass",
    "TAM / KDSTM": "TAM",
    "stages 2 and 3 / KDSTM": "KDSTM, stages 2 and 3",
}
FOUR_TIMES = 3.5  # the least ratio that rounds to four
NAMES = {"20news4": "20News", "ag_news": "AG News", "dblp": "DBLP"}


def scores_of(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the runs' scores. The `metric` names the classifier or the change, apart from the `measure`."""
    return split_metrics(runs, "(?P<measure>accuracy|macro F1|AUC|NPMI|diversity)/(?P<metric>.+)")


def comparison(results: Results) -> pd.DataFrame:
    """Return Figure 2's scores. The `metric` names the classifier, and the `position` is the draw.

    Under `paper`, a baseline with no such run on a corpus is taken from `cpu`, which differs only for TAM.
    """
    scores = scores_of(results.runs(NOTEBOOK, study="comparison", most_texts=0, labels_per_class=5))
    chosen = where(scores, profile=results.profile)
    if results.profile != "paper":
        return chosen
    short = scores[(scores["profile"] == "cpu") & ~scores["metric"].isin(OWN_CLASSIFIERS)]
    found = chosen.set_index(["corpus", "metric"]).index
    return pd.concat([chosen, short[~short.set_index(["corpus", "metric"]).index.isin(found)]])


def compared(results: Results) -> Results:
    """Return the `results` of KDSTM as printed or, if they lack those runs, of our version."""
    with suppress(NotRecorded):
        comparison(printed := replace(results, profile="paper"))
        return printed
    return replace(results, profile="cpu")


def accuracy(scores: pd.DataFrame, name: str, corpus: str) -> float:
    """Return a classifier's mean accuracy on one corpus."""
    return float(cells(where(scores, measure="accuracy", corpus=corpus), name)["value"].item())


def lead(scores: pd.DataFrame, rival: str, name: str = "KDSTM") -> pd.DataFrame:
    """Return the gain over a `rival` for each corpus and measure, paired over the draws."""
    return gain(scores, name, rival, ["corpus", "measure"])


def spread(scores: pd.DataFrame, name: str) -> pd.Series:
    """Return the standard deviation of a classifier's accuracy over its runs, in points, by corpus."""
    return 100 * where(scores, measure="accuracy", metric=name).groupby("corpus")["value"].std()


def parts(results: Results) -> pd.DataFrame:
    """Return KDSTM's scores with one part changed at a time. The `metric` names the change."""
    return scores_of(results.runs(NOTEBOOK, profile=results.profile, study="parts", labels_per_class=5))


def change(scores: pd.DataFrame, name: str, measure: str = "accuracy", base: str = "usual") -> pd.DataFrame:
    """Return what one of the changes in `parts` adds on each corpus, paired over the seeds."""
    return gain(where(scores, measure=measure), name, base, ["corpus"], over="seed")


def timed_runs(results: Results) -> pd.DataFrame:
    """Return each corpus's runs that timed the most methods. A ratio across runs might mix two machines."""
    runs = results.runs(NOTEBOOK, profile=results.profile, study="times", most_texts=0)
    n_methods = runs["methods"].map(len)
    return runs[n_methods == n_methods.groupby(runs["corpus"]).transform("max")]


def times(results: Results) -> pd.DataFrame:
    """Return our Table 2: seconds and their `RATIOS`, with a column for each corpus."""
    seconds = split_metrics(timed_runs(results), "(?P<metric>.+) seconds")
    return _with_ratios(seconds.pivot_table("value", "metric", "corpus"))


def paper_times() -> pd.DataFrame:
    """Return the paper's Table 2, laid out as `times`."""
    return _with_ratios(printed_kdstm("2"))


def class_sizes(results: Results, corpus: str) -> pd.DataFrame:
    """Compare the sizes of a corpus's classes with Table 3."""
    runs = results.runs(NOTEBOOK, study="comparison", most_texts=0, corpus=corpus)
    ours = cells(split_metrics(runs, "texts/(?P<item>.+)(?P<metric>)"), "", ["item"])
    return versus(ours, _paper_sizes(corpus).reset_index(name="value").assign(half_width=0))


def speed_erratum() -> str:
    ratios = paper_times().loc["WeSTClass / KDSTM"]
    return (
        f"Its own Table 2 gives a mean ratio of {ratios.mean():.1f}. On DBLP the ratio is "
        f"{ratios['dblp']:.2f}, so KDSTM is the slower."
    )


def dblp_sizes() -> tuple[float, float]:
    """Return how many titles the paper's section 4 gives DBLP, and the sum of its classes in Table 3."""
    return printed_kdstm("section 4").loc["texts", "dblp"], _paper_sizes("dblp").sum()


def dblp_erratum() -> str:
    stated, total = dblp_sizes()
    return f"Section 4 gives DBLP {stated:,.0f} titles, but these sizes add up to {total:,.0f}."


@two_answers()
def figure_2(results: Results) -> Finding:
    scores = comparison(results)
    groups, news, titles = (accuracy(scores, "KDSTM", corpus) for corpus in CORPORA)
    gains = where(lead(scores, "EM naive Bayes"), measure="accuracy")
    return Verdict.NO_NUMBER, (
        f"KDSTM's accuracy is {news:.1%} on AG News, {groups:.1%} on 20News and {titles:.1%} on DBLP. "
        f"Against EM naive Bayes, which the paper does not try, it is higher on {count(gains['higher'])} "
        f"corpora and lower on {count(gains['lower'])}."
    )


@two_answers()
def beats_labeled_lda(results: Results) -> Finding:
    scores = comparison(results)
    original = lead(scores, ORIGINAL_LDA)
    fuller = lead(scores, "Labeled LDA")
    verdict = by_cases(original["higher"], fuller["higher"], cases=18, weaker=[original["higher"]])
    return verdict, (
        "Against the original Labeled LDA, which learns from the labelled texts alone, it is higher in "
        f"{count(original['higher'])} cells. Against a version that also reads the unlabelled texts, which "
        f"the paper does not try, it is higher in {count(fuller['higher'])} and lower in "
        f"{count(fuller['lower'])}." + correction(verdict, "covers only the former")
    )


@two_answers()
def beats_tam(results: Results) -> Finding:
    scores = comparison(results)
    gains = lead(scores, "TAM")
    capped = where(scores, metric="TAM").query("profile != 'paper'")["corpus"]
    return by_cases(gains["higher"][~gains["corpus"].isin(capped)], cases=9), (
        f"Against TAM it is higher in {count(gains['higher'])} cells and lower in {count(gains['lower'])}."
        + (f" TAM's steps were capped on {named(capped)}." if len(capped) else "")
    )


@two_answers()
def matches_westclass(results: Results) -> Finding:
    gains = where(lead(comparison(results), "WeSTClass"), measure="accuracy")
    news = where(gains, corpus="ag_news")
    return by_cases(~gains["lower"], news["higher"], cases=4), (
        f"Its accuracy is higher on {count(gains['higher'])} corpora and lower on {count(gains['lower'])}. "
        f"On AG News its gain is {points(news)} points."
    )


@two_answers()
def distillation_helps(results: Results) -> Finding:
    gains = lead(comparison(results), "KDSTM, no distillation")
    return by_cases(gains["higher"], cases=9), (
        f"Stage 3 is higher than stage 2 in {count(gains['higher'])} cells and lower in "
        f"{count(gains['lower'])}. The changes run from {span(100 * gains['value'], '+.1f')} points."
    )


@two_answers()
def more_robust(results: Results) -> Finding:
    scores = comparison(results)
    return Verdict.NO_NUMBER, (
        f"The standard deviation of its accuracy over runs is {span(spread(scores, 'KDSTM'), '.1f')} points, "
        f"by corpus. The original Labeled LDA's is {span(spread(scores, ORIGINAL_LDA), '.1f')}."
    )


@two_answers()
def varies_on_dblp(results: Results) -> Finding:
    deviations = spread(comparison(results), "KDSTM").reindex(CORPORA)
    groups, news, titles = deviations
    return by_cases(deviations <= titles, cases=3), (
        f"That standard deviation is {titles:.1f} points on DBLP, {groups:.1f} on 20News and {news:.1f} on "
        "AG News. We ask that DBLP's be the largest."
    )


@two_answers()
def four_times_as_fast(results: Results) -> Finding:
    ratios = time_ratios(results, "WeSTClass / KDSTM")
    verdict = by_cases(ratios.mean() >= FOUR_TIMES) if set(CORPORA) <= set(ratios.index) else Verdict.REDUCED
    return verdict, (
        f"WeSTClass takes {ratios.mean():.1f} times as long, on average over {named(ratios.index)}. That is "
        "one timing on our machine."
    )


@two_answers()
def table_2(results: Results) -> Finding:
    later = time_ratios(results, "stages 2 and 3 / KDSTM")
    text = f"Stages 2 and 3 take {span(later, '.0%')} of KDSTM's time on {named(later.index)}."
    with suppress(NotRecorded):
        tam = time_ratios(results, "TAM / KDSTM")
        text += f" TAM takes {span(tam, '.1f')} times as long as KDSTM on {named(tam.index)}"
        if results.profile == "paper":
            untimed = pd.Index(CORPORA).difference(tam.index)
            text += f". It was not timed at full length on {named(untimed)}." if len(untimed) else "."
            return by_cases(tam > 1, later < 0.5, cases=6), text
        return Verdict.REDUCED, f"{text}, with its steps capped."
    return Verdict.REDUCED, f"{text} TAM was not timed at full length."


def table_3_dblp(results: Results) -> Finding:
    sizes = class_sizes(results, "dblp")
    return by_table(sizes), f"Our copy has the same size in {count(sizes['level'])} classes."


def table_3_others(results: Results) -> Finding:
    news = class_sizes(results, "ag_news")
    groups = class_sizes(results, "20news4")
    text = f"Our copies have {news['value'].sum():,.0f} and {groups['value'].sum():,.0f}."
    if news["level"].all() and groups["level"].all():
        return by_cases(news["level"], groups["level"], cases=8), text
    return Verdict.REDUCED, f"{text} They are other copies of the same corpora, which is a limit of ours."


@two_answers()
def tuning_helps(results: Results) -> Finding:
    scores = parts(results)
    coolest, cooler, warmer = (change(scores, f"τ {temperature}")["higher"] for temperature in (0.1, 0.3, 3))
    return _if_whole(scores, by_cases(coolest.any() or cooler.any() or warmer.any())), (
        f"Against τ = 1, accuracy is higher on {count(coolest)} corpora (τ = 0.1), {count(cooler)} (τ = 0.3) "
        f"and {count(warmer)} (τ = 3). {_sizes(scores)}"
    )


@two_answers()
def figure_3(results: Results) -> Finding:
    scores = parts(results)
    rises = change(scores, "scale 30", base="scale 1")["higher"]
    falls = change(scores, "scale 30", "AUC", base="scale 1")["lower"]
    return _if_whole(scores, by_cases(rises, falls, cases=6)), (
        f"We read it as the factor before the softmax. From 1 to 30, accuracy rises on {count(rises)} "
        f"corpora and AUC falls on {count(falls)}. {_sizes(scores)}"
    )


def time_ratios(results: Results, name: str) -> pd.Series:
    """Return one of the `RATIOS` on each corpus that has it."""
    return where(times(results).T.reindex(columns=[name]).dropna())[name]


def named(corpora: pd.Series | pd.Index) -> str:
    """List the `corpora` as the paper calls them."""
    *others, last = (NAMES.get(corpus, corpus) for corpus in sorted(set(corpora)))
    return f"{', '.join(others)} and {last}" if others else last


def _if_whole(scores: pd.DataFrame, verdict: Verdict) -> Verdict:
    whole = set(CORPORA) <= set(scores["corpus"]) and not scores["most_texts"].any()
    return verdict if whole else Verdict.REDUCED


def _sizes(scores: pd.DataFrame) -> str:
    most = scores["most_texts"].max()
    return f"That is on {f'at most {most:,} texts of ' if most else 'all of '}{named(scores['corpus'])}."


def _with_ratios(seconds: pd.DataFrame) -> pd.DataFrame:
    for name, method in RATIOS.items():
        if {method, "KDSTM"} <= set(seconds.index):
            seconds.loc[name] = seconds.loc[method] / seconds.loc["KDSTM"]
    return seconds


def _paper_sizes(corpus: str) -> pd.Series:
    return printed_kdstm("3")[corpus].dropna().drop("mean length")
