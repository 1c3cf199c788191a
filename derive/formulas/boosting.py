"""Boosting: losses of the margin, their weights, votes and Newton steps."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr, Factors, Indicator, Sigmoid, Terms, at

n, t, j = sp.symbols("n t j", integer=True, positive=True)
z, y, f, v, alpha, rho, ell, G, W, Z, Q = sp.symbols("z y f v alpha rho ell G W Z Q", real=True)
A, epsilon = sp.symbols("A epsilon", positive=True)
H, ridge, s = sp.symbols("H lambda s", nonnegative=True)
zs, hs = (sp.IndexedBase(name, (n,), real=True) for name in "zh")
ws, votes = (sp.IndexedBase(name, (n,), nonnegative=True) for name in ("w", "alpha"))

MARGIN = Argument("margin", z, "real", "the label times the score")
MARGINS = Argument("margins", zs, "real", "the margin of each example")
LABEL = Argument("label", y, "sign", "the true class")
SCORE = Argument("score", f, "real", "the ensemble's output")
LEAF = (
    Argument("gradient", G, "real", "the sum of the loss's first derivatives in the leaf"),
    Argument("curvature", H, "nonnegative", "the sum of its second derivatives"),
    Argument("ridge", ridge, "nonnegative", "the penalty on the square of a leaf's value"),
)


def summed(term: Expr) -> Expr:
    return sp.Sum(term, (t, 1, n))


def weight_of(loss: Expr) -> Derivation:
    weight = Derivation().define(ell, loss).define(W, -sp.Derivative(ell, z))
    return weight.unfold(reason="differentiate")


def leaf_objective() -> Derivation:
    note = "To second order, adding $v$ to the scores in a leaf changes the penalised loss by"
    return (
        Derivation()
        .assume(sp.Gt(H + ridge, 0))
        .define(Q, Terms(G * v, Factors(sp.S.Half, H + ridge, v**2)), note)
    )


@formula(LABEL, SCORE)
def margin() -> Derivation:
    """The margin of an example. It is positive when the score has the sign of the label."""
    cases = Terms(f * Indicator(sp.Eq(y, 1)), -f * Indicator(sp.Eq(y, -1)))
    return Derivation(cases).equals(Factors(y, f), "both cases")


@formula(LABEL, SCORE, Argument("total_vote", A, "positive", "the sum of the votes"))
def normalised_margin() -> Derivation:
    """The margin as a share of the total vote, between −1 and 1."""
    return (
        Derivation()
        .declare("sign", hs)
        .declare("positive", votes)
        .define(f, summed(Factors(votes[t], hs[t])))
        .define(A, summed(votes[t]))
        .define(rho, Factors(y, f, 1 / A))
        .start(rho, "It is an average of signs:", aside=True)
        .equals(summed(Factors(Factors(votes[t], 1 / A), y, hs[t])))
        .at_most(summed(votes[t] / A))
        .equals(1)
    )


@formula(MARGINS, Argument("rho", rho, "real", "the margin that an example must exceed"))
def margin_error() -> Derivation:
    """The share of examples whose margin is at most ρ. At 0 it is the training error."""
    error = sp.Symbol("R", real=True)
    return (
        Derivation()
        .define(error, summed(Indicator(sp.Le(zs[t], rho))) / n)
        .start(error, "The exponential loss bounds it:", aside=True)
        .at_most(summed(sp.exp(rho - zs[t])) / n)
    )


@formula(MARGIN)
def logistic_loss() -> Derivation:
    """The logistic loss of a margin: minus the log probability of the true label."""
    return Derivation().define(ell, -sp.log(Sigmoid(z))).equals(sp.log(1 + sp.exp(-z)))


@formula(MARGIN)
def logistic_weight() -> Derivation:
    """The weight of an example: minus the slope of the logistic loss.

    It is below 1, and at least 1/2 for a mistake, so no mistake outweighs another by more than a factor of 2.
    """
    return (
        weight_of(logistic_loss.written)
        .equals(Sigmoid(-z))
        .start(0, "It is bounded:", aside=True)
        .less_than(W)
        .less_than(1)
        .start(
            at(W, z, -s), "A misclassified example has a margin $-s$ that is not positive, and", aside=True
        )
        .equals(Sigmoid(s))
        .at_least(sp.S.Half)
    )


@formula(MARGIN)
def logistic_curvature() -> Derivation:
    """The second derivative of the logistic loss. It is at most 1/4."""
    return (
        Derivation()
        .define(ell, logistic_loss.written)
        .hessian(z)
        .equals(Factors(Sigmoid(z), Sigmoid(-z)))
        .start(sp.Derivative(ell, z, 2), aside=True)
        .at_most(sp.Rational(1, 4))
    )


@formula(MARGINS, over=((t, n),))
def boosting_weights() -> Derivation:
    """The logistic weights of all the examples, scaled to add up to 1."""
    weight = logistic_weight.written
    return (
        Derivation()
        .define(ws[t], weight.subs(z, zs[t]) / sp.Sum(weight.subs(z, zs[j]), (j, 1, n)))
        .start(summed(ws[t]), aside=True)
        .equals(1)
    )


@formula(MARGIN)
def exponential_loss() -> Derivation:
    """AdaBoost's exponential loss of a margin. It bounds the logistic loss and the count of mistakes."""
    return (
        Derivation()
        .define(ell, sp.exp(-z))
        .start(logistic_loss.written, aside=True)
        .at_most(ell)
        .start(Indicator(sp.Le(z, 0)), aside=True)
        .at_most(ell)
    )


@formula(MARGIN)
def exponential_weight() -> Derivation:
    """The weight of an example under the exponential loss. It has no bound, so one outlier can take over."""
    return weight_of(exponential_loss.written)


@formula(MARGIN)
def exponential_curvature() -> Derivation:
    """The second derivative of the exponential loss."""
    return Derivation().define(ell, exponential_loss.written).hessian(z)


@formula(Argument("error", epsilon, "unit", "the learner's weighted error"))
def vote() -> Derivation:
    """The vote that minimises the exponential loss. It is infinite for a perfect learner."""
    best = sp.log(Factors(1 - epsilon, 1 / epsilon)) / 2
    note = (
        r"The learner misclassifies a share $\epsilon$ of the weight, so with the vote $\alpha$ the loss is"
    )
    return (
        Derivation()
        .define(Z, Terms(Factors(1 - epsilon, sp.exp(-alpha)), epsilon * sp.exp(alpha)), note)
        .differentiate(alpha)
        .solve(alpha)
        .iff(sp.Eq(alpha, best, evaluate=False))
        .start(at(Z, alpha, best), "The loss then falls to", aside=True)
        .equals(2 * sp.sqrt(Factors(epsilon, 1 - epsilon)))
    )


@formula(
    Argument("vote", alpha, "real", "the learner's vote"),
    Argument("margins", zs, "positive", "the learner's own margins, all positive"),
)
def perfect_learner_slope() -> Derivation:
    """The slope of the logistic loss in the vote of a perfect first learner.

    It is negative at every vote, so the best vote is infinite.
    """
    return (
        Derivation()
        .define(ell, summed(logistic_loss.written.subs(z, alpha * zs[t])))
        .differentiate(alpha)
        .equals(-summed(zs[t] * Sigmoid(-alpha * zs[t])))
        .start(sp.Derivative(ell, alpha), "Every term is negative, so", aside=True)
        .less_than(0)
    )


@formula(*LEAF, requires=(sp.Gt(H + ridge, 0),))
def newton_leaf_value() -> Derivation:
    """The value of a leaf that minimises the second-order loss."""
    return leaf_objective().differentiate(v).solve(v)


@formula(*LEAF, requires=(sp.Gt(H + ridge, 0),))
def newton_gain() -> Derivation:
    """The fall in the second-order loss when a leaf takes its best value."""
    return leaf_objective().start(-Q).substitute(v, newton_leaf_value.written).equals(G**2 / (H + ridge) / 2)
