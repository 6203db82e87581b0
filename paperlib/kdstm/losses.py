"""The two losses that bring in the labels: optimal transport and distillation (equations 4 to 6)."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.special import entr
from torch import Tensor

import paperlib.core.devices  # noqa: F401 (makes the first call to MKL)
from paperlib.core.arrays import Array, check_positive


def transport_cost(groups: Sequence[Tensor]) -> Tensor:
    """Return M (groups, topics), given φ(x) for the documents of each labelled group."""
    return 1 - torch.stack([proportions.mean(dim=0) for proportions in groups])


def transport_plan(cost: Array, sharpness: float, tolerance: float = 1e-2) -> Array:
    """Return the plan P that minimises <P, M> - h(P)/λ, where λ is `sharpness` (equation 4).

    Each group (row) ships a mass of 1 and the topics (columns) receive equal shares, to within `tolerance`.
    Sinkhorn's iteration slows down as the plan nears a matching, which is why the default is coarse.
    """
    import ot

    groups, topics = cost.shape
    underflows = check_positive("sharpness", sharpness) * np.abs(cost).max() > 200
    return ot.sinkhorn(
        np.ones(groups),
        np.full(topics, groups / topics),
        np.asarray(cost, dtype=float),
        reg=1 / sharpness,
        method="sinkhorn_log" if underflows else "sinkhorn",
        numItermax=100_000,
        stopThr=tolerance,
    )


def transport_loss(cost: Tensor, sharpness: float, tolerance: float = 1e-2) -> Tensor:
    """Return L_OT (equation 4). At the optimal plan its gradient in M is that plan, so P is held fixed."""
    plan = transport_plan(cost.detach().cpu().numpy(), sharpness, tolerance)
    return (torch.from_numpy(plan).to(cost) * cost).sum() - entr(plan).sum() / sharpness


def match_topics(plan: Array) -> Array:
    """Round a plan to one different topic for each group."""
    return linear_sum_assignment(plan, maximize=True)[1]


def group_similarity(directions: Tensor, members: Sequence[Array]) -> Tensor:
    """Return s (documents, groups): each direction's largest cosine with those of a group's `members`."""
    groups = [directions[rows].T for rows in members]
    blocks = directions.split(4096)
    return torch.cat(
        [torch.stack([(block @ group).amax(dim=1) for group in groups], dim=1) for block in blocks]
    )


def distillation_loss(
    log_student: Tensor, similarity: Tensor, temperature: float, threshold: float
) -> Tensor:
    """Return L_KD per document (equations 5 and 6). Column g of `log_student` is group g's topic."""
    teacher = torch.softmax(similarity / temperature, dim=1)
    return -(temperature**2) * ((similarity >= threshold) * teacher * log_student).sum(dim=1).mean()
