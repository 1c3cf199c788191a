"""The penalised negative log-likelihood of logistic regression, with its gradient and curvature.

Parameters are a matrix θ: a row for each of K − 1 contrasts between the K classes, and a column for each
feature and then the intercept, if there is one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric import formulas
from numeric.arrays import Floats, Integers
from numeric.jit import kernel
from numeric.logistic import binary, softmax

_BLOCK_CELLS = 2**18  # Copies of the data are made so many cells at a time.


class Point(NamedTuple):
    theta: Floats
    scores: Floats
    gradient: Floats


@dataclass(frozen=True)
class Problem:
    X: Any  # A C-ordered array or a CSR matrix.
    codes: Integers
    classes: int
    C: float
    intercept: bool

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.classes - 1, self.X.shape[1] + self.intercept

    @property
    def dense(self) -> bool:
        return isinstance(self.X, np.ndarray)

    @property
    def contrasts(self) -> Floats:
        """Takes θ to scikit-learn's weights: one row for two classes, else a row for each."""
        mix: Floats = self._likelihood.contrasts(self.classes)
        return mix

    @property
    def _likelihood(self) -> ModuleType:
        return binary if self.classes == 2 else softmax

    def sample(self, size: int) -> Problem:
        """The problem on `size` rows, with the penalty in proportion. The seed is fixed, so fits repeat."""
        n = len(self.codes)
        rows = np.sort(np.random.default_rng(0).choice(n, size, replace=False, shuffle=False))
        return replace(self, X=self.X[rows], codes=self.codes[rows], C=self.C * n / size)

    def at(self, theta: Floats) -> Point:
        d = self.X.shape[1]
        whole = theta if self.intercept else np.column_stack([theta, np.zeros(len(theta))])
        scores, gradient = self._likelihood.differentiate(self.X, self.codes, whole)
        weights = theta[:, :d]
        gradient[:, :d] += formulas.weight_penalty_slope(weights, self.C)
        return Point(theta, scores, gradient[:, : theta.shape[1]])

    def log_likelihood(self, point: Point) -> float:
        return -float(self._likelihood.loss(point.scores, self.codes))

    def loss(self, point: Point) -> float:
        weights = point.theta[:, : self.X.shape[1]]
        return float(np.sum(formulas.weight_penalty(weights, self.C))) - self.log_likelihood(point)

    def hessian(self, point: Point) -> Floats:
        """Rows and columns are in the order of θ flattened."""
        contrasts, width = self.shape
        hessian = np.zeros((contrasts, width, contrasts, width))
        for X, curvatures in self._curvatures(point):
            for a in range(contrasts):
                rooted = _scaled(X, np.sqrt(np.abs(curvatures[:, a, a])), width)
                hessian[a, :, a] += _product(rooted, rooted)  # NumPy sees the symmetry, and halves the work.
                for b in range(a):
                    plain, weighted = (
                        _scaled(X, w, width) for w in (np.ones(X.shape[0]), curvatures[:, a, b].copy())
                    )
                    hessian[a, :, b] += _product(plain, weighted)
                    hessian[b, :, a] = hessian[a, :, b]
        flat = hessian.reshape(contrasts * width, -1)
        diagonal = flat.reshape(-1)[:: len(flat) + 1].reshape(self.shape)
        diagonal[:, : self.X.shape[1]] += formulas.weight_penalty_curvature(self.C)
        return flat

    def moments(self, point: Point) -> tuple[Any, Any, Any]:
        """The sums of 1, x and x² over the rows, weighted by each contrast's curvature."""
        zeroth = first = second = np.zeros((self.shape[0], 1))
        for X, curvatures in self._curvatures(point):
            weights = curvatures.diagonal(axis1=1, axis2=2).T
            squares = X**2 if self.dense else type(X)((X.data**2, X.indices, X.indptr), X.shape)
            zeroth = zeroth + weights.sum(axis=1, keepdims=True)
            first, second = first + weights @ X, second + weights @ squares
        return zeroth, first, second

    def _curvatures(self, point: Point) -> Iterator[tuple[Any, Floats]]:
        """Each block of rows, with each row's Hessian in its contrasts' scores."""
        n, d = self.X.shape
        size = 1 + 32 * _BLOCK_CELLS // self.classes**2
        if self.dense:
            size = min(size, max(_BLOCK_CELLS // d, 512))
        for start in range(0, n, size):
            X = self.X if size >= n else self.X[start : start + size]
            yield X, self._likelihood.curvatures(point.scores[start : start + size])


def _scaled(X: Any, factors: Floats, width: int) -> Any:
    """Each row, with a 1 for the intercept if `width` has room for it, times its factor."""
    if isinstance(X, np.ndarray):
        out = np.empty((len(X), width))
        _scale_rows(X, factors, out)
        return out
    return sparse.diags_array(factors) @ sparse.hstack([X, np.ones((X.shape[0], width - X.shape[1]))], "csr")


@kernel
def _scale_rows(X: Floats, factors: Floats, out: Floats) -> None:
    for i, factor in enumerate(factors):
        out[i, -1] = factor
        for j in range(X.shape[1]):
            out[i, j] = factor * X[i, j]


def _product(left: Any, right: Any) -> Any:
    product = left.T @ right
    return product if isinstance(product, np.ndarray) else product.toarray()
