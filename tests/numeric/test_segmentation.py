"""Segmentation against plain references, and under the changes of units that break other libraries."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.signal import lfilter

from numeric import best_split, segment
from numeric.segmentation import blocks, greedy


def series(seed, lengths, d, shift=2.0):
    rng = np.random.default_rng(seed)
    parts = [
        rng.normal(size=(n, d)) * rng.uniform(0.6, 1.6, d) + k % 2 * shift for k, n in enumerate(lengths)
    ]
    return np.concatenate(parts)


def cost(X):
    return len(X) * np.linalg.slogdet(np.atleast_2d(np.cov(X.T, bias=True)))[1]


def parameters(d):
    return d + d * (d + 1) / 2


def unpruned(X, charge, min_size):
    """The dynamic program, trying every start for every end."""
    n = len(X)
    best, last = np.full(n + 1, np.inf), np.zeros(n + 1, int)
    best[0] = 0
    for t in range(min_size, n + 1):
        rows = X[:t][::-1] - X[t - 1]
        counts = np.arange(1, t + 1)[:, None]
        means = rows.cumsum(axis=0) / counts
        squares = (rows[:, :, None] * rows[:, None]).cumsum(axis=0) / counts[:, None]
        lengths = np.arange(min_size, t + 1)
        log_dets = np.linalg.slogdet((squares - means[:, :, None] * means[:, None])[min_size - 1 :])[1]
        values = best[t - lengths] + lengths * log_dets + charge(lengths)
        best[t], last[t] = values.min(), t - lengths[values.argmin()]
    cuts = [n]
    while last[cuts[0]]:
        cuts.insert(0, int(last[cuts[0]]))
    return cuts[:-1]


def listing_split(X):
    """The course's SPLIT, line by line, but starting its best score at 0."""
    N, d = X.shape
    s1, s2, S1, S2 = 0, X.sum(axis=0), 0, X.T @ X
    whole = S2 / N - np.outer(s2 / N, s2 / N)
    topscore, bestat, scores = 0, -1, {}
    for i in range(1, N - 1):
        x = X[i - 1]
        s1, S1, s2, S2 = s1 + x, S1 + np.outer(x, x), s2 - x, S2 - np.outer(x, x)
        left = S1 / i - np.outer(s1 / i, s1 / i)
        right = S2 / (N - i) - np.outer(s2 / (N - i), s2 / (N - i))
        if 30 < i < N - 30:
            logs = np.log(np.linalg.det([whole, left, right]))
            scores[i] = N * logs[0] - i * logs[1] - (N - i) * logs[2] - parameters(d) / 2 * np.log(N)
            if scores[i] > topscore:
                bestat, topscore = i, scores[i]
    return bestat, scores


def listing_multisplit(X):
    at = listing_split(X)[0]
    return [] if at < 0 else [*listing_multisplit(X[:at]), at, *(at + k for k in listing_multisplit(X[at:]))]


@pytest.mark.parametrize("seed", range(40))
def test_exact_equals_the_unpruned_program(seed):
    rng = np.random.default_rng(seed)
    d = int(rng.choice([1, 1, 2, 3, 9]))
    X = series(seed, rng.integers(30, 160, rng.integers(3, 6)), d, shift=rng.choice([0, 0.5, 2]))
    X += rng.choice([0, 0.1]) * rng.normal(size=X.shape).cumsum(axis=0)
    min_size = int(rng.choice([d + 2, d + 7, 31, 45]))
    penalty = rng.choice([0, 0.3, 1, 3]) * parameters(d) * np.log(len(X))
    assert segment(X, "exact", penalty, min_size).breakpoints == unpruned(X, lambda _: penalty, min_size)


@pytest.mark.parametrize("seed", range(4))
def test_exact_equals_the_unpruned_program_under_both_bics(seed):
    X = series(seed, [300, 90, 25, 400, 60], 2, shift=0.7)
    assert segment(X, penalty="schwarz", min_size=8).breakpoints == unpruned(
        X, lambda _: 5 * np.log(len(X)), 8
    )
    assert segment(X, penalty="per-segment", min_size=8).breakpoints == unpruned(
        X, lambda n: 5 * np.log(n), 8
    )


def test_exact_on_a_series_longer_than_one_call():
    X = series(0, [2500, 1580, 40, 700], 1, shift=0.3)
    assert segment(X, penalty=14, min_size=4).breakpoints == unpruned(X, lambda _: 14, 4)


@pytest.mark.parametrize("d", [1, 2, 13])
def test_the_listings_rule_equals_its_transliteration(d):
    X = series(d, [150, 45, 200, 70, 120], d, shift=1.2)
    at, scores = listing_split(X)
    split = best_split(X, "listing")
    assert split.index == at
    assert np.flatnonzero(np.isfinite(split.scores)).tolist() == list(scores)
    np.testing.assert_allclose(split.scores[list(scores)], list(scores.values()), atol=1e-7)
    assert segment(X, "greedy", "listing").breakpoints == listing_multisplit(X) != []


@pytest.mark.parametrize("penalty", [3, "auto", "schwarz", "per-segment", "listing"])
@pytest.mark.parametrize(("d", "min_size"), [(1, 2), (1, 300), (3, None)])
def test_bounds_pass_over_no_better_cut(monkeypatch, penalty, d, min_size):
    rng = np.random.default_rng(d)
    X = series(d, [*rng.integers(20, 700, 12), 3000], d, shift=0.6)
    monkeypatch.setattr(greedy, "FEWEST_BLOCKS", 1)
    bounded = segment(X, "greedy", penalty, min_size)
    monkeypatch.setattr(greedy, "FEWEST_BLOCKS", len(X))
    scanned = segment(X, "greedy", penalty, min_size)
    assert bounded.breakpoints == scanned.breakpoints != []
    np.testing.assert_allclose(bounded.scores, scanned.scores, atol=1e-7)


def test_cuts_that_come_off_one_end_do_not_rescan_the_rest(monkeypatch):
    costed = []

    def counting(find):
        return lambda *arguments: costed.append(find(*arguments)) or costed[-1]

    monkeypatch.setattr(greedy, "run_costs", counting(greedy.run_costs))
    monkeypatch.setattr(blocks, "cost_table", counting(blocks.cost_table))
    x = np.random.default_rng(0).normal(size=200_000) + np.repeat([0, 5] * 25, 4000)
    assert len(segment(x, "greedy", 100).breakpoints) >= 49
    assert sum(costs.size for costs in costed) < 10 * len(x)


@pytest.mark.parametrize(
    ("penalty", "half"), [("listing", 1.221215 / 2), ("per-segment", -0.066665), ("schwarz", -1.45296)]
)
def test_scores_of_each_named_penalty(penalty, half):
    signs = (-1.0) ** np.arange(31)
    assert best_split(np.append(signs, signs + 0.6), penalty, 31).score / 2 == pytest.approx(half, abs=1e-6)


def test_scores_and_estimates():
    X = series(1, [100, 120, 90], 3, shift=4)
    found = segment(X, penalty=60)
    assert found.breakpoints == [100, 220]
    assert found.scores[1] == pytest.approx(cost(X[100:]) - cost(X[100:220]) - cost(X[220:]) - 60)
    curve = found.score_curve()
    np.testing.assert_allclose(curve[found.breakpoints], found.scores)
    assert curve[200] == pytest.approx(cost(X[100:]) - cost(X[100:200]) - cost(X[200:]) - 60)
    assert np.isfinite(curve[9:302]).all()
    for part, (start, stop) in zip(found.segments, pairwise([0, 100, 220, 310]), strict=True):
        assert (part.start, part.stop) == (start, stop)
        np.testing.assert_allclose(part.mean, X[start:stop].mean(axis=0))
        np.testing.assert_allclose(part.covariance, np.cov(X[start:stop].T, bias=True))


ROW = np.arange(900)[:, None]
DISGUISES = {
    "offset": lambda X: X + 1e8,
    "scale": lambda X: X * 1e-6,
    "mixed scales": lambda X: X * [1e-100, 1, 1e100],
    "constant column": lambda X: np.insert(X, 1, 0.1, axis=1),
    "collinear column": lambda X: np.column_stack([X, X @ [0.3, -2, 0] + 7]),
    "collinear at an offset": lambda X: np.column_stack([X + 1e8, (X + 1e8) @ [0.3, -2, 0]]),
    "collinear in single precision": lambda X: np.column_stack([X, X @ [0.3, -2, 0]]).astype(np.float32),
    "jump": lambda X: X + 1e8 * (ROW >= 450),
    "jump in one column": lambda X: X + [0, 1e8, 0] * (ROW >= 450),
    "two jumps": lambda X: X + [1e8, 1e8, 0] * (ROW >= 300) + [0, -1e8, 1e8] * (ROW >= 600),
}


@pytest.mark.parametrize("penalty", ["auto", "schwarz", 70])
@pytest.mark.parametrize("method", ["exact", "greedy"])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_same_cuts_in_disguise(disguise, method, penalty):
    X = series(5, [150] * 6, 3, shift=4)
    found = segment(DISGUISES[disguise](X), method, penalty)
    assert found.breakpoints == segment(X, method, penalty).breakpoints == [150, 300, 450, 600, 750]
    assert len(found.ignored_columns) == disguise.startswith("co")


NOISES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "three columns": lambda rng, n: rng.normal(size=(n, 3)),
    "uniform": lambda rng, n: rng.random(n),
    "counts": lambda rng, n: rng.poisson(1.0, n),
    "coin": lambda rng, n: rng.integers(2, size=n),
    "memory": lambda rng, n: lfilter([1], [1, -0.5], rng.normal(size=n)),
}


@pytest.mark.parametrize("noise", NOISES)
def test_the_default_seldom_cuts_noise(noise):
    rng = np.random.default_rng(0)
    cut = [bool(segment(NOISES[noise](rng, n)).breakpoints) for n in (200, 500) for _ in range(100)]
    assert np.mean(cut) <= 0.03


def test_the_listing_cuts_noise_as_the_default_must_not():
    rng = np.random.default_rng(0)
    assert np.mean([best_split(rng.normal(size=500), "listing").score > 0 for _ in range(100)]) > 0.3


def test_the_default_sees_through_spikes_memory_and_drift():
    rng = np.random.default_rng(3)
    noise, step = rng.normal(size=600), np.repeat([0, 1], 300)
    spiked = noise + 4 * step
    spiked[[80, 410, 411]] += 50
    assert segment(spiked).breakpoints == [300]
    assert {80, 410, 411} <= set(segment(spiked).spikes)
    assert segment(lfilter([1], [1, -0.8], noise) + 12 * step).breakpoints == [300]
    assert segment(np.arange(600) + noise).breakpoints == []
    assert segment(noise * (1 + 3 * step)).breakpoints == [pytest.approx(300, abs=5)]
    assert best_split(spiked, "auto").index == 300


@pytest.mark.parametrize("penalty", ["auto", "schwarz"])
def test_constant_runs_and_constant_series(penalty):
    found = segment(np.repeat([1.0, 5.0, 2.0], 40), penalty=penalty)
    assert found.breakpoints == [40, 80]
    assert np.isfinite(found.scores).all()
    assert segment(np.ones((50, 2)), penalty=penalty).ignored_columns == [0, 1]


def test_progress_is_reported():
    seen = []
    segment(series(0, [5000, 5000], 1), penalty=30, progress=lambda *pair: seen.append(pair))
    assert len(seen) > 1
    assert seen == sorted(seen)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, 2]] * 7 + [[3, np.nan]], {}, "NaN in row 7, column 1"),
        (np.ma.masked_equal([1, 2, 3], 2), {}, "NaN in row 1"),
        ([[1, 2], [3]], {}, "row 1 of X has 1 values"),
        ([[1, 2], [3, "four"]], {}, "'four' in row 1, column 1"),
        ([1j, 2], {}, "real numbers"),
        ([], {}, "rows and columns"),
        ([1.0], {}, "too few rows"),
        (np.arange(9.0), {}, "too few rows"),
        (series(0, [4], 100), {}, "rows must be times"),
        (np.append(series(0, [30], 1), 1e300), {}, "row 30"),
        (series(0, [50], 3), {"min_size": 3}, "at least 4"),
        (np.arange(50), {"penalty": "aic"}, "'schwarz'"),
        (np.arange(50), {"penalty": -1}, "at least 0"),
        (np.arange(50), {"method": "pelt"}, "'greedy'"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        segment(X, **options)
