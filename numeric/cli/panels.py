"""What a picture shows, as plain data."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats
from numeric.cli.inputs import Series
from numeric.evidence import Evidence


class Panel(NamedTuple):
    """Curves over one horizontal axis, with upright lines at `marks`."""

    across: str
    up: str
    x: Any
    curves: dict[str, Any]
    marks: Sequence[int] = ()
    logarithmic: bool = False


def series_panels(series: Series, curve: Floats, cuts: list[int]) -> list[Panel]:
    X, rows = series.X, np.arange(len(series.X))
    if X.shape[1] > 1:
        X = (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    values = dict(zip(series.names, X.T, strict=True))
    return [
        Panel("row", "standardised value" if X.shape[1] > 1 else "value", rows, values, cuts),
        Panel("row", "score", rows, {"of a cut here": curve}, cuts),
    ]


def evidence_panels(of_first: Callable[[int], Evidence], least: int, most: int) -> list[Panel]:
    sizes = np.unique(np.geomspace(least, most, 60).round().astype(int))
    exact, laplace, bic = np.array([astuple(of_first(n)) for n in sizes]).T
    per_row = {"Laplace": laplace / sizes, "BIC": bic / sizes, "exact": exact / sizes}
    errors = {"Laplace": laplace - exact, "BIC": bic - exact}
    return [
        Panel("n", "log evidence per row", sizes, per_row, logarithmic=True),
        Panel("n", "error in log evidence", sizes, errors, logarithmic=True),
    ]
