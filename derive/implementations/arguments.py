"""The arguments of a function: the symbol, the domain and the dimensions of each."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np

type Array = Any
LARGEST_COUNT = 100_000  # code may well loop up to a size, or take its factorial
SHORT_NAMES = {"lam": "lambda", "lamb": "lambda", "lmbda": "lambda", "lambd": "lambda", "eps": "epsilon"}


@dataclass(frozen=True)
class Domain:
    """A set of values. `make` maps any real array into it, and keeps its scale as far as it can."""

    make: Callable[[Array], Array]
    holds: Callable[[Array], Any]
    discrete: bool = False
    square: bool = False
    least_rank: int = 0


def _symmetric(raw: Array) -> Array:
    return np.triu(raw) + np.triu(raw, 1).swapaxes(-1, -2)


def _definite(raw: Array) -> Array:
    scale, size = np.abs(raw).mean() or 1.0, raw.shape[-1]
    root = raw / scale
    return scale * _symmetric(np.round(root @ root.swapaxes(-1, -2) / size + np.eye(size) / 2, 2))


def _is_symmetric(a: Array) -> bool:
    return np.array_equal(a, a.swapaxes(-1, -2))


def _is_definite(a: Array) -> bool:
    return _is_symmetric(a) and bool(a.any()) and bool(np.linalg.eigvalsh(a / np.abs(a).max()).min() > 0)


def _one_hot(raw: Array) -> Array:
    return 1.0 * (np.arange(raw.shape[-1]) == raw.argmax(-1)[..., None])


DOMAINS = {
    "real": Domain(lambda r: r, lambda a: True),
    "positive": Domain(np.abs, lambda a: a > 0),
    "nonnegative": Domain(np.abs, lambda a: a >= 0),
    "negative": Domain(lambda r: -np.abs(r), lambda a: a < 0),
    "unit": Domain(lambda r: np.abs(r) / (1 + np.abs(r)), lambda a: (a > 0) & (a < 1)),
    "simplex": Domain(
        lambda r: np.abs(r) / np.abs(r).sum(-1, keepdims=True),
        lambda a: (a > 0).all() and np.allclose(a.sum(-1), 1, rtol=0, atol=1e-6),
        least_rank=1,
    ),
    "symmetric": Domain(_symmetric, _is_symmetric, square=True, least_rank=2),
    "spd": Domain(_definite, _is_definite, square=True, least_rank=2),
    "binary": Domain(lambda r: 1.0 * (r > 0), lambda a: (a == 0) | (a == 1), discrete=True),
    "sign": Domain(lambda r: 2.0 * (r > 0) - 1, lambda a: np.abs(a) == 1, discrete=True),
    "size": Domain(
        lambda r: np.ceil(2.5 * np.abs(r)),
        lambda a: (a >= 1) & (a <= LARGEST_COUNT) & (a % 1 == 0),
        discrete=True,
    ),
    "count": Domain(
        lambda r: np.floor(2.5 * np.abs(r)),
        lambda a: (a >= 0) & (a <= LARGEST_COUNT) & (a % 1 == 0),
        discrete=True,
    ),
    "one-hot": Domain(_one_hot, lambda a: np.array_equal(a, _one_hot(a)), discrete=True, least_rank=1),
    "index": Domain(np.floor, lambda a: (a >= 0) & (a % 1 == 0), discrete=True),
}


@dataclass(frozen=True)
class Length:
    """`n`, `n+1` or `3`."""

    name: str
    offset: int = 0

    def of(self, sizes: Mapping[str, int]) -> int:
        return sizes.get(self.name, 0) + self.offset


@dataclass(frozen=True)
class Argument:
    name: str
    symbol: str  # the name itself, or LaTeX where a formula brings its own
    kind: str
    dimensions: tuple[Length, ...] = ()
    classes: Length | None = None  # what an index counts up to

    @property
    def domain(self) -> Domain:
        return DOMAINS[self.kind]

    def shape(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(length.of(sizes) for length in self.dimensions)

    def admits(self, value: Array, sizes: Mapping[str, int]) -> bool:
        if not value.size or not np.isfinite(value).all() or not np.all(self.domain.holds(value)):
            return False
        return self.classes is None or bool(value.max() < self.classes.of(sizes))


@dataclass(frozen=True, eq=False)
class Input:
    sizes: dict[str, int]
    values: dict[str, Array]  # float64 arrays, in call order

    def replacing(self, changed: Mapping[str, Array]) -> Input:
        return Input(self.sizes, self.values | {name: np.asarray(v, float) for name, v in changed.items()})


def described(name: str, text: str, symbol: str = "") -> Argument:
    """An argument from its description, such as "real n d"."""
    if not isinstance(text, str) or not text.split():
        raise ValueError(f'describe `{name}` by a domain and its dimensions, as in "real n d", not {text!r}')
    kind, *words = text.split()
    classes = None
    if counted := re.fullmatch(r"index\((.+)\)", kind):
        kind, classes = "index", _length(name, counted[1])
    elif kind == "index":
        raise ValueError(f'say what the index `{name}` counts up to, as in "index(k) n"')
    if kind not in DOMAINS:
        near = get_close_matches(kind, DOMAINS, 1)
        advice = f"did you mean `{near[0]}`?" if near else f"use one of {', '.join(DOMAINS)}"
        raise ValueError(f"`{kind}`, given for `{name}`, is no domain; {advice}")
    dimensions, domain = tuple(_length(name, word) for word in words), DOMAINS[kind]
    if domain.square and (len(dimensions) < 2 or dimensions[-1] != dimensions[-2]):
        raise ValueError(f'`{name}` is {kind}, so it needs two equal dimensions, as in "{kind} d d"')
    if len(dimensions) < domain.least_rank:
        raise ValueError(f'`{name}` is {kind}, so it needs a dimension, as in "{kind} n"')
    return Argument(name, symbol or name, kind, dimensions, classes)


def _length(argument: str, word: str) -> Length:
    if re.fullmatch(r"[1-9]\d?", word):
        return Length("", int(word))
    if named := re.fullmatch(r"([^\W\d]\w*)([+-][1-9])?", word):
        return Length(named[1], int(named[2] or 0))
    raise ValueError(f"`{word}`, given for `{argument}`, is no dimension; write n, n+1 or a number below 100")


def size_names(arguments: Iterable[Argument]) -> list[str]:
    lengths = (length for a in arguments for length in (*a.dimensions, a.classes) if length)
    return list(dict.fromkeys(length.name for length in lengths if length.name))


def require_distinct(arguments: tuple[Argument, ...]) -> None:
    seen: dict[str, Argument] = {}
    for argument in arguments:
        if (first := seen.setdefault(spelling(argument.symbol), argument)) is not argument:
            raise ValueError(f"`{first.name}` and `{argument.name}` name the same symbol")
        if argument.symbol in size_names(arguments) and (argument.kind != "size" or argument.dimensions):
            raise ValueError(f'`{argument.name}` is also a dimension, so it must be described as "size"')


@cache
def spelling(name: str) -> str:
    r"""What `y_hat` and \hat{\mathbf{y}} have in common, or `mu1` and \mu_1."""
    text = re.sub(r"\\(math[a-z]+|boldsymbol|bm|text|operatorname)\b|\\var(?=[a-z]{2})", "", name)
    text = re.sub(r"[\\{}_^(), ]", "", text).replace("'", "prime").replace("*", "star")
    if accent := re.fullmatch(r"(.*?)(hat|bar|tilde)(.*)", text):
        text = accent[1] + accent[3] + accent[2]
    return SHORT_NAMES.get(text, text)
