"""Look for statements of the page from which a step follows.

The search is best-first over which rules to apply. It prefers those that remove an unknown that only
one side has, and recent statements to old ones. Its bounds count trials, not time.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from derive import limits
from derive.deciding import memory as remembering
from derive.deciding.claims import Claim, Trial, atoms, idle_derivatives, strangers, test
from derive.deciding.compare import Result
from derive.deciding.memory import Entry, Memory
from derive.reading.page import Link
from derive.reading.rules import Rule, key
from derive.terms.binding import substitute
from derive.terms.tree import Term, family, integer, letter, sym

DEPTH = 12


@dataclass(frozen=True, eq=False)
class Renaming(Rule):
    """A statement about any value of a parameter, taken at its estimate."""

    def apply(self, term: Term, bound: frozenset[str] = frozenset(), varied: frozenset[str] = frozenset()) -> Term:
        return substitute(term, {self.pattern.name: self.body})


@lru_cache(maxsize=256)
def _dependence(quantity: Term, variables: tuple[Term, ...]) -> Rule:
    call = Term("call", (*quantity.args, *variables) if quantity.op == "call" else (quantity, *variables))
    indices = frozenset(index.name for index in quantity.args if quantity.op == "sym" and index.op == "sym")
    return Rule(quantity, call, None, "", indices, general=False, tentative=True)


@dataclass
class Search:
    memory: Memory
    link: Link
    ahead: Memory | None = None  # definitions that follow their use
    failures: list[Trial] = field(default_factory=list)
    seen: set[tuple[object, ...]] = field(default_factory=set)

    def attempt(self, claim: Claim) -> Trial | None:
        """Test one claim, unless it was tested before or cannot hold."""
        identity = (*claim.terms, claim.sign, claim.notes)
        if identity in self.seen or claim.purse.left < 0 or self.is_hopeless(claim):
            return None
        self.seen.add(identity)
        trial = test(claim)
        if trial.outcome.holds:
            return trial
        self.failures.append(trial)
        return None

    def is_hopeless(self, claim: Claim) -> bool:
        if claim.premise is None and claim.sign == "=" and claim.left is not claim.right:
            for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
                if side.op in ("sym", "call") and key(side) not in other.kin and side.name not in ("n", "d", "N", "p", "k", "K", "m"):
                    return True
        if claim.premise and not (atoms(claim.left) | atoms(claim.right)) & atoms(claim.premise):
            return True
        return claim.left is not claim.right and any(self.is_blind(term, claim) for term in claim.terms)

    def is_blind(self, term: Term, claim: Claim) -> bool:
        """Whether a derivative would miss a dependence, and so come out as zero for the wrong reason."""
        for idle in idle_derivatives(term):
            is_bare = idle.args[0].op in ("sym", "call", "prob", "derivative")
            if is_bare or 0 not in (integer(claim.left), integer(claim.right)):
                return True
        for part in term.find("derivative"):
            variable = family(part.args[1].name)
            if part.args[1].op == "sym" and any(self.memory.depends(n, variable) for n in _plain_names(part.args[0])):
                return True
        return False

    def moves(self, claim: Claim) -> Iterator[tuple[float, Claim]]:
        everything = Term("list", claim.terms)
        odd = strangers(claim)
        ranks: Counter[tuple[Term, bool]] = Counter()
        results = {claim.terms}
        entries = [*self.memory.candidates(everything), *(self.ahead.candidates(everything) if self.ahead else ())]
        for entry in (*entries, *remembering.conventions(everything), *self.implicit(claim, everything)):
            rule = entry.rule
            if claim.rules.count(rule) > 1 or not self.may_use(rule, claim, odd):
                continue
            if any(r.origin is rule.origin and r.body is rule.pattern for r in claim.rules):
                continue
            claim.purse.left -= 6
            terms = tuple([rule.apply(term) for term in claim.terms])
            if terms in results or max(term.size for term in terms) > limits.TERM_SIZE:
                continue
            results.add(terms)
            claim.purse.left -= sum(term.size for term in terms) // 3
            ranks[rule.pattern, rule.loose] += 1
            if (rank := ranks[rule.pattern, rule.loose]) <= remembering.RECENT:
                yield entry.cost + 0.35 * (rank - 1) + claim.rules.count(rule), claim.rewritten(rule)

    def may_use(self, rule: Rule, claim: Claim, odd: frozenset[str]) -> bool:
        if rule.origin is None or not remembering.is_special_case(rule) or rule.origin.number < 0:
            return True
        here, there = self.link.setting, rule.origin.setting
        if here.paragraph == there.paragraph and not remembering.is_degenerate(rule):
            return True
        if there.lead in here.lead and here.paragraph == there.paragraph and not here.formula.display:
            return True
        if there is here or (here.formula.display and there.number == here.number - 1 and not there.formula.display):
            return True
        near = here.paragraph - there.paragraph <= 8 * remembering.CASE_REACH or not remembering.is_degenerate(rule)
        gone = all(not atoms(rule.pattern) & atoms(side) for side in claim.sides[1:])
        return near and (bool(atoms(rule.pattern) & odd) or (gone and not rule.pattern.args))

    def implicit(self, claim: Claim, everything: Term) -> Iterator[Entry]:
        """What the notation itself implies: that a thing depends on what it is differentiated by."""
        slopes = list(everything.find("derivative"))
        for quantity in dict.fromkeys(idle.args[0] for idle in idle_derivatives(everything)):
            if quantity.op in ("sym", "call"):
                variables = [slope.args[1] for slope in slopes if key(slope.args[0]) == key(quantity)]
                inner = [v for v in variables if any(key(slope.args[0]) == key(v) for slope in slopes)]
                wholes = (sym(v.name) if v.op == "sym" else v for v in inner or variables)
                yield Entry(_dependence(quantity, tuple(dict.fromkeys(wholes))), 1.4)
        written = claim.sides[0].free | claim.sides[1].free
        for name in sorted(written):
            if name.startswith(r"\hat{") or name.endswith("^{*}"):
                for plain in sorted(everything.free - written):
                    if letter(plain) == letter(name) and not any(mark in plain for mark in ("hat", "bar", "_", "*")):
                        if all(not s.args for s in everything.find("sym") if s.name in (plain, name)) or "_" not in name:
                            yield Entry(_renaming(plain, name), 0.7)

    def explore(self, start: Claim, trials: int) -> Trial | None:
        if found := self.attempt(start) or self.unfold(start):
            return found
        queue = [(0.0, 0, 0.0, start)]
        queued = {start.terms}
        for _ in range(trials):
            if not queue or start.purse.left < 0:
                break
            _, _, spent, claim = heapq.heappop(queue)
            if found := self.attempt(claim):
                return found
            for cost, moved in self.moves(claim) if len(claim.rules) < DEPTH else ():
                if moved.terms not in queued:
                    queued.add(moved.terms)
                    total = spent + 0.4 + cost
                    heapq.heappush(queue, (_distance(moved) + 0.6 * total, len(queued), total, moved))
        return None

    def unfold(self, claim: Claim) -> Trial | None:
        """Put in the latest meaning of everything, one name at a time. This reaches through long chains."""
        visited = {claim.terms}
        for _ in range(DEPTH):
            odd = strangers(claim)
            options = [
                (not atoms(moved.rules[-1].pattern) & odd, cost + _distance(moved) / 100, order, moved)
                for order, (cost, moved) in enumerate(self.moves(claim))
                if cost < 1.45 and moved.terms not in visited and moved.rules[-1].pattern.op in ("sym", "call", "prob")
            ]
            if not options or claim.purse.left < 0:
                break
            claim = min(options)[-1]
            visited.add(claim.terms)
            if found := self.attempt(claim):
                return found
        return None

    def nearest(self, count: int) -> list[Trial]:
        """The failures that came closest: fewest strangers, and then fewest unknowns left undefined."""
        decided = [t for t in self.failures if t.outcome.result is not Result.UNDEFINED]
        return sorted(decided, key=lambda t: (len(strangers(t.claim)), len(t.claim.notes), len(t.claim.rules)))[:count]

    def best_failure(self) -> Trial | None:
        ranked = sorted(self.failures, key=lambda t: (len(strangers(t.claim)), len(t.claim.notes), len(t.claim.rules)))
        return ranked[0] if ranked else None


def _distance(claim: Claim) -> float:
    idle = sum(1 for term in claim.terms for _ in idle_derivatives(term))
    return min(len(strangers(claim)), 8) + idle


@lru_cache(maxsize=256)
def _renaming(plain: str, estimate: str) -> Rule:
    return Renaming(sym(plain), sym(estimate))


@lru_cache(maxsize=1 << 12)
def _plain_names(term: Term) -> frozenset[str]:
    """The families of the symbols and functions in a term, except where one marks a nudge."""
    if term.op == "sym":
        return frozenset({family(term.name)})
    parts = term.args[:1] if term.op in ("nudged", "derivative") else term.args
    return frozenset().union(*map(_plain_names, parts))


