"""Self-supervision against empirical Bayes: errors, times, and when a network's training has paid off."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib.publish.results.cells import count, span
from paperlib.publish.results.records import NotRecorded, Results, where

NOTEBOOK = "beyond/fitted_priors"
SETTING: dict[str, Any] = {"profile": "cpu", "seed": 0, "alpha": 3.0}
PRIORS = {"pure": "Pure", "lda": "LDA", "ctm": "CTM", "pam": "PAM", "ring": "Ring"}
SIZES = [1000, 10_000, 100_000, 1_000_000]
CORRELATED = ["ctm", "pam", "ring"]  # the priors under which some topics go together
GENERAL = ["Dirichlet", "mixture", "Gaussian"]  # the families open to someone who does not know the right one
RIGHT = "right family"
UNTRAINED = ["fixed Dirichlet", "true prior"]
KEYS = ["prior", "topics", "documents"]


def scores_of(metrics: Mapping[str, Any]) -> pd.DataFrame:
    """Return a row for each learner in one run. `errors` and `document seconds` are by length of chain."""
    rows: dict[tuple[str, int, str], dict[str, Any]] = {}
    for name, value in metrics.items():
        if name.count("/") == 3:
            topics, documents, learner, measure = name.split("/")
            rows.setdefault((topics, int(documents), learner), {})[measure] = value
    frame = pd.DataFrame(
        [dict(zip([*KEYS[1:], "learner"], key, strict=True)) | row for key, row in rows.items()]
    )
    return frame.assign(error=[errors[-1] for errors in frame["errors"]])


def scores(results: Results, **conditions: Any) -> pd.DataFrame:
    """Return `scores_of` for every run, with its `prior`, `seed` and `alpha`."""
    parts = []
    for (prior, seed, alpha, _), run in results.runs(NOTEBOOK, **SETTING | conditions).groupby(
        ["prior", "seed", "alpha", "run"]
    ):
        values = run.sort_values("position").groupby("metric")["value"]
        found = scores_of({str(name): part.to_numpy().squeeze()[()] for name, part in values})
        if prior == "lda":  # its right family is the Dirichlet
            found = pd.concat([found, where(found, learner="Dirichlet").assign(learner=RIGHT)])
        parts.append(found.assign(prior=prior, seed=seed, alpha=alpha))
    return pd.concat(parts, ignore_index=True)


def untrained(results: Results) -> pd.DataFrame:
    """Return the errors of the `UNTRAINED` priors, by true prior."""
    runs = results.runs(NOTEBOOK, **SETTING, metric=UNTRAINED)
    return runs.pivot_table("value", "prior", "metric")


def duels(found: pd.DataFrame, rivals: list[str]) -> pd.DataFrame:
    """Compare the network with the most accurate of the `rivals`, for each prior, topics and size.

    `ratio` is the network's error over that `rival`'s. It `wins` or `loses` if the paired interval says so.
    `training` is the ratio of their times to fit.
    """
    keys = [*KEYS, "seed", "alpha"]
    best = where(found, learner=rivals).sort_values("error").drop_duplicates(keys).set_index(keys)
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


def seconds_to_reach(error: float, errors: ArrayLike, seconds: ArrayLike) -> float:
    """Return the time of the shortest chain with at most `error`, or NaN if none has.

    Between two lengths that were tried, the logarithm of the time is taken to be linear in the error.
    """
    errors, seconds = np.asarray(errors), np.asarray(seconds)
    if not (errors <= error).any():
        return np.nan
    if (first := int((errors <= error).argmax())) == 0:
        return float(seconds[0])
    return float(np.exp(np.interp(error, errors[[first, first - 1]], np.log(seconds[[first, first - 1]]))))


def break_even(network: Mapping[str, Any], rivals: pd.DataFrame) -> float:
    """Return the number of new documents past which the network is cheaper than all equally accurate rivals.

    It is infinite if one of them answers as fast as the network, and NaN if none is as accurate.
    """
    own, counts = np.median(network["document seconds"]), []
    for _, rival in rivals.iterrows():
        saving = seconds_to_reach(network["error"], rival["errors"], rival["document seconds"]) - own
        if not np.isnan(saving):
            counts.append(
                max(network["fit seconds"] - rival["fit seconds"], 0) / saving if saving > 0 else np.inf
            )
    return max(counts, default=np.nan)


def paybacks(found: pd.DataFrame) -> pd.DataFrame:
    """Return each network's `break_even` as `payback`. A rival may save time by using fewer documents."""
    networks, others = where(found, learner="network"), where(found, learner=[*GENERAL, RIGHT])
    counts = []
    for _, network in networks.iterrows():
        rivals = where(others, prior=network["prior"], topics=network["topics"])
        counts.append(break_even(network, rivals[rivals["documents"] <= network["documents"]]))
    return networks[KEYS].assign(payback=counts)


def whole(results: Results) -> pd.DataFrame:
    """Return `scores`, if every prior was run at every size."""
    found = scores(results)
    if len(where(found, learner="network")) < len(PRIORS) * 2 * len(SIZES):
        raise NotRecorded
    return found


def other_models(results: Results) -> pd.DataFrame:
    """Return `scores` from 10,000 documents under the `CORRELATED` priors, at three overlaps."""
    found = scores(results, seed=[0, 1, 2], alpha=[1.0, 3.0, 7.0], prior=CORRELATED)
    if len(where(found, learner="network", documents=SIZES[1])) < 3 * 2 * len(CORRELATED):
        raise NotRecorded
    return where(found, documents=SIZES[1])


def unfamiliar(found: pd.DataFrame, topics: str) -> pd.DataFrame:
    """Return the `duels` with the general families, on the priors that no Dirichlet comes close to."""
    return duels(where(found, prior=CORRELATED, topics=topics), GENERAL)


def rounded(number: float) -> str:
    """Return a count to two significant digits."""
    return f"{float(f'{number:.2g}'):,.0f}"


def headline(results: Results) -> str:
    """Say when the network is the more accurate, and when its training has paid off."""
    found = whole(results)
    large = where(found, topics="known", documents=SIZES[-1])
    right, general = duels(where(large, prior=["lda", "ctm", "pam"]), [RIGHT]), unfamiliar(large, "known")
    counts = paybacks(found)["payback"].dropna()
    finite = np.isfinite(counts)
    return (
        "With known topics and a million documents, the network has "
        f"{span(right['ratio'], '.1f')} times the error of a prior fitted in the right family, but on priors "
        f"with correlated topics {span(general['ratio'], '.1f')} times that of the best general family that "
        f"we fitted, after {span(general['training'], '.0f')} times as much training. Against "
        f"equally accurate samplers, that pays for itself within {rounded(counts[finite].max())} new "
        f"documents in {count(finite)} cases, and never in the others."
    )
