"""Sort each feature into bins once, so that a round of boosting only has to add up histograms."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Floats, Integers
from numeric.jit import inner, kernel
from numeric.lanes import add_pair

_TILE = 8192  # Rows whose weights stay in the cache while every feature reads them.


class Bins(NamedTuple):
    """Feature j has the bins first[j] ≤ b < first[j + 1], and bin b holds the values up to tops[b]."""

    codes: NDArray[Any]  # By feature, then by row: the row's bin, counted from the feature's first.
    first: Integers
    tops: Floats
    sums: Floats  # Scratch: two totals for each bin.


def bin_features(X: Floats, most: int) -> Bins:
    """Bins of about equal counts, at most `most` to a feature. Every top lies midway between two values."""
    n, d = X.shape
    codes = np.empty((d, n), np.uint8 if most <= 256 else np.uint32)
    tops = []
    for start in range(0, d, 8):  # Eight columns share a cache line.
        for j, column in enumerate(np.ascontiguousarray(X[:, start : start + 8].T), start):
            tops.append(_tops(np.sort(column), most))
            padded = np.full(1 << (len(tops[j]) - 1).bit_length(), np.inf)
            padded[: len(tops[j])] = tops[j]
            _encode(column, padded, codes[j])
    first = np.cumsum([0, *map(len, tops)])
    return Bins(codes, first, np.concatenate(tops), np.empty((first[-1], 2)))


def _tops(ordered: Floats, most: int) -> Floats:
    rises = np.flatnonzero(ordered[1:] != ordered[:-1])
    if len(rises) >= most:
        # A value that fills many quantiles is fenced on both sides, and counts as one.
        shares = np.minimum(np.diff(rises, prepend=-1), len(ordered) // most + 1).cumsum()
        chosen = shares.searchsorted(np.arange(1, most) * shares[-1] // (most - 1))
        rises = rises[chosen[np.diff(chosen, prepend=-1) > 0]]
    below, above = ordered[rises], ordered[rises + 1]
    middle = below / 2 + above / 2
    return np.append(np.where(middle < above, middle, below), np.inf)


@kernel
def _encode(column: Floats, tops: Floats, codes: NDArray[Any]) -> None:
    """Binary search among a power of two of tops, one bit at a time so that there is no branch to predict."""
    for i, value in enumerate(column):
        code, step = 0, len(tops) // 2
        while step:
            code = 2 * code + (tops[np.uintp((2 * code + 1) * step - 1)] < value)
            step //= 2
        codes[i] = code


@inner
def histogram(bins: Bins, pairs: Floats) -> None:
    """Total in every bin the two numbers that each row has, side by side, in `pairs`."""
    codes, first, sums = bins.codes, bins.first, bins.sums
    d, n = codes.shape
    for b in range(len(sums)):
        sums[b, 0] = sums[b, 1] = 0.0
    for start in range(0, n, _TILE):
        tile = pairs[2 * start :]
        for j in range(d):
            totals = sums[first[j] :]
            for i, code in enumerate(codes[j, start : start + _TILE]):
                add_pair(totals, code, tile, i)
