"""The arguments of a formula, and the checks that stand between a caller's values and its arithmetic."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np

from derive.symbolic import arrays, code
from derive.symbolic.domains import DOMAINS, shape_of
from derive.symbolic.nodes import Expr, Table, is_vector

# Extra bits for mpmath. Counts of 1e9 cancel about 35 bits in a ratio of Beta functions.
GUARD_BITS = 128


class DomainError(ValueError):
    """A value is outside a formula's domain."""


@dataclass(frozen=True)
class Argument:
    name: str
    symbol: Expr
    domain: str
    meaning: str

    @property
    def shape(self) -> tuple[Expr, ...]:
        return shape_of(self.symbol)

    def admit(self, value: object, convert: Callable[[Any], Any], sizes: dict[Expr, int]) -> Any:
        """The value as an array. The sizes in its shape are recorded, or compared with those known."""
        try:
            array = convert(value)
        except (TypeError, ValueError) as error:
            raise DomainError(f"`{self.name}` must hold real numbers ({error})") from None
        if self.shape:
            self.measure(array.shape, sizes)
        domain = DOMAINS[self.domain]
        self.require(abs(array) < np.inf, array, "finite")
        self.require(domain.holds(array), array, domain.words)
        return array

    def measure(self, found: tuple[int, ...], sizes: dict[Expr, int]) -> None:
        for size, length in zip(self.shape, found, strict=False):
            if size.is_Symbol and length:
                sizes.setdefault(size, length)
        wanted = tuple(size.xreplace(sizes) for size in self.shape)
        if wanted != found:
            known = f" = {wanted}" if wanted != self.shape and len(wanted) == len(found) else ""
            raise DomainError(f"`{self.name}` must have shape {self.shape}{known}, but has shape {found}")

    def require(self, holds: Any, array: Any, words: str) -> None:
        if np.all(holds):
            return
        culprit = ""
        if np.shape(holds) == array.shape:
            place = tuple(np.argwhere(np.logical_not(holds))[0].tolist())
            culprit = f", but {f'{self.name}{list(place)}' if place else 'it'} is {array[place]}"
        raise DomainError(f"`{self.name}` must be {words}{culprit}")


@dataclass(frozen=True)
class Condition:
    relation: Expr
    words: str = ""  # for a relation that does not speak for itself


@dataclass(frozen=True)
class Signature:
    arguments: tuple[Argument, ...]
    requires: tuple[Condition, ...] = ()  # beyond the arguments' domains

    @property
    def names(self) -> dict[Expr, str]:
        return {argument.symbol: argument.name for argument in self.arguments}

    @property
    def sizes(self) -> list[Expr]:
        """The sizes that are read from the shapes of the arguments."""
        found = (size for argument in self.arguments for size in argument.shape)
        return [size for size in dict.fromkeys(found) if size.is_Symbol and size not in self.names]

    def on_floats(self, name: str, expression: Expr) -> Callable[..., Any]:
        return self.checked(name, expression, arrays.FLOATS, as_floats, lambda run: np.asarray(run(), float))

    def on_mpmath(self, name: str, expression: Expr) -> Callable[..., Any]:
        def guarded(run: Callable[[], Any]) -> Any:
            with mpmath.extraprec(GUARD_BITS):
                result = run()
            return as_precise(result)

        return self.checked(name, expression, arrays.PRECISE, as_precise, guarded)

    def checked(
        self,
        name: str,
        expression: Expr,
        arithmetic: object,
        convert: Callable[[Any], Any],
        finish: Callable[[Callable[[], Any]], Any],
    ) -> Callable[..., Any]:
        names = self.names | {size: f"size_{i}" for i, size in enumerate(self.sizes)}
        compute = code.lambdify(expression, names, arithmetic)
        conditions = [(c, code.lambdify(c.relation, names, arithmetic)) for c in self.requires]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        signature = inspect.Signature([inspect.Parameter(argument.name, kind) for argument in self.arguments])

        def run(given: dict[str, Any]) -> Any:
            values = self.admit(given, convert)
            for condition, holds in conditions:
                if not np.all(holds(*values)):
                    raise DomainError(f"it needs {self.spell(condition)}")
            with np.errstate(divide="ignore"):  # log 0 is −∞, and no accident
                result = compute(*values)
            return result[..., 0] if is_vector(tabulated(expression)) else result

        def function(*positional: Any, **named: Any) -> Any:
            try:
                return finish(lambda: run(signature.bind(*positional, **named).arguments))[()]
            except DomainError as error:
                raise DomainError(f"{name}: {error}") from None

        function.__name__ = function.__qualname__ = name
        function.__dict__["__signature__"] = signature
        return function

    def admit(self, given: dict[str, Any], convert: Callable[[Any], Any]) -> list[Any]:
        """The values of the arguments, then of the sizes."""
        sizes: dict[Expr, int] = {}
        values = {a: a.admit(given[a.name], convert, sizes) for a in self.arguments}
        numbers = {a.name: value.shape for a, value in values.items() if not a.shape and value.shape}
        if numbers and sizes:
            raise DomainError(f"`{next(iter(numbers))}` must be a single number")
        try:
            np.broadcast_shapes(*numbers.values())
        except ValueError:
            raise DomainError(f"the shapes of the arguments do not broadcast: {numbers}") from None
        columns = [value[:, None] if is_vector(a.symbol) else value[()] for a, value in values.items()]
        return [*columns, *(convert(sizes[size])[()] for size in self.sizes)]

    def spell(self, condition: Condition) -> str:
        """The condition in the names that the caller uses."""
        names = {size: str(size) for size in self.sizes} | {s: f"`{n}`" for s, n in self.names.items()}
        return condition.words or code.Writer(names, scalar=True)(condition.relation)


def tabulated(expression: Expr) -> Expr:
    """What stands in each cell of a table."""
    return tabulated(expression.args[0]) if isinstance(expression, Table) else expression


def as_floats(value: Any) -> Any:
    if np.iscomplexobj(value):
        raise TypeError("it is complex")
    return np.asarray(value, dtype=float)


def as_precise(value: Any) -> Any:
    """An array of mpmath numbers, rounded to the working precision. Decimal strings and fractions will do."""

    def number(x: Any) -> Any:
        x = x.item() if isinstance(x, np.generic) else x
        return mpmath.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mpmath.mpf(x)

    entries = value.tolist() if isinstance(value, mpmath.matrix) else value
    with np.errstate(invalid="ignore"):  # NaN is reported by name, later
        return np.asarray(np.frompyfunc(number, 1, 1)(np.asarray(entries, dtype=object)), dtype=object)
