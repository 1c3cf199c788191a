"""Count and weigh two-valued features, dense or sparse, checking their values in the same pass.

Each kernel returns the sum of |(x − off)(x − 1)|. It is 0 if every value is `off` or 1, and is not finite
if a value is not, so the slow search for a culprit runs only when there may be one.
"""

from typing import Any

import numpy as np

from numeric.arrays import Floats, Integers, reject_cells, require_finite
from numeric.jit import inner, kernel


@inner
def _stray(value: float, off: float) -> float:
    return abs((value - off) * (value - 1.0))


@kernel
def _count_dense(X: Any, threshold: float, off: float, codes: Integers, counts: Floats) -> float:
    stray = 0.0
    for i in range(X.shape[0]):
        row, totals = X[i], counts[codes[i]]
        for j in range(len(row)):
            totals[j] += 1.0 if row[j] > threshold else 0.0
            stray += _stray(row[j], off)
    return stray


@kernel
def _weigh_dense(X: Any, threshold: float, off: float, weights: Floats, scores: Floats) -> float:
    stray = 0.0
    for i in range(X.shape[0]):
        row = X[i]
        for j in range(len(row)):
            stray += _stray(row[j], off)
        for k in range(len(weights)):
            score, weight = 0.0, weights[k]
            for j in range(len(row)):
                score += weight[j] * (1.0 if row[j] > threshold else 0.0)
            scores[i, k] = score
    return stray


@kernel
def _count_sparse(X: Any, threshold: float, off: float, codes: Integers, counts: Floats) -> float:
    values, columns, starts = X
    stray = 0.0
    for i in range(len(codes)):
        totals = counts[codes[i]]
        for cell in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            totals[np.uintp(columns[cell])] += 1.0 if values[cell] > threshold else 0.0
            stray += _stray(values[cell], off)
    return stray


@kernel
def _weigh_sparse(X: Any, threshold: float, off: float, weights: Floats, scores: Floats) -> float:
    values, columns, starts = X
    stray = 0.0
    for i in range(len(scores)):
        for k in range(len(weights)):
            score = 0.0
            for cell in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                score += weights[k, np.uintp(columns[cell])] * (1.0 if values[cell] > threshold else 0.0)
                stray += _stray(values[cell], off)
            scores[i, k] = score
    return stray


def count_by_class(X: Any, codes: Integers, classes: int, binarize: float | None) -> Floats:
    """How often each feature is on in each class."""
    return _run(_count_dense, _count_sparse, X, binarize, codes, np.zeros((classes, X.shape[1])))


def weigh_features(X: Any, weights: Floats, binarize: float | None) -> Floats:
    """For each row of X and each row of weights, the total weight of the features that are on."""
    return _run(_weigh_dense, _weigh_sparse, X, binarize, weights, np.empty((X.shape[0], len(weights))))


def _run(dense: Any, sparse: Any, X: Any, binarize: float | None, given: Any, out: Floats) -> Floats:
    threshold = float(binarize or 0)
    if isinstance(X, np.ndarray):
        # Compared in the features' own precision, as NumPy and BernoulliNB do.
        threshold = float(X.dtype.type(threshold)) if X.dtype.kind == "f" else threshold
        stray = dense(X, threshold, -1.0 if X.flat[:4096].min() < 0 else 0.0, given, out)
    else:
        if threshold < 0:
            raise ValueError("binarize cannot be negative for a sparse matrix, whose zeros would all be on")
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        stray = sparse((X.data, X.indices, X.indptr), threshold, 0.0, given, out)
    if not np.isfinite(stray):
        require_finite(X)
    if stray and binarize is None:
        _require_two_values(X)
    return out


def _require_two_values(X: Any) -> None:
    advice = "with binarize=None, features must be ±1 or 0/1"
    reject_cells(X, lambda cells: ~np.isin(cells, (-1, 0, 1)), advice)
    negative, nonzero = (np.asarray(cells.sum(axis=0)).ravel() for cells in (X < 0, X != 0))
    for column in np.flatnonzero((negative > 0) & (nonzero < X.shape[0]))[:1]:
        raise ValueError(f"column {column} of X holds both -1 and 0: {advice}")
