"""Minimise the loss by L-BFGS around an estimate of the Hessian that is as good as it is worth making.

A Hessian is made, or made anew, when the passes over the data that lie ahead would cost more than it does.
So small problems take nearly Newton's steps, tall ones use the Hessian of a sample of rows and start from
that sample's optimum, and wide ones only ever use a diagonal.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from numeric import formulas
from numeric.arrays import Floats, Progress, silent
from numeric.logistic.problem import Point, Problem

MOST_PARAMETERS = 5000  # For a full Hessian, which then takes 200 MB.
_MEMORY = 10
_ROWS_PER_FEATURE = 200  # In a sample. Its Hessian then gains about a digit in each step.
_PATIENCE = 6  # Steps after which slowness is blamed on the sample.
_NEW_DIAGONALS = (4, 32)  # The steps after which the diagonal is made anew.
_CHEAP = 5  # A Hessian that costs fewer passes than this is worth having from the start.
ROUGH = 0.5  # In standard errors: near enough for a start.

Solve = Callable[[Floats], Floats]


class Solution(NamedTuple):
    theta: Floats
    iterations: int
    converged: bool


def minimise(problem: Problem, tol: float, max_iter: int, progress: Progress = silent) -> Solution:
    """Stop when θ is within `tol` standard errors of the optimum, as the Newton decrement tells."""
    n, (contrasts, width) = len(problem.codes), problem.shape
    size = _ROWS_PER_FEATURE * width * min(contrasts, 2)
    sample = problem.sample(size) if 4 * size <= n else problem
    price = _price(sample) * len(sample.codes) / n
    point = problem.at(_start(problem) if sample is problem else minimise(sample, ROUGH, max_iter).theta)
    full = price < _CHEAP
    solve = _newton(problem, sample, point) if full else _diagonal(problem, point)
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    decrements: list[float] = []  # Since the last Hessian.
    for iteration in range(1, max_iter + 1):
        progress(iteration, max_iter)
        step, decrement = _direction(point.gradient, memory, solve, rescale=not full)
        if decrement <= tol**2:
            if tol < ROUGH and sample is problem and price < _CHEAP:  # Twice the digits for a trifle.
                step = -_newton(problem, sample, point)(point.gradient)
            return Solution(point.theta + step, iteration, True)
        if len(decrements) >= price / 4 and _steps_ahead([*decrements[-3:], decrement], tol**2) > price + 3:
            if iteration > _PATIENCE and full and sample is not problem:
                sample, price = problem, _price(problem)
            solve, full = _newton(problem, sample, point), True
            memory.clear()
            decrements.clear()
            step, decrement = _direction(point.gradient, memory, solve, rescale=False)
        last, point = point, line_search(problem, point, step, decrement, stretch=full and iteration == 1)
        moved, change = point.theta - last.theta, point.gradient - last.gradient
        if (curvature := float(np.vdot(moved, change))) > 0:
            memory.append((moved, change, curvature))
        decrements.append(decrement)
        if not full and iteration in _NEW_DIAGONALS:
            solve = _diagonal(problem, point)
    return Solution(point.theta, max_iter, False)


def _steps_ahead(decrements: list[float], goal: float) -> float:
    """How many more steps it takes if the decrement keeps falling at its recent rate."""
    if decrements[-1] >= decrements[0]:
        return math.inf
    return (len(decrements) - 1) * math.log(decrements[-1] / goal) / math.log(decrements[0] / decrements[-1])


def _price(problem: Problem) -> float:
    """What a Hessian and its factor cost, in passes over the data. The rates are rough nanoseconds."""
    (contrasts, width), X = problem.shape, problem.X
    if contrasts * width > MOST_PARAMETERS:
        return np.inf
    pairs = contrasts**2
    if not problem.dense:
        cells, gram = 2 * X.nnz, 10 * X.nnz**2 / X.shape[0] + 20 * X.nnz
    else:
        cells, gram = X.size, X.size * (1 + width / 30)
    one_pass = 50_000 + cells * (1 + contrasts / 4) + 30 * X.shape[0] * contrasts
    return float((pairs * gram + (contrasts * width) ** 3 / 60) / one_pass)


def _start(problem: Problem) -> Floats:
    """The classes' shares, and no weights."""
    theta = np.zeros(problem.shape)
    if problem.intercept:
        logs = np.log(np.maximum(np.bincount(problem.codes, minlength=problem.classes), 1))
        theta[:, -1] = logs[1] - logs[0] if problem.classes == 2 else logs @ problem.contrasts
    return theta


def _newton(problem: Problem, sample: Problem, point: Point) -> Solve:
    if sample is problem:
        hessian = problem.hessian(point)
    else:
        hessian = sample.hessian(sample.at(point.theta)) * (len(problem.codes) / len(sample.codes))
    factor, failed = dpotrf(hessian, lower=True)
    damping = 1e-12
    while failed and damping < 1e4:  # Rounding hides the penalty, or a sample lacks a rare feature.
        raised = damping * (hessian.diagonal() + (hessian.diagonal() == 0))
        factor, failed = dpotrf(hessian + np.diag(raised), lower=True)
        damping *= 100
    return lambda gradient: dpotrs(factor, gradient.ravel(), lower=True)[0].reshape(gradient.shape)


def _diagonal(problem: Problem, point: Point) -> Solve:
    """The Hessian's diagonal for centred features, which are uncorrelated with the intercept."""
    total, first, second = problem.moments(point)
    ridge = formulas.weight_penalty_curvature(problem.C)
    if not problem.intercept:
        return lambda gradient: gradient / (second + ridge)
    mean = first / total
    variance = np.maximum(second - mean * first, 1e-12 * second) + ridge

    def solve(gradient: Floats) -> Floats:
        weights = (gradient[:, :-1] - mean * gradient[:, -1:]) / variance
        return np.hstack([weights, gradient[:, -1:] / total - np.sum(mean * weights, axis=1, keepdims=True)])

    return solve


def _direction(
    gradient: Floats, memory: deque[tuple[Floats, Floats, float]], solve: Solve, rescale: bool
) -> tuple[Floats, float]:
    """L-BFGS's two loops. Returns the step and its Newton decrement, twice the fall that it promises."""
    step, shares = -gradient, []
    for moved, change, curvature in reversed(memory):
        shares.append(np.vdot(moved, step) / curvature)
        step -= shares[-1] * change
    step = solve(step)
    if memory and rescale:
        _, change, curvature = memory[-1]
        step *= curvature / np.vdot(change, solve(change))
    for (moved, change, curvature), share in zip(memory, reversed(shares), strict=True):
        step += (share - np.vdot(change, step) / curvature) * moved
    return step, -float(np.vdot(step, gradient))


def line_search(
    problem: Problem, point: Point, step: Floats, decrement: float, stretch: bool = False
) -> Point:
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
