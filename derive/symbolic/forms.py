"""An expression has two forms: as its author wrote it, for print, and plain, for algebra."""

from functools import cmp_to_key

import sympy as sp
from sympy.core.parameters import global_parameters
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.symbolic.binding import substitute
from derive.symbolic.nodes import Dot, Expr, Factors, Row, Terms, is_leaf, is_matrix, is_vector, peel, rewrite


def as_written(expression: Expr) -> Expr:
    """Keep the order of an expression that was built unevaluated, and use vector notation where it fits."""
    written = not global_parameters.evaluate or any(map(is_out_of_order, sp.preorder_traversal(expression)))
    with sp.evaluate(True):
        return rewrite(pinned(expression) if written else expression, vector_notation)


def is_out_of_order(node: Expr) -> bool:
    if type(node) not in (sp.Add, sp.Mul):
        return False
    rest = list(node.args[1:] if node.args[0].is_Number else node.args)
    nested = any(type(part) is type(node) or part.is_Number for part in rest)
    return nested or rest != sorted(rest, key=cmp_to_key(sp.Basic.compare))


def pinned(node: Expr) -> Expr:
    if is_leaf(node):
        return node
    parts = [pinned(part) for part in node.args]
    if type(node) is sp.Add:  # a + b + c is built as (a + b) + c
        return Terms(*(parts[0].args if isinstance(parts[0], Terms) else parts[:1]), *parts[1:])
    if type(node) is sp.Mul:
        flat = [f for part in parts for f in (part.args if isinstance(part, Factors) else [part]) if f != 1]
        return Factors(*flat) if len(flat) > 1 else sp.Mul(*flat)
    if isinstance(node, sp.Pow | sp.exp | sp.log | sp.Rel) and not is_matrix(node):
        return node.func(*parts, evaluate=False)
    return node.func(*parts)


def vector_notation(node: Expr) -> Expr:
    """SymPy's ways to write uᵀv become `Dot`, and its sums over entries count from 1."""
    match node:
        case sp.DotProduct(args=(u, v)):
            return Dot(u, v)
        case MatrixElement(args=(matrix, 0, 0)) | sp.Trace(args=(matrix,)) if is_inner_product(matrix):
            return as_scalar(matrix)
        case sp.MatrixSlice(args=(matrix, (row, end, 1), (0, columns, 1))) if end - row == 1:
            return sp.Transpose(Row(matrix, end)) if columns == matrix.cols else node
        case sp.Sum() if node.has(MatrixElement, Row) and not node.has(sp.Indexed):
            body, (index, first, last) = peel(node)
            if first == 0:
                body = substitute(vector_notation(body), {index: index - 1})
                return contracted(body, index, last + 1)
    return node


def contracted(body: Expr, index: Expr, size: Expr) -> Expr:
    """The sum over the index from 1 to the size, as a `Dot` if it pairs the entries of two vectors."""

    def vector_of(entry: Expr) -> Expr | None:
        match entry:
            case MatrixElement(args=(matrix, i, j)) if i + 1 == index and not j.has(index):
                return matrix if matrix.cols == 1 else Row(matrix.T, j + 1)
            case MatrixElement(args=(matrix, i, j)) if j + 1 == index and not i.has(index):
                return Row(matrix, i + 1)
            case Dot(args=(Row(args=(matrix, i)), v)) if i == index:
                return multiply(matrix, v)
            case Dot(args=(v, Row(args=(matrix, i)))) if i == index:
                return multiply(matrix, v)
        return None

    fixed, moving = body.as_independent(index, as_Add=False)
    pair = [moving.base] * 2 if moving.is_Pow and moving.exp == 2 else sp.Mul.make_args(moving)
    vectors = [vector_of(entry) for entry in pair]
    if len(vectors) == 2 and all(v is not None and v.rows == size and not v.has(index) for v in vectors):
        match sorted(vectors, key=lambda v: isinstance(v, sp.MatMul)):
            case u, sp.MatMul(args=(sp.Transpose(args=(matrix,)), v)):
                return fixed * Dot(v, multiply(matrix, u))
            case u, v:
                return fixed * Dot(u, v)
    return sp.Sum(body, (index, 1, size))


def is_inner_product(node: Expr) -> bool:
    return isinstance(node, sp.MatMul) and node.shape == (1, 1) and node.as_coeff_matrices()[1][0].cols != 1


def as_scalar(node: Expr) -> Expr:
    """The number in a 1 × 1 matrix such as `w.T * x`. Anything else is returned as it is."""
    if is_inner_product(node):
        factor, (first, *rest) = node.as_coeff_matrices()
        return factor * Dot(first.T, sp.MatMul(*rest).doit(deep=False))
    if isinstance(node, sp.MatAdd) and node.shape == (1, 1) and all(map(is_inner_product, node.args)):
        return sp.Add(*map(as_scalar, node.args))
    return node


def plain(expression: Expr) -> Expr:
    """The expression in SymPy's own sums and products."""

    def release(node: Expr) -> Expr:
        match node:
            case Terms():
                return sp.Add(*node.args)
            case Factors():
                return sp.Mul(*node.args)
            case sp.Pow() | sp.exp() | sp.log() if not is_matrix(node):
                return node.func(*node.args)
            case sp.MatMul():
                return multiply(*node.args)
            case sp.MatAdd():
                return add(*node.args)
            case Dot():
                (a, u), (b, v) = map(split_scalar, node.args)
                return a * b * Dot(multiply(*u), multiply(*v))
        return node

    return rewrite(expression, release)


def split_scalar(product: Expr) -> tuple[Expr, list[Expr]]:
    """The scalar factor of a product, and its matrices in order."""
    if isinstance(product, sp.MatMul):
        matrices = [f for f in product.args if is_matrix(f)]
        return sp.Mul(*(f for f in product.args if not is_matrix(f))), matrices
    return (sp.S.One, [product]) if is_matrix(product) else (sp.S(product), [])


def multiply(*factors: Expr) -> Expr:
    """The product of scalars and matrices, with each uᵀv inside it taken out as a scalar."""
    scalar = sp.Mul(*(split_scalar(factor)[0] for factor in factors))
    matrices = [matrix for factor in factors for matrix in split_scalar(factor)[1]]
    if not matrices:
        return scalar
    for end, last in enumerate(matrices):
        starts = [i for i in range(end) if matrices[i].rows == 1 and matrices[i].cols != 1]
        if is_vector(last) and starts and (rest := matrices[: starts[-1]] + matrices[end + 1 :]):
            return multiply(scalar, as_scalar(sp.MatMul(*matrices[starts[-1] : end + 1])), *rest)
    # `doit` would also try to evaluate every sum and integral inside the scalar.
    product = sp.MatMul(*matrices).doit(deep=False)
    if scalar == 0 or product.is_ZeroMatrix:
        return sp.ZeroMatrix(*product.shape)
    number, rest = split_scalar(product)
    scalar *= number
    return sp.MatMul(*rest).doit(deep=False) if scalar == 1 else sp.MatMul(scalar, *rest)


def add(*terms: Expr) -> Expr:
    """The sum of scalars, or of matrices, with like terms collected."""
    if not is_matrix(terms[0]):
        return sp.Add(*terms)
    like: dict[Expr, Expr] = {}
    for term in (t for part in terms for t in (part.args if isinstance(part, sp.MatAdd) else [part])):
        scalar, matrices = split_scalar(term)
        like[multiply(*matrices)] = like.get(multiply(*matrices), sp.S.Zero) + scalar
    kept = [term for matrix, c in like.items() if not (term := multiply(c, matrix)).is_ZeroMatrix]
    kept.sort(key=sp.default_sort_key)
    return sp.MatAdd(*kept) if len(kept) > 1 else kept[0] if kept else sp.ZeroMatrix(*terms[0].shape)


def is_zero(expression: Expr) -> bool:
    return bool(expression == 0 or isinstance(expression, sp.ZeroMatrix))


def split_sign(expression: Expr) -> tuple[int, Expr]:
    """(−1, x) for what would be printed as −x, and (1, x) for anything else."""
    match expression:
        case sp.Number() if expression.is_negative:
            return -1, -expression
        case sp.MatMul():
            scalar, matrices = expression.as_coeff_matrices()
            if (parts := split_sign(scalar))[0] < 0:
                return -1, multiply(parts[1], *matrices)
        case sp.Mul() | Factors():
            first, *others = expression.args
            sign, first = split_sign(first)
            if sign < 0 or (len(others) == 1 and first == 1):
                kept = [first] * (first != 1) + others
                if len(kept) == 1:
                    return sign, kept[0]
                return sign, Factors(*kept) if isinstance(expression, Factors) else sp.Mul(
                    *kept, evaluate=False
                )
    return 1, expression
