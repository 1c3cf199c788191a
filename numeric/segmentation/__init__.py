"""Cut a series into Gaussian segments, each with its own mean and full covariance."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import (
    Floats,
    Progress,
    as_matrix,
    require_choice,
    require_count,
    require_positive,
    silent,
)
from numeric.choices import METHODS, PENALTIES
from numeric.segmentation.columns import LEAST_VARIANCE, standardise
from numeric.segmentation.costs import costs_of
from numeric.segmentation.exact import exact_cuts
from numeric.segmentation.greedy import greedy_cuts, score_curve
from numeric.segmentation.moments import moment_tree
from numeric.segmentation.objective import Objective, objective_of

LISTING_MIN_SIZE = 31


@dataclass(frozen=True, eq=False)
class Segment:
    """The rows start ≤ i < stop, with their maximum-likelihood mean and covariance."""

    start: int
    stop: int
    mean: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Segmentation:
    breakpoints: list[int]
    """The first row of each new segment, counted from 0."""
    scores: list[float]
    """For each breakpoint, by how much it lowers the penalised objective."""
    segments: list[Segment]
    ignored_columns: list[int]
    """Columns that are constant, or combinations of earlier ones, and so took no part in the search."""
    spikes: list[int]
    """Rows in which the default penalty replaced a lone extreme value during the search."""
    _objective: Objective | None = field(repr=False)

    def score_curve(self) -> Floats:
        """For each row, the score that the nearest breakpoint would have there, between its neighbours."""
        if self._objective is None:
            return np.full(self.segments[-1].stop, np.nan)
        return score_curve(self._objective, self.breakpoints)


@dataclass(frozen=True, eq=False)
class Split:
    index: int
    """The first row of the second part, counted from 0. The split is worth making if `score` exceeds 0."""
    score: float
    scores: Floats
    """The score of a cut before each row; NaN where a part would be shorter than `min_size`."""


def segment(
    X: ArrayLike,
    method: str = "exact",
    penalty: str | float = "auto",
    min_size: int | None = None,
    progress: Progress = silent,
) -> Segmentation:
    """Find where the mean or the covariance of the rows of `X` changes.

    `method` is "exact", for the optimum, or "greedy", for the course's MULTISPLIT. A number for `penalty`
    means the objective Σ n_k log det Σ_k + penalty × changes. The names are "schwarz" (his BIC),
    "per-segment" (the course's BIC), "listing" (the rule that the course prints) and "auto", which allows
    for the spikes, ties, memory and drift of real series. Segments have at least `min_size` rows: by
    default 2d + 3 for d columns, and at least 31 under "listing".

    >>> noise = np.random.default_rng(0).normal(size=200)
    >>> segment(noise + np.repeat([0, 5], 100)).breakpoints
    [100]
    """
    require_choice("method", method, METHODS)
    matrix, rows, kept, size = _prepare(X, penalty, min_size)
    search = exact_cuts if method == "exact" else greedy_cuts
    cuts: dict[int, float] = {}
    spikes: list[int] = []
    objective = None
    if kept and penalty == "auto":
        from numeric.segmentation.auto import calibrate  # SciPy's filters are slow to import.

        objective, cuts, spikes = calibrate(rows, size, partial(search, progress=progress))
    elif kept:
        objective = _plain_objective(rows, size, penalty)
        cuts = search(objective, progress)
    segments = [_estimate(matrix, *run) for run in zip([0, *cuts], [*cuts, len(matrix)], strict=True)]
    ignored = [j for j in range(matrix.shape[1]) if j not in kept]
    return Segmentation(list(cuts), list(cuts.values()), segments, ignored, spikes, objective)


def best_split(X: ArrayLike, penalty: str | float = "schwarz", min_size: int | None = None) -> Split:
    """The course's SPLIT: the best single cut, and the score of every cut. Arguments are as in `segment`."""
    _, rows, kept, size = _prepare(X, penalty, min_size)
    if not kept:
        raise ValueError("every column of X is constant, so no split is better than another")
    if penalty == "auto":
        from numeric.segmentation.auto import calibrate

        objective = calibrate(rows, size, partial(greedy_cuts, progress=silent))[0]
    else:
        objective = _plain_objective(rows, size, penalty)
    curve = score_curve(objective)
    index = int(np.nanargmax(curve))
    return Split(index, float(curve[index]), curve)


def _prepare(
    X: ArrayLike, penalty: str | float, min_size: int | None
) -> tuple[Floats, Floats, list[int], int]:
    """Check the arguments; give X, its informative columns standardised, their indices and min_size."""
    if isinstance(penalty, str):
        require_choice("penalty, if not a number,", penalty, PENALTIES)
    else:
        require_positive("penalty, if not a name,", penalty, or_zero=True)
    matrix = as_matrix(X)
    single = getattr(X, "dtype", None) == np.float32
    rows, kept = standardise(matrix, float(np.finfo(np.float32 if single else np.float64).eps))
    n, d = rows.shape
    if min_size is None:
        min_size = max(2 * d + 3, LISTING_MIN_SIZE * (penalty == "listing"))
    require_count(f"with {d} varying column{'s' * (d != 1)}, min_size", min_size, least=d + 1)
    if n < 2 * min_size:
        advice = "; rows must be times and columns variables" if matrix.shape[1] > n else ""
        raise ValueError(
            f"too few rows: two segments of min_size {min_size} need {2 * min_size}, not {n}{advice}"
        )
    return matrix, rows, kept, int(min_size)


def _plain_objective(rows: Floats, min_size: int, penalty: str | float) -> Objective:
    floor = LEAST_VARIANCE * np.eye(rows.shape[1])
    return objective_of(costs_of(moment_tree(rows), floor), min_size, penalty)


def _estimate(matrix: Floats, start: int, stop: int) -> Segment:
    mean = matrix[start:stop].mean(axis=0)
    residuals = matrix[start:stop] - mean
    return Segment(start, stop, mean, residuals.T @ residuals / (stop - start))
