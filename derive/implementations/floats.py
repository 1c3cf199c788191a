"""The floating-point formats, with the scales at which code tends to break in each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    unstable: int  # digits that a function may not lose: half of them
    scales: tuple[float, ...]  # where `exp` saturates and overflows, and where 1 + x rounds to 1 or to x
    remote: tuple[float, float]  # where fourth powers overflow, and where squares do
    offsets: tuple[float, ...]  # where a square loses the spread of the data, and the data still hold it

    @property
    def eps(self) -> float:
        return 2.0**-self.bits

    @property
    def digits(self) -> float:
        return self.bits * math.log10(2)

    @property
    def largest(self) -> float:
        """The last twentieth of the exponents is left out: there even a mean overflows as it is summed."""
        return math.pow(np.finfo(self.name).max, 0.95)

    @property
    def smallest(self) -> float:
        """Errors below this are put down to underflow, which some libraries flush to zero."""
        return float(np.finfo(self.name).tiny) / self.eps

    def rounded(self, value: Any) -> Any:
        return np.asarray(value, self.name).astype(float)


FORMATS = {
    "float64": Format(
        "float64",
        bits=53,
        unstable=8,
        scales=(
            *(12, 20, 40, 1e-3, 100, 400, 750, 1e-6, 1e4),
            *(1e6, 1e-9, 1e9, 1e-12, 1e12, 1e-17, 1e17, 1e-30, 1e30),
        ),
        remote=(1e100, 1e200),
        offsets=(1e3, 1e6, 1e7, 1e8, 1e9, 1e10),
    ),
    "float32": Format(
        "float32",
        bits=24,
        unstable=4,
        scales=(12, 20, 1e-2, 45, 1e-3, 105, 1e3, 1e-4, 1e4, 1e-5, 1e6, 1e-8, 1e8),
        remote=(1e12, 1e24),
        offsets=(1e2, 1e3, 3e3, 1e4, 3e4),
    ),
}


def format_named(dtype: Any) -> Format:
    """From a name, or from the type of NumPy, PyTorch or JAX."""
    name = str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]
    name = "float64" if dtype is float else name
    if name not in FORMATS:
        raise ValueError(f"the dtype must be {' or '.join(FORMATS)}, not {dtype!r}")
    return FORMATS[name]
