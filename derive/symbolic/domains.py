"""What a symbol may stand for: its domain, under the name that the checker knows, and its shape."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from derive.symbolic.nodes import Expr, is_matrix, is_vector

# Slack for a sum or a transpose that was computed in floats.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Domain:
    words: str
    holds: Callable[[Any], Any]  # of an array of finite numbers: entry by entry, or as a whole


def is_symmetric(a: Any) -> bool:
    return bool(np.all(abs(a - a.T) <= ROUNDING * abs(a).max()))


def is_positive_definite(a: Any) -> bool:
    """Whether every pivot of Gaussian elimination is positive. This works on mpmath numbers too."""
    while len(a) and a[0, 0] > 0:
        a = a[1:, 1:] - np.outer(a[1:, 0] / a[0, 0], a[0, 1:])
    return not len(a)


DOMAINS = {
    "real": Domain("a real number", lambda a: True),
    "positive": Domain("positive", lambda a: a > 0),
    "nonnegative": Domain("at least 0", lambda a: a >= 0),
    "unit": Domain("between 0 and 1", lambda a: (a >= 0) & (a <= 1)),
    "binary": Domain("0 or 1", lambda a: (a == 0) | (a == 1)),
    "sign": Domain("−1 or +1", lambda a: abs(a) == 1),
    "size": Domain("a whole number, at least 1", lambda a: (a >= 1) & (a % 1 == 0)),
    "count": Domain("a whole number, at least 0", lambda a: (a >= 0) & (a % 1 == 0)),
    "simplex": Domain(
        "probabilities that sum to 1", lambda a: np.all(a >= 0) and np.all(abs(a.sum(-1) - 1) <= ROUNDING)
    ),
    "symmetric": Domain("symmetric", is_symmetric),
    "spd": Domain("symmetric and positive definite", lambda a: is_symmetric(a) and is_positive_definite(a)),
}


def assumed_domain(symbol: Expr) -> str:
    """The domain that the symbol's SymPy assumptions give."""
    if is_matrix(symbol):
        return "real"
    if symbol.is_integer and symbol.is_nonnegative:
        return "size" if symbol.is_positive else "count"
    return "positive" if symbol.is_positive else "nonnegative" if symbol.is_nonnegative else "real"


def bounds(symbol: Expr, domain: str) -> list[Expr]:
    """The inequalities that a domain puts on a scalar."""
    if not isinstance(symbol, sp.Symbol):
        return []
    limits = {"positive": [symbol > 0], "nonnegative": [symbol >= 0], "unit": [symbol >= 0, symbol <= 1]}
    return limits.get(domain, [])


def shape_of(symbol: Expr) -> tuple[Expr, ...]:
    """The shape of the array that holds the symbol's value. A vector has one axis."""
    if is_vector(symbol):
        return (symbol.rows,)
    return tuple(symbol.shape or ()) if isinstance(symbol, sp.MatrixExpr | sp.IndexedBase) else ()
