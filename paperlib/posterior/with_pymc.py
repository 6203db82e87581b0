"""NUTS and variational inference through PyMC, for the built-in priors and for a user's own."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from paperlib.core.arrays import Array, check_distributions
from paperlib.core.files import digest
from paperlib.core.imports import require
from paperlib.posterior.chains import Estimate, expected_error
from paperlib.synthetic import CTM, LDA, PAM, Prior

VI_STEPS = 6000
_COMPILED: dict[str, "Nuts"] = {}


@contextmanager
def _pymc() -> Iterator[Any]:
    """Yield the pymc module, with its chatter about itself silenced."""
    require("book", "pymc", "nutpie", "arviz")
    loggers = [logging.getLogger(name) for name in ("pymc", "pytensor", "arviz")]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"(?s).*(ArviZ is undergoing|BLAS)")
        import pymc

        levels = [logger.level for logger in loggers]
        try:
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield pymc
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _proportions(pm: Any, prior: Prior, n: int) -> Any:
    """Add `n` independent draws of the prior to the open PyMC model, and return them as a tensor (n, K)."""

    def log_gamma(name: str, shape: Array) -> Any:
        # Gamma(a) is Gamma(a + 1) times exp(-Exponential / a). NUTS crawls in Gamma(a) if a is small.
        size = (n, len(shape))
        if shape.min() >= 1:
            return pm.math.log(pm.Gamma(name, shape, 1, shape=size))
        decay = pm.Exponential(f"{name}_decay", 1, shape=size)
        return pm.math.log(pm.Gamma(name, shape + 1, 1, shape=size)) - decay / shape

    if not prior._is_built_in():
        return _checked(pm, prior, n)
    if isinstance(prior, CTM):
        logits = prior.mean + pm.Normal("noise", shape=(n, prior.n_topics)) @ prior.factor.T
    elif isinstance(prior, LDA):
        logits = log_gamma("topics", prior.concentration)
    else:
        assert isinstance(prior, PAM)
        membership = np.array(
            [np.isin(np.arange(prior.n_topics), group) for group in prior.groups], dtype=float
        )
        inner = log_gamma("topics", np.full(prior.n_topics, prior.inner))
        outer = log_gamma("groups", np.full(len(prior.groups), prior.outer))
        logits = inner + (outer - pm.math.log(pm.math.exp(inner) @ membership.T)) @ membership
    return pm.math.softmax(logits, axis=1)


class Nuts:
    """A PyMC model of one document, compiled once by nutpie. Each `estimate` swaps the document in."""

    def __init__(self, prior: Prior) -> None:
        with _pymc() as pm:
            import nutpie

            with pm.Model() as model:
                likelihoods = pm.Data("likelihoods", np.ones((2, prior.n_topics)))
                counts = pm.Data("counts", np.ones(2))
                w = pm.Deterministic("paperlib_w", _proportions(pm, prior, 1)[0])
                pm.Potential("words", (counts * pm.math.log((likelihoods * w).sum(axis=1))).sum())
            self.compiled = nutpie.compile_pymc_model(model, var_names=["paperlib_w"])

    def estimate(
        self, likelihoods: Array, counts: Array, draws: int, rng: np.random.Generator, cores: int = 1
    ) -> Estimate:
        """Sample four chains, and judge them by ArviZ's worst R-hat and effective sample size of any w_k."""
        import arviz
        import nutpie

        trace = nutpie.sample(
            self.compiled.with_data(likelihoods=likelihoods, counts=counts.astype(float)),
            draws=draws,
            chains=4,
            cores=cores,
            seed=int(rng.integers(2**62)),
            target_accept=0.9,
            progress_bar=False,
            save_warmup=False,
        )
        w = trace.posterior[["paperlib_w"]]
        flat = w["paperlib_w"].to_numpy().reshape(4 * draws, -1)
        with np.errstate(all="ignore"):
            return Estimate(
                flat.mean(axis=0),
                flat.T @ flat / len(flat),
                expected_error(np.nan_to_num(arviz.mcse(w)["paperlib_w"].to_numpy())),
                float(arviz.rhat(w)["paperlib_w"].max()),
                float(arviz.ess(w)["paperlib_w"].min()),
                float(trace.sample_stats["diverging"].sum()),
            )


def compiled_nuts(prior: Prior) -> Nuts:
    """Return the prior's `Nuts`. That of a built-in prior is kept for later calls with the same values."""
    if not prior._is_built_in():
        return Nuts(prior)
    values = {
        name: getattr(prior, name, None)
        for name in ("concentration", "mean", "factor", "groups", "outer", "inner")
    }
    if (key := digest(values)) not in _COMPILED:
        _COMPILED[key] = Nuts(prior)
    return _COMPILED[key]


def advi(prior: Prior, documents: list[tuple[Array, Array]], rng: np.random.Generator) -> list[Estimate]:
    """Fit mean-field ADVI to all `documents` (likelihoods, counts) at once: they stay independent."""
    width = max(1, *(len(counts) for _, counts in documents))
    likelihoods, weights = np.ones((len(documents), width, prior.n_topics)), np.zeros((len(documents), width))
    for row, (rows, counts) in enumerate(documents):
        likelihoods[row, : len(counts)], weights[row, : len(counts)] = rows, counts
    with _pymc() as pm, pm.Model():
        w = _proportions(pm, prior, len(documents))
        pm.Potential("words", (weights * pm.math.log((likelihoods * w[:, None]).sum(axis=2))).sum())
        rate = pm.Data("rate", 0.05)
        method = pm.ADVI(random_seed=int(rng.integers(2**31)))
        fitted = method.fit(
            VI_STEPS,
            obj_optimizer=pm.adam(learning_rate=rate),
            callbacks=[lambda _, __, step: rate.set_value(np.array(0.05 * 0.02 ** (step / VI_STEPS)))],
            progressbar=False,
            score=True,  # without the score, PyMC 5.28 reuses one draw of the noise and diverges
        )
        draws = fitted.sample_node(w, size=2000).eval()
    return [Estimate(one.mean(axis=0), one.T @ one / len(one)) for one in draws.swapaxes(0, 1)]


def _checked(pm: Any, prior: Prior, n: int) -> Any:
    """Return a user's proportions, if a draw of them has `n` rows on the simplex."""
    w, name = prior.pymc_proportions(n), f"{type(prior).__name__}.pymc_proportions's result"
    shape = check_distributions(name, pm.draw(w, random_seed=0, mode="FAST_COMPILE")).shape
    if shape != (n, prior.n_topics):
        raise ValueError(f"{name} must have shape {(n, prior.n_topics)}, not {shape}.")
    return w
