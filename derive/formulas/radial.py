"""Radial basis learners, their ensemble, and why it can shatter any points that are far enough apart."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Dot, Factors, Row, SquaredNorm, Terms, vector

n, d, t, i, j = sp.symbols("n d t i j", integer=True, positive=True)
m = sp.Symbol("m", integer=True, positive=True)
beta, D = sp.symbols("beta D", positive=True)
s, h = sp.Symbol("s", nonnegative=True), sp.Symbol("h", real=True)
x, centre, centres = vector("x", d), vector("c", d), sp.MatrixSymbol("c", n, d)

BETA = Argument("beta", beta, "positive", "the inverse squared width")
labels, votes = sp.IndexedBase("y", (n,), real=True), sp.IndexedBase("alpha", (n,), nonnegative=True)
points = sp.MatrixSymbol("x", n, d)


@formula(Argument("squared_distance", s, "nonnegative", "the squared distance to the centre"), BETA)
def radial_basis() -> Derivation:
    """A radial basis learner's response. It is 1 at the centre and falls towards 0."""
    return (
        Derivation()
        .define(s, SquaredNorm(x - centre))
        .equals(Terms(Dot(x, x), -2 * Dot(x, centre), Dot(centre, centre)))
        .define(h, sp.exp(-beta * s))
        .start(0, aside=True)
        .less_than(h)
        .at_most(1)
    )


@formula(
    Argument("point", x, "real", "where the output is wanted"),
    Argument("centres", centres, "real", "one row for each learner"),
    Argument("labels", labels, "sign", "the sign of each learner"),
    Argument("votes", votes, "nonnegative", "the vote of each learner"),
    BETA,
)
def radial_basis_ensemble() -> Derivation:
    """The output of an ensemble of radial basis learners."""
    response = radial_basis.written.xreplace({s: SquaredNorm(x - Row(centres, t))})
    return (
        Derivation()
        .define(h, sp.Sum(Factors(votes[t], labels[t], response), (t, 1, n)))
        .start(h, "It never exceeds the total vote:", aside=True)
        .at_most(sp.Sum(votes[t], (t, 1, n)))
    )


@formula(
    Argument("others", m, "size", "the number of other points"),
    Argument("spacing", D, "positive", "the least distance between two points"),
    BETA,
)
def shattering_margin() -> Derivation:
    """A lower bound on the margin when every point has its own learner.

    If it is positive, the ensemble can give the points any labels: it shatters them.
    """
    signs, excess = sp.IndexedBase("y", (m,), real=True), sp.IndexedBase("s", (m,), nonnegative=True)
    response = radial_basis.written.xreplace({s: Terms(D**2, excess[t])})
    note = (
        "Give each learner the vote 1 and its own point's label. At a point labelled $+1$, whose squared"
        " distances to the others exceed $D^2$ by $s_t$, the margin is"
    )
    return (
        Derivation()
        .declare("sign", signs)
        .start(Terms(1, sp.Sum(signs[t] * response, (t, 1, m))), note)
        .at_least(Terms(1, -sp.Sum(response, (t, 1, m))), "all against it")
        .at_least(1 - m * sp.exp(-beta * D**2), "all as near as can be")
    )


@formula(Argument("points", points, "real", "one row for each point"), BETA, over=((i, n), (j, n)))
def radial_basis_gram() -> Derivation:
    """The Gram matrix of the radial basis kernel. It is invertible when the points are distinct."""
    K, c = sp.IndexedBase("K", (n, n), real=True), sp.IndexedBase("c", (n,), real=True)
    u, v = Row(points, i), Row(points, j)
    parts = (-beta * SquaredNorm(u), 2 * beta * Dot(u, v), -beta * SquaredNorm(v))
    return (
        Derivation()
        .define(K[i, j], radial_basis.written.xreplace({s: SquaredNorm(u - v)}))
        .start(K[i, j], "It rescales the exponential of a kernel,", aside=True)
        .equals(Factors(*map(sp.exp, parts)))
        .start(
            sp.Sum(Factors(c[i], c[j], K[i, j]), (j, 1, n), (i, 1, n)),
            "so it is positive semi-definite:",
            aside=True,
        )
        .at_least(0)
    )
