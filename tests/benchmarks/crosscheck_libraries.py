"""Cross-check functions of SciPy, scikit-learn, PyTorch and JAX, and check each complaint with mpmath.

python tests/benchmarks/crosscheck_libraries.py [--seeds N] [--verbose]
"""

import argparse
import math
import time
from collections import Counter

import jax
import mpmath as mp
import numpy as np
import torch
from scipy import linalg, special, stats
from scipy.spatial import distance
from sklearn import metrics
from sklearn.metrics import pairwise
from torch import distributions
from torch.nn import functional

from derive import crosscheck

mp.mp.dps = 700
exp, log, sqrt = (np.frompyfunc(f, 1, 1) for f in (mp.exp, mp.log, mp.sqrt))


def formula(latex, precise, **args):
    """`precise` computes the same on arrays of mpmath numbers. It shares nothing with the checker."""
    return latex, precise, args


def squares(X, Y):
    return ((X[:, None] - Y) ** 2).sum(-1)


def pearson(x, y):
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    return x @ y / sqrt((x @ x) * (y @ y))


def gaussian(x, mu, Sigma):
    Sigma, gap = mp.matrix(Sigma.tolist()), mp.matrix((x - mu).tolist())
    return -(log(mp.det(2 * mp.pi * Sigma)) + (gap.T * mp.lu_solve(Sigma, gap))[0]) / 2


X, VECTOR, PAIR = {"x": "real"}, {"x": "real n"}, {"x": "real n", "y": "real n"}
SETS = {"X": "real n d", "Y": "real m d"}
MEAN = r"\frac1n \sum_{i=1}^n"
SIGMOID = formula(r"\sigma(x)", lambda x: 1 / (1 + exp(-x)), **X)
LOG_SIGMOID = formula(r"\log \sigma(x)", lambda x: -log(1 + exp(-x)), **X)
SOFTPLUS = formula(r"\log(1 + e^x)", lambda x: log(1 + exp(x)), **X)
LOGIT = formula(r"\log \frac{p}{1 - p}", lambda p: log(p / (1 - p)), p="unit")
LOG_SUM_EXP = formula(r"\log \sum_i e^{x_i}", lambda x: log(exp(x).sum()), **VECTOR)
SOFTMAX = formula(r"\frac{e^{x_i}}{\sum_j e^{x_j}}", lambda x: exp(x) / exp(x).sum(), **VECTOR)
LOG_SOFTMAX = formula(r"x_i - \log \sum_j e^{x_j}", lambda x: x - log(exp(x).sum()), **VECTOR)
LOG_GAMMA = formula(r"\log \Gamma(a)", mp.loggamma, a="positive")
LOG_BETA = formula(r"\log B(a, b)", lambda a, b: log(mp.beta(a, b)), a="positive", b="positive")
PHI = formula(r"\Phi(x)", mp.ncdf, **X)
LOG_PHI = formula(r"\log \Phi(x)", lambda x: log(mp.ncdf(x)), **X)
GELU = formula(r"x \Phi(x)", lambda x: x * mp.ncdf(x), **X)
SILU = formula(r"x \sigma(x)", lambda x: x / (1 + exp(-x)), **X)
KL = formula(r"\sum_i p_i \log \frac{p_i}{q_i}", lambda p, q: p @ log(p / q), p="simplex n", q="simplex n")
ENTROPY = formula(r"-\sum_i p_i \log p_i", lambda p: -p @ log(p), p="simplex n")
NORM = formula(r"\|x\|", lambda x: sqrt(x @ x), **VECTOR)
VARIANCE = formula(
    r"\frac{1}{n-1} \sum_i (x_i - \bar{x})^2",
    lambda x: ((x - x.sum() / len(x)) ** 2).sum() / (len(x) - 1),
    **VECTOR,
)
MSE = formula(MEAN + "(x_i - y_i)^2", lambda x, y: (x - y) @ (x - y) / len(x), **PAIR)
MAE = formula(MEAN + "|x_i - y_i|", lambda x, y: abs(x - y).sum() / len(x), **PAIR)
R2 = formula(
    r"1 - \frac{\sum_i (x_i - y_i)^2}{\sum_i (x_i - \bar{x})^2}",
    lambda x, y: 1 - (x - y) @ (x - y) / ((x - x.sum() / len(x)) ** 2).sum(),
    **PAIR,
)
COSINE = formula(r"\frac{x^\top y}{\|x\| \|y\|}", lambda x, y: x @ y / sqrt((x @ x) * (y @ y)), **PAIR)
COSINE_DISTANCE = formula("1 - " + COSINE[0], lambda x, y: 1 - COSINE[1](x, y), **PAIR)
PEARSON = formula(
    r"\frac{\sum_i (x_i - \bar{x})(y_i - \bar{y})}"
    r"{\sqrt{\sum_i (x_i - \bar{x})^2} \sqrt{\sum_i (y_i - \bar{y})^2}}",
    pearson,
    **PAIR,
)
DISTANCES = formula(r"\|x_i - y_j\|", lambda X, Y: sqrt(squares(X, Y)), **SETS)
SQUARED_DISTANCES = formula(r"\|x_i - y_j\|^2", squares, **SETS)
RBF = formula(
    r"e^{-\gamma \|x_i - y_j\|^2}", lambda X, Y, g: exp(-squares(X, Y) * g), **SETS, gamma="positive"
)
CUBIC = formula(r"(x_i^\top y_j / d + 1)^3", lambda X, Y: (X @ Y.T / X.shape[1] + 1) ** 3, **SETS)
LOG_DET = formula(r"\log \det \Sigma", lambda S: log(mp.det(mp.matrix(S.tolist()))), Sigma="spd d d")
NORMAL = formula(
    r"\log \mathcal{N}(x; \mu, \sigma^2)",
    lambda x, m, s: log(mp.npdf(x, m, s)),
    x="real",
    mu="real",
    sigma="positive",
)
GAUSSIAN = formula(r"\log \mathcal{N}(x; \mu, \Sigma)", gaussian, x="real d", mu="real d", Sigma="spd d d")
POISSON = formula(
    r"\log \frac{\lambda^k e^{-\lambda}}{k!}",
    lambda k, r: k * log(r) - r - mp.loggamma(k + 1),
    k="count",
    lam="positive",
)
STUDENT = formula(
    r"\log \frac{\Gamma((\nu + 1)/2)}{\Gamma(\nu/2) \sqrt{\nu \pi}}"
    r" - \frac{\nu + 1}{2} \log(1 + x^2 / \nu)",
    lambda x, v: -log(mp.beta(v / 2, 0.5) * sqrt(v)) - (v + 1) / 2 * log(1 + x * x / v),
    x="real",
    nu="positive",
)
LOG_LOSS = formula(
    "-" + MEAN + r"[t_i \log p_i + (1 - t_i) \log(1 - p_i)]",
    lambda p, t: -(t @ log(p) + (1 - t) @ log(1 - p)) / len(p),
    p="unit n",
    t="binary n",
)
LOGIT_LOSS = formula(
    MEAN + r"[\log(1 + e^{z_i}) - t_i z_i]",
    lambda z, t: (log(1 + exp(z)) - t * z).sum() / len(z),
    z="real n",
    t="binary n",
)
CLASS_LOSS = formula(
    MEAN + r"[\log \sum_{j=1}^k e^{z_{ij}} - z_{i, y_i}]",
    lambda Z, y: sum(log(exp(z).sum()) - z[int(c)] for z, c in zip(Z, y, strict=True)) / len(y),
    Z="real n k",
    y="index(k) n",
)
DEVIANCE = formula(
    r"\frac2n \sum_i (y_i \log \frac{y_i}{\mu_i} - y_i + \mu_i)",
    lambda y, m: 2 * (y * log(y / m) - y + m).sum() / len(y),
    y="positive n",
    mu="positive n",
)
HUBER = formula(
    r"\begin{cases} r^2 / 2 & |r| \le 1 \\ |r| - 1/2 & \text{otherwise} \end{cases}",
    lambda r: r * r / 2 if abs(r) <= 1 else abs(r) - 0.5,
    r="real",
)
BOX_COX = formula(r"\frac{x^\lambda - 1}{\lambda}", lambda x, a: (x**a - 1) / a, x="positive", lam="real")

FUNCTIONS = {
    "scipy.special.expit": (special.expit, SIGMOID),
    "scipy.special.log_expit": (special.log_expit, LOG_SIGMOID),
    "scipy.special.logit": (special.logit, LOGIT),
    "scipy.special.logsumexp": (special.logsumexp, LOG_SUM_EXP),
    "scipy.special.softmax": (special.softmax, SOFTMAX),
    "scipy.special.log_softmax": (special.log_softmax, LOG_SOFTMAX),
    "scipy.special.gammaln": (special.gammaln, LOG_GAMMA),
    "scipy.special.betaln": (special.betaln, LOG_BETA),
    "scipy.special.ndtr": (special.ndtr, PHI),
    "scipy.special.log_ndtr": (special.log_ndtr, LOG_PHI),
    "scipy.special.boxcox": (special.boxcox, BOX_COX),
    "scipy.special.huber": (lambda r: special.huber(1.0, r), HUBER),
    "scipy.linalg.norm": (linalg.norm, NORM),
    "scipy.stats.entropy": (stats.entropy, ENTROPY),
    "scipy.stats.entropy(p, q)": (stats.entropy, KL),
    "scipy.stats.pearsonr": (lambda x, y: stats.pearsonr(x, y).statistic, PEARSON),
    "scipy.stats.norm.logpdf": (stats.norm.logpdf, NORMAL),
    "scipy.stats.t.logpdf": (stats.t.logpdf, STUDENT),
    "scipy.stats.poisson.logpmf": (stats.poisson.logpmf, POISSON),
    "scipy.stats.multivariate_normal.logpdf": (stats.multivariate_normal.logpdf, GAUSSIAN),
    "scipy.spatial.distance.cdist": (lambda X, Y: distance.cdist(X, Y, "sqeuclidean"), SQUARED_DISTANCES),
    "scipy.spatial.distance.cosine": (distance.cosine, COSINE_DISTANCE),
    "sklearn.metrics.mean_squared_error": (metrics.mean_squared_error, MSE),
    "sklearn.metrics.mean_absolute_error": (metrics.mean_absolute_error, MAE),
    "sklearn.metrics.r2_score": (metrics.r2_score, R2),
    "sklearn.metrics.log_loss": (lambda p, t: metrics.log_loss(t, p, labels=[0, 1]), LOG_LOSS),
    "sklearn.metrics.mean_poisson_deviance": (metrics.mean_poisson_deviance, DEVIANCE),
    "sklearn.metrics.pairwise.euclidean_distances": (pairwise.euclidean_distances, DISTANCES),
    "sklearn.metrics.pairwise.rbf_kernel": (pairwise.rbf_kernel, RBF),
    "sklearn.metrics.pairwise.polynomial_kernel": (pairwise.polynomial_kernel, CUBIC),
    "torch.sigmoid": (torch.sigmoid, SIGMOID),
    "torch.logit": (torch.logit, LOGIT),
    "torch.logsumexp": (lambda x: torch.logsumexp(x, 0), LOG_SUM_EXP),
    "torch.softmax": (lambda x: torch.softmax(x, 0), SOFTMAX),
    "torch.log_softmax": (lambda x: torch.log_softmax(x, 0), LOG_SOFTMAX),
    "torch.var": (torch.var, VARIANCE),
    "torch.logdet": (torch.logdet, LOG_DET),
    "torch.linalg.vector_norm": (torch.linalg.vector_norm, NORM),
    "torch.cdist": (torch.cdist, DISTANCES),
    "torch.special.log_ndtr": (torch.special.log_ndtr, LOG_PHI),
    "torch.special.ndtr": (torch.special.ndtr, PHI),
    "torch.nn.functional.softplus": (functional.softplus, SOFTPLUS),
    "torch.nn.functional.logsigmoid": (functional.logsigmoid, LOG_SIGMOID),
    "torch.nn.functional.gelu": (functional.gelu, GELU),
    "torch.nn.functional.silu": (functional.silu, SILU),
    "torch.nn.functional.mse_loss": (functional.mse_loss, MSE),
    "torch.nn.functional.cosine_similarity": (lambda x, y: functional.cosine_similarity(x, y, 0), COSINE),
    "torch.nn.functional.binary_cross_entropy": (functional.binary_cross_entropy, LOG_LOSS),
    "torch.nn.functional.binary_cross_entropy_with_logits": (
        functional.binary_cross_entropy_with_logits,
        LOGIT_LOSS,
    ),
    "torch.nn.functional.cross_entropy": (functional.cross_entropy, CLASS_LOSS),
    "torch.distributions.Normal": (lambda x, m, s: distributions.Normal(m, s).log_prob(x), NORMAL),
    "torch.distributions.StudentT": (lambda x, v: distributions.StudentT(v).log_prob(x), STUDENT),
    "torch.distributions.MultivariateNormal": (
        lambda x, m, S: distributions.MultivariateNormal(m, S).log_prob(x),
        GAUSSIAN,
    ),
    "jax.nn.sigmoid": (jax.nn.sigmoid, SIGMOID),
    "jax.nn.softplus": (jax.nn.softplus, SOFTPLUS),
    "jax.nn.logsumexp": (jax.nn.logsumexp, LOG_SUM_EXP),
    "jax.nn.softmax": (jax.nn.softmax, SOFTMAX),
    "jax.scipy.special.betaln": (jax.scipy.special.betaln, LOG_BETA),
}


def largest(values):
    return max(map(abs, np.ravel(values)))


def audit(result, precise, args):
    """Whether mpmath finds the answer as stated, and the error far past what conditioning explains."""
    inputs = result.witness.inputs
    point = [np.frompyfunc(mp.mpf, 1, 1)(np.asarray(value, float)) for value in inputs.values()]
    truth = np.asarray(precise(*point))
    size, rng, moved = largest(truth), np.random.default_rng(0), 0
    for _ in range(20):
        noise = [rng.choice([-1, 1], np.shape(x)) * mp.mpf(2) ** -53 for x in point]
        is_fixed = [text.startswith(("binary", "count", "index")) for text in args.values()]
        near = [x if fixed else x + x * e for x, e, fixed in zip(point, noise, is_fixed, strict=True)]
        moved = max(moved, largest(precise(*near) - truth))
    returned = result.witness.returned
    error = mp.inf if returned is None or not np.isfinite(returned).all() else largest(returned - truth)
    stated = largest(result.witness.expected - truth) <= 1e-15 * size
    excess = float(mp.log10(error / max(moved, size * 2**-53)))
    print("    at", {name: np.asarray(value).tolist() for name, value in inputs.items()})
    print(f"    mpmath: relative error {float(error / size):.1e}, conditioning {float(moved / size):.1e}")
    return stated and (excess >= 5 or math.isinf(excess))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--verbose", action="store_true")
    options, tally = parser.parse_args(), Counter()
    for name, (function, (latex, precise, args)) in FUNCTIONS.items():
        for seed in range(options.seeds):
            start = time.process_time()
            result = crosscheck(function, latex, args, seed=seed)
            tally[str(result.verdict)] += 1
            if options.verbose or not result:
                print(f"{name} {result.verdict} ({time.process_time() - start:.2f} s): {result.reason}")
            if result.witness and not audit(result, precise, args):
                tally["blamed falsely"] += 1
                print("    NOT BORNE OUT")
    print(f"{len(FUNCTIONS)} functions: {dict(tally)}")
    return tally["blamed falsely"]


if __name__ == "__main__":
    raise SystemExit(main())
