"""The exact evidence against quadrature, and Laplace's method and BIC against the exact evidence."""

from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

from derive import formulas
from derive.symbolic.nodes import SquaredNorm, vector

SIZES = [4 * 10**k for k in range(2, 8)]
N, d, n = sp.symbols("N d n", integer=True, positive=True)
x = sp.IndexedBase("x", (N,), real=True)
mu, v, rate = sp.Symbol("mu", real=True), *sp.symbols("v lambda", positive=True)


@pytest.fixture(autouse=True)
def precision():
    with mp.workdps(40):
        yield


def integral(a, b):
    peak = mp.mpf(a + 1) / (a + b + 2)
    height = peak**a * (1 - peak) ** b  # quadrature stops at an absolute error, so the integrand is scaled
    return height * mp.quad(lambda t: t**a * (1 - t) ** b / height, [0, peak / 2, peak, (1 + peak) / 2, 1])


def averaged(a, b, r, s):
    return integral(a + r, b + s) / integral(r, s)


def coin(size):
    """The exact log evidence of three heads in every four tosses, Laplace's and BIC."""
    heads, tails = 3 * size // 4, size // 4
    height = heads * mp.log(0.75) + tails * mp.log(0.25)
    return (
        formulas.log_marginal_likelihood.mpmath()(heads, tails, 0, 0),
        formulas.coin_laplace_log_evidence.mpmath()(heads, tails),
        formulas.bic.mpmath()(height, 1, size),
    )


@pytest.mark.parametrize("counts", [(1, 0, 1, 1), (3, 5, 0, 0), (40, 7, 0.5, 2.25), (300, 100, 1, 2)])
def test_the_evidence_matches_quadrature_to_30_digits(counts):
    closed = mp.exp(formulas.log_marginal_likelihood.mpmath()(*counts))
    assert abs(closed / averaged(*counts) - 1) < 1e-30


def test_the_naive_bayes_evidence_and_bayes_factor_match_quadrature_to_30_digits():
    a, b, u, v, prior = [3, 1], [1, 3], [0, 2], [3, 1], (1.5, 0.25)
    pairs = [averaged(*counts, *prior) for counts in zip(a + u, b + v, strict=True)]
    closed = formulas.naive_bayes_log_evidence.mpmath()(a, b, u, v, 4, 3, *prior)
    assert abs(mp.exp(closed) / (integral(4, 3) * mp.fprod(pairs)) - 1) < 1e-30
    factor = formulas.log_bayes_factor.mpmath()(3, 1, 0, 3, *prior)
    assert abs(mp.exp(factor) / (pairs[0] * pairs[2] / averaged(3, 4, *prior)) - 1) < 1e-30


def test_the_laplace_error_falls_as_one_over_n():
    errors = [laplace - exact for exact, laplace, _ in map(coin, SIZES)]
    assert all(9.9 < larger / smaller < 10.1 for larger, smaller in pairwise(errors))
    # Stirling's series gives the constant: 13/12 − 1/(12 q (1 − q)) at q = 3/4.
    assert abs(errors[-1] * SIZES[-1] - mp.mpf(23) / 36) < 1e-6


def test_the_bic_error_stays_bounded_but_does_not_vanish():
    gaps = [exact - bic for exact, _, bic in map(coin, SIZES)]
    assert all(0.08 < gap < 0.082 for gap in gaps)
    assert abs(gaps[-1] - formulas.coin_bic_gap.mpmath()(0.75)) < 1e-7


def test_laplace_in_two_parameters_has_an_error_of_one_over_n():
    log_likelihood = sp.Sum(-((x[n] - mu) ** 2) / (2 * v) - sp.log(2 * sp.pi * v) / 2, (n, 1, N))
    evidence = formulas.laplace(log_likelihood, [mu, v]).numpy()

    def error(size):
        shape = mp.mpf(size - 3) / 2  # the points are ±1, and the integral over v is a Gamma function
        exact = (1 - size) / 2 * mp.log(2 * mp.pi) - mp.log(size) / 2 + mp.loggamma(shape)
        return evidence(np.resize([1.0, -1.0], size)) - (exact - shape * mp.log(size / 2))

    assert 9.5 < error(200) / error(2000) < 10.5


def test_laplace_is_exact_for_a_gaussian_in_a_vector():
    w, y, features = vector("w", d), vector("y", N), sp.MatrixSymbol("X", N, d)
    evidence = formulas.laplace(-SquaredNorm(y - features * w) / 2, w, log_prior=-SquaredNorm(w) / 2)
    data, targets = np.random.default_rng(0).normal(size=(6, 2)), np.arange(6.0)
    marginal = np.eye(6) + data @ data.T
    exact = (
        np.log(2 * np.pi)
        - (targets @ np.linalg.solve(marginal, targets) + np.linalg.slogdet(marginal)[1]) / 2
    )
    assert evidence.numpy()(X=data, y=targets) == pytest.approx(exact, rel=1e-12)


def test_a_peak_with_no_closed_form_becomes_an_argument():
    likelihood = formulas.logistic_likelihood
    evidence = formulas.laplace(likelihood.derivation.take_logs(), likelihood.arguments[0].symbol)
    assert repr(evidence) == "laplace(t, w_hat, x)"
    # With a constant feature and three ones in four, the peak is log 3 and the curvature 3/4.
    found = evidence.numpy()([1, 1, 1, 0], [np.log(3)], np.ones((4, 1)))
    assert found == pytest.approx(np.log(0.75**3 * 0.25 * np.sqrt(2 * np.pi / 0.75)), rel=1e-12)
    with pytest.raises(formulas.DomainError, match="`t` must be 0 or 1"):
        evidence.numpy()([1, 2], [0], np.ones((2, 1)))
    with pytest.raises(formulas.DomainError, match="negative definite"):
        evidence.numpy()([1, 0], [0, 0], np.ones((2, 2)))


def test_a_given_peak_is_used():
    evidence = formulas.laplace(-v * (mu**2 - 1) ** 2, mu, peak=1)
    assert evidence.numpy()(3) == pytest.approx(np.log(2 * np.pi / 24) / 2)


@pytest.mark.parametrize(
    ("log_likelihood", "theta", "message"),
    [
        (-(mu**4), mu, "negative definite"),
        (v * mu**2, mu, "negative definite"),
        (-(mu**2), v, "does not depend on v"),
        (-(mu**2), 2 * mu, "must be a symbol"),
        (sp.Sum(sp.IndexedBase("k")[n] * sp.log(rate) - rate, (n, 1, N)), rate, "k needs a shape"),
    ],
)
def test_laplace_says_what_is_wrong(log_likelihood, theta, message):
    with pytest.raises(ValueError, match=message):
        formulas.laplace(log_likelihood, theta)
