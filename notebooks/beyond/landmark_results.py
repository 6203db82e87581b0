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
# # Random landmarks at the paper's size
#
# **How near are [the last chapter's bounds](random_landmarks.py) to the truth, with 20 topics and 5,000
# words?** The fine bound asks for only a few times the landmarks that simulations need. The bound on the
# read-out's error certifies nothing. In practice, a few times $d$ random landmarks do well, where $d$ is
# the number of moments to be read out.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binomtest, quantile_test

from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.numbers import plus_minus, span, two_digits
from paperlib.publish.results import Results

chapter = Chapter()

# %% [markdown]
# ## How tight are the bounds?
#
# These runs have $K = 20$ topics and $V = 5000$ words, with $c = 1/2$ and $\delta = 0.05$. Each
# has one topic matrix, and the intervals are over sets of landmarks. The number *needed* is the
# first of the 30 lengths from which at most a share $\delta$ of the sets fail, so it and its
# interval are only as fine as those lengths.

# %% tags=["recorded", "shared", "hide-input"]
NOTEBOOK = "beyond/random_landmarks"
DELTA = 0.05
SETTING = {"profile": "cpu", "seed": 0, "delta": DELTA, "c": 0.5}


def by_run(runs, names, more):
    """Return a row for each t and α, with the metrics `names` and what `more(run)` adds."""
    rows = {key: {n: run[n] for n in names} | more(run) for key, run in runs.items()}
    return pd.DataFrame(rows).T.rename_axis(["t", "alpha"])


def failure_curve(run):
    """Return the `share` of sets that fail at each size, with the ends of Wilson's 95% interval."""
    tests = [binomtest(int(count), int(run["sets"])) for count in run["failures"]]
    rows = [(test.statistic, *test.proportion_ci(method="wilson")) for test in tests]
    return pd.DataFrame(rows, run["sizes"], ["share", "low", "high"])


def needed(run, delta):
    """Return the first size after the last at which over `delta` of the sets fail, as `needed`.

    `low` is the last size at which that is clearly so, and `high` the first after all at which it may be.
    A size outside those tried is NaN.
    """
    curve = failure_curve(run)
    sizes = curve.index.to_series()
    last = {name: sizes[shares > delta].max() for name, shares in curve.items()}
    after = {name: sizes[sizes > size].min() for name, size in last.items()}
    return pd.Series({"needed": after["share"], "low": last["low"], "high": after["high"]})


def metrics_by_run(results):
    """Return the metrics of each run at the paper's size."""
    runs = results.runs(NOTEBOOK, **SETTING).sort_values("position")
    values = runs.groupby(["t", "alpha", "metric"])
    found = {}
    for (t, alpha, metric), part in values["value"]:
        found.setdefault((int(t), alpha), {})[metric] = part.to_numpy().squeeze()[()]
    return found


def tightness(results):
    """Return, by t and α, the bounds' ingredients, the "simple" and "fine" bounds, and what is `needed`."""
    names = ["d", "coherence", "simple", "fine", "sets"]
    runs = metrics_by_run(results)
    return by_run(runs, names, lambda run: dict(needed(run, DELTA)))


# %% tags=["recorded", "hide-input"]
NO_BREAK = "\N{NO-BREAK SPACE}"


def spans_by_t(values, form):
    parts = values.groupby(level=0)
    return " and ".join(f"{span(part, form)} at t = {t}" for t, part in parts)


def run_name(key):
    return f"t = {key[0]}, α = {key[1]:g}".replace(" = ", f"{NO_BREAK}={NO_BREAK}")


def table_by_run(frame, caption, numbers=".3g"):
    table(
        frame.set_axis(list(map(run_name, frame.index))).rename_axis(columns=None).T,
        caption,
        numbers,
    )


results = Results()
with if_recorded():
    recorded(NOTEBOOK, SETTING, profile="cpu")
    counts = tightness(results)
    runs = metrics_by_run(results)
    columns = min(len(runs), 2)
    lines = -(-len(runs) // columns)
    size = 3.4 + 1.8 * columns, 0.7 + 2.2 * lines
    _, axes = plt.subplots(lines, columns, figsize=size, squeeze=False)
    for axis, (key, run) in zip(axes.flat, runs.items(), strict=False):
        curve = failure_curve(run)
        axis.semilogx(curve["share"], color=PALETTE[0], label="simulated")
        axis.fill_between(curve.index, curve["low"], curve["high"], alpha=0.2)
        axis.axhline(DELTA, color="0.5", linestyle=":", label="δ")
        axis.axvline(run["fine"], color=PALETTE[2], linestyle="--", label="fine bound")
        axis.axvline(run["simple"], color=PALETTE[3], linestyle="-.", label="simple bound")
        axis.set(title=run_name(key), xlabel="landmarks", ylabel="share of sets that fail")
        axis.tick_params(which="minor", labelbottom=False)
    for axis in axes.flat[len(runs) :]:
        axis.remove()
    entries = axes[0, 0].get_legend_handles_labels()
    plt.figlegend(*entries, loc="outside upper center", ncols=4)
    figure(
        "How often random landmarks fail to pass the floor, with 95% intervals. A bound would be exact if it "
        "stood where the curve crosses δ.",
        alt="A curve falls from one to zero as landmarks are added. The fine bound is a vertical line just "
        "past its foot, and the simple bound is further right.",
    )
    whole = counts.map("{:,.0f}".format)
    ratios = counts[["simple", "fine"]].div(counts["needed"], axis=0)
    shown = {
        "moments, d": whole["d"],
        "coherence, μ": whole["coherence"],
        "simple bound": whole["simple"],
        "fine bound": whole["fine"],
        "needed in simulations": whole["needed"],
        "95% interval": whole["low"] + " to " + whole["high"],
        "sets simulated": whole["sets"],
        "simple / needed": ratios["simple"],
        "fine / needed": ratios["fine"],
    }
    table_by_run(
        pd.DataFrame(shown), "How many random landmarks give a floor above one half.", ".1f"
    )
    simple = spans_by_t(ratios["simple"], ".1f")
    chapter.claim(
        f"The fine bound asks for {span(ratios['fine'], '.1f')} times the landmarks that are needed. "
        f"For the simple bound the factor is {simple}.",
        ratios > 1,
    )

# %% [markdown]
# Why is the simple bound so loose when topics overlap, and at $t = 2$? The coherence is set by
# the most extreme landmark, however seldom it is drawn. When most words are shared, a word that
# belongs to one topic is extreme. And this prior seldom mixes topics, so a pair of such words
# from two topics is more extreme still. The fine bound discounts them, and relies on the others.
#
# A floor of one half is a demanding target. The [earlier advice](../ssl/contrastive.py) to take
# twice $d$ landmarks only gets past the worst conditioning. The last section shows the floors
# and errors of such small sets.

# %% [markdown]
# ## A trained network
#
# [The second theorem](random_landmarks.py#an-imperfect-network) bounds the read-out's error by the
# network's excess loss. Each network here is trained once, on 900,000 documents.

# %% tags=["recorded", "shared", "hide-input"]
STEPS = ["error", "step 1", "step 2", "step 3", "step 4", "step 5"]


def chain_of(found):
    """Return, by t and α, the excess loss, the read-out's error and its bound after each of the `STEPS`."""
    names = ["excess", "excess ±", "excess of g = 1", "square"]
    return by_run(found, names, lambda run: dict(zip(STEPS, run["chain"], strict=True)))


# %% tags=["recorded", "hide-input"]
# Show chain_table at the paper's size, and say where the bound loses most.
with if_recorded():
    recorded(NOTEBOOK, SETTING, profile="cpu")
    runs = metrics_by_run(results)
    chain = chain_of(runs)
    reasons = ["least eigenvalue", "floor", "projection", "Markov", "loss to odds"]
    shown = {
        "excess logistic loss ε": chain.apply(
            lambda run: plus_minus(run["excess"], run["excess ±"], ".4f"), axis=1
        ),
        "the same for g = 1": chain["excess of g = 1"].map("{:.4f}".format),
        "the read-out's error": chain["error"].map(two_digits),
        **{
            f"{step}: {reason}": chain[step].map(two_digits)
            for step, reason in zip(STEPS[1:], reasons, strict=True)
        },
        "step 5 with the square loss": chain["square"].map(two_digits),
    }
    table_by_run(
        pd.DataFrame(shown),
        "The error with one set of landmarks, and its bound after each step. Guessing has an error of 1. "
        "The interval is over test documents.",
    )
    chain = chain_of(runs)
    factors = chain[STEPS] / chain[STEPS].shift(axis=1)
    chapter.claim(
        f"The bound holds, and certifies nothing: it is above 1, where the true errors are "
        f"{span(chain['error'], '.2f')}. Steps 1 to 3 together lose a factor of "
        f"{span(chain['step 3'] / chain['error'], ',.0f')}, and Markov's inequality about 1/δ. Step 5 "
        f"loses {span(factors['step 5'], ',.0f')}, because it treats every pair as if its odds were at "
        "the cap.",
        [chain["step 5"] > 1, chain["error"] < chain["step 5"]],
    )

# %% [markdown]
# ## Chosen landmarks against random ones
#
# These are [the last chapter's seven ways](random_landmarks.py#would-choosing-be-better) to pick landmarks, and
# its two read-outs.

# %% tags=["recorded", "hide-input"]
# Compare chosen landmarks with random ones, at the paper's size.
MEASURES = ["floor", "theorem", "fitted"]
ROWS, ODDS = "QR on the rows, d", "QR on the learned odds, d"
TOPICS = "QR on the topic matrix, d"
METHODS = ["random, d", TOPICS, ROWS, ODDS]
METHODS += ["random, 2d", "QR on the learned odds, 2d", "random, 4d"]


def choices_of(run, measure):
    """Return each method's `median` of "floor", "theorem" or "fitted" over draws, with its 95% interval."""
    rows = {}
    for name, values in run.items():
        if name.startswith(f"{measure}/"):
            scores = np.asarray(values) if measure == "floor" else 10 ** np.asarray(values)
            ends = quantile_test(scores).confidence_interval()
            rows[name.partition("/")[2]] = np.median(scores), *ends
    return pd.DataFrame(rows, ["median", "low", "high"]).T


def choices(results, measure):
    """Return `choices_of` for every run, by t, α and method."""
    runs = metrics_by_run(results)
    return pd.concat({key: choices_of(run, measure) for key, run in runs.items()})


with if_recorded():
    recorded(NOTEBOOK, SETTING, profile="cpu")
    scores = {measure: choices(results, measure).unstack() for measure in MEASURES}
    table_by_run(
        scores["floor"]["median"][METHODS], "The floor: medians over draws.", ".3f"
    )
    for measure, name in [("theorem", "the theorem's"), ("fitted", "the fitted")]:
        text = scores[measure].map(two_digits)
        intervals = " (" + text["low"] + f"{NO_BREAK}to{NO_BREAK}" + text["high"] + ")"
        table_by_run(
            (text["median"] + intervals.where(text["low"] != text["high"], ""))[METHODS],
            f"The error of {name} read-out: medians over draws, with 95% intervals where those are wider "
            "than the rounding. Guessing has an error of 1. QR on the topic matrix has only one set.",
        )
    theorem = scores["theorem"]
    fitted = scores["fitted"]
    gain = theorem["median"]["random, d"] / theorem["median"][ROWS]
    chapter.claim(
        f"With d landmarks, QR on the rows divides the error of the theorem's read-out by "
        f"{two_digits(gain.min())} or more, compared with a random draw.",
        theorem["high"][ROWS] < theorem["low"]["random, d"],
    )
    change = fitted["median"][ODDS] / fitted["median"]["random, d"]
    better = fitted["high"][ODDS] < fitted["low"]["random, d"]
    worse = fitted["low"][ODDS] > fitted["high"]["random, d"]
    one_word = fitted.index.get_level_values(0) == 1
    by_t = spans_by_t(change, ".2f")
    chapter.claim(
        "But that needs the true model. With the learned odds and a fitted read-out, QR helps for landmarks "
        f"of one word and hurts for two. Against d random landmarks, it multiplies the error by {by_t}.",
        better.where(one_word, worse),
    )
    medians = fitted["median"]
    more = medians["random, 4d"] / medians[[TOPICS, ROWS, ODDS]].min(axis=1)
    chapter.claim(
        "With a fitted read-out, 4d random landmarks do about as well as any d that QR picks, or better. "
        f"They have {span(more, '.2f')} times the error of the best of its three sets.",
        more < 1.1,
    )

# %% [markdown]
# The second theorem does not cover chosen landmarks. Its step 4 needs the network to be as
# accurate on them as on an average landmark, while QR seeks out extreme ones. On the learned
# odds it takes the largest, right or wrong. That may be why it fails at $t = 2$, but we have not
# tested this. Nor did we try other priors, other networks or real texts.


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    counts = tightness(results)
    text = (
        "We bound [how many random landmarks](../notebooks/beyond/random_landmarks.py) the contrastive "
        f"network needs, within a factor of {np.ceil((counts['fine'] / counts['needed']).max()):.0f}."
    )
    return text, (counts["fine"] >= counts["needed"]).all()


# %% [markdown]
# ## What we learned
#
# - The fine bound is within a small factor of the truth, and the simple one is far off when topics overlap.
# - Pivoted QR on the learned odds helped at $t = 1$ with room for only $d$ landmarks, and hurt at
#   $t = 2$. The dependable course was to draw a few times $d$ at random and fit the read-out. That
#   is far fewer than a floor of one half takes.
