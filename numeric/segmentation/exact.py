"""The best segmentation: F(t) = min over s of F(s) + C(s, t) + charge(t − s), solved exactly.

Ends t are taken a block at a time. Recent starts s are all tried. Older ones lie in groups of 1, 2, 4, …
blocks, as the bits of a counter do. A group has an anchor a just after it, and a heap of its starts by the
key F(s) + C(s, a). Since C(s, t) ≥ C(s, a) + C(a, t), the one cost C(a, t) clears most of a group, and
no start is passed over unless that bound shows that it cannot win. A start that is tried and loses by more
than the charge is retired for good, as in PELT. Where changes are clear, time is O(n log n) however long
the segments are; PELT alone is quadratic in their length.
"""

from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats, Integers, Progress
from numeric.jit import inner, kernel
from numeric.lanes import WIDTH
from numeric.segmentation.costs import Costs, scan, sweep
from numeric.segmentation.objective import Objective, neighbours

BLOCK = 2 * WIDTH
_GROUPS = 64  # One for each bit of the counter.
_ENDS_PER_CALL = 256 * BLOCK  # Between calls Python reports progress and notices Ctrl-C.
_plain: Any = np.int64  # For a literal argument numba would compile the callee anew.


class _Search(NamedTuple):
    min_size: int
    margin: int  # Between a group and its anchor; C is a weak bound on runs too short for a covariance.
    lag: int  # A block of starts joins the groups once the ends are this far past it.
    charge: Floats  # By length.
    least_charge: Floats  # The least charge for this length or more.
    rebate: float  # The most by which a longer segment is charged less than a shorter one.
    best: Floats  # F
    last: Integers  # The start that attains F.
    retired: Integers  # By start: the end from which it can never win.
    keys: Floats  # Each group's heap lies over the group's own range,
    starts: Integers  # and so do the starts that go with its keys.
    edges: Integers  # Group g holds the starts edges[g + 1] ≤ s < edges[g], the youngest group first.
    limits: Floats  # By group: a start whose key is at least this cannot win in the current block.
    queue: Integers  # Rows of (group, heap position) still to be looked at.
    recent: Floats  # C(s, t) by end, then by length.
    anchored: Floats  # C(a, t) by group, then by end.
    tried: Floats  # C(s, t) by lane, then by end.


def exact_cuts(objective: Objective, progress: Progress) -> dict[int, float]:
    """The best cuts in order, each with its score between its two neighbours."""
    costs, min_size = objective.costs, objective.min_size
    n, d = costs.tree.rows.shape
    charge = objective.per_segment + objective.per_cut[n]
    margin = d + 3
    lag = max(2 * margin, min_size)
    least_charge = np.minimum.accumulate(charge[::-1])[::-1].copy()
    best = np.full(n + 1, np.inf)
    best[0] = 0
    search = _Search(
        min_size,
        margin,
        lag,
        charge,
        least_charge,
        float((charge - least_charge)[min_size:].max()),
        best,
        last=np.zeros(n + 1, np.int64),
        retired=np.full(n, n + 1),
        keys=np.empty(n),
        starts=np.empty(n, np.int64),
        edges=np.zeros(_GROUPS + 1, np.int64),
        limits=np.empty(_GROUPS),
        queue=np.empty((n, 2), np.int64),
        recent=np.empty(BLOCK * (lag - min_size + 2 * BLOCK)),
        anchored=np.empty(_GROUPS * BLOCK),
        tried=np.empty(WIDTH * BLOCK),
    )
    for done in range(0, n, _ENDS_PER_CALL):
        progress(done, n)
        _advance(costs, search, done, min(done + _ENDS_PER_CALL, n))
    edges = [n]
    while edges[-1]:
        edges.append(int(search.last[edges[-1]]))
    return {cut: objective.score(start, cut, stop) for start, cut, stop in neighbours(edges[-2:0:-1], n)}


@inner
def _form_group(costs: Costs, search: _Search, low: int, high: int) -> None:
    keys, starts, size = search.keys, search.starts, high - low
    scan(costs, high + search.margin, high - 1, _plain(-1), size, keys, low)
    for k in range(size):
        starts[low + k] = high - 1 - k
        keys[low + k] += search.best[high - 1 - k]
    for parent in range(size // 2 - 1, -1, -1):
        key, start, hole = keys[low + parent], starts[low + parent], parent
        while 2 * hole + 1 < size:
            left, right = 2 * hole + 1, min(2 * hole + 2, size - 1)
            child = right if keys[low + right] < keys[low + left] else left
            if keys[low + child] >= key:
                break
            keys[low + hole], starts[low + hole], hole = keys[low + child], starts[low + child], child
        keys[low + hole], starts[low + hole] = key, start


@inner
def _regroup(costs: Costs, search: _Search, blocks: int) -> int:
    """Take in one more block of starts, `blocks` in all, and count the groups."""
    groups = 0
    search.edges[0] = blocks * BLOCK
    while blocks:
        blocks &= blocks - 1
        groups += 1
        search.edges[groups] = blocks * BLOCK
    if groups:
        _form_group(costs, search, search.edges[1], search.edges[0])
    return groups


@inner
def _try_recent(search: _Search, done: int, stop: int, low: int, high: int) -> None:
    """Offer the starts low ≤ s ≤ high to the ends done < t ≤ stop."""
    best, recent, charge, min_size = search.best, search.recent, search.charge, search.min_size
    for t in range(done + 1, stop + 1):
        at = (t - done - 1) * (len(recent) // BLOCK) - min_size
        least, last = best[t], search.last[t]
        for s in range(low, min(high, t - min_size) + 1):
            value = best[s] + recent[at + t - s] + charge[t - s]
            if value < least:
                least, last = value, s
        best[t], search.last[t] = least, last


@inner
def _try_groups(costs: Costs, search: _Search, done: int, stop: int, groups: int) -> None:
    """Walk down the heaps, breadth first, trying every start that the bound does not clear."""
    best, edges, queue, limits = search.best, search.edges, search.queue, search.limits
    retired = search.retired
    for g in range(groups):
        queue[g, 0], queue[g, 1] = groups - 1 - g, 0
    head, tail = 0, groups
    while head < tail:
        for g in range(groups):
            limits[g] = -np.inf
            for t in range(done + 1, stop + 1):
                bound = search.anchored[g * BLOCK + t - done - 1] + search.least_charge[t - edges[g]]
                limits[g] = max(limits[g], best[t] - bound)
        lanes = 0
        while head < tail and lanes < WIDTH:
            g, position = queue[head, 0], queue[head, 1]
            head += 1
            if search.keys[edges[g + 1] + position] < limits[g]:
                s = search.starts[edges[g + 1] + position]
                if retired[s] > done + 1:
                    for lane in range(lanes, WIDTH):
                        costs.fixed[lane], costs.moving[lane] = s, done + 1
                    lanes += 1
                for child in range(2 * position + 1, min(2 * position + 3, edges[g] - edges[g + 1])):
                    queue[tail, 0], queue[tail, 1] = g, child
                    tail += 1
        if lanes:
            sweep(costs, _plain(1), stop - done, search.tried, _plain(0), _plain(BLOCK))
        for lane in range(lanes):
            s = costs.fixed[lane]
            for t in range(done + 1, stop + 1):
                value = best[s] + search.tried[lane * BLOCK + t - done - 1] + search.charge[t - s]
                if value < best[t]:
                    best[t], search.last[t] = value, s
            if best[s] + search.tried[lane * BLOCK + stop - done - 1] > best[stop] + search.rebate:
                retired[s] = min(retired[s], stop + search.min_size)


@kernel
def _advance(costs: Costs, search: _Search, first: int, final: int) -> None:
    """Find F(t) for first < t ≤ final."""
    stride = len(search.recent) // BLOCK
    for done in range(first, final, BLOCK):
        stop = min(done + BLOCK, final)
        groups = _regroup(costs, search, max(done - search.lag, 0) // BLOCK)
        grouped = search.edges[0]
        for t in range(done + 1, stop + 1, WIDTH):
            for lane in range(WIDTH):
                costs.fixed[lane], costs.moving[lane] = t + lane, t + lane - search.min_size
            lengths = t + WIDTH - grouped - search.min_size
            if lengths > 0:
                sweep(costs, _plain(-1), lengths, search.recent, (t - done - 1) * stride, stride)
        for g in range(0, groups, WIDTH):
            for lane in range(WIDTH):
                costs.fixed[lane] = search.edges[min(g + lane, groups - 1)] + search.margin
                costs.moving[lane] = done + 1
            sweep(costs, _plain(1), stop - done, search.anchored, g * BLOCK, _plain(BLOCK))
        # Starts before the block come first, for a low F clears more. Those inside it need F to be final.
        _try_recent(search, done, stop, grouped, done)
        _try_groups(costs, search, done, stop, groups)
        _try_recent(search, done, stop, done + 1, stop)
