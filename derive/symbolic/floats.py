"""Each stability trick, once, in plain floats.

Generated kernels copy these functions, so each may use only `math` and the functions above it, in a
form that numba compiles.
"""

import math


def expit(z: float) -> float:
    small = math.exp(-abs(z))
    return (1.0 if z >= 0 else small) / (1.0 + small)


def softplus(z: float) -> float:
    return max(z, 0.0) + math.log1p(math.exp(-abs(z)))


def log_add_exp(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def logit(p: float) -> float:
    if p <= 0 or p >= 1:
        return math.inf if p >= 1 else -math.inf
    if p < 0.25:
        return math.log(p) - math.log1p(-p)
    return math.log1p((2 * p - 1) / (1 - p))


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
