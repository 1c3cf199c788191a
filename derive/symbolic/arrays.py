"""The arithmetic that lambdified formulas run on: arrays of floats, or arrays of mpmath numbers.

A matrix fills the last two axes, and a vector is a matrix with one column. Any axis before those runs
over the index of a sum.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any

import mpmath
import numpy as np

from derive.symbolic import floats
from derive.symbolic.domains import is_positive_definite

# Terms of a sum evaluated at once. It bounds the memory of a sum of d × d matrices.
BLOCK = 1024

Body = Callable[[Any], Any]


def blocks(body: Body, lower: Any, upper: Any, axes: int, at_once: bool) -> Iterator[Any]:
    """The terms of a sum or product, stacked along a first axis."""
    for start in range(int(lower), int(upper) + 1, BLOCK):
        indices = np.arange(start, min(start + BLOCK, int(upper) + 1))
        if at_once:
            terms = np.asarray(body(indices))
            yield np.broadcast_to(terms, (len(indices), *terms.shape[terms.ndim - axes :]))
        else:
            yield np.stack(np.broadcast_arrays(*(body(int(index)) for index in indices)))


def total(*terms: Any) -> Any:
    return sum(block.sum(axis=0) for block in blocks(*terms))


def product(*terms: Any) -> Any:
    return math.prod(block.prod(axis=0) for block in blocks(*terms))


def table(*terms: Any) -> Any:
    return np.concatenate(list(blocks(*terms)))


def log_sum_exp(exp: Body, log1p: Body, *terms: Any) -> Any:
    ordered = np.sort(table(*terms), axis=0)
    return ordered[-1] + log1p(exp(ordered[:-1] - ordered[-1]).sum(axis=0))


def entry(array: Any, *indices: Any) -> Any:
    positions = tuple(np.asarray(index).astype(int) - 1 for index in indices)
    for position, length in zip(positions, array.shape, strict=False):
        if np.any((position < 0) | (position >= length)):
            raise ValueError(f"an index is outside 1, …, {length}")
    return array[positions]


def float_log_det(matrix: Any) -> Any:
    sign, size = np.linalg.slogdet(matrix)
    return np.where(sign < 0, np.nan, size)


def on_matrices(function: Body, result: str) -> Body:
    return np.vectorize(lambda a: function(mpmath.matrix(a.tolist())), [object], signature=f"(m,m)->{result}")


def exact_log_beta_ratio(a: Any, b: Any, x: Any, y: Any) -> Any:
    return mpmath.log(mpmath.beta(a + x, b + y) / mpmath.beta(a, b))


def exact_tilted_log_beta(a: Any, b: Any, p: Any, q: Any) -> Any:
    return mpmath.log(mpmath.beta(a, b)) - a * mpmath.log(p / (p + q)) - b * mpmath.log(q / (p + q))


def each(function: Callable[..., float]) -> Any:
    return np.vectorize(function, [float])


def each_precisely(function: Any) -> Any:
    return lambda *arrays: np.frompyfunc(function, len(arrays), 1)(*arrays)


def float_expit(z: Any) -> Any:
    small = np.exp(-np.abs(z))
    return np.where(z >= 0, 1.0, small) / (1.0 + small)


# name: (on arrays of floats, on one mpmath number)
FUNCTIONS: dict[str, tuple[Any, Any]] = {
    "number": (np.float64, mpmath.mpf),
    "exp": (np.exp, mpmath.exp),
    "expm1": (np.expm1, mpmath.expm1),
    "log": (np.log, mpmath.log),
    "log1p": (np.log1p, mpmath.log1p),
    "sqrt": (np.sqrt, mpmath.sqrt),
    "fabs": (np.abs, mpmath.fabs),
    "sin": (np.sin, mpmath.sin),
    "cos": (np.cos, mpmath.cos),
    "tanh": (np.tanh, mpmath.tanh),
    "erf": (each(math.erf), mpmath.erf),
    "gamma": (each(math.gamma), mpmath.gamma),
    "lgamma": (each(math.lgamma), mpmath.loggamma),
    "expit": (float_expit, mpmath.sigmoid),
    "softplus": (partial(np.logaddexp, 0.0), lambda z: mpmath.log1p(mpmath.exp(z))),
    "log_add_exp": (np.logaddexp, lambda a, b: max(a, b) + mpmath.log1p(mpmath.exp(-abs(a - b)))),
    "logit": (each(floats.logit), lambda p: mpmath.log(p) - mpmath.log(1 - p)),
    "log_beta": (each(floats.log_beta), lambda a, b: mpmath.log(mpmath.beta(a, b))),
    "log_beta_ratio": (each(floats.log_beta_ratio), exact_log_beta_ratio),
    "tilted_log_beta": (each(floats.tilted_log_beta), exact_tilted_log_beta),
}

SHARED: dict[str, Any] = {
    "total": total,
    "product": product,
    "entry": entry,
    "row": lambda matrix, n: entry(matrix, n)[..., None],
    "scale": lambda c, matrix: np.asarray(c)[..., None, None] * matrix,
    "dot": lambda u, v: (u * v).sum(axis=(-2, -1)),
    "squared_norm": lambda u: (u * u).sum(axis=(-2, -1)),
    "transpose": lambda matrix: np.swapaxes(matrix, -2, -1),
    "trace": lambda matrix: np.trace(matrix, axis1=-2, axis2=-1),
    "identity": lambda size: np.eye(int(size), dtype=int),
    "zeros": lambda rows, columns: np.zeros((int(rows), int(columns)), dtype=int),
    "hadamard": lambda *matrices: reduce(np.multiply, matrices),
    "stack": lambda *matrices: np.concatenate(matrices, axis=-2),
    "kronecker": np.kron,
    "table": table,
    "definite": lambda matrix: int(is_positive_definite(matrix)),
    "weighted": lambda count, log: count * np.where(count == 0, 0, log),
    "indicator": lambda holds: np.where(holds, 1, 0),
}

FLOATS = SimpleNamespace(
    **SHARED,
    **{name: function for name, (function, _) in FUNCTIONS.items()},
    pi=np.pi,
    inf=np.inf,
    inverse=np.linalg.inv,
    det=np.linalg.det,
    log_det=float_log_det,
    log_sum_exp=partial(log_sum_exp, np.exp, np.log1p),
)

PRECISE = SimpleNamespace(
    **SHARED,
    **{name: each_precisely(function) for name, (_, function) in FUNCTIONS.items()},
    pi=mpmath.pi,
    inf=mpmath.inf,
    inverse=on_matrices(lambda a: np.array(mpmath.inverse(a).tolist()), "(m,m)"),
    det=on_matrices(mpmath.det, "()"),
    log_det=on_matrices(lambda a: mpmath.log(mpmath.det(a)), "()"),
)
PRECISE.log_sum_exp = partial(log_sum_exp, PRECISE.exp, PRECISE.log1p)
