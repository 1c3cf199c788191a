"""Each job of the command: read, compute, and say what to print and to draw."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

import numeric
from numeric.arrays import Progress
from numeric.cli import inputs
from numeric.cli.output import Detail, Facts, tell
from numeric.cli.panels import Panel, evidence_panels, series_panels
from numeric.evidence import Evidence


class Result(NamedTuple):
    facts: Facts
    plot: Callable[[], list[Panel]] | None = None
    status: int = 0


def segment(options: Namespace, progress: Progress) -> Result:
    series = inputs.series(options)
    found = numeric.segment(series.X, options.method, options.penalty, options.min_size, progress)
    rows = [
        {"start": part.start, "stop": part.stop}
        | ({"from": series.times[part.start].strip()} if series.times else {})
        | {"score": score, "mean": part.mean, "deviation": np.sqrt(part.covariance.diagonal())}
        for part, score in zip(found.segments, [None, *found.scores], strict=True)
    ]
    facts = {"rows": len(series.X), "columns": series.names, "breakpoints": found.breakpoints}
    facts |= {"ignored_columns": [series.names[j] for j in found.ignored_columns], "spikes": found.spikes}
    facts |= {"segments": rows, "covariances": Detail(part.covariance for part in found.segments)}
    return Result(facts, lambda: series_panels(series, found.score_curve(), found.breakpoints))


def split(options: Namespace, progress: Progress) -> Result:
    series = inputs.series(options)
    best = numeric.best_split(series.X, options.penalty, options.min_size)
    facts: Facts = {"rows": len(series.X), "columns": series.names, "index": best.index}
    facts |= {"at": series.times[best.index].strip()} if series.times else {}
    facts |= {"score": best.score, "worth_making": best.score > 0, "scores": Detail(best.scores.tolist())}
    return Result(facts, lambda: series_panels(series, best.scores, [best.index]))


def boost(options: Namespace, progress: Progress) -> Result:
    data = inputs.examples(options)
    settings = {
        name: getattr(options, name) for name in ("loss", "learner", "algorithm", "learning_rate", "beta")
    }
    model = numeric.BoostedClassifier(options.rounds, **settings).fit(*data.sets["train"], progress)
    errors = {f"{name}_error": model.staged_errors(*pair) for name, pair in data.sets.items()}
    margins = {
        f"margin_error_{rho:g}": model.staged_margin_errors(*data.sets["train"], rho)
        for rho in options.rho or [0.1]
    }
    rounds = np.arange(1, len(model.votes_) + 1)
    curves = {"round": rounds, "vote": model.votes_} | errors | margins
    stages = [{name: curve[m] for name, curve in curves.items()} for m in range(len(rounds))]
    facts = _described(data, model) | {"rounds": len(rounds), "perfect_learner": model.perfect_}
    facts["stages"] = (
        stages if options.format == "json" else [stages[m - 1] for m in _milestones(len(rounds))]
    )
    panels = [
        Panel("round", "share wrong", rounds, errors),
        Panel("round", "share within ρ", rounds, margins),
    ]
    return Result(facts, lambda: panels)


def logistic(options: Namespace, progress: Progress) -> Result:
    from numeric.logistic.solver import MOST_PARAMETERS

    data = inputs.examples(options)
    model = numeric.LogisticRegression(options.C, fit_intercept=not options.no_intercept)
    model.fit(*data.sets["train"], progress)
    facts = _described(data, model)
    weights = np.column_stack([model.coef_, model.intercept_])
    if weights.size <= MOST_PARAMETERS:
        summary = model.summary(*data.sets["train"])
        errors = np.column_stack([summary.coef_errors, summary.intercept_errors])
        facts |= {name: value for name, value in asdict(summary).items() if not name.endswith("_errors")}
    else:
        errors = np.full_like(weights, np.nan)
        tell(f"warning: no standard errors or evidence for more than {MOST_PARAMETERS} weights")
    facts["weights"] = [
        {"class": label, "feature": name, "weight": weights[k, j], "standard_error": errors[k, j]}
        for k, label in enumerate(model.classes_[-len(weights) :])
        for j, name in enumerate(data.names + ["(intercept)"] * model.fit_intercept)
    ]
    return Result(facts)


def bayes(options: Namespace, progress: Progress) -> Result:
    data = inputs.examples(options)
    X, y = data.sets["train"]

    def fitted(n: int) -> Any:
        model = numeric.BayesianNaiveBayes(
            options.r_plus, options.r_minus, not options.keep_all, options.binarize
        )
        return model.fit(X[:n], y[:n])

    for name, (features, _) in data.sets.items():
        for i, j in np.argwhere(~np.isin(features, (-1, 0, 1)) & (options.binarize is None))[:1]:
            place = f"row {i + 1} of the {name} data, column {data.names[j]}"
            raise ValueError(f"{place}: {features[i, j]:g} is not ±1 or 0/1; set a threshold with --binarize")
    model = fitted(len(y))
    facts = _described(data, model) | _evidence_facts(model.evidence(options.digits), options.digits)
    facts["features"] = [
        {"feature": name, "log_bayes_factor": factor, "selected": kept, "chance_on_by_class": np.exp(chances)}
        for name, factor, kept, chances in zip(
            data.names, model.log_bayes_factors_, model.selected_, model.feature_log_prob_.T, strict=True
        )
    ]
    every_class_seen = 1 + int(np.unique(y, return_index=True)[1].max())
    return Result(facts, lambda: evidence_panels(lambda n: fitted(n).evidence(), every_class_seen, len(y)))


def evidence(options: Namespace, progress: Progress) -> Result:
    table = inputs.read(options.file, options)
    columns = inputs.chosen(table, options)
    if len(columns) > 1:
        raise ValueError(f"{table.source} has {len(columns)} columns; choose one with --columns")
    values = table.labels(columns[0]) if table.is_text(columns[0]) else table.numbers(columns)[:, 0]
    kinds = np.unique(values)
    if len(kinds) > 2:
        raise ValueError(f"column {table.names[columns[0]]} must hold two values, but holds {len(kinds)}")
    plus = 1.0 if kinds.tolist() in ([0], [-1]) else kinds[-1]
    seen = np.cumsum(values == plus)

    def of_first(n: int, digits: int | None = None) -> Evidence:
        return numeric.bernoulli_evidence(
            seen[n - 1], n - seen[n - 1], options.r_plus, options.r_minus, digits
        )

    rows = [
        {"n": n, "plus": seen[n - 1]} | _evidence_facts(of_first(n, options.digits), options.digits)
        for n in _milestones(len(values))
    ]
    facts = {"column": table.names[columns[0]], "plus": plus, "evidence": rows}
    return Result(facts, lambda: evidence_panels(of_first, 1, len(values)))


def _evidence_facts(evidence: Evidence, digits: int | None) -> Facts:
    values = {"log_evidence": evidence.exact, "laplace": evidence.laplace, "bic": evidence.bic}
    if digits is None:
        return values
    from mpmath import isnan, nstr

    return {name: None if isnan(v) else nstr(v, digits, strip_zeros=False) for name, v in values.items()}


def kernel(options: Namespace, progress: Progress) -> Result:
    table = inputs.read(options.file, options)
    gram = table.numbers(inputs.chosen(table, options))
    points = gram if options.kernel else None
    if options.kernel:
        from sklearn.metrics.pairwise import pairwise_kernels

        given = {
            name: value
            for name in ("gamma", "coef0", "degree")
            if (value := getattr(options, name)) is not None
        }
        # Where only differences count, centring spares scikit-learn's distances their cancellation.
        origin = gram.mean(axis=0) * (options.kernel == "rbf")
        gram = pairwise_kernels(gram - origin, metric=options.kernel, filter_params=True, **given)
    check = numeric.check_gram(options.scale * gram, options.tol, points)
    facts: Facts = {"valid_on_these_points": check.valid, "gram_matrix": check.reason}
    if not check.valid:
        witness = {
            "rows": check.rows,
            "points": check.points,
            "gram": check.gram,
            "coefficients": check.coefficients,
        }
        facts |= {name: value for name, value in witness.items() if value is not None}
    return Result(facts, status=int(not check.valid))


def reduction(options: Namespace, progress: Progress) -> Result:
    return Result({"relative_error_reduction": numeric.relative_error_reduction(options.old, options.new)})


def _described(data: inputs.Examples, model: Any) -> Facts:
    facts = {"rows": len(data.sets["train"][1]), "target": data.target, "classes": model.classes_}
    return facts | {f"{name}_error": np.mean(model.predict(X) != y) for name, (X, y) in data.sets.items()}


def _milestones(last: int) -> list[int]:
    """1, 2, 5, 10, 20, … and the last."""
    round_numbers = (step * 10**power for power in range(len(str(last))) for step in (1, 2, 5))
    return [*(m for m in round_numbers if m < last), last]


JOBS = {job.__name__: job for job in (segment, split, boost, logistic, bayes, evidence, kernel, reduction)}
