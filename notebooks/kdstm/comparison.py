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
# # KDSTM against its baselines
#
# *KDSTM, section 4 and appendices B and D.*
#
# **Is KDSTM the best way to use five labels per class?** It is not. Naive Bayes with EM, a much older
# method that the paper {cite:p}`xu2023` does not try, beats it on two of the paper's three corpora. Labeled
# LDA does at least as well on all three, if it may read the unlabelled texts. KDSTM's training can also
# fail, as one of our five seeds does on AG News. And distillation, the step that it is named for, adds
# almost nothing.
#
# These are recorded runs of [the last chapter](experiments.py), which describes the methods and the measures.

# %% tags=["parameters"]
profile = "quick"  # "paper" checks WeSTClass on that profile's runs, if there are any

# %% tags=["hide-input"]
from contextlib import suppress

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.comparison import cells, gain, printed_kdstm, versus
from paperlib.publish.display import PALETTE, figure, say, table
from paperlib.publish.numbers import how_many, interval, plus_minus, span
from paperlib.publish.quoted import in_percent, kdstm_scores
from paperlib.publish.results import NotRecorded, Results, complete, split_metrics, where
from paperlib.publish.verdicts import Verdict, by_cases, by_table, correction, verdict

chapter = Chapter(profile)

# %% [markdown]
# ## Figure 2: the comparison
#
# The paper uses three corpora, each with four classes.
#
# | Corpus | In our tables | Texts | Classes |
# |---|---|---|---|
# | AG News {cite:p}`zhang2015` | `ag_news` | Short news reports | World, sports, business, and science and technology |
# | 20News {cite:p}`lang1995` | `20news4` | Posts to four of the 20 Newsgroups | Atheism, religion, graphics and space |
# | DBLP {cite:p}`tang2008` | `dblp` | Titles of computer science papers | Databases, data mining, artificial intelligence and computer vision |
#
# Each method gets five labels per class, on the same draws. KDSTM runs as printed: on the whole
# corpus, from random weights, for the 50 epochs (passes over the corpus) that the paper allows. Our
# copy of the paper lacks its figures, so we quote none of their values and judge its claims in words.
#
# Keep three limits of our runs in mind.
#
# - Our AG News has the whole test set but only 63% of the training set, and two fifths of its rows
#   lack their title.
# - KDSTM is averaged over five seeds, each with its own stage 1. The others have one seed.
# - TAM runs at its full length on 20News and DBLP. On AG News ten draws take
#   [hours on a processor](../../book/status.md#not-yet-run), so there it stops after 200 steps and reads
#   60 words of a text. We also ran one draw there at full length. The other baselines run at their full length.
#
# A *point* is one percentage point, and ± gives half the width of a 95% interval.

# %% tags=["recorded", "shared", "hide-input"]
NOTEBOOK = "kdstm/experiments"
NAMES = {"20news4": "20News", "ag_news": "AG News", "dblp": "DBLP"}
CORPORA = list(NAMES)
IN_PAPER = {"corpus": CORPORA, "labels_per_class": 5}
FAILURE = 10  # a seed fails if its accuracy is this many points below the median seed's


def preferred(results):
    """Return the `results` of KDSTM as printed or, if they lack those runs, of our version."""
    with suppress(NotRecorded):
        kdstm_scores(results.at("paper"))
        return results.at("paper")
    return results.at("cpu")


def mean_accuracy(scores, name, corpus):
    """Return a classifier's mean accuracy on one corpus."""
    return cells(where(scores, measure="accuracy", corpus=corpus), name)["value"].item()


def gain_over(scores, rival, name="KDSTM"):
    """Return the gain over a `rival` for each corpus and measure, paired over the draws."""
    return gain(scores, name, rival, ["corpus", "measure"])


def seed_means(scores):
    """Return KDSTM's mean accuracy in percent, with a row for each corpus and a column for each seed."""
    own = where(scores, measure="accuracy", metric="KDSTM")
    return 100 * own.pivot_table("value", "corpus", "seed")


def against(values, limit):
    """Compare exact `values` with a `limit`."""
    return versus(values.reset_index(name="value").assign(half_width=0), limit)


def failures(scores):
    """Return a sentence and a table for each corpus on which a seed fails."""
    text, evidence = "", {}
    for corpus, means in seed_means(scores).iterrows():
        seeds = against(means.dropna(), means.median() - FAILURE)
        failed, name = seeds["lower"], NAMES.get(corpus, corpus)
        if failed.any():
            low, usual = (span(seeds["value"][rows], ".0f") for rows in (failed, ~failed))
            text += f" KDSTM's training fails for {how_many(failed)} seeds on {name}, with {low}% against {usual}% for the others."
            evidence[f"Each seed on {name}, against the median less {FAILURE}."] = seeds
    return text, evidence


# %% tags=["recorded", "hide-input"]
WHOLE = {"most_texts": 0, "study": "comparison"}


def accuracies_of(results, name):
    """Return a classifier's mean accuracy on each of the paper's corpora."""
    scores = kdstm_scores(results)
    return 100 * pd.Series({each: mean_accuracy(scores, name, each) for each in CORPORA})


def leads(results, rival, measure="accuracy", name="KDSTM"):
    """Return the paired gain over a `rival` on each of the paper's corpora, and if it is significant."""
    gains = gain_over(kdstm_scores(results), rival, name)
    rows = pd.concat([where(gains, measure=measure, corpus=corpus) for corpus in CORPORA])
    rows[["value", "half_width"]] *= 100
    return rows.set_index("corpus")[["value", "half_width", "lower", "higher"]]


stored = preferred(Results())
with if_recorded():
    stored.cite(NOTEBOOK, WHOLE, profile=stored.profile, labels_per_class=5)
    own = accuracies_of(stored, "KDSTM")
    bayes = accuracies_of(stored, "EM naive Bayes")
    lda = accuracies_of(stored, "Labeled LDA")
    failed, _ = failures(kdstm_scores(stored))
    best = seed_means(kdstm_scores(stored)).max(axis=1)
    chapter.claim(
        f"KDSTM's accuracy is {own['ag_news']:.1f}% on AG News, {own['20news4']:.1f}% on 20News and "
        f"{own['dblp']:.1f}% on DBLP.{failed} Naive Bayes with EM, which the paper "
        f"does not try, beats even its best seed on AG News and 20News, with {bayes['ag_news']:.1f}% and "
        f"{bayes['20news4']:.1f}%. Labeled LDA, once it may read the unlabelled texts, gets "
        f"{lda['ag_news']:.1f}%, {lda['20news4']:.1f}% and {lda['dblp']:.1f}% on the three, and is nowhere "
        "behind KDSTM.",
        [
            *leads(stored, "EM naive Bayes").loc[["ag_news", "20news4"], "lower"],
            *(bayes[corpus] > best[corpus] for corpus in ("ag_news", "20news4")),
            *(lda > own),
        ],
    )
    distilled = leads(stored, "KDSTM, no distillation")["value"]
    chapter.claim(
        "Nearly all of KDSTM's accuracy is there before distillation, the step that it is named for, which "
        f"adds at most {distilled.max():.1f} points.",
        distilled < 1,
    )

# %% tags=["recorded", "hide-input"]
# Draw every classifier's scores, a point for each draw of labels.
PAPERS = ["KDSTM", "KDSTM, no distillation", "WeSTClass", "TAM", "Labeled LDA, labels only"]
ADDED = ["Labeled LDA", "EM naive Bayes", "word2vec centroid", "tf-idf regression"]
ADDED += ["stage-1 teacher"]
MEASURES = ["accuracy", "macro F1", "AUC"]


def draws(results):
    """Return each classifier's scores on each draw of labels, averaged over the seeds."""
    return in_percent(kdstm_scores(results), "position")


def ordered_draws(results):
    scores = draws(results)
    return scores[[name for name in PAPERS + ADDED if name in scores]]


with if_recorded():
    scores = ordered_draws(stored)
    corpora = scores.index.unique("corpus")
    palette = {name: PALETTE[0 if name in PAPERS else 1] for name in scores}
    grid = {"sharey": True, "sharex": "row", "squeeze": False}
    _, axes = plt.subplots(3, len(corpora), figsize=(8, 7.5), **grid)
    for measure, row in zip(MEASURES, axes, strict=True):
        for corpus, axis in zip(corpora, row, strict=True):
            values = scores.loc[(measure, corpus)]
            looks = {"palette": palette, "jitter": False, "alpha": 0.6}
            sns.stripplot(values, orient="h", ax=axis, **looks)
            title = corpus if measure == "accuracy" else ""
            axis.set(xlabel=f"{measure} (%)", ylabel="", title=title)
            axis.grid(axis="y", alpha=0.4)
            axis.locator_params(axis="x", nbins=4)
    figure(
        "One point for each draw of labels, averaged over the seeds. The paper's methods come first, in blue.",
        alt="Accuracy, macro F1 and AUC of each classifier on three corpora.",
    )


# %% tags=["recorded", "hide-input"]
@if_recorded()
def mean_table(results, measure):
    """Show every classifier's mean of one measure."""
    by_corpus = ordered_draws(results).loc[measure].groupby("corpus")
    counts = " or ".join(map(str, sorted(set(by_corpus.count().stack()) - {0})))
    table(
        by_corpus.agg(interval).T.rename_axis(None),
        f"Mean {measure} in percent, with a 95% interval over {counts} draws.",
    )


mean_table(stored, "accuracy")

# %% [markdown]
# Some draws are lucky for every method, so we compare two methods draw by draw. Such a comparison is
# *paired*. Take the difference in accuracy on each of the $n$ draws, with mean $\bar d$ and standard
# deviation $s$. Its 95% interval is $\bar d \pm t\, s / \sqrt{n}$, where $t$ is the 97.5% point of
# Student's distribution with $n - 1$ degrees of freedom. We call a difference *significant* if its
# interval leaves out zero. The interval covers the luck of the draw, and not that of the seed.
#
# The cell works out one entry of the table that follows it, from the records.

# %% tags=["recorded"]
with if_recorded():
    entry = leads(stored, "EM naive Bayes").loc["ag_news"]
    by_draw = draws(stored).loc[("accuracy", "ag_news")]  # (draws, methods)
    differences = (by_draw["KDSTM"] - by_draw["EM naive Bayes"]).dropna()
    n = len(differences)
    mean = differences.mean()
    half_width = stats.t.ppf(0.975, n - 1) * differences.std() / np.sqrt(n)
    chapter.claim(
        f"On AG News, KDSTM minus EM naive Bayes is {mean:+.1f} ± {half_width:.1f} points.",
        np.isclose([mean, half_width], [entry["value"], entry["half_width"]]),
    )

# %% tags=["recorded", "hide-input"]
# Show the first classifier's lead in accuracy over each of the others.
with if_recorded():
    scores = ordered_draws(stored).loc["accuracy"]
    first, *others = scores.columns
    gaps = scores[others].rsub(scores[first], axis=0)
    table(
        gaps.groupby("corpus").agg(interval, "+.1f").T.rename_axis(None),
        f"The accuracy of {first} minus each other's, paired over the draws.",
    )

# %% [markdown]
# The folded cell has the tables of macro F1 and AUC.

# %% tags=["recorded", "hide-cell"]
mean_table(stored, "macro F1")
mean_table(stored, "AUC")

# %% [markdown]
# The paper draws three conclusions from its figure. In the verdicts on them, a *cell* is one measure
# on one corpus, and "higher" and "lower" mean significantly so. A verdict needs the paper's ten draws.

# %% tags=["recorded", "shared", "hide-input"]
ORIGINAL_LDA = "Labeled LDA, labels only"
PRINTED_DRAWS = 10

# %% tags=["recorded", "hide-input"]
# Set the paper's three claims about its Figure 2 beside our results.
with if_recorded():
    chapter.claim(
        "The paper says that KDSTM is significantly better than supervised topic models on every measure. "
        "That holds against Labeled LDA on the labelled texts alone, which has twenty texts to learn from. "
        "It does not hold against our Labeled LDA. Against TAM, KDSTM's lead in accuracy is significant on "
        "20News alone, and its lead in AUC is significant nowhere.",
        [
            *(leads(stored, ORIGINAL_LDA, measure)["higher"].all() for measure in MEASURES),
            not leads(stored, "Labeled LDA")["higher"].all(),
            leads(stored, "TAM").query("higher").index.tolist() == ["20news4"],
            *~leads(stored, "TAM", "AUC")["higher"],
        ],
    )
    lead = leads(stored, "WeSTClass")
    f1_lead = leads(stored, "WeSTClass", "macro F1").loc["20news4", "value"]
    rival = accuracies_of(stored, "WeSTClass")["ag_news"]
    ahead = seed_means(kdstm_scores(stored)).loc["ag_news"] > rival
    others = lead["value"].drop("ag_news")
    chapter.claim(
        "The paper puts KDSTM ahead of WeSTClass on AG News, and close overall. On AG News it is ahead for "
        f"{how_many(ahead)} seeds, but the one that fails leaves its mean {-lead['value']['ag_news']:.1f} points "
        f"behind. On the other corpora its accuracy is {span(others, '.1f')} points ahead, though on 20News its "
        f"macro F1 is {-f1_lead:.1f} behind.",
        [(~ahead).sum() == 1, lead["value"]["ag_news"] < 0, *(others > 0), f1_lead < 0],
    )
    step = {name: leads(stored, "KDSTM, no distillation", name) for name in MEASURES}
    gains = pd.concat([step["accuracy"], step["macro F1"]])["value"]
    auc = step["AUC"]["value"]
    chapter.claim(
        "It says that distillation raises all three measures. Here they do rise on every corpus, but accuracy "
        f"and F1 by at most {gains.max():.1f} points, and AUC by at most {auc.max():.1f}. The student has "
        "little to learn, since on average it is already more accurate than its teacher.",
        [
            *(gains > 0),
            *(auc > 0),
            *(leads(stored, "stage-1 teacher", name="KDSTM, no distillation")["value"] > 0),
        ],
    )


# %% tags=["recorded", "hide-input"]
# Compare TAM at its full length with TAM capped.
def tam_lengths(results):
    """Return the accuracy of KDSTM and of TAM at both lengths, on the draws that all three have."""
    runs = results.runs(NOTEBOOK, profile="paper", labels_per_class=5, **WHOLE)
    longest_last = where(runs, metric="accuracy/TAM").sort_values("draws")
    by_seed = longest_last.groupby(["corpus", "position", "seed"])["value"].last()
    accuracies = {
        "KDSTM": draws(results).loc["accuracy"].get("KDSTM"),
        "TAM, full length": 100 * by_seed.groupby(["corpus", "position"]).mean(),
        "TAM, capped": draws(results.at("cpu")).loc["accuracy"].get("TAM"),
    }
    by_corpus = where(pd.DataFrame(accuracies).dropna()).groupby("corpus")
    return by_corpus.mean().assign(draws=by_corpus.size())


with if_recorded():
    lengths = tam_lengths(stored)
    table(
        lengths.rename(NAMES).rename_axis(None),
        "Mean accuracy in percent, on the same draws. Capped TAM has 200 steps, and reads 60 words of a text.",
        ".1f",
    )
    own, full, capped, _ = complete(lengths.reindex(["20news4", "dblp"])).to_numpy().T
    chapter.claim(
        "TAM's full length does not help it on 20News or DBLP. There most of KDSTM's mean lead goes if TAM is capped.",
        [*(capped > full), *(own - capped < capped - full)],
    )
    _, full, capped, n_draws = complete(lengths.reindex(["ag_news"])).iloc[0]
    chapter.claim(
        f"On AG News only {n_draws:.0f} of the {PRINTED_DRAWS} draws ran at full length, which is too few for a verdict. "
        f"TAM scores {full:.1f}% there, against {capped:.1f}% when capped, so we see no sign that the cap holds it back.",
        [n_draws < PRINTED_DRAWS, capped >= full],
    )


# %% tags=["recorded", "shared", "hide-input"]
def named(corpora):
    """List the `corpora` as the paper calls them."""
    *others, last = (NAMES.get(corpus, corpus) for corpus in sorted(set(corpora)))
    return f"{', '.join(others)} and {last}" if others else last


def if_all_drawn(scores, found, *rivals):
    """Return the verdict `found`, unless KDSTM or one of its `rivals` has too few draws for it."""
    fewest = where(scores, metric=["KDSTM", *rivals])["draws"].min()
    return found if fewest >= PRINTED_DRAWS else Verdict.REDUCED


def with_failures(scores, found, text, evidence):
    """Add the seeds that fail to a verdict. One can decide it, and intervals over the draws hide that."""
    failed, seeds = failures(scores)
    return found, text + failed, evidence | seeds


@verdict("It beats Labeled LDA", two_answers=True, covers=IN_PAPER)
def beats_labeled_lda(results):
    scores = kdstm_scores(results)
    original = gain_over(scores, ORIGINAL_LDA)
    fuller = gain_over(scores, "Labeled LDA")
    weaker = [original["higher"]]
    verdict = by_cases(*weaker, fuller["higher"], cases=18, weaker=weaker)
    verdict = if_all_drawn(scores, verdict, ORIGINAL_LDA, "Labeled LDA")
    text = (
        "Against the original Labeled LDA, which learns from the labelled texts alone, it is higher in "
        f"{how_many(original['higher'])} cells. Against a version that also reads the unlabelled texts, which "
        f"the paper does not try, it is higher in {how_many(fuller['higher'])} and lower in "
        f"{how_many(fuller['lower'])}." + correction(verdict, "covers only the former")
    )
    evidence = {"Gain over the original.": original, "Over the other.": fuller}
    return with_failures(scores, verdict, text, evidence)


@verdict("It beats TAM", two_answers=True, covers=IN_PAPER)
def beats_tam(results):
    scores = kdstm_scores(results)
    gains = gain_over(scores, "TAM")
    capped = where(scores, metric="TAM").query("profile != 'paper'")["corpus"]
    text = (
        f"Against TAM it is higher in {how_many(gains['higher'])} cells and lower in {how_many(gains['lower'])}."
        + (f" TAM's steps were capped on {named(capped)}." if len(capped) else "")
        + " The paper tunes TAM's epochs. We do not at full length, where it can do worse than with fewer."
    )
    uncapped = gains["higher"][~gains["corpus"].isin(capped)]
    found = if_all_drawn(scores, by_cases(uncapped, cases=9), "TAM")
    return with_failures(scores, found, text, {"KDSTM's gain.": gains})


@verdict("It matches WeSTClass", two_answers=True, covers=IN_PAPER)
def matches_westclass(results):
    scores = kdstm_scores(results)
    gains = where(gain_over(scores, "WeSTClass"), measure="accuracy")
    news = where(gains, corpus="ag_news")
    margin = plus_minus(100 * news["value"].item(), 100 * news["half_width"].item(), "+.1f")
    text = (
        f"Its accuracy is higher on {how_many(gains['higher'])} corpora and lower on {how_many(gains['lower'])}. "
        f"On AG News its gain is {margin} points."
    )
    found = by_cases(~gains["lower"], news["higher"], cases=4)
    found = if_all_drawn(scores, found, "WeSTClass")
    evidence = {"No loss on any corpus.": gains, "A gain on AG News.": news}
    return with_failures(scores, found, text, evidence)


@verdict("Distillation helps", two_answers=True, covers=IN_PAPER)
def distillation_helps(results):
    scores = kdstm_scores(results)
    gains = gain_over(scores, "KDSTM, no distillation")
    text = (
        f"Stage 3 is higher than stage 2 in {how_many(gains['higher'])} cells and lower in "
        f"{how_many(gains['lower'])}. The changes run from {span(100 * gains['value'], '+.1f')} points."
    )
    found = if_all_drawn(scores, by_cases(gains["higher"], cases=9))
    return found, text, {"Stage 3's gain.": gains}


@verdict("Figure 2", two_answers=True, covers=IN_PAPER)
def figure_2(results):
    scores = kdstm_scores(results)
    groups, news, titles = (mean_accuracy(scores, "KDSTM", corpus) for corpus in CORPORA)
    gains = where(gain_over(scores, "EM naive Bayes"), measure="accuracy")
    own = cells(where(scores, measure="accuracy"), "KDSTM", ["corpus"])
    text = (
        f"KDSTM's accuracy is {news:.1%} on AG News, {groups:.1%} on 20News and {titles:.1%} on DBLP. "
        f"Against EM naive Bayes, which the paper does not try, it is higher on {how_many(gains['higher'])} "
        f"corpora and lower on {how_many(gains['lower'])}."
    )
    evidence = {"Accuracy.": own, "Gain over EM naive Bayes.": gains}
    return with_failures(scores, Verdict.NO_NUMBER, text, evidence)


# %% [markdown]
# ### Were the baselines given a fair chance?
#
# A badly tuned baseline makes any method look good. The paper tunes Labeled LDA's two priors,
# $\alpha$ and $\eta$, and its number of iterations. For TAM it tunes the network's size, the learning
# rate and the length of training. Our script `benchmarks/tuning.py` does the same on a draw that we
# do not report, number 100. Each method then keeps one setting for all corpora, as KDSTM does, apart
# from TAM's full length on 20News and DBLP. The folded cell shows the search.

# %% tags=["recorded", "hide-cell"]
# Show every setting that was tried for the baselines.
with if_recorded():
    search = stored.benchmark("tuning")
    search = search.pivot_table("accuracy", ["method", "setting"], "corpus")
    table(
        100 * search.assign(mean=search.mean(axis=1)),
        "The search: accuracy in percent.",
        ".1f",
    )

# %% [markdown]
# WeSTClass has its published settings, and {cite:t}`meng2018` give an accuracy that we can check
# ours against. The docstrings in `paperlib/baselines/` list where each baseline departs from its
# authors' code.

# %% tags=["recorded", "hide-input"]
profiled = stored.at(chapter.shown_profile("kdstm/experiments"))
with if_recorded():
    setting = {"corpus": "ag_news", "labels_per_class": 10}
    runs = profiled.cite(NOTEBOOK, WHOLE, profile=profiled.profile, **setting)
    runs = runs[runs["run"].isin(where(runs, metric="accuracy/WeSTClass")["run"])]
    ours = 100 * runs.pivot_table("value", ["seed", "position"], "metric")
    ours = ours.filter(like="accuracy/")
    ours.columns = ours.columns.str.removeprefix("accuracy/")
    published = printed_kdstm("WeSTClass")["ag_news"]
    table(
        pd.DataFrame({"Meng et al.": published, "ours": ours.apply(interval)}),
        "WeSTClass on AG News with ten labels per class: accuracy in percent.",
    )
    gap = abs(ours["WeSTClass"].mean() - published["WeSTClass"])
    chapter.claim(
        f"Ours is {gap:.1f} points from the published accuracy, on our smaller AG News.",
        gap < 3,
    )

# %% [markdown]
# ### What our own version adds
#
# The package's `KDSTM` differs from the paper's by default, as does the `cpu` profile. It starts
# stage 1 at [k-means clusters](method.py#stage-1-topics-without-labels), and trains for 10 epochs in all.
# Here it is on the same seeds and draws.

# %% tags=["recorded", "hide-input"]
# Set our start and short stages beside KDSTM as printed.
with if_recorded():
    profiles = {"as printed": "paper", "our start": "cpu"}
    own = {name: kdstm_scores(stored.at(size)) for name, size in profiles.items()}
    own = {name: where(rows, metric="KDSTM") for name, rows in own.items()}
    scores = pd.DataFrame(
        {name: in_percent(own[name], "position")["KDSTM"] for name in own}
    )
    by_cell = scores.groupby(["measure", "corpus"], sort=False)
    gaps = scores["our start"] - scores["as printed"]
    gaps = gaps.groupby(["measure", "corpus"], sort=False)
    table(
        by_cell.agg(interval).assign(difference=gaps.agg(interval, "+.1f")).loc[MEASURES],
        "KDSTM as printed, and for 10 epochs from our start, in percent. The difference is paired.",
    )
    gap = complete(gaps.mean()["accuracy"].reindex(CORPORA))
    elsewhere = gap.drop("ag_news").abs().max()
    chapter.claim(
        "Our start gets about as far in a fifth of the epochs, and none of its seeds fails. That puts it "
        f"{gap['ag_news']:.1f} points ahead on AG News. Elsewhere the two accuracies are within {elsewhere:.1f}.",
        [not any(failures(own["our start"])), gap["ag_news"] > 0, elsewhere < 3],
    )

# %% [markdown]
# ## Table 2: training time
#
# Each method is timed once from the raw texts, word vectors included, on one thread of an otherwise
# idle machine. The paper used a K80 GPU, so compare the ratios and not the seconds. The columns for 50
# epochs have KDSTM as printed, and TAM at its full length. Those for 10 have our version,
# and TAM with its steps capped. The row "stages 2 and 3" is what it costs to give a trained KDSTM new
# labels.

# %% tags=["recorded", "shared", "hide-input"]
RATIOS = {
    "WeSTClass / KDSTM": "WeSTClass",
    "TAM / KDSTM": "TAM",
    "stages 2 and 3 / KDSTM": "KDSTM, stages 2 and 3",
}
FOUR_TIMES = 3.5  # the least ratio that rounds to four


def with_ratios(seconds):
    for name, method in RATIOS.items():
        if {method, "KDSTM"} <= set(seconds.index):
            seconds.loc[name] = seconds.loc[method] / seconds.loc["KDSTM"]
    return seconds


def paper_times():
    """Return the paper's Table 2, laid out as `times`."""
    return with_ratios(printed_kdstm("2"))


def timed_runs(results):
    """Return each corpus's runs that timed the most methods. A ratio across runs might mix two machines."""
    runs = results.runs(NOTEBOOK, profile=results.profile, study="times", most_texts=0)
    n_methods = runs["methods"].map(len)
    return runs[n_methods == n_methods.groupby(runs["corpus"]).transform("max")]


def our_times(results):
    """Return our Table 2: seconds and their `RATIOS`, with a column for each corpus."""
    seconds = split_metrics(timed_runs(results), "(?P<metric>.+) seconds")
    return with_ratios(seconds.pivot_table("value", "metric", "corpus"))


def speed_erratum():
    ratios = paper_times().loc["WeSTClass / KDSTM"]
    return (
        f"Its own Table 2 gives a mean ratio of {ratios.mean():.1f}. On DBLP the ratio is "
        f"{ratios['dblp']:.2f}, so KDSTM is the slower."
    )


def time_ratios(results, name):
    """Return one of the `RATIOS` on each corpus that has it."""
    return where(our_times(results).T.reindex(columns=[name]).dropna())[name]


# %% tags=["recorded", "hide-input"]
LENGTHS = {"paper": "50 epochs", "cpu": "10 epochs"}


@if_recorded()
def say_ratios(results):
    """Say how much longer WeSTClass takes, and how many steps it ran."""
    ours = time_ratios(results, "WeSTClass / KDSTM")
    theirs = paper_times().loc["WeSTClass / KDSTM"].map(" (the paper: {:.1f})".format)
    steps = where(timed_runs(results), metric="WeSTClass steps")
    steps = steps.groupby("corpus")["value"].mean()
    listed = "; ".join(
        f"{ours[corpus]:.1f} on {corpus}{theirs.get(corpus, '')}, with "
        f"{steps[corpus]:,.0f} steps of self-training"
        for corpus in ours.index
    )
    say(
        f"With KDSTM at {LENGTHS[results.profile]}, WeSTClass's time divided by KDSTM's is {listed}."
    )


as_printed = stored.at("paper")
ours = stored.at("cpu")
times = {"paper": paper_times()}
for size, name in LENGTHS.items():
    if len(recorded(NOTEBOOK, {"most_texts": 0}, profile=size, study="times")):
        times[name] = our_times(stored.at(size))
both = pd.concat(times, axis=1).swaplevel(axis=1)
both = both.sort_index(axis=1, level=0, sort_remaining=False)
rounded = both.map(lambda value: float(f"{value:.3g}"))
table(rounded.rename_axis(None), "Seconds to train, and their ratios.", ",g")
ratios = times["paper"].loc["WeSTClass / KDSTM"]
chapter.claim(
    f"The paper calls KDSTM four times faster than WeSTClass on average. {speed_erratum()}",
    ratios.mean() < FOUR_TIMES and ratios["dblp"] < 1,
)
say_ratios(as_printed)

with if_recorded():
    ratios = complete(time_ratios(as_printed, "WeSTClass / KDSTM").reindex(CORPORA))
    chapter.claim(
        "So KDSTM as printed is somewhat faster than WeSTClass on 20News, and slower on the two larger corpora. "
        "This compares our two implementations on a processor. On a GPU, WeSTClass's convolutions and "
        "KDSTM's small layers may gain by different factors.",
        [1 < ratios["20news4"] < 2, *(ratios[["ag_news", "dblp"]] < 0.8)],
    )
say_ratios(ours)

with if_recorded():
    full = time_ratios(as_printed, "TAM / KDSTM")
    theirs = times["paper"].loc["TAM / KDSTM"]
    capped = time_ratios(ours, "TAM / KDSTM")
    chapter.claim(
        f"At its full length TAM takes {span(full, '.0f')} times as long as KDSTM, against the paper's "
        f"{span(theirs, '.0f')}. That ratio depends on TAM's length, which the paper tunes. With capped steps, "
        f"it takes {span(capped, '.1f')} times as long as our version of KDSTM.",
        [full.min() > theirs.max(), capped.max() < theirs.min()],
    )


# %% tags=["recorded", "shared", "hide-input"]
@verdict("Four times as fast", two_answers=True, erratum=speed_erratum(), covers=IN_PAPER)
def four_times_as_fast(results):
    ratios = time_ratios(results, "WeSTClass / KDSTM")
    everywhere = set(CORPORA) <= set(ratios.index)
    verdict = by_cases(ratios.mean() >= FOUR_TIMES) if everywhere else Verdict.REDUCED
    text = (
        f"WeSTClass takes {ratios.mean():.1f} times as long, on average over {named(ratios.index)}. That is "
        "one timing on our machine."
    )
    return verdict, text, {"Ratios of times.": ratios.to_frame()}


@verdict("Table 2", two_answers=True, covers=IN_PAPER)
def table_2(results):
    later = time_ratios(results, "stages 2 and 3 / KDSTM")
    text = (
        f"Stages 2 and 3 take {span(later, '.0%')} of KDSTM's time on {named(later.index)}. That "
        "follows from our split of the epochs, which the paper does not give."
    )
    evidence = {"Seconds, and their ratios.": our_times(results)}
    with suppress(NotRecorded):
        tam = time_ratios(results, "TAM / KDSTM")
        text += (
            f" TAM takes {span(tam, '.1f')} times as long as KDSTM on {named(tam.index)}"
        )
        if results.profile == "paper":
            untimed = pd.Index(CORPORA).difference(tam.index)
            text += ". TAM has its published length here, which the paper tunes."
            if len(untimed):
                text += f" It was not timed at full length on {named(untimed)}."
            slower, shorter = against(tam, 1), against(later, 0.5)
            evidence["TAM's ratio, against 1."] = slower
            evidence["The later stages' share, against a half."] = shorter
            return by_cases(slower["higher"], shorter["lower"], cases=6), text, evidence
        return Verdict.REDUCED, f"{text}, with its steps capped.", evidence
    return Verdict.REDUCED, f"{text} TAM was not timed at full length.", evidence


# %% [markdown]
# ## Table 3: the corpora
#
# Are our corpora the paper's? Its Table 3 gives the size of each class and the mean length of a text.
# It does not say which words the lengths count, so we give the mean number of all words, and of those
# *kept* in KDSTM's vocabulary. Its 20News is a filtered copy of the same four groups, and it calls AG
# News's class World "Politics".


# %% tags=["recorded", "shared", "hide-input"]
def paper_sizes(corpus):
    return printed_kdstm("3")[corpus].dropna().drop("mean length")


def dblp_sizes():
    """Return how many titles the paper's section 4 gives DBLP, and the sum of its classes in Table 3."""
    return printed_kdstm("section 4").loc["texts", "dblp"], paper_sizes("dblp").sum()


def dblp_erratum():
    stated, total = dblp_sizes()
    return f"Section 4 gives DBLP {stated:,.0f} titles, but these sizes add up to {total:,.0f}."


# %% tags=["recorded", "hide-input"]
# Show the paper's Table 3 beside our copies of the corpora.
facts = {"paper": printed_kdstm("3").unstack().dropna()}
with if_recorded():
    runs = stored.runs(NOTEBOOK, profile=stored.profile, labels_per_class=5, **WHOLE)
    counted = runs[runs["metric"].str.startswith(("texts/", "mean "))]
    items = counted["metric"].str.removeprefix("texts/").rename("item")
    facts["ours"] = counted.groupby(["corpus", items])["value"].mean().round(1)
both = pd.concat(facts, axis=1)
rows = sorted(both.index, key=lambda row: (row[0], row[1].startswith("mean "), row[1]))
table(both.loc[rows], "Texts in each class, and words in a text.", ",g")
stated, total = dblp_sizes()
chapter.claim(dblp_erratum(), total < stated)


# %% tags=["recorded", "shared", "hide-input"]
def class_sizes(results, corpus):
    """Compare the sizes of a corpus's classes with Table 3."""
    runs = results.runs(NOTEBOOK, study="comparison", most_texts=0, corpus=corpus)
    ours = cells(split_metrics(runs, "texts/(?P<item>.+)(?P<metric>)"), "", ["item"])
    return versus(ours, paper_sizes(corpus).reset_index(name="value").assign(half_width=0))


@verdict("Table 3, DBLP", erratum=dblp_erratum())
def table_3_dblp(results):
    sizes = class_sizes(results, "dblp")
    text = f"Our copy has the same size in {how_many(sizes['level'])} classes."
    return by_table(sizes), text, {"Texts, against the paper's.": sizes}


@verdict("Table 3, the others")
def table_3_others(results):
    news = class_sizes(results, "ag_news")
    groups = class_sizes(results, "20news4")
    text = f"Our copies have {news['value'].sum():,.0f} and {groups['value'].sum():,.0f}."
    if news["level"].all() and groups["level"].all():
        evidence = {"AG News.": news, "20News.": groups}
        return by_cases(news["level"], groups["level"], cases=8), text, evidence
    text = f"{text} They are other copies of the same corpora, which is a limit of ours."
    return Verdict.REDUCED, text, {"AG News.": news, "20News.": groups}


# %% [markdown]
# ## Seeds and topics
#
# Two things are random in a run of KDSTM. The seed decides the word vectors and stage 1's topics, and
# the draw decides which texts are labelled. Which matters more? Figure 2's runs of KDSTM as printed pair
# every seed with every draw, so we can average over one and see how much the other moves the accuracy.


# %% tags=["recorded", "shared", "hide-input"]
def spread(scores, name):
    """Return the standard deviation of a classifier's accuracy over its runs, in points, by corpus."""
    accuracies = where(scores, measure="accuracy", metric=name).groupby("corpus")["value"]
    return complete(100 * accuracies.std())


# %% tags=["recorded", "hide-input"]
# Show how KDSTM's accuracy spreads, and the topics of one run on each corpus.
def spreads(results):
    """Return KDSTM's mean accuracy for each seed, and its standard deviation over seeds, draws and runs."""
    scores = kdstm_scores(results)
    own = where(scores, measure="accuracy", metric="KDSTM")
    by_seed = seed_means(scores)
    by_draw = 100 * own.pivot_table("value", "corpus", "position")
    deviations = {
        "sd of seeds": by_seed.std(axis=1),
        "sd of draws": by_draw.std(axis=1),
        "sd of runs": spread(scores, "KDSTM"),
    }
    return by_seed.add_prefix("seed ").assign(**deviations).rename_axis(columns=None)


with if_recorded():
    table(
        spreads(stored),
        "KDSTM's mean accuracy in percent for each seed. Then the standard deviation (sd) of those means, of "
        "the draws' means, and of single runs.",
        ".1f",
    )
    runs = stored.runs(NOTEBOOK, profile=stored.profile, labels_per_class=5, **WHOLE)
    first = where(runs, seed=where(runs, metric="accuracy/KDSTM")["seed"].min())
    words = first[first["metric"].str.startswith("word/")].sort_values("value")
    parts = words["metric"].str.removeprefix("word/").str.rpartition("/")
    listed = parts[2].groupby(words["corpus"] + ": " + parts[0]).agg(", ".join)
    table(listed.to_frame("likeliest words"), "The topics of the first seed and last draw.")
    measured = first.pivot_table("value", "corpus", "metric")[["NPMI", "diversity"]]
    table(measured.rename_axis(columns=None), "Their coherence and diversity.", ".2f")

    deviations = complete(spreads(stored).filter(like="sd of").reindex(CORPORA))
    single = deviations["sd of runs"]
    chapter.claim(
        "On AG News the labels hardly matter, and the seed only if it fails. Elsewhere both matter. The paper "
        f"says that DBLP's short titles vary most. A single run has a standard deviation of {single['dblp']:.1f} "
        f"points there, which is more than on 20News. But the failed seed raises AG News's to {single['ag_news']:.1f}.",
        [
            deviations.drop("ag_news").min(axis=None) > 0.5,
            deviations["sd of draws"]["ag_news"] < 0.5,
            seed_means(kdstm_scores(stored)).loc["ag_news"].nlargest(4).std() < 0.5,
            single["ag_news"] > single["dblp"] > single["20news4"],
        ],
    )

# %% [markdown]
# These are the five seeds of [the ablations](parts.py#the-same-changes-to-kdstm-as-printed), where we first saw the
# failure. Five are too few to say how often it happens, so the mean on AG News is far less sure than its
# interval over the draws suggests.


# %% tags=["recorded", "shared", "hide-input"]
@verdict("It is more robust", two_answers=True, covers=IN_PAPER)
def more_robust(results):
    scores = kdstm_scores(results)
    both = {name: spread(scores, name) for name in ("KDSTM", ORIGINAL_LDA)}
    own, rival = (span(deviations, ".1f") for deviations in both.values())
    text = (
        f"The standard deviation of its accuracy over runs is {own} points, "
        f"by corpus. The original Labeled LDA's is {rival}, from one seed."
    )
    evidence = {"Standard deviations.": pd.DataFrame(both)}
    return with_failures(scores, Verdict.NO_NUMBER, text, evidence)


@verdict("It varies on DBLP", two_answers=True, covers=IN_PAPER)
def varies_on_dblp(results):
    scores = kdstm_scores(results)
    deviations = complete(spread(scores, "KDSTM").reindex(CORPORA))
    groups, news, titles = deviations
    text = (
        f"That standard deviation is {titles:.1f} points on DBLP, {groups:.1f} on 20News and {news:.1f} on "
        "AG News. We ask that DBLP's be the largest."
    )
    compared = against(deviations.drop("dblp"), titles)
    evidence = {"Standard deviations, against that on DBLP.": compared}
    found = if_all_drawn(scores, by_cases(~compared["higher"], cases=2))
    return with_failures(scores, found, text, evidence)


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    shown = preferred(results)
    version = {"paper": "KDSTM", "cpu": "Our shortened KDSTM"}[shown.profile]
    scores = where(kdstm_scores(shown), measure="accuracy", corpus=CORPORA)
    own = mean_accuracy(scores, "KDSTM", "ag_news")
    distilled = gain_over(scores, "KDSTM, no distillation")["value"]
    behind = where(gain_over(scores, "EM naive Bayes"), corpus="ag_news")["lower"].item()
    text = (
        f"{version} averages [{own:.1%} on AG News](../notebooks/kdstm/comparison.py), below EM naive Bayes. "
        "Distillation helps a little."
    )
    return text, distilled.mean() > 0 and (distilled < 0.01).all() and behind


# %% [markdown]
# ## What we learned
#
# - With five labels per class, KDSTM is far better than the baselines that learn from the labelled
#   texts alone. But simpler methods that also read the unlabelled texts match it or beat it.
# - From the paper's random start, training can fail. From our k-means start, the same five seeds did not.
# - KDSTM as printed is on average no faster than WeSTClass on our processor.
# - These findings are for KDSTM as we rebuilt it from the paper's text, on our copies of the corpora.
