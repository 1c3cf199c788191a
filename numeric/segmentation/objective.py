"""What a segmentation minimises: the cost of its segments, and what a named penalty charges for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from numeric import formulas
from numeric.arrays import Floats
from numeric.jit import kernel
from numeric.segmentation.costs import Costs, cost


@dataclass(frozen=True)
class Objective:
    """Charges are on the scale of the cost, minus twice a log-likelihood, and are indexed by length."""

    costs: Costs
    min_size: int
    per_segment: Floats
    per_cut: Floats  # By the length of the run that is cut.

    def tolls(self, length: int, shortest: int) -> Floats:
        """The rise in the charges from each cut of a run that leaves `shortest` rows on both sides."""
        parts = self.per_segment[shortest : length - shortest + 1]
        tolls: Floats = parts + parts[::-1] + (self.per_cut[length] - self.per_segment[length])
        return tolls

    def score(self, start: int, cut: int, stop: int) -> float:
        """The fall in the objective when rows[start:stop] are cut."""
        gain = cost(self.costs, start, stop) - cost(self.costs, start, cut) - cost(self.costs, cut, stop)
        return float(gain - self.tolls(stop - start, min(cut - start, stop - cut))[0])


def neighbours(cuts: Iterable[int], n: int) -> Iterator[tuple[int, int, int]]:
    """Each cut between the one before it and the one after it."""
    edges = [0, *cuts, n]
    return zip(edges, edges[1:], edges[2:], strict=False)


@kernel
def _tabulate(d: int, schwarz: Floats, listing: Floats, bias: Floats) -> None:
    for length in range(1, len(schwarz)):
        schwarz[length] = 2 * formulas.split_penalty(length, d)
        listing[length] = 2 * formulas.listing_split_penalty(length, d)
        bias[length] = 2 * formulas.short_segment_bias(length, d)


def objective_of(costs: Costs, min_size: int, penalty: str | float, debias: bool = False) -> Objective:
    """With `debias`, each segment also pays back what its likelihood gains just from being short."""
    n, d = costs.tree.rows.shape
    nothing, schwarz, listing, bias = np.zeros((4, n + 1))
    _tabulate(d, schwarz, listing, bias)
    match penalty:
        case "schwarz":
            return Objective(costs, min_size, nothing, nothing + schwarz[n])
        case "per-segment":
            return Objective(costs, min_size, schwarz, nothing)
        case "listing":
            return Objective(costs, min_size, nothing, listing)
        case _:
            return Objective(costs, min_size, bias if debias else nothing, nothing + float(penalty))
