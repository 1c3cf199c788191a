"""Call a NumPy, PyTorch or JAX function, and see what it does."""

import annotationlib
import inspect
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from derive.implementations.arguments import Argument, Array, Input
from derive.implementations.floats import Format
from derive.implementations.libraries import LIBRARIES, mentioned_by
from derive.implementations.results import Symptom


@dataclass(frozen=True, eq=False)
class Call:
    value: Array | None = None  # as float64
    symptom: Symptom | None = None
    complaint: str = ""
    overflowed: bool = False  # or underflowed, as far as NumPy or Python tells
    dtype: str = ""
    library: str = ""  # that the result came from


@dataclass(frozen=True)
class Subject:
    """A function, and how it is to be called."""

    function: Callable[..., Any]
    arguments: tuple[Argument, ...]
    library: str
    format: Format

    @cached_property
    def keywords(self) -> list[str]:
        return [p.name for p in parameters(self.function) if p.kind is p.KEYWORD_ONLY]

    def typed(self, argument: Argument, value: Array) -> Any:
        """A copy of the value, as NumPy code expects it."""
        if argument.kind in ("size", "count", "index") and not value.ndim:
            return int(value)
        return np.array(value, np.int64 if argument.kind == "index" else self.format.name)

    def __call__(self, given: Input) -> Call:
        library, flags = LIBRARIES[self.library], []
        with library.working_in(self.format.name), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            copies = {a.name: self.typed(a, given.values[a.name]) for a in self.arguments}
            passed = {name: v if isinstance(v, int) else library.wrap(v) for name, v in copies.items()}
            named = {name: passed.pop(name) for name in self.keywords if name in passed}
            try:
                with np.errstate(all="ignore", over="call", under="call", call=lambda *_: flags.append(True)):
                    result = self.function(*passed.values(), **named)
            except (Exception, SystemExit) as error:  # whatever the function raises is a finding about it
                first_line = str(error).strip().partition("\n")[0]
                said = f"raises {type(error).__name__}: {first_line}".removesuffix(": ")
                return Call(None, Symptom.RAISES, said, isinstance(error, OverflowError) or any(flags))
            call = replace(_read(result), overflowed=any(flags))
        for name, copy in copies.items():
            if not np.array_equal(copy, given.values[name]):
                return replace(call, symptom=Symptom.CHANGES_INPUT, complaint=f"changes its input `{name}`")
        return call


def _read(result: Any) -> Call:
    home = type(result).__module__.partition(".")[0].removesuffix("lib")
    try:
        array = np.asarray(result.detach().cpu() if home == "torch" else result)
        if result is None or array.dtype.kind not in "biufO":
            raise TypeError
        return Call(array.astype(float), dtype=array.dtype.name, library=home)
    except OverflowError:  # a whole number past the range of floats
        return Call(np.array(np.inf))
    except TypeError, ValueError, RuntimeError:
        kind = "complex numbers" if "complex" in str(getattr(result, "dtype", type(result))) else None
        said = kind or ("None" if result is None else f"a {type(result).__name__}")
        return Call(None, Symptom.WRONG_SHAPE, f"returns {said}, not a real number or an array of them")


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """An annotation may name a type that is imported for type checkers alone, so none is evaluated."""
    return inspect.signature(function, annotation_format=annotationlib.Format.STRING)


def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The named parameters. Functions that are written in C may not tell."""
    try:
        found = _signature(getattr(function, "forward", function)).parameters.values()
    except TypeError, ValueError:
        return []
    return [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def require_callable_with(function: Callable[..., Any], arguments: tuple[Argument, ...]) -> None:
    try:
        signature = _signature(function)
    except TypeError, ValueError:
        return
    names = [argument.name for argument in arguments]
    named = {p.name: 0 for p in parameters(function) if p.kind is p.KEYWORD_ONLY and p.name in names}
    try:
        signature.bind(*names[len(named) :], **named)
    except TypeError as error:
        raise ValueError(f"the function cannot be called with ({', '.join(names)}): {error}") from None


def library_of(subject: Subject, given: Input) -> str:
    """The first loaded library whose arrays the function takes. Those that it mentions are tried first."""
    mentioned = mentioned_by(subject.function) - {"numpy"}
    names = sorted(filter(sys.modules.__contains__, LIBRARIES), key=lambda name: name not in mentioned)
    taken = ""  # the first library whose arrays get past the function's types, to an error of its own
    for name in names:
        if taken and name == "jax":  # it clamps an index that is out of range, and would hide that error
            continue
        call = replace(subject, library=name)(given)
        if call.symptom is not Symptom.RAISES:
            return call.library if name == "numpy" and call.library in LIBRARIES else name
        if not call.complaint.startswith(("raises TypeError", "raises AttributeError")):
            taken = taken or name
    return taken or names[0]
