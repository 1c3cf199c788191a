"""Naive Bayes with ±1 features and Beta priors."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

a, b, u, v, r_plus, r_minus = sp.symbols("a b u v r^+ r^-", nonnegative=True)

COUNTS = (
    Argument("plus", a, "nonnegative", "how often the feature is +1"),
    Argument("minus", b, "nonnegative", "how often it is −1"),
)
PRIOR = (
    Argument("r_plus", r_plus, "nonnegative", "the prior's imagined count of +1"),
    Argument("r_minus", r_minus, "nonnegative", "the prior's imagined count of −1"),
)


def marginal(plus: Expr, minus: Expr) -> Expr:
    return sp.log(sp.beta(plus + r_plus + 1, minus + r_minus + 1)) - sp.log(sp.beta(r_plus + 1, r_minus + 1))


@formula(*COUNTS, *PRIOR)
def log_marginal_likelihood() -> Expr:
    """The log evidence of one feature's values."""
    return marginal(a, b)


@formula(*COUNTS, *PRIOR)
def posterior_predictive() -> Expr:
    """The probability that the next value is +1."""
    return (a + r_plus + 1) / (a + b + r_plus + r_minus + 2)


@formula(
    Argument("plus_in_positive", a, "nonnegative", "how often the feature is +1 in class +1"),
    Argument("minus_in_positive", b, "nonnegative", "how often it is −1 in class +1"),
    Argument("plus_in_negative", u, "nonnegative", "how often it is +1 in class −1"),
    Argument("minus_in_negative", v, "nonnegative", "how often it is −1 in class −1"),
    *PRIOR,
)
def log_bayes_factor() -> Expr:
    """The log Bayes factor for keeping a feature over dropping it."""
    return marginal(a, b) + marginal(u, v) - marginal(a + u, b + v)
