"""`--diff` and `--fix`."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from derive.checking.gathering import gather
from derive.checking.many import Survey, survey
from derive.fixing import plan_fixes, write_draft
from derive.splicing import is_clean, spliced
from derive.verdicts import Edit, Repair

WRONG = "$(x+y)^2 = x^2 + 3xy + y^2$"
RIGHT = WRONG.replace("3xy", "2xy")
TEXTS = [
    WRONG,
    f"\ufeff{WRONG}\r\n",
    f"é 𝑥\r\n\r\nold\rmac\x0c\u2028\n\n𝑥\t {WRONG}  \r\nno end",
    f"{WRONG} and {WRONG.replace('x', 'u')}\n",
]


def mended(text):
    return text.replace("+ 3xy", "+ 2xy").replace("+ 3uy", "+ 2uy").encode()


def with_repair(name, old, new, unique=True):
    """A real survey, but for the repair that its first refuted step offers."""
    found = survey(list(gather([name])))
    (checked,) = found.results
    step = checked.report.refuted[0]
    column = step.excerpt.index(old) + 1
    repair = Repair("planted", Edit(step.line, column, step.line, column + len(old), old, new), unique)
    steps = tuple(replace(s, repair=repair if s is step else None) for s in checked.report.steps)
    return Survey(found.entries, [replace(checked, report=replace(checked.report, steps=steps))])


@pytest.mark.parametrize("text", TEXTS)
def test_fix_changes_the_slip_and_no_other_byte(cli, write, text):
    path = write("a.md", text)
    result = cli("check", "a.md", "--fix")
    assert path.read_bytes() == mended(text) != text.encode()
    assert (result.status, "fixed: `3` is now `2`" in result.err) == (0, True)
    assert sorted(os.listdir()) == ["a.md", "pyproject.toml"]


@pytest.mark.parametrize("style", [{}, {"indent": 1, "ensure_ascii": False}, {"separators": (",", ":")}])
@pytest.mark.parametrize(
    "source",
    [f'"é" 𝑥 $\\alpha$\r\n\n{WRONG}', ["Title\r\n", "\n", f"𝑥 {WRONG}\n"], ["", WRONG[:12], WRONG[12:]]],
)
def test_fix_leaves_the_rest_of_a_notebook(cli, write, notebook, source, style):
    text = notebook(source, **style).replace("\n", "\r\n")
    path = write("a.ipynb", text)
    assert cli("check", "a.ipynb", "--fix").status == 0
    assert path.read_bytes() == mended(text) != text.encode()


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_a_cell_may_have_any_line_ends(cli, write, notebook, end):
    text = notebook(f"one{end}{WRONG}{end}two")
    path = write("a.ipynb", text)
    assert f"col={text.index(' = ') + 2}," in cli("check", "a.ipynb", "--format", "github").out
    assert (cli("check", "a.ipynb", "--fix").status, path.read_bytes()) == (0, mended(text))


def test_an_edit_in_a_notebook_is_escaped_and_may_span_its_strings(notebook):
    after = spliced(notebook(["$a + b", " + c$"]), Edit(1, 6, 1, 11, "b + c", r"\beta"), cell=2)
    assert after == notebook([r"$a + \beta", "$"])


@pytest.mark.parametrize(
    ("text", "old", "new", "after"),
    [(r"\cdot2", "2", "x", r"\cdot x"), ("2x", "2", r"\pi", r"\pi x"), (r"\pi2x", "2", "", r"\pi x")],
)
def test_an_edit_never_joins_a_letter_to_a_command(text, old, new, after):
    column = text.index(old) + 1
    assert spliced(text, Edit(1, column, 1, column + 1, old, new)) == after


@pytest.mark.parametrize("old", ["a % note", "a \\\\ &+ b", "a\n+ b", r"a \label{x}", "a}", r"\left(a"])
def test_an_edit_that_would_drop_layout_is_not_clean(old):
    assert not is_clean(Edit(1, 1, 1, 2, old, "c"))


def test_fix_reaches_an_input_file_and_judges_it_within_its_root(cli, write):
    write("main.tex", r"Let $f(x) = (x+y)^2$. \input{parts/one}")
    part = write("parts/one.tex", "% derive: claim\n\\[ f(x) = x^2 + 3xy + y^2 \\]")
    assert cli("check", "main.tex", "--fix").status == 0
    assert "2xy" in part.read_text()


@pytest.mark.parametrize(
    ("old", "new", "unique", "is_made"),
    [
        ("3", "2", True, True),
        ("3", "2", False, False),
        ("3", "4", True, False),
        ("3", r"\nonsense\frac", True, False),
        ("= x^2 + 3xy + y^2", "", True, False),
    ],
)
def test_a_repair_is_made_only_if_it_is_unique_and_checks(write, old, new, unique, is_made):
    write("a.md", WRONG)
    plan = plan_fixes(with_repair("a.md", old, new, unique))
    assert (len(plan.drafts), len(plan.mended), len(plan.declined)) == (is_made, is_made, not is_made)


def test_a_repair_that_spoils_the_next_step_is_not_made(write):
    write("a.md", "$$(x+y)^2 = x^2 + 3xy + y^2 = x(x + 3y) + y^2$$")
    plan = plan_fixes(with_repair("a.md", "3", "2"))
    assert (plan.drafts, len(plan.declined)) == ({}, 1)


def test_a_slip_within_a_macro_never_makes_the_page_worse(cli, write):
    path = write("a.tex", r"\newcommand{\sq}[2]{#1^2 + 3#1#2 + #2^2} $(x+y)^2 = \sq{x}{y}$")
    before = path.read_bytes()
    status = cli("check", "a.tex", "--fix").status
    assert (status, path.read_bytes() == before) in {(0, False), (1, True)}


@pytest.mark.parametrize(
    "options", [[], ["--diff"], ["--format", "html"], ["--baseline", "b", "--update-baseline"]]
)
def test_nothing_else_writes_to_a_document(cli, write, options):
    path = write("a.md", WRONG)
    os.utime(path, (0, 0))
    assert cli("check", "a.md", *options).status in (0, 1)
    assert (path.read_text(), path.stat().st_mtime) == (WRONG, 0)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_diff_is_what_fix_does(cli, write, notebook):
    texts = {"a b.md": f"one\r\n\r\ntwo\t{WRONG}\r\n", "c.md": WRONG, "d.ipynb": notebook(WRONG, indent=1)}
    for name, text in texts.items():
        write(name, text)
    result = cli("check", ".", "--diff", "-j1")
    subprocess.run(
        ["git", "-c", "core.autocrlf=false", "apply"], input=result.out.encode(), check=True, timeout=60
    )
    assert {name: Path(name).read_bytes() for name in texts} == {name: mended(t) for name, t in texts.items()}
    assert (result.status, "would make 3 repairs" in result.err) == (1, True)


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_fix_keeps_links_and_modes_and_respects_read_only_files(cli, write):
    target, locked = write("real/a.md", WRONG), write("locked.md", WRONG)
    target.chmod(0o640)
    locked.chmod(0o444)
    Path("link.md").symlink_to(target)
    result = cli("check", "link.md", "locked.md", "--fix", "-j1")
    assert (Path("link.md").is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (
        True,
        RIGHT,
        0o640,
    )
    assert (result.status, locked.read_text()) == (2, WRONG)
    assert "locked.md: is read-only" in result.err


def test_a_file_that_changes_meanwhile_is_not_overwritten(write):
    path = write("a.md", WRONG)
    (draft,) = plan_fixes(survey(list(gather(["a.md"])))).drafts.values()
    path.write_text("newer")
    assert "changed" in write_draft(draft).message
    assert path.read_text() == "newer"


def test_a_failed_write_leaves_the_old_file_whole(cli, write, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = write("a.md", WRONG)
    monkeypatch.setattr(os, "fsync", full)
    result = cli("check", "a.md", "--fix")
    assert (result.status, result.err) == (2, "a.md: was not fixed: no space left on device\n")
    assert (path.read_text(), sorted(os.listdir())) == (WRONG, ["a.md", "pyproject.toml"])
