"""Try a function on ordinary inputs and then on extreme ones, and gather what went wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from derive.implementations.arguments import Array
from derive.implementations.causes import Sample
from derive.implementations.comparing import Comparison, Failure, norm
from derive.implementations.probes import Probe, Prober, Sizes, Tier
from derive.implementations.reference import Reference
from derive.implementations.results import Agreement, InconclusiveError, Symptom

PLAIN_INPUTS = 35  # each size with each style
FEWEST_INPUTS = 8
DRAWS = 500  # in search of plain inputs at which the formula is defined
# Operations after which each stage ends. The last is some twenty seconds' worth.
PLAIN_WORK, VARIED_WORK, EXTREME_WORK = 150_000, 1_000_000, 5_000_000
Valued = tuple[Probe, Array]


def valued(probes: Iterable[Probe], prober: Prober, reference: Reference, work: float) -> Iterator[Valued]:
    """The probes that are within the domains and have an answer that floats can hold, with that answer."""
    limit = reference.spent + work
    for probe in probes:
        if reference.spent > limit:
            return
        given = prober.admitted(probe.given)
        expected = reference.value(given) if given and reference.allows(given) else None
        if given and expected is not None and norm(expected) <= prober.format.largest:
            yield Probe(probe.tier, given), expected


def plain_inputs(prober: Prober, reference: Reference) -> list[Valued]:
    probes = islice(prober.plain(), DRAWS)
    found = list(islice(valued(probes, prober, reference, 10 * PLAIN_WORK), FEWEST_INPUTS))
    if len(found) < FEWEST_INPUTS:
        why = Counter(reference.troubles).most_common(1) or [("it is too large, or too costly to compute", 0)]
        raise InconclusiveError(
            f"the formula has a value on {len(found) or 'none'} of the ordinary inputs tried: {why[0][0]}"
        )
    return found + list(islice(valued(probes, prober, reference, PLAIN_WORK), PLAIN_INPUTS - len(found)))


@dataclass
class Trial:
    comparison: Comparison
    plain: list[Valued]
    tried: Counter[str] = field(default_factory=Counter)
    asides: dict[str, Failure] = field(default_factory=dict)  # failures that decide nothing, by their excuse

    @property
    def sizes(self) -> list[Sizes]:
        return list({tuple(p.given.sizes.values()): p.given.sizes for p, _ in self.plain}.values())

    def run(self) -> Failure | None:
        """The first failure of logic, or else the first loss of digits."""
        prober, reference = self.comparison.prober, self.comparison.reference
        unstable = None
        for stage in (self.plain, valued(prober.varied(self.sizes), prober, reference, VARIED_WORK)):
            for failure in self.failures(stage):
                if failure.verdict is Agreement.WRONG:
                    return failure
                unstable = unstable or failure
        blind = sum(probe in self.comparison.blind for probe, _ in self.plain)
        if not unstable and 2 * blind > len(self.plain):
            raise InconclusiveError(
                "the two differ, but the formula is ill-conditioned even on ordinary inputs"
            )
        extreme = prober.extreme(self.sizes)
        unstable = unstable or next(self.failures(valued(extreme, prober, reference, EXTREME_WORK)), None)
        if not unstable and next(extreme, None):
            raise InconclusiveError(
                f"it matches on {self.tried.total()} inputs, but the rest cost too much to try"
            )
        return unstable

    def failures(self, inputs: Iterable[Valued]) -> Iterator[Failure]:
        for probe, expected in inputs:
            failure = self.comparison.failure(probe, expected)
            kind = "ordinary" if probe.tier.is_ordinary else "extreme"
            self.tried[kind] += probe not in self.comparison.blind
            if failure:
                if excuse := self.excuse(failure):
                    self.asides.setdefault(excuse, failure)
                else:
                    yield failure

    def excuse(self, failure: Failure) -> str:
        probe, far = failure.probe, self.comparison.subject.format.remote[0]
        if failure.symptom is Symptom.RAISES and 1 in probe.given.sizes.values():
            return "with a dimension of length 1"
        # Nearly all code squares something. That matters where the answer is on the input's own scale.
        size = norm(failure.expected)
        if probe.tier is Tier.REMOTE and (not size or far**-0.5 < size < far**0.5):
            return f"with entries beyond {far:.0e} or below {1 / far:.0e}"
        return ""

    def samples(self) -> list[Sample]:
        """What the function returns on the plain inputs, where that is finite."""
        calls = [
            (probe.given, expected, self.comparison.subject(probe.given).value)
            for probe, expected in self.plain
        ]
        return [
            Sample(*call)
            for call in calls
            if call[2] is not None and call[2].size and np.isfinite(call[2]).all()
        ]
