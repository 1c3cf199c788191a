"""A failure in words, and as Python to paste."""

import keyword
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from derive.implementations.arguments import Argument, Array, Input
from derive.implementations.calling import Subject
from derive.implementations.comparing import Failure
from derive.implementations.floats import Format
from derive.implementations.libraries import LIBRARIES
from derive.implementations.results import Witness

SHOWN_CELLS = 12  # of a result; an input is always written in full


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    return name if _is_variable(name) else "function"


def _is_variable(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def shown(value: Array, dtype: str = "float64") -> str:
    """A result on one line, with the digits that its format holds."""
    if not value.ndim:
        return str(value.astype(dtype))
    text = np.array2string(value.astype(dtype), separator=", ", threshold=SHOWN_CELLS, formatter={"all": str})
    return " ".join(text.split())


def deed(failure: Failure, form: Format) -> str:
    """What the function did."""
    expected, said = failure.expected, failure.complaint
    if not said and failure.call.value is not None:
        returned = failure.call.value.reshape(expected.shape)
        at = np.unravel_index(np.nan_to_num(np.abs(returned - expected), nan=np.inf).argmax(), expected.shape)
        got, wanted = shown(returned[at], form.name), shown(expected[at], form.name)
        said = f"returns {got}{f' at {list(map(int, at))}' if at else ''}, where the formula gives {wanted}"
    if failure.lost is None:
        return said
    return (
        f"{said}: it loses {failure.lost:.0f} of the {failure.attainable:.0f} digits that this input allows"
    )


def witness(subject: Subject, failure: Failure) -> Witness:
    given, expected, returned = failure.probe.given, failure.expected, failure.call.value
    inputs = {a.name: subject.typed(a, given.values[a.name]) for a in subject.arguments}
    return Witness(inputs, expected, returned, _code(subject, given, expected, returned))


def _code(subject: Subject, given: Input, expected: Array, returned: Array | None) -> str:
    library, dtype, name = LIBRARIES[subject.library], subject.format.name, name_of(subject.function)
    lines = [
        "import numpy as np",
        *(line.format(dtype=dtype, double=dtype == "float64") for line in library.preamble),
    ]
    home = getattr(subject.function, "__module__", None)
    if home and home != "__main__" and getattr(sys.modules.get(home), name, None) is subject.function:
        lines.append(f"from {home} import {name}")
    passed = []
    for argument in subject.arguments:
        variable = re.sub(r"\W", "", argument.name)
        variable += "_" * (not _is_variable(variable) or variable in (name, "np", subject.library))
        lines.append(f"{variable} = {_literal(subject, argument, given.values[argument.name])}")
        passed.append(f"{argument.name}={variable}" if argument.name in subject.keywords else variable)
    lines.append(f"{name}({', '.join(sorted(passed, key=lambda text: '=' in text))})")
    if returned is not None:
        lines.append(f"# returns  {shown(returned, dtype)}")
    return "\n".join([*lines, f"# expected {shown(expected, dtype)}"])


def _literal(subject: Subject, argument: Argument, value: Array) -> str:
    typed = subject.typed(argument, value)
    if isinstance(typed, int):
        return str(typed)
    dtype = typed.dtype.name
    suffix, first = f", dtype=np.{dtype}" * (dtype == "float32"), typed.flat[0]
    if not typed.ndim:
        text = f"np.{dtype}({first!s})"
    elif typed.size > 4 and (typed == first).all():
        text = f"np.full({typed.shape}, {first!s}{suffix})"
    elif typed.size > 4 and typed.ndim == 2 and np.array_equal(typed, first * np.eye(len(typed))):
        text = f"{first!s} * np.eye({len(typed)}{suffix})"
    else:
        text = f"np.array({_nested(typed)}{suffix})"
    return LIBRARIES[subject.library].wrapping.format(text)


def _nested(value: Array) -> str:
    return f"[{', '.join(map(_nested, value))}]" if value.ndim else str(value)
