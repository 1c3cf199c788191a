"""Boosting: losses of the margin, their weights, votes and Newton steps."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

z, f, G, G_L, G_R = sp.symbols("z f G G_L G_R", real=True)
y = sp.Symbol("y", real=True)
A, beta = sp.symbols("A beta", positive=True)
epsilon, H, H_L, H_R, ridge, s = sp.symbols("epsilon H H_L H_R lambda s", nonnegative=True)

MARGIN = Argument("margin", z, "real", "the label times the score")
LABEL = Argument("label", y, "sign", "the true class")
SCORE = Argument("score", f, "real", "the ensemble's output")
RIDGE = Argument("ridge", ridge, "nonnegative", "the penalty on the square of a leaf's value")
LEAF = (
    Argument("gradient", G, "real", "the sum of the loss's first derivatives in the leaf"),
    Argument("curvature", H, "nonnegative", "the sum of its second derivatives"),
    RIDGE,
)


@formula(LABEL, SCORE)
def margin() -> Expr:
    """The margin of an example."""
    return y * f


@formula(LABEL, SCORE, Argument("total_vote", A, "positive", "the sum of the votes"))
def normalised_margin() -> Expr:
    """The margin as a share of the total vote."""
    return y * f / A


@formula(MARGIN)
def logistic_loss() -> Expr:
    """The logistic loss of a margin."""
    return sp.log(1 + sp.exp(-z))


@formula(MARGIN)
def logistic_weight() -> Expr:
    """The weight of an example: minus the slope of the logistic loss."""
    return -logistic_loss.expression.diff(z)


@formula(MARGIN)
def logistic_curvature() -> Expr:
    """The second derivative of the logistic loss."""
    return sp.factor(sp.simplify(-logistic_weight.expression).diff(z))


@formula(MARGIN)
def exponential_loss() -> Expr:
    """The exponential loss of a margin."""
    return sp.exp(-z)


@formula(MARGIN)
def exponential_weight() -> Expr:
    """The weight of an example: minus the slope of the exponential loss."""
    return -exponential_loss.expression.diff(z)


@formula(MARGIN)
def exponential_curvature() -> Expr:
    """The second derivative of the exponential loss."""
    return exponential_loss.expression.diff(z, 2)


@formula(Argument("error", epsilon, "unit", "the learner's weighted error"))
def vote() -> Expr:
    """The vote that minimises the exponential loss. It is infinite for a perfect learner."""
    return sp.log((1 - epsilon) / epsilon) / 2


@formula(*LEAF, requires=(sp.Gt(H + ridge, 0),))
def newton_leaf_value() -> Expr:
    """The value of a leaf that minimises the second-order loss."""
    return -G / (H + ridge)


@formula(*LEAF, requires=(sp.Gt(H + ridge, 0),))
def newton_gain() -> Expr:
    """The fall in the second-order loss when a leaf takes its best value."""
    return G**2 / (H + ridge) / 2


@formula(
    Argument("squared_distance", s, "nonnegative", "the squared distance to the centre"),
    Argument("beta", beta, "positive", "the inverse squared width"),
)
def radial_basis() -> Expr:
    """A radial basis learner's response."""
    return sp.exp(-beta * s)
