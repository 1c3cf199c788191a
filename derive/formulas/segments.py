"""A series cut into Gaussian segments."""

import sympy as sp

from derive.formulas.arguments import Argument
from derive.formulas.formula import formula
from derive.symbolic.nodes import Expr

n, a, b, d = sp.symbols("n a b d", integer=True, positive=True)
m = sp.Symbol("m", integer=True, nonnegative=True)
D, U, V = sp.symbols("D U V", real=True)

LENGTH = Argument("n", n, "size", "the number of points")
DIMENSION = Argument("d", d, "size", "the number of columns")
LOG_DET = Argument("log_det", D, "real", "log det of the maximum-likelihood covariance")
LENGTHS = (
    Argument("n_left", a, "size", "points on the left"),
    Argument("n_right", b, "size", "on the right"),
)
SPLIT = (
    *LENGTHS,
    LOG_DET,
    Argument("log_det_left", U, "real", "the same for the left part"),
    Argument("log_det_right", V, "real", "the same for the right part"),
)


@formula(LENGTH, LOG_DET, DIMENSION)
def segment_max_log_likelihood() -> Expr:
    """The log-likelihood of a segment at its own mean and covariance."""
    return -n / 2 * (D + d * sp.log(2 * sp.pi) + d)


@formula(DIMENSION)
def segment_parameters() -> Expr:
    """The free parameters of one Gaussian."""
    return d + d * (d + 1) / 2


@formula(Argument("changes", m, "count", "the number of change points"), DIMENSION)
def segmentation_parameters() -> Expr:
    """The free parameters of the Gaussians of a segmentation."""
    return (m + 1) * segment_parameters.expression


@formula(*SPLIT)
def split_gain() -> Expr:
    """The rise in log-likelihood from a split."""
    return ((a + b) * D - a * U - b * V) / 2


@formula(LENGTH, DIMENSION)
def split_penalty() -> Expr:
    """Schwarz's penalty for one more segment. The per-segment BIC charges each segment this at its own n."""
    return segment_parameters.expression / 2 * sp.log(n)


@formula(*LENGTHS, DIMENSION)
def per_segment_split_penalty() -> Expr:
    """The per-segment BIC's penalty for a split."""
    return segment_parameters.expression / 2 * sp.log(a * b / (a + b))


@formula(LENGTH, DIMENSION)
def listing_split_penalty() -> Expr:
    """What the course's SPLIT listing charges in units of log-likelihood: half of Schwarz's penalty."""
    return split_penalty.expression / 2


@formula(*SPLIT, DIMENSION)
def split_score() -> Expr:
    """The rise in Schwarz's BIC from a split."""
    return split_gain.expression - split_penalty.expression.subs(n, a + b)


@formula(*SPLIT, DIMENSION)
def per_segment_split_score() -> Expr:
    """The rise in the per-segment BIC from a split."""
    return split_gain.expression - per_segment_split_penalty.expression


@formula(*SPLIT, DIMENSION)
def listing_split_score() -> Expr:
    """The score that the course's SPLIT listing prints."""
    return 2 * split_gain.expression - split_penalty.expression.subs(n, a + b)
