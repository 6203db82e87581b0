"""Testing what the classifier says of itself: its intervals, its doubts, and its care for boilerplate."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from paperlib.classify import audit, random_rows
from paperlib.classify.auditing import wilson
from paperlib.core.arrays import Array
from paperlib.experiments.measures import assess
from paperlib.experiments.protocols import draw_at_random, draw_up_to
from paperlib.experiments.trials import OURS, Trial
from paperlib.text.tokens import tokenize

FOOTERS = (
    "This message is meant only for the person to whom it is addressed. If it reached you by mistake, tell "
    "the sender and destroy it. We scan our mail for viruses, but cannot promise that it has none.",
    "Kind regards\nThe Accounts Office\nExample Trading Company, 12 Market Street\nPhone {number}",
    "Sent from my phone",
)
TEMPLATE = "Automatic alert: backup job {} failed on server {} after {} minutes. Reference INC{}"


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


def plant_mistakes(trial: Trial, truth: Array, draw: int, n: int) -> dict[str, float]:
    """Make a tenth of `n` random labels wrong, and return each finder's "precision" and "recall" of them."""
    rng = np.random.default_rng([draw, 1])
    shown = draw_at_random(truth, draw, n)
    rows = np.flatnonzero(pd.notna(shown))
    planted = rng.choice(rows, max(len(rows) // 10, 1), replace=False)
    for row in planted:
        shown[row] = rng.choice(np.array(sorted(set(truth) - {truth[row]}), dtype=object))
    trial.chances(OURS, shown)

    weights = TfidfVectorizer(analyzer=tokenize, sublinear_tf=True).fit(trial.texts)
    features = weights.transform([trial.texts[row] for row in rows])
    groups, _ = pd.factorize(shown[rows])
    probabilities = cross_val_predict(
        LogisticRegression(C=10, max_iter=1000),
        features[:, features.getnnz(axis=0) > 0],
        groups,
        cv=KFold(5, shuffle=True, random_state=draw),
        method="predict_proba",
    )
    named = {
        OURS: trial.classifier.doubtful_rows_,
        "confident learning": rows[confident_mistakes(probabilities, groups)],
        "cross-validation": rows[probabilities.argmax(axis=1) != groups],
    }
    results: dict[str, float] = {}
    for finder, found in named.items():
        hits = np.isin(found, planted).sum()
        results |= {f"precision/{finder}": hits / max(len(found), 1), f"recall/{finder}": hits / len(planted)}
    return results


def confident_mistakes(probabilities: Array, groups: Array) -> Array:
    """Return which labels are off the diagonal of the confident joint (Northcutt, Jiang and Chuang, 2021).

    A class claims a text whose held-out probability reaches the mean for the texts labelled with that class.
    """
    own = probabilities[np.arange(len(groups)), groups]
    claims = np.where(probabilities >= np.bincount(groups, own) / np.bincount(groups), probabilities, 0)
    return claims.any(axis=1) & (claims.argmax(axis=1) != groups) & (probabilities.argmax(axis=1) != groups)


def soil(texts: list[str], seed: int) -> dict[str, list[str]]:
    """Return `texts` as they are, with a footer on half of them, and followed by a fifth as many alerts."""
    rng = np.random.default_rng(seed)
    footers = [rng.choice(FOOTERS).format(number=rng.integers(10**6)) for _ in texts]
    alerts = [TEMPLATE.format(*rng.integers([10**5, 40, 90, 10**6])) for _ in range(len(texts) // 5)]
    pairs = zip(texts, footers, strict=True)
    with_footers = [f"{text}\n\n{footer}" if rng.random() < 0.5 else text for text, footer in pairs]
    return {"clean": texts, "footers": with_footers, "templates": texts + alerts}


def accuracy_when_soiled(trials: dict[str, Trial], truth: Array, draw: int) -> dict[str, float]:
    """Return "FILE/METHOD", the accuracy on the original texts of each of `soil`'s files."""
    shown = draw_up_to(truth, draw, 5)
    results = {}
    for name, trial in trials.items():
        labels = np.append(shown, [None] * (len(trial.texts) - len(truth)))
        for method in (OURS, "EM naive Bayes"):
            results[f"{name}/{method}"], _ = assess(trial.chances(method, labels)[: len(truth)], truth, shown)
    return results
