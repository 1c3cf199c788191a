"""The axes of a problem's arrays, as a union-find: which must have one length, and what names it."""

from derive.terms.tree import Term, integer

Shape = tuple[int, int] | None  # the axes of rows and of columns, or None for a scalar
UNIT = 0  # the axis of length one


class Axes:
    def __init__(self) -> None:
        self.clash = ""
        self.parent = [UNIT]
        self.lengths: dict[int, Term] = {}  # for an axis, what names its length
        self.declared: set[int] = set()
        self.from_zero: set[int] = set()
        self.least: dict[int, int] = {}  # the largest index written as a number
        self.axes: dict[object, int] = {}

    def axis(self, key: object) -> int:
        if key not in self.axes:
            self.axes[key] = len(self.parent)
            self.parent.append(len(self.parent))
        return self.root(self.axes[key])

    def root(self, axis: int) -> int:
        while self.parent[axis] != axis:
            axis = self.parent[axis]
        return axis

    def named(self, length: Term, declared: bool = False, from_zero: bool = False) -> int:
        if integer(length) == 1 and not from_zero:
            return UNIT
        axis = self.axis((length, from_zero))
        self.lengths.setdefault(axis, length)
        self.declared |= {axis} if declared else set()
        self.from_zero |= {axis} if from_zero else set()
        return axis

    def join(self, a: int, b: int, firmly: bool = True) -> None:
        a, b = self.root(a), self.root(b)
        if a == b:
            return
        if UNIT in (a, b) or (a in self.lengths and b in self.lengths):
            if firmly and (UNIT in (a, b) or {a, b} <= self.declared):
                self.clash = self.clash or "the shapes do not fit together"
            return
        a, b = (b, a) if b in self.lengths else (a, b)
        self.parent[b] = a
        self.least[a] = max(self.least.get(a, 0), self.least.get(b, 0))

    def same(self, a: Shape, b: Shape) -> Shape:
        if a and b:
            self.join(a[0], b[0])
            self.join(a[1], b[1])
        return a or b
