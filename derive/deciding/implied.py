"""What notation implies without a word: that a thing depends on what it is differentiated by, and so on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from derive.deciding.claims import Claim, idle_derivatives
from derive.deciding.memory import Entry, Memory
from derive.reading.rules import Effect, Rule, key
from derive.terms.binding import substitute
from derive.terms.tree import Term, entry, family, integer, is_bold, letter, stem, sym


@dataclass(frozen=True, eq=False)
class Renaming(Rule):
    """A statement about any value of a parameter, taken at its estimate."""

    def apply(
        self, term: Term, bound: frozenset[str] = frozenset(), varied: frozenset[str] = frozenset()
    ) -> Term:
        return substitute(term, {self.pattern.name: self.body})

    def effect(self, term: Term) -> Effect:
        return ((term, self.apply(term)),)


@lru_cache(maxsize=256)
def _dependence(quantity: Term, variables: tuple[Term, ...]) -> Rule:
    call = Term("call", (*quantity.args, *variables) if quantity.op == "call" else (quantity, *variables))
    indices = frozenset(index.name for index in quantity.args if quantity.op == "sym" and index.op == "sym")
    return Rule(quantity, call, None, "", indices, general=False, tentative=True)


@lru_cache(maxsize=256)
def _diagonal(matrix: Term) -> Rule:
    j = sym("j")
    return Rule(sym(family(matrix.name), j), entry(matrix, j, j), indices=frozenset("j"))


@lru_cache(maxsize=256)
def _folded(definition: Rule) -> Rule:
    """A derivative by a defined name sees that name wherever its definition is written out."""
    return Rule(definition.body, definition.pattern, definition.origin, indices=definition.indices)


@lru_cache(maxsize=256)
def _renaming(plain: str, estimate: str) -> Rule:
    return Renaming(sym(plain), sym(estimate))


@lru_cache(maxsize=256)
def _unrolled(recurrence: Rule, latest: Term) -> Rule:
    return Rule(latest, recurrence.apply(latest), recurrence.origin)


def implied(claim: Claim, everything: Term, memory: Memory) -> Iterator[Entry]:
    if "derivative" in everything.ops or "limit" in everything.ops:
        yield from _by_derivatives(everything, memory)
    for name, domain in claim.frame.domains.items():  # the d_j of a diagonal D are its entries
        matrices = (s for s in everything.find("sym") if stem(s.name) == name and not s.args)
        if domain.kind == "diagonal" and (matrix := next(matrices, None)):
            yield Entry(_diagonal(matrix), 0.5)
    yield from _by_recurrence(everything, memory)
    yield from _by_spelling(Term("list", claim.sides), everything)


def _by_derivatives(everything: Term, memory: Memory) -> Iterator[Entry]:
    slopes = list(everything.find("derivative"))
    for quantity in dict.fromkeys(idle.args[0] for idle in idle_derivatives(everything)):
        if quantity.op in ("sym", "call"):
            variables = [slope.args[1] for slope in slopes if key(slope.args[0]) == key(quantity)]
            inner = [v for v in variables if any(key(slope.args[0]) == key(v) for slope in slopes)]
            wholes = (sym(v.name) if v.op == "sym" else v for v in inner or variables)
            yield Entry(_dependence(quantity, tuple(dict.fromkeys(wholes))), 1.4)
    for name in dict.fromkeys(key(slope.args[1]) for slope in slopes if slope.args[1].op == "sym"):
        if rule := memory.latest_definition(name):
            yield Entry(_folded(rule), 0.4)


def _by_recurrence(everything: Term, memory: Memory) -> Iterator[Entry]:
    """Only the latest term of a sequence is unrolled, until it meets the earlier ones."""
    sequences = defaultdict(list)
    for symbol in everything.find("sym"):
        if len(symbol.args) == 1:
            sequences[symbol.name].append(symbol)
    for name, members in sequences.items():
        if members[1:] and any(map(_shift, members)):
            latest = max(members, key=_shift)
            for rule in memory.about(latest)[:1]:
                if name in rule.body.free and rule.indices:
                    yield Entry(_unrolled(rule, latest), -0.1)


def _shift(member: Term) -> int:
    index = member.args[0]
    return integer(index.args[-1] if index.op == "add" else index) or 0


def _by_spelling(sides: Term, everything: Term) -> Iterator[Entry]:
    """Bold type comes and goes, and an estimate is one value of its parameter."""
    written, present = (
        {s.name for s in term.find("sym") if not s.args or s.args[0].op != "num"} & term.free
        for term in (sides, everything)
    )
    for name in sorted(name for name in present if is_bold(name) and stem(name) in present):
        if not any(s.args for s in everything.find("sym") if s.name == stem(name)):
            yield Entry(_renaming(stem(name), name), 1.0)
    for name in sorted(name for name in written if name.startswith(r"\hat{") or name.endswith("^{*}")):
        for plain in sorted(present - written):
            if letter(plain) == letter(name) and not any(mark in plain for mark in ("hat", "bar", "_", "*")):
                yield Entry(_renaming(plain, name), 0.7)
