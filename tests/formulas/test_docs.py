"""The pages and examples say what the library does."""

import doctest
import runpy
from importlib import import_module
from pathlib import Path

import pytest

from derive.formulas.documents import reference

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = runpy.run_path(str(DOCS / "examples" / "course_errata.py"))


def test_the_reference_is_current():
    page = (DOCS / "formulas.md").read_text(encoding="utf-8")
    assert page == reference() + "\n", "run `derive formulas --reference > docs/formulas.md`"


def test_the_manuals_examples_run():
    failed, attempted = doctest.testfile(
        str(DOCS / "derivations.md"), module_relative=False, encoding="utf-8"
    )
    assert attempted and not failed


@pytest.mark.parametrize(
    "module", ["derivation", "formulas", "symbolic.calculus", "symbolic.latex", "symbolic.stable"]
)
def test_the_modules_examples_run(module):
    failed, attempted = doctest.testmod(import_module(f"derive.{module}"))
    assert attempted and not failed


@pytest.mark.parametrize("find", EXAMPLE["ERRATA"], ids=lambda find: find.__name__)
def test_the_library_is_right_where_the_course_is_wrong(find):
    erratum = find()
    assert float(erratum.library) == pytest.approx(float(erratum.direct), rel=1e-10)
    assert float(erratum.course) != pytest.approx(float(erratum.direct), rel=0.1)


def test_the_errata_are_printed(capsys):
    EXAMPLE["main"]()
    assert capsys.readouterr().out.count("  values   course ") == len(EXAMPLE["ERRATA"])
