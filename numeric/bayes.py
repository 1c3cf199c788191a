"""Naive Bayes on two-valued features, with Beta priors and the choice of features by their evidence."""

from numbers import Real
from typing import Any, Self

import numpy as np

from numeric import formulas
from numeric.arrays import Floats, require_positive
from numeric.classifier import Classifier
from numeric.counts import count_by_class, weigh_features
from numeric.evidence import Evidence, Term, evidence_of
from numeric.jit import kernel


@kernel
def _weigh_evidence(
    plus: Floats, sizes: Floats, r_plus: float, r_minus: float, dropped: Floats, factors: Floats
) -> None:
    """Each feature's log evidence if it is dropped, and its log Bayes factor for being kept.

    With more than two classes the factor is a product, of each class against those before it pooled.
    """
    for j in range(plus.shape[1]):
        a, b = plus[0, j], sizes[0] - plus[0, j]
        factors[j] = 0.0
        for k in range(1, len(sizes)):
            u, v = plus[k, j], sizes[k] - plus[k, j]
            factors[j] += formulas.log_bayes_factor(a, b, u, v, r_plus, r_minus)
            a, b = a + u, b + v
        dropped[j] = formulas.log_marginal_likelihood(a, b, r_plus, r_minus)


class BayesianNaiveBayes(Classifier):
    """Bernoulli naive Bayes that integrates its parameters out, and drops the features that do not help.

    Parameters
    ----------
    r_plus, r_minus : the prior on each feature's chance θ of being on is θ^r_plus (1 − θ)^r_minus,
        normalised. The prior on the classes' shares is flat.
    select : whether to drop each feature whose evidence is greater with one θ for all classes.
    binarize : a feature is on where it exceeds this. With None, each column must hold ±1 or 0/1.

    Attributes
    ----------
    log_evidence_ : log P(X, y) under the model with the selected features.
    log_bayes_factors_ : for each feature, its log evidence when kept less that when dropped.
    selected_ : whether each feature is kept.
    class_count_, feature_count_ : rows in each class, and those among them with each feature on.
    class_log_prior_, feature_log_prob_ : the log posterior predictive chance of each class, and of each
        feature being on in it.
    """

    _dtypes = (np.float64, np.float32, np.int64, np.int32, np.int8, np.uint8, np.bool_)

    def __init__(
        self, r_plus: float = 0, r_minus: float = 0, select: bool = True, binarize: float | None = 0.0
    ) -> None:
        self.r_plus = r_plus
        self.r_minus = r_minus
        self.select = select
        self.binarize = binarize

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On continuous features, of which it sees one bit each.
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        require_positive("r_plus", self.r_plus, or_zero=True)
        require_positive("r_minus", self.r_minus, or_zero=True)
        if self.binarize is not None and not (isinstance(self.binarize, Real) and np.isfinite(self.binarize)):
            raise ValueError(f"binarize must be a finite number or None, not {self.binarize!r}")
        X = self._features(X, fitting=True, check_finite=False)
        codes = self._learn_classes(y, X.shape[0])
        self.class_count_ = np.bincount(codes).astype(float)
        self.feature_count_ = count_by_class(X, codes, len(self.classes_), self.binarize)
        dropped, self.log_bayes_factors_ = np.empty((2, X.shape[1]))
        prior = float(self.r_plus), float(self.r_minus)
        _weigh_evidence(self.feature_count_, self.class_count_, *prior, dropped, self.log_bayes_factors_)
        self.selected_ = (self.log_bayes_factors_ > 0) | (not self.select)
        labels = sum(formulas.log_marginal_likelihood(*term) for term in self._label_terms())
        self.log_evidence_ = float(labels + dropped.sum() + self.log_bayes_factors_[self.selected_].sum())
        self._predict_from_counts()
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or of each class against the first."""
        X = self._features(X, check_finite=False)
        scores = weigh_features(X, self._weights, self.binarize) + self._offsets
        return scores[:, 0] if len(self.classes_) == 2 else np.column_stack([np.zeros(len(scores)), scores])

    def evidence(self, digits: int | None = None) -> Evidence:
        """The fitted model's exact, Laplace and BIC log evidence; with `digits`, as mpmath numbers."""
        plus, minus = self.feature_count_, self.class_count_[:, None] - self.feature_count_
        on, off = (
            [*counts[:, self.selected_].ravel(), *counts[:, ~self.selected_].sum(axis=0)]
            for counts in (plus, minus)
        )
        terms = [Term(float(a), float(b), self.r_plus, self.r_minus) for a, b in zip(on, off, strict=True)]
        return evidence_of([*self._label_terms(), *terms], int(self.class_count_.sum()), digits)

    def _label_terms(self) -> list[Term]:
        """A flat prior on K shares is a Beta prior for each class against all the later ones."""
        sizes = self.class_count_.tolist()
        return [Term(sizes[k], sum(sizes[k + 1 :]), 0, len(sizes) - k - 2) for k in range(len(sizes) - 1)]

    def _predict_from_counts(self) -> None:
        sizes = self.class_count_
        plus, minus = (
            np.where(self.selected_, counts, counts.sum(axis=0))
            for counts in (self.feature_count_, sizes[:, None] - self.feature_count_)
        )
        self.class_log_prior_ = np.log(
            formulas.posterior_predictive(sizes, sizes.sum() - sizes, 0, len(sizes) - 2)
        )
        self.feature_log_prob_ = np.log(formulas.posterior_predictive(plus, minus, self.r_plus, self.r_minus))
        off = np.log(formulas.posterior_predictive(minus, plus, self.r_minus, self.r_plus))
        weights = self.feature_log_prob_ - off
        self._weights = weights[1:] - weights[0]
        self._offsets = self.class_log_prior_[1:] - self.class_log_prior_[0] + (off[1:] - off[0]).sum(axis=1)
