"""Each labelled function gets its label, and a complaint is enough to repeat and to fix the fault."""

import runpy
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import special

from derive import crosscheck

CASES = runpy.run_path(str(Path(__file__).with_name("cases.py")))["CASES"]
SQUARES, VECTOR = r"\sum_{i=1}^n x_i^2", {"x": "real n"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_label(case):
    result = crosscheck(case["func"], case["latex"], case["args"])
    assert result.verdict == case["expect"], result
    assert bool(result) == (result.witness is None) == (case["expect"] == "agrees")
    assert case["says"] in result.cause + result.stable_form
    if result.witness and result.witness.returned is not None:
        *setup, call = [line for line in result.witness.code.splitlines() if not line.startswith("#")]
        scope = {result.function: case["func"]}
        with np.errstate(all="ignore"):
            exec("\n".join([*setup, f"again = {call}"]), scope)
        np.testing.assert_array_equal(scope["again"], result.witness.returned)


def test_the_witness_is_small_and_its_answer_is_mpmaths():
    result = crosscheck(lambda x: np.log(np.exp(x).sum()), r"\log \sum_i e^{x_i}", VECTOR)
    (x,) = result.witness.inputs["x"]
    assert result.witness.expected == float(mpmath.log(mpmath.exp(x)))
    assert result.symptom == "not finite" and result.digits_lost > 15


def test_the_digits_lost_are_as_mpmath_counts_them():
    result = crosscheck(lambda x: np.log(1 + x), r"\log(1 + x)", {"x": "positive"})
    truth = mpmath.log1p(float(result.witness.inputs["x"]))
    kept = -float(mpmath.log10(abs(float(result.witness.returned) / truth - 1)))
    assert result.digits_lost == pytest.approx(15.95 - max(kept, 0), abs=0.3)


def test_conditioning_is_not_held_against_the_code():
    assert crosscheck(lambda x, y: np.sin(x * y), r"\sin(x y)", {"x": "real", "y": "real"})


def test_the_same_seed_gives_the_same_result():
    first, again, other = (crosscheck(np.sum, SQUARES, VECTOR, seed=seed) for seed in (1, 1, 2))
    assert str(first) == str(again) and other.verdict == "wrong"


def centres_in_place(x):
    total = x @ x
    x -= x.mean()
    return total


def refuses_negatives(x):
    if x.min() < 0:
        raise ValueError("negative entry\nand more")
    return x @ x


@pytest.mark.parametrize(
    ("function", "symptom", "words"),
    [
        (centres_in_place, "changes input", "changes its input `x`"),
        (refuses_negatives, "raises", "raises ValueError: negative entry"),
        (lambda x: x[len(x)], "raises", "raises IndexError"),
        (lambda x: x**2, "wrong shape", "returns shape (2,), where the formula has shape ()"),
        (lambda x: np.sum(x**2, keepdims=True), "wrong shape", "returns shape (1,)"),
        (lambda x: None, "wrong shape", "returns None"),
        (lambda x: (x @ x, 2 * x), "wrong shape", "returns a tuple"),
        (lambda x: x @ x + 0j, "wrong shape", "returns complex numbers"),
        (lambda x: str(x @ x), "wrong shape", "returns a str"),
        (lambda x: np.nan, "not finite", "returns nan"),
    ],
)
def test_misbehaviour_is_reported_as_what_it_is(function, symptom, words):
    result = crosscheck(function, SQUARES, VECTOR)
    assert (result.verdict, result.symptom) == ("wrong", symptom)
    assert words in result.reason and "x = np.array([" in result.witness.code


def test_failures_that_decide_nothing_are_still_told():
    result = crosscheck(lambda x: x[1] * 0 + x @ x, SQUARES, VECTOR)
    assert result and "with a dimension of length 1 it raises IndexError" in result.remarks[0]
    result = crosscheck(lambda x: x / np.linalg.norm(x), r"\frac{x}{\|x\|}", VECTOR)
    assert result and "beyond 1e+100" in result.remarks[0]


def test_conditions_narrow_the_inputs():
    naive = (lambda x: np.log(np.exp(x).sum()), r"\log \sum_i e^{x_i}", VECTOR)
    assert crosscheck(*naive, where="|x_i| < 100")
    assert not crosscheck(*naive, where=["|x_i| < 1000"])


LOSS = r"\sum_{i=1}^n \log(1 + e^{-y_i w^\top x_i}) + \frac{\lambda}{2} \|w\|^2"
LOSS_ARGS = {"w": "real 2", "X": "real 3 2", "y": "sign 3", "lam": "positive"}


def gradient(w, X, y, lam):
    return lam * w - X.T @ (y * special.expit(-y * (X @ w)))


def test_gradient():
    loss = LOSS.replace("^n", "^3")
    assert crosscheck(gradient, loss, LOSS_ARGS, gradient="w")
    doubled = crosscheck(lambda w, X, y, lam: gradient(w, X, y, 2 * lam), loss, LOSS_ARGS, gradient="w")
    assert doubled.verdict == "wrong" and "2" in doubled.cause


def softmax_jacobian(x):
    p = special.softmax(x)
    return np.diag(p) - np.outer(p, p)


@pytest.mark.parametrize(
    ("expect", "function", "latex", "args", "options"),
    [
        ("agrees", lambda x, A: A + A.T, "x^T A x", {"x": "real 3", "A": "real 3 3"}, {"hessian": "x"}),
        ("wrong", lambda x, A: 2 * A, "x^T A x", {"x": "real n", "A": "real n n"}, {"hessian": "x"}),
        ("agrees", lambda A, x: A, "A x", {"A": "real 3 2", "x": "real 2"}, {"gradient": "x"}),
        ("wrong", lambda A, x: A.T, "A x", {"A": "real n n", "x": "real n"}, {"gradient": "x"}),
        ("agrees", lambda A: np.linalg.inv(A), r"\log \det A", {"A": "spd 2 2"}, {"gradient": "A"}),
        ("agrees", lambda x: 1.0 * (x > 0), r"\max(0, x)", {"x": "real"}, {"gradient": "x"}),
        ("agrees", lambda x: -1 / x / x, r"\log x", {"x": "positive"}, {"hessian": "x"}),
        ("agrees", special.expit, r"\frac{d}{dx} \log(1 + e^x)", {"x": "real"}, {}),
        ("agrees", lambda x: 2 * x, r"\nabla_x (x^T x)", {"x": "real 3"}, {}),
        (
            "unstable",
            lambda x: special.expit(x) * (1 - special.expit(x)),
            r"\sigma(x)",
            {"x": "real"},
            {"gradient": "x"},
        ),
        ("unstable", softmax_jacobian, r"\log \sum_i e^{x_i}", VECTOR, {"hessian": "x"}),
    ],
)
def test_derivatives(expect, function, latex, args, options):
    result = crosscheck(function, latex, args, **options)
    assert result.verdict == expect, result


@pytest.mark.parametrize(
    ("expect", "function"),
    [
        ("agrees", lambda x: np.logaddexp(0, x)),
        ("wrong", lambda x: np.logaddexp(0, x) * 1.001),
        ("unstable", lambda x: np.log1p(np.exp(x))),
    ],
)
def test_float32(expect, function):
    result = crosscheck(function, r"\log(1 + e^x)", {"x": "real"}, dtype=np.float32)
    assert result.verdict == expect
    assert result or "np.float32(" in result.witness.code


def test_a_function_that_narrows_its_result_is_told_so():
    result = crosscheck(lambda x: np.float32(x @ x), SQUARES, VECTOR)
    assert result.verdict == "unstable" and "returns float32" in result.cause
