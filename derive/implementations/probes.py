"""The inputs on which a function is tried. A new way to break code is one more line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations, count, cycle

import numpy as np

from derive.implementations.arguments import DOMAINS, Argument, Array, Input, size_names
from derive.implementations.floats import Format

Sizes = dict[str, int]
# Falling, rising and equal; odd and even. There are few, as JAX compiles anew for each shape.
SIZES = ((3, 2, 4), (4, 3, 2), (2, 3, 5), (3, 3, 3), (6, 4, 5))
MIDDLING = 37  # past the usual sizes of a block, and a multiple of none
LONG = (150, 1200)  # a product of 1,200 probabilities underflows
MOST_CELLS = 5_000
LOW, HIGH = 0.15, 2.5  # of plain magnitudes: no inner product of such entries saturates a sigmoid
SHIFTABLE = frozenset({"real", "positive", "nonnegative", "symmetric", "spd"})
WITH_ZERO = frozenset({"real", "nonnegative", "symmetric", "count"})


class Tier(Enum):
    PLAIN = auto()  # entries near 1, in general position
    WHOLE = auto()  # small whole numbers: ties and zeros
    VARIED = auto()  # other everyday inputs: tenths, tens, one sample, a few dozen
    EXTREME = auto()
    REMOTE = auto()  # so large or small that a mere square leaves the range of floats

    @property
    def is_ordinary(self) -> bool:
        return self in (Tier.PLAIN, Tier.WHOLE, Tier.VARIED)


@dataclass(frozen=True)
class Probe:
    tier: Tier
    given: Input


@dataclass(frozen=True)
class Style:
    """How the entries of one argument are drawn."""

    low: float = LOW
    high: float = HIGH
    sign: int = 0  # 0 for either
    whole: bool = False
    outlier: float = 1  # a factor on one entry of each row


def around(scale: float, sign: int = 0) -> Style:
    return Style(scale, 1.25 * scale, sign)


def significant(values: Array, digits: int) -> Array:
    return np.array([float(f"{x:.{digits}g}") for x in np.ravel(values)]).reshape(np.shape(values))


@dataclass(frozen=True)
class Prober:
    arguments: tuple[Argument, ...]
    format: Format
    rng: np.random.Generator
    least: int  # the smallest size to try

    @property
    def scalable(self) -> list[Argument]:
        """The arguments that have a magnitude of their own to vary."""
        kinds = ("size", "count")
        sizes = size_names(self.arguments)
        return [
            a for a in self.arguments if (not a.domain.discrete or a.kind in kinds) and a.name not in sizes
        ]

    @property
    def continuous(self) -> list[Argument]:
        return [argument for argument in self.arguments if not argument.domain.discrete]

    def sized(self, lengths: Sequence[int]) -> Sizes:
        return dict(zip(size_names(self.arguments), cycle(lengths)))

    def entries(self, argument: Argument, sizes: Sizes, style: Style) -> Array:
        shape, rng = argument.shape(sizes), self.rng
        if argument.name in sizes:
            return sizes[argument.name]
        if argument.classes:
            return rng.integers(max(argument.classes.of(sizes), 1), size=shape)
        if style.whole:
            has_zero = argument.kind in WITH_ZERO
            raw = rng.choice([-2.0, -1.0, 1.0, 2.0, *[0.0] * has_zero], shape)
        else:
            unit = 10 ** np.floor(np.log10(style.high) - 3)  # four digits, so that a witness is short
            raw = np.round(rng.uniform(style.low, style.high, shape) / unit) * unit
            raw = raw * (style.sign or rng.choice([-1, 1], shape))
        if style.outlier != 1 and shape:
            raw = raw * np.where(np.arange(shape[-1]) == rng.integers(shape[-1]), style.outlier, 1)
        return argument.domain.make(np.asarray(raw))

    def draw(
        self, sizes: Sizes, styles: Mapping[str, Style] | None = None, rest: Style | None = None
    ) -> Input:
        chosen = {a: (styles or {}).get(a.name, rest or Style()) for a in self.arguments}
        return Input(sizes, {}).replacing(
            {a.name: self.entries(a, sizes, style) for a, style in chosen.items()}
        )

    def fits(self, sizes: Sizes) -> bool:
        shapes = [argument.shape(sizes) for argument in self.arguments]
        return all(0 < np.prod(np.maximum(shape, 0)) <= MOST_CELLS for shape in shapes)

    def admitted(self, given: Input) -> Input | None:
        """The input as the function will see it, if rounding leaves it within the domains."""
        given = given.replacing({name: self.format.rounded(value) for name, value in given.values.items()})
        return given if all(a.admits(given.values[a.name], given.sizes) for a in self.arguments) else None

    def plain(self) -> Iterator[Probe]:
        """Without end, since a formula may be defined at only a few of them."""
        styles = (
            Style(),
            Style(sign=1),
            Style(),
            Style(sign=-1),
            Style(),
            Style(0.05, 0.9),
            Style(0.05, 0.9, 1),
        )
        for turn in count():
            sizes = self.sized([length + turn // 100 for length in SIZES[turn % len(SIZES)]])
            if self.fits(sizes):
                yield Probe(Tier.PLAIN, self.draw(sizes, rest=styles[turn % len(styles)]))
            elif turn > 1000:
                return

    def varied(self, usable: Sequence[Sizes]) -> Iterator[Probe]:
        turns = cycle(usable)
        for _ in range(6 + 4 * len(self.arguments)):
            yield Probe(Tier.WHOLE, self.draw(next(turns), rest=Style(whole=True)))
        for argument in self.scalable:
            for low, high in ((0.01, 0.05), (0.05, 0.2), (2.5, 4), (4, 7), (7, 12), (0.01, 12)):
                for sign in (1, -1) if argument.kind == "real" and low > 0.01 else (0,):
                    yield Probe(Tier.VARIED, self.draw(next(turns), {argument.name: Style(low, high, sign)}))
        for name in usable[0]:
            for length in (*range(self.least, 2), MIDDLING):
                if self.fits(sizes := usable[0] | {name: length}):
                    yield Probe(Tier.VARIED, self.draw(sizes, rest=Style(0.05, 1.2)))

    def extreme(self, usable: Sequence[Sizes]) -> Iterator[Probe]:
        """The mildest come first, so that a complaint is about the likeliest input."""
        turns = cycle(usable[:2])
        scales, (far, farthest) = self.format.scales, self.format.remote
        mild = len(scales) // 2
        for given in (
            *self._scaled(turns, scales[:mild], jointly=True),
            *self._counted(turns),
            *self._confident(turns, scales[:mild]),
            *self._offset(usable),
            *self._close(turns),
            *self._scaled(turns, scales[mild:], jointly=True),
            *self._long(usable[0]),
        ):
            yield Probe(Tier.EXTREME, given)
        for given in (
            *self._scaled(turns, (far, 1 / far), jointly=True),
            *self._scaled(turns, (farthest, 1 / farthest), jointly=False),
        ):
            yield Probe(Tier.REMOTE, given)

    def _scaled(self, turns: Iterator[Sizes], scales: Sequence[float], jointly: bool) -> Iterator[Input]:
        continuous = self.continuous
        groups = [[argument] for argument in self.scalable] + [continuous] * (jointly and len(continuous) > 1)
        has_labels = any(argument.kind in ("binary", "sign") for argument in self.arguments)
        for scale in scales:
            for group in groups:
                first, alone = group[0], len(group) == 1
                is_signed = any(argument.kind == "real" for argument in group)
                has_arrays = any(argument.dimensions for argument in group)
                signs = (1, -1, *[0] * (has_arrays or not alone)) if is_signed else (1,)
                for sign in signs if first.kind != "simplex" or not alone else ():
                    styles = {argument.name: around(scale, sign) for argument in group}
                    # A loss is smallest, and most delicate, where every label is as predicted.
                    for labels in (1, -1) if has_labels and sign else (0,):
                        same = {
                            a.name: Style(sign=labels) for a in self.arguments if a.kind in ("binary", "sign")
                        }
                        yield self.draw(next(turns), same | styles)
                if alone and (first.kind == "simplex" or (len(first.dimensions) == 1 and scale > 1)):
                    yield self.draw(next(turns), {first.name: Style(1, HIGH, outlier=scale)})

    def _counted(self, turns: Iterator[Sizes]) -> Iterator[Input]:
        """Counts that are large together, as in a binomial coefficient."""
        counts = [argument for argument in self.scalable if argument.domain.discrete]
        for most in (30, 300, 3000) if len(counts) > 1 else ():
            styles = {argument.name: Style(most / 8, most) for argument in counts}
            yield from (self.draw(next(turns), styles) for _ in range(6))

    def _confident(self, turns: Iterator[Sizes], margins: Sequence[float]) -> Iterator[Input]:
        """Scores that favour the true class by a wide margin."""
        labels = [argument for argument in self.arguments if argument.kind in ("index", "one-hot")]
        for scores in (a for a in self.scalable if labels and a.kind == "real" and a.dimensions):
            for margin in margins:
                given = self.draw(next(turns))
                first = {a.name: a.domain.make(np.zeros_like(given.values[a.name])) for a in labels}
                given.values[scores.name][..., 0] += margin
                yield given.replacing(first)

    def _offset(self, usable: Sequence[Sizes]) -> Iterator[Input]:
        """Data far from the origin, and matrices that are nearly singular."""
        real = [argument for argument in self.scalable if argument.kind == "real"]
        groups = [[a] for a in self.scalable if a.kind in SHIFTABLE and a.dimensions]
        groups += [real] if len(real) > 1 else []
        for at, offset in enumerate(self.format.offsets):
            for group in groups:
                for sizes in usable[:4] if any(len(a.dimensions) > 1 for a in group) else usable[:2]:
                    given = self.draw(sizes)
                    shift = -offset if at % 2 and group[0].kind == "real" else offset
                    yield given.replacing({a.name: given.values[a.name] + shift for a in group})

    def _close(self, turns: Iterator[Sizes]) -> Iterator[Input]:
        """One argument near another, or near 1."""
        continuous = self.continuous
        pairs = [
            (a, b) for a, b in combinations(continuous, 2) if (a.kind, a.dimensions) == (b.kind, b.dimensions)
        ]
        for gap in (1 / offset for offset in (*self.format.offsets[1::2], 100 * self.format.offsets[-1])):
            for first, second in pairs:
                given = self.draw(next(turns))
                near = (1 - gap) * given.values[first.name] + gap * given.values[second.name]
                yield given.replacing({second.name: near})
            for argument in (a for a in continuous if a.kind in ("real", "positive", "nonnegative")):
                given = self.draw(next(turns))
                noise = self.entries(argument, given.sizes, Style()) * self.rng.choice([-1, 1])
                yield given.replacing({argument.name: 1 + gap * noise})

    def _long(self, base: Sizes) -> Iterator[Input]:
        """Long products and large determinants, which leave the range of floats before their logarithms."""
        beyond = self.format.largest ** (1.2 / MIDDLING)
        for name in base:
            along = [a for a in self.scalable if any(length.name == name for length in a.dimensions)]
            for scale in (1 / beyond, beyond) if self.fits(sizes := base | {name: MIDDLING}) else ():
                yield from (self.draw(sizes, {a.name: around(scale)}) for a in along if a.kind != "simplex")
            yield from (self.draw(sizes) for length in LONG if self.fits(sizes := base | {name: length}))

    def nudged(self, given: Input, share: float, zeros_too: bool = False) -> list[Input]:
        """Inputs whose every entry is off by up to this share of itself: two, and their opposites."""
        found: list[Input] = []
        for _ in range(2):
            steps = {}
            for argument in self.continuous:
                value = given.values[argument.name]
                noise = self.rng.uniform(0.25, 1, value.shape) * self.rng.choice([-share, share], value.shape)
                noise = DOMAINS["symmetric"].make(noise) if argument.domain.square else noise
                steps[argument.name] = noise * (value + (value == 0) * zeros_too)
            found += [
                given.replacing({n: given.values[n] + way * step for n, step in steps.items()})
                for way in (1, -1)
            ]
        return found
