"""Seeded data and a clock for the benchmarks of `numeric`."""

import time

import numpy as np
from scipy import sparse
from scipy.special import expit


def best_time(job, repeats=5, budget=4.0, clock=time.process_time):
    """The least time of a warm job in milliseconds, and its result. Slow jobs are repeated less."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = clock()
        result = job()
        times.append(clock() - start)
    return 1000 * min(times), result


def series(n, d, segments, seed=0):
    """Gaussian segments of uneven lengths, each with its own mean and covariance."""
    rng = np.random.default_rng(seed)
    cuts = np.arange(1, segments) * (n // segments) + rng.integers(
        -n // segments // 4, n // segments // 4, segments - 1
    )
    X = rng.normal(size=(n, d))
    for k, part in enumerate(np.split(X, cuts)):
        part[:] = part @ (np.eye(d) + 0.3 * rng.normal(size=(d, d)) / d**0.5) + k % 2 * rng.uniform(1, 2, d)
    return X


def spheres(n, d, seed=0):
    """Hastie's problem: is a point outside the sphere, in the first ten features, that holds half of them?"""
    X = np.random.default_rng(seed).normal(size=(n, d))
    return X, ((X[:, :10] ** 2).sum(axis=1) > 9.34).astype(int)


def regression(n, d, correlation=0.0, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = (
        rng.normal(size=(n, d))
        @ np.linalg.cholesky(correlation ** abs(np.arange(d) - np.arange(d)[:, None])).T
    )
    scores = X @ rng.normal(size=(d, classes)) * (2 / d) ** 0.5
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def documents(n, d, per_row, zipf=True, binary=False, seed=0):
    """A sparse matrix whose columns are as uneven in frequency as words are, or else all alike."""
    rng = np.random.default_rng(seed)
    chances = 1 / (np.arange(d) + 10.0) if zipf else np.ones(d)
    columns = rng.choice(d, n * per_row, p=chances / chances.sum()).astype(np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * per_row
    X = sparse.csr_array((rng.random(len(columns)), columns, starts), (n, d))
    X.sum_duplicates()
    if binary:
        X.data[:] = 1
    scores = X @ rng.normal(size=d)
    return X, (rng.random(n) < expit(2 * (scores - scores.mean()) / scores.std())).astype(int)


def switches(n, d, classes=2, seed=0):
    """0/1 features whose chances depend on the class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=n)
    return (rng.random((n, d)) < rng.uniform(0.4, 0.6, (classes, d))[y]).astype(float), y
