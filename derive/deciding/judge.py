"""Give every step of a page its verdict."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from derive.deciding import assumptions, evidence, wording
from derive.deciding.claims import Claim, Trial
from derive.deciding.compare import Result
from derive.deciding.malformed import misbound
from derive.deciding.memory import Memory, is_value
from derive.deciding.search import Search
from derive.deciding.support import Support
from derive.deciding.trials import test
from derive.deciding.wording import Finding
from derive.documents.passages import Document
from derive.notation.tokens import MalformedError, spell
from derive.notation.vocabulary import DEFINING, ORDERINGS, STEP_SIGNS
from derive.reading import cues, rules, standard
from derive.reading.annotations import Annotations, read_annotations
from derive.reading.links import link_up
from derive.reading.page import Link, Page, lay_out
from derive.reading.rules import is_quantity, key
from derive.reading.traits import Traits, stated_moments
from derive.terms import tree
from derive.terms.domains import Frame
from derive.verdicts import Fault, Report, Verdict
from derive.worlds.values import precision

STATEMENTS = {r"\sim": "states a distribution", r"\gets": "is an assignment", r"\ne": "states a condition"}
STATEMENTS |= dict.fromkeys((r"\succeq", r"\ll"), "states a condition")
LOOK_AHEAD = 12  # links in which a "where ..." may define what a step uses


def judge(document: Document, seed: int = 0) -> Report:
    page = lay_out(document)
    annotations = read_annotations(page)
    link_up(page)
    with precision():
        court = Judge(page, annotations, Traits(page, annotations.traits, annotations.resets), seed)
        findings = court.run()
        steps = [wording.step(link, findings[link]) for link in page.links if link in findings]
    steps += [wording.unread_formula(setting) for setting in page.settings if setting.trouble]
    order = {id(s.formula.source): at for at, s in reversed(list(enumerate(page.settings)))}
    ranks = {
        (s.formula.source.name, s.formula.source.cell): order[id(s.formula.source)] for s in page.settings
    }
    steps.sort(key=lambda step: (ranks[step.file, step.cell], step.line, step.column))
    return Report(tuple(steps), (*document.faults, *annotations.faults, *court.faults))


@dataclass
class Judge:
    page: Page
    annotations: Annotations
    traits: Traits
    seed: int
    findings: dict[Link, Finding] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    used_early: set[Link] = field(default_factory=set)  # definitions that an earlier step has relied on
    identities: set[Link] = field(default_factory=set)  # steps that hold with no premise
    unsettled_links: set[Link] = field(default_factory=set)
    slipped: set[Link] = field(default_factory=set)

    def __post_init__(self) -> None:
        written = self.page.prose + " ".join(
            spell(s.formula.tokens) for s in self.page.settings if r"\sim" in [t.text for t in s.tokens]
        )
        self.independent = bool(assumptions.CONDITIONALLY.search(written))
        self.reset()

    def reset(self) -> None:
        self.memory = Memory(self.page.lexicon, self.independent)
        self.standing = Frame()

    def run(self) -> dict[Link, Finding]:
        postponed: list[Link] = []
        reached = -1
        for link in self.page.links:
            setting = link.setting
            if postponed and setting.offset > self.page.proof_ends[postponed[0].setting.theorem]:
                self.conclude(postponed)
            for number in range(reached + 1, setting.number + 1):
                self.take_annotations(number)
                for subject, mean, variance in stated_moments(self.page.settings[number], self.page):
                    self.memory.moments(subject, mean, variance, None)
            reached = setting.number
            mark = self.annotations.marks.get(setting.number, "")
            link.mark = "" if mark == "given" and link.previous and link.previous.setting is setting else mark
            if (
                setting.theorem
                and not link.is_condition
                and not link.mark
                and link.word not in ("where", "with")
            ):
                postponed.append(link)
            else:
                self.settle(link)
        self.conclude(postponed)
        return self.findings

    def conclude(self, postponed: list[Link]) -> None:
        """A theorem is judged by its proof, and is no premise of it."""
        while postponed:
            self.settle(postponed.pop(0))

    def take_annotations(self, number: int) -> None:
        notes = self.annotations
        if number in notes.resets:
            self.reset()
        for at, options in notes.options:
            self.standing = self.standing.with_option(*options) if at == number else self.standing
        for link in (link for link in notes.assumed if link.setting.number == number):
            left, right, sign = link.left.term, link.right.term, link.sign.text
            assert left and right
            if sign in ORDERINGS or sign == r"\ne":
                standing = replace(
                    self.standing, conditions=(*self.standing.conditions, tree.rel(sign, left, right))
                )
                frame = replace(
                    self.traits.frame(link.setting, (left, right)), conditions=standing.conditions
                )
                everything = tree.add(*(side for c in standing.conditions for side in c.args))
                if test(Claim(everything, "=", everything, frame, seed=self.seed)).outcome.holds:
                    self.standing = standing
                else:
                    self.contradiction(link)
            elif sign == "=" and self.contradicts(link):
                self.contradiction(link)
            else:
                self.memory.learn(link, is_given=True, is_identity=False)

    def contradicts(self, link: Link) -> bool:
        """Whether an assumed equation comes to a false one between numbers."""
        search = Search(self.memory, link)
        support = Support(
            self.page,
            self.traits,
            search,
            self.standing,
            self.seed,
            self.identities,
            self.unsettled_links,
            self.slipped,
        )
        if search.explore(support.claim, 8):
            return False
        return any(
            t.outcome.is_firm and is_value(t.claim.left) and is_value(t.claim.right) for t in search.failures
        )

    def contradiction(self, link: Link) -> None:
        written = spell([*link.left.tokens, link.sign, *link.right.tokens])
        line = link.source.position(link.setting.formula.start)[0]
        message = f"before line {line}: the assumption `{written}` contradicts what is already assumed, and is not used"
        self.faults.append(Fault(link.source.name, message))

    def settle(self, link: Link) -> None:
        if link.sign.text not in STEP_SIGNS:
            return
        finding = self.findings[link] = self.decide(link)
        trial = finding.trial if finding.verdict.passed else None
        if trial:
            self.used_early.update(origin for origin in trial.claim.origins if origin not in self.findings)
            if not trial.claim.origins and not any(trial.claim.notes) and trial.claim.sides[0].op != "prob":
                self.identities.add(link)
        if finding.verdict in (Verdict.OPEN, Verdict.REFUTED):
            self.unsettled_links.add(link)
        if finding.verdict is Verdict.REFUTED or finding.carries_slip or link.previous in self.slipped:
            self.slipped.add(link)
        left = link.left.term
        if finding.rebinds and left:
            self.memory.forget(left)
        if (
            link.mark != "skip"
            and (link.mark or link.sign.text == ":=" or not cues.DISOWNS.search(link.setting.sentence))
            and not evidence.is_update(link)
        ):
            is_identity = (
                link in self.identities and not (trial and trial.claim.rules) and link.sign.text == "="
            )
            self.memory.learn(link, finding.verdict is Verdict.GIVEN, is_identity)

    def decide(self, link: Link) -> Finding:
        sign = link.sign.text
        if link.mark == "skip":
            return Finding(Verdict.GIVEN, "skipped by an annotation")
        if sign in STATEMENTS:
            return Finding(Verdict.GIVEN, STATEMENTS[sign])
        for side in (link.right, link.left):
            is_new = side is link.right or not link.previous
            if (
                isinstance(side.error, MalformedError)
                and is_new
                and link.setting.formula.display
                and not link.cut_short
            ):
                return Finding(Verdict.REFUTED, str(side.error))
        if unread := next((side for side in (link.right, link.left) if side.error), None):
            return Finding(Verdict.UNREAD, str(unread.error), token=unread.error and unread.error.token)
        left, right = link.left.term, link.right.term
        assert left and right
        if link.mark == "given" or link.is_condition or link in self.used_early:
            return Finding(
                Verdict.GIVEN,
                "marked as given" if link.mark else "a condition" if link.is_condition else "a definition",
            )
        if sign in (":=", "=:"):
            return Finding(
                Verdict.GIVEN,
                "a definition",
                rebinds=sign == ":="
                and not link.previous
                and is_quantity(left)
                and not evidence.is_update(link),
            )
        if sign in ORDERINGS and self.is_bound(link):
            return Finding(Verdict.GIVEN, "a condition")
        search = Search(self.memory, link, self.definitions_ahead(link))
        support = Support(
            self.page,
            self.traits,
            search,
            self.standing,
            self.seed,
            self.identities,
            self.unsettled_links,
            self.slipped,
        )
        if trial := support.find():
            return self.passed(link, trial)
        head = link.head.term or left
        for side, others in (
            ((right, [left, head]), (left, [right])) if not link.previous else ((right, [left, head]),)
        ):
            if (fault := misbound(side, others, self.page.lexicon)) and not evidence.is_excused(link):
                return Finding(Verdict.REFUTED, fault)
        if found := evidence.against(support):
            return wording.refutation(link, found)
        return self.unsettled(link, support)

    def is_bound(self, link: Link) -> bool:
        """`0 < p` and `k <= n` say where a symbol lies, unless the symbol has been defined."""
        sides = [side.term for side in (link.left, link.right) if side.term]
        simple = all(is_value(t) or (t.op in ("sym", "list") and not self.memory.about(t)) for t in sides)
        derived = link.previous and link.previous.sign.text == "="
        return (
            simple
            and not all(map(is_value, sides))
            and not derived
            and link.mark != "claim"
            and not self.follows_inequality(link)
        )

    def follows_inequality(self, link: Link) -> bool:
        recent = [
            c
            for c in self.memory.constraints[-1:]
            if link.number - c.origin.number < 3 and c.sign in ORDERINGS
        ]
        return (
            bool(recent)
            and recent[0].left.size + recent[0].right.size > 3
            and (
                link.word in (r"\implies", r"\iff")
                or bool(cues.CONCLUDES.search(link.setting.lead[-40:]))
                or (link.setting is recent[0].origin.setting and not link.previous)
            )
        )

    def definitions_ahead(self, link: Link) -> Memory | None:
        """Definitions of the step's own new names that follow it, as in "where z = ..."."""
        ahead = None
        own = {key(side.term) for side in (link.head, link.left) if side.term and is_quantity(side.term)}
        for later in self._following(link):
            left = later.left.term
            if later.sign.text in ("=", ":=", r"\equiv") and not later.previous and left and later.right.term:
                subject = left.args[0] if left.op == "pow" else left
                is_new = (
                    subject.op in ("sym", "call")
                    and key(subject) not in own
                    and not self.memory.about(subject)
                )
                if (is_new or later.is_condition) and later.mark != "claim":
                    ahead = ahead or Memory(self.page.lexicon, self.independent)
                    ahead.learn(later, is_given=True, is_identity=False)
        return ahead

    def _following(self, link: Link) -> Iterator[Link]:
        for later in self.page.links[link.number + 1 : link.number + 1 + 3 * LOOK_AHEAD]:
            setting = later.setting
            if setting.paragraph > link.setting.paragraph + 2 or self.traits.epoch(
                setting
            ) != self.traits.epoch(link.setting):
                return
            if later.head is link.head or setting.theorem:
                continue
            goes_on = f"⟦{link.setting.number}⟧" in setting.lead and re.search(
                r"\b(where|with|denot\w+|defin\w+)\b", setting.lead.partition(f"⟦{link.setting.number}⟧")[2]
            )
            explains = (
                re.match(r"\W*(Here|Where|where|In this|Note that)\b", setting.lead)
                and later.number - link.number <= LOOK_AHEAD
            )
            is_case = later.is_condition or (later.right.term is not None and is_value(later.right.term))
            if is_case and setting.number > link.setting.number + 3:
                continue
            if (
                goes_on
                or (explains and setting is not link.setting)
                or (setting is link.setting and later.word not in ("", "\\\\", r"\implies", r"\iff"))
            ):
                yield later

    def passed(self, link: Link, trial: Trial) -> Finding:
        claim = trial.claim
        origins = claim.origins
        slips = [origin for origin in origins if origin in self.slipped]
        if link.setting.theorem and slips:
            return Finding(
                Verdict.OPEN, f"it agrees with its proof, which has a slip before {slips[0].place}", trial
            )
        if refuted := [
            o
            for o in origins
            if o.head is not link.head
            and o in self.findings
            and self.findings[o].verdict is Verdict.REFUTED
            and not (o is claim.source and claim.sign == "=")
        ]:
            return Finding(
                Verdict.OPEN, f"it rests on {refuted[0].place}, which is refuted", trial, carries_slip=True
            )
        repeated = next(
            (
                o
                for o in origins
                if (o.left.term, o.right.term) == claim.sides
                and not link.previous
                and o.sign.text in (link.sign.text, *DEFINING)
            ),
            None,
        )
        earlier = self.findings.get(repeated) if repeated else None
        goes_on = any(later.previous is link for later in self.page.links[link.number + 1 : link.number + 4])
        if repeated and not (
            earlier and (earlier.verdict.passed or (earlier.verdict is Verdict.GIVEN and goes_on))
        ):
            verdict = Verdict.OPEN if earlier and earlier.verdict is not Verdict.GIVEN else Verdict.GIVEN
            return Finding(verdict, f"repeats {repeated.place}")
        return wording.confirmation(trial, slips)

    def unsettled(self, link: Link, support: Support) -> Finding:
        """Neither shown nor refuted: a definition, a condition, or a claim that stays open."""
        left, right, lead = support.claim.left, support.claim.right, link.setting.lead
        best = support.search.best_failure()
        if link.mark != "claim" and not link.setting.theorem:
            known = bool(self.memory.about(left))
            is_name = rules.is_name(left) or left.op == "list"
            if link.sign.text in ("=", r"\equiv", r"\propto"):
                if (
                    not link.previous
                    and is_name
                    and known
                    and (cues.REBINDS.search(lead) or not cues.CONCLUDES.search(lead))
                ):
                    return Finding(Verdict.GIVEN, "a new definition", rebinds=self.replaces(link, support))
                subject = (
                    left.args[0]
                    if left.op in ("pow", "fn", "transpose") and len(left.args) == 1 + (left.op == "pow")
                    else left
                )
                derived = (
                    support.search.failures
                    and any(t.claim.premise for t in support.search.failures)
                    and cues.CONCLUDES.search(lead)
                )
                if (
                    (
                        is_name
                        or (
                            is_quantity(subject)
                            and subject.op not in ("derivative", "at")
                            and left.op != "call"
                            and not link.previous
                        )
                    )
                    and not self.memory.about(subject)
                    and not known
                    and not derived
                ):
                    return Finding(Verdict.GIVEN, "an update" if evidence.is_update(link) else "a definition")
                if (
                    right.op in ("sym", "call")
                    and not self.memory.about(right)
                    and key(right) not in left.kin
                    and not standard.laws_named(
                        right.args[0] if right.op == "call" else right, len(right.args) - 2
                    )
                ):
                    return Finding(Verdict.GIVEN, "a definition")
            is_equation = (
                link.sign.text == "="
                and (tree.ZERO in (left, right))
                and not cues.CONCLUDES.search(lead[-40:])
            )
            if (
                evidence.is_supposed(link)
                or evidence.is_update(link)
                or (is_equation and not link.previous)
                or (cues.DEFINES.search(lead[-60:]) and not link.previous)
            ):
                return Finding(Verdict.GIVEN, "a condition")
        return wording.opening(
            best, support.find_excuse() if best and best.outcome.result is Result.FAILS else None
        )

    def replaces(self, link: Link, support: Support) -> bool:
        """Whether a second equation for a name ends the first, or is one more fact about it."""
        left, right = support.claim.sides
        earlier = self.memory.about(left)[0]
        same_terms = earlier.body.kin >= right.kin or earlier.body.kin <= right.kin
        is_general = left.op != "prob" and not (is_value(right) and not is_value(earlier.body))
        return is_general and bool(
            cues.REBINDS.search(link.setting.lead) or same_terms or not link.setting.lead.strip()
        )
