"""What the three classifiers share: scikit-learn's contract, and errors that name the row."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

from numeric import BayesianNaiveBayes, BoostedClassifier, LogisticRegression

CLASSIFIERS = [BayesianNaiveBayes, BoostedClassifier, LogisticRegression]
X, Y = np.eye(4)[:, :2], [0, 1, 0, 1]


@pytest.mark.parametrize(
    "model",
    [*(kind() for kind in CLASSIFIERS), BoostedClassifier(20, learner="rbf", algorithm="line-search")],
    ids=repr,
)
def test_check_estimator(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (np.where(np.eye(4, 2, -2), np.nan, X), Y, "NaN in row 2, column 0"),
        ([[0, 1], [1, 0], [1, np.inf], [0, 0]], Y, "inf in row 2, column 1"),
        ([[0, 1], [1, 0], [1], [0, 0]], Y, "row 2 of X has 1 values"),
        ([[0, 1], [1, 0], [1, "one"], [0, 0]], Y, "'one' in row 2, column 1"),
        (X, [1, 1, 1, 1], "only one class"),
        (X, [0, 1, np.nan, 1], "y holds NaN in row 2"),
        (X, ["a", "b", None, "a"], "no label in row 2"),
        (X, [0, 1, 0], "4 rows, but y has 3"),
    ],
)
def test_bad_input_is_named(kind, features, labels, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(features, labels)


@pytest.mark.parametrize("kind", [BayesianNaiveBayes, LogisticRegression])
def test_a_sparse_nan_is_named(kind):
    with pytest.raises(ValueError, match="NaN in row 2, column 0"):
        kind().fit(sparse.csr_array(np.where(np.eye(4, 2, -2), np.nan, X)), Y)


def test_an_unknown_label_is_named():
    with pytest.raises(ValueError, match="y holds 2 in row 3"):
        BoostedClassifier().fit(X, Y).staged_errors(X, [0, 1, 0, 2])
