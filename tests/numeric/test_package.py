"""The package as a whole: its generated formulas, what it loads, its cache, its signals and its manual."""

import doctest
import os
import shlex
import shutil
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import numeric
from numeric import generate
from numeric.cli import run
from numeric.jit import kernel

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "numeric.md"
COMMAND = [sys.executable, "-m", "numeric.cli"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def python(script, **options):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def doubled_and_hits():
    """A kernel that is made anew, as in another process."""
    doubled = kernel(lambda x: 2 * x)
    return doubled(3), sum(doubled.stats.cache_hits.values())


def test_the_generated_formulas_have_not_drifted():
    assert generate.TARGET.read_text(encoding="utf-8") == generate.source(), (
        "run `python -m numeric.generate`"
    )


@pytest.mark.parametrize(
    ("script", "loaded"),
    [
        ("import numeric.cli; numeric.cli.parser().format_help()", []),
        ("import numeric; numeric.bernoulli_evidence(3, 1)", ["numpy"]),
        ("import numeric; numeric.segment(range(99))", ["numpy", "numba"]),
        (
            "import numeric; numeric.LogisticRegression().fit([[0], [1]], [0, 1])",
            ["numpy", "numba", "sklearn"],
        ),
    ],
)
def test_each_path_loads_only_what_it_needs(script, loaded):
    heavy = ["numpy", "numba", "sklearn", "matplotlib", "sympy", "mpmath", "derive"]
    assert python(f"{script}; import sys; print(*(m for m in {heavy} if m in sys.modules))").split() == loaded


def test_kernels_are_cached_outside_the_package_and_follow_the_formulas(tmp_path):
    package = tmp_path / "numeric"
    shutil.copytree(Path(numeric.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    script = (
        "import numpy as np; from numeric.logistic.binary import loss; import numba\n"
        "print(round(loss(np.zeros((1, 1)), np.zeros(1, int)), 3), sum(loss.stats.cache_hits.values()))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def loss_and_hits():
        return python(script, cwd=tmp_path, env=environment).split()

    assert loss_and_hits() == ["0.693", "0"]
    assert loss_and_hits() == ["0.693", "1"]
    with (package / "formulas.py").open("a") as formulas:
        formulas.write("\ndef logistic_loss(margin):\n    return 7.0\n")
    assert loss_and_hits() == ["7.0", "0"]
    assert not list(package.rglob("*.nbi"))


def with_damaged_code(data):
    at = data.index(b"\x7fELF" if b"\x7fELF" in data else b"numeric") + 64
    return data[:at] + bytes(200) + data[at + 200 :]


@pytest.mark.parametrize(
    ("ending", "damage"),
    [("nbi", lambda data: data[:40]), ("nbc", lambda _: b""), ("nbc", with_damaged_code)],
)
def test_a_damaged_kernel_is_rebuilt(tmp_path, monkeypatch, ending, damage):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert doubled_and_hits() == (6, 0)
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert [doubled_and_hits(), doubled_and_hits()] == [(6, 0), (6, 1)]


def test_a_kernel_that_cannot_be_saved_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    doubled_and_hits()
    (file,) = tmp_path.rglob("*.nbc")
    file.unlink()
    file.mkdir()
    assert doubled_and_hits() == (6, 0)


def test_no_other_folder_stands_in_for_the_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "file"))
    assert doubled_and_hits() == doubled_and_hits() == (6, 0)


@posix
def test_a_user_with_no_home_does_without_a_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    for name in ("NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert (doubled_and_hits(), os.listdir()) == ((6, 0), [])


@posix
def test_kernels_run_where_nothing_can_be_written(tmp_path):
    shutil.copytree(
        Path(numeric.__file__).parent, tmp_path / "numeric", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in (tmp_path / "numeric").rglob("__init__.py"):
        folder.with_name("__pycache__").touch()  # A file in the way stops even root, as a mode would not.
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    script = "from numeric.segmentation.moments import *; print(moment_tree(np.ones((12, 1))).nodes[1, 0])"
    assert python(script, cwd=tmp_path, env=os.environ | nowhere) == "12.0\n"


@posix
def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(tmp_path / "slow.csv")
    with subprocess.Popen([*COMMAND, "segment", tmp_path / "slow.csv"], stderr=subprocess.PIPE) as process:
        with (tmp_path / "slow.csv").open("w"):  # This returns once the command is reading.
            process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (-signal.SIGINT, b"")


@posix
def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, "reduction", "0.5", "0.6"], stdout=writing, stderr=subprocess.PIPE, check=False
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("module", ["comparison", "evidence", "kernels", "segmentation"])
def test_the_modules_examples_run(module):
    failed, attempted = doctest.testmod(import_module(f"numeric.{module}"), extraglobs={"np": np})
    assert attempted and not failed


def test_the_manuals_python_runs():
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_manuals_commands_print_what_it_shows(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    sessions = [
        block.split("\n```")[0] for block in MANUAL.read_text(encoding="utf-8").split("\n$ numeric ")[1:]
    ]
    assert sessions
    for session in sessions:
        command, _, shown = session.partition("\n")
        assert run(shlex.split(command)) == 0
        assert capsys.readouterr().out.strip() == shown.strip()
