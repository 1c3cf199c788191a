"""The cache saves work, and never changes a report."""

import os
from pathlib import Path

import pytest

import derive
from derive.checking import cache, many

WRONG = "Let $f(x) = x^2$. Then $(x+y)^2 = x^2 + 3xy + y^2$ and $2(u+1) = 2u + 2$ and $$z = \n"
USE = r"\[ (x+1)^2 = x^2 + \k x + 1 \]"
TWO, THREE = r"\newcommand{\k}{2}", r"\newcommand{\k}{3}"
ROOT = r"\documentclass{book}%s\begin{document}\input{a}\end{document}"


@pytest.fixture
def judged(monkeypatch):
    """The names of the documents that reached the engine."""
    names, real = [], many.run_guarded
    monkeypatch.setattr(many, "run_guarded", lambda job: names.append(job.name) or real(job))
    return names


def entries():
    return list(cache.cache_folder().rglob("*.report"))


def test_a_hit_is_the_same_report_without_the_work(write, judged):
    write("a.md", WRONG)
    fresh = derive.check("a.md", cache=True)
    assert fresh.refuted[0].curve and fresh.refuted[0].repair
    os.utime("a.md", (0, 0))
    assert derive.check("a.md", cache=True) == fresh
    assert judged == ["a.md"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.tex": TWO + USE}, {"a.tex": THREE + USE}),
        ({"a.tex": r"\input{m}" + USE, "m.tex": TWO}, {"m.tex": THREE}),
        ({"a.tex": r"\input{m}" + USE, "m.tex": r"\input{n}", "n.tex": TWO}, {"n.tex": THREE}),
        ({"a.tex": r"\usepackage{m}" + USE, "m.sty": TWO}, {"m.sty": THREE}),
        ({"a.tex": TWO + r"\usepackage{m}" + USE}, {"m.sty": THREE}),
        ({"a.tex": r"\input{m}" + USE, "m": TWO}, {"m.tex": THREE}),
        ({"a.tex": THREE + r"\input{m}" + USE, "m.tex": TWO}, {"m.tex": None}),
        ({"a.tex": USE, "main.tex": ROOT % TWO}, {"main.tex": ROOT % THREE}),
        ({"a.tex": USE, "main.tex": ROOT % TWO}, {"book.tex": ROOT % THREE}),
        (
            {"a.tex": USE, "m.tex": TWO, "pyproject.toml": '[tool.derive]\nmacro-files = ["m.tex"]'},
            {"m.tex": THREE},
        ),
        (
            {"a.tex": USE, "pyproject.toml": f"[tool.derive]\nmacros = '{TWO}'"},
            {"pyproject.toml": f"[tool.derive]\nmacros = '{THREE}'"},
        ),
    ],
)
def test_whatever_a_verdict_rests_on_is_in_the_key(write, before, after):
    for name, text in before.items():
        write(name, text)
    assert derive.check("a.tex", cache=True).steps[0].verdict.passed
    for name, text in after.items():
        write(name, text) if text else Path(name).unlink()
    report = derive.check("a.tex", cache=True)
    assert report == derive.check("a.tex")
    assert not report.steps[0].verdict.passed


def test_the_seed_and_our_source_are_in_the_key(write, judged, monkeypatch):
    write("a.md", WRONG)
    derive.check("a.md", cache=True)
    derive.check("a.md", cache=True, seed=1)
    monkeypatch.setattr(cache, "engine_version", lambda: "another")
    derive.check("a.md", cache=True)
    assert len(judged) == 3


def test_editing_one_chapter_spares_the_others(write, judged):
    write("main.tex", ROOT % TWO)
    write("a.tex", USE)
    write("b.tex", "$1 + 1 = 2$")
    derive.check(["a.tex", "b.tex"], cache=True)
    write("b.tex", "$1 + 2 = 3$")
    derive.check(["a.tex", "b.tex"], cache=True)
    assert judged == ["a.tex", "b.tex", "b.tex"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data.replace(b"refuted", b"proved"),
        lambda data: b"\xff\n[",
    ],
)
def test_a_damaged_entry_is_rebuilt(write, judged, damage):
    write("a.md", WRONG)
    fresh = derive.check("a.md", cache=True)
    (entry,) = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert derive.check("a.md", cache=True) == derive.check("a.md", cache=True) == fresh
    assert len(judged) == 2


def test_a_cache_that_cannot_be_written_is_skipped(cli, write):
    write("a.md", WRONG)
    cache.cache_folder().write_text("a file where the folder should be")
    assert cli("check", "a.md") == cli("check", "a.md", "--no-cache")


@pytest.mark.skipif(os.name != "posix", reason="it hides the password file's entry")
def test_a_user_with_no_home_does_without(cli, write, monkeypatch):
    write("a.md", WRONG)
    for name in ("DERIVE_CACHE_DIR", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert cli("check", "a.md") == cli("check", "a.md", "--no-cache")
    assert sorted(os.listdir()) == ["a.md", "pyproject.toml"]


def test_no_cache_neither_reads_nor_writes(cli, write, judged):
    write("a.md", WRONG)
    cli("check", "a.md", "--no-cache")
    assert not entries()
    cli("check", "a.md")
    cli("check", "a.md", "--no-cache")
    assert (len(entries()), len(judged)) == (1, 3)


def test_entries_that_are_long_unused_are_removed(write):
    derive.check(write("a.md", "$1 + 1 = 2$"), cache=True)
    (old,) = entries()
    os.utime(old, (0, 0))
    derive.check(write("a.md", "$1 + 2 = 3$"), cache=True)
    assert len(entries()) == 1
    assert not old.exists()
