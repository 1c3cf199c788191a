"""Lambdified from `derive.formulas`. Do not edit: run `python -m numeric.generate`."""

# ruff: noqa
# fmt: off

import math
from typing import Any


def bernoulli_peak(plus: float, minus: float) -> float:
    return -plus * math.log1p(minus / plus) - minus * math.log1p(plus / minus)


def bernoulli_peak_log_curvature(plus: float, minus: float) -> float:
    return -math.log(plus) - math.log(minus) + 3 * math.log(plus + minus)


def bic(log_likelihood: float, parameters: float, n: float) -> float:
    return log_likelihood - parameters * math.log(n) / 2


def bic_penalty(parameters: float, n: float) -> float:
    return parameters * math.log(n) / 2


def class_nll(score: Any, log_normaliser: Any) -> Any:
    return log_normaliser - score


def class_nll_curvature(probability: Any, other: Any, same: Any) -> Any:
    return (same - other) * probability


def class_nll_slope(probability: Any, target: Any) -> Any:
    return probability - target


def class_probability(score: float, log_normaliser: float) -> float:
    return math.exp(-log_normaliser + score)


def exponential_curvature(margin: float) -> float:
    return math.exp(-margin)


def exponential_curvature_at_odds(odds: Any) -> Any:
    return odds


def exponential_loss(margin: float) -> float:
    return math.exp(-margin)


def exponential_weight(margin: float) -> float:
    return math.exp(-margin)


def exponential_weight_at_odds(odds: Any) -> Any:
    return odds


def laplace_log_evidence(log_likelihood: float, log_det_hessian: float, parameters: float) -> float:
    return -log_det_hessian / 2 + log_likelihood + parameters * math.log(2 * math.pi) / 2


def listing_split_penalty(n: float, d: float) -> float:
    return (d * (d + 1) / 2 + d) * math.log(n) / 4


def log_bayes_factor(plus_in_positive: float, minus_in_positive: float, plus_in_negative: float, minus_in_negative: float, r_plus: float, r_minus: float) -> float:
    def stirling_error(x: float) -> float:
        """log Γ(x) less Stirling's (x − ½) log x − x + ½ log 2π."""
        if x < 12:
            return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2 * math.pi)
        s = (1 / x) / x
        tail = 1 / 1680 - s * (1 / 1188 - s * 691 / 360360)
        return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * tail))) / x

    def beta_remainder(a: float, b: float) -> float:
        """log B(a, b) less its leading part, a log(a / (a + b)) + b log(b / (a + b))."""
        errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b)
        return 0.5 * math.log(2 * math.pi * (1 / a + 1 / b)) + errors

    def deviance(x: float, mean: float, excess: float) -> float:
        """x log(x / mean) − excess, where excess = x − mean. Near the mean, a series avoids cancellation."""
        v = excess / (x + mean)
        if abs(v) > 0.1:
            return x * math.log(x / mean) - excess
        series = 0.0
        for k in range(19, 1, -2):
            series = (series + 1 / k) * v * v
        return v * (excess + 2 * x * series)

    def tilted_log_beta(a: float, b: float, p: float, q: float) -> float:
        """log B(a, b) − a log(p / (p + q)) − b log(q / (p + q)), which is small when a : b is near p : q."""
        scale = (a + b) / (p + q)
        excess = (1.0 * a * q - 1.0 * b * p) / (p + q)
        return deviance(a, scale * p, excess) + deviance(b, scale * q, -excess) + beta_remainder(a, b)

    return -tilted_log_beta(r_plus + 1, r_minus + 1, plus_in_positive + r_plus + plus_in_negative + 1, minus_in_positive + r_minus + minus_in_negative + 1) + tilted_log_beta(plus_in_positive + r_plus + 1, minus_in_positive + r_minus + 1, plus_in_positive + r_plus + plus_in_negative + 1, minus_in_positive + r_minus + minus_in_negative + 1) + tilted_log_beta(r_plus + plus_in_negative + 1, r_minus + minus_in_negative + 1, plus_in_positive + r_plus + plus_in_negative + 1, minus_in_positive + r_minus + minus_in_negative + 1) - tilted_log_beta(plus_in_positive + r_plus + plus_in_negative + 1, minus_in_positive + r_minus + minus_in_negative + 1, plus_in_positive + r_plus + plus_in_negative + 1, minus_in_positive + r_minus + minus_in_negative + 1)


def log_marginal_likelihood(plus: float, minus: float, r_plus: float, r_minus: float) -> float:
    def stirling_error(x: float) -> float:
        """log Γ(x) less Stirling's (x − ½) log x − x + ½ log 2π."""
        if x < 12:
            return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2 * math.pi)
        s = (1 / x) / x
        tail = 1 / 1680 - s * (1 / 1188 - s * 691 / 360360)
        return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * tail))) / x

    def beta_remainder(a: float, b: float) -> float:
        """log B(a, b) less its leading part, a log(a / (a + b)) + b log(b / (a + b))."""
        errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b)
        return 0.5 * math.log(2 * math.pi * (1 / a + 1 / b)) + errors

    def log_beta(a: float, b: float) -> float:
        return beta_remainder(a, b) - a * math.log1p(b / a) - b * math.log1p(a / b)

    def log_rising(a: float, x: float) -> float:
        """log Γ(a + x) − log Γ(a), with an error in proportion to x."""
        shifts = 0.0
        while a < 40:  # From here on, four terms of Stirling's series are exact to rounding.
            shifts += math.log1p(x / a)
            a += 1
        growth = math.log1p(x / a)
        series = math.expm1(-5 * growth) / 1260 - math.expm1(-7 * growth) / 1680 / a / a
        series = math.expm1(-growth) / 12 - (math.expm1(-3 * growth) / 360 - series / a / a) / a / a
        return (a - 0.5) * growth - x + x * math.log(a + x) + series / a - shifts

    def log_beta_ratio(a: float, b: float, x: float, y: float) -> float:
        """log B(a + x, b + y) − log B(a, b), by whichever form has the smaller terms to cancel."""
        before = log_beta(a, b)
        if (x + y) * math.log(a + b + x + y + 40) > 1 + abs(before):
            return log_beta(a + x, b + y) - before
        return log_rising(a, x) + log_rising(b, y) - log_rising(a + b, x + y)

    return log_beta_ratio(r_plus + 1, r_minus + 1, plus, minus)


def log_sum_exp_pair(a: float, b: float) -> float:
    def log_add_exp(a: float, b: float) -> float:
        return max(a, b) + math.log1p(math.exp(-abs(a - b)))

    return log_add_exp(a, b)


def logistic_curvature(margin: float) -> float:
    def expit(z: float) -> float:
        small = math.exp(-abs(z))
        return (1.0 if z >= 0 else small) / (1.0 + small)

    return expit(-margin) * expit(margin)


def logistic_curvature_at_odds(odds: Any) -> Any:
    return odds / ((odds + 1) ** 2)


def logistic_loss(margin: float) -> float:
    def softplus(z: float) -> float:
        return max(z, 0.0) + math.log1p(math.exp(-abs(z)))

    return softplus(-margin)


def logistic_weight(margin: float) -> float:
    def expit(z: float) -> float:
        small = math.exp(-abs(z))
        return (1.0 if z >= 0 else small) / (1.0 + small)

    return expit(-margin)


def logistic_weight_at_odds(odds: Any) -> Any:
    return odds / (odds + 1)


def long_run_inflation(correlation: Any) -> Any:
    return (correlation + 1) / (1 - correlation)


def margin(label: Any, score: Any) -> Any:
    return score * label


def newton_gain(gradient: Any, curvature: Any, ridge: Any) -> Any:
    return (gradient ** 2) / 2 / (curvature + ridge)


def newton_leaf_value(gradient: Any, curvature: Any, ridge: Any) -> Any:
    return -gradient / (curvature + ridge)


def normalised_margin(label: Any, score: Any, total_vote: Any) -> Any:
    return score * label / total_vote


def posterior_predictive(plus: Any, minus: Any, r_plus: Any, r_minus: Any) -> Any:
    return (plus + r_plus + 1) / (plus + minus + r_plus + r_minus + 2)


def prior_log_normaliser(r_plus: float, r_minus: float) -> float:
    def stirling_error(x: float) -> float:
        """log Γ(x) less Stirling's (x − ½) log x − x + ½ log 2π."""
        if x < 12:
            return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2 * math.pi)
        s = (1 / x) / x
        tail = 1 / 1680 - s * (1 / 1188 - s * 691 / 360360)
        return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * tail))) / x

    def beta_remainder(a: float, b: float) -> float:
        """log B(a, b) less its leading part, a log(a / (a + b)) + b log(b / (a + b))."""
        errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b)
        return 0.5 * math.log(2 * math.pi * (1 / a + 1 / b)) + errors

    def log_beta(a: float, b: float) -> float:
        return beta_remainder(a, b) - a * math.log1p(b / a) - b * math.log1p(a / b)

    return log_beta(r_plus + 1, r_minus + 1)


def radial_basis(squared_distance: float, beta: float) -> float:
    return math.exp(-beta * squared_distance)


def relative_error_reduction(old_accuracy: Any, new_accuracy: Any) -> Any:
    return (-old_accuracy + new_accuracy) / (1 - old_accuracy)


def segment_max_log_likelihood(n: float, log_det: float, d: float) -> float:
    return -n * (log_det + d + d * math.log(2 * math.pi)) / 2


def segment_parameters(d: Any) -> Any:
    return d * (d + 1) / 2 + d


def short_segment_bias(n: Any, d: Any) -> Any:
    return d * (2 * (d ** 2) + 9 * d + 11) / 24 / n


def split_penalty(n: float, d: float) -> float:
    return (d * (d + 1) / 2 + d) * math.log(n) / 2


def vote(error: float) -> float:
    def logit(p: float) -> float:
        if p <= 0 or p >= 1:
            return math.inf if p >= 1 else -math.inf
        if p < 0.25:
            return math.log(p) - math.log1p(-p)
        return math.log1p((2 * p - 1) / (1 - p))

    return -logit(error) / 2


def weight_log_prior(weight: float, variance: float) -> float:
    return -math.log(variance) / 2 - math.log(math.pi) / 2 - math.log(2) / 2 - (weight ** 2) / 2 / variance


def weight_penalty(weight: Any, variance: Any) -> Any:
    return (weight ** 2) / 2 / variance


def weight_penalty_curvature(variance: Any) -> Any:
    return 1 / variance


def weight_penalty_slope(weight: Any, variance: Any) -> Any:
    return weight / variance
