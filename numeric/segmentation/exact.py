"""The best segmentation: F(t) = min over s of F(s) + C(s, t) + charge(t − s), by branch and bound.

Ends t are taken a block at a time. Recent starts s are all tried. Older ones are the leaves of a tree of
groups. A group has an anchor a just after it, and a key: the least F(s) + C(s, a) among its starts. Since
C(s, t) ≥ C(s, a) + C(a, t), the one cost C(a, t) bounds the whole group, and it is opened only if that bound
could win. No start is passed over on any other ground, so the result is the optimum.

Where changes are clear, time is O(n log n) however long the segments are, and on a smooth drift it is about
n times the root of their length. PELT's pruning, which is used too, is alone n times their length.
"""

from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats, Integers, Progress
from numeric.jit import inner, kernel
from numeric.lanes import WIDTH
from numeric.segmentation.costs import Costs, scan, sweep
from numeric.segmentation.objective import Objective, neighbours

BLOCK = 2 * WIDTH
_ENDS_PER_CALL = 256 * BLOCK  # Between calls Python reports progress and notices Ctrl-C.
_plain: Any = np.int64  # For a literal argument numba would compile the callee anew.


class _Search(NamedTuple):
    """A group is (level, index), and holds `WIDTH` groups of the level below. Level 0 is single starts."""

    min_size: int
    margin: int  # Between a group and its anchor; C is a weak bound on runs too short for a covariance.
    lag: int  # A block of starts joins the groups once the ends are this far past it.
    charge: Floats  # By length.
    least_charge: Floats  # The least charge for this length or more.
    rebate: float  # The most by which a longer segment is charged less than a shorter one.
    sizes: Integers  # By level: the starts in a group,
    offsets: Integers  # and where the level begins in the next two.
    keys: Floats  # At level 0 the anchor is the start itself, so these begin with F.
    retired: Integers  # The end from which the group can never win.
    last: Integers  # The start that attains F.
    queue: Integers  # Groups still to be bounded.
    recent: Floats  # C(s, t) by end, then by length.
    scratch: Floats


def exact_cuts(objective: Objective, progress: Progress) -> dict[int, float]:
    """The best cuts in order, each with its score between its two neighbours."""
    costs, min_size = objective.costs, objective.min_size
    n, d = costs.tree.rows.shape
    charge = objective.per_segment + objective.per_cut[n]
    least_charge = np.minimum.accumulate(charge[::-1])[::-1].copy()
    margin = d + 3
    lag = max(2 * margin, min_size)
    sizes = np.array([WIDTH**level for level in range(n.bit_length()) if WIDTH**level <= n])
    offsets = np.cumsum([0, *(n // sizes + 1)])
    search = _Search(
        min_size,
        margin,
        lag,
        charge,
        least_charge,
        float((charge - least_charge)[min_size:].max()),
        sizes,
        offsets,
        keys=np.full(offsets[-1], np.inf),
        retired=np.full(offsets[-1], n + 1),
        last=np.zeros(n + 1, np.int64),
        queue=np.empty((offsets[-1], 2), np.int64),
        recent=np.empty(BLOCK * (lag - min_size + 2 * BLOCK)),
        scratch=np.empty(max(n, WIDTH * BLOCK)),
    )
    search.keys[0] = 0
    for done in range(0, n, _ENDS_PER_CALL):
        progress(done, n)
        _advance(costs, search, done, min(done + _ENDS_PER_CALL, n))
    edges = [n]
    while edges[-1]:
        edges.append(int(search.last[edges[-1]]))
    return {cut: objective.score(start, cut, stop) for start, cut, stop in neighbours(edges[-2:0:-1], n)}


@inner
def _form_groups(costs: Costs, search: _Search, high: int) -> None:
    """Find the key of each group that ends just before the start `high`."""
    for level in range(1, len(search.sizes)):
        size = search.sizes[level]
        if high % size == 0:
            scan(costs, high + search.margin, high - 1, _plain(-1), size, search.scratch, _plain(0))
            key = np.inf
            for k in range(size):
                key = min(key, search.keys[high - 1 - k] + search.scratch[k])
            search.keys[search.offsets[level] + high // size - 1] = key


@inner
def _try_recent(search: _Search, done: int, stop: int, low: int, high: int) -> None:
    """Offer the starts low ≤ s ≤ high to the ends done < t ≤ stop."""
    best, recent, charge, min_size = search.keys, search.recent, search.charge, search.min_size
    for t in range(done + 1, stop + 1):
        at = (t - done - 1) * (len(recent) // BLOCK) - min_size
        least, last = best[t], search.last[t]
        for s in range(low, min(high, t - min_size) + 1):
            value = best[s] + recent[at + t - s] + charge[t - s]
            if value < least:
                least, last = value, s
        best[t], search.last[t] = least, last


@inner
def _enqueue(search: _Search, tail: int, level: int, low: int, high: int, done: int) -> int:
    """Add the live groups low ≤ index < high, youngest first so that their runs are nested."""
    for index in range(high - 1, low - 1, -1):
        if search.retired[search.offsets[level] + index] > done + 1:
            search.queue[tail, 0], search.queue[tail, 1] = level, index
            tail += 1
    return tail


@inner
def _try_group(search: _Search, level: int, index: int, lane: int, done: int, stop: int) -> bool:
    """Offer a start to the ends, or bound a group. Returns whether the group must be opened."""
    best, place, at = search.keys, search.offsets[level] + index, lane * BLOCK - done - 1
    key, youngest = search.keys[place], (index + 1) * search.sizes[level] - 1
    if key + search.scratch[at + stop] > best[stop] + search.rebate:  # A cut at `stop` will always do better.
        search.retired[place] = min(search.retired[place], stop + search.min_size)
    charge = search.least_charge if level else search.charge
    for t in range(done + 1, stop + 1):
        value = key + search.scratch[at + t] + charge[t - youngest]
        if value < best[t]:
            if level:
                return True
            best[t], search.last[t] = value, index
    return False


@inner
def _try_old(costs: Costs, search: _Search, done: int, stop: int, grouped: int) -> None:
    """Offer the starts before `grouped`. The last winner goes first, for a low F closes more groups."""
    queue, sizes, winner = search.queue, search.sizes, search.last[done]
    head, tail = 0, _enqueue(search, _plain(0), _plain(0), winner, min(winner + 1, grouped), done)
    for level in range(1, len(sizes)):
        whole = grouped // sizes[level]
        tail = _enqueue(search, tail, level, whole - whole % WIDTH, whole, done)
    while head < tail:
        lanes = min(tail - head, WIDTH)
        for lane in range(WIDTH):
            level, index = queue[head + min(lane, lanes - 1)]
            costs.fixed[lane] = (index + 1) * sizes[level] + search.margin if level else index
            costs.moving[lane] = done + 1
        sweep(costs, _plain(1), stop - done, search.scratch, _plain(0), _plain(BLOCK))
        for lane in range(lanes):
            level, index = queue[head + lane]
            if _try_group(search, level, index, lane, done, stop):
                tail = _enqueue(search, tail, level - 1, index * WIDTH, (index + 1) * WIDTH, done)
        head += lanes


@kernel
def _advance(costs: Costs, search: _Search, first: int, final: int) -> None:
    """Find F(t) for first < t ≤ final."""
    stride = len(search.recent) // BLOCK
    for done in range(first, final, BLOCK):
        stop, grouped = min(done + BLOCK, final), max(done - search.lag, 0) // BLOCK * BLOCK
        for high in range(grouped, max(grouped - BLOCK, 0), -WIDTH):
            _form_groups(costs, search, high)
        for t in range(done + 1, stop + 1, WIDTH):
            for lane in range(WIDTH):
                costs.fixed[lane], costs.moving[lane] = t + lane, t + lane - search.min_size
            lengths = t + WIDTH - grouped - search.min_size
            if lengths > 0:
                sweep(costs, _plain(-1), lengths, search.recent, (t - done - 1) * stride, stride)
        # Starts inside the block come last, since they need F to be final there.
        _try_recent(search, done, stop, grouped, done)
        _try_old(costs, search, done, stop, grouped)
        _try_recent(search, done, stop, done + 1, stop)
