"""Functions, each with the formula that it claims to compute. They are model-written and model-labelled."""

import math

import numpy as np
from scipy import linalg, special

CASES = []


def case(expect, latex, func, says="", **args):
    """`says` is part of the likely cause of a wrong function, or of the stable form of an unstable one."""
    name = f"{expect}-{sum(c['expect'] == expect for c in CASES) + 1}"
    CASES.append({"name": name, "expect": expect, "latex": latex, "func": func, "args": args, "says": says})


def softmax(x):
    e = np.exp(x - x.max())
    return e / e.sum()


def huber(r, delta):
    return 0.5 * r * r if abs(r) <= delta else delta * (abs(r) - delta / 2)


def gaussian(x, mu, Sigma):
    root = np.linalg.cholesky(Sigma)
    z = linalg.solve_triangular(root, x - mu, lower=True)
    return -0.5 * (len(x) * np.log(2 * np.pi) + z @ z) - np.log(np.diag(root)).sum()


def welford(x):
    mean = total = 0.0
    for count, value in enumerate(x, 1):
        step = value - mean
        mean += step / count
        total += step * (value - mean)
    return total / len(x)


def in_blocks(x):
    return sum(x[at : at + 32].sum() for at in range(0, max(len(x) - 31, 1), 32))


def expanded_distances(X, Y):
    return (X**2).sum(1)[:, None] - 2 * X @ Y.T + (Y**2).sum(1)


SOFTMAX = r"\frac{e^{x_i}}{\sum_{j=1}^n e^{x_j}}"
LOG_SIGMOID = r"\log \sigma(z)"
CROSS_ENTROPY = r"-\sum_{i=1}^n \left[t_i \log \sigma(z_i) + (1 - t_i) \log(1 - \sigma(z_i))\right]"
KL = r"\sum_{i=1}^n p_i \log \frac{p_i}{q_i}"
HUBER = r"\begin{cases} r^2 / 2 & |r| \le \delta \\ \delta (|r| - \frac12 \delta) & \text{else} \end{cases}"
GAUSSIAN = r"-\frac12 \left(d \log 2\pi + \log\det\Sigma + (x - \mu)^T \Sigma^{-1} (x - \mu)\right)"
DISTANCES = r"\|x_i - y_j\|^2"
RIDGE = r"(X^\top X + \lambda I)^{-1} X^\top y"
LEAST_SQUARES = r"(X^\top X)^{-1} X^\top y"
VARIANCE = r"\frac1n \sum_{i=1}^n (x_i - \bar{x})^2"
HESSIAN = r"\sum_{i=1}^n \sigma(w^\top x_i) (1 - \sigma(w^\top x_i)) x_i x_i^\top"
BINOMIAL = r"\log \binom{n + k}{k}"
KL_NORMAL = r"\log\frac{\sigma_2}{\sigma_1} + \frac{\sigma_1^2 + (\mu_1 - \mu_2)^2}{2\sigma_2^2} - \frac12"
NORMALS = {"mu1": "real", "sigma1": "positive", "mu2": "real", "sigma2": "positive"}
MEAN_AND_COVARIANCE = {"x": "real d", "mu": "real d", "Sigma": "spd d d"}
DESIGN = {"X": "real n d", "y": "real n"}
RIDGED = DESIGN | {"lam": "positive"}
LOGITS = {"z": "real n", "t": "binary n"}
TWO_SETS = {"X": "real n d", "Y": "real m d"}
TWO_LAWS = {"p": "simplex n", "q": "simplex n"}

case("agrees", SOFTMAX, softmax, x="real n")
case("agrees", LOG_SIGMOID, lambda z: -np.logaddexp(0, -z), z="real")
case("agrees", CROSS_ENTROPY, lambda z, t: np.logaddexp(0, (1 - 2 * t) * z).sum(), **LOGITS)
case("agrees", KL, lambda p, q: np.sum(p * np.log(p / q)), **TWO_LAWS)
case("agrees", HUBER, huber, r="real", delta="positive")
case("agrees", GAUSSIAN, gaussian, **MEAN_AND_COVARIANCE)
case("agrees", DISTANCES, lambda X, Y: ((X[:, None] - Y) ** 2).sum(-1), **TWO_SETS)
case("agrees", LEAST_SQUARES, lambda X, y: np.linalg.lstsq(X, y)[0], **DESIGN)
case("agrees", VARIANCE, welford, x="real n")
case("agrees", r"\sqrt{a^2 + b^2}", np.hypot, a="real", b="real")
case("agrees", r"\frac{e^x - 1}{x}", lambda x: special.exprel(x), x="real")
case("agrees", r"\sum_{j=1}^i x_j", np.cumsum, x="real n")
case("agrees", r"x_{i+1} - x_i", lambda x: x[1:] - x[:-1], x="real n")
case("agrees", r"\sum_{k=0}^{n-1} c_k x^k", lambda c, x: np.polyval(c[::-1], x), c="real n", x="real")
case(
    "agrees",
    r"\frac1n \sum_i \max(0, 1 - y_i w^\top x_i)",
    lambda w, X, y: np.maximum(0, 1 - y * (X @ w)).mean(),
    w="real d",
    X="real n d",
    y="sign n",
)
case(
    "agrees",
    r"\exp\left(-\frac{\|x - y\|^2}{2 \ell^2}\right)",
    lambda x, y, ell: np.exp(-0.5 * np.sum(((x - y) / ell) ** 2)),
    x="real d",
    y="real d",
    ell="positive",
)
case(
    "agrees",
    KL_NORMAL,
    lambda m1, s1, m2, s2: np.log(s2 / s1) + ((s1 / s2) ** 2 + ((m1 - m2) / s2) ** 2 - 1) / 2,
    **NORMALS,
)
case("agrees", r"\operatorname{tr}(A^\top B)", lambda A, B: np.sum(A * B), A="real n d", B="real n d")
case(
    "agrees",
    r"\frac{x^\top y}{\|x\| \|y\|}",
    lambda x, y: x @ y / np.linalg.norm(x) / np.linalg.norm(y),
    x="real n",
    y="real n",
)
case("agrees", r"\left(\prod_{i=1}^n x_i\right)^{1/n}", lambda x: np.exp(np.log(x).mean()), x="positive n")
case(
    "agrees",
    r"k \log \lambda - \lambda - \log k!",
    lambda k, lam: k * np.log(lam) - lam - math.lgamma(k + 1),
    k="size",
    lam="positive",
)
case(
    "agrees",
    BINOMIAL,
    lambda n, k: math.lgamma(n + k + 1) - math.lgamma(n + 1) - math.lgamma(k + 1),
    n="size",
    k="size",
)
case(
    "agrees",
    r"\frac{1}{n-1} \sum_k (x_{ki} - \frac1n \sum_l x_{li}) (x_{kj} - \frac1n \sum_l x_{lj})",
    lambda X: np.cov(X.T),
    X="real n 2",
)
case("agrees", r"\log \sum_i e^{x_i}", lambda x: x.max() + np.log(np.exp(x - x.max()).sum()), x="real n")
case("agrees", r"\log \frac{p}{1-p}", lambda p: np.log(p) - np.log1p(-p), p="unit")
case(
    "agrees",
    HESSIAN,
    lambda w, X: X.T * (special.expit(X @ w) * special.expit(-X @ w)) @ X,
    w="real d",
    X="real n d",
)
case(
    "agrees",
    r"\frac1n \sum_{i=1}^n \mathbb{1}[x_i \le t]",
    lambda x, t: np.mean(x <= t),
    x="real n",
    t="real",
)
case(
    "agrees",
    r"\operatorname{softmax}(W x + b)",
    lambda W, x, b: softmax(W @ x + b),
    W="real k d",
    x="real d",
    b="real k",
)

case("wrong", SOFTMAX, lambda x: softmax(-x), "negative of x", x="real n")
case("wrong", KL, lambda p, q: np.sum(q * np.log(q / p)), "exchanges `p` and `q`", **TWO_LAWS)
case("wrong", KL, lambda p, q: np.sum(p * np.log2(p / q)), "base 2", **TWO_LAWS)
case(
    "wrong",
    CROSS_ENTROPY,
    lambda z, t: np.logaddexp(0, (1 - 2 * t) * z).mean(),
    "a mean in place of a sum",
    **LOGITS,
)
case(
    "wrong",
    HUBER,
    lambda r, d: r * r / 2 if abs(r) <= d else d * (abs(r) - 0.5),
    "leaves out the factor",
    r="real",
    delta="positive",
)
case(
    "wrong",
    HUBER,
    lambda r, d: r * r / 2 if r <= d else d * (abs(r) - d / 2),
    "tests r",
    r="real",
    delta="positive",
)
case(
    "wrong",
    "A x + b",
    lambda A, x, b: x @ A + b,
    "uses the transpose of A",
    A="real n n",
    x="real n",
    b="real n",
)
case(
    "wrong",
    r"\sum_{j=1}^n A_{ij} x_j",
    lambda A, x: x @ A,
    "uses the transpose of A",
    A="real n n",
    x="real n",
)
case("wrong", VARIANCE, lambda x: np.var(x, ddof=1), "divides by n - 1", x="real n")
case("wrong", RIDGE, lambda X, y, lam: np.linalg.solve(X.T @ X + lam, X.T @ y), **RIDGED)
case("wrong", GAUSSIAN, lambda x, mu, S: gaussian(x, mu, np.diag(np.diag(S))), **MEAN_AND_COVARIANCE)
case(
    "wrong", r"-\sum_{i=1}^n p_i \log p_i", lambda p: -np.sum(p * np.log(p + 1e-8)), "epsilon", p="simplex n"
)
case(
    "wrong",
    r"x \Phi(x)",
    lambda x: x / 2 * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3))),
    "approximation",
    x="real",
)
case(
    "wrong",
    r"\frac{e^{-x^2/2}}{\sqrt{2\pi}}",
    lambda x: np.exp(-x * x / 2) / np.sqrt(2 * 3.14159),
    "rounded constant",
    x="real",
)
case(
    "wrong",
    r"\sum_{t=1}^n \gamma^{t-1} r_t",
    lambda r, g: np.sum(g ** np.arange(1, len(r) + 1) * r),
    "t - 1",
    r="real n",
    gamma="unit",
)
case(
    "wrong",
    r"\sum_{i=1}^n x_i y_i",
    lambda x, y: x[:-1] @ y[:-1],
    "skips the last term",
    x="real n",
    y="real n",
)
case("wrong", r"\sum_{i=1}^n x_i", in_blocks, x="real n")
case(
    "wrong",
    r"\frac1n \sum_{i=1}^n \mathbb{1}[x_i \le t]",
    lambda x, t: np.mean(x < t),
    "tests x_i < t",
    x="real n",
    t="real",
)
case("wrong", r"\frac{n (n + 1)}{4}", lambda n: n * (n + 1) // 4, n="size")
case("wrong", r"\max_i |x_i|", lambda x: abs(x.max()), x="real n")
case(
    "wrong",
    r"\log \mathcal{N}(x; \mu, v)",
    lambda x, mu, v: -np.log(2 * np.pi * v * v) / 2 - (x - mu) ** 2 / (2 * v * v),
    "square of v",
    x="real",
    mu="real",
    v="positive",
)
case(
    "wrong", r"\frac{e^{x_{ij}}}{\sum_{k=1}^n e^{x_{ik}}}", lambda X: special.softmax(X, axis=0), X="real n n"
)
case("wrong", r"\log(1 + e^x)", lambda x: x if x > 5 else np.log1p(np.exp(x)), x="real")
case("wrong", r"\sqrt{x^2}", lambda x: np.sqrt(x) ** 2, x="real")
case("wrong", r"10^{-20} x", lambda x: 2e-20 * x, "twice", x="real")
case("wrong", "A B", lambda A, B: A * B, A="real n n", B="real n n")

case("unstable", SOFTMAX, lambda x: np.exp(x) / np.exp(x).sum(), "softmax", x="real n")
case("unstable", LOG_SIGMOID, lambda z: np.log(special.expit(z)), "log_expit", z="real")
case(
    "unstable",
    CROSS_ENTROPY,
    lambda z, t: -np.sum(t * np.log(special.expit(z)) + (1 - t) * np.log(1 - special.expit(z))),
    "log_expit",
    **LOGITS,
)
case("unstable", r"\log" + SOFTMAX, lambda x: np.log(softmax(x)), "log_softmax", x="real n")
case("unstable", r"\sigma(z)", lambda z: np.exp(z) / (1 + np.exp(z)), "expit", z="real")
case("unstable", r"\sigma(z)", lambda z: special.expit(np.clip(z, -30, 30)), z="real")
case("unstable", r"\log(1 + e^z)", lambda z: math.log1p(math.exp(z)), "logaddexp", z="real")
case("unstable", DISTANCES, expanded_distances, "subtract first", **TWO_SETS)
case("unstable", r"\|x\|", lambda x: np.sqrt(np.sum(x**2)), "largest entry", x="real n")
case("unstable", r"\sqrt{a^2 + b^2}", lambda a, b: np.sqrt(a * a + b * b), "hypot", a="real", b="real")
case("unstable", r"\frac{e^x - 1}{x}", lambda x: (np.exp(x) - 1) / x, "expm1", x="real")
case("unstable", r"\frac{1 - \cos x}{x^2}", lambda x: (1 - np.cos(x)) / x**2, "sin", x="real")
case(
    "unstable",
    r"\frac{-b + \sqrt{b^2 + 4 a c}}{2a}",
    lambda a, b, c: (np.sqrt(b * b + 4 * a * c) - b) / (2 * a),
    "conjugate",
    a="positive",
    b="real",
    c="positive",
)
case("unstable", r"\log \Phi(x)", lambda x: np.log(special.ndtr(x)), "log_ndtr", x="real")
case("unstable", r"\log \Gamma(a)", lambda a: np.log(special.gamma(a)), "gammaln", a="positive")
case(
    "unstable",
    BINOMIAL,
    lambda n, k: np.log(special.factorial(n + k) / special.factorial(n) / special.factorial(k)),
    "gammaln",
    n="size",
    k="size",
)
case(
    "unstable",
    r"\left(\prod_{i=1}^n x_i\right)^{1/n}",
    lambda x: np.prod(x) ** (1 / len(x)),
    "mean logarithm",
    x="positive n",
)
case(
    "unstable",
    r"\sqrt{" + VARIANCE + "}",
    lambda x: np.sqrt(max(np.mean(x**2) - np.mean(x) ** 2, 0)),
    "two passes",
    x="real n",
)
case("unstable", LEAST_SQUARES, lambda X, y: np.linalg.solve(X.T @ X, X.T @ y), "lstsq", **DESIGN)
case(
    "unstable",
    r"\frac{e^a - e^b}{a - b}",
    lambda a, b: (np.exp(a) - np.exp(b)) / (a - b),
    "expm1",
    a="real",
    b="real",
)
case("unstable", r"\log \cosh x", lambda x: np.log(np.cosh(x)), "log1p", x="real")
case("unstable", r"1 - \tanh^2 x", lambda x: 1 - np.tanh(x) ** 2, "cosh", x="real")
case("unstable", r"1 - (1 - p)^n", lambda p, n: 1 - (1 - p) ** n, "expm1", p="unit", n="size")
case("unstable", r"\sum_{i=1}^n x_i \log x_i", lambda x: np.sum(x * np.log(x)), "xlogy", x="nonnegative n")
case(
    "unstable",
    r"\log(e^a + e^b)",
    lambda a, b: np.log(np.exp(a) + np.exp(b)),
    "logaddexp",
    a="real",
    b="real",
)
case(
    "unstable",
    r"\log \sum_j e^{z_j} - z_y",
    lambda z, y: special.logsumexp(z) - z[y],
    z="real k",
    y="index(k)",
)
case("unstable", r"\log(1 + x)", lambda x: np.log(1 + x), "log1p", x="positive")
case(
    "unstable",
    r"\log \frac{\Gamma(a) \Gamma(b)}{\Gamma(a+b)}",
    lambda a, b: math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b),
    "betaln",
    a="positive",
    b="positive",
)
case("unstable", r"\sum_{i=1}^n x_i^2", lambda x: float(np.sum(x.astype(np.float32) ** 2)), x="real n")
