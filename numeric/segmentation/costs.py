"""The cost C(s, t) of rows[s:t], minus twice its greatest log-likelihood, for many growing runs at once.

C is (t − s) log det Σ and a constant for each row, which cancels wherever segmentations are compared.
Σ is the run's covariance, raised by a floor matrix and by the share `RIDGE` of its own diagonal. That
keeps the cost finite on constant or collinear runs. The raise is affine and monotone, and log det is
concave, so C(s, t) ≥ C(s, a) + C(a, t) holds for runs of every length. The exact search relies on it.
"""

import math
from typing import NamedTuple

import numpy as np

from numeric import formulas
from numeric.arrays import Floats, Integers
from numeric.jit import inner, kernel
from numeric.lanes import WIDTH, aligned, load, spread, store
from numeric.segmentation.moments import Tree, absorb

RIDGE = 1e-12
"""Well above the rounding error of a pivot, so that every pivot stays positive."""


class Costs(NamedTuple):
    """A series, and the scratch space in which its runs are costed, one run to a lane."""

    tree: Tree
    floor: Floats
    pivots_per_log: int  # So many pivots can be multiplied without leaving the range of a double.
    fixed: Integers  # The end of each lane's run that stays,
    moving: Integers  # and the end that moves.
    single: Floats
    moments: Floats
    factor: Floats
    vector: Floats
    log_det: Floats


def costs_of(tree: Tree, floor: Floats) -> Costs:
    d, size = len(floor), tree.nodes.shape[1]
    reach = max(tree.rows.max(), -tree.rows.min())
    digits = max(math.log10(4 * reach**2 + floor.max()), -math.log10(floor.diagonal().min()), 1)
    ends = np.zeros((2, WIDTH), np.int64)
    scratch = (aligned(rows) for rows in (size, size, 2 * d, 2))
    return Costs(tree, floor, max(int(300 / digits), 1), ends[0], ends[1], np.empty(size), *scratch)


@inner
def _begin(costs: Costs) -> None:
    """Find the moments of each lane's run. A run that contains the one before it adds only the rest."""
    single, moments = costs.single, costs.moments
    known_start = known_stop = -1
    for lane in range(WIDTH):
        start = max(min(costs.fixed[lane], costs.moving[lane]), 0)
        stop = min(max(costs.fixed[lane], costs.moving[lane]), len(costs.tree.rows))
        if known_start < start or stop < known_stop:
            known_start = known_stop = start
            for cell in range(len(single)):
                single[cell] = 0.0
        if start < known_start:
            absorb(costs.tree, start, known_start, single)
        if known_stop < stop:
            absorb(costs.tree, known_stop, stop, single)
        known_start, known_stop = start, stop
        for cell in range(len(single)):
            moments[cell, lane] = single[cell]


@inner
def _grow(moments: Floats, row: Floats, d: int) -> None:
    """Add one row to each lane's moments (Welford's update)."""
    count = load(moments, 0)
    store(moments, 0, count + spread(1.0))
    share = spread(1.0) / load(moments, 0)
    cell = 1 + d
    for i in range(d):
        gap = load(row, i) - load(moments, 1 + i)
        store(row, i, gap)
        store(moments, 1 + i, load(moments, 1 + i) + share * gap)
        factor = count * share * gap
        for j in range(i + 1):
            store(moments, cell + j, load(moments, cell + j) + factor * load(row, j))
        cell += i + 1


@inner
def _log_det(
    moments: Floats, floor: Floats, per_log: int, factor: Floats, vector: Floats, out: Floats
) -> None:
    """Put log det Σ in out[0], by factoring the raised scatter as L D Lᵀ column by column."""
    d = len(floor)
    count = load(moments, 0)
    per_row = spread(1.0) / count
    product = spread(1.0)
    store(out, 0, spread(0.0))
    row_j, pending = 1 + d, 0
    for j in range(d):
        # `factor` holds L D. `vector` holds row j of L, and after it the inverse pivots.
        pivot = load(moments, row_j + j) * spread(1 + RIDGE) + count * spread(floor[j, j])
        for k in range(j):
            store(vector, k, load(factor, row_j + k) * load(vector, d + k))
            pivot = pivot - load(factor, row_j + k) * load(vector, k)
        store(vector, d + j, spread(1.0) / pivot)
        for upper in range(j + 1, d, 2):  # Two rows share each load of `vector`; an odd one is done twice.
            lower = min(upper + 1, d - 1)
            row_u, row_l = 1 + d + upper * (upper + 1) // 2, 1 + d + lower * (lower + 1) // 2
            above = load(moments, row_u + j) + count * spread(floor[j, np.uintp(upper)])
            below = load(moments, row_l + j) + count * spread(floor[j, np.uintp(lower)])
            for k in range(j):
                above = above - load(factor, row_u + k) * load(vector, k)
                below = below - load(factor, row_l + k) * load(vector, k)
            store(factor, row_u + j, above)
            store(factor, row_l + j, below)
        row_j += j + 1
        product = product * (pivot * per_row)
        pending += 1
        if pending == per_log or j == d - 1:
            store(out, 1, product)
            for lane in range(WIDTH):
                out[0, lane] += math.log(out[1, lane])
            product, pending = spread(1.0), 0


@inner
def sweep(costs: Costs, direction: int, steps: int, out: Floats, at: int, stride: int) -> None:
    """Cost each lane's run, move its end by `direction`, and so on: out[at + lane * stride + step].

    A run that leaves the series gets a meaningless cost, which callers pass over.
    """
    rows, moments, vector, log_det = costs.tree.rows, costs.moments, costs.vector, costs.log_det
    floor, factor, moving = costs.floor, costs.factor, costs.moving
    n, d = rows.shape
    _begin(costs)
    for step in range(steps):
        _log_det(moments, floor, costs.pivots_per_log, factor, vector, log_det)
        for lane in range(WIDTH):
            peak = formulas.segment_max_log_likelihood(moments[0, lane], log_det[0, lane], d)
            out[at + lane * stride + step] = -2 * peak
            row = min(max(moving[lane] + direction * step - (direction < 0), 0), n - 1)
            for i in range(d):
                vector[i, lane] = rows[row, i]
        _grow(moments, vector, d)


@kernel
def scan(costs: Costs, fixed: int, first: int, direction: int, count: int, out: Floats, at: int) -> None:
    """Cost the runs from `fixed` to `first`, `first + direction`, …: `count` of them, into out[at:].

    It writes whole lanes, so `out` needs room for `count` rounded up to a multiple of `WIDTH`.
    """
    steps = -(-count // WIDTH)
    for lane in range(WIDTH):
        costs.fixed[lane] = fixed
        costs.moving[lane] = first + direction * lane * steps
    sweep(costs, direction, steps, out, at, steps)


def run_costs(costs: Costs, fixed: int, direction: int, count: int, shortest: int) -> Floats:
    """The costs of `count` ever longer runs that start (direction 1) or stop (direction −1) at `fixed`."""
    out = np.empty(count + WIDTH)
    scan(costs, fixed, fixed + direction * shortest, direction, count, out, 0)
    return out[:count]


@kernel
def _sweep_each(costs: Costs, fixed: Integers, first: Integers, direction: int, out: Floats) -> None:
    steps = len(out) // len(fixed)
    for start in range(0, len(fixed), WIDTH):
        for lane in range(WIDTH):
            costs.fixed[lane], costs.moving[lane] = fixed[start + lane], first[start + lane]
        sweep(costs, direction, steps, out, start * steps, steps)


def cost_table(costs: Costs, fixed: Integers | int, first: Integers, direction: int, steps: int) -> Floats:
    """Row k costs the runs from fixed[k] to first[k], first[k] + direction, …: `steps` of them."""
    count = len(first)
    ends = np.zeros((2, count + -count % WIDTH), np.int64)  # Spare lanes get empty runs.
    ends[0, :count], ends[1, :count] = fixed, first
    out = np.empty(ends.shape[1] * steps)
    _sweep_each(costs, ends[0], ends[1], direction, out)
    return out.reshape(-1, steps)[:count]


def cost(costs: Costs, start: int, stop: int) -> float:
    return float(run_costs(costs, start, 1, 1, stop - start)[0])
