"""Keep a kernel's machine code in the user's cache folder, as the package may be read-only.

The cache changes the time that a first call takes, and nothing else. numba's own would raise on a damaged
file or a full disk, and would run damaged code.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, serialize


def keep_machine_code(compiled: Any) -> None:
    """If the folder cannot be written, each process compiles for itself."""
    chosen = numba.config.CACHE_DIR
    with suppress(RuntimeError):  # There is no home, or no folder to write in.
        root = Path(chosen) if chosen else platformdirs.user_cache_path("derive", appauthor=False) / "numeric"
        if root.parts[:1] == ("~",):  # How older releases of platformdirs say that there is no home.
            return
        folder = root / _digest(Path(inspect.getfile(compiled.py_func)).parent)
        found = _cache_in(folder, compiled.py_func)
        if Path(found.cache_path).is_relative_to(folder):  # numba's fallbacks would miss the digest.
            compiled._cache = found  # What `enable_caching` does, with a class of numba's choosing.


def _cache_in(folder: Path, function: Callable[..., object]) -> _Cache:
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return _Cache(function)
    finally:
        numba.config.CACHE_DIR = before


@cache
def _digest(folder: Path) -> str:
    """Name the sources that a kernel can call: numba itself notices edits to the kernel's own file only."""
    shared = [Path(__file__).with_name(name) for name in ("caching.py", "jit.py", "lanes.py", "formulas.py")]
    sources = b"".join(path.read_bytes() for path in [*shared, *sorted(folder.glob("*.py"))])
    return hashlib.sha256(sources).hexdigest()[:16]


class _Checksummed(caching.CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        body = serialize.dumps(super().reduce(result))
        return hashlib.sha256(body).digest(), body

    def rebuild(self, context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, body = payload
        return (
            super().rebuild(context, pickle.loads(body))
            if hashlib.sha256(body).digest() == checksum
            else None
        )


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # The disk is full, or a damaged index could not be replaced.
            super().save_overload(signature, result)
