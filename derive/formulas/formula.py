"""A formula: the last line of a derivation, with the arguments that make it a function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from derive.formulas.arguments import Argument, Signature
from derive.symbolic import code
from derive.symbolic.nodes import Expr, is_matrix


@dataclass(frozen=True)
class Formula:
    """Nothing is derived until `derivation` or `expression` is first used."""

    name: str
    description: str
    signature: Signature
    build: Callable[[], Expr]

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return self.signature.arguments

    @cached_property
    def expression(self) -> Expr:
        return self.build()

    @property
    def is_scalar(self) -> bool:
        """Whether it takes numbers to a number, and so has a `source`."""
        return not is_matrix(self.expression) and not any(argument.shape for argument in self.arguments)

    def numpy(self) -> Callable[..., Any]:
        """A stable function on floats. It checks its arguments, and a scalar formula broadcasts."""
        return self.signature.on_floats(self.name, self.expression)

    def mpmath(self) -> Callable[..., Any]:
        """The same function, to the precision that `mpmath.mp` has when it is called."""
        return self.signature.on_mpmath(self.name, self.expression)

    def source(self) -> str:
        """The stable function as Python source that needs only `math`. It does not check its arguments."""
        if not self.is_scalar:
            raise ValueError(f"{self.name} works on arrays, so it has no scalar source; use .numpy()")
        return code.source(self.name, self.expression, self.signature.names)


def formula(*arguments: Argument, requires: tuple[Expr, ...] = ()) -> Callable[[Callable[[], Expr]], Formula]:
    """Make a `Formula` of the function that derives it, under that function's name and docstring."""

    def decorate(build: Callable[[], Expr]) -> Formula:
        return Formula(build.__name__, inspect.getdoc(build) or "", Signature(arguments, requires), build)

    return decorate
