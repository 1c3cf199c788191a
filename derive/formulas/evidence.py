"""The Gaussian integral, Laplace's method, and BIC as its large-n form."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.formulas.peaks import expansion
from derive.symbolic.nodes import Dot, Expr, Factors, SpaceIntegral, Terms, vector

ell, D, E, t, q, S = sp.symbols("ell D E t q S", real=True)
a, b, c = sp.symbols("a b c", positive=True)
r, n = sp.symbols("r n", integer=True, positive=True)
theta, peak = vector("theta", r), vector("theta_hat", r)
A, C = sp.MatrixSymbol("A", r, r), sp.MatrixSymbol("C", r, r)
TWO_PI = Factors(2, sp.pi)

PEAK = Argument("log_likelihood", ell, "real", "the log-likelihood at its peak, plus the log prior there")
PARAMETERS = Argument("parameters", r, "size", "the number of free parameters")
EXAMPLES = Argument("n", n, "size", "the number of examples")


def bowl() -> Expr:
    return Dot(theta - peak, A * (theta - peak)) / 2


def volume() -> Expr:
    return Factors(TWO_PI ** (r / 2), sp.Pow(sp.Determinant(A), -sp.S.Half))


def with_information() -> Derivation:
    """The curvature of n examples is n times that of one."""
    return (
        Derivation(sp.log(sp.Determinant(n * C)))
        .declare("spd", C)
        .equals(sp.log(n**r * sp.Determinant(C)), "scale each row")
        .equals(Terms(r * sp.log(n), sp.log(sp.Determinant(C))))
    )


@formula(Argument("precision", A, "spd", "the inverse of the covariance"))
def log_gaussian_integral() -> Derivation:
    """The log of the Gaussian integral. The exponent is negative, or the integral diverges."""
    return (
        Derivation()
        .start(sp.Integral(sp.exp(-c * t**2 / 2), (t, -sp.oo, sp.oo)), "In one dimension,")
        .equals(sp.sqrt(Factors(TWO_PI, 1 / c)))
        .start(
            SpaceIntegral(sp.exp(-bowl()), (theta,)),
            "Along the eigenvectors, the integral is a product of these:",
        )
        .equals(volume())
        .take_logs()
    )


@formula(PEAK, Argument("log_det_hessian", D, "real", "log det of minus the Hessian there"), PARAMETERS)
def laplace_log_evidence() -> Derivation:
    """Laplace's approximation to the log evidence.

    The peak must be inside the parameter space, with a Hessian that is not singular. The error falls as 1/n.
    """
    note = (
        r"At the peak the gradient vanishes, so to second order the log of the integrand is its height $\ell$"
        r" less a quadratic in $\mathbf{A}$, which is minus the Hessian."
    )
    return (
        Derivation()
        .declare("spd", A)
        .define(D, sp.log(sp.Determinant(A)))
        .define(sp.Symbol("Z"), SpaceIntegral(sp.exp(Terms(ell, -bowl())), (theta,)), note)
        .equals(Factors(sp.exp(ell), SpaceIntegral(sp.exp(-bowl()), (theta,))), "a constant factor")
        .equals(Factors(sp.exp(ell), volume()), "Gaussian integral")
        .take_logs()
        .equals(Terms(ell, r / 2 * sp.log(TWO_PI), -D / 2))
    )


@formula(PARAMETERS, EXAMPLES)
def bic_penalty() -> Derivation:
    """Schwarz's penalty in units of log-likelihood: the part of Laplace's formula that grows with n."""
    halves = Terms(sp.log(sp.Determinant(n * C)) / 2, -sp.log(sp.Determinant(C)) / 2)
    note = r"If one example gives the curvature $\mathbf{C}$, then $n$ of them cost more by"
    return with_information().start(halves, note).equals(r / 2 * sp.log(n))


@formula(PEAK, PARAMETERS, EXAMPLES)
def bic() -> Derivation:
    """The Bayesian information criterion, on the scale of the log evidence: larger is better.

    It is no limit of the log evidence. Both fall without end, and their difference stays bounded.
    """
    laplace = laplace_log_evidence.written.xreplace({D: sp.log(sp.Determinant(n * C))})
    constant = (r / 2 * sp.log(TWO_PI), -sp.log(sp.Determinant(C)) / 2)
    return (
        Derivation()
        .declare("spd", C)
        .define(E, laplace, r"With the curvature $\mathbf{C}$ for each example, Laplace's formula is")
        .equals(Terms(ell, -bic_penalty.written, *constant), "scale each row")
        .define(S, Terms(ell, -bic_penalty.written), "Keep the terms that grow with $n$:")
        .start(Terms(E, -S), "What is left out does not depend on $n$:", aside=True)
        .equals(Terms(*constant))
    )


@formula(
    Argument("heads", a, "positive", "the number of heads"),
    Argument("tails", b, "positive", "the number of tails"),
)
def coin_laplace_log_evidence() -> Derivation:
    """Laplace's method at work on coin tosses, with a flat prior."""
    chance = sp.Symbol("theta", positive=True)
    return expansion(Terms(a * sp.log(chance), b * sp.log(1 - chance)), [chance]).declare("unit", chance)


@formula(Argument("share", q, "unit", "the share of heads"), requires=(sp.Gt(q, 0), sp.Lt(q, 1)))
def coin_bic_gap() -> Derivation:
    """How far the log evidence of coin tosses ends up above BIC."""
    exact = sp.log(sp.beta(q * n + 1, Terms(Factors(1 - q, n), 1)))
    height = Terms(Factors(q, n, sp.log(q)), Factors(1 - q, n, sp.log(1 - q)))
    gap = Terms(exact, -height, sp.log(n) / 2)
    return (
        Derivation()
        .start(sp.Limit(gap, n, sp.oo), "With a flat prior the evidence is a Beta function, and")
        .equals(sp.log(Factors(2, sp.pi, q, 1 - q)) / 2, "Stirling")
    )
