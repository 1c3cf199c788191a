"""The README and the tutorial say what the checker does."""

import doctest
import re
import shlex
import tomllib
from pathlib import Path

import pytest

import derive
from derive.cli import main
from derive.documents.project import SETTINGS
from derive.reading.annotations import COMMANDS, OPTIONS, ROLES
from derive.terms.domains import DOMAINS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", text(name), re.DOTALL)


@pytest.fixture(autouse=True)
def at_the_root(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DERIVE_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.mark.parametrize("block", blocks("README.md", "console") + blocks("docs/tutorial.md", "console"))
def test_a_command_prints_what_is_shown(block, capsys):
    command, shown = block.split("\n", 1)
    main(shlex.split(command)[2:])
    printed = capsys.readouterr().out
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def test_the_tutorials_python_runs():
    failed, attempted = doctest.testfile("docs/tutorial.md", module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_first_example_is_settled_whole():
    assert main(["check", "--strict", "docs/examples/logistic.md"]) == 0


def test_the_annotation_example_passes():
    (step,) = derive.check_text(blocks("docs/annotations.md", "markdown")[0]).steps
    assert step.verdict.passed


def test_every_annotation_and_setting_is_documented():
    written = set(re.findall(r"`([\w-]+)", text("docs/annotations.md")))
    assert {*COMMANDS, *OPTIONS, *ROLES, *DOMAINS} <= written
    assert set(tomllib.loads(blocks("docs/annotations.md", "toml")[0])["tool"]["derive"]) == set(SETTINGS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]+\.md)(?:#([\w-]+))?\)", text(page)):
        headings = re.findall(r"^#+ (.*)", text(page.parent / name), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
