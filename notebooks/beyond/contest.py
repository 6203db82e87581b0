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
# # The contest at the paper's size
#
# **When does a network beat a fitted prior?** When topics go together in a way that no family at hand
# describes, and documents are plentiful. If you know the family, fit it.
#
# These are records of [the last chapter's contest](fitted_priors.py#the-contest), which describes the
# learners and the five priors. They have 20 topics and 5,000 words, with $\alpha = 3$.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from paperlib.posterior.empirical_bayes import TOPIC_SMOOTHING
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.numbers import how_many, span, two_digits
from paperlib.publish.results import NotRecorded, Results, where

chapter = Chapter()

# %% [markdown]
# ## With the topics known
#
# Every learner is given the topic matrix, and has only the prior to learn.

# %% tags=["recorded", "shared", "hide-input"]
NOTEBOOK = "beyond/fitted_priors"
SETTING = {"profile": "cpu", "seed": 0, "alpha": 3.0}
KEYS = ["prior", "topics", "documents"]
RIGHT = "right family"
PRIORS = {"pure": "Pure", "lda": "LDA", "ctm": "CTM", "pam": "PAM", "ring": "Ring"}
SIZES = [1000, 10_000, 100_000, 1_000_000]
CORRELATED = ["ctm", "pam", "ring"]  # the priors under which some topics go together
# The families open to someone who does not know the right one.
GENERAL = ["Dirichlet", "mixture", "Gaussian"]


def scores_of(metrics):
    """Return a row for each learner in one run. `errors` and `document seconds` are by length of chain."""
    rows = {}
    for name, value in metrics.items():
        if name.count("/") == 3:
            topics, documents, learner, measure = name.split("/")
            rows.setdefault((topics, int(documents), learner), {})[measure] = value
    frame = (
        pd.DataFrame(rows.values(), rows).rename_axis([*KEYS[1:], "learner"]).reset_index()
    )
    return frame.assign(error=[errors[-1] for errors in frame["errors"]])


def all_scores(results, **conditions):
    """Return `scores_of` for every run, with its `prior`, `seed` and `alpha`."""
    parts = []
    runs = results.runs(NOTEBOOK, **SETTING | conditions)
    for (prior, seed, alpha, _), run in runs.groupby(["prior", "seed", "alpha", "run"]):
        values = run.sort_values("position").groupby("metric")["value"]
        metrics = {name: part.to_numpy().squeeze()[()] for name, part in values}
        found = scores_of(metrics)
        if prior == "lda":  # its right family is the Dirichlet
            right = where(found, learner="Dirichlet").assign(learner=RIGHT)
            found = pd.concat([found, right])
        parts.append(found.assign(prior=prior, seed=seed, alpha=alpha))
    return pd.concat(parts, ignore_index=True)


def every_size(results):
    """Return `scores`, if every prior was run at every size."""
    found = all_scores(results)
    if len(where(found, learner="network")) < len(PRIORS) * 2 * len(SIZES):
        raise NotRecorded
    return found


def duels_of(found, rivals):
    """Compare the network with the most accurate of the `rivals`, for each prior, topics and size.

    `ratio` is the network's error over that `rival`'s. It `wins` or `loses` if the paired interval says so.
    `training` is the ratio of their times to fit.
    """
    keys = [*KEYS, "seed", "alpha"]
    ranked = where(found, learner=rivals).sort_values("error")
    best = ranked.drop_duplicates(keys).set_index(keys)
    own = where(found, learner="network").set_index(keys).reindex(best.index)
    gap = own["error"] - best["error"]
    columns = {
        "network": own["error"],
        "rival": best["learner"],
        "error": best["error"],
        "ratio": own["error"] / best["error"],
        "wins": gap < -best["gap ±"],
        "loses": gap > best["gap ±"],
        "training": own["fit seconds"] / best["fit seconds"],
    }
    return pd.DataFrame(columns).sort_index().reset_index()


def unfamiliar(found, topics):
    """Return the `duels` with the general families, on the priors that no Dirichlet comes close to."""
    return duels_of(where(found, prior=CORRELATED, topics=topics), GENERAL)


# %% tags=["recorded", "hide-input"]
UNTRAINED = ["fixed Dirichlet", "true prior"]
STYLES = {
    "network": {"color": PALETTE[0], "marker": "o", "linewidth": 2.5},
    "Dirichlet": {"color": PALETTE[1], "marker": "s"},
    "mixture": {"color": PALETTE[2], "marker": "^"},
    "Gaussian": {"color": PALETTE[4], "marker": "v"},
    RIGHT: {"color": "0.15", "marker": "x", "linestyle": "--"},
}
LEAST_SHOWN = 0.003  # exact methods have an error of zero, which a logarithmic axis lacks


def untrained_errors(results):
    """Return the errors of the `UNTRAINED` priors, by true prior."""
    runs = results.runs(NOTEBOOK, **SETTING, metric=UNTRAINED)
    return runs.pivot_table("value", "prior", "metric")


def table_by_prior(frame, caption):
    table(
        frame[[prior for prior in PRIORS if prior in frame]]
        .rename(columns=PRIORS)
        .rename_axis(columns=None),
        caption,
    )


def recorded_errors(topics):
    """Plot every learner's error against the number of documents, with the topics "known" or "learned"."""
    with if_recorded():
        Results().cite(NOTEBOOK, SETTING, profile="cpu")
        scores = where(all_scores(Results()), topics=topics)
        untrained = untrained_errors(Results())
        _, axes = plt.subplots(2, 3, figsize=(7.4, 5.2), sharex=True, sharey=True)
        for axis, (prior, name) in zip(axes.flat, PRIORS.items(), strict=False):
            own = where(scores, prior=prior).sort_values("documents")
            for learner, style in STYLES.items():
                if not (rows := own[own["learner"] == learner]).empty:
                    errors = rows["error"].clip(LEAST_SHOWN)
                    axis.errorbar(rows["documents"], errors, rows["error ±"], ms=4, **style)
            floor = max(untrained["true prior"][prior], LEAST_SHOWN)
            axis.axhline(floor, color="0.5", linestyle=":")
            axis.set_title(name)
            axis.tick_params(labelbottom=True)
        # The panels share their scales, and an empty one cannot be made logarithmic alone.
        axes[0, 0].set(xscale="log", yscale="log", ylim=(0.8 * LEAST_SHOWN, 1))
        handles = [Line2D([], [], label=name, **style) for name, style in STYLES.items()]
        handles.append(Line2D([], [], label="true prior", color="0.5", linestyle=":"))
        axes.flat[-1].axis("off")
        axes.flat[-1].legend(handles=handles, loc="center")
        plt.gcf().supxlabel("training documents", fontsize="medium")
        plt.gcf().supylabel("error", fontsize="medium")
        figure(
            f"Errors with the topics {topics}, and 95% intervals over test documents. Lower is better. "
            f"An error below {LEAST_SHOWN} is drawn at {LEAST_SHOWN}.",
            alt="Five panels, one for each true prior, show each learner's error as the training set grows. "
            "The table below has the values at the smallest and the largest size.",
        )
        ends = where(scores, documents=list(scores["documents"].agg(["min", "max"])))
        text = ends.assign(text=ends["error"].map("{:.3f}".format))
        text["size"] = ends["documents"].map("{:,}".format)
        shown = text.pivot(index=["size", "learner"], columns="prior", values="text")
        shown = shown.reindex(list(STYLES), level="learner")
        if topics == "known":
            fixed = pd.concat({"none": untrained.T.map("{:.3f}".format)})
            shown = pd.concat([shown, fixed])
        table_by_prior(
            shown.rename_axis(["documents", None]), f"The errors with the topics {topics}."
        )


recorded_errors("known")
with if_recorded():
    scores = where(every_size(Results()), topics="known")
    right = duels_of(where(scores, prior=["lda", "ctm", "pam"]), [RIGHT])
    first, last = (where(right, documents=size) for size in (SIZES[0], SIZES[-1]))
    chapter.claim(
        "The right family wins on LDA, CTM and PAM, at every size. From a thousand documents its error "
        f"is {span(first['error'], '.3f')}, which the network does not reach from 100,000. From a "
        f"million the network's is {span(last['network'], '.3f')}. On Pure both are nearly exact.",
        [
            right["loses"].all(),
            (first["error"].to_numpy() < where(right, documents=SIZES[2])["network"]).all(),
            where(scores, prior="pure", learner="network")["error"].max() < 0.005,
        ],
    )
    wrong = where(scores, prior=CORRELATED, learner="Dirichlet")
    fixed = untrained_errors(Results())["fixed Dirichlet"]
    gains = wrong["error"] / wrong["prior"].map(fixed)
    chapter.claim(
        "Fitting does not rescue a wrong family. On CTM, PAM and the ring, where some topics go "
        f"together, the fitted Dirichlet has {span(gains, '.2f')} times the error of the fixed one. The "
        "paper's conclusion about that baseline stands.",
        (gains > 0.9).all()
        and duels_of(where(scores, prior=CORRELATED), ["Dirichlet"])["wins"],
    )
    duels = unfamiliar(scores, "known")
    few, many = where(duels, documents=SIZES[0]), where(duels, documents=SIZES[1:])
    chapter.claim(
        "The flexible families are the real rivals on those three priors. With a thousand documents the "
        f"network is level with the better one or behind it, at {span(few['ratio'], '.1f')} times its "
        f"error. From 10,000 on it is ahead, and the ratio is {span(many['ratio'], '.1f')}.",
        [not few["wins"].any(), many["wins"].all()],
    )
    longer = many["training"]
    chapter.claim(
        f"Most of those are not wins at equal cost: the network trains for {span(longer, '.1f')} times as "
        "long as the rival that it beats.",
        longer.median() > 1,
    )
    mixture = where(scores, prior=CORRELATED, learner="mixture")
    errors = mixture.pivot(index="prior", columns="documents", values="error")
    growth = errors[SIZES[-1]] / errors[SIZES[1]]
    chapter.claim(
        "More time alone seems no cure for the fitted mixture. From a million documents, on which EM "
        f"takes more steps, it has {span(growth, '.2f')} times its error from 10,000, and stays well "
        "behind the network.",
        duels_of(where(scores, prior=CORRELATED, documents=SIZES[-1]), ["mixture"])["ratio"]
        < 0.75,
    )

# %% [markdown]
# The flexible families level off well above the floor. The last chapter's theorem does not force that on a large
# enough family, and some of it is our fitting: EM finds only a local maximum, and it lengthens its chains only
# until they pass a rough test of mixing. So this is a result about these fitters. A better one may exist.
#
# ## With the topics learned
#
# Now every learner must also find 100,000 word probabilities, and a thousand documents hold only
# 30,000 words. The floor in the figure still has the true topics.


# %% tags=["recorded", "hide-input"]
def duel_table(duels, labels, name, rivals):
    marks = np.where(duels["wins"] | duels["loses"], "", " ≈")
    text = duels["ratio"].map("{:.2f}".format) + marks
    shown = duels.assign(text=text, label=labels)
    shown = shown.pivot(index="label", columns="prior", values="text")
    table_by_prior(
        shown.loc[labels.unique()].rename_axis(name),
        f"The network's error over the least error of {rivals}. Below 1 the network wins. ≈ marks a "
        "difference within its paired 95% interval.",
    )


recorded_errors("learned")
with if_recorded():
    scores = where(every_size(Results()), topics="learned")
    duels = duels_of(scores, [*GENERAL, RIGHT])
    duel_table(duels, duels["documents"].map("{:,}".format), "documents", "any family")
    right = duels_of(where(scores, prior=["ctm", "pam"]), [RIGHT])
    last = where(right, documents=SIZES[-1]).set_index("prior")["ratio"]
    general = where(unfamiliar(scores, "learned"), documents=SIZES[2:])
    chapter.claim(
        f"The network is clearly ahead in {how_many(duels['wins'])} cases and clearly behind in "
        f"{duels['loses'].sum()}. On CTM, PAM and the ring, from 100,000 documents on, it has "
        f"{span(general['ratio'], '.1f')} times the error of the best general family. Knowing the family "
        "is now worth much less. On CTM and PAM the right one is behind at 100,000 documents. At a "
        f"million the network has {last['ctm']:.1f} times its error on CTM, and {last['pam']:.1f} "
        "on PAM.",
        [(general["ratio"] < 1).all(), where(right, documents=SIZES[2])["wins"].all()],
    )
    paired = where(every_size(Results()), prior=["ctm", "pam"])
    largest = where(paired, learner="Dirichlet", documents=SIZES[-1])
    wrong = largest.pivot(index="prior", columns="topics", values="error")
    chapter.claim(
        "On those two priors the Dirichlet even gains by not being told the topics. From a million "
        f"documents its error is {span(wrong['learned'], '.2f')}, against "
        f"{span(wrong['known'], '.2f')} with the true ones.",
        wrong["learned"] < wrong["known"],
    )
    pure = where(scores, prior="pure", learner=RIGHT, documents=SIZES[:2])
    pure = pure.sort_values("documents")
    invented = 5000 * TOPIC_SMOOTHING
    shares = invented / (invented + 30 * pure["documents"] / 20)
    chapter.claim(
        f"Do not credit self-supervision with its lead on Pure. Our EM adds {TOPIC_SMOOTHING} to each "
        "word's count in each topic, which helped in trials on PAM and the ring. At the two smallest "
        f"sizes that is {shares.iloc[0]:.0%} and {shares.iloc[1]:.0%} of all counts, and the right "
        f"family's errors are {pure['error'].iloc[0]:.2f} and {pure['error'].iloc[1]:.2f}. The same "
        "smoothing may cost it some of the other cases at those sizes.",
        (pure["error"] / shares).between(0.5, 1.5).all(),
    )

# %% [markdown]
# The scores are for predicted words, read out through the true topics. So a learner's own topics
# need not match the true ones, and a wrong prior can make up for itself by learning blended topics.
# That read-out ignores noise outside the true topics' span, but counts any blurring in full. So it is hard on
# both sides at a thousand documents, where the network also blends its topics with the words' frequencies, as far as
# helps to predict held-out words.
#
# Why might the right family lose? Under CTM and PAM, two paired topics nearly always occur in
# equal shares, so the documents say little about how they differ. Our EM also fixes the pairs from
# its first guess at the topics, and a bad guess stays. The network has no pairs to get wrong. We
# have not tested this explanation.

# %% [markdown]
# ## When has training paid for itself?
#
# Suppose that the network takes $T$ seconds to train and $t$ to answer a document, and that a
# fitted prior takes $T'$ and $t'$. On $N$ new documents the network is cheaper if
# $T + N t < T' + N t'$. So, if $t' > t$, it breaks even at
#
# $$
# N = \frac{T - T'}{t' - t} .
# $$ (fitted-payback)
#
# A long chain would flatter the network. So each fitted prior gets the *shortest* chain that
# matches the network's error, which we interpolate between the five lengths. It may be of any
# family, the right one included, and may save time by fitting fewer documents. We report the
# largest $N$ over all those rivals, or 0 if the network also trains faster.


# %% tags=["recorded", "shared", "hide-input"]
def seconds_to_reach(error, errors, seconds):
    """Return the time of the shortest chain with at most `error`, or NaN if none has.

    Between two lengths that were tried, the logarithm of the time is taken to be linear in the error.
    """
    errors, seconds = np.asarray(errors), np.asarray(seconds)
    if not (errors <= error).any():
        return np.nan
    if (first := int((errors <= error).argmax())) == 0:
        return float(seconds[0])
    pair = [first, first - 1]
    return float(np.exp(np.interp(error, errors[pair], np.log(seconds[pair]))))


def break_even(network, rivals):
    """Return the number of new documents past which the network is cheaper than all equally accurate rivals.

    It is infinite if one of them answers as fast as the network, and NaN if none is as accurate.
    """
    own, counts = np.median(network["document seconds"]), []
    for _, rival in rivals.iterrows():
        chains = rival["errors"], rival["document seconds"]
        saving = seconds_to_reach(network["error"], *chains) - own
        if not np.isnan(saving):
            outlay = max(network["fit seconds"] - rival["fit seconds"], 0)
            counts.append(outlay / saving if saving > 0 else np.inf)
    return max(counts, default=np.nan)


def paybacks(found):
    """Return each network's `break_even` as `payback`. A rival may save time by using fewer documents."""
    networks = where(found, learner="network")
    others = where(found, learner=[*GENERAL, RIGHT])
    counts = []
    for _, network in networks.iterrows():
        rivals = where(others, prior=network["prior"], topics=network["topics"])
        smaller = rivals[rivals["documents"] <= network["documents"]]
        counts.append(break_even(network, smaller))
    return networks[KEYS].assign(payback=counts)


# %% tags=["recorded", "hide-input"]
# Show the times to train and to answer, and each network's break-even point.
with if_recorded():
    recorded(NOTEBOOK, SETTING, profile="cpu")
    scores = every_size(Results())
    sizes = scores["documents"].map("training on {:,}, s".format)
    fits = scores["fit seconds"].groupby([sizes, scores["learner"]], sort=False)
    times = fits.agg(span, ".0f").unstack()
    answers = scores["document seconds"].map(lambda seconds: 1000 * seconds[-1])
    times = times.loc[[f"training on {size:,}, s" for size in SIZES]]
    times.loc["a document, ms"] = answers.groupby(scores["learner"]).agg(span, ".2f")
    table(
        times[list(STYLES)].rename_axis(index=None, columns=None),
        "CPU times on one core, as ranges over the priors and over known and learned topics. A document "
        "gets the longest chain.",
    )
    counts = paybacks(scores)
    payback = counts["payback"]
    text = payback.map(two_digits).mask(np.isinf(payback), "never")
    text = text.mask(payback.isna(), "no rival")
    shown = counts.assign(text=text).pivot(index=KEYS[1:], columns="prior", values="text")
    table_by_prior(
        shown.rename(index="{:,}".format, level="documents"),
        "The number of new documents after which the network has used less CPU time than every equally "
        'accurate fitted prior. "No rival" means that none was as accurate, with any chain, and "never" '
        "that one also answers faster.",
    )
    matched = counts.dropna()
    others = matched[matched["prior"] != "pure"]
    finite = matched[np.isfinite(matched["payback"])]
    chapter.claim(
        f"A fitted prior can match the network in {len(matched)} cases. In {len(finite)} of them, "
        f"training pays for itself within {two_digits(finite['payback'].max())} new documents, and in "
        f"{(finite['payback'] <= finite['documents']).sum()} answering the training set alone is enough. "
        "It never pays under Pure, where Bayes' rule is one matrix product. Elsewhere a very short chain "
        "can match a network that has had few documents. With known topics and 10,000 documents or more, "
        "it pays in the end under every prior but Pure.",
        [
            np.isinf(where(matched, prior="pure")["payback"]).all(),
            np.isinf(where(others, documents=SIZES[0])["payback"]).any(),
            np.isfinite(
                where(others, topics="known", documents=SIZES[1:])["payback"]
            ).all(),
        ],
    )

# %% [markdown]
# Each time was measured once, on a shared machine, so trust only the order of magnitude.

# %% [markdown]
# ## How far does this carry?
#
# Each point above is one training run on one topic matrix, and its interval covers only the choice
# of 200 test documents. As a check, we repeat the closest contest, at 10,000 documents, on two
# more topic matrices. Their topics overlap less and more.


# %% tags=["recorded", "hide-input"]
# Show the contest on other topic matrices, at one size.
def other_models(results):
    """Return `scores` from 10,000 documents under the `CORRELATED` priors, at three overlaps."""
    found = all_scores(results, seed=[0, 1, 2], alpha=[1.0, 3.0, 7.0], prior=CORRELATED)
    if len(where(found, learner="network", documents=SIZES[1])) < 3 * 2 * len(CORRELATED):
        raise NotRecorded
    return where(found, documents=SIZES[1])


with if_recorded():
    recorded(NOTEBOOK, profile="cpu")
    scores = other_models(Results())
    duels = duels_of(scores, GENERAL).sort_values(["topics", "alpha"])
    labels = duels["topics"] + ", α = " + duels["alpha"].map("{:g}".format)
    rivals = "the Dirichlet, the mixture and the Gaussian, from 10,000 documents"
    duel_table(duels, labels, "topics", rivals)
    chapter.claim(
        f"The ratios run from {span(duels['ratio'], '.1f')}. The network is clearly ahead in "
        f"{how_many(duels['wins'])} cases and clearly behind in {duels['loses'].sum()}. So at this size the "
        "winner depends on the model, and 10,000 documents is no general threshold.",
        [duels["wins"].any(), duels["loses"].any()],
    )

# %% [markdown]
# We did not try the paper's own networks, longer documents, a wrong $K$ or real texts. Nor did we
# try variational inference, which is biased but may answer faster than a chain. And one could
# train a network on documents simulated from a fitted prior, which might combine the accuracy of
# one side with the speed of the other.


# %% tags=["recorded", "shared", "hide-input"]
def headline(results):
    """The front page quotes this."""
    all_duels = duels_of(every_size(results), [*GENERAL, RIGHT])
    text = "Self-supervision only sometimes beats [fitting the prior](../notebooks/beyond/contest.py)."
    return text, all_duels["wins"].any() and all_duels["loses"].any()


# %% [markdown]
# ## What we learned
#
# - With known topics and the right family, that restriction is worth a hundred times the
#   documents, or more. But more documents did not rescue a Dirichlet on correlated topics.
# - Self-supervision is the better choice when the prior has correlations of an unknown form and
#   documents are plentiful. With a thousand documents and known topics, a flexible family does as well.
# - When the topics must be learned too, finding them is most of the problem, and the right family
#   loses its advantage once documents are plentiful.
# - The network answers in one pass. But a short chain is cheap too, so where a fitted prior is as
#   accurate, training is mostly repaid only after very many documents, if at all.
