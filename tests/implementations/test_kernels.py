"""Every kernel of `numeric` computes its formula."""

import inspect

import numpy as np
import pytest
from scipy import sparse

from derive import formulas
from derive.testing import assert_implements
from numeric import bayes, classifier
from numeric import formulas as scalar
from numeric.boosting import losses, radial
from numeric.logistic import binary, softmax
from numeric.segmentation import costs, moments, objective

# A log evidence is near 0 when all counts are, and there it keeps its absolute accuracy only.
# Odds are squared, so the largest are left out.
LIMITS = {
    "log_marginal_likelihood": r"a + b \ge 1",
    "log_bayes_factor": r"\min(a + b, u + v) \ge 1",
    "prior_log_normaliser": r"r^+ + r^- > 0.001",
    "logistic_curvature_at_odds": "u < 10^{150}",
}


@pytest.mark.parametrize("name", [name for name, _ in inspect.getmembers(scalar, inspect.isfunction)])
def test_scalar_kernel(name):
    assert_implements(getattr(scalar, name), formulas.lookup(name), where=LIMITS.get(name, ()))


def whole(labels):
    return labels.astype(np.int64)


def binary_gradient(layout):
    return lambda w, X, t: binary.differentiate(layout(X), whole(t), np.append(w, 0)[None])[1][0, :-1]


def filled(kernel, shape, *inputs):
    kernel(*inputs, out := np.empty(shape))
    return out


def log_probabilities(z):
    classifier._log_probabilities(scores := z[None].copy())
    return scores[0]


def bayes_factor(a, b, u, v):
    plus, sizes = np.array([[a], [u]], float), np.array([a + b, u + v], float)
    return filled(bayes._weigh_evidence, 1, plus, sizes, 0.0, 0.0, np.empty(1))[0]


def split_penalty(n, d):
    objective._tabulate(d, *(tables := np.zeros((3, n + 1))))
    return tables[0, n] / 2


def segment_cost(X):
    return costs.cost(costs.costs_of(moments.moment_tree(X), 1e-200 * np.eye(2)), 0, len(X))


LOGISTIC = {"w": "real 2", "X": "real N 2", "t": "binary N"}
CHANCE = r"\frac{e^{z_{ij}}}{\sum_{l=1}^3 e^{z_{il}}}"
SCORES = {"Z": "real 2 3", "y": "index(3) 2"}
SCATTER = r"S = \frac16 \sum_{i=1}^6 (x_i - m) (x_i - m)^\top, m = \frac16 \sum_{j=1}^6 x_j"
# The function, its formula and arguments, and the inputs on which it is to keep its digits.
COMPILED = {
    "binary loss": (
        lambda w, X, t: binary.loss((X @ w)[:, None], whole(t)),
        formulas.logistic_nll,
        LOGISTIC,
        (),
    ),
    "dense gradient": (binary_gradient(np.asarray), formulas.logistic_gradient, LOGISTIC, ()),
    "sparse gradient": (binary_gradient(sparse.csr_array), formulas.logistic_gradient, LOGISTIC, ()),
    "binary curvature": (
        lambda z: binary.curvatures(np.array([[z]]))[0, 0, 0],
        formulas.example_nll_curvature,
        None,
        (),
    ),
    "softmax loss": (
        softmax.loss,
        r"\sum_{i=1}^2 (\log \sum_{j=1}^3 e^{z_{ij}} - z_{i, y_i})",
        SCORES,
        "|z_{ij}| < 5",
    ),
    "softmax slopes": (
        lambda Z, y: filled(softmax._slopes, Z.shape, Z, y),
        CHANCE + r" - \mathbb{1}[j = y_i]",
        SCORES,
        "|z_{ij}| < 5",
    ),
    "softmax curvatures": (
        lambda z: filled(softmax._curvatures, (1, 3, 3), z[None], np.empty(3))[0],
        r"\mathbb{1}[i = j] p_i - p_i p_j \quad \text{where } p_i = \frac{e^{z_i}}{\sum_l e^{z_l}}",
        {"z": "real 3"},
        "|z_i| < 5",
    ),
    "log probabilities": (log_probabilities, r"z_i - \log \sum_j e^{z_j}", {"z": "real K"}, ()),
    "logistic weights": (lambda z: losses.derivatives(z, False)[0], r"\sigma(-z_i)", {"z": "real n"}, ()),
    "exponential weights": (lambda z: losses.derivatives(z, True)[0], "e^{-z_i}", {"z": "real n"}, ()),
    "radial gram": (
        lambda X, beta: radial.radial_gram(X, X, beta),
        r"e^{-\beta \|x_i - x_j\|^2}",
        {"X": "real 3 d", "beta": "positive"},
        (),
    ),
    "bayes factor": (
        bayes_factor,
        r"\log \frac{B(a + 1, b + 1) B(u + 1, v + 1)}{B(a + u + 1, b + v + 1)}",
        dict.fromkeys("abuv", "count"),
        (),
    ),
    "split penalty": (split_penalty, formulas.split_penalty, None, ()),
    "segment cost": (
        segment_cost,
        r"6 (\log \det S + 2 + 2 \log(2 \pi)) \quad \text{where } " + SCATTER,
        {"X": "real 6 2"},
        "|x_{ij}| < 10^4",
    ),
}


@pytest.mark.parametrize("name", COMPILED)
def test_compiled_kernel(name):
    function, formula, args, where = COMPILED[name]
    assert_implements(function, formula, args, where=where)
