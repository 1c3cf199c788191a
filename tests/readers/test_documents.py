"""Finding the math in each kind of document, with its macros and its positions."""

import json
import random
import tracemalloc

import pytest

from derive import check_text
from derive.checking import check_file
from derive.documents import feeding, fences
from derive.documents.formats import read_document
from derive.documents.passages import Formula
from derive.documents.project import Project
from derive.notation.macros import Macros
from derive.notation.tidy import tidy
from derive.notation.tokens import spell, tokenize

MARKDOWN = [
    (r"$a$ $$b$$ \(c\) \[d\] $`e`$ {math}`f`", "a b c d e f"),
    ("```math\na\n```\n\n\\begin{align}b\\end{align}", "a b"),
    ("````{note}\n:class: x\n$a$\n```python\n$b$\n```\n````", "a"),
    ("`$a$` ``$b$`` <code>$c$</code> <!-- $d$ --> $e$", "e"),
    ("---\ntitle: $a$\n---\n\n    $b$\n\n$c$", "c"),
    ("> > > $$\n> > > a\n> > > $$", "a"),
    (r"from $5 to $10, or \$3 and $a$", "a"),
    ("$$\na\n\n+ b\n\n$$\nwhere $c=1$", "a+b c=1"),
    ("a ` tick, <code> and <!-- never closed $a$", "a"),
    ("```{note}", ""),
]
LATEX = [
    (r"$a$$b$ \(c\) \[d\] $$e$$ \begin{equation*}f\end{equation*}", "a b c d e f"),
    ("% $a$\n\\verb|$b$| \\iffalse $c$ \\fi \\begin{verbatim}$d$\\end{verbatim} 5\\% $e$", "e"),
    ("% \\begin{comment}\n$a$\n% \\end{comment}", "a"),
    (r"\def\be{\begin{equation}}\def\ee{\end{equation}} \be a \ee", "a"),
    (r"\newenvironment{eq}{\[}{\]} \begin{eq} a \end{eq}", "a"),
    (r"\ensuremath{a}", "a"),
]
MACROS = [
    (r"\newcommand{\f}[2]{#2+#1} \f{a}b", "b+a"),
    (r"\newcommand\f[2][n]{#1#2} \f{a} \f[m]{b}", "namb"),
    (r"\def\f#1#2{#1/#2} \f ab", "a/b"),
    (r"\DeclareMathOperator*{\f}{rank} \f", r"\mathrm{rank}"),
    (r"\DeclarePairedDelimiter\f{(}{)} \f{a}", "(a)"),
    (r"\let\old\phi \renewcommand{\phi}{\old_0} \phi", r"\phi_0"),
    (r"\def\f{a} \providecommand{\f}{b} \f", "a"),
]


def places(report):
    return [(step.cell, step.line, step.column) for step in report.steps]


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})


@pytest.fixture
def write(tmp_path):
    """Write a file of a project, and give its name."""
    (tmp_path / ".git").mkdir()

    def file(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return str(tmp_path / name)

    return file


@pytest.mark.parametrize(
    ("format", "text", "formulas"),
    [("markdown", *row) for row in MARKDOWN] + [("latex", *row) for row in LATEX],
)
def test_the_math_is_found(tmp_path, format, text, formulas):
    document = read_document(text, "notes", format, Project(tmp_path))
    found = [passage for passage in document.passages if isinstance(passage, Formula)]
    assert [spell(tidy(formula.tokens)) for formula in found] == formulas.split()
    assert not document.faults and not any(formula.trouble for formula in found)


@pytest.mark.parametrize(("text", "expanded"), MACROS)
def test_macros(text, expanded):
    assert spell(tidy(Macros().expand(tokenize(text)))) == expanded


@pytest.mark.parametrize(
    ("text", "origins"),
    [
        (r"\def\f#1{(#1)} \f{a}", [r"\f{a}", "a", r"\f{a}"]),
        (r"\def\f{ab} \f", [r"\f", r"\f"]),
        (r"\def\f{\hat ab} \f", [r"\f"] * 3),
        (r"alog \mathbf{x}", ["a", "log", r"\mathbf{x}"]),
    ],
)
def test_each_token_knows_the_text_that_it_came_from(text, origins):
    assert [text[token.start : token.end] for token in tidy(Macros().expand(tokenize(text)))] == origins


@pytest.mark.parametrize("ending", [".md", ".tex"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_step_stands_at_its_sign(write, ending, newline):
    lines = ["\ufeff" + r"$\def\eq{=}\def\both#1#2{#1 = #2}\def\id#1{#1}1=1$", "", "So\t$2\t\\eq 2$,"]
    lines += [r"$\both{3}{3}$ and $\id{4 = 4}$"]
    report = check_file(write("notes" + ending, newline.join(lines)))
    assert places(report) == [(None, 1, 48), (None, 3, 7), (None, 4, 2), (None, 4, 26)]


def test_a_notebook_counts_all_cells_and_lines_within_each():
    cells = [("markdown", r"$\def\t{2}$"), ("code", ["$1 = 2$"]), ("markdown", ["a\r\n", "b\r", r"$\t = 2$"])]
    report = check_text(notebook(*cells))
    assert places(report) == [(3, 3, 5)] and report.steps[0].verdict.passed


@pytest.mark.parametrize("ending", [".md", ".tex"])
@pytest.mark.parametrize(
    "changes", [{"\n": "\r\n"}, {" ": "\u00a0"}, {"-": "−"}, {r"\mu": "μ", r"\theta": "θ"}, {"^2": "²"}]
)
def test_text_as_people_save_it_gets_the_same_verdicts(write, ending, changes):
    text = "So $(\\mu - \\theta)^2 = \\mu^2 - 2 \\mu\\ \\theta + \\theta^2$,\n \nand $$ 3 - 1 = 1 $$\n"
    for old, new in changes.items():
        text = text.replace(old, new)
    right, wrong = check_file(write("notes" + ending, text)).steps
    assert right.verdict.passed and wrong.verdict == "refuted"


def test_an_input_is_checked_under_its_own_name(write):
    part = write("parts/one.tex", "\n$\\two = 2$")
    report = check_file(write("main.tex", r"\def\two{2}\def\dir{parts} \input{\dir/one} \input parts/one "))
    assert [(step.file, step.line, step.verdict.passed) for step in report.steps] == [(part, 2, True)] * 2


def test_a_chapter_takes_the_macros_of_its_book(write):
    write(
        "book.tex", "\\documentclass{book}\n%\\begin{document}\n\\def\\two{2}\n\\begin{document}\\input{one}"
    )
    (step,) = check_file(write("one.tex", r"$\two = 1 + 1$")).steps
    assert step.verdict.passed


def test_a_file_of_the_preamble_can_be_checked_alone(write):
    write("book.tex", r"\documentclass{book} \input{macros} \begin{document}")
    assert not check_file(write("macros.tex", r"\def\two{2}")).faults


def test_only_a_missing_input_of_the_body_is_a_fault(write):
    preamble = r"\documentclass{book} \usepackage{amsmath} \input{style} \begin{document}"
    spare = r"\input{plot.pgf} \IfFileExists{extra.tex}{\input{extra}}{}"
    report = check_file(write("book.tex", f"{preamble} {spare}\n\\input{{proofs}} $1 = 1$"))
    assert [fault.message for fault in report.faults] == [
        "line 2: proofs was not found, so its steps were not checked"
    ]
    assert len(report.steps) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("tool.derive = 1", "must be a table"),
        ("tool.derive.macro = ''", "did you mean `macros`"),
        ("tool.derive.exclude = [1]", "a list of strings"),
        ("tool.derive.macro-files = ['../m.tex']", "outside the project"),
        ("tool.derive.macros = '\\def\\a{'", "no closing"),
        ("[tool", "cannot be used"),
    ],
)
def test_bad_settings_are_named(write, settings, cause):
    write("pyproject.toml", settings)
    (fault,) = check_file(write("notes.md", "$1 = 1$")).faults
    assert cause in fault.message


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [1]}', "[" * 100_000, "9" * 5000], ids=range(5))
def test_a_broken_notebook_is_named(write, text):
    (fault,) = check_file(write("notes.ipynb", text)).faults
    assert fault.message.startswith("not a notebook")


MARKDOWN_LINES = ["", "", "$a$", "    $b$", "  $c$", "```", "```math", "  ```", "~~~", "````{note}", "````"]
MARKDOWN_LINES += [
    "> $d$",
    "> ```",
    ">",
    "- $e$",
    "-",
    "- ```",
    "   - f",
    "2. g",
    "      $h$",
    "# i",
    "* * *",
]
LATEX_PIECES = [
    r"\def\f#1{#1+} ",
    r"\newcommand{\g}[2][x]{#1#2}",
    r"\f",
    r"\g",
    r"\label",
    r"\\",
    r"\[",
    r"\]",
]
LATEX_PIECES += [*"{}[]$$ ", "word", "#1", "\n\n", "% note\n" * 30, r"\begin{align}", r"\end{align}"]


@pytest.mark.parametrize(
    ("format", "pieces", "joint"), [("markdown", MARKDOWN_LINES, "\n"), ("latex", LATEX_PIECES, "")]
)
def test_reading_in_parts_changes_nothing(tmp_path, monkeypatch, format, pieces, joint):
    def read(text, size):
        monkeypatch.setattr(fences, "WINDOW", size)
        monkeypatch.setattr(feeding, "BATCH", size)
        return repr(read_document(text, "a", format, Project(tmp_path)))

    rng = random.Random(0)
    for size in range(1, 30):
        text = joint.join(rng.choices(pieces, k=100))
        assert read(text, size) == read(text, len(text))


@pytest.mark.parametrize(
    ("format", "text"), [("markdown", "- a\n" * 1500), ("latex", "a b " * 5000)], ids=["md", "tex"]
)
def test_prose_is_not_held_as_tokens(tmp_path, monkeypatch, format, text):
    monkeypatch.setattr(fences, "WINDOW", 50)
    monkeypatch.setattr(feeding, "BATCH", 500)
    read_document("a", "a", format, Project(tmp_path))
    tracemalloc.start()
    try:
        read_document(text, "a", format, Project(tmp_path))
        assert tracemalloc.get_traced_memory()[1] < 100 * len(text)
    finally:
        tracemalloc.stop()
