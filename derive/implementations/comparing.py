"""Compare a function with its formula at one input.

Errors are measured against the largest entry of the result. A function is never blamed for more than
rounding its input would already cost: that is the conditioning of the problem, not a fault of the code.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from derive.implementations.arguments import Array, Input
from derive.implementations.calling import Call, Subject
from derive.implementations.probes import Probe, Prober, Tier
from derive.implementations.reference import Reference
from derive.implementations.results import Agreement, Symptom

# As shares of a format's digits.
MATCH = 0.63  # agreement on an ordinary input: ten digits in float64, which special functions all reach
GROSS = 0.25  # a difference this early is no rounding, on an ordinary input
WELL_CONDITIONED = 1 / 3  # what the conditioning must leave for an input to count against the code
NUDGE = 2.0**-42  # the least relative change whose effect float64 still measures to three digits
# Comparisons between these are exact on small whole numbers, so a tie is no matter of rounding.
EXACT = frozenset({"sym", "num", "add", "neg", "mul", "transpose", "bars", "sum", "blank", "rel"})


@dataclass(frozen=True, eq=False)
class Failure:
    probe: Probe
    expected: Array
    call: Call
    verdict: Agreement
    symptom: Symptom
    complaint: str = ""  # for a failure that is more than a different number
    lost: float | None = None  # digits, beyond the conditioning
    attainable: float | None = None


def norm(array: Array) -> float:
    return float(np.abs(array).max())


def fitted(value: Array, expected: Array, given: Input) -> Array | None:
    """The value in the expected shape. An axis of length 1 may come and go only where some size is 1."""
    is_degenerate = 1 in expected.shape or any(1 in array.shape for array in given.values.values())
    if is_degenerate and value.squeeze().shape == expected.squeeze().shape:
        return value.reshape(expected.shape)
    return value if value.shape == expected.shape else None


@dataclass(frozen=True)
class Comparison:
    subject: Subject
    reference: Reference
    prober: Prober
    typical: float  # the size of the formula's value on plain inputs
    blind: set[Probe] = field(default_factory=set)  # where the two differed, and nothing could be concluded

    def failure(self, probe: Probe, expected: Array) -> Failure | None:
        call = self.subject(probe.given)
        found = self._judge(probe, expected, call)
        if found is None or not self.reference.is_certified:
            return found
        again = self.reference.value(probe.given, careful=True)
        if again is None:
            self.blind.add(probe)
            return None
        return found if np.array_equal(again, expected) else self._judge(probe, again, call)

    def _judge(self, probe: Probe, expected: Array, call: Call) -> Failure | None:
        form, tier = self.subject.format, probe.tier
        failure = Failure(
            probe, expected, call, Agreement.WRONG, call.symptom or Symptom.DIFFERS, call.complaint
        )
        if call.symptom is Symptom.CHANGES_INPUT or (
            call.symptom is Symptom.WRONG_SHAPE and tier.is_ordinary
        ):
            return failure
        error = math.inf
        if call.value is not None:
            value = fitted(call.value, expected, probe.given)
            if value is None:
                said = f"returns shape {call.value.shape}, where the formula has shape {expected.shape}"
                return replace(failure, symptom=Symptom.WRONG_SHAPE, complaint=said)
            if np.isfinite(value).all():
                error = norm(value - expected)
            else:
                failure = replace(failure, symptom=Symptom.NOT_FINITE)
        size = norm(expected) or self.typical  # no digit of a zero can be right or wrong
        if error <= max(size * form.eps**MATCH, form.smallest):
            return None
        reach = max(size, self._sensitivity(probe, expected))
        attainable = form.digits - math.log10(reach) + math.log10(size)
        well_conditioned = attainable >= WELL_CONDITIONED * form.digits
        if not well_conditioned:
            self.blind.add(probe)
        if error <= reach * form.eps**MATCH and tier.is_ordinary:
            return None
        if tier.is_ordinary and not call.overflowed:
            if math.isfinite(error) and self._is_logical(probe, expected, call, error, reach):
                return failure
            is_refusal = call.symptom is Symptom.RAISES and not self._rounding_explains(probe, size)
            if well_conditioned and not math.isfinite(error) and (tier is Tier.PLAIN or is_refusal):
                return failure
        if call.symptom is Symptom.RAISES and attainable < form.unstable:
            return None  # code may refuse a problem that has lost half its digits already
        kept = math.log10(size) - math.log10(error)
        lost = attainable - kept
        # With no digit left there is little more to lose: the root of a cancelled square stops there.
        is_ruined = kept < 1 and lost >= 0.75 * form.unstable
        if well_conditioned and (lost >= form.unstable or is_ruined):
            lost = min(lost, attainable)
            return replace(failure, verdict=Agreement.UNSTABLE, lost=lost, attainable=attainable)
        return None

    def _sensitivity(self, probe: Probe, expected: Array) -> float:
        """How far the formula moves for each unit of relative change in the input."""
        problem = self.reference.target.problem
        has_kinks = "derivative" in problem.ops  # at 0 no derivative of |x| is the right one
        if (
            probe.tier is Tier.WHOLE
            and "rel" in problem.ops
            and not has_kinks
            and self._is_exact(probe.given)
        ):
            return 0.0
        share = max(NUDGE, self.subject.format.eps)
        moved = [self.reference.value(near) for near in self.prober.nudged(probe.given, share, has_kinks)]
        if any(value is None or value.shape != expected.shape for value in moved):
            return math.inf
        return max(norm(value - expected) for value in moved) / share

    def _is_exact(self, given: Input) -> bool:
        exact = all(relation.ops <= EXACT for relation in self.reference.target.problem.find("rel"))
        return exact and all((value % 1 == 0).all() for value in given.values.values())

    def _rounding_explains(self, probe: Probe, error: float) -> bool:
        return error <= 16 * self.reference.rounding(probe.given, self.subject.format.bits)

    def _is_logical(self, probe: Probe, expected: Array, call: Call, error: float, reach: float) -> bool:
        """Whether more precision would not help. Rounding is small, or erratic, or the formula's own."""
        form = self.subject.format
        if error <= 1000 * form.eps * self.typical or self._rounding_explains(probe, error):
            return False
        if error > max(reach, self.typical) * form.eps**GROSS:
            return True
        if call.value is None or call.dtype == "float32" != form.name:
            return False
        gap = call.value.reshape(expected.shape) - expected
        for near in self.prober.nudged(probe.given, form.eps**0.3 / 4):
            near = near.replacing({name: form.rounded(value) for name, value in near.values.items()})
            truth, value = self.reference.value(near), self.subject(near).value
            if truth is None or value is None or value.size != gap.size or truth.shape != gap.shape:
                return False
            if not norm(value.reshape(gap.shape) - truth - gap) < error / 8:
                return False
        return True
