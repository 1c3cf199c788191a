"""Everything that is tried in a step's favour, in order of cost."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from derive import limits
from derive.deciding import assumptions
from derive.deciding.assumptions import Rescue
from derive.deciding.claims import Claim, Hints, Trial, atoms, strangers
from derive.deciding.compare import Outcome, Result
from derive.deciding.memory import Constraint, Memory
from derive.deciding.record import Record
from derive.deciding.search import Search
from derive.deciding.trials import test
from derive.notation.tokens import spell
from derive.notation.vocabulary import DEFINING, ORDERINGS
from derive.reading import cues
from derive.reading.page import Link
from derive.terms import tree
from derive.terms.tree import Term, letter
from derive.worlds.problem import Purse

TRIALS, FEW_TRIALS = 9, 3
FLIPS = 5
CONSTRAINT_REACH = 14  # links
SIGNS_AS_WORDS = {r"\ne": "NEQ", r"\pm": "PLUSMINUS"}


@dataclass
class Support:
    record: Record
    search: Search
    unstated: list[tuple[Rescue, list[Rescue], Claim]] = field(default_factory=list)
    under_stated: list[Trial] = field(default_factory=list)  # failures under what the prose assumes
    gave_up: bool = False  # the work ran out while a stated assumption was being tried
    purse: Purse = field(default_factory=Purse)
    claim: Claim = field(init=False)

    def __post_init__(self) -> None:
        link = self.link
        assert link.left.term and link.right.term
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
        for _ in range(2):  # the symbols that definitions will bring in need their shapes too
            memories = filter(None, (self.memory, self.search.ahead))
            terms = list(
                dict.fromkeys(
                    [
                        *terms,
                        *(
                            e.rule.body
                            for m in memories
                            for t in terms
                            for e in m.candidates(t)
                            if e.cost < 1.2
                        ),
                    ]
                )
            )[:40]
        terms += [side for c in self.memory.constraints[-3:] for side in (c.left, c.right)]
        frame = self.record.traits.frame(self.link.setting, terms, by_use)
        frame = replace(
            frame,
            conditions=self.record.standing.conditions + self.conditions(),
            options=self.record.standing.options,
        )
        return Claim(
            left, "=" if sign in DEFINING else sign, right, frame, self.hints(), self.record.seed, self.purse
        )

    def conditions(self) -> tuple[Term, ...]:
        """Relations between symbols that the step's own sentence sets, such as `k <= n` or `i != j`."""
        found = []
        setting, links = self.link.setting, self.record.page.links
        for other in links[max(self.link.number - 6, 0) : self.link.number + 6]:
            left, right, sign = other.left.term, other.right.term, other.sign.text
            beside = f"⟦{other.setting.number}⟧" in setting.sentence and other is not self.link
            stated = other.is_condition or (
                other.setting is not setting
                and not other.setting.formula.display
                and re.search(
                    r"(?i)\b(if|for|when|with|where|assum\w+|provided|since)\b[^⟧]*$|⟧ and $",
                    other.setting.lead,
                )
            )
            if (
                (
                    beside
                    and stated
                    and left
                    and right
                    and (sign in ORDERINGS or sign == r"\ne")
                    and left.free
                    and right.free
                )
                and (left, right)
                != (
                    self.link.left.term,
                    self.link.right.term,
                )
                and left.size + right.size < 12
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
        setting, settings = self.link.setting, self.record.page.settings
        subjects = cues.SUBJECT.findall(setting.sentence) or cues.SUBJECT.findall(setting.near)
        named = [
            s
            for k in re.findall(r"⟦(\d+)⟧", setting.near)
            if not settings[int(k)].formula.display
            for s in settings[int(k)].subjects
        ]
        limits = [
            other.left.term
            for other in self.record.page.links[self.link.number : self.link.number + 8]
            if other.setting is setting and other.sign.text == r"\to"
        ]
        return Hints(
            tuple(settings[int(subjects[-1])].subjects) if subjects else (),
            tuple(filter(None, limits)) or tuple(named),
            bool(
                cues.DROPS_CONSTANTS.search(setting.sentence)
                or (self.adds_constant() and cues.CONSTANT.search(setting.near))
            ),
            bool(cues.GROWS.search(setting.near)) or bool(limits),
            bool(cues.NONZERO.search(setting.near))
            or any(
                t.text == r"\ne"
                for k in re.findall(r"⟦(\d+)⟧", setting.near)
                for t in settings[int(k)].tokens
            ),
        )

    def allow(self, share: float) -> None:
        """Each kind of attempt has its own share of the work, so that a costly one starves no other."""
        self.purse.left = share * limits.STEP_WORK

    def find(self) -> Trial | None:
        search, claim = self.search, self.claim
        self.allow(0.5)
        if found := search.explore(claim, TRIALS):
            return found
        for others in (self.other_readings(), self.premises(claim)):
            self.allow(0.15)
            for other in others:
                if found := search.explore(other, FEW_TRIALS):
                    return self.both_ways(found)
        self.allow(0.2)
        return self.rescued() or self.from_head()

    def both_ways(self, trial: Trial) -> Trial | None:
        """After `iff`, the earlier inequality must follow from this one too."""
        claim = trial.claim
        if self.link.word != r"\iff" or claim.premise is None or claim.premise.op != "rel":
            return trial
        left, right = claim.premise.args
        own = tree.rel(claim.sign, claim.left, claim.right)
        converse = test(replace(claim, left=left, sign=claim.premise.name, right=right, premise=own))
        if converse.outcome.holds:
            return trial
        self.search.failures[:] = [
            Trial(claim, Outcome(Result.UNDEFINED, "it follows, but the converse was not confirmed"))
        ]
        return None

    def from_head(self) -> Trial | None:
        """A row that does not follow from the row above may follow from the start of its chain."""
        link, head, right = self.link, self.link.head.term, self.claim.right
        if not (link.previous and head and head is not right and _is_equation_chain(link)):
            return None
        self.allow(0.1)
        start = replace(self.claim_of(head, right), notes=("from the start of the chain",))
        return Search(_without(self.memory, link), link, self.search.ahead).explore(start, TRIALS // 2)

    def other_readings(self) -> Iterator[Claim]:
        link, claim = self.link, self.claim
        for doubt in list({**link.right.reading.doubts, **link.left.reading.doubts})[:FLIPS]:
            left, right = link.left.flipped(doubt), link.right.flipped(doubt)
            for a, b in dict.fromkeys(
                [(left, right), (claim.left, right), (left, claim.right)][
                    : 1 if " " not in doubt or "reach" not in doubt else 3
                ]
            ):
                if a and b and (a, b) != claim.sides:
                    yield replace(claim, left=a, right=b, is_guess=True)
        if claim.sign == "=" and (inner := _what_differs(claim.left, claim.right)) != claim.sides:
            yield replace(claim, left=inner[0], right=inner[1], is_guess=True, shown=claim.sides)
        local = self.claim_of(claim.left, claim.right, by_use=False)
        if local.frame.shapes != claim.frame.shapes and any(
            t.outcome.result is Result.CLASH for t in self.search.failures
        ):
            yield replace(local, notes=("",), is_guess=True)
        if "expect" in claim.left.ops | claim.right.ops:
            yield replace(claim, frame=claim.frame.with_option("all random"), notes=("", ""), is_guess=True)

    def premises(self, claim: Claim) -> Iterator[Claim]:
        """The step as a consequence of an earlier equation or inequality."""
        own = atoms(claim.left) | atoms(claim.right)
        is_order = claim.sign in ORDERINGS
        if claim.sign != "=" and not is_order:
            return
        chosen: list[Constraint] = []
        for constraint in reversed(self.memory.constraints[-60:]):
            theirs = atoms(constraint.left) | atoms(constraint.right)
            recent = (
                self.link.number - constraint.origin.number <= CONSTRAINT_REACH
                and constraint.origin.number >= 0
            )
            in_chain = constraint.origin.head is self.link.head and is_order
            if (
                (constraint.sign == "=" or is_order)
                and not in_chain
                and constraint.origin not in self.record.identities
                and ((recent and len(chosen) < 2) or theirs <= own)
                and len(chosen) < 3
            ) and (recent or theirs):
                chosen.append(constraint)
        for constraint in chosen:
            yield replace(claim, premise=constraint.premise, source=constraint.origin)
        if not is_order and cues.STATIONARY.search(self.link.setting.near):
            yield from self.stationary(claim)

    def stationary(self, claim: Claim) -> Iterator[Claim]:
        """An estimate makes the slope of the latest objective vanish."""
        estimate = claim.left.args[0] if claim.left.op == "pow" else claim.left
        if estimate.op != "sym":
            return
        found = 0
        for earlier in reversed(self.record.page.links[max(self.link.number - 25, 0) : self.link.number]):
            head, value = earlier.head.term, earlier.right.term
            if (
                not head
                or not value
                or earlier.sign.text != "="
                or not value.free
                or earlier.head is self.link.head
            ):
                continue
            variables = [
                s
                for s in value.find("sym")
                if letter(s.name) == letter(estimate.name) and s.args == estimate.args
            ]
            slopes = [
                d
                for d in head.find("derivative")
                if letter(d.args[1].name or d.args[1].args[0].name) == letter(estimate.name)
            ]
            is_objective = head.op in ("call", "sym") or (head.op == "fn" and head.name in ("log", "ln"))
            if not variables or not (
                slopes or (is_objective and letter(head.name or "L") != letter(estimate.name))
            ):
                continue
            slope = value if slopes else Term("derivative", (value, variables[0]), "nabla")
            yield replace(claim, premise=slope, source=earlier, notes=("the slope is zero at the optimum",))
            if (found := found + 1) == 2:
                return

    def is_stated(self, rescue: Rescue) -> bool:
        setting = self.link.setting
        pattern = rescue.assumption.cue
        if rescue.assumption.domain == "positive" and all(map(self.is_parameter, rescue.subjects)):
            return True
        if rescue.subjects:
            said = [self.record.traits.mentions(subject.name, setting) for subject in rescue.subjects]
            return all(
                pattern.search(text or setting.near) or pattern.search(setting.sentence) for text in said
            )
        if "distinct indices" in rescue.assumption.options:
            near = [self.record.page.settings[int(k)] for k in re.findall(r"⟦(\d+)⟧", setting.near)]
            return any(r"\ne" in spell(other.tokens) for other in near) or bool(
                pattern.search(setting.sentence)
            )
        start = self.record.page.prose.rfind("§", 0, setting.offset) + 1
        return bool(
            pattern.search(self.record.page.prose[start : setting.offset + 200])
            or (
                self.memory.independent
                and "independent" in " ".join(rescue.assumption.options)
                and not re.search("onditionally", setting.near)
            )
        )

    def is_parameter(self, symbol: Term) -> bool:
        """Shapes, scales and rates are positive on their natural domain."""
        return letter(symbol.name) in assumptions.PARAMETERS

    def rescued(self) -> Trial | None:
        for order, failure in enumerate(self.search.nearest(3)):
            claim = failure.claim
            if len(strangers(claim)) > (4 if order == 0 else 2) or (order and claim.premise):
                continue
            world = failure.outcome.world
            problem = world.problem if world else claim.problem()
            offered = list(assumptions.rescues(problem))
            stated = [rescue for rescue in offered if self.is_stated(rescue)]
            options = [rescue for rescue in stated if not rescue.subjects][:1]
            tries = [[rescue] for rescue in stated] + [
                [*options, rescue] for rescue in stated if options and rescue.subjects
            ]
            for combination in tries:
                rescued = claim
                for rescue in combination:
                    rescued = rescue.applied(rescued)
                if (trial := test(rescued)).outcome.holds:
                    return trial
                self.gave_up |= self.purse.left < 0 and order == 0 and not combination[0].subjects
                if order == 0 and trial.outcome.is_firm:
                    self.under_stated.append(trial)
            self.unstated += [
                (rescue, options, claim) for rescue in offered if rescue not in stated and order == 0
            ]
        return None

    def find_excuse(self, only_usual: bool = False) -> Rescue | None:
        """A usual assumption that the page does not state, under which the step would hold."""
        setting = self.link.setting
        self.allow(0.4)
        for rescue, options, claim in self.unstated:
            said = " ".join(self.record.traits.mentions(subject.name, setting) for subject in rescue.subjects)
            denied = assumptions.GENERAL.search(said) or (
                not rescue.subjects and (options or assumptions.UNIVERSAL.search(setting.sentence))
            )
            usual = rescue.is_usual or not (
                only_usual or rescue.assumption.letters or claim.sign in ORDERINGS
            )
            if usual and not denied and test(rescue.applied(claim)).outcome.holds:
                return rescue
        return None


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


def _without(memory: Memory, link: Link) -> Memory:
    """The memory as it was before this link's chain began."""
    earlier = Memory(memory.lexicon, memory.independent)
    earlier.definitions = memory.definitions
    for name, entries in memory.entries.items():
        earlier.entries[name] = [
            e for e in entries[-40:] if not e.rule.origin or e.rule.origin.head is not link.head
        ]
    return earlier
