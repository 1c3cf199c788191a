"""Minimise the loss with an estimate of the Hessian that is as good as it is worth making.

Small problems take Newton's steps. Others take L-BFGS's, and make a Hessian, or make it anew, when the
passes over the data that lie ahead would cost more than it does. Tall problems use the Hessian of a sample
of rows and start from that sample's optimum, and wide ones only ever use a diagonal.
"""

import math
from collections import deque

import numpy as np

from numeric import formulas
from numeric.arrays import Floats, Progress, silent
from numeric.logistic.newton import Solution, Solve, cholesky, line_search, newton, solver
from numeric.logistic.problem import Point, Problem

MOST_PARAMETERS = 5000  # For a full Hessian, which then takes 200 MB.
_MEMORY = 10
_ROWS_PER_FEATURE = 200  # In a sample. Its Hessian then gains about a digit in each step.
_PATIENCE = 6  # Steps after which slowness is blamed on the sample.
_NEW_DIAGONALS = (4, 32)  # The steps after which the diagonal is made anew.
_CHEAP = 5  # A Hessian that costs fewer passes than this is worth having from the start.
_ROUGH = 0.5  # In standard errors: near enough for a start.


def minimise(problem: Problem, tol: float, max_iter: int, progress: Progress = silent) -> Solution:
    """Stop when θ is within `tol` standard errors of the optimum, as the Newton decrement tells."""
    contrasts, width = problem.shape
    size = _ROWS_PER_FEATURE * width * min(contrasts, 2)
    price, unpenalised = _price(problem), np.inf == problem.C
    if 4 * size <= len(problem.codes):
        sample = problem.sample(size)
        start = _approach(sample, sample, sample.at(_start(sample)), _ROUGH, max_iter, silent)[0].theta
    else:
        sample, start = problem, _start(problem)
    point, steps, converged = problem.at(start), 0, False
    if sample is not problem or price > 1:
        point, steps, converged = _approach(
            problem, sample, point, _ROUGH if unpenalised else tol, max_iter, progress
        )
    # Exact steps double the digits, and only they can show that an unpenalised optimum exists.
    if steps < max_iter and (unpenalised or (sample is problem and price < max(_CHEAP, steps / 2))):
        return newton(problem, point, tol, range(steps + 1, max_iter + 1))
    return Solution(point.theta, steps, converged and not unpenalised)


def _approach(
    problem: Problem, sample: Problem, point: Point, tol: float, max_iter: int, progress: Progress
) -> tuple[Point, int, bool]:
    """L-BFGS. Returns where it ends, its steps, and whether it came within `tol`."""
    price = _price(sample) * len(sample.codes) / len(problem.codes)
    full = price < _CHEAP
    solve = _sampled(problem, sample, point) if full else _diagonal(problem, point)
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    decrements: list[float] = []  # Since the last Hessian.
    for iteration in range(1, max_iter + 1):
        progress(iteration, max_iter)
        step, decrement = _direction(point.gradient, memory, solve, rescale=not full)
        if decrement <= tol**2:
            return point, iteration, True
        if len(decrements) >= price / 4 and _steps_ahead([*decrements[-3:], decrement], tol**2) > price + 3:
            if iteration > _PATIENCE and full:
                sample, price = problem, _price(problem)
            solve, full = _sampled(problem, sample, point), True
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
    return point, max_iter, False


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


def _sampled(problem: Problem, sample: Problem, point: Point) -> Solve:
    hessian = sample.hessian(point if sample is problem else sample.at(point.theta))
    return solver(cholesky(hessian * (len(problem.codes) / len(sample.codes)))[0])


def _diagonal(problem: Problem, point: Point) -> Solve:
    """The Hessian's diagonal for centred features, which are uncorrelated with the intercept."""
    total, first, second = problem.moments(point)
    ridge = formulas.weight_penalty_curvature(problem.C) or (second == 0)  # A column of zeros is left at 0.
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
