"""Entries of arrays that have a structure: symmetric, orthogonal, summing to one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from flint import arb

from derive.terms.domains import SQUARE, Domain
from derive.worlds import values
from derive.worlds.scopes import Index
from derive.worlds.values import ZERO, Ball, UndefinedError

if TYPE_CHECKING:
    from derive.worlds.world import World


def _line(world: World, key: str, index: Index) -> list[Index]:
    """The indices of the cells that share all but the last index with this one."""
    span = world.span(world.shapes.axis((key, len(index), len(index) - 1)))
    return [(*index[:-1], last) for last in span]


def _symmetric(world: World, kind: str, key: str, index: Index, outcome: Index) -> Ball:
    if len(index) < 2:
        return world.number_in(Domain("", 0) if kind == "spd" else None, key, index, *outcome)
    pair = (*index[:-2], *sorted(index[-2:], key=repr))
    on_diagonal = index[-1] == index[-2]
    if kind == "spd":
        # A matrix whose diagonal dominates, with its rows and columns scaled alike.
        room = 1.2 / max(len(_line(world, key, index)) - 1, 1)
        entry = world.between(*((1.3, 2.6) if on_diagonal else (-room, room)), key, pair, *outcome)
        if not world.number:
            return entry
        lines = [(key, index[:-2], at, *outcome) for at in index[-2:]]
        if world.style in ("mixed", "far"):  # and nearly of rank one
            entry = entry / 32 + values.product([world.between(-2, 2, "lean", *line) for line in lines])
        return values.product(
            [entry, *(world.between(0.3, 1.5, *line) * world.scale(*line) for line in lines)]
        )
    number = world.number_in(None, key, pair, *outcome)
    return number + 2 * (world.style == "unit") if on_diagonal else number * (kind != "diagonal")


def _scaled(world: World, kind: str, key: str, index: Index, outcome: Index) -> Ball:
    if kind == "centred":  # over the samples, which the first index counts
        span = world.span(world.shapes.axis((key, len(index), 0)))
        line = [(first, *index[1:]) for first in span]
    else:
        line = _line(world, key, index)
    if kind == "one-hot" and "hot at the free index" in world.frame.options:
        return arb(int(index[-1] == world.free_index()))
    if kind == "one-hot":
        return arb(int(index == line[int(world.uniform(key, index[:-1], *outcome) * len(line))]))
    raw = {at: world.between(0.2, 2, key, at, *outcome) for at in (*line, index)}
    if kind == "centred":
        return raw[index] - sum((raw[at] for at in line), ZERO) / len(line)
    if kind == "normalised":
        return raw[index] / sum((raw[at] ** 2 for at in line), ZERO).sqrt()
    return raw[index] / sum((raw[at] for at in line), ZERO)


def _projected(world: World, kind: str, key: str, index: Index, outcome: Index) -> Ball:
    """An entry of a matrix with orthonormal columns, or of a projection on all but one of them."""
    if len(index) < 2 or not all(isinstance(at, int) for at in index[-2:]):
        raise UndefinedError("only a matrix can be orthogonal")
    is_turned = "columns" in world.frame.options  # the first index then counts the columns
    size = len(world.span(world.shapes.axis((key, len(index), len(index) - 2 + is_turned))))
    raw = values.array(size, size, [world.between(-1, 1, key, index[:-2], at) for at in range(size * size)])
    skew, one = raw - raw.transpose(), values.identity(size)
    turn = (one - skew) * values.inverse(one + skew)  # the Cayley transform
    i, j = (at - 1 for at in index[-2:][:: -1 if is_turned else 1] if isinstance(at, int))
    if not (0 <= i < size and 0 <= j < size):
        raise UndefinedError("an orthogonal matrix has no more columns than rows")
    if kind in ("orthogonal", "rotation"):
        reflects = kind == "orthogonal" and world.number % 2 and not j
        return -turn[i, j] if reflects else turn[i, j]
    slant = turn[i, 0] * turn[j, size - 1] if kind == "idempotent" else ZERO
    return sum((turn[i, k] * turn[j, k] for k in range(size - 1)), slant)


def _basis(world: World, kind: str, key: str, index: Index, outcome: Index) -> Ball:
    return arb(int(index[0] == index[-1]))


STRUCTURES: dict[str, Callable[[World, str, str, Index, Index], Ball]] = {
    "basis": _basis,
    **dict.fromkeys(SQUARE, _symmetric),
    **dict.fromkeys(("simplex", "centred", "one-hot", "normalised"), _scaled),
    **dict.fromkeys(("orthogonal", "rotation", "idempotent", "projection"), _projected),
}
