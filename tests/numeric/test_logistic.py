"""Logistic regression against scikit-learn, statsmodels and mpmath."""

import mpmath as mp
import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.exceptions import ConvergenceWarning
from statsmodels.discrete.discrete_model import Logit, MNLogit

from numeric import LogisticRegression, SeparableError


def examples(n, d, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 1)) + 1
    return X, (X @ rng.normal(size=(d, classes)) / d**0.5 + rng.gumbel(size=(n, classes))).argmax(axis=1)


def assert_matches_scikit_learn(X, y, atol, C=1.0, **options):
    solver = "newton-cg" if X.shape[1] > 200 else "newton-cholesky"
    peer = linear_model.LogisticRegression(alpha=1 / C, solver=solver, tol=1e-12, **options).fit(X, y)
    model = LogisticRegression(C, **options).fit(X, y)
    np.testing.assert_allclose(model.coef_, peer.coef_, atol=atol)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=10 * atol)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{"C": 0.01}, {"C": 100}, {"fit_intercept": False}])
def test_weights_match_scikit_learn(form, classes, options):
    X, y = examples(400, 6, classes)
    X[X < 2] = 0
    assert_matches_scikit_learn(form(X), y, 1e-6 if form is np.asarray else 1e-5, **options)


@pytest.mark.parametrize("classes", [2, 3])
def test_tall_data_with_a_feature_that_a_sample_would_miss(classes):
    X, y = examples(30_000, 5, classes)
    X[:, 0] = 0
    X[:6, 0] = 30
    assert_matches_scikit_learn(X, y, 1e-5, C=100)


@pytest.mark.parametrize("classes", [2, 3])
def test_wide_sparse_data(classes):
    rng = np.random.default_rng(0)
    X = sparse.csr_array((rng.random(20_000), rng.integers((1000, 6000), size=(20_000, 2)).T), (1000, 6000))
    assert_matches_scikit_learn(X, rng.integers(classes, size=1000), 1e-4)


@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_wine, datasets.load_digits])
def test_real_data_in_its_own_units(load):
    assert_matches_scikit_learn(*load(return_X_y=True), 1e-4)


def test_few_rows_of_wild_features_reach_the_optimum():
    rng = np.random.default_rng(0)
    X, y = rng.standard_cauchy((8, 150)) * 10 ** rng.uniform(-4, 5, 150), np.arange(8) % 3
    model = LogisticRegression(1e4).fit(X, y)
    assert -1e-8 < model.predict_log_proba(X)[range(8), y].sum() <= 0
    assert model.score(X, y) == 1


def test_an_offset_changes_only_the_intercept():
    X, y = examples(500, 3)
    near, far = (LogisticRegression(np.inf).fit(x, y) for x in (X, X + 1e8))
    np.testing.assert_allclose(far.coef_, near.coef_, atol=1e-6)
    np.testing.assert_allclose(far.summary(X + 1e8, y).coef_errors, near.summary(X, y).coef_errors, rtol=1e-6)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_weights_errors_and_bic_match_statsmodels(offset):
    X, y = examples(500, 4)
    X[:, 0] += offset
    peer = Logit(y, np.column_stack([X, np.ones(500)])).fit(disp=0)
    model = LogisticRegression(np.inf).fit(X, y)
    summary = model.summary(X, y)
    np.testing.assert_allclose(np.append(model.coef_, model.intercept_), peer.params, rtol=1e-6)
    np.testing.assert_allclose(np.append(summary.coef_errors, summary.intercept_errors), peer.bse, rtol=1e-6)
    assert (summary.log_likelihood, summary.bic) == pytest.approx((peer.llf, -peer.bic / 2))


def test_multinomial_weights_and_errors_match_statsmodels():
    X, y = examples(600, 2, classes=3)
    peer = MNLogit(y, np.column_stack([X, np.ones(600)])).fit(disp=0)
    model = LogisticRegression(np.inf).fit(X, y)
    summary = model.summary(X, y)
    # The peer measures each class against the first, and we against their mean.
    centring = np.kron((np.eye(3) - 1 / 3)[:, 1:], np.eye(3))
    weights, covariance = centring @ peer.params.T.ravel(), centring @ peer.cov_params() @ centring.T
    np.testing.assert_allclose(np.column_stack([model.coef_, model.intercept_]).ravel(), weights, atol=1e-6)
    errors = np.column_stack([summary.coef_errors, summary.intercept_errors]).ravel()
    np.testing.assert_allclose(errors, np.sqrt(covariance.diagonal()), rtol=1e-7)
    assert summary.bic == pytest.approx(-peer.bic / 2)


def test_laplace_evidence_matches_mpmath_and_is_near_the_integral():
    X, y = examples(60, 1)
    with mp.workdps(40):

        def log_joint(w):
            losses = (
                mp.log1p(mp.exp((1 - 2 * t) * w * x))
                for x, t in zip(X[:, 0].tolist(), y.tolist(), strict=True)
            )
            return mp.log(mp.npdf(w, 0, mp.sqrt(2))) - mp.fsum(losses)

        peak = mp.findroot(lambda w: mp.diff(log_joint, w), 0)
        laplace = log_joint(peak) + mp.log(2 * mp.pi / -mp.diff(log_joint, peak, 2)) / 2
    exact = mp.log(mp.quad(lambda w: mp.exp(log_joint(w) - laplace), [peak - 4, peak, peak + 4])) + laplace
    found = LogisticRegression(2, fit_intercept=False).fit(X, y).summary(X, y).log_evidence
    assert found == pytest.approx(float(laplace), rel=1e-12)
    assert found == pytest.approx(float(exact), abs=0.02)


def separable_cases():
    X, y = examples(300, 3)
    flag = (np.arange(300) < 20) & (y == 1)
    yield "wholly", X, X[:, 0] > X[:, 1]
    yield "by a hair", X, X[:, 0] > np.sort(X[:, 0])[150]
    yield "by one flag", np.column_stack([X, flag]), y
    yield "by one flag, sparse", sparse.csr_array(np.column_stack([X, flag])), y
    yield "with ties on the boundary", np.array([[0.0], [1], [1], [2]]), [0, 0, 1, 1]
    yield "one class of three", *datasets.load_iris(return_X_y=True)
    yield "in raw units", *datasets.load_breast_cancer(return_X_y=True)
    yield "with more columns than rows", *examples(10, 30)
    X, y = examples(40_000, 3)
    yield "one row in many", np.column_stack([X, np.arange(40_000) == 7]), y


@pytest.mark.parametrize("case", list(separable_cases()), ids=lambda case: case[0])
def test_separable_data_is_reported(case):
    _, X, y = case
    with pytest.raises(SeparableError, match="separable"):
        LogisticRegression(np.inf).fit(X, y)
    assert np.isfinite(LogisticRegression(1e4).fit(X, y).coef_).all()


def test_barely_overlapping_data_is_not_called_separable():
    X = np.append(np.linspace(-1, 1, 2000), 1e5)[:, None]
    y = X[:, 0] > 0
    y[[999, 1000]] = True, False
    model = LogisticRegression(np.inf).fit(X, y)
    assert model.coef_[0, 0] > 1000
    assert np.abs((model.predict_proba(X)[:, 1] - y) @ X).max() < 1e-9


@pytest.mark.parametrize(
    "extra", [lambda X: X[:, 0] - 2 * X[:, 2], lambda X: X[:, 0] * 0 + 3, lambda X: X[:, 0] * 0]
)
def test_an_undetermined_weight_is_named(extra):
    X, y = examples(200, 3)
    with pytest.raises(ValueError, match="column 3 of X is constant or a combination"):
        LogisticRegression(np.inf).fit(np.column_stack([X, extra(X)]), y)


def test_a_summary_refuses_other_data_and_a_short_fit_warns():
    X, y = examples(200, 3)
    with pytest.raises(ValueError, match="data given to `fit`"):
        LogisticRegression().fit(X, y).summary(X[:100], y[:100])
    with pytest.warns(ConvergenceWarning):
        LogisticRegression(max_iter=1).fit(X, y)
    with pytest.raises(ValueError, match="C, if not"):
        LogisticRegression(0).fit(X, y)
