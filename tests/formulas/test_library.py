"""Finding formulas, calling them wrongly, compiling them, and the commands that print them."""

import math
import shutil
import subprocess
import sys
from fractions import Fraction

import mpmath as mp
import numba
import numpy as np
import pytest

from derive import formulas
from derive.cli import main

ONES = np.ones((3, 2))
OUTSIDE = [
    ("vote", (1.5,), "`error` must be between 0 and 1, but it is 1.5"),
    ("sigmoid", (math.nan,), "`score` must be finite"),
    ("sigmoid", (1j,), "`score` must hold real numbers"),
    ("sigmoid", ("high",), "`score` must hold real numbers"),
    ("margin", (0, 1), "`label` must be −1 or +1"),
    ("bic", (-1, 2, 10.5), "`n` must be a whole number"),
    ("bic", ([1, 2], [1, 2, 3], 4), "do not broadcast"),
    ("scaled_kernel_features", (-1, [1, 2]), "`scale` must be at least 0"),
    ("relative_error_reduction", (1, 1), "`old_accuracy` < 1"),
    ("newton_gain", (1, 0, 0), "`curvature` + `ridge` > 0"),
    ("logistic_nll", ([1, 2], ONES, [1, 2, 1]), "`targets` must be 0 or 1, but targets[1] is 2"),
    ("logistic_nll", ([1, 2, 3], ONES, [1, 0, 1]), "`features` must have shape (N, d) = (3, 3)"),
    ("logistic_nll", ([1, 2], ONES[:0], []), "`features` must have shape"),
    ("softmax_nll", (np.eye(2), ONES, ONES), "`targets` must be probabilities that sum to 1"),
    ("log_gaussian_integral", ([[1, 2], [2, 1]],), "`precision` must be symmetric and positive definite"),
    ("radial_basis_gram", (ONES, [1, 2]), "`beta` must be a single number"),
    ("segmentation_log_likelihood", (ONES, [1, 1]), "`lengths` that add up"),
]


@pytest.mark.parametrize(("name", "arguments", "message"), OUTSIDE, ids=[row[2] for row in OUTSIDE])
def test_a_value_outside_the_domain_is_named(name, arguments, message):
    for function in (formulas.lookup(name).numpy(), formulas.lookup(name).mpmath()):
        with pytest.raises(formulas.DomainError) as error:
            function(*arguments)
        assert str(error.value).startswith(f"{name}: ")
        assert message in str(error.value)


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(AttributeError, match="did you mean logistic_gradient"):
        _ = formulas.logistic_gradent


def test_names_are_unique():
    assert len(formulas.catalogue()) == sum(len(formulas.topic(module)) for module in formulas.TOPICS)


def test_scalar_formulas_broadcast():
    found = formulas.example_nll.numpy()([[-1], [2]], target=[0, 1])
    np.testing.assert_allclose(found, np.logaddexp(0, [[-1, 1], [2, -2]]), rtol=1e-15)


def test_mpmath_takes_exact_numbers_and_leaves_the_precision_alone():
    with mp.workdps(50):
        for tenth in ("0.1", Fraction(1, 10)):
            assert abs(formulas.vote.mpmath()(tenth) - mp.log(3)) < 1e-48
        assert mp.mp.dps == 50


def test_sums_longer_than_a_block():
    rng = np.random.default_rng(0)
    w, x = rng.normal(size=3), rng.normal(size=(2500, 3))
    h = 1 / (1 + np.exp(-x @ w))
    np.testing.assert_allclose(formulas.logistic_hessian.numpy()(w, x), x.T * (h * (1 - h)) @ x, rtol=1e-11)


def test_numba_compiles_the_source_with_the_most_helpers():
    namespace = {"math": math}
    exec(formulas.log_bayes_factor.source(), namespace)
    counts = (1e9, 1e9 + 3e4, 1e9 + 1, 1e9, 1.0, 2.0)
    wanted = float(formulas.log_bayes_factor.mpmath()(*counts))
    assert numba.njit(namespace["log_bayes_factor"])(*counts) == pytest.approx(wanted, rel=1e-12)
    with pytest.raises(ValueError, match="works on arrays"):
        formulas.softmax.source()


def test_using_one_formula_derives_no_stranger_and_help_needs_no_sympy():
    script = (
        "import sys, derive.cli; print('sympy' in sys.modules)\n"
        "from derive import formulas; formulas.vote.numpy()\n"
        "print(*(name for name, f in formulas.catalogue().items() if 'derivation' in vars(f)))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["False", "vote"]


def test_formulas_lists_and_searches(capsys):
    assert main(["formulas"]) == 0
    assert set(formulas.catalogue()) <= set(capsys.readouterr().out.split())
    assert main(["formulas", "--verbose", "BAYES", "keeping"]) == 0
    listed = capsys.readouterr().out.split()
    assert [name for name in formulas.catalogue() if name in listed] == ["log_bayes_factor"]
    assert "r_plus" in listed
    assert main(["formulas", "sigmiod"]) == 1
    assert "did you mean sigmoid" in capsys.readouterr().err


def test_latex_prints_results_fragments_and_markdown(capsys):
    assert main(["latex", "--result", "logistic_gradient"]) == 0
    assert capsys.readouterr().out == r"\nabla_{\mathbf{w}} E = \sum_{n=1}^N (h_n - t_n) \mathbf{x}_n" + "\n"
    assert main(["latex", "vote", "sigmoid"]) == 0
    parts = capsys.readouterr().out.split("% derive: reset")
    assert [part.strip() for part in parts] == [formulas.vote.latex(), formulas.sigmoid.latex()]
    assert main(["latex", "--markdown", "vote"]) == 0
    assert capsys.readouterr().out.strip() == formulas.vote.markdown().strip()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["vote", "sigmiod"], "did you mean sigmoid"), ([], "or --all"), (["vote", "--all"], "or --all")],
)
def test_latex_refuses_bad_names_and_prints_nothing(capsys, arguments, message):
    assert main(["latex", *arguments]) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_whole_library_compiles_within_its_margins(capsys, tmp_path):
    assert main(["latex", "--all", "--standalone"]) == 0
    (tmp_path / "all.tex").write_text(capsys.readouterr().out, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-1000:]
    assert "Overfull" not in run.stdout
