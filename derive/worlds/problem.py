"""Terms made ready for evaluation: their shapes, what is random in them, and where they are defined."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from derive import limits
from derive.terms import tree
from derive.terms.domains import DOMAINS, Domain, Frame
from derive.terms.shapes import Shapes, array_key
from derive.terms.tree import (
    ONE,
    Term,
    integer,
    is_capital,
    letter,
    stem,
    unindexed,
)
from derive.worlds.forms import plain

SAMPLE_SIZES = frozenset("nNmTM")
# Scales, rates and precisions, which authors take to be positive without saying so.
USUALLY_POSITIVE = frozenset(r"\sigma \tau \lambda \nu n N".split())
USUALLY_COVARIANCE = frozenset({r"\Sigma", r"\Lambda"})
NEEDS_POSITIVE = frozenset({"log", "ln", "logbase", "sqrt", "Gamma", "factorial", "binom", "digamma"})
KINKED = frozenset(
    "bars abs sign sqrt max min norm cases indicator floor ceil log ln arcsin arccos arctan".split()
)
LABEL_PAIRS = ({0, 1}, {-1, 1})


@dataclass
class Purse:
    """The operations that may still be spent, shared by all the problems of one step."""

    left: float = math.inf
    grants: int = 4

    def encourage(self) -> None:
        """Most claims fail in their first world. One that does not may spend what it takes to finish."""
        if self.grants and self.left < limits.FINISHING_WORK / 2:
            self.grants, self.left = self.grants - 1, limits.FINISHING_WORK


class Tables(dict[Hashable, Any]):
    """What is worked out once, when it is first needed."""

    def recall(self, key: Hashable, compute: Callable[..., Any], *given: Any) -> Any:
        if key not in self:
            self[key] = compute(*given)
        return self[key]


class Problem:
    """The two sides of a step, and any equations that constrain them, under one frame."""

    def __init__(
        self, terms: Iterable[Term], frame: Frame, seed: int = 0, purse: Purse | None = None
    ) -> None:
        self.frame, self.seed, self.purse = frame, seed, purse or Purse()
        self.whole = Term("list", tuple(plain(*terms)))
        self.terms, self.free = self.whole.args, self.whole.free
        self.ops = frozenset().union(*[term.ops for term in self.terms])
        runs = (part.args[2:] for part in self.find("sum", "prod") if part.args[2].free and part.args[3].free)
        forwards = (tree.rel(r"\le", low, tree.add(high, ONE)) for low, high in runs)  # no sum runs backwards
        self.conditions = [c for c in dict.fromkeys((*frame.conditions, *forwards)) if c.free <= self.free]
        self.shapes = Shapes([*self.terms, *self.conditions], frame)
        self.domains: dict[str, Domain | None] = {}
        self.tables = Tables()
        self.purse.left -= 30 + self.whole.size

    def find(self, *ops: str) -> tuple[Term, ...]:
        return self.whole.find(*ops)

    @cached_property
    def free_indices(self) -> list[str]:
        return [name for name in self.shapes.indices if name in self.free and name not in self.shapes.sizes]

    @cached_property
    def sizes(self) -> list[Hashable]:
        """The size symbols, and the axes whose length has no name."""
        shapes = self.shapes
        used = [axis for _, axes in shapes.layouts.values() for axis in axes]
        used += [shapes.axis(("index", name)) for name in shapes.indices]
        unnamed = dict.fromkeys(a for a in map(shapes.root, used) if a and a not in shapes.lengths)
        return [*shapes.sizes, *unnamed]

    def counts_samples(self, size: Hashable) -> bool:
        rows = (self.shapes.root(axes[0]) for _, axes in self.shapes.layouts.values() if len(axes) == 2)
        return letter(size) in SAMPLE_SIZES if isinstance(size, str) else size == next(rows, None)

    @cached_property
    def is_kinked(self) -> bool:
        """Whether signs can matter. Between analytic functions, what holds somewhere holds everywhere."""
        roots = (p for p in self.find("pow") if integer(p.args[1]) is None and p.args[0].op != "const")
        return not self.ops.isdisjoint(KINKED) or any(True for _ in roots)

    @cached_property
    def matrices(self) -> set[tuple[str, int]]:
        layouts = self.shapes.layouts.items()
        return {(key, len(symbol.args) + 2) for symbol, (key, axes) in layouts if len(axes) == 2}

    @cached_property
    def natural(self) -> dict[str, Domain]:
        """Domains without which the terms mean nothing: x under a logarithm, or p in (1 - p)^y."""
        found: dict[str, Domain] = {}

        def must_be_positive(part: Term) -> None:
            if part.op in ("sym", "call"):
                name = part.name if part.op == "sym" else part.args[0].name
                found.setdefault(stem(name), DOMAINS["positive"])
            elif part.op in ("mul", "div", "sum", "prod", "expect", "nudged"):
                for inner in part.args if part.op in ("mul", "div") else part.args[:1]:
                    must_be_positive(inner)
            elif part.op == "add" and part.args[0] is ONE and [a.op for a in part.args[1:]] == ["neg"]:
                for inner in part.args[1].args:
                    if inner.op in ("sym", "call"):
                        found[stem(inner.name if inner.op == "sym" else inner.args[0].name)] = DOMAINS["unit"]

        for part in self.find("fn", "pow"):
            if part.name == "logbase" and part.args[0].op == "sym":
                found[stem(part.args[0].name)] = Domain("interval", 1)
            if part.op == "fn" and part.name in NEEDS_POSITIVE:
                for argument in part.args:
                    must_be_positive(argument)
            elif part.op == "pow" and integer(part.args[1]) is None:
                must_be_positive(part.args[0])
        found |= self._compared()
        for part in self.find("cases"):  # what is listed for t = 0 and t = 1 is meant for no other t
            tests = [
                c.args
                for c in part.args[1::2]
                if c.name == "=" and c.args[0].op == "sym" and integer(c.args[1]) is not None
            ]
            if 2 * len(tests) == len(part.args) > 2 and len({left for left, _ in tests}) == 1:
                found[stem(tests[0][0].name)] = Domain(
                    "listed", members=tuple(integer(right) or 0 for _, right in tests)
                )
        arrays = {stem(name) for (name, _), rank in self.shapes.ranks.items() if rank == 2}
        arrays |= {stem(s.name) for t in self.find("transpose") for s in t.find("sym")}
        return {name: domain for name, domain in found.items() if name not in arrays or domain.members}

    def _equalities(self) -> Iterator[tuple[Term, Term]]:
        """Each symbol that is no index and is tested for equality, with what it is compared with."""
        is_whole = "discrete" in self.frame.options or DOMAINS["count"] in self.frame.domains.values()
        meets_bounds = is_whole and "expect" in self.ops  # P(X < k) and P(X <= k) differ
        for test in self.find("rel"):
            for a, b in (test.args, test.args[::-1]) if test.name in ("=", r"\ne") or meets_bounds else ():
                a = a.args[0] if a.op == "call" else a
                if a.op == "sym" and (a.args or a.name not in {*self.shapes.indices, *self.shapes.sizes}):
                    yield a, b

    @cached_property
    def labels(self) -> dict[str, str]:
        """The y of 1[y = k] takes the values that the index k does."""
        return {
            stem(a.name): b.name
            for a, b in self._equalities()
            if b.op == "sym" and not b.args and b.name in self.shapes.indices
        }

    def _compared(self) -> dict[str, Domain]:
        """What is tested for equality takes few values. Among real numbers, the test would never be met."""
        numbers: dict[str, set[int]] = {}
        for a, b in self._equalities():
            if stem(a.name) not in self.labels and (b.op in ("sym", "call") or integer(b) is not None):
                numbers.setdefault(stem(a.name), set()).add(1 if (number := integer(b)) is None else number)
        return {
            name: Domain("listed", members=tuple(sorted(met if met in LABEL_PAIRS else met | {1, 2, 3})))
            for name, met in numbers.items()
        }

    def domain(self, name: str) -> Domain | None:
        if name not in self.domains:
            self.domains[name] = self._domain(name)
        return self.domains[name]

    def _domain(self, name: str) -> Domain | None:
        if name in self.events:
            return DOMAINS["binary"]
        key = unindexed(name)
        declared = self.frame.domains.get(key)
        if declared is None and (key.lower(), 2) in self.matrices:
            declared = next((d for n, d in self.frame.domains.items() if n.lower() == key and n != key), None)
        if declared and declared.kind != "real":
            return declared
        if natural := self.natural.get(stem(name)):
            return natural
        if declared:
            return declared
        if letter(name) in USUALLY_COVARIANCE:
            return (
                DOMAINS["spd"]
                if any(key.lower() == k.lower() for k, _ in self.matrices)
                else DOMAINS["positive"]
            )
        if name == r"\pm":
            return DOMAINS["sign"]
        return DOMAINS["positive"] if letter(name) in USUALLY_POSITIVE else None

    @cached_property
    def events(self) -> frozenset[str]:
        """Symbols that stand for sets, as in P(A or B)."""
        if "indicator" not in self.ops:
            return frozenset()
        parts = self.find("indicator", "and", "or", "not")
        return frozenset(arg.name for part in parts for arg in part.args if arg.op == "sym")

    @cached_property
    def conditioning(self) -> frozenset[str]:
        return frozenset(name for e in self.find("expect") for given in e.args[1:] for name in given.free)

    @cached_property
    def random(self) -> frozenset[str]:
        """What varies within an expectation. What also stands outside every one is a constant."""
        expectations = list(self.find("expect"))
        if not expectations:
            return frozenset()
        outside = {s.name for term in self.terms for s in _outside_expectations(term)}
        names = {symbol.name for symbol in self.shapes.symbols}
        fixed = {*self.shapes.sizes, *self.shapes.indices, *(h.name for h in self.shapes.heads)}
        fixed |= {name for name in names if stem(name) in self.frame.constant}
        found = {name for name in names if stem(name) in self.frame.random or name.endswith(tree.NOISES)}
        found |= {e.args[0].name for e in expectations if e.args[0].op == "sym"} - outside
        found |= self.conditioning | self.events
        for expectation in sorted(expectations, key=lambda e: e.size):
            inside = expectation.args[0].free - fixed
            if inside.isdisjoint(found) or "all random" in self.frame.options:
                alone = (
                    inside
                    if expectation.args[0].op == "sym" and is_capital(expectation.args[0].name)
                    else None
                )
                found |= inside - outside or alone or {name for name in inside if is_capital(name)}
            found |= {name for name in inside - outside if is_capital(name) and not self.frame.random}
        wholes = {array_key(name, 2) for name in found if self.shapes.ranks.get((name, 0)) == 2}
        found |= {s.name for s in self.shapes.symbols if len(s.args) == 2 and array_key(s.name, 2) in wholes}
        return frozenset(found - fixed)

    @cached_property
    def random_kin(self) -> frozenset[str]:
        return frozenset(map(tree.family, self.random))

    @cached_property
    def random_mask(self) -> int:
        return sum(set(map(tree.bit_of, self.random_kin)))


def _outside_expectations(term: Term) -> Iterator[Term]:
    if term.op == "sym":
        yield term
    if term.op != "expect":
        for part in term.args:
            yield from _outside_expectations(part)
