"""Softmax regression."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

z, A, a, b, t, same = sp.symbols("z A a b t delta", real=True)
p, q = sp.symbols("p q", nonnegative=True)

SCORE = Argument("score", z, "real", "the score of one class")
NORMALISER = Argument("log_normaliser", A, "real", "the log of the sum of exp(score) over all classes")
PROBABILITY = Argument("probability", p, "unit", "the probability of the class")


@formula(Argument("a", a, "real", "a score"), Argument("b", b, "real", "another score"))
def log_sum_exp_pair() -> Expr:
    """The log-normaliser of two scores."""
    return sp.log(sp.exp(a) + sp.exp(b))


@formula(SCORE, NORMALISER)
def class_probability() -> Expr:
    """The softmax probability of one class."""
    return sp.exp(z - A)


@formula(SCORE, NORMALISER)
def class_nll() -> Expr:
    """The negative log-likelihood of an example, from the score of its true class."""
    return A - z


@formula(PROBABILITY, Argument("target", t, "binary", "1 if it is the true class"))
def class_nll_slope() -> Expr:
    """The derivative of that loss in one class's score."""
    return p - t


@formula(
    PROBABILITY,
    Argument("other", q, "unit", "the probability of the second class"),
    Argument("same", same, "binary", "1 if the two classes are one"),
)
def class_nll_curvature() -> Expr:
    """The second derivative of that loss in two classes' scores."""
    return p * (same - q)
