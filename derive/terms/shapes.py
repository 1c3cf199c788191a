"""The shape of each term, and which sizes must therefore agree. Vectors are columns."""

from collections.abc import Iterable
from functools import cache
from itertools import compress

from derive.terms.axes import UNIT, Axes, Shape
from derive.terms.domains import DOMAINS, SQUARE, Frame
from derive.terms.ranks import Ranks
from derive.terms.tree import (
    BINDERS,
    BLANK,
    SUPERSCRIPT,
    Term,
    integer,
    is_capital,
    num,
    stem,
    unindexed,
)

OF_SQUARES = frozenset({"det", "tr"})
ARRAY_SIGNS = frozenset({"transpose", "norm", "row", "column", "table", "entry", "dot", "list", "nudged"})
ARRAY_SIGNS |= OF_SQUARES | {"identity", "ones", "diag", "inner", "hadamard", "normal", "rank"}


@cache
def array_key(name: str, order: int) -> str:
    """The array that a symbol is part of: X, **x**_n, x^{(n)} and x_{nj} are all one."""
    key = unindexed(name)
    return key.lower() if order == 2 and is_capital(key) else key


class Shapes(Ranks, Axes):
    def __init__(self, terms: Iterable[Term], frame: Frame) -> None:
        Ranks.__init__(self, terms, frame)
        self.guessing = self.in_doubt = False  # whether a number stands where an array might
        for self.guessing in (False, True):
            self.changed = self.in_doubt or not self.guessing
            while self.changed:
                self._reset()
                self.sides = [self.of(term) for term in self.terms]
                self._relate(self.terms[:2], self.sides[:2])
        self._size_by_identity()

    def _size_by_identity(self) -> None:
        """In tr(A^{-1} A) = tr(I_n), nothing but the identity says that A is n by n."""
        identities = [
            f
            for term in self.terms
            for f in term.find("fn")
            if f.name == "identity" and f.args[0].op == "sym"
        ]
        used = {self.root(axis) for _, axes in self.layouts.values() for axis in axes}
        loose = {self.named(f.args[0]) for f in identities} - used
        unnamed = used - self.lengths.keys()
        if len(loose) == len(unnamed) == 1:
            self.join(loose.pop(), unnamed.pop())

    def _reset(self) -> None:
        self.changed = False
        self.has_gradient = False  # by a vector, and so a row or a column as the layout has it
        self.orients_gradient = False  # it is a Jacobian, or meets another array in a product
        Axes.__init__(self)
        self.scope: dict[str, int] = {}
        self.layouts: dict[Term, tuple[str, tuple[int, ...]]] = {}
        self.memo: dict[Term, Shape] = {}

    def layout(self, symbol: Term) -> tuple[str, tuple[int, ...]]:
        """The array that a symbol belongs to, and the axes that its indices leave open."""
        if symbol not in self.layouts:
            name, arity = symbol.name, len(symbol.args)
            rank = self.ranks.get((name, arity), 0)
            key, order = array_key(name, 2 if name in self.samples else arity + rank), arity + rank
            domain = self.frame.domains.get(unindexed(name))
            # W_1 and W_2 have sizes of their own, and so has each basis vector.
            member = symbol.args if rank == 2 or name.endswith(SUPERSCRIPT) or self._is_basis(symbol) else ()
            member = tuple(index for index in member if index.op == "num" or self._is_basis(symbol))
            axes = [self.axis((key, order, at, *member)) for at in range(arity, order)]
            if "columns" in self.frame.options and rank == 2 and not arity:
                axes.reverse()
            for axis, length in zip(axes, self.frame.shapes.get((name, arity), ()), strict=False):
                if length and integer(length) != 1:
                    self.join(axis, self.named(length, declared=True), firmly=False)
            if rank == 2 and domain and domain.kind in SQUARE:
                self.join(axes[0], axes[1], firmly=False)
            self.layouts[symbol] = (key, tuple(axes))
        return self.layouts[symbol]

    def _is_basis(self, symbol: Term) -> bool:
        return self.frame.domains.get(unindexed(symbol.name)) is DOMAINS["basis"]

    def is_row(self, vector: Term) -> bool:
        return stem(vector.name) in self.frame.rows or "row vectors" in self.frame.options

    def _index(self, index: Term, axis: int) -> None:
        is_size = index.name in self.sizes and index.name not in self.scope
        if index.op == "sym" and not index.args and not is_size:
            self.join(axis, self.scope.get(index.name) or self.axis(("index", index.name)), firmly=False)
        elif (value := integer(index)) is not None:
            axis = self.root(axis)
            self.least[axis] = max(self.least.get(axis, 0), value)
        else:
            self.of(index)

    # The shape of each kind of term.

    def of(self, term: Term) -> Shape:
        if not term.args and term.op != "sym":
            return None
        if term not in self.memo:
            self.memo[term] = self._of(term)
        return self.memo[term]

    def _of(self, term: Term) -> Shape:
        op, args = term.op, term.args
        if op == "sym":
            key, axes = self.layout(term)
            for at, index in enumerate(args):
                own = axes and self._is_basis(term)  # e_i is as long as i has values
                layer = args[:1] if at and term.name.endswith(SUPERSCRIPT) and args[0].op == "num" else ()
                self._index(index, axes[0] if own else self.axis((key, len(args) + len(axes), at, *layer)))
            if len(axes) == 1:
                return (UNIT, axes[0]) if self.is_row(term) else (axes[0], UNIT)
            return (axes[0], axes[1]) if axes else None
        if op == "mul":
            return self._product(args)
        if op == "chain":
            return self._chain(term)
        if op in BINDERS:
            return self._bound(term)
        if op == "fn":
            return self._function(term)
        shapes = list(map(self.of, args))
        match op:
            case "add" | "nudged":
                return self._alike(args, shapes)
            case "cases":
                return self._alike(args[::2], shapes[::2])
            case "at" if not term.name:
                self._alike(args[1:], shapes[1:])
                return shapes[0]
            case "neg" | "expect" | "under" | "order":
                return shapes[0]
            case "div":
                return self.same(*shapes)
            case "transpose":
                if not shapes[0]:
                    self.press(args[0], self._usual_rank(args[0]), firmly=True)
                return shapes[0] and (shapes[0][1], shapes[0][0])
            case "pow":
                if shapes[0] and UNIT not in shapes[0]:
                    self.join(*shapes[0])
                return shapes[0] or shapes[1]
            case "bars" if shapes[0] and UNIT not in shapes[0]:
                self.join(*shapes[0])
            case "norm" if not shapes[0]:
                self.press(args[0], self._usual_rank(args[0]), firmly=True)
            case "dot":
                both = shapes[0] and shapes[1] and shapes[0][1] == shapes[1][1] == UNIT
                return self.same(*shapes) and None if both else self._product(args)
            case "scatter":
                if shapes[0] and not shapes[1]:
                    self.press(args[1], 1, firmly=True)
                return self._product(args)
            case "outer" if shapes[0] and shapes[1]:
                return (shapes[0][0], shapes[1][0])
            case "at" if term.name:
                return shapes[2]
            case "entry":
                return self._entry(term, shapes[0])
            case "derivative":
                return self._derivative(term, *shapes)
            case "call":
                return self._call(term, shapes[1:])
            case "row" | "column" | "list":
                return self._blocks(term, shapes)
            case "rel" if term.name == "=":
                self._alike(args, shapes)
            case "event":
                for index in args[1:]:
                    self._index(index, self.axis((term.name, 1, 0)))
        return None

    def _relate(self, sides: tuple[Term, ...], shapes: list[Shape]) -> None:
        if len(sides) < 2 or "unrelated sides" in self.frame.options:
            return
        left, right = shapes
        turned = left and right and UNIT in left and UNIT in right and (left[0] == UNIT) != (right[0] == UNIT)
        self._alike(sides, [left, (right[1], right[0]) if right and turned else right])

    def _may_guess(self, term: Term) -> bool:
        """Guesses wait until all that is certain has been worked out."""
        self.in_doubt = self.in_doubt or bool(term.kin)
        return self.guessing

    def _alike(self, terms: tuple[Term, ...], shapes: list[Shape]) -> Shape:
        shape = None
        for other in shapes:
            shape = self.same(shape, other)
        if shape and None in shapes and not self.changed:
            for term, own in zip(terms, shapes, strict=True):
                if not own and self._may_guess(term):
                    self.press(term, 1 if UNIT in shape else 2)
        return shape

    def _product(self, factors: tuple[Term, ...]) -> Shape:
        shapes = list(map(self.of, factors))
        if not any(shapes):
            return None
        if self.has_gradient and len(arrays := list(compress(factors, shapes))) > 1:
            self.orients_gradient |= any("derivative" in factor.ops for factor in arrays)
        stack: list[tuple[int, int]] = []
        for at, shape in enumerate(shapes):
            if not shape and self._may_guess(factors[at]):
                self._guess_factor(factors, shapes, at, stack[-1] if stack else None)
            while shape and stack and not (stack[-1][1] != UNIT and shape[0] == UNIT):
                top = stack.pop()
                if top[1] == UNIT and shape[0] != UNIT:  # two columns multiply entry by entry
                    shape = self.same(top, shape)
                else:
                    self.join(top[1], shape[0])
                    shape = None if top[0] == shape[1] == UNIT else (top[0], shape[1])
            if shape:
                stack.append(shape)
        for other in stack[1:]:
            self.same(stack[0], other)
        return stack[0] if stack else None

    def _bound(self, term: Term) -> Shape:
        body, variable, low, high = term.args
        outer = self.scope
        axis = self.axis(("index", variable.name))
        if high is not BLANK and term.op != "integral":
            starts = integer(low)
            plain = high.op in ("sym", "num", "bars") and not high.args[1:] and starts in (0, 1, 2)
            axis = self.named(high, from_zero=starts == 0) if plain else self.axis(("range", low, high))
            if plain and starts != 0 and axis != UNIT:
                self.join(self.axis(("index", variable.name)), axis, firmly=False)
        for limit in (low, high):
            self.of(limit)
        self.scope = {**outer, variable.name: axis or self.axis(("range", low, high))}
        memo, self.memo = self.memo, {}
        shape = self.of(body)
        self.scope, self.memo = outer, memo
        own = self.of(variable)
        if term.op == "table":
            return (axis, shape[0] if shape else UNIT)
        return own if term.op.startswith("arg") else shape

    def _function(self, term: Term) -> Shape:
        name, args = term.name, term.args
        shapes = list(map(self.of, args))
        first = shapes[0]
        if name in ("identity", "ones"):
            axis = self.axis(term) if args[0] is BLANK else self.named(args[0], declared=True)
            return None if axis == UNIT else (axis, axis if name == "identity" else UNIT)
        if name in OF_SQUARES or name == "rank":
            if not first:
                self.press(args[0], 2)
            elif name != "rank":
                self.join(*first)
            return None
        if name == "inner":
            for arg, shape in zip(args, shapes, strict=True):
                if not shape:
                    self.press(arg, self._usual_rank(arg), firmly=True)
            return self.same(*shapes) and None
        if name == "normal":
            point = self._alike(args[:2], shapes[:2])
            if shapes[2] and not point:
                self.press(args[0], 1, firmly=True)
            elif point:
                self.same((point[0], point[0]), shapes[2])
                self.press(args[2], 2)
            return None
        if name == "diag" and len(args) == 1 and args[0].op != "each":
            if not first:
                self.press(args[0], self._usual_rank(args[0]), firmly=True)
            return first and ((max(first), max(first)) if UNIT in first else (first[0], UNIT))
        if name in ("diag", "kronecker", "vec"):
            return (self.axis(term), UNIT if name == "vec" else self.axis((term, "columns")))
        return (
            None
            if name in ("multinomial", "dim") or (name in ("max", "min") and not args[1:])
            else self._alike(args, shapes)
        )

    def _entry(self, term: Term, shape: Shape) -> Shape:
        array, *indices = term.args
        if not shape:
            is_matrix = len(indices) > 1 or (array.op == "sym" and is_capital(array.name))
            self.press(array, 1 + is_matrix, firmly=True)
            return None
        axes = [axis for axis in shape if axis != UNIT]
        for index, axis in zip(indices, axes, strict=False):
            self._index(index, axis)
        return (axes[1], UNIT) if len(axes) > len(indices) else None

    def _derivative(self, term: Term, body: Shape, variable: Shape) -> Shape:
        if variable and UNIT in variable and term.name != "nabla":
            self.has_gradient = True
            self.orients_gradient |= bool(body)
        if not variable or not body:
            is_row = variable and UNIT in variable and "numerator layout" in self.frame.options
            return (UNIT, variable[0]) if variable and is_row and term.name != "nabla" else variable or body
        if UNIT not in body or UNIT not in variable:
            self.clash = self.clash or "the derivative has more than two axes"
            return variable
        pair = (max(variable), max(body))
        return (pair[1], pair[0]) if "numerator layout" in self.frame.options else pair

    def is_contracted(self, chain: Term) -> bool:
        """Whether dJ/dy dy/dx is the gradient of a number, through an array. Any other is a plain product."""
        outer, inner = chain.args
        while outer.op == "chain":
            outer = outer.args[0]
        are_slopes = outer.op == inner.op == "derivative"
        return are_slopes and not self.of(outer.args[0]) and bool(self.of(inner.args[0]))

    def _chain(self, term: Term) -> Shape:
        outer, inner = term.args
        if not self.is_contracted(term):
            return self._product(term.args)
        slope, through = self.of(outer), self.of(inner.args[0])
        self.same(slope and through and (slope[::-1] if slope[0] == UNIT != through[0] else slope), through)
        return self._derivative(inner, None, self.of(inner.args[1]))

    def is_elementwise(self, call: Term) -> bool:
        return len(call.args) == 2 and "elementwise" in self.frame.options

    def _call(self, term: Term, arguments: list[Shape]) -> Shape:
        return arguments[0] if self.is_elementwise(term) else self.result(term)

    def result(self, call: Term) -> Shape:
        head = call.args[0]
        rank = self.results.get(head.name) or self.ranks.get((head.name, len(head.args)), 0)
        axes = [self.axis(("result", head.name, at)) for at in range(rank)]
        return None if not axes else (axes[0], axes[1] if rank == 2 else UNIT)

    def _blocks(self, term: Term, shapes: list[Shape]) -> Shape:
        """Entries or blocks side by side, or stacked. A list of numbers is a column, and of vectors a row."""
        parts = term.args
        if not parts or ("event" in term.ops and all(p.op in ("event", "each") for p in parts)):
            return None
        along = 1 if term.op == "row" or (term.op == "list" and any(shapes)) else 0
        across = UNIT
        for shape in filter(None, shapes):
            across = across or shape[1 - along]
            self.join(across, shape[1 - along], firmly=False)
        if any(shape and shape[along] != UNIT for shape in shapes):
            length = self.axis(term)
        elif any(part.op == "each" for part in parts):
            length = self.axis(term) if parts[1:] else self._run_axis(parts[0])
        else:
            length = self.named(num(len(parts)))
        return None if length == across == UNIT else (across, length) if along else (length, across)

    def _run_axis(self, each: Term) -> int:
        _, _, low, high = each.args
        return self.named(high, from_zero=integer(low) == 0) if integer(low) in (0, 1) else self.axis(each)
