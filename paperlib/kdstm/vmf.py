"""The von Mises-Fisher distribution on the unit sphere in R^M (KDSTM, appendix C).

Everything that depends on κ is computed on the CPU in float64, whichever device holds the tensors.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import gammaln, ive
from torch import Tensor
from torch.nn.functional import normalize

import paperlib.core.devices  # noqa: F401 (makes the first call to MKL)
from paperlib.core.arrays import Array, check_integer


def _log_mean_exp(kappa: Array, dimension: int) -> Array:
    """Return log E[exp(κ μ·z)] for z uniform on the sphere, which is log 0F1(; M/2; κ²/4)."""
    half = check_integer("dimension", dimension, minimum=2) / 2
    if not ((kappa >= 0) & (kappa < np.inf)).all():
        raise ValueError("kappa must be finite and not negative.")
    result = np.zeros(kappa.shape)
    # The Bessel function underflows for small κ in many dimensions, which is where the series is short.
    small, large = (kappa > 0) & (kappa < half), kappa >= half
    if small.any():
        j = np.arange(1, 30 + dimension // 2)
        terms = 2 * j * np.log(kappa[small, None] / 2) - gammaln(j + 1) - gammaln(j + half) + gammaln(half)
        result[small] = np.logaddexp(0, np.logaddexp.reduce(terms, axis=1))
    k = kappa[large]
    result[large] = np.log(ive(half - 1, k)) + k - (half - 1) * np.log(k / 2) + gammaln(half)
    return result


def log_normaliser(kappa: ArrayLike, dimension: int) -> Array:
    """Return log C_M(κ), so that the density is C_M(κ) exp(κ μ·z)."""
    log_area = np.log(2) + dimension / 2 * np.log(np.pi) - gammaln(dimension / 2)
    return -log_area - _log_mean_exp(np.asarray(kappa, dtype=float), dimension)


def mean_cosine(kappa: ArrayLike, dimension: int) -> Array:
    """Return E[μ·z], the ratio of Bessel functions I_{M/2}(κ) / I_{M/2-1}(κ)."""
    k = np.asarray(kappa, dtype=float)
    ratio, large = np.empty(k.shape), k >= dimension / 2
    ratio[large] = ive(dimension / 2, k[large]) / ive(dimension / 2 - 1, k[large])
    if (small := k[~large]).size:
        logarithm = _log_mean_exp(small, dimension + 2) - _log_mean_exp(small, dimension)
        ratio[~large] = small / dimension * np.exp(logarithm)
    return ratio


class _Divergence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, kappa: Tensor, dimension: int) -> Tensor:
        k = kappa.detach().cpu().double().numpy()
        cosine = mean_cosine(k, dimension)
        context.slope = torch.as_tensor(k * (1 - cosine**2) - (dimension - 1) * cosine).to(kappa)
        return torch.as_tensor(k * cosine - _log_mean_exp(k, dimension)).to(kappa)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * context.slope, None


def kl_from_uniform(kappa: Tensor, dimension: int) -> Tensor:
    """Return KL(vMF(μ, κ) ‖ uniform), which does not depend on μ. Differentiable in κ."""
    return _Divergence.apply(kappa, dimension)


def sample(mu: Tensor, kappa: Tensor, rng: np.random.Generator) -> Tensor:
    """Draw one point for each unit row of `mu` (n, M) and each `kappa` (n,), by Wood's rejection sampler.

    Gradients flow to μ and κ with the accepted noise held fixed. That is exact for μ. For κ it leaves out
    the dependence of acceptance on κ, a bias that the building blocks chapter measures.
    """
    n = mu.shape[1] - 1
    k = kappa.cpu().double()
    if n < 1 or k.shape != mu.shape[:1] or not ((k >= 0) & k.isfinite()).all():
        raise ValueError("mu must have shape (n, M) with M ≥ 2, and kappa n finite values, none negative.")
    b = n / (2 * k + torch.sqrt(4 * k**2 + n**2))
    noise = torch.from_numpy(_accepted_noise(k.detach().numpy(), b.detach().numpy(), n, rng))
    cosine = (1 - (1 + b) * noise) / (1 - (1 - b) * noise)
    sine = 2 * torch.sqrt(b) * torch.sqrt(noise * (1 - noise)) / (1 - (1 - b) * noise)

    normal = torch.from_numpy(rng.standard_normal(mu.shape)).to(mu)
    for _ in range(2):  # twice, because rounding spoils a draw nearly along μ
        normal = normalize(normal - (normal * mu).sum(dim=1, keepdim=True) * mu, dim=1)
    # The type changes before the device does: MPS has no float64.
    weights = torch.stack([cosine, sine], dim=1).to(mu.dtype).to(mu.device)
    return weights[:, :1] * mu + weights[:, 1:] * normal


def _accepted_noise(kappa: Array, b: Array, n: int, rng: np.random.Generator) -> Array:
    noise, waiting = np.empty(len(kappa)), np.arange(len(kappa))
    while waiting.size:
        k, c = kappa[waiting], b[waiting]
        noise[waiting] = proposal = rng.beta(n / 2, n / 2, waiting.size)
        denominator = 1 - (1 - c) * proposal
        # Wood's test κ(w - x0) + n log((1 - x0 w) / (1 - x0²)), with the cancellations done by hand.
        log_ratio = 2 * k * c * (1 / (1 + c) - proposal / denominator) + n * np.log((1 + c) / denominator / 2)
        waiting = waiting[log_ratio < -rng.exponential(size=waiting.size)]
    return noise
