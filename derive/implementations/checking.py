"""Does this code compute that formula?"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from derive.implementations import calling
from derive.implementations.arguments import Argument, require_distinct, size_names
from derive.implementations.binding import Target, bound
from derive.implementations.calling import Subject
from derive.implementations.causes import Sample, cause
from derive.implementations.comparing import Comparison, norm
from derive.implementations.doubts import doubts
from derive.implementations.equations import EQUALS, Equation, equation_in
from derive.implementations.floats import format_named
from derive.implementations.libraries import require_library
from derive.implementations.probes import Prober
from derive.implementations.reference import Reference
from derive.implementations.remedies import stable_form
from derive.implementations.results import Agreement, Crosscheck, InconclusiveError, Symptom
from derive.implementations.shrinking import shrunk
from derive.implementations.signatures import arguments_of
from derive.implementations.statements import alone, statement_of
from derive.implementations.trial import Trial, plain_inputs
from derive.implementations.wording import deed, name_of, witness
from derive.terms.tree import Term

# The engine takes a matrix with one row or column for a vector, and these then mean something else.
RANK_SENSITIVE = frozenset(
    {"bars", "entry", "diag", "vec", "kronecker", "row", "column", "list", "dot", "table"}
)


def crosscheck(
    func: Callable[..., Any],
    formula: Any,
    args: Mapping[str, str] | None = None,
    *,
    gradient: str | None = None,
    hessian: str | None = None,
    where: str | Iterable[str] = (),
    dtype: Any = "float64",
    library: str | None = None,
    seed: int = 0,
) -> Crosscheck:
    r"""Compare a function with a formula, on ordinary inputs and on extreme ones.

    `formula` is LaTeX, a SymPy expression, a library formula, or "FILE#LABEL" for an equation of a document.
    `args` describes each argument in call order, as "DOMAIN DIMENSION...". `gradient` or `hessian` names
    an argument, and makes the formula's derivative by it the thing to compute. `where` holds conditions on
    the inputs, in LaTeX. `library` is "numpy", "torch" or "jax", and is found by trial if it is left out.

    >>> crosscheck(lambda x: x @ x, r"\frac{1}{2} \|x\|^2", {"x": "real n"}).cause
    'is twice the formula'
    """
    if not callable(func):
        raise TypeError(f"the first argument must be a function, not {type(func).__name__}")
    if not isinstance(seed, int) or seed < 0:
        raise ValueError(f"the seed must be a whole number, at least 0, not {seed!r}")
    if library is not None:
        require_library(library)
    form, reading = format_named(dtype), ""
    try:
        statement = statement_of(formula)
        arguments = arguments_of(func, statement, args)
        require_distinct(arguments)
        calling.require_callable_with(func, arguments)
        by = _variables(arguments, gradient, hessian)
        equation = equation_in(statement.document, statement.label, *_names(arguments))
        if equation.link.sign.text not in EQUALS:
            raise ValueError(
                f"the formula must be an expression or an equation, but it has `{equation.link.sign.text}`"
            )

        def bind(term: Term) -> Target:
            return bound(term, arguments, statement.axes or equation.axes, by)

        target = bind(equation.expanded(equation.written))
        reading = target.reading
        conditions = (*statement.conditions, *([where] if isinstance(where, str) else where))
        reference = Reference(target, [_condition(text, arguments) for text in conditions])
        with np.errstate(all="ignore"):
            trial = _prepared(Subject(func, arguments, "numpy", form), reference, library, seed)
            return _concluded(trial, equation, bind)
    except InconclusiveError as error:
        return Crosscheck(name_of(func), Agreement.INCONCLUSIVE, str(error), reading)


def _names(arguments: tuple[Argument, ...]) -> tuple[list[str], list[str]]:
    """The symbols of the arguments, and the whole numbers that may stand in a subscript."""
    picks = [argument.symbol for argument in arguments if argument.kind == "index"]
    return [argument.symbol for argument in arguments], [*size_names(arguments), *picks]


def _variables(arguments: tuple[Argument, ...], gradient: str | None, hessian: str | None) -> list[str]:
    if gradient and hessian:
        raise ValueError("a function computes a gradient or a Hessian, so give only one of them")
    name = gradient or hessian
    continuous = [argument.name for argument in arguments if not argument.domain.discrete]
    if name and name not in continuous:
        raise ValueError(
            f"there is no derivative by {name!r}; the continuous arguments are {', '.join(continuous)}"
        )
    return [name] * (2 if hessian else 1) if name else []


def _condition(text: str, arguments: tuple[Argument, ...]) -> Target:
    equation = equation_in(alone(rf"\mathbb{{1}}[{text}]"), "", *_names(arguments))
    term = equation.link.right.term
    if term is None or term.op != "indicator":
        raise ValueError(f"the condition `{text}` cannot be read as a relation, such as `a < b`")
    return bound(equation.expanded(term), arguments)


def _prepared(subject: Subject, reference: Reference, library: str | None, seed: int) -> Trial:
    has_matrix = any(len(argument.dimensions) > 1 for argument in subject.arguments)
    least = 2 if has_matrix and not reference.target.problem.ops.isdisjoint(RANK_SENSITIVE) else 1
    prober = Prober(subject.arguments, subject.format, np.random.default_rng(seed), least)
    plain = plain_inputs(prober, reference)
    subject = replace(subject, library=library or calling.library_of(subject, plain[0][0].given))
    typical = float(np.median([norm(expected) for _, expected in plain if expected.any()] or [1]))
    return Trial(Comparison(subject, reference, prober, typical), plain)


def _concluded(trial: Trial, equation: Equation, bind: Callable[[Term], Target]) -> Crosscheck:
    subject, reference = trial.comparison.subject, trial.comparison.reference
    target, form, failure = reference.target, subject.format, trial.run()
    counts = f"{trial.tried['ordinary']} ordinary and {trial.tried['extreme']} extreme inputs"
    result = Crosscheck(
        name_of(subject.function),
        Agreement.AGREES,
        f"matches the formula on {counts}, in {form.name}",
        target.reading,
        remarks=tuple(f"{excuse} it {deed(aside, form)}" for excuse, aside in trial.asides.items()),
        tried=dict(trial.tried),
    )
    if failure is None:
        return result
    failure = shrunk(failure, trial.comparison)
    result = replace(
        result,
        verdict=failure.verdict,
        reason=deed(failure, form),
        symptom=failure.symptom,
        witness=witness(subject, failure),
    )

    def doubted(doubt: str) -> Crosscheck:
        return replace(result, verdict=Agreement.INCONCLUSIVE, reason=f"{result.reason}, but {doubt}")

    if failure.verdict is Agreement.UNSTABLE:
        if not reference.is_certified:
            return doubted("an integral, limit or series has no error bound on such an input")
        narrows = failure.call.dtype == "float32" != form.name
        narrowed = "it returns float32; if it is meant to, check it with the dtype float32" * narrows
        return replace(result, digits_lost=failure.lost, cause=narrowed, stable_form=stable_form(target.term))
    if failure.call.value is None or failure.symptom not in (Symptom.DIFFERS, Symptom.WRONG_SHAPE):
        return result
    samples = [Sample(failure.probe.given, failure.expected, failure.call.value), *trial.samples()]
    doubt = next(doubts(target, equation, bind, samples, form), "")
    return doubted(doubt) if doubt else replace(result, cause=cause(target, samples, form))
