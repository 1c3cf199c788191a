"""The laws of random variables: a few outcomes, which stand in for any distribution."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from flint import arb

from derive.terms.tree import Term
from derive.worlds.scopes import Cell
from derive.worlds.structures import STRUCTURES
from derive.worlds.values import ZERO, Ball

if TYPE_CHECKING:
    from derive.worlds.world import World

Law = tuple[Hashable, list[Ball], list[Ball]]  # a source of chance, its weights, and a value at each outcome
OUTCOMES = 5  # of the probability space that dependent variables share
GAUSS = ((-1, 1), (0, 4), (1, 1))  # with these weights, sqrt(3) times these has the first five normal moments
GAUSS_DEGREE = 5
NOISE_DEGREE = 3  # two outcomes leave the third moment free, and no higher one


class UndrawnError(Exception):
    """An expectation met a source of chance that it has not yet branched on."""

    def __init__(self, source: Hashable, weights: Sequence[Ball]) -> None:
        self.source, self.weights = source, weights


def random_weights(source: Hashable, count: int, world: World) -> list[Ball]:
    raw = [world.between(0.3, 1, "weight", source, at) / world.scale(source, at) for at in range(count)]
    return [weight / sum(raw, ZERO) for weight in raw]


def outcome(symbol: Term, cell: Cell, world: World) -> Ball:
    """The value of a random variable at the outcome being summed over."""
    if cell not in world.laws:
        world.laws[cell] = _law(symbol, cell, world)
    source, weights, outcomes = world.laws[cell]
    chosen = world.scope.outcomes
    if chosen is None:
        return outcomes[0]
    if source not in chosen:
        raise UndrawnError(source, weights)
    return outcomes[chosen[source]]


def _law(symbol: Term, cell: Cell, world: World) -> Law:
    key, index = cell
    independent = "independent" in world.frame.options
    # Unless they are said to be independent, variables with separate laws move together in some worlds.
    is_tied = world.number % 2 and not (independent or "independent laws" in world.frame.options)
    own = (symbol.name.partition("#")[2], index) if is_tied else cell
    if symbol.name.endswith("#gauss"):
        return own, [arb(weight) / 6 for _, weight in GAUSS], [at * arb(3).sqrt() for at, _ in GAUSS]
    if symbol.name.endswith("#noise"):  # mean 0 and variance 1, and nothing else special
        low, high = weights = random_weights(own[0], 2, world)
        return own, weights, [-(high / low).sqrt(), (low / high).sqrt()]
    source: Hashable = (key, index[: len(symbol.args)]) if independent else "all"
    alike = independent and "identical" in world.frame.options and bool(symbol.args)
    count = 2 + (not symbol.args) if independent else OUTCOMES
    origin = key if alike else source
    weights = random_weights(origin, count, world)
    noises = (s for s in world.shapes.symbols if s.name.endswith(("#gauss", "#noise")) and not s.args)
    if is_tied and (noise := next(noises, None)):
        source, weights, _ = _law(noise, world.cells(noise)[0][0], world)
    count = len(weights)
    # A variable that is conditioned on must not reveal the whole outcome, nor what another one does.
    given = sorted(world.problem.conditioning)
    period = 2 + (len(given) == 1 and not independent) if symbol.name in given else count
    pace = 1 + given.index(symbol.name) % 2 if symbol.name in given and not independent else 1
    shared = (key, (0, *index[1:])) if alike else cell
    outcomes = [world.draw(symbol, shared, ("outcome", at // pace % period)) for at in range(count)]
    domain = world.problem.domain(symbol.name)
    if world.number % 4 == 3 and not (domain and (domain.members or domain.kind in STRUCTURES)):
        outcomes = [outcomes[0] + (value - outcomes[0]) / 8 for value in outcomes]  # a narrow law
    if domain is None and world.style == "far" and period == count:  # a heavy tail: what is rare is large
        outcomes = [value * world.scale(origin, at) for at, value in enumerate(outcomes)]
    if domain and domain.kind == "zero-mean":
        mean = sum((weight * value for weight, value in zip(weights, outcomes, strict=True)), ZERO)
        outcomes = [value - mean for value in outcomes]
    return source, weights, outcomes
