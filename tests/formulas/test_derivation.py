"""Stated and computed steps, what they print, and what a mistake in using them is told."""

import pytest
import sympy as sp

from derive.derivation import Derivation
from derive.symbolic.nodes import Dot, SquaredNorm, vector

N, d, n = sp.symbols("N d n", integer=True, positive=True)
x, y = sp.symbols("x y", real=True)
a, rate = sp.symbols("a lambda", positive=True)
w, u, t, h = vector("w", d), vector("u", d), sp.IndexedBase("t", (N,)), sp.IndexedBase("h", (N,))
f = sp.Function("f")


def test_a_derivation_prints_its_premises_steps_and_reasons():
    steps = Derivation("(x + y)^2").assume(x > 0).equals(x**2 + 2 * x * y + y**2, "100% by σ").at_least(0)
    assert steps.latex().splitlines() == [
        "% derive: declare x real",
        "% derive: declare y real",
        "% derive: assume x > 0",
        "% derive: given",
        "Assume $x > 0$.",
        "% derive: claim",
        r"\begin{align*}",
        r"  (x + y)^2 &= x^2 + 2 x y + y^2 && \text{100\% by $\sigma$} \\",
        r"  &\ge 0",
        r"\end{align*}",
    ]
    assert steps.latex(result=True) == r"(x + y)^2 \ge 0"


def test_jupyter_gets_markdown_with_the_same_rows():
    steps = Derivation(x * x).declare("unit", x).at_most(x)
    assert (
        steps._repr_markdown_().split("\n\n")[0] == "<!-- derive: declare x unit -->\n<!-- derive: claim -->"
    )
    assert "$$\n\\begin{aligned}\n  x^2 &\\le x\n\\end{aligned}\n$$" in steps._repr_markdown_()


def test_steps_do_not_change_the_derivation_that_they_extend():
    begun = Derivation(x)
    assert (begun.equals(y).result, begun.result) == (y, x)


def test_a_row_is_not_repeated():
    computed = Derivation(x**2).differentiate(x)
    assert computed.equals(2 * x) == computed


def test_an_aside_leaves_the_result():
    assert Derivation(x).equals(y).start(a, aside=True).greater_than(0).result == y


def test_the_last_line_does_not_join_opposite_inequalities():
    assert Derivation(x).less_than(y).at_most(a).latex(result=True) == "x < a"
    assert Derivation(x).less_than(y).greater_than(a).latex(result=True) == "y > a"


def test_sizes_and_shapes_are_declared():
    size, entries = sp.Symbol("M"), sp.IndexedBase("q", positive=True)
    lines = Derivation(sp.Sum(entries[n] * f(Dot(w, u)), (n, 1, size))).latex().splitlines()
    declared = {line.removeprefix("% derive: declare ") for line in lines if "declare" in line}
    assert declared == {
        "d size",
        "M size",
        "q positive M",
        r"\mathbf{w} real d",
        r"\mathbf{u} real d",
        "f function",
    }


def test_a_maximum_likelihood_estimate_is_computed_from_the_likelihood():
    likelihood = sp.Product(rate * sp.exp(-rate * t[n]), (n, 1, N))
    steps = Derivation(likelihood).take_logs().differentiate(rate).solve(rate)
    assert steps.result == N / sp.Sum(t[n], (n, 1, N))


def test_a_premise_picks_one_of_two_solutions():
    equation = Derivation(sp.Eq(x**2, 4))
    assert equation.assume(x < 0).solve(x).result == -2
    assert equation.declare("positive", x).solve(x).result == 2


def test_ridge_regression_is_solved_at_symbolic_sizes():
    features, targets = sp.MatrixSymbol("X", N, d), vector("y", N)
    steps = Derivation(SquaredNorm(targets - features * w) + rate * SquaredNorm(w)).gradient(w).solve(w)
    solution = r"(\lambda \mathbf{I} + \mathbf{X}^\top \mathbf{X})^{-1} \mathbf{X}^\top \mathbf{y}"
    assert steps.latex(result=True).endswith(rf"\iff \mathbf{{w}} = {solution}")


def test_the_second_order_expansion():
    softplus = Derivation(sp.log(1 + sp.exp(x))).expand_to_second_order(x, 0)
    assert softplus.result == sp.log(2) + x / 2 + x**2 / 8
    assert softplus.latex(result=True).endswith(r"\quad (x \to 0)")
    assert Derivation(f(x)).expand_to_second_order(x, a).result.has(f(a))
    in_a_vector = Derivation(SquaredNorm(w)).expand_to_second_order(w, u)
    assert in_a_vector.result == SquaredNorm(u) + 2 * Dot(u, w - u) + Dot(w - u, w - u)


def test_computed_steps_see_through_definitions():
    steps = Derivation().define(f(x), x**3).define(y, f(2 * x) + a)
    assert steps.differentiate(x).result == 24 * x**2
    assert steps.differentiate(x).hessian(x).result == steps.hessian(x).result == 48 * x
    assert steps.start(y).substitute(x, 1).result == a + 8
    assert steps.unfold().result == 8 * x**3 + a


def test_a_name_is_put_back_for_its_meaning():
    steps = Derivation().define(h[n], sp.exp(a * t[n])).start(sp.Sum(h[n], (n, 1, N)))
    assert steps.differentiate(a).result == sp.Sum(t[n] * h[n], (n, 1, N))
    assert steps.unfold().abbreviate(h[n]).result == sp.Sum(h[n], (n, 1, N))


def test_after_an_inequality_the_derivative_is_that_of_the_last_side():
    steps = Derivation(x).at_most(sp.exp(x)).differentiate(x)
    assert steps.latex(result=True) == r"\frac{\partial}{\partial x} e^x = e^x"


def test_text_is_never_run(tmp_path):
    text = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    assert text in Derivation(text).equals(text).assume(text).latex(width=1000)
    assert not list(tmp_path.iterdir())


MISTAKES = [
    (lambda: Derivation().equals(x), "the derivation is empty"),
    (lambda: Derivation(" "), "cannot be empty"),
    (lambda: Derivation([x]), "not list"),
    (lambda: Derivation(x).equals(x == x), "already become True"),
    (lambda: Derivation().assume(x + 1), "an assumption is a relation"),
    (lambda: Derivation().declare("unitary", x), "no domain 'unitary'"),
    (lambda: Derivation().declare("unit", x + 1), "has a domain"),
    (lambda: Derivation().define(x + 1, y), "can be defined"),
    (lambda: Derivation().define(y, x).define(y, a), "y is already defined"),
    (lambda: Derivation(x).unfold(y), "y has not been defined"),
    (lambda: Derivation().define(y, x**2).start(a).abbreviate(y), "does not appear"),
    (lambda: Derivation("x^2").differentiate(x), "the last side is LaTeX"),
    (lambda: Derivation(x).differentiate(2 * x), "not a symbol, entry or row"),
    (lambda: Derivation(f(w)).gradient(w), "no rule to differentiate"),
    (lambda: Derivation(x).substitute(y, 1), "y does not appear"),
    (lambda: Derivation(Dot(w, u)).substitute(w, 1), "same shape"),
    (lambda: Derivation(-a).take_logs(), "not a positive number"),
    (lambda: Derivation(x**2 - 2).solve(x), "it has the solutions"),
    (lambda: Derivation(sp.exp(x)).solve(x), "no solution"),
    (lambda: Derivation(sp.exp(Dot(w, u))).gradient(w).solve(w), "linear"),
    (lambda: Derivation(x).equals(sp.Symbol("x")).latex(), "two symbols print as x"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_a_step_is_checked_whether_it_is_sympy_or_latex():
    for right, slip in ((x**2 + 2 * x + 1, x**2 - 2 * x + 1), ("x^2 + 2x + 1", "x^2 - 2x + 1")):
        (good,), (bad,) = (Derivation((x + 1) ** 2).equals(side).check().steps for side in (right, slip))
        assert good.verdict.passed
        assert bad.verdict == "refuted"
        assert bad.counterexample
