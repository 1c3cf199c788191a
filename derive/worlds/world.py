"""A world gives every symbol a value.

Every symbol is an endless array whose cells are drawn when first asked for, from a hash of the seed, the
world's number and the cell. So values depend on neither the order of evaluation nor the process.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product as grid
from typing import Any

from flint import arb

from derive import limits
from derive.terms.domains import Domain
from derive.terms.tree import Term, family, stem, sym
from derive.worlds import values
from derive.worlds.drawing import GRAIN, between, smooth, uniform
from derive.worlds.problem import Problem
from derive.worlds.structures import STRUCTURES
from derive.worlds.values import ONE, ZERO, Ball, BeyondError, ClashError, UndefinedError, Value

Index = tuple[Hashable, ...]
Cell = tuple[str, Index]
# Small positive values are inside most natural domains, so they come first.
STYLES = ("unit", "positive", "signed", "mixed", "unit", "signed", "positive", "signed")
FAR = range(1024, 1031)  # the worlds that go through the patterns of signs, with some values large
LONG, LONG_SIZE = range(1032, 1036), 16  # the worlds in which every size is large
SPREAD = range(1040, 1044)  # the worlds in which sizes lie far apart
OUTCOMES = 5  # of the probability space that dependent variables share
GAUSS = ((-1, 1), (0, 4), (1, 1))  # with these weights, sqrt(3) times these has the first five normal moments
GAUSS_DEGREE = 5
NOISE_DEGREE = 3  # two outcomes leave the third moment free, and no higher one


class UndrawnError(Exception):
    """An expectation met a source of chance that it has not yet branched on."""

    def __init__(self, source: Hashable, weights: Sequence[Ball]) -> None:
        self.source, self.weights = source, weights


@dataclass(slots=True)
class Scope:
    """Symbols that a sum, a derivative or an expectation is varying, and the values that depend on them."""

    families: frozenset[str]
    by_chance: bool = False
    memo: dict[Term, Value] = field(default_factory=dict)


class World:
    def __init__(self, problem: Problem, number: int, evaluate: Callable[[Term, "World"], Value]) -> None:
        self.problem, self.shapes, self.frame = problem, problem.shapes, problem.frame
        self.number, self.evaluate = number, evaluate
        self.style = "far" if number in FAR else STYLES[number % len(STYLES)]
        self.turns: dict[Hashable, int] = {}  # the order in which numbers were first drawn
        self.drawn: dict[Cell, Ball] = {}
        self.bound: dict[Cell, Ball] = {}  # by sums, integrals and solved equations
        self.shifts: dict[Cell, Ball] = {}  # by derivatives
        self.scopes: list[Scope] = []  # innermost first
        self.memo: dict[Term, Value] = {}  # of terms that no scope reaches
        self.outcomes: dict[Hashable, int] | None = None  # within an expectation
        self.lengths: dict[int, int] = {}
        self.grids: dict[Hashable, tuple[list[Cell], int, int]] = {}
        self.laws: dict[Cell, tuple[Hashable, list[Ball], list[Ball]]] = {}
        self.tables: dict[Hashable, Any] = {}
        self.salts: dict[tuple[str, int], Index] = {}  # arrays that are drawn afresh, with all else as it was
        self.grain = GRAIN
        # In the first world every size is 2, so that most wrong claims fail at little cost.
        self.smallest = number == 0 and len(problem.free_indices) <= 2
        self.work = self.unpaid = 0
        self.inexact = False  # a value has an error that its ball does not show
        self.weak = False  # a stand-in was used that can confirm an identity but not refute one

    def value(self, term: Term) -> Value:
        return self.evaluate(term, self)

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self.tables:
            self.tables[key] = compute()
        return self.tables[key]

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
        """Small sizes, as unequal as they can be. In most worlds, samples outnumber features."""
        if self.smallest:
            return 2
        if self.number in LONG:
            return LONG_SIZE
        if self.number == 2:  # odd, where the first world's are even
            return 3
        names = self.problem.sizes
        if self.number in SPREAD and name in names:
            return (2, 6, 3, 7)[(names.index(name) + self.number) % 4]
        pool = sorted((2, 3, 4, 5)[: max(3, len(names))], key=lambda size: self.uniform("size", size))
        pool = [pool[at % len(pool)] for at in range(len(names))]
        if self.number % 3 != 2:
            pool.sort(reverse=True)
            names = sorted(
                names, key=lambda n: (not self.problem.counts_samples(n), self.uniform("order", n))
            )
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
        value = self.evaluate(term, self)
        number = values.whole(value)
        return tuple(float(cell.mid()) for cell in values.entries(value)) if number is None else number

    def free_index(self) -> int | None:
        """The value of the first free index, whatever a sum is doing with its letter."""
        name = self.problem.free_indices[0]
        return values.whole(self._draw(sym(name), (name, ()), ()))

    def cells(self, symbol: Term) -> tuple[list[Cell], int, int]:
        """The cells that a symbol stands for, row by row, with the number of rows and columns."""
        key, axes = self.shapes.layouts.get(symbol) or self.shapes.layout(symbol)
        head = tuple([self.index(index) for index in symbol.args]) if symbol.args else ()
        if not axes:
            return [(key, head)], 1, 1
        if (key, head, axes) not in self.grids:
            spans = [self.span(axis) for axis in axes]
            turn = -1 if "columns" in self.frame.options and not head else 1
            cells = [(key, head + rest[::turn]) for rest in grid(*spans)]
            sizes = [len(span) for span in spans]
            rows, columns = sizes if sizes[1:] else (1, *sizes) if self.shapes.is_row(symbol) else (*sizes, 1)
            self.grids[key, head, axes] = cells, rows, columns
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
    def scope(self, families: frozenset[str], by_chance: bool = False) -> Iterator[Callable[[], None]]:
        """While this lasts, the function that it yields forgets the values that depend on these symbols."""
        own, outer = Scope(families, by_chance), self.scopes
        self.scopes = [own, *outer]

        def forget() -> None:
            for scope in self.scopes:
                scope.memo.clear()
                if scope is own:
                    break

        try:
            yield forget
        finally:
            self.scopes = outer

    @contextmanager
    def varied(self, symbol: Term, cells: Sequence[Cell] = ()) -> Iterator[Callable[[Value], None]]:
        """While this lasts, the function that it yields sets the symbol's value."""
        if symbol.op != "sym":
            raise BeyondError("only a symbol can be varied")
        cells = cells or self.cells(symbol)[0]
        before = self.bound, self.shifts
        self.bound = dict(self.bound)
        resizes = symbol.name in self.shapes.sizes
        if self.shifts:
            self.shifts = {cell: shift for cell, shift in self.shifts.items() if cell not in cells}

        def assign(value: Value) -> None:
            forget()
            if resizes:
                self.grids.clear()
                self.forget()
            if not values.is_array(value):
                for cell in cells:
                    self.bound[cell] = value
            elif len(given := value.entries()) == len(cells):
                self.bound.update(zip(cells, given, strict=True))
            else:
                raise ClashError("the shapes do not fit together")

        try:
            with self.scope(frozenset((family(symbol.name),))) as forget:
                yield assign
        finally:
            self.bound, self.shifts = before

    def forget(self) -> None:
        for memo in (self.memo, *(scope.memo for scope in self.scopes)):
            memo.clear()

    def pin(self, cell: Cell, value: Ball) -> None:
        self.bound[cell] = value
        self.forget()
        self.work = 0

    # Drawing.

    def between(self, low: float, high: float, *key: Hashable) -> Ball:
        return between(low, high, self.grain, (self.problem.seed, self.number, *key))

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
            offset = [*problem.free_indices, symbol.name].index(symbol.name) if apart else 0
            shared = int(self.uniform("index") * 60) if apart else self.number // 3
            return arb(span[(shared + offset) % len(span)])
        if not domain and (against := problem.labels.get(stem(symbol.name))):
            span = self.span(self.shapes.axis(("index", against)))
            return arb(span[int(self.uniform(key, index, *outcome) * len(span))])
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
        independent = "independent" in self.frame.options
        # Unless they are said to be independent, variables with separate laws move together in some worlds.
        is_tied = self.number % 2 and not (independent or "independent laws" in self.frame.options)
        own = (symbol.name.partition("#")[2], index) if is_tied else cell
        if symbol.name.endswith("#gauss"):
            return own, [arb(weight) / 6 for _, weight in GAUSS], [at * arb(3).sqrt() for at, _ in GAUSS]
        if symbol.name.endswith("#noise"):  # mean 0 and variance 1, and nothing else special
            low, high = weights = self.weights(own[0], 2)
            return own, weights, [-(high / low).sqrt(), (low / high).sqrt()]
        source: Hashable = (key, index[: len(symbol.args)]) if independent else "all"
        alike = independent and "identical" in self.frame.options and bool(symbol.args)
        weights = self.weights(key if alike else source, 2 + (not symbol.args) if independent else OUTCOMES)
        noises = (s for s in self.shapes.symbols if s.name.endswith(("#gauss", "#noise")) and not s.args)
        if is_tied and (noise := next(noises, None)):
            source, weights, _ = self._law(noise, self.cells(noise)[0][0])
        count = len(weights)
        # A variable that is conditioned on must not reveal the whole outcome, nor what another one does.
        given = sorted(self.problem.conditioning)
        period = 2 + (len(given) == 1 and not independent) if symbol.name in given else count
        pace = 1 + given.index(symbol.name) % 2 if symbol.name in given and not independent else 1
        shared = (key, (0, *index[1:])) if alike else cell
        outcomes = [self._draw(symbol, shared, ("outcome", at // pace % period)) for at in range(count)]
        domain = self.problem.domain(symbol.name)
        if self.number % 4 == 3 and not (domain and (domain.members or domain.kind in STRUCTURES)):
            outcomes = [outcomes[0] + (value - outcomes[0]) / 8 for value in outcomes]  # a narrow law
        if domain and domain.kind == "zero-mean":
            mean = sum((weight * value for weight, value in zip(weights, outcomes, strict=True)), ZERO)
            outcomes = [value - mean for value in outcomes]
        return source, weights, outcomes

    def smooth(self, arguments: Sequence[Ball], *key: Hashable) -> Ball:
        return smooth(arguments, (self.problem.seed, self.number, *key))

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
