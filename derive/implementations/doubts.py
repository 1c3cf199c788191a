"""Reasons to think that a mismatch lies in how the formula was read, and not in the function."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from derive.implementations.binding import Target
from derive.implementations.causes import Sample, computes
from derive.implementations.equations import Equation
from derive.implementations.floats import Format
from derive.implementations.results import InconclusiveError
from derive.terms.axes import UNIT
from derive.terms.printing import latex
from derive.terms.tree import EULER, Term

OF_MATRICES = frozenset({"exp", "log", "ln", "sqrt"})  # each has a second meaning on a square matrix


def doubts(
    target: Target,
    equation: Equation,
    bind: Callable[[Term], Target],
    samples: Sequence[Sample],
    form: Format,
) -> Iterator[str]:
    for how, other in _readings(target, equation, bind):
        if computes(other, samples, form):
            yield f"it matches if the formula is read {how}; write it so that it has one reading"
    tokens = (token.text for setting in equation.page.settings for token in setting.tokens)
    says_frobenius = not {"F", r"\mathrm{F}"}.isdisjoint(tokens)
    for part in target.term.find("norm", "pow", "fn"):
        if part.op == "norm" and not says_frobenius and UNIT not in _axes(target, part.args[0]):
            yield f"{latex(part)} was taken entry by entry: operator norms are not computed"
        if part.name in OF_MATRICES or (part.op == "pow" and part.args[0] is EULER):
            rows, columns = _axes(target, part.args[-1])
            if rows == columns != UNIT:
                yield f"{latex(part)} was taken entry by entry: functions of a matrix are not computed"


def _axes(target: Target, part: Term) -> list[int]:
    shapes = target.problem.shapes
    return [shapes.root(axis) for axis in shapes.of(part) or (UNIT, UNIT)]


def _readings(target: Target, equation: Equation, bind: Callable[[Term], Target]) -> list[tuple[str, Target]]:
    found = []
    if "derivative" in target.term.ops:
        turned = replace(target, frame=target.frame.with_option("numerator layout"))
        found.append(("with derivatives in numerator layout", turned))
    for term in equation.other_readings():
        with suppress(ValueError, InconclusiveError):  # this reading does not fit the arguments
            other = bind(equation.expanded(term))
            found.append((f"as {other.reading}", other))
    return found
