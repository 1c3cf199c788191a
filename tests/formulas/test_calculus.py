"""Derivatives at symbolic sizes, against central differences of the function itself."""

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

from derive.symbolic import algebra, arrays, calculus, code
from derive.symbolic.binding import substitute
from derive.symbolic.forms import as_scalar, as_written, plain
from derive.symbolic.nodes import Dot, MatrixSum, Row, Sigmoid, SquaredNorm, vector

N, d, n, j = sp.symbols("N d n j", integer=True, positive=True)
c = sp.Symbol("c", positive=True)
w, u, y = vector("w", d), vector("u", d), vector("y", N)
A, X, z = sp.MatrixSymbol("A", d, d), sp.MatrixSymbol("X", N, d), sp.IndexedBase("z", (N,))
x = Row(X, n)

rng = np.random.default_rng(0)
precise = np.frompyfunc(mp.mpf, 1, 1)
SHAPES = {w: (3, 1), u: (3, 1), y: (4, 1), X: (4, 3), z: (4,)}
WORLD = {symbol: precise(rng.normal(size=shape)) for symbol, shape in SHAPES.items()}
WORLD |= {A: precise(rng.normal(size=(3, 3)) + 3 * np.eye(3)), c: mp.mpf(0.7), N: 4, d: 3, j: 2}
STEP = mp.mpf(2) ** -60


def compiled(expression):
    function = code.lambdify(plain(expression), {s: f"a{i}" for i, s in enumerate(WORLD)}, arrays.PRECISE)
    return lambda changes: np.asarray(function(*(WORLD | changes).values()))


def differences(expression, variable):
    """The derivative in each entry of the variable, along a first axis."""
    f, array = compiled(expression), variable.args[0] if isinstance(variable, sp.Indexed | Row) else variable
    value = np.asarray(WORLD[array])
    places = [place for place in np.ndindex(value.shape) if array == variable or place[0] == WORLD[j] - 1]
    units = (
        np.reshape([STEP * (p == place) for p in np.ndindex(value.shape)], value.shape) for place in places
    )
    return np.array([(f({array: value + h}) - f({array: value - h})) / (2 * STEP) for h in units])


def assert_derivative(found, expression, variable):
    with mp.workdps(60):
        wanted = differences(expression, variable).ravel()
        assert max(abs(wanted)) > 1e-3
        for form in (found, algebra.tidy(found)):
            assert max(abs(compiled(form)({}).ravel() - wanted)) < 1e-25


IN_A_VECTOR = [
    Dot(w, A * w),
    (w.T * A * w)[0, 0],
    (y - X * w).T * (y - X * w) + c * w.T * w,
    SquaredNorm(y - X * w) ** 2,
    sp.Sum(sp.log(Sigmoid(z[n] * Dot(w, x))), (n, 1, N)),
    sp.Product(Sigmoid(Dot(w, x)), (n, 1, N)),
    sp.log(sp.Sum(sp.exp(Dot(w, x)), (n, 1, N))),
    Dot(w, u) / sp.sqrt(SquaredNorm(w)),
    sp.Sum(sp.exp(-c * SquaredNorm(w - x)), (n, 1, N)),
    sp.Sum((X[n, :] * w)[0, 0] ** 2, (n, 0, N - 1)),
]
OTHERS = [
    (sp.log(sp.Determinant(A)), A),
    (Dot(u, sp.Inverse(A) * w), A),
    (sp.Trace(A**3) + sp.Trace(A.T * A), A),
    (sp.log(sp.Determinant(X.T * X)), X),
    (sp.log(sp.Determinant(A + w * u.T)), w),
    (SquaredNorm(MatrixSum(Sigmoid(Dot(w, x)) * x, (n, 1, N))), w),
    (sp.log(sp.Determinant(X.T * X + c * sp.Identity(d))), c),
    (sp.Sum(z[n] ** 2, (n, 1, N)) ** 2, z[j]),
    (sp.Sum(sp.exp(z[j] * z[n]), (n, 1, N), (j, 1, N)), z[j]),
    (sp.Product(1 + z[n] ** 2, (n, 1, N)), z[j]),
    (sp.Sum(sp.exp(Dot(x, w)), (n, 1, N)) * SquaredNorm(Row(X, j)), Row(X, j)),
]


@pytest.mark.parametrize(("f", "variable"), [*((f, w) for f in IN_A_VECTOR), *OTHERS], ids=str)
def test_gradient(f, variable):
    f = plain(as_scalar(as_written(f)))
    assert_derivative(calculus.gradient(f, variable), f, variable)


@pytest.mark.parametrize("f", IN_A_VECTOR, ids=str)
def test_hessian(f):
    f = plain(as_scalar(as_written(f)))
    assert_derivative(calculus.hessian(f, w), calculus.gradient(f, w), w)


def test_sympys_own_entries_keep_their_value_in_vector_notation():
    values = {symbol: np.asarray(WORLD[symbol], float) for symbol in (u, A, w)}
    wanted = (values[u].T @ values[A] @ values[w]).item()
    assert float(compiled(as_written((u.T * A * w)[0, 0]))({})) == pytest.approx(wanted)


def test_substitution_does_not_capture_an_index():
    moved = substitute(sp.Sum(z[n] * z[j], (n, 1, N)), {j: n})
    assert moved.dummy_eq(sp.Sum(z[j] * z[n], (j, 1, N)))


def test_a_missing_rule_is_an_error_and_never_zero():
    with pytest.raises(ValueError, match="single entries of w"):
        calculus.gradient(sp.exp(w[0, 0]), w)
    with pytest.raises(ValueError, match="no rule to differentiate"):
        calculus.gradient(Dot(x, w), X)
