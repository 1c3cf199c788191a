"""Past a limit the answer names it, and one bad formula never hides the rest of its page."""

import time
from functools import reduce
from itertools import pairwise
from string import ascii_letters

import pytest

from derive import Verdict, check_text, limits
from derive.checking import check_file
from derive.documents.formats import read_document
from derive.documents.project import Project

REST = "\n\nThen we have\n\n$$ 2 + 2 = 5 $$\n"
DOUBLING = r"\def\ma{xx}" + "".join(rf"\def\m{b}{{\m{a}\m{a}}}" for a, b in pairwise(ascii_letters))
LONG, DEEP = f"limit of {limits.FORMULA_TOKENS:,} tokens", f"deeper than the limit of {limits.NESTING}"
EXPANDS = f"expands past the limit of {limits.MACRO_TOKENS:,}"


def nested(opener, closer="", times=300):
    return opener * times + "x" + closer * times


PAST_A_LIMIT = {
    "tower": ("9^{9^{9^9}}", "a number is past the limit"),
    "long sum": (r"\sum_{i=1}^{10^{12}} i", f"limit of {limits.SUM_TERMS:,} terms"),
    "endless sum": (r"\sum_{i=1}^{2^{2^{35}}} i", f"limit of {limits.NUMBER_DIGITS:,} digits"),
    "endless choice": (r"\binom{5}{2^{2^{35}}}", f"limit of {limits.NUMBER_DIGITS:,} digits"),
    "long number": ("9" * 5000, f"limit of {limits.NUMBER_DIGITS:,} digits"),
    "long index": ("x_{" + "9" * 5000 + "}", f"limit of {limits.NUMBER_DIGITS:,} digits"),
    "long word": ("x" * 50_000, LONG),
    **{f"open {bracket}": (bracket * 50_000, LONG) for bracket in ("(", "[", "{", r"\{")},
    "brackets": (nested("(", ")"), DEEP),
    "fractions": (nested(r"\frac{1}{", "}"), DEEP),
    "indices": (nested("x_{i+", "}"), DEEP),
    "calls": (nested("f(", ")"), DEEP),
    "fonts": (nested(r"\mathbf{", "}"), DEEP),
    "boxes": (nested(r"\boxed{", "}", 2000), DEEP),
    "sums": (nested(r"\sum_i "), DEEP),
    "expectations": (nested(r"\mathbb{E}"), DEEP),
    "signs": (nested("-", times=2000), DEEP),
    "factorials": (nested("", "!", 2000), DEEP),
    "slashes": (nested("", "/(x)", 2000), DEEP),
    "unions": (nested("", r"\cup x", 2000), DEEP),
    "powers": (nested("", "^2", 2000), DEEP),
    "reaches": (nested(r"\nabla_x \log ", " y", 15), f"limit of {limits.REREADINGS} readings"),
    "evaluations": (nested("[", "]_0^1", 19), LONG),
    "macro that calls itself": (r"\def\a{\a} \a", EXPANDS),
    "macro that doubles its argument": (r"\def\a#1{\a{#1#1}} \a x", EXPANDS),
    "macros that double each other": (DOUBLING + r"\mZ", EXPANDS),
}
UNCLOSED = ["$$ a = b", r"\begin{align} a = b", r"$\def\f#1{#1} \f{a = b$", r"$$ \frac{a = b $$"]
# Each crashed a reader under the fuzzer.
CRASHES = [
    ("latex", r"\ensuremath$$$$$$ }.0"),
    ("latex", r"\let\a\ $\a = 1$ \let\b"),
    ("markdown", "$$ \\let\\gd\\\n$$ $\\let\\a$ $\\a = 1$"),
    ("latex", r"\DeclareRobustCommand\log\log " + r"\log " * 100),
    ("markdown", r"$\sum_{i = 2 = n = 1, \dots, n} x = n$"),
    ("markdown", r"$\sum_{i = 2 = n = 1}^n x = n$"),
]


def assert_the_rest_is_checked(report):
    assert report.steps[-1].verdict == "refuted" and "2 + 2" in report.steps[-1].excerpt


@pytest.mark.parametrize("format", ["markdown", "latex"])
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_limit_is_named(case, format):
    side, message = PAST_A_LIMIT[case]
    report = check_text(f"$$ {side} = 1 $$" + REST, format)
    assert message in report.steps[0].reason
    assert_the_rest_is_checked(report)


def test_a_large_power_is_not_expanded():
    (step,) = check_text("$(a+b+c+d+e+f)^{500} = (a+b+c+d+e+f)^{499} (a+b+c+d+e+f)$").steps
    assert step.verdict.passed


def test_a_long_chain_does_not_overflow_the_stack():
    assert len(check_text("$$ 1" + " = 1" * 600 + " $$").steps) == 600


@pytest.mark.parametrize("format", ["markdown", "latex"])
@pytest.mark.parametrize("text", UNCLOSED)
def test_an_unclosed_formula_costs_only_itself(text, format):
    report = check_text(text + REST, format)
    assert all(step.verdict == "unread" for step in report.steps[:-1])
    assert_the_rest_is_checked(report)


@pytest.mark.parametrize("text", [r"\label{a", r"\newcommand{\a}{b", r"\def\a", "% derive: \\def\\a{\\a}\\a"])
def test_a_lost_brace_or_a_bad_annotation_is_a_fault(text):
    report = check_text(text + REST, "latex")
    assert len(report.faults) == 1
    assert_the_rest_is_checked(report)


@pytest.mark.parametrize(("format", "text"), CRASHES)
def test_what_the_fuzzer_found(format, text):
    assert_the_rest_is_checked(check_text(text + REST, format))


@pytest.mark.parametrize("format", ["markdown", "latex"])
@pytest.mark.parametrize(
    "opener", ["$5 ", r"\( ", "`a ``b ", "<!-- ", "<code>", "\n", r"\begin{verbatim}", r"\url{", r"\label{"]
)
def test_open_delimiters_take_linear_time(tmp_path, opener, format):
    start = time.process_time()
    read_document(opener * 20_000, "notes", format, Project(tmp_path))
    assert time.process_time() - start < 5  # a fraction of a second if linear, and minutes if quadratic


def test_a_macro_that_calls_itself_spares_the_others():
    report = check_text(r"\def\a{\a}\def\two{2} " + r"$\a = 1$ " * 150 + r"$\two = 1 + 1$", "latex")
    assert EXPANDS in report.steps[-2].reason and report.steps[-1].verdict.passed


def test_macros_have_a_limit_together(monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_TOKENS", 100)
    report = check_text(r"$\def\a{1+1}$ " + r"$\a = 2$ " * 50 + REST, "markdown")
    assert "together expand past the limit of 100" in report.steps[-2].reason
    assert_the_rest_is_checked(report)


@pytest.mark.parametrize(
    ("size", "limit"), [(limits.FILE_BYTES, "bytes"), (limits.TEXT_CHARACTERS, "characters")]
)
def test_a_huge_file(tmp_path, size, limit):
    (tmp_path / "notes.md").write_text("a" * (size + 1))
    (fault,) = check_file(str(tmp_path / "notes.md")).faults
    assert f"limit of {size:,} {limit}" in fault.message


def test_fences_within_fences():
    (fault,) = check_text("```{note}\n" * 2000, "markdown").faults
    assert DEEP in fault.message


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("main", "brings itself in"),
        ("deep0", f"deeper than the limit of {limits.INPUT_DEPTH}"),
        ("twice0", f"limit of {limits.INPUT_FILES:,} files"),
        ("../outside", "outside the project"),
        ("{above}/outside", "outside the project"),
        ("link", "outside the project"),
    ],
)
def test_inputs_are_bounded(tmp_path, name, message):
    project = tmp_path / "project"
    (project / ".git").mkdir(parents=True)
    (tmp_path / "outside.tex").write_text("$1 = 1$")
    (project / "link.tex").symlink_to(tmp_path / "outside.tex")
    for level in range(30):
        (project / f"deep{level}.tex").write_text(rf"\input{{deep{level + 1}}}")
        (project / f"twice{level}.tex").write_text(rf"\input{{twice{level + 1}}}" * 2 * (level < 18))
    (project / "main.tex").write_text(rf"\input{{{name.format(above=tmp_path)}}}" + REST)
    report = check_file(str(project / "main.tex"))
    assert [message in fault.message for fault in report.faults] == [True]
    assert len(report.steps) == 1
    assert_the_rest_is_checked(report)


@pytest.mark.parametrize("form", [r"\frac{1}{1 + %s}", "f(%s)"])
def test_definitions_that_nest_too_deeply_leave_a_step_open(form):
    names, page = "abcdghkmqrsuvwz", ""
    for earlier, name in pairwise(names):
        body = reduce(lambda inner, _: form % inner, range(18), earlier)
        page += f"$${name} := {body}$$\n\n"
    assert check_text(page + "$$z + 1 = a^2 + a$$", "markdown").steps[-1].verdict is Verdict.OPEN
