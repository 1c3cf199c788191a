"""What the three scikit-learn classifiers share: checked input, and predictions from scores."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from numeric import formulas
from numeric.arrays import Floats, Integers, require_finite, require_numbers
from numeric.jit import inner, kernel


@inner
def log_normaliser(scores: Floats, i: int) -> float:
    total = scores[i, 0]
    for k in range(1, scores.shape[1]):
        total = formulas.log_sum_exp_pair(total, scores[i, k])
    return float(total)


@kernel
def _log_probabilities(scores: Floats) -> None:
    for i in range(len(scores)):
        normaliser = log_normaliser(scores, i)
        for k in range(scores.shape[1]):
            scores[i, k] = -formulas.class_nll(scores[i, k], normaliser)


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Subclasses supply `fit`, and `decision_function` with one score for two classes, else one each."""

    _sparse: Any = "csr"
    _dtypes: tuple[type, ...] = (np.float64,)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = bool(self._sparse)
        return tags

    def predict(self, X: Any) -> Any:
        return self._classes_of(self.decision_function(X))

    def predict_log_proba(self, X: Any) -> Floats:
        scores = self._log_odds(X)
        table = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores.copy()
        _log_probabilities(table)
        return table

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(self.predict_log_proba(X))

    def _log_odds(self, X: Any) -> Floats:
        scores: Floats = self.decision_function(X)
        return scores

    def _classes_of(self, scores: Floats) -> Any:
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _features(self, X: Any, fitting: bool = False, check_finite: bool = True) -> Any:
        """X as a C-ordered array or a CSR matrix. Skip `check_finite` only to fold it into another pass."""
        if not fitting:
            check_is_fitted(self)
        # scikit-learn's validation is much of a small fit, so an array that needs none goes around it.
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in self._dtypes
        if (
            plain
            and not hasattr(self, "feature_names_in_")
            and (fitting or X.shape[1] == self.n_features_in_)
        ):
            X = np.ascontiguousarray(X)
            self.n_features_in_: int = X.shape[1]
        else:
            options = {"accept_sparse": self._sparse, "dtype": self._dtypes, "order": "C"}
            try:
                X = validate_data(self, X, reset=fitting, ensure_all_finite=False, **options)
            except ValueError:
                require_numbers(X)
                raise
        if check_finite:
            require_finite(X)
        return X

    def _learn_classes(self, y: Any, n: int) -> Integers:
        """Set `classes_`, and return each row's place in it."""
        labels = self._labels(y, n)
        if labels.dtype.kind not in "biuU":
            check_classification_targets(labels)
        low, high = (labels.min(), labels.max()) if labels.dtype.kind in "iu" else (0, 0)
        classes = np.array([low, high]) if int(high) - int(low) == 1 else np.unique(labels)  # Which is slow.
        if len(classes) < 2:
            raise ValueError(f"y holds only one class, {classes[0]}; a classifier needs at least two")
        self.classes_ = classes
        return np.asarray(
            labels == classes[1] if len(classes) == 2 else classes.searchsorted(labels), np.int64
        )

    def _codes(self, y: Any, n: int) -> Integers:
        """Each row's place in `classes_`."""
        labels = self._labels(y, n)
        for row in np.flatnonzero(~np.isin(labels, self.classes_))[:1]:
            raise ValueError(f"y holds {labels[row]} in row {row}, which is not among {self.classes_}")
        codes: Integers = self.classes_.searchsorted(labels)
        return codes

    def _labels(self, y: Any, n: int) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        labels = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
        if len(labels) != n:
            raise ValueError(f"X has {n} rows, but y has {len(labels)}")
        if labels.dtype.kind == "O":
            for row, label in enumerate(labels):
                if not isinstance(label, str | int | np.integer) and not (
                    label is not None and label == label
                ):
                    raise ValueError(f"y has no label in row {row}: fill it in or remove the row")
        require_finite(labels[:, None], "y")
        return labels
