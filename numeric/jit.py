"""How hot loops are compiled, and where their machine code is kept."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

from numeric import formulas

Function = TypeVar("Function", bound=Callable[..., object])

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


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it outside the package, which may be read-only."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    chosen = numba.config.CACHE_DIR
    root = Path(chosen) if chosen else platformdirs.user_cache_path("derive") / "numeric"
    numba.config.CACHE_DIR = str(root / _digest(Path(inspect.getfile(function)).parent))
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        pass
    finally:
        numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


@cache
def _digest(folder: Path) -> str:
    """Name the sources that a kernel can call: numba itself notices edits to the kernel's own file only."""
    shared = [Path(__file__).with_name(name) for name in ("jit.py", "lanes.py", "formulas.py")]
    sources = b"".join(path.read_bytes() for path in [*shared, *sorted(folder.glob("*.py"))])
    return hashlib.sha256(sources).hexdigest()[:16]
