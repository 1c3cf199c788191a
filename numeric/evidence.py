"""The exact evidence of two-valued data under Beta priors, beside Laplace's approximation and BIC."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numeric import formulas as compiled
from numeric.arrays import require_count, require_positive

_GUARD_DIGITS = 20


class Term(NamedTuple):
    """The counts that one parameter θ governs, and its prior θ^r_plus (1 − θ)^r_minus."""

    plus: float
    minus: float
    r_plus: float
    r_minus: float


@dataclass(frozen=True)
class Evidence:
    """Three values of log P(data): floats, or mpmath numbers if digits were asked for."""

    exact: Any
    laplace: Any
    """NaN if the posterior peaks at θ = 0 or 1, where the approximation does not apply."""
    bic: Any


def bernoulli_evidence(
    plus: int, minus: int, r_plus: float = 0, r_minus: float = 0, digits: int | None = None
) -> Evidence:
    """The log evidence of a sequence in which one value comes `plus` times and the other `minus` times.

    >>> round(math.exp(bernoulli_evidence(3, 1).exact), 12)
    0.05
    """
    require_count("plus", plus, least=0)
    require_count("minus", minus, least=0)
    require_count("plus + minus", plus + minus)
    require_positive("r_plus", r_plus, or_zero=True)
    require_positive("r_minus", r_minus, or_zero=True)
    return evidence_of([Term(int(plus), int(minus), r_plus, r_minus)], int(plus + minus), digits)


def evidence_of(terms: Sequence[Term], n: int, digits: int | None = None) -> Evidence:
    """The log evidence of n examples whose likelihood has one independent parameter for each term."""
    if digits is None:
        return _add_up(compiled, float, terms, n)
    require_count("digits", digits)
    import mpmath

    with mpmath.workdps(digits + _GUARD_DIGITS):
        return _add_up(_Precise(), mpmath.mpf, terms, n)


class _Precise:
    """The formulas by the same names, run by mpmath. Only this path imports SymPy."""

    def __getattr__(self, name: str) -> Any:
        from derive.formulas import lookup

        setattr(self, name, lookup(name).mpmath())
        return getattr(self, name)


def _add_up(formulas: Any, number: Callable[[float], Any], terms: Sequence[Term], n: int) -> Evidence:
    exact = laplace = peak = number(0)
    for term, times in Counter(terms).items():
        plus, minus, r_plus, r_minus = map(number, term)
        exact += times * formulas.log_marginal_likelihood(plus, minus, r_plus, r_minus)
        if plus and minus:  # Otherwise the likelihood reaches 1.
            peak += times * formulas.bernoulli_peak(plus, minus)
        # The prior has the form of a likelihood, so the posterior peaks where the pooled counts do.
        pooled = plus + r_plus, minus + r_minus
        if min(pooled) > 0:
            height = formulas.bernoulli_peak(*pooled) - formulas.prior_log_normaliser(r_plus, r_minus)
            curvature = formulas.bernoulli_peak_log_curvature(*pooled)
            laplace += times * formulas.laplace_log_evidence(height, curvature, 1)
        else:
            laplace = number(math.nan)
    return Evidence(exact, laplace, formulas.bic(peak, len(terms), n))
