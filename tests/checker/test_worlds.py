"""What a world remembers, and what the evaluator does with arguments that make no sense."""

import itertools

import pytest
from flint import arb, arb_mat

from derive.reading.standard import read
from derive.terms import tree
from derive.terms.domains import DOMAINS, Frame
from derive.worlds import values
from derive.worlds.evaluate import world_of
from derive.worlds.functions import FUNCTIONS
from derive.worlds.problem import Problem
from derive.worlds.solving import solve

TERMS = [
    r"\sum_{i=1}^n \sum_{j=1}^n (a x_i - x_j)^2 + \sum_{j=1}^n \sum_{i=1}^j x_i x_j",
    r"\frac{\partial}{\partial a} \sum_{i=1}^n \log(1 + a^2 x_i^2) + \frac{\partial^2}{\partial a^2} a^3",
    r"E[(X - a E[X])^2] + E[X E[a X Y]] + E[E[X \mid Y]^2]",
    r"\sum_x p(x) \log p(x \mid y) + \sum_y \sum_x p(x, y) f(a, x)",
    r"\sum_{a=1}^3 \frac{\partial}{\partial a} a^2 b + a",
]


@pytest.fixture(autouse=True)
def precision():
    with values.precision():
        yield


@pytest.mark.parametrize("latex", TERMS)
def test_what_is_remembered_changes_no_value(latex):
    problem = Problem([read(latex)], Frame())
    used = world_of(problem, 1)
    for a in (0.5, 1.25, 0.5):
        used.pin(("a", ()), arb(a))
        for part in problem.terms[0].args:
            fresh = world_of(problem, 1)
            fresh.pin(("a", ()), arb(a))
            assert abs(used.value(part) - fresh.value(part)) < 1e-40


def test_a_value_is_worked_out_once_for_each_index():
    problem = Problem([read(r"\sum_{i=1}^{40} \sum_{j=1}^{40} j \log(1 + e^{a i})")], Frame())
    world = world_of(problem, 0)
    world.value(problem.terms[0])
    assert world.work < 2.5 * 40 * 40  # a point and a product for each pair, and not the logarithm too


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize("gap", [r"x^3 + x - 5", r"\log x + 4", r"\frac{1}{x - 0.3} - 0.25", r"e^{x} - 0.01"])
def test_an_equation_is_solved_past_its_poles(gap, number):
    problem = Problem([read(gap)], Frame())
    world = world_of(problem, number)
    assert solve(problem.terms[0], tree.sym("x"), world)
    assert abs(world.value(problem.terms[0])) < 1e-24


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_a_function_has_a_value_or_says_why_not(name):
    odd = [arb(2), arb("nan"), arb.pos_inf(), arb_mat(2, 1, [1, 2]), arb_mat(2, 2, [2, 1, 1, 3])]
    odd += [arb_mat(1, 2, [1, 2]), arb_mat(2, 3, range(6))]
    found = []
    for count in (1, 2, 3):
        for given in itertools.product(odd, repeat=count):
            try:
                found.append(type(FUNCTIONS[name](*given)))
            except values.UndefinedError, TypeError:  # the evaluator words the second
                continue
    assert {arb} <= set(found) <= {arb, arb_mat} or name == "rank"


def test_a_function_with_two_values_has_none_at_no_number():
    problem = Problem([read(r"h(\sqrt{-1})")], Frame(domains={"h": DOMAINS["sign"]}))
    assert world_of(problem, 0).value(problem.terms[0]).is_nan()


def test_equal_terms_stay_one_object_while_unused_ones_are_let_go():
    kept = tree.add(tree.sym("kept"), tree.ONE)
    for number in range(100_000):
        tree.neg(tree.neg(tree.num(number)))
    assert tree.add(tree.sym("kept"), tree.ONE) is kept
    tree._known.sweep()
    assert ("num", (), "99998") not in tree._known


def test_a_whole_number_is_known_at_any_size():
    tiny = (-arb(100).exp()).exp()
    cases = [
        arb(1) / 3 * 3,
        arb(-7) / 3 * 3,
        arb(2**400 + 1),
        arb(2.5),
        tiny,
        arb(5, tiny),
        arb(0, tiny),
        arb("nan"),
    ]
    assert list(map(values.whole, cases)) == [1, -7, 2**400 + 1, None, None, 5, 0, None]
