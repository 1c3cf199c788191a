"""Look for points on which a kernel's Gram matrix is not positive semi-definite."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import Floats, as_matrix, require_positive


@dataclass(frozen=True, eq=False)
class KernelCheck:
    """A failure proves that the kernel is not valid. A pass only says so of the points that were tried."""

    valid: bool
    reason: str
    rows: list[int]
    """The points at fault, by position. None of them can be left out."""
    points: Floats | None
    """Those points themselves, if points were given."""
    gram: Floats
    """Their Gram matrix K."""
    coefficients: Floats
    """A vector c with cᵀKc < 0. Empty if K is valid or is not symmetric."""


def check_kernel(
    kernel: Callable[[Floats, Floats], float], points: ArrayLike, tol: float = 1e-12
) -> KernelCheck:
    """Test `kernel(x, y)` on the rows of `points`.

    >>> check_kernel(lambda x, y: -x @ y, [0.0, 2.0]).points
    array([[2.]])
    """
    rows = as_matrix(points, "points")
    gram = [[np.asarray(kernel(x, y)).item() for y in rows] for x in rows]
    return check_gram(gram, tol, rows)


def check_gram(gram: ArrayLike, tol: float = 1e-12, points: Floats | None = None) -> KernelCheck:
    """Test a Gram matrix whose entries may each be wrong by the share `tol`."""
    require_positive("tol", tol)
    K = as_matrix(gram, "the Gram matrix")
    if K.shape[0] != K.shape[1]:
        raise ValueError(f"a Gram matrix must be square, but its shape is {K.shape}")

    def verdict(reason: str, rows: list[int], coefficients: ArrayLike = ()) -> KernelCheck:
        culprits = None if points is None else points[rows]
        return KernelCheck(not rows, reason, rows, culprits, K[np.ix_(rows, rows)], np.asarray(coefficients))

    # On a unit diagonal, a fault among small entries is not lost in the rounding of large ones.
    units = np.sqrt(np.maximum(np.abs(K.diagonal()), tol * np.abs(K).max(axis=1)))
    units[units == 0] = 1
    scaled = K / np.outer(units, units)
    skew = np.abs(scaled - scaled.T) / np.maximum(np.abs(scaled), 1)
    if skew.max() > 2 * tol:
        return verdict("not symmetric", sorted(divmod(int(skew.argmax()), len(K))))
    rows = _indefinite_rows(scaled, tol)
    if not rows:
        return verdict("positive semi-definite", [])
    direction = np.linalg.eigh(scaled[np.ix_(rows, rows)])[1][:, 0] / units[rows]
    return verdict("not positive semi-definite", rows, direction / direction[np.abs(direction).argmax()])


def _indefinite_rows(K: Floats, tol: float) -> list[int]:
    """A set of rows with a negative eigenvalue, none of which can be spared; empty if there is none."""
    values, vectors = np.linalg.eigh(K)
    if values[0] >= -tol * np.linalg.norm(values):
        return []
    # A larger set has a lower least eigenvalue, so each needed row can be found by bisection.
    bar = -tol * float(np.linalg.norm(values))

    def fails(rows: list[int]) -> bool:
        return bool(rows) and bool(np.linalg.eigvalsh(K[np.ix_(rows, rows)])[0] < bar)

    if K.diagonal().min() < bar:
        return [int(K.diagonal().argmin())]
    needed: list[int] = []
    others = np.argsort(-np.abs(vectors[:, 0])).tolist()
    while others and not fails(needed):
        last = bisect_left(range(len(others) - 1), True, key=lambda k: fails(needed + others[: k + 1]))
        needed, others = [*needed, others[last]], others[:last]
    return sorted(needed)
