"""Terms that fitting on real data needs: priors on weights, small samples, memory and cheap updates."""

import sympy as sp

from derive.formulas import boosting, gaussian, naive_bayes
from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

w, rho = sp.symbols("w rho", real=True)
C, u, a, b, theta = sp.symbols("C u a b theta", positive=True)

WEIGHT = Argument("weight", w, "real", "one weight of a linear model")
VARIANCE = Argument("variance", C, "positive", "its prior variance, scikit-learn's C")
ODDS = Argument("odds", u, "positive", "exp(−margin), which a new learner changes by a factor")
SIGHTINGS = (
    Argument("plus", a, "positive", "how often the feature is +1"),
    Argument("minus", b, "positive", "how often it is −1"),
)


@formula(WEIGHT, VARIANCE)
def weight_log_prior() -> Expr:
    """The log density of a weight under a Gaussian prior."""
    density = sp.exp(-(w**2) / (2 * C)) / sp.sqrt(2 * sp.pi * C)
    return sp.expand_log(sp.log(density))


@formula(WEIGHT, VARIANCE)
def weight_penalty() -> Expr:
    """The ridge penalty: how far the log prior lies below its peak."""
    return sp.expand(weight_log_prior.expression.subs(w, 0) - weight_log_prior.expression)


@formula(WEIGHT, VARIANCE)
def weight_penalty_slope() -> Expr:
    """The derivative of the ridge penalty."""
    return weight_penalty.expression.diff(w)


@formula(VARIANCE)
def weight_penalty_curvature() -> Expr:
    """The second derivative of the ridge penalty."""
    return weight_penalty.expression.diff(w, 2)


def at_odds(of_margin: Expr) -> Expr:
    return sp.factor(of_margin.rewrite(sp.exp).subs(boosting.MARGIN.symbol, -sp.log(u)))


@formula(ODDS)
def logistic_weight_at_odds() -> Expr:
    """The logistic loss's weight, with no exponential left to take."""
    return at_odds(boosting.logistic_weight.expression)


@formula(ODDS)
def logistic_curvature_at_odds() -> Expr:
    """The logistic loss's second derivative, with no exponential left to take."""
    return at_odds(boosting.logistic_curvature.expression)


@formula(ODDS)
def exponential_weight_at_odds() -> Expr:
    """The exponential loss's weight, with no exponential left to take."""
    return at_odds(boosting.exponential_weight.expression)


@formula(ODDS)
def exponential_curvature_at_odds() -> Expr:
    """The exponential loss's second derivative, with no exponential left to take."""
    return at_odds(boosting.exponential_curvature.expression)


def at_peak(expression: Expr) -> Expr:
    (peak,) = sp.solve(bernoulli_log_likelihood().diff(theta), theta)
    return expression.subs(theta, peak).replace(sp.Add, lambda *terms: sp.together(sp.Add(*terms)))


def bernoulli_log_likelihood() -> Expr:
    return a * sp.log(theta) + b * sp.log(1 - theta)


@formula(*SIGHTINGS)
def bernoulli_peak() -> Expr:
    """The greatest log-likelihood of a ±1 feature, written so that a rare value costs no digits."""
    peak = at_peak(bernoulli_log_likelihood())
    return peak.replace(sp.log, lambda share: -sp.log(sp.expand(1 / share)))


@formula(*SIGHTINGS)
def bernoulli_peak_log_curvature() -> Expr:
    """The log of minus the log-likelihood's second derivative at that peak."""
    return sp.log(sp.factor(at_peak(-bernoulli_log_likelihood().diff(theta, 2))))


@formula(*naive_bayes.PRIOR)
def prior_log_normaliser() -> Expr:
    """The log of the integral of the Beta prior's kernel, which the course drops."""
    return sp.log(sp.beta(*(count.symbol + 1 for count in naive_bayes.PRIOR)))


@formula(gaussian.LENGTH, gaussian.DIMENSION)
def short_segment_bias() -> Expr:
    """The 1/n term of the expected gain in log-likelihood from fitting a segment: Bartlett's correction."""
    n, d = gaussian.LENGTH.symbol, gaussian.DIMENSION.symbol
    i, h = sp.Symbol("i", integer=True, positive=True), sp.Symbol("h", positive=True)
    # The scatter's determinant is a product of χ² variables with n − i degrees of freedom, and
    # E log χ²(k) = log k − 1/k − 1/(3k²) + O(1/k⁴). Here h = 1/n.
    k = 1 / h - i
    mean_log = sp.log(1 - i * h) - 1 / k - 1 / (3 * k**2)
    second_order = sp.cancel(mean_log.diff(h, 2) / 2).subs(h, 0)
    return sp.factor(-sp.summation(sp.expand(second_order), (i, 1, d)) / (2 * n))


@formula(
    Argument("correlation", rho, "real", "the correlation of neighbouring values"),
    requires=(sp.Lt(rho**2, 1),),
)
def long_run_inflation() -> Expr:
    """By what factor first-order autoregression raises the variance of a long mean."""
    lag = sp.Symbol("k", integer=True, positive=True)
    geometric = sp.summation(rho**lag, (lag, 1, sp.oo)).args[0].expr
    return sp.factor(1 + 2 * geometric)
