"""The weight and curvature of each example under either loss, and the line search for a vote."""

import numpy as np
from scipy.optimize import brentq

from numeric import formulas
from numeric.arrays import Floats
from numeric.jit import kernel

RIDGE = 1.0
"""The penalty on a Newton step's size, which keeps it finite when a learner is perfect."""

LONGEST_STEP = 4.0
"""Where the logistic loss is nearly straight a Newton step overshoots, so it is cut to this length."""

GREATEST_VOTE = formulas.vote(2.0**-52)
"""The vote of a perfect learner: that of an error as small as a double can tell from none."""

_FAR = 60.0  # Beyond this margin both losses equal exp(−margin) to the last digit.


@kernel
def _differentiate(margins: Floats, exponential: bool, weights: Floats, curvatures: Floats) -> None:
    for i, margin in enumerate(margins):
        if exponential:
            weights[i] = formulas.exponential_weight(margin)
            curvatures[i] = formulas.exponential_curvature(margin)
        else:
            weights[i] = formulas.logistic_weight(margin)
            curvatures[i] = formulas.logistic_curvature(margin)


def derivatives(margins: Floats, exponential: bool) -> tuple[Floats, Floats]:
    """Minus the loss's slope at each margin, and its curvature."""
    weights, curvatures = np.empty((2, len(margins)))
    _differentiate(margins, exponential, weights, curvatures)
    return weights, curvatures


def within_range(margins: Floats) -> Floats:
    """Margins whose weights are in the same proportions, and do not all underflow."""
    return margins - max(float(margins.min()) - _FAR, 0.0)


def best_vote(margins: Floats, agreement: Floats, exponential: bool) -> float:
    """The α ≥ 0 that minimises the loss at `margins + α agreement`, up to `GREATEST_VOTE`."""

    def descent(vote: float) -> float:
        return float(agreement @ derivatives(margins + vote * agreement, exponential)[0])

    if descent(0.0) <= 0:
        return 0.0
    if descent(GREATEST_VOTE) >= 0:
        return GREATEST_VOTE
    return float(brentq(descent, 0.0, GREATEST_VOTE, xtol=1e-15))
