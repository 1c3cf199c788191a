"""Try the standard assumptions on a step that fails: those the prose states, and then those it leaves out."""

import re
from dataclasses import dataclass, field
from functools import cached_property, reduce

from derive.deciding import assumptions
from derive.deciding.assumptions import Rescue
from derive.deciding.claims import Claim, Trial, loners, strangers
from derive.deciding.record import Record
from derive.deciding.trials import test
from derive.notation.vocabulary import ORDERINGS
from derive.reading.cues import affirmed
from derive.reading.page import Setting
from derive.terms.domains import SQUARE
from derive.terms.tree import Term, letter
from derive.worlds.problem import Problem

NEW_SUBJECT = r", (?:and|but|while|whereas) (?=⟦\d+⟧ (?:is|be|has)\b)"


def _offered(failure: Trial, problem: Problem) -> list[Rescue]:
    """A claim that failed with all its values between 0 and 1 is not saved by keeping them there."""
    world = failure.outcome.world
    was_small = world is not None and world.style == "unit" and not failure.claim.premise
    found = assumptions.rescues(problem)
    return [
        rescue for rescue in found if not (was_small and rescue.assumption.domain in ("positive", "unit"))
    ]


@dataclass
class Rescuer:
    record: Record
    setting: Setting
    failures: list[Trial] = field(default_factory=list)  # under what the prose states
    unstated: list[tuple[Rescue, Claim]] = field(default_factory=list)
    has_convention: bool = False  # the prose states how the variables depend on one another
    gave_up: bool = False  # the work ran out while such a statement was being tried

    def by_stated(self, nearest: list[Trial]) -> Trial | None:
        for failure in nearest:
            claim, world, is_nearest = failure.claim, failure.outcome.world, failure is nearest[0]
            if len(strangers(claim)) > (4 if is_nearest else 2) or (claim.premise and not is_nearest):
                continue
            problem = world.problem if world else claim.problem()
            offered = _offered(failure, problem)
            stated = [rescue for rescue in offered if self._is_stated(rescue, problem)]
            conventions = [rescue for rescue in stated if not rescue.subjects][:1]
            pairs = [[*conventions, rescue] for rescue in stated if conventions and rescue.subjects]
            own = {r.subjects: r for r in stated if len(r.subjects) == 1}
            pairs += [[*conventions, *own.values()]] if len(own) > 1 else []
            for rescues in [[rescue] for rescue in stated] + pairs:
                trial = test(reduce(lambda assumed, rescue: rescue.applied(assumed), rescues, claim))
                if trial.outcome.holds:
                    return trial
                if is_nearest:
                    self.gave_up |= claim.purse.left < 0 and not rescues[0].subjects
                    self.failures += [trial] if trial.outcome.is_firm else []
            if is_nearest and sum("|" not in name for name in strangers(claim)) <= 2:
                self.unstated = [(rescue, claim) for rescue in offered if rescue not in stated]
                self.has_convention = bool(conventions)
        return None

    def _is_stated(self, rescue: Rescue, problem: Problem) -> bool:
        setting, page, assumption = self.setting, self.record.page, rescue.assumption
        if assumption.domain == "positive" and all(
            letter(s.name) in assumptions.PARAMETERS for s in rescue.subjects
        ):
            return True
        if assumption.domain == "basis":  # such a notation is set up once, for the whole page
            return bool(assumption.cue.search(page.prose, 0, setting.offset + 200))
        if rescue.subjects:
            return all(self._is_said_of(subject, rescue) for subject in rescue.subjects)
        if "distinct indices" in assumption.options:
            differs = any(
                token.text == r"\ne" for other in page.named_in(setting.near) for token in other.tokens
            )
            return differs or bool(assumption.cue.search(setting.sentence))
        over_a_tilde = (
            self.record.has_iid_law and "markov" not in assumption.options and assumption.annotation
        )
        stating = list(filter(assumption.cue.search, self._sentences))
        is_independence = any("independent" in option for option in assumption.options)
        return bool(
            over_a_tilde or (stating and (not is_independence or self._covers(stating, rescue, problem)))
        )

    def _is_said_of(self, subject: Term, rescue: Rescue) -> bool:
        """A cue counts if it stands beside the symbol, or stands alone and suits the letter."""
        assumption, said = rescue.assumption, self.record.traits.mentions(subject.name, self.setting)
        if assumption.domain != "positive" and rescue.has_usual_letters:
            said += " | " + self._unattached
        said = affirmed(said)
        is_chance = letter(subject.name) in assumptions.CHANCES
        return bool(
            assumption.cue.search(said) or (is_chance and assumption.topic and assumption.topic.search(said))
        )

    @cached_property
    def _unattached(self) -> str:
        return " ".join(part for part in re.split(r"[.:;] ", self.setting.near) if not self._has_inline(part))

    @cached_property
    def _sentences(self) -> list[str]:
        """What those of this section affirm, up to just after the step."""
        prose, offset = self.record.page.prose, self.setting.offset
        start = max(offset + 200 - assumptions.CONVENTION_REACH, 0)
        section = prose[max(prose.rfind("§", start, offset) + 1, start) : offset + 200]
        return re.split(rf"\. |¶|{NEW_SUBJECT}", affirmed(section))

    def _covers(self, sentences: list[str], rescue: Rescue, problem: Problem) -> bool:
        """Whether independence is stated of these variables: "X and Y are independent" says nothing of Z."""
        page = self.record.page
        named = [[f for f in page.named_in(sentence) if f is not self.setting] for sentence in sentences]
        if not all(named) or any(s.args for s in problem.shapes.symbols if s.name in problem.random):
            return True
        events = list(problem.find("event"))
        if any(event.args[1:] for event in events):  # samples, whichever sentence speaks of them
            return True
        if "conditionally independent" in rescue.assumption.options:
            return any(map(assumptions.GIVEN.search, sentences))
        letters = {letter(token.text).lower() for formulas in named for f in formulas for token in f.tokens}
        variables = {letter(name).lower() for name in problem.random if "#" not in name}
        return variables | {event.name for event in events} <= letters

    def _has_inline(self, text: str) -> bool:
        return any(not other.formula.display for other in self.record.page.named_in(text))

    def consider(self, accused: Trial) -> None:
        """The trial that a step is to be refuted by need not be the one that came nearest."""
        claim, world = accused.claim, accused.outcome.world
        if world and not any(claim.terms == other.terms for _, other in self.unstated[:1]):
            self.unstated[:0] = [(rescue, claim) for rescue in _offered(accused, world.problem)]

    def by_unstated(self, only_usual: bool) -> Rescue | None:
        """A usual assumption that the page does not state, under which the step would hold."""
        for rescue, claim in self.unstated:
            is_plausible = rescue.is_usual or not (
                only_usual or rescue.assumption.letters or claim.sign in ORDERINGS
            )
            if is_plausible and not self._is_denied(rescue, claim):
                assumed = rescue.applied(claim)
                if not loners(assumed) and test(assumed).outcome.holds:
                    return rescue
        return None

    def _is_denied(self, rescue: Rescue, claim: Claim) -> bool:
        setting = self.setting
        if rescue.assumption.domain in SQUARE - {"projection"} and not self.record.maps.isdisjoint(
            rescue.subjects
        ):
            return True
        if rescue.subjects:
            said = (self.record.traits.mentions(subject.name, setting) for subject in rescue.subjects)
            return any(map(assumptions.GENERAL.search, said))
        if not rescue.assumption.needs:  # it is about notation, and not about chance
            return False
        # A bare product of probabilities may be a model. With a quotient or a sum, it is a law being applied.
        applies_law = "prob" in claim.ops and claim.ops & {"div", "sum", "integral"}
        is_law = applies_law and not assumptions.MODEL.search(setting.near)
        return bool(self.has_convention or is_law or assumptions.UNIVERSAL.search(setting.sentence))
