"""Boosting for two classes, by Newton steps or by the course's line search."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np

from numeric import formulas
from numeric.arrays import Floats, Progress, require_choice, require_count, require_positive, silent
from numeric.boosting.bins import bin_features
from numeric.boosting.losses import best_vote, derivatives, within_range
from numeric.boosting.radial import Bump, newton_bumps, radial_basis, steepest_bump
from numeric.boosting.stumps import Stump, least_error_stump, newton_stumps, total_response
from numeric.choices import ALGORITHMS, LEARNERS, LOSSES
from numeric.classifier import Classifier

Learner = Stump | Bump

NEWTON_BINS = 256
GRAM_CELLS = 2**25  # 256 MB: every row is a centre up to 5,792 rows.


class BoostedClassifier(Classifier):
    """An additive ensemble of weak learners for two classes.

    Parameters
    ----------
    n_estimators : the number of rounds.
    loss : "logistic" or "exponential".
    learner : "stump", or "rbf" for ±exp(−β‖x − x_t‖²) centred on a training row.
    algorithm : "newton", or "line-search" for the course's: take the ±1 learner that agrees most with
        the weighted labels, and search for its vote.
    learning_rate : the share of each step that is taken.
    beta : β of the radial basis learners. By default 1 over the sum of the features' variances.
    max_candidates : bins for each feature, or centres. By default Newton stumps have 256 bins, the line
        search tries every threshold, and there are as many centres as fit in 256 MB.

    Attributes
    ----------
    learners_ : the fitted `Stump` or `Bump` of each round, votes included.
    votes_ : the greatest size that each learner's output can have.
    perfect_ : whether the line search stopped at a learner that is right on every row. Its vote would be
        infinite, and is 18.02 instead.
    """

    _sparse = False

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        loss: str = "logistic",
        learner: str = "stump",
        algorithm: str = "newton",
        learning_rate: float = 1.0,
        beta: float | None = None,
        max_candidates: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.loss = loss
        self.learner = learner
        self.algorithm = algorithm
        self.learning_rate = learning_rate
        self.beta = beta
        self.max_candidates = max_candidates

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, progress: Progress = silent) -> Self:
        self._check_parameters()
        X = self._features(X, fitting=True)
        signs = 2.0 * self._learn_classes(y, len(X)) - 1
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y holds {len(self.classes_)} classes; "
                "wrap the model in sklearn.multiclass.OneVsRestClassifier"
            )
        self.perfect_ = False
        self.learners_: list[Any] = []
        for learner in self._rounds(X, signs):
            self.learners_.append(learner)
            progress(len(self.learners_), self.n_estimators)
        self.votes_ = np.array([learner.vote for learner in self.learners_])
        return self

    def decision_function(self, X: Any) -> Floats:
        X = self._features(X)
        if isinstance(self.learners_[0], Stump):
            return total_response(self.learners_, X)
        return sum((learner(X) for learner in self.learners_), np.zeros(len(X)))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        X = self._features(X)
        scores = np.zeros(len(X))
        for learner in self.learners_:
            scores = scores + learner(X)
            yield scores

    def staged_predict(self, X: Any) -> Iterator[Any]:
        return map(self._classes_of, self.staged_decision_function(X))

    def staged_errors(self, X: Any, y: Any) -> Floats:
        """The share of rows that are misclassified after each round: training or test error, as given."""
        positive = self._signs(X, y) > 0
        return np.array([np.mean((scores > 0) != positive) for scores in self.staged_decision_function(X)])

    def staged_margins(self, X: Any, y: Any) -> Iterator[Floats]:
        """After each round, label × score over the sum of the votes, which lies in [−1, 1]."""
        signs = self._signs(X, y)
        totals = np.maximum(self.votes_.cumsum(), np.finfo(float).tiny)
        for scores, total in zip(self.staged_decision_function(X), totals, strict=True):
            yield formulas.normalised_margin(signs, scores, total)

    def staged_margin_errors(self, X: Any, y: Any, rho: float) -> Floats:
        """The share of rows whose margin is at most `rho` after each round."""
        if not -1 <= rho <= 1:
            raise ValueError(f"rho must lie between -1 and 1, as margins do, not {rho!r}")
        return np.array([np.mean(margins <= rho) for margins in self.staged_margins(X, y)])

    def _signs(self, X: Any, y: Any) -> Floats:
        n = len(self._features(X))
        return 2.0 * self._codes(y, n) - 1

    def _log_odds(self, X: Any) -> Floats:
        # The exponential loss is least at half the log-odds.
        return self.decision_function(X) * (2 if self.loss == "exponential" else 1)

    def _check_parameters(self) -> None:
        require_count("n_estimators", self.n_estimators)
        require_choice("loss", self.loss, LOSSES)
        require_choice("learner", self.learner, LEARNERS)
        require_choice("algorithm", self.algorithm, ALGORITHMS)
        require_positive("learning_rate", self.learning_rate)
        if self.learning_rate > 1:
            raise ValueError(f"learning_rate must be at most 1, not {self.learning_rate!r}")
        if self.beta is not None:
            require_positive("beta", self.beta)
        if self.max_candidates is not None:
            require_count("max_candidates", self.max_candidates, least=2)

    def _rounds(self, X: Floats, signs: Floats) -> Iterator[Learner]:
        newton = self.algorithm == "newton"
        settings = (signs, self.loss == "exponential", float(self.learning_rate), self.n_estimators)
        if self.learner == "stump":
            bins = bin_features(X, self.max_candidates or (NEWTON_BINS if newton else len(X)))
            if newton:
                return newton_stumps(bins, *settings)
            return self._line_search(partial(least_error_stump, bins), X, signs)
        beta = float(self.beta or 1 / (X.var(axis=0).sum() or 1))
        basis = radial_basis(X, beta, self.max_candidates or max(GRAM_CELLS // len(X), 1))
        if newton:
            return newton_bumps(basis, *settings)
        return self._line_search(partial(steepest_bump, basis), X, signs)

    def _line_search(
        self, choose: Callable[[Floats], Learner], X: Floats, signs: Floats
    ) -> Iterator[Learner]:
        exponential, margins = self.loss == "exponential", np.zeros(len(X))
        for _ in range(self.n_estimators):
            margins = within_range(margins)
            weights = derivatives(margins, exponential)[0]
            learner = choose(signs * weights / weights.sum())
            agreement = signs * learner(X)
            self.perfect_ = bool(agreement.min() > 0)
            vote = best_vote(margins, agreement, exponential) * (1 if self.perfect_ else self.learning_rate)
            yield learner.times(vote)
            if self.perfect_:
                return
            margins += vote * agreement
