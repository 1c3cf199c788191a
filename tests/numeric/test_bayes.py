"""Naive Bayes and the evidence of two-valued data, against mpmath and scikit-learn."""

import math

import mpmath as mp
import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB

from numeric import BayesianNaiveBayes, bernoulli_evidence


def switches(n, classes=2):
    """Three features that depend on the class, and five that do not."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=n)
    chances = np.column_stack(
        [np.tile(np.linspace(0.15, 0.85, classes), (3, 1)).T, np.full((classes, 5), 0.3)]
    )
    return (rng.random((n, 8)) < chances[y]).astype(float), y


def marginal(values, r_plus, r_minus):
    plus, minus = mp.mpf(int(values.sum())) + r_plus, mp.mpf(int((1 - values).sum())) + r_minus
    return mp.log(mp.beta(plus + 1, minus + 1) / mp.beta(mp.mpf(r_plus) + 1, mp.mpf(r_minus) + 1))


@pytest.mark.parametrize("select", [True, False])
@pytest.mark.parametrize("prior", [(0, 0), (2.5, 1)])
@pytest.mark.parametrize(("n", "classes"), [(12, 2), (200_000, 2), (500, 4)])
def test_evidence_matches_mpmath(n, classes, prior, select):
    X, y = switches(n, classes)
    model = BayesianNaiveBayes(*prior, select=select).fit(2 * X - 1, y)
    with mp.workdps(70):
        kept = [mp.fsum(marginal(x[y == k], *prior) for k in range(classes)) for x in X.T]
        dropped = [marginal(x, *prior) for x in X.T]
        labels = mp.fprod(map(mp.factorial, np.bincount(y).tolist())) / mp.rf(classes, n)
        total = mp.log(labels) + mp.fsum(map(max, kept, dropped, strict=True) if select else kept)
        factors = [float(a - b) for a, b in zip(kept, dropped, strict=True)]
        assert abs(model.evidence(digits=50).exact / total - 1) < 1e-50
    assert model.log_evidence_ == pytest.approx(float(total), rel=1e-12)
    assert model.evidence().exact == pytest.approx(float(total), rel=1e-12)
    np.testing.assert_allclose(model.log_bayes_factors_, factors, rtol=1e-12)


def test_a_feature_is_kept_where_the_courses_rule_would_drop_it():
    model = BayesianNaiveBayes(1, 1).fit(np.repeat([[1], [-1]], 3, axis=0), np.repeat([1, -1], 3))
    assert math.exp(-model.log_bayes_factors_[0]) == pytest.approx(5 / 21)
    assert model.selected_.tolist() == [True]


def test_dropped_features_do_not_vote():
    X, y = switches(2000)
    model = BayesianNaiveBayes().fit(X, y)
    assert model.selected_.tolist() == [True] * 3 + [False] * 5
    np.testing.assert_allclose(
        model.predict_proba(X), BayesianNaiveBayes().fit(X[:, :3], y).predict_proba(X[:, :3])
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_the_predictive_is_a_ratio_of_evidences(classes):
    X, y = switches(30, classes)
    model = BayesianNaiveBayes(2, 0.5, select=False)
    joint = np.exp([model.fit(X, np.append(y[:-1], k)).log_evidence_ for k in range(classes)])
    np.testing.assert_allclose(model.fit(X[:-1], y[:-1]).predict_proba(X[-1:])[0], joint / joint.sum())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix, np.float32])
@pytest.mark.parametrize("binarize", [0.0, 0.3])
def test_binarize_is_as_in_bernoulli_nb(form, binarize):
    X, y = switches(300, 3)
    X = form(X * np.random.default_rng(1).random(X.shape).round(1))
    peer = BernoulliNB(binarize=binarize, class_prior=(np.bincount(y) + 1) / 303).fit(X, y)
    model = BayesianNaiveBayes(select=False, binarize=binarize).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), rtol=1e-5)


def test_repeated_sparse_entries_add_up_and_the_matrix_is_left_alone():
    X = sparse.csr_array((np.array([0.5, 0.5, 1]), np.int32([0, 0, 0]), np.int32([0, 2, 3, 3])), (3, 1))
    assert BayesianNaiveBayes(binarize=None).fit(X, [0, 1, 1]).feature_count_.tolist() == [[1], [1]]
    assert X.nnz == 3


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_without_binarize_other_values_are_rejected(form):
    model = BayesianNaiveBayes(binarize=None).fit(form(np.array([[1.0, 0], [-1, 1]])), [0, 1])
    with pytest.raises(ValueError, match=r"0\.5 in row 1, column 0"):
        model.predict(form(np.array([[1, 0], [0.5, 1]])))
    with pytest.raises(ValueError, match="column 1 of X holds both -1 and 0"):
        model.fit(form(np.array([[1.0, 0], [1, -1]])), [0, 1])


@pytest.mark.parametrize("counts", [(3, 1, 0, 0), (900, 900, 2, 0.5), (10**9, 1, 0, 0), (0, 7, 1, 1)])
def test_three_evidences_match_mpmath(counts):
    with mp.workdps(80):
        plus, minus, r_plus, r_minus = map(mp.mpf, counts)
        a, b, n, normaliser = plus + r_plus, minus + r_minus, plus + minus, mp.beta(r_plus + 1, r_minus + 1)
        mode = a / (a + b)
        width = mp.sqrt(2 * mp.pi / (a / mode**2 + b / (1 - mode) ** 2))
        wanted = {
            "exact": mp.log(mp.beta(a + 1, b + 1) / normaliser),
            "laplace": mp.log(mode**a * (1 - mode) ** b * width / normaliser),
            "bic": mp.log((plus / n) ** plus * (minus / n) ** minus / mp.sqrt(n)),
        }
        for digits, error in ((None, 1e-12), (60, 1e-60)):
            found = bernoulli_evidence(*counts, digits=digits)
            assert all(abs(getattr(found, name) / value - 1) < error for name, value in wanted.items())


def test_laplaces_error_falls_as_one_over_n_and_bics_stays():
    small, large = bernoulli_evidence(300, 100), bernoulli_evidence(30_000, 10_000)
    assert (small.laplace - small.exact) / (large.laplace - large.exact) == pytest.approx(100, rel=0.01)
    assert large.exact - large.bic == pytest.approx(math.log(2 * math.pi * 3 / 16) / 2, abs=1e-4)


def test_laplace_does_not_apply_at_the_edge():
    found = bernoulli_evidence(3, 0)
    assert math.isnan(found.laplace)
    assert found.exact == pytest.approx(math.log(1 / 4))
    with pytest.raises(ValueError, match="minus must be a whole number"):
        bernoulli_evidence(3, -1)
