import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from derive.cli import main


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Each test works in an empty project, with an empty cache."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "pyproject.toml").write_text("")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DERIVE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    for name in ("FORCE_COLOR", "NO_COLOR", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def write():
    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def steps(cli):
    """The file, line and verdict of each step that `derive check` reports."""

    def steps(*arguments):
        record = json.loads(cli("check", "--format", "json", *arguments).out)
        return [(step["file"], step["line"], step["verdict"]) for step in record["steps"]]

    return steps


@pytest.fixture
def start():
    """Start the installed command as a process, in a group of its own."""
    started = []

    def start(*arguments, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        started.append(subprocess.Popen(["derive", *arguments], start_new_session=True, **streams))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def eventually():
    def eventually(condition):
        for _ in range(1200):
            if result := condition():
                return result
            time.sleep(0.05)
        pytest.fail("it never happened")

    return eventually


@pytest.fixture
def notebook():
    """A notebook whose second cell is Markdown, after a code cell with an output."""

    def notebook(source, **style):
        output = {"output_type": "stream", "name": "stdout", "text": ["3xy é\n"]}
        code = {"cell_type": "code", "source": "3", "outputs": [output], "metadata": {}, "execution_count": 1}
        text = {"metadata": {"source": "3"}, "source": source, "cell_type": "markdown"}
        return json.dumps(
            {"metadata": {}, "cells": [code, text], "nbformat": 4, "nbformat_minor": 4}, **style
        )

    return notebook
