"""The assertion, the command and the guide."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from derive.cli import main
from derive.implementations import checking
from derive.testing import assert_implements

GUIDE = Path(__file__).parents[2] / "docs" / "crosscheck.md"
MODULE = """
import numpy as np

def softplus(x):
    print("called")
    return np.logaddexp(0, x)

def naive(x):
    return np.log(1 + np.exp(x))

def slope(x):
    return 2 * x
"""


def test_the_assertion_says_what_to_fix():
    with pytest.raises(AssertionError, match=r"(?s)wrong.*is twice the formula.*x = np\.array.*expected"):
        assert_implements(lambda x: x @ x, r"\frac12 x^\top x", {"x": "real n"})


def test_only_agreement_passes_unless_instability_is_allowed():
    naive = (lambda x: np.exp(x) - 1, "e^x - 1", {"x": "real"})
    with pytest.raises(AssertionError, match="expm1"):
        assert_implements(*naive)
    assert assert_implements(*naive, allow_unstable=True).verdict == "unstable"
    for formula in ("g(x)", "2 x"):
        with pytest.raises(AssertionError):
            assert_implements(abs, formula, {"x": "real"}, allow_unstable=True)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "some_losses.py").write_text(MODULE)
    (tmp_path / "broken_losses.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in ("some_losses", "losses"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("words", "status", "start"),
    [
        (["some_losses:softplus", r"\log(1 + e^x)", "-a", "x=real"], 0, "softplus agrees"),
        (
            ["some_losses.py:naive", r"\log(1 + e^x)", "-a", "x=real", "--dtype", "float32"],
            1,
            "naive unstable",
        ),
        (["some_losses:naive", r"\log(1 + e^x)", "-a", "x=real", "--where", "|x| < 9"], 0, "naive agrees"),
        (["some_losses:softplus", "logistic_loss"], 1, "softplus wrong"),
        (["some_losses:slope", "x^T x", "-a", "x=real 2", "--gradient", "x"], 0, "slope agrees"),
        (["numpy:linalg.det", r"\det A", "-a", "A=real 2 2"], 0, "det agrees"),
        (["sys:exit", "x", "-a", "x=real"], 1, "exit wrong: raises SystemExit"),
        (["some_losses:slope", "g(x)", "-a", "x=real"], 2, "slope inconclusive"),
    ],
)
def test_command(folder, capsys, words, status, start):
    assert main(["crosscheck", *words]) == status
    assert capsys.readouterr().out.startswith(start)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["softplus", "x"], "MODULE:FUNCTION"),
        (["absent.py:f", "x"], "no file absent.py"),
        (["broken_losses:f", "x"], "cannot be imported: ZeroDivisionError"),
        (["some_losses:hinge", "x"], "has no `hinge`"),
        (["some_losses:np", "x"], "must be a function"),
        (["some_losses:naive", "logistic_los"], "did you mean logistic_loss"),
        (["some_losses:naive", "x", "-a", "x"], "NAME="),
        (["some_losses:naive", "x", "-a", "x=real", "-a", "x=unit"], "described twice"),
    ],
)
def test_command_with_bad_input(folder, capsys, words, message):
    assert main(["crosscheck", *words]) == 2
    assert message in capsys.readouterr().err


def test_latex_needs_neither_sympy_nor_a_framework():
    script = (
        "import sys, derive; assert derive.crosscheck(abs, '|x|', {'x': 'real'});"
        "assert not {'sympy', 'torch', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_guide_runs(folder):
    """A block that opens with a file's name is saved as that file. Then the sessions and the test are run."""
    text = GUIDE.read_text(encoding="utf-8")
    files = dict(re.findall(r"```\w+\n[%#] ([\w.]+)\n(.*?)```", text, re.DOTALL))
    for name, content in files.items():
        (folder / name).write_text(content)
    sys.path.insert(0, str(folder))
    sessions = doctest.DocTestParser().get_doctest(text.replace("```", ""), {}, GUIDE.name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(sessions)
    assert attempted and not failed
    exec(files["test_losses.py"], scope := {})
    scope["test_loss"]()
    commands = re.findall(r"(?m)^    derive (crosscheck .*)", text)
    assert [main(shlex.split(command)) for command in commands] == [0, 0]


def test_the_docstrings_example_runs():
    failed, attempted = doctest.testmod(checking)
    assert attempted and not failed


def test_annotations_that_only_a_type_checker_can_resolve():
    def softplus(x: Tensor) -> Tensor:  # noqa: F821
        return np.logaddexp(0, x)

    assert_implements(softplus, r"\log(1 + e^x)", {"x": "real"})
    with pytest.raises(AssertionError):
        assert_implements(softplus, r"\log(2 + e^x)", {"x": "real"})
