"""Tie the symbols of a formula to the arguments of a function."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from derive.implementations.arguments import Argument, Length, size_names, spelling
from derive.implementations.results import InconclusiveError
from derive.terms import tree
from derive.terms.domains import Frame
from derive.terms.printing import latex
from derive.terms.tree import BINDERS, BLANK, SUPERSCRIPT, Term, family, num, sym
from derive.worlds.problem import Problem

# The engine has only stand-ins for these, which can confirm an identity but give no value.
UNCOMPUTED = {
    "call": "the function {} is not defined",
    "prob": "the probability {} is not defined",
    "expect": "the expectation {} has no distribution to be computed from",
    "under": "the expectation {} has no distribution to be computed from",
    "order": "{} has no one value",
    "argmax": "{} is not computed",
    "argmin": "{} is not computed",
}
INDEX_LETTERS = frozenset("ijklt")  # any other letter in a limit is a size that was not given
Scope = Mapping[str, tuple[Term, Term]]  # the limits of each bound variable


@dataclass(frozen=True)
class Axis:
    """An axis of the result, along which a free index runs."""

    index: Term
    length: Length
    first: int = 1


@dataclass(frozen=True)
class Target:
    """A formula whose every symbol has a meaning. Nothing about shapes is left to guess."""

    term: Term
    arguments: tuple[Argument, ...]
    owners: Mapping[str, Argument]  # by the name of a symbol
    from_zero: frozenset[tuple[str, int]]  # the arguments, with an axis, whose entries are counted from 0
    frame: Frame
    axes: tuple[Axis, ...] = ()
    variables: tuple[Term, ...] = ()  # what the term is differentiated by, in turn
    slopes: tuple[Axis, ...] = ()  # the axes that this adds, after the term's own

    @cached_property
    def problem(self) -> Problem:
        term = self.term
        for variable in self.variables:
            term = Term("derivative", (term, variable))
        return Problem([term], self.frame)

    @cached_property
    def matrices(self) -> list[tuple[Length, Length]]:
        """The shape of each matrix that is formed on the way, where the arguments' dimensions give it."""
        shapes = self.problem.shapes
        known = {_extent(length): length for argument in self.arguments for length in argument.dimensions}
        lengths = {axis: known[term] for axis, term in shapes.lengths.items() if term in known}
        found = (shapes.of(part) for part in self.problem.find("sym", "mul", "pow", "fn"))
        pairs = [(shapes.root(rows), shapes.root(columns)) for rows, columns in filter(None, found)]
        return [
            (lengths[rows], lengths[columns]) for rows, columns in pairs if {rows, columns} <= lengths.keys()
        ]

    @property
    def reading(self) -> str:
        by = "".join(rf"\frac{{\partial}}{{\partial {latex(variable)}}} " for variable in self.variables)
        return f"{by}({latex(self.term)})" if by else latex(self.term)


def size_symbol(name: str) -> Term:
    """What follows `#` is never printed. It keeps a size apart from an index of the same letter."""
    return sym(f"{name}#size")


def _extent(length: Length) -> Term:
    if not length.name:
        return num(length.offset)
    return tree.add(size_symbol(length.name), *[num(length.offset)] * bool(length.offset))


class Binder:
    def __init__(self, arguments: tuple[Argument, ...]) -> None:
        self.arguments = arguments
        self.sizes = {spelling(name): name for name in size_names(arguments)}
        self.named = {spelling(argument.symbol): argument for argument in arguments}
        self.owners: dict[str, Argument] = {}
        self.from_zero: set[tuple[str, int]] = set()
        self.strangers: dict[str, Term] = {}  # the symbols that are neither bound nor given
        self.lengths: dict[str, list[tuple[Argument, int]]] = defaultdict(list)  # what each index runs along

    def bind(self, term: Term, scope: Scope) -> Term:
        if term.op == "sym":
            return self.symbol(term, scope)
        binds = (term.op in BINDERS or term.op == "at") and term.args[1].op == "sym" and not term.args[1].args
        return self.within(term, scope) if binds else term.map(lambda part: self.bind(part, scope))

    def within(self, binder: Term, scope: Scope) -> Term:
        body, variable, *ends = binder.args
        low, high = (self.bind(end, scope) for end in (ends[0], ends[-1]))
        outer = self.lengths.pop(variable.name, [])
        body = self.bind(body, {**scope, variable.name: (low, high)})
        along, self.lengths[variable.name] = self.lengths[variable.name], outer
        # The i of a sum up to i, or over j ≠ i, runs as far as j may.
        compared = (r.free for r in body.find("rel") if variable in r.args)
        for name in sorted(low.free.union(high.free, *compared) - {variable.name}):
            self.lengths[name] += along if name in INDEX_LETTERS or name in scope else []
        if along and low is high is BLANK:  # a sum with no limits runs over all the entries
            argument, axis = along[0]
            low, high = tree.ONE, _extent(argument.dimensions[axis])
        return binder.with_args((body, variable, *(low, high)[: len(ends)]))

    def symbol(self, symbol: Term, scope: Scope) -> Term:
        if symbol.name in scope and not symbol.args:
            return symbol
        plain = spelling(symbol.name)
        if plain in self.sizes and not symbol.args:
            return size_symbol(self.sizes[plain])
        if found := self.owner(symbol, scope):
            return self.entry(symbol, *found, scope)
        if not symbol.args and f"{plain}2" in self.named:  # `sigma2` is the square of sigma
            return tree.fn("sqrt", self.entry(sym(symbol.name + "^2"), self.named[f"{plain}2"], 0, scope))
        self.strangers.setdefault(symbol.name, symbol)
        return symbol

    def owner(self, symbol: Term, scope: Scope) -> tuple[Argument, int] | None:
        """The argument that a symbol belongs to, and how many of its subscripts are part of the name."""
        plain, indices = spelling(symbol.name), symbol.args
        for labels in range(len(indices), 0, -1):
            argument = self.named.get(plain + "".join(index.name for index in indices[:labels]))
            letters = [index for index in indices[:labels] if index.op != "num"]
            is_free = all(index.op == "sym" and index.name not in scope for index in letters)
            if argument and is_free and (not letters or "_" in argument.symbol):  # p_i is not pi
                return argument, labels
        own, whole = self.named.get(plain), self.named.get(plain.capitalize()) if indices else None
        if not whole or len(whole.dimensions) < 2:
            return (own, 0) if own else None
        if not own or len(own.dimensions) < len(indices):
            return whole, 0
        # With both x and X at hand, x_i is a row if it is bold or if i runs over the rows.
        last = scope.get(indices[0].name, (BLANK, BLANK))[1]
        over_rows = last is _extent(whole.dimensions[0]) and own.dimensions[0] != whole.dimensions[0]
        return whole if over_rows or tree.is_bold(symbol.name) else own, 0

    def entry(self, symbol: Term, argument: Argument, labels: int, scope: Scope) -> Term:
        indices = [self.bind(index, scope) for index in symbol.args[labels:]]
        rank = len(argument.dimensions)
        if not 0 <= rank - len(indices) <= 2:
            raise ValueError(
                f"`{argument.name}` is described with {rank} dimension{'s' * (rank != 1)}, "
                f"which does not fit {latex(symbol)} in the formula"
            )
        for axis, index in enumerate(indices):
            start = scope.get(index.name, (index,))[0] if index.op == "sym" else index
            self.from_zero |= {(argument.name, axis)} if start is tree.ZERO else set()
            for name in sorted(index.free) if index.op != "sym" or not index.args else ():
                self.lengths[name].append((argument, axis))
        name = latex(symbol.with_args(symbol.args[:labels])) if labels else symbol.name
        name = f"{name.removesuffix(SUPERSCRIPT)}#{self.arguments.index(argument)}"
        # The engine varies a symbol together with its family, so two spellings must not make two families.
        first = next((known for known, owner in self.owners.items() if owner is argument), name)
        name = name if family(name) == family(first) else first
        self.owners[name] = argument
        return sym(name, *indices)

    def frame(self, *terms: Term) -> Frame:
        shapes = {
            (s.name, len(s.args)): tuple(map(_extent, self.owners[s.name].dimensions[len(s.args) :]))
            for term in terms
            for s in term.find("sym")
            if s.name in self.owners
        }
        scalars = [*self.strangers, *(size_symbol(name).name for name in self.sizes.values())]
        shapes |= {(name, 0): () for name in scalars}
        return Frame(shapes, options=frozenset({"true integrals"}))

    def axis(self, index: Term, problem: Problem) -> Axis:
        if along := self.lengths[index.name] if not index.args else None:
            argument, axis = along[0]
            return Axis(index, argument.dimensions[axis], int((argument.name, axis) not in self.from_zero))
        shapes = problem.shapes
        extent = shapes.lengths.get(shapes.axis(("index", index.name)))
        for length in (length for argument in self.arguments for length in argument.dimensions):
            if _extent(length) is extent and index.name in shapes.indices:
                return Axis(index, length)
        known = ", ".join([*(argument.name for argument in self.arguments), *self.sizes.values()])
        raise ValueError(
            f"the formula uses {latex(index)}, which is not defined and is none of the arguments and "
            f"dimensions ({known})"
        )


def bound(
    term: Term, arguments: tuple[Argument, ...], order: Sequence[str] = (), by: Sequence[str] = ()
) -> Target:
    """`order` ranks the free indices, and `by` names the arguments to differentiate by."""
    for part in term.find(*UNCOMPUTED):
        raise InconclusiveError(UNCOMPUTED[part.op].format(latex(part)))
    if tree.CONSTANT in term.walk():
        raise InconclusiveError("the formula holds an unnamed constant")
    binder = Binder(arguments)
    term = binder.bind(term, {})
    variables: list[Term] = []
    slopes: list[Axis] = []
    for argument in (a for name in by for a in arguments if a.name == name):
        name = next((known for known, owner in binder.owners.items() if owner is argument), None)
        if name is None:
            raise ValueError(f"the formula does not depend on `{argument.name}`")
        own = [
            Axis(
                sym(f"{'abcdefgh'[len(slopes) + at]}#axis"),
                length,
                int((argument.name, at) not in binder.from_zero),
            )
            for at, length in enumerate(argument.dimensions)
        ]
        variables.append(sym(name, *(axis.index for axis in own)))
        slopes += own
    frame = binder.frame(term, *variables)
    plain = Target(term, arguments, binder.owners, frozenset(binder.from_zero), frame)
    if plain.problem.shapes.clash:
        raise ValueError(f"the formula does not fit the arguments' dimensions: {plain.problem.shapes.clash}")
    free = [
        binder.strangers[name]
        for name in dict.fromkeys([*order, *sorted(binder.strangers)])
        if name in binder.strangers
    ]
    axes = tuple(binder.axis(index, plain.problem) for index in free)
    return replace(plain, axes=axes, variables=tuple(variables), slopes=tuple(slopes))
