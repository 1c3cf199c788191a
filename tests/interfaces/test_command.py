"""`derive check` and `derive explain`: what they take, what they print and how they end."""

import json
import os
import re
import subprocess
import sys

import pytest

import derive
from derive.reports.wording import harmless

RIGHT = "$(x+y)^2 = x^2 + 2xy + y^2$\n"
WRONG = "$(x+y)^2 = x^2 + 3xy + y^2$\n"
UNREAD = "$$x + 1 = y\n"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (RIGHT, [], 0),
        (WRONG, [], 1),
        (UNREAD, [], 0),
        (UNREAD, ["--strict"], 1),
        ("no math", ["--strict"], 0),
    ],
)
def test_exit_status(cli, write, text, options, status):
    write("a.md", text)
    assert cli("check", "a.md", *options).status == status


def test_a_refutation_reads_like_a_compiler_error(cli, write):
    write("a.md", "Title\n\n漢字 " + WRONG)
    heading, excerpt, caret, *rest, summary = cli("check", "a.md").out.splitlines()
    assert heading.startswith("a.md:3:13 refuted: ")
    assert excerpt == "    3 | 漢字 " + WRONG.strip()
    assert caret.index("^") == excerpt.index("3xy") + 2  # the two wide characters take four columns
    assert any("the left side is" in line for line in rest)
    assert summary == "1 step: 0 proved, 0 confirmed, 0 given, 0 open, 0 unread, 1 refuted"


def test_json_has_the_contract_fields(cli, write, notebook):
    write("a.md", WRONG)
    write("b.ipynb", notebook(["Title\n", RIGHT]))
    record = json.loads(cli("check", "./a.md", "b.ipynb", "gone.md", "--format", "json").out)
    wrong, right = record["steps"]
    assert (record["version"], record["summary"]["steps"]) == (1, 2)
    assert (wrong["file"], wrong["line"], wrong["column"], "cell" in wrong) == ("./a.md", 1, 10, False)
    assert wrong["counterexample"]["values"].keys() == {"x", "y"}
    assert (right["cell"], right["line"], right["counterexample"], right["repair"]) == (2, 2, {}, {})
    assert [fault["file"] for fault in record["faults"]] == ["gone.md"]


def test_each_bad_file_gets_one_line_and_the_rest_are_checked(cli, write):
    write("latin.md", b"caf\xe9")
    write("broken.ipynb", "{")
    write("empty/data.csv", "")
    write("odd/pyproject.toml", "[tool.derive]\nmacro = 1")
    write("odd/a.md", RIGHT)
    write("odder/pyproject.toml", "tool.derive = 1")
    write("odder/a.md", RIGHT)
    write("a.md", WRONG)
    result = cli("check", "gone.md", "latin.md", "broken.ipynb", "empty", "odd", "odder", "a.md")
    named = [line.partition(": ")[0] for line in result.err.splitlines()]
    assert named == ["gone.md", "latin.md", "broken.ipynb", "empty", f"odd{os.sep}a.md", f"odder{os.sep}a.md"]
    assert (result.status, "1 refuted" in result.out) == (2, True)


def test_a_crash_is_an_internal_error_of_one_file(cli, write, monkeypatch):
    from derive.deciding import judge

    real = judge.judge

    def fragile(document, seed):
        return 1 / 0 if "explode" in repr(document) else real(document, seed)

    write("a.md", "explode " + RIGHT)
    write("b.md", RIGHT)
    with monkeypatch.context() as patch:
        patch.setattr(judge, "judge", fragile)
        result = cli("check", ".", "--jobs", "1")
    assert re.fullmatch(r"a\.md: internal error.*ZeroDivisionError.*\n", result.err)
    assert (result.status, result.out[:7]) == (2, "1 step:")
    assert cli("check", ".", "--jobs", "1").out.startswith("2 steps:")  # the crash was not cached


def test_a_crash_outside_any_file_is_not_taken_for_a_refutation(cli, write, monkeypatch):
    write("a.md", RIGHT)
    monkeypatch.setattr("derive.cli.output.as_json", lambda report: 1 / 0)
    result = cli("check", "a.md", "--format", "json")
    assert (result.status, result.out, "ZeroDivisionError" in result.err) == (2, "", True)


@pytest.mark.parametrize(
    ("data", "status", "said"),
    [(b"\xef\xbb\xbf\r\n" + WRONG.encode(), 1, b"-:2:10 refuted"), (b"\xff", 2, b"-: not UTF-8")],
)
def test_standard_input(start, data, status, said):
    process = start("check", "-", stdin=subprocess.PIPE)
    assert said in b"".join(process.communicate(data, timeout=60))
    assert process.returncode == status


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("drafts", ["a.md", "x/b.md", "x/y/c.tex"]),
        ("drafts/", ["a.md", "x/b.md", "x/y/c.tex"]),
        ("*.md", ["drafts/d.md", "x/b.md", "x/y/c.tex"]),
        ("**/*.md", ["x/y/c.tex"]),
        ("x/**", ["a.md", "drafts/d.md"]),
        ("x/*/c.tex", ["a.md", "drafts/d.md", "x/b.md"]),
    ],
)
def test_folders_honour_exclude(steps, write, pattern, left):
    for name in ("a.md", "drafts/d.md", "x/b.md", "x/y/c.tex", ".hidden/e.md", "node_modules/f.md", "g.txt"):
        write(name, RIGHT)
    write("pyproject.toml", f'[tool.derive]\nexclude = ["{pattern}"]')
    assert [file.replace(os.sep, "/") for file, *_ in steps(".", "--jobs", "1")] == left


def test_exclude_is_relative_to_the_project_and_spares_named_files(steps, write, monkeypatch):
    write("pyproject.toml", '[tool.derive]\nexclude = ["x/b.md"]')
    write("x/a.md", RIGHT)
    write("x/b.md", RIGHT)
    monkeypatch.chdir("x")
    assert len(steps(".")) == len(steps("b.md")) == 1
    assert steps("b.md", "--force-exclude") == []


@pytest.mark.parametrize("paths", [["."], ["main.tex", "one.tex"], ["one.tex", "main.tex", "./one.tex", "."]])
def test_an_input_file_is_reported_once_and_as_part_of_its_root(steps, write, paths):
    write("main.tex", r"\documentclass{book}\begin{document} Let $f(x) = x^2$. \input{one}\end{document}")
    write("one.tex", "\n% derive: claim\n\\[ f(x+1) = x^2 + 2x + 2 \\]")
    assert steps(*paths, "--jobs", "1") == [("main.tex", 1, "given"), ("one.tex", 3, "refuted")]


@pytest.mark.skipif(os.name != "posix", reason="such names cannot be made")
@pytest.mark.parametrize(
    "options", [["-v"], ["--format", "github"], ["--diff"], ["--fix"], ["--format", "json"]]
)
def test_commands_in_a_document_or_its_name_are_not_passed_on(cli, write, options):
    name = "::warning::\x1b[2J\n::error::x,y.md"
    write(name, "::error::one\n\x1b]0;title\x07 \x9b\u202e ##[error]two " + WRONG)
    result = cli("check", name, "gone\x1b[0m\r.md", *options)
    lines = (result.out + result.err).split("\n")
    assert not CONTROLS.search(result.out + result.err)
    assert "##[" not in result.out
    assert all(line.startswith("::error file=") for line in lines if line.lstrip().startswith("::"))


def test_ordinary_text_is_left_alone():
    text = r":::{note} ## [a](b) std::vector α ≤ \beta"
    assert harmless(text) == text


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "a.md", "--jobs", "0"],
        ["check", "-", "--fix"],
        ["check", "a.md", "--fix", "--diff"],
        ["check", "a.md", "--diff", "--format", "json"],
        ["check", "a.md", "--update-baseline"],
        ["check", "a.md", "--\x1b[2J"],
        ["explain", "a.md"],
    ],
)
def test_bad_options(cli, write, arguments):
    write("a.md", WRONG)
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "")
    assert "error:" in result.err
    assert "\x1b[2J" not in result.err


def test_version(cli):
    assert cli("--version").out == f"derive {derive.__version__}\n"


def test_only_what_is_needed_is_imported(write):
    def modules(*arguments):
        code = "import sys, derive.cli\ntry: derive.cli.main()\nfinally: print(*sys.modules, file=sys.stderr)"
        run = subprocess.run(
            [sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=60
        )
        return set(run.stderr.split())

    write("a.md", WRONG)
    heavy, engine = {"sympy", "numpy", "numba", "sklearn", "matplotlib"}, {"flint", "markdown_it", "rich"}
    helped, first, second = (
        modules("--help"),
        modules("check", "a.md", "--format", "html"),
        modules("check", "a.md"),
    )
    assert "flint" in first
    assert "derive.checking" in second
    assert not first & heavy
    assert not (helped | second) & (heavy | engine)


def test_explain(cli, write):
    write("a.md", "Let $f(x) = x^2$.\n\nThen $f(x+1) - f(x) = 2x + 1$ and $2(u+1) = 2u + 2$.\n")
    both, first = cli("explain", "a.md:3"), cli("explain", "a.md:3:20").out
    assert (both.status, both.out.count("a.md:3:"), first.count("a.md:3:")) == (0, 2, 1)
    assert re.search(r"symbols +x: scalar", first)
    assert re.search(r"premises +.*f\(x\) = x\^", first)
    x, left, right = (
        float(re.search(rf"{title} +(\S+)\n", first)[1]) for title in ("x =", "left side", "right side")
    )
    assert left == right == pytest.approx(2 * x + 1, abs=1e-4)


def test_explain_finds_cells_and_inputs_and_names_the_nearest_step(cli, write, notebook):
    write("a.ipynb", notebook(["Title\n", WRONG]))
    write("main.tex", r"Let $f(x) = x^2$. \input{one}")
    write("one.tex", r"\[ f(x+1) - f(x) = 2x + 1 \]")
    assert "refuted" in cli("explain", "a.ipynb:cell 2:2:10").out
    assert "f(x) = x^" in cli("explain", "one.tex:1", "--within", "main.tex").out
    missed = cli("explain", "a.ipynb:cell2:1")
    assert (missed.status, "the nearest is a.ipynb:cell 2:2:10" in missed.err) == (2, True)
    assert cli("explain", "gone.md:1").status == 2
