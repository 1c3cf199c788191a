"""Comparing two classifiers."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Factors, Terms

a, b = sp.symbols("a b", nonnegative=True)


@formula(
    Argument("old_accuracy", a, "unit", "the baseline's accuracy"),
    Argument("new_accuracy", b, "unit", "the new accuracy"),
    requires=(sp.Lt(a, 1),),
)
def relative_error_reduction() -> Derivation:
    """The share of the baseline's errors that the new classifier removes."""
    removed = Terms(1 - a, Factors(-1, 1 - b))
    return Derivation().define(sp.Symbol("R"), Factors(removed, 1 / (1 - a))).equals((b - a) / (1 - a))
