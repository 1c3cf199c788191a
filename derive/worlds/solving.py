"""Move a world until an equation holds in it."""

from collections.abc import Callable
from itertools import islice, pairwise

from flint import arb, arb_mat

from derive.terms.tree import Term
from derive.worlds import values
from derive.worlds.scopes import Cell
from derive.worlds.values import Ball, BeyondError, ClashError, UndefinedError
from derive.worlds.world import World

STEP = arb(2) ** -60
ROUNDS = 9
GRID = [-30, -8, -3, -1.5, -0.5, 0.005, 0.05, 0.2, 0.5, 0.8, 0.95, 1.5, 3, 8, 30, 200]
Point = tuple[Ball, Ball]


def solve(gap: Term, unknown: Term, world: World) -> bool:
    """Choose the entries of `unknown` so that `gap` is zero. All zeros is no solution: it proves anything."""
    _residual(gap, world)  # to see which cells it reads
    cells = [
        cell
        for symbol in (unknown.args if unknown.op == "list" else [unknown])
        for cell in _cells(symbol, world)
    ]
    if not cells or len(cells) > 16:
        return False
    start = [world.drawn[cell] for cell in cells]
    solved = _newton(gap, cells, start, world, 1 if len(cells) == 1 else ROUNDS)
    if not solved and len(cells) == 1:
        solved = _bracketed(gap, cells[0], unknown, world)
    world.inexact = True
    return solved and max(abs(world.pinned[cell].mid()) for cell in cells) > 1e-9


def _cells(symbol: Term, world: World) -> list[Cell]:
    """The cells of a symbol that the equation has read. For x_i, those are all the x."""
    key = world.shapes.layout(symbol)[0]
    if all(index.op == "num" for index in symbol.args):
        return [cell for cell in world.cells(symbol)[0] if cell in world.drawn]
    return [cell for cell in world.drawn if cell[0] == key]


def _residual(gap: Term, world: World) -> list[Ball] | None:
    try:
        found = values.entries(world.value(gap))
    except BeyondError, ClashError:
        raise
    except UndefinedError:
        return None
    return [x.mid() for x in found] if all(x.is_finite() for x in found) else None


def _at(gap: Term, cells: list[Cell], point: list[Ball], world: World) -> list[Ball] | None:
    for cell, value in zip(cells, point, strict=True):
        world.pin(cell, value)
    return _residual(gap, world)


def _newton(gap: Term, cells: list[Cell], point: list[Ball], world: World, rounds: int) -> bool:
    """Gauss-Newton with the shortest step, which lands at once where the unknown enters affinely."""
    first, last = None, arb.pos_inf()
    for remaining in range(rounds, -1, -1):
        residual = _at(gap, cells, point, world)
        if residual is None or max(map(abs, point)) > 1e6:
            return False
        size = max(map(abs, residual))
        first = size if first is None else first
        if size <= 1e-26 * min(first + 1e-4, 1):
            return True
        if not remaining or (remaining < rounds - 1 and not size < last * 0.7):
            break
        last = size
        slopes = []
        for at in range(len(cells)):
            moved = _at(gap, cells, [x + STEP * (k == at) for k, x in enumerate(point)], world)
            if moved is None:
                return False
            slopes.append([(after - now) / STEP for after, now in zip(moved, residual, strict=True)])
        tall = arb_mat(slopes)
        try:
            normal = tall.transpose() * tall + values.identity(len(residual)) * arb(2) ** -200
            step = tall * normal.mid().solve(arb_mat(len(residual), 1, residual), algorithm="approx")
        except ZeroDivisionError:
            return False
        point = [(x - change).mid() for x, change in zip(point, step.entries(), strict=True)]
    return False


def _bracketed(gap: Term, cell: Cell, unknown: Term, world: World) -> bool:
    """Close in on a change of sign. Some worlds take the lowest root, and the others a positive one."""

    def height(x: Ball) -> Ball | None:
        found = _at(gap, [cell], [x], world)
        return found[0] if found else None

    domain = world.problem.domain(unknown.name)
    positive = [x for x in GRID if x > 0]
    grid = positive if domain and domain.low >= 0 else GRID
    negative = [x for x in grid if x < 0]
    upwards, downwards = [*negative[-1:], *positive], [*positive[::-1], *negative[-1:]]
    sweeps = [grid] if world.style == "positive" else [downwards if world.number else upwards, negative[::-1]]
    for sweep in sweeps:
        heights = ((arb(x), y) for x in sweep if (y := height(arb(x))) is not None)
        changes = (ends for ends in pairwise(heights) if ends[0][1] * ends[1][1] <= 0)
        if any(_closed_in(height, *ends) for ends in islice(changes, 2)):
            residual = _residual(gap, world)
            return residual is not None and max(map(abs, residual)) < 1e-24
    return False


def _closed_in(height: Callable[[Ball], Ball | None], old: Point, new: Point) -> bool:
    """The Anderson-Björck rule of false position. It leaves the world at the root."""
    (a, ya), (b, yb) = old, new
    largest = max(abs(ya), abs(yb))
    for turn in range(2 * ROUNDS):
        x = ((a + b) / 2 if turn < 2 or ya == yb else (a * yb - b * ya) / (yb - ya)).mid()
        y = height(x)
        if y is None or abs(y) > 100 * largest:  # a pole
            return False
        if abs(y) <= 1e-26 * min(largest + 1e-4, 1):
            return True
        if y * yb < 0:
            a, ya = b, yb
        elif turn >= 2:
            ya *= 1 - y / yb if y / yb < 1 else 0.5
        b, yb = x, y
    return False
