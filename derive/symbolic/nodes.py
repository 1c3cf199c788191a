"""The notation of machine learning that SymPy lacks: σ, indicators, and vectors of symbolic size.

A vector is a `MatrixSymbol` with one column. Rows and entries count from 1, as they do on paper.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp

# SymPy is untyped; the alias says what is meant.
type Expr = Any


class Sigmoid(sp.Function):
    """The logistic function σ(z) = 1 / (1 + exp(−z))."""

    nargs = 1
    is_positive = True

    @classmethod
    def eval(cls, z: Expr) -> Expr:
        return sp.S.Half if z == 0 else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * (1 - self)

    def _eval_rewrite_as_exp(self, z: Expr, **hints: object) -> Expr:
        return 1 / (1 + sp.exp(-z))

    def _eval_evalf(self, prec: int) -> Expr:
        return self.rewrite(sp.exp)._eval_evalf(prec) if self.args[0].is_number else None


class Scalar(sp.Expr):
    """A real number made from things that are not numbers, so that it commutes although they do not."""

    is_commutative = True
    is_real = True

    def __new__(cls, *parts: Expr) -> Expr:
        return sp.Expr.__new__(cls, *map(sp.sympify, parts))


class Terms(Scalar):
    """A sum that keeps its terms as written. SymPy's own would sort and merge them."""


class Factors(Scalar):
    """A product that keeps its factors as written."""


class Indicator(Scalar):
    """`Indicator(relation)` is 1 where the relation holds, and 0 elsewhere."""


class Dot(Scalar):
    """`Dot(u, v)` is uᵀv. A quadratic form is `Dot(u, A * u)`."""

    def __new__(cls, u: Expr, v: Expr) -> Expr:
        if not (is_vector(u) and is_vector(v) and u.shape == v.shape):
            raise ValueError(f"Dot needs two column vectors of one length, not {u} and {v}")
        return super().__new__(cls, u, v)


class SquaredNorm(Scalar):
    """`SquaredNorm(u)` is ‖u‖²."""


class Definite(Scalar):
    """`Definite(A)` is 1 if the symmetric matrix A is positive definite, and 0 if not."""


class SpaceIntegral(Scalar):
    """`SpaceIntegral(body, (w,))` is the integral over every value of the vector w."""


class LogSumExp(Scalar):
    """`LogSumExp(body, limits)` is log Σ exp(body)."""

    @property
    def free_symbols(self) -> Expr:
        return free_outside(*self.args)


class Row(sp.MatrixExpr):
    """`Row(X, n)` is xₙ: row n of X, as a column vector."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[0].cols, sp.S.One

    def _entry(self, i: Expr, j: Expr, **hints: object) -> Expr:
        return self.args[0][self.args[1] - 1, i]


class MatrixSum(sp.MatrixExpr):
    """`MatrixSum(body, (n, 1, N))` is a sum of vectors or matrices that still knows its shape."""

    @property
    def shape(self) -> Expr:
        return self.args[0].shape

    @property
    def free_symbols(self) -> Expr:
        return free_outside(*self.args)

    def _entry(self, i: Expr, j: Expr, **hints: object) -> Expr:
        return sp.Sum(self.args[0][i, j], self.args[1])


class Table(sp.Basic):
    """`Table(body, (k, 1, K))` is the array of the body's values, with k along its first axis."""


class Gradient(sp.MatrixExpr):
    """`Gradient(f, w)` is ∇f, not yet worked out. It has the shape of w, and a column for each entry of f."""

    @property
    def shape(self) -> Expr:
        f, w = self.args
        return (w.rows, f.rows) if is_matrix(f) else w.shape


class Hessian(sp.MatrixExpr):
    """`Hessian(f, w)` is ∇²f, not yet worked out."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[1].rows, self.args[1].rows


class At(Scalar):
    """`At(f, x, a)` is f at x = a, not yet worked out."""


class MatrixAt(sp.MatrixExpr):
    """The same for a vector or matrix f."""

    @property
    def shape(self) -> Expr:
        return self.args[0].shape


def at(f: Expr, x: Expr, value: Expr) -> Expr:
    return (MatrixAt if is_matrix(f) else At)(f, x, value)


def vector(name: str, length: Expr) -> Expr:
    return sp.MatrixSymbol(name, length, 1)


def is_matrix(expression: Expr) -> bool:
    return isinstance(expression, sp.MatrixExpr)


def is_vector(expression: Expr) -> bool:
    return is_matrix(expression) and expression.cols == 1


def total(body: Expr, limits: Expr) -> Expr:
    """The sum of scalars or of matrices."""
    return MatrixSum(body, limits) if is_matrix(body) else sp.Sum(body, limits)


def free_outside(body: Expr, limits: Expr) -> Expr:
    index, lower, upper = limits
    return (body.free_symbols - {index}) | lower.free_symbols | upper.free_symbols


def peel(expression: Expr) -> tuple[Expr, Expr]:
    """The body and limits of the outermost sum, product or integral. SymPy merges nested ones."""
    body, *inner, outer = expression.args
    return (expression.func(body, *inner) if inner else body), outer


def is_leaf(expression: Expr) -> bool:
    """Whether there is nothing to rewrite inside. The shape of a named array is part of its name."""
    return not expression.args or isinstance(expression, sp.MatrixSymbol | sp.IndexedBase)


def rewrite(expression: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """Apply the rule to every node, from the leaves up."""
    if not is_leaf(expression):
        parts = tuple(rewrite(part, rule) for part in expression.args)
        if parts != expression.args:
            expression = expression.func(*parts)
    return rule(expression)
