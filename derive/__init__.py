"""A checker for the mathematics in machine-learning and statistics notes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive import formulas
    from derive.checking import check, check_step, check_text
    from derive.derivation import Derivation
    from derive.implementations.checking import crosscheck
    from derive.verdicts import Report, Step, Verdict

__all__ = [
    "Derivation",
    "Report",
    "Step",
    "Verdict",
    "check",
    "check_step",
    "check_text",
    "crosscheck",
    "formulas",
]

# Each name is imported when first used, so that checking a page never pays for SymPy.
_HOMES = {
    **dict.fromkeys(("check", "check_step", "check_text"), "checking"),
    **dict.fromkeys(("Report", "Step", "Verdict"), "verdicts"),
    "Derivation": "derivation",
    "crosscheck": "implementations.checking",
}


def __getattr__(name: str) -> Any:
    if name == "formulas":
        return import_module("derive.formulas")
    if name == "__version__":
        return import_module("importlib.metadata").version("derive-check")
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(f"derive.{_HOMES[name]}"), name)
