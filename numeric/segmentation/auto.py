"""The default penalty: Schwarz's, made fit for series that are not independent Gaussian draws.

Real series have spikes, ties, heavy tails, memory and drift, and a Gaussian model answers each with false
cuts. So spikes are set aside, ties and memory raise the floor under every covariance, heavy tails raise the
penalty, and a cut must fit better than a steady drift. All but the first two are measured within the
segments of the last search, which is then repeated. On Gaussian noise none has any effect to speak of.
"""

from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from numeric import formulas
from numeric.arrays import Floats
from numeric.segmentation.columns import LEAST_VARIANCE
from numeric.segmentation.costs import Costs, cost, costs_of
from numeric.segmentation.moments import Tree, moment_tree
from numeric.segmentation.objective import Objective, neighbours, objective_of

SPIKE_WINDOW = 5  # A running median over so many rows ignores one or two, and keeps a step sharp.
NOISE_WINDOW = 31  # Rows over which the size of a typical step is measured.
SPIKE_HEIGHT = 4  # In typical steps, each about one standard deviation of Gaussian noise.
LEVEL = 0.025  # The chance that Gaussian noise is taken to have memory, or heavy tails.
FEWEST_SPANS = 20  # A series that is shorter than so many spans of its memory is said to wander.
SHORT = 200  # Schwarz's penalty is for long series, and cuts noise too often unless n counts this much more.
ROUNDS = 10  # Allowances only rise, and settle in two to four.

Search = Callable[[Objective], dict[int, float]]


class _Noise(NamedTuple):
    """What is left of a series when each segment's mean is taken out."""

    covariance: Floats
    excess: Floats  # By how much each column's long-run variance exceeds its variance.
    tails: float  # By what share a sample variance varies more than a Gaussian's does.


def calibrate(rows: Floats, min_size: int, search: Search) -> tuple[Objective, dict[int, float], list[int]]:
    """The objective that suits the series, its cuts with their scores, and the rows that held spikes."""
    resolution = np.array([_resolution(column) for column in rows.T])
    calm = np.column_stack([_without_spikes(*pair) for pair in zip(rows.T, resolution, strict=True)])
    tree = moment_tree(calm)
    # Values on a grid are only known to within a cell, so a run of ties does not have variance 0.
    least = np.diag(resolution**2 / 12 + LEAST_VARIANCE)
    noise = _Noise(least, np.zeros(len(least)), 0.0)
    tried: list[list[int]] = []
    while True:
        objective = _objective(tree, min_size, least, noise)
        cuts = search(objective)
        if not cuts or list(cuts) in tried or len(tried) == ROUNDS:
            break
        tried.append(list(cuts))
        seen = _noise(calm, list(cuts), least)
        if (seen.excess <= noise.excess).all() and seen.tails <= noise.tails:
            break
        noise = _Noise(seen.covariance, np.maximum(noise.excess, seen.excess), max(noise.tails, seen.tails))
    if noise.excess.any():
        runs = neighbours(cuts, len(rows))
        cuts = {run[1]: cuts[run[1]] for run in runs if _beats_drift(objective.costs, *run)}
    return objective, cuts, np.flatnonzero((calm != rows).any(axis=1)).tolist()


def _objective(tree: Tree, min_size: int, least: Floats, noise: _Noise) -> Objective:
    """Raise every covariance to its long-run size, and charge for what can then still vary.

    A cut always pays for its position, a mean and a scale. The rest of the covariance, and the allowances
    for heavy tails and short series, count only as far as the floor leaves the covariance `free`.
    """
    n, d = tree.rows.shape
    ratio = noise.excess / noise.covariance.diagonal()
    floor = least + noise.covariance * np.sqrt(np.outer(ratio, ratio))
    free = float(np.mean(1 / (1 + ratio)))
    parameters = d + 2 + free * (formulas.segment_parameters(d) - d - 1)
    penalty = 2 * formulas.bic_penalty(parameters, n + free**2 * SHORT / d**2) * (1 + free**2 * noise.tails)
    return objective_of(costs_of(tree, floor), min_size, penalty, debias=True)


def _resolution(column: Floats) -> float:
    steps = np.abs(np.diff(column))
    return float(steps[steps > 0].min())


def _without_spikes(column: Floats, resolution: float) -> Floats:
    """Hampel's filter. The noisier side sets the bar, so that a rise in variance is not taken for spikes."""
    centre = median_filter(column, SPIKE_WINDOW, mode="mirror")
    steps = median_filter(np.abs(np.diff(column, prepend=column[1])), NOISE_WINDOW, mode="mirror")
    bar = SPIKE_HEIGHT * np.maximum(maximum_filter1d(steps, NOISE_WINDOW), resolution)
    return np.where(np.abs(column - centre) > bar, centre, column)


def _noise(rows: Floats, cuts: list[int], least: Floats) -> _Noise:
    n, d = rows.shape
    starts, lengths = np.array([0, *cuts]), np.diff([0, *cuts, n])

    def segment_means(values: Floats, lost: int = 0) -> Floats:
        return np.repeat(np.add.reduceat(values, starts) / (lengths[:, None] - lost), lengths, axis=0)

    def beyond_chance(statistic: Floats, variance: float) -> Floats:
        return np.where(statistic > NormalDist().inv_cdf(1 - LEVEL / d) * (variance / n) ** 0.5, statistic, 0)

    residuals = rows - segment_means(rows)
    steps = np.diff(residuals, axis=0, prepend=0)
    steps[starts] = 0
    # Each segment is measured against its own variance, so that a loud one does not speak for all.
    variances = segment_means(residuals**2, lost=1) + least.diagonal()
    von_neumann = ((segment_means(steps**2, lost=1) / 2 + least.diagonal()) / variances).mean(axis=0)
    correlation = beyond_chance(np.minimum(1 - von_neumann, 1 - 1 / n), variance=1)
    kurtosis = beyond_chance(np.square(residuals**2 / variances).mean(axis=0) - 3, variance=24)
    covariance = residuals.T @ residuals / n + least
    inflation = formulas.long_run_inflation(correlation)
    long_run = covariance.diagonal() * inflation
    # A series that wanders has no long-run variance to measure. A change must stand out against all of it.
    long_run = np.where(FEWEST_SPANS * inflation < n, long_run, np.minimum(long_run, rows.var(axis=0)))
    return _Noise(covariance, np.maximum(long_run - covariance.diagonal(), 0), float(kurtosis.mean()) / 2)


def _beats_drift(costs: Costs, start: int, cut: int, stop: int) -> bool:
    """Whether two segments cost less than one whose mean moves along a straight line."""
    rows = costs.tree.rows[start:stop] - costs.tree.rows[start]
    time = np.arange(stop - start) - (stop - start - 1) / 2
    level = rows - np.outer(time, time @ rows / (time @ time))
    drift = cost(costs_of(moment_tree(level), costs.floor), 0, stop - start)
    return cost(costs, start, cut) + cost(costs, cut, stop) < drift
