"""Kernels that are built from other kernels, each shown valid by its feature map."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Dot, Factors, MatrixSum, Row, SquaredNorm, Terms, vector

n, p, q, i, j = sp.symbols("n p q i j", integer=True, positive=True)
c = sp.Symbol("c", nonnegative=True)
u, v, s, t = vector("u", p), vector("v", p), vector("s", q), vector("t", q)
Phi, coefficients = sp.MatrixSymbol("phi", n, p), sp.IndexedBase("c", (n,), real=True)

FIRST = Argument("first", u, "real", "a point's features under the first kernel")
SECOND = Argument("second", s, "real", "its features under the second kernel")
ONE_KERNEL = r"Two points have the features $\mathbf{u}$ and $\mathbf{v}$ under a kernel"
TWO_KERNELS = ONE_KERNEL + r", and $\mathbf{s}$ and $\mathbf{t}$ under another. Then"
MAP = "so the new kernel has the feature map"


@formula(
    Argument("features", Phi, "real", "the features of each point"),
    Argument("coefficients", coefficients, "real", "a number for each point"),
)
def gram_quadratic_form() -> Derivation:
    """The quadratic form of a Gram matrix. It is a square, so a kernel with a feature map is valid."""
    weights = Factors(coefficients[i], coefficients[j], Dot(Row(Phi, i), Row(Phi, j)))
    square = SquaredNorm(MatrixSum(coefficients[i] * Row(Phi, i), (i, 1, n)))
    return (
        Derivation(sp.Sum(weights, (j, 1, n), (i, 1, n))).equals(square).start(square, aside=True).at_least(0)
    )


@formula(
    Argument("scale", c, "nonnegative", "the factor"), Argument("features", u, "real", "a point's features")
)
def scaled_kernel_features() -> Derivation:
    """The feature map of a multiple of a kernel. The factor must not be negative."""
    return (
        Derivation()
        .start(c * Dot(u, v), ONE_KERNEL + ". For a non-negative $c$,")
        .equals(Dot(sp.sqrt(c) * u, sp.sqrt(c) * v))
        .define(vector("phi", p), sp.sqrt(c) * u, MAP)
    )


@formula(FIRST, SECOND)
def sum_kernel_features() -> Derivation:
    """The feature map of a sum of kernels: one feature vector stacked on the other."""
    left, right = sp.BlockMatrix([[u], [s]]), sp.BlockMatrix([[v], [t]])
    return (
        Derivation()
        .start(Terms(Dot(u, v), Dot(s, t)), TWO_KERNELS)
        .equals(Dot(left, right))
        .define(vector("phi", p + q), left, MAP)
    )


@formula(FIRST, SECOND)
def product_kernel_features() -> Derivation:
    """The feature map of a product of kernels: each feature of one times each feature of the other."""
    return (
        Derivation()
        .start(Factors(Dot(u, v), Dot(s, t)), TWO_KERNELS)
        .equals(sp.Trace(sp.MatMul(sp.Transpose(u * s.T), v, t.T)), "cycle the trace")
        .define(
            sp.MatrixSymbol("Phi", p, q),
            u * s.T,
            "That is the entrywise inner product of two matrices, " + MAP,
        )
    )
