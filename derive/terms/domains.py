"""What is known about a symbol: the values it may take, and its shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derive.terms.tree import Term


class Domain(NamedTuple):
    kind: str
    low: float = -math.inf
    high: float = math.inf
    members: tuple[int, ...] = ()
    has_zero: bool = False  # values are drawn from within, but a strict inequality must hold at zero too


DOMAINS = {
    "real": Domain("real"),
    "positive": Domain("positive", 0),
    "nonnegative": Domain("positive", 0, has_zero=True),
    "negative": Domain("negative", high=0),
    "unit": Domain("unit", 0, 1),
    "binary": Domain("binary", members=(0, 1)),
    "sign": Domain("sign", members=(-1, 1)),
    "size": Domain("size", members=(1, 2, 3, 4, 5)),
    "count": Domain("count", members=(0, 1, 2, 3, 4)),
    "simplex": Domain("simplex", 0, 1),
    "centred": Domain("centred"),
    "one-hot": Domain("one-hot"),
    "basis": Domain("basis"),
    "normalised": Domain("normalised"),
    "symmetric": Domain("symmetric"),
    "spd": Domain("spd"),
    "psd": Domain("spd", has_zero=True),
    "diagonal": Domain("diagonal"),
    "orthogonal": Domain("orthogonal"),
    "rotation": Domain("rotation"),
    "idempotent": Domain("idempotent"),
    "projection": Domain("projection"),
    "zero-mean": Domain("zero-mean"),
}
PLAIN_DOMAINS = frozenset({"real", "positive", "negative", "unit", "interval"})
SQUARE = frozenset({"symmetric", "spd", "psd", "diagonal", "idempotent", "projection"})
Dimensions = tuple[Term | None, ...]  # None is a size that has no name


@dataclass(frozen=True)
class Frame:
    """Everything that a step is judged under, apart from equations."""

    shapes: Mapping[tuple[str, int], Dimensions] = field(
        default_factory=dict
    )  # by name and number of indices
    domains: Mapping[str, Domain] = field(default_factory=dict)  # by stem
    random: frozenset[str] = frozenset()  # stems
    constant: frozenset[str] = frozenset()
    rows: frozenset[str] = frozenset()  # vectors that lie, where all others stand
    conditions: tuple[Term, ...] = ()  # relations that every instance must satisfy
    options: frozenset[str] = frozenset()  # conventions, such as "numerator layout" or "independent"

    def with_option(self, *options: str) -> Frame:
        return replace(self, options=self.options | set(options))

    def with_domain(self, stem: str, domain: Domain) -> Frame:
        return replace(self, domains={**self.domains, stem: domain})
