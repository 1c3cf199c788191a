"""Logistic regression with labels 0 and 1."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr, Sigmoid

z, t = sp.symbols("z t", real=True)

SCORE = Argument("score", z, "real", "the score of an example")
TARGET = Argument("target", t, "binary", "its label")


@formula(SCORE)
def sigmoid() -> Expr:
    """The logistic function."""
    return 1 / (1 + sp.exp(-z))


@formula(SCORE, TARGET)
def example_nll() -> Expr:
    """The negative log-likelihood of one example."""
    return -t * sp.log(Sigmoid(z)) - (1 - t) * sp.log(1 - Sigmoid(z))


@formula(SCORE, TARGET)
def example_nll_slope() -> Expr:
    """Its derivative in the score."""
    return sp.cancel(example_nll.expression.diff(z))


@formula(SCORE)
def example_nll_curvature() -> Expr:
    """Its second derivative in the score."""
    return example_nll_slope.expression.diff(z)
