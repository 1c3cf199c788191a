"""Laplace's method for any log-likelihood: find the peak, measure its curvature, and integrate."""

import keyword
import re
from collections.abc import Sequence
from itertools import combinations_with_replacement

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument, Condition, Signature
from derive.formulas.formula import Formula
from derive.symbolic import algebra, calculus
from derive.symbolic.binding import names_in, substitute
from derive.symbolic.domains import assumed_domain, shape_of
from derive.symbolic.forms import multiply, plain
from derive.symbolic.nodes import Definite, Expr, Factors, Terms, is_matrix, is_vector

NO_PEAK = "a strict maximum: the Hessian of the log-likelihood at the peak must be negative definite"


def laplace(
    log_likelihood: Expr | Derivation,
    theta: Expr | Sequence[Expr],
    *,
    log_prior: Expr = 0,
    peak: Expr | Sequence[Expr] | None = None,
) -> Formula:
    """Laplace's approximation to log ∫ exp(log_likelihood + log_prior) dθ, as a formula of the other symbols.

    θ is a symbol, a vector, or a sequence of symbols. If no peak is given it is solved for, and if it has
    no closed form it becomes an argument, such as `theta_hat`. A derivation may stand for the
    log-likelihood that it ends in; its declarations and definitions carry over.
    """
    parameters = list(theta) if isinstance(theta, Sequence) else [theta]
    derivation = expansion(log_likelihood, parameters, log_prior, peak)
    curvature = curvature_of(derivation, len(parameters))
    if any(relation.lhs.is_nonpositive for relation in definiteness(curvature)):
        raise ValueError(f"Laplace's method needs {NO_PEAK}")
    conditions = tuple(Condition(relation, NO_PEAK) for relation in definiteness(curvature))
    description = "Laplace's approximation to the log evidence."
    return Formula(
        "laplace", description, Signature(arguments_of(derivation), conditions), lambda: derivation
    )


def expansion(
    log_likelihood: Expr | Derivation, parameters: list[Expr], log_prior: Expr = 0, peak: Expr | None = None
) -> Derivation:
    given = log_likelihood if isinstance(log_likelihood, Derivation) else Derivation(log_likelihood)
    if isinstance(given.last_side, str) or isinstance(log_prior, str):
        raise TypeError("the log-likelihood and the log prior must be SymPy expressions, not LaTeX")
    height = given.last_side if log_prior == 0 else Terms(given.last_side, Derivation(log_prior).last_side)
    f = plain(given.written_out(height))
    require_parameters(f, parameters)
    given = given if isinstance(log_likelihood, Derivation) else Derivation()
    ell = sp.Symbol(unused("ell", given, f), real=True)
    steps = given.define(ell, height, "The logarithm of the integrand is")
    for x in parameters:
        steps = steps.start(ell).gradient(x)

    hats = [like(x, unused(f"{x.name}_hat", steps)) for x in parameters]
    values = (
        find_peak(f, parameters) if peak is None else list(peak) if isinstance(peak, Sequence) else [peak]
    )
    if values and len(values) != len(parameters):
        raise ValueError(f"the peak needs a value for each of {parameters}")
    for hat, value in zip(hats, values, strict=False):
        steps = steps.define(hat, value, "The peak is at" * (hat == hats[0]))
    at_peak = dict(zip(parameters, hats, strict=True))

    entries = {}
    for x, y in combinations_with_replacement(parameters, 2):
        steps = (
            steps.start(ell).hessian(x)
            if x == y
            else steps.start(sp.Derivative(ell, x, y)).unfold(reason="differentiate").simplify()
        )
        entries[x, y] = entries[y, x] = algebra.tidy(
            multiply(sp.S(-1), substitute(plain(steps.written_out(steps.result)), at_peak))
        )
    first, name = parameters[0], unused("A", steps)
    note = "At the peak, minus the second derivative is"
    if is_matrix(first):
        size, curvature = first.rows, sp.MatrixSymbol(name, first.rows, first.rows)
        steps, volume = steps.define(curvature, entries[first, first], note), sp.Determinant(curvature)
    else:
        size = sp.S(len(parameters))
        names = sp.Matrix(size, size, lambda i, j: entry_name(name, i, j, size))
        for i, j in combinations_with_replacement(range(size), 2):
            steps = steps.define(names[i, j], entries[parameters[i], parameters[j]], note * (i + j == 0))
        volume = names.det(method="berkowitz")
    top = substitute(given.written_out(height), at_peak)
    evidence = Terms(
        *(top.args if isinstance(top, Terms) else [top]),
        size / 2 * sp.log(2 * sp.pi),
        Factors(-sp.S.Half, sp.log(volume)),
    )
    note = "The Gaussian with this height and curvature has the log integral"
    return steps.define(sp.Symbol(unused("E", steps), real=True), evidence, note)


def require_parameters(f: Expr, parameters: list[Expr]) -> None:
    one_vector = (
        len(parameters) == 1 and isinstance(parameters[0], sp.MatrixSymbol) and is_vector(parameters[0])
    )
    if not (one_vector or (parameters and all(isinstance(x, sp.Symbol) for x in parameters))):
        raise ValueError(f"θ must be a symbol, a vector or a sequence of symbols, not {parameters}")
    for x in parameters:
        if not calculus.depends(f, x):
            raise ValueError(f"the log-likelihood does not depend on {x}")


def find_peak(f: Expr, parameters: list[Expr]) -> list[Expr]:
    """Eliminate the parameters one by one. The list is empty if that finds no closed form."""
    slopes = [algebra.tidy(calculus.gradient(f, x)) for x in parameters]
    solved: dict[Expr, Expr] = {}
    try:
        for x, slope in zip(parameters, slopes, strict=True):
            value = algebra.solve(plain(substitute(slope, solved)), x)
            solved = {y: algebra.tidy(plain(substitute(v, {x: value}))) for y, v in solved.items()}
            solved[x] = value
    except ValueError:
        return []
    return list(solved.values())


def entry_name(name: str, i: int, j: int, size: int) -> Expr:
    return sp.Symbol(name if size == 1 else f"{name}_{min(i, j) + 1}{max(i, j) + 1}", real=True)


def curvature_of(derivation: Derivation, size: int) -> Expr:
    """Minus the Hessian at the peak, from the definitions that come just before the last."""
    count = size * (size + 1) // 2
    values = [plain(derivation.written_out(name)) for name, _ in derivation.definitions[-1 - count : -1]]
    if is_matrix(values[0]):
        return values[0]
    entries = dict(zip(combinations_with_replacement(range(size), 2), values, strict=True))
    return sp.Matrix(size, size, lambda i, j: entries[min(i, j), max(i, j)])


def definiteness(curvature: Expr) -> list[Expr]:
    if is_matrix(curvature):
        return [sp.Gt(Definite(curvature), 0, evaluate=False)]
    minors = (curvature[:k, :k].det(method="laplace") for k in range(1, curvature.rows + 1))
    return [sp.Gt(minor, 0, evaluate=False) for minor in minors]


def like(x: Expr, name: str) -> Expr:
    return sp.MatrixSymbol(name, *x.shape) if is_matrix(x) else sp.Symbol(name, **x.assumptions0)


def unused(name: str, derivation: Derivation, *others: Expr) -> str:
    sides = [side for chain in derivation.chains for side in chain.sides if not isinstance(side, str)]
    taken = {symbol.name for symbol in names_in(sp.Tuple(*sides, *others))}
    while name in taken:
        name += "'"
    return name


def arguments_of(derivation: Derivation) -> tuple[Argument, ...]:
    """The free symbols of the result in alphabetical order, less the sizes that their shapes give."""
    symbols = sorted(set(names_in(derivation.written_out(derivation.last_side))), key=lambda s: s.name)
    sizes = {size for symbol in symbols for size in shape_of(symbol)}
    domains = dict(derivation.domains)
    arguments: list[Argument] = []
    for symbol in (symbol for symbol in symbols if symbol not in sizes):
        if isinstance(symbol, sp.IndexedBase) and not symbol.shape:
            raise ValueError(f"{symbol} needs a shape, as in IndexedBase({symbol.name!r}, shape=(N,))")
        name = re.sub(r"[^a-zA-Z0-9]+", "_", symbol.name).strip("_")
        name = name if name[:1].isalpha() else f"x{name}"
        while keyword.iskeyword(name) or name in ("math", *(argument.name for argument in arguments)):
            name += "_"
        arguments.append(Argument(name, symbol, domains.get(symbol, assumed_domain(symbol)), ""))
    return tuple(arguments)
