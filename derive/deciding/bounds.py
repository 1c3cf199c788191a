"""Inequalities: sample, then climb from the tightest samples towards a violation."""

import math
from contextlib import suppress
from itertools import chain

from flint import arb

from derive.deciding.compare import Instances, Outcome, Result, aligned, measured, passing
from derive.terms.domains import PLAIN_DOMAINS
from derive.terms.printing import latex
from derive.terms.tree import Term
from derive.worlds import values
from derive.worlds.drawing import FAR, LONG
from derive.worlds.evaluate import world_of
from derive.worlds.problem import Problem
from derive.worlds.scopes import Cell
from derive.worlds.solving import solve
from derive.worlds.values import UndefinedError
from derive.worlds.world import World

SAMPLES = 24
CLIMBS = 3
MOVES = 70
APPROXIMATE = frozenset({"integral", "limit", "infinity"})  # their methods are made for moderate values
EFFORT = 40_000  # nodes evaluated, after which the samples so far must do


def _margin(outcome: Outcome, sign: str) -> float | None:
    """How far the inequality is from failing, between -1 and 1. Zero where the sides may be equal."""
    assert outcome.world
    pairs = aligned(outcome.left, outcome.right, outcome.world.problem)
    if pairs is None or min(values.shape(outcome.left)) > 1:
        return None
    margins = []
    for a, b in zip(*pairs, strict=True):
        gap, scale = b - a if sign in ("<", r"\le") else a - b, abs(a) + abs(b)
        if not gap.is_finite():
            margins.append(1.0 if gap > 0 else -1.0)
        elif gap.contains(0) or (outcome.world.inexact and abs(gap) < scale * 1e-17 + 1e-22):
            margins.append(0.0)
        else:
            margins.append(float((gap / (scale + 1e-3)).mid()) or math.copysign(1e-300, float(gap.sgn())))
    return min(margins)


def ordered(instances: Instances, sign: str, nonzero: bool = False) -> Outcome:
    samples: list[tuple[float, Outcome]] = []
    effort = 0
    for outcome in instances.take(SAMPLES):
        margin = _margin(outcome, sign)
        if margin is None:
            return Outcome(Result.UNDEFINED, "the sides are not numbers, and so have no order")
        if margin < 0:
            return outcome
        samples.append((margin, outcome))
        if len(samples) > 3:
            instances.problem.purse.encourage()
        effort += outcome.world.work if outcome.world else 0
        if effort > EFFORT and len(samples) >= 8:
            break
    if len(samples) < (1 if instances.is_closed else 6):
        return instances.failure
    samples.sort(key=lambda sample: sample[0])
    if sign in ("<", ">") and samples[len(samples) // 2][0] == 0:
        return samples[0][1]
    shown = passing(
        samples[-1][1], "" if instances.is_closed else "at every point tried, which is weaker than a proof"
    )
    if effort < EFFORT and not instances.gaps:
        for margin, outcome in [*samples[: CLIMBS - 1], samples[len(samples) // 2]]:
            if violation := _climb(instances, outcome, margin, sign):
                return violation
    if sign in ("<", ">") and (doubt := _doubt_of_strictness(instances, samples[0][1], sign, nonzero)):
        return Outcome(Result.UNDEFINED, f"it holds, but {doubt}")
    return _fails_far_off(instances, sign) or shown


def _doubt_of_strictness(instances: Instances, tightest: Outcome, sign: str, nonzero: bool) -> str:
    if part := _vanishing_part(instances, sign, nonzero):
        return f"not strictly: the sides are equal where {latex(part)} = 0"
    if not (nonzero or instances.gaps) and _ties(instances, tightest, sign):
        return "not strictly: the sides meet where all values are equal"
    return "the work ran out before its strictness was tested" if instances.problem.purse.left < 0 else ""


def _fails_far_off(instances: Instances, sign: str) -> Outcome | None:
    """A climb stays near its start and changes no size, yet a wrong bound may fail only for large ones."""
    if instances.gaps or not instances.problem.ops.isdisjoint(APPROXIMATE):
        return None
    for far in chain.from_iterable(map(instances.far_off, (FAR, LONG))):
        if (_margin(far, sign) or 0) < 0 and _is_stable(instances, far):
            return far
    return None


def _is_stable(instances: Instances, far: Outcome) -> bool:
    """Far off, a difference quotient can be wrong in every digit. Then a finer one gives another value."""
    assert far.world
    if not far.world.inexact:
        return True
    with values.precision(2 * values.BITS):
        finer = instances.far_off([far.world.number])
    gap, *gaps = (values.largest(values.minus(each.left, each.right)) for each in (far, *finer))
    return any(abs(other - gap) < gap / 1000 for other in gaps)


def _vanishing_part(instances: Instances, sign: str, nonzero: bool) -> Term | None:
    """Sampling never lands on the one point where a square is zero, so that point is tried."""
    problem = instances.problem
    parts = [
        part
        for part in problem.find("add", "sym")
        if part.free and part.free <= problem.free and part not in problem.terms
    ]
    for part in parts[:12]:
        unknowns = [s for s in part.find("sym") if not s.args and _may_vanish(s, part, problem, nonzero)]
        unknowns = [
            s for s in unknowns if s.name not in problem.shapes.sizes and s.name not in problem.shapes.indices
        ]
        if not unknowns or unknowns[-1] in problem.shapes.heads:
            continue
        world = world_of(problem, 0)
        try:
            for cell in world.cells(part)[0] if part.op == "sym" else ():
                world.pin(cell, values.ZERO)
            found = (
                (part.op == "sym" or solve(part, unknowns[-1], world))
                and instances.admits(world)
                and measured(world)
            )
        except UndefinedError:
            continue
        if found and _margin(found, sign) == 0:
            return part
    return None


def _may_vanish(symbol: Term, part: Term, problem: Problem, nonzero: bool) -> bool:
    domain = problem.domain(symbol.name)
    if domain is None:
        return not nonzero
    return domain.has_zero and symbol is part and (domain.kind == "spd" or not nonzero)


def _ties(instances: Instances, sample: Outcome, sign: str) -> bool:
    """Nor does sampling land where all values are the same, though most bounds are attained there."""
    assert sample.world
    world = world_of(instances.problem, sample.world.number)
    for cell, low, high in _free_cells(sample.world):
        if low < 0.5 < high:
            world.pin(cell, arb(0.5))
    with suppress(UndefinedError):
        found = instances.admits(world) and measured(world)
        return bool(found and _margin(found, sign) == 0)
    return False


def _free_cells(world: World) -> list[tuple[Cell, float, float]]:
    shapes = world.shapes
    names = {shapes.layout(symbol)[0]: symbol.name for symbol in shapes.symbols}
    found = []
    for cell in world.drawn:
        name = names.get(cell[0], "")
        domain = world.problem.domain(name)
        is_whole = name in shapes.sizes or name in shapes.indices
        if name and not is_whole and (domain is None or domain.kind in PLAIN_DOMAINS):
            found.append((cell, domain.low if domain else -math.inf, domain.high if domain else math.inf))
    return found


def _climb(instances: Instances, start: Outcome, margin: float, sign: str) -> Outcome | None:
    world = start.world
    assert world
    cells = _free_cells(world)
    point = {cell: float(world.drawn[cell].mid()) for cell, _, _ in cells}
    strides = dict.fromkeys(point, 0.4)
    for move in range(min(MOVES, 30 * len(cells))):
        cell, low, high = cells[move % len(cells)]
        now = point[cell]
        tried = now + strides[cell]
        tried = min(
            max(tried, low + (now - low) / 8 if low > -math.inf else -1e3),
            high - (high - now) / 8 if high < math.inf else 1e3,
        )
        world.pin(cell, arb(tried))
        try:
            outcome = measured(world) if instances.admits(world) else None
        except UndefinedError:
            outcome = None
        found = _margin(outcome, sign) if outcome else None
        if found is not None and found < 0:
            return outcome
        if found is not None and found < margin:
            margin, point[cell], strides[cell] = found, tried, strides[cell] * 2
        else:
            world.pin(cell, arb(now))
            strides[cell] *= -0.6
    return None
