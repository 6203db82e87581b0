"""Appendix C's formulas as printed, and the quadrature that judges them. The model uses neither."""

from collections.abc import Callable

import numpy as np
from scipy.integrate import fixed_quad
from scipy.special import gamma, gammaln, iv

from paperlib.core.arrays import Array


def over_sphere(function: Callable[[Array], Array], dimension: int, kappa: float = 0) -> float:
    """Integrate a function of the cosine μ·z over the sphere. `kappa` says how narrow its peak is."""
    ring = 2 * np.pi ** ((dimension - 1) / 2) / gamma((dimension - 1) / 2)
    end = min(np.pi, 20 / np.sqrt(kappa)) if kappa else np.pi
    integral, _ = fixed_quad(lambda a: function(np.cos(a)) * np.sin(a) ** (dimension - 2), 0, end, n=200)
    return float(ring * integral)


def kl_by_quadrature(dimension: int, kappa: float) -> float:
    """Return KL(vMF ‖ uniform) from its definition."""
    mass = over_sphere(lambda cosine: np.exp(kappa * (cosine - 1)), dimension, kappa)
    gap = over_sphere(lambda cosine: np.exp(kappa * (cosine - 1)) * (cosine - 1), dimension, kappa)
    return float(kappa * gap / mass - np.log(mass / over_sphere(np.ones_like, dimension)))


def printed_mass(dimension: int, kappa: float) -> float:
    """Return the integral of the density with the printed normaliser."""
    half = dimension / 2
    normaliser = kappa ** (half - 1) / ((2 * np.pi) ** half * iv(half - 1, kappa)) + np.log(2)
    return over_sphere(lambda cosine: normaliser * np.exp(kappa * cosine), dimension, kappa)


def printed_kl(dimension: int, kappa: float) -> float:
    """Return the divergence as printed, one line of the appendix at a time."""
    half = dimension / 2
    first = kappa * iv(half, kappa) / iv(half - 1, kappa)
    second = (half - 1) * np.log(kappa) - half * np.log(2 * np.pi) - np.log(iv(half - 1, kappa))
    third = half * np.log(np.pi) + np.log(2) + gammaln(half)
    return float(first + second + third)
