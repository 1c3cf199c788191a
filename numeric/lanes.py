"""Short vectors of doubles for compiled code, with the arithmetic operators of a number.

numba vectorises long flat loops by itself, but not a whole Cholesky factorisation across several
matrices. Code written on lanes reads as it would for one matrix and does `WIDTH` of them at once.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from numeric.arrays import Floats

WIDTH = 8

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class Lanes(types.Type):  # type: ignore[misc]
    """The numba type of `WIDTH` doubles."""


_lanes = Lanes(name=f"Lanes{WIDTH}")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned(rows: int) -> Floats:
    """Rows of zeros that each fill one cache line; a row astride two is read at half the speed."""
    space = np.zeros((rows + 1) * WIDTH)
    skip = -space.ctypes.data // space.itemsize % WIDTH
    return space[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, width: int = WIDTH) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    start = builder.gep(data, [builder.mul(row, cgutils.intp_t(width))])
    return builder.bitcast(start, ir.VectorType(ir.DoubleType(), width).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a C-contiguous array of doubles with `WIDTH` columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments[:2]), align=8)

    return _lanes(array, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Overwrite a row of a C-contiguous array of doubles with `WIDTH` columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=8)

    return types.void(array, types.intp, _lanes), emit


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, arguments[0], cgutils.int32_t(lane))
        return vector

    return _lanes(types.float64), emit


@intrinsic  # type: ignore[untyped-decorator]
def add_pair(_: Any, sums: Any, k: Any, pairs: Any, i: Any) -> Any:
    """Add the i-th pair of doubles in one contiguous array to the k-th pair in another, at once."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into = _address(context, builder, sums, arguments[0], arguments[1], width=2)
        source = _address(context, builder, pairs, arguments[2], arguments[3], width=2)
        builder.store(builder.fadd(builder.load(into, align=8), builder.load(source, align=8)), into, align=8)

    return types.void(sums, types.intp, pairs, types.intp), emit


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic  # type: ignore[untyped-decorator]
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _lanes(_lanes, _lanes), emit

    @overload(symbol, strict=False)  # type: ignore[untyped-decorator]
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
