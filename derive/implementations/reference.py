"""The formula's value at an input, from the engine's evaluator, at whatever precision that takes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product as grid

import numpy as np
from flint import arb

from derive.implementations.arguments import Array, Input
from derive.implementations.binding import Axis, Target, size_symbol
from derive.terms.printing import latex
from derive.terms.tree import Term
from derive.worlds import values
from derive.worlds.calculus import STEP_SHARE
from derive.worlds.evaluate import evaluate
from derive.worlds.values import Ball, BeyondError, UndefinedError, Value
from derive.worlds.world import Block, World

LADDER = (128, 512, 1536, 6144)  # bits; the third can tell an exact zero from the smallest float
TIGHT = arb(2) ** -60  # the relative radius of a ball that fixes a float64
NEGLIGIBLE = arb(2) ** -1100  # below every float
SPARE_BITS = 40  # by which the step of a derivative is finer than the input's own scales
WORK = 60_000  # operations for one value
APPROXIMATE = frozenset({"integral", "limit", "infinity"})  # computed to 20 digits, with no error bound


class OutOfRangeError(UndefinedError):
    """An index is past the end of an argument."""


@lru_cache(maxsize=4096)
def _block(key: str, head: tuple[int, ...], rest: tuple[int, ...]) -> Block:
    """The cells of an array whose first indices are `head`, with their number of rows and columns."""
    cells = tuple((key, head + at) for at in grid(*map(range, rest)))
    return cells, math.prod(rest[:1]), math.prod(rest[1:])


class GivenWorld(World):
    """A world in which nothing is random: the input gives each size and each cell."""

    def __init__(self, target: Target, given: Input) -> None:
        super().__init__(target.problem, 0, evaluate)
        self.target, self.given = target, given
        self.drawn |= {(size_symbol(name).name, ()): arb(size) for name, size in given.sizes.items()}
        for argument in target.arguments:
            value = given.values[argument.name] + (argument.kind == "index")  # code counts from 0
            places = grid(*map(range, value.shape))
            self.drawn |= {
                (f"#{argument.name}", at): arb(x) for at, x in zip(places, value.flat, strict=True)
            }

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > WORK:
            raise BeyondError(f"it takes more than the limit of {WORK:,} operations")

    def span(self, axis: int) -> range:
        root = self.shapes.root(axis)
        if root and root not in self.shapes.lengths and not self.shapes.least.get(root):
            raise BeyondError(
                "the range of a sum, or the size of a matrix, does not follow from the arguments"
            )
        return super().span(axis)

    def cells(self, symbol: Term) -> Block:
        argument = self.target.owners.get(symbol.name)
        if argument is None:
            return super().cells(symbol)
        key, shape = f"#{argument.name}", self.given.values[argument.name].shape
        head: tuple[int, ...] = ()
        for axis, index in enumerate(symbol.args):
            at = values.whole(self.value(index))
            first = (argument.name, axis) not in self.target.from_zero
            if at is None or not 0 <= at - first < shape[axis]:
                raise OutOfRangeError(f"the index of {latex(symbol)} leaves its range")
            head += (at - first,)
        return _block(key, head, shape[len(head) :])

    def table(self) -> Array:
        """The balls of the result: its free indices, then the value's own axes, then a derivative's."""
        target = self.target
        axes = (*target.axes, *target.slopes)
        for sides in target.matrices:  # the evaluator counts a product or an inverse as one operation
            rows, columns = (side.of(self.given.sizes) for side in sides)
            self.spend(rows * columns * min(rows, columns) // 16)
        found = dict(self._entries(axes, ()))
        # x_{i+1} - x_i has one entry fewer than x.
        lengths = [len({at[axis] for at in found}) for axis in range(len(axes))]
        shapes = {values.shape(value) for value in found.values()}
        if len(found) != math.prod(lengths) or len(shapes) != 1:
            raise OutOfRangeError("an index leaves its range")
        if self.weak:
            raise BeyondError("it holds a maximum over a continuum, or a sum over an unknown set")
        own = [length for length in shapes.pop() if length > 1]
        table = np.empty(math.prod(lengths + own), object)
        table[:] = [cell for value in found.values() for cell in values.entries(value)]
        last = range(-len(target.slopes), 0)
        return np.moveaxis(table.reshape(lengths + own), range(len(target.axes), len(axes)), last)

    def _entries(self, axes: Sequence[Axis], at: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Value]]:
        if not axes:
            try:
                yield at, self.value(self.problem.terms[0])
            except OutOfRangeError:
                if not at:
                    raise
            return
        axis = axes[0]
        variable = self.variable(axis.index)
        for place in range(axis.first, axis.first + axis.length.of(self.given.sizes)):
            with self.within(self.scope.where(variable, values.exact(place))):
                yield from self._entries(axes[1:], (*at, place))


@dataclass
class Reference:
    target: Target
    conditions: Sequence[Target] = ()
    spent: int = 0  # operations so far
    troubles: list[str] = field(default_factory=list)  # why each input that had no value had none

    @property
    def is_certified(self) -> bool:
        return self.target.problem.ops.isdisjoint(APPROXIMATE)

    def allows(self, given: Input) -> bool:
        truths = (Reference(condition).value(given) for condition in self.conditions)
        if all(truth is not None and truth.all() for truth in truths):
            return True
        self.troubles.append("its conditions do not hold")
        return False

    def value(self, given: Input, careful: bool = False) -> Array | None:
        """The value, rounded to float64, or None if there is none to be sure of.

        Comparisons and derivatives make errors that a ball does not show, and more precision shrinks them.
        So before a function is blamed, the value is computed again `careful`ly.
        """
        try:
            for bits in self._precisions(given, careful):
                balls = self._balls(given, bits)
                if (rounded := _rounded(balls)) is not None:
                    return rounded
            self.troubles.append("it is infinite or undefined")
        except UndefinedError as error:
            self.troubles.append(str(error))
        return None

    def rounding(self, given: Input, bits: int) -> float:
        """A bound on the error of the formula itself, computed as it is written with floats of these bits."""
        if "derivative" in self.target.problem.ops or not self.is_certified:
            return 0.0
        try:
            balls = self._balls(given, bits)
        except UndefinedError:
            return math.inf
        return max(float(ball.rad()) if ball.is_finite() else math.inf for ball in balls.flat)

    def _precisions(self, given: Input, careful: bool) -> list[int]:
        if not self.is_certified:
            return [values.BITS]  # the engine's rules of quadrature are made for this
        least = LADDER[2] if careful else LADDER[0]
        if "derivative" in self.target.problem.ops:
            scale = max(np.abs(np.frexp(value)[1]).max() for value in given.values.values())
            least = max(least, math.ceil((scale + SPARE_BITS) / STEP_SHARE) * (1 + careful))
        return [least, *(bits for bits in LADDER if bits > least)]

    def _balls(self, given: Input, bits: int) -> Array:
        with values.precision(bits):
            world = GivenWorld(self.target, given)
            try:
                return world.table()
            finally:
                self.spent += min(world.work, WORK) + len(world.drawn)


def _rounded(balls: Array) -> Array | None:
    """The nearest floats, if the balls are tight beside the largest of them."""
    cells: list[Ball] = list(balls.flat)
    if not all(cell.is_finite() for cell in cells):
        return None
    slack = max(max(abs(cell.mid()) for cell in cells) * TIGHT, NEGLIGIBLE)
    if not all(cell.rad() < slack for cell in cells):
        return None
    return np.array([0.0 if cell.contains(0) else float(cell.mid()) for cell in cells]).reshape(balls.shape)
