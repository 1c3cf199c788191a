"""Score `derive.crosscheck` on files of labelled functions, each of which defines `CASES`.

python tests/benchmarks/crosscheck_suite.py FILE... [--seeds N] [--verbose]
"""

import argparse
import runpy
import statistics
import time

from derive import crosscheck


def score(path, seeds, verbose):
    right, times = 0, []
    for case in runpy.run_path(path)["CASES"]:
        for seed in range(seeds):
            start = time.process_time()
            result = crosscheck(case["func"], case["latex"], case["args"], seed=seed)
            times.append(time.process_time() - start)
            right += result.verdict == case["expect"]
            if verbose or result.verdict != case["expect"]:
                print(
                    f"\n[{case['name']}: labelled {case['expect']}, seed {seed}, {times[-1]:.2f} s]\n{result}"
                )
    median, longest = statistics.median(times), max(times)
    print(f"{path}: {right} of {len(times)} right; CPU time median {median:.3f} s, longest {longest:.2f} s")
    return right == len(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    raise SystemExit(not all([score(path, options.seeds, options.verbose) for path in options.files]))  # noqa: C419
