"""The equations and inequalities that a step may have been solved from."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derive.deciding.claims import Claim, atoms
from derive.deciding.record import Record
from derive.notation.vocabulary import ORDERINGS
from derive.reading import cues
from derive.reading.page import Link
from derive.reading.rules import is_name
from derive.terms import tree
from derive.terms.tree import Term, letter

CONSTRAINT_REACH = 14  # links
AT_OPTIMUM = ("the slope is zero at the optimum",)


def premises(claim: Claim, link: Link, record: Record) -> Iterator[Claim]:
    if claim.sign in ORDERINGS:
        yield from _constraints(claim, link, record)
    if claim.sign != "=":
        return
    if not _is_introduced(claim, link):
        yield from _constraints(claim, link, record)
        yield from _flat_slopes(claim, link, record)
    if cues.STATIONARY.search(link.setting.near):
        yield from islice(_stationary(claim, link, record), 2)
        yield from _least_squares(claim, link)


def _is_introduced(claim: Claim, link: Link) -> bool:
    """Whether an equation for a name comes after "where", or the like."""
    is_bare = not (link.previous or link.word or link.mark) and link.opens_formula and is_name(claim.left)
    return is_bare and bool(cues.WHERE.search(link.setting.lead.rpartition("⟧")[2][-25:]))


def _constraints(claim: Claim, link: Link, record: Record) -> Iterator[Claim]:
    """The last two, and one more if it is about the step's own unknowns alone."""
    own, is_order, count = atoms(claim.left) | atoms(claim.right), claim.sign in ORDERINGS, 0
    for constraint in reversed(record.memory.constraints[-60:]):
        origin, theirs = constraint.origin, atoms(constraint.left) | atoms(constraint.right)
        suits = origin.head is not link.head if is_order else constraint.sign == "="
        if not suits or origin in record.consequences or count == 3:
            continue
        is_recent = origin.number >= 0 and link.number - origin.number <= CONSTRAINT_REACH
        if (is_recent and count < 2) or (theirs <= own and (is_recent or theirs)):
            count += 1
            yield replace(claim, premise=constraint.premise, source=origin)


def _flat_slopes(claim: Claim, link: Link, record: Record) -> Iterator[Claim]:
    """A derivative that has just been worked out is set to zero."""
    if link.previous or "derivative" in claim.ops:
        return
    is_said = cues.STATIONARY.search(link.setting.near) or cues.AT_ZERO.search(link.setting.lead)
    seen = set()
    for earlier in reversed(record.around(link, 10 if is_said else 2, 0)):
        head, slope = earlier.head.term, earlier.right.term
        if not (head and slope and slope.free and earlier.sign.text == "=") or earlier.head in seen:
            continue
        seen.add(earlier.head)
        is_first = head.op == "derivative" and head.args[0].op != "derivative"
        is_about = is_said or any(letter(name) in map(letter, head.free) for name in claim.left.free)
        if (is_first or (head.op == "call" and head.name == "'")) and is_about:
            yield replace(claim, premise=slope, source=earlier, notes=AT_OPTIMUM)


def _stationary(claim: Claim, link: Link, record: Record) -> Iterator[Claim]:
    """An estimate makes the slope of an earlier objective vanish."""
    estimate = claim.left.args[0] if claim.left.op == "pow" else claim.left
    for earlier in reversed(record.around(link, 25, 0)) if estimate.op == "sym" else ():
        head, value = earlier.head.term, earlier.right.term
        if not (head and value and value.free and earlier.sign.text == "=") or earlier.head is link.head:
            continue
        alike = (s for s in value.find("sym") if letter(s.name) == letter(estimate.name))
        variable = next((symbol for symbol in alike if symbol.args == estimate.args), None)
        is_objective = head.op in ("call", "sym") or (head.op == "fn" and head.name in ("log", "ln"))
        if variable and is_objective and letter(head.name or "L") != letter(estimate.name):
            slope = Term("derivative", (value, variable), "nabla")
            yield replace(claim, premise=slope, source=earlier, notes=AT_OPTIMUM)


def _least_squares(claim: Claim, link: Link) -> Iterator[Claim]:
    """Estimates that the prose calls least squares make the slope of their squared residual vanish."""
    estimates = [symbol for symbol in claim.left.find("sym") if "hat" in symbol.name]
    residuals = [part for part in claim.left.find("add") if all(e in part.walk() for e in estimates)]
    if not (estimates and residuals and cues.LEAST_SQUARES.search(link.setting.near)):
        return
    size = Term("norm", (residuals[-1], tree.BLANK)) if "transpose" in claim.ops else residuals[-1]
    objective = tree.power(size, tree.TWO)
    for total in claim.left.find("sum"):
        objective = total.with_args((objective, *total.args[1:]))
    slopes = Term("column", tuple(Term("derivative", (objective, each), "nabla") for each in estimates))
    yield replace(claim, premise=slopes, notes=("the estimates are least squares",), is_guess=True)
