"""Rewrite an expression so that floats can evaluate it: no overflow, and no needless cancellation.

>>> z = sp.Symbol("z", real=True)
>>> stabilise(sp.log(1 + sp.exp(-z)))
Softplus(-z)
>>> stabilise(sp.log(1 - 1 / (1 + sp.exp(-z))))
-Softplus(z)
"""

from collections.abc import Callable

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from derive.symbolic.nodes import Expr, LogSumExp, Scalar, Sigmoid, is_matrix, peel, rewrite


class Softplus(sp.Function):
    """log(1 + exp(z))"""


class Logit(sp.Function):
    """log(p / (1 − p)), infinite at 0 and 1"""


class LogAddExp(sp.Function):
    """log(exp(a) + exp(b))"""


class LogBeta(sp.Function):
    """log B(a, b)"""


class LogBetaRatio(sp.Function):
    """log B(a + x, b + y) − log B(a, b)"""


class TiltedLogBeta(sp.Function):
    """log B(a, b) − a log(p / (p + q)) − b log(q / (p + q))"""


class LogDet(Scalar):
    """log det A"""


def exponent(expression: Expr) -> Expr | None:
    """u, if the expression is exp(u) or 1."""
    if isinstance(expression, sp.exp):
        return expression.args[0]
    return sp.S.Zero if expression == 1 else None


def softplus_argument(expression: Expr) -> Expr | None:
    """u, if the expression is 1 + exp(u)."""
    return exponent(expression - 1) if expression.is_Add else None


def logarithm(x: Expr) -> Expr:
    """log x, without forming x where that could overflow or round."""
    match x:
        case Sigmoid(args=(z,)):
            return -Softplus(-z)
        case sp.exp(args=(z,)):
            return z
        case sp.beta(args=(a, b)):
            return LogBeta(a, b)
        case sp.gamma(args=(a,)) if a.is_positive:
            return sp.loggamma(a)
        case sp.Determinant(args=(matrix,)):
            return LogDet(matrix)
        case sp.Sum() if is_extreme(x):
            return LogSumExp(logarithm(peel(x)[0]), peel(x)[1])
        case sp.Add() if (z := softplus_argument(x)) is not None:
            return Softplus(z)
        case sp.Add(args=(sp.exp(args=(a,)), sp.exp(args=(b,)))):
            return LogAddExp(a, b)
        case sp.Add() if x.args[0] == 1:
            return log1p(x - 1)
        case sp.Pow(args=(base, power)) if is_extreme(x):
            return power * logarithm(base)
        case sp.Mul() if sum(sp.fraction(x)) == 1:
            top, bottom = sp.fraction(x)
            return -Logit(bottom) if top.is_Add else Logit(top)
        case sp.Mul() if (rest := remainder(x)) is not None:
            return -log1p(rest / x)
        case sp.Mul() if is_extreme(x):
            rest = sp.Mul(*(factor for factor in x.args if not is_extreme(factor)))
            return sp.Add(logarithm(rest), *(logarithm(factor) for factor in x.args if is_extreme(factor)))
    return sp.log(x)


def remainder(share: Expr) -> Expr | None:
    """b / (a + b), if the share is a / (a + b) with a positive and b not negative."""
    part, whole = sp.fraction(share)
    return (
        (whole - part) / whole
        if part.is_positive and whole.is_Add and (whole - part).is_nonnegative
        else None
    )


def is_extreme(x: Expr) -> bool:
    """Whether x has a positive factor that is safer kept as a logarithm."""
    match x:
        case sp.Mul():
            return any(map(is_extreme, x.args))
        case sp.Pow():
            return is_extreme(x.base)
        case sp.Sum():
            return isinstance(peel(x)[0], sp.exp | Sigmoid)
    return isinstance(x, Sigmoid | sp.exp | sp.beta) or (isinstance(x, sp.gamma) and x.args[0].is_positive)


def logs(x: Expr) -> Expr | None:
    """log σ(z) → −softplus(−z), and the like"""
    return logarithm(x.args[0]) if isinstance(x, sp.log) else None


def sigmoids(x: Expr) -> Expr | None:
    """1 / (1 + exp(z)) → σ(−z)"""
    if x.is_Pow and x.exp.is_negative and (z := softplus_argument(x.base)) is not None:
        return Sigmoid(-z) ** -x.exp
    return None


def odds(x: Expr) -> Expr | None:
    """exp(z) σ(−z) → σ(z)"""
    for factor in x.args if x.is_Mul else ():
        base, power = factor.as_base_exp()
        if isinstance(base, Sigmoid) and power.is_positive and sp.exp(-base.args[0]) in x.args:
            return x / base / sp.exp(-base.args[0]) * Sigmoid(-base.args[0])
    return None


def complements(x: Expr) -> Expr | None:
    """σ(z) − t → (1 − t) σ(z) − t σ(−z), which is exact at both ends for t = 0 and t = 1"""
    if x.is_Add and len(found := x.atoms(Sigmoid)) == 1:
        (sigmoid,) = found
        rest, term = x.as_independent(sigmoid, as_Add=True)
        if term in (sigmoid, -sigmoid):
            return (term / sigmoid + rest) * sigmoid + rest * Sigmoid(-sigmoid.args[0])
    return None


def shares(x: Expr) -> Expr | None:
    """1 − a / (a + b) → b / (a + b)"""
    return remainder(1 - x) if x.is_Add and x.args[0] == 1 else None


def small_exponents(x: Expr) -> Expr | None:
    """exp(z) − t → (1 − t) exp(z) + t expm1(z), if t is 1 or exp(z) is a softmax probability"""
    for term in x.args if x.is_Add else ():
        sign, power = term.as_coeff_Mul()
        rest = x - term
        if isinstance(power, sp.exp) and abs(sign) == 1 and (rest == -sign or power.has(LogSumExp)):
            return (sign + rest) * power - rest * expm1(power.args[0])
    return None


def normalisers(x: Expr) -> Expr | None:
    """exp(a) / Σ exp(z) → exp(a − log Σ exp(z)), and likewise for ratios of Beta and Gamma functions"""
    extreme = [factor for factor in x.args if is_extreme(factor)] if x.is_Mul else []
    logs = [logarithm(factor) for factor in extreme]
    if x.is_Mul and x.has(sp.beta):  # in a Beta density the powers underflow with the normaliser
        powers = [f for f in x.args if f.is_Pow and not f.exp.is_number and f not in extreme]
        extreme, logs = extreme + powers, logs + [f.exp * logarithm(f.base) for f in powers]
    if len(extreme) > 1 and any(f.is_Pow and f.exp.is_negative for f in extreme):
        return sp.Mul(*(f for f in x.args if f not in extreme)) * sp.exp(stabilise(sp.Add(*logs)))
    return None


def shifts(x: Expr) -> Expr | None:
    """log Σ exp(z) − a → log Σ exp(z − a), which keeps its digits when a is the largest z"""
    for term in x.args if x.is_Add else ():
        sign, core = term.as_coeff_Mul()
        if isinstance(core, LogSumExp) and abs(sign) == 1 and core.args[1][0] not in (x - term).free_symbols:
            return sign * LogSumExp(core.args[0] + sign * (x - term), core.args[1])
    return None


def balanced_betas(x: Expr) -> Expr | None:
    """In a Bayes factor the arguments of the log-Betas cancel, so a common tilt removes their bulk."""
    terms = [term.as_coeff_Mul() for term in x.args] if x.is_Add else []
    betas = [(weight, core) for weight, core in terms if isinstance(core, LogBeta)]
    if not betas or any(sum(weight * core.args[i] for weight, core in betas) != 0 for i in (0, 1)):
        return None
    pooled = max((core for _, core in betas), key=sp.count_ops)
    return x.xreplace({core: TiltedLogBeta(*core.args, *pooled.args) for _, core in betas})


def beta_ratios(x: Expr) -> Expr | None:
    """log B(a + x, b + y) − log B(a, b) keeps x and y apart, since adding them would round them away."""
    match x.args if x.is_Add else ():
        case (LogBeta() as after, sp.Mul(args=(-1, LogBeta() as before))) | (
            sp.Mul(args=(-1, LogBeta() as before)),
            LogBeta() as after,
        ):
            counts = [new - old for new, old in zip(after.args, before.args, strict=True)]
            if all(count.is_nonnegative for count in counts) and all(a.is_positive for a in before.args):
                return LogBetaRatio(*before.args, *counts)
    return None


def beta_densities(x: Expr) -> Expr | None:
    """In a log θ + b log(1 − θ) − log B(a + 1, b + 1) the bulk cancels too, so tilt by θ."""
    for beta in sorted(x.atoms(LogBeta), key=sp.default_sort_key) if x.is_Add else ():
        for log in sorted(x.atoms(sp.log), key=sp.default_sort_key):
            theta = log.args[0]
            parts = (log, log1p(-theta))
            left = [x.coeff(part) - a for part, a in zip(parts, beta.args, strict=True)]
            if x.coeff(beta) == -1 and all(weight.is_number for weight in left):
                rest = x.xreplace(dict.fromkeys((beta, *parts), sp.S.Zero))
                return (
                    rest
                    + left[0] * parts[0]
                    + left[1] * parts[1]
                    - TiltedLogBeta(*beta.args, theta, 1 - theta)
                )
    return None


RULES: tuple[Callable[[Expr], Expr | None], ...] = (
    logs,
    sigmoids,
    odds,
    complements,
    shares,
    small_exponents,
    normalisers,
    shifts,
    balanced_betas,
    beta_ratios,
    beta_densities,
)


def stabilise(expression: Expr) -> Expr:
    """Apply each rule once to each scalar node, from the leaves up."""

    def apply_rules(x: Expr) -> Expr:
        for rule in RULES if isinstance(x, sp.Expr) and not is_matrix(x) else ():
            if (rewritten := rule(x)) is not None:
                x = rewritten
        return x

    return rewrite(expression, apply_rules)
