"""Derivatives, limits, series and extremes, by arithmetic at high precision."""

from contextlib import ExitStack

from flint import arb, ctx

from derive.terms.tree import Term, family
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
    return sum(map(arb.__mul__, values.entries(value), weights), ZERO)


def derivative(term: Term, world: World, weights: list[Ball] | None = None) -> Value:
    body, variable = term.args
    cells, rows, columns = world.cells(variable)
    before = world.shifts
    world.inexact = True
    width = arb(2) ** -round(STEP_SHARE * ctx.prec)
    slopes = []
    try:
        with world.scope(frozenset((family(variable.name),))) as forget:
            for cell in cells:
                ends = []
                for step in (width, -width):
                    world.shifts = {**before, cell: before.get(cell, ZERO) + step}
                    forget()
                    ends.append(world.value(body))
                slope = values.minus(*ends) / (2 * width)
                slopes.append(_weighted(slope, weights) if weights else slope)
                world.spend(1)
    finally:
        world.shifts = before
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
    body, variable, point, _ = term.args
    target = world.value(point)
    if values.is_array(target):
        raise BeyondError("a limit at a vector is not computed")
    world.inexact = True
    sides = (
        {"+": (1,), "-": (-1,)}.get(term.name, (1, -1)) if target.is_finite() else (1 if target > 0 else -1,)
    )
    found = []
    with world.varied(variable) as assign:
        for side in sides:
            approach = []
            for bits in (30, 70, 90):
                assign(target + side * arb(2) ** -bits if target.is_finite() else side * arb(2) ** bits)
                approach.append(world.value(body))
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
    body, variable, low, _ = term.args
    first = values.whole(world.value(low))
    if first is None:
        raise BeyondError("a sum over all integers is not computed")
    world.inexact = True
    partial: list[Value] = [ZERO]
    negligible = 0
    with world.varied(variable) as assign:
        for at in range(first, first + SERIES_TERMS):
            assign(arb(at))
            piece = world.value(body)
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
    with ExitStack() as stack:
        assigners = [stack.enter_context(world.varied(variable)) for variable in variables]
        for probe in range(PROBES):
            for variable, assign in zip(variables, assigners, strict=True):
                assign(_probe(variable, probe, world))
            try:
                height = world.value(body)
            except (BeyondError, ClashError, DivergenceError):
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


def _probe(variable: Term, probe: int, world: World) -> Value:
    cells, rows, columns = world.cells(variable)
    if variable.name in world.shapes.indices:
        return arb(probe + 1)
    domain = world.problem.domain(variable.name)
    low, high = (max(domain.low, -3), min(domain.high, 4)) if domain else (-3, 4)
    return values.array(rows, columns, [world.between(low, high, "probe", probe, cell[1]) for cell in cells])
