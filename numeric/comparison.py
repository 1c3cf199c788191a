"""Compare two classifiers by their accuracies."""

from numeric import formulas


def relative_error_reduction(old_accuracy: float, new_accuracy: float) -> float:
    """The share of the old classifier's errors that the new one removes; negative if it is worse.

    >>> round(relative_error_reduction(0.978, 0.981), 3)
    0.136
    """
    for which, accuracy in (("old", old_accuracy), ("new", new_accuracy)):
        if not 0 <= accuracy <= 1:
            raise ValueError(f"the {which} accuracy must lie between 0 and 1, not {accuracy!r}")
    if old_accuracy == 1:
        raise ValueError("the old accuracy is 1, so there is no error to reduce")
    return float(formulas.relative_error_reduction(old_accuracy, new_accuracy))
