"""Boosting against plain references, and the course's claims about it."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit
from sklearn.datasets import make_hastie_10_2
from sklearn.ensemble import HistGradientBoostingClassifier

from numeric import BoostedClassifier

X, Y = make_hastie_10_2(14_000, random_state=0)
TRAIN, TEST = (X[:4000], Y[:4000]), (X[4000:], Y[4000:])
LOSSES = {"logistic": lambda z: np.logaddexp(0, -z), "exponential": lambda z: np.exp(-z)}
WEIGHTS = {"logistic": lambda z: expit(-z), "exponential": lambda z: np.exp(-z)}


def sides(X):
    """For every feature and threshold, which rows lie at or below it."""
    return np.concatenate([column <= column[:, None] for column in X.T])


@pytest.mark.parametrize("loss", LOSSES)
def test_line_search_is_the_courses_algorithm(loss):
    x, y = X[:300, :3], Y[:300]
    stumps = 2.0 * sides(x) - 1
    stumps, scores = np.concatenate([stumps, -stumps]), np.zeros(len(y))
    model = BoostedClassifier(8, loss=loss, algorithm="line-search").fit(x, y)
    for learner, found in zip(model.learners_, model.staged_decision_function(x), strict=True):
        weights, h = WEIGHTS[loss](y * scores), np.sign(learner(x))
        assert (h != y) @ weights == pytest.approx(((stumps != y) @ weights).min())
        vote = minimize_scalar(lambda a, f=scores, h=h: LOSSES[loss](y * (f + a * h)).sum()).x
        np.testing.assert_allclose(found, scores + vote * h, atol=1e-6)
        scores = found


@pytest.mark.parametrize("loss", LOSSES)
def test_newton_stumps_minimise_the_second_order_loss(loss):
    x, y = X[:200, :5], Y[:200]
    left, scores = sides(x), np.zeros(len(y))
    for found in BoostedClassifier(30, loss=loss, learning_rate=0.7).fit(x, y).staged_decision_function(x):
        w = WEIGHTS[loss](y * scores)
        g, h = y * w, w * (1 - w) if loss == "logistic" else w
        best = left[sum((side @ g) ** 2 / (side @ h + 1) for side in (left, ~left)).argmax()]
        scores += 0.7 * sum(side * (side @ g) / (side @ h + 1) for side in (best, ~best))
        np.testing.assert_allclose(found, scores, atol=1e-10)


def test_error_is_within_half_a_point_of_another_librarys_stumps():
    peer = HistGradientBoostingClassifier(max_iter=200, max_depth=1, learning_rate=1, early_stopping=False)
    assert BoostedClassifier(200).fit(*TRAIN).score(*TEST) > peer.fit(*TRAIN).score(*TEST) - 0.005


@pytest.mark.parametrize("algorithm", ["newton", "line-search"])
def test_radial_basis_ensembles_shatter(algorithm):
    points = 2.0 * np.arange(6)[:, None]
    for labels in product([-1, 1], repeat=6):
        if len(set(labels)) == 2:
            model = BoostedClassifier(12, learner="rbf", beta=1, algorithm=algorithm).fit(points, labels)
            assert tuple(model.predict(points)) == labels


def test_margin_errors_fall_and_the_test_error_does_not_rise_again():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3300, 2))
    y = np.sign(x.sum(axis=1))
    model = BoostedClassifier(150, algorithm="line-search").fit(x[:300], y[:300])
    train, margin = model.staged_errors(x[:300], y[:300]), model.staged_margin_errors(x[:300], y[:300], 0.1)
    test = model.staged_errors(x[300:], y[300:])
    assert train[-1] == 0
    assert margin[-1] < margin[:10].mean() * 0.75
    assert test[-1] < min(test[0] / 3, test.min() + 0.01)
    np.testing.assert_array_equal(model.staged_margin_errors(x[:300], y[:300], 0), train)


@pytest.mark.parametrize("learner", ["stump", "rbf"])
def test_stages_end_at_the_model_and_margins_are_shares_of_the_vote(learner):
    x, y = X[:300], np.where(Y[:300] > 0, "out", "in")
    model = BoostedClassifier(20, learner=learner).fit(x, y)
    *_, margins = model.staged_margins(x, y)
    np.testing.assert_allclose(margins, Y[:300] * model.decision_function(x) / model.votes_.sum())
    assert np.abs(margins).max() <= 1
    assert model.staged_errors(x, y)[-1] == pytest.approx(1 - model.score(x, y))
    np.testing.assert_array_equal(list(model.staged_predict(x))[-1], model.predict(x))


@pytest.mark.parametrize("loss", LOSSES)
def test_a_perfect_learner_gets_a_finite_vote(loss):
    x, y = np.arange(10.0)[:, None], np.arange(10) > 3
    searched = BoostedClassifier(loss=loss, algorithm="line-search").fit(x, y)
    assert searched.perfect_
    assert searched.votes_ == pytest.approx([18.0218], abs=1e-4)
    assert searched.learners_[0].threshold == 3.5
    newton = BoostedClassifier(5000, loss=loss).fit(x, y)
    assert np.isfinite(newton.decision_function(x)).all()
    assert newton.score(x, y) == searched.score(x, y) == 1


def test_the_line_search_goes_on_after_every_weight_would_underflow():
    x, y = np.arange(3.0)[:, None], np.array([1, -1, 1])
    model = BoostedClassifier(4000, algorithm="line-search").fit(x, y)
    assert (y * model.decision_function(x)).min() > 800
    assert model.votes_[-1] == pytest.approx(np.log((1 + 5**0.5) / 2) * 1.5)  # Boosting's golden cycle.


@pytest.mark.parametrize("loss", LOSSES)
def test_probabilities_are_the_shares_of_the_classes(loss):
    x, y = np.repeat([[0.0], [1.0]], 100, axis=0), np.append(np.arange(100) < 20, np.arange(100) < 70)
    np.testing.assert_allclose(
        BoostedClassifier(loss=loss).fit(x, y).predict_proba([[0], [1]])[:, 1], [0.2, 0.7]
    )


def test_a_common_value_leaves_bins_for_the_rare_ones():
    x = np.append(np.zeros(50_000), np.arange(1.0, 501))[:, None]
    assert BoostedClassifier(5).fit(x, x[:, 0] > 250).score(x[-500:], x[-500:, 0] > 250) > 0.99


def test_neighbouring_doubles_are_told_apart():
    x = np.array([[1.0], [np.nextafter(1, 2)], [np.nextafter(np.nextafter(1, 2), 2)]])
    assert BoostedClassifier().fit(x, [0, 1, 0]).predict(x).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "options",
    [{"n_estimators": 0}, {"loss": "hinge"}, {"learning_rate": 2}, {"beta": -1}, {"max_candidates": 1}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        BoostedClassifier(**options).fit(*TRAIN)
