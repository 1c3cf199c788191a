"""Put a series in units of its own noise, without the columns that say nothing new."""

import numpy as np

from numeric.arrays import Floats, reject_cells
from numeric.rank import independent_columns

LEAST_VARIANCE = 1e-20
"""The floor under a plain cost, in units of the noise. It only decides what a constant run is worth."""

_SAMPLE = 2048  # Steps enough for an order of magnitude.
_WIDEST = 1e140  # Sums of squares must stay finite.


def standardise(matrix: Floats, precision: float) -> tuple[Floats, list[int]]:
    """The informative columns, shifted and scaled, and their indices.

    Scores change with neither step. `precision` is the relative rounding error of the caller's numbers.
    """
    units = np.array([_typical_step(column) for column in matrix.T])
    with np.errstate(over="ignore"):
        rows = matrix - matrix[0]
        rows /= units
    if max(rows.max(), -rows.min()) > _WIDEST:
        reject_cells(matrix, lambda cells: np.abs(cells) == np.abs(cells).max(), "it dwarfs all the rest")
    kept = independent_columns(rows, matrix[0] / units, precision)
    return rows if len(kept) == len(units) else np.ascontiguousarray(rows[:, kept]), kept


def _typical_step(column: Floats) -> float:
    for stride in (1 + len(column) // _SAMPLE, 1):
        steps = np.abs(column[1::stride] - column[:-1:stride])
        if steps.any():
            return float(np.median(steps[steps > 0]))
    return 1.0
