"""Stable forms for the parts of a formula that floats handle badly. A new one is a row and a test."""

from derive.reading.standard import read
from derive.terms.binding import match
from derive.terms.tree import EULER, Term, fn, power

SUM = r"\sum_k"
SIGMOID = r"\frac{1}{1 + e^{-u}}"
# Advice, then the patterns that call for it, in which any letter stands for anything. The most specific lead.
REMEDIES = (
    ("np.logaddexp(0, u) for log(1 + exp(u))", r"\log(1 + e^u)", r"\log(e^u + 1)"),
    ("np.logaddexp(u, v) for log(exp(u) + exp(v))", r"\log(e^u + e^v)"),
    (
        "special.log_expit(u) for log σ(u), and special.log_expit(-u) for log(1 - σ(u))",
        rf"\log {SIGMOID}",
        rf"\log(1 - {SIGMOID})",
    ),
    ("np.log(-np.expm1(u)) above u = -log 2, and np.log1p(-np.exp(u)) below it", r"\log(1 - e^u)"),
    ("u + np.log(-np.expm1(-u)) for log(exp(u) - 1)", r"\log(e^u - 1)"),
    ("special.log_softmax, which subtracts the largest score first", rf"\log \frac{{e^v}}{{{SUM} e^u}}"),
    (
        "special.logsumexp, which subtracts the largest exponent first",
        rf"\log {SUM} e^u",
        rf"\log {SUM} v e^u",
        rf"\log (v {SUM} e^u)",
    ),
    ("special.softmax, which subtracts the largest score first", rf"\frac{{v}}{{{SUM} e^u}}"),
    ("np.linalg.slogdet, or twice the sum of the logarithms of a Cholesky diagonal", r"\log \det u"),
    ("a sum of logarithms for the logarithm of a product", r"\log \prod_k u"),
    ("the exponential of the mean logarithm", r"(\prod_k u)^v"),
    ("special.betaln", r"\log \frac{\Gamma(u) \Gamma(v)}{\Gamma(u + v)}"),
    ("special.log_ndtr for log Φ", r"\log \frac{1 + \erf(u)}{2}"),
    ("special.erfc for 1 ± erf, or special.ndtr for Φ", r"1 - \erf(u)", r"1 + \erf(u)"),
    ("|u| + np.log1p(np.exp(-2 |u|)) - log 2, and np.log1p(2 sinh(u / 2)²) near 0", r"\log \cosh u"),
    (
        "two passes: subtract the mean first, then square",
        rf"(u - v {SUM} z)^2",
        rf"(u - \frac{{{SUM} z}}{{v}})^2",
        rf"y - (v {SUM} z)^2",
    ),
    ("special.expit(-u) for 1 - σ(u)", rf"1 - {SIGMOID}", rf"{SIGMOID} - v", rf"v - {SIGMOID}"),
    ("special.expit, which exponentiates only negative numbers", r"\frac{e^u}{1 + e^u}", SIGMOID),
    ("np.tanh", r"\frac{e^u - e^{-u}}{e^u + e^{-u}}"),
    ("np.expm1(u) for exp(u) - 1", "e^u - 1", "1 - e^u"),
    ("np.expm1(v * np.log(u)) for u ** v - 1, with np.log1p if u is near 1", "u^v - 1", "1 - (1 - u)^v"),
    ("exp(v) * np.expm1(u - v) for exp(u) - exp(v)", "e^u - e^v"),
    ("np.log1p(u) for log(1 + u)", r"\log(1 + u)", r"\log(u + 1)", r"\log(1 - u)"),
    ("2 sin(u / 2)² for 1 - cos(u)", r"1 - \cos u", r"\cos u - 1"),
    ("1 / cosh(u)² for 1 - tanh(u)²", r"1 - (\tanh u)^2"),
    (
        "(u - v²) / (√u + v) for √u - v: multiply by the conjugate",
        r"\sqrt{u} - v",
        r"v - \sqrt{u}",
        r"-v + \sqrt{u}",
    ),
    ("np.hypot, or divide by the largest entry before squaring", r"\sqrt{u^2 + v^2}", rf"\sqrt{{{SUM} u^2}}"),
    ("subtract first and then square, without expanding the square", r"\|u - v\|^2", rf"{SUM} (u - v)^2"),
    ("scipy.linalg.norm, which divides by the largest entry before squaring", r"\|u\|"),
    ("np.linalg.lstsq or a QR factorisation, without forming the normal equations", r"(u^\top u)^{-1}"),
    ("special.gammaln, and exponentiate last if at all", r"\Gamma(u)", "u!", r"\binom{u}{v}"),
    ("special.xlogy(u, v), which is 0 at u = 0", r"u \log v"),
)


def _uniform(term: Term) -> Term:
    """One spelling for each function, and no limits on sums, so that few patterns are needed."""
    term = term.map(_uniform)
    match term:
        case Term("fn", (inner,), "exp"):
            return power(EULER, inner)
        case Term("fn", (Term("bars", (inner,)),), "ln" | "log") if inner.op == "sym":
            return fn("log", fn("det", inner))
        case Term("fn", (inner,), "ln"):
            return fn("log", inner)
        case Term("sum" | "prod" as op, (body, *_)):
            return fn(op, body)
    return term


def stable_form(term: Term) -> str:
    parts = list(dict.fromkeys(_uniform(term).walk()))
    for advice, *texts in REMEDIES:
        patterns = [_uniform(read(text)) for text in texts]
        if any(match(pattern, part, pattern.free, {}) for pattern in patterns for part in parts):
            return advice
    return ""
