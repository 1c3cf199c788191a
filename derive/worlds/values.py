"""Arithmetic on values. A value is a ball, which knows its own error, or a matrix of balls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from typing import Any

from flint import arb, arb_mat, ctx

from derive import limits

type Ball = Any
type Value = Any  # a Ball, or a matrix that is larger than 1 x 1
BITS = 320  # enough for a fourth derivative by differences to keep twenty digits
# One ball for each usual index, so that it is known by its `id`, and so is what was worked out at it.
WHOLE = {number: arb(number) for number in range(-1, 257)}
WHOLE_IDS = {id(ball): number for number, ball in WHOLE.items()}
ZERO, ONE = WHOLE[0], WHOLE[1]
HUGE, LONGEST = arb(1e30), arb(10**limits.NUMBER_DIGITS)


class UndefinedError(Exception):
    """A term has no value in this world."""


class ClashError(UndefinedError):
    """Shapes do not fit."""


class DivergenceError(UndefinedError):
    """An integral is infinite, or has no value, whatever the precision."""


class BeyondError(UndefinedError):
    """No world will give this term a value: it is past a limit, or of a kind that is not computed."""


@contextmanager
def precision(bits: int = BITS) -> Iterator[None]:
    """flint keeps one precision for the whole process, so it is put back afterwards."""
    before, ctx.prec = ctx.prec, bits
    try:
        yield
    finally:
        ctx.prec = before


def exact(number: int) -> Ball:
    return WHOLE[number] if number in WHOLE else arb(number)


def is_array(value: Value) -> bool:
    return type(value) is arb_mat


def shape(value: Value) -> tuple[int, int]:
    return (value.nrows(), value.ncols()) if type(value) is arb_mat else (1, 1)


def entries(value: Value) -> list[Ball]:
    return value.entries() if type(value) is arb_mat else [value]


def array(rows: int, columns: int, cells: Sequence[Ball]) -> Value:
    if len(cells) != rows * columns or not cells:
        raise ClashError("the shapes do not fit together")
    return cells[0] if rows == columns == 1 else arb_mat(rows, columns, cells)


def transposed(value: Value) -> Value:
    return value.transpose() if type(value) is arb_mat else value


def pointwise(operation: Callable[..., Ball], *values: Value) -> Value:
    """Apply an operation entry by entry. A number stands for an array full of it."""
    if arb_mat not in map(type, values):
        return operation(*values)
    shapes = {shape(value) for value in values if is_array(value)}
    if len(shapes) > 1:
        raise ClashError("the shapes do not fit together")
    rows, columns = shapes.pop()
    cells = (value.entries() if is_array(value) else [value] * (rows * columns) for value in values)
    return arb_mat(rows, columns, list(map(operation, *cells, strict=True)))


def plus(a: Value, b: Value) -> Value:
    if type(a) is type(b) and (type(a) is arb or (a.nrows() == b.nrows() and a.ncols() == b.ncols())):
        return a + b
    return pointwise(arb.__add__, a, b)


def minus(a: Value, b: Value) -> Value:
    return a - b if type(a) is type(b) is arb else plus(a, -b)


def total(terms: Sequence[Value]) -> Value:
    return reduce(plus, terms) if arb_mat in map(type, terms) else sum(terms, ZERO)


def product(factors: Sequence[Value]) -> Value:
    """A product in which any run of factors may come to a number, as w^T x does in A w^T x."""
    scale = ONE
    stack: list[Value] = []
    for value in factors:
        while stack and type(value) is arb_mat:
            width, height = stack[-1].ncols(), value.nrows()
            if width > 1 and height == 1:
                break
            if width == 1 and height > 1:
                value = pointwise(arb.__mul__, stack.pop(), value)
            elif width == height:
                value = stack.pop() * value
                value = value[0, 0] if value.nrows() == value.ncols() == 1 else value
            else:
                raise ClashError("the shapes do not fit together")
        if type(value) is arb_mat:
            stack.append(value)
        else:
            scale = value if scale is ONE else scale * value
    while len(stack) > 1:
        stack.append(pointwise(arb.__mul__, stack.pop(), stack.pop()))
    return scale if not stack else stack[0] if scale is ONE else stack[0] * scale


def whole(value: Value) -> int | None:
    if (known := WHOLE_IDS.get(id(value))) is not None:
        return known
    if type(value) is not arb or not (value.is_finite() and value.rad() < 1e-30):
        return None
    # Asked for the integer in a ball of an extreme size, flint ends the process.
    if abs(value) > LONGEST:
        raise BeyondError(f"a whole number is past the limit of {limits.NUMBER_DIGITS:,} digits")
    nearest = value if value.is_integer() else (value + 0.5).mid().floor().mid()
    return int(nearest.unique_fmpz()) if value.contains(nearest) else None


def raise_to(base: Ball, exponent: Ball) -> Ball:
    """A power. flint's own is not a number on any ball around zero, even for a square."""
    if base.contains(ZERO) and base.is_finite():
        times = whole(exponent)
        if times == 0:
            return ONE
        if exponent > 0:
            return ZERO if base.is_zero() else arb(0, base.abs_upper() ** exponent)
    times = whole(exponent) if abs(exponent) < HUGE else None
    return base**exponent if times is None else base**times


def square(value: Value) -> Value:
    if is_array(value) and value.nrows() != value.ncols():
        raise ClashError("the matrix is not square")
    return value


def inverse(matrix: Value) -> Value:
    try:
        return square(matrix).inv()
    except ZeroDivisionError as error:
        raise UndefinedError("the matrix is singular") from error


@lru_cache(maxsize=16)
def identity(size: int) -> Value:
    return array(size, size, [arb(int(i == j)) for i in range(size) for j in range(size)])


def root(matrix: Value) -> Value:
    """The principal square root, by the Denman-Beavers iteration on midpoints."""
    y, z = square(matrix), identity(matrix.nrows())
    for turn in range(14):
        y, z = ((y + inverse(z)) / 2).mid(), ((z + inverse(y)) / 2).mid()
        if turn > 5 and all(abs(cell) < 1e-60 for cell in (y * y - matrix).entries()):
            return pointwise(lambda cell: arb(cell, 1e-55), y)
    raise UndefinedError("the matrix has no square root")


def power(base: Value, exponent: Value) -> Value:
    if type(base) is type(exponent) is arb:
        return raise_to(base, exponent)
    if 1 in shape(base) or is_array(exponent):
        return pointwise(raise_to, base, exponent)
    halves = whole(2 * exponent)
    if halves is None or abs(halves) > 1000:
        raise UndefinedError("a matrix is raised to a power that is not small and whole")
    base, times = (root(base), halves) if halves % 2 else (square(base), halves // 2)
    return (inverse(base) if times < 0 else base) ** abs(times)


def joined(blocks: Sequence[Value], stacked: bool) -> Value:
    """Blocks side by side, or one above the other. A zero stands for a block of zeros."""
    parts = blocks if stacked else [transposed(block) for block in blocks]
    widths = {shape(part)[1] for part in parts}
    if len(widths) != 1:
        raise ClashError("the blocks do not fit together")
    cells = [cell for part in parts for cell in entries(part)]
    width = widths.pop()
    whole_array = array(len(cells) // width, width, cells)
    return whole_array if stacked else transposed(whole_array)


def is_finite(value: Value) -> bool:
    return all(map(arb.is_finite, entries(value)))


def largest(value: Value) -> Ball:
    return abs(value.mid()) if type(value) is arb else max(map(abs, value.mid().entries()))


def show(value: Value, digits: int = 6) -> str:
    if is_array(value):
        rows = [", ".join(show(cell, digits) for cell in row) for row in value.tolist()]
        return f"({', '.join(rows)})" if 1 in shape(value) else "[" + "; ".join(rows) + "]"
    if value.is_finite() and value.contains(0):
        return "0"
    number = float(value.mid())
    return (
        f"{number:.{digits}g}" if 1e-300 < abs(number) < 1e300 else str(value.mid().str(digits, radius=False))
    )
