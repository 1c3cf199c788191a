"""The course's SPLIT, and MULTISPLIT: split both halves again while the best score exceeds 0."""

from collections.abc import Sequence

import numpy as np

from numeric.arrays import Floats, Progress
from numeric.segmentation.blocks import Blocks
from numeric.segmentation.costs import run_costs
from numeric.segmentation.objective import Objective, neighbours

FEWEST_BLOCKS = 24  # A shorter run is scanned faster than it is bounded.


def _scores(objective: Objective, start: int, stop: int) -> Floats:
    """The score of each cut that leaves `min_size` rows on both sides."""
    size, length = objective.min_size, stop - start
    heads = run_costs(objective.costs, start, 1, length - size + 1, size)
    scores: Floats = heads[-1] - objective.tolls(length, size)
    scores -= heads[: len(scores)]
    scores -= run_costs(objective.costs, stop, -1, len(scores), size)[::-1]
    return scores


def score_curve(objective: Objective, cuts: Sequence[int] = ()) -> Floats:
    """The score of moving the nearest cut before each row, or of a lone cut there if there are no cuts.

    It is NaN where a segment would be too short.
    """
    n, size = len(objective.costs.tree.rows), objective.min_size
    curve = np.full(n, np.nan)
    for start, cut, stop in neighbours(cuts or [0], n):
        first = max(start + size, (start + cut) // 2 if start else 0)  # Earlier rows are nearer the last cut.
        curve[first : stop - size + 1] = _scores(objective, start, stop)[first - start - size :]
    return curve


def greedy_cuts(objective: Objective, progress: Progress) -> dict[int, float]:
    """The cuts in order, each with the score that it had when it was made."""
    n, blocks = len(objective.costs.tree.rows), Blocks(objective)
    cuts: dict[int, float] = {}
    runs = [(0, n)]
    while runs:
        start, stop = runs.pop()
        progress(start, n)
        room = stop - start - 2 * objective.min_size
        if room < 0:
            continue
        # Cuts often come off one end, and a scan of all that is left after each would take rows × changes.
        if room >= FEWEST_BLOCKS * blocks.size:
            cut, score = blocks.best_cut(start, stop)
        else:
            scores = _scores(objective, start, stop)
            cut, score = start + objective.min_size + int(scores.argmax()), float(scores.max())
        if score > 0:
            cuts[cut] = score
            runs += [(cut, stop), (start, cut)]
    return dict(sorted(cuts.items()))
