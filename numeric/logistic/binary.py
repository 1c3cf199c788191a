"""Two classes: one score for each row, and one pass over the data for the scores and the gradient."""

from typing import Any

import numpy as np

from numeric import formulas
from numeric.arrays import Floats, Integers
from numeric.jit import inner, kernel

_ROWS = 4  # Rows scored before any is added in, so that their exponentials overlap in the processor.


def contrasts(classes: int) -> Floats:
    return np.ones((1, 1))


def differentiate(X: Any, codes: Integers, theta: Floats) -> tuple[Floats, Floats]:
    """The scores, and the gradient of the negative log-likelihood."""
    scores, gradient = np.empty((len(codes), 1)), np.zeros(theta.shape)
    if isinstance(X, np.ndarray):
        _dense_pass(X, codes, theta[0], scores, np.empty(_ROWS), gradient[0])
    else:
        _sparse_pass(X.data, X.indices, X.indptr, codes, theta[0], scores, gradient[0])
    return scores, gradient


def curvatures(scores: Floats) -> Floats:
    out = np.empty((len(scores), 1, 1))
    _curvatures(scores, out)
    return out


@kernel
def loss(scores: Floats, codes: Integers) -> float:
    total = 0.0
    for i in range(len(codes)):
        total += formulas.logistic_loss(formulas.margin(2.0 * codes[i] - 1.0, scores[i, 0]))
    return total


@inner
def _slope(score: float, code: int) -> float:
    label = 2.0 * code - 1.0
    return -label * formulas.logistic_weight(formulas.margin(label, score))


@kernel
def _curvatures(scores: Floats, out: Floats) -> None:
    for i in range(len(scores)):
        out[i, 0, 0] = formulas.logistic_curvature(scores[i, 0])


@kernel
def _dense_pass(
    X: Floats, codes: Integers, theta: Floats, scores: Floats, slopes: Floats, gradient: Floats
) -> None:
    n, d = X.shape
    for start in range(0, n, _ROWS):
        rows = min(_ROWS, n - start)
        for k in range(rows):
            row, score = X[start + k], theta[d]
            for j in range(d):
                score += row[j] * theta[j]
            scores[start + k, 0] = score
        for k in range(rows):
            slopes[k] = _slope(scores[start + k, 0], codes[start + k])
        for k in range(rows):
            row, slope = X[start + k], slopes[k]
            for j in range(d):
                gradient[j] += slope * row[j]
            gradient[d] += slope


@kernel
def _sparse_pass(
    values: Floats,
    columns: Any,
    starts: Any,
    codes: Integers,
    theta: Floats,
    scores: Floats,
    gradient: Floats,
) -> None:
    for i in range(len(codes)):
        first, stop, score = np.uintp(starts[i]), np.uintp(starts[i + 1]), theta[-1]
        for cell in range(first, stop):
            score += values[cell] * theta[np.uintp(columns[cell])]
        scores[i, 0], slope = score, _slope(score, codes[i])
        for cell in range(first, stop):
            gradient[np.uintp(columns[cell])] += slope * values[cell]
        gradient[-1] += slope
