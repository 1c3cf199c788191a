"""Numbers and functions that look random, and depend on nothing but their key."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import blake2b

from flint import arb

from derive.worlds.values import Ball

GRAIN = 1 << 12  # values are multiples of 1 / GRAIN: exact, and short to print


@lru_cache(maxsize=1 << 16)
def uniform(*key: Hashable) -> float:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=6).digest()) / (1 << 48)


@lru_cache(maxsize=1 << 15)
def between(low: float, high: float, grain: int, key: tuple[Hashable, ...]) -> Ball:
    value = low + (high - low) * uniform(*key)
    coarse = round(value * grain) / grain
    return arb(coarse if low <= coarse <= high else round(value * GRAIN) / GRAIN)


@lru_cache(maxsize=1 << 13)
def _waves(count: int, key: tuple[Hashable, ...]) -> tuple[Ball, Ball, list[list[Ball]]]:
    """The level and phase of a smooth function, and its slope and pace along each argument."""
    ranges = [((-1, 1), (0, 6)), *[((-0.6, 0.6), (0.4, 1.3))] * count]
    (level, phase), *slopes = (
        [between(*limits, GRAIN, (*key, at, limits)) for limits in pair] for at, pair in enumerate(ranges)
    )
    return level, phase, slopes


def smooth(arguments: Sequence[Ball], key: tuple[Hashable, ...]) -> Ball:
    """A random smooth function of any number of arguments, with no symmetry."""
    line, wave, slopes = _waves(len(arguments), key)
    for argument, (slope, pace) in zip(arguments, slopes, strict=True):
        line, wave = line + slope * argument, wave + pace * argument
    return line + wave.sin()
