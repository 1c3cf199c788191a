"""A world gives every symbol a value.

Every symbol is an endless array whose cells are drawn when first asked for, from a hash of the seed, the
world's number and the cell. So values depend on neither the order of evaluation nor the process.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from hashlib import blake2b
from itertools import product as grid

from flint import arb

from derive import limits
from derive.terms.domains import Domain
from derive.terms.tree import Term, family
from derive.worlds import values
from derive.worlds.problem import Problem
from derive.worlds.structures import STRUCTURES
from derive.worlds.values import ONE, ZERO, Ball, BeyondError, ClashError, UndefinedError, Value

Index = tuple[Hashable, ...]
Cell = tuple[str, Index]
# Small positive values are inside most natural domains, so they come first.
STYLES = ("unit", "positive", "signed", "mixed", "unit", "signed", "positive", "signed")
FAR = range(64, 71)  # the worlds that go through the patterns of signs, with some values large
LONG, LONG_SIZE = range(72, 76), 16  # the worlds in which every size is large
GRAIN = 1 << 12  # values are multiples of 1 / GRAIN: exact, and short to print
OUTCOMES = 5  # of the probability space that dependent variables share
GAUSS = ((-1, 1), (0, 4), (1, 1))  # with these weights, sqrt(3) times these has the first five normal moments
GAUSS_DEGREE = 5


@lru_cache(maxsize=1 << 16)
def uniform(*key: Hashable) -> float:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=6).digest()) / (1 << 48)


class UndrawnError(Exception):
    """An expectation met a source of chance that it has not yet branched on."""

    def __init__(self, source: Hashable, weights: Sequence[Ball]) -> None:
        self.source, self.weights = source, weights


class World:
    def __init__(self, problem: Problem, number: int, evaluate: Callable[[Term, "World"], Value]) -> None:
        self.problem, self.shapes, self.frame = problem, problem.shapes, problem.frame
        self.number, self.evaluate = number, evaluate
        self.style = "far" if number in FAR else STYLES[number % len(STYLES)]
        self.turns: dict[Hashable, int] = {}  # the order in which numbers were first drawn
        self.drawn: dict[Cell, Ball] = {}
        self.bound: dict[Cell, Ball] = {}  # by sums, integrals and solved equations
        self.shifts: dict[Cell, Ball] = {}  # by derivatives
        self.varying: frozenset[str] = frozenset()  # families whose values must not be remembered now
        self.memo: dict[Term, Value] = {}
        self.outcomes: dict[Hashable, int] | None = None  # within an expectation
        self.lengths: dict[int, int] = {}
        self.grids: dict[Hashable, tuple[list[Cell], int, int]] = {}
        self.laws: dict[Cell, tuple[Hashable, list[Ball], list[Ball]]] = {}
        self.coefficients: dict[Hashable, list[list[Ball]]] = {}
        self.salts: dict[tuple[str, int], Index] = {}  # arrays that are drawn afresh, with all else as it was
        self.grain = GRAIN
        self.smallest = False  # every size is 2
        self.work = 0
        self.inexact = False  # a value has an error that its ball does not show
        self.weak = False  # a stand-in was used that can confirm an identity but not refute one

    def value(self, term: Term) -> Value:
        return self.evaluate(term, self)

    def uniform(self, *key: Hashable) -> float:
        return uniform(self.problem.seed, self.number, *key)

    def spend(self, work: int) -> None:
        self.work += work
        self.problem.purse.left -= work
        if self.problem.purse.left < 0:
            raise BeyondError(f"it takes more than the limit of {limits.STEP_WORK:,} operations")
        if self.work > limits.EVALUATIONS:
            raise BeyondError(f"it takes more than the limit of {limits.EVALUATIONS:,} operations")

    # Sizes.

    def size(self, name: Hashable) -> int:
        """Small sizes, as unequal as they can be. In two worlds of three, samples outnumber features."""
        if self.smallest:
            return 2
        if self.number in LONG:
            return LONG_SIZE
        names = self.problem.sizes
        pool = sorted((2, 3, 4, 5)[: max(3, len(names))], key=lambda size: self.uniform("size", size))
        pool = [pool[at % len(pool)] for at in range(len(names))]
        if self.number % 3 != 2:
            pool.sort(reverse=True)
            names = sorted(
                names, key=lambda n: (not self.problem.counts_samples(n), self.uniform("order", n))
            )
            pool = [3] if pool == [2] and self.number == 0 else pool
        return pool[names.index(name)] if name in names else 2 + int(3 * self.uniform("size", str(name)))

    def span(self, axis: int) -> range:
        """The indices along an axis."""
        shapes = self.shapes
        axis = shapes.root(axis)
        if axis in shapes.lengths:
            if any(shapes.layout(symbol)[1] for symbol in shapes.lengths[axis].find("sym")):
                raise ClashError("a size is not a number")
            length = values.whole(self.value(shapes.lengths[axis]))
            if length is None or length < 1:
                raise UndefinedError("a size is not a positive whole number")
            if length > limits.SUM_TERMS:
                raise BeyondError(f"a size is past the limit of {limits.SUM_TERMS:,}")
        else:
            if axis not in self.lengths:
                least = shapes.least.get(axis, 0)
                self.lengths[axis] = least if 1 < least < 10 else self.size(axis)
            length = self.lengths[axis] if axis else 1
        return range(0 if axis in shapes.from_zero else 1, length + 1)

    # Cells.

    def index(self, term: Term) -> Hashable:
        value = self.value(term)
        number = values.whole(value)
        return tuple(float(cell.mid()) for cell in values.entries(value)) if number is None else number

    def cells(self, symbol: Term) -> tuple[list[Cell], int, int]:
        """The cells that a symbol stands for, row by row, with the number of rows and columns."""
        key, axes = self.shapes.layout(symbol)
        head = tuple([self.index(index) for index in symbol.args]) if symbol.args else ()
        if not axes:
            return [(key, head)], 1, 1
        if (key, head, axes) not in self.grids:
            spans = [self.span(axis) for axis in axes]
            turn = -1 if "columns" in self.frame.options and not head else 1
            cells = [(key, head + rest[::turn]) for rest in grid(*spans)]
            self.grids[key, head, axes] = cells, len(spans[0]), len(spans[1]) if spans[1:] else 1
        return self.grids[key, head, axes]

    def symbol(self, symbol: Term) -> Value:
        cells, rows, columns = self.cells(symbol)
        is_random = symbol.name in self.problem.random
        bound, drawn, shifts = self.bound, self.drawn, self.shifts
        found = []
        if rows * columns > 1:
            self.spend(len(cells) * (2 if is_random else 1) // 3)
        for cell in cells:
            value = bound.get(cell)
            if value is None:
                value = self._chance(symbol, cell) if is_random else drawn.get(cell)
            if value is None:
                value = drawn[cell] = self._draw(symbol, cell, self.salts.get((cell[0], len(cell[1])), ()))
            found.append(value + shifts[cell] if shifts and cell in shifts else value)
        return found[0] if rows * columns == 1 else values.array(rows, columns, found)

    def shift(self, symbol: Term) -> Value:
        cells, rows, columns = self.cells(symbol)
        return values.array(rows, columns, [self.shifts.get(cell, ZERO) for cell in cells])

    @contextmanager
    def varied(self, symbol: Term) -> Iterator[Callable[[Value], None]]:
        """While this lasts, the function that it yields sets the symbol's value."""
        if symbol.op != "sym":
            raise BeyondError("only a symbol can be varied")
        cells, _, _ = self.cells(symbol)
        before = self.bound, self.varying, self.shifts
        bound = self.bound = dict(self.bound)
        self.varying |= {family(symbol.name)}
        resizes = symbol.name in self.shapes.sizes
        self.shifts = {cell: shift for cell, shift in self.shifts.items() if cell not in cells}

        def assign(value: Value) -> None:
            if resizes:
                self.grids.clear()
                self.memo.clear()
            given = values.entries(value)
            if len(given) != len(cells) and len(given) > 1:
                raise ClashError("the shapes do not fit together")
            bound.update(zip(cells, given * len(cells), strict=False))

        try:
            yield assign
        finally:
            self.bound, self.varying, self.shifts = before

    def pin(self, cell: Cell, value: Ball) -> None:
        self.bound[cell] = value
        self.memo.clear()
        self.work = 0

    # Drawing.

    def between(self, low: float, high: float, *key: Hashable) -> Ball:
        value = low + (high - low) * self.uniform(*key)
        coarse = round(value * self.grain) / self.grain
        return arb(coarse if low <= coarse <= high else round(value * GRAIN) / GRAIN)

    def number_in(self, domain: Domain | None, *key: Hashable) -> Ball:
        if domain and domain.members:
            # Successive worlds step through the members, so that both values of a label are met.
            start = int(uniform(self.problem.seed, self.number // 2, *key) * len(domain.members))
            return arb(domain.members[(start + self.number) % len(domain.members)])
        low, high = (domain.low, domain.high) if domain else (-math.inf, math.inf)
        if math.isfinite(low) and math.isfinite(high):
            return self.between(low + 0.04 * (high - low), high - 0.04 * (high - low), *key)
        small = self.style == "unit" or (self.style == "mixed" and self.uniform("small", key[0]) < 0.5)
        size = (
            self.between(0.15, 0.9, *key)
            if small
            else self.between(1.1 if self.style == "mixed" else 0.3, 3, *key)
        )
        if self.style == "far" and self.uniform("large", *key) < 0.5:
            size *= 32
        if math.isfinite(low) or math.isfinite(high):
            return low + size if math.isfinite(low) else high - size
        if self.style == "far":
            return -size if self.number >> self.turns.setdefault(key, len(self.turns)) % 3 & 1 else size
        flips = self.style == "signed" and (self.number == 2 or self.uniform("sign", *key) < 0.5)
        return (
            -size
            if flips and (self.number != 2 or key[1] == () or self.uniform("sign", *key) < 0.6)
            else size
        )

    def _draw(self, symbol: Term, cell: Cell, outcome: Index) -> Ball:
        key, index = cell
        problem = self.problem
        if symbol.name in self.shapes.sizes and not index:
            return arb(self.size(symbol.name))
        if symbol.name in self.shapes.sizes and symbol.args:
            return arb(2 + int(2 * self.uniform(key, index)))
        domain = problem.domain(symbol.name)
        if (
            symbol.name in self.shapes.indices
            and not index
            and not (domain and domain.kind in ("binary", "sign"))
        ):
            span = self.span(self.shapes.axis(("index", symbol.name)))
            # Free indices all coincide in one world of three, and differ in the others.
            apart = self.number % 3 != 1 or "distinct indices" in self.frame.options
            offset = list(self.shapes.indices).index(symbol.name) if apart else 0
            shared = int(self.uniform("index") * 60) if apart else self.number // 3
            return arb(span[(shared + offset) % len(span)])
        rank = len(index) - len(symbol.args)
        if domain and domain.kind in STRUCTURES and index:
            return STRUCTURES[domain.kind](self, domain.kind, key, index, outcome)
        number = self.number_in(domain, key, index, *outcome)
        is_matrix = rank == 2 or (key, len(index)) in problem.matrices
        # A heavy diagonal keeps determinants positive, except in the worlds that try every sign.
        heavy = is_matrix and index[-1] == index[-2] and self.style == "unit" and not domain
        return number + 2 if heavy else number

    def weights(self, source: Hashable, count: int) -> list[Ball]:
        raw = [self.between(0.3, 1, "weight", source, outcome) for outcome in range(count)]
        return [weight / sum(raw, ZERO) for weight in raw]

    def _chance(self, symbol: Term, cell: Cell) -> Ball:
        """The value of a random variable at the outcome being summed over."""
        if cell not in self.laws:
            self.laws[cell] = self._law(symbol, cell)
        source, weights, outcomes = self.laws[cell]
        if self.outcomes is None:
            return outcomes[0]
        if source not in self.outcomes:
            raise UndrawnError(source, weights)
        return outcomes[self.outcomes[source]]

    def _law(self, symbol: Term, cell: Cell) -> tuple[Hashable, list[Ball], list[Ball]]:
        """The source of chance that a cell depends on, its weights, and the cell's value at each outcome."""
        key, index = cell
        if symbol.name.endswith("#gauss"):
            return cell, [arb(weight) / 6 for _, weight in GAUSS], [at * arb(3).sqrt() for at, _ in GAUSS]
        if symbol.name.endswith("#noise"):  # mean 0 and variance 1, and nothing else special
            low, high = weights = self.weights(key, 2)
            return cell, weights, [-(high / low).sqrt(), (low / high).sqrt()]
        independent = "independent" in self.frame.options
        source = (key, index[: len(symbol.args)]) if independent else "all"
        alike = independent and "identical" in self.frame.options and bool(symbol.args)
        count = 2 + (not symbol.args) if independent else OUTCOMES
        weights = self.weights(key if alike else source, count)
        # A variable that is conditioned on must not reveal the whole outcome.
        period = 2 if symbol.name in self.problem.conditioning else count
        shared = (key, (0, *index[1:])) if alike else cell
        outcomes = [self._draw(symbol, shared, ("outcome", at % period)) for at in range(count)]
        domain = self.problem.domain(symbol.name)
        if self.number % 4 == 3 and not (domain and (domain.members or domain.kind in STRUCTURES)):
            outcomes = [outcomes[0] + (value - outcomes[0]) / 8 for value in outcomes]  # a narrow law
        if domain and domain.kind == "zero-mean":
            mean = sum((weight * value for weight, value in zip(weights, outcomes, strict=True)), ZERO)
            outcomes = [value - mean for value in outcomes]
        return source, weights, outcomes

    def smooth(self, arguments: Sequence[Ball], *key: Hashable) -> Ball:
        """A random smooth function of any number of arguments, with no symmetry."""
        known = self.coefficients.setdefault(key, [])
        for at in range(len(known), len(arguments) + 1):
            ranges = ((-0.6, 0.6), (0.4, 1.3)) if at else ((-1, 1), (0, 6))
            known.append([self.between(*limits, "smooth", at, limits, *key) for limits in ranges])
        line, wave = known[0]
        for argument, (slope, pace) in zip(arguments, known[1:], strict=False):
            line, wave = line + slope * argument, wave + pace * argument
        return line + wave.sin()

    def unknown(self, name: str, arguments: Sequence[Ball], *key: Hashable) -> Ball:
        """The value of a function that the page does not define."""
        raw = self.smooth(arguments, name, *key)
        domain = self.problem.domain(name)
        if domain and domain.members:
            return arb(domain.members[int(float(raw.mid()) * 1000) % len(domain.members)])
        if self.style == "signed" and not (domain and domain.low == 0):
            return raw
        squashed = ONE / (1 + (-raw).exp())
        return squashed if self.style == "unit" or (domain and domain.high == 1) else 3 * squashed
