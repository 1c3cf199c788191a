"""Turn a world into something that a reader can check by hand."""

from collections import defaultdict

from flint import arb

from derive.deciding.claims import Trial
from derive.deciding.compare import Instances, Outcome, agree, measured
from derive.terms.printing import latex
from derive.terms.tree import num, sym
from derive.verdicts import Counterexample, Curve
from derive.worlds import values
from derive.worlds.evaluate import world_of
from derive.worlds.problem import Problem
from derive.worlds.scopes import Index
from derive.worlds.values import Ball, UndefinedError
from derive.worlds.world import World

SHOWN_CELLS = 12
CURVE_POINTS = 33
SHAPES = ("scalar", "vector", "matrix")


def simplest(trial: Trial) -> Outcome:
    """A counterexample in small sizes and round numbers, if there is one."""
    outcome, claim = trial.outcome, trial.claim
    if (
        not outcome.world
        or claim.sign != "="
        or outcome.note
        or claim.premise
        or "order" in outcome.world.problem.ops
    ):
        return outcome
    problem = Problem(claim.terms, claim.frame, claim.seed)
    instances = Instances(problem)
    for smallest in (True, False):
        for grain in (1, 2, 4):
            for number in (1, 2, 0, 5):
                world = world_of(problem, number)
                world.grain, world.smallest = grain, smallest
                try:
                    found = instances.prepared(world)
                except UndefinedError:
                    continue
                if found and agree(found.left, found.right, world) is False:
                    return found
                if world.work > 3_000:
                    return outcome
    return outcome


def instance(outcome: Outcome) -> Counterexample | None:
    world = outcome.world
    if world is None or outcome.left is None:
        return None
    digits = 6
    while (
        digits < 40
        and not outcome.holds
        and values.show(outcome.left, digits) == values.show(outcome.right, digits)
    ):
        digits += 4
    return Counterexample(
        _values(world), values.show(outcome.left, digits), values.show(outcome.right, digits)
    )


def _values(world: World) -> dict[str, str]:
    shapes, problem = world.shapes, world.problem
    cells: dict[tuple[str, int], dict[Index, Ball]] = defaultdict(dict)
    for (key, index), value in (world.drawn | world.pinned).items():
        cells[key, len(index)][index] = value
    shown: dict[str, str] = {}
    for symbol in shapes.symbols:
        key, axes = shapes.layout(symbol)
        if symbol.name not in problem.free or "#" in symbol.name:
            continue
        if symbol in shapes.heads:
            shown[symbol.name] = "a random smooth function"
        elif symbol.name in problem.random:
            shown[symbol.name] = "a random variable with a few outcomes"
        elif not symbol.args and cells.pop((key, len(axes)), {}):
            shown[latex(symbol)] = values.show(world.value(symbol))
    for symbol in shapes.symbols:
        key, axes = shapes.layout(symbol)
        found = (
            cells.pop((key, len(symbol.args) + len(axes)), {})
            if symbol.args and "#" not in symbol.name
            else {}
        )
        rows = defaultdict(list)
        for index in sorted(index for index in found if all(isinstance(at, int) for at in index)):
            rows[index[: len(symbol.args)]].append(found[index])
        for index, row in list(rows.items())[:SHOWN_CELLS]:
            shown[latex(sym(symbol.name, *(num(str(at)) for at in index)))] = values.show(
                values.array(len(row), 1, row)
            )
    if "prob" in problem.ops:
        shown["p"] = "a random joint distribution"
    return shown


def curve(outcome: Outcome) -> Curve | None:
    """Both sides along the first plain variable."""
    world = outcome.world
    if (
        world is None
        or outcome.left is None
        or values.is_array(outcome.left)
        or values.is_array(outcome.right)
    ):
        return None
    shapes = world.shapes
    plain = [
        s
        for s in shapes.symbols
        if not s.args and not shapes.layout(s)[1] and (shapes.layout(s)[0], ()) in world.drawn
    ]
    plain = [
        s for s in plain if s.name not in shapes.sizes and s.name not in shapes.indices and "#" not in s.name
    ]
    plain = [s for s in plain if not (domain := world.problem.domain(s.name)) or not domain.members]
    if not plain or world.work > 500 or len(world.problem.terms) > 2:
        return None
    cell = (shapes.layout(plain[0])[0], ())
    domain, centre = world.problem.domain(plain[0].name), float(world.value(plain[0]).mid())
    low, high = (
        max(centre - 3, domain.low if domain else centre - 3),
        min(centre + 3, domain.high if domain else centre + 3),
    )
    points = []
    for at in range(CURVE_POINTS):
        x = low + (high - low) * (at + 0.5) / CURVE_POINTS
        world.pin(cell, arb(x))
        try:
            found = measured(world)
        except UndefinedError:
            continue
        if found and max(abs(found.left), abs(found.right)) < 1e12:
            points.append((round(x, 6), float(values.show(found.left)), float(values.show(found.right))))
    return Curve(latex(plain[0]), tuple(points)) if len(points) > 4 else None


def symbols_read(world: World) -> dict[str, str]:
    shapes, problem = world.shapes, world.problem
    read = {}
    for symbol in shapes.symbols:
        if symbol.name in problem.free and "#" not in symbol.name:
            domain = problem.domain(symbol.name)
            bounds = (
                f"between {domain.low:g} and {domain.high:g}" if domain and domain.kind == "interval" else ""
            )
            kind = SHAPES[len(shapes.layout(symbol)[1])]
            if symbol in shapes.heads:
                kind = "unknown function"
            elif symbol.name in shapes.sizes or (symbol.name in shapes.indices and not symbol.args):
                kind, domain = "size" if symbol.name in shapes.sizes else "index", None
            words = [
                "random" * (symbol.name in problem.random),
                domain.kind if domain and not bounds else "",
                kind,
                bounds,
            ]
            read[latex(symbol)] = " ".join(filter(None, words))
    return read
