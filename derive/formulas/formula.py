"""A formula: the last line of a derivation, with the arguments that make it a function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument, Condition, Signature
from derive.symbolic import code
from derive.symbolic.forms import plain
from derive.symbolic.nodes import Expr, Table, is_matrix
from derive.symbolic.page import PAGE_WIDTH
from derive.verdicts import Report

# A bare expression stands for a derivation that only defines it.
Build = Callable[[], Derivation | Expr]


@dataclass(frozen=True, repr=False, eq=False)
class Formula:
    """Nothing is derived until it is first needed."""

    name: str
    description: str
    signature: Signature
    build: Build
    over: tuple[tuple[Expr, Expr], ...] = ()  # free indices and their sizes: the result has an axis for each

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return self.signature.arguments

    @cached_property
    def derivation(self) -> Derivation:
        built = self.build()
        derivation = built if isinstance(built, Derivation) else Derivation().define(sp.Symbol("f"), built)
        for argument in self.arguments:
            if isinstance(argument.symbol, sp.Symbol | sp.MatrixSymbol | sp.IndexedBase):
                derivation = derivation.declare(argument.domain, argument.symbol)
        return derivation

    @cached_property
    def written(self) -> Expr:
        """The result in the arguments alone and in its author's order, for other derivations to quote."""
        return self.derivation.written_out(self.derivation.last_side, keep=tuple(self.signature.names))

    @cached_property
    def expression(self) -> Expr:
        """The same in plain SymPy."""
        return plain(self.written)

    @property
    def shape(self) -> tuple[Expr, ...]:
        own = self.expression.shape if is_matrix(self.expression) else ()
        return (*(size for _, size in self.over), *(own[:1] if own[1:] == (1,) else own))

    @property
    def is_scalar(self) -> bool:
        """Whether it takes numbers to a number, and so has a `source`."""
        return not any(argument.shape for argument in self.arguments) and not self.shape

    def latex(self, *, result: bool = False, width: float = PAGE_WIDTH) -> str:
        return self.derivation.latex(result=result, width=width)

    def markdown(self, *, width: float = PAGE_WIDTH) -> str:
        return self.derivation.markdown(width=width)

    def check(self) -> Report:
        return self.derivation.check()

    def numpy(self) -> Callable[..., Any]:
        """A stable function on floats. It checks its arguments, and a scalar formula broadcasts."""
        return self.signature.on_floats(self.name, self._table())

    def mpmath(self) -> Callable[..., Any]:
        """The same function, to the precision that `mpmath.mp` has when it is called."""
        return self.signature.on_mpmath(self.name, self._table())

    def source(self) -> str:
        """The stable function as Python source that needs only `math`. It does not check its arguments."""
        if not self.is_scalar:
            raise ValueError(f"{self.name} works on arrays, so it has no scalar source; use .numpy()")
        return code.source(self.name, self.expression, self.signature.names)

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(argument.name for argument in self.arguments)})"

    def _repr_markdown_(self) -> str:
        return f"`{self}`: {self.description}\n\n{self.markdown()}"

    def _table(self) -> Expr:
        table = self.expression
        for index, size in reversed(self.over):
            table = Table(table, sp.Tuple(index, 1, size))
        return table


def formula(
    *arguments: Argument,
    requires: tuple[Expr | Condition, ...] = (),
    over: tuple[tuple[Expr, Expr], ...] = (),
) -> Callable[[Build], Formula]:
    """Make a `Formula` of the function that derives it, under that function's name and docstring."""
    conditions = tuple(c if isinstance(c, Condition) else Condition(c) for c in requires)

    def decorate(build: Build) -> Formula:
        return Formula(
            build.__name__, inspect.getdoc(build) or "", Signature(arguments, conditions), build, over
        )

    return decorate
