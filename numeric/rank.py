"""Which columns of a table are neither constant nor a combination of others."""

from typing import Any

import numpy as np

from numeric.arrays import Floats

_CLEARLY_INDEPENDENT = 1e-8  # The least eigenvalue of a correlation matrix that rounding cannot explain.
_ROUNDINGS = 16  # A combination that was computed carries a few rounding errors in each value.


def independent_columns(
    rows: Any, origin: Floats | float = 0.0, precision: float = 2**-52, constant: bool = True
) -> list[int]:
    """Keep each column that those before it, and a constant, do not explain to within rounding.

    The values were `rows + origin` when they were rounded, each with the relative error `precision`.
    """
    n, d = rows.shape
    dense = isinstance(rows, np.ndarray)
    mean = np.full(n, constant / n) @ rows
    gram = rows.T @ rows if dense else (rows.T @ rows).toarray()
    rounding = _ROUNDINGS * precision * (np.sqrt(gram.diagonal()) + np.sqrt(n) * np.abs(origin))
    rounding[rounding == 0] = 1
    doubt = np.sqrt(_CLEARLY_INDEPENDENT * gram.diagonal() + rounding**2)
    if np.linalg.eigvalsh((gram - n * np.outer(mean, mean)) / np.outer(doubt, doubt))[0] > d:
        return list(range(d))
    # Products of columns have lost half the digits, so a jump far above the noise can pass for collinearity.
    centred = (rows if dense else rows.toarray()) - mean
    centred -= centred.mean(axis=0) * constant  # What rounding left of the mean.
    triangle = np.linalg.qr(centred, mode="r") / rounding
    kept: list[int] = []
    basis, inverse = np.zeros((len(triangle), d)), np.zeros((d, d))  # triangle[:, kept] @ inverse = basis
    for j, column in enumerate(triangle.T):
        shares = column @ basis
        rest = column - basis @ shares
        rest -= basis @ (rest @ basis)  # Gram–Schmidt, twice.
        combination = -inverse @ shares
        combination[j] = 1
        # Each column in the combination brings its own rounding, which is 1 in these units.
        if (size := np.linalg.norm(rest)) > np.linalg.norm(combination):
            kept.append(j)
            basis[:, j], inverse[:, j] = rest / size, combination / size
    return kept
