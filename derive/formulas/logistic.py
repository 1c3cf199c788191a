"""Logistic regression with labels 0 and 1."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Dot, Expr, Factors, Hessian, Indicator, Row, Sigmoid, Terms, vector

N, d, n = sp.symbols("N d n", integer=True, positive=True)
z, t, L, E, ell = sp.symbols("z t L E ell", real=True)
w, x, X = vector("w", d), vector("x", d), sp.MatrixSymbol("x", N, d)
ts, h = sp.IndexedBase("t", (N,), real=True), sp.IndexedBase("h", (N,), real=True)

SCORE = Argument("score", z, "real", "the score of an example")
TARGET = Argument("target", t, "binary", "its label")
WEIGHTS = Argument("weights", w, "real", "the weight of each feature")
EXAMPLE = Argument("features", x, "real", "the features of one example")
FEATURES = Argument("features", X, "real", "one row for each example")
TARGETS = Argument("targets", ts, "binary", "the label of each example")


def bernoulli(chance: Expr, label: Expr) -> Expr:
    return Factors(chance**label, (1 - chance) ** (1 - label))


def with_probabilities() -> Derivation:
    note = "Example $n$ has the label 1 with probability"
    return Derivation().declare("binary", ts).define(h[n], Sigmoid(Dot(w, Row(X, n))), note)


def with_nll() -> Derivation:
    return with_probabilities().define(E, logistic_nll.derivation.last_side)


@formula(SCORE)
def sigmoid() -> Derivation:
    """The logistic function: the probability whose log odds are the score."""
    return (
        Derivation(Sigmoid(z))
        .equals(sp.exp(z) / (1 + sp.exp(z)), "from the odds")
        .equals(1 / (1 + sp.exp(-z)))
        .start(1 - Sigmoid(z), "The other class has the probability", aside=True)
        .equals(Sigmoid(-z))
    )


@formula(SCORE)
def sigmoid_slope() -> Derivation:
    """The derivative of the logistic function."""
    return (
        Derivation(Sigmoid(z)).equals(sigmoid.written).differentiate(z).equals(Sigmoid(z) * (1 - Sigmoid(z)))
    )


@formula(WEIGHTS, EXAMPLE)
def decision_rule() -> Derivation:
    """1 if class 1 is the more probable, and 0 if not. The boundary is a hyperplane."""
    score, chance = Dot(w, x), Sigmoid(Dot(w, x))
    return (
        Derivation(Indicator(sp.Gt(chance, 1 - chance, evaluate=False)))
        .equals(Indicator(sp.Gt(chance, sp.S.Half)))
        .equals(Indicator(sp.Lt(sp.exp(-score), 1)), "invert")
        .equals(Indicator(sp.Gt(score, 0)), "take logs")
    )


@formula(SCORE, TARGET)
def example_nll() -> Derivation:
    """The negative log-likelihood of one example, also called the cross-entropy."""
    chance = Sigmoid(z)
    return (
        Derivation()
        .define(L, Terms(t * chance, Factors(1 - t, 1 - chance)), "The label has the probability")
        .equals(bernoulli(chance, t), "both cases")
        .take_logs()
        .negate()
    )


@formula(SCORE, TARGET)
def example_nll_slope() -> Derivation:
    """The derivative of one example's negative log-likelihood in its score: the residual."""
    return Derivation().define(ell, example_nll.written).differentiate(z)


@formula(SCORE)
def example_nll_curvature() -> Derivation:
    """The second derivative of one example's negative log-likelihood in its score. The label drops out."""
    return example_nll_slope.derivation.hessian(z)


@formula(WEIGHTS, FEATURES, TARGETS)
def logistic_likelihood() -> Derivation:
    """The likelihood of labels that are independent given the features."""
    cases = Terms(Factors(ts[n], h[n]), Factors(1 - ts[n], 1 - h[n]))
    return (
        with_probabilities()
        .define(L, sp.Product(cases, (n, 1, N)))
        .equals(sp.Product(bernoulli(h[n], ts[n]), (n, 1, N)), "both cases")
    )


@formula(WEIGHTS, FEATURES, TARGETS)
def logistic_nll() -> Derivation:
    """The negative log-likelihood of logistic regression. On separable data it has no minimum."""
    return logistic_likelihood.derivation.take_logs().negate()


@formula(WEIGHTS, FEATURES, TARGETS)
def logistic_gradient() -> Derivation:
    """The gradient of the negative log-likelihood in the weights."""
    return with_nll().gradient(w)


@formula(WEIGHTS, FEATURES)
def logistic_hessian() -> Derivation:
    """The Hessian of the negative log-likelihood. It is positive semi-definite, so the loss is convex."""
    v = vector("v", d)
    return (
        logistic_gradient.derivation.hessian(w)
        .start(Dot(v, sp.MatMul(Hessian(E, w), v)), r"In any direction $\mathbf{v}$,", aside=True)
        .equals(sp.Sum(Factors(h[n], 1 - h[n], Dot(v, Row(X, n)) ** 2), (n, 1, N)))
        .at_least(0)
    )
