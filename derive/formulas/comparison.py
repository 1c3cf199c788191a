"""Comparing two classifiers."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

a, b = sp.symbols("a b", nonnegative=True)


@formula(
    Argument("old_accuracy", a, "unit", "the baseline's accuracy"),
    Argument("new_accuracy", b, "unit", "the new accuracy"),
    requires=(sp.Lt(a, 1),),
)
def relative_error_reduction() -> Expr:
    """The share of the baseline's errors that the new classifier removes."""
    return (b - a) / (1 - a)
