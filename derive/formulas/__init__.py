"""The library of formulas, each reached as `derive.formulas.NAME` and derived on first use.

>>> from derive import formulas
>>> float(formulas.logistic_loss.numpy()(-800))
800.0
"""

import difflib
from functools import cache
from importlib import import_module

from derive.formulas.arguments import Argument, DomainError
from derive.formulas.formula import Formula
from derive.formulas.peaks import laplace

__all__ = [
    "TOPICS",
    "Argument",
    "DomainError",
    "Formula",
    "UnknownFormula",
    "catalogue",
    "laplace",
    "lookup",
    "search",
    "topic",
]

# module: title
TOPICS = {
    "naive_bayes": "Naive Bayes",
    "evidence": "Laplace's method and BIC",
    "gaussian": "The Gaussian likelihood",
    "segments": "Segmentation",
    "boosting": "Boosting",
    "radial": "Radial basis learners",
    "logistic": "Logistic regression",
    "multiclass": "Softmax regression",
    "kernels": "Kernels",
    "comparison": "Comparing classifiers",
    "fitting": "Fitting on real data",
}


class UnknownFormula(AttributeError):
    """No formula has this name."""


def topic(module: str) -> list[Formula]:
    """The formulas of one topic, in reading order."""
    members = vars(import_module(f"{__name__}.{module}")).values()
    return [m for m in members if isinstance(m, Formula) and m.build.__module__ == f"{__name__}.{module}"]


@cache
def catalogue() -> dict[str, Formula]:
    return {formula.name: formula for module in TOPICS for formula in topic(module)}


def search(*words: str) -> list[Formula]:
    """The formulas whose name, description or topic holds every word."""

    def matches(formula: Formula, title: str) -> bool:
        text = f"{formula.name} {formula.name.replace('_', ' ')} {formula.description} {title}".casefold()
        return all(word.casefold() in text for word in words)

    return [f for module, title in TOPICS.items() for f in topic(module) if matches(f, title)]


def advice(name: str) -> str:
    """What to try instead of a name that is not in the library."""
    near = difflib.get_close_matches(name.lower(), catalogue()) or [f.name for f in search(name)[:3]]
    return f"did you mean {' or '.join(near)}?" if near else "`derive formulas` lists them all"


def lookup(name: str) -> Formula:
    if name not in catalogue():
        raise UnknownFormula(f"there is no formula named {name!r}; {advice(name)}")
    return catalogue()[name]


def __getattr__(name: str) -> Formula:
    # The import system asks for submodules and dunders here first, and must not start the catalogue.
    if name in (*TOPICS, "documents") or name.startswith("_"):
        raise AttributeError(name)
    return lookup(name)


def __dir__() -> list[str]:
    return [*__all__, *catalogue()]
