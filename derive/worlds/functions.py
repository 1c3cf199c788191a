"""The functions of the language. A new one is a row here and a name in `notation.vocabulary`."""

from collections.abc import Callable
from functools import partial, reduce

from flint import arb

from derive.worlds import values
from derive.worlds.values import ONE, ZERO, Ball, BeyondError, Value, entries, is_array, pointwise, product


def _log(x: Ball) -> Ball:
    return -arb.pos_inf() if x.is_zero() else x.log()


def _sqrt(x: Ball) -> Ball:
    return (x.nonnegative_part() if x.is_finite() and x.contains(0) else x).sqrt()


def _binomial(n: Ball, k: Ball) -> Ball:
    times = values.whole(k)
    if times is not None and 0 <= times < 10_000:
        return n.bin(times)
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _multinomial(n: Ball, *parts: Value) -> Ball:
    return product(
        [
            pointwise(arb.gamma, values.plus(n, ONE)),
            *((k + 1).rgamma() for part in parts for k in entries(part)),
        ]
    )


def _extreme(choose: Callable[[Ball, Ball], Ball], *args: Value) -> Value:
    if not args:
        raise values.UndefinedError("a maximum or minimum is taken over nothing")
    return reduce(choose, entries(args[0])) if len(args) == 1 else reduce(partial(pointwise, choose), args)


def _diag(*args: Value) -> Value:
    if len(args) == 1 and 1 not in values.shape(args[0]):
        size = values.square(args[0]).nrows()
        return values.array(size, 1, [args[0][i, i] for i in range(size)])
    cells = [cell for arg in args for cell in entries(arg)]
    size = len(cells)
    return values.array(size, size, [cells[i] if i == j else ZERO for i in range(size) for j in range(size)])


def _kronecker(a: Value, b: Value) -> Value:
    rows = a.tolist() if is_array(a) else [[a]]
    return values.joined([values.joined([b * cell for cell in row], False) for row in rows], True)


def determinant(a: Value) -> Ball:
    return values.square(a).det() if is_array(a) else a


def inner(a: Value, b: Value) -> Ball:
    return sum(entries(pointwise(arb.__mul__, a, b)), ZERO)


def _normal(x: Value, mean: Value, covariance: Value) -> Ball:
    gap = values.minus(x, mean)
    if is_array(gap) and not is_array(covariance):
        covariance = values.identity(len(entries(gap))) * covariance
    distance = product([values.transposed(gap), values.power(covariance, -ONE), gap])
    if is_array(distance):
        raise values.ClashError("the shapes do not fit together")
    return (-distance / 2).exp() / determinant(covariance * (2 * arb.pi())).sqrt()


def _rank(_: Value) -> Value:
    raise BeyondError("the rank of a matrix is not computed")


UNARY: dict[str, Callable[[Ball], Ball]] = {
    **{name: getattr(arb, name) for name in "exp sin cos tan sinh cosh tanh cot sec erf erfc erfinv".split()},
    **{name: getattr(arb, name) for name in "digamma floor ceil".split()},
    "ln": _log,
    "log": _log,
    "sqrt": _sqrt,
    "arcsin": arb.asin,
    "arccos": arb.acos,
    "arctan": arb.atan,
    "artanh": arb.atanh,
    "abs": abs,
    "Gamma": arb.gamma,
    "factorial": lambda n: (n + 1).gamma(),
    "percent": lambda x: x / 100,
}
POINTWISE: dict[str, Callable[..., Ball]] = {
    **UNARY,
    "logbase": lambda base, x: _log(x) / base.log(),
    "binom": _binomial,
    "hadamard": arb.__mul__,
}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    name: partial(pointwise, f) for name, f in POINTWISE.items()
} | {
    "det": determinant,
    "tr": lambda a: values.square(a).trace() if is_array(a) else a,
    "diag": _diag,
    "vec": lambda a: values.array(len(entries(a)), 1, entries(values.transposed(a))),
    "dim": lambda a: arb(len(entries(a))),
    "rank": _rank,
    "inner": inner,
    "kronecker": _kronecker,
    "max": partial(_extreme, arb.max),
    "min": partial(_extreme, arb.min),
    "multinomial": _multinomial,
    "normal": _normal,
}
