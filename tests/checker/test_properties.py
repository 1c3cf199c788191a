"""Seeded properties of the evaluator and of the verdicts."""

import random

import mpmath
import pytest

from derive import Verdict, check_step, check_text
from derive.reading.standard import read
from derive.terms.domains import Frame
from derive.worlds import values
from derive.worlds.evaluate import world_of
from derive.worlds.problem import Problem

MP = mpmath.MPContext()
MP.dps = 60
# Each form keeps positive numbers positive, so any nesting of them is defined.
FORMS = [
    ("({0} + {1})", lambda a, b: a + b),
    (r"{0} \cdot {1}", lambda a, b: a * b),
    (r"\frac{{{0}}}{{{1}}}", lambda a, b: a / b),
    (r"\sqrt{{{0}}}", lambda a, _: MP.sqrt(a)),
    (r"\ln(1 + {0})", lambda a, _: MP.log(1 + a)),
    (r"\exp(-\tanh({0}))", lambda a, _: MP.exp(-MP.tanh(a))),
    (r"(1 + {0})^{{\sin({1})}}", lambda a, b: (1 + a) ** MP.sin(b)),
    (r"\Gamma(1 + \arctan({0}))", lambda a, _: MP.gamma(1 + MP.atan(a))),
    (r"\operatorname{{erf}}({0})", lambda a, _: MP.erf(a)),
    (r"\max({0}, {1})", max),
    (r"(\sum_{{k=1}}^{{3}} ({0})^k)", lambda a, _: a + a**2 + a**3),
]


def expression(draw, depth):
    """LaTeX, and the same thing as a function of x and y in mpmath."""
    if not depth:
        leaf = draw.choice(["x", "y", "2", "0.3"])
        return leaf, lambda x, y: {"x": x, "y": y}.get(leaf) or MP.mpf(leaf)
    form, operation = draw.choice(FORMS)
    (a, f), (b, g) = expression(draw, depth - 1), expression(draw, draw.randrange(depth))
    return form.format(a, b), lambda x, y: operation(f(x, y), g(x, y))


def evaluated(latex):
    terms = [read(latex), read("x"), read("y")]
    with values.precision():
        problem = Problem(terms, Frame())
        world = world_of(problem, 1)
        return [MP.mpf(world.value(term).mid().str(60, radius=False)) for term in problem.terms]


@pytest.mark.parametrize("seed", range(60))
def test_the_evaluator_agrees_with_mpmath(seed):
    latex, function = expression(random.Random(seed), 4)
    value, x, y = evaluated(latex)
    assert abs(value / function(x, y) - 1) < 1e-45


@pytest.mark.parametrize("seed", range(20))
def test_derivatives_agree_with_mpmath(seed):
    latex, function = expression(random.Random(seed), 3)
    slope, x, y = evaluated(rf"\frac{{d}}{{dx}} (x + {latex})")
    assert abs(slope - 1 - MP.diff(lambda t: function(t, y), x)) < 1e-22


@pytest.mark.parametrize(
    "latex, reference",
    [
        (r"\int_{-\infty}^{\infty} e^{-(t - 100)^2 x} dt", lambda x, y: MP.sqrt(MP.pi / x)),
        (r"\int_0^1 t^{x - 1} (1 - t)^y dt", lambda x, y: MP.beta(x, y + 1)),
        (r"\int_0^\infty \frac{e^{-x t}}{1 + t} dt", lambda x, y: MP.exp(x) * MP.e1(x)),
        (r"\int_0^y \sin(x t^2) dt", lambda x, y: MP.quad(lambda t: MP.sin(x * t**2), [0, y])),
        (r"\sum_{k=1}^\infty \frac{x}{k^2}", lambda x, y: x * MP.pi**2 / 6),
    ],
)
def test_integrals_and_series_agree_with_mpmath(latex, reference):
    with values.precision():
        problem = Problem([read(latex), read("x"), read("y")], Frame().with_option("true integrals"))
        world = world_of(problem, 1)
        value, x, y = (MP.mpf(world.value(term).mid().str(40, radius=False)) for term in problem.terms)
    assert abs(value / reference(x, y) - 1) < 1e-17


IDENTITIES = [
    (r"({0} + {1})^2", r"({0})^2 + 2 ({0}) ({1}) + ({1})^2"),
    (r"\ln(({0}) ({1}))", r"\ln({0}) + \ln({1})"),
    (r"\frac{{1}}{{{0}}} + \frac{{1}}{{{1}}}", r"\frac{{{0} + {1}}}{{({0}) ({1})}}"),
    (r"\sum_{{i=1}}^n ({0}) (a_i + {1})", r"({0}) (n ({1}) + \sum_{{i=1}}^n a_i)"),
]
SLIPS = [r"1 + {0}", r"-({0})", r"2 ({0})", r"({0}) (1 + 10^{{-9}})", r"{0} + x", r"\frac{{{0}}}{{y}}"]


@pytest.mark.parametrize("seed", range(40))
def test_a_valid_step_passes_and_with_a_planted_slip_never_does(seed):
    draw = random.Random(seed)
    parts = [f"(x + {expression(draw, 2)[0]})", f"(y + {expression(draw, 2)[0]})"]
    left, right = (side.format(*parts) for side in draw.choice(IDENTITIES))
    positive = ["x > 0", "y > 0"]
    assert check_step(left, right, positive, seed=seed).verdict.passed
    for slip in SLIPS:
        assert check_step(left, slip.format(right), positive, seed=seed).verdict is Verdict.REFUTED


def test_verdicts_do_not_depend_on_what_was_checked_before():
    note = r"Let $f(x) = x^3$. Then $$f'(x) = 3x^2 = 2x^2$$"
    first = check_text(note)
    check_text(r"$$\int_0^1 f(x) dx = x^2$$")
    assert check_text(note) == first
