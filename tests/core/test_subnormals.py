"""Training flushes the averages that would slow Adam down, and ends as a bare loop does."""

import pytest
import torch
from torch import nn

from paperlib.core.training import train

STEPS = 1200


def trained(loop, amsgrad):
    """Return a layer and Adam's state after `loop`. The second weight has a gradient only once."""
    torch.manual_seed(0)
    layer = nn.Linear(2, 1)
    # A second average that decays as fast as the first becomes subnormal in as few steps.
    optimiser = torch.optim.Adam(layer.parameters(), betas=(0.9, 0.9), amsgrad=amsgrad, fused=True)
    losses = ((layer(torch.tensor([1.0, step == 0])) - 100).square().sum() for step in range(STEPS))
    loop(layer, losses, optimiser)
    return layer, optimiser.state[layer.weight]


def bare_loop(layer, losses, optimiser):
    for loss in losses:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def our_loop(layer, losses, optimiser):
    constant = torch.optim.lr_scheduler.ConstantLR(optimiser, 1)
    train(layer, lambda *_: losses, constant, epochs=1, steps=STEPS, seed=0, description="", verbose=False)


@pytest.mark.parametrize("amsgrad", [False, True])
def test_averages_that_would_stay_subnormal_become_zero_and_no_weight_changes(amsgrad):
    expected, bare_state = trained(bare_loop, amsgrad)
    layer, state = trained(our_loop, amsgrad)
    for name in ("exp_avg", "exp_avg_sq"):
        assert 0 < bare_state[name][0, 1].abs() < torch.finfo(torch.float32).smallest_normal
        assert state[name][0, 1] == 0
    assert torch.equal(layer.weight, expected.weight)
    assert torch.equal(layer.bias, expected.bias)
