"""Try the standard assumptions on a step that fails: those the prose states, and then those it leaves out."""

import re
from dataclasses import dataclass, field
from functools import reduce

from derive.deciding import assumptions
from derive.deciding.assumptions import Rescue
from derive.deciding.claims import Claim, Trial, strangers
from derive.deciding.record import Record
from derive.deciding.trials import test
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Setting
from derive.terms.tree import letter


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
            offered = list(assumptions.rescues(world.problem if world else claim.problem()))
            stated = [rescue for rescue in offered if self._is_stated(rescue)]
            conventions = [rescue for rescue in stated if not rescue.subjects][:1]
            pairs = [[*conventions, rescue] for rescue in stated if conventions and rescue.subjects]
            for rescues in [[rescue] for rescue in stated] + pairs:
                trial = test(reduce(lambda assumed, rescue: rescue.applied(assumed), rescues, claim))
                if trial.outcome.holds:
                    return trial
                if is_nearest:
                    self.gave_up |= claim.purse.left < 0 and not rescues[0].subjects
                    self.failures += [trial] if trial.outcome.is_firm else []
            if is_nearest:
                self.unstated = [(rescue, claim) for rescue in offered if rescue not in stated]
                self.has_convention = bool(conventions)
        return None

    def _is_stated(self, rescue: Rescue) -> bool:
        setting, page, assumption = self.setting, self.record.page, rescue.assumption
        if assumption.domain == "positive" and all(
            letter(s.name) in assumptions.PARAMETERS for s in rescue.subjects
        ):
            return True
        if rescue.subjects:
            # A cue counts if it stands beside the symbol, or stands alone and suits the letter.
            unattached = " ".join(
                part for part in re.split(r"[.:;] ", setting.near) if not self._has_inline(part)
            )
            suits = (
                assumption.domain != "positive"
                and rescue.has_usual_letters
                and assumption.cue.search(unattached)
            )
            said = (self.record.traits.mentions(subject.name, setting) for subject in rescue.subjects)
            return bool(suits) or all(assumption.cue.search(text) for text in said)
        if "distinct indices" in assumption.options:
            differs = any(
                token.text == r"\ne" for other in page.named_in(setting.near) for token in other.tokens
            )
            return differs or bool(assumption.cue.search(setting.sentence))
        section = page.prose[page.prose.rfind("§", 0, setting.offset) + 1 : setting.offset + 200]
        over_a_tilde = (
            self.record.has_iid_law and "markov" not in assumption.options and assumption.annotation
        )
        return bool(assumption.cue.search(section[-assumptions.CONVENTION_REACH :]) or over_a_tilde)

    def _has_inline(self, text: str) -> bool:
        return any(not other.formula.display for other in self.record.page.named_in(text))

    def by_unstated(self, only_usual: bool) -> Rescue | None:
        """A usual assumption that the page does not state, under which the step would hold."""
        for rescue, claim in self.unstated:
            is_plausible = rescue.is_usual or not (
                only_usual or rescue.assumption.letters or claim.sign in ORDERINGS
            )
            if (
                is_plausible
                and not self._is_denied(rescue, claim)
                and test(rescue.applied(claim)).outcome.holds
            ):
                return rescue
        return None

    def _is_denied(self, rescue: Rescue, claim: Claim) -> bool:
        setting = self.setting
        if rescue.subjects:
            said = (self.record.traits.mentions(subject.name, setting) for subject in rescue.subjects)
            return any(map(assumptions.GENERAL.search, said))
        # A bare product of probabilities may be a model. With a quotient or a sum, it is a law being applied.
        applies_law = "prob" in claim.ops and claim.ops & {"div", "sum", "integral"}
        is_law = applies_law and not assumptions.MODEL.search(setting.near)
        return bool(self.has_convention or is_law or assumptions.UNIVERSAL.search(setting.sentence))
