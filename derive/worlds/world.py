"""A world gives every symbol a value.

Every symbol is an endless array whose cells are drawn when first asked for, from a hash of the seed, the
world's number and the cell. So values depend on neither the order of evaluation nor the process.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import product as grid

from derive import limits
from derive.terms.domains import DOMAINS, Domain
from derive.terms.tree import SIZES, Term, bit_of, family, stem, sym
from derive.worlds import drawing, laws, values
from derive.worlds.drawing import GRAIN, LONG, SPREAD
from derive.worlds.problem import Problem, Tables
from derive.worlds.scopes import Archive, Cell, Index, Scope, Variable
from derive.worlds.structures import STRUCTURES
from derive.worlds.values import ONE, ZERO, Ball, BeyondError, ClashError, UndefinedError, Value, exact

Block = tuple[tuple[Cell, ...], int, int]  # cells row by row, with the number of rows and columns


@lru_cache(maxsize=1 << 10)
def _block(key: str, head: Index, spans: tuple[range, ...], is_turned: bool, is_row: bool) -> Block:
    cells = tuple([(key, head + (rest[::-1] if is_turned else rest)) for rest in grid(*spans)])
    sizes = [len(span) for span in spans]
    rows, columns = sizes if sizes[1:] else (1, *sizes) if is_row else (*sizes, 1)
    return cells, rows, columns


class World:
    def __init__(self, problem: Problem, number: int, evaluate: Callable[[Term, World], Value]) -> None:
        self.problem, self.shapes, self.frame = problem, problem.shapes, problem.frame
        self.number, self.evaluate = number, evaluate
        self.style = drawing.style_of(number)
        self.turns: dict[Hashable, int] = {}  # the order in which numbers were first drawn
        self.drawn: dict[Cell, Ball] = {}
        self.pinned: dict[Cell, Ball] = {}  # by solving an equation, or by climbing
        self.scope = Scope(Archive())
        self.lengths: dict[int, int] = {}
        self.laws: dict[Cell, laws.Law] = {}
        self.tables = Tables()
        self.salts: dict[tuple[str, int], Index] = {}  # arrays that are drawn afresh, with all else as it was
        self.grain = GRAIN
        # In the first world every size is 2, so that most wrong claims fail at little cost.
        self.smallest = number == 0 and len(problem.free_indices) <= 2
        self.work = self.unpaid = 0
        self.inexact = False  # a value has an error that its ball does not show
        self.weak = False  # a stand-in was used that can confirm an identity but not refute one

    def value(self, term: Term) -> Value:
        return self.evaluate(term, self)

    def uniform(self, *key: Hashable) -> float:
        return drawing.uniform(self.problem.seed, self.number, *key)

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
            return LONG[self.number]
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
        value = None if term.args else self.scope.bound.get((term.name, ()))  # most are bound by a sum
        if value is None:
            value = self.evaluate(term, self)
        number = values.whole(value)
        return tuple(float(cell.mid()) for cell in values.entries(value)) if number is None else number

    def free_index(self) -> int | None:
        """The value of the first free index, whatever a sum is doing with its letter."""
        name = self.problem.free_indices[0]
        return values.whole(self.draw(sym(name), (name, ()), ()))

    def cells(self, symbol: Term) -> Block:
        """The cells that a symbol stands for, row by row, with the number of rows and columns."""
        key, axes = self.shapes.layouts.get(symbol) or self.shapes.layout(symbol)
        head: Index = ()
        for index in symbol.args:
            head += (self.index(index),)
        if not axes:
            return ((key, head),), 1, 1
        memo = self.scope[self.scope.varied & SIZES]
        if (block := memo.get((key, head, axes))) is None:
            is_turned = "columns" in self.frame.options and not head
            block = _block(key, head, tuple(map(self.span, axes)), is_turned, self.shapes.is_row(symbol))
            memo[key, head, axes] = block
        return block

    def symbol(self, symbol: Term) -> Value:
        cells, rows, columns = self.cells(symbol)
        is_random = symbol.name in self.problem.random
        bound, pinned, drawn, shifts = self.scope.bound, self.pinned, self.drawn, self.scope.shifts
        found = []
        if len(cells) > 1:
            self.spend(len(cells) * (2 if is_random else 1) // 3)
        for cell in cells:
            if cell in bound:
                value = bound[cell]
            elif pinned and cell in pinned:
                value = pinned[cell]
            elif is_random:
                value = laws.outcome(symbol, cell, self)
            elif (value := drawn.get(cell)) is None:
                salt = self.salts.get((cell[0], len(cell[1])), ()) if self.salts else ()
                value = drawn[cell] = self.draw(symbol, cell, salt)
            found.append(value + shifts[cell] if shifts and cell in shifts else value)
        return found[0] if len(found) == 1 else values.array(rows, columns, found)

    def shift(self, symbol: Term) -> Value:
        cells, rows, columns = self.cells(symbol)
        return values.array(rows, columns, [self.scope.shifts.get(cell, ZERO) for cell in cells])

    # Varying.

    def variable(self, symbol: Term, cells: Sequence[Cell] = ()) -> Variable:
        if symbol.op != "sym":
            raise BeyondError("only a symbol can be varied")
        mask = SIZES if symbol.name in self.shapes.sizes else bit_of(family(symbol.name))
        return Variable(mask, tuple(cells) or self.cells(symbol)[0])

    def value_in(self, scope: Scope, term: Term) -> Value:
        outer, self.scope = self.scope, scope
        try:
            return self.evaluate(term, self)
        finally:
            self.scope = outer

    def value_at(self, term: Term, variable: Variable, point: Value) -> Value:
        return self.value_in(self.scope.where(variable, point), term)

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def pin(self, cell: Cell, value: Ball) -> None:
        """Set a cell for good. No sum or derivative is under way."""
        if self.pinned.get(cell, self.drawn.get(cell)) is not value:
            self.scope = self.scope.unsettled(bit_of(family(cell[0])))
        self.pinned[cell] = value
        self.work = 0

    # Drawing.

    def between(self, low: float, high: float, *key: Hashable) -> Ball:
        return drawing.between(low, high, self.grain, (self.problem.seed, self.number, *key))

    def scale(self, *key: Hashable) -> Ball:
        return drawing.scale(self.problem.seed, self.number, *key)

    def number_in(self, domain: Domain | None, *key: Hashable) -> Ball:
        domain = domain or DOMAINS["real"]
        value = drawing.number_in(domain, self.problem.seed, self.number, self.grain, key)
        if self.style == "far" and not domain.members and domain.high == -domain.low == math.inf:
            return -value if self.number >> self.turns.setdefault(key, len(self.turns)) % 3 & 1 else value
        return value

    def draw(self, symbol: Term, cell: Cell, outcome: Index) -> Ball:
        key, index = cell
        problem = self.problem
        if symbol.name in self.shapes.sizes and (symbol.args or not index):
            return exact(2 + int(2 * self.uniform(key, index)) if index else self.size(symbol.name))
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
            return exact(span[(shared + offset) % len(span)])
        if not domain and problem.labels and (against := problem.labels.get(stem(symbol.name))):
            span = self.span(self.shapes.axis(("index", against)))
            return exact(span[int(self.uniform(key, index, *outcome) * len(span))])
        rank = len(index) - len(symbol.args)
        if domain and domain.kind in STRUCTURES and index:
            return STRUCTURES[domain.kind](self, domain.kind, key, index, outcome)
        number = self.number_in(domain, key, index, *outcome)
        is_matrix = rank == 2 or (key, len(index)) in problem.matrices
        # A heavy diagonal keeps determinants positive, except in the worlds that try every sign.
        heavy = is_matrix and index[-1] == index[-2] and self.style == "unit" and not domain
        return number + 2 if heavy else number

    def smooth(self, arguments: Sequence[Ball], *key: Hashable) -> Ball:
        return drawing.smooth(arguments, (self.problem.seed, self.number, *key))

    def unknown(self, name: str, arguments: Sequence[Ball], *key: Hashable) -> Ball:
        """The value of a function that the page does not define."""
        raw = drawing.smooth(arguments, (self.problem.seed, self.number, name, *key))
        domain = self.problem.domain(name)
        if domain and domain.members and raw.is_finite():
            return exact(domain.members[int(float((raw * 1000).sin().mid()) * 1000) % len(domain.members)])
        if self.style == "signed" and not (domain and domain.low == 0):
            return raw
        if self.style == "far" and not (domain and domain.high == 1):  # of any size
            return (raw.exp() if domain and domain.low == 0 else raw) * self.scale(name)
        squashed = ONE / (ONE + (-raw).exp())
        return squashed if self.style == "unit" or (domain and domain.high == 1) else 3 * squashed
