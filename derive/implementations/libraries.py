"""NumPy, PyTorch and JAX: how each takes its arguments and sets its precision."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from derive.implementations.arguments import Array


@dataclass(frozen=True)
class Library:
    preamble: tuple[str, ...]  # of code that repeats a call
    wrapping: str  # how that code makes an argument of a NumPy value
    wrap: Callable[[Array], Any]
    working_in: Callable[[str], AbstractContextManager[Any]]


@contextmanager
def _torch_default(dtype: str) -> Iterator[None]:
    """Constants that the function makes for itself must be as precise as its arguments."""
    torch = import_module("torch")
    before = torch.get_default_dtype()
    torch.set_default_dtype(getattr(torch, dtype))
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def _jax_default(dtype: str) -> Any:
    jax = import_module("jax")
    home = jax if hasattr(jax, "enable_x64") else import_module("jax.experimental")
    return home.enable_x64(dtype == "float64")


LIBRARIES = {
    "numpy": Library((), "{}", lambda a: a if a.ndim else a[()], lambda _: nullcontext()),
    "torch": Library(
        ("import torch", "torch.set_default_dtype(torch.{dtype})"),
        "torch.tensor({})",
        lambda a: import_module("torch").from_numpy(a),
        _torch_default,
    ),
    "jax": Library(
        ("import jax", 'jax.config.update("jax_enable_x64", {double})'),
        "jax.numpy.asarray({})",
        lambda a: import_module("jax.numpy").asarray(a),
        _jax_default,
    ),
}


def require_library(name: str) -> None:
    if name not in LIBRARIES:
        raise ValueError(f"the library must be one of {', '.join(LIBRARIES)}, not {name!r}")
    if not find_spec(name):
        raise ValueError(f"{name} is not installed; the extra `derive-check[{name}]` brings it")


def mentioned_by(function: Any) -> set[str]:
    """The packages that a function comes from, or that its body names."""
    function = getattr(function, "func", function)
    things = [function, *type(function).__mro__]
    if inspect.isfunction(inner := inspect.unwrap(function)):
        things += [inner.__globals__.get(name) for name in inner.__code__.co_names]
        with suppress(ValueError):  # a variable of the closure has no value yet
            things += [cell.cell_contents for cell in inner.__closure__ or ()]
    homes = (
        thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", "") for thing in things
    )
    return {str(home).partition(".")[0] for home in homes}
