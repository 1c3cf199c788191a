"""Softmax regression."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Dot, Expr, Row, Sigmoid, Terms

N, K, d, n, i, j, k = sp.symbols("N K d n i j k", integer=True, positive=True)
A, E, a, b, ell = sp.symbols("A E a b ell", real=True)
z, t, p = (sp.IndexedBase(name, (K,), real=True) for name in "ztp")
T, P = sp.IndexedBase("t", (N, K), real=True), sp.IndexedBase("p", (N, K), real=True)
W, X = sp.MatrixSymbol("w", K, d), sp.MatrixSymbol("x", N, d)

SCORES = Argument("scores", z, "real", "the score of each class")
SCORE = Argument("score", z[j], "real", "the score of one class")
NORMALISER = Argument("log_normaliser", A, "real", "the log of the sum of exp(score) over all classes")
PROBABILITY = Argument("probability", p[j], "unit", "the probability of the class")
MODEL = (
    Argument("weights", W, "real", "one row for each class"),
    Argument("features", X, "real", "one row for each example"),
)
TARGETS = Argument("targets", T, "simplex", "one row for each example: 1 for its class, and 0 elsewhere")


def partition() -> Expr:
    return sp.Sum(sp.exp(z[i]), (i, 1, K))


def score(label: Expr) -> Expr:
    return Dot(Row(W, label), Row(X, n))


def with_softmax() -> Derivation:
    return Derivation().define(p[j], sp.exp(z[j]) / partition())


def with_loss() -> Derivation:
    """The loss of one example whose label is one-hot."""
    return (
        with_softmax()
        .declare("simplex", t)
        .define(ell, -sp.Sum(t[k] * sp.log(p[k]), (k, 1, K)))
        .equals(Terms(sp.log(partition()), -sp.Sum(t[k] * z[k], (k, 1, K))), "the targets add up to 1")
    )


def with_model() -> Derivation:
    chance = sp.exp(score(j)) / sp.Sum(sp.exp(score(i)), (i, 1, K))
    return (
        Derivation()
        .declare("simplex", T)
        .define(P[n, j], chance, "Example $n$ is in class $j$ with probability")
    )


@formula(SCORES)
def log_sum_exp() -> Derivation:
    """The log-normaliser of the softmax."""
    return (
        Derivation()
        .define(A, sp.log(partition()))
        .start(A, "Any constant can be taken out, which is how it is computed:", aside=True)
        .equals(Terms(a, sp.log(sp.Sum(sp.exp(z[i] - a), (i, 1, K)))))
    )


@formula(Argument("a", a, "real", "a score"), Argument("b", b, "real", "another score"))
def log_sum_exp_pair() -> Derivation:
    """The log-normaliser of two scores. With two classes, the softmax is the sigmoid."""
    return (
        Derivation()
        .define(A, sp.log(Terms(sp.exp(a), sp.exp(b))))
        .start(sp.exp(a - A), aside=True)
        .equals(Sigmoid(a - b))
    )


@formula(SCORES, over=((j, K),))
def softmax() -> Derivation:
    """The probability of each class."""
    return with_softmax().start(sp.Sum(p[j], (j, 1, K)), aside=True).equals(1)


@formula(SCORES, over=((j, K), (k, K)))
def softmax_jacobian() -> Derivation:
    """The derivative of each probability in each score."""
    return with_softmax().differentiate(z[k])


@formula(SCORE, NORMALISER)
def class_probability() -> Derivation:
    """The softmax probability of one class, from the log-normaliser."""
    return with_softmax().define(A, log_sum_exp.written).start(p[j]).equals(sp.exp(z[j] - A))


@formula(SCORE, NORMALISER)
def class_nll() -> Derivation:
    """The negative log-likelihood of an example, from the score of its true class."""
    return class_probability.derivation.take_logs().negate()


@formula(PROBABILITY, Argument("target", t[j], "binary", "1 if it is the true class"))
def class_nll_slope() -> Derivation:
    """The derivative of an example's negative log-likelihood in one class's score."""
    return with_loss().differentiate(z[j])


@formula(
    PROBABILITY,
    Argument("other", p[k], "unit", "the probability of the second class"),
    Argument("same", sp.KroneckerDelta(j, k), "binary", "1 if the two classes are one"),
)
def class_nll_curvature() -> Derivation:
    """The second derivative of an example's negative log-likelihood in two classes' scores."""
    return class_nll_slope.derivation.differentiate(z[k])


@formula(*MODEL, TARGETS)
def softmax_nll() -> Derivation:
    """The negative log-likelihood of softmax regression."""
    normaliser = sp.log(sp.Sum(sp.exp(score(i)), (i, 1, K)))
    each = Terms(normaliser, -sp.Sum(T[n, k] * score(k), (k, 1, K)))
    return (
        with_model()
        .define(sp.Symbol("L", positive=True), sp.Product(P[n, k] ** T[n, k], (k, 1, K), (n, 1, N)))
        .take_logs()
        .negate()
        .equals(sp.Sum(each, (n, 1, N)), "the targets add up to 1")
    )


@formula(*MODEL, TARGETS, over=((j, K),))
def softmax_gradient() -> Derivation:
    """The gradient of the negative log-likelihood in each class's weights."""
    return with_model().define(E, softmax_nll.written).gradient(Row(W, j))


@formula(*MODEL, over=((j, K), (k, K)))
def softmax_hessian() -> Derivation:
    """The Hessian of the negative log-likelihood, as a block for each pair of classes."""
    return softmax_gradient.derivation.gradient(Row(W, k))
