"""The examples in the pages on the command, notebooks, editors and CI."""

import inspect
import json
import re
import shlex
import tomllib
from functools import partial
from pathlib import Path

import pytest

import derive

DOCS = Path(__file__).parents[2] / "docs"
RIGHT, WRONG = "$(x+y)^2 = x^2 + 2xy + y^2$\n", "$(x+y)^2 = x^2 + 3xy + y^2$\n"


def blocks(page, language):
    fenced = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (DOCS / f"{page}.md").read_text(encoding="utf-8"))
    return [body for its_language, body in fenced if its_language == language]


def commands(page):
    """Without the remark or the redirection that follows. A synopsis has capitals, and is no command."""
    code = "".join(blocks(page, "") + blocks(page, "yaml"))
    found = re.findall(r"(?m)^(?:- run: )?derive ((?:check|explain|--version).*?)(?:  .*| > .*)?$", code)
    return [shlex.split(command) for command in found if not re.search("[A-Z]", command)]


@pytest.fixture
def documents(write, notebook):
    """The files that the examples name, with a slip at each place that they point to."""
    write("notes.md", "\n" * 13 + WRONG)
    cells = json.loads(notebook("\n" + WRONG))
    write("notes.ipynb", json.dumps(cells | {"cells": [cells["cells"][0], *cells["cells"]]}))
    write("chapter.tex", "\n" * 39 + WRONG)
    write("book.tex", r"\input{chapter}")
    for folder in ("book", "notes", "corpus"):
        write(f"{folder}/a.md", WRONG)


@pytest.mark.parametrize(
    ("page", "statuses"),
    [
        ("ci", [0, 0, 1, 1]),
        ("command-line", [0, 0, 0, 0, 0]),
        ("editor", [130]),
        ("fixing", [1, 0]),
        ("report", [1]),
    ],
)
def test_the_commands_run(cli, documents, monkeypatch, page, statuses):
    def ctrl_c(seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    monkeypatch.setattr("time.sleep", ctrl_c)  # which ends `--watch`
    results = [cli(*command) for command in commands(page)]
    assert [result.status for result in results] == statuses
    assert all(result.out for result in results)


def test_the_signatures_can_be_inspected():
    for function in (derive.check, derive.Derivation.check, derive.formulas.Formula.check):
        assert inspect.signature(function).return_annotation is derive.Report


def test_the_diff(cli, write):
    write("notes.md", WRONG)
    assert [cli("check", "notes.md", "--diff").out] == blocks("fixing", "diff")


def test_the_json(cli, write):
    write("notes.md", WRONG)
    shown = json.loads(*blocks("command-line", "json"))
    printed = json.loads(cli("check", "notes.md", "gone.md", "--format", "json").out)
    printed["steps"] = [{name: step[name] for name in shown["steps"][0]} for step in printed["steps"]]
    assert printed == shown


def test_the_excluded_patterns(steps, write):
    write("pyproject.toml", *blocks("command-line", "toml"))
    for name in ("drafts/a.md", "b.old.tex", "book/c.old.tex", "book/drafts/d.md"):
        write(name, RIGHT)
    assert [Path(file) for file, *_ in steps(".")] == [Path("book/drafts/d.md")]


def test_the_notebook_cells():
    scope, shown = {}, []
    for cell in blocks("notebook", "python"):
        *statements, last = cell.splitlines()
        exec("\n".join(statements), scope)
        shown.append(eval(last, scope)._repr_markdown_())
    assert ["**refuted**" in markdown for markdown in shown] == [True, False]
    assert re.search(r"\*\*(proved|confirmed)\*\*", shown[1])


def test_many_documents(documents):
    exec(blocks("many-documents", "python")[0], scope := {"derive": derive})
    assert (len(scope["report"].refuted), scope["report"].faults) == (2, ())


def test_many_documents_on_dask(documents, monkeypatch):
    distributed = pytest.importorskip("distributed")
    small = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    monkeypatch.setattr("dask.distributed.Client", partial(distributed.Client, **small))
    exec(blocks("many-documents", "python")[1], scope := {"__name__": "__main__"})
    assert (len(scope["report"].refuted), scope["report"].faults) == (1, ())


def test_each_editor_starts_the_server():
    helix = tomllib.loads(*blocks("editor", "toml"))["language-server"]["derive"]
    sublime = json.loads(*blocks("editor", "json"))["clients"]["derive"]
    assert [helix["command"], *helix["args"]] == sublime["command"] == ["derive", "lsp"]
    assert all(re.search('"derive",? "lsp"', *blocks("editor", language)) for language in ("lua", "elisp"))
