"""PyTorch and JAX functions are called with their own arrays, in both formats."""

import pytest

from derive import crosscheck

SOFTPLUS, X = r"\log(1 + e^x)", {"x": "real"}
DENSITY = r"-\frac12 \log(2 \pi) - \frac{x^2}{2}"
QUADRATIC, PAIR = "x^T A x", {"x": "real 2", "A": "real 2 2"}
BOTH = pytest.mark.parametrize("dtype", ["float64", "float32"])


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


@BOTH
def test_torch(torch, dtype):
    def verdict(function, latex=SOFTPLUS, args=X, **options):
        return crosscheck(function, latex, args, dtype=getattr(torch, dtype), **options).verdict

    assert verdict(torch.nn.Softplus()) == "agrees"
    assert verdict(lambda x: torch.nn.functional.softplus(x, beta=2)) == "wrong"
    assert verdict(lambda x: x.exp().log1p()) == "unstable"
    assert verdict(lambda x: -(torch.tensor(2 * torch.pi).log() + x * x) / 2, DENSITY) == "agrees"
    assert verdict(torch.func.grad(lambda x, A: x @ A @ x), QUADRATIC, PAIR, gradient="x") == "agrees"
    assert torch.get_default_dtype() is torch.float32


def test_torch_misbehaviour_and_its_witness(torch):
    assert crosscheck(lambda x: x.mul_(2), "2 x", {"x": "real n"}).symptom == "changes input"
    result = crosscheck(
        lambda x: x.requires_grad_().var(), r"\frac1n \sum_i (x_i - \bar x)^2", {"x": "real n"}
    )
    assert "divides by n - 1" in result.cause
    assert "x = torch.tensor(np.array([" in result.witness.code


@BOTH
def test_jax(jax, dtype):
    def verdict(function, latex=SOFTPLUS, args=X, **options):
        return crosscheck(function, latex, args, dtype=dtype, **options).verdict

    assert verdict(jax.nn.softplus) == "agrees"
    assert verdict(jax.jit(lambda x: jax.nn.softplus(-x))) == "wrong"
    assert verdict(lambda x: jax.numpy.log1p(jax.numpy.exp(x))) == "unstable"
    assert verdict(jax.jit(jax.grad(lambda x, A: x @ A @ x)), QUADRATIC, PAIR, gradient="x") == "agrees"
    assert verdict(lambda x: x.at[0].mul(2)[0], "2 x_1", {"x": "real 2"}) == "agrees"
    assert not jax.config.jax_enable_x64
