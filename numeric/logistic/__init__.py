"""Logistic regression, binary and multinomial, with standard errors and the model's evidence."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning

from numeric import formulas
from numeric.arrays import Floats, Integers, Progress, require_count, require_positive, silent
from numeric.classifier import Classifier
from numeric.logistic.existence import SeparableError, maximum_likelihood
from numeric.logistic.problem import Problem
from numeric.logistic.solver import MOST_PARAMETERS, minimise

__all__ = ["LogisticRegression", "SeparableError", "Summary"]

_FULL = 1 / 3  # A sparse matrix this full is faster as an array, and at most twice the size.
_FAR_FROM_ZERO = 100  # Standard deviations. Further out, a column is centred so that no digits are lost.


@dataclass(frozen=True, eq=False)
class Summary:
    """The Gaussian approximation to the posterior. The last three are logarithms: larger is better."""

    coef_errors: Floats
    """Standard errors, in the shape of `coef_`."""
    intercept_errors: Floats
    parameters: int
    log_likelihood: float
    log_evidence: float
    """Laplace's, with N(0, C) on each weight. The intercept's prior, and any with C = inf, has density 1."""
    bic: float


class LogisticRegression(Classifier):
    """Minimises the negative log-likelihood plus ‖w‖² / 2C, as scikit-learn does.

    Parameters
    ----------
    C : the prior variance of each weight. With `numpy.inf` there is no penalty, and `fit` raises
        `SeparableError` if the likelihood has no maximum.
    fit_intercept : whether to add an intercept, which is never penalised.
    tol : how far the weights may be from the optimum, in standard errors.
    max_iter : the most steps to take.

    Attributes
    ----------
    coef_, intercept_ : one row for two classes; otherwise a row for each class, and they sum to zero.
    n_iter_ : the steps taken.
    """

    def __init__(
        self, C: float = 1.0, *, fit_intercept: bool = True, tol: float = 1e-4, max_iter: int = 1000
    ) -> None:
        self.C = C
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, progress: Progress = silent) -> Self:
        if np.inf != self.C:
            require_positive("C, if not numpy.inf,", self.C)
        require_positive("tol", self.tol)
        require_count("max_iter", self.max_iter)
        X = self._features(X, fitting=True)
        problem, origin = self._problem(X, self._learn_classes(y, X.shape[0]))
        if np.isinf(self.C):
            names = getattr(self, "feature_names_in_", range(X.shape[1]))
            solution = maximum_likelihood(problem, self.tol, self.max_iter, progress, names)
        else:
            solution = minimise(problem, self.tol, self.max_iter, progress)
        if not solution.converged:
            message = f"the weights had not settled after {self.max_iter} steps; raise max_iter or lower C"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.n_iter_ = solution.iterations
        weights = problem.contrasts @ solution.theta
        self.coef_ = weights[:, : X.shape[1]]
        self.intercept_ = (
            weights[:, -1] - self.coef_ @ origin if self.fit_intercept else np.zeros(len(weights))
        )
        return self

    def decision_function(self, X: Any) -> Floats:
        scores: Floats = self._features(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def summary(self, X: Any, y: Any) -> Summary:
        """Standard errors, Laplace evidence and BIC, given the training data again.

        They need the whole Hessian, which can cost more than the fit, so `fit` does not compute them.
        """
        X = self._features(X)
        n, d = X.shape
        problem, origin = self._problem(X, self._codes(y, n))
        contrasts, width = problem.shape
        parameters = contrasts * width
        if parameters > MOST_PARAMETERS:
            raise ValueError(
                f"a summary is limited to {MOST_PARAMETERS} parameters, but there are {parameters}"
            )
        weights = np.column_stack([self.coef_, self.intercept_ + self.coef_ @ origin])
        point = problem.at(problem.contrasts.T @ weights[:, :width])
        step = cho_solve(_factor(problem.hessian(point)), point.gradient.ravel())
        if step @ point.gradient.ravel() > parameters * max(1e-2, 100 * self.tol) ** 2:
            raise ValueError("the weights are not the optimum for X and y; pass the data given to `fit`")
        # One more Newton step makes the weights exact to rounding, which the determinant needs.
        point = problem.at(point.theta - step.reshape(problem.shape))
        factor = _factor(problem.hessian(point))
        covariance = cho_solve(factor, np.eye(parameters)).reshape(contrasts, width, contrasts, width)
        log_likelihood = problem.log_likelihood(point)
        prior_peak = 0 if np.isinf(self.C) else contrasts * d * formulas.weight_log_prior(0, self.C)
        log_det = 2 * float(np.log(factor[0].diagonal()).sum())
        mix = problem.contrasts
        intercept = np.append(-origin, 1)[:width] * self.fit_intercept
        return Summary(
            np.sqrt(np.einsum("ka,kb,ajbj->kj", mix, mix, covariance)[:, :d]),
            np.sqrt(np.einsum("ka,kb,ab->k", mix, mix, intercept @ (covariance @ intercept))),
            parameters,
            log_likelihood,
            formulas.laplace_log_evidence(prior_peak - problem.loss(point), log_det, parameters),
            formulas.bic(log_likelihood, parameters, n),
        )

    def _problem(self, X: Any, codes: Integers) -> tuple[Problem, Floats]:
        """The problem to solve, and the origin from which it measures the features."""
        if sparse.issparse(X) and X.nnz > _FULL * X.shape[0] * X.shape[1]:
            X = X.toarray()
        origin = np.zeros(X.shape[1])
        if self.fit_intercept and not sparse.issparse(X):
            some = X[:: 1 + len(X) // 64]
            far = np.abs(some[0]) > _FAR_FROM_ZERO * np.abs(some - some[0]).max(axis=0)
            if far.any():
                origin = some[0] * far
                X = X - origin
        return Problem(X, codes, len(self.classes_), float(self.C), bool(self.fit_intercept)), origin


def _factor(hessian: Floats) -> Any:
    try:
        return cho_factor(hessian)
    except np.linalg.LinAlgError:
        raise ValueError("the Hessian is singular to rounding; scale the features or lower C") from None
