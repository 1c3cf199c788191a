"""How hot loops are compiled."""

import inspect
from collections.abc import Callable
from typing import cast

import numba
from numba.extending import register_jitable

from numeric import formulas
from numeric.caching import keep_machine_code

_OPTIONS = {
    "error_model": "numpy",
    # Sums may be reordered and fused, so that they vectorise. Infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    # Compiled code never allocates, so it need not count references, which is slow to run and to compile.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}

# Python calls the formulas as they are. Compiled, they keep the order of operations that makes them stable.
for _, _formula in inspect.getmembers(formulas, inspect.isfunction):
    register_jitable(**_OPTIONS | {"fastmath": False})(_formula)


def inner[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that Python calls, and cache it."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    keep_machine_code(compiled)
    return cast(Function, compiled)
