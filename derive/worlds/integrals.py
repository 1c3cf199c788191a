"""Integrals. Bare quadrature lies, so known kernels come first and the rest must converge to be believed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations_with_replacement

from flint import arb, arb_mat, ctx

from derive.terms.tree import BLANK, Term, family
from derive.worlds import chance, values
from derive.worlds.values import ONE, ZERO, Ball, BeyondError, DivergenceError, UndefinedError, Value
from derive.worlds.world import World

Integrand = Callable[[Value], Value]
LEVELS = 6  # halvings of the step of the tanh-sinh rule
INFINITY = arb.pos_inf()
CLOSE = 1e-22
PROBABILITIES = frozenset({"prob", "event", "list", "sym", "mul", "div"})


class _NoKernelError(BeyondError):
    def __init__(self) -> None:
        super().__init__("the integrand is no Gaussian, Gamma, Beta or Dirichlet kernel")


def integral(term: Term, world: World) -> Value:
    body, variable, low, high = term.args
    if "true integrals" not in world.frame.options:
        return _over_finite_measure(term, world)
    if high is BLANK and family(variable.name) not in body.kin:
        raise DivergenceError("a constant is integrated over an unbounded range")
    ends = None if high is BLANK else (world.value(low), world.value(high))
    cells, rows, columns = world.cells(variable)
    domain = world.problem.domain(variable.name)
    world.inexact = True
    is_in_parts = not variable.args and all(s.args for s in body.find("sym") if s.name == variable.name)
    is_boxed = bool(domain and domain.kind == "unit" and is_in_parts and variable.name in body.free)
    if is_boxed:
        world.value(body)
        cells = tuple(cell for cell in world.drawn if cell[0] == cells[0][0] and cell[1])
    varied = world.variable(variable, cells)

    def f(x: Value) -> Value:
        world.spend(1)
        return world.value_at(body, varied, x)

    if is_boxed:
        return _separable(f, len(cells))
    if ends and any(map(values.is_array, ends)):
        raise BeyondError("a limit of an integral is not a number")
    if len(cells) > 1:
        if columns > 1 or (ends and any(end.is_finite() for end in ends)):
            raise BeyondError("an integral over a matrix or a box is not computed")
        on_simplex = domain and domain.low == 0
        return (_dirichlet if on_simplex else _gaussian)(f, rows)
    if ends is None:  # wherever the integrand makes sense
        world.weak |= low is not BLANK and "R" not in low.name
        ends = (arb(domain.low), arb(domain.high)) if domain else (-INFINITY, INFINITY)
    if "kernels only" in world.frame.options:
        return _by_kernel(f, *ends)
    return _between(f, *ends)


def _over_finite_measure(term: Term, world: World) -> Value:
    """Any measure will do to confirm linearity, or a step that only rewrites the integrand."""
    body, variable, low, high = term.args
    # A law of probability that fails for a discrete distribution is false.
    world.weak |= high is not BLANK or not body.ops <= PROBABILITIES
    if high is BLANK:
        nodes = [(ONE, point) for point in chance.support(variable, world)]
    else:
        ends = [world.value(low), world.value(high)]
        if any(values.is_array(end) or end.is_nan() for end in ends):
            raise UndefinedError("a limit of an integral is not a number")
        a, b = (end if end.is_finite() else None for end in ends)
        shares = [world.between(0.1, 0.9, "node", at) for at in range(3)]
        start = a if a is not None else (b if b is not None else ONE) - 2
        width = b - start if b is not None else arb(2)
        marks = [end if end.is_finite() else arb(100 if end > 0 else -100) for end in ends]
        nodes = [(world.smooth(marks, "mass", at) + 70, start + width * s) for at, s in enumerate(shares)]
    varied, total = world.variable(variable), ZERO
    for weight, point in nodes:
        total = values.plus(total, world.value_at(body, varied, point) * weight)
    return total


def _between(f: Integrand, a: Ball, b: Ball) -> Value:
    if a.is_nan() or b.is_nan():
        raise UndefinedError("a limit of an integral is not a number")
    if b < a:
        return -_between(f, b, a)
    with suppress(_NoKernelError):
        return _by_kernel(f, a, b)
    if a < 0 < b:  # kinks are nearly always at zero
        return values.plus(_quadrature(f, a, ZERO), _quadrature(f, ZERO, b))
    return _quadrature(f, a, b)


def _by_kernel(f: Integrand, a: Ball, b: Ball) -> Ball:
    if not a.is_finite() and not b.is_finite():
        return _gaussian(f, 1)
    if a.is_zero() and (b == 1 or not b.is_finite()):
        return _beta(f) if b.is_finite() else _gamma(f)
    raise _NoKernelError


def _separable(f: Integrand, size: int) -> Ball:
    """A product of Beta kernels, one for each coordinate of the unit cube."""
    points = [values.array(size, 1, row) for row in _scattered(2 * size + 3, size, 0.05, 0.95)]

    def features(point: Value) -> list[Ball]:
        return [ONE, *(end.log() for x in values.entries(point) for end in (x, 1 - x))]

    sign, (level, *exponents) = _fit(f, points, features)
    if not all(exponent + 1 > CLOSE for exponent in exponents):
        raise DivergenceError("the integrand grows too fast at an end")
    for a, b in zip(exponents[::2], exponents[1::2], strict=True):
        level += (a + 1).lgamma() + (b + 1).lgamma() - (a + b + 2).lgamma()
    return sign * level.exp()


def _fit(
    f: Integrand, points: list[Value], features: Callable[[Value], list[Ball]]
) -> tuple[int, list[Ball]]:
    """The sign of f and the weights for which log |f| is a sum of the features, with two points to spare."""
    heights = [f(point) for point in points]
    if any(map(values.is_array, heights)) or not (all(h > 0 for h in heights) or all(h < 0 for h in heights)):
        raise _NoKernelError
    logs, rows = [abs(height).log() for height in heights], [features(point) for point in points]
    size = len(points) - 2
    try:
        weights = arb_mat(rows[:size]).solve(arb_mat(size, 1, logs[:size])).entries()
    except ZeroDivisionError as error:
        raise _NoKernelError from error
    for row, log in zip(rows[size:], logs[size:], strict=True):
        if not abs(sum((w * x for w, x in zip(weights, row, strict=True)), ZERO) - log) < CLOSE * (
            1 + abs(log)
        ):
            raise _NoKernelError
    return (1 if heights[0] > 0 else -1), weights


def _scattered(count: int, size: int, low: float, high: float) -> list[list[Ball]]:
    def share(i: int, j: int) -> float:
        return float((arb((i + 2) * (i + 7 + 3 * j) + j).sqrt() * 7).sin().mid() + 1) / 2

    rows = [[arb(low + (high - low) * share(i, j)) for j in range(size)] for i in range(count)]
    rows[-1][0], rows[-2][0] = arb(low), arb(high)
    return rows


def _gaussian(f: Integrand, size: int) -> Ball:
    pairs = list(combinations_with_replacement(range(size), 2))
    points = [values.array(size, 1, row) for row in _scattered(len(pairs) + size + 3, size, -4, 4)]

    def features(point: Value) -> list[Ball]:
        x = values.entries(point)
        return [ONE, *x, *(x[i] * x[j] for i, j in pairs)]

    sign, (level, *rest) = _fit(f, points, features)
    precision = arb_mat(size, size)
    for (i, j), weight in zip(pairs, rest[size:], strict=True):
        precision[i, j] = precision[j, i] = -weight * (2 if i == j else 1)
    minors = (arb_mat([row[:k] for row in precision.tolist()[:k]]).det() for k in range(1, size + 1))
    if not all(minor > CLOSE for minor in minors):
        raise DivergenceError("the integrand does not fall off: its exponent is not negative definite")
    slope = arb_mat(size, 1, rest[:size])
    peak = level + (slope.transpose() * precision.solve(slope))[0, 0] / 2
    return sign * peak.exp() * ((2 * arb.pi()) ** size / precision.det()).sqrt()


def _gamma(f: Integrand) -> Ball:
    points = [row[0] for row in _scattered(5, 1, 0.05, 9)]
    sign, (level, exponent, slope) = _fit(f, points, lambda x: [ONE, x.log(), x])
    if not (exponent + 1 > CLOSE and slope < -CLOSE):
        raise DivergenceError("the integrand does not fall off at both ends")
    return sign * (level + (exponent + 1).lgamma() - (exponent + 1) * (-slope).log()).exp()


def _beta(f: Integrand) -> Ball:
    return _dirichlet(lambda point: f(point[0, 0]), 2)


def _dirichlet(f: Integrand, size: int) -> Ball:
    points = [arb_mat(size, 1, row) / sum(row, ZERO) for row in _scattered(size + 3, size, 0.05, 1)]
    sign, (level, *exponents) = _fit(f, points, lambda p: [ONE, *(x.log() for x in p.entries())])
    shapes = [exponent + 1 for exponent in exponents]
    if not all(shape > CLOSE for shape in shapes):
        raise DivergenceError("the integrand grows too fast at an end")
    return sign * (level + sum((s.lgamma() for s in shapes), ZERO) - sum(shapes, ZERO).lgamma()).exp()


@cache
def _nodes(level: int, bounded: bool, _bits: int) -> list[list[tuple[Ball, Ball]]]:
    """The new nodes and weights of one level, outwards in each direction: on (0, 1), or on (0, infinity)."""
    steps = range(1, 5 << level, 2) if level else range(5)
    sides = []
    for side in (1, -1):
        found = []
        for k in steps if level or side == 1 else steps[1:]:
            t = arb(side * k) / (1 << level)
            u, pace = (arb.pi() * t.sinh()).exp(), arb.pi() * t.cosh()
            found.append(
                (u / (1 + u), pace * u / (1 + u) ** 2) if bounded else (u.sqrt(), pace * u.sqrt() / 2)
            )
        sides.append(found)
    return sides


def _quadrature(f: Integrand, a: Ball, b: Ball) -> Value:
    bounded = a.is_finite() and b.is_finite()
    start, scale = (a, b - a) if bounded else (a, ONE) if a.is_finite() else (b, -ONE)
    total, mass, estimate = ZERO, ZERO, None

    def pieces(nodes: list[tuple[Ball, Ball]]) -> Iterator[Value]:
        size = ZERO
        for node, weight in nodes:
            piece = f(start + scale * node) * (weight * abs(scale))
            if not values.is_finite(piece):
                break
            size = values.largest(piece)
            yield piece
            if size < mass * 1e-30 and not 1e-6 < node < (1 - 1e-6 if bounded else 30):
                return
        if not size <= mass * 1e-14 and level > 1:
            raise UndefinedError("the integrand is not seen to vanish at an end")

    for level in range(LEVELS + 1):
        for nodes in _nodes(level, bounded, ctx.prec):
            for piece in pieces(nodes):
                total, mass = values.plus(total, piece), mass + values.largest(piece)
        better = total / (1 << level)
        # Each level doubles the digits, so a change of 1e-12 leaves an error near 1e-24.
        if (
            level > 2
            and mass > 0
            and values.largest(values.minus(better, estimate)) < mass * 1e-13 / (1 << level)
        ):
            return better
        estimate = better
    raise UndefinedError("the integral did not converge")
