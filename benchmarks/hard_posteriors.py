"""`infer` on hard small cases, against quadrature: python benchmarks/hard_posteriors.py [CASES] [SEED]

The cases have two or three topics that share up to 95% of their mass, or of which one is a mixture of the
others, up to 20,000 words, and concentrations from 1e-4 to 100.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy.special import log_expit, softmax

from paperlib import infer
from paperlib.core.arrays import Array
from paperlib.posterior import ConvergenceWarning
from paperlib.synthetic import CTM, LDA, PAM, Prior

NODES = 1400  # on each axis


def case(rng: np.random.Generator) -> tuple[Array, Array, LDA | PAM | CTM]:
    """Return a document, the topics and the prior."""
    n_topics, n_words = rng.choice([2, 3, 3]), rng.choice([4, 12, 40])
    shared = rng.choice([0, 0.5, 0.8, 0.95])
    topics = shared * rng.dirichlet(np.ones(n_words))[:, None]
    topics = topics + (1 - shared) * rng.dirichlet(np.full(n_words, 0.5), n_topics).T
    if n_topics == 3 and rng.random() < 0.3:
        topics[:, 2] = topics[:, :2] @ rng.dirichlet([3, 3])
    concentrations = 10 ** (
        rng.uniform(-4, 2, n_topics) if rng.random() < 0.5 else np.full(n_topics, rng.uniform(-4, 2))
    )
    factor = rng.normal(size=(n_topics, n_topics)) * 10 ** rng.uniform(-0.7, 0.7)
    priors: list[LDA | PAM | CTM] = [
        LDA(concentrations),
        PAM([[0, 1], [2]][: n_topics - 1], *10 ** rng.uniform(-4, 2, 2)),
        CTM(rng.normal(size=n_topics), factor @ factor.T + 0.1 * np.eye(n_topics)),
    ]
    proportions = rng.dirichlet(np.full(n_topics, rng.choice([0.2, 1])))
    counts = rng.multinomial(round(np.exp(rng.uniform(np.log(10), np.log(20_000)))), topics @ proportions)
    return counts, topics, priors[rng.choice([0, 0, 1, 2])]


def exact_mean(counts: Array, topics: Array, prior: Prior) -> Array:
    """Integrate over logit(w0 / (w0 + w1)) and logit(w0 + w1), on grids that reach far into the tails."""
    grid = np.linspace(-1, 1, NODES)
    logits = 3 * grid + np.sinh(15 * grid) / 2  # steps of 0.015 at the centre, and ends beyond ±800,000
    widths = np.log(np.gradient(logits))
    inner, outer = np.meshgrid(logits, logits if prior.n_topics == 3 else [np.inf], indexing="ij")
    pair, first, second = log_expit(outer), log_expit(inner), log_expit(-inner)
    logs = np.stack([pair + first, pair + second, log_expit(-outer)], axis=-1)[..., : prior.n_topics]
    if isinstance(prior, LDA):
        density = logs @ prior.concentration
    elif isinstance(prior, PAM):
        density = prior.inner * (first + second) + (
            prior.outer * (pair + logs[..., 2]) if prior.n_topics == 3 else 0
        )
    else:
        assert isinstance(prior, CTM)
        difference = np.eye(prior.n_topics)[:-1] - np.eye(prior.n_topics)[-1]
        centred = (logs - prior.mean) @ difference.T
        density = (
            -(centred @ np.linalg.inv(difference @ prior.covariance @ difference.T) * centred).sum(axis=-1)
            / 2
        )
    density += widths[:, None] + (widths if prior.n_topics == 3 else 0)
    w = np.exp(logs).reshape(-1, prior.n_topics)
    fits = np.concatenate([np.log(part @ topics.T + 1e-300) @ counts for part in np.array_split(w, 400)])
    return softmax(density.ravel() + fits) @ w


def compare(seed: int, number: int) -> dict[str, object]:
    rng = np.random.default_rng([seed, number])
    counts, topics, prior = case(rng)
    started = time.process_time()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        result = infer(counts[None], topics, prior, random_state=rng)
    seconds = time.process_time() - started
    return {
        "prior": type(prior).__name__,
        "topics": prior.n_topics,
        "words": counts.sum(),
        "off by": np.abs(result.mean[0] - exact_mean(counts, topics, prior)).sum() / 2,
        "error": result.diagnostics["error"].item(),
        "annealed": result.diagnostics["r_hat"].isna().item(),
        "warned": bool(caught),
        "seconds": seconds,
    }


if __name__ == "__main__":
    n_cases, seed = map(int, [*sys.argv[1:], *["200", "0"][len(sys.argv) - 1 :]])
    rows = pd.DataFrame(compare(seed, number) for number in range(n_cases))
    within = rows["off by"] <= 3 * rows["error"]
    print(rows[~within | rows["warned"] | (rows["seconds"] > 5)].to_string())
    print(
        f"within three times their error: {within.mean():.1%}; did not converge: {rows['warned'].mean():.1%}"
    )
    print(f"worst without a warning: {rows.loc[~rows['warned'], 'off by'].max():.4f}")
    print(rows.groupby("annealed")["seconds"].describe().round(2).to_string())
