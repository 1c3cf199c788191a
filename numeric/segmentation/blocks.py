"""The best cut of a long run, without a look at most of its rows.

Cuts are grouped in blocks, each between two anchors a and b. Since C(s, t) ≥ C(s, a) + C(a, t), a cut t of
the run from s to e leaves a cost of at least C(s, a) + C(a, t) + C(t, b) + C(b, e). The least of the middle
two is the block's key, which serves every run. So two costs bound a block, and it is opened only if that
bound could win.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.arrays import Floats, Integers
from numeric.lanes import WIDTH
from numeric.segmentation.costs import Costs, cost_table
from numeric.segmentation.objective import Objective

# Of the moment tree in a block, so that runs between anchors are whole nodes. Smaller blocks are more to
# bound, and larger ones are slower to open and may hold several changes.
LEAVES = 16


@dataclass(frozen=True)
class Blocks:
    """Block k holds the cuts k × size ≤ t < (k + 1) × size."""

    objective: Objective

    @cached_property
    def size(self) -> int:
        return LEAVES * self.objective.costs.tree.leaf

    @cached_property
    def margin(self) -> int:
        """Between a block and its anchors: C is a weak bound on runs too short for a covariance."""
        tree = self.objective.costs.tree
        return tree.leaf * math.ceil((2 * len(tree.rows[0]) + 3) / tree.leaf)

    @cached_property
    def keys(self) -> Floats:
        """Meaningless where an anchor lies outside the series."""
        costs, size, margin = self.objective.costs, self.size, self.margin
        firsts = np.arange(0, len(costs.tree.rows) + 1, size)
        keys: Floats = _both_parts(costs, firsts - margin, firsts, firsts + size + margin, size).min(axis=1)
        return keys

    def best_cut(self, start: int, stop: int) -> tuple[int, float]:
        """The first cut of the greatest score, if that exceeds 0. The run must have `size` cuts or more."""
        low, high = start + self.objective.min_size, stop - self.objective.min_size
        blocks = np.arange(low // self.size, high // self.size + 1)
        firsts = np.clip(blocks * self.size, low, high + 1 - self.size)
        whole = cost_table(self.objective.costs, start, np.array([stop]), 1, 1)[0, 0]
        whole -= self.objective.per_cut[stop - start] - self.objective.per_segment[stop - start]
        bounds = whole - self._least_left(start, stop, blocks)
        cut, score, batch = low, 0.0, WIDTH
        waiting = np.argsort(-bounds)
        while len(waiting := waiting[bounds[waiting] >= score]):
            other, its_score = self._best_among(start, stop, whole, firsts[waiting[:batch]])
            if (its_score, -other) > (score, -cut):
                cut, score = other, its_score
            waiting, batch = waiting[batch:], 4 * batch
        return cut, score

    def _least_left(self, start: int, stop: int, blocks: Integers) -> Floats:
        """For each block, a bound under the costs and charges of the two parts that a cut in it leaves."""
        costs, charge = self.objective.costs, self.objective.per_segment
        least = np.full(len(blocks), -np.inf)
        first, last = blocks * self.size, (blocks + 1) * self.size - 1
        inside = (first - self.margin > start) & (last + 1 + self.margin < stop)
        first, last = first[inside], last[inside]
        heads = cost_table(costs, start, first - self.margin, 1, 1)[:, 0]
        tails = cost_table(costs, stop, last[::-1] + 1 + self.margin, -1, 1)[::-1, 0]
        # Every charge is monotone in the length, so it is least at one end of a block.
        heads += np.minimum(charge[first - start], charge[last - start])
        tails += np.minimum(charge[stop - first], charge[stop - last])
        least[inside] = heads + self.keys[blocks[inside]] + tails
        return least

    def _best_among(self, start: int, stop: int, whole: float, firsts: Integers) -> tuple[int, float]:
        firsts, charge = np.sort(firsts), self.objective.per_segment
        cuts = firsts[:, None] + np.arange(self.size)
        scores = whole - (charge[cuts - start] + charge[stop - cuts])
        scores -= _both_parts(self.objective.costs, start, firsts, stop, self.size)
        return int(cuts.flat[scores.argmax()]), float(scores.max())


def _both_parts(
    costs: Costs, start: Integers | int, firsts: Integers, stop: Integers | int, size: int
) -> Floats:
    """C(start, t) + C(t, stop), in a row for the `size` cuts t from each of `firsts`."""
    parts = cost_table(costs, start, firsts, 1, size)
    parts += cost_table(costs, stop, firsts + size - 1, -1, size)[:, ::-1]
    return parts
