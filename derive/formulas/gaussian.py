"""One Gaussian segment: its likelihood, its maximum and its parameters."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.binding import substitute
from derive.symbolic.nodes import Dot, Expr, Factors, Gradient, MatrixSum, Row, Terms, at, vector

n, d, i = sp.symbols("n d i", integer=True, positive=True)
ell, D = sp.symbols("ell D", real=True)
x, points = vector("x", d), sp.MatrixSymbol("x", n, d)
mu, mean = vector("mu", d), vector("mu_hat", d)
Sigma, covariance = sp.MatrixSymbol("Sigma", d, d), sp.MatrixSymbol("Sigma_hat", d, d)
TWO_PI = Factors(2, sp.pi)

POINTS = Argument("points", points, "real", "one row for each point")
MODEL = (Argument("mean", mu, "real", "the mean"), Argument("covariance", Sigma, "spd", "the covariance"))
LENGTH = Argument("n", n, "size", "the number of points")
DIMENSION = Argument("d", d, "size", "the number of columns")
LOG_DET = Argument("log_det", D, "real", "log det of the maximum-likelihood covariance")


def distance(point: Expr, centre: Expr, spread: Expr) -> Expr:
    """The squared Mahalanobis distance."""
    return Dot(point - centre, sp.MatMul(sp.Inverse(spread), point - centre))


def scatter() -> Expr:
    residual = Row(points, i) - mean
    return MatrixSum(sp.MatMul(residual, sp.Transpose(residual)), (i, 1, n))


def with_estimates() -> Derivation:
    return (
        Derivation()
        .declare("spd", Sigma)
        .assume(sp.Gt(n, d))
        .define(mean, segment_mean.written)
        .define(covariance, sp.MatMul(1 / n, scatter()))
    )


@formula(Argument("point", x, "real", "where the density is wanted"), *MODEL)
def gaussian_log_density() -> Derivation:
    """The log density of a multivariate Gaussian."""
    density = Factors(
        TWO_PI ** (-d / 2), sp.Pow(sp.Determinant(Sigma), -sp.S.Half), sp.exp(-distance(x, mu, Sigma) / 2)
    )
    return Derivation().define(sp.Symbol("p", positive=True), density).take_logs()


@formula(POINTS, *MODEL)
def segment_log_likelihood() -> Derivation:
    """The log-likelihood of independent points from one Gaussian."""
    each = substitute(gaussian_log_density.written, {x: Row(points, i)})
    distances = sp.Sum(distance(Row(points, i), mu, Sigma), (i, 1, n))
    constants = (-n * d / 2 * sp.log(TWO_PI), -n / 2 * sp.log(sp.Determinant(Sigma)))
    return (
        Derivation().define(ell, sp.Sum(each, (i, 1, n))).equals(Terms(*constants, -distances / 2), "collect")
    )


@formula(POINTS)
def segment_mean() -> Derivation:
    """The maximum-likelihood mean of a segment."""
    return (
        Derivation().declare("spd", Sigma).define(ell, segment_log_likelihood.written).gradient(mu).solve(mu)
    )


@formula(POINTS)
def segment_covariance() -> Derivation:
    """The maximum-likelihood covariance of a segment. It divides by n, and is singular unless n exceeds d."""
    profile = substitute(segment_log_likelihood.written, {mu: mean})

    return (
        with_estimates()
        .define(ell, profile, "At the best mean,", aside=True)
        .gradient(Sigma)
        .start(at(Gradient(ell, Sigma), Sigma, covariance), "This vanishes at the estimate:", aside=True)
        .equals(sp.ZeroMatrix(d, d))
    )


@formula(LENGTH, LOG_DET, DIMENSION)
def segment_max_log_likelihood() -> Derivation:
    """The log-likelihood of a segment at its own mean and covariance.

    The squared distances add up to nd, so the last term in the bracket is d, not 1.
    """
    distances = sp.Sum(distance(Row(points, i), mean, covariance), (i, 1, n))
    peak = substitute(segment_log_likelihood.written, {mu: mean, Sigma: covariance})
    return (
        with_estimates()
        .define(D, sp.log(sp.Determinant(covariance)))
        .start(distances)
        .equals(sp.Trace(sp.MatMul(sp.Inverse(covariance), scatter())), "cycle the trace")
        .equals(Factors(n, d))
        .define(sp.Symbol("ell_hat", real=True), peak)
        .equals(-n / 2 * Terms(D, d * sp.log(TWO_PI), d), "collect")
    )


@formula(DIMENSION)
def segment_parameters() -> Derivation:
    """The free parameters of one Gaussian: a mean, and the lower triangle of a covariance."""
    return (
        Derivation()
        .define(
            sp.Symbol("p", positive=True),
            Terms(d, sp.Sum(i, (i, 1, d))),
            "Row $i$ of the triangle has $i$ entries, so",
        )
        .equals(Terms(d, d * (d + 1) / 2))
    )
