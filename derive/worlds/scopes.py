"""What the sums, derivatives and expectations around a term have changed, and the values under that.

A value is filed under just the changes that reach its term. So x_i is worked out once for each i, however
many sums, slopes and repairs of a step meet it.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.worlds import values
from derive.worlds.values import ZERO, Ball, ClashError, Value

Index = tuple[Hashable, ...]
Cell = tuple[str, Index]
Memo = dict[Hashable, Value]
NOTHING: Mapping[Cell, Ball] = {}


class Variable(NamedTuple):
    mask: int  # of the terms that depend on it
    cells: tuple[Cell, ...]


@dataclass(slots=True, eq=False)
class Change:
    mask: int
    value: Value  # None for an outcome. It is kept, since the change is known by its `id`


@dataclass(slots=True)
class Archive:
    """What all the scopes of one world share."""

    changes: dict[Hashable, Change] = field(default_factory=dict)
    memos: dict[tuple[Change, ...], Memo] = field(default_factory=lambda: defaultdict(dict))


class Scope(dict[int, Memo]):
    """For the part of a term's mask that is varied here, the memo in which its value belongs."""

    __slots__ = ("archive", "bound", "changes", "inner", "outcomes", "shifts", "varied")

    def __init__(self, archive: Archive, changes: tuple[Change, ...] = (), varied: int = 0) -> None:
        self.archive, self.changes, self.varied = archive, changes, varied
        self.bound: Mapping[Cell, Ball] = NOTHING  # by sums and integrals
        self.shifts: Mapping[Cell, Ball] = NOTHING  # by derivatives
        self.outcomes: Mapping[Hashable, int] | None = None  # by an expectation
        self.inner: dict[Hashable, Scope] = {}

    def __missing__(self, mask: int) -> Memo:
        reaching: tuple[Change, ...] = ()
        for change in self.changes:
            if change.mask & mask:
                reaching += (change,)
        memo = self[mask] = self.archive.memos[reaching]
        return memo

    def averaged(self, mask: int) -> Memo:
        """The memo for a mean, which is the same at every outcome."""
        return self.archive.memos[tuple(c for c in self.changes if c.mask & mask and c.value is not None)]

    def _changed(self, key: Hashable, mask: int, value: Value = None) -> Scope:
        changes = self.archive.changes
        change = changes.get(key) or changes.setdefault(key, Change(mask, value))
        scope = self.inner[key] = Scope(self.archive, (*self.changes, change), self.varied | mask)
        scope.bound, scope.shifts, scope.outcomes = self.bound, self.shifts, self.outcomes
        return scope

    def where(self, variable: Variable, value: Value) -> Scope:
        """The scope in which a variable has a value."""
        mask, cells = variable
        key = (cells, id(value))
        if (scope := self.inner.get(key)) is None:
            bound = {**self.bound}
            if not values.is_array(value):
                for cell in cells:
                    bound[cell] = value
            elif len(entries := value.entries()) == len(cells):
                bound.update(zip(cells, entries, strict=True))
            else:
                raise ClashError("the shapes do not fit together")
            scope = self._changed(key, mask, value)
            scope.bound = bound
            if self.shifts and not self.shifts.keys().isdisjoint(cells):
                scope.shifts = {cell: shift for cell, shift in self.shifts.items() if cell not in cells}
        return scope

    def moved(self, mask: int, cell: Cell, step: Ball) -> Scope:
        """The scope in which one cell is moved by a step."""
        key = ("moved", cell, id(step))
        if key not in self.inner:
            self._changed(key, mask, step).shifts = {**self.shifts, cell: self.shifts.get(cell, ZERO) + step}
        return self.inner[key]

    def drawing(self, mask: int, outcomes: Mapping[Hashable, int]) -> Scope:
        """The scope in which these sources of chance have these outcomes."""
        key = frozenset(outcomes.items())
        if key not in self.inner:
            self._changed(key, mask).outcomes = outcomes
        return self.inner[key]

    def unsettled(self, mask: int) -> Scope:
        """This outermost scope, or one in its place, having forgotten all that depends on some symbols."""
        if mask & ~self.varied:
            return Scope(self.archive, (Change(self.varied | mask, ZERO),), self.varied | mask)
        for reaching, memo in self.archive.memos.items():
            if reaching and reaching[0] is self.changes[0]:
                memo.clear()
        return self
