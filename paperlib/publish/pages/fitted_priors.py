"""The tables and plots of the chapter on fitted priors."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from paperlib.experiments.protocols import mean_interval
from paperlib.posterior.empirical_bayes import TOPIC_SMOOTHING
from paperlib.publish.chapter import Chapter, if_recorded, recorded
from paperlib.publish.display import PALETTE, figure, table
from paperlib.publish.results import Results
from paperlib.publish.results import fitted_priors as found
from paperlib.publish.results.cells import count, span
from paperlib.publish.results.records import where

LEAST_SHOWN = 0.003  # exact methods have an error of zero, which a logarithmic axis lacks
STYLES: dict[str, dict[str, Any]] = {
    "network": {"color": PALETTE[0], "marker": "o", "linewidth": 2.5},
    "Dirichlet": {"color": PALETTE[1], "marker": "s"},
    "mixture": {"color": PALETTE[2], "marker": "^"},
    "Gaussian": {"color": PALETTE[4], "marker": "v"},
    found.RIGHT: {"color": "0.15", "marker": "x", "linestyle": "--"},
}
SMALL = {"table of hidden words": "network", "Dirichlet": "Dirichlet", "weights on points": found.RIGHT}


def small_figure(chapter: Chapter, draws: Mapping[int, list[dict[str, float]]], limit: float) -> None:
    """Plot the running example's errors against the number of documents. `limit` is the best Dirichlet's."""
    means = {}
    for name, like in SMALL.items():
        means[name], half = np.transpose(
            [mean_interval([draw[name] for draw in some]) for some in draws.values()]
        )
        plt.errorbar(list(draws), means[name], half, label=name, **STYLES[like])
    plt.axhline(limit, color="0.5", linestyle=":", label="Dirichlet, with unlimited documents")
    plt.gca().set(xscale="log", yscale="log", xlabel="training documents", ylabel="error")
    plt.legend()
    figure(
        "The running example: mean errors, with 95% intervals over training sets. A wrong family stops "
        "improving.",
        alt="Two lines fall steadily as documents are added, the fitted weights below the table. "
        "The Dirichlet's line levels off far above them.",
    )
    hidden, wrong, right = means.values()
    chapter.claim(
        "The table and the fitted weights both keep improving, and the table has "
        f"{span(pd.Series(hidden / right), '.1f')} times the error. "
        f"The Dirichlet never gets much below {limit:.2f}. "
        "So self-supervision comes second: behind a family that holds the truth, "
        "and with enough documents ahead of one that does not.",
        [
            (hidden > right).all(),
            hidden[-1] < hidden[0] / 10,
            hidden[-1] < wrong[-1],
            wrong.min() > 0.9 * limit,
        ],
    )


def live_table(metrics: Mapping[str, Any]) -> None:
    """Show one run's errors and times."""
    rows = found.scores_of(metrics).set_index(["topics", "documents", "learner"])
    shown = {
        "error": rows["error"].map("{:.3f} ± ".format) + rows["error ±"].map("{:.3f}".format),
        "training, s": rows["fit seconds"].map("{:.1f}".format),
        "a document, ms": rows["document seconds"].map(lambda seconds: f"{1000 * seconds[-1]:.2f}"),
    }
    table(
        pd.DataFrame(shown),
        "This run, with 95% intervals over test documents, and CPU times. "
        f"The true prior's error is {metrics['true prior']:.3f}, "
        f"and the fixed Dirichlet's {metrics['fixed Dirichlet']:.3f}.",
    )


def control_table(chapter: Chapter, errors: Mapping[str, float]) -> None:
    """Show what training on documents that are all alike does."""
    frame = pd.Series({tuple(name.split("/")[1:]): error for name, error in errors.items()}).unstack()
    names = {"real": "real documents", "alike": "documents all alike"}
    table(
        frame[list(names)].rename(columns=names),
        "Errors after training on a few documents, with the topics known.",
        ".3f",
    )
    chapter.claim(
        "Both do far worse, so both take their prior from the documents.",
        frame["alike"] > 1.5 * frame["real"],
    )


def recorded_errors(topics: str) -> None:
    """Plot every learner's error against the number of documents, with the topics "known" or "learned"."""
    recorded(found.NOTEBOOK, found.SETTING, profile="cpu")
    with if_recorded():
        scores, untrained = where(found.scores(Results()), topics=topics), found.untrained(Results())
        _, axes = plt.subplots(2, 3, figsize=(7.4, 5.2), sharex=True, sharey=True)
        for axis, (prior, name) in zip(axes.flat, found.PRIORS.items(), strict=False):
            own = where(scores, prior=prior).sort_values("documents")
            for learner, style in STYLES.items():
                if not (rows := own[own["learner"] == learner]).empty:
                    errors = rows["error"].clip(LEAST_SHOWN)
                    axis.errorbar(rows["documents"], errors, rows["error ±"], markersize=4, **style)
            floor = max(untrained["true prior"][prior], LEAST_SHOWN)
            axis.axhline(floor, color="0.5", linestyle=":")
            axis.set(title=name, xscale="log", yscale="log", ylim=(0.8 * LEAST_SHOWN, 1))
            axis.tick_params(labelbottom=True)
        handles = [Line2D([], [], label=learner, **style) for learner, style in STYLES.items()]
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
        ends = where(scores, documents=[scores["documents"].min(), scores["documents"].max()])
        text = ends.assign(text=ends["error"].map("{:.3f}".format), size=ends["documents"].map("{:,}".format))
        shown = text.pivot(index=["size", "learner"], columns="prior", values="text")
        shown = shown.reindex(list(STYLES), level="learner")
        if topics == "known":
            shown = pd.concat([shown, pd.concat({"none": untrained.T.map("{:.3f}".format)})])
        _table_by_prior(shown.rename_axis(["documents", None]), f"The errors with the topics {topics}.")


def known_findings(chapter: Chapter) -> None:
    """Say who wins with the topics known."""
    with if_recorded():
        scores = where(found.whole(Results()), topics="known")
        right = found.duels(where(scores, prior=["lda", "ctm", "pam"]), [found.RIGHT])
        first, last = (where(right, documents=size) for size in (found.SIZES[0], found.SIZES[-1]))
        chapter.claim(
            "The right family wins on LDA, CTM and PAM, at every size. From a thousand documents its error "
            f"is {span(first['error'], '.3f')}, which the network does not reach from 100,000. From a "
            f"million the network's is {span(last['network'], '.3f')}. On Pure both are nearly exact.",
            [
                right["loses"].all(),
                (first["error"].to_numpy() < where(right, documents=found.SIZES[2])["network"]).all(),
                where(scores, prior="pure", learner="network")["error"].max() < 0.005,
            ],
        )
        wrong = where(scores, prior=found.CORRELATED, learner="Dirichlet")
        gains = wrong["error"] / wrong["prior"].map(found.untrained(Results())["fixed Dirichlet"])
        chapter.claim(
            "Fitting does not rescue a wrong family. On CTM, PAM and the ring, where some topics go "
            f"together, the fitted Dirichlet has {span(gains, '.2f')} times the error of the fixed one. The "
            "paper's conclusion about that baseline stands.",
            (gains > 0.9).all() and found.duels(where(scores, prior=found.CORRELATED), ["Dirichlet"])["wins"],
        )
        duels = found.unfamiliar(scores, "known")
        few, many = where(duels, documents=found.SIZES[0]), where(duels, documents=found.SIZES[1:])
        chapter.claim(
            "The flexible families are the real rivals on those three priors. With a thousand documents the "
            f"network is level with the better one or behind it, at {span(few['ratio'], '.1f')} times its "
            f"error. From 10,000 on it is ahead, and the ratio is {span(many['ratio'], '.1f')}.",
            [not few["wins"].any(), many["wins"].all()],
        )
        longer = many["training"]
        chapter.claim(
            f"Those are not wins at equal cost: the network trains for {span(longer, '.1f')} times as long "
            "as the rival that it beats.",
            longer > 1,
        )
        mixture = where(scores, prior=found.CORRELATED, learner="mixture")
        errors = mixture.pivot(index="prior", columns="documents", values="error")
        growth = errors[found.SIZES[-1]] / errors[found.SIZES[1]]
        chapter.claim(
            "More time alone seems no cure for the fitted mixture. From a million documents, on which EM "
            f"takes more steps, it has {span(growth, '.2f')} times its error from 10,000.",
            growth > 1,
        )


def learned_findings(chapter: Chapter) -> None:
    """Compare the network with the best of all families, with the topics learned."""
    with if_recorded():
        scores = where(found.whole(Results()), topics="learned")
        duels = found.duels(scores, [*found.GENERAL, found.RIGHT])
        _duel_table(duels, duels["documents"].map("{:,}".format), "documents", "any family")
        right = found.duels(where(scores, prior=["ctm", "pam"]), [found.RIGHT])
        last = where(right, documents=found.SIZES[-1]).set_index("prior")["ratio"]
        general = where(found.unfamiliar(scores, "learned"), documents=found.SIZES[2:])
        chapter.claim(
            f"The network is clearly ahead in {count(duels['wins'])} cases and clearly behind in "
            f"{duels['loses'].sum()}. On CTM, PAM and the ring, from 100,000 documents on, it has "
            f"{span(general['ratio'], '.1f')} times the error of the best general family. Knowing the family "
            "is now worth much less. On CTM and PAM the right one is behind at 100,000 documents. At a "
            f"million the network has {last['ctm']:.1f} times its error on CTM, and {last['pam']:.1f} "
            "on PAM.",
            [(general["ratio"] < 1).all(), where(right, documents=found.SIZES[2])["wins"].all()],
        )
        largest = where(
            found.whole(Results()), prior=["ctm", "pam"], learner="Dirichlet", documents=found.SIZES[-1]
        )
        wrong = largest.pivot(index="prior", columns="topics", values="error")
        chapter.claim(
            "On those two priors the Dirichlet even gains by not being told the topics. From a million "
            f"documents its error is {span(wrong['learned'], '.2f')}, against "
            f"{span(wrong['known'], '.2f')} with the true ones.",
            wrong["learned"] < wrong["known"],
        )
        pure = where(scores, prior="pure", learner=found.RIGHT, documents=found.SIZES[:2]).sort_values(
            "documents"
        )
        invented = 5000 * TOPIC_SMOOTHING
        shares = invented / (invented + 30 * pure["documents"] / 20)
        chapter.claim(
            f"Do not credit self-supervision with its lead on Pure. Our EM adds {TOPIC_SMOOTHING} to each "
            "word's count in each topic, which helped in trials on PAM and the ring. At the two smallest "
            f"sizes that is {shares.iloc[0]:.0%} and {shares.iloc[1]:.0%} of all counts, and the right "
            f"family's errors are {pure['error'].iloc[0]:.2f} and {pure['error'].iloc[1]:.2f}. The same "
            "smoothing may cost it some of the other cases at those sizes.",
            (pure["error"] / shares).between(0.5, 1.5),
        )


def recorded_times(chapter: Chapter) -> None:
    """Show the times to train and to answer, and each network's break-even point."""
    recorded(found.NOTEBOOK, found.SETTING, profile="cpu")
    with if_recorded():
        scores = found.whole(Results())
        sizes = scores["documents"].map("training on {:,}, s".format)
        times = (
            scores["fit seconds"].groupby([sizes, scores["learner"]], sort=False).agg(span, ".0f").unstack()
        )
        answers = scores["document seconds"].map(lambda seconds: 1000 * seconds[-1])
        times = times.loc[[f"training on {size:,}, s" for size in found.SIZES]]
        times.loc["a document, ms"] = answers.groupby(scores["learner"]).agg(span, ".2f")
        table(
            times[list(STYLES)].rename_axis(index=None, columns=None),
            "CPU times on one core, as ranges over the priors and over known and learned topics. A document "
            "gets the longest chain.",
        )
        counts = found.paybacks(scores)
        text = counts["payback"].map(
            lambda n: "never" if np.isinf(n) else "no rival" if np.isnan(n) else found.rounded(n)
        )
        shown = counts.assign(text=text).pivot(index=["topics", "documents"], columns="prior", values="text")
        _table_by_prior(
            shown.rename(index="{:,}".format, level="documents"),
            "The number of new documents after which the network has used less CPU time than every equally "
            'accurate fitted prior. "No rival" means that none was as accurate, with any chain, and "never" '
            "that one also answers faster.",
        )
        matched = counts.dropna()
        finite = matched[np.isfinite(matched["payback"])]
        chapter.claim(
            f"A fitted prior can match the network in {len(matched)} cases. In {len(finite)} of them, "
            f"training pays for itself within {found.rounded(finite['payback'].max())} new documents, and in "
            f"{(finite['payback'] <= finite['documents']).sum()} answering the training set alone is enough. "
            "It never pays under Pure, where Bayes' rule is one matrix product. Under LDA a very short chain "
            "can be enough to match it. Where topics go together, it always pays.",
            [
                np.isinf(where(matched, prior="pure")["payback"]).all(),
                np.isinf(where(matched, prior="lda")["payback"]).any(),
                np.isfinite(where(matched, prior=found.CORRELATED)["payback"]).all(),
            ],
        )


def recorded_others(chapter: Chapter) -> None:
    """Show the contest on other topic matrices, at one size."""
    recorded(found.NOTEBOOK, profile="cpu")
    with if_recorded():
        scores = found.other_models(Results())
        duels = found.duels(scores, found.GENERAL).sort_values(["topics", "alpha"])
        labels = duels["topics"] + ", α = " + duels["alpha"].map("{:g}".format)
        _duel_table(
            duels, labels, "topics", "the Dirichlet, the mixture and the Gaussian, from 10,000 documents"
        )
        chapter.claim(
            f"The ratios run from {span(duels['ratio'], '.1f')}. The network is clearly ahead in "
            f"{count(duels['wins'])} cases and clearly behind in {duels['loses'].sum()}. So at this size the "
            "winner depends on the model, and 10,000 documents is no general threshold.",
            [duels["wins"].any(), duels["loses"].any()],
        )


def _duel_table(duels: pd.DataFrame, labels: pd.Series, name: str, rivals: str) -> None:
    text = duels["ratio"].map("{:.2f}".format) + np.where(duels["wins"] | duels["loses"], "", " ≈")
    shown = duels.assign(text=text, label=labels).pivot(index="label", columns="prior", values="text")
    _table_by_prior(
        shown.loc[labels.unique()].rename_axis(name),
        f"The network's error over the least error of {rivals}. Below 1 the network wins. ≈ marks a "
        "difference within its paired 95% interval.",
    )


def _table_by_prior(frame: pd.DataFrame, caption: str) -> None:
    table(
        frame[[prior for prior in found.PRIORS if prior in frame]]
        .rename(columns=found.PRIORS)
        .rename_axis(columns=None),
        caption,
    )
