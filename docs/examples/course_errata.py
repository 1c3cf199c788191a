"""Slips in the solutions to problem set 4 of MIT 6.867 (2006), each beside the formula from the library.

Run it with `python docs/examples/course_errata.py`. Each counterexample has three values: what the course's
formula gives, what the library's gives, and the same quantity computed directly from its definition.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
import numpy as np

from derive import formulas


@dataclass(frozen=True)
class Erratum:
    title: str
    printed: str  # the course's formula, in the library's notation
    name: str  # of the right formula
    case: str
    course: float
    library: float
    direct: float


def value(name: str, *arguments: object) -> mp.mpf:
    return formulas.lookup(name).mpmath()(*arguments)


def averaged(plus: int, minus: int) -> mp.mpf:
    """The probability of these counts under the prior that is proportional to θ(1 − θ), by quadrature."""
    mass = mp.quad(lambda t: t * (1 - t), [0, 1])
    return mp.quad(lambda t: t ** (plus + 1) * (1 - t) ** (minus + 1), [0, 1]) / mass


def log_likelihood(points: np.ndarray) -> float:
    """Of the points under their own mean and covariance, summed one point at a time."""
    centred = points - points.mean(axis=0)
    covariance = centred.T @ centred / len(points)
    scale = np.linalg.det(2 * np.pi * covariance) ** -0.5
    return sum(np.log(scale * np.exp(-x @ np.linalg.solve(covariance, x) / 2)) for x in centred)


def beta_function() -> Erratum:
    upside_down = mp.gamma(4) / (mp.gamma(2) * mp.gamma(2))
    return Erratum(
        "The Beta function is upside down",
        r"B(a, b) = \frac{\Gamma(a + b)}{\Gamma(a) \Gamma(b)}",
        "beta_prior",
        "the prior density at θ = 1/2, with r⁺ = r⁻ = 1",
        course=0.25 / upside_down,
        library=value("beta_prior", 0.5, 1, 1),
        direct=0.25 / mp.quad(lambda t: t * (1 - t), [0, 1]),
    )


def evidence() -> Erratum:
    return Erratum(
        "Eq. 10 leaves out the prior's normaliser",
        r"Z = B(n^+ + 1, n^- + 1) \prod_{i=1}^d B(a_i + r^+ + 1, b_i + r^- + 1)"
        r" B(u_i + r^+ + 1, v_i + r^- + 1)",
        "naive_bayes_log_evidence",
        "the probability of one example with one feature, with r⁺ = r⁻ = 1 and the right B",
        course=mp.beta(2, 1) * mp.beta(3, 2) * mp.beta(2, 2),
        library=mp.exp(value("naive_bayes_log_evidence", [1], [0], [0], [0], 1, 0, 1, 1)),
        direct=mp.quad(lambda psi: psi, [0, 1]) * averaged(1, 0) * averaged(0, 0),
    )


def feature_rule() -> Erratum:
    return Erratum(
        "Eq. 12 leaves it out too, and drops a feature that should be kept",
        r"\frac{B(a + u + r^+ + 1, b + v + r^- + 1)}"
        r"{B(a + r^+ + 1, b + r^- + 1) B(u + r^+ + 1, v + r^- + 1)} > 1",
        "log_bayes_factor",
        "the odds for dropping a feature that predicts all six labels, with r⁺ = r⁻ = 1",
        course=mp.beta(5, 5) / (mp.beta(5, 2) * mp.beta(2, 5)),
        library=mp.exp(-value("log_bayes_factor", 3, 0, 0, 3, 1, 1)),
        direct=averaged(3, 3) / (averaged(3, 0) * averaged(0, 3)),
    )


def constant_factor() -> Erratum:
    peak, curvature = mp.mpf(3) / 4, mp.mpf(64) / 3
    height = peak**3 * (1 - peak)
    growing = mp.quad(lambda t: mp.exp(curvature * (t - peak) ** 2 / 2), [0, 1])
    return Erratum(
        "Eq. 19 integrates a constant factor, and loses a minus sign",
        r"Z = \left( \int e^{\ell} \,\mathrm{d}\theta \right)"
        r" \int e^{A (\theta - \hat{\theta})^2 / 2} \,\mathrm{d}\theta",
        "laplace_log_evidence",
        "three heads and a tail; the course's integrals are over [0, 1], since on the line they diverge",
        course=height * growing,
        library=mp.exp(value("laplace_log_evidence", mp.log(height), mp.log(curvature), 1)),
        direct=mp.quad(lambda t: height * mp.exp(-curvature * (t - peak) ** 2 / 2), [-mp.inf, peak, mp.inf]),
    )


def gaussian_sign() -> Erratum:
    return Erratum(
        "Eq. 21 has the Gaussian's exponent positive",
        r"\int e^{A \theta^2 / 2} \,\mathrm{d}\theta = \sqrt{2 \pi / A}",
        "log_gaussian_integral",
        "A = 1; the course's integral is cut off at ±5, since it diverges",
        course=mp.quad(lambda t: mp.exp(t**2 / 2), [-5, 5]),
        library=mp.exp(value("log_gaussian_integral", [[1]])),
        direct=mp.quad(lambda t: mp.exp(-(t**2) / 2), [-mp.inf, mp.inf]),
    )


def segment_limits() -> Erratum:
    logs = [mp.log(mp.npdf(x)) for x in (0, 1, 2, 3)]
    return Erratum(
        "Eqs. 26 and 27 let each segment run into the next",
        r"\log L = \sum_{k=1}^K \sum_{i=t_k}^{t_{k + 1}} f_{ik}",
        "segmentation_log_likelihood",
        "0, 1 | 2, 3 under N(0, 1); the course counts the 2 twice, and asks for a fifth point, left out here",
        course=sum(logs[0:3]) + sum(logs[2:5]),
        library=value("segmentation_log_likelihood", [[each, each] for each in logs], [2, 2]),
        direct=sum(logs),
    )


def parameter_count() -> Erratum:
    changes, d = 0, 1
    return Erratum(
        "The count of parameters misses one segment",
        r"m \left( d + \frac{d (d + 1)}{2} \right)",
        "segmentation_parameters",
        "no change point, in one dimension",
        course=changes * (d + d * (d + 1) / 2),
        library=value("segmentation_parameters", changes, d),
        direct=len(["mean", "variance"]),
    )


def maximised_likelihood() -> Erratum:
    points = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    n, d = points.shape
    log_det = np.linalg.slogdet(np.cov(points.T, bias=True)).logabsdet
    return Erratum(
        "Eq. 28 has 1 where it needs d",
        r"\hat{\ell} = -\frac{n}{2} (D + d \log(2 \pi) + 1)",
        "segment_max_log_likelihood",
        "the four points (±1, 0) and (0, ±1)",
        course=-n / 2 * (log_det + d * np.log(2 * np.pi) + 1),
        library=value("segment_max_log_likelihood", n, log_det, d),
        direct=log_likelihood(points),
    )


def split_score() -> Erratum:
    left = (-1.0) ** np.arange(31)[:, None]
    right = left + 0.6
    whole = np.vstack([left, right])
    logs = [np.log(part.var()) for part in (whole, left, right)]
    gain = log_likelihood(left) + log_likelihood(right) - log_likelihood(whole)
    return Erratum(
        "SPLIT doubles the gain but not the penalty, and splits where BIC falls",
        formulas.listing_split_score.latex(result=True),
        "split_score",
        "31 values that alternate between 1 and −1, then the same plus 0.6",
        course=value("listing_split_score", 31, 31, *logs, 1),
        library=value("split_score", 31, 31, *logs, 1),
        direct=gain - np.log(len(whole)),  # two more parameters, at half of log n each
    )


ERRATA: tuple[Callable[[], Erratum], ...] = (
    beta_function,
    evidence,
    feature_rule,
    constant_factor,
    gaussian_sign,
    segment_limits,
    parameter_count,
    maximised_likelihood,
    split_score,
)


def main() -> None:
    for erratum in (find() for find in ERRATA):
        print(erratum.title)
        print(f"  course   {erratum.printed}")
        print(f"  library  {formulas.lookup(erratum.name).latex(result=True)}  ({erratum.name})")
        print(f"  case     {erratum.case}")
        values = (
            f"{which} {float(getattr(erratum, which)):.6f}" for which in ("course", "library", "direct")
        )
        print(f"  values   {', '.join(values)}\n")


if __name__ == "__main__":
    main()
