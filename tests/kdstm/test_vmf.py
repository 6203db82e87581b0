from itertools import product

import mpmath
import numpy as np
import pytest
import torch
from scipy import stats

from paperlib.kdstm import vmf

KAPPAS = [1e-3, 0.1, 1.4, 2.5, 10, 300, 1e4]


@pytest.mark.parametrize(("dimension", "kappa"), list(product((2, 3, 5, 20, 400), KAPPAS)))
def test_kl_and_its_slope_match_high_precision_bessel_functions(dimension, kappa):
    def exact(k):
        half = mpmath.mpf(dimension) / 2
        upper, lower = (mpmath.besseli(order, k, maxterms=10**6) for order in (half, half - 1))
        return k * upper / lower + (half - 1) * mpmath.log(k / 2) - mpmath.log(lower) - mpmath.loggamma(half)

    with mpmath.workdps(50):
        k, step = mpmath.mpf(kappa), mpmath.mpf("1e-15")
        expected = float(exact(k)), float((exact(k + step) - exact(k - step)) / (2 * step))
    value = torch.tensor([kappa], dtype=torch.float64, requires_grad=True)
    divergence = vmf.kl_from_uniform(value, dimension)
    divergence.backward()
    assert (divergence.item(), value.grad.item()) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(("dimension", "kappa"), list(product((3, 5, 20), KAPPAS)))
def test_density_and_samples_match_scipy(dimension, kappa, rng):
    mu = rng.normal(size=dimension)
    mu /= np.linalg.norm(mu)
    reference = stats.vonmises_fisher(mu, kappa)
    z = vmf.sample(torch.tensor(mu).expand(4000, -1), torch.full((4000,), kappa), rng).numpy()
    np.testing.assert_allclose(
        vmf.log_normaliser(kappa, dimension) + kappa * z @ mu, reference.logpdf(z), atol=1e-9
    )
    theirs = reference.rvs(4000, random_state=rng)
    for axis in (mu, rng.normal(size=dimension)):
        assert stats.ks_2samp(z @ axis, theirs @ axis, method="asymp").pvalue > 1e-4


def test_zero_concentration_is_uniform():
    assert vmf.log_normaliser(0, 3) == pytest.approx(-np.log(4 * np.pi))
    assert vmf.kl_from_uniform(torch.zeros(1), 3).item() == 0


@pytest.mark.parametrize("dimension", [2, 3, 20])
def test_single_precision_samples_have_unit_length_and_finite_gradients(dimension, rng):
    mu = torch.eye(dimension).repeat(700, 1).requires_grad_()  # the poles, where a reflection is singular
    kappa = torch.tensor(KAPPAS).repeat(100 * dimension).requires_grad_()
    z = vmf.sample(mu, kappa, rng)
    z.sum().backward()
    np.testing.assert_allclose(z.detach().norm(dim=1), 1, atol=1e-5)
    assert mu.grad.isfinite().all()
    assert kappa.grad.isfinite().all()


def test_the_gradient_in_mu_is_unbiased(rng):
    # In three dimensions E[z] = (coth κ - 1/κ) μ.
    angle = torch.tensor(0.7, dtype=torch.float64, requires_grad=True)
    mu = torch.stack([angle.cos(), angle.sin(), 0 * angle])
    vmf.sample(mu.expand(100_000, 3), torch.full((100_000,), 4.0), rng)[:, 1].mean().backward()
    assert angle.grad.item() == pytest.approx((1 / np.tanh(4) - 1 / 4) * np.cos(0.7), abs=0.01)


@pytest.mark.parametrize("kappa", [-1.0, float("nan"), float("inf")])
def test_a_bad_concentration_is_refused(kappa, rng):
    with pytest.raises(ValueError, match="kappa"):
        vmf.sample(torch.eye(3)[:1], torch.tensor([kappa]), rng)
    with pytest.raises(ValueError, match="kappa"):
        vmf.kl_from_uniform(torch.tensor([kappa]), 3)
