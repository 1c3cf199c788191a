"""Terms that fitting on real data needs: priors on weights, cheap updates, short samples and memory."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas import boosting, gaussian, naive_bayes
from derive.formulas.arguments import Argument
from derive.formulas.formula import Formula, formula
from derive.symbolic.forms import plain
from derive.symbolic.nodes import Expr, Factors, Terms, at

w, rho, ell, P, R, B, T, V = sp.symbols("w rho ell P R B T V", real=True)
C, u, a, b, theta, h = sp.symbols("C u a b theta h", positive=True)
i, k = sp.symbols("i k", integer=True, positive=True)

WEIGHT = Argument("weight", w, "real", "one weight of a linear model")
VARIANCE = Argument("variance", C, "positive", "its prior variance, scikit-learn's C")
ODDS = Argument("odds", u, "positive", "exp(−margin), which a new learner changes by a factor")
SIGHTINGS = (
    Argument("plus", a, "positive", "how often the feature is +1"),
    Argument("minus", b, "positive", "how often it is −1"),
)


def at_odds(of_margin: Formula) -> Derivation:
    z = boosting.MARGIN.symbol
    rational = sp.factor(of_margin.expression.rewrite(sp.exp).subs(z, -sp.log(u)))
    return Derivation().define(V, of_margin.written).substitute(z, -sp.log(u)).equals(rational)


def tosses() -> Derivation:
    likelihood = Terms(a * sp.log(theta), b * sp.log(1 - theta))
    return Derivation().declare("unit", theta).define(ell, likelihood)


def peak() -> Expr:
    return tosses().differentiate(theta).solve(theta).result


@formula(WEIGHT, VARIANCE)
def weight_log_prior() -> Derivation:
    """The log density of a weight under a Gaussian prior."""
    return Derivation().define(P, sp.exp(-(w**2) / (2 * C)) / sp.sqrt(2 * sp.pi * C)).take_logs()


@formula(WEIGHT, VARIANCE)
def weight_penalty() -> Derivation:
    """The ridge penalty: how far the log prior lies below its peak."""
    prior = weight_log_prior.expression
    steps = Derivation().define(ell, weight_log_prior.written).define(R, Terms(at(ell, w, 0), -ell))
    return steps.equals(sp.expand(prior.subs(w, 0) - prior))


@formula(WEIGHT, VARIANCE)
def weight_penalty_slope() -> Derivation:
    """The derivative of the ridge penalty."""
    return Derivation().define(R, weight_penalty.written).differentiate(w)


@formula(VARIANCE)
def weight_penalty_curvature() -> Derivation:
    """The second derivative of the ridge penalty."""
    return Derivation().define(R, weight_penalty.written).hessian(w)


@formula(ODDS)
def logistic_weight_at_odds() -> Derivation:
    """The logistic loss's weight, with no exponential left to take."""
    return at_odds(boosting.logistic_weight)


@formula(ODDS)
def logistic_curvature_at_odds() -> Derivation:
    """The logistic loss's second derivative, with no exponential left to take."""
    return at_odds(boosting.logistic_curvature)


@formula(ODDS)
def exponential_weight_at_odds() -> Derivation:
    """The exponential loss's weight, with no exponential left to take."""
    return at_odds(boosting.exponential_weight)


@formula(ODDS)
def exponential_curvature_at_odds() -> Derivation:
    """The exponential loss's second derivative, with no exponential left to take."""
    return at_odds(boosting.exponential_curvature)


@formula(*SIGHTINGS)
def bernoulli_peak() -> Derivation:
    """The greatest log-likelihood of a ±1 feature, in a form where a rare value costs no digits."""
    steps = tosses().differentiate(theta).solve(theta).start(ell).substitute(theta, peak())
    return steps.equals(plain(steps.result).replace(sp.log, lambda p: -sp.log(sp.expand(1 / sp.together(p)))))


@formula(*SIGHTINGS)
def bernoulli_peak_log_curvature() -> Derivation:
    """The log of minus the log-likelihood's second derivative at that peak."""
    curvature = -plain(tosses().hessian(theta).result)
    steps = tosses().define(V, -sp.Derivative(ell, theta, 2)).equals(curvature).substitute(theta, peak())
    at_peak = sp.factor(steps.result)
    return steps.equals(at_peak).take_logs()


@formula(*naive_bayes.PRIOR)
def prior_log_normaliser() -> Derivation:
    """The log of the Beta prior's normaliser, which the course drops."""
    kernel = naive_bayes.tosses(theta, *(count.symbol for count in naive_bayes.PRIOR))
    area = naive_bayes.averaged(kernel)
    return Derivation(sp.log(area)).equals(sp.log(naive_bayes.normaliser()), "Euler's integral")


@formula(gaussian.LENGTH, gaussian.DIMENSION)
def short_segment_bias() -> Derivation:
    """What a segment's log-likelihood gains on average just from being short: Bartlett's term in 1/n."""
    n, d = gaussian.LENGTH.symbol, gaussian.DIMENSION.symbol
    mean_log = Terms(sp.log(1 - i * h), -h / (1 - i * h), -(h**2) / (3 * (1 - i * h) ** 2))
    second = sp.expand(plain(mean_log).diff(h, 2).subs(h, 0))
    note = (
        r"The determinant of a fitted covariance is a product of chi-squared variables over $n$, with $n - i$"
        r" degrees of freedom. With $h$ for $1/n$, the mean log of each is, to second order,"
    )
    return (
        Derivation()
        .define(V, mean_log, note)
        .hessian(h)
        .substitute(h, 0)
        .equals(second)
        .define(B, -sp.Sum(second, (i, 1, d)) / (4 * n), r"The log-likelihood holds $-n/2$ times their sum:")
        .equals(sp.factor(-sp.summation(second, (i, 1, d)) / (4 * n)))
    )


@formula(
    Argument("correlation", rho, "real", "the correlation of neighbouring values"),
    requires=(sp.Gt(rho, -1), sp.Lt(rho, 1)),
)
def long_run_inflation() -> Derivation:
    """By what factor first-order autoregression raises the variance of a long mean."""
    lags = sp.Sum(rho**k, (k, 1, sp.oo))
    return (
        Derivation()
        .assume(sp.Gt(rho, -1), sp.Lt(rho, 1))
        .define(T, Terms(1, 2 * lags), "Add up the correlations at every lag:")
        .equals(Factors(1 + rho, 1 / (1 - rho)), "geometric series")
    )
