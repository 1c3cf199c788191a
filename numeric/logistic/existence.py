"""Whether an unpenalised fit has an answer: one finite set of weights at which the likelihood peaks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv, dpotrs

from numeric.arrays import Floats, Progress
from numeric.logistic.problem import Problem
from numeric.logistic.solver import MOST_PARAMETERS, ROUGH, Solution, line_search, minimise
from numeric.rank import independent_columns

_SETTLED = 0.1  # Any bound below ½ would do.
_FLAT = 1e-11  # A step that moves scores far and lowers the loss by less than this is heading for infinity.
_PATIENCE = 50  # On the way to infinity each step divides the decrement by e, so _FLAT comes first.
_DOUBTFUL = 1e-8  # A smaller pivot may be only the rounding error of a singular matrix.


class SeparableError(ValueError):
    """A hyperplane separates classes, so the likelihood rises for ever as the weights grow."""


def maximum_likelihood(
    problem: Problem, tol: float, max_iter: int, progress: Progress, names: Sequence[object]
) -> Solution:
    """The unpenalised optimum, or an error that says why there is none."""
    if problem.shape[0] * problem.shape[1] > MOST_PARAMETERS:
        raise ValueError(
            f"an unpenalised fit is limited to {MOST_PARAMETERS} parameters; give C a finite value"
        )
    rough = minimise(problem, ROUGH, max_iter, progress)
    theta, least_pivot = _settle(problem, rough.theta, tol)
    if theta is None or least_pivot < _DOUBTFUL:
        kept = independent_columns(problem.X, constant=problem.intercept)
        if dependent := sorted(set(range(len(names))) - set(kept)):
            if kept:  # Separation is the graver news, so it is looked for first.
                maximum_likelihood(
                    replace(problem, X=_columns(problem.X, kept)), tol, max_iter, progress, kept
                )
            raise ValueError(
                f"column {names[dependent[0]]} of X is constant or a combination of those before it, so "
                "the unpenalised weights are not determined; remove it or give C a finite value"
            )
    if theta is not None:
        return Solution(theta, rough.iterations + 1, converged=True)
    if not rough.converged:
        raise ValueError(
            f"the weights still grow after {max_iter} steps; raise max_iter or give C a finite value"
        )
    raise SeparableError(
        "the data are separable: a hyperplane parts some classes with no row on the wrong side, so the "
        "likelihood has no maximum and the weights grow without bound; give C a finite value"
    )


def _columns(X: Any, kept: list[int]) -> Any:
    return X.take(kept, axis=1) if isinstance(X, np.ndarray) else X[:, kept]  # Both keep the layout by rows.


def _settle(problem: Problem, theta: Floats, tol: float) -> tuple[Floats | None, float]:
    """Take exact Newton steps until one proves that the classes overlap.

    After a step, the linearised residuals of the rows sum to a gradient of exactly 0. If no score has moved
    by ½, they keep their signs, and by Stiemke's lemma no direction raises every margin. On separable data,
    whole or in part, steps never become that short, however small the gradient gets.

    Returns the optimum, or None if there is none, and the Hessian's least pivot as a share of its diagonal.
    """
    point = problem.at(theta)
    for _ in range(_PATIENCE):
        hessian = problem.hessian(point)
        factor, step, singular = dposv(hessian, point.gradient.ravel())
        if singular:
            break
        step = step.reshape(theta.shape)
        decrement = float(np.vdot(step, point.gradient))
        last, point = point, line_search(problem, point, -step, decrement)
        if decrement**1.5 > tol:  # This step and the one that ends the search cube the error.
            continue
        whole = (point.theta == last.theta - step).all()
        if whole and np.abs(point.scores - last.scores).max() < _SETTLED:
            last_step = dpotrs(factor, point.gradient.ravel())[0].reshape(theta.shape)
            return point.theta - last_step, float((factor.diagonal() ** 2 / hessian.diagonal()).min())
        if decrement < _FLAT:
            break
    return None, 0.0
