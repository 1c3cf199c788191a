"""Time `numeric` beside its fastest peer at equal accuracy. Needs the `bench` extra.

python tests/benchmarks/numeric_speed.py [exact greedy split boost logistic bayes] [--other] [--threads N]
"""

import argparse
import time
import warnings
from functools import partial

import fastcpd
import glum
import lightgbm
import numeric_data as data
import numpy as np
import statsmodels.api as sm
from scipy import sparse
from skchange.detectors import PELT, SeededBinarySegmentation
from skchange.interval_scorers import GaussianCost, MultivariateGaussianCost, MultivariateGaussianScore
from sklearn import linear_model
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.naive_bayes import BernoulliNB
from threadpoolctl import threadpool_limits

import numeric

MIN_SIZE = 31
GAP = 1e-8  # A fit is accurate if its objective is within this share of the least.


def penalty_for(X):
    n, d = X.shape
    return (1 + d + d * (d + 1) / 2) * np.log(n)


def our_cuts(X, method):
    return numeric.segment(X, method, penalty_for(X), MIN_SIZE).breakpoints


def agreement(ours, theirs):
    same = len(set(ours) & set(map(int, theirs)))
    return f"{len(ours)} cuts, {len(theirs)} by the peer, {same} the same"


def exact(n, d, segments):
    X = data.series(n, d, segments)

    def skchange(X):
        cost = MultivariateGaussianCost(store_cov=True) if d > 1 else GaussianCost()
        return PELT(cost, penalty_for(X), min_segment_length=MIN_SIZE).fit(X).predict(X)

    def fast(X):
        options = {"beta": penalty_for(X) / 2, "cost_adjustment": "BIC", "cp_only": True}
        return fastcpd.detect_meanvariance(X, **options).cp_set

    skchange(X[:200])
    peers = {"skchange PELT": partial(skchange, X)}
    if d == 1:  # It has no least length, so with more columns it cuts hundreds of singular segments.
        peers["fastcpd"] = partial(fast, X)
    return partial(our_cuts, X, "exact"), peers, agreement


def greedy(n, d, segments):
    X = data.series(n, d, segments)

    def skchange(X, longest):
        score = MultivariateGaussianScore(apply_bartlett_correction=False, store_cov=True)
        options = {"min_subinterval_length": MIN_SIZE, "max_interval_length": longest, "growth_factor": 2.0}
        return SeededBinarySegmentation(score, penalty_for(X), **options).fit(X).predict(X)

    # Short intervals are faster, so the peer gets the shortest with which it finds every change.
    jobs = (partial(skchange, X, 200 * 2**k) for k in range(10))
    peer = next(job for job in jobs if len(job()) >= segments - 1)
    return partial(our_cuts, X, "greedy"), {"skchange seeded": peer}, agreement


def split(n, d):
    X = data.series(n, d, 2)

    def skchange(X):
        score = MultivariateGaussianScore(apply_bartlett_correction=False, store_cov=True).fit(X)
        cuts = np.arange(MIN_SIZE, len(X) - MIN_SIZE + 1)
        runs = np.column_stack([0 * cuts, cuts, 0 * cuts + len(X)])
        return [cuts[score.evaluate(score.precompute(X), runs).argmax()]]

    skchange(X[:200])
    ours = lambda: [numeric.best_split(X, min_size=MIN_SIZE).index]  # noqa: E731
    return ours, {"skchange": partial(skchange, X)}, agreement


def boost(n, d, rounds):
    (X, y), (X_test, y_test) = data.spheres(n, d), data.spheres(20_000, d, seed=1)
    stumps = {"learning_rate": 1.0, "max_depth": 1}
    peers = {
        "HistGradientBoosting": HistGradientBoostingClassifier(
            max_iter=rounds, early_stopping=False, **stumps
        ),
        "LightGBM": lightgbm.LGBMClassifier(n_estimators=rounds, n_jobs=THREADS, verbose=-1, **stumps),
    }

    def errors(ours, theirs):
        return "test error {:.2%}, peer {:.2%}".format(*(1 - m.score(X_test, y_test) for m in (ours, theirs)))

    fits = {name: partial(peer.fit, X, y) for name, peer in peers.items()}
    return partial(numeric.BoostedClassifier(rounds).fit, X, y), fits, errors


def logistic(make, *shape, C=1.0, **options):
    X, y = make(*shape, **options)
    classes, tall = y.max() + 1, not sparse.issparse(X)

    def objective(model):
        if hasattr(model, "params"):
            return -model.llf
        chances = model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)
        return log_loss(y, chances, normalize=False) + np.sum(model.coef_**2) / (2 * C)

    least = objective(numeric.LogisticRegression(C, tol=1e-8).fit(X, y))
    makers = {
        f"scikit-learn {solver}": partial(
            linear_model.LogisticRegression, alpha=1 / C, solver=solver, max_iter=5000
        )
        for solver in ["lbfgs", "newton-cg", *["newton-cholesky"] * tall]
    }
    if classes == 2 and tall:
        family = {"family": "binomial", "alpha": 1 / (C * len(y))}
        makers["glum"] = lambda tol: glum.GeneralizedLinearRegressor(gradient_tol=tol, **family)
    peers = {}
    for name, make_peer in makers.items():  # Each peer gets the loosest tolerance that is accurate.
        fits = (partial(make_peer(tol=10.0**-k).fit, X, y) for k in range(3, 11))
        if fit := next((fit for fit in fits if objective(fit()) - least <= GAP * least), None):
            peers[name] = fit
    if np.isinf(C):
        design = sm.add_constant(X)
        peers["statsmodels"] = lambda: sm.Logit(y, design).fit(disp=0)

    def gaps(ours, theirs):
        return "objective gap {:.0e}, peer {:.0e}".format(
            *(abs(objective(m) / least - 1) for m in (ours, theirs))
        )

    return partial(numeric.LogisticRegression(C).fit, X, y), peers, gaps


def bayes(make, *shape, **options):
    X, y = make(*shape, **options)

    def run(model):
        return model.fit(X, y).predict(X)

    ours = partial(run, numeric.BayesianNaiveBayes(select=False, binarize=None))
    peers = {"BernoulliNB": partial(run, BernoulliNB(binarize=None))}
    return ours, peers, lambda ours, theirs: f"{np.mean(ours == theirs):.2%} of predictions the same"


def milliseconds(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


TARGETS = {
    "exact 2,000 × 13": partial(exact, 2000, 13, 5),
    "exact 10,000 × 13": partial(exact, 10_000, 13, 10),
    "exact 1,000,000 × 1": partial(exact, 1_000_000, 1, 1000),
    "greedy 100,000 × 13": partial(greedy, 100_000, 13, 20),
    "split 100,000 × 13": partial(split, 100_000, 13),
    "boost 2,000 × 10": partial(boost, 2000, 10, 200),
    "boost 100,000 × 20": partial(boost, 100_000, 20, 200),
    "logistic correlated 200,000 × 50": partial(logistic, data.regression, 200_000, 50, 0.9),
    "logistic uncorrelated 200,000 × 50": partial(logistic, data.regression, 200_000, 50),
    "logistic small 1,000 × 10": partial(logistic, data.regression, 1000, 10),
    "logistic small 1,000 × 10, no penalty": partial(logistic, data.regression, 1000, 10, C=np.inf),
    "logistic sparse 100,000 × 20,000, uneven": partial(logistic, data.documents, 100_000, 20_000, 50),
    "logistic sparse 100,000 × 20,000, even": partial(logistic, data.documents, 100_000, 20_000, 50, False),
    "bayes 100,000 × 100": partial(bayes, data.switches, 100_000, 100),
}
OTHER_SHAPES = {
    "exact 5,000 × 4": partial(exact, 5000, 4, 6),
    "exact 3,000 × 25": partial(exact, 3000, 25, 4),
    "exact 10,000 × 13, changes too weak to cut": partial(exact, 10_000, 13, 60),
    "greedy 30,000 × 5": partial(greedy, 30_000, 5, 50),
    "split 20,000 × 25": partial(split, 20_000, 25),
    "boost 20,000 × 100": partial(boost, 20_000, 100, 100),
    "boost 400,000 × 11": partial(boost, 400_000, 11, 50),
    "logistic 20,000 × 300": partial(logistic, data.regression, 20_000, 300, 0.5),
    "logistic 1,000,000 × 8": partial(logistic, data.regression, 1_000_000, 8, 0.5),
    "logistic 50,000 × 30, 5 classes": partial(logistic, data.regression, 50_000, 30, 0.7, 5),
    "logistic sparse 20,000 × 50,000": partial(logistic, data.documents, 20_000, 50_000, 100),
    "bayes 5,000 × 2,000": partial(bayes, data.switches, 5000, 2000),
    "bayes 100,000 × 50, 10 classes": partial(bayes, data.switches, 100_000, 50, 10),
    "bayes sparse 100,000 × 20,000": partial(bayes, data.documents, 100_000, 20_000, 50, binary=True),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="run only the cases whose names start so")
    parser.add_argument("--other", action="store_true", help="shapes other than those with targets")
    parser.add_argument("--threads", type=int, default=1, help="above 1, times are wall-clock, not CPU")
    arguments = parser.parse_args()
    THREADS = arguments.threads
    timed = partial(
        data.best_time, repeats=15, clock=time.process_time if THREADS == 1 else time.perf_counter
    )
    warnings.simplefilter("ignore")
    print("| Case | numeric, ms | Fastest peer | Peer, ms | Ratio | Accuracy |\n|---|--:|---|--:|--:|---|")
    for name, case in (OTHER_SHAPES if arguments.other else TARGETS).items():
        if name.startswith(tuple(arguments.jobs) or ""):
            with threadpool_limits(THREADS):
                ours, peers, compare = case()
                ours()
                our_time, our_result = timed(ours)
                runs = {peer: timed(job, budget=2.0) for peer, job in peers.items()}
            peer = min(runs, key=lambda peer: runs[peer][0])
            peer_time, peer_result = runs[peer]
            figures = (
                f"{milliseconds(our_time)} | {peer} | {milliseconds(peer_time)} | {peer_time / our_time:.1f}×"
            )
            print(f"| {name} | {figures} | {compare(our_result, peer_result)} |", flush=True)
