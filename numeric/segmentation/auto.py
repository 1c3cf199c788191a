"""The default penalty: Schwarz's, made fit for series that are not independent Gaussian draws.

Real series have spikes, ties, memory and drift, and a Gaussian model answers each with false cuts.
So spikes are set aside, ties and memory raise the floor under every covariance, and a cut must fit
better than a steady drift. On independent Gaussian noise none of these has any effect to speak of.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from numeric import formulas
from numeric.arrays import Floats
from numeric.segmentation.columns import LEAST_VARIANCE
from numeric.segmentation.costs import Costs, cost, costs_of
from numeric.segmentation.moments import moment_tree
from numeric.segmentation.objective import Objective, neighbours, objective_of

SPIKE_WINDOW = 5  # A running median over so many rows ignores one or two, and keeps a step sharp.
NOISE_WINDOW = 31  # Rows over which the size of a typical step is measured.
SPIKE_HEIGHT = 4  # In typical steps, each about one standard deviation of Gaussian noise.
MEMORY_LEVEL = 0.025  # The chance that independent noise is taken to have memory.
ROUNDS = 10  # The floor only rises, and settles in two to four.

Search = Callable[[Objective], dict[int, float]]


def calibrate(rows: Floats, min_size: int, search: Search) -> tuple[Objective, dict[int, float], list[int]]:
    """The objective that suits the series, its cuts with their scores, and the rows that held spikes."""
    n, d = rows.shape
    resolution = np.array([_resolution(column) for column in rows.T])
    calm = np.column_stack([_without_spikes(*pair) for pair in zip(rows.T, resolution, strict=True)])
    tree = moment_tree(calm)
    # Values on a grid are only known to within a cell, so a run of ties does not have variance 0.
    least = np.diag(resolution**2 / 12 + LEAST_VARIANCE)
    excess, floor, free = np.zeros(d), least, 1.0
    tried: list[list[int]] = []
    while True:
        objective = objective_of(costs_of(tree, floor), min_size, _penalty(n, d, free), debias=True)
        cuts = search(objective)
        pooled, wanted = _memory(calm, list(cuts), least)
        if (wanted <= excess).all() or list(cuts) in tried or len(tried) == ROUNDS:
            break
        tried.append(list(cuts))
        excess = np.maximum(excess, wanted)
        ratio = excess / pooled.diagonal()
        floor, free = least + pooled * np.sqrt(np.outer(ratio, ratio)), float(np.mean(1 / (1 + ratio)))
    if excess.any():
        cuts = {run[1]: cuts[run[1]] for run in neighbours(cuts, n) if _beats_drift(objective.costs, *run)}
    return objective, cuts, np.flatnonzero((calm != rows).any(axis=1)).tolist()


def _penalty(n: int, d: int, free: float) -> float:
    """Schwarz's penalty for a position, a mean, a scale and the share `free` of the other parameters.

    A floor pins the covariance down, and what cannot vary should not be paid for.
    """
    always = d + 1
    return 2 * formulas.bic_penalty(1 + always + free * (formulas.segment_parameters(d) - always), n)


def _resolution(column: Floats) -> float:
    steps = np.abs(np.diff(column))
    return float(steps[steps > 0].min())


def _without_spikes(column: Floats, resolution: float) -> Floats:
    """Hampel's filter. The noisier side sets the bar, so that a rise in variance is not taken for spikes."""
    centre = median_filter(column, SPIKE_WINDOW, mode="mirror")
    steps = median_filter(np.abs(np.diff(column, prepend=column[1])), NOISE_WINDOW, mode="mirror")
    bar = SPIKE_HEIGHT * np.maximum(maximum_filter1d(steps, NOISE_WINDOW), resolution)
    return np.where(np.abs(column - centre) > bar, centre, column)


def _memory(rows: Floats, cuts: list[int], least: Floats) -> tuple[Floats, Floats]:
    """The covariance within segments, and by how much each column's long-run variance exceeds it.

    The mean of correlated rows varies as the long-run variance says. For a series that wanders that is
    unbounded, so it is capped at the variance of the whole series: a change must stand out against that.
    """
    n, d = rows.shape
    starts, lengths = np.array([0, *cuts]), np.diff([0, *cuts, n])

    def segment_means(values: Floats, counts: Floats) -> Floats:
        return np.add.reduceat(values, starts) / counts[:, None]

    residuals = rows - np.repeat(segment_means(rows, lengths), lengths, axis=0)
    steps = np.diff(residuals, axis=0, prepend=0)
    steps[starts] = 0
    # Von Neumann's ratio, segment by segment so that a loud one does not speak for all.
    tiny = least.diagonal()
    ratios = (segment_means(steps**2, lengths - 1) / 2 + tiny) / (
        segment_means(residuals**2, lengths - 1) + tiny
    )
    correlation = 1 - lengths @ ratios / n
    clear = correlation > NormalDist().inv_cdf(1 - MEMORY_LEVEL / d) / np.sqrt(n)
    inflation = [formulas.long_run_inflation(min(rho, 1 - 1 / n)) for rho in correlation * clear]
    pooled = residuals.T @ residuals / n + least
    long_run = np.minimum(pooled.diagonal() * inflation, rows.var(axis=0))
    return pooled, np.maximum(long_run - pooled.diagonal(), 0)


def _beats_drift(costs: Costs, start: int, cut: int, stop: int) -> bool:
    """Whether two segments cost less than one whose mean moves along a straight line."""
    rows = costs.tree.rows[start:stop] - costs.tree.rows[start]
    time = np.arange(stop - start) - (stop - start - 1) / 2
    level = rows - np.outer(time, time @ rows / (time @ time))
    drift = cost(costs_of(moment_tree(level), costs.floor), 0, stop - start)
    return cost(costs, start, cut) + cost(costs, cut, stop) < drift
