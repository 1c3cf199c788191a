"""Every lambdified formula against a computation in mpmath that shares no code with it.

The references are naive on purpose: at 460 digits even σ(800) keeps its distance from 1. Derivatives are
numerical, so they do not repeat the library's calculus.
"""

import math
from itertools import product

import numpy as np
import pytest
from mpmath import beta, det, exp, fprod, fsum, log, matrix, mp, mpf, pi, sqrt

from derive import formulas

DIGITS = 460
STEP = mpf(2) ** -130
BILLION = 10**9

rng = np.random.default_rng(0)
X, W, V = rng.normal(size=(5, 3)), rng.normal(size=(2, 3)), rng.normal(size=3)
SPD = X.T @ X
LABELS = np.array([1, 0, 0, 1, 1])
ONE_HOT = np.eye(2)[LABELS]
SIGNS = rng.choice([-1, 1], size=(5, 3))
# Margins of ±800 and of ±40, where 1 − σ is lost beside 1 but is far from underflow.
FAR = np.array([[800.0, 0], [-800, 0], [800, 0], [-800, 0], [1, 1]])
RIGHT = np.array([[40.0, 1], [-41, 1], [-42, 1], [43, 1], [44, 1]])
AXIS, AXES = np.array([1.0, 0]), np.array([[0.0, 0], [1, 0]])

MARGINS = [(z,) for z in (-800, -40, -1.3, 0, 1e-9, 0.7, 40, 700, 800)]
EXPONENTS = [(z,) for z in (-700, -1.3, 0, 40, 800)]
ODDS = [(1e-30,), (0.4,), (1e30,)]
COUNTS = [(0, 0, 0, 0), (3, 5, 1, 2), (0.5, 40, 0.25, 0), (BILLION, 1, 0, 0), (BILLION, 3 * BILLION, 1, 2)]
TOSSES = [(3, 1), (BILLION, 1), (2, BILLION), (BILLION, 3 * BILLION)]
SPLITS = [(40, 60, 1.5, 0.2, -0.4), (BILLION, 31, 0.5, 0.25, -700)]
LEAVES = [(-3.0, 2.0, 1.0), (1e9, 0, 1e-3)]
SCORES = [([0.3, -1.2, 2],), ([800, -800, 0],), ([800, 800, 799],), ([-800, -840, -900],)]
REGRESSIONS = [(V, X, LABELS), (AXIS, FAR, LABELS), (AXIS, RIGHT, LABELS)]
CLASSIFIERS = [(W, X, ONE_HOT), (AXES, FAR, ONE_HOT), (AXES, RIGHT, ONE_HOT)]


def sigma(z):
    return 1 / (1 + exp(-z))


def loss(z):
    return -log(sigma(z))


def slope(f, x, order=1):
    if order == 0:
        return f(x)
    return (slope(f, x + STEP, order - 1) - slope(f, x - STEP, order - 1)) / (2 * STEP)


def partial(f, x, *entries):
    """A mixed derivative of f in entries of the array x."""
    if not entries:
        return f(x)
    unit = np.zeros(x.shape, int)
    unit[entries[0]] = 1
    return slope(lambda h: partial(f, x + unit * h, *entries[1:]), 0)


def partials(f, x, order):
    cells = product(np.ndindex(x.shape), repeat=order)
    return np.reshape([partial(f, x, *entries) for entries in cells], x.shape * order)


def evidence(a, b, r, s):
    return log(beta(a + r + 1, b + s + 1) / beta(r + 1, s + 1))


def beta_density(theta, a, b):
    return theta**a * (1 - theta) ** b / beta(a + 1, b + 1)


def naive_bayes(x, y, theta, phi, psi):
    def chance(p, sign):
        return p if sign == 1 else 1 - p

    rows = (
        map(chance, theta if label == 1 else phi, row, strict=True) for row, label in zip(x, y, strict=True)
    )
    return fprod(map(fprod, rows)) * fprod(chance(psi, label) for label in y)


def counted(a, b, u, v, positives, negatives, theta, phi, psi):
    chances = [*theta, *(1 - theta), *phi, *(1 - phi), psi, 1 - psi]
    return log(fprod(p**n for p, n in zip(chances, [*a, *b, *u, *v, positives, negatives], strict=True)))


def density(x, mean, covariance):
    r, c = matrix(list(x - mean)), matrix(covariance.tolist())
    return log(exp(-(r.T * c**-1 * r)[0] / 2) / sqrt(det(2 * pi * c)))


def covariance_of(x):
    centred = x - x.sum(0) / len(x)
    return centred.T @ centred / len(x)


def peak(n, log_det, d):
    return n * log(exp(-d / 2) / sqrt((2 * pi) ** d * exp(log_det)))


def parameters(d):
    return mpf(sum(1 + row for row in range(1, int(d) + 1)))


def gain(a, b, whole, left, right):
    return peak(a, left, 3) + peak(b, right, 3) - peak(a + b, whole, 3)


def own_penalty(a, b, d):
    return parameters(d) / 2 * (log(a) + log(b) - log(a + b))


def coin(a, b):
    return lambda theta: a * log(theta) + b * log(1 - theta)


def coin_laplace(a, b):
    best = a / (a + b)
    return coin(a, b)(best) + log(sqrt(2 * pi / -slope(coin(a, b), best, 2)))


def coin_gap(q):
    n = mpf(10) ** 60
    return evidence(q * n, (1 - q) * n, 0, 0) - (coin(q * n, (1 - q) * n)(q) - log(n) / 2)


def cross_entropy(z, t):
    return loss(z if t else -z)


def nll(w, x, t):
    return fsum(map(cross_entropy, x @ w, t, strict=True))


def softmax(z):
    powers = np.array([exp(score) for score in z])
    return powers / powers.sum()


def softmax_nll(w, x, t):
    return -fsum(log(softmax(w @ row) @ target) for row, target in zip(x, t, strict=True))


def bump(x, centre, width):
    return exp(-width * fsum((x - centre) ** 2))


def normal(w, variance):
    return log(mp.npdf(w, 0, sqrt(variance)))


def bartlett(n, d):
    """The 1/n term of the exact expectation, read off at a huge n."""
    big = mpf(10) ** 60
    expected = -big / 2 * fsum(mp.digamma((big - i) / 2) + log(2 / big) for i in range(1, int(d) + 1))
    return (expected - parameters(d) / 2) * big / n


# name: (reference, arguments to try)
REFERENCES = {
    "sign_probability": (lambda x, p: p if x == 1 else 1 - p, list(product((1, -1), (0, 0.3, 1)))),
    "naive_bayes_likelihood": (naive_bayes, [(SIGNS, 2 * LABELS - 1, [0.2, 0.5, 0.9], [0.6, 0.1, 0.3], 0.4)]),
    "naive_bayes_log_likelihood": (
        counted,
        [
            ([1, 3], [2, 0], [4, 0], [0, 4], 3, 4, [0.2, 1], [0.7, 0], 0.4),
            ([BILLION], [1], [2], [BILLION], BILLION, BILLION, [1 - 1e-9], [1e-9], 0.5),
        ],
    ),
    "beta_prior": (
        beta_density,
        [(0.3, 0, 0), (0.3, 2, 0.5), (1e-9, 1, BILLION), (0.25, BILLION, 3 * BILLION)],
    ),
    "beta_posterior": (
        lambda theta, a, b, r, s: beta_density(theta, a + r, b + s),
        [(0.25, *counts) for counts in COUNTS],
    ),
    "log_marginal_likelihood": (
        evidence,
        [*COUNTS, (1e-6, 0, 0, 0), (1e-12, 3e-12, 2, 0.5), (2, 1, BILLION, BILLION), (1e8, 0, BILLION, 0)],
    ),
    "posterior_predictive": (lambda a, b, r, s: exp(evidence(a + 1, b, r, s) - evidence(a, b, r, s)), COUNTS),
    "naive_bayes_log_evidence": (
        lambda a, b, u, v, p, n, r, s: (
            evidence(p, n, 0, 0)
            + fsum(evidence(*pair, r, s) for pair in zip([*a, *u], [*b, *v], strict=True))
        ),
        [
            ([1, 3], [2, 0], [4, 0], [0, 4], 3, 4, 1, 0.5),
            ([BILLION], [1], [2], [BILLION], BILLION, BILLION, 1, 1),
        ],
    ),
    "log_bayes_factor": (
        lambda a, b, u, v, r, s: evidence(a, b, r, s) + evidence(u, v, r, s) - evidence(a + u, b + v, r, s),
        [
            (3, 0, 0, 3, 1, 1),
            (10, 0, 0, 10, 0, 0),
            (BILLION, 0, 0, BILLION, 1, 2),
            (BILLION, BILLION + 30_000, BILLION + 1, BILLION, 1, 2),
            (1, BILLION, 2, BILLION, 0, 0),
        ],
    ),
    "log_gaussian_integral": (
        lambda a: -density(0 * a[0], 0 * a[0], np.array((matrix(a.tolist()) ** -1).tolist())),
        [(SPD,), (SPD * 1e200,), (SPD * 1e-200,)],
    ),
    "laplace_log_evidence": (
        lambda height, log_det, r: log(exp(height) * sqrt((2 * pi) ** r / exp(log_det))),
        [(-3.5, 1.2, 2), (-1e9, 800, 1000)],
    ),
    "bic_penalty": (lambda r, n: log(sqrt(n**r)), [(3, 50), (1000, BILLION)]),
    "bic": (lambda height, r, n: log(exp(height) / sqrt(n**r)), [(-3.5, 3, 50), (-1e9, 1000, BILLION)]),
    "coin_laplace_log_evidence": (coin_laplace, TOSSES),
    "coin_bic_gap": (coin_gap, [(0.75,), (1e-9,)]),
    "gaussian_log_density": (density, [(X[0], V, SPD), (X[0] * 800, V, SPD), (V, V, SPD * 1e-200)]),
    "segment_log_likelihood": (
        lambda x, mean, covariance: fsum(density(row, mean, covariance) for row in x),
        [(X, V, SPD), (X + 1e8, V + 1e8, SPD)],
    ),
    "segment_mean": (lambda x: x.sum(0) / len(x), [(X,), (X + 1e8,), (X[:, :1],)]),
    "segment_covariance": (covariance_of, [(X,), (X + 1e8,), (X[:, :1],)]),
    "segment_max_log_likelihood": (peak, [(40, 0.3, 2), (BILLION, -800, 13)]),
    "segment_parameters": (parameters, [(1,), (13,)]),
    "segmentation_log_likelihood": (
        lambda f, lengths: fsum(f[i, k] for i, k in enumerate(np.repeat(range(3), lengths.astype(int)))),
        [(X, [2, 1, 2]), (X, [1, 3, 1])],
    ),
    "segmentation_parameters": (lambda m, d: (m + 1) * parameters(d), [(0, 1), (BILLION, 13)]),
    "segmentation_bic": (
        lambda n, logs, d: (
            fsum(map(peak, n, logs, [d] * 2, strict=True)) - 2 * parameters(d) / 2 * log(sum(n))
        ),
        [([40, 60], [0.3, -2], 2), ([BILLION, 31], [1, -800], 13)],
    ),
    "per_segment_bic": (
        lambda n, logs, d: fsum(map(peak, n, logs, [d] * 2, strict=True)) - parameters(d) / 2 * log(fprod(n)),
        [([40, 60], [0.3, -2], 2), ([BILLION, 31], [1, -800], 13)],
    ),
    "split_gain": (gain, SPLITS),
    "split_penalty": (lambda n, d: parameters(d) * log(sqrt(n)), [(100, 2), (BILLION, 13)]),
    "listing_split_penalty": (lambda n, d: parameters(d) * log(sqrt(n)) / 2, [(100, 2), (BILLION, 13)]),
    "per_segment_split_penalty": (own_penalty, [(40, 60, 2), (BILLION, BILLION, 13)]),
    "split_score": (
        lambda *s: gain(*s[:5]) - parameters(s[5]) / 2 * log(s[0] + s[1]),
        [(*split, 4) for split in SPLITS],
    ),
    "per_segment_split_score": (
        lambda *s: gain(*s[:5]) - own_penalty(s[0], s[1], s[5]),
        [(*split, 4) for split in SPLITS],
    ),
    "listing_split_score": (
        lambda *s: 2 * gain(*s[:5]) - parameters(s[5]) / 2 * log(s[0] + s[1]),
        [(*split, 4) for split in SPLITS],
    ),
    "margin": (lambda y, f: f if y == 1 else -f, [(1, 800), (-1, 800)]),
    "normalised_margin": (lambda y, f, total: y * f / total, [(-1, 3, 7), (1, -800, 801)]),
    "margin_error": (
        lambda z, rho: mpf(sum(each <= rho for each in z)) / len(z),
        [([-800, 0, 0.1, 0.5, 800, 2], rho) for rho in (0, 0.1)],
    ),
    "logistic_loss": (loss, MARGINS),
    "logistic_weight": (lambda z: -slope(loss, z), MARGINS),
    "logistic_curvature": (lambda z: slope(loss, z, 2), MARGINS),
    "boosting_weights": (lambda z: softmax([log(sigma(-each)) for each in z]), SCORES),
    "exponential_loss": (lambda z: 1 / exp(z), EXPONENTS),
    "exponential_weight": (lambda z: -slope(lambda u: 1 / exp(u), z), EXPONENTS),
    "exponential_curvature": (lambda z: slope(lambda u: 1 / exp(u), z, 2), EXPONENTS),
    "vote": (lambda e: mp.atanh(1 - 2 * e), [(e,) for e in (0, 1e-300, 0.1, 0.5 - 1e-12, 0.5, 0.9, 1)]),
    "perfect_learner_slope": (
        lambda vote, z: slope(lambda a: fsum(loss(a * each) for each in z), vote),
        [(vote, [1, 0.5, 0.25]) for vote in (-800, 0, 2, 800)],
    ),
    "newton_leaf_value": (lambda g, h, r: mp.findroot(lambda v: g + h * v + r * v, 0), LEAVES),
    "newton_gain": (lambda g, h, r: -mp.polyval([(h + r) / 2, g, 0], -g / (h + r)), LEAVES),
    "radial_basis": (lambda s, width: 1 / exp(s) ** width, [(0, 1), (2.5, 0.3), (800, 1)]),
    "radial_basis_ensemble": (
        lambda x, centres, y, votes, width: (y * votes) @ [bump(x, centre, width) for centre in centres],
        [(V, X, 2 * LABELS - 1, [1, 2, 0, 3, 0.5], 0.7), (V + 1e8, X + 1e8, 2 * LABELS - 1, [1] * 5, 0.7)],
    ),
    "shattering_margin": (
        lambda m, spacing, width: 1 - m * bump(np.array([spacing]), 0, width),
        [(5, 2, 1), (BILLION, 5, 1)],
    ),
    "radial_basis_gram": (
        lambda x, width: [[bump(u, v, width) for v in x] for u in x],
        [(X, 0.7), (X + 1e8, 0.7), (X, 800)],
    ),
    "sigmoid": (sigma, MARGINS),
    "sigmoid_slope": (lambda z: slope(sigma, z), MARGINS),
    "decision_rule": (
        lambda w, x: mpf(int(sigma(w @ x) > 0.5)),
        [(AXIS, [z, 5]) for z in (-800, -1e-30, 0, 1e-30, 800)],
    ),
    "example_nll": (cross_entropy, [(*z, t) for z in MARGINS for t in (0, 1)]),
    "example_nll_slope": (
        lambda z, t: slope(lambda u: cross_entropy(u, t), z),
        [(*z, t) for z in MARGINS for t in (0, 1)],
    ),
    "example_nll_curvature": (lambda z: slope(lambda u: cross_entropy(u, 0), z, 2), MARGINS),
    "logistic_likelihood": (lambda *data: exp(-nll(*data)), [*REGRESSIONS, (-AXIS, RIGHT, LABELS)]),
    "logistic_nll": (nll, REGRESSIONS),
    "logistic_gradient": (lambda w, x, t: partials(lambda v: nll(v, x, t), w, 1), REGRESSIONS),
    "logistic_hessian": (
        lambda w, x: partials(lambda v: nll(v, x, LABELS), w, 2),
        [data[:2] for data in REGRESSIONS],
    ),
    "log_sum_exp": (lambda z: log(fsum(map(exp, z))), [*SCORES, ([0, -40],)]),
    "log_sum_exp_pair": (lambda a, b: log(exp(a) + exp(b)), [(0.3, 1), (800, 799), (-800, 0), (0, -40)]),
    "softmax": (softmax, SCORES),
    "softmax_jacobian": (
        lambda z: [partials(lambda u, j=j: softmax(u)[j], z, 1) for j in range(len(z))],
        SCORES,
    ),
    "class_probability": (lambda z, a: exp(z) / exp(a), [(0.3, 1), (800, 801), (-800, 0)]),
    "class_nll": (lambda z, a: -log(exp(z) / exp(a)), [(0.3, 1), (800, 801), (-800, 0)]),
    "class_nll_slope": (
        lambda p, t: slope(lambda z: cross_entropy(z, t), log(p / (1 - p))),
        [(0.3, 0), (0.3, 1), (1e-300, 0)],
    ),
    "class_nll_curvature": (
        lambda p, q, same: partial(
            lambda z: log(fsum(map(exp, z))), np.array([log(p), log(q), log(1 - p - q)]), 0, int(1 - same)
        ),
        [(0.3, 0.3, 1), (0.3, 0.5, 0), (1e-300, 0.5, 0)],
    ),
    "softmax_nll": (softmax_nll, CLASSIFIERS),
    "softmax_gradient": (lambda w, x, t: partials(lambda v: softmax_nll(v, x, t), w, 1), CLASSIFIERS),
    "softmax_hessian": (
        lambda w, x: partials(lambda v: softmax_nll(v, x, ONE_HOT), w, 2).transpose(0, 2, 1, 3),
        [data[:2] for data in CLASSIFIERS],
    ),
    "gram_quadratic_form": (lambda x, c: c @ (x @ x.T) @ c, [(X, [1, -2, 0.5, 3, -1])]),
    "scaled_kernel_features": (lambda c, u: u * sqrt(c), [(0, V), (2.5, V), (BILLION, V)]),
    "sum_kernel_features": (lambda u, s: [*u, *s], [(V, AXIS)]),
    "product_kernel_features": (np.outer, [(V, [2, -0.5])]),
    "relative_error_reduction": (
        lambda a, b: 1 - (1 - b) / (1 - a),
        [(0.9, 0.95), (1 - 1e-9, 1), (0.5, 0.2)],
    ),
    "weight_log_prior": (normal, [(0.3, 2), (800, 1e-3)]),
    "weight_penalty": (lambda w, c: normal(0, c) - normal(w, c), [(0.3, 2), (800, 1e-3)]),
    "weight_penalty_slope": (lambda w, c: -slope(lambda v: normal(v, c), w), [(0.3, 2), (800, 1e-3)]),
    "weight_penalty_curvature": (lambda c: -slope(lambda v: normal(v, c), 1, 2), [(2,), (1e-3,)]),
    "logistic_weight_at_odds": (lambda u: -slope(loss, -log(u)), ODDS),
    "logistic_curvature_at_odds": (lambda u: slope(loss, -log(u), 2), ODDS),
    "exponential_weight_at_odds": (lambda u: -slope(lambda z: exp(-z), -log(u)), ODDS),
    "exponential_curvature_at_odds": (lambda u: slope(lambda z: exp(-z), -log(u), 2), ODDS),
    "bernoulli_peak": (lambda a, b: coin(a, b)(a / (a + b)), TOSSES),
    "bernoulli_peak_log_curvature": (lambda a, b: log(-slope(coin(a, b), a / (a + b), 2)), TOSSES),
    "prior_log_normaliser": (lambda r, s: log(beta(r + 1, s + 1)), [(1, 2), *TOSSES]),
    "short_segment_bias": (bartlett, [(30, 1), (BILLION, 13)]),
    "long_run_inflation": (lambda rho: 1 + 2 * fsum(rho**k for k in range(1, 400)), [(0.5,), (-0.25,)]),
}


def exactly(value):
    return np.frompyfunc(mpf, 1, 1)(np.asarray(value, float).astype(object))


def assert_close(found, wanted, tolerance, floor, case):
    """Entry by entry, relative to the entry itself: two tiny numbers do not agree for being tiny."""
    assert np.shape(found) == np.shape(wanted), case
    for x, y in zip(np.ravel(found), np.ravel(wanted), strict=True):
        assert x == y or abs(x - y) <= tolerance * abs(y) + floor < mp.inf, (
            f"{x} is not {mp.nstr(y, 17)} at {case}"
        )


def test_every_formula_has_a_reference():
    assert sorted(REFERENCES) == sorted(formulas.catalogue())


@pytest.mark.parametrize("name", REFERENCES)
def test_formula_matches_its_reference(name):
    formula, (reference, cases) = formulas.lookup(name), REFERENCES[name]
    on_floats, on_mpmath = formula.numpy(), formula.mpmath()
    for case in cases:
        with mp.workdps(DIGITS):
            wanted = reference(*map(exactly, case))
        with mp.workdps(40):
            assert_close(on_mpmath(*case), wanted, 1e-35, mpf(10) ** -360, case)
        assert_close(on_floats(*case), wanted, 1e-12, 1e-307, case)
        if formula.is_scalar:
            namespace = {"math": math}
            exec(formula.source(), namespace)
            assert_close(namespace[name](*map(float, case)), wanted, 1e-12, 1e-307, case)
