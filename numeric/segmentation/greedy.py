"""The course's SPLIT, and MULTISPLIT: split both halves again while the best score exceeds 0."""

from collections.abc import Sequence

import numpy as np

from numeric.arrays import Floats, Progress
from numeric.segmentation.costs import run_costs
from numeric.segmentation.objective import Objective, neighbours


def _growing(objective: Objective, end: int, direction: int, length: int) -> Floats:
    """The costs of the runs of `min_size` to `length` rows from one end."""
    return run_costs(objective.costs, end, direction, length - objective.min_size + 1, objective.min_size)


def _scores(objective: Objective, length: int, heads: Floats, tails: Floats) -> Floats:
    """The score of each cut that leaves `min_size` rows on both sides."""
    scores: Floats = heads[length - objective.min_size] - objective.tolls(length, objective.min_size)
    scores -= heads[: len(scores)]
    scores -= tails[: len(scores)][::-1]
    return scores


def score_curve(objective: Objective, cuts: Sequence[int] = ()) -> Floats:
    """The score of moving the nearest cut before each row, or of a lone cut there if there are no cuts.

    It is NaN where a segment would be too short.
    """
    n, size = len(objective.costs.tree.rows), objective.min_size
    curve = np.full(n, np.nan)
    for start, cut, stop in neighbours(cuts or [0], n):
        heads, tails = (
            _growing(objective, start, 1, stop - start),
            _growing(objective, stop, -1, stop - start),
        )
        first = max(start + size, (start + cut) // 2 if start else 0)  # Earlier rows are nearer the last cut.
        curve[first : stop - size + 1] = _scores(objective, stop - start, heads, tails)[
            first - start - size :
        ]
    return curve


def greedy_cuts(objective: Objective, progress: Progress) -> dict[int, float]:
    """The cuts in order, each with the score that it had when it was made."""
    n = len(objective.costs.tree.rows)
    cuts: dict[int, float] = {}
    # Each half shares one end with the whole, and so inherits the costs from that end.
    runs: list[tuple[int, int, Floats | None, Floats | None]] = [(0, n, None, None)]
    while runs:
        start, stop, heads, tails = runs.pop()
        progress(start, n)
        if stop - start < 2 * objective.min_size:
            continue
        heads = _growing(objective, start, 1, stop - start) if heads is None else heads
        tails = _growing(objective, stop, -1, stop - start) if tails is None else tails
        scores = _scores(objective, stop - start, heads, tails)
        if scores.max() > 0:
            cut = start + objective.min_size + int(scores.argmax())
            cuts[cut] = float(scores.max())
            runs += [(cut, stop, None, tails), (start, cut, heads, None)]
    return dict(sorted(cuts.items()))
