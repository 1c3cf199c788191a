"""What the printer writes, and how long rows are broken."""

import pytest
import sympy as sp

from derive.derivation import Derivation
from derive.symbolic.latex import latex
from derive.symbolic.layout import break_row, width
from derive.symbolic.nodes import Dot, Factors, Indicator, MatrixSum, Row, Sigmoid, SquaredNorm, Terms, vector

N, d, n = sp.symbols("N d n", integer=True, positive=True)
a, b, p, z, beta = sp.symbols("a b p z beta", real=True)
w, mu, t = vector("w", d), vector("mu_hat", d), sp.IndexedBase("t", (N,))
Sigma, x = sp.MatrixSymbol("Sigma", d, d), Row(sp.MatrixSymbol("x", N, d), n)
total = sp.Sum(t[n], (n, 1, N))

PRINTED = [
    (1 - p, "1 - p"),
    (a**2 - 2 * a + 1, "a^2 - 2 a + 1"),
    (1 / (1 + sp.exp(-z)), r"\frac{1}{1 + e^{-z}}"),
    (p ** t[n] * (1 - p) ** (1 - t[n]), "p^{t_n} (1 - p)^{1 - t_n}"),
    (Sigmoid(Dot(w, x)), r"\sigma(\mathbf{w}^\top \mathbf{x}_n)"),
    (Dot(w, x) * x, r"(\mathbf{w}^\top \mathbf{x}_n) \mathbf{x}_n"),
    (Dot(w, Sigma.I * w), r"\mathbf{w}^\top \boldsymbol{\Sigma}^{-1} \mathbf{w}"),
    (SquaredNorm(w - mu), r"\lVert \mathbf{w} - \hat{\boldsymbol{\mu}} \rVert^2"),
    (MatrixSum(x * x.T, (n, 1, N)) / N, r"\frac{1}{N} \sum_{n=1}^N \mathbf{x}_n \mathbf{x}_n^\top"),
    (-N / 2 * sp.log(sp.Determinant(Sigma)), r"-\frac{N}{2} \log \det \boldsymbol{\Sigma}"),
    (sp.log(a / b), r"\log \frac{a}{b}"),
    (sp.log(a) ** 2, r"(\log a)^2"),
    (Factors(sp.log(a), b), r"(\log a) b"),
    (Factors(total, a), r"\left( \sum_{n=1}^N t_n \right) a"),
    (sp.Sum(t[n] - a, (n, 1, N)), r"\sum_{n=1}^N (t_n - a)"),
    (sp.beta(a + 1, b), "B(a + 1, b)"),
    (a * beta, r"\beta a"),
    (Factors(2, 3**a), r"2 \cdot 3^a"),
    (Terms(z, -Terms(b, -a)), "z - (b - a)"),
    (Indicator(z > 0), r"\mathbb{I}[z > 0]"),
    (sp.Symbol("r^+") ** 2, "(r^+)^2"),
    (sp.Symbol("loss_1"), r"\mathrm{loss}_1"),
    (sp.Derivative(z, a, 2, evaluate=False), r"\frac{\partial^2 z}{\partial a^2}"),
    (sp.Integral(p**a, (p, 0, 1)), r"\int_0^1 p^a \,\mathrm{d}p"),
]


@pytest.mark.parametrize(("expression", "text"), PRINTED, ids=[text for _, text in PRINTED])
def test_textbook_notation(expression, text):
    assert latex(expression) == text


@pytest.mark.parametrize(
    ("build", "text"),
    [
        (lambda: z + b * a - 2 * p / b + 1, r"z + b a - \frac{2 p}{b} + 1"),
        (lambda: a - (b - z), "a - (b - z)"),
        (lambda: (z + 1) * a, "(z + 1) a"),
        (lambda: z + z, "z + z"),
    ],
)
def test_the_authors_order_is_kept(build, text):
    with sp.evaluate(False):
        side = build()
    assert Derivation(side).latex(result=True) == text


def test_sympys_matrix_products_print_as_inner_products():
    assert Derivation(w.T * mu).latex(result=True) == r"\mathbf{w}^\top \hat{\boldsymbol{\mu}}"
    assert Derivation((w.T * Sigma * w)[0, 0]).latex(result=True) == latex(Dot(w, Sigma * w))


def test_a_node_with_no_notation_is_an_error():
    class Strange(sp.Basic):
        pass

    with pytest.raises(ValueError, match="no notation for Strange"):
        latex(Strange())


def test_a_long_sum_breaks_between_its_outer_terms():
    row = r"\log(a + b + c) + \frac{a + b}{c - d} - \log(a - b - c) + \exp(a + b + c)"
    lines = break_row(row, 14)
    assert lines == [r"\log(a + b + c) + \frac{a + b}{c - d}", r"- \log(a - b - c)", r"+ \exp(a + b + c)"]
    assert max(map(width, lines)) <= 14


def test_brackets_that_span_a_break_get_a_fixed_size():
    lines = break_row(r"\sum_n \left[ \frac{a}{b} \log(x y z) + \frac{c}{d} \log(u v w) \right]", 10)
    assert lines == [r"\sum_n \biggl[ \frac{a}{b} \log(x y z)", r"+ \frac{c}{d} \log(u v w) \biggr]"]


def test_a_long_product_breaks_with_a_times_sign():
    factors = Factors(*(sp.beta(a + k, b + k) for k in range(1, 6)))
    text = Derivation(z).equals(factors).latex(width=25)
    assert r"&\qquad \times B(a + 4, b + 4)" in text
    assert text.isascii()
