"""The kernel check finds a witness exactly when there is one."""

import numpy as np
import pytest

from numeric import check_gram, check_kernel

POINTS = np.random.default_rng(0).normal(size=(60, 3))


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x, y: x @ y,
        lambda x, y: 0 * x @ y,
        lambda x, y: 1e12 * (1 + x @ y) ** 3,
        lambda x, y: np.exp(-1e-3 * (x - y) @ (x - y)),
        lambda x, y: np.exp(9 * x @ y),
    ],
)
def test_valid_kernels_pass(kernel):
    assert check_kernel(kernel, POINTS).valid


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x, y: -x @ y,
        lambda x, y: np.tanh(x @ y + 1),
        lambda x, y: np.linalg.norm(x - y),
        lambda x, y: np.exp(-(np.linalg.norm(x - y) ** 3) / 30),
        lambda x, y: 1e-20 * (x @ y - 1e-4),
    ],
)
def test_invalid_kernels_get_a_witness_with_no_point_to_spare(kernel):
    check = check_kernel(kernel, POINTS)
    gram = np.array([[kernel(x, y) for y in check.points] for x in check.points])
    assert not check.valid
    assert check.coefficients @ gram @ check.coefficients < 0
    for spared in range(len(gram) * (len(gram) > 1)):
        assert check_kernel(kernel, np.delete(check.points, spared, axis=0), tol=1e-9).valid


def test_asymmetry_and_shape():
    check = check_gram([[1, 0, 0], [0, 1, 0.5], [0, 0.1, 1]])
    assert (check.valid, check.reason, check.rows) == (False, "not symmetric", [1, 2])
    with pytest.raises(ValueError, match="square"):
        check_gram([[1, 2]])
