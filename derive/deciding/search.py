"""Look for statements of the page from which a step follows.

The search is best-first over which rules to apply. It prefers those that remove an unknown that only
one side has, and recent statements to old ones. Its bounds count trials, not time.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from derive import limits
from derive.deciding import memory as remembering
from derive.deciding.claims import (
    SIZE_LETTERS,
    Claim,
    Trial,
    atoms,
    base_of,
    idle_derivatives,
    loners,
    names_in,
    strangers,
)
from derive.deciding.compare import Result
from derive.deciding.conventions import conventions
from derive.deciding.implied import implied
from derive.deciding.memory import Entry, Memory
from derive.deciding.scope import MOMENTS, may_use
from derive.deciding.trials import test
from derive.reading.page import Link
from derive.reading.rules import Effect, Rule, key, parts_by_key
from derive.terms.tree import Term, integer, sub

DEPTH = 14


@dataclass
class Search:
    memory: Memory
    link: Link
    ahead: Memory | None = None  # definitions that follow their use
    failures: list[Trial] = field(default_factory=list)
    untried: list[Claim] = field(default_factory=list)  # sure to fail, and so tested only if they come near
    seen: set[tuple[object, ...]] = field(default_factory=set)
    known_moves: dict[tuple[object, ...], list[tuple[float, Claim]]] = field(default_factory=dict)
    known_effects: dict[tuple[object, ...], list[tuple[Entry, Effect]]] = field(default_factory=dict)

    def attempt(self, claim: Claim) -> Trial | None:
        """Test one claim, unless it was tested before or cannot hold."""
        identity = (*claim.terms, claim.sign, claim.notes)
        if identity in self.seen or claim.purse.left < 0 or self.is_hopeless(claim):
            return None
        self.seen.add(identity)
        if loners(claim):
            self.untried.append(claim)
            return None
        trial = test(claim)
        if trial.outcome.holds:
            return trial
        self.failures.append(trial)
        return None

    def is_hopeless(self, claim: Claim) -> bool:
        if claim.premise is None and claim.sign == "=" and claim.left is not claim.right:
            for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
                if (
                    side.op in ("sym", "call")
                    and key(side) not in other.kin
                    and key(side) not in SIZE_LETTERS
                ):
                    return True
        if claim.rules and not claim.premise:
            left, right = (
                {n for n in atoms(side) if "|" not in n and n not in SIZE_LETTERS} for side in claim.terms
            )
            if left - right and right - left and len(left ^ right) > 2:
                return True  # unknowns would have to cancel on both sides at once
        if claim.premise and claim.premise.args and claim.premise is sub(*claim.premise.args[:1] * 2):
            return True  # the rules have left nothing of it
        if claim.premise:  # it must speak of every unknown that only one side has, and bring few of its own
            theirs, own = atoms(claim.premise), atoms(claim.left) | atoms(claim.right)
            unexplained = (atoms(claim.left) ^ atoms(claim.right)) - theirs - SIZE_LETTERS
            is_lone = any(side.op == "sym" and not atoms(side) <= theirs for side in claim.terms[:2])
            if (
                not own & theirs
                or len(unexplained) > 1
                or len(theirs - own - SIZE_LETTERS) > 2
                or (is_lone and unexplained)
            ):
                return True
        return claim.left is not claim.right and any(self.is_blind(term, claim) for term in claim.terms)

    def is_blind(self, term: Term, claim: Claim) -> bool:
        """Whether a derivative would miss a dependence, and so come out as zero for the wrong reason."""
        for idle in idle_derivatives(term):
            is_bare = idle.op == "limit" or idle.args[0].op in ("sym", "call", "prob", "derivative")
            if idle.op == "limit" and "expect" not in idle.ops and not idle.args[0].free:
                continue
            if is_bare or 0 not in (integer(claim.left), integer(claim.right)):
                return True
        return any(self._hiding(term))

    def _hiding(self, term: Term, is_far: bool = False) -> Iterator[Term]:
        """The names through which the body of a derivative depends on its variable."""
        for slope in term.find("derivative"):
            if (variable := base_of(slope.args[1])).op == "sym":
                names = names_in(slope.args[0])
                yield from (n for n in names if self.memory.depends(n, variable, self.link, is_far))

    def moves(self, claim: Claim) -> list[tuple[float, Claim]]:
        if (identity := (*claim.terms, claim.notes)) not in self.known_moves:
            self.known_moves[identity] = list(self._moves(claim))
        return self.known_moves[identity]

    def _moves(self, claim: Claim) -> Iterator[tuple[float, Claim]]:
        before, everything = claim.terms, Term("list", claim.terms)
        ranks: Counter[tuple[Term, bool]] = Counter()
        results, effects = {before}, set()
        for (rule, cost), effect in self._bearing_on(claim, everything):
            if effect in effects or ranks[rule.pattern, rule.loose] == remembering.RECENT:
                continue
            uses = claim.rules.count(rule)
            if uses > 1 + _is_assumed(rule) or not may_use(rule, claim, self.link, self.memory):
                continue
            if any(r.origin is rule.origin and r.body is rule.pattern for r in claim.rules):
                continue
            effects.add(effect)
            moved = claim.rewritten(rule)
            claim.purse.left -= 12 + sum([term.size for term in moved.terms]) // 3
            if moved.terms not in results and moved.is_within_limits:
                results.add(moved.terms)
                far = bool(rule.origin and rule.origin.setting.section != self.link.setting.section)
                yield cost + 0.35 * ranks[rule.pattern, rule.loose] + uses + 0.2 * far, moved
                ranks[rule.pattern, rule.loose] += 1

    def _bearing_on(self, claim: Claim, everything: Term) -> Iterator[tuple[Entry, Effect]]:
        """The rules that would change a claim. Most names stand in the same parts as they did in the last."""
        moments = None if everything.ops.isdisjoint(MOMENTS) else everything  # a law reaches beyond its name
        for memory in filter(None, (self.memory, self.ahead)):
            for name, parts in parts_by_key(everything).items():
                if name in memory.entries:
                    if (asked := (memory, moments, *parts)) not in self.known_effects:
                        self.known_effects[asked] = _with_effects(memory.recent(name), everything)
                    yield from self.known_effects[asked]
        unsaid = (*conventions(everything), *implied(claim, everything, self.memory))
        yield from _with_effects(unsaid, everything)

    def explore(self, start: Claim, trials: int) -> Trial | None:
        """Test the claim as written, then with its names unfolded, then with the likeliest other rules."""
        for is_chain in (True, False):
            candidates = self.unfolded(start) if is_chain else self.best_first(start, 2 * trials)
            enough = len(self.seen) + (trials + 1) // 2 + 1
            for claim in candidates:
                if found := self.attempt(claim):
                    return found
                last = self.failures[-1] if self.failures else None
                clashes = last and last.claim.terms == claim.terms and last.outcome.result is Result.CLASH
                if start.purse.left < 0 or len(self.seen) >= enough or (clashes and claim.rules and is_chain):
                    break
        return None

    def best_first(self, start: Claim, count: int) -> Iterator[Claim]:
        queue = [(0.0, 0, 0.0, start)]
        queued = {start.terms}
        while queue and count:
            count -= 1
            _, _, spent, claim = heapq.heappop(queue)
            yield claim
            for cost, moved in self.moves(claim):
                if moved.terms not in queued:
                    queued.add(moved.terms)
                    total = spent + 0.4 + cost
                    heapq.heappush(queue, (_distance(moved) + 0.6 * total, len(queued), total, moved))

    def unfolded(self, claim: Claim) -> Iterator[Claim]:
        """Put in the latest meaning of everything, one name at a time. This reaches through long chains."""
        if "derivative" in claim.ops:
            yield claim
            claim = self.exposed(claim)
        visited = {claim.terms}
        for _ in range(DEPTH):
            odd = strangers(claim)
            assumed = self._by_assumption(claim)
            if assumed and claim.rules and assumed.terms not in visited:  # these are all put in at once
                claim = assumed
                visited.add(claim.terms)
                continue
            yield claim
            options = [
                (not atoms(moved.rules[-1].pattern) & odd, cost + _distance(moved) / 100, order, moved)
                for order, (cost, moved) in enumerate(self.moves(claim))
                if moved.terms not in visited and _unfolds(moved.rules[-1], cost)
            ]
            if not options:
                return
            claim = min(options)[-1]
            visited.add(claim.terms)

    def exposed(self, claim: Claim) -> Claim:
        """The claim with every name put in through which a derivative's body depends on its variable."""
        for _ in range(2 * DEPTH):
            rules = (rule for term in claim.terms for rule in self._hidden_dependences(term))
            moves = (claim.rewritten(rule) for rule in rules if may_use(rule, claim, self.link, self.memory))
            moved = next((moved for moved in moves if moved.terms != claim.terms), None)
            if moved is None or not moved.is_within_limits:
                break
            claim = moved
        return claim

    def _hidden_dependences(self, term: Term) -> Iterator[Rule]:
        for name in self._hiding(term, is_far=True):
            yield from (r for r in self.memory.about(name)[:1] if r.pattern.name not in r.body.free)

    def _by_assumption(self, claim: Claim) -> Claim | None:
        """The claim with one more of the definitions that annotations assume put in."""
        if not self.memory.has_assumptions:
            return None
        return next((moved for _, moved in self.moves(claim) if _is_assumed(moved.rules[-1])), None)

    def can_unfold(self, claim: Claim) -> bool:
        return any(
            _unfolds(moved.rules[-1], cost)
            and not moved.rules[-1].loose
            and moved.rules[-1].pattern.op == "sym"
            for cost, moved in self.moves(claim)
        )

    def nearest(self, count: int) -> list[Trial]:
        """The failures that came closest: fewest strangers, and then fewest unknowns left undefined."""
        decided = [t for t in self.failures if t.outcome.result is not Result.UNDEFINED]
        for claim in sorted([*(trial.claim for trial in decided), *self.untried], key=_remoteness)[:2]:
            if any(claim is other for other in self.untried):
                self.untried = [other for other in self.untried if other is not claim]
                claim.purse.left += (allowance := limits.STEP_WORK / 10)
                trial = test(claim)
                claim.purse.left -= allowance
                self.failures.append(trial)
                decided += [trial] if trial.outcome.result is not Result.UNDEFINED else []
        return sorted(decided, key=lambda trial: _remoteness(trial.claim))[:count]

    def best_failure(self) -> Trial | None:
        return min(self.failures, key=lambda trial: _remoteness(trial.claim), default=None)


def _with_effects(entries: Iterable[Entry], term: Term) -> list[tuple[Entry, Effect]]:
    return [(entry, effect) for entry in entries if (effect := entry.rule.effect(term))]


def _remoteness(claim: Claim) -> tuple[bool, int, int]:
    return (
        claim.is_guess,
        len({name for name in strangers(claim) if "|" not in name}),
        len(claim.rules) + bool(claim.premise),
    )


def _is_assumed(rule: Rule) -> bool:
    origin = rule.origin
    return origin is not None and origin.number < 0 and rule.pattern is origin.left.term and not rule.loose


def _unfolds(rule: Rule, cost: float) -> bool:
    if rule.origin is None:
        return cost < 1.7
    return cost < (1.45 if rule.origin.sign.text == r"\sim" else 0.8) and rule.pattern.op in (
        "sym",
        "call",
        "prob",
    )


def _distance(claim: Claim) -> float:
    idle = sum(len(idle_derivatives(term)) for term in claim.terms)
    return min(len(strangers(claim)), 8) + idle
