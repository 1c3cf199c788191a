"""Does this code compute that formula?"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from derive.implementations import calling
from derive.implementations.arguments import Argument, require_distinct, size_names
from derive.implementations.binding import Target, bound
from derive.implementations.calling import Subject
from derive.implementations.causes import Sample, cause, computes
from derive.implementations.comparing import Comparison, Failure, norm
from derive.implementations.equations import EQUALS, Equation, equation_in
from derive.implementations.floats import FORMATS, format_named
from derive.implementations.probes import Prober
from derive.implementations.reference import Reference
from derive.implementations.remedies import stable_form
from derive.implementations.results import Agreement, Crosscheck, InconclusiveError, Symptom, Witness
from derive.implementations.shrinking import shrunk
from derive.implementations.signatures import arguments_of
from derive.implementations.snippets import name_of, shown, snippet
from derive.implementations.statements import alone, statement_of
from derive.implementations.trial import Trial, plain_inputs
from derive.terms.printing import latex
from derive.terms.shapes import UNIT
from derive.terms.tree import EULER, Term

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
    dtype: Any = None,
    library: str | None = None,
    seed: int = 0,
) -> Crosscheck:
    r"""Compare a function with a formula, on ordinary inputs and on extreme ones.

    `formula` is LaTeX, a SymPy expression, a library formula, or "FILE#LABEL" for an equation of a document.
    `args` describes each argument in call order, as "DOMAIN DIMENSION...". `gradient` or `hessian` names
    an argument, and makes the formula's derivative by it the thing to compute. `where` holds conditions on
    the inputs, in LaTeX. `dtype` and `library` are found by calling the function, unless they are given.

    >>> crosscheck(lambda x: x @ x, r"\frac{1}{2} \|x\|^2", {"x": "real n"}).cause
    'is twice the formula'
    """
    if not callable(func):
        raise TypeError(f"the first argument must be a function, not {type(func).__name__}")
    if not isinstance(seed, int) or seed < 0:
        raise ValueError(f"the seed must be a whole number, at least 0, not {seed!r}")
    if library is not None:
        calling.require_library(library)
    form = FORMATS["float64"] if dtype is None else format_named(dtype)
    name, reading = name_of(func), ""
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

        def target_of(term: Term) -> Target:
            return bound(term, arguments, statement.axes or equation.axes, by)

        target = target_of(equation.expanded(equation.written))
        reading = target.reading
        conditions = (*statement.conditions, *([where] if isinstance(where, str) else where))
        reference = Reference(target, [_condition(text, arguments) for text in conditions])
        with np.errstate(all="ignore"):
            trial = _prepared(
                Subject(func, arguments, "numpy", form), reference, library, dtype is None, seed
            )
            result = _concluded(trial, trial.run(), equation, target_of)
    except InconclusiveError as error:
        return Crosscheck(name, Agreement.INCONCLUSIVE, str(error), reading)
    return result


def _names(arguments: tuple[Argument, ...]) -> tuple[list[str], list[str]]:
    return [argument.symbol for argument in arguments], size_names(arguments)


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


def _prepared(
    subject: Subject, reference: Reference, library: str | None, may_narrow: bool, seed: int
) -> Trial:
    has_matrix = any(len(argument.dimensions) > 1 for argument in subject.arguments)
    least = 2 if has_matrix and not reference.target.problem.ops.isdisjoint(RANK_SENSITIVE) else 1
    prober = Prober(subject.arguments, subject.format, np.random.default_rng(seed), least)
    plain = plain_inputs(prober, reference)
    subject = calling.settled(subject, plain[0][0].given, library, may_narrow)
    if subject.format is not prober.format:
        prober = replace(prober, format=subject.format)
        plain = plain_inputs(prober, reference)
    typical = float(np.median([norm(expected) for _, expected in plain if expected.any()] or [1]))
    return Trial(Comparison(subject, reference, prober, typical), plain)


def _concluded(
    trial: Trial, failure: Failure | None, equation: Equation, target_of: Callable[[Term], Target]
) -> Crosscheck:
    subject, reference = trial.comparison.subject, trial.comparison.reference
    target, tried = reference.target, trial.tried
    remarks = tuple(f"{excuse} it {_deed(aside, subject)}" for excuse, aside in trial.asides.items())
    reason = f"matches the formula on {tried['ordinary']} ordinary and {tried['extreme']} extreme inputs, in {subject.format.name}"
    result = Crosscheck(
        name_of(subject.function),
        Agreement.AGREES,
        reason,
        target.reading,
        remarks=remarks,
        tried=dict(tried),
    )
    if failure is None:
        return result
    failure = shrunk(failure, trial.comparison)
    given, returned = failure.probe.given, failure.call.value
    inputs = {a.name: subject.typed(a, given.values[a.name]) for a in subject.arguments}
    result = replace(
        result,
        verdict=failure.verdict,
        reason=_deed(failure, subject),
        symptom=failure.symptom,
        witness=Witness(
            inputs, failure.expected, returned, snippet(subject, given, failure.expected, returned)
        ),
    )
    if failure.verdict is Agreement.UNSTABLE:
        if not reference.is_certified:
            doubt = "an integral, limit or series has no error bound on extreme inputs"
            return replace(result, verdict=Agreement.INCONCLUSIVE, reason=f"{result.reason}, but {doubt}")
        return replace(result, digits_lost=failure.lost, stable_form=stable_form(target.term))
    if failure.symptom not in (Symptom.DIFFERS, Symptom.WRONG_SHAPE):
        return result
    samples = trial.samples()
    if computes(target, samples, subject.format):  # the slip is in a case that plain inputs do not reach
        return result
    if doubt := next(_doubts(target, equation, target_of, samples, subject), None):
        return replace(result, verdict=Agreement.INCONCLUSIVE, reason=f"{result.reason}, but {doubt}")
    return replace(result, cause=cause(target, samples, subject.format))


def _deed(failure: Failure, subject: Subject) -> str:
    """What the function did."""
    dtype, expected, returned = subject.format.name, failure.expected, failure.call.value
    deed = failure.complaint
    if not deed and returned is not None:
        returned = returned.reshape(expected.shape)
        at = np.unravel_index(np.nan_to_num(np.abs(returned - expected), nan=np.inf).argmax(), expected.shape)
        place = f" at {list(map(int, at))}" if at else ""
        deed = f"returns {shown(returned[at], dtype)}{place}, where the formula gives {shown(expected[at], dtype)}"
    if failure.lost is None or failure.attainable is None:
        return deed
    return (
        f"{deed}: it loses {failure.lost:.0f} of the {failure.attainable:.0f} digits that this input allows"
    )


def _doubts(
    target: Target,
    equation: Equation,
    target_of: Callable[[Term], Target],
    samples: list[Sample],
    subject: Subject,
) -> Iterator[str]:
    """Why the fault may lie in how the formula was read."""
    others = [replace(target, frame=target.frame.with_option("numerator layout"))] * (
        "derivative" in target.term.ops
    )
    for term in equation.other_readings():
        try:
            others.append(target_of(term))
        except (ValueError, InconclusiveError):
            continue
    for other in others:
        if computes(other, samples, subject.format):
            how = (
                "with derivatives in numerator layout" if other.term is target.term else f"as {other.reading}"
            )
            yield f"it matches if the formula is read {how}; write it so that it has one reading"
    shapes = target.problem.shapes
    says_frobenius = any(t.text in ("F", r"\mathrm{F}") for s in equation.page.settings for t in s.tokens)
    for part in target.term.find("norm", "pow", "fn"):
        is_function = part.name in ("exp", "log", "ln", "sqrt") or (
            part.op == "pow" and part.args[0] is EULER
        )
        rows, columns = (
            map(shapes.root, shapes.of(part.args[-is_function]) or (UNIT, UNIT))
            if part.args
            else (UNIT, UNIT)
        )
        if part.op == "norm" and UNIT not in (rows, columns) and not says_frobenius:
            yield f"{latex(part)} was taken entry by entry, and operator norms are not computed"
        if is_function and rows == columns != UNIT:
            yield f"{latex(part)} was taken entry by entry, and functions of a matrix are not computed"
