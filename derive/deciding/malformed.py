"""Faults that show in the form of a side, whatever values its symbols take."""

from derive.notation.lexicon import Lexicon
from derive.reading.page import Link
from derive.terms.printing import latex
from derive.terms.tree import BLANK, Term, family

NOUNS = {"sum": "sum", "prod": "product"}


def misbound(link: Link, lexicon: Lexicon) -> str:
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
    for other in subscripts:
        is_size = other.name in high.free or other.name in lexicon.sizes
        if not other.args and other.name in unbound and (not is_size or (other is high and low is not BLANK)):
            return f"{runs}, but its terms are indexed by {latex(other)}"
    return ""
