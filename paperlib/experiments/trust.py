"""Testing what the classifier says of itself: its intervals, and a rival to its doubts."""

import numpy as np
import pandas as pd

from paperlib.classify import audit, random_rows
from paperlib.classify.auditing import wilson
from paperlib.core.arrays import Array
from paperlib.experiments.measures import assess
from paperlib.experiments.protocols import draw_up_to
from paperlib.experiments.trials import OURS, Trial


def check_intervals(trial: Trial, truth: Array, draw: int, n: int) -> dict[str, float]:
    """Audit one random sample of `n` rows, with five more labels of each class, and compare with the truth.

    Coverage and widths are means over the classes. Errors are total variations from the true shares.
    """
    sample = random_rows(trial.texts, min(n, len(truth) // 2), draw)
    shown = draw_up_to(truth, draw, 5)
    shown[sample] = truth[sample]
    probabilities = trial.chances(OURS, shown)
    found = audit(trial.classifier, trial.texts, shown, sample)

    shares = found.shares

    def shares_of(classes: Array) -> pd.Series:
        return pd.Series(classes).value_counts(normalize=True).reindex(shares.index, fill_value=0)

    true_shares = shares_of(truth)
    plain = shares_of(truth[sample])
    low, high = wilson(plain, len(sample))
    predicted = probabilities[pd.isna(shown)].dropna()
    classes = predicted.idxmax(axis=1)
    accuracy, _ = assess(probabilities, truth, shown)
    threshold = found.threshold(0.9)
    kept = predicted.index[predicted.max(axis=1) >= (threshold or np.inf)]
    return {
        "coverage/corrected": true_shares.between(shares["low"], shares["high"]).mean(),
        "coverage/sample alone": true_shares.between(low, high).mean(),
        "width/corrected": (shares["high"] - shares["low"]).mean(),
        "width/sample alone": (high - low).mean(),
        "error/corrected": (shares["share"] - true_shares).abs().sum() / 2,
        "error/sample alone": (plain - true_shares).abs().sum() / 2,
        "error/predicted counts": (shares_of(classes.to_numpy()) - true_shares).abs().sum() / 2,
        "accuracy/true": accuracy,
        "accuracy/estimate": found.accuracy.value,
        "accuracy/covered": found.accuracy.low <= accuracy <= found.accuracy.high,
        "threshold/kept": len(kept) / pd.isna(shown).sum(),
        "threshold/missed": len(kept) > 0 and np.mean(classes[kept] == truth[kept]) < 0.9,
    }


def confident_mistakes(probabilities: Array, groups: Array) -> Array:
    """Return which labels are off the diagonal of the confident joint (Northcutt, Jiang and Chuang, 2021).

    A class claims a text whose held-out probability reaches the mean for the texts labelled with that class.
    """
    own = probabilities[np.arange(len(groups)), groups]
    claims = np.where(probabilities >= np.bincount(groups, own) / np.bincount(groups), probabilities, 0)
    return claims.any(axis=1) & (claims.argmax(axis=1) != groups) & (probabilities.argmax(axis=1) != groups)
