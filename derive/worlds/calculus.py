"""Derivatives, limits, series and extremes, by arithmetic at high precision."""

from functools import cache

from flint import arb, ctx

from derive.terms.tree import Term, bit_of, family
from derive.worlds import values
from derive.worlds.values import ZERO, Ball, BeyondError, ClashError, DivergenceError, UndefinedError, Value
from derive.worlds.world import World

STEP_SHARE = 0.15  # of the precision's bits: at the usual 320, a central difference is good to 28 digits
PROBES = 24  # points at which two objectives must rank alike to have the same maximiser
SERIES_TERMS = 400


def chain(term: Term, world: World) -> Value:
    """dJ/dy dy/dx is the gradient in x of the inner product of y with dJ/dy, which is held fixed."""
    outer, inner = term.args
    slope = world.value(outer)
    if not world.shapes.is_contracted(term):
        return values.product([slope, world.value(inner)])
    return derivative(inner, world, values.entries(slope))


def _weighted(value: Value, weights: list[Ball]) -> Ball:
    if len(values.entries(value)) != len(weights):
        raise ClashError("the shapes do not fit together")
    return sum(map(arb.__mul__, values.entries(value), weights, strict=True), ZERO)


@cache
def _steps(bits: int) -> tuple[Ball, Ball, Ball]:
    """The step forwards, the step back, and the width of both."""
    step = arb(2) ** -round(STEP_SHARE * bits)
    return step, -step, 2 * step


def derivative(term: Term, world: World, weights: list[Ball] | None = None) -> Value:
    body, variable = term.args
    cells, rows, columns = world.cells(variable)
    world.inexact = True
    mask, (forwards, backwards, width) = bit_of(family(variable.name)), _steps(ctx.prec)
    slopes = []
    for cell in cells:
        ahead = world.value_in(world.scope.moved(mask, cell, forwards), body)
        behind = world.value_in(world.scope.moved(mask, cell, backwards), body)
        slope = values.minus(ahead, behind) / width
        slopes.append(_weighted(slope, weights) if weights else slope)
        world.spend(1)
    if len(slopes) == 1:
        return slopes[0]
    by_numerator = "numerator layout" in world.frame.options
    if not values.is_array(slopes[0]):
        gradient = values.array(rows, columns, slopes)
        return (
            values.transposed(gradient)
            if by_numerator and columns == 1 and term.name != "nabla"
            else gradient
        )
    if columns > 1 or 1 not in values.shape(slopes[0]):
        raise BeyondError("the derivative has more than two axes")
    jacobian = values.array(rows, len(slopes[0].entries()), [x for slope in slopes for x in slope.entries()])
    return jacobian.transpose() if by_numerator else jacobian


def limit(term: Term, world: World) -> Value:
    body, symbol, point, _ = term.args
    target = world.value(point)
    if values.is_array(target):
        raise BeyondError("a limit at a vector is not computed")
    world.inexact = True
    sides = (
        {"+": (1,), "-": (-1,)}.get(term.name, (1, -1)) if target.is_finite() else (1 if target > 0 else -1,)
    )
    variable, found = world.variable(symbol), []
    for side in sides:
        scales = (side * arb(2) ** bits for bits in (30, 70, 90))
        near = (target + 1 / scale if target.is_finite() else scale for scale in scales)
        approach = [world.value_at(body, variable, place) for place in near]
        if all(map(values.is_finite, approach)):
            found.append(_settled(*approach))
    if not found or not all(values.largest(values.minus(found[0], other)) < 1e-15 for other in found[1:]):
        raise UndefinedError("the limit was not found")
    return found[0]


def _settled(far: Value, near: Value, nearest: Value) -> Value:
    size = values.largest(nearest)
    if size < 1e-9 and size <= values.largest(near) / 500:
        return nearest * 0
    if values.largest(values.minus(near, nearest)) <= size * 1e-16:
        return nearest
    if not values.is_array(nearest) and size > 1.2 * abs(near) > 2 * abs(far) and size > 30:
        return arb.pos_inf() if nearest > 0 else arb.neg_inf()
    raise UndefinedError("the limit is approached too slowly")


def series(term: Term, world: World) -> Value:
    """An infinite sum whose terms fall geometrically, or as a whole power of the index."""
    body, symbol, low, _ = term.args
    first = values.whole(world.value(low))
    if first is None:
        raise BeyondError("a sum over all integers is not computed")
    world.inexact = True
    partial: list[Value] = [ZERO]
    variable, negligible = world.variable(symbol), 0
    for at in range(first, first + SERIES_TERMS):
        piece = world.value_at(body, variable, values.exact(at))
        world.spend(1)
        partial.append(values.plus(partial[-1], piece))
        if not values.is_finite(piece) or values.largest(piece) > 1e30:
            raise UndefinedError("the series does not converge")
        tiny = values.largest(piece) < values.largest(partial[-1]) * 1e-32
        negligible = negligible + 1 if tiny else 0
        if negligible > 4:
            return partial[-1]
    rough, fine = (_extrapolated(partial, order) for order in (14, 18))
    if values.largest(values.minus(rough, fine)) > values.largest(fine) * 1e-20:
        raise UndefinedError("the series converges too slowly")
    return fine


def _extrapolated(partial: list[Value], order: int) -> Value:
    """Richardson's extrapolation: the polynomial in 1/n through even partial sums, at zero."""
    counts = [SERIES_TERMS - 16 * k for k in range(order)]
    total = ZERO
    for n in counts:
        weight = values.product([arb(n) / (n - m) for m in counts if m != n])
        total = values.plus(total, partial[n] * weight)
    return total


def extreme(term: Term, world: World) -> Value:
    """A stand-in for a maximum or a maximiser, from the objective's values at fixed probes.

    The stand-in for a maximiser depends only on the order of those values, so that constants, positive
    factors and logarithms change nothing. Equal stand-ins confirm a step, and unequal ones show nothing.
    """
    body, subject = term.args[:2]
    variables = [
        v.args[0] if v.op == "pow" else v for v in (subject.args if subject.op == "list" else (subject,))
    ]
    world.weak = True
    heights: list[tuple[Ball, int]] = []
    varied = [(world.variable(symbol), _probes(symbol, world)) for symbol in variables]
    for probe in range(PROBES):
        scope = world.scope
        for variable, points in varied:
            scope = scope.where(variable, points[probe])
        try:
            height = world.value_in(scope, body)
        except BeyondError, ClashError, DivergenceError:
            raise
        except UndefinedError:
            continue
        if not values.is_array(height) and height.is_finite():
            heights.append((height.mid() if term.op.endswith("max") else -height.mid(), probe))
    if len(heights) < PROBES // 3:
        raise UndefinedError("the objective is seldom defined")
    heights.sort(key=lambda pair: (float(pair[0]), pair[1]))
    if not term.op.startswith("arg"):
        world.inexact = True
        return heights[-1][0] if term.op == "max" else -heights[-1][0]
    if not heights[-1][0] - heights[0][0] > 1e-40:
        raise UndefinedError("the objective does not depend on its variable")
    order = tuple(probe for _, probe in heights)
    cells, rows, columns = world.cells(variables[0])
    return values.array(
        rows, columns, [world.between(0.1, 0.9, "best", order, at) for at in range(len(cells))]
    )


def _probes(variable: Term, world: World) -> list[Value]:
    cells, rows, columns = world.cells(variable)
    if variable.name in world.shapes.indices:
        return [values.exact(probe + 1) for probe in range(PROBES)]
    domain = world.problem.domain(variable.name)
    low, high = (max(domain.low, -3), min(domain.high, 4)) if domain else (-3, 4)

    def drawn() -> list[Value]:
        points = ([world.between(low, high, "probe", k, cell[1]) for cell in cells] for k in range(PROBES))
        return [values.array(rows, columns, point) for point in points]

    probes: list[Value] = world.tables.recall(("probes", variable, cells), drawn)
    return probes
