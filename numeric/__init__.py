"""Segmentation, boosting, regression and Bayesian selection, run on the verified formulas.

Each name is imported on first use, since numba and scikit-learn are slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numeric.bayes import BayesianNaiveBayes as BayesianNaiveBayes
    from numeric.boosting import BoostedClassifier as BoostedClassifier
    from numeric.comparison import relative_error_reduction as relative_error_reduction
    from numeric.evidence import bernoulli_evidence as bernoulli_evidence
    from numeric.kernels import check_gram as check_gram
    from numeric.kernels import check_kernel as check_kernel
    from numeric.logistic import LogisticRegression as LogisticRegression
    from numeric.logistic import SeparableError as SeparableError
    from numeric.segmentation import best_split as best_split
    from numeric.segmentation import segment as segment

_HOMES = {
    "BayesianNaiveBayes": "bayes",
    "BoostedClassifier": "boosting",
    "LogisticRegression": "logistic",
    "SeparableError": "logistic",
    "bernoulli_evidence": "evidence",
    "best_split": "segmentation",
    "check_gram": "kernels",
    "check_kernel": "kernels",
    "relative_error_reduction": "comparison",
    "segment": "segmentation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'numeric' has no attribute {name!r}")
    return getattr(import_module(f"numeric.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
