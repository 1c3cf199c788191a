"""The algebra of computed steps: tidying a result, taking logs, and solving."""

from collections.abc import Sequence

import sympy as sp

from derive.symbolic.binding import names_in, substitute
from derive.symbolic.calculus import depends, jacobian, mask, resummed, summed, zero
from derive.symbolic.forms import add, multiply, plain, split_scalar, split_sign
from derive.symbolic.nodes import (
    Expr,
    Factors,
    MatrixSum,
    Terms,
    is_matrix,
    is_vector,
    peel,
    rewrite,
    total,
)

# Factoring grows steeply with size, and a long result is no better for it.
LARGEST_FACTORED = 80
# How many operations a fraction inside a fraction must save to be worth reading.
STACKED_FRACTION = 5


def tidy(expression: Expr) -> Expr:
    """A shorter form of a plain expression, where cancelling or factoring finds one."""
    match expression:
        case sp.MatAdd():
            return add(*map(tidy, expression.args))
        case MatrixSum() | sp.Sum():
            return with_constants_outside(tidy(peel(expression)[0]), peel(expression)[1])
        case sp.MatMul():
            scalar, matrices = expression.as_coeff_matrices()
            match matrices if scalar == -1 else None:  # a minus may cancel inside a sum
                case [MatrixSum(args=(body, limits))]:
                    return tidy(MatrixSum(multiply(scalar, body), limits))
                case [sp.MatAdd(args=terms)]:
                    return add(*(tidy(multiply(scalar, term)) for term in terms))
            return multiply(tidy(scalar), *map(tidy, matrices))
        case _ if is_matrix(expression):
            return expression
    masked, parts = mask(expression)
    forms = [masked]
    if sp.count_ops(masked) <= LARGEST_FACTORED:
        forms += [sp.factor_terms(masked), sp.factor(masked), sp.expand_mul(masked), sp.cancel(masked)]
    best = min(map(without_leading_minus, forms), key=size)
    return best.xreplace({s: tidy(part) if isinstance(part, sp.Sum) else part for s, part in parts.items()})


def size(expression: Expr) -> int:
    """The count of operations. A bare minus outside a sum, or a fraction in a fraction, is no gain."""
    negated = expression.is_Mul and split_sign(expression)[1].is_Add
    top, bottom = sp.fraction(expression)
    stacked = not bottom.is_number and any(power.exp.is_negative for power in top.atoms(sp.Pow))
    return int(sp.count_ops(split_sign(expression)[1]) + negated + STACKED_FRACTION * stacked)


def without_leading_minus(product: Expr) -> Expr:
    """−σ(σ − 1) → σ(1 − σ)"""
    sign, rest = split_sign(product)
    factors = list(sp.Mul.make_args(rest))
    for i, factor in enumerate(factors if sign < 0 else ()):
        base, power = factor.as_base_exp()
        difference = base.is_Add and any(split_sign(term)[0] < 0 for term in base.args)
        if difference and power.is_odd and base.as_coeff_Add()[0] <= 0:
            return sp.Mul(*factors[:i], (-base) ** power, *factors[i + 1 :])
    return product


def with_constants_outside(body: Expr, limits: Expr) -> Expr:
    """Σ c A xₙ → c A Σ xₙ"""
    scalar, matrices = split_scalar(body)
    factors = [*sp.Mul.make_args(scalar), *matrices]
    moving = [i for i, factor in enumerate(factors) if limits[0] in names_in(factor)]
    if not moving:
        return summed(body, limits)
    span = [i for i in moving if is_matrix(factors[i])]
    inside = sorted({*moving, *(range(span[0], span[-1] + 1) if span else ())})
    before, after = (
        [f for i, f in enumerate(factors) if i not in inside and (i > inside[-1]) == late]
        for late in (False, True)
    )
    return multiply(*before, total(multiply(*(factors[i] for i in inside)), limits), *after)


def symmetrised(expression: Expr, symmetric: list[Expr]) -> Expr:
    """Drop the transposes of matrices that are declared symmetric, and of their inverses."""

    def drop(node: Expr) -> Expr:
        match node:
            case sp.Transpose(args=(sp.Inverse(args=(matrix, _)) | matrix,)) if matrix in symmetric:
                return node.arg
        return node

    return plain(rewrite(expression, drop)) if symmetric else expression


def logarithm(x: Expr) -> Expr:
    """log x as a sum, in the order of x's factors. Each factor is taken to be positive."""
    match x:
        case _ if split_sign(x)[0] < 0 or x.is_nonpositive or is_matrix(x):
            raise ValueError(f"cannot take the log of {x}: it is not a positive number")
        case sp.exp(args=(power,)):
            return power
        case sp.Rational() if x.p == 1:
            return -sp.log(x.q)
        case sp.Pow(args=(base, power)):
            return scaled(power, logarithm(base))
        case sp.Mul() | Factors() if not x.is_number:
            logs = [logarithm(factor) for factor in x.args]
            terms = [term for log in logs for term in (log.args if isinstance(log, Terms) else [log])]
            return Terms(*terms) if isinstance(x, Factors) else sp.Add(*terms)
        case sp.Product():
            return sp.Sum(logarithm(peel(x)[0]), peel(x)[1])
    return sp.log(x)


def scaled(factor: Expr, x: Expr) -> Expr:
    return Terms(*(factor * term for term in x.args)) if isinstance(x, Terms) and factor == -1 else factor * x


def solve(f: Expr, x: Expr, conditions: Sequence[Expr] = ()) -> Expr:
    """The one value of x at which a plain f is zero and no condition is known to fail."""
    if not depends(f, x):
        raise ValueError(f"cannot solve for {x}: {f} does not depend on it")
    if is_matrix(x):
        slope = jacobian(f, x) if is_vector(f) and is_vector(x) else x
        if depends(slope, x):
            raise ValueError(f"cannot solve for {x}: only a vector equation that is linear in it will do")
        rest = tidy(multiply(sp.S(-1), resummed(substitute(f, {x: zero(x)}))))
        return tidy(multiply(inverse(tidy(slope)), rest))
    masked, parts = mask(rewrite(f, lambda node: spread(node, x)))
    unknown = next((stand_in for stand_in, part in parts.items() if part == x), x)
    if any(depends(part, x) and part != x for part in parts.values()):
        raise ValueError(f"cannot solve for {x}: it does not come out of the sums in {f}")
    try:
        roots = [root for root in sp.solve(masked, unknown) if root.is_real is not False]
    except NotImplementedError:
        roots = []
    roots = [root.xreplace(parts) for root in roots if not is_log_of_negative(root)]
    roots = [root for root in roots if sp.false not in [c.xreplace({x: root}) for c in conditions]]
    if len(roots) != 1:
        found = f"it has the solutions {roots}; an assumption on {x} may single one out"
        raise ValueError(f"cannot solve {f} = 0 for {x}: {found if roots else 'no solution was found'}")
    return tidy(roots[0])


def is_log_of_negative(root: Expr) -> bool:
    """SymPy offers log(−√u) beside log(√u) when it cannot tell that u is positive."""
    arguments = (split_sign(log.args[0]) for log in root.atoms(sp.log))
    return any(sign < 0 and u.is_Pow and u.exp == sp.S.Half for sign, u in arguments)


def spread(node: Expr, x: Expr) -> Expr:
    """Σ (aₙ − x) → Σ aₙ − N x, so that x stands outside the sum."""
    if not (isinstance(node, sp.Sum) and depends(node, x)):
        return node
    body, limits = peel(node)
    fixed = {part: sp.Dummy() for part in body.atoms(sp.Add) if not depends(part, x)}  # these stay unexpanded
    terms = sp.Add.make_args(sp.expand(body.xreplace(fixed)))
    restore = {stand_in: part for part, stand_in in fixed.items()}
    return sp.Add(*(with_constants_outside(term.xreplace(restore), limits) for term in terms))


def inverse(matrix: Expr) -> Expr:
    match matrix:
        case sp.MatMul():
            scalar, factors = matrix.as_coeff_matrices()
            if scalar != 1:
                return multiply(1 / scalar, inverse(multiply(*factors)))
        case sp.MatAdd():
            common = sp.gcd_list(
                [split_scalar(term)[0].as_coeff_Mul(rational=True)[0] for term in matrix.args]
            )
            return multiply(
                1 / common, sp.Inverse(add(*(multiply(1 / common, term) for term in matrix.args)))
            )
        case sp.Inverse():
            return matrix.arg
        case sp.Identity():
            return matrix
    return sp.Inverse(matrix)
