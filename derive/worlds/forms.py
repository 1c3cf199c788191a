"""The few forms that the evaluator knows, and how the others are put into them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from derive.terms import tree
from derive.terms.binding import replace
from derive.terms.tree import (
    BLANK,
    TWO,
    Term,
    fn,
    integer,
    num,
    stem,
    sym,
    unnamed,
)

TO_SIMPLIFY = frozenset({"sum", "integral", "derivative", "call", "variance", "covariance"})
UNSIZED = frozenset({"identity", "ones"})


def plain(*terms: Term) -> list[Term]:
    """The terms in the few forms that the evaluator knows."""
    serial = count()
    return [_numbered(_simplified(term), serial) for term in terms]


def _numbered(part: Term, serial: Iterator[int]) -> Term:
    """Each identity matrix or vector of ones that is written without a size has one of its own."""
    if part.ops.isdisjoint(UNSIZED):
        return part
    if part.op == "fn" and part.name in UNSIZED and part.args == (BLANK,):
        return part.with_args((BLANK, num(next(serial))))
    return part.map(lambda inner: _numbered(inner, serial))


@lru_cache(maxsize=1 << 12)
def _simplified(part: Term, given: tuple[Term, ...] = ()) -> Term:
    if part.ops.isdisjoint(TO_SIMPLIFY):
        return part
    if part.op == "given":
        return _simplified(part.args[0], part.args[1:])
    part = part.map(_simplified)
    match part:
        case Term("sum" | "integral", (body, variable, *limits)) if variable.op == "sym":
            bold = [name for name in sorted(body.free) if stem(name) == stem(variable.name)]
            if bold and not variable.args and variable.name not in body.free:
                return part.with_args((body, sym(bold[0]), *limits))
        case Term("fn", arguments, "variance" | "covariance"):
            first, second = (tree.sub(x, Term("expect", (x, *given))) for x in (arguments[0], arguments[-1]))
            return Term("expect", (Term("outer", (first, second)), *given))
        case Term("call", (head, argument), primes) if primes:
            point = unnamed(head.name)
            return tree.primed(Term("call", (head, point)), point, len(primes), argument)
        case Term("derivative", (body, variable)) if variable.op != "sym":
            return _by_compound(part, body, variable)
    return part


def _by_compound(derivative: Term, body: Term, variable: Term) -> Term:
    """A derivative by something other than a symbol, such as a variance or an inverse."""
    handle = unnamed(repr(variable))
    nudged = Term("nudged", (variable, handle))
    inner = list(variable.find("sym"))
    exponent = variable.args[1] if variable.op == "pow" and variable.args[0].op == "sym" else BLANK
    if integer(exponent) == -1:
        return derivative.with_args((replace(body, inner[0], tree.power(nudged, exponent)), handle))
    if len(inner) == 1 and variable.op in ("pow", "fn", "div"):  # by the chain rule
        return tree.div(derivative.with_args((body, inner[0])), derivative.with_args((variable, inner[0])))
    if exponent is TWO:
        return derivative.with_args((replace(body, inner[0], fn("sqrt", nudged)), handle))
    return derivative.with_args((replace(body, variable, nudged), handle))
