"""Decision stumps: one value where a feature is at most a threshold, and another where it is above."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric import formulas
from numeric.arrays import Floats
from numeric.boosting.bins import Bins, histogram
from numeric.boosting.losses import LONGEST_STEP, RIDGE
from numeric.jit import inner, kernel

_WORK_PER_CALL = 20_000_000  # Cells read before Python reports progress and notices Ctrl-C.


class Stump(NamedTuple):
    feature: int
    threshold: float
    below: float
    above: float

    @property
    def vote(self) -> float:
        return max(abs(self.below), abs(self.above))

    def times(self, factor: float) -> Stump:
        return self._replace(below=factor * self.below, above=factor * self.above)

    def __call__(self, X: Floats) -> Floats:
        return np.where(X[:, self.feature] <= self.threshold, self.below, self.above)


def total_response(stumps: list[Stump], X: Floats) -> Floats:
    scores = np.empty(len(X))
    _add_up(np.array(stumps, dtype=float).reshape(-1, 4), X, scores)
    return scores


@kernel
def _add_up(table: Floats, X: Floats, scores: Floats) -> None:
    for i in range(len(X)):
        scores[i] = 0.0
        for m in range(len(table)):
            scores[i] += table[m, 2 + (X[i, np.uintp(table[m, 0])] > table[m, 1])]


def least_error_stump(bins: Bins, signed_weights: Floats) -> Stump:
    """The ±1 stump of least weighted error, which is the one that agrees most with weight × label."""
    feature, top, edge = _greatest_edge(
        bins, signed_weights, signed_weights.sum(), np.zeros(len(signed_weights))
    )
    sign = 1.0 if edge > 0 else -1.0
    return Stump(feature, float(bins.tops[top]), sign, -sign)


@kernel
def _greatest_edge(bins: Bins, weights: Floats, total: float, totals: Floats) -> tuple[int, int, float]:
    """A feature has a bin for every value, so only the totals of one at a time stay in the cache."""
    feature, top, edge = 0, 0, 0.0
    for j in range(len(bins.codes)):
        for i, code in enumerate(bins.codes[j]):
            totals[code] += weights[i]
        below = 0.0
        for b in range(bins.first[j + 1] - bins.first[j]):
            below, totals[b] = below + totals[b], 0.0
            if abs(2 * below - total) > abs(edge):
                feature, top, edge = j, bins.first[j] + b, 2 * below - total
    return feature, top, edge


def newton_stumps(bins: Bins, signs: Floats, exponential: bool, rate: float, rounds: int) -> Iterator[Stump]:
    """Each stump minimises the second-order expansion of the loss around the stumps before it."""
    odds, pairs = np.ones(len(signs)), np.empty(2 * len(signs))
    batch = 1 + _WORK_PER_CALL // bins.codes.size
    for done in range(0, rounds, batch):
        table = np.empty((min(batch, rounds - done), 4))
        _newton_rounds(bins, signs, exponential, rate, odds, pairs, table)
        yield from (Stump(int(feature), *rest) for feature, *rest in table.tolist())


@inner
def _differentiate(signs: Floats, odds: Floats, exponential: bool, pairs: Floats) -> None:
    """Put the loss's first and second derivative in the score side by side."""
    for i in range(len(odds)):
        if exponential:
            first = formulas.exponential_weight_at_odds(odds[i])
            second = formulas.exponential_curvature_at_odds(odds[i])
        else:
            first = formulas.logistic_weight_at_odds(odds[i])
            second = formulas.logistic_curvature_at_odds(odds[i])
        pairs[2 * i], pairs[2 * i + 1] = -signs[i] * first, second


@inner
def _step(gradient: float, curvature: float, rate: float) -> float:
    return rate * min(
        max(formulas.newton_leaf_value(gradient, curvature, RIDGE), -LONGEST_STEP), LONGEST_STEP
    )


@kernel
def _newton_rounds(
    bins: Bins, signs: Floats, exponential: bool, rate: float, odds: Floats, pairs: Floats, table: Floats
) -> None:
    """Fill `table` with stumps. `odds` is exp(−margin), so a round takes four exponentials in all."""
    codes, first, sums = bins.codes, bins.first, bins.sums
    for m in range(len(table)):
        _differentiate(signs, odds, exponential, pairs)
        histogram(bins, pairs)
        gradient = curvature = 0.0
        for b in range(first[1]):
            gradient += sums[b, 0]
            curvature += sums[b, 1]
        best, feature, top, left_gradient, left_curvature = -1.0, 0, 0, 0.0, 0.0
        for j in range(len(codes)):
            g = h = 0.0
            for b in range(first[j], first[j + 1]):
                g += sums[np.uintp(b), 0]
                h += sums[np.uintp(b), 1]
                gain = formulas.newton_gain(g, h, RIDGE)
                gain += formulas.newton_gain(gradient - g, curvature - h, RIDGE)
                if gain > best:
                    best, feature, top, left_gradient, left_curvature = gain, j, b, g, h
        below = _step(left_gradient, left_curvature, rate)
        above = _step(gradient - left_gradient, curvature - left_curvature, rate)
        table[m, 0], table[m, 1], table[m, 2], table[m, 3] = feature, bins.tops[top], below, above
        below_plus, below_minus = formulas.exponential_loss(below), formulas.exponential_loss(-below)
        above_plus, above_minus = formulas.exponential_loss(above), formulas.exponential_loss(-above)
        row, last = codes[feature], top - first[feature]
        for i in range(len(odds)):
            if signs[i] > 0:
                odds[i] *= below_plus if row[i] <= last else above_plus
            else:
                odds[i] *= below_minus if row[i] <= last else above_minus
