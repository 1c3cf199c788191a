"""A series cut into Gaussian segments: the BIC of a segmentation, and the score of one split."""

import sympy as sp

from derive.derivation import Derivation
from derive.formulas.arguments import Argument, Condition
from derive.formulas.evidence import bic_penalty, r
from derive.formulas.formula import formula
from derive.formulas.gaussian import (
    DIMENSION,
    LENGTH,
    LOG_DET,
    D,
    d,
    n,
    segment_max_log_likelihood,
    segment_parameters,
)
from derive.symbolic.binding import substitute
from derive.symbolic.nodes import Expr, Factors, Terms

a, b, N, K, i, j, k = sp.symbols("a b N K i j k", integer=True, positive=True)
m = sp.Symbol("m", integer=True, nonnegative=True)
U, V, G, S, p, P = sp.symbols("U V G S p P", real=True)
M = sp.Function("M", real=True)
lengths, starts = (sp.IndexedBase(name, (K,), integer=True, positive=True) for name in "nt")
log_dets, log_densities = sp.IndexedBase("D", (K,), real=True), sp.IndexedBase("f", (N, K), real=True)

LENGTHS = Argument("lengths", lengths, "size", "the number of points in each segment")
SEGMENTS = (
    LENGTHS,
    Argument("log_dets", log_dets, "real", "log det of each segment's covariance"),
    DIMENSION,
)
PARTS = (
    Argument("n_left", a, "size", "the number of points on the left"),
    Argument("n_right", b, "size", "the number on the right"),
)
SPLIT = (
    *PARTS,
    LOG_DET,
    Argument("log_det_left", U, "real", "the same for the left part"),
    Argument("log_det_right", V, "real", "the same for the right part"),
)


def over_segments(term: Expr) -> Expr:
    return sp.Sum(term, (k, 1, K))


def penalty(parameters: Expr, points: Expr) -> Expr:
    return substitute(bic_penalty.written, {r: parameters, n: points})


def with_parameters(steps: Derivation) -> Derivation:
    return steps.define(p, segment_parameters.written, "Each segment has this many parameters:")


def with_maximum() -> Derivation:
    note = "A segment of $a$ points whose covariance has the log determinant $U$ reaches the log-likelihood"
    return Derivation().define(M(a, U), substitute(segment_max_log_likelihood.written, {n: a, D: U}), note)


def with_gain() -> Derivation:
    return with_parameters(
        Derivation().define(G, split_gain.written, "The split raises the log-likelihood by")
    )


@formula(
    Argument(
        "log_densities", log_densities, "real", "the log density of each point under each segment's model"
    ),
    LENGTHS,
    requires=(
        Condition(sp.Eq(over_segments(lengths[k]), N), "`lengths` that add up to the number of points"),
    ),
)
def segmentation_log_likelihood() -> Derivation:
    """The log-likelihood of a segmentation. A segment ends one point before the next one starts."""
    inside = (i, starts[k], starts[k + 1] - 1)
    return (
        Derivation()
        .define(N, over_segments(lengths[k]))
        .define(starts[k], Terms(1, sp.Sum(lengths[j], (j, 1, k - 1))), "Segment $k$ starts at")
        .start(sp.Sum(1, inside, (k, 1, K)), "These limits count each point once:")
        .equals(over_segments(Terms(starts[k + 1], -starts[k])))
        .equals(N)
        .define(sp.Symbol("L", positive=True), sp.Product(sp.exp(log_densities[i, k]), inside, (k, 1, K)))
        .take_logs()
    )


@formula(Argument("changes", m, "count", "the number of change points"), DIMENSION)
def segmentation_parameters() -> Derivation:
    """The free parameters of the Gaussians of a segmentation. With m changes there are m + 1 segments."""
    return with_parameters(Derivation()).start(sp.Sum(p, (k, 0, m))).equals(Factors(m + 1, p))


@formula(*SEGMENTS)
def segmentation_bic() -> Derivation:
    """Schwarz's BIC of a segmentation. It charges nothing for the positions of the changes."""
    fit = over_segments(M(lengths[k], log_dets[k]))
    return (
        with_parameters(with_maximum())
        .define(N, over_segments(lengths[k]))
        .define(S, Terms(fit, -penalty(K * p, N)))
        .equals(
            Terms(
                -over_segments(Factors(lengths[k], log_dets[k])) / 2,
                -N * d / 2 * Terms(sp.log(2 * sp.pi), 1),
                -penalty(K * p, N),
            ),
            "collect",
        )
    )


@formula(*SEGMENTS)
def per_segment_bic() -> Derivation:
    """The BIC that charges each segment at its own length. It cuts more readily than Schwarz's."""
    charges = over_segments(sp.log(lengths[k]))
    return (
        with_parameters(with_maximum())
        .define(S, over_segments(Terms(M(lengths[k], log_dets[k]), -penalty(p, lengths[k]))))
        .equals(Terms(over_segments(M(lengths[k], log_dets[k])), -p / 2 * charges))
        .start(charges, "No segment is longer than the series, so", aside=True)
        .at_most(K * sp.log(over_segments(lengths[k])))
    )


@formula(*SPLIT)
def split_gain() -> Derivation:
    """The rise in log-likelihood when a segment is split in two."""
    return (
        with_maximum()
        .define(G, Terms(M(a, U), M(b, V), -M(a + b, D)))
        .equals(Terms(Factors(a + b, D), Factors(-a, U), Factors(-b, V)) / 2, "the constants cancel")
    )


@formula(LENGTH, DIMENSION)
def split_penalty() -> Derivation:
    """Schwarz's penalty for one more segment. The per-segment BIC charges each segment this at its own n."""
    return (
        with_parameters(Derivation())
        .define(P, Terms(penalty(2 * p, n), -penalty(p, n)))
        .equals(penalty(p, n))
    )


@formula(*PARTS, DIMENSION)
def per_segment_split_penalty() -> Derivation:
    """The per-segment BIC's penalty for a split."""
    return (
        with_parameters(Derivation())
        .define(P, Terms(penalty(p, a), penalty(p, b), -penalty(p, a + b)))
        .equals(penalty(p, a * b / (a + b)))
    )


@formula(*SPLIT, DIMENSION)
def split_score() -> Derivation:
    """The rise in Schwarz's BIC from a split. Split where it is largest, if it is positive there."""
    return (
        with_gain()
        .define(S, Terms(G, -penalty(2 * p, a + b), penalty(p, a + b)))
        .equals(Terms(G, -penalty(p, a + b)))
        .unfold(G)
    )


@formula(*SPLIT, DIMENSION)
def per_segment_split_score() -> Derivation:
    """The rise in the per-segment BIC from a split."""
    return (
        with_gain()
        .define(S, Terms(G, -penalty(p, a), -penalty(p, b), penalty(p, a + b)))
        .equals(Terms(G, -penalty(p, a * b / (a + b))))
        .unfold(G)
    )


@formula(*SPLIT, DIMENSION)
def listing_split_score() -> Derivation:
    """The score of the SPLIT listing in MIT 6.867's problem set 4. It is not a rise in BIC.

    It doubles the gain but not the penalty, so it cuts noise far more often.
    """
    return (
        with_gain()
        .define(S, Terms(2 * G, -penalty(p, a + b)))
        .equals(2 * Terms(G, -penalty(p, a + b) / 2), "half the penalty")
        .equals(Terms(Factors(a + b, D), Factors(-a, U), Factors(-b, V), -penalty(p, a + b)))
    )


@formula(LENGTH, DIMENSION)
def listing_split_penalty() -> Derivation:
    """What that listing charges for a split, in units of log-likelihood: half of Schwarz's penalty."""
    return (
        with_parameters(Derivation())
        .define(P, Factors(sp.S.Half, Terms(penalty(p, n))))
        .equals(penalty(p, n) / 2)
    )
