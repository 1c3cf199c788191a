"""Newton's method, and the line search and the factored Hessian that it shares with L-BFGS."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from numeric.arrays import Floats
from numeric.logistic.problem import Point, Problem

_SETTLED = 0.1  # Any bound below ½ would do for the proof in `newton`.
_FLAT = 1e-11  # Steps that move scores far and lower the loss by less than this are heading for infinity.

Solve = Callable[[Floats], Floats]


class Solution(NamedTuple):
    theta: Floats
    iterations: int
    converged: bool
    least_pivot: float = 0.0  # Of the last exact Hessian, as a share of its diagonal entry.


def newton(problem: Problem, point: Point, tol: float, steps: range) -> Solution:
    """Take exact steps until one is short. Without a penalty, that proves that an optimum exists.

    After a whole step, the linearised residuals of the rows sum to a gradient of exactly 0. If no score has
    moved by ½, they keep their signs, and by Stiemke's lemma no direction raises every margin. On separable
    data, whole or in part, steps never become that short, however small the gradient gets.
    """
    unpenalised, iteration, flat_steps = np.inf == problem.C, steps.start - 1, 0
    for iteration in steps:
        hessian = problem.hessian(point)
        factor, damped = cholesky(hessian)
        if damped and unpenalised:
            break
        solve = solver(factor)
        step = -solve(point.gradient)
        decrement = -float(np.vdot(step, point.gradient))
        last, point = point, line_search(problem, point, step, decrement, stretch=iteration < 3)
        if decrement**1.5 > tol:  # This step and the one that ends the search cube the error.
            continue
        if (point.theta == last.theta + step).all() and np.abs(point.scores - last.scores).max() < _SETTLED:
            least_pivot = float((factor.diagonal() ** 2 / hessian.diagonal()).min())
            return Solution(point.theta - solve(point.gradient), iteration, True, least_pivot)
        flat_steps += decrement < _FLAT
        if point is last or damped or flat_steps > 1:
            return Solution(point.theta, iteration, not unpenalised)
    return Solution(point.theta, iteration, False)


def cholesky(hessian: Floats) -> tuple[Floats, bool]:
    """The factor, and whether the diagonal had to be raised for there to be one."""
    factor, failed = dpotrf(hessian, lower=True)
    damped, damping = bool(failed), 1e-12
    while failed and damping < 1e4:  # Rounding hides the penalty, or a sample lacks a rare feature.
        raised = damping * (hessian.diagonal() + (hessian.diagonal() == 0))
        factor, failed = dpotrf(hessian + np.diag(raised), lower=True)
        damping *= 100
    return factor, damped


def solver(factor: Floats) -> Solve:
    return lambda gradient: dpotrs(factor, gradient.ravel(), lower=True)[0].reshape(gradient.shape)


def line_search(problem: Problem, point: Point, step: Floats, decrement: float, stretch: bool) -> Point:
    """Shorten the step until the loss falls as Armijo asks, give or take its rounding."""
    trial = problem.at(point.theta + step)
    # The loss takes a logarithm for each row, and the slope often shows the fall without it: if it is still
    # negative, or if it is small and no score has moved far enough to change the curvature e³-fold.
    slope = np.vdot(step, trial.gradient)
    if stretch and slope < -decrement / 10:
        # From far away Newton's step falls short, as the loss flattens out. A secant makes up most of it.
        further = problem.at(point.theta + step * decrement / max(decrement + slope, decrement / 4))
        return further if np.vdot(step, further.gradient) <= 0 else trial
    if slope <= 0 or (slope < decrement / 3 and np.abs(trial.scores - point.scores).max() < 3):
        return trial
    length, loss = 1.0, problem.loss(point)
    for _ in range(60):
        rise = problem.loss(trial) - loss
        if rise <= 1e-13 * loss - 1e-4 * length * decrement:
            return trial
        parabola = length * decrement / (2 * (rise + length * decrement))
        length *= min(parabola, 0.5) if parabola > 0.05 else 0.05
        trial = problem.at(point.theta + length * step)
    return point
