"""Names for array types, and the checks that every array from a caller passes."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Progress = Callable[[int, int], None]
"""Called now and then with the work done and the work in all."""


def silent(done: int, total: int) -> None:
    """The progress report that nobody reads."""


def as_matrix(values: ArrayLike, name: str = "X") -> Floats:
    """Finite doubles with one row for each observation; a flat sequence becomes one column."""
    if np.ma.is_masked(values):
        values = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    try:
        matrix = np.asarray(values)
        if matrix.dtype.kind in "cmM":
            raise TypeError(f"its type is {matrix.dtype}")
        matrix = matrix.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        require_numbers(values, name)
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if matrix.ndim not in (1, 2) or matrix.size == 0:
        raise ValueError(f"{name} must have rows and columns, but its shape is {matrix.shape}")
    matrix = np.ascontiguousarray(matrix.reshape(len(matrix), -1))
    require_finite(matrix, name)
    return matrix


def require_numbers(values: Any, name: str = "X") -> None:
    """Name the first ragged row, or the first text that is no number."""
    rows = [np.atleast_1d(np.asarray(row, dtype=object)) for row in np.atleast_1d(np.asarray(values, object))]
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {i} of {name} has {len(row)} values, but row 0 has {len(rows[0])}")
        for j, cell in enumerate(row):
            try:
                float(cell if isinstance(cell, str) else 0)
            except ValueError:
                raise ValueError(f"{name} holds the text {cell!r} in row {i}, column {j}") from None


def require_finite(matrix: Any, name: str = "X") -> None:
    """Name the first NaN or infinity of a dense or sparse matrix."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if values.dtype.kind != "f":
        return
    flat = values.ravel("K")
    with np.errstate(all="ignore"):
        if np.isfinite(flat @ flat):  # One pass at the speed of memory settles nearly every call.
            return
    reject_cells(matrix, lambda cells: ~np.isfinite(cells), "fill it in or remove the row", name)


def reject_cells(matrix: Any, is_bad: Callable[[Any], Any], advice: str, name: str = "X") -> None:
    """Raise for the first bad cell of a dense or sparse matrix, if there is one."""
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(is_bad(matrix))
        values = matrix[rows, columns]
    else:
        cells = matrix.tocoo()
        rows, columns, values = (part[is_bad(cells.data)] for part in (cells.row, cells.col, cells.data))
    if len(values):
        shown = "NaN" if np.isnan(values[0]) else f"{values[0]:g}"
        raise ValueError(f"{name} holds {shown} in row {rows[0]}, column {columns[0]}: {advice}")


def require_choice(name: str, value: object, choices: Any) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def require_positive(name: str, value: Any, or_zero: bool = False) -> None:
    if not isinstance(value, Real) or not (0 < float(value) < np.inf or (or_zero and float(value) == 0)):
        raise ValueError(
            f"{name} must be a finite number {'of at least' if or_zero else 'above'} 0, not {value!r}"
        )
