"""Every kind of formula is read, and what cannot be checked says why."""

import json

import numpy as np
import pytest
import sympy as sp
from scipy import linalg, special

from derive import crosscheck, formulas

X, PAIR, VECTOR = {"x": "real"}, {"a": "real", "b": "positive"}, {"x": "real n"}


@pytest.mark.parametrize(
    ("latex", "function", "args"),
    [
        (r"$f(x) = 3 x$", lambda x: 3 * x, X),
        (r"z^2 \quad \text{where } z = x - 1", lambda x: (x - 1) ** 2, X),
        (
            r"\hat{y} - \mu_1 \sigma^2",
            lambda y, m, v: y - m * v,
            {"y_hat": "real", "mu1": "real", "sigma2": "positive"},
        ),
        (r"\mathrm{lr} \cdot g_t", np.multiply, {"lr": "positive", "g_t": "real"}),
        ("p(1 - p)", lambda p: p * (1 - p), {"p": "unit"}),
        (r"\log \frac1n \sum_i x_i^2 + 9", lambda x: np.log(np.mean(x**2)) + 9, VECTOR),
        (r"\sum_{j \ne i} x_j", lambda x: (1 - np.eye(len(x))) @ x, {"x": "real 3"}),
        ("a(b)", np.multiply, PAIR),
        ("M_{ji} = a_i b_j", lambda a, b: np.outer(b, a), {"a": "real 2", "b": "real 3"}),
        (r"\sum_{i=1}^3 x^\top x_i", lambda x, X: X.sum(0) @ x, {"x": "real 2", "X": "real 3 2"}),
        (r"(A \mathbf{x})_i", np.matmul, {"A": "real 3 2", "x": "real 2"}),
        (r"\sum_{j=1}^2 h_j x_{i+j-1}", lambda x, h: np.correlate(x, h), {"x": "real n+2", "h": "real 2"}),
        (r"\sum_{k=1}^2 T_{ijk}", lambda T: T.sum(-1), {"T": "real 3 2 2"}),
        ("x_y", lambda x, y: x[y], {"x": "real k", "y": "index(k)"}),
        (r"\frac{1}{n} \sum_{i=1}^n x_i", lambda x, *, n: x.sum() / n, {"x": "real n", "n": "size"}),
        (r"\int_0^1 t^{b-1} \, dt", lambda b: 1 / b, {"b": "size"}),
    ],
)
def test_notation(latex, function, args):
    assert (result := crosscheck(function, latex, args)), result
    assert crosscheck(lambda *a, **k: 1.01 * function(*a, **k), latex, args).verdict != "agrees"


def test_sympy_declares_its_own_arguments():
    x, v = sp.Symbol("x", real=True), sp.Symbol("v", positive=True)
    assert crosscheck(lambda v, x: x / np.sqrt(v), x / sp.sqrt(v))
    assert crosscheck(lambda v, x: x / v, x / sp.sqrt(v)).verdict == "wrong"
    with pytest.raises(ValueError, match="name the function's parameters"):
        crosscheck(lambda a, b: a / b, x / v)


def test_sympy_functions_equations_and_matrices():
    a = sp.Symbol("a", positive=True)
    assert crosscheck(special.gammaln, sp.Eq(sp.Symbol("y"), sp.loggamma(a)))
    assert crosscheck(lambda a: [np.arctan(a), np.arcsinh(a)], sp.Matrix([sp.atan(a), sp.asinh(a)]))
    assert crosscheck(special.digamma, sp.Lambda(a, sp.digamma(a)))
    assert crosscheck(abs, sp.I * a).reason == "complex numbers are not computed"


def test_sympy_arrays():
    i, n = sp.symbols("i n", integer=True, positive=True)
    a, A, w = sp.IndexedBase("a"), sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("w", n, 1)
    assert crosscheck(lambda a: a @ np.arange(len(a)), sp.Sum(i * a[i], (i, 0, n - 1)))
    assert crosscheck(lambda A, w: A @ w, A * w)
    assert crosscheck(lambda A, w: w @ A, A * w).cause == "uses the transpose of A"


def test_a_library_formula_brings_its_arguments_and_conditions():
    assert crosscheck(special.softmax, formulas.softmax, {"scores": "real K"})
    assert crosscheck(lambda old, new: (new - old) / (1 - old), formulas.relative_error_reduction)
    assert crosscheck(
        lambda ridge, curvature, gradient: -gradient / (curvature + ridge), formulas.newton_leaf_value
    )
    assert (
        crosscheck(lambda G, H, lam: G / (H + lam), formulas.newton_leaf_value).cause
        == "has the opposite sign"
    )


PAPER = r"""
\documentclass{article}
\newcommand{\vw}{\mathbf{w}}
\begin{document}
Let $\vw \in \mathbb{R}^d$, $\mathbf{x}_n \in \mathbb{R}^d$ and $y_n \in \mathbb{R}$. Once $r_n = 7 y_n$.
Now define $r_n = y_n - f(\mathbf{x}_n)$, where $f(\mathbf{x}) = \vw^\top \mathbf{x}$. Then
\begin{align}
  E &= c \sum_{n=1}^N r_n^2 \label{eq:loss} \\
  \label{eq:slope} \nabla_{\vw} E &= -\sum_{n=1}^N r_n \mathbf{x}_n
\end{align}
where $c = \frac{1}{2}$.
\end{document}
"""


def test_a_labelled_equation_brings_its_definitions_and_declarations(tmp_path):
    (paper := tmp_path / "paper.tex").write_text(PAPER)
    assert crosscheck(lambda w, X, y: np.sum((y - X @ w) ** 2) / 2, f"{paper}#eq:loss")
    assert crosscheck(lambda w, X, y: X.T @ (y - X @ w), f"{paper}#eq:slope").cause == "has the opposite sign"
    # An argument is taken as given, though the document defines it.
    assert crosscheck(lambda r: r @ r / 2, f"{paper}#eq:loss", {"r": "real N"})
    with pytest.raises(ValueError, match="nearest labels are eq:loss"):
        crosscheck(np.sum, f"{paper}#eq:los", VECTOR)


@pytest.mark.parametrize(
    "equation",
    [
        "$$ g = 2 s \\tag{one} $$",
        "$$\ng = 2 s\n$$ {#one}",
        "$$\ng = 2 s\n$$ (one)",
        "$$g = 2 s$$\n:eqlabel:`one`",
        "```{math}\n:label: one\ng = 2 s\n```",
    ],
)
@pytest.mark.parametrize("suffix", ["md", "ipynb"])
def test_labels_in_markdown_and_notebooks(tmp_path, equation, suffix):
    text = f"Let $s = x^2$.\n\n{equation}\n\n$$ h = 3 s $$\n"
    notebook = json.dumps({"cells": [{"cell_type": "markdown", "source": text}]})
    (path := tmp_path / f"notes.{suffix}").write_text(text if suffix == "md" else notebook)
    assert crosscheck(lambda x: 2 * x * x, f"{path}#one", X)


@pytest.mark.parametrize(
    ("latex", "function", "args", "why"),
    [
        (r"\foo{x}", abs, X, r"`\foo` is not a known command"),
        (r"\frac{x}{", abs, X, "cannot be read"),
        (r"\sin(10^{20} x)", lambda x: np.sin(1e20 * x), X, "ill-conditioned even on ordinary inputs"),
        ("g(x)", abs, X, "the function g(x) is not defined"),
        (r"\mathbb{E}[x]", abs, X, "no distribution"),
        (r"\log(-1 - x^2)", abs, X, "infinite or undefined"),
        (r"\max_z (x z - z^2)", lambda x: x * x / 4, X, "maximum over a continuum"),
        (r"\sum_{i=1}^{n+1} x_i", np.sum, VECTOR, "leaves its range"),
        ("a / 2 b", lambda a, b: a / 2 * b, PAIR, r"read as \frac{a}{2} b"),
        (r"\|A\|_2", lambda A: np.linalg.norm(A, 2), {"A": "real n d"}, "operator norms"),
        ("e^A", linalg.expm, {"A": "real n n"}, "functions of a matrix"),
        (r"u \quad \text{where } u = v + 1, v = u x", abs, X, "circle"),
    ],
)
def test_inconclusive(latex, function, args, why):
    result = crosscheck(function, latex, args)
    assert result.verdict == "inconclusive" and why in result.reason and not result


@pytest.mark.parametrize(
    ("latex", "args", "options", "message"),
    [
        ("x", {"x": "rael"}, {}, "did you mean `real`"),
        ("x", {"x": "spd n d"}, {}, "two equal dimensions"),
        ("x", {"x": "simplex"}, {}, "needs a dimension"),
        ("x", {"x": "real n*2"}, {}, "no dimension"),
        ("x", {"x": "index"}, {}, "counts up to"),
        ("x", {"x": 3}, {}, "describe `x`"),
        ("x", {"x": "real x"}, {}, "also a dimension"),
        ("x", {"x": "real", "y": "real"}, {}, "cannot be called with"),
        ("x", None, {}, "does not declare"),
        ("x + y", X, {}, "uses y, which is not defined"),
        (r"\sum_{i=1}^N x_i", VECTOR, {}, "uses N"),
        (r"\sum_{i=1}^n x_{ii}", VECTOR, {}, "described with 1 dimension"),
        ("x x", {"x": "real n d"}, {}, "does not fit"),
        ("x < 1", X, {}, "expression or an equation"),
        (" ", X, {}, "empty"),
        ("\frac{x}{2}", X, {}, "control character"),
        ("absent.tex#one", X, {}, "absent.tex: no such file"),
        ("absent.tex", X, {}, "which equation"),
        ("x", X, {"gradient": "y"}, "no derivative by 'y'"),
        ("x", X, {"gradient": "x", "hessian": "x"}, "only one"),
        ("x", X, {"where": "x +"}, "cannot be read as a relation"),
        ("x", X, {"dtype": "float16"}, "float64 or float32"),
        ("x", X, {"library": "theano"}, "numpy, torch, jax"),
        ("x", X, {"seed": -1}, "seed"),
    ],
)
def test_bad_input_names_its_cause(latex, args, options, message):
    with pytest.raises(ValueError, match=message):
        crosscheck(lambda x: x, latex, args, **options)


@pytest.mark.parametrize("arguments", [("x", abs, X), (abs, 3, X), (abs, "x", ["real"])])
def test_arguments_of_the_wrong_type(arguments):
    with pytest.raises(TypeError):
        crosscheck(*arguments)
