"""A claim is a step together with everything chosen so far to judge it by."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from derive.deciding.compare import Outcome
from derive.reading.page import Link
from derive.reading.rules import INDEX_LETTERS, Rule
from derive.terms.domains import PLAIN_DOMAINS, Frame
from derive.terms.tree import BINDERS, Term, family
from derive.worlds.problem import Problem, Purse

SIZE_LETTERS = frozenset("ndpkm")  # a count or a dimension can come out of a side that does not show it
EXPOSING = frozenset("add neg mul dot div pow transpose fn call sum prod bars norm".split())
CHANCE = frozenset({"#chance"})
HIDING = frozenset("max min sign floor ceil variance covariance dim rank identity ones".split())
VANISHING = frozenset("add derivative indicator cases expect integral covariance variance".split())


@dataclass(frozen=True)
class Hints:
    """What the prose says about how a relation is meant."""

    subjects: tuple[Term, ...] = ()  # what `\propto` and `+ const` are about
    named: tuple[Term, ...] = ()  # symbols mentioned nearby
    centres: tuple[tuple[Term, Term], ...] = ()  # as in "about x = 1"
    drops_constants: bool = False
    grows: bool = False
    nonzero: bool = False


@dataclass
class Claim:
    left: Term
    sign: str
    right: Term
    frame: Frame
    hints: Hints = Hints()
    seed: int = 0
    purse: Purse = field(default_factory=Purse)
    premise: Term | None = None  # an inequality to be met, or the difference of the sides of an equation
    source: Link | None = None  # of the premise
    rules: tuple[Rule, ...] = ()
    notes: tuple[str, ...] = ()
    shown: tuple[Term, Term] | None = None  # the whole sides, where only their differing parts are compared
    is_guess: bool = False  # it rests on an unusual reading
    written: tuple[Term, Term] | None = None  # the sides before any rule

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.left, self.right, self.premise) if self.premise else (self.left, self.right)

    @property
    def ops(self) -> frozenset[str]:
        return self.left.ops | self.right.ops

    @property
    def sides(self) -> tuple[Term, Term]:
        return self.written or (self.left, self.right)

    @property
    def is_within_limits(self) -> bool:
        return all(term.is_within_limits for term in self.terms)

    @property
    def origins(self) -> list[Link]:
        links = (*(rule.origin for rule in self.rules), self.source)
        return list(dict.fromkeys(link for link in links if link))

    def problem(self, *terms: Term) -> Problem:
        return Problem(terms or self.terms, self.frame, self.seed, self.purse)

    def rewritten(self, rule: Rule) -> Claim:
        claim = self._with(rule.apply(self.left), rule.apply(self.right), self.sides)
        claim.premise, claim.rules = self.premise and rule.apply(self.premise), (*self.rules, rule)
        return claim

    def under_rules(self, term: Term) -> Term:
        for rule in self.rules:
            term = rule.apply(term)
        return term

    def restated(self, left: Term, right: Term) -> Claim:
        """Other sides, under the same rules."""
        return self._with(self.under_rules(left), self.under_rules(right), (left, right))

    def _with(self, left: Term, right: Term, written: tuple[Term, Term]) -> Claim:
        claim = object.__new__(Claim)  # the search makes many, and `replace` takes ten times as long
        vars(claim).update(vars(self), left=left, right=right, written=written)
        return claim

    def assuming(self, frame: Frame, note: str = "") -> Claim:
        return replace(self, frame=frame, notes=(*self.notes, note) if note else self.notes)


class Trial(NamedTuple):
    claim: Claim
    outcome: Outcome


@lru_cache(maxsize=1 << 12)
def atoms(term: Term) -> frozenset[str]:
    """The unknowns in a term: free symbols, functions and probabilities, whatever their indices."""
    op, args = term.op, term.args
    if op == "sym":
        numbers = ",".join(index.name for index in args if index.op == "num")
        return frozenset({family(term.name) + (f"_{numbers}" if numbers and len(args) == 1 else "")})
    if op == "prob":
        events = (",".join(event.name for event in part.find("event")) for part in args)
        return frozenset({f"{term.name}({'|'.join(events)})"})
    if op == "call":
        return frozenset({family(args[0].name) + "()"}).union(*map(atoms, args[1:]))
    if op in BINDERS or op in ("at", "under"):
        own = atoms(args[0]) - ({family(args[1].name)} if not args[1].args else set())
        return own if op in ("sum", "prod", "each", "table") else own.union(*map(atoms, args[2:]))
    if op == "rel":
        return frozenset().union(*map(atoms, args)) - INDEX_LETTERS
    if op == "nudged" or (op == "fn" and term.name in ("identity", "ones")):
        return atoms(args[0]) if op == "nudged" else frozenset()
    return frozenset().union(*map(atoms, args))


@lru_cache(maxsize=1 << 10)
def names_in(term: Term) -> tuple[Term, ...]:
    """The symbols and the calls in a term, except where one marks a nudge or a derivative's variable."""
    if term.op == "sym":
        return (term,)
    parts = term.args[:1] if term.op in ("nudged", "derivative") else term.args[term.op == "call" :]
    own = [term] if term.op == "call" else []
    return tuple(dict.fromkeys(chain(own, *map(names_in, parts))))


def strangers(claim: Claim) -> frozenset[str]:
    """The unknowns that only one side has. A step can hardly follow while there are many."""
    left, right = atoms(claim.left), atoms(claim.right)
    return (left | right) ^ atoms(claim.premise) if claim.premise else left ^ right


def oddity(claim: Claim) -> int:
    """The strangers that count: laws tie probabilities, sums give sizes, and constants have no slope."""
    odd = strangers(claim).difference(SIZE_LETTERS, *map(atoms, claim.left.find("derivative")))
    return sum("|" not in name and "#" not in name for name in odd)


def _everything(term: Term) -> frozenset[str]:
    return term.kin | CHANCE if "prob" in term.ops else term.kin


@lru_cache(maxsize=1 << 12)
def _tally(term: Term) -> tuple[frozenset[str], frozenset[str]]:
    """The families of the symbols and functions that stand exposed just once in a term, and all the rest."""
    op, args = term.op, term.args
    if op == "sym":
        return frozenset({family(term.name)}), frozenset().union(*(index.kin for index in args))
    if op == "prob":  # any two probabilities may be tied by a law
        return CHANCE, term.kin
    if op not in EXPOSING or term.name in HIDING or (op == "sum" and "prob" in term.ops):
        return frozenset(), _everything(term)
    once, rest = frozenset[str](), frozenset[str]()
    for at, part in enumerate(args):
        own, others = _tally(part)
        beside = (*args[:at], *args[at + 1 :]) if op in ("mul", "dot") else ()
        if any(factor.ops & VANISHING for factor in beside) or (op in BINDERS and at):
            own, others = frozenset(), _everything(part)
        rest |= others | (once & own)
        once |= own
    return once - rest, rest


def loners(claim: Claim) -> frozenset[str]:
    """Unknowns that nothing could cancel. While there is one, the sides of an equation differ."""
    if claim.sign != "=" or claim.premise or claim.hints.drops_constants or claim.ops & {"const", "order"}:
        return frozenset()
    tied = {family(name) for name, domain in claim.frame.domains.items() if domain.kind not in PLAIN_DOMAINS}
    found = _tally(Term("add", (claim.left, claim.right)))[0] - tied - SIZE_LETTERS
    return frozenset() if any(name in ("c", "z") or name.startswith("c#") for name in found) else found


@lru_cache(maxsize=1 << 10)
def idle_derivatives(term: Term) -> tuple[Term, ...]:
    return tuple(_idle_derivatives(term))


def base_of(variable: Term) -> Term:
    """What moves in a derivative by sigma^2, or by log sigma."""
    return variable.args[0] if variable.op in ("pow", "fn") else variable


def _idle_derivatives(term: Term) -> Iterator[Term]:
    """Derivatives, limits and values of something that does not visibly depend on the variable."""
    for part in term.find("derivative", "limit"):
        body, variable = part.args[:2]
        base = base_of(variable)
        depends = family(base.name) in body.kin if base.op == "sym" else base in body.walk()
        if not depends:
            yield part
    for part in term.find("at"):
        if part.args[0].op == "sym" and part.args[0].kin.isdisjoint(part.args[1].kin):
            yield part
