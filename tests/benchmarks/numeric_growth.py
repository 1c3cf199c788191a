"""Time and memory of each job at ten times its usual size, and the cost of a first call.

python tests/benchmarks/numeric_growth.py

Each figure comes from a process of its own, on one thread. Memory is measured on Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numeric_data as data
import numpy as np

import numeric


def segmenting(d, length, **options):
    def prepare(n):
        X = data.series(n, d, max(n // length, 2))
        return lambda: numeric.segment(X, **options)

    return prepare


def wandering(n):
    x = np.random.default_rng(0).normal(size=n).cumsum()
    return lambda: numeric.segment(x)


def splitting(n):
    X = data.series(n, 13, 2)
    return lambda: numeric.best_split(X)


def fitting(model, make, *shape, **options):
    def prepare(n):
        X, y = make(n, *shape)
        return lambda: getattr(numeric, model)(**options).fit(X, y).predict(X)

    return prepare


def reading(n):
    from numeric.tables import read_table

    folder = tempfile.TemporaryDirectory()
    np.savetxt(Path(folder.name, "table.csv"), data.series(n, 10, 2), "%.6f", ",")
    return lambda: read_table(f"{folder.name}/table.csv").numbers(range(10))


JOBS = {
    "exact, 1 column, a change every 1,000 rows": (100_000, segmenting(1, 1000, penalty=40)),
    "exact, 1 column, 2 segments": (100_000, segmenting(1, 10**9, penalty=40)),
    "exact, 1 column, default penalty": (100_000, segmenting(1, 1000)),
    "exact, a random walk, default penalty": (10_000, wandering),
    "exact, 13 columns": (10_000, segmenting(13, 1000, penalty=1200)),
    "greedy, 13 columns, 2 segments": (100_000, segmenting(13, 10**9, method="greedy", penalty=1400)),
    "greedy, 13 columns, a change every 5,000 rows": (
        20_000,
        segmenting(13, 5000, method="greedy", penalty=1400),
    ),
    "greedy, 5 columns, a change every 600 rows": (30_000, segmenting(5, 600, method="greedy", penalty=200)),
    "best split, 13 columns": (100_000, splitting),
    "100 Newton stumps, 20 columns": (100_000, fitting("BoostedClassifier", data.spheres, 20)),
    "100 line-search stumps, 20 columns": (
        10_000,
        fitting("BoostedClassifier", data.spheres, 20, algorithm="line-search"),
    ),
    "100 radial bases on 500 centres, 10 columns": (
        2000,
        fitting("BoostedClassifier", data.spheres, 10, learner="rbf", max_candidates=500),
    ),
    "logistic, 50 columns": (200_000, fitting("LogisticRegression", data.regression, 50)),
    "logistic, sparse, 20,000 columns": (50_000, fitting("LogisticRegression", data.documents, 20_000, 50)),
    "naive Bayes, 100 columns": (100_000, fitting("BayesianNaiveBayes", data.switches, 100)),
    "reading CSV, 10 columns": (50_000, reading),
}
FIRST_CALLS = ["exact, 1 column, default penalty", "best split, 13 columns", "100 Newton stumps, 20 columns"]
FIRST_CALLS += ["logistic, 50 columns", "naive Bayes, 100 columns"]


def megabytes(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def measure(name, n):
    """Print the seconds of a first small call, and the milliseconds and the peak megabytes of a warm one."""
    prepare = JOBS[name][1]
    small, start = prepare(1000), time.process_time()
    small()
    first = time.process_time() - start
    job = prepare(n)
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak that making the data caused.
    print(first, data.best_time(job, repeats=3)[0], megabytes("VmHWM"))


def in_new_process(name, n, **environment):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | environment
    done = subprocess.run(
        [sys.executable, __file__, name, str(n)], env=environment, stdout=subprocess.PIPE, check=True
    )
    return [float(figure) for figure in done.stdout.split()]


if __name__ == "__main__" and sys.argv[1:]:
    measure(sys.argv[1], int(sys.argv[2]))
elif __name__ == "__main__":
    print("| Job | Rows | ms | Peak MB | ms at 10× | Peak MB at 10× | Growth in time |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (n, _) in JOBS.items():
        (_, ms, mb), (_, more_ms, more_mb) = in_new_process(name, n), in_new_process(name, 10 * n)
        figures = " | ".join(f"{figure:,.0f}" for figure in (n, ms, mb, more_ms, more_mb))
        print(f"| {name} | {figures} | {more_ms / ms:.1f}× |", flush=True)
    print("\n| First call, imports included | Empty cache, s | Later processes, s |\n|---|--:|--:|")
    for name in FIRST_CALLS:
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (in_new_process(name, 1000, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
        print(f"| {name} | {cold:.1f} | {warm:.1f} |", flush=True)
