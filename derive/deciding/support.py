"""Everything that is tried in a step's favour, in order of cost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from derive import limits
from derive.deciding.assumptions import Rescue
from derive.deciding.claims import Claim, Hints, Trial, oddity, strangers
from derive.deciding.compare import Outcome, Result
from derive.deciding.memory import Memory
from derive.deciding.premises import premises
from derive.deciding.record import Record
from derive.deciding.relations import NONZERO
from derive.deciding.rescuing import Rescuer
from derive.deciding.search import Search
from derive.deciding.trials import test
from derive.notation.vocabulary import DEFINING, ORDERINGS
from derive.reading import cues
from derive.reading.page import Link, Setting
from derive.terms import tree
from derive.terms.tree import Term, letter
from derive.worlds.problem import Purse

TRIALS, FEW_TRIALS = 9, 3
FLIPS = 5


@dataclass
class Support:
    record: Record
    search: Search
    purse: Purse = field(default_factory=Purse)
    claim: Claim = field(init=False)
    rescuer: Rescuer = field(init=False)
    from_start: list[Trial] = field(default_factory=list)  # failures against the start of the chain

    def __post_init__(self) -> None:
        link = self.link
        assert link.left.term and link.right.term
        self.rescuer = Rescuer(self.record, link.setting)
        self.claim = self.claim_of(link.left.term, link.right.term)

    @property
    def link(self) -> Link:
        return self.search.link

    @property
    def memory(self) -> Memory:
        return self.search.memory

    def claim_of(self, left: Term, right: Term, by_use: bool = True) -> Claim:
        sign = self.link.sign.text
        terms = [left, right]
        memories = list(filter(None, (self.memory, self.search.ahead)))
        for _ in range(2):  # the symbols that definitions will bring in need their shapes too
            bodies = [rule.body for m in memories for rule, cost in m.candidates(*terms) if cost < 1.2]
            terms = list(dict.fromkeys([*terms, *bodies]))[:40]
        terms += [side for c in self.memory.constraints[-3:] for side in (c.left, c.right)]
        frame = self.record.traits.frame(self.link.setting, terms, by_use)
        frame = replace(
            frame,
            conditions=self.record.standing.conditions + self.conditions(),
            options=self.record.standing.options | frame.options | self.record.options,
        )
        return Claim(
            left, "=" if sign in DEFINING else sign, right, frame, self.hints(), self.record.seed, self.purse
        )

    def conditions(self) -> tuple[Term, ...]:
        """Relations between symbols that the step's own sentence sets, such as `k <= n` or `i != j`."""
        found, setting = [], self.link.setting
        for other in self.record.around(self.link, 6, 5):
            left, right, sign, there = other.left.term, other.right.term, other.sign.text, other.setting
            if not (left and right and left.free and right.free and (sign in ORDERINGS or sign == r"\ne")):
                continue
            is_inline = there is not setting and not there.formula.display
            is_stated = other.is_condition or (is_inline and cues.PROVIDES.search(there.lead))
            is_other = (left, right) != (self.link.left.term, self.link.right.term)
            if (
                is_stated
                and is_other
                and left.size + right.size < 12
                and f"⟦{there.number}⟧" in setting.sentence
            ):
                found.append(tree.rel(sign, left, right))
        return tuple(found)

    def adds_constant(self) -> bool:
        """Whether the right side ends in `+ C` for a letter that the left does not have."""
        left, right = self.link.left.term, self.link.right.term
        last = right.args[-1] if right and right.op == "add" else None
        return bool(
            left
            and last
            and last.op == "sym"
            and letter(last.name) in "CcKZ"
            and last.name not in left.free
            and not self.memory.about(last)
        )

    def hints(self) -> Hints:
        setting, page = self.link.setting, self.record.page
        near = page.named_in(setting.near)
        subjects = cues.SUBJECT.findall(setting.sentence) or cues.SUBJECT.findall(setting.near)
        in_sentence = page.named_in(setting.sentence)
        beside = [other for other in self.record.around(self.link, 4, 8) if other.setting in in_sentence]
        limits = [other.left.term for other in beside if other.sign.text == r"\to" and other.left.term]
        places = [
            (o.left.term, o.right.term)
            for o in beside
            if o.sign.text in ("=", r"\to") and o.head is not self.link.head
        ]
        is_constant_named = self.adds_constant() and cues.CONSTANT.search(setting.near)
        return Hints(
            subjects=tuple(page.settings[int(subjects[-1])].subjects) if subjects else (),
            named=tuple(limits or [s for other in near if not other.formula.display for s in other.subjects]),
            centres=tuple((a, b) for a, b in places if a and b and a.op == "sym" and b.size <= 3),
            drops_constants=bool(is_constant_named or cues.DROPS_CONSTANTS.search(setting.sentence)),
            grows=bool(limits or cues.GROWS.search(setting.near)),
            nonzero=self.link.sign.text in ("<", ">") and _says_nonzero(setting, near),
        )

    def allow(self, share: float) -> None:
        """Each kind of attempt has its own share of the work, so that a costly one starves no other."""
        self.purse.left = (
            share * limits.STEP_WORK * (limits.CLAIMED_SHARES if self.link.mark == "claim" else 1)
        )

    def find(self) -> Trial | None:
        search, claim = self.search, self.claim
        self.allow(0.5)
        if found := search.explore(claim, TRIALS):
            return found
        for others in (self.other_readings(), premises(claim, self.link, self.record)):
            self.allow(0.15)
            for other in others:
                if self.purse.left < 0:
                    break
                if found := search.explore(other, FEW_TRIALS):
                    return self.both_ways(found)
        self.allow(0.2)
        nearest = search.nearest(3)
        held = next((trial for trial in nearest if trial.outcome.holds), None)
        return held or self.rescuer.by_stated(nearest) or self.from_head()

    def both_ways(self, trial: Trial) -> Trial | None:
        """After `iff`, the earlier inequality must follow from this one too, and no root may be lost."""
        claim = trial.claim
        if self.link.word == r"\iff" and trial.outcome.note.startswith(NONZERO):
            self._leave_open(claim, "zero is a solution too")
            return None
        if self.link.word != r"\iff" or claim.premise is None or claim.premise.op != "rel":
            return trial
        left, right = claim.premise.args
        own = tree.rel(claim.sign, claim.left, claim.right)
        converse = test(replace(claim, left=left, sign=claim.premise.name, right=right, premise=own))
        if converse.outcome.holds:
            return trial
        self._leave_open(claim, "it follows, but the converse was not confirmed")
        return None

    def _leave_open(self, claim: Claim, reason: str) -> None:
        """No failure so far may be held against the step."""
        self.search.failures[:] = [Trial(claim, Outcome(Result.UNDEFINED, reason))]

    def from_head(self) -> Trial | None:
        """A row that does not follow from the row above may follow from the start of its chain."""
        link, head, right = self.link, self.link.head.term, self.claim.right
        if not (link.previous and head and head is not right and _is_equation_chain(link)):
            return None
        self.allow(0.2)
        start = replace(self.claim_of(head, right), notes=("from the start of the chain",))
        search = Search(_without(self.record, link), link, self.search.ahead)
        found = search.explore(start, TRIALS // 2)
        if found and self._splits_chain(found):
            if self.claim.left.free or right.free:  # the direct step may only lack a condition
                self._leave_open(
                    self.claim, "it follows from the start of its chain, but not from the row above"
                )
            return None
        if link.previous not in self.record.slipped:
            self.from_start = [t for t in search.failures if t.outcome.is_firm and not strangers(t.claim)]
        return found

    def _splits_chain(self, from_start: Trial) -> bool:
        """Two rows that both equal the start equal each other. If not, they rest on facts that conflict."""
        earlier = self.link.previous
        while earlier and (verdict := self.record.verdicts.get(earlier)) and verdict.passed:
            earlier = earlier.previous
        if earlier or "infinity" in self.claim.ops:  # the direct step lacks the conditions for convergence
            return False
        direct = from_start.claim.restated(*self.claim.sides)
        return not oddity(direct) and test(direct).outcome.is_firm

    def other_readings(self) -> Iterator[Claim]:
        link, claim = self.link, self.claim
        for doubt in list({**link.right.reading.doubts, **link.left.reading.doubts})[:FLIPS]:
            left, right = link.left.flipped(doubt), link.right.flipped(doubt)
            one_sided = [(claim.left, right), (left, claim.right)] if doubt.startswith("reach") else []
            for a, b in dict.fromkeys([(left, right), *one_sided]):
                if a and b and (a, b) != claim.sides:
                    yield replace(claim, left=a, right=b, is_guess=True)
        if claim.sign == "=" and (inner := _what_differs(claim.left, claim.right)) != claim.sides:
            yield replace(claim, left=inner[0], right=inner[1], is_guess=True, shown=claim.sides)
        clashes = [trial.outcome.result is Result.CLASH for trial in self.search.failures]
        local = self.claim_of(claim.left, claim.right, by_use=False) if any(clashes) else claim
        if local.frame.shapes != claim.frame.shapes:
            yield replace(local, notes=("",), is_guess=True)
        if clashes and all(clashes):
            frame = claim.frame.with_option("row vectors")
            yield replace(claim, frame=frame, notes=("vectors are rows",), is_guess=True)
        if any(len(mean.args[0].free) > 1 for side in claim.sides for mean in side.find("expect")):
            yield replace(claim, frame=claim.frame.with_option("all random"), notes=("", ""), is_guess=True)

    def find_excuse(self, only_usual: bool = False, accused: Trial | None = None) -> Rescue | None:
        self.allow(0.6 if accused else 0.1)
        if accused:
            self.rescuer.consider(accused)
        return self.rescuer.by_unstated(only_usual)


def _says_nonzero(setting: Setting, near: list[Setting]) -> bool:
    return bool(cues.NONZERO.search(setting.near)) or any(t.text == r"\ne" for s in near for t in s.tokens)


def _what_differs(left: Term, right: Term) -> tuple[Term, Term]:
    """Equal parts make equal wholes, so what the sides share need not be understood."""
    if (left.op, left.name) != (right.op, right.name):
        return left, right
    if left.op == "add":
        own, theirs = (
            tuple((Counter(a.args) - Counter(b.args)).elements()) for a, b in ((left, right), (right, left))
        )
        shared = [part for part in left.args if part not in own]
        if (
            shared
            and own
            and theirs
            and all(part.ops.isdisjoint({"order"}) and part is not tree.CONSTANT for part in shared)
        ):
            return _what_differs(tree.add(*own), tree.add(*theirs))
    differing = [(a, b) for a, b in zip(left.args, right.args, strict=False) if a is not b]
    is_congruent = left.op not in ("sym", "prob", "derivative", "add", "at", "list") and len(
        left.args
    ) == len(right.args)
    if (
        is_congruent
        and len(differing) == 1
        and (left.op not in tree.BINDERS or left.args[1:] == right.args[1:])
    ):
        return _what_differs(*differing[0])
    return left, right


def _is_equation_chain(link: Link | None) -> bool:
    return link is None or (link.sign.text in ("=", *DEFINING) and _is_equation_chain(link.previous))


def _without(record: Record, link: Link) -> Memory:
    """The memory as it was before this link's chain began."""
    memory, earlier = record.memory, record.blank_memory()
    earlier.definitions, earlier.solutions = memory.definitions, memory.solutions
    for name, entries in memory.entries.items():
        earlier.entries[name] = [
            e for e in entries[-40:] if not e.rule.origin or e.rule.origin.head is not link.head
        ]
    return earlier
