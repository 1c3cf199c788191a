"""The slips that authors make, as one-place changes to a term. A new kind of slip is one more line."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from derive.terms import tree
from derive.terms.binding import collected
from derive.terms.tree import BLANK, ONE, TWO, Term, add, div, fn, integer, mul, neg, num, power, transpose

HALF = div(ONE, TWO)
FORGOTTEN = ("log", "ln", "sqrt", "exp")  # functions that get left out, where the step has them elsewhere


class Change(NamedTuple):
    kind: str
    old: Term
    new: Term | None  # None drops it
    is_summand: bool = False

    @property
    def is_telling(self) -> bool:
        """Whether no unstated fact could make both versions equal, as one can for a vanishing term."""
        if self.kind in ("term", "factor"):
            return not self.old.free and "prob" not in self.old.ops
        return self.kind not in ("symbol", "event", "order", "size", "transpose", "operator")

    def involves(self, families: Set[str]) -> bool:
        return not (families.isdisjoint(self.old.kin) and families.isdisjoint((self.new or self.old).kin))

    @property
    def moves_symbols(self) -> bool:
        return self.kind in ("symbol", "term", "factor", "index", "size", "function")


class Vocabulary(NamedTuple):
    """What the step itself offers to put in place of a symbol."""

    symbols: tuple[Term, ...]
    indices: tuple[Term, ...]
    sizes: tuple[Term, ...]
    has_arrays: bool
    events: tuple[Term, ...] = ()
    labels: tuple[Term, ...] = ()  # numbers that stand as subscripts
    ops: frozenset[str] = frozenset()
    lost: tuple[Term, ...] = ()  # factors that may have been left out


@dataclass(slots=True, eq=False)
class Site:
    """A part of a term, and where it stands."""

    term: Term
    parent: Site | None = None
    at: int = 0

    def whole(self, new: Term) -> Term:
        """The whole term, with something else here."""
        site = self
        while site.parent:
            site, new = site.parent, site.parent_with(new)
        return new

    def parent_with(self, new: Term) -> Term:
        assert self.parent
        term = self.parent.term
        return Term(term.op, (*term.args[: self.at], new, *term.args[self.at + 1 :]), term.name)


def changes(term: Term, offered: Vocabulary) -> list[tuple[Change, Term]]:
    """Each change at or within a term, with the term that results."""
    return [(change, site.whole(new)) for change, site, new in edits(Site(term), offered)]


def edits(site: Site, offered: Vocabulary, role: str = "side") -> list[tuple[Change, Site, Term]]:
    """Each change at or within a site, with where it is made and what then stands there."""
    term = site.term
    op, args = term.op, term.args
    found = [(change, site, change.new or term) for change in _own(term, offered, role)]
    for at, part in enumerate(args):
        if op in ("add", "mul"):
            rest = (add if op == "add" else mul)(*args[:at], *args[at + 1 :])
            found.append((Change("term" if op == "add" else "factor", part, None, op == "add"), site, rest))
        if part is not BLANK and (inner := _role(term, at, role)):
            found += edits(Site(part, site, at), offered, inner)
    return found


@lru_cache(maxsize=1 << 9)  # the trials of one step share most of theirs
def _own(term: Term, offered: Vocabulary, role: str) -> list[Change]:
    return [
        Change(kind, term, new, role == "summand")
        for kind, new in _at(term, offered, role)
        if new is not term
    ]


def _role(term: Term, at: int, outer: str) -> str:
    op = term.op
    if op == "sym" or (op == "entry" and at):
        return "index"
    if op == "event":
        return "value" if term.args[0].op == "num" and not at else ""
    if op in ("sum", "prod") and at:
        return "limit" if at > 1 and term.args[3] is not BLANK else ""
    if (op in tree.BINDERS and at == 1) or (op == "call" and not at) or op in ("rel", "order"):
        return ""
    if outer in ("index", "limit"):
        return outer
    if op == "add":
        return "summand"
    if op == "pow" and at:
        return "exponent"
    return "factor" if op in ("mul", "neg", "dot") else "argument" if op == "call" else "operand"


def _at(term: Term, offered: Vocabulary, role: str) -> Iterator[tuple[str, Term]]:
    op, args = term.op, term.args
    if role in ("index", "limit"):
        others = (
            (*offered.indices, *offered.labels) if role == "index" else offered.sizes if op == "sym" else ()
        )
        yield from (
            (role, other) for other in (*others, _shifted(term, 1), _shifted(term, -1)) if op != "neg"
        )
        if op == "num" and role == "index":
            yield from (("index", num(value)) for value in range(3))
        return
    if op == "event":
        for other in offered.events:
            if other.name != term.name or other.args[1:] != term.args[1:]:
                yield "event" if other.name != term.name else "index", other
    if op in ("list", "event", "rel", "and", "each", "set", "blank") or (role == "value" and op != "num"):
        return
    if (role != "factor" and op != "add") or role == "side":
        yield "sign", args[0] if op == "neg" else neg(term)
    if role in ("side", "summand") or (role in ("exponent", "operand", "argument") and op != "num"):
        inner, again = (args[0], neg) if op == "neg" else (term, lambda same: same)
        yield from (("multiple", again(_scaled(inner, factor))) for factor in (TWO, HALF))
        yield from (
            ("size", again(new)) for n in offered.sizes[:2] for new in (_scaled(inner, n), div(inner, n))
        )
        yield from (("size", again(_scaled(inner, factor))) for factor in offered.lost)
    if role == "exponent" or (role in ("operand", "argument") and op in ("sym", "add")):
        yield from (("number", new) for new in (_shifted(term, 1), _shifted(term, -1)) if op != "num")
    if op == "num":
        yield from (("number", new) for new in _numbers(term) if new is not tree.ZERO or role != "summand")
    elif op == "sym":
        alike = (
            other for other in offered.symbols if len(other.args) == len(args) or not args or not other.args
        )
        yield from (
            ("symbol", other if len(other.args) != len(args) else other.with_args(args)) for other in alike
        )
    if op in ("sym", "add", "call", "norm", "sum", "expect", "div", "bars") and role != "side":
        yield "exponent", power(term, TWO)
    if op != "neg" and role != "exponent":
        forgotten = ("sqrt",) if op == "num" else FORGOTTEN
        yield from (("function", fn(name, term)) for name in forgotten if name in offered.ops)
    if role in ("summand", "side") and op not in ("sym", "num", "prob"):
        yield from _renumbered(term, offered)
    if op in ("sym", "call") and role in ("factor", "operand", "argument") and not offered.has_arrays:
        yield "number", tree.sub(ONE, term)
    if op == "norm":
        yield "function", fn("sqrt", term)
    if op in ("sym", "add") and offered.has_arrays and role != "exponent":
        yield from [("transpose", transpose(term))] if role != "operand" else ()
        yield "inverse", power(term, neg(ONE))
    if op == "mul" and offered.has_arrays and role == "side":
        yield "transpose", transpose(term)
    yield from _by_form(term, offered)


def _renumbered(term: Term, offered: Vocabulary) -> Iterator[tuple[str, Term]]:
    """A term that was copied from its neighbour, with an index or a value left as it was throughout."""
    places = [i for part in term.walk() if part.op in ("sym", "event") for i in part.args if not i.args]
    for old in dict.fromkeys(i for i in places if places.count(i) > 1):
        others = (
            (tree.ZERO, ONE, TWO) if old.op == "num" else offered.indices if old.name in term.free else ()
        )
        for new in others if old.op == "num" or old in offered.indices else ():
            yield "index", _with_index(term, old, new)


def _with_index(term: Term, old: Term, new: Term) -> Term:
    if term.op in ("sym", "event") and old in term.args:
        term = term.with_args(new if part is old else part for part in term.args)
    return term.map(lambda part: _with_index(part, old, new))


def _shifted(term: Term, by: int) -> Term:
    return collected(add(term, num(by)))


def _scaled(term: Term, factor: Term) -> Term:
    """A multiple, written as an author would write it."""
    if term.op == "div" and factor is not TWO:
        return (
            div(term.args[0], _scaled(term.args[1], TWO))
            if factor is HALF
            else div(_scaled(term.args[0], factor), term.args[1])
        )
    if term.op == "div":
        return div(_scaled(term.args[0], factor), term.args[1])
    if term is ONE:
        return factor
    if term.op == "mul" and term.args[0].op == "div":
        return mul(_scaled(term.args[0], factor), *term.args[1:])
    return mul(factor, *(term.args if term.op == "mul" else (term,)))


def _numbers(term: Term) -> Iterator[Term]:
    value = integer(term)
    if value is not None:
        yield from (
            num(other) for other in dict.fromkeys((value + 1, value - 1, 2 * value, value // 2)) if other >= 0
        )


def _by_form(term: Term, offered: Vocabulary) -> Iterator[tuple[str, Term]]:
    match term:
        case Term("pow", (base, exponent)):
            if base is not tree.EULER:
                yield "exponent", base
            if offered.has_arrays and integer(exponent) == -1:
                yield "transpose", transpose(term)
        case Term("div", (top, bottom)):
            yield from (("function", new) for new in (div(bottom, top), mul(top, bottom)))
            yield "factor" if bottom.free else "multiple", top
        case Term("prob", args, "p" | "q" as name) if "expect" not in offered.ops:
            yield "function", Term("prob", args, "q" if name == "p" else "p")
        case Term("transpose", (inner,)):
            yield "transpose", inner
        case Term("fn", (inner,), "sqrt" | "log" | "ln" | "exp") | Term("bars", (inner,)):
            yield "function", inner
            if term.name in ("log", "ln", "exp"):
                yield "function", fn("log" if term.name == "exp" else "exp", inner)
        case Term("call", (_, argument), "") if argument.op == "sym":
            yield "factor", argument
        case Term("sum" | "prod" as op, (body, variable, *_) as args):
            yield "operator", Term("prod" if op == "sum" else "sum", args)
            yield "operator", body
            for event in offered.events if op == "sum" and "expect" in offered.ops else ():
                if event.args[0] is variable:  # an expectation has lost its weights
                    weight = tree.prob("p", [event])
                    yield "function", term.with_args((mul(weight, body), *args[1:]))
        case Term("add", (first, second)) if first is ONE and second.op == "neg":
            yield from (("sign", neg(term)), ("number", second.args[0]))
        case Term("add", (first, second)) if "neg" in (first.op, second.op):
            yield "sign", neg(term)
        case Term("mul", factors):
            if len(factors) == 2 and not offered.has_arrays:
                yield "function", div(*factors)
            for at in range(1, len(factors)):  # a plus is lost at the end of a row
                if factors[at].op == factors[at - 1].op == "sum":
                    yield "plus", add(mul(*factors[:at]), mul(*factors[at:]))
            for at in range(len(factors) - 1) if offered.has_arrays else ():
                a, b = factors[at : at + 2]
                yield "order", mul(*factors[:at], b, a, *factors[at + 2 :])
                if a.op == "transpose" and len(factors) == 2:
                    yield "order", mul(b, a.args[0])
