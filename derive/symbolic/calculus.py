"""Derivatives through sums of symbolic length and matrices of symbolic size.

SymPy's own `diff` gives 0 for log det A, so it sees only the elementary functions here.

>>> from derive.symbolic.nodes import vector
>>> w, x = vector("w", sp.Symbol("d")), vector("x", sp.Symbol("d"))
>>> gradient(sp.exp(Dot(w, x)), w)
exp(Dot(w, x))*x
"""

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.symbolic.binding import apart_from, names_in, substitute, template
from derive.symbolic.forms import add, is_zero, multiply, plain
from derive.symbolic.nodes import (
    At,
    Dot,
    Expr,
    Gradient,
    Hessian,
    MatrixAt,
    MatrixSum,
    Row,
    Scalar,
    SquaredNorm,
    is_matrix,
    is_vector,
    peel,
    rewrite,
    total,
)

# The scalars that the chain rule stops at, because they have rules of their own.
INNER = (Scalar, sp.Sum, sp.Product, sp.Integral, sp.Trace, sp.Determinant, sp.Indexed, MatrixElement)


def is_inner(node: Expr) -> bool:
    return isinstance(node, INNER) or (isinstance(node, AppliedUndef) and any(map(is_matrix, node.args)))


def depends(f: Expr, x: Expr) -> bool:
    return template(x)[0] in names_in(f)


def zero(like: Expr) -> Expr:
    return sp.ZeroMatrix(*like.shape) if is_matrix(like) else sp.S.Zero


def overlap(entry: Expr, x: Expr) -> Expr:
    """1 where two entries or rows of an array are the same one, and 0 elsewhere."""
    return sp.Mul(*map(sp.KroneckerDelta, template(entry)[1], template(x)[1], strict=False))


def gradient(f: Expr, x: Expr) -> Expr:
    """The derivative of a plain scalar f. It has the shape of x: a symbol, an entry, a row or a matrix."""
    if not isinstance(x, sp.Symbol | sp.Indexed | sp.MatrixSymbol | Row):
        raise ValueError(f"cannot differentiate with respect to {x}: it is not a symbol, entry or row")
    if not depends(f, x):
        return zero(x)
    match f:
        case sp.Symbol():
            return sp.S.One
        case sp.Indexed() if isinstance(x, sp.Indexed) and f.base == x.base:
            return overlap(f, x)
        case sp.Sum() if not depends(sp.Tuple(*f.limits), x):
            body, limits = apart_from(f, x)
            return summed(gradient(body, x), limits)
        case sp.Product():
            body, limits = apart_from(f, x)
            return multiply(f, gradient(sp.Sum(sp.log(body), limits), x))
        case sp.Integral() if not is_matrix(x) and not depends(sp.Tuple(*f.limits), x):
            return sp.Integral(gradient(f.function, x), *f.limits)
        case Dot(args=(u, v)):
            return add(pull(u, v, x), pull(v, u, x))
        case SquaredNorm(args=(u,)):
            return multiply(sp.S(2), pull(u, u, x))
        case sp.Trace(args=(matrix,)):
            return pull(matrix, sp.Identity(matrix.rows), x)
        case sp.Determinant(args=(matrix,)):
            return multiply(f, pull(matrix, transpose(sp.Inverse(matrix)), x))
        case MatrixElement(args=(matrix, _, _)):
            raise ValueError(
                f"cannot differentiate single entries of {matrix}; make it an IndexedBase for that"
            )
        case _ if is_inner(f):
            raise ValueError(f"there is no rule to differentiate {f} with respect to {x}")
    return chain_rule(f, x)


def chain_rule(f: Expr, x: Expr) -> Expr:
    masked, parts = mask(f)
    moving = [(stand_in, part) for stand_in, part in parts.items() if depends(part, x)]
    moving += [(x, x)] * isinstance(x, sp.Symbol)
    return add(*(multiply(masked.diff(s).xreplace(parts), gradient(part, x)) for s, part in moving))


def mask(f: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """f with a symbol for each part that SymPy's algebra must not enter, and what those symbols stand for."""
    stand_ins: dict[Expr, Expr] = {}

    def hide(node: Expr) -> Expr:
        if is_inner(node):
            return stand_ins.setdefault(node, sp.Symbol(f"_{len(stand_ins)}", real=True))
        return node.func(*map(hide, node.args)) if node.args else node

    return hide(f), {stand_in: node for node, stand_in in stand_ins.items()}


def pull(matrix: Expr, weight: Expr, x: Expr) -> Expr:
    """The gradient of the inner product ⟨weight, matrix⟩, with the weight held fixed."""
    if not depends(matrix, x):
        return zero(x)
    match matrix:
        case sp.MatrixSymbol() if matrix == x:
            return weight
        case Row() if isinstance(x, Row):
            return multiply(overlap(matrix, x), weight)
        case sp.MatAdd():
            return add(*(pull(term, weight, x) for term in matrix.args))
        case sp.Transpose():
            return pull(matrix.arg, transpose(weight), x)
        case sp.Inverse():
            return pull(matrix.arg, multiply(sp.S(-1), transpose(matrix), weight, transpose(matrix)), x)
        case MatrixSum():
            body, limits = apart_from(matrix, weight, x)
            return summed(pull(body, weight, x), limits)
        case sp.MatPow(args=(base, sp.Integer() as power)):
            return pull(sp.MatMul(*[base if power > 0 else sp.Inverse(base)] * abs(power)), weight, x)
        case sp.MatMul():
            scalar, factors = matrix.as_coeff_matrices()
            terms = [multiply(inner(weight, multiply(*factors)), gradient(scalar, x))]
            for i, factor in enumerate(factors):
                left, right = (map(transpose, reversed(side)) for side in (factors[:i], factors[i + 1 :]))
                terms.append(pull(factor, multiply(scalar, *left, weight, *right), x))
            return add(*terms)
    raise ValueError(f"there is no rule to differentiate {matrix} with respect to {x}")


def inner(a: Expr, b: Expr) -> Expr:
    return Dot(a, b) if is_vector(a) else sp.Trace(multiply(transpose(a), b))


def transpose(matrix: Expr) -> Expr:
    match matrix:
        case sp.MatMul():
            scalar, factors = matrix.as_coeff_matrices()
            return multiply(scalar, *map(transpose, reversed(factors)))
        case sp.Transpose():
            return matrix.arg
        case sp.Identity() | sp.ZeroMatrix():
            return matrix.T
    return sp.Transpose(matrix)


def jacobian(g: Expr, x: Expr) -> Expr:
    """The matrix of ∂gᵢ/∂xⱼ, for vectors g and x."""
    if not depends(g, x):
        return sp.ZeroMatrix(g.rows, x.rows)
    match g:
        case sp.MatrixSymbol() | Row():
            return multiply(overlap(g, x), sp.Identity(x.rows))
        case sp.MatAdd():
            return add(*(jacobian(term, x) for term in g.args))
        case MatrixSum():
            body, limits = apart_from(g, x)
            return summed(jacobian(body, x), limits)
        case sp.MatMul():
            scalar, (*leading, last) = g.as_coeff_matrices()
            if not depends(sp.Tuple(*leading), x):
                outer = multiply(*leading, last, transpose(gradient(scalar, x)))
                return add(outer, multiply(scalar, *leading, jacobian(last, x)))
    raise ValueError(f"there is no rule to differentiate {g} with respect to {x}")


def derivative(f: Expr, x: Expr) -> Expr:
    """What `Derivative(f, x)` or `Gradient(f, x)` stands for."""
    if not is_matrix(f):
        return gradient(f, x)
    if not (is_vector(f) and is_vector(x)):
        raise ValueError(f"a matrix has no gradient, and a vector has one only in a vector: {f} in {x}")
    return transpose_terms(jacobian(f, x))


def transpose_terms(matrix: Expr) -> Expr:
    match matrix:
        case sp.MatAdd():
            return add(*map(transpose_terms, matrix.args))
        case MatrixSum(args=(body, limits)):
            return MatrixSum(transpose_terms(body), limits)
    return transpose(matrix)


def hessian(f: Expr, x: Expr) -> Expr:
    if is_matrix(x) and not is_vector(x):
        raise ValueError(f"the Hessian needs a scalar or a vector, and {x} is a matrix")
    return jacobian(gradient(f, x), x) if is_matrix(x) else gradient(gradient(f, x), x)


def summed(body: Expr, limits: Expr) -> Expr:
    """Σ body. A Kronecker delta picks out its one term, whose index is taken to be in range."""
    index, lower, upper = limits
    if is_zero(body):
        return body
    if index not in names_in(body):
        return multiply(upper - lower + 1, body)
    for delta in sorted(body.atoms(sp.KroneckerDelta), key=sp.default_sort_key):
        others = [i for i in delta.args if index not in names_in(i)]
        if index in delta.args and others:
            rest = resummed(substitute(body, {delta: sp.S.Zero}))
            picked = resummed(substitute(body, {delta: sp.S.One}))
            extra = substitute(add(picked, multiply(sp.S(-1), rest)), {index: others[0]})
            return add(plain(extra), summed(rest, limits))
    return total(body, limits)


def resummed(expression: Expr) -> Expr:
    def again(node: Expr) -> Expr:
        return summed(*peel(node)) if isinstance(node, sp.Sum | MatrixSum) else plain(node)

    return rewrite(expression, again)


def work_out(expression: Expr) -> Expr:
    """Carry out every derivative and evaluation that the expression only indicates."""

    def carry_out(node: Expr) -> Expr:
        match node:
            case sp.Derivative() if not node.has(AppliedUndef):
                f = plain(node.expr)
                for x in node.variables:
                    f = gradient(f, x)
                return f
            case Gradient(args=(f, x)):
                return derivative(plain(f), x)
            case Hessian(args=(f, x)):
                return hessian(plain(f), x)
            case At(args=(f, x, value)) | MatrixAt(args=(f, x, value)) if not f.has(sp.Derivative):
                return substitute(f, {x: value})
        return node

    return rewrite(expression, carry_out)
