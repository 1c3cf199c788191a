"""Rounded numbers, and approximations judged by their order of error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from flint import arb

from derive.deciding.compare import Instances, Outcome, Result, passing
from derive.terms.tree import INFINITY, ZERO, Term, letter, mul, neg
from derive.worlds import values
from derive.worlds.problem import SAMPLE_SIZES
from derive.worlds.values import Ball, UndefinedError, Value
from derive.worlds.world import World

Tendency = tuple[tuple[Term, Term], ...]  # variables, each with the point that it tends to
STARTS_RIGHT = "the expansion starts right, but its error is as large as its last terms"
SMALL_LETTERS = (r"\epsilon", r"\varepsilon", r"\delta", r"\Delta", "h", r"\eta")


def last_place(term: Term) -> Ball | None:
    """The unit of the last digit, if the term is one written number such as 13.6% or 7.9 x 10^{-31}."""
    match term:
        case Term("num", _, digits):
            return arb(10) ** -len(digits.partition(".")[2])
        case Term("neg", (inner,)):
            return last_place(inner)
        case Term("fn", (inner,), "percent") if place := last_place(inner):
            return place / 100
    return None


def rounded(outcome: Outcome, about: bool) -> Outcome:
    """Sides that differ exactly, where one is a number given to a few digits."""
    world = outcome.world
    assert world
    if values.is_array(outcome.left) or values.is_array(outcome.right):
        return _rounded_inputs(outcome)
    gap = abs(outcome.left - outcome.right)
    for term in reversed(world.problem.terms[:2]):
        digits, scale = term, arb(1)
        if term.op == "mul" and len(term.args) == 2 and _is_power_of_ten(term.args[1]):
            digits, scale = term.args[0], world.value(term.args[1])
        place = last_place(digits)
        if _is_power_of_ten(term) and about:
            place = world.value(term)
        elif place is None or not (about or place < 1 or digits is not term):
            continue
        elif about and digits.op == "num" and "." not in digits.name and int(digits.name):
            place *= 10 ** (len(digits.name) - len(digits.name.rstrip("0")))
        cut_off = abs(outcome.right) < abs(outcome.left) and gap < place * scale  # truncated, not rounded
        if gap <= place * scale * 0.5000001 or (cut_off and (about or place < 0.005)):
            return passing(outcome, "to the digits shown")
        if gap < place * scale * (1.5 if about else 1):
            return Outcome(Result.UNDEFINED, "the last digit is off by one")
        if not about or place < 1:
            return _rounded_inputs(outcome)
    close = gap < 0.1 * abs(outcome.left) or (
        about and not all(_is_written_number(t) for t in world.problem.terms[1:2])
    )
    return (
        Outcome(Result.UNDEFINED, "it is not said how close the sides should be")
        if close and about
        else _rounded_inputs(outcome)
    )


def _is_written_number(term: Term) -> bool:
    return (
        term.ops <= {"num", "neg", "mul", "pow", "fn", "percent"}
        and not term.free
        and "num" in term.ops
        and term.size > 1
    )


def _is_power_of_ten(term: Term) -> bool:
    return term.op == "pow" and term.args[0].name == "10"


def _rounded_inputs(outcome: Outcome) -> Outcome:
    """Numbers of three or more digits may themselves be rounded, and then so is what comes of them."""
    assert outcome.world
    numbers = [
        n.name for term in outcome.world.problem.terms[:2] if term.op != "num" for n in term.find("num")
    ]
    lengths = [len(digits.replace(".", "").lstrip("0")) for digits in numbers if "." in digits]
    lengths = [length for length in lengths if length >= 3]
    if lengths and values.shape(outcome.left) == values.shape(outcome.right):
        gap = values.largest(values.minus(outcome.left, outcome.right))
        if gap < values.largest(outcome.left) * 5 * len(lengths) * 10.0 ** -min(lengths):
            return Outcome(
                Result.UNDEFINED, "the sides differ by no more than rounding of the inputs could explain"
            )
    return outcome


def tendencies(instances: Instances, named: Sequence[Term], grows: bool) -> Iterator[Tendency]:
    """The limits in which an approximation may be meant, likeliest first."""
    problem = instances.problem
    shapes = problem.shapes
    symbols = [
        s for s in shapes.symbols if s.name in problem.free and s not in shapes.heads and "#" not in s.name
    ]
    symbols = [s for s in symbols if s.name not in shapes.indices and all(i.op == "num" for i in s.args)]
    symbols.sort(key=lambda s: (s not in named, letter(s.name) not in SMALL_LETTERS))
    centres: dict[Term, Term] = {}  # of an expansion in powers of (x - a)
    for part in problem.terms[1].find("add"):
        if len(part.args) == 2 and part.args[0] in symbols and part.args[0] not in part.args[1].walk():
            offset = part.args[1]
            if offset.size <= 3 and (offset.op == "neg" or offset.op == "num"):
                centres.setdefault(part.args[0], offset.args[0] if offset.op == "neg" else neg(offset))
    yield from (((symbol, centre),) for symbol, centre in centres.items())
    small = [symbol for symbol in symbols if letter(symbol.name) in SMALL_LETTERS]
    if len(small) > 1:
        yield tuple((symbol, ZERO) for symbol in small)
    for symbol in symbols[:4]:
        is_count = letter(symbol.name) in SAMPLE_SIZES or symbol.name in shapes.sizes
        if not is_count:
            yield ((symbol, ZERO),)
        if (is_count or grows) and not (symbol.name in shapes.sizes and problem.matrices):
            yield ((symbol, INFINITY),)
    if 1 < len(symbols) <= 3 and not small:
        yield tuple((symbol, centres.get(symbol, ZERO)) for symbol in symbols)


def _approach(world: World, tendency: Tendency, terms: Sequence[Term]) -> list[list[Value]]:
    ends = [(world.variable(symbol), world.value(symbol), world.value(point)) for symbol, point in tendency]
    is_summed = tendency[0][0].name in world.shapes.sizes
    found = []
    for bits in (4, 7) if is_summed else (14, 26):
        scope, scale = world.scope, arb(2) ** bits
        for variable, start, centre in ends:
            near = values.plus(centre, start / scale) if values.is_finite(centre) else scale
            scope = scope.where(variable, near)
        found.append([world.value_in(scope, term) for term in terms])
    if not all(values.is_finite(value) for row in found for value in row):
        raise UndefinedError("the sides have no value near the limit")
    return found


def _summands(term: Term) -> list[Term]:
    if term.op == "neg":
        return _summands(term.args[0])
    if term.op == "add":
        return [part for arg in term.args for part in _summands(arg)]
    sums = (
        [factor for factor in term.args if factor.op == "add" and len(factor.args) > 2]
        if term.op == "mul"
        else []
    )
    if len(sums) == 1:
        return [
            mul(*(part if factor is sums[0] else factor for factor in term.args)) for part in sums[0].args
        ]
    return [term]


def asymptotic(instances: Instances, tendency: Tendency, sizes: Sequence[Term] = ()) -> Outcome:
    """The error must be of the order of each of `sizes`, or without those, small beside every term kept."""
    left, right = instances.problem.terms[:2]
    little = not sizes or any(size.name for size in sizes)
    yardsticks = [size.args[0] for size in sizes] or _summands(right)
    agreed = []
    for outcome in instances.take(3):
        assert outcome.world
        try:
            rows = _approach(outcome.world, tendency, [left, right, *yardsticks])
        except UndefinedError:
            continue
        if values.shape(rows[0][0]) != values.shape(rows[0][1]):
            return outcome
        errors = [values.largest(values.minus(row[0], row[1])) for row in rows]
        noise = 1e-24 * values.largest(rows[1][0])
        far, near = ([values.largest(value) for value in row[2:]] for row in rows)
        ratios = [(errors[0] / a, errors[1] / b) for a, b in zip(far, near, strict=True) if a > 0 and b > 0]
        fits = [b <= a / 3 and b < 0.05 if little else b <= 3 * a + 1e-30 for a, b in ratios]
        if not fits:
            continue
        if not (all(fits) if not sizes else any(fits)) and errors[1] > noise:
            return replace(outcome, note=STARTS_RIGHT) if not sizes and fits[:2] == [True, True] else outcome
        agreed.append(outcome)
    return passing(agreed[0]) if len(agreed) > 1 else instances.failure
