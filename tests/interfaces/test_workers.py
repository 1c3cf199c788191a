"""Many documents at once, and runs that are cut short."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import derive
from derive.cli import progress

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs fork, or looks at processes")


@pytest.fixture
def corpus(write):
    for n in range(2, 8):
        write(
            f"{n}.md",
            rf"$(x+{n})^2 = x^2 + {2 * n + n % 2}x + {n * n}$ and $\frac{{d}}{{dt}} t^{n} = {n} t^{n - 1}$",
        )
    write("book/main.tex", r"\input{one}")
    write("book/one.tex", r"$\log(ab) = \log a + \log b$")
    report = derive.check(".")
    assert (len(report.steps), len(report.refuted)) == (13, 3)
    return report


@pytest.fixture
def long_run(start, write, eventually):
    """A command whose two workers have far more to do than any test waits for."""
    for n in range(40):
        write(f"{n}.md", "\n\n".join(rf"$\frac{{d}}{{dx}} (x+{k})^3 = 3(x+{k})^2$" for k in range(2000)))
    process = start("check", ".", "--jobs", "2")
    eventually(lambda: len(alive(process.pid)) == 3)
    return process


def alive(group):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
            found += [stat] * (int(its_group) == group and state != "Z")
    return found


def test_the_same_bytes_whatever_the_jobs_and_the_cache(start, corpus, monkeypatch):
    outputs = set()
    for number, options in enumerate((["-j1", "--no-cache"], ["-j3"], ["-j2"])):
        monkeypatch.setenv("PYTHONHASHSEED", str(number))
        outputs.add(start("check", ".", "gone.md", "--format", "html", *options).communicate(timeout=60))
    ((page, errors),) = outputs
    assert (page.count(b"<details"), errors.count(b"\n")) == (13, 1)


@on_linux
def test_a_script_needs_no_main_guard(corpus, write):
    write("script.py", "import derive\nprint(len(derive.check('.', jobs=2).steps))")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"{len(corpus.steps)}\n", "")


def test_threads(corpus):
    with ThreadPoolExecutor(4) as executor:
        assert derive.check(".", executor=executor) == corpus


def test_processes_that_started_in_another_directory(corpus, project):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=os.chdir, initargs=(project.parent,)) as executor:
        assert derive.check(".", executor=executor) == corpus


def test_dask(corpus, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("derive.checking.workers.on_processes", None)  # nothing may fall back to this machine
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        assert derive.check(".", executor=client.get_executor()) == corpus


@on_linux
@pytest.mark.parametrize("pool", [False, True])
def test_a_worker_that_dies_costs_only_its_own_file(corpus, write, monkeypatch, pool):
    from derive.deciding import judge

    def fatal(document, seed, real=judge.judge):
        if "poison" in repr(document):
            os.kill(os.getpid(), signal.SIGKILL)
        return real(document, seed)

    monkeypatch.setattr(judge, "judge", fatal)
    write("1.md", "poison " * 99)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as executor:
        report = derive.check(".", executor=executor) if pool else derive.check(".", jobs=2)
    assert report.steps == corpus.steps
    assert [(fault.file, "died (signal 9)" in fault.message) for fault in report.faults] == [("1.md", True)]
    assert multiprocessing.active_children() == []


@on_linux
def test_ctrl_c_is_quiet_and_leaves_no_worker(long_run):
    os.killpg(long_run.pid, signal.SIGINT)  # as a terminal does
    assert long_run.communicate(timeout=60) == (b"", b"")
    assert (long_run.returncode, alive(long_run.pid)) == (130, [])


@on_linux
def test_workers_end_when_the_command_is_killed(long_run, eventually):
    long_run.kill()
    assert eventually(lambda: not alive(long_run.pid))


@on_linux
@pytest.mark.parametrize("colour", ["", "1"])
def test_a_closed_pipe_is_quiet(start, corpus, monkeypatch, colour):
    monkeypatch.setenv("FORCE_COLOR", colour)
    process = start("check", ".", "--jobs", "2")
    process.stdout.close()
    assert (process.stderr.read(), process.wait(60), alive(process.pid)) == (b"", 141, [])


@on_linux
@pytest.mark.parametrize("words", ["--help", "--version", "crosscheck math:fabs |x| -a x=real"])
def test_a_closed_pipe_is_quiet_for_other_commands(start, monkeypatch, words):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    process = start(*words.split(), stdout=writing)
    os.close(writing)
    assert (process.stderr.read(), process.wait(60)) == (b"", 141)


@on_linux
def test_ctrl_c_within_the_users_function_is_no_finding(start, write):
    write("slow.py", "import signal\ndef f(x): signal.raise_signal(signal.SIGINT)")
    process = start("crosscheck", "slow:f", "x", "-a", "x=real")
    assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 130)


@on_linux
def test_ctrl_c_ends_the_language_server(start):
    pytest.importorskip("pygls")
    process = start("lsp", stdin=subprocess.PIPE)
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(request), request))
    process.stdin.flush()
    assert process.stdout.readline().startswith(b"Content-Length")
    process.send_signal(signal.SIGINT)
    assert (process.wait(20), process.stderr.read()) == (-signal.SIGINT, b"")


def test_progress_shows_only_on_a_terminal(cli, corpus, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    piped = cli("check", ".", "--no-cache", "-j1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = cli("check", ".", "--no-cache", "-j1")
    assert (piped.err, piped.out) == ("", shown.out)
    assert "7/8" in shown.err


@pytest.mark.skipif(os.name != "posix", reason="it sends Ctrl-C as a signal")
def test_watch_follows_edits_inputs_and_new_files(start, write, eventually, tmp_path):
    write("book/a.tex", r"\input{../macros} $(x+1)^2 = x^2 + \k x + 1$")
    write("macros.tex", r"\def\k{2}")
    log = tmp_path / "log"
    with log.open("w") as out:
        process = start("check", "book", "--watch", stdout=out)

    def shows(pattern):
        return eventually(lambda: pattern in "".join(log.read_text().splitlines()[-1:]))

    assert shows("0 refuted")
    write("macros.tex", r"\def\k{3}")
    assert shows("1 refuted")
    write("book/b.md", "$1 + 1 = 2$")
    assert shows("2 steps")
    write("book/b.md", "$1 + 1 = 2$, $1 + 2 = 3$")
    assert shows("3 steps")
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
