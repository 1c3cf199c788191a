"""Test a relation between two terms in random worlds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from flint import arb

from derive.terms.tree import Term, family
from derive.worlds import values
from derive.worlds.drawing import FAR, LONG, SPREAD
from derive.worlds.evaluate import holds, world_of
from derive.worlds.problem import Problem
from derive.worlds.solving import solve
from derive.worlds.values import Ball, BeyondError, ClashError, DivergenceError, UndefinedError, Value
from derive.worlds.world import World

AGREEMENTS = 3
STEPWISE = frozenset({"rel", "indicator", "cases", "sign", "floor", "ceil", "max", "min"})
EVEN = frozenset({"bars", "abs", "sqrt", "norm", "pow"})  # these can hide a sign
FOLDING = frozenset({"bars", "abs", "sqrt", "arcsin", "arccos", "arctan"})
CHEAP = 600  # operations in one world, below which more worlds are worth trying
FAR_EFFORT = 4_000  # operations in all the worlds that are out of the usual range
TIGHT, LOOSE = 1e-40, 1e-17  # relative tolerances, for certified balls and for values with a hidden error


class Result(Enum):
    HOLDS = auto()
    FAILS = auto()
    UNDEFINED = auto()
    CLASH = auto()
    DIVERGES = auto()


@dataclass(frozen=True)
class Outcome:
    result: Result
    note: str = ""
    world: World | None = None
    left: Value = None
    right: Value = None

    @property
    def holds(self) -> bool:
        return self.result is Result.HOLDS

    @property
    def vanishes(self) -> bool:
        return self.left is not None and values.is_finite(self.left) and values.largest(self.left) < 1e-20

    @property
    def is_firm(self) -> bool:
        """Whether this failure is a true counterexample."""
        return self.result is Result.FAILS and self.world is not None and not self.world.weak


class Instances:
    """The worlds of a problem that meet its conditions and in which both sides have a value.

    Terms after the first two are premises: a relation to be met, or a difference to be made zero.
    """

    def __init__(self, problem: Problem, unknown: Term | None = None) -> None:
        self.problem, self.unknown = problem, unknown
        self.failure = Outcome(Result.UNDEFINED, "the sides have no value at any point tried")
        premises = problem.terms[2:]
        self.conditions = [*problem.conditions, *(premise for premise in premises if premise.op == "rel")]
        self.gaps = [premise for premise in premises if premise.op != "rel"]
        self.found: dict[int, Outcome] = {}  # by world, for each further sense in which the claim is tried
        self.is_closed = not problem.free and problem.ops.isdisjoint({"prob", "integral", "identity", "ones"})

    def admits(self, world: World) -> bool:
        return all(holds(condition, world) for condition in self.conditions)

    def prepared(self, world: World) -> Outcome | None:
        if self.unknown and not all(solve(gap, self.unknown, world) for gap in self.gaps):
            return None
        return measured(world) if self.admits(world) else None

    def far_off(self, numbers: Iterable[int]) -> list[Outcome]:
        """Those of these worlds in which both sides have a value, as far as a fixed effort goes."""
        problem, found = self.problem, []
        left, problem.purse.left = problem.purse.left, FAR_EFFORT
        has_squares = problem.matrices or "prob" in problem.ops  # their work is done before it is counted
        for number in () if self.is_closed else numbers:
            is_too_long = LONG.get(number, 0) > (16 if has_squares else math.inf)
            with suppress(UndefinedError):
                if problem.purse.left > 0 and not is_too_long:
                    found.append(self.prepared(world_of(problem, number)))
        problem.purse.left = left
        return list(filter(None, found))

    def take(self, count: int) -> Iterator[Outcome]:
        if self.problem.shapes.clash:
            self.failure = Outcome(Result.CLASH, self.problem.shapes.clash)
            return
        found = wasted = 0
        patience = 40 if self.conditions else 3 if self.gaps else 6
        for number in range(1 if self.is_closed else 2 * count + patience):
            if found == count or (not found and number >= patience):
                return
            world = world_of(self.problem, number)
            try:
                outcome = self.found.get(number) or self.prepared(world)
            except UndefinedError as error:
                kind = {ClashError: Result.CLASH, DivergenceError: Result.DIVERGES}.get(
                    type(error), Result.UNDEFINED
                )
                if not number or kind is not self.failure.result:
                    self.failure = Outcome(kind if not number else Result.UNDEFINED, str(error), world)
                wasted += world.work
                if isinstance(error, BeyondError) or (wasted > CHEAP and number > 0 and not found):
                    return
                continue
            if outcome:
                found, self.found[number] = found + 1, outcome
                yield outcome


def measured(world: World) -> Outcome | None:
    """Both sides in one world, as a failure until something shows otherwise."""
    left, right = map(world.value, world.problem.terms[:2])
    infinite = [side for side in (left, right) if not values.is_finite(side)]
    if any(values.is_array(side) or not side.is_exact() or side.is_nan() for side in infinite):
        return None
    if infinite and "infinity" not in world.problem.ops:
        return None
    return Outcome(Result.FAILS, "", world, left, right)


def aligned(left: Value, right: Value, problem: Problem) -> tuple[list[Ball], list[Ball]] | None:
    """The entries of both sides, in pairs, if the shapes allow."""
    shapes = values.shape(left), values.shape(right)
    a, b = values.entries(left), values.entries(right)
    if shapes[0] == shapes[1]:
        return a, b
    # A gradient, or a vector written as a list, may lie or stand.
    if (
        1 in shapes[0]
        and shapes[0] == shapes[1][::-1]
        and not problem.ops.isdisjoint({"derivative", "list", "row"})
    ):
        return a, b
    zero = next((side for side in (left, right) if not values.is_array(side) and side.is_zero()), None)
    return None if zero is None else ((a * len(b), b) if len(a) == 1 else (a, b * len(a)))


def agree(left: Value, right: Value, world: World) -> bool | None:
    """None where the balls are too wide to tell."""
    pairs = aligned(left, right, world.problem)
    if pairs is None:
        return False
    if not (values.is_finite(left) and values.is_finite(right)):
        return bool(pairs[0][0] == pairs[1][0])
    scale = max(values.largest(left), values.largest(right))
    smaller = min(values.largest(left), values.largest(right))
    is_zero = smaller == 0 or (
        smaller < 1e-22 and scale < 1e-22 and "add" in world.problem.ops and world.inexact
    )
    slack = (LOOSE * scale + 1e-20 * is_zero) if world.inexact else 0
    for a, b in zip(*pairs, strict=True):
        gap = a - b
        if abs(gap) > slack:
            return False
        if not gap.rad() <= max(scale, arb(1) if gap.contains(0) and scale < 1e-60 else scale) * (
            LOOSE if world.inexact else TIGHT
        ):
            return None
    return True


def _fails_far_off(instances: Instances, agreed: Outcome) -> Outcome | None:
    """Sides with kinks can agree on small values of one sign only: |a + b| = |a| + |b|, min(x, 10) = x."""
    world = agreed.world
    if not world or world.inexact or world.work > CHEAP or instances.gaps:
        return None
    problem = instances.problem
    numbers = [*FAR] if problem.ops & (STEPWISE | FOLDING) else []
    if any(part.args[2].free and part.args[3].free for part in problem.find("sum", "prod")):
        numbers[:0] = SPREAD  # between two small sizes there are hardly any terms
    if problem.ops & STEPWISE and (problem.shapes.indices or problem.shapes.sizes):
        numbers.append(min(LONG))
    for far in instances.far_off(numbers):
        if far.world and not far.world.inexact and agree(far.left, far.right, far.world) is False:
            return far
    return None


def equal(instances: Instances) -> Outcome:
    problem = instances.problem
    domains = (problem.domain(name) for name in problem.free)
    is_discrete = any(domain and (domain.members or domain.kind == "one-hot") for domain in domains)
    has_steps = is_discrete or not problem.ops.isdisjoint(STEPWISE)
    wanted = 12 if has_steps else 6 if problem.is_kinked and not problem.ops.isdisjoint(EVEN) else AGREEMENTS
    agreed: list[Outcome] = []
    for outcome in instances.take(wanted):
        assert outcome.world
        verdict = agree(outcome.left, outcome.right, outcome.world)
        if verdict is False:
            return outcome
        if verdict:
            agreed.append(outcome)
            problem.purse.encourage()
            if len(agreed) >= AGREEMENTS and outcome.world.work > CHEAP:
                break
    if len(agreed) < (1 if instances.is_closed else AGREEMENTS):
        return instances.failure if not agreed else Outcome(Result.UNDEFINED, "the sides seldom have a value")
    if failure := _fails_far_off(instances, agreed[0]):
        return failure
    if problem.free and not any(side.op == "num" for side in problem.terms[:2]):
        is_stepwise = not problem.ops.isdisjoint(STEPWISE)
        if (is_stepwise or "derivative" in problem.ops) and all(outcome.vanishes for outcome in agreed):
            return Outcome(Result.UNDEFINED, "both sides were zero at every point tried")
        if is_stepwise and instances.gaps and len({values.show(outcome.left) for outcome in agreed}) == 1:
            return Outcome(Result.UNDEFINED, "the premise was solved in one of the cases only")
    return passing(min(agreed, key=lambda outcome: outcome.vanishes))


def passing(outcome: Outcome, note: str = "") -> Outcome:
    return Outcome(Result.HOLDS, note, outcome.world, outcome.left, outcome.right)


def equal_up_to_constant(instances: Instances, subjects: Sequence[Term], by_ratio: bool) -> Outcome:
    """Vary the subject with all else fixed: the ratio or the difference of the sides must not move."""
    agreed: list[Outcome] = []
    shapes = instances.problem.shapes
    wanted = {(family(subject.name), len(subject.args)) for subject in subjects}
    parts = [
        s
        for s in shapes.symbols
        if any(
            family(s.name) == name
            and (len(s.args) == arity or (len(s.args) > arity and s.args[-1].op != "num"))
            for name, arity in wanted
        )
    ]
    arrays = [(shapes.layout(s)[0], len(s.args) + len(shapes.layout(s)[1])) for s in parts]
    for first in instances.take(AGREEMENTS + 2):
        assert first.world
        gaps, moves = [], False
        for salt in range(3):
            world = world_of(instances.problem, first.world.number)
            world.salts = dict.fromkeys(arrays, (salt,)) if salt else {}
            try:
                outcome = instances.prepared(world) if salt else first
            except UndefinedError:
                continue
            if outcome is None:
                continue
            pairs = aligned(outcome.left, outcome.right, instances.problem)
            if pairs is None:
                return outcome
            gaps += [
                a / b if by_ratio else a - b + values.largest(first.left) for a, b in zip(*pairs, strict=True)
            ][: None if by_ratio else 1]
            moves |= agree(first.right, outcome.right, first.world) is False
        verdicts = [agree(gaps[0], gap, first.world) if gap.is_finite() else None for gap in gaps[1:]]
        if False in verdicts:
            return Outcome(
                Result.FAILS,
                f"their {'ratio' if by_ratio else 'difference'} is not constant",
                first.world,
                first.left,
                first.right,
            )
        if moves and all(verdicts) and not (by_ratio and gaps[0].contains(0)):
            agreed.append(first)
        if len(agreed) == AGREEMENTS:
            return passing(agreed[0])
    return instances.failure
