"""Whether an unpenalised fit has an answer: one finite set of weights at which the likelihood peaks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from numeric.arrays import Progress
from numeric.logistic.newton import Solution
from numeric.logistic.problem import Problem
from numeric.logistic.solver import MOST_PARAMETERS, minimise
from numeric.rank import independent_columns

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
    solution = minimise(problem, tol, max_iter, progress)
    if solution.least_pivot < _DOUBTFUL:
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
    if solution.converged:
        return solution
    if solution.iterations == max_iter:
        raise ValueError(
            f"the weights still grow after {max_iter} steps; raise max_iter or give C a finite value"
        )
    raise SeparableError(
        "the data are separable: a hyperplane parts some classes with no row on the wrong side, so the "
        "likelihood has no maximum and the weights grow without bound; give C a finite value"
    )


def _columns(X: Any, kept: list[int]) -> Any:
    return X.take(kept, axis=1) if isinstance(X, np.ndarray) else X[:, kept]  # Both keep the layout by rows.
