"""Time `derive check` as a whole process.

python tests/benchmarks/check_speed.py                      start-up, growth and the cache
python tests/benchmarks/check_speed.py FILE... --peer CMD   beside another checker, which is given the files
"""

import argparse
import compileall
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "logistic.md"
DERIVE = str(Path(sys.executable).with_name("derive"))
CHECK = [DERIVE, "check", "--jobs", "1"]
# Five steps that use the page: a definition, a use of it, a sum, a derivative, and one that stays open.
SECTION = r"""
Let $f(x) = {k} x^2 + x$. Then
$$ f(x + 1) - f(x) = {k} (2x + 1) + 1 $$
$$ \sum_{{i=1}}^n ({k} a_i + b) = {k} \sum_{{i=1}}^n a_i + n b $$
$$ \frac{{d}}{{dt}} \log(1 + e^{{{k} t}}) = \frac{{{k}}}{{1 + e^{{-{k} t}}}} $$
$$ \operatorname{{tr}}(A B C) + {k} = \operatorname{{tr}}(B A C) + {k} $$
"""


def cost(command, runs=1):
    """The least CPU seconds over some runs, and the peak megabytes."""
    found = []
    for _ in range(runs):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{command[0]} failed")
        found.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(found)


def show(name, command, runs=1):
    seconds, megabytes = cost(command, runs)
    print(f"{name:<28}{seconds:8.2f} s{megabytes:7.0f} MB", flush=True)
    return seconds


def alone(folder):
    show("import sympy", [sys.executable, "-c", "import sympy"], 5)
    show("derive --help", [DERIVE, "--help"], 5)
    show("a short page", [*CHECK, "--no-cache", EXAMPLE], 5)
    for steps in (500, 5000):
        page = folder / f"{steps}.md"
        page.write_text("".join(SECTION.format(k=k + 2) for k in range(steps // 5)))
        show(f"{steps:,} steps", [*CHECK, page])
    show("the same again, cached", [*CHECK, page])


def beside(peer, files):
    """The two take turns, since the speed of a shared machine drifts."""
    commands = [*CHECK, "--no-cache", *files], [*shlex.split(peer), *files]
    turns = [(show("derive", commands[0]), show("peer", commands[1])) for _ in range(3)]
    ours, theirs = map(min, zip(*turns, strict=True))
    print(f"at their best, the peer takes {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--peer")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "derive", quiet=1)  # as installing does, and as the peer's libraries are
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DERIVE_CACHE_DIR"] = f"{scratch}/cache"
        if options.peer:
            beside(options.peer, options.files)
        else:
            alone(Path(scratch))
