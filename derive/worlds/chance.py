"""Probabilities and expectations over a finite random model.

The joint distribution of any set of variables is a mixture of product distributions. That obeys the sum,
product and Bayes rules for every subset at once, and makes nothing independent by accident.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from itertools import product as grid
from operator import mul

from flint import arb, ctx

from derive.terms.degrees import degree
from derive.terms.tree import BLANK, Term, integer, letter
from derive.worlds import values
from derive.worlds.drawing import FAR, LONG, smooth
from derive.worlds.laws import GAUSS_DEGREE, NOISE_DEGREE, UndrawnError, random_weights
from derive.worlds.network import Network
from derive.worlds.problem import Problem
from derive.worlds.scopes import Index
from derive.worlds.values import ONE, ZERO, Ball, BeyondError, UndefinedError, Value, exact
from derive.worlds.world import World

COMPONENTS = 3
SHARPNESS = 12  # in the far worlds, where some outcomes are all but impossible
POINTS = (0.25, 0.625, 0.8125)  # inside every usual domain
WIDER_POINTS = {"positive": (0.25, 1.625, 2.8125), "signed": (-1.25, 0.625, 2.8125)}  # by the world's style
BALLS = {point: arb(point) for point in chain(POINTS, *WIDER_POINTS.values())}
LARGEST_SUPPORT = 300
Place = tuple[Hashable, ...]  # a point, with each coordinate as its mantissa and exponent


@dataclass(slots=True, eq=False)
class Outcome:
    """That one variable takes one value."""

    label: str
    index: Index
    value: Ball
    shares: dict[str, tuple[Ball, ...]] = field(default_factory=dict)  # under each law, with no context


def _beyond_the_model(body: Term, conditions: list[Term]) -> str:
    """A law with few outcomes stands in for all others only so far."""
    normals = frozenset(name for name in body.free if name.endswith("#gauss"))
    if normals and degree(body, normals) > GAUSS_DEGREE:
        return "this expectation of a normal variable is not computed"
    if any(degree(body, frozenset({name})) > NOISE_DEGREE for name in body.free if name.endswith("#noise")):
        return "the mean and the variance do not settle this expectation"
    if any(given.op != "sym" and given.free & body.free for given in conditions):
        return "an expectation given a function of its own variables is not computed"
    return ""


def expectation(term: Term, world: World) -> Value:
    if term.args[1:]:
        return _mean(term, world)
    memo = world.scope.averaged(term.mask)
    if term not in memo:
        memo[term] = _mean(term, world)
    return memo[term]


def _mean(term: Term, world: World) -> Value:
    body, *conditions = term.args
    if trouble := world.problem.tables.recall(term, _beyond_the_model, body, conditions):
        raise BeyondError(trouble)
    seen = [(condition, world.value(condition)) for condition in conditions]
    total, mass = ZERO, ZERO
    branches: list[tuple[Ball, dict[Hashable, int]]] = [(ONE, {})]
    while branches:
        weight, outcomes = branches.pop()
        world.spend(1)
        scope = world.scope.drawing(world.problem.random_mask, outcomes)
        try:
            gaps = (values.minus(world.value_in(scope, condition), value) for condition, value in seen)
            if all(values.largest(gap) < 1e-40 for gap in gaps):
                total, mass = values.plus(total, world.value_in(scope, body) * weight), mass + weight
        except UndrawnError as new:
            branches += [(weight * w, {**outcomes, new.source: k}) for k, w in enumerate(new.weights)]
    return total / mass


def expectation_under(term: Term, world: World) -> Value:
    body, symbol, density = term.args
    world.weak = True
    points, variable, total = support(symbol, world), world.variable(symbol), ZERO
    for point in points:
        weight = world.value_at(density, variable, point)
        total = values.plus(total, values.product([world.value_at(body, variable, point), weight]))
    return total


def _ranges(problem: Problem) -> dict[str, Term]:
    """For each variable that a sum with limits runs over the values of, that sum."""
    found = {}
    for binder in problem.find("sum"):
        for event in binder.args[0].find("event"):
            as_index = "indexed values" in problem.frame.options and binder.args[1] in event.args[1:]
            as_value = event.args[0] is binder.args[1] and binder.args[2] is not BLANK
            if (as_index or as_value) and not any("prob" in end.ops for end in binder.args[2:]):
                found[event.name] = binder
    return found


def _is_tail(binder: Term, label: str, problem: Problem) -> bool:
    """A sum that starts at a symbol, or ends at a value of its own variable, leaves values out."""
    first, last = binder.args[2:]
    own = {event.args[0] for event in problem.find("event") if event.name == label}
    return last is not BLANK and (bool(first.free) or last in own or last.name == label)


def _literals(problem: Problem) -> dict[str, set[int]]:
    found = defaultdict(set)
    for event in problem.find("event"):
        for part in event.args if "indexed values" in problem.frame.options else event.args[:1]:
            if (number := integer(part)) is not None:
                found[event.name].add(number)
    return found


def _values_of(label: str, world: World) -> list[Ball]:
    problem = world.problem
    binder = problem.tables.recall("ranges", _ranges, problem).get(label)
    literals = problem.tables.recall("literals", _literals, problem).get(label)
    domain = problem.domain(label) or problem.domain(label.upper())
    if binder and _is_tail(binder, label, problem):
        world.weak = True  # it may yet hold all the values that the page allows
    elif binder and binder.args[3] is not BLANK:
        first, last = (values.whole(world.value(end)) for end in binder.args[2:])
        if first is not None and last is not None and last - first < LARGEST_SUPPORT:
            return [exact(at) for at in range(first, last + 1)]
    elif binder and binder.args[2].op == "set" and "each" not in binder.args[2].ops:
        return [world.value(member) for member in binder.args[2].args]
    elif binder and "indexed values" in world.frame.options:
        return [exact(at) for at in world.span(world.shapes.axis(("index", binder.args[1].name)))]
    if domain and domain.members:
        return [exact(member) for member in domain.members]
    if literals:
        return [exact(at) for at in sorted(literals | ({0, 1} if literals <= {0, 1} else set()))]
    if count := LONG.get(world.number):
        return [arb((at + 0.5) / count) for at in range(count)]
    wider = WIDER_POINTS.get(world.style, POINTS)
    fits = domain is None or all(domain.low < point < domain.high for point in wider)
    return [BALLS[point] for point in (wider if fits else POINTS)]


def support(variable: Term, world: World) -> list[Value]:
    """The values that a sum or integral without limits gives its variable."""
    if variable.op != "sym":
        raise BeyondError("only a symbol can be summed over")
    cells, rows, columns = world.cells(variable)
    labels = [event.name for event in world.problem.find("event") if event.args[0] is variable]
    each = _values_of(labels[0] if labels else letter(variable.name).lower(), world)
    if not labels or _is_whole(labels[0], world):
        return each if len(cells) == 1 else _arrays(rows, columns)
    if len(each) ** len(cells) > LARGEST_SUPPORT:
        raise UndefinedError("the sum has too many terms in this world")
    return [values.array(rows, columns, point) for point in grid(each, repeat=len(cells))]


@lru_cache(maxsize=64)
def _arrays(rows: int, columns: int) -> list[Value]:
    """The values of a variable that is a whole array."""
    entries = ([arb(POINTS[(k + at) % 3] + at // 3 / 64) for at in range(rows * columns)] for k in range(3))
    return [values.array(rows, columns, each) for each in entries]


def _is_whole(label: str, world: World) -> bool:
    """Whether a vector is one variable, because its entries are never asked about."""
    return len({len(event.args) for event in world.problem.find("event") if event.name == label}) < 2


def _outcomes(events: Term, world: World) -> list[Outcome]:
    """What an event, or a list of them, says."""
    memo = world.scope[events.mask & world.scope.varied]
    if (found := memo.get((Outcome, events))) is None:
        found = memo[Outcome, events] = list(_spelt_out(events, world))
    return list(found)


def _spelt_out(event: Term, world: World) -> Iterator[Outcome]:
    if event.op == "list":
        for part in event.args:
            yield from _outcomes(part, world)
    elif event.op == "each":
        first, last = (values.whole(world.value(end)) for end in event.args[2:])
        if first is None or last is None or last - first > LARGEST_SUPPORT:
            raise UndefinedError("a limit of a list is not a small whole number")
        variable = world.variable(event.args[1])
        for at in range(first, last + 1):
            with world.within(world.scope.where(variable, exact(at))):
                found = _outcomes(event.args[0], world)
            yield from found
    elif "indexed values" in world.frame.options and event.args[0].op == "sym" and len(event.args) == 2:
        yield Outcome(event.name, (), world.value(event.args[1]))
    else:
        index, value = tuple(map(world.index, event.args[1:])), world.value(event.args[0])
        if index or not values.is_array(value) or _is_whole(event.name, world):
            yield Outcome(event.name, index, value)
        else:
            for at, row in enumerate(value.tolist(), 1):
                yield Outcome(event.name, (at,), values.array(len(row), 1, row))


def probability(term: Term, world: World) -> Value:
    targets, given = _outcomes(term.args[0], world), _outcomes(term.args[1], world)
    if "indicator" in world.problem.ops and any(o.label in world.problem.random_kin for o in targets):
        world.weak = True  # P(X = k) and P(X < k) come from separate models
    if "markov" in world.frame.options:  # of its own chain, a state depends on its neighbours alone
        total = ONE
        for target in sorted(targets, key=_time):
            states = sorted((o for o in given if o.label == target.label), key=_time)
            now = sum(_time(o) < _time(target) for o in states)
            kept = [o for o in given if o not in states or o in states[max(now - 1, 0) : now + 1]]
            total *= _joint(term.name, [target, *kept], world) / _joint(term.name, kept, world)
            given = [*given, target]
        return total
    joint = _joint(term.name, targets + given, world)
    return joint / _joint(term.name, given, world) if given else joint


def _time(outcome: Outcome) -> list[int]:
    return [at for at in outcome.index if isinstance(at, int)]


def _joint(name: str, outcomes: list[Outcome], world: World) -> Ball:
    distinct: dict[tuple[str, Index], Outcome] = {}
    for outcome in outcomes:
        known = distinct.setdefault((outcome.label, outcome.index), outcome)
        if known is outcome or not outcome.label:
            continue
        if not values.largest(values.minus(known.value, outcome.value)) < 1e-40:
            twin = Outcome(outcome.label + "'", outcome.index, outcome.value)
            distinct[twin.label, twin.index] = twin
    outcomes = list(distinct.values())
    options = world.frame.options
    if "independent" in options and "conditionally independent" not in options:
        return values.product([_mixture(name, [outcome], world, []) for outcome in outcomes])
    if "conditionally independent" not in options:
        return _mixture(name, outcomes, world, [])
    return _given_conditions(name, outcomes, world)


def _given_conditions(name: str, outcomes: list[Outcome], world: World) -> Ball:
    """The joint probability, where samples are independent given the hubs and their own states."""
    network: Network = world.problem.tables.recall("network", Network, world.problem)
    hubs = [outcome for outcome in outcomes if outcome.label in network.hubs]
    states = [outcome for outcome in outcomes if outcome.label in network.states]
    rest = [outcome for outcome in outcomes if outcome.label not in (*network.hubs, *network.states)]
    samples = defaultdict(list)
    for outcome in rest:
        samples[network.sample(outcome.label, outcome.index) or outcome.label].append(outcome)
    needed: list[tuple[str, Index]] = [(label, ()) for label in network.hubs if rest or states]
    needed += [(label, at) for label in network.states for at in samples if isinstance(at, tuple)]
    known = {(hub.label, ()) for hub in hubs} | {(state.label, state.index) for state in states}
    if missing := next((each for each in needed if each not in known), None):
        each = _values_of(missing[0], world)
        return sum((_joint(name, [*outcomes, Outcome(*missing, value)], world) for value in each), ZERO)
    context = [x for hub in sorted(hubs, key=lambda o: o.label) for x in values.entries(hub.value)]
    total = _mixture(name, hubs, world, []) * _mixture(name, states, world, context)
    for at, sample in samples.items():
        own = [x for state in states if state.index == at for x in values.entries(state.value)]
        total *= _mixture(name, sample, world, context + own)
    return total


def _mixture(name: str, outcomes: list[Outcome], world: World, context: list[Ball]) -> Ball:
    world.spend(2 * len(outcomes))
    weights = world.tables.recall(name, random_weights, name, COMPONENTS, world)
    for outcome in outcomes:
        known = {} if context else outcome.shares
        if name not in known:
            known[name] = _shares(name, outcome, world, context)
        weights = map(mul, weights, known[name], strict=True)
    return sum(weights, ZERO)


def _shares(name: str, outcome: Outcome, world: World, context: list[Ball]) -> tuple[Ball, ...]:
    """The probability of one outcome in each component."""
    point, label = values.entries(outcome.value), outcome.label

    def support() -> tuple[Place, ...]:
        if len(point) == 1:
            return tuple(_place([x]) for x in _values_of(label, world))
        return tuple(_place(array.entries()) for array in _arrays(len(point), 1))

    index = outcome.index[1:] if "identical" in world.frame.options else outcome.index
    law = (world.problem.seed, world.number, name, label, index)
    places = world.tables.recall((label, len(point)), support)
    shares = _normalised(law, _place(context), places, _place(point), ctx.prec)
    world.inexact |= not all(map(arb.is_exact, point))
    return shares


@lru_cache(maxsize=1 << 11)
def _normalised(
    law: Index, context: Place, support: tuple[Place, ...], point: Place, bits: int
) -> tuple[Ball, ...]:
    """A value outside the support, as a free symbol has, counts as one more."""
    rows = [_heights(law, context, place, bits) for place in dict.fromkeys((*support, point))]
    totals = (sum(column, ZERO) for column in zip(*rows, strict=True))
    return tuple(map(arb.__truediv__, _heights(law, context, point, bits), totals, strict=True))


@lru_cache(maxsize=1 << 11)
def _heights(law: Index, context: Place, point: Place, bits: int) -> tuple[Ball, ...]:
    inputs = [*(3 * arb(x) for x in point), *map(arb, context)]
    sharpness = SHARPNESS if law[1] in FAR else 1
    return tuple((smooth(inputs, (*law, at)) * sharpness).exp() for at in range(COMPONENTS))


def _place(balls: list[Ball]) -> Place:
    if not balls:
        return ()
    if not all(map(arb.is_finite, balls)):
        raise UndefinedError("a probability is asked of no number")
    return tuple([x.mid().man_exp() for x in balls])
