"""Tables of LaTeX, each with a plainer spelling of what it means or the reason that it is not read."""

import pytest

from derive.notation.chains import split_chains
from derive.notation.tidy import tidy
from derive.notation.tokens import MalformedError, UnreadError, spell, tokenize
from derive.terms.printing import latex

# As written, and as the checker prints its reading.
READINGS = [
    (r"2ab^2", r"2 a b^{2}"),
    (r"\dfrac12 + {a \over b}", r"\frac{1}{2} + \frac{a}{b}"),
    (r"10{,}000 + 3{,}14 + .5", r"10000 + 3.14 + 0.5"),
    (r"1e-3", r"1 \cdot 10^{-3}"),
    (r"\sqrt[3]{x}", r"x^{\frac{1}{3}}"),
    (r"{n \choose k} n!", r"\binom{n}{k} \, (n)!"),
    (r"x^{(i)}_j", r"x_j^{(i)}"),
    (r"a_{ij}", r"a_{i,j}"),
    (r"\hat\theta_{\rm ML}", r"\hat{\theta}_{\text{ML}}"),
    (r"\bm{w}^T {\bf x}", r"\mathbf{w}^{\top} \mathbf{x}"),
    (r"||x||_2^2", r"\left\|x\right\|^{2}"),
    (r"|a||b|", r"\left|a\right| \left|b\right|"),
    (r"\log x \log y", r"\log(x) \log(y)"),
    (r"\sin^2 x + \tan^{-1} x", r"(\sin(x))^{2} + \arctan(x)"),
    (r"\sum_{i=1}^n x_i + c", r"\sum_{i = 1}^{n} (x_i) + c"),
    (r"\sum_{i,j=1}^n a_{ij}", r"\sum_{i = 1}^{n} (\sum_{j = 1}^{n} (a_{i,j}))"),
    (r"x_1 + x_2 + \cdots + x_n", r"\sum_{i = 1}^{n} (x_i)"),
    (r"\int_0^1 x^2 dx", r"\int_{0}^{1} x^{2} \, \mathrm{d}x"),
    (r"\int \frac{dx}{x}", r"\int \frac{1}{x} \, \mathrm{d}x"),
    (r"\lim_{x \to 0^+} x", r"\lim_{x \to 0^{+}} (x)"),
    (r"\lim_{x \to a^2 + 1} x", r"\lim_{x \to a^{2} + 1} (x)"),
    (r"\partial y / \partial x", r"\frac{\partial}{\partial x} (y)"),
    (r"\partial_x^2 y", r"\frac{\partial}{\partial x} (\frac{\partial}{\partial x} (y))"),
    (r"\underset{w}{\operatorname{argmin}} w^2", r"\arg\min_{w} (w^{2})"),
    (r"\Pr(x | y)", r"p(x \mid y)"),
    (r"E[X | Y] + \mathrm{Var}(X)", r"\mathbb{E}[X \mid Y] + \operatorname{Var}[X]"),
    (r"1\{y = k\}", r"\mathbb{1}[y = k]"),
    (r"\underbrace{a + b}_{\text{both}} \label{e}", r"a + b"),
    (r"\begin{vmatrix} a & b \end{vmatrix}", r"\left|\begin{pmatrix} a & b \end{pmatrix}\right|"),
    (
        r"\begin{cases} 1 & \text{if } x > 0.5 \\ 0 & \text{else}. \end{cases}",
        r"\begin{cases} 1 & x > 0.5 \\ 0 & \text{otherwise} \end{cases}",
    ),
]
TYPOGRAPHY = [
    ("α − β × γ", r"\alpha - \beta \times \gamma"),
    ("a\u00a0+\u2009b\u200b", "a + b"),
    ("x₁ + xᵢ²", "x_1 + x_i^2"),
    ("A⁻¹ x¹⁰", "A^{-1} x^{10}"),
    ("𝐰ᵀ𝐱", r"\mathbf{w}^T \mathbf{x}"),
    ("𝔼[𝑋]", r"\mathbb{E}[X]"),
]
# The doubt, the text, its usual reading and its other one.
DOUBTS = [
    ("slash", r"a/2b", r"\frac{a}{2b}", r"\frac{a}{2} b"),
    ("call a", r"a(x+y)", r"a \cdot (x+y)", None),
    ("product g", r"g(x+y)", None, r"g \cdot (x+y)"),
    ("prime", r"X'y", r"X^\top y", None),
    ("reach of log", r"\log 2x", r"\log(2x)", r"\log(2) \cdot x"),
    ("reach of log", r"\log(1-p)^n", r"\log((1-p)^n)", r"(\log(1-p))^n"),
    ("logarithm to base 2", r"\log 8", None, r"\log_2 8"),
    ("reach of a sum", r"\sum_i x_i + y_i", r"\sum_i (x_i + y_i)", r"(\sum_i x_i) + y_i"),
    ("reach of a product", r"\prod_i x_i c", r"(\prod_i x_i) c", r"\prod_i (x_i c)"),
    ("reach of a derivative", r"\frac{d}{dx} x y", r"\frac{d}{dx} (x y)", r"(\frac{d}{dx} x) y"),
    ("reach of an expectation", r"E(X-m)^2", r"E[(X-m)^2]", r"E[X-m]^2"),
    ("double sum", r"\sum_{i \ne j} a_{ij}", None, None),
]
UNREAD = [
    (r"(a + b", "never closed"),
    (r"a + b)", "never opened"),
    (r"|a + b", "no partner"),
    (r"\foo x", "not a known command"),
    (r"\int x", "no differential"),
    (r"1 + x + \dots", "a term on each side"),
    (r"\frac{d^n f}{dx^n}", "up to the fourth"),
    (r"\nabla (a + b)", "with respect to"),
    (r"\begin{pmatrix} a & b \\ c \end{pmatrix}", "differ in length"),
    ("2½", "not understood"),
]
# A formula, and its chains with ¦ around each sign.
CHAINS = [
    (r"a &= b \\ &\le c", [r"a¦=¦b¦\le¦c"]),
    (r"a = b, \quad c = d", ["a¦=¦b", "c¦=¦d"]),
    (r"a = b \text{ where } b = 1", ["a¦=¦b", "b¦=¦1"]),
    (r"a = b \implies c = d", ["a¦=¦b", "c¦=¦d"]),
    (r"a &= b \\ &\quad + c", ["a¦=¦b+c"]),
    (r"x, y > 0", ["x,y¦>¦0"]),
    (r"n = 10,000", ["n¦=¦10000"]),
    (r"\sum_{i=1}^n x = y", [r"\sum_{i=1}^nx¦=¦y"]),
    (r"H = 3 \text{ bits}", ["H¦=¦3"]),
]


@pytest.mark.parametrize(("written", "reading"), READINGS)
def test_readings(read, written, reading):
    assert latex(read(written)) == reading


@pytest.mark.parametrize(("typed", "tex"), TYPOGRAPHY)
def test_typographic_characters_mean_what_their_tex_does(read, typed, tex):
    assert read(typed) is read(tex)


@pytest.mark.parametrize(("doubt", "written", "usual", "other"), DOUBTS)
def test_each_doubt_has_two_readings(read, doubt, written, usual, other):
    assert read(written) is not read(written, doubt)
    assert usual is None or read(written) is read(usual)
    assert other is None or read(written, doubt) is read(other)


def test_the_page_says_which_letters_are_functions_and_indices(read):
    assert (read("u(x+y)").op, read("u(x+y)", page="u(x)").op) == ("mul", "call")
    assert (len(read("v_{ab}").args), len(read("v_{ab}", page="[UV]_{ab}").args)) == (0, 2)
    assert (read(r"\pi").op, read(r"\pi", page=r"1 - \pi").op) == ("const", "sym")
    assert (read("x^T").op, read("x^T", page=r"\sum_{t=1}^T t").op) == ("transpose", "pow")


@pytest.mark.parametrize(("written", "reason"), UNREAD)
def test_what_is_not_understood_is_not_guessed(read, written, reason):
    with pytest.raises(UnreadError, match=reason):
        read(written)


@pytest.mark.parametrize("written", [r"\prod_{i=1}^n", "a +"])
def test_a_missing_part_is_malformed(read, written):
    with pytest.raises(MalformedError):
        read(written)


@pytest.mark.parametrize(("formula", "expected"), CHAINS)
def test_chains(formula, expected):
    found = []
    for chain in split_chains(tidy(tokenize(formula))):
        rest = (
            f"¦{sign.text}¦{spell(side)}" for sign, side in zip(chain.signs, chain.sides[1:], strict=True)
        )
        found.append(spell(chain.sides[0]) + "".join(rest))
    assert found == expected
