"""More than two classes: a score for each, made of K − 1 orthonormal contrasts that sum to zero.

The optimum of scikit-learn's K sets of weights lies among these, with the same penalty, and here the
Hessian is not singular.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import helmert

from numeric import formulas
from numeric.arrays import Floats, Integers
from numeric.classifier import log_normaliser
from numeric.jit import inner, kernel


@cache
def contrasts(classes: int) -> Floats:
    return np.ascontiguousarray(helmert(classes).T)


def differentiate(X: Any, codes: Integers, theta: Floats) -> tuple[Floats, Floats]:
    """The scores, and the gradient of the negative log-likelihood."""
    mix = contrasts(len(theta) + 1)
    weights = mix @ theta
    scores = np.ascontiguousarray(X @ weights[:, :-1].T)
    scores += weights[:, -1]
    slopes = np.empty_like(scores)
    _slopes(scores, codes, slopes)
    return scores, mix.T @ np.column_stack([slopes.T @ X, np.ones(len(codes)) @ slopes])


def curvatures(scores: Floats) -> Floats:
    """Each row's Hessian in its contrasts."""
    n, classes = scores.shape
    out, mix = np.empty((n, classes, classes)), contrasts(classes)
    _curvatures(scores, np.empty(classes), out)
    # Two large products, where `mix.T @ out @ mix` would make two small ones for each row.
    return np.tensordot(np.tensordot(out, mix, (2, 0)), mix, (1, 0))


@kernel
def loss(scores: Floats, codes: Integers) -> float:
    total = 0.0
    for i in range(len(codes)):
        total += formulas.class_nll(scores[i, codes[i]], log_normaliser(scores, i))
    return total


@inner
def _chances(scores: Floats, out: Floats) -> None:
    """The greatest score stands in for the normaliser, and a division makes up for it: no logarithm."""
    greatest, total = scores[0], 0.0
    for score in scores:
        greatest = max(greatest, score)
    for k, score in enumerate(scores):
        out[k] = formulas.class_probability(score, greatest)
        total += out[k]
    for k in range(len(out)):
        out[k] /= total


@kernel
def _slopes(scores: Floats, codes: Integers, out: Floats) -> None:
    for i in range(len(codes)):
        _chances(scores[i], out[i])
        for k in range(scores.shape[1]):
            out[i, k] = formulas.class_nll_slope(out[i, k], 1.0 if k == codes[i] else 0.0)


@kernel
def _curvatures(scores: Floats, chances: Floats, out: Floats) -> None:
    for i in range(len(scores)):
        _chances(scores[i], chances)
        for k in range(len(chances)):
            for j in range(len(chances)):
                out[i, k, j] = formulas.class_nll_curvature(chances[k], chances[j], 1.0 if j == k else 0.0)
