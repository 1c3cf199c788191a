"""How well the default penalty finds changes: in noise, in simulated series, and in real ones.

python tests/benchmarks/numeric_changes.py [TCPD_FOLDER]

The folder holds series of the Turing Change Point Dataset as NAME/NAME.json, and annotations.json.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from numeric import segment

MARGIN = 5  # A found change matches a marked one this close.


def cover(markings, cuts, n):
    """Each marked segment's best Jaccard overlap with a found one, by length, averaged over the markings."""
    found, total = np.array([0, *cuts, n]), 0
    for marks in markings:
        edges = np.array([0, *marks, n])[:, None]
        shared = np.maximum(np.minimum(edges[1:], found[1:]) - np.maximum(edges[:-1], found[:-1]), 0)
        lengths = np.diff(edges, axis=0)
        total += (lengths * shared / (lengths + np.diff(found) - shared)).max(axis=1).sum() / n
    return total / len(markings)


def matches(marks, cuts):
    left = list(cuts)
    for mark in sorted(marks):
        if left and abs((nearest := min(left, key=lambda cut: abs(cut - mark))) - mark) <= MARGIN:
            left.remove(nearest)
    return len(cuts) - len(left)


def f1(markings, cuts):
    """Row 0 always counts. Precision is against all the markings together, and recall is their mean."""
    cuts, markings = [0, *cuts], [{0, *marks} for marks in markings]
    precision = matches(set().union(*markings), cuts) / len(cuts)
    recall = np.mean([matches(marks, cuts) / len(marks) for marks in markings])
    return 2 * precision * recall / (precision + recall)


def binseg(x):
    """Binary segmentation of the standardised mean, with at most five cuts and the penalty 3 log n."""
    edges = [0, len(x)]
    while len(edges) < 7:
        gains = np.zeros(len(x))
        for start, part in zip(edges, np.split(x / x.std(), edges[1:-1]), strict=False):
            left = np.arange(1, len(part))
            gains[start + left] = np.cumsum(part - part.mean())[:-1] ** 2 * len(part) / left / left[::-1]
        if gains.max() < 3 * np.log(len(x)):
            break
        edges = sorted([*edges, int(gains.argmax())])
    return edges[1:-1]


def memory(rng, n, rho):
    return lfilter([1], [1, -rho], rng.normal(size=n + 100))[100:] * np.sqrt(1 - rho**2)


NOISES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "normal, 2 columns": lambda rng, n: rng.normal(size=(n, 2)),
    "normal, 5 columns": lambda rng, n: rng.normal(size=(n, 5)),
    "uniform": lambda rng, n: rng.random(n),
    "Student's t, 5 degrees": lambda rng, n: rng.standard_t(5, n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "Poisson(1)": lambda rng, n: rng.poisson(1, n),
    "AR(1), ρ = 0.5": lambda rng, n: memory(rng, n, 0.5),
    "AR(1), ρ = 0.9": lambda rng, n: memory(rng, n, 0.9),
}
SIGNALS = {
    "steps": lambda rng, n, level: level + rng.normal(size=n),
    "steps, ρ = 0.5": lambda rng, n, level: level + memory(rng, n, 0.5),
    "steps, ρ = 0.9": lambda rng, n, level: level + memory(rng, n, 0.9),
    "variance": lambda rng, n, level: 1.4**level * rng.normal(size=n),
    "variance, ρ = 0.5": lambda rng, n, level: 1.4**level * memory(rng, n, 0.5),
    "steps and seasons": lambda rng, n, level: level + np.sin(np.arange(n) / 2) + 0.4 * rng.normal(size=n),
    "steps on a random walk": lambda rng, n, level: level + 2 * rng.normal(size=n).cumsum() / n**0.5,
    "steps on a trend": lambda rng, n, level: level + 3 * np.arange(n) / n + 0.3 * memory(rng, n, 0.5),
    "steps and heavy tails": lambda rng, n, level: level + 0.7 * rng.standard_t(3, n),
    "steps and spikes": lambda rng, n, level: level + rng.normal(size=n) + 10 * (rng.random(n) < 0.01),
}


def show(*cells):
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


def noise_table(runs=500, sizes=(50, 200, 500, 2000)):
    show("Noise", *(f"n = {n:,}" for n in sizes))
    show("---", *["--:"] * len(sizes))
    for name, draw in NOISES.items():
        rng = np.random.default_rng(1)
        show(
            name,
            *(
                f"{np.mean([bool(segment(draw(rng, n)).breakpoints) for _ in range(runs)]):.1%}"
                for n in sizes
            ),
        )


def scores(x, markings, methods):
    return [
        score
        for find in methods
        for cuts in [find(x)]
        for score in (cover(markings, cuts, len(x)), f1(markings, cuts))
    ]


def default(x):
    return segment(x).breakpoints


def signal_table(runs=100):
    show("Simulated series", "Cover", "F1", "BinSeg cover", "BinSeg F1")
    show("---", *["--:"] * 4)
    for name, draw in SIGNALS.items():
        rng, rows = np.random.default_rng(2), []
        for _ in range(runs):
            n, changes = rng.choice([60, 150, 400, 800]), rng.integers(4)
            cuts = np.sort(rng.choice(np.arange(1, 10), changes, replace=False)) * n // 10
            heights = rng.uniform(2, 5) * rng.choice([-1, 1], changes + 1).cumsum()
            level = np.repeat(heights, np.diff([0, *cuts, n]))
            rows.append(scores(draw(rng, n, level), [cuts.tolist()], [default, binseg]))
        show(name, *np.mean(rows, axis=0))


def real_table(folder):
    annotations = json.loads((folder / "annotations.json").read_text())
    show("Series", "Cover", "F1", "Greedy cover", "Greedy F1")
    show("---", *["--:"] * 4)
    rows, single = [], []
    for path in sorted(folder.glob("*/*.json")):
        X = np.array([column["raw"] for column in json.loads(path.read_text())["series"]], float).T
        if np.isnan(X).any():
            print(f"{path.stem} has missing values, and is left out", file=sys.stderr)
            continue
        markings = list(annotations[path.stem].values())
        rows.append(scores(X, markings, [default, lambda X: segment(X, "greedy").breakpoints]))
        single.append(X.shape[1] == 1)
        show(path.stem, *rows[-1])
    show(f"Mean of the {sum(single)} with one column", *np.mean(np.array(rows)[single], axis=0))
    show(f"Mean of all {len(rows)}", *np.mean(rows, axis=0))


if __name__ == "__main__":
    noise_table()
    print()
    signal_table()
    for folder in sys.argv[1:]:
        print()
        real_table(Path(folder))
