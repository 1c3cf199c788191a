"""Numbers and functions that look random, and depend on nothing but their key."""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import blake2b, shake_128
from struct import iter_unpack

from flint import arb

from derive.terms.domains import Domain
from derive.worlds.values import ONE, Ball, exact

GRAIN = 1 << 12  # values are multiples of 1 / GRAIN: exact, and short to print
# Small positive values are inside most natural domains, so they come first.
STYLES = ("unit", "positive", "signed", "mixed", "unit", "signed", "positive", "signed")
FAR = range(1024, 1040)  # the worlds that go through the patterns of signs, with some values large or small
SCALES = (5, 5, 24, -20)  # of those values in each four worlds, as powers of 2
LONG = {1048: 16, 1049: 16, 1050: 16, 1051: 16, 1056: 256}  # the worlds in which every size is large
SPREAD = range(1040, 1044)  # the worlds in which sizes lie far apart


def style_of(world: int) -> str:
    return "far" if world in FAR else STYLES[world % len(STYLES)]


@lru_cache(maxsize=1 << 12)
def uniform(*key: Hashable) -> float:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=6).digest()) / (1 << 48)


@lru_cache(maxsize=1 << 12)
def between(low: float, high: float, grain: int, key: tuple[Hashable, ...]) -> Ball:
    value = low + (high - low) * uniform(*key)
    coarse = round(value * grain) / grain
    return arb(coarse if low <= coarse <= high else round(value * GRAIN) / GRAIN)


def scale(seed: int, world: int, *key: Hashable) -> Ball:
    """The factor that takes a number out of the usual range, in two of each four worlds that are far."""
    if world not in FAR or (uniform(seed, world // 4, "large", *key) < 0.5) == (world % 4 in (0, 3)):
        return ONE
    return arb(2) ** SCALES[(world - FAR.start) // 4]


@lru_cache(maxsize=1 << 12)
def number_in(domain: Domain, seed: int, world: int, grain: int, key: tuple[Hashable, ...]) -> Ball:
    """A number in the style of a world. The worlds that are far choose its sign themselves.

    The key starts with a cell, so all the outcomes of a random variable have one scale.
    """
    low, high, style = domain.low, domain.high, style_of(world)
    if domain.members:
        # Successive worlds step through the members, so that both values of a label are met.
        start = int(uniform(seed, world // 2, *key) * len(domain.members))
        return exact(domain.members[(start + world) % len(domain.members)])
    if math.isfinite(low) and math.isfinite(high):
        inside = between(low + 0.04 * (high - low), high - 0.04 * (high - low), grain, (seed, world, *key))
        if (factor := scale(seed, world, *key[:2])) is ONE:
            return inside
        return low + (inside - low) * factor if factor < 1 else high - (high - inside) / factor
    is_small = style == "unit" or (style == "mixed" and uniform(seed, world, "small", key[0]) < 0.5)
    least, most = (0.15, 0.9) if is_small else (1.1 if style == "mixed" else 0.3, 3)
    size = between(least, most, grain, (seed, world, *key)) * scale(seed, world, *key[:2])
    if math.isfinite(low) or math.isfinite(high):
        return low + size if math.isfinite(low) else high - size
    negatives = 0.5 if world != 2 else 1 if key[1] == () else 0.6  # the first signed world leans that way
    return -size if style == "signed" and uniform(seed, world, "sign", *key) < negatives else size


@lru_cache(maxsize=1 << 11)
def _waves(count: int, key: tuple[Hashable, ...]) -> tuple[Ball, Ball, list[tuple[Ball, Ball]]]:
    """The level and phase of a smooth function, and its slope and pace along each argument."""
    shares = iter_unpack("<HH", shake_128(repr(key).encode()).digest(4 * count + 4))
    (level, phase), *slopes = ((a / (1 << 16), b / (1 << 16)) for a, b in shares)
    return arb(2 * level - 1), arb(6 * phase), [(arb(1.25 * a - 0.625), arb(b + 0.375)) for a, b in slopes]


def smooth(arguments: Sequence[Ball], key: tuple[Hashable, ...]) -> Ball:
    """A random smooth function of any number of arguments, with no symmetry."""
    line, wave, slopes = _waves(len(arguments), key)
    for argument, (slope, pace) in zip(arguments, slopes, strict=False):
        line, wave = line + slope * argument, wave + pace * argument
    return line + wave.sin()
