"""What Jupyter shows."""

import re

import pytest
from markdown_it import MarkdownIt

import derive
from derive.reports.mathml import mathml
from derive.verdicts import Fault, Report, Step, Verdict

CELLS = [
    'import derive\nderive.check_text("$(x+y)^2 = x^2 + 3xy + y^2$ and $2(u+1) = 2u + 2$")',
    'derive.check_step("2(u+1)", "2u + 2")',
    'import sympy\nx = sympy.Symbol("x")\nderive.Derivation((x + 1) ** 2).equals(x**2 + 2 * x + 1)',
    "next(iter(derive.formulas.catalogue().values()))",
]


def test_reports_derivations_and_formulas_are_typeset(tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in CELLS])
    nbclient.NotebookClient(notebook, timeout=120, kernel_name="python3").execute()
    shown = [cell.outputs[-1]["data"]["text/markdown"] for cell in notebook.cells]
    assert "**refuted**" in shown[0]
    for markdown in shown:
        formulas = re.findall(r"\$+([^$]+)\$+", markdown)
        assert any("=" in formula for formula in formulas)
        assert all(mathml(formula, display=True, lenient=False) for formula in formulas)


@pytest.mark.parametrize(
    "text", ["<img src=x>", "[a](http://example.invalid)", r"\href{a}{b}", "`$ <b> $``", "![a](b)"]
)
def test_text_stays_text(text):
    step = Step(text, 1, 1, Verdict.REFUTED, text, text, premises=(f"{text}: {text}",), assumes=(text,))
    page = MarkdownIt().render(Report((step,), (Fault(text, text),))._repr_markdown_())
    assert set(re.findall(r"<(\w+)", page)) <= {"p", "strong", "code", "ul", "li"}
    assert r"$\href" not in page


def test_a_long_report_shows_its_refuted_steps_first_and_counts_the_rest():
    (wrong,) = derive.check_text("$1 + 1 = 3$").steps
    given = Step("a.md", 1, 1, Verdict.GIVEN, "a definition", "x = 1")
    markdown = Report((*[given] * 59, wrong))._repr_markdown_()
    assert markdown.index("**refuted**") < markdown.index("**given**")
    assert markdown.endswith("10 more are in `.steps`.")
