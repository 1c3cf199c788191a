"""Laplace's method, and BIC as its large-n form."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

ell, D = sp.symbols("ell D", real=True)
r, n = sp.symbols("r n", integer=True, positive=True)

PEAK = Argument("log_likelihood", ell, "real", "the log-likelihood at its peak, plus the log prior there")
PARAMETERS = Argument("parameters", r, "size", "the number of free parameters")
EXAMPLES = Argument("n", n, "size", "the number of examples")


@formula(PEAK, Argument("log_det_hessian", D, "real", "log det of minus the Hessian there"), PARAMETERS)
def laplace_log_evidence() -> Expr:
    """Laplace's approximation to the log evidence."""
    return ell + r / 2 * sp.log(2 * sp.pi) - D / 2


@formula(PARAMETERS, EXAMPLES)
def bic_penalty() -> Expr:
    """Schwarz's penalty, in units of log-likelihood."""
    return r / 2 * sp.log(n)


@formula(PEAK, PARAMETERS, EXAMPLES)
def bic() -> Expr:
    """BIC, on the scale of the log evidence: larger is better."""
    return ell - bic_penalty.expression
