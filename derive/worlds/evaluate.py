"""The one evaluator: what each kind of term is worth in a world."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce

from flint import arb, ctx

from derive import limits
from derive.terms.tree import BLANK, EULER, TWO, Term
from derive.worlds import calculus, chance, integrals, values
from derive.worlds.functions import FUNCTIONS, UNARY, determinant, inner
from derive.worlds.problem import Problem
from derive.worlds.values import (
    ONE,
    ZERO,
    Ball,
    BeyondError,
    ClashError,
    UndefinedError,
    Value,
    exact,
    is_array,
)
from derive.worlds.world import World

CONSTANTS = {"pi": arb.pi, "e": arb.const_e, "infinity": arb.pos_inf, "const": lambda: ZERO}
BATCH = 16  # terms that are paid for at once, since paying costs as much as a small term
LARGEST, LARGEST_EXPONENT = arb(2) ** limits.MAGNITUDE_BITS, arb(limits.MAGNITUDE_BITS)


def world_of(problem: Problem, number: int) -> World:
    return World(problem, number, evaluate)


def evaluate(term: Term, world: World) -> Value:
    scope = world.scope
    memo = scope[term.mask & scope.varied]
    value = memo.get(term)
    if value is None:
        world.unpaid += 1
        if world.unpaid == BATCH:
            world.unpaid = 0
            world.spend(BATCH)
        value = memo[term] = MEANINGS[term.op](term, world)
    return value


def arguments(terms: Sequence[Term], world: World) -> list[Value]:
    """The values of a list, with each ellipsis written out."""
    found: list[Value] = []
    for term in terms:
        found += _terms(term, world) if term.op == "each" else [evaluate(term, world)]
    return found


@lru_cache(maxsize=4096)
def _number(digits: str, _bits: int) -> Ball:
    return exact(int(digits)) if len(digits) < 4 and digits.isdigit() else arb(digits)


def _add(term: Term, world: World) -> Value:
    total = evaluate(term.args[0], world)
    for part in term.args[1:]:
        value = evaluate(part, world)
        total = total + value if type(total) is type(value) is arb else values.plus(total, value)
    return total


def _mul(term: Term, world: World) -> Value:
    factors = []
    for part in term.args:
        factors.append(evaluate(part, world))
    total = values.product(factors)
    if "fn" in term.ops and type(total) is arb and not total.is_finite():
        finite = [factor for factor in factors if is_array(factor) or factor.is_finite() or factor.is_nan()]
        if any(not is_array(factor) and factor.is_zero() for factor in finite) and len(finite) < len(factors):
            return values.product(finite)  # 0 log 0 = 0
    return total


def _div(term: Term, world: World) -> Value:
    top, bottom = evaluate(term.args[0], world), evaluate(term.args[1], world)
    return top / bottom if type(bottom) is arb else values.pointwise(arb.__truediv__, top, bottom)


def _pow(term: Term, world: World) -> Value:
    base, exponent = term.args
    if base is EULER:
        return values.pointwise(arb.exp, evaluate(exponent, world))
    lower = evaluate(base, world)
    if exponent is TWO and type(lower) is arb:
        return lower * lower
    upper = evaluate(exponent, world)
    value = values.power(lower, upper)
    if is_array(value):
        return value
    # Far past the limit, flint gives up and returns no finite ball.
    overflows = upper > LARGEST_EXPONENT and upper.is_finite() and lower.is_finite() and lower >= 2
    if overflows or (value.is_finite() and abs(value) > LARGEST):
        raise BeyondError(f"a number is past the limit of 2^{limits.MAGNITUDE_BITS:,}")
    return value


def _dot(term: Term, world: World) -> Value:
    a, b = (evaluate(part, world) for part in term.args)
    return (
        inner(a, b) if is_array(a) and is_array(b) and a.ncols() == b.ncols() == 1 else values.product([a, b])
    )


def _outer(term: Term, world: World) -> Value:
    return values.product([evaluate(term.args[0], world), values.transposed(evaluate(term.args[1], world))])


def _scatter(term: Term, world: World) -> Value:
    """Standard noise, scaled to have a given variance or covariance."""
    variance, noise = (evaluate(part, world) for part in term.args)
    return values.product([values.power(variance, ONE / 2), noise])


def _bars(term: Term, world: World) -> Value:
    value = evaluate(term.args[0], world)
    if not is_array(value):
        return abs(value)
    return FUNCTIONS["sqrt"](inner(value, value)) if 1 in values.shape(value) else determinant(value)


def _norm(term: Term, world: World) -> Value:
    value, kind = evaluate(term.args[0], world), term.args[1]
    if kind is BLANK:
        return FUNCTIONS["sqrt"](inner(value, value))
    sizes, order = [abs(cell) for cell in values.entries(value)], evaluate(kind, world)
    if is_array(order):
        return FUNCTIONS["sqrt"](values.product([values.transposed(value), order, value]))
    if is_array(value) and 1 not in values.shape(value):
        raise BeyondError("operator norms are not computed, and this norm of a matrix may be one")
    if not order.is_finite():
        return reduce(arb.max, sizes)
    if order.is_zero():
        return arb(sum(not size.is_zero() for size in sizes))
    return values.raise_to(sum((values.raise_to(size, order) for size in sizes), ZERO), 1 / order)


def _function(term: Term, world: World) -> Value:
    if term.name in UNARY and len(term.args) == 1 and term.args[0].op != "each":
        value = evaluate(term.args[0], world)
        return UNARY[term.name](value) if type(value) is arb else FUNCTIONS[term.name](value)
    if term.name == "sign" and len(term.args) == 1:
        return values.pointwise(
            lambda x: x if x.is_nan() else exact(_sign(x, world)), evaluate(term.args[0], world)
        )
    if term.name in ("identity", "ones"):
        shape = world.shapes.of(term)
        size = len(world.span(shape[0])) if shape else 1
        world.spend(size * size // 4)
        return values.identity(size) if term.name == "identity" else values.array(size, 1, [ONE] * size)
    given = arguments(term.args, world)
    if term.name in ("diag", "kronecker"):
        world.spend(sum(len(values.entries(value)) for value in given) ** 2 // 4)
    try:
        return FUNCTIONS[term.name](*given)
    except (KeyError, TypeError) as error:
        raise BeyondError(f"{term.name} is given arguments that it does not take") from error


def _call(term: Term, world: World) -> Value:
    head, *given = term.args
    if term.name:
        raise BeyondError("a prime on a function of several arguments is not understood")
    found = arguments([part for part in given if part.op != "set"], world)
    member = tuple(map(world.index, head.args))
    if found and world.shapes.is_elementwise(term):
        return values.pointwise(lambda x: world.unknown(head.name, [x], member, 0), found[0])
    point = [cell for value in found for cell in values.entries(value)]
    if (shape := world.shapes.result(term)) is None:
        return world.unknown(head.name, point, member, 0)
    rows, columns = (len(world.span(axis)) for axis in shape)
    world.spend(rows * columns * len(point) // 4)
    return values.array(
        rows, columns, [world.unknown(head.name, point, member, at) for at in range(rows * columns)]
    )


def _entry(term: Term, world: World) -> Value:
    array = evaluate(term.args[0], world)
    for index in term.args[1:]:
        at = values.whole(evaluate(index, world))
        if not is_array(array):
            raise ClashError("a number has no entries")
        rows = [[cell] for cell in array.entries()] if 1 in values.shape(array) else array.tolist()
        if at is None or not 1 <= at <= len(rows):
            raise UndefinedError("an index is out of range")
        array = values.array(len(rows[at - 1]), 1, rows[at - 1])
    return array


def _blocks(term: Term, world: World) -> Value:
    blocks = arguments(term.args, world)
    if not blocks:
        raise UndefinedError("the list is empty")
    return values.joined(
        blocks, term.op == "column" or (term.op == "list" and not any(map(is_array, blocks)))
    )


def _cases(term: Term, world: World) -> Value:
    for value, condition in zip(term.args[::2], term.args[1::2], strict=True):
        if condition is BLANK or holds(condition, world):
            return evaluate(value, world)
    raise UndefinedError("no case applies")


def holds(condition: Term, world: World) -> bool:
    if condition.op in ("and", "or"):
        return (all if condition.op == "and" else any)(holds(part, world) for part in condition.args)
    if condition.op == "not":
        return not holds(condition.args[0], world)
    if condition.op != "rel":
        return bool(values.largest(evaluate(condition, world)) > 0)
    left, right = condition.args
    if condition.name in (r"\in", r"\notin"):
        return _is_member(left, right, world) == (condition.name == r"\in")
    gaps = values.entries(values.minus(evaluate(left, world), evaluate(right, world)))
    if condition.name not in COMPARISONS or any(map(arb.is_nan, gaps)):
        raise UndefinedError("a condition has no truth value")
    met = [_sign(gap, world) in COMPARISONS[condition.name] for gap in gaps]
    return any(met) if condition.name == r"\ne" else all(met)


def _sign(x: Ball, world: World) -> int:
    """A ball around zero is a tie, except far off: there tanh x cannot be told from 1."""
    sign: int = (x > ZERO) - (x < ZERO)
    if not sign and world.style == "far" and not x.is_exact():
        raise UndefinedError("two numbers are too close to compare")
    return sign


COMPARISONS = {"=": (0,), r"\ne": (-1, 1), "<": (-1,), ">": (1,), r"\le": (-1, 0), r"\ge": (0, 1)}


def _is_member(element: Term, collection: Term, world: World) -> bool:
    value = evaluate(element, world)
    if collection.op == "set":
        return any(values.largest(values.minus(value, m)) < 1e-40 for m in arguments(collection.args, world))
    if collection.op == "list" and len(collection.args) == 2:
        low, high = (evaluate(end, world) for end in collection.args)
        gaps = (*values.entries(values.minus(value, low)), *values.entries(values.minus(high, value)))
        return all(_sign(gap, world) >= 0 for gap in gaps)
    world.weak = True
    return world.uniform("member", world.index(element), repr(collection)) < 0.6


def _truth(term: Term, world: World) -> Value:
    return ONE if holds(term.args[0] if term.op == "indicator" else term, world) else ZERO


def points(term: Term, world: World) -> list[Value]:
    """What the variable of a sum runs over."""
    _, variable, low, high = term.args
    if high is not BLANK:
        first, last = (values.whole(evaluate(end, world)) for end in (low, high))
        if first is None or last is None:
            raise UndefinedError("a limit of a sum is not a whole number")
        if last - first >= limits.SUM_TERMS:
            raise BeyondError(f"a sum is longer than the limit of {limits.SUM_TERMS:,} terms")
        return list(map(exact, range(first, last + 1)))
    if low.op == "set":
        return arguments(low.args, world)
    if variable.name in world.shapes.indices and not variable.args:
        span = world.span(world.shapes.axis(("index", variable.name)))
        if low is BLANK:
            return list(map(exact, span))
        world.weak = True
        return [exact(at) for at in span if at == span[0] or world.uniform("member", at, repr(low)) < 0.6]
    return chance.support(variable, world)


def _terms(term: Term, world: World) -> list[Value]:
    over = points(term, world)
    world.spend(len(over))
    body, variable, outer = term.args[0], world.variable(term.args[1]), world.scope
    found = []
    try:
        for point in over:
            world.scope = outer.where(variable, point)
            found.append(evaluate(body, world))
    finally:
        world.scope = outer
    return found


def _sum(term: Term, world: World) -> Value:
    if "infinity" in term.args[3].ops:
        return calculus.series(term, world)
    return values.total(_terms(term, world))


def _extreme(term: Term, world: World) -> Value:
    if term.args[1].name in world.shapes.indices or term.args[3] is not BLANK or term.args[2].op == "set":
        return FUNCTIONS[term.op](*_terms(term, world))
    return calculus.extreme(term, world)


def _at(term: Term, world: World) -> Value:
    body, symbol, point = term.args
    place, variable = evaluate(point, world), world.variable(symbol)

    def at(value: Value) -> Value:
        found = world.value_at(body, variable, value)
        if term.name and is_array(place) and is_array(found):
            raise ClashError("a function of a number is applied to an array")
        return found

    return values.pointwise(at, place) if term.name == "pointwise" else at(place)


def _beyond(term: Term, _: World) -> Value:
    raise BeyondError("a set or a list stands where a number was expected")


MEANINGS: dict[str, Callable[[Term, World], Value]] = {
    "num": lambda term, _: _number(term.name, ctx.prec),
    "const": lambda term, _: CONSTANTS[term.name](),
    "sym": lambda term, world: world.symbol(term),
    "add": _add,
    "neg": lambda term, world: -evaluate(term.args[0], world),
    "mul": _mul,
    "div": _div,
    "pow": _pow,
    "dot": _dot,
    "outer": _outer,
    "scatter": _scatter,
    "transpose": lambda term, world: values.transposed(evaluate(term.args[0], world)),
    "bars": _bars,
    "norm": _norm,
    "fn": _function,
    "call": _call,
    "entry": _entry,
    "cases": _cases,
    "sum": _sum,
    "prod": lambda term, world: values.product(_terms(term, world)),
    "table": lambda term, world: values.joined(list(map(values.transposed, _terms(term, world))), True),
    "at": _at,
    "nudged": lambda term, world: values.plus(evaluate(term.args[0], world), world.shift(term.args[1])),
    "order": lambda term, world: (
        evaluate(term.args[0], world) * (0 if term.name else world.between(1, 2, "order"))
    ),
    "derivative": calculus.derivative,
    "chain": calculus.chain,
    "limit": calculus.limit,
    "integral": integrals.integral,
    "prob": chance.probability,
    "expect": chance.expectation,
    "under": chance.expectation_under,
    **dict.fromkeys(("max", "min"), _extreme),
    **dict.fromkeys(("argmax", "argmin"), calculus.extreme),
    **dict.fromkeys(("row", "column", "list"), _blocks),
    **dict.fromkeys(("indicator", "rel", "and", "or", "not"), _truth),
    **dict.fromkeys(("set", "each", "event", "blank", "dots", "given"), _beyond),
}
