"""Faults that show in the form of a side, whatever values its symbols take."""

from itertools import pairwise

from derive.deciding.record import Record
from derive.notation.lexicon import Lexicon
from derive.notation.vocabulary import ORDERINGS
from derive.reading.page import Link
from derive.terms.printing import latex
from derive.terms.tree import BLANK, EULER, Term, family, integer

NOUNS = {"sum": "sum", "prod": "product"}


def malformation(link: Link, record: Record) -> str:
    return _misbound(link, record.page.lexicon) or _misshapen(link, record) or _impossible(link)


def _impossible(link: Link) -> str:
    """An exponential is said to be negative."""
    lower, upper = (link.left.term, link.right.term)[:: 1 if link.sign.text in ("<", r"\le") else -1]
    assert lower and upper
    is_exponential = lower.name == "exp" or (lower.op == "pow" and lower.args[0] is EULER)
    is_impossible = link.sign.text in ORDERINGS and (bound := integer(upper)) is not None and bound <= 0
    return "an exponential is always positive" if is_exponential and is_impossible else ""


def _misshapen(link: Link, record: Record) -> str:
    """Two matrices are multiplied in an order that the sizes stated beside them rule out."""
    assert link.right.term
    for a, b in (pair for product in link.right.term.find("mul") for pair in pairwise(product.args)):
        first, second = (record.traits.stated_size(factor, link.setting) for factor in (a, b))
        if len(first) == len(second) == 2 and first[0] is second[1] and len({*first, *second}) == 3:
            own, other = (r" \times ".join(map(latex, size)) for size in (first, second))
            return f"{latex(a)} is {own} and {latex(b)} is {other}, so they multiply in the other order"
    return ""


def _misbound(link: Link, lexicon: Lexicon) -> str:
    """What is wrong with the index of a sum that is new in this step, if anything is."""
    left, right = link.left.term, link.right.term
    assert left and right
    head = link.head.term or left
    new_sides = [(right, left.free | head.free), *([] if link.previous else [(left, right.free)])]
    faults = (
        _fault(binder, side.free - elsewhere, lexicon)
        for side, elsewhere in new_sides
        for binder in side.find("sum", "prod")
    )
    return next(filter(None, faults), "")


def _fault(binder: Term, unbound: frozenset[str], lexicon: Lexicon) -> str:
    body, index, low, high = binder.args
    if index.op != "sym" or index.args:
        return ""
    runs = f"the {NOUNS[binder.op]} runs over {index.name}"
    if high is index and index.name in unbound:
        return f"{runs} up to {index.name} itself"
    in_label = any(index.name in name.partition("_")[2] for name in body.free)
    if family(index.name) in body.kin or in_label:
        return ""
    subscripts = (part for symbol in body.find("sym") for top in symbol.args for part in top.find("sym"))
    for event in body.find("event") if high is BLANK else ():
        if event.args[0].name in unbound:
            return f"{runs}, but its terms are about {latex(event.args[0])}"
    for other in subscripts:
        is_size = other.name in high.free or other.name in lexicon.sizes
        if not other.args and other.name in unbound and (not is_size or (other is high and low is not BLANK)):
            return f"{runs}, but its terms are indexed by {latex(other)}"
    return ""
