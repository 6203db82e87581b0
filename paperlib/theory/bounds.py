"""How far an imperfect predictor's read-out can be from the truth (Definition 3, Lemma A.4, Theorem 4)."""

from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from paperlib.core.arrays import Array
from paperlib.theory.polynomials import read_out


def l1_condition_number(matrix: Array) -> float:
    """Return κ(B), the largest l1 norm of a column (Definition 3, with max for its min)."""
    return float(np.linalg.norm(matrix, ord=1))


def excess_loss(truth: Array, prediction: Array) -> Array:
    """Return each row's cross-entropy above its minimum, which is KL(truth ‖ prediction)."""
    return rel_entr(truth, prediction).sum(axis=-1)


class Bounds(NamedTuple):
    """Theorem 4's two sides, with the sharper right-hand side between them."""

    excess: float  # ε
    error: float  # the mean squared error of θ·f(x)
    sharp: float  # ½ (max θ - min θ)² ε
    printed: float  # 2 ‖β‖² κ(A†)^(2t) ε


def robustness_bounds(
    topics: Array, beta: Array, optimal: Array, prediction: Array, chances: Array | None = None, t: int = 1
) -> Bounds:
    """Compare `prediction` with the `optimal` f, both (documents, V**t), averaging with `chances`."""
    theta = read_out(topics, beta, t)
    excess = float(np.average(excess_loss(optimal, prediction), weights=chances))
    return Bounds(
        excess=excess,
        error=float(np.average(((optimal - prediction) @ theta) ** 2, weights=chances)),
        sharp=float(np.ptp(theta) ** 2 * excess / 2),
        printed=float(2 * (beta @ beta) * l1_condition_number(np.linalg.pinv(topics)) ** (2 * t) * excess),
    )
